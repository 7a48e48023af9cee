//! Internal to extant: the [encodings](forms) of instructions, and an assembler for inline assembly and `module asm`.
//!
//! A statement keeps its template until registers are allocated. Then its operands are spelled out, and each of its
//! instructions is [matched](Line::matches) against the templates that the target prints with. No pass looks into the
//! text. It is assembled where the emitter comes to it, and its symbols are found when the object is put together.

mod buffer;
mod directives;
pub mod forms;
mod frames;
mod line;
mod link;
mod macros;
mod names;
mod printer;
mod round;
mod sections;
mod source;
mod statement;
pub mod template;
mod unit;
mod words;

use extant_mir::{Builder, Function, Inst, Operand, PhysReg, Shape, Units, Unsupported, op};
use extant_object::Machine as ObjectMachine;

pub use self::buffer::{Branch, CodeBuffer, Destination, OpenField};
pub use self::line::{Line, Parsed};
pub use self::link::{Inlined, Linker};
pub use self::names::{LocalAlias, Name, Names};
pub use self::printer::Printer;
use self::round::Start;
use self::source::Context;
pub use self::unit::Unit;
use crate::forms::{Field, Form};

/// An operand of a statement, once it has its place.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// A value of this many bits in a register.
    Register(PhysReg, u32),
    /// A value in two registers, the low half first.
    Pair(PhysReg, PhysReg),
    /// Memory whose address is in a register.
    Memory(PhysReg),
    /// An immediate.
    Number(i64),
    /// The address that this expression gives.
    Address(&'a str),
}

/// How instructions are read and encoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// On x86, whether the syntax is Intel's.
    pub is_intel: bool,
    /// On RISC-V, whether every instruction must take four bytes.
    pub is_uncompressed: bool,
}

/// What a directive does to the [`Mode`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Setting {
    /// Nothing, as when it only allows more instructions.
    Inert,
    /// Turns Intel's syntax on or off.
    Intel(bool),
    /// Turns short encodings on or off.
    Compression(bool),
    /// Saves the mode.
    Push,
    /// Goes back to the mode that was saved last.
    Pop,
}

/// The plain facts about a target's assembly text.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// What starts a comment that lasts to the end of the line.
    pub comment: &'static str,
    /// The size of a `.word`.
    pub word_bytes: u8,
    /// Whether `.align` takes a power of two, and not a number of bytes.
    pub aligns_by_power: bool,
    /// What the address of an instruction must be a multiple of.
    pub instruction_align: u64,
    /// The mnemonic of a jump to a label.
    pub jump: &'static str,
}

/// What the assembler and the emitter both ask of an architecture.
pub trait Encoding {
    /// What the file writers need to know.
    fn object_machine(&self) -> &'static ObjectMachine;

    /// What reads its assembly text.
    fn assembler(&self) -> Option<&dyn Assembler> {
        None
    }
}

/// A target's part in assembling. The code that some methods give is a template, as in the IR.
pub trait Assembler: Encoding {
    /// The plain facts about its assembly text.
    fn dialect(&self) -> Dialect;

    /// What a directive does, if it is one of the target's own.
    fn setting(&self, directive: &str, arguments: &str) -> Option<Setting>;

    /// The text for `${0}` or `${0:modifier}`; none if the modifier does not apply.
    fn spell(&self, argument: Argument, modifier: Option<char>, is_intel: bool) -> Option<String>;

    /// Appends the bytes and the fixups of one instruction; none if there is no such instruction.
    fn assemble(&self, line: Line, mode: Mode, code: &mut CodeBuffer) -> Option<()>;

    /// Reads a register's name, and gives its number in DWARF.
    fn dwarf_register(&self, line: &mut Line) -> Option<u16>;

    /// The units to spare if a statement clobbers `name`, which no operand can be in; none if it is not known.
    fn other_clobber(&self, name: &str) -> Option<Units>;

    /// The registers for values that take two, if an instruction of `template` cannot have them in just any.
    fn adjacent_pairs(&self, _template: &str) -> &'static [[PhysReg; 2]] {
        &[]
    }

    /// Code that copies `name` into the register operand `operand`, if that is a flag or a register that is never allocated.
    fn read_out(&self, name: &str, operand: usize) -> Option<String>;

    /// Code that puts a small `number` into the register operand `operand`, and leaves the flags alone.
    fn set_number(&self, operand: usize, number: usize) -> String;
}

/// The number in the name of a register such as `k7`.
pub fn number_after(prefix: &str, name: &str) -> Option<u16> {
    name.strip_prefix(prefix)?.parse().ok()
}

/// The inverse of [`Field::print`].
pub type FieldReader<F> = fn(F, Shape, &mut Line) -> Option<Parsed>;

impl<F: Field> Form<F> {
    /// The shape and operands for which this form prints as `line`.
    pub fn parse(&self, line: Line, read: FieldReader<F>) -> Option<(Shape, Parsed)> {
        self.variants.iter().find_map(|variant| {
            let mut found =
                line.matches(self.template, variant.text, |index, line| read(self.fields[index], variant.shape, line))?;
            let mut operands = Parsed::new();
            for (field, own) in self.fields.iter().zip(&mut found) {
                // A field that the template leaves out is not encoded.
                own.resize(field.operand_count(), 0.into());
                operands.append(own);
            }
            Some((variant.shape, operands))
        })
    }
}

/// The word of the first of `rows` that prints as `line`. Its fixups are recorded in `code`.
pub fn find_word<F: Field>(rows: &[Form<F>], line: Line, read: FieldReader<F>, code: &mut CodeBuffer) -> Option<u32> {
    rows.iter().find_map(|row| row.parse(line, read).map(|(shape, operands)| row.word(shape, &operands, code)))
}

/// The target's assembler, or the message for one that has none.
pub fn assembler(target: &dyn Encoding) -> Result<&dyn Assembler, String> {
    target.assembler().ok_or_else(|| "assembly text is not supported on this target".into())
}

/// The bytes that `text` puts where it starts, with zeros where an address goes.
pub fn bytes_of_text(text: &str, target: &dyn Encoding) -> Result<Vec<u8>, String> {
    Ok(assemble(text, Start::InModule, target)?.fragments.swap_remove(0).bytes)
}

/// Assembles a module's `asm`. Also gives its text for assembly output.
pub fn assemble_module(text: &[u8], target: &dyn Encoding) -> Result<(Unit, String), String> {
    let text = str::from_utf8(text).map_err(|_| "`module asm` that is not UTF-8 is not supported")?;
    Ok((
        assemble(text, Start::InModule, target)?,
        statement::listing(&source::split(Context::default(), text, assembler(target)?)?),
    ))
}

/// Text that defines the macros and the numbers that a module's `asm` leaves, if there are any.
pub fn prelude(text: &[u8], target: &dyn Encoding) -> Result<Option<String>, String> {
    let definitions =
        source::expand(Context::default(), &String::from_utf8_lossy(text), assembler(target)?)?.definitions();
    Ok(Some(definitions).filter(|text| !text.is_empty()))
}

fn assemble(text: &str, start: Start, target: &dyn Encoding) -> Result<Unit, String> {
    let assembler = assembler(target)?;
    round::assemble(&source::split(Context::default(), text, assembler)?, start, assembler)
}

/// Turns an `INLINE_ASM` whose registers are allocated into an `ASSEMBLED`, or erases it if it is empty.
pub fn finish_statement(
    function: &mut Function,
    inst: Inst,
    frame_pointer: PhysReg,
    target: &dyn Encoding,
) -> Result<(), Unsupported> {
    let fail = |message| Unsupported::new(function[inst].origin, message);
    let is_frame_pointer = |&operand| function.units_of(operand) & function.units_of(frame_pointer.into()) != 0;
    if function.frame.needs_frame_pointer && function.operands(inst).iter().any(is_frame_pointer) {
        return Err(fail("the assembly uses the frame pointer's register, which this function needs".into()));
    }
    let template = String::from_utf8_lossy(function.assembly_text(inst));
    if !template.is_empty() {
        let assembler = assembler(target).map_err(fail)?;
        let text = template::fill(&template, function.operands(inst), assembler).map_err(fail)?;
        let number = Operand::Imm(function.assembly.len() as i64);
        let inputs: Vec<Operand> = [number].into_iter().chain(addresses_of(function, inst)).collect();
        let prelude = function.assembly_prelude.as_deref().unwrap_or_default();
        let first_invocation = (u64::from(function.number) + 1) << 40 | (function.assembly.len() as u64) << 20;
        let statements = source::split(Context { prelude, first_invocation }, &text, assembler);
        let listing = statement::listing(&statements.map_err(fail)?);
        function.assembly.push(listing.into_bytes());
        function.before(inst).emit(op::ASSEMBLED, (), &inputs[..]);
    }
    function.erase(inst);
    Ok(())
}

/// Adds an `ASSEMBLED` of `text`, which the compiler has written.
pub fn insert_statement(builder: &mut Builder, text: impl Into<Vec<u8>>) {
    let number = builder.assembly.len() as i64;
    builder.assembly.push([text.into(), b"\n".into()].concat());
    builder.emit(op::ASSEMBLED, (), number);
}

/// Assembles an `ASSEMBLED` that is `offset` bytes into its function.
pub fn place_statement(
    function: &Function,
    inst: Inst,
    offset: u32,
    target: &dyn Encoding,
) -> Result<Unit, Unsupported> {
    let placed = assemble(&String::from_utf8_lossy(function.assembly_text(inst)), Start::InFunction(offset), target);
    placed.map_err(|message| Unsupported::new(function[inst].origin, message))
}

/// The symbols among the operands of a statement.
pub fn addresses_of(function: &Function, inst: Inst) -> impl Iterator<Item = Operand> {
    function.inputs(inst).iter().copied().filter(|input| matches!(input, Operand::Symbol(..)))
}

/// The size of an `ASSEMBLED` that is `offset` bytes into its function. Any fault in it is the emitter's to report.
pub fn size_of_statement(function: &Function, inst: Inst, offset: u32, target: &dyn Encoding) -> usize {
    place_statement(function, inst, offset, target).map_or(0, |unit| unit.fragments[0].bytes.len())
}
