//! What the check must know of each architecture, besides `NAME.s`.

use extant_asm::forms::Dice;
use extant_bits::{low_bits, signed};
use extant_mir::{InstDesc, Operand, PhysReg, Pred, Properties, Shape};
use extant_target::Architecture;

/// An address well inside the driver's memory, and the word that is there.
pub const MEMORY: u64 = 0x1000_1000;
const AT_MEMORY: u64 = 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(0x201);

/// The registers of a machine, as its `run_on` lays them out. General registers come first, by their encoding.
pub type State = [u64; 128];

/// A shape, and then the results and the inputs.
pub type Sample = (Shape, Vec<Operand>);

pub struct Rig {
    pub architecture: &'static Architecture,
    /// The code that returns.
    pub ret: &'static [u8],
    /// Code that changes a register.
    pub mark: &'static [u8],
    /// Whether the distance of a branch counts from its start, and not from its end.
    pub branches_from_start: bool,
    /// The registers that `run_on` needs for itself.
    pub reserved: &'static [&'static str],
    /// The register that reads as zero.
    pub zero: &'static str,
    /// How many of an instruction's operands are results.
    pub results: fn(&InstDesc) -> usize,
    /// A sample of an instruction that has no encoding of its own, or needs a symbol.
    pub pseudo: fn(&InstDesc, Operand, &mut Dice) -> Option<Sample>,
    /// Makes a sample safe to run, and says whether that was possible.
    pub tame: fn(&InstDesc, &mut [Operand]) -> bool,
    /// Makes the registers safe for an instruction with these inputs.
    pub prepare: fn(&InstDesc, Shape, &[Operand], &mut State, &mut Dice),
    /// Puts the symbol that an instruction's code names at [`MEMORY`].
    pub link: fn(&mut [u8]),
}

const ARM: Rig = Rig {
    architecture: &extant_arm::ARCHITECTURE,
    ret: &[0x1e, 0xff, 0x2f, 0xe1],
    mark: &[0x01, 0x00, 0x80, 0xe2],
    branches_from_start: true,
    reserved: &["sp", "lr"],
    zero: "",
    results: |desc| usize::from(!["CM", "CCM", "TST", "ST"].iter().any(|start| desc.name.starts_with(start))),
    pseudo: |desc, _, dice| constant(desc, 32, dice),
    tame: |_, _| true,
    prepare: |_, _, _, _, _| {},
    link: |_| {},
};

pub static RIGS: [Rig; 4] = [
    ARM,
    Rig {
        architecture: &extant_aarch64::ARCHITECTURE,
        ret: &[0xc0, 0x03, 0x5f, 0xd6],
        mark: &[0x00, 0x04, 0x00, 0x91],
        reserved: &["sp", "x30"],
        zero: "xzr",
        pseudo: |desc, _, dice| constant(desc, 64, dice),
        ..ARM
    },
    Rig {
        architecture: &extant_riscv::ARCHITECTURE,
        ret: &[0x82, 0x80],
        mark: &[0x93, 0x82, 0x12, 0x00],
        reserved: &["ra", "sp", "gp", "tp"],
        zero: "zero",
        results: |desc| usize::from(!desc.name.contains("STORE")),
        pseudo: riscv_pseudo,
        prepare: prepare_riscv,
        link: link_riscv,
        ..ARM
    },
    Rig {
        architecture: &extant_x86::ARCHITECTURE,
        ret: &[0xc3],
        mark: &[0x48, 0xff, 0xc0],
        branches_from_start: false,
        reserved: &["rsp"],
        results: |desc| match desc.name {
            "CMP" | "CMP_IMM" | "TEST" | "TEST_IMM" | "BT" | "BT_IMM" | "MOV_M" => 0,
            "DIV" | "IDIV" | "MUL_WIDE" | "IMUL_WIDE" | "MULX" => 2,
            _ => 1,
        },
        pseudo: |desc, _, dice| constant(desc, 64, dice),
        tame: tame_x86,
        prepare: prepare_x86,
        ..ARM
    },
];

fn register(number: i64) -> Operand {
    PhysReg(number as u16).into()
}

fn place(operand: Operand) -> usize {
    operand.phys().0.into()
}

fn constant(desc: &InstDesc, word: u32, dice: &mut Dice) -> Option<Sample> {
    let value = dice.bits() as i64 >> dice.between(64 - i64::from(word), 63) << dice.pick(&[0, 0, word - 20]);
    let operands = vec![register(dice.between(8, 11)), (signed(word, value as u128) as i64).into()];
    matches!(desc.name, "CONSTANT" | "LONG_CONSTANT").then_some((Shape::NONE, operands))
}

fn riscv_pseudo(desc: &InstDesc, symbol: Operand, dice: &mut Dice) -> Option<Sample> {
    let [result, a, b, c] = [10, 11, 12, 13].map(register);
    let sizes = [Shape::S8, Shape::S16, Shape::S32, Shape::S64];
    Some(match desc.name {
        "SHIFTS" | "SIGNED_SHIFTS" => {
            let (left, other) = (dice.between(1, 63), dice.between(1, 63));
            (Shape::NONE, vec![result, a, left.into(), dice.pick(&[left, other]).into()])
        }
        "SELECT" => {
            let (small, pred) = (dice.between(-32, 31), dice.pick(&[Pred::Eq, Pred::Ne, Pred::Slt, Pred::Uge]));
            (Shape::NONE, vec![result, result, dice.pick(&[a, small.into()]), pred.into(), b, c])
        }
        "CAS_LOOP" => (dice.pick(&sizes[2..]), vec![result, a, b, c]),
        "LOAD_GLOBAL" | "STORE_GLOBAL" => (dice.pick(&sizes), vec![result, symbol]),
        "LOADU_GLOBAL" => (dice.pick(&sizes[..3]), vec![result, symbol]),
        _ => return constant(desc, 64, dice),
    })
}

/// The exchange happens in half of the runs.
fn prepare_riscv(desc: &InstDesc, shape: Shape, inputs: &[Operand], state: &mut State, dice: &mut Dice) {
    if desc.name == "CAS_LOOP" {
        state[place(inputs[0])] = MEMORY;
        state[place(inputs[1])] = signed(shape.bits(), AT_MEMORY.into()) as u64 + dice.pick(&[0, 1]);
    }
}

fn link_riscv(code: &mut [u8]) {
    const AUIPC: u32 = 0x17;
    const LUI: u32 = 0x37;
    if let Some(first) = code.first_chunk_mut()
        && u32::from_le_bytes(*first) & 0x7f == AUIPC
    {
        *first = (u32::from_le_bytes(*first) & 0xf80 | LUI | MEMORY as u32).to_le_bytes();
    }
}

/// Addresses get a base and stay near it, and implied operands are named.
fn tame_x86(desc: &InstDesc, operands: &mut [Operand]) -> bool {
    let (rax, rdx) = (register(0), register(2));
    let implied: &[Operand] = match (desc.name, &mut *operands) {
        (_, [.., base, index, displacement, Operand::Imm(scale_and_segment)])
            if desc.properties.intersects(Properties::LOADS | Properties::STORES) =>
        {
            (*displacement, *scale_and_segment) = (Operand::Imm(8), *scale_and_segment & 3);
            return matches!(base, Operand::Phys(_)) && base != index;
        }
        ("DIV" | "IDIV", [.., divisor]) if [rax, rdx].contains(divisor) => return false,
        ("DIV" | "IDIV", _) => &[rax, rdx, rax, rdx],
        ("MUL_WIDE" | "IMUL_WIDE", _) => &[rax, rdx, rax],
        ("MULX", &mut [high, low, ..]) => &[high, low, rdx],
        _ => &[],
    };
    operands[..implied.len()].copy_from_slice(implied);
    true
}

/// No quotient overflows.
fn prepare_x86(desc: &InstDesc, shape: Shape, inputs: &[Operand], state: &mut State, _: &mut Dice) {
    if let ("DIV" | "IDIV", &[low, high, divisor]) = (desc.name, inputs) {
        let read = low_bits(shape.bits()) as u64;
        let is_negative = desc.name == "IDIV" && signed(shape.bits(), state[place(low)].into()) < 0;
        state[place(high)] = state[place(high)] & !read | if is_negative { read } else { 0 };
        state[place(divisor)] = state[place(divisor)] & !1 | 2;
    }
}
