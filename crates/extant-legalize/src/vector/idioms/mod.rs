//! `vector-idioms`: matches widening and saturating arithmetic, interleaved accesses and reductions. It runs before
//! vectors are split, which would hide these patterns.
//!
//! Needs generic MIR of any type. An idiom's opcode is formed only where the target has it, and in shapes that split
//! into legal pieces.

mod arithmetic;
mod fields;
mod masks;
mod narrow;
mod sums;
mod width;

use extant_mir::{Block, ControlFlow, Function, Inst, Opcode, Operands, Reg, Ty, Users, op};
use rustc_hash::FxHashMap;

use super::lanes::{FULL, HALF, filling};
use super::{VectorLegality, find_vector_blocks, remove_dead_code, vector_type};

/// The pass, with memory that is reused between functions.
#[derive(Debug, Default)]
pub struct VectorIdioms {
    /// The blocks with vector code, in reverse postorder.
    blocks: Vec<Block>,
    users: Users,
    sums: sums::Scratch,
    /// For a narrow vector and a lane width, its latest extension to that width.
    extensions: FxHashMap<(Reg, u32), Inst>,
    /// For a splat or a constant and a lane width, its copy in such lanes.
    narrow_copies: FxHashMap<(Reg, u32), Reg>,
}

impl VectorIdioms {
    /// Rewrites the idioms of `function`.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow, target: &dyn VectorLegality) {
        let blocks = &mut self.blocks;
        find_vector_blocks(function, flow, blocks);
        // Where vectors are only copied or filled, there is no idiom.
        let moves = |inst: Inst| matches!(function[inst].opcode(), op::G_LOAD | op::G_STORE | op::G_SPLAT);
        let computes =
            |&block: &Block| function.insts(block).any(|inst| !moves(inst) && vector_type(function, inst).is_some());
        if !target.has_lanes(Ty::I8) || !blocks.iter().any(computes) {
            return;
        }
        let mut matcher =
            Matcher { function, target, extensions: &mut self.extensions, narrow_copies: &mut self.narrow_copies };
        matcher.visit(blocks, Matcher::expose_extension);
        matcher.visit(blocks, |matcher, inst| matcher.arithmetic(inst).or_else(|| matcher.mask(inst)));
        matcher.visit(blocks, Matcher::narrow);
        matcher.visit(blocks, |matcher, inst| matcher.extend_in_place(inst).or_else(|| matcher.add_products(inst)));
        self.users.compute(matcher.function, blocks);
        matcher.visit(blocks, |matcher, inst| {
            matcher
                .fields(inst, &self.users)
                .or_else(|| matcher.three_fields(inst))
                .or_else(|| matcher.four_fields(inst))
        });
        sums::run(function, blocks, target, &mut self.sums);
    }
}

struct Matcher<'a> {
    function: &'a mut Function,
    target: &'a dyn VectorLegality,
    extensions: &'a mut FxHashMap<(Reg, u32), Inst>,
    narrow_copies: &'a mut FxHashMap<(Reg, u32), Reg>,
}

impl Matcher<'_> {
    /// Offers each instruction to `rule`, producers first. After a rewrite it goes on from the new code.
    fn visit(&mut self, blocks: &[Block], mut rule: impl FnMut(&mut Self, Inst) -> Option<()>) {
        self.extensions.clear();
        self.narrow_copies.clear();
        for &block in blocks {
            let mut previous = None;
            while let Some(inst) = previous.map_or(self.function.first(block), |done| self.function.next(done)) {
                if vector_type(self.function, inst).is_none() || rule(self.past_copies(inst), inst).is_none() {
                    previous = Some(inst);
                }
            }
        }
        remove_dead_code(self.function, blocks);
    }

    /// Makes `inst` read past the copies that earlier rewrites leave. Those stay for now, since the walk may stand on one.
    fn past_copies(&mut self, inst: Inst) -> &mut Self {
        for index in 0..self.function.inputs(inst).len() {
            let input = self.function.inputs(inst)[index].as_reg().filter(|&input| self.ty(input).is_vector());
            if let Some(source) = input.and_then(|input| self.function.copy_source(input)) {
                self.function.set_input_reg(inst, index, source);
            }
        }
        self
    }

    fn ty(&self, reg: Reg) -> Ty {
        self.function.ty(reg)
    }

    fn result_type(&self, inst: Inst) -> Ty {
        self.ty(self.function.result(inst))
    }

    fn pair(&self, inst: Inst) -> [Reg; 2] {
        [0, 1].map(|index| self.function.input(inst, index))
    }

    /// The inputs of the producer of `reg`, if it has `opcode` and no other user.
    fn sole(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
        let inst = self.function.produced_by(reg, opcode).filter(|_| self.function.use_count(reg) == 1)?;
        Some(self.pair(inst))
    }

    /// [`Matcher::sole`], where the second input is a constant.
    fn sole_with_constant(&self, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
        self.sole(reg, opcode).and_then(|[a, b]| Some((a, self.function.constant(b)?)))
    }

    /// Whether the target has `opcode` for the pieces of the input `ty`.
    fn has(&self, opcode: Opcode, ty: Ty) -> bool {
        let bits = if matches!(opcode, op::G_SMULL | op::G_UMULL) { HALF } else { FULL };
        is_natural(ty) && self.target.has_lanes(ty.element()) && self.target.has_vector(opcode, filling(bits, ty))
    }

    /// A new value, computed just before `inst`.
    fn compute(&mut self, inst: Inst, opcode: Opcode, ty: Ty, inputs: impl Operands) -> Reg {
        self.function.before(inst).value(opcode, ty, inputs)
    }

    /// Makes `inst` give `value`, extended if it is narrower.
    fn replace(&mut self, inst: Inst, value: Reg, is_signed: bool) -> Option<()> {
        if self.ty(value) != self.result_type(inst) {
            self.function.rewrite(inst, extension(is_signed), &[value.into()]);
        } else if let Some(last) = self.function.previous(inst).filter(|&last| self.is_made_for_this(last, value)) {
            self.function.set_result(last, 0, self.function.result(inst));
            self.function.erase(inst);
        } else {
            self.function.rewrite(inst, op::COPY, &[value.into()]);
        }
        Some(())
    }

    fn is_made_for_this(&self, inst: Inst, value: Reg) -> bool {
        self.function.use_count(value) == 0 && self.function.results(inst) == [value.into()]
    }
}

/// Whether the lanes of `ty` need no promotion.
fn is_natural(ty: Ty) -> bool {
    ty.lanes() > 1 && matches!(ty.bits(), 8 | 16 | 32 | 64)
}

fn extension(is_signed: bool) -> Opcode {
    if is_signed { op::G_SEXT } else { op::G_ZEXT }
}

/// The lanes that a shuffle picks.
fn picks(function: &Function, shuffle: Inst) -> impl Iterator<Item = Option<u32>> + Clone {
    function.inputs(shuffle)[2..].iter().map(|pick| u32::try_from(pick.imm()).ok())
}

/// The number that the defined `picks` start from, if they go up by `stride`.
fn progression(picks: impl Iterator<Item = Option<u32>>, stride: u32) -> Option<u32> {
    let mut starts = (0..).zip(picks).filter_map(|(place, pick)| Some(pick?.checked_sub(place * stride)));
    let start = starts.next()??;
    starts.all(|other| other == Some(start)).then_some(start)
}
