//! Local rewrites that rules cannot express, because they touch memory or floats, or make two results.

use extant_mir::{Flags, Function, Inst, Opcode, Pred, Properties, Reg, Ty, op};

use super::Phase;
use super::rewriter::Rewriter;

/// How many instructions apart the parts of an idiom may be.
const NEAR: usize = 6;

/// The sides of `compare`, if it asks whether one is below the other, unsigned.
fn lesser_and_greater(function: &Function, compare: Inst) -> Option<(Reg, Reg)> {
    match (function.inputs(compare)[0].pred(), [1, 2].map(|index| function.input(compare, index))) {
        (Pred::Ult, [lesser, greater]) | (Pred::Ugt, [greater, lesser]) => Some((lesser, greater)),
        _ => None,
    }
}

/// Whether an addition in `ty` gives its carry for nothing.
pub(super) fn has_carry(function: &Function, ty: Ty) -> bool {
    ty == Ty::I32 || ty == function.machine.word
}

impl Rewriter<'_> {
    #[inline]
    pub(super) fn idiom(&mut self, inst: Inst) -> Option<()> {
        match self.function[inst].opcode() {
            op::G_ZEXT | op::G_SEXT if self.phase == Phase::AfterLegalization => self.extend_load_further(inst),
            _ if self.phase == Phase::AfterLegalization => None,
            op::G_OR => self.gather_bytes(inst),
            op::G_STORE => self.scatter_bytes(inst).or_else(|| self.store_field(inst)),
            op::G_ADD | op::G_SUB | op::G_UDIV | op::G_UREM | op::G_SDIV | op::G_SREM => self.narrow_wide(inst),
            op::G_SMIN | op::G_SMAX | op::G_UMIN | op::G_UMAX | op::G_ABS => self.narrow_wide(inst),
            op::G_FPTOSI | op::G_FPTOUI | op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => self.truncate_once(inst),
            op::G_ICMP => self.test_carry(inst),
            op::G_SELECT => self.choose_address(inst),
            op::G_EXTRACT_LANE => self.load_lane(inst),
            op::G_SITOFP | op::G_UITOFP => self.convert_narrow(inst),
            op::G_FMUL => self.double_by_adding(inst),
            op::G_FADD => self.subtract_negation(inst),
            _ => None,
        }
    }

    /// The producer of `reg`, if it has `opcode` and goes away with `root`.
    pub(super) fn only_for(&self, reg: Reg, opcode: Opcode, root: Inst) -> Option<Inst> {
        self.function.produced_by(reg, opcode).filter(|&inner| self.is_only_for(inner, root))
    }

    /// Whether `loads` are all among the `window` instructions before `inst`, and could as well happen there.
    pub(super) fn can_wait_for(&self, loads: &[Inst], inst: Inst, window: usize) -> bool {
        let function = &*self.function;
        let keeps_memory = |&other: &Inst| {
            !function[other].has(Properties::STORES | Properties::EFFECTS) && function[other].access.is_simple()
        };
        let earlier = std::iter::successors(function.previous(inst), |&other| function.previous(other));
        earlier
            .take(window)
            .take_while(keeps_memory)
            .filter(|other| loads.contains(other))
            .nth(loads.len() - 1)
            .is_some()
    }

    /// Folds an extension of an extending load into the load.
    fn extend_load_further(&mut self, inst: Inst) -> Option<()> {
        let (source, ty) = (self.function.input(inst, 0), self.function.ty(self.function.result(inst)));
        let kind = if self.function[inst].opcode() == op::G_SEXT { op::G_SEXTLOAD } else { op::G_ZEXTLOAD };
        let load = self.only_for(source, kind, inst).filter(|&load| self.function[load].access.is_simple())?;
        let (address, access) = (self.function.input(load, 0), self.function[load].access);
        let wide = ty.is_scalar_int().then(|| self.function.before(load).load(kind, ty, address, access))?;
        self.learn(self.function.producer(wide)?);
        self.because(|| "the load extends it all the way".to_owned());
        self.replace(inst, wide);
        Some(())
    }

    /// `select c, (load a), (load b)` becomes `load (select c, a, b)`, if the addresses are in registers anyway.
    fn choose_address(&mut self, select: Inst) -> Option<()> {
        let function = &*self.function;
        let load = |index| self.only_for(function.input(select, index), op::G_LOAD, select);
        let (loads, condition) = ([load(1)?, load(2)?], function.input(select, 0));
        let [a, b] = loads.map(|load| function.input(load, 0));
        let is_computed =
            |address| function.leaf(address).is_some() || function.produced_by(address, op::G_ADD).is_some();
        if function.ty(condition).is_vector()
            || is_computed(a)
            || is_computed(b)
            || !self.can_wait_for(&loads, select, NEAR)
        {
            return None;
        }
        let (ty, [first, second]) = (function.ty(function.result(select)), loads.map(|load| function[load].access));
        let access = extant_mir::Access::plain(first.bytes, first.align_log2.min(second.align_log2));
        let address = self.build(select, op::G_SELECT, self.function.ty(a), (condition, a, b), Flags::empty());
        let loaded = self.function.before(select).load(op::G_LOAD, ty, address, access);
        self.replace(select, loaded);
        Some(())
    }

    /// `a + b < a`, unsigned, becomes the carry of the addition.
    fn test_carry(&mut self, compare: Inst) -> Option<()> {
        let function = &*self.function;
        let (sum, term) = lesser_and_greater(function, compare)?;
        let (add, ty) = (function.produced_by(sum, op::G_ADD)?, function.ty(sum));
        let terms = [0, 1].map(|index| function.input(add, index));
        let mut earlier = std::iter::successors(Some(compare), |&inst| function.previous(inst)).take(NEAR);
        if !terms.contains(&term) || !has_carry(function, ty) || !earlier.any(|inst| inst == add) {
            return None;
        }
        let results = (self.function.add_reg(ty), self.function.add_reg(Ty::I1));
        let checked = self.function.before(add).emit(op::G_UADDO, results, &terms[..]);
        self.learn(checked);
        self.function.rewrite(add, op::COPY, &[results.0.into()]);
        self.replace(compare, results.1);
        Some(())
    }

    /// Converts an integer to a float as a word if it fits one, and as a signed number if it is one.
    fn convert_narrow(&mut self, inst: Inst) -> Option<()> {
        let (mut value, old) = (self.function.input(inst, 0), self.function[inst].opcode());
        let from = Some(self.function.ty(value)).filter(|&ty| ty == Ty::I32 || ty == Ty::I64)?;
        let facts = self.facts(value);
        let is_signed = old == op::G_SITOFP || facts.is_non_negative();
        let (opcode, ty) = match is_signed {
            true if facts.is_sign_extended(32) => (op::G_SITOFP, Ty::I32),
            _ if facts.is_zero_extended(32) => (op::G_UITOFP, Ty::I32),
            true => (op::G_SITOFP, from),
            false => return None,
        };
        if (opcode, ty) == (old, from) {
            return None;
        }
        value = self.resize(inst, op::G_ZEXT, ty, value, Flags::empty());
        let float = self.build(inst, opcode, self.function.ty(self.function.result(inst)), value, Flags::empty());
        self.because(|| "the conversion can read it as it was".to_owned());
        self.replace(inst, float);
        Some(())
    }

    /// Drops a rounding towards zero before a conversion to an integer, which does that anyway.
    fn truncate_once(&mut self, convert: Inst) -> Option<()> {
        let whole = self.function.input(convert, 0);
        let source = self.function.input(self.function.produced_by(whole, op::G_FTRUNC)?, 0);
        self.function.set_input_reg(convert, 0, source);
        self.function.erase_if_unused(whole);
        Some(())
    }

    fn double_by_adding(&mut self, product: Inst) -> Option<()> {
        let (value, factor) = (self.function.input(product, 0), self.function.input(product, 1));
        let ty = self.function.ty(value);
        // Of the bits of 2.0, only the highest of the exponent is set.
        if !matches!(ty.element(), Ty::F32 | Ty::F64) || self.function.constant(factor) != Some(1 << (ty.bits() - 2)) {
            return None;
        }
        let sum = self.build(product, op::G_FADD, ty, (value, value), self.function[product].flags);
        self.replace(product, sum);
        Some(())
    }

    fn subtract_negation(&mut self, sum: Inst) -> Option<()> {
        let function = &*self.function;
        let (kept, negation) = [(0, 1), (1, 0)].into_iter().find_map(|(kept, negated)| {
            Some((function.input(sum, kept), function.produced_by(function.input(sum, negated), op::G_FNEG)?))
        })?;
        let (inputs, flags) = ((kept, function.input(negation, 0)), function[sum].flags);
        let difference = self.build(sum, op::G_FSUB, self.function.ty(kept), inputs, flags);
        self.replace(sum, difference);
        Some(())
    }
}
