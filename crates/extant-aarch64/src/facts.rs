//! What each instruction does to the bits of general registers.
//!
//! Writing a W register clears the high half, and a W operand is all that is read of its register.

use extant_bits::{Op, Predicate, low_bits};
use extant_codegen::semantics::{Above, BitFacts, Computes, Semantics, Term, Variant, Variants};
use extant_mir::{Function, Inst, Opcode, Operand, Shape};
use smallvec::smallvec;

use crate::Aarch64;
use crate::modifiers::{Cond, Extend, Shift};
use crate::neon::table::{VSMOV_W, VSMOV_X, VUMOV};
use crate::registers::ZR;
use crate::table::*;

impl BitFacts for Aarch64 {
    fn state(&self, function: &Function, inst: Inst, s: &mut Semantics) {
        let (opcode, width) = (function[inst].opcode(), function[inst].shape.bits());
        let mut terms = Terms { s, inputs: function.inputs(inst), width };
        match terms.result(opcode) {
            Some(result) => s.defines(result, Above::Zeros),
            None => terms.other(opcode),
        }
    }

    fn may_only_extend(&self, opcode: Opcode) -> bool {
        matches!(opcode, MOV | AND_IMM | UBFX | SBFX)
    }

    fn variants(&self, function: &Function, inst: Inst) -> Variants {
        let (opcode, shape, inputs) = (function[inst].opcode(), function[inst].shape, function.inputs(inst));
        let variant = |opcode, shape, same_bits| Variant { opcode, shape, same_bits, is_better: false };
        let bits = shape.bits();
        let has_word_form = match opcode {
            LDR if bits == 32 => return smallvec![variant(LDRS_X, shape, 32)],
            LDRS_X if bits == 32 => return smallvec![variant(LDR, shape, 32)],
            LDR if bits < 32 => return smallvec![variant(LDRS_W, shape, bits), variant(LDRS_X, shape, bits)],
            LDRS_W => return smallvec![variant(LDR, shape, bits), variant(LDRS_X, shape, 32)],
            LDRS_X => return smallvec![variant(LDR, shape, bits), variant(LDRS_W, shape, 32)],
            ADD | SUB | AND | ORR | EOR | BIC | ORN | EON => inputs[2].imm() < Shift::Lsl.by(32),
            ADD_IMM | SUB_IMM => !matches!(inputs[0], Operand::Slot(..)),
            LSL_IMM => inputs[1].imm() < 32,
            MUL | MADD | MSUB | CSEL | CSINC | CSINV | CSNEG => true,
            _ => false,
        };
        (has_word_form && shape == Shape::S64).then(|| variant(opcode, Shape::S32, 32)).into_iter().collect()
    }
}

/// Builds the terms of one instruction, which works on `width` bits.
struct Terms<'a> {
    s: &'a mut Semantics,
    inputs: &'a [Operand],
    width: u32,
}

impl Terms<'_> {
    fn imm(&self, index: usize) -> i64 {
        self.inputs[index].imm()
    }

    fn low(&mut self, index: usize, bits: u32) -> Term {
        if self.inputs[index] == Operand::Phys(ZR) { self.s.constant(0, bits) } else { self.s.input(index, bits) }
    }

    fn at(&mut self, index: usize) -> Term {
        self.low(index, self.width)
    }

    fn widened(&mut self, index: usize, bits: u32, is_signed: bool) -> Term {
        let low = self.low(index, bits);
        self.s.resize(if is_signed { Op::SExt } else { Op::ZExt }, low, self.width)
    }

    fn shift(&mut self, op: Op, term: Term, amount: i64) -> Term {
        if amount == 0 { term } else { self.s.apply_with(op, term, amount) }
    }

    fn funnel(&mut self, high: Term, low: Term, amount: i64) -> Term {
        let amount = self.s.constant(amount, self.width);
        self.s.apply(Op::FunnelRight, &[high, low, amount])
    }

    /// The register at `index`, and the [`Shift`] after it.
    fn shifted(&mut self, index: usize) -> Term {
        let (value, (shift, amount)) = (self.at(index), Shift::split(self.imm(index + 1)));
        shift.state(self.s, value, amount)
    }

    /// The register at `index`, and the [`Extend`] after it.
    fn extended(&mut self, index: usize) -> Term {
        let (extend, amount) = Extend::split(self.imm(index + 1));
        let value = self.widened(index, extend.bits().min(self.width), extend.is_signed());
        self.shift(Op::Shl, value, amount.into())
    }

    /// The last operand of arithmetic, logic or a conditional select.
    fn second(&mut self, opcode: Opcode) -> Term {
        let value = match opcode {
            ADD_EXT | SUB_EXT | SUBS_EXT | CMP_EXT | CMN_EXT => self.extended(1),
            ADD | ADDS | SUB | SUBS | AND | ANDS | ORR | EOR | BIC | ORN | EON | CMP | CMN | TST => self.shifted(1),
            _ => self.at(1),
        };
        match opcode {
            BIC | ORN | EON | CSINV => self.s.apply_with(Op::Xor, value, -1),
            CSINC => self.s.apply_with(Op::Add, value, 1),
            CSNEG => self.negated(value),
            _ => value,
        }
    }

    fn negated(&mut self, value: Term) -> Term {
        let zero = self.s.constant(0, self.width);
        self.s.apply(Op::Sub, &[zero, value])
    }

    fn binary(&mut self, op: Op, opcode: Opcode) -> Term {
        let operands = [self.at(0), self.second(opcode)];
        self.s.apply(op, &operands)
    }

    fn product(&mut self, opcode: Opcode) -> Term {
        let bits = if matches!(opcode, MUL | MADD | MSUB) { self.width } else { 32 };
        let factors = [0, 1].map(|index| self.widened(index, bits, matches!(opcode, SMULL | SMADDL | SMSUBL)));
        self.s.apply(Op::Mul, &factors)
    }

    fn accumulated(&mut self, op: Op, opcode: Opcode) -> Term {
        let operands = [self.at(2), self.product(opcode)];
        self.s.apply(op, &operands)
    }

    /// The field that the immediates after the input at `index` describe: taken from there, or put there.
    fn field(&mut self, index: usize, is_signed: bool, is_extracted: bool) -> Term {
        let (lowest, bits) = (self.imm(index + 1), self.imm(index + 2) as u32);
        let whole = self.at(index);
        let from_zero = self.shift(Op::LShr, whole, if is_extracted { lowest } else { 0 });
        let field = self.s.resize(Op::Trunc, from_zero, bits);
        let extended = self.s.resize(if is_signed { Op::SExt } else { Op::ZExt }, field, self.width);
        self.shift(Op::Shl, extended, if is_extracted { 0 } else { lowest })
    }

    fn inserted(&mut self, is_extracted: bool) -> Term {
        let hole = low_bits(self.imm(3) as u32) << if is_extracted { 0 } else { self.imm(2) };
        let old = self.at(0);
        let operands = [self.s.apply_with(Op::And, old, !hole as i64), self.field(1, false, is_extracted)];
        self.s.apply(Op::Or, &operands)
    }

    /// The value of an instruction whose terms must be spelled out.
    fn result(&mut self, opcode: Opcode) -> Option<Term> {
        Some(match opcode {
            ADD | ADD_EXT | ADD_IMM | ADDS | ADDS_IMM => self.binary(Op::Add, opcode),
            SUB | SUB_EXT | SUB_IMM | SUBS | SUBS_EXT | SUBS_IMM => self.binary(Op::Sub, opcode),
            AND | AND_IMM | ANDS | ANDS_IMM | BIC => self.binary(Op::And, opcode),
            ORR | ORR_IMM | ORN => self.binary(Op::Or, opcode),
            EOR | EOR_IMM | EON => self.binary(Op::Xor, opcode),
            MUL | SMULL | UMULL => self.product(opcode),
            MADD | SMADDL | UMADDL => self.accumulated(Op::Add, opcode),
            MSUB | SMSUBL | UMSUBL => self.accumulated(Op::Sub, opcode),
            UBFX | SBFX => self.field(0, opcode == SBFX, true),
            UBFIZ | SBFIZ => self.field(0, opcode == SBFIZ, false),
            BFI | BFXIL => self.inserted(opcode == BFXIL),
            CONSTANT | LONG_CONSTANT => self.s.input(0, 64),
            NEG => {
                let value = self.shifted(0);
                self.negated(value)
            }
            MVN => {
                let value = self.shifted(0);
                self.s.apply_with(Op::Xor, value, -1)
            }
            REV16 if self.width == 32 => {
                let value = self.at(0);
                let reversed = self.s.apply(Op::Bswap, &[value]);
                self.funnel(reversed, reversed, 16)
            }
            EXTR => {
                let (high, low) = (self.at(0), self.at(1));
                self.funnel(high, low, self.imm(2))
            }
            CSEL | CSINC | CSINV | CSNEG => {
                let (a, b) = (self.at(0), self.second(opcode));
                self.s.either(a, b)
            }
            _ => return None,
        })
    }

    /// States the rest.
    fn other(&mut self, opcode: Opcode) {
        let width = self.width;
        let (computes, result_width) = match opcode {
            MOV => (Computes::Move, width),
            LSL | LSL_IMM => (Computes::Op(Op::Shl), width),
            LSR | LSR_IMM => (Computes::Op(Op::LShr), width),
            ASR | ASR_IMM => (Computes::Op(Op::AShr), width),
            CLZ => (Computes::Op(Op::Ctlz), width),
            RBIT => (Computes::Op(Op::BitReverse), width),
            REV => (Computes::Op(Op::Bswap), width),
            SMULH => (Computes::Op(Op::SMulHigh), width),
            UMULH => (Computes::Op(Op::UMulHigh), width),
            ROR | SDIV | UDIV | ADC | SBC | SBCS => (Computes::Something, width),
            CSET => (Computes::ZLoad(1), width),
            CSETM => (Computes::SLoad(1), width),
            FMOV_FROM_FLOAT => (Computes::ZLoad(width), width),
            FCVTZS_W | FCVTZU_W | FCVTMS_W | FCVTPS_W | FCVTAS_W => (Computes::ZLoad(32), 32),
            LDR | LDAR | VUMOV => (Computes::ZLoad(width), 64),
            LDRS_W | VSMOV_W => (Computes::SLoad(width), 32),
            LDRS_X | VSMOV_X => (Computes::SLoad(width), 64),
            STR | STLR | FMOV_TO_FLOAT => (Computes::Store(width), width),
            SCVTF_W | UCVTF_W => (Computes::Store(32), 32),
            _ => return self.test(opcode),
        };
        self.s.plain(computes, result_width, Above::Zeros);
        if matches!(opcode, LDR | LDRS_W | LDRS_X | STR) {
            let index = usize::from(opcode == STR) + 1;
            if matches!(self.inputs[index], Operand::Reg(..) | Operand::Phys(_)) {
                self.s.reads_input(index, Extend::split(self.imm(index + 1)).0.bits());
            }
        }
    }

    /// States comparisons and branches.
    fn test(&mut self, opcode: Opcode) {
        match opcode {
            CMP | CMP_EXT | CMP_IMM => {
                let (a, b) = (self.at(0), self.second(opcode));
                self.s.compares(a, b);
            }
            CMN | CMN_EXT | CMN_IMM | CCMP | CCMP_IMM | CCMN_IMM | TST | TST_IMM => {
                let terms = [self.at(0), self.second(opcode)];
                terms.into_iter().for_each(|term| self.s.reads(term));
            }
            CBZ | CBNZ => {
                let (value, zero) = (self.at(0), self.s.constant(0, self.width));
                self.s.compares(value, zero);
                self.s.branches_if(if opcode == CBZ { Predicate::Eq } else { Predicate::Ne });
            }
            // The tested bit is the sign of the bits up to it.
            TBZ | TBNZ => {
                let bits = self.imm(1) as u32 + 1;
                let (value, zero) = (self.low(0, bits), self.s.constant(0, bits));
                self.s.compares(value, zero);
                self.s.branches_if(if opcode == TBZ { Predicate::Sge } else { Predicate::Slt });
            }
            B_COND => Cond::from_operand(self.inputs[0])
                .predicate()
                .into_iter()
                .for_each(|predicate| self.s.branches_if(predicate)),
            _ => {}
        }
    }
}
