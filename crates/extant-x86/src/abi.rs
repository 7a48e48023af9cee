//! The System V ABI, as LLVM applies it to IR types.
//!
//! Both gcc and clang extend a `bool`, `char` or `short` argument to 32 bits, and clang's code relies on that. Neither
//! extends such a result, save that a `bool` fills its byte.

use extant_abi::{Abi, CallConv, Cut, Item, Location, Passing, Piece, Plan, Role, Signature};
use extant_mir::{PhysReg, Ty, Units};

use crate::registers::{CALL_CLOBBERED, R8, R9, RAX, RBP, RCX, RDI, RDX, RSI, x87_result, xmm};
use crate::{Features, X86};

pub const GENERAL_ARGUMENTS: [PhysReg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const XMM_ARGUMENTS: u16 = 8;
const GENERAL_RESULTS: [PhysReg; 3] = [RAX, RDX, RCX];

impl Abi for X86 {
    fn long_double(&self) -> Ty {
        Ty::F80
    }

    fn frame_pointer(&self) -> PhysReg {
        RBP
    }

    fn has_convention(&self, convention: CallConv) -> bool {
        matches!(convention, CallConv::C | CallConv::FAST | CallConv::X86_64_SYSV)
    }

    fn assign(&self, signature: Signature, role: Role, items: &[Item], plan: &mut Plan) {
        let mut assigner = Assigner { plan, general: 0, xmm: 0, x87: 0 };
        for item in items {
            assigner.add(item, role);
        }
        let Assigner { general, xmm: vectors, .. } = assigner;
        plan.stack_bytes = plan.stack_bytes.next_multiple_of(8);
        if signature.is_variadic && role == Role::Parameters {
            plan.spare.extend(GENERAL_ARGUMENTS[general..].iter().map(|&register| (Ty::I64, register)));
            plan.spare.extend((vectors..XMM_ARGUMENTS).map(|number| (Ty::F128, xmm(number))));
        } else if signature.is_variadic && role == Role::Arguments {
            plan.vector_count = Some((RAX, vectors.into()));
        }
        let is_wide = |item: &Item| item.ty.is_vector() && item.ty.total_bits() > 128;
        if self.has(Features::AVX) && signature.convention != CallConv::FAST && items.iter().any(is_wide) {
            plan.refusal = Some("passing a vector in one of AVX's wide registers");
        }
    }

    fn call_clobbers(&self, _: Signature) -> Units {
        CALL_CLOBBERED
    }

    fn stack_align_log2(&self) -> u8 {
        4
    }

    fn result_address_register(&self) -> Option<PhysReg> {
        Some(RAX)
    }
}

/// How a `ty` is cut, the type of the pieces, and their number.
pub fn cut(ty: Ty) -> (Cut, Ty, u32) {
    let (scalar, count) = match ty.bits() {
        _ if ty.is_float() => (ty.element(), 1),
        ..=32 => (Ty::I32, 1),
        bits => (Ty::I64, bits.div_ceil(64)),
    };
    match vector_register(ty) {
        _ if !ty.is_vector() => (Cut::Bits, scalar, count),
        Some(register) if register.bits() == 16 && ty.is_float() => {
            (Cut::Bits, Ty::F128, ty.total_bits().div_ceil(128))
        }
        Some(register) => (Cut::Vectors, register, ty.lanes().div_ceil(register.lanes())),
        None => (Cut::Lanes, scalar, count * ty.lanes()),
    }
}

/// The vector type whose registers carry a `ty`; none if its lanes go one by one. Short vectors are padded, and only
/// lanes of odd widths are widened.
fn vector_register(ty: Ty) -> Option<Ty> {
    let (lanes, bits) = (ty.lanes(), ty.bits());
    let padded = lanes.next_power_of_two();
    if lanes == 1 || bits > 64 {
        None
    } else if !matches!(bits, 8 | 16 | 32 | 64) {
        (lanes == padded && lanes <= 16 && bits < 128 / lanes).then(|| ty.with_bits(128 / lanes))
    } else if lanes == padded {
        Some(ty.with_lanes(if ty.total_bits() <= 64 { 64 } else { 128 } / bits))
    } else {
        (padded * bits == 128 || (ty.is_float() && bits == 16)).then(|| ty.with_lanes(128 / bits))
    }
}

struct Assigner<'a> {
    plan: &'a mut Plan,
    /// How many registers of each bank are taken.
    general: usize,
    xmm: u16,
    x87: u16,
}

impl Assigner<'_> {
    fn add(&mut self, item: &Item, role: Role) {
        let (cut, ty, count) = if item.by_value.is_some() { (Cut::Memory, Ty::I64, 1) } else { cut(item.ty) };
        // An `i128` that is an argument by itself is never split between a register and the stack.
        let is_split_pair = item.ty == Ty::I128
            && !item.is_member
            && role != Role::Results
            && self.general + 2 > GENERAL_ARGUMENTS.len();
        for index in 0..count {
            let location = match item.by_value {
                Some(bytes) => self.plan.take_stack(bytes.max(1).next_multiple_of(8), 8.max(1 << item.align_log2)),
                None if is_split_pair => self.plan.take_stack(8, if index == 0 { 16 } else { 8 }),
                None => self.place(ty, role),
            };
            self.plan.pieces.push(Piece { ty, location });
        }
        let is_small = matches!(item.ty, Ty::I8 | Ty::I16);
        let extension = if is_small && role == Role::Results { None } else { item.extension };
        let is_in_register = matches!(self.plan.pieces.last(), Some(Piece { location: Location::Register(_), .. }));
        let is_trusted = role != Role::Results && is_in_register && (is_small || item.ty == Ty::I1);
        self.plan.passings.push(Passing { ty: item.ty, cut, pieces: count, extension, is_trusted });
    }

    fn place(&mut self, ty: Ty, role: Role) -> Location {
        let register = if role == Role::Results { self.result_register(ty) } else { self.argument_register(ty) };
        let bytes = if ty.is_vector() || ty.bits() > 64 { 16 } else { 8 };
        register.map_or_else(|| self.plan.take_stack(bytes, bytes), Location::Register)
    }

    fn take_general(&mut self, registers: &[PhysReg]) -> Option<PhysReg> {
        registers.get(self.general).copied().inspect(|_| self.general += 1)
    }

    fn take_xmm(&mut self, available: u16) -> Option<PhysReg> {
        (self.xmm < available).then_some(xmm(self.xmm)).inspect(|_| self.xmm += 1)
    }

    fn argument_register(&mut self, ty: Ty) -> Option<PhysReg> {
        match ty {
            Ty::I32 | Ty::I64 => self.take_general(&GENERAL_ARGUMENTS),
            Ty::F80 => None,
            _ => self.take_xmm(XMM_ARGUMENTS),
        }
    }

    fn result_register(&mut self, ty: Ty) -> Option<PhysReg> {
        let available = match ty {
            Ty::I32 | Ty::I64 => return self.take_general(&GENERAL_RESULTS),
            Ty::F80 => 0,
            Ty::F32 | Ty::F64 | Ty::F128 => 2,
            _ => 4,
        };
        self.take_xmm(available).or_else(|| x87_result(ty, self.x87).inspect(|_| self.x87 += 1))
    }
}
