//! Constants.

use extant_ir::{
    Const, ConstExpr, Error, Flags, FloatKind, GlobalId, InlineAsm, IntPredicate, Opcode, Pos, Result, Type, TypeKind,
    Value, limits,
};
use smallvec::{SmallVec, smallvec};

use super::lexer::Token;
use super::parser::{At, Parser};
use crate::checked;

/// An integer in two's complement, low word first. The top bit of the last word is its sign.
pub type Words = SmallVec<[u64; 4]>;

impl Parser<'_, '_> {
    /// A constant that must have type `ty`.
    pub fn constant(&mut self, ty: Type) -> Result<Value> {
        let pos = self.lex.pos();
        let value = match self.lex.token {
            Token::Int if ty.is_int() => return self.integer(ty),
            Token::Float if let Some(kind) = ty.float_kind() => return self.float(kind),
            Token::Global => self.global_reference()?.into(),
            Token::Word => self.word_constant(ty)?,
            Token::Mark(b'[' | b'{' | b'<') => self.nested(|parser| parser.aggregate(ty))?,
            _ => return Err(self.expected_value(ty)),
        };
        let view = self.view();
        // The address space of a global is not known until it has been parsed; the verifier checks those uses.
        let is_unparsed =
            || ty.is_pointer() && value.as_global().is_some_and(|id| view.module[id].value_type == Type::VOID);
        if view.type_of(value) != ty && !is_unparsed() {
            return Err(Error::new(pos, checked::mismatch(view, ty, view.type_of(value))));
        }
        Ok(value)
    }

    #[cold]
    fn expected_value(&self, ty: Type) -> Error {
        self.lex.expected(&format!("a value of type '{}'", self.view().show(ty)))
    }

    pub fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    fn global_reference(&mut self) -> Result<GlobalId> {
        if self.lex.token != Token::Global {
            return Err(self.lex.expected("the name of a global"));
        }
        let id = *self.symbols.globals.get(&self.lex.name()).ok_or_else(|| self.undefined('@'))?;
        Ok(self.take(id))
    }

    /// An integer literal, truncated to `ty` as LLVM does.
    #[inline]
    pub fn integer(&mut self, ty: Type) -> Result<Value> {
        if let Some(number) = self.lex.signed() {
            self.lex.advance();
            return Ok(self.out.int(ty, number));
        }
        let mut words = self.words()?;
        let sign = (words[words.len() - 1] as i64 >> 63) as u64;
        words.resize(ty.int_bits().unwrap_or(0).div_ceil(64) as usize, sign);
        Ok(self.out.wide_int(ty, &words))
    }

    /// An integer literal of any length: decimal, or hexadecimal after `u0x` or `s0x`.
    pub fn words(&mut self) -> Result<Words> {
        let (radix, digits) = match (self.lex.token, self.lex.text) {
            (Token::Word, [b'u' | b's', b'0', b'x', digits @ ..]) => (16, digits),
            (Token::Int, [b'-', digits @ ..] | digits) => (10, digits),
            _ => return Err(self.lex.expected("an integer")),
        };
        if digits.len() > limits::INTEGER_BITS as usize / 3 {
            return Err(self.error(format!("this integer is over the limit of {} bits", limits::INTEGER_BITS)));
        }
        let mut words: Words = smallvec![0];
        for chunk in digits.chunks(15) {
            let value = str::from_utf8(chunk).ok().and_then(|chunk| u64::from_str_radix(chunk, radix).ok());
            let mut carry = value.ok_or_else(|| self.lex.expected("an integer"))?;
            for word in &mut words {
                (*word, carry) = word.carrying_mul(u64::from(radix).pow(chunk.len() as u32), carry);
            }
            words.extend((carry != 0).then_some(carry));
        }
        let top = words.len() - 1;
        words.push(0);
        match self.lex.text[0] {
            b'-' => {
                let mut borrow = false;
                words.iter_mut().for_each(|word| (*word, borrow) = 0u64.borrowing_sub(*word, borrow));
            }
            // The highest bit that is set is the sign.
            b's' if words[top] != 0 => (words[top], words[top + 1]) = (words[top] | !0 << words[top].ilog2(), !0),
            _ => {}
        }
        Ok(self.take(words))
    }

    fn float(&mut self, kind: FloatKind) -> Result<Value> {
        let bits = self.float_bits(kind)?;
        Ok(self.out.constant(Type::float(kind), Const::Float(bits)))
    }

    fn float_bits(&mut self, kind: FloatKind) -> Result<u128> {
        let text = str::from_utf8(self.lex.text).unwrap_or_default();
        let hex = |digits: &str| if digits.is_empty() { Some(0) } else { u64::from_str_radix(digits, 16).ok() };
        let halves = |digits: &str, first: usize| {
            let (first, second) = digits.split_at(first.min(digits.len()));
            Some((u128::from(hex(first)?), u128::from(hex(second)?))).filter(|_| second.len() <= 16)
        };
        let bits = match (text.split_at_checked(3).unwrap_or_default(), kind) {
            (("0xH", digits), FloatKind::Half) | (("0xR", digits), FloatKind::BFloat) => {
                hex(digits).filter(|&bits| bits <= 0xffff).map(u128::from)
            }
            (("0xK", digits), FloatKind::X86Fp80) => halves(digits, 4).map(|(high, low)| high << 64 | low),
            // The low word comes first, and is left out unless it has all its digits.
            (("0xL", digits), FloatKind::Fp128) => {
                halves(digits, if digits.len() < 16 { 0 } else { 16 }).map(|(low, high)| high << 64 | low)
            }
            _ if let Some(digits) = text.strip_prefix("0x") => {
                hex(digits).filter(|_| !digits.is_empty()).and_then(|bits| kind.exactly(f64::from_bits(bits)))
            }
            _ => text.parse().ok().and_then(|value| kind.exactly(value)),
        };
        let bits = bits.ok_or_else(|| self.error(format!("this is not exactly a value of type '{kind}'")))?;
        Ok(self.take(bits))
    }

    fn word_constant(&mut self, ty: Type) -> Result<Value> {
        let is_data = checked::is_data(self.view(), ty) || ty == Type::TOKEN;
        let value = match self.lex.text {
            b"true" => Value::TRUE,
            b"false" => Value::FALSE,
            b"null" if ty.is_pointer() => Value::zero(ty),
            b"none" if ty == Type::TOKEN => Value::zero(ty),
            b"zeroinitializer" if is_data => Value::zero(ty),
            b"undef" if is_data => Value::undef(ty),
            b"poison" if is_data => Value::poison(ty),
            [b'u' | b's', b'0', b'x', ..] if ty.is_int() => return self.integer(ty),
            b"c" => return self.byte_string(),
            b"splat" if self.view().lanes(ty).is_some() => return self.splat(ty),
            b"blockaddress" => return self.block_address(),
            word @ (b"dso_local_equivalent" | b"no_cfi") => {
                self.lex.advance();
                let global = self.global_reference()?;
                let constant = if word == b"no_cfi" { Const::NoCfi(global) } else { Const::DsoLocalEquivalent(global) };
                return Ok(self.out.constant(Type::PTR, constant));
            }
            b"ptrauth" => return Err(self.error("signed pointer constants are not supported")),
            _ => return self.nested(|parser| parser.expression(ty)),
        };
        Ok(self.take(value))
    }

    fn byte_string(&mut self) -> Result<Value> {
        self.lex.advance();
        let bytes = self.string()?;
        let ty = self.out.ty(TypeKind::Array(Type::I8, bytes.len() as u64));
        Ok(self.out.constant(ty, Const::Data(&bytes)))
    }

    fn splat(&mut self, ty: Type) -> Result<Value> {
        let pos = self.take(self.lex.pos());
        let lane = self.nested(|parser| parser.parenthesized(Self::typed_constant))?;
        let view = self.view();
        if view.type_of(lane) != view.scalar_type(ty) {
            return Err(Error::new(pos, checked::mismatch(view, view.scalar_type(ty), view.type_of(lane))));
        }
        Ok(self.out.constant(ty, Const::Splat(lane)))
    }

    fn block_address(&mut self) -> Result<Value> {
        self.lex.advance();
        self.parenthesized(|parser| {
            let function = parser.global_reference()?;
            parser.expect(b',')?;
            let label =
                parser.symbols.labels.get(&(function, parser.lex.name())).filter(|_| parser.lex.token == Token::Local);
            let label = *label.ok_or_else(|| parser.lex.expected("the name of a block"))?;
            parser.lex.advance();
            Ok(parser.out.constant(Type::PTR, Const::BlockAddress(function, label)))
        })
    }

    fn aggregate(&mut self, ty: Type) -> Result<Value> {
        let pos = self.lex.pos();
        let (open, close, packed) = match self.view().kind(ty) {
            TypeKind::Array(..) => (b'[', b']', false),
            TypeKind::Vector(..) => (b'<', b'>', false),
            TypeKind::Struct(structure) => (b'{', b'}', structure.packed),
            _ => return Err(self.expected_value(ty)),
        };
        if packed {
            self.expect(b'<')?;
        }
        self.expect(open)?;
        let first = self.lex.clone();
        match self.numbers(ty) {
            Some(array) => return Ok(array),
            None => self.lex = first,
        }
        let mut members = SmallVec::<[Value; 16]>::new();
        self.list(close, |parser| parser.typed_constant().map(|member| members.push(member)))?;
        if packed {
            self.expect(b'>')?;
        }
        checked::aggregate(&mut self.out, ty, &members).at(pos)
    }

    /// The rest of an array that holds nothing but literal numbers. They go straight into its bytes, so a large table
    /// interns nothing. If anything else turns up, the cursor is left there.
    fn numbers(&mut self, ty: Type) -> Option<Value> {
        let view = self.view();
        let (size, element, count) = (view.dense_element_size(ty)?, view.member_type(ty, 0)?, view.member_count(ty));
        let (spelling, mut bytes) = (self.lex.word(), Vec::new());
        self.ty().ok().filter(|&stated| stated == element)?;
        loop {
            let bits = match element.float_kind() {
                Some(kind) if self.lex.token == Token::Float => self.float_bits(kind).ok()? as u64,
                Some(_) => return None,
                None => self.lex.signed().map(|number| self.take(number as u64))?,
            };
            bytes.extend_from_slice(&bits.to_le_bytes());
            bytes.truncate(bytes.len() - 8 + size);
            if !self.eat(b',') {
                break;
            }
            self.eat_keyword(|word| (word == spelling).then_some(()))?;
        }
        ((bytes.len() / size) as u64 == count && self.eat(b']')).then(|| self.out.constant(ty, Const::Data(&bytes)))
    }

    /// The flags after an opcode, of those that are `allowed`.
    #[inline]
    pub fn flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::NONE;
        while allowed != Flags::NONE
            && let Some(flag) =
                self.eat_keyword(|word| Flags::from_keyword(word).filter(|&flag| allowed.contains(flag)))
        {
            flags |= flag;
        }
        flags
    }

    /// A constant expression. `expected` serves only the message if there is none.
    pub fn expression(&mut self, expected: Type) -> Result<Value> {
        let pos = self.lex.pos();
        let opcode = self.eat_keyword(Opcode::from_keyword).ok_or_else(|| self.expected_value(expected))?;
        let mut expr = ConstExpr { flags: self.flags(opcode.allowed_flags()), ..ConstExpr::new(opcode, &[]) };
        if opcode == Opcode::ICmp {
            expr.predicate = Some(self.keyword("a condition", IntPredicate::from_keyword)?);
        } else if opcode == Opcode::GetElementPtr && self.eat_word("inrange") {
            expr.in_range = Some(self.parenthesized(Self::signed_pair)?);
        }
        self.expect(b'(')?;
        if opcode == Opcode::GetElementPtr {
            expr.source_type = self.ty()?;
            self.expect(b',')?;
        }
        let mut operands = SmallVec::<[Value; 4]>::new();
        while operands.is_empty() || self.eat(b',') {
            // Before LLVM 19 this marked an index; it was only ever a hint.
            self.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        let ty = self.expression_type(opcode, &operands, pos)?;
        self.expect(b')')?;
        checked::expression(&mut self.out, ty, ConstExpr { operands: &operands, ..expr }).at(pos)
    }

    fn expression_type(&mut self, opcode: Opcode, operands: &[Value], pos: Pos) -> Result<Type> {
        if opcode.is_cast() {
            self.expect_word("to")?;
            return self.ty();
        }
        checked::expression_type(&mut self.out, opcode, operands).at(pos)
    }

    /// Two signed 64-bit integers and the comma between them.
    pub fn signed_pair(&mut self) -> Result<(i64, i64)> {
        let first = self.words()?[0] as i64;
        self.expect(b',')?;
        Ok((first, self.words()?[0] as i64))
    }

    /// What follows `asm` in a call.
    pub fn inline_asm(&mut self) -> Result<Value> {
        let [side_effects, align_stack, intel_dialect, can_unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let template = &self.string()?;
        self.expect(b',')?;
        let constraints = &self.string()?;
        let asm = InlineAsm { template, constraints, side_effects, align_stack, intel_dialect, can_unwind };
        Ok(self.out.constant(Type::PTR, Const::InlineAsm(asm)))
    }
}
