//! Archives in GNU's format.
//!
//! Their index is made here, because `ranlib` hands an object that embeds bitcode, as Rust's standard library does, to a
//! linker plugin, and then lists none of its symbols.

use std::borrow::Cow;

use object::{Object, ObjectSymbol};

pub const MAGIC: &[u8] = b"!<arch>\n";
/// The header of a member, and the place in it of the member's size.
const HEADER_BYTES: usize = 60;
const SIZE_FIELD: std::ops::Range<usize> = 48..58;
const INDEX_HEADER: &[u8; HEADER_BYTES] = b"/               0           0     0     0       0         `\n";

pub struct Member<'a> {
    header: &'a [u8],
    pub contents: Cow<'a, [u8]>,
}

impl Member<'_> {
    fn write(&self, out: &mut Vec<u8>) {
        let size = format!("{:<10}", self.contents.len());
        let parts = [&self.header[..SIZE_FIELD.start], size.as_bytes(), &self.header[SIZE_FIELD.end..], &self.contents];
        parts.into_iter().for_each(|part| out.extend(part));
        out.resize(out.len().next_multiple_of(2), b'\n');
    }
}

/// All but the index. None if the archive is damaged.
pub fn members(archive: &[u8]) -> Option<Vec<Member<'_>>> {
    let (mut members, mut rest) = (Vec::new(), archive.strip_prefix(MAGIC)?);
    while !rest.is_empty() {
        let header = rest.split_off(..HEADER_BYTES)?;
        let size: usize = str::from_utf8(&header[SIZE_FIELD]).ok()?.trim_end().parse().ok()?;
        let contents = rest.split_off(..size)?.into();
        members.extend(
            (!header.starts_with(b"/ ") && !header.starts_with(b"/SYM64/")).then_some(Member { header, contents }),
        );
        rest = rest.get(size % 2..).unwrap_or_default();
    }
    Some(members)
}

/// An archive of `members`, with an index. None if its offsets do not fit that.
pub fn join(members: &[Member<'_>]) -> Option<Vec<u8>> {
    let (mut body, mut offsets, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for member in members {
        for file in object::File::parse(&*member.contents).iter() {
            let defined = file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
            for name in defined.filter_map(|symbol| symbol.name_bytes().ok()) {
                offsets.push(body.len());
                names.extend(name.iter().chain(&[0]));
            }
        }
        member.write(&mut body);
    }
    let start = (MAGIC.len() + HEADER_BYTES + 4 * (1 + offsets.len()) + names.len()).next_multiple_of(2);
    let words = [offsets.len()].into_iter().chain(offsets.iter().map(|offset| start + offset));
    let words: Vec<_> = words.map(|word| u32::try_from(word).ok().map(u32::to_be_bytes)).collect::<Option<_>>()?;
    let mut archive = MAGIC.to_vec();
    Member { header: INDEX_HEADER, contents: [words.as_flattened(), &names].concat().into() }.write(&mut archive);
    archive.extend(body);
    Some(archive)
}
