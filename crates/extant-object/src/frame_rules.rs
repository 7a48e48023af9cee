//! How to unwind out of a function, as rules of DWARF call frame information.

use std::fmt;

use gimli::Register;
use gimli::write::CallFrameInstruction;

use crate::{Label, SymbolId};

/// A change in how to find the caller's registers. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// The CFA is this register plus this offset.
    Address(u16, i32),
    /// The CFA is the same register plus this offset.
    AddressOffset(i32),
    /// The CFA is this register plus the same offset.
    AddressRegister(u16),
    /// This register is saved at this offset from the CFA.
    Saved(u16, i32),
    /// This register has the caller's value again.
    Restored(u16),
    /// The caller's value of the first register is in the second.
    Moved(u16, u16),
    /// The caller's value of this register cannot be found.
    Lost(u16),
    /// Pushes all the rules in force.
    Remember,
    /// Pops the rules that were pushed last.
    Recall,
    /// The return address was signed, or its signature was removed.
    ToggleSigning,
}

impl FrameRule {
    pub(crate) fn instruction(self) -> CallFrameInstruction {
        match self {
            FrameRule::Address(register, offset) => CallFrameInstruction::Cfa(Register(register), offset),
            FrameRule::AddressOffset(offset) => CallFrameInstruction::CfaOffset(offset),
            FrameRule::Saved(register, offset) => CallFrameInstruction::Offset(Register(register), offset),
            FrameRule::Restored(register) => CallFrameInstruction::Restore(Register(register)),
            FrameRule::AddressRegister(register) => CallFrameInstruction::CfaRegister(Register(register)),
            FrameRule::Moved(register, to) => CallFrameInstruction::Register(Register(register), Register(to)),
            FrameRule::Lost(register) => CallFrameInstruction::Undefined(Register(register)),
            FrameRule::Remember => CallFrameInstruction::RememberState,
            FrameRule::Recall => CallFrameInstruction::RestoreState,
            FrameRule::ToggleSigning => CallFrameInstruction::NegateRaState,
        }
    }
}

/// Shows the rule as a directive.
impl fmt::Display for FrameRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FrameRule::Address(register, offset) => write!(f, ".cfi_def_cfa {register}, {offset}"),
            FrameRule::AddressOffset(offset) => write!(f, ".cfi_def_cfa_offset {offset}"),
            FrameRule::Saved(register, offset) => write!(f, ".cfi_offset {register}, {offset}"),
            FrameRule::Restored(register) => write!(f, ".cfi_restore {register}"),
            FrameRule::AddressRegister(register) => write!(f, ".cfi_def_cfa_register {register}"),
            FrameRule::Moved(register, to) => write!(f, ".cfi_register {register}, {to}"),
            FrameRule::Lost(register) => write!(f, ".cfi_undefined {register}"),
            FrameRule::Remember => f.write_str(".cfi_remember_state"),
            FrameRule::Recall => f.write_str(".cfi_restore_state"),
            FrameRule::ToggleSigning => f.write_str(".cfi_negate_ra_state"),
        }
    }
}

/// How to unwind out of a function. Its atom defines the function's [`Role::Begin`](crate::Role::Begin) label.
#[derive(Debug, Default)]
pub struct Frame {
    /// Each rule, after the offset from which it holds, in ascending order.
    pub rules: Vec<(u32, FrameRule)>,
    /// The routine that the unwinder asks what to do in this frame.
    pub personality: Option<SymbolId>,
    /// The LSDA: the table that the personality routine reads.
    pub exception_table: Option<Label>,
    /// Whether the key that signs the return address is AArch64's second.
    pub uses_b_key: bool,
}
