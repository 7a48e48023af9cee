//! The instructions of hardening at a function's entry and exits, and where indirect branches land.

use extant_abi::hardening::{Arrival, PROBE_STEP, Protection};
use extant_mir::{
    Block, Builder, Flags, FrameEvent, Function, Hardening, Key, Origin, Position, Properties, SecondaryMap, Signing,
    Unsupported, op,
};

use super::{FrameLayout, Frames, record};

/// What one function needs, now that its frame is known.
pub(super) struct Guards<'a> {
    protection: &'a dyn Protection,
    marks_targets: bool,
    marks_entry: bool,
    pub signs: bool,
    key: Key,
    probed_bytes: i64,
}

impl<'a> Guards<'a> {
    pub fn new(function: &Function, layout: &FrameLayout, target: &'a dyn Frames, wanted: Hardening) -> Self {
        let return_address = target.object_machine().frames.return_address;
        let is_saved = || layout.saved.iter().any(|saved| function.machine.register(saved.0).dwarf == return_address);
        Guards {
            protection: target,
            marks_targets: wanted.marks_targets,
            marks_entry: wanted.marks_targets && !wanted.hides_entry,
            signs: wanted.signing == Signing::Always || (wanted.signing == Signing::IfSaved && is_saved()),
            key: wanted.key,
            probed_bytes: if wanted.probes_stack { (layout.size - 1) / PROBE_STEP * PROBE_STEP } else { 0 },
        }
    }

    /// Adds what must come before the prologue.
    pub fn enter(&self, function: &mut Function) -> Result<(), Unsupported> {
        let builder = &mut function.at(very_start(function, Block::ENTRY), Origin::NONE);
        if self.signs {
            require(self.protection.sign(builder, self.key), "signing return addresses")?;
            record(builder, FrameEvent::ToggleSigning);
        } else if self.marks_entry {
            require(self.protection.mark_target(builder, Arrival::Call), "marking branch targets")?;
        }
        require(
            self.probed_bytes == 0 || self.protection.probe_stack(builder, self.probed_bytes),
            "probing a large frame",
        )
    }

    /// Adds what must come after an epilogue.
    pub fn leave(&self, builder: &mut Builder) {
        if self.signs {
            self.protection.authenticate(builder, self.key);
            record(builder, FrameEvent::ToggleSigning);
        }
    }

    /// Marks each place inside the function that an indirect jump can reach.
    pub fn mark_jump_targets(&self, function: &mut Function, target: &dyn Frames) {
        if !self.marks_targets {
            return;
        }
        let mut is_target = SecondaryMap::<Block, bool>::new();
        let mut places = Vec::new();
        for &block in &function.layout {
            is_target[block] |= function[block].address_of.is_some();
            for inst in function.insts(block) {
                let data = &function[inst];
                if data.opcode() == op::UNWINDS_TO {
                    is_target[function.inputs(inst)[0].block()] = true;
                } else if data.flags.contains(Flags::RETURNS_TWICE) {
                    places.push(function.after(inst));
                } else if data.has(Properties::TERMINATOR) && target.is_indirect(function, inst) {
                    let successors = function.inputs(inst).iter().filter_map(|input| input.as_edge());
                    successors.for_each(|successor| is_target[successor] = true);
                }
            }
        }
        let blocks = function.layout.iter().filter(|&&block| is_target[block]);
        places.extend(blocks.map(|&block| very_start(function, block)));
        for place in places {
            self.protection.mark_target(&mut function.at(place, Origin::NONE), Arrival::Jump);
        }
    }
}

fn very_start(function: &Function, block: Block) -> Position {
    function.first(block).map_or(Position::End(block), Position::Before)
}

fn require(is_done: bool, what: &str) -> Result<(), Unsupported> {
    is_done
        .then_some(())
        .ok_or_else(|| Unsupported::new(Origin::NONE, format!("{what} is not supported on this target")))
}
