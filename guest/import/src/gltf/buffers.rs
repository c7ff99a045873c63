//! Buffers and their views, each loaded or decompressed when it is first used.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::cast_slice_mut;
use data_url::DataUrl;
use gltf::json::buffer::{Buffer, View};
use gltf::json::{Index, Root};
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use serde_json::Value;

use super::{extension, get, index};
use crate::error::{Result, ensure};
use crate::files::{self, Folder};
use crate::limits;

/// All the binary data of a file.
pub struct Buffers<'a> {
    root: &'a Root,
    binary: Option<Cow<'a, [u8]>>,
    folder: &'a Folder<'a>,
    loaded: Vec<OnceLock<Result<Vec<u8>>>>,
    /// Words, so that the filters find their data aligned.
    decompressed: Vec<OnceLock<Result<Vec<u32>>>>,
    decompressed_bytes: AtomicU64,
}

impl<'a> Buffers<'a> {
    /// Reads nothing yet.
    pub fn new(root: &'a Root, binary: Option<Cow<'a, [u8]>>, folder: &'a Folder<'a>) -> Self {
        let loaded = root.buffers.iter().map(|_| OnceLock::new()).collect();
        let decompressed = root.buffer_views.iter().map(|_| OnceLock::new()).collect();
        Self { root, binary, folder, loaded, decompressed, decompressed_bytes: AtomicU64::new(0) }
    }

    /// The bytes that a URI holds or names.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Ok(data) = DataUrl::process(uri) {
            return Ok(data.decode_to_vec().map_err(|_| "its base64 is damaged")?.0);
        }
        // Some exporters do not escape a per cent sign.
        let decoded = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        files::read(&self.folder.find(&decoded).or_else(|_| self.folder.find(uri))?)
    }

    /// A view's bytes, and its stride if it states one.
    pub fn view(&self, index: Index<View>) -> Result<(&[u8], Option<usize>)> {
        let view = get(&self.root.buffer_views, index, "buffer view")?;
        let others = view.extensions.as_ref().map(|extensions| &extensions.others);
        let bytes = match extension(others, &["EXT_meshopt_compression", "KHR_meshopt_compression"]) {
            Some(packing) => {
                let words = self.decompressed[index.value()].get_or_init(|| self.decompress(packing));
                bytemuck::cast_slice(words.as_ref().map_err(|cause| format!("buffer view {index}: {cause}"))?)
            }
            None => self.range(view.buffer, view.byte_offset.map_or(0, |offset| offset.0), view.byte_length.0)?,
        };
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    fn range(&self, index: Index<Buffer>, offset: u64, length: u64) -> Result<&[u8]> {
        let uri = get(&self.root.buffers, index, "buffer")?.uri.as_deref();
        let name = || name(index.value(), uri);
        let bytes: &[u8] = match uri {
            Some(uri) => {
                let loaded = self.loaded[index.value()].get_or_init(|| self.fetch(uri));
                loaded.as_ref().map_err(|cause| format!("buffer {}: {cause}", name()))?
            }
            None => self.binary.as_ref().ok_or_else(|| format!("buffer {index} has no data"))?,
        };
        let end = offset.saturating_add(length);
        ensure!(end <= bytes.len() as u64, "buffer {} is cut short: it has {} of {end} bytes", name(), bytes.len());
        Ok(&bytes[offset as usize..end as usize])
    }

    fn decompress(&self, packing: &Value) -> Result<Vec<u32>> {
        let number = |key: &str| packing[key].as_u64().unwrap_or(0);
        let buffer = index(&packing["buffer"]).ok_or("its meshopt data names no buffer")?;
        let packed = self.range(buffer, number("byteOffset"), number("byteLength"))?;
        limits::VERTICES.check(number("count"))?;
        let (count, stride) = (number("count") as usize, number("byteStride").min(257) as usize);
        let size = count * stride;
        limits::FILE_BYTES.check(self.decompressed_bytes.fetch_add(size as u64, Ordering::Relaxed) + size as u64)?;
        let mut words = vec![0u32; size.div_ceil(4)];
        let out = &mut cast_slice_mut::<_, u8>(&mut words)[..size];
        let decoded = match (packing["mode"].as_str().unwrap_or_default(), stride) {
            ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
                vertexcodec::decode_vertex_buffer(out, count, stride, packed).is_ok()
            }
            ("TRIANGLES", 2) if count % 3 == 0 => {
                indexcodec::decode_index_buffer::<u16>(cast_slice_mut(out), packed).is_ok()
            }
            ("TRIANGLES", 4) if count % 3 == 0 => {
                indexcodec::decode_index_buffer::<u32>(cast_slice_mut(out), packed).is_ok()
            }
            ("INDICES", 2) => indexcodec::decode_index_sequence::<u16>(cast_slice_mut(out), packed).is_ok(),
            ("INDICES", 4) => indexcodec::decode_index_sequence::<u32>(cast_slice_mut(out), packed).is_ok(),
            _ => false,
        };
        ensure!(decoded, "its meshopt data is damaged");
        match (packing["filter"].as_str().unwrap_or("NONE"), stride) {
            ("NONE", _) => {}
            ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(&mut words)),
            ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(&mut words)),
            ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(&mut words)),
            ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(&mut words),
            ("COLOR", 4) => vertexfilter::decode_filter_color8(cast_slice_mut(&mut words)),
            ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(&mut words)),
            (filter, _) => return Err(format!("the meshopt filter {filter} does not fit a stride of {stride}")),
        }
        Ok(words)
    }
}

/// What a message calls a buffer or an image: its file, or else its number.
pub fn name(index: usize, uri: Option<&str>) -> String {
    uri.filter(|uri| !uri.starts_with("data:")).map_or_else(|| index.to_string(), String::from)
}
