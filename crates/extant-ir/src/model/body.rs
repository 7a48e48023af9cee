//! The instructions of one function, and how to look at them.

use std::iter::successors;
use std::ops::Index;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use extant_graph::Cfg;
use smallvec::SmallVec;

use crate::model::pool::{Pool, Span};
use crate::{
    Attr, AttrSet, Attributes, Block, CallConv, Detail, Function, FunctionType, Global, GlobalId, Inst, InstData,
    Interner, Intrinsic, Label, Md, MdKind, Module, Opcode, Pos, TailKind, Type, Value, View,
};

/// The handle of a [`CallSite`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallSiteId(u32);
entity_impl!(CallSiteId, "site");

/// An operand bundle.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// Its tag.
    pub tag: Box<[u8]>,
    /// How many of the call's bundle inputs are its own.
    pub input_count: u32,
}

/// What a call says besides its operands.
#[derive(Clone, Debug)]
pub struct CallSite {
    /// The function type that the call assumes, which may differ from the callee's.
    pub function_type: Type,
    /// How many arguments there are, variadic ones included.
    pub arg_count: u32,
    /// The calling convention.
    pub call_conv: CallConv,
    /// The tail-call marker.
    pub tail: Option<TailKind>,
    /// The attributes written at the call.
    pub attributes: Attributes,
    /// The operand bundles.
    pub bundles: Vec<Bundle>,
}

/// A `call`, `invoke` or `callbr`, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// A pointer, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub args: &'a [Value],
    /// The rest.
    pub site: &'a CallSite,
}

keywords! {
    /// What a debug record says about its variable.
    RecordKind { Value = "dbg_value", Declare = "dbg_declare", Assign = "dbg_assign", Label = "dbg_label",
        DeclareValue = "dbg_declare_value", }
}

/// A statement about a source variable or label. It stands before an instruction, and uses nothing.
///
/// A record may name an instruction that has been erased; the variable then has no value.
#[derive(Clone, Debug, PartialEq)]
pub struct DebugRecord {
    /// What it says.
    pub kind: RecordKind,
    /// The inputs of the expression. There are none for a label, or where the text has `!{}`.
    pub values: SmallVec<[Value; 2]>,
    /// Whether the values are a `!DIArgList`, which the expression reads with `DW_OP_LLVM_arg`.
    pub is_list: bool,
    /// The variable or label.
    pub variable: Md,
    /// The expression; null for a label.
    pub expression: Md,
    /// Where the record is in the source program.
    pub location: Md,
    /// For `#dbg_assign`: the identity of the store.
    pub assign_id: Md,
    /// For `#dbg_assign`: the address stored to.
    pub address: Option<Value>,
    /// For `#dbg_assign`: the expression for the address.
    pub address_expression: Md,
}

impl DebugRecord {
    /// A record of `kind` that has no operands yet.
    pub fn new(kind: RecordKind) -> DebugRecord {
        let none = Md::NULL;
        DebugRecord {
            kind,
            values: SmallVec::new(),
            is_list: false,
            variable: none,
            expression: none,
            location: none,
            assign_id: none,
            address: None,
            address_expression: none,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RecordId(u32);
entity_impl!(RecordId, "record");

/// The part of an instruction that every pass reads.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub data: InstData,
    pub operands: Span<Value>,
    pub block: PackedOption<Block>,
    pub previous: PackedOption<Inst>,
    pub next: PackedOption<Inst>,
}

/// The part of an instruction that few passes read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    pub pos: Pos,
    pub location: Md,
    pub name: Span<u8>,
    pub attachments: Span<(MdKind, Md)>,
    pub first_record: PackedOption<RecordId>,
    pub last_record: PackedOption<RecordId>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    pub first: PackedOption<Inst>,
    pub last: PackedOption<Inst>,
    pub name: Span<u8>,
    pub is_settled: bool,
}

/// One function's blocks and instructions. Index it by [`Inst`] for an [`InstData`].
///
/// Blocks are numbered in the order of the input. There are no use lists: a pass that needs them builds them.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub(crate) function: Option<GlobalId>,
    pub(crate) param_count: usize,
    pub(crate) nodes: PrimaryMap<Inst, Node>,
    pub(crate) notes: PrimaryMap<Inst, Notes>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) operands: Vec<Value>,
    pub(crate) sites: PrimaryMap<CallSiteId, CallSite>,
    pub(crate) attachments: Vec<(MdKind, Md)>,
    pub(crate) records: PrimaryMap<RecordId, (DebugRecord, PackedOption<RecordId>)>,
    pub(crate) function_attachments: Vec<(MdKind, Md)>,
    pub(crate) labels: Vec<(Label, Block)>,
    pub(crate) pool: Pool,
}

impl Index<Inst> for Body {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.nodes[inst].data
    }
}

impl Body {
    /// The function that this is the body of.
    #[inline]
    pub fn id(&self) -> GlobalId {
        self.function.expect("the body has been started")
    }

    /// The place to look up types, constants, attributes and metadata.
    #[inline]
    pub fn view<'a>(&'a self, module: &'a Module) -> View<'a> {
        View::new(module, self)
    }

    /// The place to add types, constants, attributes and metadata.
    #[inline]
    pub fn interner<'a>(&'a mut self, module: &'a Module) -> Interner<'a> {
        Interner::Body(module, self)
    }

    /// The size for a table indexed by [`Inst`]: parameters and erased instructions count.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.nodes.len()
    }

    /// How many blocks there are.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The parameters.
    pub fn params(&self) -> impl ExactSizeIterator<Item = Inst> + use<> {
        (0..self.param_count).map(Inst::new)
    }

    /// The blocks, in order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// The instructions of `block`, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// The instructions of all blocks, in order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// The phis at the start of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self[inst].opcode == Opcode::Phi)
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    /// The last instruction of `block`: its terminator, once the block is complete.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.nodes[inst].next.expand()
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.nodes[inst].previous.expand()
    }

    /// The block of `inst`; the entry for a parameter, and none if it is erased or not yet placed.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.nodes[inst].block.expand()
    }

    /// The operands, blocks included. [`Opcode`] gives their order.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        self.nodes[inst].operands.of(&self.operands)
    }

    /// The targets of the terminator of `block`, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.last_inst(block).map_or(&[][..], |last| self.operands(last)).iter().filter_map(|value| value.as_block())
    }

    /// Fills `cfg` with the body's edges.
    pub fn compute_cfg(&self, cfg: &mut Cfg) {
        cfg.compute(self.block_count(), |block| self.successors(block));
    }

    /// The inputs of a phi, once for each edge.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl Iterator<Item = (Value, Block)> {
        values_with_blocks(self.operands(phi))
    }

    /// The constants of a `switch` with their targets, without the default.
    pub fn cases(&self, switch: Inst) -> impl Iterator<Item = (Value, Block)> {
        values_with_blocks(&self.operands(switch)[2..])
    }

    /// The parts of `inst`, if it is a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn call(&self, inst: Inst) -> Option<Call<'_>> {
        let Detail::Call(site) = self[inst].detail else { return None };
        let (site, operands) = (&self.sites[site], self.operands(inst));
        Some(Call { callee: *operands.last()?, args: &operands[..site.arg_count as usize], site })
    }

    /// Whether no instruction has entered or left `block` since [`Body::settle`].
    #[inline]
    pub fn is_settled(&self, block: Block) -> bool {
        self.blocks[block].is_settled
    }

    /// The name of `inst`; empty if it is numbered.
    pub fn name(&self, inst: Inst) -> &[u8] {
        self.notes[inst].name.of(&self.pool.bytes)
    }

    /// The name of `block`; empty if it is numbered.
    pub fn block_name(&self, block: Block) -> &[u8] {
        self.blocks[block].name.of(&self.pool.bytes)
    }

    /// The blocks whose address is taken, here or anywhere else in the module, in order.
    pub fn labels(&self) -> &[(Label, Block)] {
        &self.labels
    }

    /// Where `inst` is in the input.
    #[inline]
    pub fn pos(&self, inst: Inst) -> Pos {
        self.notes[inst].pos
    }

    /// Where `inst` is in the source program: its `!dbg`, or null.
    #[inline]
    pub fn location(&self, inst: Inst) -> Md {
        self.notes[inst].location
    }

    /// The metadata attached to `inst`, other than `!dbg`.
    #[inline]
    pub fn attachments(&self, inst: Inst) -> &[(MdKind, Md)] {
        self.notes[inst].attachments.of(&self.attachments)
    }

    /// The metadata of one kind that is attached to `inst`.
    #[inline]
    pub fn attachment(&self, inst: Inst, kind: MdKind) -> Option<Md> {
        self.attachments(inst).iter().find(|&&(found, _)| found == kind).map(|&(_, md)| md)
    }

    /// The metadata attached to the function itself, such as the `!dbg` that is its subprogram.
    pub fn function_attachments(&self) -> &[(MdKind, Md)] {
        &self.function_attachments
    }

    /// The metadata of one kind that is attached to the function itself.
    pub fn function_attachment(&self, kind: MdKind) -> Option<Md> {
        self.function_attachments.iter().find(|&&(found, _)| found == kind).map(|&(_, md)| md)
    }

    /// Whether the function, or any instruction that it has held, has an attachment of this kind.
    pub fn mentions(&self, kind: MdKind) -> bool {
        self.function_attachments.iter().chain(&self.attachments).any(|&(found, _)| found == kind)
    }

    /// Whether there is any debug record.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// The debug records just before `inst`, in order.
    pub fn records(&self, inst: Inst) -> impl Iterator<Item = &DebugRecord> {
        successors(self.notes[inst].first_record.expand(), |&id| self.records[id].1.expand())
            .map(|id| &self.records[id].0)
    }
}

fn values_with_blocks(operands: &[Value]) -> impl Iterator<Item = (Value, Block)> {
    operands.as_chunks().0.iter().filter_map(|&[value, block]| Some((value, block.as_block()?)))
}

impl<'a> View<'a> {
    /// The global that the body belongs to.
    #[inline]
    pub fn global(self) -> &'a Global {
        &self.module[self.body.id()]
    }

    /// The function that the body belongs to.
    #[inline]
    pub fn function(self) -> &'a Function {
        self.global().as_function().expect("a body belongs to a function")
    }

    /// The type of the function that the body belongs to.
    pub fn signature(self) -> FunctionType<'a> {
        self.as_function_type(self.global().value_type).expect("a function has a function type")
    }

    /// The attributes of the function that the body belongs to.
    #[inline]
    pub fn function_attrs(self) -> AttrSet<'a> {
        self.attrs(self.function().attributes.function)
    }

    /// The function that `call` names, if the call is direct and agrees with it in type.
    #[inline]
    pub fn called_function(self, call: Call) -> Option<&'a Function> {
        let global = &self.module[call.callee.as_global()?];
        global.as_function().filter(|_| global.value_type == call.site.function_type)
    }

    /// The intrinsic that `inst` calls.
    #[inline(always)]
    pub fn intrinsic(self, inst: Inst) -> Option<Intrinsic> {
        self.called_function(self.body.call(inst)?)?.intrinsic
    }

    /// Whether the call or its callee has the function attribute `attr`.
    pub fn call_has(self, call: Call, attr: Attr) -> bool {
        self.attrs(call.site.attributes.function).has(attr)
            || self.called_function(call).is_some_and(|callee| self.attrs(callee.attributes.function).has(attr))
    }

    /// The weights of `!prof` branch weights: one for each successor, or for each arm of a `select`.
    pub fn branch_weights(self, inst: Inst) -> Option<impl Iterator<Item = u64> + use<'a>> {
        let (&name, rest) = self.md_tuple(self.attachment(inst, MdKind::Prof)?).split_first()?;
        (self.md_string(name)? == b"branch_weights").then(|| rest.iter().filter_map(move |&md| self.md_u64(md)))
    }

    /// Whether `inst` must stay although nothing uses its result.
    #[inline]
    pub fn has_side_effects(self, inst: Inst) -> bool {
        let data = &self.body[inst];
        match data.opcode {
            Opcode::Load => data
                .access()
                .is_some_and(|access| access.volatile || access.ordering > Some(crate::Ordering::Unordered)),
            Opcode::Call => self.body.call(inst).is_none_or(|call| !self.is_removable(call)),
            Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::VaArg => true,
            Opcode::LandingPad => true,
            opcode => opcode.is_terminator(),
        }
    }

    fn is_removable(self, call: Call) -> bool {
        let callee = self.called_function(call);
        let writes = |attributes: Attributes| self.attrs(attributes.function).memory_effects().1;
        let may_write = writes(call.site.attributes) && callee.is_none_or(|callee| writes(callee.attributes));
        callee.and_then(|callee| callee.intrinsic).is_some_and(Intrinsic::is_pure)
            || (!may_write && self.call_has(call, Attr::NoUnwind) && self.call_has(call, Attr::WillReturn))
    }
}
