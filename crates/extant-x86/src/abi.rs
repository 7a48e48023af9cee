//! The System V ABI, as LLVM applies it to IR types.
//!
//! Both gcc and clang extend a `bool`, `char` or `short` argument to 32 bits, and clang's code relies on that. Neither
//! extends such a result, save that a `bool` fills its byte.

use extant_abi::{Abi, CallConv, Context, Cut, Item, Location, Passing, Piece, Plan, Role, Signature};
use extant_legalize::vector::VectorLegality;
use extant_mir::{PhysReg, Ty, Units};

use crate::registers::*;
use crate::{Features, X86};

pub const GENERAL_ARGUMENTS: [PhysReg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const XMM_ARGUMENTS: u16 = 8;
const PRESERVE_NONE_ARGUMENTS: [PhysReg; 12] = [R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX];
/// Only Swift's convention has the last.
const GENERAL_RESULTS: [PhysReg; 4] = [RAX, RDX, RCX, R8];
const XMM_UNITS: Units = 0xffff << xmm(0).0;

impl Abi for X86 {
    fn long_double(&self) -> Ty {
        Ty::F80
    }

    fn frame_pointer(&self) -> PhysReg {
        RBP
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
                | CallConv::X86_64_SYSV
        )
    }

    fn assign(&self, signature: Signature, role: Role, items: &[Item], plan: &mut Plan) {
        let convention = signature.convention;
        let mut assigner = Assigner { target: self, convention, plan, general: 0, xmm: 0, x87: 0 };
        for item in items {
            match item.context {
                Some(Context::Nest) => assigner.plan.add_word(item.ty, R10),
                Some(Context::SwiftSelf) => assigner.plan.add_word(item.ty, R13),
                None if item.is_result_address && convention == CallConv::SWIFT => assigner.plan.add_word(item.ty, RAX),
                None => assigner.add(item, role, signature.is_variadic),
            }
        }
        let Assigner { general, xmm: vectors, .. } = assigner;
        plan.stack_bytes = plan.stack_bytes.next_multiple_of(8);
        if signature.callee_pops() && role != Role::Results {
            // With the return address, they keep the stack aligned.
            plan.stack_bytes = (plan.stack_bytes + 8).next_multiple_of(16) - 8;
        }
        if signature.is_variadic && matches!(convention, CallConv::PRESERVE_NONE | CallConv::SWIFT) {
            plan.refusal = Some("a variadic function with this calling convention");
        } else if signature.is_variadic && role == Role::Parameters {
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

    fn call_clobbers(&self, signature: Signature) -> Units {
        match signature.convention {
            CallConv::PRESERVE_MOST => 1 << R11.0 | XMM_UNITS,
            CallConv::PRESERVE_ALL => 1 << R11.0 | HIGH_HALVES,
            CallConv::COLD => 1 << RAX.0 | HIGH_HALVES,
            CallConv::PRESERVE_NONE => CALL_CLOBBERED | CALLEE_SAVED & !(1 << RBP.0),
            _ => CALL_CLOBBERED,
        }
    }

    fn also_preserved(&self, signature: Signature) -> Vec<PhysReg> {
        let kept = CALL_CLOBBERED & !self.call_clobbers(signature);
        let has_wide = signature.convention == CallConv::PRESERVE_ALL && self.has(Features::AVX);
        let whole = |register| if has_wide && !is_general(register) { ymm(number(register).into()) } else { register };
        if kept == 0 {
            Vec::new()
        } else {
            (0..32).filter(|unit| kept >> unit & 1 != 0).map(PhysReg).map(whole).collect()
        }
    }

    fn stack_align_log2(&self) -> u8 {
        4
    }

    fn result_address_register(&self, signature: Signature) -> Option<PhysReg> {
        (!matches!(signature.convention, CallConv::SWIFT | CallConv::PRESERVE_MOST | CallConv::PRESERVE_ALL))
            .then_some(RAX)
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
    convention: CallConv,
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
            && self.general + 2 > self.general_arguments().len();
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

    fn general_arguments(&self) -> &'static [PhysReg] {
        if self.convention == CallConv::PRESERVE_NONE { &PRESERVE_NONE_ARGUMENTS } else { &GENERAL_ARGUMENTS }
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
            Ty::I32 | Ty::I64 => self.take_general(self.general_arguments()),
            Ty::F80 => None,
            _ => self.take_vector(ty, XMM_ARGUMENTS),
        }
    }

    fn result_register(&mut self, ty: Ty) -> Option<PhysReg> {
        let is_swift = self.convention == CallConv::SWIFT;
        let available = match ty {
            Ty::I32 | Ty::I64 => return self.take_general(&GENERAL_RESULTS[..3 + usize::from(is_swift)]),
            Ty::F80 => 0,
            Ty::F32 | Ty::F64 if is_swift => 4,
            Ty::F32 | Ty::F64 if matches!(self.convention, CallConv::FAST | CallConv::TAIL) => 3,
            Ty::F32 | Ty::F64 | Ty::F128 => 2,
            _ => 4,
        };
        self.take_vector(ty, available).or_else(|| x87_result(ty, self.x87).inspect(|_| self.x87 += 1))
    }
}
