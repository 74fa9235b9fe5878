//! Speed and memory as ratios within one run, each the best of five.
//!
//! `cargo bench -- PART...` runs the named parts, or all. docs/performance.md names them. Those
//! about real levels need `ARCSTEP_CORPUS`, those that draw need Vulkan, and memory is read from
//! Linux's /proc.

mod floors;
mod frame_thread;
#[path = "../all/support/ifc.rs"]
pub mod ifc;
mod levels;
mod light;
mod program;
mod reports;
mod scale;
mod steps;
mod stress_levels;
mod things;

#[path = "../../assets/writer.rs"]
pub mod writer;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use arcstep::glam::{Mat4, Vec3};
use arcstep::{Judge, LayerMask, Level, LoadOptions, Parabola, Pose, Settings, Simulation, World};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, Ray};

use program::{FrameMeasurement, OVERVIEW, command, peak_memory, save};

/// The best time in seconds of each of two workloads. They are interleaved, so that a busy moment
/// hits both.
fn time_pair<A, B>(mut one: impl FnMut() -> A, mut other: impl FnMut() -> B) -> (f64, f64) {
    fn time<T>(work: impl FnOnce() -> T) -> f64 {
        let started = Instant::now();
        let _dropped_after_timing = black_box(work());
        started.elapsed().as_secs_f64()
    }
    (0..5).fold((f64::MAX, f64::MAX), |best, _| {
        (best.0.min(time(&mut one)), best.1.min(time(&mut other)))
    })
}

fn open(path: &Path) -> Arc<World> {
    World::new(&Level::open(path, &LoadOptions::default()).unwrap()).into()
}

/// The baseline loader: `gltf::import`, then one rapier trimesh.
fn import_baseline(path: &Path) -> (ColliderBuilder, Vec<gltf::image::Data>) {
    let (document, buffers, images) = gltf::import(path).unwrap();
    let mut positions = Vec::new();
    let mut indices = Vec::new();
    for node in document.nodes() {
        let transform = Mat4::from_cols_array_2d(&node.transform().matrix());
        for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
            let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()]));
            let first = positions.len() as u32;
            positions.extend(
                reader
                    .read_positions()
                    .unwrap()
                    .map(|at| transform.transform_point3(at.into())),
            );
            indices.extend(
                reader
                    .read_indices()
                    .unwrap()
                    .into_u32()
                    .map(|index| index + first),
            );
        }
    }
    (
        ColliderBuilder::trimesh(positions, indices.as_chunks().0.to_vec()).unwrap(),
        images,
    )
}

/// Compares exact arc casts with ray casts along the arc's chords. Returns the seconds of one chord
/// cast.
fn compare_casts(path: &Path) -> f64 {
    let world = open(path);
    let mut random = fastrand::Rng::with_seed(1);
    let judge = Judge::new(world.clone(), Settings::default()).unwrap();
    let mut landings = vec![judge.start(None).unwrap().feet];
    let mut throws = Vec::new();
    while throws.len() < 1000 {
        let hand = landings[random.usize(landings.len() / 2..landings.len())] + Vec3::Y * 1.2;
        let velocity =
            Pose::looking(hand, random.f32() * 6.3, random.f32() * 1.5 - 0.5).forward() * 8.0;
        landings.extend(
            judge
                .throw(hand, velocity, hand)
                .outcome
                .map(|landing| landing.feet),
        );
        throws.push(Parabola::new(hand, velocity, 9.81));
    }
    let mut physics = PhysicsWorld::new();
    physics.insert_collider(import_baseline(path).0, None);
    physics.step();
    let pipeline = physics.query_pipeline();
    let by_chords = |arc: &Parabola| {
        arc.points(100, 0.05)
            .zip(arc.points(101, 0.05).skip(1))
            .any(|(a, b)| {
                pipeline
                    .cast_ray_and_get_normal(&Ray::new(a, b - a), 1.0, true)
                    .is_some()
            })
    };
    let repeated = || throws.iter().cycle().take(20_000);
    let (exact, chords) = time_pair(
        || {
            repeated()
                .filter(|arc| world.cast_parabola(arc, 5.0, LayerMask::ALL).is_some())
                .count()
        },
        || repeated().filter(|arc| by_chords(arc)).count(),
    );
    println!(
        "arc cast: {:.2} µs, chords {:.2} µs: {:.1} times as fast",
        exact * 50.0,
        chords * 50.0,
        chords / exact
    );
    chords / 20_000.0
}

fn load(path: &Path) -> Simulation {
    Simulation::new(open(path), Settings::default()).unwrap()
}

fn measure_frame(path: &Path, view: Option<&str>, optimised: bool) -> FrameMeasurement {
    program::measure_frame(path, view, &[("culling", optimised), ("lod", optimised)])
}

/// Compares a view with and without culling and LOD, and with a larger level. The runs are
/// interleaved, as in `time_pair`.
fn compare_frames(name: &str, path: &Path, view: Option<&str>, larger: Option<&Path>) {
    let rounds = [(); 5].map(|()| {
        (
            measure_frame(path, view, true),
            measure_frame(path, view, false),
            larger.map(|path| measure_frame(path, view, true).ms),
        )
    });
    let best = |times: [f64; 5]| times.into_iter().fold(f64::MAX, f64::min);
    let time = best(rounds.each_ref().map(|round| round.0.ms));
    let baseline_time = best(rounds.each_ref().map(|round| round.1.ms));
    let (optimised, baseline, _) = &rounds[0];
    let speedup = baseline_time / time;
    let share = 100.0 * optimised.triangles / baseline.triangles;
    let differing = optimised.percent_differing_from(baseline);
    println!(
        "frame, {name}: {time:.0} ms against {baseline_time:.0} ms: {speedup:.1} times as fast, \
         {share:.1}% of the triangles, {differing:.2}% of pixels differ"
    );
    if larger.is_some() {
        let larger = best(rounds.each_ref().map(|round| round.2.unwrap_or(f64::MAX)));
        println!(
            "    ten times the level: {larger:.0} ms, {:.2} times the time",
            larger / time
        );
    }
}

fn main() {
    let asked: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let wants = |part: &str| asked.is_empty() || asked.iter().any(|word| word == part);
    let corpus = std::env::var_os("ARCSTEP_CORPUS").map(PathBuf::from);
    let [zdm2, truck_town] = ["zdm2/zdm2.glb", "truck-town/town_model.gltf"].map(|name| {
        corpus
            .as_ref()
            .map(|corpus| corpus.join("levels").join(name))
    });
    match &zdm2 {
        Some(path) if wants("step") => steps::compare_with_chords(&open(path), compare_casts(path)),
        Some(path) if wants("casts") => {
            compare_casts(path);
        }
        Some(_) => {}
        None => println!("NOT RUN: the parts on real levels need ARCSTEP_CORPUS"),
    }
    if let Some(path) = zdm2.as_ref().filter(|_| wants("walkable")) {
        let zdm2 = open(path);
        steps::walkable("zdm2", &zdm2, &zdm2);
        match std::env::var_os("ARCSTEP_HOUSE") {
            Some(house) => steps::walkable("house", &open(house.as_ref()), &zdm2),
            None => println!("NOT RUN: the part on a house needs ARCSTEP_HOUSE"),
        }
    }
    if wants("shaders") {
        reports::shaders();
    }
    if wants("stages") {
        let house = std::env::var_os("ARCSTEP_HOUSE").map(PathBuf::from);
        for (name, level) in [
            ("zdm2", &zdm2),
            ("truck-town", &truck_town),
            ("house", &house),
        ] {
            level
                .iter()
                .for_each(|level| reports::bake_stages(name, level));
        }
    }
    if wants("thread") {
        frame_thread::run();
    }
    if wants("things") {
        things::run();
    }
    if wants("slivers") {
        steps::on_slivers();
    }
    if let Some(path) = zdm2.as_ref().filter(|_| wants("dense")) {
        steps::on_dense_floors(&open(path));
    }
    for (part, run) in scale::PARTS {
        if wants(part) {
            run();
        }
    }
    if !["moving", "load", "memory", "frames", "overview", "light"]
        .into_iter()
        .any(wants)
    {
        return;
    }

    let [(town, town_views), (scan, scan_views), (city, _)] = [
        crate::levels::town("town", 1),
        crate::levels::scan(),
        crate::levels::town("city", 10),
    ]
    .map(|level_source| {
        (
            save(level_source.name, &level_source.file),
            level_source.views,
        )
    });
    if wants("moving") {
        steps::among_movers(
            &open(&save("busy", &crate::levels::animated_town(200))),
            &open(&town),
        );
    }
    if wants("load") {
        for (name, path) in [("town", &town), ("scan", &scan)]
            .into_iter()
            .chain(zdm2.iter().map(|path| ("zdm2", path)))
        {
            let (ours, baseline) = time_pair(|| load(path), || import_baseline(path));
            println!(
                "load, {name}: {:.0} ms against {:.0} ms: {:.2} of its time",
                ours * 1e3,
                baseline * 1e3,
                ours / baseline
            );
        }
        let (small, large) = time_pair(|| load(&town), || load(&city));
        println!(
            "load, ten times the town: {:.0} ms, {:.1} times the town",
            large * 1e3,
            large / small
        );
    }
    if wants("memory") {
        let [small, large, scanned] =
            [&town, &city, &scan].map(|path| peak_memory(command(path, "info")));
        println!(
            "memory of info: town {small:.0} MB, ten times the town {large:.0} MB ({:.1} times), \
             scan {scanned:.0} MB",
            large / small
        );
        for arguments in [
            "info",
            "bench --still --frames 1 --size 64x64 --set render.shadows=false --set render.indirect=false",
        ] {
            let [few, many] = [2, 1000].map(|copies| {
                peak_memory(command(
                    &save("forest", &crate::levels::forest(copies)),
                    arguments,
                ))
            });
            println!(
                "memory of {}: a mesh used twice {few:.0} MB, used 1,000 times {many:.0} MB",
                &arguments[..5.min(arguments.len())]
            );
        }
    }
    if wants("light") {
        let spawn = &town_views[0];
        let [town, city] = [("town", &town), ("ten times the town", &city)]
            .map(|(name, level)| light::Case { name, level, spawn });
        light::compare_with_unbaked(town);
        // The centre of both levels, where the most geometry is near.
        let spawn = "184.5,0,184.5,-170";
        light::compare_level_sizes(light::Case { spawn, ..city }, light::Case { spawn, ..town });
        match std::env::var_os("ARCSTEP_HOUSE") {
            Some(house) => light::compare_with_unbaked(light::Case {
                name: "house",
                level: house.as_ref(),
                spawn: "5.2,0,-1.5,40",
            }),
            None => println!("NOT RUN: the part on a house needs ARCSTEP_HOUSE"),
        }
    }
    if wants("overview") {
        let rounds = [(); 5].map(|()| {
            [OVERVIEW, &town_views[1]].map(|view| measure_frame(&town, Some(view), true).ms)
        });
        let [overview, rooftop] = [0, 1].map(|view| {
            rounds
                .iter()
                .map(|round| round[view])
                .fold(f64::MAX, f64::min)
        });
        println!(
            "overview of the town: {overview:.0} ms, {:.2} times its rooftop frame",
            overview / rooftop
        );
    }
    if wants("frames") {
        for (index, from) in ["low", "high"].into_iter().enumerate() {
            compare_frames(
                &format!("town, {from}"),
                &town,
                Some(&town_views[index]),
                Some(&city),
            );
            compare_frames(
                &format!("scan, {from}"),
                &scan,
                Some(&scan_views[index]),
                None,
            );
        }
        for (name, path) in [("zdm2", zdm2), ("truck-town", truck_town)] {
            if let Some(path) = &path {
                compare_frames(name, path, None, None);
            }
        }
    }
}
