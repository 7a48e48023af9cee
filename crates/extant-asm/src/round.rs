//! Assembles statements into a [`Unit`]. Each round uses the label offsets of the round before, until none changes.

use extant_object::Contents;

use super::Assembler;
use super::sections::Sections;
use super::statement::Statement;
use super::unit::{Declaration, Field, Fragment, Holder, NamedSection, Place, Referent, Unit};
use crate::line::scope::{Scope, is_number};
use crate::{CodeBuffer, Destination};

/// Lengthening one branch can push others out of reach, but not for ever.
const MOST_ROUNDS: usize = 32;
const MOST_BYTES: u32 = 1 << 26;
/// Parsing an instruction is quadratic in its length, so that is limited.
const LONGEST_INSTRUCTION: usize = 1 << 12;

/// Where some text starts.
#[derive(Clone, Copy)]
pub(super) enum Start {
    /// At this offset in a function.
    InFunction(u32),
    /// At the start of `.text`.
    InModule,
}

pub(super) fn assemble(statements: &[Statement], start: Start, assembler: &dyn Assembler) -> Result<Unit, String> {
    let (first, origin) = match start {
        Start::InFunction(offset) => (None, offset),
        Start::InModule => (NamedSection::parse(&[".text"]), 0),
    };
    let sections = Sections::new(statements, first);
    if sections.all[0].is_none() && sections.current != 0 {
        return Err("the assembly must go back to its function, by `.popsection` or `.previous`".into());
    }
    let mut scope = Scope::new(statements)?;
    let start_of = |section: &Option<usize>| Place { fragment: section.unwrap_or(0), offset: 0 };
    scope.places = sections.of_statement.iter().map(start_of).collect();
    for _ in 0..MOST_ROUNDS {
        let fragments = sections.all.iter().map(|section| Fragment::new(section.clone(), assembler)).collect();
        let unit = Unit { fragments, declarations: Vec::new(), guarded: Vec::new() };
        let mut round = Round { assembler, scope: &mut scope, unit, origin, fragment: 0, guard_start: None };
        let is_settled = round.run(statements, &sections)?;
        if is_settled || (round.unit.is_only_bytes() && !round.scope.has_labels() && round.scope.equates.is_empty()) {
            return round.finish();
        }
    }
    Err("the places of the labels in the assembly do not settle".into())
}

impl Fragment {
    fn new(section: Option<NamedSection>, assembler: &dyn Assembler) -> Fragment {
        let empty = Fragment { section, ..Fragment::default() };
        Fragment { align: if empty.is_code() { assembler.dialect().instruction_align } else { 1 }, ..empty }
    }
}

/// One pass over the statements.
pub(super) struct Round<'r, 'a> {
    pub assembler: &'r dyn Assembler,
    pub scope: &'r mut Scope<'a>,
    pub unit: Unit,
    /// Within the guard around a label, how long the first fragment was at its start.
    pub guard_start: Option<usize>,
    /// How far the first fragment is from an aligned address.
    origin: u32,
    /// The index of the fragment that is being filled.
    fragment: usize,
}

impl<'a> Round<'_, 'a> {
    /// Returns whether every statement has the same offset as in the round before.
    fn run(&mut self, statements: &'a [Statement], sections: &Sections) -> Result<bool, String> {
        let (mut places, equates) = (self.scope.places.clone(), self.scope.equates.clone());
        let mut total = 0;
        for (index, statement) in statements.iter().enumerate() {
            let Some(fragment) = sections.of_statement[index] else { continue };
            (self.fragment, self.scope.current) = (fragment, index);
            places[index].offset = self.offset();
            self.statement(statement)?;
            total += self.offset() - places[index].offset;
            if total > MOST_BYTES {
                return Err(format!("the assembly is over the limit of {} MiB", MOST_BYTES >> 20));
            }
        }
        let is_settled = places == self.scope.places && equates == self.scope.equates;
        self.scope.places = places;
        Ok(is_settled)
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<(), String> {
        match statement {
            Statement::Setting(_) => {}
            Statement::Label(name) if is_number(name) => {}
            Statement::Label(name) => self.declare(name, Declaration::At(self.scope.referent(self.scope.here()), 0)),
            Statement::Directive { name, arguments } => self
                .directive(name, arguments)
                .ok_or_else(|| format!("the directive `{}` is not supported", format!("{name} {arguments}").trim()))?,
            Statement::Instruction { text, .. } if text.len() > LONGEST_INSTRUCTION => {
                return Err(format!("an instruction is over the limit of {LONGEST_INSTRUCTION} characters"));
            }
            Statement::Instruction { text, .. } if !self.is_aligned() => {
                return Err(format!("the instruction `{text}` is misaligned"));
            }
            Statement::Instruction { text, mode } => {
                let mut code = CodeBuffer::default();
                self.assembler.assemble(self.scope.line(&text.to_ascii_lowercase()), *mode, &mut code).ok_or_else(
                    || {
                        let text = text.replace('\t', " ");
                        format!("the instruction `{text}` is unknown, or not supported with these operands")
                    },
                )?;
                self.append(&code);
            }
        }
        Ok(())
    }

    fn append(&mut self, instruction: &CodeBuffer) {
        let start = self.offset();
        for field in &instruction.open_fields {
            let target = match field.to {
                Destination::Symbol(symbol) => self.scope.referent(symbol),
                Destination::Instruction(at) => Referent::Place(Place { fragment: self.fragment, offset: start + at }),
                Destination::Block(_) => unreachable!("assembly text has no blocks"),
            };
            let (offset, holder) = (start + field.offset, Holder::Instruction(field.kind));
            self.current().fields.push(Field { offset, holder, target, addend: field.addend });
        }
        self.current().bytes.extend(&instruction.bytes);
    }

    fn finish(mut self) -> Result<Unit, String> {
        self.fragment = 0;
        if self.current().section.is_none() && !self.is_aligned() {
            return Err("the assembly leaves the next instruction misaligned".into());
        }
        for Fragment { section, bytes, fields, .. } in &self.unit.fragments {
            if let Some(section) = section.as_ref().filter(|section| section.kind.contents == Contents::Zeros)
                && (!fields.is_empty() || bytes.iter().any(|&byte| byte != 0))
            {
                return Err(format!("the section `{}` can hold only zeros", section.name));
            }
        }
        Ok(self.unit)
    }

    fn is_aligned(&self) -> bool {
        self.address().is_multiple_of(self.assembler.dialect().instruction_align)
    }

    pub fn current(&mut self) -> &mut Fragment {
        &mut self.unit.fragments[self.fragment]
    }

    /// How many bytes the current fragment has.
    pub fn offset(&self) -> u32 {
        self.unit.fragments[self.fragment].bytes.len() as u32
    }

    /// The same, but from an aligned address.
    pub fn address(&self) -> u64 {
        u64::from(self.offset()) + u64::from(if self.fragment == 0 { self.origin } else { 0 })
    }

    pub fn declare(&mut self, name: &str, declaration: Declaration) {
        self.unit.declarations.push((name.to_owned(), declaration));
    }
}
