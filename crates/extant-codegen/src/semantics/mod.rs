//! How a target describes what a selected instruction computes, for known bits and demanded bits.
//!
//! An instruction's [`Semantics`] is a small expression over the instruction's inputs, in the operations of [`Op`]. Both directions
//! come from it: what is known of the result, and which bits of each input are read. Whatever it leaves out
//! is taken at its worst: a result that it does not define has no facts, and an input that it does not mention is read
//! in full.
//!
//! Most instructions need only one [`Computes`] in their table row, passed to [`Semantics::plain`]. The others spell
//! out their terms:
//!
//! ```text
//! // add w0, w1, w2, lsr #3
//! let (a, b) = (s.input(0, 32), s.input(1, 32));
//! let shifted = s.apply_with(Op::LShr, b, 3);
//! let sum = s.apply(Op::Add, &[a, shifted]);
//! s.defines(sum, Above::Zeros);
//! ```

mod evaluate;

use extant_bits::{Facts, Op, Predicate, low_bits};
use extant_mir::{Function, Inst, Opcode, Operand, Shape};

/// A target's part in the removal of extensions.
pub trait BitFacts {
    /// States what the target instruction `inst` does to general registers.
    ///
    /// Any instruction that only extends or masks one register can then be removed. So an extension that takes two
    /// machine instructions should be one opcode until registers are allocated.
    fn state(&self, function: &Function, inst: Inst, semantics: &mut Semantics);

    /// Whether an instruction with `opcode` is worth a look to see if it only extends or masks a register.
    fn may_only_extend(&self, opcode: Opcode) -> bool;

    /// Other instructions that could stand for `inst`, with other high bits in their results.
    fn variants(&self, function: &Function, inst: Inst) -> Variants;

    /// Whether any variant [is better](Variant::is_better).
    fn has_better_variants(&self) -> bool {
        false
    }
}

/// The variants of one instruction.
pub type Variants = smallvec::SmallVec<[Variant; 2]>;

/// An instruction with the same operands as another and no more cost, such as `lwu` for `lw` or `add` for `addw`.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// Its opcode.
    pub opcode: Opcode,
    /// Its shape.
    pub shape: Shape,
    /// How many low bits of the result it computes alike, from the same bits of the inputs.
    pub same_bits: u32,
    /// Whether it is to be preferred where the other bits do not matter, say for a shorter encoding.
    pub is_better: bool,
}

/// What an instruction leaves in the bits of a register above those that it computes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Above {
    /// Zeros.
    Zeros,
    /// Copies of the highest computed bit.
    Signs,
    /// Those bits of the input with this index.
    Input(usize),
    /// Anything.
    Undefined,
}

/// The common kinds of instruction, as a column of an instruction table. Each works at some width.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Computes {
    /// Nothing is said.
    Unstated,
    /// Something of that width, from that many bits of each input.
    Something,
    /// The operation on the first inputs. A shift takes its amount modulo the width. Not for divisions.
    Op(Op),
    /// The first input.
    Move,
    /// The zero extension of this many bits of the first input.
    ZExt(u32),
    /// The sign extension of this many bits of the first input.
    SExt(u32),
    /// This many bits from elsewhere, such as memory or the flags, zero-extended. The inputs are read in full.
    ZLoad(u32),
    /// This many bits from elsewhere, sign-extended.
    SLoad(u32),
    /// Stores this many bits of the first input.
    Store(u32),
    /// Either of the first two inputs, as the flags say.
    Either,
    /// Sets the flags by comparing the first two inputs.
    Compare,
}

/// A value within one [`Semantics`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Term(pub(crate) u8);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Input(u8),
    Constant(i64),
    Unknown,
    Apply(Op, u8, [Term; 3]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub source: Source,
    pub width: u32,
}

/// What one instruction computes and reads.
#[derive(Clone, Debug, Default)]
pub struct Semantics {
    pub(crate) word: u32,
    pub(crate) input_count: usize,
    pub(crate) steps: Vec<Step>,
    /// The whole register of the first result.
    pub(crate) result: Option<Term>,
    /// The terms that matter beyond the first result, a bit for each.
    pub(crate) observed: u32,
    pub(crate) compared: Option<(Term, Term)>,
    pub(crate) condition: Option<Predicate>,
    /// Room for the facts of each term.
    pub(crate) facts: Vec<Facts>,
}

impl Semantics {
    /// The most terms that one instruction may have.
    pub(crate) const MAX_TERMS: usize = 24;

    /// Becomes the semantics of `inst`.
    pub fn read(&mut self, target: &dyn BitFacts, function: &Function, inst: Inst) {
        self.steps.clear();
        (self.word, self.input_count) = (function.machine.word.bits(), function.inputs(inst).len());
        (self.result, self.observed, self.compared, self.condition) = (None, 0, None, None);
        if function[inst].opcode().table() != 0 {
            target.state(function, inst, self);
        } else if let Some(bits) = function.narrow_result_bits(inst) {
            self.reads_input(0, bits);
        }
        for step in &mut self.steps {
            if let Source::Input(index) = step.source
                && let Operand::Imm(value) = function.inputs(inst)[index as usize]
            {
                step.source = Source::Constant(value);
            }
        }
    }

    /// Whether it says nothing.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether it [compares](Semantics::compares) two terms.
    pub fn is_comparison(&self) -> bool {
        self.compared.is_some()
    }

    /// What it [branches on](Semantics::branches_if).
    pub fn branch_condition(&self) -> Option<Predicate> {
        self.condition
    }

    fn add(&mut self, source: Source, width: u32) -> Term {
        assert!(self.steps.len() < Semantics::MAX_TERMS, "an instruction has too many terms");
        self.steps.push(Step { source, width });
        Term(self.steps.len() as u8 - 1)
    }

    /// The width of `term`.
    pub fn width(&self, term: Term) -> u32 {
        self.steps[term.0 as usize].width
    }

    /// The low `width` bits of the input at `index`: a register, or an immediate. Nothing is known of other operands.
    pub fn input(&mut self, index: usize, width: u32) -> Term {
        self.add(Source::Input(index as u8), width)
    }

    /// The low `width` bits of `value`.
    pub fn constant(&mut self, value: i64, width: u32) -> Term {
        self.add(Source::Constant(value), width)
    }

    /// Bits that cannot be predicted. Whatever input they depend on must be left unmentioned, or passed to `reads`.
    pub fn unknown(&mut self, width: u32) -> Term {
        self.add(Source::Unknown, width)
    }

    fn apply_at(&mut self, op: Op, width: u32, operands: &[Term]) -> Term {
        let mut terms = [Term::default(); 3];
        terms[..operands.len()].copy_from_slice(operands);
        self.add(Source::Apply(op, operands.len() as u8, terms), width)
    }

    /// `op`, at the width of its last operand. A shift amount must be under that width, and a division defined.
    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.apply_at(op, self.width(operands[operands.len() - 1]), operands)
    }

    /// `op` on `term` and a constant.
    pub fn apply_with(&mut self, op: Op, term: Term, constant: i64) -> Term {
        let constant = self.constant(constant, self.width(term));
        self.apply(op, &[term, constant])
    }

    /// `term` at `width` bits: truncated, or extended by `extend`.
    pub fn resize(&mut self, extend: Op, term: Term, width: u32) -> Term {
        match width.cmp(&self.width(term)) {
            std::cmp::Ordering::Less => self.apply_at(Op::Trunc, width, &[term]),
            std::cmp::Ordering::Equal => term,
            std::cmp::Ordering::Greater => self.apply_at(extend, width, &[term]),
        }
    }

    /// One of two terms, by a condition that is not an input.
    pub fn either(&mut self, a: Term, b: Term) -> Term {
        let condition = self.unknown(1);
        self.apply(Op::Select, &[condition, a, b])
    }

    /// The first result is `term`, under the bits that `above` describes.
    pub fn defines(&mut self, term: Term, above: Above) {
        let (width, word) = (self.width(term), self.word);
        self.result = Some(match above {
            _ if width == word => term,
            Above::Zeros => self.resize(Op::ZExt, term, word),
            Above::Signs => self.resize(Op::SExt, term, word),
            Above::Undefined => self.resize(Op::AnyExt, term, word),
            Above::Input(index) => {
                let old = self.input(index, word);
                let high = self.apply_with(Op::And, old, !low_bits(width) as i64);
                let low = self.resize(Op::ZExt, term, word);
                self.apply(Op::Or, &[high, low])
            }
        });
    }

    /// All of `term` matters, for memory, an address, a branch or another result. The flags need no mention: an
    /// instruction whose flags are used reads all the terms that it has.
    pub fn reads(&mut self, term: Term) {
        self.observed |= 1 << term.0;
    }

    /// The low `width` bits of the input at `index` matter.
    pub fn reads_input(&mut self, index: usize, width: u32) {
        let term = self.input(index, width);
        self.reads(term);
    }

    /// It compares `a` with `b`, for its own branch or in the flags.
    pub fn compares(&mut self, a: Term, b: Term) {
        self.reads(a);
        self.reads(b);
        self.compared = Some((a, b));
    }

    /// It takes the first of two edges exactly when `predicate` holds of its own comparison, or else of the one in
    /// the flags.
    pub fn branches_if(&mut self, predicate: Predicate) {
        self.condition = Some(predicate);
    }

    /// The whole semantics of a common kind of instruction that works on `width` bits.
    pub fn plain(&mut self, computes: Computes, width: u32, above: Above) {
        let result = match computes {
            Computes::Unstated => return,
            Computes::Store(bits) => return self.reads_input(0, bits),
            Computes::Compare => {
                let (a, b) = (self.input(0, width), self.input(1, width));
                return self.compares(a, b);
            }
            Computes::Something => {
                (0..self.input_count).for_each(|index| self.reads_input(index, width));
                self.unknown(width)
            }
            Computes::Op(op) => self.operation(op, width),
            Computes::Move => self.input(0, width),
            Computes::ZExt(bits) | Computes::SExt(bits) => self.input(0, bits),
            Computes::ZLoad(bits) | Computes::SLoad(bits) => self.unknown(bits),
            Computes::Either => {
                let (a, b) = (self.input(0, width), self.input(1, width));
                self.either(a, b)
            }
        };
        let extend = if matches!(computes, Computes::SExt(_) | Computes::SLoad(_)) { Op::SExt } else { Op::ZExt };
        let result = self.resize(extend, result, width);
        self.defines(result, above);
    }

    fn operation(&mut self, op: Op, width: u32) -> Term {
        let a = self.input(0, width);
        match op {
            Op::Abs | Op::Ctlz | Op::Cttz | Op::Ctpop | Op::Bswap | Op::BitReverse | Op::SExtInReg(_) => {
                self.apply(op, &[a])
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let amount = self.input(1, width.ilog2());
                self.apply_at(op, width, &[a, amount])
            }
            _ => {
                let b = self.input(1, width);
                self.apply(op, &[a, b])
            }
        }
    }
}
