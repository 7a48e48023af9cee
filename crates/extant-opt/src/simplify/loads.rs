//! Forwards stored and loaded values to later loads.
//!
//! A load searches backwards, on a budget, for what last accessed its bytes. Where paths meet it searches each, and
//! joins the answers by phis. If just one edge has no answer, the load moves to that edge.

use extant_edit::alias::{Address, Location, Object};
use extant_edit::build::{Build, are_alike_vectors, is_plain_data};
use extant_edit::editor::phi_operands;
use extant_ir::{Block, Inst, Intrinsic, MdKind, Opcode, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Reach, Rewriter};

/// How many instructions one search may pass. One that accesses memory counts for more, and so does a block.
const BUDGET: u32 = 700;
const ACCESS_COST: u32 = 6;
const BLOCK_COST: u32 = 12;
const MAX_PREDECESSORS: usize = 16;

#[derive(Default)]
pub(super) struct Memory {
    /// What has been accessed so far. A search for anything else would be in vain. Each has the phi last made for it,
    /// and the load that this was for.
    seen: FxHashMap<Address, Option<(Inst, Inst)>>,
    /// The bases of the blocks that have been copied or set so far.
    blocks: FxHashSet<Value>,
    /// The blocks that the search at hand has scanned from their ends.
    steps: Vec<Step>,
    budget: u32,
}

#[derive(Clone, Copy)]
struct Step {
    block: Block,
    address: Address,
    /// What gives the value at the block's end; none if it is the value at its start.
    source: Option<Inst>,
    value: Option<Value>,
}

/// What a scan of part of a block finds.
enum Found {
    /// An instruction that gives all the bytes.
    Source(Inst),
    Clobber,
    Nothing,
}

impl Memory {
    pub fn reset(&mut self) {
        // Clearing costs time for the whole capacity.
        if self.seen.capacity() > 1024 {
            self.seen = Default::default();
        }
        self.seen.clear();
        self.blocks.clear();
    }

    pub fn note_block(&mut self, location: &Location) {
        self.blocks.insert(location.address.base);
    }

    /// Notes an access, and says whether there has been one like it.
    fn note(&mut self, address: Address) -> bool {
        let count = self.seen.len();
        self.seen.entry(address).or_default();
        self.seen.len() == count || self.blocks.contains(&address.base)
    }
}

impl Rewriter<'_, '_> {
    pub(super) fn simplify_store(&mut self, store: Inst) -> Option<Value> {
        (self.editor.is_simple_access(store) && !self.editor.limits.calls_setjmp).then_some(())?;
        let (value, location) = (self.editor.operand(store, 0), self.aliases.accessed(self.editor, store));
        if value.is_undefined() {
            return self.erase(store);
        }
        self.tables.memory.note(location.address).then_some(())?;
        self.tables.memory.budget = BUDGET / 4;
        // Allocated memory may have been given another type in between.
        let location = Location { access: None, ..location };
        let Found::Source(source) = self.scan(self.editor.body.previous_inst(store), &location, None) else {
            return None;
        };
        let is_there = match self.editor.body[source].opcode {
            Opcode::Load => value == source.into(),
            Opcode::Store => self.editor.operand(source, 0) == value,
            _ => false,
        };
        // A store may change what type memory has, which later accesses rely on.
        let tag = |inst| self.editor.body.attachment(inst, MdKind::Tbaa);
        (is_there && tag(source) == tag(store)).then(|| self.erase(store))?
    }

    pub(super) fn simplify_load(&mut self, load: Inst) -> Option<Value> {
        self.editor.is_simple_access(load).then_some(())?;
        let (ty, location) = (self.editor.body[load].ty, self.aliases.accessed(self.editor, load));
        let Address { base, index, offset } = location.address;
        if index.is_none()
            && let Some(value) =
                self.read_constant(base, offset, ty).or_else(|| self.load_both_arms(load, base, offset))
        {
            return Some(value);
        }
        let is_promising = self.tables.memory.note(location.address)
            || matches!(location.object, Object::Local(root) if self.editor.body[root].opcode == Opcode::Alloca && index.is_none())
            || self.reach == Reach::PastJoins && self.is_defined_in(&location, self.block);
        (is_promising && !self.editor.limits.calls_setjmp).then_some(())?;
        self.tables.memory.budget = BUDGET;
        let (mut block, mut last, mut is_certain) = (self.block, self.editor.body.previous_inst(load), true);
        loop {
            match self.scan(last, &location, Some(&mut is_certain)) {
                Found::Source(source) => return self.value_from(source, load, &location),
                Found::Clobber => return None,
                Found::Nothing => {}
            }
            let predecessors: SmallVec<[Block; 2]> = self.live_predecessors(block).take(2).collect();
            match predecessors[..] {
                [from] if !self.is_defined_in(&location, block) => {
                    is_certain &= self.editor.jump_target(from).is_some();
                    (block, last) = (from, Some(self.editor.terminator(from)));
                }
                [_, _] if self.reach == Reach::PastJoins => {
                    return self.search_paths(load, block, &location, is_certain);
                }
                _ => return None,
            }
        }
    }

    /// A load from a choice of two variables loads both, so that each can become a register.
    fn load_both_arms(&mut self, load: Inst, base: Value, offset: i64) -> Option<Value> {
        let select = self.editor.producer(base, Opcode::Select).filter(|_| offset == 0)?;
        let &[condition, yes, no] = &self.editor.operands(select)[..] else { return None };
        let is_stack = |pointer| self.editor.producer(self.editor.strip_offsets(pointer).0, Opcode::Alloca).is_some();
        ([yes, no].into_iter().all(|arm| self.editor.can_load(load, arm)) && (is_stack(yes) || is_stack(no)))
            .then_some(())?;
        let data = self.editor.body[load];
        let [yes, no] = [yes, no].map(|arm| self.emit(data, &[arm]));
        Some(self.select(condition, yes, no))
    }

    /// Whether a phi of `block` is a part of the address.
    fn is_defined_in(&self, location: &Location, block: Block) -> bool {
        let is_here = |value: Value| {
            self.editor.producer(value, Opcode::Phi).is_some_and(|phi| self.editor.body.block_of(phi) == Some(block))
        };
        is_here(location.address.base) || location.address.index.is_some_and(|(index, _)| is_here(index))
    }

    /// Scans from `last` to the start of its block. `is_certain` is cleared if control may stop on the way.
    fn scan(&mut self, mut last: Option<Inst>, location: &Location, mut is_certain: Option<&mut bool>) -> Found {
        let (editor, aliases, budget) = (&*self.editor, &*self.aliases, &mut self.tables.memory.budget);
        let Address { base, index, .. } = location.address;
        *budget = budget.saturating_sub(BLOCK_COST);
        while let Some(inst) = last.filter(|&inst| editor.body[inst].opcode != Opcode::Phi) {
            last = editor.body.previous_inst(inst);
            let touches_memory = editor.touches_memory(inst);
            *budget = budget.saturating_sub(if touches_memory { ACCESS_COST } else { 1 });
            if *budget == 0 || index.is_some_and(|(index, _)| index == inst.into()) {
                return Found::Clobber;
            } else if base == inst.into() {
                return if editor.body[inst].opcode == Opcode::Alloca { Found::Source(inst) } else { Found::Clobber };
            } else if !touches_memory {
                continue;
            }
            let written = match (editor.body[inst].opcode, editor.view().intrinsic(inst)) {
                (Opcode::Load | Opcode::Store, _) if editor.is_simple_access(inst) => aliases.accessed(editor, inst),
                (_, Some(Intrinsic::Memcpy | Intrinsic::Memset)) if editor.operand(inst, 3).is_zero() => {
                    aliases.transferred(editor, inst, 0)
                }
                (_, Some(Intrinsic::LifetimeStart)) if editor.operand(inst, 0) == base => return Found::Source(inst),
                _ if aliases.may_write(editor, inst, location) => return Found::Clobber,
                _ => {
                    is_certain.iter_mut().for_each(|is_certain| **is_certain = **is_certain && editor.continues(inst));
                    continue;
                }
            };
            // The low part of a wider load might be poison only because of the rest.
            let is_load = editor.body[inst].opcode == Opcode::Load;
            if written.position_of(location).is_some() && (!is_load || written.size == location.size) {
                return Found::Source(inst);
            } else if !is_load
                && aliases.may_alias(editor, &written, location)
                && !aliases.is_constant(editor, location)
            {
                return Found::Clobber;
            }
        }
        if *budget == 0 { Found::Clobber } else { Found::Nothing }
    }

    /// The value that `source` accesses, if it is a load or a store.
    fn accessed_value(&self, source: Inst) -> Option<Value> {
        match self.editor.body[source].opcode {
            Opcode::Load => Some(source.into()),
            Opcode::Store => Some(self.editor.operand(source, 0)),
            _ => None,
        }
    }

    /// Makes the value of `load` from `source`, which dominates it.
    fn value_from(&mut self, source: Inst, load: Inst, location: &Location) -> Option<Value> {
        let (view, ty) = (self.view(), self.editor.body[load].ty);
        if let Some(value) = self.accessed_value(source) {
            let offset = self.aliases.accessed(self.editor, source).position_of(location)?;
            let is_whole = view.type_of(value) == ty;
            let is_plain = is_plain_data(view, ty) && is_plain_data(view, view.type_of(value));
            (is_whole || is_plain || are_alike_vectors(view, ty, view.type_of(value))).then_some(())?;
            self.reuse(source, load);
            return Some(if is_whole { value } else { self.part_of(value, offset, ty) });
        }
        match view.intrinsic(source) {
            Some(Intrinsic::Memset) => is_plain_data(view, ty).then(|| self.fill(self.editor.operand(source, 1), ty)),
            Some(Intrinsic::Memcpy) => {
                let offset = self.aliases.transferred(self.editor, source, 0).position_of(location)?;
                let (base, start) = self.editor.strip_offsets(self.editor.operand(source, 1));
                self.read_constant(base, start.checked_add_unsigned(offset)?, ty)
            }
            _ => Some(Value::undef(ty)),
        }
    }

    /// Prepares `source` to stand for `load`.
    fn reuse(&mut self, source: Inst, load: Inst) {
        if self.editor.body[source].opcode == Opcode::Load && source != load {
            self.editor.merge_promises(source, load);
            if self.tables.entries[source].is_visited {
                self.learn(source);
            }
        }
    }

    /// The earlier `memcpy` in this block that `location` comes from, if its source has not changed since, and the
    /// offset within it.
    pub(super) fn last_copy_into(&mut self, inst: Inst, location: &Location) -> Option<(Inst, u64)> {
        self.tables.memory.budget = BUDGET / 4;
        let Found::Source(copy) = self.scan(self.editor.body.previous_inst(inst), location, None) else { return None };
        let (editor, aliases) = (&*self.editor, &*self.aliases);
        (editor.view().intrinsic(copy) == Some(Intrinsic::Memcpy) && !editor.limits.calls_setjmp).then_some(())?;
        let original = aliases.transferred(editor, copy, 1);
        let mut between = std::iter::successors(editor.body.next_inst(copy), |&next| editor.body.next_inst(next))
            .take_while(|&next| next != inst);
        let is_intact = !between.any(|other| aliases.mod_ref(editor, other, &original).writes());
        (is_intact && self.type_of(editor.operand(copy, 1)) == Type::PTR)
            .then_some((copy, aliases.transferred(editor, copy, 0).position_of(location)?))
    }

    /// Finds the value of `load` at the start of `join`, along each edge into it.
    fn search_paths(&mut self, load: Inst, join: Block, location: &Location, is_certain: bool) -> Option<Value> {
        let ty = self.editor.body[load].ty;
        let body = &self.editor.body;
        let is_reusable = |&(phi, other): &(Inst, Inst)| {
            body.block_of(phi) == Some(join) && body[phi].ty == ty && body.attachments(other) == body.attachments(load)
        };
        if let Some((phi, _)) = self.tables.memory.seen[&location.address].filter(is_reusable) {
            return Some(phi.into());
        }
        self.tables.memory.steps.clear();
        let (edges, mut missing) = (self.edges_into(join, location)?, None);
        for (from, translated) in &edges {
            let count = self.tables.memory.steps.len();
            if self.explore(*from, translated).is_none() {
                self.tables.memory.steps.truncate(count);
                let may_move = is_certain
                    && !self.tables.flow.is_ahead(*from)
                    && *from != self.block
                    && self.editor.jump_target(*from).is_some();
                (may_move && missing.replace((*from, translated.address)).is_none()).then_some(())?;
            }
        }
        let steps = &self.tables.memory.steps;
        let sources: SmallVec<[Inst; 4]> =
            steps.iter().filter_map(|step| step.source).filter(|&source| source != load).collect();
        if let (&[source], None, true) =
            (&sources[..], missing, steps.iter().all(|step| step.address == location.address))
            && !self.tables.flow.is_ahead(self.editor.block_of(source))
        {
            return self.value_from(source, load, location);
        }
        let is_whole = |&source: &Inst| self.accessed_value(source).is_some_and(|value| self.type_of(value) == ty);
        (!sources.is_empty() && sources.iter().all(is_whole)).then_some(())?;
        sources.into_iter().for_each(|source| self.reuse(source, load));
        let moved = missing.map(|(from, address)| (from, self.load_on_edge(load, from, address)));
        let first_new = self.editor.body.inst_count();
        let value = self.value_at_start(join, None, ty, moved);
        self.count_new();
        self.tables.memory.seen.insert(
            location.address,
            self.editor
                .producer(value, Opcode::Phi)
                .filter(|phi| phi.as_u32() as usize == first_new)
                .map(|phi| (phi, load)),
        );
        (value != load.into()).then_some(value)
    }

    /// The live predecessors of `block`, each with where `location` is at its end.
    fn edges_into(&self, block: Block, location: &Location) -> Option<SmallVec<[(Block, Location); 2]>> {
        (1..=MAX_PREDECESSORS).contains(&self.editor.graph.cfg.predecessors(block).len()).then_some(())?;
        let translate = |from: Block| {
            let Address { base, index, offset } = location.address;
            if !self.is_defined_in(location, block) {
                return Some((from, *location));
            }
            // The value of an earlier trip round a loop is rarely worth a register.
            (index.is_none() && !self.editor.graph.is_header(block)).then_some(())?;
            let mut translated = self.aliases.at(self.editor, self.editor.input(base.as_inst()?, from)?, location.size);
            translated.address.offset = self.editor.wrap_offset(translated.address.offset.wrapping_add(offset));
            Some((from, Location { access: location.access, ..translated }))
        };
        self.live_predecessors(block).map(translate).collect()
    }

    /// Succeeds if `location` has a source on every path to the end of `block`. The budget bounds the depth.
    fn explore(&mut self, block: Block, location: &Location) -> Option<()> {
        if let Some(step) = self.tables.memory.steps.iter().find(|step| step.block == block) {
            return (step.address == location.address).then_some(());
        }
        let source = match self.scan(Some(self.editor.terminator(block)), location, None) {
            Found::Source(source) => Some(source),
            Found::Clobber => return None,
            Found::Nothing => None,
        };
        self.tables.memory.steps.push(Step { block, address: location.address, source, value: None });
        match source {
            Some(_) => Some(()),
            None => self
                .edges_into(block, location)?
                .iter()
                .try_for_each(|(from, translated)| self.explore(*from, translated)),
        }
    }

    /// Repeats `load` at the end of `from`.
    fn load_on_edge(&mut self, load: Inst, from: Block, address: Address) -> Value {
        let (data, end) = (self.editor.body[load], self.editor.terminator(from));
        let mut builder = self.editor.before(end);
        let address = builder.pointer_to(address);
        let value = builder.emit(data, &[address]);
        if let Some(copy) = value.as_inst() {
            let attachments = self.editor.body.attachments(load).to_vec();
            self.editor.body.set_attachments(copy, &attachments);
            self.editor.body.copy_origin(load, copy);
            self.aliases.objects.note_loaded(copy);
        }
        value
    }

    /// The value that the search has found for the start of `block`. `step` is that block's, if it has one.
    fn value_at_start(&mut self, block: Block, step: Option<usize>, ty: Type, moved: Option<(Block, Value)>) -> Value {
        let predecessors: SmallVec<[Block; 4]> = self.live_predecessors(block).collect();
        if let [from] = predecessors[..] {
            return self.value_at_end(from, ty);
        }
        // The phi is there before its inputs, which may lead back to it.
        let phi = self.editor.add_phi(block, ty, &[]);
        step.inspect(|&step| self.tables.memory.steps[step].value = Some(phi.into()));
        let input = |from: Block| {
            (moved.filter(|moved| moved.0 == from).map_or_else(|| self.value_at_end(from, ty), |moved| moved.1), from)
        };
        let inputs: SmallVec<[_; 4]> = predecessors.into_iter().map(input).collect();
        let mut others = inputs.iter().map(|input| self.editor.resolve(input.0)).filter(|&value| value != phi.into());
        if let Some(only) = others.next().filter(|&first| others.all(|value| value == first)) {
            self.editor.replace(phi, only);
            return only;
        }
        self.editor.body.set_operands(phi, &phi_operands(inputs));
        phi.into()
    }

    fn value_at_end(&mut self, block: Block, ty: Type) -> Value {
        let steps = &self.tables.memory.steps;
        let index = steps.iter().position(|step| step.block == block).expect("the search has been there");
        let Step { source, value, .. } = steps[index];
        let known = value.or_else(|| self.accessed_value(source?));
        let value = known.unwrap_or_else(|| self.value_at_start(block, Some(index), ty, None));
        self.tables.memory.steps[index].value = Some(value);
        self.editor.resolve(value)
    }
}
