//! The verifier's rules for the operands of each instruction.

use extant_mir::{Operand, OperandCheck, OperandRules, RegClass, Stage};

use crate::X86;
use crate::address::Reference;
use crate::cond::Cond;
use crate::form::{Field, Kind};
use crate::registers::{RAX, RSP, XMM, YMM};
use crate::table::*;

const VECTORS: &[RegClass] = &[XMM, YMM];

impl OperandRules for X86 {
    fn check_operands(&self, c: &mut OperandCheck<'_>) {
        let form = form(c.opcode);
        if !form.exists() {
            return c.require(false, "the processor has no such form of this instruction");
        }
        if form.row.template.is_empty() {
            c.pseudo();
            return pseudo(c);
        }
        if !form.row.check_shape(c) {
            return;
        }
        form.plain_fields().for_each(|own| field(own, c));
        if form.has_address() {
            address(form.index_kind(), c);
        }
        match in_registers(as_written(c.opcode)) {
            _ if form.is_in_memory && matches!(form.row.fields[0], Field::Dest(_)) => c.result_count = Some(0),
            CMP | CMP_FROM | CMP_IMM | TEST | TEST_IMM | BT | BT_IMM | UCOMI | PTEST | VTEST | PUSH => {
                c.result_count = Some(0)
            }
            MUL_WIDE | IMUL_WIDE | MULX | DIV | IDIV | CMPXCHG16B => c.result_count = Some(2),
            VGATHER_DD | VGATHER_DQ | VGATHER_QD | VGATHER_QQ => {
                c.result_count = Some(2);
                c.tie(1, 1);
            }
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
        FZERO | FONES => _ = c.register(VECTORS),
        FSELECT => _ = (c.register(VECTORS), c.any_register(), c.register(VECTORS), field(Field::Cond, c)),
        PTEST_SET => _ = (c.general(), c.register(VECTORS), c.register(VECTORS), field(Field::Cond, c)),
        POOL_CONSTANT => {
            form(FLOAD).row.check_shape(c);
            c.register(VECTORS);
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
        _ => _ = register(field.kind().expect("the other fields name a register"), c),
    }
}

fn register(kind: Kind, c: &mut OperandCheck<'_>) -> Operand {
    match kind {
        _ if kind.is_general() => c.general(),
        Kind::Ymm => c.register(&[YMM]),
        _ => c.register(&[XMM]),
    }
}

fn address(index_kind: Kind, c: &mut OperandCheck<'_>) {
    let has_base = !c.is_at_number();
    if has_base {
        _ = c.base()
    } else {
        _ = c.between(0, 0)
    }
    let has_index = !c.is_at_number() || !index_kind.is_general();
    let index = if has_index { register(index_kind, c) } else { c.between(0, 0).into() };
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
