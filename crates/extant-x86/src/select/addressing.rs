//! Matches addressing modes: a base, a scaled index and a displacement.

use extant_asm::forms::fits_signed;
use extant_codegen::select::Selector;
use extant_mir::{Flags, Inst, Leaf, Operand, Reg, TlsModel, Ty, op};

use crate::address::{Address, Reference};

/// How many sums deep to look.
const DEPTH: u32 = 3;

/// What the operand is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Access,
    Lea,
}

/// The terms found so far.
#[derive(Clone, Copy, Default)]
struct Terms {
    base: Option<Reg>,
    index: Option<Reg>,
    scale_log2: u8,
    offset: i64,
    /// The instruction that gives the thread pointer, or the address of a variable near it.
    thread: Option<Inst>,
}

/// Whether an offset from a symbol or a slot is sure to leave the sum within the reach of 32 bits.
pub fn is_near(offset: i64) -> bool {
    fits_signed(offset, 24)
}

/// The same for a slot, whose own distance may be nearly 2 GiB.
pub fn is_near_slot(s: &extant_mir::Function, slot: extant_mir::Slot, offset: i64) -> bool {
    (-0x4000..s.frame.slots[slot].size.min(1 << 31) as i64 + 0x4000).contains(&offset)
}

fn is_sum(s: &Selector, inst: Inst) -> bool {
    s[inst].opcode() == op::G_ADD || (s[inst].opcode() == op::G_OR && s[inst].flags.contains(Flags::DISJOINT))
}

impl Terms {
    fn with_register(mut self, reg: Reg) -> Option<Terms> {
        match (self.base, self.index) {
            (None, _) => self.base = Some(reg),
            (_, None) => self.index = Some(reg),
            _ => return None,
        }
        Some(self)
    }

    /// One bit is kept in hand for the pieces of an access.
    fn with_offset(self, offset: i64) -> Option<Terms> {
        self.offset.checked_add(offset).filter(|&sum| fits_signed(sum, 31)).map(|offset| Terms { offset, ..self })
    }

    fn with_both(self, s: &Selector, sum: Inst, purpose: Purpose, depth: u32) -> Option<Terms> {
        let (a, b) = s.pair(sum);
        let in_order =
            |first, first_depth, second| self.with(s, first, purpose, first_depth)?.with(s, second, purpose, depth);
        in_order(b, depth, a).or_else(|| in_order(a, depth, b)).or_else(|| in_order(b, 0, a))
    }

    fn with(self, s: &Selector, reg: Reg, purpose: Purpose, depth: u32) -> Option<Terms> {
        let folded = match (s.constant(reg), s.producer(reg)) {
            (Some(offset), _) => self.with_offset(offset),
            (_, Some(inst)) if depth > 0 && !s.feeds_phi(reg) => self.with_producer(s, inst, purpose, depth - 1),
            _ => None,
        };
        folded.or_else(|| self.with_register(reg))
    }

    fn with_producer(self, s: &Selector, inst: Inst, purpose: Purpose, depth: u32) -> Option<Terms> {
        let is_accessed = purpose == Purpose::Access;
        match s[inst].opcode() {
            op::G_THREAD_POINTER if is_accessed && self.thread.is_none() => Some(Terms { thread: Some(inst), ..self }),
            op::G_TLS_ADDRESS if is_accessed && self.thread.is_none() => {
                let Operand::Symbol(symbol, 0) = s.inputs(inst)[0] else { return None };
                (s[symbol].tls == Some(TlsModel::LocalExec)).then_some(Terms { thread: Some(inst), ..self })
            }
            op::G_SHL if self.index.is_none() && (is_accessed || s.is_not_hotter(inst)) => {
                let (value, amount) =
                    s.shifted_by_constant(s.result(inst), op::G_SHL).filter(|&(_, amount)| amount <= 3)?;
                let scaled = |terms: Terms, index| Terms { index: Some(index), scale_log2: amount as u8, ..terms };
                let displaced = s
                    .with_constant(value, op::G_ADD)
                    .filter(|_| s.sole(value).is_some() && s.use_count(s.result(inst)) == 1);
                let inner = displaced.and_then(|(index, offset)| {
                    Some(scaled(self.with_offset(offset.checked_mul(1 << amount)?)?, index))
                });
                inner.or(Some(scaled(self, value)))
            }
            _ if is_sum(s, inst) => {
                let result = s.result(inst);
                let adds_constant = s.constant(s.input(inst, 1)).is_some();
                let is_worth_it = s.sole(result).is_some()
                    || (is_accessed && (adds_constant || (s.is_only_a_base(result) && s.is_not_hotter(inst))));
                is_worth_it.then(|| self.with_both(s, inst, purpose, depth))?
            }
            _ => None,
        }
    }

    fn finish(mut self, s: &mut Selector) -> Address {
        let is_slot = |reg: Option<Reg>| matches!(reg.and_then(|reg| s.leaf(reg)), Some(Leaf::Slot(..)));
        if self.scale_log2 == 0 && (self.base.is_none() || is_slot(self.index)) {
            (self.base, self.index) = (self.index, self.base);
        } else if self.scale_log2 == 1 && self.base.is_none() {
            (self.base, self.scale_log2) = (self.index, 0);
        }
        let plain = Address {
            base: self.base.map(Operand::from),
            index: self.index.map(Operand::from),
            scale_log2: self.scale_log2,
            displacement: self.offset.into(),
            reference: Reference::Direct,
            is_in_thread: self.thread.is_some(),
        };
        if let Some(&Operand::Symbol(variable, _)) = self.thread.and_then(|inst| s.inputs(inst).first()) {
            let displacement = Operand::Symbol(variable, self.offset);
            return Address { displacement, reference: Reference::ThreadOffset, ..plain };
        }
        match self.base.and_then(|base| s.leaf(base)) {
            Some(Leaf::Slot(slot, start)) if is_near_slot(s, slot, start.saturating_add(self.offset)) => {
                Address { base: Some(Operand::Slot(slot, 0)), ..plain }.plus(start)
            }
            Some(Leaf::Symbol(symbol, start)) if is_near(start.saturating_add(self.offset)) => {
                if s[symbol].is_direct && self.index.is_none() && !plain.is_in_thread {
                    return Address::of_symbol(Operand::Symbol(symbol, start + self.offset), Reference::Direct);
                }
                Address { base: Some(s.add_leaf(Ty::I64, Leaf::Symbol(symbol, 0)).into()), ..plain }.plus(start)
            }
            _ => plain,
        }
    }
}

/// The operand that accesses memory at `pointer`.
pub fn address(s: &mut Selector, pointer: Reg) -> Address {
    let terms = Terms::default().with(s, pointer, Purpose::Access, DEPTH + 1);
    terms.expect("one register always fits").finish(s)
}

/// The operand of a `lea` that does the sum `inst`, if that does more than an addition can.
pub fn lea_for(s: &mut Selector, inst: Inst) -> Option<Address> {
    let terms = Terms::default().with_both(s, inst, Purpose::Lea, DEPTH - 1)?;
    let has_slot =
        [terms.base, terms.index].into_iter().flatten().any(|reg| matches!(s.leaf(reg), Some(Leaf::Slot(..))));
    (has_slot || terms.scale_log2 > 0 || (terms.index.is_some() && terms.offset != 0)).then(|| terms.finish(s))
}
