//! What each instruction does to the bits of general registers.

use extant_bits::Op;
use extant_codegen::select::Shift;
use extant_codegen::semantics::{Above, BitFacts, Computes, Semantics, Term, Variant, Variants};
use extant_mir::{Function, Inst, Opcode, Operand, Shape};
use extant_neon::nzcv::Cond;

use crate::Arm;
use crate::table::*;

impl BitFacts for Arm {
    fn state(&self, function: &Function, inst: Inst, s: &mut Semantics) {
        let opcode = function[inst].opcode();
        let mut terms = Terms { s, inputs: function.inputs(inst) };
        match terms.result(opcode) {
            Some(result) => s.defines(result, Above::Zeros),
            None => terms.other(opcode),
        }
    }

    fn may_only_extend(&self, opcode: Opcode) -> bool {
        matches!(opcode, AND | BIC | SXTB | SXTH | UXTB | UXTH | UBFX | SBFX)
    }

    fn variants(&self, function: &Function, inst: Inst) -> Variants {
        let is_short_offset = || matches!(function.inputs(inst)[1], Operand::Imm(-255..=255));
        let (opcode, same_bits) = match function[inst].opcode() {
            LDRH => (LDRSH, 16),
            LDRSH => (LDRH, 16),
            LDRSB => (LDRB, 8),
            LDRB if is_short_offset() => (LDRSB, 8),
            _ => return Variants::new(),
        };
        [Variant { opcode, shape: Shape::NONE, same_bits, is_better: false }].into_iter().collect()
    }
}

/// Builds the terms of one instruction.
struct Terms<'a> {
    s: &'a mut Semantics,
    inputs: &'a [Operand],
}

impl Terms<'_> {
    /// The flexible operand at `index`.
    fn flexible(&mut self, index: usize) -> Term {
        if !matches!(self.inputs[index + 2], Operand::Imm(_)) {
            self.s.reads_input(index, 32);
            self.s.reads_input(index + 2, 8);
            return self.s.unknown(32);
        }
        let (value, (shift, amount)) = (self.s.input(index, 32), Shift::split(self.inputs[index + 1].imm()));
        shift.state(self.s, value, amount)
    }

    /// The `width` bits of the input at `index` that a shift by the immediate after it brings to the bottom.
    fn field(&mut self, index: usize, shift: Shift, width: u32, is_signed: bool) -> Term {
        let whole = self.s.input(index, 32);
        let moved = shift.state(self.s, whole, self.inputs[index + 1].imm() as u32);
        let field = self.s.resize(Op::Trunc, moved, width);
        self.s.resize(if is_signed { Op::SExt } else { Op::ZExt }, field, 32)
    }

    /// The operation of a data-processing instruction whose inputs start at `first`.
    fn operation(&mut self, opcode: Opcode, first: usize) -> Option<Term> {
        let op = match opcode {
            MOV | MOV_IF => return Some(self.flexible(first)),
            MVN | MVN_IF => {
                let value = self.flexible(first);
                return Some(self.s.apply_with(Op::Xor, value, -1));
            }
            AND | AND_IF | BIC | BIC_IF => Op::And,
            ORR | ORR_IF => Op::Or,
            EOR | EOR_IF => Op::Xor,
            ADD | ADD_IF => Op::Add,
            SUB | SUB_IF | RSB | RSB_IF => Op::Sub,
            _ => return None,
        };
        let (a, b) = (self.s.input(first, 32), self.flexible(first + 1));
        let operands = match opcode {
            BIC | BIC_IF => [a, self.s.apply_with(Op::Xor, b, -1)],
            RSB | RSB_IF => [b, a],
            _ => [a, b],
        };
        Some(self.s.apply(op, &operands))
    }

    fn result(&mut self, opcode: Opcode) -> Option<Term> {
        let bits = if matches!(opcode, SXTB | UXTB | SXTAB | UXTAB) { 8 } else { 16 };
        Some(match opcode {
            MOV_IF | MVN_IF | AND_IF | BIC_IF | ORR_IF | EOR_IF | ADD_IF | SUB_IF | RSB_IF => {
                let (otherwise, computed) = (self.s.input(0, 32), self.operation(opcode, 1)?);
                self.s.either(otherwise, computed)
            }
            SXTB | SXTH | UXTB | UXTH => self.field(0, Shift::Ror, bits, matches!(opcode, SXTB | SXTH)),
            SXTAB | SXTAH | UXTAB | UXTAH => {
                let operands = [self.s.input(0, 32), self.field(1, Shift::Ror, bits, matches!(opcode, SXTAB | SXTAH))];
                self.s.apply(Op::Add, &operands)
            }
            UBFX | SBFX => self.field(0, Shift::Lsr, self.inputs[2].imm() as u32, opcode == SBFX),
            SELECT => {
                let (otherwise, chosen) = (self.s.input(0, 32), self.s.input(1, 32));
                self.s.either(otherwise, chosen)
            }
            REV16 | REVSH => {
                let value = self.s.input(0, 32);
                let reversed = self.s.apply(Op::Bswap, &[value]);
                if opcode == REV16 { Shift::Ror } else { Shift::Asr }.state(self.s, reversed, 16)
            }
            MOVW | CONSTANT => self.s.input(0, 32),
            _ => return self.operation(opcode, 0),
        })
    }

    /// States some value of as many bits as the first input says, extended.
    fn saturated(&mut self, extension: Op) {
        self.s.reads_input(1, 32);
        let narrow = self.s.unknown(self.inputs[0].imm() as u32);
        let value = self.s.resize(extension, narrow, 32);
        self.s.defines(value, Above::Zeros);
    }

    fn other(&mut self, opcode: Opcode) {
        let computes = match opcode {
            MUL => Computes::Op(Op::Mul),
            CLZ => Computes::Op(Op::Ctlz),
            USAT if self.inputs[0].imm() > 0 => return self.saturated(Op::ZExt),
            SSAT => return self.saturated(Op::SExt),
            REV => Computes::Op(Op::Bswap),
            LDRB => Computes::ZLoad(8),
            LDRH => Computes::ZLoad(16),
            LDRSB => Computes::SLoad(8),
            LDRSH => Computes::SLoad(16),
            STRB => Computes::Store(8),
            STRH => Computes::Store(16),
            CMP => {
                let (a, b) = (self.s.input(0, 32), self.flexible(1));
                return self.s.compares(a, b);
            }
            B_COND => {
                return Cond::from_operand(self.inputs[0])
                    .predicate()
                    .into_iter()
                    .for_each(|test| self.s.branches_if(test));
            }
            _ => return,
        };
        self.s.plain(computes, 32, Above::Zeros);
    }
}
