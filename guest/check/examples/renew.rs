//! Draws the golden scenes, saves their pictures in the folder named, and rewrites their checksums.

use std::error::Error;
use std::fs::{self, File};
use std::path::PathBuf;

use smalti_check::golden::{HEIGHT, SCENES, WIDTH};
use smalti_jobs as _;
use smalti_service::Memory;

const CHECKSUMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/golden/checksums.txt");

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder for the pictures")?);
    fs::create_dir_all(&folder)?;
    let (old, mut new) = (fs::read_to_string(CHECKSUMS)?, String::new());
    let mut region = vec![0; 256 << 20];
    let memory = Memory::new(&mut region);
    for scene in &SCENES {
        let rgb = scene.picture(&memory).map_err(|reason| format!("{}: {reason}", scene.name))?;
        let path = folder.join(scene.name).with_extension("png");
        let mut encoder = png::Encoder::new(File::create(&path)?, WIDTH, HEIGHT);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&rgb)?;

        let line = format!("{} {:08x}\n", scene.name, crc32fast::hash(&rgb));
        println!("{} {}", if old.contains(&line) { "unchanged" } else { "CHANGED  " }, path.display());
        new += &line;
    }
    // Writing the same text again would rebuild the kernels for nothing.
    if new != old {
        fs::write(CHECKSUMS, new)?;
    }
    Ok(())
}
