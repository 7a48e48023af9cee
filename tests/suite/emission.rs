//! The shared emitter and ELF writer on a made-up machine with x86's two sizes of jump and ARM's 32-bit REL objects.

use std::cell::Cell;
use std::path::Path;

use anyhow::{Result, ensure};
use extant_asm::forms::Dice;
use extant_asm::{CodeBuffer, Encoding, Names, Printer};
use extant_codegen::emit::*;
use extant_mir::{Block, EntityRef, Flags, Function, Inst, Opcode, Operand, Origin, Position, Shape, op};
use extant_object::{
    Atom, Binding, DataRelocations, DwarfFrames, FixupKind, Formula, Machine as ObjectMachine, Object, Section,
    SectionKind, Symbol, SymbolId, SymbolTable, Target, Value, abi,
};
use libtest_mimic::Trial;

use crate::tools::{llvm, run, trial};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("emission/random-jumps", |_| random_jumps()),
        trial("emission/chain-of-jumps", |_| chain_of_jumps()),
        trial("emission/implicit-addends", implicit_addends),
    ]
}

const FILLER: u8 = 0x90;
const SHORT_JUMP: u8 = 0xeb;
const LONG_JUMP: u8 = 0xe9;

static SHORT: FixupKind = FixupKind {
    relocation: abi::R_ARM_NONE,
    formula: Formula::Relative,
    patch: |field, value| i8::try_from(value).map(|value| field[0] = value as u8).is_ok(),
    growth: 3,
};
static LONG: FixupKind = FixupKind {
    patch: |field, value| i32::try_from(value).map(|value| field[..4].copy_from_slice(&value.to_le_bytes())).is_ok(),
    growth: 0,
    ..SHORT
};

static MACHINE: ObjectMachine = ObjectMachine {
    elf_machine: abi::EM_ARM,
    pointer_size: 4,
    explicit_addends: false,
    data: DataRelocations {
        absolute32: abi::R_ARM_ABS32,
        absolute64: None,
        relative32: abi::R_ARM_REL32,
        relative64: None,
    },
    code_marker: None,
    fill_with_nops: |gap| gap.fill(FILLER),
    type_sigil: '%',
    frames: DwarfFrames {
        stack_pointer: 13,
        return_address: 14,
        call_pushes_return_address: false,
        code_alignment: 1,
        data_alignment: -4,
    },
};

/// Each block is one `JUMP`, with its edge and then the number of filler bytes that follow it. `COLD` makes it long.
#[derive(Default)]
struct Jumps {
    encoded: Cell<usize>,
}

impl Encoding for Jumps {
    fn object_machine(&self) -> &'static ObjectMachine {
        &MACHINE
    }
}

impl Emission for Jumps {
    fn directives(&self) -> String {
        String::new()
    }

    fn function_align_log2(&self, _: bool) -> u8 {
        0
    }

    fn encode(&self, function: &Function, inst: Inst, code: &mut CodeBuffer) {
        self.encoded.set(self.encoded.get() + 1);
        let is_long = function[inst].flags.contains(Flags::COLD);
        let (opcode, kind, size) = if is_long { (LONG_JUMP, &LONG, 4) } else { (SHORT_JUMP, &SHORT, 1) };
        code.put(&[opcode]);
        code.fixup_plus(kind, function.inputs(inst)[0], -size);
        code.put(&[0; 4][..size as usize]);
        code.put(&vec![FILLER; function.inputs(inst)[1].imm() as usize]);
    }

    fn print(&self, _: &Function, _: Inst, _: &mut Printer<'_>) {
        unreachable!("no listing is asked for")
    }

    fn sample(&self, _: Opcode, _: &mut Dice) -> Option<(Shape, Vec<Operand>)> {
        None
    }

    fn relax(&self, function: &mut Function, branch: Inst) -> bool {
        !std::mem::replace(&mut function[branch].flags, Flags::COLD).contains(Flags::COLD)
    }
}

struct Jump {
    to: usize,
    filler: i64,
    align_log2: u8,
}

/// Emits the jumps, and checks that each lands on its block and was encoded at most twice. Returns how many are long.
fn emit_and_check(jumps: &[Jump]) -> Result<usize> {
    let mut function = Function::new(&extant_aarch64::MACHINE);
    for jump in jumps {
        let block = function.add_block();
        function[block].align_log2 = jump.align_log2;
        let inputs = (Operand::edge(Block::new(jump.to)), jump.filler);
        function.at(Position::End(block), Origin::NONE).emit(op::JUMP, (), inputs);
    }
    let placement = Placement {
        names: Names { owner: SymbolId(0), symbols: &SymbolTable::new(Vec::new()), local_aliases: &[] },
        section: Section::new(b".text", SectionKind::CODE),
        align: 1,
        stands_alone: false,
        addressed_blocks: &[],
        needs_unwind_table: false,
        forces_debug_frame: false,
        uses_b_key: false,
        needs_listing: false,
        directives: "",
    };
    let (target, mut atoms) = (Jumps::default(), Vec::new());
    ensure!(Emitter::default().emit(&mut function, &target, &placement, &mut atoms).is_ok(), "emission failed");
    ensure!(target.encoded.get() <= 2 * jumps.len(), "the function was encoded more than twice");

    let decoded = decode(&atoms[0].bytes);
    ensure!(decoded.len() == jumps.len(), "there are {} jumps", decoded.len());
    for (jump, &(start, destination, _)) in jumps.iter().zip(&decoded) {
        ensure!(destination == decoded[jump.to].0, "the jump at {start} misses its block");
        ensure!(start % (1 << jump.align_log2) == 0, "the block at {start} is not aligned");
    }
    Ok(decoded.iter().filter(|&&(.., is_long)| is_long).count())
}

/// Where each jump is, where it goes, and whether it is long.
fn decode(bytes: &[u8]) -> Vec<(i64, i64, bool)> {
    let (mut jumps, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let (size, distance) = match bytes[at..] {
            [SHORT_JUMP, distance, ..] => (2, i32::from(distance as i8)),
            [LONG_JUMP, a, b, c, d, ..] => (5, i32::from_le_bytes([a, b, c, d])),
            _ => (1, 0),
        };
        jumps.extend((size > 1).then_some((at as i64, (at + size) as i64 + i64::from(distance), size == 5)));
        at += size;
    }
    jumps
}

fn random_jumps() -> Result<()> {
    const COUNT: i64 = 300;
    let mut dice = Dice(7);
    for _ in 0..200 {
        let mut jump = |from: i64| Jump {
            to: (from + dice.between(-16, 16)).clamp(0, COUNT - 1) as usize,
            filler: dice.between(0, 14),
            align_log2: dice.pick(&[0, 0, 0, 0, 0, 4]),
        };
        let long = emit_and_check(&(0..COUNT).map(&mut jump).collect::<Vec<_>>())?;
        ensure!((1..COUNT as usize * 2 / 3).contains(&long), "{long} jumps are long");
    }
    Ok(())
}

/// Each jump just reaches over the next, so the last one's growth pushes all the others out of range, one by one.
fn chain_of_jumps() -> Result<()> {
    const COUNT: usize = 100_000;
    let chain = |last_to: usize| {
        let to = move |from: usize| if from + 1 == COUNT { last_to } else { (from + 2).min(COUNT) };
        (0..=COUNT).map(|from| Jump { to: to(from), filler: 62, align_log2: 0 }).collect::<Vec<_>>()
    };
    ensure!(emit_and_check(&chain(COUNT))? == 0, "a jump that reaches was made long");
    ensure!(emit_and_check(&chain(0))? >= COUNT, "a jump that cannot reach is short");
    Ok(())
}

/// The words that a linker makes of a REL object are those that it makes of the same module's text.
fn implicit_addends(folder: &Path) -> Result<()> {
    let object = || {
        let defined =
            |name: &[u8], binding| Symbol { binding, value: Value::Defined, ..Symbol::undefined(name.into()) };
        let symbols = vec![defined(b"table", Binding::Global), defined(b"text", Binding::Private)];
        let [table, text] = [0, 1].map(|index| Target::Symbol(SymbolId(index)));
        let mut object = Object::new(&MACHINE, SymbolTable::new(symbols));
        let mut words = Atom::new(Section::new(b".data", SectionKind::DATA), 4);
        words.symbol = Some(SymbolId(0));
        words.push_reference(4, table, None, 8);
        words.push_reference(4, text, None, -3);
        words.push_reference(4, text, Some(table), 5);
        object.add_atom(words);
        for symbol in [None, Some(SymbolId(1))] {
            let mut atom = Atom::new(Section::new(b".rodata", SectionKind::READ_ONLY), 4);
            atom.symbol = symbol;
            atom.push_number(4, 1);
            object.add_atom(atom);
        }
        object
    };
    object().write_elf(&mut std::fs::File::create(folder.join("direct.o"))?)?;
    object().write_assembly(&mut std::fs::File::create(folder.join("words.s"))?)?;
    run(llvm("llvm-mc").args(["-triple=armv7", "-filetype=obj", "words.s", "-o", "text.o"]).current_dir(folder))?;
    for input in ["direct.o", "text.o"] {
        let addresses = ["--section-start=.rodata=0x20000", "-Tdata=0x30000", "--entry=0", "-o", "linked", input];
        run(llvm("ld.lld").args(addresses).current_dir(folder))?;
        let dump = run(llvm("llvm-objdump").args(["-s", "-j", ".data", "linked"]).current_dir(folder))?;
        ensure!(dump.contains("08000300 01000200 0900ffff"), "{input} links to\n{dump}");
    }
    Ok(())
}
