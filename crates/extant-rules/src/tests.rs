//! The rule language, from text to checked rules. The suite tests what the rules mean, and that each one fires.

use crate::{FILES, NodeKind, Number, Rule, RuleFile, matcher, numbers, parse};

fn rules(text: &str) -> Result<Vec<Rule>, String> {
    parse(&[RuleFile { name: "test.rules", text, ..FILES[0] }])
}

fn value_of(expression: &str) -> i64 {
    fn evaluate(number: &Number) -> i64 {
        match number {
            Number::Literal(value) => *value,
            Number::Call(name, arguments) => {
                let function = numbers::FUNCTIONS.iter().find(|function| function.name == *name).unwrap();
                (function.call)(&arguments.iter().map(evaluate).collect::<Vec<_>>()).unwrap()
            }
            other => panic!("{other:?} is not constant"),
        }
    }
    evaluate(&rules(&format!("name: add(x, y) => x if {expression}")).unwrap()[0].guard)
}

#[test]
fn groups_expand_in_step_and_keep_their_line() {
    let rules = rules("# A comment.\n\nname: {add, mul}(x, {0, 1}) => x # Another.").unwrap();
    let found: Vec<_> = rules.iter().map(|rule| (&*rule.place, &*rule.text)).collect();
    assert_eq!(found, [("test.rules:3", "add(x, 0) => x"), ("test.rules:3", "mul(x, 1) => x")]);
}

#[test]
fn operators_bind_as_in_rust() {
    let cases = [("1 + 2 * 3", 7), ("8 - 4 - 2", 2), ("1 << 2 + 1", 8), ("6 & 3 == 2", 1), ("1 | 6 ^ 3 & 2", 5)];
    for (expression, value) in cases.into_iter().chain([("1 || 0 && 0", 1), ("-2 >> 1", -1), ("!0 + ~0", 0)]) {
        assert_eq!(value_of(expression), value, "{expression}");
    }
}

#[test]
fn functions_are_defined_at_the_ends_of_their_ranges() {
    let cases = [("mask(0)", 0), ("mask(64)", -1), ("1 << 64", 0), ("-8 >> 99", -1), ("signed(128, 8)", -128)];
    let tests = [("fits_signed(128, 8)", 0), ("fits_unsigned(-1, 64)", 1), ("is_mask(0)", 0), ("is_mask(-1)", 1)];
    for (expression, value) in cases.into_iter().chain(tests) {
        assert_eq!(value_of(expression), value, "{expression}");
    }
}

#[test]
fn casts_and_comparisons_separate_types_and_the_replacement_joins_them() {
    let classes = |text: &str| {
        let rule = rules(text).unwrap().remove(0);
        rule.nodes[..=rule.root].iter().map(|node| node.class).collect::<Vec<_>>()
    };
    assert_eq!(classes("name: icmp(P, zext(x), zext(y)) => 0"), [0, 1, 2, 1, 4]);
    assert_eq!(classes("name: icmp(P, zext(x), zext(y)) => icmp(P, x, y)"), [0, 1, 0, 1, 4]);
}

#[test]
fn a_repeated_name_is_one_value_and_a_capital_is_a_constant() {
    let rule = rules("name: sub(once(add.nsw(x, C)), x) => C").unwrap().remove(0);
    let (root, sum) = (rule.operation(rule.root).unwrap(), rule.operation(2).unwrap());
    assert_eq!((&root.operands[..], root.is_once), (&[2, 0][..], false));
    assert_eq!((&sum.operands[..], sum.is_once, &sum.flags[..]), (&[0, 1][..], true, &["nsw"][..]));
    assert!(matches!([&rule.nodes[0].kind, &rule.nodes[1].kind], [NodeKind::Value(_), NodeKind::Constant(_)]));
}

#[test]
fn ill_formed_rules_are_refused() {
    for (text, message) in [
        ("add(x, 0) => x", "a rule starts with its name and a colon"),
        ("name: x => x", "the pattern is not an instruction"),
        ("name: add(x, 0) => x x", "unexpected `x`"),
        ("name: add.fast(x, 0) => x", "unknown flag in `add.fast`"),
        ("name: add(once(x), 0) => x", "`once` takes an instruction"),
        ("name: icmp(less, x, y) => 0", "a predicate is expected"),
        ("name: add(x, y) => x if y", "`y` is not a number"),
        ("name: add(narrow(x), y) => y", "`narrow` belongs in a replacement"),
        ("wide name: add(x, 0) => x", "a wide rule cannot use constants or masks"),
        ("wide name: add(x, y) => x if zeros(y) == -1", "a wide rule cannot use constants or masks"),
        ("name: add(x, C) => x if zeros(C)", "`zeros` takes a value"),
    ] {
        assert_eq!(rules(text).err(), Some(format!("test.rules:1: {message}")));
    }
}

#[test]
fn the_matcher_tries_both_orders_of_a_commutative_operation() {
    let versions =
        |text: &str| matcher(&rules(text).unwrap(), crate::Level::Lowering).matches("// test.rules:1").count();
    assert_eq!(versions("name: sub(x, sub(x, y)) => y"), 1);
    assert_eq!(versions("name: add(x, 0) => x"), 1);
    assert_eq!(versions("name: sub(add(x, y), y) => x"), 2);
    assert_eq!(versions("name: xor(xor(x, y), y) => x"), 4);
}
