//! Joins neighbouring loads or stores of words into one instruction, where the allocated registers allow it.

use extant_mir::{Function, Inst, Opcode, Operand, PhysReg};
use smallvec::SmallVec;

use crate::fields::Reach;
use crate::registers::{PC, SP};
use crate::table::*;

#[derive(Clone, Copy)]
struct Word {
    inst: Inst,
    opcode: Opcode,
    register: PhysReg,
    base: PhysReg,
    offset: i64,
}

fn word(function: &Function, inst: Inst) -> Option<Word> {
    let (opcode, access) = (function[inst].opcode(), function[inst].access);
    match *function.operands(inst) {
        [Operand::Phys(register), Operand::Phys(base), Operand::Imm(offset), _]
            if matches!(opcode, LDR | STR)
                && access.is_simple()
                && access.align_log2 >= 2
                && register != SP
                && base != PC =>
        {
            Some(Word { inst, opcode, register, base, offset })
        }
        _ => None,
    }
}

pub fn join_transfers(function: &mut Function) {
    let mut run: SmallVec<[Word; 8]> = SmallVec::new();
    for position in 0..function.layout.len() {
        let mut cursor = function.first(function.layout[position]);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            let next = word(function, inst);
            // The accesses of a run can be done in any order, provided that one that overwrites the base is last.
            let is_apart = |a: &Word, b: Word| {
                a.offset.abs_diff(b.offset) >= 4
                    && (a.opcode == STR || (a.register != b.register && a.register != a.base))
            };
            let continues = next.is_some_and(|next| {
                run.iter().all(|old| (old.opcode, old.base) == (next.opcode, next.base) && is_apart(old, next))
            });
            if !continues || run.len() == run.inline_size() {
                join_run(function, &mut run);
            }
            run.extend(next);
        }
        join_run(function, &mut run);
    }
}

fn join_run(function: &mut Function, run: &mut SmallVec<[Word; 8]>) {
    run.sort_unstable_by_key(|word| word.offset);
    for mut rest in run.chunk_by(|low, high| low.offset + 4 == high.offset && low.register < high.register) {
        while let [first, second, ..] = *rest {
            let is_load = first.opcode == LDR;
            let is_pair = first.register.0 % 2 == 0
                && second.register.0 == first.register.0 + 1
                && Reach::Half.fits(first.offset);
            let (opcode, length) = match first.offset {
                0 => (if is_load { LDM } else { STM }, rest.len()),
                4 => (if is_load { LDMIB } else { STMIB }, rest.len()),
                _ if is_pair => (if is_load { LDRD } else { STRD }, 2),
                _ => (first.opcode, 1),
            };
            let joined;
            (joined, rest) = rest.split_at(length);
            if length > 1 {
                replace(function, joined, opcode);
            }
        }
    }
    run.clear();
}

fn replace(function: &mut Function, words: &[Word], opcode: Opcode) {
    let first = words[0];
    let place = words.iter().find(|word| word.register == word.base).unwrap_or(&first);
    let mut builder = function.before(place.inst);
    match opcode {
        LDRD | STRD => builder.emit(opcode, (), (first.register, first.base, first.offset, 0)),
        _ => builder.emit(opcode, (), (first.base, words.iter().map(|word| 1 << word.register.0).sum::<i64>())),
    };
    words.iter().for_each(|word| function.erase(word.inst));
}
