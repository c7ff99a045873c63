//! STL, binary and ASCII, read by `mesh-loader`.

use std::io::Write;

use glam::DVec3;

use crate::error::{Result, ensure};
use crate::placement::{Placement, Z_UP, widen};
use crate::{Model, Primitive, color, limits, polygons, text};

const HEADER: usize = 84;
const FACET: usize = 50;

/// Refuses a binary STL file that is too large, from its start and its length. Any other file passes.
pub fn admit(start: &[u8], length: u64) -> Result<()> {
    whole_binary_count(start, length).map_or(Ok(()), |count| limits::TRIANGLES.check(count))
}

fn declared_count(start: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*start.get(80..)?.first_chunk()?) as usize)
}

/// The declared count of triangles, if it explains the file's length.
fn whole_binary_count(start: &[u8], length: u64) -> Option<usize> {
    declared_count(start).filter(|count| length == (HEADER + count * FACET) as u64)
}

/// Reads an STL file. Stored normals are often wrong, so only positions count.
pub fn read(mut bytes: Vec<u8>) -> Result<Model> {
    let is_whole_binary = whole_binary_count(&bytes, bytes.len() as u64).is_some();
    // Binary files may start with "solid" too, but text has no NUL.
    let is_text = !is_whole_binary && !text::decode(&bytes[..bytes.len().min(HEADER + FACET)]).contains('\0');
    let (positions, colors) = if is_text {
        (read_text(&text::decode(&bytes))?, Vec::new())
    } else {
        let declared = declared_count(&bytes).ok_or("the STL file ends inside its header")?;
        let present = (bytes.len() - HEADER) / FACET;
        limits::TRIANGLES.check(declared.max(present))?;
        ensure!(declared <= present, "the STL file is cut short: it holds {present} of {declared} triangles");
        // Programs that stream their output leave the count at zero.
        bytes.truncate(HEADER + FACET * if declared == 0 { present } else { declared });
        let colors = facet_colors(&bytes);
        bytes[0] = 0;
        (parse(&bytes)?, colors)
    };
    let indices = (0..positions.len() as u32).collect();
    let mut model = Model { materials: vec![polygons::plain_material()], ..Model::default() };
    polygons::place(&mut model, vec![Primitive { positions, colors, indices, ..Primitive::default() }], Z_UP);
    Ok(model)
}

fn parse(bytes: &[u8]) -> Result<Vec<[f32; 3]>> {
    let scene = mesh_loader::stl::from_slice(bytes).map_err(|error| format!("the STL file is damaged: {error}"))?;
    Ok(mesh_loader::Mesh::merge(scene.meshes).vertices)
}

fn read_text(text: &str) -> Result<Vec<[f32; 3]>> {
    let first = text::lines(text).find(|line| !line.is_empty()).unwrap_or_default();
    ensure!(first.to_lowercase().starts_with("solid"), "not an STL file: it does not start with \"solid\"");
    limits::TRIANGLES.check(memchr::memmem::find_iter(text.as_bytes(), "endfacet").count())?;
    let in_place = |positions: &Vec<[f32; 3]>| Placement::of(positions.iter().copied().map(widen)) == Placement::KEEP;
    // Most files need no rewriting, which would triple the time.
    parse(text.as_bytes()).ok().filter(in_place).map_or_else(|| parse(&rewritten(text)?), Ok)
}

/// The same facets, line for line, in the one spelling that the parser takes and near enough for its `f32`.
fn rewritten(text: &str) -> Result<Vec<u8>> {
    let vertex = |line: &str| {
        let (keyword, rest) = text::split_word(line);
        let mut numbers = keyword.eq_ignore_ascii_case("vertex").then(|| rest.split_whitespace().map(text::number))?;
        Some(DVec3::new(numbers.next()??, numbers.next()??, numbers.next()??))
    };
    let placement = Placement::of(text::lines(text).filter_map(vertex));
    let mut out = Vec::with_capacity(text.len());
    for (line, number) in text::lines(text).zip(1..) {
        let written = match &text::split_word(line).0.to_lowercase()[..] {
            "vertex" => {
                let at = vertex(line).ok_or_else(|| format!("line {number}: a vertex needs three numbers: {line}"))?;
                let [x, y, z] = placement.apply(at);
                writeln!(out, "vertex {x:e} {y:e} {z:e}")
            }
            "facet" => writeln!(out, "facet normal 0 0 0"),
            "outer" => writeln!(out, "outer loop"),
            word @ ("endloop" | "endfacet" | "") => writeln!(out, "{word}"),
            "color" => writeln!(out),
            "end" => writeln!(out, "{}", line.to_lowercase().split_whitespace().take(2).collect::<String>()),
            word if word.starts_with("solid") => writeln!(out, "solid _"),
            word if word.starts_with("endsolid") => writeln!(out, "endsolid"),
            _ => return Err(format!("line {number}: not part of an STL file: {line}")),
        };
        written.map_err(|error| error.to_string())?;
    }
    if out.trim_ascii_end().ends_with(b"endfacet") {
        out.extend(b"endsolid");
    }
    ensure!(out.trim_ascii_end().ends_with(b"endsolid"), "the STL file is cut short inside a facet");
    Ok(out)
}

/// The colour of each corner, from either convention for a facet's two spare bytes; empty if there is none.
fn facet_colors(bytes: &[u8]) -> Vec<[u8; 4]> {
    const FLAG: u16 = 1 << 15;
    let spares = || bytes[HEADER..].chunks_exact(FACET).map(|facet| u16::from_le_bytes([facet[48], facet[49]]));
    let widened = |spare: u16, shift: u16| color::byte(f64::from(spare >> shift & 31) / 31.0);
    let rgb = |spare, [red, blue]: [u16; 2]| [widened(spare, red), widened(spare, 5), widened(spare, blue), 255];
    let overall = bytes[..80].windows(10).find_map(|window| window.strip_prefix(b"COLOR="));
    let colored = spares().any(|spare| spare != 0);
    let color = |spare: u16| match overall {
        // Materialise Magics: the flag asks for the header's colour.
        Some(overall) if spare & FLAG != 0 || !colored => [overall[0], overall[1], overall[2], 255],
        Some(_) => rgb(spare, [0, 10]),
        // VisCAM and SolidView: the flag marks a colour.
        None if spare & FLAG != 0 => rgb(spare, [10, 0]),
        None => color::PLAIN,
    };
    // A header that says black, or an empty field, is an exporter's filler.
    let used = spares().map(color).any(|color| color != color::PLAIN && color != [0, 0, 0, 255]);
    if used { spares().flat_map(|spare| [color(spare); 3]).collect() } else { Vec::new() }
}
