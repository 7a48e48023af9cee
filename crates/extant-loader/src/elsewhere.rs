//! Stands in for the loader on a machine that it does not support. No value of these types exists.

#![allow(missing_docs, clippy::missing_safety_doc, reason = "each item stands for one of the real loader's")]

use std::ffi::{c_char, c_int};
use std::sync::Arc;

use crate::{Compiler, Error, Resolver, Settings, Symbol};

pub enum Loader {}
pub enum Image {}
pub enum Stubs {}

impl Loader {
    pub const ARCHITECTURE: &str = "";

    pub unsafe fn new(_: &Settings) -> Result<Arc<Loader>, Error> {
        Err(Error::new("code can be run in memory only on Linux with glibc; compile it to an object instead"))
    }

    pub fn has_symbol(&self, _: &[u8]) -> bool {
        match *self {}
    }

    pub fn undefined_symbols(&self, _: &[u8]) -> Result<Vec<Box<[u8]>>, Error> {
        match *self {}
    }

    pub unsafe fn link<E: From<Error>>(self: &Arc<Self>, _: &[&[u8]], _: Resolver<'_, E>) -> Result<Image, E> {
        match **self {}
    }

    pub fn stubs(self: &Arc<Self>, _: usize, _: Compiler) -> Result<Stubs, Error> {
        match **self {}
    }

    pub unsafe fn call_as_main(&self, _: usize, _: &mut [*const c_char]) -> c_int {
        match *self {}
    }
}

impl Image {
    pub fn symbols(&self) -> &[Symbol] {
        match *self {}
    }

    pub unsafe fn initialize(&self) -> Result<(), Error> {
        match *self {}
    }

    pub fn finalize(&self) {
        match *self {}
    }

    pub fn redirect(&self, _: &[u8], _: usize) -> Result<(), Error> {
        match *self {}
    }
}

impl Stubs {
    pub fn address(&self, _: usize) -> usize {
        match *self {}
    }
}

#[test]
fn it_refuses() {
    // SAFETY: it does nothing.
    let refusal = unsafe { Loader::new(&Settings::default()) }.err().expect("there is no loader");
    assert!(refusal.message.contains("only on Linux"));
}
