//! Alias analysis: whether an instruction may read or write some bytes.
//!
//! It asks in turn about offsets from one base, about the objects that pointers are based on, about alias scopes and
//! about types. An answer by offsets holds only while the base and the index keep their values, so a search must not
//! pass their definitions.

mod objects;
mod tbaa;

pub use tbaa::Types;

use extant_ir::{Align, Attr, Const, Detail, Inst, Intrinsic, MdKind, Opcode, Type, Value};
pub use objects::{Object, Objects};

use crate::editor::Editor;
use crate::effects::ModRef;

/// How many `getelementptr`s an address is followed through.
const MAX_STEPS: usize = 8;

/// `base + index * the size of its type + offset`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    /// The pointer that the rest is added to.
    pub base: Value,
    /// The index, if there is one that is not a constant, and the type that it counts.
    pub index: Option<(Value, Type)>,
    /// In bytes.
    pub offset: i64,
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// Where they start.
    pub address: Address,
    /// None for any part of the object, before the address or after it.
    pub size: Option<u64>,
    /// What they are a part of.
    pub object: Object,
    /// The access whose metadata describes them.
    pub access: Option<Inst>,
}

impl Location {
    /// Where `inner` starts, if all of it lies within this.
    pub fn position_of(&self, inner: &Location) -> Option<u64> {
        let start = u64::try_from(self.distance_to(inner)?).ok()?;
        (start.checked_add(inner.size?)? <= self.size?).then_some(start)
    }

    fn distance_to(&self, other: &Location) -> Option<i64> {
        let (a, b) = (self.address, other.address);
        b.offset.checked_sub(a.offset).filter(|_| (a.base, a.index) == (b.base, b.index))
    }
}

impl Editor<'_> {
    /// The base, the element type and the index of `pointer`, if it is a `getelementptr` with one index.
    #[inline]
    pub fn as_element(&self, pointer: Value) -> Option<(Value, Type, Value)> {
        match pointer.as_inst() {
            Some(inst) => match (self.body[inst].detail, self.body.operands(inst)) {
                (Detail::Gep(element), &[base, index]) if self.body[inst].ty.is_pointer() => {
                    Some((self.resolve(base), element, self.resolve(index)))
                }
                _ => None,
            },
            None => None,
        }
    }

    /// `pointer` as a base and a constant offset.
    #[inline]
    pub fn strip_offsets(&self, pointer: Value) -> (Value, i64) {
        let is_base = |pointer: Value| {
            pointer
                .as_inst()
                .map_or(pointer.as_global().is_some(), |inst| self.body[inst].opcode != Opcode::GetElementPtr)
        };
        match self.as_element(pointer) {
            _ if is_base(pointer) => (pointer, 0),
            Some((_, _, index)) if !index.is_const() => (pointer, 0),
            Some((base, Type::I8, index))
                if is_base(base)
                    && let Some(offset) = self.view().as_i64(index) =>
            {
                (base, self.wrap_offset(offset))
            }
            _ => self.strip_each_offset(pointer),
        }
    }

    fn strip_each_offset(&self, mut pointer: Value) -> (Value, i64) {
        let (view, mut offset) = (self.view(), 0i64);
        for _ in 0..MAX_STEPS {
            let (element, operands) = match pointer.as_inst().map(|inst| (view[inst].detail, view.body.operands(inst)))
            {
                Some((Detail::Gep(element), operands)) => (element, operands),
                None if let Some(Const::Expr(expr)) = view.constant(pointer)
                    && expr.opcode == Opcode::GetElementPtr =>
                {
                    (expr.source_type, expr.operands)
                }
                _ => break,
            };
            let Some(bytes) = view.constant_offset(element, &operands[1..]) else { break };
            (pointer, offset) = (self.resolve(operands[0]), offset.wrapping_add(bytes));
        }
        (pointer, self.wrap_offset(offset))
    }

    /// `offset`, as addresses wrap.
    #[inline]
    pub fn wrap_offset(&self, offset: i64) -> i64 {
        let unused = 64 - self.module.layout().pointer_bits().min(64);
        offset << unused >> unused
    }

    /// `pointer`, taken apart.
    pub fn address(&self, pointer: Value) -> Address {
        let (base, offset) = self.strip_offsets(self.resolve(pointer));
        let Some((inner, element, mut index)) = self.as_element(base) else {
            return Address { base, index: None, offset };
        };
        let (view, (base, mut more)) = (self.view(), self.strip_offsets(inner));
        if let Some(sum) = self.producer(index, Opcode::Add)
            && view[sum].ty.int_bits() == Some(view.layout().pointer_bits())
            && let Some(ahead) = view.as_i64(self.operand(sum, 1))
        {
            (index, more) =
                (self.operand(sum, 0), more.wrapping_add(ahead.wrapping_mul(view.alloc_size(element) as i64)));
        }
        Address { base, index: Some((index, element)), offset: self.wrap_offset(offset.wrapping_add(more)) }
    }

    /// The size of the object that starts at `base`, if all of it can be read anywhere in the function, and its alignment.
    pub fn extent(&self, base: Value) -> Option<(u64, Align)> {
        let view = self.view();
        if let Some(global) = base.as_global().map(|id| &self.module[id]) {
            let is_there =
                global.as_variable().is_some() && !self.program.is_interposable(global) && global.tls.is_none();
            let size = (is_there && view.is_sized(global.value_type)).then(|| view.alloc_size(global.value_type))?;
            return Some((size, global.align.unwrap_or(view.abi_align(global.value_type))));
        }
        let inst = base.as_inst()?;
        match (view[inst].opcode, view[inst].detail) {
            (_, Detail::Alloca(ty, align)) => {
                Some((view.alloc_size(ty).checked_mul(view.as_u64(self.operand(inst, 0))?)?, align))
            }
            (Opcode::Param, _) => {
                let set = view.param_attrs(view.function().attributes, inst.as_u32() as usize);
                let size = set.int(Attr::Dereferenceable).or(set.ty(Attr::ByVal).map(|ty| view.store_size(ty)))?;
                Some((size, set.align().unwrap_or_default()))
            }
            _ => None,
        }
    }

    /// Whether the simple `load` would be safe at `pointer`, even where it does not run now.
    pub fn can_load(&self, load: Inst, pointer: Value) -> bool {
        let (view, (base, offset)) = (self.view(), self.strip_offsets(pointer));
        let (Some((size, align)), Ok(offset)) = (self.extent(base), u64::try_from(offset)) else { return false };
        let wanted = view[load].access().unwrap_or_default().align;
        offset + view.store_size(view[load].ty) <= size && align >= wanted && offset.is_multiple_of(wanted.bytes())
    }
}

/// The analysis of one function.
#[derive(Default)]
pub struct Aliases {
    /// What each pointer is based on.
    pub objects: Objects,
    types: Types,
}

impl Aliases {
    /// `size` bytes at `pointer`.
    pub fn at(&self, editor: &Editor, pointer: Value, size: Option<u64>) -> Location {
        let address = editor.address(pointer);
        Location { address, size, object: self.objects.of(editor, address.base), access: None }
    }

    /// What a load, a store or an atomic operation accesses.
    pub fn accessed(&self, editor: &Editor, inst: Inst) -> Location {
        let (view, operands) = (editor.view(), editor.body.operands(inst));
        let (pointer, ty) = match view[inst].opcode {
            Opcode::Load => (operands[0], view[inst].ty),
            Opcode::Store => (operands[1], view.type_of(operands[0])),
            _ => (operands[0], view.type_of(operands[1])),
        };
        Location { access: Some(inst), ..self.at(editor, pointer, Some(view.store_size(ty))) }
    }

    /// What argument `index` of a `memcpy`, `memmove` or `memset` points to.
    pub fn transferred(&self, editor: &Editor, call: Inst, index: usize) -> Location {
        self.at(editor, editor.operand(call, index), editor.view().as_u64(editor.operand(call, 2)))
    }

    /// Whether `a` and `b` may have a byte in common.
    pub fn may_alias(&self, editor: &Editor, a: &Location, b: &Location) -> bool {
        if let (Some(distance), Some(size_a), Some(size_b)) = (a.distance_to(b), a.size, b.size) {
            let distance = editor.wrap_offset(distance);
            return distance.unsigned_abs() < if distance < 0 { size_b } else { size_a };
        }
        if !self.objects.may_be_one(a.object, b.object) {
            return false;
        }
        let (Some(a), Some(b)) = (a.access, b.access) else { return true };
        let tag = |inst| editor.body.attachment(inst, MdKind::Tbaa);
        tag(a).zip(tag(b)).is_none_or(|(a, b)| self.types.may_alias(editor.view(), a, b))
            && !(self.objects.has_scopes && (is_outside_scopes(editor, a, b) || is_outside_scopes(editor, b, a)))
    }

    /// Whether `inst` may give `location` another value. A lifetime marker only makes it undefined, which any value is.
    #[inline]
    pub fn may_write(&self, editor: &Editor, inst: Inst, location: &Location) -> bool {
        !editor.is_simple_load(inst) && !editor.is_hint(inst) && self.mod_ref(editor, inst, location).writes()
    }

    /// What `inst` may do to `location`.
    pub fn mod_ref(&self, editor: &Editor, inst: Inst, location: &Location) -> ModRef {
        let only_if = |condition: bool, access| if condition { access } else { ModRef::NONE };
        let direct = |access| only_if(self.may_alias(editor, &self.accessed(editor, inst), location), access);
        let by_others = only_if(editor.synchronizes(inst) && !self.objects.is_private(location.object), ModRef::BOTH);
        let access = match editor.body[inst].opcode {
            Opcode::Load if editor.is_simple_access(inst) => direct(ModRef::READ),
            Opcode::Store if editor.is_simple_access(inst) => direct(ModRef::WRITE),
            Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw => by_others | direct(ModRef::BOTH),
            Opcode::Fence => by_others,
            Opcode::VaArg => ModRef::BOTH,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.by_call(editor, inst, location),
            _ => return ModRef::NONE,
        };
        if access.writes() && self.is_constant(editor, location) { access & ModRef::READ } else { access }
    }

    fn by_call(&self, editor: &Editor, inst: Inst, location: &Location) -> ModRef {
        if !self.objects.is_private(location.object) && editor.is_opaque_call(inst) {
            return ModRef::BOTH;
        }
        let (view, effects) = (editor.view(), editor.effects(inst));
        let mut access = if self.objects.is_private(location.object) { ModRef::NONE } else { effects.other };
        let is_transfer = match view.intrinsic(inst) {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {
                let object = self.objects.of(editor, editor.operand(inst, 0));
                let is_same = self.objects.may_be_one(object, location.object);
                return if is_same { ModRef::WRITE } else { ModRef::NONE };
            }
            Some(Intrinsic::StackRestore) => return ModRef::BOTH,
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset) => true,
            _ => false,
        };
        for (index, &arg) in view.body.call(inst).map_or(&[][..], |call| call.args).iter().enumerate() {
            let through = effects.through(index);
            if access | through == access || !view.scalar_type(view.type_of(arg)).is_pointer() {
                continue;
            }
            let pointee = if is_transfer { self.transferred(editor, inst, index) } else { self.at(editor, arg, None) };
            if self.may_alias(editor, &pointee, location) {
                access = access | through;
            }
        }
        access
    }

    /// Whether nothing changes `location` while the function runs.
    pub fn is_constant(&self, editor: &Editor, location: &Location) -> bool {
        let view = editor.view();
        location.access.is_some_and(|inst| view.attachment(inst, MdKind::InvariantLoad).is_some())
            || match location.object {
                Object::Global(id) => editor.module[id].as_variable().is_some_and(|variable| variable.constant),
                Object::Local(param) if view[param].opcode == Opcode::Param => {
                    view.param_attrs(view.function().attributes, param.as_u32() as usize).has(Attr::ReadOnly)
                }
                _ => false,
            }
    }
}

impl Editor<'_> {
    /// Whether `inst` is a load that is neither volatile nor atomic.
    #[inline]
    pub fn is_simple_load(&self, inst: Inst) -> bool {
        self.body[inst].opcode == Opcode::Load && self.is_simple_access(inst)
    }

    /// Whether `inst` is of a kind that may access memory.
    #[inline]
    pub fn touches_memory(&self, inst: Inst) -> bool {
        let opcode = self.body[inst].opcode;
        (Opcode::Load..=Opcode::AtomicRmw).contains(&opcode) || opcode.is_call() || opcode == Opcode::VaArg
    }
}

/// Whether, in some domain, `other` is promised not to alias any of the scopes that `access` is in.
fn is_outside_scopes(editor: &Editor, access: Inst, other: Inst) -> bool {
    let view = editor.view();
    let list = |inst, kind| view.attachment(inst, kind).map_or(&[][..], |list| view.md_tuple(list));
    let (scopes, excluded) = (list(access, MdKind::AliasScope), list(other, MdKind::NoAlias));
    let domain = |&scope| view.md_tuple(scope).get(1).copied();
    let is_covered = |scope| scopes.iter().all(|own| domain(own) != domain(scope) || excluded.contains(own));
    scopes.len().max(excluded.len()) <= 16 && scopes.iter().any(|scope| domain(scope).is_some() && is_covered(scope))
}
