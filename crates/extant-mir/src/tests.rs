//! Tests of generic MIR on a machine with one register. The file tests in `tests/files/mir` use the real targets.

use std::sync::LazyLock;

use crate::*;

static MACHINE: LazyLock<Machine> = LazyLock::new(|| Machine {
    name: "toy",
    word: Ty::I64,
    registers: vec![RegDesc { name: "r0".into(), encoding: 0, dwarf: 0, units: 1, class: RegClass(0), parts: vec![] }],
    classes: vec![ClassDesc { name: "general", registers: vec![PhysReg(0)], superclass: RegClass(0), bytes: 8 }],
    tables: &[op::DESCRIPTIONS],
    class_for: |_| RegClass(0),
    callee_saved: 0,
    stack_pointer: PhysReg(0),
});

struct NoInstructions;

impl OperandRules for NoInstructions {
    fn check_operands(&self, _: &mut OperandCheck<'_>) {}
}

const DIAMOND: &str = "function @f {
bb0:
  %0:i32{$r0} = ARGUMENTS
  %1:i32 = G_ADD nsw %0, i32 1
  %2:i32 = G_MUL %1, %1
  %3:i1 = G_ICMP slt, %0, i32 0
  G_BRCOND %3, ->bb1(3), ->bb2(1)
bb1:
  JUMP ->bb2
bb2:
  %4:i32 = PHI %2, bb0, %0, bb1
  RETURN %4{$r0}
}";

fn read(text: &str) -> Function {
    text::read(text.as_bytes(), &MACHINE).unwrap().functions.remove(0).function
}

fn verify(function: &Function, stage: Stage) -> Result<(), String> {
    Verifier::default().verify(function, stage, &NoInstructions).map_err(|fault| fault.message)
}

fn find(function: &Function, opcode: Opcode) -> Option<Inst> {
    function.layout.iter().flat_map(|&block| function.insts(block)).find(|&inst| function[inst].opcode() == opcode)
}

/// Every pass walks these. One that grows slows them all, so change a size only on purpose.
#[test]
fn hot_records_keep_their_sizes() {
    assert_eq!([size_of::<InstData>(), size_of::<Operand>(), size_of::<function::RegData>()], [44, 16, 32]);
    assert_eq!([size_of::<Ty>(), size_of::<Reg>(), size_of::<Opcode>()], [8, 4, 2]);
}

#[test]
fn printed_text_reads_back_the_same() {
    let print = |function: &Function| function.display_in(b"f", &|_| Vec::new()).to_string();
    let text = print(&read(DIAMOND));
    assert!(text.contains(" = G_ADD nsw %0, i32 1\n") && text.contains("->bb1(3), ->bb2(1)\n"), "{text}");
    assert_eq!(print(&read(&text)), text);
}

#[test]
fn the_verifier_finds_each_fault() {
    assert_eq!(verify(&read(DIAMOND), Stage::Generic), Ok(()));
    for (right, wrong, message) in [
        ("G_ADD nsw %0", "G_ADD nsw %2", "the definition of %2 does not dominate this use"),
        ("%0, i32 1", "%0, i64 1", "input 2 must be of type i32"),
        (", %0, bb1", "", "a phi needs one input for each predecessor"),
        ("  RETURN %4{$r0}\n", "", "a block must end in a terminator"),
    ] {
        assert_eq!(verify(&read(&DIAMOND.replace(right, wrong)), Stage::Generic), Err(message.to_owned()));
    }
    assert!(verify(&read(DIAMOND), Stage::Legal).is_err(), "`i1` is not a legal type");
}

#[test]
fn erasing_an_unused_value_takes_what_only_it_kept_alive() {
    let mut function = read(DIAMOND);
    let phi = find(&function, op::PHI).unwrap();
    let (product, argument) = (function.input(phi, 0), function.input(phi, 2));
    function.erase_if_unused(product);
    assert_eq!((function.use_count(product), function.use_count(argument)), (1, 3));
    function.set_input_reg(phi, 0, argument);
    function.erase_if_unused(product);
    assert_eq!([op::G_MUL, op::G_ADD].map(|opcode| find(&function, opcode)), [None, None]);
    assert_eq!((function.producer(product), function.use_count(argument)), (None, 3));
    assert_eq!(verify(&function, Stage::Generic), Ok(()));
}

#[test]
fn rewriting_keeps_the_result_and_drops_the_flags() {
    let mut function = read(DIAMOND);
    let [add, compare] = [op::G_ADD, op::G_ICMP].map(|opcode| find(&function, opcode).unwrap());
    function.move_to(compare, Position::Before(add));
    let (sum, one, condition) = (function.result(add), function.input(add, 1), function.result(compare));
    function.rewrite(add, op::G_SELECT, &[condition.into(), one.into(), one.into()]);
    assert_eq!((function.producer(sum), function[add].flags), (Some(add), Flags::empty()));
    assert_eq!([one, condition].map(|reg| function.use_count(reg)), [2, 2]);
    assert_eq!(verify(&function, Stage::Generic), Ok(()));
}

#[test]
fn a_constant_is_interned_at_its_width() {
    let mut function = Function::new(&MACHINE);
    let byte = function.add_constant(Ty::int(8), 255);
    assert_eq!((function.add_constant(Ty::int(8), -1), function.constant(byte)), (byte, Some(-1)));
    assert_ne!(function.add_constant(Ty::int(16), -1), byte);
}

#[test]
fn splitting_an_edge_updates_phis_and_frequencies() {
    let (mut function, mut splitter, join) = (read(DIAMOND), EdgeSplitter::default(), Block::new(2));
    function[Block::ENTRY].frequency = 2.0;
    assert!(splitter.split(&mut function, |from, to| (from, to) == (Block::ENTRY, join)));
    let middle = splitter.middle(Block::ENTRY, join);
    let sources: Vec<Block> = function.phi_inputs(find(&function, op::PHI).unwrap()).map(|input| input.1).collect();
    assert_eq!((sources, function[middle].frequency), (vec![middle, Block::new(1)], 0.5));
    assert_eq!(verify(&function, Stage::Generic), Ok(()));
}

#[test]
fn users_are_listed_once_for_each_operand() {
    let (function, mut users) = (read(DIAMOND), Users::default());
    users.compute(&function, &function.layout);
    let product = find(&function, op::G_MUL).unwrap();
    assert_eq!(users.of(function.input(product, 0)), [product, product]);
    assert_eq!(users.of(Reg::new(function.reg_count())), []);
}

#[test]
fn predicates_invert_and_swap_as_their_names_say() {
    // Whether it holds if the first input is less, equal, greater, or unordered.
    let truths = |pred: Pred| {
        let (name, is_float) = (pred.name(), pred.is_on_floats());
        let has = |ends: &[&str]| name == "ord" || ends.iter().any(|end| name.ends_with(end));
        [
            has(&["lt", "le", "ne"]),
            has(&["eq", "le", "ge"]),
            has(&["gt", "ge", "ne"]),
            is_float && name.starts_with('u'),
        ]
    };
    use Pred::*;
    let integers = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge];
    let floats = [FOeq, FOne, FOlt, FOle, FOgt, FOge, FOrd, FUeq, FUne, FUlt, FUle, FUgt, FUge, FUno];
    for pred in integers.into_iter().chain(floats) {
        let [less, equal, greater, unordered] = truths(pred);
        assert_eq!(truths(pred.inverse()), [!less, !equal, !greater, pred.is_on_floats() && !unordered], "{pred:?}");
        assert_eq!(truths(pred.swapped()), [greater, equal, less, unordered], "{pred:?}");
        assert_eq!([pred.inverse().is_signed(), pred.swapped().is_signed()], [pred.is_signed(); 2], "{pred:?}");
    }
}
