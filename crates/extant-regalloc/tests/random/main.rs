//! Allocates seeded random programs on small made-up machines, and has the checker judge them.

mod generate;
mod machine;
mod shapes;

use extant_mir::{Function, Inst, Operand, op};
use extant_regalloc::{Allocator, FoldableInput, Location, Options, check};

use crate::generate::{Random, program};

const OPTIONS: Options =
    Options { optimize: true, check: true, save_cost: 2.0, foldable_input: None, absorbs_move: None };

fn instructions(function: &Function) -> impl Iterator<Item = Inst> {
    function.layout.iter().flat_map(|&block| function.insts(block))
}

fn second_of_add(function: &Function, inst: Inst) -> Option<usize> {
    (function[inst].opcode() == machine::ADD).then_some(1)
}

/// `EXTANT_SEEDS` asks for a longer run.
#[test]
fn random_programs_pass_the_checker() {
    let seeds = std::env::var("EXTANT_SEEDS").map_or(1500, |count| count.parse().unwrap());
    for generals in [6, 8, 14] {
        let machine = machine::machine(generals);
        let mut allocator = Allocator::new(machine);
        for seed in 0..seeds {
            let (before, flow) = program(machine, seed);
            let mut after = before.clone();
            let foldable_input = (seed % 3 == 0).then_some(second_of_add as FoldableInput);
            if let Err(error) =
                allocator.run(&mut after, &flow, &Options { optimize: seed % 8 != 0, foldable_input, ..OPTIONS })
            {
                panic!("seed {seed}, {generals} registers:\n{before}\n{after}\n{error:?}");
            }
        }
    }
}

#[test]
fn the_checker_notices_corruption() {
    let machine = machine::machine(6);
    let mut allocator = Allocator::new(machine);
    let mut tried = 0;
    for seed in 0..500 {
        let (before, flow) = program(machine, seed);
        let mut after = before.clone();
        allocator.run(&mut after, &flow, &OPTIONS).unwrap();
        // Only a value that is really computed must be in place: an undefined one may be anywhere.
        let is_needed = |reload: Inst| {
            let user = after.next(reload).filter(|&user| after[user].opcode() == machine::WORK);
            user.is_some_and(|user| {
                before.inputs(user).iter().zip(after.inputs(user)).any(|(old, new)| {
                    *new == after.results(reload)[0] && before.produced_by(old.reg(), machine::WORK).is_some()
                })
            })
        };
        let reloads: Vec<_> =
            instructions(&after).filter(|&inst| after[inst].opcode() == op::RELOAD && is_needed(inst)).collect();
        if reloads.is_empty() {
            continue;
        }
        tried += 1;
        let reload = Random(seed).pick(&reloads);

        let mut wrong_slot = after.clone();
        let slot = wrong_slot.frame.add_slot(extant_mir::SlotKind::Spill, 16, 4);
        wrong_slot.set_input(reload, 0, Operand::Slot(slot, 0));
        assert!(check(&before, &wrong_slot).is_err(), "seed {seed}: a reload from a slot that was never written");

        let mut no_spills = after.clone();
        for spill in instructions(&after).filter(|&inst| after[inst].opcode() == op::SPILL) {
            no_spills.erase(spill);
        }
        assert!(check(&before, &no_spills).is_err(), "seed {seed}: no spills");

        let mut clobbered = after.clone();
        let user = after.next(reload).unwrap();
        clobbered.before(user).emit(machine::CONSTANT, after.results(reload)[0], -1);
        assert!(check(&before, &clobbered).is_err(), "seed {seed}: an overwritten input");

        let mut lost = after.clone();
        lost.erase(user);
        assert!(check(&before, &lost).is_err(), "seed {seed}: a lost instruction");
    }
    assert!(tried > 200, "only {tried} programs had a reload to corrupt");
}

#[test]
fn locations_agree_with_operands() {
    let machine = machine::machine(6);
    let mut allocator = Allocator::new(machine);
    for seed in 0..200 {
        let (before, flow) = program(machine, seed);
        let mut after = before.clone();
        allocator.run(&mut after, &flow, &OPTIONS).unwrap();
        for call in instructions(&before).filter(|&inst| before[inst].opcode() == op::CALL) {
            let holds_call = |first: Inst, last: Inst| {
                let run = std::iter::successors(Some(first), |&inst| after.next(inst).filter(|_| inst != last));
                run.into_iter().any(|inst| inst == call)
            };
            let runs = allocator.locations(&after, before.input(call, 0));
            let found: Vec<_> =
                runs.iter().filter(|run| holds_call(run.first, run.last)).map(|run| run.location).collect();
            assert_eq!(found, [Location::Register(after.inputs(call)[0].phys())], "seed {seed}");
        }
    }
}
