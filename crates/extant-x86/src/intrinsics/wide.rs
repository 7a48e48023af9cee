//! The intrinsics of AVX, AVX2 and AVX-512 that do an SSE instruction's work on each 128 bits, as that instruction.

use extant_abi::Regs;
use extant_mir::{Builder, Reg, Ty};
use smallvec::smallvec;

use crate::Features;

/// What the names of such intrinsics start with after their family, by the family that has them for 128 bits.
const STEMS: [(&str, &[&str]); 3] = [
    (
        "sse2",
        &[
            "packss", "packuswb", "pavg.", "pmadd.wd", "pmulh", "psad.bw", "psll.", "pslli.", "psra.", "psrai.",
            "psrl.", "psrli.",
        ],
    ),
    ("ssse3", &["phadd.", "phsub.", "pmadd.ub.sw", "pmul.hr.sw", "pshuf.b", "psign."]),
    ("sse41", &["packusdw", "pblendvb"]),
];

/// The intrinsic for 128 bits that `name` repeats.
pub(super) fn narrow_name(name: &str) -> Option<String> {
    let plain = name.strip_suffix(".256").or(name.strip_suffix(".512"));
    let unsized_name = plain.unwrap_or(name);
    let (family, rest) = unsized_name.split_once('.').unwrap_or((unsized_name, ""));
    match family {
        "pclmulqdq" | "aesni" => plain.map(str::to_owned),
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
            "cvt.ps2dq" | "cvtt.ps2dq" => format!("sse2.{}", rest.replace('.', "")),
            _ => return None,
        }),
        _ => None,
    }
}

/// Applies the intrinsic `narrow` to each 128 bits of the arguments that are as wide as the `result`.
pub(super) fn in_pieces(b: &mut Builder, features: Features, narrow: &str, args: &[Reg], result: Ty) -> Option<Regs> {
    match result.total_bits() {
        128 => return super::translate(b, features, narrow, args, &[result]),
        256 | 512 if result.is_vector() && result.lanes() > 1 => {}
        _ => return None,
    }
    let mut piece = |index: u32| {
        let own: Regs = args.iter().map(|&arg| half(b, arg, result.total_bits(), index)).collect();
        Some(in_pieces(b, features, narrow, &own, result.with_lanes(result.lanes() / 2))?[0])
    };
    let (low, high) = (piece(0)?, piece(1)?);
    Some(smallvec![b.shuffle(low, high, (0..result.lanes()).map(Some))])
}

/// The half of `arg` with this `index`, if it is a vector of `whole_bits`; otherwise itself.
pub(super) fn half(b: &mut Builder, arg: Reg, whole_bits: u32, index: u32) -> Reg {
    match b.ty(arg).lanes() / 2 {
        lanes @ 1.. if b.ty(arg).total_bits() == whole_bits => {
            b.shuffle(arg, arg, (0..lanes).map(|lane| Some(index * lanes + lane)))
        }
        _ => arg,
    }
}
