//! A query's filter, compiled at run time into a loop over a table's columns.
//!
//!     cargo run --release --example filter

#![allow(unsafe_code, reason = "it runs the code that it compiles")]

use std::time::Instant;

use extant::builder::{Builder, IntPredicate, Linkage, Signature, Type, Value};
use extant::{Error, Host, Jit, Options};

/// Columns are narrow, and each is widened in its own way.
enum Column {
    I8(Vec<i8>),
    U16(Vec<u16>),
    I32(Vec<i32>),
}

impl Column {
    fn get(&self, row: usize) -> i64 {
        match self {
            Column::I8(values) => values[row].into(),
            Column::U16(values) => values[row].into(),
            Column::I32(values) => values[row].into(),
        }
    }

    fn start(&self) -> *const u8 {
        match self {
            Column::I8(values) => values.as_ptr().cast(),
            Column::U16(values) => values.as_ptr().cast(),
            Column::I32(values) => values.as_ptr().cast(),
        }
    }
}

struct Table {
    rows: usize,
    columns: Vec<Column>,
}

/// A number for each row. A condition is 0 or 1.
enum Expression {
    Column(usize),
    Number(i64),
    Binary(Operator, Box<Expression>, Box<Expression>),
}

#[derive(Clone, Copy)]
enum Operator {
    Times,
    Less,
    And,
}

impl Expression {
    fn with(self, operator: Operator, other: Expression) -> Expression {
        Expression::Binary(operator, Box::new(self), Box::new(other))
    }

    fn interpret(&self, table: &Table, row: usize) -> i64 {
        match self {
            Expression::Column(index) => table.columns[*index].get(row),
            Expression::Number(number) => *number,
            Expression::Binary(operator, left, right) => {
                let (left, right) = (left.interpret(table, row), right.interpret(table, row));
                match operator {
                    Operator::Times => left.wrapping_mul(right),
                    Operator::Less => (left < right).into(),
                    Operator::And => left & right,
                }
            }
        }
    }

    /// `starts` has the address of each column.
    fn build(&self, b: &mut Builder, table: &Table, starts: &[Value], row: Value) -> Value {
        match self {
            Expression::Column(index) => {
                let (ty, is_signed) = match table.columns[*index] {
                    Column::I8(_) => (Type::I8, true),
                    Column::U16(_) => (Type::I16, false),
                    Column::I32(_) => (Type::I32, true),
                };
                let address = b.gep(ty, starts[*index], &[row]);
                let narrow = b.load(ty, address);
                if is_signed { b.sext(narrow, Type::I64) } else { b.zext(narrow, Type::I64) }
            }
            Expression::Number(number) => b.const_int(Type::I64, *number),
            Expression::Binary(operator, left, right) => {
                let (left, right) = (left.build(b, table, starts, row), right.build(b, table, starts, row));
                match operator {
                    Operator::Times => b.mul(left, right),
                    Operator::And => b.and(left, right),
                    Operator::Less => {
                        let is_less = b.icmp(IntPredicate::Slt, left, right);
                        b.zext(is_less, Type::I64)
                    }
                }
            }
        }
    }
}

/// The compiled code calls this for each row that passes.
extern "C" fn keep(kept: &mut Vec<usize>, row: usize) {
    kept.push(row);
}

/// Compiles `void scan(rows, kept)`, which calls `keep`. The table's columns are symbols that the host supplies.
fn compile(filter: &Expression, table: &Table) -> Result<Jit, Error> {
    let (mut b, mut host) = (Builder::for_host("filter")?, Host::default());
    host.symbol("keep", keep as *const ());
    let keep = b.add_function("keep", &Signature::new(Type::VOID, &[Type::PTR, Type::I64]), Linkage::External);
    let mut starts = Vec::new();
    for (index, column) in table.columns.iter().enumerate() {
        let name = format!("column{index}");
        host.symbol(&name, column.start());
        starts.push(b.declare_variable(&name, Type::I8));
    }

    let scan = b.add_function("scan", &Signature::new(Type::VOID, &[Type::I64, Type::PTR]), Linkage::External);
    let [entry, head, test, passed, next, exit] = [(); 6].map(|()| b.append_block(scan));
    let [rows, kept] = [0, 1].map(|index| b.param(scan, index));
    let [zero, one] = [0, 1].map(|number| b.const_int(Type::I64, number));

    b.position_at_end(entry);
    b.br(head);

    b.position_at_end(head);
    let row = b.phi(Type::I64);
    b.add_incoming(row, zero, entry);
    let has_more = b.icmp(IntPredicate::Ult, row, rows);
    b.cond_br(has_more, test, exit);

    b.position_at_end(test);
    let outcome = filter.build(&mut b, table, &starts, row);
    let passes = b.icmp(IntPredicate::Ne, outcome, zero);
    b.cond_br(passes, passed, next);

    b.position_at_end(passed);
    b.call(keep, &[kept, row]);
    b.br(next);

    b.position_at_end(next);
    let next_row = b.add(row, one);
    b.add_incoming(row, next_row, next);
    b.br(head);

    b.position_at_end(exit);
    b.ret_void();

    // SAFETY: a built module has no constructors.
    unsafe { b.finish()?.jit(&Options::default(), &host) }
}

fn sample_table(rows: usize) -> Table {
    let noise = |seed: u64| {
        (0..rows as u64).map(move |row| (row + seed).wrapping_pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32)
    };
    let discount = Column::I8(noise(1).map(|bits| bits as i8).collect());
    let quantity = Column::U16(noise(20).map(|bits| bits as u16).collect());
    let price = Column::I32(noise(300).map(|bits| bits as i32 % 1000).collect());
    Table { rows, columns: vec![discount, quantity, price] }
}

/// The rows that pass, by the compiled code and by the interpreter.
fn query(table: &Table) -> Result<[Vec<usize>; 2], Error> {
    use Expression::{Column, Number};
    println!("where discount < -100 and 40000000 < quantity * price, over {} rows", table.rows);
    let is_dear = Number(40_000_000).with(Operator::Less, Column(1).with(Operator::Times, Column(2)));
    let filter = Column(0).with(Operator::Less, Number(-100)).with(Operator::And, is_dear);

    let start = Instant::now();
    let jit = compile(&filter, table)?;
    let scan: unsafe extern "C" fn(usize, *mut Vec<usize>) = jit.function("scan")?;
    println!("compiled in {:.1?}", start.elapsed());

    let (start, mut kept) = (Instant::now(), Vec::new());
    // SAFETY: it reads only that many rows of each column, and `jit` and `table` are still here.
    unsafe { scan(table.rows, &mut kept) };
    println!("the compiled code kept {} rows in {:.1?}", kept.len(), start.elapsed());

    let start = Instant::now();
    let interpreted: Vec<_> = (0..table.rows).filter(|&row| filter.interpret(table, row) != 0).collect();
    println!("the interpreter kept {} rows in {:.1?}", interpreted.len(), start.elapsed());
    Ok([kept, interpreted])
}

fn main() {
    if let Err(error) = query(&sample_table(5_000_000)) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

#[test]
fn the_compiled_filter_keeps_what_the_interpreter_keeps() {
    let [compiled, interpreted] = query(&sample_table(20_000)).unwrap();
    assert!((10..1000).contains(&interpreted.len()));
    assert_eq!(compiled, interpreted);
}
