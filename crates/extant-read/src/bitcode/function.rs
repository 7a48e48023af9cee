//! The block of a function: its values, names, locations and debug records.

use extant_ir::{
    Block, Body, Bundle, DebugRecord, EntityRef, Inst, InstData, Interner, Md, MdKind, Metadata, Module, RecordKind,
    Type, Value, View,
};

use super::codes::{self, block, inst as code};
use super::metadata::{self, Local};
use super::stream::{Entry, Fields, Record, Section, item, missing};
use super::{Bodies, Definition, Tables, constants};
use crate::checked::{self, Checked};
use crate::forward;

/// The numbering within one function, and other scratch memory.
#[derive(Default)]
pub struct Locals {
    record: Record,
    constants: constants::Reader,
    /// The parameters, constants and results, which are numbered after the module's values.
    values: Vec<Value>,
    /// The number and the type of each value that was used before its definition.
    forward: Vec<(u64, Type)>,
    resolved: Vec<Value>,
    /// Each instruction of the input; none for a call that has become a debug record.
    insts: Vec<Option<Inst>>,
    /// The records that such calls have become, until the next instruction takes them.
    pub(super) records: Vec<DebugRecord>,
    pub(super) operands: Vec<Value>,
    /// The bundles for the next call, and their inputs.
    pub(super) bundles: Vec<Bundle>,
    pub(super) bundle_inputs: Vec<Value>,
}

pub(super) struct Reader<'a> {
    pub module: &'a Module,
    pub body: &'a mut Body,
    pub tables: &'a Tables,
    pub locals: &'a mut Locals,
    definition: &'a Definition,
    /// The block that takes the next instruction.
    block: usize,
    last_location: Md,
}

pub fn read(
    bodies: &Bodies,
    definition: &Definition,
    module: &Module,
    body: &mut Body,
    locals: &mut Locals,
) -> Checked<()> {
    locals.values.clear();
    locals.values.extend(body.params().map(Value::from));
    locals.forward.clear();
    locals.insts.clear();
    locals.records.clear();
    locals.bundles.clear();
    locals.bundle_inputs.clear();
    let mut record = std::mem::take(&mut locals.record);
    let mut reader =
        Reader { module, body, tables: &bodies.tables, locals, definition, block: 0, last_location: Md::NULL };
    let mut cursor = bodies.stream.enter(definition.section);
    // Only the records before the first instruction were searched for `blockaddress`, so constants must be there.
    let mut is_opening = true;
    loop {
        match cursor.next(&mut record)? {
            Entry::Record => {
                is_opening &= record.code == code::BLOCK_COUNT;
                reader.record(&record)?;
            }
            Entry::Block(section) if section.id == block::CONSTANTS && is_opening => {
                let Locals { constants, values, .. } = reader.locals;
                constants.read(&bodies.stream, section, &mut reader.body.interner(module), &bodies.tables, values)?;
            }
            Entry::Block(section) => {
                is_opening &= section.id == block::METADATA;
                reader.nested_block(bodies, section, &mut record)?;
            }
            Entry::End => break,
        }
    }
    reader.locals.record = record;
    reader.finish()
}

impl Reader<'_> {
    #[inline]
    pub fn view(&self) -> View<'_> {
        self.body.view(self.module)
    }

    #[inline]
    pub fn out(&mut self) -> Interner<'_> {
        self.body.interner(self.module)
    }

    fn nested_block(&mut self, bodies: &Bodies, section: Section, record: &mut Record) -> Checked<()> {
        match section.id {
            block::NAMES => bodies.stream.each_record(section, record, |record| self.name(record)),
            block::ATTACHMENTS => bodies.stream.each_record(section, record, |record| self.attachment(record.fields())),
            _ => Ok(()),
        }
    }

    fn finish(&mut self) -> Checked<()> {
        if self.block != self.body.block_count() {
            return Err("its last block has no terminator".into());
        }
        self.locals.resolved.clear();
        for &(number, ty) in &self.locals.forward {
            let value = self.defined(number).ok_or_else(|| missing("value", number))?;
            if self.view().type_of(value) != ty {
                return Err(checked::mismatch(self.view(), ty, self.view().type_of(value)));
            }
            self.locals.resolved.push(value);
        }
        forward::resolve(self.body, &self.locals.resolved);
        for &label in &self.definition.labels {
            self.body.add_label(label, self.block(label.0.into())?);
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: &Record) -> Checked<()> {
        let mut fields = record.fields();
        match record.code {
            code::BLOCK_COUNT => {
                let count = fields.next()?;
                if self.body.block_count() != 0 || count > self.definition.section.bit_count() as u64 {
                    return Err("its number of blocks is wrong".into());
                }
                for _ in 0..count {
                    self.body.add_block();
                }
            }
            code::LOCATION | code::SAME_LOCATION => self.location(record)?,
            code::DBG_VALUE..=code::DBG_DECLARE_VALUE => self.debug_record(record)?,
            code::BUNDLE => self.bundle(fields)?,
            code::BLOCK_ADDRESS_USERS => {}
            _ => {
                self.locals.operands.clear();
                let inst = self.instruction(record.code, &mut fields)?.map(|data| self.add(data)).transpose()?;
                self.locals.insts.push(inst);
            }
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, data: InstData) -> Checked<Inst> {
        let (block, inst) = (self.block(self.block as u64)?, self.body.create(data, &self.locals.operands));
        self.body.append(block, inst);
        self.block += usize::from(data.opcode.is_terminator());
        if data.ty != Type::VOID {
            self.locals.values.push(inst.into());
        }
        if !self.locals.records.is_empty() {
            self.locals.records.drain(..).for_each(|record| self.body.add_record(inst, record));
        }
        Ok(inst)
    }

    #[inline]
    pub fn block(&self, number: u64) -> Checked<Block> {
        if number < self.body.block_count() as u64 {
            Ok(Block::new(number as usize))
        } else {
            Err(missing("block", number))
        }
    }

    #[inline]
    fn defined(&self, number: u64) -> Option<Value> {
        let (shared, number) = (&self.tables.values, number as usize);
        shared.get(number).or_else(|| self.locals.values.get(number - shared.len())).copied()
    }

    /// The absolute number of a relative operand. That of a forward reference wraps in 32 bits.
    #[inline]
    pub fn number_at(&self, distance: u64) -> u64 {
        ((self.tables.values.len() + self.locals.values.len()) as u32).wrapping_sub(distance as u32).into()
    }

    /// The value with this number, which must have type `ty`.
    #[inline]
    pub fn value(&mut self, number: u64, ty: Type) -> Checked<Value> {
        match self.defined(number) {
            Some(value) if self.view().type_of(value) == ty => Ok(value),
            Some(value) => Err(checked::mismatch(self.view(), ty, self.view().type_of(value))),
            None => {
                self.locals.forward.push((number, ty));
                Ok(forward::placeholder(self.locals.forward.len() - 1))
            }
        }
    }

    /// A relative operand. Its type follows only if it is a forward reference.
    #[inline]
    pub fn typed_value(&mut self, fields: &mut Fields) -> Checked<(Type, Value)> {
        let number = self.number_at(fields.next()?);
        if let Some(value) = self.defined(number) {
            return Ok((self.view().type_of(value), value));
        }
        let ty = self.tables.ty(fields.next()?)?;
        Ok((ty, self.value(number, ty)?))
    }

    #[inline]
    pub fn metadata(&self, number: u64) -> Checked<Md> {
        let shared = &self.tables.metadata.nodes;
        match number.checked_sub(shared.len() as u64) {
            Some(index) => item(&self.definition.metadata.nodes, index, "metadata"),
            None => Ok(shared[number as usize]),
        }
    }

    fn name(&mut self, record: &Record) -> Checked<()> {
        let mut fields = record.fields();
        let (number, name) = (fields.next()?, fields.bytes());
        match (record.code, self.defined(number).and_then(Value::as_inst)) {
            (codes::name::BLOCK, _) => self.body.set_block_name(self.block(number)?, &name),
            (codes::name::VALUE, Some(inst)) => self.body.set_name(inst, &name),
            _ => return Err("a name belongs to nothing".into()),
        }
        Ok(())
    }

    /// Pairs of a kind and a node, after the number of an instruction unless they are the function's.
    fn attachment(&mut self, mut fields: Fields) -> Checked<()> {
        let owner =
            if fields.0.len() % 2 == 1 { Some(item(&self.locals.insts, fields.next()?, "instruction")?) } else { None };
        let mut attachments = metadata::attachments(fields, self.tables, |number| self.metadata(number))?;
        match owner {
            Some(Some(inst)) => {
                attachments.retain(|&mut (kind, _)| kind != MdKind::Dbg);
                self.body.set_attachments(inst, &attachments);
            }
            Some(None) => {}
            None => attachments.into_iter().for_each(|(kind, md)| self.body.add_function_attachment(kind, md)),
        }
        Ok(())
    }

    /// The location of the last instruction.
    fn location(&mut self, record: &Record) -> Checked<()> {
        if record.code == code::LOCATION {
            let mut fields = record.fields();
            let nullable = |encoded: u64| encoded.checked_sub(1).map_or(Ok(Md::NULL), |number| self.metadata(number));
            let (line, column, scope, inlined_at) =
                (fields.next()?, fields.next()?, nullable(fields.next()?)?, nullable(fields.next()?)?);
            self.last_location =
                self.out().metadata(Metadata::Location(metadata::location(line, column, scope, inlined_at, fields)));
        }
        match (self.locals.insts.last(), self.locals.records.last_mut()) {
            (Some(&Some(inst)), _) => self.body.set_location(inst, self.last_location),
            (_, Some(record)) => record.location = self.last_location,
            _ => return Err("a location belongs to nothing".into()),
        }
        Ok(())
    }

    /// A record that stands before the last instruction.
    fn debug_record(&mut self, input: &Record) -> Checked<()> {
        let mut fields = input.fields();
        let inst = self.locals.insts.last().copied().flatten().ok_or("a debug record belongs to nothing")?;
        let mut record = DebugRecord::new(match input.code {
            code::DBG_VALUE | code::DBG_SIMPLE_VALUE => RecordKind::Value,
            code::DBG_DECLARE => RecordKind::Declare,
            code::DBG_ASSIGN => RecordKind::Assign,
            code::DBG_LABEL => RecordKind::Label,
            _ => RecordKind::DeclareValue,
        });
        (record.location, record.variable) = (self.metadata(fields.next()?)?, self.metadata(fields.next()?)?);
        if record.kind != RecordKind::Label {
            record.expression = self.metadata(fields.next()?)?;
            match input.code {
                code::DBG_SIMPLE_VALUE => record.values.push(self.typed_value(&mut fields)?.1),
                _ => self.record_values(&mut record, fields.next()?)?,
            }
        }
        if record.kind == RecordKind::Assign {
            (record.assign_id, record.address_expression) =
                (self.metadata(fields.next()?)?, self.metadata(fields.next()?)?);
            record.address = self.wrapped_value(fields.next()?)?;
        }
        self.body.add_record(inst, record);
        Ok(())
    }

    fn local_metadata<'t>(definition: &'t Definition, tables: &'t Tables, number: u64) -> Option<&'t Local> {
        definition.metadata.locals.get(&number).or_else(|| tables.metadata.locals.get(&number))
    }

    /// Gives `record` the values that the metadata with this number wraps or lists.
    pub fn record_values(&mut self, record: &mut DebugRecord, number: u64) -> Checked<()> {
        let mut numbers = &[number][..];
        if let Some(Local::List(list)) = Self::local_metadata(self.definition, self.tables, number) {
            (numbers, record.is_list) = (list, true);
        }
        for &number in numbers {
            record.values.extend(self.wrapped_value(number)?);
        }
        Ok(())
    }

    /// The value that the metadata with this number wraps; none for a node.
    pub fn wrapped_value(&mut self, number: u64) -> Checked<Option<Value>> {
        match Self::local_metadata(self.definition, self.tables, number) {
            Some(&Local::Value(ty, number)) => self.value(number, ty).map(Some),
            _ => Ok(self.view().md_value(self.metadata(number)?)),
        }
    }
}
