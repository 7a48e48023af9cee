//! Checks that the assembly text of each program under `tests/run` means the same as its object, to both assemblers.
//!
//! An assembler may leave to the linker what extant fills in itself, so the objects are compared after linking.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::programs::Program;
use crate::tools::{Assembler, Target, llvm, run, trial};

pub fn trials() -> Vec<Trial> {
    let compare = |program: Program| {
        trial(format!("assembly/{}", program.name), move |folder| {
            let ir = program.ir("-O2", folder)?;
            Assembler::BOTH.into_iter().try_for_each(|assembler| check(program.target, &ir, assembler, folder))
        })
    };
    Program::all().into_iter().map(compare).collect()
}

fn check(target: &Target, ir: &Path, assembler: Assembler, folder: &Path) -> Result<()> {
    let ir = &if target.name == "x86_64" { without_aligned_loops(ir, folder)? } else { ir.to_owned() };
    let (object, text) = (folder.join("direct.o"), folder.join("code.s"));
    // GNU `as` may not compress a RISC-V branch that only just reaches.
    let features = matches!((target.name, assembler), ("riscv64", Assembler::Gnu)).then_some("-mattr=-c");
    for (file_type, output) in [("-filetype=obj", &object), ("-filetype=asm", &text)] {
        run(target.extant_llc().args(features).args(["-relocation-model=pic", file_type, "-o"]).args([output, ir]))?;
    }
    let symbols = run(llvm("llvm-nm").args(["--extern-only", "--just-symbol-name"]).arg(&object))?;
    let assembled = folder.join(format!("{assembler:?}.o"));
    run(target.assembler(assembler).arg(&text).arg("-o").arg(&assembled))?;
    ensure!(
        image(target, &assembled, &symbols)? == image(target, &object, &symbols)?,
        "{assembler:?} makes other code or data in {folder:?}"
    );
    ensure!(unwind_rows(&assembled)? == unwind_rows(&object)?, "{assembler:?} makes other unwind tables in {folder:?}");
    Ok(())
}

/// With padding between them, there is more than one way to pick which branches are short.
fn without_aligned_loops(ir: &Path, folder: &Path) -> Result<PathBuf> {
    let small = folder.join("small.ll");
    fs::write(&small, fs::read_to_string(ir)?.replace(" nounwind uwtable ", " optsize nounwind uwtable "))?;
    Ok(small)
}

/// The memory of the object when it is linked alone. Naming the `symbols` first fixes the order of the GOT.
fn image(target: &Target, object: &Path, symbols: &str) -> Result<Vec<u8>> {
    let (script, image) = (object.with_extension("script"), object.with_extension("image"));
    let outputs =
        [".text", ".rodata", ".gcc_except_table", ".data", ".bss"].map(|n| format!("{n} : {{ *(SORT({n}*)) }}"));
    fs::write(&script, format!("SECTIONS {{ {} /DISCARD/ : {{ *(.eh_frame) }} }}", outputs.join(" ")))?;
    let mut link = llvm("ld.lld");
    link.args(["--no-relax", "--entry=0", "--unresolved-symbols=ignore-all", "--script"]).arg(script);
    // GNU `as` for x86-64 names the table whenever it is used, which gives it a header.
    link.args((target.name == "x86_64").then_some("--undefined=_GLOBAL_OFFSET_TABLE_"));
    run(link.args(symbols.lines().flat_map(|name| ["-u", name])).arg(object).arg("-o").arg(&image))?;
    run(llvm("llvm-objcopy").args(["-O", "binary"]).arg(&image))?;
    let mut bytes = fs::read(image)?;
    if target.name == "x86_64" {
        flatten_padding(&mut bytes);
    }
    Ok(bytes)
}

/// Turns x86's long instructions that do nothing into short ones, since each assembler cuts up a gap in its own way.
fn flatten_padding(bytes: &mut [u8]) {
    for start in 0..bytes.len() {
        let prefixes = bytes[start..].iter().take(7).take_while(|byte| matches!(byte, 0x66 | 0x2e)).count();
        let length = match bytes[start + prefixes..] {
            [0x90, ..] => 1,
            [0x0f, 0x1f, 0x00, ..] => 3,
            [0x0f, 0x1f, 0x40, 0, ..] => 4,
            [0x0f, 0x1f, 0x44, 0, 0, ..] => 5,
            [0x0f, 0x1f, 0x80, 0, 0, 0, 0, ..] => 7,
            [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0, ..] => 8,
            _ => continue,
        };
        bytes[start..][..prefixes + length].fill(0x90);
    }
}

/// The rules in force at each address, however they are encoded and ordered.
fn unwind_rows(object: &Path) -> Result<Vec<String>> {
    let dump = run(llvm("llvm-dwarfdump").arg("--eh-frame").arg(object))?;
    let mut rows: Vec<String> = dump.lines().filter(|line| line.contains(": CFA=")).map(Into::into).collect();
    rows.sort();
    Ok(rows)
}
