//! The options that say how a frame looks.

use anyhow::{Context, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use smalti::Content;
use smalti_protocol::limits;
use smalti_protocol::request::{self, SetCamera, SetPicture, Viewpoint};

#[derive(Clone, Copy, ValueEnum)]
enum Shading {
    /// Colours and textures as they are
    Unlit,
    /// Light worked out at each vertex
    Gouraud,
    /// Light and a highlight worked out at each pixel
    Phong,
}

/// What draws.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    /// The guest's cores: the same pixels on every machine
    Software,
    /// The host's GPU, through virtio-gpu's VirGL
    Virgl,
}

/// Size, shading and background.
#[derive(Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureOptions {
    /// Width and height in pixels, each up to 8192
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    size: (u32, u32),
    /// How light falls on surfaces
    #[arg(long, value_enum, default_value = "gouraud")]
    shading: Shading,
    /// Samples in each pixel; 4 smooths edges
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = PossibleValuesParser::new(["1", "4"]).try_map(|count| count.parse::<u32>()))]
    samples: u32,
    /// A CSS colour, such as white, '#181a20' or transparent
    #[arg(long, value_name = "COLOUR", default_value = "#181a20")]
    background: color::DynamicColor,
    /// What draws
    #[arg(long, value_enum, default_value = "software")]
    backend: Backend,
}

impl PictureOptions {
    /// The request that sets them.
    pub fn request(&self) -> SetPicture {
        let shading = match self.shading {
            Shading::Unlit => request::Shading::Unlit,
            Shading::Gouraud => request::Shading::Gouraud,
            Shading::Phong => request::Shading::Phong,
        };
        let renderer = match self.backend {
            Backend::Software => request::Renderer::Software,
            Backend::Virgl => request::Renderer::Virgl,
        };
        let ((width, height), background) =
            (self.size, self.background.to_alpha_color::<color::Srgb>().to_rgba8().to_u8_array());
        SetPicture { width, height, samples: self.samples, shading, background, renderer }
    }
}

/// Reads `WxH`.
pub fn parse_size(text: &str) -> anyhow::Result<(u32, u32)> {
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| width.parse().ok().zip(height.parse().ok()));
    let (width, height) = sides.context("expected a width and a height, such as 1280x720")?;
    let allowed = 1..=limits::PICTURE_SIDE;
    ensure!(allowed.contains(&width) && allowed.contains(&height), "each side must be 1 to {}", allowed.end());
    Ok((width, height))
}

/// Where the scene is seen from.
#[derive(Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraOptions {
    /// One of the file's cameras, by name or by number from 0 [default: its first, or a view of everything]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["yaw", "pitch", "distance"])]
    camera: Option<String>,
    /// Orbit the scene: 0 looks from +Z, 90 from +X [default: 35.5]
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, value_parser = number(-1e6, 1e6))]
    yaw: Option<f64>,
    /// Orbit the scene: 90 looks from above [default: 19.2]
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, value_parser = number(-90.0, 90.0))]
    pitch: Option<f64>,
    /// Orbit the scene at this distance from its middle, in its own units [default: so that all of it shows]
    #[arg(long, value_name = "UNITS", value_parser = number(1e-20, 1e20))]
    distance: Option<f64>,
    /// The vertical field of view [default: the camera's own, or 45]
    #[arg(long, value_name = "DEGREES", value_parser = number(0.01, 179.0))]
    fov: Option<f64>,
}

impl CameraOptions {
    /// The request that sets the camera for `content`. With `turn`, it orbits by that share of a circle.
    pub fn request(&self, content: &Content, turn: Option<f64>) -> anyhow::Result<SetCamera> {
        let radians = |degrees: f64| degrees.to_radians() as f32;
        let camera = SetCamera { height: self.fov.map_or(0.0, radians), ..SetCamera::default() };
        if let Some(name) = &self.camera {
            let pack = content.pack();
            let names = pack.iter().flat_map(|pack| {
                let names = |camera: &_| -> [_; 2] {
                    let &smalti_protocol::pack::Camera { name, node_name, .. } = camera;
                    [pack.name(node_name), pack.name(name)]
                };
                pack.tables()
                    .cameras
                    .iter()
                    .map(move |camera| names(camera).into_iter().find(|name| !name.is_empty()).unwrap_or_default())
            });
            let index = choose("camera", name, pack.and_then(|pack| pack.find_camera(name)), names.collect())?;
            return Ok(SetCamera { viewpoint: Viewpoint::Numbered, index, ..camera });
        }
        if [self.yaw, self.pitch, self.distance, turn].iter().all(Option::is_none) {
            return Ok(camera);
        }
        Ok(SetCamera {
            viewpoint: Viewpoint::Orbit,
            yaw: radians(
                (self.yaw.unwrap_or(f64::from(SetCamera::ORBIT.yaw).to_degrees()) + 360.0 * turn.unwrap_or(0.0))
                    .rem_euclid(360.0),
            ),
            pitch: self.pitch.map_or(SetCamera::ORBIT.pitch, radians),
            distance: self.distance.unwrap_or(0.0) as f32,
            ..camera
        })
    }
}

/// The number of the camera or animation that the user means: the one `found` by name, or else a number.
pub fn choose(kind: &str, wanted: &str, found: Option<u32>, names: Vec<&[u8]>) -> anyhow::Result<u32> {
    if let Some(index) = found.or(wanted.parse().ok().filter(|&index: &u32| (index as usize) < names.len())) {
        return Ok(index);
    }
    let list = names.iter().enumerate().map(|(index, name)| format!("{index} {:?}", String::from_utf8_lossy(name)));
    match list.collect::<Vec<_>>().join(", ").as_str() {
        "" => bail!("there is no {kind} {wanted:?}: the scene has none"),
        list => bail!("there is no {kind} {wanted:?}: the scene has {list}"),
    }
}

/// A parser for numbers from `least` to `most`.
pub fn number(least: f64, most: f64) -> impl Fn(&str) -> anyhow::Result<f64> + Clone + Send + Sync {
    move |text| {
        let value = text.parse()?;
        ensure!((least..=most).contains(&value), "it must lie between {least:?} and {most:?}");
        Ok(value)
    }
}
