//! Instructions of 32 bits, each described once for the encoder, the printer and the tests.
//!
//! A [`Form`] is a template, fixed bits and a list of fields. A target says what its kinds of
//! [`Field`] mean; everything else is here.

use extant_mir::{Operand, OperandCheck, Shape};

use crate::emit::{CodeBuffer, FixupKind, Printer};

/// One of the shapes that an instruction comes in.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// The shape.
    pub shape: Shape,
    /// What it adds to the encoding.
    pub bits: u32,
    /// What stands for `{s}` in the template.
    pub text: &'static str,
}

/// Shorthand for tables.
pub const fn variant(shape: Shape, bits: u32, text: &'static str) -> Variant {
    Variant { shape, bits, text }
}

/// The variants of an instruction that has no shape.
pub const SHAPELESS: &[Variant] = &[variant(Shape::NONE, 0, "")];

/// The variants from `start` up to `end`.
pub const fn subrange(variants: &'static [Variant], start: usize, end: usize) -> &'static [Variant] {
    variants.split_at(end).0.split_at(start).1
}

/// Defines one macro for each layout of operands that many instructions share. Each calls the table's own `form`.
#[macro_export]
macro_rules! layouts {
    ($d:tt $($layout:ident: $operands:literal, $fields:expr;)*) => {$(
        macro_rules! $layout {
            ($d mnemonic:literal, $d bits:literal, $d variants:ident) => {
                form(concat!($d mnemonic, $operands), $d bits, $d variants, &$fields)
            };
        }
    )*};
}

/// A way in which one or more consecutive operands are encoded and written.
pub trait Field: Copy + Sync + 'static {
    /// How many operands it takes.
    fn operand_count(self) -> usize {
        1
    }

    /// What it adds to the encoding. Fields are summed, so two may share some bits.
    fn encode(self, shape: Shape, operands: &[Operand]) -> u32;

    /// The address that must be filled in later, if there is one.
    fn fixup(self, _shape: Shape, _operands: &[Operand]) -> Option<(&'static FixupKind, Operand)> {
        None
    }

    /// Appends its assembly text.
    fn print(self, shape: Shape, operands: &[Operand], text: &mut Printer<'_>);

    /// Whether it can do without a symbol.
    fn has_samples(self) -> bool {
        true
    }

    /// Appends valid operands, chosen at random and free of symbols, to those of the fields before it.
    fn sample(self, shape: Shape, dice: &mut Dice, operands: &mut Vec<Operand>);
}

/// The encoding and the text of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Form<F: 'static> {
    /// Its assembly text: `{0}` to `{9}` stand for fields, and `{s}` for the variant. Other braces are text.
    /// It is empty for an instruction that is expanded before emission.
    pub template: &'static str,
    /// The bits that are always the same.
    pub bits: u32,
    /// Its shapes.
    pub variants: &'static [Variant],
    /// Its results, then its inputs. Operands after these are not encoded.
    pub fields: &'static [F],
}

/// Shorthand for tables.
pub const fn form<F>(template: &'static str, bits: u32, variants: &'static [Variant], fields: &'static [F]) -> Form<F> {
    Form { template, bits, variants, fields }
}

impl<F: Field> Form<F> {
    /// Each field, with its share of `operands`.
    #[inline]
    pub fn split<'a>(&self, mut operands: &'a [Operand]) -> impl Iterator<Item = (F, &'a [Operand])> {
        self.fields.iter().map(move |&field| {
            let (own, rest) = operands.split_at(field.operand_count());
            operands = rest;
            (field, own)
        })
    }

    /// The instruction's word. Its fixups are recorded in `code`.
    #[inline]
    pub fn word(&self, shape: Shape, operands: &[Operand], code: &mut CodeBuffer) -> u32 {
        self.split(operands).fold(self.bits | self.variant(shape).bits, |word, (field, own)| {
            if let Some((kind, address)) = field.fixup(shape, own) {
                code.fixup(kind, address);
            }
            word.wrapping_add(field.encode(shape, own))
        })
    }
}

/// A [`Form`], whatever its kind of field.
pub trait AnyForm {
    /// Appends the instruction's bytes.
    fn encode(&self, shape: Shape, operands: &[Operand], code: &mut CodeBuffer);

    /// Appends the instruction's text.
    fn print(&self, shape: Shape, operands: &[Operand], text: &mut Printer<'_>);

    /// A random instance; none if the instruction is never emitted as it is.
    fn sample(&self, dice: &mut Dice) -> Option<(Shape, Vec<Operand>)>;
}

impl<F: Field> AnyForm for Form<F> {
    fn encode(&self, shape: Shape, operands: &[Operand], code: &mut CodeBuffer) {
        let word = self.word(shape, operands, code);
        code.put_u32(word);
    }

    fn print(&self, shape: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        self.print_with("", shape, operands, text);
    }

    fn sample(&self, dice: &mut Dice) -> Option<(Shape, Vec<Operand>)> {
        if self.template.is_empty() || !self.fields.iter().all(|field| field.has_samples()) {
            return None;
        }
        let (shape, mut operands) = (dice.pick(self.variants).shape, Vec::new());
        self.fields.iter().for_each(|field| field.sample(shape, dice, &mut operands));
        Some((shape, operands))
    }
}

impl<F: Field> Form<F> {
    /// Appends the instruction's text, with `suffix` at the end of its name and before any data type.
    pub fn print_with(&self, suffix: &str, shape: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        self.write(suffix, shape, text, &|index, text| {
            let (field, own) = self.split(operands).nth(index).expect("a template names only its own fields");
            field.print(shape, own, text);
        });
    }
}

/// Appends the text of the field with some index.
pub type FieldPrinter<'a> = &'a dyn Fn(usize, &mut Printer<'_>);

impl<F> Form<F> {
    /// The variant for `shape`, which must be there.
    #[track_caller]
    pub fn variant(&self, shape: Shape) -> &Variant {
        let found = self.variants.iter().find(|variant| variant.shape == shape);
        found.unwrap_or_else(|| panic!("`{}` has no shape `{shape:?}`", self.template))
    }

    /// For the verifier: checks that the instruction has one of the shapes, and says whether it does.
    pub fn check_shape(&self, check: &mut OperandCheck<'_>) -> bool {
        check.shape_among(self.variants.iter().map(|variant| variant.shape))
    }

    /// For the verifier: checks the shape, and then each field by `rule`.
    pub fn check(&self, check: &mut OperandCheck<'_>, rule: fn(F, &mut OperandCheck<'_>))
    where
        F: Copy,
    {
        if self.check_shape(check) {
            self.fields.iter().for_each(|&field| rule(field, check));
        }
    }

    /// [`Form::print_with`], for any way of printing fields.
    pub fn write(&self, suffix: &str, shape: Shape, text: &mut Printer<'_>, field: FieldPrinter<'_>) {
        let (mnemonic, rest) = self.template.split_once(' ').unwrap_or((self.template, ""));
        let (name, types) = mnemonic
            .split_at(mnemonic.find("{s}").into_iter().chain(mnemonic.find('.')).min().unwrap_or(mnemonic.len()));
        self.fill(name, shape, text, field);
        text.push(suffix);
        self.fill(types, shape, text, field);
        if !rest.is_empty() {
            text.push("\t");
            self.fill(rest, shape, text, field);
        }
    }

    fn fill(&self, mut template: &str, shape: Shape, text: &mut Printer<'_>, field: FieldPrinter<'_>) {
        while let Some((literal, rest)) = template.split_once('{') {
            text.push(literal);
            template = match *rest.as_bytes() {
                [b's', b'}', ..] => {
                    text.push(self.variant(shape).text);
                    &rest[2..]
                }
                [digit @ b'0'..=b'9', b'}', ..] => {
                    field(usize::from(digit - b'0'), text);
                    &rest[2..]
                }
                _ => {
                    text.push("{");
                    rest
                }
            };
        }
        text.push(template);
    }
}

/// A seeded source of sample operands.
#[derive(Clone, Debug)]
pub struct Dice(pub u64);

impl Dice {
    /// Any 64 bits, by SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number from `low` to `high`, inclusive; the two ends come up often.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        match self.bits() % 8 {
            0 => low,
            1 => high,
            _ => low + (self.bits() % (high - low + 1) as u64) as i64,
        }
    }

    /// One of `choices`.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.bits() as usize % choices.len()]
    }
}

/// Whether `value` fits a signed field of `bits`.
pub const fn fits_signed(value: i64, bits: u32) -> bool {
    value >> (bits - 1) == value >> 63
}

/// The low `bits` of `value`, at `position`.
pub const fn place(value: i64, position: u32, bits: u32) -> u32 {
    (value as u32 & u32::MAX >> (32 - bits)) << position
}

/// Replaces the bits under `mask` in the word that `bytes` starts with.
pub fn patch_word(bytes: &mut [u8], mask: u32, bits: u32) {
    let word = bytes.first_chunk_mut::<4>().expect("a fixup lies within its instruction");
    *word = (u32::from_le_bytes(*word) & !mask | bits).to_le_bytes();
}

/// The 8 bits (a sign, three of exponent, four of fraction) that spell the float of width `bits` that has the bits `value`.
pub fn float_to_byte(value: i64, bits: u32) -> Option<u32> {
    let (exponent_bits, fraction_bits) = if bits == 32 { (8, 23) } else { (11, 52) };
    let top = (value >> (fraction_bits + 2)) & ((1 << (exponent_bits - 2)) - 1);
    let half = 1 << (exponent_bits - 3);
    let fits = value & ((1 << (fraction_bits - 4)) - 1) == 0 && (top == half || top == half - 1);
    fits.then(|| (value >> (bits - 1) & 1) as u32 * 0x80 + (value >> (fraction_bits - 4) & 0x7f) as u32)
}

/// The float that [`float_to_byte`] spells as `code`.
pub fn float_from_byte(code: u32) -> f64 {
    let exponent = ((code >> 4 & 7) ^ 4) as i32 - 3;
    let magnitude = f64::from(16 + (code & 15)) / 16.0 * 2f64.powi(exponent);
    if code & 0x80 == 0 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float_codes_round_trip() {
        for code in 0..256 {
            let value = float_from_byte(code);
            assert_eq!(float_to_byte(value.to_bits() as i64, 64), Some(code));
            assert_eq!(float_to_byte(i64::from((value as f32).to_bits() as i32), 32), Some(code));
        }
        assert_eq!(float_to_byte(0, 64), None);
        assert_eq!(float_to_byte(0.1f64.to_bits() as i64, 64), None);
    }
}
