//! Each pass is found right as it is, and is named once a fault is planted in what it gives.

use std::sync::Mutex;

use extant_bits::Extension;
use extant_edit::effects::{Effects, ModRef};
use extant_ir::{Body, Detail, Module, Opcode, TailKind, Type};
use extant_opt::{Goal, Optimizer, Options, Pass, Step, TargetCosts};
use extant_prove::{Limits, PassChecker, Verdict};
use extant_read::Bodies;
use extant_vectorize::{Operation, VectorCosts};

use crate::{LIMITS, read};

#[derive(Clone, Copy)]
enum Fault {
    /// The first constant of each instruction with this opcode is one too high.
    OffByOne(Opcode),
    /// The last two operands of each are exchanged.
    Swapped(Opcode),
    LostStores,
    AllTailCalls,
    SaysReadOnly,
}

fn plant(fault: Fault, module: &Module, body: &mut Body) {
    for inst in body.all_insts().collect::<Vec<_>>() {
        let (data, mut operands) = (body[inst], body.operands(inst).to_vec());
        match (fault, data.detail) {
            (Fault::OffByOne(opcode), _) if opcode == data.opcode => {
                let view = body.view(module);
                let constant = |(index, &value)| Some((index, view.type_of(value), view.as_i64(value)?));
                if let Some((index, ty, value)) =
                    operands.iter().enumerate().filter(|each| each.1.is_const()).find_map(constant)
                {
                    body.operands_mut(inst)[index] = body.interner(module).int(ty, value + 1);
                }
            }
            (Fault::Swapped(opcode), _) if opcode == data.opcode && operands.len() > 1 => {
                operands.last_chunk_mut::<2>().unwrap().reverse();
                body.set_operands(inst, &operands);
            }
            (Fault::LostStores, _) if data.opcode == Opcode::Store => body.erase(inst),
            (Fault::AllTailCalls, Detail::Call(site)) => body.call_site_mut(site).tail = Some(TailKind::Tail),
            _ => {}
        }
    }
}

struct Vectors;

impl VectorCosts for Vectors {
    fn vector_bits(&self) -> u32 {
        128
    }

    fn vector_cost(&self, _: Operation, _: Type) -> Option<u32> {
        Some(1)
    }
}

impl TargetCosts for Vectors {
    fn extension_cost(&self, _: Extension, _: u32) -> u32 {
        1
    }
}

/// Runs `pass`, and gives the verdict on the function with its name, and the pass that is named for that.
fn check(pass: Pass, fault: Option<Fault>) -> (Verdict, &'static str) {
    let ((mut module, bodies), name) = (read(include_str!("passes.ll")), pass.names()[0]);
    let (checker, faulty) = (PassChecker::new(Limits { bound: 5, ..LIMITS }).unwrap(), Mutex::new(Vec::new()));
    let observer = |step: &Step| {
        if *step.view.global().name != *name.as_bytes() {
            return;
        }
        let (mut body, mut inferred) = (step.view.body.clone(), step.inferred);
        match fault.filter(|_| step.pass == Some(name)) {
            Some(Fault::SaysReadOnly) => inferred = Effects::on_arguments(ModRef::READ),
            Some(fault) => plant(fault, step.view.module, &mut body),
            None => {}
        }
        faulty.lock().unwrap().push(step.pass);
        checker.check(&Step { view: body.view(step.view.module), inferred, ..*step });
    };
    let goal = Goal::Only(pass);
    let options = Options {
        goal,
        threads: 1,
        keeps_linkonce: false,
        annotates: true,
        verify_each: true,
        time: false,
        explain: false,
    };
    let targets = &|_: extant_ir::View| Some(Box::new(Vectors) as Box<dyn TargetCosts>);
    extant_opt::optimize_observed(&mut module, &Bodies::built(bodies), &options, targets, Some(&observer)).unwrap();
    assert!(faulty.into_inner().unwrap().contains(&Some(name)), "{name} has changed nothing");
    let finding = checker.finish().unwrap().remove(0);
    (finding.verdict, finding.pass)
}

#[test]
fn a_fault_in_each_pass_is_caught() {
    let mut failures = Vec::new();
    for &pass in Pass::ALL {
        let fault = match pass {
            Pass::Sroa | Pass::Simplify | Pass::Inline | Pass::LoopUnroll => Fault::OffByOne(Opcode::Add),
            Pass::LowerExpect | Pass::JumpThreading | Pass::LoopRotate => Fault::Swapped(Opcode::Br),
            Pass::Tidy | Pass::Licm | Pass::Dse | Pass::PartialUnroll => Fault::LostStores,
            Pass::SimplifyCfg => Fault::Swapped(Opcode::Select),
            Pass::LoopIdiom => Fault::OffByOne(Opcode::Call),
            Pass::LoopDeletion => Fault::OffByOne(Opcode::Ret),
            Pass::LookupTables => Fault::OffByOne(Opcode::ICmp),
            Pass::FunctionAttrs => Fault::SaysReadOnly,
            Pass::TailCalls => Fault::AllTailCalls,
            Pass::Vectorize => Fault::Swapped(Opcode::Sub),
            Pass::IndVars => Fault::OffByOne(Opcode::SExt),
            // These are other names for the inliner and the walk.
            Pass::AlwaysInline | Pass::LowerConstantIntrinsics => continue,
            // Functions with other signatures cannot be compared.
            Pass::Signatures => continue,
            // These change no function.
            Pass::Read | Pass::GlobalOpt | Pass::GlobalDce => continue,
        };
        let (honest, planted) = (check(pass, None), check(pass, Some(fault)));
        let is_caught = matches!(planted.0, Verdict::Refuted(_)) && planted.1 == pass.names()[0];
        if !is_caught || !matches!(honest.0, Verdict::Proved | Verdict::Bounded) {
            failures.push(format!("{pass:?}: {honest:?}, and with the fault {planted:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_fault_in_the_back_ends_passes_is_caught() {
    for (name, opcode) in [("mem2reg", Opcode::Add), ("bdce", Opcode::And)] {
        let (module, mut bodies) = read(include_str!("passes.ll"));
        bodies.retain(|body| *module[body.id()].name == *name.as_bytes());
        let (checker, mut optimizer) = (PassChecker::new(LIMITS).unwrap(), Optimizer::default());
        checker.check_all(None, &module, &bodies);
        optimizer.mem2reg(&module, &mut bodies[0]);
        optimizer.bdce(&module, &mut bodies[0], None);
        checker.check_all(Some(name), &module, &bodies);
        plant(Fault::OffByOne(opcode), &module, &mut bodies[0]);
        checker.check_all(Some("faulty"), &module, &bodies);
        let finding = checker.finish().unwrap().remove(0);
        assert!(matches!(finding.verdict, Verdict::Refuted(_)), "{name}: {:?}", finding.verdict);
        assert_eq!((finding.pass, finding.changes), ("faulty", [1, 0, 0]));
    }
}
