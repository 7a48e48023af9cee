//! The opcodes that all targets share. Each is documented as `results = inputs`.
//!
//! `G_*` opcodes mean what their LLVM namesakes mean, lane by lane on vectors. Inputs are registers of
//! the result's type unless stated, and `#x` is an immediate. A *condition* is `i1` until legalization
//! and `i32` after it: producers give 0 or 1, and consumers test for not zero. A legalized vector
//! condition has the lane width of the values compared or selected, and is all ones or all zeros.

crate::instructions! {
    table: 0;

    // These survive selection.

    /// `value = (input, Block)...`, one pair for each distinct predecessor.
    PHI [];
    /// `to = from`: moves a whole register, and creates no fact. After selection the types may differ.
    COPY [];
    /// `to = from, #width`: a [`COPY`] that states what a [`G_ASSERT_ZEXT`] did, until extensions have been removed.
    KNOWN_ZEXT [];
    /// The same for a [`G_ASSERT_SEXT`].
    KNOWN_SEXT [];
    /// `value =` whatever the register holds.
    UNDEFINED [CHEAP];
    /// `part... = whole, #index`: the [parts](crate::RegDesc::parts) of a register from `index` on. The readers of a
    /// lone one may look into the whole instead; several take its place.
    EXTRACT_PART [];
    /// `whole = part...`: the lowest parts of a register; the rest is undefined.
    GROUP [];
    /// `fixed... =` the registers that carry the function's arguments.
    ARGUMENTS [EFFECTS ENTRY];
    /// `fixed... = #pad`: the registers that the unwinder sets; see [`Exceptions::pads`](crate::Exceptions::pads).
    /// Its block has one predecessor.
    LANDING_PAD [EFFECTS ENTRY];
    /// `fixed... = callee, Clobbers, fixed...`. The callee is a symbol or a register.
    CALL [CALL EFFECTS LOADS STORES WRITES_FLAGS];
    /// A [`CALL`] followed by `Edge` (return) and `Edge` (landing pad). Both blocks have no other predecessor.
    INVOKE [CALL EFFECTS LOADS STORES WRITES_FLAGS TERMINATOR];
    /// `= callee, fixed...`: leaves the frame, then jumps.
    TAIL_CALL [EFFECTS LOADS STORES TERMINATOR];
    /// `= fixed...`: leaves the frame, then returns. If it has a shape, the caller reads no more of its one input.
    RETURN [EFFECTS TERMINATOR];
    /// `= Edge`.
    JUMP [TERMINATOR];
    /// Control never gets here.
    UNREACHABLE [TERMINATOR];
    /// `outputs... = #statement, Clobbers, inputs...`; see [`Function::assembly`](crate::Function::assembly).
    INLINE_ASM [EFFECTS LOADS STORES WRITES_FLAGS];

    // These exist only after register allocation.

    /// `= register, Slot`.
    SPILL [STORES];
    /// `register = Slot`.
    RELOAD [LOADS];
    /// `= #index` into [`Frame::events`](crate::Frame::events); it holds from here on.
    FRAME_EVENT [EFFECTS];
    /// `= Block`: an exception in the call just before this lands in that block.
    UNWINDS_TO [EFFECTS];
    /// Starts a block that runs without the function's frame.
    NO_FRAME [EFFECTS];
    /// Stands for the prologue, if the entry has no frame.
    ENTER_FRAME [EFFECTS];
    /// Stands for an epilogue after which the function goes on.
    LEAVE_FRAME [EFFECTS];
    /// `= #text, Symbol...`: an [`INLINE_ASM`] whose registers have been spelled out in its text.
    ASSEMBLED [EFFECTS LOADS STORES WRITES_FLAGS];

    // Integer arithmetic. `G_ADD` is the first generic opcode.

    /// `a + b`; also address arithmetic.
    G_ADD [COMMUTES];
    /// `a - b`.
    G_SUB [];
    /// `a * b`.
    G_MUL [COMMUTES];
    /// The high half of the signed product.
    G_SMULH [COMMUTES];
    /// The high half of the unsigned product.
    G_UMULH [COMMUTES];
    /// Signed quotient.
    G_SDIV [TRAPS];
    /// Unsigned quotient.
    G_UDIV [TRAPS];
    /// Signed remainder.
    G_SREM [TRAPS];
    /// Unsigned remainder.
    G_UREM [TRAPS];
    /// `a & b`; with a mask, the zero-extension within a register.
    G_AND [COMMUTES];
    /// `a | b`.
    G_OR [COMMUTES];
    /// `a ^ b`.
    G_XOR [COMMUTES];
    /// `a << b`; poison unless `b` is under the width.
    G_SHL [];
    /// `a >> b`, filling with zeros.
    G_LSHR [];
    /// `a >> b`, filling with the sign.
    G_ASHR [];
    /// `a` rotated left by `b` modulo the width.
    G_ROTL [];
    /// `a` rotated right by `b` modulo the width.
    G_ROTR [];
    /// `= high, low, amount`: the high half of the pair shifted left, modulo the width.
    G_FSHL [];
    /// `= high, low, amount`: the low half of the pair shifted right, modulo the width.
    G_FSHR [];
    /// Signed minimum.
    G_SMIN [COMMUTES];
    /// Signed maximum.
    G_SMAX [COMMUTES];
    /// Unsigned minimum.
    G_UMIN [COMMUTES];
    /// Unsigned maximum.
    G_UMAX [COMMUTES];
    /// Absolute value; the most negative number stays itself.
    G_ABS [];
    /// Leading zeros; the width for zero, unless flagged `ZERO_IS_POISON`.
    G_CTLZ [];
    /// Trailing zeros; the width for zero, unless flagged `ZERO_IS_POISON`.
    G_CTTZ [];
    /// The number of set bits.
    G_CTPOP [];
    /// The bytes in reverse.
    G_BSWAP [];
    /// The bits in reverse.
    G_BITREVERSE [];
    /// Signed saturating sum.
    G_SADDSAT [COMMUTES];
    /// Unsigned saturating sum.
    G_UADDSAT [COMMUTES];
    /// Signed saturating difference.
    G_SSUBSAT [];
    /// Unsigned saturating difference.
    G_USUBSAT [];
    /// `sum, overflow condition = a, b`, signed.
    G_SADDO [COMMUTES];
    /// `sum, overflow condition = a, b`, unsigned.
    G_UADDO [COMMUTES];
    /// `difference, overflow condition = a, b`, signed.
    G_SSUBO [];
    /// `difference, overflow condition = a, b`, unsigned.
    G_USUBO [];
    /// `product, overflow condition = a, b`, signed.
    G_SMULO [COMMUTES];
    /// `product, overflow condition = a, b`, unsigned.
    G_UMULO [COMMUTES];
    /// `condition = Pred, a, b`.
    G_ICMP [];
    /// `= condition, if true, if false`. The condition of vectors may be a scalar.
    G_SELECT [];

    // Integers of two words, as one instruction so that the carry is never a value.

    /// `low, high = a low, a high, b low, b high`: the sum.
    G_ADD_PAIR [];
    /// `low, high = a low, a high, b low, b high`: the difference.
    G_SUB_PAIR [];
    /// `condition = Pred, a low, a high, b low, b high`.
    G_ICMP_PAIR [];

    // Changes of width.

    /// Extends with zeros.
    G_ZEXT [];
    /// Extends with the sign.
    G_SEXT [];
    /// Extends with undefined bits.
    G_ANYEXT [];
    /// Drops high bits.
    G_TRUNC [];
    /// `= a, #width`: the low `width` bits, sign-extended.
    G_SEXT_INREG [];
    /// `= a, #width`: `a`, whose bits from `width` up are known to be zero. With `NUW`, it is poison if they are not.
    G_ASSERT_ZEXT [];
    /// `= a, #width`: `a`, whose bits from `width` up are known to equal the one below. With `NSW`, it is poison if not.
    G_ASSERT_SEXT [];
    /// `a`, or one arbitrary value if that is poison or undefined.
    G_FREEZE [];
    /// The same bits in another type of the same total width.
    G_BITCAST [];
    /// `= piece...`: a wide integer from equal pieces, lowest first; excess bits of the last are dropped.
    G_MERGE [];

    // Floating point.

    /// `a + b`.
    G_FADD [COMMUTES];
    /// `a - b`.
    G_FSUB [];
    /// `a * b`.
    G_FMUL [COMMUTES];
    /// `a / b`.
    G_FDIV [];
    /// `a * b + c`, rounded once.
    G_FMA [COMMUTES];
    /// Flips the sign.
    G_FNEG [];
    /// Clears the sign.
    G_FABS [];
    /// `a` with the sign of `b`.
    G_FCOPYSIGN [];
    /// Square root.
    G_FSQRT [];
    /// The lesser; a number if only one input is NaN.
    G_FMINNUM [COMMUTES];
    /// The greater; a number if only one input is NaN.
    G_FMAXNUM [COMMUTES];
    /// The lesser, with -0 under +0; NaN if either input is.
    G_FMINIMUM [COMMUTES];
    /// The greater, with -0 under +0; NaN if either input is.
    G_FMAXIMUM [COMMUTES];
    /// Rounds down.
    G_FFLOOR [];
    /// Rounds up.
    G_FCEIL [];
    /// Rounds towards zero.
    G_FTRUNC [];
    /// Rounds to nearest, ties away from zero.
    G_FROUND [];
    /// Rounds to nearest, ties to even.
    G_FROUNDEVEN [];
    /// Rounds in the current mode, and may signal inexact.
    G_FRINT [];
    /// Rounds in the current mode, quietly.
    G_FNEARBYINT [];
    /// `condition = Pred, a, b`.
    G_FCMP [];
    /// To a wider float.
    G_FPEXT [];
    /// To a narrower float.
    G_FPTRUNC [];
    /// Float to signed integer.
    G_FPTOSI [];
    /// Float to unsigned integer.
    G_FPTOUI [];
    /// Float to signed integer, saturating; zero for NaN.
    G_FPTOSI_SAT [];
    /// Float to unsigned integer, saturating; zero for NaN.
    G_FPTOUI_SAT [];
    /// Signed integer to float.
    G_SITOFP [];
    /// Unsigned integer to float.
    G_UITOFP [];

    // Memory. Each has an [`Access`](crate::Access), which gives its size and ordering.

    /// `= address`. If the access is smaller than the type, the remaining bits are undefined.
    G_LOAD [LOADS TRAPS];
    /// `= address`: loads narrower elements, and extends them with zeros.
    G_ZEXTLOAD [LOADS TRAPS];
    /// `= address`: loads narrower elements, and extends them with their sign.
    G_SEXTLOAD [LOADS TRAPS];
    /// `= value, address`. If the access is smaller than the type, it stores the low bytes.
    G_STORE [STORES TRAPS];
    /// `old = address, value, #AtomicOp`. Bits of `old` above the access are undefined.
    G_ATOMIC_RMW [LOADS STORES EFFECTS];
    /// `old = address, expected, new`; never fails spuriously. Only the access's bits count, in all three.
    G_CMPXCHG [LOADS STORES EFFECTS];
    /// A barrier with the access's ordering.
    G_FENCE [LOADS STORES EFFECTS];
    /// `= address, #write, #locality, #data`.
    G_PREFETCH [EFFECTS];

    // The stack and the thread.

    /// `=` the stack pointer.
    G_GET_SP [EFFECTS];
    /// `= value`: sets the stack pointer.
    G_SET_SP [EFFECTS];
    /// `=` the address of this function's frame record.
    G_FRAME_ADDRESS [];
    /// `=` the thread pointer.
    G_THREAD_POINTER [];
    /// `= Symbol`: the address of this thread's copy of a variable.
    G_TLS_ADDRESS [];

    // Control.

    /// `= condition, Edge, Edge`: takes the first edge if the condition holds.
    G_BRCOND [TERMINATOR];
    /// `= index, Symbol, Edge...`: jumps through a [`JumpTable`](crate::JumpTable). The index is a word, in range.
    G_BRJT [TERMINATOR];
    /// `= address, Edge...`. Each successor has this as its only predecessor.
    G_BRINDIRECT [TERMINATOR];
    /// Stops the program.
    G_TRAP [EFFECTS];
    /// Stops in the debugger.
    G_DEBUGTRAP [EFFECTS];

    // Vectors. A scalar that goes into a lane may be wider than it, and so may one that comes out: the
    // extra bits are ignored on the way in and undefined on the way out.

    /// `= scalar`: that scalar in every lane.
    G_SPLAT [];
    /// `= scalar...`, one for each lane.
    G_BUILD_VECTOR [];
    /// `scalar = vector, index`.
    G_EXTRACT_LANE [];
    /// `= vector, scalar, index`.
    G_INSERT_LANE [];
    /// `= a, b, #lane...`: picks from the lanes of `a` and then `b`; -1 picks an undefined one.
    G_SHUFFLE [];
    /// `scalar = vector, #opcode row`: combines all lanes, in any order, with that binary generic opcode.
    G_REDUCE [];

    // Vectors, from their legalization on. A legal vector has 64, 128 or 256 bits, and at least two lanes.

    /// The first half of the lanes.
    G_LOW_HALF [];
    /// The second half of the lanes.
    G_HIGH_HALF [];
    /// `= low half, high half`.
    G_CONCAT [];
    /// `= vector, #lane`: that lane in every lane. The two vectors may differ in length.
    G_SPLAT_LANE [];
    /// `i32 = condition`: one bit for each lane, lowest first.
    G_MASK_BITS [];

    // Vector idioms, which are formed only for a target that has them.

    /// The exact signed product, in lanes twice as wide as the inputs'.
    G_SMULL [COMMUTES];
    /// The exact unsigned product, in lanes twice as wide as the inputs'.
    G_UMULL [COMMUTES];
    /// The distance between signed numbers, as an unsigned one.
    G_SABD [COMMUTES];
    /// The distance between unsigned numbers.
    G_UABD [COMMUTES];
    /// The signed mean, rounded down.
    G_SAVG_FLOOR [COMMUTES];
    /// The unsigned mean, rounded down.
    G_UAVG_FLOOR [COMMUTES];
    /// The signed mean, rounded up.
    G_SAVG_CEIL [COMMUTES];
    /// The unsigned mean, rounded up.
    G_UAVG_CEIL [COMMUTES];
    /// The signed sums of neighbours: half as many lanes, twice as wide.
    G_SADD_NEIGHBOURS [];
    /// The unsigned sums of neighbours: half as many lanes, twice as wide.
    G_UADD_NEIGHBOURS [];
    /// The sums of neighbouring signed products: half as many lanes as the inputs', twice as wide.
    G_SADD_PRODUCTS [COMMUTES];
    /// In each lane of 64 bits, the sum of the distances between the eight unsigned bytes that the inputs have there.
    G_ADD_DISTANCES [COMMUTES];
    /// The nearest signed number of half the width.
    G_TRUNC_SSAT [];
    /// The nearest unsigned number of half the width, to an unsigned input.
    G_TRUNC_USAT [];
    /// The nearest unsigned number of half the width, to a signed input.
    G_TRUNC_SUSAT [];
    /// `field... = address`: loads records of two to four fields, each field into a vector of its own.
    G_LOAD_FIELDS [LOADS TRAPS];
    /// `= field..., address`: the store that matches [`G_LOAD_FIELDS`].
    G_STORE_FIELDS [STORES TRAPS];
    /// `= condition, address`: loads the lanes in which the condition holds, and gives zero in the others.
    G_MASKED_LOAD [LOADS TRAPS];
    /// `= value, condition, address`: stores those lanes.
    G_MASKED_STORE [STORES TRAPS];
}
