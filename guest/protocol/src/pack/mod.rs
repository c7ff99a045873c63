//! The scene pack: a whole scene as one flat run of little-endian 32-bit words, used where it lies.
//!
//! A [`Header`] names tables of fixed-size records. Records point at further words (prepared meshes and textures,
//! keyframes, names) with [`Span`]s. [`Pack::open`] checks all of it once, and [`Writer`] makes one without a heap.

mod records;
mod validate;
mod writer;

use bytemuck::Pod;
use smalti_render::{Mesh, Texture};

pub use records::*;
pub use writer::Writer;

/// The first four bytes of a pack.
pub const MAGIC: [u8; 4] = *b"SMPK";

/// The format version that [`Writer`] writes, and the newest that [`Pack::open`] reads.
pub const VERSION: u32 = 1;

/// Why a pack could not be opened or written.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The words do not start with [`MAGIC`].
    #[error("not a Smalti scene pack")]
    NotAPack,
    /// The pack is of a format that this release does not know.
    #[error("the pack has format version {0}, and this release reads up to version {VERSION}")]
    Version(u32),
    /// The end of the pack is missing.
    #[error("the pack is cut short: it has {present} of its {expected} bytes")]
    Truncated {
        /// How many bytes are there.
        present: u64,
        /// How many the header announces.
        expected: u64,
    },
    /// A record contradicts the rest of the pack.
    #[error("the pack is damaged: {table} {index} has a bad {field}")]
    Damaged {
        /// The kind of record.
        table: &'static str,
        /// Its number in its table.
        index: usize,
        /// What is wrong with it.
        field: &'static str,
    },
    /// The words lent to a [`Writer`] ran out.
    #[error("the pack needs at least {needed} bytes, and there is room for {capacity}")]
    Full {
        /// Bytes needed so far.
        needed: u64,
        /// Bytes lent.
        capacity: u64,
    },
    /// The renderer refused a mesh or texture given to a [`Writer`].
    #[error(transparent)]
    Render(#[from] smalti_render::Error),
}

/// The records of a pack. Indices in one table refer to the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tables<'a> {
    /// The hierarchy, depth first, which is also the drawing order.
    pub nodes: &'a [Node],
    /// What nodes draw.
    pub primitives: &'a [Primitive],
    /// How primitives look.
    pub materials: &'a [Material],
    /// Where each prepared texture lies.
    pub textures: &'a [Span],
    /// The cameras; the first is the default one.
    pub cameras: &'a [Camera],
    /// The joints of all skins.
    pub joints: &'a [Joint],
    /// The morph targets of all primitives.
    pub targets: &'a [MorphTarget],
    /// The animations.
    pub animations: &'a [Animation],
    /// The tracks of all animations.
    pub tracks: &'a [Track],
}

/// A pack whose records are known to be consistent.
#[derive(Clone, Copy)]
pub struct Pack<'a> {
    words: &'a [u32],
    header: &'a Header,
    tables: Tables<'a>,
}

impl<'a> Pack<'a> {
    /// Checks the pack at the start of `words`, in time that grows with its records and not with its data.
    pub fn open(words: &'a [u32]) -> Result<Self, Error> {
        let &[magic, version, length, ..] = words else { return Err(Error::NotAPack) };
        if magic.to_le_bytes() != MAGIC {
            return Err(Error::NotAPack);
        }
        if !(1..=VERSION).contains(&version) {
            return Err(Error::Version(version));
        }
        let truncated = Error::Truncated { present: size_of_val(words) as u64, expected: 4 * u64::from(length) };
        let words = words.get(..length as usize).ok_or(truncated)?;

        let damaged = |field| Error::Damaged { table: "header", index: 0, field };
        let header: &Header = &view(words, Span { start: 0, len: Header::WORDS }).ok_or(damaged("length"))?[0];
        let tables = Tables {
            nodes: view(words, header.nodes).ok_or(damaged("node table"))?,
            primitives: view(words, header.primitives).ok_or(damaged("primitive table"))?,
            materials: view(words, header.materials).ok_or(damaged("material table"))?,
            textures: view(words, header.textures).ok_or(damaged("texture table"))?,
            cameras: view(words, header.cameras).ok_or(damaged("camera table"))?,
            joints: view(words, header.joints).ok_or(damaged("joint table"))?,
            targets: view(words, header.targets).ok_or(damaged("morph target table"))?,
            animations: view(words, header.animations).ok_or(damaged("animation table"))?,
            tracks: view(words, header.tracks).ok_or(damaged("track table"))?,
        };
        let pack = Self { words, header, tables };
        validate::records(&pack)?;
        Ok(pack)
    }

    /// All of the pack, and nothing after it.
    pub fn words(&self) -> &'a [u32] {
        self.words
    }

    /// The records.
    pub fn tables(&self) -> &Tables<'a> {
        &self.tables
    }

    /// The world box of all vertices at rest, if the writer measured it.
    pub fn extent(&self) -> Extent {
        self.header.extent
    }

    /// The values that a record's span points at; none if they are not whole values within the pack.
    pub fn data<T: Pod>(&self, span: Span) -> &'a [T] {
        view(self.words, span).unwrap_or_default()
    }

    /// The bytes of a record's name: UTF-8, in a pack that is not damaged.
    pub fn name(&self, span: Span) -> &'a [u8] {
        self.data::<u8>(span).split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// The prepared mesh at `span`.
    pub fn mesh(&self, span: Span) -> Result<Mesh<'a>, Error> {
        Ok(Mesh::from_words(self.data(span))?)
    }

    /// The prepared texture at `span`.
    pub fn texture(&self, span: Span) -> Result<Texture<'a>, Error> {
        Ok(Texture::from_words(self.data(span))?)
    }

    /// The number of the first camera that has this name, or whose node has it.
    pub fn find_camera(&self, name: &str) -> Option<u32> {
        let is_named =
            |camera: &Camera| [camera.name, camera.node_name].map(|span| self.name(span)).contains(&name.as_bytes());
        self.tables.cameras.iter().position(is_named).map(|index| index as u32)
    }

    /// The number of the first animation that has this name.
    pub fn find_animation(&self, name: &str) -> Option<u32> {
        let is_named = |animation: &Animation| self.name(animation.name) == name.as_bytes();
        self.tables.animations.iter().position(is_named).map(|index| index as u32)
    }
}

fn view<T: Pod>(words: &[u32], span: Span) -> Option<&[T]> {
    bytemuck::try_cast_slice(span.get(words)?).ok()
}
