//! Checks debug information with LLVM's verifier, GNU's tools and gdb.
//!
//! Each sample is compiled with and without its debug metadata, which must give the same code.

mod unwinding;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::tools::{Assembler, Target, code, llvm, run, targets, trial};

type Session = fn(&Target, &Path, &str) -> Result<()>;

/// The source, the optimisation level or the flag for the optimiser, the DWARF version, and what to ask gdb.
const SAMPLES: [(&str, &str, u8, Session); 8] = [
    ("values.c", "-O0", 4, c_session),
    ("values.c", "-O2", 5, c_session),
    ("values.c", "-O1", 4, c_session),
    ("values.c", "--optimize", 5, c_session),
    ("classes.cpp", "--optimize", 5, cpp_session),
    ("classes.cpp", "-O0", 5, cpp_session),
    ("classes.cpp", "-O2", 4, cpp_session),
    ("variants.rs", "-O0", 4, rust_session),
];

pub fn trials() -> Vec<Trial> {
    let of_target = |target: &'static Target| {
        SAMPLES.map(|(name, level, version, session)| {
            trial(format!("debug/{}/{name}{level}", target.name), move |folder| {
                let ir = front_end(target, name, level, version, folder)?;
                session(target, &build(target, &ir, level, version, folder)?, level)
            })
        })
    };
    targets().flat_map(of_target).chain(unwinding::trials()).collect()
}

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/debug").join(name)
}

fn front_end(target: &Target, name: &str, level: &str, version: u8, folder: &Path) -> Result<PathBuf> {
    let ir = folder.join("program.ll");
    if name.ends_with(".rs") {
        let triple = target.triple.replace("riscv64", "riscv64gc");
        let flags =
            ["-g", "--edition=2024", "--crate-type=lib", "--emit=llvm-ir", "-Cpanic=abort", "--target", &triple];
        run(Command::new("rustc")
            .env("RUSTC_BOOTSTRAP", "1")
            .args(flags)
            .args(["-Ccode-model=small", "-o"])
            .args([&ir, &source(name)]))?;
        // The sample has no large frame to probe.
        fs::write(&ir, fs::read_to_string(&ir)?.replace(r#""probe-stack"="inline-asm""#, ""))?;
    } else if level == "--optimize" {
        let flags = ["-O2", &format!("-gdwarf-{version}"), "-fno-rtti", "-Xclang", "-disable-llvm-passes", "-S"];
        run(target.clang().args(flags).args(["-emit-llvm", "-o"]).args([&ir, &source(name)]))?;
    } else if level == "-O1" {
        // Only inlining and promotion are done, so that the extensions and the unread bits are left to extant.
        let (raw, version) = (folder.join("raw.ll"), format!("-gdwarf-{version}"));
        let flags = [level, &version, "-DLEFT_TO_EXTANT", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o"];
        run(target.clang().args(flags).args([&raw, &source(name)]))?;
        run(llvm("opt").args(["-passes=always-inline,sroa", "-S", "-o"]).args([&ir, &raw]))?;
    } else {
        let flags = [level, &format!("-gdwarf-{version}"), "-fno-rtti", "-S", "-emit-llvm", "-o"];
        run(target.clang().args(flags).args([&ir, &source(name)]))?;
    }
    Ok(ir)
}

/// Compiles and checks the object and the assembly text, and links the object with GNU ld.
fn build(target: &Target, ir: &Path, level: &str, version: u8, folder: &Path) -> Result<PathBuf> {
    let compile = |ir: &Path, file_type: &str, name: &str| {
        let output = folder.join(name);
        let flags = [level, "-relocation-model=pic", file_type, "-o"];
        run(target.extant_llc().args(flags).args([&output, ir])).map(|_| output)
    };
    let (object, stripped) = (compile(ir, "-filetype=obj", "program.o")?, folder.join("stripped.ll"));
    run(llvm("opt").args(["-strip-debug", "-S", "-o"]).args([&stripped, ir]))?;
    ensure!(code(&object)? == code(&compile(&stripped, "-filetype=obj", "stripped.o")?)?, "-g changes the code");

    let entries = |file: &Path| -> Result<String> {
        run(llvm("llvm-dwarfdump").arg("--verify").arg(file))?;
        let text = run(llvm("llvm-dwarfdump").args(["--debug-info", "--debug-line"]).arg(file))?;
        Ok(text.split_once(".debug_info").context("there is no unit")?.1.to_owned())
    };
    let (expected, text) = (entries(&object)?, compile(ir, "-filetype=asm", "program.s")?);
    ensure!(expected.contains(&format!("version = 0x000{version}")), "the DWARF version is not {version}");
    for assembler in Assembler::BOTH {
        let assembled = folder.join(format!("{assembler:?}.o"));
        run(target.assembler(assembler).arg(&text).arg("-o").arg(&assembled))?;
        ensure!(entries(&assembled)? == expected, "{assembler:?} makes other debug information in {folder:?}");
    }
    let program = folder.join("program");
    run(target.gnu("gcc").args(["-static", "-Wl,--fatal-warnings", "-o"]).args([&program, &object]))?;
    Ok(program)
}

/// Runs `program` to `breakpoint`, and returns what gdb prints for `commands`.
fn debug(target: &Target, program: &Path, breakpoint: &str, commands: &str) -> Result<String> {
    // A socket's path must be short, so both programs work in the test's folder.
    let folder = program.parent().context("the program is in a folder")?;
    let (socket, script) = (folder.join("socket"), folder.join("script"));
    let emulator = (!target.is_native()).then(|| {
        target.emulator().args(["-g", "socket"]).arg(program).current_dir(folder).stderr(Stdio::null()).spawn()
    });
    let mut emulator = emulator.transpose()?;
    while let Some(child) = emulator.as_mut().filter(|_| !socket.exists()) {
        ensure!(child.try_wait()?.is_none(), "the emulator did not wait for gdb");
        std::thread::sleep(Duration::from_millis(20));
    }
    let start = if emulator.is_some() { "target remote socket\ncontinue" } else { "run" };
    fs::write(&script, format!("set width 0\nbreak {breakpoint}\n{start}\ndelete\n{commands}\nkill\n"))?;
    let flags = ["300", "gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x"];
    let printed = run(Command::new("timeout").args(flags).args([&script, program]).current_dir(folder));
    if let Some(mut child) = emulator {
        child.kill()?;
        child.wait()?;
        fs::remove_file(socket)
            .or_else(|error| if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    printed
}

/// Checks that `text` has each of `parts`, in order.
fn expect(text: &str, parts: &[&str]) -> Result<()> {
    let found = parts.iter().try_fold(text, |rest, part| Ok(rest.split_once(part).ok_or(part)?.1));
    found.map(drop).map_err(|part: &&str| anyhow::anyhow!("gdb does not print `{part}` where expected:\n{text}"))
}

fn c_session(target: &Target, program: &Path, level: &str) -> Result<()> {
    let text = fs::read_to_string(source("values.c"))?;
    let line = |mark: &str| format!("values.c:{}", text.lines().take_while(|line| !line.ends_with(mark)).count() + 1);
    let (converted, in_loop, inlined) = (line("CONVERTED"), line("LOOP"), line("INLINED"));
    let commands = format!(
        "print wide_m3\nbreak {in_loop}\ncontinue\ncontinue\ncontinue\nprint square\ndelete\n\
         break {inlined}\ncontinue\nbacktrace\nup\nprint point\nprint aligned\nprint origin"
    );
    let frames = ["#0  inner (", &inlined, "#1 ", "outer (", "#2 ", "probe ()", "#3 ", "main ()"];
    let data = ["{x = 10, y = 4, flag = 6, name = 0x", "\"local\"}", "{18, 12}", "{x = 1, y = 2, flag = 5, name = 0x"];
    let printed = debug(target, program, &converted, &commands)?;
    expect(&printed, &[&["$1 = -3\n", "$2 = 4\n"][..], &frames, &data].concat())?;
    // Unoptimised variables are on the stack, where they hold anything until they are assigned.
    if level == "-O0" { Ok(()) } else { check_every_instruction(target, program) }
}

/// Checks that each variable is right or optimized out at every instruction, and that most can be seen at some.
fn check_every_instruction(target: &Target, program: &Path) -> Result<()> {
    let commands = "while $_any_caller_is(\"probe\", 4)\necho STEP\\n\nbacktrace -full -frame-arguments none\ninfo args\nstepi\nend";
    let printed = debug(target, program, "probe", commands)?;
    let (last_line, mut seen) = ("return total + outer(seven);", Vec::new());
    ensure!(printed.contains(last_line), "stepping ended early, as if the backtrace had lost `probe`");
    for step in printed.split("STEP\n").skip(1) {
        let shown = |wanted: &str| step.lines().find_map(|line| line.trim().strip_prefix(wanted)?.parse::<i64>().ok());
        if let Some((i, square)) = shown("i = ").zip(shown("square = ")) {
            ensure!(square == i * i, "`square` is from another round than `i`:\n{step}");
        }
        for (name, value) in
            step.lines().filter_map(|line| line.trim().split_once(" = ")).filter(|(name, _)| !name.contains('\t'))
        {
            let digits = name.rsplit_once('_').map(|(_, digits)| digits.replace('m', "-"));
            let Some(expected) = digits.filter(|digits| digits.parse::<i64>().is_ok()) else { continue };
            if value != "<optimized out>" {
                ensure!(value.replace("true", "1").split(' ').next() == Some(&expected), "`{name}` is wrong:\n{step}");
                seen.push(name);
            }
        }
    }
    for name in ["wide_81985529216486895", "real_2", "byte_253", "index_m5", "x_m5", "a_8", "l_19", "inside_7"] {
        ensure!(seen.contains(&name), "`{name}` is never shown");
    }
    Ok(())
}

fn cpp_session(target: &Target, program: &Path, level: &str) -> Result<()> {
    let printed = debug(target, program, "stop", "backtrace\nframe function main\nprint square\nprint square.corners")?;
    let frames = ["#1 ", "shapes::Square<short, 2>::area (this=0x", "#2 ", "measure (", "#3 ", "main ()"];
    let fields = ["<shapes::Named> = {", "id = 3}", "static made = 1", "side = 5", "shapes::Colour::Red", "$2 = 4"];
    // The optimiser removes the stores of the base classes' tables, so the object's memory is not always its value.
    let fields = if level == "--optimize" { &["$1 = <optimized out>", "$2 = 4"][..] } else { &fields };
    expect(&printed, &[&frames[..], fields].concat())
}

fn rust_session(target: &Target, program: &Path, _: &str) -> Result<()> {
    let printed = debug(target, program, "stop", "backtrace\nup\nprint *shape\nprint _spare")?;
    expect(
        &printed,
        &["#1 ", "variants::width (", "#2 ", "variants::main (", "Shape::Box{width: 0, height: 9}", "::Nothing"],
    )
}
