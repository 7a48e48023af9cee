//! Fixups and relocations.

use extant_asm::forms::{fits_signed, patch_word, place};
use extant_object::abi::{self, RelocationType};
use extant_object::{FixupKind, Formula};

/// A fixup, and how assembly asks for it.
#[derive(Debug)]
pub struct Relocation {
    /// What stands before the symbol.
    pub prefix: &'static str,
    /// How the field is filled.
    pub kind: FixupKind,
}

const fn relocation(
    prefix: &'static str,
    relocation: RelocationType,
    formula: Formula,
    patch: fn(&mut [u8], i64) -> bool,
) -> Relocation {
    Relocation { prefix, kind: FixupKind { relocation, formula, patch, growth: 4 } }
}

fn patch_branch<const POSITION: u32, const BITS: u32>(bytes: &mut [u8], distance: i64) -> bool {
    patch_word(bytes, place(-1, POSITION, BITS), place(distance >> 2, POSITION, BITS));
    fits_signed(distance >> 2, BITS)
}

fn patch_nearby(bytes: &mut [u8], distance: i64) -> bool {
    let bits = |value: i64| place(value, 29, 2) | place(value >> 2, 5, 19);
    patch_word(bytes, bits(-1), bits(distance));
    fits_signed(distance, 21)
}

fn patch_page(bytes: &mut [u8], distance: i64) -> bool {
    patch_nearby(bytes, distance >> 12)
}

fn patch_low<const SCALE: u32>(bytes: &mut [u8], address: i64) -> bool {
    patch_word(bytes, place(-1, 10, 12), place((address & 0xfff) >> SCALE, 10, 12));
    address.trailing_zeros() >= SCALE
}

fn patch_high(bytes: &mut [u8], offset: i64) -> bool {
    patch_low::<0>(bytes, offset >> 12) && offset >> 24 == 0
}

macro_rules! relocations {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal $number:ident $formula:ident $patch:expr;)*) => {
        $($(#[$doc])* pub static $name: Relocation = relocation($prefix, abi::$number, Formula::$formula, $patch);)*
    };
}

relocations! {
    /// The destination of `b`.
    JUMP = "" R_AARCH64_JUMP26 Relative patch_branch::<0, 26>;
    /// The destination of `bl`.
    CALL = "" R_AARCH64_CALL26 Relative patch_branch::<0, 26>;
    /// The destination of a conditional branch.
    CONDITIONAL = "" R_AARCH64_CONDBR19 Relative patch_branch::<5, 19>;
    /// The destination of `tbz`.
    TEST = "" R_AARCH64_TSTBR14 Relative patch_branch::<5, 14>;
    /// What `adr` gives the address of.
    NEARBY = "" R_AARCH64_ADR_PREL_LO21 Relative patch_nearby;
    /// What a load reads, where that is among the code.
    LITERAL = "" R_AARCH64_LD_PREL_LO19 Relative patch_branch::<5, 19>;
    /// A symbol's page.
    PAGE = "" R_AARCH64_ADR_PREL_PG_HI21 Page patch_page;
    /// A symbol's place in its page.
    LOW = ":lo12:" R_AARCH64_ADD_ABS_LO12_NC Absolute patch_low::<0>;
    /// The page of a symbol's GOT slot.
    GOT_PAGE = ":got:" R_AARCH64_ADR_GOT_PAGE Symbolic patch_page;
    /// That slot's place in its page.
    GOT_LOW = ":got_lo12:" R_AARCH64_LD64_GOT_LO12_NC Symbolic patch_low::<3>;
    /// Bits 12 to 23 of a variable's offset from the thread pointer.
    TP_HIGH = ":tprel_hi12:" R_AARCH64_TLSLE_ADD_TPREL_HI12 Symbolic patch_high;
    /// The low 12 bits of that offset.
    TP_LOW = ":tprel_lo12_nc:" R_AARCH64_TLSLE_ADD_TPREL_LO12_NC Symbolic patch_low::<0>;
    /// The page of the GOT slot that holds that offset.
    GOT_TP_PAGE = ":gottprel:" R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 Symbolic patch_page;
    /// That slot's place in its page.
    GOT_TP_LOW = ":gottprel_lo12:" R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC Symbolic patch_low::<3>;
    /// The page of a variable's TLS descriptor.
    DESCRIPTOR_PAGE = ":tlsdesc:" R_AARCH64_TLSDESC_ADR_PAGE21 Symbolic patch_page;
    /// That descriptor's place in its page, in a load.
    DESCRIPTOR_LOAD = ":tlsdesc_lo12:" R_AARCH64_TLSDESC_LD64_LO12 Symbolic patch_low::<3>;
    /// That descriptor's place in its page, in an addition.
    DESCRIPTOR_LOW = ":tlsdesc_lo12:" R_AARCH64_TLSDESC_ADD_LO12 Symbolic patch_low::<0>;
    /// Marks the call through that descriptor, so that the linker can replace it.
    DESCRIPTOR_CALL = "" R_AARCH64_TLSDESC_CALL Symbolic |_, _| true;
}

/// A symbol's place in its page, in an access of 1, 2, 4, 8 and 16 bytes.
pub static ACCESS_LOW: [Relocation; 5] = [
    relocation(":lo12:", abi::R_AARCH64_LDST8_ABS_LO12_NC, Formula::Absolute, patch_low::<0>),
    relocation(":lo12:", abi::R_AARCH64_LDST16_ABS_LO12_NC, Formula::Absolute, patch_low::<1>),
    relocation(":lo12:", abi::R_AARCH64_LDST32_ABS_LO12_NC, Formula::Absolute, patch_low::<2>),
    relocation(":lo12:", abi::R_AARCH64_LDST64_ABS_LO12_NC, Formula::Absolute, patch_low::<3>),
    relocation(":lo12:", abi::R_AARCH64_LDST128_ABS_LO12_NC, Formula::Absolute, patch_low::<4>),
];
