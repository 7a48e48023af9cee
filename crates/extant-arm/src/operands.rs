//! The verifier's rules for the operands of each instruction.

use extant_codegen::select::Shift;
use extant_mir::{AtomicOp, Opcode, Operand, OperandCheck, OperandRules, Properties, RegClass, Stage, Ty};
use extant_neon::nzcv::Cond;

use crate::fields::{Field, Reach, VD, mode};
use crate::neon::fields::Field as VectorField;
use crate::neon::table::{VINS_SINGLE, VMOV_Q_IF, VTRN, VUZP, VZIP};
use crate::registers::*;
use crate::table::*;
use crate::{Arm, immediates, literals, neon};

impl OperandRules for Arm {
    fn check_operands(&self, c: &mut OperandCheck<'_>) {
        match c.opcode.table() {
            1 if ROWS[c.opcode.row()].template.is_empty() => pseudo(c),
            1 => scalar(c),
            _ if c.opcode == VMOV_Q_IF => pseudo(c),
            _ => vector(c),
        }
    }
}

fn scalar(c: &mut OperandCheck<'_>) {
    ROWS[c.opcode.row()].check(c, scalar_field);
    match c.opcode {
        TST | CMP | CMN | CMP_IF | CMN_IF | VCMP | VCMP_ZERO | DMB_V6 => c.result_count = Some(0),
        LDRD | LDM | LDMIB | VPOP => c.result_count = Some(0),
        UMULL | SMULL | VMOV_FROM_D => c.result_count = Some(2),
        LDR_UPDATE | LDRB_UPDATE | LDRH_UPDATE | LDRSB_UPDATE | LDRSH_UPDATE | VLDR_NEXT => c.result_count = Some(2),
        STR_UPDATE | STRB_UPDATE | STRH_UPDATE => c.updated_base_is_not_stored(),
        UMLAL | SMLAL => two_tied_results(c),
        BX | ADD_PC => c.jump_targets(),
        _ => {}
    }
    if c.stage == Stage::Expanded && matches!(c.peek(), Some(Operand::Pred(_))) {
        c.any();
    }
}

fn two_tied_results(c: &mut OperandCheck<'_>) {
    c.result_count = Some(2);
    (0..2).for_each(|index| c.tie(index, index));
}

fn pseudo(c: &mut OperandCheck<'_>) {
    c.pseudo();
    match c.opcode {
        CONSTANT => _ = (c.general(), c.number()),
        LITERAL | PC_RELATIVE | PC_INDIRECT => {
            let (_, value, row) = (c.general(), c.any(), c.between(0, ROWS.len() as i64 - 1));
            let word = Opcode::new(1, row as usize);
            let fits =
                if word == WORD { matches!(value, Operand::Imm(_)) } else { matches!(value, Operand::Symbol(..)) };
            c.expect(literals::is_word(word) && fits, "the row of a literal that can hold input 1");
        }
        FLOAT_LITERAL => {
            ROWS[VLDR.row()].check_shape(c);
            float(c);
            c.number();
        }
        QUAD_LITERAL => _ = (c.register(&[QPR]), c.number(), c.number()),
        VMOV_Q_IF => {
            (0..3).for_each(|_| _ = c.register(&[QPR]));
            Cond::check(c);
        }
        FCMP => {
            ROWS[VCMP.row()].check_shape(c);
            float(c);
            if c.is_at_number() {
                _ = c.between(0, 0)
            } else {
                float(c)
            }
            c.between(0, 1);
            c.result_count = Some(0);
        }
        ATOMIC_LOOP | CAS_LOOP => {
            c.require(matches!(c.accessed_bytes(), 1 | 2 | 4), "the access must have 1, 2 or 4 bytes");
            (0..5).for_each(|_| _ = c.general());
            c.result_count = Some(if c.opcode == CAS_LOOP { 2 } else { 3 });
            if c.opcode == ATOMIC_LOOP {
                use AtomicOp::*;
                c.one_of(&[Exchange, Add, Sub, And, Or, Xor].map(|operation| operation as i64));
            }
        }
        CAS_PAIR_LOOP => {
            c.require(c.accessed_bytes() == 8, "the access must have 8 bytes");
            [4, 5, 12, 6, 0, 1, 2, 3].into_iter().for_each(|number| c.fixed(r(number)));
            c.result_count = Some(3);
        }
        LOAD_PAIR | STORE_PAIR => {
            let (first, results) = if c.opcode == LOAD_PAIR { (0, 2) } else { (2, 0) };
            (first..first + 2).for_each(|number| c.fixed(r(number)));
            c.general();
            c.result_count = Some(results);
        }
        _ => c.require(false, "the verifier has no rule for this instruction"),
    }
}

/// A float register as wide as the shape.
fn float(c: &mut OperandCheck<'_>) {
    c.register(if c.shape.bits() == 32 { &[SPR] } else { &[DPR] });
}

fn scalar_field(field: Field, c: &mut OperandCheck<'_>) {
    match field {
        Field::R(16) if c.opcode == ADD && matches!(c.peek(), Some(Operand::Slot(..))) => {
            c.base();
            c.require(c.is_at_number(), "only an immediate can be added to a slot");
        }
        Field::R(_) => _ = c.general(),
        Field::Pair(_) => {
            let first = c.general();
            c.expect(matches!(first, Operand::Phys(first) if first.0 % 2 == 0 && first < IP), "an even register");
        }
        Field::F(_) => float(c),
        Field::S(_) => _ = c.register(&[SPR]),
        Field::D(_) => _ = c.register(&[DPR]),
        Field::Same(_) => _ = c.any_register(),
        Field::Flexible => flexible(c),
        Field::Test => Cond::check(c),
        Field::Wide | Field::List => _ = c.between(0, 0xffff),
        Field::Float => _ = c.between(0, 255),
        Field::Rotation => _ = c.one_of(&[0, 8, 16, 24]),
        Field::Extract | Field::Insert => c.bit_field(32),
        Field::Half(_) => _ = c.between(0, 1),
        Field::Saturation(least) => _ = c.between(least, least + 31),
        Field::Address(reach) => address(c, reach, &[0]),
        Field::UpdatedAddress(reach) => address(c, reach, &[mode::PRE, mode::POST]),
        Field::FloatList => _ = (c.register(&[DPR]), c.between(1, 16)),
        Field::Destination(_) => c.destination(),
        Field::Number => _ = c.number(),
        Field::Relocated(_) => c.symbol(),
    }
}

/// In an instruction, a shift to the right by a constant 0 means something else.
fn is_shift(immediate: i64) -> bool {
    immediate == 0 || (immediate >> 8 == 0 && (1..32).contains(&Shift::split(immediate).1))
}

fn flexible(c: &mut OperandCheck<'_>) {
    if c.is_at_number() {
        let value = c.number();
        c.expect(immediates::fits(value), "a byte, rotated by an even amount");
        return (0..2).for_each(|_| _ = c.between(0, 0));
    }
    let (_, shift) = (c.general(), c.between(0, 255));
    if c.is_at_number() {
        c.expect(is_shift(shift), "no shift, or one by 1 to 31");
        c.between(0, 0);
    } else {
        c.expect(Shift::split(shift).1 == 0, "a shift with no amount of its own");
        c.general();
    }
}

fn address(c: &mut OperandCheck<'_>, reach: Reach, updates: &[i64]) {
    let is_in_slot = matches!(c.base(), Operand::Slot(..));
    c.expect(!is_in_slot || updates == [0], "a register");
    if is_in_slot || reach == Reach::Float || c.is_at_number() {
        let offset = c.number();
        c.expect(is_in_slot || reach.fits(offset), "an offset that this access can have");
        c.one_of(updates);
        return;
    }
    let (_, mode) = (c.general(), c.number());
    let (shift, update) = (mode & 0xff, mode & !0xff & !mode::MINUS);
    let fits = updates.contains(&update) && if reach == Reach::Word { is_shift(shift) } else { shift == 0 };
    c.expect(fits, "a mode that this access can have");
}

fn vector(c: &mut OperandCheck<'_>) {
    let is_access = c.has(Properties::LOADS | Properties::STORES);
    let has_sum = is_access && c.stage < Stage::Expanded && c.operands().last() != Some(&Operand::Imm(0));
    if has_sum {
        let result_count = 1 + usize::from(c.has(Properties::LOADS));
        c.general();
        c.tie(0, c.operands().len().saturating_sub(result_count + 2));
        (c.result_count, c.tied_result) = (Some(result_count), 1);
    }
    let is_exchange = matches!(c.opcode, VTRN | VUZP | VZIP);
    for _ in 0..1 + usize::from(is_exchange) {
        neon::table::ROWS[c.opcode.row()].check(c, vector_field);
    }
    if is_exchange {
        two_tied_results(c);
    }
}

/// The class of `count` consecutive D registers.
fn doubles(count: u32) -> RegClass {
    group_class(Ty::F64, count as usize)
}

fn vector_field(field: VectorField, c: &mut OperandCheck<'_>) {
    use VectorField::*;
    let (bits, total_bits) = (i64::from(c.shape.bits()), c.shape.total_bits());
    let quads = |count: u32| group_class(Ty::F128, count as usize);
    let lane = |c: &mut OperandCheck<'_>, classes: &[RegClass]| {
        let register = c.register(classes);
        let bytes = c.bytes_of(register).min(16);
        c.between(0, i64::from(8 * bytes) / bits - 1);
    };
    match field {
        V(_) => _ = c.register(if total_bits == 128 { &[QPR] } else { &[DPR] }),
        Wide(_) => _ = c.register(&[QPR]),
        General => _ = c.general(),
        Same if c.opcode == VINS_SINGLE => _ = c.register(&[DPR_SINGLES, QPR_SINGLES]),
        Same => _ = c.any_register(),
        // This is tied to the result, and the allocator moves it there.
        Single(at) if at == VD => lane(c, &[DPR, QPR]),
        Lane | Repeated | LaneList(1) => lane(c, &[SPR, DPR, QPR]),
        Factor if bits == 16 => lane(c, &[DPR_LOW, QPR_LOW]),
        Factor | Single(_) => lane(c, &[SPR, DPR_SINGLES, QPR_SINGLES]),
        LaneList(count) => _ = (c.register(&[doubles(count)]), c.between(0, 64 / bits - 1)),
        Table(4) | List(4) => _ = c.register(&[doubles(4), quads(2)]),
        Table(count) | List(count) => _ = c.register(&[doubles(count)]),
        SplatList(count) => _ = c.register(&[doubles(count * total_bits.div_ceil(64))]),
        Halves(_, count) => _ = c.register(&[quads(count)]),
        Start => _ = c.between(0, i64::from(total_bits / 8) - 1),
        Left(least) => _ = c.between(least, bits - 1),
        Width => _ = c.between(bits, bits),
        Right => _ = c.between(1, bits),
        ShiftedByte => _ = (c.between(0, 255), c.one_of(&[0, 8, 16, 24][..bits as usize / 8])),
        FilledByte => _ = (c.between(0, 255), c.one_of(&[8, 16])),
        ByteMask | Float => _ = c.between(0, 255),
        Base => {
            c.general();
            if c.is_at_number() { _ = c.between(0, 1) } else { _ = c.general() }
        }
    }
}
