//! What a callee costs at one call, given the arguments, and which of its blocks can run there.

use cranelift_entity::SecondaryMap;
use extant_edit::bits::{bit_op, integer};
use extant_edit::cost::of;
use extant_ir::{Block, Detail, Inst, IntPredicate, Opcode, Type, Value, View};

/// What is known of a value at one call.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Known {
    #[default]
    Nothing,
    /// An integer, or null.
    Number(u64),
    /// A constant offset into an object of the caller's frame, which may become registers.
    Stack,
    /// A function, which makes an indirect call direct.
    Function,
}

#[derive(Default)]
pub(super) struct Estimate {
    known: SecondaryMap<Inst, Known>,
    pub is_live: SecondaryMap<Block, bool>,
    /// The only block that a block can go on to, where its branch is decided.
    pub decided: SecondaryMap<Block, Option<Block>>,
    /// Whether more than one path is left.
    pub has_branches: bool,
}

impl Estimate {
    /// The cost of `callee`, which is tidy, unless it is over `limit`.
    pub fn run(&mut self, callee: View, args: &[Known], limit: u32) -> Option<u32> {
        self.known.clear();
        self.is_live.clear();
        self.decided.clear();
        if limit == u32::MAX && !args.iter().any(|known| matches!(known, Known::Number(_))) {
            return self.take_all(callee, limit);
        }
        self.known.resize(callee.inst_count());
        self.is_live.resize(callee.block_count());
        callee.params().zip(args).for_each(|(param, &known)| self.known[param] = known);
        (self.is_live[Block::ENTRY], self.has_branches) = (true, false);
        let mut cost = 0;
        for block in callee.blocks() {
            if !self.is_live[block] {
                continue;
            }
            for inst in callee.insts(block) {
                if !callee.operands(inst).is_empty() && callee[inst].ty != Type::VOID {
                    self.known[inst] = self.evaluate(callee, block, inst).unwrap_or_default();
                }
                let is_on_stack = |index: usize| self.of(callee, callee.operands(inst)[index]) == Known::Stack;
                cost += match callee[inst].opcode {
                    Opcode::Load if is_on_stack(0) => 0,
                    Opcode::Store if is_on_stack(1) => 0,
                    Opcode::Br | Opcode::Switch if self.decide(callee, block, inst).is_some() => 0,
                    _ if self.known[inst] != Known::Nothing || limit == u32::MAX => 0,
                    _ => of(callee, inst),
                };
                (cost <= limit).then_some(())?;
            }
            self.has_branches |= self.decided[block].is_none() && callee.successors(block).nth(1).is_some();
            for next in callee.successors(block).filter(|&next| self.decided[block].is_none_or(|only| only == next)) {
                // An edge into the side of a cycle comes after its target was passed over.
                if !std::mem::replace(&mut self.is_live[next], true) && next < block {
                    return self.take_all(callee, limit);
                }
            }
        }
        Some(cost)
    }

    fn take_all(&mut self, callee: View, limit: u32) -> Option<u32> {
        self.decided.clear();
        self.is_live.resize(callee.block_count());
        callee.blocks().for_each(|block| self.is_live[block] = true);
        (limit == u32::MAX)
            .then_some(0)
            .or_else(|| Some(callee.all_insts().map(|inst| of(callee, inst)).sum()).filter(|&cost| cost <= limit))
    }

    fn of(&self, callee: View, value: Value) -> Known {
        match value.as_inst() {
            Some(inst) => self.known[inst],
            None if value.is_zero() && callee.type_of(value).is_scalar() => Known::Number(0),
            None => callee.as_u64(value).map_or(Known::Nothing, Known::Number),
        }
    }

    fn number(&self, callee: View, value: Value) -> Option<u128> {
        if let Known::Number(bits) = self.of(callee, value) { Some(bits.into()) } else { None }
    }

    fn decide(&mut self, callee: View, block: Block, last: Inst) -> Option<Block> {
        let operands = callee.operands(last);
        let value = self.number(callee, operands[0])?;
        let target = match callee[last].opcode {
            Opcode::Br => operands[if value != 0 { 1 } else { 2 }].as_block()?,
            _ => callee
                .cases(last)
                .find(|&(case, _)| integer(callee, case) == Some(value))
                .map(|case| case.1)
                .or(operands[1].as_block())?,
        };
        Some(*self.decided[block].insert(target))
    }

    fn evaluate(&self, callee: View, block: Block, inst: Inst) -> Option<Known> {
        let (data, operands) = (callee[inst], callee.operands(inst));
        let known = |index: usize| self.of(callee, operands[index]);
        match (data.opcode, data.detail) {
            (Opcode::Phi, _) => {
                let is_live = |&(_, from): &(Value, Block)| {
                    from >= block || self.is_live[from] && self.decided[from].is_none_or(|only| only == block)
                };
                let mut inputs = callee.incoming(inst).filter(is_live).map(|(value, _)| self.of(callee, value));
                return inputs.next().filter(|&first| inputs.all(|known| known == first));
            }
            (Opcode::GetElementPtr, _) => {
                return Some(known(0)).filter(|&base| {
                    base == Known::Stack && (1..operands.len()).all(|index| matches!(known(index), Known::Number(_)))
                });
            }
            (_, Detail::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)))
                if operands[1].is_zero() && known(0) != Known::Nothing =>
            {
                return Some(Known::Number(((known(0) == Known::Number(0)) == (predicate == IntPredicate::Eq)).into()));
            }
            (Opcode::Select, _) => return Some(known(if self.number(callee, operands[0])? != 0 { 1 } else { 2 })),
            _ if operands.first().is_none_or(|_| known(0) == Known::Nothing) => return None,
            _ => {}
        }
        let ((op, operands), mut values) = (bit_op(callee, inst)?, [0; 3]);
        for (bits, &operand) in values.iter_mut().zip(operands) {
            *bits = self.number(callee, operand)?;
        }
        let bits = op.evaluate(data.ty.int_bits()?, callee.type_of(operands[0]).int_bits()?, values)?;
        bits.try_into().ok().map(Known::Number)
    }
}
