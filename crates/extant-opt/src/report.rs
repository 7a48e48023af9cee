//! What the passes say about their work.

use extant_ir::Inst;

/// Counts of changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub(crate) promoted: u64,
    pub(crate) phis: u64,
    pub(crate) removed: u64,
    pub(crate) trivialized: u64,
    pub(crate) to_zext: u64,
    pub(crate) to_sext: u64,
    pub(crate) sunk: u64,
}

impl Statistics {
    /// Each count, with the name of its pass and a description.
    pub fn counts(&self) -> [(u64, &'static str, &'static str); 7] {
        [
            (self.removed, "bdce", "Number of instructions removed (unused)"),
            (self.trivialized, "bdce", "Number of instructions trivialized (dead bits)"),
            (self.to_zext, "bdce", "Number of sign extension instructions converted to zero extension"),
            (self.to_sext, "bdce", "Number of zero extension instructions converted to sign extension"),
            (self.sunk, "codegenprepare", "Number of operands sunk to their users"),
            (self.promoted, "mem2reg", "Number of allocas promoted"),
            (self.phis, "mem2reg", "Number of phis inserted"),
        ]
    }
}

/// A decision about one `sext` or `zext`. The body still knows the name and place of an erased instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    /// The extension.
    pub extension: Inst,
    /// What became of it.
    pub outcome: Outcome,
}

/// What became of an extension, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was erased, because none of its bits is read.
    Removed,
    /// It became the other kind, because none of the added bits is read.
    Converted {
        /// The bits that are read.
        demanded: u128,
    },
    /// It became a `sext`, which is cheaper, because its operand is promised not to be negative.
    ConvertedNonNegative,
    /// None of the added bits is read, but it is already of the preferred kind.
    AlreadyCheapest,
    /// It was kept, because added bits are read.
    Demanded {
        /// The first instruction that reads them.
        user: Inst,
        /// The added bits that this user reads.
        bits: u128,
    },
    /// It was copied to just before an instruction that can perform it. The original stays if it has other users.
    Sunk {
        /// The new extension.
        copy: Inst,
        /// The instruction that can perform it.
        user: Inst,
    },
    /// It was not copied to a user that runs more often, because it would cost something there.
    NotSunk {
        /// That user.
        user: Inst,
    },
}

pub(crate) struct Report<'a> {
    pub statistics: &'a mut Statistics,
    pub log: Option<&'a mut Vec<Event>>,
}

impl Report<'_> {
    pub fn note(&mut self, extension: Inst, outcome: Outcome) {
        if let Some(log) = &mut self.log {
            log.push(Event { extension, outcome });
        }
    }
}
