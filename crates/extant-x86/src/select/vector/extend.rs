//! Extensions of lanes.

use extant_mir::op::*;
use extant_mir::{Opcode, Reg, VectorMatch};

use super::{Sse, lanes_of};
use crate::Features;
use crate::table::*;

/// The lanes that a chain of extensions starts from.
#[derive(Clone, Copy)]
struct Source {
    vector: Reg,
    first_lane: u32,
    /// The one extension that does what the chain does.
    opcode: Opcode,
}

impl Sse<'_, '_> {
    /// The register that `half` lies in, and the instruction that interleaves its lanes with others.
    fn place_of(&self, half: Reg) -> (Reg, Opcode) {
        self.through(half, G_HIGH_HALF).map_or((half, PUNPCKL), |whole| (whole, PUNPCKH))
    }

    /// `half`, with lanes twice as wide.
    pub(super) fn extend(&mut self, opcode: Opcode, half: Reg) -> Reg {
        let (ty, (whole, interleave)) = (self.ty(half), self.place_of(half));
        let bits = ty.bits();
        if let Some(lanes) = self.constant_lanes(half) {
            let extended = |lane| if opcode == G_SEXT { ty.signed(lane) } else { ty.unsigned(lane) as i64 };
            return self.constant_of(2 * bits, lanes.into_iter().map(extended));
        }
        if self.has(Features::AVX)
            && let Some(moved) = self.extend_by_move(opcode, half)
        {
            return moved;
        }
        if opcode == G_ZEXT
            && let Some(words) = self.build_extended(half)
        {
            return words;
        }
        match opcode {
            G_ZEXT | G_SEXT if interleave == PUNPCKL && self.has(Features::SSE41) => {
                self.by_lane(if opcode == G_SEXT { PMOVSX } else { PMOVZX }, bits, whole)
            }
            G_ZEXT => self.with_repeated(interleave, bits, whole, 0),
            G_SEXT if self.facts(whole).signed_width() > 1 => self.extend_sign(bits, whole, interleave),
            _ if bits == 32 => self.pshufd(whole, if interleave == PUNPCKL { [0, 0, 1, 1] } else { [2, 2, 3, 3] }),
            _ => self.by_lane(interleave, bits, (whole, whole)),
        }
    }

    fn source_of(&self, opcode: Opcode, half: Reg) -> Source {
        const LONGEST_SEARCH: usize = 8;
        let earlier = |&source: &Source| {
            let inst = self.producer(source.vector)?;
            let (first_lane, opcode) = match self[inst].opcode() {
                G_LOW_HALF => (source.first_lane, source.opcode),
                G_HIGH_HALF => (source.first_lane + self.ty(source.vector).lanes(), source.opcode),
                G_ZEXT => (source.first_lane, G_ZEXT),
                G_SEXT if source.opcode != G_ZEXT => (source.first_lane, G_SEXT),
                _ => return None,
            };
            Some(Source { vector: self.input(inst, 0), first_lane, opcode })
        };
        let start = Source { vector: half, first_lane: 0, opcode };
        std::iter::successors(Some(start), earlier).take(LONGEST_SEARCH).last().unwrap_or(start)
    }

    /// One move does a whole chain of extensions, and can read memory. None if interleaving is as good.
    fn extend_by_move(&mut self, opcode: Opcode, half: Reg) -> Option<Reg> {
        let Source { vector, first_lane, opcode } = self.source_of(opcode, half);
        let (ty, from) = (self.ty(half), self.ty(vector).bits());
        let moves = if opcode == G_SEXT { [PMOVSX, PMOVSX4, PMOVSX8] } else { [PMOVZX, PMOVZX4, PMOVZX8] };
        let instruction = moves[(ty.bits() / from).ilog2() as usize];
        let (offset, bytes) = (first_lane * from / 8, ty.lanes() * from / 8);
        let from_memory = (in_memory(sized(instruction, self.is_wide)), lanes_of(from));
        if let Some(loaded) = self.load_part(from_memory, self.holder(vector), offset, bytes) {
            return Some(loaded);
        }
        if !self.is_wide && first_lane > 0 && from == ty.bits() {
            return None;
        }
        let (near, offset) = self.half_with(vector, 8, offset);
        let first =
            if offset == 0 { near } else { self.at_width(false, |v| v.whole(PSRLDQ, (near, i64::from(offset)))) };
        Some(self.by_lane(instruction, from, first))
    }

    fn extend_sign(&mut self, bits: u32, whole: Reg, interleave: Opcode) -> Reg {
        if bits == 32 {
            let signs = self.signs(32, whole);
            return self.by_lane(interleave, 32, (whole, signs));
        }
        // Two extensions need only the last shift.
        let inner = self
            .through(self.through(whole, G_LOW_HALF).unwrap_or(whole), G_SEXT)
            .filter(|_| !self.has(Features::SSE41));
        let (whole, from) = inner.map_or((whole, bits), |bytes| {
            let (bytes, interleave) = self.place_of(bytes);
            (self.by_lane(interleave, bits / 2, (bytes, bytes)), bits / 2)
        });
        // What is shifted out could be anything, but any other register would make this wait for its last writer.
        let doubled = self.by_lane(interleave, bits, (whole, whole));
        self.by_lane(PSRA_IMM, 2 * bits, (doubled, i64::from(2 * bits - from)))
    }
}
