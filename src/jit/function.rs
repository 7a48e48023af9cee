//! Compiled functions as Rust sees them.

use std::fmt;

use super::registry::Hold;

/// A compiled function, which keeps its code in memory even after its module is removed or its engine is dropped.
///
/// [`Engine::function`](crate::Engine::function) gives one. It never gives out its pointer, so that cannot outlive the
/// code. `F` is the type of that pointer, and `call` takes the same arguments.
#[derive(Clone)]
pub struct JitFunction<F> {
    pub(super) pointer: F,
    pub(super) _handle: Handle,
}

/// The address of a function or a variable, which stays in memory for as long as this lasts.
#[derive(Clone)]
pub struct Handle {
    pub(super) address: usize,
    pub(super) _hold: Hold,
}

impl Handle {
    /// The address.
    pub fn address(&self) -> *mut u8 {
        self.address as *mut u8
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.address()).finish()
    }
}

impl<F> fmt::Debug for JitFunction<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JitFunction<{}>", std::any::type_name::<F>())
    }
}

mod sealed {
    pub trait Scalar {
        /// As the IR spells it.
        #[doc(hidden)]
        const TYPE: &'static str;
        #[doc(hidden)]
        const IS_SIGNED: bool = false;
    }

    pub trait FunctionPointer {
        /// The result, then the parameters.
        #[doc(hidden)]
        const TYPES: &'static [&'static str];
        #[doc(hidden)]
        const ARE_SIGNED: &'static [bool];
    }
}

/// What a [`FunctionPointer`] can take or return: an integer, `bool`, a float, a raw pointer or `()`.
pub trait Scalar: sealed::Scalar {}

/// An `unsafe extern "C" fn` or `unsafe extern "C-unwind" fn` of up to twelve [`Scalar`]s.
///
/// For any other type of function, convert what [`Handle::address`] gives.
pub trait FunctionPointer: sealed::FunctionPointer + Copy {}

impl<T: sealed::Scalar> Scalar for T {}
impl<F: sealed::FunctionPointer + Copy> FunctionPointer for F {}

macro_rules! scalars {
    ($($rust:ty $(, $signed:ty)? => $ir:expr;)*) => {
        $(
            impl sealed::Scalar for $rust { const TYPE: &str = $ir; }
            $(impl sealed::Scalar for $signed { const TYPE: &str = $ir; const IS_SIGNED: bool = true; })?
        )*
    };
}

scalars! {
    () => "void";
    bool => "i1";
    u8, i8 => "i8";
    u16, i16 => "i16";
    u32, i32 => "i32";
    u64, i64 => "i64";
    u128, i128 => "i128";
    usize, isize => if usize::BITS == 32 { "i32" } else { "i64" };
    f32 => "float";
    f64 => "double";
}

impl<T> sealed::Scalar for *const T {
    const TYPE: &str = "ptr";
}

impl<T> sealed::Scalar for *mut T {
    const TYPE: &str = "ptr";
}

macro_rules! function_pointers {
    ($abi:literal; $($name:ident $param:ident)*) => {
        impl<R: Scalar, $($param: Scalar),*> sealed::FunctionPointer for unsafe extern $abi fn($($param),*) -> R {
            const TYPES: &'static [&'static str] = &[R::TYPE, $($param::TYPE),*];
            const ARE_SIGNED: &'static [bool] = &[R::IS_SIGNED, $($param::IS_SIGNED),*];
        }

        impl<R: Scalar, $($param: Scalar),*> JitFunction<unsafe extern $abi fn($($param),*) -> R> {
            /// Calls it.
            ///
            /// # Safety
            ///
            /// The code must be safe to run with these arguments.
            #[inline]
            #[allow(clippy::too_many_arguments, reason = "they are the function's")]
            pub unsafe fn call(&self, $($name: $param),*) -> R {
                // SAFETY: the type has been checked, `self` keeps the code, and the caller vouches for the rest.
                unsafe { (self.pointer)($($name),*) }
            }
        }
    };
    ($($name:ident $first:ident $($rest:ident)*)?) => {
        function_pointers!("C"; $($name $first $($rest)*)?);
        function_pointers!("C-unwind"; $($name $first $($rest)*)?);
        $(function_pointers!($($rest)*);)?
    };
}

function_pointers!(a A b B c C d D e E f F g G h H i I j J k K l L);
