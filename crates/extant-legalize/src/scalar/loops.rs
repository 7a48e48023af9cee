//! Operations that need a loop.
//!
//! A loop is first written in line, with its phis and branches in the middle of a block, so that the walk
//! legalizes it like any other code. Blocks are cut at the end, which moves each instruction only once.

use extant_mir::{
    Block, EntityRef, Function, Inst, Operand, Position, Pred, Properties, Reg, SecondaryMap, Ty, Weight, op,
};

use super::Walk;
use crate::Emitter;

impl Walk<'_> {
    /// Runs `body` on the `initial` values, then on those that it gives for as long as its condition holds. That is
    /// expected to take `rounds`.
    pub(super) fn repeat_while(
        &mut self,
        inst: Inst,
        rounds: u32,
        initial: &[Reg],
        body: impl FnOnce(&mut Emitter, &[Reg]) -> (Vec<Reg>, Reg),
    ) -> Vec<Reg> {
        let emit = &mut self.emit;
        let before = emit.block_of(inst);
        if self.tables.blocks_with_loops.last() != Some(&before) {
            self.tables.blocks_with_loops.push(before);
        }
        let (header, exit, frequency) = (emit.add_block(), emit.add_block(), emit[before].frequency);
        (emit[header].frequency, emit[exit].frequency) = (frequency * rounds as f32, frequency);
        emit.emit(op::JUMP, (), Operand::edge(header));

        let state: Vec<Reg> = initial.iter().map(|&first| emit.add_reg_like(first)).collect();
        let phis: Vec<Inst> = state.iter().map(|&current| emit.emit(op::PHI, current, ())).collect();
        let (next_state, goes_on) = body(emit, &state);
        emit.emit(op::G_BRCOND, (), (goes_on, Operand::Edge(header, Weight(rounds)), Operand::Edge(exit, Weight(1))));
        for ((phi, &first), &next) in phis.into_iter().zip(initial).zip(&next_state) {
            emit.set_inputs(phi, &[first.into(), Operand::Block(before), next.into(), Operand::Block(header)]);
        }
        next_state
    }

    /// The same, for exactly `rounds`.
    fn repeat<const N: usize>(
        &mut self,
        inst: Inst,
        rounds: u32,
        initial: [Reg; N],
        body: impl FnOnce(&mut Emitter, [Reg; N]) -> [Reg; N],
    ) -> [Reg; N] {
        let all_rounds = self.emit.add_constant(Ty::I32, rounds.into());
        let last = self.repeat_while(inst, rounds, &[&initial[..], &[all_rounds]].concat(), |emit, state| {
            let next = body(emit, std::array::from_fn(|index| state[index]));
            let rounds_left = emit.binary_with(op::G_ADD, state[N], -1);
            ([&next[..], &[rounds_left]].concat(), emit.icmp_with(Pred::Ne, rounds_left, 0))
        });
        std::array::from_fn(|index| last[index])
    }

    /// Long multiplication, by one word of the second factor in each round.
    pub(super) fn multiply_by_loop(&mut self, inst: Inst) -> Reg {
        let (a, b, word) = (self.emit.input(inst, 0), self.emit.input(inst, 1), self.types.word);
        let (ty, zero) = (self.emit.ty(a), self.emit.constant_like(a, 0));
        let [product, ..] = self.repeat(inst, ty.bits() / word.bits(), [zero, a, b], |emit, [sum, a, b]| {
            let digit = emit.trunc(word, b);
            let digit = emit.zext(ty, digit);
            let row = emit.mul(a, digit);
            [emit.add(sum, row), emit.shl(a, word.bits()), emit.lshr(b, word.bits())]
        });
        product
    }

    /// Long division of the magnitudes, one bit in each round.
    pub(super) fn divide_by_loop(&mut self, inst: Inst) -> Reg {
        let (opcode, a, b) = (self.emit[inst].opcode(), self.emit.input(inst, 0), self.emit.input(inst, 1));
        let is_signed = matches!(opcode, op::G_SDIV | op::G_SREM);
        let [dividend, divisor] = [a, b].map(|input| if is_signed { self.emit.unary(op::G_ABS, input) } else { input });
        let (ty, zero) = (self.emit.ty(a), self.emit.constant_like(a, 0));
        // The dividend's bits leave `digits` at the top as the quotient's enter at the bottom.
        let [quotient, remainder] = self.repeat(inst, ty.bits(), [dividend, zero], |emit, [digits, remainder]| {
            let (raised, next_bit) = (emit.shl(remainder, 1), emit.lshr(digits, ty.bits() - 1));
            let partial = emit.or(raised, next_bit);
            let (fits, less) = (emit.icmp(Pred::Uge, partial, divisor), emit.sub(partial, divisor));
            let (digits, digit) = (emit.shl(digits, 1), emit.zext(ty, fits));
            [emit.or(digits, digit), emit.select(fits, less, partial)]
        });
        let (magnitude, signed_like) = match opcode {
            op::G_UDIV => return quotient,
            op::G_UREM => return remainder,
            op::G_SDIV => (quotient, self.emit.xor(a, b)),
            _ => (remainder, a),
        };
        let sign = self.emit.sign_of(signed_like);
        let flipped = self.emit.xor(magnitude, sign);
        self.emit.sub(flipped, sign)
    }
}

/// Ends each of `blocks` at its first terminator, and moves what follows each into the block of its last edge.
pub(super) fn cut_blocks(function: &mut Function, blocks: &[Block]) {
    let mut last_pieces: Vec<Block> = (0..function.block_count()).map(Block::new).collect();
    let mut entries = SecondaryMap::<Block, Option<Block>>::new();
    for &block in blocks {
        let mut piece = block;
        let mut cursor = function.first(block);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            if piece != block {
                function.move_to(inst, Position::End(piece));
            }
            if cursor.is_some() && function[inst].has(Properties::TERMINATOR) {
                let next = function.inputs(inst).last().expect("a branch has an edge").block();
                entries[next] = Some(piece);
                piece = next;
            }
        }
        last_pieces[block.index()] = piece;
    }
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        function.rename_predecessors(block, |from| match entries[block] {
            Some(entry) if from != block => entry,
            _ => last_pieces[from.index()],
        });
    }
}
