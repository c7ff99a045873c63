//! Sends the state of each draw, leaving out what the draw before has set already.

use smalti_drivers::gpu::Rect;
use smalti_drivers::gpu::virgl::{self as gl, Blend, Depth, Encoder, Object, Primitive, Rasterizer, Stage};
use smalti_render::{Alpha, Cull, Draw, Samples, Standard, Topology};

use crate::constants::{self, View};
use crate::program::Program;
use crate::resident::Copy3d;
use crate::upload::{VERTEX_BYTES, VERTEX_LAYOUT};
use crate::{Error, handle};

/// What a context has been given, from frame to frame.
#[derive(Default)]
pub(crate) struct Bound {
    /// A bit for each program whose shaders exist.
    compiled: u128,
    program: Option<Program>,
    blend: Option<u32>,
    depth: Option<u32>,
    rasterizer: Option<(u32, Rasterizer)>,
    texture: Option<[u32; 2]>,
    fragment_constants: Option<[[f32; 4]; 2]>,
    viewport: Option<smalti_render::Rect>,
    scissor: Option<Rect>,
}

/// Where and how a draw meets the picture.
pub(crate) struct Placing<'a> {
    pub view: &'a View,
    pub viewport: smalti_render::Rect,
    pub scissor: Rect,
    pub samples: Samples,
}

/// Stores `value`, and says whether that was a change.
fn changes<T: PartialEq + Copy>(slot: &mut Option<T>, value: T) -> bool {
    slot.replace(value) != Some(value)
}

impl Bound {
    /// Makes the objects that every frame uses, in a new context.
    pub fn new(encoder: &mut Encoder) -> Result<Self, Error> {
        encoder.create_vertex_layout(handle::VERTEX_LAYOUT, VERTEX_LAYOUT)?;
        encoder.bind(Object::VertexLayout, handle::VERTEX_LAYOUT)?;
        encoder.create_blend(handle::BLENDS, Blend::Replace)?;
        encoder.create_blend(handle::BLENDS + 1, Blend::Over)?;
        for bits in 0..4 {
            encoder.create_depth(handle::DEPTHS + bits, Depth { test: bits & 1 != 0, write: bits & 2 != 0 })?;
        }
        Ok(Self::default())
    }

    /// Lets go of the texture, which may then be destroyed, and makes the next draw set its rectangles again.
    pub fn loosen(&mut self, encoder: &mut Encoder) -> Result<(), Error> {
        (self.texture, self.viewport, self.scissor) = (None, None, None);
        Ok(encoder.bind_texture(0, 0)?)
    }

    pub fn draw(
        &mut self,
        encoder: &mut Encoder,
        (draw, material): (&Draw, &Standard),
        (mesh, texture): (Copy3d, Option<Copy3d>),
        placing: &Placing,
    ) -> Result<(), Error> {
        let (vertex_constants, mirrors) = placing.view.vertex(draw, material);
        self.set_program(encoder, Program::new(material, draw.state.alpha))?;
        self.set_raster_state(encoder, draw, mirrors, placing)?;
        if let Some(handles @ [view, sampler]) = texture.map(|texture| handle::texture(texture.resource))
            && changes(&mut self.texture, handles)
        {
            encoder.bind_texture(view, sampler)?;
        }
        let fragment_constants = constants::fragment(draw.state.alpha, material);
        if changes(&mut self.fragment_constants, fragment_constants) {
            encoder.set_constants(Stage::Fragment, &fragment_constants)?;
        }
        encoder.set_constants(Stage::Vertex, &vertex_constants)?;
        encoder.bind_buffers(mesh.resource, VERTEX_BYTES, mesh.indices)?;
        let primitive = match draw.mesh.topology() {
            Topology::Points => Primitive::Points,
            Topology::Lines => Primitive::Lines,
            Topology::Triangles => Primitive::Triangles,
        };
        let indices = draw.mesh.primitive_count() * draw.mesh.topology().corners() as u32;
        Ok(encoder.draw(primitive, indices, mesh.vertex_count)?)
    }

    fn set_program(&mut self, encoder: &mut Encoder, program: Program) -> Result<(), Error> {
        const { assert!(Program::COUNT <= u128::BITS as usize) };
        let [vertex, fragment] = handle::shaders(program);
        if self.compiled >> program.index() & 1 == 0 {
            encoder.create_shader(vertex, Stage::Vertex, &program.vertex())?;
            encoder.create_shader(fragment, Stage::Fragment, &program.fragment())?;
            self.compiled |= 1 << program.index();
        }
        if changes(&mut self.program, program) {
            encoder.bind_shader(Stage::Vertex, vertex)?;
            encoder.bind_shader(Stage::Fragment, fragment)?;
        }
        Ok(())
    }

    fn set_raster_state(
        &mut self,
        encoder: &mut Encoder,
        draw: &Draw,
        mirrors: bool,
        placing: &Placing,
    ) -> Result<(), Error> {
        let (state, blends) = (&draw.state, draw.state.alpha == Alpha::Blend);
        let blend = handle::BLENDS + u32::from(blends);
        if changes(&mut self.blend, blend) {
            encoder.bind(Object::Blend, blend)?;
        }
        let depth = handle::DEPTHS + u32::from(state.depth_test) + 2 * u32::from(state.depth_write && !blends);
        if changes(&mut self.depth, depth) {
            encoder.bind(Object::Depth, depth)?;
        }
        if changes(&mut self.viewport, placing.viewport) {
            let smalti_render::Rect { x, y, width, height } = placing.viewport;
            encoder.set_viewport([x as f32, y as f32], [width as f32, height as f32])?;
        }
        if changes(&mut self.scissor, placing.scissor) {
            encoder.set_scissor(placing.scissor)?;
        }
        let rasterizer = Rasterizer {
            cull: match state.cull {
                Cull::Back => gl::Cull::Back,
                Cull::Front => gl::Cull::Front,
                Cull::None => gl::Cull::None,
            },
            front_is_counter_clockwise: !mirrors,
            multisample: placing.samples != Samples::One,
            point_size: state.point_size,
            line_width: state.line_width,
        };
        self.set_rasterizer(encoder, rasterizer)
    }

    /// Its sizes are floats, so there are too many kinds to keep one of each.
    fn set_rasterizer(&mut self, encoder: &mut Encoder, rasterizer: Rasterizer) -> Result<(), Error> {
        if self.rasterizer.is_some_and(|(_, bound)| bound == rasterizer) {
            return Ok(());
        }
        let old = self.rasterizer.map(|(handle, _)| handle);
        let new = handle::RASTERIZERS + u32::from(old == Some(handle::RASTERIZERS));
        encoder.create_rasterizer(new, rasterizer)?;
        encoder.bind(Object::Rasterizer, new)?;
        self.rasterizer = Some((new, rasterizer));
        Ok(old.map_or(Ok(()), |old| encoder.destroy(Object::Rasterizer, old))?)
    }
}
