//! A function's rows of the line table, and its tree of lexical blocks and inlined calls.

use std::ops::Range;

use extant_ir::{DiKey, DiKind, Location, Md, View};
use rustc_hash::FxHashMap;

use super::steps::Steps;
use super::{DEEPEST_NESTING, Row, Scope};

/// A scope of the source, and the inlined call that it is part of, if any.
pub(super) type Key = (Md, Md);

pub(super) struct Tree<'a> {
    ir: View<'a>,
    /// Until [`Tree::finish`], their ranges are of steps.
    pub scopes: Vec<Scope>,
    pub keys: Vec<Key>,
    depths: Vec<u32>,
    indices: FxHashMap<Key, usize>,
    rows: Vec<Row>,
}

impl<'a> Tree<'a> {
    pub fn new(ir: View<'a>, subprogram: Md, steps: &Steps) -> Tree<'a> {
        let mut tree =
            Tree { ir, scopes: vec![], keys: vec![], depths: vec![], indices: FxHashMap::default(), rows: vec![] };
        tree.push((subprogram, Md::NULL), 0, None, 0);
        tree.scopes[0].ranges.push(0..steps.origins.len() as u32);
        let line = ir.md_debug(subprogram).map_or(0, |node| match node.uint(DiKey::ScopeLine) {
            0 => node.uint(DiKey::Line),
            line => line,
        });
        let opening = Location { line: line as u32, scope: subprogram, ..Location::default() };
        tree.add_row(0, opening, true, false);
        tree.add_steps(steps, opening);
        tree
    }

    fn add_steps(&mut self, steps: &Steps, opening: Location) {
        let ir = self.ir;
        let location_of = |inst| ir.md_location(ir.body.location(inst));
        // What comes before the first line of the entry, such as storing the arguments, belongs to the prologue.
        let entry = steps.blocks.first().cloned().unwrap_or_default();
        let has_line = |&step: &usize| steps.origins[step].and_then(location_of).is_some_and(|place| place.line != 0);
        let body = entry.clone().find(has_line).unwrap_or(entry.end);
        let (mut previous, mut statement, mut is_in_prologue) = (opening, None, true);
        let mut run = (0, 0);
        for (step, location) in steps.describe(location_of).into_iter().enumerate().skip(body) {
            if steps.start(step) == steps.start(step + 1) {
                continue;
            }
            let location = location.unwrap_or(Location { line: 0, ..opening });
            let place = |location: Location| (location.line, location.column, location.scope, location.inlined_at);
            if place(location) == place(previous) && !is_in_prologue {
                continue;
            }
            let line = (location.line != 0).then(|| (self.file_of(location.scope), location.line, location.inlined_at));
            self.add_row(
                steps.start(step),
                location,
                line.is_some() && line != statement,
                is_in_prologue && line.is_some(),
            );
            (previous, statement, is_in_prologue) = (location, line.or(statement), is_in_prologue && line.is_none());
            let scope = self.find_or_add((location.scope, location.inlined_at));
            if scope != run.0 {
                self.cover(run.0, run.1..step as u32);
                run = (scope, step as u32);
            }
        }
        self.cover(run.0, run.1..steps.origins.len() as u32);
    }

    fn file_of(&self, scope: Md) -> Md {
        self.ir.md_debug(scope).map_or(Md::NULL, |node| node.md(DiKey::File))
    }

    fn add_row(&mut self, address: u32, location: Location, is_statement: bool, ends_prologue: bool) {
        let Location { line, column, scope, .. } = location;
        self.rows.push(Row { address, file: self.file_of(scope), line, column, is_statement, ends_prologue });
    }

    /// Adds `steps` to a scope and to those around it.
    fn cover(&mut self, mut scope: usize, steps: Range<u32>) {
        while scope != 0 {
            let Scope { ranges, parent, .. } = &mut self.scopes[scope];
            match ranges.last_mut() {
                Some(last) if last.end == steps.start => last.end = steps.end,
                _ => ranges.push(steps.clone()),
            }
            scope = *parent;
        }
    }

    fn push(&mut self, key: Key, parent: usize, call: Option<Location>, depth: u32) -> usize {
        self.indices.insert(key, self.scopes.len());
        self.keys.push(key);
        self.depths.push(depth);
        self.scopes.push(Scope { node: key.0, parent, call, ranges: Vec::new(), variables: Vec::new() });
        self.scopes.len() - 1
    }

    /// The scope around `key`, and for an inlined call its location.
    fn outside(&self, (scope, inlined_at): Key) -> Option<(Key, Option<Location>)> {
        let node = self.ir.md_debug(scope)?;
        match node.kind {
            DiKind::LexicalBlock | DiKind::LexicalBlockFile => Some(((node.md(DiKey::Scope), inlined_at), None)),
            DiKind::Subprogram => {
                self.ir.md_location(inlined_at).map(|call| ((call.scope, call.inlined_at), Some(call)))
            }
            _ => None,
        }
    }

    /// Whether `scope` only says that the file or the discriminator changes.
    fn is_transparent(&self, scope: Md) -> bool {
        self.ir.md_debug(scope).is_some_and(|node| node.kind == DiKind::LexicalBlockFile)
    }

    fn find_or_add(&mut self, mut key: Key) -> usize {
        let mut missing = Vec::new();
        let mut index = loop {
            match (self.indices.get(&key), self.outside(key)) {
                (Some(&index), _) => break index,
                (None, Some((outer, call))) => missing.push((std::mem::replace(&mut key, outer), call)),
                (None, None) => break 0,
            }
        };
        for (key, call) in missing.into_iter().rev() {
            if self.is_transparent(key.0) || self.depths[index] == DEEPEST_NESTING {
                self.indices.insert(key, index);
            } else {
                index = self.push(key, index, call, self.depths[index] + 1);
            }
        }
        index
    }

    /// The scope for `key`, if it has any code.
    pub fn find(&self, mut key: Key) -> Option<usize> {
        while self.is_transparent(key.0) {
            key = self.outside(key)?.0;
        }
        self.indices.get(&key).copied().filter(|&index| self.keys[index] == key)
    }

    pub fn finish(mut self, steps: &Steps) -> (Vec<Row>, Vec<Scope>) {
        for range in self.scopes.iter_mut().flat_map(|scope| &mut scope.ranges) {
            *range = steps.start(range.start as usize)..steps.start(range.end as usize);
        }
        (self.rows, self.scopes)
    }
}
