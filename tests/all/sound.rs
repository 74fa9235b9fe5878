//! What the player hears: in the WAV file of a replay, and from real play through a real server.

#[cfg(target_os = "linux")]
mod server;

use std::ops::Range;

use serde_json::{Value, json};

use crate::cases_doors::doorway;
use crate::cases_riding::{shuttle, with_mover};
use crate::support::program::TestDir;
use crate::support::test_level::{bar, file_of, floor, sheet};
use crate::support::writer::{Gltf, Shape};

const RATE: f64 = 48_000.0;
/// A sample over this is heard. It is -54 dB.
const AUDIBLE: f64 = 0.002;
/// A sound must be heard this soon after its event.
const MAX_LAG: f64 = 0.03;
const LEFT: usize = 0;
const RIGHT: usize = 1;

/// Stereo samples, each from -1 to 1.
#[derive(PartialEq)]
struct Audio(Vec<[f64; 2]>);

impl Audio {
    fn from_pcm(bytes: &[u8]) -> Self {
        let ear = |bytes| f64::from(i16::from_le_bytes(bytes)) / 32768.0;
        let samples = bytes.as_chunks::<4>().0.iter();
        Self(Vec::from_iter(
            samples.map(|&[a, b, c, d]| [ear([a, b]), ear([c, d])]),
        ))
    }

    fn read(folder: &TestDir, name: &str) -> Self {
        let reader = hound::WavReader::open(folder.path(name)).unwrap();
        let spec = reader.spec();
        let format = (spec.channels, spec.bits_per_sample, spec.sample_rate);
        assert_eq!(format, (2, 16, RATE as u32));
        let samples = reader.into_samples::<i16>();
        let bytes = samples.flat_map(|sample| sample.unwrap().to_le_bytes());
        Self::from_pcm(&Vec::from_iter(bytes))
    }

    fn seconds(&self) -> f64 {
        self.0.len() as f64 / RATE
    }

    fn during(&self, seconds: Range<f64>) -> Self {
        let index = |time: f64| ((time * RATE).round() as usize).min(self.0.len());
        Self(self.0[index(seconds.start)..index(seconds.end)].to_vec())
    }

    fn peak(&self) -> f64 {
        let samples = self.0.as_flattened().iter();
        samples.fold(0.0, |peak, sample| sample.abs().max(peak))
    }

    fn energy(&self, ear: usize) -> f64 {
        self.0.iter().map(|sample| sample[ear].powi(2)).sum()
    }

    /// When each sound is heard, from its first sample to its last. A tenth of a second parts two.
    fn sounds(&self) -> Vec<Range<f64>> {
        let mut sounds: Vec<Range<f64>> = Vec::new();
        for (index, [left, right]) in self.0.iter().enumerate() {
            let time = index as f64 / RATE;
            match sounds.last_mut() {
                _ if left.abs().max(right.abs()) < AUDIBLE => {}
                Some(sound) if time < sound.end + 0.1 => sound.end = time,
                _ => sounds.push(time..time),
            }
        }
        sounds
    }

    /// The samples by which the left ear hears later than the right, by cross-correlation.
    fn left_lag(&self) -> i32 {
        let correlation = |lag: i32| -> f64 {
            let (left, right) = (&self.0[(40 + lag) as usize..], &self.0[40..]);
            left.iter().zip(right).map(|(a, b)| a[0] * b[1]).sum()
        };
        let best = (-40..=40).max_by(|&a, &b| correlation(a).total_cmp(&correlation(b)));
        best.unwrap()
    }

    #[track_caller]
    fn assert_comes_from(&self, ear: usize) {
        let ratio = self.energy(ear) / self.energy(1 - ear);
        assert!(ratio > 2.0, "that ear has {ratio} times the energy");
        let lead = self.left_lag() * if ear == RIGHT { 1 } else { -1 };
        assert!(lead > 5, "that ear leads by {lead} samples");
    }
}

struct Replay {
    events: Vec<Value>,
    audio: Audio,
}

impl Replay {
    /// `script` is an array of lines.
    fn new(file: &Gltf, options: &str, script: Value) -> Self {
        let folder = TestDir::with_level(file);
        let lines = script.as_array().unwrap().iter();
        let script = String::from_iter(lines.map(|line| format!("{line}\n")));
        let command = format!("replay - level.glb {options}");
        let run = |wav| folder.run_with_stdin(&format!("{command} {wav}"), &script);
        let events = run("--wav out.wav").lines();
        assert_eq!(events, run("").lines());
        let audio = Audio::read(&folder, "out.wav");
        assert!(audio.peak() < 0.9, "it peaks at {}", audio.peak());
        Self { events, audio }
    }

    fn times(&self, kind: &str) -> Vec<f64> {
        let events = self.events.iter().filter(|event| event["event"] == kind);
        Vec::from_iter(events.map(|event| event["t"].as_f64().unwrap()))
    }

    /// The sound that begins at `time`.
    #[track_caller]
    fn sound_at(&self, time: f64) -> Audio {
        let sounds = self.audio.sounds();
        let is_on_time = |sound: &&Range<f64>| (time..time + MAX_LAG).contains(&sound.start);
        let sound = sounds.iter().find(is_on_time);
        let sound = sound.unwrap_or_else(|| panic!("none of {sounds:?} begins at {time}"));
        self.audio.during(sound.clone())
    }

    /// The sound of the first event of a kind.
    #[track_caller]
    fn sound_of(&self, kind: &str) -> Audio {
        self.sound_at(self.times(kind)[0])
    }
}

/// A floor with these parts on it. The player starts at the origin, at this height, and faces -Z.
fn yard(parts: &[(&str, Shape)], height: f32) -> Gltf {
    let mut file = file_of(&[&[("Floor", floor())], parts].concat());
    file.marker("spawn", [0.0, height, 0.0], 0.0);
    file
}

fn add_crate(file: &mut Gltf, name: &str, side: f32, at: [f32; 3]) {
    let range = [-side / 2.0, side / 2.0];
    let mesh = file.mesh(&Shape::block(range, range, range), None);
    file.root(json!({"name": name, "mesh": mesh, "translation": at}));
}

fn hop(pitch: f32) -> Value {
    json!([{"for": 0.3, "right": {"pitch": pitch}}, {"for": 1.2, "right": {"trigger": 1}}])
}

#[test]
fn each_action_is_heard_at_its_event_and_nothing_else_is() {
    let script = json!([
        {"for": 0.3, "right": {"pitch": -10}},
        {"for": 1, "right": {"trigger": 1}},
        {"for": 1, "right": {"trigger": 0, "undo": true}},
        {"for": 0.2, "right": {"undo": false, "pitch": 50, "yaw": -90}},
        {"for": 1, "right": {"trigger": 1}},
        {"for": 1, "right": {"trigger": 0, "menu": true}},
        {"for": 1, "right": {"menu": false}, "chose": [{"set": {"turn.mode": "smooth"}}]},
        {"for": 1, "chose": ["close"]},
        {"for": 1, "chose": [{"overview": true}]},
        {"for": 1, "chose": [{"overview": false}]},
    ]);
    let file = yard(&[("Wall", bar([3.0, 4.0], [0.0, 9.0]))], 0.0);
    for hz in [20, 90] {
        let replay = Replay::new(&file, &format!("--hz {hz}"), script.clone());
        let kinds = ["teleport", "undo", "refused", "menu", "setting", "overview"];
        let times = kinds.map(|kind| replay.times(kind));
        assert_eq!(times.each_ref().map(Vec::len), [1, 1, 1, 2, 1, 2]);
        for time in times.concat() {
            let sound = replay.sound_at(time);
            assert_eq!(sound.energy(LEFT), sound.energy(RIGHT));
            assert!((0.01..0.25).contains(&sound.peak()), "{}", sound.peak());
        }
        assert_eq!(replay.audio.sounds().len(), 8);
        assert!((replay.audio.seconds() - replay.times("end")[0]).abs() < 1e-3);
    }
}

#[test]
fn a_far_teleport_lasts_longer_and_a_drop_lands_harder() {
    let teleport = |file: &Gltf, pitch| Replay::new(file, "", hop(pitch)).sound_of("teleport");
    let [near, far] = [-60.0, 35.0].map(|pitch| teleport(&yard(&[], 0.0), pitch));
    assert!(far.seconds() > 1.4 * near.seconds());

    let tower = Shape::block([-0.5, 0.5], [0.0, 3.0], [-0.5, 0.5]);
    let down = teleport(&yard(&[("Tower", tower)], 3.0), 0.0);
    assert!(down.energy(LEFT) > 2.0 * far.energy(LEFT));
}

#[test]
fn steps_follow_the_pace_of_the_stick_and_no_two_are_alike() {
    let steps = |stick: f32| {
        let script = json!([{"for": 4, "left": {"stick": [0, stick]}}, {"for": 2, "left": {"stick": [0, 0]}}]);
        let audio = Replay::new(&yard(&[], 0.0), "", script).audio;
        assert_eq!(audio.during(4.8..6.0).peak(), 0.0);
        let sounds = audio.sounds().into_iter();
        Vec::from_iter(sounds.map(|sound| audio.during(sound)))
    };
    let (slow, fast) = (steps(0.5), steps(1.0));
    assert!((4..fast.len()).contains(&slow.len()) && (8..=12).contains(&fast.len()));
    for [one, next] in fast.array_windows() {
        assert!(one.peak() != next.peak() && one.peak() < 0.08);
        let is_left = |step: &Audio| step.energy(LEFT) > step.energy(RIGHT);
        assert_ne!(is_left(one), is_left(next));
    }
}

#[test]
fn riding_flying_and_real_steps_are_silent() {
    let deck = Shape::block([-2.0, 2.0], [-0.1, 0.1], [-2.0, 2.0]);
    let mut ferry = with_mover(deck, |file, node| shuttle(file, node, [6.0, 0.0, 0.0]));
    ferry.marker("spawn", [0.0, 0.1, 0.0], 0.0);
    let pacing = (0..300).map(|frame| json!({"head": {"pos": [f64::from(frame) / 90.0, 1.7, 0]}}));
    let flight = json!([{"for": 2, "fly": true, "left": {"stick": [1, 0]}}]);
    for (file, script) in [
        (&ferry, json!([{"for": 4}])),
        (&yard(&[], 0.0), Value::from_iter(pacing)),
        (&yard(&[], 0.0), flight),
    ] {
        let replay = Replay::new(file, "--set level.animations=play", script);
        assert!(replay.events.last().unwrap()["feet"][0].as_f64().unwrap() > 3.0);
        assert_eq!(replay.audio.peak(), 0.0);
    }
}

#[test]
fn the_end_of_a_fall_is_heard_when_the_feet_arrive() {
    let ledge = Shape::block([-1.0, 1.0], [0.0, 2.0], [-0.5, 1.0]);
    let script =
        json!([{"for": 0.5, "left": {"stick": [0, 1]}}, {"for": 2, "left": {"stick": [0, 0]}}]);
    let replay = Replay::new(&yard(&[("Ledge", ledge)], 2.0), "--trace", script);
    let is_down = |event: &&Value| event["feet"][1].as_f64().is_some_and(|y| y < 1e-3);
    let arrival = replay.events.iter().find(is_down).unwrap();
    assert!(replay.sound_at(arrival["t"].as_f64().unwrap()).peak() > 0.05);
}

#[test]
fn a_door_is_heard_from_its_side_as_it_opens_and_shuts() {
    let (file, _) = doorway(json!({"name": "FrontDoor"}));
    for (yaw, ear) in [(80, RIGHT), (-80, LEFT)] {
        let script = json!([
            {"for": 0.1, "right": {"pitch": -80}},
            {"for": 0.1, "head": {"yaw": yaw}},
            {"for": 1.5, "right": {"pos": [0, 1.2, -0.3], "pitch": 5}},
            {"for": 3, "right": {"pitch": -80}},
        ]);
        let replay = Replay::new(&file, "", script);
        assert_eq!(replay.times("door").len(), 2);
        for time in replay.times("door") {
            replay.sound_at(time).assert_comes_from(ear);
        }
        let shutting = replay.times("door")[1];
        let [swing, latch] = [shutting..shutting + 0.1, shutting + 0.2..shutting + 2.0];
        assert!(replay.audio.during(latch).peak() > replay.audio.during(swing).peak());
    }
}

/// When something that falls these metres from the first frame arrives, less one step of the solver.
fn fall_time(metres: f64) -> f64 {
    (2.0 * metres / 9.81).sqrt() - 1.0 / 90.0
}

#[test]
fn an_impact_is_heard_from_its_place_by_its_distance_and_force() {
    let impact = |x: f32, height: f32| {
        let mut file = yard(&[], 0.0);
        add_crate(&mut file, "Crate-rigid", 0.3, [x, 0.15 + height, 0.0]);
        let replay = Replay::new(&file, "", json!([{"for": 2}]));
        assert_eq!(replay.audio.sounds().len(), 1);
        replay.sound_at(fall_time(height.into()))
    };
    let (near, far, gentle) = (impact(3.0, 1.0), impact(15.0, 1.0), impact(-3.0, 0.1));
    near.assert_comes_from(RIGHT);
    gentle.assert_comes_from(LEFT);
    assert!(near.peak() > 2.0 * far.peak() && near.peak() > 2.0 * gentle.peak());
}

#[test]
fn a_thing_that_keeps_sliding_out_of_the_level_is_heard_only_the_first_time() {
    let slide = sheet((21.0, 3.0), (23.0, 0.0));
    let mut file = yard(&[("Slide", slide)], 0.0);
    add_crate(&mut file, "Crate-rigid", 0.3, [22.0, 3.0, 0.0]);
    let audio = Replay::new(&file, "", json!([{"for": 10}])).audio;
    assert!(audio.during(0.0..1.0).peak() > AUDIBLE);
    assert_eq!(audio.during(2.0..10.0).peak(), 0.0);
}

#[test]
fn a_sound_stays_in_its_place_while_the_head_turns() {
    let mut file = yard(&[], 0.0);
    add_crate(&mut file, "Crate-rigid", 1.0, [3.0, 1.5, 0.0]);
    let script = json!([{"for": 0.5}, {"for": 1, "head": {"yaw": 180}}]);
    let audio = Replay::new(&file, "", script).audio;
    audio.during(0.4..0.5).assert_comes_from(RIGHT);
    audio.during(0.54..0.7).assert_comes_from(LEFT);
}

#[test]
fn a_thing_is_heard_as_it_is_taken_knocked_on_the_table_once_and_let_go() {
    let table = Shape::block([-1.0, 1.0], [0.0, 1.2], [-1.0, -0.3]);
    let mut file = yard(&[("Table", table)], 0.0);
    add_crate(&mut file, "Vase", 0.2, [-0.8, 1.3, -0.45]);
    let at = |y: f64| json!({"left": {"pos": [-0.8, y, -0.45]}});
    let mut script = vec![at(1.3), json!({"for": 0.5, "left": {"grip": 1}})];
    // Up by 20 cm, and then down into the table at 0.9 m/s, where the hand stays.
    script.extend((1..=20).map(|cm| at(1.3 + f64::from(cm) / 100.0)));
    script.extend((1..=30).map(|cm| at(1.5 - f64::from(cm) / 100.0)));
    script.extend([json!({"for": 1}), json!({"for": 1, "left": {"grip": 0}})]);
    let replay = Replay::new(&file, "", script.into());
    replay.sound_of("grab").assert_comes_from(LEFT);
    replay.sound_of("release").assert_comes_from(LEFT);
    let knock = replay.sound_at((1.0 + 45.0 + 40.0) / 90.0);
    assert!(knock.seconds() < 0.25, "it rattles");
    assert_eq!(replay.audio.sounds().len(), 3);
}

#[test]
fn an_avalanche_at_full_volume_does_not_clip() {
    let mut file = yard(&[], 0.0);
    for index in 0..40u8 {
        let (sin, cos) = (f32::from(index % 8) * 0.785).sin_cos();
        let at = [1.5 * sin, 3.0 + 0.7 * f32::from(index / 8), 1.5 * cos];
        add_crate(&mut file, &format!("Crate{index}-rigid"), 0.5, at);
    }
    let replay = Replay::new(&file, "--set audio.volume=1", json!([{"for": 2}]));
    assert!(
        (0.4..=0.8).contains(&replay.audio.peak()),
        "{}",
        replay.audio.peak()
    );
}

#[test]
fn the_volume_can_change_in_play_and_a_replay_repeats_exactly() {
    let toggle = |volume: f32| {
        [true, false].map(
            |menu| json!({"for": 0.5, "set": {"audio.volume": volume}, "right": {"menu": menu}}),
        )
    };
    let script = Value::from([1.0, 0.0, 0.4].map(toggle).concat());
    let [audio, again] = [(); 2].map(|()| Replay::new(&yard(&[], 0.0), "", script.clone()).audio);
    assert!(audio == again);
    let [full, off, low] = [0.0, 1.0, 2.0].map(|start| audio.during(start..start + 1.0).peak());
    assert!(full > 4.0 * low && low > AUDIBLE && off == 0.0);
}

#[test]
fn the_last_sound_rings_out() {
    let replay = Replay::new(&yard(&[], 0.0), "", json!([{}, {"right": {"menu": true}}]));
    assert!(replay.sound_of("menu").seconds() > 0.1);
    assert!(
        replay
            .audio
            .during(replay.audio.seconds() - 0.005..9.0)
            .peak()
            < 1e-4
    );
}

#[test]
fn the_wav_file_replaces_no_input_and_is_refused_when_too_long() {
    let folder = TestDir::with_level(&yard(&[], 0.0));
    folder.write("script", "{}\n");
    folder.write("day", "{\"for\": 86400}\n");
    folder.write("old.wav", "old");
    let level = std::fs::read(folder.path("level.glb")).unwrap();
    for (arguments, words) in [
        ("script level.glb --wav script", "the script"),
        ("script level.glb --wav level.glb", "the level"),
        ("script --wav level.glb", "a level file"),
        (
            "script --events old.wav --wav old.wav",
            "--events names it too",
        ),
        ("script --wav nowhere/new.wav", "can't be written"),
        ("script gone.glb --wav old.wav", "no such file"),
        ("day --wav old.wav", "24.0 hours"),
    ] {
        folder
            .run(&format!("replay {arguments}"))
            .assert_exit(2, &[words]);
    }
    assert_eq!(std::fs::read(folder.path("level.glb")).unwrap(), level);
    assert_eq!(
        [folder.read("script"), folder.read("old.wav")],
        ["{}\n", "old"]
    );
}
