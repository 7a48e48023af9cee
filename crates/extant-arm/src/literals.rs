//! Constant islands: puts literal pools among the code, within the reach of each load.
//!
//! Needs every other instruction to be a real one. A pool goes where control cannot fall into it, once its first user
//! is far behind; if no such place comes in time, a branch goes around it.

use extant_asm::size_of_statement;
use extant_codegen::emit::{Emission, is_marker};
use extant_mir::{Function, Inst, Opcode, Operand, Origin, Position, Shape, op};

use crate::expand::predicate::leaves;
use crate::fields::Reach;
use crate::registers::PC;
use crate::relocations::PC_AHEAD;
use crate::table::*;

/// What is kept of a load's reach for the instructions that a pool must not come between.
const MARGIN: i64 = 160;
/// How long before it is due a pool is placed where that is free.
const EARLY: i64 = 1240;

#[derive(Default)]
struct Pool {
    /// Each waiting load, and its offset in the function.
    loads: Vec<(Inst, i64)>,
    /// How many bytes their words may take.
    size: i64,
    /// The offset at which the pool must start, if any load waits.
    due: Option<i64>,
    /// The offset of the next instruction.
    offset: i64,
}

pub fn place(function: &mut Function, target: &dyn Emission) {
    let mut pool = Pool::default();
    // A pool must not part a load from the instruction that adds the program counter, nor lengthen a counted branch.
    let mut is_exclusive = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let align = 1 << function[block].align_log2;
        // The padding may put the pool out of reach.
        if position > 0 && align > 4 && pool.is_due_within(align) {
            pool.flush_behind_jump(function, Position::End(function.layout[position - 1]));
        }
        pool.offset = (pool.offset as u64).next_multiple_of(align as u64) as i64;
        let mut cursor = function.first(block);
        let mut falls_through = true;
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            let opcode = function[inst].opcode();
            if is_marker(opcode) {
                continue;
            }
            // A statement of assembly may align, so its size depends on its place.
            let size = |function: &Function, offset: i64| match opcode {
                op::ASSEMBLED => size_of_statement(function, inst, offset as u32, target) as i64,
                _ => 4,
            };
            let mut bytes = size(function, pool.offset);
            if pool.is_due_within(bytes) && !function.inputs(inst).contains(&PC.into()) && !is_exclusive {
                pool.flush_behind_jump(function, Position::Before(inst));
                bytes = size(function, pool.offset);
            }
            is_exclusive = matches!(opcode, LDREX | LDREXB | LDREXH | LDREXD)
                || (is_exclusive && opcode != CLREX && !is_retry(function, inst));
            match opcode {
                LITERAL => pool.wait(inst, 4, Reach::Word),
                FLOAT_LITERAL => pool.wait(inst, i64::from(function[inst].shape.bits() / 8), Reach::Float),
                _ => {}
            }
            pool.offset += bytes;
            falls_through = !leaves(function, inst);
        }
        if (pool.is_due_within(EARLY) && !falls_through) || position + 1 == function.layout.len() {
            pool.flush(function, Position::End(block));
        }
    }
}

/// Whether instructions with `opcode` are data.
pub fn is_word(opcode: Opcode) -> bool {
    matches!(opcode, WORD | WORD_ABSOLUTE | WORD_RELATIVE | WORD_GOT | WORD_TLS_INDEX | WORD_GOT_TP | WORD_TP)
}

fn is_retry(function: &Function, inst: Inst) -> bool {
    function[inst].opcode() == B_COND && matches!(function.inputs(inst)[1], Operand::Imm(..0))
}

impl Pool {
    fn wait(&mut self, load: Inst, bytes: i64, reach: Reach) {
        let due = self.offset + reach.mask() as i64 - MARGIN - self.size;
        self.due = Some(self.due.map_or(due, |earlier| earlier.min(due)));
        self.size += bytes;
        self.loads.push((load, self.offset));
    }

    fn is_due_within(&self, bytes: i64) -> bool {
        self.due.is_some_and(|due| self.offset + bytes > due)
    }

    fn flush_behind_jump(&mut self, function: &mut Function, position: Position) {
        let origin = if let Position::Before(inst) = position { function[inst].origin } else { Origin::NONE };
        let (jump, start) = (function.at(position, origin).emit(B, (), 0), self.offset);
        self.offset += 4;
        self.flush(function, position);
        function.set_input(jump, 0, self.offset - start);
    }

    fn flush(&mut self, function: &mut Function, position: Position) {
        let mut words: Vec<(Opcode, Operand, i64)> = Vec::new();
        let mut floats: Vec<(Shape, i64, i64)> = Vec::new();
        (self.size, self.due) = (0, None);
        for (load, at) in self.loads.drain(..) {
            if function[load].opcode() == FLOAT_LITERAL {
                let (shape, bits) = (function[load].shape, function.inputs(load)[0].imm());
                let known = floats.iter().find(|float| (float.0, float.1) == (shape, bits));
                let place = known.map_or(self.offset, |float| float.2);
                if known.is_none() {
                    floats.push((shape, bits, place));
                    for shift in (0..shape.bits()).step_by(32) {
                        function.at(position, Origin::NONE).emit(WORD, (), bits >> shift);
                        self.offset += 4;
                    }
                }
                function.rewrite(load, VLDR, &[PC.into(), Operand::Imm(place - at - PC_AHEAD), 0.into()]);
                function[load].shape = shape;
                continue;
            }
            let (value, opcode) = (function.inputs(load)[0], Opcode::new(1, function.inputs(load)[1].imm() as usize));
            // A distance is used by the instruction after its load, and so serves no other.
            let value = match value {
                Operand::Symbol(symbol, offset) if !matches!(opcode, WORD_ABSOLUTE | WORD_TP) => {
                    Operand::Symbol(symbol, offset + self.offset - (at + 4 + PC_AHEAD))
                }
                _ => value,
            };
            let is_shared = matches!(opcode, WORD | WORD_ABSOLUTE | WORD_TP);
            let known = words.iter().find(|word| is_shared && (word.0, word.1) == (opcode, value));
            let place = known.map_or(self.offset, |word| word.2);
            if known.is_none() {
                function.at(position, Origin::NONE).emit(opcode, (), value);
                words.push((opcode, value, place));
                self.offset += 4;
            }
            function.rewrite(load, LDR, &[PC.into(), Operand::Imm(place - at - PC_AHEAD), 0.into()]);
        }
    }
}
