//! Nodes of debug information, as records of named fields.
//!
//! A field that is absent reads as zero, false or null, or as the default that LLVM gives it. The verifier
//! does not check which fields a node has, so every look-up here accepts any node.

use gimli::constants as dwarf;

use crate::{Md, View};

keywords! {
    /// The kind of a [`DiNode`].
    DiKind {
        CompileUnit = "DICompileUnit", File = "DIFile", Subprogram = "DISubprogram", LexicalBlock = "DILexicalBlock",
        LexicalBlockFile = "DILexicalBlockFile", Namespace = "DINamespace", Module = "DIModule",
        CommonBlock = "DICommonBlock", BasicType = "DIBasicType", FixedPointType = "DIFixedPointType",
        StringType = "DIStringType", DerivedType = "DIDerivedType", CompositeType = "DICompositeType",
        SubroutineType = "DISubroutineType", SubrangeType = "DISubrangeType", Subrange = "DISubrange",
        GenericSubrange = "DIGenericSubrange", Enumerator = "DIEnumerator",
        TemplateTypeParameter = "DITemplateTypeParameter", TemplateValueParameter = "DITemplateValueParameter",
        GlobalVariable = "DIGlobalVariable", GlobalVariableExpression = "DIGlobalVariableExpression",
        LocalVariable = "DILocalVariable", Label = "DILabel", ImportedEntity = "DIImportedEntity",
        ObjCProperty = "DIObjCProperty", Macro = "DIMacro", MacroFile = "DIMacroFile", AssignId = "DIAssignID",
        Generic = "GenericDINode",
    }
}

keywords! {
    /// The name of a field of a [`DiNode`].
    DiKey {
        Line = "line", Column = "column", Scope = "scope", Name = "name", File = "file", Type = "type", Tag = "tag",
        Size = "size", Offset = "offset", BaseType = "baseType", Flags = "flags", Align = "align",
        Elements = "elements", Arg = "arg", InlinedAt = "inlinedAt", AtomGroup = "atomGroup", AtomRank = "atomRank",
        IsImplicitCode = "isImplicitCode", LinkageName = "linkageName", ScopeLine = "scopeLine", SpFlags = "spFlags",
        Unit = "unit", RetainedNodes = "retainedNodes", Declaration = "declaration", TemplateParams = "templateParams",
        Types = "types", Value = "value", Var = "var", Expr = "expr", Encoding = "encoding", ExtraData = "extraData",
        Identifier = "identifier", IsLocal = "isLocal", IsDefinition = "isDefinition", Count = "count",
        IsUnsigned = "isUnsigned", Discriminator = "discriminator", Entity = "entity", Allocated = "allocated",
        Annotations = "annotations", Apinotes = "apinotes", Associated = "associated", Attributes = "attributes",
        Bias = "bias", BitStride = "bitStride", Cc = "cc", Checksum = "checksum", ChecksumKind = "checksumkind",
        ConfigMacros = "configMacros", ContainingType = "containingType", CoroSuspendIdx = "coroSuspendIdx",
        DataLocation = "dataLocation", DataSize = "dataSize", DebugInfoForProfiling = "debugInfoForProfiling",
        Defaulted = "defaulted", Denominator = "denominator", Directory = "directory",
        DwarfAddressSpace = "dwarfAddressSpace", DwoId = "dwoId", EmissionKind = "emissionKind", EnumKind = "enumKind",
        Enums = "enums", ExportSymbols = "exportSymbols", Factor = "factor", Filename = "filename", Getter = "getter",
        Globals = "globals", Header = "header", Imports = "imports", IncludePath = "includePath",
        IsArtificial = "isArtificial", IsDecl = "isDecl", IsOptimized = "isOptimized",
        KeyInstructions = "keyInstructions", Kind = "kind", Language = "language", LowerBound = "lowerBound",
        Macros = "macros", NameTableKind = "nameTableKind", Nodes = "nodes",
        NumExtraInhabitants = "num_extra_inhabitants", Numerator = "numerator", Operands = "operands",
        Producer = "producer", PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues",
        PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator",
        PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated", PtrAuthIsaPointer = "ptrAuthIsaPointer",
        PtrAuthKey = "ptrAuthKey", RangesBaseAddress = "rangesBaseAddress", Rank = "rank",
        RetainedTypes = "retainedTypes", RuntimeLang = "runtimeLang", RuntimeVersion = "runtimeVersion", Sdk = "sdk",
        Setter = "setter", Source = "source", SourceLanguageName = "sourceLanguageName",
        SourceLanguageVersion = "sourceLanguageVersion", Specification = "specification",
        SplitDebugFilename = "splitDebugFilename", SplitDebugInlining = "splitDebugInlining", Stride = "stride",
        StringLength = "stringLength", StringLengthExpression = "stringLengthExpression",
        StringLocationExpression = "stringLocationExpression", Sysroot = "sysroot", TargetFuncName = "targetFuncName",
        ThisAdjustment = "thisAdjustment", ThrownTypes = "thrownTypes", UpperBound = "upperBound",
        VirtualIndex = "virtualIndex", Virtuality = "virtuality", VtableHolder = "vtableHolder",
    }
}

/// A family of named numbers. [`crate::spelling`] has the names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DiVocabulary {
    /// `DW_TAG_*`.
    Tag,
    /// `DW_ATE_*`.
    Encoding,
    /// `DW_LANG_*`.
    Language,
    /// `DW_LNAME_*`.
    LanguageName,
    /// `DW_CC_*`.
    Convention,
    /// `DW_VIRTUALITY_*`.
    Virtuality,
    /// `DW_MACINFO_*`.
    Macro,
    /// `DW_OP_*`.
    Operation,
    /// `DW_APPLE_ENUM_KIND_*`.
    EnumKind,
    /// `NoDebug` (0), `FullDebug`, `LineTablesOnly` and `DebugDirectivesOnly`.
    Emission,
    /// `Default` (0), `GNU`, `None` and `Apple`.
    NameTable,
    /// `CSK_MD5` (1), `CSK_SHA1` and `CSK_SHA256`.
    Checksum,
    /// `Binary` (0), `Decimal` and `Rational`.
    FixedPoint,
    /// A set of `DIFlag*`; see [`di_flags`].
    Flags,
    /// A set of `DISPFlag*`; see [`di_flags`].
    SubprogramFlags,
}

/// The value of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiValue {
    /// A number that is not negative.
    Unsigned(u64),
    /// A negative number.
    Negative(i64),
    /// `true` or `false`.
    Bool(bool),
    /// A number that has a name.
    Named(DiVocabulary, u32),
    /// A string, a node, a constant or null.
    Md(Md),
    /// A number that needs more than 64 bits, as the metadata of a signed integer constant.
    Wide(Md),
}

/// A node such as `!DISubprogram(...)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiNode<'a> {
    /// What it describes.
    pub kind: DiKind,
    /// Its fields.
    pub fields: &'a [(DiKey, DiValue)],
}

impl DiNode<'_> {
    /// The field `key`, if it is present.
    #[inline]
    pub fn get(self, key: DiKey) -> Option<DiValue> {
        self.fields.iter().find(|&&(found, _)| found == key).map(|&(_, value)| value)
    }

    /// The field `key`, if it is a number of up to 64 bits.
    pub fn number(self, key: DiKey) -> Option<i128> {
        match self.get(key)? {
            DiValue::Unsigned(number) => Some(number.into()),
            DiValue::Negative(number) => Some(number.into()),
            DiValue::Bool(truth) => Some(truth.into()),
            DiValue::Named(_, number) => Some(number.into()),
            DiValue::Md(_) | DiValue::Wide(_) => None,
        }
    }

    /// The number in the field `key`, in two's complement; zero if there is none.
    pub fn uint(self, key: DiKey) -> u64 {
        self.number(key).unwrap_or(0) as u64
    }

    /// The truth of the field `key`.
    pub fn is(self, key: DiKey) -> bool {
        let default = matches!(key, DiKey::SplitDebugInlining | DiKey::IsDefinition);
        self.number(key).map_or(default, |number| number != 0)
    }

    /// The metadata in the field `key`; null if there is none.
    pub fn md(self, key: DiKey) -> Md {
        if let Some(DiValue::Md(md) | DiValue::Wide(md)) = self.get(key) { md } else { Md::NULL }
    }

    /// The `DISPFlag*` of a subprogram. Old text spells them as separate fields.
    pub fn subprogram_flags(self) -> u64 {
        let flag = |key, bit| if self.is(key) { bit } else { 0 };
        self.number(DiKey::SpFlags).map_or_else(
            || {
                self.uint(DiKey::Virtuality)
                    | flag(DiKey::IsLocal, di_flags::SP_LOCAL_TO_UNIT)
                    | flag(DiKey::IsDefinition, di_flags::SP_DEFINITION)
                    | flag(DiKey::IsOptimized, di_flags::SP_OPTIMIZED)
            },
            |flags| flags as u64,
        )
    }

    /// The DWARF tag, as stated or as the kind implies it.
    pub fn tag(self) -> dwarf::DwTag {
        if let Some(tag) = self.number(DiKey::Tag) {
            return dwarf::DwTag(tag as u16);
        }
        match self.kind {
            DiKind::CompileUnit => dwarf::DW_TAG_compile_unit,
            DiKind::File => dwarf::DW_TAG_file_type,
            DiKind::Subprogram => dwarf::DW_TAG_subprogram,
            DiKind::LexicalBlock | DiKind::LexicalBlockFile => dwarf::DW_TAG_lexical_block,
            DiKind::Namespace => dwarf::DW_TAG_namespace,
            DiKind::Module => dwarf::DW_TAG_module,
            DiKind::CommonBlock => dwarf::DW_TAG_common_block,
            DiKind::BasicType | DiKind::FixedPointType => dwarf::DW_TAG_base_type,
            DiKind::StringType => dwarf::DW_TAG_string_type,
            DiKind::SubroutineType => dwarf::DW_TAG_subroutine_type,
            DiKind::Subrange | DiKind::SubrangeType => dwarf::DW_TAG_subrange_type,
            DiKind::GenericSubrange => dwarf::DW_TAG_generic_subrange,
            DiKind::Enumerator => dwarf::DW_TAG_enumerator,
            DiKind::TemplateTypeParameter => dwarf::DW_TAG_template_type_parameter,
            DiKind::TemplateValueParameter => dwarf::DW_TAG_template_value_parameter,
            DiKind::LocalVariable if self.uint(DiKey::Arg) != 0 => dwarf::DW_TAG_formal_parameter,
            DiKind::GlobalVariable | DiKind::LocalVariable => dwarf::DW_TAG_variable,
            DiKind::Label => dwarf::DW_TAG_label,
            _ => dwarf::DW_TAG_null,
        }
    }
}

impl<'a> View<'a> {
    /// The text in the field `key`; empty if there is none.
    pub fn di_string(self, node: DiNode, key: DiKey) -> &'a [u8] {
        self.md_string(node.md(key)).unwrap_or_default()
    }

    /// The node that the field `key` refers to.
    pub fn di_child(self, node: DiNode, key: DiKey) -> Option<DiNode<'a>> {
        self.md_debug(node.md(key))
    }

    /// The items of the tuple in the field `key`; empty if there is none.
    pub fn di_list(self, node: DiNode, key: DiKey) -> &'a [Md] {
        self.md_tuple(node.md(key))
    }

    /// The name of the file and the line that a debug `location` is at.
    pub fn source_line(self, location: Md) -> Option<(String, u32)> {
        let location = self.md_location(location)?;
        let file = self.di_child(self.md_debug(location.scope)?, DiKey::File)?;
        Some((String::from_utf8_lossy(self.di_string(file, DiKey::Filename)).into_owned(), location.line))
    }
}

macro_rules! constants {
    ($($name:ident = $value:expr => $text:literal,)*) => {
        $(#[doc = concat!("`", $text, "`")] pub const $name: u64 = $value;)*
        pub(crate) const NAMES: &[(&str, u64)] = &[$(($text, $name)),*];
    };
}

/// The bits of the fields `flags` and `spFlags`. A value of several bits comes before its parts.
pub mod di_flags {
    constants! {
        PUBLIC = 3 => "DIFlagPublic", PRIVATE = 1 => "DIFlagPrivate", PROTECTED = 2 => "DIFlagProtected",
        VIRTUAL_INHERITANCE = 3 << 16 => "DIFlagVirtualInheritance",
        SINGLE_INHERITANCE = 1 << 16 => "DIFlagSingleInheritance",
        MULTIPLE_INHERITANCE = 1 << 17 => "DIFlagMultipleInheritance",
        INDIRECT_VIRTUAL_BASE = 0x24 => "DIFlagIndirectVirtualBase", FWD_DECL = 1 << 2 => "DIFlagFwdDecl",
        APPLE_BLOCK = 1 << 3 => "DIFlagAppleBlock", RESERVED_BIT4 = 1 << 4 => "DIFlagReservedBit4",
        VIRTUAL = 1 << 5 => "DIFlagVirtual", ARTIFICIAL = 1 << 6 => "DIFlagArtificial",
        EXPLICIT = 1 << 7 => "DIFlagExplicit", PROTOTYPED = 1 << 8 => "DIFlagPrototyped",
        OBJC_CLASS_COMPLETE = 1 << 9 => "DIFlagObjcClassComplete", OBJECT_POINTER = 1 << 10 => "DIFlagObjectPointer",
        VECTOR = 1 << 11 => "DIFlagVector", STATIC_MEMBER = 1 << 12 => "DIFlagStaticMember",
        LVALUE_REFERENCE = 1 << 13 => "DIFlagLValueReference", RVALUE_REFERENCE = 1 << 14 => "DIFlagRValueReference",
        EXPORT_SYMBOLS = 1 << 15 => "DIFlagExportSymbols", INTRODUCED_VIRTUAL = 1 << 18 => "DIFlagIntroducedVirtual",
        BIT_FIELD = 1 << 19 => "DIFlagBitField", NO_RETURN = 1 << 20 => "DIFlagNoReturn",
        TYPE_PASS_BY_VALUE = 1 << 22 => "DIFlagTypePassByValue",
        TYPE_PASS_BY_REFERENCE = 1 << 23 => "DIFlagTypePassByReference", ENUM_CLASS = 1 << 24 => "DIFlagEnumClass",
        THUNK = 1 << 25 => "DIFlagThunk", NON_TRIVIAL = 1 << 26 => "DIFlagNonTrivial",
        BIG_ENDIAN = 1 << 27 => "DIFlagBigEndian", LITTLE_ENDIAN = 1 << 28 => "DIFlagLittleEndian",
        ALL_CALLS_DESCRIBED = 1 << 29 => "DIFlagAllCallsDescribed",
        NAME_IS_SIMPLIFIED = 1 << 30 => "DIFlagNameIsSimplified",

        SP_VIRTUAL = 1 << 0 => "DISPFlagVirtual", SP_PURE_VIRTUAL = 1 << 1 => "DISPFlagPureVirtual",
        SP_LOCAL_TO_UNIT = 1 << 2 => "DISPFlagLocalToUnit", SP_DEFINITION = 1 << 3 => "DISPFlagDefinition",
        SP_OPTIMIZED = 1 << 4 => "DISPFlagOptimized", SP_PURE = 1 << 5 => "DISPFlagPure",
        SP_ELEMENTAL = 1 << 6 => "DISPFlagElemental", SP_RECURSIVE = 1 << 7 => "DISPFlagRecursive",
        SP_MAIN_SUBPROGRAM = 1 << 8 => "DISPFlagMainSubprogram", SP_DELETED = 1 << 9 => "DISPFlagDeleted",
        SP_OBJ_CDIRECT = 1 << 11 => "DISPFlagObjCDirect",
    }
}

/// The operations that LLVM adds to DWARF's, and how to step through an expression.
pub mod dw_op {
    use gimli::constants::*;

    constants! {
        FRAGMENT = 0x1000 => "DW_OP_LLVM_fragment", CONVERT = 0x1001 => "DW_OP_LLVM_convert",
        TAG_OFFSET = 0x1002 => "DW_OP_LLVM_tag_offset", ENTRY_VALUE = 0x1003 => "DW_OP_LLVM_entry_value",
        IMPLICIT_POINTER = 0x1004 => "DW_OP_LLVM_implicit_pointer", ARG = 0x1005 => "DW_OP_LLVM_arg",
        EXTRACT_BITS_SEXT = 0x1006 => "DW_OP_LLVM_extract_bits_sext",
        EXTRACT_BITS_ZEXT = 0x1007 => "DW_OP_LLVM_extract_bits_zext",
    }

    /// How many arguments follow `operation`.
    pub fn argument_count(operation: u64) -> usize {
        let is = |candidates: &[DwOp]| candidates.iter().any(|candidate| u64::from(candidate.0) == operation);
        match operation {
            FRAGMENT | CONVERT | EXTRACT_BITS_SEXT | EXTRACT_BITS_ZEXT => 2,
            TAG_OFFSET | ENTRY_VALUE | ARG => 1,
            _ if is(&[DW_OP_bregx]) => 2,
            _ if is(&[DW_OP_constu, DW_OP_consts, DW_OP_deref_size, DW_OP_plus_uconst, DW_OP_regx]) => 1,
            _ => usize::from((DW_OP_breg0.0.into()..=DW_OP_breg31.0.into()).contains(&operation)),
        }
    }

    /// Each operation of an expression with its arguments. It stops at one whose arguments are cut off.
    pub fn operations(mut words: &[u64]) -> impl Iterator<Item = (u64, &[u64])> {
        std::iter::from_fn(move || {
            let (&operation, rest) = words.split_first()?;
            let (arguments, rest) = rest.split_at_checked(argument_count(operation))?;
            words = rest;
            Some((operation, arguments))
        })
    }
}
