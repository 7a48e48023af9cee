//! The intrinsics that passes call. The module is shared while they run, so it gets its declarations before or after.

use extant_ir::{
    Body, Detail, Function, FunctionType, Global, GlobalId, GlobalKind, Inst, Intrinsic, Module, Type, TypeKind,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A call whose callee is yet to be declared. Until then, the function must not be tidied or simplified.
pub struct Undeclared {
    pub(crate) call: Inst,
    pub(crate) intrinsic: Intrinsic,
    /// The types that its name ends in.
    pub(crate) overloads: SmallVec<[Type; 2]>,
}

/// The intrinsics that a module declares, by their types.
#[derive(Default)]
pub(crate) struct Declarations(FxHashMap<(Intrinsic, Type), GlobalId>);

impl Declarations {
    pub fn of(module: &Module) -> Declarations {
        let present = module.globals.iter().filter(|(_, global)| !global.is_removed);
        Declarations(present.filter_map(|(id, it)| Some(((it.as_function()?.intrinsic?, it.value_type), id))).collect())
    }

    /// Finds or adds a declaration. All the types must mean the same in the module as in a body.
    pub fn declare(
        &mut self,
        module: &mut Module,
        intrinsic: Intrinsic,
        overloads: &[Type],
        ty: FunctionType,
    ) -> GlobalId {
        let value_type = module.interner().ty(TypeKind::Function(ty));
        *self.0.entry((intrinsic, value_type)).or_insert_with(|| {
            let mut name = format!("llvm.{intrinsic}");
            for &ty in overloads {
                let (lane, count) = (module.view().scalar_type(ty), module.view().lanes(ty));
                name += &count.map_or(".".into(), |count| format!(".v{count}"));
                name += &match module.view().bit_size(lane) {
                    _ if lane.is_pointer() => "p0".into(),
                    bits => format!("{}{bits}", if lane.is_float() { 'f' } else { 'i' }),
                };
            }
            let kind = GlobalKind::Function(Function { intrinsic: Some(intrinsic), ..Function::default() });
            module.globals.push(Global::new(name.as_bytes(), value_type, kind))
        })
    }

    /// Gives a call in `body` its callee.
    pub fn complete(&mut self, module: &mut Module, body: &mut Body, undeclared: &Undeclared) -> GlobalId {
        let &Undeclared { call, intrinsic, ref overloads } = undeclared;
        let args = body.call(call).map_or(&[][..], |call| call.args);
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| body.view(module).type_of(arg)).collect();
        let ty = FunctionType { result: body[call].ty, params: &params, variadic: false };
        let callee = self.declare(module, intrinsic, overloads, ty);
        body.operands_mut(call)[params.len()] = callee.into();
        if let Detail::Call(site) = body[call].detail {
            body.call_site_mut(site).function_type = module[callee].value_type;
        }
        callee
    }
}
