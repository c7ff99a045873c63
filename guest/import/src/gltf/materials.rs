//! Materials, and the textures and images behind their base colour.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::{Affine2, Vec2};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{Info, MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};

use super::{File, buffers, extension, get, index, valid};
use crate::error::Result;
use crate::images::{self, Encoded};
use crate::{Alpha, Filter, Material, Model, Sampler, Texture, Wrap, color};

/// What a primitive needs to know of its material.
pub struct Look {
    /// Index into the model's materials.
    pub material: usize,
    /// The linear base colour.
    pub factor: [f32; 4],
    /// The UV set and its transform, if there is a texture.
    pub uvs: Option<(u32, Affine2)>,
}

/// The look of each material that is used, by its number in the file. `None` is the default material.
pub type Looks = HashMap<Option<usize>, Look>;

/// Fills in the model's materials, textures and images.
pub fn read<'a>(
    file: &File<'_>,
    primitives: impl Iterator<Item = &'a json::mesh::Primitive>,
    model: &mut Model,
) -> Result<Looks> {
    let (root, default) = (file.root, json::Material::default());
    let ids: BTreeSet<_> = primitives.map(|primitive| primitive.material).collect();
    let mut sources = Vec::new();
    for id in ids {
        let material = id.map_or(Ok(&default), |id| get(&root.materials, id, "material"))?;
        let (factor, info) = base_color(material);
        let texture = info.map(|info| get(&root.textures, info.index, "texture")).transpose()?;
        sources.push((id, material, factor, info.zip(texture)));
    }
    let wanted = sources.iter().filter_map(|(.., texture)| image_of(texture.as_ref()?.1));
    let images = read_images(file, wanted.collect(), model)?;

    let (mut looks, mut textures) = (Looks::new(), HashMap::new());
    for (id, source, factor, texture) in sources {
        let mut material = material(source, factor)?;
        let mut uvs = None;
        if let Some((info, texture)) = texture
            && let Some(&image) = image_of(texture).and_then(|id| images.get(&id))
        {
            let sampler = texture.sampler.map(|id| get(&root.samplers, id, "sampler")).transpose()?;
            let texture = Texture { image, sampler: sampler.map_or_else(Sampler::default, read_sampler) };
            material.texture = Some(*textures.entry(texture).or_insert_with(|| {
                model.textures.push(texture);
                model.textures.len() - 1
            }));
            uvs = Some(uv_source(info));
        }
        looks.insert(id.map(|id| id.value()), Look { material: model.materials.len(), factor, uvs });
        model.materials.push(material);
    }
    Ok(looks)
}

/// The metallic-roughness base colour, or the older extension's diffuse colour where the file gives only that.
fn base_color(material: &json::Material) -> ([f32; 4], Option<&Info>) {
    let base = &material.pbr_metallic_roughness;
    let is_unset = base.base_color_texture.is_none() && base.base_color_factor.0 == [1.0; 4];
    match material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref()) {
        Some(older) if is_unset => (older.diffuse_factor.0, older.diffuse_texture.as_ref()),
        _ => (base.base_color_factor.0, base.base_color_texture.as_ref()),
    }
}

fn material(source: &json::Material, factor: [f32; 4]) -> Result<Material> {
    let alpha = match valid(&source.alpha_mode, "a material's alpha mode")? {
        AlphaMode::Opaque => Alpha::Opaque,
        AlphaMode::Mask => Alpha::Mask(source.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0.clamp(0.0, 2.0))),
        AlphaMode::Blend => Alpha::Blend,
    };
    let unlit = source.extensions.as_ref().is_some_and(|extensions| extensions.unlit.is_some());
    Ok(Material { color: color::encode(factor), texture: None, alpha, double_sided: source.double_sided, unlit })
}

fn image_of(texture: &json::Texture) -> Option<Index<json::Image>> {
    // The `gltf` crate marks a missing source so.
    let plain = Some(texture.source).filter(|source| source.value() != u32::MAX as usize);
    let others = texture.extensions.as_ref().map(|extensions| &extensions.others);
    let names = ["EXT_texture_webp", "KHR_texture_basisu", "EXT_texture_avif", "MSFT_texture_dds"];
    plain.or_else(|| index(&extension(others, &names)?["source"]))
}

/// Adds the images that can be decoded, and returns where each went.
fn read_images(
    file: &File<'_>,
    ids: BTreeSet<Index<json::Image>>,
    model: &mut Model,
) -> Result<BTreeMap<Index<json::Image>, usize>> {
    let mut encoded = Vec::new();
    for &id in &ids {
        let image = get(&file.root.images, id, "image")?;
        let bytes = match (&image.uri, image.buffer_view) {
            (Some(uri), _) => file.buffers.fetch(uri).map(Cow::Owned),
            (None, Some(view)) => Ok(file.buffers.view(view)?.0.into()),
            (None, None) => Err("it has no data".into()),
        };
        encoded.push(Encoded { name: buffers::name(id.value(), image.uri.as_deref()), bytes });
    }
    let decoded = ids.into_iter().zip(images::decode(&encoded, &mut model.warnings)?);
    let add = |(id, image): (_, Option<_>)| {
        model.images.push(image?);
        Some((id, model.images.len() - 1))
    };
    Ok(decoded.filter_map(add).collect())
}

fn uv_source(info: &Info) -> (u32, Affine2) {
    match info.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref()) {
        // V points down, so glTF's counter-clockwise turn is a negative angle.
        Some(change) => (
            change.tex_coord.unwrap_or(info.tex_coord),
            Affine2::from_scale_angle_translation(
                change.scale.0.into(),
                -change.rotation.0,
                Vec2::from(change.offset.0),
            ),
        ),
        None => (info.tex_coord, Affine2::IDENTITY),
    }
}

fn read_sampler(source: &json::texture::Sampler) -> Sampler {
    use Filter::{Linear, Nearest};
    use json::validation::Checked::Valid;
    let wrap = |mode| match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let mag = if source.mag_filter == Some(Valid(MagFilter::Nearest)) { Nearest } else { Linear };
    let (min, mip) = match source.min_filter {
        Some(Valid(MinFilter::Nearest)) => (Nearest, None),
        Some(Valid(MinFilter::Linear)) => (Linear, None),
        Some(Valid(MinFilter::NearestMipmapNearest)) => (Nearest, Some(Nearest)),
        Some(Valid(MinFilter::LinearMipmapNearest)) => (Linear, Some(Nearest)),
        Some(Valid(MinFilter::NearestMipmapLinear)) => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    Sampler { wrap_u: wrap(source.wrap_s), wrap_v: wrap(source.wrap_t), mag, min, mip }
}
