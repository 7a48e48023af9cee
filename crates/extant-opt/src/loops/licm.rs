//! Loop-invariant code motion, and promotion of memory to registers within a loop.
//!
//! A load moves only if it is sure to run or cannot fault, and no store is made that the loop would not have made. What
//! an instruction may fold, such as a constant offset, moves only with a user: the back end hoists it if that pays. The
//! function's allocas must be promoted afterwards.

use extant_edit::alias::{Aliases, Location};
use extant_edit::build::Build;
use extant_edit::editor::Editor;
use extant_edit::loops::Outline;
use extant_ir::{Block, Inst, MdKind, Opcode, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::debug;
use crate::dse::stack_object;

/// In a loop that has more accesses of memory than this, none moves.
const MAX_ACCESSES: usize = 250;
/// In a loop that has more blocks than this, as an interpreter does, only what runs on every trip moves.
const MAX_BLOCKS: usize = 24;
const MAX_EXITS: usize = 8;

struct Mover<'e, 'a> {
    editor: &'e mut Editor<'a>,
    aliases: &'e mut Aliases,
    outline: &'e Outline,
    /// The instructions that may access memory; none if they are too many.
    accesses: Option<Vec<Inst>>,
    /// The blocks that leave the loop or go round again.
    ends: Vec<Block>,
    /// Whether each trip is sure to reach one of those.
    always_continues: bool,
    /// The invariant instructions that wait for a user to move.
    waiting: FxHashSet<Inst>,
    /// The stores that are sure to run at least once.
    certain: Vec<Inst>,
}

/// Gives the number of instructions that it has moved.
pub(crate) fn run(editor: &mut Editor, aliases: &mut Aliases, outlines: &[Outline]) -> u64 {
    let (mut count, mut is_stale) = (0, cranelift_entity::SecondaryMap::new());
    for outline in outlines {
        let blocks = editor.body.block_count();
        count += if is_stale[outline.id] { 0 } else { move_out(editor, aliases, outline) };
        // Promotion puts stores in new blocks, which the outlines of the loops around this one lack.
        if editor.body.block_count() != blocks {
            let loops = &editor.graph.loops;
            let around = std::iter::successors(Some(outline.id), |&id| loops.parent(id));
            around.take(extant_edit::loops::MAX_HEIGHT as usize + 1).for_each(|id| is_stale[id] = true);
        }
    }
    count
}

fn move_out(editor: &mut Editor, aliases: &mut Aliases, outline: &Outline) -> u64 {
    let accesses: Vec<Inst> = outline.insts(editor).filter(|&inst| editor.touches_memory(inst)).collect();
    let always_continues = outline.is_innermost(editor) && accesses.iter().all(|&inst| editor.continues(inst));
    let latches =
        editor.graph.cfg.predecessors(outline.header).iter().copied().filter(|&from| from != outline.preheader);
    let mut ends: Vec<Block> = outline.exits(editor).map(|(from, _)| from).chain(latches).collect();
    ends.dedup();
    let accesses = Some(accesses).filter(|accesses| accesses.len() <= MAX_ACCESSES);
    let mut mover = Mover {
        editor,
        aliases,
        outline,
        accesses,
        ends,
        always_continues,
        waiting: Default::default(),
        certain: Vec::new(),
    };
    let own = outline.blocks.iter().filter(|&&block| mover.editor.graph.loops.innermost(block) == Some(outline.id));
    let hoisted: u64 = own.copied().collect::<Vec<_>>().into_iter().map(|block| mover.hoist_from(block)).sum();
    hoisted + mover.promote_all()
}

impl Mover<'_, '_> {
    fn hoist_from(&mut self, block: Block) -> u64 {
        let dominators = &self.editor.graph.dominators;
        let mut is_certain = block == self.outline.header
            || self.always_continues
                && self.ends.len() <= MAX_BLOCKS
                && self.ends.iter().all(|&end| dominators.dominates(block, end));
        let is_frequent = is_certain
            || self.outline.blocks.len() <= MAX_BLOCKS
            || self.outline.latch.is_some_and(|latch| dominators.dominates(block, latch));
        let mut count = 0;
        for inst in self.editor.insts(block).into_iter().filter(|_| is_frequent) {
            let is_ready = |&operand: &Value| {
                self.outline.is_invariant(self.editor, operand)
                    || self.editor.resolve(operand).as_inst().is_some_and(|inst| self.waiting.contains(&inst))
            };
            let (opcode, is_invariant) =
                (self.editor.body[inst].opcode, self.editor.body.operands(inst).iter().all(is_ready));
            if is_invariant
                && self.editor.can_speculate(inst)
                && (self.editor.cost(inst) == 0 && opcode != Opcode::Trunc
                    || matches!(opcode, Opcode::ICmp | Opcode::FCmp))
            {
                self.waiting.insert(inst);
            } else if is_invariant && self.can_hoist(inst, is_certain) {
                self.hoist(inst, is_certain);
                count += 1;
            } else if is_certain && self.editor.touches_memory(inst) {
                self.certain.extend((opcode == Opcode::Store).then_some(inst));
                is_certain = self.editor.continues(inst);
            }
        }
        count
    }

    fn can_hoist(&self, inst: Inst, is_certain: bool) -> bool {
        let editor = &*self.editor;
        match editor.body[inst].opcode {
            _ if editor.can_speculate(inst) => true,
            Opcode::Load
                if editor.is_simple_access(inst) && (is_certain || editor.can_load(inst, editor.operand(inst, 0))) =>
            {
                let location = self.location(inst);
                let is_written = |accesses: &Vec<Inst>| {
                    accesses.iter().any(|&other| self.aliases.may_write(editor, other, &location))
                };
                self.aliases.is_constant(editor, &location) || !self.accesses.as_ref().is_none_or(is_written)
            }
            Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => is_certain,
            Opcode::Call if is_certain && !editor.has_side_effects(inst) && !editor.limits.has_strict_floats => {
                let writes = |&other: &Inst| {
                    !editor.is_simple_load(other)
                        && (editor.body[other].opcode != Opcode::Call || editor.effects(other).memory().writes())
                };
                let (effects, view) = (editor.effects(inst), editor.view());
                let is_ordinary = view.call(inst).is_some_and(|call| !view.call_has(call, extant_ir::Attr::Convergent))
                    && !effects.allocates;
                is_ordinary
                    && (!effects.memory().reads()
                        || self.accesses.as_ref().is_some_and(|accesses| !accesses.iter().any(writes)))
            }
            _ => false,
        }
    }

    fn location(&self, inst: Inst) -> Location {
        self.aliases.accessed(self.editor, inst)
    }

    fn hoist(&mut self, inst: Inst, is_certain: bool) {
        self.hoist_operands(inst);
        let end = self.editor.terminator(self.outline.preheader);
        if is_certain {
            return self.editor.hoist(inst, end);
        }
        // Where the type tag is not true, the value is not used. It goes if the load comes to stand for another.
        let tag = self.editor.body.attachment(inst, MdKind::Tbaa);
        self.editor.speculate(inst, end);
        tag.inspect(|&tag| self.editor.body.attach(inst, MdKind::Tbaa, tag));
    }

    fn hoist_operands(&mut self, inst: Inst) {
        let (end, mut pending) = (self.editor.terminator(self.outline.preheader), vec![(inst, 0)]);
        while let Some((user, index)) = pending.pop() {
            let Some(&operand) = self.editor.body.operands(user).get(index) else {
                (user != inst).then(|| self.editor.speculate(user, end));
                continue;
            };
            pending.push((user, index + 1));
            pending.extend(
                self.editor.resolve(operand).as_inst().filter(|used| self.waiting.remove(used)).map(|used| (used, 0)),
            );
        }
    }

    fn promote_all(&mut self) -> u64 {
        let Some(accesses) = self.accesses.take() else { return 0 };
        let is_candidate =
            |&&inst: &&Inst| self.editor.body[inst].opcode == Opcode::Store && self.editor.is_simple_access(inst);
        let (mut addresses, mut exits) = (FxHashSet::default(), None);
        let stores =
            accesses.iter().filter(is_candidate).filter(|&&store| addresses.insert(self.location(store).address));
        stores
            .collect::<Vec<_>>()
            .into_iter()
            .filter(|&&store| self.promote(store, &accesses, &mut exits).is_some())
            .count() as u64
    }

    /// Keeps what `store` writes in a new stack object for the length of the loop. If nothing else reads it, and it may
    /// be stored when the loop ends, the stores move there too.
    fn promote(&mut self, store: Inst, accesses: &[Inst], exits: &mut Option<Vec<Block>>) -> Option<()> {
        let (editor, outline) = (&*self.editor, self.outline);
        let (pointer, location, ty) =
            (editor.operand(store, 1), self.location(store), editor.view().type_of(editor.operand(store, 0)));
        let is_waiting = pointer.as_inst().is_some_and(|inst| self.waiting.contains(&inst));
        (editor.body.block_of(store).is_some()
            && ty.is_scalar()
            && (is_waiting || outline.is_invariant(editor, pointer)))
        .then_some(())?;
        let accessed = |inst: Inst| {
            if editor.body[inst].opcode == Opcode::Load {
                editor.body[inst].ty
            } else {
                editor.view().type_of(editor.operand(inst, 0))
            }
        };
        let (mut members, mut is_read) = (SmallVec::<[Inst; 8]>::new(), false);
        for &other in accesses
            .iter()
            .filter(|&&other| editor.body.block_of(other).is_some_and(|block| outline.contains(editor, block)))
        {
            let is_plain =
                matches!(editor.body[other].opcode, Opcode::Load | Opcode::Store) && editor.is_simple_access(other);
            if is_plain && self.location(other).address == location.address && accessed(other) == ty {
                members.push(other);
            }
        }
        let tag = |inst: Inst| editor.body.attachment(inst, MdKind::Tbaa);
        let has_scope = |inst: Inst| {
            editor.body.attachment(inst, MdKind::AliasScope).or(editor.body.attachment(inst, MdKind::NoAlias)).is_some()
        };
        let is_uniform = members.iter().all(|&member| tag(member) == tag(store) && !has_scope(member));
        let location = Location { access: location.access.filter(|_| is_uniform), ..location };
        for &other in
            accesses.iter().filter(|&&other| editor.body.block_of(other).is_some() && !members.contains(&other))
        {
            let access = self.aliases.mod_ref(editor, other, &location);
            (!access.writes()).then_some(())?;
            is_read |= access.reads();
        }
        let is_certain = members.iter().any(|member| self.certain.contains(member));
        let alloca = stack_object(editor, &location);
        let is_safe = |&member: &Inst| editor.body[member].opcode == Opcode::Load && editor.can_load(member, pointer);
        let is_seen_early = alloca.is_none()
            && accesses.iter().any(|&other| editor.body.block_of(other).is_some() && !editor.continues(other));
        let has_loads = members.iter().any(|&member| editor.body[member].opcode == Opcode::Load);
        (is_certain || members.iter().any(is_safe)).then_some(())?;
        let align = |member: &Inst| editor.body[*member].access().unwrap_or_default().align;
        let (align, tag) = (members.iter().map(align).min()?, tag(store).filter(|_| is_uniform));
        let exits = if !is_read && !is_seen_early && is_certain { self.dedicated_exits(exits) } else { None };
        (has_loads || exits.is_some()).then_some(())?;

        self.hoist_pointer(pointer);
        let editor = &mut *self.editor;
        let (slot, end) = (Value::from(editor.add_alloca(ty, align)), editor.terminator(outline.preheader));
        self.aliases.objects.note_local(slot);
        let mut added = vec![editor.before(end).load(ty, pointer, align)];
        editor.before(end).store(added[0], slot, align);
        for member in members {
            let last = editor.body.operands(member).len() - 1;
            let moved = if last == 0 || exits.is_some() { member } else { editor.body.duplicate(member) };
            (moved != member).then(|| editor.body.insert_before(member, moved));
            editor.body.operands_mut(moved)[last] = slot;
        }
        for &exit in exits.iter().flatten() {
            let builder = &mut editor.before(editor.start_of(exit));
            let value = builder.load(ty, slot, align);
            added.push(builder.store(value, pointer, align));
        }
        for (inst, tag) in added.into_iter().filter_map(|value| value.as_inst().zip(tag)) {
            editor.body.attach(inst, MdKind::Tbaa, tag);
        }
        debug::forget_declarations(editor, &mut alloca.filter(|_| exits.is_some()).into_iter().collect::<Vec<_>>());
        Some(())
    }

    fn hoist_pointer(&mut self, pointer: Value) {
        if let Some(inst) = pointer.as_inst().filter(|inst| self.waiting.remove(inst)) {
            self.hoist(inst, false);
        }
    }

    /// A block on each way out of the loop that nothing else leads to.
    fn dedicated_exits(&mut self, known: &mut Option<Vec<Block>>) -> Option<Vec<Block>> {
        if known.is_none() {
            let mut edges: Vec<(Block, Block)> = self.outline.exits(self.editor).map(|(from, to)| (to, from)).collect();
            edges.sort_unstable();
            edges.dedup();
            let is_plain = |&(_, from): &(Block, Block)| {
                matches!(self.editor.body[self.editor.terminator(from)].opcode, Opcode::Br | Opcode::Switch)
            };
            ((1..=MAX_EXITS).contains(&edges.len()) && edges.iter().all(is_plain)).then_some(())?;
            let split = |edges: &[(Block, Block)]| {
                self.editor.split_edges(&edges.iter().map(|edge| edge.1).collect::<Vec<_>>(), edges[0].0)
            };
            *known = Some(edges.chunk_by(|a, b| a.0 == b.0).map(split).collect());
        }
        known.clone()
    }
}
