//! The scalar types and operations that RISC-V selects. Vectors become scalars.

use extant_legalize::vector::VectorLegality;
use extant_legalize::{Action, FloatStorage, Legality, Query};
use extant_mir::op::*;
use extant_mir::{Opcode, Ordering, Pred, Ty};

use crate::{Features, RiscV};

impl RiscV {
    /// Whether one instruction extends the sign of the low `bits`.
    pub(crate) fn extends_sign_of(&self, bits: u32) -> bool {
        bits == 32 || (matches!(bits, 8 | 16) && self.has(Features::ZBB))
    }

    /// A misaligned access may trap, and be emulated very slowly.
    fn can_access(&self, query: &Query) -> bool {
        let is_aligned = query.access.bytes <= 1 << query.access.align_log2.min(3);
        (is_aligned || self.has(Features::UNALIGNED) || query.access.ordering != Ordering::Plain) && query.ty != Ty::F16
    }
}

impl Legality for RiscV {
    fn float_storage(&self, ty: Ty) -> FloatStorage {
        match ty {
            Ty::F80 => FloatStorage::Missing,
            Ty::F128 => FloatStorage::Integer,
            _ => FloatStorage::Register,
        }
    }

    fn action(&self, query: &Query) -> Action {
        let legal_if = |is_legal| if is_legal { Action::Legal } else { Action::Lower };
        let (is_word, has_zbb) = (query.ty == Ty::I32, self.has(Features::ZBB));
        match query.opcode {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE => legal_if(self.can_access(query)),
            _ if query.involves(Ty::F128) || query.involves(Ty::F16) => query.in_software(),
            _ if query.involves(Ty::I128) => Action::Call,
            G_SEXT_INREG => legal_if(query.constant.is_some_and(|bits| self.extends_sign_of(bits as u32))),
            G_SMULH | G_SADDO | G_SSUBO | G_SMULO | G_UMULO if is_word => Action::Widen,
            G_BSWAP if is_word && has_zbb => Action::Widen,
            G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ROTL | G_ROTR | G_CTLZ | G_CTTZ | G_CTPOP | G_BSWAP => {
                legal_if(has_zbb)
            }
            G_SADDO | G_UADDO | G_SSUBO | G_USUBO | G_SMULO | G_UMULO | G_ADD_PAIR | G_SUB_PAIR | G_ICMP_PAIR => {
                Action::Lower
            }
            G_SADDSAT | G_UADDSAT | G_SSUBSAT | G_USUBSAT | G_ABS | G_FSHL | G_FSHR | G_BITREVERSE => Action::Lower,
            G_FCMP => legal_if(matches!(query.pred, Some(Pred::FOeq | Pred::FOlt | Pred::FOle))),
            G_FMINIMUM | G_FMAXIMUM => Action::Lower,
            G_FNEARBYINT => Action::Call,
            _ => Action::Legal,
        }
    }
}

impl VectorLegality for RiscV {
    fn has_lanes(&self, _: Ty) -> bool {
        false
    }

    fn has_vector(&self, _: Opcode, _: Ty) -> bool {
        false
    }
}
