//! Load and store narrowing, and merging of constant stores. Every target is little-endian.

use extant_bits::run_of_ones;
use extant_mir::{Access, Function, Inst, Leaf, Opcode, Properties, Reg, Ty, op};

use super::Phase;
use super::rewriter::Rewriter;

fn only_producer(function: &Function, reg: Reg) -> Option<Inst> {
    function.producer(reg).filter(|_| function.use_count(reg) == 1)
}

/// Whether `address` is a sum of two registers, to which no access can add an offset.
fn is_indexed(function: &Function, address: Reg) -> bool {
    function.produced_by(address, op::G_ADD).is_some() && split_address(function, address).1 == 0
}

impl Rewriter<'_> {
    /// The field that `inst` extends from the bottom of another value: that value, its lowest bit there, and its width.
    fn extended_field(&self, inst: Inst) -> Option<(Reg, u32, u32)> {
        let function = &*self.function;
        let (source, width) = (function.input(inst, 0), function.ty(function.result(inst)).bits());
        let amount = |inst| function.constant(function.input(inst, 1)).and_then(|value| u32::try_from(value).ok());
        let inner = |opcodes: &[Opcode]| {
            let shift = only_producer(function, source).filter(|&shift| opcodes.contains(&function[shift].opcode()))?;
            Some((function.input(shift, 0), amount(shift)?))
        };
        let bits = match function[inst].opcode() {
            op::G_AND => amount(inst).filter(|mask| mask & mask.wrapping_add(1) == 0)?.count_ones(),
            op::G_SEXT_INREG => function.inputs(inst)[1].imm() as u32,
            _ => {
                let ((whole, raised), lowered) = (inner(&[op::G_SHL]).unwrap_or((source, 0)), amount(inst)?);
                return Some((whole, lowered.checked_sub(raised)?, width.checked_sub(lowered)?));
            }
        };
        let (whole, lowest) = inner(&[op::G_LSHR, op::G_ASHR]).unwrap_or((source, 0));
        Some((whole, lowest, bits))
    }

    /// Loads only the byte, halfword or word that a mask or a shift takes from a load.
    pub(super) fn narrow_load(&mut self, inst: Inst) -> Option<()> {
        let function = &*self.function;
        let ty = function.ty(function.result(inst));
        if self.phase == Phase::BeforeLegalization || ty.is_vector() {
            return None;
        }
        let (whole, lowest, mut bits) = self.extended_field(inst)?;
        let mut load = only_producer(function, whole)?;
        let has_own_width = matches!(function[inst].opcode(), op::G_AND | op::G_SEXT_INREG);
        let is_cast = has_own_width && matches!(function[load].opcode(), op::G_ANYEXT | op::G_ZEXT | op::G_SEXT);
        if is_cast {
            load = only_producer(function, function.input(load, 0))?;
        }
        let (access, origin) = (function[load].access, function[load].origin);
        let extending =
            if matches!(function[inst].opcode(), op::G_AND | op::G_LSHR) { op::G_ZEXTLOAD } else { op::G_SEXTLOAD };
        if function[load].opcode() == extending && !is_cast {
            bits = bits.min((8 * access.bytes).checked_sub(lowest)?);
        }
        let is_load = matches!(function[load].opcode(), op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD);
        let is_piece = matches!(bits, 8 | 16 | 32) && lowest % bits == 0 && lowest / 8 + bits / 8 <= access.bytes;
        if !is_load || !access.is_simple() || !is_piece || bits >= ty.bits() {
            return None;
        }
        let address = function.input(load, 0);
        if lowest != 0 && is_indexed(function, address) {
            return None;
        }
        let mut builder = self.function.at(extant_mir::Position::Before(load), origin);
        let address = builder.offset(address, i64::from(lowest / 8));
        let narrow = builder.load(extending, ty, address, access.piece(lowest / 8, bits / 8));
        self.learn(self.function.producer(narrow)?);
        self.because(|| format!("a load of {bits} bits extends them itself"));
        self.replace(inst, narrow);
        Some(())
    }

    /// Loads only the lane that is taken from a vector.
    pub(super) fn load_lane(&mut self, extract: Inst) -> Option<()> {
        let function = &*self.function;
        let (vector, ty) = (function.input(extract, 0), function.ty(function.result(extract)));
        let (load, whole) = (self.only_for(vector, op::G_LOAD, extract)?, function.ty(vector));
        let lane =
            u32::try_from(function.constant(function.input(extract, 1))?).ok().filter(|&lane| lane < whole.lanes())?;
        let (access, address) = (function[load].access, function.input(load, 0));
        if !access.is_simple() || ty != whole.element() || !matches!(ty.bits(), 8 | 16 | 32 | 64) {
            return None;
        }
        let (mut builder, offset) = (self.function.before(load), lane * ty.bytes());
        let address = builder.offset(address, offset.into());
        let loaded = builder.load(op::G_LOAD, ty, address, access.piece(offset, ty.bytes()));
        self.replace(extract, loaded);
        Some(())
    }

    /// Stores only the byte, halfword or word that replaces a field of what was just loaded from the same place.
    pub(super) fn store_field(&mut self, store: Inst) -> Option<()> {
        const NEAR: usize = 12;
        let function = &*self.function;
        let (whole, address, access) = (function.input(store, 0), function.input(store, 1), function[store].access);
        let ty = Some(function.ty(whole)).filter(|&ty| matches!(ty, Ty::I16 | Ty::I32 | Ty::I64))?;
        let or = self.only_for(whole, op::G_OR, store).filter(|_| access.is_simple() && access.bytes == ty.bytes())?;
        let (field, lowest, bits) = [(0, 1), (1, 0)].into_iter().find_map(|(kept, inserted)| {
            let and = self.only_for(function.input(or, kept), op::G_AND, store)?;
            let load = self.only_for(function.input(and, 0), op::G_LOAD, store)?;
            let (hole, field) =
                (ty.unsigned(!function.constant(function.input(and, 1))?), function.input(or, inserted));
            let (lowest, bits) = run_of_ones(hole)?;
            let is_piece = matches!(bits, 8 | 16 | 32) && lowest % bits == 0 && bits < ty.bits();
            let fills_only_hole = ty.unsigned(!self.facts(field).zeros() as i64) & !hole == 0;
            let is_unchanged = function.input(load, 0) == address
                && function[load].access.bytes == access.bytes
                && self.can_wait_for(&[load], store, NEAR);
            (is_piece && fills_only_hole && is_unchanged).then_some((field, lowest, bits))
        })?;
        let mut builder = self.function.before(store);
        let (lowered, address) =
            (builder.binary_with(op::G_LSHR, field, lowest.into()), builder.offset(address, (lowest / 8).into()));
        let piece = builder.value(op::G_TRUNC, Ty::int(bits), lowered);
        self.function.set_inputs(store, &[piece.into(), address.into()]);
        self.function[store].access = access.piece(lowest / 8, bits / 8);
        self.function.erase_if_unused(whole);
        Some(())
    }
}

/// What constant offsets are counted from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Reg(Reg),
    Leaf(Leaf),
}

pub(super) fn split_address(function: &Function, address: Reg) -> (Base, i64) {
    let parts = |add| Some((Base::Reg(function.input(add, 0)), function.constant(function.input(add, 1))?));
    match function.leaf(address) {
        Some(Leaf::Symbol(symbol, offset)) => (Base::Leaf(Leaf::Symbol(symbol, 0)), offset),
        Some(Leaf::Slot(slot, offset)) => (Base::Leaf(Leaf::Slot(slot, 0)), offset),
        _ => function.produced_by(address, op::G_ADD).and_then(parts).unwrap_or((Base::Reg(address), 0)),
    }
}

#[derive(Clone, Copy)]
struct ConstantStore {
    inst: Inst,
    offset: i64,
    access: Access,
    value: u64,
}

/// Merges stores of constants to neighbouring addresses.
#[derive(Default)]
pub struct StoreMerger {
    base: Option<Base>,
    /// Recent stores from that base, which could as well happen at the instruction being visited.
    recent: Vec<ConstantStore>,
}

impl StoreMerger {
    /// How many stores are remembered.
    const WINDOW: usize = 16;

    pub fn forget(&mut self) {
        self.recent.clear();
    }

    #[inline]
    pub fn visit(&mut self, rewriter: &mut Rewriter, inst: Inst) {
        let data = &rewriter.function[inst];
        if data.opcode() == op::G_STORE && data.access.is_simple() {
            self.visit_store(rewriter, inst);
        } else if data.has(Properties::LOADS | Properties::STORES | Properties::EFFECTS) {
            self.forget();
        }
    }

    fn visit_store(&mut self, rewriter: &mut Rewriter, inst: Inst) {
        let function = &*rewriter.function;
        let ((base, offset), access) = (split_address(function, function.input(inst, 1)), function[inst].access);
        if self.base.replace(base) != Some(base) || self.recent.len() == Self::WINDOW {
            self.forget();
        }
        let ends_by =
            |start: i64, bytes: u32, limit: i64| start.checked_add(bytes.into()).is_some_and(|end| end <= limit);
        self.recent
            .retain(|old| ends_by(old.offset, old.access.bytes, offset) || ends_by(offset, access.bytes, old.offset));
        let source = function.input(inst, 0);
        let Some(value) = function.constant(source).filter(|_| function.ty(source).is_scalar_int()) else { return };
        let mut store = ConstantStore { inst, offset, access, value: Ty::int(access.bytes * 8).unsigned(value) };
        while let Some((index, merged)) =
            (0..).zip(&self.recent).find_map(|(index, &old)| Some((index, merge(rewriter, old, store)?)))
        {
            let old = self.recent.swap_remove(index).inst;
            let function = &mut *rewriter.function;
            let addresses = [old, inst].map(|store| function.input(store, 1));
            let constant = function.add_constant(Ty::int((merged.access.bytes * 8).max(32)), merged.value as i64);
            function.set_inputs(inst, &[constant.into(), function.input(merged.inst, 1).into()]);
            function[inst].access = merged.access;
            function.erase(old);
            addresses.into_iter().for_each(|address| function.erase_if_unused(address));
            store = ConstantStore { inst, ..merged };
        }
        self.recent.push(store);
    }
}

/// One store that does the work of both and saves instructions. Its `inst` is the one with the lower address.
fn merge(rewriter: &Rewriter, a: ConstantStore, b: ConstantStore) -> Option<ConstantStore> {
    let (low, high) = if a.offset < b.offset { (a, b) } else { (b, a) };
    let (half, bytes) = (low.access.bytes, 2 * low.access.bytes);
    let is_adjacent = high.access.bytes == half && high.offset.wrapping_sub(low.offset) == half.into();
    let is_aligned = u32::from(low.access.align_log2) >= bytes.ilog2() || rewriter.costs.has_fast_misaligned_access();
    if !is_adjacent || !is_aligned || bytes > rewriter.function.machine.word.bytes() {
        return None;
    }
    let value = low.value | high.value << (8 * half);
    let is_cheap = bytes <= 4 || i32::try_from(value as i64).is_ok();
    is_cheap.then_some(ConstantStore { access: Access { bytes, ..low.access }, value, ..low })
}
