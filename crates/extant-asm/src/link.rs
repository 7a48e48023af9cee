//! Adds assembled [`Unit`]s to an object: their names become symbols, and their fragments atoms.

use std::ops::Range;

use extant_object::{
    Atom, Binding, Fixup, Group, GroupId, Label, Object, Reference, Role, Section, Style, Symbol, SymbolId, SymbolKind,
    Target, Value,
};
use rustc_hash::FxHashSet;

use super::unit::{Declaration, Field, Fragment, Holder, NamedSection, Place, Referent, Unit};
use super::{frames, template};

/// A statement of inline assembly that has fixups, symbols or other sections.
#[derive(Debug)]
pub struct Inlined {
    /// Where it is in its function.
    pub offset: u32,
    /// What it was assembled to.
    pub unit: Unit,
    /// The addresses among its operands.
    pub operands: Vec<(Target, i64)>,
}

/// What can be decided only when all of a module's assembly is known.
#[derive(Default)]
pub struct Linker {
    mentioned: Vec<SymbolId>,
    exported: FxHashSet<SymbolId>,
    /// Each symbol that `.set` puts at an offset from another.
    aliases: Vec<(SymbolId, SymbolId, i64)>,
    /// A symbol, and its name with a version.
    versions: Vec<(SymbolId, String)>,
}

impl Linker {
    /// Adds a module's `asm`.
    pub fn add_module(&mut self, unit: Unit, object: &mut Object) -> Result<(), String> {
        let atoms = self.add(unit, None, &[], object)?;
        atoms.into_iter().for_each(|atom| object.add_atom(atom));
        Ok(())
    }

    /// Completes `code` with one of its statements. Returns the atoms for any other sections.
    pub fn add_statement(
        &mut self,
        inlined: Inlined,
        code: &mut Atom,
        object: &mut Object,
    ) -> Result<Vec<Atom>, String> {
        self.add(inlined.unit, Some((code, inlined.offset)), &inlined.operands, object)
    }

    fn add(
        &mut self,
        mut unit: Unit,
        function: Option<(&mut Atom, u32)>,
        operands: &[(Target, i64)],
        object: &mut Object,
    ) -> Result<Vec<Atom>, String> {
        for label in std::mem::take(&mut unit.guarded) {
            let id = object.symbol_named(label.as_bytes());
            if object.symbols[id].value != Value::Undefined {
                unit.drop_definition(&label)?;
            }
        }
        let own_group = function.as_ref().and_then(|(code, _)| code.section.group);
        let mut made: Vec<Atom> =
            unit.fragments.iter().filter_map(|fragment| new_atom(fragment, own_group, object)).collect();
        let placements = function.into_iter().chain(made.iter_mut().map(|atom| (atom, 0))).collect();
        let mut joiner = Joiner { linker: self, object, placements, operands };
        for (name, declaration) in unit.declarations {
            joiner.declare(&name, declaration)?;
        }
        for (index, fragment) in unit.fragments.into_iter().enumerate() {
            fragment.fields.into_iter().for_each(|field| joiner.add_field(index, field));
            let ((atom, start), machine) = (&mut joiner.placements[index], joiner.object.machine);
            for Range { start: first, end } in fragment.literals {
                let position = atom.literals.partition_point(|earlier| earlier.start < *start + first);
                atom.literals.insert(position, *start + first..*start + end);
            }
            match fragment.section {
                Some(_) => frames::add_procedures(atom, &fragment.frame_directives, machine)?,
                None => frames::amend_function(atom, *start, &fragment.frame_directives, machine)?,
            }
        }
        Ok(made)
    }

    /// Settles the symbols, once the object has all its atoms.
    pub fn finish(self, needs_listing: bool, object: &mut Object) -> Result<(), String> {
        let symbols = &mut object.symbols;
        for &(alias, target, step) in &self.aliases {
            let Symbol { value, kind, size, .. } = symbols[target];
            let (base, offset) = match value {
                Value::Defined => (target, 0),
                Value::Alias { base, offset } | Value::Label { base, offset } => (base, offset),
                _ => return Err(format!("`.set` needs a definition of `{}`", symbols[target].name.escape_ascii())),
            };
            define(&mut symbols[alias], base, offset.wrapping_add(step))?;
            let symbol = &mut symbols[alias];
            (symbol.kind, symbol.size) =
                (if symbol.kind == SymbolKind::Unknown { kind } else { symbol.kind }, symbol.size.or(size));
        }
        for &id in &self.mentioned {
            let (symbol, is_exported) = (&mut symbols[id], self.exported.contains(&id));
            match (symbol.value, symbol.name.starts_with(b".L")) {
                (Value::Undefined, true) => {
                    return Err(format!("the label `{}` is not defined", symbol.name.escape_ascii()));
                }
                (Value::Label { .. }, true) if !is_exported => symbol.binding = Binding::Private,
                (Value::Label { .. }, false) if !is_exported => symbol.binding = Binding::Local,
                _ => {}
            }
        }
        // Assembly output keeps the `.symver` directive instead.
        self.versions.iter().filter(|_| !needs_listing).try_for_each(|(id, name)| add_version(*id, name, object))
    }
}

impl Unit {
    /// Empties the fragment that holds `label`, which must be there for nothing else.
    fn drop_definition(&mut self, label: &str) -> Result<(), String> {
        let home = |declaration: &Declaration| match declaration {
            Declaration::At(Referent::Place(place), _) => Some(place.fragment),
            _ => None,
        };
        let own = self.declarations.iter().find_map(|(name, declaration)| home(declaration).filter(|_| name == label));
        self.declarations.retain(|(name, _)| name != label);
        let is_alone = |&index: &usize| {
            self.fragments[index].section.as_ref().is_some_and(|section| section.group.is_some())
                && self.declarations.iter().all(|(_, other)| home(other) != Some(index))
        };
        let index = own
            .filter(is_alone)
            .ok_or_else(|| format!("`.ifndef {label}` around more than a comdat of that label is not supported"))?;
        self.fragments[index] =
            Fragment { section: self.fragments[index].section.take(), align: 1, ..Fragment::default() };
        Ok(())
    }
}

/// Joins one unit to the object.
struct Joiner<'a> {
    linker: &'a mut Linker,
    object: &'a mut Object,
    /// The atom that holds each fragment, and where in it.
    placements: Vec<(&'a mut Atom, u32)>,
    operands: &'a [(Target, i64)],
}

impl Joiner<'_> {
    fn symbol(&mut self, name: &str) -> SymbolId {
        let id = self.object.symbol_named(name.as_bytes());
        self.linker.mentioned.push(id);
        id
    }

    /// The symbol of the atom that holds `place`, and the offset in that.
    fn locate(&self, place: Place) -> (SymbolId, u32) {
        let (atom, start) = &self.placements[place.fragment];
        (atom.symbol.expect("each of these atoms has a symbol"), start + place.offset)
    }

    fn target(&mut self, referent: Referent) -> (Target, i64) {
        match referent {
            Referent::Name(name) => match template::placeholder_index(&name).and_then(|index| self.operands.get(index))
            {
                Some(&operand) => operand,
                None => (Target::Symbol(self.symbol(&name)), 0),
            },
            Referent::Place(place) => {
                let (owner, offset) = self.locate(place);
                let label = Label { owner, role: Role::Instruction, number: offset };
                self.placements[place.fragment].0.labels.push((label, offset));
                (Target::Label(label), 0)
            }
        }
    }

    fn add_field(&mut self, fragment: usize, field: Field) {
        let (target, extra) = self.target(field.target);
        let (offset, addend) = (self.placements[fragment].1 + field.offset, field.addend.wrapping_add(extra));
        match field.holder {
            Holder::Instruction(kind) => {
                self.placements[fragment].0.fixups.push(Fixup { offset, kind, target, addend })
            }
            Holder::Data(size, base) => {
                let (base, extra) = base.map(|base| self.target(base)).unzip();
                let addend = addend.wrapping_sub(extra.unwrap_or(0));
                self.placements[fragment].0.references.push(Reference { offset, size, target, base, addend });
            }
        }
    }

    fn declare(&mut self, name: &str, declaration: Declaration) -> Result<(), String> {
        let id = match template::placeholder_index(name).and_then(|index| self.operands.get(index)) {
            Some(&(Target::Symbol(id), _)) => id,
            _ => self.symbol(name),
        };
        let symbol = &mut self.object.symbols[id];
        match declaration {
            Declaration::At(Referent::Place(place), step) => {
                let (base, offset) = self.locate(place);
                let symbol = &mut self.object.symbols[id];
                if self.placements[place.fragment].0.section.kind.thread_local {
                    symbol.kind = SymbolKind::ThreadLocal;
                }
                define(symbol, base, step.wrapping_add(offset.into()))?;
            }
            Declaration::At(name, step) => match self.target(name) {
                (Target::Symbol(target), _) => self.linker.aliases.push((id, target, step)),
                _ => return Err("`.set` of this operand is not supported".into()),
            },
            Declaration::Global | Declaration::Weak => {
                let is_weak = matches!(declaration, Declaration::Weak) || symbol.binding == Binding::Weak;
                symbol.binding = if is_weak { Binding::Weak } else { Binding::Global };
                self.linker.exported.insert(id);
            }
            Declaration::Visibility(visibility) => symbol.visibility = visibility,
            Declaration::Kind(_) if symbol.kind == SymbolKind::ThreadLocal => {}
            Declaration::Kind(kind) => symbol.kind = kind,
            Declaration::Size(size) => symbol.size = Some(size),
            Declaration::Version(versioned) => self.linker.versions.push((id, versioned)),
        }
        Ok(())
    }
}

fn define(symbol: &mut Symbol, base: SymbolId, offset: i64) -> Result<(), String> {
    match std::mem::replace(&mut symbol.value, Value::Label { base, offset }) {
        Value::Undefined => Ok(()),
        _ => Err(format!("the symbol `{}` is defined twice", symbol.name.escape_ascii())),
    }
}

/// The atom for a fragment that has a section of its own.
fn new_atom(fragment: &Fragment, own_group: Option<GroupId>, object: &mut Object) -> Option<Atom> {
    let NamedSection { name, kind, group } = fragment.section.clone()?;
    let section = Section {
        group: group.and_then(|name| if name == "?" { own_group } else { Some(group_named(&name, object)) }),
        ..Section::named(name.into_bytes(), kind)
    };
    let owner = object.add_nameless_symbol(Value::Defined);
    let mut atom = Atom::new(section, fragment.align);
    (atom.symbol, atom.is_handwritten) = (Some(owner), true);
    atom.labels.push((Label::sole(owner, Role::Begin), 0));
    if kind.executable {
        atom.bytes = fragment.bytes.clone();
    } else {
        atom.push_bytes(&fragment.bytes, Style::Numbers(1));
    }
    Some(atom)
}

fn group_named(name: &str, object: &mut Object) -> GroupId {
    match object.groups.iter().position(|group| *group.name == *name.as_bytes()) {
        Some(index) => GroupId(index as u32),
        None => object.add_group(Group { name: name.as_bytes().into(), symbol: None, deduplicate: true }),
    }
}

/// A reference takes the versioned name, and a definition gets it as a second one.
fn add_version(id: SymbolId, versioned: &str, object: &mut Object) -> Result<(), String> {
    let symbols = &mut object.symbols;
    let renamed = Symbol { name: versioned.as_bytes().into(), ..symbols[id].clone() };
    match renamed.value {
        Value::Undefined => symbols[id] = renamed,
        Value::Defined => _ = symbols.push(Symbol { value: Value::Alias { base: id, offset: 0 }, ..renamed }),
        Value::Alias { .. } | Value::Label { .. } | Value::Absolute(_) => _ = symbols.push(renamed),
        Value::Common { .. } => return Err(format!("a `common` symbol cannot have the version `{versioned}`")),
    }
    Ok(())
}
