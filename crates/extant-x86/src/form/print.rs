//! From an instruction's description and its operands to AT&T's syntax.

use extant_asm::Printer;
use extant_mir::{Operand, Shape};

use super::{Address, Field, Form, Kind};
use crate::cond::Cond;
use crate::registers::{NAMES, number};

/// The length of a short branch.
const NEAR_BYTES: i64 = 2;

impl Form {
    /// Appends the instruction's text.
    pub fn print(self, shape: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        self.row.write("", shape, text, &|index, text| {
            let (field, own) = self.split(operands).nth(index).expect("a template names only its own fields");
            match field {
                Field::Memory => print_address(Address::read(own), self.index_kind(), text),
                _ => print_field(field, own, shape, text),
            }
        });
    }
}

fn print_field(field: Field, own: &[Operand], shape: Shape, text: &mut Printer<'_>) {
    if let Some(kind) = field.kind() {
        return print_register(kind, own[0], shape, text);
    }
    match field {
        Field::Imm | Field::FullImm | Field::Byte | Field::Count => write!(text, "${}", own[0].imm()),
        Field::Cond => text.push(Cond::from_operand(own[0]).name()),
        Field::Near | Field::Far => match own[0] {
            Operand::Imm(skipped) => write!(text, ".+{}", NEAR_BYTES + skipped),
            Operand::Symbol(..) => text.address_with(own[0], "@PLT"),
            block => text.address(block),
        },
        _ => unreachable!("a template does not name {field:?}"),
    }
}

fn print_register(kind: Kind, operand: Operand, shape: Shape, text: &mut Printer<'_>) {
    let number = usize::from(number(operand.phys()));
    match kind.is_general() {
        true => write!(text, "%{}", NAMES[kind.bytes(shape).ilog2() as usize][number]),
        false if kind == Kind::Ymm => write!(text, "%ymm{number}"),
        false => write!(text, "%xmm{number}"),
    }
}

fn print_address(address: Address, index_kind: Kind, text: &mut Printer<'_>) {
    let has_registers = address.base.or(address.index).is_some();
    if address.is_in_thread {
        text.push("%fs:");
    }
    match address.displacement {
        Operand::Imm(0) if has_registers => {}
        Operand::Imm(offset) => write!(text, "{offset}"),
        symbol => text.address_with(symbol, address.reference.suffix()),
    }
    if address.is_relative() {
        text.push("(%rip)");
    } else if has_registers {
        text.push("(");
        if let Some(base) = address.base {
            print_register(Kind::Int, base, Shape::S64, text);
        }
        if let Some(index) = address.index {
            text.push(",");
            print_register(index_kind, index, Shape::S64, text);
            write!(text, ",{}", 1 << address.scale_log2);
        }
        text.push(")");
    }
}
