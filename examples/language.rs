//! A small language, compiled to an executable for this machine. The system's `cc` links it.
//!
//!     cargo run --example language examples/collatz.lisp collatz && ./collatz
//!
//! A program is a list of `(fn NAME (PARAMETERS) BODY)`, of which `start` is run. Every value is a 64-bit integer. The
//! forms are `(set NAME X)`, `(if X A B)`, `(while X BODY)`, `(do BODY)`, `(print X)`, `+ - * / % < =`, and calls.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use extant::builder::{Builder, Function, IntPredicate, Linkage, Signature, Type, Value};
use extant::{Module, Options, RelocationModel};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

enum Form {
    Word(String),
    List(Vec<Form>),
}

fn parse(text: &str) -> Result<Vec<Form>> {
    let (mut current, mut outer) = (Vec::new(), Vec::new());
    for token in text.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        match token {
            "(" => outer.push(std::mem::take(&mut current)),
            ")" => {
                let list = std::mem::replace(&mut current, outer.pop().ok_or("a `)` closes nothing")?);
                current.push(Form::List(list));
            }
            word => current.push(Form::Word(word.into())),
        }
    }
    if outer.is_empty() { Ok(current) } else { Err("a `(` is not closed".into()) }
}

/// The name, the parameters and the body of a definition.
fn definition(form: &Form) -> Result<(&str, &[Form], &[Form])> {
    if let Form::List(parts) = form
        && let [Form::Word(keyword), Form::Word(name), Form::List(parameters), body @ ..] = &parts[..]
        && keyword == "fn"
    {
        return Ok((name, parameters, body));
    }
    Err("expected (fn NAME (PARAMETERS) BODY)".into())
}

/// The program's names get a prefix, so that none is also the C library's.
fn symbol(name: &str) -> String {
    format!("user.{name}")
}

fn build(program: &[Form]) -> Result<Module<'static>> {
    let mut b = Builder::for_host("program")?;
    let printf = b.add_function("printf", &Signature::new(Type::I32, &[Type::PTR]).variadic(), Linkage::External);
    let text = b.const_bytes(b"%lld\n\0");
    let format = b.add_constant("format", text, Linkage::Internal);

    let mut bodies = Vec::new();
    for form in program {
        let (name, parameters, body) = definition(form)?;
        let signature = Signature::new(Type::I64, &vec![Type::I64; parameters.len()]);
        bodies.push((b.add_function(&symbol(name), &signature, Linkage::Internal), parameters, body));
    }
    for (function, parameters, body) in bodies {
        Compiler { b: &mut b, function, printf, format, variables: HashMap::new() }.define(parameters, body)?;
    }

    let start = b.get_function(&symbol("start")).ok_or("there is no function `start`")?;
    let main = b.add_function("main", &Signature::new(Type::I32, &[]), Linkage::External);
    let entry = b.append_block(main);
    b.position_at_end(entry);
    b.call(start, &[]);
    let success = b.const_int(Type::I32, 0);
    b.ret(success);
    Ok(b.finish()?)
}

/// Compiles one function.
struct Compiler<'a> {
    b: &'a mut Builder,
    function: Function,
    printf: Function,
    format: Value,
    /// The address of each variable. extant keeps them in registers all the same.
    variables: HashMap<String, Value>,
}

impl Compiler<'_> {
    fn define(mut self, parameters: &[Form], body: &[Form]) -> Result<()> {
        let entry = self.b.append_block(self.function);
        self.b.position_at_end(entry);
        for (index, parameter) in parameters.iter().enumerate() {
            let value = self.b.param(self.function, index);
            self.assign(parameter, value)?;
        }
        let result = self.sequence(body)?;
        self.b.ret(result);
        Ok(())
    }

    fn assign(&mut self, name: &Form, value: Value) -> Result<Value> {
        let Form::Word(name) = name else { return Err("a variable's name must be a word".into()) };
        let address = *self.variables.entry(name.clone()).or_insert_with(|| self.b.alloca(Type::I64));
        self.b.store(value, address);
        Ok(value)
    }

    /// The value of the last form.
    fn sequence(&mut self, forms: &[Form]) -> Result<Value> {
        forms.iter().try_fold(self.b.const_int(Type::I64, 0), |_, form| self.value(form))
    }

    fn value(&mut self, form: &Form) -> Result<Value> {
        let list = match form {
            Form::Word(word) => return self.word(word),
            Form::List(list) => list,
        };
        let [Form::Word(head), rest @ ..] = &list[..] else { return Err("a list must start with a word".into()) };
        match (head.as_str(), rest) {
            ("do", body) => self.sequence(body),
            ("set", [name, value]) => self.value(value).and_then(|value| self.assign(name, value)),
            ("if", [condition, yes, no]) => self.choice(condition, [yes, no]),
            ("while", [condition, body @ ..]) => self.repetition(condition, body),
            _ => {
                let arguments: Vec<_> = rest.iter().map(|form| self.value(form)).collect::<Result<_>>()?;
                self.apply(head, &arguments)
            }
        }
    }

    fn word(&mut self, word: &str) -> Result<Value> {
        match (word.parse::<i64>(), self.variables.get(word)) {
            (Ok(number), _) => Ok(self.b.const_int(Type::I64, number)),
            (_, Some(&address)) => Ok(self.b.load(Type::I64, address)),
            _ => Err(format!("`{word}` has not been set").into()),
        }
    }

    fn apply(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let b = &mut *self.b;
        Ok(match (name, arguments) {
            ("+", &[x, y]) => b.add(x, y),
            ("-", &[x, y]) => b.sub(x, y),
            ("*", &[x, y]) => b.mul(x, y),
            ("/", &[x, y]) => b.sdiv(x, y),
            ("%", &[x, y]) => b.srem(x, y),
            ("<" | "=", &[x, y]) => {
                let holds = b.icmp(if name == "<" { IntPredicate::Slt } else { IntPredicate::Eq }, x, y);
                b.zext(holds, Type::I64)
            }
            ("print", &[x]) => {
                b.call(self.printf, &[self.format, x]);
                x
            }
            _ => b.call(b.get_function(&symbol(name)).ok_or(format!("there is no function `{name}`"))?, arguments),
        })
    }

    fn condition(&mut self, form: &Form) -> Result<Value> {
        let (value, zero) = (self.value(form)?, self.b.const_int(Type::I64, 0));
        Ok(self.b.icmp(IntPredicate::Ne, value, zero))
    }

    fn choice(&mut self, condition: &Form, arms: [&Form; 2]) -> Result<Value> {
        let [yes, no, after] = [(); 3].map(|()| self.b.append_block(self.function));
        let (holds, result) = (self.condition(condition)?, self.b.alloca(Type::I64));
        self.b.cond_br(holds, yes, no);
        for (block, arm) in [yes, no].into_iter().zip(arms) {
            self.b.position_at_end(block);
            let value = self.value(arm)?;
            self.b.store(value, result);
            self.b.br(after);
        }
        self.b.position_at_end(after);
        Ok(self.b.load(Type::I64, result))
    }

    fn repetition(&mut self, condition: &Form, body: &[Form]) -> Result<Value> {
        let [test, again, after] = [(); 3].map(|()| self.b.append_block(self.function));
        self.b.br(test);
        self.b.position_at_end(test);
        let holds = self.condition(condition)?;
        self.b.cond_br(holds, again, after);
        self.b.position_at_end(again);
        self.sequence(body)?;
        self.b.br(test);
        self.b.position_at_end(after);
        Ok(self.b.const_int(Type::I64, 0))
    }
}

fn compile(source: &str, executable: &Path) -> Result<()> {
    let mut options = Options::default();
    options.relocation_model = Some(RelocationModel::Pic);
    let object = executable.with_added_extension("o");
    fs::write(&object, build(&parse(source)?)?.compile(&options)?.into_bytes()?)?;
    let linked = Command::new("cc").arg(&object).arg("-o").arg(executable).status();
    fs::remove_file(&object)?;
    if linked?.success() { Ok(()) } else { Err("cc could not link the program".into()) }
}

fn main() -> ExitCode {
    let outcome = match &std::env::args_os().collect::<Vec<_>>()[..] {
        [_, source, executable] => {
            fs::read_to_string(source).map_err(Into::into).and_then(|text| compile(&text, Path::new(executable)))
        }
        _ => Err("usage: language SOURCE EXECUTABLE".into()),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn the_executable_finds_the_longest_collatz_sequences() -> Result<()> {
    let executable = std::env::current_exe()?.with_added_extension("collatz");
    compile(include_str!("collatz.lisp"), &executable)?;
    let printed = String::from_utf8(Command::new(executable).output()?.stdout)?.replace('\n', " ");
    assert_eq!(printed, "1 2 3 6 7 9 18 25 27 54 73 97 129 171 231 313 327 649 703 871 179 ");
    Ok(())
}
