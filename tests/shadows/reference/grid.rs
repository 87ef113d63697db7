//! A uniform grid of triangles, walked cell by cell (Amanatides and Woo, 1987).

use froxel::glam::{DVec3, IVec3, ivec3};

use super::triangle::{Ray, Triangle};

const MOST_CELLS_A_SIDE: f64 = 128.0;

pub struct Grid {
    low: DVec3,
    cell_size: f64,
    size: IVec3,
    cells: Vec<Vec<usize>>,
}

impl Grid {
    pub fn new(triangles: &[Triangle]) -> Self {
        let [low, high] = (triangles.iter().map(Triangle::bounds))
            .reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
            .unwrap_or([DVec3::ZERO, DVec3::ONE]);
        let cells_a_side = (3.0 * (triangles.len() as f64).cbrt()).clamp(1.0, MOST_CELLS_A_SIDE);
        let cell_size = (high - low).max_element() / cells_a_side;
        let low = low - 0.37 * cell_size;
        let size = ((high - low) / cell_size + 1.1).as_ivec3();
        let cells = vec![Vec::new(); size.element_product() as usize];
        let mut grid = Self { low, cell_size, size, cells };
        for (index, triangle) in triangles.iter().enumerate() {
            for cell in grid.cells_in(triangle.bounds()) {
                grid.cells[cell].push(index);
            }
        }
        grid
    }

    fn cell_at(&self, point: DVec3) -> IVec3 {
        ((point - self.low) / self.cell_size).as_ivec3().clamp(IVec3::ZERO, self.size - 1)
    }

    fn index(&self, cell: IVec3) -> usize {
        ((cell.z * self.size.y + cell.y) * self.size.x + cell.x) as usize
    }

    fn cells_in(&self, [low, high]: [DVec3; 2]) -> Vec<usize> {
        let margin = 1e-6 * self.cell_size;
        let (low, high) = (self.cell_at(low - margin), self.cell_at(high + margin));
        let rows = (low.z..=high.z).flat_map(|z| (low.y..=high.y).map(move |y| (y, z)));
        let cells = rows.flat_map(|(y, z)| (low.x..=high.x).map(move |x| ivec3(x, y, z)));
        cells.map(|cell| self.index(cell)).collect()
    }

    /// Every triangle within `radius` of the point, and others.
    pub fn near(&self, point: DVec3, radius: f64) -> impl Iterator<Item = usize> {
        let cells = self.cells_in([point - radius, point + radius]);
        cells.into_iter().flat_map(|cell| self.cells[cell].iter().copied())
    }

    /// The triangles of each cell along the ray, and the `t` at which it leaves that cell.
    pub fn walk(&self, ray: Ray) -> impl Iterator<Item = (&[usize], f64)> {
        let t_of = move |cell: IVec3| {
            (self.low + cell.as_dvec3() * self.cell_size - ray.origin) / ray.direction
        };
        let (a, b) = (t_of(IVec3::ZERO), t_of(self.size));
        let enters = a.min(b).max_element().max(ray.start);
        let step = ray.direction.signum().as_ivec3();
        let mut next = (enters <= a.max(b).min_element().min(ray.end))
            .then(|| self.cell_at(ray.origin + enters * ray.direction));
        std::iter::from_fn(move || {
            let cell = next?;
            let is_parallel = ray.direction.cmpeq(DVec3::ZERO);
            let far_sides = t_of(cell + step.max(IVec3::ZERO));
            let leaves = DVec3::select(is_parallel, DVec3::INFINITY, far_sides);
            let axis = leaves.min_position();
            next = Some(cell + step * IVec3::AXES[axis]).filter(|cell| {
                leaves[axis] < ray.end && (0..self.size[axis]).contains(&cell[axis])
            });
            Some((&self.cells[self.index(cell)][..], leaves[axis]))
        })
    }
}
