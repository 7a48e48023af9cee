//! What a loop-free integer function does, as terms over its arguments.
//!
//! Blocks are encoded in reverse postorder, each under the condition that it is reached, so one formula covers all paths.

use extant_graph::Cfg;
use extant_ir::{Block, EntityRef, Inst, Opcode, Type, TypeKind, Value, View};
use rustc_hash::FxHashMap;

use crate::encoder::{Encoder, Role, Symbolic, Unsupported, lane_widths};
use crate::semantics::Lane;
use crate::{Term, Terms};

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

struct Merger<'t, 'a> {
    encoder: Encoder<'t, 'a>,
    /// The condition on which each edge is taken.
    edges: FxHashMap<(Block, Block), Term<'t>>,
    /// The condition on which the present block is reached.
    reached: Term<'t>,
    undefined: Term<'t>,
    result: Symbolic<'t>,
}

fn is_integral(view: View, ty: Type) -> bool {
    match view.kind(view.scalar_type(ty)) {
        TypeKind::Struct(structure) => structure.fields.iter().all(|&field| is_integral(view, field)),
        kind => matches!(kind, TypeKind::Void | TypeKind::Int(_)),
    }
}

/// Encodes the function of `view`, called with the lanes in `arguments`, if it is of this simple kind.
pub(crate) fn encode<'t>(
    terms: &'t Terms,
    view: View,
    role: Role,
    arguments: &[Vec<Lane<'t>>],
) -> Option<Behavior<'t>> {
    let mut cfg = Cfg::default();
    view.compute_cfg(&mut cfg);
    let goes_back = |&from: &Block| cfg.successors(from).iter().any(|&to| cfg.position(to) <= cfg.position(from));
    if cfg.order().iter().any(goes_back)
        || !view.params().chain(view.all_insts()).all(|inst| is_integral(view, view[inst].ty))
    {
        return None;
    }
    let result = lane_widths(view, view.signature().result).ok()?.into_iter().map(|width| Lane::poison(terms, width));
    let mut merger = Merger {
        encoder: Encoder::new(terms, view, role),
        edges: FxHashMap::default(),
        reached: terms.truth(true),
        undefined: terms.truth(false),
        result: result.collect(),
    };
    merger.encoder.enter(arguments.iter().map(|lanes| lanes.iter().copied().collect()).collect()).ok()?;
    for &block in cfg.order() {
        if block != Block::ENTRY {
            let edges = cfg.predecessors(block).iter().filter_map(|&from| merger.edges.get(&(from, block)));
            merger.reached = terms.any(edges.copied());
        }
        merger.block(block).ok()?;
    }
    let Merger { mut encoder, undefined, result, .. } = merger;
    (encoder.inexact.is_none() && encoder.objects.is_empty()).then(|| Behavior {
        result_again: encoder.another_use(&result).lanes,
        may_return_undef: !result.undefs.is_empty(),
        result: result.lanes,
        undefined,
        undefs: encoder.undefs,
        freezes: encoder.freezes,
    })
}

impl<'t> Merger<'t, '_> {
    fn block(&mut self, block: Block) -> Result<(), Unsupported> {
        let view = self.encoder.view;
        for inst in view.body.insts(block) {
            match view[inst].opcode {
                Opcode::Phi => self.encoder.values[inst.index()] = self.phi(block, inst)?,
                opcode if opcode.is_terminator() => self.terminator(block, inst)?,
                _ => self.encoder.values[inst.index()] = self.encoder.instruction(inst)?,
            }
        }
        self.undefined = self.undefined | (self.reached & self.encoder.terms.any(self.encoder.forbidden.drain(..)));
        Ok(())
    }

    fn phi(&mut self, block: Block, phi: Inst) -> Result<Symbolic<'t>, Unsupported> {
        let view = self.encoder.view;
        let mut merged = self.encoder.read(Value::poison(view[phi].ty))?;
        for (value, from) in view.body.incoming(phi) {
            if let Some(&taken) = self.edges.get(&(from, block)) {
                merged = self.encoder.read(value)?.if_else(taken, merged);
            }
        }
        Ok(merged)
    }

    fn terminator(&mut self, block: Block, inst: Inst) -> Result<(), Unsupported> {
        let (view, always) = (self.encoder.view, self.encoder.terms.truth(true));
        match (view[inst].opcode, view.body.operands(inst)) {
            (Opcode::Unreachable, _) => self.encoder.forbid(always),
            (Opcode::Ret, operands) => {
                let value = self.encoder.leave(operands.first().copied())?;
                self.result = value.if_else(self.reached, std::mem::take(&mut self.result));
            }
            (Opcode::Br, &[target]) => self.branch(block, target, always),
            (Opcode::Br, &[condition, if_true, if_false]) => {
                let condition = self.encoder.read_defined(condition)?;
                self.branch(block, if_true, condition);
                self.branch(block, if_false, !condition);
            }
            (Opcode::Switch, &[value, default, ..]) => {
                let (value, mut unmatched) = (self.encoder.read_defined(value)?, always);
                for (case, target) in view.body.cases(inst) {
                    let matches = value.equals(self.encoder.read_defined(case)?);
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
        let taken = self.edges.entry((from, to)).or_insert(self.encoder.terms.truth(false));
        *taken = *taken | (self.reached & condition);
    }
}
