//! Every call to EGL and OpenGL.
//!
//! All of OpenGL's calls rest on the same facts: [`Renderer::new`] made the context current on this thread, a
//! `Renderer` cannot leave the thread, EGL stays loaded until the process ends, and each handle came from that context.

#![allow(unsafe_code, reason = "OpenGL is a C interface")]

use std::collections::HashMap;
use std::marker::PhantomData;
use std::mem::transmute;

use anyhow::{Context as _, anyhow, ensure};
use bytemuck::cast_slice;
use glow::HasContext;
use khronos_egl as egl;
use smalti_import::{Alpha, Filter, Image, Material, Primitive, Sampler, Topology, Wrap};
use smalti_render::Frame;

use super::glsl::Kind;
use super::layout::{Layout, Visible};
use crate::compare::Look;
use crate::sunlit;

const PLATFORM_SURFACELESS_MESA: egl::Enum = 0x31dd;
const CONTEXT_OPENGL_NO_ERROR: egl::Int = 0x31b3;

/// `glow` lacks this call. Told the range of the indices, llvmpipe shades a small mesh's vertices in one run.
type DrawRangeElements = unsafe extern "system" fn(mode: u32, first: u32, last: u32, count: i32, kind: u32, at: usize);

/// An off-screen context with a scene in it.
pub struct Renderer {
    gl: glow::Context,
    draw_range_elements: DrawRangeElements,
    size: (i32, i32),
    shapes: Vec<Shape>,
    on_this_thread: PhantomData<*const ()>,
}

#[derive(Clone, Copy)]
struct Program {
    handle: glow::Program,
    to_clip: Option<glow::UniformLocation>,
    to_view_normals: Option<glow::UniformLocation>,
    tint: Option<glow::UniformLocation>,
    cutoff: Option<glow::UniformLocation>,
}

struct Shape {
    arrays: glow::VertexArray,
    topology: Topology,
    count: usize,
    last_vertex: u32,
    material: Material,
    program: Program,
    texture: Option<glow::Texture>,
}

impl Renderer {
    /// Opens a context and uploads the scene.
    pub fn new(layout: &Layout, (width, height): (u32, u32), look: Look) -> anyhow::Result<Self> {
        let size = (width as i32, height as i32);
        let (gl, draw_range_elements) = open()?;
        let mut renderer = Self { gl, draw_range_elements, size, shapes: Vec::new(), on_this_thread: PhantomData };
        ensure!(renderer.name().contains("llvmpipe"), "EGL gave {}, not llvmpipe", renderer.name());
        renderer.upload(layout, look).map_err(|error| anyhow!("OpenGL: {error}"))?;
        Ok(renderer)
    }

    /// Mesa's version, and llvmpipe's description of itself.
    pub fn name(&self) -> String {
        // SAFETY: the module's facts.
        let [version, name] = [glow::VERSION, glow::RENDERER].map(|key| unsafe { self.gl.get_parameter_string(key) });
        format!("{} {name}", &version[version.find("Mesa").unwrap_or(0)..])
    }

    fn upload(&mut self, layout: &Layout, look: Look) -> Result<(), String> {
        self.bind_target()?;
        let (model, mut programs) = (&layout.model, HashMap::new());
        let textures = model.textures.iter().map(|texture| self.texture(&model.images[texture.image], texture.sampler));
        let textures = textures.collect::<Result<Vec<_>, _>>()?;
        for (primitive, _) in &layout.shapes {
            let material = model.materials[primitive.material];
            let kind = Kind::of(primitive, &material, look);
            let program = programs.entry(kind).or_insert_with(|| self.program(kind)).clone()?;
            let (topology, texture) = (primitive.topology, material.texture.map(|texture| textures[texture]));
            let (count, last_vertex) =
                (primitive.indices.len() / topology.corners(), primitive.positions.len() as u32 - 1);
            self.shapes.push(Shape {
                arrays: self.arrays(primitive)?,
                topology,
                count,
                last_vertex,
                material,
                program,
                texture,
            });
        }
        Ok(())
    }

    fn bind_target(&self) -> Result<(), String> {
        let (gl, (width, height)) = (&self.gl, self.size);
        let [red, green, blue, alpha] = Frame::BACKGROUND.map(fraction);
        // SAFETY: the module's facts.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
            for (point, format) in
                [(glow::COLOR_ATTACHMENT0, glow::RGBA8), (glow::DEPTH_ATTACHMENT, glow::DEPTH_COMPONENT32F)]
            {
                let buffer = Some(gl.create_renderbuffer()?);
                gl.bind_renderbuffer(glow::RENDERBUFFER, buffer);
                gl.renderbuffer_storage(glow::RENDERBUFFER, format, width, height);
                gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, point, glow::RENDERBUFFER, buffer);
            }
            gl.viewport(0, 0, width, height);
            gl.clear_color(red, green, blue, alpha);
            gl.enable(glow::DEPTH_TEST);
            gl.disable(glow::DITHER);
            gl.blend_func(glow::SRC_ALPHA, glow::ONE_MINUS_SRC_ALPHA);
        }
        Ok(())
    }

    fn texture(&self, image: &Image, sampler: Sampler) -> Result<glow::Texture, String> {
        let wrap = |wrap| match wrap {
            Wrap::Repeat => glow::REPEAT,
            Wrap::Clamp => glow::CLAMP_TO_EDGE,
            Wrap::Mirror => glow::MIRRORED_REPEAT,
        };
        let filter = |within, between| match (within, between) {
            (Filter::Nearest, None) => glow::NEAREST,
            (Filter::Linear, None) => glow::LINEAR,
            (Filter::Nearest, Some(Filter::Nearest)) => glow::NEAREST_MIPMAP_NEAREST,
            (Filter::Linear, Some(Filter::Nearest)) => glow::LINEAR_MIPMAP_NEAREST,
            (Filter::Nearest, Some(Filter::Linear)) => glow::NEAREST_MIPMAP_LINEAR,
            (Filter::Linear, Some(Filter::Linear)) => glow::LINEAR_MIPMAP_LINEAR,
        };
        let settings = [
            (glow::TEXTURE_WRAP_S, wrap(sampler.wrap_u)),
            (glow::TEXTURE_WRAP_T, wrap(sampler.wrap_v)),
            (glow::TEXTURE_MAG_FILTER, filter(sampler.mag, None)),
            (glow::TEXTURE_MIN_FILTER, filter(sampler.min, sampler.mip)),
        ];
        let (gl, width, height) = (&self.gl, image.width as i32, image.height as i32);
        let pixels = glow::PixelUnpackData::Slice(Some(&image.pixels[..4 * width as usize * height as usize]));
        // SAFETY: the module's facts, and the slice above has the length that OpenGL reads.
        unsafe {
            let texture = gl.create_texture()?;
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            settings.into_iter().for_each(|(key, value)| gl.tex_parameter_i32(glow::TEXTURE_2D, key, value as i32));
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                glow::RGBA8 as i32,
                width,
                height,
                0,
                glow::RGBA,
                glow::UNSIGNED_BYTE,
                pixels,
            );
            gl.generate_mipmap(glow::TEXTURE_2D);
            Ok(texture)
        }
    }

    fn program(&self, kind: Kind) -> Result<Program, String> {
        let gl = &self.gl;
        // SAFETY: the module's facts.
        unsafe {
            let (handle, mut log) = (gl.create_program()?, String::new());
            for (stage, source) in [glow::VERTEX_SHADER, glow::FRAGMENT_SHADER].into_iter().zip(kind.sources()) {
                let shader = gl.create_shader(stage)?;
                gl.shader_source(shader, &source);
                gl.compile_shader(shader);
                gl.attach_shader(handle, shader);
                log += &gl.get_shader_info_log(shader);
            }
            gl.link_program(handle);
            if !gl.get_program_link_status(handle) {
                return Err(log + &gl.get_program_info_log(handle));
            }
            let [to_clip, to_view_normals, tint, cutoff, sun] = ["to_clip", "to_view_normals", "tint", "cutoff", "sun"]
                .map(|name| gl.get_uniform_location(handle, name));
            gl.use_program(Some(handle));
            gl.uniform_3_f32_slice(sun.as_ref(), &sunlit::SUN.to_array());
            Ok(Program { handle, to_clip, to_view_normals, tint, cutoff })
        }
    }

    /// Interleaved floats are what llvmpipe fetches fastest.
    fn arrays(&self, primitive: &Primitive) -> Result<glow::VertexArray, String> {
        let colors: Vec<_> = primitive.colors.as_flattened().iter().copied().map(fraction).collect();
        let (positions, normals, uvs) =
            (primitive.positions.as_flattened(), primitive.normals.as_flattened(), primitive.uvs.as_flattened());
        let attributes = [(0, 3, positions), (1, 3, normals), (2, 2, uvs), (3, 4, &colors[..])];
        let present = || attributes.iter().filter(|(.., values)| !values.is_empty());
        let vertex = |vertex: usize| present().flat_map(move |&(_, width, values)| &values[vertex * width..][..width]);
        let vertices: Vec<f32> = (0..primitive.positions.len()).flat_map(vertex).copied().collect();
        let (gl, stride, mut offset) = (&self.gl, 4 * vertex(0).count() as i32, 0);
        // SAFETY: the module's facts. OpenGL copies the slices, and the offsets lie within a vertex.
        unsafe {
            let arrays = gl.create_vertex_array()?;
            gl.bind_vertex_array(Some(arrays));
            for (target, bytes) in [
                (glow::ARRAY_BUFFER, cast_slice(&vertices)),
                (glow::ELEMENT_ARRAY_BUFFER, cast_slice(&primitive.indices)),
            ] {
                gl.bind_buffer(target, Some(gl.create_buffer()?));
                gl.buffer_data_u8_slice(target, bytes, glow::STATIC_DRAW);
            }
            for &(location, width, _) in present() {
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(location, width as i32, glow::FLOAT, false, stride, offset);
                offset += 4 * width as i32;
            }
            Ok(arrays)
        }
    }

    /// Clears, draws in about `flushes` equal parts, and waits for the last pixel.
    pub fn draw(&self, draws: &[Visible], flushes: usize) {
        let part = draws.iter().map(|draw| self.shapes[draw.shape].count).sum::<usize>() / flushes + 1;
        let (gl, mut room, mut bound) = (&self.gl, part, None);
        // SAFETY: the module's facts. Each range lies within its shape's indices, and a model's indices are in range.
        unsafe {
            gl.depth_mask(true);
            gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
            for draw in draws {
                let shape = &self.shapes[draw.shape];
                if bound.replace(draw.shape) != Some(draw.shape) {
                    self.bind(shape);
                }
                gl.front_face(if draw.mirrored { glow::CCW } else { glow::CW });
                gl.uniform_matrix_4_f32_slice(shape.program.to_clip.as_ref(), false, &draw.to_clip.to_cols_array());
                gl.uniform_matrix_3_f32_slice(
                    shape.program.to_view_normals.as_ref(),
                    false,
                    &draw.to_view_normals.to_cols_array(),
                );
                let (corners, mut done) = (shape.topology.corners(), 0);
                while done < shape.count {
                    let (mode, count) =
                        ([glow::POINTS, glow::LINES, glow::TRIANGLES][corners - 1], room.min(shape.count - done));
                    let (indices, offset) = ((count * corners) as i32, 4 * done * corners);
                    (self.draw_range_elements)(mode, 0, shape.last_vertex, indices, glow::UNSIGNED_INT, offset);
                    (done, room) = (done + count, room - count);
                    if room == 0 {
                        gl.flush();
                        room = part;
                    }
                }
            }
            gl.finish();
        }
    }

    /// Mesa returns at once from a call that changes nothing.
    fn bind(&self, shape: &Shape) {
        let (gl, material) = (&self.gl, &shape.material);
        let is_blended = material.alpha == Alpha::Blend;
        // SAFETY: the module's facts.
        unsafe {
            for (feature, wanted) in [(glow::BLEND, is_blended), (glow::CULL_FACE, !material.double_sided)] {
                if wanted { gl.enable(feature) } else { gl.disable(feature) }
            }
            gl.depth_mask(!is_blended);
            if shape.topology == Topology::Points {
                gl.enable(glow::PROGRAM_POINT_SIZE);
            }
            gl.use_program(Some(shape.program.handle));
            gl.bind_vertex_array(Some(shape.arrays));
            if shape.texture.is_some() {
                gl.bind_texture(glow::TEXTURE_2D, shape.texture);
            }
            gl.uniform_4_f32_slice(shape.program.tint.as_ref(), &material.color.map(fraction));
            if let Alpha::Mask(cutoff) = material.alpha {
                gl.uniform_1_f32(shape.program.cutoff.as_ref(), cutoff);
            }
        }
    }

    /// The picture's RGB bytes, top row first.
    pub fn read(&self) -> Vec<u8> {
        let (width, height) = self.size;
        let mut rgb = vec![0; 3 * width as usize * height as usize];
        // SAFETY: the module's facts, and rows with no padding fill `rgb` exactly.
        unsafe {
            self.gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            self.gl.read_pixels(
                0,
                0,
                width,
                height,
                glow::RGB,
                glow::UNSIGNED_BYTE,
                glow::PixelPackData::Slice(Some(&mut rgb)),
            );
        }
        rgb
    }
}

fn fraction(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

/// Makes an OpenGL 3.3 context current, with no window and no error checks.
fn open() -> anyhow::Result<(glow::Context, DrawRangeElements)> {
    // SAFETY: the system's libEGL implements EGL.
    let egl = unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() };
    let egl =
        &*Box::leak(Box::new(egl.map_err(|error| anyhow!("cannot load Mesa's EGL; ci/setup installs it: {error}"))?));
    // SAFETY: this platform takes no native display.
    let display =
        unsafe { egl.get_platform_display(PLATFORM_SURFACELESS_MESA, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]) }?;
    egl.initialize(display).context("EGL has no surfaceless display")?;
    egl.bind_api(egl::OPENGL_API)?;
    let config = egl.choose_first_config(
        display,
        &[egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE],
    )?;
    let wanted = [egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, 3, CONTEXT_OPENGL_NO_ERROR, 1, egl::NONE];
    let context = egl.create_context(display, config.context("EGL has no OpenGL")?, None, &wanted)?;
    egl.make_current(display, None, None, Some(context))?;
    let address = |name: &str| egl.get_proc_address(name).map_or(std::ptr::null(), |function| function as *const _);
    let draw = egl.get_proc_address("glDrawRangeElements").context("OpenGL lacks glDrawRangeElements")?;
    // SAFETY: the context is current, EGL returns its functions, and the type is the one that OpenGL specifies.
    Ok(unsafe {
        (glow::Context::from_loader_function(address), transmute::<extern "system" fn(), DrawRangeElements>(draw))
    })
}
