//! Internal to extant: calling conventions, and the hooks for [`hardening`].
//!
//! A target's [`Abi`] only decides: for a list of values it writes a [`Plan`], which cuts each into pieces of
//! legal types and gives each piece a register or a place on the stack. The code that follows a plan is
//! shared. It is generic MIR of the values' own types, so the legalizer still has to see it.

pub mod hardening;
mod pieces;
mod plan;
mod transfer;

pub use extant_ir::CallConv;
use extant_mir::{Builder, Operand, PhysReg, Reg, SymbolData, Ty, Units, op};
use smallvec::SmallVec;

pub use pieces::{join_bits, split_bits};
pub use plan::{Context, Cut, Homogeneous, Item, Location, Passing, Piece, Plan, Role, Signature, vector_register};
pub use transfer::{OperandList, outgoing_area};

/// A short list of registers.
pub type Regs = SmallVec<[Reg; 4]>;

/// A bound on the stack arguments of any [`call_runtime`]. A frame of variable size fixes the room for
/// arguments before the legalizer adds its calls.
pub const RUNTIME_STACK_BYTES: u64 = 64;

/// A target's calling conventions.
pub trait Abi {
    /// Whether functions may have this convention.
    fn has_convention(&self, convention: CallConv) -> bool;

    /// Adds each of `items` to the empty `plan`, in order. Results that do not fit in registers are given
    /// places on the stack, and are then returned through a hidden pointer instead.
    fn assign(&self, signature: Signature, role: Role, items: &[Item], plan: &mut Plan);

    /// The type of C's `long double`.
    fn long_double(&self) -> Ty;

    /// What a call may overwrite.
    fn call_clobbers(&self, signature: Signature) -> Units;

    /// The registers that a function must preserve though a C function need not.
    fn also_preserved(&self, _signature: Signature) -> Vec<PhysReg> {
        Vec::new()
    }

    /// The power of two that the stack pointer is a multiple of at a call.
    fn stack_align_log2(&self) -> u8;

    /// The register that points at the frame, where one is kept.
    fn frame_pointer(&self) -> PhysReg;

    /// The register in which a function hands back the address of its result in memory, if it must.
    fn result_address_register(&self, _signature: Signature) -> Option<PhysReg> {
        None
    }
}

/// Calls the function `name` of the run-time libraries, and gives its results. They must fit in registers.
///
/// An integer argument narrower than C's `int` must already be extended as its C type demands.
pub fn call_runtime(builder: &mut Builder, abi: &dyn Abi, name: &'static str, args: &[Reg], results: &[Ty]) -> Regs {
    let signature = Signature::runtime(name);
    let word = builder.machine.word;
    let items: SmallVec<[Item; 6]> = args.iter().map(|&arg| Item::natural(builder.ty(arg), word)).collect();
    let arguments = Plan::new(abi, signature, Role::Arguments, &items);
    let items: SmallVec<[Item; 2]> = results.iter().map(|&ty| Item::natural(ty, word)).collect();
    let returned = Plan::new(abi, signature, Role::Results, &items);
    assert!(arguments.stack_bytes <= RUNTIME_STACK_BYTES && returned.stack_bytes == 0, "{name} passes too much");

    let callee = Operand::Symbol(builder.symbol(SymbolData::runtime(name)), 0);
    let mut inputs = OperandList::from_slice(&[callee, builder.clobbers(abi.call_clobbers(signature))]);
    let area = outgoing_area(builder, abi, &arguments);
    arguments.send(builder, args, area, &mut inputs);
    let outputs = returned.landing_registers(builder);
    builder.emit(op::CALL, &outputs[..], &inputs[..]);
    returned.receive(builder, &outputs, None)
}
