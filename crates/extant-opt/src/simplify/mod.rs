//! The simplifier: one walk down the dominator tree that does the work of LLVM's `instcombine`, `early-cse`, `gvn`,
//! `sccp` and `correlated-propagation`.
//!
//! Needs a true graph. Each instruction is folded or rewritten from what is known of its operands, and then looked up
//! among those that dominate it. What a rewrite adds is simplified at once. A branch that is decided loses its edge
//! there and then, so later blocks see the dominators, phis and conditions of what is left. The function must be
//! tidied afterwards.
//!
//! Integers are rewritten by the proved rules of `extant-rules`, whose `canonical.rules` lists the canonical forms.
//! Besides those, a `getelementptr` has one index, and an aggregate that is taken apart is not put through a phi.

mod addresses;
mod aggregates;
mod branches;
mod calls;
mod conditions;
mod constants;
mod floats;
mod flow;
mod integers;
mod loads;
mod phis;
mod rules;

use cranelift_entity::SecondaryMap;
use extant_bits::Facts;
use extant_edit::alias::Aliases;
use extant_edit::bits::{self, lane_width};
use extant_edit::build::Build;
use extant_edit::editor::Editor;
use extant_ir::{Block, Detail, EntityRef, Index, Inst, InstData, KeyHash, Opcode, Value};

use crate::thread::Thread;

/// How many rewrites one instruction may set off. It bounds the pass even if two rules undo each other.
const REWRITES_PER_INSTRUCTION: u32 = 32;

/// How far the optimiser has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// More may become known.
    Open,
    /// Nothing more will be inlined. Hints go, and questions such as `llvm.is.constant` get their answers.
    Final,
}

/// How far a load looks for its value. Searching past joins is dear, and is worth repeating only after large changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    ToJoins,
    PastJoins,
}

/// Which instructions a walk simplifies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    /// Those of the blocks that are not settled, their users, and the terminators. Nothing is known of the others.
    Changed,
}

#[derive(Clone, Copy)]
struct Entry {
    uses: u32,
    is_visited: bool,
    /// Whether it lies in a block that is in scope.
    is_fresh: bool,
    /// Of no width if there are none.
    facts: Facts,
}

impl Default for Entry {
    fn default() -> Self {
        Entry { uses: 0, is_visited: false, is_fresh: false, facts: Facts::unknown(0) }
    }
}

/// The simplifier's buffers.
#[derive(Default)]
pub(crate) struct Simplifier {
    entries: SecondaryMap<Inst, Entry>,
    /// The latest instruction of each form. It may no longer dominate.
    numbering: Index<Inst>,
    /// The operands of erased instructions, which are still counted.
    released: Vec<Value>,
    /// The blocks that were settled when the walk began, if its scope leaves those out.
    is_settled: SecondaryMap<Block, bool>,
    flow: flow::Flow,
    conditions: conditions::Conditions,
    memory: loads::Memory,
    /// The edges on which the last walk could tell where the next block's branch goes.
    pub threads: Vec<Thread>,
    /// The text of each rule that the last walk has applied.
    pub rules: Vec<&'static str>,
}

/// One walk.
struct Rewriter<'e, 'a> {
    editor: &'e mut Editor<'a>,
    tables: &'e mut Simplifier,
    aliases: &'e mut Aliases,
    phase: Phase,
    reach: Reach,
    block: Block,
    /// New instructions go before this one.
    at: Inst,
    fuel: u32,
    /// The operands of the instructions under this number are counted.
    counted: usize,
    /// What the last rule has made.
    replacement: Option<Value>,
    changes: u64,
}

impl Simplifier {
    /// Gives the number of changes.
    pub fn run(&mut self, editor: &mut Editor, aliases: &mut Aliases, phase: Phase, reach: Reach, scope: Scope) -> u64 {
        aliases.objects.compute(editor);
        self.entries.clear();
        self.entries.resize(editor.body.inst_count());
        self.numbering.clear();
        self.flow.reset(editor.body.block_count());
        self.conditions.reset(editor.body.inst_count());
        self.memory.reset();
        self.threads.clear();
        self.rules.clear();
        self.is_settled.clear();
        if scope == Scope::Changed {
            self.is_settled.resize(editor.body.block_count());
            editor.body.blocks().for_each(|block| self.is_settled[block] = editor.body.is_settled(block));
        }
        let (block, at) = (Block::ENTRY, editor.terminator(Block::ENTRY));
        let (fuel, counted, replacement, changes) = Default::default();
        let mut rewriter =
            Rewriter { editor, tables: self, aliases, phase, reach, block, at, fuel, counted, replacement, changes };
        rewriter.count_new();
        for param in rewriter.editor.body.params() {
            rewriter.learn(param);
        }
        for position in 0..rewriter.editor.graph.dominators.preorder().len() {
            let block = rewriter.editor.graph.dominators.preorder()[position];
            if rewriter.enter(block) {
                rewriter.walk(block);
            }
        }
        rewriter.changes
    }
}

impl Rewriter<'_, '_> {
    fn walk(&mut self, block: Block) {
        let (mut next, is_settled) = (self.editor.body.first_inst(block), self.tables.is_settled[block]);
        while let Some(inst) = next {
            next = self.editor.body.next_inst(inst);
            let opcode = self.editor.body[inst].opcode;
            self.fuel = REWRITES_PER_INSTRUCTION;
            if self.tables.entries[inst].is_visited || self.editor.body.block_of(inst).is_none() {
                continue;
            }
            if is_settled && !opcode.is_terminator() && !self.has_fresh_operand(inst) {
                continue;
            }
            self.tables.entries[inst].is_fresh = !is_settled;
            if self.uses(inst) == 0 && !self.editor.has_side_effects(inst) {
                self.erase(inst);
            } else if opcode.is_terminator() {
                self.at = inst;
                self.read_operands(inst);
                self.terminator(inst);
            } else {
                self.visit(inst);
            }
            self.release();
            if next.is_some_and(|next| self.editor.body.block_of(next).is_none()) {
                break;
            }
        }
        self.find_threads(block);
    }

    #[inline]
    fn has_fresh_operand(&self, inst: Inst) -> bool {
        let is_fresh = |used: Inst| self.tables.entries[used].is_fresh || self.editor.body.block_of(used).is_none();
        self.editor.body.operands(inst).iter().filter_map(|operand| operand.as_inst()).any(is_fresh)
    }

    /// Simplifies `inst`, and gives what now stands for it.
    fn visit(&mut self, inst: Inst) -> Value {
        let outer = std::mem::replace(&mut self.at, inst);
        let value = self.simplify(inst);
        if value != inst.into() && self.editor.body.block_of(inst).is_some() {
            self.replace(inst, value);
        }
        self.at = outer;
        value
    }

    fn simplify(&mut self, inst: Inst) -> Value {
        if self.editor.body[inst].opcode != Opcode::Phi {
            self.read_operands(inst);
        }
        while self.fuel > 0
            && let Some(value) = self.rewrite(inst)
        {
            (self.fuel, self.changes) = (self.fuel.saturating_sub(1), self.changes + 1);
            if value != inst.into() || self.editor.body.block_of(inst).is_none() {
                return value;
            }
        }
        match self.learn(inst).as_constant() {
            Some(bits) if self.editor.body[inst].opcode != Opcode::Load && !self.editor.has_side_effects(inst) => {
                self.bits(self.editor.body[inst].ty, bits)
            }
            _ => self.value_number(inst).into(),
        }
    }

    /// Another value for `inst`; or `inst` itself if it was changed in place, or erased.
    #[inline]
    fn rewrite(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        // Fuel is taken first, since a rewrite visits what it makes.
        self.fuel -= 1;
        let value = match self.editor.body[inst].opcode {
            Load => self.simplify_load(inst),
            Store => self.simplify_store(inst),
            GetElementPtr => self.simplify_element(inst),
            Call => self.simplify_call(inst),
            Phi => self.simplify_phi(inst),
            ICmp => self.simplify_comparison(inst),
            Select => self.simplify_select(inst),
            Freeze => self.simplify_freeze(inst),
            ExtractValue | InsertValue | ExtractElement | InsertElement => self.simplify_member(inst),
            PtrToInt | IntToPtr | BitCast => self.simplify_cast(inst),
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp | FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt => {
                self.simplify_float(inst)
            }
            opcode if opcode.is_int_binary() || matches!(opcode, Trunc | ZExt | SExt) => self.simplify_integer(inst),
            _ => None,
        };
        self.fuel += 1;
        value
    }

    /// Makes `inst` name what stands for each of its operands here.
    #[inline]
    fn read_operands(&mut self, inst: Inst) {
        for index in 0..self.editor.body.operands(inst).len() {
            let operand = self.editor.body.operands(inst)[index];
            if operand.as_inst().is_some() {
                let value = self.editor.resolve(operand);
                if value != operand {
                    self.editor.body.operands_mut(inst)[index] = value;
                }
                if let Some(constant) = self.constant_here(value).filter(|_| !self.must_keep_operands(inst)) {
                    self.set_operand(inst, index, constant);
                }
            }
        }
    }

    /// Assembly may need a register.
    fn must_keep_operands(&self, inst: Inst) -> bool {
        let is_assembly =
            |call: extant_ir::Call| matches!(self.view().constant(call.callee), Some(extant_ir::Const::InlineAsm(_)));
        self.editor.body.call(inst).is_some_and(is_assembly)
    }

    /// Works out the bits of `inst` from those of its operands.
    fn learn(&mut self, inst: Inst) -> Facts {
        let view = self.editor.view();
        let facts = match (lane_width(view, view[inst].ty), view[inst].opcode) {
            (None, _) | (_, Opcode::ICmp) => Facts::unknown(0),
            (_, Opcode::Load) if view.attachment(inst, extant_ir::MdKind::Range).is_none() => Facts::unknown(0),
            (Some(width), Opcode::Phi) => self.phi_facts(inst, width),
            (Some(width), _) => bits::transfer(view, inst, |operand, _| Some(self.facts(operand.into())))
                .unwrap_or(Facts::unknown(width)),
        };
        let entry = &mut self.tables.entries[inst];
        (entry.facts, entry.is_visited) = (facts, true);
        facts
    }

    /// What is known of the bits of an integer wherever it is used.
    #[inline]
    fn facts(&self, value: Value) -> Facts {
        match value.as_inst().map(|inst| self.tables.entries[inst].facts) {
            Some(facts) if facts.width() != 0 => facts,
            _ => {
                let view = self.editor.view();
                let width = lane_width(view, view.type_of(value)).unwrap_or(0);
                match view.as_u64(value) {
                    Some(bits) => Facts::constant(width, bits.into()),
                    None if value.is_const() => bits::constant_facts(view, value, width),
                    None => Facts::unknown(width),
                }
            }
        }
    }

    /// An instruction that dominates `inst` and has its value, or else `inst`.
    fn value_number(&mut self, inst: Inst) -> Inst {
        let (editor, data) = (&*self.editor, self.editor.body[inst]);
        let is_numbered = match data.opcode {
            Opcode::Call => self.is_function_of_arguments(inst),
            Opcode::Alloca | Opcode::LandingPad => false,
            _ if editor.touches_memory(inst) => false,
            _ => !editor.limits.has_strict_floats || data.opcode == Opcode::Phi || editor.can_speculate(inst),
        };
        if !is_numbered {
            return inst;
        }
        let form = |inst: Inst| {
            let InstData { opcode, ty, detail, .. } = editor.body[inst];
            let detail = if opcode == Opcode::Call { Detail::None } else { detail };
            (
                opcode,
                ty,
                detail,
                editor.body.operands(inst),
                editor.body.block_of(inst).filter(|_| opcode == Opcode::Phi),
            )
        };
        let own = form(inst);
        let slot = self.tables.numbering.find_or_insert(KeyHash::of(own), inst, |other| form(other) == own);
        let other = *slot;
        if other == inst || !editor.body.block_of(other).is_some_and(|block| self.tables.flow.dominates_current(block))
        {
            *slot = inst;
            return inst;
        }
        self.merge_into(other, inst);
        other
    }

    /// Lets `kept` stand for `other` too. It can then be known only what is known of both.
    fn merge_into(&mut self, kept: Inst, other: Inst) {
        self.editor.merge_promises(kept, other);
        let (facts, theirs) = (self.tables.entries[kept].facts, self.facts(other.into()));
        if facts.width() != 0 {
            self.tables.entries[kept].facts = facts.meet(theirs);
        }
    }

    #[inline]
    fn uses(&self, inst: Inst) -> u32 {
        self.tables.entries[inst].uses
    }

    /// The instruction that gives `value`, if it has `opcode` and only one use.
    fn only_use_of(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        self.editor.producer(value, opcode).filter(|&inst| self.uses(inst) == 1)
    }

    /// Counts the operands of the instructions that have been added.
    fn count_new(&mut self) {
        let Editor { body, forward, .. } = &*self.editor;
        for inst in (self.counted..body.inst_count()).map(Inst::new).filter(|&inst| body.block_of(inst).is_some()) {
            for used in body.operands(inst).iter().filter_map(|&operand| forward.resolve(operand).as_inst()) {
                self.tables.entries[used].uses += 1;
            }
        }
        self.counted = body.inst_count();
    }

    fn set_operand(&mut self, inst: Inst, index: usize, value: Value) -> Option<Value> {
        value.as_inst().inspect(|&used| self.tables.entries[used].uses += 1);
        self.tables.released.push(std::mem::replace(&mut self.editor.body.operands_mut(inst)[index], value));
        self.changes += 1;
        Some(inst.into())
    }

    fn replace(&mut self, inst: Inst, value: Value) {
        let uses = std::mem::take(&mut self.tables.entries[inst].uses);
        value.as_inst().inspect(|&used| self.tables.entries[used].uses += uses);
        self.tables.released.extend(self.editor.body.operands(inst));
        self.editor.replace(inst, value);
        self.changes += 1;
    }

    /// Erases `inst`, which has no uses.
    fn erase(&mut self, inst: Inst) -> Option<Value> {
        self.tables.released.extend(self.editor.body.operands(inst));
        self.editor.body.erase(inst);
        self.changes += 1;
        Some(inst.into())
    }

    /// Erases what only erased instructions used. That waits until no rewrite is under way, since one may still hold it.
    #[inline]
    fn release(&mut self) {
        while let Some(operand) = self.tables.released.pop() {
            let Some(used) = self.editor.resolve(operand).as_inst() else { continue };
            let entry = &mut self.tables.entries[used];
            entry.uses = entry.uses.saturating_sub(1);
            let is_placed = self.editor.body.block_of(used).is_some() && self.editor.body[used].opcode != Opcode::Param;
            if entry.uses == 0 && entry.is_visited && is_placed && !self.editor.has_side_effects(used) {
                self.erase(used);
            }
        }
    }
}

impl<'a> Build<'a> for Rewriter<'_, 'a> {
    #[inline]
    fn editor(&self) -> &Editor<'a> {
        self.editor
    }

    #[inline]
    fn editor_mut(&mut self) -> &mut Editor<'a> {
        self.editor
    }

    fn emit(&mut self, data: InstData, operands: &[Value]) -> Value {
        let new = self.editor.before(self.at).emit(data, operands);
        self.count_new();
        new.as_inst().map_or(new, |inst| self.visit(inst))
    }
}
