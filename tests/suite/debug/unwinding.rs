//! Unwinds from every instruction, as a profiler or a signal handler may.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use super::{debug, source};
use crate::tools::{Target, run, targets, trial};

/// A name, and the attributes of every function.
const VARIANTS: [(&str, &str); 3] = [
    ("plain", r#""frame-pointer"="none""#),
    ("frame-pointer", r#""frame-pointer"="all""#),
    ("probes", r#""frame-pointer"="none" "probe-stack"="inline-asm""#),
];

pub fn trials() -> Vec<Trial> {
    let of_target = |target: &'static Target| {
        VARIANTS.map(|(name, attributes)| {
            trial(format!("unwinding/{}/{name}", target.name), move |folder| check(target, attributes, folder))
        })
    };
    targets().flat_map(of_target).collect()
}

fn check(target: &Target, attributes: &str, folder: &Path) -> Result<()> {
    let [ir, object, program] = ["program.ll", "program.o", "program"].map(|name| folder.join(name));
    let flags = ["-O2", "-g", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer", "-S", "-emit-llvm", "-o"];
    run(target.clang().args(flags).args([&ir, &source("frames.c")]))?;
    let text = fs::read_to_string(&ir)?;
    ensure!(text.contains(VARIANTS[1].1), "there is no attribute to replace");
    fs::write(&ir, text.replace(VARIANTS[1].1, attributes))?;
    run(target.extant_llc().args(["-filetype=obj", "-o"]).args([&object, &ir]))?;
    run(target.linker().arg(&object).arg("-o").arg(&program))?;

    let (kept, red_zone) = match target.name {
        "aarch64" => ("$x19, $x20, $x21, $x29, $d8.u, $d9.u", 0),
        "armv7" => ("$r4, $r5, $r6, $r11, $d8.u64, $d9.u64", 0),
        "riscv64" => ("$s1, $s2, $s3, $fp, $fs0, $fs1", 0),
        _ => ("$rbx, $rbp, $r12, $r13, $r14, $r15", 128),
    };
    let show = kept.split(", ").map(|register| format!("output/x {register}\necho ,\n")).collect::<String>();
    let commands = format!(
        "set $end = 0
         while !$end
           set {{char[64]}}($sp - {red_zone} - 64) = {{char[64]}}&rubbish
           echo STEP\\n
           info symbol $pc
           select-frame function check
           printf \"CALLER %lx %lx,\", $pc, $sp
           {show}
           echo \\n
           select-frame 0
           stepi
           set $end = $_caller_is(\"main\", 0)
         end"
    );
    let printed = debug(target, &program, "check", &commands)?;
    ensure!(printed.contains("STEP\nvariadic + "), "stepping ended early");
    // All through a call, the caller must look as it does once the call has returned.
    let mut by_address = HashMap::new();
    for step in printed.split("STEP\n").skip(1) {
        let caller = step.lines().find_map(|line| line.strip_prefix("CALLER ")).context("no caller is shown")?;
        let (address, registers) = caller.split_once(' ').context("no registers are shown")?;
        let first = by_address.entry(address).or_insert(registers);
        ensure!(*first == registers, "the caller's registers were {first}, but are not at\n{step}");
    }
    Ok(())
}
