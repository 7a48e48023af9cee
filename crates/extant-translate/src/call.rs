//! Calls and invokes.

use extant_abi::{
    CallConv, Cut, Item, Location, OperandList, Plan, Regs, Role, Signature, call_runtime, outgoing_area,
};
use extant_ir::{self as ir, Attr, AttrSet, Call, Const, Intrinsic, Linkage, Opcode as Ir, TailKind, Type, Value};
use extant_mir::{Access, Flags, Leaf, Operand, Reg, Slot, SlotKind, SymbolData, Ty, op};

use super::Lowering;
use super::bytes::Transfer;
use super::checks::unimplemented_string;
use super::control::{Destination, can_unwind};
use super::signature::Items;

/// A call whose arguments have been translated and assigned.
pub(super) struct Outgoing {
    pub signature: Signature,
    pub callee: Operand,
    pub flags: Flags,
    pub items: Items,
    pub values: Regs,
    pub arguments: Plan,
    /// None if the result comes back through memory.
    pub returned: Option<Plan>,
}

/// Whether a function with the string attribute `key` must really call the library's function `name`.
fn forbids_builtin(key: &[u8], name: &[u8]) -> bool {
    key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name)
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, inst: ir::Inst) {
        let ir = self.ir;
        let call = ir.body.call(inst).expect("it is a call");
        let intrinsic = call.callee.as_global().and_then(|callee| ir.module[callee].as_function()?.intrinsic);
        if let Some(bundle) = call.site.bundles.first().filter(|_| intrinsic != Some(Intrinsic::Assume)) {
            return self.reject(format_args!("the operand bundle \"{}\"", bundle.tag.escape_ascii()));
        }
        if let Some(what) = unimplemented_string(ir.attrs(call.site.attributes.function)) {
            return self.reject(what);
        }
        let is_untracked = ir.attrs(call.site.attributes.function).has(Attr::NoCfCheck);
        if self.settings.hardening.marks_targets && is_untracked && ir.called_function(call).is_none() {
            return self.reject("an indirect call with `nocf_check`");
        }
        if let Some(intrinsic) = intrinsic {
            self.intrinsic(inst, intrinsic, call);
        } else if let Some(Const::InlineAsm(assembly)) = ir.constant(call.callee) {
            self.inline_assembly(inst, call, assembly);
        } else if !self.known_function(inst, call) {
            self.ordinary_call(inst, call);
        }
        if ir.body[inst].opcode != Ir::Call {
            let next = ir.body.successors(self.source).next().expect("an invoke or a callbr goes on");
            self.jump(Destination::Ir(next));
        }
    }

    /// Expands a call of a function of the C library if its meaning is known, and says whether it did.
    fn known_function(&mut self, inst: ir::Inst, call: Call) -> bool {
        let Some(callee) = call.callee.as_global().map(|callee| &self.ir.module[callee]) else { return false };
        let ty = self.ir.body[inst].ty;
        (ty == Type::I32 || ty.is_float())
            && self.settings.optimize
            && self.ir.body[inst].opcode == Ir::Call
            && call.site.tail != Some(TailKind::MustTail)
            && callee.is_declaration()
            && !self.ir.call_has(call, Attr::NoBuiltin)
            && !self.ir.call_has(call, Attr::StrictFp)
            && !self.ir.function_attrs().strings().any(|(key, _)| forbids_builtin(key, &callee.name))
            && if ty.is_float() {
                self.known_math(inst, call, &callee.name)
            } else {
                self.known_comparison(inst, call, &callee.name)
            }
    }

    pub(super) fn ordinary_call(&mut self, inst: ir::Inst, call: Call) {
        let (ir, ty) = (self.ir, self.ir.body[inst].ty);
        if !self.target.has_convention(call.site.call_conv) {
            return self.reject(format_args!("the calling convention `{}`", call.site.call_conv));
        }
        let forbidden =
            ir.called_function(call).and_then(|callee| ir.attrs(callee.attributes.function).string("dontcall-error"));
        if let Some(reason) = forbidden {
            return self
                .reject(format_args!("calling a function marked \"dontcall-error\" ({})", reason.escape_ascii()));
        }
        let outgoing = self.prepare(inst, call);
        let is_weak = call.callee.as_global().is_some_and(|callee| ir.module[callee].linkage == Linkage::ExternWeak);
        let returns_twice = ir.call_has(call, Attr::ReturnsTwice);
        match call.site.tail {
            Some(TailKind::MustTail) => return self.required_tail_call(outgoing),
            Some(TailKind::Tail) if self.is_guaranteed_jump(inst, &outgoing) => {
                return self.required_tail_call(outgoing);
            }
            Some(TailKind::Tail) if !is_weak && !returns_twice && self.can_jump(inst, &outgoing) => {
                return self.tail_call(&outgoing, &[]);
            }
            _ => {}
        }
        let mut flags = outgoing.flags;
        flags.set(Flags::COLD, ir.call_has(call, Attr::Cold) || ir.call_has(call, Attr::NoReturn));
        flags.set(Flags::RETURNS_TWICE, returns_twice);
        flags.set(Flags::NO_MERGE, ir.call_has(call, Attr::NoMerge));
        self.builder.frame.calls_returns_twice |= returns_twice;
        let results = match self.returning_call(&outgoing, flags, can_unwind(ir, inst)) {
            Some(results) => results,
            None => self.load_members(ty, outgoing.values[0], self.result_access(ty)),
        };
        self.define_with_attributes(inst, &results, ir.attrs(call.site.attributes.result));
    }

    fn prepare(&mut self, inst: ir::Inst, call: Call) -> Outgoing {
        let (ir, ty) = (self.ir, self.ir.body[inst].ty);
        let function_type = ir.as_function_type(call.site.function_type).expect("a call has a function type");
        let signature =
            Signature { convention: call.site.call_conv, is_variadic: function_type.variadic, runtime: None };
        let sources =
            [call.site.attributes, ir.called_function(call).map(|callee| callee.attributes).unwrap_or_default()];
        let returned = self.plan_result(signature, ty, sources.map(|source| ir.attrs(source.result)));
        let (mut items, mut values) = (Items::new(), Regs::new());
        if returned.is_none() {
            let passed_on = self.interface.result_address.filter(|_| call.site.tail == Some(TailKind::MustTail));
            values.push(passed_on.unwrap_or_else(|| self.local(ir.alloc_size(ty), ir.abi_align(ty).log2())));
            items.push(self.result_address_item());
        }
        for (index, &arg) in call.args.iter().enumerate() {
            let (first, attributes): (_, [AttrSet; 2]) =
                (items.len(), sources.map(|source| ir.param_attrs(source, index)));
            self.push_items(ir.type_of(arg), attributes, &mut items);
            items[first..].iter_mut().for_each(|item| item.is_unnamed = index >= function_type.params.len());
            self.push_members(arg, &mut values);
        }
        let arguments = self.plan(signature, Role::Arguments, &items);
        for ((item, value), (passing, pieces)) in items.iter().zip(&mut values).zip(arguments.items()) {
            // A `byval` argument needs a copy if its address is passed, or if loading its last word would overrun it.
            let room = pieces.len() as u64 * u64::from(self.word.bytes());
            let is_short = |bytes| bytes < room && matches!(pieces[0].location, Location::Register(_));
            if let Some(bytes) = item.by_value.filter(|&bytes| passing.cut != Cut::Memory || is_short(bytes)) {
                let copy = self.local(room.max(bytes), item.align_log2);
                self.copy_object(copy, *value, bytes, item.align_log2.min(self.target.stack_align_log2()));
                *value = copy;
            }
        }
        let flags = if ir.call_has(call, Attr::NonLazyBind) { Flags::BINDS_EAGERLY } else { Flags::empty() };
        Outgoing { signature, callee: self.callee(call.callee), flags, items, values, arguments, returned }
    }

    fn callee(&mut self, callee: Value) -> Operand {
        match callee
            .as_global()
            .filter(|&id| self.ir.module[id].as_variable().is_none() && self.ir.absolute_address(id).is_none())
        {
            Some(global) => Operand::Symbol(self.symbol(global), 0),
            None => self.value(callee).into(),
        }
    }

    /// Makes a call, and gives its results unless they are in memory.
    fn returning_call(&mut self, call: &Outgoing, flags: Flags, unwinds: bool) -> Option<Regs> {
        // Where callees pop, a chain of tail calls may pop another amount than was passed if an exception ends it.
        let unpopped = call.signature.callee_pops().then(|| self.builder.value(op::G_GET_SP, self.word, ()));
        let unaligned = self.align_stack_for(call).or(unpopped);
        let area = outgoing_area(&mut self.builder, self.target, &call.arguments);
        self.copy_by_value(call, area);
        // The unwinder restores only what C's convention preserves.
        let usual = unwinds.then(|| self.target.call_clobbers(Signature { convention: CallConv::C, ..call.signature }));
        let clobbers = self.builder.clobbers(self.target.call_clobbers(call.signature) | usual.unwrap_or(0));
        let mut inputs = OperandList::from_slice(&[call.callee, clobbers]);
        call.arguments.send(&mut self.builder, &call.values, area, &mut inputs);
        let landed = call.returned.as_ref().map(|plan| plan.landing_registers(&mut self.builder)).unwrap_or_default();
        let inst = if unwinds {
            self.invoke(&landed, inputs, unaligned)
        } else {
            self.builder.emit(op::CALL, &landed[..], &inputs[..])
        };
        self.builder[inst].flags = flags;
        unaligned.into_iter().for_each(|pointer| self.set_stack_pointer(pointer));
        Some(call.returned.as_ref()?.receive(&mut self.builder, &landed, None))
    }

    /// Copies the `byval` arguments to their places in `area`.
    pub(super) fn copy_by_value(&mut self, call: &Outgoing, area: Option<Slot>) {
        let Some(area) = area else { return };
        for ((item, &from), (passing, pieces)) in call.items.iter().zip(&call.values).zip(call.arguments.items()) {
            if let (Some(bytes), Some(Location::Stack(offset))) =
                (item.by_value.filter(|_| passing.cut == Cut::Memory), pieces.last().map(|last| last.location))
            {
                let in_registers = (pieces.len() as u64 - 1) * u64::from(self.word.bytes());
                let (from, bytes) = (self.builder.offset(from, in_registers as i64), bytes - in_registers);
                let start = self.area_address(area);
                let to = self.builder.offset(start, offset as i64);
                self.copy_object(to, from, bytes, item.align_log2.min(self.target.stack_align_log2()));
            }
        }
    }

    /// Lowers the stack pointer if an argument needs more alignment than it has, and gives its old value.
    fn align_stack_for(&mut self, call: &Outgoing) -> Option<Reg> {
        let copied = call.items.iter().filter(|item| item.by_value.is_some()).map(|item| item.align_log2);
        let align_log2 = copied.fold(call.arguments.stack_align_log2, u8::max);
        (align_log2 > self.target.stack_align_log2()).then(|| self.align_stack_pointer(align_log2))
    }

    /// A leaf may be computed once for all its uses, so it cannot name an area that moves with the stack pointer.
    fn area_address(&mut self, area: Slot) -> Reg {
        if self.builder.frame.slots[area].kind == SlotKind::Outgoing {
            self.builder.value(op::G_GET_SP, self.word, ())
        } else {
            self.builder.add_leaf(self.word, Leaf::Slot(area, 0))
        }
    }

    /// Copies `bytes` between two objects that are the same or disjoint.
    pub(super) fn copy_object(&mut self, to: Reg, from: Reg, bytes: u64, align_log2: u8) {
        let length = self.word_constant(bytes as i64);
        self.transfer(None, Transfer::Copy, [to, from, length], Access::plain(0, align_log2));
    }

    /// Calls a function of the run-time libraries.
    pub(super) fn call_library(&mut self, name: &'static str, args: &[Reg], results: &[Ty]) -> Regs {
        call_runtime(&mut self.builder, self.target, name, args, results)
    }

    /// Calls a library function that does all the work of the intrinsic `inst`, which has no result.
    pub(super) fn delegate_to_library(&mut self, inst: ir::Inst, name: &'static str, args: &[Reg]) {
        if self.ir.call(inst).is_some_and(|call| call.site.tail == Some(TailKind::Tail)) {
            let signature = Signature::runtime(name);
            let items: Items = args.iter().map(|&arg| Item::natural(self.builder.ty(arg), self.word)).collect();
            let arguments = self.plan(signature, Role::Arguments, &items);
            let callee = Operand::Symbol(self.builder.symbol(SymbolData::runtime(name)), 0);
            let call = Outgoing {
                signature,
                callee,
                flags: Flags::empty(),
                items,
                values: args.into(),
                arguments,
                returned: Some(Plan::default()),
            };
            if self.can_jump(inst, &call) {
                return self.tail_call(&call, &[]);
            }
        }
        self.call_library(name, args, &[]);
    }
}
