//! From LLVM's expressions over values of exact widths to DWARF's, which compute in whole machine words.
//!
//! An operation whose result would depend on bits that are undefined, or on a signedness that LLVM's expression does
//! not state, has no translation; the variable is then optimized out.

use extant_ir::dw_op;
use extant_object::{SymbolId, symbol_address};
use gimli::write::Expression;
use gimli::{DwOp, Register, constants as dw};

/// An operation of a DWARF expression.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operation {
    /// One without arguments.
    Plain(DwOp),
    Number(i64),
    Address(SymbolId),
    /// The frame's address plus this offset.
    Frame(i64),
    /// The contents of a register.
    Contents(u16),
    /// The variable is in this register.
    Register(u16),
    /// Loads this many bytes.
    Load(u8),
    /// The variable has these bytes.
    Bytes(Box<[u8]>),
    /// What came before was about this many bytes of the variable.
    Piece(u64),
}

pub(super) fn encode(operations: &[Operation]) -> Expression {
    let mut expression = Expression::new();
    for operation in operations {
        match *operation {
            Operation::Plain(operation) => expression.op(operation),
            Operation::Number(number @ 0..) => expression.op_constu(number as u64),
            Operation::Number(number) => expression.op_consts(number),
            Operation::Address(symbol) => expression.op_addr(symbol_address(symbol)),
            Operation::Frame(offset) => expression.op_fbreg(offset),
            Operation::Contents(register) => expression.op_breg(Register(register), 0),
            Operation::Register(register) => expression.op_reg(Register(register)),
            Operation::Load(bytes) => expression.op_deref_size(bytes),
            Operation::Bytes(ref bytes) => expression.op_implicit_value(bytes.clone()),
            Operation::Piece(bytes) => expression.op_piece(bytes),
        }
    }
    expression
}

/// The operations of `expression`, without the fragment that it is about.
pub(super) fn computation(expression: &[u64]) -> impl Iterator<Item = (u64, &[u64])> {
    dw_op::operations(expression).filter(|&(operation, _)| operation != dw_op::FRAGMENT)
}

/// Whether `operation` of an LLVM expression is this one of DWARF.
pub(super) fn is(operation: u64, wanted: DwOp) -> bool {
    operation == u64::from(wanted.0)
}

/// Joins the descriptions of the parts of a variable, which come in ascending order.
#[derive(Default)]
pub(super) struct Pieces {
    operations: Vec<Operation>,
    /// How many bits they cover.
    end: u64,
}

impl Pieces {
    /// Adds `size` bits at `offset`, unless they are not whole bytes or are described already.
    pub fn add(&mut self, offset: u64, size: u64, operations: Vec<Operation>) {
        if offset >= self.end && (offset | size).is_multiple_of(8) && size > 0 && !operations.is_empty() {
            self.skip_to(offset);
            self.operations.extend(operations);
            self.operations.push(Operation::Piece(size / 8));
            self.end = offset.saturating_add(size);
        }
    }

    fn skip_to(&mut self, offset: u64) {
        if offset > self.end {
            self.operations.push(Operation::Piece((offset - self.end).div_ceil(8)));
        }
    }

    /// The description of a variable of `size` bits; empty if no part is known.
    pub fn finish(mut self, size: u64) -> Vec<Operation> {
        if !self.operations.is_empty() {
            self.skip_to(size);
        }
        self.operations
    }
}

/// A word on the debugger's stack.
#[derive(Clone, Copy)]
struct Entry {
    /// The width of the value that it stands for; none for a number of the expression, which takes on that of its peer.
    bits: Option<u32>,
    /// How many of its low bits may be set.
    extent: u32,
}

/// A translation in progress.
pub(super) struct Evaluator {
    word: u32,
    operations: Vec<Operation>,
    stack: Vec<Entry>,
}

impl Evaluator {
    /// An evaluator for a machine whose words have this many bits.
    pub fn new(word: u32) -> Evaluator {
        Evaluator { word, operations: Vec::new(), stack: Vec::new() }
    }

    /// Adds `operations` that push a word whose low `bits` are a value.
    pub fn push(&mut self, operations: impl IntoIterator<Item = Operation>, bits: u32) -> Option<()> {
        self.operations.extend(operations);
        self.stack.push(Entry { bits: Some(bits), extent: self.word });
        (bits <= self.word).then_some(())
    }

    fn with_number(&mut self, number: i64, operation: DwOp) {
        self.operations.extend([Operation::Number(number), Operation::Plain(operation)]);
    }

    /// Takes the low `from` bits of the top of the stack, and fills the word with zeros or with their sign.
    pub fn extend(&mut self, from: u32, is_signed: bool) -> Option<()> {
        let (top, spare) = (self.stack.pop()?, self.word.checked_sub(from).filter(|_| from > 0)?);
        if spare > 0 && is_signed {
            self.with_number(spare.into(), dw::DW_OP_shl);
            self.with_number(spare.into(), dw::DW_OP_shra);
        } else if top.extent > from {
            self.with_number((u64::MAX >> (64 - from)) as i64, dw::DW_OP_and);
        }
        let extent = if is_signed { self.word } else { from.min(top.extent) };
        self.stack.push(Entry { bits: Some(self.word), extent });
        Some(())
    }

    /// Says that the top of the stack stands for a value of `bits`.
    pub fn narrow(&mut self, bits: u32) -> Option<()> {
        self.stack.last_mut()?.bits = Some(bits);
        (bits <= self.word).then_some(())
    }

    /// Translates `expression` for a variable of `size` bits. `operand` pushes the input with some index.
    pub fn run(
        mut self,
        expression: &[u64],
        is_list: bool,
        is_address: bool,
        size: u64,
        mut operand: impl FnMut(&mut Evaluator, usize) -> Option<()>,
    ) -> Option<Vec<Operation>> {
        let steps: Vec<_> = computation(expression).collect();
        let (steps, is_address) = match steps.split_last() {
            Some((&(last, _), rest)) if is(last, dw::DW_OP_stack_value) => (rest, false),
            _ if is_address => (&steps[..], true),
            Some((&(last, _), rest)) if is(last, dw::DW_OP_deref) => (rest, true),
            None | Some((&(dw_op::ARG, _), [])) => (&steps[..], false),
            Some(_) => return None,
        };
        if !is_list {
            operand(&mut self, 0)?;
        }
        // Conversions come in pairs: the first says how to read the value, and the second what it becomes.
        let mut is_converting = false;
        for &(operation, arguments) in steps {
            match (operation, arguments) {
                (dw_op::ARG, &[index]) => operand(&mut self, index.try_into().ok()?)?,
                (dw_op::CONVERT, &[bits, _]) if is_converting => self.narrow(bits.try_into().ok()?)?,
                (dw_op::CONVERT, &[bits, encoding]) => {
                    let bits = u32::try_from(bits).ok()?;
                    (self.stack.last()?.bits.is_none_or(|known| bits <= known)).then_some(())?;
                    self.extend(bits, encoding == u64::from(dw::DW_ATE_signed.0))?;
                }
                _ => self.apply(DwOp(operation.try_into().ok()?), arguments)?,
            }
            is_converting = operation == dw_op::CONVERT && !is_converting;
        }
        let bits = self.stack.last()?.bits.unwrap_or(self.word);
        if is_address {
            return (bits == self.word).then_some(self.operations);
        }
        if size > bits.into() {
            // Only a boolean is narrower than its variable.
            (bits == 1 && size <= self.word.into()).then_some(())?;
            self.extend(1, false)?;
        }
        self.operations.push(Operation::Plain(dw::DW_OP_stack_value));
        Some(self.operations)
    }

    fn apply(&mut self, operation: DwOp, arguments: &[u64]) -> Option<()> {
        let word = self.word;
        match (operation, arguments) {
            (dw::DW_OP_constu | dw::DW_OP_consts, &[number]) => self.number(number),
            (DwOp(code), _) if (dw::DW_OP_lit0.0..=dw::DW_OP_lit31.0).contains(&code) => {
                self.number((code - dw::DW_OP_lit0.0).into())
            }
            (dw::DW_OP_plus_uconst, &[number]) => {
                self.number(number);
                self.binary(dw::DW_OP_plus)?;
            }
            (dw::DW_OP_deref | dw::DW_OP_deref_size, _) => {
                let bytes = arguments.first().map_or(Some(word / 8), |&bytes| bytes.try_into().ok())?;
                ((1..=word / 8).contains(&bytes) && self.stack.pop()?.bits.is_none_or(|bits| bits == word))
                    .then_some(())?;
                self.operations.push(Operation::Load(bytes as u8));
                self.stack.push(Entry { bits: Some(word), extent: 8 * bytes });
            }
            (dw::DW_OP_neg | dw::DW_OP_not, _) => {
                self.stack.last_mut()?.extent = word;
                self.operations.push(Operation::Plain(operation));
            }
            _ => self.binary(operation)?,
        }
        Some(())
    }

    fn number(&mut self, number: u64) {
        let number = if self.word == 32 { i64::from(number as i32) } else { number as i64 };
        self.operations.push(Operation::Number(number));
        self.stack.push(Entry { bits: None, extent: (64 - number.leading_zeros()).min(self.word) });
    }

    fn binary(&mut self, operation: DwOp) -> Option<()> {
        let (right, left) = (self.stack.pop()?, self.stack.pop()?);
        let bits = left.bits.into_iter().chain(right.bits).min();
        let width = bits.unwrap_or(self.word);
        // Whether the operation reads the high bits of each operand, and whether as a sign.
        let (reads_left, reads_right, is_signed) = match operation {
            dw::DW_OP_plus | dw::DW_OP_minus | dw::DW_OP_mul => (false, false, false),
            dw::DW_OP_and | dw::DW_OP_or | dw::DW_OP_xor => (false, false, false),
            dw::DW_OP_shl => (false, true, false),
            dw::DW_OP_shr | dw::DW_OP_eq | dw::DW_OP_ne => (true, true, false),
            dw::DW_OP_shra | dw::DW_OP_div => (true, true, true),
            _ => return None,
        };
        for (entry, is_read, is_under) in [(right, reads_right, false), (left, reads_left, true)] {
            if is_read && width < self.word && entry.extent + u32::from(is_signed) > width {
                let swap = is_under.then_some(Operation::Plain(dw::DW_OP_swap));
                self.operations.extend(swap.clone());
                self.stack.push(entry);
                self.extend(width, is_signed)?;
                self.stack.pop();
                self.operations.extend(swap);
            }
        }
        self.operations.push(Operation::Plain(operation));
        let is_comparison = matches!(operation, dw::DW_OP_eq | dw::DW_OP_ne);
        self.stack.push(if is_comparison {
            Entry { bits: Some(1), extent: 1 }
        } else {
            Entry { bits, extent: self.word }
        });
        Some(())
    }
}
