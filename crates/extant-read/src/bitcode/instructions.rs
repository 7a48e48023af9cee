//! Instructions other than calls. The reader works out result types; the verifier checks the rest.

use extant_ir::{Access, Detail, Flags, FloatPredicate, InstData, IntPredicate, Opcode, RmwOp, Type};
use smallvec::SmallVec;

use super::codes::{self, inst as code};
use super::function::Reader;
use super::stream::{Fields, item, missing, signed};
use crate::checked::{self, Checked};

impl Reader<'_> {
    /// Adds an operand that carries its type if it needs to, and returns the type.
    #[inline]
    pub fn operand(&mut self, fields: &mut Fields) -> Checked<Type> {
        let (ty, value) = self.typed_value(fields)?;
        self.locals.operands.push(value);
        Ok(ty)
    }

    /// Adds an operand of type `ty`, given its distance.
    #[inline]
    pub fn operand_of(&mut self, distance: u64, ty: Type) -> Checked<()> {
        self.numbered_operand(self.number_at(distance), ty)
    }

    #[inline]
    fn numbered_operand(&mut self, number: u64, ty: Type) -> Checked<()> {
        let value = self.value(number, ty)?;
        self.locals.operands.push(value);
        Ok(())
    }

    #[inline]
    fn operand_pair(&mut self, fields: &mut Fields) -> Checked<Type> {
        let ty = self.operand(fields)?;
        self.operand_of(fields.next()?, ty).map(|()| ty)
    }

    #[inline]
    pub fn target(&mut self, number: u64) -> Checked<()> {
        self.locals.operands.push(self.block(number)?.into());
        Ok(())
    }

    #[inline]
    fn ty(&self, fields: &mut Fields) -> Checked<Type> {
        self.tables.ty(fields.next()?)
    }

    /// An instruction, with its operands in the scratch list; none for a call that becomes a debug record.
    #[inline]
    pub fn instruction(&mut self, code: u32, fields: &mut Fields) -> Checked<Option<InstData>> {
        let mut detail = Detail::None;
        // Each case leaves the flags, if there are any, as the next field.
        let (opcode, ty) = match code {
            code::CALL | code::INVOKE | code::CALL_BR => return self.call(code, fields),
            code::GEP => return self.address(fields).map(Some),
            code::ALLOCA => return self.alloca(fields).map(Some),
            code::LOAD | code::ATOMIC_LOAD | code::STORE | code::ATOMIC_STORE => {
                return self.load_or_store(code, fields).map(Some);
            }
            code::FENCE | code::CMPXCHG | code::ATOMIC_RMW => return self.atomic(code, fields).map(Some),
            code::BINARY => {
                let ty = self.operand_pair(fields)?;
                (codes::binary_opcode(fields.next()?, self.view().scalar_type(ty).is_float())?, ty)
            }
            code::CAST => {
                self.operand(fields)?;
                let ty = self.ty(fields)?;
                (codes::cast_opcode(fields.next()?)?, ty)
            }
            code::COMPARE => {
                let (compared, predicate) = (self.operand_pair(fields)?, fields.next()?);
                let opcode;
                (opcode, detail) = match predicate.checked_sub(codes::FIRST_INT_PREDICATE) {
                    Some(index) => (Opcode::ICmp, Detail::ICmp(item(IntPredicate::ALL, index, "condition")?)),
                    None => (Opcode::FCmp, Detail::FCmp(item(FloatPredicate::ALL, predicate, "condition")?)),
                };
                (opcode, self.out().with_lanes_of(Type::I1, compared))
            }
            code::PHI => {
                let ty = self.ty(fields)?;
                while fields.0.len() >= 2 {
                    self.operand_of(signed(fields.next()?) as u64, ty)?;
                    self.target(fields.next()?)?;
                }
                (Opcode::Phi, ty)
            }
            code::SELECT => {
                let ty = self.operand_pair(fields)?;
                self.operand(fields)?;
                self.locals.operands.rotate_right(1);
                (Opcode::Select, ty)
            }
            code::UNARY => {
                let ty = self.operand(fields)?;
                (item(&[Opcode::FNeg], fields.next()?, "unary operation")?, ty)
            }
            code::FREEZE => (Opcode::Freeze, self.operand(fields)?),
            code::VA_ARG => {
                let list = self.ty(fields)?;
                self.operand_of(fields.next()?, list)?;
                (Opcode::VaArg, self.ty(fields)?)
            }
            code::LANDING_PAD => (Opcode::LandingPad, self.landing_pad(fields, &mut detail)?),
            code::EXTRACT_ELEMENT | code::INSERT_ELEMENT | code::SHUFFLE => self.vector_operation(code, fields)?,
            code::EXTRACT_VALUE | code::INSERT_VALUE => self.aggregate_operation(code, fields)?,
            _ => (self.terminator(code, fields)?, Type::VOID),
        };
        Ok(Some(InstData { opcode, flags: codes::flags(opcode, fields.optional()), ty, detail }))
    }

    fn address(&mut self, fields: &mut Fields) -> Checked<InstData> {
        let opcode = Opcode::GetElementPtr;
        let (flags, detail) = (codes::flags(opcode, fields.next()?), Detail::Gep(self.ty(fields)?));
        let (base, mut indices) = (self.operand(fields)?, SmallVec::<[Type; 4]>::new());
        while !fields.is_empty() {
            indices.push(self.operand(fields)?);
        }
        Ok(InstData { opcode, flags, ty: checked::address_type(&mut self.out(), base, indices.into_iter()), detail })
    }

    fn terminator(&mut self, code: u32, fields: &mut Fields) -> Checked<Opcode> {
        Ok(match (code, fields.0) {
            (code::BR, &[target]) => self.target(target).map(|()| Opcode::Br)?,
            (code::BR, &[if_true, if_false, condition]) => {
                self.operand_of(condition, Type::I1)?;
                self.target(if_true)?;
                self.target(if_false).map(|()| Opcode::Br)?
            }
            (code::RET, []) => Opcode::Ret,
            (code::RET, _) => self.operand(fields).map(|_| Opcode::Ret)?,
            (code::RESUME, _) => self.operand(fields).map(|_| Opcode::Resume)?,
            (code::UNREACHABLE, _) => Opcode::Unreachable,
            (code::SWITCH, &[ty, value, default, ref cases @ ..]) => {
                let ty = self.tables.ty(ty)?;
                self.operand_of(value, ty)?;
                self.target(default)?;
                for &[case, target] in cases.as_chunks().0 {
                    self.numbered_operand(case, ty)?;
                    self.target(target)?;
                }
                Opcode::Switch
            }
            (code::INDIRECT_BR, &[ty, address, ref targets @ ..]) => {
                self.operand_of(address, self.tables.ty(ty)?)?;
                targets.iter().try_for_each(|&target| self.target(target)).map(|()| Opcode::IndirectBr)?
            }
            (code::FIRST_FUNCLET..=code::LAST_FUNCLET, _) => return Err("Windows exceptions are not supported".into()),
            _ => return Err(format!("an instruction with code {code} is malformed or not supported")),
        })
    }

    fn vector_operation(&mut self, code: u32, fields: &mut Fields) -> Checked<(Opcode, Type)> {
        let vector = self.operand(fields)?;
        let lane = self.view().scalar_type(vector);
        if code != code::EXTRACT_ELEMENT {
            self.operand_of(fields.next()?, if code == code::SHUFFLE { vector } else { lane })?;
        }
        let last = self.operand(fields)?;
        Ok(match code {
            code::EXTRACT_ELEMENT => (Opcode::ExtractElement, lane),
            code::INSERT_ELEMENT => (Opcode::InsertElement, vector),
            _ => (Opcode::ShuffleVector, checked::shuffled_type(&mut self.out(), vector, last)?),
        })
    }

    fn aggregate_operation(&mut self, code: u32, fields: &mut Fields) -> Checked<(Opcode, Type)> {
        let aggregate = self.operand(fields)?;
        if code == code::INSERT_VALUE {
            self.operand(fields)?;
        }
        while !fields.is_empty() {
            let index = self.out().int(Type::I32, fields.next()? as i64);
            self.locals.operands.push(index);
        }
        match code {
            code::INSERT_VALUE => Ok((Opcode::InsertValue, aggregate)),
            _ => {
                Ok((Opcode::ExtractValue, checked::extracted_type(self.view(), aggregate, &self.locals.operands[1..])?))
            }
        }
    }

    fn landing_pad(&mut self, fields: &mut Fields, detail: &mut Detail) -> Checked<Type> {
        let ty = self.ty(fields)?;
        if fields.next()? != 0 {
            *detail = Detail::Cleanup;
        }
        for _ in 0..fields.next()? {
            let _is_filter = fields.next()?;
            self.operand(fields)?;
        }
        Ok(ty)
    }

    fn alloca(&mut self, fields: &mut Fields) -> Checked<InstData> {
        const INALLOCA_OR_SWIFTERROR: u64 = 1 << 5 | 1 << 7;
        let (element, count_type) = (self.ty(fields)?, self.ty(fields)?);
        self.numbered_operand(fields.next()?, count_type)?;
        let packed = fields.next()?;
        if packed & INALLOCA_OR_SWIFTERROR != 0 {
            return Err("'alloca inalloca' and 'alloca swifterror' are not supported".into());
        }
        let align =
            codes::alignment(packed & 0x1f | (packed >> 8 & 7) << 5)?.unwrap_or(self.view().preferred_align(element));
        let ty = Type::pointer(checked::address_space(fields.optional())?);
        Ok(InstData { opcode: Opcode::Alloca, flags: Flags::NONE, ty, detail: Detail::Alloca(element, align) })
    }

    #[inline]
    fn load_or_store(&mut self, code: u32, fields: &mut Fields) -> Checked<InstData> {
        self.operand(fields)?;
        let is_load = matches!(code, code::LOAD | code::ATOMIC_LOAD);
        let accessed = if is_load { self.ty(fields)? } else { self.operand(fields)? };
        self.locals.operands.reverse();
        let align = codes::alignment(fields.next()?)?.unwrap_or_else(|| self.view().abi_align(accessed));
        let mut access = Access { align, volatile: fields.next()? != 0, ..Access::default() };
        if matches!(code, code::ATOMIC_LOAD | code::ATOMIC_STORE) {
            self.ordering_and_scope(fields, &mut access)?;
        }
        let data =
            if is_load { InstData::new(Opcode::Load, accessed) } else { InstData::new(Opcode::Store, Type::VOID) };
        Ok(InstData { detail: Detail::Access(access), ..data })
    }

    fn ordering_and_scope(&self, fields: &mut Fields, access: &mut Access) -> Checked<()> {
        access.ordering = Some(codes::ordering(fields.next()?)?);
        let scope = fields.next()?;
        let name =
            self.tables.sync_scopes.get(scope as usize).ok_or_else(|| missing("synchronisation scope", scope))?;
        access.single_thread = checked::is_single_thread(name);
        Ok(())
    }

    fn atomic(&mut self, code: u32, fields: &mut Fields) -> Checked<InstData> {
        let mut access = Access::default();
        if code == code::FENCE {
            self.ordering_and_scope(fields, &mut access)?;
            return Ok(InstData { detail: Detail::Access(access), ..InstData::new(Opcode::Fence, Type::VOID) });
        }
        self.operand(fields)?;
        let (ty, operation) = match code {
            code::CMPXCHG => (self.operand_pair(fields)?, None),
            _ => (self.operand(fields)?, Some(item(RmwOp::ALL, fields.next()?, "atomic operation")?)),
        };
        access.volatile = fields.next()? != 0;
        self.ordering_and_scope(fields, &mut access)?;
        let natural = checked::implied_alignment(self.view(), ty, false);
        if let Some(operation) = operation {
            access.align = codes::alignment(fields.optional())?.unwrap_or(natural);
            return Ok(InstData { detail: Detail::Rmw(access, operation), ..InstData::new(Opcode::AtomicRmw, ty) });
        }
        let (failure, weak) = (codes::ordering(fields.next()?)?, fields.next()? != 0);
        access.align = codes::alignment(fields.optional())?.unwrap_or(natural);
        let ty = checked::exchanged_type(&mut self.out(), ty)?;
        Ok(InstData { detail: Detail::CmpXchg { access, failure, weak }, ..InstData::new(Opcode::CmpXchg, ty) })
    }
}
