//! Debug records for promoted variables: one that gave an address becomes one for each value.

use extant_graph::Lists;
use extant_ir::dw_op::FRAGMENT;
use extant_ir::{Block, Body, DebugRecord, Inst, Md, Metadata, Module, Opcode, RecordKind, Value};
use smallvec::{SmallVec, smallvec};

use crate::debug::{word, words};

const DEREF: u64 = word(gimli::DW_OP_deref);

#[derive(Clone, Copy)]
struct Description {
    variable: Md,
    expression: Md,
    location: Md,
}

/// The source variables that live in each promoted alloca.
#[derive(Default)]
pub(super) struct Descriptions {
    pairs: Vec<(u32, Description)>,
    by_variable: Lists<Description>,
}

impl Descriptions {
    /// Takes over the records about the addresses that `promoted` maps to a variable.
    pub fn collect(&mut self, module: &Module, body: &mut Body, count: usize, promoted: impl Fn(Value) -> Option<u32>) {
        self.pairs.clear();
        let is_affected =
            |record: &DebugRecord| record.values.iter().chain(&record.address).any(|&v| promoted(v).is_some());
        let affected = |body: &Body| body.all_insts().filter(|&inst| body.records(inst).any(is_affected)).collect();
        let affected: Vec<Inst> = if body.has_records() { affected(body) } else { Vec::new() };
        for inst in affected {
            for record in body.take_records(inst) {
                let DebugRecord { variable, expression, location, .. } = record;
                if let (&[address], false) = (&record.values[..], record.is_list)
                    && let Some(index) = promoted(address)
                    && let Some(expression) = expression_for_contents(module, body, &record)
                {
                    self.pairs.push((index, Description { variable, expression, location }));
                } else if record.address.and_then(&promoted).is_some() {
                    let value = Description { variable, expression, location };
                    body.add_record(inst, value.record(record.values, record.is_list));
                } else {
                    body.add_record(inst, record);
                }
            }
        }
        self.by_variable.group(count, &self.pairs);
    }

    /// Says, just before `inst`, that `variable` holds `value`.
    pub fn describe(&self, body: &mut Body, variable: u32, value: Value, inst: Inst) {
        for description in self.by_variable.get(variable as usize) {
            body.add_record(inst, description.record(smallvec![value], false));
        }
    }

    /// Says at the start of `block` that each variable holds its phi, if that phi was inserted.
    pub fn describe_phis(&self, body: &mut Body, block: Block, phis: impl ExactSizeIterator<Item = (u32, Inst)>) {
        if self.pairs.is_empty() || phis.len() == 0 {
            return;
        }
        let is_head = |&inst: &Inst| matches!(body[inst].opcode, Opcode::Phi | Opcode::LandingPad);
        let Some(start) = body.insts(block).find(|inst| !is_head(inst)) else { return };
        let later = body.take_records(start);
        for (variable, phi) in phis {
            if body.block_of(phi).is_some() {
                self.describe(body, variable, phi.into(), start);
            }
        }
        later.into_iter().for_each(|record| body.add_record(start, record));
    }
}

impl Description {
    fn record(self, values: SmallVec<[Value; 2]>, is_list: bool) -> DebugRecord {
        DebugRecord {
            kind: RecordKind::Value,
            values,
            is_list,
            variable: self.variable,
            expression: self.expression,
            location: self.location,
            assign_id: Md::NULL,
            address: None,
            address_expression: Md::NULL,
        }
    }
}

/// The expression that gives the variable of `record` from the contents of its alloca, if there is a simple one.
fn expression_for_contents(module: &Module, body: &mut Body, record: &DebugRecord) -> Option<Md> {
    match (record.kind, words(body.view(module), record.expression)) {
        (RecordKind::Declare, [] | [DEREF] | [FRAGMENT, _, _]) => Some(record.expression),
        (RecordKind::Value, [DEREF, rest @ ..]) if matches!(rest, [] | [FRAGMENT, _, _]) => {
            let rest = rest.to_vec();
            Some(body.interner(module).metadata(Metadata::Expression(&rest)))
        }
        _ => None,
    }
}
