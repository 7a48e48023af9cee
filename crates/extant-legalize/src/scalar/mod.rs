//! `legalize`: type and operation legalization of scalars.
//!
//! Needs generic MIR whose vectors are legal. Leaves no scalar integer but `i32` and the word, only floats that
//! live in registers, conditions as `i32`, and only operations that the target calls legal.
//!
//! Each illegal value is replaced by *words*: one register if it is narrow, and otherwise as many machine
//! words as it needs, lowest first. The bits of the last word above the value's width are undefined.
//!
//! There is one walk, in which definitions come before uses. An instruction is replaced by code that is one
//! step closer to legal, and the walk goes on from the start of that code. So only extensions, truncations,
//! memory accesses and a few others deal with words; a narrow division is simply an extension, a division
//! and a truncation. Phis get their inputs at the end.

mod atomics;
mod library;
mod loops;
mod memory;
mod promote;
mod resize;
mod split;
mod values;

use extant_mir::{Block, ControlFlow, Function, Inst, Opcode, Operand, Origin, Position, Reg, Ty, Unsupported, op};
use smallvec::SmallVec;

use self::values::{Types, Values, Words};
use super::lower::lower;
use super::widen::widen;
use super::{Action, Emitter, Operations, Query};
use crate::Legality;

/// The tables that the legalizer reuses from one function to the next.
#[derive(Debug, Default)]
pub struct Legalizer {
    values: Values,
    phis: Vec<OpenPhi>,
    blocks_with_loops: Vec<Block>,
}

/// A phi whose inputs are still the original values.
#[derive(Clone, Copy, Debug)]
struct OpenPhi {
    inst: Inst,
    /// Which of their words it takes.
    word: usize,
}

impl Legalizer {
    /// The register that the last run put in the place of the bits of `reg` from `low` up, and where in it they start.
    pub fn replacement(&self, function: &Function, reg: Reg, low: u32) -> Option<(Reg, u32)> {
        self.values.replacement(reg, low, function.machine.word.bits())
    }

    /// Legalizes `function`, and computes `flow` again if it adds blocks.
    pub fn run(
        &mut self,
        function: &mut Function,
        flow: &mut ControlFlow,
        target: &dyn Legality,
    ) -> Result<(), Unsupported> {
        self.values.clear(function);
        self.phis.clear();
        self.blocks_with_loops.clear();
        let operations = ScalarOperations { target, types: Types::of(target, function.machine.word) };
        let emit = Emitter::new(function.at(Position::End(Block::ENTRY), Origin::NONE), &operations);
        let mut walk = Walk { emit, target, types: operations.types, tables: self };
        for &block in flow.cfg.order() {
            walk.block(block)?;
        }
        let has_loops = !walk.tables.blocks_with_loops.is_empty();
        if has_loops {
            loops::cut_blocks(&mut walk.emit, &walk.tables.blocks_with_loops);
        }
        walk.close_phis();
        if has_loops {
            flow.compute(function);
        }
        Ok(())
    }
}

struct ScalarOperations<'a> {
    target: &'a dyn Legality,
    types: Types,
}

impl Operations for ScalarOperations<'_> {
    fn has(&self, opcode: Opcode, ty: Ty) -> bool {
        self.types.is_legal(ty) && self.target.action(&Query::new(opcode, ty)) == Action::Legal
    }

    fn has_with(&self, opcode: Opcode, ty: Ty, constant: i64) -> bool {
        let query = Query { constant: Some(constant), ..Query::new(opcode, ty) };
        self.types.is_legal(ty) && self.target.action(&query) == Action::Legal
    }

    fn condition(&self, _: Ty) -> Ty {
        Ty::I32
    }
}

/// What a visit did to an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    /// It is legal, as is any code that was added before it.
    Done,
    /// It was changed or replaced, and the new code needs a visit.
    Revisit,
}

/// `None` if there is no way to do the operation.
type Visit = Option<Outcome>;

struct Walk<'a> {
    /// Stands before the instruction that is being visited.
    emit: Emitter<'a>,
    target: &'a dyn Legality,
    types: Types,
    tables: &'a mut Legalizer,
}

impl Walk<'_> {
    fn block(&mut self, block: Block) -> Result<(), Unsupported> {
        let mut cursor = self.emit.first(block);
        while let Some(inst) = cursor {
            let (previous, next) = (self.emit.previous(inst), self.emit.next(inst));
            (self.emit.position, self.emit.origin) = (Position::Before(inst), self.emit[inst].origin);
            cursor = match self.visit(inst).ok_or_else(|| self.refusal(inst))? {
                Outcome::Done => next,
                Outcome::Revisit => previous.map_or(self.emit.first(block), |previous| self.emit.next(previous)),
            };
        }
        Ok(())
    }

    #[cold]
    fn refusal(&self, inst: Inst) -> Unsupported {
        let Query { opcode, ty, from, .. } = Query::of(&self.emit, inst);
        let (name, machine) = (self.emit.machine.describe(opcode).name, self.emit.machine.name);
        let message = match [ty, from].into_iter().find(|&ty| self.types.is_missing(ty)) {
            Some(float) => format!("{machine} has no {}-bit floating-point type", float.bits()),
            None if ty == from => format!("{machine} cannot do {name} on {ty}"),
            None => format!("{machine} cannot do {name} from {from} to {ty}"),
        };
        Unsupported::new(self.emit[inst].origin, message)
    }

    fn visit(&mut self, inst: Inst) -> Visit {
        let opcode = self.emit[inst].opcode();
        if opcode == op::PHI {
            return self.open_phi(inst);
        }
        self.tables.values.forwarding.apply(&mut self.emit, inst);
        if !self.emit.operands(inst).iter().filter_map(|operand| operand.as_reg()).all(|reg| self.is_legal(reg)) {
            self.promote_condition(inst);
            let operands = self.emit.operands(inst).iter().filter_map(|operand| operand.as_reg());
            if let Some(illegal) = operands.into_iter().find(|&reg| !self.is_legal(reg)) {
                return self.change_type(inst, self.emit.ty(illegal));
            }
        }
        match opcode {
            op::COPY => self.forward_copy(inst),
            op::G_MERGE => self.merge(inst),
            op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_STORE if self.is_odd_access(inst) => {
                self.lower_access(inst)
            }
            _ if opcode.is_generic() => self.ask_target(inst),
            _ => Some(Outcome::Done),
        }
    }

    #[inline]
    fn is_legal(&self, reg: Reg) -> bool {
        self.types.is_legal(self.emit.ty(reg))
    }

    fn forward_copy(&mut self, inst: Inst) -> Visit {
        let result = self.emit.result_regs(inst).next().filter(|&to| self.emit.own_class(to).is_none());
        let source = result.and_then(|to| self.emit.copy_source(to));
        source.map_or(Some(Outcome::Done), |source| self.replace(inst, &[source]))
    }

    /// Takes one step with an instruction that has an operand of the illegal type `ty`.
    fn change_type(&mut self, inst: Inst, ty: Ty) -> Visit {
        let query = Query::of(&self.emit, inst);
        if self.types.is_missing(query.ty) || self.types.is_missing(query.from) {
            return None;
        }
        match query.opcode {
            op::COPY => self.forward_copy(inst).filter(|&outcome| outcome == Outcome::Revisit),
            _ if !query.opcode.is_generic() || query.ty.is_vector() || query.from.is_vector() => None,
            op::G_ZEXT | op::G_SEXT | op::G_ANYEXT => self.extend(inst),
            op::G_TRUNC => self.truncate(inst),
            op::G_MERGE => self.merge(inst),
            op::G_BITCAST => self.bitcast(inst),
            op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT => self.assert(inst),
            op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD => self.load(inst),
            op::G_STORE => self.store(inst),
            op::G_SELECT | op::G_FREEZE if self.types.word_count(ty) > 1 => self.split(inst),
            op::G_SELECT | op::G_FREEZE => self.promote_in_place(inst),
            _ if query.ty.is_float() || query.from.is_float() => self.float_operation(inst, &query),
            _ if self.emit.results(inst).is_empty() => None,
            _ if self.types.word_count(ty) == 1 => self.promote(inst, ty),
            _ if self.types.rounded_up(ty) != ty => self.widen_or_lower(inst, self.types.rounded_up(ty)),
            _ => self.split(inst),
        }
    }

    /// An operation on floats that live as integers, or a conversion to or from an illegal integer.
    fn float_operation(&mut self, inst: Inst, query: &Query) -> Visit {
        let integer = [query.ty, query.from].into_iter().find(|&ty| !ty.is_float() && !self.types.is_legal(ty));
        let Some(integer) = integer else {
            return self.ask_target(inst).filter(|&outcome| outcome == Outcome::Revisit);
        };
        if self.types.word_count(integer) == 1 && matches!(query.opcode, op::G_FPTOSI | op::G_FPTOUI) {
            self.promote_conversion(inst, integer)
        } else if self.types.rounded_up(integer) != integer {
            self.widen(inst, self.types.rounded_up(integer))
        } else if query.involves(Ty::F16) {
            self.widen(inst, Ty::F32)
        } else if self.types.word_count(integer) > 2 || matches!(query.opcode, op::G_FPTOSI_SAT | op::G_FPTOUI_SAT) {
            self.lower(inst)
        } else {
            self.ask_target_about_pair(inst)
        }
    }

    #[inline]
    fn ask_target(&mut self, inst: Inst) -> Visit {
        let query = Query::of(&self.emit, inst);
        if query.ty.is_vector() || query.from.is_vector() {
            return Some(Outcome::Done);
        }
        self.act(inst, &query, self.target.action(&query))
    }

    fn ask_target_about_pair(&mut self, inst: Inst) -> Visit {
        let query = Query::of(&self.emit, inst);
        let action = self.target.action(&query);
        self.act(inst, &query, if action == Action::Legal { Action::Call } else { action })
    }

    #[inline]
    fn act(&mut self, inst: Inst, query: &Query, action: Action) -> Visit {
        match action {
            Action::Legal => Some(Outcome::Done),
            Action::Widen if query.access.bytes != 0 => self.widen_atomic(inst),
            Action::Widen if query.involves(Ty::F16) => self.widen(inst, Ty::F32),
            Action::Widen if query.involves(Ty::I32) => self.widen(inst, Ty::I64),
            Action::Widen => None,
            Action::Lower if query.access.bytes != 0 => self.lower_access(inst),
            Action::Lower => self.lower(inst),
            Action::Call => self.call_library(inst, query),
            Action::Custom => {
                let results = self.target.legalize_custom(&mut self.emit, inst)?;
                self.replace(inst, &results)
            }
        }
    }

    fn lower(&mut self, inst: Inst) -> Visit {
        let results = lower(&mut self.emit, inst)?;
        self.pass_on_facts(self.emit.result(inst), results[0]);
        self.replace(inst, &results)
    }

    fn widen(&mut self, inst: Inst, wide: Ty) -> Visit {
        let results = widen(&mut self.emit, inst, wide)?;
        self.replace(inst, &results)
    }

    fn widen_or_lower(&mut self, inst: Inst, wide: Ty) -> Visit {
        self.widen(inst, wide).or_else(|| self.lower(inst))
    }

    /// Erases `inst`, whose results `results` now stand for.
    fn replace(&mut self, inst: Inst, results: &[Reg]) -> Visit {
        for (old, &new) in self.emit.result_regs(inst).zip(results) {
            debug_assert_eq!(self.emit.ty(old), self.emit.ty(new), "in {}", self.emit.display_inst(inst));
            self.tables.values.forwarding.insert(old, new);
        }
        self.emit.erase(inst);
        Some(Outcome::Revisit)
    }

    /// Erases `inst`, whose one result is now made of `words`.
    fn replace_by_words(&mut self, inst: Inst, words: &[Reg]) -> Visit {
        let result = self.emit.result(inst);
        if self.is_legal(result) {
            return self.replace(inst, words);
        }
        self.tables.values.set_words(result, words);
        self.replace(inst, &[])
    }

    fn open_phi(&mut self, inst: Inst) -> Visit {
        let ty = self.emit.ty(self.emit.result(inst));
        if self.types.is_legal(ty) {
            self.tables.phis.push(OpenPhi { inst, word: 0 });
            return Some(Outcome::Done);
        }
        if self.types.is_missing(ty) {
            return None;
        }
        let inputs = SmallVec::<[Operand; 8]>::from_slice(self.emit.inputs(inst));
        let words: Words =
            (0..self.types.word_count(ty)).map(|_| self.emit.add_reg(self.types.container(ty))).collect();
        for (word, &reg) in words.iter().enumerate() {
            let inst = self.emit.emit(op::PHI, reg, &inputs[..]);
            self.tables.phis.push(OpenPhi { inst, word });
        }
        if ty == Ty::I1 {
            self.record_extension(words[0], op::G_ZEXT, 1);
        }
        self.replace_by_words(inst, &words).and(Some(Outcome::Done))
    }

    /// A phi of conditions is kept as 0 or 1, which its inputs nearly always are already.
    fn close_phis(&mut self) {
        for index in 0..self.tables.phis.len() {
            let OpenPhi { inst, word } = self.tables.phis[index];
            for input in (0..self.emit.inputs(inst).len()).step_by(2) {
                let old = self.emit.input(inst, input);
                let new = if self.emit.ty(old) == Ty::I1 {
                    let branch = self.emit.terminator(self.emit.inputs(inst)[input + 1].block());
                    (self.emit.position, self.emit.origin) = (Position::Before(branch), self.emit[inst].origin);
                    self.extended(old, op::G_ZEXT)
                } else {
                    self.word(old, word)
                };
                if new != old {
                    self.emit.set_input_reg(inst, input, new);
                }
            }
        }
    }
}
