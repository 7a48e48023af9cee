//! Calls that become jumps.

use extant_abi::{Cut, Location, OperandList, Piece};
use extant_ir::{self as ir, Intrinsic, Opcode as Ir};
use extant_mir::{Operand, PhysReg, SlotKind, Ty, op};

use super::Lowering;
use super::call::Outgoing;
use super::usage::is_phi_beside;

/// How many instructions without code may stand between a tail call and the return.
const TAIL_LOOKAHEAD: usize = 32;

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

impl Lowering<'_> {
    /// Whether the call `inst`, which is marked `tail`, can be a jump.
    pub(super) fn can_jump(&self, inst: ir::Inst, call: &Outgoing) -> bool {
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
            && self.can_leave_registers(call)
            && call.items.iter().all(|item| item.by_value.is_none())
            && call.arguments.stack_align_log2 <= self.target.stack_align_log2()
            && !call.has_indirect_argument()
            && self.target.call_clobbers(call.signature) & !self.target.call_clobbers(self.own_signature()) == 0
            && self.ir.function_attrs().string("disable-tail-calls") != Some(b"true")
    }

    /// Whether `tailcc` promises that it is one.
    pub(super) fn is_guaranteed_jump(&self, inst: ir::Inst, call: &Outgoing) -> bool {
        let returns_alike =
            |returns| returns == Returns::Nothing || Some(&self.interface.returned) == call.returned.as_ref();
        call.signature.callee_pops()
            && self.own_signature().callee_pops()
            && call.returned.is_some()
            && self.can_leave_registers(call)
            && self.returns_after(inst).is_some_and(returns_alike)
    }

    fn has_room_for(&self, call: &Outgoing) -> bool {
        let received = self.interface.incoming.map_or(0, |slot| self.builder.frame.slots[slot].size);
        match (call.signature.callee_pops(), self.own_signature().callee_pops()) {
            (false, false) => call.arguments.stack_bytes <= received,
            (callee, own) => callee == own,
        }
    }

    fn is_preserved(&self, register: PhysReg) -> bool {
        let function = &self.builder;
        let units = function.machine.register(register).units;
        let overlaps = |&other: &PhysReg| function.machine.register(other).units & units != 0;
        function.callee_saved() & units != 0 || function.frame.convention.also_preserved.iter().any(overlaps)
    }

    /// The register for the callee's address, if one is free.
    fn callee_register(&self, call: &Outgoing) -> Option<PhysReg> {
        let is_free =
            |&register: &PhysReg| !self.is_preserved(register) && call.arguments.registers().all(|own| own != register);
        self.target.tail_call_registers().iter().copied().find(is_free)
    }

    /// Whether the epilogue would leave all that the jump needs: a preserved register must pass on what it brought.
    fn can_leave_registers(&self, call: &Outgoing) -> bool {
        let is_left = |(&value, (_, pieces)): (_, (_, &[Piece]))| {
            pieces.iter().all(|piece| match piece.location {
                Location::Register(own) if self.is_preserved(own) => {
                    self.interface.landed.contains(&Operand::fixed(value, own))
                }
                _ => true,
            })
        };
        call.values.iter().zip(call.arguments.items()).all(is_left)
            && (call.callee.as_reg().is_none() || self.callee_register(call).is_some())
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

    pub(super) fn required_tail_call(&mut self, mut call: Outgoing) {
        if !self.has_room_for(&call) {
            return self.reject("a `musttail` call with more stack arguments than its caller");
        }
        if !self.can_leave_registers(&call) {
            return self.reject("a `musttail` call that changes a register that its caller must preserve");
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
    pub(super) fn tail_call(&mut self, call: &Outgoing, unnamed: &[Operand]) {
        let (mut area, bytes) = (self.interface.incoming, call.arguments.stack_bytes);
        let (align_log2, frame) = (self.target.stack_align_log2(), &mut self.builder.frame);
        let popped_bytes = frame.convention.popped_bytes;
        if let Some(own) = popped_bytes {
            // The new arguments end where the old ones do.
            frame.convention.argument_room = frame.convention.argument_room.max(bytes.saturating_sub(own));
            area = Some(frame.add_slot(SlotKind::Incoming(own as i64 - bytes as i64), bytes, align_log2));
        }
        if call.arguments.stack_bytes > 0 {
            self.interface.unchanging_loads.clear();
        }
        self.copy_by_value(call, area);
        let fixed = call.callee.as_reg().zip(self.callee_register(call));
        let callee = fixed.map_or(call.callee, |(reg, register)| Operand::fixed(reg, register));
        let mut inputs = OperandList::from_slice(&[callee]);
        call.arguments.send(&mut self.builder, &call.values, area, &mut inputs);
        inputs.extend_from_slice(unnamed);
        let jump = self.builder.emit(op::TAIL_CALL, (), &inputs[..]);
        self.builder[jump].flags = call.flags;
        self.builder[jump].access.bytes = popped_bytes.map_or(0, |_| bytes as u32);
        self.has_left = true;
    }
}
