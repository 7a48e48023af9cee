//! Intrinsics that are made of generic operations and of simpler intrinsics: carries, and what AVX does across halves.

use extant_abi::Regs;
use extant_mir::{Access, Builder, Opcode, Pred, Reg, Ty, op};
use smallvec::smallvec;

use super::wide::half;
use crate::Features;

/// The predicates of `vcmpps`. Those from 16 on differ only in the exceptions that they raise.
const PREDICATES: [Result<Pred, bool>; 16] = {
    use Pred::*;
    let (never, always) = (Err(false), Err(true));
    [
        Ok(FOeq),
        Ok(FOlt),
        Ok(FOle),
        Ok(FUno),
        Ok(FUne),
        Ok(FUge),
        Ok(FUgt),
        Ok(FOrd),
        Ok(FUeq),
        Ok(FUlt),
        Ok(FUle),
        never,
        Ok(FOne),
        Ok(FOge),
        Ok(FOgt),
        always,
    ]
};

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

/// The intrinsics of AVX and AVX2 that are not [one instruction for each half](super::wide).
pub(super) fn of_avx(b: &mut Builder, features: Features, name: &str, args: &[Reg], result: Ty) -> Option<Reg> {
    let mut avx = Avx { b, features, result };
    let name = name.strip_suffix(".256").unwrap_or(name);
    if let ("avx.ldu.dq", &[address]) = (name, args) {
        let is_typed = avx.b.ty(address) == Ty::I64 && result == Ty::I8.with_lanes(32);
        return is_typed.then(|| avx.b.load(op::G_LOAD, result, address, Access::plain(32, 0)));
    }
    let ty = avx.b.ty(*args.first()?);
    if !ty.is_vector() || !matches!((ty.total_bits(), ty.bits()), (128 | 256, 8 | 32 | 64)) {
        return None;
    }
    match (name, args) {
        ("avx2.pmovmskb", &[x]) => avx.signs("sse2.pmovmskb", x),
        ("avx.movmsk.ps", &[x]) => avx.signs("sse.movmsk.ps", x),
        ("avx.movmsk.pd", &[x]) => avx.signs("sse2.movmsk.pd", x),
        ("avx.cvt.pd2.ps", _) => avx.narrowed("sse2.cvtpd2ps", args),
        ("avx.cvt.pd2dq", _) => avx.narrowed("sse2.cvtpd2dq", args),
        ("avx.cvtt.pd2dq", _) => avx.narrowed("sse2.cvttpd2dq", args),
        ("vcvtps2ph", _) => avx.narrowed("vcvtps2ph.128", args),
        ("avx.ptestz" | "avx.ptestc" | "avx.ptestnzc", &[x, y]) => avx.test(&name["avx.ptest".len()..], x, y),
        ("avx.cmp.ps" | "avx.cmp.pd" | "sse.cmp.ps" | "sse2.cmp.pd", &[x, y, predicate]) => {
            avx.compare(x, y, predicate)
        }
        ("sse.cmp.ss" | "sse2.cmp.sd", &[x, y, predicate]) => {
            let all = avx.compare(x, y, predicate)?;
            Some(avx.b.shuffle(x, all, (0..ty.lanes()).map(|lane| Some(if lane == 0 { ty.lanes() } else { lane }))))
        }
        ("avx2.psllv.d" | "avx2.psllv.q", &[x, counts]) => avx.shift(op::G_SHL, x, counts),
        ("avx2.psrlv.d" | "avx2.psrlv.q", &[x, counts]) => avx.shift(op::G_LSHR, x, counts),
        ("avx2.psrav.d", &[x, counts]) => avx.shift(op::G_ASHR, x, counts),
        ("avx.vpermilvar.ps", &[x, indices]) => avx.permute_in_halves(x, indices),
        ("avx2.permd" | "avx2.permps", &[x, indices]) if ty.lanes() == 8 => avx.permute(x, indices),
        _ => None,
    }
}

struct Avx<'a, 'f> {
    b: &'a mut Builder<'f>,
    features: Features,
    result: Ty,
}

impl Avx<'_, '_> {
    /// The result of the intrinsic `name` for the low halves of the wide `args`, and for the high halves.
    fn on_halves(&mut self, name: &str, args: &[Reg], result: Ty) -> Option<[Reg; 2]> {
        let [low, high] = [0, 1].map(|index| {
            let own: Regs = args.iter().map(|&arg| half(self.b, arg, 256, index)).collect();
            Some(super::translate(self.b, self.features, name, &own, &[result])?[0])
        });
        Some([low?, high?]).filter(|_| self.b.ty(args[0]).total_bits() == 256)
    }

    fn signs(&mut self, name: &str, x: Reg) -> Option<Reg> {
        let [low, high] = self.on_halves(name, &[x], self.result)?;
        let high = self.b.binary_with(op::G_SHL, high, (self.b.ty(x).lanes() / 2).into());
        Some(self.b.binary(op::G_OR, low, high))
    }

    /// `name` fills the low half of its result.
    fn narrowed(&mut self, name: &str, args: &[Reg]) -> Option<Reg> {
        let ([low, high], lanes) = (self.on_halves(name, args, self.result)?, self.result.lanes());
        Some(self.b.shuffle(low, high, (0..lanes / 2).chain(lanes..lanes + lanes / 2).map(Some)))
    }

    fn test(&mut self, kind: &str, x: Reg, y: Reg) -> Option<Reg> {
        if kind == "nzc" {
            let (zero, carry) = (self.test("z", x, y)?, self.test("c", x, y)?);
            let either = self.b.binary(op::G_OR, zero, carry);
            return Some(self.b.binary_with(op::G_XOR, either, 1));
        }
        let [low, high] = self.on_halves(&format!("sse41.ptest{kind}"), &[x, y], self.result)?;
        Some(self.b.binary(op::G_AND, low, high))
    }

    fn compare(&mut self, x: Reg, y: Reg, predicate: Reg) -> Option<Reg> {
        let ty = Some(self.result).filter(|&ty| ty.is_float() && self.b.ty(x) == ty && self.b.ty(y) == ty)?;
        let mask_type = Ty::int(ty.bits()).with_lanes(ty.lanes());
        let mask = match PREDICATES[self.b.constant(predicate)? as usize % 16] {
            Ok(pred) => {
                let holds = self.b.value(op::G_FCMP, mask_type.with_bits(1), (pred, x, y));
                self.b.resize(op::G_SEXT, mask_type, holds)
            }
            Err(holds) => self.b.add_constant(mask_type, -i64::from(holds)),
        };
        Some(self.b.bitcast(ty, mask))
    }

    /// A count of the lane's width or more shifts everything out.
    fn shift(&mut self, opcode: Opcode, x: Reg, counts: Reg) -> Option<Reg> {
        let ty = Some(self.result).filter(|&ty| !ty.is_float() && self.b.ty(x) == ty && self.b.ty(counts) == ty)?;
        let most = self.b.add_constant(ty, i64::from(ty.bits()) - 1);
        if opcode == op::G_ASHR {
            let counts = self.b.binary(op::G_UMIN, counts, most);
            return Some(self.b.binary(opcode, x, counts));
        }
        let (is_small, zero) = (self.b.compare(ty.with_bits(1), Pred::Ule, counts, most), self.b.add_constant(ty, 0));
        let counts = self.b.binary(op::G_AND, counts, most);
        let shifted = self.b.binary(opcode, x, counts);
        Some(self.b.select(is_small, shifted, zero))
    }

    /// Each lane of 32 bits takes the one of its own half that its index names, by a shuffle of bytes.
    fn permute_in_halves(&mut self, x: Reg, indices: Reg) -> Option<Reg> {
        let ty = Some(self.result).filter(|&ty| ty.bits() == 32 && self.b.ty(x) == ty)?;
        if self.b.ty(indices) != Ty::I32.with_lanes(ty.lanes()) {
            return None;
        }
        let lane = self.b.binary_with(op::G_AND, indices, 3);
        let first_byte = self.b.binary_with(op::G_MUL, lane, 0x0404_0404);
        let control = self.b.binary_with(op::G_ADD, first_byte, 0x0302_0100);
        let bytes = Ty::I8.with_lanes(4 * ty.lanes());
        let args = [x, control].map(|vector| self.b.bitcast(bytes, vector));
        let shuffled = super::translate(self.b, self.features, "avx2.pshuf.b", &args, &[bytes])?[0];
        Some(self.b.bitcast(ty, shuffled))
    }

    fn permute(&mut self, x: Reg, indices: Reg) -> Option<Reg> {
        let [from_low, from_high] = [0, 4].map(|first| {
            let twice = self.b.shuffle(x, x, (0..8).map(|lane| Some(first + lane % 4)));
            self.permute_in_halves(twice, indices)
        });
        let (from_low, from_high, ty) = (from_low?, from_high?, self.b.ty(indices));
        let (side, zero) = (self.b.binary_with(op::G_AND, indices, 4), self.b.add_constant(ty, 0));
        let is_low = self.b.compare(ty.with_bits(1), Pred::Eq, side, zero);
        Some(self.b.select(is_low, from_low, from_high))
    }
}
