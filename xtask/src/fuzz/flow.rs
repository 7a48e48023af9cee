//! Small functions of random control flow: irreducible cycles, endless ones, dead edges and unreachable blocks.
//!
//! A state goes from block to block, through phis and through a variable. Most blocks show it to the driver's `visit`,
//! which gives a new one, and jumps out of the function after a few dozen calls. Each cycle that can run has such a call.
//! Every third function is invoked twice by another, for the optimiser to inline.

use std::fmt::Write;

use fastrand::Rng;

use super::generate::Function;

const PARAMETERS: &str = "(ptr %in, ptr %out, ptr %shared)";

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Return,
    Jump,
    Branch,
    /// A branch on a constant.
    Fixed,
    /// A switch on this many bits, with a case for each value or only for some.
    Switch {
        bits: u32,
        is_full: bool,
    },
    Indirect,
    Invoke,
    AsmGoto,
}

struct Block {
    exit: Exit,
    /// The default of a switch is first. An invoke's second stands for a landing pad that leads there.
    targets: Vec<usize>,
    visits: bool,
}

fn random_block(rng: &mut Rng, count: usize) -> Block {
    let (exit, targets) = match rng.u32(..20) {
        0 | 1 => (Exit::Return, 0),
        2..=4 => (Exit::Jump, 1),
        5..=9 => (Exit::Branch, 2),
        10 => (Exit::Fixed, 2),
        11..=14 => {
            let bits = rng.u32(1..4);
            (Exit::Switch { bits, is_full: true }, 1 + (1 << bits))
        }
        15 | 16 => (Exit::Switch { bits: rng.choice([3, 8, 32, 64, 72]).unwrap(), is_full: false }, rng.usize(1..8)),
        17 => (Exit::Indirect, 2),
        18 => (Exit::Invoke, 2),
        _ => (Exit::AsmGoto, 2),
    };
    // The cases of a switch often share a few targets.
    let choices: Vec<usize> = (0..rng.usize(2..6)).map(|_| rng.usize(1..count)).collect();
    let targets = (0..targets).map(|at| if at == 0 { rng.usize(1..count) } else { *rng.choice(&choices).unwrap() });
    Block { exit, targets: targets.collect(), visits: rng.bool() }
}

/// Which blocks can be reached without passing `avoided`.
fn reachable(blocks: &[Block], avoided: Option<usize>) -> Vec<bool> {
    let (mut seen, mut stack) = (vec![false; blocks.len()], vec![0]);
    while let Some(at) = stack.pop() {
        if Some(at) != avoided && !std::mem::replace(&mut seen[at], true) {
            stack.extend(&blocks[at].targets);
        }
    }
    seen
}

pub fn function(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let count = if rng.u32(..8) == 0 { rng.usize(8..24) } else { rng.usize(3..8) };
    let mut blocks: Vec<Block> = (0..count).map(|_| random_block(&mut rng, count)).collect();
    for (at, is_reachable) in reachable(&blocks, None).into_iter().enumerate() {
        if is_reachable && blocks[at].targets.iter().any(|&to| to <= at && !blocks[to].visits) {
            blocks[at].visits = true;
        }
    }
    let without: Vec<_> = (0..count).map(|at| reachable(&blocks, Some(at))).collect();
    let has_phis = rng.bool();
    let (mut text, name) = match seed.is_multiple_of(3) {
        true => (caller(seed), format!("@f{seed}.callee")),
        false => (String::new(), format!("@f{seed}")),
    };
    text += &format!("\ndefine void {name}{PARAMETERS} personality ptr @personality {{\n");
    for (at, block) in blocks.iter().enumerate() {
        let dominators: Vec<usize> = (0..count).filter(|&other| other != at && !without[other][at]).collect();
        let earlier = rng.choice(dominators).map_or(seed.to_string(), |other| format!("%s{other}"));
        let mut line = |line: String| writeln!(text, "{line}").unwrap();
        line(format!("b{at}:"));
        let inputs = phi_inputs(&blocks, at);
        line(match at {
            0 => "  %variable = alloca i32\n  %a0 = load i32, ptr %in\n  store i32 %a0, ptr %variable".into(),
            _ if has_phis && !inputs.is_empty() => format!("  %a{at} = phi i32 {}", inputs.join(", ")),
            _ => format!("  %a{at} = load i32, ptr %variable"),
        });
        line(format!("  %m{at} = add i32 %a{at}, {earlier}"));
        line(match (block.visits, rng.choice(["", "tail "]).unwrap()) {
            (true, tail) => format!("  %s{at} = {tail}call i32 @visit(i32 %m{at}, i32 {at})"),
            (false, "") => format!("  %s{at} = xor i32 %m{at}, {at}"),
            (false, _) => format!("  %s{at} = bitcast i32 %a{at} to i32"),
        });
        if block.exit != Exit::Return && rng.bool() {
            line(format!("  store i32 %s{at}, ptr %variable"));
        }
        line(terminator(&mut rng, &name, at, block));
    }
    Function { seed, text: text + "}\n" }
}

fn caller(seed: u64) -> String {
    let invoke = format!("invoke void @f{seed}.callee{PARAMETERS} alwaysinline to");
    format!(
        "\ndefine void @f{seed}{PARAMETERS} personality ptr @personality {{
first:
  {invoke} label %second unwind label %pad
second:
  {invoke} label %end unwind label %pad
pad:
  %caught = phi i32 [1, %first], [2, %second]
  landingpad {{ptr, i32}} catch ptr null
  br label %end
end:
  %outcome = phi i32 [0, %second], [%caught, %pad]
  call i32 @visit(i32 %outcome, i32 -1)
  ret void
}}\n"
    )
}

fn phi_inputs(blocks: &[Block], to: usize) -> Vec<String> {
    let mut inputs = Vec::new();
    for (from, block) in blocks.iter().enumerate() {
        for (edge, _) in block.targets.iter().enumerate().filter(|&(_, &target)| target == to) {
            let label = if block.exit == Exit::Invoke && edge == 1 { "pad" } else { "b" };
            inputs.push(format!("[%s{from}, %{label}{from}]"));
        }
    }
    inputs
}

fn terminator(rng: &mut Rng, name: &str, at: usize, block: &Block) -> String {
    let label = |edge: usize| format!("label %b{}", block.targets[edge]);
    let test = format!("  %c{at} = trunc i32 %s{at} to i1\n");
    match block.exit {
        Exit::Return if block.visits => "  ret void".into(),
        Exit::Return => format!("  store i32 %s{at}, ptr %shared\n  ret void"),
        Exit::Jump => format!("  br {}", label(0)),
        Exit::Branch => format!("{test}  br i1 %c{at}, {}, {}", label(0), label(1)),
        Exit::Fixed => format!("  br i1 {}, {}, {}", rng.bool(), label(0), label(1)),
        Exit::Switch { bits, is_full } => {
            let stride = if is_full || bits < 8 { 1 } else { rng.usize(1..3) };
            let case = |edge: usize| format!(" i{bits} {}, {}", (edge - 1) * stride, label(edge));
            let cases: String = (1..block.targets.len()).map(case).collect();
            let value = format!("  %t{at} = trunc i32 %s{at} to i4\n  %c{at} = ");
            let cast = if bits < 4 { "trunc" } else { "zext" };
            format!("{value}{cast} i4 %t{at} to i{bits}\n  switch i{bits} %c{at}, {} [{cases} ]", label(0))
        }
        Exit::Indirect => {
            let [a, b] = [0, 1].map(|edge| format!("ptr blockaddress({name}, %b{})", block.targets[edge]));
            format!(
                "{test}  %t{at} = select i1 %c{at}, {a}, {b}\n  indirectbr ptr %t{at}, [{}, {}]",
                label(0),
                label(1)
            )
        }
        Exit::Invoke => {
            let landing = format!("pad{at}:\n  %e{at} = landingpad {{ptr, i32}} cleanup\n{test}");
            let resume = format!("resume{at}:\n  resume {{ptr, i32}} %e{at}");
            let pad = format!("{landing}  br i1 %c{at}, {}, label %resume{at}\n{resume}", label(1));
            format!("  invoke void @clobber() to {} unwind label %pad{at}\n{pad}", label(0))
        }
        Exit::AsmGoto => format!("  callbr void asm sideeffect \"\", \"!i\"() to {} [{}]", label(0), label(1)),
    }
}
