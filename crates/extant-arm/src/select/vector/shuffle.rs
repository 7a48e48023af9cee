//! Permutations of lanes and of bytes.

use extant_codegen::select::{Pattern, Permutation, Selector};
use extant_mir::op::*;
use extant_mir::{Constraint, Inst, Leaf, Opcode, Operand, Reg, Shape, Ty};
use extant_neon::arrangement;
use smallvec::SmallVec;

use super::lanes::{repeat_lane, replace_single};
use super::{compute, define, group, half};
use crate::Arm;
use crate::neon::table::*;

const BYTES: Ty = Ty::I8.with_lanes(8);

/// The instruction that reverses the lanes within each group of `bits`.
fn reversal(bits: u32) -> Opcode {
    [VREV16, VREV32, VREV64][bits.ilog2() as usize - 4]
}

impl Arm {
    pub(super) fn shuffle(&self, s: &mut Selector, inst: Inst) {
        let (result, permutation) = (s.result(inst), Permutation::of(s, inst));
        if by_narrowing(s, result, &permutation).is_some() {
            return;
        }
        let is_useful = |&(pattern, shape, _): &(Pattern, Shape, _)| match pattern {
            Pattern::Copy | Pattern::Slide(_) => true,
            _ => shape.bits() < 64 && permutation.widest().shape.bits() < 64,
        };
        let Some((pattern, shape, [a, b])) = permutation.patterns().find(is_useful) else {
            return self.by_halves(s, result, &permutation);
        };
        let is_pair = shape.lanes() == 2;
        match pattern {
            Pattern::Copy => define(s, result, COPY, a),
            Pattern::Splat(lane) => repeat_lane(s, result, shape, a, lane.into()),
            Pattern::Zip(which) if !is_pair => exchange(s, result, VZIP, shape, [a, b], which),
            Pattern::Unzip(which) if !is_pair => exchange(s, result, VUZP, shape, [a, b], which),
            Pattern::Zip(which) | Pattern::Unzip(which) | Pattern::Transpose(which) => {
                exchange(s, result, VTRN, shape, [a, b], which)
            }
            Pattern::Slide(start) => define(s, result, VEXT, (a, b, i64::from(start * shape.bits() / 8))),
            Pattern::Reverse(count) if count * shape.bits() <= 64 => {
                _ = s.emit_shaped(reversal(count * shape.bits()), shape, result, a)
            }
            Pattern::Reverse(_) => {
                let ty = s.ty(result);
                let reversed = s.value_shaped(VREV64, shape, ty, a);
                define(s, result, VEXT, (reversed, reversed, 8));
            }
            Pattern::Insert { to, from } if shape.bits() == 32 => {
                replace_single(s, result, a, to.into(), (b, from.into()))
            }
            Pattern::Insert { to, from } => {
                let lane = Shape::new(1, shape.bits());
                let scalar = s.value_shaped(VUMOV, lane, Ty::I32, (b, i64::from(from)));
                s.emit_shaped(VINS, lane, result, (a, i64::from(to), scalar));
            }
        }
    }

    /// Makes each D register of the result alone. The indices of all look-ups are one constant.
    fn by_halves(&self, s: &mut Selector, result: Reg, permutation: &Permutation) {
        let size = permutation.shape.bits() / 8;
        let bytes = |pick: &Option<u32>| {
            (0..size).map(|byte| pick.map(|pick| pick * size + byte)).collect::<SmallVec<[_; 8]>>()
        };
        let picks: SmallVec<[Option<u32>; 16]> = permutation.picks.iter().flat_map(bytes).collect();
        let mut halves = SmallVec::<[Reg; 2]>::new();
        let mut look_ups = SmallVec::<[(Reg, LookUp); 2]>::new();
        for picks in picks.chunks(8) {
            halves.push(by_words(s, permutation.sources, picks).unwrap_or_else(|| {
                let found = s.add_reg(BYTES);
                look_ups.push((found, LookUp::of(s, permutation.sources, picks)));
                found
            }));
        }
        if !look_ups.is_empty() {
            let all = s.add_reg(BYTES.with_lanes(8 * look_ups.len() as u32));
            let bits = look_ups.iter().rev().fold(0, |bits, (_, look_up)| bits << 64 | u128::from(look_up.indices));
            self.constant_vector(s, all, bits);
            for (index, &(found, LookUp { opcode, table, .. })) in (0..).zip(&look_ups) {
                let indices = double(s, [all; 2], index);
                define(s, found, opcode, (table, indices));
            }
        }
        define(s, result, if halves.len() == 1 { COPY } else { GROUP }, &halves[..]);
    }
}

/// The D register at `index`, counting on from the first of `sources` into the second.
fn double(s: &mut Selector, sources: [Reg; 2], index: u32) -> Reg {
    match s.ty(sources[0]).total_bits() {
        64 => sources[index as usize],
        _ => half(s, sources[index as usize / 2], index % 2),
    }
}

/// A D register of these bytes of `sources`, if they are whole words. In a loop, whose constants cost nothing, a look-up
/// beats two instructions.
fn by_words(s: &mut Selector, sources: [Reg; 2], picks: &[Option<u32>]) -> Option<Reg> {
    const WORDS: Ty = Ty::I32.with_lanes(2);
    let word = |bytes: &[Option<u32>]| {
        let word = bytes.iter().flatten().next().map(|pick| pick / 4);
        (0..)
            .zip(bytes)
            .all(|(place, &pick)| pick.is_none() || pick == word.map(|word| 4 * word + place))
            .then_some(word)
    };
    let (low, high) = match (word(&picks[..4])?, word(&picks[4..])?) {
        (None, None) => return Some(s.add_leaf(BYTES, Leaf::Undefined)),
        (Some(low), high) => (low, high.unwrap_or(low | 1)),
        (None, Some(high)) => (high & !1, high),
    };
    let is_one_step = low / 2 == high / 2 || (low % 2, high % 2) == (1, 0);
    if !is_one_step && s.is_in_hot_code() {
        return None;
    }
    let [a, b] = [low, high].map(|word| double(s, sources, word / 2));
    let slide = |s: &mut Selector, a, b| compute(s, WORDS, VEXT, (a, b, 4));
    Some(match (low % 2, high % 2) {
        _ if low == high => compute(s, WORDS, VDUP_LANE, (a, i64::from(low % 2))),
        (0, 1) if low + 1 == high => a,
        (1, 0) => slide(s, a, b),
        (0, 1) => {
            let reversed = slide(s, b, a);
            compute(s, WORDS, VREV64, reversed)
        }
        (0, _) => {
            let a = compute(s, WORDS, VREV64, a);
            slide(s, a, b)
        }
        _ => {
            let b = compute(s, WORDS, VREV64, b);
            slide(s, a, b)
        }
    })
}

/// A `vtbl` in as few registers as hold its bytes.
struct LookUp {
    opcode: Opcode,
    table: Reg,
    indices: u64,
}

impl LookUp {
    fn of(s: &mut Selector, sources: [Reg; 2], picks: &[Option<u32>]) -> LookUp {
        let size = s.ty(sources[0]).bytes();
        let (first, last) =
            picks.iter().flatten().fold((u32::MAX, 0), |(first, last), &pick| (pick.min(first), pick.max(last)));
        let (table, start, opcode) = if first / 8 == last / 8 {
            (double(s, sources, first / 8), first & !7, VTBL1)
        } else if first / size == last / size {
            (sources[(first / size) as usize], first & !15, VTBL2)
        } else {
            (group(s, &sources), 0, if size == 8 { VTBL2 } else { VTBL4 })
        };
        let indices = std::array::from_fn(|place| picks[place].map_or(0, |pick| pick - start) as u8);
        LookUp { opcode, table, indices: u64::from_le_bytes(indices) }
    }
}

/// The even or the odd lanes of one Q register, where nothing is wanted in the high half.
fn by_narrowing(s: &mut Selector, result: Reg, permutation: &Permutation) -> Option<()> {
    let Permutation { shape, sources: [source, _], picks } = permutation.widest();
    let (low, high) = picks.split_at(picks.len() / 2);
    let takes = |odd: &u32| (0..).zip(low).all(|(place, pick)| pick.is_none_or(|pick| pick == 2 * place + odd));
    let is_narrowing = shape.total_bits() == 128
        && shape.bits() < 64
        && high.iter().all(Option::is_none)
        && low[1..].iter().any(Option::is_some);
    let (odd, shape) = ((0..2).find(takes).filter(|_| is_narrowing)?, arrangement(64, shape.bits()));
    let narrow = match odd {
        0 => s.value_shaped(VXTN, shape, BYTES, source),
        _ => s.value_shaped(VSHRN, shape, BYTES, (source, i64::from(shape.bits()))),
    };
    define(s, result, GROUP, narrow);
    Some(())
}

/// Defines `result` as one of the two that `opcode` leaves in its inputs. A shuffle that wants the other one gets the
/// same instruction, so the two are shared later.
fn exchange(s: &mut Selector, result: Reg, opcode: Opcode, shape: Shape, inputs: [Reg; 2], which: u32) {
    let other = s.add_reg_like(result);
    let results =
        [0, 1].map(|index| Operand::Reg(if index == which { result } else { other }, Constraint::Tied(index as u16)));
    s.emit_shaped(opcode, shape, &results[..], &inputs[..]);
}

pub fn swap_bytes(s: &mut Selector, inst: Inst) {
    let (result, value) = (s.result(inst), s.input(inst, 0));
    match s.ty(result) {
        ty if ty.bits() == 8 => define(s, result, COPY, value),
        ty => _ = s.emit_shaped(reversal(ty.bits()), arrangement(ty.total_bits(), 8), result, value),
    }
}
