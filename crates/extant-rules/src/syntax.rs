//! From the text of one line to an untyped tree.

/// A pattern, a replacement or a guard.
#[derive(Clone, Debug)]
pub enum Tree {
    Literal(i64),
    Name(String),
    /// Operators such as `+` are calls too, of the function of [`crate::numbers`] that they stand for.
    Call(String, Vec<Tree>),
    /// `name @ tree`.
    Named(String, Box<Tree>),
}

/// `name: pattern => replacement if guard`.
#[derive(Debug)]
pub struct Line {
    pub name: String,
    pub text: String,
    pub pattern: Tree,
    pub replacement: Tree,
    pub guard: Option<Tree>,
}

/// Infix operators, loosest first, as in Rust.
const INFIX: &[&[(&str, &str)]] = &[
    &[("||", "either")],
    &[("&&", "both")],
    &[("==", "equal"), ("!=", "differ"), ("<=", "at_most"), (">=", "at_least"), ("<", "less"), (">", "greater")],
    &[("|", "bit_or")],
    &[("^", "bit_xor")],
    &[("&", "bit_and")],
    &[("<<", "shift_left"), (">>", "shift_right")],
    &[("+", "plus"), ("-", "minus")],
    &[("*", "times")],
];

const PREFIX: &[(&str, &str)] = &[("-", "negate"), ("~", "bit_not"), ("!", "is_false")];

/// The rules that a line stands for: none for a comment, and with groups like `{a, b}`, one for each position in them.
pub fn expand(line: &str) -> Result<Vec<String>, String> {
    let line = line.split('#').next().unwrap_or_default().trim();
    let pieces: Vec<&str> = line.split(['{', '}']).collect();
    let choices = |group: &str| group.split(',').map(|choice| choice.trim().to_owned()).collect::<Vec<_>>();
    let count = pieces.get(1).map_or(usize::from(!line.is_empty()), |group| choices(group).len());
    if pieces.iter().skip(1).step_by(2).any(|group| choices(group).len() != count) {
        return Err("the groups in braces differ in length".to_owned());
    }
    let version = |choice: usize| {
        let pick = |(index, piece): (usize, &&str)| match index % 2 {
            0 => (*piece).to_owned(),
            _ => choices(piece).swap_remove(choice),
        };
        pieces.iter().enumerate().map(pick).collect()
    };
    Ok((0..count).map(version).collect())
}

/// Reads one expanded rule.
pub fn parse(text: &str) -> Result<Line, String> {
    let (name, body) = text.split_once(':').ok_or("a rule starts with its name and a colon")?;
    let mut parser = Parser { rest: body };
    let pattern = parser.infix(0)?;
    parser.expect("=>")?;
    let replacement = parser.infix(0)?;
    let guard = if parser.eat("if") { Some(parser.infix(0)?) } else { None };
    parser.expect("")?;
    let text = body.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(Line { name: name.to_owned(), text, pattern, replacement, guard })
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// The next token, which is empty at the end.
    fn peek(&mut self) -> &'a str {
        const PAIRS: [&str; 9] = ["=>", "||", "&&", "==", "!=", "<=", ">=", "<<", ">>"];
        self.rest = self.rest.trim_start();
        let word = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(self.rest.len());
        let pair = PAIRS.iter().find(|pair| self.rest.starts_with(**pair)).map_or(0, |pair| pair.len());
        &self.rest[..word.max(pair).max(self.rest.chars().next().map_or(0, char::len_utf8))]
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.rest = &self.rest[token.len()..];
        }
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(format!("unexpected `{}`", self.peek())) }
    }

    fn infix(&mut self, level: usize) -> Result<Tree, String> {
        let Some(operators) = INFIX.get(level) else { return self.operand() };
        let mut tree = self.infix(level + 1)?;
        while let Some((_, function)) = operators.iter().find(|(token, _)| self.eat(token)) {
            tree = Tree::Call((*function).to_owned(), vec![tree, self.infix(level + 1)?]);
        }
        Ok(tree)
    }

    fn operand(&mut self) -> Result<Tree, String> {
        if let Some((_, function)) = PREFIX.iter().find(|(token, _)| self.eat(token)) {
            return Ok(Tree::Call((*function).to_owned(), vec![self.operand()?]));
        }
        let token = self.peek();
        self.eat(token);
        if token == "(" {
            let tree = self.infix(0)?;
            return self.expect(")").map(|()| tree);
        }
        if let Ok(value) = token.parse() {
            return Ok(Tree::Literal(value));
        }
        if !token.starts_with(char::is_alphabetic) {
            return Err(format!("unexpected `{token}`"));
        }
        if self.eat("@") {
            return Ok(Tree::Named(token.to_owned(), Box::new(self.operand()?)));
        }
        if !self.eat("(") {
            return Ok(Tree::Name(token.to_owned()));
        }
        let mut arguments = vec![self.infix(0)?];
        while self.eat(",") {
            arguments.push(self.infix(0)?);
        }
        self.expect(")").map(|()| Tree::Call(token.to_owned(), arguments))
    }
}
