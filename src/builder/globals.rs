//! Functions and variables.

use extant_ir::{self as ir, Attr, AttrBuilder, AttrSetId, Attributes, FunctionType, Global, GlobalKind, TypeKind};
use extant_read::checked::{self, Checked};

use super::{Builder, Draft, Function, ParamAttribute, Type, Value};

/// Who can name a function or a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Any module, and the user of a [`Jit`](crate::Jit).
    External,
    /// Only this module, which must define it.
    Internal,
}

/// How the C calling convention widens an integer that is narrower than a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extension {
    /// `signext`, for a signed type.
    Sign,
    /// `zeroext`, for an unsigned one.
    Zero,
}

/// What a function takes and returns, by the C calling convention.
///
/// An `i1` is passed as C's `bool` is. C and Rust rely on an `i8` or an `i16` being extended, and on RISC-V an `i32`
/// too: say how with [`extend_param`](Self::extend_param) and [`extend_result`](Self::extend_result).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    result: Type,
    params: Vec<Type>,
    is_variadic: bool,
    result_extension: Option<Extension>,
    param_extensions: Vec<(usize, Extension)>,
    param_attributes: Vec<(usize, ParamAttribute)>,
}

impl Signature {
    /// The result may be [`Type::VOID`].
    pub fn new(result: Type, params: &[Type]) -> Signature {
        let (params, param_extensions, param_attributes) = (params.to_vec(), Vec::new(), Vec::new());
        Signature { result, params, is_variadic: false, result_extension: None, param_extensions, param_attributes }
    }

    /// Lets calls pass more arguments, as to `printf`.
    #[must_use]
    pub fn variadic(self) -> Signature {
        Signature { is_variadic: true, ..self }
    }

    /// Extends the parameter at `index`.
    #[must_use]
    pub fn extend_param(mut self, index: usize, extension: Extension) -> Signature {
        self.param_extensions.push((index, extension));
        self
    }

    /// Gives the parameter at `index` an attribute, in functions and in calls that have this signature.
    #[must_use]
    pub fn param_attribute(mut self, index: usize, attribute: ParamAttribute) -> Signature {
        self.param_attributes.push((index, attribute));
        self
    }

    /// Extends the result.
    #[must_use]
    pub fn extend_result(self, extension: Extension) -> Signature {
        Signature { result_extension: Some(extension), ..self }
    }
}

/// Functions and variables. No two may have the same name.
impl Builder {
    /// Adds a function. It is only declared, for the linker or the [`Host`](crate::Host) to supply, unless it is given
    /// a block.
    #[track_caller]
    pub fn add_function(&mut self, name: &str, signature: &Signature, linkage: Linkage) -> Function {
        self.attempt(Function::stand_in(), |b| {
            let (ty, attributes) = b.signature(signature)?;
            let id =
                b.add_own(name, ty, GlobalKind::Function(ir::Function { attributes, ..Default::default() }), linkage)?;
            b.drafts[id.as_u32() as usize].body.start(&b.module, id);
            Ok(Function { id, owner: b.owner })
        })
    }

    /// The function that was added as `name`.
    pub fn get_function(&self, name: &str) -> Option<Function> {
        let id = *self.names.get(name)?;
        self.module[id].as_function().filter(|f| f.intrinsic.is_none()).map(|_| Function { id, owner: self.owner })
    }

    /// The parameter of `function` at `index`.
    #[track_caller]
    pub fn param(&mut self, function: Function, index: usize) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let id = b.function(function)?;
            let param = b.drafts[id.as_u32() as usize].body.params().nth(index);
            Ok(b.local(id, param.ok_or_else(|| format!("the function has no parameter {index}"))?))
        })
    }

    /// Adds a variable that starts as the constant `initial`, and gives its address.
    #[track_caller]
    pub fn add_variable(&mut self, name: &str, initial: Value, linkage: Linkage) -> Value {
        self.add_data(name, initial, linkage, false)
    }

    /// Adds a variable that is never written, and gives its address.
    #[track_caller]
    pub fn add_constant(&mut self, name: &str, value: Value, linkage: Linkage) -> Value {
        self.add_data(name, value, linkage, true)
    }

    /// Declares a variable for the linker or the [`Host`](crate::Host) to supply, and gives its address.
    #[track_caller]
    pub fn declare_variable(&mut self, name: &str, ty: Type) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let id = b.add_own(name, b.sized(ty)?, GlobalKind::Variable(Default::default()), Linkage::External)?;
            Ok(b.wrap_constant(id.into()))
        })
    }

    /// Gives each thread its own copy of a variable that has been added or declared.
    /// [`thread_local_address`](Self::thread_local_address) finds that copy.
    #[track_caller]
    pub fn set_thread_local(&mut self, variable: Value) {
        self.attempt((), |b| {
            let id = b.constant(variable)?.as_global().filter(|&id| b.module[id].as_variable().is_some());
            b.module[id.ok_or("only a variable can be thread-local")?].tls = Some(ir::TlsModel::GeneralDynamic);
            Ok(())
        });
    }

    /// The address of the running thread's copy of a thread-local variable.
    #[track_caller]
    pub fn thread_local_address(&mut self, variable: Value) -> Value {
        self.call_intrinsic("llvm.threadlocal.address.p0", Type::PTR, &[variable])
    }

    #[track_caller]
    fn add_data(&mut self, name: &str, initial: Value, linkage: Linkage, constant: bool) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let variable = ir::Variable { initializer: Some(b.constant(initial)?), constant, ..Default::default() };
            let id = b.add_own(name, b.sized(initial.ty())?, GlobalKind::Variable(variable), linkage)?;
            Ok(b.wrap_constant(id.into()))
        })
    }

    fn add_own(&mut self, name: &str, ty: ir::Type, kind: GlobalKind, linkage: Linkage) -> Checked<ir::GlobalId> {
        if name.is_empty() || name.contains(['\0', '\x01']) || name.starts_with("llvm.") {
            return Err(format!("{name:?} cannot be the name of a function or a variable"));
        }
        if self.names.contains_key(name) {
            return Err(format!("the name `{name}` is already taken"));
        }
        let id = self.add_global(name, ty, kind);
        if linkage == Linkage::Internal {
            (self.module[id].linkage, self.module[id].dso_local) = (ir::Linkage::Internal, true);
        }
        Ok(id)
    }

    pub(super) fn add_global(&mut self, name: &str, ty: ir::Type, kind: GlobalKind) -> ir::GlobalId {
        let global = Global { pos: self.pos(), ..Global::new(name.as_bytes(), ty, kind) };
        let id = self.module.globals.push(global);
        self.drafts.push(Draft::default());
        self.names.insert(name.into(), id);
        id
    }

    /// The function type, and the attributes that go with it.
    pub(super) fn signature(&mut self, signature: &Signature) -> Checked<(ir::Type, Attributes)> {
        let (result, params) = (self.ty(signature.result)?, self.types(&signature.params)?);
        let mut extensions = vec![None; params.len()];
        for &(index, extension) in &signature.param_extensions {
            *extensions.get_mut(index).ok_or_else(|| format!("there is no parameter {index} to extend"))? =
                Some(extension);
        }
        let mut sets: Vec<_> = params.iter().zip(extensions).map(|(&ty, how)| extension_set(ty, how)).collect();
        for &(index, attribute) in &signature.param_attributes {
            let set = sets.get_mut(index).ok_or_else(|| format!("there is no parameter {index} for an attribute"))?;
            self.add_param_attribute(params[index], attribute, set)?;
        }
        let mut out = self.module.interner();
        let function = FunctionType { result, params: &params, variadic: signature.is_variadic };
        let ty = checked::compound_type(&mut out, TypeKind::Function(function))?;
        let result = out.attr_set(&mut extension_set(result, signature.result_extension));
        let params: Vec<_> = sets.iter_mut().map(|set| out.attr_set(set)).collect();
        Ok((ty, out.attributes(AttrSetId::default(), result, &params)))
    }
}

fn extension_set(ty: ir::Type, extension: Option<Extension>) -> AttrBuilder {
    let mut set = AttrBuilder::default();
    match extension.or((ty == ir::Type::I1).then_some(Extension::Zero)) {
        Some(Extension::Sign) => set.add(Attr::SignExt),
        Some(Extension::Zero) => set.add(Attr::ZeroExt),
        None => {}
    }
    set
}
