//! Turns a model into a scene pack.

mod animation;
mod prepare;
mod records;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::Context;
use smalti_import::Model;
pub use smalti_protocol::pack::Pack;
use smalti_protocol::pack::{MAGIC, Writer};
use smalti_scene::{Source, Survey};

use prepare::Prepared;
use records::Records;

/// The words of a pack, and what was left out of it.
pub struct Packed {
    /// A pack that [`Pack::open`] accepts.
    pub words: Vec<u32>,
    /// One sentence each, starting with the file's name.
    pub warnings: Vec<String>,
}

/// Reads a model file of any known kind, or a file that is a pack already. Errors name the file.
pub fn load(path: &Path) -> anyhow::Result<Packed> {
    let name = || path.display().to_string();
    if is_pack(path) {
        return Ok(Packed { words: read(path).with_context(name)?, warnings: Vec::new() });
    }
    let model = smalti_import::load(path)?;
    Ok(Packed { words: build(&model).with_context(name)?, warnings: model.warnings })
}

/// Prepares a model's meshes and textures on all cores, measures it, and returns the words of its pack.
pub fn build(model: &Model) -> anyhow::Result<Vec<u32>> {
    let prepared = Prepared::new(model)?;
    let mut words = vec![0; prepared.words() + records::most_words(model)];
    let mut writer = Writer::new(&mut words);
    let mut records = Records::write(model, prepared, &mut writer)?;

    let draft = writer.draft(&records.tables())?;
    let sources: Vec<_> = prepare::primitives(model).map(|primitive| Source::new(&primitive.positions)).collect();
    let mut memory = vec![0; Survey::bytes_needed(&draft)];
    let mut survey = Survey::new(draft, &sources, &mut memory)?;
    for (index, animation) in (0..).zip(&mut records.animations) {
        animation.extent = survey.during(index).into();
    }
    let at_rest = survey.at_rest();

    let length = writer.finish(&records.tables(), at_rest.into())?.words().len();
    words.truncate(length);
    Ok(words)
}

/// A file that cannot be read is left to the model readers, which say why. So is a pipe, which can be read only once.
fn is_pack(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == MAGIC
}

fn read(path: &Path) -> anyhow::Result<Vec<u32>> {
    let mut words = vec![0; usize::try_from(fs::metadata(path)?.len() / 4)?];
    File::open(path)?.read_exact(bytemuck::cast_slice_mut(&mut words))?;
    let length = Pack::open(&words)?.words().len();
    words.truncate(length);
    Ok(words)
}
