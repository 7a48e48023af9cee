//! What follows from [`Semantics`]: the facts of the result, the bits that are read, and the bits that pass through.

use extant_bits::{ALL, Facts, Op, low_bits};

use super::{Semantics, Source, Step, Term};

/// Whether the facts of its operands can change which of their bits `op` reads for the `demanded` ones.
fn leans_on_facts(op: Op, demanded: u128) -> bool {
    match op {
        Op::Add | Op::Sub => demanded & demanded.wrapping_add(1) != 0,
        Op::Mul | Op::Xor | Op::Trunc | Op::AnyExt | Op::ZExt | Op::SExt | Op::SExtInReg(_) | Op::Select => false,
        _ => demanded != 0,
    }
}

impl Semantics {
    /// The facts of the first result's whole register. `input` gives those of an input's whole register, or `None` if
    /// they are not there yet.
    pub fn forward(&mut self, input: impl FnMut(usize) -> Option<Facts>) -> Option<Facts> {
        self.find_facts(self.steps.len(), input)?;
        Some(self.result.map_or(Facts::unknown(self.word), |term| self.facts[term.0 as usize]))
    }

    /// Finds the facts of the first `count` terms.
    fn find_facts(&mut self, count: usize, mut input: impl FnMut(usize) -> Option<Facts>) -> Option<()> {
        self.facts.clear();
        for &Step { source, width } in &self.steps[..count] {
            let facts = match source {
                Source::Input(index) => input(index as usize)?.trunc(width),
                Source::Constant(value) => Facts::constant(width, value as u128),
                Source::Unknown => Facts::unknown(width),
                Source::Apply(op, count, terms) => op.forward(width, &self.facts_of(terms)[..count as usize]),
            };
            self.facts.push(facts);
        }
        Some(())
    }

    /// The facts of the two sides, if it compares. `input` is as for [`Semantics::forward`].
    pub fn compared_facts(&mut self, input: impl FnMut(usize) -> Option<Facts>) -> Option<[Facts; 2]> {
        let (a, b) = self.compared?;
        self.forward(input)?;
        Some([a, b].map(|term| self.facts[term.0 as usize]))
    }

    fn facts_of(&self, terms: [Term; 3]) -> [Facts; 3] {
        terms.map(|term| self.facts[term.0 as usize])
    }

    /// Calls `read` with the index of each input and bits of it that matter, if `demanded` bits of the first result
    /// do, and the flags too if `flags_are_used`. It relies on constants only.
    pub fn backward(&mut self, demanded: u128, flags_are_used: bool, mut read: impl FnMut(usize, u128)) {
        let unknown = Facts::unknown(self.word);
        self.facts.clear();
        let mut demands = [0; Semantics::MAX_TERMS];
        let reads_all = flags_are_used || (self.result.is_none() && demanded != 0);
        if let Some(result) = self.result {
            demands[result.0 as usize] = demanded;
        }
        let mut mentioned = 0u128;
        for term in (0..self.steps.len()).rev() {
            let Step { source, width } = self.steps[term];
            let demand =
                low_bits(width) & if reads_all || self.observed >> term & 1 != 0 { ALL } else { demands[term] };
            match source {
                Source::Input(index) => {
                    mentioned |= 1 << index;
                    read(index as usize, demand);
                }
                Source::Apply(op, count, terms) => {
                    if self.facts.is_empty() && leans_on_facts(op, demand) {
                        self.find_facts(term, |_| Some(unknown));
                    }
                    let operands = match self.facts.is_empty() {
                        true => terms.map(|term| Facts::unknown(self.width(term))),
                        false => self.facts_of(terms),
                    };
                    let operands = &operands[..count as usize];
                    for (index, operand) in terms[..count as usize].iter().enumerate() {
                        demands[operand.0 as usize] |= op.demanded(width, demand, index, operands);
                    }
                }
                Source::Constant(_) | Source::Unknown => {}
            }
        }
        (0..self.input_count)
            .filter(|&index| mentioned.unbounded_shr(index as u32) & 1 == 0)
            .for_each(|index| read(index, ALL));
    }

    /// If the instruction does nothing but extend or mask one input, the index of that input.
    pub fn extended_input(&self) -> Option<usize> {
        let mut term = self.result.filter(|_| self.observed == 0)?;
        loop {
            match self.steps[term.0 as usize].source {
                Source::Input(index) => return Some(index as usize),
                Source::Apply(Op::ZExt | Op::SExt | Op::AnyExt | Op::Trunc | Op::SExtInReg(_), _, [a, ..]) => term = a,
                Source::Apply(Op::And, _, [a, mask, _]) if self.as_constant(mask).is_some() => term = a,
                _ => return None,
            }
        }
    }

    fn as_constant(&self, term: Term) -> Option<u128> {
        if let Source::Constant(value) = self.steps[term.0 as usize].source { Some(value as u128) } else { None }
    }

    /// For an instruction with an [`extended_input`](Semantics::extended_input) that has `facts`, the bits of the
    /// result for which the input's would do.
    pub fn unchanged_bits(&self, facts: Facts) -> u128 {
        self.result.map_or(0, |result| self.unchanged_in(result, facts)) & low_bits(self.word)
    }

    fn unchanged_in(&self, term: Term, input: Facts) -> u128 {
        let Step { source, width } = self.steps[term.0 as usize];
        let Source::Apply(op, _, [operand, mask, _]) = source else { return low_bits(width) };
        let unchanged = self.unchanged_in(operand, input);
        let from = if let Op::SExtInReg(from) = op { from } else { self.width(operand) };
        let added = low_bits(width) & !low_bits(from);
        let (kept, right_anyway) = match op {
            Op::And => {
                let mask = self.as_constant(mask).unwrap_or(0);
                (mask, !mask & input.zeros())
            }
            Op::ZExt => (ALL, added & input.zeros()),
            Op::AnyExt => (ALL, added),
            Op::SExt | Op::SExtInReg(_) => {
                let is_extended = unchanged >> (from - 1) & 1 != 0 && input.trunc(width).is_sign_extended(from);
                (!added, if is_extended { added } else { 0 })
            }
            _ => (ALL, 0),
        };
        ((unchanged & kept) | right_anyway) & low_bits(width)
    }
}
