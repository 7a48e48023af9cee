//! Links an object into this process.
//!
//! The object must be position-independent, and reach whatever it does not define through the GOT, the PLT or
//! `__tls_get_addr`. First [`bind`] adds, as ordinary atoms, all that a linker would: after that, every field holds
//! an address or a distance. Then [`place`] copies the atoms into fresh pages and fills the fields. Only then does the
//! code become executable, and from then on it is not writable.

mod bind;
// Tests compile the fallback too, so that it cannot rot.
#[cfg(test)]
mod elsewhere;
mod host;
mod pages;
mod place;
mod thread_locals;
mod x86_64;

use std::ffi::{c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr;

use cranelift_entity::PrimaryMap;

use self::bind::{Bound, bind};
use self::host::Host;
use self::pages::{Pages, Protection};
use self::place::{Placed, Segment};
use self::thread_locals::ThreadLocals;
use crate::{Contents, Error, Object, SymbolId, SymbolKind, Target};

unsafe extern "C" {
    static mut environ: *const *const c_char;
    fn __cxa_atexit(function: usize, argument: usize, owner: usize) -> c_int;
    fn __cxa_finalize(owner: usize);
    fn __register_frame(eh_frame: *const c_void);
    fn __deregister_frame(eh_frame: *const c_void);
}

/// An object that is ready to run. Dropping it runs its destructors and frees its memory.
pub struct Image {
    /// For each symbol that the object defines, other than a thread-local one.
    addresses: PrimaryMap<SymbolId, Option<usize>>,
    /// The address of `__dso_handle`, under which the C library files the functions to run at exit.
    handle: usize,
    eh_frame: Option<usize>,
    _thread_locals: Option<Box<ThreadLocals>>,
    _pages: Pages,
    _host: Host,
}

impl Image {
    /// Fails unless code for `architecture` can be loaded into this process.
    pub fn check_architecture(architecture: &str) -> Result<(), Error> {
        match architecture {
            "x86-64" | "x86_64" => Ok(()),
            _ => Err(Error::at(None, format!("cannot run code for {architecture} on this machine, which is x86-64"))),
        }
    }

    /// Links `object`, and runs its constructors. A symbol that it lacks is sought in `given`, in this process, in
    /// `libraries`, and in the run-time libraries of C and C++. No code of the object runs unless all are found.
    ///
    /// # Safety
    ///
    /// The initializers and finalizers of the object and the libraries, and its ifunc resolvers, must be safe to run.
    pub unsafe fn load(
        mut object: Object,
        given: &dyn Fn(&[u8]) -> Option<usize>,
        libraries: &[PathBuf],
    ) -> Result<Image, Error> {
        // SAFETY: the caller vouches for the libraries.
        let mut host = unsafe { Host::new(libraries) }?;
        let bound = bind(&mut object, given, &mut host)?;
        let mut placed = Placed::new(&object, &bound)?;
        placed.fill()?;
        placed.protect(Segment::Code, Protection::Executable)?;
        // SAFETY: the caller vouches for the resolvers.
        unsafe { resolve_indirect_functions(&bound, &mut placed) };
        placed.protect(Segment::ReadOnly, Protection::ReadOnly)?;
        let (constructors, destructors) = (
            [placed.functions_in(Contents::PreInitializers), placed.functions_in(Contents::Initializers)].concat(),
            placed.functions_in(Contents::Finalizers),
        );
        let image = Image::new(&object, &bound, placed, host);
        for destructor in destructors {
            // SAFETY: the image's `drop` runs and forgets the function before it frees the code.
            if unsafe { __cxa_atexit(destructor, 0, image.handle) } != 0 {
                return Err(Error::at(None, "the C library has no room for another destructor"));
            }
        }
        for constructor in constructors {
            // SAFETY: the caller vouches for the constructors.
            unsafe { image.call_as_main(constructor, &mut [ptr::null()]) };
        }
        Ok(image)
    }

    fn new(object: &Object, bound: &Bound, placed: Placed<'_>, host: Host) -> Image {
        let address = |symbol| placed.own_address(Target::Symbol(symbol));
        let addresses =
            object.symbols.iter().map(|(id, symbol)| address(id).filter(|_| symbol.kind != SymbolKind::ThreadLocal));
        let (addresses, eh_frame) = (addresses.collect(), bound.eh_frame.and_then(address));
        let handle = address(bound.handle).expect("binding defines the handle");
        if let Some(eh_frame) = eh_frame {
            // SAFETY: the table is complete and ends with a zero, and `drop` takes it back before it is freed.
            unsafe { __register_frame(eh_frame as *const c_void) };
        }
        let (_pages, _thread_locals) = placed.into_memory();
        Image { addresses, handle, eh_frame, _thread_locals, _pages, _host: host }
    }

    /// Where a function or variable of the object is. A thread-local variable has no one address.
    pub fn address(&self, symbol: SymbolId) -> Option<usize> {
        *self.addresses.get(symbol)?
    }

    /// Calls a function with `argc`, `argv` and the environment. `arguments` ends with a null pointer.
    ///
    /// # Safety
    ///
    /// The function must be safe to call in this way. The result means something only if it returns an `int`.
    pub unsafe fn call_as_main(&self, function: usize, arguments: &mut [*const c_char]) -> c_int {
        type Main = unsafe extern "C" fn(c_int, *mut *const c_char, *const *const c_char) -> c_int;
        // SAFETY: the caller vouches for the function, and in this ABI one may ignore its last arguments.
        unsafe {
            std::mem::transmute::<usize, Main>(function)(arguments.len() as c_int - 1, arguments.as_mut_ptr(), environ)
        }
    }
}

/// Each indirect function jumps through a slot, which holds its resolver until this puts the resolver's answer there.
unsafe fn resolve_indirect_functions(bound: &Bound, placed: &mut Placed<'_>) {
    for &slot in &bound.resolver_slots {
        let slot = placed.own_address(slot).expect("binding defines the slot") as *mut usize;
        // SAFETY: the slot is an aligned word of pages that are still writable, and the code is executable.
        unsafe { *slot = std::mem::transmute::<usize, unsafe extern "C" fn() -> usize>(*slot)() };
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: whoever loaded the image vouched for its destructors, and its memory is freed only after this.
        unsafe {
            __cxa_finalize(self.handle);
            if let Some(eh_frame) = self.eh_frame {
                __deregister_frame(eh_frame as *const c_void);
            }
        }
    }
}
