//! Loops in a normal form, and their counters.

mod counters;

use cranelift_entity::SecondaryMap;
use extant_graph::Loop;
use extant_ir::{Block, Inst, MdKind, Opcode, Value};
use smallvec::SmallVec;

pub use self::counters::{Counter, Test};
use crate::editor::Editor;

/// A loop with more levels than this inside it is left alone, so that a deep nest costs linear time.
pub const MAX_HEIGHT: u32 = 6;
/// A loop with more back edges than this keeps them apart.
const MAX_JOINED_LATCHES: usize = 8;

/// A loop that is entered from one block, which leads nowhere else.
pub struct Outline {
    /// Its place in the graph.
    pub id: Loop,
    /// The block that it is entered from.
    pub preheader: Block,
    /// The block that it is entered at.
    pub header: Block,
    /// The source of the only back edge, if there is just one.
    pub latch: Option<Block>,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
}

/// Whether the function has any cycle.
pub fn has_any(editor: &Editor) -> bool {
    editor.body.blocks().any(|block| editor.graph.is_header(block)) && !editor.limits.calls_setjmp
}

/// The sources of the edges into the header of `id`: from outside, and from inside.
pub fn edges(editor: &Editor, id: Loop) -> (SmallVec<[Block; 2]>, SmallVec<[Block; 2]>) {
    let crate::Graph { cfg, loops, .. } = &editor.graph;
    cfg.predecessors(loops.header(id))
        .iter()
        .copied()
        .filter(|&from| cfg.is_reachable(from))
        .partition(|&from| !loops.contains(id, from))
}

/// Gives loops preheaders and single latches, and lists them, inner ones first. The graph stays true.
pub fn outline(editor: &mut Editor) -> Vec<Outline> {
    editor.graph.compute_loops();
    let count = editor.body.block_count();
    for id in editor.graph.loops.all() {
        let (header, (outside, inside)) = (editor.graph.loops.header(id), edges(editor, id));
        let is_pad = editor
            .body
            .previous_inst(editor.start_of(header))
            .is_some_and(|inst| editor.body[inst].opcode == Opcode::LandingPad);
        let can_split =
            |editor: &Editor, sources: &[Block]| !is_pad && sources.iter().all(|&from| editor.can_redirect(from));
        if (outside.len() > 1 || editor.jump_target(outside[0]).is_none()) && can_split(editor, &outside) {
            editor.split_edges(&outside, header);
        }
        if (2..=MAX_JOINED_LATCHES).contains(&inside.len()) && can_split(editor, &inside) {
            editor.split_edges(&inside, header);
        }
    }
    if editor.body.block_count() != count {
        editor.graph.compute_dominators(&editor.body);
        editor.graph.compute_loops();
    }
    let (loops, mut heights, mut blocks) =
        (&editor.graph.loops, SecondaryMap::<Loop, u32>::new(), SecondaryMap::<Loop, Vec<Block>>::new());
    for id in loops.all() {
        loops.parent(id).inspect(|&parent| heights[parent] = heights[parent].max(heights[id] + 1));
    }
    for &block in editor.graph.cfg.order() {
        let around = std::iter::successors(loops.innermost(block), |&id| loops.parent(id));
        around.take_while(|&id| heights[id] <= MAX_HEIGHT).for_each(|id| blocks[id].push(block));
    }
    let outline = |id: Loop| {
        let (outside, inside) = edges(editor, id);
        let (&[preheader], blocks) = (&outside[..], std::mem::take(&mut blocks[id])) else { return None };
        let latch = Some(inside[0]).filter(|_| inside.len() == 1);
        editor.jump_target(preheader).map(|header| Outline { id, preheader, header, latch, blocks })
    };
    loops.all().filter(|&id| heights[id] <= MAX_HEIGHT).filter_map(outline).collect()
}

impl Outline {
    /// A block that is newer than the graph is in no loop.
    pub fn contains(&self, editor: &Editor, block: Block) -> bool {
        (block.as_u32() as usize) < editor.graph.cfg.block_count() && editor.graph.loops.contains(self.id, block)
    }

    /// Whether `value` is defined outside the loop.
    pub fn is_invariant(&self, editor: &Editor, value: Value) -> bool {
        editor
            .resolve(value)
            .as_inst()
            .and_then(|inst| editor.body.block_of(inst))
            .is_none_or(|block| !self.contains(editor, block))
    }

    /// Its instructions, block by block.
    pub fn insts<'s>(&'s self, editor: &'s Editor) -> impl Iterator<Item = Inst> {
        self.blocks.iter().flat_map(|&block| editor.body.insts(block))
    }

    /// The edges that leave the loop.
    pub fn exits<'s>(&'s self, editor: &'s Editor) -> impl Iterator<Item = (Block, Block)> {
        let edges = self.blocks.iter().flat_map(|&from| editor.body.successors(from).map(move |to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(editor, to))
    }

    /// Whether no cycle lies inside it.
    pub fn is_innermost(&self, editor: &Editor) -> bool {
        self.blocks[1..].iter().all(|&block| !editor.graph.is_header(block))
    }

    /// The number that its `!llvm.loop` gives the property `name`; 1 if it has that without a number.
    pub fn hint(&self, editor: &Editor, name: &str) -> Option<u64> {
        hint(editor, self.latch?, name)
    }

    /// Whether its `!llvm.loop` has the property `name`.
    pub fn has_hint(&self, editor: &Editor, name: &str) -> bool {
        self.hint(editor, name).is_some()
    }
}

fn hint(editor: &Editor, latch: Block, name: &str) -> Option<u64> {
    let view = editor.view();
    let hints = view.attachment(editor.terminator(latch), MdKind::Loop)?;
    let mut hints = view.md_tuple(hints).iter().filter_map(|&hint| view.md_tuple(hint).split_first());
    let (_, rest) = hints.find(|&(&key, _)| view.md_string(key) == Some(name.as_bytes()))?;
    Some(rest.first().and_then(|&number| view.md_u64(number)).unwrap_or(1))
}

/// Whether the `!llvm.loop` at the end of `latch` has the property `name`.
pub fn has_hint(editor: &Editor, latch: Block, name: &str) -> bool {
    hint(editor, latch, name).is_some()
}

/// The hint that a loop ends or acts. A function's `mustprogress` would not do: it says nothing of inlined code.
pub const MUST_PROGRESS: &str = "llvm.loop.mustprogress";

/// Which instructions are used outside their innermost loop. The loops must be true.
pub fn used_outside(editor: &Editor) -> SecondaryMap<Inst, bool> {
    let is_known = |block: &Block| (block.as_u32() as usize) < editor.graph.cfg.block_count();
    let around = |inst| editor.graph.loops.innermost(editor.body.block_of(inst).filter(is_known)?);
    let mut is_used_outside = SecondaryMap::with_capacity(editor.body.inst_count());
    for user in editor.body.all_insts() {
        let own = around(user);
        for used in editor.body.operands(user).iter().filter_map(|&operand| editor.resolve(operand).as_inst()) {
            is_used_outside[used] |= around(used) != own;
        }
    }
    is_used_outside
}
