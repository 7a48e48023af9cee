//! Loops over arrays of mixed element widths: maps, reductions, searches, fills and copies. The arrays may overlap, and
//! may end where memory does.

use super::{Generator, INPUT_BYTES, PAGE_BYTES, Type, Value, floats, integers};

const MOST_TRIPS: i128 = 70;
const INDEX: Type = Type::int(64);

#[derive(Clone)]
struct Array {
    ty: Type,
    /// The address for the first trip, and by how many elements it moves.
    first: String,
    stride: i128,
    /// How many neighbouring elements one trip may access.
    fields: u32,
    is_writable: bool,
    /// The variable that walks it, unless it is indexed.
    cursor: Option<String>,
}

/// What the body of a loop works with.
struct Trip<'a> {
    index: Value,
    arrays: &'a [Array],
    /// An array that has elements only for the indices under a bound.
    short: &'a (Array, Value),
    /// The variables that last from one trip to the next.
    carried: &'a [Value],
    /// What expressions are made of.
    leaves: Vec<Value>,
    page: &'a str,
    exit: &'a str,
}

impl Generator {
    /// The address of a writable page, on either side of which every access faults.
    pub(super) fn page(&mut self) -> String {
        self.pointer("load ptr, ptr @page")
    }

    fn element_type(&mut self) -> Type {
        if self.one_in(8) { Type::float(self.pick(&[32, 64])) } else { Type::int(self.pick(&[8, 8, 16, 32, 32, 64])) }
    }

    fn step(&mut self, pointer: &str, ty: Type, index: &Value) -> String {
        self.pointer(format_args!("getelementptr inbounds {ty}, ptr {pointer}, {index}"))
    }

    /// An array with elements for `trips`. All that are `crowded` are contiguous, and start near each other.
    fn array(&mut self, ty: Type, trips: &Value, page: &str, is_written: bool, is_crowded: bool) -> Array {
        let stride = if is_crowded { 1 } else { self.pick(&[1, 1, 1, 1, 1, 1, 1, -1, -1, 2, 2, 3, 4, -2_i128]) };
        let fields = if self.one_in(3) { self.rng.u32(1..=(stride.unsigned_abs() as u32).max(2)) } else { 1 };
        let trips = self.cast("zext", trips, INDEX);
        let last = self.binary_with("add", &trips, -1);
        let reach = self.binary_with("mul", &last, stride.abs());
        let is_small = MOST_TRIPS * stride.abs() * i128::from(ty.bits / 8) <= i128::from(INPUT_BYTES) * 5 / 8;
        let buffers = [page, page, page, "%shared", "%scratch", "%in", "%in"];
        let buffer = if is_small && !is_crowded { self.pick(&buffers[..if is_written { 5 } else { 7 }]) } else { page };
        let lowest = match self.rng.u32(if is_crowded { 5..6 } else { 0..6 }) {
            0..=2 if buffer == page || buffer == "%in" => {
                let end = self.address(buffer, if buffer == page { PAGE_BYTES } else { INPUT_BYTES });
                let back = self.binary("sub", &Value::int(INDEX, -i128::from(fields)), &reach);
                self.step(&end, ty, &back)
            }
            3 if buffer == page => page.into(),
            _ => {
                let skipped =
                    if self.rng.bool() { Value::int(INDEX, self.rng.i128(0..10)) } else { self.bounded(INDEX, 0, 15) };
                let start = self.address(buffer, 128);
                self.step(&start, ty, &skipped)
            }
        };
        let mut first = if stride < 0 { self.step(&lowest, ty, &reach) } else { lowest };
        if self.one_in(5) {
            first = self.through_call(&first);
        }
        Array { ty, first, stride, fields, is_writable: buffer != "%in", cursor: None }
    }

    pub(super) fn array_loop(&mut self) {
        let (ty, tests_first) = (Type::int(self.pick(&[8, 16, 32, 32, 32, 64, 64, 64])), !self.one_in(4));
        let trips = match self.rng.u32(..6) {
            0 => Value::int(ty, self.rng.i128(2..10)),
            1 => Value::int(ty, self.rng.i128(2..=MOST_TRIPS)),
            _ => {
                let (least, mask) = (self.rng.i128(i128::from(!tests_first)..8), self.pick(&[7, 31, 63, 63]));
                self.bounded(ty, least, mask)
            }
        };
        let (page, usual, mut arrays) = (self.page(), self.element_type(), Vec::new());
        let is_crowded = self.one_in(4);
        for number in 0..self.rng.u32(1..4) + u32::from(is_crowded) {
            let element = if is_crowded || self.rng.bool() { usual } else { self.element_type() };
            let array = self.array(element, &trips, &page, number == 0, is_crowded);
            let cursor = self.one_in(4).then(|| self.new_pointer_variable(&array.first));
            arrays.push(Array { cursor, ..array });
        }
        let bound = self.binary_with("lshr", &trips, 1);
        let short = (self.array(usual, &bound, &page, true, false), bound);
        let mut carried = Vec::new();
        for _ in 0..2 {
            let ty = if self.rng.bool() { usual } else { self.element_type() };
            let initial = self.operand_or_constant(ty);
            carried.push(self.declare(&initial));
        }
        let invariant = self.operand_or_constant(usual);

        let (counts_down, zero) = (self.one_in(5), Value::int(ty, 0));
        let (start, end) = if counts_down { (&trips, &zero) } else { (&zero, &trips) };
        let predicate = self.pick(&if counts_down { ["ne", "ugt", "sgt"] } else { ["ne", "ult", "slt"] });
        let last_address = arrays[0].cursor.clone().filter(|_| self.rng.bool()).map(|cursor| {
            let wide = self.cast("zext", &trips, INDEX);
            let distance = self.binary_with("mul", &wide, arrays[0].stride);
            (cursor, self.step(&arrays[0].first, arrays[0].ty, &distance))
        });
        let counter = self.declare(start);
        let test = |this: &mut Self| match &last_address {
            Some((cursor, end)) => {
                let now = this.pointer(format_args!("load ptr, ptr {cursor}"));
                this.define(Type::int(1), format_args!("icmp ne ptr {now}, {end}"))
            }
            None => {
                let now = this.read(&counter);
                this.compare(predicate, &now, end)
            }
        };
        self.repeat(tests_first, test, |this, exit| {
            let now = this.read(&counter);
            this.note_range(&now, Some((counts_down.into(), MOST_TRIPS)));
            let next = this.binary_with("add", &now, if counts_down { -1 } else { 1 });
            let index = if counts_down { next.clone() } else { now };
            let leaves = vec![invariant, index.clone()];
            this.trip(Trip { index, arrays: &arrays, short: &short, carried: &carried, leaves, page: &page, exit });
            this.assign(&counter, &next);
        });
        carried.extend(self.one_in(4).then_some(counter));
        for variable in carried {
            let last = self.read(&variable);
            self.offer(last);
        }
    }

    fn trip(&mut self, mut trip: Trip) {
        let (target, source) = (&trip.arrays[0], &trip.arrays[trip.arrays.len() - 1]);
        match self.rng.u32(..10) {
            0 => {
                let filler = match target.ty.is_float || self.rng.bool() {
                    true => self.constant(target.ty),
                    false => Value::int(target.ty, self.pick(&[0, -1, 0x0101_0101_0101_0101])),
                };
                self.store_element(target, &trip.index, &filler);
            }
            1 | 2 if target.ty == source.ty => {
                let element = self.load_element(source, &trip.index);
                self.store_element(target, &trip.index, &element);
            }
            _ => (0..self.pick(&[1, 1, 1, 2, 3])).for_each(|_| self.array_statement(&mut trip)),
        }
        for array in trip.arrays {
            let Some(cursor) = &array.cursor else { continue };
            let now = self.pointer(format_args!("load ptr, ptr {cursor}"));
            let next = self.step(&now, array.ty, &Value::int(INDEX, array.stride));
            self.line(format_args!("store ptr {next}, ptr {cursor}"));
        }
    }

    fn array_statement(&mut self, trip: &mut Trip) {
        for _ in 0..self.rng.u32(1..4) {
            let array = self.pick(trip.arrays);
            trip.leaves.push(self.load_element(&array, &trip.index));
        }
        match self.rng.u32(..24) {
            0..=3 => {
                let (condition, has_else) = (self.element_test(&trip.leaves), self.one_in(3));
                self.if_else(&condition, has_else, |this, _| this.map_or_reduce(trip));
            }
            4 | 5 => {
                let (array, bound) = trip.short;
                let is_there = self.compare("ult", &trip.index, bound);
                self.if_else(&is_there, false, |this, _| {
                    trip.leaves.push(this.load_element(array, &trip.index));
                    let arrays = if this.rng.bool() { std::slice::from_ref(array) } else { trip.arrays };
                    this.map_or_reduce(&Trip {
                        index: trip.index.clone(),
                        arrays,
                        leaves: trip.leaves.clone(),
                        ..*trip
                    });
                    trip.leaves.pop();
                });
            }
            6 => {
                let goes_on = self.element_test(&trip.leaves);
                self.leave_unless(&goes_on, trip.exit);
            }
            7 => {
                trip.leaves.push(self.read(&trip.carried[0]));
                self.map_or_reduce(trip);
            }
            8 => self.statement(),
            _ => self.map_or_reduce(trip),
        }
    }

    fn map_or_reduce(&mut self, trip: &Trip) {
        let array = Some(self.pick(trip.arrays)).filter(|array| array.is_writable);
        let array = array.unwrap_or_else(|| trip.arrays[0].clone());
        let kind = self.rng.u32(..12);
        if kind < 7 {
            let value = self.expression(&trip.leaves, array.ty, 2);
            let value = self.without_nan_bits(&value);
            return self.store_element(&array, &trip.index, &value);
        }
        // The total is a variable, or some memory that the arrays may cover.
        let total = match kind {
            7 => Value { ty: Type::int(self.pick(&[8, 32, 64])), name: self.address(trip.page, 160) },
            _ => self.pick(trip.carried),
        };
        let (old, term) = (self.read(&total), self.expression(&trip.leaves, total.ty, 1));
        let (opcode, name) = (
            self.pick(&["add", "add", "add", "sub", "mul", "and", "or", "xor"]),
            self.pick(&["smin", "smax", "umin", "umax"]),
        );
        let new = match self.rng.u32(..8) {
            0 => term,
            _ if total.ty.is_float => self.binary("fadd", &old, &term),
            1 | 2 => self.intrinsic(name, &[&old, &term]),
            _ => self.binary(opcode, &old, &term),
        };
        self.assign(&total, &new);
    }

    fn element_address(&mut self, array: &Array, index: &Value) -> String {
        let field = i128::from(self.rng.u32(..array.fields));
        if let Some(cursor) = &array.cursor {
            let now = self.pointer(format_args!("load ptr, ptr {cursor}"));
            return self.step(&now, array.ty, &Value::int(INDEX, field));
        }
        let extension = self.pick(&["sext", "zext"]);
        let is_narrow = index.ty.bits > 8 && self.rng.bool();
        let mut position = if is_narrow { index.clone() } else { self.cast(extension, index, INDEX) };
        for (opcode, constant, neutral) in [("mul", array.stride, 1), ("add", field, 0)] {
            if constant != neutral {
                position = self.binary_with(opcode, &position, constant);
            }
        }
        let position = self.cast(if array.stride < 0 { "sext" } else { extension }, &position, INDEX);
        self.step(&array.first, array.ty, &position)
    }

    fn load_element(&mut self, array: &Array, index: &Value) -> Value {
        let address = self.element_address(array, index);
        self.define(array.ty, format_args!("load {}, ptr {address}", array.ty))
    }

    fn store_element(&mut self, array: &Array, index: &Value, value: &Value) {
        let address = self.element_address(array, index);
        self.line(format_args!("store {value}, ptr {address}"));
    }

    /// One of `leaves`, most often a late one.
    fn leaf(&mut self, leaves: &[Value]) -> Value {
        leaves[self.rng.usize(..leaves.len()).max(self.rng.usize(1..leaves.len()))].clone()
    }

    fn element_test(&mut self, leaves: &[Value]) -> Value {
        let a = self.leaf(leaves);
        let b = if self.rng.bool() { self.constant(a.ty) } else { self.expression(leaves, a.ty, 0) };
        let predicate = self.pick(if a.ty.is_float { floats::PREDICATES } else { integers::PREDICATES });
        self.compare(predicate, &a, &b)
    }

    /// A value of type `ty`, by at most `depth` levels of operations at any width.
    fn expression(&mut self, leaves: &[Value], ty: Type, depth: u32) -> Value {
        let value = if depth == 0 || self.one_in(5) {
            if self.one_in(6) { leaves[0].clone() } else { self.leaf(leaves) }
        } else {
            let inner = if ty.is_float || self.rng.bool() { ty } else { Type::int(self.pick(&[8, 16, 32, 32, 64])) };
            let a = self.expression(leaves, inner, depth - 1);
            let b = if self.one_in(3) { self.constant(inner) } else { self.expression(leaves, inner, depth - 1) };
            self.combine(leaves, &a, &b)
        };
        let extension = self.pick(&["sext", "zext"]);
        match value.ty != ty && (value.ty.is_float || ty.is_float) {
            true => self.float_conversion(&value, ty),
            false => self.resize(extension, &value, ty),
        }
    }

    fn combine(&mut self, leaves: &[Value], a: &Value, b: &Value) -> Value {
        let opcodes: &[&str] = if a.ty.is_float {
            &["fadd", "fsub", "fmul", "fdiv"]
        } else {
            &["add", "add", "sub", "mul", "and", "or", "xor"]
        };
        let opcode = self.pick(opcodes);
        match self.rng.u32(..10) {
            0 => {
                let condition = self.element_test(leaves);
                self.select(&condition, a, b)
            }
            1 if !a.ty.is_float => {
                let name = self.pick(&["smin", "smax", "umin", "umax", "uadd.sat", "ssub.sat"]);
                self.intrinsic(name, &[a, b])
            }
            2 | 3 if !a.ty.is_float => {
                let (sum, shift) = (self.binary(opcode, a, b), self.pick(&["shl", "lshr", "ashr", "udiv", "srem"]));
                let amount = self.rng.i128(1..8);
                self.binary_with(shift, &sum, amount)
            }
            _ => self.binary(opcode, a, b),
        }
    }
}
