//! Renumbering a body, so that its tables are dense and in program order again.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::model::body::{BlockData, Node, Notes};
use crate::model::pool::Span;
use crate::{Block, Body, Detail, Inst, Value, ValueKind};

/// The memory that [`Body::compact`] reuses.
#[derive(Default)]
pub struct Compactor {
    old: Body,
    insts: SecondaryMap<Inst, PackedOption<Inst>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
}

impl Body {
    /// Keeps only the blocks of `order`, with the instructions that are in them, and numbers both in that order. Each
    /// operand first goes through `resolve`. A debug record that names something else gets poison in its place.
    pub fn compact(
        &mut self,
        order: &[Block],
        Compactor { old, insts, blocks }: &mut Compactor,
        resolve: impl Fn(Value) -> Value,
    ) {
        std::mem::swap(self, old);
        (self.function, self.param_count) = (old.function, old.param_count);
        self.clear_code();
        insts.clear();
        insts.resize(old.inst_count());
        blocks.clear();
        blocks.resize(old.block_count());
        for param in old.params() {
            insts[param] = self.nodes.push(old.nodes[param].clone()).into();
            self.notes.push(old.notes[param].clone());
        }
        self.reserve(old.inst_count());
        // The numbers come first, since an operand may name what comes later.
        let mut count = self.nodes.len();
        for (index, &source) in order.iter().enumerate() {
            blocks[source] = Block::new(index).into();
            for inst in old.insts(source) {
                insts[inst] = Inst::new(count).into();
                count += 1;
            }
        }
        let map = |value: Value| {
            let value = resolve(value);
            match value.kind() {
                ValueKind::Inst(inst) => insts[inst].expand().map_or_else(|| Value::poison(old[inst].ty), Value::from),
                ValueKind::Block(block) => blocks[block].expect("the block stays").into(),
                _ => value,
            }
        };
        for &source in order {
            let (first, block) = (self.nodes.next_key(), self.blocks.next_key());
            for inst in old.insts(source) {
                let (node, notes, copy) = (&old.nodes[inst], &old.notes[inst], self.nodes.next_key());
                let mut data = node.data;
                if let Detail::Call(site) = &mut data.detail {
                    *site = self.sites.push(old.sites[*site].clone());
                }
                let start = self.operands.len();
                self.operands.extend(node.operands.of(&old.operands).iter().map(|&operand| map(operand)));
                let previous = node.previous.expand().map(|_| Inst::new(copy.index() - 1)).into();
                let next = node.next.expand().map(|_| Inst::new(copy.index() + 1)).into();
                self.nodes.push(Node {
                    data,
                    operands: Span::since(&self.operands, start),
                    block: block.into(),
                    previous,
                    next,
                });
                let own = notes.attachments.of(&old.attachments);
                let attachments = if own.is_empty() { Span::default() } else { Span::push(&mut self.attachments, own) };
                let (first_record, last_record) = Default::default();
                self.notes.push(Notes { attachments, first_record, last_record, ..*notes });
                if notes.first_record.is_some() {
                    for mut record in old.records(inst).cloned() {
                        record.values.iter_mut().chain(&mut record.address).for_each(|value| *value = map(*value));
                        self.add_record(copy, record);
                    }
                }
            }
            let last = Inst::new(self.nodes.len() - 1);
            self.blocks.push(BlockData { first: first.into(), last: last.into(), ..old.blocks[source] });
        }
        self.labels.extend(old.labels.iter().map(|&(label, block)| (label, blocks[block].expect("it has a label"))));
        self.labels.sort_by_key(|&(_, block)| block);
        std::mem::swap(&mut self.pool, &mut old.pool);
        std::mem::swap(&mut self.function_attachments, &mut old.function_attachments);
    }
}
