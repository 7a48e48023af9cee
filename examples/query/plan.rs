//! A query, and the module that runs it by calling the operators in `operators.ll`.

use extant::builder::{Builder, IntPredicate, Linkage, Signature, Type, Value};
use extant::{Error, Module};

/// The type of `scan`, which takes rows of eight bytes and their number.
pub type Scan = unsafe extern "C" fn(*const u64, i64) -> i64;

enum Expression {
    Column(&'static str),
    Number(i64),
    Operator(&'static str, Box<[Expression; 2]>),
}

fn operator(name: &'static str, left: Expression, right: Expression) -> Expression {
    Expression::Operator(name, Box::new([left, right]))
}

fn call(b: &mut Builder, name: &str, arguments: &[Value]) -> Value {
    let params: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let declared = b.get_function(name);
    let callee =
        declared.unwrap_or_else(|| b.add_function(name, &Signature::new(Type::I64, &params), Linkage::External));
    b.call(callee, arguments)
}

impl Expression {
    fn build(&self, b: &mut Builder, row: Value) -> Value {
        match self {
            Expression::Column(name) => call(b, &format!("column_{name}"), &[row]),
            Expression::Number(number) => b.const_int(Type::I64, *number),
            Expression::Operator(name, operands) => {
                let operands = operands.each_ref().map(|operand| operand.build(b, row));
                call(b, &format!("operator_{name}"), &operands)
            }
        }
    }
}

/// `select sum(quantity * price) where discount < limit and 1000 < quantity`, as a function `scan`.
pub fn query(limit: i64) -> Result<Module<'static>, Error> {
    use Expression::{Column, Number};
    let [is_cheap, is_large] =
        [(Column("discount"), Number(limit)), (Number(1000), Column("quantity"))].map(|(a, b)| operator("less", a, b));
    let (filter, term) = (operator("and", is_cheap, is_large), operator("times", Column("quantity"), Column("price")));

    let mut b = Builder::for_host("query")?;
    let scan = b.add_function("scan", &Signature::new(Type::I64, &[Type::PTR, Type::I64]), Linkage::External);
    let [entry, head, test, passed, exit] = [(); 5].map(|()| b.append_block(scan));
    let ([rows, count], [zero, one]) =
        ([0, 1].map(|index| b.param(scan, index)), [0, 1].map(|n| b.const_int(Type::I64, n)));
    b.position_at_end(entry);
    let [position, total] = [(); 2].map(|()| b.alloca(Type::I64));
    b.store(zero, position);
    b.store(zero, total);
    b.br(head);

    b.position_at_end(head);
    let [index, sum] = [position, total].map(|variable| b.load(Type::I64, variable));
    let has_more = b.icmp(IntPredicate::Slt, index, count);
    b.cond_br(has_more, test, exit);

    b.position_at_end(test);
    let (row, next) = (b.gep(Type::I64, rows, &[index]), b.add(index, one));
    b.store(next, position);
    let outcome = filter.build(&mut b, row);
    let passes = b.icmp(IntPredicate::Ne, outcome, zero);
    b.cond_br(passes, passed, head);

    b.position_at_end(passed);
    let term = term.build(&mut b, row);
    let more = call(&mut b, "operator_plus", &[sum, term]);
    b.store(more, total);
    b.br(head);

    b.position_at_end(exit);
    b.ret(sum);
    b.finish()
}
