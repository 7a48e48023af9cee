//! Memory straight from the kernel.

use std::io;
use std::ops::Range;
use std::{ptr, slice};

use super::x86_64::PAGE_BYTES;

/// What pages can become. They start as writable, and not executable.
#[derive(Clone, Copy)]
pub enum Protection {
    ReadOnly,
    Executable,
}

/// Zeroed pages, which go back to the kernel on drop.
pub struct Pages {
    mapping: Range<usize>,
    start: usize,
}

impl Pages {
    /// At least `size` bytes from a multiple of `align`, which is no less than a page.
    pub fn new(size: usize, align: usize) -> io::Result<Pages> {
        let length = size.saturating_add(align - PAGE_BYTES);
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping overlaps nothing.
        let base = unsafe { libc::mmap(ptr::null_mut(), length, access, kind, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let base = base as usize;
        Ok(Pages { mapping: base..base + length, start: base.next_multiple_of(align) })
    }

    /// The aligned address.
    pub fn start(&self) -> usize {
        self.start
    }

    /// The bytes from `address` on. Writing to those that have been protected ends the process.
    pub fn bytes(&mut self, address: usize, length: usize) -> &mut [u8] {
        assert!(self.mapping.start <= address && address + length <= self.mapping.end);
        // SAFETY: the bytes are mapped, and the borrow of `self` keeps them so.
        unsafe { slice::from_raw_parts_mut(address as *mut u8, length) }
    }

    /// Ends writing to the pages of `addresses`, which starts on a page.
    pub fn protect(&mut self, addresses: Range<usize>, protection: Protection) -> io::Result<()> {
        assert!(self.mapping.start <= addresses.start && addresses.end <= self.mapping.end);
        let access = match protection {
            Protection::ReadOnly => libc::PROT_READ,
            Protection::Executable => libc::PROT_READ | libc::PROT_EXEC,
        };
        // SAFETY: the pages are this mapping's, and nothing borrows them.
        match unsafe { libc::mprotect(addresses.start as *mut _, addresses.len(), access) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing borrows it.
        unsafe { libc::munmap(self.mapping.start as *mut _, self.mapping.len()) };
    }
}
