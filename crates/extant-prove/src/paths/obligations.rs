//! What the new function must show, and the counterexample where it cannot.

use extant_bits::Predicate;
use extant_edit::effects::Effects;
use rustc_hash::FxHashSet;

use super::conditions::Effort;
use super::memory::{Place, Root};
use super::{Event, Run, Stop, Trace};
use crate::encoder::{Role, is_misaligned, mirror};
use crate::semantics::Lane;
use crate::term::{Depth, Head};
use crate::verdict::{number, write_arguments};
use crate::{Counterexample, Search, Term, Verdict};

/// A place of up to this many bytes is compared word by word, and a larger one at a byte that the solver picks.
const MAX_WORDWISE: u128 = 64;
/// How many of the old function's last steps a counterexample lists.
const MAX_NOTES: usize = 40;

/// What the two functions do, in words. Each `{}` stands for a value.
struct Difference<'t> {
    before: String,
    after: String,
    values: Vec<Lane<'t>>,
}

fn difference<'t>(before: &str, after: &str) -> Difference<'t> {
    Difference { before: before.into(), after: after.into(), values: Vec::new() }
}

/// Whether `term` is nothing but an `undef`, or a part of one.
fn is_undef(term: Term) -> bool {
    matches!(if let Head::Extract { .. } = term.head() { term.arguments()[0] } else { term }.head(), Head::Undef(_))
}

impl<'t, 'a> Run<'_, 't, 'a, '_> {
    fn old(&mut self) -> &mut Trace<'t, 'a> {
        self.old.as_mut().expect("only the new function has obligations")
    }

    /// From where the old function is undefined or has been cut off, anything will do.
    pub(super) fn stop_where_old_did(&self) -> Result<(), Stop> {
        if self.old.as_ref().is_some_and(|old| old.open_stretch == Some(self.path.stretch)) {
            Err(Stop::Done)
        } else {
            Ok(())
        }
    }

    pub(super) fn check_time(&self) -> Result<(), Stop> {
        if self.search.judge.is_out_of_time() { Err(Stop::Verdict(self.search.limits.out_of_time())) } else { Ok(()) }
    }

    /// Takes the conditions for undefined behaviour that have come up. The old function is assumed to avoid them, and
    /// the new one must.
    pub(super) fn check_defined(&mut self) -> Result<(), Stop> {
        self.own.fact_stretches.resize(self.own.memory.encoder.facts.len(), self.path.stretch);
        for condition in std::mem::take(&mut self.encoder().forbidden) {
            if self.old.is_some() {
                self.rule_out(condition, || difference("is defined", "has undefined behaviour"))?;
            }
            if !self.path.assume(!condition) {
                return Err(Stop::Done);
            }
        }
        Ok(())
    }

    /// Ends the path in undefined behaviour.
    pub(super) fn undefined(&mut self) -> Stop {
        let always = self.terms().truth(true);
        self.encoder().forbid(always);
        self.check_defined().err().unwrap_or(Stop::Done)
    }

    /// Ends the path, which must be one that cannot be taken.
    fn mismatch(&mut self, before: &str, after: &str) -> Stop {
        self.rule_out(self.terms().truth(true), || difference(before, after)).err().unwrap_or(Stop::Done)
    }

    /// Checks that the new function's attributes allow something, if the old one's do.
    pub(super) fn keep_promise(&mut self, breach: &str, allows: impl Fn(Effects) -> bool) -> Result<(), Stop> {
        let is_broken =
            self.old.as_ref().is_some_and(|old| allows(old.version.promised) && !allows(self.own.version.promised));
        if is_broken { Err(self.mismatch("is defined", breach)) } else { Ok(()) }
    }

    /// Gives each alloca that has been shown the address of the old function's that was shown in its place. The old
    /// function may put its allocas anywhere, so it may put them there.
    pub(super) fn match_allocas(&mut self) -> Result<(), Stop> {
        let Some(old) = &self.old else { return Ok(()) };
        for (own, other) in self.own.memory.shown.iter().zip(&old.memory.shown).filter(|(own, other)| own != other) {
            let (place, wanted) = (self.own.memory.locals[own].place, old.memory.locals[other].place);
            if place.size == wanted.size && place.align >= wanted.align {
                self.search.addresses.retain(|(role, _), address| *role == Role::Old || *address != wanted.address);
                self.search.addresses.insert((Role::New, self.sites[own].clone()), wanted.address);
                return Err(Stop::Again);
            }
        }
        Ok(())
    }

    /// Checks that the old function accesses all of `place` too, where that `is_needed`.
    pub(super) fn require_valid(&mut self, place: Place<'t>, writes: bool, is_needed: Term<'t>) -> Result<(), Stop> {
        let (era, stretch, terms) = (self.era, self.path.stretch, self.terms());
        let valid = self
            .old()
            .accesses
            .iter()
            .filter(|old| old.era >= era && old.stretch <= stretch && (old.writes || !writes));
        let valid: Vec<_> = valid.map(|old| old.place).filter(|old| !matches!(old.root, Root::Local(_))).collect();
        let is_within = |old: &Place<'t>| {
            let [offset, size, room] = [place.address - old.address, place.size, old.size].map(Term::as_constant);
            offset.zip(size).zip(room).is_some_and(|((offset, size), room)| offset + size <= room)
        };
        if valid.iter().any(|old| (old.address, old.size) == (place.address, place.size)) || valid.iter().any(is_within)
        {
            return Ok(());
        }
        // Most often it is one of the old function's addresses, computed in another way.
        let is_new = |old: &&Place<'t>| self.own.accesses.iter().all(|own| own.place.address != old.address);
        let alike =
            valid.iter().filter(|old| old.size == place.size && (old.address - place.address).as_constant().is_none());
        let likely: Vec<_> = alike.filter(is_new).take(2).collect();
        for old in likely {
            if self.search.judge.rules_out(self.path, old.address.differs(place.address), Effort::Neighbors)? {
                self.path.assume(old.address.equals(place.address));
                return Ok(());
            }
        }
        let byte = place.address + terms.unknown("byte", place.size.width(), &[]);
        let is_invalid = is_needed & place.contains(byte) & !terms.any(valid.iter().map(|old| old.contains(byte)));
        let verb = if writes { "write" } else { "read" };
        self.rule_out(is_invalid, || Difference {
            values: vec![Lane::defined(byte); 2],
            ..difference(&format!("does not {verb} the byte at {{}}"), &format!("{verb}s the byte at {{}}"))
        })
    }

    /// Checks that `event` refines the old function's next one. Gives the name of that.
    pub(super) fn match_event(&mut self, event: &Event<'t>) -> Result<String, Stop> {
        let (position, always) = (self.own.events.len(), self.terms().truth(true));
        let Some(old) = self.old().events.get(position).cloned() else {
            return Err(self.mismatch("has returned", &event.text));
        };
        let is_direct = |event: &Event| event.text.starts_with("calls @");
        if old.shape != event.shape || old.text != event.text && is_direct(&old) && is_direct(event) {
            let after =
                if old.text == event.text { format!("{} with other types", event.text) } else { event.text.clone() };
            return Err(self.mismatch(&old.text, &after));
        }
        if old.effects != event.effects {
            self.encoder().inexact = Some("what the attributes of a call promise");
            return Err(self.mismatch(&old.text, &event.text));
        }
        for (index, (&before, &after)) in old.inputs.iter().zip(&event.inputs).enumerate() {
            let place = if old.shape.is_empty() { String::new() } else { format!(" as input {}", index + 1) };
            self.require_refined(always, before, after, &format!("{} with {{}}{place}", old.text), None)?;
        }
        if old.locals.iter().any(|&local| self.is_dead(Root::Local(local))) {
            return Err(
                self.mismatch(&old.text, &format!("{}, which can see an alloca whose lifetime has ended", event.text))
            );
        }
        let own = event.places.iter().filter(|place| !old.places.contains(place));
        for &place in old.places.iter().chain(own) {
            if !matches!(place.root, Root::Local(local) if self.old().memory.locals.contains_key(&local) && !old.locals.contains(&local))
            {
                self.match_place(place, &old, event.moment)?;
            }
        }
        Ok(old.name)
    }

    /// Checks that `place` holds what it did at the old function's `event`.
    fn match_place(&mut self, mut place: Place<'t>, event: &Event<'t>, moment: usize) -> Result<(), Stop> {
        let (terms, mut parts) = (self.terms(), Vec::new());
        if !std::ptr::eq(self.own.version.view.module, self.old().version.view.module) {
            place.tag = None;
        }
        match place.size.as_constant().filter(|&size| size <= MAX_WORDWISE).map(|size| size as u64) {
            Some(size) => {
                let words =
                    (0..size).step_by(8).map(|start| place.part(place.size.number(start), (size - start).min(8)));
                parts.extend(words.map(|word| (terms.truth(true), word)));
            }
            None => {
                let offset = terms.unknown("byte", place.size.width(), &[]);
                parts.push((offset.compare(Predicate::Ult, place.size), place.part(offset, 1)));
            }
        }
        for (given, part) in parts {
            let (before, after) = (self.old().memory.read(part, event.moment)?, self.own.memory.read(part, moment)?);
            let step = if before.bits.undefs().next().is_some() { 8 } else { before.bits.width() };
            for low in (0..before.bits.width()).step_by(step as usize) {
                let [before, after] = [before, after].map(|lane| Lane { bits: lane.bits.extract(low, step), ..lane });
                let address = part.address + part.address.number(low / 8);
                self.require_refined(
                    given,
                    before,
                    after,
                    &format!("{} with {{}} at {{}}", event.text),
                    Some(address),
                )?;
            }
        }
        Ok(())
    }

    /// Checks that `after` may stand for `before` where `given` holds.
    fn require_refined(
        &mut self,
        given: Term<'t>,
        mut before: Lane<'t>,
        after: Lane<'t>,
        text: &str,
        address: Option<Term<'t>>,
    ) -> Result<(), Stop> {
        if before == after {
            return Ok(());
        }
        let undefs = |lane: Lane<'t>, role| {
            let is_own = |undef: &Term| matches!(undef.head(), Head::Undef(number) if Role::of(number) == role);
            lane.bits.undefs().filter(is_own).collect::<Vec<_>>()
        };
        let (choices, inexact) = (undefs(before, Role::Old), self.encoder().inexact);
        if is_undef(before.bits) {
            before.bits = after.bits;
        } else if !choices.is_empty() {
            before = before.substitute(&mirror(&choices, &undefs(after, Role::New)));
            self.encoder().inexact = Some("undef");
        }
        let given = given & !before.poison;
        for is_wrong in [self.path.reduce_given(given, after.poison), before.bits.differs(after.bits)] {
            let values =
                [before, after].into_iter().flat_map(|lane| [Some(lane), address.map(Lane::defined)]).flatten();
            self.rule_out(given & is_wrong, || Difference { values: values.collect(), ..difference(text, text) })?;
        }
        self.encoder().inexact = inexact;
        Ok(())
    }

    /// Shows that `condition` cannot hold on this path, or else gives the verdict.
    fn rule_out(&mut self, condition: Term<'t>, describe: impl FnOnce() -> Difference<'t>) -> Result<(), Stop> {
        let condition = self.path.reduce(condition);
        if condition.as_truth() == Some(false) {
            return Ok(());
        }
        for effort in Effort::ALL {
            if self.search.judge.rules_out(self.path, condition, effort)? {
                return Ok(());
            }
        }
        let known = condition & self.path.known(|_| true);
        // A path that cannot be taken is far more common than one that needs the facts.
        if condition.as_truth().is_some() && self.search.judge.search(known, &[])? == Search::Impossible {
            return Ok(());
        }
        let (question, difference, stretch) = (known & self.facts(known), describe(), self.path.stretch);
        let mut notes: Vec<_> = self.old().notes.iter().filter(|note| note.2 <= stretch).cloned().collect();
        notes.drain(..notes.len().saturating_sub(MAX_NOTES));
        let noted = notes.iter().flat_map(|note| &note.1).map(|&term| Lane::defined(term));
        let lanes = self.search.arguments.concat().into_iter().chain(noted).chain(difference.values);
        let shown: Vec<_> = lanes.flat_map(|lane| [lane.poison, lane.bits]).collect();
        let values = match self.search.judge.search(question, &shown)? {
            Search::Impossible => return Ok(()),
            Search::GaveUp => return Err(Stop::Verdict(self.search.limits.out_of_time())),
            Search::Found(values) => values,
        };
        if let Some(doubt) = self.doubt(condition) {
            return Err(format!("the two may differ, but that depends on {doubt}").into());
        }
        let mut values = values.as_chunks().0.iter();
        let arguments = write_arguments(self.own.version.view, &mut values);
        let mut fill = |text: &str| {
            let mut parts = text.split("{}");
            let first = parts.next().unwrap_or_default().to_owned();
            parts
                .zip(&mut values)
                .fold(first, |text, (rest, lane)| format!("{text}i{} {}{rest}", lane[1].len(), number(lane)))
        };
        let steps = notes.iter().map(|note| fill(&note.0)).collect();
        let (before, after) = (fill(&difference.before), fill(&difference.after));
        Err(Stop::Verdict(Verdict::Refuted(Counterexample { arguments, steps, before, after })))
    }

    /// Why a model of `condition` may not be a real execution.
    fn doubt(&mut self, condition: Term<'t>) -> Option<&'static str> {
        let (own, Trace { memory: old, events, .. }) = (&self.own.memory, &**self.old.as_ref()?);
        let outside = self.terms().unknown("outside", 1, &[]).head();
        if condition.leaves().any(|leaf| leaf.head() == outside) {
            Some("the bounds of an object")
        } else if !old.escaped.starts_with(&own.escaped)
            || events
                .get(self.own.events.len())
                .is_some_and(|event| event.locals.iter().any(|local| !own.locals.contains_key(local)))
        {
            Some("which allocas escape")
        } else {
            own.encoder.inexact.or(old.encoder.inexact)
        }
    }

    /// What is true of memory and addresses, and is left out of smaller questions.
    fn facts(&mut self, question: Term<'t>) -> Term<'t> {
        let (terms, stretch) = (self.terms(), self.path.stretch);
        let (own, old) = (&self.own, self.old.as_deref().expect("only the new function has obligations"));
        let stated = old.memory.encoder.facts.iter().zip(&old.fact_stretches).filter(|fact| *fact.1 <= stretch);
        let mut facts = terms.all(stated.map(|fact| *fact.0)) & own.memory.consistency() & old.memory.consistency();
        let accesses: Vec<_> = old.accesses.iter().filter(|access| access.stretch <= stretch).collect();
        for (index, a) in accesses.iter().enumerate() {
            for b in accesses[..index].iter().filter(|b| b.era == a.era && (a.writes || b.writes)) {
                let is_apart =
                    old.memory.differ_in_type(a.place, b.place) && old.memory.may_be_one(a.place.root, b.place.root);
                if is_apart && (a.place.address - b.place.address).as_constant().is_none() {
                    facts = facts & !a.place.overlaps(b.place);
                }
            }
        }
        let named: FxHashSet<usize> = terms.parts([question.index, facts.index], Depth::Full).into_iter().collect();
        let objects = own.memory.encoder.objects.iter().chain(&old.memory.encoder.objects);
        let mut objects: Vec<_> = objects.filter(|(base, _)| named.contains(base)).collect();
        objects.sort_by_key(|&(base, _)| base);
        objects.dedup_by_key(|&mut (base, _)| base);
        let mut places: Vec<Place> = Vec::new();
        for (&base, object) in objects {
            let (address, size) = (terms.get(base), terms.get(base).number(object.size.max(1)));
            let place = Place { address, size, root: Root::Global(base), align: object.align, tag: None };
            let wraps = address.compare(Predicate::Ugt, !size);
            facts = facts & !(address.is_zero() | wraps | is_misaligned(address, object.align));
            facts = facts & !terms.any(places.iter().map(|other| other.overlaps(place)));
            places.push(place);
        }
        facts
    }
}
