//! What each instruction does to the bits of general registers.
//!
//! A `W` instruction reads the low words of its inputs, and fills the high half of its result with the sign.

use extant_bits::{Op, Predicate};
use extant_codegen::semantics::{Above, BitFacts, Computes, Semantics, Term, Variant, Variants};
use extant_mir::{Function, Inst, Opcode, Operand, Shape};
use smallvec::smallvec;

use crate::RiscV;
use crate::registers::ZERO;
use crate::table::*;

impl BitFacts for RiscV {
    fn state(&self, function: &Function, inst: Inst, s: &mut Semantics) {
        let (opcode, bits) = (function[inst].opcode(), function[inst].shape.bits());
        let width = if bits == 0 { 64 } else { bits };
        let operation = |op| (Computes::Op(op), width);
        let (computes, width) = match opcode {
            ADD | ADDI => operation(Op::Add),
            SUB => operation(Op::Sub),
            MUL => operation(Op::Mul),
            MULH => operation(Op::SMulHigh),
            MULHU => operation(Op::UMulHigh),
            ANDI => operation(Op::And),
            OR | ORI => operation(Op::Or),
            XOR | XORI => operation(Op::Xor),
            SLL | SLLI => operation(Op::Shl),
            SRL | SRLI => operation(Op::LShr),
            SRA | SRAI => operation(Op::AShr),
            CLZ => operation(Op::Ctlz),
            CTZ => operation(Op::Cttz),
            CPOP => operation(Op::Ctpop),
            REV8 => operation(Op::Bswap),
            MIN => operation(Op::SMin),
            MAX => operation(Op::SMax),
            MINU => operation(Op::UMin),
            MAXU => operation(Op::UMax),
            DIV | DIVU | REM | REMU | ROL | ROR | RORI => (Computes::Something, width),
            CONSTANT | LONG_CONSTANT => (Computes::Move, 64),
            SEXT_B => (Computes::SExt(8), 64),
            SEXT_H => (Computes::SExt(16), 64),
            SEXT_W => (Computes::SExt(32), 64),
            ZEXT_H => (Computes::ZExt(16), 64),
            ZEXT_W => (Computes::ZExt(32), 64),
            SLT | SLTU | SLTI | SLTIU | SEQZ | SNEZ | FEQ | FLT | FLE => (Computes::ZLoad(1), 64),
            LOAD | LOAD_GLOBAL | FMV_TO_X | CAS_LOOP => (Computes::SLoad(width), 64),
            LOADU | LOADU_GLOBAL => (Computes::ZLoad(width), 64),
            FCVT_TO_W | FCVT_TO_WU => (Computes::SLoad(32), 64),
            STORE | STORE_GLOBAL | FMV_FROM_X => (Computes::Store(width), 64),
            FCVT_FROM_W | FCVT_FROM_WU => (Computes::Store(32), 64),
            _ => return Terms { s, function, inputs: function.inputs(inst) }.spell_out(opcode, width),
        };
        s.plain(computes, width, Above::Signs);
    }

    fn may_only_extend(&self, opcode: Opcode) -> bool {
        matches!(opcode, SEXT_W | SEXT_H | SEXT_B | ZEXT_W | ZEXT_H | ANDI | AND | SHIFTS | SIGNED_SHIFTS)
    }

    /// The full-width addition and shift, and `lw`, are better: more of their forms can be compressed.
    fn variants(&self, function: &Function, inst: Inst) -> Variants {
        let (opcode, shape, inputs) = (function[inst].opcode(), function[inst].shape, function.inputs(inst));
        let other_load = |opcode, is_better| smallvec![Variant { opcode, shape, same_bits: shape.bits(), is_better }];
        let has_other_width = match opcode {
            LOAD if shape != Shape::S64 => return other_load(LOADU, false),
            LOAD_GLOBAL if shape != Shape::S64 => return other_load(LOADU_GLOBAL, false),
            LOADU => return other_load(LOAD, shape == Shape::S32),
            LOADU_GLOBAL => return other_load(LOAD_GLOBAL, false),
            ADD | SUB | NEG | MUL => true,
            ADDI => !matches!(inputs[0], Operand::Slot(..)),
            SLLI => inputs[1].imm() < 32,
            _ => false,
        };
        let is_better = shape == Shape::S32 && matches!(opcode, ADD | SLLI);
        let shape = if shape == Shape::S32 { Shape::S64 } else { Shape::S32 };
        has_other_width.then_some(Variant { opcode, shape, same_bits: 32, is_better }).into_iter().collect()
    }

    fn has_better_variants(&self) -> bool {
        true
    }
}

/// Builds the terms of one instruction.
struct Terms<'a> {
    s: &'a mut Semantics,
    function: &'a Function,
    inputs: &'a [Operand],
}

impl Terms<'_> {
    /// The value of an input that is `zero`, or a constant that had to go in a register.
    fn constant(&self, index: usize) -> Option<i64> {
        let Some(reg) = self.inputs[index].as_reg() else { return (self.inputs[index] == ZERO.into()).then_some(0) };
        let is_constant = |&inst: &Inst| matches!(self.function[inst].opcode(), CONSTANT | LONG_CONSTANT);
        self.function.producer(reg).filter(is_constant).map(|inst| self.function.inputs(inst)[0].imm())
    }

    fn at(&mut self, index: usize) -> Term {
        match self.constant(index) {
            Some(value) => self.s.constant(value, 64),
            None => self.s.input(index, 64),
        }
    }

    fn logic(&mut self, op: Op, complements: bool) -> Term {
        let (a, b) = (self.s.input(0, 64), self.at(1));
        let b = if complements { self.s.apply_with(Op::Xor, b, -1) } else { b };
        self.s.apply(op, &[a, b])
    }

    fn shifts(&mut self, right_shift: Op, extend: Op) -> Term {
        let (left, right) = (self.inputs[1].imm(), self.inputs[2].imm());
        if left == right {
            let low = self.s.input(0, 64 - left as u32);
            return self.s.resize(extend, low, 64);
        }
        let whole = self.s.input(0, 64);
        let raised = self.s.apply_with(Op::Shl, whole, left);
        self.s.apply_with(right_shift, raised, right)
    }

    /// `swapped` says the same as `predicate` of the sides exchanged.
    fn branch(&mut self, predicate: Predicate, swapped: Predicate) {
        let (a, b) = (self.at(0), self.at(1));
        let (a, b, predicate) = if self.constant(0).is_some() { (b, a, swapped) } else { (a, b, predicate) };
        self.s.compares(a, b);
        self.s.branches_if(predicate);
    }

    /// States an instruction that is of no common kind.
    fn spell_out(&mut self, opcode: Opcode, width: u32) {
        let result = match opcode {
            AND | ANDN => self.logic(Op::And, opcode == ANDN),
            ORN => self.logic(Op::Or, true),
            XNOR => self.logic(Op::Xor, true),
            SHIFTS => self.shifts(Op::LShr, Op::ZExt),
            SIGNED_SHIFTS => self.shifts(Op::AShr, Op::SExt),
            NEG => {
                let operands = [self.s.constant(0, width), self.s.input(0, width)];
                self.s.apply(Op::Sub, &operands)
            }
            SELECT => {
                let (a, b) = (self.at(0), self.at(1));
                self.s.either(a, b)
            }
            AMOSWAP | AMOADD | AMOXOR | AMOAND | AMOOR | AMOMIN | AMOMAX | AMOMINU | AMOMAXU => {
                self.s.reads_input(0, width);
                self.s.unknown(width)
            }
            BEQ => return self.branch(Predicate::Eq, Predicate::Eq),
            BNE => return self.branch(Predicate::Ne, Predicate::Ne),
            BLT => return self.branch(Predicate::Slt, Predicate::Sgt),
            BGE => return self.branch(Predicate::Sge, Predicate::Sle),
            BLTU => return self.branch(Predicate::Ult, Predicate::Ugt),
            BGEU => return self.branch(Predicate::Uge, Predicate::Ule),
            _ => return,
        };
        self.s.defines(result, Above::Signs);
    }
}
