//! From an instruction's description and its operands to its bytes.

use extant_asm::CodeBuffer;
use extant_asm::forms::fits_signed;
use extant_mir::{Operand, Shape};

use super::*;
use crate::address::Reference;
use crate::registers::number;
use crate::relocations;

/// The numbers in `r/m`, and in the SIB byte's base, that mean something else than their register.
const SIB_FOLLOWS: u8 = 4;
const NO_BASE: u8 = 5;
const NO_INDEX: u8 = 4;

#[derive(Clone, Copy)]
enum Rm {
    None,
    InOpcode(u8),
    Register(u8),
    /// The numbers of the base and the index of an [`Address`].
    Memory(Option<u8>, Option<u8>),
}

/// An instruction with its operands sorted into the parts of the encoding.
struct Parts {
    bits: u32,
    reg: u8,
    rm: Rm,
    vex_register: u8,
    /// Without a REX prefix, the byte registers 4 to 7 are `ah` to `bh`.
    needs_rex: bool,
    immediate: i64,
    immediate_bytes: usize,
}

impl Form {
    /// Appends the instruction's bytes.
    pub fn encode(self, shape: Shape, operands: &[Operand], code: &mut CodeBuffer) {
        let bits = self.row.bits.wrapping_add(self.row.variant(shape).bits);
        let reg = (bits >> 8 & 7) as u8;
        let mut parts =
            Parts { bits, reg, rm: Rm::None, vex_register: 0, needs_rex: false, immediate: 0, immediate_bytes: 0 };
        let (mut next, mut has_address, mut destination) = (0, false, None);
        for field in self.fields() {
            match field {
                None => {}
                Some(Field::Memory) => has_address = true,
                Some(Field::FixedRm(number)) => parts.rm = Rm::Register(number),
                Some(Field::Tied | Field::Implied) => next += 1,
                Some(field @ (Field::Near | Field::Far)) => {
                    destination = Some((field, operands[next]));
                    next += 1;
                }
                Some(field) => {
                    parts.take(field, &operands[next], shape);
                    next += 1;
                }
            }
        }
        if has_address {
            parts.put_with_address(Address::read(&operands[next..]), code);
        } else {
            parts.prefer_short_prefix();
            parts.put_without_address(code);
        }
        put_low_bytes(code, parts.immediate, parts.immediate_bytes);
        match destination {
            None => {}
            Some((Field::Near, Operand::Imm(skipped))) => code.put(&[skipped as u8]),
            Some((Field::Near, block)) => {
                let is_conditional = self.row.fields[0] == Field::Cond;
                code.fixup_plus(
                    if is_conditional { &relocations::SHORT_BRANCH } else { &relocations::SHORT_JUMP },
                    block,
                    -1,
                );
                code.put(&[0]);
            }
            Some((_, place)) => {
                code.fixup_plus(&relocations::BRANCH, place, -4);
                code.put_u32(0);
            }
        }
    }
}

impl Parts {
    #[inline(always)]
    fn register(&mut self, kind: Kind, operand: &Operand, shape: Shape) -> u8 {
        let number = number(operand.phys());
        self.needs_rex |= number >= 4 && (kind == Kind::IntOf(1) || (kind == Kind::Int && shape == Shape::S8));
        number
    }

    #[inline(always)]
    fn take(&mut self, field: Field, operand: &Operand, shape: Shape) {
        match field {
            Field::Reg(kind) => self.reg = self.register(kind, operand, shape),
            Field::Rm(kind) | Field::Dest(kind) | Field::Direct(kind) => {
                self.rm = Rm::Register(self.register(kind, operand, shape));
            }
            Field::InOpcode(kind) => self.rm = Rm::InOpcode(self.register(kind, operand, shape)),
            Field::InVex(kind) => self.vex_register = self.register(kind, operand, shape),
            Field::InByte(_) => (self.immediate, self.immediate_bytes) = (i64::from(number(operand.phys())) << 4, 1),
            Field::Imm => self.take_immediate(operand.imm(), shape),
            Field::FullImm => (self.immediate, self.immediate_bytes) = (operand.imm(), shape.bits() as usize / 8),
            Field::Count if operand.imm() == 1 => self.bits += 0x10,
            Field::Byte | Field::Count => (self.immediate, self.immediate_bytes) = (operand.imm(), 1),
            Field::Cond => self.bits += operand.imm() as u32,
            _ => {}
        }
    }

    /// Picks the shortest opcode, as the assemblers do.
    #[inline(always)]
    fn take_immediate(&mut self, value: i64, shape: Shape) {
        let has_short_form = self.bits & HAS_SHORT_IMMEDIATE != 0;
        (self.immediate, self.immediate_bytes) = (value, shape.bits().min(32) as usize / 8);
        if has_short_form && shape != Shape::S8 && fits_signed(value, 8) {
            self.bits += 2;
            self.immediate_bytes = 1;
        } else if self.bits & HAS_ACCUMULATOR_FORM != 0 && matches!(self.rm, Rm::Register(0)) {
            const TEST_ACCUMULATOR: u32 = 0xa8;
            self.bits =
                self.bits & !0xfe | if has_short_form { u32::from(self.reg) << 3 | 4 } else { TEST_ACCUMULATOR };
            self.rm = Rm::None;
        }
    }

    /// The VEX prefix of two bytes can extend `reg` but not `r/m`, so the assemblers turn a move around.
    #[inline]
    fn prefer_short_prefix(&mut self) {
        const MOVDQ: u8 = 0x6f;
        if self.bits & (VEX | REVERSIBLE) == VEX | REVERSIBLE
            && let (0..8, Rm::Register(source @ 8..)) = (self.reg, self.rm)
        {
            (self.reg, self.rm) = (source, Rm::Register(self.reg));
            self.bits += if self.bits as u8 == MOVDQ { 0x10 } else { 1 };
        }
    }

    /// The bits W, R, X and B of a REX prefix.
    #[inline(always)]
    fn extension_bits(&self) -> u8 {
        let high = |number: Option<u8>| number.unwrap_or(0) >> 3;
        let index_and_base = match self.rm {
            Rm::None => 0,
            Rm::InOpcode(number) | Rm::Register(number) => number >> 3,
            Rm::Memory(base, index) => high(index) << 1 | high(base),
        };
        u8::from(self.bits & REX_W != 0) << 3 | self.reg >> 3 << 2 | index_and_base
    }

    #[inline(always)]
    fn put_prefixes(&self, code: &mut CodeBuffer) {
        let (map, prefix, extension) =
            ((self.bits >> 11 & 3) as u8, (self.bits >> 13 & 3) as u8, self.extension_bits());
        if self.bits & VEX != 0 {
            let last = (!self.vex_register & 15) << 3 | u8::from(self.bits & VEX_256 != 0) << 2 | prefix;
            return match (map, extension) {
                (1, 0 | 4) => code.put(&[0xc5, !extension >> 2 << 7 | last]),
                _ => code.put(&[0xc4, !extension << 5 | map, extension >> 3 << 7 | last]),
            };
        }
        let mut put_if = |is_present: bool, byte: u8| {
            if is_present {
                code.bytes.push(byte);
            }
        };
        if self.bits & (WORD_SIZE | LOCK) != 0 || prefix != 0 {
            put_if(self.bits & WORD_SIZE != 0, 0x66);
            put_if(self.bits & LOCK != 0, 0xf0);
            put_if(prefix != 0, [0, 0x66, 0xf3, 0xf2][usize::from(prefix)]);
        }
        put_if(extension != 0 || self.needs_rex, 0x40 | extension);
        put_if(map != 0, 0x0f);
        put_if(map > 1, if map == 2 { 0x38 } else { 0x3a });
    }

    #[inline(always)]
    fn put_without_address(&self, code: &mut CodeBuffer) {
        self.put_prefixes(code);
        let opcode = self.bits as u8;
        match self.rm {
            Rm::InOpcode(number) => code.put(&[opcode + (number & 7)]),
            Rm::Register(number) => code.put(&[opcode, triple(3, self.reg, number)]),
            _ => code.put(&[opcode]),
        }
    }

    #[inline(always)]
    fn put_with_address(&mut self, mut address: Address, code: &mut CodeBuffer) {
        let number_of = |register: Option<Operand>| register.map(|register| number(register.phys()));
        let (base, index) = (number_of(address.base), number_of(address.index));
        self.rm = Rm::Memory(base, index);
        if address.is_in_thread {
            code.put(&[0x64]);
        }
        self.put_prefixes(code);
        if address.reference == Reference::ThreadCall {
            code.fixup(&relocations::THREAD_CALL, std::mem::replace(&mut address.displacement, 0.into()));
        }
        code.put(&[self.bits as u8]);
        let (mode, bytes) = match (base, address.displacement) {
            (None, _) => (0, 4),
            (Some(base), Operand::Imm(0)) if base & 7 != NO_BASE => (0, 0),
            (_, Operand::Imm(offset)) if fits_signed(offset, 8) => (1, 1),
            _ => (2, 4),
        };
        match (base, index) {
            _ if address.is_relative() => code.put(&[triple(0, self.reg, NO_BASE)]),
            (Some(base), None) if base & 7 != SIB_FOLLOWS => code.put(&[triple(mode, self.reg, base)]),
            _ => code.put(&[
                triple(mode, self.reg, SIB_FOLLOWS),
                triple(address.scale_log2, index.unwrap_or(NO_INDEX), base.unwrap_or(NO_BASE)),
            ]),
        }
        if let Operand::Imm(offset) = address.displacement {
            return put_low_bytes(code, offset, bytes);
        }
        let kind = match address.reference {
            Reference::Direct => &relocations::RELATIVE,
            Reference::Got if self.bits & REX_W != 0 => &relocations::GOT_LOAD,
            Reference::Got => &relocations::GOT_BRANCH,
            Reference::ThreadOffset => &relocations::THREAD_OFFSET,
            Reference::GotThreadOffset => &relocations::GOT_THREAD_OFFSET,
            Reference::ThreadIndex => &relocations::THREAD_INDEX,
            Reference::ThreadDescriptor => &relocations::THREAD_DESCRIPTOR,
            Reference::ThreadCall | Reference::Here => unreachable!("it has no symbol as its displacement"),
        };
        let to_the_end = if address.is_relative() { 4 + self.immediate_bytes as i64 } else { 0 };
        code.fixup_plus(kind, address.displacement, -to_the_end);
        code.put_u32(0);
    }
}

/// Appends the `count` low bytes of `value`. A copy of a fixed length needs no call.
#[inline(always)]
fn put_low_bytes(code: &mut CodeBuffer, value: i64, count: usize) {
    if count != 0 {
        let end = code.bytes.len() + count;
        code.put(&value.to_le_bytes());
        code.bytes.truncate(end);
    }
}

/// A ModRM or SIB byte.
fn triple(high: u8, middle: u8, low: u8) -> u8 {
    high << 6 | (middle & 7) << 3 | low & 7
}
