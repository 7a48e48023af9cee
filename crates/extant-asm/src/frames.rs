//! Turns `.cfi_*` directives into the rules of frames.

use extant_object::{Atom, Frame, FrameRule, Machine};

use super::unit::FrameDirective;

/// Describes each procedure that the directives mark out in `atom`.
pub(super) fn add_procedures(
    atom: &mut Atom,
    directives: &[(u32, FrameDirective)],
    machine: &Machine,
) -> Result<(), String> {
    for procedure in directives.split_inclusive(|(_, directive)| matches!(directive, FrameDirective::End)) {
        let &[(start, FrameDirective::Start), ref inner @ .., (end, FrameDirective::End)] = procedure else {
            return Err("`.cfi_startproc` and `.cfi_endproc` must enclose the other `.cfi` directives".into());
        };
        let rules = State::new(machine).rules(inner, |offset| offset - start)?;
        // Arm's unwinder does not read these.
        if !machine.uses_ehabi() {
            atom.procedures.push((start..end, Frame { rules, ..Frame::default() }));
        }
    }
    Ok(())
}

/// Adds to the frame of a function the directives of the statement at `start`.
pub(super) fn amend_function(
    code: &mut Atom,
    start: u32,
    directives: &[(u32, FrameDirective)],
    machine: &Machine,
) -> Result<(), String> {
    if directives.is_empty() {
        return Ok(());
    }
    let frame = code.frame.as_mut().filter(|_| !machine.uses_ehabi());
    let rules = &mut frame.ok_or("a `.cfi` directive is in a function that has no DWARF unwind table")?.rules;
    let (mut state, position) = (State::new(machine), rules.partition_point(|&(offset, _)| offset <= start));
    rules[..position].iter().try_for_each(|&(_, rule)| state.follow(rule))?;
    rules.splice(position..position, state.rules(directives, |offset| start + offset)?);
    Ok(())
}

/// How far the frame's address is from its register.
struct State {
    offset: i32,
    remembered: Vec<i32>,
}

impl State {
    fn new(machine: &Machine) -> State {
        State { offset: machine.bytes_pushed_by_call(), remembered: Vec::new() }
    }

    fn follow(&mut self, rule: FrameRule) -> Result<(), String> {
        match rule {
            FrameRule::Address(_, offset) | FrameRule::AddressOffset(offset) => self.offset = offset,
            FrameRule::Remember => self.remembered.push(self.offset),
            FrameRule::Recall => self.offset = self.remembered.pop().ok_or("`.cfi_restore_state` has no state")?,
            _ => {}
        }
        Ok(())
    }

    fn rules(
        mut self,
        directives: &[(u32, FrameDirective)],
        place: impl Fn(u32) -> u32,
    ) -> Result<Vec<(u32, FrameRule)>, String> {
        let convert = |&(offset, directive)| {
            let rule = match directive {
                FrameDirective::Start | FrameDirective::End => return Err("a procedure is within another".into()),
                FrameDirective::Rule(rule) => rule,
                FrameDirective::Adjust(step) => FrameRule::AddressOffset(self.offset.wrapping_add(step)),
                FrameDirective::SavedNearBase(register, at) => FrameRule::Saved(register, at.wrapping_sub(self.offset)),
            };
            self.follow(rule).map(|()| (place(offset), rule))
        };
        directives.iter().map(convert).collect()
    }
}
