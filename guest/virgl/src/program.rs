//! The standard materials as TGSI, the shader text that VirGL takes.

use heapless::String;
use smalti_render::{Alpha, Shading, Standard};

/// The text of one shader. The longest takes about half of this.
pub(crate) type Text = String<2048>;

/// The choices that make one pair of shaders differ from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Program(u8);

const GOURAUD: u8 = 1 << 0;
const PHONG: u8 = 1 << 1;
const TEXTURED: u8 = 1 << 2;
const VERTEX_COLORS: u8 = 1 << 3;
const MASKED: u8 = 1 << 4;
const BLENDED: u8 = 1 << 5;
const FOGGED: u8 = 1 << 6;

/// The light's direction and the half vector in view space, then the picture contract's numbers.
const IMMEDIATES: &str = "\
IMM[0] FLT32 {0.39801488, 0.59702231, 0.69652603, 0.0}
IMM[1] FLT32 {0.21607476, 0.32411214, 0.92101195, 1.0}
IMM[2] FLT32 {0.3, 0.7, 0.25, 32.0}
IMM[3] FLT32 {1e-30, 0.0, 0.0, 0.0}
";

/// Constants: four rows to clip space, three for normals, three to view space, the colour, the fog's slope and offset.
/// Outputs: the colours of front and back faces, the texture coordinates with the fog, and the normal.
const VERTEX_HEAD: &str = "VERT
DCL IN[0]
DCL IN[1]
DCL IN[2]
DCL IN[3]
DCL OUT[0], POSITION
DCL OUT[1], GENERIC[0]
DCL OUT[2], GENERIC[1]
DCL OUT[3], GENERIC[2]
DCL OUT[4], GENERIC[3]
DCL CONST[0..11]
DCL TEMP[0..2]
";
const PLACE: &str = "\
DP4 OUT[0].x, CONST[0], IN[0]
DP4 OUT[0].y, CONST[1], IN[0]
DP4 OUT[0].z, CONST[2], IN[0]
DP4 OUT[0].w, CONST[3], IN[0]
MOV OUT[3], IN[2]
";
const FOG_BY_DISTANCE: &str = "\
DP4 TEMP[1].x, CONST[7], IN[0]
DP4 TEMP[1].y, CONST[8], IN[0]
DP4 TEMP[1].z, CONST[9], IN[0]
DP3 TEMP[2].x, TEMP[1], TEMP[1]
SQRT TEMP[2].x, TEMP[2].xxxx
MAD_SAT OUT[3].z, TEMP[2].xxxx, CONST[11].xxxx, CONST[11].yyyy
";
const VIEW_NORMAL: &str = "\
DP4 TEMP[1].x, CONST[4], IN[1]
DP4 TEMP[1].y, CONST[5], IN[1]
DP4 TEMP[1].z, CONST[6], IN[1]
";
/// Makes `TEMP[1]` a unit vector, and puts the cosine of its angle to the light in `TEMP[2].x`.
const FACE_THE_LIGHT: &str = "\
DP3 TEMP[2].x, TEMP[1], TEMP[1]
MAX TEMP[2].x, TEMP[2].xxxx, IMM[3].xxxx
RSQ TEMP[2].x, TEMP[2].xxxx
MUL TEMP[1].xyz, TEMP[1], TEMP[2].xxxx
DP3 TEMP[2].x, TEMP[1], IMM[0]
";
const LIGHT_BACK: &str = "\
MAX TEMP[2].y, -TEMP[2].xxxx, IMM[0].wwww
MAD TEMP[2].y, TEMP[2].yyyy, IMM[2].yyyy, IMM[2].xxxx
MOV OUT[2], TEMP[0]
MUL OUT[2].xyz, TEMP[0], TEMP[2].yyyy
";
const DIFFUSE: &str = "\
MAX TEMP[2].y, TEMP[2].xxxx, IMM[0].wwww
MAD TEMP[2].y, TEMP[2].yyyy, IMM[2].yyyy, IMM[2].xxxx
MUL TEMP[0].xyz, TEMP[0], TEMP[2].yyyy
";

/// Constants: the alpha cutoff, then the fog's colour.
const FRAGMENT_HEAD: &str = "FRAG
DCL IN[0], GENERIC[0], PERSPECTIVE
DCL IN[1], GENERIC[1], PERSPECTIVE
DCL IN[2], GENERIC[2], PERSPECTIVE
DCL IN[3], GENERIC[3], PERSPECTIVE
DCL IN[4], FACE, CONSTANT
DCL OUT[0], COLOR
DCL CONST[0..1]
DCL TEMP[0..3]
";
/// 1 on a front face and -1 on a back one. The host makes the input a lone float, which not every instruction takes.
const SIDE: &str = "MUL TEMP[3], IN[4].xxxx, IMM[1].wwww\n";
const TEXTURE: &str = "\
TEX TEMP[3], IN[2], SAMP[0], 2D
MUL TEMP[0], TEMP[0], TEMP[3]
";
const SPECULAR: &str = "\
DP3_SAT TEMP[2].y, TEMP[1], IMM[1]
POW TEMP[2].y, TEMP[2].yyyy, IMM[2].wwww
CMP TEMP[2].y, -TEMP[2].xxxx, TEMP[2].yyyy, IMM[0].wwww
MAD TEMP[0].xyz, TEMP[2].yyyy, IMM[2].zzzz, TEMP[0]
";
const MASK: &str = "\
ADD TEMP[2].x, TEMP[0].wwww, -CONST[0].xxxx
KILL_IF TEMP[2].xxxx
";

impl Program {
    /// How many different ones there can be.
    pub const COUNT: usize = 1 << 7;

    pub fn new(material: &Standard, alpha: Alpha) -> Self {
        let choices = [
            (GOURAUD, material.shading == Shading::Gouraud),
            (PHONG, material.shading == Shading::Phong),
            (TEXTURED, material.texture.is_some()),
            (VERTEX_COLORS, material.vertex_colors),
            (MASKED, matches!(alpha, Alpha::Mask(_))),
            (BLENDED, alpha == Alpha::Blend),
            (FOGGED, material.fog.is_some()),
        ];
        Self(choices.iter().map(|&(flag, is_set)| flag * u8::from(is_set)).sum())
    }

    /// A number below [`COUNT`](Self::COUNT).
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn vertex(self) -> Text {
        let has = |flags| self.0 & flags != 0;
        join(&[
            (true, VERTEX_HEAD),
            (true, IMMEDIATES),
            (true, PLACE),
            (true, if has(VERTEX_COLORS) { "MOV TEMP[0], IN[3]\n" } else { "MOV TEMP[0], CONST[10]\n" }),
            (has(FOGGED), FOG_BY_DISTANCE),
            (has(GOURAUD | PHONG), VIEW_NORMAL),
            (has(GOURAUD | PHONG), FACE_THE_LIGHT),
            (has(GOURAUD), LIGHT_BACK),
            (has(GOURAUD), DIFFUSE),
            (has(PHONG), "MOV OUT[4].xyz, TEMP[1]\n"),
            (true, "MOV OUT[1], TEMP[0]\nEND\n"),
        ])
    }

    pub fn fragment(self) -> Text {
        let has = |flags| self.0 & flags != 0;
        join(&[
            (true, FRAGMENT_HEAD),
            (has(TEXTURED), "DCL SAMP[0]\nDCL SVIEW[0], 2D, FLOAT\n"),
            (true, IMMEDIATES),
            (has(GOURAUD | PHONG), SIDE),
            (has(PHONG), "MUL TEMP[1].xyz, IN[3], TEMP[3]\n"),
            (has(PHONG), FACE_THE_LIGHT),
            (true, "MOV TEMP[0], IN[0]\n"),
            (has(GOURAUD), "CMP TEMP[0], TEMP[3], IN[1], IN[0]\n"),
            (has(TEXTURED), TEXTURE),
            (has(PHONG), DIFFUSE),
            (has(PHONG), SPECULAR),
            (has(FOGGED), "LRP TEMP[0].xyz, IN[2].zzzz, CONST[1], TEMP[0]\n"),
            (has(MASKED), MASK),
            (!has(BLENDED), "MOV TEMP[0].w, IMM[1].wwww\n"),
            (true, "MOV OUT[0], TEMP[0]\nEND\n"),
        ])
    }
}

fn join(parts: &[(bool, &str)]) -> Text {
    let mut text = Text::new();
    for (_, part) in parts.iter().filter(|(is_used, _)| *is_used) {
        // A test shows that every program fits.
        let _ = text.push_str(part);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_program_fits_its_text() {
        for text in (0..Program::COUNT as u8).map(Program).flat_map(|program| [program.vertex(), program.fragment()]) {
            assert!(text.ends_with("END\n") && text.len() < text.capacity() * 3 / 4, "{text}");
        }
    }
}
