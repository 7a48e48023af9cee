//! The registers of aggregates, and `extractvalue` and `insertvalue`.
//!
//! Each `insertvalue` makes a new aggregate and leaves the old one readable. So that a chain of them is not quadratic,
//! the registers are kept in a rope, and the new aggregate shares all of it but the path to what changed.

use std::ops::Range;

use extant_abi::Regs;
use extant_ir::{self as ir, Type, TypeKind, Value};
use extant_mir::{Block, Reg};
use rustc_hash::FxHashMap;

use super::Lowering;

/// Up to this many registers are copied, and up to this many fields counted, each time.
const SHORT: usize = 16;

/// A list of registers that never changes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rope {
    /// Where the list starts in [`Aggregates::regs`], or where its halves are in [`Aggregates::halves`].
    index: u32,
    length: u32,
    is_flat: bool,
}

#[derive(Debug, Default)]
pub(super) struct Aggregates {
    regs: Vec<Reg>,
    halves: Vec<[Rope; 2]>,
    /// Large constants, and the block in which each was last made.
    constants: FxHashMap<Value, (Block, Rope)>,
    /// For a structure of many fields, how many registers come before each field, and before its end.
    field_starts: FxHashMap<Type, Vec<usize>>,
}

impl Rope {
    pub fn len(self) -> usize {
        self.length as usize
    }
}

impl Aggregates {
    pub fn clear(&mut self) {
        self.regs.clear();
        self.halves.clear();
        self.constants.clear();
        self.field_starts.clear();
    }

    pub fn add(&mut self, regs: &[Reg]) -> Rope {
        let index = self.regs.len() as u32;
        self.regs.extend_from_slice(regs);
        Rope { index, length: regs.len() as u32, is_flat: true }
    }

    /// Adds to `regs` those of `rope` that are in `range`.
    pub fn read(&self, rope: Rope, range: Range<usize>, regs: &mut Regs) {
        if rope.is_flat {
            regs.extend_from_slice(&self.regs[rope.index as usize..][range]);
        } else if !range.is_empty() {
            let [low, high] = self.halves[rope.index as usize];
            self.read(low, range.start.min(low.len())..range.end.min(low.len()), regs);
            self.read(high, range.start.saturating_sub(low.len())..range.end.saturating_sub(low.len()), regs);
        }
    }

    /// A rope like `rope`, but with `new` from the position `first` on.
    fn replace(&mut self, rope: Rope, first: usize, new: &[Reg]) -> Rope {
        if new.is_empty() {
            return rope;
        }
        if rope.len() <= SHORT {
            let index = self.regs.len();
            self.regs.extend_from_within(rope.index as usize..rope.index as usize + rope.len());
            self.regs[index + first..][..new.len()].copy_from_slice(new);
            return Rope { index: index as u32, ..rope };
        }
        let half = rope.length / 2;
        let [low, high] = if rope.is_flat {
            [Rope { length: half, ..rope }, Rope { index: rope.index + half, length: rope.length - half, ..rope }]
        } else {
            self.halves[rope.index as usize]
        };
        let (below, above) = new.split_at(low.len().saturating_sub(first).min(new.len()));
        let halves = [self.replace(low, first, below), self.replace(high, first.saturating_sub(low.len()), above)];
        self.halves.push(halves);
        Rope { index: self.halves.len() as u32 - 1, length: rope.length, is_flat: false }
    }
}

impl Lowering<'_> {
    pub(super) fn extract_value(&mut self, inst: ir::Inst) {
        let operands = self.ir.body.operands(inst);
        let first = self.first_register(self.ir.type_of(operands[0]), &operands[1..]);
        let (rope, count) = (self.rope(operands[0]), self.register_count(self.ir.body[inst].ty));
        let mut regs = Regs::new();
        self.tables.aggregates.read(rope, first..first + count, &mut regs);
        self.define_all(inst, &regs);
    }

    pub(super) fn insert_value(&mut self, inst: ir::Inst) {
        let operands = self.ir.body.operands(inst);
        let (rope, member) = (self.rope(operands[0]), self.members(operands[1]));
        if rope.len() == member.len() {
            return self.define_all(inst, &member);
        }
        let first = self.first_register(self.ir.body[inst].ty, &operands[2..]);
        self.tables.results[inst] = Translated::Members(self.tables.aggregates.replace(rope, first, &member));
    }

    fn rope(&mut self, value: Value) -> Rope {
        if let Some(Translated::Members(rope)) = value.as_inst().map(|inst| self.tables.results[inst]) {
            return rope;
        }
        let block = self.current_block();
        let is_usable = |made_in: Block| made_in == block || value.is_zero() || value.is_undefined();
        if let Some(&(_, rope)) = self.tables.aggregates.constants.get(&value).filter(|known| is_usable(known.0)) {
            return rope;
        }
        let regs = self.members(value);
        let rope = self.tables.aggregates.add(&regs);
        if rope.len() > SHORT {
            self.tables.aggregates.constants.insert(value, (block, rope));
        }
        rope
    }

    /// How many registers hold a `ty`.
    pub(super) fn register_count(&mut self, ty: Type) -> usize {
        match self.ir.kind(ty) {
            TypeKind::Array(..) | TypeKind::Struct(_) if self.ir.alloc_size(ty) == 0 => 0,
            TypeKind::Array(element, count) => self.register_count(element) * count as usize,
            TypeKind::Struct(structure) => self.registers_before(ty, structure.fields, structure.fields.len()),
            _ => 1,
        }
    }

    /// How many registers hold the first `count` of the `fields` of `ty`.
    fn registers_before(&mut self, ty: Type, fields: &[Type], count: usize) -> usize {
        if count <= SHORT {
            return fields[..count].iter().map(|&field| self.register_count(field)).sum();
        }
        if !self.tables.aggregates.field_starts.contains_key(&ty) {
            let mut starts = vec![0];
            for (index, &field) in fields.iter().enumerate() {
                starts.push(starts[index] + self.register_count(field));
            }
            self.tables.aggregates.field_starts.insert(ty, starts);
        }
        self.tables.aggregates.field_starts[&ty][count]
    }

    /// Where, among the registers of a `ty`, the member at `indices` starts.
    fn first_register(&mut self, mut ty: Type, indices: &[Value]) -> usize {
        let (ir, mut first) = (self.ir, 0);
        for index in indices.iter().filter_map(|&index| ir.as_u64(index)).map(|index| index as usize) {
            match ir.kind(ty) {
                TypeKind::Array(element, _) => (first, ty) = (first + index * self.register_count(element), element),
                TypeKind::Struct(structure) => {
                    first += self.registers_before(ty, structure.fields, index);
                    ty = structure.fields[index];
                }
                _ => unreachable!("only aggregates are indexed"),
            }
        }
        first
    }
}

/// Where the result of an IR instruction is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Translated {
    /// It has not been translated.
    #[default]
    NotYet,
    /// It is a scalar or a vector, or an aggregate with one such member.
    Register(Reg),
    /// It is any other aggregate.
    Members(Rope),
}
