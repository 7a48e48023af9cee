//! Tests of the prover, and of the IR passes by means of it.

mod memory;
mod pairs;
mod passes;
mod random;

use std::time::Duration;

use extant_ir::{Body, Module, View};
use extant_prove::{Limits, Solver, Verdict, check_refinement};

const LIMITS: Limits = Limits { time: Duration::from_secs(40), bound: 2 };

fn verdict(before: View, after: View) -> Verdict {
    check_refinement((before, &[]), (after, &[]), &mut Solver::default(), LIMITS).unwrap()
}

fn read(text: &str) -> (Module, Vec<Body>) {
    fn fail<T>(text: &str) -> impl Fn(extant_ir::Error) -> T {
        move |error| panic!("{}", error.render("test", text.as_bytes()))
    }
    let (module, bodies) = extant_read::read_all(text.as_bytes()).unwrap_or_else(fail(text));
    let mut verifier = extant_ir::Verifier::default();
    bodies.iter().try_for_each(|body| verifier.verify(body.view(&module))).unwrap_or_else(fail(text));
    (module, bodies)
}
