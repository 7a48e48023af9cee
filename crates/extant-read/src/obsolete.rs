//! Expands the constant expressions that LLVM no longer has into instructions.

use extant_ir::{Body, Const, Detail, Inst, InstData, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

pub fn expand_constants(module: &Module, body: &mut Body) {
    let users: Vec<Inst> = body.all_insts().collect();
    let mut expander = Expander { module, body, expanded: FxHashMap::default() };
    for user in users {
        expander.expand_operands(user);
        expander.kill_records(user);
    }
}

struct Expander<'a> {
    module: &'a Module,
    body: &'a mut Body,
    /// What stands for a constant just before an instruction.
    expanded: FxHashMap<(Value, Inst), Value>,
}

impl Expander<'_> {
    fn expand_operands(&mut self, user: Inst) {
        for index in 0..self.body.operands(user).len() {
            let operands = self.body.operands(user);
            let place = match self.body[user].opcode {
                Opcode::Phi => operands.get(index + 1).and_then(|from| self.body.last_inst(from.as_block()?)),
                _ => Some(user),
            };
            if let Some(place) = place {
                self.body.operands_mut(user)[index] = self.expand(operands[index], place);
            }
        }
    }

    /// A debug record must not cause code, so it loses any expression that it names.
    fn kill_records(&mut self, inst: Inst) {
        for mut record in self.body.take_records(inst) {
            let view = self.body.view(self.module);
            for value in record.values.iter_mut().chain(&mut record.address) {
                if let Some(Const::Expr(_)) = view.constant(*value) {
                    *value = Value::poison(view.type_of(*value));
                }
            }
            self.body.add_record(inst, record);
        }
    }

    /// `value`, or an instruction before `place` that computes it.
    fn expand(&mut self, value: Value, place: Inst) -> Value {
        if let Some(&done) = self.expanded.get(&(value, place)) {
            return done;
        }
        let view = self.body.view(self.module);
        let ty = view.type_of(value);
        let computed = match view.constant(value) {
            Some(Const::Expr(expr)) => {
                let detail = match expr.predicate {
                    Some(predicate) => Detail::ICmp(predicate),
                    None if expr.opcode == Opcode::GetElementPtr => Detail::Gep(expr.source_type),
                    None => Detail::None,
                };
                let data = InstData { opcode: expr.opcode, flags: expr.flags, ty, detail };
                let (is_obsolete, operands) = (expr.is_obsolete(), expr.operands.to_vec());
                let operands = self.expand_each(operands, place);
                (is_obsolete || !operands.iter().all(|operand| operand.is_const()))
                    .then(|| self.insert(data, &operands, place))
            }
            Some(Const::Aggregate(members)) => {
                let members = self.expand_each(members.to_vec(), place);
                (!members.iter().all(|member| member.is_const())).then(|| self.assemble(ty, members, place))
            }
            Some(Const::Splat(lane)) => {
                let (count, lane) = (view.member_count(ty) as usize, self.expand(lane, place));
                (!lane.is_const()).then(|| self.assemble(ty, vec![lane; count], place))
            }
            _ => return value,
        };
        *self.expanded.entry((value, place)).or_insert(computed.unwrap_or(value))
    }

    fn expand_each(&mut self, values: Vec<Value>, place: Inst) -> Vec<Value> {
        values.into_iter().map(|value| self.expand(value, place)).collect()
    }

    /// Puts a vector, an array or a structure together.
    fn assemble(&mut self, ty: Type, members: Vec<Value>, place: Inst) -> Value {
        let is_vector = self.body.view(self.module).lanes(ty).is_some();
        let data = InstData::new(if is_vector { Opcode::InsertElement } else { Opcode::InsertValue }, ty);
        members.into_iter().zip(0..).fold(Value::poison(ty), |whole, (member, index)| {
            let index = self.body.interner(self.module).int(Type::I32, index);
            self.insert(data, &[whole, member, index], place)
        })
    }

    fn insert(&mut self, data: InstData, operands: &[Value], place: Inst) -> Value {
        let inst = self.body.create(data, operands);
        self.body.copy_origin(place, inst);
        self.body.insert_before(place, inst);
        inst.into()
    }
}
