//! Each thread's copy of an image's thread-local variables.
//!
//! The loader knows nothing of the image, so its code calls [`address_of`] in place of `__tls_get_addr`.

use std::io;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

unsafe extern "C" {
    fn __tls_get_addr(index: *const usize) -> *mut u8;
}

/// Names a variable. The first two words are the ABI's `tls_index`.
#[repr(C)]
pub struct Index {
    library: usize,
    offset: usize,
    /// Null for a library's variable.
    own: *const ThreadLocals,
}

/// The copies that threads have needed so far.
pub struct ThreadLocals {
    /// Holds the address of the current thread's copy.
    key: libc::pthread_key_t,
    /// The addresses of the initial values.
    template: Range<usize>,
    align: usize,
    /// A copy outlives its thread, until the C library gives that thread's identity to another. So an ending thread
    /// never touches an image that may be being dropped.
    copies: Mutex<FxHashMap<libc::pthread_t, Vec<u8>>>,
}

impl ThreadLocals {
    /// `template` must stay readable for as long as code runs.
    pub fn new(template: Range<usize>, align: usize) -> io::Result<Box<ThreadLocals>> {
        let mut key = 0;
        // SAFETY: it writes only the key.
        match unsafe { libc::pthread_key_create(&mut key, None) } {
            0 => Ok(Box::new(ThreadLocals { key, template, align, copies: Mutex::default() })),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }

    fn this_threads_copy(&self) -> *mut u8 {
        // SAFETY: the key lasts as long as `self`.
        let copy = unsafe { libc::pthread_getspecific(self.key) };
        if copy.is_null() { self.add_copy() } else { copy.cast() }
    }

    #[cold]
    fn add_copy(&self) -> *mut u8 {
        let mut bytes = vec![0u8; self.template.len() + self.align];
        let start = bytes.as_mut_ptr().map_addr(|address| address.next_multiple_of(self.align));
        // SAFETY: the template is readable, the vector has room for it after `start`, and the key is live.
        let thread = unsafe {
            start.copy_from_nonoverlapping(self.template.start as *const u8, self.template.len());
            assert_eq!(libc::pthread_setspecific(self.key, start.cast()), 0, "out of memory");
            libc::pthread_self()
        };
        self.copies.lock().unwrap_or_else(PoisonError::into_inner).insert(thread, bytes);
        start
    }
}

impl Drop for ThreadLocals {
    fn drop(&mut self) {
        // SAFETY: the key is this one's own, and no code is left to use it.
        unsafe { libc::pthread_key_delete(self.key) };
    }
}

/// The address of this thread's copy of a variable.
pub unsafe extern "C" fn address_of(index: &Index) -> *mut u8 {
    // SAFETY: only an image's code calls this, with an index of that image.
    unsafe {
        match index.own.as_ref() {
            Some(own) => own.this_threads_copy().add(index.offset),
            None => __tls_get_addr(std::ptr::from_ref(index).cast()),
        }
    }
}
