//! The instructions. Tables 1 to 3 are written out, and 4 to 6 are the [memory forms](crate::form) of their rows.

mod general;
mod packed;
mod sse;

use extant_asm::forms::Variant;
use extant_mir::{Function, Inst, InstDesc, Opcode, Properties, op};

pub use self::general::*;
pub use self::packed::*;
pub use self::sse::*;
use crate::cond::Cond;
use crate::form::{Field, Form, Row};

const WRITTEN_TABLES: usize = 3;

pub const fn row(template: &'static str, bits: u32, variants: &'static [Variant], fields: &'static [Field]) -> Row {
    Row { template, bits, variants, fields }
}

/// An instruction that is expanded before emission.
const PSEUDO: Row = row("", 0, &[], &[]);

/// The memory form of `opcode`.
pub const fn in_memory(opcode: Opcode) -> Opcode {
    Opcode::new(opcode.table() + WRITTEN_TABLES, opcode.row())
}

/// The opcode whose memory form `opcode` is; itself if it is none.
pub const fn in_registers(opcode: Opcode) -> Opcode {
    if opcode.table() > WRITTEN_TABLES { Opcode::new(opcode.table() - WRITTEN_TABLES, opcode.row()) } else { opcode }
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
    let rows = match opcode.table() {
        0 => return Form { row: &PSEUDO, is_in_memory: false },
        1 | 4 => general::ROWS,
        2 | 5 => sse::ROWS,
        _ => packed::ROWS,
    };
    Form { row: &rows[opcode.row()], is_in_memory: opcode.table() > WRITTEN_TABLES }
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
    let written =
        [(general::DESCRIPTIONS, general::ROWS), (sse::DESCRIPTIONS, sse::ROWS), (packed::DESCRIPTIONS, packed::ROWS)];
    let in_memory =
        written.map(|(plain, rows)| &*Vec::leak(plain.iter().zip(rows).map(describe_memory_form).collect()));
    [&[op::DESCRIPTIONS][..], &written.map(|(plain, _)| plain), &in_memory].concat().leak()
}

/// The test of `reader`, and which of its inputs that is; none if it uses the flags in another way.
pub fn tested_by(function: &Function, reader: Inst) -> Option<(Cond, usize)> {
    let index = form(function[reader].opcode()).input_of(Field::Cond, function.results(reader).len())?;
    Some((Cond::from_operand(function.inputs(reader)[index]), index))
}
