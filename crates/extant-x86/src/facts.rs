//! What each instruction does to the bits of general registers.
//!
//! Writing 32 bits clears the high half, even in a `cmov` that does not move or a shift by zero. Writing 8 or 16 bits
//! keeps all the others, and so do `bsf` and `bsr` when they find no bit.

use extant_bits::Op;
use extant_codegen::semantics::{Above, BitFacts, Computes, Semantics, Term, Variant, Variants};
use extant_mir::{Flags, Function, Inst, Opcode, Operand, Properties, Shape};
use smallvec::smallvec;

use crate::X86;
use crate::address::Address;
use crate::cond::Cond;
use crate::table::*;

impl BitFacts for X86 {
    fn state(&self, function: &Function, inst: Inst, s: &mut Semantics) {
        let (opcode, width, inputs) = (function[inst].opcode(), function[inst].shape.bits(), function.inputs(inst));
        // Not every instruction of SSE has a form in AVX.
        if as_written(opcode) != opcode && !form(opcode).exists() {
            return;
        }
        let (opcode, vector_bits) = (as_written(opcode), if is_wide_form(opcode) { 256 } else { 128 });
        let above = match width {
            32.. => Above::Zeros,
            // Either input may end up as the one whose high bits are kept.
            _ if function[inst].has(Properties::COMMUTES) && function[inst].has(Properties::TIED) => return,
            _ => Above::Input(0),
        };
        if let Some(computes) = common_kind(opcode, width) {
            s.plain(computes, width, above);
        } else if let Some(result) = spelled_out(s, opcode, width, inputs) {
            s.defines(result, above);
        } else {
            state_other(s, opcode, width, vector_bits, inputs);
        }
    }

    fn may_only_extend(&self, opcode: Opcode) -> bool {
        matches!(opcode, MOV | MOVZX8 | MOVZX16 | MOVSX8 | MOVSX16 | MOVSX32 | AND_IMM)
    }

    fn variants(&self, function: &Function, inst: Inst) -> Variants {
        let (opcode, shape, inputs) = (function[inst].opcode(), function[inst].shape, function.inputs(inst));
        let variant = |opcode, shape, same_bits| Variant { opcode, shape, same_bits, is_better: false };
        let signed = |opcode, bits| smallvec![variant(opcode, Shape::S32, bits), variant(opcode, Shape::S64, bits)];
        let has_shorter_form = match (opcode, shape) {
            _ if function[inst].flags.contains(Flags::FEEDS_FLAGS) => false,
            (LOAD, Shape::S32) => return smallvec![variant(LOAD_SX32, Shape::S64, 32)],
            (LOAD_SX32, _) => return smallvec![Variant { is_better: true, ..variant(LOAD, Shape::S32, 32) }],
            (LOAD_ZX8, _) => return signed(LOAD_SX8, 8),
            (LOAD_ZX16, _) => return signed(LOAD_SX16, 16),
            (LOAD_SX8 | LOAD_SX16, _) => {
                let (unsigned, bits) = if opcode == LOAD_SX8 { (LOAD_ZX8, 8) } else { (LOAD_ZX16, 16) };
                let other = if shape == Shape::S32 { Shape::S64 } else { Shape::S32 };
                return smallvec![variant(unsigned, Shape::S32, bits), variant(opcode, other, 32)];
            }
            (MOVSX8 | MOVSX16, Shape::S32) => return smallvec![variant(opcode, Shape::S64, 32)],
            (ADD | ADD_IMM | SUB | SUB_IMM | AND | AND_IMM | OR | OR_IMM | XOR | XOR_IMM | NOT | NEG, _) => true,
            (IMUL | IMUL_IMM | CMOV | ANDN | MOVSX8 | MOVSX16, _) => true,
            (SHL_IMM, _) => inputs[1].imm() < 32,
            (LEA, _) => is_arithmetic(Address::read(inputs)),
            _ => false,
        };
        let shorter = Variant { is_better: true, ..variant(opcode, Shape::S32, 32) };
        if has_shorter_form && shape == Shape::S64 { smallvec![shorter] } else { Variants::new() }
    }

    fn has_better_variants(&self) -> bool {
        true
    }
}

fn common_kind(opcode: Opcode, width: u32) -> Option<Computes> {
    Some(match opcode {
        MOV if width >= 32 => Computes::Move,
        MOVZX8 => Computes::ZExt(8),
        MOVZX16 => Computes::ZExt(16),
        MOVSX8 => Computes::SExt(8),
        MOVSX16 => Computes::SExt(16),
        MOVSX32 => Computes::SExt(32),
        LOAD | MOVD_OUT | PEXTR | CVTTSS2SI | CVTTSD2SI => Computes::ZLoad(width),
        LOAD_ZX8 => Computes::ZLoad(8),
        LOAD_ZX16 => Computes::ZLoad(16),
        LOAD_SX8 => Computes::SLoad(8),
        LOAD_SX16 => Computes::SLoad(16),
        LOAD_SX32 => Computes::SLoad(32),
        STORE | MOVD_IN | CVTSI2SS | CVTSI2SD => Computes::Store(width),
        ADD | ADD_IMM => Computes::Op(Op::Add),
        SUB | SUB_IMM => Computes::Op(Op::Sub),
        AND | AND_IMM => Computes::Op(Op::And),
        OR | OR_IMM => Computes::Op(Op::Or),
        XOR | XOR_IMM => Computes::Op(Op::Xor),
        IMUL | IMUL_IMM => Computes::Op(Op::Mul),
        // These take five bits of their count, whatever their size.
        SHL | SHR | SAR if width < 32 => return None,
        SHL | SHL_IMM | SHLX => Computes::Op(Op::Shl),
        SHR | SHR_IMM | SHRX => Computes::Op(Op::LShr),
        SAR | SAR_IMM | SARX => Computes::Op(Op::AShr),
        BSWAP => Computes::Op(Op::Bswap),
        LZCNT => Computes::Op(Op::Ctlz),
        TZCNT => Computes::Op(Op::Cttz),
        POPCNT => Computes::Op(Op::Ctpop),
        ADC | ADC_IMM | SBB | SBB_IMM | MUL_WIDE | IMUL_WIDE | MULX | DIV | IDIV | BTS | BTR | BTC | BLSR | BLSI => {
            Computes::Something
        }
        ROL | ROL_IMM | ROR | ROR_IMM | RORX | SHLD | SHLD_IMM | SHRD | SHRD_IMM | BZHI => Computes::Something,
        CMOV => Computes::Either,
        CMP | CMP_IMM => Computes::Compare,
        _ => return None,
    })
}

/// Whether `address` is a sum of registers and numbers alone.
fn is_arithmetic(address: Address) -> bool {
    matches!((address.base, address.displacement), (None | Some(Operand::Reg(..) | Operand::Phys(_)), Operand::Imm(_)))
}

fn spelled_out(s: &mut Semantics, opcode: Opcode, width: u32, inputs: &[Operand]) -> Option<Term> {
    Some(match opcode {
        NOT | ANDN => {
            let value = s.input(0, width);
            let complement = s.apply_with(Op::Xor, value, -1);
            if opcode == NOT {
                return Some(complement);
            }
            let other = s.input(1, width);
            s.apply(Op::And, &[complement, other])
        }
        NEG => {
            let operands = [s.constant(0, width), s.input(0, width)];
            s.apply(Op::Sub, &operands)
        }
        // A missing register is the immediate 0.
        LEA if is_arithmetic(Address::read(inputs)) => {
            let [base, index, displacement] = [0, 1, 2].map(|index| s.input(index, width));
            let scaled = s.apply_with(Op::Shl, index, Address::read(inputs).scale_log2.into());
            let sum = s.apply(Op::Add, &[base, scaled]);
            s.apply(Op::Add, &[sum, displacement])
        }
        _ => return None,
    })
}

fn state_other(s: &mut Semantics, opcode: Opcode, width: u32, vector_bits: u32, inputs: &[Operand]) {
    let unsigned = |s: &mut Semantics, bits: u32, width: u32| {
        let unknown = s.unknown(bits);
        s.resize(Op::ZExt, unknown, width)
    };
    match opcode {
        CONSTANT => s.plain(Computes::Move, 64, Above::Zeros),
        PEXTRW => s.plain(Computes::ZLoad(16), 32, Above::Zeros),
        PEXTRB => s.plain(Computes::ZLoad(8), 32, Above::Zeros),
        PMOVMSKB => s.plain(Computes::ZLoad(vector_bits / 8), 32, Above::Zeros),
        MOVMSK => s.plain(Computes::ZLoad(vector_bits / width), 32, Above::Zeros),
        PINSRB => s.reads_input(1, 8),
        PINSRW => s.reads_input(1, 16),
        PINSR => s.reads_input(1, width),
        SET => {
            let byte = unsigned(s, 1, 8);
            s.defines(byte, Above::Undefined);
        }
        // CPUs differ in whether the high half survives a search that finds nothing.
        BSF | BSR => {
            s.reads_input(1, width);
            let (old, low) = (s.input(0, 64), s.input(0, width));
            let (cleared, found) = (s.resize(Op::ZExt, low, 64), unsigned(s, width.ilog2() + 1, 64));
            let not_found = s.either(old, cleared);
            let result = s.either(not_found, found);
            s.defines(result, Above::Zeros);
        }
        TEST | TEST_IMM => {
            let operands = [s.input(0, width), s.input(1, width)];
            let (both, zero) = (s.apply(Op::And, &operands), s.constant(0, width));
            s.compares(both, zero);
        }
        BT | BT_IMM => {
            s.reads_input(0, width);
            s.reads_input(1, width.ilog2());
        }
        JCC => Cond::from_operand(inputs[0]).predicate().into_iter().for_each(|predicate| s.branches_if(predicate)),
        _ => {}
    }
}
