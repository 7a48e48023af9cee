//! The intrinsics that add and subtract with a carry.

use extant_abi::Regs;
use extant_mir::{Builder, Pred, Reg, Ty, op};
use smallvec::smallvec;

/// `addcarry` and `subborrow`, as a sum of twice the width.
pub(super) fn with_carry(b: &mut Builder, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
    let (opcode, ty) = match name {
        "addcarry.32" => (op::G_ADD, Ty::I32),
        "addcarry.64" => (op::G_ADD, Ty::I64),
        "subborrow.32" => (op::G_SUB, Ty::I32),
        "subborrow.64" => (op::G_SUB, Ty::I64),
        _ => return None,
    };
    let &[carry, x, y] = args else { return None };
    if results != [Ty::I8, ty] || [carry, x, y].map(|arg| b.ty(arg)) != [Ty::I8, ty, ty] {
        return None;
    }
    let zero = b.add_constant(Ty::I8, 0);
    let carry = b.compare(Ty::I1, Pred::Ne, carry, zero);
    let [x, y, carry] = [x, y, carry].map(|arg| b.resize(op::G_ZEXT, ty.with_bits(2 * ty.bits()), arg));
    let partial = b.binary(opcode, x, y);
    let whole = b.binary(opcode, partial, carry);
    let above = b.binary_with(op::G_LSHR, whole, ty.bits().into());
    let above = b.resize(op::G_ZEXT, Ty::I8, above);
    Some(smallvec![b.binary_with(op::G_AND, above, 1), b.resize(op::G_ZEXT, ty, whole)])
}
