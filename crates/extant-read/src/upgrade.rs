//! Rewrites what older versions of LLVM wrote into the forms of LLVM 22.

use extant_ir::{
    Attr, AttrBuilder, AttrValue, Attributes, Body, Detail, FunctionType, GlobalId, GlobalKind, Inst, Interner,
    Intrinsic, MdKind, Module, Opcode, Type, TypeKind, Value, spelling,
};
use rustc_hash::FxHashMap;

/// The value of `memory(...)` that allows `access` (1 to read, 2 to write) everywhere.
pub fn memory_everywhere(access: u64) -> u64 {
    (0..spelling::MEMORY_LOCATIONS.len()).map(|location| access << (2 * location)).sum()
}

/// Adds what the obsolete attribute `name` meant, and says whether there was one.
pub fn old_attribute(builder: &mut AttrBuilder, name: &[u8]) -> bool {
    match name {
        b"nocapture" => builder.add_value(Attr::Captures, AttrValue::Int(0)),
        b"argmemonly" => restrict_memory(builder, 0b0011),
        b"inaccessiblememonly" => restrict_memory(builder, 0b1100),
        b"inaccessiblemem_or_argmemonly" => restrict_memory(builder, 0b1111),
        _ => return false,
    }
    true
}

fn restrict_memory(builder: &mut AttrBuilder, allowed: u64) {
    let before = builder.as_set().int(Attr::Memory).unwrap_or(memory_everywhere(3));
    builder.add_value(Attr::Memory, AttrValue::Int(before & allowed));
}

/// Respells the attributes that now mean something else, or nothing, on a function.
pub fn function_attributes(builder: &mut AttrBuilder) {
    if builder.is_empty() {
        return;
    }
    for (attr, access) in [(Attr::ReadNone, 0), (Attr::ReadOnly, 1), (Attr::WriteOnly, 2)] {
        if builder.remove(attr) {
            restrict_memory(builder, memory_everywhere(access));
        }
    }
    let set = builder.as_set();
    if set.string("frame-pointer").is_none() {
        if set.string("no-frame-pointer-elim") == Some(b"true") {
            builder.add_string(b"frame-pointer", b"all");
        } else if set.string("no-frame-pointer-elim-non-leaf").is_some() {
            builder.add_string(b"frame-pointer", b"non-leaf");
        }
    }
}

/// How the arguments of an intrinsic have changed.
#[derive(Clone, Copy)]
enum Change {
    /// The argument at this index is gone.
    Drop(usize),
    /// The argument at this index is now the alignment of the pointer before it.
    AlignPrevious(usize),
    /// So many `i1 false` follow.
    AppendFalse(usize),
}

impl Change {
    fn needed(intrinsic: Intrinsic, param_count: usize) -> Option<Change> {
        use Intrinsic::*;
        Some(match (intrinsic, param_count) {
            (LifetimeStart | LifetimeEnd, 2) => Change::Drop(0),
            (Memcpy | Memmove | Memset, 5) => Change::Drop(3),
            (MaskedLoad | MaskedGather, 4) => Change::AlignPrevious(1),
            (MaskedStore | MaskedScatter, 4) => Change::AlignPrevious(2),
            (Ctlz | Cttz, 1) => Change::AppendFalse(1),
            (ObjectSize, 2 | 3) => Change::AppendFalse(4 - param_count),
            _ => return None,
        })
    }

    fn apply<T: Copy>(self, items: &mut Vec<T>, new_item: T) {
        match self {
            Change::Drop(index) | Change::AlignPrevious(index) if index < items.len() => drop(items.remove(index)),
            Change::Drop(_) | Change::AlignPrevious(_) => {}
            Change::AppendFalse(count) => items.extend(std::iter::repeat_n(new_item, count)),
        }
    }

    fn attributes(self, out: &mut Interner, old: Attributes, align: Option<u64>) -> Attributes {
        let mut params = out.view().param_attr_ids(old).to_vec();
        if let (Change::AlignPrevious(index), Some(align @ 1..)) = (self, align) {
            params.resize(params.len().max(index), Default::default());
            let mut pointer = AttrBuilder::default();
            pointer.add_all(out.view().attrs(params[index - 1]));
            pointer.add_value(Attr::Align, AttrValue::Int(align));
            params[index - 1] = out.attr_set(&mut pointer);
        }
        self.apply(&mut params, Default::default());
        out.attributes(old.function, old.result, &params)
    }
}

/// What is left to do in each body.
#[derive(Default)]
pub struct Upgrades {
    /// The intrinsics whose declarations were upgraded, each with its old type.
    intrinsics: FxHashMap<GlobalId, (Type, Change)>,
    drops_debug_info: bool,
}

/// Gives the declarations of intrinsics their present types, and drops debug information of any other version.
pub fn module(module: &mut Module) -> Upgrades {
    let intrinsics = module.globals.keys().filter_map(|id| Some((id, declaration(module, id)?))).collect();
    let drops_debug_info = !module.has_debug_info();
    if drops_debug_info {
        module.named_metadata.retain(|(name, _)| !name.starts_with(b"llvm.dbg."));
        module.globals.values_mut().for_each(|global| global.attachments.retain(|&(kind, _)| kind != MdKind::Dbg));
    }
    Upgrades { intrinsics, drops_debug_info }
}

fn declaration(module: &mut Module, id: GlobalId) -> Option<(Type, Change)> {
    let (function, old_type) = (module[id].as_function().filter(|function| !function.defined)?, module[id].value_type);
    let FunctionType { result, params, variadic } = module.view().as_function_type(old_type)?;
    let change = Change::needed(function.intrinsic?, params.len()).filter(|_| !variadic)?;
    let (mut params, attributes) = (params.to_vec(), function.attributes);
    change.apply(&mut params, Type::I1);
    let attributes = change.attributes(&mut module.interner(), attributes, None);
    module[id].value_type =
        module.interner().ty(TypeKind::Function(FunctionType { result, params: &params, variadic }));
    if let GlobalKind::Function(function) = &mut module[id].kind {
        function.attributes = attributes;
    }
    Some((old_type, change))
}

impl Upgrades {
    /// Upgrades the calls and the constant expressions in a body that has just been read.
    pub fn apply(&self, module: &Module, body: &mut Body) {
        if self.drops_debug_info {
            body.drop_debug_info();
        }
        if !self.intrinsics.is_empty() {
            for inst in (0..body.inst_count() as u32).map(Inst::from_u32) {
                self.call(module, body, inst);
            }
            point_markers_at_allocas(module, body);
        }
        if body.view(module).has_obsolete_constants() {
            crate::obsolete::expand_constants(module, body);
        }
    }

    fn call(&self, module: &Module, body: &mut Body, inst: Inst) -> Option<()> {
        let Detail::Call(site) = body[inst].detail else { return None };
        let call = body.call(inst)?;
        let callee = call.callee.as_global()?;
        let &(_, change) = self.intrinsics.get(&callee).filter(|(old_type, _)| *old_type == call.site.function_type)?;
        let (mut args, attributes) = (call.args.to_vec(), call.site.attributes);
        let rest = &body.operands(inst)[args.len()..];
        let align =
            if let Change::AlignPrevious(index) = change { body.view(module).as_u64(*args.get(index)?) } else { None };
        change.apply(&mut args, Value::FALSE);
        body.set_operands(inst, &[&args, rest].concat());
        let attributes = change.attributes(&mut body.interner(module), attributes, align);
        let site = body.call_site_mut(site);
        (site.function_type, site.arg_count, site.attributes) =
            (module[callee].value_type, args.len() as u32, attributes);
        Some(())
    }
}

/// A lifetime marker must now name its `alloca` itself. If that cannot be found for one, all markers are dropped.
fn point_markers_at_allocas(module: &Module, body: &mut Body) {
    const MOST_CASTS: usize = 8;
    let view = body.view(module);
    let source = |&inst: &Inst| match (view[inst].opcode, view.operands(inst)) {
        (Opcode::BitCast | Opcode::GetElementPtr, [source, indices @ ..])
            if indices.iter().all(|index| index.is_zero()) =>
        {
            source.as_inst()
        }
        _ => None,
    };
    let object = |marker: Inst| {
        let mut chain = std::iter::successors(view.call(marker)?.args.first()?.as_inst(), source).take(MOST_CASTS);
        chain.find(|&inst| view[inst].opcode == Opcode::Alloca)
    };
    let is_marker = |&inst: &Inst| {
        view[inst].opcode == Opcode::Call
            && matches!(view.intrinsic(inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
    };
    let markers: Vec<Inst> = view.all_insts().filter(is_marker).collect();
    match markers.iter().map(|&marker| object(marker)).collect::<Option<Vec<_>>>() {
        Some(objects) => {
            markers.into_iter().zip(objects).for_each(|(marker, object)| body.operands_mut(marker)[0] = object.into())
        }
        // One that has a result is for the verifier to refuse.
        None => markers.into_iter().for_each(|marker| {
            if body[marker].ty == Type::VOID {
                body.erase(marker)
            }
        }),
    }
}
