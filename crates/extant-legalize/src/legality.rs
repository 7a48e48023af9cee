//! What a target says about scalar types and operations.

use extant_abi::Abi;
use extant_mir::{Access, Builder, Function, Inst, Opcode, Operand, Pred, Reg, Ty, op};

use super::Results;

/// A target's part in legalizing scalars. The legal integers are always `i32` and the word.
pub trait Legality: Abi {
    /// Where values of the scalar float type `ty` live.
    fn float_storage(&self, ty: Ty) -> FloatStorage;

    /// What to do with an operation whose integers are all legal. It is also asked about division,
    /// conversion and atomic access of two words, for which [`Action::Legal`] counts as [`Action::Call`].
    fn action(&self, query: &Query) -> Action;

    /// Adds code of any type for an instruction whose action is [`Action::Custom`], and gives its results.
    fn legalize_custom(&self, _builder: &mut Builder, _inst: Inst) -> Option<Results> {
        None
    }

    /// Adds code for the shift `opcode` of two words by a variable amount, if the target has a better way than selects.
    fn shift_pair(&self, _builder: &mut Builder, _opcode: Opcode, _words: [Reg; 2], _amount: Reg) -> Option<[Reg; 2]> {
        None
    }

    /// Adds legal code that makes a float that is wider than a word out of its words.
    fn pack_float(&self, builder: &mut Builder, ty: Ty, words: &[Reg]) -> Reg {
        let vector = builder.value(op::G_BUILD_VECTOR, builder.machine.word.with_lanes(words.len() as u32), words);
        builder.bitcast(ty, vector)
    }

    /// The reverse of [`Legality::pack_float`].
    fn unpack_float(&self, builder: &mut Builder, value: Reg) -> Results {
        let word = builder.machine.word;
        let count = builder.ty(value).bits() / word.bits();
        let vector = builder.bitcast(word.with_lanes(count), value);
        (0..count).map(|lane| builder.lane(vector, lane)).collect()
    }
}

/// Where values of a float type live.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatStorage {
    /// In a register of their own, which can be loaded, stored, selected and made a constant. A `half` is
    /// bit-cast to and from the low bits of an `i32`.
    Register,
    /// Wherever the integer of the same width does.
    Integer,
    /// Nowhere: the type is refused.
    Missing,
}

/// What becomes of an operation.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    /// It stays, and the target selects it.
    Legal,
    /// It is done in the next wider type; a conversion widens its `half`, or else its integer. An atomic
    /// compare-exchange, `and`, `or` or `xor` of a byte or a half is done on the `i32` around it.
    Widen,
    /// It becomes simpler operations. A memory access becomes smaller ones, or one of an integer.
    Lower,
    /// It becomes a call of the run-time libraries.
    Call,
    /// [`Legality::legalize_custom`] replaces it.
    Custom,
}

/// All that legality may depend on: one instruction's own opcode, types and immediates.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// The generic opcode.
    pub opcode: Opcode,
    /// The type of the first result; for a comparison or a store, of the first input.
    pub ty: Ty,
    /// The type of the first input, which matters for conversions.
    pub from: Ty,
    /// The last input, if it is an immediate or a constant.
    pub constant: Option<i64>,
    /// The predicate of a comparison.
    pub pred: Option<Pred>,
    /// What it does to memory.
    pub access: Access,
}

impl Query {
    /// `opcode` on `ty`. A conversion is between the integer `ty` and a `double`.
    pub fn new(opcode: Opcode, ty: Ty) -> Query {
        let (ty, from) = match opcode {
            op::G_SITOFP | op::G_UITOFP => (Ty::F64, ty),
            op::G_FPTOSI | op::G_FPTOUI | op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => (ty, Ty::F64),
            _ => (ty, ty),
        };
        Query { opcode, ty, from, constant: None, pred: None, access: Access::default() }
    }

    /// The question that `inst` poses.
    #[inline(always)]
    pub fn of(function: &Function, inst: Inst) -> Query {
        let inputs = function.inputs(inst);
        let first_reg = |operands: &[Operand]| operands.iter().find_map(|operand| operand.as_reg());
        let from = first_reg(inputs).map_or(function.machine.word, |reg| function.ty(reg));
        let pred = if let [Operand::Pred(pred), ..] = *inputs { Some(pred) } else { None };
        let result = first_reg(function.results(inst)).filter(|_| pred.is_none());
        let constant = match inputs.last() {
            Some(&Operand::Imm(value)) => Some(value),
            Some(&Operand::Reg(reg, _)) => function.constant(reg),
            _ => None,
        };
        let (opcode, access) = (function[inst].opcode(), function[inst].access);
        Query { opcode, ty: result.map_or(from, |reg| function.ty(reg)), from, constant, pred, access }
    }

    /// Whether its result or its first input has type `ty`.
    pub fn involves(&self, ty: Ty) -> bool {
        self.ty == ty || self.from == ty
    }

    /// The usual action when the hardware cannot compute with a float type that the operation involves.
    pub fn in_software(&self) -> Action {
        match self.opcode {
            op::G_LOAD | op::G_STORE | op::G_SELECT | op::G_FREEZE | op::G_BITCAST => Action::Legal,
            op::G_FNEG | op::G_FABS | op::G_FCOPYSIGN => Action::Lower,
            op::G_FPTRUNC => Action::Call,
            op::G_FPEXT if self.ty == Ty::F32 => Action::Call,
            _ if self.involves(Ty::F16) => Action::Widen,
            op::G_FMINIMUM | op::G_FMAXIMUM | op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => Action::Lower,
            _ => Action::Call,
        }
    }
}
