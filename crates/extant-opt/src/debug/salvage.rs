//! Keeps debug records true when the values that they name go away or change.
//!
//! A record that names such a value is made to compute the old value from the operands of its instruction, and so on
//! until it names only values that stay. Where DWARF cannot say that, the record is killed: its values become poison.

use extant_ir::dw_op::{ARG, CONVERT, ENTRY_VALUE, FRAGMENT, IMPLICIT_POINTER, operations};
use extant_ir::{
    Body, DebugRecord, Detail, EntityRef, Inst, Md, Metadata, Module, Opcode, RecordKind, Type, Value, View,
};
use gimli::constants::{
    DW_ATE_signed, DW_ATE_unsigned, DW_OP_and, DW_OP_constu, DW_OP_minus, DW_OP_mul, DW_OP_or, DW_OP_plus,
    DW_OP_plus_uconst, DW_OP_shl, DW_OP_shr, DW_OP_shra, DW_OP_stack_value, DW_OP_xor, DwAte, DwOp,
};

/// The most instructions that one record is rewritten through.
const MAX_STEPS: usize = 16;

/// The words of an expression.
pub(crate) fn words(view: View<'_>, expression: Md) -> &[u64] {
    if let Metadata::Expression(words) = view.metadata(expression) { words } else { &[] }
}

/// An operation as a word of an expression.
pub(crate) const fn word(operation: DwOp) -> u64 {
    operation.0 as u64
}

/// Rewrites or kills the records that name an instruction for which `is_stale` holds. Such instructions must still
/// have their old opcodes and operands.
pub(crate) fn repair(module: &Module, body: &mut Body, is_stale: impl Fn(&Body, Inst) -> bool) {
    if !body.has_records() {
        return;
    }
    let is_stale: Vec<bool> = (0..body.inst_count()).map(|index| is_stale(body, Inst::new(index))).collect();
    let stale = |value: &Value| value.as_inst().is_some_and(|inst| is_stale[inst.index()]);
    let names_stale = |record: &DebugRecord| record.values.iter().chain(&record.address).any(stale);
    for inst in body.all_insts().filter(|&inst| body.records(inst).any(names_stale)).collect::<Vec<_>>() {
        for mut record in body.take_records(inst) {
            let view = body.view(module);
            let poison = |value: Value| Value::poison(view.type_of(value));
            record.address = record.address.map(|address| if stale(&address) { poison(address) } else { address });
            if record.values.iter().any(stale) {
                match recompute(view, &record, stale) {
                    Some(Computation { values, words, is_list }) => {
                        let expression = body.interner(module).metadata(Metadata::Expression(&words));
                        record = DebugRecord { values: values.into(), is_list, expression, ..record };
                    }
                    None => record.values.iter_mut().for_each(|value| *value = poison(*value)),
                }
            }
            body.add_record(inst, record);
        }
    }
}

/// The inputs and the expression of a record.
struct Computation {
    values: Vec<Value>,
    words: Vec<u64>,
    is_list: bool,
}

/// How to get an instruction's result from `operand`, which is on the stack.
struct Step {
    operand: Value,
    words: Vec<u64>,
    /// A further input, which `words` read as the argument after those that there are.
    second: Option<Value>,
}

fn recompute(view: View, record: &DebugRecord, is_stale: impl Fn(&Value) -> bool) -> Option<Computation> {
    let gives_address = record.kind == RecordKind::Declare;
    let mut values = record.values.to_vec();
    let mut words = words(view, record.expression).to_vec();
    if !record.is_list {
        words.splice(..0, [ARG, 0]);
    }
    let mut computes = false;
    for _ in 0..MAX_STEPS {
        let Some(index) = values.iter().position(&is_stale) else { break };
        let step = step(view, values[index].as_inst()?, values.len() as u64)?;
        values[index] = step.operand;
        values.extend(step.second);
        computes |= !step.words.is_empty();
        for (code, arguments) in operations(&std::mem::take(&mut words)) {
            words.extend([code].iter().chain(arguments));
            if code == ARG && arguments == [index as u64] {
                words.extend(&step.words);
            }
        }
    }
    let is_list = record.is_list || values.len() > 1;
    let has = |wanted| operations(&words).any(|(code, _)| code == wanted);
    let is_unsayable = has(ENTRY_VALUE) || has(IMPLICIT_POINTER) || (is_list && record.kind != RecordKind::Value);
    if is_unsayable || values.iter().any(is_stale) {
        return None;
    }
    if computes && !gives_address && !has(word(DW_OP_stack_value)) {
        words.insert(words.len() - if has(FRAGMENT) { 3 } else { 0 }, word(DW_OP_stack_value));
    }
    if !is_list {
        words.drain(..2);
    }
    Some(Computation { values, words, is_list })
}

fn step(view: View, inst: Inst, next_argument: u64) -> Option<Step> {
    let data = &view[inst];
    let operand = *view.operands(inst).first()?;
    let bits = |ty: Type| ty.int_bits().or(ty.is_pointer().then(|| view.layout().pointer_bits()));
    let (from, to) = (bits(view.type_of(operand))?, bits(data.ty)?);
    let words = match data.opcode {
        Opcode::BitCast | Opcode::PtrToInt | Opcode::IntToPtr if from == to => Vec::new(),
        Opcode::Trunc | Opcode::ZExt | Opcode::PtrToInt | Opcode::IntToPtr => convert(from, to, DW_ATE_unsigned),
        Opcode::SExt => convert(from, to, DW_ATE_signed),
        _ if let Detail::Gep(element) = data.detail => add(view.constant_offset(element, &view.operands(inst)[1..])?),
        opcode if opcode.is_int_binary() => return binary_step(view, inst, to, next_argument),
        _ => return None,
    };
    Some(Step { operand, words, second: None })
}

/// DWARF computes in the width of an address, and the bits above a narrower value are arbitrary. So a right shift
/// extends its operand first, and the result must fill whole bytes unless the operation cannot carry.
fn binary_step(view: View, inst: Inst, width: u32, next_argument: u64) -> Option<Step> {
    let (opcode, &[operand, rhs]) = (view[inst].opcode, view.operands(inst)) else { return None };
    let stack_width = view.layout().pointer_bits();
    if width > stack_width || !(width.is_multiple_of(8) || matches!(opcode, Opcode::And | Opcode::Or | Opcode::Xor)) {
        return None;
    }
    let constant = view.as_u64(rhs);
    let extend = |encoding| if width < stack_width { convert(width, stack_width, encoding) } else { Vec::new() };
    let (mut words, code) = match opcode {
        Opcode::Add if constant.is_some() => {
            return Some(Step { operand, words: add(view.as_i64(rhs)?), second: None });
        }
        Opcode::Add => (Vec::new(), DW_OP_plus),
        Opcode::Sub => (Vec::new(), DW_OP_minus),
        Opcode::Mul => (Vec::new(), DW_OP_mul),
        Opcode::And => (Vec::new(), DW_OP_and),
        Opcode::Or => (Vec::new(), DW_OP_or),
        Opcode::Xor => (Vec::new(), DW_OP_xor),
        Opcode::Shl if constant.is_some() => (Vec::new(), DW_OP_shl),
        Opcode::LShr if constant.is_some() => (extend(DW_ATE_unsigned), DW_OP_shr),
        Opcode::AShr if constant.is_some() => (extend(DW_ATE_signed), DW_OP_shra),
        _ => return None,
    };
    let code = word(code);
    words.extend(constant.map_or([ARG, next_argument, code], |constant| [word(DW_OP_constu), constant, code]));
    Some(Step { operand, words, second: constant.is_none().then_some(rhs) })
}

fn convert(from: u32, to: u32, DwAte(encoding): DwAte) -> Vec<u64> {
    vec![CONVERT, from.into(), encoding.into(), CONVERT, to.into(), encoding.into()]
}

fn add(offset: i64) -> Vec<u64> {
    match offset {
        0 => Vec::new(),
        1.. => vec![word(DW_OP_plus_uconst), offset.unsigned_abs()],
        _ => vec![word(DW_OP_constu), offset.unsigned_abs(), word(DW_OP_minus)],
    }
}
