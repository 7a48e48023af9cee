//! The instructions. Four tables are written out. The others hold the [memory forms](crate::form) of their rows, their
//! [forms in AVX](vex) for 128 and for 256 bits, and the memory forms of those.

mod avx;
mod general;
mod packed;
mod sse;

use std::sync::LazyLock;

use extant_asm::forms::Variant;
use extant_mir::{Function, Inst, InstDesc, Opcode, Properties, op};

pub use self::avx::*;
pub use self::general::*;
pub use self::packed::*;
pub use self::sse::*;
use crate::cond::Cond;
use crate::form::{Field, Form, Row, VEX, vex};

static WRITTEN: [(&[InstDesc], &[Row]); 4] = [
    (general::DESCRIPTIONS, general::ROWS),
    (sse::DESCRIPTIONS, sse::ROWS),
    (packed::DESCRIPTIONS, packed::ROWS),
    (avx::DESCRIPTIONS, avx::ROWS),
];

/// The rows in AVX for 128 bits and for 256. Code without AVX never makes them.
static IN_AVX: LazyLock<[[Vec<Row>; 4]; 2]> = LazyLock::new(|| {
    [false, true].map(|is_wide| WRITTEN.map(|(_, rows)| rows.iter().map(|row| vex::form_of(row, is_wide)).collect()))
});

/// What the number of a table has over that of the written one.
const IN_MEMORY: usize = 4;
const WITH_VEX: usize = 8;
const WIDENED: usize = 16;

/// `opcode`, with the `forms` that `mask` covers replaced.
const fn with_forms(opcode: Opcode, mask: usize, forms: usize) -> Opcode {
    match opcode.table() {
        0 => opcode,
        table => Opcode::new(((table - 1) & !mask | forms) + 1, opcode.row()),
    }
}

pub const fn row(template: &'static str, bits: u32, variants: &'static [Variant], fields: &'static [Field]) -> Row {
    Row { template, bits, variants, fields }
}

/// An instruction that is expanded before emission.
const PSEUDO: Row = row("", 0, &[], &[]);

/// The memory form of `opcode`.
pub const fn in_memory(opcode: Opcode) -> Opcode {
    with_forms(opcode, 0, IN_MEMORY)
}

/// The opcode whose memory form `opcode` is; itself if it is none.
pub const fn in_registers(opcode: Opcode) -> Opcode {
    with_forms(opcode, IN_MEMORY, 0)
}

/// The form of an instruction of SSE that has a VEX prefix.
pub const fn with_vex(opcode: Opcode) -> Opcode {
    with_forms(opcode, 0, WITH_VEX)
}

/// The form of `opcode` for 256 bits.
pub const fn wide(opcode: Opcode) -> Opcode {
    with_forms(opcode, WITH_VEX, WIDENED)
}

/// That form if `is_wide`, and else `opcode` itself.
pub const fn sized(opcode: Opcode, is_wide: bool) -> Opcode {
    if is_wide { wide(opcode) } else { opcode }
}

/// The opcode whose form in AVX `opcode` is; itself if it is none.
pub const fn as_written(opcode: Opcode) -> Opcode {
    with_forms(opcode, WITH_VEX | WIDENED, 0)
}

/// Whether `opcode` is a form for 256 bits.
pub const fn is_wide_form(opcode: Opcode) -> bool {
    opcode.table() > WIDENED
}

/// Whether `opcode` is one of the target's, and not among those on general registers.
pub const fn is_for_vectors(opcode: Opcode) -> bool {
    in_registers(opcode).table() > MOV.table()
}

/// Whether `opcode` is among the instructions on integers, whose forms for 256 bits need AVX2.
pub const fn is_on_integers(opcode: Opcode) -> bool {
    in_registers(as_written(opcode)).table() == PADD.table()
}

/// `= value, address`.
pub const STORE: Opcode = in_memory(MOV);
pub const LOAD_ZX8: Opcode = in_memory(MOVZX8);
pub const LOAD_ZX16: Opcode = in_memory(MOVZX16);
pub const LOAD_SX8: Opcode = in_memory(MOVSX8);
pub const LOAD_SX16: Opcode = in_memory(MOVSX16);
pub const LOAD_SX32: Opcode = in_memory(MOVSX32);
pub const IDIV_MEMORY: Opcode = in_memory(IDIV);
pub const JMP_MEMORY: Opcode = in_memory(JMP_INDIRECT);

/// The description of a target opcode.
#[inline]
pub fn form(opcode: Opcode) -> Form {
    let Some(table) = opcode.table().checked_sub(1) else { return Form { row: &PSEUDO, is_in_memory: false } };
    let rows = match table / WITH_VEX {
        0 => WRITTEN[table % IN_MEMORY].1,
        width => &IN_AVX[width - 1][table % IN_MEMORY],
    };
    Form { row: &rows[opcode.row()], is_in_memory: table & IN_MEMORY != 0 }
}

fn describe_form_in_avx(plain: &InstDesc, row: &Row, suffix: &str) -> InstDesc {
    let untied = if row.bits & VEX == 0 { Properties::TIED } else { Properties::empty() };
    InstDesc { name: [plain.name, suffix].concat().leak(), properties: plain.properties - untied }
}

fn describe_memory_form((plain, row): (&InstDesc, &Row)) -> InstDesc {
    let access = match row.fields {
        [Field::Dest(_), Field::Tied, ..] => Properties::LOADS | Properties::STORES,
        [Field::Dest(_), ..] => Properties::STORES,
        _ => Properties::LOADS,
    };
    let untied = if access.contains(Properties::STORES) { Properties::TIED } else { Properties::empty() };
    let properties =
        (plain.properties - untied - Properties::COMMUTES - Properties::CHEAP) | access | Properties::TRAPS;
    InstDesc { name: [plain.name, "_M"].concat().leak(), properties }
}

/// The names and properties in every table. It is called once.
pub fn descriptions() -> &'static [&'static [InstDesc]] {
    let mut tables = vec![op::DESCRIPTIONS];
    for suffix in ["", "_V", "_Y"] {
        let in_registers: [_; WRITTEN.len()] = std::array::from_fn(|index| match WRITTEN[index] {
            (plain, _) if suffix.is_empty() => plain,
            // Instructions on general registers have no forms in AVX.
            _ if index == 0 => &[],
            (plain, rows) => {
                Vec::leak(plain.iter().zip(rows).map(|(plain, row)| describe_form_in_avx(plain, row, suffix)).collect())
            }
        });
        tables.extend(in_registers);
        for (plain, (_, rows)) in in_registers.into_iter().zip(WRITTEN) {
            tables.push(Vec::leak(plain.iter().zip(rows).map(describe_memory_form).collect()));
        }
    }
    tables.leak()
}

/// The test of `reader`, and which of its inputs that is; none if it uses the flags in another way.
pub fn tested_by(function: &Function, reader: Inst) -> Option<(Cond, usize)> {
    let index = form(function[reader].opcode()).input_of(Field::Cond, function.results(reader).len())?;
    Some((Cond::from_operand(function.inputs(reader)[index]), index))
}
