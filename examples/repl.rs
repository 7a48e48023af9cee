//! A calculator that compiles each line. A function can be defined again, and its callers then use the new one.
//!
//!     cargo run --release --example repl
//!     (def (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
//!     (fib 40)

#![allow(unsafe_code, reason = "it runs the code that it compiles")]

use std::collections::HashMap;
use std::io::stdin;

use extant::builder::{Builder, Function, IntPredicate, Linkage, Signature, Type, Value};
use extant::{Engine, Host, Options};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// No word can be this name.
const EXPRESSION: &str = "(expression)";
const MAX_DEPTH: usize = 200;

enum Form<'a> {
    Word(&'a str),
    List(Vec<Form<'a>>),
}

fn parse(spaced: &str) -> Result<Form<'_>> {
    let mut open = vec![Vec::new()];
    for word in spaced.split_whitespace() {
        let form = match word {
            "(" if open.len() > MAX_DEPTH => return Err("this is nested too deeply".into()),
            "(" => {
                open.push(Vec::new());
                continue;
            }
            ")" => Form::List(open.pop().unwrap_or_default()),
            _ => Form::Word(word),
        };
        open.last_mut().ok_or("there is a `)` too many")?.push(form);
    }
    open.pop()
        .filter(|line| open.is_empty() && line.len() == 1)
        .and_then(|mut line| line.pop())
        .ok_or("give one whole form".into())
}

/// One function, on its way to a module of its own.
struct Compiler<'a> {
    b: Builder,
    function: Function,
    params: &'a [&'a str],
    /// How many parameters each function takes.
    arities: &'a HashMap<String, usize>,
}

fn signature(arity: usize) -> Signature {
    Signature::new(Type::I64, &vec![Type::I64; arity])
}

impl Compiler<'_> {
    fn value(&mut self, form: &Form) -> Result<Value> {
        match form {
            Form::Word(word) => match self.params.iter().position(|param| param == word) {
                Some(index) => Ok(self.b.param(self.function, index)),
                None => {
                    Ok(self.b.const_int(Type::I64, word.parse::<i64>().map_err(|_| format!("`{word}` is unknown"))?))
                }
            },
            Form::List(list) => match &list[..] {
                [Form::Word("if"), condition, yes, no] => self.choose(condition, [yes, no]),
                [Form::Word(name), rest @ ..] => {
                    let arguments = rest.iter().map(|form| self.value(form)).collect::<Result<Vec<_>>>()?;
                    self.apply(name, &arguments)
                }
                _ => Err("a list starts with a name".into()),
            },
        }
    }

    fn apply(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let b = &mut self.b;
        Ok(match (name, arguments) {
            ("+", &[x, y]) => b.add(x, y),
            ("-", &[x, y]) => b.sub(x, y),
            ("*", &[x, y]) => b.mul(x, y),
            ("<", &[x, y]) => {
                let is_less = b.icmp(IntPredicate::Slt, x, y);
                b.zext(is_less, Type::I64)
            }
            _ if self.arities.get(name) == Some(&arguments.len()) => {
                let declared = b.get_function(name);
                let callee =
                    declared.unwrap_or_else(|| b.add_function(name, &signature(arguments.len()), Linkage::External));
                b.call(callee, arguments)
            }
            _ => return Err(format!("no function `{name}` takes {} arguments", arguments.len()).into()),
        })
    }

    fn choose(&mut self, condition: &Form, arms: [&Form; 2]) -> Result<Value> {
        let (condition, zero) = (self.value(condition)?, self.b.const_int(Type::I64, 0));
        let (holds, result) = (self.b.icmp(IntPredicate::Ne, condition, zero), self.b.alloca(Type::I64));
        let [yes, no, end] = [(); 3].map(|()| self.b.append_block(self.function));
        self.b.cond_br(holds, yes, no);
        for (block, arm) in [yes, no].into_iter().zip(arms) {
            self.b.position_at_end(block);
            let value = self.value(arm)?;
            self.b.store(value, result);
            self.b.br(end);
        }
        self.b.position_at_end(end);
        Ok(self.b.load(Type::I64, result))
    }
}

struct Session {
    engine: Engine,
    arities: HashMap<String, usize>,
}

impl Session {
    fn new() -> Result<Session> {
        // SAFETY: the host has no libraries.
        Ok(Session { engine: unsafe { Engine::new(&Options::default(), &Host::default()) }?, arities: HashMap::new() })
    }

    fn define(&mut self, name: &str, params: &[&str], body: &Form) -> Result<extant::ModuleId> {
        let (mut b, mut arities) = (Builder::for_host("repl")?, self.arities.clone());
        arities.insert(name.to_owned(), params.len());
        let function = b.add_function(name, &signature(params.len()), Linkage::External);
        let entry = b.append_block(function);
        b.position_at_end(entry);
        let mut compiler = Compiler { b, function, params, arities: &arities };
        let result = compiler.value(body)?;
        compiler.b.ret(result);
        // SAFETY: a built module has no constructors.
        let id = unsafe { self.engine.redefine(compiler.b.finish()?) }?;
        self.arities = arities;
        Ok(id)
    }

    fn answer(&mut self, line: &str) -> Result<String> {
        let spaced = line.replace('(', " ( ").replace(')', " ) ");
        let form = parse(&spaced)?;
        if let Form::List(list) = &form
            && let [Form::Word("def"), Form::List(head), body] = &list[..]
        {
            let words: Option<Vec<_>> =
                head.iter().map(|form| if let Form::Word(word) = form { Some(*word) } else { None }).collect();
            let (name, params) =
                words.as_deref().and_then(<[_]>::split_first).ok_or("write (def (name params...) body)")?;
            return self.define(name, params, body).map(|_| format!("defined {name}"));
        }
        let id = self.define(EXPRESSION, &[], &form)?;
        let expression = self.engine.function::<unsafe extern "C" fn() -> i64>(EXPRESSION)?;
        // Its memory goes back once `expression` is dropped.
        self.engine.remove(id)?;
        // SAFETY: the language only computes.
        Ok(unsafe { expression.call() }.to_string())
    }
}

fn main() -> Result<()> {
    let mut session = Session::new()?;
    for line in stdin().lines() {
        println!("{}", session.answer(&line?).unwrap_or_else(|error| error.to_string()));
    }
    Ok(())
}

#[test]
fn callers_see_a_new_definition() {
    let mut session = Session::new().unwrap();
    let dialogue = [
        ("(def (base n) n)", "defined base"),
        ("(def (fib n) (if (< n 2) (base n) (+ (fib (- n 1)) (fib (- n 2)))))", "defined fib"),
        ("(fib 10)", "55"),
        ("(def (base n) 1)", "defined base"),
        ("(def (base) 2)", "error: `base` is `i64 (i64)`, and cannot be redefined with another type or extension"),
        ("(fib 10))", "there is a `)` too many"),
        ("(* (fib 10) (base 0))", "89"),
    ];
    for (line, expected) in dialogue {
        assert_eq!(session.answer(line).unwrap_or_else(|error| error.to_string()), expected);
    }
}
