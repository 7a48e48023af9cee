//! Finds the symbols that an object lacks, and adds the atoms that a linker would: room for common symbols, slots for
//! addresses, stubs for far and indirect functions, and the indices of thread-local variables.

use std::mem::take;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::host::{Host, locate_thread_local};
use super::thread_locals;
use super::x86_64::{self as machine, Need};
use crate::{
    Atom, Binding, Contents, Error, Fixup, Label, Object, Role, Section, SectionKind, Symbol, SymbolId, SymbolKind,
    Target, Value,
};

/// In bytes.
pub const WORD: u8 = size_of::<usize>() as u8;
/// How many missing symbols an error lists.
const MOST_NAMED: usize = 10;

/// A function that glibc links statically into each program, because it passes that program's `__dso_handle` on.
struct Wrapper {
    name: &'static [u8],
    callee: &'static [u8],
    /// How many arguments it passes on. Nulls follow them.
    arguments: usize,
    handle_position: usize,
}

const WRAPPERS: [Wrapper; 3] = [
    Wrapper { name: b"atexit", callee: b"__cxa_atexit", arguments: 1, handle_position: 2 },
    Wrapper { name: b"at_quick_exit", callee: b"__cxa_at_quick_exit", arguments: 1, handle_position: 1 },
    Wrapper { name: b"pthread_atfork", callee: b"__register_atfork", arguments: 3, handle_position: 3 },
];

/// What binding found and added.
pub struct Bound {
    /// The addresses of the symbols that are outside the object.
    pub outside: FxHashMap<SymbolId, usize>,
    /// `__dso_handle`.
    pub handle: SymbolId,
    /// The start of the unwind table.
    pub eh_frame: Option<SymbolId>,
    /// Stands for the address of the image's `ThreadLocals`, if its code needs that.
    pub thread_locals: Option<SymbolId>,
    /// The slots through which indirect functions jump.
    pub resolver_slots: Vec<Target>,
}

pub fn bind(object: &mut Object, given: &dyn Fn(&[u8]) -> Option<usize>, host: &mut Host) -> Result<Bound, Error> {
    object.atoms.retain(|atom| atom.section.kind.loaded);
    let eh_frame = add_terminated_eh_frame(object)?;
    let handle = object.import(b"__dso_handle"[..].into());
    let bound = Bound { outside: FxHashMap::default(), handle, eh_frame, thread_locals: None, resolver_slots: vec![] };
    let mut binder = Binder { object, bound, stubs: FxHashMap::default(), indices: FxHashMap::default() };
    binder.define_own_symbols();
    binder.find_outside_symbols(given, host)?;
    for index in 0..binder.object.atoms.len() {
        let mut fixups = take(&mut binder.object.atoms[index].fixups);
        let owner = binder.object.atoms[index].owner();
        fixups.iter_mut().try_for_each(|fixup| binder.redirect(fixup)).map_err(|message| Error::at(owner, message))?;
        binder.object.atoms[index].fixups = fixups;
    }
    Ok(binder.bound)
}

fn add_terminated_eh_frame(object: &mut Object) -> Result<Option<SymbolId>, Error> {
    let before = object.atoms.len();
    object.add_eh_frame()?;
    Ok(object.atoms.get_mut(before).and_then(|table| {
        table.trailing_zeros += 4;
        table.symbol
    }))
}

struct Binder<'a> {
    object: &'a mut Object,
    bound: Bound,
    /// The stub of each outside function that is called.
    stubs: FxHashMap<SymbolId, SymbolId>,
    /// The index of each thread-local variable, and that of the start of them all.
    indices: FxHashMap<Option<SymbolId>, SymbolId>,
}

impl Binder<'_> {
    fn define(&mut self, symbol: SymbolId, mut atom: Atom) {
        self.object.symbols[symbol].value = Value::Defined;
        atom.symbol = Some(symbol);
        self.object.atoms.push(atom);
    }

    fn define_zeros(&mut self, symbol: SymbolId, size: u64, align: u64) {
        let section = Section::new(b".bss", SectionKind::DATA.holding(Contents::Zeros));
        self.define(symbol, Atom { trailing_zeros: size, ..Atom::new(section, align) });
    }

    /// The word that holds the address of `symbol`.
    fn slot(&mut self, symbol: SymbolId) -> Target {
        let label = Label::sole(symbol, Role::Pointer);
        self.object.define_pointer(label);
        Target::Label(label)
    }

    /// Defines `stub` as code that sets these arguments and goes on to `callee`.
    fn define_stub(&mut self, stub: SymbolId, arguments: &[(usize, Option<Target>)], callee: SymbolId) {
        let mut code = Atom::new(Section::new(b".plt", SectionKind::CODE), 8);
        arguments.iter().for_each(|&(position, target)| machine::set_argument(&mut code, position, target));
        machine::jump_through(&mut code, self.slot(callee));
        self.define(stub, code);
    }

    fn define_own_symbols(&mut self) {
        for id in (0..self.object.symbols.len() as u32).map(SymbolId) {
            let Symbol { kind, value, size, .. } = self.object.symbols[id];
            match (kind, value) {
                (_, Value::Undefined) if id == self.bound.handle => self.define_zeros(id, WORD.into(), WORD.into()),
                (_, Value::Common { align }) => self.define_zeros(id, size.unwrap_or(1), align),
                (SymbolKind::IndirectFunction, Value::Alias { .. }) => {
                    let resolver = self.object.add_nameless_symbol(value);
                    self.define_stub(id, &[], resolver);
                    let slot = self.slot(resolver);
                    self.bound.resolver_slots.push(slot);
                }
                _ => {}
            }
        }
    }

    /// The symbols that something refers to and nothing defines, in order.
    fn wanted_symbols(&self) -> Vec<SymbolId> {
        let mut used = EntitySet::new();
        for atom in &self.object.atoms {
            let in_data = atom.references.iter().flat_map(|word| [word.target].into_iter().chain(word.base));
            for target in atom.fixups.iter().map(|fixup| fixup.target).chain(in_data) {
                if let Target::Symbol(symbol) = target {
                    used.insert(symbol);
                }
            }
        }
        used.iter().filter(|&id| self.object.symbols[id].value == Value::Undefined).collect()
    }

    fn find_outside_symbols(&mut self, given: &dyn Fn(&[u8]) -> Option<usize>, host: &mut Host) -> Result<(), Error> {
        let mut missing = Vec::new();
        for id in self.wanted_symbols() {
            let Symbol { name, binding, .. } = &self.object.symbols[id];
            let wrapper = WRAPPERS.iter().find(|wrapper| *wrapper.name == **name).filter(|_| given(name).is_none());
            let found = match (wrapper, &**name) {
                (Some(wrapper), _) => host.find(wrapper.callee),
                (_, b"__tls_get_addr") => Some(thread_locals::address_of as *const () as usize),
                _ => given(name).or_else(|| host.find(name)),
            };
            let Some(address) = found.or((*binding == Binding::Weak).then_some(0)) else {
                missing.push(id);
                continue;
            };
            let outside = wrapper.map_or(id, |wrapper| self.define_wrapper(id, wrapper));
            self.bound.outside.insert(outside, address);
        }
        if missing.is_empty() { Ok(()) } else { Err(self.report(&missing)) }
    }

    /// Returns the symbol of the function that it wraps.
    fn define_wrapper(&mut self, symbol: SymbolId, wrapper: &Wrapper) -> SymbolId {
        let callee = self.object.add_nameless_symbol(Value::Undefined);
        let nulls = (wrapper.arguments..wrapper.handle_position).map(|position| (position, None));
        let handle = (wrapper.handle_position, Some(Target::Symbol(self.bound.handle)));
        self.define_stub(symbol, &nulls.chain([handle]).collect::<Vec<_>>(), callee);
        callee
    }

    fn report(&self, missing: &[SymbolId]) -> Error {
        let quoted = |&id: &SymbolId| format!("`{}`", self.object.symbols[id].name.escape_ascii());
        let names = missing.iter().take(MOST_NAMED).map(quoted).collect::<Vec<_>>().join(", ");
        let message = match missing.len() {
            1 => format!("undefined symbol {names}"),
            ..=MOST_NAMED => format!("undefined symbols {names}"),
            count => format!("undefined symbols {names} and {} more", count - MOST_NAMED),
        };
        Error::at(missing.first().copied(), message)
    }

    /// Leaves a fixup that needs only an address.
    fn redirect(&mut self, fixup: &mut Fixup) -> Result<(), String> {
        let relocation = fixup.kind.relocation;
        let unsupported = || format!("relocation {relocation:?} is not supported in memory");
        (fixup.kind, fixup.target) = match (machine::need(fixup.kind).ok_or_else(unsupported)?, fixup.target) {
            (Need::Nothing, _) => return Ok(()),
            (Need::Call, Target::Symbol(callee)) if self.bound.outside.contains_key(&callee) => {
                (&machine::DISTANCE, self.stub(callee))
            }
            (Need::Call, near) => (&machine::DISTANCE, near),
            (Need::Slot, Target::Symbol(symbol)) => (&machine::DISTANCE, self.slot(symbol)),
            (Need::VariableIndex, Target::Symbol(variable)) => (&machine::DISTANCE, self.index(Some(variable))?),
            (Need::ObjectIndex, _) => (&machine::DISTANCE, self.index(None)?),
            (Need::ThreadOffset, variable) => (&machine::OFFSET, variable),
            (Need::Slot | Need::VariableIndex, _) => return Err(unsupported()),
        };
        Ok(())
    }

    fn stub(&mut self, callee: SymbolId) -> Target {
        if !self.stubs.contains_key(&callee) {
            let stub = self.object.add_nameless_symbol(Value::Defined);
            self.define_stub(stub, &[], callee);
            self.stubs.insert(callee, stub);
        }
        Target::Symbol(self.stubs[&callee])
    }

    /// The [`thread_locals::Index`] of a variable, or of the start of the object's own.
    fn index(&mut self, variable: Option<SymbolId>) -> Result<Target, String> {
        if let Some(&index) = self.indices.get(&variable) {
            return Ok(Target::Symbol(index));
        }
        let mut words = Atom::new(Section::new(b".data.rel.ro", SectionKind::DATA), WORD.into());
        if let Some((id, &address)) = variable.and_then(|id| Some((id, self.bound.outside.get(&id)?))) {
            let name = self.object.symbols[id].name.escape_ascii();
            let [library, offset] =
                locate_thread_local(address).ok_or_else(|| format!("no library has a thread-local `{name}`"))?;
            [library, offset, 0].into_iter().for_each(|word| words.push_number(WORD, word as u64));
        } else {
            let own = self.bound.thread_locals.unwrap_or_else(|| self.object.add_nameless_symbol(Value::Undefined));
            self.bound.thread_locals = Some(own);
            words.push_number(WORD, 0);
            match variable {
                Some(variable) => words.push_reference(WORD, Target::Symbol(variable), None, 0),
                None => words.push_number(WORD, 0),
            }
            words.push_reference(WORD, Target::Symbol(own), None, 0);
        }
        let index = self.object.add_nameless_symbol(Value::Defined);
        self.define(index, words);
        self.indices.insert(variable, index);
        Ok(Target::Symbol(index))
    }
}
