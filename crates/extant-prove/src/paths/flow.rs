//! Runs a function along one path: its blocks, and the instructions that choose.

use extant_ir::{Attr, Block, EntityRef, Inst, MdKind, Opcode, Value, View};

use super::conditions::Effort;
use super::memory::Root;
use super::{MAX_STEPS, Run, Stop};
use crate::Term;
use crate::encoder::Symbolic;
use crate::semantics::Lane;

/// How often a block may run in one call where no open condition decides that, unless the bound is higher.
const MAX_VISITS: u32 = 300;

/// How often a block has run.
#[derive(Clone, Copy, Default)]
struct Visits {
    all: u32,
    /// Those that have followed a branch on something other than a constant.
    chosen: u32,
    /// The number of such branches at the last visit.
    branches: u32,
}

impl<'t, 'a> Run<'_, 't, 'a, '_> {
    /// Runs the whole function.
    pub(super) fn function(&mut self) -> Result<(), Stop> {
        self.stop_where_old_did()?;
        let view = self.own.version.view;
        for (param, lanes) in view.params().zip(self.search.arguments).filter(|(param, _)| view[*param].ty.is_pointer())
        {
            self.own.memory.arguments.insert(lanes[0].bits.index, param.index());
        }
        let result =
            self.body(view, self.search.arguments.iter().map(|lanes| lanes.iter().copied().collect()).collect())?;
        self.finish(result)
    }

    /// Runs a call of the function of `view`.
    pub(super) fn body(&mut self, view: View<'a>, arguments: Vec<Symbolic<'t>>) -> Result<Symbolic<'t>, Stop> {
        self.encoder().view = view;
        self.encoder().enter(arguments)?;
        for param in view.params() {
            let (attributes, value) =
                (view.param_attrs(view.function().attributes, param.index()), self.encoder().read(param.into())?);
            self.dereferenceable(&value, attributes, self.site.is_empty())?;
        }
        if view.mentions(MdKind::AliasScope) || view.mentions(MdKind::InvariantLoad) {
            self.encoder().inexact = Some("alias scopes or `!invariant.load`");
        }
        let (mut visits, mut branches) = (vec![Visits::default(); view.block_count()], 0);
        let (mut block, mut from) = (Block::ENTRY, Block::ENTRY);
        loop {
            self.visit(&mut visits[block.index()], branches)?;
            let input =
                |phi| view.incoming(phi).find(|input| input.1 == from).expect("the verifier has checked phis").0;
            let inputs = view.phis(block).map(|phi| self.encoder().read(input(phi))).collect::<Result<Vec<_>, _>>()?;
            view.phis(block).zip(inputs).for_each(|(phi, value)| self.encoder().values[phi.index()] = value);
            let last = view.last_inst(block).expect("a block has a terminator");
            for inst in view.body.insts(block).filter(|&inst| inst != last && view[inst].opcode != Opcode::Phi) {
                self.search.steps += 1;
                self.encoder().values[inst.index()] = self.instruction(inst)?;
                self.check_defined()?;
            }
            let (target, condition) = match (view[last].opcode, view.operands(last)) {
                (Opcode::Ret, operands) => {
                    let result = self.encoder().leave(operands.first().copied())?;
                    self.dereferenceable(&result, view.attrs(view.function().attributes.result), false)?;
                    return Ok(result);
                }
                (Opcode::Unreachable, _) => return Err(self.undefined()),
                (Opcode::Br, &[target]) => (target, None),
                (Opcode::Br, &[condition, if_true, if_false]) => {
                    let condition = self.defined(condition)?;
                    (if self.decide(condition)? { if_true } else { if_false }, Some(condition))
                }
                (Opcode::Switch, &[value, default, ..]) => {
                    let value = self.defined(value)?;
                    (self.case(last, value)?.map_or(default, Value::from), Some(value))
                }
                (opcode, _) => return Err(format!("it uses `{opcode}`").into()),
            };
            branches += u32::from(condition.is_some_and(|condition| condition.as_constant().is_none()));
            (from, block) = (block, target.as_block().expect("the verifier has checked that targets are blocks"));
        }
    }

    fn visit(&mut self, visits: &mut Visits, branches: u32) -> Result<(), Stop> {
        let bound = self.search.limits.bound;
        visits.chosen += u32::from(visits.all > 0 && visits.branches != branches);
        (visits.all, visits.branches) = (visits.all + 1, branches);
        self.search.steps += 1;
        match self.old {
            _ if self.search.steps > MAX_STEPS => Err("it has too many paths".into()),
            None if visits.chosen > bound || visits.all > MAX_VISITS.max(bound + 1) => Err(Stop::AtBound),
            Some(_) if visits.all > 2 * MAX_VISITS.max(bound + 1) => {
                Err("the new function goes on where the old one ends".into())
            }
            _ => Ok(()),
        }
    }

    /// The target of the case of `switch` that `value` is.
    fn case(&mut self, switch: Inst, value: Term<'t>) -> Result<Option<Block>, Stop> {
        for (case, target) in self.encoder().view.body.cases(switch) {
            let case = self.defined(case)?;
            if self.decide(value.equals(case))? {
                return Ok(Some(target));
            }
        }
        Ok(None)
    }

    /// The bits of a scalar that must be defined.
    pub(super) fn defined(&mut self, value: Value) -> Result<Term<'t>, Stop> {
        let bits = self.encoder().read_defined(value)?;
        self.check_defined().map(|()| bits)
    }

    /// Whether `condition` holds on this path. The new function forks only where the old one's way leaves that open.
    fn decide(&mut self, condition: Term<'t>) -> Result<bool, Stop> {
        if self.old.is_none() {
            return Ok(self.path.decide(condition));
        }
        let rest = self.path.reduce(condition);
        if let Some(holds) = rest.as_truth() {
            return Ok(holds);
        }
        for effort in &Effort::ALL[1..] {
            for (holds, opposite) in [(false, rest), (true, !rest)] {
                if self.search.judge.rules_out(self.path, opposite, *effort)? {
                    self.path.assume(!opposite);
                    return Ok(holds);
                }
            }
        }
        self.check_time()?;
        self.path.fork(rest);
        Ok(true)
    }

    fn instruction(&mut self, inst: Inst) -> Result<Symbolic<'t>, Stop> {
        let view = self.encoder().view;
        match (view[inst].opcode, view.operands(inst)) {
            (Opcode::Alloca, &[count]) => self.allocate(inst, count),
            (Opcode::Load | Opcode::Store, _) => self.load_or_store(inst),
            (Opcode::Call, _) => self.call(inst),
            (Opcode::Freeze, &[value]) => self.freeze(value),
            (Opcode::Select, &[condition, if_true, if_false]) if view.lanes(view.type_of(condition)).is_none() => {
                self.select(inst, condition, [if_false, if_true])
            }
            (opcode, operands) => {
                let result = self.encoder().instruction(inst)?;
                let shows_address = matches!(opcode, Opcode::ICmp | Opcode::PtrToInt | Opcode::PtrToAddr)
                    && result.lanes[0].bits.as_constant().is_none();
                for &operand in operands.iter().filter(|_| shows_address) {
                    let bits = self.encoder().read(operand)?.lanes[0].bits;
                    if !self.own.memory.locals_in(bits).is_empty() {
                        self.encoder().inexact = Some("where an alloca lies");
                    }
                }
                Ok(result)
            }
        }
    }

    /// The old function forks here as at a branch, since a pass may turn one into the other.
    fn select(&mut self, inst: Inst, condition: Value, arms: [Value; 2]) -> Result<Symbolic<'t>, Stop> {
        let Symbolic { lanes, undefs } = self.encoder().read(condition)?;
        let (condition, arms) = (lanes[0], [self.encoder().read(arms[0])?, self.encoder().read(arms[1])?]);
        let lanes = || arms.iter().flat_map(|arm| &arm.lanes);
        let is_open = self.path.reduce(condition.bits).as_truth().is_none();
        let has_object = lanes().any(|lane| self.own.memory.encoder.object(lane.bits).is_some());
        let forks = has_object || self.old.is_none() && lanes().any(|lane| lane.bits.width() > 1);
        if !undefs.is_empty() || is_open && !forks {
            return Ok(self.encoder().instruction(inst)?);
        }
        let mut chosen = arms[usize::from(self.decide(condition.bits)?)].clone();
        chosen.lanes.iter_mut().for_each(|lane| *lane = lane.poison_if(condition.poison));
        Ok(chosen)
    }

    /// The old function is taken to choose as the new one does, which is one of the things that it may do.
    fn freeze(&mut self, value: Value) -> Result<Symbolic<'t>, Stop> {
        let (value, terms) = (self.encoder().read(value)?, self.terms());
        let mut count = self.freezes;
        let mut choice = |like: Term| {
            count += 1;
            terms.unknown(&format!("frozen {count}"), like.width(), &[])
        };
        let pairs: Vec<_> = value.undefs.iter().map(|&undef| (undef, choice(undef))).collect();
        let freeze = |lane: &Lane<'t>| {
            let lane = if pairs.is_empty() { *lane } else { lane.substitute(&pairs) };
            let poison = self.path.reduce(lane.poison);
            if poison.as_truth() == Some(false) { Lane::defined(lane.bits) } else { lane.freeze(choice(lane.bits)) }
        };
        let frozen = value.lanes.iter().map(freeze).collect();
        if std::mem::replace(&mut self.freezes, count) != count && self.old.is_none() {
            self.encoder().inexact = Some("what `freeze` chooses");
        }
        Ok(frozen)
    }

    /// Runs `callee` in place of the call `inst`.
    pub(super) fn expand(
        &mut self,
        inst: Inst,
        callee: View<'a>,
        arguments: Vec<Symbolic<'t>>,
    ) -> Result<Symbolic<'t>, Stop> {
        if callee.signature().variadic || callee.function_attrs().has(Attr::Naked) {
            return Err("it calls a function that cannot be followed".into());
        }
        if self.site.len() > MAX_VISITS as usize / 10 {
            return Err("its calls nest too deeply".into());
        }
        if self.old.is_none()
            && self.site.iter().filter(|&&call| call == (callee.id(), inst)).count() > self.search.limits.bound as usize
        {
            return Err(Stop::AtBound);
        }
        let (view, values) = (self.encoder().view, std::mem::take(&mut self.encoder().values));
        self.site.push((callee.id(), inst));
        let result = self.body(callee, arguments)?;
        let mut own: Vec<_> =
            self.sites.iter().filter(|(_, site)| site.starts_with(&self.site)).map(|(&local, _)| local).collect();
        own.sort_unstable();
        own.into_iter().for_each(|local| self.own.memory.set_live(local, false));
        self.site.pop();
        (self.encoder().view, self.encoder().values) = (view, values);
        Ok(result)
    }

    /// Whether `root` is an alloca whose lifetime has ended.
    pub(super) fn is_dead(&self, root: Root) -> bool {
        matches!(root, Root::Local(local) if self.own.memory.locals.get(&local).is_some_and(|local| !local.is_live))
    }
}
