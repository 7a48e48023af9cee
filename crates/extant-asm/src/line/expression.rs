//! Expressions of numbers and symbols.

use extant_mir::Symbol;

use super::Line;
use crate::words::is_in_word;

const DEEPEST: u32 = 32;

/// What a linker can compute: `added - subtracted + number`.
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub(crate) struct Sum {
    pub added: Option<Symbol>,
    pub subtracted: Option<Symbol>,
    pub number: i64,
}

type Operator = (&'static str, fn(i64, i64) -> Option<i64>);

/// The rank of `+` and `-`, which also take symbols.
const ADDITIVE: usize = 3;
/// The operators that take only numbers, from the loosest to the tightest, as GNU `as` ranks them. A comparison that
/// holds is -1.
const OPERATORS: [&[Operator]; 6] = [
    &[("||", |a, b| Some((a != 0 || b != 0).into()))],
    &[("&&", |a, b| Some((a != 0 && b != 0).into()))],
    &[
        ("==", |a, b| Some(-i64::from(a == b))),
        ("!=", |a, b| Some(-i64::from(a != b))),
        ("<>", |a, b| Some(-i64::from(a != b))),
        ("<=", |a, b| Some(-i64::from(a <= b))),
        (">=", |a, b| Some(-i64::from(a >= b))),
        ("<", |a, b| Some(-i64::from(a < b))),
        (">", |a, b| Some(-i64::from(a > b))),
    ],
    &[],
    &[("|", |a, b| Some(a | b)), ("&", |a, b| Some(a & b)), ("^", |a, b| Some(a ^ b))],
    &[
        ("*", |a, b| Some(a.wrapping_mul(b))),
        ("/", i64::checked_div),
        ("%", i64::checked_rem),
        ("<<", |a, b| a.checked_shl(b.try_into().ok()?)),
        (">>", |a, b| Some((a as u64).checked_shr(b.try_into().ok()?)? as i64)),
    ],
];

impl From<i64> for Sum {
    fn from(number: i64) -> Sum {
        Sum { number, ..Sum::default() }
    }
}

impl From<Symbol> for Sum {
    fn from(symbol: Symbol) -> Sum {
        Sum { added: Some(symbol), ..Sum::default() }
    }
}

impl Sum {
    pub fn as_number(self) -> Option<i64> {
        self.added.or(self.subtracted).is_none().then_some(self.number)
    }

    /// The symbol and the offset from it.
    pub fn as_address(self) -> Option<(Symbol, i64)> {
        Some((self.added.filter(|_| self.subtracted.is_none())?, self.number))
    }

    fn negated(self) -> Sum {
        Sum { added: self.subtracted, subtracted: self.added, number: self.number.wrapping_neg() }
    }
}

impl Line<'_> {
    /// The value of an expression. The distance between two labels of one section is a number.
    pub(crate) fn expression(&mut self) -> Option<Sum> {
        self.operation(0, 0)
    }

    fn sum(&mut self, depth: u32) -> Option<Sum> {
        let mut sum = self.operation(ADDITIVE + 1, depth)?;
        while let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) {
            let term = self.operation(ADDITIVE + 1, depth)?;
            sum = self.add(sum, if sign == "-" { term.negated() } else { term })?;
        }
        Some(sum)
    }

    fn add(&self, mut a: Sum, mut b: Sum) -> Option<Sum> {
        let mut number = a.number.wrapping_add(b.number);
        for (added, subtracted) in [(&mut a.added, &mut b.subtracted), (&mut b.added, &mut a.subtracted)] {
            if let Some(distance) = subtracted.zip(*added).and_then(|(from, to)| self.scope.distance(from, to)) {
                (*added, *subtracted, number) = (None, None, number.wrapping_add(distance));
            }
        }
        let is_simple = a.added.and(b.added).or(a.subtracted.and(b.subtracted)).is_none();
        is_simple.then_some(Sum { added: a.added.or(b.added), subtracted: a.subtracted.or(b.subtracted), number })
    }

    fn operation(&mut self, rank: usize, depth: u32) -> Option<Sum> {
        let Some(operators) = OPERATORS.get(rank) else { return self.term(depth) };
        if rank == ADDITIVE {
            return self.sum(depth);
        }
        let mut value = self.operation(rank + 1, depth)?;
        while let Some((_, apply)) = operators.iter().find(|(mark, _)| self.eat_operator(mark)) {
            value = apply(value.as_number()?, self.operation(rank + 1, depth)?.as_number()?)?.into();
        }
        Some(value)
    }

    /// Passes `mark`, unless it is half of `&&` or `||`, or starts the name of a register.
    fn eat_operator(&mut self, mark: &str) -> bool {
        let rest = self.rest.trim_start();
        let is_other = match mark {
            "&" | "|" => rest.get(1..2) == Some(mark),
            "%" => rest.get(1..).is_some_and(|name| name.starts_with(|letter: char| letter.is_ascii_alphabetic())),
            _ => false,
        };
        !is_other && self.eat(mark)
    }

    fn term(&mut self, depth: u32) -> Option<Sum> {
        if depth > DEEPEST {
            None
        } else if self.eat("(") {
            self.operation(0, depth + 1).filter(|_| self.eat(")"))
        } else if self.eat("-") {
            self.term(depth + 1).map(Sum::negated)
        } else if self.eat("~") {
            Some((!self.term(depth + 1)?.as_number()?).into())
        } else if self.eat("!") {
            Some(i64::from(self.term(depth + 1)?.as_number()? == 0).into())
        } else if self.eat("+") {
            self.term(depth + 1)
        } else if let Some(quoted) = self.rest.trim_start().strip_prefix('"') {
            let name;
            (name, self.rest) = quoted.split_once('"')?;
            self.scope.value_of(name)
        } else {
            let word = self.take_while(is_in_word);
            match word.as_bytes().first()? {
                b'0'..=b'9' => literal(word).map(Sum::from).or_else(|| self.scope.numbered_label(word).map(Sum::from)),
                b'$' => None,
                _ => self.scope.value_of(word),
            }
        }
    }
}

fn literal(word: &str) -> Option<i64> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

#[cfg(test)]
mod tests {
    use crate::line::scope::Scope;

    #[test]
    fn expressions_follow_the_assemblers() {
        let scope = Scope::new(&[]).unwrap();
        let value = |text: &str| scope.line(text).number();
        assert_eq!(value("1 + 2 << 3"), Some(17));
        assert_eq!(value("~(0x10 | 010) & 0b11111"), Some(7));
        assert_eq!(value("a + 3 - (a - 1)"), Some(4));
        assert_eq!(value("(3 > 2) - (3 < 2) + 7 % 4"), Some(2));
        assert_eq!(value("1 + 1 == 2 && !0 || 0"), Some(1));
        assert_eq!(value("a - b"), None);
        assert_eq!(value("1 / 0"), None);
        assert_eq!(value(&"(".repeat(100_000)), None);
    }
}
