//! The scalar types and operations that x86-64 selects.

use extant_legalize::{Action, FloatStorage, Legality, Query, Results};
use extant_mir::op::*;
use extant_mir::{Builder, Reg, Shape, Ty};

use crate::table::{MOVD_IN, MOVD_OUT, PSHUFD, PUNPCKL, QUADS};
use crate::{Features, X86};

impl Legality for X86 {
    fn float_storage(&self, _: Ty) -> FloatStorage {
        FloatStorage::Register
    }

    fn action(&self, query: &Query) -> Action {
        if query.ty.is_float() || query.from.is_float() {
            return self.float_action(query);
        }
        match query.opcode {
            _ if query.involves(Ty::I128) => Action::Call,
            G_SMULH | G_UMULH if query.ty == Ty::I32 => Action::Widen,
            G_SEXT_INREG if !matches!(query.constant, Some(8 | 16 | 32)) => Action::Lower,
            G_CTPOP if !self.has(Features::POPCNT) => Action::Lower,
            G_BITREVERSE | G_SADDSAT | G_UADDSAT | G_SSUBSAT | G_USUBSAT => Action::Lower,
            _ => Action::Legal,
        }
    }

    fn pack_float(&self, builder: &mut Builder, ty: Ty, words: &[Reg]) -> Reg {
        let halves = [0, 1].map(|index| builder.value_shaped(MOVD_IN, Shape::S64, Ty::F64, words[index]));
        builder.value_shaped(PUNPCKL, QUADS, ty, &halves[..])
    }

    fn unpack_float(&self, builder: &mut Builder, value: Reg) -> Results {
        let high = builder.value(PSHUFD, Ty::F64, (value, 0b1110));
        [value, high].into_iter().map(|half| builder.value_shaped(MOVD_OUT, Shape::S64, Ty::I64, half)).collect()
    }
}

impl X86 {
    fn float_action(&self, query: &Query) -> Action {
        let has = |feature| if self.has(feature) && query.ty != Ty::F80 { Action::Legal } else { Action::Call };
        match query.opcode {
            G_FNEG | G_FABS | G_FCOPYSIGN => Action::Legal,
            G_FPEXT | G_FPTRUNC if query.involves(Ty::F128) && query.involves(Ty::F80) => Action::Call,
            G_FPEXT | G_FPTRUNC if query.involves(Ty::F16) && query.involves(Ty::F32) => has(Features::F16C),
            _ if query.involves(Ty::F128) || query.involves(Ty::F16) => query.in_software(),
            _ if query.involves(Ty::I128) => Action::Call,
            G_UITOFP | G_FPTOUI if query.involves(Ty::I64) => Action::Lower,
            G_FPTOSI_SAT | G_FPTOUI_SAT | G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM => Action::Lower,
            G_FFLOOR | G_FCEIL | G_FTRUNC | G_FROUND | G_FROUNDEVEN | G_FRINT | G_FNEARBYINT => has(Features::SSE41),
            G_FMA => has(Features::FMA),
            _ => Action::Legal,
        }
    }
}
