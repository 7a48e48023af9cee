//! Shows an image's unwind tables to the unwinder, so that exceptions and panics pass through its code.

pub use tables::{Registration, register};

use super::contents::Addresses;
use super::plan::Plan;

#[cfg(not(target_arch = "arm"))]
mod tables {
    use super::{Addresses, Plan};

    unsafe extern "C" {
        fn __register_frame(eh_frame: usize);
        fn __deregister_frame(eh_frame: usize);
    }

    pub struct Registration(usize);

    /// The tables must be complete, and outlive what this gives.
    pub unsafe fn register(plan: &Plan<'_>, addresses: &Addresses<'_>) -> Vec<Registration> {
        let tables = plan.sections.iter().filter(|(_, section, _)| section.name == b".eh_frame");
        let tables = tables.map(|(.., place)| Registration(addresses.of(*place)));
        // SAFETY: the caller vouches for the table, which ends with a zero.
        tables.inspect(|table| unsafe { __register_frame(table.0) }).collect()
    }

    impl Drop for Registration {
        fn drop(&mut self) {
            // SAFETY: it was registered.
            unsafe { __deregister_frame(self.0) }
        }
    }
}

/// Arm's unwinder has no registration. It asks the C library for the index that covers an address, so this stands in for
/// that function. The linker exports it from a program, because libgcc refers to it.
#[cfg(target_arch = "arm")]
mod tables {
    use std::collections::BTreeMap;
    use std::ffi::c_int;
    use std::sync::{LazyLock, Mutex};

    use super::super::lock;
    use super::{Addresses, Plan};

    const ENTRY_BYTES: usize = 8;
    type Find = unsafe extern "C" fn(usize, &mut c_int) -> usize;

    /// By the start of some code: its end, its index, and the number of entries.
    static INDICES: Mutex<BTreeMap<usize, (usize, usize, usize)>> = Mutex::new(BTreeMap::new());

    // SAFETY: the C library's function has this type.
    static NEXT: LazyLock<Option<Find>> =
        LazyLock::new(|| unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"__gnu_Unwind_Find_exidx".as_ptr())) });

    std::arch::global_asm!(
        ".pushsection .text.__gnu_Unwind_Find_exidx, \"ax\"",
        ".weak __gnu_Unwind_Find_exidx; .type __gnu_Unwind_Find_exidx, %function; .balign 4",
        "__gnu_Unwind_Find_exidx: b {find}",
        ".popsection",
        find = sym find,
    );

    extern "C" fn find(address: usize, count: &mut c_int) -> usize {
        let own = lock(&INDICES).range(..=address).next_back().map(|(_, &found)| found);
        match own.filter(|&(end, ..)| address < end) {
            Some((_, index, entries)) => {
                *count = entries as c_int;
                index
            }
            // SAFETY: it takes the same arguments.
            None => NEXT.map_or(0, |next| unsafe { next(address, count) }),
        }
    }

    pub struct Registration(usize);

    /// The tables must be complete, and outlive what this gives.
    pub unsafe fn register(plan: &Plan<'_>, addresses: &Addresses<'_>) -> Vec<Registration> {
        let all: BTreeMap<_, _> = plan.sections.iter().map(|each| ((each.0, each.1.index), each)).collect();
        let indices = plan.sections.iter().filter(|(_, section, _)| section.kind == object::elf::SHT_ARM_EXIDX);
        let with_code = indices.filter_map(|(object, index, place)| Some((index, place, all.get(&(*object, index.link))?)));
        let register = with_code.filter(|(.., code)| code.1.size > 0).map(|(index, &place, (_, code, start))| {
            let start = addresses.of(*start);
            lock(&INDICES).insert(start, (start + code.size, addresses.of(place), index.size / ENTRY_BYTES));
            Registration(start)
        });
        register.collect()
    }

    impl Drop for Registration {
        fn drop(&mut self) {
            lock(&INDICES).remove(&self.0);
        }
    }
}
