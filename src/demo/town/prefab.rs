//! Modelling tools: a prefab is a mesh for each paint, with its lights.

use std::collections::BTreeMap;

use glam::{Affine3A, Quat, Vec2, Vec3, vec2};

use super::paint::Paint;
use crate::light::Light;
use crate::scene::Vertex;
use crate::scene::shapes::{Shape, cuboid_faces};

#[derive(Default)]
pub struct Prefab {
    pub parts: BTreeMap<Paint, Shape>,
    /// The open surfaces that scattered lights hover over.
    pub perches: Vec<[Vec3; 3]>,
    pub lights: Vec<Light>,
}

impl Prefab {
    pub fn brush(&mut self, paint: Paint, tint: Vec3) -> Brush<'_> {
        let shape = self.parts.entry(paint).or_default();
        Brush { shape, perches: &mut self.perches, tint, frame: Affine3A::IDENTITY }
    }
}

/// A place on the ground plan, turned by `yaw` about the vertical.
pub fn spot(position: Vec3, yaw: f32) -> Affine3A {
    Affine3A::from_rotation_translation(Quat::from_rotation_y(yaw), position)
}

/// Draws into a prefab with one paint and tint.
pub struct Brush<'a> {
    shape: &'a mut Shape,
    perches: &'a mut Vec<[Vec3; 3]>,
    tint: Vec3,
    frame: Affine3A,
}

impl Brush<'_> {
    /// Draws in a rigid frame of its own.
    pub fn within(self, frame: Affine3A) -> Self {
        Self { frame, ..self }
    }

    fn draw(&mut self, frame: Affine3A, draw: impl FnOnce(&mut Shape)) -> &mut [Vertex] {
        let first = self.shape.vertices.len();
        draw(self.shape);
        let frame = self.frame * frame;
        let added = &mut self.shape.vertices[first..];
        for vertex in &mut *added {
            vertex.position = frame.transform_point3(vertex.position.into()).into();
            vertex.normal = frame.transform_vector3(vertex.normal.into()).into();
            vertex.color = self.tint.extend(1.0).into();
        }
        added
    }

    /// A convex polygon, counter-clockwise, with UVs in metres and level courses.
    pub fn face(&mut self, corners: &[Vec3]) {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize();
        let right = Vec3::Y.cross(normal).normalize_or(Vec3::X);
        let down = right.cross(normal);
        let mapped: Vec<_> =
            corners.iter().map(|&p| (p, vec2(p.dot(right), p.dot(down)))).collect();
        self.draw(Affine3A::IDENTITY, |shape| shape.polygon(&mapped));
    }

    /// A face that scattered lights gather at.
    pub fn perch(&mut self, corners: &[Vec3]) {
        self.face(corners);
        let fan = corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]);
        self.perches.extend(fan.map(|triangle| triangle.map(|p| self.frame.transform_point3(p))));
    }

    /// A rectangle that shows the whole texture.
    pub fn card(&mut self, center: Vec3, right: Vec3, up: Vec3) -> &mut [Vertex] {
        self.draw(Affine3A::IDENTITY, |shape| shape.rectangle(center, right, up))
    }

    pub fn block(&mut self, center: Vec3, size: Vec3) {
        for (offset, right, up) in cuboid_faces(size) {
            self.face(&rectangle(center + offset, right, up));
        }
    }

    /// A solid of revolution: (radius, height) points, top first, standing at `base`.
    pub fn turned(&mut self, base: Vec3, segments: u32, outline: &[(f32, f32)]) {
        let outline: Vec<Vec2> = outline.iter().map(|&point| point.into()).collect();
        self.draw(Affine3A::from_translation(base), |shape| shape.turned(&outline, segments));
    }

    /// An open four-sided rod.
    pub fn rod(&mut self, from: Vec3, to: Vec3, radius: f32) {
        let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
        let outline = [vec2(radius, from.distance(to)), vec2(radius, 0.0)];
        self.draw(Affine3A::from_rotation_translation(turn, from), |shape| {
            shape.turned(&outline, 4)
        });
    }
}

/// The corners of a rectangle with edges `right` and `up`, counter-clockwise.
pub fn rectangle(center: Vec3, right: Vec3, up: Vec3) -> [Vec3; 4] {
    [-right - up, right - up, right + up, up - right].map(|corner| center + corner / 2.0)
}
