//! What the calls and the accesses of a function may do.

use extant_ir::{Attr, Attributes, Const, Inst, Intrinsic, Opcode, Ordering};

use crate::editor::Editor;
use crate::effects::{Effects, ModRef, Params};

impl Editor<'_> {
    /// What the call `inst` may do.
    pub fn effects(&self, inst: Inst) -> Effects {
        let view = self.view();
        let Some(call) = view.body.call(inst) else { return Effects::default() };
        let call = extant_ir::Call { callee: self.resolve(call.callee), ..call };
        let Some((callee, function)) = call.callee.as_global().zip(view.called_function(call)) else {
            let stated = Effects::stated(view, call.site.attributes);
            return match view.constant(call.callee) {
                Some(Const::InlineAsm(asm)) if asm.side_effects => {
                    Effects { may_unwind: asm.can_unwind, ..Effects::default() }
                }
                Some(Const::InlineAsm(asm)) => Effects { may_unwind: asm.can_unwind, ..stated },
                _ => self.with_copies(stated, call.site.attributes),
            };
        };
        let (declared, library) = self.program.declared[callee];
        match function.intrinsic {
            Some(
                Intrinsic::Memcpy
                | Intrinsic::Memmove
                | Intrinsic::Memset
                | Intrinsic::MemcpyInline
                | Intrinsic::MemsetInline,
            ) if !call.args[3].is_zero() => {
                return Effects { may_unwind: false, ..Effects::default() };
            }
            Some(intrinsic) if intrinsic != Intrinsic::Target => return declared,
            _ if !call.site.bundles.is_empty() => return Effects::default(),
            _ => {}
        }
        let mut effects = declared.refine(Effects::stated(view, call.site.attributes));
        if let Some(library) = library.filter(|_| self.is_builtin(call)) {
            effects = effects.refine(library.effects());
        }
        if let Some(finished) = self.program.finished(self.body.id(), callee) {
            effects = effects.refine(finished.effects);
        }
        self.with_copies(self.with_copies(effects, call.site.attributes), function.attributes)
    }

    /// Whether the call `inst` plainly may write any memory that has escaped. Most do, and this is quicker to see.
    #[inline]
    pub fn is_opaque_call(&self, inst: Inst) -> bool {
        let Some((call, callee)) = self.body.call(inst).and_then(|call| Some((call, call.callee.as_global()?))) else {
            return false;
        };
        let (declared, library) = &self.program.declared[callee];
        declared.other.writes()
            && library.is_none()
            && !self.view().attrs(call.site.attributes.function).has(Attr::Memory)
            && self.program.finished(self.body.id(), callee).is_none_or(|finished| finished.effects.other.writes())
    }

    /// Whether the call `inst` gives a new object.
    pub fn allocates(&self, inst: Inst) -> bool {
        let (view, Some(call)) = (self.view(), self.body.call(inst)) else { return false };
        let says_so = |callee| self.program.declared[callee].0.allocates || self.program.declared[callee].1.is_some();
        (view.attrs(call.site.attributes.result).has(Attr::NoAlias) || call.callee.as_global().is_some_and(says_so))
            && self.effects(inst).allocates
    }

    /// Whether the call `inst` is known not to return.
    pub fn never_returns(&self, inst: Inst) -> bool {
        let (view, Some(call)) = (self.view(), self.body.call(inst)) else { return false };
        let is_inferred = |callee| {
            self.program.finished(self.body.id(), callee).is_some_and(|finished| finished.effects.never_returns)
        };
        view.call_has(call, Attr::NoReturn)
            || view.called_function(call).and(call.callee.as_global()).is_some_and(is_inferred)
    }

    /// Adds that a call reads what it passes `byval`, whatever its callee does.
    fn with_copies(&self, mut effects: Effects, attributes: Attributes) -> Effects {
        if !effects.arguments.reads() || effects.unread != Params::default() {
            for (index, &id) in self.view().param_attr_ids(attributes).iter().enumerate() {
                if self.view().attrs(id).has(Attr::ByVal) {
                    effects.arguments = effects.arguments | ModRef::READ;
                    effects.unread.remove(index);
                }
            }
        }
        effects
    }

    /// Whether `call`, if it names a function of the C library, means that one.
    pub fn is_builtin(&self, call: extant_ir::Call) -> bool {
        !self.limits.has_no_builtins && !self.view().call_has(call, Attr::NoBuiltin)
    }

    /// Whether `inst` must stay although nothing uses its result.
    #[inline]
    pub fn has_side_effects(&self, inst: Inst) -> bool {
        if self.body[inst].opcode != Opcode::Call {
            return self.view().has_side_effects(inst);
        }
        self.is_opaque_call(inst) || self.is_needed_call(inst)
    }

    fn is_needed_call(&self, inst: Inst) -> bool {
        let effects = self.effects(inst);
        let is_required =
            || self.body.call(inst).is_some_and(|call| call.site.tail == Some(extant_ir::TailKind::MustTail));
        effects.memory().writes() || !effects.continues() || is_required()
    }

    /// Whether the instruction after `inst` is sure to run.
    pub fn continues(&self, inst: Inst) -> bool {
        match self.body[inst].access() {
            // A volatile access may be how a program stops.
            Some(access) => !access.volatile,
            None => !self.body[inst].opcode.is_call() || self.effects(inst).continues(),
        }
    }

    /// Whether `inst` is a load or a store that is neither volatile nor atomic.
    #[inline]
    pub fn is_simple_access(&self, inst: Inst) -> bool {
        matches!(self.body[inst].detail, extant_ir::Detail::Access(access) if !access.volatile && access.ordering.is_none())
    }

    /// Whether `inst` is an atomic operation by which other threads' accesses are ordered.
    pub fn synchronizes(&self, inst: Inst) -> bool {
        self.body[inst].access().is_some_and(|access| access.ordering > Some(Ordering::Unordered))
    }
}
