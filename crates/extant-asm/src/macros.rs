//! Macros, repetition and conditions, which are expanded before any other statement is read.
//!
//! A condition sees the numbers that `.set` has defined and the labels that have been, but no distance between labels.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::line::scope::Scope;
use crate::words::{is_in_word, leading_name, string};

/// Expansion may not nest deeper than this, nor go through more bytes.
const DEEPEST: usize = 100;
const MOST_BYTES: usize = 1 << 24;

/// What stays of `.ifndef NAME` around the label `NAME`, which another statement of the module may have defined.
pub(crate) const ONCE: &str = ".ifndef";

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    /// Whether it takes all the remaining arguments.
    is_variadic: bool,
}

struct Macro {
    /// What follows its name in its definition.
    heading: String,
    parameters: Vec<Parameter>,
    body: Vec<String>,
}

/// What has been defined, and the statements that have come of it.
#[derive(Default)]
pub(crate) struct Expander {
    macros: FxHashMap<String, Rc<Macro>>,
    /// Each symbol that has been defined, with its value if that is a number.
    symbols: FxHashMap<String, Option<i64>>,
    /// Whether `.altmacro` is in force.
    is_alternate: bool,
    /// What `\@` stands for.
    pub invocations: u64,
    bytes: usize,
    is_leaving: bool,
    pub output: Vec<String>,
}

/// The directive or the mnemonic of a statement, in lower case, and its operands.
fn head(statement: &str) -> (String, &str) {
    let mut rest = statement.trim();
    while let Some(after) = leading_name(rest).and_then(|(_, after)| after.strip_prefix(':')) {
        rest = after.trim_start();
    }
    leading_name(rest).map_or((String::new(), rest), |(name, operands)| (name.to_lowercase(), operands))
}

/// Takes the statements up to the one that ends the construct that `opens` has begun, or goes on to its next arm.
fn take_until<'s>(
    rest: &mut &'s [String],
    opens: fn(&str) -> bool,
    end: &str,
    arms: &[&str],
) -> Result<(&'s [String], &'s str), String> {
    let mut depth = 0;
    for (index, statement) in rest.iter().enumerate() {
        let name = head(statement).0;
        let is_end = name == end || (end == ".endm" && name == ".endmacro");
        if depth == 0 && (is_end || arms.contains(&&*name)) {
            let body = &rest[..index];
            *rest = &rest[index + 1..];
            return Ok((body, statement));
        }
        depth += i32::from(opens(&name)) - i32::from(is_end);
    }
    Err(format!("the assembly lacks an `{end}`"))
}

/// The arguments of a macro. Commas part them, and so do spaces that touch no operator.
fn arguments(text: &str, is_alternate: bool) -> Vec<&str> {
    let is_operator = |letter: char| "+-*/&|^=!".contains(letter) || (!is_alternate && "<>".contains(letter));
    let (mut found, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0, false);
    for (index, letter) in text.char_indices() {
        let own = text[start.min(index)..index].trim();
        match letter {
            '"' if !text[..index].ends_with('\\') => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            '<' if is_alternate && own.is_empty() => depth += 1,
            '>' if is_alternate && own.starts_with('<') => depth -= 1,
            ',' | ' ' | '\t' if depth <= 0 => {
                let next = &text[index + 1..];
                let goes_on = own.is_empty()
                    || own.ends_with(is_operator)
                    || next.starts_with(|letter| is_operator(letter) || ", \t".contains(letter));
                if letter == ',' || !goes_on {
                    found.push(own);
                    start = index + 1;
                }
            }
            _ => {}
        }
    }
    found.extend((!text.trim().is_empty()).then(|| text[start..].trim()));
    found
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

impl Expander {
    /// Adds what `statements` come to to the output.
    pub fn expand(&mut self, mut statements: &[String], depth: usize) -> Result<(), String> {
        if depth > DEEPEST {
            return Err(format!("the assembly's macros and conditions nest over {DEEPEST} deep"));
        }
        while !self.is_leaving
            && let Some(statement) = statements.split_off_first()
        {
            let mut rest = statement.trim();
            while let Some((label, after)) =
                leading_name(rest).and_then(|(name, after)| Some((name, after.strip_prefix(':')?)))
            {
                self.symbols.insert(label.to_owned(), None);
                self.output.push(rest[..rest.len() - after.len()].to_owned());
                rest = after.trim_start();
            }
            self.statement(rest, &mut statements, depth)?;
        }
        Ok(())
    }

    fn statement(&mut self, text: &str, rest: &mut &[String], depth: usize) -> Result<(), String> {
        let (name, operands) = head(text);
        let unreadable = || format!("the directive `{text}` is not supported");
        match name.as_str() {
            _ if let Some(value) = operands.strip_prefix('=') => {
                self.define(leading_name(text).ok_or_else(unreadable)?.0, value, text);
            }
            ".macro" => {
                let body = take_until(rest, |name| name == ".macro", ".endm", &[])?.0.to_vec();
                let (name, heading) = leading_name(operands).ok_or_else(unreadable)?;
                let heading = heading.trim_start_matches(',');
                let parameters = arguments(heading, false).into_iter().map(parameter).collect::<Option<_>>();
                let definition =
                    Macro { heading: heading.into(), parameters: parameters.ok_or_else(unreadable)?, body };
                if self.macros.insert(name.to_lowercase(), definition.into()).is_some() {
                    return Err(format!("the macro `{name}` is defined twice"));
                }
            }
            ".purgem" => _ = self.macros.remove(&operands.to_lowercase()).ok_or_else(unreadable)?,
            ".altmacro" | ".noaltmacro" => self.is_alternate = name == ".altmacro",
            ".exitm" if depth > 0 => self.is_leaving = true,
            ".rept" | ".rep" | ".irp" | ".irpc" => {
                let body =
                    take_until(rest, |name| matches!(name, ".rept" | ".rep" | ".irp" | ".irpc"), ".endr", &[])?.0;
                let (variable, values) = self.repetitions(&name, operands).ok_or_else(unreadable)?;
                for value in values {
                    self.instantiate(body, &[(variable, value)], depth)?;
                }
                self.is_leaving = false;
            }
            ".err" | ".error" => return Err(format!("the assembly reports an error: {}", unquoted(operands))),
            ".set" | ".equ" | ".equiv" if let Some((symbol, value)) = leading_name(operands) => {
                if name == ".equiv" && self.symbols.contains_key(symbol) {
                    return Err(format!("the symbol `{symbol}` is defined twice"));
                }
                self.define(symbol, value.trim_start_matches(','), &format!(".set {operands}"));
            }
            _ if name.starts_with(".if") => self.condition(text, rest, depth)?,
            _ if let Some(definition) = self.macros.get(&name).cloned() => {
                let values = self
                    .bind(&definition, operands)
                    .ok_or_else(|| format!("the arguments of `{text}` do not fit the macro"))?;
                self.instantiate(&definition.body, &values, depth)?;
                self.is_leaving = false;
            }
            _ => self.output.push(text.to_owned()),
        }
        Ok(())
    }

    fn define(&mut self, symbol: &str, value: &str, statement: &str) {
        let value = self.evaluate(value);
        self.symbols.insert(symbol.to_owned(), value);
        self.output.push(statement.to_owned());
    }

    fn evaluate(&self, text: &str) -> Option<i64> {
        let mut scope = Scope::new(&[]).ok()?;
        for word in text.split(|letter| !is_in_word(letter)) {
            scope.equates.extend(self.symbols.get(word).copied().flatten().map(|value| (word, value.into())));
        }
        let mut line = scope.line(text);
        line.number().filter(|_| line.is_done())
    }

    /// The variable of a repetition, and its value in each round.
    fn repetitions<'t>(&self, directive: &str, operands: &'t str) -> Option<(&'t str, Vec<String>)> {
        if directive.starts_with(".rep") {
            let count = usize::try_from(self.evaluate(operands)?).ok().filter(|&count| count <= MOST_BYTES >> 4)?;
            return Some(("", vec![String::new(); count]));
        }
        let (variable, list) = leading_name(operands)?;
        let list = list.strip_prefix(',').unwrap_or(list).trim();
        let values: Vec<String> = match directive {
            ".irp" => arguments(list, self.is_alternate).into_iter().map(|value| unquoted(value).into()).collect(),
            _ => unquoted(list).chars().map(String::from).collect(),
        };
        Some((variable, if values.is_empty() { vec![String::new()] } else { values }))
    }

    /// The value of each parameter of a macro.
    fn bind<'m>(&self, definition: &'m Macro, operands: &str) -> Option<Vec<(&'m str, String)>> {
        let parameters = &definition.parameters;
        let mut values: Vec<_> = parameters.iter().map(|own| (&*own.name, String::new())).collect();
        let given = arguments(operands, self.is_alternate);
        for (position, &argument) in given.iter().enumerate() {
            let by_name = argument.split_once('=').and_then(|(name, value)| {
                Some((parameters.iter().position(|own| own.name == name.trim())?, value.trim()))
            });
            let (index, value) = by_name.unwrap_or((position, argument));
            if parameters.get(index)?.is_variadic {
                values[index].1 = [&[value], &given[position + 1..]].concat().join(",");
                break;
            }
            values[index].1 = match value.split_at_checked(1) {
                Some(("%", expression))
                    if self.is_alternate
                        && let Some(number) = self.evaluate(expression) =>
                {
                    number.to_string()
                }
                Some(("<", inside)) if self.is_alternate => inside.strip_suffix('>')?.into(),
                _ => unquoted(value).into(),
            };
        }
        for (own, (_, value)) in parameters.iter().zip(&mut values).filter(|(_, (_, value))| value.is_empty()) {
            *value = (!own.is_required).then(|| own.default.clone())?;
        }
        Some(values)
    }

    fn instantiate(&mut self, body: &[String], values: &[(&str, String)], depth: usize) -> Result<(), String> {
        let mut statements = Vec::new();
        self.bytes += 1;
        for statement in body {
            statements.push(self.substitute(statement, values));
            self.bytes += statements.last().map_or(0, String::len) + 1;
            if self.bytes > MOST_BYTES {
                break;
            }
        }
        if self.bytes > MOST_BYTES {
            return Err(format!("the assembly's macros come to over {} MiB", MOST_BYTES >> 20));
        }
        self.invocations += 1;
        self.expand(&statements, depth + 1)
    }

    fn substitute(&self, mut rest: &str, values: &[(&str, String)]) -> String {
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let (mut text, mut is_quoted) = (String::new(), false);
        while let Some(first) = rest.chars().next().filter(|_| text.len() <= MOST_BYTES) {
            let after = rest.strip_prefix('\\').unwrap_or(rest);
            let (name, beyond) = after.split_at(after.find(|letter| !is_in_name(letter)).unwrap_or(after.len()));
            let is_reference =
                !name.is_empty() && (first == '\\' || (self.is_alternate && !is_quoted && !text.ends_with(['.', '%'])));
            rest = match values.iter().find(|(own, _)| is_reference && *own == name) {
                Some((_, value)) => {
                    text += value;
                    beyond.strip_prefix('&').filter(|_| self.is_alternate && first != '\\').unwrap_or(beyond)
                }
                None if let Some(beyond) = rest.strip_prefix("\\()") => beyond,
                None if let Some(beyond) = rest.strip_prefix("\\@") => {
                    text += &self.invocations.to_string();
                    beyond
                }
                None => {
                    is_quoted ^= first == '"' && !text.ends_with('\\');
                    let (same, beyond) = rest.split_at((rest.len() - beyond.len()).max(first.len_utf8()));
                    text += same;
                    beyond
                }
            };
        }
        text
    }

    /// Expands the arm of a condition that holds.
    fn condition(&mut self, opening: &str, rest: &mut &[String], depth: usize) -> Result<(), String> {
        let (mut opening, mut is_decided) = (opening, false);
        loop {
            let (arm, next) = take_until(rest, |name| name.starts_with(".if"), ".endif", &[".else", ".elseif"])?;
            let (name, operands) = head(opening);
            if !is_decided
                && self.holds(&name, operands).ok_or_else(|| format!("the condition `{opening}` cannot be decided"))?
            {
                let is_label = |line: &String| {
                    leading_name(line.trim()).is_some_and(|(own, after)| own == operands && after.starts_with(':'))
                };
                let is_once = name == ONCE && arm.iter().any(is_label);
                self.output.extend(is_once.then(|| opening.to_owned()));
                self.expand(arm, depth + 1)?;
                self.output.extend(is_once.then(|| ".endif".to_owned()));
                is_decided = true;
            }
            if head(next).0 == ".endif" {
                return Ok(());
            }
            opening = next;
        }
    }

    fn holds(&self, directive: &str, operands: &str) -> Option<bool> {
        let are_same = || operands.split_once(',').map(|(a, b)| unquoted(a) == unquoted(b));
        let are_same_strings = || {
            let (a, rest) = string(operands)?;
            Some(a == string(rest.trim_start().strip_prefix(',')?.trim_start())?.0)
        };
        Some(match directive {
            ".else" => true,
            ".if" | ".ifne" | ".elseif" => self.evaluate(operands)? != 0,
            ".ifeq" => self.evaluate(operands)? == 0,
            ".iflt" => self.evaluate(operands)? < 0,
            ".ifle" => self.evaluate(operands)? <= 0,
            ".ifgt" => self.evaluate(operands)? > 0,
            ".ifge" => self.evaluate(operands)? >= 0,
            ".ifb" => operands.is_empty(),
            ".ifnb" => !operands.is_empty(),
            ".ifc" => are_same()?,
            ".ifnc" => !are_same()?,
            ".ifeqs" => are_same_strings()?,
            ".ifnes" => !are_same_strings()?,
            ".ifdef" => self.symbols.contains_key(operands),
            ".ifndef" | ".ifnotdef" => !self.symbols.contains_key(operands),
            _ => return None,
        })
    }

    /// Text that defines the same macros and numbers.
    pub fn definitions(&self) -> String {
        let define = |(name, own): (&String, &Rc<Macro>)| {
            format!(".macro {name} {}\n{}\n.endm\n", own.heading, own.body.join("\n"))
        };
        let set = |(name, value): (&String, &Option<i64>)| Some(format!(".set \"{name}\", {}\n", (*value)?));
        let mode = self.is_alternate.then(|| ".altmacro\n".to_owned());
        self.macros.iter().map(define).chain(self.symbols.iter().filter_map(set)).chain(mode).collect()
    }

    /// Drops the output so far, but for the numbers that `later` statements may name.
    pub fn keep_numbers_for(&mut self, later: &[String]) {
        let bodies = self.macros.values().flat_map(|own| &own.body);
        let words: FxHashSet<&str> = later
            .iter()
            .chain(bodies)
            .flat_map(|line| line.split(|letter| !is_in_word(letter)))
            .map(|word| word.trim_start_matches('$'))
            .collect();
        self.output.retain(|line| leading_name(head(line).1).is_some_and(|(name, _)| words.contains(name)));
    }
}

/// Reads `name`, `name=default`, `name:req` or `name:vararg`.
fn parameter(text: &str) -> Option<Parameter> {
    let (name, default) = text.split_once('=').unwrap_or((text, ""));
    let (name, qualifier) = name.trim().split_once(':').unwrap_or((name.trim(), ""));
    (matches!(qualifier, "" | "req" | "vararg") && !name.is_empty()).then(|| Parameter {
        name: name.into(),
        default: unquoted(default).into(),
        is_required: qualifier == "req",
        is_variadic: qualifier == "vararg",
    })
}
