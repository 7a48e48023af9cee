//! Makes random code that has the pattern of a rule. It knows the rules, but not the form of code that they run on.
//!
//! Widths, predicates and constants are drawn until the guard may hold. Facts, hints and demanded bits are left to
//! chance: each operand gets a random producer, and the root a random user.

use extant_rules::{Comparison, NodeKind, Number, PREDICATES, Rule, Signature, numbers};
use fastrand::Rng;

/// The types that an example may have.
pub struct Types {
    pub widths: Vec<u32>,
    /// The width of a comparison's result.
    pub condition: u32,
    /// The width of a pointer.
    pub word: u32,
}

/// One value. Operands are indices of earlier ones.
pub enum Step {
    Argument,
    Constant(i64),
    /// A load from this address, or else from a pointer that is an argument.
    Load(Option<usize>),
    /// The operand, with a promise that it is the extension of its low `bits`.
    Extended {
        operand: usize,
        is_signed: bool,
        bits: u32,
    },
    /// No value: a branch that leaves the function unless this condition holds.
    Guard(usize),
    /// An operator, a predicate and flags by the names that rules give them.
    Operation {
        name: &'static str,
        flags: Vec<&'static str>,
        predicate: Option<&'static str>,
        operands: Vec<usize>,
        immediate: Option<i64>,
    },
}

/// Code with one path through it, but for early exits.
#[derive(Default)]
pub struct Example {
    /// Each value, after its width.
    pub steps: Vec<(u32, Step)>,
    /// The values of which every bit is read.
    pub results: Vec<usize>,
}

impl Example {
    /// A random instance of the pattern of `rule`; none if no well-typed one that may pass the guard was found.
    pub fn of(rule: &Rule, types: &Types, rng: &mut Rng) -> Option<Example> {
        let choice = (0..100).find_map(|_| Choice::draw(rule, types, rng))?;
        let (mut example, mut values) = (Example::default(), Vec::new());
        // Some hints hold only if all operands have producers of one kind.
        let common = rng.bool().then(|| rng.u32(..PRODUCERS));
        for (node, &width) in choice.widths.iter().enumerate() {
            let value = match &rule.nodes[node].kind {
                NodeKind::Value(_) => example.produce(common.unwrap_or(rng.u32(..PRODUCERS)), width, types, rng),
                NodeKind::Constant(_) => example.add(width, Step::Constant(choice.numbers[node])),
                NodeKind::Number(number) => example.add(width, Step::Constant(choice.evaluate(number)?)),
                NodeKind::Operation(operation) => {
                    let predicate = operation.comparison.map(|comparison| match comparison {
                        Comparison::Fixed(fixed) => {
                            PREDICATES.iter().find(|row| row.1 == fixed).expect("it is listed").0
                        }
                        _ => choice.predicate,
                    });
                    let immediate = match &operation.immediate {
                        Some(number) => Some(choice.evaluate(number).filter(|from| (1..width.into()).contains(from))?),
                        None => None,
                    };
                    let operands = operation.operands.iter().map(|&operand| values[operand]).collect();
                    let (name, flags) = (operation.operator.name, operation.flags.clone());
                    let value = example.add(width, Step::Operation { name, flags, predicate, operands, immediate });
                    // A second user keeps away the earlier rules that ask for `once`.
                    if node != rule.root && !operation.is_once && rng.u32(..3) == 0 {
                        example.results.push(value);
                    }
                    // Only a branch can show more about a value than its operands do.
                    if node != rule.root && !operation.is_once && rng.u32(..8) == 0 {
                        let bound = example.add(width, Step::Constant(constant(width, &[], rng)));
                        let condition = example.apply("icmp", types.condition, vec![value, bound]);
                        example.add(types.condition, Step::Guard(condition));
                    }
                    value
                }
            };
            values.push(value);
        }
        let user = example.consume(values[rule.root], types, rng);
        example.results.push(user);
        Some(example)
    }

    fn add(&mut self, width: u32, step: Step) -> usize {
        self.steps.push((width, step));
        self.steps.len() - 1
    }

    fn apply(&mut self, name: &'static str, width: u32, operands: Vec<usize>) -> usize {
        let predicate = (name == "icmp").then_some("ult");
        self.add(width, Step::Operation { name, flags: Vec::new(), predicate, operands, immediate: None })
    }

    fn apply_with(&mut self, name: &'static str, operand: usize, constant: i64) -> usize {
        let width = self.steps[operand].0;
        let constant = self.add(width, Step::Constant(constant));
        self.apply(name, width, vec![operand, constant])
    }

    fn extended(&mut self, operand: usize, rng: &mut Rng) -> usize {
        let width = self.steps[operand].0;
        self.add(width, Step::Extended { operand, is_signed: rng.bool(), bits: bit_count(width, rng) })
    }

    /// A value for an operand of the pattern, made in the way with the number `kind`.
    fn produce(&mut self, kind: u32, width: u32, types: &Types, rng: &mut Rng) -> usize {
        let (argument, other) = (self.add(width, Step::Argument), pick(&types.widths, rng));
        match kind {
            0 if width >= 8 => self.add(width, Step::Load(None)),
            1 if width == types.condition => {
                let sides = [(); 2].map(|()| self.add(types.word, Step::Argument));
                self.apply("icmp", width, sides.into())
            }
            2 if other > width => {
                let wide = self.add(other, Step::Argument);
                let wide = self.extended(wide, rng);
                self.apply("trunc", width, vec![wide])
            }
            3..=5 if width > 1 => self.extended(argument, rng),
            6 | 7 if width > 1 => {
                let low_bits_known = match kind {
                    6 => self.apply_with("or", argument, constant(width, &[], rng)),
                    _ => self.apply_with("shl", argument, bit_count(width, rng).into()),
                };
                self.extended(low_bits_known, rng)
            }
            _ => argument,
        }
    }

    /// `root` itself, or a user that takes it as an address or reads only some of its bits.
    fn consume(&mut self, root: usize, types: &Types, rng: &mut Rng) -> usize {
        let (width, other) = (self.steps[root].0, pick(&types.widths, rng));
        match rng.u32(..7) {
            0 if width == types.word => self.add(width, Step::Load(Some(root))),
            1 if other < width => self.apply("trunc", other, vec![root]),
            2 if width > 1 => self.apply_with("shl", root, (width - bit_count(width, rng)).into()),
            3 if width > 1 => self.apply_with("and", root, constant(width, &[], rng)),
            4 if width > 1 => self.apply_with("lshr", root, bit_count(width, rng).into()),
            _ => root,
        }
    }
}

/// How many kinds of producer are drawn from. Those that [`Example::produce`] does not list are plain arguments.
const PRODUCERS: u32 = 11;

/// What a rule leaves open, by the nodes of its pattern.
struct Choice {
    widths: Vec<u32>,
    /// The value of a constant, or the immediate of an operation.
    numbers: Vec<i64>,
    predicate: &'static str,
}

impl Choice {
    fn draw(rule: &Rule, types: &Types, rng: &mut Rng) -> Option<Choice> {
        let pattern = &rule.nodes[..=rule.root];
        let operations = || (0..pattern.len()).filter_map(|node| Some((node, rule.operation(node)?)));
        let mut by_class: Vec<u32> = pattern.iter().map(|_| pick(&types.widths, rng)).collect();
        for (node, operation) in operations() {
            match operation.operator.signature {
                Signature::Compare => by_class[pattern[node].class] = types.condition,
                Signature::Select => by_class[pattern[operation.operands[0]].class] = types.condition,
                _ => {}
            }
        }
        let widths: Vec<u32> = pattern.iter().map(|node| by_class[node.class]).collect();
        let is_well_typed = operations().all(|(node, operation)| match operation.operator.signature {
            Signature::Extend(_) => widths[operation.operands[0]] < widths[node],
            Signature::Truncate => widths[operation.operands[0]] > widths[node],
            _ => true,
        });
        let (mut numbers, mut constants) = (Vec::new(), Vec::new());
        for (node, &width) in pattern.iter().zip(&widths) {
            if let NodeKind::Constant(_) = node.kind {
                constants.push(constant(width, &constants, rng));
                numbers.extend(constants.last());
            } else {
                numbers.push(bit_count(width, rng).into());
            }
        }
        let choice = Choice { widths, numbers, predicate: pick(&PREDICATES, rng).0 };
        (is_well_typed && choice.evaluate(&rule.guard) != Some(0)).then_some(choice)
    }

    /// The value of `number`; none if only the compiler can tell.
    fn evaluate(&self, number: &Number) -> Option<i64> {
        match number {
            Number::Literal(value) => Some(*value),
            Number::Constant(node) | Number::Immediate(node) => Some(self.numbers[*node]),
            Number::Width(node) => self.widths.get(*node).map(|&width| width.into()),
            Number::RootWidth => self.widths.last().map(|&width| width.into()),
            Number::IsSigned => Some(self.predicate.starts_with('s').into()),
            Number::IsEquality => Some(matches!(self.predicate, "eq" | "ne").into()),
            Number::Call("both", sides) if sides.iter().any(|side| self.evaluate(side) == Some(0)) => Some(0),
            Number::Call(name, arguments) => {
                let arguments: Option<Vec<i64>> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
                (numbers::FUNCTIONS.iter().find(|function| function.name == *name)?.call)(&arguments?)
            }
            _ => None,
        }
    }
}

pub fn pick<T: Copy>(items: &[T], rng: &mut Rng) -> T {
    items[rng.usize(..items.len())]
}

/// A positive number of bits, under `width` if that can be, and often that of a narrower type.
fn bit_count(width: u32, rng: &mut Rng) -> u32 {
    let usual = pick(&[1, 8, 16, 32, width - 1], rng);
    if (1..width).contains(&usual) && rng.u32(..4) > 0 { usual } else { rng.u32(1..width.max(2)) }
}

/// A constant of a kind that guards ask for, perhaps related to an `earlier` one.
fn constant(width: u32, earlier: &[i64], rng: &mut Rng) -> i64 {
    let (count, other) = (i64::from(bit_count(width, rng)), rng.choice(earlier).copied());
    let value = match (rng.u32(..10), other) {
        (0 | 7, Some(other)) => {
            pick(&[other, !other, other << 1, other.wrapping_neg(), other.trailing_ones().into()], rng)
        }
        (1, Some(other)) => numbers::shift_left(rng.i64(1..8), other),
        (2, _) => count,
        (3, _) => numbers::mask(count),
        (4, _) => (pick(&[1_i64, -1], rng) << (count - rng.i64(0..=1))).wrapping_add(pick(&[0, 0, 1, -1], rng)),
        (5, _) => rng.i64(..) >> rng.u32(..64),
        (6, _) => rng.i64(-2..=66),
        _ => rng.i64(-16..=16),
    };
    numbers::signed(value, width.into())
}
