//! Runs chosen passes on MIR that is given as text.

use extant_ir::{Error, Pos, Result};
use extant_mir::text::{self, NamedFunction};
use extant_mir::{Origin, Settings, Stage, Unsupported};
use extant_target::Target;

use super::preconditions;
use crate::pipeline::{Context, PASSES, Pass};

/// The name under which the input is only checked.
const VERIFY: &str = "verify";

/// Reads `source`, runs the passes with `names` on each function, and prints the results. The MIR is verified
/// before and after each pass.
pub fn run_passes(source: &[u8], names: &[String], target: &dyn Target, settings: &Settings) -> Result<String> {
    let passes = names.iter().filter(|name| *name != VERIFY).map(|name| find(name)).collect::<Result<Vec<_>>>()?;
    let listing =
        text::read(source, target.machine()).map_err(|error| Error::new(Pos(error.offset as u32), error.message))?;
    let mut context = Context::new(target);
    let mut output = String::new();
    for NamedFunction { name, offset, function } in listing.functions {
        context.function = function;
        run_all(&mut context, &passes, target, settings).map_err(|Unsupported { origin, message }| {
            Error::new(Pos(if origin == Origin::NONE { offset as u32 } else { origin.0 }), message)
        })?;
        let global_name = |index: u32| listing.globals[index as usize].clone();
        output += &context.function.display_in(&name, &global_name).to_string();
    }
    Ok(output)
}

fn find(name: &str) -> Result<Pass> {
    PASSES.iter().copied().find(|pass| pass.name() == name).ok_or_else(|| {
        let known: Vec<_> = PASSES.iter().map(|pass| pass.name()).collect();
        Error::new(Pos::NONE, format!("`{name}` is not a pass on MIR; they are {VERIFY}, {}", known.join(", ")))
    })
}

fn run_all(
    context: &mut Context,
    passes: &[Pass],
    target: &dyn Target,
    settings: &Settings,
) -> Result<(), Unsupported> {
    if passes.is_empty() {
        return verify_at_any_stage(context, target);
    }
    for &pass in passes {
        context.verify(pass.needs(), target).map_err(|error| {
            Unsupported::new(
                error.origin,
                format!("{}; `{}` needs MIR that is {}", error.message, pass.name(), pass.needs()),
            )
        })?;
        context.flow.compute(&context.function);
        preconditions::check(&context.function, &context.flow, pass, target)?;
        context.run(pass, target, settings)?;
        context.verify_after(pass.name(), pass.leaves(), target)?;
    }
    Ok(())
}

/// The text does not say how far a function has come. If it fits no stage, the fault that is found last in the text is
/// the likeliest to be the real one.
fn verify_at_any_stage(context: &mut Context, target: &dyn Target) -> Result<(), Unsupported> {
    if context.function.reg_count() > 0 {
        return context.verify(Stage::Generic, target);
    }
    let Err(early) = context.verify(Stage::LaidOut, target) else { return Ok(()) };
    context.verify(Stage::Expanded, target).map_err(|late| if late.origin > early.origin { late } else { early })
}
