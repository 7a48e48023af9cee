//! Taking types, constants, attributes and metadata from one body's tables to another's, or to the module's.
//!
//! What the module holds means the same everywhere, and stays as it is. The readers limit how deeply the rest nests.

use smallvec::SmallVec;

use crate::model::value::Encoding;
use crate::{
    AttrBuilder, AttrSetId, AttrValue, Attributes, Const, ConstExpr, DiNode, DiValue, FunctionType, GlobalId, Interner,
    Location, Md, MdKind, Metadata, StructType, Type, TypeKind, Value, ValueKind, View,
};

impl Interner<'_> {
    /// The type that `ty` is in `from`.
    #[inline]
    pub fn import_type(&mut self, from: View, ty: Type) -> Type {
        if ty.slot().is_some_and(|slot| slot.is_local()) { self.import_local_type(from, ty) } else { ty }
    }

    fn import_local_type(&mut self, from: View, ty: Type) -> Type {
        let mut list =
            |types: &[Type]| types.iter().map(|&ty| self.import_type(from, ty)).collect::<SmallVec<[_; 8]>>();
        match from.kind(ty) {
            TypeKind::Vector(lane, count) => self.vector_type(lane, count),
            TypeKind::Array(element, count) => {
                let element = self.import_type(from, element);
                self.ty(TypeKind::Array(element, count))
            }
            TypeKind::Struct(StructType { fields, packed }) => {
                let fields = &list(fields);
                self.ty(TypeKind::Struct(StructType { fields, packed }))
            }
            TypeKind::Function(FunctionType { result, params, variadic }) => {
                let (params, result) = (&list(params), self.import_type(from, result));
                self.ty(TypeKind::Function(FunctionType { result, params, variadic }))
            }
            _ => ty,
        }
    }

    /// The constant or the metadata argument that `value` is in `from`.
    pub fn import_value(&mut self, from: View, value: Value) -> Value {
        match (value.kind(), value.encoding()) {
            (ValueKind::Metadata(md), _) => return self.import_metadata(from, md).into(),
            (_, Encoding::Interned(slot)) if slot.is_local() => {}
            (_, Encoding::Zero(_) | Encoding::Undef(_) | Encoding::Poison(_)) => {}
            _ => return value,
        }
        let ty = self.import_type(from, from.type_of(value));
        let mut list = |values: &[Value]| values.iter().map(|&v| self.import_value(from, v)).collect::<Vec<_>>();
        match from.constant(value).expect("the value is a constant") {
            Const::Aggregate(members) => {
                let members = list(members);
                self.constant(ty, Const::Aggregate(&members))
            }
            Const::Splat(lane) => {
                let lane = self.import_value(from, lane);
                self.constant(ty, Const::Splat(lane))
            }
            Const::Expr(expr) => {
                let (operands, source_type) = (&list(expr.operands), self.import_type(from, expr.source_type));
                self.constant(ty, Const::Expr(ConstExpr { operands, source_type, ..expr }))
            }
            constant => self.constant(ty, constant),
        }
    }

    /// The metadata that `md` is in `from`. Each call makes a new copy of a body's node.
    pub fn import_metadata(&mut self, from: View, md: Md) -> Md {
        if md == Md::NULL || md.module_index().is_some() {
            return md;
        }
        let (mut operands, mut fields) = (Vec::new(), Vec::new());
        let metadata = match from.metadata(md) {
            Metadata::Value(value) => Metadata::Value(self.import_value(from, value)),
            Metadata::Tuple(old) => {
                operands.extend(old.iter().map(|&operand| self.import_metadata(from, operand)));
                Metadata::Tuple(&operands)
            }
            Metadata::Location(place) => {
                let [scope, inlined_at] = [place.scope, place.inlined_at].map(|md| self.import_metadata(from, md));
                Metadata::Location(Location { scope, inlined_at, ..place })
            }
            Metadata::Debug(node) => {
                fields.extend(node.fields.iter().map(|&(key, value)| match value {
                    DiValue::Md(md) => (key, DiValue::Md(self.import_metadata(from, md))),
                    DiValue::Wide(md) => (key, DiValue::Wide(self.import_metadata(from, md))),
                    _ => (key, value),
                }));
                Metadata::Debug(DiNode { kind: node.kind, fields: &fields })
            }
            other => other,
        };
        let copy = self.reserve_metadata();
        self.define_metadata(copy, metadata, from.is_distinct(md));
        copy
    }

    /// The attachment that `attachment` is in `from`.
    pub fn import_attachment(&mut self, from: View, (kind, md): (MdKind, Md)) -> (MdKind, Md) {
        let kind = if let MdKind::Other(name) = kind { MdKind::Other(self.import_metadata(from, name)) } else { kind };
        (kind, self.import_metadata(from, md))
    }

    /// The attributes that `attributes` are in `from`. `builder` is empty, before and after.
    pub fn import_attributes(&mut self, from: View, attributes: Attributes, builder: &mut AttrBuilder) -> Attributes {
        let mut import = |id: AttrSetId| {
            if !id.0.is_some_and(|slot| slot.is_local()) {
                return id;
            }
            builder.add_mapped(from.attrs(id), |value| match value {
                AttrValue::Int(_) => value,
                AttrValue::Type(ty) => AttrValue::Type(self.import_type(from, ty)),
                AttrValue::Range(low, high) => {
                    AttrValue::Range(self.import_value(from, low), self.import_value(from, high))
                }
            });
            self.attr_set(builder)
        };
        let (function, result) = (import(attributes.function), import(attributes.result));
        let params: SmallVec<[_; 8]> = from.param_attr_ids(attributes).iter().map(|&id| import(id)).collect();
        self.attributes(function, result, &params)
    }
}

impl View<'_> {
    /// Calls `visit` with each global that the constant `value` names, perhaps more than once.
    pub fn for_each_global(self, value: Value, visit: &mut impl FnMut(GlobalId)) {
        match self.constant(value) {
            Some(Const::Global(id) | Const::BlockAddress(id, _) | Const::DsoLocalEquivalent(id) | Const::NoCfi(id)) => {
                visit(id)
            }
            Some(Const::Aggregate(parts) | Const::Expr(ConstExpr { operands: parts, .. })) => {
                parts.iter().for_each(|&part| self.for_each_global(part, visit))
            }
            Some(Const::Splat(lane)) => self.for_each_global(lane, visit),
            _ => {}
        }
    }
}
