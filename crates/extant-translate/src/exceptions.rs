//! `invoke`, `landingpad` and `resume`.
//!
//! Each invoke gets a block of its own to return to and another to land in, so the edges that leave those can
//! be split. A `landingpad` is then a pair of phis of what the unwinder left in the landing blocks.

use extant_abi::OperandList;
use extant_ir::{self as ir, Const, Detail, Opcode as Ir, Value};
use extant_mir::{Clause, Inst, LandingPad, Operand, Reg, Symbol, Ty, TypeId, Weight, op};
use rustc_hash::FxHashMap;

use super::Lowering;
use super::control::Destination;

/// The weights of returning and of unwinding.
const INVOKE_WEIGHTS: [Weight; 2] = [Weight(1 << 20), Weight(1)];

/// Indexes the function's [`Exceptions`](extant_mir::Exceptions).
#[derive(Debug, Default)]
pub(super) struct Catches {
    pads: FxHashMap<ir::Inst, u32>,
    types: FxHashMap<Option<Symbol>, TypeId>,
}

impl Lowering<'_> {
    /// Ends the block with an `INVOKE`, and goes on in the block to which that returns. An exception leaves the
    /// stack pointer at `stack_pointer`, if that is given.
    pub(super) fn invoke(&mut self, results: &[Operand], mut inputs: OperandList, stack_pointer: Option<Reg>) -> Inst {
        let ir = self.ir;
        let handler = ir.body.successors(self.source).nth(1).expect("an invoke has a landing pad");
        let (onward, landing) = (self.new_block(), self.new_block());
        inputs.extend([Operand::Edge(onward, INVOKE_WEIGHTS[0]), Operand::Edge(landing, INVOKE_WEIGHTS[1])]);
        let invoke = self.builder.emit(op::INVOKE, results, &inputs[..]);

        self.enter(landing);
        let pad = ir.insts(handler).find(|&inst| ir.body[inst].opcode == Ir::LandingPad).expect("it is a landing pad");
        let pad = self.pad_index(pad);
        let [exception, selector] = self.target.exception_registers();
        let exception = Operand::fixed(self.builder.add_reg(self.word), exception);
        let selector = Operand::fixed(self.builder.add_reg(Ty::I32), selector);
        self.builder.emit(op::LANDING_PAD, (exception, selector), i64::from(pad));
        stack_pointer.into_iter().for_each(|pointer| self.set_stack_pointer(pointer));
        self.jump(Destination::Ir(handler));
        self.enter(onward);
        invoke
    }

    fn pad_index(&mut self, pad: ir::Inst) -> u32 {
        if let Some(&index) = self.catches.pads.get(&pad) {
            return index;
        }
        let personality = self.ir.function().personality.and_then(|routine| self.named_symbol(routine));
        let clauses = self.ir.body.operands(pad).iter().map(|&clause| self.clause(clause)).collect();
        let exceptions = &mut self.builder.exceptions;
        exceptions.personality = personality;
        exceptions.pads.push(LandingPad { clauses, is_cleanup: self.ir.body[pad].detail == Detail::Cleanup });
        let index = exceptions.pads.len() as u32 - 1;
        self.catches.pads.insert(pad, index);
        index
    }

    fn clause(&mut self, clause: Value) -> Clause {
        let (ir, ty) = (self.ir, self.ir.type_of(clause));
        if !ir.is_aggregate(ty) {
            return Clause::Catch(self.type_id(clause));
        }
        let types = (0..ir.member_count(ty)).filter_map(|index| ir.member(clause, index));
        Clause::Filter(types.map(|description| self.type_id(description)).collect())
    }

    /// The selector for exceptions of the type that `description` points to.
    pub(super) fn type_id(&mut self, description: Value) -> TypeId {
        let symbol = self.named_symbol(description);
        let types = &mut self.builder.exceptions.types;
        *self.catches.types.entry(symbol).or_insert_with(|| {
            types.push(symbol);
            TypeId(types.len() as u32)
        })
    }

    /// The symbol whose address `value` is; none for `null`.
    fn named_symbol(&mut self, value: Value) -> Option<Symbol> {
        match self.ir.constant(value) {
            Some(Const::Global(global)) => return Some(self.symbol(global)),
            Some(Const::Expr(cast)) if cast.opcode == Ir::BitCast => return self.named_symbol(cast.operands[0]),
            Some(Const::Zero) => {}
            _ => self.reject("a personality or an exception type that is not a global"),
        }
        None
    }

    pub(super) fn landing_pad(&mut self, inst: ir::Inst) {
        if !self.layout(self.ir.body[inst].ty).iter().map(|&(ty, _)| ty).eq([self.word, Ty::I32]) {
            return self.reject("a `landingpad` of another type than `{ ptr, i32 }`");
        }
        self.phi(inst);
    }

    pub(super) fn resume(&mut self, exception: Value) {
        let members = self.members(exception);
        let personality = self.ir.function().personality.and_then(|routine| routine.as_global());
        let is_cxx = personality.is_some_and(|routine| *self.ir.module[routine].name == *b"__gxx_personality_v0");
        match self.target.cxx_cleanup_end().filter(|_| is_cxx) {
            Some(routine) => self.call_library(routine, &[], &[]),
            None => self.call_library("_Unwind_Resume", &members[..members.len().min(1)], &[]),
        };
        self.builder.emit(op::UNREACHABLE, (), ());
    }
}
