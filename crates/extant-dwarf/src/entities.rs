//! The entries for types, namespaces, subprograms and variables.
//!
//! An entry is made when something first refers to it, and is filled in later, so that neither cycles nor long chains
//! of types recurse. Each unit has its own copy of whatever it refers to.

use extant_ir::{Const, DiKey, DiKind, DiNode, Md, View, di_flags};
use gimli::write::{AttributeValue, Dwarf, Expression, FileId, FileInfo, LineProgram, LineString, Unit, UnitEntryId};
use gimli::{DwAt, Encoding, LineEncoding, constants as dw};
use rustc_hash::FxHashMap;

use super::DEEPEST_NESTING;

/// The flags of a node that are attributes of the same meaning.
const FLAGS: [(u64, DwAt); 9] = [
    (di_flags::FWD_DECL, dw::DW_AT_declaration),
    (di_flags::ARTIFICIAL, dw::DW_AT_artificial),
    (di_flags::EXPLICIT, dw::DW_AT_explicit),
    (di_flags::VECTOR, dw::DW_AT_GNU_vector),
    (di_flags::LVALUE_REFERENCE, dw::DW_AT_reference),
    (di_flags::RVALUE_REFERENCE, dw::DW_AT_rvalue_reference),
    (di_flags::EXPORT_SYMBOLS, dw::DW_AT_export_symbols),
    (di_flags::NO_RETURN, dw::DW_AT_noreturn),
    (di_flags::ENUM_CLASS, dw::DW_AT_enum_class),
];

/// The fields that refer to another entry.
const REFERENCES: [(DiKey, DwAt); 5] = [
    (DiKey::BaseType, dw::DW_AT_type),
    (DiKey::VtableHolder, dw::DW_AT_containing_type),
    (DiKey::ContainingType, dw::DW_AT_containing_type),
    (DiKey::Entity, dw::DW_AT_import),
    (DiKey::Declaration, dw::DW_AT_specification),
];

/// A number that is either written in the field or is a constant.
fn number(ir: View, node: DiNode, key: DiKey) -> Option<i128> {
    node.number(key).or_else(|| Some(ir.as_i64(ir.md_value(node.md(key))?)?.into()))
}

fn unsigned(ir: View, node: DiNode, key: DiKey) -> u64 {
    number(ir, node, key).unwrap_or(0) as u64
}

/// The type `md`, and then the types that it renames, qualifies or is based on.
fn underlying<'a>(ir: View<'a>, md: Md) -> impl Iterator<Item = DiNode<'a>> {
    std::iter::successors(ir.md_debug(md), move |&node| ir.di_child(node, DiKey::BaseType))
        .take(DEEPEST_NESTING as usize)
}

/// The size of a variable in bits; zero if it is not known.
pub(super) fn size_of_variable(ir: View, variable: Md) -> u64 {
    let ty = ir.md_debug(variable).map_or(Md::NULL, |node| node.md(DiKey::Type));
    let size = |node: DiNode| match (unsigned(ir, node, DiKey::Size), node.tag()) {
        (0, dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type)
        | (0, dw::DW_TAG_unspecified_type) => Some(ir.bit_size(extant_ir::Type::PTR)),
        (0, _) if node.kind == DiKind::DerivedType => None,
        (size, _) => Some(size),
    };
    underlying(ir, ty).find_map(size).unwrap_or(0)
}

/// DWARF's strings end at a zero.
fn text(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// The directory and the name of a file. Neither is empty.
fn path<'a>(ir: View<'a>, file: Md) -> [&'a [u8]; 2] {
    [(DiKey::Directory, &b"."[..]), (DiKey::Filename, b"<unknown>")].map(|(key, default)| {
        ir.md_debug(file).map(|node| text(ir.di_string(node, key))).filter(|text| !text.is_empty()).unwrap_or(default)
    })
}

/// The text of a file, if the module holds it.
fn embedded_source(ir: View, file: Md, encoding: Encoding, dwarf: &mut Dwarf) -> Option<FileInfo> {
    let source = text(ir.di_string(ir.md_debug(file)?, DiKey::Source));
    (encoding.version >= 5 && !source.is_empty()).then(|| FileInfo {
        source: Some(LineString::new(source, encoding, &mut dwarf.line_strings)),
        ..FileInfo::default()
    })
}

/// Whether a node of this kind has one entry, to which others may refer.
fn stands_alone(node: DiNode) -> bool {
    use DiKind::*;
    let is_type = matches!(
        node.kind,
        BasicType | FixedPointType | StringType | DerivedType | CompositeType | SubroutineType | SubrangeType
    );
    let is_named = matches!(node.kind, Subprogram | Namespace | Module | GlobalVariable | ImportedEntity);
    (is_type || is_named) && node.tag() != dw::DW_TAG_null
}

/// Whether a node is a field, a base or a friend, and so only ever part of its parent.
fn is_part(node: DiNode) -> bool {
    matches!(node.tag(), dw::DW_TAG_member | dw::DW_TAG_inheritance | dw::DW_TAG_friend)
        && node.uint(DiKey::Flags) & di_flags::STATIC_MEMBER == 0
}

/// One unit under construction.
pub(super) struct Writer<'a> {
    pub ir: View<'a>,
    pub unit: Unit,
    dwarf: &'a mut Dwarf,
    /// The entry of each node, and how deep it lies.
    entries: FxHashMap<Md, (UnitEntryId, u32)>,
    unfilled: Vec<(UnitEntryId, DiNode<'a>, u32)>,
    /// The entry of each local variable that has just one. The length of an array may refer to it.
    locals: FxHashMap<Md, Option<UnitEntryId>>,
    files: FxHashMap<Md, FileId>,
}

impl<'a> Writer<'a> {
    pub fn new(ir: View<'a>, unit: Md, encoding: Encoding, dwarf: &'a mut Dwarf) -> Writer<'a> {
        let node = ir.md_debug(unit).expect("units were checked when they were listed");
        let [directory, name] = path(ir, node.md(DiKey::File));
        let [own_directory, own_name] =
            [directory, name].map(|s| LineString::new(s, encoding, &mut dwarf.line_strings));
        let source = embedded_source(ir, node.md(DiKey::File), encoding, dwarf);
        let has_source = source.is_some();
        let mut lines = LineProgram::new(encoding, LineEncoding::default(), own_directory, None, own_name, source);
        lines.file_has_source = has_source;
        let mut writer = Writer {
            ir,
            unit: Unit::new(encoding, lines),
            dwarf,
            entries: FxHashMap::default(),
            unfilled: Vec::new(),
            locals: FxHashMap::default(),
            files: FxHashMap::default(),
        };
        let (root, language) = (writer.unit.root(), dw::DwLang(node.uint(DiKey::Language) as u16));
        writer.set_text(root, dw::DW_AT_producer, ir.di_string(node, DiKey::Producer));
        writer.set(root, dw::DW_AT_language, AttributeValue::Language(language));
        writer.set_text(root, dw::DW_AT_name, name);
        writer.set_text(root, dw::DW_AT_comp_dir, directory);
        writer
    }

    /// Fills in every entry that has been referred to.
    pub fn finish(mut self) -> Unit {
        while !self.unfilled.is_empty() {
            for (entry, node, depth) in std::mem::take(&mut self.unfilled) {
                self.fill(entry, node);
                self.add_children(entry, node, depth);
            }
        }
        self.unit
    }

    pub fn file(&mut self, file: Md) -> FileId {
        *self.files.entry(file).or_insert_with(|| {
            let (encoding, strings) = (self.unit.encoding(), &mut self.dwarf.line_strings);
            let [directory, name] = path(self.ir, file).map(|text| LineString::new(text, encoding, strings));
            let directory = self.unit.line_program.add_directory(directory);
            let source = embedded_source(self.ir, file, encoding, self.dwarf);
            self.unit.line_program.file_has_source |= source.is_some();
            self.unit.line_program.add_file(name, directory, source)
        })
    }

    pub fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        /// Most entries have about this many attributes.
        const USUAL: usize = 6;
        let entry = self.unit.get_mut(entry);
        entry.reserve(USUAL.saturating_sub(entry.attrs().len()));
        entry.set(name, value);
    }

    /// Sets a number, unless it is zero.
    pub fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: u64) {
        if number != 0 {
            self.set(entry, name, AttributeValue::Udata(number));
        }
    }

    fn set_flag(&mut self, entry: UnitEntryId, name: DwAt, is_set: bool) {
        if is_set {
            self.set(entry, name, AttributeValue::FlagPresent);
        }
    }

    fn set_text(&mut self, entry: UnitEntryId, name: DwAt, bytes: &[u8]) {
        if !text(bytes).is_empty() {
            let id = self.dwarf.strings.add(text(bytes));
            self.set(entry, name, AttributeValue::StringRef(id));
        }
    }

    fn refer(&mut self, entry: UnitEntryId, name: DwAt, md: Md) {
        if let Some(other) = self.entry(md) {
            self.set(entry, name, AttributeValue::UnitRef(other));
        }
    }

    /// The entry of a node that [stands alone](stands_alone), which is made along with the scopes around it.
    pub fn entry(&mut self, md: Md) -> Option<UnitEntryId> {
        self.ir.md_debug(md).filter(|&node| stands_alone(node))?;
        let (mut missing, mut cursor, mut parent) = (Vec::new(), md, (self.unit.root(), 0));
        for _ in 0..DEEPEST_NESTING {
            if let Some(&known) = self.entries.get(&cursor) {
                parent = known;
                break;
            }
            let Some(node) = self.ir.md_debug(cursor) else { break };
            // What is declared in a lexical block, other than a local variable, is put in its subprogram.
            if stands_alone(node) {
                missing.push((cursor, node));
            }
            cursor = if node.md(DiKey::Declaration) == Md::NULL { node.md(DiKey::Scope) } else { Md::NULL };
        }
        Some(missing.into_iter().rev().fold(parent, |parent, (md, node)| self.add_once(parent, md, node)).0)
    }

    fn add_once(&mut self, parent: (UnitEntryId, u32), md: Md, node: DiNode<'a>) -> (UnitEntryId, u32) {
        *self.entries.entry(md).or_insert_with(|| {
            let (parent, depth) = if parent.1 < DEEPEST_NESTING { parent } else { (self.unit.root(), 0) };
            let entry = self.unit.add(parent, node.tag());
            self.unfilled.push((entry, node, depth + 1));
            (entry, depth + 1)
        })
    }

    /// Adds an entry that belongs to `parent` alone, though its node may be shared.
    fn add_leaf(&mut self, parent: UnitEntryId, node: DiNode<'a>) -> Option<UnitEntryId> {
        let entry = self.unit.add(parent, Some(node.tag()).filter(|&tag| tag != dw::DW_TAG_null)?);
        self.fill(entry, node);
        Some(entry)
    }

    pub fn add_local(&mut self, scope: UnitEntryId, variable: Md) -> Option<UnitEntryId> {
        let node = self.ir.md_debug(variable)?;
        let entry = self.add_leaf(scope, node)?;
        self.locals.entry(variable).and_modify(|only| *only = None).or_insert(Some(entry));
        if node.uint(DiKey::Flags) & di_flags::OBJECT_POINTER != 0
            && self.unit.get(scope).tag() == dw::DW_TAG_subprogram
        {
            self.set(scope, dw::DW_AT_object_pointer, AttributeValue::UnitRef(entry));
        }
        Some(entry)
    }

    /// Sets the attributes.
    fn fill(&mut self, entry: UnitEntryId, node: DiNode<'a>) {
        let (ir, flags) = (self.ir, node.uint(DiKey::Flags));
        self.set_text(entry, dw::DW_AT_name, ir.di_string(node, DiKey::Name));
        let linkage_name = ir.di_string(node, DiKey::LinkageName);
        self.set_text(entry, dw::DW_AT_linkage_name, linkage_name.strip_prefix(&[1]).unwrap_or(linkage_name));
        if node.uint(DiKey::Line) != 0 && node.md(DiKey::File) != Md::NULL {
            let file = self.file(node.md(DiKey::File));
            self.set(entry, dw::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
            self.set_number(entry, dw::DW_AT_decl_line, node.uint(DiKey::Line));
        }
        REFERENCES.iter().for_each(|&(key, name)| self.refer(entry, name, node.md(key)));
        FLAGS.iter().for_each(|&(flag, name)| self.set_flag(entry, name, flags & flag != 0));
        self.set_number(entry, dw::DW_AT_alignment, node.uint(DiKey::Align) / 8);
        // LLVM counts from private to public, and DWARF the other way.
        if let access @ 1.. = flags & di_flags::PUBLIC {
            self.set(entry, dw::DW_AT_accessibility, AttributeValue::Accessibility(dw::DwAccess(4 - access as u8)));
        }
        match node.kind {
            DiKind::Subprogram | DiKind::SubroutineType => return self.fill_function(entry, node),
            DiKind::Subrange => self.fill_subrange(entry, node),
            DiKind::Namespace => self.set_flag(entry, dw::DW_AT_export_symbols, node.is(DiKey::ExportSymbols)),
            DiKind::Enumerator => {
                self.set_constant(entry, dw::DW_AT_const_value, node, DiKey::Value, !node.is(DiKey::IsUnsigned))
            }
            DiKind::TemplateValueParameter => self.set_constant(
                entry,
                dw::DW_AT_const_value,
                node,
                DiKey::Value,
                self.is_signed(node.md(DiKey::Type)),
            ),
            DiKind::GlobalVariable => {
                self.set_flag(entry, dw::DW_AT_external, !node.is(DiKey::IsLocal));
                self.set_flag(entry, dw::DW_AT_declaration, !node.is(DiKey::IsDefinition));
            }
            DiKind::LocalVariable | DiKind::TemplateTypeParameter | DiKind::ImportedEntity | DiKind::Module => {}
            _ if is_part(node) => self.fill_part(entry, node),
            _ if flags & di_flags::STATIC_MEMBER != 0 => {
                [dw::DW_AT_external, dw::DW_AT_declaration]
                    .into_iter()
                    .for_each(|name| self.set_flag(entry, name, true));
                let is_signed = self.is_signed(node.md(DiKey::BaseType));
                self.set_constant(entry, dw::DW_AT_const_value, node, DiKey::ExtraData, is_signed);
            }
            _ => self.fill_type(entry, node),
        }
        self.refer(entry, dw::DW_AT_type, node.md(DiKey::Type));
    }

    fn is_signed(&self, ty: Md) -> bool {
        let encoding = underlying(self.ir, ty).find_map(|node| node.number(DiKey::Encoding));
        encoding.is_some_and(|encoding| matches!(dw::DwAte(encoding as u8), dw::DW_ATE_signed | dw::DW_ATE_signed_char))
    }

    fn set_constant(&mut self, entry: UnitEntryId, name: DwAt, node: DiNode, key: DiKey, is_signed: bool) {
        let ir = self.ir;
        let constant = ir.md_value(node.md(key));
        let bytes = |bytes: &[u8]| {
            let size = constant.map_or(0, |value| ir.alloc_size(ir.type_of(value)));
            AttributeValue::Block(bytes.iter().copied().take(size as usize).collect())
        };
        let value = match (number(ir, node, key), constant.and_then(|value| ir.constant(value))) {
            (Some(number), _) if is_signed => AttributeValue::Sdata(number as i64),
            (_, Some(Const::Int(number))) => AttributeValue::Udata(number),
            (Some(number), _) => AttributeValue::Udata(number as u64),
            (_, Some(Const::WideInt(&[low, 0]))) if !is_signed => AttributeValue::Udata(low),
            (_, Some(Const::WideInt(words))) => bytes(&words.iter().flat_map(|w| w.to_le_bytes()).collect::<Vec<_>>()),
            (_, Some(Const::Float(bits))) => bytes(&bits.to_le_bytes()),
            _ => return,
        };
        self.set(entry, name, value);
    }

    fn fill_type(&mut self, entry: UnitEntryId, node: DiNode) {
        let (flags, size) = (node.uint(DiKey::Flags), unsigned(self.ir, node, DiKey::Size));
        let is_record = matches!(node.tag(), dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type);
        let is_implied = matches!(node.tag(), dw::DW_TAG_array_type | dw::DW_TAG_variant_part);
        if (size != 0 && (!is_implied || flags & di_flags::VECTOR != 0))
            || (is_record && flags & di_flags::FWD_DECL == 0)
        {
            self.set(entry, dw::DW_AT_byte_size, AttributeValue::Udata(size.div_ceil(8)));
        }
        if let encoding @ 1.. = node.uint(DiKey::Encoding) {
            self.set(entry, dw::DW_AT_encoding, AttributeValue::Encoding(dw::DwAte(encoding as u8)));
        }
        if node.tag() == dw::DW_TAG_ptr_to_member_type {
            self.refer(entry, dw::DW_AT_containing_type, node.md(DiKey::ExtraData));
        }
        for (flag, convention) in [
            (di_flags::TYPE_PASS_BY_VALUE, dw::DW_CC_pass_by_value),
            (di_flags::TYPE_PASS_BY_REFERENCE, dw::DW_CC_pass_by_reference),
        ] {
            if flags & flag != 0 {
                self.set(entry, dw::DW_AT_calling_convention, AttributeValue::CallingConvention(convention));
            }
        }
    }

    fn fill_part(&mut self, entry: UnitEntryId, node: DiNode) {
        let (flags, offset) = (node.uint(DiKey::Flags), unsigned(self.ir, node, DiKey::Offset));
        if node.tag() == dw::DW_TAG_friend {
            self.unit.get_mut(entry).delete(dw::DW_AT_type);
            self.refer(entry, dw::DW_AT_friend, node.md(DiKey::BaseType));
        } else if node.tag() == dw::DW_TAG_inheritance && flags & di_flags::VIRTUAL != 0 {
            // The distance to a virtual base is stored `offset` bytes before the table of virtual functions.
            let mut address = Expression::new();
            [dw::DW_OP_dup, dw::DW_OP_deref].into_iter().for_each(|operation| address.op(operation));
            address.op_constu(offset);
            [dw::DW_OP_minus, dw::DW_OP_deref, dw::DW_OP_plus].into_iter().for_each(|operation| address.op(operation));
            self.set(entry, dw::DW_AT_data_member_location, AttributeValue::Exprloc(address));
            self.set(entry, dw::DW_AT_virtuality, AttributeValue::Virtuality(dw::DW_VIRTUALITY_virtual));
        } else if flags & di_flags::BIT_FIELD != 0 {
            self.set(entry, dw::DW_AT_bit_size, AttributeValue::Udata(unsigned(self.ir, node, DiKey::Size)));
            self.set(entry, dw::DW_AT_data_bit_offset, AttributeValue::Udata(offset));
        } else {
            self.set(entry, dw::DW_AT_data_member_location, AttributeValue::Udata(offset / 8));
        }
    }

    fn fill_subrange(&mut self, entry: UnitEntryId, node: DiNode) {
        let bounds = [
            (DiKey::Count, dw::DW_AT_count),
            (DiKey::LowerBound, dw::DW_AT_lower_bound),
            (DiKey::UpperBound, dw::DW_AT_upper_bound),
        ];
        for (key, name) in bounds {
            match (number(self.ir, node, key), self.locals.get(&node.md(key))) {
                (Some(..0), _) if key == DiKey::Count => {}
                (Some(bound), _) => self.set(entry, name, AttributeValue::Sdata(bound as i64)),
                (None, Some(&Some(variable))) => self.set(entry, name, AttributeValue::UnitRef(variable)),
                (None, _) => {}
            }
        }
    }

    /// The result type of a subprogram or a function type, and then the types of its parameters.
    fn signature(&self, node: DiNode<'a>) -> &'a [Md] {
        let ty = if node.kind == DiKind::Subprogram { self.ir.di_child(node, DiKey::Type) } else { Some(node) };
        ty.map_or(&[], |ty| self.ir.di_list(ty, DiKey::Types))
    }

    fn fill_function(&mut self, entry: UnitEntryId, node: DiNode<'a>) {
        self.refer(entry, dw::DW_AT_type, self.signature(node).first().copied().unwrap_or_default());
        let is_prototyped = node.uint(DiKey::Flags) & di_flags::PROTOTYPED != 0
            || (node.kind == DiKind::SubroutineType && self.signature(node).get(1) != Some(&Md::NULL));
        self.set_flag(entry, dw::DW_AT_prototyped, is_prototyped);
        if node.kind != DiKind::Subprogram {
            return;
        }
        let flags = node.subprogram_flags();
        self.set_flag(entry, dw::DW_AT_external, flags & di_flags::SP_LOCAL_TO_UNIT == 0);
        self.set_flag(entry, dw::DW_AT_declaration, flags & di_flags::SP_DEFINITION == 0);
        self.set_flag(entry, dw::DW_AT_main_subprogram, flags & di_flags::SP_MAIN_SUBPROGRAM != 0);
        self.set_flag(entry, dw::DW_AT_deleted, flags & di_flags::SP_DELETED != 0);
        if let virtuality @ 1.. = flags & (di_flags::SP_VIRTUAL | di_flags::SP_PURE_VIRTUAL) {
            // gdb reads only this form, which gimli would shorten.
            let mut bytes = vec![dw::DW_OP_constu.0];
            bytes.extend(gimli::leb128::write::Leb128::unsigned(node.uint(DiKey::VirtualIndex)).bytes());
            let index = Expression::raw(bytes);
            self.set(entry, dw::DW_AT_virtuality, AttributeValue::Virtuality(dw::DwVirtuality(virtuality as u8)));
            self.set(entry, dw::DW_AT_vtable_elem_location, AttributeValue::Exprloc(index));
        }
        // Such a function may take its arguments in other ways than its type says.
        if self.ir.di_child(node, DiKey::Type).is_some_and(|ty| ty.uint(DiKey::Cc) == dw::DW_CC_nocall.0.into()) {
            self.set(entry, dw::DW_AT_calling_convention, AttributeValue::CallingConvention(dw::DW_CC_nocall));
        }
    }

    fn add_children(&mut self, entry: UnitEntryId, node: DiNode<'a>, depth: u32) {
        let ir = self.ir;
        for parameter in ir.di_list(node, DiKey::TemplateParams).iter().filter_map(|&md| ir.md_debug(md)) {
            let Some(pack) = self.add_leaf(entry, parameter) else { continue };
            let packed = ir.di_list(parameter, DiKey::Value).iter().filter_map(|&md| ir.md_debug(md));
            packed.for_each(|parameter| _ = self.add_leaf(pack, parameter));
        }
        match node.kind {
            DiKind::CompositeType => self.add_elements(entry, node, depth),
            DiKind::Subprogram if node.subprogram_flags() & di_flags::SP_DEFINITION != 0 => {
                if self.signature(node).get(1..).is_some_and(|parameters| parameters.last() == Some(&Md::NULL)) {
                    self.unit.add(entry, dw::DW_TAG_unspecified_parameters);
                }
                ir.di_list(node, DiKey::RetainedNodes).iter().for_each(|&md| _ = self.entry(md));
            }
            DiKind::Subprogram | DiKind::SubroutineType => {
                self.signature(node).iter().skip(1).for_each(|&ty| self.add_parameter(entry, ty))
            }
            _ => {}
        }
    }

    fn add_parameter(&mut self, function: UnitEntryId, ty: Md) {
        let Some(node) = self.ir.md_debug(ty) else {
            self.unit.add(function, dw::DW_TAG_unspecified_parameters);
            return;
        };
        let (entry, flags) = (self.unit.add(function, dw::DW_TAG_formal_parameter), node.uint(DiKey::Flags));
        self.refer(entry, dw::DW_AT_type, ty);
        self.set_flag(entry, dw::DW_AT_artificial, flags & di_flags::ARTIFICIAL != 0);
        if flags & di_flags::OBJECT_POINTER != 0 {
            self.set(function, dw::DW_AT_object_pointer, AttributeValue::UnitRef(entry));
        }
    }

    fn add_elements(&mut self, entry: UnitEntryId, node: DiNode<'a>, depth: u32) {
        let (ir, has_variants) = (self.ir, node.tag() == dw::DW_TAG_variant_part);
        let discriminator = ir.di_child(node, DiKey::Discriminator);
        if let Some(member) = discriminator.and_then(|member| self.add_leaf(entry, member)) {
            self.set(entry, dw::DW_AT_discr, AttributeValue::UnitRef(member));
        }
        let is_signed = discriminator.is_some_and(|member| self.is_signed(member.md(DiKey::BaseType)));
        for &md in ir.di_list(node, DiKey::Elements) {
            match ir.md_debug(md) {
                Some(element) if has_variants && is_part(element) => {
                    let variant = self.unit.add(entry, dw::DW_TAG_variant);
                    self.set_constant(variant, dw::DW_AT_discr_value, element, DiKey::ExtraData, is_signed);
                    self.add_leaf(variant, element);
                }
                Some(element) if stands_alone(element) && !is_part(element) => {
                    self.add_once((entry, depth), md, element);
                }
                Some(element) => _ = self.add_leaf(entry, element),
                None => {}
            }
        }
    }
}
