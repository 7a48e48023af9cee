//! Reading inputs, observing results, and accesses of writable memory that overlap or adjoin.

use std::fmt::{Display, Write};

use super::{Generator, INPUT_BYTES, OUTPUT_BYTES, Type, Value};

/// The most that a variable index adds to an address.
const INDEX_REACH: u32 = 128;

impl Generator {
    /// Opens a function. Its scratch area is the shared buffer, under a name that hides that, or a copy in its frame.
    pub(super) fn start_body(&mut self, result: Option<Type>) {
        (self.body.block, self.body.result) = ("entry".into(), result);
        self.body.opening = match self.rng.u32(..4) {
            0 => format!(
                "  %scratch = alloca [{INPUT_BYTES} x i8], align 16\n  \
                 call void @llvm.memcpy.p0.p0.i64(ptr %scratch, ptr %in, i64 {INPUT_BYTES}, i1 false)\n"
            ),
            _ => format!("  %scratch = getelementptr i8, ptr %out, i64 -{INPUT_BYTES}\n"),
        };
    }

    pub(super) fn pointer(&mut self, text: impl Display) -> String {
        self.define(Type::int(64), text).name
    }

    pub(super) fn address(&mut self, base: &str, offset: u32) -> String {
        self.pointer(format_args!("getelementptr inbounds i8, ptr {base}, i64 {offset}"))
    }

    /// The address of a new local variable.
    pub(super) fn new_variable(&mut self, ty: Type) -> String {
        let name = self.fresh_name("%local");
        writeln!(self.body.opening, "  {name} = alloca {ty}\n  store {ty} zeroinitializer, ptr {name}").unwrap();
        name
    }

    pub(super) fn use_memory(&mut self) {
        match self.rng.u32(..15) {
            0..=2 => self.store_between_loads(),
            3..=6 => self.access_neighbours(),
            7 => self.move_bytes(),
            8 => self.update_atomically(),
            9..=11 => self.use_variable(),
            _ => self.keep_in_temporary(),
        }
    }

    fn writable(&mut self) -> &'static str {
        self.pick(&["%scratch", "%shared"])
    }

    /// An address under `limit`, if the buffer has room for that, with `align`.
    fn random_address(&mut self, base: &str, ty: Type, limit: u32) -> (String, u32) {
        let room = INPUT_BYTES - ty.total_bits() / 8 - 2 * INDEX_REACH;
        let align = self.pick(&[1, 4, 8, 16]);
        let offset = INDEX_REACH + self.rng.u32(..=limit.min(room)) / align * align;
        let address = self.address(base, offset);
        let index =
            if self.one_in(5) { self.existing(|ty| ty.lanes == 0 && !ty.is_float && ty.bits > 5) } else { None };
        let Some(index) = index else { return (address, align) };
        let masked = self.binary_with("and", &index, 15);
        let index = if self.rng.bool() { self.binary_with("sub", &masked, 8) } else { masked };
        let stride = self.pick(&[1, 2, 4, 8, 3]);
        let text = format_args!("getelementptr inbounds [{stride} x i8], ptr {address}, {index}");
        (self.pointer(text), 1)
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

    fn load_written(&mut self, ty: Type) -> Value {
        let buffer = self.writable();
        self.load(buffer, ty, 16)
    }

    fn storable(&mut self, value: &Value) -> Value {
        let (value, extension) = (self.without_nan_bits(value), self.pick(&["zext", "sext"]));
        self.cast(extension, &value, value.ty.in_memory())
    }

    /// Stores some value of `ty`, in the type that it has in memory.
    pub(super) fn store_something(&mut self, ty: Type, address: &str, align: u32) {
        let value = self.operand_or_constant(ty);
        let value = self.storable(&value);
        self.line(format_args!("store {value}, ptr {address}, align {align}"));
    }

    fn store_between_loads(&mut self) {
        let (ty, other, buffer) = (self.any_type(), self.any_type(), self.writable());
        let (before, (address, align)) = (self.load_written(other), self.random_address(buffer, ty.in_memory(), 16));
        self.store_something(ty, &address, align);
        let after = self.load_written(other);
        self.offer(after);
        self.offer(before);
    }

    /// Loads and stores of a few elements of one array in any order, among them some through another pointer.
    fn access_neighbours(&mut self) {
        let any = self.any_type().in_memory();
        let ty = if any.total_bits() <= 128 && any.total_bits().is_power_of_two() { any } else { Type::int(32) };
        let (bytes, buffers) = (ty.total_bits() / 8, [self.writable(), self.writable()]);
        let values = [self.operand(ty), self.operand(ty)].map(|value| self.storable(&value));
        let (store_odds, start) = (self.rng.u32(1..4), self.pick(&[0, INDEX_REACH]));
        for _ in 0..self.rng.u32(2..8) {
            let (buffer, offset) = (buffers[usize::from(self.one_in(5))], start + self.rng.u32(..4) * bytes);
            let (address, align) = (self.address(buffer, offset), 1 << (offset | 16).trailing_zeros());
            if self.one_in(store_odds) {
                let value = values.get(self.rng.usize(..4)).cloned().unwrap_or_else(|| self.constant(ty));
                self.line(format_args!("store {value}, ptr {address}, align {align}"));
            } else {
                let loaded = self.define(ty, format_args!("load {ty}, ptr {address}, align {align}"));
                self.offer(loaded);
            }
        }
    }

    fn move_bytes(&mut self) {
        let (buffer, length, room) = (self.writable(), self.rng.u32(1..70), Type::int(600));
        let (to, align) = self.random_address(buffer, room, 16);
        let (name, source) = match self.rng.u32(..3) {
            0 => ("memset.p0", self.operand_or_constant(Type::int(8)).to_string()),
            kind => {
                let (name, buffer) = if kind == 1 { ("memcpy.p0.p0", "%in") } else { ("memmove.p0.p0", buffer) };
                let (from, align) = self.random_address(buffer, room, 16);
                (name, format!("ptr align {align} {from}"))
            }
        };
        self.line(format_args!("call void @llvm.{name}.i64(ptr align {align} {to}, {source}, i64 {length}, i1 false)"));
    }

    fn update_atomically(&mut self) {
        let (ty, buffer) = (Type::int(self.pick(&[8, 16, 32, 64])), self.writable());
        let offset = INDEX_REACH + self.rng.u32(..4) * ty.bits / 8;
        let (address, value) = (self.address(buffer, offset), self.operand_or_constant(ty));
        let order = self.pick(&["monotonic", "acquire", "seq_cst"]);
        let old = match self
            .pick(&["load", "cmpxchg", "cmpxchg", "xchg", "add", "sub", "and", "nand", "or", "max", "umin"])
        {
            "load" => self.define(ty, format_args!("load atomic {ty}, ptr {address} {order}, align {}", ty.bits / 8)),
            "cmpxchg" => {
                let expected = self.operand(ty);
                if self.rng.bool() {
                    self.line(format_args!("store {expected}, ptr {address}"));
                }
                let both = self.pointer(format_args!("cmpxchg ptr {address}, {expected}, {value} {order} monotonic"));
                let index = self.rng.u32(..2);
                self.define(
                    if index == 0 { ty } else { Type::int(1) },
                    format_args!("extractvalue {{{ty}, i1}} {both}, {index}"),
                )
            }
            operation => self.define(ty, format_args!("atomicrmw {operation} ptr {address}, {value} {order}")),
        };
        self.offer_and_extend(vec![old]);
    }

    /// Keeps a value in a stack object that lives for only a few steps, and so may share its place with others.
    fn keep_in_temporary(&mut self) {
        let (ty, name) = (self.any_type().addressable(), self.fresh_name("%temporary"));
        let value = self.operand(ty);
        writeln!(self.body.opening, "  {name} = alloca {ty}").unwrap();
        self.line(format_args!("call void @llvm.lifetime.start.p0(ptr {name})"));
        self.line(format_args!("store volatile {value}, ptr {name}"));
        match self.rng.u32(..4) {
            0 => self.keep_in_temporary(),
            steps => self.region(steps - 1),
        }
        let kept = self.define(ty, format_args!("load volatile {ty}, ptr {name}"));
        self.line(format_args!("call void @llvm.lifetime.end.p0(ptr {name})"));
        self.offer(kept);
    }

    /// Reads a local variable, and may then change it.
    fn use_variable(&mut self) {
        if self.body.variables.len() < 2 {
            let ty = self.any_type().addressable();
            let name = self.new_variable(ty);
            self.body.variables.push(Value { ty, name });
        }
        let Value { ty, name } = self.body.variables[self.rng.usize(..self.body.variables.len())].clone();
        let old = self.define(ty, format_args!("load {ty}, ptr {name}"));
        self.offer(old);
        if !self.one_in(4) {
            let new = self.converted(ty);
            self.line(format_args!("store {new}, ptr {name}"));
        }
    }

    /// Stores each value from the one numbered `first` on that nothing uses, and forgets them all.
    pub(super) fn observe_unused(&mut self, first: usize) {
        for (value, _) in self.body.values.split_off(first).into_iter().filter(|(_, is_used)| !is_used) {
            let value = self.storable(&value);
            let address = self.output_address(value.ty.total_bits() / 8);
            self.line(format_args!("store {value}, ptr {address}, align 1"));
        }
    }

    /// The next `bytes` of the output.
    pub(super) fn output_address(&mut self, bytes: u32) -> String {
        let offset = if self.output_bytes + bytes <= OUTPUT_BYTES { self.output_bytes } else { 0 };
        self.output_bytes = offset + bytes;
        self.address("%out", offset)
    }
}
