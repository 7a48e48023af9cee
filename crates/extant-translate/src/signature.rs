//! The function's own side of its convention: parameters, variadic arguments and returning.

use extant_abi::{CallConv, Context, Homogeneous, Item, OperandList, Plan, Role, Signature};
use extant_bits::Extension;
use extant_ir::{self as ir, Attr, AttrSet, Intrinsic, Type, TypeKind, Value};
use extant_mir::{Access, Block, Convention, Flags, Inst, Leaf, Operand, Reg, Shape, Slot, SlotKind, op};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::checks::unimplemented_on_value;
use super::{Lowering, VaList};

pub(super) type Items = SmallVec<[Item; 6]>;

/// How the function is called.
#[derive(Debug, Default)]
pub(super) struct Interface {
    /// How its result is returned, if that is in registers.
    pub returned: Plan,
    /// Where its result is stored otherwise.
    pub result_address: Option<Reg>,
    /// The address of a result in memory, in the register in which it is handed back, if it must be.
    pub handed_back: Option<Operand>,
    /// The stack arguments.
    pub incoming: Option<Slot>,
    /// The loads of those, as long as no tail call overwrites them.
    pub unchanging_loads: Vec<Inst>,
    /// What arrived in registers.
    pub landed: OperandList,
    /// The registers that may hold unnamed arguments, for a `musttail` call to pass on.
    pub spare: Vec<Operand>,
    /// If there is a `byval` parameter: each value that came in, and how many bytes it points to if it is one.
    pub received: Vec<(Reg, Option<u64>)>,
    va_list: VaList,
}

impl Lowering<'_> {
    pub(super) fn own_signature(&self) -> Signature {
        Signature { convention: self.ir.function().call_conv, is_variadic: self.ir.signature().variadic, runtime: None }
    }

    /// Adds the items of an argument or a result. Its attributes are those of the call and of the callee.
    pub(super) fn push_items(&self, ty: Type, attributes: [AttrSet; 2], items: &mut Items) {
        let has = |attr| attributes.iter().any(|set| set.has(attr));
        let int = |attr| attributes.iter().find_map(|set| set.int(attr));
        if let Some(what) = attributes.into_iter().find_map(unimplemented_on_value) {
            self.reject(what);
        }
        let copied = has(Attr::ByVal).then(|| attributes.iter().find_map(|set| set.ty(Attr::ByVal))).flatten();
        let stated_align = int(Attr::AlignStack).or_else(|| copied.and_then(|_| int(Attr::Align)));
        let align_log2 =
            stated_align.map_or(self.ir.abi_align(copied.unwrap_or(ty)).log2(), |bytes| bytes.max(1).ilog2() as u8);
        let extension = match ty.is_int() {
            true if has(Attr::ZeroExt) => Some(Extension::Zero),
            true if has(Attr::SignExt) => Some(Extension::Sign),
            _ => None,
        };
        let context = match () {
            () if has(Attr::Nest) => Some(Context::Nest),
            () if has(Attr::SwiftSelf) => Some(Context::SwiftSelf),
            () => None,
        };
        if context.is_some() && (ty != Type::PTR && ty.int_bits() != Some(self.word.bits()) || copied.is_some()) {
            self.reject("`nest` or `swiftself` on anything but a word");
        }
        let layout = self.layout(ty);
        let is_member = !ty.is_scalar() && self.ir.is_aggregate(ty);
        let is_uniform = is_member && layout.windows(2).all(|pair| pair[0].0 == pair[1].0);
        let mut run = is_uniform.then(|| Homogeneous {
            length: layout.len() as u32,
            is_array: matches!(self.ir.kind(ty), TypeKind::Array(..)),
        });
        items.extend(layout.iter().map(|&(ty, _)| Item {
            ty,
            extension,
            align_log2,
            run: run.take(),
            by_value: copied.map(|ty| self.ir.alloc_size(ty)),
            is_result_address: has(Attr::StructRet),
            context,
            is_member,
            is_unnamed: false,
        }));
    }

    pub(super) fn plan(&self, signature: Signature, role: Role, items: &[Item]) -> Plan {
        let plan = Plan::new(self.target, signature, role, items);
        plan.refusal.into_iter().for_each(|what| self.reject(what));
        if items.iter().any(|item| item.context.is_some())
            && plan.registers().collect::<FxHashSet<_>>().len() < plan.registers().count()
        {
            self.reject("a `nest` or `swiftself` whose register has another argument");
        }
        plan
    }

    /// How a `ty` is returned; none if it does not fit in registers, and goes through a hidden first argument.
    pub(super) fn plan_result(&self, signature: Signature, ty: Type, attributes: [AttrSet; 2]) -> Option<Plan> {
        if ty == Type::VOID {
            return Some(Plan::default());
        }
        let mut items = Items::new();
        self.push_items(ty, attributes, &mut items);
        Some(self.plan(signature, Role::Results, &items)).filter(|plan| plan.stack_bytes == 0)
    }

    /// The item for that hidden argument.
    pub(super) fn result_address_item(&self) -> Item {
        Item { is_result_address: true, ..Item::natural(self.word, self.word) }
    }

    pub(super) fn receive_parameters(&mut self) {
        let (ir, signature) = (self.ir, self.own_signature());
        let (attributes, own) = (ir.function().attributes, |set| [set, AttrSet::default()]);
        self.read_frame_attributes();
        let realignment = super::memory::realignment(ir, self.target);
        self.builder.frame.is_misaligned = realignment.is_some();
        let returned = self.plan_result(signature, ir.signature().result, own(ir.attrs(attributes.result)));
        let mut items = Items::from_iter(returned.is_none().then(|| self.result_address_item()));
        for (index, param) in ir.params().enumerate() {
            self.push_items(ir.body[param].ty, own(ir.param_attrs(attributes, index)), &mut items);
        }
        let plan = self.plan(signature, Role::Parameters, &items);
        if plan.stack_bytes > 0 || signature.is_variadic {
            let align_log2 = self.target.stack_align_log2();
            self.interface.incoming =
                Some(self.builder.frame.add_slot(SlotKind::Incoming(0), plan.stack_bytes, align_log2));
        }

        let mut landed = plan.landing_registers(&mut self.builder);
        self.interface.spare =
            plan.spare.iter().map(|&(ty, register)| Operand::fixed(self.builder.add_reg(ty), register)).collect();
        landed.extend_from_slice(&self.interface.spare);
        self.builder.emit(op::ARGUMENTS, &landed[..], ());
        let values = plan.receive(&mut self.builder, &landed, self.interface.incoming);
        if plan.stack_bytes > 0 {
            let loads = self.builder.insts(Block::ENTRY).filter(|&inst| self.builder[inst].opcode() == op::G_LOAD);
            self.interface.unchanging_loads = loads.collect();
        }
        let result_address = items.iter().position(|item| item.is_result_address).map(|index| values[index]);
        self.interface.handed_back = result_address
            .zip(self.target.result_address_register(signature))
            .map(|(reg, register)| Operand::fixed(reg, register));
        if items.iter().any(|item| item.by_value.is_some()) {
            self.interface.received = values.iter().zip(&items).map(|(&value, item)| (value, item.by_value)).collect();
        }
        let (hidden, values) = values.split_at(usize::from(returned.is_none()));
        self.interface.result_address = hidden.first().copied();
        self.interface.returned = returned.unwrap_or_default();
        self.define_parameters(values);
        if signature.convention != CallConv::C {
            self.describe_convention(signature, &plan);
        }
        self.interface.landed = landed;
        if signature.is_variadic {
            self.prepare_variadic(plan.stack_bytes);
        }
        if let Some(align_log2) = realignment {
            self.align_stack_pointer(align_log2);
        }
    }

    /// Tells the frame how the function's convention differs from C's.
    fn describe_convention(&mut self, signature: Signature, parameters: &Plan) {
        let machine = self.builder.machine;
        let usual = self.target.call_clobbers(Signature { convention: CallConv::C, ..signature });
        let results = self.interface.returned.registers().fold(0, |all, own| all | machine.register(own).units);
        let mut also_preserved = self.target.also_preserved(signature);
        also_preserved.retain(|&register| machine.register(register).units & results == 0);
        self.builder.frame.convention = Convention {
            unpreserved: machine.callee_saved & self.target.call_clobbers(signature) & !usual,
            also_preserved,
            popped_bytes: signature.callee_pops().then_some(parameters.stack_bytes),
            argument_room: 0,
        };
    }

    fn read_frame_attributes(&mut self) {
        let policy = self.ir.function_attrs().string("frame-pointer").unwrap_or_default();
        self.builder.frame.needs_frame_pointer = policy == b"all";
        self.builder.frame.needs_frame_pointer_for_calls = policy == b"all" || policy.starts_with(b"non-leaf");
        // A profiler then finds the caller's frame record in it, even where this function makes none.
        if matches!(policy, b"reserved" | b"non-leaf") {
            self.builder.frame.reserved |= self.builder.machine.register(self.target.frame_pointer()).units;
        }
    }

    fn define_parameters(&mut self, mut values: &[Reg]) {
        let ir = self.ir;
        for (index, param) in ir.params().enumerate() {
            let regs;
            (regs, values) = values.split_at(self.register_count(ir.body[param].ty));
            self.define_with_attributes(param, regs, ir.param_attrs(ir.function().attributes, index));
        }
    }

    /// Defines a parameter or the result of a call, with what its `range` says.
    pub(super) fn define_with_attributes(&mut self, inst: ir::Inst, regs: &[Reg], attributes: AttrSet) {
        if !attributes.has(Attr::NoUndef) {
            regs.iter().for_each(|&reg| self.allow_poison(reg));
            return self.define_all(inst, regs);
        }
        match (regs, attributes.range()) {
            (&[reg], Some(range)) => {
                let reg = self.assert_range(reg, range);
                self.define(inst, reg);
            }
            _ => self.define_all(inst, regs),
        }
    }

    /// A poison value may arrive with any high bits, whatever the ABI says, so the assert holds only unless it is
    /// poison.
    fn allow_poison(&mut self, received: Reg) {
        let whole = self.builder.produced_by(received, op::G_TRUNC).map(|trunc| self.builder.input(trunc, 0));
        for (assert, promise) in [(op::G_ASSERT_ZEXT, Flags::NUW), (op::G_ASSERT_SEXT, Flags::NSW)] {
            if let Some(assert) = whole.and_then(|whole| self.builder.produced_by(whole, assert)) {
                self.builder[assert].flags.insert(promise);
            }
        }
    }

    /// Saves the registers of unnamed arguments, if `va_start` wants them.
    fn prepare_variadic(&mut self, named_stack_bytes: u64) {
        let ir = self.ir;
        if let Some(incoming) = self.interface.incoming
            && ir.all_insts().any(|inst| ir.intrinsic(inst) == Some(Intrinsic::VaStart))
        {
            let spare: Vec<Reg> = self.interface.spare.iter().map(|operand| operand.reg()).collect();
            let stack = self.builder.add_leaf(self.word, Leaf::Slot(incoming, named_stack_bytes as i64));
            self.interface.va_list = self.target.save_variadic(&mut self.builder, &spare, stack);
        }
    }

    /// Marks the loads of stack arguments that can be repeated at any time.
    pub(super) fn finish_parameters(&mut self) {
        self.interface.unchanging_loads.iter().for_each(|&load| self.builder[load].access.is_invariant = true);
    }

    pub(super) fn va_start(&mut self, list: Reg) {
        if self.interface.va_list.is_empty() {
            return self.reject("`llvm.va_start` in a function that is not variadic");
        }
        let access = self.word_access();
        for (offset, value) in self.interface.va_list.clone() {
            let address = self.builder.offset(list, offset.into());
            self.store_value(value, address, access.piece(offset, 0));
        }
    }

    pub(super) fn va_arg(&mut self, inst: ir::Inst) {
        let (ty, list) = (self.ir.body[inst].ty, self.value(self.ir.operands(inst)[0]));
        let simple = (!self.ir.is_aggregate(ty)).then(|| self.ty(ty));
        let Some(address) = simple.and_then(|ty| self.target.next_variadic(&mut self.builder, list, ty)) else {
            return self.reject("`va_arg` of this type");
        };
        let align_log2 = self.ir.abi_align(ty).log2().min(self.word_access().align_log2);
        let value = self.load_value(self.ty(ty), address, Access::plain(0, align_log2));
        self.define(inst, value);
    }

    pub(super) fn ret(&mut self, value: Option<Value>) {
        let mut operands =
            OperandList::from_iter(self.interface.handed_back.filter(|_| self.interface.returned.pieces.is_empty()));
        if let Some(value) = value {
            let (ty, regs) = (self.ir.type_of(value), self.members(value));
            match self.interface.result_address {
                Some(address) => self.store_members(ty, &regs, address, self.result_access(ty)),
                None => self.interface.returned.send(&mut self.builder, &regs, None, &mut operands),
            }
        }
        let ret = self.builder.emit(op::RETURN, (), &operands[..]);
        if let [passing] = self.interface.returned.passings[..]
            && let Some(bits) = self.target.result_bits(passing.ty)
        {
            self.builder[ret].shape = Shape::new(1, bits);
        }
    }

    /// The access to a result in memory. Callers align it no more than their stack.
    pub(super) fn result_access(&self, ty: Type) -> Access {
        Access::plain(0, self.ir.abi_align(ty).log2().min(self.target.stack_align_log2()))
    }
}
