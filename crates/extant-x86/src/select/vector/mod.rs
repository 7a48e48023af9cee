//! Selection of vectors. SSE2 is the baseline.
//!
//! A vector of 64 bits lies in the low half of an XMM register, whose other half is undefined. One of 256 bits fills a YMM
//! register. Most instructions do to each half of that what they do to an XMM register, so one pattern serves both.

mod arithmetic;
mod compare;
mod extend;
mod halves;
mod lanes;
mod legality;
mod resize;
mod shift;
mod shuffle;
mod wide_shuffle;

use std::ops::{Deref, DerefMut};

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Function, Inst, Opcode, Operand, Operands, Reg, Shape, Ty, VectorMatch};
use smallvec::SmallVec;

use crate::Features;
use crate::form::{Field, Kind};
use crate::registers::is_wide_type;
use crate::select::float;
use crate::select::leaves::vector_constant;
use crate::table::*;

fn reduced_by(function: &Function, reduction: Inst) -> Opcode {
    Opcode::new(0, function.inputs(reduction)[1].imm() as usize)
}

/// Selects a legal instruction on vectors; none if it is not one.
pub fn select(s: &mut Selector, inst: Inst, features: Features) -> Option<()> {
    let is_wide = s.operands(inst).iter().filter_map(|operand| operand.as_reg()).any(|reg| is_wide_type(s.ty(reg)));
    let (result, v) = (s.result(inst), &mut Sse { s, features, is_wide });
    let value = match v[inst].opcode() {
        G_SPLAT | G_SPLAT_LANE => v.splat(inst),
        G_BUILD_VECTOR => v.build(inst),
        G_INSERT_LANE => v.insert(inst),
        G_EXTRACT_LANE => v.extract_lane(inst),
        G_MASK_BITS => v.mask_bits(v.input(inst, 0)),
        G_SHUFFLE | G_BSWAP => v.shuffle(inst),
        G_LOW_HALF => v.input(inst, 0),
        G_HIGH_HALF => v.high_half(v.input(inst, 0)),
        G_CONCAT => v.concat(inst),
        G_ZEXT | G_SEXT | G_ANYEXT => v.extend(v[inst].opcode(), v.input(inst, 0)),
        G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT => v.narrow(inst, None),
        G_FPEXT | G_FPTRUNC | G_SITOFP | G_UITOFP | G_FPTOSI | G_FPTOUI => v.convert(inst),
        G_SHL | G_LSHR | G_ASHR => v.shift(inst),
        G_ICMP | G_FCMP => v.compare(inst),
        G_SELECT => v.select(inst),
        G_REDUCE => v.reduce(v.input(inst, 0), reduced_by(v, inst))?,
        _ if v.ty(result).is_float() => return float::select(v.s, inst, features),
        _ => v.arithmetic(inst)?,
    };
    let value = v.fitted(value, is_wide_type(v.ty(result)));
    v.emit(COPY, result, value);
    Some(())
}

/// A selector that computes on whole registers. Each step gives a new register, whose type means nothing.
struct Sse<'a, 'f> {
    s: &'a mut Selector<'f>,
    features: Features,
    /// Whether the steps work on YMM registers.
    is_wide: bool,
}

/// The type of what a step gives.
const fn register_type(is_wide: bool) -> Ty {
    if is_wide { Ty::F128.with_lanes(2) } else { Ty::F128 }
}

/// Without AVX2, only the instructions on floats have forms for 256 bits.
fn twin_on_floats(opcode: Opcode, shape: Shape) -> (Opcode, Shape) {
    match opcode {
        PAND => (FAND, shape),
        PANDN => (FANDN, shape),
        POR => (FOR, shape),
        PXOR => (FXOR, shape),
        PUNPCKL => (UNPCKL, shape),
        PUNPCKH => (UNPCKH, shape),
        PSHUFD => (VPERMIL_IMM, LONGS),
        _ => {
            debug_assert!(!is_on_integers(opcode), "legalization halves what needs AVX2");
            (opcode, shape)
        }
    }
}

/// The shape of 128 bits full of lanes of `bits`.
const fn lanes_of(bits: u32) -> Shape {
    Shape::new(128 / bits, bits)
}

impl Sse<'_, '_> {
    fn has(&self, feature: Features) -> bool {
        self.features.contains(feature)
    }

    /// Takes `steps` on registers of the given width.
    fn at_width<T>(&mut self, is_wide: bool, steps: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_wide, is_wide);
        let made = steps(self);
        self.is_wide = outer;
        made
    }

    /// `reg` in a register of the given width: its low half, or it and an undefined high half.
    fn fitted(&mut self, reg: Reg, is_wide: bool) -> Reg {
        match (is_wide_type(self.ty(reg)), is_wide) {
            (true, false) => self.value(EXTRACT_PART, register_type(false), (reg, 0)),
            (false, true) => self.value(GROUP, register_type(true), reg),
            _ => reg,
        }
    }

    /// A register of the given width that starts with the bits of `vector`, from wherever they already are.
    fn register(&mut self, vector: Reg, is_wide: bool) -> Reg {
        self.fitted(self.holder(vector), is_wide)
    }

    fn compute(&mut self, opcode: Opcode, shape: Shape, inputs: impl Operands) -> Reg {
        let (opcode, shape) =
            if self.is_wide && !self.has(Features::AVX2) { twin_on_floats(opcode, shape) } else { (opcode, shape) };
        let opcode = sized(opcode, self.is_wide);
        let is_ymm = |field: &Field| field.kind() == Some(Kind::Ymm);
        let fields = form(opcode).row.fields;
        let mut inputs = inputs.with(SmallVec::<[Operand; 4]>::from_slice);
        for (input, field) in inputs.iter_mut().zip(&fields[1..]) {
            if let Operand::Reg(reg, _) = input {
                *reg = self.register(*reg, is_ymm(field));
            }
        }
        self.s.value_shaped(opcode, shape, register_type(is_ymm(&fields[0])), &inputs[..])
    }

    /// An instruction with no shape.
    fn whole(&mut self, opcode: Opcode, inputs: impl Operands) -> Reg {
        self.compute(opcode, Shape::NONE, inputs)
    }

    /// An instruction on lanes of `bits`.
    fn by_lane(&mut self, opcode: Opcode, bits: u32, inputs: impl Operands) -> Reg {
        self.compute(opcode, lanes_of(bits), inputs)
    }

    /// `bits` in each 128 of a register.
    fn bits(&mut self, bits: u128) -> Reg {
        self.halves_of_bits([bits; 2])
    }

    fn halves_of_bits(&mut self, halves: [u128; 2]) -> Reg {
        let result = self.s.add_reg(register_type(self.is_wide));
        vector_constant(self.s, result, halves);
        result
    }

    /// A register that starts with `lanes` of `bits`, and goes on with zeros.
    fn constant_of(&mut self, bits: u32, lanes: impl IntoIterator<Item = i64>) -> Reg {
        let mut halves = [0; 2];
        for (place, lane) in (0..256).step_by(bits as usize).zip(lanes) {
            halves[place / 128] |= u128::from(Ty::int(bits).unsigned(lane)) << (place % 128);
        }
        self.halves_of_bits(halves)
    }

    /// `value` in each lane of `bits`.
    fn repeated(&mut self, bits: u32, value: i64) -> Reg {
        self.constant_of(bits, std::iter::repeat(value))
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
