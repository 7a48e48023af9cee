//! Code in the shapes that the compiler looks for, and in shapes that only resemble them.

use super::generator::{Generator, Type, Value, constant};

impl Generator {
    /// One in eight strays from `exact` by one.
    fn nearly(&mut self, exact: i64) -> i64 {
        exact + self.dice.pick(&[-1, 1]) * i64::from(self.chance(8))
    }

    /// An operand of `ty` that is mostly an extension of this kind and from this width.
    fn extended(&mut self, ty: Type, mut extend: &str, mut bits: u32) -> Value {
        if self.chance(6) {
            extend = self.word("sext zext");
        }
        if self.chance(6) {
            bits = self.dice.pick(&[8, 16, 32]);
        }
        let narrow = ty.with_bits(bits);
        match self.between(0, 11) {
            0 => constant(ty, self.dice.pick(&[3, 77, 127, 128, 255, 256, -5, -128, 32767, 32768, 65535])),
            1 => {
                let scalar = self.load(narrow.with_lanes(0));
                let scalar = self.resize(extend, &scalar, ty.bits);
                let first = self.emit(ty, format!("insertelement {ty} poison, {scalar}, i32 0"));
                self.shuffle(&first, &first, vec![0; ty.lanes as usize])
            }
            2 => {
                let (vector, lane) = (self.load(narrow), self.between(0, ty.lanes - 1));
                let splat = self.shuffle(&vector, &vector, vec![lane; ty.lanes as usize]);
                self.resize(extend, &splat, ty.bits)
            }
            3 => {
                let loaded = self.load(narrow);
                let frozen = self.emit(narrow, format!("freeze {loaded}"));
                let (wide, mask) = (self.resize(extend, &frozen, ty.bits), self.comparison(&frozen));
                self.emit(ty, format!("select {mask}, {wide}, {}", constant(ty, 9)))
            }
            4 => {
                let wide = self.value(ty);
                self.binary_with("and", &wide, (1 << bits) - 1)
            }
            _ => {
                let value = self.value(narrow);
                self.resize(extend, &value, ty.bits)
            }
        }
    }

    pub fn idiom(&mut self, ty: Type) -> Value {
        let wide = ty.with_bits(self.dice.pick(&[16, 32, 64]).max(ty.bits));
        let bits = self.dice.pick(&[8, wide.bits / 2, wide.bits / 2]).min(32);
        let extend = self.word("sext zext");
        let [a, b] = [(); 2].map(|()| self.extended(wide, extend, bits));
        let result = match self.between(0, 9) {
            0 | 1 => {
                let operation = self.word("add sub mul");
                self.binary(operation, &a, &b)
            }
            2 => {
                let difference = self.binary("sub", &a, &b);
                self.call(wide, "abs", &[&difference, &constant(Type::int(0, 1), 0)])
            }
            3 | 4 => self.rounded(&a, &b),
            5 => self.clamped(wide, ty.bits.min(wide.bits / 2).min(32)),
            9 => self.neighbouring_products(wide, extend, bits),
            6 => self.neighbours(wide, extend, bits),
            7 => {
                let (count, whole) = (self.between(2, 4), wide.with_bits(bits));
                let records = self.load(whole.with_lanes(count * ty.lanes));
                let [a, b] = [0, self.between(1, count - 1)]
                    .map(|field| self.shuffle(&records, &records, (0..ty.lanes).map(|lane| lane * count + field)));
                let mixed = self.binary("sub", &a, &b);
                self.resize(extend, &mixed, wide.bits)
            }
            _ => {
                let amount = self.between(0, wide.bits - 1);
                let shift = self.word("shl lshr ashr");
                self.binary_with(shift, &a, amount.into())
            }
        };
        let result = self.resize(extend, &result, ty.bits);
        if self.chance(2) {
            return result;
        }
        let (sum, operation) = (self.value(ty), self.word("add add sub"));
        self.binary(operation, &sum, &result)
    }

    /// `(a + half + b) >> n`, which is a mean if `n` is 1.
    fn rounded(&mut self, a: &Value, b: &Value) -> Value {
        let amount = self.dice.pick(&[1, 1, 1, 3, a.ty.bits / 2]).min(32);
        let half = self.nearly(1 << (amount - 1));
        let sum = match self.between(0, 2) {
            0 => self.binary("add", a, b),
            1 => {
                let sum = self.binary("add", a, b);
                self.binary_with("add", &sum, half)
            }
            _ => {
                let rounded = self.binary_with("add", a, half);
                self.binary("add", &rounded, b)
            }
        };
        let shift = self.word("lshr ashr");
        self.binary_with(shift, &sum, amount.into())
    }

    /// A `ty` within the signed or the unsigned range of `bits`.
    fn clamped(&mut self, ty: Type, bits: u32) -> Value {
        let mut value = self.value(ty);
        if self.chance(2) {
            let (shift, amount) = (self.word("lshr ashr"), self.between(1, bits + 1));
            value = self.binary_with(shift, &value, amount.into());
        }
        let (signed, unsigned) = ((1 << (bits - 1)) - 1, (1 << bits) - 1);
        let limits: [&[(&str, i64)]; 7] = [
            &[("smin", signed), ("smax", !signed)],
            &[("smax", !signed), ("smin", signed)],
            &[("smin", unsigned), ("smax", 0)],
            &[("smax", 0), ("smin", unsigned)],
            &[("smax", 0), ("umin", unsigned)],
            &[("umin", unsigned), ("smax", 0)],
            &[("umin", unsigned)],
        ];
        for &(extremum, limit) in self.dice.pick(&limits) {
            let limit = constant(ty, self.nearly(limit));
            value = self.call(ty, extremum, &[&value, &limit]);
        }
        value
    }

    fn neighbours(&mut self, ty: Type, extend: &str, bits: u32) -> Value {
        let pairs = self.value(Type::int(2 * ty.lanes, bits));
        let [even, odd] = [0, self.nearly(1) as u32].map(|first| {
            let half = self.shuffle(&pairs, &pairs, (0..ty.lanes).map(|lane| 2 * lane + first));
            self.resize(extend, &half, ty.bits)
        });
        self.binary("add", &even, &odd)
    }

    /// The sums of neighbouring products, taken apart before or after the multiplication.
    fn neighbouring_products(&mut self, ty: Type, extend: &str, bits: u32) -> Value {
        let [a, b] = [(); 2].map(|()| self.value(Type::int(2 * ty.lanes, bits)));
        let multiply = |this: &mut Generator, factors: [Value; 2]| {
            let [a, b] = factors.map(|factor| this.resize(extend, &factor, ty.bits));
            this.binary("mul", &a, &b)
        };
        let whole = self.chance(2).then(|| multiply(self, [a.clone(), b.clone()]));
        let [even, odd] = [0, self.nearly(1) as u32].map(|first| {
            let mut half = |vector: &Value| self.shuffle(vector, vector, (0..ty.lanes).map(|lane| 2 * lane + first));
            match &whole {
                Some(products) => half(products),
                None => {
                    let factors = [half(&a), half(&b)];
                    multiply(self, factors)
                }
            }
        });
        self.binary("add", &even, &odd)
    }

    /// The lanes of two to four vectors in turn.
    pub fn interleaving(&mut self, lanes: u32) -> Value {
        let (count, bits) = (self.between(2, 4), self.dice.pick(&[8, 16, 32, 64]));
        let [a, b] = [(); 2].map(|()| {
            let [low, high] = [(); 2].map(|()| self.value(Type::int(lanes, bits)));
            self.shuffle(&low, &high, 0..2 * lanes)
        });
        self.shuffle(&a, &b, (0..count * lanes).map(|place| place % count * lanes + place / count))
    }

    /// The sum of all lanes of an accumulator.
    pub fn sum(&mut self, lanes: u32) -> Value {
        let (ty, extend) = (Type::int(lanes, self.dice.pick(&[16, 32, 64])), self.word("sext zext"));
        let total = self.repeat(ty, |this, sum| {
            let bits = this.dice.pick(&[8, 8, 16]).min(ty.bits / 2);
            let [a, b] = [(); 2].map(|()| this.extended(ty, extend, bits));
            let term = match this.between(0, 4) {
                0 => a,
                1 => this.binary("mul", &a, &b),
                2 => {
                    let difference = this.binary("sub", &a, &b);
                    this.call(ty, "abs", &[&difference, &constant(Type::int(0, 1), 0)])
                }
                _ => this.idiom(ty),
            };
            this.binary("add", &sum, &term)
        });
        self.call(ty.with_lanes(0), "vector.reduce.add", &[&total])
    }
}
