//! The table of types.

use extant_ir::{FloatKind, FunctionType, Module, StructType, Type, TypeKind};
use rustc_hash::FxHashMap;

use super::Tables;
use super::codes::ty as code;
use super::stream::{Fields, Record, Section, Stream};
use crate::checked::{self, Checked};

pub fn read(stream: &Stream, section: Section, module: &mut Module, tables: &mut Tables) -> Checked<()> {
    // With typed pointers, a type may name a structure that comes later. Such a record waits for it.
    let (mut name, mut ready) = (Vec::new(), Vec::new());
    let (mut waiting, mut known) = (FxHashMap::<u64, Vec<Pending>>::default(), Vec::<Option<Type>>::new());
    stream.each_record(section, &mut Record::default(), |record| {
        match record.code {
            code::COUNT => {}
            code::STRUCT_NAME => name = record.fields().bytes().into_vec(),
            code => {
                let (operands, name) = (record.operands.clone(), std::mem::take(&mut name));
                ready.push(Pending { number: known.len(), code, operands, name, checked: 0 });
                known.push(None);
            }
        }
        while let Some(mut pending) = ready.pop() {
            if let Some(missing) = pending.first_missing(&known) {
                waiting.entry(missing).or_default().push(pending);
                continue;
            }
            let ty = read_type(&pending, module, &known)?;
            checked::type_depth(module.view(), ty)?;
            known[pending.number] = Some(ty);
            ready.extend(waiting.remove(&(pending.number as u64)).into_iter().flatten());
        }
        Ok(())
    })?;
    if let Some(missing) = waiting.keys().max() {
        return Err(format!("there is no type number {missing}, or it contains itself"));
    }
    tables.types.extend(known.into_iter().flatten());
    Ok(())
}

/// The record of a type that has not been made yet.
struct Pending {
    number: usize,
    code: u32,
    operands: Vec<u64>,
    name: Vec<u8>,
    /// How many of its parts are known to be there.
    checked: usize,
}

impl Pending {
    /// The target of a typed pointer does not matter, and so is no part.
    fn first_missing(&mut self, known: &[Option<Type>]) -> Option<u64> {
        let parts = match self.code {
            code::ARRAY | code::VECTOR => self.operands.get(1..2),
            code::FUNCTION | code::LITERAL_STRUCT | code::NAMED_STRUCT => self.operands.get(1..),
            _ => None,
        }?;
        self.checked +=
            parts[self.checked..].iter().take_while(|&&part| matches!(known.get(part as usize), Some(Some(_)))).count();
        parts.get(self.checked).copied()
    }
}

fn read_type(record: &Pending, module: &mut Module, known: &[Option<Type>]) -> Checked<Type> {
    let (mut fields, name) = (Fields(&record.operands), &record.name);
    let part = |number: u64| known[number as usize].expect("a type is made after its parts");
    let types = |fields: Fields| fields.0.iter().copied().map(part).collect::<Vec<_>>();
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
            let (count, element) = (fields.next()?, part(fields.next()?));
            match (record.code, fields.optional()) {
                (code::ARRAY, _) => checked::compound_type(&mut module.interner(), TypeKind::Array(element, count))?,
                (_, 0) => checked::vector_type(&mut module.interner(), element, count)?,
                _ => return Err("scalable vectors are not supported".into()),
            }
        }
        code::FUNCTION => {
            let (variadic, result) = (fields.next()? != 0, part(fields.next()?));
            let function = FunctionType { result, params: &types(fields), variadic };
            checked::compound_type(&mut module.interner(), TypeKind::Function(function))?
        }
        code::OPAQUE => module.declare_struct(name),
        code::LITERAL_STRUCT | code::NAMED_STRUCT => {
            let structure = StructType { packed: fields.next()? != 0, fields: &types(fields) };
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
