//! What a target is told about the values that cross a call, and what it answers.

use extant_bits::Extension;
use extant_mir::{PhysReg, Ty};
use smallvec::SmallVec;

use super::{Abi, CallConv};

/// What a call's convention depends on, besides its values.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// The calling convention.
    pub convention: CallConv,
    /// Whether the callee takes a variable number of arguments.
    pub is_variadic: bool,
    /// The callee's name, if the call was made up by the code generator.
    pub runtime: Option<&'static str>,
}

impl Signature {
    /// The signature of a function of the run-time libraries.
    pub fn runtime(name: &'static str) -> Signature {
        Signature { convention: CallConv::C, is_variadic: false, runtime: Some(name) }
    }

    /// Whether the callee pops the stack arguments, so that any tail call can be a jump.
    pub fn callee_pops(self) -> bool {
        self.convention == CallConv::TAIL && !self.is_variadic
    }
}

/// Which values of a call are meant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// What a caller passes.
    Arguments,
    /// What a function receives. Only the named parameters are listed.
    Parameters,
    /// What a function returns.
    Results,
}

/// A homogeneous aggregate, whose members all have one type. Some conventions keep those together.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Homogeneous {
    /// How many items it consists of.
    pub length: u32,
    /// Whether it is an array, rather than a structure.
    pub is_array: bool,
}

/// A pointer that has a register of its own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Context {
    /// The static chain of a nested function.
    Nest,
    /// Swift's `self`, or Julia's task.
    SwiftSelf,
}

/// One scalar or vector that crosses a call. An aggregate is one item for each of its members.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// Its type.
    pub ty: Ty,
    /// What `zeroext` or `signext` asks for.
    pub extension: Option<Extension>,
    /// The alignment of the whole argument, or of the memory that `by_value` copies.
    pub align_log2: u8,
    /// For the first member of a uniform aggregate, that aggregate.
    pub run: Option<Homogeneous>,
    /// Whether it is a member of an aggregate.
    pub is_member: bool,
    /// For `byval`: the item is an address, and this many bytes there are the argument.
    pub by_value: Option<u64>,
    /// Whether it is the address at which the callee leaves its result.
    pub is_result_address: bool,
    /// What `nest` or `swiftself` says that it is.
    pub context: Option<Context>,
    /// Whether it comes after the named parameters of a variadic function.
    pub is_unnamed: bool,
}

impl Item {
    /// A value with no attributes, aligned to its size or else to two words.
    pub fn natural(ty: Ty, word: Ty) -> Item {
        Item {
            ty,
            extension: None,
            align_log2: ty.bytes().next_power_of_two().min(2 * word.bytes()).ilog2() as u8,
            run: None,
            by_value: None,
            is_result_address: false,
            context: None,
            is_member: false,
            is_unnamed: false,
        }
    }
}

/// How a value becomes pieces, which all have the same width.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cut {
    /// Its bits, lowest first, extended to fill the last piece.
    Bits,
    /// Each lane as [`Cut::Bits`], in an equal share of the pieces.
    Lanes,
    /// Its lanes in those of vectors, which may be wider or more.
    Vectors,
    /// The one piece is the address of a copy, in which each lane takes whole words.
    Indirect,
    /// For `byval`: any words that go in registers, then the place on the stack where the rest starts, if there is
    /// more. That place is the first, if registers come before it.
    Memory,
}

/// Where a piece is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    /// In this register.
    Register(PhysReg),
    /// This many bytes above the stack pointer at the call.
    Stack(u64),
}

/// Part of a value, of a legal type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Piece {
    /// Its type.
    pub ty: Ty,
    /// Where it is.
    pub location: Location,
}

/// How one item is passed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Passing {
    /// The item's type.
    pub ty: Ty,
    /// How it becomes pieces.
    pub cut: Cut,
    /// How many pieces that makes.
    pub pieces: u32,
    /// What the sender provides: whatever gcc's or clang's code relies on.
    pub extension: Option<Extension>,
    /// Whether the receiver may rely on that: only if every compiler provides it.
    pub is_trusted: bool,
}

/// How a list of items is passed.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Plan {
    /// One for each item.
    pub passings: SmallVec<[Passing; 8]>,
    /// The pieces of all items, in order.
    pub pieces: SmallVec<[Piece; 8]>,
    /// Where the last piece on the stack ends.
    pub stack_bytes: u64,
    /// The power of two that the stack pointer must be a multiple of for those pieces, if that is more than usual.
    pub stack_align_log2: u8,
    /// For the parameters of a variadic function: the registers in which further arguments may be.
    pub spare: Vec<(Ty, PhysReg)>,
    /// For a variadic call: the register that says how many vector registers carry arguments, and that number.
    pub vector_count: Option<(PhysReg, i64)>,
    /// What the convention asks for here, if that is not supported.
    pub refusal: Option<&'static str>,
}

impl Plan {
    /// The plan that `abi` makes for `items`.
    #[inline]
    pub fn new(abi: &dyn Abi, signature: Signature, role: Role, items: &[Item]) -> Plan {
        let mut plan = Plan::default();
        abi.assign(signature, role, items, &mut plan);
        plan
    }

    /// Takes the next `bytes` of the stack that start at a multiple of `align`.
    pub fn take_stack(&mut self, bytes: u64, align: u64) -> Location {
        let offset = self.stack_bytes.next_multiple_of(align);
        self.stack_bytes = offset + bytes;
        Location::Stack(offset)
    }

    /// Adds a word that is passed in `register`.
    pub fn add_word(&mut self, ty: Ty, register: PhysReg) {
        self.passings.push(Passing { ty, cut: Cut::Bits, pieces: 1, extension: None, is_trusted: false });
        self.pieces.push(Piece { ty, location: Location::Register(register) });
    }

    /// The registers that carry pieces.
    pub fn registers(&self) -> impl Iterator<Item = PhysReg> {
        self.pieces
            .iter()
            .filter_map(|piece| if let Location::Register(own) = piece.location { Some(own) } else { None })
    }

    /// Each item's passing, with its pieces.
    pub fn items(&self) -> impl Iterator<Item = (&Passing, &[Piece])> {
        let mut rest = &self.pieces[..];
        self.passings.iter().map(move |passing| {
            let pieces;
            (pieces, rest) = rest.split_at(passing.pieces as usize);
            (passing, pieces)
        })
    }
}

/// The type of 64 or 128 bits in whose registers LLVM passes the vector `ty`; none if its lanes go one by one.
pub fn vector_register(ty: Ty) -> Option<Ty> {
    let (lanes, bits) = (ty.lanes(), ty.bits());
    let is_lane = matches!(bits, 8 | 16 | 32 | 64);
    let fills_register = |ty: &Ty| ty.lanes() > 1 && matches!(ty.total_bits(), 64 | 128);
    if !lanes.is_power_of_two() {
        Some(ty.with_lanes(lanes.next_power_of_two())).filter(|padded| is_lane && fills_register(padded))
    } else if is_lane && ty.total_bits() >= 128 {
        Some(ty.with_lanes(128 / bits))
    } else if lanes == 1 || ty.is_float() {
        (is_lane && bits < 64).then(|| ty.with_lanes(64 / bits))
    } else {
        [8, 16, 32, 64].into_iter().filter(|&wider| wider >= bits).map(|wider| ty.with_bits(wider)).find(fills_register)
    }
}
