//! Instructions that only compute a value.

use std::ops::BitOr;

use extant_ir::{self as ir, Detail, EntityRef, InstData, Opcode};
use extant_read::checked;

use super::{Builder, Type, Value};

mirror! {
    /// How [`Builder::icmp`] compares.
    IntPredicate = ir::IntPredicate {
        Eq "`==`", Ne "`!=`", Ugt "Unsigned `>`", Uge "Unsigned `>=`", Ult "Unsigned `<`", Ule "Unsigned `<=`",
        Sgt "Signed `>`", Sge "Signed `>=`", Slt "Signed `<`", Sle "Signed `<=`",
    }
}

mirror! {
    /// How [`Builder::fcmp`] compares. If an operand is NaN, those with `O` are false and those with `U` are true.
    FloatPredicate = ir::FloatPredicate {
        Oeq "`==`", Ogt "`>`", Oge "`>=`", Olt "`<`", Ole "`<=`", One "`<` or `>`", Ord "Neither is NaN",
        Uno "Either is NaN", Ueq "`==` or NaN", Ugt "`>` or NaN", Uge "`>=` or NaN", Ult "`<` or NaN",
        Ule "`<=` or NaN", Une "`!=`",
    }
}

/// Promises about an instruction, for [`Builder::set_flags`]. If one is broken, the result is poison. Join them with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(ir::Flags);

impl Flags {
    /// `add`, `sub`, `mul`, `shl` or `trunc` does not overflow as signed.
    pub const NSW: Flags = Flags(ir::Flags::NSW);
    /// They do not overflow as unsigned.
    pub const NUW: Flags = Flags(ir::Flags::NUW);
    /// A division or a right shift leaves no remainder.
    pub const EXACT: Flags = Flags(ir::Flags::EXACT);
    /// The operand of `zext` or `uitofp` is not negative.
    pub const NNEG: Flags = Flags(ir::Flags::NNEG);
    /// All of LLVM's fast-math flags.
    pub const FAST: Flags = Flags(ir::Flags::FAST);
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

macro_rules! binary {
    ($($name:ident $opcode:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $name(&mut self, left: Value, right: Value) -> Value {
            self.simple(Opcode::$opcode, left.ty(), &[left, right])
        }
    )*};
}

macro_rules! casts {
    ($($name:ident $opcode:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $name(&mut self, value: Value, ty: Type) -> Value {
            self.simple(Opcode::$opcode, ty, &[value])
        }
    )*};
}

/// Arithmetic and comparisons. Both operands have one type, which may be a vector.
impl Builder {
    binary! {
        add Add "Adds integers, wrapping.",
        sub Sub "Subtracts integers, wrapping.",
        mul Mul "Multiplies integers, wrapping.",
        udiv UDiv "Divides as unsigned. Dividing by zero is undefined.",
        sdiv SDiv "Divides as signed, towards zero. Dividing by zero is undefined, and so is overflow.",
        urem URem "The remainder of [`udiv`](Self::udiv).",
        srem SRem "The remainder of [`sdiv`](Self::sdiv).",
        shl Shl "Shifts left. A shift by the width or more gives poison.",
        lshr LShr "Shifts right, bringing in zeros.",
        ashr AShr "Shifts right, bringing in the sign.",
        and And "Bitwise and.",
        or Or "Bitwise or.",
        xor Xor "Bitwise exclusive or.",
        fadd FAdd "Adds floats.",
        fsub FSub "Subtracts floats.",
        fmul FMul "Multiplies floats.",
        fdiv FDiv "Divides floats.",
        frem FRem "The remainder of floats, as C's `fmod` gives it.",
    }

    /// Flips the sign of a float.
    #[track_caller]
    pub fn fneg(&mut self, value: Value) -> Value {
        self.simple(Opcode::FNeg, value.ty(), &[value])
    }

    /// Compares integers or pointers, giving an `i1` for each lane.
    #[track_caller]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.compare(Opcode::ICmp, Detail::ICmp(predicate.raw()), left, right)
    }

    /// Compares floats, giving an `i1` for each lane.
    #[track_caller]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.compare(Opcode::FCmp, Detail::FCmp(predicate.raw()), left, right)
    }

    /// Chooses between two values without a branch.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.simple(Opcode::Select, if_true.ty(), &[condition, if_true, if_false])
    }

    /// `value`, or some fixed value if that is poison.
    #[track_caller]
    pub fn freeze(&mut self, value: Value) -> Value {
        self.simple(Opcode::Freeze, value.ty(), &[value])
    }

    /// Replaces the flags of the instruction that made `value`.
    #[track_caller]
    pub fn set_flags(&mut self, value: Value, flags: Flags) {
        self.attempt((), |b| {
            let inst =
                b.operand(value)?.as_inst().filter(|&i| b.view().body[i].opcode.allowed_flags().contains(flags.0));
            let (function, _) = b.position()?;
            b.drafts[function.index()].body[inst.ok_or("the value cannot have these flags")?].flags = flags.0;
            Ok(())
        });
    }

    #[track_caller]
    fn simple(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.instruction(operands, |b, _| Ok(InstData::new(opcode, b.sized(ty)?)))
    }

    #[track_caller]
    fn compare(&mut self, opcode: Opcode, detail: Detail, left: Value, right: Value) -> Value {
        self.instruction(&[left, right], |b, _| {
            let compared = b.ty(left.ty())?;
            Ok(InstData { detail, ..InstData::new(opcode, b.module.interner().with_lanes_of(ir::Type::I1, compared)) })
        })
    }
}

/// Conversions to the type `ty`.
impl Builder {
    casts! {
        trunc Trunc "Drops an integer's high bits.",
        zext ZExt "Widens an integer with zeros.",
        sext SExt "Widens an integer with its sign.",
        fptoui FpToUi "A float as an unsigned integer, rounded towards zero; poison if it does not fit.",
        fptosi FpToSi "A float as a signed integer, rounded towards zero; poison if it does not fit.",
        uitofp UiToFp "An unsigned integer as a float.",
        sitofp SiToFp "A signed integer as a float.",
        fptrunc FpTrunc "Rounds to a narrower float.",
        fpext FpExt "Widens a float.",
        ptrtoint PtrToInt "An address as an integer.",
        inttoptr IntToPtr "An integer as an address.",
        bitcast BitCast "The same bits as another type.",
    }
}

/// Vectors, structures and arrays.
impl Builder {
    /// One lane of a vector.
    #[track_caller]
    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        self.instruction(&[vector, index], |b, _| {
            Ok(InstData::new(Opcode::ExtractElement, b.view().scalar_type(b.ty(vector.ty())?)))
        })
    }

    /// A vector with one lane replaced.
    #[track_caller]
    pub fn insert_element(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        self.simple(Opcode::InsertElement, vector.ty(), &[vector, lane, index])
    }

    /// The lanes that `mask` names, where those of `right` are numbered after those of `left`.
    #[track_caller]
    pub fn shuffle_vector(&mut self, left: Value, right: Value, mask: &[u32]) -> Value {
        let mask_type = self.vector_type(Type::I32, mask.len().try_into().unwrap_or(0));
        let lanes: Vec<_> = mask.iter().map(|&lane| self.const_int(Type::I32, lane)).collect();
        let mask = self.const_aggregate(mask_type, &lanes);
        self.instruction(&[left, right, mask], |b, _| {
            let (input, mask) = (b.ty(left.ty())?, b.ty(mask_type)?);
            Ok(InstData::new(Opcode::ShuffleVector, checked::shuffled_type(&mut b.module.interner(), input, mask)?))
        })
    }

    /// One member of a structure or an array.
    #[track_caller]
    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let index = self.const_int(Type::I32, index);
        self.instruction(&[aggregate, index], |b, operands| {
            let member = checked::extracted_type(b.view(), b.ty(aggregate.ty())?, &operands[1..])?;
            Ok(InstData::new(Opcode::ExtractValue, member))
        })
    }

    /// A structure or an array with one member replaced.
    #[track_caller]
    pub fn insert_value(&mut self, aggregate: Value, member: Value, index: u32) -> Value {
        let index = self.const_int(Type::I32, index);
        self.simple(Opcode::InsertValue, aggregate.ty(), &[aggregate, member, index])
    }
}
