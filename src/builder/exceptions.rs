//! Exceptions.

use extant_ir::{self as ir, Detail, GlobalKind, InstData, Opcode};

use super::{Block, Builder, Function, Signature, Value};

/// Exceptions, which include Rust's panics.
impl Builder {
    /// Names the routine that decides what the landing pads of `function` do: `__gcc_personality_v0` if they only clean
    /// up, or `__gxx_personality_v0` to catch the exceptions of C++.
    #[track_caller]
    pub fn set_personality(&mut self, function: Function, personality: Function) {
        self.attempt((), |b| {
            let (id, routine) = (b.function(function)?, b.function(personality)?);
            if let GlobalKind::Function(function) = &mut b.module[id].kind {
                function.personality = Some(routine.into());
            }
            Ok(())
        });
    }

    /// Calls a function, and ends the block. It goes on at `normal`, or at `unwind` if an exception leaves the function.
    #[track_caller]
    pub fn invoke(&mut self, function: Function, arguments: &[Value], normal: Block, unwind: Block) -> Value {
        self.attempt(Value::STAND_IN, |b| b.call_global(b.function(function)?, arguments, &[normal, unwind]))
    }

    /// The same for the function at `address`.
    #[track_caller]
    pub fn invoke_indirect(
        &mut self,
        signature: &Signature,
        address: Value,
        arguments: &[Value],
        normal: Block,
        unwind: Block,
    ) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let (ty, attributes) = b.signature(signature)?;
            b.append_call(ty, attributes, b.operand(address)?, arguments, &[normal, unwind])
        })
    }

    /// Opens a block that an `invoke` unwinds to. It is entered for the types that `catches` point at, where null stands
    /// for all; and for any exception if it `is_cleanup`. It gives a structure of the exception and an `i32` for its type.
    #[track_caller]
    pub fn landing_pad(&mut self, catches: &[Value], is_cleanup: bool) -> Value {
        self.instruction(catches, |b, _| {
            let ty = b.module.interner().struct_type(&[ir::Type::PTR, ir::Type::I32]);
            let detail = if is_cleanup { Detail::Cleanup } else { Detail::None };
            Ok(InstData { detail, ..InstData::new(Opcode::LandingPad, ty) })
        })
    }

    /// Goes on unwinding with what a landing pad gave.
    #[track_caller]
    pub fn resume(&mut self, exception: Value) {
        self.terminator(Opcode::Resume, |b| b.operands(&[exception]));
    }
}
