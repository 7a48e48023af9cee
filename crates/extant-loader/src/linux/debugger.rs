//! gdb's JIT interface: a list of objects in memory, and a function on which the debugger keeps a breakpoint.

use std::ptr;
use std::sync::Mutex;

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

// The symbols are weak, so that a program can link another JIT that defines them too.
std::arch::global_asm!(
    ".pushsection .data.__jit_debug_descriptor, \"aw\"",
    ".weak __jit_debug_descriptor; .type __jit_debug_descriptor, %object; .balign 8",
    "__jit_debug_descriptor: .long 1, 0; .zero 16; .size __jit_debug_descriptor, 24",
    ".popsection",
    ".pushsection .text.__jit_debug_register_code, \"ax\"",
    ".weak __jit_debug_register_code; .type __jit_debug_register_code, %function; .balign 4",
    "__jit_debug_register_code:",
    std::cfg_select! { target_arch = "arm" => { "bx lr" } _ => { "ret" } },
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    fn __jit_debug_register_code();
}

/// Guards the list.
static LIST: Mutex<()> = Mutex::new(());

/// An object that debuggers know of.
pub struct Registration {
    entry: usize,
    _object: Vec<u8>,
}

/// Tells the debugger what has become of `entry`. The list must be locked.
unsafe fn notify(action: u32, entry: *mut Entry) {
    // SAFETY: the caller holds the lock, and the function does nothing.
    unsafe {
        (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) = (action, entry);
        __jit_debug_register_code();
        (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) = (0, ptr::null_mut());
    }
}

pub fn register(object: Vec<u8>) -> Registration {
    let _guard = super::lock(&LIST);
    // SAFETY: the lock is held, and each entry of the list is live.
    unsafe {
        let next = __jit_debug_descriptor.first;
        let entry = Entry { next, previous: ptr::null_mut(), object: object.as_ptr(), size: object.len() as u64 };
        let entry = Box::into_raw(Box::new(entry));
        if !next.is_null() {
            (*next).previous = entry;
        }
        __jit_debug_descriptor.first = entry;
        notify(REGISTER, entry);
        Registration { entry: entry.expose_provenance(), _object: object }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (_guard, entry) = (super::lock(&LIST), ptr::with_exposed_provenance_mut::<Entry>(self.entry));
        // SAFETY: the lock is held, and the entry is in the list, which is all that points at it.
        unsafe {
            let Entry { next, previous, .. } = *entry;
            if !next.is_null() {
                (*next).previous = previous;
            }
            match previous.is_null() {
                true => __jit_debug_descriptor.first = next,
                false => (*previous).next = next,
            }
            notify(UNREGISTER, entry);
            drop(Box::from_raw(entry));
        }
    }
}
