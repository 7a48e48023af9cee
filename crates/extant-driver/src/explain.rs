//! Finds out what became of each `sext` and `zext`, by watching the real compilation.
//!
//! Every MIR instruction names the IR instruction that it was made for. So the step after which an extension has no
//! code of its own is plain to see; the passes' own records then say why.

use extant_codegen::journal::{Change, Entry, describe_bits};
use extant_ir::{EntityRef, Inst, Opcode, Pos, View};
use extant_mir::{Function, Origin, Users, op};
use extant_opt::{Event, Outcome};
use rustc_hash::FxHashMap;

use crate::pipeline::Pass;

/// What became of an extension.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Fate {
    /// It costs instructions of its own.
    Kept,
    /// It costs instructions, but of another kind.
    Converted,
    /// An instruction that does other work performs it.
    Folded,
    /// No instruction performs it.
    Removed,
}

/// An IR instruction, as a report shows it.
#[derive(Clone, Debug)]
pub struct Site {
    /// Its name, if it has one, and its opcode.
    pub label: String,
    /// Its place in the input.
    pub pos: Pos,
    /// The file and line of its debug location.
    pub source: Option<(String, u32)>,
}

/// The story of one extension.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The name of its function.
    pub function: String,
    /// The extension.
    pub site: Site,
    /// What became of it.
    pub fate: Fate,
    /// Each decision about it, after the name of the pass that took it.
    pub reasons: Vec<(&'static str, String)>,
    /// The instruction that performs it, or that reads the bits that it adds.
    pub user: Option<Site>,
    /// The opcodes that are left of it, or that perform it.
    pub opcodes: Vec<&'static str>,
    /// How often its own instructions are expected to run for each call.
    pub frequency: f32,
}

/// Follows the extensions of one function.
pub(crate) struct Explainer {
    stories: Vec<Story>,
    /// The story of each extension, and of each copy of one.
    by_origin: FxHashMap<Origin, usize>,
}

struct Story {
    explanation: Explanation,
    /// Whether it still had code of its own after the last step.
    is_alive: bool,
    /// Whether it was last seen as an instruction that does nothing but extend.
    only_extends: bool,
    /// The IR instructions whose code read it before the last step, nearest first.
    readers: Vec<Origin>,
}

fn name_of(pass: Option<Pass>) -> &'static str {
    pass.map_or("translate", Pass::name)
}

fn origin_of(inst: Inst) -> Origin {
    Origin(inst.index() as u32)
}

fn site(ir: View<'_>, origin: Origin) -> Option<Site> {
    let inst = (origin != Origin::NONE).then(|| Inst::new(origin.0 as usize))?;
    let (opcode, name) = (ir[inst].opcode, String::from_utf8_lossy(ir.name(inst)));
    let mut label = if name.is_empty() { String::new() } else { format!("%{name} = ") } + opcode.keyword();
    if let (Opcode::ZExt | Opcode::SExt, &[operand]) = (opcode, ir.operands(inst)) {
        label += &format!(" {} to {}", ir.show(ir.type_of(operand)), ir.show(ir[inst].ty));
    }
    Some(Site { label, pos: ir.pos(inst), source: ir.source_line(ir.location(inst)) })
}

/// Whether `inst` takes time, other than to make a constant.
fn does_work(function: &Function, inst: extant_mir::Inst) -> bool {
    let is_free = match function[inst].opcode() {
        op::COPY | op::PHI | op::KNOWN_ZEXT | op::KNOWN_SEXT => true,
        op::G_TRUNC | op::G_ANYEXT => !function.ty(function.result(inst)).is_vector(),
        _ => false,
    };
    !is_free
        && (function.input_regs(inst).next().is_some()
            || function[inst].opcode().is_generic()
            || function[inst].has_effects()
            || function[inst].has(extant_mir::Properties::READS_FLAGS))
}

impl Explainer {
    /// Starts on a function as it was read.
    pub fn new(ir: View<'_>) -> Explainer {
        let (mut stories, mut by_origin) = (Vec::new(), FxHashMap::default());
        let function = String::from_utf8_lossy(&ir.global().name).into_owned();
        for inst in ir.all_insts().filter(|&inst| matches!(ir[inst].opcode, Opcode::ZExt | Opcode::SExt)) {
            let Some(site) = site(ir, origin_of(inst)) else { continue };
            let (function, reasons, opcodes) = (function.clone(), Vec::new(), Vec::new());
            let explanation =
                Explanation { function, site, fate: Fate::Kept, reasons, user: None, opcodes, frequency: 0.0 };
            by_origin.insert(origin_of(inst), stories.len());
            stories.push(Story { explanation, is_alive: true, only_extends: true, readers: Vec::new() });
        }
        Explainer { stories, by_origin }
    }

    /// Takes in what a pass over the IR did.
    pub fn after_ir_pass(&mut self, pass: &'static str, ir: View<'_>, events: Vec<Event>) {
        for Event { extension, outcome } in events {
            let Some(&index) = self.by_origin.get(&origin_of(extension)) else { continue };
            let story = &mut self.stories[index];
            let (fate, reason) = match outcome {
                Outcome::Removed => (Fate::Removed, "none of its bits is read".to_owned()),
                Outcome::Converted { demanded } => {
                    let kind = ir[extension].opcode.keyword();
                    (Fate::Converted, format!("became a {kind}, since its users read only {}", describe_bits(demanded)))
                }
                Outcome::ConvertedNonNegative => (Fate::Converted, "became a sext, since it is `nneg`".to_owned()),
                Outcome::Sunk { copy, .. } => {
                    self.by_origin.insert(origin_of(copy), index);
                    (story.explanation.fate, "copied next to a user that can perform it".to_owned())
                }
                Outcome::NotSunk { .. } => {
                    (story.explanation.fate, "not copied to a user that runs more often".to_owned())
                }
                Outcome::Demanded { user, .. } => {
                    story.explanation.user = site(ir, origin_of(user));
                    continue;
                }
                Outcome::AlreadyCheapest => continue,
            };
            story.is_alive = fate != Fate::Removed;
            story.tell(pass, fate, reason);
        }
    }

    /// Takes in what a pass over MIR in SSA form did, or else translation.
    pub fn after_pass(&mut self, pass: Option<Pass>, ir: View<'_>, function: &Function, entries: Vec<Entry>) {
        let mut code: FxHashMap<Origin, Vec<extant_mir::Inst>> = FxHashMap::default();
        let mut own = vec![Vec::new(); self.stories.len()];
        for inst in function.all_insts().filter(|&inst| does_work(function, inst)) {
            code.entry(function[inst].origin).or_default().push(inst);
            self.by_origin.get(&function[inst].origin).into_iter().for_each(|&index| own[index].push(inst));
        }
        let mut records = vec![Vec::new(); self.stories.len()];
        for entry in entries {
            self.by_origin.get(&entry.origin).copied().into_iter().for_each(|index| records[index].push(entry.clone()));
        }
        let mut users = Users::default();
        users.compute(function, &function.layout);
        let names = |insts: &[extant_mir::Inst]| {
            insts.iter().map(|&inst| function.machine.describe(function[inst].opcode()).name).collect()
        };
        for ((story, own), records) in self.stories.iter_mut().zip(own).zip(records) {
            if !story.is_alive {
                continue;
            }
            if own.is_empty() {
                let performer = story.end(pass, &records, |origin| code.contains_key(&origin));
                story.explanation.user = performer.and_then(|origin| site(ir, origin));
                let selected = performer.and_then(|origin| code.get(&origin)).filter(|_| pass == Some(Pass::Select));
                story.explanation.opcodes = selected.map_or(Vec::new(), |insts| names(insts));
                continue;
            }
            story.go_on(pass, ir, records, function.result_regs(own[0]).any(|reg| function.ty(reg).is_vector()));
            story.explanation.opcodes = names(&own);
            story.explanation.frequency = own.iter().map(|&inst| function[function.block_of(inst)].frequency).sum();
            story.readers = readers(function, &users, &own);
        }
    }

    /// The explanations, in the order of the input.
    pub fn finish(self) -> Vec<Explanation> {
        let conclude = |mut story: Story| {
            if story.is_alive && !story.only_extends {
                story.explanation.user = None;
                story.tell(
                    Pass::Select.name(),
                    Fate::Folded,
                    "its instruction also does the work of its operand".to_owned(),
                );
            } else if story.is_alive && story.explanation.reasons.is_empty() {
                story.tell(Pass::Select.name(), Fate::Kept, "no producer or user performs it".to_owned());
            }
            story.explanation
        };
        self.stories.into_iter().map(conclude).collect()
    }
}

/// The origins of the instructions that read the results of `insts`, then of those that read theirs.
fn readers(function: &Function, users: &Users, insts: &[extant_mir::Inst]) -> Vec<Origin> {
    const DEEPEST_FOLD: usize = 3;
    const MOST_READERS: usize = 16;
    let (mut found, mut level) = (Vec::new(), insts.to_vec());
    for _ in 0..DEEPEST_FOLD {
        let results = level.iter().flat_map(|&inst| function.result_regs(inst));
        level = results.flat_map(|reg| users.of(reg)).copied().take(MOST_READERS).collect();
        found.extend(level.iter().map(|&inst| function[inst].origin));
    }
    found
}

impl Story {
    fn tell(&mut self, pass: &'static str, fate: Fate, reason: String) {
        self.explanation.fate = fate;
        if self.explanation.reasons.last().is_none_or(|last| last.1 != reason) {
            self.explanation.reasons.push((pass, reason));
        }
    }

    /// It still has code after `pass`.
    fn go_on(&mut self, pass: Option<Pass>, ir: View<'_>, records: Vec<Entry>, is_vector: bool) {
        if pass == Some(Pass::RemoveExtensions) {
            self.only_extends = is_vector || records.iter().any(|record| matches!(record.change, Change::KeptFor(_)));
        }
        for Entry { change, reason, .. } in records {
            match change {
                Change::Converted if reason.contains("cheaper-extension") => {
                    self.tell(name_of(pass), Fate::Converted, reason)
                }
                Change::Converted => self.tell(name_of(pass), self.explanation.fate, reason),
                Change::KeptFor(user) => {
                    self.explanation.user = site(ir, user);
                    self.tell(name_of(pass), self.explanation.fate, reason);
                }
                Change::Removed | Change::FoldedInto(_) => {}
            }
        }
    }

    /// It lost the last of its code in `pass`. Gives the IR instruction whose code performs it, if there is one.
    fn end(&mut self, pass: Option<Pass>, records: &[Entry], has_code: impl Fn(Origin) -> bool) -> Option<Origin> {
        (self.is_alive, self.explanation.frequency) = (false, 0.0);
        let performer =
            |record: &Entry| if let Change::FoldedInto(origin) = record.change { Some(origin) } else { None };
        if let Some(record) = records.iter().find(|record| performer(record).is_some()).or(records.last()) {
            self.tell(
                name_of(pass),
                if performer(record).is_some() { Fate::Folded } else { Fate::Removed },
                record.reason.clone(),
            );
            return performer(record);
        }
        let reader = self.readers.iter().copied().find(|&origin| has_code(origin));
        let (fate, reason) = match pass {
            Some(Pass::Select | Pass::LegalizeVectors | Pass::Peephole) if reader.is_some() => {
                (Fate::Folded, "its user extends the operand itself")
            }
            Some(Pass::Share) => (Fate::Removed, "an earlier instruction computes the same"),
            None => (Fate::Removed, "it is unreachable, constant, or needs no code"),
            _ => (Fate::Removed, "the code that this pass made for its users does not need it"),
        };
        self.tell(name_of(pass), fate, reason.to_owned());
        reader.filter(|_| fate == Fate::Folded)
    }
}
