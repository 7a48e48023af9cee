//! What the readers and the verifier refuse. Later passes rely on these bounds.

/// How deeply types, constants and inline metadata may nest. Recursion over them is therefore safe.
pub const NESTING_DEPTH: u32 = 256;
/// The most types in the text of one type, which aliases and bitcode could otherwise double at every level.
pub const TYPE_PARTS: u32 = 1 << 22;
/// The widest integer type, in bits.
pub const INTEGER_BITS: u32 = 1 << 16;
/// The most lanes in a vector.
pub const VECTOR_LANES: u32 = 1 << 14;
/// The largest value that an instruction may make or take, and the largest vector in an initializer, in bytes.
pub const VALUE_BYTES: u64 = 1 << 16;
/// The largest global variable or stack object, in bytes.
pub const OBJECT_BYTES: u64 = 1 << 40;
/// The strictest alignment of a function, in bytes: that of a huge page.
pub const FUNCTION_ALIGNMENT: u64 = 1 << 21;
/// The most module flags. Each function looks some of them up.
pub const MODULE_FLAGS: usize = 1000;
/// The most operations in one constant expression, counting a shared part each time that it is used.
pub const EXPRESSION_PARTS: u64 = 1 << 16;
/// The most members, at all levels and counted in the same way, of a constant that is written out.
pub const CONSTANT_PARTS: u64 = 1 << 28;
/// The largest input file, in bytes.
pub const INPUT_BYTES: usize = (1 << 31) - 1;
