//! Operations across the lanes of vectors.

use super::{Generator, Type, Value, comma_separated};

impl Generator {
    /// An operation on vectors of the elements of `ty`.
    pub(super) fn vector_operation(&mut self, ty: Type) -> Value {
        let (element, lanes) = (ty.with_lanes(0), self.lane_counts[self.rng.usize(1..self.lane_counts.len())]);
        let a = self.operand(ty.with_lanes(lanes));
        match self.rng.u32(..12) {
            0 | 1 => {
                let index = self.lane_index(lanes);
                self.define(element, format_args!("extractelement {a}, {index}"))
            }
            2 | 3 => {
                let (scalar, index) = (self.operand_or_constant(element), self.lane_index(lanes));
                self.define(a.ty, format_args!("insertelement {a}, {scalar}, {index}"))
            }
            4 => {
                let scalar = self.operand(element);
                let first = self.define(a.ty, format_args!("insertelement {} poison, {scalar}, i64 0", a.ty));
                self.shuffle(&first, &Value { ty: a.ty, name: "poison".into() }, &vec![0; lanes as usize])
            }
            5 | 6 if !ty.is_float => self.reduce(&a),
            7 => {
                let mask = self.comparison(lanes);
                if self.rng.bool() { self.reduce(&mask) } else { self.cast("bitcast", &mask, Type::int(lanes)) }
            }
            _ => {
                let (b, count) = (self.operand_or_constant(a.ty), if ty.lanes == 0 { lanes } else { ty.lanes });
                let mask = self.shuffle_mask(lanes, count);
                self.shuffle(&a, &b, &mask)
            }
        }
    }

    fn lane_index(&mut self, lanes: u32) -> Value {
        if !self.one_in(4) {
            return Value::int(Type::int(64), self.rng.u32(..lanes).into());
        }
        let bits = self.pick(&[8, 32, 64]);
        let index = self.operand(Type::int(bits));
        self.binary_with("urem", &index, lanes.into())
    }

    fn reduce(&mut self, vector: &Value) -> Value {
        let name = self.pick(&["add", "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]);
        let element = vector.ty.with_lanes(0);
        self.define(element, format_args!("call {element} @llvm.vector.reduce.{name}.{}({vector})", vector.ty.suffix()))
    }

    /// `count` indices into two vectors of `lanes`, most often in a pattern that hardware has.
    fn shuffle_mask(&mut self, lanes: u32, count: u32) -> Vec<u32> {
        let (pattern, start, odd) = (self.rng.u32(..10), self.rng.u32(..lanes), self.rng.u32(..2));
        let index = |lane: u32| match pattern {
            0 => start,
            1 => start + lane,
            2 => odd * (lanes / 2) + lane,
            3 => count - 1 - lane,
            4 => lane ^ (1 << (start % 3)),
            5 => odd + lane * (2 + start % 3),
            6 => odd * (lanes / 2) + lane / 2 + lane % 2 * lanes,
            7 => (lane & !1) + odd + lane % 2 * lanes,
            8 => lane + self.rng.u32(..2) * lanes,
            _ => self.rng.u32(..),
        };
        (0..count).map(index).map(|index| index % (2 * lanes)).collect()
    }

    fn shuffle(&mut self, a: &Value, b: &Value, mask: &[u32]) -> Value {
        let (count, indices) = (mask.len() as u32, comma_separated(mask.iter().map(|index| format!("i32 {index}"))));
        self.define(a.ty.with_lanes(count), format_args!("shufflevector {a}, {b}, <{count} x i32> <{indices}>"))
    }
}
