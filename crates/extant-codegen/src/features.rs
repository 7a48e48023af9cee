//! What the targets share in reading the names of CPUs and features.

use crate::module::TargetRequest;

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

    /// Every name.
    pub fn all(&self) -> Vec<&'static str> {
        self.0.iter().flat_map(|(names, _)| *names).copied().collect()
    }
}

impl TargetRequest<'_> {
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
