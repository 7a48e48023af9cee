//! The AAPCS, as LLVM applies it to IR types.
//!
//! Floats and vectors go in float registers, where a `float` fills any gap that a `double` left. Variadic calls and
//! the run-time helpers use the base standard instead, in which everything goes in general registers. Callers and
//! callees both extend small integers, in gcc's code and in clang's.

use extant_abi::{Abi, CallConv, Context, Cut, Item, Location, Passing, Piece, Plan, Role, Signature, vector_register};
use extant_bits::Extension;
use extant_mir::{PhysReg, Ty, Units};

use crate::registers::{CALL_CLOBBERED, FP, d, q, r, s};
use crate::{Arm, Features};

const GENERAL_REGISTERS: u16 = 4;
const SINGLE_REGISTERS: u32 = 16;

/// LLVM's numbers for `arm_aapcscc` and `arm_aapcs_vfpcc`.
const BASE_STANDARD: CallConv = CallConv(67);
const VFP_STANDARD: CallConv = CallConv(68);

/// LLVM takes the conventions that preserve more for the base standard here.
fn is_base_standard(convention: CallConv) -> bool {
    matches!(convention, BASE_STANDARD | CallConv::PRESERVE_MOST | CallConv::PRESERVE_ALL)
}

impl Abi for Arm {
    fn long_double(&self) -> Ty {
        Ty::F64
    }

    fn frame_pointer(&self) -> PhysReg {
        FP
    }

    fn has_convention(&self, convention: CallConv) -> bool {
        matches!(
            convention,
            CallConv::C | CallConv::FAST | CallConv::COLD | CallConv::TAIL | CallConv::SWIFT | VFP_STANDARD
        ) || is_base_standard(convention)
    }

    fn assign(&self, signature: Signature, role: Role, items: &[Item], plan: &mut Plan) {
        let is_helper =
            signature.runtime.is_some_and(|name| name.starts_with("__aeabi_") || name.starts_with("__gnu_"));
        let is_base = signature.is_variadic || is_helper || is_base_standard(signature.convention);
        let mut assigner = Assigner { plan, next: 0, free_singles: (1 << SINGLE_REGISTERS) - 1, run: None };
        let mut rest_of_run = 0;
        for item in items {
            if let Some(context) = item.context.filter(|&context| is_base || context == Context::SwiftSelf) {
                assigner.plan.add_word(item.ty, r(if context == Context::Nest { 12 } else { 10 }));
                continue;
            }
            let (cut, ty, mut pieces) = self.cut(item.ty, is_base);
            let is_bool = item.ty == Ty::I1 && item.extension.is_none();
            let extension = if is_bool { Some(Extension::Zero) } else { item.extension };
            let is_first = rest_of_run == 0;
            let run = item.run.filter(|_| role != Role::Results).map_or(1, |run| run.length);
            rest_of_run = if is_first { run - 1 } else { rest_of_run - 1 };
            // Each member of an aggregate has its own alignment, and LLVM overlooks that of `fp128`.
            let is_wide = item.ty.bytes() > 4 && item.ty != Ty::F128;
            let is_doubleword =
                role != Role::Results && if item.by_value.is_some() { item.align_log2 >= 3 } else { is_wide };
            if let Some(bytes) = item.by_value {
                pieces = assigner.by_value(bytes, is_doubleword);
            } else if ty == Ty::I32 {
                assigner.general(pieces, is_first.then_some((run * pieces, is_doubleword)));
            } else {
                // The lanes of a vector of a register's size stay together too.
                let is_whole = run > 1 || matches!(item.ty.total_bits(), 64 | 128);
                let stack_align = if is_first && item.ty.is_vector() && is_doubleword { 8 } else { 4 };
                assigner.floats(ty, pieces, if is_first && is_whole { run * pieces } else { 0 }, stack_align);
            }
            let cut = if item.by_value.is_some() { Cut::Memory } else { cut };
            assigner.plan.passings.push(Passing { ty: item.ty, cut, pieces, extension, is_trusted: !is_bool });
        }
        if signature.callee_pops() {
            assigner.plan.take_stack(0, 8);
        }
        if signature.is_variadic && role == Role::Parameters {
            let next = assigner.next;
            plan.spare.extend((next..GENERAL_REGISTERS).map(|number| (Ty::I32, r(number))));
        }
    }

    fn call_clobbers(&self, _: Signature) -> Units {
        CALL_CLOBBERED
    }

    fn stack_align_log2(&self) -> u8 {
        3
    }
}

impl Arm {
    /// How a `ty` is cut, the type of the pieces, and their number.
    fn cut(&self, ty: Ty, is_base: bool) -> (Cut, Ty, u32) {
        let (scalar, count) = match ty.element() {
            Ty::F16 | Ty::F32 if !is_base => (Ty::F32, 1),
            Ty::F64 if !is_base => (Ty::F64, 1),
            _ => (Ty::I32, ty.bits().div_ceil(32)),
        };
        match Some(ty)
            .filter(|ty| ty.is_vector())
            .map(|ty| vector_register(ty).filter(|_| ty.element() != Ty::F16 && ty.lanes() > 1))
        {
            None => (Cut::Bits, scalar, count),
            Some(Some(register)) if self.has(Features::NEON) && !is_base => {
                (Cut::Vectors, register, ty.lanes().div_ceil(register.lanes()))
            }
            Some(Some(_)) if self.has(Features::NEON) && ty.total_bits().is_multiple_of(64) => {
                (Cut::Bits, Ty::I32, ty.total_bits() / 32)
            }
            Some(None) if self.has(Features::NEON) && !is_base && ty.bits() == 64 => (Cut::Lanes, Ty::F64, ty.lanes()),
            Some(_) => (Cut::Lanes, scalar, count * ty.lanes()),
        }
    }
}

struct Assigner<'a> {
    plan: &'a mut Plan,
    /// The next general register.
    next: u16,
    /// The S registers that carry nothing yet, as a mask.
    free_singles: u32,
    /// Within an aggregate: the S register at which its next piece starts, and how many pieces are left.
    run: Option<(u32, u32)>,
}

impl Assigner<'_> {
    fn push(&mut self, ty: Ty, location: Location) {
        self.plan.pieces.push(Piece { ty, location });
    }

    /// Starts an argument of `words`. It may go on from the registers to the stack only if that is still empty.
    fn start_general(&mut self, words: u32, is_doubleword: bool) {
        if is_doubleword {
            self.next = self.next.next_multiple_of(2);
        }
        if self.plan.stack_bytes > 0 && u32::from(self.next) + words > GENERAL_REGISTERS.into() {
            self.next = GENERAL_REGISTERS;
        }
        if is_doubleword && self.next == GENERAL_REGISTERS {
            self.plan.take_stack(0, 8);
        }
    }

    fn general(&mut self, words: u32, starts: Option<(u32, bool)>) {
        if let Some((total, is_doubleword)) = starts {
            self.start_general(total, is_doubleword);
        }
        for _ in 0..words {
            let location = if self.next < GENERAL_REGISTERS {
                Location::Register(r(self.next))
            } else {
                self.plan.take_stack(4, 4)
            };
            self.next = GENERAL_REGISTERS.min(self.next + 1);
            self.push(Ty::I32, location);
        }
    }

    /// Places a copy of `bytes`, and gives the number of pieces.
    fn by_value(&mut self, bytes: u64, is_doubleword: bool) -> u32 {
        let words = bytes.max(1).div_ceil(4);
        self.start_general(words.min(8) as u32, is_doubleword);
        let in_registers = words.min((GENERAL_REGISTERS - self.next).into());
        self.general(in_registers as u32, None);
        if words > in_registers {
            let location = self.plan.take_stack(4 * (words - in_registers), 4);
            self.push(Ty::I32, location);
        }
        in_registers as u32 + u32::from(words > in_registers)
    }

    /// Places `count` pieces. If they start a group of `together`, that takes consecutive registers or none.
    /// On the stack, the first starts at a multiple of `stack_align`.
    fn floats(&mut self, ty: Ty, count: u32, together: u32, mut stack_align: u32) {
        let width = ty.total_bits() / 32;
        let first_fit = |free: u32, singles: u32| {
            let mask = 1u32.checked_shl(singles)? - 1;
            (0..SINGLE_REGISTERS).step_by(width as usize).find(|&start| free >> start & mask == mask)
        };
        if together > 1 {
            let start = first_fit(self.free_singles, together * width);
            self.free_singles = if start.is_some() { self.free_singles } else { 0 };
            self.run = start.map(|start| (start, together));
        }
        for _ in 0..count {
            let start = match self.run {
                Some((start, left)) => {
                    self.run = (left > 1).then_some((start + width, left - 1));
                    Some(start)
                }
                None => first_fit(self.free_singles, width),
            };
            self.free_singles &= start.map_or(0, |start| !(((1 << width) - 1) << start));
            let location = match start {
                Some(start) => Location::Register(float_register(ty, (start / width) as u16)),
                None => self.plan.take_stack(ty.bytes().into(), ty.bytes().min(8).max(stack_align).into()),
            };
            stack_align = 4;
            self.push(ty, location);
        }
    }
}

/// The register with this number among those that hold a `ty`.
pub fn float_register(ty: Ty, number: u16) -> PhysReg {
    match ty.total_bits() {
        ..=32 => s(number),
        64 => d(number),
        _ => q(number),
    }
}
