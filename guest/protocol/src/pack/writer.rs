//! Writes a pack into lent words.

use bytemuck::{Pod, Zeroable};
use smalti_render::{MeshSource, TextureSource};

use super::{Error, Extent, Header, MAGIC, Pack, Span, Tables, VERSION};

/// Builds a pack with no heap: first the data, each piece giving its [`Span`], then the tables that use the spans.
///
/// ```
/// use smalti_protocol::pack::{Extent, Material, NONE, Node, Primitive, Span, Tables, Writer};
/// use smalti_render::{MeshSource, glam::Affine3A};
///
/// let mut words = [0; 4096];
/// let mut writer = Writer::new(&mut words);
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// let mesh = writer.mesh(&MeshSource { positions: &positions, ..MeshSource::default() })?;
/// let tables = Tables {
///     nodes: &[Node::new(NONE, Affine3A::IDENTITY, Span { start: 0, len: 1 })],
///     primitives: &[Primitive::rigid(mesh, 0)],
///     materials: &[Material::default()],
///     ..Tables::default()
/// };
/// let pack = writer.finish(&tables, Extent::default())?;
/// assert_eq!(pack.mesh(mesh)?.primitive_count(), 1);
/// # Ok::<(), smalti_protocol::pack::Error>(())
/// ```
pub struct Writer<'a> {
    words: &'a mut [u32],
    used: usize,
}

impl<'a> Writer<'a> {
    /// Starts a pack at the beginning of `words`.
    pub fn new(words: &'a mut [u32]) -> Self {
        let reach = words.len().min(u32::MAX as usize);
        Self { words: &mut words[..reach], used: Header::WORDS as usize }
    }

    /// Adds plain values, such as keyframes, a name's bytes or the words of a mesh that was prepared elsewhere.
    pub fn data<T: Pod>(&mut self, values: &[T]) -> Result<Span, Error> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let len = bytes.len().div_ceil(4);
        let (data, padding) = bytemuck::cast_slice_mut(self.room(len)?).split_at_mut(bytes.len());
        data.copy_from_slice(bytes);
        padding.fill(0);
        Ok(self.keep(len))
    }

    /// Prepares a mesh in place. The words that are still free serve as its scratch memory.
    pub fn mesh(&mut self, source: &MeshSource) -> Result<Span, Error> {
        let most = source.words_needed();
        let (out, scratch) = self.room(most + source.scratch_needed())?.split_at_mut(most);
        let len = source.prepare(out, scratch)?.words().len();
        Ok(self.keep(len))
    }

    /// Prepares a texture in place.
    pub fn texture(&mut self, source: &TextureSource) -> Result<Span, Error> {
        let len = source.prepare(self.room(source.words_needed())?)?.words().len();
        Ok(self.keep(len))
    }

    /// Adds the tables and opens the finished pack, which is a prefix of the lent words.
    ///
    /// Without a measured `extent`, a scene is framed by the boxes of its meshes, which may be larger.
    pub fn finish(mut self, tables: &Tables, extent: Extent) -> Result<Pack<'a>, Error> {
        self.close(tables, extent)?;
        Pack::open(self.words)
    }

    /// Opens the pack as it would be with these tables, so that it can be measured, and then goes on without them.
    pub fn draft(&mut self, tables: &Tables) -> Result<Pack<'_>, Error> {
        let used = self.used;
        let closed = self.close(tables, Extent::default());
        self.used = used;
        closed.and_then(|()| Pack::open(self.words))
    }

    fn close(&mut self, tables: &Tables, extent: Extent) -> Result<(), Error> {
        let mut header = Header {
            magic: MAGIC,
            version: VERSION,
            extent,
            nodes: self.data(tables.nodes)?,
            primitives: self.data(tables.primitives)?,
            materials: self.data(tables.materials)?,
            textures: self.data(tables.textures)?,
            cameras: self.data(tables.cameras)?,
            joints: self.data(tables.joints)?,
            targets: self.data(tables.targets)?,
            animations: self.data(tables.animations)?,
            tracks: self.data(tables.tracks)?,
            ..Header::zeroed()
        };
        header.length = self.used as u32;
        self.words[..Header::WORDS as usize].copy_from_slice(bytemuck::cast_slice(&[header]));
        Ok(())
    }

    /// The next `len` free words. They start at a multiple of eight bytes, as textures are read two words at a time.
    fn room(&mut self, len: usize) -> Result<&mut [u32], Error> {
        if let Some(padding) = self.words.get_mut(self.used).filter(|_| self.used % 2 == 1) {
            *padding = 0;
            self.used += 1;
        }
        let end = self.used.saturating_add(len);
        let full = Error::Full { needed: (end as u64).saturating_mul(4), capacity: size_of_val(self.words) as u64 };
        self.words.get_mut(self.used..end).ok_or(full)
    }

    fn keep(&mut self, len: usize) -> Span {
        let span = Span { start: self.used as u32, len: len as u32 };
        self.used += len;
        span
    }
}
