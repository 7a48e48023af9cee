//! Internal to extant: the [condition codes](nzcv) and the NEON selection that the two Arm targets share.
//!
//! The patterns of arithmetic, logic and comparisons are here, in terms of an [`Op`]. Each target supplies a
//! [`Dialect`], and selects for itself whatever moves lanes about, since their register files differ.

mod arithmetic;
mod call;
mod compare;
mod constants;
mod costs;
mod loads;
mod narrow;
pub mod nzcv;
mod op;

use std::ops::{Deref, DerefMut};

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Function, Inst, Opcode, Operand, Operands, Reg, Shape, Ty, VectorMatch};
use smallvec::SmallVec;

use self::Op::*;
pub use self::call::Call;
pub use self::constants::{bytes_from_mask, mask_of_bytes, repeated, spell};
pub use self::costs::vector_cost;
pub use self::loads::{lane_load, movable_load};
pub use self::narrow::Narrowing;
pub use self::op::Op;

/// One of the two instruction sets.
pub trait Dialect {
    /// Defines `result` as `op` would. An instruction that widens or narrows has the shape of its narrow side.
    fn emit(&self, selector: &mut Selector, result: Reg, op: Op, shape: Shape, inputs: &[Operand]);

    /// The register and the lane by which a product can name this lane of `bits` of `vector`.
    fn factor(&self, selector: &mut Selector, vector: Reg, lane: i64, bits: u32) -> (Reg, i64);

    /// Gives `result` these bits.
    fn constant(&self, selector: &mut Selector, result: Reg, bits: u128);

    /// Whether a widening instruction in a shape of 128 bits reads high halves. If not, each half is a register.
    fn reads_high_halves(&self) -> bool;

    /// Whether [`Op::VFMLA`] rounds once, and not twice.
    fn fuses_products(&self) -> bool;
}

/// A [`Selector`] that knows its dialect.
pub struct Neon<'a, 'f> {
    selector: &'a mut Selector<'f>,
    dialect: &'a dyn Dialect,
}

impl<'a, 'f> Neon<'a, 'f> {
    /// Wraps `selector`.
    pub fn new(selector: &'a mut Selector<'f>, dialect: &'a dyn Dialect) -> Self {
        Neon { selector, dialect }
    }

    /// Selects the legal `inst`, if it works lane by lane.
    pub fn select(&mut self, inst: Inst) -> Option<()> {
        match self[inst].opcode() {
            G_ADD => arithmetic::add(self, inst),
            G_SUB => arithmetic::subtract(self, inst),
            G_MUL | G_FMUL | G_SMULL | G_UMULL => arithmetic::multiply(self, inst),
            G_FMA if self.dialect.fuses_products() => arithmetic::fused(self, inst),
            G_FADD | G_FSUB => arithmetic::float_sum(self, inst),
            G_SHL | G_LSHR | G_ASHR => arithmetic::shift(self, inst),
            G_ZEXT | G_SEXT | G_ANYEXT | G_FPEXT => arithmetic::extend(self, inst),
            G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT | G_FPTRUNC => narrow::select(self, inst)?,
            G_AND | G_OR | G_XOR => compare::logic(self, inst),
            G_ICMP | G_FCMP => compare::mask(self, inst),
            G_SELECT => compare::select(self, inst),
            G_FCOPYSIGN => compare::copy_sign(self, inst),
            opcode => {
                let inputs: SmallVec<[Reg; 2]> = self.input_regs(inst).collect();
                put(self, self.result(inst), one_to_one(opcode)?, shape_of(self, inputs[0]), &inputs[..]);
            }
        }
        Some(())
    }
}

impl<'f> Deref for Neon<'_, 'f> {
    type Target = Selector<'f>;

    fn deref(&self) -> &Selector<'f> {
        self.selector
    }
}

impl DerefMut for Neon<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.selector
    }
}

/// The instruction that does `opcode` on the same operands, with nothing to fold in.
pub fn one_to_one(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        G_SMIN => VSMIN,
        G_SMAX => VSMAX,
        G_UMIN => VUMIN,
        G_UMAX => VUMAX,
        G_ABS => VABS,
        G_CTLZ => VCLZ,
        G_CTPOP => VCNT,
        G_SADDSAT => VSQADD,
        G_UADDSAT => VUQADD,
        G_SSUBSAT => VSQSUB,
        G_USUBSAT => VUQSUB,
        G_SABD => VSABD,
        G_UABD => VUABD,
        G_SAVG_FLOOR => VSHADD,
        G_UAVG_FLOOR => VUHADD,
        G_SAVG_CEIL => VSRHADD,
        G_UAVG_CEIL => VURHADD,
        G_SADD_NEIGHBOURS => VSADDLP,
        G_UADD_NEIGHBOURS => VUADDLP,
        G_FADD => VFADD,
        G_FSUB => VFSUB,
        G_FNEG => VFNEG,
        G_FABS => VFABS,
        G_FMINIMUM => VFMIN,
        G_FMAXIMUM => VFMAX,
        G_FPTOSI | G_FPTOSI_SAT => VFCVTZS,
        G_FPTOUI | G_FPTOUI_SAT => VFCVTZU,
        G_SITOFP => VSCVTF,
        G_UITOFP => VUCVTF,
        _ => return None,
    })
}

/// The generic opcode that means the same as a target's `opcode`, on the same operands.
pub fn generic_twin(opcode: Opcode, opcode_of: fn(Op) -> Opcode) -> Option<Opcode> {
    #[rustfmt::skip]
    const TWINS: &[(Op, Opcode)] = &[
        (VABS, G_ABS), (VSQADD, G_SADDSAT), (VUQADD, G_UADDSAT), (VSQSUB, G_SSUBSAT),
        (VUQSUB, G_USUBSAT), (VSMAX, G_SMAX), (VUMAX, G_UMAX), (VSMIN, G_SMIN),
        (VUMIN, G_UMIN), (VSABD, G_SABD), (VUABD, G_UABD), (VSMULL, G_SMULL),
        (VUMULL, G_UMULL), (VSADDLP, G_SADD_NEIGHBOURS), (VUADDLP, G_UADD_NEIGHBOURS), (VSQXTN, G_TRUNC_SSAT),
        (VUQXTN, G_TRUNC_USAT), (VSQXTUN, G_TRUNC_SUSAT),
    ];
    TWINS.iter().find(|twin| opcode_of(twin.0) == opcode).map(|twin| twin.1)
}

/// The arrangement of `reg`.
pub fn shape_of(function: &Function, reg: Reg) -> Shape {
    Shape::of(function.ty(reg))
}

/// The arrangement of `total_bits` in lanes of `bits`.
pub fn arrangement(total_bits: u32, bits: u32) -> Shape {
    Shape::new(total_bits / bits, bits)
}

fn copy(s: &mut Neon, result: Reg, value: Reg) {
    s.emit(COPY, result, value);
}

fn put(s: &mut Neon, result: Reg, op: Op, shape: Shape, inputs: impl Operands) {
    inputs.with(|inputs| s.dialect.emit(s.selector, result, op, shape, inputs));
}

/// [`put`], in the shape of `result`.
fn define(s: &mut Neon, result: Reg, op: Op, inputs: impl Operands) {
    put(s, result, op, shape_of(s, result), inputs);
}

/// [`define`], for a new register.
fn compute(s: &mut Neon, ty: Ty, op: Op, inputs: impl Operands) -> Reg {
    let result = s.add_reg(ty);
    define(s, result, op, inputs);
    result
}

/// A new register with these bits.
fn constant(s: &mut Neon, ty: Ty, bits: u128) -> Reg {
    let result = s.add_reg(ty);
    s.dialect.constant(s.selector, result, bits);
    result
}

/// The inputs of a widening instruction, and its shape: whole registers if it can take all their high halves.
fn halves<const N: usize>(s: &mut Neon, narrow: [Reg; N]) -> ([Reg; N], Shape) {
    let ty = s.ty(narrow[0]);
    let full = ty.with_lanes(2 * ty.lanes());
    let is_high = |reg| s.through(reg, G_HIGH_HALF).is_some();
    let whole_splat = |s: &Selector, reg| s.through(reg, G_LOW_HALF).filter(|&all| s.through(all, G_SPLAT).is_some());
    let is_either = |reg| s.constant(reg).is_some() || whole_splat(s, reg).is_some();
    if !s.dialect.reads_high_halves()
        || !narrow.into_iter().any(is_high)
        || !narrow.into_iter().all(|reg| is_high(reg) || is_either(reg))
    {
        // One register of a constant serves the instructions on both halves.
        let reads_either = s.dialect.reads_high_halves();
        let shared =
            narrow.map(|reg| s.constant(reg).filter(|_| reads_either).map_or(reg, |value| s.add_constant(full, value)));
        return (shared, Shape::of(ty));
    }
    let whole = narrow.map(|reg| match s.constant(reg) {
        Some(value) => s.add_constant(full, value),
        None => s.through(reg, G_HIGH_HALF).or(whole_splat(s, reg)).unwrap_or(reg),
    });
    (whole, Shape::of(full))
}
