//! Turns a `switch` that only chooses constants into arithmetic, or into a load from a table.
//!
//! Needs a tidy function. The module is shared while functions are optimised, so the tables are added to it afterwards.

use extant_bits::{Predicate, low_bits};
use extant_edit::build::{Before, Build};
use extant_edit::editor::Editor;
use extant_ir::{
    Block, Const, ConstExpr, Flags, Global, GlobalId, GlobalKind, Inst, Interner, Linkage, Module, Opcode, Type,
    TypeKind, UnnamedAddr, Value, Variable,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::debug;

const LEAST_CASES: usize = 3;
/// The least share of a table's entries that must be cases, in percent.
const LEAST_DENSITY: i128 = 40;
const MAX_PHIS: usize = 4;

/// A table that a function reads. Until it is added, `placeholder` stands for its address.
pub(crate) struct Table {
    placeholder: Value,
    element: Type,
    entries: Vec<Entry>,
}

/// A constant that means the same outside its function.
#[derive(Clone, Copy)]
enum Entry {
    Number(Const<'static>),
    Address(GlobalId, i64),
}

fn entry(editor: &Editor, value: Value) -> Option<Entry> {
    Some(Entry::Number(match editor.view().constant(value)? {
        Const::Int(bits) => Const::Int(bits),
        Const::Float(bits) => Const::Float(bits),
        Const::Zero | Const::Undef | Const::Poison => Const::Zero,
        _ => {
            let (base, offset) = editor.strip_offsets(value);
            return base.as_global().filter(|&id| editor.module[id].tls.is_none()).map(|id| Entry::Address(id, offset));
        }
    }))
}

/// Gives the number of switches that it has removed.
pub(crate) fn run(editor: &mut Editor, tables: &mut Vec<Table>) -> u64 {
    let is_allowed = editor.view().function_attrs().string("no-jump-tables").is_none_or(|value| value != b"true");
    editor.body.blocks().filter(|&block| is_allowed && convert(editor, block, tables).is_some()).count() as u64
}

fn convert(editor: &mut Editor, head: Block, tables: &mut Vec<Table>) -> Option<()> {
    let (view, switch) = (editor.view(), editor.terminator(head));
    (view[switch].opcode == Opcode::Switch && view.cases(switch).count() >= LEAST_CASES).then_some(())?;
    let (value, default) = (editor.operand(switch, 0), view.operands(switch)[1].as_block()?);
    // Where an edge leads past an empty block, and what it then comes from.
    let arrival = |target: Block| match editor
        .jump_target(target)
        .filter(|_| view.first_inst(target) == view.last_inst(target))
    {
        Some(join) => (join, target),
        None => (target, head),
    };
    let (join, _) = arrival(view.cases(switch).next()?.1);
    let phis: Vec<Inst> = view.phis(join).take(MAX_PHIS + 1).collect();
    (view.cases(switch).all(|(_, target)| arrival(target).0 == join) && (1..=MAX_PHIS).contains(&phis.len()))
        .then_some(())?;
    let numbers: Vec<i128> =
        view.cases(switch).map(|(case, _)| view.as_i64(case).map(i128::from)).collect::<Option<_>>()?;
    let (least, count) = (*numbers.iter().min()?, numbers.iter().max()? - numbers.iter().min()? + 1);
    let index_type = view.type_of(value);
    (100 * numbers.len() as i128 >= LEAST_DENSITY * count && (count as u128) < low_bits(index_type.int_bits()?))
        .then_some(())?;
    let mut columns = Vec::new();
    for &phi in &phis {
        let (ty, inputs) =
            (view[phi].ty, view.incoming(phi).map(|(value, from)| (from, value)).collect::<FxHashMap<_, _>>());
        let constant = |target| {
            inputs
                .get(&arrival(target).1)
                .copied()
                .filter(|&value| arrival(target).0 == join && entry(editor, value).is_some())
        };
        let hole = if editor.is_unreachable(default) || numbers.len() as i128 == count {
            Value::poison(ty)
        } else {
            constant(default)?
        };
        let mut entries = vec![hole; count as usize];
        for (number, (_, target)) in numbers.iter().zip(view.cases(switch)) {
            entries[(number - least) as usize] = constant(target)?;
        }
        (ty.is_scalar() && view.store_size(ty) <= 8).then(|| columns.push(entries))?;
    }
    let mut skipped: Vec<Block> =
        view.cases(switch).map(|(_, target)| target).filter(|&target| target != join).collect();
    skipped.dedup();
    skipped.into_iter().for_each(|block| debug::forget_block(editor, block, join));
    let lookup = editor.body.add_block();
    let jump = editor.add_jump(lookup, join, switch);
    let builder = &mut editor.before(switch);
    let (index, bound) = (
        builder.with_constant(Opcode::Add, value, (least as i64).wrapping_neg(), Flags::NONE),
        builder.int(index_type, count as i64),
    );
    let is_inside = builder.compare(Predicate::Ult, index, bound);
    editor.set_terminator(switch, Opcode::Br, &[is_inside, lookup.into(), default.into()]);
    for (phi, entries) in phis.into_iter().zip(columns) {
        let ty = editor.body[phi].ty;
        let value = compute(&mut editor.before(jump), ty, index, &entries)
            .unwrap_or_else(|| load(&mut editor.before(jump), ty, index, entries, tables));
        editor.add_inputs(phi, &[value, lookup.into()]);
    }
    Some(())
}

/// The entry at `index`, if the entries are all one, or lie on a line, or fit a word together.
fn compute(builder: &mut Before, ty: Type, index: Value, entries: &[Value]) -> Option<Value> {
    let defined = || (0..).zip(entries).filter(|(_, entry)| !entry.is_undefined());
    let first = defined().next().map_or(entries[0], |(_, &entry)| entry);
    if defined().all(|(_, &entry)| entry == first) {
        return Some(first);
    }
    let (width, view) = (ty.int_bits()?, builder.view());
    let numbers: Vec<(u64, u64)> =
        defined().map(|(index, &entry)| Some((index, view.as_u64(entry)?))).collect::<Option<_>>()?;
    let (start, step) = (numbers[0].1, numbers[1].1.wrapping_sub(numbers[0].1));
    let is_on_line = |&(index, number): &(u64, u64)| {
        u128::from(start.wrapping_add(step.wrapping_mul(index)) ^ number) & low_bits(width) == 0
    };
    if numbers.iter().all(is_on_line) {
        let index = builder.resize(Opcode::ZExt, index, ty);
        let product = builder.with_constant(Opcode::Mul, index, step as i64, Flags::NONE);
        return Some(builder.with_constant(Opcode::Add, product, start as i64, Flags::NONE));
    }
    let word = builder.word();
    (entries.len() as u64 * u64::from(width) <= word.int_bits()?.into()).then_some(())?;
    let packed = builder
        .int(word, numbers.iter().fold(0, |all, &(index, number)| all | number << (index * u64::from(width))) as i64);
    let index = builder.resize(Opcode::ZExt, index, word);
    let amount = builder.with_constant(Opcode::Mul, index, width.into(), Flags::NUW);
    let field = builder.binary(Opcode::LShr, packed, amount, Flags::NONE);
    Some(builder.resize(Opcode::ZExt, field, ty))
}

fn load(builder: &mut Before, ty: Type, index: Value, entries: Vec<Value>, tables: &mut Vec<Table>) -> Value {
    let entries = entries.into_iter().filter_map(|value| entry(builder.editor, value)).collect();
    // No input can hold this constant, since the function has no such label.
    let label = extant_ir::Label(u32::MAX - tables.len() as u32);
    let owner = builder.editor.body.id();
    let placeholder = builder.interner().constant(Type::PTR, Const::BlockAddress(owner, label));
    tables.push(Table { placeholder, element: ty, entries });
    let (index, align) = (builder.resize(Opcode::ZExt, index, builder.word()), builder.view().abi_align(ty));
    let address = builder.element(placeholder, ty, index, Flags::INBOUNDS | Flags::NUSW | Flags::NUW);
    builder.load(ty, address, align)
}

impl Table {
    /// The globals whose addresses it holds.
    pub fn globals(&self) -> impl Iterator<Item = GlobalId> {
        self.entries.iter().filter_map(|entry| if let Entry::Address(id, _) = *entry { Some(id) } else { None })
    }

    /// Its placeholder, and its entries as one constant.
    pub fn contents(&self, interner: &mut Interner) -> (Value, Value) {
        let word = Type::int(interner.view().layout().pointer_bits());
        let mut constant = |&entry: &Entry| match entry {
            Entry::Number(number) => interner.constant(self.element, number),
            Entry::Address(id, 0) => id.into(),
            Entry::Address(id, offset) => {
                let operands = &[id.into(), interner.int(word, offset)];
                let sum = ConstExpr { source_type: Type::I8, ..ConstExpr::new(Opcode::GetElementPtr, operands) };
                interner.constant(self.element, Const::Expr(sum))
            }
        };
        let entries: Vec<Value> = self.entries.iter().map(&mut constant).collect();
        let ty = interner.ty(TypeKind::Array(self.element, entries.len() as u64));
        (self.placeholder, interner.constant(ty, Const::Aggregate(&entries)))
    }

    /// Makes the table a variable of `module`, and gives its placeholder and its address. `names` are those that are taken.
    pub fn add_to(self, module: &mut Module, names: &FxHashSet<Box<[u8]>>) -> (Value, Value) {
        let contents = self.contents(&mut module.interner()).1;
        let (ty, initializer) = (module.view().type_of(contents), Some(contents));
        let kind = GlobalKind::Variable(Variable { initializer, constant: true, ..Variable::default() });
        let mut name = format!("switch.table.{}", module.globals.len());
        while names.contains(name.as_bytes()) {
            name.push('.');
        }
        let (linkage, unnamed_addr) = (Linkage::Private, Some(UnnamedAddr::Global));
        let table = Global { linkage, unnamed_addr, dso_local: true, ..Global::new(name.as_bytes(), ty, kind) };
        (self.placeholder, module.globals.push(table).into())
    }
}
