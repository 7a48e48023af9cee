//! Operands and constants.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use super::Printer;
use super::names::{Escaped, Name, struct_brackets};
use crate::floats::single_as_double;
use crate::{Const, ConstExpr, Flags, FloatKind, GlobalId, InlineAsm, Opcode, Type, TypeKind, Value, ValueKind};

impl Printer<'_> {
    pub fn ty(&mut self, ty: Type) {
        put!(self.out, "{}", self.view.show(ty));
    }

    pub fn global_name(&mut self, id: GlobalId) {
        match self.global_numbers.get(&id) {
            Some(number) => put!(self.out, "@{number}"),
            None => put!(self.out, "@{}", Name(&self.view.module[id].name)),
        }
    }

    pub fn typed_value(&mut self, value: Value) {
        put!(self.out, "{} ", self.view.show(self.view.type_of(value)));
        self.value(value);
    }

    pub fn typed_values(&mut self, values: &[Value]) {
        self.commas(values.iter().copied(), Self::typed_value);
    }

    pub fn value(&mut self, value: Value) {
        match (value.kind(), self.view.constant(value)) {
            (_, Some(constant)) => self.constant(self.view.type_of(value), constant),
            (ValueKind::Inst(inst), _) if self.view.block_of(inst).is_some() => {
                put!(self.out, "%{}", self.locals.inst(inst))
            }
            (ValueKind::Block(block), _) => put!(self.out, "%{}", self.locals.block(block)),
            (ValueKind::Metadata(md), _) => self.metadata(md),
            // An erased instruction, which only a debug record may still name.
            _ => self.out.push_str("poison"),
        }
    }

    fn constant(&mut self, ty: Type, constant: Const) {
        match constant {
            Const::Int(bit) if ty == Type::I1 => put!(self.out, "{}", bit != 0),
            Const::Int(word) => self.integer(ty, &[word]),
            Const::WideInt(words) => self.integer(ty, words),
            Const::Float(bits) => self.float(ty, bits),
            Const::Zero if ty.is_pointer() => self.out.push_str("null"),
            Const::Zero if ty == Type::TOKEN => self.out.push_str("none"),
            Const::Zero => self.out.push_str("zeroinitializer"),
            Const::Undef => self.out.push_str("undef"),
            Const::Poison => self.out.push_str("poison"),
            Const::Global(id) => self.global_name(id),
            Const::Data(bytes) => self.data(ty, bytes),
            Const::Aggregate(members) => self.aggregate(ty, members),
            Const::Splat(lane)
                if matches!(self.view.constant(lane), Some(Const::Int(_) | Const::WideInt(_) | Const::Float(_))) =>
            {
                self.out.push_str("splat (");
                self.typed_value(lane);
                self.out.push(')');
            }
            Const::Splat(lane) => self.aggregate(ty, &vec![lane; self.view.member_count(ty) as usize]),
            Const::Expr(expr) => self.expression(ty, expr),
            Const::BlockAddress(function, label) => {
                self.out.push_str("blockaddress(");
                self.global_name(function);
                put!(self.out, ", %{})", self.labels.get(&(function, label)).map_or("<elsewhere>", String::as_str));
            }
            Const::DsoLocalEquivalent(id) | Const::NoCfi(id) => {
                self.out.push_str(if constant == Const::NoCfi(id) { "no_cfi " } else { "dso_local_equivalent " });
                self.global_name(id);
            }
            Const::InlineAsm(asm) => self.inline_asm(asm),
        }
    }

    /// An integer constant of any width, as a signed number.
    pub fn signed(&mut self, value: Value) {
        match self.view.constant(value) {
            Some(Const::Int(word)) => self.integer(self.view.type_of(value), &[word]),
            _ => self.value(value),
        }
    }

    fn integer(&mut self, ty: Type, words: &[u64]) {
        let unused = ty.int_bits().unwrap_or(64).wrapping_neg() % 64;
        let top = ((words[words.len() - 1] << unused) as i64) >> unused;
        if words.len() == 1 {
            return put!(self.out, "{top}");
        }
        let mut magnitude = [&words[..words.len() - 1], &[top as u64]].concat();
        if top < 0 {
            self.out.push('-');
            let mut borrow = false;
            magnitude.iter_mut().for_each(|word| (*word, borrow) = 0u64.borrowing_sub(*word, borrow));
        }
        const GROUP: u128 = 10u128.pow(19);
        let mut groups = Vec::new();
        while magnitude.iter().any(|&word| word != 0) {
            groups.push(magnitude.iter_mut().rev().fold(0, |rest, word| {
                let dividend = rest << 64 | u128::from(*word);
                *word = (dividend / GROUP) as u64;
                dividend % GROUP
            }));
        }
        put!(self.out, "{}", groups.pop().unwrap_or(0));
        groups.iter().rev().for_each(|group| put!(self.out, "{group:019}"));
    }

    fn float(&mut self, ty: Type, bits: u128) {
        let double = match ty.float_kind() {
            Some(FloatKind::Half) => return put!(self.out, "0xH{bits:04X}"),
            Some(FloatKind::BFloat) => return put!(self.out, "0xR{bits:04X}"),
            Some(FloatKind::X86Fp80) => return put!(self.out, "0xK{bits:020X}"),
            Some(FloatKind::Fp128) => return put!(self.out, "0xL{:032X}", bits.rotate_left(64)),
            Some(FloatKind::Float) => single_as_double(bits as u32),
            _ => bits as u64,
        };
        // LLVM writes a decimal only where its own rounding to six digits reads back exactly.
        let decimal = format!("{:#1$.6}", Double::from_bits(double.into()), 0);
        if f64::from_bits(double).is_finite() && decimal.parse().map(f64::to_bits) == Ok(double) {
            self.out.push_str(&decimal);
        } else {
            put!(self.out, "0x{double:X}");
        }
    }

    fn data(&mut self, ty: Type, bytes: &[u8]) {
        let element = self.view.member_type(ty, 0).unwrap_or(Type::I8);
        if element == Type::I8 {
            return put!(self.out, "c\"{}\"", Escaped(bytes));
        }
        self.out.push('[');
        self.commas(bytes.chunks(self.view.store_size(element) as usize), |printer, bytes| {
            let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            put!(printer.out, "{} ", printer.view.show(element));
            printer.constant(element, if element.is_int() { Const::Int(word) } else { Const::Float(word.into()) });
        });
        self.out.push(']');
    }

    pub fn aggregate(&mut self, ty: Type, members: &[Value]) {
        let (open, close) = match self.view.kind(ty) {
            TypeKind::Struct(structure) => struct_brackets(structure),
            TypeKind::Vector(..) => ("<", ">"),
            _ => ("[", "]"),
        };
        self.out.push_str(open);
        self.typed_values(members);
        self.out.push_str(close);
    }

    /// Each flag, after a space.
    pub fn flags(&mut self, mut flags: Flags) {
        if flags.contains(Flags::FAST) {
            return self.out.push_str(" fast");
        }
        if flags.contains(Flags::INBOUNDS) {
            flags = flags.without(Flags::NUSW);
        }
        for (_, keyword) in Flags::KEYWORDS.iter().filter(|&&(flag, _)| flags.contains(flag)) {
            put!(self.out, " {keyword}");
        }
    }

    fn expression(&mut self, ty: Type, expr: ConstExpr) {
        self.out.push_str(expr.opcode.keyword());
        self.flags(expr.flags);
        if let Some(predicate) = expr.predicate {
            put!(self.out, " {predicate}");
        }
        if let Some((low, high)) = expr.in_range {
            put!(self.out, " inrange({low}, {high})");
        }
        self.out.push_str(" (");
        if expr.opcode == Opcode::GetElementPtr {
            put!(self.out, "{}, ", self.view.show(expr.source_type));
        }
        self.typed_values(expr.operands);
        if expr.opcode.is_cast() {
            put!(self.out, " to {}", self.view.show(ty));
        }
        self.out.push(')');
    }

    fn inline_asm(&mut self, asm: InlineAsm) {
        self.out.push_str("asm ");
        self.put_if(asm.side_effects, "sideeffect ");
        self.put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel_dialect, "inteldialect ");
        self.put_if(asm.can_unwind, "unwind ");
        put!(self.out, "\"{}\", \"{}\"", Escaped(asm.template), Escaped(asm.constraints));
    }
}
