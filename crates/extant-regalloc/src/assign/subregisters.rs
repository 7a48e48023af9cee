//! Assigns wide registers together with their subregisters, before the main loop.
//!
//! `GROUP` and `EXTRACT_PART` link webs into components. Assigning one web at a time would often take the register
//! that a linked web needs, so this tries each register for the first web and derives those of the others.

use cranelift_entity::SecondaryMap;
use extant_graph::Lists;
use extant_mir::{PhysReg, Units};
use smallvec::{SmallVec, smallvec};

use super::Assigner;
use crate::occupancy::RangeId;
use crate::registers::ones;
use crate::uses::Link;
use crate::values::Value;
use crate::webs::overlap;

/// The most webs of a component that are assigned together.
const MOST_NODES: usize = 32;

/// Buffers that are reused between functions.
#[derive(Debug, Default)]
pub struct Components {
    /// For each leader, its links, between leaders.
    links: Lists<Link>,
    pairs: Vec<(u32, Link)>,
    /// The range of each web, until it has been tried.
    untried: SecondaryMap<Value, Option<RangeId>>,
}

/// One web of a component.
struct Node {
    range: RangeId,
    /// The earlier node that it was reached from, and the link between them.
    reached: Option<(usize, Link)>,
    /// The units that are taken, or are callee-saved and not yet in use.
    busy: Units,
    /// The earlier nodes that it interferes with, as a mask.
    conflicts: u32,
    hints: SmallVec<[(usize, f32); 4]>,
}

/// For each node, the register that its link implies, if that is free.
type Plan = SmallVec<[Option<PhysReg>; MOST_NODES]>;

impl Assigner<'_> {
    pub fn place_components(&mut self, links: &[Link]) {
        let mut components = std::mem::take(&mut self.state.components);
        components.untried.clear();
        for range in self.state.ranges.all() {
            components.untried[self.state.ranges[range].web] = Some(range);
        }
        components.pairs.clear();
        for link in links {
            let [whole, part] = [link.whole, link.part].map(|value| self.webs.leader(value));
            components.pairs.extend([whole, part].map(|web| (web.0, Link { whole, part, ..*link })));
        }
        components.links.group(self.values.count(), &components.pairs);
        components.pairs.sort_by(|a, b| b.1.frequency.total_cmp(&a.1.frequency));
        for index in 0..components.pairs.len() {
            let Link { whole, part, .. } = components.pairs[index].1;
            if [whole, part].iter().all(|&web| components.untried[web].is_some()) {
                let nodes = self.gather(&mut components, whole);
                self.place_nodes(&nodes);
            }
        }
        self.state.components = components;
    }

    fn gather(&self, components: &mut Components, first: Value) -> Vec<Node> {
        let mut nodes = Vec::new();
        let mut add = |nodes: &mut Vec<Node>, web: Value, reached| {
            let Some(range) = components.untried[web].take_if(|_| nodes.len() < MOST_NODES) else { return };
            let segments = |range| self.state.ranges.segments(range);
            let is_conflict = |&index: &usize| overlap(segments(nodes[index].range), segments(range));
            let conflicts = (0..nodes.len()).filter(is_conflict).map(|index| 1 << index).sum();
            let busy = self.occupancy.busy.over_segments(segments(range)) | self.state.unsaved;
            nodes.push(Node { range, reached, busy, conflicts, hints: self.hints(range) });
        };
        add(&mut nodes, first, None);
        let mut index = 0;
        while let Some(web) = nodes.get(index).map(|node| self.state.ranges[node.range].web) {
            for &link in components.links.get(web.0 as usize) {
                add(&mut nodes, if link.whole == web { link.part } else { link.whole }, Some((index, link)));
            }
            index += 1;
        }
        nodes
    }

    fn place_nodes(&mut self, nodes: &[Node]) {
        let (family, allowed) = self.choices(nodes[0].range);
        let plans = ones(allowed).map(|member| self.plan(nodes, self.registers.register(family, member)));
        let best = plans.fold((0.0, Plan::new()), |best, plan| if plan.0 > best.0 { plan } else { best });
        for (node, register) in nodes.iter().zip(best.1) {
            if let Some(register) = register {
                self.assign(node.range, register);
            }
        }
    }

    /// The plan that gives `first` to the first node, and the frequency of the moves that it saves.
    fn plan(&self, nodes: &[Node], first: PhysReg) -> (f32, Plan) {
        let (mut saved, mut plan): (f32, Plan) = (0.0, smallvec![]);
        for node in nodes {
            let (family, allowed) = self.choices(node.range);
            let is_implied = |register: PhysReg| match node.reached {
                None => register == first,
                Some((from, link)) if link.whole == self.state.ranges[node.range].web => {
                    self.registers.part(register, link.index.into()) == plan[from]
                }
                Some((from, link)) => {
                    plan[from].and_then(|whole| self.registers.part(whole, link.index.into())) == Some(register)
                }
            };
            let is_reached = node.reached.is_none_or(|(from, _)| plan[from].is_some());
            let taken = ones(node.conflicts)
                .filter_map(|conflict| plan[conflict])
                .fold(node.busy, |units, register| units | self.registers.units(register));
            let member = ones(if is_reached { allowed } else { 0 })
                .find(|&member| is_implied(self.registers.register(family, member)))
                .filter(|&member| self.registers.member_units(family)[member] & taken == 0);
            if let Some(member) = member {
                saved += node.reached.map_or(0.0, |(_, link)| link.frequency);
                saved += node.hints.iter().find(|hint| hint.0 == member).map_or(0.0, |hint| hint.1);
            }
            plan.push(member.map(|member| self.registers.register(family, member)));
        }
        (saved, plan)
    }
}
