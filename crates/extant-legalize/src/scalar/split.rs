//! Integer expansion: operations on two or more words. The code for each is at most `n log n` in the words.

use extant_mir::{Flags, Inst, Opcode, Pred, Reg, Ty, op};
use smallvec::smallvec;

use super::values::Words;
use super::{Visit, Walk};
use crate::divide::by_constant;
use crate::lower::funnel_shift;

/// A product is written out if it has no more words than this, or if a factor has no more than half as many.
const MOST_WORDS_WITHOUT_LOOP: usize = 8;

impl Walk<'_> {
    pub(super) fn split(&mut self, inst: Inst) -> Visit {
        let opcode = self.emit[inst].opcode();
        let words = match opcode {
            op::G_AND | op::G_OR | op::G_XOR => {
                let (a, b) = self.word_pair(inst, 0);
                a.iter().zip(b).map(|(&a, b)| self.emit.binary(opcode, a, b)).collect()
            }
            op::G_SELECT => {
                let (condition, (a, b)) = (self.emit.input(inst, 0), self.word_pair(inst, 1));
                a.iter().zip(b).map(|(&a, b)| self.emit.select(condition, a, b)).collect()
            }
            op::G_FREEZE => {
                let words = self.words(self.emit.input(inst, 0)).into_iter();
                words
                    .map(|word| if self.emit.constant(word).is_some() { word } else { self.emit.unary(opcode, word) })
                    .collect()
            }
            op::G_BSWAP | op::G_BITREVERSE => self
                .words(self.emit.input(inst, 0))
                .into_iter()
                .rev()
                .map(|word| self.emit.unary(opcode, word))
                .collect(),
            op::G_ADD | op::G_SUB => {
                let (a, b) = self.word_pair(inst, 0);
                self.sum(opcode, &a, &b)
            }
            op::G_SEXT_INREG => {
                let (source, bits) = (self.emit.input(inst, 0), self.emit.inputs(inst)[1].imm() as u32);
                let mut words = self.words(source);
                self.extend_within(&mut words, bits, op::G_SEXT, self.emit.ty(source));
                words
            }
            op::G_SHL | op::G_LSHR | op::G_ASHR => self.shift(inst),
            op::G_CTLZ | op::G_CTTZ | op::G_CTPOP => self.count(inst),
            op::G_ICMP => {
                let (pred, (a, b)) = (self.emit.inputs(inst)[0].pred(), self.word_pair(inst, 1));
                smallvec![self.compare(pred, &a, &b)]
            }
            op::G_MUL => return self.multiply(inst),
            op::G_SDIV | op::G_UDIV | op::G_SREM | op::G_UREM => return self.divide(inst),
            op::G_SMULH | op::G_UMULH | op::G_SMULO | op::G_UMULO => {
                return self.widen(inst, self.emit.ty(self.emit.result(inst)));
            }
            op::G_ATOMIC_RMW | op::G_CMPXCHG => return self.ask_target_about_pair(inst),
            _ => return self.lower(inst),
        };
        self.replace_by_words(inst, &words)
    }

    /// The words of the input at `index`, and of the next.
    fn word_pair(&mut self, inst: Inst, index: usize) -> (Words, Words) {
        (self.words(self.emit.input(inst, index)), self.words(self.emit.input(inst, index + 1)))
    }

    fn is_zero(&self, word: Reg) -> bool {
        self.emit.constant(word) == Some(0)
    }

    /// `G_ADD` or `G_SUB`.
    fn sum(&mut self, opcode: Opcode, a: &[Reg], b: &[Reg]) -> Words {
        let (word, adds) = (self.types.word, opcode == op::G_ADD);
        let pair = if adds { op::G_ADD_PAIR } else { op::G_SUB_PAIR };
        if let (&[a_low, a_high], &[b_low, b_high]) = (a, b)
            && !(self.is_zero(b_low) || adds && self.is_zero(a_low))
            && self.emit.has(pair, word)
        {
            let (low, high) = (self.emit.add_reg(word), self.emit.add_reg(word));
            self.emit.emit(pair, (low, high), (a_low, a_high, b_low, b_high));
            return smallvec![low, high];
        }
        let last = a.len() - 1;
        let mut carry = self.emit.add_constant(word, 0);
        let mut words = Words::new();
        for (&a, &b) in a[..last].iter().zip(b) {
            let (partial, first_carry) = self.carrying(opcode, a, b);
            let (total, second_carry) = self.carrying(opcode, partial, carry);
            let either = self.emit.or(first_carry, second_carry);
            carry = self.emit.zext(word, either);
            words.push(total);
        }
        let partial = self.emit.binary(opcode, a[last], b[last]);
        words.push(self.emit.binary(opcode, partial, carry));
        words
    }

    /// `G_ADD` or `G_SUB` of words, and the condition that it carries.
    fn carrying(&mut self, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
        let adds = opcode == op::G_ADD;
        if self.is_zero(b) || adds && self.is_zero(a) {
            return (self.emit.binary(opcode, a, b), self.emit.add_constant(Ty::I32, 0));
        }
        if self.emit.constant(a).is_some() && self.emit.constant(b).is_some() {
            let result = self.emit.binary(opcode, a, b);
            return (result, self.emit.icmp(if adds { Pred::Ult } else { Pred::Ugt }, result, a));
        }
        self.emit.with_overflow(if adds { op::G_UADDO } else { op::G_USUBO }, a, b)
    }

    fn compare(&mut self, pred: Pred, a: &[Reg], b: &[Reg]) -> Reg {
        let is_all = |value| b.iter().all(|&word| self.emit.constant(word) == Some(value));
        let (is_zero, is_ones, top) = (is_all(0), is_all(-1), a.len() - 1);
        if top == 0
            || is_zero && matches!(pred, Pred::Slt | Pred::Sge)
            || is_ones && matches!(pred, Pred::Sgt | Pred::Sle)
        {
            return self.emit.icmp(pred, a[top], b[top]);
        }
        let unsigned = if pred.is_signed() { pred.with_other_sign() } else { pred };
        if let Some(count) = (1..=top).rev().take_while(|&index| a[index] == b[index]).last() {
            return self.compare(unsigned, &a[..count], &b[..count]);
        }
        if let (&[a_low, a_high], &[b_low, b_high]) = (a, b)
            && !(pred.is_equality() && is_zero)
            && self.emit.has(op::G_ICMP_PAIR, self.types.word)
        {
            return self.emit.value(op::G_ICMP_PAIR, Ty::I32, (pred, a_low, a_high, b_low, b_high));
        }
        if pred.is_equality() {
            let mut differences = self.emit.add_constant(self.types.word, 0);
            for (&a, &b) in a.iter().zip(b) {
                let difference = self.emit.xor(a, b);
                differences = self.emit.or(differences, difference);
            }
            return self.emit.icmp_with(pred, differences, 0);
        }
        let lowest = self.emit.icmp(unsigned, a[0], b[0]);
        (1..=top).fold(lowest, |below, index| {
            let here = self.emit.icmp(if index == top { pred } else { unsigned }, a[index], b[index]);
            let are_equal = self.emit.icmp(Pred::Eq, a[index], b[index]);
            self.emit.select(are_equal, below, here)
        })
    }

    /// Shifts by the amount modulo a word, and then moves whole words, one bit of the amount at a time.
    fn shift(&mut self, inst: Inst) -> Words {
        let (opcode, word) = (self.emit[inst].opcode(), self.types.word);
        let (mut words, amount) = (self.words(self.emit.input(inst, 0)), self.word(self.emit.input(inst, 1), 0));
        if let ([low, high], None) = (&words[..], self.emit.constant(amount))
            && let Some(shifted) = self.target.shift_pair(&mut self.emit, opcode, [*low, *high], amount)
        {
            return shifted.into_iter().collect();
        }
        let count = words.len();
        let filler =
            if opcode == op::G_ASHR { self.emit.sign_of(words[count - 1]) } else { self.emit.add_constant(word, 0) };
        // From here on, bits move towards the start of the list.
        if opcode == op::G_SHL {
            words.reverse();
        }
        let known_distance = self.emit.constant(amount).map(|amount| word.unsigned(amount) / u64::from(word.bits()));
        words.drain(..known_distance.map_or(0, |distance| distance.min(count as u64) as usize));
        let within = self.emit.binary_with(op::G_AND, amount, i64::from(word.bits()) - 1);
        for index in 0..words.len() {
            let own = words[index];
            words[index] = match words.get(index + 1) {
                Some(&next) if opcode == op::G_SHL && !self.is_zero(next) => {
                    funnel_shift(&mut self.emit, op::G_FSHL, own, next, amount)
                }
                Some(&next) if !self.is_zero(next) => funnel_shift(&mut self.emit, op::G_FSHR, next, own, amount),
                Some(_) if opcode == op::G_ASHR => self.emit.binary(op::G_LSHR, own, within),
                _ => self.emit.binary(opcode, own, within),
            };
        }
        words.resize(count, filler);
        let steps = if known_distance.is_some() { 0 } else { count.next_power_of_two().ilog2() };
        for distance in (0..steps).map(|step| 1 << step) {
            let bit = self.emit.binary_with(op::G_AND, amount, i64::from(word.bits()) * distance as i64);
            let moves = self.emit.icmp_with(Pred::Ne, bit, 0);
            for index in 0..count {
                let moved = words.get(index + distance).copied().unwrap_or(filler);
                words[index] = self.emit.select(moves, moved, words[index]);
            }
        }
        if opcode == op::G_SHL {
            words.reverse();
        }
        words
    }

    fn count(&mut self, inst: Inst) -> Words {
        let (opcode, word) = (self.emit[inst].opcode(), self.types.word);
        let mut words = self.words(self.emit.input(inst, 0));
        // From here on, the word where the count starts is the last.
        if opcode == op::G_CTTZ {
            words.reverse();
        }
        let mut total = self.emit.unary(opcode, words[0]);
        for &next in &words[1..] {
            let own = self.emit.add_reg(word);
            let counting = self.emit.emit(opcode, own, next);
            total = if opcode == op::G_CTPOP {
                self.emit.add(total, own)
            } else {
                self.emit[counting].flags = Flags::ZERO_IS_POISON;
                let beyond = self.emit.binary_with(op::G_ADD, total, word.bits().into());
                let stops_here = self.emit.icmp_with(Pred::Ne, next, 0);
                self.emit.select(stops_here, own, beyond)
            };
        }
        words.fill(self.emit.add_constant(word, 0));
        words[0] = total;
        words
    }

    fn multiply(&mut self, inst: Inst) -> Visit {
        let (a, b) = self.word_pair(inst, 0);
        let count = a.len();
        let [a_size, b_size] = [&a, &b].map(|words| words.iter().filter(|&&word| !self.is_zero(word)).count());
        if count == 2 && a_size + b_size > 2 && self.is_signed_word(&a) && self.is_signed_word(&b) {
            let words = [self.emit.mul(a[0], b[0]), self.emit.binary(op::G_SMULH, a[0], b[0])];
            return self.replace_by_words(inst, &words);
        }
        if count > MOST_WORDS_WITHOUT_LOOP && 2 * a_size.min(b_size) > MOST_WORDS_WITHOUT_LOOP {
            let product = self.multiply_by_loop(inst);
            return self.replace(inst, &[product]);
        }
        let product = if a_size <= b_size { self.long_product(&a, &b) } else { self.long_product(&b, &a) };
        self.replace_by_words(inst, &product)
    }

    /// Long multiplication, with a row for each word of `short` that is not zero.
    fn long_product(&mut self, short: &[Reg], long: &[Reg]) -> Words {
        let (zero, top) = (self.emit.add_constant(self.types.word, 0), short.len() - 1);
        let mut product: Words = smallvec![zero; short.len()];
        for (row, &factor) in short.iter().enumerate().filter(|&(_, &factor)| factor != zero) {
            let mut carry = zero;
            for (column, &other) in (row..top).zip(long) {
                // A product of words leaves room to add two more.
                let mut pair: Words =
                    smallvec![self.emit.mul(factor, other), self.emit.binary(op::G_UMULH, factor, other)];
                for addend in [product[column], carry] {
                    pair = self.sum(op::G_ADD, &pair, &[addend, zero]);
                }
                (product[column], carry) = (pair[0], pair[1]);
            }
            let (last, so_far) = (self.emit.mul(factor, long[top - row]), self.emit.add(product[top], carry));
            product[top] = self.emit.add(so_far, last);
        }
        product
    }

    /// Whether the second of two words is the sign of the first.
    fn is_signed_word(&self, words: &[Reg]) -> bool {
        if let Some(low) = self.emit.constant(words[0]) {
            return self.emit.constant(words[1]) == Some(low >> 63);
        }
        self.emit.produced_by(words[1], op::G_ASHR).is_some_and(|shift| {
            self.emit.input(shift, 0) == words[0]
                && self.emit.constant(self.emit.input(shift, 1)) == Some(i64::from(self.types.word.bits()) - 1)
        })
    }

    fn divide(&mut self, inst: Inst) -> Visit {
        if let Some(result) = by_constant(&mut self.emit, inst) {
            return self.replace(inst, &[result]);
        }
        if self.types.word_count(self.emit.ty(self.emit.result(inst))) == 2 {
            return self.ask_target_about_pair(inst);
        }
        let result = self.divide_by_loop(inst);
        self.replace(inst, &[result])
    }
}
