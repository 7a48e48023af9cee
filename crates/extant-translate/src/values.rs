//! Types, constants, and the registers that hold IR values.

use extant_abi::Regs;
use extant_ir::{self as ir, Const, Detail, FloatKind, InstData, Type, TypeKind, Value};
use extant_mir::{Access, Leaf, Reg, Ty, op};
use smallvec::SmallVec;

use super::Lowering;
use crate::aggregates::Translated;

/// Address spaces from this one on stand for segments and for pointers of other sizes. The rest are all one memory.
const FIRST_SPECIAL_SPACE: u32 = 256;

/// The scalars and vectors that make up a type, each with its byte offset.
pub(super) type Layout = SmallVec<[(Ty, u64); 4]>;

impl Lowering<'_> {
    /// The register type of a scalar or a vector.
    #[inline]
    pub(super) fn ty(&self, ty: Type) -> Ty {
        match ty.int_bits() {
            Some(bits) => Ty::int(bits),
            None if ty == Type::PTR => self.word,
            None => self.other_ty(ty),
        }
    }

    fn other_ty(&self, ty: Type) -> Ty {
        match self.ir.kind(ty) {
            TypeKind::Vector(lane, count) => self.ty(lane).with_lanes(count),
            TypeKind::Float(kind) => {
                if kind == FloatKind::X86Fp80 && self.target.long_double() != Ty::F80 {
                    self.reject(format_args!("the type `{kind}`"));
                }
                if kind == FloatKind::X86Fp80 && self.ir.function_attrs().has(ir::Attr::NoRedZone) {
                    self.reject("`x86_fp80` in a `noredzone` function");
                }
                Ty::float(kind.bits())
            }
            TypeKind::Pointer(space) => {
                if space >= FIRST_SPECIAL_SPACE || self.ir.alloc_size(ty) != self.word.bytes().into() {
                    self.reject(format_args!("`addrspace({space})`"));
                }
                self.word
            }
            _ => {
                self.reject("a value of type `token`, `label` or `metadata`");
                self.word
            }
        }
    }

    /// The members of `ty`: none for `void`, and itself for a scalar or a vector.
    #[inline]
    pub(super) fn layout(&self, ty: Type) -> Layout {
        let mut layout = Layout::new();
        if ty.is_scalar() {
            layout.push((self.ty(ty), 0));
        } else {
            self.flatten(ty, 0, &mut layout);
        }
        layout
    }

    fn flatten(&self, ty: Type, offset: u64, layout: &mut Layout) {
        match self.ir.kind(ty) {
            TypeKind::Void => {}
            TypeKind::Array(..) | TypeKind::Struct(_) if self.ir.alloc_size(ty) == 0 => {}
            TypeKind::Array(element, count) => {
                let stride = self.ir.alloc_size(element);
                (0..count).for_each(|index| self.flatten(element, offset + index * stride, layout));
            }
            TypeKind::Struct(structure) => {
                for (&field, &field_offset) in structure.fields.iter().zip(self.ir.field_offsets(ty)) {
                    self.flatten(field, offset + field_offset, layout);
                }
            }
            _ => layout.push((self.ty(ty), offset)),
        }
    }

    /// Says that the result of `inst` is in `reg`.
    #[inline]
    pub(super) fn define(&mut self, inst: ir::Inst, reg: Reg) {
        self.tables.results[inst] = Translated::Register(reg);
    }

    /// Says that the members of the result of `inst` are in `regs`.
    #[inline]
    pub(super) fn define_all(&mut self, inst: ir::Inst, regs: &[Reg]) {
        if let [reg] = *regs {
            return self.define(inst, reg);
        }
        self.tables.results[inst] = Translated::Members(self.tables.aggregates.add(regs));
    }

    /// The register that holds a scalar or a vector.
    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Reg {
        match value.as_inst().map(|inst| self.tables.results[inst]) {
            Some(Translated::Register(reg)) => reg,
            Some(_) => unreachable!("a value is translated before its users"),
            None => self.constant(value),
        }
    }

    /// The registers that hold a value of any type.
    #[inline]
    pub(super) fn members(&mut self, value: Value) -> Regs {
        let mut regs = Regs::new();
        self.push_members(value, &mut regs);
        regs
    }

    /// Adds the registers that hold a value of any type to `regs`.
    pub(super) fn push_members(&mut self, value: Value, regs: &mut Regs) {
        match value.as_inst().map(|inst| self.tables.results[inst]) {
            Some(Translated::Members(rope)) => self.tables.aggregates.read(rope, 0..rope.len(), regs),
            None if self.ir.is_aggregate(self.ir.type_of(value)) => self.push_constant_members(value, regs),
            _ => regs.push(self.value(value)),
        }
    }

    fn push_constant_members(&mut self, value: Value, regs: &mut Regs) {
        let ty = self.ir.type_of(value);
        match self.ir.constant(value) {
            Some(Const::Aggregate(members)) => members.iter().for_each(|&member| self.push_members(member, regs)),
            Some(Const::Data(bytes)) => {
                for (element, offset) in self.layout(ty) {
                    let bytes = &bytes[offset as usize..][..element.bytes() as usize];
                    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
                    regs.push(self.builder.add_constant(element, bits));
                }
            }
            _ => {
                let leaf = if value.is_undefined() { Leaf::Undefined } else { Leaf::Constant(0) };
                regs.extend(self.layout(ty).into_iter().map(|(member, _)| self.builder.add_leaf(member, leaf)));
            }
        }
    }

    /// The word-sized constant `value`.
    #[inline]
    pub(super) fn word_constant(&mut self, value: i64) -> Reg {
        self.builder.add_constant(self.word, value)
    }

    fn constant(&mut self, value: Value) -> Reg {
        let ty = self.ty(self.ir.type_of(value));
        match self.ir.constant(value) {
            Some(Const::Int(bits)) => self.builder.add_constant(ty, bits as i64),
            Some(Const::Float(bits)) if ty.bits() <= 64 => self.builder.add_constant(ty, bits as i64),
            Some(Const::Zero) => self.builder.add_constant(ty, 0),
            Some(Const::Undef | Const::Poison) | None => self.builder.add_leaf(ty, Leaf::Undefined),
            Some(Const::Global(global) | Const::NoCfi(global)) if self.ir.module[global].tls.is_none() => {
                self.global_address(global)
            }
            Some(constant) => {
                let block = self.current_block();
                if let Some(&(_, reg)) = self.tables.constants.get(&value).filter(|(made_in, _)| *made_in == block) {
                    return reg;
                }
                let reg = self.compound_constant(value, ty, constant);
                self.tables.constants.insert(value, (block, reg));
                reg
            }
        }
    }

    /// A constant that may need instructions.
    fn compound_constant(&mut self, value: Value, ty: Ty, constant: Const) -> Reg {
        match constant {
            Const::WideInt(words) => self.wide_constant(ty, words),
            Const::Float(bits) => self.constant_bits(ty, bits),
            Const::Splat(lane) => {
                let lane = self.value(lane);
                self.splat(lane, ty)
            }
            Const::Aggregate(lanes) => {
                let lanes: Regs = lanes.iter().map(|&lane| self.value(lane)).collect();
                self.builder.value(op::G_BUILD_VECTOR, ty, &lanes[..])
            }
            Const::Expr(expr) => {
                let detail = Detail::Gep(expr.source_type);
                let data = InstData { opcode: expr.opcode, flags: expr.flags, ty: self.ir.type_of(value), detail };
                self.operation(&data, expr.operands)
            }
            Const::Global(global) | Const::NoCfi(global) | Const::DsoLocalEquivalent(global) => {
                self.global_address(global)
            }
            Const::BlockAddress(function, label) => self.block_address(function, label),
            _ => {
                self.reject("this constant");
                self.builder.add_leaf(ty, Leaf::Undefined)
            }
        }
    }

    /// An integer of more than 64 bits, from its zero-extended `words`.
    fn wide_constant(&mut self, ty: Ty, words: &[u64]) -> Reg {
        let fill = words[0] as i64 >> 63;
        let is_fill = |(index, &word): (u32, &u64)| Ty::int(ty.bits() - 64 * index).signed(word as i64) == fill;
        if (0..).zip(words).skip(1).all(is_fill) {
            return self.builder.add_constant(ty, words[0] as i64);
        }
        let pieces: Regs = words.iter().map(|&word| self.builder.add_constant(Ty::I64, word as i64)).collect();
        self.builder.value(op::G_MERGE, ty, &pieces[..])
    }

    /// The constant whose lanes, of up to 128 bits, are `bits`.
    pub(super) fn constant_bits(&mut self, ty: Ty, bits: u128) -> Reg {
        let element = ty.element();
        let lane = if ty.bits() <= 64 || bits == 0 {
            return self.builder.add_constant(ty, bits as i64);
        } else if ty.is_float() {
            let symbol = self.builder.pool_constant(&bits.to_le_bytes());
            let address = self.builder.add_leaf(self.word, Leaf::Symbol(symbol, 0));
            let access = Access { is_invariant: true, ..Access::plain(element.bytes(), 4) };
            self.builder.load(op::G_LOAD, element, address, access)
        } else {
            self.wide_constant(element, &[bits as u64, (bits >> 64) as u64])
        };
        self.splat(lane, ty)
    }

    /// `value` in as many lanes as `like` has, unless it has them already.
    pub(super) fn splat(&mut self, value: Reg, like: Ty) -> Reg {
        let ty = like.with_element(self.builder.ty(value));
        match self.builder.leaf(value) {
            _ if self.builder.ty(value) == ty => value,
            Some(leaf @ (Leaf::Constant(_) | Leaf::Undefined)) => self.builder.add_leaf(ty, leaf),
            _ => self.builder.value(op::G_SPLAT, ty, value),
        }
    }

    /// `value` as a `ty`, truncated or extended by `extend`. A constant stays one.
    pub(super) fn resize(&mut self, extend: extant_mir::Opcode, ty: Ty, value: Reg) -> Reg {
        let from = self.builder.ty(value);
        match self.builder.constant(value) {
            _ if from == ty => value,
            Some(bits) if extend != op::G_ZEXT || bits >= 0 => self.builder.add_constant(ty, bits),
            Some(bits) if from.bits() < 64 => self.builder.add_constant(ty, from.unsigned(bits) as i64),
            _ => self.builder.resize(extend, ty, value),
        }
    }

    /// `reg`, marked with the high bits that the half-open range from `low` to `high` implies.
    pub(super) fn assert_range(&mut self, reg: Reg, (low, high): (Value, Value)) -> Reg {
        let ty = self.builder.ty(reg);
        let (Some(low), Some(high)) = (self.ir.as_i64(low), self.ir.as_i64(high)) else { return reg };
        let last = ty.signed(high.wrapping_sub(1));
        let magnitude = |value: i64| 64 - (value ^ value >> 63).leading_zeros();
        let (assert, width) = match low {
            _ if low > last || ty.is_vector() || !self.settings.optimize => return reg,
            0.. => (op::G_ASSERT_ZEXT, magnitude(last).max(1)),
            _ => (op::G_ASSERT_SEXT, magnitude(low).max(magnitude(last)) + 1),
        };
        if width < ty.bits() { self.builder.value(assert, ty, (reg, i64::from(width))) } else { reg }
    }
}
