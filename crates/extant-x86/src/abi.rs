//! The System V ABI, as LLVM applies it to IR types.
//!
//! Both gcc and clang extend a `bool`, `char` or `short` argument to 32 bits, and clang's code relies on that. Neither
//! extends such a result, save that a `bool` fills its byte.

use extant_abi::{Abi, CallConv, Cut, Item, Location, Passing, Piece, Plan, Role, Signature};
use extant_legalize::vector::VectorLegality;
use extant_mir::{PhysReg, Ty, Units};

use crate::registers::{CALL_CLOBBERED, R8, R9, RAX, RBP, RCX, RDI, RDX, RSI, is_wide_type, x87_result, xmm, ymm};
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
        let mut assigner = Assigner { target: self, plan, general: 0, xmm: 0, x87: 0 };
        for item in items {
            assigner.add(item, role, signature.is_variadic);
        }
        let Assigner { general, xmm: vectors, .. } = assigner;
        plan.stack_bytes = plan.stack_bytes.next_multiple_of(8);
        if signature.is_variadic && role == Role::Parameters {
            plan.spare.extend(GENERAL_ARGUMENTS[general..].iter().map(|&register| (Ty::I64, register)));
            plan.spare.extend((vectors..XMM_ARGUMENTS).map(|number| (Ty::F128, xmm(number))));
        } else if signature.is_variadic && role == Role::Arguments {
            plan.vector_count = Some((RAX, vectors.into()));
        }
        let needs_avx512 = |item: &Item| {
            item.ty.is_vector() && (item.ty.total_bits() > 256 || (item.ty.bits() == 1 && item.ty.lanes() > 32))
        };
        if self.has(Features::AVX512) && signature.convention != CallConv::FAST && items.iter().any(needs_avx512) {
            plan.refusal = Some("passing a vector in one of AVX-512's registers");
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

impl X86 {
    /// How a `ty` is cut, the type of the pieces, and their number.
    pub fn cut(&self, ty: Ty) -> (Cut, Ty, u32) {
        let (scalar, count) = match ty.bits() {
            _ if ty.is_float() => (ty.element(), 1),
            ..=32 => (Ty::I32, 1),
            bits => (Ty::I64, bits.div_ceil(64)),
        };
        match vector_register(ty, self.register_bits()) {
            _ if !ty.is_vector() => (Cut::Bits, scalar, count),
            Some(register) if !self.has_lanes(register.element()) => {
                let piece = if is_wide_type(register) { Ty::I64.with_lanes(4) } else { Ty::F128 };
                (Cut::Bits, piece, ty.total_bits().div_ceil(piece.total_bits()))
            }
            Some(register) => (Cut::Vectors, register, ty.lanes().div_ceil(register.lanes())),
            None => (Cut::Lanes, scalar, count * ty.lanes()),
        }
    }
}

/// The vector type whose registers carry a `ty`, where those have at most `widest` bits; none if its lanes go one by one.
/// Short vectors are padded, and only lanes of odd widths are widened.
fn vector_register(ty: Ty, widest: u32) -> Option<Ty> {
    let (lanes, bits) = (ty.lanes(), ty.bits());
    let padded = lanes.next_power_of_two();
    if lanes == 1 || bits > 64 {
        None
    } else if !matches!(bits, 8 | 16 | 32 | 64) {
        let wider =
            [128, widest].map(|register| register / lanes).into_iter().find(|&wider| wider > bits && wider >= 8);
        wider.filter(|_| lanes == padded).map(|wider| ty.with_bits(wider))
    } else if lanes == padded {
        Some(ty.with_lanes(ty.total_bits().clamp(64, widest) / bits))
    } else {
        let is_half = ty.is_float() && bits == 16;
        ((128..=widest).contains(&(padded * bits)) || is_half)
            .then(|| ty.with_lanes((padded * bits).clamp(128, widest) / bits))
    }
}

struct Assigner<'a> {
    target: &'a X86,
    plan: &'a mut Plan,
    /// How many registers of each bank are taken.
    general: usize,
    xmm: u16,
    x87: u16,
}

impl Assigner<'_> {
    fn add(&mut self, item: &Item, role: Role, is_variadic: bool) {
        let (cut, ty, count) =
            if item.by_value.is_some() { (Cut::Memory, Ty::I64, 1) } else { self.target.cut(item.ty) };
        // An `i128` that is an argument by itself is never split between a register and the stack.
        let is_split_pair = item.ty == Ty::I128
            && !item.is_member
            && role != Role::Results
            && self.general + 2 > GENERAL_ARGUMENTS.len();
        for index in 0..count {
            let location = match item.by_value {
                Some(bytes) => self.plan.take_stack(bytes.max(1).next_multiple_of(8), 8.max(1 << item.align_log2)),
                None if is_split_pair => self.plan.take_stack(8, if index == 0 { 16 } else { 8 }),
                // The ABI asks this of the unnamed ones, and LLVM does it to all.
                None if is_variadic && role != Role::Results && is_wide_type(ty) => self.on_stack(ty),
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
        register.map_or_else(|| self.on_stack(ty), Location::Register)
    }

    fn on_stack(&mut self, ty: Ty) -> Location {
        if is_wide_type(ty) {
            self.plan.stack_align_log2 = 5;
            return self.plan.take_stack(32, 32);
        }
        let bytes = if ty.is_vector() || ty.bits() > 64 { 16 } else { 8 };
        self.plan.take_stack(bytes, bytes)
    }

    fn take_general(&mut self, registers: &[PhysReg]) -> Option<PhysReg> {
        registers.get(self.general).copied().inspect(|_| self.general += 1)
    }

    fn take_vector(&mut self, ty: Ty, available: u16) -> Option<PhysReg> {
        (self.xmm < available)
            .then_some(if is_wide_type(ty) { ymm(self.xmm) } else { xmm(self.xmm) })
            .inspect(|_| self.xmm += 1)
    }

    fn argument_register(&mut self, ty: Ty) -> Option<PhysReg> {
        match ty {
            Ty::I32 | Ty::I64 => self.take_general(&GENERAL_ARGUMENTS),
            Ty::F80 => None,
            _ => self.take_vector(ty, XMM_ARGUMENTS),
        }
    }

    fn result_register(&mut self, ty: Ty) -> Option<PhysReg> {
        let available = match ty {
            Ty::I32 | Ty::I64 => return self.take_general(&GENERAL_RESULTS),
            Ty::F80 => 0,
            Ty::F32 | Ty::F64 | Ty::F128 => 2,
            _ => 4,
        };
        self.take_vector(ty, available).or_else(|| x87_result(ty, self.x87).inspect(|_| self.x87 += 1))
    }
}
