//! The C text of a caller and a callee for each seed.

use std::fmt::Write;

use fastrand::Rng;

use super::types::{Leaf, Type, Types};
use crate::tools::Target;

/// The bytes of the trace for each scalar, which are enough for the largest vector.
const NOTE_BYTES: usize = 32;
/// This many scalars fit in the driver's trace.
const MOST_LEAVES: usize = 512;

/// A source that lists the signatures of `seeds` in an array, which the macro `SIDE` names.
pub fn source(seeds: &[u64], target: &Target) -> String {
    let (mut text, mut entries) = (String::from("#include \"side.h\"\n"), String::new());
    for &seed in seeds {
        let functions = Signature::new(seed, target).text(seed);
        let gcc_lacks_a_type = target.name == "riscv64" && functions.contains("_Float16");
        let (condition, pair) = (if gcc_lacks_a_type { "__clang__" } else { "1" }, format!("PAIR{seed}"));
        write!(text, "\n#if {condition}\n{functions}#define {pair} caller{seed}, callee{seed}\n").unwrap();
        write!(text, "#else\n#define {pair} 0\n#endif\n").unwrap();
        write!(entries, "{{{pair}}}, ").unwrap();
    }
    text + &format!("\nconst struct signature SIDE[] = {{{entries}{{0}}}};\n")
}

struct Signature {
    definitions: String,
    result: Type,
    arguments: Vec<Type>,
    /// How many of the arguments the prototype names. It ends in `...` if there are more.
    named: usize,
}

impl Signature {
    fn new(seed: u64, target: &Target) -> Signature {
        let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut types = Types { rng: &mut rng, target, prefix: format!("s{seed}"), text: String::new() };
        // Plain scalars use up registers, so that the other types meet the end of each bank.
        let fillers = [Type::integer("long"), Type::integer("int"), types.float_or_vector()];
        let (mut result, subjects) = (types.any(2), [types.any(2), types.any(2), types.any(1), types.any(0)]);
        result.leaves.truncate(MOST_LEAVES / 4);
        let (definitions, mut room) = (types.text, MOST_LEAVES - result.leaves.len());
        let (count, filler_odds) = (rng.usize(1..20), rng.u32(..4));
        let mut arguments = Vec::new();
        for _ in 0..count {
            let choices = if rng.u32(..4) < filler_odds { &fillers[..] } else { &subjects };
            let mut ty = choices[rng.usize(..choices.len())].clone();
            ty.leaves.truncate(room);
            room -= ty.leaves.len();
            arguments.push(ty);
        }
        let named = if rng.u32(..3) == 0 { rng.usize(1..=count) } else { count };
        for ty in arguments[named - 1..].iter_mut().filter(|ty| named < count && ty.is_promoted()) {
            *ty = Type::integer("int");
        }
        Signature { definitions, result, arguments, named }
    }

    fn text(&self, seed: u64) -> String {
        let result = &self.result.name;
        let names: Vec<_> = (0..self.arguments.len()).map(|index| format!("a{index}")).collect();
        let mut parameters: Vec<_> = self
            .arguments
            .iter()
            .zip(&names)
            .take(self.named)
            .map(|(ty, name)| format!("{} {name}", ty.name))
            .collect();
        let (mut caller, mut callee, mut leaves) = (String::new(), String::new(), 0);
        if self.named < names.len() {
            parameters.push("...".into());
            writeln!(callee, "  va_list rest;\n  va_start(rest, {});", names[self.named - 1]).unwrap();
        }
        for (index, (ty, name)) in self.arguments.iter().zip(&names).enumerate() {
            if index >= self.named {
                writeln!(callee, "  {0} {name} = va_arg(rest, {0});", ty.name).unwrap();
            }
            pass(ty, name, &mut leaves, &mut caller, &mut callee);
        }
        writeln!(caller, "  {result} r = ((__typeof__(&callee{seed}))callee)({});", names.join(", ")).unwrap();
        pass(&self.result, "r", &mut leaves, &mut callee, &mut caller);
        let (definitions, parameters) = (&self.definitions, parameters.join(", "));
        format!(
            "{definitions}static {result} callee{seed}({parameters}) {{\n{callee}  return r;\n}}\n\
             static void caller{seed}(void *callee) {{\n{caller}}}\n"
        )
    }
}

/// Makes `sender` declare and fill the variable `name`, and `receiver` note it. `leaves` counts the scalars so far.
fn pass(ty: &Type, name: &str, leaves: &mut usize, sender: &mut String, receiver: &mut String) {
    writeln!(sender, "  {} {name};\n  __builtin_memset(&{name}, 0, sizeof {name});", ty.name).unwrap();
    for (before, path, leaf) in &ty.leaves {
        let (place, n, at) = (format!("{before}{name}{path}"), *leaves * 7, *leaves * NOTE_BYTES);
        let (fill, note) = match leaf {
            Leaf::Flag => (format!("FLAG({place}"), format!("NUMBER({place}")),
            Leaf::Number => (format!("NUMBER({place}"), format!("NUMBER({place}")),
            Leaf::Bytes(ty) => (format!("BYTES({ty}, {place}"), format!("BYTES({ty}, {place}")),
        };
        writeln!(sender, "  FILL_{fill}, {n});").unwrap();
        writeln!(receiver, "  NOTE_{note}, {at});").unwrap();
        *leaves += 1;
    }
}
