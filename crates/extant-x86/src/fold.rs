//! Folds loads, stores and reloads into the instructions that use and make their values.
//!
//! It runs after extensions have been removed and invariants hoisted, so those passes see only plain accesses.

use extant_codegen::allocate::{AbsorbsMove, Allocation, FoldableInput};
use extant_mir::{
    Access, Block, Flags, Function, Inst, Opcode, Operand, Position, Properties, Reg, Shape, Ty, flags_are_live_after,
};
use smallvec::SmallVec;

use crate::address::{Address, MemoryBuilder, Reference};
use crate::table::*;
use crate::{Features, X86, avx, fused};

/// How many instructions a load may move past.
const WINDOW: usize = 48;

/// How an instruction reads one of its inputs from memory instead.
#[derive(Clone, Copy)]
struct Reading {
    index: usize,
    opcode: Opcode,
    bytes: u32,
    /// Without a VEX prefix, all that read 16 bytes need them aligned, but for the moves.
    needs_alignment: bool,
}

/// The usual way for `inst` to read memory.
fn reading(function: &Function, inst: Inst) -> Option<Reading> {
    let (opcode, shape) = (function[inst].opcode(), function[inst].shape);
    let (index, opcode) = match opcode {
        MOV => (0, LOAD),
        MOV_LOW => (1, MOV_LOW_FROM),
        ADD => (1, ADD_FROM),
        SUB => (1, SUB_FROM),
        AND => (1, AND_FROM),
        OR => (1, OR_FROM),
        XOR => (1, XOR_FROM),
        CMP => (1, CMP_FROM),
        LOAD | LEA | JCC => return None,
        _ if opcode.table() == 0 || opcode != in_registers(opcode) => return None,
        _ => return reading_of_rm(function, inst),
    };
    Some(Reading { index, opcode, bytes: shape.bits() / 8, needs_alignment: false })
}

fn reading_of_rm(function: &Function, inst: Inst) -> Option<Reading> {
    let opcode = function[inst].opcode();
    let form = form(opcode);
    let (operand, kind) = form.rm_operand()?;
    let bytes = match as_written(opcode) {
        PINSRB => 1,
        PINSRW => 2,
        _ => kind.bytes(function[inst].shape),
    };
    let needs_alignment = bytes == 16 && !form.is_vex();
    // No slot of a misaligned frame is aligned.
    (!needs_alignment || !function.frame.is_misaligned).then(|| Reading {
        index: operand - function.results(inst).len(),
        opcode: in_memory(opcode),
        bytes,
        needs_alignment,
    })
}

/// Gives `inst` the `opcode`, and `address` in the place of the input at `index`.
fn read_from(function: &mut Function, inst: Inst, index: usize, opcode: Opcode, address: Address) {
    let mut inputs = SmallVec::<[Operand; 8]>::from_slice(function.inputs(inst));
    inputs.remove(index);
    let others = form(opcode).operand_count() - Address::OPERANDS - function.results(inst).len();
    inputs.insert_from_slice(others, &address.operands());
    function.set_inputs(inst, &inputs);
    function.set_opcode(inst, opcode);
}

impl Allocation for X86 {
    fn foldable_input(&self) -> Option<FoldableInput> {
        Some(|function, inst| reading(function, inst).map(|reading| reading.index))
    }

    /// A sum can become a `lea`.
    fn absorbs_move(&self) -> Option<AbsorbsMove> {
        Some(|function, inst| {
            let data = &function[inst];
            matches!(data.opcode(), ADD | ADD_IMM)
                && data.shape.bits() >= 32
                && !data.flags.contains(Flags::FEEDS_FLAGS)
        })
    }

    fn fold_reload(&self, function: &mut Function, inst: Inst, index: usize) {
        let (Some(reading), Operand::Slot(slot, _)) = (reading(function, inst), function.inputs(inst)[index]) else {
            unreachable!("the allocator folds only the input that it was told of")
        };
        read_from(function, inst, index, reading.opcode, Address::of_slot(slot));
    }

    fn finish_allocation(&self, function: &mut Function) {
        if self.has(Features::AVX) {
            avx::clear_high_halves(function);
        }
    }
}

/// Folds what can be folded in `block`.
pub fn accesses(function: &mut Function, block: Block) {
    let mut cursor = function.last(block);
    while let Some(inst) = cursor {
        let last =
            if function[inst].opcode() == STORE { modify_in_place(function, inst).unwrap_or(inst) } else { inst };
        if is_for_vectors(function[last].opcode()) {
            fused::reorder(function, last, |function, input| movable_load(function, input, last).is_some());
        }
        fold_load(function, last);
        if function[last].opcode() == MOV_LOW_FROM {
            load_late(function, last);
        }
        cursor = function.previous(last);
    }
}

/// A load that could happen later instead.
#[derive(Clone, Copy)]
struct Load {
    inst: Inst,
    address: Address,
    access: Access,
}

/// The instructions between `earlier` and `later`, if those are near each other in one block.
fn between(function: &Function, earlier: Inst, later: Inst) -> Option<impl Iterator<Item = Inst>> {
    let is_near = function.block_of(earlier) == function.block_of(later)
        && function.following(earlier).take(WINDOW).any(|inst| inst == later);
    is_near.then(|| function.span(earlier, later).skip(1))
}

/// The load that gives `value` to one instruction alone, if it could be done at `place`.
fn movable_load(function: &Function, value: Operand, place: Inst) -> Option<Load> {
    let inst = function.producer(value.as_reg().filter(|&reg| function.use_count(reg) == 1)?)?;
    let (address, access) = match as_written(function[inst].opcode()) {
        LOAD | LOAD_ZX8 | LOAD_ZX16 | LOAD_SX8 | LOAD_SX16 | LOAD_SX32 | FLOAD => {
            (Address::of(function, inst), function[inst].access)
        }
        POOL_CONSTANT => {
            let Operand::Symbol(constant, _) = function.inputs(inst)[0] else { return None };
            let access = Access { is_invariant: true, ..Access::aligned(function[constant].size as u32) };
            (Address::of_symbol(function.inputs(inst)[0], Reference::Direct), access)
        }
        _ => return None,
    };
    let keeps_memory = |other: Inst| {
        !function[other].has(Properties::STORES | Properties::EFFECTS) && function[other].access.is_simple()
    };
    let is_unchanged = between(function, inst, place)?.all(|other| access.is_invariant || keeps_memory(other));
    // The linker rewrites the load of a thread-local offset, and knows few instructions.
    (is_unchanged && access.is_simple() && address.reference != Reference::GotThreadOffset).then_some(Load {
        inst,
        address,
        access,
    })
}

/// Moves the load that starts a chain of bytes down to it. All lanes are often loaded first, which takes too many registers.
fn load_late(function: &mut Function, insertion: Inst) {
    if let Some(shift) = function.produced_by(function.input(insertion, 0), SHL_IMM)
        && let Some(load) = movable_load(function, function.inputs(shift)[0], shift)
    {
        function.move_to(load.inst, Position::Before(shift));
    }
}

fn fold_load(function: &mut Function, user: Inst) {
    let has_sole_use = |reg: Reg| function.use_count(reg) == 1;
    if !function.input_regs(user).any(has_sole_use) {
        return;
    }
    let Some(usual) = reading(function, user) else { return };
    if function[user].opcode() == TEST_IMM && test_in_memory(function, user).is_some() {
        return;
    }
    if try_reading(function, user, usual, usual.index) {
        return;
    }
    if function[user].opcode() == CMP {
        try_reading(function, user, Reading { index: 0, opcode: in_memory(CMP), ..usual }, 0);
    } else if function[user].has(Properties::COMMUTES) {
        try_reading(function, user, usual, 1 - usual.index);
    }
}

/// Folds the load of the input at `index`, which is that of `reading` or commutes with it.
fn try_reading(function: &mut Function, user: Inst, reading: Reading, index: usize) -> bool {
    let fits =
        |load: &Load| reading.bytes <= load.access.bytes && (!reading.needs_alignment || load.access.align_log2 >= 4);
    let Some(load) = movable_load(function, function.inputs(user)[index], user).filter(fits) else { return false };
    if index != reading.index {
        function.commute(user);
    }
    read_from(function, user, reading.index, reading.opcode, load.address);
    function[user].access = load.access.piece(0, reading.bytes);
    function.erase(load.inst);
    true
}

/// Tests just the loaded bytes that the mask reaches.
fn test_in_memory(function: &mut Function, test: Inst) -> Option<()> {
    let load = movable_load(function, function.inputs(test)[0], test)?;
    let mask = Ty::int(function[test].shape.bits()).unsigned(function.inputs(test)[1].imm());
    let (first, last) = (mask.trailing_zeros() / 8, mask.checked_ilog2()? / 8);
    let (offset, bytes) = if first == last { (first, 1) } else { (0, (last + 1).next_power_of_two()) };
    (offset + bytes <= load.access.bytes).then(|| {
        function.set_input(test, 1, Ty::int(8 * bytes).signed((mask >> (8 * offset)) as i64));
        read_from(function, test, 0, in_memory(TEST_IMM), load.address.plus(offset.into()));
        (function[test].shape, function[test].access) = (Shape::new(1, 8 * bytes), load.access.piece(offset, bytes));
        function.erase(load.inst);
    })
}

/// Replaces a load, an operation and `store` by one instruction, and gives that.
fn modify_in_place(function: &mut Function, store: Inst) -> Option<Inst> {
    let (address, access, shape) = (Address::of(function, store), function[store].access, function[store].shape);
    let value: Reg = function.inputs(store)[0].as_reg().filter(|&reg| function.use_count(reg) == 1)?;
    let operation = function.producer(value).filter(|_| access.is_simple())?;
    let data = function[operation];
    let feeds_flags = data.flags.contains(Flags::FEEDS_FLAGS);
    let may_narrow = match data.opcode() {
        ADD | ADD_IMM | SUB | SUB_IMM | AND | AND_IMM | OR | OR_IMM | XOR | XOR_IMM | NOT | NEG => !feeds_flags,
        SHL | SHL_IMM | SHR | SHR_IMM | SAR | SAR_IMM => false,
        _ => return None,
    };
    let is_right_size = data.shape == shape || (may_narrow && data.shape.bits() > shape.bits());
    let leaves_flags = |inst: Inst| !function[inst].has(Properties::READS_FLAGS | Properties::WRITES_FLAGS);
    let can_wait = match feeds_flags {
        true => between(function, operation, store)?.all(leaves_flags),
        false => !flags_are_live_after(function, store),
    };
    let is_same_place = |load: &Load| load.address == address && load.access.bytes >= access.bytes;
    let (index, load) = (0..=usize::from(data.has(Properties::COMMUTES)))
        .find_map(|index| {
            Some((index, movable_load(function, function.inputs(operation)[index], store).filter(is_same_place)?))
        })
        .filter(|_| is_right_size && can_wait)?;
    let other = function.inputs(operation).get(1 - index).map(|&other| match other {
        Operand::Imm(constant) => Ty::int(shape.bits()).signed(constant).into(),
        register => register,
    });
    let joined = function.before(store).emit_at(in_memory(data.opcode()), shape, (), other.as_slice(), address);
    (function[joined].access, function[joined].flags) = (access, data.flags);
    [store, operation, load.inst].into_iter().for_each(|inst| function.erase(inst));
    Some(joined)
}
