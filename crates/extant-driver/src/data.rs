//! The initializers of variables, as atoms.

use extant_ir::{Const, Error, GlobalId, Opcode, Result, Type, TypeKind, Value, View};
use extant_object::{Atom, Label, Role, Section, SectionKind, Style, Target};

use super::address::{evaluate, global_of, symbol_of};
use super::plan::Plan;
use crate::plan::alignment;

/// A run of more zeros than this ends its atom, and so takes no memory.
const LONGEST_STORED_GAP: u64 = 256;

/// Appends the atoms of a variable that the object defines.
pub(super) fn add_variable(plan: &Plan<'_>, id: GlobalId, initializer: Value, atoms: &mut Vec<Atom>) -> Result<()> {
    let (global, view) = (&plan.module[id], plan.module.view());
    let first = atoms.len();
    let mut writer = Writer { plan, view, atom: unplaced(alignment(view, id)), atoms };
    writer.atom.symbol = Some(symbol_of(id));
    if plan.needs_begin_label(id) {
        writer.atom.push_label(Label::sole(symbol_of(id), Role::Begin));
    }
    writer.constant(initializer).map_err(|message| Error::new(global.pos, message))?;
    let last = writer.atom;
    atoms.push(last);
    let section = plan.variable_section(id, initializer, &atoms[first..])?;
    for atom in &mut atoms[first..] {
        atom.section = section.clone();
    }
    Ok(())
}

/// An atom whose section will be chosen by what it turns out to hold.
fn unplaced(align: u64) -> Atom {
    Atom::new(Section::new(b"", SectionKind::DATA), align)
}

struct Writer<'a> {
    plan: &'a Plan<'a>,
    view: View<'a>,
    /// The one being filled.
    atom: Atom,
    atoms: &'a mut Vec<Atom>,
}

type Outcome = Result<(), &'static str>;

impl Writer<'_> {
    /// The atom in which more bytes may follow.
    fn open_atom(&mut self) -> &mut Atom {
        if self.atom.trailing_zeros > LONGEST_STORED_GAP {
            self.atoms.push(std::mem::replace(&mut self.atom, unplaced(1)));
        }
        &mut self.atom
    }

    /// Writes a constant, padded to the size that it has in an array.
    fn constant(&mut self, value: Value) -> Outcome {
        let written = self.unpadded(value)?;
        self.atom.trailing_zeros += self.view.alloc_size(self.view.type_of(value)) - written;
        Ok(())
    }

    /// Writes a constant, and returns how many bytes that took. Zeros at its end may be left out.
    fn unpadded(&mut self, value: Value) -> Result<u64, &'static str> {
        let (view, ty) = (self.view, self.view.type_of(value));
        match view.constant(value).expect("an initializer is a constant") {
            Const::Zero | Const::Undef | Const::Poison | Const::Int(0) | Const::Float(0) => return Ok(0),
            Const::Int(bits) => self.number(&bits.to_le_bytes(), ty),
            Const::Float(bits) => self.number(&bits.to_le_bytes(), ty),
            Const::WideInt(words) => self.number(&words.iter().flat_map(|w| w.to_le_bytes()).collect::<Vec<_>>(), ty),
            Const::Data(bytes) => {
                let size = view.dense_element_size(ty).expect("only such arrays are dense") as u8;
                self.open_atom().push_bytes(bytes, if size == 1 { Style::Text } else { Style::Numbers(size) });
            }
            Const::Aggregate(_) | Const::Splat(_) if view.lanes(ty).is_some() => self.vector(value, ty)?,
            Const::Aggregate(members) => return self.aggregate(members, ty),
            Const::Expr(cast) if cast.opcode == Opcode::BitCast => return self.unpadded(cast.operands[0]),
            _ => return self.address(value, ty),
        }
        Ok(view.store_size(ty))
    }

    fn number(&mut self, little_endian: &[u8], ty: Type) {
        let size = self.view.store_size(ty) as usize;
        self.open_atom().push_bytes(&little_endian[..size], Style::Numbers(1 << size.trailing_zeros().min(3)));
    }

    fn aggregate(&mut self, members: &[Value], ty: Type) -> Result<u64, &'static str> {
        let offsets = if let TypeKind::Struct(_) = self.view.kind(ty) { self.view.field_offsets(ty) } else { &[] };
        let mut end = 0;
        for (index, &member) in members.iter().enumerate() {
            let start = offsets.get(index).copied().unwrap_or(end);
            self.atom.trailing_zeros += start - end;
            self.constant(member)?;
            end = start + self.view.alloc_size(self.view.type_of(member));
        }
        Ok(end)
    }

    /// Lanes follow each other with no padding, even those that are not whole bytes.
    fn vector(&mut self, value: Value, ty: Type) -> Outcome {
        let view = self.view;
        let lane_bits = view.bit_size(view.scalar_type(ty));
        let lanes = (0..view.member_count(ty)).filter_map(|index| view.member(value, index));
        if lane_bits.is_multiple_of(8) {
            for lane in lanes {
                let written = self.unpadded(lane)?;
                self.atom.trailing_zeros += lane_bits / 8 - written;
            }
            return Ok(());
        }
        let mut bytes = vec![0; view.store_size(ty) as usize];
        for (index, lane) in lanes.enumerate() {
            let words = match view.constant(lane) {
                Some(Const::Int(bits)) => &[bits][..],
                Some(Const::WideInt(words)) => words,
                Some(Const::Undef | Const::Poison) => continue,
                _ => return Err("a constant expression cannot be a lane that is not a whole number of bytes"),
            };
            for bit in 0..lane_bits as usize {
                let to = index * lane_bits as usize + bit;
                bytes[to / 8] |= ((words[bit / 64] >> (bit % 64)) as u8 & 1) << (to % 8);
            }
        }
        self.open_atom().push_bytes(&bytes, Style::Numbers(1));
        Ok(())
    }

    fn address(&mut self, value: Value, ty: Type) -> Result<u64, &'static str> {
        let address = evaluate(self.view, value)?;
        if address.is_number() {
            self.number(&address.addend.to_le_bytes(), ty);
            return Ok(self.view.store_size(ty));
        }
        let (Some(target), 8 | 16 | 32 | 64, true) = (address.target, address.bits, address.is_zero_extended) else {
            return Err("no relocation can express this constant expression");
        };
        if [Some(target), address.base].into_iter().flatten().any(|target| self.is_thread_local(target)) {
            return Err("the address of a thread-local variable is not a constant");
        }
        let size = (address.bits / 8) as u8;
        let (target, extra) = if address.base.is_some() { self.local(target) } else { (target, 0) };
        self.open_atom().push_reference(size, target, address.base, address.offset().wrapping_add(extra));
        Ok(size.into())
    }

    fn is_thread_local(&self, target: Target) -> bool {
        matches!(target, Target::Symbol(symbol) if self.view.module[global_of(symbol)].tls.is_some())
    }

    /// A distance cannot be left to the loader, so like code it goes to the definition in this module.
    fn local(&self, target: Target) -> (Target, i64) {
        let alias = if let Target::Symbol(symbol) = target { self.plan.local_aliases[symbol.0 as usize] } else { None };
        alias.map_or((target, 0), |alias| alias.address())
    }
}
