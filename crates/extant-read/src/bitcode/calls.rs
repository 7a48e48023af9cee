//! `call`, `invoke` and `callbr`.

use extant_ir::{Bundle, CallConv, CallSite, DebugRecord, Detail, InstData, Opcode, RecordKind, TailKind, Type};

use super::codes::{self, inst as code};
use super::function::Reader;
use super::stream::{Fields, missing};
use crate::checked::{self, Checked};

const CONVENTION_MASK: u64 = 0x3ff;
const TAIL_MARKERS: [(u64, TailKind); 3] =
    [(1 << 14, TailKind::MustTail), (1 << 16, TailKind::NoTail), (1, TailKind::Tail)];
const HAS_FLAGS: u64 = 1 << 17;
/// Among the inputs of a bundle, this comes before the number of some metadata.
const METADATA_INPUT: u64 = 1 << 31;

impl Reader<'_> {
    pub fn call(&mut self, code: u32, fields: &mut Fields) -> Checked<Option<InstData>> {
        let (attributes, markers) = (self.tables.attributes(fields.next()?)?, fields.next()?);
        let (opcode, convention, flags, first_target, other_targets) = match code {
            code::CALL => (
                Opcode::Call,
                markers >> 1,
                if markers & HAS_FLAGS != 0 { fields.next()? } else { 0 },
                None,
                Fields(&[]),
            ),
            code::INVOKE => (Opcode::Invoke, markers, 0, Some(fields.next()?), fields.take(1)?),
            _ => (
                Opcode::CallBr,
                markers >> 1,
                0,
                Some(fields.next()?),
                fields.next().and_then(|count| fields.take(count))?,
            ),
        };
        let function_type = self.tables.ty(fields.next()?)?;
        let ty = self.module.view().as_function_type(function_type).ok_or("a call does not have a function type")?;
        let (_, callee) = self.typed_value(fields)?;
        if let Some(kind) = checked::record_kind(self.view(), callee).filter(|_| opcode == Opcode::Call) {
            return self.debug_call(kind, fields).map(|()| None);
        }

        for &param in ty.params {
            match (param, fields.next()?) {
                (Type::METADATA, distance) => {
                    self.locals.operands.push(self.metadata(self.number_at(distance))?.into())
                }
                (_, distance) => self.operand_of(distance, param)?,
            }
        }
        while !fields.is_empty() {
            self.operand(fields)?;
        }
        let arg_count = self.locals.operands.len() as u32;
        self.locals.operands.append(&mut self.locals.bundle_inputs);
        first_target.iter().chain(other_targets.0).try_for_each(|&target| self.target(target))?;
        self.locals.operands.push(callee);

        let tail =
            TAIL_MARKERS.iter().find(|(bit, _)| opcode == Opcode::Call && markers & bit != 0).map(|&(_, kind)| kind);
        let (call_conv, bundles) =
            (CallConv((convention & CONVENTION_MASK) as u16), std::mem::take(&mut self.locals.bundles));
        let site = self.body.add_call_site(CallSite { function_type, arg_count, call_conv, tail, attributes, bundles });
        Ok(Some(InstData { opcode, flags: codes::flags(opcode, flags), ty: ty.result, detail: Detail::Call(site) }))
    }

    /// A call of `llvm.dbg.*`, as LLVM wrote them before version 19.
    fn debug_call(&mut self, kind: RecordKind, fields: &mut Fields) -> Checked<()> {
        let mut record = DebugRecord::new(kind);
        let mut next = |reader: &Self| fields.next().map(|distance| reader.number_at(distance));
        if kind != RecordKind::Label {
            self.record_values(&mut record, next(self)?)?;
        }
        record.variable = self.metadata(next(self)?)?;
        if kind != RecordKind::Label {
            record.expression = self.metadata(next(self)?)?;
        }
        if kind == RecordKind::Assign {
            record.assign_id = self.metadata(next(self)?)?;
            record.address = self.wrapped_value(next(self)?)?;
            record.address_expression = self.metadata(next(self)?)?;
        }
        self.locals.records.push(record);
        Ok(())
    }

    pub fn bundle(&mut self, mut fields: Fields) -> Checked<()> {
        let number = fields.next()?;
        let tag = self.tables.bundle_tags.get(number as usize).ok_or_else(|| missing("bundle tag", number))?.clone();
        let mut input_count = 0;
        while let Some(&first) = fields.0.first() {
            let input = match first {
                METADATA_INPUT => self.metadata(self.number_at(fields.take(2)?.0[1]))?.into(),
                _ => self.typed_value(&mut fields)?.1,
            };
            self.locals.bundle_inputs.push(input);
            input_count += 1;
        }
        self.locals.bundles.push(Bundle { tag, input_count });
        Ok(())
    }
}
