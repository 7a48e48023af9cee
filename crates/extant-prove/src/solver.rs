//! Puts one question to Z3.

use std::io;
use std::time::{Duration, Instant};

use easy_smt::{Context, ContextBuilder, Response, SExpr};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Head, Node, Term};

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

/// Looks for values of the variables under which `condition` holds whatever those in `for_all` are, and gives the
/// values of `show`, which must not depend on `for_all`.
///
/// # Errors
/// If `z3` cannot be run, or does not answer as a solver should.
pub fn search(condition: Term<'_>, for_all: &[Term<'_>], show: &[Term<'_>], limit: Duration) -> io::Result<Search> {
    // Z3 does not notice the first limit in every phase. The second ends the process.
    let limits = [format!("-t:{}", limit.as_millis().max(1)), format!("-T:{}", limit.as_secs() + 2)];
    let arguments = ["-smt2", "-in"].map(String::from).into_iter().chain(limits);
    let started = Instant::now();
    let context = ContextBuilder::new().solver("z3").solver_args(arguments).build().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot run z3 (it is in the Debian package of that name): {error}"))
    })?;
    match (Query { context, names: FxHashMap::default() }).ask(condition, for_all, show) {
        Err(_) if started.elapsed() >= limit => Ok(Search::GaveUp),
        answer => answer,
    }
}

struct Query {
    context: Context,
    /// How to refer to each term that has been sent.
    names: FxHashMap<usize, SExpr>,
}

impl Query {
    fn ask(&mut self, condition: Term<'_>, for_all: &[Term<'_>], show: &[Term<'_>]) -> io::Result<Search> {
        let terms = condition.terms();
        let nodes = terms.nodes.borrow();
        let parts = terms.parts(show.iter().chain([&condition]).map(|term| term.index));
        let mut quantified: FxHashSet<usize> = for_all.iter().map(|term| term.index).collect();
        let bound = parts.iter().filter(|index| quantified.contains(index));
        let bound: Vec<_> = bound.map(|&index| (format!("t{index}"), self.sort(nodes[index].width))).collect();
        self.context.set_logic(if bound.is_empty() { "QF_BV" } else { "BV" })?;

        // Each term is defined once, by name. One that depends on the bound variables is a function of them.
        for index in parts {
            let (node, name) = (&nodes[index], format!("t{index}"));
            let reference = match self.body(node, &nodes) {
                None if quantified.contains(&index) => self.context.atom(name),
                None => self.context.declare_const(name, self.sort(node.width))?,
                Some(body) if node.arguments.iter().any(|argument| quantified.contains(argument)) => {
                    quantified.insert(index);
                    let function = self.context.define_fun(name, bound.clone(), self.sort(node.width), body)?;
                    let arguments = bound.iter().map(|(name, _)| self.context.atom(name.as_str()));
                    self.context.list([function].into_iter().chain(arguments).collect())
                }
                // Z3 takes far more than linear time to read a chain of definitions, but not one of equations.
                Some(body) => {
                    let constant = self.context.declare_const(name, self.sort(node.width))?;
                    self.context.assert(self.context.eq(constant, body))?;
                    constant
                }
            };
            self.names.insert(index, reference);
        }

        let holds = self.holds(self.names[&condition.index]);
        self.context.assert(if bound.is_empty() { holds } else { self.context.forall(bound, holds) })?;
        match self.context.check()? {
            Response::Unsat => Ok(Search::Impossible),
            Response::Unknown => Ok(Search::GaveUp),
            Response::Sat => show.iter().map(|term| self.value(*term)).collect::<Result<_, _>>().map(Search::Found),
        }
    }

    fn sort(&self, width: u32) -> SExpr {
        self.context.bit_vec_sort(self.context.numeral(width))
    }

    fn holds(&self, bit: SExpr) -> SExpr {
        self.context.eq(bit, self.context.atom("#b1"))
    }

    /// The definition of a node, unless it is a variable.
    fn body(&self, node: &Node, nodes: &[Node]) -> Option<SExpr> {
        let smt = &self.context;
        let arguments: Vec<SExpr> = node.arguments.iter().map(|argument| self.names[argument]).collect();
        let call = |function: SExpr| smt.list([function].into_iter().chain(arguments.iter().copied()).collect());
        let indexed = |name: &str, index: u32| smt.list(vec![smt.atom("_"), smt.atom(name), smt.numeral(index)]);
        Some(match node.head {
            Head::Variable(_) => return None,
            Head::Constant(value) => indexed(&format!("bv{value}"), node.width),
            Head::Function(name) => call(smt.atom(name)),
            Head::Relation(name) => smt.ite(call(smt.atom(name)), smt.atom("#b1"), smt.atom("#b0")),
            Head::Extract { low } => smt.extract((low + node.width - 1) as i32, low as i32, arguments[0]),
            Head::SignExtend => call(indexed("sign_extend", node.width - nodes[node.arguments[0]].width)),
            Head::IfThenElse => smt.ite(self.holds(arguments[0]), arguments[1], arguments[2]),
        })
    }

    fn value(&mut self, term: Term<'_>) -> io::Result<String> {
        let answer = self.context.get_value(vec![self.names[&term.index]])?;
        let text = answer.first().and_then(|&(_, value)| self.context.get_atom(value)).unwrap_or_default();
        let nibble = |digit: char| digit.to_digit(16).map(|value| format!("{value:04b}"));
        match text.split_at_checked(2) {
            Some(("#b", bits)) => Some(bits.to_owned()),
            Some(("#x", digits)) => digits.chars().map(nibble).collect(),
            _ => None,
        }
        .ok_or_else(|| io::Error::other(format!("z3 gave `{text}` for a bit vector")))
    }
}
