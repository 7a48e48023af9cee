//! Gathers: AVX2's intrinsics, and `llvm.masked.gather`.

use extant_abi::Regs;
use extant_mir::{Builder, Constraint, Leaf, Operand, Reg, Shape, Ty, VectorMatch, op};

use super::Call;
use crate::address::{Address, MemoryBuilder};
use crate::form::Kind;
use crate::table::*;

/// The instruction for indices and lanes of these widths.
fn opcode(index_bits: u32, lane_bits: u32) -> extant_mir::Opcode {
    [[VGATHER_DD, VGATHER_DQ], [VGATHER_QD, VGATHER_QQ]][index_bits as usize / 64][lane_bits as usize / 64]
}

fn emit(b: &mut Builder, opcode: extant_mir::Opcode, otherwise: Reg, mask: Reg, at: Address) -> Reg {
    let (result, spent) = (b.add_reg_like(otherwise), b.add_reg_like(mask));
    b.emit_at(opcode, Shape::NONE, (result, Operand::Reg(spent, Constraint::Tied(1))), (otherwise, mask), at);
    result
}

/// One of `llvm.x86.avx2.gather.*`.
pub(super) fn intrinsic(call: &mut Call, index_bits: u32, lane_bits: u32) -> Option<Reg> {
    let (&[otherwise, base, indices, mask, scale], &[result]) = (call.args, call.results) else { return None };
    let opcode = sized(opcode(index_bits, lane_bits), call.is_wide());
    let scale = call.b.constant(scale).filter(|scale| matches!(scale, 1 | 2 | 4 | 8))?;
    let lanes_are_wide = form(opcode).row.fields[0].kind() == Some(Kind::Ymm);
    let is_right = call.b.ty(otherwise) == result
        && call.b.ty(base) == Ty::I64
        && [result, call.b.ty(mask)].into_iter().all(|ty| call.fills(ty, lanes_are_wide))
        && call.fills(call.b.ty(indices), form(opcode).index_kind() == Kind::Ymm);
    is_right.then(|| emit(call.b, opcode, otherwise, mask, Address::indexed(base, indices, scale.ilog2() as u8)))
}

/// `pointers` as the address of a gather: a base and scaled indices if they are made so, and else indices alone.
fn addresses(b: &Builder, pointers: Reg) -> (Address, Reg) {
    let split = || {
        let [start, offsets] = b.both(pointers, op::G_ADD)?;
        let shifted = b.both(offsets, op::G_SHL).and_then(|[indices, amount]| Some((indices, b.constant(amount)?)));
        let (indices, scale_log2) = shifted.filter(|(_, amount)| (1..=3).contains(amount)).unwrap_or((offsets, 0));
        let narrow = b.through(indices, op::G_SEXT).filter(|&narrow| b.ty(narrow).bits() == 32);
        Some((
            Address { scale_log2: scale_log2 as u8, ..Address::at(b.through(start, op::G_SPLAT)?, 0) },
            narrow.unwrap_or(indices),
        ))
    };
    split().unwrap_or((Address::ZERO, pointers))
}

/// `llvm.masked.gather`, if it has a power of two of lanes that AVX2 gathers, and at least four.
pub fn masked_gather(b: &mut Builder, pointers: Reg, mask: Reg, otherwise: Reg) -> Option<Reg> {
    let ty = b.ty(otherwise);
    if !matches!(ty.bits(), 32 | 64) || ty.lanes() < 4 || !ty.lanes().is_power_of_two() || b.ty(pointers).bits() != 64 {
        return None;
    }
    let (start, indices) = addresses(b, pointers);
    let widest = ty.bits().max(b.ty(indices).bits());
    let count = ty.lanes().min(256 / widest);
    let opcode = sized(opcode(b.ty(indices).bits(), ty.bits()), count * widest == 256);
    let mask = b.value(op::G_SEXT, ty.as_int(), mask);
    // Starting from zeros, it waits for no earlier result.
    let otherwise = if b.leaf(otherwise) == Some(Leaf::Undefined) { b.add_constant(ty, 0) } else { otherwise };
    let gather_from = |first: u32| {
        let [otherwise, mask, indices] =
            [otherwise, mask, indices].map(|vector| b.shuffle(vector, vector, (first..first + count).map(Some)));
        emit(b, opcode, otherwise, mask, Address { index: Some(indices.into()), ..start })
    };
    let mut pieces: Regs = (0..ty.lanes()).step_by(count as usize).map(gather_from).collect();
    while pieces.len() > 1 {
        let lanes = 2 * b.ty(pieces[0]).lanes();
        pieces = pieces.chunks(2).map(|pair| b.shuffle(pair[0], pair[1], (0..lanes).map(Some))).collect();
    }
    Some(pieces[0])
}
