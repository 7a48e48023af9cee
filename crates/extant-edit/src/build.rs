//! Making instructions.

use extant_bits::Predicate;
use extant_ir::{
    Access, Align, Attr, AttrBuilder, AttrValue, Block, CallConv, CallSite, Const, Detail, Flags, Inst, InstData,
    Interner, Intrinsic, Opcode, Type, Value, View,
};
use smallvec::SmallVec;

use crate::Undeclared;
use crate::alias::Address;
use crate::bits::int_predicate;
use crate::editor::Editor;

/// A place at which instructions are added.
pub trait Build<'a> {
    /// The function.
    fn editor(&self) -> &Editor<'a>;

    /// The same, for changes.
    fn editor_mut(&mut self) -> &mut Editor<'a>;

    /// Adds an instruction, and gives a value that stands for it.
    fn emit(&mut self, data: InstData, operands: &[Value]) -> Value;

    /// The function, with its module.
    #[inline]
    fn view<'s>(&'s self) -> View<'s>
    where
        'a: 's,
    {
        self.editor().view()
    }

    /// The type of `value`.
    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.editor().view().type_of(value)
    }

    /// What makes types, constants and metadata.
    fn interner<'s>(&'s mut self) -> Interner<'s>
    where
        'a: 's,
    {
        let editor = self.editor_mut();
        editor.body.interner(editor.module)
    }

    /// The integer type of an address.
    fn word(&self) -> Type {
        Type::int(self.editor().module.layout().pointer_bits())
    }

    /// `value`, in each lane of the integer type `ty`.
    fn int(&mut self, ty: Type, value: i64) -> Value {
        self.interner().int(ty, value)
    }

    /// The low bits of `bits`, in each lane of the integer type `ty`.
    fn bits(&mut self, ty: Type, bits: u128) -> Value {
        let lane = self.editor().view().scalar_type(ty);
        let value = self.interner().wide_int(lane, &[bits as u64, (bits >> 64) as u64]);
        if lane == ty { value } else { self.interner().constant(ty, Const::Splat(value)) }
    }

    /// An operation on two values of one type.
    fn binary(&mut self, opcode: Opcode, a: Value, b: Value, flags: Flags) -> Value {
        self.emit(InstData { flags, ..InstData::new(opcode, self.type_of(a)) }, &[a, b])
    }

    /// The same, where the second is a constant.
    fn with_constant(&mut self, opcode: Opcode, a: Value, constant: i64, flags: Flags) -> Value {
        let b = self.int(self.type_of(a), constant);
        self.binary(opcode, a, b, flags)
    }

    /// A conversion of `value` to a `ty`.
    fn cast(&mut self, opcode: Opcode, value: Value, ty: Type, flags: Flags) -> Value {
        self.emit(InstData { flags, ..InstData::new(opcode, ty) }, &[value])
    }

    /// The integer `value` as a `ty`: itself, truncated, or extended by `extend`.
    fn resize(&mut self, extend: Opcode, value: Value, ty: Type) -> Value {
        let view = self.editor().view();
        match view.scalar_type(ty).cmp(&view.scalar_type(view.type_of(value))) {
            std::cmp::Ordering::Less => self.cast(Opcode::Trunc, value, ty, Flags::NONE),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.cast(extend, value, ty, Flags::NONE),
        }
    }

    /// An `icmp`.
    fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let like = self.type_of(a);
        let ty = self.interner().with_lanes_of(Type::I1, like);
        self.emit(
            InstData { detail: Detail::ICmp(int_predicate(predicate)), ..InstData::new(Opcode::ICmp, ty) },
            &[a, b],
        )
    }

    /// The complement of `value`.
    fn not(&mut self, value: Value) -> Value {
        self.with_constant(Opcode::Xor, value, -1, Flags::NONE)
    }

    /// A `select`.
    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(InstData::new(Opcode::Select, self.type_of(yes)), &[condition, yes, no])
    }

    /// The address of element `index` of an array of `element` at `base`.
    fn element(&mut self, base: Value, element: Type, index: Value, flags: Flags) -> Value {
        let data =
            InstData { opcode: Opcode::GetElementPtr, flags, ty: self.type_of(base), detail: Detail::Gep(element) };
        self.emit(data, &[base, index])
    }

    /// `base` plus so many bytes.
    fn offset(&mut self, base: Value, bytes: i64, flags: Flags) -> Value {
        let index = self.int(self.word(), bytes);
        if index.is_zero() { base } else { self.element(base, Type::I8, index, flags) }
    }

    /// The pointer that an address stands for.
    fn pointer_to(&mut self, Address { base, index, offset }: Address) -> Value {
        let element = index.map_or(base, |(index, element)| self.element(base, element, index, Flags::NONE));
        self.offset(element, offset, Flags::NONE)
    }

    /// A plain load.
    fn load(&mut self, ty: Type, address: Value, align: Align) -> Value {
        let detail = Detail::Access(Access { align, ..Access::default() });
        self.emit(InstData { detail, ..InstData::new(Opcode::Load, ty) }, &[address])
    }

    /// A plain store.
    fn store(&mut self, value: Value, address: Value, align: Align) -> Value {
        let detail = Detail::Access(Access { align, ..Access::default() });
        self.emit(InstData { detail, ..InstData::new(Opcode::Store, Type::VOID) }, &[value, address])
    }

    /// Member `index` of `aggregate`.
    fn extract(&mut self, aggregate: Value, index: u64) -> Value {
        let ty =
            self.editor().view().member_type(self.type_of(aggregate), index).expect("the aggregate has the member");
        let index = self.int(Type::I32, index as i64);
        self.emit(InstData::new(Opcode::ExtractValue, ty), &[aggregate, index])
    }

    /// The aggregate of type `ty` with these members.
    fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        (0..).zip(members).fold(Value::poison(ty), |so_far, (index, &member)| {
            let index = self.int(Type::I32, index);
            self.emit(InstData::new(Opcode::InsertValue, ty), &[so_far, member, index])
        })
    }

    /// Calls one of the intrinsics that [`crate::program::Program`] declares, for operands of type `ty`. The first
    /// arguments get the alignments of `aligns`.
    fn call(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value], aligns: &[Align]) -> Value {
        let editor = self.editor_mut();
        let callee = editor.program.intrinsic(intrinsic, ty).expect("the intrinsic is declared");
        let function_type = editor.module[callee].value_type;
        let result = editor.view().as_function_type(function_type).map_or(Type::VOID, |ty| ty.result);
        let aligns = aligns.iter().copied().map(Some);
        let detail = call_site(editor, function_type, args.len(), aligns);
        let operands: SmallVec<[Value; 5]> = args.iter().copied().chain([callee.into()]).collect();
        self.emit(InstData { detail, ..InstData::new(Opcode::Call, result) }, &operands)
    }

    /// Calls any intrinsic, whose name ends in `overloads`, and notes that in [`Editor::undeclared`]. `data` gives the
    /// result's type and the flags, and `aligned` an argument's place and its alignment.
    fn call_undeclared(
        &mut self,
        intrinsic: Intrinsic,
        overloads: &[Type],
        data: InstData,
        args: &[Value],
        aligned: Option<(usize, Align)>,
    ) -> Value {
        let aligns = (0..args.len()).map(|index| aligned.filter(|it| it.0 == index).map(|it| it.1));
        let detail = call_site(self.editor_mut(), Type::VOID, args.len(), aligns);
        let operands: SmallVec<[Value; 5]> = args.iter().copied().chain([Value::poison(Type::PTR)]).collect();
        let value = self.emit(InstData { opcode: Opcode::Call, detail, ..data }, &operands);
        let call = value.as_inst().expect("a call without a callee is not folded");
        self.editor_mut().undeclared.push(Undeclared { call, intrinsic, overloads: overloads.into() });
        value
    }

    /// `memcpy`, `memmove` or `memset` of `length` bytes.
    fn transfer(&mut self, intrinsic: Intrinsic, [to, from]: [Value; 2], length: Value, aligns: &[Align]) -> Value {
        let length = self.resize(Opcode::ZExt, length, self.word());
        self.call(intrinsic, Type::PTR, &[to, from, length, Value::FALSE], aligns)
    }

    /// The bits of `value` as a `ty` of the same size, as if they had been stored and loaded.
    fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        let through_memory = |opcode, ty| InstData { detail: Detail::Reinterpret, ..InstData::new(opcode, ty) };
        if self.type_of(value) == ty {
            return value;
        } else if value.is_undefined() || value.is_zero() {
            return if value.is_zero() { Value::zero(ty) } else { Value::undef(ty) };
        }
        if self.type_of(value).is_pointer() {
            value = self.emit(through_memory(Opcode::PtrToInt, self.word()), &[value]);
        }
        let bits = if ty.is_pointer() { self.word() } else { ty };
        if self.type_of(value) != bits {
            value = self.cast(Opcode::BitCast, value, bits, Flags::NONE);
        }
        if ty.is_pointer() { self.emit(through_memory(Opcode::IntToPtr, ty), &[value]) } else { value }
    }

    /// What a load of a `ty` gives, `offset` bytes into where `value` was stored. Both types [`is_plain_data`].
    fn part_of(&mut self, mut value: Value, offset: u64, ty: Type) -> Value {
        let [whole, part] = [self.type_of(value), ty].map(|ty| Type::int(self.editor().view().bit_size(ty) as u32));
        if whole == part || value.is_undefined() {
            return self.reinterpret(value, ty);
        }
        // One poison lane would make poison of the whole integer.
        if self.view().as_vector(self.type_of(value)).is_some() {
            value = self.emit(InstData::new(Opcode::Freeze, self.type_of(value)), &[value]);
        }
        let mut bits = self.reinterpret(value, whole);
        if offset != 0 {
            bits = self.with_constant(Opcode::LShr, bits, 8 * offset as i64, Flags::NONE);
        }
        bits = self.resize(Opcode::ZExt, bits, part);
        self.reinterpret(bits, ty)
    }

    /// A `ty`, of up to 16 bytes, with `byte` in each of them.
    fn fill(&mut self, byte: Value, ty: Type) -> Value {
        let int = Type::int(self.editor().view().bit_size(ty) as u32);
        let bits = match self.editor().view().as_u64(byte) {
            Some(byte) => self.bits(int, u128::MAX / 0xff * u128::from(byte)),
            None => {
                let (wide, ones) = (self.resize(Opcode::ZExt, byte, int), self.bits(int, u128::MAX / 0xff));
                self.binary(Opcode::Mul, wide, ones, Flags::NONE)
            }
        };
        self.reinterpret(bits, ty)
    }
}

fn call_site(
    editor: &mut Editor,
    function_type: Type,
    args: usize,
    aligns: impl Iterator<Item = Option<Align>>,
) -> Detail {
    let (mut interner, mut builder) = (editor.body.interner(editor.module), AttrBuilder::default());
    let aligned = |align: Option<Align>| {
        align.inspect(|align| builder.add_value(Attr::Align, AttrValue::Int(align.bytes())));
        interner.attr_set(&mut builder)
    };
    let params: SmallVec<[_; 4]> = aligns.map(aligned).collect();
    let attributes = interner.attributes(Default::default(), Default::default(), &params);
    let (arg_count, call_conv) = (args as u32, CallConv::C);
    let site = CallSite { function_type, arg_count, call_conv, tail: None, attributes, bundles: Vec::new() };
    Detail::Call(editor.body.add_call_site(site))
}

/// Whether a `ty` is just the bytes that it takes in memory, and few enough to treat as one integer.
pub fn is_plain_data(view: View, ty: Type) -> bool {
    let lane = view.scalar_type(ty);
    lane.is_scalar()
        && (ty == Type::PTR || !lane.is_pointer())
        && view.bit_size(lane).is_multiple_of(8)
        && view.bit_size(ty) <= 128
}

/// Whether `a` and `b` are vectors of one size, which a `bitcast` turns into each other as memory would.
pub fn are_alike_vectors(view: View, a: Type, b: Type) -> bool {
    let is_plain = |ty| view.as_vector(ty).is_some_and(|(lane, _)| !lane.is_pointer() && is_plain_data(view, lane));
    is_plain(a) && is_plain(b) && view.bit_size(a) == view.bit_size(b)
}

/// The alignment of an address that is `offset` bytes from one that has `align`.
pub fn align_at(align: Align, offset: u64) -> Align {
    Align::from_bytes(1 << (align.bytes() | offset).trailing_zeros()).unwrap_or(align)
}

/// Adds instructions as they are, just before one whose place in the source they take.
pub struct Before<'e, 'a> {
    /// The function.
    pub editor: &'e mut Editor<'a>,
    /// The instruction that they go before.
    pub next: Inst,
}

impl<'a> Build<'a> for Before<'_, 'a> {
    #[inline]
    fn editor(&self) -> &Editor<'a> {
        self.editor
    }

    #[inline]
    fn editor_mut(&mut self) -> &mut Editor<'a> {
        self.editor
    }

    fn emit(&mut self, data: InstData, operands: &[Value]) -> Value {
        let body = &mut self.editor.body;
        let inst = body.create(data, operands);
        body.copy_origin(self.next, inst);
        body.insert_before(self.next, inst);
        // The debug records were true before the instruction that this is a part of.
        body.move_records(self.next, inst);
        inst.into()
    }
}

impl<'a> Editor<'a> {
    /// A builder that adds instructions just before `next`.
    pub fn before(&mut self, next: Inst) -> Before<'_, 'a> {
        Before { editor: self, next }
    }

    /// Adds a stack object that lasts for the whole function.
    pub fn add_alloca(&mut self, ty: Type, align: Align) -> Inst {
        let one = self.body.interner(self.module).int(Type::I32, 1);
        let data = InstData { detail: Detail::Alloca(ty, align), ..InstData::new(Opcode::Alloca, Type::PTR) };
        let alloca = self.body.create(data, &[one]);
        self.body.prepend(Block::ENTRY, alloca);
        alloca
    }
}
