//! Types, and the definitions of named ones.

use extant_ir::{FloatKind, FunctionType, Result, StructType, Type, TypeKind};
use smallvec::SmallVec;

use super::lexer::{Name, Token, decimal};
use super::parser::{At, Parser};
use crate::checked;

pub type Types = SmallVec<[Type; 16]>;

impl<'a> Parser<'a, '_> {
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let ty = match self.lex.word() {
            b"ptr" => self.take(Type::PTR),
            b"i32" => self.take(Type::I32),
            b"i64" => self.take(Type::I64),
            b"i8" => self.take(Type::I8),
            b"i1" => self.take(Type::I1),
            b"label" => self.take(Type::LABEL),
            _ => self.rarer_type()?,
        };
        if self.at_type_suffix() { self.type_suffixes(ty) } else { Ok(ty) }
    }

    #[inline]
    fn at_type_suffix(&self) -> bool {
        self.at(b'*') || self.at(b'(') || self.lex.word() == b"addrspace"
    }

    fn rarer_type(&mut self) -> Result<Type> {
        let ty = match (self.lex.token, self.lex.word()) {
            (Token::Local, _) => *self.symbols.types.get(&self.lex.name()).ok_or_else(|| self.undefined('%'))?,
            (Token::Mark(b'[' | b'{' | b'<'), _) => return self.nested(Self::bracketed_type),
            (_, [b'i', digits @ ..]) if let Some(bits) = decimal(digits) => {
                checked::int_type(bits).at(self.lex.pos())?
            }
            (_, b"void") => Type::VOID,
            (_, b"metadata") => Type::METADATA,
            (_, b"token") => Type::TOKEN,
            (_, word @ (b"ppc_fp128" | b"x86_amx" | b"x86_mmx" | b"target")) => {
                return Err(self.error(format!("the type '{}' is not supported", word.escape_ascii())));
            }
            (_, word) => Type::float(FloatKind::from_keyword(word).ok_or_else(|| self.lex.expected("a type"))?),
        };
        Ok(self.take(ty))
    }

    /// Address spaces, the stars of typed pointers, and parameter lists.
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        if ty == Type::PTR {
            ty = Type::pointer(self.address_space()?);
        }
        while self.at_type_suffix() {
            if self.at(b'(') {
                ty = self.nested(|parser| parser.function_type(ty))?;
            } else {
                ty = Type::pointer(self.address_space()?);
                self.expect(b'*')?;
            }
        }
        Ok(ty)
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let pos = self.lex.pos();
        let mut params = Types::new();
        let variadic = self.parameter_list(|parser| parser.ty().map(|ty| params.push(ty)))?;
        checked::compound_type(&mut self.out, TypeKind::Function(FunctionType { result, params: &params, variadic }))
            .at(pos)
    }

    /// Parses `(item, item, ...)`, and says whether it ends with the dots.
    #[inline]
    pub fn parameter_list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<bool> {
        let mut variadic = false;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if variadic {
                return Err(parser.error("nothing may follow '...'"));
            }
            variadic = parser.eat_word("...");
            if variadic { Ok(()) } else { item(parser) }
        })?;
        Ok(variadic)
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        let pos = self.lex.pos();
        if self.eat(b'[') {
            let (count, element) = self.count_and_type(b']')?;
            return checked::compound_type(&mut self.out, TypeKind::Array(element, count)).at(pos);
        }
        let packed = self.eat(b'<');
        if self.at(b'{') {
            let fields = self.fields(packed)?;
            return checked::compound_type(&mut self.out, TypeKind::Struct(StructType { fields: &fields, packed }))
                .at(pos);
        }
        if self.lex.word() == b"vscale" {
            return Err(self.error("scalable vectors are not supported"));
        }
        let (count, lane) = self.count_and_type(b'>')?;
        checked::vector_type(&mut self.out, lane, count).at(pos)
    }

    fn count_and_type(&mut self, close: u8) -> Result<(u64, Type)> {
        let count = self.unsigned()?;
        self.expect_word("x")?;
        let ty = self.ty()?;
        self.expect(close)?;
        Ok((count, ty))
    }

    fn fields(&mut self, packed: bool) -> Result<Types> {
        let mut fields = Types::new();
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.ty().map(|ty| fields.push(ty)))?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(fields)
    }

    /// `%name = type`
    fn type_name(&mut self) -> Result<Name<'a>> {
        let name = self.take(self.lex.name());
        self.expect(b'=')?;
        self.expect_word("type")?;
        Ok(name)
    }

    pub fn type_alias(&mut self) -> Result<(Name<'a>, Type)> {
        let pos = self.lex.pos();
        if self.symbols.types.contains_key(&self.lex.name()) {
            return Err(self.error(format!("%{} is defined twice", self.lex.name())));
        }
        let (name, ty) = (self.type_name()?, self.ty()?);
        checked::type_depth(self.view(), ty).at(pos)?;
        Ok((name, ty))
    }

    pub fn struct_definition(&mut self, ty: Type) -> Result<()> {
        self.type_name()?;
        if !self.eat_word("opaque") {
            let (pos, packed) = (self.lex.pos(), self.eat(b'<'));
            let fields = self.fields(packed)?;
            checked::members(self.view(), &fields).at(pos)?;
            self.module().define_struct(ty, StructType { fields: &fields, packed });
        }
        Ok(())
    }
}
