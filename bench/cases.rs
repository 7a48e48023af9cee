//! The functions that each JIT compiles, and how they are timed. `latency.rs` and `peers` share this.
//!
//! Each is `i64 scan(ptr rows, i64 count)`: a loop over at least one row of eight bytes, which carries one number.

use std::time::{Duration, Instant};

pub type Scan = unsafe extern "C" fn(*const u64, i64) -> i64;

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Mul,
    ShiftRight,
    Xor,
    And,
}

/// A compiler's builder, inside the loop. All values have 64 bits, but for conditions.
pub trait Emit {
    type Value: Copy;
    fn number(&mut self, number: i64) -> Self::Value;
    /// A field of the row, extended.
    fn field(&mut self, offset: i32, bits: u32, is_signed: bool) -> Self::Value;
    fn apply(&mut self, operation: Operation, a: Self::Value, b: Self::Value) -> Self::Value;
    /// The low 32 bits, sign-extended.
    fn wrap(&mut self, a: Self::Value) -> Self::Value;
    fn less(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn select(&mut self, condition: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value;
}

#[derive(Clone, Copy)]
pub enum Case {
    /// A hash, with so many rounds of eight instructions.
    Hash(i64),
    /// The condition of `examples/filter.rs`. It counts the rows that pass.
    Filter,
}

pub const CASES: [(&str, Case); 4] =
    [("10", Case::Hash(0)), ("100", Case::Hash(11)), ("10000", Case::Hash(1249)), ("filter", Case::Filter)];

impl Case {
    /// Emits the loop's work, and gives what it carries on.
    pub fn body<E: Emit>(self, e: &mut E, carried: E::Value) -> E::Value {
        let Case::Hash(rounds) = self else {
            let (discount, quantity, price) = (e.field(0, 8, true), e.field(2, 16, false), e.field(4, 32, true));
            let [zero, one, least, most] = [0, 1, 40_000_000, -100].map(|number| e.number(number));
            let cost = e.apply(Operation::Mul, quantity, price);
            let (is_cheap, is_dear) = (e.less(discount, most), e.less(least, cost));
            let passes = e.apply(Operation::And, is_cheap, is_dear);
            let step = e.select(passes, one, zero);
            return e.apply(Operation::Add, carried, step);
        };
        let value = e.field(2, 16, true);
        let first = e.apply(Operation::Xor, carried, value);
        (0..rounds).fold(first, |hash, round| {
            let [factor, shift] = [2 * round + 1001, round % 50 + 7].map(|number| e.number(number));
            let sum = e.apply(Operation::Add, hash, value);
            let product = e.apply(Operation::Mul, sum, factor);
            let high = e.apply(Operation::ShiftRight, product, shift);
            let mixed = e.apply(Operation::Xor, product, high);
            let (low, is_less) = (e.wrap(mixed), e.less(mixed, value));
            e.select(is_less, low, mixed)
        })
    }
}

/// Prints `name`, the median microseconds to a pointer, the least for its call, and its result. `compile` gives the
/// pointer, the time that counts, and what keeps the code.
pub fn report<T, E>(name: &str, mut compile: impl FnMut() -> Result<(Scan, Duration, T), E>) -> Result<(), E> {
    let (rounds, count) = if name == "10000" { (11, 500) } else { (201, 50_000) };
    let rows: Vec<u64> = (1..=count).map(|row: u64| (row * row).wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let mut times = (0..rounds).map(|_| compile().map(|(_, time, _)| time)).collect::<Result<Vec<_>, _>>()?;
    times.sort();
    let (scan, _, _code) = compile()?;
    // SAFETY: it reads that many rows.
    let call = |start: Instant| (unsafe { scan(rows.as_ptr(), count as i64) }, start.elapsed());
    let (result, run) = (0..50).map(|_| call(Instant::now())).min_by_key(|&(_, time)| time).expect("it has run");
    println!("{name} {:.0} {:.1} {result}", times[rounds / 2].as_secs_f64() * 1e6, run.as_secs_f64() * 1e6);
    Ok(())
}
