//! The bitstream container: nested blocks of records, which abbreviations may compress.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::checked::Checked;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
/// `SETBID`: in `BLOCKINFO`, the record that says which kind of block the next abbreviations are for.
const SET_BLOCK: u32 = 1;
/// Far above what LLVM writes. It bounds how many operands a few bits can stand for.
const LONGEST_ABBREVIATION: u64 = 64;

pub fn cut_off() -> String {
    "a block or a record runs past its end; the file may be cut off".into()
}

/// Entry `index` of a table of `what`.
#[inline]
pub fn item<T: Copy>(table: &[T], index: u64, what: &str) -> Checked<T> {
    usize::try_from(index).ok().and_then(|index| table.get(index)).copied().ok_or_else(|| missing(what, index))
}

#[cold]
pub fn missing(what: &str, index: u64) -> String {
    format!("there is no {what} number {index}")
}

/// A position among bits. Past the end it reads zeros, so that callers need check only once a record.
#[derive(Clone)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Bits { bytes, at }
    }

    /// The next 57 bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.at / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.at % 8)
    }

    /// At most 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.at += width as usize;
        value
    }

    /// A VBR number: chunks of `width` bits, each with its top bit set if another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        // Most numbers are up to four chunks of six bits. A branch on how many would often be mispredicted.
        if width == 6
            && let (word, last @ ..24) = (self.peek(), (!self.peek() & 0o40_40_40_40).trailing_zeros())
        {
            let word = word & ((1 << last) - 1);
            self.at += last as usize + 1;
            return (0..4).map(|chunk| word >> chunk & 0x1f << (5 * chunk)).sum();
        }
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0u32);
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & !more).unbounded_shl(shift);
            if chunk & more == 0 {
                return value;
            }
            shift = shift.saturating_add(width - 1);
        }
    }

    fn align_to_word(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// Its elements have the encoding that follows it.
    Array,
    Blob,
}

type Abbreviation = Box<[Encoding]>;

/// Where a block is. Its range counts bits.
#[derive(Clone, Copy)]
pub struct Section {
    pub id: u64,
    code_width: u32,
    start: usize,
    end: usize,
}

impl Section {
    pub fn bit_count(self) -> usize {
        self.end - self.start
    }
}

#[derive(Clone, Default)]
pub struct Record {
    pub code: u32,
    pub operands: Vec<u64>,
    blob: Range<usize>,
}

impl Record {
    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.operands)
    }
}

/// The operands of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u64]);

/// A signed number has its sign in its lowest bit.
#[inline]
pub fn signed(encoded: u64) -> i64 {
    match encoded {
        1 => i64::MIN,
        _ if encoded & 1 != 0 => -((encoded >> 1) as i64),
        _ => (encoded >> 1) as i64,
    }
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn next(&mut self) -> Checked<u64> {
        self.0.split_off_first().copied().ok_or_else(too_short)
    }

    /// The next operand; zero if the record, being from an older version, ends before it.
    #[inline]
    pub fn optional(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn take(&mut self, count: u64) -> Checked<Fields<'a>> {
        usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).map(Fields).ok_or_else(too_short)
    }

    pub fn bytes(self) -> SmallVec<[u8; 64]> {
        self.0.iter().map(|&byte| byte as u8).collect()
    }

    pub fn signed_words(self) -> SmallVec<[u64; 4]> {
        self.0.iter().map(|&word| signed(word) as u64).collect()
    }

    pub fn terminated_string(&mut self) -> Checked<Vec<u8>> {
        let text = self.take(self.0.iter().take_while(|&&byte| byte != 0).count() as u64)?;
        self.next().map(|_| text.bytes().into_vec())
    }
}

#[cold]
fn too_short() -> String {
    "a record is too short".into()
}

pub enum Entry {
    /// A record, which has been read into the caller's buffer.
    Record,
    /// A nested block, which has been stepped over.
    Block(Section),
    End,
}

/// The bytes of a bitstream, and the abbreviations that its blocks share.
pub struct Stream<'a> {
    bytes: &'a [u8],
    shared: FxHashMap<u64, Vec<Abbreviation>>,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Stream { bytes, shared: FxHashMap::default() }
    }

    /// The outermost blocks, which follow the magic number. Padding may follow them.
    pub fn top_level(&self) -> Checked<Vec<Section>> {
        let mut cursor = self.enter(Section { id: u64::MAX, code_width: 2, start: 32, end: 8 * self.bytes.len() });
        let mut sections = Vec::new();
        while cursor.bits.at + 64 <= cursor.end && cursor.bits.fixed(2) == ENTER_BLOCK {
            sections.push(cursor.nested_block()?);
        }
        Ok(sections)
    }

    pub fn enter(&self, section: Section) -> Cursor<'_> {
        Cursor {
            bits: Bits::new(self.bytes, section.start),
            end: section.end,
            code_width: section.code_width,
            shared: self.shared.get(&section.id).map_or(&[], Vec::as_slice),
            own: Vec::new(),
        }
    }

    /// Passes each record of a block to `visit`, and skips the blocks within it.
    #[inline]
    pub fn each_record(
        &self,
        section: Section,
        record: &mut Record,
        mut visit: impl FnMut(&Record) -> Checked<()>,
    ) -> Checked<()> {
        let mut cursor = self.enter(section);
        loop {
            match cursor.next(record)? {
                Entry::Record => visit(record)?,
                Entry::Block(_) => {}
                Entry::End => return Ok(()),
            }
        }
    }

    pub fn blob(&self, record: &Record) -> &'a [u8] {
        &self.bytes[record.blob.clone()]
    }

    /// Reads `BLOCKINFO`, which defines abbreviations for all blocks of a kind.
    pub fn read_shared_abbreviations(&mut self, section: Section) -> Checked<()> {
        let mut shared = FxHashMap::<u64, Vec<_>>::default();
        let (mut cursor, mut record, mut owner) = (self.enter(section), Record::default(), 0);
        loop {
            let entry = cursor.next(&mut record)?;
            shared.entry(owner).or_default().append(&mut cursor.own);
            match entry {
                Entry::Record if record.code == SET_BLOCK => owner = record.fields().next()?,
                Entry::End => break,
                _ => {}
            }
        }
        self.shared = shared;
        Ok(())
    }
}

/// A position within one block.
pub struct Cursor<'a> {
    bits: Bits<'a>,
    end: usize,
    code_width: u32,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
}

impl Cursor<'_> {
    #[inline]
    pub fn next(&mut self, record: &mut Record) -> Checked<Entry> {
        record.operands.clear();
        record.blob = 0..0;
        let entry = loop {
            match self.bits.fixed(self.code_width) {
                END_BLOCK => break Entry::End,
                ENTER_BLOCK => break Entry::Block(self.nested_block()?),
                DEFINE_ABBREVIATION => self.define_abbreviation()?,
                UNABBREVIATED => {
                    record.code = self.bits.variable(6) as u32;
                    let count = length(&mut self.bits, self.end)?;
                    record.operands.extend((0..count).map(|_| self.bits.variable(6)));
                    break Entry::Record;
                }
                number => {
                    self.abbreviated((number - FIRST_ABBREVIATION) as usize, record)?;
                    break Entry::Record;
                }
            }
        };
        if self.bits.at > self.end { Err(cut_off()) } else { Ok(entry) }
    }

    fn nested_block(&mut self) -> Checked<Section> {
        let (id, code_width) = (self.bits.variable(8), self.bits.variable(4));
        self.bits.align_to_word();
        let words = self.bits.fixed(32) as usize;
        let start = self.bits.at;
        self.bits.at += 32 * words;
        if self.bits.at > self.end || !(1..=32).contains(&code_width) {
            return Err(cut_off());
        }
        Ok(Section { id, code_width: code_width as u32, start, end: self.bits.at })
    }

    fn define_abbreviation(&mut self) -> Checked<()> {
        let bits = &mut self.bits;
        let count = Some(bits.variable(5)).filter(|&count| count <= LONGEST_ABBREVIATION).unwrap_or(0);
        let encoding = |_| {
            if bits.fixed(1) != 0 {
                return Some(Encoding::Literal(bits.variable(8)));
            }
            match bits.fixed(3) {
                kind @ (1 | 2) => match (kind, bits.variable(5)) {
                    (_, 0) => Some(Encoding::Literal(0)),
                    (1, width @ ..=32) => Some(Encoding::Fixed(width as u32)),
                    (_, width @ 2..=32) => Some(Encoding::Variable(width as u32)),
                    _ => None,
                },
                3 => Some(Encoding::Array),
                4 => Some(Encoding::Char6),
                5 => Some(Encoding::Blob),
                _ => None,
            }
        };
        let abbreviation: Abbreviation = (0..count).map(encoding).collect::<Option<_>>().unwrap_or_default();
        let is_scalar = |encoding: &Encoding| !matches!(encoding, Encoding::Array | Encoding::Blob);
        let scalars = match &*abbreviation {
            [scalars @ .., Encoding::Array, element] if is_scalar(element) => scalars,
            [scalars @ .., Encoding::Blob] | scalars => scalars,
        };
        if scalars.is_empty() || !scalars.iter().all(is_scalar) {
            return Err("an abbreviation is malformed".into());
        }
        self.own.push(abbreviation);
        Ok(())
    }

    #[inline]
    fn abbreviated(&mut self, index: usize, record: &mut Record) -> Checked<()> {
        let abbreviation = self.shared.get(index).or_else(|| self.own.get(index - self.shared.len()));
        let abbreviation = abbreviation.ok_or_else(|| missing("abbreviation", index as u64))?;
        let bits = &mut self.bits;
        record.code = scalar(bits, abbreviation[0]) as u32;
        for &encoding in &abbreviation[1..] {
            match encoding {
                Encoding::Array => {
                    let (count, element) = (length(bits, self.end)?, abbreviation[abbreviation.len() - 1]);
                    record.operands.extend((0..count).map(|_| scalar(bits, element)));
                    break;
                }
                Encoding::Blob => {
                    let count = length(bits, self.end)?;
                    bits.align_to_word();
                    record.blob = bits.at / 8..bits.at / 8 + count;
                    bits.at += 8 * count;
                    bits.align_to_word();
                }
                _ => record.operands.push(scalar(bits, encoding)),
            }
        }
        Ok(())
    }
}

/// A count of items, which cannot be more than there are bits left.
#[inline]
fn length(bits: &mut Bits, end: usize) -> Checked<usize> {
    let count = bits.variable(6);
    if count <= end.saturating_sub(bits.at) as u64 { Ok(count as usize) } else { Err(cut_off()) }
}

#[inline(always)]
fn scalar(bits: &mut Bits, encoding: Encoding) -> u64 {
    const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    match encoding {
        Encoding::Literal(value) => value,
        Encoding::Fixed(width) => bits.fixed(width),
        Encoding::Variable(width) => bits.variable(width),
        Encoding::Char6 => CHAR6[bits.fixed(6) as usize].into(),
        Encoding::Array | Encoding::Blob => unreachable!("an abbreviation is checked when it is defined"),
    }
}
