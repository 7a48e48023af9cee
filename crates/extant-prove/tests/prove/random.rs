//! Random functions go through the passes, and the result must be proved.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use extant_bits::Extension;
use extant_opt::{Optimizer, TargetCosts};
use extant_prove::Verdict;
use fastrand::Rng;

use crate::{read, verdict};

/// 32 bits are there for the costs of RISC-V. Only cheap operations use the widths from there up.
const WIDTHS: [u32; 5] = [4, 8, 12, 32, 40];

/// Writes one function that is rich in extensions, masks and promises.
struct Generator {
    random: Rng,
    text: String,
    /// The name and width of each value in scope.
    values: Vec<(String, u32)>,
    next_name: u32,
    is_vector: bool,
}

impl Generator {
    fn ty(&self, width: u32) -> String {
        if self.is_vector { format!("<2 x i{width}>") } else { format!("i{width}") }
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn define(&mut self, instruction: String) -> String {
        self.next_name += 1;
        writeln!(self.text, "  %v{} = {instruction}", self.next_name).unwrap();
        format!("%v{}", self.next_name)
    }

    fn splat(&self, width: u32, value: u64) -> String {
        let value = extant_bits::signed(width, value.into());
        if self.is_vector { format!("splat (i{width} {value})") } else { value.to_string() }
    }

    fn mask(&mut self, width: u32) -> String {
        let low = (1 << self.random.u32(..width)) - 1;
        let choices = [low, low, !low, low + 1, self.random.u64(..)];
        let value = self.pick(&choices);
        self.splat(width, value)
    }

    /// A recent value, cast to `width` if need be.
    fn value(&mut self, width: u32) -> String {
        let age = self.random.usize(..self.values.len()).min(self.random.usize(..6));
        let (name, from) = self.values[self.values.len() - 1 - age].clone();
        let cast = match from.cmp(&width) {
            std::cmp::Ordering::Equal => return name,
            std::cmp::Ordering::Less => self.pick(&["sext", "sext", "zext", "zext nneg"]),
            std::cmp::Ordering::Greater => self.pick(&["trunc", "trunc", "trunc", "trunc nsw", "trunc nuw"]),
        };
        let cast = self.define(format!("{cast} {} {name} to {}", self.ty(from), self.ty(width)));
        self.values.push((cast.clone(), width));
        cast
    }

    fn instruction(&mut self) {
        let width = self.pick(&WIDTHS);
        let (ty, a) = (self.ty(width), self.value(width));
        let b = if self.random.bool() { self.mask(width) } else { self.value(width) };
        let amount = self.random.u64(..u64::from(width));
        let amount = self.splat(width, amount);
        let suffix = format!("{}i{width}", if self.is_vector { "v2" } else { "" });
        let instruction = match self.random.u32(..if width < 32 { 14 } else { 8 }) {
            0..3 => format!("{} {ty} {a}, {b}", self.pick(&["and", "and", "or", "or disjoint", "xor"])),
            3..5 => format!("{}{} {ty} {a}, {b}", self.pick(&["add", "sub"]), self.pick(&["", " nsw", " nuw"])),
            5..7 => format!("{} {ty} {a}, {amount}", self.pick(&["shl", "shl nsw", "lshr", "lshr exact", "ashr"])),
            7 => {
                let (predicate, c) = (self.pick(&["eq", "slt", "samesign ugt"]), self.value(4));
                let condition = self.define(format!("icmp {predicate} {} {c}, {}", self.ty(4), self.splat(4, 3)));
                format!("select {} {condition}, {ty} {a}, {ty} {b}", self.ty(1))
            }
            8 => format!("{} {ty} {a}, {b}", self.pick(&["mul", "mul nuw", "shl", "shl nuw", "lshr", "ashr exact"])),
            9 => {
                let name = self.pick(&["umin", "smax", "uadd.sat", "ssub.sat"]);
                format!("call {ty} @llvm.{name}.{suffix}({ty} {a}, {ty} {b})")
            }
            10 => {
                let (name, promise) = (self.pick(&["abs", "ctlz", "cttz"]), self.random.bool());
                format!("call {ty} @llvm.{name}.{suffix}({ty} {a}, i1 {promise})")
            }
            11 => {
                format!("call {ty} @llvm.{}.{suffix}({ty} {a}, {ty} {b}, {ty} {amount})", self.pick(&["fshl", "fshr"]))
            }
            12 => format!("call {ty} @llvm.{}.{suffix}({ty} {a})", self.pick(&["bitreverse", "ctpop"])),
            _ if self.random.bool() => format!("freeze {ty} {a}"),
            _ => format!("{} {ty} {a}, {}", self.pick(&["udiv", "sdiv", "urem", "srem"]), self.splat(width, 3)),
        };
        let name = self.define(instruction);
        self.values.push((name, width));
    }

    fn instructions(&mut self) {
        (0..self.random.u32(1..5)).for_each(|_| self.instruction());
    }

    fn function(seed: u64) -> String {
        let values = WIDTHS.map(|width| (format!("%x{width}"), width)).to_vec();
        let (random, is_vector) = (Rng::with_seed(seed), seed.is_multiple_of(5));
        let mut this = Generator { random, text: String::new(), values, next_name: 0, is_vector };
        let params = WIDTHS.map(|width| format!("{} %x{width}", this.ty(width))).join(", ");
        this.instructions();
        let (skipped, in_scope) = (this.value(12), this.values.len());
        this.text += "  br i1 %c, label %arm, label %join\narm:\n";
        this.instructions();
        let taken = this.value(12);
        this.text += "  br label %join\njoin:\n";
        let phi = this.define(format!("phi {} [{skipped}, %entry], [{taken}, %arm]", this.ty(12)));
        this.values.truncate(in_scope);
        this.values.push((phi, 12));
        this.instructions();
        let (ty, mut result) = (this.ty(4), this.value(4));
        for _ in 0..3 {
            this.values.truncate(this.values.len().saturating_sub(3).max(1));
            let earlier = this.value(4);
            result = this.define(format!("xor {ty} {result}, {earlier}"));
        }
        format!("define {ty} @f{seed}({params}, i1 %c) {{\nentry:\n{}  ret {ty} {result}\n}}\n", this.text)
    }
}

/// Runs LLVM's `opt`, which also adds the declarations of intrinsics.
fn llvm_opt(passes: &str, text: &str) -> String {
    let mut command = Command::new("/usr/lib/llvm-22/bin/opt");
    let mut child =
        command.args(["-S", "-passes", passes]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn module(seeds: std::ops::Range<u64>) -> String {
    llvm_opt("verify", &seeds.map(Generator::function).collect::<String>())
}

fn assert_refined(before: extant_ir::View, after: extant_ir::View) {
    let verdict = verdict(before, after);
    let [before, after] = [before, after].map(extant_ir::print_function);
    assert!(verdict == Verdict::Proved, "{verdict:?}\n{before}\n{after}");
}

#[test]
fn bdce_refines_random_functions() {
    let (module, bodies) = read(&module(0..150));
    let mut optimizer = Optimizer::default();
    for (index, before) in bodies.iter().enumerate() {
        let mut after = before.clone();
        optimizer.bdce(&module, &mut after, (index % 2 == 0).then_some(&CheapSext));
        extant_ir::Verifier::default().verify(after.view(&module)).unwrap();
        assert_refined(before.view(&module), after.view(&module));
    }
    let counts = optimizer.statistics.counts();
    assert!(counts.iter().all(|&(count, pass, _)| pass != "bdce" || count >= 5), "too little was tried: {counts:?}");
}

/// LLVM's rewrites lean on every corner of the semantics, so they test the prover's reading of it.
#[test]
fn the_prover_accepts_what_llvm_does() {
    let text = module(1000..1080);
    let ((old, before), (new, after)) = (read(&text), read(&llvm_opt("instcombine<no-verify-fixpoint>", &text)));
    before.iter().zip(&after).for_each(|(before, after)| assert_refined(before.view(&old), after.view(&new)));
}

/// A target on which sign extension of 32 bits is free, as on RISC-V.
struct CheapSext;

impl extant_vectorize::VectorCosts for CheapSext {}

impl TargetCosts for CheapSext {
    fn extension_cost(&self, extension: Extension, from: u32) -> u32 {
        u32::from((extension, from) != (Extension::Sign, 32))
    }
}
