//! Puts a model's meshes and textures into the form that the renderer draws from.

use rayon::prelude::*;
use smalti_import::{self as import, Alpha, Model};
use smalti_render::{Error, MeshSource, TextureSource, Topology};

/// The words of each primitive, in the order of [`primitives`], and of each texture.
pub(super) struct Prepared {
    pub meshes: Vec<Vec<u32>>,
    pub textures: Vec<Vec<u32>>,
}

impl Prepared {
    pub fn new(model: &Model) -> Result<Self, Error> {
        let primitives: Vec<_> = primitives(model).collect();
        let (meshes, textures) = rayon::join(
            || primitives.par_iter().map(|primitive| mesh(model, primitive)).collect::<Result<_, _>>(),
            || model.textures.par_iter().map(|it| texture(model, it)).collect::<Result<_, _>>(),
        );
        Ok(Self { meshes: meshes?, textures: textures? })
    }

    pub fn words(&self) -> usize {
        self.meshes.iter().chain(&self.textures).map(|words| words.len().next_multiple_of(2)).sum()
    }
}

/// Every primitive once, however many nodes draw it.
pub(super) fn primitives(model: &Model) -> impl Iterator<Item = &import::Primitive> {
    model.meshes.iter().flat_map(|mesh| &mesh.primitives)
}

/// Whether a skin or morph targets can move its vertices.
pub(super) fn is_deformable(primitive: &import::Primitive) -> bool {
    !primitive.joints.is_empty() || !primitive.targets.is_empty()
}

fn mesh(model: &Model, primitive: &import::Primitive) -> Result<Vec<u32>, Error> {
    let source = MeshSource {
        topology: match primitive.topology {
            import::Topology::Triangles => Topology::Triangles,
            import::Topology::Lines => Topology::Lines,
            import::Topology::Points => Topology::Points,
        },
        positions: &primitive.positions,
        normals: &primitive.normals,
        uvs: &primitive.uvs,
        colors: &primitive.colors,
        indices: &primitive.indices,
        reorder: model.materials[primitive.material].alpha != Alpha::Blend,
        deformable: is_deformable(primitive),
    };
    let mut words = vec![0; source.words_needed()];
    let length = source.prepare(&mut words, &mut vec![0; source.scratch_needed()])?.words().len();
    words.truncate(length);
    words.shrink_to_fit();
    Ok(words)
}

fn texture(model: &Model, texture: &import::Texture) -> Result<Vec<u32>, Error> {
    let (image, sampler) = (&model.images[texture.image], texture.sampler);
    let source = TextureSource { width: image.width, height: image.height, pixels: &image.pixels, sampler };
    let mut words = vec![0; source.words_needed()];
    let length = source.prepare(&mut words)?.words().len();
    words.truncate(length);
    Ok(words)
}
