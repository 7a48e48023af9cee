//! Builds, compiles, calls and drops many small modules, and prints the time for one and how much the process grew.
//!
//!     cargo run --release --example latency 100000

#![allow(unsafe_code, reason = "it runs the code that it compiles")]

use std::error::Error;
use std::time::{Duration, Instant};

use extant::builder::{Builder, IntPredicate, Linkage, Signature, Type};
use extant::{Host, Jit, Options};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each is eight instructions, and with the twelve around them there are 100.
const ROUNDS: i64 = 11;
/// How many modules it takes for the allocator to settle.
const WARM_UP: usize = 100;
const SAMPLE: [i16; 3] = [-300, 7, 32000];

extern "C" fn finish(hash: i64) -> i64 {
    hash.rotate_left(9)
}

/// What the compiled function must give.
fn expected(seed: i64) -> i64 {
    let round = |hash: i64, value: i64, round: i64| {
        let product = hash.wrapping_add(value).wrapping_mul(seed + 2 * round + 1001);
        let mixed = product ^ (product as u64 >> (round + 7)) as i64;
        if mixed < value { (mixed as i32).into() } else { mixed }
    };
    finish(SAMPLE.iter().fold(0, |hash, &value| (0..ROUNDS).fold(hash, |hash, n| round(hash, value.into(), n))))
}

/// A loop that hashes an array, and then calls the host.
fn compile(seed: i64, host: &Host) -> Result<Jit> {
    let mut b = Builder::for_host("latency")?;
    let finish = b.add_function("finish", &Signature::new(Type::I64, &[Type::I64]), Linkage::External);
    let function = b.add_function("hash", &Signature::new(Type::I64, &[Type::PTR, Type::I32]), Linkage::External);
    let [entry, body, exit] = [(); 3].map(|()| b.append_block(function));
    let [values, count] = [0, 1].map(|index| b.param(function, index));
    let [zero, one] = [0, 1].map(|number| b.const_int(Type::I64, number));
    b.position_at_end(entry);
    let count = b.zext(count, Type::I64);
    b.br(body);

    b.position_at_end(body);
    let [index, carried] = [(); 2].map(|()| b.phi(Type::I64));
    let address = b.gep(Type::I16, values, &[index]);
    let narrow = b.load(Type::I16, address);
    let value = b.sext(narrow, Type::I64);
    let mut hash = carried;
    for round in 0..ROUNDS {
        let [factor, shift] = [seed + 2 * round + 1001, round + 7].map(|number| b.const_int(Type::I64, number));
        let sum = b.add(hash, value);
        let product = b.mul(sum, factor);
        let high = b.lshr(product, shift);
        let mixed = b.xor(product, high);
        let low = b.trunc(mixed, Type::I32);
        let extended = b.sext(low, Type::I64);
        let is_less = b.icmp(IntPredicate::Slt, mixed, value);
        hash = b.select(is_less, extended, mixed);
    }
    let next = b.add(index, one);
    let has_more = b.icmp(IntPredicate::Ult, next, count);
    b.cond_br(has_more, body, exit);
    for (phi, again) in [(index, next), (carried, hash)] {
        b.add_incoming(phi, zero, entry);
        b.add_incoming(phi, again, body);
    }

    b.position_at_end(exit);
    let result = b.call(finish, &[hash]);
    b.ret(result);
    // SAFETY: a built module has no constructors.
    Ok(unsafe { b.finish()?.jit(&Options::default(), host) }?)
}

/// The time from nothing to a pointer that can be called.
fn time_one(seed: i64, host: &Host) -> Result<Duration> {
    let start = Instant::now();
    let jit = compile(seed, host)?;
    let hash: unsafe extern "C" fn(*const i16, u32) -> i64 = jit.function("hash")?;
    let time = start.elapsed();
    // SAFETY: it reads that many values.
    let found = unsafe { hash(SAMPLE.as_ptr(), SAMPLE.len() as u32) };
    if found == expected(seed) { Ok(time) } else { Err(format!("module {seed} gives the wrong result").into()) }
}

/// The process's writable and executable memory, resident or not. Unlike the size of its whole address space, this
/// grows with a thread's heap.
fn kilobytes() -> Result<i64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let rows = status.lines().filter(|line| ["VmData:", "VmExe:", "VmLib:"].iter().any(|name| line.starts_with(name)));
    rows.map(|line| Ok(line.split_whitespace().nth(1).ok_or("a size is missing")?.parse::<i64>()?)).sum()
}

/// The median time, and the growth in kilobytes.
fn measure(modules: usize) -> Result<(Duration, i64)> {
    let mut host = Host::default();
    host.symbol("finish", finish as *const ());
    let mut times = Vec::with_capacity(modules);
    (0..WARM_UP).try_for_each(|seed| time_one(seed as i64, &host).map(drop))?;
    let before = kilobytes()?;
    for seed in 0..modules {
        times.push(time_one(seed as i64, &host)?);
    }
    let growth = kilobytes()? - before;
    times.sort();
    Ok((*times.get(modules / 2).ok_or("there must be at least one module")?, growth))
}

fn main() -> Result<()> {
    let (time, growth) = measure(std::env::args().nth(1).map_or(Ok(2000), |count| count.parse())?)?;
    println!("{} µs for each module; the process grew by {growth} KiB", time.as_micros());
    Ok(())
}

/// One page kept for each module would be 2,000 KiB.
#[test]
fn dropped_modules_do_not_grow_the_process() -> Result<()> {
    let (_, growth) = measure(500)?;
    assert!(growth <= 200, "the process grew by {growth} KiB");
    Ok(())
}
