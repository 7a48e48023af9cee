//! One function, open for changes.
//!
//! There are no use lists. A pass that replaces an instruction notes that in one forwarding table, and it may add and
//! drop edges as long as each phi has an input for each predecessor. Tidying then makes the function valid again.

use cranelift_entity::SecondaryMap;
use extant_ir::{Attr, Block, Body, Flags, Inst, Intrinsic, MdKind, Metadata, Module, Opcode, Type, Value, View};
use smallvec::SmallVec;

use crate::Graph;
use crate::program::Program;

/// What a function's attributes and calls forbid.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// Floating-point operations depend on the environment, so they stay where they are.
    pub has_strict_floats: bool,
    /// The C library's functions may not mean what they usually do, and no call of one may be added.
    pub has_no_builtins: bool,
    /// Address zero may be accessed.
    pub is_null_valid: bool,
    /// Code should be small.
    pub prefers_size: bool,
    /// Control can come back along no edge, so only memory has the latest values, and it must stay as it is.
    pub calls_setjmp: bool,
}

/// One function, with what passes need to change it.
pub struct Editor<'a> {
    /// Its module.
    pub module: &'a Module,
    /// What is known of the other functions.
    pub program: &'a Program,
    /// Its code.
    pub body: Body,
    /// True between passes.
    pub graph: Graph,
    /// What it forbids.
    pub limits: Limits,
    /// The replacements that its operands do not show yet.
    pub forward: Forwarding,
    /// The calls that have no callee yet.
    pub undeclared: Vec<crate::Undeclared>,
}

/// What stands for each instruction that has been replaced.
#[derive(Default)]
pub struct Forwarding(SecondaryMap<Inst, Option<Value>>);

impl Forwarding {
    /// What stands for `value` now.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = value.as_inst().and_then(|inst| self.0[inst]) {
            value = next;
        }
        value
    }

    /// Makes each chain of replacements one step long.
    pub fn shorten(&mut self) {
        for inst in self.0.keys() {
            if self.0[inst].is_none() {
                continue;
            }
            let (last, mut at) = (self.resolve(inst.into()), Some(inst));
            while let Some(slot) = at.filter(|&inst| self.0[inst].is_some()) {
                at = self.0[slot].replace(last).and_then(Value::as_inst);
            }
        }
    }

    /// Forgets all replacements.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<'a> Editor<'a> {
    /// An editor with no function yet.
    pub fn new(module: &'a Module, program: &'a Program) -> Self {
        let (body, graph, limits, forward, undeclared) = Default::default();
        Editor { module, program, body, graph, limits, forward, undeclared }
    }

    /// Starts work on the function that `body` now holds.
    pub fn open(&mut self) {
        let (view, attributes) = (self.view(), self.view().function_attrs());
        let is_setjmp = |inst| view.call(inst).is_some_and(|call| returns_twice(view, inst, call));
        let limits = Limits {
            has_strict_floats: attributes.has(Attr::StrictFp)
                || attributes
                    .strings()
                    .any(|(key, value)| key.starts_with(b"denormal-fp-math") && value != b"ieee,ieee"),
            has_no_builtins: attributes.strings().any(|(key, _)| key.starts_with(b"no-builtin")),
            is_null_valid: attributes.has(Attr::NullPointerIsValid),
            prefers_size: self.program.prefers_size || attributes.has(Attr::OptSize) || attributes.has(Attr::MinSize),
            calls_setjmp: self.program.has_setjmp && view.all_insts().any(is_setjmp),
        };
        self.limits = limits;
        self.forward.clear();
        self.graph.compute_dominators(&self.body);
    }

    /// The function, with its module.
    #[inline]
    pub fn view(&self) -> View<'_> {
        self.body.view(self.module)
    }

    /// What stands for `value` now.
    #[inline]
    pub fn resolve(&self, value: Value) -> Value {
        self.forward.resolve(value)
    }

    /// Operand `index` of `inst`, as it is now.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.resolve(self.body.operands(inst)[index])
    }

    /// The operands of `inst`, as they are now.
    pub fn operands(&self, inst: Inst) -> SmallVec<[Value; 4]> {
        self.body.operands(inst).iter().map(|&operand| self.resolve(operand)).collect()
    }

    /// The instruction that gives `value`, if it has `opcode`.
    #[inline]
    pub fn producer(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.body[inst].opcode == opcode)
    }

    /// Erases `inst`, and makes `value` stand for it.
    pub fn replace(&mut self, inst: Inst, value: Value) {
        debug_assert!(self.resolve(value) != inst.into() && self.view().type_of(value) == self.body[inst].ty);
        if inst.as_u32() as usize >= self.forward.0.keys().len() {
            self.forward.0.resize(self.body.inst_count() + self.body.inst_count() / 4);
        }
        self.forward.0[inst] = Some(value);
        self.body.erase(inst);
    }

    /// Makes every operand name what now stands for it. That is all the tidying needed where no edge has changed.
    pub fn apply_replacements(&mut self) {
        self.forward.shorten();
        self.body.replace_values(|value| self.forward.resolve(value));
        self.forward.clear();
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.body.last_inst(block).expect("a block has a terminator")
    }

    /// The block that holds `inst`.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.body.block_of(inst).expect("the instruction is in a block")
    }

    /// The first instruction of `block` that others can be put before.
    pub fn start_of(&self, block: Block) -> Inst {
        let is_ordinary = |&inst: &Inst| !matches!(self.body[inst].opcode, Opcode::Phi | Opcode::LandingPad);
        self.body.insts(block).find(is_ordinary).expect("a block has a terminator")
    }

    /// The instructions of `block`, for a pass that will change it.
    pub fn insts(&self, block: Block) -> SmallVec<[Inst; 16]> {
        self.body.insts(block).collect()
    }

    /// The condition and the targets of the branch that ends `block`, if it has a condition.
    #[inline]
    pub fn branch(&self, block: Block) -> Option<(Value, [Block; 2])> {
        let last = self.terminator(block);
        let (Opcode::Br, &[condition, yes, no]) = (self.body[last].opcode, self.body.operands(last)) else {
            return None;
        };
        Some((self.resolve(condition), [yes.as_block()?, no.as_block()?]))
    }

    /// Where `block` goes, if it ends with a branch that has no condition.
    #[inline]
    pub fn jump_target(&self, block: Block) -> Option<Block> {
        let last = self.terminator(block);
        let (Opcode::Br, &[target]) = (self.body[last].opcode, self.body.operands(last)) else { return None };
        target.as_block()
    }

    /// Whether `block` does nothing but end in `unreachable`.
    pub fn is_unreachable(&self, block: Block) -> bool {
        self.body.first_inst(block).is_some_and(|first| self.body[first].opcode == Opcode::Unreachable)
    }

    /// Whether the edges that leave `block` can be led elsewhere.
    pub fn can_redirect(&self, block: Block) -> bool {
        !matches!(self.body[self.terminator(block)].opcode, Opcode::IndirectBr | Opcode::CallBr)
    }

    /// Leads each edge from `block` to `old` to `new`.
    pub fn redirect(&mut self, block: Block, old: Block, new: Block) {
        let operands = self.body.operands_mut(self.terminator(block));
        operands.iter_mut().filter(|operand| **operand == old.into()).for_each(|operand| *operand = new.into());
    }

    /// Makes `terminator` another one, with no weights.
    pub fn set_terminator(&mut self, terminator: Inst, opcode: Opcode, operands: &[Value]) {
        self.body[terminator] = extant_ir::InstData::new(opcode, Type::VOID);
        self.body.set_operands(terminator, operands);
        self.body.retain_attachments(terminator, |kind| matches!(kind, MdKind::Loop | MdKind::Unpredictable));
    }

    /// Ends `block` with a branch to `target`, which has the place of `origin` in the source.
    pub fn add_jump(&mut self, block: Block, target: Block, origin: Inst) -> Inst {
        let jump = self.body.create(extant_ir::InstData::new(Opcode::Br, Type::VOID), &[target.into()]);
        self.body.copy_origin(origin, jump);
        self.body.append(block, jump);
        jump
    }

    /// Starts `block` with a phi. `inputs` has a value and a block for each predecessor.
    pub fn add_phi(&mut self, block: Block, ty: Type, inputs: &[Value]) -> Inst {
        let phi = self.body.create(extant_ir::InstData::new(Opcode::Phi, ty), inputs);
        self.body.prepend(block, phi);
        phi
    }

    /// What `phi` takes from `block`.
    pub fn input(&self, phi: Inst, block: Block) -> Option<Value> {
        self.body.incoming(phi).find(|&(_, from)| from == block).map(|(value, _)| self.resolve(value))
    }

    /// Gives `phi` more inputs, each a value and a block.
    pub fn add_inputs(&mut self, phi: Inst, inputs: &[Value]) {
        self.body.set_operands(phi, &[self.body.operands(phi), inputs].concat());
    }

    /// Leads the edges from `sources` to `block` through a new block, and gives that.
    pub fn split_edges(&mut self, sources: &[Block], block: Block) -> Block {
        let middle = self.body.add_block();
        self.add_jump(middle, block, self.terminator(sources[0]));
        let mut sorted = SmallVec::<[Block; 4]>::from_slice(sources);
        sorted.sort_unstable();
        for phi in self.body.phis(block).collect::<SmallVec<[_; 8]>>() {
            let (moved, kept): (Vec<_>, Vec<_>) =
                self.body.incoming(phi).partition(|(_, from)| sorted.binary_search(from).is_ok());
            let value = match moved.iter().all(|input| input.0 == moved[0].0) {
                true => moved[0].0,
                false => self.add_phi(middle, self.body[phi].ty, &phi_operands(moved)).into(),
            };
            self.body.set_operands(phi, &phi_operands(kept.into_iter().chain([(value, middle)])));
        }
        sources.iter().for_each(|&source| self.redirect(source, block, middle));
        middle
    }

    /// The weights of the successors of a terminator, or of the arms of a `select`.
    pub fn weights(&self, inst: Inst) -> Option<SmallVec<[u64; 2]>> {
        self.view().branch_weights(inst).map(Iterator::collect)
    }

    /// Gives `inst` branch weights in these proportions.
    pub fn set_weights(&mut self, inst: Inst, weights: &[u64]) {
        let excess = weights.iter().max().map_or(0, |most| 32u32.saturating_sub(most.leading_zeros()));
        let mut interner = self.body.interner(self.module);
        let mut parts = vec![interner.metadata(Metadata::String(b"branch_weights"))];
        for &weight in weights {
            let weight = interner.int(Type::I32, (weight >> excess) as i64);
            parts.push(interner.metadata(Metadata::Value(weight)));
        }
        let node = interner.metadata(Metadata::Tuple(&parts));
        self.body.attach(inst, MdKind::Prof, node);
    }

    /// Whether `inst` only tells the optimiser something, and makes no code.
    pub fn is_hint(&self, inst: Inst) -> bool {
        use Intrinsic::*;
        matches!(self.view().intrinsic(inst), Some(LifetimeStart | LifetimeEnd | Assume | NoAliasScopeDecl))
    }

    /// Whether `inst` can run where it did not before. Loads and calls that read memory are for their callers to judge.
    pub fn can_speculate(&self, inst: Inst) -> bool {
        use Opcode::*;
        let view = self.view();
        let divisor = || view.as_splat(self.operand(inst, 1)).and_then(|divisor| view.as_i64(divisor));
        match view[inst].opcode {
            UDiv | URem => divisor().is_some_and(|divisor| divisor != 0),
            SDiv | SRem => divisor().is_some_and(|divisor| divisor != 0 && divisor != -1),
            Call => match view.intrinsic(inst) {
                Some(intrinsic) if intrinsic <= Intrinsic::USubSat => true,
                Some(intrinsic) => crate::program::is_plain_math(intrinsic) && !self.limits.has_strict_floats,
                None => false,
            },
            FAdd | FSub | FMul | FDiv | FRem | FCmp | FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt => {
                !self.limits.has_strict_floats
            }
            GetElementPtr | ICmp | Select | Freeze | FNeg => true,
            ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => true,
            opcode => opcode.is_int_binary() || opcode.is_cast(),
        }
    }

    /// Moves `inst` up to just before `next`, where it may run though it did not before. The promises that would then
    /// be undefined behaviour go, and so does its line.
    pub fn speculate(&mut self, inst: Inst, next: Inst) {
        self.hoist(inst, next);
        self.body.retain_attachments(inst, |kind| matches!(kind, MdKind::Range | MdKind::NonNull));
        if let extant_ir::Detail::Call(site) = self.body[inst].detail {
            self.body.call_site_mut(site).attributes = Default::default();
        }
    }

    /// Takes from `inst` every promise that it makes of its operands or its result.
    pub fn drop_promises(&mut self, inst: Inst) {
        self.body[inst].flags = self.body[inst].flags.without(Flags::POISON);
        self.body.set_attachments(inst, &[]);
        if let extant_ir::Detail::Call(site) = self.body[inst].detail {
            self.body.call_site_mut(site).attributes = Default::default();
        }
    }

    /// Moves `inst` up to just before `next`. A debugger should not stop at its line there.
    pub fn hoist(&mut self, inst: Inst, next: Inst) {
        self.body.move_before(next, inst);
        if self.body[inst].opcode != Opcode::Call || self.view().intrinsic(inst).is_some() {
            self.body.set_location(inst, extant_ir::Md::NULL);
        }
    }

    /// Makes `kept` promise no more than `other` does, so that it can stand for both.
    pub fn merge_promises(&mut self, kept: Inst, other: Inst) {
        let flags: Flags = self.body[kept].flags & self.body[other].flags;
        self.body[kept].flags = flags;
        if self.body.attachments(kept).is_empty() {
            return;
        }
        // What is promised of a value that is never poison is simply true.
        let (is_defined, theirs) =
            (self.body.attachment(kept, MdKind::NoUndef).is_some(), self.body.attachments(other));
        let is_kept = |attachment: &(MdKind, _)| match attachment.0 {
            MdKind::Range | MdKind::NonNull | MdKind::Align => is_defined || theirs.contains(attachment),
            MdKind::Tbaa => theirs.contains(attachment),
            _ => true,
        };
        let shared: SmallVec<[_; 4]> = self.body.attachments(kept).iter().copied().filter(is_kept).collect();
        self.body.set_attachments(kept, &shared);
    }
}

/// The operands of a phi or the cases of a `switch`.
pub fn phi_operands(inputs: impl IntoIterator<Item = (Value, Block)>) -> Vec<Value> {
    inputs.into_iter().flat_map(|(value, block)| [value, block.into()]).collect()
}

/// Whether `inst`, which makes `call`, is like `setjmp`.
pub fn returns_twice(view: View, inst: Inst, call: extant_ir::Call) -> bool {
    view.call_has(call, Attr::ReturnsTwice) || view.intrinsic(inst) == Some(Intrinsic::EhSjljSetjmp)
}
