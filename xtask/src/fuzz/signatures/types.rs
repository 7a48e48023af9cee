//! Random C types, of the kinds that calling conventions tell apart.

use std::fmt::Write;

use fastrand::Rng;

use crate::tools::Target;

const INTEGERS: &[(&str, u32)] = &[
    ("_Bool", 1),
    ("char", 8),
    ("signed char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long", 32),
    ("long long", 64),
];
const FLOATS: &[&str] = &["float", "float", "float", "double", "double", "double", "long double", "_Float16"];
const LANES: &[(&str, u32)] = &[("char", 1), ("short", 2), ("int", 4), ("long long", 8), ("float", 4), ("double", 8)];

/// How a scalar is filled and noted.
#[derive(Clone)]
pub enum Leaf {
    Flag,
    Number,
    /// As the bytes of this type.
    Bytes(String),
}

#[derive(Clone)]
pub struct Type {
    pub name: String,
    /// The scalars that hold its value, each as the text before and after a variable's name, such as `.m1[2]`.
    pub leaves: Vec<(&'static str, String, Leaf)>,
}

impl Type {
    fn scalar(name: &str, leaf: Leaf) -> Type {
        Type { name: name.into(), leaves: vec![("", String::new(), leaf)] }
    }

    fn opaque(name: &str) -> Type {
        Type::scalar(name, Leaf::Bytes(name.into()))
    }

    pub fn integer(name: &str) -> Type {
        Type::scalar(name, if name == "_Bool" { Leaf::Flag } else { Leaf::Number })
    }

    /// Whether it is passed as another type where a prototype has `...`.
    pub fn is_promoted(&self) -> bool {
        matches!(&*self.name, "float" | "_Float16")
            || INTEGERS.iter().any(|&(name, bits)| name == self.name && bits < 32)
    }
}

pub struct Types<'a> {
    pub rng: &'a mut Rng,
    pub target: &'a Target,
    /// What the names of new types begin with.
    pub prefix: String,
    /// The definitions of those types.
    pub text: String,
}

impl Types<'_> {
    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// A type with aggregates nested up to `depth` deep.
    pub fn any(&mut self, depth: u32) -> Type {
        match self.rng.u32(..if depth == 0 { 12 } else { 24 }) {
            0..=4 => Type::integer(self.pick(INTEGERS).0),
            5 if self.target.name != "armv7" && self.rng.bool() => Type::opaque("__int128"),
            5 => Type::opaque("__typeof__(void *)"),
            6..=11 => self.float_or_vector(),
            12..=15 => {
                let member = self.float_or_vector();
                self.aggregate(depth, Some(&member))
            }
            _ => self.aggregate(depth, None),
        }
    }

    pub fn float_or_vector(&mut self) -> Type {
        let float = self.pick(FLOATS);
        match self.rng.u32(..8) {
            0 | 1 => {
                let ((lane, least), size) = (self.pick(LANES), self.pick(&[2, 4, 8, 8, 8, 16, 16, 16, 16, 32]));
                Type::opaque(&format!("VECTOR({lane}, {})", size.max(least)))
            }
            2 => {
                let part = if self.one_in(8) { self.pick(&["char", "int", "long long"]) } else { float };
                let leaves = ["__real__ ", "__imag__ "].map(|half| (half, String::new(), Leaf::Bytes(part.into())));
                Type { name: format!("_Complex {part}"), leaves: leaves.into() }
            }
            _ => Type::opaque(float),
        }
    }

    /// A structure or a union, which is homogeneous if `only` gives the type of its scalars.
    fn aggregate(&mut self, depth: u32, only: Option<&Type>) -> Type {
        let (is_union, count) = (self.one_in(6), self.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5]));
        let (mut members, mut leaves) = (String::new(), Vec::new());
        for index in 0..count {
            let (declaration, inner) = self.member(&format!("m{index}"), depth, only);
            write!(members, " {declaration};").unwrap();
            if is_union && inner.len() >= leaves.len() {
                leaves = inner;
            } else if !is_union {
                leaves.extend(inner);
            }
        }
        let attribute = match self.rng.u32(..12) {
            0 => " __attribute__((packed))".into(),
            1 => format!(" __attribute__((aligned({})))", self.pick(&[8, 16, 16, 32, 64])),
            _ => String::new(),
        };
        let name = format!("{} {}_{}", if is_union { "union" } else { "struct" }, self.prefix, self.text.len());
        writeln!(self.text, "{name} {{{members} }}{attribute};").unwrap();
        Type { name, leaves }
    }

    fn member(&mut self, name: &str, depth: u32, only: Option<&Type>) -> (String, Vec<(&'static str, String, Leaf)>) {
        if self.one_in(if only.is_some() { 30 } else { 6 }) {
            // On RISC-V, clang's IR accesses the whole base type of a field beside a float, even past the structure's end.
            let (base, bits) = self.pick(if self.target.name == "riscv64" { &INTEGERS[1..4] } else { &INTEGERS[1..] });
            return match self.rng.u32(..=bits) {
                width if width == 0 || only.is_some() => (format!("{base} : 0"), Vec::new()),
                width => (format!("{base} {name} : {width}"), vec![("", format!(".{name}"), Leaf::Number)]),
            };
        }
        let ty = match only {
            Some(_) if depth > 1 && self.one_in(5) => self.aggregate(depth - 1, only),
            Some(ty) => ty.clone(),
            None if self.one_in(4) => self.any(depth - 1),
            None => self.any(0),
        };
        let longest = if ty.leaves.len() == 1 && self.one_in(6) { 40 } else { 3 };
        let length = (self.one_in(5) && ty.leaves.len() < 6).then(|| self.rng.u32(1..=longest));
        let indices = length.map_or(vec![String::new()], |length| (0..length).map(|at| format!("[{at}]")).collect());
        let leaves = indices.iter().flat_map(|index| {
            ty.leaves.iter().map(move |(before, path, leaf)| (*before, format!(".{name}{index}{path}"), leaf.clone()))
        });
        let brackets = length.map_or(String::new(), |length| format!("[{length}]"));
        let alignment = if self.one_in(16) { " __attribute__((aligned(16)))" } else { "" };
        (format!("{} {name}{brackets}{alignment}", ty.name), leaves.collect())
    }
}
