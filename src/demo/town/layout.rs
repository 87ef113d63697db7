//! Where everything stands.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, PI};
use std::ops::Range;

use fastrand::Rng;
use glam::{Affine3A, Vec3, vec3};

use super::buildings::{self, HOUSE_DEPTH, HOUSE_WIDTH};
use super::paint::{self, Paint};
use super::prefab::{Prefab, rectangle, spot};
use super::props::{self, BED_LEVEL, CANAL_HALF_WIDTH};
use crate::camera::{Camera, Projection};
use crate::demo::scatter::Scatter;
use crate::demo::surfaces::Surfaces;
use crate::light::{Light, LightHandle};
use crate::scene::{Instance, MaterialHandle, Scene};

const WATER_LEVEL: f32 = -1.2;
/// Where the houses begin, either side of the canal.
const QUAY_EDGE: f32 = 12.5;
const TOWN_HALF_WIDTH: f32 = 48.0;
const TOWN_LENGTH: Range<f32> = -112.0..40.0;
const CANAL_END: f32 = -92.0;
const HOUSES_PER_BLOCK: usize = 4;
/// The middles of the blocks along Z. Cross streets and bridges lie between them.
const BLOCKS: [f32; 4] = [16.0, -16.0, -48.0, -80.0];
const SQUARE: Vec3 = vec3(25.0, 0.0, BLOCKS[1]);
const SCATTERED_LIGHTS: usize = 4096;

type Built<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub struct Town {
    pub scene: Scene,
    pub cameras: Vec<Camera>,
    /// The lights that are not scattered, in the order of their making.
    pub lamps: Vec<LightHandle>,
    pub scatter: Scatter,
}

impl Town {
    pub fn build() -> Self {
        puffin::profile_function!();
        build().expect("the demo takes no input, and its own data is valid")
    }
}

fn build() -> Built<Town> {
    let mut scene = Scene::default();
    let materials = paint::add_materials(&mut scene)?;
    let mut site = Site { scene, lamps: Vec::new(), materials, perches: Vec::new() };
    let mut rng = Rng::with_seed(11);
    site.place(ground(), [Affine3A::IDENTITY])?;
    site.houses(&mut rng)?;
    site.canal_side(&mut rng)?;
    site.square(&mut rng)?;

    let Site { mut scene, mut lamps, perches, .. } = site;
    let moon = Light::directional(vec3(0.55, -0.7, 0.25), vec3(0.62, 0.75, 1.0), 0.5);
    lamps.push(scene.lights.add(moon)?);
    let lens = |degrees: f32| Projection::perspective(degrees.to_radians(), 16.0 / 9.0, 0.1, 300.0);
    let cameras = vec![
        Camera::look_at(vec3(-2.6, 6.2, 16.2), vec3(4.0, 2.8, -30.0), lens(50.0)),
        Camera::look_at(vec3(6.9, 1.7, -5.5), vec3(-1.0, 4.2, -40.0), lens(60.0)),
    ];
    let mut scatter = Scatter::over(Surfaces::new(perches));
    scatter.replace_lights(SCATTERED_LIGHTS, 0, 0.0, &mut scene)?;
    Ok(Town { scene, cameras, lamps, scatter })
}

/// The town while it is built.
struct Site {
    scene: Scene,
    lamps: Vec<LightHandle>,
    materials: BTreeMap<Paint, MaterialHandle>,
    perches: Vec<[Vec3; 3]>,
}

impl Site {
    fn place(&mut self, prefab: Prefab, places: impl IntoIterator<Item = Affine3A>) -> Built {
        let places: Vec<_> = places.into_iter().collect();
        for (paint, shape) in prefab.parts {
            let mesh = self.scene.add_mesh(shape.into_mesh())?;
            for &place in &places {
                let instance = Instance::new(mesh, self.materials[&paint], place);
                self.scene.add_instance(instance)?;
            }
        }
        for place in &places {
            self.perches
                .extend(prefab.perches.iter().map(|t| t.map(|p| place.transform_point3(p))));
            for light in &prefab.lights {
                self.lamps.push(self.scene.lights.add(light.placed(place))?);
            }
        }
        Ok(())
    }

    fn houses(&mut self, rng: &mut Rng) -> Built {
        // Coprime to the plots in a row, so that no two facing houses match.
        const DESIGNS: usize = 21;
        let first_row = QUAY_EDGE + HOUSE_DEPTH / 2.0;
        // Each row's distance from the canal, and whether it faces it.
        let rows = [(first_row, 1.0), (first_row + HOUSE_DEPTH, -1.0), (first_row + 25.5, 1.0)];
        let mut plots = Vec::new();
        for side in [-1.0, 1.0] {
            for ((distance, facing), block) in rows.into_iter().flat_map(|r| BLOCKS.map(|b| (r, b)))
            {
                let middle = vec3(side * distance, 0.0, block);
                if middle.distance(SQUARE) > 12.0 {
                    plots.extend(terrace(middle, -side * facing * FRAC_PI_2, HOUSES_PER_BLOCK));
                    self.perches.extend(end_walls(middle));
                }
            }
            plots.extend(terrace(vec3(side * 26.4, 0.0, TOWN_LENGTH.start + 5.0), 0.0, 7));
            plots.extend(terrace(vec3(side * 27.9, 0.0, TOWN_LENGTH.end - 1.0), PI, 6));
        }
        for design in 0..DESIGNS {
            let its_plots = plots.iter().copied().skip(design).step_by(DESIGNS);
            self.place(buildings::house(design, rng), its_plots)?;
        }
        self.place(buildings::clock_tower(rng), [spot(Vec3::Z * (TOWN_LENGTH.start + 7.0), 0.0)])
    }

    fn canal_side(&mut self, rng: &mut Rng) -> Built {
        let both_banks = |x: f32, offsets: &[f32]| -> Vec<Affine3A> {
            let along = BLOCKS.iter().flat_map(|block| offsets.iter().map(move |z| block + z));
            along.flat_map(|z| [-x, x].map(|x| spot(vec3(x, 0.0, z), x + z))).collect()
        };
        let bank = CANAL_HALF_WIDTH;
        let lamps = [both_banks(bank + 0.9, &[-11.5, 0.0, 11.5]), both_banks(36.8, &[6.0])];
        self.place(props::street_lamp(), lamps.concat())?;
        // The nearest pair would hide the town from the cameras.
        self.place(props::tree(rng), both_banks(bank + 1.9, &[-6.0]).into_iter().skip(2))?;
        self.place(props::bollard(), both_banks(bank + 0.3, &[-9.0, -6.0, -3.0, 3.0, 6.0, 9.0]))?;
        let crossings = BLOCKS.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
        self.place(props::bridge(), crossings.map(|z| spot(Vec3::Z * z, 0.0)))?;
        let garlands = [-38.0, -48.0, -58.0, -72.0, -84.0].map(|z| spot(vec3(0.0, 6.5, z), 0.0));
        self.place(props::garland(QUAY_EDGE), garlands)?;
        for (tint, x, berths) in [
            (vec3(0.5, 0.08, 0.05), 4.1, [6.5, -21.0, -52.0]),
            (vec3(0.08, 0.25, 0.45), -4.1, [-9.0, -24.0, -42.0]),
        ] {
            self.place(
                props::boat(tint),
                berths.map(|z| spot(vec3(x, WATER_LEVEL, z), z.sin() * 0.1)),
            )?;
        }
        Ok(())
    }

    fn square(&mut self, rng: &mut Rng) -> Built {
        let at = |x: f32, z: f32, yaw: f32| spot(SQUARE + vec3(x, 0.0, z), yaw);
        self.place(props::fountain(), [at(-8.0, -1.0, 0.0)])?;
        self.place(buildings::glasshouse(), [at(-3.5, -10.0, 0.0)])?;
        self.place(props::tree(rng), [at(8.0, -10.0, 0.0), at(8.0, 0.0, 2.0), at(8.0, 10.0, 4.0)])?;
        self.place(
            props::street_lamp(),
            [at(-3.5, -10.0, 0.0), at(2.0, 4.0, 0.0), at(5.0, -5.0, 0.0)],
        )?;
        for (tint, offset) in [(vec3(0.4, 0.05, 0.04), 0.0), (vec3(0.04, 0.22, 0.14), 4.2)] {
            let stalls = [at(-11.0 + offset, 6.0, 0.0), at(0.0, -2.0 + offset * 2.2, -FRAC_PI_2)];
            self.place(props::market_stall(tint), stalls)?;
        }
        Ok(())
    }
}

/// Plots side by side, a little out of line as old streets are.
fn terrace(middle: Vec3, yaw: f32, houses: usize) -> impl Iterator<Item = Affine3A> {
    (0..houses).map(move |house| {
        let along = (house as f32 - (houses - 1) as f32 / 2.0) * HOUSE_WIDTH;
        spot(middle, yaw) * spot(vec3(along, 0.0, 0.25 * (house % 2) as f32), 0.0)
    })
}

/// The two side walls that a block shows to the cross streets. Its others are hidden.
fn end_walls(middle: Vec3) -> impl Iterator<Item = [Vec3; 3]> {
    let center = vec3(0.0, 3.5, HOUSE_WIDTH * HOUSES_PER_BLOCK as f32 / 2.0);
    let wall = rectangle(center, Vec3::X * HOUSE_DEPTH, Vec3::Y * 7.0);
    [0.0, PI].into_iter().flat_map(move |yaw| {
        let [a, b, c, d] = wall.map(|corner| spot(middle, yaw).transform_point3(corner));
        [[a, b, c], [a, c, d]]
    })
}

/// The paving, and the canal cut into it.
fn ground() -> Prefab {
    let mut prefab = Prefab::default();
    let level = |x: Range<f32>, y: f32, z: Range<f32>| {
        [(x.start, z.end), (x.end, z.end), (x.end, z.start), (x.start, z.start)]
            .map(|(x, z)| vec3(x, y, z))
    };
    let (bank, canal) = (CANAL_HALF_WIDTH, CANAL_END..TOWN_LENGTH.end);
    let backs = QUAY_EDGE + 2.0 * HOUSE_DEPTH;
    // Lights gather over the quays and back streets, not under the houses.
    let strips = [(bank, QUAY_EDGE), (QUAY_EDGE, backs), (backs, 38.0), (38.0, TOWN_HALF_WIDTH)];
    let mut paving = prefab.brush(Paint::Cobbles, Vec3::ONE);
    paving.perch(&level(-bank..bank, 0.0, TOWN_LENGTH.start..CANAL_END));
    for (index, (near, far)) in strips.into_iter().enumerate() {
        for (side, across) in [-far..-near, near..far].into_iter().enumerate() {
            let square = SQUARE.z - 16.0..SQUARE.z + 16.0;
            let lengths =
                [TOWN_LENGTH.start..square.start, square.clone(), square.end..TOWN_LENGTH.end];
            for along in lengths {
                let is_open = index % 2 == 0 || (index, side) == (1, 1) && along == square;
                let corners = level(across.clone(), 0.0, along);
                if is_open { paving.perch(&corners) } else { paving.face(&corners) }
            }
        }
    }
    prefab.brush(Paint::Water, Vec3::ONE).perch(&level(-bank..bank, WATER_LEVEL, canal.clone()));
    prefab.brush(Paint::Stone, vec3(0.3, 0.45, 0.4)).face(&level(
        -bank..bank,
        BED_LEVEL,
        canal.clone(),
    ));

    let (middle, length) = ((canal.start + canal.end) / 2.0, canal.end - canal.start);
    let walls = [
        (spot(vec3(-bank, 0.0, middle), FRAC_PI_2), length),
        (spot(vec3(bank, 0.0, middle), -FRAC_PI_2), length),
        (spot(Vec3::Z * CANAL_END, 0.0), 2.0 * bank),
    ];
    for (frame, length) in walls {
        let mut stone = prefab.brush(Paint::Stone, Vec3::splat(0.9)).within(frame);
        stone.face(&rectangle(Vec3::Y * BED_LEVEL / 2.0, Vec3::X * length, Vec3::Y * -BED_LEVEL));
        stone.block(vec3(0.0, -0.06, -0.22), vec3(length, 0.26, 0.64));
    }
    prefab
}
