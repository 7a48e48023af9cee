//! Values as lists of lanes: constants, uses, and the promises of attributes.

use extant_bits::Predicate;
use extant_ir::{Attr, AttrSet, Const, EntityRef, Type, TypeKind, Value, View};

use super::{Encoder, MAX_TERMS, Unsupported};
use crate::Term;
use crate::semantics::Lane;

/// The most bits in one value.
const MAX_BITS: u64 = 1 << 14;

/// An integer, or the lanes of a vector, or the lanes of all the fields of a structure.
#[derive(Clone, Default)]
pub(super) struct Symbolic<'t> {
    pub lanes: Vec<Lane<'t>>,
    /// The variables in the lanes that each use may choose anew.
    pub undefs: Vec<Term<'t>>,
}

impl<'t> FromIterator<Lane<'t>> for Symbolic<'t> {
    fn from_iter<I: IntoIterator<Item = Lane<'t>>>(lanes: I) -> Self {
        Symbolic { lanes: lanes.into_iter().collect(), undefs: Vec::new() }
    }
}

impl<'t> Symbolic<'t> {
    /// This value if `condition` holds, else `other`.
    pub fn if_else(mut self, condition: Term<'t>, other: Self) -> Self {
        self.lanes.iter_mut().zip(other.lanes).for_each(|(lane, other)| *lane = lane.if_else(condition, other));
        self.undefs.extend(other.undefs);
        self
    }
}

/// The width of each lane of a value of type `ty`.
pub(crate) fn lane_widths(view: View, ty: Type) -> Result<Vec<u32>, Unsupported> {
    match view.kind(ty) {
        TypeKind::Void => Ok(Vec::new()),
        _ if view.bit_size(ty) > MAX_BITS => Err(format!("it has a value of more than {MAX_BITS} bits")),
        TypeKind::Int(width) => Ok(vec![width]),
        TypeKind::Vector(lane, count) => Ok(lane_widths(view, lane)?.repeat(count as usize)),
        TypeKind::Struct(structure) => {
            let fields = structure.fields.iter().map(|&field| lane_widths(view, field));
            Ok(fields.collect::<Result<Vec<_>, _>>()?.concat())
        }
        TypeKind::Pointer(_) => Err("it uses pointers".into()),
        TypeKind::Float(_) => Err("it uses floating point".into()),
        _ => Err("it uses a type that is not an integer, a vector or a structure".into()),
    }
}

impl<'t> Encoder<'t, '_> {
    /// One use of `value`.
    pub(super) fn read(&mut self, value: Value) -> Result<Symbolic<'t>, Unsupported> {
        if self.terms.count() > MAX_TERMS {
            return Err("it is too large".into());
        }
        if let Some(inst) = value.as_inst() {
            return Ok(self.another_use(&self.values[inst.index()].clone()));
        }
        let (view, terms) = (self.view, self.terms);
        let widths = lane_widths(view, view.type_of(value))?.into_iter();
        match view.constant(value) {
            Some(Const::Int(bits)) => {
                Ok(widths.map(|width| Lane::defined(terms.constant(width, bits.into()))).collect())
            }
            Some(Const::WideInt(words)) => {
                let bits = words.iter().rev().map(|&word| terms.constant(64, word.into())).reduce(Term::concat);
                Ok(widths.zip(bits).map(|(width, bits)| Lane::defined(bits.resize(width))).collect())
            }
            Some(Const::Zero) => Ok(widths.map(|width| Lane::defined(terms.constant(width, 0))).collect()),
            Some(Const::Poison) => Ok(widths.map(|width| Lane::poison(terms, width)).collect()),
            Some(Const::Undef) => {
                let undefs: Vec<_> = widths.map(|width| self.choose_undef(width)).collect();
                Ok(Symbolic { lanes: undefs.iter().copied().map(Lane::defined).collect(), undefs })
            }
            Some(Const::Aggregate(_) | Const::Splat(_)) => {
                let mut whole = Symbolic::default();
                for member in (0..view.member_count(view.type_of(value))).filter_map(|index| view.member(value, index))
                {
                    let member = self.read(member)?;
                    whole.lanes.extend(member.lanes);
                    whole.undefs.extend(member.undefs);
                }
                Ok(whole)
            }
            _ => Err("it uses a constant expression".into()),
        }
    }

    fn choose_undef(&mut self, width: u32) -> Term<'t> {
        let choice = self.terms.variable(width);
        self.undefs.push(choice);
        choice
    }

    /// `value` with its `undef`s chosen anew.
    pub(super) fn another_use(&mut self, value: &Symbolic<'t>) -> Symbolic<'t> {
        if value.undefs.is_empty() {
            return value.clone();
        }
        let pairs: Vec<_> = value.undefs.iter().map(|&old| (old, self.choose_undef(old.width()))).collect();
        let renew =
            |lane: &Lane<'t>| Lane { bits: lane.bits.substitute(&pairs), poison: lane.poison.substitute(&pairs) };
        Symbolic { lanes: value.lanes.iter().map(renew).collect(), undefs: pairs.iter().map(|&(_, new)| new).collect() }
    }

    /// Makes it undefined behaviour for `value` to be poison, or to differ between two uses.
    pub(super) fn require_defined(&mut self, value: Symbolic<'t>) -> Symbolic<'t> {
        for (lane, again) in value.lanes.iter().zip(self.another_use(&value).lanes) {
            self.forbid(lane.poison | lane.bits.differs(again.bits));
        }
        value.lanes.iter().map(|lane| Lane::defined(lane.bits)).collect()
    }

    /// The bits of a scalar that must be defined.
    pub(super) fn read_defined(&mut self, value: Value) -> Result<Term<'t>, Unsupported> {
        let value = self.read(value)?;
        Ok(self.require_defined(value).lanes[0].bits)
    }

    /// Applies `range` and `noundef`.
    pub(super) fn promise(
        &mut self,
        mut value: Symbolic<'t>,
        attributes: AttrSet,
    ) -> Result<Symbolic<'t>, Unsupported> {
        if let Some(range) = attributes.range() {
            self.confine(&mut value, &[range])?;
        }
        Ok(if attributes.has(Attr::NoUndef) { self.require_defined(value) } else { value })
    }

    /// Makes each lane poison that is in none of `ranges`, which are half-open and may wrap.
    pub(super) fn confine(&mut self, value: &mut Symbolic<'t>, ranges: &[(Value, Value)]) -> Result<(), Unsupported> {
        let mut bounds = Vec::new();
        for &(start, end) in ranges {
            bounds.push((self.read_defined(start)?, self.read_defined(end)?));
        }
        for lane in &mut value.lanes {
            if bounds.iter().any(|(start, end)| [start.width(), end.width()] != [lane.bits.width(); 2]) {
                return Err("it has a range of another type than its value".into());
            }
            let inside = bounds.iter().map(|&(start, end)| (lane.bits - start).compare(Predicate::Ult, end - start));
            *lane = lane.poison_if(!self.terms.any(inside));
        }
        Ok(())
    }
}
