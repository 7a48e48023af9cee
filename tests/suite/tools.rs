//! How to compile, link and run for each target, and other things that tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

/// The command under test.
pub const EXTANT: &str = env!("CARGO_BIN_EXE_extant");
/// Where LLVM's tools are.
pub const LLVM: &str = "/usr/lib/llvm-22/bin";

/// The names of the targets that extant compiles for.
const SUPPORTED: &[&str] = &["aarch64"];

/// A target, and the tools for it.
pub struct Target {
    pub name: &'static str,
    pub triple: &'static str,
    /// What the names of its GNU tools begin with.
    gnu: &'static str,
    clang_flags: &'static [&'static str],
    llc_flags: &'static [&'static str],
    /// The emulator, unless this machine runs its code.
    qemu: Option<&'static str>,
}

static TARGETS: [Target; 4] = [
    Target {
        name: "aarch64",
        triple: "aarch64-unknown-linux-gnu",
        gnu: "aarch64-linux-gnu",
        clang_flags: &[],
        llc_flags: &[],
        qemu: Some("qemu-aarch64"),
    },
    Target {
        name: "armv7",
        triple: "armv7-unknown-linux-gnueabihf",
        gnu: "arm-linux-gnueabihf",
        clang_flags: &["-marm", "-mfpu=neon"],
        llc_flags: &["-mattr=+neon"],
        qemu: Some("qemu-arm"),
    },
    Target {
        name: "x86_64",
        triple: "x86_64-unknown-linux-gnu",
        gnu: "x86_64-linux-gnu",
        clang_flags: &[],
        llc_flags: &[],
        qemu: if cfg!(target_arch = "x86_64") { None } else { Some("qemu-x86_64") },
    },
    Target {
        name: "riscv64",
        triple: "riscv64-unknown-linux-gnu",
        gnu: "riscv64-linux-gnu",
        clang_flags: &["-march=rv64gc"],
        llc_flags: &["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"],
        qemu: Some("qemu-riscv64"),
    },
];

/// The targets that extant compiles for.
pub fn targets() -> impl Iterator<Item = &'static Target> {
    TARGETS.iter().filter(|target| SUPPORTED.contains(&target.name))
}

/// The assemblers that must take extant's text.
#[derive(Clone, Copy, Debug)]
pub enum Assembler {
    Gnu,
    Llvm,
}

impl Assembler {
    pub const BOTH: [Assembler; 2] = [Assembler::Gnu, Assembler::Llvm];
}

impl Target {
    /// `extant llc` for this target.
    pub fn extant_llc(&self) -> Command {
        let mut command = Command::new(EXTANT);
        command.arg("llc").arg(format!("-mtriple={}", self.triple)).args(self.llc_flags);
        command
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
            Assembler::Gnu => (self.gnu("as"), vec![]),
            Assembler::Llvm => (llvm("llvm-mc"), vec!["-filetype=obj", "-triple", self.triple]),
        };
        command.arg("--fatal-warnings").args(flags);
        command
    }

    /// The quickest way to link: statically, with lld. Add the objects, then any libraries, and `-o`.
    pub fn linker(&self) -> Command {
        let mut command = self.clang();
        command.args(["-fuse-ld=lld", "-static"]);
        command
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

/// A test that is given an empty folder of its own.
pub fn trial(name: impl Into<String>, test: impl FnOnce(&Path) -> Result<()> + Send + 'static) -> Trial {
    let name = name.into();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&name);
    Trial::test(name, move || {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        test(&folder).map_err(|error| format!("{error:#}").into())
    })
}

/// The files at any depth under `tests/FOLDER` with one of `extensions`, each after its path from `tests`.
pub fn find(folder: &str, extensions: &[&str]) -> Vec<(String, PathBuf)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let entries = walkdir::WalkDir::new(root.join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.expect("the tests' folders can be read").into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|found| extensions.iter().any(|e| found == *e)));
    wanted.map(|path| (path.strip_prefix(&root).expect("it is inside").display().to_string(), path)).collect()
}

/// What follows `NAME:` on each line of `text` that begins with a comment and that name.
pub fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let comments = text.lines().filter_map(|line| [";", "//", "#"].iter().find_map(|mark| line.strip_prefix(mark)));
    comments.filter_map(move |comment| Some(comment.trim_start().strip_prefix(name)?.strip_prefix(':')?.trim()))
}
