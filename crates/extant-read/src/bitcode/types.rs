//! The table of types.

use extant_ir::{FloatKind, FunctionType, Module, StructType, Type, TypeKind};

use super::Tables;
use super::codes::ty as code;
use super::stream::{Fields, Record, Section, Stream};
use crate::checked::{self, Checked};

pub fn read(stream: &Stream, section: Section, module: &mut Module, tables: &mut Tables) -> Checked<()> {
    let mut name = Vec::new();
    stream.each_record(section, &mut Record::default(), |record| {
        match record.code {
            code::COUNT => {}
            code::STRUCT_NAME => name = record.fields().bytes().into_vec(),
            _ => {
                let ty = read_type(record, &std::mem::take(&mut name), module, tables)?;
                checked::type_depth(module.view(), ty)?;
                tables.types.push(ty);
            }
        }
        Ok(())
    })
}

/// A type refers only to earlier ones, apart from the target of a typed pointer, which does not matter.
fn read_type(record: &Record, name: &[u8], module: &mut Module, tables: &Tables) -> Checked<Type> {
    let mut fields = record.fields();
    let types = |fields: Fields| fields.0.iter().map(|&number| tables.ty(number)).collect::<Checked<Vec<_>>>();
    Ok(match record.code {
        code::VOID => Type::VOID,
        code::LABEL => Type::LABEL,
        code::METADATA => Type::METADATA,
        code::TOKEN => Type::TOKEN,
        code::HALF => Type::HALF,
        code::BFLOAT => Type::float(FloatKind::BFloat),
        code::FLOAT => Type::FLOAT,
        code::DOUBLE => Type::DOUBLE,
        code::X86_FP80 => Type::float(FloatKind::X86Fp80),
        code::FP128 => Type::float(FloatKind::Fp128),
        code::INTEGER => checked::int_type(fields.next()?)?,
        code::POINTER => Type::pointer(checked::address_space(fields.next()?)?),
        code::TYPED_POINTER => Type::pointer(checked::address_space(record.operands.get(1).copied().unwrap_or(0))?),
        code::ARRAY | code::VECTOR => {
            let (count, element) = (fields.next()?, tables.ty(fields.next()?)?);
            match (record.code, fields.optional()) {
                (code::ARRAY, _) => checked::compound_type(&mut module.interner(), TypeKind::Array(element, count))?,
                (_, 0) => checked::vector_type(&mut module.interner(), element, count)?,
                _ => return Err("scalable vectors are not supported".into()),
            }
        }
        code::FUNCTION => {
            let (variadic, result) = (fields.next()? != 0, tables.ty(fields.next()?)?);
            let function = FunctionType { result, params: &types(fields)?, variadic };
            checked::compound_type(&mut module.interner(), TypeKind::Function(function))?
        }
        code::OPAQUE => module.declare_struct(name),
        code::LITERAL_STRUCT | code::NAMED_STRUCT => {
            let structure = StructType { packed: fields.next()? != 0, fields: &types(fields)? };
            checked::members(module.view(), structure.fields)?;
            if record.code == code::LITERAL_STRUCT {
                return Ok(module.interner().ty(TypeKind::Struct(structure)));
            }
            let ty = module.declare_struct(name);
            module.define_struct(ty, structure);
            ty
        }
        other => {
            return Err(format!(
                "a type with code {other} (ppc_fp128, or one that belongs to a target) is not supported"
            ));
        }
    })
}
