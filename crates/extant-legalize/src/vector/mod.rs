//! `legalize-vectors`: type and operation legalization of vectors.
//!
//! Needs generic MIR of any type. Leaves only legal vectors, in instructions that the target has, and scalar code of
//! any type for the scalar legalizer. A scalar that goes into or out of a lane has a legal type already.
//!
//! Every target with vectors has these legal sizes: 128 bits, and 64 bits with at least two lanes. If it has no
//! registers of 64 bits, those live in the low half of a larger one. Some have 256 bits too. Widening goes from one size
//! to the next and narrowing goes back, so instructions on high halves are a matter of folding
//! [`G_HIGH_HALF`](extant_mir::op::G_HIGH_HALF) and [`G_CONCAT`](extant_mir::op::G_CONCAT) in selection.

mod halves;
mod idioms;
mod lanes;
mod operations;
mod split;

use extant_mir::{Block, ControlFlow, EntityRef, Function, Inst, Opcode, Operand, Reg, Ty, Unsupported, op};
use rustc_hash::FxHashMap;

pub use self::idioms::VectorIdioms;

/// What a target can do with vectors.
///
/// With any lane type come its loads and stores (of the first 1, 2 or 4 bytes too), phis, copies, freezes, bit
/// casts, halves, concatenations, and building, inserting and extracting lanes at constant indices.
pub trait VectorLegality {
    /// The width of the vector registers: 128 or 256. What the target lacks for 256 bits is done on the two halves.
    fn register_bits(&self) -> u32 {
        lanes::FULL
    }

    /// Whether vector registers hold lanes of `element`. Integers of 8, 16, 32 and 64 bits get the same answer.
    fn has_lanes(&self, element: Ty) -> bool;

    /// Whether selection takes `opcode`, where `ty` is its first vector input, or else its result.
    fn has_vector(&self, opcode: Opcode, ty: Ty) -> bool;

    /// Whether one instruction puts the bytes of a register in any order.
    fn permutes_bytes(&self) -> bool {
        true
    }

    /// The widest integer lanes that one instruction compares.
    fn widest_comparison(&self) -> u32 {
        64
    }

    /// Whether floats are best converted to and from signed lanes of 32 bits. `G_SITOFP` and `G_FPTOSI` then also go
    /// straight between those and `double`.
    fn converts_by_words(&self) -> bool {
        false
    }

    /// Whether selection takes `inst`, whose type is `ty` in that sense. Its immediates and flags may count too.
    fn is_legal_vector(&self, function: &Function, inst: Inst, ty: Ty) -> bool {
        self.has_vector(function[inst].opcode(), ty)
    }
}

/// Whether this pass would leave the generic `inst` as it is.
pub fn is_legal(function: &Function, inst: Inst, target: &dyn VectorLegality) -> bool {
    let Some(ty) = vector_type(function, inst) else { return true };
    let has_index = matches!(function[inst].opcode(), op::G_EXTRACT_LANE | op::G_INSERT_LANE);
    let index = || function.constant(function.inputs(inst).last()?.reg());
    let mut types = function.operands(inst).iter().filter_map(|operand| operand.as_reg()).map(|reg| function.ty(reg));
    let fills_register = |ty: Ty| {
        ty.is_register_vector()
            || (ty.total_bits() == target.register_bits() && lanes::half_of(ty).is_register_vector())
    };
    types.all(|ty| !ty.is_vector() || (fills_register(ty) && target.has_lanes(ty.element())))
        && (operations::is_always_legal(function[inst].opcode()) || target.is_legal_vector(function, inst, ty))
        && (!has_index || index().is_some_and(|lane| (0..ty.lanes().into()).contains(&lane)))
}

/// For each instruction on a padded vector, how many of its lanes matter.
type LiveLanes = FxHashMap<Inst, u32>;

/// The pass, with memory that is reused between functions.
#[derive(Debug, Default)]
pub struct VectorLegalizer {
    blocks: Vec<Block>,
    split: split::Scratch,
    live_lanes: LiveLanes,
}

impl VectorLegalizer {
    /// Legalizes the vectors of `function`.
    pub fn run(
        &mut self,
        function: &mut Function,
        flow: &ControlFlow,
        target: &dyn VectorLegality,
    ) -> Result<(), Unsupported> {
        let blocks = &mut self.blocks;
        find_vector_blocks(function, flow, blocks);
        if !blocks.is_empty() {
            self.live_lanes.clear();
            split::run(function, blocks, target, &mut self.split, &mut self.live_lanes)?;
            remove_dead_code(function, blocks);
            operations::run(function, blocks, target, &self.live_lanes);
            remove_dead_code(function, blocks);
        }
        Ok(())
    }
}

/// Lists the blocks in which there may be vector code, in reverse postorder. A phi's inputs are made in its predecessors.
fn find_vector_blocks(function: &Function, flow: &ControlFlow, blocks: &mut Vec<Block>) {
    blocks.clear();
    if !(0..function.reg_count()).any(|index| function.ty(Reg::new(index)).is_vector()) {
        return;
    }
    for &block in flow.cfg.order() {
        let mut vector_code = function.insts(block).filter(|&inst| vector_type(function, inst).is_some());
        if let Some(first) = vector_code.next() {
            blocks.push(block);
            if function[first].opcode() == op::PHI {
                blocks.extend(flow.cfg.predecessors(block).iter().filter(|&&from| flow.cfg.is_reachable(from)));
            }
        }
    }
    blocks.sort_unstable_by_key(|&block| flow.cfg.position(block));
    blocks.dedup();
}

/// The type of the first vector input of `inst`, or else of its first vector result.
#[inline]
fn vector_type(function: &Function, inst: Inst) -> Option<Ty> {
    let vector = |operand: &Operand| Some(function.ty(operand.as_reg()?)).filter(|ty| ty.is_vector());
    let first = function.operands(inst).iter().find_map(vector)?;
    function.inputs(inst).iter().find_map(vector).or(Some(first))
}

/// Unused pieces would distort the use counts by which selection decides what to fold.
fn remove_dead_code(function: &mut Function, blocks: &[Block]) {
    for &block in blocks.iter().rev() {
        let mut cursor = function.last(block);
        while let Some(inst) = cursor {
            cursor = function.previous(inst);
            if function[inst].opcode().is_generic() && function.is_dead(inst) {
                function.erase(inst);
            }
        }
    }
}
