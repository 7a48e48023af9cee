//! `call`, `invoke` and `callbr`.

use extant_ir::{
    AttrSetId, Bundle, CallSite, Detail, Flags, FunctionType, InstData, Opcode, Pos, Result, TailKind, Type, TypeKind,
    Value,
};
use smallvec::SmallVec;

use super::instructions::Parsed;
use super::lexer::Token;
use super::outline::step_over;
use super::parser::{At, Parser};
use super::types::Types;
use crate::checked;

impl Parser<'_, '_> {
    pub fn call(&mut self, opcode: Opcode, tail: Option<TailKind>) -> Result<Parsed> {
        let flags = self.flags(opcode.allowed_flags());
        let (call_conv, result_attrs) = (self.call_conv()?, self.value_attributes()?);
        let address_space = self.address_space()?;
        let (pos, stated) = (self.lex.pos(), self.ty()?);
        let callee = if self.eat_word("asm") { self.inline_asm()? } else { self.value(Type::pointer(address_space))? };
        if let Some(kind) = checked::record_kind(self.view(), callee).filter(|_| opcode == Opcode::Call) {
            let record = self.parenthesized(|parser| parser.record_operands(kind, true))?;
            self.function_attributes()?;
            return Ok(Parsed::Record(Box::new(record)));
        }

        let (mut types, mut arg_attrs) = (Types::new(), SmallVec::<[AttrSetId; 16]>::new());
        self.parameter_list(|parser| {
            let ty = parser.ty()?;
            types.push(ty);
            arg_attrs.push(parser.value_attributes()?);
            parser.argument(ty)
        })?;
        let function_type = self.call_type(stated, &types, Some(callee), pos)?;
        let own_attrs = self.function_attributes()?;
        let attributes = self.out.attributes(own_attrs, result_attrs, &arg_attrs);
        let bundles = self.bundles()?;
        self.destinations(opcode)?;
        let overload = callee.as_global().and_then(|id| self.symbols.overloads.get(&(id, function_type)));
        self.locals.operands.push(overload.map_or(callee, |&id| id.into()));

        let site = CallSite { function_type, arg_count: types.len() as u32, call_conv, tail, attributes, bundles };
        let detail = Detail::Call(self.body().add_call_site(site));
        let ty = self.view().as_function_type(function_type).map_or(stated, |function| function.result);
        Ok(Parsed::Instruction(InstData { opcode, flags, ty, detail }))
    }

    fn argument(&mut self, ty: Type) -> Result<()> {
        if ty != Type::METADATA {
            return self.operand_of(ty);
        }
        let md = self.metadata()?;
        self.locals.operands.push(md.into());
        Ok(())
    }

    /// The function type of a call that states either that or only its result.
    fn call_type(&mut self, stated: Type, params: &[Type], callee: Option<Value>, pos: Pos) -> Result<Type> {
        let view = self.view();
        if view.as_function_type(stated).is_some() {
            return Ok(stated);
        }
        let implied = FunctionType { result: stated, params, variadic: false };
        match callee.and_then(Value::as_global).map(|id| view.module[id].value_type) {
            Some(declared) if view.as_function_type(declared) == Some(implied) => Ok(declared),
            _ => checked::compound_type(&mut self.out, TypeKind::Function(implied)).at(pos),
        }
    }

    /// The function type of the call whose opcode has just been passed, found without looking up any value.
    pub fn called_type(&mut self) -> Result<Type> {
        self.flags(Flags::FAST);
        self.call_conv()?;
        self.value_attributes()?;
        let (pos, stated) = (self.lex.pos(), self.ty()?);
        self.lex.advance();
        let mut types = Types::new();
        self.parameter_list(|parser| {
            types.push(parser.ty()?);
            let mut open_angles = 0;
            while !matches!((parser.lex.token, open_angles), (Token::End, _) | (Token::Mark(b',' | b')'), 0)) {
                open_angles += i32::from(parser.at(b'<')) - i32::from(parser.at(b'>'));
                step_over(&mut parser.lex)?;
            }
            Ok(())
        })?;
        self.call_type(stated, &types, None, pos)
    }

    fn bundles(&mut self) -> Result<Vec<Bundle>> {
        let mut bundles = Vec::new();
        if self.eat(b'[') {
            self.list(b']', |parser| {
                let (tag, before) = (parser.string()?.into(), parser.locals.operands.len());
                parser.expect(b'(')?;
                parser.list(b')', |parser| parser.ty().and_then(|ty| parser.argument(ty)))?;
                bundles.push(Bundle { tag, input_count: (parser.locals.operands.len() - before) as u32 });
                Ok(())
            })?;
        }
        Ok(bundles)
    }

    fn destinations(&mut self, opcode: Opcode) -> Result<()> {
        if opcode == Opcode::Call {
            return Ok(());
        }
        self.expect_word("to")?;
        self.target()?;
        if opcode == Opcode::Invoke {
            self.expect_word("unwind")?;
            return self.target();
        }
        self.expect(b'[')?;
        self.list(b']', Self::target)
    }
}
