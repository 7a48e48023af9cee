//! What is decided about a module before any function or initializer is compiled: its symbols, above all.

use std::sync::Arc;

use extant_asm::LocalAlias;
use extant_ir::{
    AttrSet, EntityRef, Error, Global, GlobalId, GlobalKind, Linkage, MdKind, Module, Result, Value, View, Visibility,
    support,
};
use extant_mir::SecondaryMap;
use extant_object::{self as object, Binding, Symbol, SymbolKind, SymbolTable, Target};

use super::address::{evaluate, global_of, symbol_of};
use super::{Options, special};

/// The decisions that all threads share.
pub(super) struct Plan<'a> {
    pub module: &'a Module,
    /// Whether the module asks for calls of the run-time libraries through the global offset table.
    pub binds_runtime_eagerly: bool,
    /// Whether any function asks not to be called.
    pub discourages_calls: bool,
    /// The size over which a variable is large, if the module has any such.
    pub large_data_threshold: Option<u64>,
    /// What the module's `asm` defines for the statements in its functions.
    pub assembly_prelude: Option<Arc<str>>,
    pub options: &'a Options,
    /// A symbol for each global, at the same index.
    pub symbols: SymbolTable,
    /// Indexed by global, as are the rest.
    pub local_aliases: Vec<Option<LocalAlias>>,
    /// Whether the linker must keep it though nothing refers to it.
    pub retained: Vec<bool>,
    is_alias_base: SecondaryMap<GlobalId, bool>,
    /// The compile units that debug information is written for, sorted.
    pub debug_units: Vec<extant_ir::Md>,
}

impl<'a> Plan<'a> {
    pub fn new(module: &'a Module, options: &'a Options) -> Result<Self> {
        let mut unnamed = 0;
        let symbols = module.globals.keys().map(|id| declare(module, id, &mut unnamed)).collect::<Result<_>>()?;
        let mut plan = Plan {
            module,
            options,
            binds_runtime_eagerly: module.int_flag("RtLibUseGOT").is_some_and(|value| value != 0),
            discourages_calls: module.globals.keys().any(|id| reason_not_to_call(module, id).is_some()),
            large_data_threshold: large_data_threshold(module),
            assembly_prelude: None,
            symbols: SymbolTable::new(symbols),
            local_aliases: vec![None; module.globals.len()],
            retained: special::retained_globals(module),
            is_alias_base: SecondaryMap::new(),
            debug_units: extant_dwarf::compile_units(module),
        };
        for id in module.globals.keys() {
            plan.resolve_alias(id)?;
        }
        if options.position_independent && module.int_flag("PIE Level").unwrap_or(0) == 0 {
            module.globals.keys().for_each(|id| plan.add_local_alias(id));
        }
        Ok(plan)
    }

    /// Whether an atom of the object holds this global.
    pub fn defines(&self, id: GlobalId) -> bool {
        self.symbols[symbol_of(id)].value == object::Value::Defined
    }

    pub fn needs_begin_label(&self, id: GlobalId) -> bool {
        self.is_alias_base[id]
    }

    pub fn function_attributes(&self, id: GlobalId) -> AttrSet<'a> {
        let function = self.module[id].as_function().expect("the global is a function");
        self.module.view().attrs(function.attributes.function)
    }

    /// Follows an alias or an indirect function to the atom that it is in.
    fn resolve_alias(&mut self, id: GlobalId) -> Result<()> {
        let fail = |message: &str| Error::new(self.module[id].pos, message);
        let mut path = Vec::new();
        let mut current = id;
        while let Some(aliasee) = aliasee(&self.module[current])
            && self.symbols[symbol_of(current)].value == object::Value::Undefined
        {
            let address = evaluate(self.module.view(), aliasee).map_err(fail)?;
            let (Some(Target::Symbol(next)), None) = (address.target, address.base) else {
                return Err(fail("an alias must point into a global"));
            };
            if path.len() == self.module.globals.len() {
                return Err(fail("aliases form a cycle"));
            }
            path.push((current, address.offset()));
            current = global_of(next);
        }
        for (alias, step) in path.into_iter().rev() {
            let next = &self.symbols[symbol_of(current)];
            let (base, offset) = match next.value {
                object::Value::Defined => (symbol_of(current), step),
                object::Value::Alias { base, offset } => (base, offset.wrapping_add(step)),
                _ => return Err(fail("an alias must point into a definition that is not `common`")),
            };
            let kind = next.kind;
            let symbol = &mut self.symbols[symbol_of(alias)];
            symbol.value = object::Value::Alias { base, offset };
            if symbol.kind != SymbolKind::IndirectFunction {
                symbol.kind = kind;
            }
            current = alias;
        }
        Ok(())
    }

    fn add_local_alias(&mut self, id: GlobalId) {
        let (global, symbol) = (&self.module[id], &self.symbols[symbol_of(id)]);
        let is_exported = global.linkage == Linkage::External && global.visibility == Visibility::Default;
        let alias = match symbol.value {
            object::Value::Defined => LocalAlias { base: symbol_of(id), offset: 0 },
            object::Value::Alias { base, offset } => LocalAlias { base, offset },
            _ => return,
        };
        // The linker may drop a comdat for another object's copy, and only the symbol leads there.
        let is_kept = self.module[global_of(alias.base)].comdat.is_none();
        if global.dso_local && is_exported && is_kept && matches!(symbol.kind, SymbolKind::Function | SymbolKind::Data)
        {
            self.local_aliases[id.index()] = Some(alias);
            self.is_alias_base[global_of(alias.base)] = true;
        }
    }
}

fn large_data_threshold(module: &Module) -> Option<u64> {
    const USUAL: u64 = 1 << 16;
    let is_marked =
        |global: &Global| global.as_variable().is_some_and(|own| own.code_model.as_deref() == Some("large"));
    match module.int_flag("Code Model") {
        _ if !module.triple.starts_with("x86_64") => None,
        Some(support::MEDIUM_CODE_MODEL) => Some(module.int_flag("Large Data Threshold").unwrap_or(USUAL)),
        _ => module.globals.values().any(is_marked).then_some(u64::MAX),
    }
}

fn aliasee(global: &Global) -> Option<Value> {
    if let GlobalKind::Alias(value) | GlobalKind::IFunc(value) = global.kind { Some(value) } else { None }
}

/// The symbol of a global. An alias is undefined until it is resolved.
fn declare(module: &Module, id: GlobalId, unnamed: &mut u32) -> Result<Symbol> {
    let (global, view) = (&module[id], module.view());
    check_supported(global, module.triple.starts_with("x86_64"))?;
    let name = match global.name.strip_prefix(&[1]).unwrap_or(&global.name) {
        [] => {
            *unnamed += 1;
            format!("__unnamed_{unnamed}").into_bytes().into()
        }
        name => name.into(),
    };
    let is_defined =
        !global.is_declaration() && global.linkage != Linkage::AvailableExternally && !special::is_directive(global);
    let value = match global.kind {
        _ if let Some(address) = view.absolute_address(id) => object::Value::Absolute(address),
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => object::Value::Undefined,
        _ if !is_defined => object::Value::Undefined,
        _ if global.linkage == Linkage::Common && global.tls.is_none() => {
            object::Value::Common { align: alignment(view, id) }
        }
        _ => object::Value::Defined,
    };
    let kind = match global.kind {
        _ if global.tls.is_some() => SymbolKind::ThreadLocal,
        _ if !is_defined => SymbolKind::Unknown,
        GlobalKind::Function(_) => SymbolKind::Function,
        GlobalKind::IFunc(_) => SymbolKind::IndirectFunction,
        GlobalKind::Variable(_) | GlobalKind::Alias(_) => SymbolKind::Data,
    };
    // To a linker, a common symbol of no size is an undefined one.
    let least_size = u64::from(global.linkage == Linkage::Common);
    let has_size = is_defined && view.is_sized(global.value_type);
    let size = has_size.then(|| view.alloc_size(global.value_type).max(least_size));
    let visibility = match global.visibility {
        Visibility::Default => object::Visibility::Default,
        Visibility::Hidden => object::Visibility::Hidden,
        Visibility::Protected => object::Visibility::Protected,
    };
    Ok(Symbol { name, binding: binding(global), visibility, kind, value, size })
}

fn binding(global: &Global) -> Binding {
    match global.linkage {
        // The linker must see the symbol to know that calls go through the PLT.
        Linkage::Private if matches!(global.kind, GlobalKind::IFunc(_)) => Binding::Local,
        Linkage::Private => Binding::Private,
        Linkage::Internal => Binding::Local,
        Linkage::Common if global.tls.is_some() => Binding::Weak,
        Linkage::External | Linkage::AvailableExternally | Linkage::Common | Linkage::Appending => Binding::Global,
        Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr | Linkage::ExternWeak => {
            Binding::Weak
        }
    }
}

fn check_supported(global: &Global, has_large_data: bool) -> Result<()> {
    let function = global.as_function().filter(|function| function.defined);
    let variable = global.as_variable();
    let constructs = [
        (global.partition.is_some(), "a `partition`"),
        (global.linkage == Linkage::Appending && !special::is_directive(global), "`appending` linkage"),
        (global.section.as_ref().is_some_and(|name| name.contains(&0)), "a zero byte in a section's name"),
        (function.is_some_and(|function| function.prefix.is_some()), "`prefix` data"),
        (function.is_some_and(|function| function.prologue.is_some()), "`prologue` data"),
        (function.is_some_and(|function| function.gc.is_some()), "a garbage collector (`gc`)"),
        (variable.is_some_and(|variable| variable.sanitizers.contains(&"sanitize_memtag")), "`sanitize_memtag`"),
        (
            variable.is_some_and(|variable| variable.code_model.as_deref() == Some("large")) && !has_large_data,
            "the large `code_model`",
        ),
        (global.has_attachment(MdKind::Exclude), "`!exclude`"),
    ];
    match constructs.iter().find(|(is_present, _)| *is_present) {
        Some((_, construct)) => Err(Error::new(global.pos, format!("{construct} is not supported"))),
        None => Ok(()),
    }
}

/// The alignment that LLVM gives a variable, on which optimised IR may rely.
pub(super) fn alignment(view: View<'_>, id: GlobalId) -> u64 {
    let global = &view.module[id];
    let ty = global.value_type;
    match global.align {
        Some(align) if global.section.is_some() => align.bytes(),
        Some(align) => align.max(view.abi_align(ty)).bytes(),
        None if view.alloc_size(ty) > 16 => view.preferred_align(ty).bytes().max(16),
        None => view.preferred_align(ty).bytes(),
    }
}

/// Why the global `id` should not be called, if it says so.
pub(super) fn reason_not_to_call(module: &Module, id: GlobalId) -> Option<&[u8]> {
    module.view().attrs(module[id].as_function()?.attributes.function).string("dontcall-warn")
}
