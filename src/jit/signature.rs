//! The type of a compiled function, and whether a Rust function pointer can call it.

use std::fmt;

use extant_ir::{Attr, AttrSet, CallConv, Global, GlobalKind, Type, View};

use super::FunctionPointer;
use crate::{Architecture, Error};

/// What a function takes and returns. Both parts are stored in [cached objects](super::object).
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Signature {
    /// Its type, and what keeps Rust from calling it.
    pub text: String,
    /// The result and the parameters, between commas, each with the extension that one side relies on the other for:
    /// `i32,i8 signext,ptr`. Empty if no [`FunctionPointer`] can call the function.
    pub scalars: String,
}

impl Signature {
    /// None unless `global` is a function, or an alias for one.
    pub fn of(view: View<'_>, global: &Global, architecture: Architecture) -> Option<Signature> {
        let ty = view.as_function_type(global.value_type)?;
        let aliasee = |alias: &&Global| match alias.kind {
            GlobalKind::Alias(value) => Some(&view.module[value.as_global()?]),
            _ => None,
        };
        let mut names = std::iter::successors(Some(global), aliasee).take(view.module.globals.len());
        let function = names.find_map(Global::as_function);
        let (convention, attributes) = function.map(|f| (f.call_conv, f.attributes)).unwrap_or_default();
        let is_narrow = |ty: Type| [Type::I1, Type::I8, Type::I16].contains(&ty);
        let extension = |ty: Type, set: AttrSet<'_>| {
            [Attr::ZeroExt, Attr::SignExt].into_iter().find(|&attr| is_narrow(ty) && set.has(attr))
        };
        let is_special = |(index, &ty): (usize, &Type)| {
            let set = view.param_attrs(attributes, index);
            [Attr::ByVal, Attr::Nest, Attr::SwiftSelf, Attr::SwiftError, Attr::SwiftAsync].iter().any(|&a| set.has(a))
                || architecture.name() == "aarch64" && set.has(Attr::StructRet)
                || architecture.name() == "riscv64" && ty == Type::I32 && set.has(Attr::ZeroExt)
        };
        // Rust relies on the extension of a `bool` result everywhere, and of any narrow one on these.
        let relies_on_result = ty.result == Type::I1 || matches!(architecture.name(), "arm" | "riscv64");
        let result = extension(ty.result, view.attrs(attributes.result)).filter(|_| relies_on_result);
        let is_unextended = architecture.name() == "riscv64"
            && ty.result == Type::I32
            && !view.attrs(attributes.result).has(Attr::SignExt);
        let result = result.or(is_unextended.then_some(Attr::NoExt));
        let obstacle = match () {
            () if convention != CallConv::C => Some(format!(" with the calling convention {convention}")),
            () if ty.params.iter().enumerate().any(is_special) => Some(" with a special parameter".into()),
            () if ty.result == Type::I1 && result != Some(Attr::ZeroExt) => Some(" without zeroext".into()),
            () if relies_on_result && is_narrow(ty.result) && result.is_none() => {
                Some(" without zeroext or signext".into())
            }
            () => (ty.variadic || !ty.params.iter().all(|ty| ty.is_scalar())).then(String::new),
        };
        let params =
            ty.params.iter().enumerate().map(|(index, &ty)| (ty, extension(ty, view.param_attrs(attributes, index))));
        let scalar = |(ty, extension): (Type, Option<Attr>)| match extension {
            Some(extension) => format!("{} {extension}", view.show(ty)),
            None => view.show(ty).to_string(),
        };
        let scalars: Vec<_> =
            [(ty.result, result)].into_iter().chain(params).filter(|_| obstacle.is_none()).map(scalar).collect();
        let text = format!("{}{}", view.show(global.value_type), obstacle.unwrap_or_default());
        Some(Signature { text, scalars: scalars.join(",") })
    }

    fn parts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.scalars.split(',').map(|part| part.split_once(' ').unwrap_or((part, "")))
    }

    /// Fails unless an `F` can call the function, which is `name`.
    pub fn check<F: FunctionPointer>(&self, name: &str) -> Result<(), Error> {
        let asked = std::any::type_name::<F>();
        if !self.parts().map(|(ty, _)| ty).eq(F::TYPES.iter().copied()) {
            return Err(Error::new(format!("`{name}` is `{self}`, not `{asked}`")));
        }
        if self.scalars.starts_with("i32 noext") {
            return Err(Error::new(format!("the result of `{name}` must be `signext` on this machine")));
        }
        let mut parts = self.parts().zip(F::ARE_SIGNED).enumerate();
        match parts
            .find(|&(_, ((_, extension), &is_signed))| extension == if is_signed { "zeroext" } else { "signext" })
        {
            Some((position, ((_, extension), _))) => {
                let part = if position == 0 { "the result".into() } else { format!("parameter {position}") };
                Err(Error::new(format!("{part} of `{name}` is `{extension}`, unlike in `{asked}`")))
            }
            None => Ok(()),
        }
    }

    /// If C allows `main` this type, whether it returns a status.
    pub fn main_has_result(&self) -> Option<bool> {
        let types: Vec<_> = self.parts().map(|(ty, _)| ty).collect();
        (["i32", "void"].contains(&types[0]) && ["i32", "ptr", "ptr"].starts_with(&types[1..]))
            .then(|| types[0] == "i32")
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
