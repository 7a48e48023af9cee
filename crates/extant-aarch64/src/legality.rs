//! The scalar types and operations that AArch64 selects.

use extant_legalize::{Action, FloatStorage, Legality, Query};
use extant_mir::{Ordering, Ty, op};

use crate::Aarch64;

impl Legality for Aarch64 {
    fn float_storage(&self, ty: Ty) -> FloatStorage {
        if ty == Ty::F80 { FloatStorage::Missing } else { FloatStorage::Register }
    }

    fn action(&self, query: &Query) -> Action {
        match query.opcode {
            op::G_LOAD | op::G_STORE if query.ty.is_float() && query.access.ordering != Ordering::Plain => {
                Action::Lower
            }
            _ if query.involves(Ty::F128) => query.in_software(),
            op::G_FPEXT | op::G_FPTRUNC => Action::Legal,
            _ if query.involves(Ty::F16) => query.in_software(),
            _ if query.involves(Ty::I128) => Action::Call,
            op::G_SMULH | op::G_UMULH | op::G_SMULO | op::G_UMULO if query.ty == Ty::I32 => Action::Widen,
            op::G_FSHR if query.constant.is_some_and(|amount| (1..query.ty.bits().into()).contains(&amount)) => {
                Action::Legal
            }
            op::G_SREM | op::G_UREM | op::G_ROTL | op::G_FSHL | op::G_FSHR | op::G_SMULO | op::G_UMULO => Action::Lower,
            op::G_SADDSAT | op::G_UADDSAT | op::G_SSUBSAT | op::G_USUBSAT => Action::Lower,
            _ => Action::Legal,
        }
    }
}
