//! The register file. Floats of every type and vectors of up to 128 bits live in the low bits of an XMM register. That is
//! the low half of a YMM register, whose high half is a unit of its own.

use extant_mir::{ClassDesc, InstDesc, Machine, PhysReg, RegClass, RegDesc, Ty, Units};

macro_rules! general_registers {
    ($($name:ident $number:literal)*) => {
        $(#[doc = concat!("General register ", $number, ".")] pub const $name: PhysReg = PhysReg($number);)*
    };
}
general_registers!(RAX 0 RCX 1 RDX 2 RBX 3 RSP 4 RBP 5 RSI 6 RDI 7 R8 8 R9 9 R10 10 R11 11 R12 12 R13 13 R14 14 R15 15);

const FIRST_XMM: u16 = 16;
const FIRST_YMM: u16 = 32;
const FIRST_X87: u16 = 48;

/// The register `xmm{number}`.
pub const fn xmm(number: u16) -> PhysReg {
    PhysReg(FIRST_XMM + number)
}

/// The register `ymm{number}`.
pub const fn ymm(number: u16) -> PhysReg {
    PhysReg(FIRST_YMM + number)
}

/// The types of the results that a function may leave on the x87 stack.
const X87_TYPES: [Ty; 3] = [Ty::F32, Ty::F64, Ty::F80];

/// Stands for a result of type `ty` at `depth` (0 or 1) on the x87 stack.
///
/// To the allocator it is another name of `xmm14` or `xmm15`. Calls and returns move it when they are expanded.
pub fn x87_result(ty: Ty, depth: u16) -> Option<PhysReg> {
    let kind = X87_TYPES.iter().position(|&known| known == ty)?;
    (depth < 2).then_some(PhysReg(FIRST_X87 + 2 * kind as u16 + depth))
}

/// If `register` is an [`x87_result`], its type.
pub fn x87_type(register: PhysReg) -> Option<Ty> {
    register.0.checked_sub(FIRST_X87).map(|index| X87_TYPES[usize::from(index / 2)])
}

/// The number of `register` in instructions.
pub const fn number(register: PhysReg) -> u8 {
    (if register.0 < FIRST_X87 { register.0 % 16 } else { 14 + register.0 % 2 }) as u8
}

/// Whether `register` is a general one.
pub const fn is_general(register: PhysReg) -> bool {
    register.0 < FIRST_XMM
}

/// Whether `register` is a YMM one.
pub const fn is_wide(register: PhysReg) -> bool {
    FIRST_YMM <= register.0 && register.0 < FIRST_X87
}

/// Whether a `ty` takes a YMM register.
pub const fn is_wide_type(ty: Ty) -> bool {
    ty.total_bits() > 128
}

/// General registers.
pub const GPR: RegClass = RegClass(0);
/// XMM registers.
pub const XMM: RegClass = RegClass(1);
/// YMM registers.
pub const YMM: RegClass = RegClass(2);

/// The high halves of the YMM registers.
pub const HIGH_HALVES: Units = 0xffff << FIRST_YMM;

/// What a callee must preserve, in the order in which it pushes them.
pub const SAVED: [PhysReg; 6] = [RBP, R15, R14, R13, R12, RBX];

/// What a callee must preserve.
pub const CALLEE_SAVED: Units = 1 << RBX.0 | 1 << RBP.0 | 0xf << R12.0;

/// What a call may overwrite. No value is in a high half alone, so those need not be named.
pub const CALL_CLOBBERED: Units = 0xffff_ffff & !CALLEE_SAVED & !(1 << RSP.0);

/// The names of the general registers, for 1, 2, 4 and 8 bytes.
pub const NAMES: [[&str; 16]; 4] = [
    ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"],
    ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"],
    [
        "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d",
        "r15d",
    ],
    ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"],
];

const DWARF_NUMBERS: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

fn describe_register(register: PhysReg) -> RegDesc {
    let encoding = number(register);
    let index = usize::from(encoding);
    if is_general(register) {
        let (name, dwarf) = (NAMES[3][index].into(), DWARF_NUMBERS[index]);
        return RegDesc { name, encoding, dwarf, units: 1 << index, class: GPR, parts: Vec::new() };
    }
    let (dwarf, low) = (17 + index as u16, xmm(encoding.into()));
    if is_wide(register) {
        let units = 1 << low.0 | 1 << register.0;
        return RegDesc { name: format!("ymm{index}"), encoding, dwarf, units, class: YMM, parts: vec![low] };
    }
    let name = x87_type(register).map_or_else(|| format!("xmm{index}"), |ty| format!("st{}_{ty}", index % 2));
    RegDesc { name, encoding, dwarf, units: 1 << low.0, class: XMM, parts: Vec::new() }
}

/// The machine with these registers, and the instructions of `tables`.
pub fn machine(tables: &'static [&'static [InstDesc]]) -> Machine {
    // Registers that need no saving come first, and of those the ones that need no prefix.
    let general = vec![RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R14, R15, R12, R13];
    Machine {
        name: "x86_64",
        word: Ty::I64,
        registers: (0..FIRST_X87 + 2 * X87_TYPES.len() as u16).map(PhysReg).map(describe_register).collect(),
        classes: vec![
            ClassDesc { name: "gpr", registers: general, superclass: GPR, bytes: 8 },
            ClassDesc { name: "xmm", registers: (0..16).map(xmm).collect(), superclass: XMM, bytes: 16 },
            ClassDesc { name: "ymm", registers: (0..16).map(ymm).collect(), superclass: YMM, bytes: 32 },
        ],
        tables,
        class_for: |ty| match ty.is_scalar_int() {
            true => GPR,
            false if is_wide_type(ty) => YMM,
            false => XMM,
        },
        callee_saved: CALLEE_SAVED,
        stack_pointer: RSP,
    }
}
