//! Reading inputs, observing results, and overlapping accesses of a scratch area.

use super::{Generator, INPUT_BYTES, OUTPUT_BYTES, Type, Value};

/// The most that a variable index adds to an address.
const INDEX_REACH: u32 = 128;

impl Generator {
    /// Opens a function. Its scratch area starts as a copy of the input.
    pub(super) fn start_body(&mut self) {
        self.start_block("entry");
        self.line(format_args!("%scratch = alloca [{INPUT_BYTES} x i8], align 16"));
        self.line(format_args!("call void @llvm.memcpy.p0.p0.i64(ptr %scratch, ptr %in, i64 {INPUT_BYTES}, i1 false)"));
    }

    fn address(&mut self, base: &str, offset: u32) -> String {
        self.define(Type::int(64), format_args!("getelementptr inbounds i8, ptr {base}, i64 {offset}")).name
    }

    /// An address under `limit`, if the buffer has room for that, with `align`.
    fn random_address(&mut self, base: &str, ty: Type, limit: u32) -> (String, u32) {
        let room = INPUT_BYTES - ty.total_bits() / 8 - 2 * INDEX_REACH;
        let align = self.pick(&[1, 4, 16]);
        let offset = INDEX_REACH + self.rng.u32(..=limit.min(room)) / align * align;
        let address = self.address(base, offset);
        let index =
            if self.one_in(5) { self.existing(|ty| ty.lanes == 0 && !ty.is_float && ty.bits > 5) } else { None };
        let Some(index) = index else { return (address, align) };
        let masked = self.binary_with("and", &index, 15);
        let index = if self.rng.bool() { self.binary_with("sub", &masked, 8) } else { masked };
        let stride = self.pick(&[1, 2, 4, 8, 3]);
        let text = format_args!("getelementptr inbounds [{stride} x i8], ptr {address}, {index}");
        (self.define(Type::int(64), text).name, 1)
    }

    /// A value that is narrower than its bytes has whatever bits follow it above it.
    fn load(&mut self, base: &str, ty: Type, limit: u32) -> Value {
        let stored = ty.in_memory();
        if stored.total_bits() / 8 > INPUT_BYTES - 2 * INDEX_REACH {
            return self.constant(ty);
        }
        let (address, align) = self.random_address(base, stored, limit);
        let volatile = if self.one_in(20) { "volatile " } else { "" };
        let loaded = self.define(stored, format_args!("load {volatile}{stored}, ptr {address}, align {align}"));
        self.cast("trunc", &loaded, ty)
    }

    pub(super) fn load_input(&mut self, ty: Type) -> Value {
        self.load("%in", ty, INPUT_BYTES)
    }

    pub(super) fn load_from_scratch(&mut self, ty: Type) -> Value {
        self.load("%scratch", ty, 16)
    }

    fn storable(&mut self, value: &Value) -> Value {
        let (value, extension) = (self.without_nan_bits(value), self.pick(&["zext", "sext"]));
        self.cast(extension, &value, value.ty.in_memory())
    }

    /// A store, between two loads that may overlap it.
    pub(super) fn store_to_scratch(&mut self) {
        let (ty, other) = (self.any_type(), self.any_type());
        let (before, value) = (self.load_from_scratch(other), self.operand_or_constant(ty));
        let value = self.storable(&value);
        let (address, align) = self.random_address("%scratch", value.ty, 16);
        self.line(format_args!("store {value}, ptr {address}, align {align}"));
        let after = self.load_from_scratch(other);
        self.offer(after);
        self.offer(before);
    }

    /// Stores each value from the one numbered `first` on that nothing uses, and forgets them all.
    pub(super) fn observe_unused(&mut self, first: usize) {
        for (value, _) in self.body.values.split_off(first).into_iter().filter(|(_, is_used)| !is_used) {
            let value = self.storable(&value);
            let bytes = value.ty.total_bits() / 8;
            let offset = if self.output_bytes + bytes <= OUTPUT_BYTES { self.output_bytes } else { 0 };
            let address = self.address("%out", offset);
            self.line(format_args!("store {value}, ptr {address}, align 1"));
            self.output_bytes = offset + bytes;
        }
    }
}
