//! What a module says to the tools and not to the program: `llvm.global_ctors`, `llvm.used`, comdats and the like.

use extant_ir::{
    ComdatKind, EntityRef, Error, Global, GlobalId, Intrinsic, Linkage, MdKind, Module, Pos, Result, Value, View,
};
use extant_object::{Atom, Binding, Contents, Group, GroupId, Object, Section, SectionKind, Style, Target};
use rustc_hash::FxHashMap;

use super::address::{evaluate, global_of};

const DEFAULT_PRIORITY: u64 = 65535;

/// Whether a variable only instructs the compiler, and is not part of the program.
pub(super) fn is_directive(global: &Global) -> bool {
    matches!(&*global.name, b"llvm.used" | b"llvm.compiler.used" | b"llvm.global_ctors" | b"llvm.global_dtors")
        || (global.as_variable().is_some() && global.section.as_deref() == Some(b"llvm.metadata"))
}

/// The elements of the array `name`, and where it is.
fn list<'a>(module: &'a Module, name: &[u8]) -> impl Iterator<Item = (Value, Pos)> + use<'a> {
    let view = module.view();
    let array = module.find_global(name).and_then(|id| Some((module[id].as_variable()?.initializer?, module[id].pos)));
    array.filter(|(array, _)| !array.is_zero()).into_iter().flat_map(move |(array, pos)| {
        (0..view.member_count(view.type_of(array))).map_while(move |index| Some((view.member(array, index)?, pos)))
    })
}

/// The global that a constant points into.
pub(super) fn pointee(view: View<'_>, pointer: Value) -> Option<GlobalId> {
    if let Target::Symbol(symbol) = evaluate(view, pointer).ok()?.target? { Some(global_of(symbol)) } else { None }
}

/// For each global, whether the linker must keep it though nothing refers to it.
pub(super) fn retained_globals(module: &Module) -> Vec<bool> {
    // `!associated` asks to live at least as long as another global.
    let mut retained: Vec<_> =
        module.globals.values().map(|global| global.has_attachment(MdKind::Associated)).collect();
    for global in list(module, b"llvm.used").filter_map(|(pointer, _)| pointee(module.view(), pointer)) {
        retained[global.index()] = true;
    }
    retained
}

/// Adds a group for each comdat, at the same index.
pub(super) fn add_groups(module: &Module, object: &mut Object) -> Result<()> {
    if module.comdats.is_empty() {
        return Ok(());
    }
    let named = object.symbols.iter().filter(|(_, symbol)| symbol.binding != Binding::Private);
    let symbols: FxHashMap<&[u8], _> = named.map(|(id, symbol)| (&*symbol.name, id)).collect();
    for (id, comdat) in &module.comdats {
        if !matches!(comdat.kind, ComdatKind::Any | ComdatKind::NoDeduplicate) {
            let pos = module.globals.values().find(|global| global.comdat == Some(id)).map_or(Pos::NONE, |g| g.pos);
            return Err(Error::new(pos, "ELF has only the comdat kinds `any` and `nodeduplicate`"));
        }
        let name = comdat.name.strip_prefix(&[1]).unwrap_or(&comdat.name);
        let deduplicate = comdat.kind == ComdatKind::Any;
        object.groups.push(Group { name: name.into(), symbol: symbols.get(name).copied(), deduplicate });
    }
    Ok(())
}

/// Adds the tables of functions that run before `main` and after it.
pub(super) fn add_constructors(module: &Module, object: &mut Object) -> Result<()> {
    let tables: [(&[u8], &[u8], _); 2] = [
        (b"llvm.global_ctors", b".init_array", Contents::Initializers),
        (b"llvm.global_dtors", b".fini_array", Contents::Finalizers),
    ];
    for (name, section_name, contents) in tables {
        for (entry, pos) in list(module, name) {
            let section = Section::new(section_name, SectionKind::DATA.holding(contents));
            add_constructor(module, entry, section, object).map_err(|message| Error::new(pos, message))?;
        }
    }
    Ok(())
}

fn add_constructor(
    module: &Module,
    entry: Value,
    mut section: Section,
    object: &mut Object,
) -> Result<(), &'static str> {
    let view = module.view();
    let (Some(priority), Some(function)) = (view.member(entry, 0).and_then(|p| view.as_u64(p)), view.member(entry, 1))
    else {
        return Err("each entry must hold a priority and a function");
    };
    let function = evaluate(view, function)?;
    let Some(target) = function.target else { return Ok(()) };
    // The entry goes wherever the global that it initializes goes.
    if let Some(key) = view.member(entry, 2).and_then(|key| pointee(view, key)).map(|key| &module[key]) {
        if key.is_declaration() || key.linkage == Linkage::AvailableExternally {
            return Ok(());
        }
        section.group = group_of(key);
    }
    if priority < DEFAULT_PRIORITY {
        section = section.with_suffix(priority.to_string().as_bytes());
    }
    let size = object.machine.pointer_size;
    let mut atom = Atom::new(section, size.into());
    atom.push_reference(size, target, None, function.offset());
    object.add_atom(atom);
    Ok(())
}

/// Adds the names and command lines of the compilers, and the note that only trampolines need an executable stack.
pub(super) fn add_notes(module: &Module, object: &mut Object) -> Result<()> {
    let for_linker = ["llvm.dependent-libraries", "llvm.linker.options"];
    if let Some(name) = for_linker.iter().find(|name| !module.named(name).is_empty()) {
        return Err(Error::new(Pos::NONE, format!("`!{name}` is not supported")));
    }
    let view = module.view();
    let strings = |name| module.named(name).iter().filter_map(|&node| view.md_string(*view.md_tuple(node).first()?));
    let own_name = concat!("extant ", env!("CARGO_PKG_VERSION")).as_bytes();
    object.producers.extend(strings("llvm.ident").chain([own_name]).map(Into::into));
    for command in strings("llvm.commandline") {
        let section = Section::new(b".GCC.command.line", SectionKind::UNLOADED.holding(Contents::Strings(1)));
        let mut atom = Atom::new(section, 1);
        atom.push_bytes(&[command, b"\0"].concat(), Style::Text);
        object.add_atom(atom);
    }
    let writes_code =
        |global: &Global| global.as_function().is_some_and(|own| own.intrinsic == Some(Intrinsic::InitTrampoline));
    let stack = SectionKind { executable: module.globals.values().any(writes_code), ..SectionKind::UNLOADED };
    object.add_atom(Atom::new(Section::new(b".note.GNU-stack", stack), 1));
    Ok(())
}

/// The words by which `-fsanitize=function` finds a function's type. They end where its `code` starts.
pub(super) fn type_signature(ir: View<'_>, code: &Atom) -> Option<Atom> {
    const WORD: u8 = 4;
    let words = ir.md_tuple(ir.body.function_attachment(MdKind::FuncSanitize)?);
    let mut atom = Atom::new(code.section.clone(), code.align);
    let size = words.len() as u64 * u64::from(WORD);
    atom.trailing_zeros = size.next_multiple_of(code.align) - size;
    words.iter().for_each(|&word| atom.push_number(WORD, ir.md_u64(word).unwrap_or(0)));
    Some(atom)
}

pub(super) fn group_of(global: &Global) -> Option<GroupId> {
    global.comdat.map(|comdat| GroupId(comdat.index() as u32))
}
