//! What the names in some assembly text stand for.

use std::cell::RefCell;

use extant_mir::{EntityRef, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Line;
use super::expression::Sum;
use crate::statement::Statement;
use crate::unit::{Place, Referent};
use crate::words::{is_in_word, symbol_names};

/// A [`Symbol`] here is the start of the statement with its index. Those beyond the last statement are names.
pub(crate) struct Scope<'a> {
    statements: &'a [Statement],
    /// The statements that define each label. Only a number may have several.
    labels: FxHashMap<&'a str, Vec<usize>>,
    /// The names to which the linker may give another object's definition.
    exported: FxHashSet<&'a str>,
    names: RefCell<(Vec<String>, FxHashMap<String, Symbol>)>,
    /// What `.set` has said so far.
    pub equates: FxHashMap<&'a str, Sum>,
    /// Where each statement started in the round before.
    pub places: Vec<Place>,
    /// The statement that is being read.
    pub current: usize,
}

impl<'a> Scope<'a> {
    pub fn new(statements: &'a [Statement]) -> Result<Scope<'a>, String> {
        let (mut labels, mut exported) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Label(name) => {
                    let places = labels.entry(name.as_str()).or_default();
                    if !places.is_empty() && !is_number(name) {
                        return Err(format!("the symbol `{name}` is defined twice"));
                    }
                    places.push(index);
                }
                Statement::Directive { name, arguments } if matches!(&**name, ".globl" | ".global" | ".weak") => {
                    exported.extend(symbol_names(arguments).into_iter().flatten());
                }
                _ => {}
            }
        }
        let (names, equates) = Default::default();
        Ok(Scope { statements, labels, exported, names, equates, places: Vec::new(), current: 0 })
    }

    pub fn line<'b>(&'b self, rest: &'b str) -> Line<'b> {
        Line { rest, scope: self }
    }

    /// Whether anything here can depend on where statements are.
    pub fn has_labels(&self) -> bool {
        !self.labels.is_empty()
    }

    pub fn is_exported(&self, name: &str) -> bool {
        self.exported.contains(name)
    }

    /// The start of the current statement.
    pub fn here(&self) -> Symbol {
        Symbol::new(self.current)
    }

    pub fn value_of(&self, name: &str) -> Option<Sum> {
        let name = self.as_written(name)?;
        match self.equates.get(name) {
            Some(&value) if value.as_number().is_some() || !self.exported.contains(name) => Some(value),
            _ if name == "." => Some(self.here().into()),
            _ => Some(self.intern(name).into()),
        }
    }

    /// Instructions are read in lower case, but symbols keep theirs. None if two differ in nothing else.
    fn as_written<'b>(&'b self, name: &'b str) -> Option<&'b str> {
        let Some(Statement::Instruction { text, .. }) = self.statements.get(self.current) else { return Some(name) };
        let operands = text.trim_start_matches(is_in_word);
        let words = operands.split(|letter| !is_in_word(letter)).map(|word| word.trim_start_matches('$'));
        let mut fitting = words.chain(operands.split('"')).filter(|word| word.eq_ignore_ascii_case(name));
        fitting.next().filter(|&first| fitting.all(|other| other == first))
    }

    fn intern(&self, name: &str) -> Symbol {
        let (names, symbols) = &mut *self.names.borrow_mut();
        *symbols.entry(name.to_owned()).or_insert_with(|| {
            names.push(name.to_owned());
            Symbol::new(self.statements.len() + names.len() - 1)
        })
    }

    /// The label that a word such as `1b` or `1f` means.
    pub fn numbered_label(&self, word: &str) -> Option<Symbol> {
        let places = self.labels.get(word.strip_suffix(['b', 'f'])?)?;
        let (before, after) = places.split_at(places.partition_point(|&place| place < self.current));
        if word.ends_with('b') { before.last() } else { after.first() }.map(|&index| Symbol::new(index))
    }

    pub fn referent(&self, symbol: Symbol) -> Referent {
        match symbol.index().checked_sub(self.statements.len()) {
            Some(index) => Referent::Name(self.names.borrow().0[index].clone()),
            None => Referent::Place(self.places[symbol.index()]),
        }
    }

    fn place(&self, symbol: Symbol) -> Option<Place> {
        match self.referent(symbol) {
            Referent::Place(place) => Some(place),
            Referent::Name(name) => Some(self.places[self.labels.get(&*name)?[0]]),
        }
    }

    /// How far `to` is after `from`, if that is known.
    pub fn distance(&self, from: Symbol, to: Symbol) -> Option<i64> {
        if from == to {
            return Some(0);
        }
        let (from, to) = (self.place(from)?, self.place(to)?);
        (from.fragment == to.fragment).then(|| i64::from(to.offset) - i64::from(from.offset))
    }

    /// How far a branch to `symbol` goes from the current statement, unless the linker decides that.
    pub fn reach(&self, symbol: Symbol) -> Option<i64> {
        let is_exported = matches!(self.referent(symbol), Referent::Name(name) if self.exported.contains(&*name));
        self.distance(self.here(), symbol).filter(|_| !is_exported)
    }
}

pub(crate) fn is_number(label: &str) -> bool {
    label.bytes().all(|byte| byte.is_ascii_digit())
}
