//! LP64D, as LLVM applies it to IR types.
//!
//! The standard has every small integer extended to a whole register, and an `unsigned int` with its sign. gcc and
//! clang both do so, so what `signext` and `zeroext` say is provided and relied on.

use extant_abi::{Abi, CallConv, Context, Cut, Item, Location, Passing, Piece, Plan, Role, Signature};
use extant_bits::Extension;
use extant_mir::{PhysReg, Ty, Units};

use crate::RiscV;
use crate::registers::{CALL_CLOBBERED, FIRST_ARGUMENT, FP, f, x};

/// How many registers of each bank carry arguments.
const ARGUMENT_REGISTERS: u16 = 8;
/// How many registers carry a result, in both banks together.
const RESULT_REGISTERS: usize = 2;
/// What `preserve_mostcc` keeps beside the saved general registers: `t0`, `a0` to `a7`, and `t4` to `t6`.
const MOST: Units = 1 << 5 | 0xff << FIRST_ARGUMENT | 0b111 << 29;
const FLOAT_UNITS: Units = 0xffff_ffff << 32;

impl Abi for RiscV {
    fn long_double(&self) -> Ty {
        Ty::F128
    }

    fn frame_pointer(&self) -> PhysReg {
        FP
    }

    fn has_convention(&self, convention: CallConv) -> bool {
        matches!(convention, CallConv::C | CallConv::FAST | CallConv::COLD | CallConv::PRESERVE_MOST)
    }

    fn assign(&self, signature: Signature, role: Role, items: &[Item], plan: &mut Plan) {
        let mut assigner = Assigner { plan, general: 0, float: 0 };
        let has_floats = items.iter().any(|item| item.ty.is_float());
        for item in items {
            if item.context == Some(Context::Nest) {
                assigner.plan.add_word(item.ty, x(7));
                continue;
            }
            let is_runtime_int = signature.runtime.is_some() && item.ty == Ty::I32;
            // clang gives no attribute to a `_Bool` that shares a structure with a float, but gcc reads its whole byte.
            let is_bare_bool = has_floats && item.ty == Ty::I1 && item.extension.is_none();
            let extension = match () {
                () if is_runtime_int => Some(Extension::Sign),
                () if is_bare_bool => Some(Extension::Zero),
                () => item.extension,
            };
            let first = assigner.plan.pieces.len();
            let cut = assigner.place(item, role);
            let pieces = (assigner.plan.pieces.len() - first) as u32;
            assigner.plan.passings.push(Passing { ty: item.ty, cut, pieces, extension, is_trusted: !is_bare_bool });
        }
        let general = assigner.general;
        if role == Role::Results && plan.pieces.len() > RESULT_REGISTERS {
            plan.take_stack(8, 8);
        }
        if signature.is_variadic && role == Role::Parameters {
            plan.spare.extend((general..ARGUMENT_REGISTERS).map(|number| (Ty::I64, x(FIRST_ARGUMENT + number))));
        }
    }

    fn call_clobbers(&self, signature: Signature) -> Units {
        if signature.convention == CallConv::PRESERVE_MOST {
            CALL_CLOBBERED & !MOST | FLOAT_UNITS
        } else {
            CALL_CLOBBERED
        }
    }

    fn also_preserved(&self, signature: Signature) -> Vec<PhysReg> {
        let count = if signature.convention == CallConv::PRESERVE_MOST { 32 } else { 0 };
        (0..count).filter(|number| MOST >> number & 1 != 0).map(x).collect()
    }

    fn stack_align_log2(&self) -> u8 {
        4
    }
}

struct Assigner<'a> {
    plan: &'a mut Plan,
    /// How many registers of each bank are taken.
    general: u16,
    float: u16,
}

impl Assigner<'_> {
    /// Adds the pieces of `item`, and says how it is cut into them.
    fn place(&mut self, item: &Item, role: Role) -> Cut {
        let (lane, lanes) = (item.ty.element(), item.ty.lanes());
        let cut = if item.ty.is_vector() { Cut::Lanes } else { Cut::Bits };
        // LLVM passes the lanes of a vector of `half` as integers.
        if lane == Ty::F32 || lane == Ty::F64 || item.ty == Ty::F16 {
            (0..lanes).for_each(|_| self.place_float(lane, item.is_unnamed));
            return cut;
        }
        let words = lanes * lane.bits().div_ceil(64);
        if words > 2 && role != Role::Results {
            self.place_word();
            return Cut::Indirect;
        }
        if words == 2 && item.align_log2 >= 4 {
            if item.is_unnamed {
                self.general = self.general.next_multiple_of(2);
            }
            if self.general == ARGUMENT_REGISTERS {
                self.plan.take_stack(0, 16);
            }
        }
        (0..words).for_each(|_| self.place_word());
        cut
    }

    fn place_float(&mut self, ty: Ty, is_unnamed: bool) {
        if is_unnamed || self.float == ARGUMENT_REGISTERS {
            return self.place_word();
        }
        self.plan.pieces.push(Piece { ty, location: Location::Register(f(FIRST_ARGUMENT + self.float)) });
        self.float += 1;
    }

    fn place_word(&mut self) {
        let location = if self.general < ARGUMENT_REGISTERS {
            self.general += 1;
            Location::Register(x(FIRST_ARGUMENT + self.general - 1))
        } else {
            self.plan.take_stack(8, 8)
        };
        self.plan.pieces.push(Piece { ty: Ty::I64, location });
    }
}
