//! The handles that a builder gives out, and the checks that those it is given are its own.

use extant_ir::{self as ir, limits};
use extant_read::checked::{self, Checked};

use super::Builder;

/// A random number that tells one builder's handles from another's, with no counter to share between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Owner(u64);

impl Owner {
    /// For what means the same to every builder.
    const ANY: Owner = Owner(0);
    /// For what a builder gives after a mistake.
    const NONE: Owner = Owner(2);

    pub fn new(random: u64) -> Owner {
        Owner(random | 1)
    }
}

/// A type. The scalar ones are constants here, and a [`Builder`] makes vectors, arrays and structures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    raw: ir::Type,
    owner: Owner,
}

impl Type {
    /// No value: the result of a function that returns nothing.
    pub const VOID: Type = Type::scalar(ir::Type::VOID);
    /// A truth value.
    pub const I1: Type = Type::int(1);
    /// An 8-bit integer. Operations, not types, are signed or unsigned.
    pub const I8: Type = Type::int(8);
    /// A 16-bit integer.
    pub const I16: Type = Type::int(16);
    /// A 32-bit integer.
    pub const I32: Type = Type::int(32);
    /// A 64-bit integer.
    pub const I64: Type = Type::int(64);
    /// A 128-bit integer.
    pub const I128: Type = Type::int(128);
    /// `float`.
    pub const F32: Type = Type::scalar(ir::Type::FLOAT);
    /// `double`.
    pub const F64: Type = Type::scalar(ir::Type::DOUBLE);
    /// An address.
    pub const PTR: Type = Type::scalar(ir::Type::PTR);

    pub(super) const STAND_IN: Type = Type { owner: Owner::NONE, ..Type::VOID };

    /// An integer of 1 to 65,536 bits. Using one of any other width is a mistake.
    pub const fn int(bits: u32) -> Type {
        Type::scalar(ir::Type::int(if bits <= limits::INTEGER_BITS { bits } else { 0 }))
    }

    const fn scalar(raw: ir::Type) -> Type {
        Type { raw, owner: Owner::ANY }
    }
}

/// A constant, a parameter, or the result of an instruction. Only a constant can be used in any function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    raw: ir::Value,
    ty: ir::Type,
    /// None for a constant.
    function: Option<ir::GlobalId>,
    owner: Owner,
}

impl Value {
    pub(super) const STAND_IN: Value =
        Value { raw: ir::Value::FALSE, ty: ir::Type::I1, function: None, owner: Owner::NONE };

    /// Its type.
    pub fn ty(self) -> Type {
        self.owner.wrap_type(self.ty)
    }
}

impl Owner {
    pub fn wrap_type(self, raw: ir::Type) -> Type {
        if raw.is_scalar() || raw == ir::Type::VOID { Type::scalar(raw) } else { Type { raw, owner: self } }
    }
}

/// A function of the module, or one that it only declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub(super) id: ir::GlobalId,
    pub(super) owner: Owner,
}

impl Function {
    pub(super) fn stand_in() -> Function {
        Function { id: ir::GlobalId::from_u32(0), owner: Owner::NONE }
    }

    /// Its address, a constant.
    pub fn address(self) -> Value {
        Value { raw: self.id.into(), ty: ir::Type::PTR, function: None, owner: self.owner }
    }
}

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub(super) raw: ir::Block,
    pub(super) function: Function,
}

impl Builder {
    fn check_owner(&self, owner: Owner, what: &str) -> Checked<()> {
        if owner == self.owner || owner == Owner::ANY { Ok(()) } else { Err(format!("{what} is another builder's")) }
    }

    pub(super) fn ty(&self, ty: Type) -> Checked<ir::Type> {
        self.check_owner(ty.owner, "a type")?;
        ty.raw.int_bits().map_or(Ok(ty.raw), |bits| checked::int_type(bits.into()))
    }

    pub(super) fn types(&self, types: &[Type]) -> Checked<Vec<ir::Type>> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    /// A type that a value can have.
    pub(super) fn sized(&self, ty: Type) -> Checked<ir::Type> {
        let ty = self.ty(ty)?;
        let view = self.module.view();
        if view.is_sized(ty) { Ok(ty) } else { Err(format!("the type '{}' has no size", view.show(ty))) }
    }

    pub(super) fn function(&self, function: Function) -> Checked<ir::GlobalId> {
        self.check_owner(function.owner, "a function or a block").map(|()| function.id)
    }

    /// A block of the current function, as an operand.
    pub(super) fn target(&self, block: Block) -> Checked<ir::Value> {
        self.check_is_current(self.function(block.function)?, "a block").map(|()| block.raw.into())
    }

    /// A value that the current function can use.
    pub(super) fn operand(&self, value: Value) -> Checked<ir::Value> {
        self.check_owner(value.owner, "a value")?;
        if value.ty == ir::Type::VOID {
            return Err("a call that returns nothing is used as a value".into());
        }
        value.function.map_or(Ok(()), |function| self.check_is_current(function, "a value")).map(|()| value.raw)
    }

    pub(super) fn operands(&self, values: &[Value]) -> Checked<Vec<ir::Value>> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    pub(super) fn constant(&self, value: Value) -> Checked<ir::Value> {
        self.check_owner(value.owner, "a value")?;
        if value.function.is_none() { Ok(value.raw) } else { Err("a constant is needed here".into()) }
    }

    fn check_is_current(&self, function: ir::GlobalId, what: &str) -> Checked<()> {
        let (current, _) = self.position()?;
        let name = |id: ir::GlobalId| self.module[id].name.escape_ascii();
        if function == current {
            Ok(())
        } else {
            Err(format!("{what} of @{} is used in @{}", name(function), name(current)))
        }
    }

    pub(super) fn wrap_constant(&self, raw: ir::Value) -> Value {
        Value { raw, ty: self.module.view().type_of(raw), function: None, owner: self.owner }
    }

    pub(super) fn local(&self, function: ir::GlobalId, inst: ir::Inst) -> Value {
        let ty = self.drafts[function.as_u32() as usize].body[inst].ty;
        Value { raw: inst.into(), ty, function: Some(function), owner: self.owner }
    }
}
