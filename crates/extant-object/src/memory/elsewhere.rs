//! Stands in for linking into memory, on a machine where that is not supported.

use std::ffi::{c_char, c_int};
use std::path::PathBuf;

use crate::{Error, Object, SymbolId};

/// An object that is ready to run. On this machine there is none.
pub enum Image {}

fn refusal() -> Error {
    Error::at(None, "code can be run in memory only on x86-64 Linux with glibc; compile it to an object instead")
}

impl Image {
    /// Fails.
    pub fn check_architecture(_: &str) -> Result<(), Error> {
        Err(refusal())
    }

    /// Fails.
    ///
    /// # Safety
    ///
    /// It is `unsafe` only to be like the real one.
    pub unsafe fn load(_: Object, _: &dyn Fn(&[u8]) -> Option<usize>, _: &[PathBuf]) -> Result<Image, Error> {
        Err(refusal())
    }

    /// Cannot be called.
    pub fn address(&self, _: SymbolId) -> Option<usize> {
        match *self {}
    }

    /// Cannot be called.
    ///
    /// # Safety
    ///
    /// It is `unsafe` only to be like the real one.
    pub unsafe fn call_as_main(&self, _: usize, _: &mut [*const c_char]) -> c_int {
        match *self {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Load<T> = unsafe fn(Object, &dyn Fn(&[u8]) -> Option<usize>, &[PathBuf]) -> Result<T, Error>;
    type Call<T> = unsafe fn(&T, usize, &mut [*const c_char]) -> c_int;
    type Interface<T> = (Load<T>, fn(&T, SymbolId) -> Option<usize>, Call<T>);

    #[test]
    fn it_refuses_and_is_used_like_the_real_one() {
        let _: Interface<Image> = (Image::load, Image::address, Image::call_as_main);
        let _: Interface<crate::Image> = (crate::Image::load, crate::Image::address, crate::Image::call_as_main);
        assert!(Image::check_architecture("x86_64").unwrap_err().to_string().contains("only on x86-64 Linux"));
    }
}
