//! The meshes, textures and objects that a client keeps in the guest.

use core::ops::Range;

use smalti_protocol::limits;
use smalti_protocol::pack::{Material, NONE};
use smalti_protocol::request::PlaceObject;
use smalti_render::glam::Affine3A;
use smalti_render::{Bounds, Draw, Mesh, Shading, Texture};

use super::fault::Fault;
use crate::{Block, Memory};

pub enum Resource<'a> {
    Mesh(Block<'a, u32>),
    Texture(Block<'a, u32>),
    Object(PlaceObject),
}

/// Resources by id. The table itself takes memory only while it holds something.
pub struct Resources<'a> {
    memory: &'a Memory<'a>,
    /// As long as the highest id in use requires.
    slots: Option<Block<'a, Option<Resource<'a>>>>,
}

impl<'a> Resources<'a> {
    pub fn new(memory: &'a Memory<'a>) -> Self {
        Self { memory, slots: None }
    }

    pub fn count(&self) -> usize {
        self.slots().iter().flatten().count()
    }

    pub fn check_id(id: u32) -> Result<(), Fault> {
        Fault::check_limit("the id", id, limits::RESOURCES - 1)
    }

    /// Where the words of a mesh or texture lie.
    pub fn addresses(&self, id: u32) -> Option<Range<usize>> {
        let (Resource::Mesh(words) | Resource::Texture(words)) = self.slots().get(id as usize)?.as_ref()? else {
            return None;
        };
        let Range { start, end } = words.as_ptr_range();
        Some(start.addr()..end.addr())
    }

    /// Stores `resource` in place of whatever had its id.
    pub fn insert(&mut self, id: u32, resource: Resource<'a>) -> Result<(), Fault> {
        Self::check_id(id)?;
        let slots = self.slots.take().map_or_else(|| self.memory.list(limits::RESOURCES as usize), Ok)?;
        let slots = self.slots.insert(slots);
        slots.extend((slots.len()..=id as usize).map(|_| None));
        slots[id as usize] = Some(resource);
        Ok(())
    }

    pub fn free(&mut self, id: u32) -> Result<(), Fault> {
        self.slot(id).and_then(Option::take).ok_or(Fault::NotFound("mesh, texture or object", id))?;
        self.slots.take_if(|slots| slots.iter().rev().all(Option::is_none));
        Ok(())
    }

    pub fn place(&mut self, object: PlaceObject) -> Result<(), Fault> {
        check_transform(&object.transform)?;
        Fault::require(
            object.material.flags < Material::MASK | Material::BLEND,
            "the material has an impossible flag",
        )?;
        Fault::require(object.material.cutoff.is_finite(), "the material's cutoff is not finite")?;
        Fault::require(
            ![object.mesh, object.material.texture].contains(&object.id),
            "an object cannot replace what it uses",
        )?;
        self.mesh(object.mesh)?;
        self.texture(object.material.texture)?;
        self.insert(object.id, Resource::Object(object))
    }

    pub fn set_transform(&mut self, id: u32, transform: [f32; 12]) -> Result<(), Fault> {
        let Some(Some(Resource::Object(object))) = self.slot(id) else { return Err(Fault::NotFound("object", id)) };
        object.transform = transform;
        Ok(())
    }

    /// The box around all objects.
    pub fn bounds(&self) -> Bounds {
        let boxes = self.objects().filter_map(|object| {
            Some(self.mesh(object.mesh).ok()?.bounds().transformed(&Affine3A::from_cols_array(&object.transform)))
        });
        boxes.fold(Bounds::EMPTY, Bounds::union)
    }

    /// Lends `use_draws` the draws of the scene followed by those of the objects.
    pub fn with_draws<R>(
        &self,
        scene: &[Draw<'_>],
        shading: Shading,
        use_draws: impl FnOnce(&[Draw<'_>]) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let count = self.objects().count();
        if count == 0 {
            return use_draws(scene);
        }
        let mut materials = self.memory.list(count)?;
        for PlaceObject { material, .. } in self.objects() {
            materials.push(smalti_scene::standard(material, self.texture(material.texture)?, shading));
        }
        let mut draws = self.memory.list(scene.len() + count)?;
        draws.extend(scene.iter().copied());
        for (object, material) in self.objects().zip(materials.iter()) {
            let (transform, state) =
                (Affine3A::from_cols_array(&object.transform), smalti_scene::state(&object.material));
            draws.push(Draw { mesh: self.mesh(object.mesh)?, material, transform, state });
        }
        use_draws(&draws)
    }

    fn slots(&self) -> &[Option<Resource<'a>>] {
        self.slots.as_deref().unwrap_or_default()
    }

    fn slot(&mut self, id: u32) -> Option<&mut Option<Resource<'a>>> {
        self.slots.as_deref_mut()?.get_mut(id as usize)
    }

    fn objects(&self) -> impl Iterator<Item = &PlaceObject> {
        self.slots()
            .iter()
            .filter_map(|slot| if let Some(Resource::Object(object)) = slot { Some(object) } else { None })
    }

    fn mesh(&self, id: u32) -> Result<Mesh<'_>, Fault> {
        match self.slots().get(id as usize) {
            Some(Some(Resource::Mesh(words))) => Ok(Mesh::from_words(words)?),
            _ => Err(Fault::NotFound("mesh", id)),
        }
    }

    fn texture(&self, id: u32) -> Result<Option<Texture<'_>>, Fault> {
        match self.slots().get(id as usize) {
            Some(Some(Resource::Texture(words))) => Ok(Some(Texture::from_words(words)?)),
            _ if id == NONE => Ok(None),
            _ => Err(Fault::NotFound("texture", id)),
        }
    }
}

pub fn check_transform(transform: &[f32; 12]) -> Result<(), Fault> {
    Fault::require(transform.iter().all(|number| number.is_finite()), "the transform is not finite")
}
