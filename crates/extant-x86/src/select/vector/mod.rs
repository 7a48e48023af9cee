//! Vectors: which operations exist, and their selection. SSE2 is the baseline.
//!
//! A vector of 64 bits lies in the low half of a register, whose other half is undefined.

mod arithmetic;
mod compare;
mod lanes;
mod resize;
mod shift;
mod shuffle;

use std::ops::{Deref, DerefMut};

use extant_codegen::select::Selector;
use extant_legalize::vector::VectorLegality;
use extant_mir::op::*;
use extant_mir::{Function, Inst, Opcode, Operand, Operands, Reg, Shape, Ty, VectorMatch, pack};
use smallvec::SmallVec;

use crate::select::float;
use crate::table::*;
use crate::{Features, X86};

impl VectorLegality for X86 {
    fn has_lanes(&self, element: Ty) -> bool {
        element != Ty::F16
    }

    fn has_vector(&self, opcode: Opcode, ty: Ty) -> bool {
        let bits = ty.bits();
        match opcode {
            G_SELECT | G_SHUFFLE | G_SPLAT_LANE | G_MASK_BITS | G_FPEXT | G_FPTRUNC | G_SITOFP | G_FPTOSI => true,
            G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FSQRT | G_FNEG | G_FABS | G_FCOPYSIGN | G_FCMP => true,
            G_FFLOOR | G_FCEIL | G_FTRUNC | G_FROUNDEVEN | G_FRINT | G_FNEARBYINT => self.has(Features::SSE41),
            G_FMA => self.has(Features::FMA),
            G_UITOFP => bits == 32,
            G_SHL | G_LSHR | G_ASHR | G_ICMP | G_BSWAP | G_MUL | G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC => true,
            G_UMULL | G_UADD_NEIGHBOURS => bits < 64,
            G_SMULL => bits < 32 || (bits == 32 && self.has(Features::SSE41)),
            G_UABD | G_SADD_NEIGHBOURS => bits < 32,
            G_SABD | G_TRUNC_USAT => bits == 16,
            G_TRUNC_SSAT | G_TRUNC_SUSAT => bits == 16 || bits == 32,
            G_ABS => bits < 64 && self.has(Features::SSSE3),
            _ => arithmetic::instruction(opcode, ty, self.features).is_some(),
        }
    }

    fn adds_neighbouring_products(&self, element: Ty) -> bool {
        element == Ty::I32
    }

    fn is_legal_vector(&self, function: &Function, inst: Inst, ty: Ty) -> bool {
        match function[inst].opcode() {
            G_REDUCE => arithmetic::instruction(reduced_by(function, inst), ty, self.features).is_some(),
            opcode => self.has_vector(opcode, ty),
        }
    }
}

fn reduced_by(function: &Function, reduction: Inst) -> Opcode {
    Opcode::new(0, function.inputs(reduction)[1].imm() as usize)
}

/// Selects a legal instruction on vectors; none if it is not one.
pub fn select(s: &mut Selector, inst: Inst, features: Features) -> Option<()> {
    let (result, v) = (s.result(inst), &mut Sse { s, features });
    let value = match v[inst].opcode() {
        G_SPLAT | G_SPLAT_LANE => v.splat(inst),
        G_BUILD_VECTOR => v.build(inst),
        G_INSERT_LANE => v.insert(inst),
        G_EXTRACT_LANE => v.extract_lane(inst),
        G_MASK_BITS => v.mask_bits(v.input(inst, 0)),
        G_SHUFFLE | G_BSWAP => v.shuffle(inst),
        G_LOW_HALF => v.input(inst, 0),
        G_HIGH_HALF => v.pshufd(v.input(inst, 0), [2, 3, 2, 3]),
        G_CONCAT => v.concat(inst),
        G_ZEXT | G_SEXT | G_ANYEXT => v.extend(v[inst].opcode(), v.input(inst, 0)),
        G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT => v.narrow(inst, None),
        G_FPEXT | G_FPTRUNC | G_SITOFP | G_UITOFP | G_FPTOSI => v.convert(inst),
        G_SHL | G_LSHR | G_ASHR => v.shift(inst),
        G_ICMP | G_FCMP => v.compare(inst),
        G_SELECT => v.select(inst),
        G_REDUCE => v.reduce(v.input(inst, 0), reduced_by(v, inst))?,
        _ if v.ty(result).is_float() => return float::select(v.s, inst),
        _ => v.arithmetic(inst)?,
    };
    v.emit(COPY, result, value);
    Some(())
}

/// A selector that computes on whole registers. Each step gives a new register, whose type means nothing.
struct Sse<'a, 'f> {
    s: &'a mut Selector<'f>,
    features: Features,
}

/// The shape of a register full of lanes of `bits`.
const fn lanes_of(bits: u32) -> Shape {
    Shape::new(128 / bits, bits)
}

impl Sse<'_, '_> {
    fn has(&self, feature: Features) -> bool {
        self.features.contains(feature)
    }

    /// Each vector input is read from wherever its bits already are.
    fn compute(&mut self, opcode: Opcode, shape: Shape, inputs: impl Operands) -> Reg {
        let mut inputs = inputs.with(SmallVec::<[Operand; 4]>::from_slice);
        for input in &mut inputs {
            if let Operand::Reg(reg, _) = input {
                *reg = self.holder(*reg);
            }
        }
        self.s.value_shaped(opcode, shape, Ty::F128, &inputs[..])
    }

    /// An instruction with no shape.
    fn whole(&mut self, opcode: Opcode, inputs: impl Operands) -> Reg {
        self.compute(opcode, Shape::NONE, inputs)
    }

    /// An instruction on lanes of `bits`.
    fn by_lane(&mut self, opcode: Opcode, bits: u32, inputs: impl Operands) -> Reg {
        self.compute(opcode, lanes_of(bits), inputs)
    }

    fn bits(&mut self, bits: u128) -> Reg {
        float::mask(self.s, bits)
    }

    /// `value` in each lane of `bits`.
    fn repeated(&mut self, bits: u32, value: i64) -> Reg {
        self.bits(pack(Ty::int(bits).with_lanes(128 / bits), std::iter::repeat(value)))
    }

    /// `opcode a, constant`, for lanes of `bits`. Logic has no shape.
    fn with_repeated(&mut self, opcode: Opcode, bits: u32, a: Reg, value: i64) -> Reg {
        let constant = self.repeated(bits, value);
        let has_shape = form(opcode).row.variants[0].shape != Shape::NONE;
        self.compute(opcode, if has_shape { lanes_of(bits) } else { Shape::NONE }, (a, constant))
    }

    fn pshufd(&mut self, value: Reg, picks: [u32; 4]) -> Reg {
        self.whole(PSHUFD, (value, shuffle::selector(picks)))
    }
}

impl<'f> Deref for Sse<'_, 'f> {
    type Target = Selector<'f>;

    fn deref(&self) -> &Selector<'f> {
        self.s
    }
}

impl DerefMut for Sse<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.s
    }
}
