//! The loader on Linux with glibc.
//!
//! First a [`Plan`] binds every symbol and places everything. Then [`Contents`] computes the bytes, apart from the memory
//! that they are for. Only when that has worked are they written there, and shown to the unwinder and to the tools.

mod contents;
mod debugger;
mod host;
mod input;
mod memory;
mod native;
mod plan;
mod profiler;
mod stubs;
mod thread_locals;
mod unwinder;

use std::ffi::{c_char, c_int, c_ulong};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, ptr};

use object::elf;

use self::contents::{Addresses, Contents};
use self::host::Host;
use self::input::{Input, Value};
use self::memory::{Block, ByKind, Extent, Kind, Memory};
use self::plan::{HANDLE, Location, Plan};
use self::profiler::Profilers;
pub use self::stubs::Stubs;
use self::thread_locals::ThreadLocals;
use crate::{Binding, Definition, Error, Resolver, Settings, Symbol};

const WORD: usize = size_of::<usize>();

unsafe extern "C" {
    static mut environ: *const *const c_char;
    fn __cxa_atexit(function: usize, argument: usize, owner: usize) -> c_int;
    fn __cxa_finalize(owner: usize);
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn refused(what: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::new(format!("cannot {what}: {error}"))
}

/// What the images of one engine share. Any number of threads may link at once.
pub struct Loader {
    memory: Mutex<Memory>,
    host: Mutex<Host>,
    profilers: Profilers,
}

/// A block, which goes back on drop.
struct Allocation {
    loader: Arc<Loader>,
    block: Block,
}

/// Objects that have been linked. Dropping it runs their destructors and frees their memory.
pub struct Image {
    symbols: Vec<Symbol>,
    /// The name and the slot of each symbol that is outside.
    imports: Vec<(Box<[u8]>, usize)>,
    constructors: Vec<usize>,
    destructors: Vec<usize>,
    /// The address under which the C library files the functions to run at exit, if there may be any.
    handle: Option<usize>,
    _debugger: Vec<debugger::Registration>,
    _unwinder: Vec<unwinder::Registration>,
    _thread_locals: Option<Box<ThreadLocals>>,
    memory: Allocation,
}

impl Loader {
    /// The name of this machine's architecture.
    pub const ARCHITECTURE: &str = native::ARCHITECTURE;

    /// Opens the libraries, and the profilers' files.
    ///
    /// # Safety
    ///
    /// The initializers and finalizers of the libraries must be safe to run.
    pub unsafe fn new(settings: &Settings) -> Result<Arc<Loader>, Error> {
        let profilers = Profilers::open(settings)?;
        // SAFETY: the caller vouches for the libraries.
        let host = Mutex::new(unsafe { Host::new(&settings.libraries) }?);
        Ok(Arc::new(Loader { memory: Mutex::default(), host, profilers }))
    }

    fn host(&self) -> MutexGuard<'_, Host> {
        lock(&self.host)
    }

    fn allocate(self: &Arc<Self>, extents: ByKind<Extent>) -> Result<Allocation, Error> {
        let block = lock(&self.memory).allocate(extents).map_err(refused("get memory for the module"))?;
        Ok(Allocation { loader: self.clone(), block })
    }

    fn write(&self, kind: Kind, address: usize, bytes: &[u8]) -> Result<(), Error> {
        lock(&self.memory).write(kind, address, bytes).map_err(refused("protect the module's memory"))
    }

    /// Whether [`Loader::link`] would find `name` with no help.
    pub fn has_symbol(&self, name: &[u8]) -> bool {
        plan::is_provided(name) || self.host().find(name).is_some()
    }

    /// The symbols that `object` needs.
    pub fn undefined_symbols(&self, object: &[u8]) -> Result<Vec<Box<[u8]>>, Error> {
        let symbols = Input::parse(object)?.symbols().collect::<Result<Vec<_>, _>>()?;
        Ok(symbols.iter().filter(|each| matches!(each.value, Value::Undefined)).map(|each| each.name.into()).collect())
    }

    /// Links `objects` with each other. A symbol that they lack is sought by `resolve`, in this process, in the
    /// libraries, and in the run-time libraries of C and C++. None of their code runs unless all are found.
    ///
    /// # Safety
    ///
    /// Their ifunc resolvers must be safe to run, and what `resolve` gives must outlive the image.
    pub unsafe fn link<E: From<Error>>(self: &Arc<Self>, objects: &[&[u8]], resolve: Resolver<'_, E>) -> Result<Image, E> {
        let inputs = objects.iter().map(|object| Input::parse(object)).collect::<Result<Vec<_>, _>>()?;
        let plan = Plan::new(&inputs, self, resolve)?;
        // SAFETY: the caller vouches for the resolvers.
        Ok(unsafe { self.load(&inputs, &plan) }?)
    }

    unsafe fn load(self: &Arc<Self>, inputs: &[Input<'_>], plan: &Plan<'_>) -> Result<Image, Error> {
        let memory = self.allocate(plan.extents)?;
        let (block, (template, align)) = (&memory.block, &plan.template);
        let start = block[Kind::ReadOnly as usize].start;
        let thread_locals = (*align > 0).then(|| ThreadLocals::new(start..start + template.end, *align)).transpose();
        let thread_locals = thread_locals.map_err(refused("make room for thread-local variables"))?;
        let addresses = Addresses { block, thread_locals: thread_locals.as_deref().map_or(0, |own| ptr::from_ref(own).addr()) };
        let contents = Contents::new(plan, &addresses)?;
        for kind in [Kind::Data, Kind::ReadOnly, Kind::Code] {
            self.write(kind, block[kind as usize].start, &contents.0[kind as usize])?;
        }
        for (chooser, slot) in plan.targets.iter().filter_map(|target| target.chooser.zip(target.own_slot)) {
            type Chooser = unsafe extern "C" fn(c_ulong, usize) -> usize;
            // SAFETY: the caller vouches for it. It gets the processor's features, as from the C library.
            let chosen = unsafe {
                std::mem::transmute::<usize, Chooser>(addresses.of(chooser))(libc::getauxval(libc::AT_HWCAP), 0)
            };
            self.write(Kind::ReadOnly, addresses.of(slot), &chosen.to_le_bytes())?;
        }
        let symbols = symbols(plan, &addresses);
        self.profilers.announce(&symbols)?;
        let listed = |kind| functions_in(plan, &contents, kind);
        let destructors = listed(elf::SHT_FINI_ARRAY);
        let imported = plan.targets.iter().filter(|target| target.is_called_outside());
        let shown = |(index, input): (usize, &Input<'_>)| {
            let own = plan.sections.iter().filter(|(object, ..)| *object == index);
            debugger::register(input.with_addresses(own.map(|(_, section, place)| (section.index, addresses.of(*place)))))
        };
        Ok(Image {
            symbols,
            imports: imported.filter_map(|target| Some((target.name.into(), addresses.of(target.slot?)))).collect(),
            constructors: [listed(elf::SHT_PREINIT_ARRAY), listed(elf::SHT_INIT_ARRAY)].concat(),
            handle: (plan.uses_handle || !destructors.is_empty()).then(|| addresses.of(HANDLE)),
            destructors,
            _debugger: inputs.iter().enumerate().map(shown).collect(),
            // SAFETY: the tables are complete, and are taken back before their memory is.
            _unwinder: unsafe { unwinder::register(plan, &addresses) },
            _thread_locals: thread_locals,
            memory,
        })
    }

    /// Calls a function with `argc`, `argv` and the environment. `arguments` ends with a null pointer.
    ///
    /// # Safety
    ///
    /// The function must be safe to call in this way. The result means something only if it returns an `int`.
    pub unsafe fn call_as_main(&self, function: usize, arguments: &mut [*const c_char]) -> c_int {
        type Main = unsafe extern "C" fn(c_int, *mut *const c_char, *const *const c_char) -> c_int;
        // SAFETY: the caller vouches for the function, and in these ABIs one may ignore its last arguments.
        unsafe {
            std::mem::transmute::<usize, Main>(function)(arguments.len() as c_int - 1, arguments.as_mut_ptr(), environ)
        }
    }
}

fn symbols(plan: &Plan<'_>, addresses: &Addresses<'_>) -> Vec<Symbol> {
    let symbol = |target: &plan::Target<'_>| {
        let is_named = target.kind != elf::STT_SECTION && (target.is_global || target.kind != elf::STT_NOTYPE);
        let is_ours = target.wrapper.is_none() && !plan::is_provided(target.name) || target.size > 0;
        let own = target.own.filter(|own| is_named && is_ours && !matches!(own, Location::Outside(_)))?;
        Some(Symbol {
            name: target.name.into(),
            definition: addresses.definition(own),
            size: target.size,
            is_function: matches!(target.kind, elf::STT_FUNC | elf::STT_GNU_IFUNC),
            is_global: target.is_global,
            is_weak: target.is_weak,
            is_replaced: matches!(target.binding, Some(Binding::To(_))),
        })
    };
    plan.targets.iter().filter_map(symbol).collect()
}

/// The functions that the tables of one kind list, by the priorities that end their sections' names.
fn functions_in(plan: &Plan<'_>, contents: &Contents, kind: elf::SectionType) -> Vec<usize> {
    let priority = |name: &[u8]| str::from_utf8(name).ok()?.rsplit('.').next()?.parse::<u32>().ok();
    let mut tables: Vec<_> = plan.sections.iter().filter(|(_, section, _)| section.kind == kind).collect();
    tables.sort_by_key(|(_, section, _)| priority(section.name).unwrap_or(u32::MAX));
    let words = tables.into_iter().flat_map(|(_, section, place)| contents.from(*place)[..section.size].as_chunks().0);
    words.map(|&word| usize::from_le_bytes(word)).filter(|&function| function != 0).collect()
}

impl Image {
    /// Its functions and variables.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// Runs the constructors, and files the destructors with the C library.
    ///
    /// # Safety
    ///
    /// Both must be safe to run, and this is called once.
    pub unsafe fn initialize(&self) -> Result<(), Error> {
        for (&destructor, handle) in self.destructors.iter().zip(self.handle.into_iter().cycle()) {
            // SAFETY: `drop` runs and forgets the function before it frees the code.
            if unsafe { __cxa_atexit(destructor, 0, handle) } != 0 {
                return Err(Error::new("the C library has no room for another destructor"));
            }
        }
        for &constructor in &self.constructors {
            // SAFETY: the caller vouches for the constructors.
            unsafe { self.memory.loader.call_as_main(constructor, &mut [ptr::null()]) };
        }
        Ok(())
    }

    /// Runs the destructors and the `atexit` functions that have yet to run.
    pub fn finalize(&self) {
        // SAFETY: whoever ran the code that filed them vouched for them.
        self.handle.inspect(|&handle| unsafe { __cxa_finalize(handle) });
    }

    /// Sends the image's calls of the outside function `name` to `address`. Other threads may be making them.
    pub fn redirect(&self, name: &[u8], address: usize) -> Result<(), Error> {
        let slot = self.imports.iter().find(|(own, _)| **own == *name);
        slot.map_or(Ok(()), |&(_, slot)| self.memory.loader.write(Kind::ReadOnly, slot, &address.to_le_bytes()))
    }
}

impl Symbol {
    fn code(&self) -> Option<std::ops::Range<usize>> {
        let Definition::Address(address) = self.definition else { return None };
        (self.is_function && self.size > 0).then(|| address..address + self.size)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.finalize();
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        lock(&self.loader.memory).release(&self.block);
    }
}
