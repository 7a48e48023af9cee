//! Copying globals from one module to another.
//!
//! All that a copy needs goes into the other module's own tables, so that module must hold no body with tables of its
//! own. Each global that a copy names is declared there.

use rustc_hash::FxHashMap;

use crate::model::pool::{Pool, Slot};
use crate::{
    AttrBuilder, AttrSetId, AttrValue, Attributes, Body, Const, ConstExpr, Detail, DiKey, DiKind, DiNode, DiValue,
    Function, FunctionType, Global, GlobalId, GlobalKind, Linkage, Location, Md, MdKind, Metadata, Module, Pos,
    StructType, Type, TypeKind, Value, ValueKind, Variable, View, Visibility,
};

/// A handle, with the function whose tables it points into, if it is not the module's.
type Key<T> = (T, Option<GlobalId>);

/// Copies globals, and remembers what it has copied.
pub struct Copier<'a> {
    from: View<'a>,
    to: &'a mut Module,
    name_of: &'a dyn Fn(GlobalId) -> Box<[u8]>,
    /// Where the copies say that they are, in place of their own positions.
    pub pos: Option<Pos>,
    /// Each global that has been named, in order.
    pub met: Vec<GlobalId>,
    existing: FxHashMap<Box<[u8]>, GlobalId>,
    globals: FxHashMap<GlobalId, GlobalId>,
    types: FxHashMap<Key<Type>, Type>,
    values: FxHashMap<Key<Value>, Value>,
    attributes: FxHashMap<Key<u32>, AttrSetId>,
    metadata: FxHashMap<Key<Md>, Md>,
    /// Nodes that have a handle, and no contents yet.
    unfilled: Vec<(View<'a>, Md, Md)>,
}

impl<'a> Copier<'a> {
    /// `name_of` gives the name that a global of `from` has in `to`. One that is there already is taken to be the same,
    /// unless it is internal: that one loses its name.
    pub fn new(from: &'a Module, to: &'a mut Module, name_of: &'a dyn Fn(GlobalId) -> Box<[u8]>) -> Copier<'a> {
        let existing = to.globals.iter().map(|(id, global)| (global.name.clone(), id)).collect();
        let (met, globals, types, values, attributes, metadata, unfilled) = Default::default();
        Copier {
            from: from.view(),
            to,
            name_of,
            pos: None,
            met,
            existing,
            globals,
            types,
            values,
            attributes,
            metadata,
            unfilled,
        }
    }

    /// The module that takes the copies.
    pub fn module(&mut self) -> &mut Module {
        self.to
    }

    /// Copies the module's flags.
    pub fn copy_flags(&mut self) {
        const FLAGS: &str = "llvm.module.flags";
        let flags = self.from.module.named(FLAGS).iter().map(|&flag| self.md(flag)).collect();
        self.to.named_metadata.push((FLAGS.as_bytes().into(), flags));
        self.fill_metadata();
    }

    /// What stands for `id` in the other module.
    pub fn declare(&mut self, id: GlobalId) -> GlobalId {
        if let Some(&copy) = self.globals.get(&id) {
            return copy;
        }
        let (original, name) = (&self.from.module[id], (self.name_of)(id));
        let copy = match self.existing.get(&name) {
            Some(&same) if !self.to[same].linkage.is_local() => same,
            namesake => {
                namesake.inspect(|&&internal| self.to[internal].name = Box::default());
                let value_type = self.ty(original.value_type);
                let kind = match &original.kind {
                    GlobalKind::Function(own) => GlobalKind::Function(Function {
                        call_conv: own.call_conv,
                        attributes: self.attributes(own.attributes),
                        intrinsic: own.intrinsic,
                        ..Function::default()
                    }),
                    GlobalKind::Variable(own) => {
                        GlobalKind::Variable(Variable { constant: own.constant, ..Variable::default() })
                    }
                    _ if self.from.as_function_type(original.value_type).is_some() => {
                        GlobalKind::Function(Function::default())
                    }
                    _ => GlobalKind::Variable(Variable::default()),
                };
                let linkage =
                    if original.linkage == Linkage::ExternWeak { Linkage::ExternWeak } else { Linkage::External };
                let Global { address_space, tls, align, unnamed_addr, .. } = *original;
                let pos = self.pos.unwrap_or(original.pos);
                let plain = Global::new(&name, value_type, kind);
                self.to.globals.push(Global { linkage, address_space, tls, align, unnamed_addr, pos, ..plain })
            }
        };
        self.met.push(id);
        self.globals.insert(id, copy);
        copy
    }

    /// Whether the other module only declares `id`, and as the same kind of thing with the same type.
    pub fn can_define(&mut self, id: GlobalId) -> bool {
        let (original, copy) = (&self.from.module[id], self.declare(id));
        let ty = self.ty(original.value_type);
        let copy = &self.to[copy];
        copy.is_declaration() && copy.value_type == ty && copy.tls.is_some() == original.tls.is_some()
    }

    /// Gives the declaration of `id` its definition. A function needs its `body`, and gives the copy of that.
    pub fn define(&mut self, id: GlobalId, linkage: Linkage, body: Option<&'a Body>) -> Option<Body> {
        let (original, copy) = (&self.from.module[id], self.declare(id));
        let kind = match &original.kind {
            GlobalKind::Variable(own) => GlobalKind::Variable(Variable {
                initializer: own.initializer.map(|value| self.value(value)),
                attributes: self.attribute_set(own.attributes),
                ..own.clone()
            }),
            GlobalKind::Function(own) => {
                let [personality, prefix, prologue] =
                    [own.personality, own.prefix, own.prologue].map(|value| value.map(|value| self.value(value)));
                let attributes = self.attributes(own.attributes);
                GlobalKind::Function(Function { attributes, personality, prefix, prologue, ..own.clone() })
            }
            GlobalKind::Alias(value) => GlobalKind::Alias(self.value(*value)),
            GlobalKind::IFunc(value) => GlobalKind::IFunc(self.value(*value)),
        };
        let kept = original.attachments.iter().filter(|attachment| attachment.0 != MdKind::Dbg);
        let attachments = kept.map(|&attachment| self.attachment(attachment)).collect();
        let Global { name, value_type, pos, .. } = self.to[copy].clone();
        let (comdat, visibility, dso_local) = (None, Visibility::Default, false);
        self.to[copy] = Global {
            name,
            value_type,
            pos,
            kind,
            linkage,
            attachments,
            comdat,
            visibility,
            dso_local,
            ..original.clone()
        };
        let body = body.map(|body| self.body(body, copy));
        self.fill_metadata();
        body
    }

    fn body(&mut self, original: &'a Body, function: GlobalId) -> Body {
        let mut body = original.clone();
        if !self.to.has_debug_info() {
            body.drop_debug_info();
        }
        body.function = Some(function);
        body.pool = Pool { bytes: body.pool.bytes, ..Pool::default() };
        self.from = original.view(self.from.module);
        for data in body.nodes.values_mut().map(|node| &mut node.data) {
            data.ty = self.ty(data.ty);
            if let Detail::Alloca(ty, _) | Detail::Gep(ty) = &mut data.detail {
                *ty = self.ty(*ty);
            }
        }
        for notes in body.notes.values_mut() {
            (notes.pos, notes.location) = (self.pos.unwrap_or(notes.pos), self.md(notes.location));
        }
        body.operands.iter_mut().for_each(|value| *value = self.value(*value));
        for site in body.sites.values_mut() {
            (site.function_type, site.attributes) = (self.ty(site.function_type), self.attributes(site.attributes));
        }
        for attachment in body.attachments.iter_mut().chain(&mut body.function_attachments) {
            *attachment = self.attachment(*attachment);
        }
        for (record, _) in body.records.values_mut() {
            record.values.iter_mut().chain(&mut record.address).for_each(|value| *value = self.value(*value));
            let (expression, address) = (&mut record.expression, &mut record.address_expression);
            for md in [&mut record.variable, expression, &mut record.location, &mut record.assign_id, address] {
                *md = self.md(*md);
            }
        }
        self.from = self.from.module.view();
        body
    }

    fn key<T>(&self, handle: T, is_local: bool) -> Key<T> {
        (handle, self.from.body.function.filter(|_| is_local))
    }

    fn ty(&mut self, ty: Type) -> Type {
        let Some(key) = ty.slot().map(|slot| self.key(ty, slot.is_local())) else { return ty };
        if let Some(&copy) = self.types.get(&key) {
            return copy;
        }
        let from = self.from;
        let parts: Vec<Type>;
        let kind = match from.kind(ty) {
            TypeKind::Array(element, count) => TypeKind::Array(self.ty(element), count),
            TypeKind::Struct(StructType { fields, packed }) => {
                parts = fields.iter().map(|&field| self.ty(field)).collect();
                TypeKind::Struct(StructType { fields: &parts, packed })
            }
            TypeKind::Function(FunctionType { result, params, variadic }) => {
                parts = params.iter().map(|&param| self.ty(param)).collect();
                TypeKind::Function(FunctionType { result: self.ty(result), params: &parts, variadic })
            }
            other => other,
        };
        let copy = match (kind, from.struct_name(ty)) {
            (TypeKind::Struct(fields), Some(_)) => {
                let copy = self.to.declare_struct(b"");
                if !from.is_opaque(ty) {
                    self.to.define_struct(copy, fields);
                }
                copy
            }
            _ => self.to.interner().ty(kind),
        };
        self.types.insert(key, copy);
        copy
    }

    fn value(&mut self, value: Value) -> Value {
        let (from, key) = (self.from, self.key(value, true));
        let constant = match (value.kind(), from.constant(value)) {
            (ValueKind::Metadata(md), _) => return self.md(md).into(),
            (_, Some(Const::Global(id))) => return self.declare(id).into(),
            (_, Some(constant)) => constant,
            (_, None) => return value,
        };
        if let Some(&copy) = self.values.get(&key) {
            return copy;
        }
        let parts: Vec<Value>;
        let constant = match constant {
            Const::Aggregate(members) => {
                parts = members.iter().map(|&member| self.value(member)).collect();
                Const::Aggregate(&parts)
            }
            Const::Expr(expr) => {
                parts = expr.operands.iter().map(|&operand| self.value(operand)).collect();
                Const::Expr(ConstExpr { operands: &parts, source_type: self.ty(expr.source_type), ..expr })
            }
            Const::Splat(lane) => Const::Splat(self.value(lane)),
            Const::BlockAddress(id, label) => Const::BlockAddress(self.declare(id), label),
            Const::DsoLocalEquivalent(id) => Const::DsoLocalEquivalent(self.declare(id)),
            Const::NoCfi(id) => Const::NoCfi(self.declare(id)),
            plain => plain,
        };
        let ty = self.ty(from.type_of(value));
        let copy = self.to.interner().constant(ty, constant);
        self.values.insert(key, copy);
        copy
    }

    fn attribute_set(&mut self, id: AttrSetId) -> AttrSetId {
        let Some(key) = id.0.map(|slot: Slot| self.key(slot.0, slot.is_local())) else { return id };
        if let Some(&copy) = self.attributes.get(&key) {
            return copy;
        }
        let mut builder = AttrBuilder::default();
        builder.add_mapped(self.from.attrs(id), |value| match value {
            AttrValue::Int(_) => value,
            AttrValue::Type(ty) => AttrValue::Type(self.ty(ty)),
            AttrValue::Range(low, high) => AttrValue::Range(self.value(low), self.value(high)),
        });
        let copy = self.to.interner().attr_set(&mut builder);
        self.attributes.insert(key, copy);
        copy
    }

    fn attributes(&mut self, attributes: Attributes) -> Attributes {
        let params: Vec<_> = self.from.param_attr_ids(attributes).iter().map(|&id| self.attribute_set(id)).collect();
        let (function, result) = (self.attribute_set(attributes.function), self.attribute_set(attributes.result));
        self.to.interner().attributes(function, result, &params)
    }

    fn attachment(&mut self, (kind, md): (MdKind, Md)) -> (MdKind, Md) {
        (if let MdKind::Other(name) = kind { MdKind::Other(self.md(name)) } else { kind }, self.md(md))
    }

    /// Metadata may have cycles and any depth, so this only gives out a handle.
    fn md(&mut self, md: Md) -> Md {
        let Some(key) = md.non_null().map(|md| self.key(md, md.module_index().is_none())) else { return md };
        *self.metadata.entry(key).or_insert_with(|| {
            let copy = self.to.interner().reserve_metadata();
            self.unfilled.push((self.from, md, copy));
            copy
        })
    }

    fn fill_metadata(&mut self) {
        while let Some((from, md, copy)) = self.unfilled.pop() {
            self.from = from;
            let (operands, fields): (Vec<_>, Vec<_>);
            let metadata = match from.metadata(md) {
                Metadata::Value(value) => Metadata::Value(self.value(value)),
                Metadata::Tuple(old) => {
                    operands = old.iter().map(|&operand| self.md(operand)).collect();
                    Metadata::Tuple(&operands)
                }
                Metadata::Location(old) => Metadata::Location(Location {
                    scope: self.md(old.scope),
                    inlined_at: self.md(old.inlined_at),
                    ..old
                }),
                Metadata::Debug(node) => {
                    fields = self.debug_fields(node, copy);
                    Metadata::Debug(DiNode { kind: node.kind, fields: &fields })
                }
                plain => plain,
            };
            self.to.interner().define_metadata(copy, metadata, from.is_distinct(md));
        }
        self.from = self.from.module.view();
    }

    /// A compile unit joins the module's list, without its lists of all that its file holds.
    fn debug_fields(&mut self, node: DiNode<'_>, copy: Md) -> Vec<(DiKey, DiValue)> {
        const UNITS: &[u8] = b"llvm.dbg.cu";
        use DiKey::{Enums, Globals, Imports, Macros, RetainedTypes};
        let is_unit = node.kind == DiKind::CompileUnit;
        match self.to.named_metadata.iter_mut().find(|(name, _)| **name == *UNITS) {
            _ if !is_unit => {}
            Some((_, units)) => units.push(copy),
            None => self.to.named_metadata.push((UNITS.into(), vec![copy])),
        }
        let kept = node
            .fields
            .iter()
            .filter(|(key, _)| !(is_unit && matches!(key, Enums | Globals | Imports | Macros | RetainedTypes)));
        let field = |&(key, value): &(DiKey, DiValue)| match value {
            DiValue::Md(md) => (key, DiValue::Md(self.md(md))),
            DiValue::Wide(md) => (key, DiValue::Wide(self.md(md))),
            _ => (key, value),
        };
        kept.map(field).collect()
    }
}
