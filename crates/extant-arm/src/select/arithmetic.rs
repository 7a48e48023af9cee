//! Addition, subtraction and multiplication.

use extant_codegen::select::Selector;
use extant_mir::{Constraint, Inst, Leaf, Operand, Reg, Ty, op};
use extant_neon::nzcv::Cond;

use super::bits::extension_of;
use super::operands::{Flexible, Operation};
use super::{conditions, define};
use crate::table::*;
use crate::{Arm, Features, immediates};

/// Selects the generic `inst` as one data-processing instruction.
pub fn plain(s: &mut Selector, inst: Inst) {
    let ((a, b), result) = (s.pair(inst), s.result(inst));
    Operation::binary(s, s[inst].opcode(), a, b).expect("one instruction does this").emit(s, result);
}

pub fn add(s: &mut Selector, inst: Inst) {
    if conditions::apply_conditionally(s, inst) {
        return;
    }
    for (addend, other) in
        s.both_ways(inst).into_iter().filter(|&(addend, _)| !s.constant(addend).is_some_and(immediates::fits))
    {
        if let Some(product) = s.foldable(other, op::G_MUL) {
            return match halves(s, product) {
                Some([(a, a_top), (b, b_top)]) => define(s, inst, SMLA_HALVES, (a, b, a_top, b_top, addend)),
                None => define(s, inst, MLA, (s.input(product, 0), s.input(product, 1), addend)),
            };
        }
        if let Some(product) = s.foldable(other, op::G_SMULH).filter(|&high| s.sibling(high, op::G_MUL).is_none()) {
            return define(s, inst, SMMLA, (s.input(product, 0), s.input(product, 1), addend));
        }
        let field = s.field_in(other, |field| extension_of(field).is_some()).filter(|_| s.is_worth_folding(other));
        if let Some((field, [_, adding])) = field.and_then(|field| Some((field, extension_of(field)?))) {
            return define(s, inst, adding, (addend, field.source, i64::from(field.from)));
        }
    }
    let (a, b) = s.pair(inst);
    match (s.leaf(a), s.constant(b)) {
        (Some(Leaf::Slot(slot, offset)), Some(more)) => define(s, inst, ADD, (Operand::Slot(slot, offset), more, 0, 0)),
        (_, Some(value)) if value.unsigned_abs() > 0xffff || value < 0 => match immediates::two_chunks(value.abs()) {
            Some([low, high]) => {
                let opcode = if value < 0 { SUB } else { ADD };
                let partial = s.value(opcode, Ty::I32, (a, high, 0, 0));
                define(s, inst, opcode, (partial, low, 0, 0));
            }
            None => plain(s, inst),
        },
        _ => plain(s, inst),
    }
}

impl Arm {
    pub(super) fn subtract(&self, s: &mut Selector, inst: Inst) {
        let (a, b) = s.pair(inst);
        match s.foldable(b, op::G_MUL).filter(|_| self.has(Features::V7)) {
            Some(product) => define(s, inst, MLS, (s.input(product, 0), s.input(product, 1), a)),
            None if conditions::apply_conditionally(s, inst) => {}
            None => plain(s, inst),
        }
    }
}

/// The factors of `product` as signed halves of registers, and whether each is the top one, if that saves an extension.
fn halves(s: &Selector, product: Inst) -> Option<[(Reg, i64); 2]> {
    let half = |reg: Reg| {
        let field = s.field_in(reg, |field| field.is_signed && (field.from % 16, field.width, field.to) == (0, 16, 0));
        let is_short = match s.producer(reg).map(|producer| (s[producer].opcode(), producer)) {
            Some((op::G_SEXTLOAD, _)) => true,
            Some((op::G_ZEXTLOAD, load)) => s[load].access.bytes == 1,
            Some((op::G_ASSERT_SEXT, assert)) => s.inputs(assert)[1].imm() <= 16,
            _ => s.constant(reg).is_some_and(|value| i16::try_from(value).is_ok()),
        };
        let is_small = || s.field_in(reg, |field| field.end() < 16).is_some();
        field
            .map(|field| (field.source, i64::from(field.from / 16)))
            .or_else(|| (is_short || is_small()).then_some((reg, 0)))
    };
    let (a, b) = s.pair(product);
    Some([half(a)?, half(b)?]).filter(|halves| (halves[0].0, halves[1].0) != (a, b))
}

/// Selects either half of a product, and with it the other half if that stands just before.
pub fn multiply(s: &mut Selector, inst: Inst) {
    let (opcode, (a, b), result) = (s[inst].opcode(), s.pair(inst), s.result(inst));
    let other = match opcode {
        op::G_MUL => s.sibling(inst, op::G_UMULH).or_else(|| s.sibling(inst, op::G_SMULH)),
        _ => s.sibling(inst, op::G_MUL),
    };
    match (other, opcode) {
        (Some(other), _) => {
            let (low, high) = if opcode == op::G_MUL { (inst, other) } else { (other, inst) };
            let (wide, results) =
                (if s[high].opcode() == op::G_UMULH { UMULL } else { SMULL }, (s.result(low), s.result(high)));
            s.before(other).emit(wide, results, (a, b));
            s.erase(other);
        }
        (None, op::G_SMULH) => define(s, inst, SMMUL, (a, b)),
        (None, op::G_UMULH) => {
            let low = s.add_reg(Ty::I32);
            s.emit(UMULL, (low, result), (a, b));
        }
        _ => match halves(s, inst) {
            Some([(a, a_top), (b, b_top)]) => define(s, inst, SMUL_HALVES, (a, b, a_top, b_top)),
            None => define(s, inst, MUL, (a, b)),
        },
    }
}

/// Selects the sum of two words and a product of two words, if `product` is that.
fn accumulate(s: &mut Selector, results: [Reg; 2], sum: [Reg; 2], product: [Reg; 2]) -> bool {
    let Some((low, high)) = s.foldable(product[0], op::G_MUL).zip(s.sole(product[1])) else { return false };
    let opcode = match s[high].opcode() {
        op::G_UMULH => UMLAL,
        op::G_SMULH => SMLAL,
        _ => return false,
    };
    let (a, b) = s.pair(high);
    let is_one_product = s.both_ways(low).contains(&(a, b));
    if is_one_product {
        let results = [0, 1].map(|index| Operand::Reg(results[index], Constraint::Tied(index as u16)));
        s.emit(opcode, &results[..], (sum[0], sum[1], a, b));
    }
    is_one_product
}

pub fn pair(s: &mut Selector, inst: Inst) {
    let results = [0, 1].map(|index| s.results(inst)[index].reg());
    let [a, b] = [0, 2].map(|low| [s.input(inst, low), s.input(inst, low + 1)]);
    let is_sum = s[inst].opcode() == op::G_ADD_PAIR;
    if is_sum && (accumulate(s, results, a, b) || accumulate(s, results, b, a)) {
        return;
    }
    let (low, high) = if is_sum { ([ADDS, ADDS], [ADC, ADC]) } else { ([SUBS, RSBS], [SBC, RSC]) };
    match s.constant(b[0]).filter(|&value| is_sum && !immediates::fits(value) && immediates::fits(-value)) {
        Some(value) => Operation::new(SUBS, a[0], Flexible::immediate(-value)),
        None => Operation::either_way(s, low, a[0], b[0]).0,
    }
    .emit(s, results[0]);
    match s.constant(b[1]).filter(|&value| is_sum && !immediates::fits(value) && immediates::fits(!value)) {
        Some(value) => Operation::new(SBC, a[1], Flexible::immediate(!value)),
        None => Operation::either_way(s, high, a[1], b[1]).0,
    }
    .emit(s, results[1]);
}

/// Sets the flags as the checked operation `inst` does, and gives the test for its overflow.
pub fn overflow(s: &mut Selector, inst: Inst, result: Option<Reg>) -> Cond {
    let (opcode, (a, b)) = (s[inst].opcode(), s.pair(inst));
    let (keeping, comparing) = if matches!(opcode, op::G_SADDO | op::G_UADDO) { (ADDS, CMN) } else { (SUBS, CMP) };
    let inputs = Operation::new(keeping, a, Flexible::of(s, b)).inputs();
    s.emit(if result.is_some() { keeping } else { comparing }, result.as_slice(), &inputs[..]);
    Cond::overflow_of(opcode)
}

pub fn checked(s: &mut Selector, inst: Inst) {
    let [value, overflowed] = [0, 1].map(|index| s.results(inst)[index].reg());
    let cond = overflow(s, inst, Some(value));
    if s.use_count(overflowed) > 0 {
        conditions::set_if(s, overflowed, cond);
    }
}
