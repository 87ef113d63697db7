// What automatic exposure keeps on the GPU.

const GRID = vec2u(96u, 64u);

struct Meter {
    // From cd/m² to display white, before and after compensation.
    factor: f32,
    exposure: f32,
    // In cd/m². Zero for what exposure does not change.
    readings: array<f32, GRID.x * GRID.y>,
}

@group(1) @binding(3) var<storage, read_write> meter: Meter;
