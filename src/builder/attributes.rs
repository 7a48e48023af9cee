//! Attributes of functions and of parameters.

use extant_ir::{self as ir, Align, Attr, AttrBuilder, AttrValue, GlobalKind};
use extant_read::checked::Checked;

use super::{Builder, Function, Type};

mirror! {
    /// What can be said of a function.
    FunctionAttribute = Attr {
        AlwaysInline "Inline it wherever that is possible.", InlineHint "Inline it more readily.",
        NoInline "Never inline it.", Cold "It is rarely called, and so are the paths that call it.",
        Hot "It is often called.", NoReturn "It never returns.", NoUnwind "No exception or panic leaves it.",
        WillReturn "It returns or unwinds in the end.", OptSize "Prefer small code.", MinSize "Prefer it at any cost.",
    }
}

/// What can be said of a parameter. All but `NoUndef` are for pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParamAttribute {
    /// During the call, memory that is written and that this pointer reaches is reached through no other: C's `restrict`.
    NoAlias,
    /// It is not null.
    NonNull,
    /// It is not poison.
    NoUndef,
    /// The function does not write through it.
    ReadOnly,
    /// It is a multiple of so many bytes.
    Align(u32),
    /// So many bytes can be read from it.
    Dereferenceable(u64),
    /// `sret`: it points at room for a result of this type, which the C convention returns in memory.
    StructReturn(Type),
    /// `byval`: the function gets a copy, on the stack, of the value of this type that it points at.
    ByVal(Type),
}

/// Attributes. [`Signature::param_attribute`](super::Signature::param_attribute) gives those of parameters.
impl Builder {
    /// Gives a function an attribute.
    #[track_caller]
    pub fn add_attribute(&mut self, function: Function, attribute: FunctionAttribute) {
        self.attempt((), |b| {
            let (id, mut set) = (b.function(function)?, AttrBuilder::default());
            let earlier = b.module[id].as_function().map(|function| function.attributes.function);
            set.add_all(b.module.view().attrs(earlier.unwrap_or_default()));
            set.add(attribute.raw());
            if set.as_set().has(Attr::AlwaysInline) && set.as_set().has(Attr::NoInline) {
                return Err("a function cannot be both `alwaysinline` and `noinline`".into());
            }
            let set = b.module.interner().attr_set(&mut set);
            if let GlobalKind::Function(function) = &mut b.module[id].kind {
                function.attributes.function = set;
            }
            Ok(())
        });
    }

    /// Adds `attribute` to the `set` of a parameter of type `ty`.
    pub(super) fn add_param_attribute(
        &self,
        ty: ir::Type,
        attribute: ParamAttribute,
        set: &mut AttrBuilder,
    ) -> Checked<()> {
        if !ty.is_pointer() && attribute != ParamAttribute::NoUndef {
            return Err(format!("the attribute {attribute:?} is only for pointers"));
        }
        match attribute {
            ParamAttribute::NoAlias => set.add(Attr::NoAlias),
            ParamAttribute::NonNull => set.add(Attr::NonNull),
            ParamAttribute::NoUndef => set.add(Attr::NoUndef),
            ParamAttribute::ReadOnly => set.add(Attr::ReadOnly),
            ParamAttribute::Align(bytes) => {
                Align::from_bytes(bytes.into()).ok_or("an alignment must be a power of two")?;
                set.add_value(Attr::Align, AttrValue::Int(bytes.into()));
            }
            ParamAttribute::Dereferenceable(0) => {}
            ParamAttribute::Dereferenceable(bytes) => set.add_value(Attr::Dereferenceable, AttrValue::Int(bytes)),
            ParamAttribute::StructReturn(ty) => set.add_value(Attr::StructRet, AttrValue::Type(self.sized(ty)?)),
            ParamAttribute::ByVal(ty) => set.add_value(Attr::ByVal, AttrValue::Type(self.sized(ty)?)),
        }
        Ok(())
    }
}
