//! Text for the player: the menu, the controls, the readout and notices. In a headset they stand in the world, and
//! in a window they lie on the screen.

use glam::{Vec2, Vec3, Vec4};

use super::canvas::{Canvas, Layer, Sheet, text_width};
use super::markers::GOOD;
use super::view::View;
use crate::math::plan_distance;
use crate::settings::Worded;
use crate::sim::menu::{ARROWS, MenuView, ROW_HEIGHT, Row, WIDTH};
use crate::sim::{Action, Output, Pose, Simulation};

const PLATE: Vec4 = Vec4::new(0.006, 0.009, 0.016, 0.93);
const HINT_SECONDS: f32 = 12.0;
const COUNTDOWN_SECONDS: f32 = 10.0;
const KEYS: &[&str] = &[
    "Mouse          look and aim",
    "Wheel          tilt the hand",
    "Click, Space   teleport",
    "Right drag     teleport and choose facing",
    "X              cancel",
    "Q  E           turn",
    "W A S D        walk",
    "Backspace      undo teleport",
    "Esc            menu",
    "F              fly",
    "Tab            next anchor",
    "F3             readout",
    "F4             show what is solid",
    "F5             show what is reachable",
    "F12            screenshot",
];

/// What the controllers in use call their controls. Pairs are for the left and the right hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ControlNames {
    pub trigger: &'static str,
    pub axis: Option<&'static str>,
    pub undo: [Option<&'static str>; 2],
    pub menu: [Option<&'static str>; 2],
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Timings {
    pub frame_ms: f32,
    pub cpu_ms: f32,
    pub gpu_ms: f32,
}

/// What a front end adds to the simulation's output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Chrome<'a> {
    pub headset: bool,
    /// Somebody is at the controls, so hints are worth showing.
    pub interactive: bool,
    pub controls: Option<ControlNames>,
    pub help: bool,
    pub banner: Option<&'a str>,
    pub notice: Option<&'a str>,
    pub timings: Timings,
}

/// The point of a card that is put on the given place, from (0, 0) at its bottom left to (1, 1).
pub(super) struct Align(Vec2);

impl Align {
    pub const TOP: Self = Self(Vec2::new(0.5, 1.0));
    const BOTTOM: Self = Self(Vec2::new(0.5, 0.0));
    const TOP_LEFT: Self = Self(Vec2::Y);
    const TOP_RIGHT: Self = Self(Vec2::ONE);
}

/// Lines of text that are 1 high, each with its opacity, on a dark plate.
pub(super) fn card(canvas: &mut Canvas, sheet: &Sheet, at: Vec2, align: Align, lines: &[(impl AsRef<str>, f32)]) {
    let lines = || lines.iter().filter(|(_, opacity)| *opacity > 0.0);
    let width = lines().map(|(text, _)| text_width(text.as_ref(), 1.0)).fold(0.0, f32::max);
    let size = Vec2::new(width + 0.9, lines().count() as f32 * 1.1 + 0.3);
    let corner = at - size * align.0;
    let opacity = lines().map(|line| line.1).fold(0.0, f32::max);
    canvas.rectangle(sheet, corner, corner + size, PLATE * Vec3::ONE.extend(opacity));
    for (row, (text, opacity)) in lines().enumerate() {
        canvas.text(
            sheet,
            corner + Vec2::new(0.45, size.y - 0.7 - 1.1 * row as f32),
            1.0,
            Vec3::ONE.extend(*opacity),
            text.as_ref(),
        );
    }
}

/// Breaks at spaces into lines of at most `width` characters.
fn wrapped(text: &str, width: usize) -> Vec<(String, f32)> {
    let mut lines: Vec<(String, f32)> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|(line, _)| line.len() + word.len() < width) {
            Some((line, _)) => *line += &format!(" {word}"),
            None => lines.push((word.chars().skip(word.chars().count().saturating_sub(width)).collect(), 1.0)),
        }
    }
    lines.truncate(8);
    lines
}

pub(super) fn draw(canvas: &mut Canvas, chrome: &Chrome, simulation: Option<&Simulation>, view: &View) {
    let aspect = canvas.size.x / canvas.size.y;
    // At least 15 pixels high, but no more than lets the hint fit.
    let line = (30.0 / canvas.size.y).max(0.052).min(aspect / 21.0);
    let head = Pose { position: canvas.eye, ..view.pose };
    let ahead = |height: f32, size: f32| match chrome.headset {
        true => Sheet::at(head * (Pose::new(Vec3::new(0.0, 0.4 * height, -1.2), Default::default())), 0.05 * size),
        false => Sheet::on_screen(Vec2::Y * height, line * size),
    };
    if let Some(banner) = chrome.banner {
        card(canvas, &ahead(0.9, 2.0), Vec2::ZERO, Align::TOP, &[(banner, 1.0)]);
    }
    if let Some(notice) = chrome.notice {
        card(canvas, &ahead(-0.3, 1.0), Vec2::ZERO, Align::TOP, &wrapped(notice, if chrome.headset { 40 } else { 70 }));
    }
    let Some(simulation) = simulation else { return };
    let (output, settings) = (simulation.output(), simulation.settings());
    if output.head_in_wall && chrome.interactive {
        card(canvas, &ahead(0.1, 1.0), Vec2::ZERO, Align::TOP, &[("Step back, or undo", 0.5)]);
    }
    if let Some(left) = output.turn_left.filter(|&left| left <= COUNTDOWN_SECONDS) {
        card(
            canvas,
            &ahead(0.7, 1.3),
            Vec2::ZERO,
            Align::TOP,
            &[(format!("Your turn ends in {:2.0}", left.ceil()), 1.0)],
        );
    }
    let teaching = chrome.interactive && settings.hud.hints && output.menu.is_none();
    if teaching && output.age < HINT_SECONDS {
        let hint = match (chrome.headset, settings.arc.show.word()) {
            (true, "always") => "Point, and pull the trigger",
            (true, _) => "Hold the trigger, and let go",
            (false, _) => "Click to teleport, W A S D to walk, F1 for all controls",
        };
        let opacity =
            (HINT_SECONDS - output.age).min(1.0) * if chrome.headset { fresh(output, Action::Teleport) } else { 1.0 };
        card(
            canvas,
            &ahead(if chrome.headset { 0.6 } else { -0.95 }, 1.0),
            Vec2::ZERO,
            Align::BOTTOM,
            &[(hint, opacity)],
        );
    }
    if let Some(names) = chrome.controls.filter(|_| teaching) {
        controller_labels(canvas, output, &names);
    }
    if chrome.help {
        let lines: Vec<_> = KEYS.iter().map(|line| (line, 1.0)).collect();
        card(canvas, &Sheet::on_screen(Vec2::new(aspect - 0.03, 0.97), line), Vec2::ZERO, Align::TOP_RIGHT, &lines);
    }
    if settings.hud.show {
        let lines = readout(simulation, &chrome.timings).map(|line| (line, 1.0));
        let wrist = output.hands[1 - output.aiming_hand].or(output.hands[output.aiming_hand]);
        match wrist.filter(|_| chrome.headset) {
            Some(hand) => card(
                canvas,
                &canvas.facing_eye(hand.transform_point(Vec3::new(0.0, 0.0, 0.1)), 0.012),
                Vec2::ZERO,
                Align::TOP,
                &lines,
            ),
            None if chrome.headset => {}
            None => card(
                canvas,
                &Sheet::on_screen(Vec2::new(0.03 - aspect, 0.97), line),
                Vec2::ZERO,
                Align::TOP_LEFT,
                &lines,
            ),
        }
    }
    if let Some(menu) = &output.menu {
        draw_menu(canvas, menu, simulation, chrome.headset);
    }
}

/// The opacity of the label for an action: it fades once the action has been used.
fn fresh(output: &Output, action: Action) -> f32 {
    output.known_for[action as usize].map_or(1.0, |seconds| (1.5 - seconds).clamp(0.0, 1.0))
}

fn labels(output: &Output, names: &ControlNames, side: usize) -> Vec<(String, f32)> {
    let aims = side == output.aiming_hand;
    let axis = |direction: &str| names.axis.map(|axis| format!("{axis}{direction}"));
    // A button that both hands have is labelled once.
    let button =
        |pair: [Option<&str>; 2]| pair[side].filter(|_| aims || pair[output.aiming_hand].is_none()).map(str::to_owned);
    let controls = [
        (aims.then(|| names.trigger.to_owned()), "teleport", Action::Teleport),
        (axis(" up").filter(|_| aims), "go, facing", Action::Face),
        (axis(" < >").filter(|_| aims), "turn", Action::Turn),
        (axis("").filter(|_| !aims), "walk", Action::Walk),
        (button(names.undo), "undo", Action::Undo),
        (button(names.menu), "menu", Action::Menu),
    ];
    controls
        .into_iter()
        .filter_map(|(name, does, action)| Some((format!("{}: {does}", name?), fresh(output, action))))
        .collect()
}

fn controller_labels(canvas: &mut Canvas, output: &Output, names: &ControlNames) {
    for (side, hand) in output.hands.iter().enumerate() {
        let Some(hand) = hand else { continue };
        let (sheet, outward) = (canvas.facing_eye(hand.position, 0.017), side as f32 * 2.0 - 1.0);
        card(
            canvas,
            &sheet,
            Vec2::new(2.2 * outward, 0.0),
            Align(Vec2::new(1.0 - side as f32, 0.3)),
            &labels(output, names, side),
        );
    }
}

/// Every number has a field of fixed width.
fn readout(simulation: &Simulation, Timings { frame_ms, cpu_ms, gpu_ms }: &Timings) -> [String; 9] {
    let output = simulation.output();
    let (feet, hit) = (output.stance.feet + Vec3::ZERO, output.aim.and_then(|aim| aim.verdict.hit));
    let number = |value: Option<f32>| value.map_or(format!("{:>8}", "-"), |value| format!("{value:8.2}"));
    let node = hit.map_or("-", |hit| simulation.judge().world().node_name(hit.node));
    [
        format!("feet    {:8.2}{:8.2}{:8.2}", feet.x, feet.y, feet.z),
        format!("speed   {:8.2} m/s", output.speed),
        format!("hit       {node:<22.22}"),
        format!("slope   {} deg", number(hit.map(|hit| hit.normal.y.clamp(-1.0, 1.0).acos().to_degrees()))),
        format!("distance{} m", number(hit.map(|hit| plan_distance(hit.point, output.stance.head)))),
        format!("flight  {} s", number(hit.map(|hit| hit.t))),
        format!(
            "contact {:8.2} raw {} steady {}",
            output.contact_level,
            u8::from(output.raw_contact),
            u8::from(output.grounded)
        ),
        format!("frame   {frame_ms:8.1} ms"),
        format!("cpu, gpu{cpu_ms:8.1}{gpu_ms:8.1} ms"),
    ]
}

fn draw_menu(canvas: &mut Canvas, menu: &MenuView, simulation: &Simulation, headset: bool) {
    const TEXT: f32 = 0.052;
    let sheet = Sheet::at(menu.panel, menu.scale);
    let half = Vec2::new(WIDTH, ROW_HEIGHT * Row::ALL.len() as f32) / 2.0;
    canvas.rectangle(&sheet, -half - 0.02, half + 0.02, PLATE.with_w(0.985));
    let centred = |canvas: &mut Canvas, x: f32, y: f32, colour: Vec4, text: &str| {
        canvas.text(&sheet, Vec2::new(x - text_width(text, TEXT) / 2.0, y), TEXT, colour, text);
    };
    for row in Row::ALL {
        let (y, hovered) = (row.y(), menu.hovered().filter(|(hovered, _)| *hovered == row));
        let value = row.value(simulation.settings());
        if hovered.is_some() || value.is_none() {
            let (colour, reach) =
                (if hovered.is_some() { GOOD * 0.16 } else { Vec3::splat(0.03) }, ROW_HEIGHT / 2.0 - 0.004);
            canvas.rectangle(&sheet, Vec2::new(-half.x, y - reach), Vec2::new(half.x, y + reach), colour.extend(1.0));
        }
        let Some(value) = value else {
            centred(canvas, 0.0, y, Vec4::ONE, row.label());
            continue;
        };
        canvas.text(&sheet, Vec2::new(0.03 - half.x, y), TEXT, Vec4::ONE, row.label());
        centred(canvas, (ARROWS[0] + ARROWS[1]) / 2.0, y, GOOD.extend(1.0), &value);
        for (x, arrow, forward) in [(ARROWS[0], "<", false), (ARROWS[1], ">", true)] {
            centred(
                canvas,
                x,
                y,
                Vec3::splat(if hovered == Some((row, forward)) { 1.0 } else { 0.25 }).extend(1.0),
                arrow,
            );
        }
    }
    if let Some(hand) = menu.hand.filter(|_| headset) {
        let end = menu.pointer.map_or(hand.transform_point(Vec3::NEG_Z * 0.6), |pointer| sheet.point(pointer));
        canvas.tube([(hand.position, 0.002), (end, 0.002)], GOOD);
    }
    if let Some(pointer) = menu.pointer {
        canvas.ring(Layer::Top, &Sheet { origin: sheet.point(pointer), ..sheet }, 0.005..0.011, Vec4::ONE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Input, Level, LoadOptions, Settings, World};

    fn courtyard() -> Simulation {
        Simulation::new(World::new(&Level::built_in(&LoadOptions::default()).unwrap()), Settings::default()).unwrap()
    }

    #[test]
    fn the_readout_keeps_its_columns_as_values_change() {
        let (mut simulation, mut input) = (courtyard(), Input::default());
        simulation.step(&input, 0.01);
        let still = readout(&simulation, &Timings::default());
        input.left.stick = Vec2::new(-1.0, 0.0);
        simulation.step(&input, 4.5);
        let moving = readout(&simulation, &Timings { frame_ms: 111.1, cpu_ms: 10.0, gpu_ms: 0.25 });
        assert!(
            still[0].contains("12.00") && still[2].contains("Paving") && moving[1].contains("2.44"),
            "{still:?} {moving:?}"
        );
        let columns = |lines: [String; 9]| {
            lines.map(|line| (line.len(), line.match_indices('.').map(|dot| dot.0).collect::<Vec<_>>()))
        };
        assert_eq!(columns(still), columns(moving));
    }

    #[test]
    fn labels_match_the_controller_and_fade_once_used() {
        let (mut simulation, mut input) = (courtyard(), Input::default());
        let wand = ControlNames { trigger: "Trigger", axis: Some("Pad"), undo: [None; 2], menu: [Some("Menu"); 2] };
        let shown = |output: &Output, side| {
            Vec::from_iter(labels(output, &wand, side).into_iter().filter(|l| l.1 > 0.0).map(|l| l.0))
        };
        let output = simulation.step(&input, 0.1);
        assert_eq!(shown(output, 0), ["Pad: walk"]);
        assert_eq!(shown(output, 1), ["Trigger: teleport", "Pad up: go, facing", "Pad < >: turn", "Menu: menu"]);
        input.right.trigger = 1.0;
        assert_eq!(shown(simulation.step(&input, 2.0), 1), ["Pad up: go, facing", "Pad < >: turn", "Menu: menu"]);
    }
}
