//! Prologues and epilogues.
//!
//! Under the return address come the saved registers, `rbp` first; then the locals, then the arguments of calls.

use extant_codegen::frame::{Frames, record, record_depth};
use extant_mir::{Builder, FrameEvent, FrameLayout, Function, Inst, PhysReg, Properties, Settings, Shape, Units};

use crate::address::{Address, MemoryBuilder};
use crate::registers::{RAX, RBP, RSP, SAVED};
use crate::table::*;
use crate::{Features, X86, avx, expand};

const WORD: i64 = 8;

impl Frames for X86 {
    fn reserved(&self) -> Units {
        1 << RSP.0
    }

    fn arrange(&self, function: &Function, layout: &mut FrameLayout) {
        let frame = &function.frame;
        let is_saved = |&register: &PhysReg| {
            frame.written >> register.0 & 1 != 0 || (register == RBP && frame.needs_frame_pointer)
        };
        layout.saved.extend(SAVED.into_iter().filter(is_saved).zip((2..).map(|place| -WORD * place)));
        layout.pushed_by_call = WORD;
        layout.saves_size = WORD * (layout.saved.len() as i64 + 1);
        layout.frame_pointer = frame.needs_frame_pointer.then_some(-2 * WORD);
        layout.locals_start = (-layout.saves_size & -16) - layout.locals_size;
        let mut insts = function.all_insts();
        let must_align =
            layout.locals_size > 0 || frame.is_dynamic || insts.any(|inst| function[inst].has(Properties::CALL));
        let outgoing = frame.outgoing_bytes.next_multiple_of(16) as i64;
        layout.size = if must_align { outgoing - layout.locals_start } else { layout.saves_size };
    }

    fn prologue(&self, b: &mut Builder, layout: &FrameLayout) {
        let has_frame_pointer = layout.frame_pointer.is_some();
        for &(register, place) in &layout.saved {
            b.emit(PUSH, (), register);
            if !has_frame_pointer || register == RBP {
                record(b, FrameEvent::Cfa(RSP, -place));
            }
            record(b, FrameEvent::Saved(register, place));
            if has_frame_pointer && register == RBP {
                b.emit_shaped(MOV, Shape::S64, RBP, RSP);
                record(b, FrameEvent::Cfa(RBP, -place));
            }
        }
        match layout.size - layout.saves_size {
            0 => return,
            WORD => b.emit(PUSH, (), RAX),
            rest => b.emit_shaped(SUB_IMM, Shape::S64, RSP, (RSP, rest)),
        };
        record_depth(b, layout, layout.size);
    }

    fn epilogue(&self, b: &mut Builder, layout: &FrameLayout) {
        let has_frame_pointer = layout.frame_pointer.is_some();
        if let Some(frame_pointer) = layout.frame_pointer.filter(|_| b.frame.is_dynamic) {
            b.emit_at(LEA, Shape::S64, RSP, (), Address::at(RBP, -layout.saves_size - frame_pointer));
        } else if layout.size > layout.saves_size {
            b.emit_shaped(ADD_IMM, Shape::S64, RSP, (RSP, layout.size - layout.saves_size));
            record_depth(b, layout, layout.saves_size);
        }
        // A popped value stays under the stack pointer, where the unwinder still finds it.
        for &(register, place) in layout.saved.iter().rev() {
            b.emit(POP, register, ());
            if !has_frame_pointer || register == RBP {
                record(b, FrameEvent::Cfa(RSP, -place - WORD));
            }
        }
    }

    fn move_arguments(&self, b: &mut Builder, bytes: i64) {
        // The return address goes along.
        let code = match bytes {
            ..0 => format!("addq ${}, %rsp\npushq {}(%rsp)", bytes + WORD, -bytes - WORD),
            WORD => "popq (%rsp)".into(),
            _ => format!("popq {0}(%rsp)\naddq ${0}, %rsp", bytes - WORD),
        };
        extant_asm::insert_statement(b, code);
    }

    fn expand(&self, builder: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
        expand::expand(builder, inst, layout, self.features)
    }

    fn finish(&self, function: &mut Function, _: &Settings) {
        if self.has(Features::AVX) {
            avx::use_vex(function);
        }
    }
}
