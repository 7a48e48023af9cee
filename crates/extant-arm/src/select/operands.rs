//! Data-processing instructions, whose last operand can be a constant or can shift a register.

use extant_codegen::select::{Selector, Shift};
use extant_mir::{Opcode, Operand, Reg, op};
use extant_neon::nzcv::Cond;
use smallvec::SmallVec;

use crate::immediates::fits;
use crate::table::*;

/// A flexible operand, and how much work it takes on.
#[derive(Clone, Copy)]
pub struct Flexible {
    pub operands: [Operand; 3],
    gain: u32,
}

impl Flexible {
    /// A constant that fits.
    pub fn immediate(value: i64) -> Flexible {
        Flexible { operands: [i64::from(value as u32).into(), 0.into(), 0.into()], gain: 3 }
    }

    /// A register, shifted by the immediate of a [`Shift`].
    pub fn shifted(reg: Reg, shift: i64) -> Flexible {
        Flexible { operands: [reg.into(), shift.into(), 0.into()], gain: 0 }
    }

    /// A register, shifted by the low byte of another.
    pub fn shifted_by(reg: Reg, shift: Shift, amount: Reg) -> Flexible {
        Flexible { operands: [reg.into(), shift.by(0).into(), amount.into()], gain: 2 }
    }

    /// The operand that does most of the work of computing `reg`.
    pub fn of(s: &Selector, reg: Reg) -> Flexible {
        if let Some(value) = s.constant(reg).filter(|&value| fits(value)) {
            return Flexible::immediate(value);
        }
        let (value, shift) = s.shifted(reg, true);
        let by_register = Shift::ALL.iter().find_map(|&shift| Some((shift, s.pair(s.foldable(reg, shift.opcode())?))));
        match by_register {
            Some((shift, (value, amount))) if s.constant(amount).is_none() => {
                Flexible::shifted_by(value, shift, s.low_bits_of(amount, 8))
            }
            _ => Flexible {
                gain: u32::from(value != reg) * (1 + u32::from(s.use_count(reg) == 1)),
                ..Flexible::shifted(value, shift)
            },
        }
    }
}

/// One data-processing instruction, but for its result.
#[derive(Clone, Copy)]
pub struct Operation {
    pub opcode: Opcode,
    /// The first input, unless it is a move.
    pub first: Option<Reg>,
    pub last: Flexible,
}

impl Operation {
    pub fn new(opcode: Opcode, first: Reg, last: Flexible) -> Operation {
        Operation { opcode, first: Some(first), last }
    }

    /// The move that computes `reg`.
    pub fn moving(s: &Selector, reg: Reg) -> Operation {
        let (opcode, last) = match (s.constant(reg), s.complemented(reg).filter(|_| s.sole(reg).is_some())) {
            (Some(value), _) if !fits(value) && fits(!value) => (MVN, Flexible::immediate(!value)),
            (_, Some(value)) => (MVN, Flexible::of(s, value)),
            _ => (MOV, Flexible::of(s, reg)),
        };
        Operation { opcode, first: None, last }
    }

    /// The best way to do the generic `opcode` on `a` and `b`, if it is one of the five that these instructions do.
    pub fn binary(s: &Selector, opcode: Opcode, a: Reg, b: Reg) -> Option<Operation> {
        let (straight, swapped) = match opcode {
            op::G_ADD => (ADD, ADD),
            op::G_SUB => (SUB, RSB),
            op::G_AND => (AND, AND),
            op::G_OR => (ORR, ORR),
            op::G_XOR => (EOR, EOR),
            _ => return None,
        };
        let opposite = match (straight, s.constant(b).filter(|&value| !fits(value))) {
            (ADD, Some(value)) => Some((SUB, -value)),
            (SUB, Some(value)) => Some((ADD, -value)),
            (AND, Some(value)) => Some((BIC, !value)),
            _ => None,
        };
        if let Some((opcode, value)) = opposite.filter(|&(_, value)| fits(value)) {
            return Some(Operation::new(opcode, a, Flexible::immediate(value)));
        }
        let clearing = [(a, b), (b, a)]
            .into_iter()
            .filter(|_| straight == AND)
            .find_map(|(kept, mask)| Some((kept, s.complemented(mask)?)));
        Some(match clearing {
            Some((kept, cleared)) => Operation::new(BIC, kept, Flexible::of(s, cleared)),
            None => Operation::either_way(s, [straight, swapped], a, b).0,
        })
    }

    /// The first opcode on `a, b`, or the second on `b, a` if more can be folded so; and whether it is the second.
    pub fn either_way(s: &Selector, opcodes: [Opcode; 2], a: Reg, b: Reg) -> (Operation, bool) {
        let (straight, swapped) = (Flexible::of(s, b), Flexible::of(s, a));
        match swapped.gain > straight.gain {
            true => (Operation::new(opcodes[1], b, swapped), true),
            false => (Operation::new(opcodes[0], a, straight), false),
        }
    }

    /// Whether its last operand does any work.
    pub fn folds(self) -> bool {
        self.last.gain > 0
    }

    pub fn inputs(self) -> SmallVec<[Operand; 6]> {
        self.first.map(Operand::from).into_iter().chain(self.last.operands).collect()
    }

    pub fn emit(self, s: &mut Selector, result: Reg) {
        s.emit(self.opcode, result, &self.inputs()[..]);
    }

    /// Defines `result` as this if `cond` passes, and else as `otherwise`.
    pub fn emit_if(self, s: &mut Selector, result: Reg, cond: Cond, otherwise: Reg) {
        if let (MOV, [chosen @ Operand::Reg(..), Operand::Imm(0), Operand::Imm(0)]) = (self.opcode, self.last.operands)
        {
            s.emit(SELECT, result, (otherwise, chosen, cond));
            return;
        }
        let opcode = match self.opcode {
            ADD => ADD_IF,
            SUB => SUB_IF,
            RSB => RSB_IF,
            AND => AND_IF,
            BIC => BIC_IF,
            ORR => ORR_IF,
            EOR => EOR_IF,
            MVN => MVN_IF,
            _ => MOV_IF,
        };
        let mut inputs = self.inputs();
        inputs.insert(0, otherwise.into());
        inputs.push(cond.into());
        s.emit(opcode, result, &inputs[..]);
    }
}
