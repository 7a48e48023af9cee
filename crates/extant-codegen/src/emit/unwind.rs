//! Turns a function's frame events into DWARF call frame information (CFI).

use extant_mir::{FrameEvent, Function, Origin, PhysReg, Unsupported, op};
use extant_object::{Frame, FrameRule};

use super::encode::Encoded;

/// One rule for each `FRAME_EVENT`, in order.
pub(super) fn frame(function: &Function, code: &Encoded) -> Result<Frame, Unsupported> {
    let number = |register: PhysReg| function.machine.register(register).dwarf;
    let narrow = |offset: i64| {
        i32::try_from(offset).map_err(|_| Unsupported::new(Origin::NONE, "a stack frame is limited to 2 GiB"))
    };
    let mut frame = Frame::default();
    let mut base = function.machine.stack_pointer;
    let mut remembered_bases = Vec::new();
    for marker in code.markers.iter().filter(|marker| function[marker.inst].opcode() == op::FRAME_EVENT) {
        let rule = match function.frame.events[function.inputs(marker.inst)[0].imm() as usize] {
            FrameEvent::Cfa(register, offset) if register == base => FrameRule::AddressOffset(narrow(offset)?),
            FrameEvent::Cfa(register, offset) => {
                base = register;
                FrameRule::Address(number(register), narrow(offset)?)
            }
            FrameEvent::Saved(register, offset) => FrameRule::Saved(number(register), narrow(offset)?),
            FrameEvent::Restored(register) => FrameRule::Restored(number(register)),
            FrameEvent::ToggleSigning => FrameRule::ToggleSigning,
            FrameEvent::RememberState => {
                remembered_bases.push(base);
                FrameRule::Remember
            }
            FrameEvent::RestoreState => {
                base = remembered_bases.pop().expect("a state is restored only after it was remembered");
                FrameRule::Recall
            }
        };
        frame.rules.push((marker.offset, rule));
    }
    Ok(frame)
}
