//! Names, strings and types.

use std::fmt::{self, Display, Formatter, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{Block, Body, EntityRef, Inst, StructType, Type, TypeKind, View};

/// The inside of a quoted string.
pub struct Escaped<'a>(pub &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|&byte| match byte {
            b'\\' => f.write_str("\\\\"),
            b' '..=b'~' if byte != b'"' => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02X}"),
        })
    }
}

/// What follows a sigil, in quotes if it needs them.
pub struct Name<'a>(pub &'a [u8]);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
        if self.0.first().is_some_and(|first| !first.is_ascii_digit()) && self.0.iter().all(is_plain) {
            return Escaped(self.0).fmt(f);
        }
        write!(f, "\"{}\"", Escaped(self.0))
    }
}

/// What follows `!`. It is never quoted.
pub struct MetadataName<'a>(pub &'a [u8]);

impl Display for MetadataName<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, &byte)| {
            let is_plain =
                byte.is_ascii_alphabetic() || b"-$._".contains(&byte) || (index > 0 && byte.is_ascii_digit());
            if is_plain { f.write_char(byte.into()) } else { write!(f, "\\{byte:02X}") }
        })
    }
}

/// What follows `%` for each value and block of a body.
#[derive(Default)]
pub struct LocalNames {
    insts: SecondaryMap<Inst, String>,
    blocks: SecondaryMap<Block, String>,
}

impl LocalNames {
    pub fn new(body: &Body) -> LocalNames {
        let mut names = LocalNames::default();
        let (mut taken, mut suffix) = (FxHashSet::default(), 0);
        let mut unique = |name: &[u8]| {
            let mut candidate = name.to_vec();
            while !taken.insert(candidate.clone()) {
                suffix += 1;
                candidate = [name, suffix.to_string().as_bytes()].concat();
            }
            Name(&candidate).to_string()
        };
        // In order of creation, so that it is the later of two equal names that changes.
        for block in body.blocks().filter(|&block| !body.block_name(block).is_empty()) {
            names.blocks[block] = unique(body.block_name(block));
        }
        for inst in (0..body.inst_count()).map(Inst::new) {
            if body.block_of(inst).is_some() && !body.name(inst).is_empty() {
                names.insts[inst] = unique(body.name(inst));
            }
        }
        let mut next = 0;
        let mut number = |name: &mut String| {
            if name.is_empty() {
                *name = next.to_string();
                next += 1;
            }
        };
        body.params().for_each(|param| number(&mut names.insts[param]));
        for block in body.blocks() {
            number(&mut names.blocks[block]);
            body.insts(block)
                .filter(|&inst| body[inst].ty != Type::VOID)
                .for_each(|inst| number(&mut names.insts[inst]));
        }
        names
    }

    /// Empty if the instruction has been erased.
    pub fn inst(&self, inst: Inst) -> &str {
        &self.insts[inst]
    }

    pub fn block(&self, block: Block) -> &str {
        &self.blocks[block]
    }
}

impl<'a> View<'a> {
    /// `ty` as LLVM's text spells it.
    pub fn show(self, ty: Type) -> impl Display + use<'a> {
        fmt::from_fn(move |f| self.write_type(f, ty))
    }

    fn write_type(self, f: &mut Formatter, ty: Type) -> fmt::Result {
        match self.kind(ty) {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Label => f.write_str("label"),
            TypeKind::Metadata => f.write_str("metadata"),
            TypeKind::Token => f.write_str("token"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Float(kind) => kind.fmt(f),
            TypeKind::Pointer(0) => f.write_str("ptr"),
            TypeKind::Pointer(space) => write!(f, "ptr addrspace({space})"),
            TypeKind::Vector(lane, count) => write!(f, "<{count} x {}>", self.show(lane)),
            TypeKind::Array(element, count) => write!(f, "[{count} x {}]", self.show(element)),
            TypeKind::Struct(structure) => match self.struct_name(ty) {
                Some([]) => write!(f, "%{}", self.struct_number(ty)),
                Some(name) => write!(f, "%{}", Name(name)),
                None => self.show_fields(structure).fmt(f),
            },
            TypeKind::Function(function) => {
                let dots = if !function.variadic {
                    ""
                } else if function.params.is_empty() {
                    "..."
                } else {
                    ", ..."
                };
                write!(f, "{} ({}{dots})", self.show(function.result), self.show_list(function.params))
            }
        }
    }

    fn show_list(self, types: &'a [Type]) -> impl Display + use<'a> {
        fmt::from_fn(move |f| {
            types.iter().enumerate().try_for_each(|(index, &ty)| {
                f.write_str(if index > 0 { ", " } else { "" })?;
                self.write_type(f, ty)
            })
        })
    }

    pub(super) fn show_fields(self, structure: StructType<'a>) -> impl Display + use<'a> {
        let (open, close) = struct_brackets(structure);
        fmt::from_fn(move |f| write!(f, "{open}{}{close}", self.show_list(structure.fields)))
    }
}

/// What stands before and after the fields, in a type and in a constant alike.
pub fn struct_brackets(structure: StructType) -> (&'static str, &'static str) {
    match (structure.packed, structure.fields.is_empty()) {
        (false, false) => ("{ ", " }"),
        (false, true) => ("{", "}"),
        (true, false) => ("<{ ", " }>"),
        (true, true) => ("<{", "}>"),
    }
}
