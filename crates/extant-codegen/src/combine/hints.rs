//! The questions about cost that rules may ask. No answer can make a rule wrong.

use extant_bits::Extension::{self, Sign, Zero};
use extant_mir::{Flags, Inst, Opcode, Ty, op};

use super::Phase;
use super::idioms::has_carry;
use super::rewriter::{Rewriter, Value};

/// Answers for a rule that would replace `root`.
pub struct Hints<'r> {
    rewriter: &'r Rewriter<'r>,
    root: Value,
}

impl Rewriter<'_> {
    #[inline]
    pub fn hints(&self, root: Value) -> Hints<'_> {
        Hints { rewriter: self, root }
    }
}

fn is_any(value: Value, opcodes: &[Opcode]) -> bool {
    opcodes.iter().any(|&opcode| value.produced_by(opcode).is_some())
}

impl Hints<'_> {
    pub fn is_scalar(&self) -> bool {
        !self.root.ty.is_vector()
    }

    /// Whether legalization is still to come.
    pub fn is_generic(&self) -> bool {
        self.rewriter.phase == Phase::BeforeLegalization
    }

    pub fn is_word(&self, value: Value) -> bool {
        matches!(value.ty, Ty::I32 | Ty::I64)
    }

    pub fn has_carry(&self, value: Value) -> bool {
        has_carry(self.rewriter.function, value.ty)
    }

    /// Whether `value` has 32 bits, and its register does not hold it extended anyway.
    pub fn is_extended_at_a_cost(&self, value: Value) -> bool {
        value.ty == Ty::I32 && self.rewriter.costs.extension_cost(Sign, 32) > 0
    }

    /// Whether a subtraction and a shift beat a comparison whose result is a number.
    pub fn is_condition_dear(&self) -> bool {
        self.rewriter.costs.condition_cost() > 2
    }

    /// Whether the root is a scalar that one register holds.
    pub fn is_register(&self) -> bool {
        self.fits_register(self.root)
    }

    pub fn fits_register(&self, value: Value) -> bool {
        !value.ty.is_vector() && value.ty.bits() <= self.rewriter.function.machine.word.bits()
    }

    /// Whether the constants that the root needs are likely to be made elsewhere.
    pub fn is_in_loop(&self) -> bool {
        let Rewriter { function, flow, .. } = self.rewriter;
        function.producer(self.root.reg).is_some_and(|inst| flow.loops.innermost(function.block_of(inst)).is_some())
    }

    /// Whether comparing a value with the extension of its low `bits` beats a check of its range.
    pub fn compares_extended(&self, bits: i64) -> bool {
        bits == 32 || (matches!(bits, 8 | 16) && self.rewriter.costs.has_extended_operands())
    }

    /// Whether the root is an address, or a constant away from one.
    pub fn is_address(&self) -> bool {
        self.rewriter.tables.is_address[self.root.reg]
    }

    pub fn is_offset(&self, offset: i64) -> bool {
        self.rewriter.costs.is_offset(offset)
    }

    /// Whether the root, which is logic with the constant `old`, would be a single instruction only with `new`.
    pub fn saves_constant(&self, old: i64, new: i64) -> bool {
        let Rewriter { function, costs, phase, .. } = self.rewriter;
        let fits = |inst: Inst, value| {
            costs.is_logic_immediate(function[inst].opcode(), self.root.ty, self.root.ty.signed(value))
        };
        *phase == Phase::AfterLegalization
            && function.producer(self.root.reg).is_some_and(|inst| !fits(inst, old) && fits(inst, new))
    }

    pub fn is_phi(&self, value: Value) -> bool {
        is_any(value, &[op::PHI])
    }

    pub fn is_load(&self, value: Value) -> bool {
        is_any(value, &[op::G_LOAD])
    }

    pub fn is_condition(&self, value: Value) -> bool {
        is_any(value, &[op::G_ICMP, op::G_FCMP])
    }

    fn is_cheaper(&self, new: Extension, old: Extension, value: Value) -> bool {
        let cost = |extension| self.rewriter.costs.extension_cost(extension, value.ty.bits());
        self.is_scalar() && cost(new) < cost(old)
    }

    pub fn prefers_sext(&self, value: Value) -> bool {
        self.is_cheaper(Sign, Zero, value)
    }

    /// Zero extension beyond a word needs no instruction.
    pub fn prefers_zext(&self, value: Value) -> bool {
        let is_wide = self.root.ty.bits() > self.rewriter.function.machine.word.bits();
        self.is_cheaper(Zero, Sign, value) || (self.is_scalar() && is_wide && !self.prefers_sext(value))
    }

    pub fn has_free_zext(&self, value: Value) -> bool {
        self.is_free(Zero, value)
    }

    pub fn has_free_sext(&self, value: Value) -> bool {
        self.is_free(Sign, value)
    }

    /// Whether an extension of `value` would fold into it, or find it extended already.
    fn is_free(&self, extension: Extension, value: Value) -> bool {
        let function = &*self.rewriter.function;
        let is_extended = |trunc| {
            let facts = self.rewriter.facts(function.input(trunc, 0));
            let width = if extension == Zero { facts.unsigned_width() } else { facts.signed_width() };
            let is_promised = function[trunc].flags.contains(if extension == Zero { Flags::NUW } else { Flags::NSW });
            (is_promised || width <= value.ty.bits()) && facts.width() >= self.root.ty.bits()
        };
        self.is_register()
            && (value.constant().is_some()
                || value.produced_by(op::G_TRUNC).is_some_and(is_extended)
                || (self.is_load(value) && function.use_count(value.reg) == 1))
    }

    /// Whether `narrow`, a truncation of `wide`, would have to be extended again to be compared.
    pub fn is_promoted(&self, narrow: Value, wide: Value) -> bool {
        if wide.ty.is_vector() {
            return is_any(wide, &[op::G_ZEXTLOAD, op::G_SEXTLOAD, op::G_ASSERT_ZEXT, op::G_ASSERT_SEXT]);
        }
        narrow.ty.bits() < 32 && (32..=self.rewriter.function.machine.word.bits()).contains(&wide.ty.bits())
    }

    /// Whether an operation on `other` and an extension of `narrow` is as cheap in the narrow type. A truncation would
    /// keep a shift or a product from folding into it.
    pub fn is_narrowable(&self, narrow: Value, other: Value) -> bool {
        let is_foldable = is_any(other, &[op::G_SHL, op::G_LSHR, op::G_ASHR, op::G_MUL]);
        self.is_scalar() && narrow.ty.bits() == 32 && !is_foldable
    }

    /// Whether an addition of a value shifted by `amount`, and `extra` more instructions, beat a multiplication.
    pub fn beats_multiply(&self, amount: i64, extra: i64) -> bool {
        let costs = self.rewriter.costs;
        self.is_register() && costs.shifted_add_cost(amount as u32) + (extra as u32) < costs.multiply_cost()
    }
}
