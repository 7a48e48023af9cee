//! Narrower loads and wider stores. Every target is little-endian.

use extant_mir::{Access, Function, Inst, Leaf, Properties, Reg, Ty, op};

use super::Phase;
use super::rewriter::Rewriter;

impl Rewriter<'_> {
    /// Loads only the byte, halfword or word that a mask or a shift takes from a load.
    pub(super) fn narrow_load(&mut self, inst: Inst) -> Option<()> {
        let function = &*self.function;
        let ty = function.ty(function.result(inst));
        let only_producer = |reg: Reg| function.producer(reg).filter(|_| function.use_count(reg) == 1);
        let inner = only_producer(function.input(inst, 0))?;
        if self.phase == Phase::BeforeLegalization || ty.is_vector() {
            return None;
        }
        let amount = |inst| function.constant(function.input(inst, 1)).and_then(|value| u32::try_from(value).ok());
        let opcode = function[inst].opcode();
        let (shift, bits) = match opcode {
            op::G_LSHR | op::G_ASHR => (Some(inst), ty.bits().checked_sub(amount(inst)?)?),
            _ => {
                let shift = Some(inner).filter(|&inner| matches!(function[inner].opcode(), op::G_LSHR | op::G_ASHR));
                let is_mask = |mask: &u32| mask & mask.wrapping_add(1) == 0;
                let bits = match opcode {
                    op::G_AND => amount(inst).filter(is_mask)?.count_ones(),
                    _ => function.inputs(inst)[1].imm() as u32,
                };
                (shift, bits)
            }
        };
        let (load, lowest) = match shift {
            Some(shift) => (only_producer(function.input(shift, 0))?, amount(shift)?),
            None => (inner, 0),
        };
        let (access, origin) = (function[load].access, function[load].origin);
        let is_load = matches!(function[load].opcode(), op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD);
        let is_piece = matches!(bits, 8 | 16 | 32) && lowest % bits == 0 && lowest / 8 + bits / 8 <= access.bytes;
        if !is_load || !access.is_simple() || !is_piece || bits >= ty.bits() {
            return None;
        }
        let address = function.input(load, 0);
        let is_indexed = function.produced_by(address, op::G_ADD).is_some() && split_address(function, address).1 == 0;
        if lowest != 0 && is_indexed {
            return None;
        }
        let extending = if matches!(opcode, op::G_AND | op::G_LSHR) { op::G_ZEXTLOAD } else { op::G_SEXTLOAD };
        let mut builder = self.function.at(extant_mir::Position::Before(load), origin);
        let address = builder.offset(address, i64::from(lowest / 8));
        let narrow = builder.load(extending, ty, address, access.piece(lowest / 8, bits / 8));
        self.learn(self.function.producer(narrow)?);
        self.because(|| format!("a load of {bits} bits extends them itself"));
        self.replace(inst, narrow);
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
