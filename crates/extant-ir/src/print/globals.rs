//! Named types, comdats, variables, aliases and function headers.

use rustc_hash::FxHashSet;

use super::Printer;
use super::names::{Escaped, LocalNames, Name};
use crate::{
    Body, CallConv, Function, Global, GlobalId, GlobalKind, Inst, Intrinsic, Linkage, TlsModel, TypeKind, Variable,
    View, Visibility,
};

/// The declarations of `llvm.dbg.*` are left out, as their calls have become records.
pub fn is_printed_function(global: &Global) -> bool {
    let is_debug = |intrinsic| (Intrinsic::DbgValue..=Intrinsic::DbgLabel).contains(&intrinsic);
    !global.is_removed && global.as_function().is_some_and(|function| !function.intrinsic.is_some_and(is_debug))
}

impl<'a> Printer<'a> {
    pub fn struct_types(&mut self) {
        let view = self.view;
        let mut types: Vec<_> = view.module.compound_types().filter(|&ty| view.struct_name(ty).is_some()).collect();
        types.sort_by_key(|&ty| view.struct_name(ty) != Some(b""));
        self.put_if(!types.is_empty(), "\n");
        for ty in types {
            put!(self.out, "{} = type ", view.show(ty));
            match view.kind(ty) {
                TypeKind::Struct(structure) if !view.is_opaque(ty) => {
                    put!(self.out, "{}\n", view.show_fields(structure))
                }
                _ => self.out.push_str("opaque\n"),
            }
        }
    }

    pub fn comdats(&mut self) {
        let module = self.view.module;
        let (functions, others): (Vec<_>, Vec<_>) =
            module.globals.values().partition(|global| global.as_function().is_some());
        let mut seen = FxHashSet::default();
        for id in functions.iter().chain(&others).filter_map(|global| global.comdat).filter(|&id| seen.insert(id)) {
            put!(self.out, "\n${} = comdat {}\n", Name(&module.comdats[id].name), module.comdats[id].kind);
        }
    }

    /// Numbers what LLVM numbers before it looks into any function.
    pub fn number_module_level(&mut self) {
        let module = self.view.module;
        for &node in module.named_metadata.iter().flat_map(|(_, nodes)| nodes) {
            self.numbering.number(self.view, node);
        }
        for function in
            module.globals.values().filter(|global| is_printed_function(global)).filter_map(Global::as_function)
        {
            self.group_number(function.attributes.function);
        }
    }

    /// One paragraph of variables, aliases or indirect functions.
    pub fn globals_where(&mut self, wanted: fn(&GlobalKind) -> bool) {
        for (index, (id, global)) in
            self.view.module.globals.iter().filter(|(_, global)| wanted(&global.kind) && !global.is_removed).enumerate()
        {
            self.put_if(index == 0, "\n");
            self.global_name(id);
            self.out.push_str(" =");
            self.put_if(global.is_declaration() && global.linkage == Linkage::External, " external");
            self.linkage_and_visibility(global);
            match global.tls {
                Some(TlsModel::GeneralDynamic) => self.out.push_str(" thread_local"),
                Some(model) => put!(self.out, " thread_local({model})"),
                None => {}
            }
            self.optional(global.unnamed_addr);
            match global.kind {
                GlobalKind::Variable(ref variable) => self.variable(global, variable),
                GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                    let kind = if matches!(global.kind, GlobalKind::Alias(_)) { "alias" } else { "ifunc" };
                    put!(self.out, " {kind} {}, ", self.view.show(global.value_type));
                    let is_expression = matches!(self.view.constant(target), Some(crate::Const::Expr(_)));
                    if is_expression {
                        self.value(target)
                    } else {
                        self.typed_value(target)
                    }
                    self.sections(global, ", ");
                    self.attachments(&global.attachments, ", ");
                }
                GlobalKind::Function(_) => {}
            }
            self.out.push('\n');
        }
    }

    /// A space and the keyword, if there is one.
    pub fn optional(&mut self, keyword: Option<impl std::fmt::Display>) {
        if let Some(keyword) = keyword {
            put!(self.out, " {keyword}");
        }
    }

    pub fn address_space(&mut self, space: u32, separator: &str) {
        if space != 0 {
            put!(self.out, "{separator}addrspace({space})");
        }
    }

    fn linkage_and_visibility(&mut self, global: &Global) {
        self.optional(Some(global.linkage).filter(|&linkage| linkage != Linkage::External));
        self.put_if(global.dso_local && !global.is_implicitly_dso_local(), " dso_local");
        self.optional(Some(global.visibility).filter(|&visibility| visibility != Visibility::Default));
        self.optional(global.dll_storage);
    }

    fn sections(&mut self, global: &Global, separator: &str) {
        for (keyword, name) in [("section", &global.section), ("partition", &global.partition)] {
            if let Some(name) = name {
                put!(self.out, "{separator}{keyword} \"{}\"", Escaped(name));
            }
        }
    }

    fn comdat_and_alignment(&mut self, global: &Global, separator: &str) {
        if let Some(name) = global.comdat.map(|id| &self.view.module.comdats[id].name) {
            put!(self.out, "{separator}comdat");
            if *name != global.name {
                put!(self.out, "(${})", Name(name));
            }
        }
        if let Some(align) = global.align {
            put!(self.out, "{separator}align {}", align.bytes());
        }
    }

    fn variable(&mut self, global: &Global, variable: &Variable) {
        self.address_space(global.address_space, " ");
        self.put_if(variable.externally_initialized, " externally_initialized");
        self.out.push_str(if variable.constant { " constant " } else { " global " });
        match variable.initializer {
            Some(value) => self.typed_value(value),
            None => self.ty(global.value_type),
        }
        self.sections(global, ", ");
        if let Some(model) = &variable.code_model {
            put!(self.out, ", code_model \"{}\"", Escaped(model.as_bytes()));
        }
        variable.sanitizers.iter().for_each(|sanitizer| put!(self.out, ", {sanitizer}"));
        self.comdat_and_alignment(global, ", ");
        self.attachments(&global.attachments, ", ");
        self.group(variable.attributes);
    }

    pub fn function(&mut self, id: GlobalId, body: Option<&'a Body>) {
        let module = self.view.module;
        let global = &module[id];
        let Some(function) = global.as_function() else { return };
        self.view = body.map_or(module.view(), |body| View::new(module, body));
        self.locals = body.map(LocalNames::new).unwrap_or_default();
        let own = self.view.attrs(function.attributes.function);
        if own.keywords().next().is_some() {
            self.out.push_str("; Function Attrs:");
            self.keyword_attributes(own, false);
            self.out.push('\n');
        }
        self.out.push_str(if body.is_some() { "define" } else { "declare" });
        if body.is_none() {
            self.attachments(&global.attachments, " ");
        }
        self.linkage_and_visibility(global);
        self.signature(id, function, body.is_some());
        self.function_properties(global, function);
        if let Some(body) = body {
            self.attachments(body.function_attachments(), " ");
            self.out.push_str(" {");
            self.blocks();
            self.out.push('}');
        }
        self.out.push('\n');
    }

    fn signature(&mut self, id: GlobalId, function: &Function, with_names: bool) {
        let view = self.view;
        let Some(ty) = view.as_function_type(view.module[id].value_type) else { return };
        self.optional(Some(function.call_conv).filter(|&convention| convention != CallConv::C));
        self.attributes(view.attrs(function.attributes.result));
        put!(self.out, " {} ", view.show(ty.result));
        self.global_name(id);
        self.out.push('(');
        self.commas(ty.params.iter().enumerate(), |printer, (index, &param)| {
            printer.ty(param);
            printer.attributes(view.param_attrs(function.attributes, index));
            if with_names {
                put!(printer.out, " %{}", printer.locals.inst(Inst::from_u32(index as u32)));
            }
        });
        self.put_if(ty.variadic, if ty.params.is_empty() { "..." } else { ", ..." });
        self.out.push(')');
    }

    fn function_properties(&mut self, global: &Global, function: &Function) {
        self.optional(global.unnamed_addr);
        self.address_space(global.address_space, " ");
        self.group(function.attributes.function);
        self.sections(global, " ");
        self.comdat_and_alignment(global, " ");
        if let Some(gc) = &function.gc {
            put!(self.out, " gc \"{}\"", Escaped(gc));
        }
        for (keyword, value) in
            [("prefix", function.prefix), ("prologue", function.prologue), ("personality", function.personality)]
        {
            if let Some(value) = value {
                put!(self.out, " {keyword} ");
                self.typed_value(value);
            }
        }
    }
}
