//! Constants, and the addresses of symbols and slots. The code runs at any address, whatever the relocation model.

use extant_codegen::select::Selector;
use extant_mir::{Access, Builder, Inst, Leaf, Operand, Reg, Settings, Shape, SymbolData, SymbolKind, TlsModel, Ty};

use super::addressing::{is_near, is_near_slot};
use super::is_immediate;
use crate::address::{Address, MemoryBuilder, Reference};
use crate::registers::{CALL_CLOBBERED, RAX, is_wide_type};
use crate::table::*;

const UNCHANGING_WORD: Access = Access { is_invariant: true, ..Access::aligned(8) };

/// Code for a fixed address calls a function direct even if it is in a shared library. A linker takes a distance to
/// such a function for a call, and the address that it then gives differs from the library's own.
fn has_relative_address(symbol: &SymbolData, settings: &Settings) -> bool {
    let may_be_function = matches!(symbol.kind, SymbolKind::Global(_)) && symbol.size == 0;
    symbol.is_direct && (settings.position_independent || !may_be_function)
}

pub fn materialize(b: &mut Builder, result: Reg, leaf: Leaf, settings: &Settings) {
    let ty = b.ty(result);
    match leaf {
        Leaf::Constant(value) if ty.is_scalar_int() => _ = b.emit(CONSTANT, result, ty.unsigned(value) as i64),
        Leaf::Constant(value) if ty.is_vector() => {
            let all_lanes = ty.with_lanes(128 / ty.bits());
            vector_constant(b, result, [extant_mir::pack(all_lanes, std::iter::repeat(value)); 2]);
        }
        Leaf::Constant(value) => {
            xmm_constant(b, result, i128::from(value) as u128, ty.bytes().next_power_of_two().max(4))
        }
        Leaf::Slot(slot, offset) if is_near_slot(b, slot, offset) => {
            b.emit_at(LEA, Shape::S64, result, (), Address::of_slot(slot).plus(offset));
        }
        Leaf::Symbol(symbol, offset) if has_relative_address(&b[symbol], settings) && is_near(offset) => {
            b.emit_at(
                LEA,
                Shape::S64,
                result,
                (),
                Address::of_symbol(Operand::Symbol(symbol, offset), Reference::Direct),
            );
        }
        Leaf::Symbol(symbol, 0) => _ = b.emit(GOT_ADDRESS, result, Operand::Symbol(symbol, 0)),
        Leaf::Symbol(symbol, offset) => displaced(b, result, Leaf::Symbol(symbol, 0), offset, settings),
        Leaf::Slot(slot, offset) => displaced(b, result, Leaf::Slot(slot, 0), offset, settings),
        Leaf::Undefined => unreachable!("an undefined value needs no instruction"),
    }
}

/// Fills the register of `result` with `halves`, or with the first if it has only 128 bits.
pub fn vector_constant(b: &mut Builder, result: Reg, halves: [u128; 2]) {
    if !is_wide_type(b.ty(result)) || matches!(halves, [0, 0] | [u128::MAX, u128::MAX]) {
        return xmm_constant(b, result, halves[0], 16);
    }
    let constant = b.pool_constant(halves.map(u128::to_le_bytes).as_flattened());
    b.emit_shaped(POOL_CONSTANT, Shape::S128, result, Operand::Symbol(constant, 0));
}

/// Puts the low `bytes` (4, 8 or 16) of `bits` in an XMM register.
fn xmm_constant(b: &mut Builder, result: Reg, bits: u128, bytes: u32) {
    match bits {
        0 => b.emit(FZERO, result, ()),
        u128::MAX => b.emit(FONES, result, ()),
        _ => {
            let constant = b.pool_constant(&bits.to_le_bytes()[..bytes as usize]);
            b.emit_shaped(POOL_CONSTANT, Shape::new(1, 8 * bytes), result, Operand::Symbol(constant, 0))
        }
    };
}

fn displaced(b: &mut Builder, result: Reg, start: Leaf, offset: i64, settings: &Settings) {
    let base = b.add_reg(Ty::I64);
    materialize(b, base, start, settings);
    add_offset(b, result, base, offset);
}

fn add_offset(b: &mut Builder, result: Reg, base: Reg, offset: i64) {
    let sum = match is_immediate(offset) {
        true => Address::at(base, offset),
        false => Address::indexed(base, b.value(CONSTANT, Ty::I64, offset), 0),
    };
    b.emit_at(LEA, Shape::S64, result, (), sum);
}

/// The first word of a thread's block holds its own address.
pub fn thread_pointer(b: &mut Builder, result: Reg) {
    b.access_at((LOAD, Shape::S64), result, (), Address { is_in_thread: true, ..Address::ZERO }, UNCHANGING_WORD);
}

pub fn thread_local(s: &mut Selector, inst: Inst) {
    let Operand::Symbol(symbol, offset) = s.inputs(inst)[0] else { unreachable!("G_TLS_ADDRESS names a symbol") };
    let (variable, result, model) = (Operand::Symbol(symbol, 0), s.result(inst), s[symbol].tls);
    let start = if offset == 0 { result } else { s.add_reg(Ty::I64) };
    let is_dynamic = model < Some(TlsModel::InitialExec);
    if is_dynamic && s.settings.tls_descriptors {
        // The routine should keep every register, but glibc's lost the vector registers until 2.40.
        let (distance, thread, clobbers) = (s.add_reg(Ty::I64), s.add_reg(Ty::I64), s.clobbers(CALL_CLOBBERED));
        s.emit(THREAD_DESCRIPTOR_CALL, Operand::fixed(distance, RAX), (variable, clobbers));
        thread_pointer(s, thread);
        s.emit_at(LEA, Shape::S64, start, (), Address::indexed(thread, distance, 0));
    } else if is_dynamic {
        let clobbers = s.clobbers(CALL_CLOBBERED);
        s.emit(THREAD_LOCAL_CALL, Operand::fixed(start, RAX), (variable, clobbers));
    } else {
        let thread = s.add_reg(Ty::I64);
        thread_pointer(s, thread);
        let sum = if model == Some(TlsModel::LocalExec) {
            Address { base: Some(thread.into()), ..Address::of_symbol(variable, Reference::ThreadOffset) }
        } else {
            let (distance, slot) = (s.add_reg(Ty::I64), Address::of_symbol(variable, Reference::GotThreadOffset));
            s.access_at((LOAD, Shape::S64), distance, (), slot, UNCHANGING_WORD);
            Address::indexed(thread, distance, 0)
        };
        s.emit_at(LEA, Shape::S64, start, (), sum);
    }
    if offset != 0 {
        add_offset(s, result, start, offset);
    }
}
