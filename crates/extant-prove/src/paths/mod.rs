//! Compares two functions with memory, calls or loops, one path at a time.
//!
//! The old function runs first, on terms, and forks at each condition that is open. What it does that can be seen is a
//! list of [`Event`]s. The new one then runs under the same conditions, and must match each event as it comes to it. On
//! one path most terms come out the same in both, so the solver is asked only about what a pass has changed.

mod accesses;
mod calls;
mod conditions;
mod flow;
mod memory;
mod obligations;

use std::io;
use std::rc::Rc;

use extant_edit::alias::Types;
use extant_edit::effects::Effects;
use extant_ir::{GlobalId, Inst};
use rustc_hash::FxHashMap;

use crate::encoder::{Encoder, Role, Unsupported};
use crate::semantics::Lane;
use crate::{Limits, Solver, Term, Terms, Verdict, Version};
use conditions::{Judge, Path};
use memory::{Memory, Place, Root};

const MAX_PATHS: usize = 2000;
/// How many instructions may run, on all paths together.
const MAX_STEPS: usize = 400_000;

/// Why a run ends before its function returns.
enum Stop {
    /// There is nothing more to compare on this path.
    Done,
    /// The old function has gone round a loop too often.
    AtBound,
    /// An alloca has got another address, so the path must run again.
    Again,
    Verdict(Verdict),
    Failure(io::Error),
}

impl From<Unsupported> for Stop {
    fn from(reason: Unsupported) -> Self {
        Stop::Verdict(Verdict::Undecided(reason))
    }
}

impl From<&str> for Stop {
    fn from(reason: &str) -> Self {
        reason.to_owned().into()
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Stop::Failure(error)
    }
}

/// A call, a volatile access or the return.
#[derive(Clone)]
struct Event<'t> {
    /// What it is, in words.
    text: String,
    /// All that must be the same besides the inputs: types, and how they are passed.
    shape: String,
    effects: Effects,
    inputs: Vec<Lane<'t>>,
    /// What its results, and the memory that it leaves, go by.
    name: String,
    moment: usize,
    /// What it can see of the memory that was written before it.
    places: Vec<Place<'t>>,
    /// The allocas that it can see.
    locals: Vec<usize>,
}

/// An access, which shows that its place is valid.
struct Access<'t> {
    place: Place<'t>,
    writes: bool,
    /// How many calls that may free memory have come before.
    era: usize,
    stretch: usize,
}

/// What one function has done on a path.
struct Trace<'t, 'a> {
    version: &'a Version<'a>,
    memory: Memory<'t, 'a>,
    events: Vec<Event<'t>>,
    accesses: Vec<Access<'t>>,
    /// The stretch of each of the encoder's facts.
    fact_stretches: Vec<usize>,
    /// For a counterexample: what it has got from outside. Each `{}` stands for a term.
    notes: Vec<(String, Vec<Term<'t>>, usize)>,
    /// The stretch in which it has stopped without returning.
    open_stretch: Option<usize>,
}

/// An alloca, after the calls that lead to it.
type Site = Vec<(GlobalId, Inst)>;

/// What lasts from one path to the next.
struct Search<'t, 's> {
    judge: Judge<'s>,
    limits: Limits,
    arguments: &'s [Vec<Lane<'t>>],
    /// The address of each alloca. One of the new function takes that of the old one which is shown in its place.
    addresses: FxHashMap<(Role, Site), Term<'t>>,
    steps: usize,
}

/// One function, running on one path.
struct Run<'r, 't, 'a, 's> {
    search: &'r mut Search<'t, 's>,
    path: &'r mut Path<'t>,
    own: Trace<'t, 'a>,
    /// What the old function has done, if this is the new one.
    old: Option<&'r mut Trace<'t, 'a>>,
    /// The calls whose callees are running.
    site: Site,
    /// Each alloca of the path, by the index of its address.
    sites: FxHashMap<usize, Site>,
    era: usize,
    freezes: usize,
}

impl<'r, 't, 'a, 's> Run<'r, 't, 'a, 's> {
    fn new(
        search: &'r mut Search<'t, 's>,
        path: &'r mut Path<'t>,
        own: Trace<'t, 'a>,
        old: Option<&'r mut Trace<'t, 'a>>,
    ) -> Self {
        path.stretch = 0;
        Run { search, path, own, old, site: Site::new(), sites: FxHashMap::default(), era: 0, freezes: 0 }
    }

    fn encoder(&mut self) -> &mut Encoder<'t, 'a> {
        &mut self.own.memory.encoder
    }

    fn terms(&self) -> &'t Terms {
        self.own.memory.encoder.terms
    }

    fn note(&mut self, text: impl FnOnce() -> String, terms: &[Term<'t>]) {
        if self.old.is_none() {
            self.own.notes.push((text(), terms.to_vec(), self.path.stretch));
        }
    }

    fn root(&mut self, address: Term<'t>) -> Root {
        self.own.memory.root(address)
    }
}

fn trace<'t, 'a>(terms: &'t Terms, version: &'a Version<'a>, role: Role, types: &Rc<Types>) -> Trace<'t, 'a> {
    let encoder = Encoder { is_on_path: true, tables: version.tables, ..Encoder::new(terms, version.view, role) };
    let (events, accesses, fact_stretches, notes, open_stretch) = Default::default();
    Trace {
        version,
        memory: Memory::new(encoder, types.clone()),
        events,
        accesses,
        fact_stretches,
        notes,
        open_stretch,
    }
}

/// Decides whether `new` refines `old` for all `arguments`.
pub(crate) fn compare<'t, 'a>(
    terms: &'t Terms,
    [old, new]: [&'a Version<'a>; 2],
    arguments: &[Vec<Lane<'t>>],
    solver: &mut Solver,
    limits: Limits,
) -> io::Result<Verdict> {
    let judge = Judge::new(solver, limits.time);
    let mut search = Search { judge, limits, arguments, addresses: FxHashMap::default(), steps: 0 };
    let types = [Rc::default(), Rc::default()];
    let (mut pending, mut is_bounded, mut has_ended) = (vec![Vec::new()], false, false);
    for _ in 0..MAX_PATHS {
        let Some(decisions) = pending.pop() else {
            return Ok(match (is_bounded, has_ended) {
                (false, _) => Verdict::Proved,
                (true, true) => Verdict::Bounded,
                (true, false) => Verdict::Undecided("no path ends within the bound".into()),
            });
        };
        let mut path = Path::new(terms, decisions.clone());
        let mut run = Run::new(&mut search, &mut path, trace(terms, old, Role::Old, &types[0]), None);
        let end = run.function();
        run.own.open_stretch = end.is_err().then_some(run.path.stretch);
        let mut before = run.own;
        let end = match end {
            Ok(()) | Err(Stop::Done | Stop::AtBound) => {
                let is_cut = matches!(end, Err(Stop::AtBound));
                (is_bounded, has_ended) = (is_bounded || is_cut, has_ended || !is_cut);
                Run::new(&mut search, &mut path, trace(terms, new, Role::New, &types[1]), Some(&mut before)).function()
            }
            failure => failure,
        };
        match end {
            Ok(()) | Err(Stop::Done | Stop::AtBound) => pending.append(&mut path.forks),
            Err(Stop::Again) => pending.push(decisions),
            Err(Stop::Verdict(verdict)) => return Ok(verdict),
            Err(Stop::Failure(error)) => return Err(error),
        }
    }
    Ok(Verdict::Undecided("it has too many paths".into()))
}
