//! Options, and what the host gives to an engine.

use std::ffi::{c_char, c_void};

use extant::{FileType, FramePointer, Host, OptLevel, Optimizer, Options, RelocationModel};

use crate::error::{ExtantError, Failure, c_string, guard};
use crate::{given, text};

/// How to compile, and where an engine finds symbols. Where a function takes options, NULL stands for the defaults.
#[derive(Clone, Default)]
pub struct ExtantOptions {
    pub(crate) options: Options,
    pub(crate) host: Host,
    on_warning: (ExtantWarningHandler, usize),
}

/// Gives the address for `name`, or NULL to let the search go on.
pub type ExtantResolver = Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char) -> *const c_void>;

/// Takes a warning, which lasts for the call.
pub type ExtantWarningHandler = Option<unsafe extern "C" fn(context: *mut c_void, message: *const c_char)>;

fn choice<T: Copy>(key: &str, value: &str, choices: &[(&str, T)]) -> Result<T, Failure> {
    let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
    let found = choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1);
    found.ok_or_else(|| format!("`{key}` cannot be `{value}`; it is one of {}", names()).as_str().into())
}

impl ExtantOptions {
    fn set(&mut self, key: &str, value: &str) -> Result<(), Failure> {
        let options = &mut self.options;
        match key {
            "triple" => options.triple = Some(value.into()),
            "cpu" => options.cpu = Some(value.into()),
            "abi" => options.abi = Some(value.into()),
            "features" => options.features = value.split_terminator(',').map(Into::into).collect(),
            "threads" => options.threads = Some(value.parse().map_err(|_| "`threads` is a number from 1 up")?),
            "opt-level" => options.opt_level = choice(key, value, &[("0", OptLevel::None), ("2", OptLevel::Full)])?,
            "optimizer" => options.optimizer = choice(key, value, &[("on", Optimizer::On), ("off", Optimizer::Off)])?,
            "relocation-model" => {
                let models = [("static", RelocationModel::Static), ("pic", RelocationModel::Pic)];
                options.relocation_model = Some(choice(key, value, &models)?);
            }
            "file-type" => {
                let types = [("object", FileType::Object), ("assembly", FileType::Assembly), ("jit", FileType::Jit)];
                options.file_type = choice(key, value, &types)?;
            }
            "frame-pointer" => {
                let uses = [
                    ("none", FramePointer::WhereNeeded),
                    ("non-leaf", FramePointer::NonLeaf),
                    ("all", FramePointer::All),
                ];
                options.frame_pointer = choice(key, value, &uses)?;
            }
            "library" => _ = self.host.library(value),
            "jitdump" => _ = self.host.jitdump(value),
            "perf-map" => choice(key, value, &[("on", ())]).map(|()| _ = self.host.perf_map())?,
            _ => return Err(format!("there is no option `{key}`").as_str().into()),
        }
        Ok(())
    }

    pub(crate) fn warn(&self, warnings: &[String]) {
        for warning in warnings {
            match self.on_warning {
                // SAFETY: whoever set the handler vouched for it.
                (Some(handler), context) => unsafe { handler(context as *mut c_void, c_string(warning).as_ptr()) },
                (None, _) => eprintln!("warning: {warning}"),
            }
        }
    }
}

/// Makes the default options.
#[unsafe(no_mangle)]
pub extern "C" fn extant_options_new() -> Box<ExtantOptions> {
    Box::default()
}

/// Sets an option. An unknown key or value is an error. Of several choices below, the first is the default.
///
///     triple            such as aarch64-linux-gnu; by default the module's, or else this machine's
///     cpu               of functions that name none; by default this machine's for an engine, and else the baseline
///     features          such as +lse,-neon
///     abi               such as lp64d
///     opt-level         2, 0
///     optimizer         on, off: for IR that is optimised already
///     file-type         object, assembly, jit: for extant_engine_load
///     relocation-model  static, pic; by default pic if the module has a PIC Level
///     frame-pointer     none, non-leaf, all
///     threads           the most that one module is compiled on; 1 by default
///     library           a shared library in which an engine seeks symbols; each use adds one
///     perf-map          on: an engine names its code in /tmp/perf-PID.map
///     jitdump           a folder in which an engine writes jit-PID.dump
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_options_set(
    options: Option<&mut ExtantOptions>,
    key: *const c_char,
    value: *const c_char,
) -> Option<Box<ExtantError>> {
    // SAFETY: the caller vouches for the strings.
    guard(|| given(options)?.set(unsafe { text(key) }?, unsafe { text(value) }?))
}

/// Gives engines an address for `name`. What is there must outlive the code that uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_options_add_symbol(
    options: Option<&mut ExtantOptions>,
    name: *const c_char,
    address: *const c_void,
) -> Option<Box<ExtantError>> {
    // SAFETY: the caller vouches for the string.
    guard(|| Ok(_ = given(options)?.host.symbol(unsafe { text(name) }?, address)))
}

/// Sets what engines ask for other symbols, before they look in the process. They keep `context`, and call `resolver` on
/// each thread that compiles. It must not use the engine, run its code or unwind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_options_set_resolver(
    options: &mut ExtantOptions,
    resolver: ExtantResolver,
    context: *mut c_void,
) {
    let context = context as usize;
    options.host.resolver(move |name| {
        // SAFETY: the caller vouches for the resolver.
        let address = unsafe { resolver?(context as *mut c_void, c_string(name).as_ptr()) };
        (!address.is_null()).then_some(address.cast())
    });
}

/// Sets what takes warnings, in place of standard error. `context` is kept, and `handler` is called on each thread that
/// compiles. It must not unwind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_options_on_warning(
    options: &mut ExtantOptions,
    handler: ExtantWarningHandler,
    context: *mut c_void,
) {
    options.on_warning = (handler, context as usize);
}

/// Frees options. Engines have their own copies.
#[unsafe(no_mangle)]
pub extern "C" fn extant_options_free(options: Option<Box<ExtantOptions>>) {
    drop(options);
}
