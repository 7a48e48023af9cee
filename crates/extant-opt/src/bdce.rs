//! Bit-tracking dead code elimination.
//!
//! From the demanded bits of the whole function, it erases instructions of which no bit is read, replaces operands of
//! which no bit is read by zero, and picks the cheaper extension where the added bits are not read.
//!
//! The last two alter undemanded bits of a value, and so of its users, as far as the first value that is demanded in
//! full. Each such user loses its promises, and debug records stop showing the altered values.

use extant_bits::{Extension, MAX_WIDTH, low_bits};
use extant_edit::bits::{Demand, lane_width};
use extant_graph::Lists;
use extant_ir::{Attr, AttrBuilder, Body, Detail, EntityRef, Flags, Inst, MdKind, Module, Opcode, Value, View};

use crate::report::Report;
use crate::target::extension_of;
use crate::{Outcome, TargetCosts, debug, refill};

#[derive(Default)]
pub(crate) struct Eliminator {
    demand: Demand,
    insts: Vec<Inst>,
    dead: Vec<Inst>,
    /// Users, each with the position of an operand that it does not read.
    unread: Vec<(Inst, usize)>,
    /// Extensions that become the other kind.
    flipped: Vec<Inst>,
    /// Instructions that would be cheaper as `sext`, and can be one if they keep `nneg`.
    non_negative: Vec<Inst>,
    /// Pairs of a value that is not demanded in full and a live user of it.
    partial_uses: Vec<(u32, Inst)>,
    users: Lists<Inst>,
    /// By instruction: whether its value will be gone or altered.
    stale: Vec<bool>,
    worklist: Vec<Inst>,
    /// The users of altered values.
    affected: Vec<Inst>,
}

impl Eliminator {
    pub fn run(&mut self, module: &Module, body: &mut Body, costs: Option<&dyn TargetCosts>, report: &mut Report) {
        let view = body.view(module);
        self.insts.clear();
        self.insts.extend(view.all_insts());
        self.demand.compute(view, &self.insts);
        self.plan(view, costs, report);
        if report.log.is_some() {
            self.explain_demanded(view, report);
        }
        if !(self.dead.is_empty() && self.unread.is_empty() && self.flipped.is_empty()) {
            self.find_altered(view);
            // The records are rewritten in terms of the instructions as they were.
            debug::repair(module, body, |_, inst| self.stale[inst.index()]);
            self.apply(module, body, report);
        }
        for &inst in &self.non_negative {
            if body[inst].flags.contains(Flags::NNEG) {
                flip(body, inst, report);
                report.note(inst, Outcome::ConvertedNonNegative);
            }
        }
    }

    fn plan(&mut self, view: View, costs: Option<&dyn TargetCosts>, report: &mut Report) {
        self.dead.clear();
        self.unread.clear();
        self.flipped.clear();
        self.non_negative.clear();
        self.partial_uses.clear();
        for position in 0..self.insts.len() {
            let inst = self.insts[position];
            let extension = extension_of(view[inst].opcode);
            if self.demand.of(inst) == 0 && !view.has_side_effects(inst) {
                self.dead.push(inst);
                extension.inspect(|_| report.note(inst, Outcome::Removed));
                continue;
            }
            if let Some(kind) = extension {
                self.choose_extension(view, inst, kind, costs, report);
            }
            if lane_width(view, view[inst].ty).is_some() {
                self.demand.for_each_use(view, inst, |index, operand, bits| {
                    if bits == 0 {
                        self.unread.push((inst, index));
                    } else if !self.demand.is_full(view, operand) {
                        self.partial_uses.push((operand.as_u32(), inst));
                    }
                });
            }
        }
    }

    fn choose_extension(
        &mut self,
        view: View,
        inst: Inst,
        kind: Extension,
        costs: Option<&dyn TargetCosts>,
        report: &mut Report,
    ) {
        let source = view.operands(inst)[0];
        let demanded = self.demand.of(inst);
        // A tie turns `sext` into `zext`, and never the other way.
        let cheaper = match costs {
            Some(costs) if cost(view, costs, Extension::Sign, source) < cost(view, costs, Extension::Zero, source) => {
                Extension::Sign
            }
            _ => Extension::Zero,
        };
        if demanded & added_bits(view, inst) != 0 {
            if kind != cheaper && view[inst].flags.contains(Flags::NNEG) {
                self.non_negative.push(inst);
            }
        } else if kind == cheaper {
            report.note(inst, Outcome::AlreadyCheapest);
        } else {
            self.flipped.push(inst);
            report.note(inst, Outcome::Converted { demanded });
        }
    }

    /// Logs, for each extension whose added bits are read, the first user that reads them.
    fn explain_demanded(&mut self, view: View, report: &mut Report) {
        let mut explained = vec![false; view.inst_count()];
        for &user in self.insts.iter().filter(|&&user| self.demand.of(user) != 0 || view.has_side_effects(user)) {
            self.demand.for_each_use(view, user, |_, operand, bits| {
                let bits = extension_of(view[operand].opcode).map_or(0, |_| bits & added_bits(view, operand));
                if bits != 0 && !std::mem::replace(&mut explained[operand.index()], true) {
                    report.note(operand, Outcome::Demanded { user, bits });
                }
            });
        }
    }

    /// Follows the planned changes down the chains of users.
    fn find_altered(&mut self, view: View) {
        refill(&mut self.stale, view.inst_count(), false);
        self.dead.iter().for_each(|inst| self.stale[inst.index()] = true);
        self.users.group(view.inst_count(), &self.partial_uses);
        self.affected.clear();
        self.worklist.extend(self.unread.iter().map(|&(user, _)| user).chain(self.flipped.iter().copied()));
        while let Some(inst) = self.worklist.pop() {
            if !self.demand.is_full(view, inst) && !std::mem::replace(&mut self.stale[inst.index()], true) {
                self.affected.extend(self.users.get(inst.index()));
                self.worklist.extend(self.users.get(inst.index()));
            }
        }
    }

    fn apply(&mut self, module: &Module, body: &mut Body, report: &mut Report) {
        for &(user, index) in &self.unread {
            body.operands_mut(user)[index] = Value::zero(body.view(module).type_of(body.operands(user)[index]));
            // Zero keeps every promise that a flag can make about an unread operand, but not a range.
            drop_call_promises(module, body, user);
        }
        for &user in &self.affected {
            body[user].flags = body[user].flags.without(Flags::POISON);
            drop_call_promises(module, body, user);
        }
        self.flipped.iter().for_each(|&inst| flip(body, inst, report));
        self.dead.iter().for_each(|&inst| body.erase(inst));
        report.statistics.trivialized += self.unread.len() as u64;
        report.statistics.removed += self.dead.len() as u64;
    }
}

/// The bits that `extension` adds. In a value too wide to track, any bit may stand for them.
fn added_bits(view: View, extension: Inst) -> u128 {
    let width = |ty| lane_width(view, ty).unwrap_or(0);
    let (from, to) = (width(view.type_of(view.operands(extension)[0])), width(view[extension].ty));
    if to > MAX_WIDTH { low_bits(to) } else { low_bits(to) & !low_bits(from) }
}

/// The instructions that it takes to extend `source`. Vectors cost the same either way.
fn cost(view: View, costs: &dyn TargetCosts, kind: Extension, source: Value) -> u32 {
    let Some(from) = view.type_of(source).int_bits() else { return 1 };
    let attributes = source.as_inst().and_then(|source| match view.call(source) {
        Some(call) => Some(view.attrs(call.site.attributes.result)),
        None if view[source].opcode == Opcode::Param => {
            Some(view.param_attrs(view.function().attributes, source.index()))
        }
        None => None,
    });
    let attribute = if kind == Extension::Sign { Attr::SignExt } else { Attr::ZeroExt };
    let arrives_extended = costs.abi_extends() && from < view.layout().pointer_bits();
    if arrives_extended && attributes.is_some_and(|set| set.has(attribute)) {
        0
    } else {
        costs.extension_cost(kind, from)
    }
}

/// Turns an extension into the other kind, in place.
fn flip(body: &mut Body, extension: Inst, report: &mut Report) {
    let data = &mut body[extension];
    data.flags = Flags::NONE;
    if data.opcode == Opcode::SExt {
        data.opcode = Opcode::ZExt;
        report.statistics.to_zext += 1;
    } else {
        data.opcode = Opcode::SExt;
        report.statistics.to_sext += 1;
    }
}

/// Drops what the attributes and metadata of a call promise about its result, and the ranges of its arguments.
fn drop_call_promises(module: &Module, body: &mut Body, inst: Inst) {
    let Detail::Call(site) = body[inst].detail else { return };
    body.retain_attachments(inst, |kind| !matches!(kind, MdKind::Range | MdKind::NoUndef));
    let mut site = body.call_site_mut(site).clone();
    let params = body.view(module).param_attr_ids(site.attributes).to_vec();
    let mut without = |set, promises: &[Attr]| {
        let mut kept = AttrBuilder::default();
        kept.add_all(body.view(module).attrs(set));
        promises.iter().for_each(|&promise| _ = kept.remove(promise));
        body.interner(module).attr_set(&mut kept)
    };
    let result = without(site.attributes.result, &[Attr::Range, Attr::NoUndef]);
    let params: Vec<_> = params.into_iter().map(|set| without(set, &[Attr::Range])).collect();
    site.attributes = body.interner(module).attributes(site.attributes.function, result, &params);
    body[inst].detail = Detail::Call(body.add_call_site(site));
}

/// Whether some `sext` feeds an operation that may ignore bits: a quick sign that the pass may have work.
pub fn has_partly_read_sext(view: View) -> bool {
    let is_sext = |operand: &Value| operand.as_inst().is_some_and(|inst| view[inst].opcode == Opcode::SExt);
    let may_ignore_bits =
        |&inst: &Inst| matches!(view[inst].opcode, Opcode::And | Opcode::Or | Opcode::Shl | Opcode::Trunc);
    view.all_insts().filter(may_ignore_bits).any(|inst| view.operands(inst).iter().any(is_sext))
}
