//! The `llvm.aarch64.*` intrinsics for vectors, checksums and ciphers.
//!
//! Most are named after their instruction, so a table of opcodes by signature describes them. One that a generic
//! opcode says exactly becomes that, so that selection can fold high halves and accumulators into it.

use extant_codegen::calls::Regs;
use extant_codegen::neon::{generic_twin, is_legal};
use extant_mir::op::*;
use extant_mir::{Access, Builder, Opcode, Operand, Reg, Shape, Ty};
use smallvec::{SmallVec, smallvec};

use super::lanes::{add_group, group, ungroup};
use super::table::*;
use crate::Features;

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

use Signature::*;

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
        return features.contains(Features::CRC).then(|| call.checksum(kind))?.map(|sum| smallvec![sum]);
    }
    let name = mnemonic(name.strip_prefix("neon.").or(name.strip_prefix("crypto."))?);
    if name == "pmull64" {
        return features.contains(Features::AES).then(|| call.polynomial_product())?.map(|product| smallvec![product]);
    }
    if let Some(&(_, opcode, extend)) = REDUCTIONS.iter().find(|row| row.0 == name) {
        return call.reduction(opcode, extend).map(|result| smallvec![result]);
    }
    let is_named = |opcode: &&Opcode| super::table::DESCRIPTIONS[opcode.row()].name[1..].eq_ignore_ascii_case(&name);
    let mut available = INTRINSICS.iter().filter(|row| features.contains(row.1));
    let (signature, &opcode) = available.find_map(|row| Some((row.0, row.2.iter().find(is_named)?)))?;
    match signature {
        Load(count) | LoadLane(count) | Store(count) | StoreLane(count) => call.access(signature, opcode, count),
        _ => call.value(signature, opcode).map(|result| smallvec![result]),
    }
}

/// The shape of `ty`, if `opcode` comes in it.
fn shape_for(opcode: Opcode, ty: Ty) -> Option<Shape> {
    let is_variant = |shape: &Shape| ROWS[opcode.row()].variants.iter().any(|variant| variant.shape == *shape);
    is_legal(ty).then(|| Shape::of(ty)).filter(is_variant)
}

struct Call<'a, 'f> {
    builder: &'a mut Builder<'f>,
    args: &'a [Reg],
    results: &'a [Ty],
}

impl Call<'_, '_> {
    fn result(&self) -> Option<Ty> {
        if let [ty] = *self.results { Some(ty) } else { None }
    }

    fn arg_type(&self, index: usize) -> Option<Ty> {
        self.args.get(index).map(|&arg| self.builder.ty(arg))
    }

    /// Succeeds if the arguments have these types.
    fn takes(&self, types: impl IntoIterator<Item = Ty>) -> Option<()> {
        self.args.iter().map(|&arg| self.builder.ty(arg)).eq(types).then_some(())
    }

    fn immediate(&self, index: usize, range: std::ops::Range<i64>) -> Option<i64> {
        self.builder.constant(*self.args.get(index)?).filter(|value| range.contains(value))
    }

    /// `opcode` in the shape of `shaped`, or its generic twin.
    fn emit(&mut self, opcode: Opcode, shaped: Ty, ty: Ty, inputs: &[Operand]) -> Option<Reg> {
        let shape = shape_for(opcode, shaped)?;
        Some(match generic_twin(opcode, super::opcode_of).filter(|_| is_legal(ty) && !ty.is_float()) {
            Some(generic) => self.builder.value(generic, ty, inputs),
            None => self.builder.value_shaped(opcode, shape, ty, inputs),
        })
    }

    fn operands(&self) -> SmallVec<[Operand; 4]> {
        self.args.iter().map(|&arg| arg.into()).collect()
    }

    fn value(&mut self, signature: Signature, opcode: Opcode) -> Option<Reg> {
        let (ty, first) = (self.result()?, self.arg_type(0)?);
        let (wide, bits) = (ty.with_bits(2 * ty.bits()), i64::from(ty.bits()));
        let is_half = |ty: Ty| (ty.total_bits() == 64 && !ty.is_float()).then_some(());
        match signature {
            Lanewise(count) => {
                self.takes(std::iter::repeat_n(first, count)).filter(|()| first.as_int() == ty.as_int())?;
                self.lanewise(opcode, ty)
            }
            Long => {
                self.takes([first; 2]).and(is_half(first)).filter(|()| first.with_bits(2 * first.bits()) == ty)?;
                self.emit(opcode, first, ty, &self.operands())
            }
            Narrow(count) => {
                self.takes(std::iter::repeat_n(wide, count)).and(is_half(ty))?;
                self.emit(opcode, ty, ty, &self.operands())
            }
            NarrowShift => {
                self.takes([wide, Ty::I32]).and(is_half(ty))?;
                self.narrow_shift(opcode, ty, self.immediate(1, 1..bits + 1)?)
            }
            WithAmount(_) if ty.lanes() == 1 => self.in_first_lane(signature, opcode, ty),
            WithAmount(least) => {
                self.takes([ty, ty, self.arg_type(2)?])?;
                let amount = self.immediate(2, least..least + bits)?;
                self.emit(opcode, ty, ty, &[self.args[0].into(), self.args[1].into(), amount.into()])
            }
            ByLane => {
                let factors = self.arg_type(1).filter(|factors| factors.element() == ty.element())?;
                self.takes([ty, factors, Ty::I32])?;
                let lane = Some(self.immediate(2, 0..factors.lanes().into())? as u32);
                let factor = self.builder.shuffle(self.args[1], self.args[1], (0..ty.lanes()).map(|_| lane));
                let opcode = if opcode == VSQDMULH_LANE { VSQDMULH } else { VSQRDMULH };
                self.emit(opcode, ty, ty, &[self.args[0].into(), factor.into()])
            }
            Neighbours => {
                self.takes([ty.with_bits(ty.bits() / 2).with_lanes(2 * ty.lanes())])?;
                let sums = self.emit(opcode, first, if ty.lanes() == 1 { Ty::F64 } else { ty }, &self.operands())?;
                Some(self.builder.bitcast(ty, sums))
            }
            Dot => {
                let bytes = Ty::I8.with_lanes(ty.bytes());
                self.takes([ty, bytes, bytes])?;
                self.emit(opcode, ty, ty, &self.operands())
            }
            LongSum => self.long_sum(opcode, first, ty),
            Table(count) => self.look_up(opcode, count, ty),
            Sha1 => self.sha1(opcode, ty),
            Load(_) | LoadLane(_) | Store(_) | StoreLane(_) => None,
        }
    }

    fn lanewise(&mut self, opcode: Opcode, ty: Ty) -> Option<Reg> {
        if ty.lanes() == 1 {
            return self.in_first_lane(Lanewise(self.args.len()), opcode, ty);
        }
        if matches!(opcode, VEOR3 | VBCAX) && ty.total_bits() == 128 {
            let bytes = Ty::I8.with_lanes(16);
            let inputs: Regs = self.args.iter().map(|&arg| self.builder.bitcast(bytes, arg)).collect();
            let result = self.builder.value_shaped(opcode, Shape::of(bytes), bytes, &inputs[..]);
            return Some(self.builder.bitcast(ty, result));
        }
        let bits = i64::from(ty.bits());
        let (left, right) = (self.immediate(1, 0..bits), self.immediate(1, -bits..0).map(i64::abs));
        let with_immediate = match opcode {
            VSQSHLU => Some((VSQSHLU, left?)),
            VSQSHL => Some(VSQSHL_IMM).zip(left),
            VUQSHL => Some(VUQSHL_IMM).zip(left),
            VSRSHL => Some(VSRSHR).zip(right),
            VURSHL => Some(VURSHR).zip(right),
            _ => None,
        };
        match with_immediate {
            Some((opcode, amount)) => self.emit(opcode, ty, ty, &[self.args[0].into(), amount.into()]),
            None => self.emit(opcode, ty, ty, &self.operands()),
        }
    }

    /// The form for scalars and for vectors of one lane is the vector form on splats.
    fn in_first_lane(&mut self, signature: Signature, opcode: Opcode, ty: Ty) -> Option<Reg> {
        let pair = ty.with_lanes(2);
        let splat = |&arg: &Reg| {
            let from = self.builder.ty(arg);
            match self.builder.constant(arg) {
                Some(value) => self.builder.add_constant(from.with_lanes(2), value),
                None => {
                    let scalar = self.builder.bitcast(from.element(), arg);
                    self.builder.value(G_SPLAT, from.with_lanes(2), scalar)
                }
            }
        };
        let splats: Regs = self.args.iter().map(splat).collect();
        let both = Call { builder: self.builder, args: &splats, results: &[pair] }.value(signature, opcode)?;
        let scalar = self.builder.lane(both, 0);
        Some(self.builder.bitcast(ty, scalar))
    }

    fn narrow_shift(&mut self, opcode: Opcode, ty: Ty, amount: i64) -> Option<Reg> {
        let (shift, narrow) = match opcode {
            VRSHRN => (G_LSHR, G_TRUNC),
            VSQSHRN => (G_ASHR, G_TRUNC_SSAT),
            VUQSHRN => (G_LSHR, G_TRUNC_USAT),
            VSQSHRUN => (G_ASHR, G_TRUNC_SUSAT),
            _ => return self.emit(opcode, ty, ty, &[self.args[0].into(), amount.into()]),
        };
        shape_for(opcode, ty)?;
        let rounded = (opcode == VRSHRN).then(|| self.builder.binary_with(G_ADD, self.args[0], 1 << (amount - 1)));
        let shifted = self.builder.binary_with(shift, rounded.unwrap_or(self.args[0]), amount);
        Some(self.builder.value(narrow, ty, shifted))
    }

    fn long_sum(&mut self, opcode: Opcode, from: Ty, ty: Ty) -> Option<Reg> {
        self.takes([from]).filter(|()| ty.is_scalar_int() && !from.is_float())?;
        let (of_two, extend) = if opcode == VSADDLV { (VSADDLP, G_SEXT) } else { (VUADDLP, G_ZEXT) };
        let opcode = if from.lanes() == 2 { of_two } else { opcode };
        let shape = shape_for(opcode, from)?;
        let holder = Ty::int(2 * from.bits()).with_lanes(64 / from.bits());
        let sum = self.builder.value_shaped(opcode, shape, holder, self.args[0]);
        let sum = self.builder.lane(sum, 0);
        Some(self.builder.resize(extend, ty, sum))
    }

    fn reduction(&mut self, opcode: Opcode, extend: Opcode) -> Option<Reg> {
        let (ty, from) = (self.result()?, self.arg_type(0)?);
        let fits = if extend == G_FPEXT {
            ty == from.element() && ty.is_float()
        } else {
            ty.is_scalar_int() && !from.is_float()
        };
        self.takes([from]).filter(|()| fits && is_legal(from))?;
        let reduced = self.builder.value(G_REDUCE, from.element(), (self.args[0], opcode.row() as i64));
        Some(self.builder.resize(extend, ty, reduced))
    }

    fn look_up(&mut self, opcode: Opcode, count: usize, ty: Ty) -> Option<Reg> {
        let old = usize::from(matches!(opcode, VTBX1 | VTBX2 | VTBX3 | VTBX4));
        let tables = std::iter::repeat_n(Ty::I8.with_lanes(16), count);
        self.takes(std::iter::repeat_n(ty, old).chain(tables).chain([ty])).filter(|()| ty.bits() == 8)?;
        let table = group(self.builder, &self.args[old..old + count]);
        let inputs = self.args[..old].iter().copied().chain([table, self.args[old + count]]);
        self.emit(opcode, ty, ty, &inputs.map(Operand::from).collect::<SmallVec<[_; 3]>>())
    }

    fn sha1(&mut self, opcode: Opcode, ty: Ty) -> Option<Reg> {
        let state = Ty::I32.with_lanes(4);
        if opcode == VSHA1H {
            self.takes([Ty::I32]).filter(|()| ty == Ty::I32)?;
            let word = self.builder.bitcast(Ty::F32, self.args[0]);
            let rotated = self.emit(opcode, state, Ty::F32, &[word.into()])?;
            return Some(self.builder.bitcast(ty, rotated));
        }
        self.takes([state, Ty::I32, state]).filter(|()| ty == state)?;
        let word = self.builder.bitcast(Ty::F32, self.args[1]);
        self.emit(opcode, state, state, &[self.args[0], word, self.args[2]].map(Operand::from))
    }

    fn polynomial_product(&mut self) -> Option<Reg> {
        let ty = self.result().filter(|&ty| ty == Ty::I8.with_lanes(16))?;
        self.takes([Ty::I64; 2])?;
        let factor = |arg: Reg| {
            // A factor that comes out of a vector stays in that register file.
            let source =
                self.builder.produced_by(arg, G_EXTRACT_LANE).map(|lane| [0, 1].map(|at| self.builder.input(lane, at)));
            let Some([vector, index]) = source else { return self.builder.bitcast(Ty::F64, arg) };
            let floats = self.builder.ty(vector).with_element(Ty::F64);
            let floats = self.builder.bitcast(floats, vector);
            self.builder.value(G_EXTRACT_LANE, Ty::F64, (floats, index))
        };
        let factors: Regs = self.args.iter().copied().map(factor).collect();
        Some(self.builder.value_shaped(VPMULL, Shape::S64, ty, &factors[..]))
    }

    fn checksum(&mut self, kind: &str) -> Option<Reg> {
        let (opcode, size) = kind.strip_prefix('c').map_or((CRC32, kind), |size| (CRC32C, size));
        let shape = ROWS[opcode.row()].variants.iter().find(|variant| variant.text == size)?.shape;
        self.takes([Ty::I32, Ty::int(shape.bits().max(32))]).filter(|()| self.result() == Some(Ty::I32))?;
        Some(self.builder.value_shaped(opcode, shape, Ty::I32, self.args))
    }

    fn access(&mut self, signature: Signature, opcode: Opcode, count: usize) -> Option<Regs> {
        let (is_load, has_lane) =
            (matches!(signature, Load(_) | LoadLane(_)), matches!(signature, LoadLane(_) | StoreLane(_)));
        let ty = if is_load { *self.results.first()? } else { self.arg_type(0)? };
        let (given, taken) = (if is_load && !has_lane { 0 } else { count }, if is_load { count } else { 0 });
        self.takes(std::iter::repeat_n(ty, given).chain(std::iter::repeat_n(Ty::I64, 1 + usize::from(has_lane))))?;
        if !is_legal(ty) || !self.results.iter().copied().eq(std::iter::repeat_n(ty, taken)) {
            return None;
        }
        let mut inputs = SmallVec::<[Operand; 3]>::new();
        inputs.extend((given > 0).then(|| group(self.builder, &self.args[..given]).into()));
        if has_lane {
            inputs.push(self.immediate(given, 0..ty.lanes().into())?.into());
        }
        inputs.push(self.args[self.args.len() - 1].into());
        let loaded = is_load.then(|| add_group(self.builder, ty, count));
        let shape = Shape::of(if has_lane { ty.element() } else { ty });
        let inst = self.builder.emit_shaped(opcode, shape, loaded.as_slice(), &inputs[..]);
        let each = if matches!(opcode, VLD2R | VLD3R | VLD4R) { ty.bits() } else { shape.total_bits() };
        self.builder[inst].access = Access::plain(each / 8 * count as u32, 0);
        let vectors: Regs = (0..taken).map(|_| self.builder.add_reg(ty)).collect();
        loaded.inspect(|&group| ungroup(self.builder, &vectors, group));
        Some(vectors)
    }
}
