//! The locations of a virtual register after allocation, for debug information.

use extant_mir::{Function, Inst, PhysReg, Reg, Slot};

use crate::Allocator;
use crate::storage::Storage;

/// Something that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    /// A register.
    Register(PhysReg),
    /// A spill slot.
    Slot(Slot),
}

/// A run of instructions in one block, at the start of each of which a value is in one location.
///
/// It covers only the instructions that were there before allocation, not the moves between them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct LocationRange {
    /// The first instruction.
    pub first: Inst,
    /// The last instruction.
    pub last: Inst,
    /// Where the value is.
    pub location: Location,
}

impl Allocator {
    /// Where `reg` is while it is live, in the `function` that was allocated last. Nothing is known in a
    /// function so large that its liveness was only estimated.
    pub fn locations(&self, function: &Function, reg: Reg) -> Vec<LocationRange> {
        let mut runs: Vec<LocationRange> = Vec::new();
        let Some(value) = self.values.find(reg).filter(|_| self.liveness.is_exact) else { return runs };
        for segment in self.liveness.of(value) {
            let mut is_open = false;
            for step in (segment.start.next_multiple_of(2)..segment.end).step_by(2) {
                let inst = self.order.inst_at(step);
                let location = match self.storage.at(value, step) {
                    _ if step == self.order.block_at(step).start || step == self.values[value].defined => None,
                    _ if !function.is_placed(inst) => continue,
                    Storage::Register(register) => Some(Location::Register(register)),
                    Storage::Memory(index) => self.slots.find(index).map(Location::Slot),
                    Storage::Remat(_) | Storage::Undefined => None,
                };
                match (location, runs.last_mut()) {
                    (Some(location), Some(run)) if is_open && run.location == location => run.last = inst,
                    (Some(location), _) => runs.push(LocationRange { first: inst, last: inst, location }),
                    (None, _) => {}
                }
                is_open = location.is_some();
            }
        }
        runs
    }
}
