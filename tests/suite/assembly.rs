//! Checks that the assembly text of each program under `tests/run` means the same as its object, to both assemblers.
//!
//! An assembler may leave to the linker what extant fills in itself, so the objects are compared after linking.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::programs::Program;
use crate::tools::{Assembler, Target, llvm, run, trial};

pub fn trials() -> Vec<Trial> {
    let compare = |program: Program| {
        trial(format!("assembly/{}", program.name), move |f| check(program.target, &program.ir("-O2", f)?, f))
    };
    Program::all().into_iter().map(compare).collect()
}

fn check(target: &Target, ir: &Path, folder: &Path) -> Result<()> {
    let (object, text) = (folder.join("direct.o"), folder.join("code.s"));
    for (file_type, output) in [("-filetype=obj", &object), ("-filetype=asm", &text)] {
        run(target.extant_llc().args(["-relocation-model=pic", file_type, "-o"]).args([output, ir]))?;
    }
    let symbols = run(llvm("llvm-nm").args(["--extern-only", "--just-symbol-name"]).arg(&object))?;
    let expected = (image(&object, &symbols)?, unwind_rows(&object)?);
    for assembler in Assembler::BOTH {
        let assembled = folder.join(format!("{assembler:?}.o"));
        run(target.assembler(assembler).arg(&text).arg("-o").arg(&assembled))?;
        ensure!(image(&assembled, &symbols)? == expected.0, "{assembler:?} makes other code or data in {folder:?}");
        ensure!(unwind_rows(&assembled)? == expected.1, "{assembler:?} makes other unwind tables in {folder:?}");
    }
    Ok(())
}

/// The memory of the object when it is linked alone. Naming the `symbols` first fixes the order of the GOT.
fn image(object: &Path, symbols: &str) -> Result<Vec<u8>> {
    let (script, image) = (object.with_extension("script"), object.with_extension("image"));
    let outputs =
        [".text", ".rodata", ".gcc_except_table", ".data", ".bss"].map(|n| format!("{n} : {{ *(SORT({n}*)) }}"));
    fs::write(&script, format!("SECTIONS {{ {} /DISCARD/ : {{ *(.eh_frame) }} }}", outputs.join(" ")))?;
    let mut link = llvm("ld.lld");
    link.args(["--oformat=binary", "--no-relax", "--entry=0", "--unresolved-symbols=ignore-all", "--script"])
        .arg(script);
    run(link.args(symbols.lines().flat_map(|name| ["-u", name])).arg(object).arg("-o").arg(&image))?;
    Ok(fs::read(image)?)
}

/// The rules in force at each address, however they are encoded and ordered.
fn unwind_rows(object: &Path) -> Result<Vec<String>> {
    let dump = run(llvm("llvm-dwarfdump").arg("--eh-frame").arg(object))?;
    let mut rows: Vec<String> = dump.lines().filter(|line| line.contains(": CFA=")).map(Into::into).collect();
    rows.sort();
    Ok(rows)
}
