//! Picks the CPU and the features of each function.

use extant_ir::{Error, GlobalId, Module, Pos, Result};
use rustc_hash::FxHashMap;

use super::plan::Plan;
use crate::Target;

/// What a [`Target`] is made from.
#[derive(Clone, Copy, Debug)]
pub struct TargetRequest<'a> {
    /// The whole triple.
    pub triple: &'a str,
    /// The name of a CPU, or nothing for the baseline.
    pub cpu: &'a str,
    /// Features such as `+a,-b`. A later entry overrides an earlier one, and the CPU.
    pub features: &'a str,
    /// The name of an ABI, or nothing for the triple's.
    pub abi: &'a str,
}

impl TargetRequest<'_> {
    /// Each feature's name, and whether it is turned on.
    fn switches(&self) -> impl Iterator<Item = (&str, bool)> {
        let entries = self.features.split(',').filter(|entry| !entry.is_empty());
        entries.map(|entry| (entry.trim_start_matches(['+', '-']), !entry.starts_with('-')))
    }

    /// The names of the features that are turned on, and not off again.
    pub fn enabled(&self) -> impl Iterator<Item = &str> {
        let is_on = |name: &str| self.switches().filter(|&(other, _)| other == name).last().is_some_and(|(_, on)| on);
        self.switches().filter(move |&(name, on)| on && is_on(name)).map(|(name, _)| name)
    }

    /// Whether the last word on the feature `name` turns it off.
    pub fn is_disabled(&self, name: &str) -> bool {
        self.switches().filter(|&(other, _)| other == name).last().is_some_and(|(_, on)| !on)
    }

    /// The set of features, given a target's tables. An unknown CPU counts as `baseline`.
    pub fn features<F: bitflags::Flags>(
        &self,
        baseline: &str,
        of_cpu: fn(&str) -> Option<F>,
        named: fn(&str) -> Option<F>,
        warnings: &mut Vec<String>,
    ) -> F {
        let known = of_cpu(self.cpu);
        if known.is_none() && !self.cpu.is_empty() {
            warnings.push(format!("`{}` is not a CPU that extant knows for this target; using `{baseline}`", self.cpu));
        }
        let mut features = known.or_else(|| of_cpu(baseline)).expect("the baseline is a known CPU");
        for (name, on) in self.switches() {
            match named(name) {
                Some(feature) => features.set(feature, on),
                None => {
                    warnings.push(format!("`{name}` is not a feature that extant uses on this target; ignoring it"))
                }
            }
        }
        features
    }
}

/// Makes a target, and adds a warning for each name that it ignores. Fails if right code is impossible.
pub type NewTarget = fn(&TargetRequest<'_>, &mut Vec<String>) -> Result<Box<dyn Target>, String>;

/// An architecture, whatever its features.
#[derive(Debug)]
pub struct Architecture {
    /// Its name for `-march`.
    pub name: &'static str,
    /// A few words for a list of targets.
    pub description: &'static str,
    /// Whether a name, from `-march` or from the start of a triple, means this architecture.
    pub is_named: fn(&str) -> bool,
    /// What follows the architecture in its usual triple.
    pub default_system: &'static str,
    /// The sizes and alignments of its ABI, as LLVM writes them.
    pub data_layout: &'static str,
    /// The names that `-mcpu` takes.
    pub cpus: fn() -> Vec<&'static str>,
    /// The names that `-mattr` takes.
    pub features: fn() -> Vec<&'static str>,
    /// Makes a target.
    pub new_target: NewTarget,
}

/// A target, and the directives with which an assembler accepts its instructions.
pub(super) struct Subtarget {
    pub target: Box<dyn Target>,
    pub directives: String,
}

/// The targets that a module's functions ask for.
pub(super) struct Subtargets {
    all: Vec<Subtarget>,
    /// An index into `all` for each function.
    by_function: Vec<u32>,
    /// The index of the one that speaks for the module.
    main: usize,
}

/// The features in RISC-V's `riscv-isa` flag, whose strings are like `rv64i2p1_m2p0_zba1p0`.
fn stated_features(module: &Module) -> String {
    let view = module.view();
    let strings = module.flag("riscv-isa").map_or(&[][..], |list| view.md_tuple(list));
    let texts = strings.iter().filter_map(|&string| str::from_utf8(view.md_string(string)?).ok()?.strip_prefix("rv64"));
    let is_digit = |character: char| character.is_ascii_digit();
    let feature = |extension: &str| {
        Some(format!("+{},", extension.trim_end_matches(is_digit).strip_suffix('p')?.trim_end_matches(is_digit)))
    };
    texts.flat_map(|text| text.split('_')).filter_map(feature).collect()
}

impl Subtargets {
    /// As in llc, a function's CPU overrides the command line's, and the command line's features override its own.
    pub fn new(plan: &Plan<'_>, functions: &[GlobalId], warnings: &mut Vec<String>) -> Result<Self> {
        let options = plan.options;
        let module_abi = String::from_utf8_lossy(plan.module.string_flag("target-abi").unwrap_or_default());
        let abi = if options.abi.is_empty() { &*module_abi } else { &options.abi };
        let create = |cpu: Option<&[u8]>, own_features: &[u8], pos, warnings: &mut Vec<String>| {
            let cpu = String::from_utf8_lossy(cpu.unwrap_or(options.cpu.as_bytes()));
            let features = format!("{},{}", String::from_utf8_lossy(own_features), options.features);
            let request = TargetRequest { triple: &options.triple, cpu: &cpu, features: &features, abi };
            let target = (options.architecture.new_target)(&request, warnings).map_err(|e| Error::new(pos, e))?;
            Ok::<_, Error>(Subtarget { directives: target.directives(), target })
        };
        let mut all = vec![create(None, b"", Pos::NONE, warnings)?];
        let defaults = stated_features(plan.module) + &options.default_features;
        // Features that no code could be made for do not matter to a module that has none.
        let stated = (!defaults.is_empty()).then(|| create(None, defaults.as_bytes(), Pos::NONE, &mut Vec::new()));
        all.extend(stated.and_then(Result::ok));
        let stated = (all.len() > 1).then_some(1);
        let mut known = FxHashMap::from_iter([((None, &b""[..]), 0)]);
        let mut by_function = Vec::with_capacity(functions.len());
        for &id in functions {
            let attributes = plan.function_attributes(id);
            let key =
                (attributes.string("target-cpu"), attributes.string("target-features").unwrap_or(defaults.as_bytes()));
            let index = *known.entry(key).or_insert(all.len() as u32);
            if index as usize == all.len() {
                // A front end lists every feature that it knows, and the user can do nothing about that.
                all.push(create(key.0, key.1, plan.module[id].pos, &mut Vec::new())?);
            }
            by_function.push(index);
        }
        let main = stated.or(by_function.first().map(|&index| index as usize)).unwrap_or(0);
        Ok(Subtargets { all, by_function, main })
    }

    /// The one that speaks for the module: that of its stated features, or else of its first function.
    pub fn main(&self) -> &Subtarget {
        &self.all[self.main]
    }

    /// The flags of the ELF header, which cover every function.
    pub fn elf_flags(&self) -> u32 {
        let own = self.by_function.iter().map(|&index| self.all[index as usize].target.elf_flags());
        own.fold(self.main().target.elf_flags(), |all, flags| all | flags)
    }

    /// That of the function at `position` among the module's definitions.
    pub fn of(&self, position: usize) -> &Subtarget {
        &self.all[self.by_function[position] as usize]
    }

    /// Whether functions differ in the directives that they need.
    pub fn differ(&self) -> bool {
        self.by_function.iter().any(|&index| self.all[index as usize].directives != self.main().directives)
    }
}
