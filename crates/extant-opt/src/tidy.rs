//! Ends every pass that edits a function: makes it valid and dense again, and clears away what the pass left behind.
//!
//! Needs each phi to have an input for each reachable predecessor; it may have others. Leaves no unreachable block, no
//! dead instruction and no trivial phi. Blocks are merged and bypassed where they can be, and numbered in reverse
//! postorder. All phis of a block list their inputs in one order. The editor's graph is true.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use extant_edit::editor::Editor;
use extant_graph::Lists;
use extant_ir::{Block, Compactor, EntityRef, Inst, MdKind, Opcode, Value};
use smallvec::SmallVec;

use crate::debug;

/// A block with more predecessors than this is not bypassed, so that a chain of them costs linear time.
const MAX_BYPASSED_EDGES: usize = 64;

#[derive(Default)]
pub(crate) struct Tidier {
    compactor: Compactor,
    pairs: Vec<(u32, Block)>,
    /// The source of each edge into a block.
    edges: Lists<Block>,
    /// Stands in for those lists, where bypassing has changed them: a range of `new_edges`.
    changed_edges: SecondaryMap<Block, Option<(u32, u32)>>,
    new_edges: Vec<Block>,
    /// By block: what the phi at hand takes from it.
    input_from: SecondaryMap<Block, Option<(Inst, Value)>>,
    /// By block: a block that it leads to, and its place among that one's edges.
    edge_into: SecondaryMap<Block, Option<(Block, u32)>>,
    /// The block that has taken the place of one that was bypassed or merged.
    moved_to: SecondaryMap<Block, PackedOption<Block>>,
    /// Zero for a dead instruction; otherwise its uses, and one more if it has side effects.
    uses: SecondaryMap<Inst, u32>,
    worklist: Vec<Inst>,
    operands: Vec<Value>,
    order: Vec<Block>,
}

impl Tidier {
    /// Unless it `optimizes`, each reachable block and instruction stays, for a debugger to stop at.
    pub fn run(&mut self, editor: &mut Editor, optimizes: bool) {
        editor.forward.shorten();
        self.moved_to.clear();
        self.moved_to.resize(editor.body.block_count());
        self.repair_phis(editor);
        if optimizes {
            self.sweep(editor);
            if self.bypass_empty_blocks(editor) {
                self.repair_phis(editor);
            }
            self.merge_blocks(editor);
        }
        self.keep_labels(editor);
        let Editor { module, body, forward, .. } = editor;
        if body.has_records() {
            body.replace_values(|value| forward.resolve(value));
            debug::repair(module, body, |body, inst| body.block_of(inst).is_none());
        }
        body.compact(&self.order, &mut self.compactor, |value| match value.as_block() {
            Some(block) => self.moved_to[block].expand().unwrap_or(block).into(),
            None => forward.resolve(value),
        });
        forward.clear();
        editor.graph.compute_dominators(&editor.body);
        debug::drop_undominated(editor);
    }

    /// Gives each phi one input for each edge, and replaces those that have only one value.
    fn repair_phis(&mut self, editor: &mut Editor) {
        editor.graph.compute_cfg(&editor.body);
        self.order.clear();
        self.order.extend(editor.graph.cfg.order());
        self.pairs.clear();
        for &block in &self.order {
            self.pairs.extend(editor.body.successors(block).map(|target| (target.as_u32(), block)));
        }
        self.edges.group(editor.body.block_count(), &self.pairs);
        self.input_from.clear();
        self.input_from.resize(editor.body.block_count());
        for &block in &self.order {
            let (edges, mut next) = (self.edges.get(block.index()), editor.body.first_inst(block));
            while let Some(phi) = next.filter(|&inst| editor.body[inst].opcode == Opcode::Phi) {
                next = editor.body.next_inst(phi);
                if !editor.body.incoming(phi).map(|input| input.1).eq(edges.iter().copied()) {
                    editor.body.incoming(phi).for_each(|(value, from)| self.input_from[from] = Some((phi, value)));
                    self.operands.clear();
                    for &from in edges {
                        let input = self.input_from[from].filter(|input| input.0 == phi);
                        self.operands.extend([input.expect("a phi has an input for each edge").1, from.into()]);
                    }
                    editor.body.set_operands(phi, &self.operands);
                }
                let values = editor.body.incoming(phi).map(|(value, _)| editor.resolve(value));
                let mut values = values.filter(|&value| value != phi.into());
                let first = values.next().unwrap_or(Value::poison(editor.body[phi].ty));
                if values.all(|value| value == first) {
                    drop(values);
                    editor.replace(phi, first);
                }
            }
        }
    }

    /// Erases what no side effect depends on.
    fn sweep(&mut self, editor: &mut Editor) {
        self.uses.clear();
        self.uses.resize(editor.body.inst_count());
        let insts = self.order.iter().flat_map(|&block| editor.body.insts(block));
        self.worklist.extend(insts.filter(|&inst| editor.has_side_effects(inst)));
        self.worklist.iter().for_each(|&root| self.uses[root] = 1);
        while let Some(inst) = self.worklist.pop() {
            for operand in editor.body.operands_mut(inst) {
                *operand = editor.forward.resolve(*operand);
                let Some(used) = operand.as_inst() else { continue };
                self.uses[used] += 1;
                if self.uses[used] == 1 {
                    self.worklist.push(used);
                }
            }
        }
        for &block in &self.order {
            let mut next = editor.body.first_inst(block);
            while let Some(inst) = next {
                next = editor.body.next_inst(inst);
                if self.uses[inst] == 0 {
                    editor.body.erase(inst);
                }
            }
        }
    }

    fn edges_into(&self, block: Block) -> &[Block] {
        match self.changed_edges[block] {
            Some((start, end)) => &self.new_edges[start as usize..end as usize],
            None => self.edges.get(block.index()),
        }
    }

    /// Leads edges past the blocks that hold only phis and a jump. Says whether there was any.
    fn bypass_empty_blocks(&mut self, editor: &mut Editor) -> bool {
        self.changed_edges.clear();
        self.new_edges.clear();
        self.edge_into.clear();
        let mut is_changed = false;
        for position in 0..self.order.len() {
            let target = self.order[position];
            let is_candidate = |&block: &Block| self.can_bypass(editor, block, target);
            let edges = self.edges.get(target.index());
            if edges.len() > 1 && self.moved_to[target].is_none() && edges.iter().any(is_candidate) {
                is_changed |= self.bypass_into(editor, target);
            }
        }
        for &block in self.order.iter().filter(|_| is_changed) {
            let last = editor.terminator(block);
            for operand in editor.body.operands_mut(last) {
                while let Some(next) = operand.as_block().and_then(|target| self.moved_to[target].expand()) {
                    *operand = next.into();
                }
            }
            if let Some((_, [target, _])) = editor.branch(block).filter(|(_, [yes, no])| yes == no) {
                editor.set_terminator(last, Opcode::Br, &[target.into()]);
            }
        }
        self.moved_to.clear();
        is_changed
    }

    fn can_bypass(&self, editor: &Editor, block: Block, target: Block) -> bool {
        let (body, last) = (&editor.body, editor.terminator(block));
        if body.previous_inst(last).is_some_and(|inst| body[inst].opcode != Opcode::Phi)
            || editor.jump_target(block) != Some(target)
        {
            return false;
        }
        // Loops keep their headers, and a block that joins their entries or their back edges.
        let edges = self.edges_into(block);
        (1..=MAX_BYPASSED_EDGES).contains(&edges.len())
            && edges.iter().all(|&from| editor.can_redirect(from))
            && !editor.graph.is_header(block)
            && (edges.len() == 1 || !editor.graph.is_header(target))
            && !has_label(editor, block)
    }

    fn bypass_into(&mut self, editor: &mut Editor, target: Block) -> bool {
        let phis: SmallVec<[Inst; 8]> = editor.body.phis(target).collect();
        let mut sources = self.edges.get(target.index()).to_vec();
        let values = |&phi: &Inst| editor.body.incoming(phi).map(|input| input.0).collect::<Vec<_>>();
        let mut columns: Vec<Vec<Value>> = phis.iter().map(values).collect();
        (0..).zip(&sources).for_each(|(row, &from)| self.edge_into[from] = Some((target, row)));
        let count = sources.len();
        for row in 0..count {
            let block = sources[row];
            if !self.can_bypass(editor, block, target) {
                continue;
            }
            let edges = SmallVec::<[Block; 4]>::from_slice(self.edges_into(block));
            let own_phi = |value| editor.producer(value, Opcode::Phi).filter(|&phi| editor.block_of(phi) == block);
            let through = |value, edge: usize| own_phi(value).map_or(value, |phi| editor.body.operands(phi)[2 * edge]);
            let uses_here = |phi: Inst| columns.iter().filter(|column| column[row] == phi.into()).count();
            // A block that reaches the target both ways must bring the same values.
            let agrees = |(edge, &from): (usize, &Block)| match self.edge_into[from] {
                Some((into, other)) if into == target => {
                    columns.iter().all(|column| column[other as usize] == through(column[row], edge))
                }
                _ => true,
            };
            if !edges.iter().enumerate().all(agrees)
                || editor.body.phis(block).any(|phi| self.uses[phi] as usize != uses_here(phi))
            {
                continue;
            }
            for (edge, &from) in edges.iter().enumerate() {
                self.edge_into[from] = Some((target, sources.len() as u32));
                sources.push(from);
                columns.iter_mut().for_each(|column| column.push(through(column[row], edge)));
            }
            self.moved_to[block] = target.into();
            let jump = editor.terminator(block);
            // The end of an inner loop keeps its own hints, or its lack of them.
            let cfg = &editor.graph.cfg;
            let is_latch = |from| cfg.successors(from).iter().any(|&next| cfg.position(next) <= cfg.position(from));
            if let Some(hints) = editor.body.attachment(jump, MdKind::Loop).filter(|_| !is_latch(edges[0])) {
                editor.body.attach(editor.terminator(edges[0]), MdKind::Loop, hints);
            }
            debug::forget_block(editor, block, target);
        }
        let is_kept = |row: &usize| self.moved_to[sources[*row]].is_none();
        let rows: Vec<usize> = (0..sources.len()).filter(is_kept).collect();
        for (phi, column) in phis.into_iter().zip(columns) {
            editor.body.set_operands(
                phi,
                &extant_edit::editor::phi_operands(rows.iter().map(|&row| (column[row], sources[row]))),
            );
        }
        let start = self.new_edges.len() as u32;
        self.new_edges.extend(rows.iter().map(|&row| sources[row]));
        self.changed_edges[target] = Some((start, self.new_edges.len() as u32));
        sources.len() > count
    }

    /// Appends to each block those that only it leads to.
    fn merge_blocks(&mut self, editor: &mut Editor) {
        for &block in &self.order {
            while self.moved_to[block].is_none()
                && let Some(next) = editor.jump_target(block)
                && self.edges.get(next.index()).len() == 1
                && !has_label(editor, next)
            {
                let (jump, first) = (editor.terminator(block), editor.start_of(next));
                editor.body.move_rest(first, block);
                editor.body.erase(jump);
                self.moved_to[next] = block.into();
            }
        }
        self.order.retain(|&block| self.moved_to[block].is_none());
    }

    /// The address of a block outlives the code in it.
    fn keep_labels(&mut self, editor: &mut Editor) {
        let mut labelled: Vec<Block> = editor.body.labels().iter().map(|label| label.1).collect();
        labelled.dedup();
        labelled.retain(|&block| !editor.graph.cfg.is_reachable(block));
        for block in labelled {
            let last = editor.terminator(block);
            editor.insts(block).into_iter().filter(|&inst| inst != last).for_each(|inst| editor.body.erase(inst));
            editor.set_terminator(last, Opcode::Unreachable, &[]);
            editor.body.take_records(last);
            self.order.push(block);
        }
    }
}

/// Whether the address of `block` is taken.
pub(crate) fn has_label(editor: &Editor, block: Block) -> bool {
    editor.body.labels().binary_search_by_key(&block, |label| label.1).is_ok()
}
