//! MTL libraries.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use glam::{Affine2, Vec2};

use super::statements::{Run, statements};
use crate::error::Result;
use crate::files::{self, Folder};
use crate::images::{self, Encoded};
use crate::{Alpha, Image, Model, Sampler, Texture, Wrap, color, polygons, text};

/// What a group needs to know of its material.
pub struct Look {
    /// Index into the model's materials.
    pub material: usize,
    /// From the file's texture coordinates to the model's.
    pub uv_transform: Affine2,
}

/// Fills in the materials that the runs name, with their textures, and returns them by name.
pub fn read<'a>(
    libraries: &[String],
    runs: &'a [Run],
    folder: &Folder<'_>,
    model: &mut Model,
) -> Result<HashMap<&'a str, Look>> {
    let known = read_libraries(libraries, folder, &mut model.warnings);
    let all_were_read = model.warnings.is_empty() && !libraries.is_empty();
    let names: BTreeSet<_> = runs.iter().map(|run| &run.material[..]).collect();
    // Scanners write one material and no `usemtl`.
    let only = known.values().next().filter(|_| known.len() == 1 && names.len() == 1 && names.contains(""));
    let find = |name: &str| known.get(name).or(only);
    let maps: BTreeSet<_> = names.iter().filter_map(|name| find(name)?.maps()).collect();
    let textures = read_images(maps, folder, model)?;

    let mut looks = HashMap::new();
    for name in names {
        let mut material = polygons::plain_material();
        let mut uv_transform = Affine2::from_cols(Vec2::X, -Vec2::Y, Vec2::Y);
        if let Some(source) = find(name) {
            let mut diffuse = source.diffuse;
            if let (Some(map), Some(&(image, alpha))) = (source.map(), source.maps().and_then(|m| textures.get(&m))) {
                let sampler = Sampler { wrap_u: map.wrap, wrap_v: map.wrap, ..Sampler::default() };
                let texture = Texture { image, sampler };
                let place = model.textures.iter().position(|other| *other == texture);
                material.texture = Some(place.unwrap_or(model.textures.len()));
                model.textures.extend(place.is_none().then_some(texture));
                (material.alpha, uv_transform) = (alpha, uv_transform * map.transform);
            }
            // Maya writes black where a texture gives the colour.
            diffuse = diffuse.filter(|&diffuse| diffuse != [0.0; 3] || source.color_map.is_none());
            if let Some([red, green, blue]) = diffuse.or(material.texture.map(|_| [1.0; 3])) {
                material.color = color::encode([red, green, blue, 1.0]);
            }
            if source.opacity < 1.0 {
                (material.color[3], material.alpha) = (color::byte(source.opacity), Alpha::Blend);
            }
        } else if all_were_read && !matches!(name, "" | "(null)" | "None" | "default") {
            model.warnings.push(format!("material {name} is in none of its MTL files"));
        }
        looks.insert(name, Look { material: model.materials.len(), uv_transform });
        model.materials.push(material);
    }
    Ok(looks)
}

/// The part of an MTL material that Smalti draws.
struct Source {
    diffuse: Option<[f32; 3]>,
    opacity: f64,
    color_map: Option<Map>,
    opacity_map: Option<Map>,
}

/// The files of a colour map and of an opacity map.
type MapFiles<'a> = (Option<&'a str>, Option<&'a str>);

impl Source {
    fn map(&self) -> Option<&Map> {
        self.color_map.as_ref().or(self.opacity_map.as_ref())
    }

    fn maps(&self) -> Option<MapFiles<'_>> {
        let [color, opacity] = [&self.color_map, &self.opacity_map].map(|map| Some(&map.as_ref()?.file[..]));
        self.map().map(|_| (color, opacity))
    }
}

struct Map {
    file: String,
    wrap: Wrap,
    transform: Affine2,
}

impl Map {
    /// Reads options such as `-s 2 2` and then a file name, which may have spaces in it.
    fn parse(mut rest: &str, library_folder: &str) -> Self {
        let (mut wrap, mut scale, mut offset) = (Wrap::Repeat, Vec2::ONE, Vec2::ZERO);
        while let (option, after) = text::split_word(rest)
            && option.starts_with('-')
            && !after.is_empty()
        {
            let mut values = Vec::new();
            let most = match option {
                "-s" | "-o" | "-t" => 3,
                "-mm" => 2,
                _ => 1,
            };
            rest = after;
            while let (word, after) = text::split_word(rest)
                && values.len() < most
                && (values.is_empty() || text::number(word).is_some() && !after.is_empty())
            {
                values.push(word);
                rest = after;
            }
            let pair = |unset| {
                Vec2::from([0, 1].map(|at| values.get(at).and_then(|word| text::number(word)).unwrap_or(unset) as f32))
            };
            match option {
                "-s" => scale = pair(1.0),
                "-o" => offset = pair(0.0),
                "-clamp" if values[0] == "on" => wrap = Wrap::Clamp,
                _ => {}
            }
        }
        let is_relative = !rest.starts_with(['/', '\\']) && !rest.contains(':');
        let file = [if is_relative { library_folder } else { "" }, rest.trim_matches('"')].concat();
        Self { file, wrap, transform: Affine2::from_translation(offset) * Affine2::from_scale(scale) }
    }
}

fn read_libraries(libraries: &[String], folder: &Folder<'_>, warnings: &mut Vec<String>) -> HashMap<String, Source> {
    let (mut known, mut seen) = (HashMap::new(), BTreeSet::new());
    for listed in libraries.iter().filter(|listed| seen.insert(*listed)) {
        // The format separates names with spaces, but exporters also write one name that has spaces in it.
        let words: Vec<_> = listed.split_whitespace().collect();
        let is_list = words.iter().all(|word| word.to_lowercase().ends_with(".mtl"));
        for name in if is_list { words } else { vec![&listed[..]] } {
            let mut path = folder.find(name);
            if let (Err(cause), Some(stem)) = (&path, folder.model.file_stem())
                && let Ok(namesake) = folder.find(&format!("{}.mtl", stem.to_string_lossy()))
            {
                warnings.push(format!("using {} in place of {name}: {cause}", namesake.display()));
                path = Ok(namesake);
            }
            let library_folder = name.rfind(['/', '\\']).map_or("", |end| &name[..=end]);
            match path.and_then(|path| parse(&text::decode(&files::read(&path)?), library_folder)) {
                Ok(materials) => known.extend(materials),
                Err(cause) => warnings.push(format!("drawing without the materials of {name}: {cause}")),
            }
        }
    }
    known
}

fn parse(text: &str, library_folder: &str) -> Result<Vec<(String, Source)>> {
    // Only what is drawn goes to the library, which refuses a whole file for one odd line.
    let mut plain = String::new();
    for (_, statement) in statements(text) {
        let (keyword, rest) = text::split_word(&statement);
        let numbers: Vec<_> = rest.split_whitespace().filter_map(text::number).filter(|n| n.is_finite()).collect();
        let written = match (&keyword.to_lowercase()[..], &numbers[..]) {
            ("newmtl", _) => writeln!(plain, "newmtl _{rest}"),
            ("kd", [red, green, blue, ..]) => writeln!(plain, "Kd {red} {green} {blue}"),
            ("kd", [grey]) => writeln!(plain, "Kd {grey} {grey} {grey}"),
            ("d", [opacity, ..]) => writeln!(plain, "d {opacity}"),
            ("tr", [clearness, ..]) => writeln!(plain, "Tr {clearness}"),
            ("map_kd", _) if !rest.is_empty() => writeln!(plain, "map_Kd {rest}"),
            ("map_d", _) if !rest.is_empty() => writeln!(plain, "map_d {rest}"),
            _ => Ok(()),
        };
        written.map_err(|error| error.to_string())?;
    }
    let materials = tobj::load_mtl_buf(&mut plain.as_bytes()).map_err(|error| error.to_string())?.0;
    let convert = |material: tobj::Material| {
        let clearness = material.unknown_param.get("Tr").and_then(|word| text::number(word));
        // Exporters disagree about which end is opaque, and nobody means a surface to be invisible.
        let opacity = material.dissolve.or(clearness.map(|tr| 1.0 - tr)).filter(|&opacity| opacity > 0.0);
        let [color_map, opacity_map] = [&material.diffuse_texture, &material.dissolve_texture]
            .map(|map| Some(Map::parse(map.as_ref()?, library_folder)));
        let diffuse = material.diffuse.map(|diffuse| diffuse.map(|channel| channel as f32));
        (material.name[1..].to_owned(), Source { diffuse, opacity: opacity.unwrap_or(1.0), color_map, opacity_map })
    };
    Ok(materials.into_iter().map(convert).collect())
}

/// Makes one image of each pair of maps, and returns its index and what its alpha should do.
fn read_images<'a>(
    pairs: BTreeSet<MapFiles<'a>>,
    folder: &Folder<'_>,
    model: &mut Model,
) -> Result<BTreeMap<MapFiles<'a>, (usize, Alpha)>> {
    let mut uses = BTreeMap::<&str, usize>::new();
    pairs
        .iter()
        .flat_map(|&(color, opacity)| [color, opacity])
        .flatten()
        .for_each(|name| *uses.entry(name).or_default() += 1);
    let encoded: Vec<_> = uses.keys().map(|name| Encoded::named(name, folder)).collect();
    let decoded = images::decode(&encoded, &mut model.warnings)?;
    let mut decoded: BTreeMap<_, _> =
        uses.into_iter().zip(decoded).map(|((name, uses), image)| (name, (uses, image))).collect();
    let mut take = |name: Option<&str>| {
        let (uses, image) = decoded.get_mut(name?)?;
        *uses -= 1;
        if *uses == 0 { image.take() } else { image.clone() }
    };
    let mut places = BTreeMap::new();
    for pair in pairs {
        let (color, opacity) = (take(pair.0), take(pair.1));
        let white = |like: &Image| Image { pixels: vec![255; like.pixels.len()], ..*like };
        let Some(mut image) = color.or_else(|| opacity.as_ref().map(white)) else { continue };
        // A colour map that is its own opacity map means its alpha, never its brightness.
        if let Some(opacity) = opacity.filter(|_| pair.0 != pair.1) {
            copy_opacity(&opacity, &mut image);
        }
        places.insert(pair, (model.images.len(), alpha_mode(&image, pair.1.is_some())));
        model.images.push(image);
    }
    Ok(places)
}

fn alphas(image: &Image) -> impl Iterator<Item = u8> {
    image.pixels.iter().skip(3).step_by(4).copied()
}

/// Takes alpha from another image's alpha or, if that is solid, from its brightness.
fn copy_opacity(from: &Image, to: &mut Image) {
    let channel = if alphas(from).any(|alpha| alpha < 255) { 3 } else { 1 };
    let [from_width, from_height, width, height] = [from.width, from.height, to.width, to.height].map(|n| n as usize);
    for (at, pixel) in to.pixels.chunks_exact_mut(4).enumerate() {
        let (x, y) = (at % width * from_width / width, at / width * from_height / height);
        pixel[3] = from.pixels[4 * (y * from_width + x) + channel];
    }
}

/// Cut-outs are masked, which needs no sorting. Other alpha may be a gloss map, so it counts only with `map_d`.
fn alpha_mode(image: &Image, is_opacity: bool) -> Alpha {
    let mut counts = [0usize; 8];
    alphas(image).for_each(|alpha| counts[usize::from(alpha / 32)] += 1);
    let (clear, partial, solid) = (counts[0], counts[1..7].iter().sum::<usize>(), counts[7]);
    match () {
        () if clear > 0 && 2 * partial < solid => Alpha::Mask(0.5),
        () if is_opacity && clear + partial > 0 => Alpha::Blend,
        () => Alpha::Opaque,
    }
}
