//! Calls. One that can only compute its result is an unknown function; any other is an event.

use extant_edit::bits::bit_op;
use extant_edit::effects::{Effects, ModRef};
use extant_edit::library::Library;
use extant_ir::{Attr, AttrSet, Call, GlobalId, Inst, Intrinsic, MdKind, TailKind, View};

use super::memory::{Place, Reach, Root};
use super::{Event, Run, Stop};
use crate::encoder::{Symbolic, lane_widths};
use crate::semantics::Lane;

/// The attributes that decide how a value is passed.
const PASSING: [Attr; 5] = [Attr::SignExt, Attr::ZeroExt, Attr::InReg, Attr::StructRet, Attr::Nest];

/// All that a callee can tell of a call, other than the values.
fn shape(view: View, inst: Inst, call: Call, sets: &[[AttrSet; 2]]) -> Result<String, Stop> {
    let is_variadic = view.as_function_type(call.site.function_type).is_some_and(|ty| ty.variadic);
    let mut shape = format!("{} {is_variadic}", call.site.call_conv);
    for (ty, sets) in call.args.iter().map(|&arg| view.type_of(arg)).chain([view[inst].ty]).zip(sets) {
        let passing = PASSING.map(|attr| sets.iter().any(|set| set.has(attr)));
        shape += &format!(" {:?}{:?}{passing:?}", lane_widths(view, ty)?, view.scalar_type(ty).float_kind());
    }
    Ok(shape)
}

impl<'t> Run<'_, 't, '_, '_> {
    pub(super) fn call(&mut self, inst: Inst) -> Result<Symbolic<'t>, Stop> {
        use Intrinsic::*;
        let view = self.encoder().view;
        let call = view.body.call(inst).expect("it is a call");
        if !call.site.bundles.is_empty() || view.call_has(call, Attr::ReturnsTwice) {
            return Err("it has a call with operand bundles, or one that returns twice".into());
        }
        match view.intrinsic(inst) {
            Some(NoAliasScopeDecl | DoNothing) => {}
            Some(marker @ (LifetimeStart | LifetimeEnd)) => {
                let pointer = self.encoder().read(call.args[0])?.lanes[0].bits;
                if self.own.memory.locals.contains_key(&pointer.index) {
                    self.own.memory.set_live(pointer.index, marker == LifetimeStart);
                }
            }
            Some(transfer @ (Memcpy | MemcpyInline | Memmove | Memset | MemsetInline)) => {
                let arguments = [self.encoder().read(call.args[0])?, self.encoder().read(call.args[1])?];
                self.transfer(inst, transfer, &arguments)?;
            }
            Some(IsConstant | ObjectSize | StackSave | StackRestore | MaskedLoad | MaskedStore | EhSjljSetjmp) => {
                return Err(format!("it calls `llvm.{}`", view.intrinsic(inst).unwrap_or(Unknown)).into());
            }
            Some(_) if bit_op(view, inst).is_some() => return Ok(self.encoder().instruction(inst)?),
            Some(_) => return self.encoder().instruction(inst).or_else(|_| self.call_function(inst, call)),
            None => return self.call_function(inst, call),
        }
        Ok(Symbolic::default())
    }

    fn call_function(&mut self, inst: Inst, call: Call) -> Result<Symbolic<'t>, Stop> {
        let view = self.encoder().view;
        let target = self.defined(call.callee)?;
        let id = self.encoder().objects.get(&target.index).and_then(|object| object.global);
        let id = id.filter(|&id| view.module[id].value_type == call.site.function_type);
        let declared =
            id.and_then(|id| view.module[id].as_function()).map(|callee| callee.attributes).unwrap_or_default();
        let both = [call.site.attributes, declared];
        let params = (0..call.args.len()).map(|index| both.map(|attributes| view.param_attrs(attributes, index)));
        let sets: Vec<_> = params.chain([both.map(|attributes| view.attrs(attributes.result))]).collect();
        let mut arguments = Vec::new();
        for (&arg, sets) in call.args.iter().zip(&sets) {
            let value = self.encoder().read(arg)?;
            arguments.push(self.promise(value, sets)?);
        }
        let result = match id.and_then(self.own.version.followed) {
            Some(callee) => self.expand(inst, callee.view(view.module), arguments)?,
            None => {
                let inputs =
                    arguments.iter().flat_map(|value| &value.lanes).copied().chain([Lane::defined(target)]).collect();
                self.call_unknown(inst, id, shape(view, inst, call, &sets)?, &arguments, inputs)?
            }
        };
        let result = self.encoder().promise_by_metadata(inst, result)?;
        self.promise(result, &sets[call.args.len()])
    }

    fn promise(&mut self, mut value: Symbolic<'t>, sets: &[AttrSet; 2]) -> Result<Symbolic<'t>, Stop> {
        for set in sets.iter().filter(|set| !set.is_empty()) {
            value = self.encoder().promise(value, *set)?;
            self.dereferenceable(&value, *set, false)?;
        }
        Ok(value)
    }

    /// What the call `inst` of `callee` may do.
    fn effects(&mut self, inst: Inst, callee: Option<GlobalId>) -> Effects {
        let view = self.encoder().view;
        let call = view.body.call(inst).expect("it is a call");
        let stated = Effects::stated(view, call.site.attributes);
        let Some(id) = callee else { return stated };
        let (global, effects) = (&view.module[id], stated.refine((self.own.version.effects)(id)));
        let says_more = view.param_attr_ids(global.as_function().map(|callee| callee.attributes).unwrap_or_default());
        if view.intrinsic(inst).is_some()
            || view.attachment(inst, MdKind::NoAlias).is_some()
            || says_more.iter().any(|&set| view.attrs(set).has(Attr::Returned))
        {
            self.encoder().inexact = Some("an intrinsic, or a call's result");
        } else if !global.is_declaration() && self.own.version.may_know_callees {
            self.encoder().inexact = Some("what its callees do");
        }
        let is_builtin = !view.call_has(call, Attr::NoBuiltin)
            && !view.function_attrs().strings().any(|(key, _)| key.starts_with(b"no-builtin"));
        let Some(library) = Library::of(view, global).filter(|_| is_builtin) else { return effects };
        self.encoder().inexact = Some("the C library");
        effects.refine(library.effects())
    }

    fn call_unknown(
        &mut self,
        inst: Inst,
        callee: Option<GlobalId>,
        shape: String,
        arguments: &[Symbolic<'t>],
        inputs: Vec<Lane<'t>>,
    ) -> Result<Symbolic<'t>, Stop> {
        let (view, terms, effects) = (self.encoder().view, self.terms(), self.effects(inst, callee));
        let call = view.body.call(inst).expect("it is a call");
        let mut pointers = Vec::new();
        for (index, (value, &arg)) in arguments.iter().zip(call.args).enumerate() {
            let is_pointer = view.scalar_type(view.type_of(arg)).is_pointer();
            for lane in &value.lanes {
                for local in self.own.memory.locals_in(lane.bits) {
                    let is_lent = is_pointer && effects.uncaptured.contains(index);
                    if is_lent { self.own.memory.show(local) } else { self.own.memory.escape(local) }
                }
                if is_pointer {
                    pointers.push((self.root(lane.bits), effects.through(index)));
                }
            }
        }
        self.match_allocas()?;
        let reach = |run: &Self, wanted: ModRef| {
            let is_wide = effects.other & wanted != ModRef::NONE;
            let passed = pointers.iter().filter(|pointer| pointer.1 & wanted != ModRef::NONE).map(|pointer| pointer.0);
            let escaped = run.own.memory.escaped.iter().filter(|_| is_wide).map(|&local| Root::Local(local));
            Reach { is_wide, roots: passed.chain(escaped).filter(|&root| !run.is_dead(root)).collect() }
        };
        let (mut seen, written) = (reach(self, ModRef::BOTH), reach(self, ModRef::WRITE));
        if matches!(call.site.tail, Some(TailKind::Tail | TailKind::MustTail))
            && self.site.is_empty()
            && pointers.iter().any(|pointer| matches!(pointer.0, Root::Local(_)) && pointer.1 != ModRef::NONE)
        {
            return Err(self.undefined());
        }
        pointers.iter().try_for_each(|&(root, access)| self.check_promise(root, access))?;
        self.keep_promise("makes a call that its attributes rule out", |own| {
            let covers = |own: ModRef, callee: ModRef| own & callee == callee;
            covers(own.other, effects.other)
                && covers(own.inaccessible, effects.inaccessible)
                && (own.may_unwind || !effects.may_unwind)
                && (own.may_diverge || !effects.may_diverge)
        })?;

        let widths = lane_widths(view, view[inst].ty)?.into_iter().enumerate();
        if effects.continues() && !effects.memory().writes() {
            self.encoder().inexact.get_or_insert("the result of a call without effects");
            let mut values: Vec<_> =
                inputs.iter().flat_map(|lane| [lane.bits, self.path.reduce(lane.poison)]).collect();
            seen.is_wide |= effects.inaccessible.reads();
            values.extend(effects.memory().reads().then(|| self.own.memory.summary(&seen)));
            return Ok(widths
                .map(|(lane, width)| Lane::defined(terms.unknown(&format!("{shape} {lane}"), width, &values)))
                .collect());
        }
        // A handler may look at anything but the frame.
        seen.is_wide |= effects.may_unwind;
        let text =
            callee.map_or("calls a pointer".into(), |id| format!("calls @{}", view.module[id].name.escape_ascii()));
        let name = self.event(text.clone(), shape, effects, inputs, &seen)?;
        if effects.memory().writes() {
            self.era += 1;
            self.own.memory.clobber(written, name.clone());
        }
        if effects.never_returns {
            return Err(self.undefined());
        }
        let result: Symbolic =
            widths.map(|(lane, width)| Lane::defined(terms.unknown(&format!("{name} {lane}"), width, &[]))).collect();
        let values: Vec<_> = result.lanes.iter().map(|lane| lane.bits).collect();
        self.note(|| format!("it {text}{}", ", and gets {}".repeat(values.len())), &values);
        Ok(result)
    }

    /// A volatile access, which loads unless there is a value that is `stored`. Gives the name of its result.
    pub(super) fn volatile(
        &mut self,
        place: Place<'t>,
        widths: &[u32],
        stored: Option<&Symbolic<'t>>,
    ) -> Result<String, Stop> {
        let lanes = stored.iter().flat_map(|value| &value.lanes).copied();
        let inputs: Vec<_> = lanes.chain([Lane::defined(place.address)]).collect();
        for local in inputs.iter().flat_map(|lane| self.own.memory.locals_in(lane.bits)).collect::<Vec<_>>() {
            self.own.memory.show(local);
        }
        self.match_allocas()?;
        let text = if stored.is_some() { "makes a volatile store" } else { "makes a volatile load" };
        let effects = Effects { may_diverge: true, ..Effects::on_arguments(ModRef::NONE) };
        self.event(text.into(), format!("{text} {widths:?}"), effects, inputs, &Reach::default())
    }

    /// The return of the function itself.
    pub(super) fn finish(&mut self, result: Symbolic<'t>) -> Result<(), Stop> {
        self.keep_promise("returns, which its attributes rule out", |own| !own.never_returns)?;
        if result.lanes.iter().any(|lane| !self.own.memory.locals_in(lane.bits).is_empty()) {
            self.encoder().inexact = Some("where an alloca lies");
        }
        let (all, effects) = (Reach { is_wide: true, roots: Vec::new() }, Effects::on_arguments(ModRef::NONE));
        self.event("returns".into(), String::new(), effects, result.lanes, &all).map(drop)
    }

    /// Notes an event that can see `reach`, and in the new function matches it with the old one's. Gives its name.
    fn event(
        &mut self,
        text: String,
        shape: String,
        effects: Effects,
        inputs: Vec<Lane<'t>>,
        reach: &Reach,
    ) -> Result<String, Stop> {
        self.check_defined()?;
        let memory = &mut self.own.memory;
        let (places, unseen) = memory.unseen.iter().partition(|place| memory.reaches(reach, place.root));
        memory.unseen = unseen;
        let is_seen = |&local: &usize| memory.locals[&local].is_live && memory.reaches(reach, Root::Local(local));
        let locals = memory.shown.iter().copied().filter(is_seen).collect();
        // Other paths are likely to give this event the same name, and so to ask the same questions.
        let name = format!("{text} {}", self.own.events.iter().filter(|event| event.text == text).count());
        let mut event = Event { text, shape, effects, inputs, name, moment: memory.now(), places, locals };
        if self.old.is_some() {
            event.name = self.match_event(&event)?;
        }
        self.own.events.push(event.clone());
        self.path.stretch += usize::from(!effects.continues());
        self.stop_where_old_did().map(|()| event.name)
    }
}
