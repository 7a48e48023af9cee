//! The answers to whether one function refines another, and how values are written in them.

use std::fmt;
use std::slice::Iter;
use std::time::Duration;

use extant_ir::{Type, View};

/// The outcome of [`check_refinement`](crate::check_refinement).
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The new function refines the old.
    Proved,
    /// It does on each execution that stays within [`Limits::bound`]. Nothing is known of the others.
    Bounded,
    /// It does not.
    Refuted(Counterexample),
    /// Neither is known, for this reason.
    Undecided(String),
}

/// Arguments on which the new function does what the old cannot. Values are written as in LLVM's text.
#[derive(Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// The name and the value of each argument.
    pub arguments: Vec<(String, String)>,
    /// What the old function gets from memory and from its callees.
    pub steps: Vec<String>,
    /// What the old function may do.
    pub before: String,
    /// What the new function does.
    pub after: String,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.arguments.iter().try_for_each(|(name, value)| writeln!(f, "  %{name} = {value}"))?;
        self.steps.iter().try_for_each(|step| writeln!(f, "  {step}"))?;
        write!(f, "  before: {}\n  after:  {}", self.before, self.after)
    }
}

/// How hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time that the solver may take for one pair of functions.
    pub time: Duration,
    /// How often a block may run again in one call, and a call recur.
    pub bound: u32,
}

impl Limits {
    pub(crate) fn out_of_time(self) -> Verdict {
        Verdict::Undecided(format!("the solver found no answer in {:?}", self.time))
    }
}

/// Reads the arguments from the poison and the bits of each lane.
pub(crate) fn write_arguments(view: View, lanes: &mut Iter<[String; 2]>) -> Vec<(String, String)> {
    let mut numbers = 0..;
    let argument = |param| {
        let name = match view.name(param) {
            [] => numbers.next().unwrap_or(0).to_string(),
            name => name.escape_ascii().to_string(),
        };
        (name, write_value(view, view[param].ty, lanes))
    };
    view.params().map(argument).collect()
}

/// Reads a counterexample from whether the new function is undefined, the arguments, the old result, and the new one twice.
pub(crate) fn counterexample(view: View, values: &[String]) -> Counterexample {
    let mut lanes = values[1..].as_chunks().0.iter();
    let arguments = write_arguments(view, &mut lanes);
    let [before, after, again] = [(); 3].map(|()| write_value(view, view.signature().result, &mut lanes));
    let after = match values[0].as_str() {
        "1" => "undefined behaviour".to_owned(),
        _ if after != again => format!("undef, read as {after} and then as {again}"),
        _ => after,
    };
    Counterexample { arguments, steps: Vec::new(), before, after }
}

fn write_value(view: View, ty: Type, lanes: &mut Iter<[String; 2]>) -> String {
    if ty.is_scalar() {
        let name = ty
            .int_bits()
            .map(|width| format!("i{width}"))
            .or(ty.float_kind().map(|kind| format!("{kind} with the bits")));
        return format!("{} {}", name.as_deref().unwrap_or("ptr"), lanes.next().map(number).unwrap_or_default());
    }
    let members = (0..view.member_count(ty)).filter_map(|index| view.member_type(ty, index));
    let members = members.map(|member| write_value(view, member, lanes)).collect::<Vec<_>>().join(", ");
    match view.lanes(ty) {
        Some(_) => format!("<{members}>"),
        None if ty == Type::VOID => "void".to_owned(),
        None => format!("{{ {members} }}"),
    }
}

/// A lane as LLVM would write it: poison, a truth value, signed decimal, or hexadecimal if it is very wide.
pub(crate) fn number([poison, bits]: &[String; 2]) -> String {
    match u128::from_str_radix(bits, 2) {
        _ if poison == "1" => "poison".to_owned(),
        Ok(value) if bits.len() == 1 => (value == 1).to_string(),
        Ok(value) if bits.len() <= 128 => extant_bits::signed(bits.len() as u32, value).to_string(),
        _ => {
            let digit = |nibble: &[u8]| format!("{:X}", nibble.iter().fold(0, |value, bit| value << 1 | (bit - b'0')));
            ["u0x".to_owned()].into_iter().chain(bits.as_bytes().rchunks(4).rev().map(digit)).collect()
        }
    }
}
