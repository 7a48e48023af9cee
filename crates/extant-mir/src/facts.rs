//! Known bits and sign bits of generic instructions, by the transfer functions of `extant-bits`.
//!
//! Facts hold unless the value is poison, so none crosses a freeze.

use extant_bits::{Extension, Facts, MAX_WIDTH, Op, Predicate};

use crate::{Block, Flags, Function, Inst, Leaf, Opcode, Pred, Reg, op};

/// What is known of `reg` without looking at any instruction.
#[inline]
pub fn of_leaf(function: &Function, reg: Reg) -> Facts {
    let width = function.ty(reg).bits();
    function.constant(reg).map_or(Facts::unknown(width), |value| Facts::constant(width, value as u128))
}

/// The integer comparison that `pred` is.
pub fn predicate(pred: Pred) -> Option<Predicate> {
    Some(match pred {
        Pred::Eq => Predicate::Eq,
        Pred::Ne => Predicate::Ne,
        Pred::Slt => Predicate::Slt,
        Pred::Sle => Predicate::Sle,
        Pred::Sgt => Predicate::Sgt,
        Pred::Sge => Predicate::Sge,
        Pred::Ult => Predicate::Ult,
        Pred::Ule => Predicate::Ule,
        Pred::Ugt => Predicate::Ugt,
        Pred::Uge => Predicate::Uge,
        _ => return None,
    })
}

/// What `inst` does to its register inputs, if the analyses know it.
#[inline]
pub fn operation(function: &Function, inst: Inst) -> Option<Op> {
    /// By row. A table spares the branch that a `match` would take.
    const PLAIN: [Option<Op>; op::G_SEXT_INREG.row()] = {
        let (mut table, mut row) = ([None; _], 0);
        while row < table.len() {
            table[row] = plain_operation(Opcode::new(0, row));
            row += 1;
        }
        table
    };
    match function[inst].opcode() {
        op::G_ICMP => predicate(function.inputs(inst)[0].pred()).map(Op::Compare),
        op::G_SEXT_INREG => Some(Op::SExtInReg(function.inputs(inst)[1].imm() as u32)),
        opcode if opcode.is_integer_operation() => PLAIN[opcode.row()],
        _ => None,
    }
}

/// The same, where the opcode says it all.
const fn plain_operation(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        op::G_ADD => Op::Add,
        op::G_SUB => Op::Sub,
        op::G_MUL => Op::Mul,
        op::G_SMULH => Op::SMulHigh,
        op::G_UMULH => Op::UMulHigh,
        op::G_SDIV => Op::SDiv,
        op::G_UDIV => Op::UDiv,
        op::G_SREM => Op::SRem,
        op::G_UREM => Op::URem,
        op::G_AND => Op::And,
        op::G_OR => Op::Or,
        op::G_XOR => Op::Xor,
        op::G_SHL => Op::Shl,
        op::G_LSHR => Op::LShr,
        op::G_ASHR => Op::AShr,
        op::G_FSHL => Op::FunnelLeft,
        op::G_FSHR => Op::FunnelRight,
        op::G_SMIN => Op::SMin,
        op::G_SMAX => Op::SMax,
        op::G_UMIN => Op::UMin,
        op::G_UMAX => Op::UMax,
        op::G_ABS => Op::Abs,
        op::G_CTLZ => Op::Ctlz,
        op::G_CTTZ => Op::Cttz,
        op::G_CTPOP => Op::Ctpop,
        op::G_BSWAP => Op::Bswap,
        op::G_BITREVERSE => Op::BitReverse,
        op::G_SELECT => Op::Select,
        op::G_ZEXT => Op::ZExt,
        op::G_SEXT => Op::SExt,
        op::G_ANYEXT => Op::AnyExt,
        op::G_TRUNC => Op::Trunc,
        _ => return None,
    })
}

/// The facts of `result`, an integer that `inst` defines. `input` gives none for a value that is not reached yet.
#[inline]
pub fn transfer(
    function: &Function,
    inst: Inst,
    result: Reg,
    mut input: impl FnMut(Reg) -> Option<Facts>,
) -> Option<Facts> {
    let (data, ty) = (&function[inst], function.ty(result));
    let width = ty.bits();
    let mut at = |index| input(function.input(inst, index));
    let asserted = || function.inputs(inst)[1].imm() as u32;
    Some(match data.opcode() {
        _ if width > MAX_WIDTH => Facts::unknown(width),
        op::PHI => function.input_regs(inst).filter_map(input).reduce(Facts::meet)?,
        op::COPY if function.input_regs(inst).any(|source| function.ty(source) == ty) => at(0)?,
        op::G_ADD if data.flags.contains(Flags::NSW) => at(0)?.add_nsw(at(1)?),
        op::G_SUB if data.flags.contains(Flags::NSW) => at(0)?.sub_nsw(at(1)?),
        op::G_ADD => at(0)? + at(1)?,
        op::G_ZEXT if data.flags.contains(Flags::NNEG) => {
            let source = at(0)?;
            source.refine(Facts::zero_extended(source.width(), source.width() - 1)).zext(width)
        }
        op::G_SELECT => at(1)?.meet(at(2)?),
        op::G_ZEXTLOAD => Facts::zero_extended(width, data.access.bytes * 8 / ty.lanes()),
        op::G_SEXTLOAD => Facts::sign_extended(width, data.access.bytes * 8 / ty.lanes()),
        op::G_ASSERT_ZEXT => at(0)?.refine(Facts::zero_extended(width, asserted())),
        op::G_ASSERT_SEXT => at(0)?.refine(Facts::sign_extended(width, asserted())),
        op::G_ICMP | op::G_FCMP if ty.is_vector() && width > 1 => Facts::sign_extended(width, 1),
        op::G_FCMP | op::G_ICMP_PAIR => Facts::zero_extended(width, 1),
        op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO | op::G_SMULO | op::G_UMULO
            if result != function.result(inst) =>
        {
            Facts::zero_extended(width, 1)
        }
        _ => {
            let Some(op) = operation(function, inst) else { return Some(Facts::unknown(width)) };
            let (mut operands, mut count) = ([Facts::unknown(0); 3], 0);
            for reg in function.input_regs(inst) {
                operands[count] = input(reg)?;
                count += 1;
            }
            // Any value may be equal to one of which nothing is known.
            if matches!(op, Op::Compare(Predicate::Eq | Predicate::Ne))
                && operands[0].is_unknown()
                && operands[0].width() <= MAX_WIDTH
            {
                return Some(Facts::zero_extended(width, 1));
            }
            op.forward(width, &operands[..count])
        }
    })
}

/// What the producers of `reg` show, followed `depth` instructions up. This serves passes that ask about few values.
pub fn facts_near(function: &Function, reg: Reg, depth: u32) -> Facts {
    let Some(inst) = function.producer(reg).filter(|_| depth > 0) else { return of_leaf(function, reg) };
    let (input, width) = (|input| facts_near(function, input, depth - 1), function.ty(reg).bits());
    let found = match function[inst].opcode() {
        op::PHI => None,
        op::G_SPLAT | op::G_BUILD_VECTOR | op::G_LOW_HALF | op::G_HIGH_HALF | op::G_CONCAT => {
            let defined = function.input_regs(inst).filter(|&lane| function.leaf(lane) != Some(Leaf::Undefined));
            defined.map(|lane| input(lane).trunc(width)).reduce(Facts::meet)
        }
        _ => transfer(function, inst, reg, |reg| Some(input(reg))),
    };
    found.unwrap_or(Facts::unknown(width))
}

/// The comparison that decides whether control goes from one block to the other, and what then holds of its sides.
pub fn comparison_on_edge(function: &Function, from: Block, to: Block) -> Option<(Pred, Inst)> {
    let branch = Some(function.terminator(from)).filter(|&inst| function[inst].opcode() == op::G_BRCOND)?;
    let compare = function.produced_by(function.input(branch, 0), op::G_ICMP)?;
    let [taken, other] = [1, 2].map(|index| function.inputs(branch)[index].block() == to);
    let pred = function.inputs(compare)[0].pred();
    let pred = (taken != other).then_some(if taken { pred } else { pred.inverse() })?;
    Some((pred, compare))
}

/// The generic instruction that does `extension`.
pub fn extension_opcode(extension: Extension) -> Opcode {
    if extension == Extension::Zero { op::G_ZEXT } else { op::G_SEXT }
}
