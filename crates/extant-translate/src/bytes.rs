//! Inline expansion of `memcpy`, `memmove`, `memset` and `memcmp`.
//!
//! A short block of known length is covered with the widest accesses that fit. The last of them may overlap
//! the one before, so that 15 bytes take two accesses and not four.

use extant_abi::Regs;
use extant_ir::{self as ir, Call, Intrinsic, Type};
use extant_mir::{Access, Pred, Reg, Ty, op};
use smallvec::SmallVec;

use super::Lowering;
use super::control::UNKNOWN;
use super::intrinsics::IntrinsicCall;

/// How many loads of a copy precede their stores, so that neighbours can be paired.
const LOADS_IN_FLIGHT: usize = 4;
/// Setting fewer bytes than this does not pay for filling a vector register.
const VECTOR_FILL_BYTES: u64 = 32;

/// An operation on a destination, a source and a length.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Transfer {
    /// `memcpy`.
    Copy,
    /// `memmove`.
    Move,
    /// `memset`: the source is a byte.
    Set,
}

/// The type and the offset of each access.
type Cover = SmallVec<[(Ty, u32); 8]>;

impl Lowering<'_> {
    pub(super) fn transfer_intrinsic(&mut self, inst: ir::Inst, intrinsic: Intrinsic, call: Call) {
        let transfer = match intrinsic {
            Intrinsic::Memcpy | Intrinsic::MemcpyInline => Transfer::Copy,
            Intrinsic::Memmove => Transfer::Move,
            _ => Transfer::Set,
        };
        let [to, from, length] = [0, 1, 2].map(|index| self.value(call.args[index]));
        let inputs = [to, from, self.resize(op::G_ZEXT, self.word, length)];
        let pointers = if transfer == Transfer::Set { 0..1 } else { 0..2 };
        let align_log2 = pointers.map(|index| self.pointer_align_log2(call, index)).min().unwrap_or(0);
        let access = Access { is_volatile: !call.args[3].is_zero(), ..Access::plain(0, align_log2) };
        if !matches!(intrinsic, Intrinsic::MemcpyInline | Intrinsic::MemsetInline) {
            self.transfer(Some(inst), transfer, inputs, access);
        } else if !self.transfer_unrolled(transfer, inputs, access) {
            self.transfer_bytewise(transfer, inputs, access);
        }
    }

    /// The alignment that a call states for one of its arguments.
    pub(super) fn pointer_align_log2(&self, call: Call, index: usize) -> u8 {
        self.ir.param_attrs(call.site.attributes, index).align().unwrap_or_default().log2()
    }

    /// Does `transfer` in line or by a call. `intrinsic` is the IR call that asks for exactly this.
    pub(super) fn transfer(
        &mut self,
        intrinsic: Option<ir::Inst>,
        transfer: Transfer,
        mut inputs: [Reg; 3],
        access: Access,
    ) {
        if self.transfer_unrolled(transfer, inputs, access) {
            return;
        }
        let name = match transfer {
            Transfer::Copy => "memcpy",
            Transfer::Move => "memmove",
            Transfer::Set => {
                inputs[1] = self.resize(op::G_ANYEXT, Ty::I32, inputs[1]);
                "memset"
            }
        };
        match intrinsic {
            Some(inst) => self.delegate_to_library(inst, name, &inputs),
            None => _ = self.call_library(name, &inputs, &[]),
        }
    }

    /// Does `transfer` without a loop if it is short, and says whether it was.
    fn transfer_unrolled(&mut self, transfer: Transfer, [to, from, length]: [Reg; 3], access: Access) -> bool {
        let Some(bytes) = self.builder.constant(length).map(|length| self.word.unsigned(length)) else { return false };
        let limit = match (transfer, self.settings.prefer_size) {
            (Transfer::Set, false) => 32,
            (Transfer::Copy, false) => 16,
            (Transfer::Set, true) => 8,
            _ => LOADS_IN_FLIGHT,
        };
        let uses_vectors = transfer != Transfer::Set || bytes >= VECTOR_FILL_BYTES;
        let Some(cover) = self.cover(bytes, access, uses_vectors, limit) else { return false };
        let mut fills = Regs::new();
        for group in cover.chunks(LOADS_IN_FLIGHT) {
            let read = |&(ty, offset): &(Ty, u32)| match transfer {
                Transfer::Set => self.fill(from, ty, &mut fills),
                _ => self.load_at(ty, from, offset, access),
            };
            let values: Regs = group.iter().map(read).collect();
            for (value, &(_, offset)) in values.into_iter().zip(group) {
                let address = self.builder.offset(to, offset.into());
                self.store_value(value, address, access.piece(offset, 0));
            }
        }
        true
    }

    fn load_at(&mut self, ty: Ty, base: Reg, offset: u32, access: Access) -> Reg {
        let address = self.builder.offset(base, offset.into());
        self.load_value(ty, address, access.piece(offset, 0))
    }

    /// At most `limit` accesses that together touch `bytes`.
    fn cover(&self, bytes: u64, access: Access, uses_vectors: bool, limit: usize) -> Option<Cover> {
        let (bytes, any_address) = (u32::try_from(bytes).ok()?, self.target.has_unaligned_access());
        let is_usable = |ty: &Ty| {
            ty.bytes() <= bytes
                && (uses_vectors || !ty.is_vector())
                && (any_address || ty.bytes().ilog2() <= access.align_log2.into())
        };
        let types = self.target.block_types().iter().copied().filter(is_usable);
        let (mut cover, mut offset) = (Cover::new(), 0);
        while offset < bytes {
            let rest = bytes - offset;
            let last = types.clone().rfind(|ty| ty.bytes() >= rest).filter(|_| any_address && !access.is_volatile);
            let ty = last.or_else(|| types.clone().find(|ty| ty.bytes() <= rest)).filter(|_| cover.len() < limit)?;
            offset = offset.min(bytes - ty.bytes());
            cover.push((ty, offset));
            offset += ty.bytes();
        }
        Some(cover)
    }

    /// A `ty` with `byte` in each of its bytes. `made` holds the earlier ones, widest first.
    fn fill(&mut self, byte: Reg, ty: Ty, made: &mut Regs) -> Reg {
        const ONES: i64 = 0x0101_0101_0101_0101;
        if let Some(constant) = self.builder.constant(byte) {
            return self.builder.add_constant(ty, ONES.wrapping_mul(constant & 0xff));
        }
        let fill = match made.last().map(|&last| (last, self.builder.ty(last))) {
            Some((last, wider)) if wider == ty => return last,
            _ if ty == Ty::I8 => byte,
            Some((last, wider)) if wider.is_scalar_int() => self.builder.resize(op::G_ANYEXT, ty, last),
            _ if ty.is_vector() => {
                let bytes = self.splat(byte, Ty::I8.with_lanes(ty.bytes()));
                self.builder.bitcast(ty, bytes)
            }
            _ => {
                let extended = self.builder.resize(op::G_ZEXT, ty, byte);
                self.builder.binary_with(op::G_MUL, extended, ONES)
            }
        };
        made.push(fill);
        fill
    }

    /// A loop, for where the C library must not be called.
    fn transfer_bytewise(&mut self, transfer: Transfer, [to, from, length]: [Reg; 3], access: Access) {
        let (access, zero) = (Access { align_log2: 0, ..access }, self.word_constant(0));
        let has_bytes = self.compare(Pred::Ne, length, zero);
        self.conditionally(has_bytes, UNKNOWN, &[], |this| {
            this.repeat(zero, UNKNOWN, |this, index| {
                let mut byte = from;
                if transfer != Transfer::Set {
                    let source = this.builder.binary(op::G_ADD, from, index);
                    byte = this.load_value(Ty::I8, source, access);
                }
                let destination = this.builder.binary(op::G_ADD, to, index);
                this.store_value(byte, destination, access);
                let next = this.builder.binary_with(op::G_ADD, index, 1);
                (next, this.compare(Pred::Eq, next, length))
            });
            Regs::new()
        });
    }

    /// `llvm.experimental.memset.pattern`.
    pub(super) fn repeat_pattern(&mut self, application: &IntrinsicCall) {
        let call = application.call;
        let (ty, count) = (self.ir.type_of(call.args[1]), self.value(call.args[2]));
        let (start, pattern, stride) = (application.args[0], self.members(call.args[1]), self.ir.alloc_size(ty) as i64);
        let align_log2 = self.pointer_align_log2(call, 0).min(stride.trailing_zeros() as u8);
        let access = Access { is_volatile: application.is_set(3), ..Access::plain(0, align_log2) };
        let count = self.resize(op::G_ZEXT, self.word, count);
        let bytes = self.builder.binary_with(op::G_MUL, count, stride);
        let (end, has_bytes) = (self.builder.binary(op::G_ADD, start, bytes), self.compare_with(Pred::Ne, bytes, 0));
        self.conditionally(has_bytes, UNKNOWN, &[], |this| {
            this.repeat(start, UNKNOWN, |this, address| {
                this.store_members(ty, &pattern, address, access);
                let next = this.builder.binary_with(op::G_ADD, address, stride);
                (next, this.compare(Pred::Eq, next, end))
            });
            Regs::new()
        });
    }

    /// Expands a short `bcmp`, or a `memcmp` that is only tested for zero, and says whether it did.
    pub(super) fn known_comparison(&mut self, inst: ir::Inst, call: Call, name: &[u8]) -> bool {
        let usage = self.usage(inst);
        if !(name == b"bcmp" || (name == b"memcmp" && usage.uses == usage.zero_tests)) {
            return false;
        }
        let &[a, b, length] = call.args else { return false };
        let (access, limit) = (Access::plain(0, 0), if self.settings.prefer_size { 2 } else { 4 });
        let Some(cover) = self.ir.as_u64(length).and_then(|bytes| self.cover(bytes, access, false, limit)) else {
            return false;
        };
        if [a, b].iter().any(|&pointer| self.ir.type_of(pointer) != Type::PTR) {
            return false;
        }
        let (bases, mut differences) = ([self.value(a), self.value(b)], None);
        for (ty, offset) in cover {
            let [a, b] = bases.map(|base| self.load_at(ty, base, offset, access));
            let difference = self.builder.binary(op::G_XOR, a, b);
            differences = Some(differences.map_or(difference, |earlier| {
                let widened = self.resize(op::G_ZEXT, self.builder.ty(earlier), difference);
                self.builder.binary(op::G_OR, earlier, widened)
            }));
        }
        let differences = differences.unwrap_or_else(|| self.word_constant(0));
        let differs = self.compare_with(Pred::Ne, differences, 0);
        let result = self.resize(op::G_ZEXT, Ty::I32, differs);
        self.define(inst, result);
        true
    }
}
