//! Sums, products, shifts and extensions, with their widening, accumulating and by-lane forms.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Flags, Inst, Opcode, Operand, Reg, Shape, VectorMatch, pack, unpack};
use smallvec::SmallVec;

use super::Op::*;
use super::{Neon, Op, compute, constant, copy, define, halves, put, shape_of};

/// What becomes of a product.
#[derive(Clone, Copy)]
enum ProductUse {
    Kept,
    AddedTo(Reg),
    TakenFrom(Reg),
}

/// The instructions for the product `opcode` that keep, add and subtract it: of vectors, and then by a lane.
fn products(opcode: Opcode) -> [[Op; 3]; 2] {
    match opcode {
        G_MUL => [[VMUL, VMLA, VMLS], [VMUL_LANE, VMLA_LANE, VMLS_LANE]],
        G_SMULL => [[VSMULL, VSMLAL, VSMLSL], [VSMULL_LANE, VSMLAL_LANE, VSMLSL_LANE]],
        G_UMULL => [[VUMULL, VUMLAL, VUMLSL], [VUMULL_LANE, VUMLAL_LANE, VUMLSL_LANE]],
        _ => [[VFMUL, VFMLA, VFMLS], [VFMUL_LANE, VFMLA_LANE, VFMLS_LANE]],
    }
}

fn product(s: &mut Neon, result: Reg, opcode: Opcode, (a, b): (Reg, Reg), usage: ProductUse) {
    let (column, sum) = match usage {
        ProductUse::Kept => (0, None),
        ProductUse::AddedTo(sum) => (1, Some(sum)),
        ProductUse::TakenFrom(sum) => (2, Some(sum)),
    };
    let (bits, widens) = (s.ty(a).bits(), s.ty(a) != s.ty(result));
    let mut inputs: SmallVec<[Operand; 4]> = sum.into_iter().map(Operand::from).collect();
    let by_lane = [(a, b), (b, a)].into_iter().find_map(|(other, splat)| Some((other, s.repeated_lane(splat)?)));
    if let Some((other, (factors, lane))) = by_lane.filter(|_| bits > 8) {
        let ([other], shape) = if widens { halves(s, [other]) } else { ([other], shape_of(s, other)) };
        let (factors, lane) = s.dialect.factor(s.selector, factors, lane, bits);
        inputs.extend([other.into(), factors.into(), lane.into()]);
        return put(s, result, products(opcode)[1][column], shape, &inputs[..]);
    }
    let (factors, shape) = if widens { halves(s, [a, b]) } else { ([a, b], shape_of(s, a)) };
    inputs.extend(factors.map(Operand::from));
    put(s, result, products(opcode)[0][column], shape, &inputs[..]);
}

pub fn multiply(s: &mut Neon, inst: Inst) {
    product(s, s.result(inst), s[inst].opcode(), s.pair(inst), ProductUse::Kept);
}

pub fn foldable_product(s: &Selector, reg: Reg) -> Option<Inst> {
    s.sole(reg).filter(|&inst| matches!(s[inst].opcode(), G_MUL | G_SMULL | G_UMULL))
}

pub fn add(s: &mut Neon, inst: Inst) {
    let (result, orders) = (s.result(inst), s.both_ways(inst));
    for (sum, term) in orders {
        // Accumulating overwrites the sum, so a constant would have to be made anew each time.
        if let Some(multiply) = foldable_product(s, term).filter(|_| s.leaf(sum).is_none()) {
            return product(s, result, s[multiply].opcode(), s.pair(multiply), ProductUse::AddedTo(sum));
        }
    }
    let is_done = orders.into_iter().any(|(sum, term)| accumulate(s, result, sum, term).is_some())
        || long(s, result, [VUADDL, VSADDL], orders[0]).is_some()
        || orders.into_iter().any(|inputs| wide(s, result, [VUADDW, VSADDW], inputs).is_some());
    if !is_done {
        define(s, result, VADD, orders[0]);
    }
}

/// The instructions, other than products, that add their result to a register.
fn accumulate(s: &mut Neon, result: Reg, sum: Reg, term: Reg) -> Option<()> {
    let inst = s.sole(term)?;
    let opcode = s[inst].opcode();
    match opcode {
        G_SABD | G_UABD => {
            let (a, b) = s.pair(inst);
            define(s, result, if opcode == G_SABD { VSABA } else { VUABA }, (sum, a, b));
        }
        G_SADD_NEIGHBOURS | G_UADD_NEIGHBOURS => {
            let narrow = s.input(inst, 0);
            let opcode = if opcode == G_SADD_NEIGHBOURS { VSADALP } else { VUADALP };
            put(s, result, opcode, shape_of(s, narrow), (sum, narrow));
        }
        // A shift and a widening sum are as short, and only one of them needs the shifter.
        G_ASHR | G_LSHR if s.extended(sum).is_none() || s.sole(sum).is_none() => {
            let (value, amount) = s.constant_shift(inst)?;
            define(s, result, if opcode == G_ASHR { VSSRA } else { VUSRA }, (sum, value, amount));
        }
        G_ZEXT => {
            let ([a, b], shape, is_signed) = distance(s, s.input(inst, 0))?;
            put(s, result, if is_signed { VSABAL } else { VUABAL }, shape, (sum, a, b));
        }
        _ => return None,
    }
    Some(())
}

/// The operands and the shape for widening `narrow`, if it is an absolute difference; and whether that is signed.
fn distance(s: &mut Neon, narrow: Reg) -> Option<([Reg; 2], Shape, bool)> {
    let is_distance = |s: &Selector, inst: Inst| matches!(s[inst].opcode(), G_SABD | G_UABD);
    let inst = s.sole(narrow).filter(|&inst| is_distance(s, inst))?;
    let (inputs, shape) = halves(s, s.pair(inst).into());
    Some((inputs, shape, s[inst].opcode() == G_SABD))
}

/// Both inputs are extended alike. The opcodes are the unsigned one, and the signed one.
fn long(s: &mut Neon, result: Reg, opcodes: [Op; 2], (a, b): (Reg, Reg)) -> Option<()> {
    // Short vectors are the low halves of their extensions.
    let whole = |reg| s.through(reg, G_LOW_HALF).filter(|&whole| s.sole(whole).is_some() && s.use_count(reg) == 1);
    if let Some((a, b)) = whole(a).zip(whole(b)).filter(|&(a, _)| s.extended(a).is_some()) {
        let full = s.add_reg_like(a);
        long(s, full, opcodes, (a, b))?;
        s.emit(EXTRACT_PART, result, (full, 0));
        return Some(());
    }
    let (a, is_signed) = s.extended(a)?;
    let (b, _) = s.extended(b).filter(|&(_, also_signed)| also_signed == is_signed)?;
    let is_high = |reg| s.through(reg, G_HIGH_HALF).is_some();
    if s.dialect.reads_high_halves() && is_high(a) != is_high(b) {
        return None;
    }
    let ([a, b], shape) = halves(s, [a, b]);
    put(s, result, opcodes[usize::from(is_signed)], shape, (a, b));
    Some(())
}

/// The second input is extended.
fn wide(s: &mut Neon, result: Reg, opcodes: [Op; 2], (a, b): (Reg, Reg)) -> Option<()> {
    let (b, is_signed) = s.extended(b)?;
    let ([b], shape) = halves(s, [b]);
    put(s, result, opcodes[usize::from(is_signed)], shape, (a, b));
    Some(())
}

pub fn subtract(s: &mut Neon, inst: Inst) {
    let (result, (a, b)) = (s.result(inst), s.pair(inst));
    if let Some(multiply) = foldable_product(s, b) {
        return product(s, result, s[multiply].opcode(), s.pair(multiply), ProductUse::TakenFrom(a));
    }
    match long(s, result, [VUSUBL, VSSUBL], (a, b)).or_else(|| wide(s, result, [VUSUBW, VSSUBW], (a, b))) {
        Some(()) => {}
        None if s.constant(a) == Some(0) => define(s, result, VNEG, b),
        None => define(s, result, VSUB, (a, b)),
    }
}

pub fn fused(s: &mut Neon, inst: Inst) {
    let sum = s.input(inst, 2);
    let negated = s.both_ways(inst).into_iter().find_map(|(a, b)| Some((s.through(a, G_FNEG)?, b)));
    let (factors, usage) =
        negated.map_or((s.pair(inst), ProductUse::AddedTo(sum)), |ab| (ab, ProductUse::TakenFrom(sum)));
    product(s, s.result(inst), G_FMUL, factors, usage);
}

pub fn float_sum(s: &mut Neon, inst: Inst) {
    let (result, adds) = (s.result(inst), s[inst].opcode() == G_FADD);
    let may_fuse = |s: &Neon, inst: Inst| !s.dialect.fuses_products() || s[inst].flags.contains(Flags::CONTRACT);
    for (sum, term) in s.both_ways(inst).into_iter().take(1 + usize::from(adds)) {
        if let Some(multiply) = s.foldable(term, G_FMUL).filter(|&multiply| may_fuse(s, inst) && may_fuse(s, multiply))
        {
            let usage = if adds { ProductUse::AddedTo(sum) } else { ProductUse::TakenFrom(sum) };
            return product(s, result, G_FMUL, s.pair(multiply), usage);
        }
    }
    define(s, result, if adds { VFADD } else { VFSUB }, s.pair(inst));
}

pub fn shift(s: &mut Neon, inst: Inst) {
    let (result, opcode, (value, amounts)) = (s.result(inst), s[inst].opcode(), s.pair(inst));
    let ty = s.ty(result);
    match (opcode, s.constant_shift(inst)) {
        (G_SHL, Some((_, amount))) => match s.extended(value).filter(|_| amount <= i64::from(ty.bits() / 2)) {
            Some((narrow, is_signed)) => shift_long(s, result, narrow, is_signed, amount),
            None => define(s, result, VSHL, (value, amount)),
        },
        (G_LSHR, Some((_, amount))) => define(s, result, VUSHR, (value, amount)),
        (_, Some((_, amount))) => define(s, result, VSSHR, (value, amount)),
        _ if s.constant(amounts).is_some() => copy(s, result, value),
        (G_SHL, _) => define(s, result, VUSHL, (value, amounts)),
        _ => {
            // Only the left shift takes a register, and goes right for negative amounts.
            let negated = match s.constant_bits(amounts) {
                Some(bits) => constant(s, ty, pack(ty, unpack(ty, bits).map(i64::wrapping_neg))),
                None => compute(s, ty, VNEG, amounts),
            };
            define(s, result, if opcode == G_LSHR { VUSHL } else { VSSHL }, (value, negated));
        }
    }
}

fn shift_long(s: &mut Neon, result: Reg, narrow: Reg, is_signed: bool, amount: i64) {
    let ([narrow], shape) = halves(s, [narrow]);
    let opcode = match is_signed {
        _ if amount == shape.bits().into() => VSHLL,
        true => VSSHLL,
        false => VUSHLL,
    };
    put(s, result, opcode, shape, (narrow, amount));
}

pub fn extend(s: &mut Neon, inst: Inst) {
    let (result, opcode, narrow) = (s.result(inst), s[inst].opcode(), s.input(inst, 0));
    if opcode == G_FPEXT {
        let ([narrow], shape) = halves(s, [narrow]);
        return put(s, result, VFCVTL, shape, narrow);
    }
    match (opcode != G_SEXT).then(|| distance(s, narrow)).flatten() {
        Some(([a, b], shape, is_signed)) => put(s, result, if is_signed { VSABDL } else { VUABDL }, shape, (a, b)),
        None => shift_long(s, result, narrow, opcode == G_SEXT, 0),
    }
}
