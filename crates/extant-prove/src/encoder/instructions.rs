//! The instructions that only compute a value.

use extant_bits::{Op, Predicate};
use extant_edit::bits::{bit_op, comparison};
use extant_ir::{Call, Detail, Flags, Inst, Intrinsic, Opcode, Type, Value};

use super::values::{Symbolic, lane_widths};
use super::{Encoder, Unsupported};
use crate::Term;
use crate::semantics::Signedness::{self, Signed, Unsigned};
use crate::semantics::{self, Lane, Promises};

type Lanes<'t> = Vec<Lane<'t>>;

impl<'t> Encoder<'t, '_> {
    pub fn instruction(&mut self, inst: Inst) -> Result<Symbolic<'t>, Unsupported> {
        let view = self.view;
        let call = view.body.call(inst);
        if call.is_some() && view.intrinsic(inst).is_none() {
            return Err("it calls a function".into());
        }
        let (mut operands, mut undefs) = (Vec::new(), Vec::new());
        for (index, &operand) in call.map_or(view.body.operands(inst), |call| call.args).iter().enumerate() {
            let mut value = self.read(operand)?;
            if let Some(call) = call {
                value = self.promise(value, view.param_attrs(call.site.attributes, index))?;
            }
            operands.push(value.lanes);
            undefs.extend(value.undefs);
        }
        let widths = lane_widths(view, view[inst].ty)?;
        let lanes = match (bit_op(view, inst), call) {
            (Some((op, used)), _) => self.lanewise(inst, op, &widths, &operands[..used.len()]),
            (None, Some(call)) => self.intrinsic(inst, call, &widths, operands)?,
            (None, None) if view[inst].opcode == Opcode::Freeze => return Ok(self.freeze(&operands[0])),
            (None, None) => self.other(inst, &widths, operands)?,
        };
        let result = Symbolic { lanes, undefs };
        match call {
            Some(call) => {
                let result = self.promise_by_metadata(inst, result)?;
                self.promise(result, view.attrs(call.site.attributes.result))
            }
            None => Ok(result),
        }
    }

    /// The instructions on pointers and floats, and those that rearrange.
    fn other(&mut self, inst: Inst, widths: &[u32], operands: Vec<Lanes<'t>>) -> Result<Lanes<'t>, Unsupported> {
        use Opcode::*;
        let data = self.view[inst];
        Ok(match (data.opcode, data.detail) {
            (_, Detail::Gep(ty)) if widths.len() == 1 => vec![self.element(ty, data.flags, &operands)?],
            (_, Detail::ICmp(predicate)) => self.lanewise(inst, Op::Compare(comparison(predicate)), widths, &operands),
            (PtrToInt | PtrToAddr | IntToPtr, _) => {
                operands[0].iter().map(|&lane| Lane { bits: lane.bits.resize(widths[0]), ..lane }).collect()
            }
            (
                FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp | FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt,
                _,
            ) => {
                self.inexact = Some("floating point");
                let types =
                    [self.view.type_of(self.view.operands(inst)[0]), data.ty].map(|ty| self.view.scalar_type(ty));
                let name = format!("{} {:?} {:?} {types:?}", data.opcode, data.detail, data.flags);
                let lane = |(index, &width): (usize, &u32)| {
                    let mut inputs: Vec<_> = operands.iter().map(|lanes| lanes[index].bits).collect();
                    if matches!(data.opcode, FAdd | FMul) {
                        inputs.sort_by_key(|input| input.index);
                    }
                    let poison = self.terms.any(operands.iter().map(|lanes| lanes[index].poison));
                    Lane { bits: self.terms.unknown(&name, width, &inputs), poison }
                };
                widths.iter().enumerate().map(lane).collect()
            }
            _ => self.rearrange(inst, widths, operands)?,
        })
    }

    fn freeze(&mut self, lanes: &[Lane<'t>]) -> Symbolic<'t> {
        let mut freeze = |lane: &Lane<'t>| {
            let choice = self.terms.variable(lane.bits.width());
            self.freezes.push(choice);
            lane.freeze(choice)
        };
        lanes.iter().map(&mut freeze).collect()
    }

    fn lanewise(&mut self, inst: Inst, op: Op, widths: &[u32], operands: &[Lanes<'t>]) -> Lanes<'t> {
        let flags = self.view[inst].flags;
        // The second argument of `abs`, `ctlz` and `cttz` is a promise.
        let promised = self.view.call(inst).is_some_and(|call| call.args.get(1) == Some(&Value::TRUE));
        let promises = Promises {
            no_signed_wrap: flags.contains(Flags::NSW) || promised,
            no_unsigned_wrap: flags.contains(Flags::NUW),
            exact: flags.contains(Flags::EXACT),
            non_negative: flags.contains(Flags::NNEG),
            disjoint: flags.contains(Flags::DISJOINT),
            same_sign: flags.contains(Flags::SAMESIGN),
            non_zero: promised,
        };
        let mut lane = |(index, &width): (usize, &u32)| {
            // The condition of a `select` may be one for all lanes.
            let inputs: Lanes<'t> = operands.iter().map(|lanes| lanes[index % lanes.len()]).collect();
            self.forbid(semantics::is_undefined(op, &inputs));
            semantics::evaluate(op, promises, width, &inputs)
        };
        widths.iter().enumerate().map(&mut lane).collect()
    }

    fn intrinsic(
        &mut self,
        inst: Inst,
        call: Call,
        widths: &[u32],
        mut operands: Vec<Lanes<'t>>,
    ) -> Result<Lanes<'t>, Unsupported> {
        use Intrinsic::*;
        let pairs = || operands[0].iter().copied().zip(operands[1].iter().copied());
        let plain = |op, a: Lane<'t>, b| semantics::evaluate(op, Promises::default(), a.bits.width(), &[a, b]);
        let saturating = |op, signedness| pairs().map(|(a, b)| semantics::saturate(op, signedness, a, b)).collect();
        let three_way =
            |signedness| pairs().map(|(a, b)| semantics::three_way_compare(signedness, widths[0], a, b)).collect();
        let reduce = |op| operands[0].iter().copied().reduce(|a, b| plain(op, a, b)).into_iter().collect();
        let with_overflow = |op, signedness: Signedness| {
            let flag = |(a, b): (Lane<'t>, Lane<'t>)| Lane {
                bits: semantics::overflows(op, signedness, a.bits, b.bits),
                poison: a.poison | b.poison,
            };
            pairs().map(|(a, b)| plain(op, a, b)).chain(pairs().map(flag)).collect()
        };
        Ok(match self.view.intrinsic(inst).unwrap_or(Unknown) {
            SAddWithOverflow => with_overflow(Op::Add, Signed),
            UAddWithOverflow => with_overflow(Op::Add, Unsigned),
            SSubWithOverflow => with_overflow(Op::Sub, Signed),
            USubWithOverflow => with_overflow(Op::Sub, Unsigned),
            SMulWithOverflow => with_overflow(Op::Mul, Signed),
            UMulWithOverflow => with_overflow(Op::Mul, Unsigned),
            SAddSat => saturating(Op::Add, Signed),
            UAddSat => saturating(Op::Add, Unsigned),
            SSubSat => saturating(Op::Sub, Signed),
            USubSat => saturating(Op::Sub, Unsigned),
            SShlSat => saturating(Op::Shl, Signed),
            UShlSat => saturating(Op::Shl, Unsigned),
            SCmp => three_way(Signed),
            UCmp => three_way(Unsigned),
            ReduceAdd => reduce(Op::Add),
            ReduceMul => reduce(Op::Mul),
            ReduceAnd => reduce(Op::And),
            ReduceOr => reduce(Op::Or),
            ReduceXor => reduce(Op::Xor),
            ReduceSMax => reduce(Op::SMax),
            ReduceSMin => reduce(Op::SMin),
            ReduceUMax => reduce(Op::UMax),
            ReduceUMin => reduce(Op::UMin),
            VectorReverse => operands[0].iter().rev().copied().collect(),
            Expect | ExpectWithProbability | SsaCopy => operands.swap_remove(0),
            DoNothing => Vec::new(),
            Assume if call.site.bundles.is_empty() => {
                self.forbid(operands[0][0].poison | !operands[0][0].bits);
                Vec::new()
            }
            _ => {
                let name = call.callee.as_global().map(|callee| &*self.view.module[callee].name).unwrap_or_default();
                return Err(format!("it calls `{}`", name.escape_ascii()));
            }
        })
    }

    /// The instructions that move lanes and fields about.
    fn rearrange(&self, inst: Inst, widths: &[u32], mut operands: Vec<Lanes<'t>>) -> Result<Lanes<'t>, Unsupported> {
        let (view, values) = (self.view, self.view.body.operands(inst));
        let poison = || Lane::poison(self.terms, widths[0]);
        Ok(match view[inst].opcode {
            Opcode::BitCast => self.bitcast(operands.swap_remove(0), widths),
            Opcode::ExtractElement => {
                let index = operands[1][0];
                let pick = |rest, (lane, at): (&Lane<'t>, u32)| lane.if_else(compare(index, Predicate::Eq, at), rest);
                vec![operands[0].iter().zip(0..).fold(poison(), pick).poison_if(index.poison)]
            }
            Opcode::InsertElement => {
                let (new, index) = (operands[1][0], operands[2][0]);
                let invalid = index.poison | compare(index, Predicate::Uge, widths.len() as u32);
                let pick = |(&old, at)| new.if_else(compare(index, Predicate::Eq, at), old).poison_if(invalid);
                operands[0].iter().zip(0..).map(pick).collect()
            }
            Opcode::ShuffleVector => {
                let both = operands[..2].concat();
                view.shuffle_mask(values[2]).map(|picked| picked.map_or_else(poison, |at| both[at as usize])).collect()
            }
            Opcode::ExtractValue => {
                operands[0][self.first_lane(view.type_of(values[0]), &values[1..])?..][..widths.len()].to_vec()
            }
            Opcode::InsertValue => {
                let (start, member) = (self.first_lane(view[inst].ty, &values[2..])?, operands.swap_remove(1));
                operands[0][start..][..member.len()].copy_from_slice(&member);
                operands.swap_remove(0)
            }
            opcode => return Err(format!("it uses `{opcode}`")),
        })
    }

    /// Where the member at `indices` starts among the lanes of a structure.
    fn first_lane(&self, mut ty: Type, indices: &[Value]) -> Result<usize, Unsupported> {
        let (view, mut start) = (self.view, 0);
        for index in indices.iter().filter_map(|&index| view.as_u64(index)) {
            for earlier in (0..index).filter_map(|field| view.member_type(ty, field)) {
                start += lane_widths(view, earlier)?.len();
            }
            ty = view.member_type(ty, index).expect("the verifier has checked the indices");
        }
        Ok(start)
    }

    /// A lane of the result is poison if any lane that it takes bits from is.
    fn bitcast(&self, mut source: Lanes<'t>, widths: &[u32]) -> Lanes<'t> {
        let is_big_endian = self.view.layout().is_big_endian();
        if is_big_endian {
            source.reverse();
        }
        let (from, to) = (source[0].bits.width() as usize, widths[0] as usize);
        let lane = |index: usize| {
            let covering = &source[index * to / from..((index + 1) * to).div_ceil(from)];
            let bits = covering[1..].iter().fold(covering[0].bits, |low, high| high.bits.concat(low));
            let poison = self.terms.any(covering.iter().map(|lane| lane.poison));
            Lane { bits: bits.extract((index * to % from) as u32, to as u32), poison }
        };
        let lanes = (0..widths.len()).map(lane);
        if is_big_endian { lanes.rev().collect() } else { lanes.collect() }
    }
}

/// Compares an index of any width with a lane number.
fn compare(index: Lane<'_>, predicate: Predicate, lane: u32) -> Term<'_> {
    let index = index.bits.resize(index.bits.width().max(u32::BITS));
    index.compare(predicate, index.number(lane))
}
