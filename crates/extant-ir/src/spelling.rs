//! Names in LLVM's text that both the reader and the printer need.

use std::sync::LazyLock;

use gimli::constants as dwarf;
use rustc_hash::FxHashMap;

use crate::{DiVocabulary, di_flags, dw_op};

/// The places in `memory(...)`. Each has two bits, in this order; the one without a name is all other memory.
pub const MEMORY_LOCATIONS: [&str; 6] = ["argmem", "inaccessiblemem", "errnomem", "", "target_mem0", "target_mem1"];
/// The accesses in `memory(...)`, by their two bits.
pub const MEMORY_ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];
/// The parts of a pointer in `captures(...)`. The high nibble is for any way out, the low one for the result.
pub const CAPTURES: &[(&str, u64)] =
    &[("address", 3), ("address_is_null", 1), ("provenance", 12), ("read_provenance", 4)];
/// The words of `allockind("...")`.
pub const ALLOC_KINDS: &[(&str, u64)] =
    &[("alloc", 1), ("realloc", 2), ("free", 4), ("uninitialized", 8), ("zeroed", 16), ("aligned", 32)];
/// The classes of `nofpclass(...)`.
#[rustfmt::skip]
pub const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3ff), ("nan", 0x3), ("snan", 0x1), ("qnan", 0x2), ("inf", 0x204), ("ninf", 0x4), ("pinf", 0x200),
    ("zero", 0x60), ("nzero", 0x20), ("pzero", 0x40), ("sub", 0x90), ("nsub", 0x10), ("psub", 0x80),
    ("norm", 0x108), ("nnorm", 0x8), ("pnorm", 0x100),
];
/// The sanitizer keywords of a variable, in the order of their bits in bitcode.
pub const SANITIZERS: [&str; 4] =
    ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];

/// The names of the masks that make up `bits`, taken greedily from the start of `table`.
pub fn split_bits<'a>(table: &'a [(&'a str, u64)], mut bits: u64) -> impl Iterator<Item = (&'a str, u64)> {
    table.iter().copied().filter(move |&(_, mask)| {
        let present = bits & mask == mask;
        bits &= if present { !mask } else { !0 };
        present
    })
}

/// Names that `gimli` lacks: the family, a prefix, the first number, and names for consecutive numbers.
const RUNS: &[(DiVocabulary, &str, u32, &str)] = &[
    (DiVocabulary::Tag, "DW_TAG_LLVM_", 0x4300, "ptrauth_type"),
    (DiVocabulary::Tag, "DW_TAG_LLVM_", 0x6000, "annotation"),
    (DiVocabulary::Language, "DW_LANG_", 0x30, "HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL"),
    (DiVocabulary::Language, "DW_LANG_", 0x39, "SYCL - - - Metal - - Ruby Move Hylo"),
    (DiVocabulary::LanguageName, "DW_LNAME_", 1, "Ada BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell"),
    (DiVocabulary::LanguageName, "DW_LNAME_", 0xc, "Java Julia Kotlin Modula2 Modula3 ObjC ObjC_plus_plus OCaml"),
    (DiVocabulary::LanguageName, "DW_LNAME_", 0x14, "OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig"),
    (DiVocabulary::LanguageName, "DW_LNAME_", 0x1d, "Assembly C_sharp Mojo"),
    (DiVocabulary::Convention, "DW_CC_BORLAND_", 0xb0, "safecall stdcall pascal msfastcall msreturn thiscall fastcall"),
    (DiVocabulary::Convention, "DW_CC_LLVM_", 0xc0, "vectorcall Win64 X86_64SysV AAPCS AAPCS_VFP IntelOclBicc"),
    (DiVocabulary::Convention, "DW_CC_LLVM_", 0xc8, "Swift PreserveMost PreserveAll X86RegCall M68kRTD PreserveNone"),
    (DiVocabulary::Convention, "DW_CC_LLVM_", 0xce, "RISCVVectorCall SwiftTail RISCVVLSCall"),
    (DiVocabulary::Macro, "DW_MACINFO_", 1, "define undef start_file end_file"),
    (DiVocabulary::EnumKind, "DW_APPLE_ENUM_KIND_", 0, "Closed Open"),
    (DiVocabulary::Emission, "", 0, "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly"),
    (DiVocabulary::NameTable, "", 0, "Default GNU None Apple"),
    (DiVocabulary::Checksum, "CSK_", 1, "MD5 SHA1 SHA256"),
    (DiVocabulary::FixedPoint, "", 0, "Binary Decimal Rational"),
    (DiVocabulary::Flags, "DIFlag", 0, "Zero"),
    (DiVocabulary::SubprogramFlags, "DISPFlag", 0, "Zero"),
];

#[derive(Default)]
struct Dictionary {
    numbers: FxHashMap<Vec<u8>, (DiVocabulary, u32)>,
    names: FxHashMap<(DiVocabulary, u32), String>,
}

impl Dictionary {
    fn add(&mut self, vocabulary: DiVocabulary, number: u32, name: Option<&str>) {
        if let Some(name) = name {
            self.numbers.insert(name.into(), (vocabulary, number));
            self.names.insert((vocabulary, number), name.into());
        }
    }
}

static DICTIONARY: LazyLock<Dictionary> = LazyLock::new(|| {
    let mut dictionary = Dictionary::default();
    for wide in 0..=u16::MAX {
        dictionary.add(DiVocabulary::Tag, wide.into(), dwarf::DwTag(wide).static_string());
        dictionary.add(DiVocabulary::Language, wide.into(), dwarf::DwLang(wide).static_string());
    }
    for byte in 0..=u8::MAX {
        dictionary.add(DiVocabulary::Encoding, byte.into(), dwarf::DwAte(byte).static_string());
        dictionary.add(DiVocabulary::Convention, byte.into(), dwarf::DwCc(byte).static_string());
        dictionary.add(DiVocabulary::Virtuality, byte.into(), dwarf::DwVirtuality(byte).static_string());
        dictionary.add(DiVocabulary::Operation, byte.into(), dwarf::DwOp(byte).static_string());
    }
    for &(name, number) in dw_op::NAMES {
        dictionary.add(DiVocabulary::Operation, number as u32, Some(name));
    }
    for vocabulary in [DiVocabulary::Flags, DiVocabulary::SubprogramFlags] {
        flag_names(vocabulary).iter().for_each(|&(name, bits)| dictionary.add(vocabulary, bits as u32, Some(name)));
    }
    for &(vocabulary, prefix, first, names) in RUNS {
        for (number, name) in (first..).zip(names.split(' ')).filter(|&(_, name)| name != "-") {
            dictionary.add(vocabulary, number, Some(&format!("{prefix}{name}")));
        }
    }
    dictionary
});

/// The names of the bits, if `vocabulary` is one of sets; otherwise none.
pub fn flag_names(vocabulary: DiVocabulary) -> &'static [(&'static str, u64)] {
    let (general, subprogram) =
        di_flags::NAMES.split_at(di_flags::NAMES.partition_point(|(name, _)| name.starts_with("DIFlag")));
    match vocabulary {
        DiVocabulary::Flags => general,
        DiVocabulary::SubprogramFlags => subprogram,
        _ => &[],
    }
}

/// What a name such as `DW_TAG_member` or `DIFlagPublic` stands for.
pub fn debug_number(name: &[u8]) -> Option<(DiVocabulary, u32)> {
    DICTIONARY.numbers.get(name).copied()
}

/// The name of a number in debug information.
pub fn debug_name(vocabulary: DiVocabulary, number: u32) -> Option<&'static str> {
    DICTIONARY.names.get(&(vocabulary, number)).map(String::as_str)
}
