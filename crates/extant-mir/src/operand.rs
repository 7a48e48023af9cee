//! The operands of instructions.

use crate::{Block, PhysReg, Reg, Slot, Symbol};

/// What the allocator must make true of a register operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Constraint {
    /// Any register of its class.
    Any,
    /// Exactly this register.
    Fixed(PhysReg),
    /// For a result: the register of the input with this index.
    Tied(u16),
    /// For a result: a register that no input is in.
    Early,
}

/// How likely an edge is, relative to the others of its terminator.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Weight(pub u32);

impl Weight {
    /// Nothing is known yet.
    pub const UNKNOWN: Weight = Weight(0);
}

/// Names a set of units in [`Function::clobbered`](crate::Function::clobbered).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ClobberSet(pub(crate) u32);

/// A result or an input of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    /// A virtual register.
    Reg(Reg, Constraint),
    /// A physical register.
    Phys(PhysReg),
    /// A number.
    Imm(i64),
    /// A comparison.
    Pred(Pred),
    /// A successor, in a terminator.
    Edge(Block, Weight),
    /// A block that is not a successor.
    Block(Block),
    /// A symbol plus an offset. The instruction decides the relocation.
    Symbol(Symbol, i64),
    /// The address of a slot plus an offset, in the place of a base register.
    Slot(Slot, i64),
    /// Units that the instruction overwrites, after reading its inputs and before writing its results.
    Clobbers(ClobberSet),
}

impl Operand {
    /// `reg`, which must be in `register`.
    pub fn fixed(reg: Reg, register: PhysReg) -> Operand {
        Operand::Reg(reg, Constraint::Fixed(register))
    }

    /// An edge whose likelihood is not known.
    pub fn edge(to: Block) -> Operand {
        Operand::Edge(to, Weight::UNKNOWN)
    }

    /// The virtual register, if it is one.
    #[inline]
    pub fn as_reg(self) -> Option<Reg> {
        if let Operand::Reg(reg, _) = self { Some(reg) } else { None }
    }

    /// The physical register that it is, or must be in.
    pub fn as_fixed(self) -> Option<PhysReg> {
        match self {
            Operand::Phys(register) | Operand::Reg(_, Constraint::Fixed(register)) => Some(register),
            _ => None,
        }
    }

    /// The successor, if it is an edge.
    #[inline]
    pub fn as_edge(self) -> Option<Block> {
        if let Operand::Edge(block, _) = self { Some(block) } else { None }
    }

    /// The virtual register that the opcode promises here.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn reg(self) -> Reg {
        if let Operand::Reg(reg, _) = self { reg } else { self.is_not("a virtual register") }
    }

    /// The physical register that the opcode promises here.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn phys(self) -> PhysReg {
        if let Operand::Phys(register) = self { register } else { self.is_not("a physical register") }
    }

    /// The number that the opcode promises here.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn imm(self) -> i64 {
        if let Operand::Imm(value) = self { value } else { self.is_not("an immediate") }
    }

    /// The comparison that the opcode promises here.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn pred(self) -> Pred {
        if let Operand::Pred(pred) = self { pred } else { self.is_not("a predicate") }
    }

    /// The block or edge that the opcode promises here.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn block(self) -> Block {
        if let Operand::Block(block) | Operand::Edge(block, _) = self { block } else { self.is_not("a block") }
    }

    #[cold]
    #[cfg_attr(debug_assertions, track_caller)]
    fn is_not(&self, expected: &str) -> ! {
        panic!("malformed MIR: {self:?} is not {expected}")
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg, Constraint::Any)
    }
}

impl From<PhysReg> for Operand {
    fn from(register: PhysReg) -> Operand {
        Operand::Phys(register)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Imm(value)
    }
}

impl From<Pred> for Operand {
    fn from(pred: Pred) -> Operand {
        Operand::Pred(pred)
    }
}

macro_rules! predicates {
    ($($pred:ident $name:literal, not $inverse:ident, swapped $swapped:ident;)*) => {
        /// A comparison of integers, or (from `FOeq` on) of floats.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Pred { $(#[doc = concat!("LLVM's `", $name, "`.")] $pred),* }

        impl Pred {
            /// Every predicate.
            pub const ALL: &[Pred] = &[$(Pred::$pred),*];

            /// LLVM's name for it. Integers and floats share some names.
            pub fn name(self) -> &'static str {
                match self { $(Pred::$pred => $name),* }
            }

            /// The predicate that holds exactly when this one does not.
            pub fn inverse(self) -> Pred {
                match self { $(Pred::$pred => Pred::$inverse),* }
            }

            /// The predicate that gives the same answer with the inputs exchanged.
            pub fn swapped(self) -> Pred {
                match self { $(Pred::$pred => Pred::$swapped),* }
            }
        }
    };
}

predicates! {
    Eq "eq", not Ne, swapped Eq;
    Ne "ne", not Eq, swapped Ne;
    Slt "slt", not Sge, swapped Sgt;
    Sle "sle", not Sgt, swapped Sge;
    Sgt "sgt", not Sle, swapped Slt;
    Sge "sge", not Slt, swapped Sle;
    Ult "ult", not Uge, swapped Ugt;
    Ule "ule", not Ugt, swapped Uge;
    Ugt "ugt", not Ule, swapped Ult;
    Uge "uge", not Ult, swapped Ule;
    FOeq "oeq", not FUne, swapped FOeq;
    FOne "one", not FUeq, swapped FOne;
    FOlt "olt", not FUge, swapped FOgt;
    FOle "ole", not FUgt, swapped FOge;
    FOgt "ogt", not FUle, swapped FOlt;
    FOge "oge", not FUlt, swapped FOle;
    FOrd "ord", not FUno, swapped FOrd;
    FUno "uno", not FOrd, swapped FUno;
    FUeq "ueq", not FOne, swapped FUeq;
    FUne "une", not FOeq, swapped FUne;
    FUlt "ult", not FOge, swapped FUgt;
    FUle "ule", not FOgt, swapped FUge;
    FUgt "ugt", not FOle, swapped FUlt;
    FUge "uge", not FOlt, swapped FUle;
}

impl Pred {
    /// Whether it is `eq` or `ne` on integers.
    pub fn is_equality(self) -> bool {
        matches!(self, Pred::Eq | Pred::Ne)
    }

    /// Whether it compares floats.
    pub fn is_on_floats(self) -> bool {
        self as u8 >= Pred::FOeq as u8
    }

    /// Whether it orders signed integers.
    pub fn is_signed(self) -> bool {
        matches!(self, Pred::Slt | Pred::Sle | Pred::Sgt | Pred::Sge)
    }

    /// Whether it orders unsigned integers.
    pub fn is_unsigned(self) -> bool {
        matches!(self, Pred::Ult | Pred::Ule | Pred::Ugt | Pred::Uge)
    }

    /// The same order on integers of the other signedness; any other predicate stays.
    pub fn with_other_sign(self) -> Pred {
        match self {
            Pred::Slt => Pred::Ult,
            Pred::Sle => Pred::Ule,
            Pred::Sgt => Pred::Ugt,
            Pred::Sge => Pred::Uge,
            Pred::Ult => Pred::Slt,
            Pred::Ule => Pred::Sle,
            Pred::Ugt => Pred::Sgt,
            Pred::Uge => Pred::Sge,
            other => other,
        }
    }
}
