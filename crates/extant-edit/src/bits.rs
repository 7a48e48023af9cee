//! Known and demanded bits of IR values. A vector has one set of each, for all its lanes.

use extant_bits::{ALL, DemandSolver, FactSolver, Facts, MAX_WIDTH, Op, Predicate, bit_length, high_bits, low_bits};
use extant_ir::{Const, Detail, Flags, Inst, IntPredicate, Intrinsic, MdKind, Opcode, Type, Value, View};

/// The width of an integer, or of a lane of a vector of integers.
#[inline]
pub fn lane_width(view: View, ty: Type) -> Option<u32> {
    view.scalar_type(ty).int_bits()
}

/// The operation that `inst` applies to each lane, with its operands, apart from any promises that it makes.
#[inline]
pub fn bit_op<'a>(view: View<'a>, inst: Inst) -> Option<(Op, &'a [Value])> {
    let operands = view.body.operands(inst);
    let op = match (view[inst].opcode, view[inst].detail) {
        (Opcode::Add, _) => Op::Add,
        (Opcode::Sub, _) => Op::Sub,
        (Opcode::Mul, _) => Op::Mul,
        (Opcode::UDiv, _) => Op::UDiv,
        (Opcode::SDiv, _) => Op::SDiv,
        (Opcode::URem, _) => Op::URem,
        (Opcode::SRem, _) => Op::SRem,
        (Opcode::Shl, _) => Op::Shl,
        (Opcode::LShr, _) => Op::LShr,
        (Opcode::AShr, _) => Op::AShr,
        (Opcode::And, _) => Op::And,
        (Opcode::Or, _) => Op::Or,
        (Opcode::Xor, _) => Op::Xor,
        (Opcode::Trunc, _) => Op::Trunc,
        (Opcode::ZExt, _) => Op::ZExt,
        (Opcode::SExt, _) => Op::SExt,
        (Opcode::Select, _) => Op::Select,
        (_, Detail::ICmp(predicate)) if lane_width(view, view.type_of(operands[0])).is_some() => {
            Op::Compare(comparison(predicate))
        }
        (Opcode::Call, _) => {
            let (op, count) = intrinsic_op(view.intrinsic(inst)?)?;
            return Some((op, operands.get(..count)?));
        }
        _ => return None,
    };
    Some((op, operands))
}

/// The operation, and how many of the arguments are its operands.
fn intrinsic_op(intrinsic: Intrinsic) -> Option<(Op, usize)> {
    Some(match intrinsic {
        Intrinsic::Abs => (Op::Abs, 1),
        Intrinsic::Ctlz => (Op::Ctlz, 1),
        Intrinsic::Cttz => (Op::Cttz, 1),
        Intrinsic::Ctpop => (Op::Ctpop, 1),
        Intrinsic::BSwap => (Op::Bswap, 1),
        Intrinsic::BitReverse => (Op::BitReverse, 1),
        Intrinsic::UMin => (Op::UMin, 2),
        Intrinsic::UMax => (Op::UMax, 2),
        Intrinsic::SMin => (Op::SMin, 2),
        Intrinsic::SMax => (Op::SMax, 2),
        Intrinsic::Fshl => (Op::FunnelLeft, 3),
        Intrinsic::Fshr => (Op::FunnelRight, 3),
        _ => return None,
    })
}

/// The IR's name for `predicate`.
pub fn int_predicate(predicate: Predicate) -> IntPredicate {
    *IntPredicate::ALL.iter().find(|&&own| comparison(own) == predicate).expect("the IR has each")
}

/// The bit analyses' name for `predicate`.
#[inline]
pub fn comparison(predicate: IntPredicate) -> Predicate {
    match predicate {
        IntPredicate::Eq => Predicate::Eq,
        IntPredicate::Ne => Predicate::Ne,
        IntPredicate::Ugt => Predicate::Ugt,
        IntPredicate::Uge => Predicate::Uge,
        IntPredicate::Ult => Predicate::Ult,
        IntPredicate::Ule => Predicate::Ule,
        IntPredicate::Sgt => Predicate::Sgt,
        IntPredicate::Sge => Predicate::Sge,
        IntPredicate::Slt => Predicate::Slt,
        IntPredicate::Sle => Predicate::Sle,
    }
}

/// The operands whose lanes `inst` passes on unchanged, with the blocks of a phi among them.
fn moved_lanes<'a>(view: View<'a>, inst: Inst) -> &'a [Value] {
    let operands = view.body.operands(inst);
    match view[inst].opcode {
        Opcode::Phi => operands,
        Opcode::ExtractElement => &operands[..1],
        Opcode::InsertElement | Opcode::ShuffleVector => &operands[..2],
        _ => &[],
    }
}

/// The bits of a scalar integer constant that fits.
#[inline]
pub fn integer(view: View, value: Value) -> Option<u128> {
    match view.constant(value)? {
        Const::Int(bits) => Some(bits.into()),
        Const::WideInt(&[low, high]) => Some(u128::from(high) << 64 | u128::from(low)),
        _ => None,
    }
}

/// What holds of every lane of a constant, leaving out lanes that are poison.
pub fn constant_facts(view: View, value: Value, width: u32) -> Facts {
    let of_lane = |lane| integer(view, lane).map_or(Facts::unknown(width), |bits| Facts::constant(width, bits));
    match view.constant(value) {
        Some(Const::Zero) => Facts::constant(width, 0),
        Some(Const::Splat(lane)) => of_lane(lane),
        Some(Const::Aggregate(lanes)) => {
            let defined = lanes.iter().filter(|&&lane| lane != Value::poison(Type::int(width)));
            defined.map(|&lane| of_lane(lane)).reduce(Facts::meet).unwrap_or(Facts::unknown(width))
        }
        _ => of_lane(value),
    }
}

/// The ranges that an attribute or metadata promises `inst` to be in one of, each from its start up to its end.
pub fn promised_ranges(view: View, inst: Inst) -> impl Iterator<Item = (u128, u128)> {
    let attribute = match view.call(inst) {
        Some(call) => view.attrs(call.site.attributes.result).range(),
        None if view[inst].opcode == Opcode::Param => {
            view.param_attrs(view.function().attributes, inst.as_u32() as usize).range()
        }
        None => None,
    };
    let metadata = view.attachment(inst, MdKind::Range).filter(|_| attribute.is_none());
    let (pairs, _) = metadata.map_or(&[][..], |md| view.md_tuple(md)).as_chunks();
    let pairs = pairs.iter().filter_map(move |&[start, end]| view.md_value(start).zip(view.md_value(end)));
    attribute.into_iter().chain(pairs).filter_map(move |(start, end)| integer(view, start).zip(integer(view, end)))
}

/// The facts of up to three operands.
#[inline]
fn operand_facts(
    view: View,
    operands: &[Value],
    mut of_inst: impl FnMut(Inst, u32) -> Option<Facts>,
) -> Option<[Facts; 3]> {
    let mut facts = [Facts::unknown(0); 3];
    for (facts, &operand) in facts.iter_mut().zip(operands) {
        let width = lane_width(view, view.type_of(operand))?;
        *facts = match operand.as_inst() {
            Some(inst) => of_inst(inst, width)?,
            None => constant_facts(view, operand, width),
        };
    }
    Some(facts)
}

/// The facts of `inst`, or `None` while those of an operand that it needs are missing. Facts hold unless the value is
/// poison, so none crosses a `freeze`.
pub fn transfer(view: View, inst: Inst, mut of_inst: impl FnMut(Inst, u32) -> Option<Facts>) -> Option<Facts> {
    let width = lane_width(view, view[inst].ty)?;
    if let Some((op, operands)) = bit_op(view, inst) {
        let facts = operand_facts(view, operands, of_inst)?;
        let no_signed_wrap = view[inst].flags.contains(Flags::NSW) && width <= MAX_WIDTH;
        return Some(match op {
            Op::Add if no_signed_wrap => facts[0].add_nsw(facts[1]),
            Op::Sub if no_signed_wrap => facts[0].sub_nsw(facts[1]),
            _ => op.forward(width, &facts),
        });
    }
    let sources = moved_lanes(view, inst);
    if sources.is_empty() {
        let ranges = promised_ranges(view, inst).map(|(start, end)| Facts::wrapping_range(width, start, end));
        return Some(ranges.reduce(Facts::meet).unwrap_or(Facts::unknown(width)));
    }
    let facts =
        sources.iter().filter(|source| source.as_block().is_none()).filter_map(|&source| match source.as_inst() {
            Some(source) => of_inst(source, width),
            None => Some(constant_facts(view, source, width)),
        });
    facts.reduce(Facts::meet)
}

/// The demanded bits of a function's values. Of a value that is not an integer, all or none are demanded.
#[derive(Default)]
pub struct Demand {
    integers: Vec<u32>,
    facts: FactSolver,
    demanded: DemandSolver,
}

impl Demand {
    /// Solves for `insts`, which are all the instructions of the function.
    pub fn compute(&mut self, view: View, insts: &[Inst]) {
        self.integers.clear();
        let all = view.params().chain(insts.iter().copied());
        self.integers.extend(all.filter(|&inst| lane_width(view, view[inst].ty).is_some()).map(Inst::as_u32));
        self.facts.solve(view.inst_count(), &self.integers, |node, inputs| {
            transfer(view, Inst::from_u32(node), |inst, width| inputs.get(inst.as_u32(), width))
        });

        let pass_on = |solver: &mut DemandSolver, operand: Inst, bits| solver.demand(operand.as_u32(), bits);
        self.demanded.reset(view.inst_count());
        for &root in insts.iter().filter(|&&inst| view.has_side_effects(inst)) {
            for operand in view.operands(root).iter().filter_map(|operand| operand.as_inst()) {
                pass_on(&mut self.demanded, operand, all_bits(view, operand));
            }
        }
        self.demanded.solve(insts.iter().rev().map(|inst| inst.as_u32()), |node, demanded, solver| {
            let inst = Inst::from_u32(node);
            read_bits(view, &self.facts, inst, demanded, |_, operand, bits| pass_on(solver, operand, bits));
        });
    }

    /// The demanded bits of `inst`.
    #[inline]
    pub fn of(&self, inst: Inst) -> u128 {
        self.demanded.get(inst.as_u32())
    }

    /// Whether every bit of `inst` is demanded.
    #[inline]
    pub fn is_full(&self, view: View, inst: Inst) -> bool {
        self.of(inst) == all_bits(view, inst)
    }

    /// Calls `visit` with the position, the instruction and the bits read of each operand of `inst` that is not a
    /// constant. `inst` must have demanded bits or side effects.
    pub fn for_each_use(&self, view: View, inst: Inst, visit: impl FnMut(usize, Inst, u128)) {
        let demanded = if view.has_side_effects(inst) { ALL } else { self.of(inst) };
        read_bits(view, &self.facts, inst, demanded, visit);
    }
}

#[inline]
fn all_bits(view: View, inst: Inst) -> u128 {
    lane_width(view, view[inst].ty).map_or(ALL, low_bits)
}

#[inline]
fn read_bits(view: View, facts: &FactSolver, inst: Inst, demanded: u128, mut visit: impl FnMut(usize, Inst, u128)) {
    let width = lane_width(view, view[inst].ty);
    let of_inst = |inst: Inst, width| Some(facts.get(inst.as_u32(), width));
    let operation = width.and_then(|_| bit_op(view, inst)).and_then(|(op, operands)| {
        // `abs` may promise something about all of its operand.
        let reads_all = matches!(op, Op::Abs | Op::Compare(_));
        if reads_all { None } else { Some((op, operands.len(), operand_facts(view, operands, of_inst)?)) }
    });
    let moved = if width.is_some() { moved_lanes(view, inst).len() } else { 0 };
    for (index, operand) in view.operands(inst).iter().enumerate() {
        let Some(operand) = operand.as_inst() else { continue };
        let bits = match (&operation, width) {
            (Some((op, count, facts)), Some(width)) if index < *count => {
                op.demanded(width, demanded, index, facts) | shifted_out(*op, view[inst].flags, index, facts)
            }
            _ if index < moved => demanded,
            _ => all_bits(view, operand),
        };
        visit(index, operand, bits);
    }
}

/// The bits that a shift's flags make a promise about. Demanding them lets the shift keep its flags.
fn shifted_out(op: Op, flags: Flags, index: usize, [value, amount, _]: &[Facts; 3]) -> u128 {
    if index != 0 || flags == Flags::NONE || !matches!(op, Op::Shl | Op::LShr | Op::AShr) {
        return 0;
    }
    let width = value.width();
    let most = if bit_length(amount.unsigned_max()) < 32 { amount.unsigned_max() as u32 } else { width };
    match op {
        Op::Shl => high_bits(width, most.min(width - 1) + u32::from(flags.contains(Flags::NSW))),
        _ => low_bits(most.min(width - 1)),
    }
}
