//! Values as lists of lanes: constants, uses, and the promises of attributes.

use extant_bits::Predicate;
use extant_ir::{Attr, AttrSet, Const, EntityRef, Inst, MdKind, Opcode, Type, TypeKind, Value, View};

use super::{Encoder, Role, Unsupported};
use crate::Term;
use crate::semantics::Lane;

/// The most bits in one value.
const MAX_BITS: u64 = 1 << 14;

/// A scalar, or the lanes of a vector, or the lanes of all the fields of a structure.
#[derive(Clone, Default)]
pub(crate) struct Symbolic<'t> {
    pub lanes: Vec<Lane<'t>>,
    /// The variables in the lanes that each use may choose anew.
    pub undefs: Vec<Term<'t>>,
}

impl<'t> FromIterator<Lane<'t>> for Symbolic<'t> {
    fn from_iter<I: IntoIterator<Item = Lane<'t>>>(lanes: I) -> Self {
        Symbolic { lanes: lanes.into_iter().collect(), undefs: Vec::new() }
    }
}

impl<'t> From<Lane<'t>> for Symbolic<'t> {
    fn from(lane: Lane<'t>) -> Self {
        Symbolic { lanes: vec![lane], undefs: Vec::new() }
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
        TypeKind::Array(element, count) if count <= MAX_BITS => Ok(lane_widths(view, element)?.repeat(count as usize)),
        TypeKind::Pointer(0) => Ok(vec![view.layout().pointer_bits()]),
        TypeKind::Float(kind) => Ok(vec![kind.bits()]),
        _ => Err("it uses a token, metadata or another address space".into()),
    }
}

impl<'t> Encoder<'t, '_> {
    /// One use of `value`.
    pub fn read(&mut self, value: Value) -> Result<Symbolic<'t>, Unsupported> {
        self.check_size()?;
        if let Some(inst) = value.as_inst() {
            return Ok(self.another_use(&self.values[inst.index()].clone()));
        }
        let (view, terms) = (self.view, self.terms);
        let widths = lane_widths(view, view.type_of(value))?.into_iter();
        match view.constant(value) {
            Some(Const::Int(bits)) => {
                Ok(widths.map(|width| Lane::defined(terms.constant(width, bits.into()))).collect())
            }
            Some(Const::Float(bits)) => Ok(widths.map(|width| Lane::defined(terms.constant(width, bits))).collect()),
            Some(Const::Global(id)) => Ok(Lane::defined(self.global(id)?).into()),
            Some(Const::BlockAddress(..)) => Ok(Lane::defined(self.table(value)?).into()),
            Some(Const::Expr(expression)) => {
                let operands = expression.operands.iter().map(|&operand| Ok(self.read(operand)?.lanes));
                let operands = operands.collect::<Result<Vec<_>, Unsupported>>()?;
                match (expression.opcode, &widths.collect::<Vec<_>>()[..]) {
                    (Opcode::GetElementPtr, [_]) => {
                        Ok(self.element(expression.source_type, expression.flags, &operands)?.into())
                    }
                    (Opcode::IntToPtr | Opcode::PtrToInt, &[width]) => {
                        Ok(Lane { bits: operands[0][0].bits.resize(width), ..operands[0][0] }.into())
                    }
                    (opcode, _) => Err(format!("it uses `{opcode}` in a constant")),
                }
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
            _ => Err("it uses inline assembly or an unusual constant".into()),
        }
    }

    fn choose_undef(&mut self, width: u32) -> Term<'t> {
        let choice = self.terms.undef(self.role.number(self.undefs.len(), false), width);
        self.undefs.push(choice);
        choice
    }

    /// `value` with its `undef`s chosen anew.
    pub fn another_use(&mut self, value: &Symbolic<'t>) -> Symbolic<'t> {
        if value.undefs.is_empty() {
            return value.clone();
        }
        let pairs: Vec<_> = value.undefs.iter().map(|&old| (old, self.choose_undef(old.width()))).collect();
        let renew = |lane: &Lane<'t>| lane.substitute(&pairs);
        Symbolic { lanes: value.lanes.iter().map(renew).collect(), undefs: pairs.iter().map(|&(_, new)| new).collect() }
    }

    /// Makes it undefined behaviour for `value` to be poison, or to differ between two uses.
    pub fn require_defined(&mut self, value: Symbolic<'t>) -> Symbolic<'t> {
        if self.is_on_path && !value.undefs.is_empty() {
            return self.require_defined_on_path(&value);
        }
        for (lane, again) in value.lanes.iter().zip(self.another_use(&value).lanes) {
            self.forbid(lane.poison | lane.bits.differs(again.bits));
        }
        value.lanes.iter().map(|lane| Lane::defined(lane.bits)).collect()
    }

    /// A path cannot depend on a choice. The old function is asked only whether all zeros and all ones give one value.
    fn require_defined_on_path(&mut self, value: &Symbolic<'t>) -> Symbolic<'t> {
        let zeros: Vec<_> = value.undefs.iter().map(|&undef| (undef, undef.number(0u8))).collect();
        let ones: Vec<_> = zeros.iter().map(|&(undef, zero)| (undef, !zero)).collect();
        let mut settle = |&lane: &Lane<'t>| {
            let bits = lane.bits.substitute(&zeros);
            let other = if self.role == Role::Old { lane.substitute(&ones) } else { lane };
            self.forbid(other.poison | other.bits.differs(bits));
            Lane::defined(bits)
        };
        let settled = value.lanes.iter().map(&mut settle).collect();
        if self.role == Role::Old && self.forbidden.iter().all(|condition| condition.as_truth() != Some(true)) {
            self.inexact = Some("undef");
        }
        settled
    }

    /// The bits of a scalar that must be defined.
    pub fn read_defined(&mut self, value: Value) -> Result<Term<'t>, Unsupported> {
        let value = self.read(value)?;
        Ok(self.require_defined(value).lanes[0].bits)
    }

    /// Applies `range`, `nonnull`, `align` and `noundef`.
    pub fn promise(&mut self, mut value: Symbolic<'t>, attributes: AttrSet) -> Result<Symbolic<'t>, Unsupported> {
        if let Some(range) = attributes.range() {
            self.confine(&mut value, &[range])?;
        }
        if attributes.has(Attr::NoFpClass) {
            return Err("it uses `nofpclass`".into());
        }
        confine_pointers(&mut value, attributes.has(Attr::NonNull), attributes.int(Attr::Align));
        Ok(if attributes.has(Attr::NoUndef) { self.require_defined(value) } else { value })
    }

    /// Applies the metadata of `inst` that says the same as those attributes.
    pub fn promise_by_metadata(&mut self, inst: Inst, mut value: Symbolic<'t>) -> Result<Symbolic<'t>, Unsupported> {
        let view = self.view;
        if let Some(ranges) = view.attachment(inst, MdKind::Range) {
            let bounds = view.md_tuple(ranges).as_chunks().0.iter();
            let ranges: Vec<_> =
                bounds.filter_map(|&[start, end]| view.md_value(start).zip(view.md_value(end))).collect();
            self.confine(&mut value, &ranges)?;
        }
        let align = view.attachment(inst, MdKind::Align).and_then(|md| view.md_u64(*view.md_tuple(md).first()?));
        confine_pointers(&mut value, view.attachment(inst, MdKind::NonNull).is_some(), align);
        Ok(if view.attachment(inst, MdKind::NoUndef).is_some() { self.require_defined(value) } else { value })
    }

    /// Makes each lane poison that is in none of `ranges`, which are half-open and may wrap.
    fn confine(&mut self, value: &mut Symbolic<'t>, ranges: &[(Value, Value)]) -> Result<(), Unsupported> {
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

fn confine_pointers(value: &mut Symbolic, is_non_null: bool, align: Option<u64>) {
    for lane in &mut value.lanes {
        if is_non_null {
            *lane = lane.poison_if(lane.bits.is_zero());
        }
        *lane = lane.poison_if(super::is_misaligned(lane.bits, align.unwrap_or(1)));
    }
}
