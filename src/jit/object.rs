//! Objects that an engine can link, and the form in which they are cached.
//!
//! A cached object is an ELF file with a trailer. `docs/jit.md` describes that, and each version must stay readable.

use extant_ir::{self as ir, Attr, AttrBuilder, GlobalKind, Linkage, TailKind, TlsModel, Type, Visibility};
use extant_loader::Loader;
use extant_target::TargetRequest;

use super::signature::Signature;
use crate::module::Purpose;
use crate::{Architecture, Error, FileType, Module, Options, RelocationModel};

const MAGIC: &[u8] = b"extantJT";
const VERSION: u32 = 1;

/// A module's code, with what ELF does not say of it.
pub(crate) struct Object {
    pub elf: Vec<u8>,
    /// Those of the functions that other modules can name.
    pub signatures: Vec<(Box<[u8]>, Signature)>,
    pub warnings: Vec<String>,
}

/// The name of a global's symbol.
pub(super) fn symbol_name(global: &ir::Global) -> &[u8] {
    global.name.strip_prefix(&[1]).unwrap_or(&global.name)
}

/// Whether a symbol for it comes from elsewhere.
pub(super) fn is_outside(global: &ir::Global) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

/// Whether other modules can name it.
pub(super) fn is_exported(global: &ir::Global) -> bool {
    !global.linkage.is_local()
        && !is_outside(global)
        && !symbol_name(global).is_empty()
        && !global.name.starts_with(b"llvm.")
}

/// Whether it gives way to another module's definition.
pub(super) fn is_weak(global: &ir::Global) -> bool {
    matches!(
        global.linkage,
        Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr | Linkage::Common
    )
}

fn check_architecture(name: &str) -> Result<(), Error> {
    match Loader::ARCHITECTURE {
        own if own == name => Ok(()),
        own => Err(Error::new(format!("cannot run code for {name} on this machine, which is {own}"))),
    }
}

impl Module<'_> {
    /// The architecture that `options` would compile it for, if that is this machine's.
    pub(super) fn host_architecture(&self, options: &Options) -> Result<Architecture, Error> {
        let architecture = self.architecture(options)?;
        check_architecture(architecture.name()).map(|()| architecture)
    }

    /// Compiles it as the loader needs it.
    pub(crate) fn generate_loadable(
        &mut self,
        options: &Options,
        purpose: Purpose,
    ) -> Result<extant_driver::Compiled, Error> {
        let architecture = self.architecture(options)?;
        if options.inspection.stop_after.is_some() {
            return Err(Error::new("code cannot run if compiling stops after a pass"));
        }
        make_loadable(&mut self.ir);
        self.extend_results(architecture);
        let mut options = Options {
            file_type: FileType::Object,
            relocation_model: Some(RelocationModel::Pic),
            tls_descriptors: false,
            plain_got_relocations: false,
            // A debugger needs it to get out of a function that cannot unwind.
            force_debug_frame: true,
            ..options.clone()
        };
        if options.cpu.is_none() && architecture.name() == Loader::ARCHITECTURE {
            options.cpu = Some("native".into());
            // AVX-512 would only make its widest vectors an error in a signature.
            options.default_features.splice(..0, (architecture.name() == "x86-64").then(|| "-avx512f".into()));
        }
        self.generate(&options, purpose)
    }

    /// On RISC-V, C and Rust rely on a result of 32 bits being sign-extended, whatever its sign. A function with a tail call
    /// is left alone, since it would have to return in order to extend.
    pub(super) fn extend_results(&mut self, architecture: Architecture) {
        let (mut body, mut context) = Default::default();
        for id in self.ir.defined_functions().filter(|_| architecture.name() == "riscv64").collect::<Vec<_>>() {
            let (view, global, mut set) = (self.ir.view(), &self.ir[id], AttrBuilder::default());
            let stated =
                view.attrs(global.as_function().map(|function| function.attributes.result).unwrap_or_default());
            let is_open = view.as_function_type(global.value_type).is_some_and(|ty| ty.result == Type::I32)
                && ![Attr::SignExt, Attr::ZeroExt, Attr::NoExt].into_iter().any(|attr| stated.has(attr));
            // A fault in the body is reported when it is compiled.
            if !is_open || !is_exported(global) || self.bodies.read(&self.ir, id, &mut body, &mut context).is_err() {
                continue;
            }
            let mut markers = body.all_insts().filter_map(|inst| body.call(inst)?.site.tail);
            if markers.all(|marker| marker == TailKind::NoTail) {
                set.add_all(stated);
                set.add(Attr::SignExt);
                let set = self.ir.interner().attr_set(&mut set);
                if let GlobalKind::Function(function) = &mut self.ir[id].kind {
                    function.attributes.result = set;
                }
            }
        }
    }

    pub(super) fn compile_for_engine(&mut self, options: &Options) -> Result<Object, Error> {
        let architecture = self.host_architecture(options)?;
        let compiled = self.generate_loadable(options, Purpose::Jit)?;
        let mut elf = Vec::new();
        self.write(compiled.output, FileType::Object, &mut elf)?;
        Ok(Object { elf, signatures: self.signatures(architecture), warnings: compiled.warnings })
    }

    fn signatures(&self, architecture: Architecture) -> Vec<(Box<[u8]>, Signature)> {
        let with_name =
            |global| Some((symbol_name(global).into(), Signature::of(self.ir.view(), global, architecture)?));
        self.ir.globals.values().filter(|global| is_exported(global)).filter_map(with_name).collect()
    }

    /// Makes a cached object of `elf`.
    pub(crate) fn add_trailer(&self, elf: &mut Vec<u8>, architecture: Architecture, features: &[&str]) {
        let start = elf.len();
        let mut add = |string: &[u8]| elf.extend(string.iter().chain(&[0]));
        add(architecture.name().as_bytes());
        add(features.join(",").as_bytes());
        for (name, signature) in self.signatures(architecture) {
            [&*name, signature.text.as_bytes(), signature.scalars.as_bytes()].into_iter().for_each(&mut add);
        }
        let length = (elf.len() - start) as u32;
        elf.extend([length, VERSION].map(u32::to_le_bytes).as_flattened());
        elf.extend(crc32fast::hash(elf).to_le_bytes());
        elf.extend(MAGIC);
    }
}

/// Takes back what the module assumes of a static linker. What only it can define is near; anything else may be far
/// away; and its thread-local variables are at no fixed distance from the thread pointer.
fn make_loadable(module: &mut ir::Module) {
    for global in module.globals.values_mut() {
        global.dso_local = !is_outside(global) && !is_weak(global);
        if !global.dso_local {
            global.visibility = Visibility::Default;
        }
        // Debuggers and profilers need a symbol.
        if global.linkage == Linkage::Private && global.as_function().is_some() {
            global.linkage = Linkage::Internal;
        }
        global.tls = global.tls.map(|_| TlsModel::GeneralDynamic);
    }
    let view = module.view();
    let is_pie_level =
        |&flag: &ir::Md| view.md_tuple(flag).get(1).and_then(|&key| view.md_string(key)) == Some(b"PIE Level");
    let pie_levels: Vec<_> = module.named("llvm.module.flags").iter().copied().filter(is_pie_level).collect();
    module.named_metadata.iter_mut().for_each(|(_, nodes)| nodes.retain(|node| !pie_levels.contains(node)));
}

impl Object {
    /// Reads a cached object, which must be whole and for this processor.
    pub fn from_cache(bytes: &[u8]) -> Result<Object, Error> {
        let damaged = || Error::new("the object is damaged");
        let foreign = || Error::new("the object is cut short, or was not compiled with `FileType::Jit`");
        let (rest, &checksum) = bytes.strip_suffix(MAGIC).and_then(<[u8]>::split_last_chunk).ok_or_else(foreign)?;
        if crc32fast::hash(rest) != u32::from_le_bytes(checksum) {
            return Err(damaged());
        }
        let (rest, &version) = rest.split_last_chunk().ok_or_else(damaged)?;
        if u32::from_le_bytes(version) != VERSION {
            return Err(Error::new("the object is from a later version of extant"));
        }
        let (rest, &length) = rest.split_last_chunk().ok_or_else(damaged)?;
        let (elf, strings) =
            rest.split_at(rest.len().checked_sub(u32::from_le_bytes(length) as usize).ok_or_else(damaged)?);
        let strings: Vec<&[u8]> = strings.split(|&byte| byte == 0).collect();
        let [architecture, features, functions @ ..] = &strings[..] else { return Err(damaged()) };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        check_architecture(&text(architecture))?;
        check_features(&text(features))?;
        let signature =
            |&[name, own, scalars]: &[_; 3]| (Box::from(name), Signature { text: text(own), scalars: text(scalars) });
        let signatures = functions.as_chunks().0.iter().map(signature).collect();
        Ok(Object { elf: elf.to_vec(), signatures, warnings: Vec::new() })
    }
}

fn check_features(needed: &str) -> Result<(), Error> {
    let (architecture, triple) = crate::architecture::choose(&Options::default(), "")?;
    let request = TargetRequest { triple: &triple, cpu: "native", features: "", abi: "" };
    let own = (architecture.0.new_target)(&request, &mut Vec::new()).map_err(Error::new)?.required_features();
    match needed.split_terminator(',').find(|name| !own.contains(name)) {
        Some(name) => Err(Error::new(format!("the object needs the feature `{name}`, which this processor lacks"))),
        None => Ok(()),
    }
}
