//! Scalar evolution: integers and addresses as linear functions of the number of the trip.

use extant_bits::Extension;
use extant_edit::editor::Editor;
use extant_ir::{Detail, Flags, Inst, Opcode, Value};
use smallvec::SmallVec;

use super::trip::Trip;

/// How many instructions one value is followed through.
const FUEL: u32 = 64;

/// A value as it is in the first trip, extended if it is narrow, and a factor.
pub(crate) type Term = (Value, Option<Extension>, i64);

/// `terms + offset + step * trip`, wrapping at the width of the value's type.
#[derive(Default, Debug)]
pub(crate) struct Affine {
    /// In order, so that equal sums have equal terms.
    pub terms: SmallVec<[Term; 3]>,
    pub offset: i64,
    pub step: i64,
}

/// A narrow value that moves by `step`, and must not wrap where it is extended. That is checked before the loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct WrapCheck {
    pub value: Value,
    pub extension: Extension,
    pub step: i64,
}

pub(crate) struct Evolution<'e, 'a> {
    editor: &'e Editor<'a>,
    trip: &'e Trip,
    pub checks: Vec<WrapCheck>,
    /// Whether the flags on the way are true. They are if poison would be undefined behaviour in every trip.
    trusts_flags: bool,
    fuel: u32,
}

impl<'e, 'a> Evolution<'e, 'a> {
    pub fn new(editor: &'e Editor<'a>, trip: &'e Trip) -> Self {
        Evolution { editor, trip, checks: Vec::new(), trusts_flags: false, fuel: 0 }
    }

    /// The form of `value`. If it `is_certain`, every trip accesses memory by it, or branches on it.
    pub fn of(&mut self, value: Value, is_certain: bool) -> Option<Affine> {
        (self.trusts_flags, self.fuel) = (is_certain, FUEL);
        self.whole(value)
    }

    fn whole(&mut self, value: Value) -> Option<Affine> {
        let (view, mut sum) = (self.editor.view(), Affine::default());
        let bits = view.bit_size(view.type_of(value));
        (view.type_of(value).is_scalar() && bits <= view.layout().pointer_bits().into()).then_some(())?;
        self.add(&mut sum, (value, None, 1))?;
        sum.terms.retain(|term| term.2 != 0);
        sum.terms.sort_unstable_by_key(|&(value, extension, _)| (value, extension.map(|kind| kind == Extension::Sign)));
        [sum.offset, sum.step] = [sum.offset, sum.step].map(|number| number << (64 - bits) >> (64 - bits));
        Some(sum)
    }

    fn constant(&self, value: Value, extension: Option<Extension>) -> Option<i64> {
        let view = self.editor.view();
        if extension == Some(Extension::Zero) { view.as_u64(value).map(|bits| bits as i64) } else { view.as_i64(value) }
    }

    /// Whether `inst` gives the same if its operands are extended instead of its result.
    fn commutes(&self, inst: Inst, extension: Option<Extension>) -> bool {
        let flag = |extension| if extension == Extension::Sign { Flags::NSW } else { Flags::NUW };
        extension.is_none_or(|extension| self.trusts_flags && self.editor.body[inst].flags.contains(flag(extension)))
    }

    fn add(&mut self, sum: &mut Affine, term @ (value, extension, scale): Term) -> Option<()> {
        let (base, offset) = match self.constant(value, extension) {
            Some(number) => (None, number),
            None if value.is_const() => Some(self.editor.strip_offsets(value)).map(|(base, at)| (Some(base), at))?,
            None => (Some(value), 0),
        };
        sum.offset = sum.offset.wrapping_add(offset.wrapping_mul(scale));
        let Some(base) = base else { return Some(()) };
        self.fuel = self.fuel.saturating_sub(1);
        if let Some(parts) = value.as_inst().filter(|_| self.fuel > 0).and_then(|inst| self.parts(inst, extension)) {
            let mut scaled = parts.into_iter().map(|(part, kind, factor)| (part, kind, factor.wrapping_mul(scale)));
            return scaled.try_for_each(|part| self.add(sum, part));
        }
        sum.step = sum.step.wrapping_add(self.step_of(term)?.wrapping_mul(scale));
        match sum.terms.iter_mut().find(|term| (term.0, term.1) == (base, extension)) {
            Some(term) => term.2 = term.2.wrapping_add(scale),
            None => sum.terms.push((base, extension, scale)),
        }
        Some(())
    }

    /// What a term that cannot be taken apart moves by.
    fn step_of(&mut self, (value, extension, _): Term) -> Option<i64> {
        match self.trip.counter(value) {
            _ if self.trip.is_uniform(value) => Some(0),
            Some(counter)
                if self.commutes(counter.next, extension)
                    && (counter.step > 0 || extension != Some(Extension::Zero)) =>
            {
                Some(counter.step)
            }
            _ => {
                let check = WrapCheck { value, extension: extension?, step: self.whole(value)?.step };
                if check.step != 0 && !self.checks.contains(&check) {
                    self.checks.push(check);
                }
                Some(check.step)
            }
        }
    }

    /// The terms that add up to `inst`, extended.
    fn parts(&self, inst: Inst, extension: Option<Extension>) -> Option<SmallVec<[Term; 2]>> {
        use Extension::{Sign, Zero};
        let (view, data) = (self.editor.view(), self.editor.body[inst]);
        let operand = |index| self.trip.resolve(self.editor.operand(inst, index));
        let word = view.layout().pointer_bits().into();
        let [one, two] = [1, 2].map(|count| move |terms: [Term; 2]| Some(SmallVec::from_slice(&terms[..count])));
        let single = |extension, factor| one([(operand(0), extension, factor); 2]);
        let pair = |factor| two([(operand(0), extension, 1), (operand(1), extension, factor)]);
        match (data.opcode, data.detail) {
            (_, Detail::Gep(element)) if view.operands(inst).len() == 2 && data.ty.is_pointer() => {
                let is_narrow = view.bit_size(view.type_of(operand(1))) < word;
                two([(operand(0), None, 1), (operand(1), is_narrow.then_some(Sign), view.alloc_size(element) as i64)])
            }
            (Opcode::Or, _) if self.trusts_flags && data.flags.contains(Flags::DISJOINT) => pair(1),
            (Opcode::SExt, _) if extension != Some(Zero) => single(Some(Sign), 1),
            (Opcode::ZExt, _) => {
                let is_signed = data.flags.contains(Flags::NNEG)
                    && operand(0).as_inst().is_some_and(|source| {
                        self.commutes(self.trip.counter(source.into()).map_or(source, |it| it.next), Some(Sign))
                    });
                single(Some(if is_signed { Sign } else { Zero }), 1)
            }
            _ if !self.commutes(inst, extension) => None,
            (Opcode::Add, _) => pair(1),
            (Opcode::Sub, _) => pair(-1),
            (Opcode::Mul, _) => single(extension, self.constant(operand(1), extension)?),
            (Opcode::Shl, _) => single(extension, 1 << view.as_u64(operand(1)).filter(|&amount| amount < 63)?),
            (Opcode::Trunc, _) => single(extension.filter(|_| view.bit_size(view.type_of(operand(0))) < word), 1),
            (Opcode::Xor, _) if view.as_i64(operand(1)) == Some(-1) => {
                two([(operand(0), None, -1), (operand(1), None, 1)])
            }
            _ => None,
        }
    }
}
