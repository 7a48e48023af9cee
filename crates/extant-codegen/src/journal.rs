//! An optional record of what the passes do to extensions, for `extant explain` and for debug information.

use extant_mir::{Origin, Reg};

/// What happened to the code of an IR instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Change {
    /// It needs no instruction.
    Removed,
    /// It became other code.
    Converted,
    /// The code of this IR instruction performs it.
    FoldedInto(Origin),
    /// It stays, because the code of this IR instruction reads the bits that it sets.
    KeptFor(Origin),
}

/// One decision.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The IR instruction that it is about.
    pub origin: Origin,
    /// What happened.
    pub change: Change,
    /// Why, as a clause.
    pub reason: String,
}

/// The decisions so far. While `entries` is `None`, keeping it costs nothing.
#[derive(Debug, Default)]
pub struct Journal {
    /// In the order in which they were taken.
    pub entries: Option<Vec<Entry>>,
    /// Registers whose values may have changed, each with the bits that have not. Kept only for debug information.
    pub intact_bits: Option<Vec<(Reg, u128)>>,
}

impl Journal {
    /// Whether decisions are recorded.
    #[inline]
    pub fn is_kept(&self) -> bool {
        self.entries.is_some()
    }

    /// Records that only `bits` of `reg` are sure to be as they were.
    #[inline]
    pub fn keep_only(&mut self, reg: Reg, bits: u128) {
        if let Some(intact) = &mut self.intact_bits {
            intact.push((reg, bits));
        }
    }

    /// Records a decision.
    #[inline]
    pub fn note(&mut self, origin: Origin, change: Change, reason: impl FnOnce() -> String) {
        if let Some(entries) = &mut self.entries {
            entries.push(Entry { origin, change, reason: reason() });
        }
    }
}

/// A set of bits in words, such as "bits 0-7, 31".
pub fn describe_bits(mut bits: u128) -> String {
    let noun = if bits.count_ones() == 1 { "bit" } else { "bits" };
    let mut runs = Vec::new();
    while bits != 0 {
        let low = bits.trailing_zeros();
        let end = low + (bits >> low).trailing_ones();
        runs.push(if end == low + 1 { low.to_string() } else { format!("{low}-{}", end - 1) });
        bits &= !extant_bits::low_bits(end);
    }
    if runs.is_empty() { "no bits".to_owned() } else { format!("{noun} {}", runs.join(", ")) }
}

/// What `facts` say of a value's high bits, as a clause about "its operand".
pub fn describe_operand(facts: extant_bits::Facts) -> Option<String> {
    if facts.is_non_negative() {
        Some(format!("its operand is zero from bit {} up", facts.unsigned_width()))
    } else {
        (facts.sign_bits() > 1).then(|| format!("its operand is sign-extended from {} bits", facts.signed_width()))
    }
}
