//! The forms in AVX of a row of SSE.
//!
//! AVX packs the prefixes into one, and has room in that for a register: the input that SSE overwrites. With the length
//! bit set, the instruction does the same to both halves of YMM registers. A shape is still that of 128 bits.

use extant_asm::forms::Variant;

use super::*;

/// What stands for a form that the processor lacks. No form of it [exists](Form::exists).
const ABSENT: Row = Row { template: "", bits: ONLY_WIDE, variants: &[], fields: &[] };

/// The form of `row` with a VEX prefix, for 256 bits if `is_wide`. It is meant to be made once.
pub fn form_of(row: &Row, is_wide: bool) -> Row {
    let is_legacy = row.bits & VEX == 0;
    let has_vectors = row.fields.iter().filter_map(|field| field.kind()).any(|kind| !kind.is_general());
    let has_form = |variant: &&Variant| {
        let bits = row.bits + variant.bits;
        let fits =
            if is_wide { bits & NO_WIDE == 0 && matches!(variant.shape.total_bits(), 0 | 128) } else { is_legacy };
        fits && bits & NO_VEX == 0
    };
    if row.template.is_empty() || !has_vectors || !row.variants.iter().any(|variant| has_form(&variant)) {
        return ABSENT;
    }
    let mut fields: Vec<Field> = row.fields.into();
    let mut template = if is_legacy { format!("v{}", row.template) } else { row.template.to_owned() };
    if is_legacy && let [result, tied @ Field::Tied, ..] = &mut fields[..] {
        // An instruction whose `reg` extends its opcode has its result in the prefix instead.
        (*result, *tied) = match *result {
            Field::Direct(kind) => (Field::InVex(kind), Field::Direct(kind)),
            _ => (*result, Field::InVex(Kind::Xmm)),
        };
        template = template.replace("{0}", "{1}, {0}");
    }
    if row.bits & NAMES_ITS_WIDTH != 0 {
        template = template.replacen(' ', if is_wide { "y " } else { "x " }, 1);
    }
    if is_wide {
        fields.iter_mut().for_each(widen);
    }
    Row {
        template: template.leak(),
        bits: row.bits & !ONLY_WIDE | VEX | if is_wide { VEX_256 } else { 0 },
        variants: Vec::leak(row.variants.iter().filter(has_form).copied().collect()),
        fields: fields.leak(),
    }
}

fn widen(field: &mut Field) {
    use Field::*;
    if let Reg(kind) | Rm(kind) | Dest(kind) | Direct(kind) | InVex(kind) | InByte(kind) | Gathered(kind) = field {
        *kind = match *kind {
            Kind::Xmm => Kind::Ymm,
            Kind::Part(bytes) => Kind::XmmOf(2 * bytes),
            same => same,
        };
    }
}
