//! Metadata and debug records.

use rustc_hash::FxHashMap;

use super::Printer;
use super::names::{Escaped, MetadataName};
use crate::{
    DebugRecord, DiKey, DiKind, DiNode, DiValue, DiVocabulary, GlobalId, Location, Md, MdKind, Metadata, RecordKind,
    Value, View, dw_op, spelling,
};

/// The kinds of attachment that LLVM knows, in the order in which it prints them.
const KIND_ORDER: &str = "dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope noalias nontemporal \
    llvm.mem.parallel_loop_access nonnull dereferenceable dereferenceable_or_null make.implicit unpredictable \
    invariant.group align llvm.loop type section_prefix absolute_symbol associated callees irr_loop llvm.access.group \
    callback llvm.preserve.access.index vcall_visibility noundef annotation nosanitize func_sanitize exclude memprof \
    callsite kcfi_type pcsections DIAssignID";

/// What makes two nodes the same. The function is there if the node, or a part of it, belongs to a body.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Handle(Option<GlobalId>, Md),
    Location(Option<GlobalId>, Location),
}

impl Identity {
    fn of(view: View, md: Md) -> Identity {
        let owner = |parts: &[Md]| {
            parts.iter().any(|&part| part != Md::NULL && part.module_index().is_none()).then(|| view.id())
        };
        match view.md_location(md) {
            Some(place) if !view.is_distinct(md) => Identity::Location(owner(&[place.scope, place.inlined_at]), place),
            _ => Identity::Handle(owner(&[md]), md),
        }
    }
}

/// The nodes met so far, numbered in preorder from each first use.
#[derive(Default)]
pub struct Numbering<'a> {
    numbers: FxHashMap<Identity, usize>,
    nodes: Vec<(View<'a>, Md)>,
}

impl<'a> Numbering<'a> {
    /// The number of `root`; none if it is of a kind that is written in place.
    pub fn number(&mut self, view: View<'a>, root: Md) -> Option<usize> {
        if let Some(&number) = self.numbers.get(&Identity::of(view, root)) {
            return Some(number);
        }
        let (first, mut stack) = (self.nodes.len(), vec![root]);
        while let Some(md) = stack.pop() {
            let identity = Identity::of(view, md);
            match view.metadata(md) {
                _ if self.numbers.contains_key(&identity) => continue,
                Metadata::Tuple(operands) => stack.extend(operands.iter().rev()),
                Metadata::Location(place) => stack.extend([place.inlined_at, place.scope]),
                Metadata::Debug(node) => stack.extend(operands_in_order(node).rev()),
                _ => continue,
            }
            self.numbers.insert(identity, self.nodes.len());
            self.nodes.push((view, md));
        }
        (self.nodes.len() > first).then_some(first)
    }
}

/// A node's references in the order in which LLVM stores them, which is not quite that of the fields.
fn operands_in_order(node: DiNode) -> impl DoubleEndedIterator<Item = Md> {
    let is_scope =
        !matches!(node.kind, DiKind::LocalVariable | DiKind::GlobalVariable | DiKind::Label | DiKind::ImportedEntity);
    let mut keys: Vec<_> = node.fields.iter().map(|&(key, _)| key).collect();
    keys.sort_by_key(|key| match key {
        DiKey::File if is_scope => 0,
        DiKey::ContainingType | DiKey::TemplateParams if node.kind == DiKind::Subprogram => 2,
        DiKey::ThrownTypes | DiKey::Annotations => 3,
        _ => 1,
    });
    keys.into_iter().map(move |key| node.md(key))
}

impl Printer<'_> {
    /// A use of metadata.
    pub fn metadata(&mut self, md: Md) {
        match self.numbering.number(self.view, md) {
            Some(number) => put!(self.out, "!{number}"),
            None => self.metadata_contents(md),
        }
    }

    fn metadata_contents(&mut self, md: Md) {
        match self.view.metadata(md) {
            Metadata::Null => self.out.push_str("null"),
            Metadata::String(text) => put!(self.out, "!\"{}\"", Escaped(text)),
            Metadata::Value(value) => self.typed_value(value),
            Metadata::Tuple(operands) => {
                self.out.push_str("!{");
                self.commas(operands.iter().copied(), Self::metadata);
                self.out.push('}');
            }
            Metadata::Location(place) => self.location(place),
            Metadata::Expression(words) => self.debug_expression(words),
            Metadata::Debug(node) => {
                put!(self.out, "!{}(", node.kind);
                self.commas(node.fields, |printer, &(key, value)| printer.field(node.kind, key, value));
                self.out.push(')');
            }
        }
    }

    fn location(&mut self, place: Location) {
        put!(self.out, "!DILocation(line: {}", place.line);
        let number = |number: u64| (number != 0).then_some(DiValue::Unsigned(number));
        for (key, value) in [
            (DiKey::Column, number(place.column.into())),
            (DiKey::Scope, Some(DiValue::Md(place.scope))),
            (DiKey::InlinedAt, place.inlined_at.non_null().map(DiValue::Md)),
            (DiKey::IsImplicitCode, place.implicit.then_some(DiValue::Bool(true))),
            (DiKey::AtomGroup, number(place.atom_group.into())),
            (DiKey::AtomRank, number(place.atom_rank.into())),
        ] {
            if let Some(value) = value {
                self.out.push_str(", ");
                self.field(DiKind::Generic, key, value);
            }
        }
        self.out.push(')');
    }

    fn field(&mut self, kind: DiKind, key: DiKey, value: DiValue) {
        let takes_any_metadata =
            matches!((kind, key), (_, DiKey::ExtraData) | (DiKind::TemplateValueParameter, DiKey::Value));
        put!(self.out, "{key}: ");
        match value {
            DiValue::Unsigned(number) => put!(self.out, "{number}"),
            DiValue::Negative(number) => put!(self.out, "{number}"),
            DiValue::Bool(truth) => put!(self.out, "{truth}"),
            DiValue::Named(vocabulary, number) => self.named_number(vocabulary, number.into()),
            DiValue::Wide(md) => self.view.md_value(md).into_iter().for_each(|value| self.value(value)),
            DiValue::Md(md) if key == DiKey::Operands => {
                self.out.push('{');
                self.commas(self.view.md_tuple(md).iter().copied(), Self::metadata);
                self.out.push('}');
            }
            DiValue::Md(md) => match self.view.md_string(md) {
                Some(text) if !takes_any_metadata => put!(self.out, "\"{}\"", Escaped(text)),
                _ => self.metadata(md),
            },
        }
    }

    fn named_number(&mut self, vocabulary: DiVocabulary, number: u64) {
        let mut flags: Vec<_> = spelling::split_bits(spelling::flag_names(vocabulary), number).collect();
        if flags.is_empty() {
            return match u32::try_from(number).ok().and_then(|number| spelling::debug_name(vocabulary, number)) {
                Some(name) => self.out.push_str(name),
                None => put!(self.out, "{number}"),
            };
        }
        let rest = flags.iter().fold(number, |rest, (_, mask)| rest & !mask).to_string();
        flags.extend((rest != "0").then_some((&*rest, 0)));
        self.out.push_str(&flags.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" | "));
    }

    fn debug_expression(&mut self, words: &[u64]) {
        self.out.push_str("!DIExpression(");
        let (mut operation, mut arguments_left) = (0, 0);
        self.commas(words, |printer, &word| {
            if arguments_left == 0 {
                (operation, arguments_left) = (word, dw_op::argument_count(word));
                return printer.named_number(DiVocabulary::Operation, word);
            }
            arguments_left -= 1;
            match (operation, arguments_left) {
                (dw_op::CONVERT, 0) => printer.named_number(DiVocabulary::Encoding, word),
                _ => put!(printer.out, "{word}"),
            }
        });
        self.out.push(')');
    }

    /// Each attachment, after `separator`.
    pub fn attachments(&mut self, attachments: &[(MdKind, Md)], separator: &str) {
        let view = self.view;
        let mut sorted = attachments.to_vec();
        let rank = |kind| KIND_ORDER.split(' ').position(|name| name.as_bytes() == view.md_kind_name(kind));
        sorted.sort_by_key(|&(kind, _)| rank(kind).unwrap_or(usize::MAX));
        for (kind, md) in sorted {
            put!(self.out, "{separator}!{} ", MetadataName(view.md_kind_name(kind)));
            self.metadata(md);
        }
    }

    pub fn debug_record(&mut self, record: &DebugRecord) {
        put!(self.out, "    #{}(", record.kind);
        let mut nodes = vec![record.variable, record.expression];
        if record.kind == RecordKind::Label {
            nodes.pop();
        } else if record.is_list {
            self.out.push_str("!DIArgList(");
            self.typed_values(&record.values);
            self.out.push_str("), ");
        } else {
            self.record_value(record.values.first().copied());
        }
        if record.kind == RecordKind::Assign {
            for md in [record.variable, record.expression, record.assign_id] {
                self.metadata(md);
                self.out.push_str(", ");
            }
            self.record_value(record.address);
            nodes = vec![record.address_expression];
        }
        self.commas(nodes.into_iter().chain([record.location]), Self::metadata);
        self.out.push_str(")\n");
    }

    fn record_value(&mut self, value: Option<Value>) {
        match value {
            Some(value) => self.typed_value(value),
            None => self.out.push_str("!{}"),
        }
        self.out.push_str(", ");
    }

    pub fn metadata_definitions(&mut self) {
        let named = &self.view.module.named_metadata;
        self.put_if(!named.is_empty(), "\n");
        for (name, nodes) in named {
            put!(self.out, "!{} = !{{", MetadataName(name));
            self.commas(nodes.iter().copied(), Self::metadata);
            self.out.push_str("}\n");
        }
        self.put_if(!self.numbering.nodes.is_empty(), "\n");
        for (number, (view, md)) in std::mem::take(&mut self.numbering.nodes).into_iter().enumerate() {
            self.view = view;
            put!(self.out, "!{number} = ");
            self.put_if(view.is_distinct(md), "distinct ");
            self.metadata_contents(md);
            self.out.push('\n');
        }
    }
}
