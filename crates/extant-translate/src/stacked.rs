//! Operands of inline assembly that live on a stack of registers, as x87's do. The allocator knows no such thing, so
//! they pass through memory, by instructions that are put around the statement's own.

use extant_abi::Regs;
use extant_mir::{Access, Reg, Ty};

use super::Lowering;

/// How assembly moves values of one type between memory and the top of the stack.
#[derive(Clone, Copy, Debug)]
pub struct StackMoves {
    /// The mnemonic that pushes from memory.
    pub push: &'static str,
    /// The mnemonic that pops into memory.
    pub pop: &'static str,
    /// The instruction that discards the top.
    pub discard: &'static str,
}

struct Entry {
    depth: u32,
    ty: Ty,
    address: Reg,
    moves: StackMoves,
}

/// The stacked operands of one statement.
#[derive(Default)]
pub(super) struct Stacked {
    inputs: Vec<Entry>,
    outputs: Vec<Entry>,
    /// The depths that the statement pops: those that are clobbered, or tied to an output.
    popped: u32,
}

impl Stacked {
    pub(super) fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.outputs.is_empty()
    }

    /// The depth of the output that an input with these `codes` is tied to.
    pub(super) fn tied_depth(&self, codes: &str) -> Option<u32> {
        Some(self.outputs.get(codes.parse::<usize>().ok()?)?.depth)
    }

    pub(super) fn pop(&mut self, depth: u32) {
        self.popped |= 1 << depth;
    }

    /// `source` with the moves around it, and the addresses that those name as the operands from `first` on.
    /// None unless the inputs, and the outputs, are each at the top of the stack.
    pub(super) fn wrap(&self, source: &str, first: usize) -> Option<(String, Vec<Reg>)> {
        let (mut lines, mut addresses) = (Vec::new(), Vec::new());
        let mut moving = |mnemonic: &str, entry: &Entry| {
            addresses.push(entry.address);
            format!("{mnemonic} ${}", first + addresses.len() - 1)
        };
        for depth in (0..self.inputs.len() as u32).rev() {
            let input = self.inputs.iter().find(|input| input.depth == depth)?;
            lines.push(moving(input.moves.push, input));
        }
        lines.push(source.to_owned());
        for depth in 0..self.outputs.len() as u32 {
            let output = self.outputs.iter().find(|output| output.depth == depth)?;
            lines.push(moving(output.moves.pop, output));
        }
        let left = self.inputs.iter().filter(|input| self.popped & 1 << input.depth == 0);
        lines.extend(left.map(|input| input.moves.discard.to_owned()));
        Some((lines.join("\n"), addresses))
    }
}

impl Lowering<'_> {
    fn stack_entry(&mut self, depth: u32, ty: Ty) -> Option<Entry> {
        let moves = self.target.stack_moves(ty)?;
        Some(Entry { depth, ty, address: self.local(16, 4), moves })
    }

    pub(super) fn stack_input(&mut self, stacked: &mut Stacked, depth: u32, value: Reg) -> Option<()> {
        let entry = self.stack_entry(depth, self.builder.ty(value))?;
        self.builder.store(value, entry.address, Access::plain(entry.ty.bytes(), 4));
        stacked.inputs.push(entry);
        Some(())
    }

    pub(super) fn stack_output(&mut self, stacked: &mut Stacked, depth: u32, ty: Ty) -> Option<()> {
        stacked.outputs.push(self.stack_entry(depth, ty)?);
        Some(())
    }

    pub(super) fn stacked_results(&mut self, stacked: &Stacked) -> Regs {
        let load = |output: &Entry| {
            self.builder.load(extant_mir::op::G_LOAD, output.ty, output.address, Access::plain(output.ty.bytes(), 4))
        };
        stacked.outputs.iter().map(load).collect()
    }
}
