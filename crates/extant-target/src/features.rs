//! What the targets share in reading the names of CPUs and features.

/// Names, in groups that each stand for one set of features.
#[derive(Debug)]
pub struct FeatureNames<F: 'static>(pub &'static [(&'static [&'static str], F)]);

impl<F: Copy> FeatureNames<F> {
    /// What `name` stands for.
    pub fn get(&self, name: &str) -> Option<F> {
        self.0.iter().find(|(names, _)| names.contains(&name)).map(|&(_, features)| features)
    }

    /// What the first entry that `name` starts with stands for.
    pub fn by_start(&self, name: &str) -> Option<F> {
        let family = self.0.iter().find(|(starts, _)| starts_with_any(name, starts));
        family.map(|&(_, features)| features)
    }

    /// A name for each of `features`.
    pub fn names_of(&self, features: F) -> Vec<&'static str>
    where
        F: bitflags::Flags,
    {
        let name = |one: F| self.0.iter().rfind(|(_, named)| named.bits() == one.bits()).map(|(names, _)| names[0]);
        features.iter().filter_map(name).collect()
    }

    /// Every name.
    pub fn all(&self) -> Vec<&'static str> {
        self.0.iter().flat_map(|(names, _)| *names).copied().collect()
    }
}

/// What a [`Target`](crate::Target) is made from.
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

    /// Fails if a feature is on that `is_refused`, because it changes the ABI or protects the code and so must not be
    /// ignored, or if an ABI is named that is not among `abis`.
    pub fn check(&self, is_refused: fn(&str) -> bool, abis: &[&str]) -> Result<(), String> {
        if let Some(name) = self.enabled().find(|name| is_refused(name)) {
            return Err(format!("the feature `+{name}` is not supported"));
        }
        if !self.abi.is_empty() && !abis.contains(&self.abi) {
            return Err(format!("the ABI `{}` is not supported", self.abi));
        }
        Ok(())
    }
}

/// Whether `name` starts with one of `starts`.
pub fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}
