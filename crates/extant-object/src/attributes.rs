//! Build attributes: the section in which an Arm or RISC-V object says what it needs of the processor and the ABI.

use gimli::leb128::write::Leb128;

use crate::{Atom, Contents, Section, SectionKind};

/// The attributes of a whole file.
#[derive(Clone, Debug)]
pub struct Attributes {
    /// The section's name.
    pub section: &'static [u8],
    /// Whose tags these are.
    pub vendor: &'static str,
    /// Each tag and its value, in ascending order.
    pub entries: Vec<(u8, Attribute)>,
}

/// The value of a build attribute.
#[derive(Clone, Debug)]
pub enum Attribute {
    /// A number.
    Number(u32),
    /// A string.
    Text(String),
}

impl Attributes {
    pub(crate) fn atom(&self) -> Atom {
        const FORMAT_VERSION: u8 = b'A';
        const WHOLE_FILE: u8 = 1;
        let entries = self.entries.iter().flat_map(|(tag, value)| match value {
            Attribute::Number(number) => [&[*tag], Leb128::unsigned((*number).into()).bytes()].concat(),
            Attribute::Text(text) => [&[*tag], text.as_bytes(), &[0]].concat(),
        });
        // A length counts itself, and the tag before it if there is one.
        let counted =
            |tag: &[u8], body: Vec<u8>| [tag, &((tag.len() + 4 + body.len()) as u32).to_le_bytes(), &body].concat();
        let file = counted(&[WHOLE_FILE], entries.collect());
        let mut atom = Atom::new(Section::new(self.section, SectionKind::UNLOADED.holding(Contents::Attributes)), 1);
        atom.bytes = [vec![FORMAT_VERSION], counted(&[], [self.vendor.as_bytes(), &[0], &file].concat())].concat();
        atom
    }
}
