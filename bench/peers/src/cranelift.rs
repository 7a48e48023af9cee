//! `cranelift-jit` at `opt_level=speed`, without its verifier, and with its module and contexts kept between functions.

use std::time::Instant;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlags, Type, Value};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::Result;
use crate::cases::{CASES, Case, Emit, Operation, Scan, report};

struct Loop<'a> {
    b: FunctionBuilder<'a>,
    row: Value,
}

impl Emit for Loop<'_> {
    type Value = Value;

    fn number(&mut self, number: i64) -> Value {
        self.b.ins().iconst(I64, number)
    }

    fn field(&mut self, offset: i32, bits: u32, is_signed: bool) -> Value {
        let ty = Type::int(bits as u16).expect("it is a usual width");
        let narrow = self.b.ins().load(ty, MemFlags::trusted(), self.row, offset);
        if is_signed { self.b.ins().sextend(I64, narrow) } else { self.b.ins().uextend(I64, narrow) }
    }

    fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        match operation {
            Operation::Add => self.b.ins().iadd(a, b),
            Operation::Mul => self.b.ins().imul(a, b),
            Operation::ShiftRight => self.b.ins().ushr(a, b),
            Operation::Xor => self.b.ins().bxor(a, b),
            Operation::And => self.b.ins().band(a, b),
        }
    }

    fn wrap(&mut self, a: Value) -> Value {
        let low = self.b.ins().ireduce(I32, a);
        self.b.ins().sextend(I64, low)
    }

    fn less(&mut self, a: Value, b: Value) -> Value {
        self.b.ins().icmp(IntCC::SignedLessThan, a, b)
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.b.ins().select(condition, a, b)
    }
}

fn build(case: Case, mut b: FunctionBuilder<'_>) {
    let [entry, body, exit] = [(); 3].map(|()| b.create_block());
    let [rows, count, index, carried] = [entry, entry, body, body].map(|block| b.append_block_param(block, I64));
    b.switch_to_block(entry);
    let zero = b.ins().iconst(I64, 0);
    b.ins().jump(body, &[zero.into(), zero.into()]);
    b.switch_to_block(body);
    let offset = b.ins().ishl_imm(index, 3);
    let mut inside = Loop { row: b.ins().iadd(rows, offset), b };
    let (result, mut b) = (case.body(&mut inside, carried), inside.b);
    let next = b.ins().iadd_imm(index, 1);
    let has_more = b.ins().icmp(IntCC::SignedLessThan, next, count);
    b.ins().brif(has_more, body, &[next.into(), result.into()], exit, &[]);
    b.switch_to_block(exit);
    b.ins().return_(&[result]);
    b.seal_all_blocks();
    b.finalize();
}

pub fn run() -> Result<()> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    flags.set("enable_verifier", "false")?;
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
    let mut module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    for (name, case) in CASES {
        report(name, || -> Result<_> {
            let start = Instant::now();
            module.clear_context(&mut context);
            context.func.signature.params.extend([AbiParam::new(I64); 2]);
            context.func.signature.returns.push(AbiParam::new(I64));
            build(case, FunctionBuilder::new(&mut context.func, &mut scratch));
            let id = module.declare_anonymous_function(&context.func.signature)?;
            module.define_function(id, &mut context)?;
            module.finalize_definitions()?;
            // SAFETY: that is its type, and the module is never freed.
            Ok((
                unsafe { std::mem::transmute::<*const u8, Scan>(module.get_finalized_function(id)) },
                start.elapsed(),
                (),
            ))
        })?;
    }
    Ok(())
}
