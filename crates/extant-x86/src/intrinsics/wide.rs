//! The intrinsics of AVX, AVX2 and AVX-512 that do an SSE instruction's work on each 128 bits.

use extant_abi::Regs;
use extant_mir::{Builder, Reg};
use smallvec::smallvec;

use super::Call;
use crate::Features;

/// What the names of such intrinsics start with after their family, by the family that has them for 128 bits.
const STEMS: [(&str, &[&str]); 3] = [
    (
        "sse2",
        &[
            "packss", "packuswb", "pavg.", "pmadd.wd", "pmulh", "psad.bw", "psll.", "pslli.", "psra.", "psrai.",
            "psrl.", "psrli.", "pmovmskb",
        ],
    ),
    ("ssse3", &["phadd.", "phsub.", "pmadd.ub.sw", "pmul.hr.sw", "pshuf.b", "psign."]),
    ("sse41", &["packusdw", "pblendvb", "mpsadbw"]),
];

/// The intrinsic for 128 bits that `name` repeats.
pub(super) fn narrow_name(name: &str) -> Option<String> {
    let plain = name.strip_suffix(".256").or(name.strip_suffix(".512"));
    let unsized_name = plain.unwrap_or(name);
    let (family, rest) = unsized_name.split_once('.').unwrap_or((unsized_name, ""));
    match family {
        "pclmulqdq" | "aesni" => plain.map(str::to_owned),
        "avx512" if rest == "pmaddw.d" => Some("sse2.pmadd.wd".into()),
        "avx512" if rest == "pmaddubs.w" => Some("ssse3.pmadd.ub.sw".into()),
        "avx2" | "avx512" => {
            let (family, _) = STEMS.iter().find(|(_, stems)| stems.iter().any(|stem| rest.starts_with(stem)))?;
            Some(format!("{family}.{rest}"))
        }
        "avx" => Some(match rest {
            "min.ps" | "max.ps" | "rcp.ps" | "rsqrt.ps" => format!("sse.{rest}"),
            "min.pd" | "max.pd" => format!("sse2.{rest}"),
            "addsub.ps" | "addsub.pd" | "hadd.ps" | "hadd.pd" | "hsub.ps" | "hsub.pd" => format!("sse3.{rest}"),
            "round.ps" | "round.pd" => format!("sse41.{rest}"),
            "blendv.ps" | "blendv.pd" | "dp.ps" => format!("sse41.{}", rest.replace('.', "")),
            "cmp.ps" | "movmsk.ps" => format!("sse.{rest}"),
            "cmp.pd" | "movmsk.pd" => format!("sse2.{rest}"),
            "ptestz" | "ptestc" | "ptestnzc" => format!("sse41.{rest}"),
            "ldu.dq" => format!("sse3.{rest}"),
            "cvt.pd2.ps" | "cvt.pd2dq" | "cvtt.pd2dq" | "cvt.ps2dq" | "cvtt.ps2dq" => {
                format!("sse2.{}", rest.replace('.', ""))
            }
            _ => return None,
        }),
        _ => None,
    }
}

/// Translates the intrinsic `name`, which repeats `narrow`.
pub(super) fn translate(call: &mut Call, name: &str, narrow: &str) -> Option<Regs> {
    let is_for_avx = name.starts_with("avx.") || !name.starts_with("avx");
    if !call.features.contains(if is_for_avx { Features::AVX } else { Features::AVX2 }) {
        return None;
    }
    // AES and `pclmulqdq` have their wide forms from features of their own.
    in_pieces(call, narrow, if name.starts_with("avx") { 256 } else { 128 })
}

/// Applies `narrow` to each `bits` of the arguments that are as wide as the result.
fn in_pieces(call: &mut Call, narrow: &str, bits: u32) -> Option<Regs> {
    let result = match *call.results {
        [result] if result.total_bits() > bits && matches!(result.total_bits(), 256 | 512) && result.lanes() > 3 => {
            result
        }
        _ if call.is_wide() && bits < 256 => return None,
        _ => return super::of_sse(call, narrow),
    };
    let mut piece = |index: u32| {
        let own: Regs = call.args.iter().map(|&arg| half(call.b, arg, result.total_bits(), index)).collect();
        let results = [result.with_lanes(result.lanes() / 2)];
        Some(
            in_pieces(&mut Call { b: call.b, features: call.features, args: &own, results: &results }, narrow, bits)?
                [0],
        )
    };
    let (low, high) = (piece(0)?, piece(1)?);
    Some(smallvec![call.b.shuffle(low, high, (0..result.lanes()).map(Some))])
}

/// The half of `arg` with this `index`, if it is a vector of `whole_bits`; otherwise itself.
fn half(b: &mut Builder, arg: Reg, whole_bits: u32, index: u32) -> Reg {
    match b.ty(arg).lanes() / 2 {
        lanes @ 1.. if b.ty(arg).total_bits() == whole_bits => {
            b.shuffle(arg, arg, (0..lanes).map(|lane| Some(index * lanes + lane)))
        }
        _ => arg,
    }
}
