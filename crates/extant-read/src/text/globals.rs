//! Variables, function headers, aliases, comdats and the module's settings.

use extant_ir::{
    AttrSetId, ComdatId, ComdatKind, DataLayout, DllStorage, Function, FunctionType, Global, GlobalId, GlobalKind,
    Intrinsic, Linkage, Result, TlsModel, Type, TypeKind, UnnamedAddr, Variable, Visibility, spelling,
};
use smallvec::SmallVec;

use super::Definition;
use super::lexer::Token;
use super::outline::Entity;
use super::parser::{At, Parser};
use super::types::Types;
use crate::checked;

impl Parser<'_, '_> {
    pub fn setting(&mut self) -> Result<()> {
        let pos = self.lex.pos();
        if self.eat_word("module") {
            self.expect_word("asm")?;
            let line = self.string()?;
            let module = self.module();
            module.asm_pos = module.asm_pos.min(pos);
            module.asm.extend_from_slice(&line);
            module.asm.extend(module.asm.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            return Ok(());
        }
        self.eat_word("target");
        let is_setting = |word: &&[u8]| matches!(*word, b"triple" | b"datalayout" | b"source_filename");
        let setting = self.keyword("'triple' or 'datalayout'", |word| Some(word).filter(is_setting))?;
        self.expect(b'=')?;
        let (pos, value) = (self.lex.pos(), self.string()?);
        match setting {
            b"triple" => self.module().triple = String::from_utf8_lossy(&value).into_owned(),
            b"datalayout" => self.module().set_layout(DataLayout::parse(&String::from_utf8_lossy(&value)).at(pos)?),
            _ => self.module().source_filename = Some(value.into()),
        }
        Ok(())
    }

    pub fn comdat_definition(&mut self, id: ComdatId) -> Result<()> {
        self.lex.advance();
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        self.module().comdats[id].kind = self.keyword("a selection kind", ComdatKind::from_keyword)?;
        Ok(())
    }

    /// Parses a global into its place in the module, and says where its body is if it has one.
    pub fn global(&mut self, id: GlobalId, entity: &Entity) -> Result<Option<Definition>> {
        let mut global = Global::new(b"", Type::VOID, GlobalKind::Variable(Variable::default()));
        let mut definition = None;
        if self.lex.token == Token::Global {
            self.global_name(&mut global)?;
            self.expect(b'=')?;
            self.variable_or_alias(&mut global)?;
        } else {
            definition = self.function_header(&mut global, entity)?;
        }
        global.dso_local |= global.is_implicitly_dso_local();
        self.module()[id] = global;
        Ok(definition)
    }

    fn global_name(&mut self, global: &mut Global) -> Result<()> {
        if self.lex.token != Token::Global {
            return Err(self.lex.expected("the name of a function"));
        }
        (global.name, global.pos) = (self.lex.name().text().into(), self.lex.pos());
        if global.name.contains(&0) {
            return Err(self.error("a name cannot contain a zero byte"));
        }
        self.lex.advance();
        Ok(())
    }

    /// Linkage and what follows it. It returns the linkage if the text states one.
    fn linkage_and_visibility(&mut self, global: &mut Global) -> Option<Linkage> {
        let linkage = self.eat_keyword(Linkage::from_keyword);
        global.linkage = linkage.unwrap_or_default();
        global.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        global.visibility = self.eat_keyword(Visibility::from_keyword).unwrap_or_default();
        global.dll_storage = self.eat_keyword(DllStorage::from_keyword);
        linkage
    }

    fn variable_or_alias(&mut self, global: &mut Global) -> Result<()> {
        let is_declaration =
            matches!(self.linkage_and_visibility(global), Some(Linkage::External | Linkage::ExternWeak));
        if self.eat_word("thread_local") {
            let model = |parser: &mut Self| parser.keyword("a thread-local model", TlsModel::from_keyword);
            global.tls = Some(if self.at(b'(') { self.parenthesized(model)? } else { TlsModel::GeneralDynamic });
        }
        global.unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        global.address_space = self.address_space()?;
        let mut variable =
            Variable { externally_initialized: self.eat_word("externally_initialized"), ..Variable::default() };
        let is_kind = |word: &&[u8]| matches!(*word, b"global" | b"constant" | b"alias" | b"ifunc");
        let kind = self.keyword("'global', 'constant', 'alias' or 'ifunc'", |word| Some(word).filter(is_kind))?;
        global.value_type = self.ty()?;
        let mut target = None;
        if matches!(kind, b"alias" | b"ifunc") {
            self.expect(b',')?;
            let is_untyped = matches!(self.lex.word(), b"getelementptr" | b"bitcast" | b"inttoptr" | b"addrspacecast");
            let value = if is_untyped { self.expression(Type::PTR)? } else { self.typed_constant()? };
            global.address_space = self.view().type_of(value).address_space().unwrap_or(0);
            target = Some(value);
        } else if !is_declaration {
            variable.initializer = Some(self.constant(global.value_type)?);
        }
        while self.eat(b',') {
            if !self.object_property(global)? {
                self.variable_property(&mut variable)?;
            }
        }
        (variable.constant, variable.attributes) = (kind == b"constant", self.function_attributes()?);
        global.kind = match target {
            Some(target) if kind == b"alias" => GlobalKind::Alias(target),
            Some(resolver) => GlobalKind::IFunc(resolver),
            None => GlobalKind::Variable(variable),
        };
        Ok(())
    }

    fn variable_property(&mut self, variable: &mut Variable) -> Result<()> {
        if self.eat_word("code_model") {
            variable.code_model = Some(String::from_utf8_lossy(&self.string()?).into());
        } else {
            let sanitizer = |word| spelling::SANITIZERS.into_iter().find(|name| name.as_bytes() == word);
            variable.sanitizers.push(self.keyword("a property of a variable", sanitizer)?);
        }
        Ok(())
    }

    /// Parses one property that variables and functions share, and says whether there was one.
    fn object_property(&mut self, global: &mut Global) -> Result<bool> {
        if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("section") {
            global.section = Some(self.string()?).filter(|name| !name.is_empty()).map(Into::into);
        } else if self.eat_word("partition") {
            global.partition = Some(self.string()?.into());
        } else if self.lex.word() == b"comdat" {
            global.comdat = Some(self.comdat_reference(&global.name)?);
        } else if self.lex.token == Token::Metadata && self.lex.peek().token != Token::Mark(b'=') {
            global.attachments.push(self.attachment()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn comdat_reference(&mut self, own_name: &[u8]) -> Result<ComdatId> {
        let pos = self.take(self.lex.pos());
        let mut name = own_name.into();
        if self.eat(b'(') {
            if self.lex.token != Token::Comdat {
                return Err(self.lex.expected("the name of a comdat"));
            }
            name = self.take(self.lex.unescaped());
            self.expect(b')')?;
        }
        self.symbols
            .comdats
            .get(&*name)
            .copied()
            .ok_or_else(|| format!("${} is not defined", name.escape_ascii()))
            .at(pos)
    }

    fn function_header(&mut self, global: &mut Global, entity: &Entity) -> Result<Option<Definition>> {
        let mut function = Function { defined: self.take(self.lex.text == b"define"), ..Function::default() };
        while self.lex.token == Token::Metadata {
            global.attachments.push(self.attachment()?);
        }
        self.linkage_and_visibility(global);
        function.call_conv = self.call_conv()?;
        let (result_attrs, result) = (self.value_attributes()?, self.ty()?);
        self.global_name(global)?;
        function.intrinsic = Intrinsic::from_name(&global.name);

        let params_pos = self.lex.pos();
        let (mut params, mut param_attrs) = (Types::new(), SmallVec::<[AttrSetId; 16]>::new());
        let variadic = self.parameter_list(|parser| {
            params.push(parser.ty()?);
            param_attrs.push(parser.value_attributes()?);
            if parser.lex.token == Token::Local {
                parser.lex.advance();
            }
            Ok(())
        })?;
        let ty = TypeKind::Function(FunctionType { result, params: &params, variadic });
        global.value_type = checked::compound_type(&mut self.out, ty).at(params_pos)?;
        global.unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        global.address_space = self.address_space()?;
        let own_attrs = self.function_properties(global, &mut function)?;
        function.attributes = self.out.attributes(own_attrs, result_attrs, &param_attrs);

        let defined = function.defined;
        global.kind = GlobalKind::Function(function);
        match entity.last_braces {
            _ if !defined => Ok(None),
            Some((body, end)) if body == self.lex.pos() => {
                self.lex.seek(end);
                Ok(Some(Definition { params: params_pos, body, end }))
            }
            _ if self.at(b'{') => {
                // The body was closed too early; what follows it is the fault.
                self.lex.skip_group(b'{', b'}')?;
                Err(self.lex.expected("a top-level entity"))
            }
            _ => Err(self.lex.expected("'{'")),
        }
    }

    /// All that follows a function's parameters. It returns the function's attributes.
    fn function_properties(&mut self, global: &mut Global, function: &mut Function) -> Result<AttrSetId> {
        let mut attrs = self.function_attributes()?;
        loop {
            if self.eat_word("gc") {
                function.gc = Some(self.string()?.into());
            } else if self.eat_word("prefix") {
                function.prefix = Some(self.typed_constant()?);
            } else if self.eat_word("prologue") {
                function.prologue = Some(self.typed_constant()?);
            } else if self.eat_word("personality") {
                function.personality = Some(self.typed_constant()?);
            } else if self.eat_word("align") {
                // LLVM takes the alignment among the attributes too.
                global.align = Some(self.alignment()?);
                attrs = self.more_function_attributes(attrs)?;
            } else if !self.object_property(global)? {
                global.align = global.align.or(self.view().attrs(attrs).align());
                return Ok(attrs);
            }
        }
    }
}
