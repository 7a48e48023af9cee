//! Checks each change that the optimiser makes to each function.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;

use extant_edit::effects::Effects;
use extant_ir::{Body, Call, GlobalId, Inst, Module, View};
use extant_opt::Step;

use crate::{Limits, Solver, Verdict, Version, check_versions};

/// What is known of all changes to one function.
pub struct Finding {
    /// The function's name.
    pub name: String,
    /// The weakest verdict: the first counterexample, or else the first change that is undecided.
    pub verdict: Verdict,
    /// The pass that it is about.
    pub pass: &'static str,
    /// For a counterexample, the function before and after that pass.
    pub texts: Option<[String; 2]>,
    /// How many changes have been proved, have held to the bound, and are undecided.
    pub changes: [usize; 3],
}

/// Takes the [`Step`]s of the optimiser, from any number of threads.
pub struct PassChecker {
    limits: Limits,
    idle: Mutex<Vec<Solver>>,
    /// Each function as it was last seen.
    functions: Mutex<BTreeMap<GlobalId, (Body, Finding)>>,
    failure: Mutex<Option<io::Error>>,
}

const POISONED: &str = "no thread panics with it";

impl PassChecker {
    /// A checker that gives each change these limits.
    ///
    /// # Errors
    /// If the solver cannot be run.
    pub fn new(limits: Limits) -> io::Result<Self> {
        let idle = Mutex::new(vec![Solver::start()?]);
        Ok(PassChecker { limits, idle, functions: Mutex::default(), failure: Mutex::default() })
    }

    /// Compares the function with what it was at the last step, unless that had a counterexample.
    pub fn check(&self, step: &Step) {
        let view = step.view;
        let last = self.functions.lock().expect(POISONED).remove(&view.id());
        let (before, mut finding) = last.unwrap_or_else(|| {
            let name = view.global().name.escape_ascii().to_string();
            (view.body.clone(), Finding { name, verdict: Verdict::Proved, pass: "", texts: None, changes: [0; 3] })
        });
        let before = before.view(view.module);
        let is_changed = step.inferred != Effects::default() || !is_same(before, view);
        if let Some(pass) = step.pass.filter(|_| is_changed && finding.texts.is_none()) {
            // An undecided function can still get a counterexample, and those are mostly found quickly.
            let share = if matches!(finding.verdict, Verdict::Undecided(_)) { 20 } else { 1 };
            match self.compare(before, step, Limits { time: self.limits.time / share, ..self.limits }) {
                Ok(verdict) => finding.add(pass, verdict, [before, view]),
                Err(error) => *self.failure.lock().expect(POISONED) = Some(error),
            }
        }
        self.functions.lock().expect(POISONED).insert(view.id(), (view.body.clone(), finding));
    }

    /// Does the same for each of `bodies`, after a pass that relies on nothing but declarations.
    pub fn check_all(&self, pass: Option<&'static str>, module: &Module, bodies: &[Body]) {
        let effects = |id: GlobalId| {
            module[id].as_function().map(|callee| Effects::declared(module.view(), callee)).unwrap_or_default()
        };
        bodies.iter().for_each(|body| self.check(&Step::of(pass, body.view(module), &effects)));
    }

    fn compare(&self, before: View, step: &Step, limits: Limits) -> io::Result<Verdict> {
        let followed = |id| step.inlined.iter().copied().find(|callee| callee.id() == id);
        let old = Version { followed: &followed, effects: step.effects, tables: step.tables, ..Version::of(before) };
        let new = Version { view: step.view, promised: old.promised.refine(step.inferred), ..old };
        let mut solver = self.idle.lock().expect(POISONED).pop().unwrap_or_default();
        let verdict = check_versions(&old, &new, &mut solver, limits);
        self.idle.lock().expect(POISONED).push(solver);
        verdict
    }

    /// What has been found, in the order of the module.
    ///
    /// # Errors
    /// If the solver has failed.
    pub fn finish(self) -> io::Result<Vec<Finding>> {
        let findings = self.functions.into_inner().expect(POISONED).into_values().map(|function| function.1);
        self.failure.into_inner().expect(POISONED).map_or_else(|| Ok(findings.collect()), Err)
    }
}

impl Finding {
    fn add(&mut self, pass: &'static str, verdict: Verdict, versions: [View; 2]) {
        let rank = |verdict: &Verdict| match verdict {
            Verdict::Proved => 0,
            Verdict::Bounded => 1,
            Verdict::Undecided(_) => 2,
            Verdict::Refuted(_) => 3,
        };
        match self.changes.get_mut(rank(&verdict)) {
            Some(count) => *count += 1,
            None => self.texts = Some(versions.map(extant_ir::print_function)),
        }
        if rank(&verdict) > rank(&self.verdict) {
            (self.verdict, self.pass) = (verdict, pass);
        }
    }
}

/// Whether two states of one body are written alike.
fn is_same(a: View, b: View) -> bool {
    fn parts(view: View<'_>, inst: Inst) -> impl PartialEq {
        let site = view.body.call(inst).map(|Call { site, .. }| {
            let attributes = site.attributes;
            (site.tail, site.call_conv, attributes.function, attributes.result, view.param_attr_ids(attributes))
        });
        (inst, view.block_of(inst), view[inst], view.body.operands(inst), view.body.attachments(inst), site)
    }
    a.all_insts().map(|inst| parts(a, inst)).eq(b.all_insts().map(|inst| parts(b, inst)))
}
