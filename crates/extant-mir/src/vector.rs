//! What the vector selectors of several targets look for in legal generic MIR.

use smallvec::SmallVec;

use crate::{Function, Inst, Leaf, Opcode, Reg, Ty, op};

/// Matching of vector instructions. Only generic producers match, and those may stand in any block.
pub trait VectorMatch {
    /// The first input of the producer of `reg`, if that has `opcode`.
    fn through(&self, reg: Reg, opcode: Opcode) -> Option<Reg>;

    /// The two inputs of the producer of `reg`, if that has `opcode`.
    fn both(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]>;

    /// The narrow vector that `reg` extends, and whether it does so with the sign.
    fn extended(&self, reg: Reg) -> Option<(Reg, bool)>;

    /// The input and the amount of the shift `inst`, if that is one constant, above zero and under the width.
    fn constant_shift(&self, inst: Inst) -> Option<(Reg, i64)>;

    /// The register and the lane that every lane of `reg` repeats; a float scalar is lane 0 of its register.
    fn repeated_lane(&self, reg: Reg) -> Option<(Reg, i64)>;

    /// A register that holds the bits of `reg` from its lowest on, found by passing over bit casts, low halves and
    /// padding. It may be of any size.
    fn holder(&self, reg: Reg) -> Reg;

    /// The lanes of `reg`, if they are constant. An undefined lane repeats a defined one.
    fn constant_lanes(&self, reg: Reg) -> Option<SmallVec<[i64; 16]>>;

    /// Their bits, if there are at most 128.
    fn constant_bits(&self, reg: Reg) -> Option<u128>;
}

impl VectorMatch for Function {
    fn through(&self, reg: Reg, opcode: Opcode) -> Option<Reg> {
        self.produced_by(reg, opcode).map(|inst| self.input(inst, 0))
    }

    fn both(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
        self.produced_by(reg, opcode).map(|inst| [self.input(inst, 0), self.input(inst, 1)])
    }

    fn extended(&self, reg: Reg) -> Option<(Reg, bool)> {
        let unsigned = self.through(reg, op::G_ZEXT).or(self.through(reg, op::G_ANYEXT));
        unsigned.map(|narrow| (narrow, false)).or(self.through(reg, op::G_SEXT).map(|narrow| (narrow, true)))
    }

    fn constant_shift(&self, inst: Inst) -> Option<(Reg, i64)> {
        let (value, amount) = (self.input(inst, 0), self.constant(self.input(inst, 1))?);
        (1..self.ty(value).bits().into()).contains(&amount).then_some((value, amount))
    }

    fn repeated_lane(&self, reg: Reg) -> Option<(Reg, i64)> {
        let whole = self.through(reg, op::G_LOW_HALF).or(self.through(reg, op::G_HIGH_HALF)).unwrap_or(reg);
        let inst = self.producer(whole)?;
        let found = match self[inst].opcode() {
            op::G_SPLAT_LANE => (self.input(inst, 0), self.inputs(inst)[1].imm()),
            op::G_SPLAT if self.ty(reg).is_float() => (self.input(inst, 0), 0),
            _ => return None,
        };
        self.leaf(found.0).is_none().then_some(found)
    }

    fn holder(&self, reg: Reg) -> Reg {
        const LONGEST_SEARCH: usize = 8;
        let source = |&reg: &Reg| {
            let inst = self.producer(reg).filter(|_| self.ty(reg).is_vector())?;
            let passes = match self[inst].opcode() {
                op::G_LOW_HALF => true,
                op::G_BITCAST => self.ty(self.input(inst, 0)).is_vector(),
                op::G_CONCAT => self.leaf(self.input(inst, 1)) == Some(Leaf::Undefined),
                _ => false,
            };
            passes.then(|| self.input(inst, 0))
        };
        std::iter::successors(Some(reg), source).take(LONGEST_SEARCH).last().unwrap_or(reg)
    }

    fn constant_lanes(&self, reg: Reg) -> Option<SmallVec<[i64; 16]>> {
        if let Some(value) = self.constant(reg) {
            return Some(SmallVec::from_elem(value, self.ty(reg).lanes() as usize));
        }
        let lanes = || self.produced_by(reg, op::G_BUILD_VECTOR).into_iter().flat_map(|build| self.input_regs(build));
        let filler = lanes().find_map(|lane| self.constant(lane))?;
        let is_constant = lanes().all(|lane| matches!(self.leaf(lane), Some(Leaf::Constant(_) | Leaf::Undefined)));
        is_constant.then(|| lanes().map(|lane| self.constant(lane).unwrap_or(filler)).collect())
    }

    fn constant_bits(&self, reg: Reg) -> Option<u128> {
        let ty = Some(self.ty(reg)).filter(|ty| ty.total_bits() <= 128)?;
        Some(pack(ty, self.constant_lanes(reg)?))
    }
}

/// The bits of the legal vector `ty` with these lanes.
pub fn pack(ty: Ty, lanes: impl IntoIterator<Item = i64>) -> u128 {
    let placed = (0..ty.lanes()).zip(lanes).map(|(index, lane)| u128::from(ty.unsigned(lane)) << (index * ty.bits()));
    placed.sum()
}

/// The lanes of the legal vector `ty` with these bits, sign-extended.
pub fn unpack(ty: Ty, bits: u128) -> impl Iterator<Item = i64> {
    (0..ty.lanes()).map(move |index| ty.signed((bits >> (index * ty.bits())) as i64))
}
