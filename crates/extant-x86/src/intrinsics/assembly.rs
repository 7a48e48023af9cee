//! The intrinsics that read the processor's state, or that have several results in fixed places.

use extant_translate::AsmIntrinsic as Row;

/// An instruction that leaves a number in `edx` and `eax`, and then the two halves joined in `rax`.
macro_rules! joined {
    ($mnemonic:literal) => {
        concat!($mnemonic, "\nshlq $$32, %rdx\norq %rdx, %rax")
    };
}

const ALL_VECTORS: &str = "~{xmm0},~{xmm1},~{xmm2},~{xmm3},~{xmm4},~{xmm5},~{xmm6},~{xmm7},\
    ~{xmm8},~{xmm9},~{xmm10},~{xmm11},~{xmm12},~{xmm13},~{xmm14},~{xmm15}";

/// The comparisons of strings give an index, a mask or a flag. Those of explicit length take the lengths in registers.
macro_rules! with_string_comparisons {
    ([$($other:expr,)*] $($test:literal)*) => {
        &[
            $($other,)*
            Row::new("x86.sse42.pcmpistri128", "pcmpistri $3, $2, $1", "={ecx},x,x,i"),
            Row::new("x86.sse42.pcmpistrm128", "pcmpistrm $3, $2, $1", "={xmm0},x,x,i"),
            Row::new("x86.sse42.pcmpestri128", "pcmpestri $5, $3, $1", "={ecx},x,{eax},x,{edx},i"),
            Row::new("x86.sse42.pcmpestrm128", "pcmpestrm $5, $3, $1", "={xmm0},x,{eax},x,{edx},i"),
            $(
                Row::new(
                    concat!("x86.sse42.pcmpistri", $test, "128"),
                    "pcmpistri $3, $2, $1",
                    concat!("={@cc", $test, "},x,x,i,~{ecx}"),
                ),
                Row::new(
                    concat!("x86.sse42.pcmpestri", $test, "128"),
                    "pcmpestri $5, $3, $1",
                    concat!("={@cc", $test, "},x,{eax},x,{edx},i,~{ecx}"),
                ),
            )*
        ]
    };
}

pub static AS_ASSEMBLY: &[Row] = with_string_comparisons! {
    [
        Row::new("readcyclecounter", joined!("rdtsc"), "={rax},~{rdx}"),
        Row::new("x86.rdtsc", joined!("rdtsc"), "={rax},~{rdx}"),
        Row::new("x86.rdtscp", joined!("rdtscp"), "={rax},={ecx},~{rdx}"),
        Row::new("x86.rdpmc", joined!("rdpmc"), "={rax},{ecx},~{rdx}"),
        Row::new("x86.xgetbv", joined!("xgetbv"), "={rax},{ecx},~{rdx}"),
        Row::new("x86.rdrand.32", "rdrand $0", "=r,={@ccc}"),
        Row::new("x86.rdrand.64", "rdrand $0", "=r,={@ccc}"),
        Row::new("x86.rdseed.32", "rdseed $0", "=r,={@ccc}"),
        Row::new("x86.rdseed.64", "rdseed $0", "=r,={@ccc}"),
        Row::new("x86.avx.vzeroupper", "vzeroupper", ALL_VECTORS),
        Row::new("x86.avx.vzeroall", "vzeroall", ALL_VECTORS),
    ]
    "a" "c" "o" "s" "z"
};
