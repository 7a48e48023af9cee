//! Calls and returns.

use extant_mir::{Builder, Flags, Inst, Operand, PhysReg, Properties, Shape, SymbolData, op};
use smallvec::SmallVec;

use crate::address::{Address, MemoryBuilder, Reference};
use crate::registers::{CALL_CLOBBERED, RAX, RDI, x87_type};
use crate::table::*;

/// The [stand-ins](crate::registers::x87_result) for the x87 stack among `operands`, top first.
fn on_x87_stack(operands: &[Operand]) -> SmallVec<[(PhysReg, Shape); 2]> {
    let stand_in = |operand: &Operand| match *operand {
        Operand::Phys(register) => x87_type(register).map(|ty| (register, Shape::of(ty))),
        _ => None,
    };
    operands.iter().filter_map(stand_in).collect()
}

pub fn leave(b: &mut Builder, inst: Inst) {
    for (register, shape) in on_x87_stack(b.inputs(inst)).into_iter().rev() {
        // The saved registers have just been popped, and the unwinder may still look for them.
        let scratch = Address::scratch(-64);
        b.emit_at(FSTORE, Shape::S128, (), register, scratch);
        b.emit_at(X87_LOAD, shape, (), (), scratch);
    }
    b.emit(RET, (), ());
}

pub fn call(b: &mut Builder, inst: Inst) {
    let callee = b.inputs(inst)[0];
    let (direct, indirect) =
        if b[inst].opcode() == op::CALL { (CALL_DIRECT, CALL_INDIRECT) } else { (JMP_FAR, JMP_INDIRECT) };
    let in_memory_at = match callee {
        Operand::Symbol(symbol, _) => (b[inst].flags.contains(Flags::BINDS_EAGERLY) && !b[symbol].is_direct)
            .then(|| Address::of_symbol(callee, Reference::Got)),
        _ => take_load_of_callee(b, inst, callee.phys()),
    };
    match in_memory_at {
        Some(address) => b.emit_at(in_memory(indirect), Shape::NONE, (), (), address),
        None => b.emit(if matches!(callee, Operand::Symbol(..)) { direct } else { indirect }, (), callee),
    };
    for (register, shape) in on_x87_stack(b.results(inst)) {
        b.emit_at(X87_STORE, shape, (), (), Address::scratch(0));
        b.emit_at(FLOAD, Shape::S128, register, (), Address::scratch(0));
    }
}

/// Erases the load of `callee` and gives its address, if `call` can read that itself and nothing else needs it.
fn take_load_of_callee(b: &mut Builder, call: Inst, callee: PhysReg) -> Option<Address> {
    const NEAR: usize = 6;
    let operand = Operand::Phys(callee);
    let clobbered = if b[call].opcode() == op::CALL { b.units_of(b.inputs(call)[1]) } else { CALL_CLOBBERED };
    if clobbered >> callee.0 & 1 == 0 || b.inputs(call)[1..].contains(&operand) {
        return None;
    }
    let earlier = || b.preceding(call).take(NEAR);
    let is_in_the_way =
        |&inst: &Inst| b[inst].has(Properties::STORES | Properties::EFFECTS) || b.operands(inst).contains(&operand);
    let load = earlier().find(is_in_the_way)?;
    if (b[load].opcode(), b[load].shape) != (LOAD, Shape::S64)
        || b.results(load) != [operand]
        || !b[load].access.is_simple()
    {
        return None;
    }
    let address = Address::of(b, load);
    let changes_address = |inst: Inst| b.results(inst).iter().any(|result| address.uses(result.phys()));
    if earlier().take_while(|&inst| inst != load).any(changes_address)
        || address.reference == Reference::GotThreadOffset
    {
        return None;
    }
    b.erase(load);
    Some(address)
}

/// The linker knows this sequence byte for byte.
pub fn thread_local(b: &mut Builder, variable: Operand) {
    b.emit(PAD_WORD, (), ());
    b.emit_at(LEA, Shape::S64, RDI, (), Address::of_symbol(variable, Reference::ThreadIndex));
    for prefix in [PAD_WORD, PAD_WORD, PAD_REX] {
        b.emit(prefix, (), ());
    }
    let routine = b.symbol(SymbolData::runtime("__tls_get_addr"));
    b.emit(CALL_DIRECT, (), Operand::Symbol(routine, 0));
}

/// It knows this one too.
pub fn thread_descriptor(b: &mut Builder, variable: Operand) {
    b.emit_at(LEA, Shape::S64, RAX, (), Address::of_symbol(variable, Reference::ThreadDescriptor));
    let routine = Address { base: Some(RAX.into()), ..Address::of_symbol(variable, Reference::ThreadCall) };
    b.emit_at(in_memory(CALL_INDIRECT), Shape::NONE, (), (), routine);
}
