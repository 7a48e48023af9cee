//! Jump threading: an edge to a block that holds only a jump goes straight to that jump's target.

use extant_mir::{Block, Flags, Function, Operand, SecondaryMap, op};

#[derive(Debug, Default)]
pub(super) struct Shortcuts {
    /// Where going to each block ends up, once that is known.
    destination: SecondaryMap<Block, Option<Block>>,
    path: Vec<Block>,
}

impl Shortcuts {
    pub(super) fn take(&mut self, function: &mut Function) {
        self.destination.clear();
        self.destination.resize(function.block_count());
        for position in 0..function.layout.len() {
            let branch = function.terminator(function.layout[position]);
            for index in 0..function.inputs(branch).len() {
                if let Operand::Edge(to, weight) = function.inputs(branch)[index] {
                    let end = self.destination[to].unwrap_or_else(|| self.follow(function, to));
                    if end != to {
                        function.inputs_mut(branch)[index] = Operand::Edge(end, weight);
                    }
                }
            }
        }
    }

    fn follow(&mut self, function: &mut Function, mut block: Block) -> Block {
        while self.destination[block].is_none() {
            // A cycle of jumps ends where it closes.
            self.destination[block] = Some(block);
            let Some(jump) = function.first(block).filter(|&first| function[first].opcode() == op::JUMP) else { break };
            if function[jump].flags.contains(Flags::NO_MERGE) {
                break;
            }
            let next = function.inputs(jump)[0].block();
            // A `blockaddress` label moves to the jump's target too, if that has none.
            if let Some(label) = function[block].address_of {
                if self.destination[next].is_some_and(|end| end != next) || function[next].address_of.is_some() {
                    break;
                }
                (function[block].address_of, function[next].address_of) = (None, Some(label));
            }
            self.path.push(block);
            block = next;
        }
        let end = self.destination[block];
        for passed in self.path.drain(..) {
            self.destination[passed] = end;
        }
        end.unwrap_or(block)
    }
}
