//! Writes rules as Rust.
//!
//! The code is a function for each kind of rule, which calls one for each operation. That looks at the root's operands
//! once, then finds the first rule that matches. It is included where `Flags` and a `Rewriter`, which implements
//! [`crate::Rewrite`], are in scope.

use crate::{Comparison, Keeps, Level, NewType, NodeKind, Number, Operation, Operator, Rule, Signature};

/// The source of `keep_value` and `keep_demanded_bits`, for those of `rules` that apply at `level`. Each applies one
/// rule to an instruction, if one matches.
pub fn matcher(rules: &[Rule], level: Level) -> String {
    let mut code =
        "#[allow(unused_imports)]\nuse {extant_bits::{Op, Predicate}, extant_rules::{Rewrite, numbers}};\n".to_owned();
    for (keeps, entry) in [(Keeps::Value, "keep_value"), (Keeps::DemandedBits, "keep_demanded_bits")] {
        let mut groups: Vec<(Operator, Vec<&Rule>)> = Vec::new();
        let applies = |rule: &&Rule| rule.keeps == keeps && rule.level.map_or(level != Level::Wide, |own| own == level);
        for rule in rules.iter().filter(applies) {
            let Some(root) = rule.operation(rule.root) else { continue };
            match groups.iter_mut().find(|group| group.0 == root.operator) {
                Some(group) => group.1.push(rule),
                None => groups.push((root.operator, vec![rule])),
            }
        }
        if groups.is_empty() {
            continue;
        }
        code += &format!("pub(super) fn {entry}(cx: &mut Rewriter, inst: Inst) -> bool {{\nmatch cx.op(inst) {{\n");
        for (operator, _) in &groups {
            code += &format!("Some({}) => {entry}_of_{}(cx, inst),\n", op(*operator, "_"), operator.name);
        }
        code += "_ => false,\n}\n}\n";
        for (operator, rules) in &groups {
            code += &format!("fn {entry}_of_{}(cx: &mut Rewriter, inst: Inst) -> bool {{\n", operator.name);
            code += &look_at_root(rules[0]);
            code += &decide(rules.iter().flat_map(|rule| commuted(rule)).collect());
            code += "false\n}\n";
        }
    }
    code
}

/// What a rule asks of one operand of the root. No value is two of these.
#[derive(Clone, Copy, PartialEq)]
enum Head {
    Constant,
    Operation(Operator),
}

fn heads(rule: &Rule) -> Vec<Option<Head>> {
    let head = |&operand: &usize| match &rule.nodes[operand].kind {
        NodeKind::Value(_) => None,
        NodeKind::Constant(_) | NodeKind::Number(_) => Some(Head::Constant),
        NodeKind::Operation(operation) => Some(Head::Operation(operation.operator)),
    };
    rule.operation(rule.root).into_iter().flat_map(|root| &root.operands).map(head).collect()
}

/// The rules as a decision tree. Most operands are constants, loads or phis, so one test passes over all the rules that
/// need some operand to be an operation. A rule joins such a group only across rules that cannot match with it.
fn decide(rules: Vec<Rule>) -> String {
    let excludes = |a: &Rule, b: &Rule| {
        heads(a).into_iter().zip(heads(b)).any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
    };
    let mut groups: Vec<(Option<usize>, Vec<Rule>)> = Vec::new();
    for rule in rules {
        let nested = heads(&rule).iter().position(|head| matches!(head, Some(Head::Operation(_))));
        let rival = groups.iter().rposition(|group| !group.1.iter().all(|other| excludes(&rule, other)));
        match groups[rival.unwrap_or(0)..].iter_mut().find(|group| group.0 == nested) {
            Some(group) => group.1.push(rule),
            None => groups.push((nested, vec![rule])),
        }
    }
    let write = |(nested, rules): &(Option<usize>, Vec<Rule>)| {
        let code: String = rules.iter().map(Writer::write).collect();
        nested.map_or(code.clone(), |index| format!("if cx.may_be_operation(operands[{index}]) {{\n{code}}}\n"))
    };
    groups.iter().map(write).collect()
}

/// The code that binds the root and its operands, which is the same for every rule with that operator.
fn look_at_root(rule: &Rule) -> String {
    let root = rule.operation(rule.root).expect("the rule was grouped by its operator");
    let (count, op) = (root.operands.len(), any_op(root.operator));
    let predicate = root.comparison.map_or("", |_| "let Some(root_pred) = cx.predicate(inst) else { return false };\n");
    format!("let Some((root, operands)) = cx.root::<{count}>(inst, {op}) else {{ return false }};\n{predicate}")
}

/// The `Op` of `operator`, with `detail` for its predicate or its width.
fn op(operator: Operator, detail: &str) -> String {
    match operator.signature {
        Signature::Unary(op) | Signature::Binary(op) | Signature::Ternary(op) | Signature::Extend(op) => {
            format!("Op::{op:?}")
        }
        Signature::Truncate => "Op::Trunc".to_owned(),
        Signature::Select => "Op::Select".to_owned(),
        Signature::Compare => format!("Op::Compare({detail})"),
        Signature::SignExtendInPlace => format!("Op::SExtInReg({detail})"),
        Signature::Freeze => unreachable!("no pattern has a freeze"),
    }
}

/// The `Op` of `operator`, where its predicate or its width does not count.
fn any_op(operator: Operator) -> String {
    op(operator, if operator.signature == Signature::Compare { "Predicate::Eq" } else { "0" })
}

fn flags(operation: &Operation) -> String {
    let names: Vec<String> = operation.flags.iter().map(|flag| format!("Flags::{}", flag.to_uppercase())).collect();
    if names.is_empty() { "Flags::default()".to_owned() } else { names.join(" | ") }
}

fn predicate(comparison: Comparison) -> String {
    match comparison {
        Comparison::Fixed(predicate) => format!("Predicate::{predicate:?}"),
        Comparison::Any => "pred".to_owned(),
        Comparison::Inverse => "pred.negated()".to_owned(),
        Comparison::AsUnsigned => "pred.unsigned()".to_owned(),
    }
}

/// `rule`, with the operands of its commutative instructions in every order. Constants are always on the right.
fn commuted(rule: &Rule) -> Vec<Rule> {
    let mut versions = vec![rule.clone()];
    for node in 0..=rule.root {
        let Some(operation) = rule.operation(node).filter(|operation| operation.operator.commutes()) else { continue };
        let (left, right) = (operation.operands[0], operation.operands[1]);
        if left == right || matches!(rule.nodes[right].kind, NodeKind::Constant(_) | NodeKind::Number(_)) {
            continue;
        }
        for index in 0..versions.len() {
            let mut version = versions[index].clone();
            if let NodeKind::Operation(operation) = &mut version.nodes[node].kind {
                operation.operands.swap(0, 1);
            }
            versions.push(version);
        }
    }
    versions
}

/// Writes one rule. Value `i` becomes the variable `_v{i}`, of which many go unused.
struct Writer<'r> {
    rule: &'r Rule,
    code: String,
    is_bound: Vec<bool>,
    /// Conditions that may name any part of the pattern.
    late_checks: Vec<String>,
}

impl<'r> Writer<'r> {
    fn write(rule: &'r Rule) -> String {
        let code = format!("// {}: {}\n'rule: {{\n", rule.place, rule.text);
        let mut writer = Writer { rule, code, is_bound: vec![false; rule.nodes.len()], late_checks: Vec::new() };
        writer.bind(rule.root, "root");
        writer.check_types();
        writer.bind_new_types();
        for check in std::mem::take(&mut writer.late_checks) {
            writer.require(&check);
        }
        if !matches!(rule.guard, Number::Literal(1)) {
            writer.require(&format!("{} != 0", writer.number(&rule.guard)));
        }
        writer.replace();
        writer.code + "return true;\n}\n"
    }

    fn line(&mut self, text: &str) {
        self.code += text;
        self.code.push('\n');
    }

    fn require(&mut self, condition: &str) {
        self.line(&format!("let true = {condition} else {{ break 'rule }};"));
    }

    /// Matches `node` against the `Value` that `source` gives.
    fn bind(&mut self, node: usize, source: &str) {
        if std::mem::replace(&mut self.is_bound[node], true) {
            return self.require(&format!("cx.id({source}) == cx.id(_v{node})"));
        }
        self.line(&format!("let _v{node} = {source};"));
        match &self.rule.nodes[node].kind {
            NodeKind::Value(_) => {}
            NodeKind::Constant(_) => {
                self.line(&format!("let Some(_c{node}) = cx.constant(_v{node}) else {{ break 'rule }};"))
            }
            NodeKind::Number(number) => {
                self.line(&format!("let Some(c{node}) = cx.constant(_v{node}) else {{ break 'rule }};"));
                let number = self.number(number);
                self.late_checks.push(format!("c{node} == numbers::signed({number}, cx.width(_v{node}).into())"));
            }
            NodeKind::Operation(operation) => self.bind_operation(node, operation),
        }
    }

    fn bind_operation(&mut self, node: usize, operation: &Operation) {
        let op = any_op(operation.operator);
        let is_root = node == self.rule.root;
        self.line(&match is_root {
            true => format!("let _i{node} = inst;"),
            false => format!("let Some(_i{node}) = cx.producer(_v{node}, {op}) else {{ break 'rule }};"),
        });
        if !operation.flags.is_empty() {
            self.require(&format!("cx.has_flags(_i{node}, {})", flags(operation)));
        }
        if operation.is_once {
            self.late_checks.push(format!("cx.is_only_for(_i{node}, inst)"));
        }
        let actual = if is_root { "Some(root_pred)".to_owned() } else { format!("cx.predicate(_i{node})") };
        match operation.comparison {
            Some(Comparison::Any) => self.line(&format!("let Some(pred) = {actual} else {{ break 'rule }};")),
            Some(other) => self.require(&format!("{actual} == Some({})", predicate(other))),
            None => {}
        }
        if let Some(immediate) = &operation.immediate {
            self.line(&format!("let Some(_n{node}) = cx.immediate(_i{node}) else {{ break 'rule }};"));
            if !matches!(*immediate, Number::Immediate(own) if own == node) {
                self.late_checks.push(format!("_n{node} == {}", self.number(immediate)));
            }
        }
        for (index, &operand) in operation.operands.iter().enumerate() {
            if is_root {
                self.bind(operand, &format!("operands[{index}]"));
            } else {
                self.line(&format!("let Some(operand) = cx.operand(_i{node}, {op}, {index}) else {{ break 'rule }};"));
                self.bind(operand, "operand");
            }
        }
    }

    /// The replacement may need two values of the pattern to have one type, though the pattern alone does not.
    fn check_types(&mut self) {
        for node in 0..=self.rule.root {
            let class = self.rule.nodes[node].class;
            if class != node {
                self.require(&format!("cx.have_one_type(_v{node}, _v{class})"));
            }
        }
    }

    fn bind_new_types(&mut self) {
        for node in self.rule.root + 1..self.rule.nodes.len() {
            let Some(ty) = self.rule.new_type(node) else { continue };
            self.line(&format!("let _v{node} = cx.of_type(extant_rules::NewType::{ty:?});"));
            let truncation = self.rule.operation(node).filter(|each| each.operator.signature == Signature::Truncate);
            if let Some(Operation { operands, .. }) = truncation.filter(|_| ty == NewType::Narrow) {
                self.require(&format!("cx.width(_v{node}) < cx.width(_v{})", self.rule.nodes[operands[0]].class));
            }
        }
    }

    fn number(&self, number: &Number) -> String {
        let list = |numbers: &[Number]| numbers.iter().map(|number| self.number(number)).collect::<Vec<_>>();
        match number {
            Number::Literal(value) => format!("{value}i64"),
            Number::Constant(node) => format!("_c{node}"),
            Number::Immediate(node) => format!("_n{node}"),
            Number::Width(node) => format!("i64::from(cx.width(_v{node}))"),
            Number::RootWidth => "i64::from(cx.width(root))".to_owned(),
            Number::Fact(fact, node) => format!("cx.{}(_v{node})", fact.name()),
            Number::Demanded => "cx.demanded(root)".to_owned(),
            Number::IsSigned => "i64::from(pred.is_signed())".to_owned(),
            Number::IsEquality => "i64::from(pred.is_equality())".to_owned(),
            Number::Call("both", operands) => format!("i64::from({} != 0)", list(operands).join(" != 0 && ")),
            Number::Call(name, arguments) => format!("numbers::{name}({})", list(arguments).join(", ")),
            Number::Hint(name, arguments) => {
                format!("i64::from(cx.hints(root).{name}({}))", list(arguments).join(", "))
            }
            Number::Value(node) => format!("_v{node}"),
        }
    }

    fn replace(&mut self) {
        let rule = self.rule;
        let added = rule.root + 1..rule.nodes.len();
        let like = |node: usize| format!("_v{}", rule.nodes[node].class);
        for node in added.clone() {
            if let Some(width) = rule.operation(node).and_then(|operation| operation.immediate.as_ref()) {
                self.require(&format!("cx.has_sext_inreg({}, {})", like(node), self.number(width)));
            }
        }
        let id = |node: usize| if node > rule.root { format!("r{node}") } else { format!("cx.id(_v{node})") };
        for node in added {
            let value = match &rule.nodes[node].kind {
                NodeKind::Number(number) => {
                    self.line(&format!("let number = {};", self.number(number)));
                    format!("cx.number({}, number)", like(node))
                }
                NodeKind::Operation(operation) if operation.operator.signature == Signature::Freeze => {
                    format!("cx.freeze(inst, {})", id(operation.operands[0]))
                }
                NodeKind::Operation(operation) => {
                    let inputs: Vec<String> = operation.operands.iter().map(|&operand| id(operand)).collect();
                    let width = operation.immediate.iter().map(|width| format!("{} as u32", self.number(width)));
                    let detail: String = operation.comparison.map(predicate).into_iter().chain(width).collect();
                    self.line(&format!(
                        "let (op, inputs) = ({}, [{}]);",
                        op(operation.operator, &detail),
                        inputs.join(", ")
                    ));
                    format!("cx.add(inst, op, {}, &inputs, {})", like(node), flags(operation))
                }
                NodeKind::Value(_) | NodeKind::Constant(_) => continue,
            };
            self.line(&format!("let r{node} = {value};"));
        }
        self.line(&format!("cx.apply(inst, {}, {:?}, {:?});", id(rule.replacement), rule.name, rule.text));
    }
}
