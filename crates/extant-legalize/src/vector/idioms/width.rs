//! Finds the wide vectors that are available in narrow lanes at no cost, and makes those narrow forms.

use extant_bits::Facts;
use extant_mir::{Inst, Leaf, Reg, VectorMatch, op};
use smallvec::SmallVec;

use super::{Matcher, extension, is_natural, picks, progression};

/// Narrow lanes in which values are exact.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Width {
    pub bits: u32,
    pub is_signed: bool,
}

impl Width {
    /// The narrowest lanes of at least `floor` bits that hold every value with these facts, unsigned if possible.
    pub fn holding(facts: Facts, floor: u32) -> Width {
        let [unsigned, signed] =
            [facts.unsigned_width(), facts.signed_width()].map(|bits| bits.max(floor).next_power_of_two());
        Width { bits: unsigned.min(signed), is_signed: signed < unsigned }
    }
}

impl Matcher<'_> {
    pub(super) fn facts(&self, reg: Reg) -> Facts {
        const DEPTH: u32 = 5;
        extant_mir::facts::facts_near(self.function, reg, DEPTH)
    }

    /// The vector under the extensions that make `reg`.
    fn source(&self, reg: Reg) -> Reg {
        std::iter::successors(Some(reg), |&reg| Some(self.function.extended(reg)?.0)).take(4).last().unwrap_or(reg)
    }

    pub(super) fn is_extension(&self, reg: Reg) -> bool {
        self.function.extended(reg).is_some_and(|(narrow, _)| is_natural(self.ty(narrow)))
    }

    /// The narrowest lanes in which having `reg` takes no truncation.
    pub(super) fn free_width(&self, reg: Reg) -> u32 {
        let is_splat = self.function.leaf(reg).is_some() || self.function.through(reg, op::G_SPLAT).is_some();
        let source = self.ty(self.source(reg));
        if is_splat || self.is_built_of_constants(reg) {
            8
        } else if is_natural(source) {
            source.bits()
        } else {
            self.ty(reg).bits()
        }
    }

    fn is_built_of_constants(&self, reg: Reg) -> bool {
        let is_constant = |lane| matches!(self.function.leaf(lane), Some(Leaf::Constant(_) | Leaf::Undefined));
        self.function
            .produced_by(reg, op::G_BUILD_VECTOR)
            .is_some_and(|build| self.function.input_regs(build).all(is_constant))
    }

    /// Lanes narrower than theirs in which both `inputs` are exact, and at least as wide as `floor`.
    pub(super) fn common_width(&self, inputs: [Reg; 2], floor: u32) -> Option<Width> {
        let ty = self.ty(inputs[0]);
        if !is_natural(ty) || floor >= ty.bits() {
            return None;
        }
        let [a, b] = inputs.map(|input| self.facts(input));
        Some(Width::holding(a.meet(b), floor)).filter(|width| width.bits < ty.bits())
    }

    /// [`Matcher::common_width`], where that takes no truncation.
    pub(super) fn free_common_width(&self, inputs: [Reg; 2]) -> Option<Width> {
        self.common_width(inputs, self.free_width(inputs[0]).max(self.free_width(inputs[1])))
    }

    /// The low `bits` of each lane of `reg`, for `user`. New code goes beside the producer, which may be in a colder block.
    pub(super) fn narrowed(&mut self, user: Inst, reg: Reg, bits: u32) -> Reg {
        let ty = self.ty(reg).with_bits(bits);
        if let Some(leaf) = self.function.leaf(reg) {
            let leaf = if let Leaf::Constant(value) = leaf { Leaf::Constant(ty.signed(value)) } else { leaf };
            return self.function.add_leaf(ty, leaf);
        }
        let Some(producer) = self.function.producer(reg).filter(|_| self.free_width(reg) <= bits) else {
            return self.compute(user, op::G_TRUNC, ty, reg);
        };
        match self.function.extended(reg) {
            _ if ty == self.ty(reg) => reg,
            Some((narrow, _)) if self.ty(narrow).bits() >= bits => self.narrowed(user, narrow, bits),
            Some((narrow, _)) => {
                // Extending in two steps costs nothing more, and lets every user share the first.
                let halfway = self.compute(producer, self.function[producer].opcode(), ty, narrow);
                self.function.set_input_reg(producer, 0, halfway);
                halfway
            }
            None => {
                let scalars: SmallVec<[Reg; 16]> = self.function.input_regs(producer).collect();
                *self.narrow_copies.entry((reg, bits)).or_insert_with(|| {
                    let opcode = self.function[producer].opcode();
                    self.function.before(producer).value(opcode, ty, &scalars[..])
                })
            }
        }
    }

    /// Brings each extension and splat to where the other rules look for it.
    pub(super) fn expose_extension(&mut self, inst: Inst) -> Option<()> {
        match self.function[inst].opcode() {
            op::G_ZEXTLOAD | op::G_SEXTLOAD => {
                let (data, address, ty) = (self.function[inst], self.function.input(inst, 0), self.result_type(inst));
                let narrow = ty.with_bits(data.access.bytes * 8 / ty.lanes());
                let loaded = self.function.before(inst).load(op::G_LOAD, narrow, address, data.access);
                self.replace(inst, loaded, data.opcode() == op::G_SEXTLOAD)
            }
            op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT => self.freeze_before_extending(inst),
            op::G_TRUNC => self.truncate_extension(inst),
            op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO => self.spell_out_overflow(inst),
            op::G_SHUFFLE => self.splat(inst).or_else(|| self.alternate_before_extending(inst)),
            _ => None,
        }
    }

    /// An assertion says that a frozen extension is still one, which holds if the narrow value is frozen instead.
    fn freeze_before_extending(&mut self, assert: Inst) -> Option<()> {
        let frozen = self.function.input(assert, 0);
        let wide = self.function.through(frozen, op::G_FREEZE).filter(|_| self.function.use_count(frozen) == 1)?;
        let (narrow, is_signed) = self.function.extended(wide)?;
        let agrees = is_signed == (self.function[assert].opcode() == op::G_ASSERT_SEXT)
            && self.function.inputs(assert)[1].imm() == self.ty(narrow).bits().into();
        let frozen = agrees.then(|| self.compute(assert, op::G_FREEZE, self.ty(narrow), narrow))?;
        self.replace(assert, frozen, is_signed)
    }

    pub(super) fn truncate_extension(&mut self, trunc: Inst) -> Option<()> {
        let (wide, ty) = (self.function.input(trunc, 0), self.result_type(trunc));
        let (narrow, is_signed) = self.function.extended(wide)?;
        let opcode = match ty.bits().cmp(&self.ty(narrow).bits()) {
            std::cmp::Ordering::Less => op::G_TRUNC,
            std::cmp::Ordering::Equal => op::COPY,
            std::cmp::Ordering::Greater => extension(is_signed),
        };
        self.function.rewrite(trunc, opcode, &[narrow.into()]);
        Some(())
    }

    /// Takes the even or the odd lanes of an extension from its source.
    fn alternate_before_extending(&mut self, shuffle: Inst) -> Option<()> {
        let (wide, count) = (self.function.input(shuffle, 0), self.result_type(shuffle).lanes());
        let (narrow, is_signed) = self.function.extended(wide).filter(|_| self.is_extension(wide))?;
        let start = progression(picks(self.function, shuffle), 2)
            .filter(|&start| start < 2 && self.ty(wide).lanes() == 2 * count)?;
        let picked =
            self.function.before(shuffle).shuffle(narrow, narrow, (0..count).map(|lane| Some(start + 2 * lane)));
        self.replace(shuffle, picked, is_signed)
    }

    /// A shuffle that repeats an inserted scalar is a splat, and one that repeats an extended lane extends last.
    fn splat(&mut self, shuffle: Inst) -> Option<()> {
        let (vector, ty) = (self.function.input(shuffle, 0), self.result_type(shuffle));
        let lane = progression(picks(self.function, shuffle), 0).filter(|&lane| lane < self.ty(vector).lanes())?;
        if let Some(insert) = self.function.produced_by(vector, op::G_INSERT_LANE) {
            let scalar = self.function.input(insert, 1);
            let is_repeated = self.function.constant(self.function.input(insert, 2)) == Some(lane.into());
            return is_repeated.then(|| self.function.rewrite(shuffle, op::G_SPLAT, &[scalar.into()]));
        }
        let (narrow, is_signed) = self.function.extended(vector).filter(|_| self.is_extension(vector))?;
        let lanes = std::iter::repeat_n(Some(lane), ty.lanes() as usize);
        let repeated = self.function.before(shuffle).shuffle(narrow, narrow, lanes);
        self.replace(shuffle, repeated, is_signed)
    }
}
