//! How to compile, link and run for each target.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Where LLVM's tools are.
pub const LLVM: &str = "/usr/lib/llvm-22/bin";

/// The names of the targets that extant compiles for.
const SUPPORTED: &[&str] = &["aarch64", "armv7", "riscv64", "x86_64"];

/// A target, and the tools for it.
pub struct Target {
    /// Its name in tests and on the command line.
    pub name: &'static str,
    /// Its triple.
    pub triple: &'static str,
    /// What the names of its GNU tools begin with.
    gnu: &'static str,
    clang_flags: &'static [&'static str],
    llc_flags: &'static [&'static str],
    /// The emulator, unless this machine runs its code.
    qemu: Option<&'static str>,
    /// A processor with few extensions, on which the C library picks its usual routines.
    pub plain_cpu: &'static str,
}

static TARGETS: [Target; 4] = [
    Target {
        name: "aarch64",
        triple: "aarch64-unknown-linux-gnu",
        gnu: "aarch64-linux-gnu",
        clang_flags: &[],
        llc_flags: &[],
        qemu: Some("qemu-aarch64"),
        plain_cpu: "cortex-a72",
    },
    Target {
        name: "armv7",
        triple: "armv7-unknown-linux-gnueabihf",
        gnu: "arm-linux-gnueabihf",
        clang_flags: &["-marm", "-mfpu=neon"],
        llc_flags: &["-mattr=+neon"],
        qemu: Some("qemu-arm"),
        plain_cpu: "cortex-a15",
    },
    Target {
        name: "x86_64",
        triple: "x86_64-unknown-linux-gnu",
        gnu: "x86_64-linux-gnu",
        clang_flags: &[],
        llc_flags: &[],
        qemu: if cfg!(target_arch = "x86_64") { None } else { Some("qemu-x86_64") },
        plain_cpu: "qemu64",
    },
    Target {
        name: "riscv64",
        triple: "riscv64-unknown-linux-gnu",
        gnu: "riscv64-linux-gnu",
        clang_flags: &["-march=rv64gc"],
        llc_flags: &["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"],
        qemu: Some("qemu-riscv64"),
        plain_cpu: "rv64",
    },
];

/// The targets that extant compiles for.
pub fn targets() -> impl Iterator<Item = &'static Target> {
    TARGETS.iter().filter(|target| SUPPORTED.contains(&target.name))
}

/// x86-64, whose tools serve as a reference whether or not extant compiles for it.
pub fn x86_64() -> &'static Target {
    TARGETS.iter().find(|target| target.name == "x86_64").expect("it is in the table")
}

/// The command under test, which Cargo puts beside this program or, for a test, one folder above it.
pub fn extant() -> PathBuf {
    let mut folder = std::env::current_exe().expect("a running program has a path");
    folder.pop();
    if folder.ends_with("deps") {
        folder.pop();
    }
    folder.join("extant")
}

/// The assemblers that must take extant's text.
#[derive(Clone, Copy, Debug)]
pub enum Assembler {
    /// GNU `as`.
    Gnu,
    /// `llvm-mc`.
    Llvm,
}

impl Assembler {
    /// Each of them.
    pub const BOTH: [Assembler; 2] = [Assembler::Gnu, Assembler::Llvm];
}

impl Target {
    /// `extant llc` for this target.
    pub fn extant_llc(&self) -> Command {
        let mut command = Command::new(extant());
        self.llc_options(command.arg("llc"));
        command
    }

    /// Adds the options that choose this target to a command that takes llc's.
    pub fn llc_options<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.arg(format!("-mtriple={}", self.triple)).args(self.llc_flags)
    }

    /// clang for this target.
    pub fn clang(&self) -> Command {
        let mut command = llvm("clang");
        command.arg(format!("--target={}", self.triple)).args(self.clang_flags).arg("-w");
        command
    }

    /// A GNU tool for this target, such as `gcc` or `as`.
    pub fn gnu(&self, tool: &str) -> Command {
        Command::new(format!("{}-{tool}", self.gnu))
    }

    /// An assembler for this target, for which a warning is an error.
    pub fn assembler(&self, assembler: Assembler) -> Command {
        let (mut command, flags) = match assembler {
            // Told nothing, RISC-V's pads the code to four bytes.
            Assembler::Gnu if self.name == "riscv64" => (self.gnu("as"), self.clang_flags.to_vec()),
            Assembler::Gnu => (self.gnu("as"), vec![]),
            Assembler::Llvm => (llvm("llvm-mc"), [&["-filetype=obj", "-triple", self.triple], self.llc_flags].concat()),
        };
        command.arg("--fatal-warnings").args(flags);
        command
    }

    /// The quickest way to link: statically, with lld. Add the objects, then any libraries, and `-o`.
    pub fn linker(&self) -> Command {
        let mut command = self.clang();
        command.args(["-fuse-ld=lld", "-static"]);
        if self.name == "riscv64" {
            command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/support/half.c"));
        }
        command
    }

    /// Whether this machine runs its code.
    pub fn is_native(&self) -> bool {
        self.qemu.is_none()
    }

    /// What runs a program for this target, within a minute. Add its path.
    pub fn runner(&self) -> Command {
        let mut command = Command::new("timeout");
        command.arg("60");
        if let Some(qemu) = self.qemu {
            command.args([qemu, "-L", &format!("/usr/{}", self.gnu)]);
        }
        command
    }

    /// QEMU as a plain processor of this target, even if this machine runs its code. It has no shared libraries.
    pub fn emulator(&self) -> Command {
        let mut command = Command::new(Path::new("/usr/bin").join(self.qemu.unwrap_or("qemu-x86_64")));
        command.args(["-cpu", self.plain_cpu]);
        command
    }

    /// Compiles `ir` at `level` (such as `-O2`), links it with `others`, runs it, and returns what it prints.
    pub fn compile_and_run(&self, ir: &Path, level: &str, others: &[PathBuf], folder: &Path) -> Result<String> {
        let (object, program) = (folder.join(format!("code{level}.o")), folder.join(format!("program{level}")));
        run(self.extant_llc().args([level, "-filetype=obj", "-relocation-model=pic", "-o"]).args([&object, ir]))?;
        run(self.linker().arg(&object).args(others).args(["-lm", "-lstdc++", "-latomic", "-o"]).arg(&program))?;
        run(self.runner().arg(&program))
    }
}

/// One of LLVM's tools.
pub fn llvm(tool: &str) -> Command {
    Command::new(Path::new(LLVM).join(tool))
}

/// The command as a line for the shell.
pub fn shell_line(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    words
        .map(|word| shlex::try_quote(&word).expect("no argument holds a zero").into_owned())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Runs a command that must succeed, and returns what it prints.
pub fn run(command: &mut Command) -> Result<String> {
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("cannot start {}", shell_line(command)))?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{}\n{}\n{stdout}{stderr}", shell_line(command), output.status);
    Ok(stdout.into_owned())
}

/// What follows `NAME:` on each line of `text` that begins with a comment and that name.
pub fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let comments = text.lines().filter_map(|line| [";", "//", "#"].iter().find_map(|mark| line.strip_prefix(mark)));
    comments.filter_map(move |comment| Some(comment.trim_start().strip_prefix(name)?.strip_prefix(':')?.trim()))
}
