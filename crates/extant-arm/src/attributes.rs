//! The build attributes that tell a linker what an object needs, as tags and values.

use extant_codegen::emit::TypeSizes;

use crate::Features;

const CPU_ARCH: u8 = 6;
const CPU_ARCH_PROFILE: u8 = 7;
const ARM_ISA_USE: u8 = 8;
const THUMB_ISA_USE: u8 = 9;
const FP_ARCH: u8 = 10;
const ADVANCED_SIMD_ARCH: u8 = 12;
const ABI_PCS_WCHAR_T: u8 = 18;
const ABI_FP_DENORMAL: u8 = 20;
const ABI_FP_NUMBER_MODEL: u8 = 23;
const ABI_ALIGN_NEEDED: u8 = 24;
const ABI_ALIGN_PRESERVED: u8 = 25;
const ABI_ENUM_SIZE: u8 = 26;
const ABI_VFP_ARGS: u8 = 28;
const CPU_UNALIGNED_ACCESS: u8 = 34;
const DIV_USE: u8 = 44;

/// IEEE floats, passed in float registers, a stack that is aligned to eight bytes, and `sizes`. Zero means nothing.
pub fn of_abi(sizes: TypeSizes) -> [(u8, u32); 7] {
    const SMALLEST_THAT_FITS: u32 = 1;
    const AT_LEAST_A_WORD: u32 = 2;
    [
        (ABI_PCS_WCHAR_T, sizes.wchar.map_or(0, |bytes| bytes as u32)),
        (ABI_FP_DENORMAL, 1),
        (ABI_FP_NUMBER_MODEL, 3),
        (ABI_ALIGN_NEEDED, 1),
        (ABI_ALIGN_PRESERVED, 1),
        (
            ABI_ENUM_SIZE,
            sizes.least_enum.map_or(0, |bytes| if bytes == 1 { SMALLEST_THAT_FITS } else { AT_LEAST_A_WORD }),
        ),
        (ABI_VFP_ARGS, 1),
    ]
}

/// What the code may use of the processor. Zero means nothing.
pub fn of_cpu(features: Features) -> [(u8, u32); 8] {
    let has = |feature| u32::from(features.contains(feature));
    let float = if has(Features::VFP4) == 1 {
        6 - has(Features::D32)
    } else if has(Features::VFP3) == 1 {
        4 - has(Features::D32)
    } else {
        2
    };
    [
        (CPU_ARCH, 6 + 4 * has(Features::V7)),
        (CPU_ARCH_PROFILE, u32::from(b'A') * has(Features::V7)),
        (ARM_ISA_USE, 1),
        (THUMB_ISA_USE, 1 + has(Features::V7)),
        (FP_ARCH, float),
        (ADVANCED_SIMD_ARCH, has(Features::NEON) * (1 + has(Features::VFP4))),
        (CPU_UNALIGNED_ACCESS, 1 - has(Features::STRICT_ALIGN)),
        (DIV_USE, 2 * has(Features::DIVIDE)),
    ]
}
