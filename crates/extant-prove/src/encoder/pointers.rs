//! Addresses: of objects, and from `getelementptr`.

use extant_bits::{Op, Predicate};
use extant_ir::{Attr, Flags, GlobalId, GlobalKind, Linkage, Type, TypeKind, Value};

use super::{Encoder, Unsupported};
use crate::Term;
use crate::semantics::Signedness::Unsigned;
use crate::semantics::{Lane, overflows};

/// A global or an alloca.
#[derive(Clone, Copy)]
pub(crate) struct Object {
    /// The bytes that it has at least.
    pub size: u64,
    /// Whether it has no more.
    pub is_whole: bool,
    pub align: u64,
    pub global: Option<GlobalId>,
    pub is_constant: bool,
    /// What a constant holds, if that is known.
    pub contents: Option<Value>,
}

/// Whether `address` is no multiple of `align`.
pub(crate) fn is_misaligned(address: Term<'_>, align: u64) -> Term<'_> {
    if align <= 1 {
        return address.terms().truth(false);
    }
    !address.extract(0, align.ilog2().min(address.width())).is_zero()
}

impl<'t> Encoder<'t, '_> {
    /// The address of a global, which is the same for one name in both functions.
    pub fn global(&mut self, id: GlobalId) -> Result<Term<'t>, Unsupported> {
        let (view, global) = (self.view, &self.view.module[id]);
        if global.tls.is_some()
            || global.linkage == Linkage::ExternWeak
            || matches!(global.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_))
        {
            return Err("it names an alias, or a thread-local or `extern_weak` global".into());
        }
        let name = if global.name.is_empty() { format!("{id}") } else { format!("@{}", global.name.escape_ascii()) };
        let address = self.terms.unknown(&name, view.layout().pointer_bits(), &[]);
        let variable = global.as_variable().filter(|_| view.is_sized(global.value_type));
        let is_replaceable = matches!(global.linkage, Linkage::Weak | Linkage::LinkOnce | Linkage::Common);
        let initializer = variable.filter(|variable| !is_replaceable && !variable.externally_initialized);
        let initializer = initializer.and_then(|variable| variable.initializer);
        let is_constant = variable.is_some_and(|variable| variable.constant);
        let align = global.align.or(variable.map(|_| view.abi_align(global.value_type)));
        let object = Object {
            size: variable.map_or(0, |_| view.alloc_size(global.value_type)),
            is_whole: initializer.is_some(),
            align: align.map_or(1, |align| align.bytes()),
            global: Some(id),
            is_constant,
            contents: initializer.filter(|_| is_constant),
        };
        self.objects.insert(address.index, object);
        Ok(address)
    }

    /// The address of the table that `placeholder` stands for.
    pub(super) fn table(&mut self, placeholder: Value) -> Result<Term<'t>, Unsupported> {
        let index = self.tables.iter().position(|table| table.0 == placeholder).ok_or("it uses `blockaddress`")?;
        let (contents, view) = (self.tables[index].1, self.view);
        let address = self.terms.unknown(&format!("table {index}"), view.layout().pointer_bits(), &[]);
        let (size, align) = (view.alloc_size(view.type_of(contents)), view.abi_align(view.type_of(contents)).bytes());
        let object = Object { size, is_whole: true, align, global: None, is_constant: true, contents: Some(contents) };
        self.objects.insert(address.index, object);
        Ok(address)
    }

    /// The object that `address` is an offset from, with the address of that.
    pub fn object(&self, address: Term<'t>) -> Option<(Term<'t>, Object)> {
        let base = address.base(|part| self.objects.contains_key(&part.index))?;
        Some((base, self.objects[&base.index]))
    }

    /// Whether `address` is neither in its object nor at the end of it. Unless the object is known, this is an unknown
    /// function of the address.
    pub fn is_outside(&self, address: Term<'t>) -> Term<'t> {
        match self.object(address) {
            Some((base, object)) if object.is_whole => {
                (address - base).compare(Predicate::Ugt, base.number(object.size))
            }
            _ => self.terms.unknown("outside", 1, &[address]),
        }
    }

    /// A `getelementptr` over `ty`.
    pub(super) fn element(
        &mut self,
        mut ty: Type,
        flags: Flags,
        operands: &[Vec<Lane<'t>>],
    ) -> Result<Lane<'t>, Unsupported> {
        let (view, terms, base) = (self.view, self.terms, operands[0][0].bits);
        let mut poison = terms.any(operands.iter().map(|lanes| lanes[0].poison));
        let (mut offset, mut wraps, width) = (base.number(0u8), terms.truth(false), base.width());
        for (position, index) in operands[1..].iter().map(|lanes| lanes[0].bits).enumerate() {
            let index = if index.width() < width { index.sext(width) } else { index.resize(width) };
            match (view.kind(ty), index.as_constant()) {
                _ if position == 0 => {}
                (TypeKind::Struct(structure), Some(field)) => {
                    offset = offset + base.number(view.field_offsets(ty)[field as usize]);
                    ty = structure.fields[field as usize];
                    continue;
                }
                (TypeKind::Array(element, _), _) => ty = element,
                _ => return Err("it takes the address of a vector's lane".into()),
            }
            let size = view.alloc_size(ty);
            if size > 1 {
                let most = base.number((u64::MAX >> (65 - width)) / size);
                wraps = wraps | index.compare(Predicate::Sgt, most) | index.compare(Predicate::Slt, !most);
            }
            offset = offset + index * base.number(size);
        }
        let address = base + offset;
        let moves = !offset.is_zero();
        wraps =
            wraps | offset.sign().choose(address.compare(Predicate::Ugt, base), address.compare(Predicate::Ult, base));
        if flags.contains(Flags::INBOUNDS) {
            poison = poison | (moves & (self.is_outside(base) | self.is_outside(address)));
            let is_null_valid = terms.truth(view.function_attrs().has(Attr::NullPointerIsValid));
            self.facts.push(poison | !(wraps | (!is_null_valid & moves & (base.is_zero() | address.is_zero()))));
        } else if flags.contains(Flags::NUSW) {
            poison = poison | wraps;
        }
        if flags.contains(Flags::NUW) {
            let is_checked = flags.contains(Flags::NUSW);
            poison = poison | if is_checked { offset.sign() } else { overflows(Op::Add, Unsigned, base, offset) };
        }
        Ok(Lane { bits: address, poison })
    }
}
