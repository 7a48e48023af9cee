//! Variadic arguments for the targets whose `va_list` is one pointer.

use extant_mir::{Access, Builder, Leaf, Reg, SlotKind, Ty, op};

use super::VaList;

fn word_access(word: Ty) -> Access {
    Access::plain(word.bytes(), word.bytes().ilog2() as u8)
}

/// Puts the `spare` registers just under the arguments on the stack, so that one pointer walks through all.
pub fn save_under_stack_arguments(builder: &mut Builder, spare: &[Reg], stack: Reg) -> VaList {
    if spare.is_empty() {
        return vec![(0, stack)];
    }
    let (word, access) = (builder.machine.word, word_access(builder.machine.word));
    let bytes = i64::from(word.bytes()) * spare.len() as i64;
    let slot = builder.frame.add_slot(SlotKind::Incoming(-bytes), bytes as u64, access.align_log2);
    for (&reg, offset) in spare.iter().zip((0..).step_by(word.bytes() as usize)) {
        let address = builder.add_leaf(word, Leaf::Slot(slot, offset));
        builder.store(reg, address, access);
    }
    vec![(0, builder.add_leaf(word, Leaf::Slot(slot, 0)))]
}

/// Steps the pointer at `list` over a `ty`, and gives that argument's address. One wider than a word is aligned to two.
pub fn step_va_pointer(builder: &mut Builder, list: Reg, ty: Ty) -> Reg {
    let word = builder.machine.word;
    let mut next = builder.load(op::G_LOAD, word, list, word_access(word));
    if ty.bytes() > word.bytes() {
        let align = 2 * i64::from(word.bytes());
        let raised = builder.binary_with(op::G_ADD, next, align - 1);
        next = builder.binary_with(op::G_AND, raised, -align);
    }
    let after = builder.offset(next, ty.bytes().next_multiple_of(word.bytes()).into());
    builder.store(after, list, word_access(word));
    next
}
