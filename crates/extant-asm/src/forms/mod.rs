//! Instructions of 32 bits, each described once for the encoder, the printer, the verifier and the tests.
//!
//! A [`Form`] is a template, fixed bits and a list of fields. A target says what its kinds of
//! [`Field`] mean; everything else is here.

mod bits;
mod dice;

use extant_mir::{Operand, OperandCheck, Shape};
use extant_object::FixupKind;

pub use self::bits::{fits_signed, float_from_byte, float_to_byte, patch_word, place};
pub use self::dice::Dice;
use crate::{CodeBuffer, Printer};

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

/// The same, for an instruction that has no variants.
pub const fn shapeless<F>(template: &'static str, bits: u32, fields: &'static [F]) -> Form<F> {
    form(template, bits, SHAPELESS, fields)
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
    #[inline]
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
