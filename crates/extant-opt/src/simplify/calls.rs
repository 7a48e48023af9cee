//! Calls of intrinsics and of the C library, and calls that do not return.

use extant_bits::{Op, Predicate};
use extant_edit::alias::Object;
use extant_edit::bits::bit_op;
use extant_edit::build::Build;
use extant_edit::effects::ModRef;
use extant_edit::library::Library;
use extant_ir::{Align, Attr, Const, Flags, Inst, Intrinsic, Opcode, TailKind, Type, Value};

use super::conditions::DEPTH;
use super::{Phase, Rewriter};

impl Rewriter<'_, '_> {
    pub(super) fn simplify_call(&mut self, inst: Inst) -> Option<Value> {
        let (view, call) = (self.view(), self.editor.body.call(inst)?);
        if call.site.tail == Some(TailKind::MustTail) {
            return None;
        }
        let callee = call.callee.as_global().filter(|_| view.called_function(call).is_some());
        let library = callee.and_then(|id| self.editor.program.declared[id].1).filter(|_| self.editor.is_builtin(call));
        match (view.intrinsic(inst), library) {
            (Some(intrinsic), _) if intrinsic != Intrinsic::Trap => self.simplify_intrinsic(inst, intrinsic),
            (_, Some(library)) => self.simplify_library_call(inst, library),
            _ => {
                if self.editor.never_returns(inst) {
                    self.end_block_at(inst);
                }
                None
            }
        }
    }

    /// Drops what follows a call that never returns.
    fn end_block_at(&mut self, call: Inst) {
        let last = self.editor.terminator(self.block);
        let is_required =
            |inst| self.editor.body.call(inst).is_some_and(|call| call.site.tail == Some(TailKind::MustTail));
        if self.editor.body[last].opcode == Opcode::Unreachable && self.editor.body.next_inst(call) == Some(last)
            || is_required(call)
        {
            return;
        }
        while let Some(inst) = self.editor.body.next_inst(call) {
            self.replace(inst, Value::poison(self.editor.body[inst].ty));
        }
        let end = self.editor.add_jump(self.block, self.block, call);
        self.editor.set_terminator(end, Opcode::Unreachable, &[]);
    }

    /// Whether two calls like `inst` with the same arguments can be one.
    pub(super) fn is_function_of_arguments(&self, inst: Inst) -> bool {
        let (view, Some(call)) = (self.view(), self.editor.body.call(inst)) else { return false };
        if view[inst].ty == Type::VOID || self.editor.is_opaque_call(inst) {
            return false;
        }
        // A promise that only makes poison would reach the other call.
        let (effects, attributes) = (self.editor.effects(inst), call.site.attributes);
        let mut promises = view.param_attr_ids(attributes).iter().chain([&attributes.result]).map(|&id| view.attrs(id));
        effects.memory() == ModRef::NONE
            && !effects.allocates
            && call.site.tail != Some(TailKind::MustTail)
            && promises.all(|set| set.is_empty() || set.has(Attr::NoUndef))
            && ![Attr::NoMerge, Attr::StrictFp, Attr::Convergent].into_iter().any(|attr| view.call_has(call, attr))
            && (!self.editor.limits.has_strict_floats || self.editor.can_speculate(inst))
    }

    fn simplify_intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        use Intrinsic::*;
        let (first, is_final) = (self.editor.operand(inst, 0), self.phase == Phase::Final);
        match intrinsic {
            LifetimeStart | LifetimeEnd if first.is_const() => self.erase(inst),
            Assume => {
                self.assume(first, true, 2 * DEPTH);
                (first.is_const() || is_final).then(|| self.erase(inst))?
            }
            Expect | ExpectWithProbability | SsaCopy => Some(first),
            IsConstant => {
                let is_number = matches!(
                    self.view().constant(first),
                    Some(Const::Int(_) | Const::WideInt(_) | Const::Float(_) | Const::Zero)
                );
                (is_number || is_final).then_some(if is_number { Value::TRUE } else { Value::FALSE })
            }
            ObjectSize => self.object_size(inst, first),
            Memcpy | Memmove | Memset => self.simplify_transfer(inst, intrinsic),
            SAddWithOverflow | UAddWithOverflow => self.simplify_checked(inst, Op::Add, intrinsic == SAddWithOverflow),
            SSubWithOverflow | USubWithOverflow => self.simplify_checked(inst, Op::Sub, intrinsic == SSubWithOverflow),
            SMulWithOverflow | UMulWithOverflow => self.simplify_checked(inst, Op::Mul, intrinsic == SMulWithOverflow),
            USubSat | UAddSat | SCmp | UCmp if self.type_of(first).is_int() => {
                let (second, ty) = (self.editor.operand(inst, 1), self.editor.body[inst].ty);
                let orders = self.orders(first, second);
                let less = if intrinsic == SCmp { Predicate::Slt } else { Predicate::Ult };
                match intrinsic {
                    USubSat if orders.implies(Predicate::Ule) => Some(Value::zero(ty)),
                    USubSat => {
                        orders.implies(Predicate::Uge).then(|| self.binary(Opcode::Sub, first, second, Flags::NUW))
                    }
                    UAddSat => {
                        let fits =
                            self.range(first, DEPTH)?.fits(Op::Add, ty.int_bits()?, self.range(second, DEPTH)?, false);
                        fits.then(|| self.binary(Opcode::Add, first, second, Flags::NUW))
                    }
                    _ => {
                        let outcome =
                            [less, Predicate::Eq, less.swapped()].into_iter().position(|test| orders.implies(test))?;
                        Some(self.int(ty, outcome as i64 - 1))
                    }
                }
            }
            _ if bit_op(self.view(), inst).is_some() => self.simplify_integer(inst),
            _ => self.fold_math(inst, intrinsic),
        }
    }

    /// The bytes from `pointer` to the end of its object, as `_FORTIFY_SOURCE` asks.
    fn object_size(&mut self, inst: Inst, pointer: Value) -> Option<Value> {
        let (view, (base, offset)) = (self.view(), self.editor.strip_offsets(pointer));
        let size = match (base.as_inst(), base.as_global()) {
            (Some(root), _) if view[root].opcode == Opcode::Param => None,
            (_, Some(id)) if view.module[id].is_declaration() => None,
            _ => self.editor.extent(base).map(|(size, _)| size).or_else(|| self.allocated_size(base.as_inst()?)),
        };
        let (ty, wants_least) = (view[inst].ty, !self.editor.operand(inst, 1).is_zero());
        match size {
            Some(size) => {
                Some(self.int(ty, u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset)) as i64))
            }
            None => (self.phase == Phase::Final).then(|| self.int(ty, if wants_least { 0 } else { -1 })),
        }
    }

    /// What `allocsize` says of the result of `call`.
    fn allocated_size(&self, call: Inst) -> Option<u64> {
        let (view, call) = (self.view(), self.editor.body.call(call)?);
        let stated = |attributes: extant_ir::Attributes| view.attrs(attributes.function).int(Attr::AllocSize);
        let positions = stated(call.site.attributes).or_else(|| stated(view.called_function(call)?.attributes))?;
        let factor = |position: u32| {
            if position == u32::MAX {
                Some(1)
            } else {
                view.as_u64(self.editor.resolve(*call.args.get(position as usize)?))
            }
        };
        factor((positions >> 32) as u32)?.checked_mul(factor(positions as u32)?)
    }

    fn simplify_transfer(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        let (view, call) = (self.view(), self.editor.body.call(inst)?);
        let &[to, from, length, Value::FALSE] = call.args else { return None };
        let aligns = [0, 1].map(|index| view.param_attrs(call.site.attributes, index).align().unwrap_or_default());
        let bytes = view.as_u64(length);
        if bytes == Some(0) || to == from || from.is_undefined() {
            return self.erase(inst);
        }
        if let Some(bytes) = bytes.filter(|&bytes| bytes.is_power_of_two() && bytes <= view.store_size(self.word())) {
            let ty = Type::int(8 * bytes as u32);
            let value =
                if intrinsic == Intrinsic::Memset { self.fill(from, ty) } else { self.load(ty, from, aligns[1]) };
            self.store(value, to, aligns[0]);
            return self.erase(inst);
        }
        let target = self.aliases.transferred(self.editor, inst, 0);
        self.tables.memory.note_block(&target);
        if intrinsic == Intrinsic::Memset || [to, from].iter().any(|&pointer| self.type_of(pointer) != Type::PTR) {
            return None;
        }
        let source = self.aliases.transferred(self.editor, inst, 1);
        if intrinsic == Intrinsic::Memmove && !self.aliases.may_alias(self.editor, &target, &source) {
            self.transfer(Intrinsic::Memcpy, [to, from], length, &aligns);
            return self.erase(inst);
        }
        // A copy of a temporary copy can read the original, and then the temporary may go.
        let is_temporary =
            matches!(source.object, Object::Local(root) if self.editor.body[root].opcode == Opcode::Alloca);
        let (earlier, offset) = self.last_copy_into(inst, &source).filter(|_| is_temporary)?;
        let original = self.aliases.transferred(self.editor, earlier, 1);
        let (view, attributes) = (self.view(), self.editor.body.call(earlier)?.site.attributes);
        let align = extant_edit::build::align_at(view.param_attrs(attributes, 1).align().unwrap_or_default(), offset);
        (!self.aliases.may_alias(self.editor, &target, &original)).then_some(())?;
        let from = self.offset(self.editor.operand(earlier, 1), offset as i64, Flags::NONE);
        self.transfer(Intrinsic::Memcpy, [to, from], length, &[aligns[0], align]);
        self.erase(inst)
    }

    fn simplify_library_call(&mut self, inst: Inst, library: Library) -> Option<Value> {
        use Library::*;
        let (ty, args) = (self.editor.body[inst].ty, self.editor.operands(inst));
        let number = |index: usize| self.view().as_u64(args[index]);
        match library {
            CheckedMemcpy | CheckedMemmove | CheckedMemset
                if self.view().as_i64(args[3]) != Some(-1)
                    && self.decide(Predicate::Ule, args[2], args[3]) != Some(true) =>
            {
                None
            }
            Memcpy | CheckedMemcpy | Memmove | CheckedMemmove | Memset | CheckedMemset => {
                let (intrinsic, from) = match library {
                    Memcpy | CheckedMemcpy => (Intrinsic::Memcpy, args[1]),
                    Memmove | CheckedMemmove => (Intrinsic::Memmove, args[1]),
                    _ => (Intrinsic::Memset, self.resize(Opcode::ZExt, args[1], Type::I8)),
                };
                self.transfer(intrinsic, [args[0], from], args[2], &[]);
                Some(args[0])
            }
            Strlen => {
                let length = self.constant_string(args[0])?.len();
                Some(self.int(ty, length as i64))
            }
            Memcmp | Strncmp if number(2) == Some(0) => Some(Value::zero(ty)),
            Memcmp | Strncmp if number(2) == Some(1) => {
                let [a, b] = [args[0], args[1]].map(|pointer| {
                    let byte = self.load(Type::I8, pointer, Align::ONE);
                    self.resize(Opcode::ZExt, byte, ty)
                });
                Some(self.binary(Opcode::Sub, a, b, Flags::NSW))
            }
            Strcmp | Strncmp => {
                let limit = if library == Strncmp { usize::try_from(number(2)?).ok()? } else { usize::MAX };
                let (a, b) = (self.constant_string(args[0])?, self.constant_string(args[1])?);
                let order = a.iter().take(limit).cmp(b.iter().take(limit));
                Some(self.int(ty, order as i64))
            }
            Abs => Some(self.call(Intrinsic::Abs, ty, &[args[0], Value::TRUE], &[])),
            Free if args[0].is_zero() => self.erase(inst),
            Memcmp | Search | Allocate | Free => None,
        }
    }
}
