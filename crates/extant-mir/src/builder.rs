//! Adding instructions at a position.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::{Access, Function, Inst, Opcode, Operand, Origin, Position, Pred, Reg, Shape, Ty, op};

/// A list of operands: `()`, one operand, a tuple of mixed ones, or a slice.
pub trait Operands {
    /// Calls `take` with the list.
    fn with<R>(self, take: impl FnOnce(&[Operand]) -> R) -> R;
}

macro_rules! tuple_operands {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<$($name: Into<Operand>),*> Operands for ($($name,)*) {
            #[inline]
            fn with<R>(self, take: impl FnOnce(&[Operand]) -> R) -> R {
                take(&[$(self.$index.into()),*])
            }
        }
    )*};
}

tuple_operands! {
    ()
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
}

macro_rules! single_operands {
    ($($ty:ty),*) => {$(
        impl Operands for $ty {
            #[inline]
            fn with<R>(self, take: impl FnOnce(&[Operand]) -> R) -> R {
                take(&[self.into()])
            }
        }
    )*};
}

single_operands!(Operand, Reg, crate::PhysReg, i64);

impl Operands for &[Operand] {
    #[inline]
    fn with<R>(self, take: impl FnOnce(&[Operand]) -> R) -> R {
        take(self)
    }
}

impl Operands for &[Reg] {
    fn with<R>(self, take: impl FnOnce(&[Operand]) -> R) -> R {
        take(&self.iter().map(|&reg| reg.into()).collect::<SmallVec<[Operand; 16]>>())
    }
}

/// Adds instructions, in order, at one position. It dereferences to the function.
#[derive(Debug)]
pub struct Builder<'f> {
    /// The function that grows.
    pub function: &'f mut Function,
    /// Where the next instruction goes.
    pub position: Position,
    /// What new instructions are made for.
    pub origin: Origin,
}

impl Function {
    /// A builder at `position`.
    pub fn at(&mut self, position: Position, origin: Origin) -> Builder<'_> {
        Builder { function: self, position, origin }
    }

    /// A builder just before `inst`, with its origin.
    pub fn before(&mut self, inst: Inst) -> Builder<'_> {
        self.at(Position::Before(inst), self[inst].origin)
    }
}

impl Builder<'_> {
    /// Adds an instruction. It takes over the definition of its results.
    #[inline]
    pub fn emit(&mut self, opcode: Opcode, results: impl Operands, inputs: impl Operands) -> Inst {
        results.with(|results| inputs.with(|inputs| self.emit_slices(opcode, results, inputs)))
    }

    #[inline(never)]
    fn emit_slices(&mut self, opcode: Opcode, results: &[Operand], inputs: &[Operand]) -> Inst {
        let inst = self.function.create(opcode, results, inputs, self.origin);
        self.function.place(inst, self.position);
        inst
    }

    /// Adds a target instruction of some shape.
    #[inline]
    pub fn emit_shaped(&mut self, opcode: Opcode, shape: Shape, results: impl Operands, inputs: impl Operands) -> Inst {
        let inst = self.emit(opcode, results, inputs);
        self.function[inst].shape = shape;
        inst
    }

    /// Adds an instruction with one new result.
    #[inline]
    pub fn value(&mut self, opcode: Opcode, ty: Ty, inputs: impl Operands) -> Reg {
        self.value_shaped(opcode, Shape::NONE, ty, inputs)
    }

    /// Adds a target instruction of some shape, with one new result.
    #[inline]
    pub fn value_shaped(&mut self, opcode: Opcode, shape: Shape, ty: Ty, inputs: impl Operands) -> Reg {
        let result = self.add_reg(ty);
        self.emit_shaped(opcode, shape, result, inputs);
        result
    }

    /// `opcode a`, of the type of `a`.
    pub fn unary(&mut self, opcode: Opcode, a: Reg) -> Reg {
        self.value(opcode, self.ty(a), a)
    }

    /// `opcode a, b`, of the type of `a`.
    pub fn binary(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        self.value(opcode, self.ty(a), (a, b))
    }

    /// `opcode a, constant`, of the type of `a`.
    pub fn binary_with(&mut self, opcode: Opcode, a: Reg, constant: i64) -> Reg {
        let b = self.function.add_constant(self.ty(a), constant);
        self.binary(opcode, a, b)
    }

    /// An integer comparison, whose result has type `condition`.
    pub fn compare(&mut self, condition: Ty, pred: Pred, a: Reg, b: Reg) -> Reg {
        self.value(op::G_ICMP, condition, (pred, a, b))
    }

    /// `if condition { a } else { b }`.
    pub fn select(&mut self, condition: Reg, a: Reg, b: Reg) -> Reg {
        self.value(op::G_SELECT, self.ty(a), (condition, a, b))
    }

    /// `value` as a `ty`: itself, truncated, or extended by the opcode `extend`.
    pub fn resize(&mut self, extend: Opcode, ty: Ty, value: Reg) -> Reg {
        match ty.bits().cmp(&self.ty(value).bits()) {
            std::cmp::Ordering::Less => self.value(op::G_TRUNC, ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.value(extend, ty, value),
        }
    }

    /// The bits of `value` as a `ty`.
    pub fn bitcast(&mut self, ty: Ty, value: Reg) -> Reg {
        if self.ty(value) == ty { value } else { self.value(op::G_BITCAST, ty, value) }
    }

    /// The low and the high word of an integer of two.
    pub fn words(&mut self, value: Reg) -> [Reg; 2] {
        let word = self.machine.word;
        let high = self.binary_with(op::G_LSHR, value, word.bits().into());
        [value, high].map(|half| self.value(op::G_TRUNC, word, half))
    }

    /// The lane of `vector` at `index`.
    pub fn lane(&mut self, vector: Reg, index: u32) -> Reg {
        let index = self.function.add_constant(self.machine.word, index.into());
        self.value(op::G_EXTRACT_LANE, self.ty(vector).element(), (vector, index))
    }

    /// A vector of the given `lanes` of `a` and then `b`; `None` is an undefined one.
    pub fn shuffle(&mut self, a: Reg, b: Reg, lanes: impl IntoIterator<Item = Option<u32>>) -> Reg {
        let mut inputs = SmallVec::<[Operand; 18]>::from_slice(&[a.into(), b.into()]);
        inputs.extend(lanes.into_iter().map(|lane| Operand::Imm(lane.map_or(-1, i64::from))));
        self.value(op::G_SHUFFLE, self.ty(a).with_lanes(inputs.len() as u32 - 2), &inputs[..])
    }

    /// `address + offset`, folded into the leaf or the constant that the address already has.
    pub fn offset(&mut self, address: Reg, offset: i64) -> Reg {
        use crate::Leaf::{Slot, Symbol};
        let ty = self.ty(address);
        match self.leaf(address) {
            _ if offset == 0 => address,
            Some(Slot(slot, old)) => self.add_leaf(ty, Slot(slot, ty.signed(old.wrapping_add(offset)))),
            Some(Symbol(symbol, old)) => self.add_leaf(ty, Symbol(symbol, ty.signed(old.wrapping_add(offset)))),
            _ => {
                let sum = self.produced_by(address, op::G_ADD);
                let parts = sum.and_then(|sum| Some((self.input(sum, 0), self.constant(self.input(sum, 1))?)));
                let (base, old) = parts.unwrap_or((address, 0));
                self.binary_with(op::G_ADD, base, old.wrapping_add(offset))
            }
        }
    }

    /// A load with one of the three load opcodes.
    pub fn load(&mut self, opcode: Opcode, ty: Ty, address: Reg, access: Access) -> Reg {
        let result = self.add_reg(ty);
        let inst = self.emit(opcode, result, address);
        self.function[inst].access = access;
        result
    }

    /// A store.
    pub fn store(&mut self, value: Reg, address: Reg, access: Access) {
        let inst = self.emit(op::G_STORE, (), (value, address));
        self.function[inst].access = access;
    }
}

impl Deref for Builder<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}
