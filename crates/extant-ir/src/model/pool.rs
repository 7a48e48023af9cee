//! The tables behind types, constants, attributes and metadata.
//!
//! A module has one pool and each body another. A handle says which of the two it points into.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::model::attributes::AttrTable;
use crate::model::constants::ConstTable;
use crate::model::metadata::MetadataTable;
use crate::model::types::TypeTable;
use crate::{Body, DataLayout, Module};

#[derive(Clone, Debug, Default)]
pub(crate) struct Pool {
    pub bytes: Vec<u8>,
    pub types: TypeTable,
    pub constants: ConstTable,
    pub attributes: AttrTable,
    pub metadata: MetadataTable,
}

impl Pool {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.types.clear();
        self.constants.clear();
        self.attributes.clear();
        self.metadata.clear();
    }
}

/// An index into a table, with the low bit set if the table is a body's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(pub u32);

impl Slot {
    #[inline]
    pub fn new(index: usize, local: bool) -> Slot {
        Slot((index as u32) << 1 | u32::from(local))
    }

    #[inline]
    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn is_local(self) -> bool {
        self.0 & 1 != 0
    }
}

/// A run of items in a vector that only grows.
#[derive(Debug)]
pub(crate) struct Span<T> {
    start: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

impl<T> Default for Span<T> {
    fn default() -> Self {
        Span { start: 0, len: 0, item: PhantomData }
    }
}

impl<T: Copy> Span<T> {
    #[inline]
    pub fn push(store: &mut Vec<T>, items: &[T]) -> Self {
        let start = store.len();
        store.extend_from_slice(items);
        Span::since(store, start)
    }

    /// All of `store` from `start` on.
    #[inline]
    pub fn since(store: &[T], start: usize) -> Self {
        Span { start: start as u32, len: (store.len() - start) as u32, item: PhantomData }
    }

    #[inline]
    pub fn of(self, store: &[T]) -> &[T] {
        &store[self.start as usize..self.start as usize + self.len as usize]
    }

    #[inline]
    pub fn of_mut(self, store: &mut [T]) -> &mut [T] {
        &mut store[self.start as usize..self.start as usize + self.len as usize]
    }

    /// Overwrites the items, in place if the new ones fit.
    pub fn replace(&mut self, store: &mut Vec<T>, items: &[T]) {
        if items.len() <= self.len as usize {
            self.len = items.len() as u32;
            self.of_mut(store).copy_from_slice(items);
        } else {
            *self = Span::push(store, items);
        }
    }
}

/// A module and one of its bodies: the place to look up types, constants, attributes and metadata.
///
/// It dereferences to the body.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The module.
    pub module: &'a Module,
    /// The body; an empty one for [`Module::view`].
    pub body: &'a Body,
}

impl<'a> View<'a> {
    /// Joins `body` to the module that it was made for.
    #[inline]
    pub fn new(module: &'a Module, body: &'a Body) -> Self {
        View { module, body }
    }

    #[inline]
    pub(crate) fn pool(self, slot: Slot) -> &'a Pool {
        if slot.is_local() { &self.body.pool } else { &self.module.pool }
    }

    /// The module's data layout.
    #[inline]
    pub fn layout(self) -> &'a DataLayout {
        self.module.layout()
    }
}

impl Deref for View<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.body
    }
}

/// The place to make types, constants, attributes and metadata.
pub enum Interner<'a> {
    /// Adds to a module. Types and constants must be added before any body that could hold them too.
    Module(&'a mut Module),
    /// Adds to a body whatever its module lacks.
    Body(&'a Module, &'a mut Body),
}

impl Interner<'_> {
    /// A view of all that has been made so far.
    #[inline]
    pub fn view(&self) -> View<'_> {
        match self {
            Interner::Module(module) => module.view(),
            Interner::Body(module, body) => View::new(module, body),
        }
    }

    /// The pool that takes additions, and whether it is a body's.
    #[inline]
    pub(crate) fn own(&mut self) -> (&mut Pool, bool) {
        match self {
            Interner::Module(module) => (&mut module.pool, false),
            Interner::Body(_, body) => (&mut body.pool, true),
        }
    }
}
