//! Checks division by constants, and the lowering and widening of integer opcodes, on every input of small widths.

use anyhow::{Result, ensure};
use extant_aarch64::MACHINE;
use extant_legalize::{Emitter, Operations, divide, lower, widen};
use extant_mir::op::*;
use extant_mir::{Block, EntityRef, Flags, Function, Inst, Opcode, Operand, Origin, Position, Pred, Reg, Settings, Ty};
use libtest_mimic::Trial;

use crate::tools::trial;

const UNARY: &[Opcode] = &[G_ABS, G_CTLZ, G_CTTZ, G_CTPOP, G_BITREVERSE];
const OVERFLOWING: &[Opcode] = &[G_SADDO, G_UADDO, G_SSUBO, G_USUBO, G_SMULO, G_UMULO];
const FUNNELS: &[Opcode] = &[G_FSHL, G_FSHR];
const DIVISIONS: &[Opcode] = &[G_SDIV, G_UDIV, G_SREM, G_UREM];
const OTHERS: &[Opcode] = &[
    G_SMULH, G_UMULH, G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_SADDSAT, G_UADDSAT,
    G_SSUBSAT, G_USUBSAT,
];

pub fn trials() -> Vec<Trial> {
    vec![trial("expansions/division", |_| division()), trial("expansions/lower-and-widen", |_| lower_and_widen())]
}

fn division() -> Result<()> {
    for (bits, &opcode) in (1..=8).flat_map(|bits| DIVISIONS.iter().map(move |opcode| (bits, opcode))) {
        let may_be_exact = matches!(opcode, G_SDIV | G_UDIV);
        for (divisor, flags) in (1..1 << bits).flat_map(|divisor| [(divisor, Flags::empty()), (divisor, Flags::EXACT)])
        {
            if flags.is_empty() || may_be_exact {
                let (mut before, inst) = single(opcode, Ty::int(bits), 1, Some(divisor));
                before[inst].flags = flags;
                let mut after = before.clone();
                divide::run(&mut after, &Settings::default());
                ensure!(
                    after.insts(Block::ENTRY).all(|inst| after[inst].opcode() != opcode),
                    "it still divides:\n{after}"
                );
                let results = [before.result(inst)];
                refines(&before, &results, &after, &results, 1)?;
            }
        }
    }
    Ok(())
}

/// A machine with every instruction but one, or with none.
struct Lacking(Option<Opcode>);

impl Operations for Lacking {
    fn has(&self, opcode: Opcode, _: Ty) -> bool {
        self.0.is_some_and(|missing| missing != opcode)
    }

    fn condition(&self, _: Ty) -> Ty {
        Ty::I1
    }
}

fn lower_and_widen() -> Result<()> {
    let groups = [(UNARY, 1, 8), (OVERFLOWING, 2, 5), (DIVISIONS, 2, 5), (OTHERS, 2, 5), (FUNNELS, 3, 4)];
    for (&opcode, inputs, widest) in
        groups.iter().flat_map(|&(opcodes, n, widest)| opcodes.iter().map(move |op| (op, n, widest)))
    {
        let mut expanded = 0;
        for (ty, way) in (1..=widest).flat_map(|bits| (0..4).map(move |way| (Ty::int(bits), way))) {
            let (before, inst) = single(opcode, ty, inputs, None);
            let (mut after, machine) = (before.clone(), Lacking((way == 0).then_some(opcode)));
            let emit = &mut Emitter::new(after.before(inst), &machine);
            let results = match way {
                0 | 1 => lower::lower(emit, inst),
                2 => widen::widen(emit, inst, Ty::int(ty.bits() + 1)),
                _ => widen::widen(emit, inst, Ty::I16),
            };
            if let Some(results) = results {
                after.erase(inst);
                refines(&before, &before.result_regs(inst).collect::<Vec<_>>(), &after, &results, inputs)?;
                expanded += 1;
            }
        }
        ensure!(expanded > 0, "nothing expands {}", MACHINE.describe(opcode).name);
    }
    Ok(())
}

/// A function of one instruction, whose first registers are its variable inputs.
fn single(opcode: Opcode, ty: Ty, variables: u32, constant: Option<i64>) -> (Function, Inst) {
    let mut function = Function::new(&MACHINE);
    let mut inputs: Vec<Reg> = (0..variables).map(|_| function.add_reg(ty)).collect();
    inputs.extend(constant.map(|value| function.add_constant(ty, value)));
    let mut results = vec![function.add_reg(ty)];
    results.extend(OVERFLOWING.contains(&opcode).then(|| function.add_reg(Ty::I1)));
    let block = function.add_block();
    let inst = function.at(Position::End(block), Origin::NONE).emit(opcode, &results[..], &inputs[..]);
    (function, inst)
}

fn refines(before: &Function, old: &[Reg], after: &Function, new: &[Reg], variables: u32) -> Result<()> {
    let ty = before.ty(Reg::new(0));
    for all in 0..1 << (variables * ty.bits()) {
        let inputs: Vec<i64> = (0..variables).map(|index| ty.signed(all >> (index * ty.bits()))).collect();
        if let Some(expected) = interpret(before, &inputs, old) {
            let found = interpret(after, &inputs, new);
            ensure!(
                found.as_ref() == Some(&expected),
                "{inputs:?} gives {found:?}, not {expected:?}:\n{before}{after}"
            );
        }
    }
    Ok(())
}

/// The values of `outputs`, unless some instruction gives poison or is undefined.
fn interpret(function: &Function, inputs: &[i64], outputs: &[Reg]) -> Option<Vec<i64>> {
    let mut values: Vec<i64> =
        (0..function.reg_count()).map(|reg| function.constant(Reg::new(reg)).unwrap_or(0)).collect();
    values[..inputs.len()].copy_from_slice(inputs);
    for inst in function.insts(Block::ENTRY) {
        let value = |index| match function.inputs(inst).get(index) {
            Some(Operand::Reg(reg, _)) => values[reg.index()],
            Some(Operand::Imm(value)) => *value,
            _ => 0,
        };
        let results = evaluate(function, inst, [value(0), value(1), value(2)])?;
        for (reg, result) in function.result_regs(inst).zip(results) {
            values[reg.index()] = function.ty(reg).signed(result);
        }
    }
    Some(outputs.iter().map(|reg| values[reg.index()]).collect())
}

/// What `inst` gives for sign-extended inputs of at most 31 bits.
fn evaluate(function: &Function, inst: Inst, [a, b, c]: [i64; 3]) -> Option<[i64; 2]> {
    let ty = function.ty(function.input_regs(inst).next()?);
    let (bits, [ua, ub, uc]) = (i64::from(ty.bits()), [a, b, c].map(|value| ty.unsigned(value) as i64));
    let (most, all_ones) = ((1 << (bits - 1)) - 1, (1 << bits) - 1);
    let signed = |exact: i64| Some([exact, (exact != ty.signed(exact)).into()]);
    let unsigned = |exact: i64| Some([exact, (exact != exact & all_ones).into()]);
    let (opcode, is_exact) = (function[inst].opcode(), function[inst].flags.contains(Flags::EXACT));
    let result = match opcode {
        G_SHL | G_LSHR | G_ASHR if ub >= bits => return None,
        G_SDIV | G_SREM if b == 0 || a == !most && b == -1 || is_exact && a % b != 0 => return None,
        G_UDIV | G_UREM if b == 0 || is_exact && ua % ub != 0 => return None,
        G_CTLZ | G_CTTZ if a == 0 && function[inst].flags.contains(Flags::ZERO_IS_POISON) => return None,
        G_ADD | G_SADDO => return signed(a + b),
        G_SUB | G_SSUBO => return signed(a - b),
        G_MUL | G_SMULO => return signed(a * b),
        G_UADDO => return unsigned(ua + ub),
        G_USUBO => return unsigned(ua - ub),
        G_UMULO => return unsigned(ua * ub),
        COPY | G_SEXT | G_TRUNC => a,
        G_ZEXT => ua,
        G_ANYEXT => ua | 0x5a5a5a5b << bits,
        G_SEXT_INREG => Ty::int(b as u32).signed(a),
        G_SMULH => (a * b) >> bits,
        G_UMULH => (ua * ub) >> bits,
        G_SDIV => a / b,
        G_UDIV => ua / ub,
        G_SREM => a % b,
        G_UREM => ua % ub,
        G_AND => a & b,
        G_OR => a | b,
        G_XOR => a ^ b,
        G_SHL => a << ub,
        G_LSHR => ua >> ub,
        G_ASHR => a >> ub,
        G_ROTL => (ua << bits | ua) >> (bits - ub % bits),
        G_ROTR => (ua << bits | ua) >> (ub % bits),
        G_FSHL => (ua << bits | ub) >> (bits - uc % bits),
        G_FSHR => (ua << bits | ub) >> (uc % bits),
        G_SMIN => a.min(b),
        G_SMAX => a.max(b),
        G_UMIN => ua.min(ub),
        G_UMAX => ua.max(ub),
        G_ABS => a.abs(),
        G_CTLZ => i64::from(ua.leading_zeros()) - (64 - bits),
        G_CTTZ => i64::from(ua.trailing_zeros()).min(bits),
        G_CTPOP => ua.count_ones().into(),
        G_BITREVERSE => ua.reverse_bits() >> (64 - bits),
        G_SADDSAT => (a + b).clamp(!most, most),
        G_SSUBSAT => (a - b).clamp(!most, most),
        G_UADDSAT => (ua + ub).min(all_ones),
        G_USUBSAT => (ua - ub).max(0),
        G_SELECT => [c, b][usize::from(a != 0)],
        G_ICMP => holds(function.inputs(inst)[0].pred(), [b, c], [ub, uc]).into(),
        _ => panic!("the model lacks {}", function.display_inst(inst)),
    };
    Some([result, 0])
}

fn holds(pred: Pred, signed: [i64; 2], unsigned: [i64; 2]) -> bool {
    let [a, b] = if pred.is_signed() { signed } else { unsigned };
    match pred {
        Pred::Eq => a == b,
        Pred::Slt | Pred::Ult => a < b,
        Pred::Sgt | Pred::Ugt => a > b,
        _ => !holds(pred.inverse(), signed, unsigned),
    }
}
