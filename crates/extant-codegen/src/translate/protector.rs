//! The stack protector: a secret word above a function's buffers, which must be intact when the function leaves.
//!
//! Needs a translated function. A local counts as a buffer unless it is only loaded and stored within its bounds, at
//! constant offsets. `sspstrong` protects a function with any buffer, `ssp` one with a large buffer, and `sspreq` all.

use extant_ir::{Attr, AttrSet};
use extant_mir::{
    Access, Block, Builder, EntityRef, Function, Inst, Leaf, Operand, Origin, Position, Pred, Reg, Slot, SlotKind,
    SymbolData, Ty, op,
};

use super::control::UNLIKELY;
use crate::Target;
use crate::calls::call_runtime;

/// The size from which `ssp` protects a buffer, unless the function says otherwise.
const LARGE_BUFFER_BYTES: u64 = 8;

/// Protects `function` if its `attributes` ask for that.
pub(super) fn run(attributes: AttrSet, function: &mut Function, target: &dyn Target) {
    let least_bytes = if attributes.has(Attr::SspReq) || attributes.has(Attr::SspStrong) {
        0
    } else if attributes.has(Attr::Ssp) {
        let stated = attributes.string("stack-protector-buffer-size").and_then(|text| str::from_utf8(text).ok());
        stated.and_then(|text| text.parse().ok()).unwrap_or(LARGE_BUFFER_BYTES)
    } else {
        return;
    };
    let mut buffers = buffers(function);
    let frame = &mut function.frame;
    let is_at_risk = frame.is_dynamic || buffers.iter().any(|&slot| frame.slots[slot].size >= least_bytes);
    if !is_at_risk && !attributes.has(Attr::SspReq) {
        return;
    }
    // Large buffers are the likeliest to overflow, so they lie nearest the guard, with nothing else to overwrite.
    buffers.sort_by_key(|&slot| frame.slots[slot].size);
    let bytes = function.machine.word.bytes();
    let guard = frame.add_slot(SlotKind::Local, bytes.into(), bytes.ilog2() as u8);
    buffers.push(guard);
    frame.topmost = buffers;
    add_checks(function, guard, target);
}

/// The locals through which the code might write out of bounds.
fn buffers(function: &Function) -> Vec<Slot> {
    let slots = &function.frame.slots;
    let mut is_buffer = vec![false; slots.len()];
    for inst in function.layout.iter().flat_map(|&block| function.insts(block)) {
        let data = &function[inst];
        for (index, input) in function.inputs(inst).iter().enumerate() {
            let Some(Leaf::Slot(slot, offset)) = input.as_reg().and_then(|reg| function.leaf(reg)) else { continue };
            let is_address = matches!((data.opcode(), index), (op::G_LOAD, 0) | (op::G_STORE, 1));
            let is_inside = u64::try_from(offset).is_ok_and(|at| at + u64::from(data.access.bytes) <= slots[slot].size);
            is_buffer[slot.index()] |= !(is_address && is_inside);
        }
    }
    slots.keys().filter(|&slot| is_buffer[slot.index()] && slots[slot].kind == SlotKind::Local).collect()
}

fn add_checks(function: &mut Function, guard: Slot, target: &dyn Target) {
    let guard = function.add_leaf(function.machine.word, Leaf::Slot(guard, 0));
    let mut builder = function.at(function.start_of(Block::ENTRY), Origin::NONE);
    let secret = load_secret(&mut builder, target);
    builder.store(secret, guard, word_access(&builder));

    let terminators = function.layout.iter().map(|&block| function.terminator(block));
    let exits: Vec<Inst> =
        terminators.filter(|&i| matches!(function[i].opcode(), op::RETURN | op::TAIL_CALL)).collect();
    if exits.is_empty() {
        return;
    }
    let smashed = function.add_block();
    for exit in exits {
        let (block, intact) = (function.block_of(exit), function.add_block());
        function.move_to(exit, Position::End(intact));
        let mut builder = function.at(Position::End(block), function[exit].origin);
        let (found, secret) = (load_word(&mut builder, guard), load_secret(&mut builder, target));
        let differs = builder.compare(Ty::I1, Pred::Ne, found, secret);
        builder.emit(
            op::G_BRCOND,
            (),
            (differs, Operand::Edge(smashed, UNLIKELY[0]), Operand::Edge(intact, UNLIKELY[1])),
        );
    }
    let mut builder = function.at(Position::End(smashed), Origin::NONE);
    call_runtime(&mut builder, target, "__stack_chk_fail", &[], &[]);
    builder.emit(op::UNREACHABLE, (), ());
}

pub(super) fn load_secret(builder: &mut Builder, target: &dyn Target) -> Reg {
    if let Some(offset) = target.stack_guard_offset() {
        let thread = builder.value(op::G_THREAD_POINTER, builder.function.machine.word, ());
        let address = builder.offset(thread, offset);
        return load_word(builder, address);
    }
    let (word, symbol) = (builder.machine.word, builder.symbol(SymbolData::runtime("__stack_chk_guard")));
    let address = builder.add_leaf(word, Leaf::Symbol(symbol, 0));
    load_word(builder, address)
}

fn load_word(builder: &mut Builder, address: Reg) -> Reg {
    builder.load(op::G_LOAD, builder.machine.word, address, word_access(builder))
}

/// It is volatile, so that no pass keeps the secret in a register or a spill slot, or compares it with itself.
fn word_access(function: &Function) -> Access {
    let bytes = function.machine.word.bytes();
    Access { is_volatile: true, ..Access::plain(bytes, bytes.ilog2() as u8) }
}
