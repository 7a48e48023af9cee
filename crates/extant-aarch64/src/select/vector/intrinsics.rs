//! The `llvm.aarch64.*` intrinsics for vectors, checksums and ciphers.
//!
//! Most are named after their instruction, so a table of opcodes by signature describes them. One that a generic
//! opcode says exactly becomes that, so that selection can fold high halves and accumulators into it.

use Signature::*;
use extant_abi::Regs;
use extant_mir::op::*;
use extant_mir::{Access, Builder, Opcode, Operand, Reg, Shape, Ty};
use extant_neon::{Call, generic_twin};
use smallvec::{SmallVec, smallvec};

use super::lanes::{add_group, group, ungroup};
use crate::Features;
use crate::neon::table::*;

/// How an intrinsic's arguments and results relate to its instruction's operands.
#[derive(Clone, Copy)]
enum Signature {
    /// This many arguments, with the lane count and width of the result.
    Lanewise(usize),
    /// Two arguments whose lanes are half as wide as the result's.
    Long,
    /// This many arguments whose lanes are twice as wide as the result's.
    Narrow(usize),
    /// One such argument, and an amount.
    NarrowShift,
    /// Two arguments like the result, and an amount that is at least this.
    WithAmount(i64),
    /// Two vectors, and the lane of the second that multiplies the first.
    ByLane,
    /// An argument with twice as many lanes as the result, half as wide.
    Neighbours,
    /// An accumulator, and two vectors of bytes.
    Dot,
    /// One vector, of which the sum is taken in lanes twice as wide.
    LongSum,
    /// This many tables and the indices, after the old value if it is kept.
    Table(usize),
    /// An address, for this many vectors.
    Load(usize),
    /// This many vectors, a lane and an address.
    LoadLane(usize),
    /// This many vectors and an address.
    Store(usize),
    /// This many vectors, a lane and an address.
    StoreLane(usize),
    /// SHA-1's state, of which one word is a scalar.
    Sha1,
}

#[rustfmt::skip]
const INTRINSICS: &[(Signature, Features, &[Opcode])] = {
    const BASE: Features = Features::NEON;
    &[
        (Lanewise(1), BASE, &[
            VABS, VSQABS, VSQNEG, VCLS, VURECPE, VURSQRTE, VFRECPE, VFRSQRTE,
            VFCVTAS, VFCVTAU, VFCVTMS, VFCVTMU, VFCVTNS, VFCVTNU, VFCVTPS, VFCVTPU, VFCVTZS, VFCVTZU,
        ]),
        (Lanewise(2), BASE, &[
            VSQADD, VUQADD, VSQSUB, VUQSUB, VSHADD, VUHADD, VSRHADD, VURHADD, VSHSUB, VUHSUB, VSABD, VUABD,
            VSMAX, VUMAX, VSMIN, VUMIN, VSSHL, VUSHL, VSQSHL, VUQSHL, VSRSHL, VURSHL, VSQRSHL, VUQRSHL, VSQSHLU,
            VPMUL, VSQDMULH, VSQRDMULH, VADDP, VSMAXP, VUMAXP, VSMINP, VUMINP,
            VFMULX, VFABD, VFMAX, VFMIN, VFMAXNM, VFMINNM, VFRECPS, VFRSQRTS, VFACGE, VFACGT,
            VFADDP, VFMAXP, VFMINP, VFMAXNMP, VFMINNMP,
        ]),
        (Long, BASE, &[VSMULL, VUMULL, VSQDMULL, VPMULL]),
        (Narrow(1), BASE, &[VSQXTN, VUQXTN, VSQXTUN]),
        (Narrow(2), BASE, &[VRADDHN, VRSUBHN]),
        (NarrowShift, BASE, &[VRSHRN, VSQSHRN, VUQSHRN, VSQRSHRN, VUQRSHRN, VSQSHRUN, VSQRSHRUN]),
        (WithAmount(0), BASE, &[VSLI]),
        (WithAmount(1), BASE, &[VSRI]),
        (ByLane, BASE, &[VSQDMULH_LANE, VSQRDMULH_LANE]),
        (Neighbours, BASE, &[VSADDLP, VUADDLP]),
        (LongSum, BASE, &[VSADDLV, VUADDLV]),
        (Table(1), BASE, &[VTBL1, VTBX1]),
        (Table(2), BASE, &[VTBL2, VTBX2]),
        (Table(3), BASE, &[VTBL3, VTBX3]),
        (Table(4), BASE, &[VTBL4, VTBX4]),
        (Load(2), BASE, &[VLD2, VLD1X2, VLD2R]),
        (Load(3), BASE, &[VLD3, VLD1X3, VLD3R]),
        (Load(4), BASE, &[VLD4, VLD1X4, VLD4R]),
        (Store(2), BASE, &[VST2, VST1X2]),
        (Store(3), BASE, &[VST3, VST1X3]),
        (Store(4), BASE, &[VST4, VST1X4]),
        (LoadLane(2), BASE, &[VLD2_LANE]),
        (LoadLane(3), BASE, &[VLD3_LANE]),
        (LoadLane(4), BASE, &[VLD4_LANE]),
        (StoreLane(2), BASE, &[VST2_LANE]),
        (StoreLane(3), BASE, &[VST3_LANE]),
        (StoreLane(4), BASE, &[VST4_LANE]),
        (Lanewise(3), Features::RDM, &[VSQRDMLAH, VSQRDMLSH]),
        (Dot, Features::DOTPROD, &[VSDOT, VUDOT]),
        (Lanewise(1), Features::AES, &[VAESMC, VAESIMC]),
        (Lanewise(2), Features::AES, &[VAESE, VAESD]),
        (Lanewise(2), Features::SHA2, &[VSHA1SU1, VSHA256SU0]),
        (Lanewise(3), Features::SHA2, &[VSHA1SU0, VSHA256SU1, VSHA256H, VSHA256H2]),
        (Sha1, Features::SHA2, &[VSHA1C, VSHA1P, VSHA1M, VSHA1H]),
        (Lanewise(2), Features::SHA3, &[VRAX1]),
        (Lanewise(3), Features::SHA3, &[VEOR3, VBCAX]),
        (WithAmount(0), Features::SHA3, &[VXAR]),
    ]
};

/// The reductions: the generic opcode, and how the result is extended to the intrinsic's type.
const REDUCTIONS: &[(&str, Opcode, Opcode)] = &[
    ("saddv", G_ADD, G_SEXT),
    ("uaddv", G_ADD, G_ZEXT),
    ("smaxv", G_SMAX, G_SEXT),
    ("sminv", G_SMIN, G_SEXT),
    ("umaxv", G_UMAX, G_ZEXT),
    ("uminv", G_UMIN, G_ZEXT),
    ("faddv", G_FADD, G_FPEXT),
    ("fmaxv", G_FMAXIMUM, G_FPEXT),
    ("fminv", G_FMINIMUM, G_FPEXT),
    ("fmaxnmv", G_FMAXNUM, G_FPEXT),
    ("fminnmv", G_FMINNUM, G_FPEXT),
];

/// The name of the opcode, without its `V`, for the part of an intrinsic's name that follows its family.
fn mnemonic(name: &str) -> String {
    let mut words = name.split('.');
    match (words.next().unwrap_or(name), words.next()) {
        (base, Some("lane" | "laneq")) => format!("{base}_lane"),
        (base @ ("vsli" | "vsri"), _) => base[1..].to_owned(),
        (base @ ("eor3s" | "eor3u" | "bcaxs" | "bcaxu"), _) => base[..4].to_owned(),
        (base, _) => base.replace("lane", "_lane"),
    }
}

/// Translates a call; none if there is no such intrinsic with these types, or if the CPU lacks it.
pub fn translate(builder: &mut Builder, features: Features, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
    let name = name.strip_prefix("llvm.aarch64.")?;
    let mut call = Call { builder, args, results };
    if let Some(kind) = name.strip_prefix("crc32") {
        return features.contains(Features::CRC).then(|| checksum(&mut call, kind))?.map(|sum| smallvec![sum]);
    }
    let name = mnemonic(name.strip_prefix("neon.").or(name.strip_prefix("crypto."))?);
    if name == "pmull64" {
        return features
            .contains(Features::AES)
            .then(|| polynomial_product(&mut call))?
            .map(|product| smallvec![product]);
    }
    if let Some(&(_, opcode, extend)) = REDUCTIONS.iter().find(|row| row.0 == name) {
        return reduction(&mut call, opcode, extend).map(|result| smallvec![result]);
    }
    let is_named =
        |opcode: &&Opcode| crate::neon::table::DESCRIPTIONS[opcode.row()].name[1..].eq_ignore_ascii_case(&name);
    let mut available = INTRINSICS.iter().filter(|row| features.contains(row.1));
    let (signature, &opcode) = available.find_map(|row| Some((row.0, row.2.iter().find(is_named)?)))?;
    match signature {
        Load(count) | LoadLane(count) | Store(count) | StoreLane(count) => access(&mut call, signature, opcode, count),
        _ => value(&mut call, signature, opcode).map(|result| smallvec![result]),
    }
}

/// The shape of `ty`, if `opcode` comes in it.
fn shape_for(opcode: Opcode, ty: Ty) -> Option<Shape> {
    let is_variant = |shape: &Shape| ROWS[opcode.row()].variants.iter().any(|variant| variant.shape == *shape);
    ty.is_register_vector().then(|| Shape::of(ty)).filter(is_variant)
}

/// `opcode` in the shape of `shaped`, or its generic twin.
fn emit(call: &mut Call, opcode: Opcode, shaped: Ty, ty: Ty, inputs: &[Operand]) -> Option<Reg> {
    let shape = shape_for(opcode, shaped)?;
    Some(match generic_twin(opcode, super::opcode_of).filter(|_| ty.is_register_vector() && !ty.is_float()) {
        Some(generic) => call.builder.value(generic, ty, inputs),
        None => call.builder.value_shaped(opcode, shape, ty, inputs),
    })
}

fn operands(call: &Call) -> SmallVec<[Operand; 4]> {
    call.args.iter().map(|&arg| arg.into()).collect()
}

fn value(call: &mut Call, signature: Signature, opcode: Opcode) -> Option<Reg> {
    let (ty, first) = (call.result()?, call.arg_type(0)?);
    let (wide, bits) = (ty.with_bits(2 * ty.bits()), i64::from(ty.bits()));
    let is_half = |ty: Ty| (ty.total_bits() == 64 && !ty.is_float()).then_some(());
    match signature {
        Lanewise(count) => {
            call.takes(std::iter::repeat_n(first, count)).filter(|()| first.as_int() == ty.as_int())?;
            lanewise(call, opcode, ty)
        }
        Long => {
            call.takes([first; 2]).and(is_half(first)).filter(|()| first.with_bits(2 * first.bits()) == ty)?;
            emit(call, opcode, first, ty, &operands(call))
        }
        Narrow(count) => {
            call.takes(std::iter::repeat_n(wide, count)).and(is_half(ty))?;
            emit(call, opcode, ty, ty, &operands(call))
        }
        NarrowShift => {
            call.takes([wide, Ty::I32]).and(is_half(ty))?;
            narrow_shift(call, opcode, ty, call.immediate(1, 1..bits + 1)?)
        }
        WithAmount(_) if ty.lanes() == 1 => in_first_lane(call, signature, opcode, ty),
        WithAmount(least) => {
            call.takes([ty, ty, call.arg_type(2)?])?;
            let amount = call.immediate(2, least..least + bits)?;
            emit(call, opcode, ty, ty, &[call.args[0].into(), call.args[1].into(), amount.into()])
        }
        ByLane => {
            let factors = call.arg_type(1).filter(|factors| factors.element() == ty.element())?;
            call.takes([ty, factors, Ty::I32])?;
            let lane = Some(call.immediate(2, 0..factors.lanes().into())? as u32);
            let factor = call.builder.shuffle(call.args[1], call.args[1], (0..ty.lanes()).map(|_| lane));
            let opcode = if opcode == VSQDMULH_LANE { VSQDMULH } else { VSQRDMULH };
            emit(call, opcode, ty, ty, &[call.args[0].into(), factor.into()])
        }
        Neighbours => {
            call.takes([ty.with_bits(ty.bits() / 2).with_lanes(2 * ty.lanes())])?;
            let sums = emit(call, opcode, first, if ty.lanes() == 1 { Ty::F64 } else { ty }, &operands(call))?;
            Some(call.builder.bitcast(ty, sums))
        }
        Dot => {
            let bytes = Ty::I8.with_lanes(ty.bytes());
            call.takes([ty, bytes, bytes])?;
            emit(call, opcode, ty, ty, &operands(call))
        }
        LongSum => long_sum(call, opcode, first, ty),
        Table(count) => look_up(call, opcode, count, ty),
        Sha1 => sha1(call, opcode, ty),
        Load(_) | LoadLane(_) | Store(_) | StoreLane(_) => None,
    }
}

fn lanewise(call: &mut Call, opcode: Opcode, ty: Ty) -> Option<Reg> {
    if ty.lanes() == 1 {
        return in_first_lane(call, Lanewise(call.args.len()), opcode, ty);
    }
    if matches!(opcode, VEOR3 | VBCAX) && ty.total_bits() == 128 {
        let bytes = Ty::I8.with_lanes(16);
        let inputs: Regs = call.args.iter().map(|&arg| call.builder.bitcast(bytes, arg)).collect();
        let result = call.builder.value_shaped(opcode, Shape::of(bytes), bytes, &inputs[..]);
        return Some(call.builder.bitcast(ty, result));
    }
    let bits = i64::from(ty.bits());
    let (left, right) = (call.immediate(1, 0..bits), call.immediate(1, -bits..0).map(i64::abs));
    let with_immediate = match opcode {
        VSQSHLU => Some((VSQSHLU, left?)),
        VSQSHL => Some(VSQSHL_IMM).zip(left),
        VUQSHL => Some(VUQSHL_IMM).zip(left),
        VSRSHL => Some(VSRSHR).zip(right),
        VURSHL => Some(VURSHR).zip(right),
        _ => None,
    };
    match with_immediate {
        Some((opcode, amount)) => emit(call, opcode, ty, ty, &[call.args[0].into(), amount.into()]),
        None => emit(call, opcode, ty, ty, &operands(call)),
    }
}

/// The form for scalars and for vectors of one lane is the vector form on splats.
fn in_first_lane(call: &mut Call, signature: Signature, opcode: Opcode, ty: Ty) -> Option<Reg> {
    let pair = ty.with_lanes(2);
    let splat = |&arg: &Reg| {
        let from = call.builder.ty(arg);
        match call.builder.constant(arg) {
            Some(value) => call.builder.add_constant(from.with_lanes(2), value),
            None => {
                let scalar = call.builder.bitcast(from.element(), arg);
                call.builder.value(G_SPLAT, from.with_lanes(2), scalar)
            }
        }
    };
    let splats: Regs = call.args.iter().map(splat).collect();
    let both = value(&mut Call { builder: call.builder, args: &splats, results: &[pair] }, signature, opcode)?;
    let scalar = call.builder.lane(both, 0);
    Some(call.builder.bitcast(ty, scalar))
}

fn narrow_shift(call: &mut Call, opcode: Opcode, ty: Ty, amount: i64) -> Option<Reg> {
    let (shift, narrow) = match opcode {
        VRSHRN => (G_LSHR, G_TRUNC),
        VSQSHRN => (G_ASHR, G_TRUNC_SSAT),
        VUQSHRN => (G_LSHR, G_TRUNC_USAT),
        VSQSHRUN => (G_ASHR, G_TRUNC_SUSAT),
        _ => return emit(call, opcode, ty, ty, &[call.args[0].into(), amount.into()]),
    };
    shape_for(opcode, ty)?;
    let rounded = (opcode == VRSHRN).then(|| call.builder.binary_with(G_ADD, call.args[0], 1 << (amount - 1)));
    let shifted = call.builder.binary_with(shift, rounded.unwrap_or(call.args[0]), amount);
    Some(call.builder.value(narrow, ty, shifted))
}

fn long_sum(call: &mut Call, opcode: Opcode, from: Ty, ty: Ty) -> Option<Reg> {
    call.takes([from]).filter(|()| ty.is_scalar_int() && !from.is_float())?;
    let (of_two, extend) = if opcode == VSADDLV { (VSADDLP, G_SEXT) } else { (VUADDLP, G_ZEXT) };
    let opcode = if from.lanes() == 2 { of_two } else { opcode };
    let shape = shape_for(opcode, from)?;
    let holder = Ty::int(2 * from.bits()).with_lanes(64 / from.bits());
    let sum = call.builder.value_shaped(opcode, shape, holder, call.args[0]);
    let sum = call.builder.lane(sum, 0);
    Some(call.builder.resize(extend, ty, sum))
}

fn reduction(call: &mut Call, opcode: Opcode, extend: Opcode) -> Option<Reg> {
    let (ty, from) = (call.result()?, call.arg_type(0)?);
    let fits =
        if extend == G_FPEXT { ty == from.element() && ty.is_float() } else { ty.is_scalar_int() && !from.is_float() };
    call.takes([from]).filter(|()| fits && from.is_register_vector())?;
    let reduced = call.builder.value(G_REDUCE, from.element(), (call.args[0], opcode.row() as i64));
    Some(call.builder.resize(extend, ty, reduced))
}

fn look_up(call: &mut Call, opcode: Opcode, count: usize, ty: Ty) -> Option<Reg> {
    let old = usize::from(matches!(opcode, VTBX1 | VTBX2 | VTBX3 | VTBX4));
    let tables = std::iter::repeat_n(Ty::I8.with_lanes(16), count);
    call.takes(std::iter::repeat_n(ty, old).chain(tables).chain([ty])).filter(|()| ty.bits() == 8)?;
    let table = group(call.builder, &call.args[old..old + count]);
    let inputs = call.args[..old].iter().copied().chain([table, call.args[old + count]]);
    emit(call, opcode, ty, ty, &inputs.map(Operand::from).collect::<SmallVec<[_; 3]>>())
}

fn sha1(call: &mut Call, opcode: Opcode, ty: Ty) -> Option<Reg> {
    let state = Ty::I32.with_lanes(4);
    if opcode == VSHA1H {
        call.takes([Ty::I32]).filter(|()| ty == Ty::I32)?;
        let word = call.builder.bitcast(Ty::F32, call.args[0]);
        let rotated = emit(call, opcode, state, Ty::F32, &[word.into()])?;
        return Some(call.builder.bitcast(ty, rotated));
    }
    call.takes([state, Ty::I32, state]).filter(|()| ty == state)?;
    let word = call.builder.bitcast(Ty::F32, call.args[1]);
    emit(call, opcode, state, state, &[call.args[0], word, call.args[2]].map(Operand::from))
}

fn polynomial_product(call: &mut Call) -> Option<Reg> {
    let ty = call.result().filter(|&ty| ty == Ty::I8.with_lanes(16))?;
    call.takes([Ty::I64; 2])?;
    let factor = |arg: Reg| {
        // A factor that comes out of a vector stays in that register file.
        let source =
            call.builder.produced_by(arg, G_EXTRACT_LANE).map(|lane| [0, 1].map(|at| call.builder.input(lane, at)));
        let Some([vector, index]) = source else { return call.builder.bitcast(Ty::F64, arg) };
        let floats = call.builder.ty(vector).with_element(Ty::F64);
        let floats = call.builder.bitcast(floats, vector);
        call.builder.value(G_EXTRACT_LANE, Ty::F64, (floats, index))
    };
    let factors: Regs = call.args.iter().copied().map(factor).collect();
    Some(call.builder.value_shaped(VPMULL, Shape::S64, ty, &factors[..]))
}

fn checksum(call: &mut Call, kind: &str) -> Option<Reg> {
    let (opcode, size) = kind.strip_prefix('c').map_or((CRC32, kind), |size| (CRC32C, size));
    let shape = ROWS[opcode.row()].variants.iter().find(|variant| variant.text == size)?.shape;
    call.takes([Ty::I32, Ty::int(shape.bits().max(32))]).filter(|()| call.result() == Some(Ty::I32))?;
    Some(call.builder.value_shaped(opcode, shape, Ty::I32, call.args))
}

fn access(call: &mut Call, signature: Signature, opcode: Opcode, count: usize) -> Option<Regs> {
    let (is_load, has_lane) =
        (matches!(signature, Load(_) | LoadLane(_)), matches!(signature, LoadLane(_) | StoreLane(_)));
    let ty = if is_load { *call.results.first()? } else { call.arg_type(0)? };
    let (given, taken) = (if is_load && !has_lane { 0 } else { count }, if is_load { count } else { 0 });
    call.takes(std::iter::repeat_n(ty, given).chain(std::iter::repeat_n(Ty::I64, 1 + usize::from(has_lane))))?;
    if !ty.is_register_vector() || !call.results.iter().copied().eq(std::iter::repeat_n(ty, taken)) {
        return None;
    }
    let mut inputs = SmallVec::<[Operand; 3]>::new();
    inputs.extend((given > 0).then(|| group(call.builder, &call.args[..given]).into()));
    if has_lane {
        inputs.push(call.immediate(given, 0..ty.lanes().into())?.into());
    }
    inputs.push(call.args[call.args.len() - 1].into());
    let loaded = is_load.then(|| add_group(call.builder, ty, count));
    let shape = Shape::of(if has_lane { ty.element() } else { ty });
    let inst = call.builder.emit_shaped(opcode, shape, loaded.as_slice(), &inputs[..]);
    let each = if matches!(opcode, VLD2R | VLD3R | VLD4R) { ty.bits() } else { shape.total_bits() };
    call.builder[inst].access = Access::plain(each / 8 * count as u32, 0);
    let vectors: Regs = (0..taken).map(|_| call.builder.add_reg(ty)).collect();
    loaded.inspect(|&group| ungroup(call.builder, &vectors, group));
    Some(vectors)
}
