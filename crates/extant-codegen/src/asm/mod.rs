//! An assembler for inline assembly and `module asm`.
//!
//! A statement keeps its template until registers are allocated. Then its operands are spelled out, and each of its
//! instructions is [matched](Line::matches) against the templates that the target prints with. The result is bytes and
//! text that later passes do not look into. Nothing in it can refer to a symbol.

mod line;
pub(crate) mod source;
pub(crate) mod template;

use extant_mir::{Function, Inst, PhysReg, Position, Shape, op};

pub use self::line::{Line, Parsed};
use crate::emit::CodeBuffer;
use crate::forms::{Field, Form};
use crate::{Target, Unsupported};

/// An operand of a statement, once it has its place.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// A value of this many bits in a register.
    Register(PhysReg, u32),
    /// A value in two registers, the low half first.
    Pair(PhysReg, PhysReg),
    /// Memory whose address is in a register.
    Memory(PhysReg),
    /// An immediate.
    Number(i64),
}

/// A target's part in assembling.
pub trait Assembler {
    /// What starts a comment that lasts to the end of the line.
    fn comment(&self) -> &'static str;

    /// The size of a `.word`.
    fn word_bytes(&self) -> usize {
        4
    }

    /// What the address of an instruction must be a multiple of.
    fn instruction_align(&self) -> usize;

    /// The text for `${0}` or `${0:modifier}`; none if the modifier does not apply.
    fn spell(&self, argument: Argument, modifier: Option<char>, is_intel: bool) -> Option<String>;

    /// Appends the bytes of one instruction; none if there is no such instruction.
    fn assemble(&self, line: Line, is_intel: bool, code: &mut CodeBuffer) -> Option<()>;
}

impl<F: Field> Form<F> {
    /// The shape and operands for which this form prints as `line`. `read` is the inverse of [`Field::print`].
    pub fn parse(&self, line: Line, read: fn(F, Shape, &mut Line) -> Option<Parsed>) -> Option<(Shape, Parsed)> {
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

/// The word of the first of `rows` that prints as `line`.
pub fn find_word<F: Field>(
    rows: &[Form<F>],
    line: Line,
    read: fn(F, Shape, &mut Line) -> Option<Parsed>,
) -> Option<u32> {
    rows.iter().find_map(|row| {
        let (shape, operands) = row.parse(line, read)?;
        Some(row.word(shape, &operands, &mut CodeBuffer::default()))
    })
}

/// The power of two that `template` aligns to, if it does nothing else.
fn alignment(template: &[u8]) -> Option<u8> {
    const LARGEST_LOG2: u32 = 6;
    let (name, amount) = str::from_utf8(template).ok()?.trim().split_once(char::is_whitespace)?;
    let amount: u32 = amount.trim().parse().ok()?;
    let log2 = match name {
        ".p2align" => amount,
        ".balign" if amount.is_power_of_two() => amount.ilog2(),
        _ => return None,
    };
    (log2 <= LARGEST_LOG2).then_some(log2 as u8)
}

/// Replaces each statement that only aligns by the start of an aligned block. Fall-through must be implicit already.
pub(crate) fn align_blocks(function: &mut Function) {
    if !function.assembly.iter().any(|template| alignment(template).is_some()) {
        return;
    }
    for block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        let (mut cursor, mut current) = (function.first(block), block);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            let template = (function[inst].opcode() == op::INLINE_ASM).then(|| function.inputs(inst)[0].imm() as usize);
            if let Some(align_log2) = template.and_then(|index| alignment(&function.assembly[index])) {
                current = function.add_block();
                function[current].align_log2 = align_log2;
                function.erase(inst);
            } else if current != block {
                function.move_to(inst, Position::End(current));
            }
        }
    }
}

/// Turns an `INLINE_ASM` whose registers are allocated into an `ASSEMBLED`, or erases it if it is empty.
pub(crate) fn assemble_statement(function: &mut Function, inst: Inst, target: &dyn Target) -> Result<(), Unsupported> {
    let template = &function.assembly[function.inputs(inst)[0].imm() as usize];
    if !template.is_empty() {
        let fail = |message| Unsupported::new(function[inst].origin, message);
        let assembler = assembler(target).map_err(fail)?;
        let text =
            template::fill(&String::from_utf8_lossy(template), function.operands(inst), assembler).map_err(fail)?;
        let statements = source::split(&text, assembler);
        let bytes = source::assemble(&statements, assembler).map_err(fail)?;
        if !bytes.len().is_multiple_of(assembler.instruction_align()) {
            return Err(fail("the assembly leaves the next instruction misaligned".into()));
        }
        let index = function.assembly.len() as i64;
        function.assembly.extend([source::listing(&statements).into_bytes(), bytes]);
        function.before(inst).emit(op::ASSEMBLED, (), (index, index + 1));
    }
    function.erase(inst);
    Ok(())
}

pub(crate) fn assembler(target: &dyn Target) -> Result<&dyn Assembler, String> {
    target.assembler().ok_or_else(|| "assembly text is not supported on this target".into())
}

/// The text of an `ASSEMBLED`.
pub(crate) fn text_of(function: &Function, inst: Inst) -> &[u8] {
    &function.assembly[function.inputs(inst)[0].imm() as usize]
}

/// The bytes of an `ASSEMBLED`.
pub fn bytes_of(function: &Function, inst: Inst) -> &[u8] {
    &function.assembly[function.inputs(inst)[1].imm() as usize]
}
