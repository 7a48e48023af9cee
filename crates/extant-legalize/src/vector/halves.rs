//! Does an operation on vectors of 256 bits as two on their halves.

use extant_mir::{Builder, Inst, Opcode, Operand, Reg, op};
use smallvec::SmallVec;

use super::lanes::{FULL, Lane, Lanes, VectorBuilder, half_of};

/// Whether `inst` reads or gives a vector of 256 bits.
pub fn is_wide(builder: &Builder, inst: Inst) -> bool {
    let mut types = builder.operands(inst).iter().filter_map(|operand| operand.as_reg()).map(|reg| builder.ty(reg));
    types.any(|ty| ty.is_vector() && ty.total_bits() > FULL)
}

/// The result of such an `inst`.
pub fn by_halves(builder: &mut Builder, inst: Inst) -> Reg {
    let (data, ty) = (builder[inst], builder.ty(builder.result(inst)));
    let mut inputs = SmallVec::<[Operand; 4]>::from_slice(builder.inputs(inst));
    let halves = |builder: &mut Builder, vector: Reg| {
        let count = builder.ty(vector).lanes() / 2;
        [0, count].map(|start| builder.slice(vector, start, count))
    };
    let flagged = |builder: &mut Builder, opcode: Opcode, ty, inputs: &[Operand]| {
        let result = builder.add_reg(ty);
        let step = builder.emit(opcode, result, inputs);
        builder[step].flags = data.flags;
        result
    };
    let [low, high] = match data.opcode() {
        op::G_REDUCE => {
            let (both, opcode) = (halves(builder, inputs[0].reg()), Opcode::new(0, inputs[1].imm() as usize));
            inputs[0] = flagged(builder, opcode, builder.ty(both[0]), &both.map(Operand::from)).into();
            return flagged(builder, op::G_REDUCE, ty, &inputs);
        }
        op::G_MASK_BITS => {
            let [low, high] = halves(builder, inputs[0].reg()).map(|half| builder.value(op::G_MASK_BITS, ty, half));
            let high = builder.binary_with(op::G_SHL, high, (builder.ty(inputs[0].reg()).lanes() / 2).into());
            return builder.binary(op::G_OR, low, high);
        }
        op::G_SHUFFLE => {
            let lane = |pick: &Operand| match u32::try_from(pick.imm()) {
                Ok(pick) => Lane::Of(inputs[(pick / ty.lanes()) as usize].reg(), pick % ty.lanes()),
                Err(_) => Lane::Undefined,
            };
            let lanes: Lanes = inputs[2..].iter().map(lane).collect();
            let (low, high) = lanes.split_at(lanes.len() / 2);
            [low, high].map(|lanes| builder.gather(half_of(ty), lanes))
        }
        opcode => {
            let mut sides = [inputs.clone(), inputs];
            for index in 0..sides[0].len() {
                if let Some(vector) = sides[0][index].as_reg().filter(|&reg| builder.ty(reg).is_vector()) {
                    [sides[0][index], sides[1][index]] = halves(builder, vector).map(Operand::from);
                }
            }
            sides.map(|inputs| flagged(builder, opcode, half_of(ty), &inputs))
        }
    };
    builder.concat(low, high)
}
