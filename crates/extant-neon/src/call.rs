//! A call of an intrinsic. Its name promises nothing about its types, so each is checked.

use std::ops::Range;

use extant_mir::{Builder, Reg, Ty};

/// The call that is being translated.
pub struct Call<'a, 'f> {
    /// Where its instructions go.
    pub builder: &'a mut Builder<'f>,
    /// Its arguments.
    pub args: &'a [Reg],
    /// The types of its results.
    pub results: &'a [Ty],
}

impl Call<'_, '_> {
    /// The type of its result, if it has just one.
    pub fn result(&self) -> Option<Ty> {
        if let [ty] = *self.results { Some(ty) } else { None }
    }

    /// The type of an argument, if there are so many.
    pub fn arg_type(&self, index: usize) -> Option<Ty> {
        self.args.get(index).map(|&arg| self.builder.ty(arg))
    }

    /// Succeeds if the arguments have these types.
    pub fn takes(&self, types: impl IntoIterator<Item = Ty>) -> Option<()> {
        self.args.iter().map(|&arg| self.builder.ty(arg)).eq(types).then_some(())
    }

    /// The constant in every lane of an argument, if it is in `range`.
    pub fn immediate(&self, index: usize, range: Range<i64>) -> Option<i64> {
        self.builder.constant(*self.args.get(index)?).filter(|value| range.contains(value))
    }
}
