//! Calls, invokes and tail calls.

use extant_abi::{Cut, Item, Location, OperandList, Plan, Regs, Role, Signature, call_runtime, outgoing_area};
use extant_ir::{self as ir, Attr, AttrSet, Call, Const, Intrinsic, Linkage, Opcode as Ir, TailKind, Type, Value};
use extant_mir::{Access, Flags, Leaf, Operand, Reg, Slot, SlotKind, SymbolData, Ty, op};

use super::Lowering;
use super::bytes::Transfer;
use super::checks::unimplemented_string;
use super::control::{Destination, can_unwind};
use super::signature::Items;
use super::usage::is_phi_beside;

/// How many instructions without code may stand between a tail call and the return.
const TAIL_LOOKAHEAD: usize = 32;

/// A call whose arguments have been translated and assigned.
struct Outgoing {
    signature: Signature,
    callee: Operand,
    flags: Flags,
    items: Items,
    values: Regs,
    arguments: Plan,
    /// None if the result comes back through memory.
    returned: Option<Plan>,
}

impl Outgoing {
    /// Whether an argument is passed as the address of a copy in the caller's frame.
    fn has_indirect_argument(&self) -> bool {
        self.arguments.passings.iter().any(|passing| passing.cut == Cut::Indirect)
    }
}

/// What a function returns right after some call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Returns {
    Nothing,
    ItsResult,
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
        match callee.as_global().filter(|&global| self.ir.module[global].as_variable().is_none()) {
            Some(global) => Operand::Symbol(self.symbol(global), 0),
            None => self.value(callee).into(),
        }
    }

    /// Makes a call, and gives its results unless they are in memory.
    fn returning_call(&mut self, call: &Outgoing, flags: Flags, unwinds: bool) -> Option<Regs> {
        let unaligned = self.align_stack_for(call);
        let area = outgoing_area(&mut self.builder, self.target, &call.arguments);
        self.copy_by_value(call, area);
        let clobbers = self.builder.clobbers(self.target.call_clobbers(call.signature));
        let mut inputs = OperandList::from_slice(&[call.callee, clobbers]);
        call.arguments.send(&mut self.builder, &call.values, area, &mut inputs);
        let landed = call.returned.as_ref().map(|plan| plan.landing_registers(&mut self.builder)).unwrap_or_default();
        let inst =
            if unwinds { self.invoke(&landed, inputs) } else { self.builder.emit(op::CALL, &landed[..], &inputs[..]) };
        self.builder[inst].flags = flags;
        unaligned.into_iter().for_each(|pointer| self.set_stack_pointer(pointer));
        Some(call.returned.as_ref()?.receive(&mut self.builder, &landed, None))
    }

    /// Copies the `byval` arguments to their places in `area`.
    fn copy_by_value(&mut self, call: &Outgoing, area: Option<Slot>) {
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

    /// Whether the call `inst`, which is marked `tail`, can be a jump.
    fn can_jump(&self, inst: ir::Inst, call: &Outgoing) -> bool {
        let (Some(returns), Some(returned)) = (self.returns_after(inst), &call.returned) else { return false };
        let own = &self.interface.returned;
        let provides_enough = own.passings.iter().zip(&returned.passings).all(|(own, callee)| {
            own.extension.is_none() || (own.extension == callee.extension && own.is_trusted <= callee.is_trusted)
        });
        let result_fits = match returns {
            // A result on x87's register stack has to be popped, and a third float may be there too.
            Returns::Nothing => returned.pieces.len() <= 2 && returned.pieces.iter().all(|piece| piece.ty != Ty::F80),
            Returns::ItsResult => own.pieces == returned.pieces && provides_enough,
        };
        let result_address = call.items.iter().position(|item| item.is_result_address).map(|index| call.values[index]);
        result_fits
            && self.interface.handed_back.is_none_or(|own| own.as_reg() == result_address)
            && self.has_room_for(call)
            && call.items.iter().all(|item| item.by_value.is_none())
            && call.arguments.stack_align_log2 <= self.target.stack_align_log2()
            && !call.has_indirect_argument()
            && self.target.call_clobbers(call.signature) & !self.target.call_clobbers(self.own_signature()) == 0
            && self.ir.function_attrs().string("disable-tail-calls") != Some(b"true")
    }

    fn has_room_for(&self, call: &Outgoing) -> bool {
        call.arguments.stack_bytes <= self.interface.incoming.map_or(0, |slot| self.builder.frame.slots[slot].size)
    }

    /// What the function returns, if that is all it does after `call`: in the same block or after one jump.
    fn returns_after(&self, call: ir::Inst) -> Option<Returns> {
        let ir = self.ir;
        let has_code = |&inst: &ir::Inst| {
            use Intrinsic::{Assume, LifetimeEnd, NoAliasScopeDecl};
            ir.body[inst].opcode != Ir::Phi
                && !matches!(ir.intrinsic(inst), Some(LifetimeEnd | Assume | NoAliasScopeDecl))
        };
        let first_with_code =
            |start| std::iter::successors(start, |&inst| ir.next_inst(inst)).take(TAIL_LOOKAHEAD).find(has_code);
        let mut next = first_with_code(ir.next_inst(call))?;
        if let (Ir::Br, &[target]) = (ir.body[next].opcode, ir.operands(next)) {
            next = first_with_code(ir.first_inst(target.as_block()?))?;
        }
        match (ir.body[next].opcode, ir.operands(next)) {
            (Ir::Ret, []) => Some(Returns::Nothing),
            (Ir::Ret, &[value]) if value.is_undefined() => Some(Returns::Nothing),
            (Ir::Ret, &[value]) => {
                let value = value.as_inst()?;
                let is_via_phi = self.usage(call).reaches_returned_phi && is_phi_beside(ir, value, next);
                (value == call || is_via_phi).then_some(Returns::ItsResult)
            }
            _ => None,
        }
    }

    fn required_tail_call(&mut self, mut call: Outgoing) {
        if !self.has_room_for(&call) {
            return self.reject("a `musttail` call with more stack arguments than its caller");
        }
        if call.has_indirect_argument() {
            return self.reject("a `musttail` call with an argument that is passed by its address");
        }
        // A `byval` argument may lie where another is about to go, so each is first moved out of the way.
        for (item, value) in call.items.iter().zip(&mut call.values) {
            if let Some(bytes) = item.by_value {
                let copy = self.local(bytes, item.align_log2);
                self.copy_object(copy, *value, bytes, item.align_log2.min(self.target.stack_align_log2()));
                *value = copy;
            }
        }
        // Where its address is passed, it takes the place of the function's own, which outlives the frame.
        for (index, (item, passing)) in call.items.iter().zip(&call.arguments.passings).enumerate() {
            let Some(bytes) = item.by_value.filter(|_| passing.cut != Cut::Memory) else { continue };
            let Some(&(own, _)) = self.interface.received.get(index).filter(|own| own.1 == Some(bytes)) else {
                return self.reject("a `musttail` call whose `byval` arguments differ from its caller's");
            };
            self.copy_object(own, call.values[index], bytes, item.align_log2.min(self.target.stack_align_log2()));
            call.values[index] = own;
        }
        let unnamed = if call.signature.is_variadic { self.interface.spare.clone() } else { Vec::new() };
        if let Some((_, count)) = &mut call.arguments.vector_count {
            *count += unnamed.iter().filter(|operand| !self.builder.ty(operand.reg()).is_scalar_int()).count() as i64;
        }
        self.tail_call(&call, &unnamed);
    }

    /// Leaves the function by a jump. Stack arguments replace the function's own.
    fn tail_call(&mut self, call: &Outgoing, unnamed: &[Operand]) {
        let area = self.interface.incoming;
        if call.arguments.stack_bytes > 0 {
            self.interface.unchanging_loads.clear();
        }
        self.copy_by_value(call, area);
        let callee =
            call.callee.as_reg().map_or(call.callee, |reg| Operand::fixed(reg, self.target.tail_call_register()));
        let mut inputs = OperandList::from_slice(&[callee]);
        call.arguments.send(&mut self.builder, &call.values, area, &mut inputs);
        inputs.extend_from_slice(unnamed);
        let jump = self.builder.emit(op::TAIL_CALL, (), &inputs[..]);
        self.builder[jump].flags = call.flags;
        self.has_left = true;
    }
}
