//! Vector type legalization: splits, widens, promotes or scalarizes each vector into equal legal pieces.
//!
//! - A vector of up to 64 bits has one piece of 64, one of up to 128 has one of 128, and any other has pieces as wide
//!   as the registers. The lanes that fill up the last piece are undefined.
//! - Integer lanes of odd widths are promoted to a power of two, with undefined high bits.
//! - A mask's lanes are all ones or all zeros, and as wide as those of the compare that made it. Each user
//!   resizes it.
//! - If no vector register holds the lanes, or there is only one, the pieces are scalars.

mod bitcast;
mod lanewise;
mod memory;
mod permute;
mod reduce;
mod resize;

use extant_mir::{
    Block, Builder, Function, Inst, Leaf, Operand, Origin, Position, Reg, SecondaryMap, Slot, Ty, Unsupported, op,
};
use smallvec::SmallVec;

use super::lanes::{FULL, HALF, Lane, Lanes, VectorBuilder, filling};
use super::{LiveLanes, VectorLegality, vector_type};

/// A vector in pieces.
#[derive(Clone, Copy, Debug)]
struct Value {
    ty: Ty,
    piece: Ty,
    /// Where its pieces start in [`Scratch::pieces`].
    start: u32,
}

type Pieces = SmallVec<[Reg; 16]>;

impl Value {
    fn piece_count(self) -> u32 {
        self.ty.lanes().div_ceil(self.piece.lanes())
    }

    fn is_in_scalars(self) -> bool {
        !self.piece.is_vector()
    }

    fn is_mask(self) -> bool {
        self.ty.bits() == 1 && !self.is_in_scalars()
    }

    /// Whether its pieces are vectors with the same bits as it has in memory.
    fn is_natural(self) -> bool {
        self.ty.bits() == self.piece.bits() && !self.is_in_scalars()
    }

    /// The vector of its lanes as they are held.
    fn held(self) -> Value {
        self.seen_as(self.ty.with_element(self.piece))
    }

    fn seen_as(self, ty: Ty) -> Value {
        Value { ty, ..self }
    }

    /// How many lanes of the piece at `index` are not padding.
    fn live_lanes(self, index: u32) -> u32 {
        (self.ty.lanes() - index * self.piece.lanes()).min(self.piece.lanes())
    }
}

/// Buffers that are reused between functions.
#[derive(Debug, Default)]
pub struct Scratch {
    values: SecondaryMap<Reg, Option<Value>>,
    pieces: Vec<Reg>,
    /// They stay until the end, so that the old producers and use counts can be read.
    replaced: Vec<Inst>,
}

struct Splitter<'a> {
    builder: Builder<'a>,
    target: &'a dyn VectorLegality,
    scratch: &'a mut Scratch,
    live_lanes: &'a mut LiveLanes,
    /// Serves every variable lane index.
    slot: Option<Slot>,
}

/// Splits every vector of `function`.
pub fn run(
    function: &mut Function,
    blocks: &[Block],
    target: &dyn VectorLegality,
    scratch: &mut Scratch,
    live_lanes: &mut LiveLanes,
) -> Result<(), Unsupported> {
    scratch.values.clear();
    scratch.values.resize(function.reg_count());
    scratch.pieces.clear();
    scratch.replaced.clear();
    let builder = function.at(Position::End(blocks[0]), Origin::NONE);
    let mut splitter = Splitter { builder, target, scratch, live_lanes, slot: None };
    for &block in blocks {
        let mut cursor = splitter.builder.first(block);
        while let Some(inst) = cursor {
            cursor = splitter.builder.next(inst);
            if vector_type(&splitter.builder, inst).is_some() {
                splitter.split(inst)?;
            }
        }
    }
    splitter.finish();
    Ok(())
}

impl Splitter<'_> {
    fn split(&mut self, inst: Inst) -> Result<(), Unsupported> {
        self.move_before(inst);
        match self.builder[inst].opcode() {
            op::PHI => self.start_phi(inst),
            op::COPY => {
                let value = self.input(inst, 0);
                self.define(inst, value);
            }
            opcode if !opcode.is_generic() => return self.keep_whole(inst),
            op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD => self.split_load(inst),
            op::G_STORE => self.split_store(inst),
            op::G_LOAD_FIELDS => self.split_load_fields(inst),
            op::G_STORE_FIELDS => self.split_store_fields(inst),
            op::G_MASKED_LOAD | op::G_MASKED_STORE => self.split_masked(inst),
            op::G_BITCAST => self.split_bitcast(inst),
            op::G_SPLAT | op::G_BUILD_VECTOR => self.split_build(inst),
            op::G_EXTRACT_LANE => self.split_extract(inst),
            op::G_INSERT_LANE => self.split_insert(inst),
            op::G_SHUFFLE => self.split_shuffle(inst),
            op::G_REDUCE => self.split_reduce(inst),
            _ => self.split_lanewise(inst),
        }
        self.scratch.replaced.push(inst);
        Ok(())
    }

    fn move_before(&mut self, inst: Inst) {
        self.builder.position = Position::Before(inst);
        self.builder.origin = self.builder[inst].origin;
    }

    fn finish(&mut self) {
        for index in 0..self.scratch.replaced.len() {
            let inst = self.scratch.replaced[index];
            if self.builder[inst].opcode() == op::PHI {
                self.finish_phi(inst);
            }
            self.builder.erase(inst);
        }
    }

    /// Calls, returns and target instructions name registers, so their vectors must be legal already.
    fn keep_whole(&mut self, inst: Inst) -> Result<(), Unsupported> {
        let results = self.builder.results(inst).len();
        for index in 0..self.builder.operands(inst).len() {
            let Some(reg) = self.builder.operands(inst)[index].as_reg() else { continue };
            let ty = self.builder.ty(reg);
            if !ty.is_vector() {
                continue;
            } else if self.piece_type(ty) != ty {
                return Err(Unsupported::new(self.builder.origin, format!("no register of this target holds a {ty}")));
            } else if index < results {
                self.scratch.values[reg] = Some(self.join(ty, &[reg]));
            } else {
                let value = self.value(reg);
                let whole = self.piece(value, 0);
                self.builder.set_input_reg(inst, index - results, whole);
            }
        }
        Ok(())
    }

    fn start_phi(&mut self, phi: Inst) {
        let result = self.builder.result(phi);
        let ty = self.builder.ty(result);
        let held = self.mask_width(result, 0).map_or(ty, |bits| ty.with_bits(bits));
        let piece = self.piece_type(held);
        let pieces: Pieces =
            (0..ty.lanes().div_ceil(piece.lanes())).map(|_| self.builder.value(op::PHI, piece, ())).collect();
        let value = self.join(ty, &pieces);
        self.define(phi, value);
    }

    /// The lane width in which the mask `reg` is, or is likely to be, made.
    fn mask_width(&self, reg: Reg, depth: u32) -> Option<u32> {
        const DEEPEST: u32 = 4;
        let ty = self.builder.ty(reg);
        if ty.bits() != 1 || depth > DEEPEST || !self.piece_type(ty).is_vector() {
            return None;
        }
        let inst = self.builder.producer(reg)?;
        if matches!(self.builder[inst].opcode(), op::G_ICMP | op::G_FCMP) {
            let compared = self.piece_type(self.builder.ty(self.builder.input(inst, 1)));
            return compared.is_vector().then_some(compared.bits());
        }
        self.builder.input_regs(inst).take(3).find_map(|input| self.mask_width(input, depth + 1))
    }

    fn finish_phi(&mut self, phi: Inst) {
        let result = self.value(self.builder.result(phi));
        let mut incoming = SmallVec::<[_; 4]>::new();
        for index in (0..self.builder.inputs(phi).len()).step_by(2) {
            let from = self.builder.inputs(phi)[index + 1].block();
            self.move_before(self.builder.terminator(from));
            let value = self.input(phi, index);
            incoming.push((if result.is_mask() { self.resize_mask(value, result.piece.bits()) } else { value }, from));
        }
        for index in 0..result.piece_count() {
            let pair = |&(value, from)| [self.piece(value, index).into(), Operand::Block(from)];
            let inputs: SmallVec<[Operand; 8]> = incoming.iter().flat_map(pair).collect();
            let piece_phi = self.builder.producer(self.piece(result, index)).expect("each piece has a phi");
            self.builder.set_inputs(piece_phi, &inputs);
        }
    }
}

/// Values and their pieces.
impl Splitter<'_> {
    fn piece_type(&self, ty: Ty) -> Ty {
        let lane = if ty.is_float() { ty.element() } else { Ty::int(ty.bits().next_power_of_two().max(8)) };
        if ty.lanes() == 1 || lane.bits() > HALF || !self.target.has_lanes(lane) {
            return ty.element();
        }
        let snug = [HALF, FULL].into_iter().find(|bits| ty.lanes() <= bits / lane.bits());
        filling(snug.unwrap_or_else(|| self.target.register_bits()), lane)
    }

    fn join(&mut self, ty: Ty, pieces: &[Reg]) -> Value {
        let value = Value { ty, piece: self.builder.ty(pieces[0]), start: self.scratch.pieces.len() as u32 };
        debug_assert_eq!(pieces.len(), value.piece_count() as usize);
        self.scratch.pieces.extend_from_slice(pieces);
        value
    }

    /// The value whose pieces `make` gives, from their type and index.
    fn make(&mut self, ty: Ty, mut make: impl FnMut(&mut Self, Ty, u32) -> Reg) -> Value {
        let piece = self.piece_type(ty);
        let pieces: Pieces = (0..ty.lanes().div_ceil(piece.lanes())).map(|index| make(self, piece, index)).collect();
        self.join(ty, &pieces)
    }

    fn piece(&self, value: Value, index: u32) -> Reg {
        self.scratch.pieces[(value.start + index) as usize]
    }

    fn value(&mut self, reg: Reg) -> Value {
        let ty = self.builder.ty(reg);
        match self.builder.leaf(reg) {
            Some(Leaf::Undefined) if ty.bits() == 1 => self.uniform(ty, Leaf::Constant(0)),
            Some(leaf) => self.uniform(ty, leaf),
            None => self.scratch.values[reg].expect("a definition comes before its uses"),
        }
    }

    fn uniform(&mut self, ty: Ty, leaf: Leaf) -> Value {
        self.make(ty, |splitter, piece, _| splitter.builder.add_leaf(piece, leaf))
    }

    fn input(&mut self, inst: Inst, index: usize) -> Value {
        self.value(self.builder.input(inst, index))
    }

    fn result_type(&self, inst: Inst) -> Ty {
        self.builder.ty(self.builder.result(inst))
    }

    fn define(&mut self, inst: Inst, value: Value) {
        self.define_reg(self.builder.result(inst), value);
    }

    fn define_reg(&mut self, reg: Reg, value: Value) {
        self.scratch.values[reg] = Some(value.seen_as(self.builder.ty(reg)));
    }

    fn define_scalar(&mut self, inst: Inst, scalar: Reg) {
        let (result, ty) = (self.builder.result(inst), self.result_type(inst));
        let scalar = self.builder.resize(op::G_ANYEXT, ty, scalar);
        self.builder.emit(op::COPY, result, scalar);
    }

    fn lane(&self, value: Value, index: u32) -> Lane {
        let count = value.piece.lanes();
        let piece = self.piece(value, index / count);
        if value.is_in_scalars() || self.builder.leaf(piece) == Some(Leaf::Undefined) {
            Lane::holding(&self.builder, piece)
        } else {
            Lane::Of(piece, index % count)
        }
    }

    /// One lane, as a scalar of the element type.
    fn scalar(&mut self, value: Value, index: u32) -> Reg {
        let lane = self.lane(value, index);
        self.builder.scalar(value.ty.element(), lane)
    }

    /// What goes into a `piece` of a `ty` for `scalar`.
    fn lane_for(&mut self, ty: Ty, piece: Ty, scalar: Reg) -> Lane {
        let is_mask = ty.bits() == 1 && piece.is_vector();
        match Lane::holding(&self.builder, scalar) {
            Lane::Constant(value) => Lane::Constant(ty.signed(value)),
            // Some bits set and others clear would be neither true nor false.
            Lane::Undefined if is_mask => Lane::Constant(0),
            Lane::Scalar(_) if is_mask => {
                let bit = self.builder.resize(op::G_ANYEXT, Ty::I1, scalar);
                Lane::Scalar(self.builder.value(op::G_SEXT, Ty::int(piece.bits().max(32)), bit))
            }
            lane => lane,
        }
    }

    /// The vector of one scalar for each lane.
    fn collect(&mut self, ty: Ty, scalars: &[Reg]) -> Value {
        let piece = self.piece_type(ty);
        let lanes: Lanes = scalars.iter().map(|&scalar| self.lane_for(ty, piece, scalar)).collect();
        self.arrange(ty, &lanes, |builder, piece, lanes| builder.build(piece, lanes))
    }

    /// The vector of `lanes`, where `build` makes each piece that is a vector.
    fn arrange(&mut self, ty: Ty, lanes: &[Lane], build: impl Fn(&mut Builder, Ty, &[Lane]) -> Reg) -> Value {
        let mut previous: Option<(Lanes, Reg)> = None;
        self.make(ty, |splitter, piece, index| {
            let own = lanes[(index * piece.lanes()) as usize..].iter().copied();
            let own: Lanes = own.chain(std::iter::repeat(Lane::Undefined)).take(piece.lanes() as usize).collect();
            let made = match &previous {
                Some((same, made)) if *same == own => *made,
                _ if piece.is_vector() => build(&mut splitter.builder, piece, &own),
                _ => splitter.builder.scalar(piece, own[0]),
            };
            previous = Some((own, made));
            made
        })
    }
}
