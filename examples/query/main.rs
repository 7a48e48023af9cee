//! A query engine that inlines its operators from a runtime, as PostgreSQL does.
//!
//!     cargo run --release --example query

#![allow(unsafe_code, reason = "it runs the code that it compiles")]

mod plan;

use std::time::Instant;

use extant::{Engine, Error, Host, Module, Options};

fn start() -> Result<Engine, Error> {
    // SAFETY: the host has no libraries, and the runtime has no constructors.
    unsafe {
        let engine = Engine::new(&Options::default(), &Host::default())?;
        engine.add_runtime(Module::parse("operators.ll", include_bytes!("operators.ll"))?)?;
        Ok(engine)
    }
}

fn run(engine: &Engine, rows: &[u64], limit: i64) -> Result<i64, Error> {
    let start = Instant::now();
    // SAFETY: a built module has no constructors.
    let id = unsafe { engine.add(plan::query(limit)?) }?;
    let scan = engine.function::<plan::Scan>("scan")?;
    engine.remove(id)?;
    let ready = start.elapsed();
    // SAFETY: it reads that many rows.
    let sum = unsafe { scan.call(rows.as_ptr(), rows.len() as i64) };
    println!("discount < {limit}: {sum}, compiled in {ready:.1?} and run in {:.1?}", start.elapsed() - ready);
    Ok(sum)
}

fn sample_rows(count: u64) -> Vec<u64> {
    (0..count).map(|row| row.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect()
}

fn main() -> Result<(), Error> {
    let (engine, rows) = (start()?, sample_rows(5_000_000));
    [-100, 0, 100].into_iter().try_for_each(|limit| run(&engine, &rows, limit).map(drop))
}

#[test]
fn the_operators_are_inlined_and_give_the_right_sum() {
    let (engine, rows) = (start().unwrap(), sample_rows(2000));
    for limit in [-100, 50] {
        let fields = rows.iter().map(|&row| (i64::from(row as i8), i64::from((row >> 16) as u16), row as i64 >> 32));
        let passing = fields.filter(|&(discount, quantity, _)| discount < limit && 1000 < quantity);
        assert_eq!(
            run(&engine, &rows, limit).unwrap(),
            passing.map(|(_, quantity, price)| quantity * price).sum::<i64>()
        );
    }
    let functions: Vec<_> =
        engine.symbols().into_iter().filter(|each| each.is_function).map(|each| each.name).collect();
    assert_eq!(functions, ["count_overflow"]);
}
