//! Where the records of debug information keep each field.
//!
//! The fields come out in the order of LLVM's text, and without those that the text omits.

use extant_ir::{DiKey, DiKind, DiValue, DiVocabulary, Md, di_flags};
use smallvec::SmallVec;

use super::metadata::Reader;
use super::stream::{Fields, Record};
use crate::checked::{self, Checked};

/// How an operand is encoded. Operand 0 has flags that belong to the record's kind.
#[derive(Clone, Copy)]
enum Form {
    /// A node or a string.
    Node,
    Number,
    SignedInt32,
    Truth,
    /// A boolean that is omitted when it is true.
    TruthByDefault,
    /// This bit of the operand.
    Bit(u32),
    Named(DiVocabulary),
    /// A tag that is omitted when it is this one.
    TagUnless(u64),
    /// A number plus one; zero means none.
    OptionalNumber,
    /// A number; all ones mean none.
    NumberUnlessAllOnes,
    /// A node; a constant there is shown as a signed number.
    Bound,
    /// A number or, since LLVM 21 and if this bit of operand 0 is set, a node that is usually a constant.
    Size(u32),
    /// Something that [`special`] works out.
    Special,
    /// Another form, which is present even when it is zero.
    Always(&'static Form),
}

use DiKey::*;
use Form::*;

const TAG: Form = Always(&Named(DiVocabulary::Tag));
const FLAGS: Form = Named(DiVocabulary::Flags);
const NODE_OR_NULL: Form = Always(&Node);
const ENCODING: Form = Named(DiVocabulary::Encoding);
const BASE_TYPE_TAG: u64 = 0x24;
const STRING_TYPE_TAG: u64 = 0x12;
const VALUE_PARAMETER_TAG: u64 = 0x30;

type Layout = &'static [(DiKey, usize, Form)];

/// The kind of the record with this code, and the key, operand and form of each field.
#[rustfmt::skip]
fn layout(code: u32) -> Option<(DiKind, Layout)> {
    const SUBRANGE: Layout = &[(Count, 1, Bound), (LowerBound, 2, Bound), (UpperBound, 3, Bound), (Stride, 4, Bound)];
    Some(match code {
        13 => (DiKind::Subrange, SUBRANGE),
        14 => (DiKind::Enumerator, &[(Name, 2, NODE_OR_NULL), (Value, 3, Special), (IsUnsigned, 0, Bit(1))]),
        15 => (DiKind::BasicType, &[
            (Tag, 1, TagUnless(BASE_TYPE_TAG)), (Name, 2, Node), (DiKey::Size, 3, Form::Size(1)), (Align, 4, Number),
            (DataSize, 8, Number), (Encoding, 5, ENCODING), (NumExtraInhabitants, 7, Number), (Flags, 6, FLAGS),
        ]),
        16 => (DiKind::File, &[
            (Filename, 1, NODE_OR_NULL), (Directory, 2, NODE_OR_NULL), (ChecksumKind, 3, Named(DiVocabulary::Checksum)),
            (Checksum, 4, Node), (Source, 5, Node),
        ]),
        17 => (DiKind::DerivedType, &[
            (Tag, 1, TAG), (Name, 2, Node), (Scope, 5, Node), (File, 3, Node), (Line, 4, Number),
            (BaseType, 6, NODE_OR_NULL), (DiKey::Size, 7, Form::Size(1)), (Align, 8, Number),
            (Offset, 9, Form::Size(1)), (Flags, 10, FLAGS), (ExtraData, 11, Node),
            (DwarfAddressSpace, 12, OptionalNumber), (Annotations, 13, Node),
        ]),
        18 => (DiKind::CompositeType, &[
            (Tag, 1, TAG), (Name, 2, Node), (Scope, 5, Node), (File, 3, Node), (Line, 4, Number), (BaseType, 6, Node),
            (DiKey::Size, 7, Form::Size(2)), (Align, 8, Number), (Offset, 9, Form::Size(2)),
            (NumExtraInhabitants, 22, Number), (Flags, 10, FLAGS), (Elements, 11, Node),
            (RuntimeLang, 12, Named(DiVocabulary::Language)), (VtableHolder, 13, Node), (TemplateParams, 14, Node),
            (Identifier, 15, Node), (Discriminator, 16, Node), (DataLocation, 17, Node), (Associated, 18, Node),
            (Allocated, 19, Node), (Rank, 20, Bound), (Annotations, 21, Node), (Specification, 23, Node),
            (EnumKind, 24, Special), (BitStride, 25, Bound),
        ]),
        19 => (DiKind::SubroutineType, &[
            (Flags, 1, FLAGS), (Cc, 3, Named(DiVocabulary::Convention)), (Types, 2, NODE_OR_NULL),
        ]),
        20 => (DiKind::CompileUnit, &[
            (Language, 1, Special), (SourceLanguageName, 1, Special), (SourceLanguageVersion, 22, Number),
            (File, 2, NODE_OR_NULL), (Producer, 3, Node), (IsOptimized, 4, Always(&Truth)), (Flags, 5, Node),
            (RuntimeVersion, 6, Always(&Number)), (SplitDebugFilename, 7, Node),
            (EmissionKind, 8, Always(&Named(DiVocabulary::Emission))), (Enums, 9, Node), (RetainedTypes, 10, Node),
            (Globals, 12, Node), (Imports, 13, Node), (Macros, 15, Node), (DwoId, 14, Number),
            (SplitDebugInlining, 16, TruthByDefault), (DebugInfoForProfiling, 17, Truth),
            (NameTableKind, 18, Named(DiVocabulary::NameTable)), (RangesBaseAddress, 19, Truth), (Sysroot, 20, Node),
            (Sdk, 21, Node),
        ]),
        21 => (DiKind::Subprogram, &[
            (Name, 2, Node), (LinkageName, 3, Node), (Scope, 1, NODE_OR_NULL), (File, 4, Node), (Line, 5, Number),
            (Type, 6, Node), (ScopeLine, 7, Number), (ContainingType, 8, Node), (VirtualIndex, 10, Special),
            (ThisAdjustment, 16, SignedInt32), (Flags, 11, FLAGS), (SpFlags, 9, Special), (Unit, 12, Node),
            (TemplateParams, 13, Node), (Declaration, 14, Node), (RetainedNodes, 15, Node), (ThrownTypes, 17, Node),
            (Annotations, 18, Node), (TargetFuncName, 19, Node), (KeyInstructions, 20, Truth),
        ]),
        22 => (DiKind::LexicalBlock, &[(Scope, 1, Node), (File, 2, Node), (Line, 3, Number), (Column, 4, Number)]),
        23 => (DiKind::LexicalBlockFile, &[(Scope, 1, Node), (File, 2, Node), (Discriminator, 3, Always(&Number))]),
        24 => (DiKind::Namespace, &[(Name, 2, Node), (Scope, 1, NODE_OR_NULL), (ExportSymbols, 0, Bit(1))]),
        25 => (DiKind::TemplateTypeParameter, &[(Name, 1, Node), (Type, 2, NODE_OR_NULL), (Defaulted, 3, Truth)]),
        26 => (DiKind::TemplateValueParameter, &[
            (Tag, 1, TagUnless(VALUE_PARAMETER_TAG)), (Name, 2, Node), (Type, 3, Node), (Defaulted, 4, Truth),
            (Value, 5, NODE_OR_NULL),
        ]),
        27 => (DiKind::GlobalVariable, &[
            (Name, 2, Node), (LinkageName, 3, Node), (Scope, 1, NODE_OR_NULL), (File, 4, Node), (Line, 5, Number),
            (Type, 6, Node), (IsLocal, 7, Always(&Truth)), (IsDefinition, 8, Always(&Truth)), (Declaration, 9, Node),
            (TemplateParams, 10, Node), (Align, 11, Number), (Annotations, 12, Node),
        ]),
        28 => (DiKind::LocalVariable, &[
            (Name, 2, Node), (Arg, 6, Number), (Scope, 1, NODE_OR_NULL), (File, 3, Node), (Line, 4, Number),
            (Type, 5, Node), (Flags, 7, FLAGS), (Align, 8, Number), (Annotations, 9, Node),
        ]),
        30 => (DiKind::ObjCProperty, &[
            (Name, 1, Node), (File, 2, Node), (Line, 3, Number), (Setter, 4, Node), (Getter, 5, Node),
            (Attributes, 6, Number), (Type, 7, Node),
        ]),
        31 => (DiKind::ImportedEntity, &[
            (Tag, 1, TAG), (Name, 5, Node), (Scope, 2, NODE_OR_NULL), (Entity, 3, Node), (File, 6, Node),
            (Line, 4, Number), (Elements, 7, Node),
        ]),
        32 => (DiKind::Module, &[
            (Scope, 2, NODE_OR_NULL), (Name, 3, Node), (ConfigMacros, 4, Node), (IncludePath, 5, Node),
            (Apinotes, 6, Node), (File, 1, Node), (Line, 7, Number), (IsDecl, 8, Truth),
        ]),
        33 => (DiKind::Macro, &[
            (Type, 1, Named(DiVocabulary::Macro)), (Line, 2, Number), (Name, 3, Node), (Value, 4, Node),
        ]),
        34 => (DiKind::MacroFile, &[(Line, 2, Number), (File, 3, NODE_OR_NULL), (Nodes, 4, Node)]),
        37 => (DiKind::GlobalVariableExpression, &[(Var, 1, Node), (Expr, 2, Node)]),
        40 => (DiKind::Label, &[
            (Scope, 1, NODE_OR_NULL), (Name, 2, Node), (File, 3, Node), (Line, 4, Number), (Column, 5, Number),
            (IsArtificial, 0, Bit(1)), (CoroSuspendIdx, 6, NumberUnlessAllOnes),
        ]),
        41 => (DiKind::StringType, &[
            (Tag, 1, TagUnless(STRING_TYPE_TAG)), (Name, 2, Node), (StringLength, 3, Node),
            (StringLengthExpression, 4, Node), (StringLocationExpression, 5, Node), (DiKey::Size, 6, Form::Size(1)),
            (Align, 7, Number), (Encoding, 8, ENCODING),
        ]),
        44 => (DiKind::CommonBlock, &[
            (Scope, 1, NODE_OR_NULL), (Declaration, 2, NODE_OR_NULL), (Name, 3, Node), (File, 4, Node),
            (Line, 5, Number),
        ]),
        45 => (DiKind::GenericSubrange, SUBRANGE),
        47 => (DiKind::AssignId, &[]),
        48 => (DiKind::SubrangeType, &[
            (Name, 1, Node), (Scope, 4, Node), (File, 2, Node), (Line, 3, Number), (DiKey::Size, 5, Form::Size(1)),
            (Align, 6, Number), (Flags, 7, FLAGS), (BaseType, 8, Node), (LowerBound, 9, Node), (UpperBound, 10, Node),
            (Stride, 11, Node), (Bias, 12, Node),
        ]),
        _ => return None,
    })
}

type Decoded = SmallVec<[(DiKey, DiValue); 16]>;

/// The kind and the fields of `record`, which has at least one operand.
pub fn decode(reader: &mut Reader, record: &Record) -> Checked<(DiKind, Decoded)> {
    let (kind, layout) =
        layout(record.code).ok_or_else(|| format!("metadata with code {} is not supported", record.code))?;
    let (operands, mut fields) = (&record.operands, Decoded::new());
    for &(key, index, form) in layout.iter().filter(|&&(_, index, _)| index < operands.len()) {
        let value = match form {
            Special => special(reader, key, &operands[index..], operands)?,
            Always(&form) => Some(match field(reader, form, operands[index], operands[0])? {
                Some(value) => value,
                None => zero(reader, key, form),
            }),
            _ => field(reader, form, operands[index], operands[0])?,
        };
        fields.extend(value.map(|value| (key, value)));
    }
    Ok((kind, fields))
}

/// The value of a field; none where the text would omit it.
fn field(reader: &mut Reader, form: Form, operand: u64, flags: u64) -> Checked<Option<DiValue>> {
    Ok(match form {
        TruthByDefault => (operand == 0).then_some(DiValue::Bool(false)),
        NumberUnlessAllOnes => (operand != u64::MAX).then_some(DiValue::Unsigned(operand)),
        _ if operand == 0 => None,
        Node => Some(DiValue::Md(reader.nullable(operand)?)),
        SignedInt32 => Some(signed_number((operand as i32).into())),
        Truth => Some(DiValue::Bool(true)),
        Bit(bit) => (operand >> bit & 1 != 0).then_some(DiValue::Bool(true)),
        Named(vocabulary) => Some(DiValue::Named(vocabulary, operand as u32)),
        TagUnless(usual) => (operand != usual).then_some(DiValue::Named(DiVocabulary::Tag, operand as u32)),
        OptionalNumber => Some(DiValue::Unsigned(operand - 1)),
        Form::Size(bit) if flags >> bit & 1 != 0 => {
            let md = reader.nullable(operand)?;
            reader
                .out()
                .view()
                .md_u64(md)
                .map_or(Some(DiValue::Md(md)), |size| (size != 0).then_some(DiValue::Unsigned(size)))
        }
        Bound => {
            let md = reader.nullable(operand)?;
            let out = reader.out();
            Some(
                out.view()
                    .md_value(md)
                    .and_then(|value| out.view().as_i64(value))
                    .map_or(DiValue::Md(md), signed_number),
            )
        }
        Number | Form::Size(_) | Special | Always(_) => Some(DiValue::Unsigned(operand)),
    })
}

/// The value of a field that is present although its operand is zero.
fn zero(reader: &mut Reader, key: DiKey, form: Form) -> DiValue {
    match form {
        Node if matches!(key, Name | Filename | Directory) => {
            DiValue::Md(reader.out().metadata(extant_ir::Metadata::String(b"")))
        }
        Node => DiValue::Md(Md::NULL),
        Truth => DiValue::Bool(false),
        Named(vocabulary) => DiValue::Named(vocabulary, 0),
        _ => DiValue::Unsigned(0),
    }
}

fn signed_number(number: i64) -> DiValue {
    u64::try_from(number).map_or(DiValue::Negative(number), DiValue::Unsigned)
}

/// A field that depends on other operands. `rest` starts with its own.
fn special(reader: &mut Reader, key: DiKey, rest: &[u64], all: &[u64]) -> Checked<Option<DiValue>> {
    let operand = rest[0];
    let named = |vocabulary| DiValue::Named(vocabulary, operand as u32);
    let is_language_name = operand >> 63 != 0;
    Ok(match key {
        Language => (!is_language_name).then_some(named(DiVocabulary::Language)),
        SourceLanguageName => is_language_name.then_some(named(DiVocabulary::LanguageName)),
        EnumKind => (operand as u32 != u32::MAX).then_some(named(DiVocabulary::EnumKind)),
        SpFlags if operand != 0 => Some(named(DiVocabulary::SubprogramFlags)),
        VirtualIndex if operand == 0 && all[9] & (di_flags::SP_VIRTUAL | di_flags::SP_PURE_VIRTUAL) == 0 => None,
        Value => Some(enumerator_value(reader, all[1], all[0] & 2 != 0, Fields(rest))?),
        _ => Some(DiValue::Unsigned(operand)),
    })
}

fn enumerator_value(reader: &mut Reader, bits: u64, is_unsigned: bool, words: Fields) -> Checked<DiValue> {
    checked::int_type(bits)?;
    let (mut words, count) = (words.signed_words(), bits.div_ceil(64) as usize);
    words.resize(count + 1, 0);
    let (top, unused) = (words[count - 1], bits.wrapping_neg() % 64);
    let extended =
        if is_unsigned { (top << unused >> unused).into() } else { i128::from((top << unused) as i64 >> unused) };
    (words[count - 1], words[count]) = (extended as u64, (extended >> 64) as u64);
    checked::debug_integer(&mut reader.out(), &words)
}
