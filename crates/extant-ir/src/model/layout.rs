//! Sizes, alignments and field offsets.

use smallvec::SmallVec;

use crate::model::pool::{Slot, Span};
use crate::{Interner, Module, Type, TypeKind, View};

/// An alignment: a power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No alignment.
    pub const ONE: Align = Align(0);

    /// The alignment of `bytes`, if that is a power of two up to LLVM's limit of 2³².
    pub const fn from_bytes(bytes: u64) -> Option<Align> {
        if bytes.is_power_of_two() && bytes <= 1 << 32 { Some(Align(bytes.ilog2() as u8)) } else { None }
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The base-2 logarithm of the alignment.
    #[inline]
    pub const fn log2(self) -> u8 {
        self.0
    }

    /// The first multiple of the alignment that is not under `offset`. It saturates.
    #[inline]
    pub const fn round_up(self, offset: u64) -> u64 {
        offset.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }

    fn natural(bits: u64) -> Align {
        Align(bits.div_ceil(8).next_power_of_two().ilog2() as u8)
    }
}

/// The alignments of one size of one class of type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    bits: u32,
    abi: Align,
    preferred: Align,
}

/// A parsed `target datalayout`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    big_endian: bool,
    /// By address space; the first is for space 0.
    pointers: Vec<(u32, Rule)>,
    integers: Vec<Rule>,
    floats: Vec<Rule>,
    vectors: Vec<Rule>,
    aggregate: Rule,
}

impl Default for DataLayout {
    fn default() -> Self {
        let rule = |bits, abi, preferred| Rule { bits, abi: Align::natural(abi), preferred: Align::natural(preferred) };
        DataLayout {
            text: String::new(),
            big_endian: false,
            pointers: vec![(0, rule(64, 64, 64))],
            integers: vec![rule(8, 8, 8), rule(16, 16, 16), rule(32, 32, 32), rule(64, 32, 64)],
            floats: Vec::new(),
            vectors: Vec::new(),
            aggregate: rule(0, 8, 64),
        }
    }
}

impl DataLayout {
    /// Parses a layout string. The error says what is wrong with it.
    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        for item in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(item).ok_or_else(|| format!("invalid item '{item}' in the data layout"))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, item: &str) -> Option<()> {
        let (letter, rest) = item.split_at_checked(1)?;
        // These flags say only what the optimiser may assume of a pointer.
        let rest = if letter == "p" { rest.trim_start_matches(['u', 'e']) } else { rest };
        let numbers = || -> Option<SmallVec<[u32; 5]>> {
            rest.split(':').map(|field| if field.is_empty() { Some(0) } else { field.parse().ok() }).collect()
        };
        let rule = |numbers: &[u32]| {
            let align = |bits: u32| Align::from_bytes(u64::from(bits / 8).max(1));
            let abi = *numbers.get(1)?;
            Some(Rule { bits: numbers[0], abi: align(abi)?, preferred: align(*numbers.get(2).unwrap_or(&abi))? })
        };
        match letter {
            "e" | "E" => self.big_endian = letter == "E",
            "a" => self.aggregate = rule(&numbers()?)?,
            "p" => {
                let numbers = numbers()?;
                let rule = rule(&numbers[1..]).filter(|rule| (1..=128).contains(&rule.bits))?;
                self.pointers.retain(|&(space, _)| space != numbers[0]);
                self.pointers.push((numbers[0], rule));
                self.pointers.sort_by_key(|&(space, _)| space);
            }
            "i" | "f" | "v" => {
                let rule = rule(&numbers()?)?;
                let rules = match letter {
                    "i" => &mut self.integers,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                rules.retain(|old| old.bits != rule.bits);
                rules.push(rule);
                rules.sort_by_key(|rule| rule.bits);
            }
            // Mangling, native widths, the stack and default address spaces are the target's to know.
            "m" | "n" | "s" | "S" | "F" | "P" | "A" | "G" => {}
            _ => return None,
        }
        Some(())
    }

    /// The string that the layout was parsed from.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// The width of a pointer into address space 0.
    #[inline]
    pub fn pointer_bits(&self) -> u32 {
        self.pointers[0].1.bits
    }

    #[inline]
    fn pointer(&self, address_space: u32) -> Rule {
        self.pointers.iter().find(|&&(space, _)| space == address_space).unwrap_or(&self.pointers[0]).1
    }

    /// An integer takes the rule for the next wider size, or else for the widest.
    #[inline]
    fn integer(&self, bits: u32) -> Rule {
        let widest = &self.integers[self.integers.len() - 1];
        *self.integers.iter().find(|rule| rule.bits >= bits).unwrap_or(widest)
    }
}

fn exact_or_natural(rules: &[Rule], bits: u64) -> Rule {
    let natural = Rule { bits: 0, abi: Align::natural(bits), preferred: Align::natural(bits) };
    rules.iter().copied().find(|rule| u64::from(rule.bits) == bits).unwrap_or(natural)
}

/// What the layout makes of one type. Sizes saturate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    bits: u64,
    abi: Align,
    preferred: Align,
    sized: bool,
    depth: u32,
    /// How many scalars it flattens to; a vector or an empty aggregate counts as one.
    parts: u64,
    spelled_parts: u32,
    offsets: Option<Span<u64>>,
}

impl Shape {
    /// Its depth is what a type that contains itself is left with.
    pub const UNSIZED: Shape = Shape {
        bits: 0,
        abi: Align::ONE,
        preferred: Align::ONE,
        sized: false,
        depth: u32::MAX,
        parts: 1,
        spelled_parts: 1,
        offsets: None,
    };

    #[inline]
    fn leaf(bits: u64, rule: Rule) -> Shape {
        Shape {
            bits,
            abi: rule.abi,
            preferred: rule.preferred,
            sized: true,
            depth: 0,
            parts: 1,
            spelled_parts: 1,
            offsets: None,
        }
    }

    #[inline]
    fn alloc_size(self) -> u64 {
        self.abi.round_up(self.bits.div_ceil(8))
    }
}

impl<'a> View<'a> {
    #[inline]
    fn shape(self, ty: Type) -> Shape {
        if let Some(slot) = ty.slot() {
            return self.pool(slot).types.entries[slot.index()].shape;
        }
        let layout = self.layout();
        match self.kind(ty) {
            TypeKind::Int(bits) => Shape::leaf(bits.into(), layout.integer(bits)),
            TypeKind::Pointer(space) => Shape::leaf(layout.pointer(space).bits.into(), layout.pointer(space)),
            TypeKind::Float(kind) => {
                Shape::leaf(kind.bits().into(), exact_or_natural(&layout.floats, kind.bits().into()))
            }
            TypeKind::Vector(lane, count) => Shape { depth: 1, spelled_parts: 2, ..self.vector_shape(lane, count) },
            _ => Shape { depth: 0, ..Shape::UNSIZED },
        }
    }

    fn vector_shape(self, lane: Type, count: u32) -> Shape {
        let bits = self.bit_size(lane).saturating_mul(count.into());
        Shape::leaf(bits, exact_or_natural(&self.layout().vectors, bits))
    }

    /// Whether values of `ty` can be in memory. Other types have size zero.
    #[inline]
    pub fn is_sized(self, ty: Type) -> bool {
        ty.is_scalar() || self.shape(ty).sized
    }

    /// How many bits a value has: 1 for `i1`, 4 for `<4 x i1>`.
    #[inline]
    pub fn bit_size(self, ty: Type) -> u64 {
        match ty.int_bits() {
            Some(bits) => bits.into(),
            None if ty == Type::PTR => self.layout().pointer_bits().into(),
            None => self.shape(ty).bits,
        }
    }

    /// How many bytes a store writes: 3 for `i24`.
    #[inline]
    pub fn store_size(self, ty: Type) -> u64 {
        self.bit_size(ty).div_ceil(8)
    }

    /// The distance between elements of an array of `ty`: 4 for `i24`.
    #[inline]
    pub fn alloc_size(self, ty: Type) -> u64 {
        self.shape(ty).alloc_size()
    }

    /// The alignment that the ABI demands.
    #[inline]
    pub fn abi_align(self, ty: Type) -> Align {
        self.shape(ty).abi
    }

    /// The alignment for variables that state none.
    #[inline]
    pub fn preferred_align(self, ty: Type) -> Align {
        self.shape(ty).preferred
    }

    /// The byte offset of each field of a structure; empty for other types.
    #[inline]
    pub fn field_offsets(self, ty: Type) -> &'a [u64] {
        match (ty.slot(), self.shape(ty).offsets) {
            (Some(slot), Some(offsets)) => offsets.of(&self.pool(slot).types.offsets),
            _ => &[],
        }
    }

    /// How many levels of types are nested in `ty`; `u32::MAX` if it contains itself.
    pub fn type_depth(self, ty: Type) -> u32 {
        self.shape(ty).depth
    }

    /// How many types appear in the text of `ty`, where a named structure counts as one.
    pub fn spelled_parts(self, ty: Type) -> u32 {
        self.shape(ty).spelled_parts
    }

    /// The size of `ty` in bytes, or the number of its members at all levels if that is greater.
    pub(crate) fn bulk(self, ty: Type) -> u64 {
        self.alloc_size(ty).max(self.shape(ty).parts)
    }

    /// The types that `ty` is directly made of.
    pub(crate) fn type_parts(self, ty: Type) -> impl Iterator<Item = Type> + use<'a> {
        let (first, rest) = match self.kind(ty) {
            TypeKind::Vector(part, _) | TypeKind::Array(part, _) => (Some(part), &[][..]),
            TypeKind::Struct(structure) => (None, structure.fields),
            TypeKind::Function(function) => (Some(function.result), function.params),
            _ => (None, &[][..]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    fn struct_shape(self, fields: &[Type], packed: bool, offsets: &mut SmallVec<[u64; 16]>) -> Shape {
        let (mut size, mut align, mut sized) = (0, Align::ONE, true);
        for field in fields.iter().map(|&field| self.shape(field)) {
            if !packed {
                size = field.abi.round_up(size);
                align = align.max(field.abi);
            }
            offsets.push(size);
            size = size.saturating_add(field.alloc_size());
            sized &= field.sized;
        }
        let least = self.layout().aggregate;
        let abi = if packed { align } else { align.max(least.abi) };
        let bits = align.round_up(size).saturating_mul(8);
        Shape { bits, abi, preferred: align.max(least.preferred), sized, ..Shape::UNSIZED }
    }
}

impl Interner<'_> {
    /// Works out a type's shape from the shapes of its parts.
    pub(crate) fn lay_out(&mut self, slot: Slot) {
        let (view, ty) = (self.view(), Type::interned(slot));
        let mut offsets = SmallVec::new();
        let shape = match view.kind(ty) {
            TypeKind::Vector(lane, count) => view.vector_shape(lane, count),
            TypeKind::Array(element, count) => {
                let element = view.shape(element);
                Shape { bits: element.alloc_size().saturating_mul(count).saturating_mul(8), ..element }
            }
            TypeKind::Struct(parts) if !view.is_opaque(ty) => {
                view.struct_shape(parts.fields, parts.packed, &mut offsets)
            }
            _ => Shape::UNSIZED,
        };
        let depth = view.type_parts(ty).map(|part| view.type_depth(part)).max().unwrap_or(0).saturating_add(1);
        let parts = view.type_parts(ty).map(|part| view.shape(part).parts).fold(0, u64::saturating_add);
        let parts =
            if let TypeKind::Array(_, count) = view.kind(ty) { parts.saturating_mul(count) } else { parts }.max(1);
        let written_out = view.type_parts(ty).filter(|_| view.struct_name(ty).is_none());
        let spelled_parts = written_out.map(|part| view.spelled_parts(part)).fold(1, u32::saturating_add);
        let types = &mut self.own().0.types;
        let offsets = Some(Span::push(&mut types.offsets, &offsets));
        types.entries[slot.index()].shape = Shape { depth, parts, spelled_parts, offsets, ..shape };
    }
}

impl Module {
    /// Replaces the data layout. The types that belong to an existing body keep their old sizes.
    pub fn set_layout(&mut self, layout: DataLayout) {
        self.layout = layout;
        self.pool.types.offsets.clear();
        self.pool.types.entries.iter_mut().for_each(|entry| entry.shape = Shape::UNSIZED);
        // A named structure may come before its fields' types, so visit in postorder.
        let mut seen = vec![false; self.pool.types.entries.len()];
        let mut stack: Vec<_> = self.compound_types().filter_map(Type::slot).map(|slot| (slot, false)).collect();
        while let Some((slot, parts_done)) = stack.pop() {
            if parts_done {
                self.interner().lay_out(slot);
            } else if !std::mem::replace(&mut seen[slot.index()], true) {
                stack.push((slot, true));
                let parts = self.view().type_parts(Type::interned(slot));
                stack.extend(parts.filter_map(Type::slot).map(|part| (part, false)));
            }
        }
    }
}

impl View<'_> {
    /// The bytes that a `getelementptr` over `ty` adds, if all its `indices` are constants.
    #[inline]
    pub fn constant_offset(self, mut ty: Type, indices: &[crate::Value]) -> Option<i64> {
        let (&first, rest) = indices.split_first()?;
        let mut offset = self.as_i64(first)?.wrapping_mul(self.alloc_size(ty) as i64);
        for &index in rest {
            let index = self.as_i64(index)?;
            let (member, added) = match self.kind(ty) {
                TypeKind::Array(element, _) => (element, index.wrapping_mul(self.alloc_size(element) as i64)),
                TypeKind::Struct(structure) => {
                    (structure.fields[index as usize], self.field_offsets(ty)[index as usize] as i64)
                }
                _ => return None,
            };
            (ty, offset) = (member, offset.wrapping_add(added));
        }
        Some(offset)
    }
}
