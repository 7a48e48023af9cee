//! Scalar replacement of aggregates: cuts stack objects into pieces that `mem2reg` can promote.
//!
//! Needs a true graph, and changes no edge. An object is cut if each of its uses is a load, a store, a `memcpy`, a
//! `memmove` or a `memset` at a constant offset. Cutting one turns its copies into loads and stores of the objects that
//! it is copied to and from, which are then looked at again. The type of the `alloca` says only its size.

pub(crate) mod constants;
mod partition;
mod rewrite;

use cranelift_entity::SecondaryMap;
use extant_edit::build::{Build, align_at};
use extant_edit::editor::Editor;
use extant_ir::{Align, Block, Detail, EntityRef, Inst, Intrinsic, Opcode, Type, TypeKind, Value};

use crate::debug::{self, Fragment};

/// A load or a store of an aggregate with more scalars than this stays whole.
const MAX_MEMBERS: u32 = 16;
/// An object that is only copied becomes integers if it takes no more words than this.
const MAX_COPIED_WORDS: u64 = 4;

/// What an instruction does to some bytes of an object.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Use {
    Load(Type),
    Store(Type),
    Set,
    /// A copy of which the object is this argument.
    Copy(usize),
    Lifetime,
}

#[derive(Clone, Copy, Debug)]
struct Slice {
    start: u64,
    end: u64,
    inst: Inst,
    kind: Use,
}

struct Object {
    alloca: Inst,
    size: u64,
    align: Align,
    /// Whether it cannot be cut, or has been.
    is_done: bool,
    is_queued: bool,
    slices: Vec<Slice>,
}

#[derive(Default)]
pub(crate) struct Splitter {
    objects: Vec<Object>,
    /// The object that a pointer points into, and its offset.
    places: SecondaryMap<Inst, Option<(u32, i64)>>,
    queue: Vec<usize>,
    /// The instructions under this number have been looked at.
    seen: usize,
    fragments: Vec<Fragment>,
}

impl Splitter {
    /// Gives the number of objects that it has cut.
    pub fn run(&mut self, editor: &mut Editor) -> u64 {
        self.objects.clear();
        self.places.clear();
        self.fragments.clear();
        let allocas: Vec<Inst> =
            editor.body.insts(Block::ENTRY).filter(|&inst| editor.body[inst].opcode == Opcode::Alloca).collect();
        if allocas.is_empty() || editor.limits.calls_setjmp {
            return 0;
        }
        let mut changes = split_aggregate_accesses(editor);
        self.places.resize(editor.body.inst_count());
        for &block in editor.graph.cfg.order() {
            editor.body.insts(block).for_each(|inst| self.note(editor, inst));
        }
        // A phi may name a pointer that comes later.
        for &block in editor.graph.cfg.order().iter().filter(|&&block| editor.graph.is_header(block)) {
            editor.body.phis(block).for_each(|phi| self.note(editor, phi));
        }
        self.seen = editor.body.inst_count();
        let (mut budget, mut next_copied) = (16 * self.seen + 1024, 0);
        let word = u64::from(editor.module.layout().pointer_bits() / 8);
        loop {
            // Cutting into words comes last, since a neighbour may yet show where the fields are.
            let (index, in_words) = match self.queue.pop() {
                Some(index) => (index, false),
                None if next_copied < self.objects.len() => {
                    next_copied += 1;
                    (next_copied - 1, true)
                }
                None => break,
            };
            let object = &mut self.objects[index];
            object.is_queued = false;
            if object.is_done || in_words && object.size > MAX_COPIED_WORDS * word {
                continue;
            }
            object.slices.retain(|slice| editor.body.block_of(slice.inst).is_some());
            budget = budget.saturating_sub(object.slices.len());
            if let Some(partitions) = partition::plan(editor.view(), object, in_words, &mut budget) {
                object.is_done = true;
                rewrite::rewrite(editor, object, partitions, &mut self.fragments);
                self.note_new(editor);
                changes += 1;
            }
        }
        debug::split_declarations(editor, &self.fragments);
        changes
    }

    fn note_new(&mut self, editor: &Editor) {
        let new = std::mem::replace(&mut self.seen, editor.body.inst_count())..editor.body.inst_count();
        new.map(Inst::new)
            .filter(|&inst| editor.body.block_of(inst).is_some())
            .for_each(|inst| self.note(editor, inst));
    }

    fn note(&mut self, editor: &Editor, inst: Inst) {
        let (view, data) = (editor.view(), editor.body[inst]);
        if let Detail::Alloca(_, align) = data.detail
            && let Some((size, _)) =
                editor.extent(inst.into()).filter(|_| view.block_of(inst) == Some(Block::ENTRY) && data.ty == Type::PTR)
        {
            self.places[inst] = Some((self.objects.len() as u32, 0));
            self.objects.push(Object {
                alloca: inst,
                size,
                align,
                is_done: false,
                is_queued: false,
                slices: Vec::new(),
            });
        }
        for (position, &operand) in view.operands(inst).iter().enumerate() {
            let Some((index, offset)) = editor.resolve(operand).as_inst().and_then(|pointer| self.places[pointer])
            else {
                continue;
            };
            let step = match (data.opcode, data.detail) {
                (_, Detail::Gep(element)) if data.ty == Type::PTR => {
                    view.constant_offset(element, &view.operands(inst)[1..])
                }
                (Opcode::BitCast, _) if data.ty == Type::PTR => Some(0),
                _ => None,
            };
            if let Some(step) = step {
                self.places[inst] = Some((index, editor.wrap_offset(offset.wrapping_add(step))));
                continue;
            }
            let object = &mut self.objects[index as usize];
            let is_again = object.slices.last().is_some_and(|slice| slice.inst == inst);
            match slice(editor, inst, position, offset, object.size).filter(|_| !is_again) {
                Some(slice) if !object.is_done => object.slices.push(slice),
                _ => object.is_done = true,
            }
            if !object.is_done && !std::mem::replace(&mut object.is_queued, true) {
                self.queue.push(index as usize);
            }
        }
    }
}

/// What `inst` does with its operand at `position`, which is `offset` bytes into an object of `size`.
fn slice(editor: &Editor, inst: Inst, position: usize, offset: i64, size: u64) -> Option<Slice> {
    let (view, start) = (editor.view(), u64::try_from(offset).ok()?);
    let length =
        || view.as_u64(editor.operand(inst, 2)).filter(|&length| length != 0 && editor.operand(inst, 3).is_zero());
    let is_ordinary = |index| view.type_of(editor.operand(inst, index)) == Type::PTR;
    let (kind, length) = match (view[inst].opcode, view.intrinsic(inst), position) {
        (Opcode::Load, ..) if editor.is_simple_access(inst) => {
            (Use::Load(view[inst].ty), view.store_size(view[inst].ty))
        }
        (Opcode::Store, _, 1) if editor.is_simple_access(inst) => {
            let ty = view.type_of(editor.operand(inst, 0));
            (Use::Store(ty), view.store_size(ty))
        }
        (_, Some(Intrinsic::Memset), 0) => (Use::Set, length()?),
        (_, Some(Intrinsic::Memcpy | Intrinsic::Memmove), 0 | 1) if is_ordinary(1 - position) => {
            (Use::Copy(position), length()?)
        }
        (_, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), _) if start == 0 => (Use::Lifetime, size),
        _ => return None,
    };
    let end = start.checked_add(length).filter(|&end| start < end && end <= size)?;
    Some(Slice { start, end, inst, kind })
}

/// Loads and stores small aggregates member by member. Gives the number of them.
fn split_aggregate_accesses(editor: &mut Editor) -> u64 {
    let view = editor.view();
    let accessed = |inst: Inst| match view[inst].opcode {
        Opcode::Load => Some(view[inst].ty),
        Opcode::Store => Some(view.type_of(view.operands(inst)[0])),
        _ => None,
    };
    let is_small = |ty: Type| !ty.is_scalar() && view.is_aggregate(ty) && scalar_count(view, ty) <= MAX_MEMBERS.into();
    let accesses: Vec<Inst> = view
        .all_insts()
        .filter(|&inst| accessed(inst).is_some_and(is_small) && editor.is_simple_access(inst))
        .collect();
    for &inst in &accesses {
        let (data, operands) = (editor.body[inst], editor.operands(inst));
        let (align, builder) = (data.access().unwrap_or_default().align, &mut editor.before(inst));
        match operands[..] {
            [value, address] => {
                store_members(builder, value, address, align);
                editor.body.erase(inst);
            }
            _ => {
                let value = load_members(builder, data.ty, operands[0], align);
                editor.replace(inst, value);
            }
        }
    }
    accesses.len() as u64
}

/// How many parts `ty` has in all, if that is few.
fn scalar_count(view: extant_ir::View, ty: Type) -> u64 {
    match view.kind(ty) {
        _ if view.spelled_parts(ty) > 4 * MAX_MEMBERS => u64::MAX,
        TypeKind::Array(element, count) => count.saturating_mul(scalar_count(view, element).max(1)),
        TypeKind::Struct(structure) => {
            structure.fields.iter().fold(0, |sum: u64, &field| sum.saturating_add(scalar_count(view, field)))
        }
        _ => 1,
    }
}

/// The type, the address and the alignment of a member of the aggregate `ty` at `address`.
fn member<'a>(
    builder: &mut impl Build<'a>,
    ty: Type,
    index: u64,
    address: Value,
    align: Align,
) -> (Type, Value, Align) {
    let view = builder.view();
    let member = view.member_type(ty, index).expect("the aggregate has the member");
    let offset = match view.kind(ty) {
        TypeKind::Struct(_) => view.field_offsets(ty)[index as usize],
        _ => index * view.alloc_size(member),
    };
    (member, builder.offset(address, offset as i64, extant_ir::Flags::NONE), align_at(align, offset))
}

fn load_members<'a>(builder: &mut impl Build<'a>, ty: Type, address: Value, align: Align) -> Value {
    if !builder.view().is_aggregate(ty) {
        return builder.load(ty, address, align);
    }
    let mut members = Vec::new();
    for index in 0..builder.view().member_count(ty) {
        let (member, address, align) = member(builder, ty, index, address, align);
        members.push(load_members(builder, member, address, align));
    }
    if members.is_empty() { Value::zero(ty) } else { builder.aggregate(ty, &members) }
}

fn store_members<'a>(builder: &mut impl Build<'a>, value: Value, address: Value, align: Align) {
    let ty = builder.type_of(value);
    if !builder.view().is_aggregate(ty) {
        builder.store(value, address, align);
        return;
    }
    for index in 0..builder.view().member_count(ty) {
        let (part, (_, address, align)) = (builder.extract(value, index), member(builder, ty, index, address, align));
        store_members(builder, part, address, align);
    }
}
