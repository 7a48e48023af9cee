//! The architectures, and the triples that name them.

use std::fmt;

use crate::{Error, FloatAbi, Options};

static ALL: &[&extant_target::Architecture] =
    &[&extant_aarch64::ARCHITECTURE, &extant_arm::ARCHITECTURE, &extant_riscv::ARCHITECTURE, &extant_x86::ARCHITECTURE];

/// What a triple may say after its architecture: the systems that use ELF and the System V conventions.
const SYSTEM_WORDS: &str = "unknown none generic pc arm elf linux gnu musl eabi gnueabi eabihf gnueabihf musleabihf";

/// An architecture that extant compiles for.
#[derive(Clone, Copy)]
pub struct Architecture(pub(crate) &'static extant_target::Architecture);

impl PartialEq for Architecture {
    fn eq(&self, other: &Architecture) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Architecture {}

impl fmt::Debug for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Architecture").field(&self.name()).finish()
    }
}

impl Architecture {
    /// Every one.
    pub fn all() -> impl Iterator<Item = Architecture> {
        ALL.iter().map(|&architecture| Architecture(architecture))
    }

    /// The one that a triple, or the first part of one, names.
    pub fn from_triple(triple: &str) -> Result<Architecture, Error> {
        let (name, system) = split(triple);
        let architecture =
            Architecture::all().find(|architecture| (architecture.0.is_named)(name)).ok_or_else(|| {
                let known = Architecture::all().map(Architecture::name).collect::<Vec<_>>().join(", ");
                Error::new(format!("cannot compile for `{triple}`: the architectures are {known}"))
            })?;
        // A distribution puts its own name before `linux`.
        let system =
            system.split_once('-').filter(|(_, rest)| rest.starts_with("linux")).map_or(system, |(_, rest)| rest);
        // Zig adds the versions of the kernel and of the C library.
        let mut words = system.split('-').map(|word| {
            if word.contains('.') { word.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()) } else { word }
        });
        match words.find(|word| !word.is_empty() && !SYSTEM_WORDS.split(' ').any(|known| known == *word)) {
            Some(word) => Err(Error::new(format!("cannot compile for `{triple}`: `{word}` is not supported"))),
            None => Ok(architecture),
        }
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// A few words about it.
    pub fn description(self) -> &'static str {
        self.0.description
    }

    /// The names that [`Options::cpu`] takes.
    pub fn cpus(self) -> Vec<&'static str> {
        (self.0.cpus)()
    }

    /// The names that [`Options::features`] takes.
    pub fn features(self) -> Vec<&'static str> {
        (self.0.features)()
    }
}

/// The architecture's name, and the rest. That name has a hyphen only as `-march` spells it.
fn split(triple: &str) -> (&str, &str) {
    if triple == "x86-64" { (triple, "") } else { triple.split_once('-').unwrap_or((triple, "")) }
}

/// The architecture and the triple to compile for, given the module's own triple.
pub(crate) fn choose(options: &Options, own: &str) -> Result<(Architecture, String), Error> {
    // llvmlite's default names no architecture.
    let is_named = |triple: &&str| !matches!(split(triple).0, "" | "unknown") || triple.starts_with('-');
    let given = options.triple.as_deref().filter(is_named).or(Some(own).filter(is_named)).unwrap_or_default();
    let (name, system) = if given.is_empty() { (std::env::consts::ARCH, "") } else { split(given) };
    let name = options.architecture.as_deref().unwrap_or(name);
    let is_same = |architecture: Architecture| (architecture.0.is_named)(split(given).0);
    let architecture = Architecture::from_triple(name)?;
    let name = if is_same(architecture) { split(given).0 } else { architecture.name() };
    // What follows another architecture in a triple may mean nothing for this one.
    let system = if is_same(architecture) && !system.is_empty() { system } else { architecture.0.default_system };
    let system = match (system.trim_end_matches("hf"), options.float_abi) {
        (soft, Some(FloatAbi::Soft)) => soft.to_owned(),
        (soft, Some(FloatAbi::Hard)) if soft.ends_with("eabi") => format!("{soft}hf"),
        _ => system.to_owned(),
    };
    let triple = format!("{}-{system}", name.replace('-', "_"));
    Ok((Architecture::from_triple(&triple)?, triple))
}
