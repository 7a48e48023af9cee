//! Instructions other than calls. The parser works out result types; the verifier checks the rest.

use extant_ir::{
    Access, DebugRecord, Detail, FloatPredicate, InstData, IntPredicate, Opcode, Ordering, Result, RmwOp, TailKind,
    Type,
};
use smallvec::SmallVec;

use super::lexer::Token;
use super::parser::{At, Parser};
use crate::checked;

/// What an instruction of the text turns into.
pub enum Parsed {
    /// Its operands are in the parser's scratch list.
    Instruction(InstData),
    /// A call of `llvm.dbg.*`.
    Record(Box<DebugRecord>),
}

impl Parser<'_, '_> {
    #[inline]
    pub fn instruction(&mut self) -> Result<Parsed> {
        let Some(opcode) = self.eat_keyword(Opcode::from_keyword) else { return self.tail_call() };
        if opcode.is_call() {
            return self.call(opcode, None);
        }
        let (pos, flags) = (self.lex.pos(), self.flags(opcode.allowed_flags()));
        let mut detail = Detail::None;
        let ty = match opcode {
            Opcode::GetElementPtr => {
                detail = Detail::Gep(self.ty()?);
                self.expect(b',')?;
                let (base, mut indices) = (self.operand()?, SmallVec::<[Type; 4]>::new());
                while self.more() {
                    indices.push(self.operand()?);
                }
                checked::address_type(&mut self.out, base, indices.into_iter())
            }
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.memory_operation(opcode, &mut detail)?
            }
            Opcode::ICmp | Opcode::FCmp => {
                detail = match opcode {
                    Opcode::ICmp => Detail::ICmp(self.keyword("a condition", IntPredicate::from_keyword)?),
                    _ => Detail::FCmp(self.keyword("a condition", FloatPredicate::from_keyword)?),
                };
                let compared = self.operand_pair()?;
                self.out.with_lanes_of(Type::I1, compared)
            }
            Opcode::Phi => self.phi()?,
            Opcode::Select => self.operands::<3>()?[1],
            Opcode::Alloca => self.alloca(&mut detail)?,
            Opcode::FNeg | Opcode::Freeze => self.operand()?,
            Opcode::VaArg => {
                self.operand()?;
                self.expect(b',')?;
                self.ty()?
            }
            Opcode::ExtractElement => {
                let [vector, _] = self.operands()?;
                self.view().scalar_type(vector)
            }
            Opcode::InsertElement => self.operands::<3>()?[0],
            Opcode::ShuffleVector => {
                let [input, _, mask] = self.operands()?;
                checked::shuffled_type(&mut self.out, input, mask).at(pos)?
            }
            Opcode::ExtractValue => {
                let aggregate = self.operand()?;
                self.member_indices()?;
                checked::extracted_type(self.view(), aggregate, &self.locals.operands[1..]).at(pos)?
            }
            Opcode::InsertValue => {
                let [aggregate, _] = self.operands()?;
                self.member_indices().map(|()| aggregate)?
            }
            Opcode::LandingPad => self.landing_pad(&mut detail)?,
            _ if opcode.is_terminator() => self.terminator(opcode).map(|()| Type::VOID)?,
            _ if opcode.is_cast() => {
                self.operand()?;
                self.expect_word("to")?;
                self.ty()?
            }
            _ => self.operand_pair()?,
        };
        Ok(Parsed::Instruction(InstData { opcode, flags, ty, detail }))
    }

    fn tail_call(&mut self) -> Result<Parsed> {
        if let word @ (b"catchswitch" | b"catchpad" | b"cleanuppad" | b"catchret" | b"cleanupret") = self.lex.word() {
            return Err(
                self.error(format!("'{}' is for Windows exceptions, which are not supported", word.escape_ascii()))
            );
        }
        let tail = self.keyword("an instruction", TailKind::from_keyword)?;
        self.expect_word("call")?;
        self.call(Opcode::Call, Some(tail))
    }

    /// Takes a comma, and says whether more than metadata follows it.
    #[inline]
    fn more(&mut self) -> bool {
        if self.comma_taken || !self.eat(b',') {
            return false;
        }
        self.comma_taken = self.lex.token == Token::Metadata;
        !self.comma_taken
    }

    /// Adds an operand of type `ty`.
    #[inline]
    pub fn operand_of(&mut self, ty: Type) -> Result<()> {
        let value = self.value(ty)?;
        self.locals.operands.push(value);
        Ok(())
    }

    /// Adds an operand that comes with its type, and returns the type.
    #[inline]
    pub fn operand(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        self.operand_of(ty).map(|()| ty)
    }

    #[inline]
    fn operands<const N: usize>(&mut self) -> Result<[Type; N]> {
        let mut types = [self.operand()?; N];
        for ty in &mut types[1..] {
            self.expect(b',')?;
            *ty = self.operand()?;
        }
        Ok(types)
    }

    /// `type left, right`
    #[inline]
    fn operand_pair(&mut self) -> Result<Type> {
        let ty = self.operand()?;
        self.expect(b',')?;
        self.operand_of(ty).map(|()| ty)
    }

    /// `label %block`
    #[inline]
    pub fn target(&mut self) -> Result<()> {
        self.expect_word("label")?;
        self.operand_of(Type::LABEL)
    }

    fn terminator(&mut self, opcode: Opcode) -> Result<()> {
        match opcode {
            Opcode::Br => {
                let further_targets = if self.operand()? == Type::LABEL { 0 } else { 2 };
                for _ in 0..further_targets {
                    self.expect(b',')?;
                    self.target()?;
                }
            }
            Opcode::Ret => match self.ty()? {
                Type::VOID => {}
                ty => self.operand_of(ty)?,
            },
            Opcode::Switch => {
                self.operand_and_target()?;
                self.expect(b'[')?;
                while !self.eat(b']') {
                    self.operand_and_target()?;
                }
            }
            Opcode::IndirectBr => {
                self.operand()?;
                self.expect(b',')?;
                self.expect(b'[')?;
                self.list(b']', Self::target)?;
            }
            Opcode::Resume => drop(self.operand()?),
            _ => {}
        }
        Ok(())
    }

    fn operand_and_target(&mut self) -> Result<()> {
        self.operand()?;
        self.expect(b',')?;
        self.target()
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        let mut more = self.at(b'[');
        while more {
            self.expect(b'[')?;
            self.operand_of(ty)?;
            self.expect(b',')?;
            self.operand_of(Type::LABEL)?;
            self.expect(b']')?;
            more = self.more();
        }
        Ok(ty)
    }

    fn member_indices(&mut self) -> Result<()> {
        while self.more() {
            let index = u32::try_from(self.unsigned()?).map_err(|_| self.error("an index must fit in 32 bits"))?;
            self.locals.operands.push(self.out.int(Type::I32, index.into()));
        }
        Ok(())
    }

    fn landing_pad(&mut self, detail: &mut Detail) -> Result<Type> {
        let ty = self.ty()?;
        if self.eat_word("cleanup") {
            *detail = Detail::Cleanup;
        }
        while let word @ (b"catch" | b"filter") = self.lex.word() {
            let pos = self.take(self.lex.pos());
            if self.operand()?.is_pointer() != (word == b"catch") {
                return Err("'catch' takes a pointer, and 'filter' an array".to_owned()).at(pos);
            }
        }
        Ok(ty)
    }

    fn alloca(&mut self, detail: &mut Detail) -> Result<Type> {
        if let word @ (b"inalloca" | b"swifterror") = self.lex.word() {
            return Err(self.error(format!("'alloca {}' is not supported", word.escape_ascii())));
        }
        let element = self.ty()?;
        let (mut align, mut address_space) = (self.view().preferred_align(element), 0);
        while self.more() {
            match self.lex.word() {
                b"align" => {
                    self.lex.advance();
                    align = self.alignment()?;
                }
                b"addrspace" => address_space = self.address_space()?,
                _ => drop(self.operand()?),
            }
        }
        if self.locals.operands.is_empty() {
            self.locals.operands.push(self.out.int(Type::I32, 1));
        }
        *detail = Detail::Alloca(element, align);
        Ok(Type::pointer(address_space))
    }

    fn memory_operation(&mut self, opcode: Opcode, detail: &mut Detail) -> Result<Type> {
        let pos = self.lex.pos();
        let is_plain = matches!(opcode, Opcode::Load | Opcode::Store) && !self.eat_word("atomic");
        let weak = opcode == Opcode::CmpXchg && self.eat_word("weak");
        let mut access = Access { volatile: self.eat_word("volatile"), ..Access::default() };
        let mut operation = RmwOp::Xchg;
        let accessed = match opcode {
            Opcode::Load => {
                let ty = self.ty()?;
                self.expect(b',')?;
                self.operand().map(|_| ty)?
            }
            Opcode::Store => self.operands::<2>()?[0],
            Opcode::CmpXchg => self.operands::<3>()?[1],
            Opcode::AtomicRmw => {
                operation = self.keyword("an atomic operation", RmwOp::from_keyword)?;
                self.operands::<2>()?[1]
            }
            _ => Type::VOID,
        };
        if !is_plain {
            access.single_thread = self.single_thread()?;
            access.ordering = Some(self.ordering()?);
        }
        let failure = if opcode == Opcode::CmpXchg { Some(self.ordering()?) } else { None };
        access.align = if self.more() {
            self.expect_word("align")?;
            self.alignment()?
        } else {
            checked::implied_alignment(self.view(), accessed, is_plain)
        };
        *detail = match failure {
            Some(failure) => Detail::CmpXchg { access, failure, weak },
            None if opcode == Opcode::AtomicRmw => Detail::Rmw(access, operation),
            None => Detail::Access(access),
        };
        match opcode {
            Opcode::Store => Ok(Type::VOID),
            Opcode::CmpXchg => checked::exchanged_type(&mut self.out, accessed).at(pos),
            _ => Ok(accessed),
        }
    }

    fn single_thread(&mut self) -> Result<bool> {
        Ok(self.eat_word("syncscope") && checked::is_single_thread(&self.parenthesized(Self::string)?))
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.keyword("an atomic ordering", Ordering::from_keyword)
    }
}
