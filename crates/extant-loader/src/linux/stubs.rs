//! Functions that are compiled on their first call.
//!
//! A stub jumps through its slot, with the slot's address in the scratch register. At first that leads to the machine's
//! `lazy_entry`, which saves the arguments and calls [`enter`].

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::memory::{Extent, Kind};
use super::{Allocation, Loader};
use super::native::lazy_entry;
use crate::machines::HOST;
use crate::{Compiler, Error};

#[repr(C)]
pub struct Slot {
    code: AtomicUsize,
    index: usize,
    compiler: Arc<Compiler>,
}

/// A row of stubs.
pub struct Stubs {
    memory: Allocation,
    stride: usize,
    _slots: Box<[Slot]>,
}

impl Loader {
    /// Makes `count` stubs. Several threads may ask `compiler` for one of them at once.
    pub fn stubs(self: &Arc<Self>, count: usize, compiler: Compiler) -> Result<Stubs, Error> {
        let (compiler, entry) = (Arc::new(compiler), lazy_entry() as usize);
        let slots: Box<[Slot]> =
            (0..count).map(|index| Slot { code: entry.into(), index, compiler: compiler.clone() }).collect();
        let stride = HOST.stub([].into_iter(), 0).len().next_multiple_of(8);
        let mut code = Vec::new();
        for slot in &slots {
            code.extend(HOST.stub([].into_iter(), std::ptr::from_ref(slot).expose_provenance()));
            code.resize(code.len().next_multiple_of(stride), 0);
        }
        let memory = self.allocate([Extent { size: code.len().max(1), align: 8 }, Extent::default(), Extent::default()])?;
        self.write(Kind::Code, memory.block[Kind::Code as usize].start, &code)?;
        Ok(Stubs { memory, stride, _slots: slots })
    }
}

impl Stubs {
    /// The stub at `index`.
    pub fn address(&self, index: usize) -> usize {
        self.memory.block[Kind::Code as usize].start + index * self.stride
    }
}

/// Gives the code of a slot, and sends later calls straight there.
pub extern "C" fn enter(slot: &Slot) -> usize {
    // SAFETY: this is the thread's own `errno`, which the caller may be about to read.
    let (errno, saved) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    let code = (slot.compiler)(slot.index);
    slot.code.store(code, Ordering::Release);
    // SAFETY: as above.
    unsafe { *errno = saved };
    code
}
