//! The instructions of hardening and tracing at a function's entry and exits, and where indirect branches land.

use extant_abi::hardening::{Arrival, PROBE_STEP};
use extant_asm::insert_statement;
use extant_mir::{
    Block, Builder, Flags, FrameEvent, Function, Inst, Key, Origin, Position, Properties, SecondaryMap, Settings,
    Signing, Units, Unsupported, op,
};

use super::{FrameLayout, Frames, record, zeroing};

/// A frame of at most this size cannot pass over the guard page.
const PAGE: i64 = 4096;

/// What one function needs, now that its frame is known.
pub(super) struct Guards<'a> {
    protection: &'a dyn Frames,
    settings: &'a Settings,
    /// What is zeroed before a return, unless it is a result.
    zeroed: Vec<(Units, String)>,
    marks_targets: bool,
    marks_entry: bool,
    pub signs: bool,
    key: Key,
    probed_bytes: i64,
}

impl<'a> Guards<'a> {
    pub fn new(
        function: &Function,
        layout: &FrameLayout,
        target: &'a dyn Frames,
        settings: &'a Settings,
    ) -> Result<Self, Unsupported> {
        let wanted = settings.hardening;
        let return_address = target.object_machine().frames.return_address;
        let is_saved = || layout.saved.iter().any(|saved| function.machine.register(saved.0).dwarf == return_address);
        Ok(Guards {
            protection: target,
            settings,
            zeroed: wanted
                .zeroing
                .map_or(Some(Vec::new()), |zeroing| zeroing::code(function, zeroing, target))
                .ok_or_else(|| refusal("zeroing registers"))?,
            marks_targets: wanted.marks_targets,
            marks_entry: wanted.marks_targets && !wanted.hides_entry,
            signs: wanted.signing == Signing::Always || (wanted.signing == Signing::IfSaved && is_saved()),
            key: wanted.key,
            probed_bytes: if wanted.probes_stack { (layout.size - 1) / PROBE_STEP * PROBE_STEP } else { 0 },
        })
    }

    /// Adds what must come before the prologue.
    pub fn enter(&self, function: &mut Function, layout: &FrameLayout) -> Result<(), Unsupported> {
        let (target, settings, room) = (self.protection, self.settings, function.frame.convention.argument_room as i64);
        let builder = &mut function.at(very_start(function, Block::ENTRY), Origin::NONE);
        let is_traced = settings.entry_nops != 0 || settings.entry_hook.is_some();
        if self.marks_entry && (is_traced || !self.signs) {
            require(target.mark_target(builder, Arrival::Call), "marking branch targets")?;
        }
        if settings.entry_nops != 0 {
            insert_statement(builder, "nop\n".repeat(settings.entry_nops.into()));
        }
        if let Some(hook) = settings.entry_hook {
            insert_statement(builder, target.call_hook(hook).ok_or_else(|| refusal("this call of a profiler"))?);
        }
        if self.signs {
            require(room == 0, "signing the return address before a tail call with more stack arguments")?;
            require(target.sign(builder, self.key), "signing return addresses")?;
            record(builder, FrameEvent::ToggleSigning);
        }
        if room != 0 {
            target.move_arguments(builder, -room);
            record(builder, FrameEvent::Cfa(builder.machine.stack_pointer, layout.pushed_by_call));
        }
        let by_call = |name: &[u8]| {
            target.probe_by_call(&format!("\"{}\"", name.escape_ascii()), layout.size - layout.pushed_by_call)
        };
        match settings.probe_function.as_deref().and_then(by_call) {
            Some(code) if layout.size > PAGE => insert_statement(builder, code),
            Some(_) => {}
            None => require(
                self.probed_bytes == 0 || target.probe_stack(builder, self.probed_bytes),
                "probing a large frame",
            )?,
        }
        Ok(())
    }

    /// Adds what must come right before the return `exit`.
    pub fn zero(&self, function: &mut Function, exit: Inst) {
        if !self.zeroed.is_empty() {
            let results = function.inputs(exit).iter().fold(0, |all, &result| all | function.units_of(result));
            let lines = self.zeroed.iter().filter(|(units, _)| units & results == 0);
            insert_statement(
                &mut function.before(exit),
                lines.map(|(_, line)| format!("{line}\n")).collect::<String>(),
            );
        }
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

fn refusal(what: &str) -> Unsupported {
    Unsupported::new(Origin::NONE, format!("{what} is not supported on this target"))
}

fn require(is_done: bool, what: &str) -> Result<(), Unsupported> {
    is_done.then_some(()).ok_or_else(|| refusal(what))
}
