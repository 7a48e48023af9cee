//! Everything outside the bodies of functions.

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::operations::{check_object, check_size};
use super::{Check, calls, metadata};
use crate::{
    Const, EntityRef, Error, Function, Global, GlobalId, GlobalKind, Linkage, Module, Pos, Result, Type, TypeKind,
    Value, Variable, View, Visibility, limits,
};

/// Checks all of a module except the bodies of its functions, which [`super::Verifier`] checks.
pub fn verify_module(module: &Module) -> Result<()> {
    if module.named("llvm.module.flags").len() > limits::MODULE_FLAGS {
        return Err(Error::new(Pos::NONE, format!("the module is over the limit of {} flags", limits::MODULE_FLAGS)));
    }
    let mut checker = Checker { ir: module.view(), seen: FxHashSet::default() };
    let mut names = FxHashSet::with_capacity_and_hasher(module.globals.len(), FxBuildHasher);
    let fault = |global: &Global, message| {
        Error::new(global.pos, format!("invalid @{}: {message}", global.name.escape_ascii()))
    };
    for global in module.globals.values() {
        if !global.name.is_empty() && !names.insert(&global.name) {
            return Err(fault(global, "another global has the same name".into()));
        }
        checker.global(global).map_err(|message| fault(global, message))?;
    }
    if let Some(alias) = find_alias_cycle(module) {
        return Err(fault(&module[alias], "it is an alias of itself".into()));
    }
    metadata::check_table(module.view(), false).map_err(|message| Error::new(Pos::NONE, message))
}

struct Checker<'a> {
    ir: View<'a>,
    seen: FxHashSet<Value>,
}

impl Checker<'_> {
    fn global(&mut self, global: &Global) -> Check {
        let linkage = global.linkage;
        let may_declare = matches!(linkage, Linkage::External | Linkage::ExternWeak);
        require!(may_declare || !global.is_declaration(), "a declaration cannot be '{linkage}'");
        require!(linkage != Linkage::ExternWeak || global.is_declaration(), "a definition cannot be 'extern_weak'");
        require!(
            !linkage.is_local() || global.visibility == Visibility::Default,
            "'{linkage}' needs default visibility"
        );
        require!(global.comdat.is_none() || !global.is_declaration(), "a declaration cannot be in a comdat");
        let is_for_variables = matches!(linkage, Linkage::Common | Linkage::Appending);
        require!(!is_for_variables || global.as_variable().is_some(), "only a variable can be '{linkage}'");
        match global.kind {
            GlobalKind::Variable(ref variable) => self.variable(global, variable),
            GlobalKind::Function(ref function) => self.function(global, function),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                require!(self.ir.type_of(target).is_pointer(), "its target is not a pointer");
                self.constant(target)?;
                let base = base_global(self.ir, target).map(|id| &self.ir.module[id]);
                require!(!base.is_some_and(Global::is_declaration), "its target is not defined");
                let is_callable = base.is_some_and(|base| base.as_variable().is_none());
                require!(is_callable || matches!(global.kind, GlobalKind::Alias(_)), "its resolver is not a function");
                Ok(())
            }
        }
    }

    fn variable(&mut self, global: &Global, variable: &Variable) -> Check {
        let (ir, ty) = (self.ir, global.value_type);
        require!(
            ty.is_scalar() || ir.is_aggregate(ty) || ir.lanes(ty).is_some(),
            "a variable cannot have type '{}'",
            ir.show(ty)
        );
        let Some(initializer) = variable.initializer else { return Ok(()) };
        check_object(ir, ty, 1)?;
        require!(ir.type_of(initializer) == ty, "its initializer does not have type '{}'", ir.show(ty));
        let element = if let TypeKind::Array(element, _) = ir.kind(ty) { Some(element) } else { None };
        match global.linkage {
            Linkage::Appending => require!(element.is_some(), "only an array can be 'appending'"),
            Linkage::Common => {
                require!(
                    initializer.is_zero() && !variable.constant && global.comdat.is_none(),
                    "'common' needs a writable zero outside any comdat"
                );
            }
            _ => {}
        }
        match &*global.name {
            b"llvm.used" | b"llvm.compiler.used" => {
                require!(element.is_some_and(Type::is_pointer), "it must be an array of pointers")
            }
            b"llvm.global_ctors" | b"llvm.global_dtors" => {
                let are_fields =
                    |fields: &[Type]| matches!(fields, [Type::I32, Type::PTR] | [Type::I32, Type::PTR, Type::PTR]);
                let is_entry = |ty| matches!(ir.kind(ty), TypeKind::Struct(entry) if are_fields(entry.fields));
                require!(element.is_some_and(is_entry), "it must be an array of {{ i32, ptr, ptr }}");
            }
            _ => {}
        }
        self.constant(initializer)
    }

    fn function(&mut self, global: &Global, function: &Function) -> Check {
        let ir = self.ir;
        let ty = ir.as_function_type(global.value_type).ok_or("its type is not a function type")?;
        match function.intrinsic {
            // Its type is checked where it is called: LLVM's own upgrades leave unused declarations that are wrong.
            Some(_) => require!(!function.defined, "a name that starts with 'llvm.' cannot be defined"),
            None => require!(calls::is_ordinary(ty), "only intrinsics take or return metadata and tokens"),
        }
        if function.defined {
            check_size(ir, ty.result)?;
            require!(
                global.align.is_none_or(|align| align.bytes() <= limits::FUNCTION_ALIGNMENT),
                "its alignment is over the limit of {} bytes",
                limits::FUNCTION_ALIGNMENT
            );
        }
        // An unused declaration may take a structure that is opaque here.
        if function.defined || ty.params.iter().all(|&param| ir.is_sized(param)) {
            calls::check_attributes(ir, function.attributes, ty.result, ty.params.iter().copied())?;
        }
        [function.personality, function.prefix, function.prologue]
            .into_iter()
            .flatten()
            .try_for_each(|value| self.constant(value))
    }

    /// Checks a constant that has to be worked out before the program runs.
    fn constant(&mut self, value: Value) -> Check {
        let ir = self.ir;
        match ir.constant(value).ok_or("it refers to a value that is not a constant")? {
            Const::Aggregate(_) | Const::Expr(_) if !self.seen.insert(value) => Ok(()),
            Const::Aggregate(members) => members.iter().zip(0..).try_for_each(|(&member, index)| {
                require!(
                    ir.member_type(ir.type_of(value), index) == Some(ir.type_of(member)),
                    "member {index} has the wrong type"
                );
                self.constant(member)
            }),
            Const::Splat(lane) => check_size(ir, ir.type_of(value)).and_then(|()| self.constant(lane)),
            Const::Expr(expr) => {
                require!(!expr.is_obsolete(), "a constant '{}' is no longer part of LLVM's IR", expr.opcode);
                expr.operands.iter().try_for_each(|&operand| self.constant(operand))
            }
            Const::Global(id) if ir.module[id].as_function().is_some_and(|function| function.intrinsic.is_some()) => {
                Err("an intrinsic can only be called".into())
            }
            Const::InlineAsm(_) => Err("inline assembly can only be called".into()),
            _ => Ok(()),
        }
    }
}

/// The global that a constant address is an offset from.
fn base_global(ir: View, mut address: Value) -> Option<GlobalId> {
    while let Some(Const::Expr(expr)) = ir.constant(address) {
        address = *expr.operands.iter().find(|&&operand| ir.as_u64(operand).is_none())?;
    }
    address.as_global()
}

fn find_alias_cycle(module: &Module) -> Option<GlobalId> {
    let next = |id: usize| match module[GlobalId::new(id)].kind {
        GlobalKind::Alias(target) => base_global(module.view(), target).map(GlobalId::index),
        _ => None,
    };
    metadata::find_cycle(module.globals.len(), next).map(GlobalId::new)
}
