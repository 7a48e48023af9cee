//! Makes the nodes of a loop's steps. Branches become masks, and phis become selects.
//!
//! Integer operations lose their flags, which may be untrue of narrow lanes and of lanes whose trip does not reach them.

use extant_edit::bits::{comparison, int_predicate};
use extant_edit::editor::Editor;
use extant_ir::{Detail, Flags, Intrinsic, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::dag::{Dag, Node, Source};
use super::widths::{Choice, Form, Widths};
use crate::analysis::Result;
use crate::analysis::memory::Memory;
use crate::analysis::reductions::{Kind, Reduction};
use crate::analysis::trip::{Condition, Edge, Trip};
use crate::analysis::values::Range;
use crate::costs::{Operation, VectorCosts};
use crate::remark::Obstacle;

/// What a group of accesses takes.
#[derive(Clone, Default)]
pub(crate) struct Transfer {
    pub mask: Option<Node>,
    /// For a store, each field.
    pub fields: SmallVec<[Node; 4]>,
}

/// A reduction in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Accumulation {
    pub reduction: Reduction,
    /// How lanes are combined.
    pub operation: Operation,
    pub next: Node,
    /// How the lanes extend to the type of the phi.
    pub is_signed: bool,
}

/// The vector code of a loop.
#[derive(Default)]
pub(crate) struct Code {
    pub dag: Dag,
    /// By group.
    pub transfers: Vec<Transfer>,
    pub accumulations: Vec<Accumulation>,
}

struct Lowering<'e, 'a> {
    editor: &'e Editor<'a>,
    trip: &'e Trip,
    target: &'e dyn VectorCosts,
    widths: Widths<'e, 'a>,
    dag: Dag,
    /// By step: its low bits, and whether they extend to the rest as a signed number.
    results: Vec<Option<(Node, bool)>>,
    masks: FxHashMap<(usize, usize), Option<Node>>,
}

pub(crate) fn lower(
    editor: &Editor,
    target: &dyn VectorCosts,
    trip: &Trip,
    memory: &Memory,
    reductions: &[Reduction],
) -> Result<Code> {
    let (widths, results) = (Widths::of(editor, trip, target, reductions), vec![None; trip.steps.len()]);
    let mut this = Lowering { editor, trip, target, widths, dag: Dag::default(), results, masks: FxHashMap::default() };
    let mut members = memory.accesses.iter().filter_map(|access| Some((access.place, access.member?))).peekable();
    for (place, step) in trip.steps.iter().enumerate() {
        let member = members.next_if(|member| member.0 == place);
        if this.widths.needed[place] == 0 || step.is_uniform {
            continue;
        }
        let source = match (member, trip.carried.get(place)) {
            (Some((_, (group, field))), _) => Source::Field(group, field),
            (_, Some(carried)) if carried.counter.is_none() => Source::Accumulator(place),
            (_, Some(carried)) if editor.body[carried.phi].ty.is_int() => Source::Counter(place),
            (_, Some(_)) => return Err(Obstacle::Unsupported("getelementptr")),
            _ => {
                this.results[place] = Some(this.step(place)?);
                continue;
            }
        };
        let (lane, bits) = this.lane(editor.body[step.inst].ty)?;
        this.results[place] = Some((this.dag.add(source, &[], lane, bits), false));
    }
    let transfers = (0..memory.groups.len()).map(|group| this.transfer(memory, group)).collect::<Result<_>>()?;
    let accumulations = reductions.iter().map(|&reduction| this.accumulation(reduction)).collect::<Result<_>>()?;
    Ok(Code { dag: this.dag, transfers, accumulations })
}

impl Lowering<'_, '_> {
    /// `ty`, if it can be that of a lane, and its width in a register.
    fn lane(&self, ty: Type) -> Result<(Type, u32)> {
        let lanes = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::FLOAT, Type::DOUBLE, Type::PTR];
        if lanes.contains(&ty) { Ok((ty, self.editor.view().bit_size(ty).max(8) as u32)) } else { Err(Obstacle::Type) }
    }

    fn result(&mut self, value: Value) -> Result<(Node, bool)> {
        let view = self.editor.view();
        let (lane, bits) = self.lane(view.type_of(value))?;
        match (self.trip.place(value).filter(|_| !self.trip.is_uniform(value)), view.as_u64(value)) {
            (Some(place), _) => Ok(self.results[place].expect("what is read is needed")),
            (None, Some(number)) if lane.is_int() => Ok((self.dag.constant(number, lane), false)),
            (None, _) => Ok((self.dag.add(Source::Splat(value), &[], lane, bits), false)),
        }
    }

    /// The low `bits` of `value`, if it is an integer other than a mask; otherwise all of it.
    fn at(&mut self, value: Value, bits: u32) -> Result<Node> {
        let (node, is_signed) = self.result(value)?;
        let ty = self.editor.view().type_of(value);
        Ok(if ty.is_int() && ty != Type::I1 { self.dag.resize(node, bits, is_signed) } else { node })
    }

    fn whole(&mut self, value: Value) -> Result<Node> {
        self.at(value, self.widths.bits_of(value))
    }

    /// The narrowest lanes at hand that extend to `value` extended as `is_signed` says, and how they do.
    fn extensible(&mut self, value: Value, is_signed: bool) -> Result<(Node, bool)> {
        let (node, was_signed) = self.result(value)?;
        // Filling with zeros is the cheaper on some targets.
        if self.widths.range(value).low >= 0 && self.dag[node].bits >= self.widths.bits_of(value) {
            return Ok((self.whole(value)?, false));
        }
        let is_narrow = self.dag[node].bits < self.widths.bits_of(value) && (is_signed || !was_signed);
        Ok(if is_narrow { (node, was_signed) } else { (self.whole(value)?, is_signed) })
    }

    fn condition(&mut self, (value, holds): Condition) -> Result<Node> {
        let mask = self.whole(value)?;
        Ok(if holds { mask } else { self.dag.not(mask) })
    }

    /// The lanes that reach `block`, of those that reach its dominator `root`; none if all do.
    fn block_mask(&mut self, root: usize, block: usize) -> Result<Option<Node>> {
        if self.trip.leads_to(root, block) {
            return Ok(None);
        } else if let Some(&known) = self.masks.get(&(root, block)) {
            return Ok(known);
        }
        let (trip, mut all) = (self.trip, SmallVec::<[_; 2]>::new());
        for edge in trip.edges_into(block) {
            all.push(self.edge_mask(root, edge)?);
        }
        let mask = self.union(&all);
        self.masks.insert((root, block), mask);
        Ok(mask)
    }

    fn union(&mut self, masks: &[Option<Node>]) -> Option<Node> {
        masks.iter().copied().reduce(|a, b| Some(self.dag.apply(Operation::Plain(Opcode::Or), &[a?, b?]))).flatten()
    }

    fn edge_mask(&mut self, root: usize, edge: Edge) -> Result<Option<Node>> {
        let own = edge.condition.map(|condition| self.condition(condition)).transpose()?;
        Ok(match (self.block_mask(root, edge.from)?, own) {
            // The condition may be poison in the lanes that do not reach it.
            (Some(reached), Some(own)) => {
                let never = self.dag.constant(0, Type::I1);
                Some(self.dag.select(reached, own, never))
            }
            (reached, own) => reached.or(own),
        })
    }

    fn join(&mut self, block: usize, inputs: &[Node]) -> Result<Node> {
        let (trip, root) = (self.trip, self.trip.dominator(block));
        let mut masks = SmallVec::<[_; 4]>::new();
        for (edge, &input) in trip.edges_into(block).zip(inputs) {
            masks.push((self.edge_mask(root, edge)?, input));
        }
        // The edge with the latest mask, which is likely the dearest, is the one that needs none.
        masks.sort_by_key(|&(mask, _)| std::cmp::Reverse(mask.map(Node::as_u32)));
        Ok(masks[1..]
            .iter()
            .fold(masks[0].1, |rest, &(mask, input)| mask.map_or(input, |it| self.dag.select(it, input, rest))))
    }

    fn step(&mut self, place: usize) -> Result<(Node, bool)> {
        let (step, needed) = (&self.trip.steps[place], self.widths.needed[place]);
        let data = self.editor.body[step.inst];
        self.lane(data.ty)?;
        let Choice { form, operands, mut bits, is_signed } = self.widths.choose(place, needed);
        let is_division = matches!(data.opcode, Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem);
        if is_division && !self.editor.can_speculate(step.inst) {
            return Err(Obstacle::Unsupported(data.opcode.keyword()));
        }
        if let (Form::Modular(_), &[a, b]) = (form, &operands[..])
            && bits == needed
        {
            // One truncation of the result is less than one of each operand.
            let nodes = [self.result(a)?.0, self.result(b)?.0];
            let [a, b] = nodes.map(|node| if self.dag.is_free(node) { 8 } else { self.dag[node].bits });
            bits = bits.max(a.min(b).min(self.widths.bits_of(step.inst.into())));
        }
        if form == Form::Whole {
            return self.whole_step(place);
        }
        let nodes = operands.iter().map(|&operand| self.at(operand, bits)).collect::<Result<SmallVec<[_; 3]>>>()?;
        let node = match (form, data.detail) {
            (_, Detail::ICmp(predicate)) => {
                let predicate = if is_signed { predicate } else { int_predicate(comparison(predicate).unsigned()) };
                let source = Source::Apply(Operation::Plain(Opcode::ICmp), Detail::ICmp(predicate), Flags::NONE);
                self.dag.add(source, &nodes, Type::I1, bits)
            }
            _ if data.opcode == Opcode::Phi => self.join(step.block, &nodes)?,
            _ if data.opcode == Opcode::Select => self.dag.select(nodes[0], nodes[1], nodes[2]),
            (Form::Modular(operation) | Form::Exact(operation), _) => self.dag.apply(operation, &nodes),
            _ => {
                use Intrinsic::{SMax, SMin, UMax, UMin};
                let extremes = if form == Form::Distance(true) { [SMax, SMin] } else { [UMax, UMin] };
                let extremes = extremes.map(|intrinsic| self.dag.apply(Operation::Call(intrinsic), &nodes));
                self.dag.apply(Operation::Plain(Opcode::Sub), &extremes)
            }
        };
        Ok((node, is_signed))
    }

    fn whole_step(&mut self, place: usize) -> Result<(Node, bool)> {
        use Opcode::*;
        let (view, step, needed) = (self.editor.view(), &self.trip.steps[place], self.widths.needed[place]);
        let (data, (lane, bits)) = (view[step.inst], self.lane(view[step.inst].ty)?);
        let Some(&first) = step.operands.first() else { return Err(Obstacle::Call) };
        let from = view.type_of(first);
        let is_arithmetic = data.opcode.is_float_binary() || matches!(data.opcode, FCmp | Call) && from.is_float();
        if !matches!(data.opcode, Phi | UDiv | SDiv | URem | SRem) && !self.is_lane_by_lane(place) {
            return Err(Obstacle::Unsupported(
                view.intrinsic(step.inst).map_or(data.opcode.keyword(), Intrinsic::keyword),
            ));
        } else if is_arithmetic
            && self.target.flushes_subnormals()
            && !data.flags.contains(Flags::FAST)
            && !matches!(view.intrinsic(step.inst), Some(Intrinsic::FAbs | Intrinsic::CopySign))
        {
            return Err(Obstacle::Subnormals);
        }
        let node = match data.opcode {
            ZExt | SExt if from == Type::I1 => {
                let mask = self.whole(first)?;
                return Ok((
                    self.dag.resize(mask, self.dag[mask].bits.min(needed), data.opcode == SExt),
                    data.opcode == SExt,
                ));
            }
            Trunc if lane == Type::I1 => {
                let node = self.result(first)?.0;
                let [one, zero] = [1, 0].map(|number| self.dag.constant(number, self.dag[node].lane));
                let low = self.dag.apply(Operation::Plain(And), &[node, one]);
                let source =
                    Source::Apply(Operation::Plain(ICmp), Detail::ICmp(extant_ir::IntPredicate::Ne), Flags::NONE);
                self.dag.add(source, &[low, zero], lane, self.dag[node].bits)
            }
            ZExt | SExt if needed > self.widths.bits_of(first) => return self.extensible(first, data.opcode == SExt),
            ZExt | SExt | Trunc => return self.result(first),
            SiToFp | UiToFp => {
                let (source, is_signed) = match from {
                    Type::I1 => (self.whole(first)?, data.opcode == SiToFp),
                    _ => self.extensible(first, data.opcode == SiToFp)?,
                };
                let range = self.widths.range(first);
                let is_small = view.bit_size(from) < 32
                    || range.is_within(Range::of_width(32, true)) && (data.opcode == SiToFp || range.low >= 0);
                let wide = self.dag.resize(source, if is_small { 32 } else { self.widths.bits_of(first) }, is_signed);
                self.dag.cast(if is_small { SiToFp } else { data.opcode }, wide, lane, bits)
            }
            FpToSi | FpToUi if lane != Type::I1 && bits < 32 => {
                let source = self.whole(first)?;
                self.dag.cast(FpToSi, source, Type::I32, 32)
            }
            _ => {
                // The flag that `ctlz` and `cttz` take is no operand.
                let count = if matches!(view.intrinsic(step.inst), Some(Intrinsic::Ctlz | Intrinsic::Cttz)) {
                    1
                } else {
                    usize::MAX
                };
                let operands = step.operands.iter().take(count).map(|&operand| self.whole(operand));
                let nodes = operands.collect::<Result<SmallVec<[_; 3]>>>()?;
                let operation = view.intrinsic(step.inst).map_or(Operation::Plain(data.opcode), Operation::Call);
                let detail = if data.opcode == Call { Detail::None } else { data.detail };
                let widest = nodes.iter().map(|&node| self.dag[node].bits).max().unwrap_or(bits);
                match data.opcode {
                    Phi => self.join(step.block, &nodes)?,
                    Select => self.dag.select(nodes[0], nodes[1], nodes[2]),
                    _ => {
                        let source = Source::Apply(operation, detail, data.flags & Flags::FAST);
                        self.dag.add(source, &nodes, lane, if lane == Type::I1 { widest } else { bits })
                    }
                }
            }
        };
        Ok((node, false))
    }

    /// Whether the step has a form for vectors that does the same to each lane, and is harmless in any.
    fn is_lane_by_lane(&self, place: usize) -> bool {
        use Intrinsic::*;
        let (view, step) = (self.editor.view(), &self.trip.steps[place]);
        let is_mask = |value| view.type_of(value) == Type::I1;
        match (view[step.inst].opcode, view.intrinsic(step.inst)) {
            (_, Some(intrinsic)) if !is_mask(step.inst.into()) => match intrinsic {
                BitReverse | BSwap | Ctpop | Ctlz | Cttz | Fshl | Fshr | SAddSat | UAddSat | SSubSat | USubSat => true,
                Sqrt | Fma | FMulAdd | FAbs | CopySign | MinNum | MaxNum | Minimum | Maximum | Floor | Ceil | Trunc
                | Rint | NearbyInt | Round | RoundEven => !self.editor.limits.has_strict_floats,
                _ => false,
            },
            (Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Select | Opcode::Freeze | Opcode::Trunc, _) => true,
            (Opcode::ICmp, _) => !is_mask(step.operands[0]),
            (Opcode::FCmp, _) => self.editor.can_speculate(step.inst),
            (Opcode::Call | Opcode::GetElementPtr | Opcode::PtrToInt | Opcode::IntToPtr, _) => false,
            _ => self.editor.can_speculate(step.inst) && !is_mask(step.inst.into()),
        }
    }

    fn transfer(&mut self, memory: &Memory, index: usize) -> Result<Transfer> {
        let (group, mut masks) = (&memory.groups[index], SmallVec::<[_; 2]>::new());
        self.lane(group.lane).ok().filter(|_| group.lane != Type::I1).ok_or(Obstacle::Type)?;
        let mut fields: SmallVec<[Option<Node>; 4]> = smallvec![None; group.fields as usize];
        for (access, field) in memory.members(index).filter(|_| group.is_store || group.is_masked) {
            let mask = self.block_mask(0, access.block)?;
            masks.push(mask);
            if group.is_store {
                let (value, earlier) = (self.whole(self.trip.steps[access.place].operands[0])?, fields[field as usize]);
                fields[field as usize] =
                    Some(mask.zip(earlier).map_or(value, |(mask, old)| self.dag.select(mask, value, old)));
            }
        }
        let mask = if group.is_masked { self.union(&masks) } else { None };
        Ok(Transfer { mask, fields: fields.into_iter().flatten().collect() })
    }

    fn accumulation(&mut self, reduction: Reduction) -> Result<Accumulation> {
        let next = self.trip.carried[reduction.place].next;
        match reduction.kind {
            Kind::AnyOf(condition, _) => {
                let mask = self.condition(condition)?;
                let (mask, bits) = (self.dag.apply(Operation::Plain(Opcode::Freeze), &[mask]), self.dag[mask].bits);
                let (lanes, operation) = (self.dag.resize(mask, bits, true), Operation::Plain(Opcode::Or));
                let so_far = self.dag.add(Source::Accumulator(reduction.place), &[], Type::int(bits), bits);
                Ok(Accumulation {
                    reduction,
                    operation,
                    next: self.dag.apply(operation, &[so_far, lanes]),
                    is_signed: true,
                })
            }
            Kind::Fold(_) if reduction.narrow_term.is_some() => {
                let (next, is_signed) = self.result(next)?;
                let Source::Apply(operation, ..) = self.dag[next].source else { return Err(Obstacle::Recurrence) };
                Ok(Accumulation { reduction, operation, next, is_signed })
            }
            Kind::Fold(operation) => {
                Ok(Accumulation { reduction, operation, next: self.whole(next)?, is_signed: false })
            }
        }
    }
}
