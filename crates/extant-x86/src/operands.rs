//! The verifier's rules for the operands of each instruction.

use extant_mir::{Operand, OperandCheck, OperandRules, Stage};

use crate::X86;
use crate::address::Reference;
use crate::cond::Cond;
use crate::form::Field;
use crate::registers::{RAX, RSP, XMM};
use crate::table::*;

impl OperandRules for X86 {
    fn check_operands(&self, c: &mut OperandCheck<'_>) {
        let form = form(c.opcode);
        if !form.exists() {
            return c.require(false, "this instruction has no memory form");
        }
        if form.row.template.is_empty() {
            c.pseudo();
        }
        if form.row.variants.is_empty() {
            return pseudo(c);
        }
        if !form.row.check_shape(c) {
            return;
        }
        form.plain_fields().for_each(|own| field(own, c));
        if form.has_address() {
            address(c);
        }
        match in_registers(c.opcode) {
            _ if form.is_in_memory && matches!(form.row.fields[0], Field::Dest(_)) => c.result_count = Some(0),
            CMP | CMP_FROM | CMP_IMM | TEST | TEST_IMM | BT | BT_IMM | UCOMI | PTEST | PUSH => c.result_count = Some(0),
            MUL_WIDE | IMUL_WIDE | DIV | IDIV | CMPXCHG16B => c.result_count = Some(2),
            JMP_INDIRECT => c.jump_targets(),
            _ => {}
        }
    }
}

fn pseudo(c: &mut OperandCheck<'_>) {
    match c.opcode {
        BARRIER => {}
        CONSTANT => _ = (c.general(), c.number()),
        GOT_ADDRESS => _ = (c.general(), c.symbol()),
        FZERO | FONES => _ = c.register(&[XMM]),
        PTEST_SET => _ = (c.general(), c.register(&[XMM]), c.register(&[XMM]), field(Field::Cond, c)),
        POOL_CONSTANT => {
            form(FLOAD).row.check_shape(c);
            c.register(&[XMM]);
            c.symbol();
        }
        THREAD_LOCAL_CALL | THREAD_DESCRIPTOR_CALL => {
            c.fixed(RAX);
            c.symbol();
            c.clobbers();
            c.result_count = Some(1);
        }
        _ => c.require(false, "the verifier has no rule for this instruction"),
    }
}

fn signed(c: &mut OperandCheck<'_>, bits: u32) {
    c.between(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits));
}

fn field(field: Field, c: &mut OperandCheck<'_>) {
    match field {
        Field::Tied => _ = c.any_register(),
        Field::Implied => {
            let register = c.any_register();
            c.expect(register.as_fixed().is_some(), "in the register that the opcode implies");
        }
        Field::Imm => signed(c, c.shape.bits().min(32)),
        Field::FullImm => signed(c, c.shape.bits()),
        Field::Byte => _ = c.between(0, 255),
        Field::Count => _ = c.between(1, i64::from(c.shape.bits()) - 1),
        Field::Cond => {
            let may_take_two = c.opcode == JCC && c.stage < Stage::Expanded;
            c.between(0, if may_take_two { Cond::NE_OR_P } else { Cond::G }.0.into());
        }
        Field::Near | Field::Far => c.destination(),
        _ if field.kind().is_some_and(|kind| kind.is_general()) => _ = c.general(),
        _ => _ = c.register(&[XMM]),
    }
}

fn address(c: &mut OperandCheck<'_>) {
    let has_base = !c.is_at_number();
    if has_base {
        _ = c.base()
    } else {
        _ = c.between(0, 0)
    }
    let has_index = !c.is_at_number();
    let index = if has_index { c.general() } else { c.between(0, 0).into() };
    c.expect(index != RSP.into(), "another register than the stack pointer");
    let has_symbol = matches!(c.peek(), Some(Operand::Symbol(..)));
    if has_symbol {
        c.symbol()
    } else {
        signed(c, 32)
    }
    let last = if has_symbol { Reference::ThreadCall } else { Reference::Direct };
    let reference = c.between(0, (last as i64) << 3 | 7) >> 3;
    let is_relative =
        has_symbol && ![Reference::ThreadOffset as i64, Reference::ThreadCall as i64].contains(&reference);
    c.require(!is_relative || !(has_base || has_index), "an address that is relative to the code can have no register");
}
