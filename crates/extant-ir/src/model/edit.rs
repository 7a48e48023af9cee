//! Building and changing a body.

use std::ops::IndexMut;

use cranelift_entity::packed_option::PackedOption;

use crate::model::body::{BlockData, Node, Notes, RecordId};
use crate::model::pool::Span;
use crate::{
    Block, Body, CallSite, CallSiteId, DebugRecord, Detail, GlobalId, Inst, InstData, Label, Md, MdKind, Module,
    Opcode, Pos, Value,
};

impl IndexMut<Inst> for Body {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.nodes[inst].data
    }
}

impl Body {
    /// Empties the body, keeping its memory, and gives it the parameters of `function`.
    pub fn start(&mut self, module: &Module, function: GlobalId) {
        self.function = Some(function);
        self.clear_code();
        self.function_attachments.clone_from(&module[function].attachments);
        self.pool.clear();
        let params = module.view().as_function_type(module[function].value_type).map_or(&[][..], |ty| ty.params);
        self.param_count = params.len();
        for &ty in params {
            let param = self.create(InstData::new(Opcode::Param, ty), &[]);
            self.nodes[param].block = Block::ENTRY.into();
            self.set_pos(param, module[function].pos);
        }
    }

    /// Becomes a copy of `other`, in the memory that its larger tables already have.
    pub fn copy_from(&mut self, other: &Body) {
        (self.function, self.param_count) = (other.function, other.param_count);
        self.clear_code();
        self.reserve(other.inst_count());
        other.nodes.values().for_each(|node| _ = self.nodes.push(node.clone()));
        other.notes.values().for_each(|notes| _ = self.notes.push(notes.clone()));
        other.blocks.values().for_each(|block| _ = self.blocks.push(block.clone()));
        other.sites.values().for_each(|site| _ = self.sites.push(site.clone()));
        self.operands.clone_from(&other.operands);
        self.attachments.clone_from(&other.attachments);
        self.records.clone_from(&other.records);
        self.function_attachments.clone_from(&other.function_attachments);
        self.labels.clone_from(&other.labels);
        self.pool.clone_from(&other.pool);
    }

    pub(crate) fn clear_code(&mut self) {
        self.nodes.clear();
        self.notes.clear();
        self.blocks.clear();
        self.operands.clear();
        self.sites.clear();
        self.attachments.clear();
        self.records.clear();
        self.labels.clear();
    }

    /// Makes room for `count` more instructions.
    pub fn reserve(&mut self, count: usize) {
        self.nodes.reserve(count);
        self.notes.reserve(count);
        self.operands.reserve(2 * count);
    }

    /// Adds an empty block after all others.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn create(&mut self, data: InstData, operands: &[Value]) -> Inst {
        let operands = Span::push(&mut self.operands, operands);
        self.notes.push(Notes::default());
        self.nodes.push(Node { data, operands, block: None.into(), previous: None.into(), next: None.into() })
    }

    /// Makes a copy of `inst` that is in no block yet, and has no name and no debug records.
    pub fn duplicate(&mut self, inst: Inst) -> Inst {
        let operands = smallvec::SmallVec::<[Value; 4]>::from_slice(self.operands(inst));
        let mut data = self[inst];
        if let Detail::Call(site) = &mut data.detail {
            *site = self.sites.push(self.sites[*site].clone());
        }
        let copy = self.create(data, &operands);
        self.copy_origin(inst, copy);
        self.notes[copy].attachments = self.notes[inst].attachments;
        copy
    }

    /// Stores the detail of a call, for [`crate::Detail::Call`].
    #[inline]
    pub fn add_call_site(&mut self, site: CallSite) -> CallSiteId {
        self.sites.push(site)
    }

    /// The detail of a call, for changing in place.
    pub fn call_site_mut(&mut self, site: CallSiteId) -> &mut CallSite {
        &mut self.sites[site]
    }

    /// Places `inst`, which is in no block, at the end of `block`.
    #[inline]
    pub fn append(&mut self, block: Block, inst: Inst) {
        self.link(inst, block, self.last_inst(block), None);
    }

    /// Places `inst`, which is in no block, at the start of `block`.
    pub fn prepend(&mut self, block: Block, inst: Inst) {
        self.link(inst, block, None, self.first_inst(block));
    }

    /// Places `inst`, which is in no block, before `next` and its debug records.
    pub fn insert_before(&mut self, next: Inst, inst: Inst) {
        let block = self.block_of(next).expect("the neighbour is in a block");
        self.link(inst, block, self.previous_inst(next), Some(next));
    }

    #[inline]
    fn link(&mut self, inst: Inst, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        debug_assert!(self.block_of(inst).is_none());
        self.nodes[inst].block = block.into();
        self.join(block, previous, Some(inst));
        self.join(block, Some(inst), next);
    }

    #[inline]
    fn join(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        self.unsettle(block);
        match previous {
            Some(previous) => self.nodes[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.nodes[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    /// Marks every block as settled, so that a later pass can tell which have changed.
    pub fn settle(&mut self) {
        self.blocks.values_mut().for_each(|block| block.is_settled = true);
    }

    /// Marks `block` as changed.
    #[inline]
    pub fn unsettle(&mut self, block: Block) {
        self.blocks[block].is_settled = false;
    }

    /// Takes `inst` out of its block; it may be placed again. Its debug records pass to the next instruction.
    pub fn erase(&mut self, inst: Inst) {
        let node = &mut self.nodes[inst];
        let Some(block) = node.block.take() else { return };
        let (previous, next) = (node.previous.take(), node.next.take());
        self.join(block, previous, next);
        if let Some(next) = next {
            self.move_records(inst, next);
        }
    }

    /// Moves `first` and all that follows it in its block to the end of `block`, with their debug records.
    pub fn move_rest(&mut self, first: Inst, block: Block) {
        let source = self.block_of(first).expect("the instruction is in a block");
        let last = self.blocks[source].last;
        self.join(source, self.previous_inst(first), None);
        self.join(block, self.last_inst(block), Some(first));
        self.blocks[block].last = last;
        let mut cursor = Some(first);
        while let Some(inst) = cursor {
            self.nodes[inst].block = block.into();
            cursor = self.next_inst(inst);
        }
    }

    /// Moves `inst` to just before `next`, leaving its debug records behind.
    pub fn move_before(&mut self, next: Inst, inst: Inst) {
        self.erase(inst);
        self.insert_before(next, inst);
    }

    /// The operands, for changing in place.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        self.nodes[inst].operands.of_mut(&mut self.operands)
    }

    /// Replaces the list of operands.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.nodes[inst].operands.replace(&mut self.operands, operands);
    }

    /// Passes every operand of every instruction and debug record through `replace`.
    ///
    /// This is linear in the size of the body, so collect replacements and apply them together.
    pub fn replace_values(&mut self, mut replace: impl FnMut(Value) -> Value) {
        let records =
            self.records.values_mut().flat_map(|(record, _)| record.values.iter_mut().chain(&mut record.address));
        records.for_each(|value| *value = replace(*value));
        self.operands.iter_mut().for_each(|value| *value = replace(*value));
    }

    /// Names `inst`. The printer tells equal names apart by a numeric suffix.
    #[inline]
    pub fn set_name(&mut self, inst: Inst, name: &[u8]) {
        self.notes[inst].name = Span::push(&mut self.pool.bytes, name);
    }

    /// Names `block`.
    pub fn set_block_name(&mut self, block: Block, name: &[u8]) {
        self.blocks[block].name = Span::push(&mut self.pool.bytes, name);
    }

    /// Notes that the address of `block` is taken under `label`.
    pub fn add_label(&mut self, label: Label, block: Block) {
        self.labels.insert(self.labels.partition_point(|&(_, earlier)| earlier <= block), (label, block));
    }

    /// Attaches metadata to the function itself.
    pub fn add_function_attachment(&mut self, kind: MdKind, md: Md) {
        self.function_attachments.push((kind, md));
    }

    /// Says where `inst` is in the input.
    #[inline]
    pub fn set_pos(&mut self, inst: Inst, pos: Pos) {
        self.notes[inst].pos = pos;
    }

    /// Says where `inst` is in the source program.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Md) {
        self.notes[inst].location = location;
    }

    /// Gives `to` the position and the location of `from`.
    pub fn copy_origin(&mut self, from: Inst, to: Inst) {
        self.set_pos(to, self.pos(from));
        self.set_location(to, self.location(from));
    }

    /// Replaces the metadata attached to `inst`, other than `!dbg`.
    #[inline]
    pub fn set_attachments(&mut self, inst: Inst, attachments: &[(MdKind, Md)]) {
        self.notes[inst].attachments = Span::push(&mut self.attachments, attachments);
    }

    /// Attaches `md` to `inst`, in place of what it has of that kind.
    pub fn attach(&mut self, inst: Inst, kind: MdKind, md: Md) {
        let others = self.attachments(inst).iter().copied().filter(|&(other, _)| other != kind);
        self.set_attachments(inst, &others.chain([(kind, md)]).collect::<smallvec::SmallVec<[_; 4]>>());
    }

    /// Drops the attachments of `inst` whose kind `keep` rejects.
    pub fn retain_attachments(&mut self, inst: Inst, mut keep: impl FnMut(MdKind) -> bool) {
        let kept = self.attachments(inst).iter().copied().filter(|&(kind, _)| keep(kind));
        self.set_attachments(inst, &kept.collect::<smallvec::SmallVec<[_; 4]>>());
    }

    /// Adds a debug record just before `inst`, after those that are there.
    pub fn add_record(&mut self, inst: Inst, record: DebugRecord) {
        let id = self.records.push((record, None.into()));
        match self.notes[inst].last_record.expand() {
            Some(last) => self.records[last].1 = id.into(),
            None => self.notes[inst].first_record = id.into(),
        }
        self.notes[inst].last_record = id.into();
    }

    /// Takes away the debug records just before `inst`. To change them, add them again.
    pub fn take_records(&mut self, inst: Inst) -> Vec<DebugRecord> {
        let records = self.records(inst).cloned().collect();
        self.detach_records(inst);
        records
    }

    /// Moves the debug records of `from` ahead of those of `to`.
    #[inline]
    pub fn move_records(&mut self, from: Inst, to: Inst) {
        if !self.has_records() {
            return;
        }
        let (first, Some(last)) = self.detach_records(from) else { return };
        let notes = &mut self.notes[to];
        self.records[last].1 = std::mem::replace(&mut notes.first_record, first);
        if notes.last_record.is_none() {
            notes.last_record = last.into();
        }
    }

    /// Takes away the function's subprogram, and every location and debug record.
    pub fn drop_debug_info(&mut self) {
        self.function_attachments.retain(|&(kind, _)| kind != MdKind::Dbg);
        self.records.clear();
        for notes in self.notes.values_mut() {
            (notes.location, notes.first_record, notes.last_record) = Default::default();
        }
    }

    fn detach_records(&mut self, inst: Inst) -> (PackedOption<RecordId>, Option<RecordId>) {
        let notes = &mut self.notes[inst];
        (notes.first_record.take().into(), notes.last_record.take())
    }
}
