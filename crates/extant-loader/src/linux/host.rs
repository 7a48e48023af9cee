//! Finds symbols in this process and in shared libraries.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::slice;

use crate::Error;
use super::native::ROUTINES;

/// The run-time libraries of C and C++. Each is opened only once a symbol is missing, and then stays open.
const RUN_TIME_LIBRARIES: [&CStr; 4] = [c"libm.so.6", c"libgcc_s.so.1", c"libstdc++.so.6", c"libatomic.so.1"];

/// libgcc's shared library has `__cpu_model` and its initializer only under this version.
const CPU_MODEL_VERSION: &CStr = c"GCC_4.8.0";

/// The libraries that one loader keeps open.
pub struct Host {
    handles: Vec<usize>,
    unopened: slice::Iter<'static, &'static CStr>,
}

impl Host {
    /// Opens `libraries`, whose initializers must be safe to run.
    pub unsafe fn new(libraries: &[PathBuf]) -> Result<Host, Error> {
        let mut host = Host { handles: Vec::new(), unopened: RUN_TIME_LIBRARIES.iter() };
        for library in libraries {
            let cannot_load = |reason: &str| Error::new(format!("cannot load a library: {reason}"));
            let path = CString::new(library.as_os_str().as_bytes()).map_err(|e| cannot_load(&e.to_string()))?;
            // SAFETY: the caller vouches for the library, and after a failure `dlerror` gives this thread's message.
            unsafe {
                if host.open(&path, 0).is_none() {
                    return Err(cannot_load(&CStr::from_ptr(libc::dlerror()).to_string_lossy()));
                }
            }
        }
        Ok(host)
    }

    unsafe fn open(&mut self, path: &CStr, flags: c_int) -> Option<usize> {
        // SAFETY: the caller vouches for the library.
        let handle = non_null(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL | flags) })?;
        self.handles.push(handle);
        Some(handle)
    }

    /// The address of `name`; for a thread-local variable, that of this thread's copy.
    pub fn find(&mut self, name: &[u8]) -> Option<usize> {
        if let Some(&(_, routine)) = ROUTINES.iter().find(|(start, _)| name.starts_with(start)) {
            return Some(routine as usize);
        }
        let name = CString::new(name).ok()?;
        let find_in = |handle: usize| {
            let (handle, name) = (handle as *mut c_void, name.as_ptr());
            // SAFETY: the handle is open, and the strings end with a zero.
            unsafe {
                non_null(libc::dlsym(handle, name))
                    .or_else(|| non_null(libc::dlvsym(handle, name, CPU_MODEL_VERSION.as_ptr())))
            }
        };
        let mut found = [libc::RTLD_DEFAULT as usize].into_iter().chain(self.handles.iter().copied()).find_map(find_in);
        while found.is_none() {
            let library = self.unopened.next()?;
            // SAFETY: these are the system's own libraries.
            found = unsafe { self.open(library, libc::RTLD_NODELETE) }.and_then(find_in);
        }
        found
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        for &handle in self.handles.iter().rev() {
            // SAFETY: the handle is open, and the code that used the library is gone.
            unsafe { libc::dlclose(handle as *mut c_void) };
        }
    }
}

fn non_null(pointer: *mut c_void) -> Option<usize> {
    (!pointer.is_null()).then_some(pointer as usize)
}

/// The loader's number for the library that has this thread's variable at `address`, and the variable's offset.
pub fn locate_thread_local(address: usize) -> Option<[usize; 2]> {
    type Search = (usize, Option<[usize; 2]>);
    unsafe extern "C" fn visit(library: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
        // SAFETY: the loader passes a library with its headers, and the `Search` that it was given.
        let (library, headers, (address, found)) = unsafe {
            let library = &*library;
            (
                library,
                slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()),
                &mut *search.cast::<Search>(),
            )
        };
        let offset = address.wrapping_sub(library.dlpi_tls_data as usize);
        let is_here = headers.iter().any(|header| header.p_type == libc::PT_TLS && offset < header.p_memsz as usize);
        *found = is_here.then_some([library.dlpi_tls_modid, offset]);
        is_here.into()
    }
    let mut search: Search = (address, None);
    // SAFETY: `visit` takes the search as what it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}
