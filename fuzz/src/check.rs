//! What must hold for any input at all: it is refused with a message or it is accepted, and nothing panics.
//!
//! Each check says whether the input was accepted.

use std::io;

use extant::{Error, FileType, Module, OptLevel, Options};

const TRIPLES: [&str; 4] = ["aarch64-linux-gnu", "armv7-linux-gnueabihf", "riscv64-linux-gnu", "x86_64-linux-gnu"];

fn options(triple: &str) -> Options {
    let mut options = Options::default();
    options.triple = Some(triple.into());
    options.inspection.verify_each = true;
    options
}

/// An error must blame the input, and not the compiler.
fn accepted<T>(outcome: Result<T, Error>) -> Option<T> {
    outcome.inspect_err(|error| assert!(!error.message().contains("internal error"), "{}", error.message())).ok()
}

fn reprint(source: &[u8]) -> Result<String, Error> {
    Module::parse("input", source)?.to_text()
}

fn compile(source: &[u8], options: &Options) -> bool {
    accepted(Module::parse("input", source).and_then(|module| module.compile(options)?.write_to(io::sink()))).is_some()
}

/// Reads, verifies and prints text. What is printed must be valid in its turn.
pub fn text(source: &[u8]) -> bool {
    let Some(printed) = accepted(reprint(source)) else { return false };
    if let Err(error) = reprint(printed.as_bytes()) {
        panic!("printed: {}\n{error}", error.message());
    }
    true
}

/// Reads, verifies and prints bitcode.
pub fn bitcode(source: &[u8]) -> bool {
    accepted(reprint(source)).is_some()
}

/// Reads, verifies and prints MIR, for each target.
pub fn mir(source: &[u8]) -> bool {
    let read =
        |triple| accepted(extant::internal::run_mir_passes("input", source, &["verify".into()], &options(triple)));
    TRIPLES.into_iter().filter_map(read).count() > 0
}

/// Assembles the input for each target, as `module asm` and as a statement. Its first line is the statement's
/// constraints, for one output and two inputs.
pub fn assembly(source: &[u8]) -> bool {
    let (constraints, text) = source.split_at(source.iter().position(|&byte| byte == b'\n').unwrap_or(0));
    let escaped = |text: &[u8]| text.iter().map(|byte| format!("\\{byte:02x}")).collect::<String>();
    let (constraints, text) = (escaped(constraints), escaped(text));
    let statement = |ty: &str, last: &str| {
        let call = format!("%r = call {ty} asm \"{text}\", \"{constraints}\"({ty} %x, {last})");
        format!("define {ty} @f({ty} %x, ptr %p) {{ {call} ret {ty} %r }}")
    };
    let typed = [("i32", "i32 5"), ("i64", "ptr %p"), ("<4 x float>", "double 1.0"), ("i8", "ptr elementtype(i8) %p")];
    let (ty, last) = typed[source.len() % typed.len()];
    let modules = [format!("module asm \"{text}\""), statement(ty, last)];
    let cases = modules.iter().flat_map(|module| TRIPLES.map(|triple| (module, triple)));
    cases.filter(|(module, triple)| compile(module.as_bytes(), &options(triple))).count() > 0
}

/// Compiles a module for each target. Its length decides which one gets `-O0`, and which one assembly text.
pub fn pipeline(source: &[u8]) -> bool {
    let compiles = |&(index, triple): &(usize, &str)| {
        let mut options = options(triple);
        match (source.len() + index) % TRIPLES.len() {
            0 => options.opt_level = OptLevel::None,
            1 => options.file_type = FileType::Assembly,
            _ => {}
        }
        compile(source, &options)
    };
    reprint(source).is_ok() && TRIPLES.into_iter().enumerate().filter(compiles).count() > 0
}
