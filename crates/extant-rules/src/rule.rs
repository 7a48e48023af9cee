//! A checked rule: a graph of values, each in a class of values that have one type.

use extant_bits::Predicate;

use crate::numbers::FUNCTIONS;
use crate::syntax::{Line, Tree};
use crate::vocabulary::{FLAGS, NARROW};
use crate::{Fact, Keeps, Level, Operator, PREDICATES, Signature};

/// One rewrite. Values are named by their index in [`Rule::nodes`].
#[derive(Clone, Debug)]
pub struct Rule {
    /// What `extant explain` calls it. Related rules share a name.
    pub name: String,
    /// Its file and line.
    pub place: String,
    /// Its text after the name.
    pub text: String,
    /// What it leaves as it was.
    pub keeps: Keeps,
    /// The only level that it applies at, if there is one.
    pub level: Option<Level>,
    /// The values of the pattern, operands first, and then those that the replacement adds.
    pub nodes: Vec<Node>,
    /// The instruction that is replaced: the last value of the pattern.
    pub root: usize,
    /// The value that takes its place.
    pub replacement: usize,
    /// What must not be zero.
    pub guard: Number,
}

/// A value in a rule.
#[derive(Clone, Debug)]
pub struct Node {
    /// What it is.
    pub kind: NodeKind,
    /// The first value that must have the same type.
    pub class: usize,
}

/// A type that a replacement needs, and that no value of the pattern has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NewType {
    /// That of `narrow(x)`, with the width `H`. The combiner chooses it, and a proof covers any.
    Narrow,
    /// That of a comparison before legalization: `i1`.
    Condition,
}

/// What a value is.
#[derive(Clone, Debug)]
pub enum NodeKind {
    /// Any value: a name in lower case.
    Value(String),
    /// Any constant: a name in upper case.
    Constant(String),
    /// The constant with the low bits of this number.
    Number(Number),
    /// The result of an instruction.
    Operation(Operation),
}

/// An instruction in a rule.
#[derive(Clone, Debug)]
pub struct Operation {
    /// Its opcode.
    pub operator: Operator,
    /// The poison flags that it must have, or gets.
    pub flags: Vec<&'static str>,
    /// Its register operands.
    pub operands: Vec<usize>,
    /// The predicate of a comparison.
    pub comparison: Option<Comparison>,
    /// The width of a `sext_inreg`.
    pub immediate: Option<Number>,
    /// Whether it must have no other user, and lie in the root's loop, so that replacing it saves its cost.
    pub is_once: bool,
}

/// A predicate. A rule has one variable for them, `P`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Comparison {
    /// This one.
    Fixed(Predicate),
    /// `P`.
    Any,
    /// `inverse(P)`.
    Inverse,
    /// `as_unsigned(P)`.
    AsUnsigned,
}

/// An expression over 64-bit numbers.
#[derive(Clone, Debug)]
pub enum Number {
    /// This number.
    Literal(i64),
    /// A constant of the pattern, sign-extended.
    Constant(usize),
    /// The width of the pattern's `sext_inreg` with this index.
    Immediate(usize),
    /// `width(x)`.
    Width(usize),
    /// `W`: the width of the root.
    RootWidth,
    /// Something known of a value.
    Fact(Fact, usize),
    /// `demanded`: the bits of the root that are read.
    Demanded,
    /// `is_signed(P)`.
    IsSigned,
    /// `is_equality(P)`.
    IsEquality,
    /// A function of [`crate::numbers`].
    Call(&'static str, Vec<Number>),
    /// Any other name: a question about costs, which the combiner answers. The rule must be right for any answer.
    Hint(String, Vec<Number>),
    /// A value as the argument of a hint.
    Value(usize),
}

impl Number {
    fn reads_bits(&self) -> bool {
        match self {
            Number::Fact(fact, _) => matches!(fact, Fact::Zeros | Fact::Ones),
            Number::Call(_, arguments) | Number::Hint(_, arguments) => arguments.iter().any(Number::reads_bits),
            _ => false,
        }
    }
}

impl Rule {
    pub(crate) fn new(line: &Line, place: &str, keeps: Keeps) -> Result<Rule, String> {
        let mut reader = Reader { keeps, nodes: Vec::new(), names: Vec::new(), root: None };
        let root = reader.value(&line.pattern)?;
        if !matches!(reader.nodes[root].kind, NodeKind::Operation(_)) {
            return Err("the pattern is not an instruction".to_owned());
        }
        reader.root = Some(root);
        let replacement = reader.value(&line.replacement)?;
        reader.unify(root, replacement);
        let guard = line.guard.as_ref().map_or(Ok(Number::Literal(1)), |guard| reader.number(guard))?;
        let (level, name) = match line.name.split_once(' ') {
            Some(("canonical", name)) => (Some(Level::Canonical), name),
            Some(("lowering", name)) => (Some(Level::Lowering), name),
            Some(("wide", name)) => (Some(Level::Wide), name),
            Some((word, _)) => return Err(format!("`{word}` is not `canonical`, `lowering` or `wide`")),
            None => ((keeps == Keeps::DemandedBits).then_some(Level::Lowering), &*line.name),
        };
        let (name, place, text) = (name.to_owned(), place.to_owned(), line.text.clone());
        let rule = Rule { name, place, text, keeps, level, nodes: reader.nodes, root, replacement, guard };
        if (0..rule.nodes.len()).any(|node| rule.nodes[node].class > root && rule.new_type(node).is_none()) {
            return Err("nothing gives the type of a value in the replacement".to_owned());
        }
        let is_number = |node: &Node| matches!(node.kind, NodeKind::Constant(_) | NodeKind::Number(_));
        if level == Some(Level::Wide) && (rule.nodes.iter().any(is_number) || rule.guard.reads_bits()) {
            return Err("a wide rule cannot use constants or masks".to_owned());
        }
        Ok(rule)
    }

    /// The type of `node`, unless the pattern gives it.
    pub fn new_type(&self, node: usize) -> Option<NewType> {
        let class = Some(self.nodes[node].class).filter(|&class| class > self.root)?;
        let mut members = (class..self.nodes.len()).filter(|&member| self.nodes[member].class == class);
        members.find_map(|member| match self.operation(member)?.operator {
            Operator { name: NARROW, .. } => Some(NewType::Narrow),
            Operator { signature: Signature::Compare, .. } => Some(NewType::Condition),
            _ => None,
        })
    }

    /// The instruction that gives the value `node`.
    pub fn operation(&self, node: usize) -> Option<&Operation> {
        if let NodeKind::Operation(operation) = &self.nodes[node].kind { Some(operation) } else { None }
    }
}

struct Reader {
    keeps: Keeps,
    nodes: Vec<Node>,
    /// What each name stands for: a value, a constant or an immediate.
    names: Vec<(String, Number)>,
    /// Set once the pattern has been read.
    root: Option<usize>,
}

impl Reader {
    fn add(&mut self, kind: NodeKind) -> usize {
        self.nodes.push(Node { kind, class: self.nodes.len() });
        self.nodes.len() - 1
    }

    fn unify(&mut self, a: usize, b: usize) {
        let (a, b) = (self.nodes[a].class, self.nodes[b].class);
        self.nodes.iter_mut().filter(|node| node.class == a.max(b)).for_each(|node| node.class = a.min(b));
    }

    fn find(&self, name: &str) -> Option<Number> {
        self.names.iter().find(|entry| entry.0 == name).map(|entry| entry.1.clone())
    }

    fn value(&mut self, tree: &Tree) -> Result<usize, String> {
        let in_pattern = self.root.is_none();
        match tree {
            Tree::Name(name) if name != "W" => match self.find(name) {
                Some(Number::Value(node)) => return Ok(node),
                None if in_pattern => {
                    let is_constant = name.starts_with(char::is_uppercase);
                    let kind = if is_constant { NodeKind::Constant } else { NodeKind::Value };
                    let node = self.add(kind(name.clone()));
                    self.names
                        .push((name.clone(), if is_constant { Number::Constant(node) } else { Number::Value(node) }));
                    return Ok(node);
                }
                _ => {}
            },
            Tree::Named(name, tree) => {
                let node = self.value(tree)?;
                self.names.push((name.clone(), Number::Value(node)));
                return Ok(node);
            }
            Tree::Call(name, arguments) if name == "once" && in_pattern => {
                let node = self.value(&arguments[0])?;
                let NodeKind::Operation(operation) = &mut self.nodes[node].kind else {
                    return Err("`once` takes an instruction".to_owned());
                };
                operation.is_once = true;
                return Ok(node);
            }
            Tree::Call(name, arguments) => {
                let mut words = name.split('.');
                if let Some(operator) = words.next().and_then(Operator::named) {
                    let flag = |word| FLAGS.iter().copied().find(|&flag| flag == word);
                    let flags = words.map(flag).collect::<Option<_>>().ok_or(format!("unknown flag in `{name}`"))?;
                    return self.operation(operator, flags, arguments);
                }
            }
            _ => {}
        }
        let number = self.number(tree)?;
        Ok(self.add(NodeKind::Number(number)))
    }

    fn operation(&mut self, operator: Operator, flags: Vec<&'static str>, arguments: &[Tree]) -> Result<usize, String> {
        if arguments.len() != operator.argument_count() {
            return Err(format!("`{}` takes {} arguments", operator.name, operator.argument_count()));
        }
        if self.keeps == Keeps::DemandedBits && !flags.is_empty() {
            return Err("a rule that changes undemanded bits cannot use flags".to_owned());
        }
        let (comparison, values, width) = match operator.signature {
            Signature::Compare => (Some(comparison(&arguments[0])?), &arguments[1..], None),
            Signature::SignExtendInPlace => (None, &arguments[..1], Some(&arguments[1])),
            _ => (None, arguments, None),
        };
        let operands: Vec<usize> = values.iter().map(|tree| self.value(tree)).collect::<Result<_, _>>()?;
        if let Some(Tree::Name(name)) = width.filter(|_| self.root.is_none())
            && self.find(name).is_none()
        {
            self.names.push((name.clone(), Number::Immediate(self.nodes.len())));
        }
        let immediate = width.map(|tree| self.number(tree)).transpose()?;
        let operation =
            Operation { operator, flags, operands: operands.clone(), comparison, immediate, is_once: false };
        let node = self.add(NodeKind::Operation(operation));
        match operator.signature {
            Signature::Truncate if operator.name == NARROW => match self.find("H") {
                _ if self.root.is_none() => return Err("`narrow` belongs in a replacement".to_owned()),
                Some(Number::Width(other)) => self.unify(node, other),
                _ => self.names.push(("H".to_owned(), Number::Width(node))),
            },
            Signature::Extend(_) | Signature::Truncate => {}
            Signature::Compare => self.unify(operands[0], operands[1]),
            Signature::Select => operands[1..].iter().for_each(|&operand| self.unify(node, operand)),
            _ => operands.iter().for_each(|&operand| self.unify(node, operand)),
        }
        Ok(node)
    }

    fn number(&self, tree: &Tree) -> Result<Number, String> {
        match tree {
            Tree::Literal(value) => Ok(Number::Literal(*value)),
            Tree::Named(name, _) => Err(format!("`{name}` cannot be defined here")),
            Tree::Name(name) => match self.find(name) {
                Some(Number::Value(_)) => Err(format!("`{name}` is not a number")),
                Some(number) => Ok(number),
                None if name == "W" => Ok(Number::RootWidth),
                None if name == "demanded" && self.keeps == Keeps::DemandedBits => Ok(Number::Demanded),
                None if name.starts_with("is_") => Ok(Number::Hint(name.clone(), Vec::new())),
                None => Err(format!("`{name}` is not defined")),
            },
            Tree::Call(name, arguments) => self.call(name, arguments),
        }
    }

    fn call(&self, name: &str, arguments: &[Tree]) -> Result<Number, String> {
        let as_value = |tree: &Tree| match tree {
            Tree::Name(name) => self.find(name).filter(|number| matches!(number, Number::Value(_))),
            _ => None,
        };
        let subject = || match as_value(&arguments[0]) {
            Some(Number::Value(node)) => Ok(node),
            _ => Err(format!("`{name}` takes a value")),
        };
        if let Some(fact) = Fact::ALL.into_iter().find(|fact| fact.name() == name) {
            return match self.keeps {
                Keeps::Value => Ok(Number::Fact(fact, subject()?)),
                Keeps::DemandedBits => Err("a rule that changes undemanded bits cannot use facts".to_owned()),
            };
        }
        if let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) {
            if arguments.len() != function.arity {
                return Err(format!("`{name}` takes {} arguments", function.arity));
            }
            let arguments = arguments.iter().map(|tree| self.number(tree));
            return Ok(Number::Call(function.name, arguments.collect::<Result<_, _>>()?));
        }
        Ok(match name {
            "width" => Number::Width(subject()?),
            "is_signed" => Number::IsSigned,
            "is_equality" => Number::IsEquality,
            _ => {
                let arguments = arguments.iter().map(|tree| as_value(tree).map_or_else(|| self.number(tree), Ok));
                Number::Hint(name.to_owned(), arguments.collect::<Result<_, _>>()?)
            }
        })
    }
}

fn comparison(tree: &Tree) -> Result<Comparison, String> {
    match tree {
        Tree::Name(name) if name == "P" => Some(Comparison::Any),
        Tree::Name(name) => PREDICATES.iter().find(|row| row.0 == name).map(|row| Comparison::Fixed(row.1)),
        Tree::Call(name, _) if name == "inverse" => Some(Comparison::Inverse),
        Tree::Call(name, _) if name == "as_unsigned" => Some(Comparison::AsUnsigned),
        _ => None,
    }
    .ok_or_else(|| "a predicate is expected".to_owned())
}
