//! Reads a module, verifies it and prints it again. With `--time`, it prints what reading and verifying cost instead.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use extant_ir::{Body, Result, Verifier, print_module, verify_module};

fn reprint(source: &[u8]) -> Result<String> {
    let (module, bodies) = extant_read::read_all(source)?;
    verify_module(&module)?;
    let mut verifier = Verifier::default();
    bodies.iter().try_for_each(|body| verifier.verify(body.view(&module)))?;
    Ok(print_module(&module, &bodies))
}

fn time(source: &[u8]) -> Result<String> {
    let start = Instant::now();
    let (module, bodies) = extant_read::read(source)?;
    verify_module(&module)?;
    let serial = start.elapsed();
    let (mut body, mut context, mut verifier) = (Body::default(), Default::default(), Verifier::default());
    let (mut count, mut reading, mut verifying) = (0, Duration::ZERO, Duration::ZERO);
    for function in module.defined_functions() {
        let start = Instant::now();
        bodies.read(&module, function, &mut body, &mut context)?;
        let read = Instant::now();
        verifier.verify(body.view(&module))?;
        (count, reading, verifying) =
            (count + body.inst_count() as u32, reading + (read - start), verifying + read.elapsed());
    }
    let (reading, verifying) = (reading / count.max(1), verifying / count.max(1));
    Ok(format!("module {serial:?}; {count} instructions, each read in {reading:?} and verified in {verifying:?}\n"))
}

fn main() -> std::io::Result<ExitCode> {
    let path = std::env::args().skip(1).find(|arg| arg != "--time").unwrap_or("/dev/stdin".into());
    let source = std::fs::read(&path)?;
    match if std::env::args().any(|arg| arg == "--time") { time(&source) } else { reprint(&source) } {
        Ok(text) => print!("{text}"),
        Err(error) => {
            eprintln!("{}", error.render(&path, &source));
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
