//! The `llvm.x86.*` intrinsics. Most are one instruction, whose row says what their arguments must be.

mod assembly;
mod avx;
mod carries;
mod gather;
mod wide;

use extant_abi::Regs;
use extant_mir::{Access, Builder, Opcode, Operand, Pred, Reg, Shape, Ty, op};
use smallvec::{SmallVec, smallvec};

pub use self::assembly::AS_ASSEMBLY;
pub use self::gather::masked_gather;
use crate::Features;
use crate::address::{Address, MemoryBuilder};
use crate::cond::Cond;
use crate::form::{Field, Kind};
use crate::registers::{RDI, is_wide_type, xmm};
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
    shape_named(suffix).filter(|&shape| form(opcode).has_shape(shape)).map(|shape| (opcode, shape))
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
        "sse2.cvtsd2ss" => (CVT_FLOAT_LOW, S64),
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
        _ => return shaped(name),
    })
}

/// A call of an intrinsic.
struct Call<'a, 'f> {
    b: &'a mut Builder<'f>,
    features: Features,
    args: &'a [Reg],
    results: &'a [Ty],
}

/// Translates a call; none if the intrinsic is unknown, lacks its feature, or is declared with other types.
pub fn translate(b: &mut Builder, features: Features, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
    let call = &mut Call { b, features, args, results };
    if let Some(narrow) = wide::narrow_name(name) {
        wide::translate(call, name, &narrow)
    } else if let Some(feature) = avx::feature_of(name) {
        features.contains(feature).then(|| avx::translate(call, name))?
    } else if results.len() == 2 {
        carries::with_carry(call.b, name, args, results)
    } else {
        (!call.is_wide()).then(|| of_sse(call, name))?
    }
}

/// Translates a call as one of the intrinsic `name`, which is from before AVX. Its vectors may have 256 bits all the same.
fn of_sse(call: &mut Call, name: &str) -> Option<Regs> {
    if !call.features.contains(feature_of(name)?) {
        return None;
    }
    let (name, has_avx) = (name.strip_suffix(".128").unwrap_or(name), call.features.contains(Features::AVX));
    match (instruction(name), call.args) {
        (Some((opcode @ (RCP_LOW | RSQRT_LOW), shape)), &[value]) => call.by_row(opcode, shape, &[value, value]),
        (Some((opcode @ (PSLL | PSRL | PSRA), shape)), &[value, count]) if call.b.ty(count) == Ty::I32 => {
            call.shift_by_scalar(opcode, shape, value, count)
        }
        (Some((FCMP, _)), &[_, _, predicate])
            if !(0..if has_avx { 32 } else { 8 }).contains(&call.b.constant(predicate)?) =>
        {
            None
        }
        (Some((BLENDV, shape)), args) if has_avx => call.by_row(VBLENDV, shape, args),
        (Some((opcode, shape)), args) => call.by_row(opcode, shape, args),
        (None, _) if let Some(kind) = name.strip_prefix("sse41.ptest") => call.test_bits(kind, NONE),
        (None, &[x, y])
            if call.results == [Ty::I32] && call.fills(call.b.ty(x), false) && call.b.ty(x) == call.b.ty(y) =>
        {
            Some(smallvec![compare_first_lanes(call.b, name, x, y)?])
        }
        (None, _) => call.on_memory(name),
    }
}

impl Call<'_, '_> {
    /// Whether it is for the form of its instruction that has 256 bits.
    fn is_wide(&self) -> bool {
        self.args.iter().map(|&arg| self.b.ty(arg)).chain(self.results.iter().copied()).any(is_wide_type)
    }

    /// Whether `ty` is a legal vector that fills an XMM register, or if `is_wide` a YMM one.
    fn fills(&self, ty: Ty, is_wide: bool) -> bool {
        ty.is_vector()
            && ty.total_bits() == 128 << u32::from(is_wide)
            && matches!(ty.bits(), 8 | 16 | 32 | 64)
            && ty.element() != Ty::F16
    }

    fn is_of_kind(&self, ty: Ty, kind: Kind, shape: Shape) -> bool {
        if kind.is_general() { ty == Ty::int(8 * kind.bytes(shape)) } else { self.fills(ty, kind == Kind::Ymm) }
    }

    /// One instruction with `args` as its inputs.
    fn by_row(&mut self, opcode: Opcode, shape: Shape, args: &[Reg]) -> Option<Regs> {
        let opcode = sized(opcode, self.is_wide());
        let form = Some(form(opcode)).filter(|form| form.exists() && form.has_shape(shape))?;
        let fields: SmallVec<[Field; 4]> = form.plain_fields().collect();
        let (result_fields, input_fields) = fields.split_at(fields.len().min(1));
        let result_kind = result_fields.first().and_then(|field| field.kind());
        let are_results_right = match (result_kind, self.results) {
            (Some(kind), &[ty]) => self.is_of_kind(ty, kind, shape),
            _ => result_fields.is_empty() && self.results.is_empty(),
        };
        if !are_results_right || input_fields.len() != args.len() {
            return None;
        }
        let mut inputs = SmallVec::<[Operand; 4]>::new();
        for (&field, &arg) in input_fields.iter().zip(args) {
            let (ty, kind) = (self.b.ty(arg), if field == Field::Tied { result_kind } else { field.kind() });
            inputs.push(match field {
                _ if kind.is_some_and(|kind| self.is_of_kind(ty, kind, shape)) => {
                    if ty.total_bits() < 32 { self.b.resize(op::G_ANYEXT, Ty::I32, arg) } else { arg }.into()
                }
                Field::Byte => (self.b.constant(arg)? & 0xff).into(),
                Field::Implied if self.fills(ty, false) => Operand::fixed(arg, xmm(0)),
                _ => return None,
            });
        }
        let regs: Regs = self.results.iter().map(|&ty| self.b.add_reg(ty)).collect();
        self.b.emit_shaped(opcode, shape, &regs[..], &inputs[..]);
        Some(regs)
    }

    fn shift_by_scalar(&mut self, opcode: Opcode, shape: Shape, value: Reg, count: Reg) -> Option<Regs> {
        if let Some(count) = self.b.constant(count) {
            let by_immediate = [(PSLL, PSLL_IMM), (PSRL, PSRL_IMM)]
                .into_iter()
                .find(|pair| pair.0 == opcode)
                .map_or(PSRA_IMM, |pair| pair.1);
            let count = self.b.add_constant(Ty::I32, (count as u32).min(64).into());
            return self.by_row(by_immediate, shape, &[value, count]);
        }
        let count = self.b.value_shaped(MOVD_IN, S32, Ty::I64.with_lanes(2), count);
        self.by_row(opcode, shape, &[value, count])
    }

    /// `ptest`, or with a shape `vtest`, and the test of its flags that `kind` names.
    fn test_bits(&mut self, kind: &str, shape: Shape) -> Option<Regs> {
        let (_, cond) = [("z", Cond::E), ("c", Cond::B), ("nzc", Cond::A)].into_iter().find(|pair| pair.0 == kind)?;
        let (&[x, y], [Ty::I32]) = (self.args, self.results) else { return None };
        (self.fills(self.b.ty(x), self.is_wide()) && self.b.ty(x) == self.b.ty(y)).then(|| {
            let byte = self.b.value_shaped(PTEST_SET, shape, Ty::I32, (x, y, cond));
            smallvec![self.b.binary_with(op::G_AND, byte, 0xff)]
        })
    }

    fn on_memory(&mut self, name: &str) -> Option<Regs> {
        let has_address_last = self.args.last().is_none_or(|&address| self.b.ty(address) == Ty::I64);
        let plain = [("sse.ldmxcsr", LDMXCSR), ("sse.stmxcsr", STMXCSR), ("sse2.clflush", CLFLUSH)];
        match (name, self.args, self.results) {
            _ if !has_address_last => return None,
            ("sse3.ldu.dq", &[address], &[ty]) if self.fills(ty, self.is_wide()) => {
                return Some(smallvec![self.b.load(op::G_LOAD, ty, address, Access::plain(ty.bytes(), 0))]);
            }
            ("sse2.maskmov.dqu", &[value, mask, address], [])
                if [value, mask].iter().all(|&arg| self.fills(self.b.ty(arg), false)) =>
            {
                self.b.emit(MASKMOVDQU, (), (value, mask, Operand::fixed(address, RDI)))
            }
            (_, &[address], []) => {
                self.b.emit_at(plain.into_iter().find(|pair| pair.0 == name)?.1, NONE, (), (), Address::at(address, 0))
            }
            _ => return None,
        };
        Some(Regs::new())
    }
}

/// The intrinsics that give 0 or 1 for the first lanes of two vectors.
fn compare_first_lanes(b: &mut Builder, name: &str, x: Reg, y: Reg) -> Option<Reg> {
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
