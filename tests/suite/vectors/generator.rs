//! Random functions of vector operations, free of poison and of results that LLVM leaves open.

use std::fmt::{self, Display};

use extant_asm::forms::Dice;

/// A vector type; a scalar if it has no lanes.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub lanes: u32,
    pub bits: u32,
    pub is_float: bool,
}

impl Type {
    pub fn int(lanes: u32, bits: u32) -> Type {
        Type { lanes, bits, is_float: false }
    }

    pub fn with_bits(self, bits: u32) -> Type {
        Type::int(self.lanes, bits)
    }

    pub fn with_lanes(self, lanes: u32) -> Type {
        Type { lanes, ..self }
    }

    /// Padding bits are undefined, and llc misplaces packed lanes in vectors of odd lengths such as `<12 x i12>`.
    fn can_be_in_memory(self) -> bool {
        self.bits.is_multiple_of(8) || (self.total_bits().is_multiple_of(8) && self.lanes.max(1).is_power_of_two())
    }

    /// What stands for it in the name of an intrinsic.
    fn suffix(self) -> String {
        format!(".v{}{}{}", self.lanes, if self.is_float { 'f' } else { 'i' }, self.bits)
    }

    fn total_bits(self) -> u32 {
        self.lanes.max(1) * self.bits
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.is_float) {
            (0, false) => write!(out, "i{}", self.bits),
            (0, true) => out.write_str(["half", "float", "double", "fp128"][self.bits.ilog2() as usize - 4]),
            (lanes, _) => write!(out, "<{lanes} x {}>", self.with_lanes(0)),
        }
    }
}

/// An operand. It is displayed with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub name: String,
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

pub fn constant(ty: Type, value: i64) -> Value {
    let unused = 64u32.saturating_sub(ty.bits);
    let value = value << unused >> unused;
    Value { ty, name: if ty.lanes == 0 { value.to_string() } else { format!("splat (i{} {value})", ty.bits) } }
}

pub struct Generator {
    pub dice: Dice,
    /// Whether the code is for 32-bit Arm, where llc has faults of its own, such as a crash on `llvm.minimum` of doubles.
    is_for_arm: bool,
    text: String,
    count: u32,
    block: String,
    /// Values that may be used again.
    made: Vec<Value>,
    /// How many more operations may be nested.
    depth: u32,
}

const LANE_COUNTS: &[u32] = &[1, 2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 24, 32];
const INTEGER_WIDTHS: &[u32] = &[1, 1, 8, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 4, 24, 40, 128];
const FLOAT_WIDTHS: &[u32] = &[32, 32, 32, 32, 64, 64, 64, 16];

impl Generator {
    /// `void @name(ptr %in, ptr %out)`, which reads up to 4 KiB and writes up to 8 KiB.
    pub fn function(seed: u64, name: &str, is_for_arm: bool) -> String {
        let block = "entry".into();
        let mut this =
            Generator { dice: Dice(seed), is_for_arm, text: String::new(), count: 0, block, made: vec![], depth: 0 };
        let lanes = this.dice.pick(LANE_COUNTS);
        for index in 0..2 {
            this.depth = this.between(1, 3);
            let value = match this.between(0, 9) {
                0 => this.interleaving(lanes),
                1 => this.scalar_of(lanes),
                _ => {
                    let ty = this.any_type(lanes);
                    this.operation(ty)
                }
            };
            this.store(value, index * 4096 + 16);
        }
        format!("define void @{name}(ptr %in, ptr %out) {{\nentry:\n{}  ret void\n}}\n", this.text)
    }

    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + (self.dice.bits() % u64::from(high - low + 1)) as u32
    }

    pub fn chance(&mut self, one_in: u32) -> bool {
        self.between(1, one_in) == 1
    }

    fn integer_type(&mut self, lanes: u32) -> Type {
        Type::int(lanes, self.dice.pick(INTEGER_WIDTHS))
    }

    fn float_type(&mut self, lanes: u32) -> Type {
        Type { lanes, bits: self.dice.pick(FLOAT_WIDTHS), is_float: true }
    }

    fn any_type(&mut self, lanes: u32) -> Type {
        if self.chance(5) { self.float_type(lanes) } else { self.integer_type(lanes) }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.count += 1;
        format!("{prefix}{}", self.count)
    }

    pub fn emit(&mut self, ty: Type, instruction: String) -> Value {
        let name = self.fresh("%v");
        self.text += &format!("  {name} = {instruction}\n");
        Value { ty, name }
    }

    pub fn binary(&mut self, operation: &str, a: &Value, b: &Value) -> Value {
        self.emit(a.ty, format!("{operation} {a}, {}", b.name))
    }

    pub fn binary_with(&mut self, operation: &str, a: &Value, b: i64) -> Value {
        self.binary(operation, a, &constant(a.ty, b))
    }

    pub fn cast(&mut self, operation: &str, value: &Value, ty: Type) -> Value {
        if value.ty == ty { value.clone() } else { self.emit(ty, format!("{operation} {value} to {ty}")) }
    }

    pub fn resize(&mut self, extend: &str, value: &Value, bits: u32) -> Value {
        self.cast(if bits < value.ty.bits { "trunc" } else { extend }, value, value.ty.with_bits(bits))
    }

    pub fn call(&mut self, ty: Type, intrinsic: &str, args: &[&Value]) -> Value {
        let overloads = [ty, args[0].ty].map(Type::suffix);
        let suffix = if ty.lanes == 0 || ty == args[0].ty { overloads[1].clone() } else { overloads.concat() };
        let args: Vec<_> = args.iter().map(|arg| arg.to_string()).collect();
        self.emit(ty, format!("call {ty} @llvm.{intrinsic}{suffix}({})", args.join(", ")))
    }

    pub fn shuffle(&mut self, a: &Value, b: &Value, picks: impl IntoIterator<Item = u32>) -> Value {
        let picks: Vec<_> = picks.into_iter().map(|pick| format!("i32 {pick}")).collect();
        let mask = format!("<{} x i32> <{}>", picks.len(), picks.join(", "));
        self.emit(a.ty.with_lanes(picks.len() as u32), format!("shufflevector {a}, {b}, {mask}"))
    }

    fn address(&mut self, base: &str, offset: u32) -> String {
        self.emit(Type::int(0, 64), format!("getelementptr i8, ptr {base}, i32 {offset}")).name
    }

    /// Which NaN an operation gives is open, so they are replaced before their bits can be seen.
    fn without_nan(&mut self, value: Value) -> Value {
        if !value.ty.is_float {
            return value;
        }
        let is_nan = self.emit(value.ty.with_bits(1), format!("fcmp uno {value}, {}", value.name));
        self.emit(value.ty, format!("select {is_nan}, {} zeroinitializer, {value}", value.ty))
    }

    pub fn load(&mut self, ty: Type) -> Value {
        if !ty.can_be_in_memory() {
            let wide = self.load(ty.with_bits(ty.bits.next_multiple_of(8)));
            return self.cast("trunc", &wide, ty);
        }
        let offset = self.between(0, 1023);
        let address = self.address("%in", offset);
        self.emit(ty, format!("load {ty}, ptr {address}, align 1"))
    }

    fn store(&mut self, value: Value, offset: u32) {
        let mut value = self.without_nan(value);
        if !value.ty.can_be_in_memory() {
            value = self.resize("sext", &value, value.ty.bits.next_multiple_of(8));
        }
        // llc can leave out the last byte when it stores a truncation to this type.
        if value.ty == Type::int(3, 8) {
            value = self.cast("bitcast", &value, Type::int(0, 24));
            value = self.cast("zext", &value, Type::int(0, 32));
        }
        let address = self.address("%out", offset);
        if matches!(value.ty.bits, 32 | 64) && value.ty.lanes > 0 && self.chance(8) {
            let (mask, suffix) = (self.value(value.ty.with_bits(1)), value.ty.suffix());
            self.text +=
                &format!("  call void @llvm.masked.store{suffix}.p0({value}, ptr align 1 {address}, {mask})\n");
        } else {
            self.text += &format!("  store {value}, ptr {address}, align 1\n");
        }
    }

    /// Some lanes from consecutive places, or from anywhere.
    fn masked_load(&mut self, ty: Type) -> Value {
        let (mask, otherwise, suffix) = (self.value(ty.with_bits(1)), self.value(ty), ty.suffix());
        if self.chance(2) {
            let address = self.address("%in", 3);
            return self.emit(
                ty,
                format!("call {ty} @llvm.masked.load{suffix}.p0(ptr align 1 {address}, {mask}, {otherwise})"),
            );
        }
        let (bytes, bits, step) =
            (self.load(ty.with_bits(8)), self.dice.pick(&[32, 64]), self.word("i8 i32 i64 {i8,i8,i8}"));
        let (indices, middle) = (self.resize("sext", &bytes, bits), self.address("%in", 2048));
        let (pointers, lanes) =
            (self.emit(ty, format!("getelementptr {step}, ptr {middle}, {indices}")).name, ty.lanes);
        let arguments = format!("<{lanes} x ptr> align 1 {pointers}, {mask}, {otherwise}");
        self.emit(ty, format!("call {ty} @llvm.masked.gather{suffix}.v{lanes}p0({arguments})"))
    }

    fn number(&mut self) -> i64 {
        let random = self.dice.bits() as i64;
        let (byte, shift) = (random & 0xff, 8 * self.between(0, 3));
        self.dice.pick(&[0, 0, -1, 1, 2, 128, byte, byte << shift, !(byte << shift), byte << 8 | 0xff, random])
    }

    fn any_constant(&mut self, ty: Type) -> Value {
        if ty.is_float {
            let integers = constant(ty.with_bits(8), self.number());
            return self.cast("sitofp", &integers, ty);
        }
        if ty.lanes == 0 || self.chance(2) {
            return constant(ty, self.number());
        }
        let lanes: Vec<_> = (0..ty.lanes).map(|_| constant(ty.with_lanes(0), self.number()).to_string()).collect();
        Value { ty, name: format!("<{}>", lanes.join(", ")) }
    }

    /// An operand: an earlier value, a constant, a load, or a new operation.
    pub fn value(&mut self, ty: Type) -> Value {
        let earlier = self.made.iter().rev().find(|value| value.ty == ty).cloned();
        let value = match (self.between(0, 7), earlier) {
            (0, Some(value)) => return value,
            (1, _) => self.any_constant(ty),
            _ if self.depth == 0 || ty.lanes == 0 || ty.total_bits() > 2048 => self.load(ty),
            _ => self.operation(ty),
        };
        self.made.push(value.clone());
        value
    }

    fn operation(&mut self, ty: Type) -> Value {
        self.depth -= 1;
        let value = match self.between(0, 16) {
            0 => self.select(ty),
            1 | 2 => self.permutation(ty),
            3 => self.insertion(ty),
            4 => self.bitcast(ty),
            5 => self.repeat(ty, |this, carried| this.arithmetic(carried)),
            6..=8 => self.conversion(ty),
            9..=11 if !ty.is_float && ty.bits >= 8 => self.idiom(ty),
            12 if ty.bits >= 8 && ty.bits.is_power_of_two() && ty.bits <= 64 => self.masked_load(ty),
            _ => {
                let first = self.value(ty);
                self.arithmetic(first)
            }
        };
        self.depth += 1;
        value
    }

    fn select(&mut self, ty: Type) -> Value {
        let lanes = if self.chance(4) { 0 } else { ty.lanes };
        let (condition, a, b) = (self.value(Type::int(lanes, 1)), self.value(ty), self.value(ty));
        self.emit(ty, format!("select {condition}, {a}, {b}"))
    }

    fn permutation(&mut self, ty: Type) -> Value {
        let count = if self.chance(2) { ty.lanes } else { self.dice.pick(LANE_COUNTS) };
        let a = self.value(ty.with_lanes(count));
        let b = if self.chance(3) { a.clone() } else { self.value(a.ty) };
        let (kind, start, odd) = (self.between(0, 13), self.between(0, 2 * count - 1), self.between(0, 1));
        let group = 2 << self.between(0, 2);
        let (half, choices) = (count.div_ceil(2), self.dice.bits());
        let pick = |place: u32| match kind {
            0 => start,
            1 => start + place,
            2 => odd * count / 2 + place / 2 + place % 2 * count,
            3 => 2 * place + odd,
            4 => (place & !1) + odd + place % 2 * count,
            5 => place ^ (group - 1),
            6 if place != start % ty.lanes => place,
            7 => (start >> (place / group % 3)) * group + place % group,
            // A blend; the same picks in each half; other picks in each half; and picks from one source.
            8 => place + count * self.between(0, 1),
            9 => {
                place / half * half
                    + (choices >> (place % half * 3 % 64)) as u32 % 8 % half
                    + count * (start >> (place % half % 8) & 1)
            }
            10 => place / half * half + self.between(0, half - 1) + count * self.between(0, odd),
            11 => self.between(0, count - 1),
            _ => self.between(0, 2 * count - 1),
        };
        let picks: Vec<_> = (0..ty.lanes).map(pick).map(|pick| pick % (2 * count)).collect();
        self.shuffle(&a, &b, picks)
    }

    fn index(&mut self, lanes: u32) -> Value {
        if self.chance(4) {
            let index = self.load(Type::int(0, 8));
            return self.binary_with("urem", &index, lanes.into());
        }
        constant(Type::int(0, 32), self.between(0, lanes - 1).into())
    }

    fn lane(&mut self, element: Type) -> Value {
        if self.chance(2) {
            return self.value(element);
        }
        let lanes = self.dice.pick(LANE_COUNTS);
        let (vector, index) = (self.value(element.with_lanes(lanes)), self.index(lanes));
        self.emit(element, format!("extractelement {vector}, {index}"))
    }

    fn insertion(&mut self, ty: Type) -> Value {
        let mut vector = self.value(ty);
        let is_complete = ty.lanes <= 8 && self.chance(3);
        for place in 0..if is_complete { ty.lanes } else { self.between(1, 3) } {
            let index = if is_complete { constant(Type::int(0, 32), place.into()) } else { self.index(ty.lanes) };
            let lane = self.lane(ty.with_lanes(0));
            vector = self.emit(ty, format!("insertelement {vector}, {lane}, {index}"));
        }
        vector
    }

    fn bitcast(&mut self, ty: Type) -> Value {
        let element = self.any_type(0);
        let lanes = ty.total_bits() / element.bits;
        let divides = lanes * element.bits == ty.total_bits() && lanes <= 64;
        let from = if divides {
            element.with_lanes(if lanes == 1 { self.between(0, 1) } else { lanes })
        } else {
            Type::int(0, ty.total_bits())
        };
        // llc folds the cast of a constant wrongly unless one lane width divides the other.
        let may_be_constant = from.bits.max(ty.bits).is_multiple_of(from.bits.min(ty.bits));
        let source = if may_be_constant { self.value(from) } else { self.load(from) };
        let source = self.without_nan(source);
        self.cast("bitcast", &source, ty)
    }

    /// A loop that applies `step` three times.
    pub fn repeat(&mut self, ty: Type, step: impl FnOnce(&mut Generator, Value) -> Value) -> Value {
        let (start, before) = (self.value(ty).name, self.block.clone());
        let [head, latch, exit, carried, next, turn] =
            ["head", "latch", "exit", "%c", "%n", "%t"].map(|it| self.fresh(it));
        self.text +=
            &format!("  br label %{head}\n{head}:\n  {carried} = phi {ty} [{start}, %{before}], [{next}, %{latch}]\n");
        self.text += &format!("  {turn} = phi i32 [0, %{before}], [{turn}.next, %{latch}]\n");
        self.block = head.clone();
        let stepped = step(self, Value { ty, name: carried });
        self.text += &format!("  br label %{latch}\n{latch}:\n  {next} = bitcast {stepped} to {ty}\n");
        self.text += &format!("  {turn}.next = add i32 {turn}, 1\n  {turn}.more = icmp ult i32 {turn}, 2\n");
        self.text += &format!("  br i1 {turn}.more, label %{head}, label %{exit}\n{exit}:\n");
        self.block = exit;
        Value { ty, name: next }
    }

    fn conversion(&mut self, ty: Type) -> Value {
        let from = self.any_type(ty.lanes);
        let (a, is_signed) = (self.value(from), self.chance(2));
        let (extend, to_float, to_integer) =
            if is_signed { ("sext", "sitofp", "fptosi") } else { ("zext", "uitofp", "fptoui") };
        match (from.is_float, ty.is_float) {
            (_, false) if ty.bits == 1 && !self.chance(5) => self.comparison(&a),
            (false, false) => self.resize(extend, &a, ty.bits),
            // LLVM rounds twice on the way from wide lanes to narrow ones.
            (_, true) if from.bits > ty.bits * (1 + u32::from(from.is_float)) => self.load(ty),
            // llc calls helpers that 32-bit libraries lack.
            (true, false) if self.is_for_arm && ty.bits > 64 => self.load(ty),
            (false, true) => self.cast(to_float, &a, ty),
            (true, true) => self.cast(if ty.bits > from.bits { "fpext" } else { "fptrunc" }, &a, ty),
            (true, false) if ty.bits < 8 || self.chance(2) => self.call(ty, &format!("{to_integer}.sat"), &[&a]),
            (true, false) => {
                let bytes = self.value(ty.with_bits(8));
                let in_range = self.cast(to_float, &bytes, from);
                self.cast(to_integer, &in_range, ty)
            }
        }
    }

    pub fn comparison(&mut self, a: &Value) -> Value {
        let predicates = if a.ty.is_float {
            "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge"
        } else {
            "eq ne slt sle sgt sge ult ule ugt uge"
        };
        let (predicate, b) = (self.word(predicates), self.value(a.ty));
        self.emit(
            a.ty.with_bits(1),
            format!("{}cmp {predicate} {a}, {}", if a.ty.is_float { 'f' } else { 'i' }, b.name),
        )
    }

    /// One of some words.
    pub fn word(&mut self, words: &'static str) -> &'static str {
        self.dice.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn arithmetic(&mut self, a: Value) -> Value {
        let (ty, b) = (a.ty, self.value(a.ty));
        if ty.is_float {
            return self.float_arithmetic(a, b);
        }
        let no = constant(Type::int(0, 1), 0);
        match self.word("add sub mul and or xor add sub mul and or xor shl lshr ashr shl lshr ashr udiv sdiv urem srem smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat abs ctlz cttz ctpop bitreverse bswap fshl fshr freeze overflow") {
            operation @ ("add" | "sub" | "mul" | "and" | "or" | "xor") => self.binary(operation, &a, &b),
            _ if ty.bits == 1 => self.emit(ty, format!("freeze {a}")),
            shift @ ("shl" | "lshr" | "ashr") => {
                let fixed = constant(ty, self.between(0, ty.bits - 1).into());
                let amount = if self.chance(2) { fixed } else { self.binary_with("and", &b, (1 << ty.bits.ilog2()) - 1) };
                self.binary(shift, &a, &amount)
            }
            division @ ("udiv" | "sdiv" | "urem" | "srem") => {
                let positive = self.binary_with("lshr", &b, 1);
                let fixed = constant(ty, self.between(1, 7).into());
                let divisor = if self.chance(2) { fixed } else { self.binary_with("or", &positive, 1) };
                self.binary(division, &a, &divisor)
            }
            intrinsic @ ("abs" | "ctlz" | "cttz") => self.call(ty, intrinsic, &[&a, &no]),
            "bswap" if !ty.bits.is_multiple_of(16) => a,
            intrinsic @ ("ctpop" | "bitreverse" | "bswap") => self.call(ty, intrinsic, &[&a]),
            funnel @ ("fshl" | "fshr") => {
                let (low, amount) = (if self.chance(2) { &a } else { &b }, self.value(ty));
                self.call(ty, funnel, &[&a, low, &amount])
            }
            "freeze" => self.emit(ty, format!("freeze {a}")),
            "overflow" => {
                let (pair, operation) = (format!("{{{ty}, {}}}", ty.with_bits(1)), self.word("sadd uadd ssub usub"));
                let both = self.emit(ty, format!("call {pair} @llvm.{operation}.with.overflow{}({a}, {b})", ty.suffix())).name;
                let [sum, overflow] = [(ty, 0), (ty.with_bits(1), 1)].map(|(ty, at)| self.emit(ty, format!("extractvalue {pair} {both}, {at}")));
                self.emit(ty, format!("select {overflow}, {b}, {sum}"))
            }
            intrinsic => self.call(ty, intrinsic, &[&a, &b]),
        }
    }

    fn float_arithmetic(&mut self, a: Value, b: Value) -> Value {
        let ty = a.ty;
        match self.word("fadd fsub fmul fdiv fneg fma copysign minimum maximum minnum maxnum fabs sqrt floor ceil trunc round roundeven rint nearbyint") {
            // llc turns division by a constant into a product, which NEON flushes.
"fdiv" if self.is_for_arm => {
 let divisor = self.load(ty);
 self.binary("fdiv", &a, &divisor)
}
operation @ ("fadd" | "fsub" | "fmul" | "fdiv") => self.binary(operation, &a, &b),
            "fneg" => self.emit(ty, format!("fneg {a}")),
            "fma" if ty.bits == 16 => a,
            "fma" => {
                let factor = self.value(ty);
                self.call(ty, "fma", &[&factor, &b, &a])
            }
            intrinsic @ ("copysign" | "minnum" | "maxnum") => {
                let [a, b] = [a, b].map(|value| self.without_nan(value));
                let result = self.call(ty, intrinsic, &[&a, &b]);
                // Which zero is the lesser is open.
                self.emit(ty, format!("fadd {result}, zeroinitializer"))
            }
            "minimum" | "maximum" if self.is_for_arm && ty.bits == 64 => a,
intrinsic @ ("minimum" | "maximum") => self.call(ty, intrinsic, &[&a, &b]),
            intrinsic => self.call(ty, intrinsic, &[&a]),
        }
    }

    /// A lane, a reduction, or the bits of a vector.
    fn scalar_of(&mut self, lanes: u32) -> Value {
        let ty = self.any_type(lanes);
        match self.between(0, 4) {
            0 => self.lane(ty.with_lanes(0)),
            1 => self.sum(lanes),
            2 => {
                let compared = self.value(ty);
                let mask = self.comparison(&compared);
                let bits = self.cast("bitcast", &mask, Type::int(0, lanes));
                let (predicate, extreme) = (self.word("eq ne"), self.dice.pick(&[0, -1]));
                if self.chance(2) {
                    bits
                } else {
                    self.emit(Type::int(0, 1), format!("icmp {predicate} {bits}, {extreme}"))
                }
            }
            _ if self.is_for_arm && ty.is_float && ty.bits == 64 => self.load(ty.with_lanes(0)),
            _ => {
                let kind =
                    self.word(if ty.is_float { "fmaximum fminimum" } else { "add mul and or xor smin smax umin umax" });
                let vector = self.value(ty);
                self.call(ty.with_lanes(0), &format!("vector.reduce.{kind}"), &[&vector])
            }
        }
    }
}
