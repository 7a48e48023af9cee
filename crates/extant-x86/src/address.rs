//! Memory operands.

use std::borrow::BorrowMut;

use extant_mir::{Access, Builder, Function, Inst, Opcode, Operand, Operands, PhysReg, Shape, Slot};

use crate::registers::RSP;

/// What a symbol in a displacement stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Reference {
    /// Its address.
    #[default]
    Direct,
    /// The place in the global offset table that holds its address.
    Got,
    /// Its offset from the thread pointer.
    ThreadOffset,
    /// The place in the global offset table that holds that offset.
    GotThreadOffset,
    /// The argument for which `__tls_get_addr` gives its address.
    ThreadIndex,
    /// Its descriptor, which starts with a routine that gives its offset from the thread pointer.
    ThreadDescriptor,
    /// Nothing: it only marks the call of that routine for the linker.
    ThreadCall,
    /// No symbol: the displacement is a number, which counts from the next instruction.
    Here,
}

impl Reference {
    const ALL: [Reference; 8] = [
        Reference::Direct,
        Reference::Got,
        Reference::ThreadOffset,
        Reference::GotThreadOffset,
        Reference::ThreadIndex,
        Reference::ThreadDescriptor,
        Reference::ThreadCall,
        Reference::Here,
    ];

    /// What follows the symbol in assembly.
    pub fn suffix(self) -> &'static str {
        ["", "@GOTPCREL", "@TPOFF", "@GOTTPOFF", "@TLSGD", "@TLSDESC", "@TLSCALL", ""][self as usize]
    }
}

/// `base + (index << scale_log2) + displacement`.
///
/// In MIR it is four operands, after all others that are encoded: the base, the index, the displacement and an
/// immediate for the rest. A missing register is an immediate.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Address {
    /// A register or a slot.
    pub base: Option<Operand>,
    pub index: Option<Operand>,
    pub scale_log2: u8,
    /// A number or a symbol.
    pub displacement: Operand,
    pub reference: Reference,
    /// Whether the thread pointer is added too.
    pub is_in_thread: bool,
}

impl Address {
    pub const OPERANDS: usize = 4;

    pub const ZERO: Address = Address {
        base: None,
        index: None,
        scale_log2: 0,
        displacement: Operand::Imm(0),
        reference: Reference::Direct,
        is_in_thread: false,
    };

    pub fn at(base: impl Into<Operand>, offset: i64) -> Address {
        Address { base: Some(base.into()), displacement: offset.into(), ..Address::ZERO }
    }

    pub fn indexed(base: impl Into<Operand>, index: impl Into<Operand>, scale_log2: u8) -> Address {
        Address { index: Some(index.into()), scale_log2, ..Address::at(base, 0) }
    }

    pub fn of_slot(slot: Slot) -> Address {
        Address::at(Operand::Slot(slot, 0), 0)
    }

    pub fn of_symbol(symbol: Operand, reference: Reference) -> Address {
        Address { displacement: symbol, reference, ..Address::ZERO }
    }

    /// 32 bytes under the stack pointer, through which values pass to and from the x87 unit. The ABI keeps signal
    /// handlers away from them.
    pub const fn scratch(offset: i64) -> Address {
        Address { base: Some(Operand::Phys(RSP)), displacement: Operand::Imm(offset - 32), ..Address::ZERO }
    }

    /// The address that `operands` start with.
    #[inline]
    pub fn read(operands: &[Operand]) -> Address {
        let register = |operand: Operand| (!matches!(operand, Operand::Imm(_))).then_some(operand);
        let rest = operands[3].imm();
        Address {
            base: register(operands[0]),
            index: register(operands[1]),
            displacement: operands[2],
            scale_log2: rest as u8 & 3,
            is_in_thread: rest & 4 != 0,
            reference: Reference::ALL[rest as usize >> 3],
        }
    }

    /// The address that the operands of `inst` end with.
    pub fn of(function: &Function, inst: Inst) -> Address {
        let inputs = function.inputs(inst);
        Address::read(&inputs[inputs.len() - Address::OPERANDS..])
    }

    #[inline]
    pub fn operands(self) -> [Operand; Address::OPERANDS] {
        let rest = i64::from(self.scale_log2) | i64::from(self.is_in_thread) << 2 | (self.reference as i64) << 3;
        [self.base.unwrap_or(0.into()), self.index.unwrap_or(0.into()), self.displacement, rest.into()]
    }

    /// The address `bytes` further on, for a few bytes: selection leaves that much room in a displacement.
    pub fn plus(self, bytes: i64) -> Address {
        let displacement = match self.displacement {
            Operand::Symbol(symbol, offset) => Operand::Symbol(symbol, offset + bytes),
            number => Operand::Imm(number.imm() + bytes),
        };
        Address { displacement, ..self }
    }

    /// Whether the displacement counts from the next instruction.
    pub fn is_relative(self) -> bool {
        self.reference == Reference::Here
            || matches!(self.displacement, Operand::Symbol(..))
                && !matches!(self.reference, Reference::ThreadOffset | Reference::ThreadCall)
    }

    pub fn uses(self, register: PhysReg) -> bool {
        [self.base, self.index].contains(&Some(register.into()))
    }
}

/// Adding instructions that have a memory operand.
pub trait MemoryBuilder<'f>: BorrowMut<Builder<'f>> {
    /// Adds an instruction whose inputs are `inputs` and then the address `at`.
    fn emit_at(
        &mut self,
        opcode: Opcode,
        shape: Shape,
        results: impl Operands,
        inputs: impl Operands,
        at: Address,
    ) -> Inst {
        let (builder, [base, index, displacement, rest]) = (self.borrow_mut(), at.operands());
        inputs.with(|inputs| match *inputs {
            [] => builder.emit_shaped(opcode, shape, results, (base, index, displacement, rest)),
            [only] => builder.emit_shaped(opcode, shape, results, (only, base, index, displacement, rest)),
            _ => builder.emit_shaped(opcode, shape, results, &[inputs, &at.operands()].concat()[..]),
        })
    }

    /// [`MemoryBuilder::emit_at`], for an instruction that makes `access`.
    fn access_at(
        &mut self,
        (opcode, shape): (Opcode, Shape),
        results: impl Operands,
        inputs: impl Operands,
        at: Address,
        access: Access,
    ) {
        let inst = self.emit_at(opcode, shape, results, inputs, at);
        self.borrow_mut()[inst].access = access;
    }
}

impl<'f> MemoryBuilder<'f> for Builder<'f> {}
