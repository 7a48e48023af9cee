//! Permutations of lanes and of bytes.

use extant_codegen::neon::arrangement;
use extant_codegen::select::{Pattern, Permutation, Selector};
use extant_mir::op::*;
use extant_mir::{Constraint, Inst, Leaf, Opcode, Operand, Reg, Shape, Ty};
use smallvec::SmallVec;

use super::lanes::{repeat_lane, replace_single};
use super::table::*;
use super::{define, group, half};
use crate::Arm;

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

    /// Makes each D register of the result alone.
    fn by_halves(&self, s: &mut Selector, result: Reg, permutation: &Permutation) {
        let size = permutation.shape.bits() / 8;
        let picks: SmallVec<[Option<u32>; 16]> = permutation
            .picks
            .iter()
            .flat_map(|pick| (0..size).map(move |byte| pick.map(|pick| pick * size + byte)))
            .collect();
        let halves: SmallVec<[Reg; 2]> =
            picks.chunks(8).map(|picks| self.gather_bytes(s, permutation.sources, picks)).collect();
        define(s, result, if halves.len() == 1 { COPY } else { GROUP }, &halves[..]);
    }

    /// A D register of these bytes of `sources`: one that exists, or a look-up in those that are needed.
    fn gather_bytes(&self, s: &mut Selector, sources: [Reg; 2], picks: &[Option<u32>]) -> Reg {
        let size = s.ty(sources[0]).bytes();
        let Some((first, last)) = picks.iter().flatten().min().zip(picks.iter().flatten().max()) else {
            return s.add_leaf(BYTES, Leaf::Undefined);
        };
        let (table, start, opcode) = if first / 8 == last / 8 {
            let source = sources[(first / size) as usize];
            (if size == 8 { source } else { half(s, source, first / 8 % 2) }, first & !7, VTBL1)
        } else if first / size == last / size {
            (sources[(first / size) as usize], first & !15, VTBL2)
        } else {
            (group(s, &sources), 0, if size == 8 { VTBL2 } else { VTBL4 })
        };
        let indices: [u8; 8] =
            std::array::from_fn(|place| picks[place].map_or(place as u32, |pick| pick - start) as u8);
        if opcode == VTBL1 && indices.into_iter().eq(0..8) {
            return table;
        }
        let constant = s.add_reg(BYTES);
        self.constant_vector(s, constant, u64::from_le_bytes(indices).into());
        s.value_shaped(opcode, Shape::of(BYTES), BYTES, (table, constant))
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
