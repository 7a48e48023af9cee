//! What every rewrite works with: views of values, and edits that leave no dead code behind.
//!
//! An instruction is rewritten in place, and keeps its result. If an existing value can stand for it, it becomes a
//! `COPY`, which its users look through when their turn comes.

use extant_bits::{DemandSolver, low_bits};
use extant_mir::{
    ControlFlow, Def, EntityRef, Flags, Function, Inst, Leaf, Opcode, Operand, Operands, Position, Properties, Reg,
    SecondaryMap, Ty, op,
};
use extant_rules::NewType;
use smallvec::SmallVec;

use super::known::Known;
use super::{Costs, Phase};
use crate::journal::{Change, Journal, describe_bits, describe_operand};

/// How many rewrites one instruction may set off. It bounds the pass even if two rules undo each other.
const REWRITES_PER_INSTRUCTION: u32 = 24;

/// Tables that outlive one function.
#[derive(Default)]
pub struct Tables {
    pub known: Known,
    pub demand: DemandSolver,
    /// Whether a register is an address, or a constant away from one.
    pub is_address: SecondaryMap<Reg, bool>,
    /// An extension of each register that has been visited.
    pub extension_of: SecondaryMap<Reg, Option<Inst>>,
    /// Whether the demanded-bits walk may have changed some bit of a register.
    pub is_changed: SecondaryMap<Reg, bool>,
    /// The instructions that the removal of freezes has visited.
    pub is_visited: SecondaryMap<Inst, bool>,
    pub phis: Vec<Inst>,
    pub freezes: Vec<Inst>,
}

/// A register, as rules see it.
#[derive(Clone, Copy)]
pub struct Value {
    pub reg: Reg,
    pub ty: Ty,
    /// That of its producer, or else `UNDEFINED`.
    pub opcode: Opcode,
    def: Def,
}

impl Value {
    #[inline]
    pub fn constant(self) -> Option<i64> {
        if let Def::Leaf(Leaf::Constant(value)) = self.def { Some(value) } else { None }
    }

    #[inline]
    pub fn produced_by(self, wanted: Opcode) -> Option<Inst> {
        match self.def {
            Def::Inst(inst) if self.opcode == wanted => Some(inst),
            _ => None,
        }
    }
}

pub struct Rewriter<'a> {
    pub function: &'a mut Function,
    pub flow: &'a ControlFlow,
    pub costs: &'a dyn Costs,
    pub phase: Phase,
    pub journal: &'a mut Journal,
    pub tables: &'a mut Tables,
    /// The most bits that the rules at hand can reason about.
    pub widest: u32,
    /// The type that they may truncate to.
    pub narrow: Ty,
    /// Whether a branch has been decided.
    pub has_lost_edges: bool,
    /// Whether the demanded-bits walk is running. Known bits are not valid then.
    pub is_changing_bits: bool,
    /// Why the next replacement is made, if the journal is kept.
    reason: Option<String>,
    /// Instructions from this number on belong to the replacement that is being built.
    first_new: usize,
    /// The instruction that `after_phis` last found.
    last_start: Option<Inst>,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        function: &'a mut Function,
        flow: &'a ControlFlow,
        costs: &'a dyn Costs,
        phase: Phase,
        journal: &'a mut Journal,
        tables: &'a mut Tables,
    ) -> Rewriter<'a> {
        Rewriter {
            function,
            flow,
            costs,
            phase,
            journal,
            tables,
            widest: 64,
            narrow: Ty::I32,
            has_lost_edges: false,
            is_changing_bits: false,
            reason: None,
            first_new: usize::MAX,
            last_start: None,
        }
    }

    #[inline]
    pub fn tracks(&self, ty: Ty) -> bool {
        self.phase.tracks(ty)
    }

    #[inline]
    pub fn value(&self, reg: Reg) -> Value {
        let function = &*self.function;
        Value { reg, ty: function.ty(reg), opcode: function.producing_opcode(reg), def: function.def(reg) }
    }

    /// What a rule takes the type `ty` from. It names no register.
    #[inline]
    pub fn of_type(&self, ty: NewType) -> Value {
        let ty = if ty == NewType::Narrow { self.narrow } else { Ty::I1 };
        Value { reg: Reg::new(0), ty, opcode: op::UNDEFINED, def: Def::Missing }
    }

    /// Whether `inner` goes away with `root`, and its work would not move into a loop.
    pub fn is_only_for(&self, inner: Inst, root: Inst) -> bool {
        let innermost = |inst| self.flow.loops.innermost(self.function.block_of(inst));
        self.function.use_count(self.function.result(inner)) == 1 && innermost(inner) == innermost(root)
    }

    #[inline]
    pub fn demanded(&self, value: Value) -> i64 {
        (self.tables.demand.get(value.reg.as_u32()) & low_bits(value.ty.bits())) as i64
    }
}

/// Walking.
impl Rewriter<'_> {
    /// Calls `visit` on each instruction from `first` to the end of its block. Where that says that it has rewritten
    /// one, it is called on whatever was added before that instruction, and on the instruction again.
    #[inline]
    pub fn walk(&mut self, first: Option<Inst>, mut visit: impl FnMut(&mut Self, Inst, bool) -> bool) {
        let (mut cursor, mut fuel, mut first_added) = (first, 0, usize::MAX);
        let mut current = None;
        while let Some(inst) = cursor {
            cursor = self.function.next(inst);
            if !self.function.is_placed(inst) {
                continue;
            }
            self.first_new = self.function.inst_count();
            if inst.index() < first_added && current != Some(inst) {
                (current, fuel, first_added) = (Some(inst), REWRITES_PER_INSTRUCTION, self.first_new);
            }
            let is_phi = self.function[inst].opcode() == op::PHI;
            if visit(self, inst, fuel > 0) && !is_phi && self.function.is_placed(inst) {
                fuel -= 1;
                let added = std::iter::successors(Some(inst), |&inst| {
                    self.function.previous(inst).filter(|previous| previous.index() >= self.first_new)
                });
                cursor = added.last();
            }
        }
        self.first_new = usize::MAX;
    }

    /// Finishes a walk: phis read values that it had not reached yet.
    pub fn forward_copies_to_phis(&mut self) {
        while let Some(phi) = self.tables.phis.pop() {
            if self.function.is_placed(phi) {
                self.function.forward_copies(phi);
            }
        }
    }
}

/// Edits.
impl Rewriter<'_> {
    /// Adds an instruction before `inst`, as a part of its replacement.
    pub fn build(&mut self, inst: Inst, opcode: Opcode, ty: Ty, inputs: impl Operands, flags: Flags) -> Reg {
        inputs.with(|inputs| self.build_from(inst, opcode, ty, inputs, flags))
    }

    fn build_from(&mut self, inst: Inst, opcode: Opcode, ty: Ty, inputs: &[Operand], flags: Flags) -> Reg {
        if let (op::G_TRUNC, &[Operand::Reg(source, _)]) = (opcode, inputs)
            && let Some(value) = self.function.constant(source)
        {
            return self.function.add_constant(ty, value);
        }
        let result = self.function.add_reg(ty);
        let new = self.function.before(inst).emit(opcode, result, inputs);
        self.function[new].flags = flags;
        result
    }

    /// `value` as a `ty`: itself, truncated, or extended by `extend`.
    pub fn resize(&mut self, inst: Inst, extend: Opcode, ty: Ty, value: Reg, flags: Flags) -> Reg {
        match ty.bits().cmp(&self.function.ty(value).bits()) {
            std::cmp::Ordering::Less => self.build(inst, op::G_TRUNC, ty, value, Flags::empty()),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.build(inst, extend, ty, value, flags),
        }
    }

    /// The first place for ordinary code in the block of `phi`, found without passing all its phis each time.
    pub fn after_phis(&mut self, phi: Inst) -> Position {
        let (function, block) = (&*self.function, self.function.block_of(phi));
        let is_ordinary = |&inst: &Inst| function[inst].opcode() != op::PHI && !function[inst].has(Properties::ENTRY);
        let known = self.last_start.filter(|&inst| function.is_placed(inst) && function.block_of(inst) == block);
        let first = std::iter::successors(known, |&inst| function.previous(inst).filter(is_ordinary)).last();
        self.last_start = first.or_else(|| function.insts(block).find(is_ordinary));
        self.last_start.map_or(Position::End(block), Position::Before)
    }

    /// Makes `inst` give `value`, and erases what only its old self used.
    pub fn replace(&mut self, inst: Inst, value: Reg) {
        if self.function[inst].opcode() == op::PHI {
            let start = self.after_phis(inst);
            self.function.move_to(inst, start);
        }
        let function = &mut *self.function;
        let old: SmallVec<[Reg; 4]> = function.input_regs(inst).collect();
        let neighbours = self.reason.as_ref().map(|_| producers_near(function, inst));
        let is_part = |new: &Inst| new.index() >= self.first_new && function.next(*new) == Some(inst);
        if let Some(new) = function.producer(value).filter(is_part).filter(|&new| function[new].is_pure()) {
            let (data, inputs) = (function[new], SmallVec::<[Operand; 4]>::from_slice(function.inputs(new)));
            function.rewrite(inst, data.opcode(), &inputs);
            (function[inst].flags, function[inst].access) = (data.flags, data.access);
            function.erase(new);
        } else {
            function.rewrite(inst, op::COPY, &[value.into()]);
        }
        old.into_iter().for_each(|reg| function.erase_if_unused(reg));
        if let Some((reason, neighbours)) = self.reason.take().zip(neighbours) {
            for gone in neighbours.into_iter().filter(|&gone| !function.is_placed(gone)) {
                let change = Change::FoldedInto(function[inst].origin);
                self.journal.note(function[gone].origin, change, || reason.clone());
            }
            let is_free = matches!(function[inst].opcode(), op::COPY | op::G_TRUNC | op::G_ANYEXT);
            self.journal
                .note(function[inst].origin, if is_free { Change::Removed } else { Change::Converted }, || reason);
        }
    }

    /// Says why the next replacement is made.
    #[inline]
    pub fn because(&mut self, reason: impl FnOnce() -> String) {
        if self.journal.is_kept() {
            self.reason = Some(reason());
        }
    }

    /// Says that the next replacement, of `inst`, is made by a rule.
    pub fn note_rule(&mut self, inst: Inst, name: &str, text: &str) {
        if !self.journal.is_kept() {
            return;
        }
        let operand =
            self.function.input_regs(inst).next().map(|reg| {
                self.function.produced_by(reg, op::G_TRUNC).map_or(reg, |trunc| self.function.input(trunc, 0))
            });
        let fact = if self.is_changing_bits {
            let demanded = self.demanded(self.value(self.function.result(inst))) as u64;
            Some(format!("its users read only {}", describe_bits(demanded.into())))
        } else if text.contains("_width(") || text.contains("zeros(") {
            operand.and_then(|reg| describe_operand(self.facts(reg)))
        } else {
            None
        };
        let rule = format!("rule {name}: {}", text.split(" if ").next().unwrap_or(text));
        self.reason = Some(fact.map_or(rule.clone(), |fact| format!("{fact} ({rule})")));
    }
}

/// The instructions that a pattern rooted at `root` could cover.
fn producers_near(function: &Function, root: Inst) -> Vec<Inst> {
    const DEEPEST_PATTERN: usize = 4;
    let (mut found, mut level) = (Vec::new(), vec![root]);
    for _ in 0..DEEPEST_PATTERN {
        let inputs = level.iter().flat_map(|&inst| function.input_regs(inst).take(3));
        level = inputs.filter_map(|reg| function.producer(reg)).collect();
        found.extend(&level);
    }
    found
}
