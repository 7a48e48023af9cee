//! Tests of the prover, and of the IR passes by means of it.

mod pairs;
mod random;

use std::time::Duration;

use extant_ir::{Body, Module};

const LIMIT: Duration = Duration::from_secs(20);

fn read(text: &str) -> (Module, Vec<Body>) {
    fn fail<T>(text: &str) -> impl Fn(extant_ir::Error) -> T {
        move |error| panic!("{}", error.render("test", text.as_bytes()))
    }
    let (module, bodies) = extant_read::read_all(text.as_bytes()).unwrap_or_else(fail(text));
    let mut verifier = extant_ir::Verifier::default();
    bodies.iter().try_for_each(|body| verifier.verify(body.view(&module))).unwrap_or_else(fail(text));
    (module, bodies)
}
