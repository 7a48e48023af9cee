//! AAPCS64, as LLVM applies it to IR types.
//!
//! The standard leaves the bits above a small integer undefined, and gcc does not extend them. So an extension
//! that the IR asks for is provided, but it is relied on only under `fastcc`, which gcc does not have.

use extant_abi::{Abi, CallConv, Context, Cut, Item, Location, Passing, Piece, Plan, Role, Signature, vector_register};
use extant_bits::Extension;
use extant_mir::{PhysReg, Ty, Units};

use crate::registers::{CALL_CLOBBERED, CALLEE_SAVED, FP, d, q, q_units, x, x_units};
use crate::{Aarch64, Features};

/// How many registers of each bank carry values.
const ARGUMENT_REGISTERS: u16 = 8;
/// Carries the address of a result in memory.
const RESULT_ADDRESS: PhysReg = x(8);
const PRESERVE_NONE_ARGUMENTS: [u16; 24] =
    [20, 21, 22, 23, 24, 25, 26, 27, 28, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 9, 15];

impl Abi for Aarch64 {
    fn long_double(&self) -> Ty {
        Ty::F128
    }

    fn frame_pointer(&self) -> PhysReg {
        FP
    }

    fn has_convention(&self, convention: CallConv) -> bool {
        matches!(
            convention,
            CallConv::C
                | CallConv::FAST
                | CallConv::COLD
                | CallConv::TAIL
                | CallConv::SWIFT
                | CallConv::PRESERVE_MOST
                | CallConv::PRESERVE_ALL
                | CallConv::PRESERVE_NONE
        )
    }

    fn assign(&self, signature: Signature, role: Role, items: &[Item], plan: &mut Plan) {
        let has_more =
            signature.convention == CallConv::PRESERVE_NONE && !signature.is_variadic && role != Role::Results;
        let general = if has_more { &PRESERVE_NONE_ARGUMENTS[..] } else { &[0, 1, 2, 3, 4, 5, 6, 7] };
        let mut assigner = Assigner { plan, general, next: [0; 2] };
        let mut rest_of_array = 0;
        for item in items {
            if let Some(context) = item.context {
                assigner.plan.add_word(item.ty, x(if context == Context::Nest { 15 } else { 20 }));
                continue;
            }
            if has_more
                && (item.is_result_address
                    || item.by_value.is_some()
                    || item.run.is_some_and(|run| run.is_array)
                    || item.ty == Ty::I128)
            {
                assigner.plan.refusal = Some("an array, an `i128` or an object in memory under `preserve_nonecc`");
            }
            let (cut, ty, count) = if item.by_value.is_some() { (Cut::Memory, Ty::I64, 1) } else { self.cut(item.ty) };
            // clang's code relies on a `bool` being 0 or 1 whatever its attributes.
            let is_bool = item.ty == Ty::I1 && item.extension.is_none();
            let extension = if is_bool { Some(Extension::Zero) } else { item.extension };
            let is_trusted = signature.convention == CallConv::FAST && !is_bool;
            assigner.plan.passings.push(Passing { ty: item.ty, cut, pieces: count, extension, is_trusted });

            if let Some(run) = item.run.filter(|run| run.is_array && role != Role::Results && ty != Ty::I32) {
                assigner.start_array(ty, run.length * count, item.align_log2);
                rest_of_array = run.length;
            }
            if let Some(bytes) = item.by_value {
                let location = assigner.plan.take_stack(bytes.max(1).next_multiple_of(8), 8.max(1 << item.align_log2));
                assigner.plan.pieces.push(Piece { ty, location });
            } else if item.is_result_address {
                assigner.plan.pieces.push(Piece { ty, location: Location::Register(RESULT_ADDRESS) });
            } else if rest_of_array > 0 {
                rest_of_array -= 1;
                // The members follow one another, from wherever the array's own alignment has put it.
                assigner.place(ty, count, ty.bytes(), 1);
            } else {
                if ty == Ty::I64 && count > 1 && role != Role::Results {
                    assigner.align_to_pair();
                }
                assigner.place(ty, count, ty.bytes().max(8), ty.bytes().max(8));
            }
        }
        assigner.plan.stack_bytes =
            assigner.plan.stack_bytes.next_multiple_of(if signature.callee_pops() { 16 } else { 8 });
        if signature.is_variadic && role == Role::Parameters {
            let [general, vector] = assigner.next;
            plan.spare.extend((general..ARGUMENT_REGISTERS).map(|number| (Ty::I64, x(number))));
            plan.spare.extend((vector..ARGUMENT_REGISTERS).map(|number| (Ty::F128, q(number))));
        }
    }

    fn call_clobbers(&self, signature: Signature) -> Units {
        match signature.convention {
            CallConv::PRESERVE_MOST => CALL_CLOBBERED & !x_units(9, 15),
            CallConv::PRESERVE_ALL => CALL_CLOBBERED & !x_units(9, 15) & !q_units(8, 31),
            CallConv::PRESERVE_NONE => CALL_CLOBBERED | CALLEE_SAVED & !x_units(29, 29),
            _ => CALL_CLOBBERED,
        }
    }

    fn also_preserved(&self, signature: Signature) -> Vec<PhysReg> {
        match signature.convention {
            CallConv::PRESERVE_MOST => (9..16).map(x).collect(),
            CallConv::PRESERVE_ALL => (9..16).map(x).chain((8..32).map(q)).collect(),
            _ => Vec::new(),
        }
    }

    fn stack_align_log2(&self) -> u8 {
        4
    }
}

impl Aarch64 {
    /// How a `ty` is cut, the type of the pieces, and their number.
    pub(crate) fn cut(&self, ty: Ty) -> (Cut, Ty, u32) {
        let (scalar, count) = cut_scalar(ty.element());
        if !ty.is_vector() {
            return (Cut::Bits, scalar, count);
        }
        let lanes = ty.lanes();
        if !self.features.contains(Features::NEON) {
            return (Cut::Lanes, scalar, count * lanes);
        }
        match vector_register(ty) {
            Some(register) => (Cut::Vectors, register, lanes.div_ceil(register.lanes())),
            // Such a lane counts as a vector of one, and so is in a D register.
            None if ty.bits() == 64 => (Cut::Lanes, Ty::F64, lanes),
            None => (Cut::Lanes, scalar, count * lanes),
        }
    }
}

fn cut_scalar(ty: Ty) -> (Ty, u32) {
    match ty.bits() {
        _ if ty.is_float() => (ty, 1),
        ..=32 => (Ty::I32, 1),
        bits => (Ty::I64, bits.div_ceil(64)),
    }
}

struct Assigner<'a> {
    plan: &'a mut Plan,
    /// The numbers of the general registers that carry values.
    general: &'static [u16],
    /// The next general register and the next vector register.
    next: [u16; 2],
}

impl Assigner<'_> {
    fn next_for(&mut self, ty: Ty) -> &mut u16 {
        &mut self.next[usize::from(!ty.is_scalar_int())]
    }

    /// An array is wholly in registers or wholly on the stack, and in that case closes its bank.
    fn start_array(&mut self, ty: Ty, pieces: u32, align_log2: u8) {
        if u32::from(*self.next_for(ty)) + pieces > u32::from(ARGUMENT_REGISTERS) {
            *self.next_for(ty) = ARGUMENT_REGISTERS;
            self.plan.take_stack(0, 1 << align_log2.clamp(3, 4));
        }
    }

    /// An integer of several words starts at an even register, or at a multiple of 16 bytes.
    fn align_to_pair(&mut self) {
        self.next[0] = self.next[0].next_multiple_of(2);
        if self.next[0] == ARGUMENT_REGISTERS {
            self.plan.take_stack(0, 16);
        }
    }

    fn place(&mut self, ty: Ty, count: u32, stack_bytes: u32, align: u32) {
        for _ in 0..count {
            let number = *self.next_for(ty);
            let free = match ty.is_scalar_int() {
                true => self.general.get(usize::from(number)).copied(),
                false => (number < ARGUMENT_REGISTERS).then_some(number),
            };
            let location = if let Some(number) = free {
                *self.next_for(ty) += 1;
                Location::Register(register_for(ty, number))
            } else {
                self.plan.take_stack(stack_bytes.into(), align.into())
            };
            self.plan.pieces.push(Piece { ty, location });
        }
    }
}

/// The register with this number in the bank that holds a `ty`.
pub(crate) fn register_for(ty: Ty, number: u16) -> PhysReg {
    match ty.total_bits() {
        _ if ty.is_scalar_int() => x(number),
        ..=64 => d(number),
        _ => q(number),
    }
}
