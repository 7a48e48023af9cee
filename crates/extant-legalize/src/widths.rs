//! How many bits of an integer matter, judged from the few instructions that lead to it.
//!
//! This is no dataflow analysis: it only keeps legalization from adding extensions that are plainly needless.

use extant_mir::{Def, Function, Leaf, Opcode, Reg, op};
use rustc_hash::FxHashMap;

/// How many producers deep to look.
const DEPTH: u32 = 5;

/// A value is the zero extension of its low `unsigned` bits, and the sign extension of its low `signed` bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Widths {
    pub unsigned: u32,
    pub signed: u32,
}

/// Widths that legal code does not show: those of what it was lowered from, and those that narrow types promised.
pub(super) type Recorded = FxHashMap<Reg, Widths>;

impl Widths {
    /// Those of a value of `bits` that is the `extension` of its low `width`.
    pub fn extended(extension: Opcode, width: u32, bits: u32) -> Widths {
        match extension {
            op::G_SEXT => Widths { unsigned: bits, signed: width },
            _ => Widths { unsigned: width, signed: bits.min(width + 1) },
        }
    }

    /// The widths of `reg`, given those that its code no longer shows.
    pub fn of(function: &Function, reg: Reg, recorded: &Recorded) -> Widths {
        Widths::within(DEPTH, function, reg, recorded)
    }

    fn within(depth: u32, function: &Function, reg: Reg, recorded: &Recorded) -> Widths {
        let bits = function.ty(reg).bits();
        let unsigned = |width: u32| Widths { unsigned: width, signed: bits };
        let signed = |width: u32| Widths { unsigned: bits, signed: width };
        let found = match function.def(reg) {
            Def::Leaf(Leaf::Constant(value)) if value >= 0 => unsigned(64 - value.leading_zeros()),
            Def::Leaf(Leaf::Constant(value)) => signed(65 - value.leading_ones()),
            Def::Inst(inst) if depth > 0 => {
                let input = |index| Widths::within(depth - 1, function, function.input(inst, index), recorded);
                let amount =
                    || function.constant(function.input(inst, 1)).map_or(0, |by| by.clamp(0, bits.into()) as u32);
                let width = || function.inputs(inst)[1].imm() as u32;
                let loaded = || function[inst].access.bytes * 8 / function.ty(reg).lanes();
                match function[inst].opcode() {
                    op::G_ICMP | op::G_FCMP | op::G_ICMP_PAIR if !function.ty(reg).is_vector() => unsigned(1),
                    op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO | op::G_SMULO | op::G_UMULO
                        if function.result(inst) != reg && !function.ty(reg).is_vector() =>
                    {
                        unsigned(1)
                    }

                    op::G_ZEXTLOAD => unsigned(loaded()),
                    op::G_SEXTLOAD => signed(loaded()),
                    op::G_ASSERT_ZEXT => unsigned(width()),
                    op::G_ASSERT_SEXT | op::G_SEXT_INREG => signed(width()),
                    op::G_CTLZ | op::G_CTTZ | op::G_CTPOP => unsigned(bits.ilog2() + 1),
                    op::G_ZEXT | op::G_UDIV | op::G_USUBSAT => unsigned(input(0).unsigned),
                    op::G_SEXT => signed(input(0).signed),
                    op::G_TRUNC => input(0),
                    op::G_SHL if amount() > 0 => unsigned(input(0).unsigned + amount()),
                    op::G_LSHR => unsigned(input(0).unsigned.saturating_sub(amount())),
                    op::G_ASHR => signed(input(0).signed.saturating_sub(amount()).max(1)),
                    op::G_UREM => unsigned(input(1).unsigned),
                    op::G_SREM => signed(input(0).signed.min(input(1).signed)),
                    op::G_ABS => unsigned(input(0).signed),
                    op::G_SMAX => match (input(0), input(1)) {
                        (a, floor) if floor.unsigned < bits => unsigned((a.signed - 1).max(floor.unsigned)),
                        (a, b) => a.join(b),
                    },
                    op::G_AND | op::G_UMIN => {
                        let (a, b) = (input(0), input(1));
                        Widths { unsigned: a.unsigned.min(b.unsigned), ..a.join(b) }
                    }
                    op::G_OR | op::G_XOR | op::G_UMAX | op::G_SMIN => input(0).join(input(1)),
                    op::G_SELECT => input(1).join(input(2)),
                    _ => unsigned(bits),
                }
            }
            _ => unsigned(bits),
        };
        let found = recorded.get(&reg).map_or(found, |known| found.meet(*known));
        Widths { unsigned: found.unsigned.min(bits), signed: found.signed.min(found.unsigned + 1).min(bits) }
    }

    fn meet(self, other: Widths) -> Widths {
        Widths { unsigned: self.unsigned.min(other.unsigned), signed: self.signed.min(other.signed) }
    }

    fn join(self, other: Widths) -> Widths {
        Widths { unsigned: self.unsigned.max(other.unsigned), signed: self.signed.max(other.signed) }
    }
}
