//! The operands that Arm's instructions can fold.

use extant_bits::Extension;
use extant_edit::bits::{constant_facts, lane_width};
use extant_ir::{Inst, Intrinsic, Opcode, Value, View};

use crate::TargetCosts;
use crate::target::extension_of;

/// What it brings to have an operand beside its user.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gain {
    /// The user performs the operand at no cost.
    Free,
    /// The two may combine, or the copy may still cost an instruction.
    Possible,
    /// The two combine, but that pays only if the original goes away.
    IfMoved,
}

impl Gain {
    fn free_if(condition: bool) -> Gain {
        if condition { Gain::Free } else { Gain::Possible }
    }
}

/// One operand, in a tree of instructions that can be selected as one.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    /// The instruction at the top of the tree.
    pub root: Inst,
    /// The earlier fold whose operand uses this one; none if the root does.
    pub parent: Option<usize>,
    pub position: usize,
    pub operand: Inst,
    pub gain: Gain,
}

/// An instruction in the tree that is being matched.
#[derive(Clone, Copy)]
struct Node {
    root: Inst,
    fold: Option<usize>,
    inst: Inst,
}

/// A vector extension to twice the width.
#[derive(Clone, Copy)]
struct Doubling {
    kind: Extension,
    source: Value,
    /// Whether the source fills whole registers with lanes that the widening instructions take.
    is_native: bool,
}

/// The lanes that a shuffle picks from its first operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    LowHalf,
    HighHalf,
    OneLane,
}

/// Whether an instruction with this opcode can be the operand of a fold.
pub(super) fn may_sink(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, ZExt | SExt | ShuffleVector | InsertElement | Shl | Sub | Mul)
}

pub(super) struct Matcher<'a> {
    pub view: View<'a>,
    pub costs: &'a dyn TargetCosts,
    pub folds: &'a mut Vec<Fold>,
}

impl Matcher<'_> {
    /// Adds the folds of `root`, each after its parent.
    pub fn find(&mut self, root: Inst) {
        let (node, data) = (Node { root, fold: None, inst: root }, &self.view[root]);
        if self.view.lanes(data.ty).is_none() {
            if self.costs.has_extended_registers() {
                self.scalar(node);
            }
        } else if self.costs.has_widening_vectors() {
            match (data.opcode, self.view.intrinsic(root)) {
                (Opcode::Add | Opcode::Sub, _) => self.add_or_sub(node),
                (Opcode::Mul, _) => self.multiply(node),
                (Opcode::Shl, _) => self.shift(node),
                (Opcode::FMul, _) | (_, Some(Intrinsic::Fma | Intrinsic::FMulAdd)) => self.by_lane(node),
                (_, Some(Intrinsic::Abs)) => self.absolute_difference(node),
                (_, Some(Intrinsic::Target)) => self.neon_intrinsic(node),
                _ => {}
            }
        }
    }

    /// Records that operand `position` of `user`, which must be an instruction, folds into it.
    fn fold(&mut self, user: Node, position: usize, gain: Gain) -> Node {
        let operand = self.view.operands(user.inst)[position].as_inst().expect("only instructions are matched");
        self.folds.push(Fold { root: user.root, parent: user.fold, position, operand, gain });
        Node { root: user.root, fold: Some(self.folds.len() - 1), inst: operand }
    }

    fn operand(&self, node: Node, position: usize) -> Value {
        self.view.operands(node.inst)[position]
    }

    /// The operands of `value`, if it is made by `opcode`.
    fn made_by(&self, value: Value, opcode: Opcode) -> Option<&[Value]> {
        value.as_inst().filter(|&inst| self.view[inst].opcode == opcode).map(|inst| self.view.operands(inst))
    }

    fn width(&self, value: Value) -> u32 {
        lane_width(self.view, self.view.type_of(value)).unwrap_or(0)
    }

    /// The kind and the source of an extension.
    fn extension(&self, value: Value) -> Option<(Extension, Value)> {
        let inst = value.as_inst()?;
        Some((extension_of(self.view[inst].opcode)?, self.view.operands(inst)[0]))
    }

    fn doubling(&self, value: Value) -> Option<Doubling> {
        let (kind, source) = self.extension(value)?;
        let (from, lanes) = (self.width(source), self.view.lanes(self.view.type_of(source))?);
        let is_native = matches!(from, 8 | 16 | 32) && (from * lanes).is_multiple_of(64);
        (self.width(value) == 2 * from).then_some(Doubling { kind, source, is_native })
    }

    /// Whether both `operands` are extended alike, as a long instruction can do it.
    fn are_long(&self, operands: &[Value]) -> bool {
        let pair = self.doubling(operands[0]).zip(self.doubling(operands[1]));
        pair.is_some_and(|(lhs, rhs)| lhs.kind == rhs.kind && lhs.is_native)
    }

    /// Which part of a vector `value` is, if the target can read that part in place.
    fn part(&self, value: Value) -> Option<Part> {
        let &[source, _, mask] = self.made_by(value, Opcode::ShuffleVector)? else { return None };
        let view = self.view;
        let (lanes, source_lanes) = (view.lanes(view.type_of(value))?, view.lanes(view.type_of(source))?);
        let picks = |expected: &dyn Fn(u32) -> u32| {
            view.shuffle_mask(mask).zip(0..).all(|(picked, lane)| picked.is_none_or(|picked| picked == expected(lane)))
        };
        let first = view.shuffle_mask(mask).flatten().next()?;
        let is_half = source_lanes == 2 * lanes && view.bit_size(view.type_of(value)) == 64;
        match () {
            () if !self.costs.has_shuffled_operands() => None,
            () if is_half && picks(&|lane| lane) => Some(Part::LowHalf),
            () if is_half && picks(&|lane| lanes + lane) => Some(Part::HighHalf),
            () => (first < source_lanes && picks(&|_| first)).then_some(Part::OneLane),
        }
    }

    /// Folds the narrow operands of a long instruction, each given by its user and position, if they are the same half
    /// of their vectors. A multiplication may also take one lane.
    fn parts(&mut self, operands: &[(Node, usize)], multiplies: bool) {
        let part = |&(node, position): &(Node, usize)| self.part(self.operand(node, position));
        let is_lane = |operand: &(Node, usize)| {
            multiplies && part(operand) == Some(Part::OneLane) && self.width(self.operand(operand.0, operand.1)) > 8
        };
        let lane = operands.iter().rposition(is_lane);
        let mut others = operands.iter().enumerate().filter(|&(index, _)| Some(index) != lane).map(|(_, o)| part(o));
        let half = others.next().flatten().filter(|&half| half != Part::OneLane);
        let same_half = half.is_some() && others.all(|other| other == half);
        for (index, &(node, position)) in operands.iter().enumerate() {
            if same_half || Some(index) == lane {
                self.fold(node, position, Gain::Free);
            }
        }
    }

    /// `uaddl`, `ssubl`, `uaddw`, `umlal` and their kin.
    fn add_or_sub(&mut self, node: Node) {
        let operands = [0, 1].map(|position| self.operand(node, position));
        if let [Some(_), Some(rhs)] = operands.map(|operand| self.doubling(operand)) {
            // Of two different extensions, one still folds.
            let is_long = self.are_long(&operands);
            let lhs = self.fold(node, 0, Gain::free_if(is_long));
            let rhs = self.fold(node, 1, Gain::free_if(rhs.is_native));
            return self.parts(&[(lhs, 0), (rhs, 0)][usize::from(!is_long)..], false);
        }
        let positions: &[usize] = if self.view[node.inst].opcode == Opcode::Add { &[1, 0] } else { &[1] };
        for &position in positions {
            if self.doubling(operands[position]).is_some_and(|doubling| doubling.is_native) {
                let extension = self.fold(node, position, Gain::Free);
                return self.parts(&[(extension, 0)], false);
            }
            if self.made_by(operands[position], Opcode::Mul).is_some_and(|factors| self.are_long(factors)) {
                let product = self.fold(node, position, Gain::IfMoved);
                return self.multiply(product);
            }
        }
    }

    /// `umull` and `smull`, by a vector, a constant or a scalar; otherwise `mul` by a lane.
    fn multiply(&mut self, node: Node) {
        let operands = [0, 1].map(|position| self.operand(node, position));
        if let [Some((lhs_kind, lhs)), Some((rhs_kind, rhs))] = operands.map(|operand| self.extension(operand))
            && lhs_kind == rhs_kind
            && 2 * self.width(lhs).max(self.width(rhs)) <= self.width(operands[0])
        {
            let gain = Gain::free_if(self.are_long(&operands));
            let extensions = [0, 1].map(|position| (self.fold(node, position, gain), 0));
            return self.parts(&extensions, true);
        }
        for (position, other) in [(0, 1), (1, 0)] {
            let Some(doubling) = self.doubling(operands[position]).filter(|found| found.is_native) else { continue };
            if self.fits(operands[other], doubling) {
                self.fold(node, position, Gain::Free);
                return;
            }
            if self.splatted_extension(operands[other]) == Some((doubling.kind, self.width(doubling.source))) {
                self.fold(node, position, Gain::Possible);
                let shuffle = self.fold(node, other, Gain::Possible);
                let insert = self.fold(shuffle, 0, Gain::Possible);
                self.fold(insert, 1, Gain::Possible);
                return;
            }
        }
        if matches!(self.width(operands[0]), 16 | 32) {
            self.by_lane(node);
        }
    }

    /// Whether `value` is a constant that `doubling` could have made.
    fn fits(&self, value: Value, doubling: Doubling) -> bool {
        let (facts, from) = (constant_facts(self.view, value, self.width(value)), self.width(doubling.source));
        if doubling.kind == Extension::Zero { facts.is_zero_extended(from) } else { facts.is_sign_extended(from) }
    }

    /// The kind and the source width of the scalar extension that `value` has in every lane.
    fn splatted_extension(&self, value: Value) -> Option<(Extension, u32)> {
        let shuffle = self.made_by(value, Opcode::ShuffleVector).filter(|shuffle| shuffle[2].is_zero())?;
        let insert = self.made_by(shuffle[0], Opcode::InsertElement).filter(|insert| insert[2].is_zero())?;
        self.extension(insert[1]).map(|(kind, source)| (kind, self.width(source)))
    }

    /// A multiplication by one lane of a vector.
    fn by_lane(&mut self, node: Node) {
        let lane_bits = self.view.bit_size(self.view.scalar_type(self.view[node.inst].ty));
        if let Some(position) = [1, 0].into_iter().find(|&at| self.part(self.operand(node, at)) == Some(Part::OneLane))
        {
            let is_half_float = lane_bits == 16 && self.view[node.inst].opcode != Opcode::Mul;
            self.fold(node, position, Gain::free_if(lane_bits <= 64 && !is_half_float));
        }
    }

    /// `ushll` and `sshll`.
    fn shift(&mut self, node: Node) {
        let amount = self.view.as_splat(self.operand(node, 1)).and_then(|amount| self.view.as_u64(amount));
        if let (Some(doubling), Some(amount)) = (self.doubling(self.operand(node, 0)), amount)
            && doubling.is_native
            && amount <= self.width(doubling.source).into()
        {
            let extension = self.fold(node, 0, Gain::Free);
            self.parts(&[(extension, 0)], false);
        }
    }

    /// `uabdl` and `sabdl`.
    fn absolute_difference(&mut self, node: Node) {
        if self.made_by(self.operand(node, 0), Opcode::Sub).is_some_and(|operands| self.are_long(operands)) {
            let difference = self.fold(node, 0, Gain::IfMoved);
            self.add_or_sub(difference);
        }
    }

    /// The intrinsics that have forms for high halves or for one lane.
    fn neon_intrinsic(&mut self, node: Node) {
        let Some(call) = self.view.call(node.inst).filter(|call| call.args.len() == 2) else { return };
        let name = call.callee.as_global().and_then(|id| self.view.module[id].name.strip_prefix(b"llvm.aarch64.neon."));
        match name.and_then(|name| name.split(|&byte| byte == b'.').next()) {
            Some(b"smull" | b"umull" | b"sqdmull") => self.parts(&[(node, 0), (node, 1)], true),
            Some(b"pmull" | b"sabd" | b"uabd") => self.parts(&[(node, 0), (node, 1)], false),
            Some(b"sqdmulh" | b"sqrdmulh") if self.part(call.args[1]) == Some(Part::OneLane) => {
                self.fold(node, 1, Gain::Free);
            }
            _ => {}
        }
    }

    /// AArch64's extended registers, as in `add x0, x1, w2, sxtw #2`, and `smull`.
    fn scalar(&mut self, node: Node) {
        let operands = self.view.body.operands(node.inst);
        let positions: &[usize] = match self.view[node.inst].opcode {
            Opcode::Add | Opcode::ICmp => &[1, 0],
            Opcode::Sub => &[1],
            Opcode::Mul => {
                if let [Some((lhs, 32)), Some((rhs, 32))] = [0, 1].map(|at| self.register_extension(operands[at]))
                    && lhs == rhs
                {
                    self.fold(node, 0, Gain::IfMoved);
                    self.fold(node, 1, Gain::IfMoved);
                }
                return;
            }
            Opcode::GetElementPtr => {
                for (position, &index) in operands.iter().enumerate() {
                    if matches!(self.register_extension(index), Some((_, 32))) {
                        self.fold(node, position, Gain::IfMoved);
                    }
                }
                return;
            }
            _ => return,
        };
        // The form with an immediate extends nothing.
        for &position in positions.iter().filter(|&&position| !operands[1 - position].is_const()) {
            if self.register_extension(operands[position]).is_some() {
                self.fold(node, position, Gain::IfMoved);
                return;
            }
            if let Some(&[shifted, amount]) = self.made_by(operands[position], Opcode::Shl)
                && self.view.as_u64(amount).is_some_and(|amount| amount <= 4)
                && self.register_extension(shifted).is_some()
            {
                let shift = self.fold(node, position, Gain::IfMoved);
                self.fold(shift, 0, Gain::IfMoved);
                return;
            }
        }
    }

    /// The kind and the source width of a scalar extension that an operand can perform. That of a load is left to the
    /// load.
    fn register_extension(&self, value: Value) -> Option<(Extension, u32)> {
        let (kind, source) = self.extension(value)?;
        let (from, to) = (self.width(source), self.width(value));
        let fits = matches!(from, 8 | 16 | 32) && matches!(to, 32 | 64);
        (fits && self.made_by(source, Opcode::Load).is_none()).then_some((kind, from))
    }
}
