//! The code that follows a [`Plan`], on the sending side and on the receiving side.

use extant_mir::{Access, Builder, Leaf, Operand, Reg, Slot, SlotKind, Ty, op};
use smallvec::SmallVec;

use super::pieces::{join, split};
use super::{Abi, Cut, Location, Piece, Plan, Regs};

/// The results or the inputs of a call.
pub type OperandList = SmallVec<[Operand; 12]>;

/// Makes room for the stack arguments of `plan`, if it has any.
pub fn outgoing_area(builder: &mut Builder, abi: &dyn Abi, plan: &Plan) -> Option<Slot> {
    let frame = &mut builder.frame;
    frame.outgoing_bytes = frame.outgoing_bytes.max(plan.stack_bytes);
    (plan.stack_bytes > 0).then(|| frame.add_slot(SlotKind::Outgoing, plan.stack_bytes, abi.stack_align_log2()))
}

/// The address of a piece on the stack, and an access to it.
fn stack_piece(builder: &mut Builder, area: Option<Slot>, offset: u64, ty: Ty) -> (Reg, Access) {
    let area = area.expect("a plan that uses the stack comes with an area");
    let align_log2 = builder.frame.slots[area].align_log2.min(offset.trailing_zeros() as u8);
    let word = builder.machine.word;
    (builder.add_leaf(word, Leaf::Slot(area, offset as i64)), Access::plain(ty.bytes(), align_log2))
}

/// Stores the words of a `byval` argument that came in registers just under the rest of it, and gives its address.
fn reunite(builder: &mut Builder, pieces: &[Piece], regs: &[Reg]) -> Reg {
    let words = pieces.iter().take_while(|piece| matches!(piece.location, Location::Register(_))).count();
    let word = builder.machine.word;
    let bytes = words as u64 * u64::from(word.bytes());
    let (kind, align_log2) = match words < pieces.len() {
        true => (SlotKind::Incoming(-(bytes as i64)), bytes.trailing_zeros().min(3) as u8),
        false => (SlotKind::Local, 3),
    };
    let slot = builder.frame.add_slot(kind, bytes, align_log2);
    for (&reg, offset) in regs[..words].iter().zip((0..).step_by(word.bytes() as usize)) {
        let (address, access) = stack_piece(builder, Some(slot), offset, word);
        builder.store(reg, address, access);
    }
    builder.add_leaf(word, Leaf::Slot(slot, 0))
}

impl Plan {
    /// Stores the pieces of `values` that go in `area`, and adds the others to `operands`. Copying `byval`
    /// arguments is left to the caller.
    pub fn send(&self, builder: &mut Builder, values: &[Reg], area: Option<Slot>, operands: &mut OperandList) {
        // Splitting a value may be legalized into calls, so it must all come before the first store.
        let mut regs = Regs::new();
        for (&value, (passing, pieces)) in values.iter().zip(self.items()) {
            split(builder, value, passing, pieces, &mut regs);
        }
        if let Some((register, count)) = self.vector_count {
            operands.push(Operand::fixed(builder.add_constant(Ty::I32, count), register));
        }
        let mut regs = regs.iter();
        for (passing, pieces) in self.items() {
            for (piece, &reg) in pieces.iter().zip(&mut regs) {
                match piece.location {
                    Location::Register(register) => operands.push(Operand::fixed(reg, register)),
                    Location::Stack(_) if passing.cut == Cut::Memory => {}
                    Location::Stack(offset) => {
                        let (address, access) = stack_piece(builder, area, offset, piece.ty);
                        builder.store(reg, address, access);
                    }
                }
            }
        }
    }

    /// A new register for each piece that arrives in a physical one, for some instruction to define.
    pub fn landing_registers(&self, builder: &mut Builder) -> OperandList {
        let mut operands = OperandList::new();
        for piece in &self.pieces {
            if let Location::Register(register) = piece.location {
                operands.push(Operand::fixed(builder.add_reg(piece.ty), register));
            }
        }
        operands
    }

    /// The values that arrived in `landed` and in `area`.
    pub fn receive(&self, builder: &mut Builder, landed: &[Operand], area: Option<Slot>) -> Regs {
        let (mut values, mut regs, mut next_landed) = (Regs::new(), Regs::new(), 0);
        for (passing, pieces) in self.items() {
            regs.clear();
            for piece in pieces {
                regs.push(match piece.location {
                    Location::Register(_) => {
                        next_landed += 1;
                        landed[next_landed - 1].reg()
                    }
                    Location::Stack(offset) => {
                        let (address, access) = stack_piece(builder, area, offset, piece.ty);
                        match passing.cut {
                            Cut::Memory => address,
                            _ => builder.load(op::G_LOAD, piece.ty, address, access),
                        }
                    }
                });
            }
            let starts_in_registers = passing.cut == Cut::Memory && matches!(pieces[0].location, Location::Register(_));
            values.push(if starts_in_registers {
                reunite(builder, pieces, &regs)
            } else {
                join(builder, passing, &regs)
            });
        }
        values
    }
}
