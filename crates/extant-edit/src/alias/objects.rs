//! Which object each pointer is based on, and which of a function's own objects nothing else can reach.

use cranelift_entity::SecondaryMap;
use extant_ir::{Attr, Block, GlobalId, Inst, Intrinsic, MdKind, Opcode, Value};

use super::MAX_STEPS;
use crate::editor::Editor;
use crate::effects::ModRef;

/// What a pointer is based on.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Object {
    /// An alloca, a new allocation, or a `noalias` or `byval` parameter.
    Local(Inst),
    /// A global variable.
    Global(GlobalId),
    /// Any other parameter.
    Argument(Inst),
    /// Anything but a local object that has not escaped.
    Escaped,
    /// Anything at all.
    #[default]
    Unknown,
}

/// What is done with the pointers that are based on an object.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub access: ModRef,
    pub escapes: bool,
}

/// The object of each pointer in one function.
#[derive(Default)]
pub struct Objects {
    objects: SecondaryMap<Inst, Object>,
    usage: SecondaryMap<Inst, Usage>,
    /// The variables that are written or that escape, perhaps more than once.
    pub changed_globals: Vec<GlobalId>,
    /// Whether alias scopes hold for the whole function, and not only for one trip through some part of it.
    pub has_scopes: bool,
    has_locals: bool,
    /// The phis whose later inputs turned out to be based on something else.
    mixed: SecondaryMap<Inst, bool>,
    phis: Vec<Inst>,
}

impl Objects {
    /// Finds the objects, and what is done with the local ones.
    pub fn compute(&mut self, editor: &Editor) {
        self.find_all_objects(editor);
        if self.has_locals || editor.body.mentions(MdKind::AliasScope) {
            self.find_uses(editor, false);
        }
    }

    /// Also finds what is done with parameters and variables.
    pub fn compute_all(&mut self, editor: &Editor) {
        self.find_all_objects(editor);
        self.find_uses(editor, true);
    }

    fn find_all_objects(&mut self, editor: &Editor) {
        const OPTIMISTIC_ROUNDS: usize = 2;
        self.mixed.clear();
        for round in 0.. {
            self.find_objects(editor);
            let mut is_settled = true;
            for &phi in &self.phis {
                let is_wrong =
                    self.objects[phi] != Object::Escaped && self.merge(editor, phi, false) != self.objects[phi];
                self.mixed[phi] |= is_wrong || round == OPTIMISTIC_ROUNDS;
                is_settled &= !is_wrong;
            }
            if is_settled {
                break;
            }
        }
        self.usage.clear();
    }

    /// Unless it wants `all`, it notes only the uses of local objects.
    fn find_uses(&mut self, editor: &Editor, wants_all: bool) {
        self.changed_globals.clear();
        self.has_scopes = true;
        for &block in editor.graph.cfg.order() {
            editor.body.insts(block).for_each(|inst| self.note_uses(editor, block, inst, wants_all));
        }
    }

    fn find_objects(&mut self, editor: &Editor) {
        let view = editor.view();
        self.objects.clear();
        self.objects.resize(view.inst_count());
        self.phis.clear();
        self.has_locals = false;
        for param in view.params() {
            let set = view.param_attrs(view.function().attributes, param.as_u32() as usize);
            let is_own = set.has(Attr::NoAlias) || set.has(Attr::ByVal);
            self.has_locals |= is_own;
            self.objects[param] = if is_own { Object::Local(param) } else { Object::Argument(param) };
        }
        let insts = editor.graph.cfg.order().iter().flat_map(|&block| view.body.insts(block));
        for inst in insts.filter(|&inst| view[inst].ty.is_pointer()) {
            self.objects[inst] = match view[inst].opcode {
                Opcode::Alloca => Object::Local(inst),
                Opcode::Call | Opcode::Invoke if editor.allocates(inst) => Object::Local(inst),
                Opcode::GetElementPtr => self.known(editor, view.operands(inst)[0]),
                Opcode::Select => self.merge(editor, inst, false),
                Opcode::Phi if !self.mixed[inst] => {
                    self.phis.push(inst);
                    self.merge(editor, inst, true)
                }
                _ => Object::Escaped,
            };
            self.has_locals |= self.objects[inst] == Object::Local(inst);
        }
    }

    /// The one object that all inputs of a phi or a `select` are based on.
    fn merge(&self, editor: &Editor, inst: Inst, skips_later: bool) -> Object {
        let is_accessible = |value: &&Value| {
            editor.view().type_of(**value).is_pointer()
                && !value.is_undefined()
                && (editor.limits.is_null_valid || !value.is_zero())
        };
        let objects = editor.body.operands(inst).iter().filter(is_accessible).map(|&value| self.known(editor, value));
        let mut objects = objects.filter(|&object| !skips_later || object != Object::Unknown);
        let first = objects.next().filter(|&first| first != Object::Unknown && objects.all(|object| object == first));
        first.unwrap_or(Object::Escaped)
    }

    #[inline]
    fn known(&self, editor: &Editor, pointer: Value) -> Object {
        if let Some(inst) = pointer.as_inst() {
            return self.objects[inst];
        }
        let is_variable = |&id: &GlobalId| editor.module[id].as_variable().is_some();
        editor.strip_offsets(pointer).0.as_global().filter(is_variable).map_or(Object::Escaped, Object::Global)
    }

    #[inline]
    fn note_uses(&mut self, editor: &Editor, block: Block, inst: Inst, wants_all: bool) {
        let (view, data) = (editor.view(), editor.body[inst]);
        let (escapes, mut effects) = (Usage { access: ModRef::BOTH, escapes: true }, None);
        if block != Block::ENTRY && data.opcode == Opcode::Call {
            self.has_scopes &= view.intrinsic(inst) != Some(Intrinsic::NoAliasScopeDecl);
        }
        for (index, &operand) in view.operands(inst).iter().enumerate() {
            let object = match operand.as_inst() {
                Some(inst) => self.objects[inst],
                None if wants_all && operand.is_const() && view.type_of(operand).is_pointer() => {
                    self.known(editor, operand)
                }
                None => continue,
            };
            if matches!(object, Object::Escaped | Object::Unknown) || !wants_all && !matches!(object, Object::Local(_))
            {
                continue;
            }
            let accesses = |access| Usage {
                access: if editor.is_simple_access(inst) { access } else { ModRef::BOTH },
                escapes: false,
            };
            let usage = match (data.opcode, index) {
                (Opcode::GetElementPtr | Opcode::Phi | Opcode::Select, _) if self.objects[inst] == object => continue,
                (Opcode::ICmp, _) => continue,
                (Opcode::Load, _) => accesses(ModRef::READ),
                (Opcode::Store, 1) => accesses(ModRef::WRITE),
                (Opcode::AtomicRmw | Opcode::CmpXchg, 0) => accesses(ModRef::BOTH),
                (Opcode::Call | Opcode::Invoke, _) if view.call(inst).is_some_and(|call| index < call.args.len()) => {
                    let effects = *effects.get_or_insert_with(|| editor.effects(inst));
                    let is_kept = !effects.uncaptured.contains(index);
                    if is_kept { escapes } else { Usage { access: effects.through(index), escapes: false } }
                }
                _ => escapes,
            };
            match object {
                Object::Local(root) | Object::Argument(root) => {
                    let all = &mut self.usage[root];
                    *all = Usage { access: all.access | usage.access, escapes: all.escapes || usage.escapes };
                }
                Object::Global(id) if usage.access.writes() => self.changed_globals.push(id),
                _ => {}
            }
        }
    }

    /// What `pointer` is based on. It may be newer than the analysis.
    #[inline]
    pub fn of(&self, editor: &Editor, mut pointer: Value) -> Object {
        for _ in 0..MAX_STEPS {
            let Some(step) = editor.producer(pointer, Opcode::GetElementPtr) else { break };
            pointer = editor.operand(step, 0);
        }
        self.known(editor, pointer)
    }

    /// Notes that the new pointer `inst` was loaded from memory.
    pub fn note_loaded(&mut self, inst: Inst) {
        self.objects[inst] = Object::Escaped;
    }

    /// Notes that `alloca` is a new object that does not escape.
    pub fn note_local(&mut self, alloca: Value) {
        alloca.as_inst().inspect(|&inst| self.objects[inst] = Object::Local(inst));
    }

    /// What is done with a local object or a parameter.
    pub fn usage(&self, root: Inst) -> Usage {
        self.usage[root]
    }

    /// Whether `object` is reached only by the pointers that are seen to be based on it.
    #[inline]
    pub fn is_private(&self, object: Object) -> bool {
        matches!(object, Object::Local(root) if !self.usage[root].escapes)
    }

    /// Whether `a` and `b` may be the same object.
    pub fn may_be_one(&self, a: Object, b: Object) -> bool {
        use Object::*;
        match (a, b) {
            (Unknown, _) | (_, Unknown) => true,
            (Escaped, other) | (other, Escaped) => !self.is_private(other),
            (Local(_), _) | (_, Local(_)) | (Global(_), Global(_)) => a == b,
            _ => true,
        }
    }
}
