//! Compares the type of a compiled function with that of a Rust function pointer.

use std::fmt;

use extant_ir::{Attr, AttrSet, CallConv, Global, GlobalKind, Type, View};

/// What a function takes and returns.
pub(super) struct Signature {
    /// The result, then the parameters. None if no [`FunctionPointer`] can call the function.
    scalars: Option<Vec<Type>>,
    /// For each of those, the extension that the function relies on its caller for.
    extensions: Vec<Option<Attr>>,
    text: String,
}

impl Signature {
    /// None unless `global` is a function, or an alias for one.
    pub fn of(view: View<'_>, global: &Global) -> Option<Signature> {
        let ty = view.as_function_type(global.value_type)?;
        let aliasee = |alias: &&Global| match alias.kind {
            GlobalKind::Alias(value) => Some(&view.module[value.as_global()?]),
            _ => None,
        };
        let mut names = std::iter::successors(Some(global), aliasee).take(view.module.globals.len());
        let function = names.find_map(Global::as_function);
        let (convention, attributes) = function.map(|f| (f.call_conv, f.attributes)).unwrap_or_default();
        let extension = |(index, param): (usize, &Type)| {
            let is_stated = |&attr: &Attr| view.param_attrs(attributes, index).has(attr);
            let is_narrow = [Type::I1, Type::I8, Type::I16].contains(param);
            [Attr::ZeroExt, Attr::SignExt].into_iter().find(is_stated).filter(|_| is_narrow)
        };
        let is_special = |set: AttrSet<'_>| {
            [Attr::ByVal, Attr::Nest, Attr::SwiftSelf, Attr::SwiftError, Attr::SwiftAsync].iter().any(|&a| set.has(a))
        };
        let obstacles = [
            (convention != CallConv::C, " with a calling convention of its own"),
            ((0..ty.params.len()).any(|i| is_special(view.param_attrs(attributes, i))), " with a special parameter"),
            (ty.result == Type::I1 && !view.attrs(attributes.result).has(Attr::ZeroExt), " without zeroext"),
            (ty.variadic, ""),
        ];
        let obstacle = obstacles.iter().find(|(is_present, _)| *is_present).map(|&(_, words)| words);
        Some(Signature {
            scalars: obstacle.is_none().then(|| [&[ty.result], ty.params].concat()),
            extensions: [None].into_iter().chain(ty.params.iter().enumerate().map(extension)).collect(),
            text: format!("{}{}", view.show(global.value_type), obstacle.unwrap_or_default()),
        })
    }

    pub fn is_that_of<F: FunctionPointer>(&self) -> bool {
        self.scalars.as_deref() == Some(F::TYPES)
    }

    /// The first parameter, counted from 1, that Rust would extend otherwise than the function expects, and what it expects.
    pub fn misextended_by<F: FunctionPointer>(&self) -> Option<(usize, Attr)> {
        self.extensions.iter().zip(F::ARE_SIGNED).enumerate().find_map(|(position, (expected, &is_signed))| {
            Some((position, expected.filter(|&attr| (attr == Attr::SignExt) != is_signed)?))
        })
    }

    /// If C allows `main` this type, whether it returns a status.
    pub fn main_has_result(&self) -> Option<bool> {
        let (&result, params) = self.scalars.as_ref()?.split_first()?;
        let is_allowed =
            [Type::I32, Type::VOID].contains(&result) && [Type::I32, Type::PTR, Type::PTR].starts_with(params);
        is_allowed.then_some(result == Type::I32)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

mod sealed {
    use extant_ir::Type;

    pub trait Scalar {
        #[doc(hidden)]
        const TYPE: Type;
        #[doc(hidden)]
        const IS_SIGNED: bool = false;
    }

    pub trait FunctionPointer {
        /// The result, then the parameters.
        #[doc(hidden)]
        const TYPES: &'static [Type];
        #[doc(hidden)]
        const ARE_SIGNED: &'static [bool];
    }
}

/// What a [`FunctionPointer`] can take or return: an integer, `bool`, a float, a raw pointer or `()`.
pub trait Scalar: sealed::Scalar {}

/// An `unsafe extern "C" fn` or `unsafe extern "C-unwind" fn` of up to twelve [`Scalar`]s.
///
/// For any other type of function, convert what [`Jit::address`](crate::Jit::address) gives.
pub trait FunctionPointer: sealed::FunctionPointer + Copy {}

impl<T: sealed::Scalar> Scalar for T {}
impl<F: sealed::FunctionPointer + Copy> FunctionPointer for F {}

macro_rules! scalars {
    ($($rust:ty $(, $signed:ty)? => $ir:expr;)*) => {
        $(
            impl sealed::Scalar for $rust { const TYPE: Type = $ir; }
            $(impl sealed::Scalar for $signed { const TYPE: Type = $ir; const IS_SIGNED: bool = true; })?
        )*
    };
}

scalars! {
    () => Type::VOID;
    bool => Type::I1;
    u8, i8 => Type::I8;
    u16, i16 => Type::I16;
    u32, i32 => Type::I32;
    u64, i64 => Type::I64;
    u128, i128 => Type::I128;
    usize, isize => Type::int(usize::BITS);
    f32 => Type::FLOAT;
    f64 => Type::DOUBLE;
}

impl<T> sealed::Scalar for *const T {
    const TYPE: Type = Type::PTR;
}

impl<T> sealed::Scalar for *mut T {
    const TYPE: Type = Type::PTR;
}

macro_rules! function_pointers {
    ($abi:literal; $($param:ident)*) => {
        impl<R: Scalar, $($param: Scalar),*> sealed::FunctionPointer for unsafe extern $abi fn($($param),*) -> R {
            const TYPES: &'static [Type] = &[R::TYPE, $($param::TYPE),*];
            const ARE_SIGNED: &'static [bool] = &[R::IS_SIGNED, $($param::IS_SIGNED),*];
        }
    };
    ($($first:ident $($rest:ident)*)?) => {
        function_pointers!("C"; $($first $($rest)*)?);
        function_pointers!("C-unwind"; $($first $($rest)*)?);
        $(function_pointers!($($rest)*);)?
    };
}

function_pointers!(A B C D E F G H I J K L);
