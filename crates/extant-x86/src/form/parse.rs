//! From AT&T's syntax to an instruction's operands.

use extant_asm::{Line, Parsed};
use extant_mir::{Operand, PhysReg, Shape};
use smallvec::smallvec;

use super::{Address, Field, Form, Kind};
use crate::address::Reference;
use crate::cond::Cond;
use crate::registers::{NAMES, RSP};

/// The other names of the tests, with their numbers.
const SYNONYMS: [(&str, u8); 14] = [
    ("c", 2),
    ("nae", 2),
    ("nb", 3),
    ("nc", 3),
    ("z", 4),
    ("nz", 5),
    ("na", 6),
    ("nbe", 7),
    ("pe", 10),
    ("po", 11),
    ("nge", 12),
    ("nl", 13),
    ("ng", 14),
    ("nle", 15),
];

impl Form {
    /// The shape and operands for which this form prints as `line`.
    pub fn parse(self, line: Line) -> Option<(Shape, Parsed)> {
        self.row.variants.iter().find_map(|variant| {
            let read = |index, line: &mut Line| self.read_field(self.fields().nth(index)??, variant.shape, line);
            let found = line.matches(self.row.template, variant.text, read)?;
            let (mut operands, mut address) = (Parsed::new(), Parsed::new());
            for (field, own) in self.fields().zip(found) {
                match field {
                    None | Some(Field::FixedRm(_)) => {}
                    Some(Field::Memory) => address = own,
                    Some(_) => operands.push(own.first().copied().unwrap_or(0.into())),
                }
            }
            operands.extend(address);
            Some((variant.shape, operands))
        })
    }

    fn read_field(self, field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
        let single: Operand = match field {
            _ if let Some(kind) = field.kind() => register(kind, shape, line)?,
            Field::Memory => return Some(Parsed::from_slice(&address(self.index_kind(), line)?.operands())),
            Field::Cond => read_test(line)?.into(),
            _ if !line.eat("$") => return None,
            Field::Imm if shape == Shape::S64 => doubleword(line)?.into(),
            Field::Imm | Field::FullImm => line.bits(shape.bits())?.into(),
            Field::Byte | Field::Count => (line.bits(8)? & 0xff).into(),
            _ => return None,
        };
        Some(smallvec![single])
    }
}

/// Reads the name of a test.
pub fn read_test(line: &mut Line) -> Option<Cond> {
    let names = || (0..16).map(|number| (Cond(number).name(), number)).chain(SYNONYMS);
    names().nth(line.choose(names().map(|(name, _)| name))?).map(|(_, number)| Cond(number))
}

/// A number that survives being sign-extended from 32 bits.
fn doubleword(line: &mut Line) -> Option<i64> {
    line.immediate(i32::MIN.into()..=i32::MAX.into())
}

fn register(kind: Kind, shape: Shape, line: &mut Line) -> Option<Operand> {
    line.expect("%")?;
    if !kind.is_general() {
        return Some(kind.register(line.numbered(if kind == Kind::Ymm { "ymm" } else { "xmm" }, 16)?).into());
    }
    let name = line.word();
    let number = NAMES.get(kind.bytes(shape).checked_ilog2()? as usize)?.iter().position(|&known| known == name)?;
    Some(PhysReg(number as u16).into())
}

/// A gather cannot do without its index.
fn address(index: Kind, line: &mut Line) -> Option<Address> {
    any_address(index, line).filter(|address| index.is_general() || address.index.is_some())
}

fn any_address(index: Kind, line: &mut Line) -> Option<Address> {
    let mut address = Address { is_in_thread: line.eat("%fs:"), ..Address::ZERO };
    let displacement = line.attempt(doubleword).map(Operand::Imm).or_else(|| line.attempt(Line::symbol));
    address.displacement = displacement.unwrap_or(0.into());
    if let Operand::Symbol(symbol, offset) = address.displacement {
        let references = [Reference::Got, Reference::ThreadOffset, Reference::GotThreadOffset];
        let stated = references.into_iter().find(|reference| line.eat(&reference.suffix().to_lowercase()));
        address.reference = stated.unwrap_or_default();
        let further = if line.rest.starts_with(['+', '-']) { doubleword(line)? } else { 0 };
        address.displacement = Operand::Symbol(symbol, offset.checked_add(further)?);
        // An absolute address would need a relocation that position-independent code cannot have.
        if address.is_relative() {
            return ["(", "%rip", ")"].into_iter().all(|mark| line.eat(mark)).then_some(address);
        }
    }
    if !line.eat("(") {
        return displacement.and(Some(address));
    }
    if !address.is_relative() && line.eat("%rip") {
        return (line.eat(")") && matches!(address.displacement, Operand::Imm(_)))
            .then_some(Address { reference: Reference::Here, ..address });
    }
    address.base = line.attempt(|line| register(Kind::Int, Shape::S64, line));
    if line.eat(",") {
        address.index = Some(register(index, Shape::S64, line).filter(|&index| index != RSP.into())?);
        let scale = if line.eat(",") { line.immediate(1..=8)? as u8 } else { 1 };
        address.scale_log2 = scale.is_power_of_two().then_some(scale.ilog2() as u8)?;
    }
    line.eat(")").then_some(address)
}
