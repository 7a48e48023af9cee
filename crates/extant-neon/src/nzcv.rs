//! Arm's condition codes: tests of the flags N, Z, C and V.

use extant_asm::Line;
use extant_bits::Predicate;
use extant_mir::{Function, Inst, Opcode, Operand, OperandCheck, Pred, op, retest_readers};

/// A test of the condition flags, numbered as in instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Cond(pub u8);

#[expect(missing_docs, reason = "the usual names")]
impl Cond {
    pub const EQ: Cond = Cond(0);
    pub const NE: Cond = Cond(1);
    pub const HS: Cond = Cond(2);
    pub const LO: Cond = Cond(3);
    pub const MI: Cond = Cond(4);
    pub const PL: Cond = Cond(5);
    pub const VS: Cond = Cond(6);
    pub const VC: Cond = Cond(7);
    pub const HI: Cond = Cond(8);
    pub const LS: Cond = Cond(9);
    pub const GE: Cond = Cond(10);
    pub const LT: Cond = Cond(11);
    pub const GT: Cond = Cond(12);
    pub const LE: Cond = Cond(13);
}

impl Cond {
    /// The test for `pred` after a compare; none for the two float predicates that need two tests.
    pub fn of(pred: Pred) -> Option<Cond> {
        Some(match pred {
            Pred::Eq | Pred::FOeq => Cond::EQ,
            Pred::Ne | Pred::FUne => Cond::NE,
            Pred::Uge => Cond::HS,
            Pred::Ult => Cond::LO,
            Pred::FOlt => Cond::MI,
            Pred::FUge => Cond::PL,
            Pred::FUno => Cond::VS,
            Pred::FOrd => Cond::VC,
            Pred::Ugt | Pred::FUgt => Cond::HI,
            Pred::Ule | Pred::FOle => Cond::LS,
            Pred::Sge | Pred::FOge => Cond::GE,
            Pred::Slt | Pred::FUlt => Cond::LT,
            Pred::Sgt | Pred::FOgt => Cond::GT,
            Pred::Sle | Pred::FUle => Cond::LE,
            Pred::FOne | Pred::FUeq => return None,
        })
    }

    /// The test for `pred` after a comparison of integers.
    pub fn of_integers(pred: Pred) -> Cond {
        Cond::of(pred).expect("one test decides any comparison of integers")
    }

    /// Reads the name of a test.
    pub fn read(line: &mut Line) -> Option<Cond> {
        let usual = line.choose((0..14).map(|number| Cond(number).name())).map(|number| Cond(number as u8));
        usual.or_else(|| Some([Cond::HS, Cond::LO][line.choose(["cs", "cc"])?]))
    }

    /// For the verifier: takes a test.
    pub fn check(check: &mut OperandCheck<'_>) {
        check.between(0, Cond::LE.0.into());
    }

    /// The opposite test.
    pub fn inverse(self) -> Cond {
        Cond(self.0 ^ 1)
    }

    /// The test that `operand` stands for.
    pub fn from_operand(operand: Operand) -> Cond {
        Cond(operand.imm() as u8)
    }

    /// What passing says about two integers that were compared.
    pub fn predicate(self) -> Option<Predicate> {
        Some(match self {
            Cond::EQ => Predicate::Eq,
            Cond::NE => Predicate::Ne,
            Cond::HS => Predicate::Uge,
            Cond::LO => Predicate::Ult,
            Cond::HI => Predicate::Ugt,
            Cond::LS => Predicate::Ule,
            Cond::GE => Predicate::Sge,
            Cond::LT => Predicate::Slt,
            Cond::GT => Predicate::Sgt,
            Cond::LE => Predicate::Sle,
            _ => return None,
        })
    }

    /// The test for the overflow of the checked addition or subtraction `opcode`.
    pub fn overflow_of(opcode: Opcode) -> Cond {
        match opcode {
            op::G_UADDO => Cond::HS,
            op::G_USUBO => Cond::LO,
            _ => Cond::VS,
        }
    }

    /// Values of N, Z, C and V, in that order from bit 3, that pass the test.
    pub fn passing_flags(self) -> i64 {
        match self {
            Cond::EQ | Cond::LE => 0b0100,
            Cond::HS | Cond::HI => 0b0010,
            Cond::MI | Cond::LT => 0b1000,
            Cond::VS => 0b0001,
            _ => 0,
        }
    }

    /// Its name in assembly.
    pub fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"][usize::from(self.0)]
    }
}

impl From<Cond> for Operand {
    fn from(cond: Cond) -> Operand {
        Operand::Imm(cond.0.into())
    }
}

/// Makes the readers of a comparison with zero rely on N and Z alone, if all of them can, so that any instruction
/// that sets those from its result can stand for it. `test_input` says which input of a reader is its test.
pub fn rely_on_sign_and_zero(
    function: &mut Function,
    compare: Inst,
    test_input: fn(&Function, Inst) -> Option<usize>,
) -> bool {
    retest_readers(function, compare, |function, reader| {
        let index = test_input(function, reader)?;
        let cond = match Cond::from_operand(function.inputs(reader)[index]) {
            Cond::LT => Cond::MI,
            Cond::GE => Cond::PL,
            cond @ (Cond::EQ | Cond::NE | Cond::MI | Cond::PL) => cond,
            _ => return None,
        };
        Some((index, cond.into()))
    })
}
