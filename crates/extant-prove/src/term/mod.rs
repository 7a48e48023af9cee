//! Bit-vector terms, shared and written with Rust's operators.
//!
//! There is one sort of term: a truth value is a vector of one bit.

mod simplify;

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Sub};
use std::rc::Rc;

use extant_bits::{Predicate, low_bits};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What a term computes from its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    /// A number that keeps variables apart.
    Variable(usize),
    /// A variable that stands for `undef`.
    Undef(usize),
    /// A function of which nothing is known, by the number of its name. It need not have arguments.
    Unknown(usize),
    Constant(u128),
    /// An SMT-LIB function that gives a bit vector.
    Function(&'static str),
    /// An SMT-LIB function that gives a Boolean.
    Relation(&'static str),
    Extract {
        low: u32,
    },
    SignExtend,
    IfThenElse,
}

pub(crate) const NOT: Head = Head::Function("bvnot");
pub(crate) const AND: Head = Head::Function("bvand");
pub(crate) const OR: Head = Head::Function("bvor");

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    pub head: Head,
    pub width: u32,
    /// Indices of earlier nodes.
    pub arguments: SmallVec<[usize; 3]>,
}

/// How far to look into a term.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Depth {
    /// The result of an unknown function counts as a variable.
    Shallow,
    Full,
}

/// The owner of terms. Equal terms are stored once.
#[derive(Default)]
pub struct Terms {
    nodes: RefCell<Vec<Node>>,
    /// The term that stands for each node: itself, or a simpler one.
    indices: RefCell<FxHashMap<Node, usize>>,
    names: RefCell<FxHashMap<String, usize>>,
    leaves: RefCell<FxHashMap<usize, Rc<[usize]>>>,
    simplifies: bool,
}

/// A bit vector. Unless a method says otherwise, its operands have one width.
#[derive(Clone, Copy)]
pub struct Term<'t> {
    terms: &'t Terms,
    pub(crate) index: usize,
}

impl PartialEq for Term<'_> {
    /// Whether the two are written alike. See also [`Term::equals`].
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Terms {
    /// An owner that brings terms to a normal form, so that many which are equal are also the same.
    pub fn simplifying() -> Self {
        Terms { simplifies: true, ..Terms::default() }
    }

    pub(crate) fn get(&self, index: usize) -> Term<'_> {
        Term { terms: self, index }
    }

    fn make<'t>(&'t self, head: Head, width: u32, arguments: &[Term<'t>]) -> Term<'t> {
        if !self.simplifies || arguments.is_empty() {
            return self.intern(head, width, arguments);
        }
        let node = Node { head, width, arguments: arguments.iter().map(|term| term.index).collect() };
        if let Some(&index) = self.indices.borrow().get(&node) {
            return self.get(index);
        }
        let term = simplify::simplify(head, width, arguments).unwrap_or_else(|| self.intern(head, width, arguments));
        self.indices.borrow_mut().insert(node, term.index);
        term
    }

    fn intern(&self, head: Head, width: u32, arguments: &[Term<'_>]) -> Term<'_> {
        let node = Node { head, width, arguments: arguments.iter().map(|term| term.index).collect() };
        let index = *self.indices.borrow_mut().entry(node).or_insert_with_key(|node| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(node.clone());
            nodes.len() - 1
        });
        Term { terms: self, index }
    }

    /// How many distinct terms there are.
    pub fn count(&self) -> usize {
        self.nodes.borrow().len()
    }

    /// A new variable.
    pub fn variable(&self, width: u32) -> Term<'_> {
        self.make(Head::Variable(self.count()), width, &[])
    }

    /// The variable for the `undef` with this number.
    pub(crate) fn undef(&self, number: usize, width: u32) -> Term<'_> {
        self.make(Head::Undef(number), width, &[])
    }

    /// What the unknown function called `name` gives for `arguments`.
    pub(crate) fn unknown<'t>(&'t self, name: &str, width: u32, arguments: &[Term<'t>]) -> Term<'t> {
        let known = self.names.borrow().get(name).copied();
        let number = known.unwrap_or_else(|| {
            let number = self.names.borrow().len();
            self.names.borrow_mut().insert(name.to_owned(), number);
            number
        });
        self.make(Head::Unknown(number), width, arguments)
    }

    /// `value`, truncated or zero-extended to `width` bits.
    pub fn constant(&self, width: u32, value: u128) -> Term<'_> {
        self.make(Head::Constant(value & low_bits(width)), width, &[])
    }

    /// A truth value.
    pub fn truth(&self, value: bool) -> Term<'_> {
        self.constant(1, value.into())
    }

    /// Whether any of `conditions` holds.
    pub fn any<'t>(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        conditions.into_iter().fold(self.truth(false), BitOr::bitor)
    }

    /// Whether all of `conditions` hold.
    pub fn all<'t>(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        conditions.into_iter().fold(self.truth(true), BitAnd::bitand)
    }

    /// The indices of `roots` and of all that they are made of, arguments first.
    pub(crate) fn parts(&self, roots: impl IntoIterator<Item = usize>, depth: Depth) -> Vec<usize> {
        let nodes = self.nodes.borrow();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut parts: Vec<usize> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&index) = parts.get(next) {
            if depth == Depth::Full || !matches!(nodes[index].head, Head::Unknown(_)) {
                parts.extend(nodes[index].arguments.iter().filter(|&&argument| seen.insert(argument)));
            }
            next += 1;
        }
        parts.sort_unstable();
        parts
    }
}

impl<'t> Term<'t> {
    /// The owner of this term.
    pub fn terms(self) -> &'t Terms {
        self.terms
    }

    /// The width in bits.
    pub fn width(self) -> u32 {
        self.terms.nodes.borrow()[self.index].width
    }

    pub(crate) fn head(self) -> Head {
        self.terms.nodes.borrow()[self.index].head
    }

    pub(crate) fn arguments(self) -> SmallVec<[Self; 3]> {
        self.terms.nodes.borrow()[self.index].arguments.iter().map(|&index| self.terms.get(index)).collect()
    }

    /// This operation on what `map` makes of each argument.
    pub(crate) fn map_arguments(self, map: impl FnMut(Self) -> Self) -> Self {
        let old = self.arguments();
        let new: SmallVec<[Self; 3]> = old.iter().copied().map(map).collect();
        if new == old { self } else { self.terms.make(self.head(), self.width(), &new) }
    }

    /// The variables, and the results of unknown functions, that this term is computed from.
    pub(crate) fn leaves(self) -> impl Iterator<Item = Self> {
        let terms = self.terms;
        let is_leaf =
            |&index: &usize| matches!(terms.get(index).head(), Head::Variable(_) | Head::Undef(_) | Head::Unknown(_));
        let find = || terms.parts([self.index], Depth::Shallow).into_iter().filter(is_leaf).collect();
        let leaves = terms.leaves.borrow_mut().entry(self.index).or_insert_with(find).clone();
        (0..leaves.len()).map(move |at| terms.get(leaves[at]))
    }

    /// Those of its leaves that stand for `undef`.
    pub(crate) fn undefs(self) -> impl Iterator<Item = Self> {
        self.leaves().filter(|leaf| matches!(leaf.head(), Head::Undef(_)))
    }

    /// The value, if the term is written as a constant.
    pub fn as_constant(self) -> Option<u128> {
        match self.head() {
            Head::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// A constant of this term's width.
    pub fn number(self, value: impl Into<u128>) -> Self {
        self.terms.constant(self.width(), value.into())
    }

    /// The least signed number of this term's width.
    pub fn signed_min(self) -> Self {
        self.number(1u8) << self.number(self.width() - 1)
    }

    /// Applies an SMT-LIB function, such as `bvudiv`, whose result is as wide as its two arguments.
    pub fn apply(self, function: &'static str, rhs: Self) -> Self {
        self.terms.make(Head::Function(function), self.width(), &[self, rhs])
    }

    /// Whether `self <predicate> rhs` holds.
    pub fn compare(self, predicate: Predicate, rhs: Self) -> Self {
        let relation = match predicate {
            Predicate::Eq => "=",
            Predicate::Ne => "distinct",
            Predicate::Ult => "bvult",
            Predicate::Ule => "bvule",
            Predicate::Ugt => "bvugt",
            Predicate::Uge => "bvuge",
            Predicate::Slt => "bvslt",
            Predicate::Sle => "bvsle",
            Predicate::Sgt => "bvsgt",
            Predicate::Sge => "bvsge",
        };
        self.terms.make(Head::Relation(relation), 1, &[self, rhs])
    }

    /// Whether the two are equal.
    pub fn equals(self, rhs: Self) -> Self {
        if self.index == rhs.index { self.terms.truth(true) } else { self.compare(Predicate::Eq, rhs) }
    }

    /// Whether the two differ.
    pub fn differs(self, rhs: Self) -> Self {
        !self.equals(rhs)
    }

    /// Whether no bit is set.
    pub fn is_zero(self) -> Self {
        self.equals(self.number(0u8))
    }

    /// The highest bit.
    pub fn sign(self) -> Self {
        self.extract(self.width() - 1, 1)
    }

    /// Chooses by this truth value.
    pub fn choose(self, if_true: Self, if_false: Self) -> Self {
        match self.as_constant() {
            Some(0) => if_false,
            Some(_) => if_true,
            None if if_true.index == if_false.index => if_true,
            None => self.terms.make(Head::IfThenElse, if_true.width(), &[self, if_true, if_false]),
        }
    }

    /// `width` bits, from bit `low` up.
    pub fn extract(self, low: u32, width: u32) -> Self {
        if width == self.width() { self } else { self.terms.make(Head::Extract { low }, width, &[self]) }
    }

    /// This term's bits above those of `low`, which may have any width.
    pub fn concat(self, low: Self) -> Self {
        self.terms.make(Head::Function("concat"), self.width() + low.width(), &[self, low])
    }

    /// Zero extension or truncation.
    pub fn resize(self, width: u32) -> Self {
        match width.checked_sub(self.width()) {
            None | Some(0) => self.extract(0, width),
            Some(added) => self.terms.constant(added, 0).concat(self),
        }
    }

    /// Sign extension.
    pub fn sext(self, width: u32) -> Self {
        if width == self.width() { self } else { self.terms.make(Head::SignExtend, width, &[self]) }
    }

    /// Logical right shift.
    pub fn lshr(self, amount: Self) -> Self {
        self.apply("bvlshr", amount)
    }

    /// Arithmetic right shift.
    pub fn ashr(self, amount: Self) -> Self {
        self.apply("bvashr", amount)
    }

    /// This term with the first of each pair replaced by the second.
    pub fn substitute(self, pairs: &[(Self, Self)]) -> Self {
        let mut replaced: FxHashMap<usize, usize> = pairs.iter().map(|(old, new)| (old.index, new.index)).collect();
        for part in self.terms.parts([self.index], Depth::Full).into_iter().map(|index| self.terms.get(index)) {
            let new = part.map_arguments(|each| self.terms.get(*replaced.get(&each.index).unwrap_or(&each.index)));
            if new != part {
                replaced.insert(part.index, new.index);
            }
        }
        Self { index: *replaced.get(&self.index).unwrap_or(&self.index), ..self }
    }

    /// The value of a constant truth value.
    pub(crate) fn as_truth(self) -> Option<bool> {
        self.as_constant().filter(|_| self.width() == 1).map(|value| value != 0)
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $function:literal,)*) => {$(
        impl $trait for Term<'_> {
            type Output = Self;
            fn $method(self, rhs: Self) -> Self {
                self.apply($function, rhs)
            }
        }
    )*};
}

arithmetic! {
    Add add "bvadd",
    Sub sub "bvsub",
    Mul mul "bvmul",
    Shl shl "bvshl",
    BitXor bitxor "bvxor",
}

// Most conditions for poison are plainly false. Folding them keeps queries small.
impl BitAnd for Term<'_> {
    type Output = Self;
    fn bitand(self, rhs: Self) -> Self {
        match (self.as_truth(), rhs.as_truth()) {
            (Some(false), _) | (_, Some(true)) => self,
            (Some(true), _) | (_, Some(false)) => rhs,
            _ => self.apply("bvand", rhs),
        }
    }
}

impl BitOr for Term<'_> {
    type Output = Self;
    fn bitor(self, rhs: Self) -> Self {
        match (self.as_truth(), rhs.as_truth()) {
            (Some(true), _) | (_, Some(false)) => self,
            (Some(false), _) | (_, Some(true)) => rhs,
            _ => self.apply("bvor", rhs),
        }
    }
}

impl Not for Term<'_> {
    type Output = Self;
    fn not(self) -> Self {
        match self.as_truth() {
            Some(value) => self.terms.truth(!value),
            None => self.terms.make(NOT, self.width(), &[self]),
        }
    }
}

impl Neg for Term<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.number(0u8) - self
    }
}
