//! Attribute groups, and the lists that put them on functions and calls.

use extant_ir::{Attr, AttrBuilder, AttrSetId, AttrValue, Attributes, Interner, Type};
use rustc_hash::FxHashMap;

use super::Tables;
use super::stream::{Fields, Record, Section, Stream, item};
use crate::checked::{self, Checked};
use crate::upgrade;

/// The keyword of each attribute, by its number in bitcode less one.
#[rustfmt::skip]
const KEYWORDS: [&str; 105] = [
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
    "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind",
    "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
    "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent",
    "safestack", "argmemonly", "swiftself", "swifterror", "norecurse", "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
    "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree",
    "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress",
    "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype",
    "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind",
    "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
    "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
    "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison",
];

/// The place that stands for the function itself. The result's is 0, and the parameters' follow.
const FUNCTION: u64 = u32::MAX as u64;
const MOST_PARAMS: u64 = 1 << 16;

/// The place and the attributes of each group, by its number.
pub type Groups = FxHashMap<u64, (u64, AttrSetId)>;

pub fn read_groups(stream: &Stream, section: Section, out: &mut Interner, tables: &Tables) -> Checked<Groups> {
    let (mut groups, mut builder) = (Groups::default(), AttrBuilder::default());
    stream.each_record(section, &mut Record::default(), |record| {
        let mut fields = record.fields();
        let (number, place) = (fields.next()?, fields.next()?);
        while !fields.is_empty() {
            read_attribute(&mut fields, &mut builder, out, tables)?;
        }
        if place == FUNCTION {
            upgrade::function_attributes(&mut builder);
        }
        groups.insert(number, (place, out.attr_set(&mut builder)));
        Ok(())
    })?;
    Ok(groups)
}

fn read_attribute(fields: &mut Fields, builder: &mut AttrBuilder, out: &mut Interner, tables: &Tables) -> Checked<()> {
    let form = fields.next()?;
    if matches!(form, 3 | 4) {
        let key = fields.terminated_string()?;
        builder.add_string(&key, &if form == 4 { fields.terminated_string()? } else { Vec::new() });
        return Ok(());
    }
    let keyword = item(&KEYWORDS, fields.next()?.wrapping_sub(1), "attribute")?;
    let Some(attr) = Attr::from_keyword(keyword) else {
        upgrade::old_attribute(builder, keyword.as_bytes());
        return Ok(());
    };
    match (form, attr) {
        (0, Attr::UwTable) => builder.add_value(attr, AttrValue::Int(2)),
        (0, _) if attr < Attr::ByRef => builder.add(attr),
        (1, Attr::Memory) => builder.add_value(attr, AttrValue::Int(memory_effects(fields.next()?))),
        (1, _) if attr.has_int() => builder.add_value(attr, AttrValue::Int(fields.next()?)),
        (6, _) if attr.has_type() => builder.add_value(attr, AttrValue::Type(tables.ty(fields.next()?)?)),
        (7, Attr::Range) | (8, Attr::Initializes) => {
            let count = if form == 8 { fields.next()? } else { 1 };
            let ty = checked::int_type(fields.next()?)?;
            for _ in 0..count {
                builder.add_value(attr, read_range(fields, out, ty)?);
            }
        }
        _ => return Err(format!("the attribute '{attr}' has the wrong form")),
    }
    Ok(())
}

/// The top byte is a version. Version 0 has only argument memory, inaccessible memory and the rest.
fn memory_effects(encoded: u64) -> u64 {
    match encoded >> 56 {
        0 => encoded & 0x3f | (encoded & 0x30) << 2,
        _ => encoded & upgrade::memory_everywhere(3),
    }
}

fn read_range(fields: &mut Fields, out: &mut Interner, ty: Type) -> Checked<AttrValue> {
    let word_counts = if ty.int_bits() > Some(64) { fields.next()? } else { 1 << 32 | 1 };
    let mut bound = |count| Ok::<_, String>(out.wide_int(ty, &fields.take(count)?.signed_words()));
    Ok(AttrValue::Range(bound(word_counts & 0xffff_ffff)?, bound(word_counts >> 32)?))
}

pub fn read_lists(stream: &Stream, section: Section, out: &mut Interner, groups: &Groups) -> Checked<Vec<Attributes>> {
    let mut lists = Vec::new();
    stream.each_record(section, &mut Record::default(), |record| {
        let (mut function, mut result, mut params) = (AttrSetId::default(), AttrSetId::default(), Vec::new());
        for number in &record.operands {
            match *groups.get(number).ok_or("an attribute group is missing")? {
                (FUNCTION, set) => function = set,
                (0, set) => result = set,
                (place @ ..MOST_PARAMS, set) => {
                    params.resize(params.len().max(place as usize), AttrSetId::default());
                    params[place as usize - 1] = set;
                }
                _ => return Err(format!("a parameter beyond the first {MOST_PARAMS} has attributes")),
            }
        }
        lists.push(out.attributes(function, result, &params));
        Ok(())
    })?;
    Ok(lists)
}
