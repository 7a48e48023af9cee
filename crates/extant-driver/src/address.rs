//! Reduces a constant expression to what a linker can compute: one address, minus another, plus a number.

use extant_ir::{Const, ConstExpr, EntityRef, GlobalId, Opcode, Type, TypeKind, Value, View};
use extant_object::{Label, Role, SymbolId, Target};

/// The symbol of a global.
pub(super) fn symbol_of(global: GlobalId) -> SymbolId {
    SymbolId(global.index() as u32)
}

/// The global of one of the module's own symbols.
pub(super) fn global_of(symbol: SymbolId) -> GlobalId {
    GlobalId::new(symbol.0 as usize)
}

/// `target - base + addend`, modulo `2^bits`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub target: Option<Target>,
    pub base: Option<Target>,
    pub addend: u128,
    pub bits: u32,
    /// Whether the bits of the type above `bits` are zero. If not, they are beyond the linker.
    pub is_zero_extended: bool,
}

const TOO_COMPLEX: &str = "no relocation can express this constant expression";

impl Address {
    fn number(value: u128) -> Address {
        Address { target: None, base: None, addend: value, bits: 128, is_zero_extended: true }
    }

    pub fn is_number(&self) -> bool {
        self.target.is_none() && self.base.is_none()
    }

    /// The addend, sign-extended.
    pub fn offset(&self) -> i64 {
        sign_extend(self.addend, self.bits) as i64
    }

    /// The value, as it is after being truncated or zero-extended to `bits`.
    fn resized(self, bits: u32) -> Address {
        match bits {
            128.. => self,
            _ if self.is_number() => Address::number(self.addend & ((1 << bits) - 1)),
            _ if bits <= self.bits => Address { bits, is_zero_extended: true, ..self },
            _ => self,
        }
    }

    fn negated(self) -> Address {
        Address { target: self.base, base: self.target, addend: self.addend.wrapping_neg(), ..self }
    }

    fn plus(mut self, mut other: Address) -> Result<Address, &'static str> {
        let bits = self.bits.min(other.bits);
        for (target, base) in [(&mut self.target, &mut other.base), (&mut other.target, &mut self.base)] {
            if target == base {
                (*target, *base) = (None, None);
            }
        }
        if self.target.and(other.target).or(self.base.and(other.base)).is_some() {
            return Err(TOO_COMPLEX);
        }
        let (target, base) = (self.target.or(other.target), self.base.or(other.base));
        let addend = self.addend.wrapping_add(other.addend);
        let sum = Address { target, base, addend, bits, is_zero_extended: false };
        Ok(if sum.is_number() { Address::number(sign_extend(addend, bits) as u128) } else { sum })
    }
}

fn sign_extend(value: u128, bits: u32) -> i128 {
    let unused = 128 - bits.min(128);
    (value << unused) as i128 >> unused
}

/// Evaluates a constant that is an integer or a pointer.
pub(super) fn evaluate(view: View<'_>, value: Value) -> Result<Address, &'static str> {
    let ty = view.type_of(value);
    if !ty.is_scalar() || view.bit_size(ty) > 128 {
        return Err(TOO_COMPLEX);
    }
    let bits = view.bit_size(ty) as u32;
    let of = |target| Address { target: Some(target), bits, ..Address::number(0) };
    let address = match view.constant(value).ok_or(TOO_COMPLEX)? {
        Const::Int(value) => Address::number(value.into()),
        Const::WideInt(words) => Address::number(u128::from(words[1]) << 64 | u128::from(words[0])),
        Const::Float(bits) => Address::number(bits),
        Const::Zero | Const::Undef | Const::Poison => Address::number(0),
        Const::Global(global) if let Some(address) = view.absolute_address(global) => Address::number(address.into()),
        Const::DsoLocalEquivalent(global) if !view.module[global].dso_local => {
            return Err("`dso_local_equivalent` of a function that is not `dso_local` is not supported in data");
        }
        Const::Global(global) | Const::NoCfi(global) | Const::DsoLocalEquivalent(global) => {
            of(Target::Symbol(symbol_of(global)))
        }
        Const::BlockAddress(function, label) => {
            of(Target::Label(Label { owner: symbol_of(function), role: Role::Address, number: label.0 }))
        }
        Const::Expr(expression) => operation(view, expression)?,
        Const::Data(_) | Const::Aggregate(_) | Const::Splat(_) | Const::InlineAsm(_) => return Err(TOO_COMPLEX),
    };
    Ok(address.resized(bits))
}

fn operation(view: View<'_>, expression: ConstExpr<'_>) -> Result<Address, &'static str> {
    let operand = |index: usize| evaluate(view, expression.operands[index]);
    let number =
        |index: usize| operand(index).and_then(|a| if a.is_number() { Ok(a.addend) } else { Err(TOO_COMPLEX) });
    let signed = |index: usize| {
        number(index).map(|value| sign_extend(value, view.bit_size(view.type_of(expression.operands[index])) as u32))
    };
    Ok(match expression.opcode {
        Opcode::AddrSpaceCast
            if view.bit_size(view.type_of(expression.operands[0])) == view.layout().pointer_bits().into() =>
        {
            operand(0)?
        }
        Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::IntToPtr | Opcode::BitCast | Opcode::Trunc | Opcode::ZExt => {
            operand(0)?
        }
        Opcode::SExt => Address::number(signed(0)? as u128),
        Opcode::Add => operand(0)?.plus(operand(1)?)?,
        Opcode::Sub => operand(0)?.plus(operand(1)?.negated())?,
        Opcode::Mul => Address::number(number(0)?.wrapping_mul(number(1)?)),
        Opcode::Xor => Address::number(number(0)? ^ number(1)?),
        Opcode::Shl => Address::number(number(0)?.wrapping_shl(number(1)? as u32)),
        Opcode::GetElementPtr => {
            let mut address = operand(0)?;
            let mut indexed = None;
            for index in 1..expression.operands.len() {
                let (offset, member) = match indexed.map(|ty| (ty, view.kind(ty))) {
                    Some((ty, TypeKind::Struct(fields))) => {
                        let field = number(index)? as usize;
                        (Address::number(view.field_offsets(ty)[field].into()), fields.fields[field])
                    }
                    Some((_, TypeKind::Array(element, _) | TypeKind::Vector(element, _))) => {
                        (scaled(view, expression.operands[index], element)?, element)
                    }
                    _ => (scaled(view, expression.operands[index], expression.source_type)?, expression.source_type),
                };
                (address, indexed) = (address.plus(offset)?, Some(member));
            }
            address
        }
        _ => return Err(TOO_COMPLEX),
    })
}

/// The offset of element `index`. An index of bytes may itself hold addresses.
fn scaled(view: View<'_>, index: Value, element: Type) -> Result<Address, &'static str> {
    let (value, size) = (evaluate(view, index)?, view.alloc_size(element));
    if value.is_number() {
        let signed = sign_extend(value.addend, view.bit_size(view.type_of(index)) as u32);
        Ok(Address::number(signed.wrapping_mul(size.into()) as u128))
    } else if size == 1 {
        Ok(value)
    } else {
        Err(TOO_COMPLEX)
    }
}
