//! What the debug records say of each variable, at each instruction of the IR.
//!
//! A record holds for the code that it dominates, until another one about the same bits may have come between. With
//! the instructions numbered down the dominator tree, that is a short sorted list of changes for each fragment.

use std::ops::Range;

use extant_graph::{Cfg, Dominators};
use extant_ir::{Block, DebugRecord, EntityRef, Inst, Md, MdKind, Opcode, RecordKind, Value, View, dw_op};
use extant_mir::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Budget;

/// Some bits of a variable.
pub(super) type Fragment = Range<u64>;

/// All the bits of a variable.
pub(super) const WHOLE: Fragment = 0..u64::MAX;

/// How to find a fragment from IR values.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Binding<'a> {
    pub values: &'a [Value],
    pub is_list: bool,
    pub expression: &'a [u64],
    /// Whether the expression gives its address, and not its value.
    pub is_address: bool,
}

/// How far a definition holds.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// Until the next one.
    Onward,
    /// Everywhere, unless some assignment is not stored: it names the variable's stack object.
    Tentative,
    Everywhere,
}

#[derive(Clone)]
pub(super) struct Definition<'a> {
    /// The instruction that it stands before.
    at: Inst,
    fragment: Fragment,
    binding: Option<Binding<'a>>,
    reach: Reach,
}

/// The bindings of one fragment, each from some position on.
pub(super) struct Track<'a> {
    pub fragment: Fragment,
    pub changes: Vec<(u32, Option<Binding<'a>>)>,
}

impl<'a> Track<'a> {
    /// The binding at `position`, and the positions that share it.
    pub fn at(&self, position: u32) -> (Option<Binding<'a>>, Range<u32>) {
        let next = self.changes.partition_point(|change| change.0 <= position);
        let (start, binding) = next.checked_sub(1).map_or((0, None), |index| self.changes[index]);
        (binding, start..self.changes.get(next).map_or(u32::MAX, |change| change.0))
    }
}

/// The fragment that an expression is about.
pub(super) fn fragment_of(expression: &[u64]) -> Fragment {
    match dw_op::operations(expression).last() {
        Some((dw_op::FRAGMENT, &[offset, size])) => offset..offset.saturating_add(size),
        _ => WHOLE,
    }
}

pub(super) fn overlap(a: &Fragment, b: &Fragment) -> bool {
    a.start < b.end && b.start < a.end
}

pub(super) struct Bindings<'a> {
    ir: View<'a>,
    cfg: Cfg,
    dominators: Dominators,
    /// By instruction: its number in the preorder of the dominator tree, if it is reachable.
    positions: SecondaryMap<Inst, Option<u32>>,
    /// By block: the positions of all that it dominates.
    regions: SecondaryMap<Block, Range<u32>>,
    /// By block: its dominance frontier. Missing if that is too large.
    frontiers: Option<Vec<Vec<Block>>>,
    /// Each variable, with the inlined call that it is in, and what is said of it, in the order of positions.
    pub variables: Vec<((Md, Md), Vec<Definition<'a>>)>,
}

impl<'a> Bindings<'a> {
    pub fn new(ir: View<'a>, budget: &mut Budget) -> Bindings<'a> {
        let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
        ir.body.compute_cfg(&mut cfg);
        dominators.compute(&cfg);
        let (mut positions, mut regions, mut next) = (SecondaryMap::new(), SecondaryMap::<Block, Range<u32>>::new(), 0);
        for &block in dominators.preorder() {
            let start = next;
            for inst in ir.body.insts(block) {
                positions[inst] = Some(next);
                next += 1;
            }
            regions[block] = start..next;
        }
        for &block in dominators.preorder().iter().rev() {
            if let Some(parent) = dominators.parent(block) {
                regions[parent].end = regions[parent].end.max(regions[block].end);
            }
        }
        let mut bindings = Bindings { ir, cfg, dominators, positions, regions, frontiers: None, variables: Vec::new() };
        bindings.frontiers = bindings.find_frontiers(budget);
        bindings.variables = bindings.collect();
        bindings
    }

    pub fn position(&self, inst: Inst) -> Option<u32> {
        self.positions[inst]
    }

    fn find_frontiers(&self, budget: &mut Budget) -> Option<Vec<Vec<Block>>> {
        let mut frontiers = vec![Vec::new(); self.ir.block_count()];
        for &join in self.cfg.order() {
            for &from in self.cfg.predecessors(join).iter().filter(|&&from| self.cfg.is_reachable(from)) {
                let mut cursor = Some(from);
                while let Some(block) = cursor.filter(|&block| Some(block) != self.dominators.parent(join))
                    && frontiers[block.index()].last() != Some(&join)
                {
                    budget.spend(1)?;
                    frontiers[block.index()].push(join);
                    cursor = self.dominators.parent(block);
                }
            }
        }
        Some(frontiers)
    }

    fn collect(&self) -> Vec<((Md, Md), Vec<Definition<'a>>)> {
        let (ir, body) = (self.ir, self.ir.body);
        let insts = || self.dominators.preorder().iter().flat_map(|&block| body.insts(block));
        let mut stores: FxHashMap<Md, Vec<Inst>> = FxHashMap::default();
        for inst in insts() {
            let is_identity = |kind: MdKind| ir.md_kind_name(kind) == b"DIAssignID";
            if let Some(&(_, identity)) = body.attachments(inst).iter().find(|attached| is_identity(attached.0)) {
                stores.entry(identity).or_default().push(inst);
            }
        }
        let (mut variables, mut indices) = (Vec::new(), FxHashMap::default());
        for inst in insts() {
            for record in body.records(inst).filter(|record| record.kind != RecordKind::Label) {
                let key = (record.variable, ir.md_location(record.location).map_or(Md::NULL, |at| at.inlined_at));
                let index = *indices.entry(key).or_insert_with(|| {
                    variables.push((key, Vec::new()));
                    variables.len() - 1
                });
                let stores = stores.get(&record.assign_id).map_or(&[][..], Vec::as_slice);
                self.read_record(record, inst, stores, &mut variables[index].1);
            }
        }
        for (_, definitions) in &mut variables {
            definitions.sort_by_key(|definition| self.position(definition.at));
        }
        variables
    }

    /// Adds what `record` states. The `stores` are those that carry out its assignment.
    fn read_record(&self, record: &'a DebugRecord, at: Inst, stores: &[Inst], definitions: &mut Vec<Definition<'a>>) {
        let (ir, expression) = (self.ir, self.ir.md_expression(record.expression));
        let mut state = |at, binding, reach| {
            definitions.push(Definition { at, fragment: fragment_of(expression), binding, reach });
        };
        let own = Binding { values: &record.values, is_list: record.is_list, expression, is_address: false };
        let in_memory = record.address.filter(|address| !address.is_undefined()).map(|_| Binding {
            values: record.address.as_slice(),
            is_list: false,
            expression: ir.md_expression(record.address_expression),
            is_address: true,
        });
        let has_happened =
            |store: Inst| ir.block_of(store) == ir.block_of(at) && self.position(store) < self.position(at);
        match (record.kind, stores) {
            (RecordKind::Declare, _) => state(at, Some(Binding { is_address: true, ..own }), Reach::Everywhere),
            (RecordKind::DeclareValue, _) => state(at, Some(own), Reach::Everywhere),
            (_, []) => state(at, Some(own), Reach::Onward),
            _ if in_memory.is_none() => state(at, Some(own), Reach::Onward),
            (_, &[alloca]) if ir.body[alloca].opcode == Opcode::Alloca => state(at, in_memory, Reach::Tentative),
            _ if stores.iter().take(MOST_STORES).any(|&store| has_happened(store)) => {
                state(at, in_memory, Reach::Onward)
            }
            // The store has moved, and memory is out of date until it happens.
            _ => {
                state(at, None, Reach::Onward);
                for after in stores.iter().take(MOST_STORES).filter_map(|&store| ir.next_inst(store)) {
                    state(after, in_memory, Reach::Onward);
                }
            }
        }
    }

    /// The tracks of a variable, sorted by fragment. Those that overlap are never bound at the same position.
    pub fn tracks(&self, definitions: &[Definition<'a>], budget: &mut Budget) -> Option<Vec<Track<'a>>> {
        let mut tracks: Vec<Track> = Vec::new();
        let in_memory = |definition: &Definition| definition.binding.is_some_and(|binding| binding.is_address);
        for fixed in definitions.iter().filter(|definition| definition.reach != Reach::Onward) {
            budget.spend(definitions.len())?;
            let mut others = definitions.iter().filter(|other| overlap(&other.fragment, &fixed.fragment));
            let is_taken = tracks.iter().any(|track| overlap(&track.fragment, &fixed.fragment));
            if !is_taken && (fixed.reach == Reach::Everywhere || others.all(in_memory)) {
                tracks.push(Track { fragment: fixed.fragment.clone(), changes: vec![(0, fixed.binding)] });
            }
        }
        let fixed_count = tracks.len();
        let mut fragments: Vec<Fragment> = definitions.iter().map(|definition| definition.fragment.clone()).collect();
        fragments.sort_by_key(|fragment| (fragment.start, fragment.end));
        fragments.dedup();
        for fragment in fragments {
            budget.spend(definitions.len())?;
            if !tracks[..fixed_count].iter().any(|fixed| overlap(&fixed.fragment, &fragment)) {
                let events = definitions.iter().filter(|definition| overlap(&definition.fragment, &fragment));
                let events = events.map(|event| (event.at, event.binding.filter(|_| event.fragment == fragment)));
                tracks.push(Track { changes: self.changes(events.collect(), budget)?, fragment });
            }
        }
        tracks.sort_by_key(|track| track.fragment.start);
        Some(tracks)
    }

    /// From the definitions about one fragment to its binding at every position.
    fn changes(
        &self,
        definitions: Vec<(Inst, Option<Binding<'a>>)>,
        budget: &mut Budget,
    ) -> Option<Vec<(u32, Option<Binding<'a>>)>> {
        let mut pending: Vec<Block> = definitions.iter().filter_map(|&(at, _)| self.ir.block_of(at)).collect();
        let mut events = Vec::new();
        // Where paths with different definitions may meet, nothing is known.
        if definitions.windows(2).any(|pair| pair[0].1 != pair[1].1) {
            let (frontiers, mut joins) = (self.frontiers.as_ref()?, FxHashSet::default());
            while let Some(block) = pending.pop() {
                budget.spend(frontiers[block.index()].len())?;
                for &join in frontiers[block.index()].iter().filter(|&&join| joins.insert(join)) {
                    events.push((self.regions[join].clone(), None));
                    pending.push(join);
                }
            }
        }
        for (at, binding) in definitions {
            events.push((self.position(at)?..self.regions[self.ir.block_of(at)?].end, binding));
        }
        events.sort_by_key(|(region, _)| region.start);
        let (mut changes, mut open) = (Vec::new(), Vec::new());
        for (region, binding) in events.into_iter().chain([(u32::MAX..u32::MAX, None)]) {
            while let Some((end, _)) = open.pop_if(|&mut (end, _)| end <= region.start) {
                changes.push((end, open.last().and_then(|&(_, outer)| outer)));
            }
            changes.push((region.start, binding));
            open.push((region.end, binding));
        }
        Some(changes)
    }
}

/// How many stores of one assignment are looked at.
const MOST_STORES: usize = 8;
