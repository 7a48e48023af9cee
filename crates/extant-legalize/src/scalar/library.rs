//! Libcalls: operations as calls of libgcc or compiler-rt, and of the C library.

use extant_abi::call_runtime;
use extant_mir::{Inst, Pred, Reg, Ty, op};

use super::values::Words;
use super::{Visit, Walk};
use crate::Query;

/// A routine's name, in which `_` stands for GCC's name of an integer or a float type.
macro_rules! by_type {
    (int $ty:expr, $($before:literal)* _ $($after:literal)*) => {
        match $ty.bits() {
            32 => Some(concat!($($before,)* "si", $($after),*)),
            64 => Some(concat!($($before,)* "di", $($after),*)),
            128 => Some(concat!($($before,)* "ti", $($after),*)),
            _ => None,
        }
    };
    (float $ty:expr, $($before:literal)* _ $($after:literal)*) => {
        match $ty.bits() {
            16 => Some(concat!($($before,)* "hf", $($after),*)),
            32 => Some(concat!($($before,)* "sf", $($after),*)),
            64 => Some(concat!($($before,)* "df", $($after),*)),
            80 => Some(concat!($($before,)* "xf", $($after),*)),
            _ => Some(concat!($($before,)* "tf", $($after),*)),
        }
    };
}

/// A conversion's name, which holds those of its source and of its result.
macro_rules! conversion {
    ($prefix:literal, int $from:expr, $kind:ident $to:expr) => {
        conversion!($prefix, [32 "si" 64 "di" 128 "ti"] $from, $kind $to, "")
    };
    ($prefix:literal, float $from:expr, $kind:ident $to:expr, $suffix:literal) => {
        conversion!($prefix, [16 "hf" 32 "sf" 64 "df" 80 "xf" 128 "tf"] $from, $kind $to, $suffix)
    };
    ($prefix:literal, [$($bits:literal $name:literal)*] $from:expr, $kind:ident $to:expr, $suffix:literal) => {
        match $from.bits() {
            $($bits => by_type!($kind $to, $prefix $name _ $suffix),)*
            _ => None,
        }
    };
}

fn routine(query: &Query, long_double: Ty) -> Option<&'static str> {
    let Query { ty, from, .. } = *query;
    macro_rules! math {
        ($name:literal) => {
            match ty {
                Ty::F32 => Some(concat!($name, "f")),
                Ty::F64 => Some($name),
                _ if ty == long_double => Some(concat!($name, "l")),
                Ty::F128 => Some(concat!($name, "f128")),
                _ => None,
            }
        };
    }
    match query.opcode {
        op::G_MUL => by_type!(int ty, "__mul" _ "3"),
        op::G_SDIV => by_type!(int ty, "__div" _ "3"),
        op::G_UDIV => by_type!(int ty, "__udiv" _ "3"),
        op::G_SREM => by_type!(int ty, "__mod" _ "3"),
        op::G_UREM => by_type!(int ty, "__umod" _ "3"),
        op::G_FADD => by_type!(float ty, "__add" _ "3"),
        op::G_FSUB => by_type!(float ty, "__sub" _ "3"),
        op::G_FMUL => by_type!(float ty, "__mul" _ "3"),
        op::G_FDIV => by_type!(float ty, "__div" _ "3"),
        op::G_FPEXT => conversion!("__extend", float from, float ty, "2"),
        op::G_FPTRUNC => conversion!("__trunc", float from, float ty, "2"),
        op::G_FPTOSI => conversion!("__fix", float from, int ty, ""),
        op::G_FPTOUI => conversion!("__fixuns", float from, int ty, ""),
        op::G_SITOFP => conversion!("__float", int from, float ty),
        op::G_UITOFP => conversion!("__floatun", int from, float ty),
        op::G_FMA => math!("fma"),
        op::G_FSQRT => math!("sqrt"),
        op::G_FMINNUM => math!("fmin"),
        op::G_FMAXNUM => math!("fmax"),
        op::G_FFLOOR => math!("floor"),
        op::G_FCEIL => math!("ceil"),
        op::G_FTRUNC => math!("trunc"),
        op::G_FROUND => math!("round"),
        op::G_FROUNDEVEN => math!("roundeven"),
        op::G_FRINT => math!("rint"),
        op::G_FNEARBYINT => math!("nearbyint"),
        _ => None,
    }
}

impl Walk<'_> {
    pub(super) fn call_library(&mut self, inst: Inst, query: &Query) -> Visit {
        let arguments: Words = self.emit.input_regs(inst).collect();
        let result = match query.pred {
            Some(pred) => self.compare_by_library(pred, &arguments)?,
            None => {
                let name = routine(query, self.target.long_double())?;
                call_runtime(&mut self.emit, self.target, name, &arguments, &[query.ty])[0]
            }
        };
        self.replace(inst, &[result])
    }

    /// Each routine gives a number to compare with zero, which fails that comparison if an input is NaN.
    fn compare_by_library(&mut self, pred: Pred, arguments: &[Reg]) -> Option<Reg> {
        let ty = self.emit.ty(arguments[0]);
        let (name, test) = match pred {
            Pred::FOeq => (by_type!(float ty, "__eq" _ "2")?, Pred::Eq),
            Pred::FUne => (by_type!(float ty, "__ne" _ "2")?, Pred::Ne),
            Pred::FOlt | Pred::FUge => (by_type!(float ty, "__lt" _ "2")?, Pred::Slt),
            Pred::FOle | Pred::FUgt => (by_type!(float ty, "__le" _ "2")?, Pred::Sle),
            Pred::FOgt | Pred::FUle => (by_type!(float ty, "__gt" _ "2")?, Pred::Sgt),
            Pred::FOge | Pred::FUlt => (by_type!(float ty, "__ge" _ "2")?, Pred::Sge),
            Pred::FUno | Pred::FOrd => (by_type!(float ty, "__unord" _ "2")?, Pred::Ne),
            Pred::FUeq | Pred::FOne => {
                let is_unordered = self.compare_by_library(Pred::FUno, arguments)?;
                let is_equal = self.compare_by_library(Pred::FOeq, arguments)?;
                let either = self.emit.or(is_unordered, is_equal);
                return Some(if pred == Pred::FUeq { either } else { self.emit.invert(either) });
            }
            _ => return None,
        };
        let is_inverse = matches!(pred, Pred::FUge | Pred::FUgt | Pred::FUle | Pred::FUlt | Pred::FOrd);
        let answer = call_runtime(&mut self.emit, self.target, name, arguments, &[Ty::I32])[0];
        Some(self.emit.icmp_with(if is_inverse { test.inverse() } else { test }, answer, 0))
    }
}
