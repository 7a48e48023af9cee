//! The verifier's rules for the operands of each instruction.

use extant_asm::forms::fits_signed;
use extant_mir::{AtomicOp, Operand, OperandCheck, OperandRules, RegClass, Stage};

use crate::fields::{Field, is_offset, is_pair_offset};
use crate::modifiers::{Cond, Extend, Shift, Update};
use crate::neon::fields::Field as VectorField;
use crate::registers::{FPR64, FPR64_LOW, FPR128, FPR128_LOW, LR, SP, ZR, group_class, x};
use crate::table::*;
use crate::{Aarch64, immediates, neon};

const FLOAT: &[RegClass] = &[FPR64, FPR128];

impl OperandRules for Aarch64 {
    fn check_operands(&self, c: &mut OperandCheck<'_>) {
        if c.opcode.table() == 2 {
            return vector(c);
        }
        let form = &ROWS[c.opcode.row()];
        if form.template.is_empty() {
            return pseudo(c);
        }
        form.check(c, scalar_field);
        match c.opcode {
            CMN | CMN_EXT | CMN_IMM | CMP | CMP_EXT | CMP_IMM | TST | TST_IMM => c.result_count = Some(0),
            CCMP | CCMP_IMM | CCMN_IMM | FCMP | FCMP_ZERO | FCCMP | BLR_DESCRIPTOR => c.result_count = Some(0),
            LDP | LDPSW | FLDP => c.result_count = Some(2),
            LDR_UPDATE | LDRS_W_UPDATE | LDRS_X_UPDATE | FLDR_UPDATE => c.result_count = Some(2),
            FLDP_UPDATE => c.result_count = Some(3),
            STR_UPDATE => c.updated_base_is_not_stored(),
            XPACLRI => (0..2).for_each(|_| c.fixed(LR)),
            BR => c.jump_targets(),
            _ => {}
        }
    }
}

fn pseudo(c: &mut OperandCheck<'_>) {
    c.pseudo();
    match c.opcode {
        CONSTANT | LONG_CONSTANT => _ = (c.general(), c.number()),
        FLOAT_CONSTANT => _ = (c.register(FLOAT), c.number()),
        ADDRESS | GOT_ADDRESS => _ = (c.general(), c.symbol()),
        TLS_OFFSET => _ = (c.fixed(x(0)), c.symbol(), c.clobbers()),
        POOL_CONSTANT => {
            ROWS[FLDR.row()].check_shape(c);
            c.register(FLOAT);
            c.symbol();
        }
        SELECT_VECTOR => {
            (0..3).for_each(|_| _ = c.register(FLOAT));
            Cond::check(c);
        }
        ATOMIC_LOOP | CAS_LOOP => {
            ROWS[LDXR.row()].check_shape(c);
            (0..4).for_each(|_| _ = c.general());
            if c.opcode == ATOMIC_LOOP {
                c.between(0, AtomicOp::UMin as i64);
                c.result_count = Some(2);
            }
        }
        _ => c.require(false, "the verifier has no rule for this instruction"),
    }
}

/// The number 31 means the zero register in some fields, and the stack pointer in others.
fn general_or_zero(c: &mut OperandCheck<'_>) {
    let register = c.general();
    c.expect(register != SP.into(), "another register than the stack pointer");
}

fn general_or_stack(c: &mut OperandCheck<'_>) {
    let register = c.general();
    c.expect(register != ZR.into(), "another register than the zero register");
}

fn base(c: &mut OperandCheck<'_>) -> Operand {
    let base = c.base();
    c.expect(base != ZR.into(), "another register than the zero register");
    base
}

/// A float register of at least `bits`.
fn float(c: &mut OperandCheck<'_>, bits: u32) {
    c.register(if bits > 64 { &[FPR128] } else { FLOAT });
}

fn scalar_field(field: Field, c: &mut OperandCheck<'_>) {
    let (bits, bytes) = (i64::from(c.shape.bits()), c.shape.bits() / 8);
    match field {
        Field::Rsp(5) if c.opcode == ADD_IMM => _ = base(c),
        Field::R(_) | Field::W(_) | Field::X(_) => general_or_zero(c),
        Field::Rsp(_) | Field::Base => general_or_stack(c),
        Field::F(_) => float(c, c.shape.bits()),
        Field::FSized(..) | Field::V(_) | Field::VTwice => _ = c.register(FLOAT),
        Field::Same => _ = c.any_register(),
        Field::Shifted | Field::Rotated => {
            general_or_zero(c);
            let last = if matches!(field, Field::Rotated) { Shift::Ror } else { Shift::Asr };
            let (_, amount) = Shift::split(c.between(0, last.by(63)));
            c.expect(amount < c.shape.bits(), "a shift by less than the width");
        }
        Field::Extended => {
            general_or_zero(c);
            let (_, amount) = extension(c);
            c.expect(amount <= 4, "an extension that shifts by at most 4");
        }
        Field::Arithmetic => {
            let value = c.number();
            c.expect(immediates::is_arithmetic(value), "12 bits, perhaps shifted left by 12");
        }
        Field::Logical => {
            let value = c.number();
            c.expect(immediates::logical(value, c.shape.bits()).is_some(), "a rotated run of ones, repeated");
        }
        Field::Wide => _ = (c.between(0, 0xffff), c.one_of(&[0, 16, 32, 48][..bytes as usize / 2])),
        Field::Named(_, words) => _ = c.between(0, words.len() as i64 - 1),
        Field::Order(..) => _ = c.between(0, 3),
        Field::Float => _ = c.between(0, 255),
        Field::Unsigned(_, width) => _ = c.between(0, (1 << width) - 1),
        Field::Test(_) | Field::OppositeTest => Cond::check(c),
        Field::Bit(_) | Field::LeftShift | Field::TestedBit => _ = c.between(0, bits - 1),
        Field::Extract | Field::Insert => c.bit_field(bits),
        Field::Address => address(c, bytes),
        Field::UpdatedAddress => {
            general_or_stack(c);
            let offset = c.number();
            c.expect(fits_signed(offset, 9), "from -256 to 255");
            c.one_of(&[Update::Post as i64, Update::Pre as i64]);
        }
        Field::PairAddress => {
            let (_, offset) = (base(c), c.number());
            c.expect(is_pair_offset(offset, bytes), "an offset that a pair can have");
            let updates = [Update::None, Update::Post, Update::Pre].map(|update| update as i64);
            c.one_of(if c.stage == Stage::Expanded || matches!(c.opcode, FLDP_UPDATE | FSTP_UPDATE) {
                &updates
            } else {
                &updates[..1]
            });
        }
        Field::Destination(..) => c.destination(),
        Field::Relocated(_) => c.symbol(),
    }
}

fn extension(c: &mut OperandCheck<'_>) -> (Extend, u32) {
    Extend::split(c.between(0, Extend::Sxtx.by(63)))
}

fn address(c: &mut OperandCheck<'_>, bytes: u32) {
    let is_in_slot = matches!(base(c), Operand::Slot(..));
    match c.peek() {
        _ if is_in_slot => _ = c.number(),
        Some(Operand::Imm(offset)) => {
            c.number();
            c.expect(is_offset(offset, bytes), "an offset that this access can have");
        }
        Some(Operand::Symbol(..)) => c.symbol(),
        _ => {
            general_or_zero(c);
            let (extend, amount) = extension(c);
            let fits = extend.bits() >= 32 && (amount == 0 || amount == bytes.ilog2());
            return c.expect(fits, "an extension of a word or more, that scales by the size or not at all");
        }
    }
    c.between(0, 0);
}

fn vector(c: &mut OperandCheck<'_>) {
    let form = &neon::table::ROWS[c.opcode.row()];
    form.check(c, vector_field);
    let narrows = matches!(form.fields, [VectorField::V(_), VectorField::Wide(_), ..]);
    if narrows && c.shape.total_bits() == 128 {
        c.register(&[FPR128]);
        c.tie(0, c.operands().len().saturating_sub(2));
    }
}

fn vector_field(field: VectorField, c: &mut OperandCheck<'_>) {
    use VectorField::*;
    let (bits, total_bits) = (i64::from(c.shape.bits()), c.shape.total_bits());
    let list = |count: u32, member| if count == 1 { member } else { group_class(member, count as u8) };
    match field {
        V(_) | Paired(_) | Bytes(_) | Bare(_) | Scalar(..) | Wide(_) => _ = c.register(FLOAT),
        General(_) | GeneralSized(..) => general_or_zero(c),
        Base => general_or_stack(c),
        Same => _ = c.any_register(),
        Index(_) | MemoryIndex => _ = c.between(0, 128 / bits - 1),
        Factor => {
            c.register(if bits == 16 { &[FPR64_LOW, FPR128_LOW] } else { FLOAT });
            c.between(0, 128 / bits - 1);
        }
        Start => _ = c.between(0, i64::from(total_bits / 8) - 1),
        Left | Rotation => _ = c.between(0, bits - 1),
        Width => _ = c.between(bits, bits),
        Right => _ = c.between(1, bits),
        ShiftedByte => _ = (c.between(0, 255), c.one_of(&[0, 8, 16, 24][..bits as usize / 8])),
        FilledByte => _ = (c.between(0, 255), c.one_of(&[8, 16])),
        ByteMask | Float => _ = c.between(0, 255),
        List(count) | LaneList(count) | Table(count) => _ = c.register(&[list(count, FPR64), list(count, FPR128)]),
    }
}
