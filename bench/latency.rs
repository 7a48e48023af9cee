//! Times the JIT, for `cargo xtask bench`.
//!
//!     latency cases FOLDER      times each case, and writes its IR there for the peers
//!     latency query RUNTIME     the same for the query of `examples/query`, with its IR beside the runtime
//!     latency churn MODULES     adds, calls and removes that many on eight threads; prints the growth in KiB

#![allow(unsafe_code, reason = "it runs the code that it compiles")]

mod cases;
#[path = "../examples/query/plan.rs"]
mod plan;

use std::path::Path;
use std::time::Instant;
use std::{env, fs, thread};

use cases::{CASES, Case, Emit, Operation, Scan};
use extant::builder::{Builder, IntPredicate, Linkage, Signature, Type, Value};
use extant::{Engine, Error, Host, Module, Options};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const THREADS: usize = 8;

struct Loop {
    b: Builder,
    row: Value,
}

impl Emit for Loop {
    type Value = Value;

    fn number(&mut self, number: i64) -> Value {
        self.b.const_int(Type::I64, number)
    }

    fn field(&mut self, offset: i32, bits: u32, is_signed: bool) -> Value {
        let offset = self.number(offset.into());
        let address = self.b.gep(Type::I8, self.row, &[offset]);
        let narrow = self.b.load(Type::int(bits), address);
        if is_signed { self.b.sext(narrow, Type::I64) } else { self.b.zext(narrow, Type::I64) }
    }

    fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        match operation {
            Operation::Add => self.b.add(a, b),
            Operation::Mul => self.b.mul(a, b),
            Operation::ShiftRight => self.b.lshr(a, b),
            Operation::Xor => self.b.xor(a, b),
            Operation::And => self.b.and(a, b),
        }
    }

    fn wrap(&mut self, a: Value) -> Value {
        let low = self.b.trunc(a, Type::I32);
        self.b.sext(low, Type::I64)
    }

    fn less(&mut self, a: Value, b: Value) -> Value {
        self.b.icmp(IntPredicate::Slt, a, b)
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.b.select(condition, a, b)
    }
}

fn build(case: Case, name: &str) -> std::result::Result<Module<'static>, Error> {
    let mut b = Builder::for_host("latency")?;
    let scan = b.add_function(name, &Signature::new(Type::I64, &[Type::PTR, Type::I64]), Linkage::External);
    let [entry, body, exit] = [(); 3].map(|()| b.append_block(scan));
    let ([rows, count], [zero, one]) =
        ([0, 1].map(|index| b.param(scan, index)), [0, 1].map(|n| b.const_int(Type::I64, n)));
    b.position_at_end(entry);
    b.br(body);
    b.position_at_end(body);
    let [index, carried] = [(); 2].map(|()| b.phi(Type::I64));
    let mut inside = Loop { row: b.gep(Type::I64, rows, &[index]), b };
    let (result, mut b) = (case.body(&mut inside, carried), inside.b);
    let next = b.add(index, one);
    let has_more = b.icmp(IntPredicate::Slt, next, count);
    b.cond_br(has_more, body, exit);
    for (phi, again) in [(index, next), (carried, result)] {
        b.add_incoming(phi, zero, entry);
        b.add_incoming(phi, again, body);
    }
    b.position_at_end(exit);
    b.ret(result);
    b.finish()
}

fn engine() -> Result<Engine> {
    // SAFETY: the host has no libraries.
    Ok(unsafe { Engine::new(&Options::default(), &Host::default()) }?)
}

/// Times the way from an empty builder to a pointer.
fn time(
    engine: &Engine,
    name: &str,
    folder: &Path,
    build: impl Fn() -> std::result::Result<Module<'static>, Error>,
) -> Result<()> {
    fs::write(folder.join(name).with_extension("ll"), build()?.to_text()?)?;
    cases::report(name, || {
        let start = Instant::now();
        // SAFETY: a built module has no constructors.
        let id = unsafe { engine.add(build()?) }?;
        let (code, time) = (engine.handle("scan")?, start.elapsed());
        engine.remove(id)?;
        // SAFETY: that is its type.
        Ok((unsafe { std::mem::transmute::<*mut u8, Scan>(code.address()) }, time, code))
    })
}

fn resident_kilobytes() -> Result<i64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let row = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    Ok(row.ok_or("the resident size is missing")?.parse()?)
}

/// Gives the growth of the process after the first module of each thread.
fn churn(modules: usize) -> Result<i64> {
    let (engine, row) = (engine()?, [5 << 16]);
    let work = |thread: usize, rounds: usize| {
        let name = format!("scan{thread}");
        (0..rounds).try_for_each(|_| -> Result<()> {
            // SAFETY: a built module has no constructors, and this one reads one row.
            let (id, result) = unsafe {
                (engine.add(build(Case::Hash(0), &name)?)?, engine.function::<plan::Scan>(&name)?.call(row.as_ptr(), 1))
            };
            if result == 5 { Ok(engine.remove(id)?) } else { Err("the result is wrong".into()) }
        })
    };
    let size_after = |rounds| {
        thread::scope(|scope| {
            let threads: Vec<_> = (0..THREADS).map(|thread| scope.spawn(move || work(thread, rounds))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })
        .and_then(|()| resident_kilobytes())
    };
    let before = size_after(1)?;
    Ok(size_after(modules / THREADS)? - before)
}

fn main() -> Result<()> {
    let (arguments, engine) = (env::args().skip(1).collect::<Vec<_>>(), engine()?);
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["cases", folder] => {
            CASES.iter().try_for_each(|&(name, case)| time(&engine, name, folder.as_ref(), || build(case, "scan")))
        }
        ["query", runtime] => {
            // SAFETY: the benchmark's runtime has no constructors.
            unsafe { engine.add_runtime(Module::parse(runtime, &fs::read(runtime)?)?) }?;
            time(&engine, "query", &Path::new(runtime).with_file_name(""), || plan::query(0))
        }
        ["churn", modules] => churn(modules.parse()?).map(|growth| println!("{growth}")),
        _ => Err("usage: latency cases FOLDER | query RUNTIME | churn MODULES".into()),
    }
}

/// One page kept for each module would be 16,000 KiB.
#[test]
fn removed_modules_do_not_grow_the_process() -> Result<()> {
    let growth = churn(4000)?;
    assert!(growth <= 2000, "the process grew by {growth} KiB");
    Ok(())
}
