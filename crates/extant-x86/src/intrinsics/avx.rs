//! The intrinsics of the instructions that SSE lacks.

use extant_abi::Regs;
use extant_mir::{Opcode, Reg, Ty};
use smallvec::smallvec;

use super::{Call, NONE, gather, shape_named};
use crate::Features;
use crate::address::{Address, MemoryBuilder};
use crate::table::*;

/// The feature that the intrinsic `name` needs, if it is of one of these families.
pub(super) fn feature_of(name: &str) -> Option<Features> {
    Some(match name.split('.').next()? {
        "avx" => Features::AVX,
        "avx2" => Features::AVX2,
        "fma" => Features::FMA,
        "vcvtps2ph" => Features::F16C,
        _ => return None,
    })
}

pub(super) fn translate(call: &mut Call, name: &str) -> Option<Regs> {
    let name = name.strip_suffix(".256").or(name.strip_suffix(".128")).unwrap_or(name);
    let (stem, suffix) = name.rsplit_once('.').unwrap_or((name, ""));
    let (shape, args) = (shape_named(suffix), call.args);
    match (stem, suffix, args) {
        ("vcvtps2ph", "", _) => call.by_row(CVTPS2PH, NONE, args),
        ("avx.vpermilvar", "ps" | "pd", _) => call.by_row(VPERMIL, shape?, args),
        ("avx2", "permd", &[value, indices]) => call.by_row(VPERMD, NONE, &[indices, value]),
        ("avx2", "permps", &[value, indices]) => call.by_row(VPERMPS, NONE, &[indices, value]),
        ("avx2.psllv", "d" | "q", _) => call.by_row(VPSLLV, shape?, args),
        ("avx2.psrlv", "d" | "q", _) => call.by_row(VPSRLV, shape?, args),
        ("avx2.psrav", "d", _) => call.by_row(VPSRAV, shape?, args),
        ("fma.vfmaddsub", "ps" | "pd", &[a, b, addend]) => call.by_row(FMADDSUB231, shape?, &[addend, a, b]),
        ("avx.maskload", "ps" | "pd", &[address, mask]) | ("avx2.maskload", "d" | "q", &[address, mask]) => {
            masked(call, VMASKLOAD, suffix, &[mask], address)
        }
        ("avx.maskstore", "ps" | "pd", &[address, mask, value])
        | ("avx2.maskstore", "d" | "q", &[address, mask, value]) => {
            masked(call, VMASKSTORE, suffix, &[value, mask], address)
        }
        ("avx2.gather.d" | "avx2.gather.q", "d" | "q" | "ps" | "pd", _) => {
            let index_bits = if stem.ends_with('d') { 32 } else { 64 };
            Some(smallvec![gather::intrinsic(call, index_bits, shape?.bits())?])
        }
        (_, "ps" | "pd", _) => call.test_bits(stem.strip_prefix("avx.vtest")?, shape?),
        _ => None,
    }
}

fn masked(call: &mut Call, opcode: Opcode, suffix: &str, inputs: &[Reg], address: Reg) -> Option<Regs> {
    let (shape, is_wide) = (shape_named(suffix)?, call.is_wide());
    let is_right = call.results.len() + inputs.len() == 2
        && call.b.ty(address) == Ty::I64
        && inputs
            .iter()
            .map(|&input| call.b.ty(input))
            .chain(call.results.iter().copied())
            .all(|ty| call.fills(ty, is_wide));
    is_right.then(|| {
        let results: Regs = call.results.iter().map(|&ty| call.b.add_reg(ty)).collect();
        call.b.emit_at(sized(opcode, is_wide), shape, &results[..], inputs, Address::at(address, 0));
        results
    })
}
