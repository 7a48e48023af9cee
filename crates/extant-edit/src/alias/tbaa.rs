//! Type-based alias analysis, from `!tbaa` tags with struct paths.
//!
//! A tag is a base type, an access type and an offset. A type is a name, and then a type and an offset for each field;
//! a scalar's one field is its parent. Tags of any other form may alias anything.

use std::cell::RefCell;

use extant_ir::{Md, View};
use rustc_hash::FxHashMap;

/// Types that nest deeper than this, or in a cycle, may alias anything.
const MAX_DEPTH: usize = 32;

/// The answers so far, for tags that belong to the module.
#[derive(Default)]
pub struct Types(RefCell<FxHashMap<(Md, Md), bool>>);

#[derive(Clone, Copy)]
struct Tag {
    base: Md,
    access: Md,
    offset: u64,
}

impl Types {
    /// Whether accesses with these tags may overlap.
    pub fn may_alias(&self, view: View, a: Md, b: Md) -> bool {
        if a == b || a.module_index().and(b.module_index()).is_none() {
            return true;
        }
        *self.0.borrow_mut().entry((a, b)).or_insert_with(|| compare(view, a, b).unwrap_or(true))
    }
}

fn tag(view: View, md: Md) -> Option<Tag> {
    let &[base, access, offset, ..] = view.md_tuple(md) else { return None };
    name(view, base).and(name(view, access))?;
    Some(Tag { base, access, offset: view.md_u64(offset)? })
}

fn name<'a>(view: View<'a>, ty: Md) -> Option<&'a [u8]> {
    view.md_string(*view.md_tuple(ty).first()?)
}

/// The text may hold one node twice. Two that only look alike are taken for one too, and so may alias.
fn is_same(view: View, a: Md, b: Md) -> bool {
    a == b || name(view, a) == name(view, b)
}

/// The types that hold the byte at `offset` in `ty`, from `ty` to the root, each with the offset within it.
fn path(view: View, mut ty: Md, mut offset: u64) -> Option<Vec<(Md, u64)>> {
    let mut path = Vec::new();
    while path.len() < MAX_DEPTH {
        path.push((ty, offset));
        name(view, ty)?;
        let fields = view.md_tuple(ty)[1..].chunks(2);
        let fields = fields.map(|field| (field[0], field.get(1).and_then(|&start| view.md_u64(start)).unwrap_or(0)));
        let Some((field, start)) = fields.take_while(|&(_, start)| start <= offset).last() else { return Some(path) };
        (ty, offset) = (field, offset - start);
    }
    None
}

fn compare(view: View, a: Md, b: Md) -> Option<bool> {
    let (a, b) = (tag(view, a)?, tag(view, b)?);
    let (above_a, above_b) = (path(view, a.access, 0)?, path(view, b.access, 0)?);
    // Types of different roots say nothing of each other, even if two languages call them alike.
    is_same(view, above_a.last()?.0, above_b.last()?.0).then_some(())?;
    let common = above_a.iter().find(|own| above_b.iter().any(|other| is_same(view, own.0, other.0)))?.0;
    let mut may_alias = false;
    for (outer, inner) in [(a, b), (b, a)] {
        may_alias |= outer.access == outer.base && is_same(view, outer.access, common);
        for (ty, offset) in path(view, outer.base, outer.offset)? {
            let is_whole = ty == outer.access || inner.base == inner.access;
            may_alias |= is_same(view, ty, inner.base) && (offset == inner.offset || is_whole);
        }
    }
    Some(may_alias)
}
