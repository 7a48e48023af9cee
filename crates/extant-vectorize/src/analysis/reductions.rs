//! The values that a loop accumulates in an order that does not matter, so that each lane can have its own.

use extant_edit::editor::Editor;
use extant_ir::{Detail, Flags, FloatPredicate, Intrinsic, Opcode, Value};

use super::Result;
use super::trip::{Condition, Step, Trip};
use crate::costs::Operation;
use crate::remark::Obstacle;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Terms are combined by this operation.
    Fold(Operation),
    /// It becomes this value if the condition holds in any trip.
    AnyOf(Condition, Value),
}

#[derive(Clone, Copy)]
pub(crate) struct Reduction {
    /// The index of its phi.
    pub place: usize,
    pub kind: Kind,
    /// The one term that each trip gives, if a fold of such terms is no wider than they are.
    pub narrow_term: Option<Value>,
}

/// Succeeds if each phi of the header is a counter or a reduction.
pub(crate) fn find(editor: &Editor, trip: &Trip) -> Result<Vec<Reduction>> {
    let others = (0..trip.carried.len()).filter(|&place| trip.carried[place].counter.is_none());
    others.map(|place| classify(editor, trip, place)).collect()
}

fn classify(editor: &Editor, trip: &Trip, place: usize) -> Result<Reduction> {
    let mut is_chained = vec![false; trip.steps.len()];
    let follows = |set: &[bool], value: Value| trip.place(value).is_some_and(|place| set[place]);
    is_chained[place] = true;
    let mut chain = Vec::new();
    for (index, step) in trip.steps.iter().enumerate() {
        if step.operands.iter().any(|&operand| follows(&is_chained, operand)) {
            is_chained[index] = true;
            chain.push(step);
        }
    }
    let follows = |value| follows(&is_chained, value);
    let conditions =
        trip.edges.iter().filter_map(|edge| edge.condition).chain(trip.exits.iter().map(|exit| exit.stays));
    let is_closed = trip.carried.iter().enumerate().all(|(index, carried)| follows(carried.next) == (index == place))
        && !conditions.into_iter().any(|(condition, _)| follows(condition));
    let (phi, next) = (trip.carried[place].phi.into(), trip.carried[place].next);
    let special = match chain[..] {
        _ if !is_closed => return Err(Obstacle::Recurrence),
        [step] => any_of(editor, trip, step, phi),
        [test, choice] if next == choice.inst.into() => float_extremum(editor, test, choice, phi),
        _ => None,
    };
    if let Some(kind) = special {
        return Ok(Reduction { place, kind, narrow_term: None });
    }
    let mut operation = None;
    for step in &chain {
        let links = step
            .operands
            .iter()
            .enumerate()
            .fold(0u32, |set, (index, &operand)| set | u32::from(follows(operand)).unbounded_shl(index as u32));
        match editor.body[step.inst].opcode {
            Opcode::Select if links == 0b110 => {}
            Opcode::Phi if step.operands.iter().all(|&input| follows(input)) => {}
            _ if fold(editor, step, links).map(|own| *operation.get_or_insert(own) == own)? => {}
            _ => return Err(Obstacle::Recurrence),
        }
    }
    let operation =
        operation.filter(|_| editor.view().type_of(phi) != extant_ir::Type::I1).ok_or(Obstacle::Recurrence)?;
    let keeps_width = matches!(
        operation,
        Operation::Plain(Opcode::And | Opcode::Or | Opcode::Xor)
            | Operation::Call(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin | Intrinsic::UMax)
    );
    let narrow_term =
        chain[0].operands.iter().copied().find(|&term| term != phi).filter(|_| keeps_width && chain.len() == 1);
    Ok(Reduction { place, kind: Kind::Fold(operation), narrow_term })
}

/// The operation by which `step` adds a term. `links` is the set of its operands that hold what there is so far.
fn fold(editor: &Editor, step: &Step, links: u32) -> Result<Operation> {
    use Intrinsic::*;
    let data = editor.body[step.inst];
    let (operation, needs) = match (data.opcode, editor.view().intrinsic(step.inst), links) {
        (opcode @ (Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor), _, 1 | 2) => {
            (Operation::Plain(opcode), Flags::NONE)
        }
        (Opcode::Sub, _, 1) => (Operation::Plain(Opcode::Add), Flags::NONE),
        (Opcode::FAdd, _, 1 | 2) | (Opcode::FSub, _, 1) | (_, Some(FMulAdd | Fma), 4) => {
            (Operation::Plain(Opcode::FAdd), Flags::REASSOC)
        }
        (Opcode::FMul, _, 1 | 2) => (Operation::Plain(Opcode::FMul), Flags::REASSOC),
        (_, Some(intrinsic @ (SMin | SMax | UMin | UMax | Minimum | Maximum)), 1 | 2) => {
            (Operation::Call(intrinsic), Flags::NONE)
        }
        (_, Some(intrinsic @ (MinNum | MaxNum)), 1 | 2) => (Operation::Call(intrinsic), Flags::NNAN | Flags::NSZ),
        _ => return Err(Obstacle::Recurrence),
    };
    if data.flags.contains(needs) { Ok(operation) } else { Err(Obstacle::FloatOrder) }
}

fn any_of(editor: &Editor, trip: &Trip, step: &Step, phi: Value) -> Option<Kind> {
    let data = editor.body[step.inst];
    let (condition, value) = match (data.opcode, &step.operands[..]) {
        (Opcode::Or | Opcode::And, &[a, b]) if data.ty == extant_ir::Type::I1 => {
            let is_or = data.opcode == Opcode::Or;
            ((if a == phi { b } else { a }, is_or), if is_or { Value::TRUE } else { Value::FALSE })
        }
        (Opcode::Select, &[test, Value::TRUE, other]) if test == phi => ((other, true), Value::TRUE),
        (Opcode::Select, &[test, other, Value::FALSE]) if test == phi => ((other, false), Value::FALSE),
        (Opcode::Select, &[test, value, same]) if same == phi => ((test, true), value),
        (Opcode::Select, &[test, same, value]) if same == phi => ((test, false), value),
        _ => return None,
    };
    (condition.0 != phi && trip.is_uniform(value)).then_some(Kind::AnyOf(condition, value))
}

/// `x < phi ? x : phi` and its like, where the flags rule out NaNs and the sign of a zero.
fn float_extremum(editor: &Editor, test: &Step, choice: &Step, phi: Value) -> Option<Kind> {
    use FloatPredicate::*;
    let data = editor.body[test.inst];
    let (Detail::FCmp(predicate), &[a, b], &[condition, yes, no]) =
        (data.detail, &test.operands[..], &choice.operands[..])
    else {
        return None;
    };
    let is_choice = editor.body[choice.inst].opcode == Opcode::Select && condition == test.inst.into();
    let is_plain = data.flags.contains(Flags::NNAN | Flags::NSZ) && (a == phi) != (b == phi);
    (is_choice && is_plain && ([yes, no] == [a, b] || [yes, no] == [b, a])).then_some(())?;
    let is_less = matches!(predicate, Olt | Ole | Ult | Ule);
    let intrinsic = if is_less == (yes == a) { Intrinsic::MinNum } else { Intrinsic::MaxNum };
    (is_less || matches!(predicate, Ogt | Oge | Ugt | Uge)).then_some(Kind::Fold(Operation::Call(intrinsic)))
}
