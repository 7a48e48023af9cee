//! Intrinsics on whole vectors: reductions, rearrangements and masked memory accesses.

use extant_abi::Regs;
use extant_ir::Intrinsic::*;
use extant_ir::{self as ir, Intrinsic};
use extant_mir::{Access, Leaf, Opcode, Pred, Reg, Ty, op};
use smallvec::smallvec;

use super::Lowering;
use super::control::UNKNOWN;
use super::intrinsics::IntrinsicCall;

/// Where the lanes of a masked access are.
#[derive(Clone, Copy)]
struct Lanes {
    ty: Ty,
    /// The address of the vector, or one for each lane; or if `is_packed`, that of the next enabled lane.
    pointers: Reg,
    align_log2: u8,
    is_packed: bool,
}

fn reduction_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    Some(match intrinsic {
        ReduceAdd => op::G_ADD,
        ReduceMul => op::G_MUL,
        ReduceAnd => op::G_AND,
        ReduceOr => op::G_OR,
        ReduceXor => op::G_XOR,
        ReduceSMax => op::G_SMAX,
        ReduceSMin => op::G_SMIN,
        ReduceUMax => op::G_UMAX,
        ReduceUMin => op::G_UMIN,
        ReduceFAdd => op::G_FADD,
        ReduceFMul => op::G_FMUL,
        ReduceFMax => op::G_FMAXNUM,
        ReduceFMin => op::G_FMINNUM,
        ReduceFMaximum => op::G_FMAXIMUM,
        ReduceFMinimum => op::G_FMINIMUM,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn vector(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<Regs> {
        let args = &application.args;
        match intrinsic {
            MaskedLoad | MaskedGather | MaskedExpandLoad => {
                Some(smallvec![self.masked_load(application, intrinsic == MaskedExpandLoad)])
            }
            MaskedStore | MaskedScatter | MaskedCompressStore => {
                self.masked_store(application, intrinsic == MaskedCompressStore);
                Some(Regs::new())
            }
            VectorDeinterleave2 => {
                let lanes = application.results[0].lanes();
                Some((0..2).map(|first| self.pick_lanes(args[0], (0..lanes).map(|lane| first + 2 * lane))).collect())
            }
            _ => Some(smallvec![self.vector_value(intrinsic, application)?]),
        }
    }

    fn vector_value(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<Reg> {
        let (args, &ty) = (&application.args, application.results.first()?);
        let lanes = ty.lanes();
        Some(match (intrinsic, reduction_opcode(intrinsic)) {
            (ReduceFAdd | ReduceFMul, Some(opcode)) if application.flags.contains(ir::Flags::REASSOC) => {
                let reduced = self.reduce(opcode, args[1]);
                self.builder.binary(opcode, args[0], reduced)
            }
            (ReduceFAdd | ReduceFMul, Some(opcode)) => {
                (0..self.builder.ty(args[1]).lanes()).fold(args[0], |so_far, index| {
                    let lane = self.builder.lane(args[1], index);
                    self.builder.binary(opcode, so_far, lane)
                })
            }
            (_, Some(opcode)) => self.reduce(opcode, args[0]),
            (VectorReverse, _) => self.pick_lanes(args[0], (0..lanes).rev()),
            (VectorExtract, _) => {
                let first = self.first_lane(args[1], lanes, args[0])?;
                self.pick_lanes(args[0], first..first + lanes)
            }
            (VectorInsert, _) => {
                let count = self.builder.ty(args[1]).lanes();
                let first = self.first_lane(args[2], count, args[0])?;
                let padded =
                    self.builder.shuffle(args[1], args[1], (0..lanes).map(|lane| (lane < count).then_some(lane)));
                let source = |lane| if (first..first + count).contains(&lane) { lanes + lane - first } else { lane };
                self.builder.shuffle(args[0], padded, (0..lanes).map(source).map(Some))
            }
            (VectorInterleave2, _) => {
                self.builder.shuffle(args[0], args[1], (0..lanes).map(|lane| Some(lane / 2 + lane % 2 * (lanes / 2))))
            }
            (VectorPartialReduceAdd, _) => (0..self.builder.ty(args[1]).lanes() / lanes).fold(args[0], |sum, part| {
                let addend = self.pick_lanes(args[1], part * lanes..(part + 1) * lanes);
                self.builder.binary(op::G_ADD, sum, addend)
            }),
            (StepVector, _) => self.lane_numbers(ty),
            (GetActiveLaneMask, _) => {
                let remaining = self.builder.binary(op::G_USUBSAT, args[1], args[0]);
                let (numbers, remaining) =
                    (self.lane_numbers(ty.with_element(self.builder.ty(remaining))), self.splat(remaining, ty));
                self.compare(Pred::Ult, numbers, remaining)
            }
            (VectorCompress, _) => self.compress(args[0], args[1], args[2]),
            (VectorExtractLastActive, _) => (0..self.builder.ty(args[0]).lanes()).fold(args[2], |last, index| {
                let (is_active, lane) = (self.builder.lane(args[1], index), self.builder.lane(args[0], index));
                self.builder.select(is_active, lane, last)
            }),
            (CttzElts, _) => self.first_set_lane(args[0], ty),
            _ => return None,
        })
    }

    /// The constant `index`, if `vector` has `count` lanes from there on.
    fn first_lane(&self, index: Reg, count: u32, vector: Reg) -> Option<u32> {
        let first = u32::try_from(self.builder.constant(index)?).ok()?;
        (first <= self.builder.ty(vector).lanes().checked_sub(count)?).then_some(first)
    }

    fn reduce(&mut self, opcode: Opcode, vector: Reg) -> Reg {
        let ty = self.builder.ty(vector).element();
        self.builder.value(op::G_REDUCE, ty, (vector, opcode.row() as i64))
    }

    fn pick_lanes(&mut self, vector: Reg, lanes: impl Iterator<Item = u32>) -> Reg {
        let ty = self.builder.ty(vector);
        let undefined = self.builder.add_leaf(ty, Leaf::Undefined);
        self.builder.shuffle(vector, undefined, lanes.map(Some))
    }

    /// The vector 0, 1, 2 and so on.
    fn lane_numbers(&mut self, ty: Ty) -> Reg {
        let numbers: Regs = (0..ty.lanes()).map(|lane| self.builder.add_constant(ty.element(), lane.into())).collect();
        self.builder.value(op::G_BUILD_VECTOR, ty, &numbers[..])
    }

    /// The number of the first lane that is not zero, or the number of lanes.
    fn first_set_lane(&mut self, vector: Reg, result: Ty) -> Reg {
        let ty = self.builder.ty(vector);
        let is_set = if ty.bits() == 1 { vector } else { self.compare_with(Pred::Ne, vector, 0) };
        let counter = ty.with_bits((ty.lanes().ilog2() + 1).next_power_of_two().max(8));
        let (numbers, none) = (self.lane_numbers(counter), self.builder.add_constant(counter, ty.lanes().into()));
        let candidates = self.builder.select(is_set, numbers, none);
        let first = self.reduce(op::G_UMIN, candidates);
        self.resize(op::G_ZEXT, result, first)
    }

    /// `rest`, with the lanes of `vector` that `mask` picks at its start.
    fn compress(&mut self, vector: Reg, mask: Reg, rest: Reg) -> Reg {
        let (ty, mut count) = (self.builder.ty(vector), self.word_constant(0));
        (0..ty.lanes()).fold(rest, |so_far, index| {
            let (is_picked, lane) = (self.builder.lane(mask, index), self.builder.lane(vector, index));
            let longer = self.builder.value(op::G_INSERT_LANE, ty, (so_far, lane, count));
            count = self.advance_if(is_picked, count, 1);
            self.builder.select(is_picked, longer, so_far)
        })
    }

    fn advance_if(&mut self, condition: Reg, place: Reg, step: u32) -> Reg {
        let next = self.builder.binary_with(op::G_ADD, place, step.into());
        self.builder.select(condition, next, place)
    }

    /// Whether the target does a masked access to all of `lanes` at once.
    fn is_one_access(&self, lanes: Lanes) -> bool {
        let fills_registers = lanes.ty.total_bits() >= 128 && lanes.ty.lanes().is_power_of_two();
        fills_registers
            && !lanes.is_packed
            && !self.builder.ty(lanes.pointers).is_vector()
            && self.target.has_masked_access(lanes.ty.element())
    }

    /// Unless the target has a better way, loads lane by lane, branching around each one that the mask leaves out. If
    /// `is_packed`, those take no memory.
    fn masked_load(&mut self, application: &IntrinsicCall, is_packed: bool) -> Reg {
        let &[pointers, mask, otherwise] = &application.args[..] else {
            unreachable!("a masked load has three inputs")
        };
        let (ty, align_log2) = (application.results[0], self.pointer_align_log2(application.call, 0));
        let mut lanes = Lanes { ty, pointers, align_log2, is_packed };
        if self.is_one_access(lanes) {
            let loaded = self.builder.value(op::G_MASKED_LOAD, ty, (mask, pointers));
            let may_be_zero = matches!(self.builder.leaf(otherwise), Some(Leaf::Undefined | Leaf::Constant(0)));
            return if may_be_zero { loaded } else { self.builder.select(mask, loaded, otherwise) };
        }
        if self.builder.ty(pointers).is_vector()
            && let Some(gathered) = self.target.gather(&mut self.builder, pointers, mask, otherwise)
        {
            return gathered;
        }
        (0..ty.lanes()).fold(otherwise, |so_far, index| {
            self.access_lane(&mut lanes, mask, index, &[so_far], |this, address, access| {
                let (lane, index) = (this.load_value(ty.element(), address, access), this.word_constant(index.into()));
                smallvec![this.builder.value(op::G_INSERT_LANE, ty, (so_far, lane, index))]
            })[0]
        })
    }

    fn masked_store(&mut self, application: &IntrinsicCall, is_packed: bool) {
        let &[vector, pointers, mask] = &application.args[..] else { unreachable!("a masked store has three inputs") };
        let (ty, align_log2) = (self.builder.ty(vector), self.pointer_align_log2(application.call, 1));
        let mut lanes = Lanes { ty, pointers, align_log2, is_packed };
        if self.is_one_access(lanes) {
            self.builder.emit(op::G_MASKED_STORE, (), (vector, mask, pointers));
            return;
        }
        for index in 0..ty.lanes() {
            self.access_lane(&mut lanes, mask, index, &[], |this, address, access| {
                let lane = this.builder.lane(vector, index);
                this.store_value(lane, address, access);
                Regs::new()
            });
        }
    }

    /// Runs `body` on the address of one lane if `mask` enables it. Gives its results, or else `otherwise`.
    fn access_lane(
        &mut self,
        lanes: &mut Lanes,
        mask: Reg,
        index: u32,
        otherwise: &[Reg],
        body: impl FnOnce(&mut Self, Reg, Access) -> Regs,
    ) -> Regs {
        let Lanes { ty, pointers, align_log2, is_packed } = *lanes;
        let (is_enabled, bytes, access) =
            (self.builder.lane(mask, index), ty.element().bytes(), Access::plain(0, align_log2));
        let is_scattered = self.builder.ty(pointers).is_vector();
        if !is_scattered && !(ty.bits().is_multiple_of(8) && (!is_packed || bytes.is_power_of_two())) {
            self.reject("a masked access to lanes of this width");
        }
        if is_packed {
            lanes.pointers = self.advance_if(is_enabled, pointers, bytes);
        }
        self.conditionally(is_enabled, UNKNOWN, otherwise, |this| {
            let (address, access) = match index * bytes {
                _ if is_scattered => (this.builder.lane(pointers, index), access),
                _ if is_packed => (pointers, access.piece(bytes, 0)),
                offset => (this.builder.offset(pointers, offset.into()), access.piece(offset, 0)),
            };
            body(this, address, access)
        })
    }
}
