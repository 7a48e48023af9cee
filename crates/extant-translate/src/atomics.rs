//! Atomic operations.
//!
//! What remains in the MIR works on aligned integers that the target can access atomically. A load or a store of two
//! words is the target's own instruction if it has one. Every other operation becomes a compare-exchange, in a loop if
//! need be; and a compare-exchange that is too wide or not aligned becomes a call of the `__atomic_*` library.

use extant_ir::{self as ir, Detail, RmwOp};
use extant_mir::{Access, AtomicOp, Ordering, Pred, Reg, Ty, op};

use super::Lowering;
use super::control::LIKELY;

pub(super) fn ordering(ordering: Option<ir::Ordering>) -> Ordering {
    match ordering {
        None => Ordering::Plain,
        Some(ir::Ordering::Unordered | ir::Ordering::Monotonic) => Ordering::Relaxed,
        Some(ir::Ordering::Acquire) => Ordering::Acquire,
        Some(ir::Ordering::Release) => Ordering::Release,
        Some(ir::Ordering::AcqRel) => Ordering::AcquireRelease,
        Some(ir::Ordering::SeqCst) => Ordering::Sequential,
    }
}

/// The value of C's `memory_order` for `ordering`.
fn memory_order(ordering: Ordering) -> i64 {
    match ordering {
        Ordering::Plain | Ordering::Relaxed => 0,
        Ordering::Acquire => 2,
        Ordering::Release => 3,
        Ordering::AcquireRelease => 4,
        Ordering::Sequential => 5,
    }
}

fn atomic_op(operation: RmwOp) -> Option<AtomicOp> {
    Some(match operation {
        RmwOp::Xchg => AtomicOp::Exchange,
        RmwOp::Add => AtomicOp::Add,
        RmwOp::Sub => AtomicOp::Sub,
        RmwOp::And => AtomicOp::And,
        RmwOp::Nand => AtomicOp::Nand,
        RmwOp::Or => AtomicOp::Or,
        RmwOp::Xor => AtomicOp::Xor,
        RmwOp::Max => AtomicOp::SMax,
        RmwOp::Min => AtomicOp::SMin,
        RmwOp::UMax => AtomicOp::UMax,
        RmwOp::UMin => AtomicOp::UMin,
        _ => return None,
    })
}

fn is_aligned(access: Access) -> bool {
    access.bytes.is_power_of_two() && access.bytes.ilog2() <= access.align_log2.into()
}

impl Lowering<'_> {
    fn is_native(&self, access: Access) -> bool {
        is_aligned(access) && 8 * access.bytes <= self.target.atomic_bits()
    }

    pub(super) fn fence(&mut self, inst: ir::Inst) {
        if self.ir.body[inst].access().is_some_and(|access| access.single_thread) {
            return self.compiler_barrier();
        }
        let fence = self.builder.emit(op::G_FENCE, (), ());
        self.builder[fence].access = self.access_of(inst);
    }

    pub(super) fn atomic_load(&mut self, ty: Ty, address: Reg, access: Access) -> Reg {
        let (integer, access) = (Ty::int(ty.total_bits()), Access { bytes: ty.bytes(), ..access });
        let bits = if self.is_native(access) {
            self.builder.load(op::G_LOAD, integer, address, access)
        } else if let Some(bits) = self.wide_load(integer, address, access) {
            bits
        } else {
            let zero = self.builder.add_constant(integer, 0);
            self.wide_exchange([address, zero, zero], access).unwrap_or_else(|| {
                let (result, result_access) = self.temporary(integer);
                let args =
                    [self.word_constant(access.bytes.into()), address, result, self.order_argument(access.ordering)];
                self.call_library("__atomic_load", &args, &[]);
                self.load_value(integer, result, result_access)
            })
        };
        self.builder.bitcast(ty, bits)
    }

    pub(super) fn atomic_store(&mut self, value: Reg, address: Reg, access: Access) {
        let ty = self.builder.ty(value);
        let (bits, access) =
            (self.builder.bitcast(Ty::int(ty.total_bits()), value), Access { bytes: ty.bytes(), ..access });
        if self.is_native(access) {
            self.builder.store(bits, address, access);
        } else if self.wide_store(bits, address, access).is_none() {
            self.exchange_loop(RmwOp::Xchg, address, bits, access);
        }
    }

    /// Loads a `ty` with one instruction, if it is an integer of two words and the load must not be split.
    #[inline]
    pub(super) fn wide_load(&mut self, ty: Ty, address: Reg, access: Access) -> Option<Reg> {
        let access = self.indivisible_pair(ty, access)?;
        self.target.wide_load(&mut self.builder, address, access)
    }

    /// The same for a store.
    #[inline]
    pub(super) fn wide_store(&mut self, value: Reg, address: Reg, access: Access) -> Option<()> {
        let access = self.indivisible_pair(self.builder.ty(value), access)?;
        self.target.wide_store(&mut self.builder, value, address, access)
    }

    #[inline]
    fn indivisible_pair(&self, ty: Ty, access: Access) -> Option<Access> {
        let access = Access { bytes: ty.bytes(), ..access };
        let is_indivisible = if access.ordering == Ordering::Plain { access.is_volatile } else { is_aligned(access) };
        (is_indivisible && ty == Ty::int(2 * self.word.bits())).then_some(access)
    }

    pub(super) fn compare_exchange(&mut self, inst: ir::Inst) {
        let Detail::CmpXchg { failure, .. } = self.ir.body[inst].detail else { unreachable!("it is a cmpxchg") };
        let inputs = [0, 1, 2].map(|index| self.value(self.ir.operands(inst)[index]));
        let mut access = Access { bytes: self.builder.ty(inputs[1]).bytes(), ..self.access_of(inst) };
        access.ordering = match (access.ordering, ordering(Some(failure))) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (Ordering::Relaxed, failure) | (_, failure @ Ordering::Sequential) => failure,
            (success, _) => success,
        };
        let (old, is_stored) = self.exchange_if_equal(inputs, access);
        self.define_all(inst, &[old, is_stored]);
    }

    fn wide_exchange(&mut self, inputs: [Reg; 3], access: Access) -> Option<Reg> {
        is_aligned(access).then(|| self.target.wide_compare_exchange(&mut self.builder, inputs, access))?
    }

    /// Gives the old value, and whether that was the expected one.
    fn exchange_if_equal(&mut self, inputs @ [_, expected, _]: [Reg; 3], access: Access) -> (Reg, Reg) {
        let old = if self.is_native(access) {
            let old = self.builder.add_reg_like(expected);
            let inst = self.builder.emit(op::G_CMPXCHG, old, &inputs[..]);
            self.builder[inst].access = access;
            old
        } else {
            self.wide_exchange(inputs, access).unwrap_or_else(|| self.exchange_in_library(inputs, access))
        };
        (old, self.compare(Pred::Eq, old, expected))
    }

    fn exchange_in_library(&mut self, [address, expected, new]: [Reg; 3], access: Access) -> Reg {
        let ty = self.builder.ty(expected);
        let [(old, old_access), (desired, _)] = [expected, new].map(|value| {
            let (copy, copy_access) = self.temporary(ty);
            self.store_value(value, copy, copy_access);
            (copy, copy_access)
        });
        let failure = match access.ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcquireRelease => Ordering::Acquire,
            other => other,
        };
        let [success, failure] = [access.ordering, failure].map(|ordering| self.order_argument(ordering));
        let args = [self.word_constant(access.bytes.into()), address, old, desired, success, failure];
        self.call_library("__atomic_compare_exchange", &args, &[]);
        self.load_value(ty, old, old_access)
    }

    fn order_argument(&mut self, ordering: Ordering) -> Reg {
        self.builder.add_constant(Ty::I32, memory_order(ordering))
    }

    pub(super) fn read_modify_write(&mut self, inst: ir::Inst) {
        let Detail::Rmw(_, operation) = self.ir.body[inst].detail else { unreachable!("it is an atomicrmw") };
        let [address, value] = [0, 1].map(|index| self.value(self.ir.operands(inst)[index]));
        if operation != RmwOp::Xchg && self.is_bfloat(self.ir.body[inst].ty) {
            return self.reject("atomic arithmetic on `bfloat`");
        }
        let old = self.modify_atomically(operation, address, value, self.access_of(inst));
        self.define(inst, old);
    }

    /// The intrinsics into which x86's back end turns an `atomicrmw` of whose result only the flags or one bit matter.
    pub(super) fn atomic_with_test(&mut self, name: &[u8], args: &[Reg], results: &[Ty]) -> Option<Reg> {
        let (name, ty) = (str::from_utf8(name).ok()?.split('.').collect::<Vec<_>>(), *results.first()?);
        let access = |ty: Ty| Access { ordering: Ordering::Sequential, ..Access::aligned(ty.bytes()) };
        let is_integer = |ty| matches!(ty, Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64);
        let fits = |&reg: &Reg| is_integer(self.builder.ty(reg));
        (self.builder.machine.name == "x86_64" && is_integer(ty) && args.iter().all(fits)).then_some(())?;
        let address = *args.first().filter(|&&address| self.builder.ty(address) == self.word)?;
        match (&name[..], &args[1..]) {
            (&[operation @ ("add" | "sub" | "and" | "or" | "xor"), "cc", _], &[value, condition]) => {
                let pred = match self.builder.constant(condition)? {
                    4 => Pred::Eq,
                    5 => Pred::Ne,
                    8 => Pred::Slt,
                    9 => Pred::Sge,
                    _ => return None,
                };
                let operation = RmwOp::from_keyword(operation)?;
                let old = self.modify_atomically(operation, address, value, access(self.builder.ty(value)));
                let new = self.modified(operation, old, value);
                let holds = self.compare_with(pred, new, 0);
                Some(self.resize(op::G_ZEXT, ty, holds))
            }
            (&[operation @ ("bts" | "btc" | "btr"), ref rest @ ..], &[bit]) => {
                // With `.rm`, the bit's number has the object's type, and the result is 0 or 1.
                let is_flag = rest.first() == Some(&"rm");
                let object = if is_flag { self.builder.ty(bit) } else { ty };
                let (one, bit) = (self.builder.add_constant(object, 1), self.resize(op::G_ZEXT, object, bit));
                let bit = self.builder.binary_with(op::G_AND, bit, i64::from(object.bits()) - 1);
                let mask = self.builder.binary(op::G_SHL, one, bit);
                let (operation, value) = match operation {
                    "bts" => (RmwOp::Or, mask),
                    "btc" => (RmwOp::Xor, mask),
                    _ => (RmwOp::And, self.builder.binary_with(op::G_XOR, mask, -1)),
                };
                let old = self.modify_atomically(operation, address, value, access(object));
                let tested = self.builder.binary(op::G_AND, old, mask);
                let result = if is_flag { self.compare_with(Pred::Ne, tested, 0) } else { tested };
                Some(self.resize(op::G_ZEXT, ty, result))
            }
            _ => None,
        }
    }

    /// Gives the old value.
    fn modify_atomically(&mut self, operation: RmwOp, address: Reg, value: Reg, access: Access) -> Reg {
        let ty = self.builder.ty(value);
        let (integer, access) = (Ty::int(ty.total_bits()), Access { bytes: ty.bytes(), ..access });
        let old = match atomic_op(operation) {
            Some(native) if self.is_native(access) && self.target.has_atomic(native, integer) => {
                let (bits, old) = (self.builder.bitcast(integer, value), self.builder.add_reg(integer));
                let inst = self.builder.emit(op::G_ATOMIC_RMW, old, (address, bits, native as i64));
                self.builder[inst].access = access;
                old
            }
            _ => self.exchange_loop(operation, address, value, access),
        };
        self.builder.bitcast(ty, old)
    }

    /// Gives the bits of the old value.
    fn exchange_loop(&mut self, operation: RmwOp, address: Reg, value: Reg, access: Access) -> Reg {
        let ty = self.builder.ty(value);
        let integer = Ty::int(ty.total_bits());
        // The initial load may be torn, since the exchange checks it, but all its users must see one value.
        let guess =
            self.load_value(integer, address, Access { ordering: Ordering::Plain, is_volatile: true, ..access });
        self.repeat(guess, LIKELY, |this, expected| {
            let old = this.builder.bitcast(ty, expected);
            let new = this.modified(operation, old, value);
            let new = this.builder.bitcast(integer, new);
            this.exchange_if_equal([address, expected, new], access)
        })
    }

    /// What `atomicrmw` stores.
    fn modified(&mut self, operation: RmwOp, old: Reg, value: Reg) -> Reg {
        let opcode = match operation {
            RmwOp::Xchg => return value,
            RmwOp::Add => op::G_ADD,
            RmwOp::Sub => op::G_SUB,
            RmwOp::And => op::G_AND,
            RmwOp::Or => op::G_OR,
            RmwOp::Xor => op::G_XOR,
            RmwOp::Max => op::G_SMAX,
            RmwOp::Min => op::G_SMIN,
            RmwOp::UMax => op::G_UMAX,
            RmwOp::UMin => op::G_UMIN,
            RmwOp::USubSat => op::G_USUBSAT,
            RmwOp::FAdd => op::G_FADD,
            RmwOp::FSub => op::G_FSUB,
            RmwOp::FMax => op::G_FMAXNUM,
            RmwOp::FMin => op::G_FMINNUM,
            RmwOp::FMaximum => op::G_FMAXIMUM,
            RmwOp::FMinimum => op::G_FMINIMUM,
            RmwOp::Nand => {
                let both = self.builder.binary(op::G_AND, old, value);
                return self.builder.binary_with(op::G_XOR, both, -1);
            }
            RmwOp::UIncWrap => {
                let (is_below, next) =
                    (self.compare(Pred::Ult, old, value), self.builder.binary_with(op::G_ADD, old, 1));
                let zero = self.builder.function.add_constant(self.builder.ty(old), 0);
                return self.builder.select(is_below, next, zero);
            }
            // Zero wraps to the highest number, so this is also right for zero.
            RmwOp::UDecWrap => {
                let previous = self.builder.binary_with(op::G_ADD, old, -1);
                return self.builder.binary(op::G_UMIN, previous, value);
            }
            RmwOp::USubCond => {
                let (fits, rest) = (self.compare(Pred::Uge, old, value), self.builder.binary(op::G_SUB, old, value));
                return self.builder.select(fits, rest, old);
            }
        };
        self.builder.binary(opcode, old, value)
    }
}
