//! What instructions and whole bodies cost.

use extant_ir::{Attr, Block, Detail, Inst, Intrinsic, Opcode, TailKind, View};

use crate::editor::Editor;
use crate::program::Shape;

/// What a call costs besides its arguments: the call itself, and the registers that it takes away.
pub const CALL: u32 = 6;

/// About how many machine instructions `inst` takes.
pub fn of(view: View, inst: Inst) -> u32 {
    use Opcode::*;
    let operands = view.operands(inst);
    match view[inst].opcode {
        Phi | Ret | Unreachable | Alloca | Freeze | ExtractValue | InsertValue | Param => 0,
        Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => 0,
        Br => (operands.len() > 1).into(),
        Switch => (operands.len() as u32).min(4 + operands.len() as u32 / 2),
        GetElementPtr => operands[1..].iter().any(|index| !index.is_const()).into(),
        ZExt | SExt => operands[0].as_inst().is_none_or(|source| view[source].opcode != Load).into(),
        Call | Invoke | CallBr => match view.intrinsic(inst) {
            Some(
                Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume | Intrinsic::NoAliasScopeDecl,
            ) => 0,
            Some(Intrinsic::IsConstant | Intrinsic::ObjectSize) => 0,
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset) => 3,
            Some(_) => 1,
            None => CALL + view.call(inst).map_or(0, |call| call.args.len() as u32),
        },
        _ => 1,
    }
}

impl Editor<'_> {
    /// About how many machine instructions `inst` takes.
    pub fn cost(&self, inst: Inst) -> u32 {
        of(self.view(), inst)
    }
}

impl Shape {
    /// That of the function at hand, into which bodies of `inherited_effort` have been inlined.
    pub fn of(editor: &Editor, inherited_effort: u32) -> Shape {
        let view = editor.view();
        let mut shape = Shape { is_fixed: !view.labels().is_empty() || editor.limits.calls_setjmp, ..Shape::default() };
        view.all_insts().for_each(|inst| shape.add(editor, view, inst));
        Shape { effort: inherited_effort.saturating_add(shape.cost), ..shape }
    }

    fn add(&mut self, editor: &Editor, view: View, inst: Inst) {
        use Intrinsic::*;
        self.cost += of(view, inst);
        self.has_landing_pad |= view[inst].opcode == Opcode::LandingPad;
        self.is_fixed |= view[inst].opcode == Opcode::IndirectBr;
        if let Detail::Alloca(..) = view[inst].detail {
            match editor.extent(inst.into()).filter(|_| view.block_of(inst) == Some(Block::ENTRY)) {
                Some((bytes, _)) => self.frame_bytes = self.frame_bytes.saturating_add(bytes),
                None => (self.has_dynamic_alloca, self.is_awkward) = (true, true),
            }
        }
        let Some(call) = view.call(inst) else { return };
        self.is_fixed |= call.site.tail == Some(TailKind::MustTail) || call.callee == view.id().into();
        self.is_awkward |= view.call_has(call, Attr::NoDuplicate);
        match view.intrinsic(inst) {
            Some(VaStart | EhReturn | StackProtector) => self.is_fixed = true,
            Some(ReturnAddress | AddressOfReturnAddress | FrameAddress | SpOnEntry | EhDwarfCfa | EhUnwindInit) => {
                self.is_awkward = true
            }
            Some(_) => {}
            None => {
                self.passes_vectors |= call
                    .args
                    .iter()
                    .chain([&inst.into()])
                    .any(|&value| !view.type_of(value).is_scalar() && view.is_sized(view.type_of(value)))
            }
        }
    }
}
