//! A GLSL program for each kind of material, with no branch or varying that the kind does not need.

use smalti_import::{Alpha, Material, Primitive, Topology};
use smalti_render::Shading;

use crate::compare::Look;
use crate::sunlit;

/// What decides a program's text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    look: Look,
    textured: bool,
    vertex_colors: bool,
    tinted: bool,
    masked: bool,
    blended: bool,
    double_sided: bool,
    /// In pixels, for points.
    point_size: Option<u32>,
}

impl Kind {
    /// The kind that draws this primitive.
    pub fn of(primitive: &Primitive, material: &Material, look: Look) -> Self {
        let is_standard = look != Look::Custom;
        let vertex_colors = is_standard && !primitive.colors.is_empty();
        Self {
            look: if material.unlit && is_standard { Look::Unlit } else { look },
            textured: material.texture.is_some(),
            vertex_colors,
            tinted: is_standard && !vertex_colors && material.color != [255; 4],
            masked: matches!(material.alpha, Alpha::Mask(_)),
            blended: material.alpha == Alpha::Blend,
            double_sided: material.double_sided,
            point_size: (primitive.topology == Topology::Points)
                .then(|| smalti_scene::point_size(primitive.indices.len() as u32) as u32),
        }
    }

    /// The vertex and the fragment shader. The linker drops what the second does not read.
    pub fn sources(self) -> [String; 2] {
        let when = |condition: bool, text: &'static str| if condition { text } else { "" };
        let [light, halfway] =
            [Shading::LIGHT, Shading::HALFWAY].map(|to| format!("vec3({}, {}, {})", to.x, to.y, to.z));
        let is_gouraud = self.look == Look::Gouraud;
        // A uniform of the fragment stage is dear to change, so a lit tint travels with the vertices.
        let (shade, base) = match (self.vertex_colors, self.tinted && is_gouraud) {
            (true, _) => ("vec3", "in_color.rgb"),
            (false, true) => ("vec3", "tint.rgb"),
            (false, false) => ("float", "1.0"),
        };
        let interface = |way: &str| {
            format!(
                "#version 330 core
                {way} vec2 uv; {way} vec3 shading_normal; {way} {shade} front, back; {way} float alpha;
                float diffuse(float facing) {{ return 0.3 + 0.7 * max(facing, 0.0); }}"
            )
        };
        let vertex = format!(
            "{}
            layout(location = 0) in vec3 in_position; layout(location = 1) in vec3 in_normal;
            layout(location = 2) in vec2 in_uv; layout(location = 3) in vec4 in_color;
            uniform mat4 to_clip; uniform mat3 to_view_normals; uniform vec4 tint;
            void main() {{
                gl_Position = to_clip * vec4(in_position, 1.0); {}
                vec3 normal = normalize(to_view_normals * in_normal);
                float facing = dot(normal, {light});
                uv = in_uv; alpha = in_color.a; shading_normal = normal;
                front = {base} {}; back = {base} * diffuse(-facing);
            }}",
            interface("out"),
            self.point_size.map(|size| format!("gl_PointSize = {size}.0;")).unwrap_or_default(),
            when(is_gouraud, "* diffuse(facing)"),
        );
        let phong = format!(
            "vec3 n = normalize(normal);
            float shine = max(dot(n, {halfway}), 0.0);
            for (int squarings = 0; squarings < 5; squarings++) shine *= shine;
            color.rgb = color.rgb * diffuse(dot(n, {light})) + 0.25 * shine;"
        );
        let steps = [
            when(self.textured, "color = texture(image, uv);"),
            when(self.tinted, if is_gouraud { "color.a *= tint.a;" } else { "color *= tint;" }),
            when(self.vertex_colors, "color.a *= alpha;"),
            when(self.masked, "if (color.a < cutoff) discard;"),
            when(self.double_sided, "if (!gl_FrontFacing) normal = -normal;"),
            match is_gouraud && self.double_sided {
                true => "color.rgb *= gl_FrontFacing ? front : back;",
                false => when(is_gouraud || self.vertex_colors, "color.rgb *= front;"),
            },
            match self.look {
                Look::Phong => &phong,
                look => when(look == Look::Custom, sunlit::GLSL),
            },
            when(!self.blended, "color.a = 1.0;"),
        ];
        let fragment = format!(
            "{}
            uniform sampler2D image; uniform vec4 tint; uniform float cutoff; uniform vec3 sun; out vec4 pixel;
            void main() {{ vec4 color = vec4(1.0); vec3 normal = shading_normal; {} pixel = color; }}",
            interface("in"),
            steps.join("\n"),
        );
        [vertex, fragment]
    }
}
