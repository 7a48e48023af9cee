//! The `llvm.x86.*` intrinsics. Most are one instruction, whose row says what their arguments must be.

mod assembly;
mod composed;
mod wide;

use extant_abi::Regs;
use extant_mir::{Access, Builder, Opcode, Operand, Pred, Reg, Shape, Ty, op};
use smallvec::{SmallVec, smallvec};

pub use self::assembly::AS_ASSEMBLY;
use crate::Features;
use crate::address::{Address, MemoryBuilder};
use crate::cond::Cond;
use crate::form::{Field, Kind};
use crate::registers::{RDI, xmm};
use crate::table::*;

const NONE: Shape = Shape::NONE;
const S32: Shape = Shape::S32;
const S64: Shape = Shape::S64;

/// The feature that the intrinsics of a family need.
fn feature_of(name: &str) -> Option<Features> {
    Some(match name.split('.').next()? {
        "sse" | "sse2" => Features::BASE,
        "sse3" => Features::SSE3,
        "ssse3" => Features::SSSE3,
        "sse41" => Features::SSE41,
        "sse42" => Features::CRC32,
        "aesni" => Features::AES,
        "pclmulqdq" => Features::PCLMUL,
        "vcvtps2ph" => Features::AVX,
        _ if name.starts_with("sha") => Features::SHA,
        "bmi" if name.starts_with("bmi.bextr") => Features::BMI,
        "bmi" => Features::BMI2,
        _ => return None,
    })
}

/// The lanes that the last part of a name stands for.
fn shape_named(suffix: &str) -> Option<Shape> {
    Some(match suffix {
        "b" => BYTES,
        "w" => WORDS,
        "d" | "ps" => LONGS,
        "q" | "pd" => QUADS,
        "8" => Shape::S8,
        "16" => Shape::S16,
        "ss" | "32" => S32,
        "sd" | "64" => S64,
        _ => return None,
    })
}

/// The instruction for an intrinsic whose name ends in its shape.
fn shaped(name: &str) -> Option<(Opcode, Shape)> {
    let (stem, suffix) = name.rsplit_once('.')?;
    let opcode = match stem {
        "sse.min" | "sse2.min" => FMIN,
        "sse.max" | "sse2.max" => FMAX,
        "sse.cmp" | "sse2.cmp" => FCMP,
        "sse.movmsk" | "sse2.movmsk" => MOVMSK,
        "sse2.pavg" => PAVG,
        "sse2.psll" | "sse2.pslli" => PSLL,
        "sse2.psrl" | "sse2.psrli" => PSRL,
        "sse2.psra" | "sse2.psrai" => PSRA,
        "sse3.addsub" => ADDSUB,
        "sse3.hadd" => HADD,
        "sse3.hsub" => HSUB,
        "ssse3.phadd" => PHADD,
        "ssse3.phsub" => PHSUB,
        "ssse3.psign" => PSIGN,
        "sse41.round" if suffix.starts_with('s') => ROUND_LOW,
        "sse41.round" => FROUND,
        "sse42.crc32.32" => CRC32,
        "sse42.crc32.64" => CRC32_QUAD,
        "bmi.bextr" => BEXTR,
        "bmi.bzhi" => BZHI,
        "bmi.pdep" => PDEP,
        "bmi.pext" => PEXT,
        _ => return None,
    };
    let shape = shape_named(suffix)?;
    form(opcode).row.variants.iter().any(|variant| variant.shape == shape).then_some((opcode, shape))
}

fn instruction(name: &str) -> Option<(Opcode, Shape)> {
    Some(match name {
        "sse.rcp.ps" => (RCP, NONE),
        "sse.rcp.ss" => (RCP_LOW, NONE),
        "sse.rsqrt.ps" => (RSQRT, NONE),
        "sse.rsqrt.ss" => (RSQRT_LOW, NONE),
        "sse.cvtss2si" => (CVTSS2SI, S32),
        "sse.cvtss2si64" => (CVTSS2SI, S64),
        "sse.cvttss2si" => (CVTTSS2SI, S32),
        "sse.cvttss2si64" => (CVTTSS2SI, S64),
        "sse.sfence" => (SFENCE, NONE),
        "sse2.cvtsd2si" => (CVTSD2SI, S32),
        "sse2.cvtsd2si64" => (CVTSD2SI, S64),
        "sse2.cvttsd2si" => (CVTTSD2SI, S32),
        "sse2.cvttsd2si64" => (CVTTSD2SI, S64),
        "sse2.cvtsd2ss" => (CVTSD2SS_LOW, NONE),
        "sse2.cvtpd2dq" => (CVTPD2DQ, NONE),
        "sse2.cvtpd2ps" => (CVTPD2PS, NONE),
        "sse2.cvtps2dq" => (CVTPS2DQ, NONE),
        "sse2.cvttpd2dq" => (CVTTPD2DQ, NONE),
        "sse2.cvttps2dq" => (CVTTPS2DQ, NONE),
        "sse2.packsswb" => (PACKSS, WORDS),
        "sse2.packssdw" => (PACKSS, LONGS),
        "sse2.packuswb" => (PACKUS, WORDS),
        "sse2.pmadd.wd" => (PMADDWD, NONE),
        "sse2.pmulh.w" => (PMULHW, NONE),
        "sse2.pmulhu.w" => (PMULHUW, NONE),
        "sse2.psad.bw" => (PSADBW, NONE),
        "sse2.pmovmskb" => (PMOVMSKB, NONE),
        "sse2.lfence" => (LFENCE, NONE),
        "sse2.mfence" => (MFENCE, NONE),
        "sse2.pause" => (PAUSE, NONE),
        "ssse3.phadd.sw" => (PHADDSW, NONE),
        "ssse3.phsub.sw" => (PHSUBSW, NONE),
        "ssse3.pmadd.ub.sw" => (PMADDUBSW, NONE),
        "ssse3.pmul.hr.sw" => (PMULHRSW, NONE),
        "ssse3.pshuf.b" => (PSHUFB, NONE),
        "sse41.pblendvb" => (BLENDV, BYTES),
        "sse41.blendvps" => (BLENDV, LONGS),
        "sse41.blendvpd" => (BLENDV, QUADS),
        "sse41.dpps" => (DOT, LONGS),
        "sse41.dppd" => (DOT, QUADS),
        "sse41.insertps" => (INSERTPS, NONE),
        "sse41.mpsadbw" => (MPSADBW, NONE),
        "sse41.packusdw" => (PACKUS, LONGS),
        "sse41.phminposuw" => (PHMINPOSUW, NONE),
        "pclmulqdq" => (PCLMULQDQ, NONE),
        "aesni.aesenc" => (AESENC, NONE),
        "aesni.aesenclast" => (AESENCLAST, NONE),
        "aesni.aesdec" => (AESDEC, NONE),
        "aesni.aesdeclast" => (AESDECLAST, NONE),
        "aesni.aesimc" => (AESIMC, NONE),
        "aesni.aeskeygenassist" => (AESKEYGENASSIST, NONE),
        "sha1msg1" => (SHA1MSG1, NONE),
        "sha1msg2" => (SHA1MSG2, NONE),
        "sha1nexte" => (SHA1NEXTE, NONE),
        "sha1rnds4" => (SHA1RNDS4, NONE),
        "sha256msg1" => (SHA256MSG1, NONE),
        "sha256msg2" => (SHA256MSG2, NONE),
        "sha256rnds2" => (SHA256RNDS2, NONE),
        "vcvtps2ph" => (CVTPS2PH, NONE),
        _ => return shaped(name),
    })
}

fn is_whole_vector(ty: Ty) -> bool {
    ty.is_vector() && ty.total_bits() == 128 && matches!(ty.bits(), 8 | 16 | 32 | 64) && ty.element() != Ty::F16
}

fn is_of_kind(ty: Ty, kind: Kind, shape: Shape) -> bool {
    if kind.is_general() { ty == Ty::int(8 * kind.bytes(shape)) } else { is_whole_vector(ty) }
}

/// Translates a call; none if the intrinsic is unknown, lacks its feature, or is declared with other types.
pub fn translate(b: &mut Builder, features: Features, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
    if let (Some(narrow), &[result]) = (wide::narrow_name(name), results) {
        return features.contains(Features::AVX).then(|| wide::in_pieces(b, features, &narrow, args, result))?;
    }
    let is_composed = match (instruction(name), args) {
        (Some((FCMP, _)), &[_, _, predicate]) => !matches!(b.constant(predicate), Some(0..8)),
        _ => name.starts_with("avx") || name.ends_with(".256"),
    };
    if let (true, &[result]) = (is_composed, results) {
        let reg = features.contains(Features::AVX).then(|| composed::of_avx(b, features, name, args, result))?;
        return Some(smallvec![reg?]);
    }
    if results.len() == 2 {
        return composed::with_carry(b, name, args, results);
    }
    if !features.contains(feature_of(name)?) {
        return None;
    }
    let name = name.strip_suffix(".128").unwrap_or(name);
    match (instruction(name), args, results) {
        (Some((opcode @ (RCP_LOW | RSQRT_LOW), shape)), &[value], _) => {
            by_row(b, opcode, shape, &[value, value], results)
        }
        (Some((opcode @ (PSLL | PSRL | PSRA), shape)), &[value, count], _) if b.ty(count) == Ty::I32 => {
            shift_by_scalar(b, opcode, shape, value, count, results)
        }
        (Some((opcode, shape)), ..) => by_row(b, opcode, shape, args, results),
        (None, &[x, y], &[Ty::I32]) if is_whole_vector(b.ty(x)) && b.ty(x) == b.ty(y) => {
            Some(smallvec![test(b, name, x, y)?])
        }
        (None, ..) => other(b, name, args, results),
    }
}

fn by_row(b: &mut Builder, opcode: Opcode, shape: Shape, args: &[Reg], results: &[Ty]) -> Option<Regs> {
    let fields: SmallVec<[Field; 4]> = form(opcode).plain_fields().collect();
    let (result_fields, input_fields) = fields.split_at(fields.len().min(1));
    let are_results_right = match (result_fields, results) {
        ([Field::Reg(kind) | Field::Direct(kind)], &[ty]) => is_of_kind(ty, *kind, shape),
        _ => result_fields.is_empty() && results.is_empty(),
    };
    if !are_results_right || input_fields.len() != args.len() {
        return None;
    }
    let mut inputs = SmallVec::<[Operand; 4]>::new();
    for (&field, &arg) in input_fields.iter().zip(args) {
        let ty = b.ty(arg);
        inputs.push(match field {
            Field::Tied if ty == results[0] || (is_whole_vector(ty) && is_whole_vector(results[0])) => arg.into(),
            _ if field.kind().is_some_and(|kind| is_of_kind(ty, kind, shape)) => {
                if ty.total_bits() < 32 { b.resize(op::G_ANYEXT, Ty::I32, arg) } else { arg }.into()
            }
            Field::Byte => (b.constant(arg)? & 0xff).into(),
            Field::Implied if is_whole_vector(ty) => Operand::fixed(arg, xmm(0)),
            _ => return None,
        });
    }
    let regs: Regs = results.iter().map(|&ty| b.add_reg(ty)).collect();
    b.emit_shaped(opcode, shape, &regs[..], &inputs[..]);
    Some(regs)
}

fn shift_by_scalar(
    b: &mut Builder,
    opcode: Opcode,
    shape: Shape,
    value: Reg,
    count: Reg,
    results: &[Ty],
) -> Option<Regs> {
    if let Some(count) = b.constant(count) {
        let by_immediate = [(PSLL, PSLL_IMM), (PSRL, PSRL_IMM)]
            .into_iter()
            .find(|pair| pair.0 == opcode)
            .map_or(PSRA_IMM, |pair| pair.1);
        let count = b.add_constant(Ty::I32, (count as u32).min(64).into());
        return by_row(b, by_immediate, shape, &[value, count], results);
    }
    let count = b.value_shaped(MOVD_IN, S32, Ty::I64.with_lanes(2), count);
    by_row(b, opcode, shape, &[value, count], results)
}

/// The intrinsics that give 0 or 1 for two vectors.
fn test(b: &mut Builder, name: &str, x: Reg, y: Reg) -> Option<Reg> {
    if let Some(kind) = name.strip_prefix("sse41.ptest") {
        let (_, cond) = [("z", Cond::E), ("c", Cond::B), ("nzc", Cond::A)].into_iter().find(|pair| pair.0 == kind)?;
        let byte = b.value(PTEST_SET, Ty::I32, (x, y, cond));
        return Some(b.binary_with(op::G_AND, byte, 0xff));
    }
    let (_, comparison) = name.split_once(".comi").or(name.split_once(".ucomi")).filter(|_| b.ty(x).is_float())?;
    let pred = match comparison.strip_suffix(".ss").or(comparison.strip_suffix(".sd"))? {
        "eq" => Pred::FOeq,
        "neq" => Pred::FUne,
        "lt" => Pred::FOlt,
        "le" => Pred::FOle,
        "gt" => Pred::FOgt,
        "ge" => Pred::FOge,
        _ => return None,
    };
    let [x, y] = [x, y].map(|vector| b.lane(vector, 0));
    let holds = b.value(op::G_FCMP, Ty::I1, (pred, x, y));
    Some(b.resize(op::G_ZEXT, Ty::I32, holds))
}

fn other(b: &mut Builder, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
    let has_address_last = args.last().is_none_or(|&address| b.ty(address) == Ty::I64);
    let on_memory = [("sse.ldmxcsr", LDMXCSR), ("sse.stmxcsr", STMXCSR), ("sse2.clflush", CLFLUSH)];
    match (name, args, results) {
        _ if !has_address_last => return None,
        ("sse3.ldu.dq", &[address], &[ty]) if is_whole_vector(ty) => {
            return Some(smallvec![b.load(op::G_LOAD, ty, address, Access::plain(16, 0))]);
        }
        ("sse2.maskmov.dqu", &[value, mask, address], [])
            if is_whole_vector(b.ty(value)) && is_whole_vector(b.ty(mask)) =>
        {
            b.emit(MASKMOVDQU, (), (value, mask, Operand::fixed(address, RDI)))
        }
        (_, &[address], []) => {
            b.emit_at(on_memory.into_iter().find(|pair| pair.0 == name)?.1, NONE, (), (), Address::at(address, 0))
        }
        _ => return None,
    };
    Some(Regs::new())
}
