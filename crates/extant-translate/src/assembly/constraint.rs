//! The text of a constraint.

/// One constraint, taken apart.
pub(super) struct Parsed<'a> {
    pub is_output: bool,
    /// Whether the argument is the operand's address.
    pub is_indirect: bool,
    pub is_early: bool,
    /// A register in braces, the number of an output, or letters; of several alternatives, the first.
    pub codes: &'a str,
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a str) -> Parsed<'a> {
        let codes = text.trim_start_matches(['=', '*', '&', '%']);
        let prefix = &text[..text.len() - codes.len()];
        let codes = codes.split('|').next().unwrap_or_default();
        Parsed {
            is_output: prefix.contains('='),
            is_indirect: prefix.contains('*'),
            is_early: prefix.contains('&'),
            codes,
        }
    }

    pub fn allows(&self, letters: &[char]) -> bool {
        self.codes.split('{').next().is_some_and(|codes| codes.contains(letters))
    }

    /// The register that it names, perhaps after letters.
    pub fn register(&self) -> Option<&'a str> {
        braced(&self.codes[self.codes.find('{')?..])
    }

    pub fn allows_memory(&self) -> bool {
        // Some targets give the last letters to registers, which a front end never passes by their address.
        self.allows(&['m', 'o', 'V', 'g', 'X']) || (self.is_indirect && self.allows(&['Q', 'A', 'U']))
    }
}

pub(super) fn braced(text: &str) -> Option<&str> {
    text.strip_prefix('{')?.strip_suffix('}')
}
