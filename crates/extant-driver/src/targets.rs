//! Picks the CPU and the features of each function.

use std::collections::BTreeSet;

use extant_ir::{Error, GlobalId, Module, Pos, Result, View};
use extant_target::{Architecture, Target, TargetCosts, TargetRequest};
use rustc_hash::FxHashMap;

use super::plan::Plan;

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
    /// The index of the one whose attributes the object file gets.
    main: usize,
}

/// The targets that the functions of a module ask for, as IR passes see them.
pub struct IrTargets<'a> {
    /// What they are variants of.
    pub architecture: &'static Architecture,
    /// The triple, the CPU of functions that name none, and the features that override those of every function.
    pub request: TargetRequest<'a>,
    /// The features of functions that name none.
    pub default_features: &'a str,
}

impl IrTargets<'_> {
    /// The target of the function that `view` shows.
    pub fn of(&self, view: View) -> Box<dyn TargetCosts> {
        let own = |key| view.function_attrs().string(key).map(String::from_utf8_lossy);
        let (cpu, own) = (own("target-cpu"), own("target-features"));
        let features = &format!("{},{}", own.as_deref().unwrap_or(self.default_features), self.request.features);
        (self.architecture.costs)(&TargetRequest {
            cpu: cpu.as_deref().unwrap_or(self.request.cpu),
            features,
            ..self.request
        })
    }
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
        // Unsupported default features are no error in a module without functions.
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

    /// The one whose attributes the object file gets: that of the module's features, or else of its first function.
    pub fn main(&self) -> &Subtarget {
        &self.all[self.main]
    }

    /// The flags of the ELF header, which cover every function.
    pub fn elf_flags(&self) -> u32 {
        let own = self.by_function.iter().map(|&index| self.all[index as usize].target.elf_flags());
        own.fold(self.main().target.elf_flags(), |all, flags| all | flags)
    }

    /// The features that a processor needs to run every function, sorted.
    pub fn required_features(&self) -> Vec<&'static str> {
        let used = self.all.iter().zip(0..).filter(|(_, index)| self.by_function.contains(index));
        let all: BTreeSet<_> = used.flat_map(|(each, _)| each.target.required_features()).collect();
        all.into_iter().collect()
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
