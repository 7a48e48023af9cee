//! The verifier's rules for the operands of each instruction.

use extant_mir::{Operand, OperandCheck, OperandRules};

use crate::RiscV;
use crate::fields::Field;
use crate::registers::{FPR, GPR};
use crate::relocations::TO_CODE;
use crate::table::*;

impl OperandRules for RiscV {
    fn check_operands(&self, c: &mut OperandCheck<'_>) {
        let form = &ROWS[c.opcode.row()];
        if form.template.is_empty() {
            return pseudo(c);
        }
        form.check(c, field);
        if c.opcode == JR {
            c.jump_targets();
        }
    }
}

fn pseudo(c: &mut OperandCheck<'_>) {
    c.pseudo();
    match c.opcode {
        CONSTANT | LONG_CONSTANT => _ = (c.general(), c.number()),
        SHIFTS | SIGNED_SHIFTS => _ = (c.general(), c.general(), c.between(0, 63), c.between(0, 63)),
        GET_SP | SET_SP => {
            c.general();
            c.result_count = Some(usize::from(c.opcode == GET_SP));
        }
        FLOAT_CONSTANT | POOL_CONSTANT => {
            ROWS[FLOAD.row()].check_shape(c);
            c.register(if c.opcode == POOL_CONSTANT { &[GPR, FPR] } else { &[FPR] });
            if c.opcode == POOL_CONSTANT { c.symbol() } else { _ = c.number() }
        }
        SELECT => {
            (0..2).for_each(|_| _ = c.register(&[GPR, FPR]));
            if c.is_at_number() {
                immediate(c)
            } else {
                _ = c.register(&[GPR, FPR])
            }
            let pred = c.any();
            c.expect(matches!(pred, Operand::Pred(pred) if !pred.is_on_floats()), "a predicate on integers");
            (0..2).for_each(|_| _ = c.general());
        }
        CAS_LOOP | MASKED_CAS_LOOP => {
            ROWS[LR.row()].check_shape(c);
            (0..4 + usize::from(c.opcode == MASKED_CAS_LOOP)).for_each(|_| _ = c.general());
        }
        _ => c.require(false, "the verifier has no rule for this instruction"),
    }
}

fn immediate(c: &mut OperandCheck<'_>) {
    c.between(-2048, 2047);
}

fn field(field: Field, c: &mut OperandCheck<'_>) {
    match field {
        Field::General(15) if c.opcode == ADDI => _ = c.base(),
        Field::General(_) | Field::OrZero(_) | Field::ResultAndBase => _ = c.general(),
        Field::Float(_) | Field::FloatTwice => _ = c.register(&[FPR]),
        Field::Immediate => immediate(c),
        Field::Amount => _ = c.between(0, i64::from(c.shape.bits()) - 1),
        Field::Upper => _ = c.between(0, 0xf_ffff),
        Field::Source | Field::Destination => _ = (c.base(), immediate(c)),
        Field::Rounding => _ = c.one_of(&[0, 1, 2, 3, 4, 7]),
        Field::Order => _ = c.between(0, 3),
        Field::Accesses(_) => _ = c.between(1, 3),
        Field::Target(_) => c.destination(),
        Field::Far(pair) if std::ptr::eq(pair, &TO_CODE) => c.destination(),
        Field::Far(_) | Field::ThreadHigh | Field::ThreadLow => c.symbol(),
    }
}
