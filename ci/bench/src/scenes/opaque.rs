//! The scenes with no transparency.

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use smalti_import::{Filter, Material, Primitive, Sampler};

use super::builder::Builder;
use super::shapes::{SIDES, circle, ground, lathe, push_side, surface};
use super::textures::{Noise, masonry, mottled};

/// See [`Name::Cube`](super::Name::Cube).
pub fn cube(builder: &mut Builder) {
    let image = masonry(&mut builder.random, 256, 8, vec3(250.0, 150.0, 110.0));
    let (material, mut cube) = (builder.textured(image), Primitive::default());
    SIDES.into_iter().for_each(|out| push_side(&mut cube, Vec3::ZERO, out));
    let (mesh, heading) = (builder.mesh(cube, material), builder.heading());
    builder.place(mesh, Vec3::ZERO, heading, 1.0);
    builder.camera(vec3(0.0, 1.1, 1.8), Vec3::ZERO);
}

/// See [`Name::Blocks`](super::Name::Blocks).
pub fn blocks(builder: &mut Builder) {
    const CHUNK: i32 = 16;
    const CHUNKS: i32 = 16;
    let (noise, image) = (Noise::new(&mut builder.random), mottled(&mut builder.random, 16, Vec3::splat(255.0)));
    let material = builder.textured(image);
    builder.model.textures[0].sampler = Sampler { mag: Filter::Nearest, min: Filter::Nearest, ..Sampler::default() };
    let height = |column: Vec3| {
        let at = vec2(column.x, column.z) / (CHUNK * CHUNKS) as f32;
        (26.0 * noise.at(at, 8) + 9.0 * noise.at(at, 32)).floor()
    };
    for chunk in 0..CHUNKS * CHUNKS {
        let mut faces = Primitive::default();
        for place in 0..CHUNK * CHUNK {
            let column = vec3(
                (chunk % CHUNKS * CHUNK + place % CHUNK) as f32,
                0.0,
                (chunk / CHUNKS * CHUNK + place / CHUNK) as f32,
            );
            let top = column.with_y(height(column));
            push_side(&mut faces, top, Vec3::Y);
            faces.colors.extend([if top.y > 25.0 { [240, 240, 250, 255] } else { [110, 190, 80, 255] }; 4]);
            for out in SIDES.into_iter().filter(|out| out.y == 0.0) {
                for depth in 0..(top.y - height(column + out)) as i32 {
                    push_side(&mut faces, top - Vec3::Y * depth as f32, out);
                    faces.colors.extend([[170, 125, 85, 255]; 4]);
                }
            }
        }
        builder.add(faces, material);
    }
    let eye = vec3(20.3, 0.0, 24.6);
    builder.camera(eye.with_y(height(eye).max(24.0) + 8.0), vec3(128.0, 0.0, 140.0));
}

/// See [`Name::Hall`](super::Name::Hall).
pub fn hall(builder: &mut Builder) {
    const BAYS: usize = 14;
    const BAY: f32 = 4.0;
    let length = BAYS as f32 * BAY;
    let stones = [
        (8, [235, 225, 205]),
        (16, [230, 170, 130]),
        (32, [190, 200, 225]),
        (4, [250, 240, 220]),
        (64, [90, 170, 200]),
    ];
    let [paving, brick, vaulting, marble, glaze] = stones.map(|(rows, color): (_, [u8; 3])| {
        let image = masonry(&mut builder.random, 1024, rows, Vec3::from(color.map(f32::from)));
        builder.textured(image)
    });
    let along = |v: f32| -v * length;
    builder.add(surface([8, 28], vec2(4.0, 14.0), |at| vec3(16.0 * at.x - 8.0, 0.0, along(at.y))), paving);
    builder.add(surface([8, 8], vec2(4.0, 4.0), |at| vec3(16.0 * at.x - 8.0, 15.0 * at.y, -length)), brick);
    let vault = |at: Vec2| (circle(at.x / 2.0) * vec2(8.0, 6.0) + vec2(0.0, 8.0)).extend(along(at.y));
    builder.add(surface([32, 28], vec2(5.0, 14.0), vault), vaulting);

    let fluted =
        |at: Vec2| (0.5 - 0.08 * at.y + 0.02 * circle(12.0 * at.x).x + 0.25 * (2.0 * at.y - 1.0).powi(12), 6.0 * at.y);
    let column = builder.mesh(lathe([48, 14], vec2(1.0, 2.0), fluted), marble);
    let urn = builder.mesh(lathe([24, 14], Vec2::ONE, |at| (0.35 + 0.2 * circle(0.9 * at.y).y, 1.3 * at.y)), glaze);
    let ring = |at: Vec2| {
        let (span, section) = (circle(at.x / 2.0), circle(at.y) * 0.35);
        vec3(section.y, 6.0 + span.y * (BAY / 2.0 + section.x), -span.x * (BAY / 2.0 + section.x))
    };
    let arch = builder.mesh(surface([20, 10], vec2(2.0, 1.0), ring), brick);
    for side in [-1.0, 1.0] {
        let wall = |at: Vec2| vec3(8.0 * side, 8.0 * at.y, along(0.5 + side * (0.5 - at.x)));
        builder.add(surface([28, 4], vec2(14.0, 2.0), wall), brick);
        // From the far end, which is the worst order for a depth test.
        for bay in (0..BAYS).rev() {
            let (foot, heading) = (vec3(3.5 * side, 0.0, -BAY * bay as f32), builder.heading());
            builder.place(column, foot, heading, 1.0);
            builder.place(arch, foot - Vec3::Z * BAY / 2.0, Quat::IDENTITY, 1.0);
            let (spot, size) =
                (foot + builder.within(vec3(1.8, 0.0, 0.6)) - Vec3::Z * BAY / 2.0, builder.between(0.8, 1.5));
            builder.place(urn, spot, heading, size);
        }
    }
    let eye = vec3(builder.between(0.5, 1.5), 1.8, -1.0);
    builder.camera(eye, vec3(-5.0, 4.0, -24.0));
}

/// See [`Name::Dense`](super::Name::Dense).
pub fn dense(builder: &mut Builder) {
    let noise = Noise::new(&mut builder.random);
    let trefoil = |turns: f32| (circle(2.0 * turns) * (2.0 + circle(3.0 * turns).x)).extend(circle(3.0 * turns).y);
    let knot = surface([2500, 200], Vec2::ONE, |at| {
        let forward = (trefoil(at.x + 0.002) - trefoil(at.x - 0.002)).normalize();
        let (sideways, section) = (Vec3::Z.cross(forward).normalize(), circle(at.y));
        let radius = 0.48 + 0.1 * noise.at(vec2(at.x * 8.0, at.y), 16);
        trefoil(at.x) + (sideways * section.x + forward.cross(sideways) * section.y) * radius
    });
    let color = builder.color();
    builder.add(knot, Material { color, ..Material::default() });
    builder.camera(vec3(0.5, -3.2, 7.0), Vec3::ZERO);
}

/// See [`Name::Crowd`](super::Name::Crowd).
pub fn crowd(builder: &mut Builder) {
    let image = masonry(&mut builder.random, 512, 8, Vec3::splat(200.0));
    let paving = builder.textured(image);
    builder.add(ground(60.0, 30.0), paving);
    let figures = [(); 8].map(|()| {
        let (girth, color) = (builder.between(0.25, 0.4), builder.color());
        // A body and a head, closed at the top.
        let pawn = lathe([12, 12], Vec2::ONE, |at| {
            (girth * (1.0 + 0.45 * circle(1.5 * at.y).y) * (1.0 - at.y.powi(6)), 1.8 * at.y)
        });
        builder.mesh(pawn, Material { color, ..Material::default() })
    });
    for _ in 0..4000 {
        let (figure, spot) = (figures[builder.random.usize(..figures.len())], builder.within(vec3(45.0, 0.0, 45.0)));
        let (heading, size) = (builder.heading(), builder.between(0.8, 1.2));
        builder.place(figure, spot, heading, size);
    }
    builder.camera(vec3(0.0, 9.0, 34.0), vec3(0.0, 0.0, 14.0));
}
