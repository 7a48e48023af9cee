//! The scalar types and operations that Arm selects, and the helpers of the run-time ABI that do the rest.

use extant_abi::call_runtime;
use extant_codegen::select::Shift;
use extant_legalize::{Action, FloatStorage, Legality, Query, Results};
use extant_mir::op::*;
use extant_mir::{Builder, Inst, Opcode, Ordering, Pred, Reg, Ty};

use crate::table::{MOV, ORR, VMOV_FROM_D, VMOV_TO_D};
use crate::{Arm, Features};

impl Legality for Arm {
    fn float_storage(&self, ty: Ty) -> FloatStorage {
        match ty {
            Ty::F32 | Ty::F64 => FloatStorage::Register,
            Ty::F80 => FloatStorage::Missing,
            _ => FloatStorage::Integer,
        }
    }

    fn action(&self, query: &Query) -> Action {
        let legal_with = |features, otherwise| if self.has(features) { Action::Legal } else { otherwise };
        match query.opcode {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE if !self.can_access(query) => Action::Lower,
            _ if self.helper(query).is_some() => Action::Custom,
            _ if query.involves(Ty::F16) || query.involves(Ty::F128) => query.in_software(),
            _ if query.involves(Ty::I64) => Action::Call,
            G_FMA => legal_with(Features::VFP4, Action::Call),
            G_FMINNUM | G_FMAXNUM | G_FFLOOR | G_FCEIL | G_FTRUNC | G_FROUND | G_FROUNDEVEN | G_FRINT
            | G_FNEARBYINT => Action::Call,
            G_CTTZ | G_BITREVERSE => legal_with(Features::V7, Action::Lower),
            G_SREM | G_UREM | G_ROTL | G_FSHL | G_FSHR | G_CTPOP | G_SMULO | G_UMULO => Action::Lower,
            G_UADDSAT | G_USUBSAT | G_FCOPYSIGN | G_FMINIMUM | G_FMAXIMUM => Action::Lower,
            _ => Action::Legal,
        }
    }

    fn legalize_custom(&self, builder: &mut Builder, inst: Inst) -> Option<Results> {
        let query = Query::of(builder, inst);
        let arguments: Results = builder.input_regs(inst).collect();
        // A helper that gives a remainder gives the quotient first.
        let results = &[query.ty; 2][..1 + usize::from(matches!(query.opcode, G_SREM | G_UREM))];
        let values = call_runtime(builder, self, self.helper(&query)?, &arguments, results);
        Some(values.last().copied().into_iter().collect())
    }

    /// A shift by a register reads a whole byte of it, so that no bit is left by an amount under 0 or over 31.
    fn shift_pair(
        &self,
        builder: &mut Builder,
        opcode: Opcode,
        [low, high]: [Reg; 2],
        amount: Reg,
    ) -> Option<[Reg; 2]> {
        // Bits leave one word and enter the other.
        let (left, entered, along, against) = match opcode {
            G_SHL => (low, high, Shift::Lsl, Shift::Lsr),
            _ => (high, low, Shift::Lsr, Shift::Lsl),
        };
        let shifted = |builder: &mut Builder, rest: Option<Reg>, value: Reg, shift: Shift, amount: Reg| match rest {
            Some(rest) => builder.value(ORR, Ty::I32, (rest, value, shift.by(0), amount)),
            None => builder.value(MOV, Ty::I32, (value, shift.by(0), amount)),
        };
        let width = builder.add_constant(Ty::I32, 32);
        let (shortfall, excess) = (builder.binary(G_SUB, width, amount), builder.binary_with(G_ADD, amount, -32));
        let kept = (builder.constant(entered) != Some(0)).then(|| shifted(builder, None, entered, along, amount));
        let near = shifted(builder, kept, left, against, shortfall);
        if opcode == G_ASHR {
            let zero = builder.add_constant(Ty::I32, 0);
            let (is_near, far) =
                (builder.compare(Ty::I32, Pred::Slt, excess, zero), builder.binary(G_ASHR, left, excess));
            return Some([
                builder.value(G_SELECT, Ty::I32, (is_near, near, far)),
                shifted(builder, None, left, Shift::Asr, amount),
            ]);
        }
        let (entered, left) =
            (shifted(builder, Some(near), left, along, excess), shifted(builder, None, left, along, amount));
        Some(if opcode == G_SHL { [left, entered] } else { [entered, left] })
    }

    fn pack_float(&self, builder: &mut Builder, ty: Ty, words: &[Reg]) -> Reg {
        builder.value(VMOV_TO_D, ty, words)
    }

    fn unpack_float(&self, builder: &mut Builder, value: Reg) -> Results {
        let words = [builder.add_reg(Ty::I32), builder.add_reg(Ty::I32)];
        builder.emit(VMOV_FROM_D, &words[..], value);
        words.into_iter().collect()
    }
}

impl Arm {
    fn can_access(&self, query: &Query) -> bool {
        let (access, align) = (query.access, 1u64 << query.access.align_log2);
        if query.ty.is_float() {
            align >= 4 && access.ordering == Ordering::Plain
        } else {
            align >= access.bytes.into() || !self.has(Features::STRICT_ALIGN)
        }
    }

    /// The helper that does the operation, where its name or its convention is not the usual one.
    fn helper(&self, query: &Query) -> Option<&'static str> {
        let divides = self.has(Features::DIVIDE);
        Some(match (query.opcode, query.ty, query.from) {
            (G_SDIV, Ty::I32, _) if !divides => "__aeabi_idiv",
            (G_UDIV, Ty::I32, _) if !divides => "__aeabi_uidiv",
            (G_SREM, Ty::I32, _) if !divides => "__aeabi_idivmod",
            (G_UREM, Ty::I32, _) if !divides => "__aeabi_uidivmod",
            (G_SDIV | G_SREM, Ty::I64, _) => "__aeabi_ldivmod",
            (G_UDIV | G_UREM, Ty::I64, _) => "__aeabi_uldivmod",
            (G_FPTOSI, Ty::I64, Ty::F32) => "__aeabi_f2lz",
            (G_FPTOSI, Ty::I64, Ty::F64) => "__aeabi_d2lz",
            (G_FPTOUI, Ty::I64, Ty::F32) => "__aeabi_f2ulz",
            (G_FPTOUI, Ty::I64, Ty::F64) => "__aeabi_d2ulz",
            (G_SITOFP, Ty::F32, Ty::I64) => "__aeabi_l2f",
            (G_SITOFP, Ty::F64, Ty::I64) => "__aeabi_l2d",
            (G_UITOFP, Ty::F32, Ty::I64) => "__aeabi_ul2f",
            (G_UITOFP, Ty::F64, Ty::I64) => "__aeabi_ul2d",
            (G_FPEXT, Ty::F32, Ty::F16) => "__gnu_h2f_ieee",
            (G_FPTRUNC, Ty::F16, Ty::F32) => "__gnu_f2h_ieee",
            (G_FPTRUNC, Ty::F16, Ty::F64) => "__gnu_d2h_ieee",
            (G_CMPXCHG, ..) if !self.has(Features::V7) && query.access.bytes == 1 => "__sync_val_compare_and_swap_1",
            (G_CMPXCHG, ..) if !self.has(Features::V7) && query.access.bytes == 2 => "__sync_val_compare_and_swap_2",
            _ => return None,
        })
    }
}
