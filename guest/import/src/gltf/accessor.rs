//! Typed arrays: strided, sparse or quantized.

use std::borrow::Cow;

use gltf::json::accessor::ComponentType;
use gltf::json::buffer::View;
use gltf::json::{self, Index};

use super::{File, get, valid};
use crate::error::{Result, ensure};
use crate::limits;

/// An array whose every element is known to lie within `bytes`.
pub struct Accessor<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    /// Elements.
    pub count: usize,
    /// Components in each.
    pub width: usize,
    component: ComponentType,
    normalized: bool,
}

impl<'a> Accessor<'a> {
    /// Checks an accessor against its view, and applies its sparse part.
    pub fn open(file: &'a File<'_>, index: Index<json::Accessor>) -> Result<Self> {
        let source = get(&file.root.accessors, index, "accessor")?;
        Self::open_source(file, source).map_err(|cause| format!("accessor {index}: {cause}"))
    }

    fn open_source(file: &'a File<'_>, source: &json::Accessor) -> Result<Self> {
        limits::VERTICES.check(source.count.0)?;
        let count = source.count.0 as usize;
        let (component, width) =
            (valid(&source.component_type, "its component type")?.0, valid(&source.type_, "its type")?.multiplicity());
        let size = component.size() * width;
        let mut whole = match source.buffer_view {
            Some(view) => Self::in_view(file, view, source.byte_offset.map_or(0, |at| at.0), count, width, component)?,
            None => Self { bytes: vec![0; size].into(), stride: 0, count, width, component, normalized: false },
        };
        whole.normalized = source.normalized;
        if let Some(sparse) = &source.sparse {
            limits::VERTICES.check(sparse.count.0)?;
            let (places, values, changes) = (&sparse.indices, &sparse.values, sparse.count.0 as usize);
            let place_type = valid(&places.component_type, "its sparse index type")?.0;
            let places = Self::in_view(file, places.buffer_view, places.byte_offset.0, changes, 1, place_type)?;
            let values = Self::in_view(file, values.buffer_view, values.byte_offset.0, changes, width, component)?;
            let mut bytes = Vec::with_capacity(count * size);
            (0..count).for_each(|element| bytes.extend_from_slice(whole.element(element)));
            for (change, place) in places.indices()?.into_iter().map(|place| place as usize).enumerate() {
                ensure!(place < count, "sparse index {place} is out of range: there are {count} elements");
                bytes[place * size..][..size].copy_from_slice(values.element(change));
            }
            (whole.bytes, whole.stride) = (bytes.into(), size);
        }
        Ok(whole)
    }

    fn in_view(
        file: &'a File<'_>,
        view: Index<View>,
        offset: u64,
        count: usize,
        width: usize,
        component: ComponentType,
    ) -> Result<Self> {
        let (bytes, stride) = file.buffers.view(view)?;
        let size = component.size() * width;
        let stride = stride.unwrap_or(size);
        let span = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset as usize..).and_then(|bytes| bytes.get(..span));
        let bytes = bytes.ok_or_else(|| format!("its {count} elements run past the end of buffer view {view}"))?;
        Ok(Self { bytes: bytes.into(), stride, count, width, component, normalized: false })
    }

    /// Elements that a decoder gave, `width` floats each.
    pub fn of_floats(floats: &[f32], width: usize) -> Self {
        let bytes: Vec<u8> = floats.iter().flat_map(|float| float.to_le_bytes()).collect();
        let (count, component) = (floats.len() / width, ComponentType::F32);
        Self { bytes: bytes.into(), stride: 4 * width, count, width, component, normalized: false }
    }

    /// Reads integers as fractions, as colours and weights are whether or not the file says so.
    pub fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }

    fn element(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.component.size() * self.width]
    }

    /// The elements, or those that `pick` lists, as `N` floats each. Components that the file lacks are 1.
    pub fn floats<const N: usize>(&self, pick: Option<&[u32]>) -> Vec<[f32; N]> {
        let fraction = |value: f32, full: f32| if self.normalized { (value / full).max(-1.0) } else { value };
        match self.component {
            ComponentType::I8 => self.convert(pick, |bytes| fraction(i8::from_le_bytes(bytes).into(), 127.0)),
            ComponentType::U8 => self.convert(pick, |bytes| fraction(u8::from_le_bytes(bytes).into(), 255.0)),
            ComponentType::I16 => self.convert(pick, |bytes| fraction(i16::from_le_bytes(bytes).into(), 32767.0)),
            ComponentType::U16 => self.convert(pick, |bytes| fraction(u16::from_le_bytes(bytes).into(), 65535.0)),
            ComponentType::U32 => self.convert(pick, |bytes| u32::from_le_bytes(bytes) as f32),
            ComponentType::F32 => self.convert(pick, f32::from_le_bytes),
        }
    }

    fn convert<const N: usize, const SIZE: usize>(
        &self,
        pick: Option<&[u32]>,
        float: impl Fn([u8; SIZE]) -> f32,
    ) -> Vec<[f32; N]> {
        let element = |index: usize| {
            let components = self.bytes[index * self.stride..][..SIZE * self.width].as_chunks().0;
            std::array::from_fn(|component| components.get(component).map_or(1.0, |&bytes| float(bytes)))
        };
        match pick {
            Some(pick) => pick.iter().map(|&index| element(index as usize)).collect(),
            None => (0..self.count).map(element).collect(),
        }
    }

    /// The elements as indices.
    pub fn indices(&self) -> Result<Vec<u32>> {
        let elements = (0..self.count).map(|index| &self.bytes[index * self.stride..]);
        Ok(match (self.component, self.width) {
            (ComponentType::U8, 1) => elements.map(|bytes| bytes[0].into()).collect(),
            (ComponentType::U16, 1) => elements.map(|b| u16::from_le_bytes([b[0], b[1]]).into()).collect(),
            (ComponentType::U32, 1) => elements.map(|b| u32::from_le_bytes([b[0], b[1], b[2], b[3]])).collect(),
            _ => return Err("indices must be single unsigned integers".into()),
        })
    }
}
