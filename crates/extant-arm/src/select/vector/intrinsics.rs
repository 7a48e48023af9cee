//! The `llvm.arm.neon.*` intrinsics, from a table of their names by signature.
//!
//! One that a generic opcode says exactly becomes that, so that selection can fold accumulators and lanes into it.

use Signature::*;
use extant_abi::Regs;
use extant_mir::op::*;
use extant_mir::{Access, Builder, Opcode, Operand, Reg, Shape, Ty};
use extant_neon::{Call, generic_twin};
use smallvec::{SmallVec, smallvec};

use super::dialect::{is_missing, opcode_of};
use super::memory::transfer;
use super::{add_group, group};
use crate::neon::table::*;
use crate::{Arm, Features};

/// How an intrinsic's arguments and results relate to its instruction's operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Signature {
    /// This many arguments like the result.
    Lanewise(usize),
    /// The same, on floats.
    Floats(usize),
    /// Two arguments whose lanes are half as wide as the result's.
    Long,
    /// This many arguments whose lanes are twice as wide as the result's.
    Narrow(usize),
    /// One such argument, and the negated amount in every lane of another.
    NarrowShift,
    /// Two arguments like the result, and the amount in every lane of a third; it is negated to go right.
    ShiftInsert,
    /// An argument with twice as many lanes as the result, half as wide; after this many like the result.
    Neighbours(usize),
    /// This many tables and the indices, after this many old values.
    Table(usize, usize),
}

#[rustfmt::skip]
const INTRINSICS: &[(Signature, &[(&str, Opcode)])] = &[
    (Lanewise(1), &[
        ("vabs", VABS), ("vqabs", VSQABS), ("vqneg", VSQNEG), ("vcls", VCLS), ("vrecpe", VURECPE), ("vrsqrte", VURSQRTE),
    ]),
    (Lanewise(2), &[
        ("vhadds", VSHADD), ("vhaddu", VUHADD), ("vrhadds", VSRHADD), ("vrhaddu", VURHADD),
        ("vhsubs", VSHSUB), ("vhsubu", VUHSUB), ("vabds", VSABD), ("vabdu", VUABD),
        ("vmaxs", VSMAX), ("vmaxu", VUMAX), ("vmins", VSMIN), ("vminu", VUMIN),
        ("vpadd", VADDP), ("vpmaxs", VSMAXP), ("vpmaxu", VUMAXP), ("vpmins", VSMINP), ("vpminu", VUMINP),
        ("vmulp", VPMUL), ("vqdmulh", VSQDMULH), ("vqrdmulh", VSQRDMULH),
        ("vshifts", VSSHL), ("vshiftu", VUSHL), ("vrshifts", VSRSHL), ("vrshiftu", VURSHL),
        ("vqshifts", VSQSHL), ("vqshiftu", VUQSHL), ("vqshiftsu", VSQSHLU), ("vqrshifts", VSQRSHL), ("vqrshiftu", VUQRSHL),
    ]),
    (Lanewise(3), &[("vbsl", VBSL)]),
    (Floats(1), &[("vabs", VFABS), ("vrecpe", VFRECPE), ("vrsqrte", VFRSQRTE)]),
    (Floats(2), &[
        ("vabds", VFABD), ("vmaxs", VFMAX), ("vmins", VFMIN), ("vpadd", VFADDP), ("vpmaxs", VFMAXP), ("vpmins", VFMINP),
        ("vrecps", VFRECPS), ("vrsqrts", VFRSQRTS), ("vacge", VFACGE), ("vacgt", VFACGT),
    ]),
    (Floats(3), &[("vbsl", VBSL)]),
    (Long, &[("vmulls", VSMULL), ("vmullu", VUMULL), ("vmullp", VPMULL), ("vqdmull", VSQDMULL)]),
    (Narrow(1), &[("vqmovns", VSQXTN), ("vqmovnu", VUQXTN), ("vqmovnsu", VSQXTUN)]),
    (Narrow(2), &[("vraddhn", VRADDHN), ("vrsubhn", VRSUBHN)]),
    (NarrowShift, &[
        ("vrshiftn", VRSHRN), ("vqshiftns", VSQSHRN), ("vqshiftnu", VUQSHRN), ("vqshiftnsu", VSQSHRUN),
        ("vqrshiftns", VSQRSHRN), ("vqrshiftnu", VUQRSHRN), ("vqrshiftnsu", VSQRSHRUN),
    ]),
    (ShiftInsert, &[("vshiftins", VSLI)]),
    (Neighbours(0), &[("vpaddls", VSADDLP), ("vpaddlu", VUADDLP)]),
    (Neighbours(1), &[("vpadals", VSADALP), ("vpadalu", VUADALP)]),
    (Table(1, 0), &[("vtbl1", VTBL1)]), (Table(1, 1), &[("vtbx1", VTBX1)]),
    (Table(2, 0), &[("vtbl2", VTBL2)]), (Table(2, 1), &[("vtbx2", VTBX2)]),
    (Table(3, 0), &[("vtbl3", VTBL3)]), (Table(3, 1), &[("vtbx3", VTBX3)]),
    (Table(4, 0), &[("vtbl4", VTBL4)]), (Table(4, 1), &[("vtbx4", VTBX4)]),
];

impl Arm {
    /// Translates a call; none if there is no such intrinsic with these types, or if the CPU lacks it.
    pub(crate) fn vector_intrinsic(
        &self,
        builder: &mut Builder,
        name: &str,
        args: &[Reg],
        results: &[Ty],
    ) -> Option<Regs> {
        let name = name.strip_prefix("llvm.arm.neon.").filter(|_| self.has(Features::NEON))?.split('.').next()?;
        let mut call = Call { builder, args, results };
        if let Some(kind) = name.strip_prefix("vld").or(name.strip_prefix("vst")) {
            return access(&mut call, name.starts_with("vld"), kind);
        }
        let is_float = call.arg_type(0)?.is_float();
        let mut rows = INTRINSICS.iter().filter(|row| matches!(row.0, Floats(_)) == is_float);
        let (signature, opcode) = rows.find_map(|row| Some((row.0, row.1.iter().find(|known| known.0 == name)?.1)))?;
        value(&mut call, signature, opcode).map(|result| smallvec![result])
    }
}

/// Whether `ty` fills a register that instructions can work on.
fn is_register(ty: Ty) -> bool {
    (ty.is_register_vector() && ty.element() != Ty::F16) || ty == Ty::I64.with_lanes(1)
}

/// `opcode` in the shape of `shaped`, or its generic twin. A vector of one lane goes in and out as two words.
fn emit(call: &mut Call, opcode: Opcode, shaped: Ty, ty: Ty, inputs: &[Reg], amount: Option<i64>) -> Option<Reg> {
    if !is_register(shaped) || !is_register(ty) || is_missing(opcode, Shape::of(shaped)) {
        return None;
    }
    if let Some(generic) = generic_twin(opcode, opcode_of).filter(|_| ty.is_register_vector() && !shaped.is_float()) {
        return Some(call.builder.value(generic, ty, inputs));
    }
    let held = |ty: Ty| if ty.lanes() == 1 { Ty::I32.with_lanes(2) } else { ty };
    let mut operands: SmallVec<[Operand; 4]> =
        inputs.iter().map(|&input| call.builder.bitcast(held(call.builder.ty(input)), input).into()).collect();
    operands.extend(amount.map(Operand::Imm));
    let result = call.builder.value_shaped(opcode, Shape::of(shaped), held(ty), &operands[..]);
    Some(call.builder.bitcast(ty, result))
}

fn value(call: &mut Call, signature: Signature, opcode: Opcode) -> Option<Reg> {
    let (&[ty], first, args) = (call.results, call.arg_type(0)?, call.args) else { return None };
    let (wide, bits) = (ty.with_bits(2 * ty.bits()), i64::from(ty.bits()));
    let times = std::iter::repeat_n;
    match signature {
        Lanewise(count) | Floats(count) => {
            call.takes(times(first, count)).filter(|()| first.as_int() == ty.as_int())?;
            match shift_by_immediate(call, opcode, bits) {
                Some((opcode, amount)) => emit(call, opcode, first, ty, &args[..1], Some(amount)),
                None if opcode == VSQSHLU => None,
                None => emit(call, opcode, first, ty, args, None),
            }
        }
        Long => {
            call.takes([first; 2]).filter(|()| first.with_bits(2 * first.bits()) == ty)?;
            emit(call, opcode, first, ty, args, None)
        }
        Narrow(count) => {
            call.takes(times(wide, count))?;
            emit(call, opcode, ty, ty, args, None)
        }
        NarrowShift => {
            call.takes([wide; 2])?;
            emit(call, opcode, ty, ty, &args[..1], Some(-call.immediate(1, -bits..0)?))
        }
        ShiftInsert => {
            let amount = call.takes([ty; 3]).and(call.immediate(2, -bits..bits))?;
            emit(call, if amount < 0 { VSRI } else { opcode }, ty, ty, &args[..2], Some(amount.abs()))
        }
        Neighbours(sums) => {
            let narrow = ty.with_bits(ty.bits() / 2).with_lanes(2 * ty.lanes());
            call.takes(times(ty, sums).chain([narrow]))?;
            emit(call, opcode, narrow, ty, args, None)
        }
        Table(count, old) => {
            call.takes(times(ty, old + count + 1)).filter(|()| ty == Ty::I8.with_lanes(8))?;
            let table = group(call.builder, &args[old..old + count]);
            let inputs: Regs = args[..old].iter().copied().chain([table, args[old + count]]).collect();
            emit(call, opcode, ty, ty, &inputs, None)
        }
    }
}

/// The form of the shift `opcode` that takes the second argument as an immediate, and that immediate.
fn shift_by_immediate(call: &Call, opcode: Opcode, bits: i64) -> Option<(Opcode, i64)> {
    let (left, right) = (call.immediate(1, 0..bits), call.immediate(1, -bits..0).map(i64::abs));
    match opcode {
        VSQSHLU => Some(VSQSHLU).zip(left),
        VSQSHL => Some(VSQSHL_IMM).zip(left),
        VUQSHL => Some(VUQSHL_IMM).zip(left),
        VSSHL => Some(VSSHR).zip(right).or(Some(VSHL).zip(left)),
        VUSHL => Some(VUSHR).zip(right).or(Some(VSHL).zip(left)),
        VSRSHL => Some(VSRSHR).zip(right),
        VURSHL => Some(VURSHR).zip(right),
        _ => None,
    }
}

/// A load or a store. The address comes first; then any vectors, any lane, and an alignment unless it is `1x2` to `1x4`.
fn access(call: &mut Call, is_load: bool, kind: &str) -> Option<Regs> {
    let (kind, is_plain) = kind.strip_prefix("1x").map_or((kind, false), |count| (count, true));
    let (count, manner) = kind.split_at_checked(1)?;
    let count = count.parse().ok().filter(|count| (1..=4).contains(count))?;
    let has_lane = manner == "lane";
    let ty = if is_load { *call.results.first()? } else { call.arg_type(1)? };
    let (given, taken) = (if is_load && !has_lane { 0 } else { count }, if is_load { count } else { 0 });
    let numbers = std::iter::repeat_n(Ty::I32, usize::from(has_lane) + usize::from(!is_plain));
    call.takes([Ty::I32].into_iter().chain(std::iter::repeat_n(ty, given)).chain(numbers))?;
    if !is_register(ty) || !call.results.iter().copied().eq(std::iter::repeat_n(ty, taken)) {
        return None;
    }
    let (address, vectors) = (call.args[0], &call.args[1..=given]);
    let alignment = if is_plain { 1 } else { call.immediate(call.args.len() - 1, 0..i64::MAX)?.max(1) };
    let whole = Access::plain(ty.bytes() * count as u32, alignment.trailing_zeros() as u8);
    match manner {
        "" if is_plain || count == 1 || ty.lanes() == 1 => Some(consecutive(call, ty, vectors, address, whole)),
        _ if ty.bits() == 64 && manner != "dup" => None,
        "" => {
            let fields: Regs = (0..taken).map(|_| call.builder.add_reg(ty)).collect();
            let inputs: Regs = vectors.iter().copied().chain([address]).collect();
            let inst =
                call.builder.emit(if is_load { G_LOAD_FIELDS } else { G_STORE_FIELDS }, &fields[..], &inputs[..]);
            call.builder[inst].access = whole;
            Some(fields)
        }
        "dup" if is_load => {
            let scalars =
                consecutive(call, ty.element(), &[], address, whole.piece(0, ty.element().bytes() * count as u32));
            Some(scalars.iter().map(|&scalar| call.builder.value(G_SPLAT, ty, scalar)).collect())
        }
        "lane" => {
            let lane = call.immediate(1 + given, 0..ty.lanes().into())? as u32;
            Some(one_record(call, is_load, vectors, lane, address, whole.piece(0, ty.element().bytes() * count as u32)))
        }
        _ => None,
    }
}

/// Stores `values` one after another, or if there are none, loads as many of `ty` as `whole` covers.
fn consecutive(call: &mut Call, ty: Ty, values: &[Reg], address: Reg, whole: Access) -> Regs {
    let mut loaded = Regs::new();
    for (index, offset) in (0..whole.bytes).step_by(ty.bytes() as usize).enumerate() {
        let (address, access) = (call.builder.offset(address, offset.into()), whole.piece(offset, ty.bytes()));
        match values.get(index) {
            Some(&value) => call.builder.store(value, address, access),
            None => loaded.push(call.builder.load(G_LOAD, ty, address, access)),
        }
    }
    loaded
}

/// Moves one lane of each vector. The instructions work on the D registers that hold it.
fn one_record(call: &mut Call, is_load: bool, vectors: &[Reg], lane: u32, address: Reg, access: Access) -> Regs {
    let (ty, b) = (call.builder.ty(vectors[0]), &mut *call.builder);
    let count = 64 / ty.bits();
    let (half, start) = (ty.with_lanes(count), lane - lane % count);
    let halves: Regs =
        vectors.iter().map(|&vector| b.shuffle(vector, vector, (start..start + count).map(Some))).collect();
    let (old, new) = (group(b, &halves), is_load.then(|| add_group(b, half, vectors.len())));
    let opcodes = if is_load {
        [VLD1_LANE, VLD2_LANE, VLD3_LANE, VLD4_LANE]
    } else {
        [VST1_LANE, VST2_LANE, VST3_LANE, VST4_LANE]
    };
    let inputs = (old, i64::from(lane - start));
    transfer(b, opcodes[vectors.len() - 1], Shape::of(ty.element()), new.as_slice(), inputs, address, access);
    let Some(new) = new else { return Regs::new() };
    let mut halves: Regs = smallvec![new];
    if vectors.len() > 1 {
        halves = vectors.iter().map(|_| b.add_reg(half)).collect();
        b.emit(EXTRACT_PART, &halves[..], (new, 0));
    }
    let merge = |(&vector, &half): (&Reg, &Reg)| {
        let padded =
            b.shuffle(half, half, (0..ty.lanes()).map(|place| place.checked_sub(start).filter(|&at| at < count)));
        let pick = |place: u32| Some(if (start..start + count).contains(&place) { ty.lanes() + place } else { place });
        b.shuffle(vector, padded, (0..ty.lanes()).map(pick))
    };
    vectors.iter().zip(&halves).map(merge).collect()
}
