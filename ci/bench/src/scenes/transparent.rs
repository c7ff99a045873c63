//! The scenes of masked and blended surfaces.

use glam::{Vec3, vec2, vec3};
use smalti_import::{Alpha, Material, Primitive};

use super::builder::Builder;
use super::shapes::{circle, ground, lathe, push_quad};
use super::textures::{leaves, mottled, puff};

fn lay_ground(builder: &mut Builder, color: Vec3) {
    let image = mottled(&mut builder.random, 512, color);
    let material = builder.textured(image);
    builder.add(ground(80.0, 20.0), material);
}

/// See [`Name::Foliage`](super::Name::Foliage).
pub fn foliage(builder: &mut Builder) {
    lay_ground(builder, vec3(130.0, 140.0, 80.0));
    let image = mottled(&mut builder.random, 256, vec3(150.0, 110.0, 80.0));
    let bark = builder.textured(image);
    let trunk = builder.mesh(lathe([10, 3], vec2(1.0, 4.0), |at| (0.25 - 0.12 * at.y, 4.0 * at.y)), bark);
    let crowns = [vec3(90.0, 200.0, 70.0), vec3(160.0, 210.0, 70.0), vec3(235.0, 170.0, 60.0)].map(|green| {
        let (image, mut cards) = (leaves(&mut builder.random, green), Primitive::default());
        for _ in 0..150 {
            let (centre, facing) = (builder.within(vec3(1.9, 1.7, 1.9)) + Vec3::Y * 4.0, builder.within(Vec3::ONE));
            let (right, up) = facing.normalize_or(Vec3::Y).any_orthonormal_pair();
            push_quad(&mut cards, centre, right * 0.9, up * 0.9);
        }
        let material = Material { alpha: Alpha::Mask(0.5), double_sided: true, ..builder.textured(image) };
        builder.mesh(cards, material)
    });
    for tree in 0..60 {
        let spot = vec3((tree % 10) as f32 - 4.5, 0.0, -(tree / 10) as f32) * 4.5 + builder.within(vec3(1.5, 0.0, 1.5));
        let (heading, size) = (builder.heading(), builder.between(0.9, 1.5));
        builder.place(trunk, spot, heading, size);
        builder.place(crowns[tree as usize % crowns.len()], spot, heading, size);
    }
    builder.camera(vec3(0.0, 3.0, 9.0), vec3(0.0, 4.2, 0.0));
}

/// See [`Name::Particles`](super::Name::Particles).
pub fn particles(builder: &mut Builder) {
    lay_ground(builder, vec3(110.0, 115.0, 130.0));
    let camera = builder.camera(vec3(0.0, 4.0, 13.0), vec3(0.0, 4.0, 0.0));
    let mut spots: Vec<_> = (0..4000)
        .map(|_| {
            let age = builder.random.f32();
            let swirl = circle(3.0 * age) * 5.0 * age;
            (vec3(swirl.x, 0.5 + 8.0 * age, swirl.y) + builder.within(vec3(3.0, 1.0, 1.5) * (0.3 + age)), age)
        })
        .collect();
    spots.sort_by(|a, b| a.0.z.total_cmp(&b.0.z));
    let mut sprites = Primitive::default();
    for (centre, age) in spots {
        let (size, turn) = (0.2 + 0.3 * age, circle(builder.random.f32()));
        let [right, up] = [turn, turn.perp()].map(|side| camera.transform_vector3(side.extend(0.0) * size));
        push_quad(&mut sprites, centre, right, up);
        let color = vec3(255.0, 190.0, 70.0).lerp(vec3(130.0, 120.0, 200.0), age) * builder.between(0.6, 1.0);
        sprites.colors.extend([color.extend(200.0 - 110.0 * age).to_array().map(|channel| channel as u8); 4]);
    }
    let image = puff(&mut builder.random);
    let material = Material { alpha: Alpha::Blend, unlit: true, ..builder.textured(image) };
    builder.add(sprites, material);
}
