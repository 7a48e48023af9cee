//! The stack protector: a canary above a function's buffers, which must be intact when the function leaves.
//!
//! Needs a translated function. A local counts as a buffer unless it is only loaded and stored within its bounds, at
//! constant offsets. `sspstrong` protects a function with any buffer, `ssp` one with a large buffer, and `sspreq` all.
//! A function leaves by returning, by a tail call, or by a call that can only throw.

use extant_abi::call_runtime;
use extant_ir::{self as ir, Attr, AttrSet, Detail, Type, TypeKind, View};
use extant_mir::{
    Access, Block, Builder, EntityRef, Flags, Function, Inst, Leaf, Operand, Origin, Position, Pred, Reg, SecondaryMap,
    Slot, SlotKind, SymbolData, Ty, op,
};
use rustc_hash::FxHashMap;

use super::Translation;
use super::control::UNLIKELY;

/// The size from which `ssp` protects a buffer, unless the function says otherwise.
const LARGE_BUFFER_BYTES: u64 = 8;

/// How likely a local is to overflow. The likelier lie nearer the guard, with less to overwrite on the way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub(super) enum Risk {
    #[default]
    NoArray,
    Array,
    CharactersInStructure,
    Characters,
}

/// The risks of the types that have been asked about.
#[derive(Default)]
pub(super) struct Risks(FxHashMap<Type, Risk>);

impl Risks {
    pub fn of(&mut self, ir: View, alloca: ir::Inst) -> Risk {
        let Detail::Alloca(element, _) = ir.body[alloca].detail else { return Risk::NoArray };
        let mut pending = vec![element];
        while let Some(&ty) = pending.last() {
            let kind = ir.kind(ty);
            let members = match &kind {
                _ if self.0.contains_key(&ty) => &[],
                TypeKind::Array(member, _) => std::slice::from_ref(member),
                TypeKind::Struct(structure) => structure.fields,
                _ => &[],
            };
            let waiting = pending.len();
            pending.extend(members.iter().filter(|member| !self.0.contains_key(member)));
            if pending.len() == waiting {
                let risk = match kind {
                    TypeKind::Array(member, _) => self.of_array(member),
                    _ => members
                        .iter()
                        .map(|member| self.0[member].min(Risk::CharactersInStructure))
                        .max()
                        .unwrap_or_default(),
                };
                self.0.entry(ty).or_insert(risk);
                pending.pop();
            }
        }
        if ir.as_u64(ir.operands(alloca)[0]) == Some(1) { self.0[&element] } else { self.of_array(element) }
    }

    fn of_array(&self, member: Type) -> Risk {
        if member == Type::I8 { Risk::Characters } else { self.0[&member].max(Risk::Array) }
    }
}

/// The size from which a buffer needs a guard, if the function asks for one.
pub(super) fn least_protected_bytes(attributes: AttrSet) -> Option<u64> {
    if attributes.has(Attr::SspReq) || attributes.has(Attr::SspStrong) {
        return Some(0);
    }
    attributes.has(Attr::Ssp).then(|| {
        let stated = attributes.string("stack-protector-buffer-size").and_then(|text| str::from_utf8(text).ok());
        stated.and_then(|text| text.parse().ok()).unwrap_or(LARGE_BUFFER_BYTES)
    })
}

/// Protects `function` if its attributes ask for that. `address_of` gives the register of an `alloca`.
pub(super) fn run(
    ir: View,
    address_of: impl Fn(ir::Inst) -> Option<Reg>,
    function: &mut Function,
    target: &dyn Translation,
) {
    let Some(least_bytes) = least_protected_bytes(ir.function_attrs()) else { return };
    let mut buffers = buffers(function);
    let frame = &function.frame;
    let is_at_risk = frame.is_dynamic || buffers.iter().any(|&slot| frame.slots[slot].size >= least_bytes);
    if !is_at_risk && !ir.function_attrs().has(Attr::SspReq) {
        return;
    }
    let (mut risks, mut of_slot) = (Risks::default(), vec![Risk::NoArray; frame.slots.len()]);
    for alloca in ir.insts(Block::ENTRY).filter(|&inst| ir.body[inst].opcode == ir::Opcode::Alloca) {
        if let Some(slot) = address_of(alloca).and_then(|address| slot_at(function, address)) {
            of_slot[slot.index()] = risks.of(ir, alloca);
        }
    }
    let (bytes, frame) = (function.machine.word.bytes(), &mut function.frame);
    buffers.sort_by_key(|&slot| (of_slot[slot.index()], frame.slots[slot].size));
    let guard = frame.add_slot(SlotKind::Local, bytes.into(), bytes.ilog2() as u8);
    buffers.push(guard);
    frame.topmost = buffers;
    add_checks(ir, function, guard, target);
}

/// The slot of a local, whose `address` may have been rounded for more alignment than the stack has.
fn slot_at(function: &Function, address: Reg) -> Option<Slot> {
    let unrounded = function.produced_by(address, op::G_AND).map_or(address, |and| function.input(and, 0));
    if let Leaf::Slot(slot, _) = function.leaf(unrounded)? { Some(slot) } else { None }
}

/// The locals through which the code might write out of bounds.
fn buffers(function: &Function) -> Vec<Slot> {
    let slots = &function.frame.slots;
    let mut is_buffer = SecondaryMap::<Slot, bool>::new();
    for inst in function.all_insts() {
        let data = &function[inst];
        for (index, input) in function.inputs(inst).iter().enumerate() {
            let Some(Leaf::Slot(slot, offset)) = input.as_reg().and_then(|reg| function.leaf(reg)) else { continue };
            let is_address = matches!((data.opcode(), index), (op::G_LOAD, 0) | (op::G_STORE, 1));
            let is_inside = u64::try_from(offset).is_ok_and(|at| at + u64::from(data.access.bytes) <= slots[slot].size);
            is_buffer[slot] |= !(is_address && is_inside);
        }
    }
    slots.keys().filter(|&slot| is_buffer[slot] && slots[slot].kind == SlotKind::Local).collect()
}

/// Whether the function never goes on after `inst`, though the program may.
fn is_exit(ir: View, function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    if !matches!(data.opcode(), op::CALL | op::INVOKE) || data.origin == Origin::NONE {
        return matches!(data.opcode(), op::RETURN | op::TAIL_CALL);
    }
    let source = ir::Inst::from_u32(data.origin.0);
    let only_throws = |call| ir.call_has(call, Attr::NoReturn) && !ir.call_has(call, Attr::NoUnwind);
    ir.body[source].opcode == ir::Opcode::Resume
        || (data.flags.contains(Flags::COLD) && ir.call(source).is_some_and(only_throws))
}

/// Moves `first` and the rest of its block to a new block.
fn split_before(function: &mut Function, first: Inst) -> Block {
    let (block, rest) = (function.block_of(first), function.add_block());
    let moved: Vec<Inst> = [first].into_iter().chain(function.following(first)).collect();
    moved.into_iter().for_each(|inst| function.move_to(inst, Position::End(rest)));
    let phis: Vec<Inst> = function.successors(rest).flat_map(|successor| function.phis(successor)).collect();
    for phi in phis {
        let sources = function.inputs_mut(phi).iter_mut();
        sources.filter(|input| **input == Operand::Block(block)).for_each(|input| *input = Operand::Block(rest));
    }
    rest
}

fn add_checks(ir: View, function: &mut Function, guard: Slot, target: &dyn Translation) {
    let guard = function.add_leaf(function.machine.word, Leaf::Slot(guard, 0));
    let mut builder = function.at(function.start_of(Block::ENTRY), Origin::NONE);
    let secret = load_secret(&mut builder, ir, target);
    builder.store(secret, guard, word_access(&builder));

    // Last first, so that no instruction moves twice.
    let insts = function.layout.iter().flat_map(|&block| function.insts_backward(block));
    let exits: Vec<Inst> = insts.filter(|&inst| is_exit(ir, function, inst)).collect();
    if exits.is_empty() {
        return;
    }
    let smashed = function.add_block();
    for exit in exits {
        let block = function.block_of(exit);
        let intact = split_before(function, exit);
        let mut builder = function.at(Position::End(block), function[exit].origin);
        let (found, secret) = (load_word(&mut builder, guard), load_secret(&mut builder, ir, target));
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

pub(super) fn load_secret(builder: &mut Builder, ir: View, target: &dyn Translation) -> Reg {
    if let Some(usual) = target.stack_guard_offset() {
        // The flag is an `i32`, whose greatest value stands for none.
        let stated = ir.module.int_flag("stack-protector-guard-offset").map(|offset| offset as i32);
        let offset = stated.filter(|&offset| offset != i32::MAX).map_or(usual, i64::from);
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
