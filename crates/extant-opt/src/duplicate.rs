//! Copies a region for some of the edges into it: the mechanism of jump threading, loop rotation and unrolling.
//!
//! A value that is used outside its region then has several definitions. It goes through a new stack object, and
//! `mem2reg` makes the phis. So any number of regions can be copied in one round, with no graph.

use cranelift_entity::SecondaryMap;
use extant_edit::build::Build;
use extant_edit::editor::{Editor, phi_operands};
use extant_ir::{Attr, Block, EntityRef, Inst, MdKind, Opcode, Type, Value};
use smallvec::SmallVec;

/// Blocks that are entered only through the first. They must not change until all their copies are made.
struct Region {
    blocks: SmallVec<[Block; 2]>,
    /// The first block and the first instruction of each copy. The rest follow in order.
    copies: SmallVec<[(Block, Inst); 2]>,
}

#[derive(Default)]
pub(crate) struct Duplicator {
    regions: Vec<Region>,
    /// The region of an original block or instruction, and its place in that.
    blocks: SecondaryMap<Block, Option<(u32, u32)>>,
    insts: SecondaryMap<Inst, Option<(u32, u32)>>,
    /// The region that a block is a copy of.
    copied_from: SecondaryMap<Block, Option<u32>>,
    slots: SecondaryMap<Inst, Option<Value>>,
}

/// What a copy of `block` costs, if it can be copied.
pub(crate) fn cost(editor: &Editor, block: Block, limit: u32) -> Option<u32> {
    let view = editor.view();
    let mut count = 0;
    view.insts(block).try_fold(0, |sum, inst| {
        let is_single = |call| [Attr::NoDuplicate, Attr::Convergent].into_iter().any(|attr| view.call_has(call, attr));
        let is_fixed = matches!(
            view[inst].opcode,
            Opcode::Alloca | Opcode::LandingPad | Opcode::Invoke | Opcode::CallBr | Opcode::IndirectBr
        );
        count += 1;
        (!is_fixed && view[inst].ty != Type::TOKEN && !view.call(inst).is_some_and(is_single) && count <= 8 * limit)
            .then_some(())?;
        Some(sum + editor.cost(inst)).filter(|&sum| sum <= limit)
    })
}

impl Duplicator {
    /// Starts on a new region.
    pub fn select(&mut self, editor: &Editor, blocks: &[Block]) {
        let region = self.regions.len() as u32;
        (0..).zip(blocks).for_each(|(place, &block)| self.blocks[block] = Some((region, place)));
        let insts = blocks.iter().flat_map(|&block| editor.body.insts(block));
        (0..).zip(insts).for_each(|(place, inst)| self.insts[inst] = Some((region, place)));
        self.regions.push(Region { blocks: blocks.into(), copies: SmallVec::new() });
    }

    /// The first block of the region that `block` is in a copy of; any other block itself.
    pub fn original(&self, block: Block) -> Block {
        self.copied_from[block].map_or(block, |region| self.regions[region as usize].blocks[0])
    }

    /// What `value` is in a copy of `region`.
    fn map(&self, region: u32, (first_block, first): (Block, Inst), value: Value) -> Value {
        let place = |entry: Option<(u32, u32)>| entry.filter(|entry| entry.0 == region).map(|entry| entry.1 as usize);
        match (value.as_inst(), value.as_block()) {
            (Some(inst), _) => place(self.insts[inst]).map_or(value, |place| Inst::new(first.index() + place).into()),
            (_, Some(block)) => {
                place(self.blocks[block]).map_or(value, |place| Block::new(first_block.index() + place).into())
            }
            _ => value,
        }
    }

    /// Leads the edges from `sources` into a new copy of the last region. Its own edges back to the first block go to the
    /// original. Gives the copy of that block; those of the others follow it.
    pub fn copy(&mut self, editor: &mut Editor, sources: &[Block]) -> Block {
        let (region, blocks) = (self.regions.len() as u32 - 1, self.regions[self.regions.len() - 1].blocks.clone());
        let (header, copy) = (blocks[0], (Block::new(editor.body.block_count()), Inst::new(editor.body.inst_count())));
        for &original in &blocks {
            let block = editor.body.add_block();
            self.copied_from[block] = Some(region);
            for inst in editor.insts(original) {
                let new = editor.body.duplicate(inst);
                editor.body.append(block, new);
                let map = |value| self.map(region, copy, editor.forward.resolve(value));
                if editor.body[inst].opcode == Opcode::Phi && original == header {
                    let entering = editor.body.incoming(inst).filter(|(_, from)| sources.contains(from));
                    editor.body.set_operands(new, &phi_operands(entering));
                } else {
                    let is_back_edge = |value: Value| editor.body[inst].opcode != Opcode::Phi && value == header.into();
                    let operands = editor
                        .body
                        .operands(inst)
                        .iter()
                        .map(|&value| if is_back_edge(value) { value } else { map(value) });
                    editor.body.set_operands(new, &operands.collect::<SmallVec<[_; 4]>>());
                }
                for mut record in editor.body.records(inst).cloned().collect::<Vec<_>>() {
                    record.values.iter_mut().for_each(|value| *value = map(*value));
                    editor.body.add_record(new, record);
                }
                // An alias scope may hold for only one trip, and the copy is another.
                if !editor.body.attachments(new).is_empty() {
                    editor.body.retain_attachments(new, |kind| {
                        !matches!(kind, MdKind::Loop | MdKind::AliasScope | MdKind::NoAlias)
                    });
                }
            }
        }
        for phi in editor.body.phis(header).collect::<SmallVec<[_; 8]>>() {
            let is_inside = |from: Block| self.blocks[from].is_some_and(|entry| entry.0 == region);
            let back = editor.body.incoming(phi).filter(|&(_, from)| is_inside(from));
            let added: Vec<Value> =
                phi_operands(back).into_iter().map(|value| self.map(region, copy, editor.resolve(value))).collect();
            editor.add_inputs(phi, &added);
        }
        sources.iter().for_each(|&source| editor.redirect(source, header, copy.0));
        self.regions[region as usize].copies.push(copy);
        copy.0
    }

    /// Completes the phis that the copies lead to, and the uses of their values. Gives the number of copies. The
    /// function must then be tidied, and its allocas promoted.
    pub fn finish(&mut self, editor: &mut Editor) -> u64 {
        let count = self.regions.iter().map(|region| region.copies.len() as u64).sum();
        for block in editor.body.blocks().filter(|_| count != 0) {
            let mut next = editor.body.first_inst(block);
            while let Some(inst) = next {
                next = editor.body.next_inst(inst);
                if editor.body[inst].opcode == Opcode::Phi {
                    self.complete_phi(editor, block, inst);
                }
                let is_copied =
                    |&operand: &Value| editor.resolve(operand).as_inst().is_some_and(|it| self.insts[it].is_some());
                if editor.body.operands(inst).iter().any(is_copied) {
                    self.reload_operands(editor, block, inst);
                }
            }
        }
        self.regions.clear();
        self.blocks.clear();
        self.insts.clear();
        self.copied_from.clear();
        self.slots.clear();
        count
    }

    fn complete_phi(&self, editor: &mut Editor, block: Block, phi: Inst) {
        let own = self.blocks[block].map(|entry| entry.0).or(self.copied_from[block]);
        let mut added = Vec::new();
        for (value, from) in editor.body.incoming(phi) {
            let Some((region, _)) = self.blocks[from].filter(|entry| Some(entry.0) != own) else { continue };
            for &copy in &self.regions[region as usize].copies {
                added.extend([editor.resolve(value), from.into()].map(|value| self.map(region, copy, value)));
            }
        }
        if !added.is_empty() {
            editor.add_inputs(phi, &added);
        }
    }

    fn reload_operands(&mut self, editor: &mut Editor, block: Block, inst: Inst) {
        let mut reloaded = SmallVec::<[(Block, Inst, Value); 2]>::new();
        for index in 0..editor.body.operands(inst).len() {
            let Some((used, (region, _))) =
                editor.operand(inst, index).as_inst().and_then(|used| Some((used, self.insts[used]?)))
            else {
                continue;
            };
            let from = (editor.body[inst].opcode == Opcode::Phi)
                .then(|| editor.body.operands(inst)[index + 1].as_block())
                .flatten();
            let place = from.unwrap_or(block);
            if self.blocks[place].is_some_and(|entry| entry.0 == region) {
                continue;
            }
            // Two edges from one block must bring the same value.
            let earlier =
                reloaded.iter().rev().take(64).find(|entry| (entry.0, entry.1) == (place, used)).map(|entry| entry.2);
            let value = earlier.unwrap_or_else(|| {
                let (slot, ty, next) = (
                    self.slot(editor, used, region),
                    editor.body[used].ty,
                    from.map_or(inst, |from| editor.terminator(from)),
                );
                editor.before(next).load(ty, slot, Default::default())
            });
            reloaded.push((place, used, value));
            editor.body.operands_mut(inst)[index] = value;
        }
    }

    /// The stack object that `original` and each of its copies are stored to.
    fn slot(&mut self, editor: &mut Editor, original: Inst, region: u32) -> Value {
        if let Some(slot) = self.slots[original] {
            return slot;
        }
        let ty = editor.body[original].ty;
        let slot = editor.add_alloca(ty, editor.view().abi_align(ty));
        editor.body.copy_origin(original, slot);
        let copies = self.regions[region as usize]
            .copies
            .iter()
            .filter_map(|&copy| self.map(region, copy, original.into()).as_inst());
        for definition in copies.chain([original]) {
            let end = editor.terminator(editor.block_of(definition));
            editor.before(end).store(definition.into(), slot.into(), Default::default());
        }
        *self.slots[original].insert(slot.into())
    }
}
