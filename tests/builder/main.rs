//! Tests of cameras, lights and the cluster builder. None needs a GPU.

mod budget;
mod busy_pool;
mod camera;
mod check;
mod forward;
mod hard_cases;
mod imports;
mod lights;
mod memory;
mod oracle;
mod output;
mod properties;
mod random;
#[cfg(feature = "render")]
mod shader;
mod tightness;
#[expect(dead_code, reason = "the benchmarks use the rest")]
#[path = "../../benches/build/workloads.rs"]
mod workloads;
