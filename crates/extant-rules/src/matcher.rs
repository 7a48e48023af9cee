//! Writes rules as Rust.
//!
//! The code is a function for each kind of rule, which calls one for each opcode. That looks at the root's operands
//! once, then tries its rules in order. It is included where `Rewriter` and the names that it uses are in scope.

use crate::{Comparison, Keeps, NodeKind, Number, Operation, Operator, Rule, Signature};

/// The source of `keep_value` and `keep_demanded_bits`. Each applies one rule to an instruction, if one matches.
pub fn matcher(rules: &[Rule]) -> String {
    let mut code = String::new();
    for (keeps, entry) in [(Keeps::Value, "keep_value"), (Keeps::DemandedBits, "keep_demanded_bits")] {
        let mut groups: Vec<(Operator, Vec<&Rule>)> = Vec::new();
        for rule in rules.iter().filter(|rule| rule.keeps == keeps) {
            let Some(root) = rule.operation(rule.root) else { continue };
            match groups.iter_mut().find(|group| group.0 == root.operator) {
                Some(group) => group.1.push(rule),
                None => groups.push((root.operator, vec![rule])),
            }
        }
        code += &format!("pub(super) fn {entry}(cx: &mut Rewriter, inst: Inst) -> bool {{\n");
        code += "match cx.function[inst].opcode() {\n";
        for (operator, _) in &groups {
            code += &format!("{} => {entry}_of_{}(cx, inst),\n", opcode(*operator), operator.name);
        }
        code += "_ => false,\n}\n}\n";
        for (operator, rules) in &groups {
            code += &format!("fn {entry}_of_{}(cx: &mut Rewriter, inst: Inst) -> bool {{\n", operator.name);
            code += &look_at_root(rules[0]);
            for rule in rules {
                code.extend(commuted(rule).iter().map(Writer::write));
            }
            code += "false\n}\n";
        }
    }
    code
}

/// The code that binds the root and its operands, which is the same for every rule with that operator.
fn look_at_root(rule: &Rule) -> String {
    let root = rule.operation(rule.root).expect("the rule was grouped by its operator");
    let (count, first) = (root.operands.len(), usize::from(root.comparison.is_some()));
    let predicate = if first == 1 { "let root_pred = cx.function.inputs(inst)[0].pred();\n" } else { "" };
    format!("let Some((root, operands)) = cx.root::<{count}>(inst, {first}) else {{ return false }};\n{predicate}")
}

fn opcode(operator: Operator) -> String {
    format!("op::G_{}", operator.name.to_uppercase())
}

fn flags(operation: &Operation) -> String {
    let names: Vec<String> = operation.flags.iter().map(|flag| format!("Flags::{}", flag.to_uppercase())).collect();
    if names.is_empty() { "Flags::empty()".to_owned() } else { names.join(" | ") }
}

fn predicate(comparison: Comparison) -> String {
    match comparison {
        Comparison::Fixed(predicate) => format!("Pred::{predicate:?}"),
        Comparison::Any => "pred".to_owned(),
        Comparison::Inverse => "pred.inverse()".to_owned(),
        Comparison::AsUnsigned => "if pred.is_signed() { pred.with_other_sign() } else { pred }".to_owned(),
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
            return self.require(&format!("{source}.reg == _v{node}.reg"));
        }
        self.line(&format!("let _v{node} = {source};"));
        match &self.rule.nodes[node].kind {
            NodeKind::Value(_) => {}
            NodeKind::Constant(_) => {
                self.line(&format!("let Some(_c{node}) = _v{node}.constant() else {{ break 'rule }};"))
            }
            NodeKind::Number(number) => {
                self.line(&format!("let Some(c{node}) = _v{node}.constant() else {{ break 'rule }};"));
                self.late_checks.push(format!("c{node} == _v{node}.ty.signed({})", self.number(number)));
            }
            NodeKind::Operation(operation) => self.bind_operation(node, operation),
        }
    }

    fn bind_operation(&mut self, node: usize, operation: &Operation) {
        let opcode = opcode(operation.operator);
        let is_root = node == self.rule.root;
        self.line(&match is_root {
            true => format!("let _i{node} = inst;"),
            false => format!("let Some(_i{node}) = _v{node}.produced_by({opcode}) else {{ break 'rule }};"),
        });
        if !operation.flags.is_empty() {
            self.require(&format!("cx.function[_i{node}].flags.contains({})", flags(operation)));
        }
        if operation.is_once {
            self.late_checks.push(format!("cx.is_only_for(_i{node}, inst)"));
        }
        let actual = if is_root { "root_pred".to_owned() } else { format!("cx.function.inputs(_i{node})[0].pred()") };
        match operation.comparison {
            Some(Comparison::Any) => self.line(&format!("let pred = {actual};")),
            Some(other) => self.require(&format!("{actual} == {}", predicate(other))),
            None => {}
        }
        if let Some(immediate) = &operation.immediate {
            self.line(&format!("let _n{node} = cx.function.inputs(_i{node})[1].imm();"));
            if !matches!(*immediate, Number::Immediate(own) if own == node) {
                self.late_checks.push(format!("_n{node} == {}", self.number(immediate)));
            }
        }
        let first = usize::from(operation.comparison.is_some());
        for (index, &operand) in operation.operands.iter().enumerate() {
            if is_root {
                self.bind(operand, &format!("operands[{index}]"));
            } else {
                self.line(&format!(
                    "let Some(operand) = cx.operand(_i{node}, {}) else {{ break 'rule }};",
                    first + index
                ));
                self.bind(operand, "operand");
            }
        }
    }

    /// The replacement may need two values of the pattern to have one type, though the pattern alone does not.
    fn check_types(&mut self) {
        for node in 0..=self.rule.root {
            let class = self.rule.nodes[node].class;
            if class != node {
                self.require(&format!("_v{node}.ty == _v{class}.ty"));
            }
        }
    }

    fn number(&self, number: &Number) -> String {
        let list = |numbers: &[Number]| numbers.iter().map(|number| self.number(number)).collect::<Vec<_>>();
        match number {
            Number::Literal(value) => format!("{value}i64"),
            Number::Constant(node) => format!("_c{node}"),
            Number::Immediate(node) => format!("_n{node}"),
            Number::Width(node) => format!("i64::from(_v{node}.ty.bits())"),
            Number::RootWidth => "i64::from(root.ty.bits())".to_owned(),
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
        let ty = |node: usize| format!("_v{}.ty", rule.nodes[node].class);
        for node in added.clone() {
            if let Some(width) = rule.operation(node).and_then(|operation| operation.immediate.as_ref()) {
                self.require(&format!("cx.has_sext_inreg({}, {})", ty(node), self.number(width)));
            }
        }
        self.line(&format!("cx.note_rule(inst, {:?}, {:?});", rule.name, rule.text));
        let reg = |node: usize| if node > rule.root { format!("r{node}") } else { format!("_v{node}.reg") };
        for node in added {
            let value = match &rule.nodes[node].kind {
                NodeKind::Number(number) => {
                    self.line(&format!("let number = {};", self.number(number)));
                    format!("cx.function.add_constant({}, number)", ty(node))
                }
                NodeKind::Operation(operation) => {
                    let mut inputs: Vec<String> = operation.comparison.map(predicate).into_iter().collect();
                    inputs.extend(operation.operands.iter().map(|&operand| reg(operand)));
                    inputs.extend(operation.immediate.iter().map(|width| self.number(width)));
                    let inputs = if let [one] = &inputs[..] { one.clone() } else { format!("({})", inputs.join(", ")) };
                    self.line(&format!("let inputs = {inputs};"));
                    let (opcode, flags) = (opcode(operation.operator), flags(operation));
                    match operation.operator.signature {
                        Signature::Extend(_) => format!("cx.resize(inst, {opcode}, {}, inputs, {flags})", ty(node)),
                        _ => format!("cx.build(inst, {opcode}, {}, inputs, {flags})", ty(node)),
                    }
                }
                NodeKind::Value(_) | NodeKind::Constant(_) => continue,
            };
            self.line(&format!("let r{node} = {value};"));
        }
        self.line(&format!("cx.replace(inst, {});", reg(rule.replacement)));
    }
}
