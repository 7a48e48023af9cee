//! Memory for code and data, in which small images share pages.
//!
//! A page of code or constants starts as writable, and is *sealed* once something is written to it. To add to a sealed
//! page, a copy is made and sealed, and the kernel swaps the two in one step. So other threads may run on in it.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::LazyLock;
use std::{io, ptr};

use super::native;

// SAFETY: it only reads.
pub static PAGE: LazyLock<usize> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize);

/// The most room of each kind that a region gets beyond what its first block needs.
const MOST_SPARE: usize = 1 << 20;

/// What memory is for. A region has the kinds in this order, so that a huge array puts nothing else out of reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code,
    ReadOnly,
    Data,
}

/// Something for each [`Kind`].
pub type ByKind<T> = [T; 3];

/// How much memory of one kind is needed.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub size: usize,
    pub align: usize,
}

/// Memory of each kind, all near each other. Its data starts as zeros.
pub type Block = ByKind<Range<usize>>;

#[derive(Default)]
pub struct Memory {
    regions: Vec<Region>,
}

struct Region {
    mapping: Range<usize>,
    /// The end of each free range, by its start.
    free: ByKind<BTreeMap<usize, usize>>,
    /// For each page of code or constants.
    is_sealed: Vec<bool>,
    blocks: usize,
}

/// Writable zeros: at `address`, in place of what is there, or anywhere if that is 0.
unsafe fn map(address: usize, length: usize) -> io::Result<usize> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | if address == 0 { 0 } else { libc::MAP_FIXED };
    // SAFETY: the caller owns what this replaces.
    mapped(unsafe { libc::mmap(address as *mut c_void, length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) })
}

fn mapped(address: *mut c_void) -> io::Result<usize> {
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address as usize) }
}

unsafe fn protect(address: usize, length: usize, access: c_int) -> io::Result<()> {
    // SAFETY: the caller owns the pages.
    let status = unsafe { libc::mprotect(address as *mut c_void, length, access) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn pages_around(bytes: &Range<usize>) -> Range<usize> {
    bytes.start - bytes.start % *PAGE..bytes.end.next_multiple_of(*PAGE)
}

impl Memory {
    /// Some code must be asked for.
    pub fn allocate(&mut self, extents: ByKind<Extent>) -> io::Result<Block> {
        if let Some(block) = self.regions.iter_mut().find_map(|region| region.take(extents)) {
            return Ok(block);
        }
        // The first region is small, for an engine that holds one module.
        let spare = ((*PAGE << (2 * self.regions.len().min(4))) - *PAGE).min(MOST_SPARE);
        let mut region = Region::new(extents, spare)?;
        let block = region.take(extents).expect("the region is made to fit");
        self.regions.push(region);
        Ok(block)
    }

    fn region_at(&self, address: usize) -> usize {
        self.regions.iter().position(|region| region.mapping.contains(&address)).expect("the block is allocated")
    }

    /// Copies `bytes` to `address`, which is in a block's memory of that kind.
    pub fn write(&mut self, kind: Kind, address: usize, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let access = libc::PROT_READ | if kind == Kind::Code { libc::PROT_EXEC } else { 0 };
        let (pages, index) = (pages_around(&(address..address + bytes.len())), self.region_at(address));
        // SAFETY: each use has room for the bytes in writable pages.
        let copy_to = |to: usize| unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), to as *mut u8, bytes.len()) };
        if kind == Kind::Data {
            copy_to(address);
            return Ok(());
        }
        let is_sealed = self.regions[index].seals(&pages);
        // SAFETY: the pages are the region's. The copy holds all that they held, so no user of them sees a change.
        unsafe {
            if is_sealed.contains(&true) {
                let (copy, length) = (map(0, pages.len())?, pages.len());
                ptr::copy_nonoverlapping(pages.start as *const u8, copy as *mut u8, length);
                copy_to(copy + (address - pages.start));
                let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
                protect(copy, length, access)
                    .and_then(|()| mapped(libc::mremap(copy as *mut c_void, length, length, flags, pages.start)))
                    .inspect_err(|_| _ = libc::munmap(copy as *mut c_void, length))?;
            } else {
                copy_to(address);
                protect(pages.start, pages.len(), access)?;
            }
        }
        is_sealed.fill(true);
        if kind == Kind::Code {
            native::clear_cache(pages);
        }
        Ok(())
    }

    /// Takes back a block that nothing uses any longer.
    pub fn release(&mut self, block: &Block) {
        let index = self.region_at(block[Kind::Code as usize].start);
        let region = &mut self.regions[index];
        region.blocks -= 1;
        if region.blocks == 0 {
            return drop(self.regions.remove(index));
        }
        for (kind, bytes) in [Kind::Code, Kind::ReadOnly, Kind::Data].into_iter().zip(block) {
            if !bytes.is_empty() {
                region.give_back(kind, bytes.clone());
            }
        }
    }
}

impl Region {
    fn new(extents: ByKind<Extent>, spare: usize) -> io::Result<Region> {
        let (mut ends, mut end) = ([0; 3], 0usize);
        for (own, Extent { size, align }) in ends.iter_mut().zip(extents) {
            let size = size.saturating_add(align.saturating_sub(*PAGE)).max(spare);
            end = end.saturating_add(size).checked_next_multiple_of(*PAGE).ok_or(io::ErrorKind::OutOfMemory)?;
            *own = end;
        }
        // SAFETY: it replaces nothing.
        let base = unsafe { map(0, end) }?;
        let free = [(0, ends[0]), (ends[0], ends[1]), (ends[1], end)].map(|(from, to)| [(base + from, base + to)].into());
        Ok(Region { mapping: base..base + end, free, is_sealed: vec![false; ends[1] / *PAGE], blocks: 0 })
    }

    fn seals(&mut self, pages: &Range<usize>) -> &mut [bool] {
        &mut self.is_sealed[(pages.start - self.mapping.start) / *PAGE..][..pages.len() / *PAGE]
    }

    fn take(&mut self, extents: ByKind<Extent>) -> Option<Block> {
        let (mut block, mut holes) = (Block::default(), Vec::new());
        for (kind, Extent { size, align }) in extents.into_iter().enumerate() {
            // What is empty still has an address in reach.
            block[kind] = self.mapping.start..self.mapping.start;
            if size > 0 {
                let fits = |&(&start, &end): &(&usize, &usize)| end.saturating_sub(start.next_multiple_of(align)) >= size;
                let (&start, &end) = self.free[kind].iter().find(fits)?;
                block[kind] = start.next_multiple_of(align)..start.next_multiple_of(align) + size;
                holes.push((kind, start, end));
            }
        }
        for (kind, start, end) in holes {
            self.free[kind].remove(&start);
            let rest = [(start, block[kind].start), (block[kind].end, end)];
            self.free[kind].extend(rest.into_iter().filter(|(start, end)| start < end));
        }
        self.blocks += 1;
        Some(block)
    }

    fn give_back(&mut self, kind: Kind, bytes: Range<usize>) {
        let free = &mut self.free[kind as usize];
        let before = free.range(..bytes.start).next_back().filter(|&(_, &end)| end == bytes.start);
        let start = before.map_or(bytes.start, |(&start, _)| start);
        let end = free.remove(&bytes.end).unwrap_or(bytes.end);
        free.insert(start, end);
        // The pages that this leaves empty go back to the kernel.
        let around = pages_around(&bytes);
        let empty = around.start.max(start.next_multiple_of(*PAGE))..around.end.min(end - end % *PAGE);
        // SAFETY: nothing uses them.
        let is_reset = !empty.is_empty() && unsafe { map(empty.start, empty.len()) }.is_ok();
        let rest = if is_reset { [bytes.start..empty.start, empty.end..bytes.end] } else { [bytes, 0..0] };
        if kind == Kind::Data {
            for part in rest.into_iter().filter(|part| !part.is_empty()) {
                // SAFETY: these bytes were the block's, and are writable.
                unsafe { ptr::write_bytes(part.start as *mut u8, 0, part.len()) };
            }
        } else if is_reset {
            self.seals(&empty).fill(false);
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and no block is left in it.
        unsafe { libc::munmap(self.mapping.start as *mut c_void, self.mapping.len()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each block keeps its own byte while others come and go around it.
    #[test]
    fn blocks_keep_their_contents_and_data_starts_as_zeros() {
        let (mut memory, mut live, mut random) = (Memory::default(), Vec::new(), fastrand::Rng::with_seed(1));
        // SAFETY: the block is live.
        let holds = |bytes: &Range<usize>, byte| bytes.clone().all(|at| unsafe { *(at as *const u8) } == byte);
        for round in 0..2000 {
            let mut extent = |least| {
                let most = random.choice([2, 300, 9000]).unwrap();
                Extent { size: random.usize(least..most), align: 1 << random.u32(..15) }
            };
            let extents = [extent(1), extent(0), extent(0)];
            let (block, byte) = (memory.allocate(extents).unwrap(), round as u8 | 1);
            assert!(holds(&block[Kind::Data as usize], 0));
            for ((kind, bytes), extent) in [Kind::Code, Kind::ReadOnly, Kind::Data].into_iter().zip(&block).zip(extents) {
                assert!(bytes.len() == extent.size && (bytes.is_empty() || bytes.start % extent.align == 0));
                memory.write(kind, bytes.start, &vec![byte; bytes.len()]).unwrap();
            }
            live.push((block, byte));
            while live.len() > 40 || round == 1999 && !live.is_empty() {
                let (block, byte) = live.swap_remove(random.usize(..live.len()));
                assert!(block.iter().all(|bytes| holds(bytes, byte)));
                memory.release(&block);
            }
        }
        assert!(memory.regions.is_empty());
    }
}
