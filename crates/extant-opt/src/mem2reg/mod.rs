//! Promotion of allocas to SSA values.
//!
//! An alloca is promoted if it is only loaded and stored, whole and not volatile, or named by lifetime markers. Phis
//! go on the iterated dominance frontier of its stores, one walk of the dominator tree gives each load its value, and
//! the phis that no load needs are left out. A function that calls `setjmp` keeps all its allocas: after the second
//! return, only memory has the latest values. A variable also stays if its phis would [cost too much](placement).

mod placement;
mod records;

use std::io::Write;

use extant_edit::editor::returns_twice;
use extant_graph::Lists;
use extant_ir::{Block, Body, Detail, EntityRef, Inst, InstData, Intrinsic, Module, Opcode, Type, Value, View};
use placement::Placer;
use records::Descriptions;

use crate::{Graph, Statistics, refill};

/// Promoting a pointer can stop the alloca that it points to from escaping. This bounds the levels of that.
const MAX_ROUNDS: usize = 4;

const NONE: u32 = u32::MAX;

struct Variable {
    alloca: Inst,
    ty: Type,
    /// Whether it stays in memory: its address escapes, or its phis cost too much.
    stays: bool,
    holds_alloca: bool,
    /// The value at the point that the walk has reached.
    value: Value,
    phi_count: u32,
}

/// What an instruction does to a variable.
#[derive(Clone, Copy)]
enum Access {
    Load,
    Store(Value),
    /// The contents become undefined: the alloca itself, or the start of its lifetime.
    Reset,
    /// Nothing: a copy of the address, or the end of its lifetime.
    Mention,
}

#[derive(Clone, Copy)]
struct Phi {
    inst: Inst,
    block: Block,
    variable: u32,
    needed: bool,
}

#[derive(Default)]
pub(crate) struct Promoter {
    variables: Vec<Variable>,
    /// By instruction: the variable that it is the address of.
    variable_of: Vec<u32>,
    /// Pairs of a block and an access in it, in program order.
    access_pairs: Vec<(u32, (Inst, u32, Access))>,
    accesses: Lists<(Inst, u32, Access)>,
    placer: Placer,
    /// The phis, whose instructions are numbered consecutively.
    phis: Vec<Phi>,
    phi_pairs: Vec<(u32, Phi)>,
    phis_by_block: Lists<Phi>,
    /// By block: how many edges lead to it, and later how many of them the phis still lack.
    open_edges: Vec<u32>,
    /// By instruction: what stands for it.
    replacements: Vec<Value>,
    /// The values to restore on leaving a subtree: the depth of the assignment, its variable and the value before.
    undo: Vec<(u32, u32, Value)>,
    worklist: Vec<Value>,
    descriptions: Descriptions,
}

impl Promoter {
    /// `graph` is computed first, and `setjmp` is looked for, unless the caller has done both and says that it `is_true`.
    pub fn run(
        &mut self,
        module: &Module,
        body: &mut Body,
        graph: &mut Graph,
        is_true: bool,
        statistics: &mut Statistics,
    ) {
        for round in 0..MAX_ROUNDS {
            if !self.find_variables(body.view(module), is_true) {
                return;
            }
            if round == 0 {
                if !is_true {
                    graph.compute_dominators(body);
                }
                self.placer.compute_frontiers(graph);
            }
            self.place_phis(body, graph);
            self.descriptions.collect(module, body, self.variables.len(), |value| {
                let variable = *self.variable_of.get(value.as_inst()?.index())?;
                self.variables.get(variable as usize).is_some_and(|found| !found.stays).then_some(variable)
            });
            self.create_phis(body);
            self.rename(body, graph);
            self.remove_trivial_phis(body, graph);
            self.insert_needed_phis(body, statistics);
            let replacements = &mut self.replacements;
            body.replace_values(|value| resolve(replacements, value));

            let promoted = || self.variables.iter().filter(|variable| !variable.stays);
            statistics.promoted += promoted().count() as u64;
            if !promoted().any(|variable| variable.holds_alloca) {
                return;
            }
        }
    }

    /// Lists the accesses of the allocas that can be promoted, and says whether there are any.
    fn find_variables(&mut self, view: View, lacks_setjmp: bool) -> bool {
        self.variables.clear();
        self.worklist.clear();
        for alloca in (0..view.inst_count()).map(Inst::new) {
            if let Detail::Alloca(ty, _) = view[alloca].detail
                && view.block_of(alloca).is_some()
                && view.as_u64(view.operands(alloca)[0]) == Some(1)
            {
                let value = Value::undef(ty);
                self.variables.push(Variable { alloca, ty, stays: false, holds_alloca: false, value, phi_count: 0 });
            } else if copies_address(view, alloca) {
                self.worklist.push(alloca.into());
            }
        }
        if self.variables.is_empty() {
            return false;
        }
        refill(&mut self.variable_of, view.inst_count(), NONE);
        for (index, variable) in self.variables.iter().enumerate() {
            self.variable_of[variable.alloca.index()] = index as u32;
        }
        for inst in self.worklist.iter().filter_map(|copy| copy.as_inst()) {
            let source = view.operands(inst)[0].as_inst().filter(|&source| view[source].opcode == Opcode::Alloca);
            self.variable_of[inst.index()] = source.map_or(NONE, |source| self.variable_of[source.index()]);
        }

        self.access_pairs.clear();
        for block in view.blocks() {
            for inst in view.insts(block) {
                if !lacks_setjmp && view.call(inst).is_some_and(|call| returns_twice(view, inst, call)) {
                    return false;
                }
                self.note_accesses(view, block, inst);
            }
        }
        self.forget_staying();
        !self.access_pairs.is_empty()
    }

    fn forget_staying(&mut self) {
        self.access_pairs.retain(|&(_, (_, variable, _))| !self.variables[variable as usize].stays);
    }

    fn note_accesses(&mut self, view: View, block: Block, inst: Inst) {
        let (data, operands) = (&view[inst], view.operands(inst));
        let own = self.variable_of[inst.index()];
        if own != NONE {
            let access = if data.opcode == Opcode::Alloca { Access::Reset } else { Access::Mention };
            self.access_pairs.push((block.as_u32(), (inst, own, access)));
            return;
        }
        let variable_of = |value: Value| value.as_inst().map_or(NONE, |inst| self.variable_of[inst.index()]);
        for (position, &operand) in operands.iter().enumerate() {
            let index = variable_of(operand);
            let Some(variable) = self.variables.get_mut(index as usize) else { continue };
            let is_plain = |ty| ty == variable.ty && data.access().is_some_and(|access| !access.volatile);
            let access = match (data.opcode, view.intrinsic(inst)) {
                (Opcode::Load, _) if is_plain(data.ty) => Access::Load,
                (Opcode::Store, _) if position == 1 && is_plain(view.type_of(operands[0])) => {
                    variable.holds_alloca |= variable_of(operands[0]) != NONE;
                    Access::Store(operands[0])
                }
                (Opcode::Call, Some(Intrinsic::LifetimeStart)) => Access::Reset,
                (Opcode::Call, Some(Intrinsic::LifetimeEnd)) => Access::Mention,
                _ => {
                    variable.stays = true;
                    continue;
                }
            };
            self.access_pairs.push((block.as_u32(), (inst, index, access)));
        }
    }

    /// Decides where the phis go, and gives up the variables that would need too many.
    fn place_phis(&mut self, body: &Body, graph: &Graph) {
        refill(&mut self.open_edges, body.block_count(), 0);
        for successor in body.blocks().flat_map(|block| body.successors(block)) {
            self.open_edges[successor.index()] += 1;
        }
        let accesses = self.access_pairs.iter().filter_map(|&(block, (_, variable, access))| match access {
            Access::Mention => None,
            _ => Some((variable, (Block::from_u32(block), !matches!(access, Access::Load)))),
        });
        self.placer.group_accesses(self.variables.len(), accesses);
        self.placer.place(&graph.cfg, &self.open_edges, body, |variable| {
            self.variables[variable as usize].stays = true;
        });
        self.forget_staying();
        self.accesses.group(body.block_count(), &self.access_pairs);
    }

    /// Makes the phis, with poison for every input, but does not put them in their blocks.
    fn create_phis(&mut self, body: &mut Body) {
        self.phis.clear();
        for &(variable, block) in self.placer.phis() {
            let ty = self.variables[variable as usize].ty;
            refill(&mut self.worklist, 2 * self.open_edges[block.index()] as usize, Value::poison(ty));
            let inst = body.create(InstData::new(Opcode::Phi, ty), &self.worklist);
            self.phis.push(Phi { inst, block, variable, needed: false });
        }
        self.phi_pairs.clear();
        self.phi_pairs.extend(self.phis.iter().map(|&phi| (phi.block.as_u32(), phi)));
        self.phis_by_block.group(body.block_count(), &self.phi_pairs);
    }

    /// Erases the accesses, gives each load its replacement and each phi its inputs, and lists the loaded values.
    fn rename(&mut self, body: &mut Body, graph: &Graph) {
        self.replacements.clear();
        self.replacements.extend((0..body.inst_count()).map(|index| Value::from(Inst::new(index))));
        self.worklist.clear();
        self.undo.clear();
        for &block in graph.dominators.preorder() {
            let depth = graph.dominators.depth(block);
            while let Some((_, variable, value)) = self.undo.pop_if(|&mut (assigned_at, ..)| assigned_at >= depth) {
                self.variables[variable as usize].value = value;
            }
            self.rename_block(body, block, depth);
            if !self.phis.is_empty() {
                self.fill_phis(body, block, true);
            }
        }
        for block in body.blocks().filter(|&block| !graph.cfg.is_reachable(block)) {
            for &(inst, ..) in self.accesses.get(block.index()) {
                self.replacements[inst.index()] = Value::poison(body[inst].ty);
                body.erase(inst);
            }
            self.fill_phis(body, block, false);
        }
    }

    fn rename_block(&mut self, body: &mut Body, block: Block, depth: u32) {
        let mut assign = |variables: &mut [Variable], variable: u32, value| {
            self.undo.push((depth, variable, std::mem::replace(&mut variables[variable as usize].value, value)));
        };
        for phi in self.phis_by_block.get(block.index()) {
            assign(&mut self.variables, phi.variable, phi.inst.into());
        }
        for &(inst, variable, access) in self.accesses.get(block.index()) {
            let Variable { ty, value, .. } = self.variables[variable as usize];
            self.replacements[inst.index()] = Value::poison(body[inst].ty);
            match access {
                Access::Load => {
                    self.replacements[inst.index()] = value;
                    self.worklist.push(value);
                }
                Access::Store(stored) => {
                    assign(&mut self.variables, variable, resolve(&mut self.replacements, stored));
                    self.descriptions.describe(body, variable, stored, inst);
                }
                Access::Reset => assign(&mut self.variables, variable, Value::undef(ty)),
                Access::Mention => {}
            }
            body.erase(inst);
        }
    }

    /// Gives the phis of the successors of `block` their input for each edge from it.
    fn fill_phis(&mut self, body: &mut Body, block: Block, reachable: bool) {
        let Some(terminator) = body.last_inst(block) else { return };
        for position in 0..body.operands(terminator).len() {
            let Some(successor) = body.operands(terminator)[position].as_block() else { continue };
            let open = &mut self.open_edges[successor.index()];
            for phi in self.phis_by_block.get(successor.index()) {
                let inputs = body.operands_mut(phi.inst);
                let slot = inputs.len() - 2 * *open as usize;
                inputs[slot + 1] = block.into();
                if reachable {
                    inputs[slot] = self.variables[phi.variable as usize].value;
                }
            }
            *open -= 1;
        }
    }

    /// Replaces each phi that has only one input besides itself. Going in dominator order catches most chains of them.
    fn remove_trivial_phis(&mut self, body: &Body, graph: &Graph) {
        for phi in graph.cfg.order().iter().flat_map(|block| self.phis_by_block.get(block.index())) {
            let inputs = body.incoming(phi.inst).filter(|&(_, block)| graph.cfg.is_reachable(block));
            let inputs = inputs.map(|(value, _)| resolve(&mut self.replacements, value));
            let mut others = inputs.filter(|&value| value != phi.inst.into());
            if let Some(first) = others.next()
                && others.all(|value| value == first)
            {
                self.replacements[phi.inst.index()] = first;
            }
        }
    }

    fn insert_needed_phis(&mut self, body: &mut Body, statistics: &mut Statistics) {
        let Some(first) = self.phis.first().map(|phi| phi.inst.index()) else { return };
        while let Some(value) = self.worklist.pop() {
            let index =
                resolve(&mut self.replacements, value).as_inst().and_then(|inst| inst.index().checked_sub(first));
            if let Some(phi) = index.map(|index| &mut self.phis[index])
                && !std::mem::replace(&mut phi.needed, true)
            {
                self.worklist.extend(body.incoming(phi.inst).map(|(value, _)| value));
            }
        }
        let (mut name, has_records) = (Vec::new(), body.has_records());
        for phi in self.phis.iter().filter(|phi| phi.needed) {
            let variable = &mut self.variables[phi.variable as usize];
            if !body.name(variable.alloca).is_empty() {
                name.clear();
                name.extend_from_slice(body.name(variable.alloca));
                write!(name, ".{}", variable.phi_count).expect("a vector takes any bytes");
                body.set_name(phi.inst, &name);
            }
            variable.phi_count += 1;
            body.set_pos(phi.inst, body.pos(variable.alloca));
            body.prepend(phi.block, phi.inst);
            statistics.phis += 1;
        }
        for block in body.blocks().filter(|_| has_records) {
            let phis = self.phis_by_block.get(block.index()).iter();
            self.descriptions.describe_phis(body, block, phis.map(|phi| (phi.variable, phi.inst)));
        }
    }
}

/// What finally stands for `value`. It shortens the path that it follows.
fn resolve(replacements: &mut [Value], value: Value) -> Value {
    let next = |replacements: &[Value], value: Value| value.as_inst().map_or(value, |inst| replacements[inst.index()]);
    let mut current = value;
    while let Some(inst) = current.as_inst()
        && replacements[inst.index()] != current
    {
        current = next(replacements, replacements[inst.index()]);
        replacements[inst.index()] = current;
    }
    current
}

/// Whether `inst` gives back the pointer in its first operand, as in IR that had typed pointers.
fn copies_address(view: View, inst: Inst) -> bool {
    match view[inst].opcode {
        Opcode::BitCast => view[inst].ty.is_pointer(),
        Opcode::GetElementPtr => view.operands(inst)[1..].iter().all(|i| i.is_zero()) && view[inst].ty.is_pointer(),
        _ => false,
    }
}
