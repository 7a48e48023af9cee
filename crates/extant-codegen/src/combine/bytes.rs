//! Load and store combining: an integer that is read or written byte by byte, in either order, becomes one access.

use extant_mir::{Access, Flags, Function, Inst, Properties, Reg, Ty, op};
use smallvec::SmallVec;

use super::memory::{Base, split_address};
use super::rewriter::Rewriter;

/// How many instructions the accesses to one integer, and all that joins or parts its bytes, may take.
const WINDOW: usize = 48;

/// For each byte of a value from the lowest, the offset that it was loaded from; none if it is zero.
type Layout = [Option<i64>; 8];

/// The loads that a value is made of.
#[derive(Default)]
struct Sources {
    base: Option<Base>,
    loads: SmallVec<[Inst; 8]>,
    steps: usize,
}

impl Sources {
    fn input(&mut self, function: &Function, inst: Inst, index: usize) -> Option<Layout> {
        let reg = function.input(inst, index);
        self.steps += 1;
        self.trace(function, function.producer(reg).filter(|_| function.use_count(reg) == 1 && self.steps < WINDOW)?)
    }

    fn trace(&mut self, function: &Function, inst: Inst) -> Option<Layout> {
        let mut layout = match function[inst].opcode() {
            op::G_OR => {
                let (b, mut a) = (self.input(function, inst, 1)?, self.input(function, inst, 0)?);
                let are_apart = a.iter_mut().zip(b).all(|(a, b)| b.is_none_or(|b| a.replace(b).is_none()));
                are_apart.then_some(a)?
            }
            op::G_SHL => {
                let bytes = whole_bytes(function, inst)?;
                let inner = self.input(function, inst, 0)?;
                std::array::from_fn(|byte| inner[byte.checked_sub(bytes)?])
            }
            op::G_ZEXT | op::G_TRUNC | op::G_BSWAP => self.input(function, inst, 0)?,
            op::G_LOAD | op::G_ZEXTLOAD => self.load(function, inst)?,
            _ => return None,
        };
        let ty = function.ty(function.result(inst));
        if !ty.is_scalar_int() || ty.bits() > 64 || !ty.bits().is_multiple_of(8) {
            return None;
        }
        let (own, beyond) = layout.split_at_mut(ty.bytes() as usize);
        beyond.fill(None);
        if function[inst].opcode() == op::G_BSWAP {
            own.reverse();
        }
        Some(layout)
    }

    fn load(&mut self, function: &Function, load: Inst) -> Option<Layout> {
        let ((base, offset), bytes) = (split_address(function, function.input(load, 0)), function[load].access.bytes);
        let is_whole = function[load].opcode() == op::G_ZEXTLOAD || function.ty(function.result(load)).bytes() == bytes;
        self.loads.push(load);
        (is_whole && *self.base.get_or_insert(base) == base)
            .then(|| std::array::from_fn(|byte| (byte < bytes as usize).then(|| offset.wrapping_add(byte as i64))))
    }
}

/// The amount of `shift`, if it is a constant number of bytes.
fn whole_bytes(function: &Function, shift: Inst) -> Option<usize> {
    let bits = function.constant(function.input(shift, 1))?;
    (bits % 8 == 0 && (0..64).contains(&bits)).then_some(bits as usize / 8)
}

/// If `offsets` are those of the bytes of an integer, from its lowest: the least of them, and whether they descend.
fn order_of(offsets: &[i64]) -> Option<(i64, bool)> {
    let steps_by = |step: i64| offsets.windows(2).all(|pair| pair[0].checked_add(step) == Some(pair[1]));
    match offsets.len() {
        2 | 4 | 8 if steps_by(1) => Some((offsets[0], false)),
        2 | 4 | 8 if steps_by(-1) => Some((offsets[offsets.len() - 1], true)),
        _ => None,
    }
}

/// A store of some bytes of an integer.
#[derive(Clone, Copy)]
struct Piece {
    store: Inst,
    source: Reg,
    /// The lowest byte of the source that it stores.
    byte: usize,
    bytes: usize,
    base: Base,
    offset: i64,
}

impl Piece {
    fn of(function: &Function, store: Inst) -> Option<Piece> {
        let data = &function[store];
        if data.opcode() != op::G_STORE || !matches!(data.access.bytes, 1 | 2 | 4) || !data.access.is_simple() {
            return None;
        }
        let bytes = data.access.bytes as usize;
        let value = Some(function.input(store, 0)).filter(|&value| function.ty(value) == Ty::int(8 * bytes as u32))?;
        let wide = function.input(function.produced_by(value, op::G_TRUNC)?, 0);
        let shifted = function
            .produced_by(wide, op::G_LSHR)
            .and_then(|shift| Some((function.input(shift, 0), whole_bytes(function, shift)?)));
        let ((source, byte), (base, offset)) =
            (shifted.unwrap_or((wide, 0)), split_address(function, function.input(store, 1)));
        (8 * (byte + bytes) as u32 <= function.ty(source).bits()).then_some(Piece {
            store,
            source,
            byte,
            bytes,
            base,
            offset,
        })
    }

    /// The other pieces of the same integer, for as long as `step` leads to no other access.
    fn companions(self, function: &Function, step: fn(&Function, Inst) -> Option<Inst>) -> impl Iterator<Item = Piece> {
        let nearby = std::iter::successors(step(function, self.store), move |&inst| step(function, inst)).take(WINDOW);
        nearby
            .filter(|&inst| function[inst].has(Properties::LOADS | Properties::STORES | Properties::EFFECTS))
            .map_while(move |inst| {
                Piece::of(function, inst).filter(|other| (other.source, other.base) == (self.source, self.base))
            })
    }
}

impl Rewriter<'_> {
    /// One access of `bytes` where `model` accesses its first, if the target can do that quickly.
    fn whole_access(&self, model: Inst, bytes: usize) -> Option<Access> {
        let align_log2 = self.function[model].access.align_log2;
        let is_quick = u32::from(align_log2) >= bytes.ilog2() || self.costs.has_fast_misaligned_access();
        is_quick.then_some(Access::plain(bytes as u32, align_log2))
    }

    fn in_order(&mut self, inst: Inst, value: Reg, is_reversed: bool) -> Reg {
        if is_reversed { self.build(inst, op::G_BSWAP, self.function.ty(value), value, Flags::empty()) } else { value }
    }

    pub(super) fn gather_bytes(&mut self, or: Inst) -> Option<()> {
        let (function, mut sources) = (&*self.function, Sources::default());
        let layout = sources.trace(function, or)?;
        let offsets: SmallVec<[i64; 8]> = layout.iter().map_while(|&offset| offset).collect();
        let (start, is_reversed) = order_of(&offsets)?;
        let first = *sources.loads.iter().find(|&&load| split_address(function, function.input(load, 0)).1 == start)?;
        if layout[offsets.len()..].iter().any(Option::is_some) || !self.can_wait_for(&sources.loads, or, WINDOW) {
            return None;
        }
        let (access, address) = (self.whole_access(first, offsets.len())?, function.input(first, 0));
        let ty = function.ty(function.result(or));
        let loaded = self.function.before(or).load(op::G_LOAD, Ty::int(8 * access.bytes), address, access);
        let number = self.in_order(or, loaded, is_reversed);
        let extended = self.resize(or, op::G_ZEXT, ty, number, Flags::empty());
        self.because(|| "its bytes are loaded at once".to_owned());
        self.replace(or, extended);
        Some(())
    }

    pub(super) fn scatter_bytes(&mut self, store: Inst) -> Option<()> {
        let function = &*self.function;
        let last =
            Piece::of(function, store).filter(|last| last.companions(function, Function::next).next().is_none())?;
        let mut pieces: SmallVec<[Piece; 8]> = last.companions(function, Function::previous).chain([last]).collect();
        pieces.sort_unstable_by_key(|piece| piece.byte);
        let offsets_of = |piece: &Piece| piece.offset..piece.offset.saturating_add(piece.bytes as i64);
        let offsets: SmallVec<[i64; 8]> = pieces.iter().flat_map(offsets_of).collect();
        let are_adjacent =
            pieces.len() > 1 && pieces.windows(2).all(|pair| pair[0].byte + pair[0].bytes == pair[1].byte);
        let (start, is_reversed) = order_of(&offsets).filter(|_| are_adjacent)?;
        let first = pieces.iter().find(|piece| piece.offset == start)?.store;
        let (access, address) = (self.whole_access(first, offsets.len())?, function.input(first, 1));
        let lowered = self.function.before(store).binary_with(op::G_LSHR, last.source, 8 * pieces[0].byte as i64);
        let number = self.resize(store, op::G_ZEXT, Ty::int(8 * access.bytes), lowered, Flags::empty());
        let ordered = self.in_order(store, number, is_reversed);
        let old: SmallVec<[Reg; 16]> = pieces.iter().flat_map(|piece| self.function.input_regs(piece.store)).collect();
        self.function.set_inputs(store, &[ordered.into(), address.into()]);
        self.function[store].access = access;
        pieces.iter().filter(|piece| piece.store != store).for_each(|piece| self.function.erase(piece.store));
        old.into_iter().for_each(|reg| self.function.erase_if_unused(reg));
        Some(())
    }
}
