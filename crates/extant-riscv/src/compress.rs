//! The 16-bit form of an instruction, worked out from its 32-bit form as the assemblers do.

use extant_asm::forms::fits_signed;

use crate::relocations::{Scatter, scatter};

const LOAD: u32 = 0x03;
const LOAD_FLOAT: u32 = 0x07;
const IMMEDIATE: u32 = 0x13;
const IMMEDIATE_WORD: u32 = 0x1b;
const STORE: u32 = 0x23;
const STORE_FLOAT: u32 = 0x27;
const REGISTER: u32 = 0x33;
const UPPER: u32 = 0x37;
const REGISTER_WORD: u32 = 0x3b;
const BRANCH: u32 = 0x63;
const JUMP_REGISTER: u32 = 0x67;
const JUMP: u32 = 0x6f;

const SP: u32 = 2;
const SIX_BITS: Scatter = &[(0, 5, 2), (5, 1, 12)];

/// The fields of a 32-bit instruction.
#[derive(Clone, Copy)]
struct Word {
    major: u32,
    minor: u32,
    rd: u32,
    rs1: u32,
    rs2: u32,
    immediate: i64,
}

/// The compressed form of `word`, if it has one. A branch must have no distance yet.
pub fn compress(word: u32) -> Option<u16> {
    let register = |position: u32| word >> position & 31;
    let immediate = i64::from(word as i32 >> 20);
    let parts = Word {
        major: word & 0x7f,
        minor: word >> 12 & 7,
        rd: register(7),
        rs1: register(15),
        rs2: register(20),
        immediate,
    };
    let Word { rd, rs1, rs2, minor, .. } = parts;
    let upper = i64::from(word as i32 >> 12);
    let half = match parts.major {
        LOAD | LOAD_FLOAT => parts.access(rd, immediate, false)?,
        STORE | STORE_FLOAT => parts.access(rs2, immediate & !31 | i64::from(rd), true)?,
        IMMEDIATE if minor == 0 => parts.addition()?,
        IMMEDIATE | IMMEDIATE_WORD if rd == rs1 && rd != 0 => parts.in_place()?,
        REGISTER | REGISTER_WORD => parts.of_registers()?,
        UPPER if rd != 0 && rd != SP && upper != 0 && fits_signed(upper, 6) => {
            0x6001 | rd << 7 | scatter(upper, SIX_BITS)
        }
        BRANCH if minor <= 1 && rs2 == 0 => 0xc001 | minor << 13 | popular(rs1)? << 7,
        JUMP if rd == 0 => 0xa001,
        JUMP_REGISTER if rd <= 1 && rs1 != 0 && immediate == 0 => 0x8002 | rd << 12 | rs1 << 7,
        _ if word == 0x0010_0073 => 0x9002,
        _ if word == 0xc000_1073 => 0,
        _ => return None,
    };
    Some(half as u16)
}

/// The 3-bit number of one of the eight registers that have one.
fn popular(register: u32) -> Option<u32> {
    (register >> 3 == 1).then_some(register & 7)
}

/// The bits of `value` in their places, if it has no others.
fn exactly(value: i64, runs: Scatter) -> Option<u32> {
    let mask: i64 = runs.iter().map(|&(lowest, count, _)| ((1 << count) - 1) << lowest).sum();
    (value & !mask == 0).then(|| scatter(value, runs))
}

impl Word {
    fn access(self, data: u32, offset: i64, is_store: bool) -> Option<u32> {
        let kind = match (self.major, self.minor) {
            (LOAD_FLOAT | STORE_FLOAT, 3) => 1,
            (LOAD | STORE, 2 | 3) if is_store || data != 0 => self.minor,
            _ => return None,
        };
        let (opcode, is_word) = (u32::from(is_store) << 15 | kind << 13, kind == 2);
        if self.rs1 != SP {
            let runs: Scatter = if is_word { &[(6, 1, 5), (2, 1, 6), (3, 3, 10)] } else { &[(6, 2, 5), (3, 3, 10)] };
            return Some(opcode | popular(data)? << 2 | popular(self.rs1)? << 7 | exactly(offset, runs)?);
        }
        let runs: Scatter = match (is_store, is_word) {
            (false, true) => &[(6, 2, 2), (2, 3, 4), (5, 1, 12)],
            (false, false) => &[(6, 3, 2), (3, 2, 5), (5, 1, 12)],
            (true, true) => &[(6, 2, 7), (2, 4, 9)],
            (true, false) => &[(6, 3, 7), (3, 3, 10)],
        };
        Some(opcode | 2 | data << if is_store { 2 } else { 7 } | exactly(offset, runs)?)
    }

    /// `addi`, with its aliases `li` and `mv`.
    fn addition(self) -> Option<u32> {
        let Word { rd, rs1, immediate, .. } = self;
        let is_small = fits_signed(immediate, 6);
        Some(match () {
            () if rd == 0 => return None,
            () if rs1 == 0 && is_small => 0x4001 | rd << 7 | scatter(immediate, SIX_BITS),
            () if immediate == 0 => 0x8002 | rd << 7 | rs1 << 2,
            () if rd == rs1 && is_small => 0x0001 | rd << 7 | scatter(immediate, SIX_BITS),
            () if rs1 != SP => return None,
            () if rd == SP && fits_signed(immediate, 10) => {
                0x6101 | exactly(immediate & 0x3ff, &[(5, 1, 2), (7, 2, 3), (6, 1, 5), (4, 1, 6), (9, 1, 12)])?
            }
            () => popular(rd)? << 2 | exactly(immediate, &[(3, 1, 5), (2, 1, 6), (6, 4, 7), (4, 2, 11)])?,
        })
    }

    /// The other instructions with an immediate, where they overwrite their input.
    fn in_place(self) -> Option<u32> {
        let opcode = match (self.major, self.minor, self.immediate) {
            (IMMEDIATE_WORD, 0, -32..32) => 0x2001 | self.rd << 7,
            (IMMEDIATE, 1, 1..64) => 0x0002 | self.rd << 7,
            (IMMEDIATE, 5, 1..64) => 0x8001 | popular(self.rd)? << 7,
            (IMMEDIATE, 5, 0x401..0x440) => 0x8401 | popular(self.rd)? << 7,
            (IMMEDIATE, 7, -32..32) => 0x8801 | popular(self.rd)? << 7,
            _ => return None,
        };
        Some(opcode | scatter(self.immediate, SIX_BITS))
    }

    fn of_registers(self) -> Option<u32> {
        let Word { rd, rs1, rs2, .. } = self;
        let group = self.immediate >> 5;
        let commutes = group == 0;
        let other = if rd == rs1 { rs2 } else { Some(rs1).filter(|_| rd == rs2 && commutes)? };
        let opcode = match (self.major, group, self.minor) {
            (REGISTER, 0, 0) if rd != 0 && other != 0 => return Some(0x9002 | rd << 7 | other << 2),
            (REGISTER, 0x20, 0) => 0x8c01,
            (REGISTER, 0, 4) => 0x8c21,
            (REGISTER, 0, 6) => 0x8c41,
            (REGISTER, 0, 7) => 0x8c61,
            (REGISTER_WORD, 0x20, 0) => 0x9c01,
            (REGISTER_WORD, 0, 0) => 0x9c21,
            _ => return None,
        };
        Some(opcode | popular(rd)? << 7 | popular(other)? << 2)
    }
}
