//! Turns a loop's store into `memset`, or its load and store into `memcpy`.

use extant_edit::alias::{Address, Aliases};
use extant_edit::bits::integer;
use extant_edit::build::{Build, is_plain_data};
use extant_edit::editor::Editor;
use extant_edit::loops::Outline;
use extant_ir::{Const, Flags, Inst, Intrinsic, Opcode, Type, Value};

/// Succeeds if it has changed the loop.
pub(crate) fn run(editor: &mut Editor, aliases: &Aliases, outline: &Outline) -> Option<()> {
    (outline.blocks.len() == 1 && !editor.limits.has_no_builtins && !editor.program.defines_transfers).then_some(())?;
    let test = outline.test(editor).filter(|test| test.is_countable(editor))?;
    let accesses: Vec<Inst> = outline
        .insts(editor)
        .filter(|&inst| editor.touches_memory(inst) && editor.view().intrinsic(inst) != Some(Intrinsic::Assume))
        .take(3)
        .collect();
    let (&store, loads) = accesses.split_last()?;
    (editor.body[store].opcode == Opcode::Store && accesses.iter().all(|&inst| editor.is_simple_access(inst)))
        .then_some(())?;
    let (view, value) = (editor.view(), editor.operand(store, 0));
    let size = Some(view.type_of(value)).filter(|&ty| is_plain_data(view, ty)).map(|ty| view.store_size(ty))?;
    let to = first_address(editor, outline, editor.operand(store, 1), size)?;
    let align = |inst: Inst| editor.body[inst].access().unwrap_or_default().align;
    let (source, aligns) = match *loads {
        [] if outline.is_invariant(editor, value) => (Err(repeated_byte(editor, value)?), vec![align(store)]),
        [load] if value == load.into() && editor.body[load].opcode == Opcode::Load => {
            let [target, source] = [store, load].map(|inst| aliases.accessed(editor, inst).object);
            (!aliases.objects.may_be_one(target, source)).then_some(())?;
            (Ok(first_address(editor, outline, editor.operand(load, 0), size)?), vec![align(store), align(load)])
        }
        _ => return None,
    };
    let builder = &mut editor.before(editor.terminator(outline.preheader));
    let trips = test.trips(builder);
    let (length, to) = (builder.with_constant(Opcode::Mul, trips, size as i64, Flags::NONE), builder.pointer_to(to));
    let (intrinsic, from) = match source {
        Ok(from) => (Intrinsic::Memcpy, builder.pointer_to(from)),
        Err(Ok(byte)) => (Intrinsic::Memset, builder.int(Type::I8, byte.into())),
        Err(Err(byte)) => (Intrinsic::Memset, byte),
    };
    let call = builder.transfer(intrinsic, [to, from], length, &aligns);
    call.as_inst().inspect(|&call| editor.body.copy_origin(store, call));
    editor.body.erase(store);
    Some(())
}

/// The byte that `value` consists of: a constant, or the value itself.
fn repeated_byte(editor: &Editor, value: Value) -> Option<Result<u8, Value>> {
    let view = editor.view();
    let bits = match view.constant(value) {
        _ if view.type_of(value) == Type::I8 => return Some(Err(value)),
        _ if value.is_zero() => 0,
        Some(Const::Float(bits)) => bits,
        _ => integer(view, value)?,
    };
    let bytes = &bits.to_le_bytes()[..view.store_size(view.type_of(value)) as usize];
    bytes.iter().all(|&byte| byte == bytes[0]).then_some(Ok(bytes[0]))
}

/// Where `pointer` is on the first trip, if it moves up by `size` on each.
fn first_address(editor: &Editor, outline: &Outline, pointer: Value, size: u64) -> Option<Address> {
    let (view, address) = (editor.view(), editor.address(pointer));
    (view.type_of(pointer) == Type::PTR).then_some(())?;
    match address.index {
        None => outline
            .counter(editor, address.base)
            .filter(|counter| counter.step == size as i64)
            .map(|counter| Address { base: counter.start, ..address }),
        Some((index, element)) => {
            let counter = outline
                .counter(editor, index)
                .filter(|_| view.bit_size(view.type_of(index)) == view.layout().pointer_bits().into())?;
            let moves_by_size = counter.step.checked_mul(view.alloc_size(element) as i64) == Some(size as i64);
            (moves_by_size && outline.is_invariant(editor, address.base))
                .then_some(Address { index: Some((counter.start, element)), ..address })
        }
    }
}
