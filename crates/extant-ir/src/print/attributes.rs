//! Attributes and their groups.

use rustc_hash::FxHashMap;

use super::Printer;
use super::names::Escaped;
use crate::{Attr, AttrSet, AttrSetId, AttrValue, spelling};

/// The text of each distinct set of function attributes, numbered in order of first use.
#[derive(Default)]
pub struct Groups(FxHashMap<String, usize>);

fn names(table: &[(&str, u64)], bits: u64, separator: &str) -> String {
    spelling::split_bits(table, bits).map(|(name, _)| name).collect::<Vec<_>>().join(separator)
}

fn memory_effects(bits: u64) -> String {
    let access = |location: usize| spelling::MEMORY_ACCESSES[(bits >> (2 * location) & 3) as usize];
    let locations = spelling::MEMORY_LOCATIONS.iter().enumerate();
    let usual = locations.clone().find(|(_, name)| name.is_empty()).map_or("none", |(index, _)| access(index));
    let unusual = locations
        .filter(|&(index, _)| access(index) != usual)
        .map(|(index, name)| format!("{name}: {}", access(index)));
    let first = (usual != "none" || bits == 0).then(|| usual.to_owned());
    first.into_iter().chain(unusual).collect::<Vec<_>>().join(", ")
}

fn captures(bits: u64) -> String {
    let parts = |bits| if bits == 0 { "none".to_owned() } else { names(spelling::CAPTURES, bits, ", ") };
    match (bits >> 4, bits & 0xf) {
        (anywhere, by_result) if anywhere == by_result => parts(anywhere),
        (0, by_result) => format!("ret: {}", parts(by_result)),
        (anywhere, by_result) => format!("{}, ret: {}", parts(anywhere), parts(by_result)),
    }
}

/// What follows the keyword of an attribute that carries `number`.
fn argument(attr: Attr, number: u64, in_group: bool) -> String {
    let (high, low) = (number >> 32, number as u32);
    match attr {
        Attr::Align | Attr::AlignStack if in_group => format!("={number}"),
        Attr::Align => format!(" {number}"),
        Attr::UwTable => if number == 1 { "(sync)" } else { "" }.to_owned(),
        Attr::AllocKind => format!("(\"{}\")", names(spelling::ALLOC_KINDS, number, ",")),
        Attr::AllocSize if low == u32::MAX => format!("({high})"),
        Attr::AllocSize | Attr::VScaleRange => format!("({high},{low})"),
        Attr::Captures => format!("({})", captures(number)),
        Attr::Memory => format!("({})", memory_effects(number)),
        Attr::NoFpClass => format!("({})", names(spelling::FLOAT_CLASSES, number, " ")),
        _ => format!("({number})"),
    }
}

impl Printer<'_> {
    /// The attributes of a parameter or a result, each after a space.
    pub fn attributes(&mut self, set: AttrSet) {
        self.keyword_attributes(set, false);
        self.string_attributes(set);
    }

    pub fn keyword_attributes(&mut self, set: AttrSet, in_group: bool) {
        for attr in set.keywords() {
            put!(self.out, " {attr}");
            match set.values(attr).next() {
                None => {}
                Some(AttrValue::Int(number)) => self.out.push_str(&argument(attr, number, in_group)),
                Some(AttrValue::Type(ty)) => put!(self.out, "({})", self.view.show(ty)),
                Some(AttrValue::Range(..)) => {
                    self.out.push('(');
                    self.commas(set.values(attr), |printer, range| printer.range(attr, range));
                    self.out.push(')');
                }
            }
        }
    }

    fn range(&mut self, attr: Attr, range: AttrValue) {
        let AttrValue::Range(low, high) = range else { return };
        match attr {
            Attr::Initializes => self.out.push('('),
            _ => put!(self.out, "{} ", self.view.show(self.view.type_of(low))),
        }
        self.commas([low, high], Self::signed);
        self.put_if(attr == Attr::Initializes, ")");
    }

    fn string_attributes(&mut self, set: AttrSet) {
        for (key, value) in set.strings() {
            put!(self.out, " \"{}\"", Escaped(key));
            if !value.is_empty() {
                put!(self.out, "=\"{}\"", Escaped(value));
            }
        }
    }

    /// The number of the group for `id`; none if the set is empty.
    pub fn group_number(&mut self, id: AttrSetId) -> Option<usize> {
        let set = Some(self.view.attrs(id)).filter(|set| !set.is_empty())?;
        let start = self.out.len();
        self.keyword_attributes(set, true);
        self.string_attributes(set);
        let next = self.groups.0.len();
        Some(*self.groups.0.entry(self.out.split_off(start)).or_insert(next))
    }

    /// A space and `#0`, unless the set is empty.
    pub fn group(&mut self, id: AttrSetId) {
        if let Some(number) = self.group_number(id) {
            put!(self.out, " #{number}");
        }
    }

    pub fn attribute_groups(&mut self) {
        let mut groups: Vec<_> = self.groups.0.drain().collect();
        groups.sort_by_key(|&(_, number)| number);
        self.put_if(!groups.is_empty(), "\n");
        for (text, number) in groups {
            put!(self.out, "attributes #{number} = {{{text} }}\n");
        }
    }
}
