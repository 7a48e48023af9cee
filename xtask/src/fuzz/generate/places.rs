//! Small objects on the stack and in variables, pointers that may alias them, and accesses of mixed types and copies.

use std::fmt::Write;

use super::{Generator, Type, Value, comma_separated};

/// The widths of the fields of some structures. None has padding on any target.
const LAYOUTS: &[&[u32]] = &[
    &[8, 8],
    &[16, 8, 8],
    &[32, 16, 8, 8],
    &[32, 32, 32],
    &[64, 64],
    &[64, 32, 16, 16],
    &[16, 16, 32, 64, 64, 64],
    &[8, 8, 16, 32, 32, 32, 64, 32, 32],
];
/// The size of the largest of them.
const MOST_BYTES: u32 = 32;

/// Some bytes that all have a value.
#[derive(Clone)]
pub(super) struct Place {
    pub pointer: String,
    pub bytes: u32,
    pub align: u32,
    pub is_writable: bool,
    /// What it lies in, if that is known.
    pub object: Option<String>,
    /// Whether it must be given a `lifetime.end`.
    pub has_lifetime: bool,
}

impl Place {
    /// All of an object.
    pub fn whole(pointer: String, bytes: u32, align: u32) -> Place {
        Place { object: Some(pointer.clone()), pointer, bytes, align, is_writable: true, has_lifetime: false }
    }

    /// Whether it is a variable of the module, which any function can name.
    pub fn is_global(&self) -> bool {
        self.pointer.starts_with('@')
    }

    fn reached_by(&self, pointer: String) -> Place {
        Place { pointer, has_lifetime: false, ..self.clone() }
    }

    /// As an argument.
    fn aligned(&self) -> String {
        format!("ptr align {} {}", self.align, self.pointer)
    }
}

fn size_of(layout: &[u32]) -> u32 {
    layout.iter().sum::<u32>() / 8
}

fn structure(layout: &[u32]) -> String {
    format!("{{{}}}", comma_separated(layout.iter().map(|&bits| Type::int(bits))))
}

impl Generator {
    pub(super) fn use_places(&mut self) {
        for _ in 0..self.rng.u32(1..5) {
            match self.rng.u32(..17) {
                0..=3 => {
                    let value = self.load_from_place();
                    self.offer(value);
                }
                4..=7 => self.store_to_place(),
                8 | 9 => self.update_place(),
                10..=12 => {
                    let to = self.place(1, true);
                    let bytes = if self.rng.bool() { to.bytes } else { self.rng.u32(1..=to.bytes) };
                    let (to, from) = (self.part_of(&to, bytes), self.place(bytes, false));
                    self.overwrite(&to, &from);
                }
                13 => self.copy_structure(),
                14 => self.copy_twice(),
                _ => {
                    let alias = self.alias();
                    self.body.places.push(alias);
                }
            }
        }
    }

    /// A place of at least `bytes`. Most often it has been used before.
    pub(super) fn place(&mut self, bytes: u32, is_written: bool) -> Place {
        let fits = |place: &&Place| place.bytes >= bytes && (place.is_writable || !is_written);
        let known: Vec<Place> = self.body.places.iter().filter(fits).cloned().collect();
        if !known.is_empty() && !self.one_in(2 + 2 * known.len() as u32) {
            return self.pick(&known[known.len().saturating_sub(4)..]);
        }
        let place = match self.rng.u32(..8) {
            0 => self.new_global(bytes, is_written),
            1..=3 => self.window(is_written),
            _ => return self.new_object(bytes),
        };
        self.body.places.push(place.clone());
        place
    }

    fn layout_of_at_least(&mut self, bytes: u32) -> &'static [u32] {
        self.pick(&LAYOUTS[LAYOUTS.partition_point(|layout| size_of(layout) < bytes)..])
    }

    /// A part of one of the buffers, which others overlap.
    fn window(&mut self, is_written: bool) -> Place {
        let buffer = self.pick(&["%shared", "%scratch", "%in"][..if is_written { 2 } else { 3 }]);
        let offset = 128 + 8 * self.rng.u32(..4);
        let (pointer, is_writable) = (self.address(buffer, offset), buffer != "%in");
        let object = Some(if is_writable { "%shared" } else { buffer }.into());
        Place { is_writable, object, ..Place::whole(pointer, MOST_BYTES, 8) }
    }

    fn new_global(&mut self, bytes: u32, is_written: bool) -> Place {
        let (layout, name) = (self.layout_of_at_least(bytes), self.global_name());
        let fields = comma_separated(layout.iter().map(|&bits| self.constant(Type::int(bits))));
        writeln!(self.helpers, "\n{name} = internal global {} {{{fields}}}, align 8", structure(layout)).unwrap();
        Place { is_writable: is_written || self.rng.bool(), ..Place::whole(name, size_of(layout), 8) }
    }

    /// A stack object that nothing else points to yet.
    pub(super) fn new_object(&mut self, bytes: u32) -> Place {
        let (layout, name, align) =
            (self.layout_of_at_least(bytes), self.fresh_name("%object"), self.pick(&[1, 4, 8, 8]));
        writeln!(self.body.opening, "  {name} = alloca {}, align {align}", structure(layout)).unwrap();
        let place = Place { has_lifetime: self.rng.bool(), ..Place::whole(name, size_of(layout), align) };
        if place.has_lifetime {
            self.line(format_args!("call void @llvm.lifetime.start.p0(ptr {})", place.pointer));
        }
        if self.one_in(3) {
            for (index, &bits) in layout.iter().enumerate() {
                let (ty, pointer) = (structure(layout), &place.pointer);
                let field =
                    self.pointer(format_args!("getelementptr inbounds {ty}, ptr {pointer}, i32 0, i32 {index}"));
                self.store_something(Type::int(bits), &field, align.min(bits / 8));
            }
        } else {
            let earlier = self.body.places.iter().rfind(|other| other.bytes >= place.bytes).cloned();
            let source = earlier.unwrap_or_else(|| self.window(false));
            self.overwrite(&place, &source);
        }
        self.body.places.push(place.clone());
        place
    }

    /// Some `bytes` of `place`, most often at a multiple of that.
    pub(super) fn part_of(&mut self, place: &Place, bytes: u32) -> Place {
        let step = if self.one_in(6) { 1 } else { 1 << bytes.trailing_zeros() };
        let offset = self.rng.u32(..=place.bytes - bytes).min(self.rng.u32(..=place.bytes)) / step * step;
        let pointer = if offset == 0 { place.pointer.clone() } else { self.address(&place.pointer, offset) };
        Place { bytes, align: 1 << (place.align | offset).trailing_zeros(), ..place.reached_by(pointer) }
    }

    /// A type, and a part of a place that is as large.
    fn field(&mut self, is_written: bool) -> (Type, Place) {
        let (place, any) = (self.place(1, is_written), self.any_type().in_memory());
        let usual = Type::int(self.pick(&[8, 16, 32, 32, 64]).min(8 << place.bytes.ilog2()));
        let ty = if any.total_bits() / 8 <= place.bytes && self.one_in(3) { any } else { usual };
        (ty, self.part_of(&place, ty.total_bits() / 8))
    }

    pub(super) fn load_from_place(&mut self) -> Value {
        let (ty, Place { pointer, align, .. }) = self.field(false);
        self.define(ty, format_args!("load {ty}, ptr {pointer}, align {align}"))
    }

    pub(super) fn store_to_place(&mut self) {
        let (ty, field) = self.field(true);
        self.store_something(ty, &field.pointer, field.align);
    }

    /// Reads a field, may access something else, and writes the field back, perhaps as it was.
    fn update_place(&mut self) {
        let (ty, Place { pointer, align, .. }) = self.field(true);
        let old = self.define(ty, format_args!("load {ty}, ptr {pointer}, align {align}"));
        self.one_in(3).then(|| self.store_to_place());
        let new = if ty.is_float || self.one_in(4) { old } else { self.binary_with("add", &old, 3) };
        self.line(format_args!("store {new}, ptr {pointer}, align {align}"));
    }

    /// Sets all of `to`, or copies a part of `from` there.
    fn overwrite(&mut self, to: &Place, from: &Place) {
        let are_apart = to.object.as_ref().zip(from.object.as_ref()).is_some_and(|(a, b)| a != b);
        let (name, source) = match self.rng.u32(..8) {
            0 | 1 => ("memset.p0", self.operand_or_constant(Type::int(8)).to_string()),
            2.. if are_apart && !self.one_in(6) => ("memcpy.p0.p0", self.part_of(from, to.bytes).aligned()),
            _ => ("memmove.p0.p0", self.part_of(from, to.bytes).aligned()),
        };
        self.line(format_args!("call void @llvm.{name}.i64({}, {source}, i64 {}, i1 false)", to.aligned(), to.bytes));
    }

    /// Loads a structure as one value, and stores it elsewhere with one field changed.
    fn copy_structure(&mut self) {
        let layout = self.pick(&LAYOUTS[..6]);
        let (ty, index) = (structure(layout), self.rng.usize(..layout.len()));
        let [from, to] = [false, true].map(|is_written| {
            let place = self.place(size_of(layout), is_written);
            self.part_of(&place, size_of(layout))
        });
        let whole = self.pointer(format_args!("load {ty}, ptr {}, align {}", from.pointer, from.align));
        let old = self.define(Type::int(layout[index]), format_args!("extractvalue {ty} {whole}, {index}"));
        let new = self.operand_or_constant(old.ty);
        let changed = self.pointer(format_args!("insertvalue {ty} {whole}, {new}, {index}"));
        self.line(format_args!("store {ty} {changed}, ptr {}, align {}", to.pointer, to.align));
        self.offer(old);
    }

    /// Copies through a temporary that is too large to become values, while the original may change.
    fn copy_twice(&mut self) {
        let [first, second] = [(); 2].map(|()| self.fresh_name("%object"));
        writeln!(self.body.opening, "  {first} = alloca [64 x i8]\n  {second} = alloca [64 x i8]").unwrap();
        let original = self.window(true);
        self.copy_bytes(&first, &original.pointer, 64);
        self.body.places.push(original);
        self.rng.bool().then(|| self.store_to_place());
        self.copy_bytes(&second, &first, 64);
        let index = self.bounded(Type::int(64), 0, 3);
        let address = self.pointer(format_args!("getelementptr inbounds i64, ptr {second}, {index}"));
        let element = self.define(index.ty, format_args!("load i64, ptr {address}, align 1"));
        self.offer(element);
    }

    fn copy_bytes(&mut self, to: &str, from: &str, bytes: u32) {
        self.line(format_args!("call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 {bytes}, i1 false)"));
    }

    /// Another way to reach some place.
    fn alias(&mut self) -> Place {
        let place = self.place(8, false);
        let pointer = &place.pointer;
        match self.rng.u32(..8) {
            0..=2 => self.either(&place),
            3 => {
                let (index, align) = (self.bounded(Type::int(32), 0, 1), place.align.min(4));
                let moved = self.pointer(format_args!("getelementptr inbounds i32, ptr {pointer}, {index}"));
                Place { bytes: place.bytes - 4, align, ..place.reached_by(moved) }
            }
            4 => {
                let number = self.define(Type::int(64), format_args!("ptrtoint ptr {pointer} to i64"));
                let number = if self.rng.bool() { self.hidden(&number) } else { number };
                place.reached_by(self.pointer(format_args!("inttoptr {number} to ptr")))
            }
            5 => {
                let [first, second] = [(); 2].map(|()| self.new_variable(Type::int(128)));
                let bytes = self.pick(&[8, 16]);
                self.line(format_args!("store ptr {pointer}, ptr {first}"));
                self.copy_bytes(&second, &first, bytes);
                place.reached_by(self.pointer(format_args!("load ptr, ptr {second}")))
            }
            _ => place.reached_by(self.through_call(pointer)),
        }
    }

    /// `a` or another place, by a `select` or a phi.
    fn either(&mut self, a: &Place) -> Place {
        let (b, condition) = (self.place(4, false), self.condition_for(Type::int(1)));
        let pointer = if self.rng.bool() {
            self.pointer(format_args!("select {condition}, ptr {}, ptr {}", a.pointer, b.pointer))
        } else {
            let variable = self.new_pointer_variable(&b.pointer);
            self.if_else(&condition, false, |this, _| {
                this.line(format_args!("store ptr {}, ptr {variable}", a.pointer));
                this.rng.bool().then(|| this.store_to_place());
            });
            self.pointer(format_args!("load ptr, ptr {variable}"))
        };
        let (bytes, align) = (a.bytes.min(b.bytes), a.align.min(b.align));
        Place { is_writable: a.is_writable && b.is_writable, object: None, ..Place::whole(pointer, bytes, align) }
    }

    /// The address of a new local variable that is given `initial` here.
    pub(super) fn new_pointer_variable(&mut self, initial: &str) -> String {
        let name = self.fresh_name("%local");
        writeln!(self.body.opening, "  {name} = alloca ptr").unwrap();
        self.line(format_args!("store ptr {initial}, ptr {name}"));
        name
    }

    /// Forgets the places from the one numbered `first` on. Some objects among them are copied to the output.
    pub(super) fn close_places(&mut self, first: usize) {
        for place in self.body.places.split_off(first).into_iter().rev() {
            if place.object.as_ref() == Some(&place.pointer) && self.rng.bool() {
                let to = self.output_address(place.bytes);
                self.copy_bytes(&to, &place.pointer, place.bytes);
            }
            if place.has_lifetime {
                self.line(format_args!("call void @llvm.lifetime.end.p0(ptr {})", place.pointer));
            }
        }
    }
}
