//! Intrinsics that are a statement of assembly, and those that only make a function save its registers.

use extant_ir::{self as ir, Call, InlineAsm};
use extant_mir::op;

use super::super::Lowering;

/// An intrinsic as inline assembly. Like any statement it stays in its place, so this suits barriers, hints and
/// reads of the processor's state.
#[derive(Clone, Copy, Debug)]
pub struct AsmIntrinsic {
    name: &'static str,
    template: &'static str,
    constraints: &'static str,
    first_argument: Option<u64>,
}

impl AsmIntrinsic {
    /// `name` lacks the leading `llvm.`; the other two are as in the IR.
    pub const fn new(name: &'static str, template: &'static str, constraints: &'static str) -> AsmIntrinsic {
        AsmIntrinsic { name, template, constraints, first_argument: None }
    }

    /// The same, only for calls whose first argument is this constant.
    pub const fn when(self, first_argument: u64) -> AsmIntrinsic {
        AsmIntrinsic { first_argument: Some(first_argument), ..self }
    }
}

impl Lowering<'_> {
    /// Translates a call of the intrinsic `name` if the target has assembly for it, and says whether it did.
    pub(crate) fn assembly_intrinsic(&mut self, inst: ir::Inst, call: Call, name: &[u8]) -> bool {
        let first = call.args.first().and_then(|&arg| self.ir.as_u64(arg));
        let is_meant = |row: &&AsmIntrinsic| {
            name.strip_prefix(b"llvm.") == Some(row.name.as_bytes())
                && row.first_argument.is_none_or(|wanted| first == Some(wanted))
        };
        let Some(row) = self.target.assembly_intrinsics().iter().find(is_meant) else { return false };
        let assembly = InlineAsm {
            template: row.template.as_bytes(),
            constraints: row.constraints.as_bytes(),
            side_effects: true,
            align_stack: false,
            intel_dialect: false,
            can_unwind: false,
        };
        if self.statement(inst, call, assembly).is_err() {
            self.reject(format_args!("the intrinsic `{}` with these types", name.escape_ascii()));
        }
        true
    }

    /// `__builtin_unwind_init`, by which a garbage collector finds on the stack what its callers keep in registers.
    pub(crate) fn save_all_registers(&mut self) {
        let (machine, number) = (self.builder.machine, self.builder.assembly.len() as i64);
        let frame_pointer = machine.register(self.target.frame_pointer()).units;
        let clobbers = self.builder.clobbers(machine.callee_saved & !frame_pointer);
        self.builder.frame.needs_frame_pointer = true;
        self.builder.assembly.push(Vec::new());
        self.builder.emit(op::INLINE_ASM, (), (number, clobbers));
    }
}
