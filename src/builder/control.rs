//! Blocks, branches and calls.

use extant_ir::{
    self as ir, AttrSetId, Attributes, CallSite, Detail, EntityRef, GlobalKind, InstData, Intrinsic, MdKind, Metadata,
    Opcode,
};
use extant_read::checked::Checked;

use super::{Block, Builder, Function, Signature, Type, Value};

mirror! {
    /// What a call says about being a tail call. The optimiser finds plain ones by itself.
    TailCall = ir::TailKind {
        Tail "It may be one: the callee uses none of the caller's allocas.",
        MustTail "It must be one. A `ret` of its result comes next, and the two functions have one signature.",
        NoTail "It must not be one.",
    }
}

/// Blocks, and the instructions that end them.
impl Builder {
    /// Adds a block to `function`. The first one is the entry, to which nothing may branch.
    #[track_caller]
    pub fn append_block(&mut self, function: Function) -> Block {
        self.attempt(Block { raw: ir::Block::ENTRY, function: Function::stand_in() }, |b| {
            let (id, pos) = (b.function(function)?, b.pos());
            if let GlobalKind::Function(function) = &mut b.module[id].kind {
                function.defined = true;
            }
            let draft = &mut b.drafts[id.index()];
            draft.block_positions.push(pos);
            Ok(Block { raw: draft.body.add_block(), function })
        })
    }

    /// Makes `block` the one that instructions are added to. It may be in any function.
    #[track_caller]
    pub fn position_at_end(&mut self, block: Block) {
        self.attempt((), |b| b.function(block.function).map(|function| b.position = Some((function, block.raw))));
    }

    /// The block that instructions are added to.
    pub fn current_block(&self) -> Option<Block> {
        self.position.map(|(id, raw)| Block { raw, function: Function { id, owner: self.owner } })
    }

    /// A value that depends on which block came before. It needs [an input](Self::add_incoming) for each branch to
    /// this block, and only other phis may come before it.
    ///
    /// For a variable that is assigned to, [`alloca`](Self::alloca) is easier and gives the same code.
    #[track_caller]
    pub fn phi(&mut self, ty: Type) -> Value {
        self.instruction(&[], |b, _| Ok(InstData::new(Opcode::Phi, b.sized(ty)?)))
    }

    /// Makes `phi` be `value` after a branch from the block `from`.
    #[track_caller]
    pub fn add_incoming(&mut self, phi: Value, value: Value, from: Block) {
        self.attempt((), |b| {
            let phi = b.operand(phi)?.as_inst().filter(|&inst| b.view().body[inst].opcode == Opcode::Phi);
            let input = (phi.ok_or("only a phi has incoming values")?, [b.operand(value)?, b.target(from)?]);
            let (function, _) = b.position()?;
            b.drafts[function.index()].incoming.push(input);
            Ok(())
        });
    }

    /// Goes to `target`.
    #[track_caller]
    pub fn br(&mut self, target: Block) {
        self.terminator(Opcode::Br, |b| Ok(vec![b.target(target)?]));
    }

    /// Goes to one of two blocks, by an `i1`.
    #[track_caller]
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminator(Opcode::Br, |b| Ok(vec![b.operand(condition)?, b.target(if_true)?, b.target(if_false)?]));
    }

    /// Goes to the block of the constant that equals `value`, or else to `default`.
    #[track_caller]
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(Value, Block)]) {
        self.terminator(Opcode::Switch, |b| {
            let mut operands = vec![b.operand(value)?, b.target(default)?];
            for &(case, block) in cases {
                operands.extend([b.constant(case)?, b.target(block)?]);
            }
            Ok(operands)
        });
    }

    /// Says how often the branch that ends the current block goes each way: for a `switch`, to the default first.
    #[track_caller]
    pub fn set_branch_weights(&mut self, weights: &[u32]) {
        self.attempt((), |b| {
            let (block, body) = (b.position()?.1, b.body()?);
            let branch =
                body.last_inst(block).filter(|_| weights.len() > 1 && body.successors(block).count() == weights.len());
            let branch =
                branch.ok_or_else(|| format!("the block does not end in a branch that goes {} ways", weights.len()))?;
            let mut out = b.module.interner();
            let mut operands = vec![out.metadata(Metadata::String(b"branch_weights"))];
            for &weight in weights {
                let weight = out.int(ir::Type::I32, weight.into());
                operands.push(out.metadata(Metadata::Value(weight)));
            }
            let node = out.metadata(Metadata::Tuple(&operands));
            let body = b.body()?;
            body.retain_attachments(branch, |kind| kind != MdKind::Prof);
            body.attach(branch, MdKind::Prof, node);
            Ok(())
        });
    }

    /// Returns `value`.
    #[track_caller]
    pub fn ret(&mut self, value: Value) {
        self.terminator(Opcode::Ret, |b| b.operands(&[value]));
    }

    /// Returns from a function that has no result.
    #[track_caller]
    pub fn ret_void(&mut self) {
        self.terminator(Opcode::Ret, |_| Ok(Vec::new()));
    }

    /// Promises that the program never gets here.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.terminator(Opcode::Unreachable, |_| Ok(Vec::new()));
    }

    #[track_caller]
    pub(super) fn terminator(&mut self, opcode: Opcode, operands: impl FnOnce(&Builder) -> Checked<Vec<ir::Value>>) {
        self.attempt((), |b| {
            let operands = operands(b)?;
            b.append(InstData::new(opcode, ir::Type::VOID), &operands).map(drop)
        });
    }
}

/// Calls. The result of a function that returns nothing must not be used.
impl Builder {
    /// Calls a function.
    #[track_caller]
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        self.attempt(Value::STAND_IN, |b| b.call_global(b.function(function)?, arguments, &[]))
    }

    /// Calls the function at `address`.
    #[track_caller]
    pub fn call_indirect(&mut self, signature: &Signature, address: Value, arguments: &[Value]) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let (ty, attributes) = b.signature(signature)?;
            b.append_call(ty, attributes, b.operand(address)?, arguments, &[])
        })
    }

    /// Calls one of LLVM's intrinsics by its whole name, such as `llvm.ctpop.i64` or `llvm.sadd.with.overflow.i32`.
    #[track_caller]
    pub fn call_intrinsic(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            use Intrinsic::{DbgAssign, DbgDeclare, DbgLabel, DbgValue, Unknown};
            let intrinsic = Intrinsic::from_name(name.as_bytes());
            if let None | Some(Unknown | DbgAssign | DbgDeclare | DbgLabel | DbgValue) = intrinsic {
                return Err(format!("`{name}` is not an intrinsic that can be called"));
            }
            let params: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            let (ty, _) = b.signature(&Signature::new(result, &params))?;
            let id = match b.names.get(name) {
                Some(&id) if b.module[id].value_type == ty => id,
                Some(_) => return Err(format!("`{name}` was called with other types before")),
                None => b.add_global(name, ty, GlobalKind::Function(ir::Function { intrinsic, ..Default::default() })),
            };
            b.call_global(id, arguments, &[])
        })
    }

    /// Marks the call that was added last to the current block.
    #[track_caller]
    pub fn set_tail_call(&mut self, kind: TailCall) {
        self.attempt((), |b| {
            let (block, body) = (b.position()?.1, b.body()?);
            let call = body.last_inst(block).filter(|&last| body[last].opcode == Opcode::Call);
            let Some(Detail::Call(site)) = call.map(|call| body[call].detail) else {
                return Err("the block does not end in a call".into());
            };
            body.call_site_mut(site).tail = Some(kind.raw());
            Ok(())
        });
    }

    pub(super) fn call_global(&mut self, id: ir::GlobalId, arguments: &[Value], targets: &[Block]) -> Checked<Value> {
        let own = self.module[id].as_function().map(|function| function.attributes).unwrap_or_default();
        let params = self.module.view().param_attr_ids(own).to_vec();
        let attributes = self.module.interner().attributes(AttrSetId::default(), own.result, &params);
        self.append_call(self.module[id].value_type, attributes, id.into(), arguments, targets)
    }

    /// With `targets`, it is an `invoke`.
    pub(super) fn append_call(
        &mut self,
        function_type: ir::Type,
        attributes: Attributes,
        callee: ir::Value,
        arguments: &[Value],
        targets: &[Block],
    ) -> Checked<Value> {
        let mut operands = self.operands(arguments)?;
        targets.iter().try_for_each(|&block| self.target(block).map(|target| operands.push(target)))?;
        operands.push(callee);
        let (arg_count, call_conv) = (arguments.len() as u32, ir::CallConv::C);
        let site = CallSite { function_type, arg_count, call_conv, tail: None, attributes, bundles: Vec::new() };
        let detail = Detail::Call(self.body()?.add_call_site(site));
        let result = self.view().as_function_type(function_type).expect("a signature gives a function type").result;
        let opcode = if targets.is_empty() { Opcode::Call } else { Opcode::Invoke };
        self.append(InstData { detail, ..InstData::new(opcode, result) }, &operands)
    }
}
