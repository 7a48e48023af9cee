//! Puts questions to an SMT solver, which runs as a process of its own.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Depth, Head, Term};

/// The line that ends each answer.
const END: &str = "end-of-answer";

/// The outcome of a search.
#[derive(Debug, PartialEq, Eq)]
pub enum Search {
    /// The condition can never hold.
    Impossible,
    /// The condition holds where the terms asked for have these values, in binary, highest bit first.
    Found(Vec<String>),
    /// The solver gave up or ran out of time.
    GaveUp,
}

/// Which solver runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Program {
    /// Z3.
    #[default]
    Z3,
    /// cvc5.
    Cvc5,
}

/// A solver. It starts with the first question, and stays for the next.
#[derive(Default)]
pub struct Solver(Option<Process>, Program);

/// Threads write and read for it, so that it can be stopped on time in any phase.
struct Process {
    child: Child,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Process {
    fn start(program: Program) -> io::Result<Process> {
        let (name, arguments) = match program {
            Program::Z3 => ("z3", ["-smt2", "-in"]),
            Program::Cvc5 => ("cvc5", ["--lang=smt2", "--produce-models"]),
        };
        let child = Command::new(name).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| {
            let message = format!("cannot run {name} (it is in the Debian package of that name): {error}");
            io::Error::new(error.kind(), message)
        })?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((input, commands), (lines, output)) = (mpsc::channel::<String>(), mpsc::channel());
        thread::spawn(move || commands.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| lines.send(line))
        });
        Ok(Process { child, input, output })
    }
}

/// Asks one question of a solver of its own. See [`Solver::search`].
///
/// # Errors
/// If `z3` cannot be run, or does not answer as a solver should.
pub fn search(condition: Term<'_>, for_all: &[Term<'_>], show: &[Term<'_>], limit: Duration) -> io::Result<Search> {
    Solver::default().search(condition, for_all, show, limit)
}

impl Solver {
    /// A solver that is known to run.
    ///
    /// # Errors
    /// If `z3` cannot be run.
    pub fn start() -> io::Result<Solver> {
        Ok(Solver(Some(Process::start(Program::Z3)?), Program::Z3))
    }

    /// A solver that will run `program`.
    pub fn of(program: Program) -> Solver {
        Solver(None, program)
    }

    /// Looks for values of the variables under which `condition` holds whatever those in `for_all` are, and gives the
    /// values of `show`, which must not depend on `for_all`.
    ///
    /// # Errors
    /// If `z3` cannot be run, or does not answer as a solver should.
    pub fn search(
        &mut self,
        condition: Term<'_>,
        for_all: &[Term<'_>],
        show: &[Term<'_>],
        limit: Duration,
    ) -> io::Result<Search> {
        let (text, logic) = script(condition, for_all, show, Depth::Full);
        let answer = self.check(format!("(reset)(set-logic {logic})\n{text}(check-sat)"), limit)?;
        if answer != Search::Found(Vec::new()) || show.is_empty() {
            return Ok(answer);
        }
        let names: String = show.iter().map(|term| format!(" t{}", term.index)).collect();
        let Some(text) = self.exchange(format!("(get-value ({names}))"), limit)? else { return Ok(Search::GaveUp) };
        let values: Vec<_> = text.split([' ', ')', '\n']).filter_map(binary).collect();
        if values.len() == show.len() { Ok(Search::Found(values)) } else { Err(unexpected(&text)) }
    }

    /// Whether `condition` is impossible even if each use of an unknown function may give anything.
    pub(crate) fn refutes_shallowly(&mut self, condition: Term<'_>, limit: Duration) -> io::Result<bool> {
        let (text, logic) = script(condition, &[], &[], Depth::Shallow);
        Ok(self.check(format!("(reset)(set-logic {logic})\n{text}(check-sat)"), limit)? == Search::Impossible)
    }

    fn check(&mut self, commands: String, limit: Duration) -> io::Result<Search> {
        match self.exchange(commands, limit)?.as_deref().map(str::trim) {
            Some("unsat") => Ok(Search::Impossible),
            Some("sat") => Ok(Search::Found(Vec::new())),
            Some("unknown") | None => Ok(Search::GaveUp),
            Some(text) => Err(unexpected(text)),
        }
    }

    /// The answer to `commands`, unless the solver runs out of time or of memory.
    fn exchange(&mut self, commands: String, limit: Duration) -> io::Result<Option<String>> {
        let process = self.0.take().map_or_else(|| Process::start(self.1), Ok)?;
        _ = process.input.send(format!("{commands}\n(echo \"{END}\")\n"));
        let (deadline, mut answer) = (Instant::now() + limit, String::new());
        loop {
            match process.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) if line.trim_matches('"') == END => break,
                Ok(line) => answer += &(line + "\n"),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => return Ok(None),
            }
        }
        self.0 = Some(process);
        Ok(Some(answer))
    }
}

fn unexpected(answer: &str) -> io::Error {
    io::Error::other(format!("the solver answered `{}`", answer.trim()))
}

/// The digits of a bit vector, if `word` is one.
fn binary(word: &str) -> Option<String> {
    let nibble = |digit: char| digit.to_digit(16).map(|value| format!("{value:04b}"));
    match word.split_at_checked(2)? {
        ("#b", bits) => Some(bits.to_owned()),
        ("#x", digits) => digits.chars().map(nibble).collect(),
        _ => None,
    }
}

/// The SMT-LIB commands that assert `condition`, and the logic that they are in.
fn script(condition: Term<'_>, for_all: &[Term<'_>], show: &[Term<'_>], depth: Depth) -> (String, &'static str) {
    let terms = condition.terms();
    let sort = |term: &Term| format!("(_ BitVec {})", term.width());
    let parts = terms.parts(show.iter().chain([&condition]).map(|term| term.index), depth);
    let mut quantified: FxHashSet<usize> = for_all.iter().map(|term| term.index).collect();
    let bound: Vec<_> =
        parts.iter().filter(|index| quantified.contains(index)).map(|&index| terms.get(index)).collect();
    let binders: String = bound.iter().map(|term| format!("(t{} {})", term.index, sort(term))).collect();
    let variables: String = bound.iter().map(|term| format!(" t{}", term.index)).collect();

    // Each term is defined once, by name. One that depends on the bound variables is a function of them.
    let (mut text, mut names, mut functions) =
        (String::new(), FxHashMap::<usize, String>::default(), FxHashMap::default());
    for term in parts.into_iter().map(|index| terms.get(index)) {
        let (name, own, arguments) = (format!("t{}", term.index), sort(&term), term.arguments());
        let list =
            |from: usize| arguments[from..].iter().map(|each| format!(" {}", names[&each.index])).collect::<String>();
        let body = match term.head() {
            Head::Unknown(number) if depth == Depth::Full && !arguments.is_empty() => {
                let (sorts, count) = (arguments.iter().map(sort).collect::<String>(), functions.len());
                let function = *functions.entry((number, sorts.clone(), term.width())).or_insert(count);
                if function == count {
                    _ = writeln!(text, "(declare-fun f{function} ({sorts}) {own})");
                }
                format!("(f{function}{})", list(0))
            }
            Head::Variable(_) | Head::Undef(_) | Head::Unknown(_) => {
                if !quantified.contains(&term.index) {
                    _ = writeln!(text, "(declare-const {name} {own})");
                }
                names.insert(term.index, name);
                continue;
            }
            Head::Constant(value) => {
                _ = writeln!(text, "(define-fun {name} () {own} (_ bv{value} {}))", term.width());
                names.insert(term.index, name);
                continue;
            }
            Head::Function(function) => format!("({function}{})", list(0)),
            Head::Relation(relation) => format!("(ite ({relation}{}) #b1 #b0)", list(0)),
            Head::Extract { low } => format!("((_ extract {} {low}){})", low + term.width() - 1, list(0)),
            Head::SignExtend => format!("((_ sign_extend {}){})", term.width() - arguments[0].width(), list(0)),
            Head::IfThenElse => format!("(ite (= {} #b1){})", names[&arguments[0].index], list(1)),
        };
        if arguments.iter().any(|argument| quantified.contains(&argument.index)) {
            quantified.insert(term.index);
            _ = writeln!(text, "(define-fun {name} ({binders}) {own} {body})");
            names.insert(term.index, format!("({name}{variables})"));
        } else {
            // Z3 takes far more than linear time to read a chain of definitions, but not one of equations.
            _ = writeln!(text, "(declare-const {name} {own})(assert (= {name} {body}))");
            names.insert(term.index, name);
        }
    }
    let holds = format!("(= {} #b1)", names[&condition.index]);
    if bound.is_empty() {
        (format!("{text}(assert {holds})\n"), if functions.is_empty() { "QF_BV" } else { "QF_UFBV" })
    } else {
        (format!("{text}(assert (forall ({binders}) {holds}))\n"), "BV")
    }
}
