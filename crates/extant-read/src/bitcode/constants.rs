//! Blocks of constants. One constant may refer to a later one, so those with parts are made last, on demand.

use std::ops::Range;

use extant_ir::{
    Const, ConstExpr, FloatKind, GlobalId, InlineAsm, IntPredicate, Interner, Label, Opcode, Type, TypeKind, Value,
    limits,
};
use smallvec::SmallVec;

use super::Tables;
use super::codes::{self, constant as code};
use super::stream::{Fields, Record, Section, Stream, item, missing, signed};
use crate::checked::{self, Checked};

/// Adds the blocks whose addresses are taken in `section`.
pub fn find_labels(
    stream: &Stream,
    section: Section,
    record: &mut Record,
    tables: &Tables,
    labels: &mut Vec<(GlobalId, Label)>,
) -> Checked<()> {
    stream.each_record(section, record, |record| {
        if record.code == code::BLOCK_ADDRESS {
            labels.push(block_address(record.fields(), tables)?);
        }
        Ok(())
    })
}

fn block_address(mut fields: Fields, tables: &Tables) -> Checked<(GlobalId, Label)> {
    let (_function_type, function, block) = (fields.next()?, fields.next()?, fields.next()?);
    Ok((tables.global(function)?, Label(block as u32)))
}

/// How large a constant is as a tree, within its block.
#[derive(Clone, Copy)]
struct Extent {
    depth: u32,
    parts: u64,
}

const LEAF: Extent = Extent { depth: 0, parts: 1 };

#[derive(Clone)]
enum State {
    Waiting { code: u32, ty: Type, operands: Range<usize> },
    Started,
    Made(Value, Extent),
}

#[derive(Default)]
pub struct Reader {
    record: Record,
    states: Vec<State>,
    operands: Vec<u64>,
}

impl Reader {
    /// Appends the constants of `section` to `values`, which are numbered after the module's.
    pub(super) fn read(
        &mut self,
        stream: &Stream,
        section: Section,
        out: &mut Interner,
        tables: &Tables,
        values: &mut Vec<Value>,
    ) -> Checked<()> {
        let Reader { record, states, operands } = self;
        states.clear();
        operands.clear();
        let mut ty = Type::I32;
        stream.each_record(section, record, |record| {
            if record.code == code::SET_TYPE {
                ty = tables.ty(record.fields().next()?)?;
                let can_be_constant = checked::is_data(out.view(), ty) || ty == Type::TOKEN;
                return if can_be_constant { Ok(()) } else { Err(does_not_fit(out, ty)) };
            }
            states.push(match leaf(record, ty, out, tables)? {
                Some(value) if out.view().type_of(value) == ty => State::Made(value, LEAF),
                Some(_) => return Err(does_not_fit(out, ty)),
                None => {
                    operands.extend_from_slice(&record.operands);
                    State::Waiting {
                        code: record.code,
                        ty,
                        operands: operands.len() - record.operands.len()..operands.len(),
                    }
                }
            });
            Ok(())
        })?;
        let first = (tables.values.len() + values.len()) as u64;
        let mut maker = Maker { out, tables, states, operands, first, depth: 0 };
        for index in 0..maker.states.len() as u64 {
            values.push(maker.constant(first + index)?.0);
        }
        Ok(())
    }
}

fn does_not_fit(out: &Interner, ty: Type) -> String {
    format!("a constant does not fit its type '{}'", out.view().show(ty))
}

/// The constant of `record`, unless it is made of other constants.
fn leaf(record: &Record, ty: Type, out: &mut Interner, tables: &Tables) -> Checked<Option<Value>> {
    let (mut fields, lane) = (record.fields(), out.view().scalar_type(ty));
    let scalar = match record.code {
        code::NULL => return Ok(Some(Value::zero(ty))),
        code::UNDEF => return Ok(Some(Value::undef(ty))),
        code::POISON => return Ok(Some(Value::poison(ty))),
        code::STRING | code::C_STRING | code::DATA => return data(record, ty, out).map(Some),
        code::INTEGER if lane.is_int() => out.int(lane, signed(fields.next()?)),
        code::WIDE_INTEGER if lane.is_int() => out.wide_int(lane, &fields.signed_words()),
        code::FLOAT if let Some(kind) = lane.float_kind() => {
            let (first, second) = (u128::from(fields.next()?), u128::from(fields.optional()));
            let bits = if kind == FloatKind::X86Fp80 { first << 16 | second & 0xffff } else { second << 64 | first };
            out.constant(lane, Const::Float(bits & u128::MAX >> (128 - kind.bits())))
        }
        code::BLOCK_ADDRESS => {
            let (function, label) = block_address(fields, tables)?;
            out.constant(Type::PTR, Const::BlockAddress(function, label))
        }
        code::DSO_LOCAL_EQUIVALENT | code::NO_CFI => {
            let (_type, global) = (fields.next()?, tables.global(fields.next()?)?);
            out.constant(
                Type::PTR,
                if record.code == code::NO_CFI { Const::NoCfi(global) } else { Const::DsoLocalEquivalent(global) },
            )
        }
        code::INLINE_ASM | code::OLD_INLINE_ASM if ty == Type::PTR => {
            fields.take((record.code == code::INLINE_ASM).into())?;
            inline_asm(fields, out)?
        }
        _ => return Ok(None),
    };
    Ok(Some(if ty != lane && out.view().type_of(scalar) == lane {
        out.constant(ty, Const::Splat(scalar))
    } else {
        scalar
    }))
}

fn inline_asm(mut fields: Fields, out: &mut Interner) -> Checked<Value> {
    let flags = fields.next()?;
    let [side_effects, align_stack, intel_dialect, can_unwind] = [1, 2, 4, 8].map(|bit| flags & bit != 0);
    let mut counted_string = || fields.next().and_then(|length| fields.take(length)).map(Fields::bytes);
    let (template, constraints) = (&counted_string()?, &counted_string()?);
    let asm = InlineAsm { template, constraints, side_effects, align_stack, intel_dialect, can_unwind };
    Ok(out.constant(Type::PTR, Const::InlineAsm(asm)))
}

/// An array or a vector whose elements are the record's operands.
fn data(record: &Record, ty: Type, out: &mut Interner) -> Checked<Value> {
    let view = out.view();
    let terminator = (record.code == code::C_STRING).then_some(&0);
    let elements = record.operands.iter().chain(terminator);
    let has_length = view.member_count(ty) == elements.clone().count() as u64;
    match (view.dense_element_size(ty), view.kind(ty)) {
        (Some(size), _) if has_length => {
            let bytes: Vec<_> = elements.flat_map(|element| element.to_le_bytes().into_iter().take(size)).collect();
            Ok(out.constant(ty, Const::Data(&bytes)))
        }
        (_, TypeKind::Vector(lane, _)) if !lane.is_pointer() => {
            let mask = u64::MAX >> 64u64.saturating_sub(view.bit_size(lane));
            let make = |&bits: &u64| {
                out.constant(lane, if lane.is_int() { Const::Int(bits) } else { Const::Float((bits & mask).into()) })
            };
            let lanes: SmallVec<[Value; 16]> = elements.map(make).collect();
            checked::aggregate(out, ty, &lanes)
        }
        _ => Err(does_not_fit(out, ty)),
    }
}

struct Maker<'a, 'b> {
    out: &'a mut Interner<'b>,
    tables: &'a Tables,
    states: &'a mut [State],
    operands: &'a [u64],
    /// The number of the block's first constant.
    first: u64,
    depth: u32,
}

impl Maker<'_, '_> {
    fn constant(&mut self, number: u64) -> Checked<(Value, Extent)> {
        let Some(index) = number.checked_sub(self.first) else {
            return Ok((item(&self.tables.values, number, "constant")?, LEAF));
        };
        match self.states.get(index as usize).ok_or_else(|| missing("constant", number))?.clone() {
            State::Made(value, extent) => Ok((value, extent)),
            State::Started => Err("a constant contains itself".into()),
            State::Waiting { .. } if self.depth == limits::NESTING_DEPTH => Err(checked::too_deep()),
            State::Waiting { code, ty, operands } => {
                self.states[index as usize] = State::Started;
                self.depth += 1;
                let (value, extent) = self.make(code, ty, Fields(&self.operands[operands]))?;
                self.depth -= 1;
                self.states[index as usize] = State::Made(value, extent);
                Ok((value, extent))
            }
        }
    }

    fn make(&mut self, code: u32, ty: Type, fields: Fields) -> Checked<(Value, Extent)> {
        let (operation, numbers, most_parts) = match code {
            code::AGGREGATE => (None, fields.0.into(), limits::CONSTANT_PARTS),
            _ => expression(code, fields, self.tables)
                .map(|(expr, numbers)| (Some(expr), numbers, limits::EXPRESSION_PARTS))?,
        };
        let (mut parts, mut extent) = (SmallVec::<[Value; 8]>::new(), LEAF);
        for number in numbers {
            let (part, inner) = self.constant(number)?;
            if matches!(self.out.view().constant(part), Some(Const::InlineAsm(_))) {
                return Err("inline assembly can only be called".into());
            }
            parts.push(part);
            extent = Extent { depth: extent.depth.max(inner.depth + 1), parts: extent.parts + inner.parts };
        }
        if extent.depth > limits::NESTING_DEPTH {
            return Err(checked::too_deep());
        } else if extent.parts > most_parts {
            return Err(format!("a constant is over the limit of {most_parts} parts"));
        }
        let value = match operation {
            Some(expr) => checked::expression(self.out, ty, ConstExpr { operands: &parts, ..expr })?,
            None => checked::aggregate(self.out, ty, &parts)?,
        };
        Ok((value, extent))
    }
}

type Numbers = SmallVec<[u64; 8]>;

/// An expression without its operands, and the numbers of those.
fn expression(code: u32, fields: Fields, tables: &Tables) -> Checked<(ConstExpr<'static>, Numbers)> {
    let plain = |opcode| ConstExpr::new(opcode, &[]);
    let (expr, numbers): (_, &[u64]) = match (code, fields.0) {
        (code::BINARY, &[operation, left, right, ref flags @ ..]) => {
            let opcode = codes::binary_opcode(operation, false)?;
            (ConstExpr { flags: codes::flags(opcode, Fields(flags).optional()), ..plain(opcode) }, &[left, right])
        }
        (code::CAST, &[operation, _, value]) => (plain(codes::cast_opcode(operation)?), &[value]),
        (code::COMPARE, &[_, left, right, predicate]) => {
            let predicate =
                item(IntPredicate::ALL, predicate.wrapping_sub(codes::FIRST_INT_PREDICATE), "integer condition")?;
            (ConstExpr { predicate: Some(predicate), ..plain(Opcode::ICmp) }, &[left, right])
        }
        (code::SELECT, all) => (plain(Opcode::Select), all),
        (code::EXTRACT_ELEMENT, &[_, vector, _, index]) => (plain(Opcode::ExtractElement), &[vector, index]),
        (code::INSERT_ELEMENT, &[vector, lane, _, index]) => (plain(Opcode::InsertElement), &[vector, lane, index]),
        (code::SHUFFLE, all) | (code::RESIZING_SHUFFLE, [_, all @ ..]) => (plain(Opcode::ShuffleVector), all),
        (code::GEP | code::INRANGE_GEP | code::OLD_GEP | code::OLD_INBOUNDS_GEP | code::OLD_INRANGE_GEP, _) => {
            return address(code, fields, tables);
        }
        _ => return Err(format!("a constant with code {code} is malformed or not supported")),
    };
    Ok((expr, numbers.into()))
}

fn address(code: u32, mut fields: Fields, tables: &Tables) -> Checked<(ConstExpr<'static>, Numbers)> {
    let source_type = tables.ty(fields.next()?)?;
    let flags = match code {
        code::OLD_GEP => 0,
        code::OLD_INBOUNDS_GEP => 1,
        code::OLD_INRANGE_GEP => fields.next()? & 1,
        _ => fields.next()?,
    };
    let mut expr = ConstExpr {
        source_type,
        flags: codes::flags(Opcode::GetElementPtr, flags),
        ..ConstExpr::new(Opcode::GetElementPtr, &[])
    };
    if code == code::INRANGE_GEP {
        let _width = fields.next()?;
        expr.in_range = Some((signed(fields.next()?), signed(fields.next()?)));
    }
    Ok((expr, fields.0.as_chunks().0.iter().map(|&[_type, value]| value).collect()))
}
