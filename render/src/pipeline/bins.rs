//! Each worker's bins, and the pool that they and everything in them come from.

use crate::executor::SpinMutex;
use heapless::Vec;

use super::run::Run;
use crate::Arena;
use crate::rect::Area;

/// The pool is full. The pass ends before the run that met this, and the next one starts with it.
pub(super) struct Full;

/// The triangles of one run that touch one tile.
pub(super) struct Entry<'p> {
    pub run: &'p Run<'p>,
    /// A bit for each of the run's triangles.
    pub mask: u64,
    /// None of them has a greater fixed depth.
    pub nearest: i32,
    /// Left, top, right and bottom of the tile's pixels that they can touch.
    pub extent: [u8; 4],
    /// What the tile sorts it by, kept here so that sorting need not visit the run.
    pub key: u64,
}

/// An entry and the key that its tile sorts it by.
pub(super) type Sorted<'p> = (u64, &'p Entry<'p>);

const BLOCK_ENTRIES: usize = 5;

pub(super) struct BinBlock<'p> {
    entries: Vec<Entry<'p>, BLOCK_ENTRIES>,
    earlier: Option<&'p BinBlock<'p>>,
}

/// One worker's entries for one tile: a chain of blocks, newest first.
pub(super) type Bin<'p> = Option<&'p mut BinBlock<'p>>;

pub(super) fn entries<'p>(bin: &'p Bin<'p>) -> impl Iterator<Item = &'p Entry<'p>> {
    core::iter::successors(bin.as_deref(), |block| block.earlier).flat_map(|block| &block.entries)
}

/// The memory that all workers share. Each takes a chunk at a time.
pub(super) struct Pool<'p> {
    shared: SpinMutex<Shared<'p>>,
    chunk_bytes: usize,
}

struct Shared<'p> {
    arena: Arena<'p>,
    /// Bytes held back so that every tile can sort its entries.
    promised: usize,
}

impl<'p> Pool<'p> {
    /// What binning 64 large triangles into one tile can take, with the ends of chunks that go unused.
    pub const LEAST_BESIDES_VERTICES: usize = 8 << 10;

    pub fn new(memory: &'p mut [u8], workers: usize) -> Self {
        let chunk_bytes = (memory.len() / (64 * workers)).min(64 << 10);
        Self { shared: SpinMutex::new(Shared { arena: Arena::new(memory), promised: 0 }), chunk_bytes }
    }

    #[inline(never)]
    fn take(&self, bytes: usize, promise: usize) -> Result<Arena<'p>, Full> {
        let mut shared = self.shared.lock();
        if shared.arena.remaining() < bytes + shared.promised + promise + align_of::<Sorted<'_>>() {
            return Err(Full);
        }
        shared.promised += promise;
        shared.arena.bytes(bytes, 1).map(Arena::new).ok_or(Full)
    }

    /// Room for one tile to sort its entries in, out of what was held back.
    pub fn sorting_room(&self, entries: usize) -> Arena<'p> {
        let bytes = self.shared.lock().arena.bytes(entries * size_of::<Sorted<'_>>(), align_of::<Sorted<'_>>());
        Arena::new(bytes.expect("room was promised for every entry"))
    }
}

/// One worker's share of the pool, and its bin for each tile of the region.
pub(super) struct Bins<'a, 'p> {
    pool: &'a Pool<'p>,
    chunk: Arena<'p>,
    /// How many more blocks have their sorting room promised.
    credit: usize,
    tiles: Area,
    bins: &'p mut [Bin<'p>],
}

impl<'a, 'p> Bins<'a, 'p> {
    pub fn new(pool: &'a Pool<'p>, tiles: Area) -> Result<Self, Full> {
        let mut bins = Self { pool, chunk: Arena::default(), credit: 0, tiles, bins: &mut [] };
        bins.bins = bins.room::<Bin<'_>>(tiles.count())?.filled(tiles.count(), |_| None).ok_or(Full)?;
        Ok(bins)
    }

    /// The chunk, once it has room for so many values.
    #[inline(always)]
    fn room<T>(&mut self, count: usize) -> Result<&mut Arena<'p>, Full> {
        let bytes = count * size_of::<T>() + align_of::<T>();
        if self.chunk.remaining() < bytes {
            self.chunk = self.pool.take(bytes.max(self.pool.chunk_bytes), 0)?;
        }
        Ok(&mut self.chunk)
    }

    #[inline(always)]
    pub fn plain<T: bytemuck::Pod>(&mut self, count: usize) -> Result<&'p mut [T], Full> {
        self.room::<T>(count)?.plain(count).ok_or(Full)
    }

    #[inline(always)]
    pub fn place<T>(&mut self, value: T) -> Result<&'p mut T, Full> {
        self.room::<T>(1)?.place(value).ok_or(Full)
    }

    /// Adds an entry to the bin of the tile at a column and a row.
    #[inline(always)]
    pub fn push(&mut self, column: i32, row: i32, entry: Entry<'p>) -> Result<(), Full> {
        let index = ((row - self.tiles.top) * self.tiles.width() + column - self.tiles.left) as usize;
        match &mut self.bins[index] {
            Some(block) if !block.entries.is_full() => block.entries.push(entry).map_err(|_| Full),
            _ => self.push_in_new_block(index, entry),
        }
    }

    #[inline(always)]
    fn push_in_new_block(&mut self, index: usize, entry: Entry<'p>) -> Result<(), Full> {
        const BLOCK_PROMISE: usize = BLOCK_ENTRIES * size_of::<Sorted<'_>>();
        if self.credit == 0 {
            let blocks = self.pool.chunk_bytes / (8 * BLOCK_PROMISE) + 1;
            self.pool.take(0, blocks * BLOCK_PROMISE)?;
            self.credit = blocks;
        }
        self.credit -= 1;
        let block = self.place(BinBlock { entries: Vec::new(), earlier: None })?;
        block.entries.push(entry).map_err(|_| Full)?;
        block.earlier = self.bins[index].take().map(|earlier| &*earlier);
        self.bins[index] = Some(block);
        Ok(())
    }

    pub fn finish(&mut self) -> &'p [Bin<'p>] {
        core::mem::take::<&mut [_]>(&mut self.bins)
    }
}
