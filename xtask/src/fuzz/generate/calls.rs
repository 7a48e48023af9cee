//! Small functions that are called a few times, to be inlined or to have their effects inferred.

use std::fmt::Write;

use super::places::Place;
use super::{Generator, Type, Value};

/// How a pointer is passed.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Plain,
    ReadOnly,
    NoAlias,
    ByValue,
}

impl Passing {
    fn spelled(self, bytes: u32) -> String {
        match self {
            Passing::Plain => "ptr".into(),
            Passing::ReadOnly => format!("ptr dereferenceable({bytes})"),
            Passing::NoAlias => "ptr noalias".into(),
            Passing::ByValue => format!("ptr byval([{bytes} x i8]) align 1"),
        }
    }
}

struct Callee {
    name: String,
    result: Type,
    values: Vec<Type>,
    /// Each with the size of what it points to.
    pointers: Vec<(Passing, u32)>,
}

impl Generator {
    pub(super) fn small_calls(&mut self) {
        use Passing::*;
        let pointer =
            |_| (self.pick(&[Plain, Plain, Plain, ReadOnly, NoAlias, ByValue]), self.pick(&[4, 8, 8, 16, 24]));
        let pointers = [(); 3].map(pointer)[..self.rng.usize(..4)].to_vec();
        let callee = Callee { name: self.global_name(), result: self.any_type(), values: self.some_types(2), pointers };
        self.define_callee(&callee);
        for _ in 0..self.rng.u32(1..4) {
            self.call_small(&callee);
            self.rng.bool().then(|| self.use_places());
        }
    }

    fn define_callee(&mut self, Callee { name, result, values, pointers }: &Callee) {
        let caller = std::mem::take(&mut self.body);
        self.start_body(Some(*result));
        self.body.places.extend(caller.places.iter().filter(|place| place.is_global()).cloned());
        let mut parameters = String::new();
        for &ty in values {
            let parameter = Value { ty, name: self.fresh_name("%v") };
            write!(parameters, ", {parameter}").unwrap();
            self.body.values.push((parameter, true));
        }
        for &(passing, bytes) in pointers {
            let place = Place::whole(self.fresh_name("%v"), bytes, 1);
            write!(parameters, ", {} {}", passing.spelled(bytes), place.pointer).unwrap();
            let object = place.object.clone().filter(|_| matches!(passing, Passing::NoAlias | Passing::ByValue));
            self.body.places.push(Place { object, is_writable: passing != Passing::ReadOnly, ..place });
        }
        self.enclosed(|this| match this.rng.u32(..4) {
            0 => {}
            1 => this.store_to_place(),
            _ => {
                let steps = this.rng.u32(1..4);
                this.region(steps);
            }
        });
        let source = if self.one_in(3) { self.operand(*result) } else { self.load_from_place() };
        let returned = if source.ty == *result { source } else { self.with_bits_of(&source, *result) };
        self.line(format_args!("ret {returned}"));
        let text = std::mem::replace(&mut self.body, caller).finish();
        let linkage = self.pick(&["internal", "internal", "internal", "private", "linkonce_odr", "weak", "dso_local"]);
        let attribute = self.pick(&["", "", "inlinehint", "alwaysinline", "noinline", "noinline"]);
        let header = format!("{linkage} {result} {name}(ptr %in, ptr %out, ptr %shared{parameters}) {attribute}");
        write!(self.helpers, "\ndefine {header} {{\n{text}}}\n").unwrap();
    }

    fn call_small(&mut self, callee: &Callee) {
        let mut arguments = String::new();
        for &ty in &callee.values {
            write!(arguments, ", {}", self.operand_or_constant(ty)).unwrap();
        }
        // The objects that must have no alias are made last, so that no other argument can be one.
        let mut places = Vec::new();
        for &(passing, bytes) in &callee.pointers {
            places.push((passing != Passing::NoAlias).then(|| self.place(bytes, passing == Passing::Plain)));
        }
        for (place, &(passing, bytes)) in places.into_iter().zip(&callee.pointers) {
            let place = place.unwrap_or_else(|| self.new_object(bytes));
            write!(arguments, ", {} {}", passing.spelled(bytes), self.part_of(&place, bytes).pointer).unwrap();
        }
        let (result, mut target) = (callee.result, callee.name.clone());
        if self.one_in(8) {
            let variable = self.new_pointer_variable(&target);
            target = self.pointer(format_args!("load ptr, ptr {variable}"));
        }
        let value =
            self.define(result, format_args!("call {result} {target}(ptr %in, ptr %out, ptr %shared{arguments})"));
        self.body.values.push((value, self.rng.u32(..5) == 0));
    }

    /// `pointer`, after a call has returned it or has left it in a variable.
    pub(super) fn through_call(&mut self, pointer: &str) -> String {
        let (name, attribute) = (self.global_name(), self.pick(&["", "noinline", "noinline"]));
        let is_kept = self.rng.bool();
        let body = if is_kept { format!("store ptr %p, ptr {name}.kept\n  ret ptr null") } else { "ret ptr %p".into() };
        writeln!(self.helpers, "\n{name}.kept = internal global ptr null").unwrap();
        writeln!(self.helpers, "define internal ptr {name}(ptr %p) {attribute} {{\n  {body}\n}}").unwrap();
        let returned = self.pointer(format_args!("call ptr {name}(ptr {pointer})"));
        if is_kept { self.pointer(format_args!("load ptr, ptr {name}.kept")) } else { returned }
    }
}
