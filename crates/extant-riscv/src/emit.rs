//! Encodes and prints instructions, and describes the ELF format of the target.

use extant_asm::forms::{AnyForm, Dice};
use extant_asm::{Assembler, CodeBuffer, Printer};
use extant_codegen::branches::Branches;
use extant_codegen::emit::{Emission, TypeSizes};
use extant_mir::{Function, Inst, Opcode, Operand, Shape};
use extant_object::{Attribute, Attributes, DataRelocations, DwarfFrames, Machine as ObjectMachine, abi};

use crate::compress::compress;
use crate::fields::Field;
use crate::registers::{RA, SP};
use crate::relocations::Pair;
use crate::table::*;
use crate::{Features, RiscV};

const AUIPC: u32 = 0x17;
const TAG_STACK_ALIGN: u8 = 4;
const TAG_ARCH: u8 = 5;

static OBJECT_MACHINE: ObjectMachine = ObjectMachine {
    elf_machine: abi::EM_RISCV,
    pointer_size: 8,
    explicit_addends: true,
    data: DataRelocations {
        absolute32: abi::R_RISCV_32,
        absolute64: Some(abi::R_RISCV_64),
        relative32: abi::R_RISCV_32_PCREL,
        relative64: None,
    },
    code_marker: Some("$x"),
    fill_with_nops,
    type_sigil: '@',
    frames: DwarfFrames {
        stack_pointer: SP.0,
        return_address: RA.0,
        call_pushes_return_address: false,
        code_alignment: 1,
        data_alignment: -8,
    },
};

fn fill_with_nops(gap: &mut [u8]) {
    for nop in gap.rchunks_mut(4) {
        match nop {
            [_, _, _, _] => nop.copy_from_slice(&[0x13, 0, 0, 0]),
            [.., low, high] => (*low, *high) = (1, 0),
            _ => {}
        }
    }
}

/// One instruction, with zeros where an address goes.
struct Encoding {
    bits: u32,
    length: usize,
    /// Its last field, and that field's operand. An address is always the last.
    last: Option<(Field, Operand)>,
}

impl RiscV {
    fn encoding(&self, function: &Function, inst: Inst, code: &mut CodeBuffer) -> Encoding {
        let (form, shape, operands) =
            (&ROWS[function[inst].opcode().row()], function[inst].shape, function.operands(inst));
        let word = form.word(shape, operands, code);
        let last = form.split(operands).last().map(|(field, own)| (field, own[0]));
        let may_shrink = match last {
            Some((Field::Far(_) | Field::ThreadHigh | Field::ThreadLow, _)) => false,
            Some((Field::Target(_), _)) => shape == Shape::NONE,
            _ => true,
        };
        match if may_shrink && self.has(Features::C) { compress(word) } else { None } {
            Some(half) => Encoding { bits: half.into(), length: 2, last },
            None => Encoding { bits: word, length: 4, last },
        }
    }

    /// How many bytes an instruction takes, if it names no symbol.
    pub(crate) fn length(&self, function: &Function, inst: Inst) -> i64 {
        self.encoding(function, inst, &mut CodeBuffer::default()).length as i64
    }

    /// `llvm-mc` compresses a branch by itself only if it names a label.
    fn print_short_skip(&self, function: &Function, inst: Inst, text: &mut Printer<'_>) -> Option<()> {
        let (mnemonic, target) = match function[inst].opcode() {
            BEQ => ("c.beqz", 2),
            BNE => ("c.bnez", 2),
            J => ("c.j", 0),
            _ => return None,
        };
        let inputs = function.inputs(inst);
        let Operand::Imm(distance) = inputs[target] else { return None };
        (self.length(function, inst) == 2).then(|| match inputs[0] {
            Operand::Phys(tested) => {
                write!(text, "{mnemonic}\t{}, .{distance:+}", function.machine.register(tested).name)
            }
            _ => write!(text, "{mnemonic}\t.{distance:+}"),
        })
    }
}

/// Appends the `auipc` of the base register of the instruction `word`, which is to come next.
pub fn start_pair(pair: &'static Pair, address: Operand, word: u32, code: &mut CodeBuffer) {
    let start = code.offset();
    code.fixup(&pair.high, address);
    code.put_u32(AUIPC | (word >> 15 & 31) << 7);
    if let Some(low) = &pair.low {
        code.fixup_to_instruction(low, start);
    }
}

/// `llvm-mc` takes no quotes after `call` or `tail`, so a name that needs them goes into a relocation of its own.
fn print_call(is_tail: bool, callee: Operand, text: &mut Printer<'_>) {
    if let Some(name) = text.bare_name(callee) {
        return write!(text, "{}\t{name}", if is_tail { "tail" } else { "call" });
    }
    let (base, link) = if is_tail { ("t1", "zero") } else { ("ra", "ra") };
    text.push(".option\tpush\n\t.option\tnorvc\n\t.reloc\t., R_RISCV_CALL_PLT, ");
    text.address(callee);
    write!(text, "\n\tauipc\t{base}, 0\n\tjalr\t{link}, 0({base})\n\t.option\tpop");
}

impl extant_asm::Encoding for RiscV {
    fn object_machine(&self) -> &'static ObjectMachine {
        &OBJECT_MACHINE
    }

    fn assembler(&self) -> Option<&dyn Assembler> {
        Some(self)
    }
}

impl Emission for RiscV {
    fn elf_flags(&self) -> u32 {
        abi::EF_RISCV_FLOAT_ABI_DOUBLE.0 | if self.has(Features::C) { abi::EF_RISCV_RVC.0 } else { 0 }
    }

    fn attributes(&self, _sizes: TypeSizes) -> Option<Attributes> {
        let entries =
            vec![(TAG_STACK_ALIGN, Attribute::Number(16)), (TAG_ARCH, Attribute::Text(self.features.architecture()))];
        Some(Attributes { section: b".riscv.attributes", vendor: "riscv", entries })
    }

    fn file_directives(&self, _sizes: TypeSizes) -> String {
        let architecture = self.features.architecture();
        format!(
            "\t.attribute\tstack_align, 16\n\t.attribute\tarch, \"{architecture}\"\n\t.option\tnorelax\n\t.option\tpic\n"
        )
    }

    fn directives(&self) -> String {
        let compression = if self.has(Features::C) { "rvc" } else { "norvc" };
        format!("\t.option\tarch, {}\n\t.option\t{compression}\n", self.features.switches())
    }

    fn function_align_log2(&self, _prefer_size: bool) -> u8 {
        if self.has(Features::C) { 1 } else { 2 }
    }

    fn encode(&self, function: &Function, inst: Inst, code: &mut CodeBuffer) {
        let Encoding { bits, length, last } = self.encoding(function, inst, code);
        let bytes = &mut bits.to_le_bytes()[..length];
        match last {
            Some((Field::Target(reach), target)) => {
                let kind = if length == 2 { reach.short } else { reach.full };
                match target {
                    Operand::Imm(distance) => assert!((kind.patch)(bytes, distance), "a skip is short"),
                    edge => code.fixup(kind, edge),
                }
            }
            Some((Field::Far(pair), address)) => start_pair(pair, address, bits, code),
            _ => {}
        }
        code.put(bytes);
    }

    fn print(&self, function: &Function, inst: Inst, text: &mut Printer<'_>) {
        let (opcode, operands) = (function[inst].opcode(), function.operands(inst));
        if matches!(opcode, CALL_SYMBOL | TAIL) {
            print_call(opcode == TAIL, operands[0], text);
        } else if self.print_short_skip(function, inst, text).is_none() {
            ROWS[opcode.row()].print(function[inst].shape, operands, text);
        }
    }

    fn sample(&self, opcode: Opcode, dice: &mut Dice) -> Option<(Shape, Vec<Operand>)> {
        ROWS[opcode.row()].sample(dice)
    }

    fn relax(&self, function: &mut Function, branch: Inst) -> bool {
        match function[branch].opcode() {
            FAR_JUMP => return false,
            _ if self.length(function, branch) == 2 => function[branch].shape = Shape::S32,
            J => {
                function.set_opcode(branch, FAR_JUMP);
                function[branch].shape = Shape::NONE;
                // Only a relaxed branch skips a jump.
                let skips = |&before: &Inst| {
                    opposite(function[before].opcode()).is_some()
                        && matches!(function.inputs(before)[2], Operand::Imm(1..))
                };
                if let Some(skip) = function.previous(branch).filter(skips) {
                    function.set_input(skip, 2, function.inputs(skip)[2].imm() + 4);
                }
            }
            _ => {
                let edge = function.inputs(branch)[2];
                self.invert(function, branch);
                function[branch].shape = Shape::NONE;
                function.set_input(branch, 2, self.length(function, branch) + 4);
                function.at(function.after(branch), function[branch].origin).emit_shaped(J, Shape::S32, (), edge);
            }
        }
        true
    }
}

/// The conditional branch that is taken exactly when `opcode` is not.
fn opposite(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        BEQ => BNE,
        BNE => BEQ,
        BLT => BGE,
        BGE => BLT,
        BLTU => BGEU,
        BGEU => BLTU,
        _ => return None,
    })
}

impl Branches for RiscV {
    fn invert(&self, function: &mut Function, branch: Inst) -> bool {
        opposite(function[branch].opcode()).map(|opcode| function.set_opcode(branch, opcode)).is_some()
    }

    fn is_indirect(&self, function: &Function, branch: Inst) -> bool {
        function[branch].opcode() == JR
    }
}
