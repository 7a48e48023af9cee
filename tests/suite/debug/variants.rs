// It needs no library, so that rustc can compile it for any target.
#![feature(auto_traits, lang_items, no_core)]
#![allow(internal_features, dead_code)]
#![no_core]
#![no_main]

#[lang = "pointee_sized"]
trait PointeeSized {}
#[lang = "meta_sized"]
trait MetaSized: PointeeSized {}
#[lang = "sized"]
trait Sized: MetaSized {}
#[lang = "copy"]
trait Copy {}
impl Copy for i32 {}
#[lang = "freeze"]
unsafe auto trait Freeze {}

enum Shape {
    Empty,
    Circle(u8),
    Box { width: i32, height: i32 },
}

enum Maybe<T> {
    Nothing,
    Just(T),
}

#[unsafe(no_mangle)]
fn stop() {}

fn width(shape: &Shape, _spare: Maybe<&Shape>) -> i32 {
    stop();
    match *shape {
        Shape::Box { width, .. } => width,
        _ => 1,
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let shape = Shape::Box { width: 0, height: 9 };
    width(&shape, Maybe::Nothing)
}
