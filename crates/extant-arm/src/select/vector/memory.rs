//! Loads and stores of vectors, of their first bytes, and of records.
//!
//! Only `vldr` and `vstr` take an offset. Any other access gets its address in a register, and the peephole pass turns
//! the sums into post-increments.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Access, Builder, Inst, Opcode, Operand, Operands, Reg, Shape, Ty, VectorMatch};
use extant_neon::arrangement;
use smallvec::SmallVec;

use super::{add_group, define, group};
use crate::fields::Reach;
use crate::neon::table::*;
use crate::table::{ADD, VLDR, VSTR};
use crate::{Arm, Features, immediates, select};

/// Adds an access at `address` that leaves it as it is.
pub fn transfer(
    builder: &mut Builder,
    opcode: Opcode,
    shape: Shape,
    results: impl Operands,
    inputs: impl Operands,
    address: Reg,
    access: Access,
) {
    let mut inputs: SmallVec<[Operand; 4]> = inputs.with(|inputs| inputs.into());
    inputs.extend([address.into(), Operand::Imm(0)]);
    let inst = builder.emit_shaped(opcode, shape, results, &inputs[..]);
    builder[inst].access = access;
}

/// `address + offset`, from the same base as `address` if one instruction can do that.
fn beyond(s: &mut Selector, address: Reg, offset: u32) -> Reg {
    let offset = i64::from(offset);
    let (base, start) = s.base_and_offset(address, |start| start >= 0 && immediates::fits(start + offset));
    s.value(ADD, Ty::I32, (base, start + offset, 0, 0))
}

impl Arm {
    /// Whether `access` can be done as one lane.
    pub(super) fn is_aligned_enough(&self, access: Access) -> bool {
        !self.has(Features::STRICT_ALIGN) || access.bytes.ilog2() <= access.align_log2.into()
    }

    pub(super) fn load_vector(&self, s: &mut Selector, inst: Inst) {
        let (result, address, access) = (s.result(inst), s.input(inst, 0), s[inst].access);
        let ty = s.ty(result);
        match access.bytes {
            16 => transfer(s, VLD1_Q, Shape::NONE, result, (), address, access),
            8 if access.align_log2 < 2 => transfer(s, VLD1_D, Shape::NONE, result, (), address, access),
            8 => {
                let address = select::address(s, address, Reach::Float);
                let load = s.emit_shaped(VLDR, Shape::S64, result, &address[..]);
                s[load].access = access;
            }
            bytes if self.is_aligned_enough(access) => {
                transfer(s, VLD1R, arrangement(ty.total_bits(), 8 * bytes), result, (), address, access);
            }
            bytes => {
                let mut vector = s.value(UNDEFINED, ty, ());
                for byte in 0..bytes {
                    let (next, address) = (s.add_reg(ty), beyond(s, address, byte));
                    transfer(s, VLD1_LANE, Shape::S8, next, (vector, i64::from(byte)), address, access.piece(byte, 1));
                    vector = next;
                }
                define(s, result, COPY, vector);
            }
        }
    }

    pub(super) fn store_vector(&self, s: &mut Selector, inst: Inst) {
        let ((value, address), access) = (s.pair(inst), s[inst].access);
        match access.bytes {
            16 => transfer(s, VST1_Q, Shape::NONE, (), value, address, access),
            8 if access.align_log2 < 2 => transfer(s, VST1_D, Shape::NONE, (), value, address, access),
            8 => {
                let [base, offset, mode] = select::address(s, address, Reach::Float);
                let store = s.emit_shaped(VSTR, Shape::S64, (), (value, base, offset, mode));
                s[store].access = access;
            }
            bytes if self.is_aligned_enough(access) => {
                let holder = s.holder(value);
                transfer(s, VST1_LANE, Shape::new(1, 8 * bytes), (), (holder, 0), address, access);
            }
            bytes => {
                for byte in 0..bytes {
                    let address = beyond(s, address, byte);
                    transfer(s, VST1_LANE, Shape::S8, (), (value, i64::from(byte)), address, access.piece(byte, 1));
                }
            }
        }
    }
}

/// Three or four fields in Q registers take two instructions, one for the low halves and one for the high.
pub fn fields(s: &mut Selector, inst: Inst) {
    let mut fields: SmallVec<[Reg; 5]> = s.result_regs(inst).chain(s.input_regs(inst)).collect();
    let (address, access) = (fields.pop().expect("the address comes last"), s[inst].access);
    let (ty, count, is_load) = (s.ty(fields[0]), fields.len(), s[inst].opcode() == G_LOAD_FIELDS);
    let steps: &[[Opcode; 2]] = match (count, ty.total_bits()) {
        (2, 64) => &[[VLD2, VST2]],
        (3, 64) => &[[VLD3, VST3]],
        (_, 64) => &[[VLD4, VST4]],
        (2, _) => &[[VLD2_Q, VST2_Q]],
        (3, _) => &[[VLD3_LOW, VST3_LOW], [VLD3_HIGH, VST3_HIGH]],
        _ => &[[VLD4_LOW, VST4_LOW], [VLD4_HIGH, VST4_HIGH]],
    };
    let (shape, bytes) = (Shape::of(ty.element()), access.bytes / steps.len() as u32);
    let mut whole = (!is_load).then(|| group(s, &fields));
    for (offset, &[load, store]) in [0, bytes].into_iter().zip(steps) {
        let address = if offset == 0 { address } else { beyond(s, address, offset) };
        let loaded = is_load.then(|| add_group(s, ty, count));
        let opcode = if is_load { load } else { store };
        transfer(s, opcode, shape, loaded.as_slice(), whole.as_slice(), address, access.piece(offset, bytes));
        whole = loaded.or(whole);
    }
    if let Some(whole) = whole.filter(|_| is_load) {
        s.emit(EXTRACT_PART, &fields[..], (whole, 0));
    }
}
