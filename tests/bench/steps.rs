//! What a simulation step costs while the player aims all round, walks and teleports.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use arcstep::glam::{Vec2, Vec3};
use arcstep::settings::{AnimationMode, DoorMode, Reach};
use arcstep::{Input, Pose, Settings, Simulation, World};

use crate::floors::{self, Packing};
use crate::open;
use crate::program::save;
use crate::writer::Gltf;

const FRAMES: usize = 10_800;

/// Percentiles of the step time in seconds, over each frame's best of five replays.
struct StepCost {
    median: f64,
    p99: f64,
}

impl std::fmt::Display for StepCost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "median {:.1} µs, p99 {:.1} µs",
            self.median * 1e6,
            self.p99 * 1e6
        )
    }
}

/// Plays a fixed input, and lowers each frame's entry in `best` to its time in this run.
fn replay(world: &Arc<World>, reach: Reach, best: &mut [f64]) {
    let mut settings = Settings::default();
    settings.level.doors = DoorMode::Open;
    settings.level.animations = AnimationMode::Play;
    settings.teleport.reach = reach;
    let mut simulation = Simulation::new(world.clone(), settings).unwrap();
    let mut input = Input::default();
    for (frame, best) in best.iter_mut().enumerate() {
        let t = frame as f32 / 90.0;
        input.head = Some(Pose::looking(Vec3::new(0.1 * t.sin(), 1.7, 0.0), 0.0, 0.0));
        input.right.aim = Some(Pose::looking(
            Vec3::new(0.1, 1.2, -0.1),
            0.9 * t,
            0.15 + 0.6 * (1.3 * t).sin(),
        ));
        input.left.stick = Vec2::from_angle(0.4 * t);
        input.right.trigger = f32::from(frame % 270 == 269);
        let started = Instant::now();
        black_box(simulation.step(&input, 1.0 / 90.0));
        *best = best.min(started.elapsed().as_secs_f64());
    }
}

/// Measures each run. They are interleaved, so that a busy moment hits all of them.
fn measure_steps<const N: usize>(runs: [(&Arc<World>, Reach); N]) -> [StepCost; N] {
    let mut bests = runs.map(|_| vec![f64::MAX; FRAMES]);
    for _ in 0..5 {
        for ((world, reach), best) in runs.into_iter().zip(&mut bests) {
            replay(world, reach, best);
        }
    }
    bests.map(|mut best| {
        best.sort_by(f64::total_cmp);
        StepCost {
            median: best[FRAMES / 2],
            p99: best[FRAMES * 99 / 100],
        }
    })
}

pub fn compare_with_chords(world: &Arc<World>, chord_cast: f64) {
    let [cost] = measure_steps([(world, Reach::Anywhere)]);
    println!("step: {cost}: {:.1} chord casts", cost.p99 / chord_cast);
}

pub fn walkable(name: &str, world: &Arc<World>, zdm2: &Arc<World>) {
    let [walkable, anywhere] = measure_steps([(world, Reach::Walkable), (zdm2, Reach::Anywhere)]);
    println!(
        "walkable, {name}: {walkable}: {:.1} times the p99 of anywhere in zdm2",
        walkable.p99 / anywhere.p99
    );
}

pub fn among_movers(animated: &Arc<World>, still: &Arc<World>) {
    let count = animated.motions().len();
    let [animated, still] = measure_steps([(animated, Reach::Anywhere), (still, Reach::Anywhere)]);
    println!(
        "{count} moving nodes: {animated}, against {still}: {:.1} and {:.1} times",
        animated.median / still.median,
        animated.p99 / still.p99
    );
}

fn compare_with_baseline(name: &str, file: &Gltf, baseline: &Arc<World>) {
    let world = open(&save(name, file));
    let [cost, baseline_cost] =
        measure_steps([(&world, Reach::Anywhere), (baseline, Reach::Anywhere)]);
    println!(
        "step, {name}: {cost}, against {baseline_cost}: {:.1} times",
        cost.p99 / baseline_cost.p99
    );
}

const PACKINGS: [Packing; 3] = [Packing::OneMesh, Packing::MeshEach, Packing::Instances];

pub fn on_slivers() {
    let unturned = |packing| open(&save("planks", &floors::planks(0.0, packing)));
    for packing in PACKINGS {
        let turned = floors::planks(30.0, packing);
        compare_with_baseline(&format!("planks-{packing:?}"), &turned, &unturned(packing));
    }
    compare_with_baseline("disc", &floors::disc(), &unturned(Packing::OneMesh));
}

pub fn on_dense_floors(zdm2: &Arc<World>) {
    for packing in PACKINGS {
        let copies = floors::coincident_floors(packing);
        compare_with_baseline(&format!("copies-{packing:?}"), &copies, zdm2);
    }
    for alpha_mode in ["MASK", "OPAQUE"] {
        let grass = floors::grass(alpha_mode);
        compare_with_baseline(&format!("grass-{alpha_mode}"), &grass, zdm2);
    }
    compare_with_baseline("fine-scan", &floors::fine_scan(), zdm2);
}
