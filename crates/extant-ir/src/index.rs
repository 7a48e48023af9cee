//! A hash table of handles whose keys are stored elsewhere.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The hash of a key in an [`Index`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyHash(u32);

impl KeyHash {
    /// Hashes `key`.
    #[inline]
    pub fn of(key: impl Hash) -> KeyHash {
        KeyHash(FxBuildHasher.hash_one(key) as u32)
    }

    /// The table takes the place from the low bits, and a tag from the high ones.
    #[inline]
    fn widened(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

/// Finds a handle by its key. Each entry holds its hash, so that growing and most mismatches never visit a key.
#[derive(Clone, Debug)]
pub struct Index<T>(HashTable<(KeyHash, T)>);

impl<T> Default for Index<T> {
    fn default() -> Self {
        Index(HashTable::new())
    }
}

impl<T: Copy> Index<T> {
    /// The handle with this hash that `has_key`.
    #[inline]
    pub fn find(&self, hash: KeyHash, mut has_key: impl FnMut(T) -> bool) -> Option<T> {
        self.0.find(hash.widened(), |&(found, handle)| found == hash && has_key(handle)).map(|&(_, handle)| handle)
    }

    /// Adds a handle whose key is not there yet.
    #[inline]
    pub fn insert(&mut self, hash: KeyHash, handle: T) {
        self.0.insert_unique(hash.widened(), (hash, handle), |&(hash, _)| hash.widened());
    }

    /// The place of the handle with this hash that `has_key`. If there is none, `handle` is added.
    #[inline]
    pub fn find_or_insert(&mut self, hash: KeyHash, handle: T, mut has_key: impl FnMut(T) -> bool) -> &mut T {
        let is_match = |&(found, other): &(KeyHash, T)| found == hash && has_key(other);
        let entry = self.0.entry(hash.widened(), is_match, |&(hash, _)| hash.widened());
        &mut entry.or_insert((hash, handle)).into_mut().1
    }

    /// Makes room for `count` more handles.
    pub fn reserve(&mut self, count: usize) {
        self.0.reserve(count, |&(hash, _)| hash.widened());
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes everything out. That costs time for the whole capacity, so a table that is mostly empty is given up.
    pub fn clear(&mut self) {
        const ALWAYS_KEPT: usize = 1024;
        if self.0.capacity() > ALWAYS_KEPT + 8 * self.0.len() {
            self.0 = HashTable::new();
        }
        self.0.clear();
    }
}
