//! Keeps the chunks' meshes in a fixed amount of memory.
//!
//! Meshes are appended to a log. When it is full, those that matter least are evicted and the rest move together.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;

use crate::grid::{CHUNK, HEIGHT, WIDTH};

pub(crate) const CHUNKS: usize = ((WIDTH / CHUNK).pow(2) * (HEIGHT / CHUNK)) as usize;
/// A record in the log starts with its chunk's slot and its own length.
const HEADER: usize = 2;

/// What is known of one chunk's mesh.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    /// The chunk that was meshed. Chunks a whole world apart share blocks and a slot, but not positions.
    chunk: [i32; 3],
    /// The length of the record, kept after eviction; zero if the chunk has changed since.
    words: u32,
    /// Where the mesh starts in the log, just after its header; zero if it is not there.
    start: u32,
}

/// Counts since the world was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshStats {
    /// Chunks meshed.
    pub built: u64,
    /// Meshes dropped for lack of room.
    pub evicted: u64,
    /// Times that meshes moved. Between two such times, a mesh's address identifies its contents.
    pub compactions: u64,
}

pub(crate) struct Pool<'m> {
    entries: &'m mut [Entry; CHUNKS],
    log: &'m mut [u32],
    end: usize,
    pub stats: MeshStats,
}

fn slot(chunk: IVec3) -> usize {
    let across = WIDTH / CHUNK;
    ((chunk.y * across + (chunk.z & (across - 1))) * across + (chunk.x & (across - 1))) as usize
}

impl<'m> Pool<'m> {
    pub fn new(entries: &'m mut [Entry; CHUNKS], log: &'m mut [u32]) -> Self {
        entries.fill(Entry::zeroed());
        Self { entries, log, end: 0, stats: MeshStats::default() }
    }

    pub fn capacity(&self) -> usize {
        self.log.len()
    }

    /// The room that `chunk` takes, or zero if that is not known.
    pub fn words_needed(&self, chunk: IVec3) -> usize {
        self.entry(chunk).map_or(0, |entry| entry.words as usize)
    }

    pub fn get(&self, chunk: IVec3) -> Option<&[u32]> {
        let entry = self.entry(chunk).filter(|entry| entry.start != 0)?;
        Some(&self.log[entry.start as usize..][..entry.words as usize - HEADER])
    }

    /// Forgets the mesh of a chunk that has changed.
    pub fn invalidate(&mut self, chunk: IVec3) {
        self.entries[slot(chunk)] = Entry::zeroed();
    }

    /// Stores a mesh, if need be at the cost of chunks that `rank` higher. Failing that, only notes its size.
    pub fn insert(&mut self, chunk: IVec3, mesh: &[u32], rank: &dyn Fn(IVec3) -> u32) {
        let words = HEADER + mesh.len();
        self.stats.built += 1;
        self.entries[slot(chunk)] = Entry { chunk: chunk.to_array(), words: words as u32, start: 0 };
        if self.end + words > self.capacity() {
            self.evict(words, rank(chunk), rank);
            self.compact();
        }
        if let Some(record) = self.log.get_mut(self.end..self.end + words) {
            record[..HEADER].copy_from_slice(&[slot(chunk) as u32, words as u32]);
            record[HEADER..].copy_from_slice(mesh);
            self.entries[slot(chunk)].start = (self.end + HEADER) as u32;
            self.end += words;
        }
    }

    fn entry(&self, chunk: IVec3) -> Option<&Entry> {
        Some(&self.entries[slot(chunk)]).filter(|entry| entry.chunk == chunk.to_array())
    }

    /// Evicts chunks that rank above `limit`, the highest first, until `words` are free. Those that rank `u32::MAX`
    /// are out of sight and all go, which makes the next compaction a long way off.
    fn evict(&mut self, words: usize, limit: u32, rank: &dyn Fn(IVec3) -> u32) {
        let is_stored = |entry: &&mut Entry| entry.start != 0;
        let mut used: usize = self.entries.iter_mut().filter(is_stored).map(|entry| entry.words as usize).sum();
        loop {
            let ranked = self.entries.iter_mut().filter(is_stored).map(|entry| (rank(entry.chunk.into()), entry));
            let Some((highest, entry)) = ranked.max_by_key(|(rank, _)| *rank) else { return };
            if highest <= limit || highest != u32::MAX && used + words <= self.log.len() {
                return;
            }
            entry.start = 0;
            used -= entry.words as usize;
            self.stats.evicted += 1;
        }
    }

    fn compact(&mut self) {
        let (mut from, mut to) = (0, 0);
        while from < self.end {
            let (entry, words) = (&mut self.entries[self.log[from] as usize], self.log[from + 1] as usize);
            if entry.start as usize == from + HEADER {
                self.log.copy_within(from..from + words, to);
                entry.start = (to + HEADER) as u32;
                to += words;
            }
            from += words;
        }
        self.end = to;
        self.stats.compactions += 1;
    }
}
