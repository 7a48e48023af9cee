//! Puts a copy of a callee's live blocks in place of a call.
//!
//! The caller's phis are mended once, when all its calls are done, since one may have an input for each of them.

use cranelift_entity::SecondaryMap;
use extant_edit::build::Build;
use extant_edit::editor::{Editor, phi_operands};
use extant_edit::program::Shape;
use extant_ir::{
    Attr, AttrBuilder, Block, Detail, EntityRef, Inst, InstData, Intrinsic, Location, Md, MdKind, Metadata, Opcode,
    TailKind, Type, Value, ValueKind, View,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::estimate::Estimate;

/// The ways in which the code that took the place of an `invoke` can unwind.
#[derive(Clone, Default)]
struct Unwinding {
    /// The blocks that end in an `invoke` with the same landing pad.
    invokes: Vec<Block>,
    /// The blocks that ended in `resume`, each with its exception. They go on past the landing pad.
    resumes: Vec<(Value, Block)>,
}

#[derive(Default)]
pub(super) struct Copier {
    values: SecondaryMap<Inst, Option<Value>>,
    /// The first and the last block that each of the callee's has become.
    blocks: SecondaryMap<Block, Option<(Block, Block)>>,
    locations: FxHashMap<Md, Md>,
    builder: AttrBuilder,
    /// The block that has taken over the edges of one of the caller's.
    tails: SecondaryMap<Block, Option<Block>>,
    /// By the block that follows an inlined `invoke`.
    unwinding: FxHashMap<Block, Unwinding>,
    pads: Vec<(Block, Block)>,
}

/// The call that is being inlined.
struct Site {
    call: Inst,
    /// Where its copies of the callee's locations are inlined, or null.
    inlined_at: Md,
    pad: Option<Block>,
    may_keep_tail: bool,
}

impl Copier {
    pub fn inline(&mut self, editor: &mut Editor, call: Inst, callee: View, shape: &Shape, estimate: &Estimate) {
        let (block, after) = (editor.block_of(call), editor.body.add_block());
        let targets: SmallVec<[Block; 2]> =
            editor.body.operands(call).iter().filter_map(|operand| operand.as_block()).collect();
        match editor.body.next_inst(call) {
            Some(next) => editor.body.move_rest(next, after),
            None => _ = editor.add_jump(after, targets[0], call),
        }
        self.values.clear();
        self.values.resize(callee.inst_count());
        self.blocks.clear();
        self.blocks.resize(callee.block_count());
        self.locations.clear();
        for source in callee.blocks().filter(|&source| estimate.is_live[source]) {
            let copy = editor.body.add_block();
            self.blocks[source] = Some((copy, copy));
        }
        let entry = self.blocks[Block::ENTRY].expect("the entry is live").0;
        let jump = editor.add_jump(block, entry, call);
        let mut objects = self.pass_arguments(editor, call, callee);
        let is_tail = editor.body.call(call).is_some_and(|call| call.site.tail == Some(TailKind::Tail));
        let site = Site {
            call,
            inlined_at: distinct_location(editor, call),
            pad: targets.get(1).copied(),
            may_keep_tail: is_tail && objects.is_empty(),
        };
        let (mut results, mut returns, mut unwinding, mut phis) =
            (Vec::new(), Vec::new(), Unwinding::default(), Vec::new());
        for source in callee.blocks().filter(|&source| estimate.is_live[source]) {
            let (first, mut at) = self.blocks[source].expect("the block is live");
            for inst in callee.insts(source) {
                if callee.intrinsic(inst) == Some(Intrinsic::NoAliasScopeDecl) {
                    continue;
                }
                let copy = self.copy(editor, callee, inst, &site);
                editor.body.append(at, copy);
                match (callee[inst].opcode, site.pad) {
                    (Opcode::Phi, _) => phis.push((inst, copy)),
                    (Opcode::Alloca, _) if source == Block::ENTRY && callee.operands(inst)[0].is_const() => {
                        objects.push(copy)
                    }
                    (Opcode::Br | Opcode::Switch, _) if let Some(only) = estimate.decided[source] => {
                        let target = self.value(editor, callee, only.into());
                        editor.set_terminator(copy, Opcode::Br, &[target]);
                    }
                    (Opcode::Ret, _) => {
                        results.extend(editor.body.operands(copy).first().map(|&value| (value, at)));
                        editor.set_terminator(copy, Opcode::Br, &[after.into()]);
                        returns.push(copy);
                    }
                    (Opcode::Resume, Some(pad)) => {
                        unwinding.resumes.push((editor.operand(copy, 0), at));
                        editor.set_terminator(copy, Opcode::Br, &[pad.into()]);
                    }
                    (Opcode::LandingPad, Some(pad)) => add_clauses(editor, copy, pad),
                    (Opcode::Call, Some(pad))
                        if editor.effects(copy).may_unwind && callee.intrinsic(inst).is_none() =>
                    {
                        unwinding.invokes.push(at);
                        at = make_invoke(editor, copy, pad);
                    }
                    _ => {}
                }
            }
            self.blocks[source] = Some((first, at));
        }
        for (phi, copy) in phis {
            let inputs: Vec<_> =
                callee.incoming(phi).filter_map(|(value, from)| Some((value, self.blocks[from]?.1))).collect();
            let inputs: Vec<_> =
                inputs.into_iter().map(|(value, from)| (self.value(editor, callee, value), from)).collect();
            editor.body.set_operands(copy, &phi_operands(inputs));
        }
        self.keep_frame(editor, callee, shape, objects, (jump, after));
        let ty = editor.body[call].ty;
        let result = match results[..] {
            [] => Value::poison(ty),
            [(only, _)] => only,
            _ => editor.add_phi(after, ty, &phi_operands(results)).into(),
        };
        editor.replace(call, result);
        // What follows joins a sole return, so that threading sees the phis of the callee beside the caller's branch.
        let after = match returns[..] {
            [only] => {
                let block = editor.block_of(only);
                editor.body.move_rest(editor.start_of(after), block);
                editor.body.erase(only);
                editor.add_jump(after, after, call);
                block
            }
            _ => after,
        };
        self.tails[block].get_or_insert(after);
        self.pads.extend(site.pad.map(|pad| (pad, after)));
        self.unwinding.extend(site.pad.map(|_| (after, unwinding)));
    }

    /// Gives each parameter its value, and gives the new objects that hold those that are `byval`.
    fn pass_arguments(&mut self, editor: &mut Editor, call: Inst, callee: View) -> Vec<Inst> {
        let mut copies = Vec::new();
        for (index, param) in callee.params().enumerate() {
            let (mut value, set) =
                (editor.operand(call, index), callee.param_attrs(callee.function().attributes, index));
            if let Some(ty) = set.ty(Attr::ByVal) {
                let align = callee.abi_align(ty).max(set.align().unwrap_or_default());
                let (copy, builder) = (editor.add_alloca(ty, align), &mut editor.before(call));
                let size = builder.int(builder.word(), callee.alloc_size(ty) as i64);
                builder.call(Intrinsic::LifetimeStart, Type::PTR, &[copy.into()], &[]);
                builder.transfer(Intrinsic::Memcpy, [copy.into(), value], size, &[align]);
                value = copy.into();
                copies.push(copy);
            }
            self.values[param] = Some(value);
        }
        copies
    }

    /// Moves the callee's objects to the caller's frame, where they live from `jump` until `after`.
    fn keep_frame(
        &self,
        editor: &mut Editor,
        callee: View,
        shape: &Shape,
        objects: Vec<Inst>,
        (jump, after): (Inst, Block),
    ) {
        let is_marker =
            |&inst: &Inst| matches!(callee.intrinsic(inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd));
        let markers = callee.all_insts().take(if objects.is_empty() { 0 } else { usize::MAX }).filter(is_marker);
        let mut marked: Vec<Value> =
            markers.filter_map(|marker| self.values[callee.operands(marker)[0].as_inst()?]).collect();
        marked.sort_unstable();
        let end = editor.start_of(after);
        for alloca in objects {
            let is_new = editor.body.block_of(alloca) != Some(Block::ENTRY);
            if is_new {
                editor.body.erase(alloca);
                editor.body.prepend(Block::ENTRY, alloca);
                editor.body.set_location(alloca, Md::NULL);
            }
            if marked.binary_search(&alloca.into()).is_err() && editor.body[alloca].ty == Type::PTR {
                is_new.then(|| editor.before(jump).call(Intrinsic::LifetimeStart, Type::PTR, &[alloca.into()], &[]));
                editor.before(end).call(Intrinsic::LifetimeEnd, Type::PTR, &[alloca.into()], &[]);
            }
        }
        if shape.has_dynamic_alloca {
            let saved = editor.before(jump).call(Intrinsic::StackSave, Type::PTR, &[], &[]);
            editor.before(end).call(Intrinsic::StackRestore, Type::PTR, &[saved], &[]);
        }
    }

    #[inline]
    fn value(&self, editor: &mut Editor, callee: View, value: Value) -> Value {
        let mut interner = editor.body.interner(editor.module);
        match value.kind() {
            ValueKind::Inst(inst) => {
                self.values[inst].unwrap_or_else(|| Value::poison(interner.import_type(callee, callee[inst].ty)))
            }
            // A branch to a block that is not live is about to be replaced.
            ValueKind::Block(block) => self.blocks[block].map_or(value, |(first, _)| first.into()),
            _ => interner.import_value(callee, value),
        }
    }

    /// A copy of `inst` that is in no block yet. A phi has no operands.
    fn copy(&mut self, editor: &mut Editor, callee: View, inst: Inst, site: &Site) -> Inst {
        let (mut data, mut interner) = (callee[inst], editor.body.interner(editor.module));
        data.ty = interner.import_type(callee, data.ty);
        // An alias scope holds for one call, and this may be one of many.
        let attachments = callee
            .attachments(inst)
            .iter()
            .filter(|(kind, _)| !matches!(kind, MdKind::AliasScope | MdKind::NoAlias | MdKind::Loop));
        let attachments: SmallVec<[_; 4]> =
            attachments.map(|&attachment| interner.import_attachment(callee, attachment)).collect();
        match (&mut data.detail, callee.call(inst)) {
            (Detail::Gep(ty) | Detail::Alloca(ty, _), _) => *ty = interner.import_type(callee, *ty),
            (Detail::Call(id), Some(call)) => {
                let mut copy = call.site.clone();
                copy.function_type = interner.import_type(callee, copy.function_type);
                copy.attributes = interner.import_attributes(callee, copy.attributes, &mut self.builder);
                // An address in the caller's frame may now reach the call.
                copy.tail = copy.tail.filter(|&tail| tail != TailKind::Tail || site.may_keep_tail);
                *id = editor.body.add_call_site(copy);
            }
            _ => {}
        }
        let operands = if data.opcode == Opcode::Phi { &[] } else { callee.operands(inst) };
        let operands: SmallVec<[Value; 6]> =
            operands.iter().map(|&operand| self.value(editor, callee, operand)).collect();
        let copy = editor.body.create(data, &operands);
        self.values[inst] = Some(copy.into());
        editor.body.set_attachments(copy, &attachments);
        if let Some(hints) = callee.attachment(inst, MdKind::Loop) {
            let hints = self.loop_hints(editor, callee, hints, site);
            editor.body.attach(copy, MdKind::Loop, hints);
        }
        editor.body.set_pos(copy, callee.pos(inst));
        editor.body.set_name(copy, callee.name(inst));
        if site.inlined_at != Md::NULL {
            self.copy_debug_info(editor, callee, inst, copy, site);
        }
        copy
    }

    fn copy_debug_info(&mut self, editor: &mut Editor, callee: View, inst: Inst, copy: Inst, site: &Site) {
        let location = match callee.function_attachment(MdKind::Dbg) {
            Some(_) => self.location(editor, callee, callee.location(inst), site),
            None => editor.body.location(site.call),
        };
        editor.body.set_location(copy, location);
        for record in callee.records(inst) {
            let mut record = record.clone();
            record.values.iter_mut().for_each(|value| *value = self.value(editor, callee, *value));
            record.location = self.location(editor, callee, record.location, site);
            record.expression = editor.body.interner(editor.module).import_metadata(callee, record.expression);
            record.variable = editor.body.interner(editor.module).import_metadata(callee, record.variable);
            editor.body.add_record(copy, record);
        }
    }

    /// The `!llvm.loop` of the copy of a loop. It names itself, and may say where the loop starts and ends.
    fn loop_hints(&mut self, editor: &mut Editor, callee: View, hints: Md, site: &Site) -> Md {
        if let Some(&copy) = self.locations.get(&hints) {
            return copy;
        }
        let copy = editor.body.interner(editor.module).reserve_metadata();
        let import = |&hint: &Md| match callee.md_location(hint) {
            Some(_) => self.location(editor, callee, hint, site),
            None if hint == hints => copy,
            None => editor.body.interner(editor.module).import_metadata(callee, hint),
        };
        let operands: SmallVec<[Md; 4]> = callee.md_tuple(hints).iter().map(import).collect();
        editor.body.interner(editor.module).define_metadata(copy, Metadata::Tuple(&operands), true);
        self.locations.insert(hints, copy);
        copy
    }

    /// `location`, with the call at the end of its chain of inlined calls.
    fn location(&mut self, editor: &mut Editor, callee: View, mut location: Md, site: &Site) -> Md {
        let (mut chain, mut known) = (SmallVec::<[(Md, Location); 4]>::new(), site.inlined_at);
        while let Some(place) = callee.md_location(location) {
            if let Some(&copy) = self.locations.get(&location) {
                known = copy;
                break;
            }
            chain.push((std::mem::replace(&mut location, place.inlined_at), place));
        }
        if chain.is_empty() && location == Md::NULL {
            return Md::NULL;
        }
        let mut interner = editor.body.interner(editor.module);
        for (original, place) in chain.into_iter().rev() {
            let place = Location { inlined_at: known, scope: interner.import_metadata(callee, place.scope), ..place };
            known = interner.reserve_metadata();
            interner.define_metadata(known, Metadata::Location(place), callee.is_distinct(original));
            self.locations.insert(original, known);
        }
        known
    }

    /// Mends the phis of the caller's first `count` blocks, and opens the landing pads that a `resume` leads into.
    pub fn finish(&mut self, editor: &mut Editor, count: usize) {
        for block in (0..count).map(Block::new) {
            for phi in editor.body.phis(block).collect::<SmallVec<[_; 8]>>() {
                for operand in editor.body.operands_mut(phi) {
                    *operand = operand.as_block().and_then(|from| self.tails[from]).map_or(*operand, Value::from);
                }
            }
        }
        self.pads.sort_unstable();
        let mut entries = SecondaryMap::<Block, Option<Block>>::new();
        for sites in self.pads.chunk_by(|a, b| a.0 == b.0) {
            let resumes: Vec<_> =
                sites.iter().flat_map(|(_, after)| self.unwinding[after].resumes.iter().copied()).collect();
            entries[sites[0].0] = self.open_pad(editor, sites[0].0, resumes);
        }
        for block in editor.body.blocks() {
            let last = editor.terminator(block);
            let pad = editor.body.successors(block).nth(1).filter(|_| editor.body[last].opcode == Opcode::Invoke);
            pad.and_then(|pad| Some((pad, entries[pad]?))).inspect(|&(pad, entry)| editor.redirect(block, pad, entry));
        }
        self.tails.clear();
        self.pads.clear();
        self.unwinding.clear();
    }

    /// Gives the phis of `pad` their new inputs. If there are `resumes`, the `landingpad` moves to a new block before it.
    fn open_pad(&self, editor: &mut Editor, pad: Block, resumes: Vec<(Value, Block)>) -> Option<Block> {
        let entry = (!resumes.is_empty()).then(|| editor.body.add_block());
        for inst in editor.insts(pad) {
            let data = editor.body[inst];
            if data.opcode == Opcode::LandingPad {
                let (entry, copy) = (entry?, editor.body.duplicate(inst));
                editor.body.append(entry, copy);
                editor.add_jump(entry, pad, inst);
                let exception =
                    editor.add_phi(pad, data.ty, &phi_operands(resumes.into_iter().chain([(copy.into(), entry)])));
                editor.replace(inst, exception.into());
                break;
            }
            let (mut unwound, mut resumed) = (Vec::new(), Vec::new());
            for (value, from) in editor.body.incoming(inst) {
                match self.unwinding.get(&from) {
                    Some(Unwinding { invokes, resumes }) => {
                        unwound.extend(invokes.iter().map(|&from| (value, from)));
                        resumed.extend(resumes.iter().map(|&(_, from)| (value, from)));
                    }
                    None => unwound.push((value, from)),
                }
            }
            if let Some(entry) = entry {
                resumed.push((editor.add_phi(entry, data.ty, &phi_operands(unwound)).into(), entry));
                unwound = resumed;
            }
            editor.body.set_operands(inst, &phi_operands(unwound));
        }
        entry
    }
}

/// The location of `call`, as a node that tells this copy of the callee from others; null if it has none.
fn distinct_location(editor: &mut Editor, call: Inst) -> Md {
    let view = editor.view();
    let in_function = || Some(Location { scope: view.function_attachment(MdKind::Dbg)?, ..Location::default() });
    let Some(place) = view.md_location(view.location(call)).or_else(in_function) else { return Md::NULL };
    let mut interner = editor.body.interner(editor.module);
    let node = interner.reserve_metadata();
    interner.define_metadata(node, Metadata::Location(place), true);
    node
}

/// Makes the callee's `landing` catch what the caller's `pad` does, too.
fn add_clauses(editor: &mut Editor, landing: Inst, pad: Block) {
    let outer =
        editor.body.insts(pad).find(|&inst| editor.body[inst].opcode == Opcode::LandingPad).expect("a pad has one");
    let mut clauses = editor.operands(landing);
    let added: SmallVec<[Value; 4]> =
        editor.operands(outer).into_iter().filter(|clause| !clauses.contains(clause)).collect();
    clauses.extend(added);
    editor.body.set_operands(landing, &clauses);
    if editor.body[outer].detail == Detail::Cleanup {
        editor.body[landing].detail = Detail::Cleanup;
    }
}

/// Makes `call`, which is the last of its block so far, an `invoke`. Gives the block that follows it.
fn make_invoke(editor: &mut Editor, call: Inst, pad: Block) -> Block {
    let (next, mut operands) = (editor.body.add_block(), editor.operands(call));
    operands.insert_from_slice(operands.len() - 1, &[next.into(), pad.into()]);
    editor.body.set_operands(call, &operands);
    editor.body[call] = InstData { opcode: Opcode::Invoke, flags: Default::default(), ..editor.body[call] };
    if let Detail::Call(site) = editor.body[call].detail {
        editor.body.call_site_mut(site).tail = None;
    }
    next
}
