//! Chooses the registers that a function zeroes before it returns, which leaves an attacker fewer gadgets and secrets.

use extant_mir::{Function, Operand, PhysReg, Units, Zeroing};

use super::Frames;

/// The assembly for each of them, with its units. None if the target has no such code.
pub(super) fn code(function: &Function, zeroing: Zeroing, target: &dyn Frames) -> Option<Vec<(Units, String)>> {
    let machine = function.machine;
    let units = |register: PhysReg| machine.register(register).units;
    let preserved =
        function.frame.convention.also_preserved.iter().fold(machine.callee_saved, |all, &own| all | units(own));
    // The frame's own code and the linker's stubs may use the registers that the allocator does not.
    let named = function
        .all_insts()
        .flat_map(|inst| function.operands(inst))
        .filter(|operand| matches!(operand, Operand::Phys(_)));
    let used = named.fold(target.scratch(), |all, &operand| all | function.units_of(operand));
    let (general, mut seen) = (
        machine.register(machine.stack_pointer).class,
        units(machine.stack_pointer) | target.reserved() & !target.scratch(),
    );
    let mut code = Vec::new();
    for register in (0..machine.registers.len() as u16).map(PhysReg) {
        let is_wanted = (!zeroing.only_used || units(register) & used != 0)
            && (!zeroing.only_general || machine.register(register).class == general);
        // A wider register comes after its low part, and is zeroed with that.
        if is_wanted && units(register) != 0 && units(register) & (preserved | seen) == 0 {
            code.push((units(register), target.zero(register)?));
        }
        seen |= units(register);
    }
    code.extend((!zeroing.only_general).then(|| (0, target.zero_others().to_owned())));
    Some(code)
}
