//! The pages that modules live in. None is ever writable and executable at once.
//!
//! A page goes one way: it is free and zero, then [`Writable`], then [`Sealed`], and then free again. Pages come from
//! *regions* of address space with an area for each segment. So a module's code is near its data, and neighbouring
//! modules share a mapping, of which a process may have only some 65,000.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::{io, ptr, slice};

use libc::{PROT_EXEC, PROT_READ, PROT_WRITE, c_int};
use mir_target::emit::image::{Extent, Segment};

use super::cache;

/// The size of an area, unless the module that a region is made for needs more.
const AREA_BYTES: usize = 32 << 20;
/// So much is asked of the kernel at once for the code of small modules, as a fault for each page takes twice as long.
const POPULATED_BYTES: usize = 64 << 10;

fn checked(status: c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn at<T>(address: usize) -> *mut T {
    ptr::with_exposed_provenance_mut(address)
}

/// The free pages of an area: the end of each run, by its start. No two runs touch.
#[derive(Default)]
struct FreeRuns(BTreeMap<usize, usize>);

impl FreeRuns {
    fn take(&mut self, bytes: usize, align: usize) -> Option<Range<usize>> {
        let (&start, &end) = self.0.iter().find(|&(&start, &end)| start.next_multiple_of(align) + bytes <= end)?;
        let first = start.next_multiple_of(align);
        self.0.remove(&start);
        self.0.extend([(start, first), (first + bytes, end)].into_iter().filter(|(start, end)| start < end));
        Some(first..first + bytes)
    }

    fn give_back(&mut self, Range { mut start, end }: Range<usize>) {
        if let Some((&before, _)) = self.0.range(..start).next_back().filter(|&(_, &its_end)| its_end == start) {
            start = before;
        }
        let end = self.0.remove(&end).unwrap_or(end);
        self.0.insert(start, end);
    }
}

/// One mapping, which lasts as long as a block is in it.
struct Region {
    whole: Range<usize>,
    free: Mutex<[FreeRuns; 3]>,
}

impl Region {
    fn new(area_bytes: [usize; 3]) -> io::Result<Self> {
        let bytes = area_bytes.iter().sum();
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping at an address of the kernel's choice touches nothing that exists.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes, PROT_READ | PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.expose_provenance();
        let mut end = start;
        let free = area_bytes.map(|bytes| {
            end += bytes;
            FreeRuns([(end - bytes, end)].into())
        });
        Ok(Self { whole: start..end, free: Mutex::new(free) })
    }

    fn free(&self) -> MutexGuard<'_, [FreeRuns; 3]> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `extents` are whole pages.
    fn take(self: &Arc<Self>, extents: [Extent; 3]) -> Option<Block> {
        // If a later segment does not fit, dropping the block gives the earlier ones back.
        let mut block =
            Block { region: self.clone(), ranges: Segment::ALL.map(|_| self.whole.start..self.whole.start) };
        for (area, extent) in extents.into_iter().enumerate().filter(|(_, extent)| extent.bytes != 0) {
            let range = self.free()[area].take(extent.bytes as usize, extent.align as usize);
            block.ranges[area] = range?;
        }
        block.populate_ahead();
        Some(block)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: the mapping is this region's, and no block is left in it.
        unsafe { libc::munmap(at(self.whole.start), self.whole.len()) };
    }
}

/// The pages of each segment, which nothing else uses.
struct Block {
    region: Arc<Region>,
    ranges: [Range<usize>; 3],
}

impl Block {
    fn starts(&self) -> [u64; 3] {
        self.ranges.each_ref().map(|range| range.start as u64)
    }

    /// Has the kernel supply the pages that this block and the next ones will write, if its code is the first of them.
    fn populate_ahead(&self) {
        let code = &self.ranges[Segment::Code as usize];
        if (1..POPULATED_BYTES).contains(&code.len())
            && (code.start - self.region.whole.start).is_multiple_of(POPULATED_BYTES)
        {
            // SAFETY: the range is in the region, as its other areas follow. The call changes no byte and no
            // protection, and where it fails the pages come one by one.
            unsafe { libc::madvise(at(code.start), POPULATED_BYTES, libc::MADV_POPULATE_WRITE) };
        }
    }

    /// It takes `&mut self`, so no slice of the pages is alive.
    fn protect(&mut self, segment: Segment, protection: c_int) -> io::Result<()> {
        let range = &self.ranges[segment as usize];
        // SAFETY: the pages are this block's.
        if range.is_empty() {
            Ok(())
        } else {
            checked(unsafe { libc::mprotect(at(range.start), range.len(), protection) })
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        for segment in Segment::ALL {
            let range = self.ranges[segment as usize].clone();
            // SAFETY: the pages are this block's, and nothing borrows them any more.
            let zero = |()| checked(unsafe { libc::madvise(at(range.start), range.len(), libc::MADV_DONTNEED) });
            // Pages that cannot be made writable and zero are not used again.
            if !range.is_empty() && self.protect(segment, PROT_READ | PROT_WRITE).and_then(zero).is_ok() {
                self.region.free()[segment as usize].give_back(range);
            }
        }
    }
}

/// The segments of a module while it is linked. They start as zeros.
pub(crate) struct Writable(Block);

impl Writable {
    pub(crate) fn starts(&self) -> [u64; 3] {
        self.0.starts()
    }

    /// There is none if all segments are empty.
    pub(crate) fn first_address(&self) -> Option<u64> {
        self.0.ranges.iter().find(|range| !range.is_empty()).map(|range| range.start as u64)
    }

    pub(crate) fn segments(&mut self) -> [&mut [u8]; 3] {
        // SAFETY: the ranges are mapped, writable and disjoint, and only this block gives access to them.
        self.0.ranges.each_ref().map(|range| unsafe { slice::from_raw_parts_mut(at(range.start), range.len()) })
    }

    /// Ends the writing. When it returns, every core can run the code.
    pub(crate) fn seal(mut self) -> io::Result<Sealed> {
        self.0.protect(Segment::Constants, PROT_READ)?;
        self.0.protect(Segment::Code, PROT_READ | PROT_EXEC)?;
        let sealed = Sealed(self.0);
        cache::make_fetchable(sealed.code());
        Ok(sealed)
    }
}

/// The segments of a module that can run.
pub(crate) struct Sealed(Block);

impl Sealed {
    pub(crate) fn starts(&self) -> [u64; 3] {
        self.0.starts()
    }

    pub(crate) fn code(&self) -> &[u8] {
        let range = &self.0.ranges[Segment::Code as usize];
        // SAFETY: the pages are readable, and cannot be written while the block lives.
        unsafe { slice::from_raw_parts(at(range.start), range.len()) }
    }

    /// The segment of variables, for a block whose code only ever reads whole words of it.
    pub(crate) fn words(&self) -> &[AtomicU64] {
        let range = &self.0.ranges[Segment::Variables as usize];
        // SAFETY: the pages are aligned and writable while the block lives, and atomics may be shared.
        unsafe { slice::from_raw_parts(at(range.start), range.len() / size_of::<AtomicU64>()) }
    }
}

/// The regions of one JIT.
#[derive(Default)]
pub(crate) struct Memory {
    /// It is kept while empty, so that adding and freeing one module does not map a region each time.
    newest: Option<Arc<Region>>,
    older: Vec<Weak<Region>>,
}

impl Memory {
    pub(crate) fn allocate(&mut self, extents: [Extent; 3]) -> io::Result<Writable> {
        // SAFETY: the call only reads a number.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let extents = extents
            .map(|Extent { bytes, align }| Extent { bytes: bytes.next_multiple_of(page), align: align.max(page) });
        let mut regions = self.newest.clone().into_iter().chain(self.older.iter().filter_map(Weak::upgrade));
        if let Some(block) = regions.find_map(|region| region.take(extents)) {
            return Ok(Writable(block));
        }
        let region =
            Arc::new(Region::new(extents.map(|extent| AREA_BYTES.max((extent.bytes + extent.align) as usize)))?);
        let block = region.take(extents).expect("the region was made for it");
        self.older.retain(|region| region.strong_count() != 0);
        self.older.extend(self.newest.replace(region).as_ref().map(Arc::downgrade));
        Ok(Writable(block))
    }
}

#[cfg(test)]
mod tests {
    use super::FreeRuns;

    #[test]
    fn freed_runs_join_their_neighbours() {
        let mut free = FreeRuns([(1, 16)].into());
        let taken = [(4, 4), (2, 1), (4, 1)].map(|(bytes, align)| free.take(bytes, align).unwrap());
        assert_eq!(taken, [4..8, 1..3, 8..12]);
        assert_eq!(free.take(5, 1), None);
        taken.into_iter().for_each(|range| free.give_back(range));
        assert_eq!(free.0, [(1, 16)].into());
    }
}
