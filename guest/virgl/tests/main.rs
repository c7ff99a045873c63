//! What VirGL asks of a device. What comes out of a real one is tested with the client, in QEMU.

use std::collections::BTreeSet;

use smalti_drivers::gpu::Request;
use smalti_drivers::gpu::virgl::Control;
use smalti_drivers::gpu::virgl::wire::{CreateResource3d, GetCapset, GetCapsetInfo};
use smalti_drivers::gpu::wire::{Command, MemoryEntry, UnrefResource};
use smalti_render::shader::{Color, Fixed, Fragment, Lanes, Shader, Vertex};
use smalti_render::{Camera, Draw, Frame, Mesh, MeshSource, Standard};
use smalti_virgl::{Error, Slot, Virgl, scratch_bytes};

/// A device that keeps count of its resources and draws nothing.
#[derive(Default)]
struct Device {
    resources: BTreeSet<u32>,
    made: u32,
    resets: u32,
}

impl Control for Device {
    fn send(&mut self, request: Request<'_>, _: &[u8], _: bool) -> Result<&[u8], smalti_drivers::Error> {
        let resource = || bytemuck::pod_read_unaligned(&request.body[..4]);
        match request.header.kind {
            GetCapsetInfo::KIND => return Ok(bytemuck::cast_slice(&[2u32, 1, 800, 0])),
            // Every limit, and the version of GLSL, is 330.
            GetCapset::KIND => return Ok(bytemuck::cast_slice(&[330u32; 200])),
            CreateResource3d::KIND => assert!(self.resources.insert(resource())),
            UnrefResource::KIND => assert!(self.resources.remove(&resource())),
            _ => {}
        }
        Ok(&[])
    }

    fn capset_count(&self) -> Result<u32, smalti_drivers::Error> {
        Ok(1)
    }

    fn next_resource(&mut self) -> u32 {
        self.made += 1;
        self.made
    }

    fn memory_entry(&self, _: &[u8]) -> Result<MemoryEntry, smalti_drivers::Error> {
        Ok(MemoryEntry::default())
    }

    fn resets(&self) -> u32 {
        self.resets
    }
}

/// Three pictures, and two buffers for each mesh.
const TARGET: u32 = 3;

fn start(slots: usize) -> (Virgl<Vec<Slot>>, Device) {
    let mut device = Device::default();
    (Virgl::new(&mut device, vec![bytemuck::Zeroable::zeroed(); slots]).unwrap(), device)
}

fn triangles(words: &mut [[u32; 256]]) -> Vec<Mesh<'_>> {
    let source = MeshSource { positions: &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], ..MeshSource::default() };
    words.iter_mut().map(|words| source.prepare(words, &mut []).unwrap()).collect()
}

fn render(virgl: &mut Virgl<Vec<Slot>>, device: &mut Device, draws: &[Draw], side: u32) -> Result<u64, Error> {
    let frame = Frame::new(Camera::framing(draws[0].mesh.bounds()), draws);
    virgl.render(device, &frame, (side, side), &mut vec![0; scratch_bytes(&frame).0])
}

#[test]
fn meshes_are_uploaded_once_until_they_are_forgotten_or_the_device_is_reset() {
    let ((mut virgl, mut device), mut words) = (start(64), [[0; 256]; 5]);
    let draws: Vec<_> = triangles(&mut words).iter().map(|&mesh| Draw::new(mesh, &Standard::DEFAULT)).collect();
    for _ in 0..3 {
        assert_eq!(render(&mut virgl, &mut device, &draws.repeat(2), 64), Ok(10));
    }
    assert_eq!(device.made, TARGET + 2 * 5);

    let second = draws[1].mesh.words().as_ptr_range();
    virgl.forget(&mut device, second.start.addr()..second.end.addr()).unwrap();
    render(&mut virgl, &mut device, &draws, 64).unwrap();
    assert_eq!(device.made, TARGET + 2 * 6);

    (device.resets, device.resources) = (1, BTreeSet::new());
    render(&mut virgl, &mut device, &draws, 64).unwrap();
    assert_eq!(device.resources.len() as u32, TARGET + 2 * 5);
}

#[test]
fn a_small_table_and_many_sizes_lose_no_draw_and_leak_nothing() {
    let ((mut virgl, mut device), mut words) = (start(8), [[0; 256]; 20]);
    let draws: Vec<_> = triangles(&mut words).iter().map(|&mesh| Draw::new(mesh, &Standard::DEFAULT)).collect();
    for side in 1..100 {
        assert_eq!(render(&mut virgl, &mut device, &draws, side), Ok(20));
        virgl.present(&mut device).unwrap();
        assert!(device.resources.len() as u32 <= TARGET + 2 * 4);
    }
    virgl.release(&mut device).unwrap();
    assert_eq!(device.resources, BTreeSet::new());
}

struct Red;

impl Shader for Red {
    type Varyings<L: Lanes> = Fixed<L>;

    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Fixed<L> {
        vertex.constant(1.0)
    }

    fn fragment<L: Lanes>(&self, _: Fixed<L>, fragment: &mut Fragment<L, Self>) -> Color<L> {
        fragment.color([255, 0, 0, 255])
    }
}

#[test]
fn what_the_host_cannot_draw_or_did_not_is_an_error() {
    let ((mut virgl, mut device), mut words) = (start(64), [[0; 256]]);
    let standard = Draw::new(triangles(&mut words)[0], &Standard::DEFAULT);
    let custom = Draw { material: &Red, ..standard };
    assert_eq!(render(&mut virgl, &mut device, &[standard, custom], 64), Err(Error::Shader(1)));
    let too_large = Error::Limit { what: "a picture's side", value: 331, limit: 330 };
    assert_eq!(render(&mut virgl, &mut device, &[standard], 331), Err(too_large));

    render(&mut virgl, &mut device, &[standard], 8).unwrap();
    assert_eq!(virgl.download(&mut device, &mut [0; 64]), Err(Error::Rejected));
}
