//! Each thread's copy of an image's thread-local variables.
//!
//! The loader knows nothing of the image, so its code calls [`address_of`] in place of `__tls_get_addr`.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

unsafe extern "C" {
    fn __tls_get_addr(index: *const usize) -> *mut u8;
}

static THREADS_SEEN: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// Unlike a `pthread_t`, this is never used again. It has no destructor, so it lasts to the thread's very end.
    static THREAD_NUMBER: u64 = THREADS_SEEN.fetch_add(1, Ordering::Relaxed);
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
    /// Holds the address of the current thread's copy, until the C library clears it for the keys' destructors.
    key: libc::pthread_key_t,
    /// The addresses of the initial values.
    template: Range<usize>,
    align: usize,
    /// A copy outlives its thread, until the C library gives that thread's identity to another. So an ending thread
    /// never touches an image that may be being dropped. Each is beside the number of its thread.
    copies: Mutex<FxHashMap<libc::pthread_t, (u64, Vec<u8>)>>,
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
        if copy.is_null() { self.find_or_add_copy() } else { copy.cast() }
    }

    #[cold]
    fn find_or_add_copy(&self) -> *mut u8 {
        // SAFETY: it only reads the thread pointer.
        let (thread, number) = (unsafe { libc::pthread_self() }, THREAD_NUMBER.with(|number| *number));
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        let (owner, bytes) = copies.entry(thread).or_default();
        let is_new = bytes.is_empty() || *owner != number;
        bytes.resize(self.template.len() + self.align, 0);
        *owner = number;
        let start = bytes.as_mut_ptr().map_addr(|address| address.next_multiple_of(self.align));
        // SAFETY: the template is readable, the vector has room for it after `start`, and the key is live.
        unsafe {
            if is_new {
                start.copy_from_nonoverlapping(self.template.start as *const u8, self.template.len());
            }
            assert_eq!(libc::pthread_setspecific(self.key, start.cast()), 0, "out of memory");
        }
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
