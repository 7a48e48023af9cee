//! What a loop-free integer function does, as terms over its arguments.
//!
//! Blocks are encoded in reverse postorder, each under the condition that it is reached. `undef` and `freeze` are
//! variables that the function may choose. A value that depends on `undef` may differ at each use, so each use gets
//! fresh variables for it.

mod instructions;
mod values;

use extant_graph::Cfg;
use extant_ir::{Attr, Block, EntityRef, Inst, Opcode, Value, View};
use rustc_hash::FxHashMap;

use crate::semantics::Lane;
use crate::{Term, Terms};
use values::Symbolic;
pub(crate) use values::lane_widths;

/// The number of terms at which encoding gives up.
const MAX_TERMS: usize = 500_000;

/// Why a function has no encoding.
pub(crate) type Unsupported = String;

/// All that a call to a function can do.
pub(crate) struct Behavior<'t> {
    /// Whether the call has undefined behaviour.
    pub undefined: Term<'t>,
    /// The lanes and fields of the result.
    pub result: Vec<Lane<'t>>,
    /// The result as a second use of it would see it.
    pub result_again: Vec<Lane<'t>>,
    /// Whether the two can differ.
    pub may_return_undef: bool,
    /// The choices that `undef` stands for.
    pub undefs: Vec<Term<'t>>,
    /// The choices that `freeze` makes.
    pub freezes: Vec<Term<'t>>,
}

struct Encoder<'t, 'a> {
    terms: &'t Terms,
    view: View<'a>,
    values: Vec<Symbolic<'t>>,
    /// The condition on which each edge is taken.
    edges: FxHashMap<(Block, Block), Term<'t>>,
    /// The condition on which the present block is reached.
    reached: Term<'t>,
    undefined: Term<'t>,
    result: Symbolic<'t>,
    undefs: Vec<Term<'t>>,
    freezes: Vec<Term<'t>>,
}

/// Encodes the function of `view`, called with the lanes in `arguments`.
pub(crate) fn encode<'t>(
    terms: &'t Terms,
    view: View,
    arguments: &[Vec<Lane<'t>>],
) -> Result<Behavior<'t>, Unsupported> {
    let mut cfg = Cfg::default();
    view.compute_cfg(&mut cfg);
    if cfg.order().iter().any(|&from| cfg.successors(from).iter().any(|&to| cfg.position(to) <= cfg.position(from))) {
        return Err("it has a loop".into());
    }
    let result = lane_widths(view, view.signature().result)?.into_iter().map(|width| Lane::poison(terms, width));
    let mut encoder = Encoder {
        terms,
        view,
        values: vec![Symbolic::default(); view.inst_count()],
        edges: FxHashMap::default(),
        reached: terms.truth(true),
        undefined: terms.truth(false),
        result: result.collect(),
        undefs: Vec::new(),
        freezes: Vec::new(),
    };
    for (param, lanes) in view.params().zip(arguments) {
        let attributes = view.param_attrs(view.function().attributes, param.index());
        encoder.values[param.index()] = encoder.promise(lanes.iter().copied().collect(), attributes)?;
    }
    for &block in cfg.order() {
        if block != Block::ENTRY {
            let edges = cfg.predecessors(block).iter().filter_map(|&from| encoder.edges.get(&(from, block)));
            encoder.reached = terms.any(edges.copied());
        }
        encoder.block(block)?;
    }
    let result = std::mem::take(&mut encoder.result);
    Ok(Behavior {
        result_again: encoder.another_use(&result).lanes,
        may_return_undef: !result.undefs.is_empty(),
        result: result.lanes,
        undefined: encoder.undefined,
        undefs: encoder.undefs,
        freezes: encoder.freezes,
    })
}

impl<'t> Encoder<'t, '_> {
    fn block(&mut self, block: Block) -> Result<(), Unsupported> {
        for inst in self.view.body.insts(block) {
            match self.view[inst].opcode {
                Opcode::Phi => self.values[inst.index()] = self.phi(block, inst)?,
                opcode if opcode.is_terminator() => self.terminator(block, inst)?,
                _ => self.values[inst.index()] = self.instruction(inst)?,
            }
            if self.terms.count() > MAX_TERMS {
                return Err("it is too large".into());
            }
        }
        Ok(())
    }

    /// Makes the present block undefined behaviour where `condition` holds.
    fn forbid(&mut self, condition: Term<'t>) {
        self.undefined = self.undefined | (self.reached & condition);
    }

    fn phi(&mut self, block: Block, phi: Inst) -> Result<Symbolic<'t>, Unsupported> {
        let mut merged = self.read(Value::poison(self.view[phi].ty))?;
        for (value, from) in self.view.body.incoming(phi) {
            if let Some(&taken) = self.edges.get(&(from, block)) {
                merged = self.read(value)?.if_else(taken, merged);
            }
        }
        Ok(merged)
    }

    fn terminator(&mut self, block: Block, inst: Inst) -> Result<(), Unsupported> {
        let always = self.terms.truth(true);
        match (self.view[inst].opcode, self.view.body.operands(inst)) {
            (Opcode::Unreachable, _) => self.forbid(always),
            (Opcode::Ret, operands) => self.ret(operands.first().copied())?,
            (Opcode::Br, &[target]) => self.branch(block, target, always),
            (Opcode::Br, &[condition, if_true, if_false]) => {
                let condition = self.read_defined(condition)?;
                self.branch(block, if_true, condition);
                self.branch(block, if_false, !condition);
            }
            (Opcode::Switch, &[value, default, ..]) => {
                let (value, mut unmatched) = (self.read_defined(value)?, always);
                for (case, target) in self.view.body.cases(inst) {
                    let matches = value.equals(self.read_defined(case)?);
                    self.branch(block, target.into(), matches);
                    unmatched = unmatched & !matches;
                }
                self.branch(block, default, unmatched);
            }
            (opcode, _) => return Err(format!("it uses `{opcode}`")),
        }
        Ok(())
    }

    fn branch(&mut self, from: Block, to: Value, condition: Term<'t>) {
        let to = to.as_block().expect("the verifier has checked that targets are blocks");
        let taken = self.edges.entry((from, to)).or_insert(self.terms.truth(false));
        *taken = *taken | (self.reached & condition);
    }

    fn ret(&mut self, value: Option<Value>) -> Result<(), Unsupported> {
        let (view, attributes) = (self.view, self.view.function().attributes);
        self.forbid(self.terms.truth(view.function_attrs().has(Attr::NoReturn)));
        let Some(value) = value else { return Ok(()) };
        let value = self.read(value)?;
        for param in view.params().filter(|param| view.param_attrs(attributes, param.index()).has(Attr::Returned)) {
            for (argument, result) in self.read(param.into())?.lanes.into_iter().zip(&value.lanes) {
                self.forbid(!argument.is_refined_by(*result));
            }
        }
        let value = self.promise(value, view.attrs(attributes.result))?;
        self.result = value.if_else(self.reached, std::mem::take(&mut self.result));
        Ok(())
    }
}
