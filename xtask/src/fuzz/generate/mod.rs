//! Random IR that is free of undefined behaviour, and whose results are the same on every target.
//!
//! Each seed gives one function `void (ptr %in, ptr %out, ptr %shared)`. It reads what it likes from `in`, reads and
//! writes `shared`, and stores to `out` each value that nothing else uses. Poison arises, but only where a `select`, a
//! branch or a `freeze` hides it. The bits of a NaN, which differ between targets, are never observed.
//!
//! An even seed also has what a front end writes and the optimiser feeds on, and may write the driver's `@page`.

mod arrays;
mod calls;
mod control;
mod decisions;
mod extensions;
mod floats;
mod integers;
mod loops;
mod memory;
mod places;
mod ranges;
mod statements;
mod types;
mod vectors;

use std::collections::HashMap;
use std::fmt::{Display, Write};

use fastrand::Rng;

use self::types::{Type, Value, wrap};

/// The sizes of the buffers, which the driver is told too.
pub const INPUT_BYTES: u32 = 1024;
pub const OUTPUT_BYTES: u32 = 8192;
pub const PAGE_BYTES: u32 = 4096;

const USUAL_WIDTHS: &[u32] = &[8, 16, 32, 32, 64, 64];
const ODD_WIDTHS: &[u32] = &[1, 2, 3, 7, 9, 12, 17, 24, 31, 33, 40, 48, 56, 63];
const WIDE_WIDTHS: &[u32] = &[65, 80, 96, 127, 128, 128, 128, 128, 129, 192, 200, 256, 600];
const LANE_COUNTS: &[u32] = &[1, 2, 2, 3, 4, 4, 4, 4, 5, 6, 7, 8, 8, 8, 12, 16, 16, 17, 32];

/// The text of one seed's function, and of those that it calls.
pub struct Function {
    pub seed: u64,
    pub text: String,
}

pub fn function(seed: u64, is_for_arm: bool) -> Function {
    let mut generator = Generator::new(seed, is_for_arm);
    generator.start_body(None);
    let steps = generator.rng.u32(2..if generator.is_raw { 8 } else { 16 });
    generator.region(steps);
    generator.observe_unused(0);
    generator.line("ret void");
    let parameters = match generator.is_raw && !generator.one_in(3) {
        true => {
            let promises = format!("noundef align 16 dereferenceable({INPUT_BYTES})");
            let constancy = generator.pick(&["", "noalias readonly "]);
            format!("ptr {constancy}{promises} %in, ptr %out, ptr {promises} %shared")
        }
        false => "ptr %in, ptr %out, ptr %shared".into(),
    };
    let (body, helpers) = (generator.body.finish(), generator.helpers);
    let text = format!("\ndefine void @f{seed}({parameters}) {{\n{body}}}\n{helpers}");
    Function { seed, text }
}

/// A module with `functions`, and a list of them that ends in a null pointer.
pub fn module<'a>(functions: impl ExactSizeIterator<Item = &'a Function> + Clone) -> String {
    let entries: String = functions.clone().map(|function| format!("ptr @f{}, ", function.seed)).collect();
    let list = format!("@functions = constant [{} x ptr] [{entries}ptr null]\n", functions.len() + 1);
    let declarations = "@page = external global ptr\ndeclare void @clobber()\ndeclare i32 @visit(i32, i32)\n\
        declare i32 @personality(...)\n";
    functions.fold(list + declarations, |text, function| text + &function.text)
}

/// The function that is being written.
#[derive(Default)]
struct Body {
    /// The start of the entry block, with the allocas.
    opening: String,
    text: String,
    result: Option<Type>,
    /// The label of the current block.
    block: String,
    /// The values that dominate the current place, and whether something uses each.
    values: Vec<(Value, bool)>,
    /// The address of each local variable, under the type that it holds.
    variables: Vec<Value>,
    /// The memory that may be accessed at the current place.
    places: Vec<places::Place>,
}

impl Body {
    fn finish(self) -> String {
        format!("entry:\n{}{}", self.opening, self.text)
    }
}

struct Generator {
    rng: Rng,
    seed: u64,
    /// The few element types and lane counts that this function uses, so that values meet.
    elements: Vec<Type>,
    lane_counts: Vec<u32>,
    body: Body,
    /// The finished functions that it calls.
    helpers: String,
    names: u32,
    /// What is known of integers, by name.
    ranges: HashMap<String, ranges::Range>,
    /// How many steps in a hundred are chains of extensions.
    chain_share: u32,
    /// Whether most steps are statements, as a front end writes them.
    is_raw: bool,
    /// How many branches, loops and calls enclose the current place.
    depth: u32,
    output_bytes: u32,
}

impl Generator {
    fn new(seed: u64, is_for_arm: bool) -> Generator {
        let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let (elements, lane_counts, chain_share) = if rng.bool() {
            ([8, 16, 32, 32, 64, 64].map(Type::int).into(), vec![0], 60)
        } else {
            let (elements, lane_counts) = Generator::unusual_types(&mut rng, is_for_arm);
            (elements, lane_counts, 10)
        };
        let (body, helpers, ranges) = Default::default();
        Generator {
            rng,
            seed,
            elements,
            lane_counts,
            body,
            helpers,
            names: 0,
            ranges,
            chain_share,
            is_raw: seed.is_multiple_of(2),
            depth: 0,
            output_bytes: 0,
        }
    }

    /// Element types and lane counts.
    fn unusual_types(rng: &mut Rng, is_for_arm: bool) -> (Vec<Type>, Vec<u32>) {
        let has_vectors = rng.bool();
        let mut elements: Vec<Type> = (0..3).map(|_| Type::int(*rng.choice(USUAL_WIDTHS).unwrap())).collect();
        for (widths, odds) in [(ODD_WIDTHS, 2), (ODD_WIDTHS, 3), (WIDE_WIDTHS, 3), (WIDE_WIDTHS, 8)] {
            if rng.u32(..odds) == 0 && !(has_vectors && rng.u32(..3) > 0) {
                elements.extend(
                    rng.choice(widths).filter(|&&bits| !has_vectors || bits <= 128).map(|&bits| Type::int(bits)),
                );
            }
        }
        if rng.u32(..4) == 0 {
            // 32-bit Arm has no library for `fp128`, and its `float` vectors flush subnormals, unlike the reference's.
            let usable = |bits| if is_for_arm && (bits == 128 || (bits == 32 && has_vectors)) { 64 } else { bits };
            elements
                .extend((0..2).map(|_| Type::float(usable(rng.choice([16, 32, 32, 32, 64, 64, 64, 128]).unwrap()))));
        }
        let mut lane_counts = vec![0];
        if has_vectors {
            let most = if elements.iter().any(|ty| ty.bits > 64) { 4 } else { 32 };
            let (main, other) =
                (*rng.choice(LANE_COUNTS).unwrap().min(&most), *rng.choice(LANE_COUNTS).unwrap().min(&most));
            lane_counts.extend([main, main, main, main, other]);
        }
        (elements, lane_counts)
    }

    fn region(&mut self, steps: u32) {
        let places = self.body.places.len();
        for _ in 0..steps {
            match self.rng.u32(..20) {
                _ if self.is_raw && !self.one_in(3) => self.statement(),
                0..=2 if self.depth < 2 => self.control_flow(),
                3 | 4 => self.use_memory(),
                _ => {
                    let value = self.computation();
                    if self.one_in(3) { self.offer_and_extend(vec![value]) } else { self.offer(value) }
                }
            }
        }
        self.close_places(places);
    }

    fn computation(&mut self) -> Value {
        let ty = self.any_type();
        if !ty.is_float && self.rng.u32(..100) < self.chain_share {
            let start = self.operand(ty);
            return self.chain(&start);
        }
        match self.rng.u32(..32) {
            0..=3 => {
                let (condition, a, b) = (self.condition_for(ty), self.operand(ty), self.operand_or_constant(ty));
                self.select(&condition, &a, &b)
            }
            4..=7 => self.converted(ty),
            8 => self.reinterpreted(ty),
            9..=15 if self.lane_counts.len() > 1 => self.vector_operation(ty),
            _ if ty.is_float => self.float_operation(ty),
            _ => self.integer_operation(ty),
        }
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn any_type(&mut self) -> Type {
        let lanes = self.lane_counts[self.rng.usize(..self.lane_counts.len())];
        self.type_with_lanes(lanes)
    }

    fn type_with_lanes(&mut self, lanes: u32) -> Type {
        self.elements[self.rng.usize(..self.elements.len())].with_lanes(lanes)
    }

    fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn global_name(&mut self) -> String {
        self.fresh_name(&format!("@f{}.", self.seed))
    }

    fn line(&mut self, text: impl Display) {
        writeln!(self.body.text, "  {text}").unwrap();
    }

    /// Writes an instruction, and gives its result.
    fn define(&mut self, ty: Type, text: impl Display) -> Value {
        let name = self.fresh_name("%v");
        self.line(format_args!("{name} = {text}"));
        Value { ty, name }
    }

    /// Lets later instructions use `value`.
    fn offer(&mut self, value: Value) {
        self.body.values.push((value, false));
    }

    /// An earlier value whose type is `wanted`, most often a recent one.
    fn existing(&mut self, wanted: impl Fn(Type) -> bool) -> Option<Value> {
        let places: Vec<usize> = (0..self.body.values.len()).filter(|&at| wanted(self.body.values[at].0.ty)).collect();
        let last = *places.last()?;
        let place = if self.body.values[last].1 || self.one_in(4) { self.pick(&places) } else { last };
        // Sometimes it is observed as well, so that it has a user that reads all its bits.
        self.body.values[place].1 |= !self.one_in(6);
        Some(self.body.values[place].0.clone())
    }

    fn operand(&mut self, ty: Type) -> Value {
        let existing = if self.one_in(4) { None } else { self.existing(|other| other == ty) };
        existing.unwrap_or_else(|| {
            let value = if self.one_in(2) { self.converted(ty) } else { self.load_input(ty) };
            self.body.values.push((value.clone(), true));
            value
        })
    }

    fn operand_or_constant(&mut self, ty: Type) -> Value {
        if self.one_in(3) { self.constant(ty) } else { self.operand(ty) }
    }

    fn constant(&mut self, ty: Type) -> Value {
        if ty.lanes == 0 || !self.one_in(3) {
            return Value::splat(ty, self.literal(ty));
        }
        let lanes: Vec<_> = (0..ty.lanes).map(|_| format!("{} {}", ty.with_lanes(0), self.literal(ty))).collect();
        Value { ty, name: format!("<{}>", lanes.join(", ")) }
    }

    fn literal(&mut self, ty: Type) -> String {
        if ty.is_float {
            ty.float_literal(self.pick(&[
                0.0,
                -0.0,
                1.0,
                -1.0,
                0.5,
                2.0,
                2.5,
                -3.0,
                0.375,
                1000.0,
                32768.0,
                f64::INFINITY,
            ]))
        } else {
            wrap(ty, self.number(ty.bits)).to_string()
        }
    }

    /// A number of the kind that optimisations look for.
    fn number(&mut self, bits: u32) -> i128 {
        let bits = bits.min(127);
        let edge = if self.one_in(2) { self.pick(&[7, 8, 15, 16, 31, 32, bits - 1]) } else { self.rng.u32(..bits) };
        match self.rng.u32(..9) {
            0 | 1 => self.rng.i128(-2..12),
            2 => self.rng.i128(-5000..5000),
            3 => 1 << edge,
            4 | 5 => (1 << edge) - 1,
            6 => -1 << edge,
            7 => ((1 << edge) - 1) << self.rng.u32(..bits),
            _ => self.rng.i128(..),
        }
    }

    fn binary_with(&mut self, opcode: &str, a: &Value, constant: i128) -> Value {
        self.binary(opcode, a, &Value::int(a.ty, constant))
    }

    /// `value` as a `to`: itself, truncated, or extended by `extension`.
    fn resize(&mut self, extension: &str, value: &Value, to: Type) -> Value {
        self.cast(if to.bits < value.ty.bits { "trunc" } else { extension }, value, to)
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument, and gives that type.
    fn intrinsic(&mut self, name: &str, arguments: &[&Value]) -> Value {
        let (ty, list) = (arguments[0].ty, comma_separated(arguments));
        self.define(ty, format_args!("call {ty} @llvm.{name}.{}({list})", ty.suffix()))
    }

    /// A value of type `ty` that is made from one of another element type.
    fn converted(&mut self, ty: Type) -> Value {
        let source = match self.existing(|other| other.lanes == ty.lanes && other != ty) {
            Some(source) if !self.one_in(4) => source,
            _ => {
                let other = self.type_with_lanes(ty.lanes);
                self.load_input(other)
            }
        };
        if ty.is_float || source.ty.is_float {
            return self.float_conversion(&source, ty);
        }
        let extension = self.pick(&["zext", "sext"]);
        self.resize(extension, &source, ty)
    }

    /// A value of type `ty` that has the bits of one of any other shape.
    fn reinterpreted(&mut self, ty: Type) -> Value {
        let other = self.any_type();
        let source = self.operand(other);
        self.with_bits_of(&source, ty)
    }

    fn with_bits_of(&mut self, source: &Value, ty: Type) -> Value {
        let source = self.without_nan_bits(source);
        let bits = self.cast("bitcast", &source, Type::int(source.ty.total_bits()));
        let bits = self.resize("zext", &bits, Type::int(ty.total_bits()));
        self.cast("bitcast", &bits, ty)
    }

    /// A condition that can choose between values of type `ty`.
    fn condition_for(&mut self, ty: Type) -> Value {
        let lanes = if self.one_in(5) { 0 } else { ty.lanes };
        match self.rng.u32(..8) {
            0 => self.operand(Type::int(1).with_lanes(lanes)),
            1 => {
                let (a, b, opcode) = (self.comparison(lanes), self.comparison(lanes), self.pick(&["and", "or", "xor"]));
                self.binary(opcode, &a, &b)
            }
            2 => {
                let (a, b, constant) = (self.comparison(lanes), self.comparison(lanes), self.rng.i128(0..2));
                let constant = Value::int(a.ty, constant);
                if self.rng.bool() { self.select(&a, &b, &constant) } else { self.select(&a, &constant, &b) }
            }
            _ => self.comparison(lanes),
        }
    }

    fn comparison(&mut self, lanes: u32) -> Value {
        let ty = self.type_with_lanes(lanes);
        let (a, b) = (self.operand(ty), if self.rng.bool() { self.constant(ty) } else { self.operand(ty) });
        let predicate = self.pick(if ty.is_float { floats::PREDICATES } else { integers::PREDICATES });
        let condition = self.compare(predicate, &a, &b);
        self.body.values.push((condition.clone(), true));
        condition
    }
}

fn comma_separated(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
