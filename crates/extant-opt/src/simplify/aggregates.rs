//! Members of aggregates, and lanes of vectors.

use extant_edit::build::Build;
use extant_ir::{Flags, Inst, InstData, Intrinsic, Opcode, Value};

use super::Rewriter;

/// How many insertions are looked through.
const MAX_STEPS: usize = 32;

impl Rewriter<'_, '_> {
    pub(super) fn simplify_member(&mut self, inst: Inst) -> Option<Value> {
        let (data, operands) = (self.editor.body[inst], self.editor.operands(inst));
        match data.opcode {
            Opcode::ExtractValue => self.find_member(inst, Opcode::InsertValue).or_else(|| self.unchecked(inst)),
            Opcode::ExtractElement => self.find_member(inst, Opcode::InsertElement),
            _ if operands[1] == Value::poison(self.type_of(operands[1])) => Some(operands[0]),
            Opcode::InsertValue => self.reassembled(inst),
            _ => None,
        }
    }

    /// What was put where `extract` reads.
    fn find_member(&mut self, extract: Inst, insertion: Opcode) -> Option<Value> {
        let (data, operands) = (self.editor.body[extract], self.editor.operands(extract));
        let number = |&index: &Value| self.view().as_u64(index);
        let (mut whole, wanted) = (operands[0], &operands[1..]);
        wanted.iter().all(|index| number(index).is_some()).then_some(())?;
        for _ in 0..MAX_STEPS {
            let Some(insert) = self.editor.producer(whole, insertion) else { break };
            let written = self.editor.operands(insert);
            written[2..].iter().all(|index| number(index).is_some()).then_some(())?;
            if wanted.iter().zip(&written[2..]).any(|(a, b)| number(a) != number(b)) {
                whole = written[0];
                continue;
            }
            return match wanted.get(written.len() - 2..)? {
                [] => Some(written[1]),
                rest => Some(self.emit(data, &[&[written[1]], rest].concat())),
            };
        }
        if whole.is_const() {
            return wanted.iter().try_fold(whole, |whole, index| self.view().member(whole, number(index)?));
        }
        (self.editor.producer(whole, insertion).is_none() && whole != operands[0])
            .then(|| self.set_operand(extract, 0, whole))?
    }

    /// The result of checked arithmetic, if nothing asks whether it wraps.
    fn unchecked(&mut self, extract: Inst) -> Option<Value> {
        use Intrinsic::*;
        let call = self.only_use_of(self.editor.operand(extract, 0), Opcode::Call)?;
        let opcode = match self.view().intrinsic(call).filter(|_| self.editor.operand(extract, 1).is_zero())? {
            SAddWithOverflow | UAddWithOverflow => Opcode::Add,
            SSubWithOverflow | USubWithOverflow => Opcode::Sub,
            SMulWithOverflow | UMulWithOverflow => Opcode::Mul,
            _ => return None,
        };
        Some(self.binary(opcode, self.editor.operand(call, 0), self.editor.operand(call, 1), Flags::NONE))
    }

    /// The pair whose two members are being put together again.
    fn reassembled(&self, last: Inst) -> Option<Value> {
        let editor = &*self.editor;
        let InstData { ty, .. } = editor.body[last];
        let source = |insert: Inst, position: u64| {
            let extract = editor.producer(editor.operand(insert, 1), Opcode::ExtractValue)?;
            let (&[_, _, written], &[_, read]) = (editor.body.operands(insert), editor.body.operands(extract)) else {
                return None;
            };
            (written == read && self.view().as_u64(read) == Some(position)).then(|| editor.operand(extract, 0))
        };
        let whole = source(editor.producer(editor.operand(last, 0), Opcode::InsertValue)?, 0)?;
        (source(last, 1)? == whole && self.type_of(whole) == ty && self.view().member_count(ty) == 2).then_some(whole)
    }
}
