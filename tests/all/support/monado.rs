//! Real Monado, whose remote driver lets a test move the head and two Index controllers or bare
//! hands. tests/run starts such tests inside tests/monado, where they have a network of their own.

use std::cell::{Cell, RefCell};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};

use arcstep::glam::vec3;
use arcstep::{Input, Pose};

use super::live::*;
use super::miniature::pose_pointing_at;
use super::program::{TestDir, json_point};
use super::{assert_near, env_path};
use crate::desktop::lawn;

const PACKET_BYTES: usize = 376;

pub const TRIGGER: fn(&mut Input, bool) = |input, is_down| input.right.trigger = is_down.into();
pub const MENU: fn(&mut Input, bool) = |input, is_down| input.right.menu = is_down;

/// How far the index finger and the thumb of a tracked hand are curled.
pub type FingerCurls = [f32; 2];

/// A running `monado-service`, and the connection to its remote driver.
struct Service {
    socket: TcpStream,
    process: ChildGuard,
}

/// A Monado runtime with its own X server and folder. Only one runs at a time, as the port is
/// fixed.
pub struct Monado {
    /// The finger curls of the left and the right hand. A hand with curls is tracked bare, and its
    /// controller is off.
    pub finger_curls: Cell<[Option<FingerCurls>; 2]>,
    /// How far the other three fingers of such a hand are curled.
    pub other_fingers_curl: Cell<f32>,
    /// Whether fingers rest on both grips, which an Index reads as a full `squeeze/value`.
    pub fingers_rest_on_grips: Cell<bool>,
    /// Whether a hand that is tracked bare keeps its controller on.
    pub keeps_controllers_on: Cell<bool>,
    service: RefCell<Option<Service>>,
    pub screen: XServer,
    pub folder: TestDir,
    _port_lock: MutexGuard<'static, ()>,
}

/// Points a command's XDG folders into the test's folder.
fn set_xdg_dirs(command: &mut Command, folder: &TestDir) {
    command
        .env("XDG_RUNTIME_DIR", folder.path(""))
        .env("XDG_CACHE_HOME", folder.path("cache"))
        .env("XDG_CONFIG_HOME", folder.path("config"));
}

impl Monado {
    pub fn start() -> Self {
        static PORT: Mutex<()> = Mutex::new(());

        let port_lock = PORT.lock().unwrap_or_else(|failed| failed.into_inner());
        let screen = XServer::start();
        let folder = TestDir::with_level(&lawn());
        folder.write(
            "config/monado/config_v0.json",
            r#"{"active": "remote", "remote": {"version": 0, "port": 4242, "view_count": 2}}"#,
        );
        let monado = Self {
            finger_curls: Cell::default(),
            other_fingers_curl: Cell::default(),
            fingers_rest_on_grips: Cell::default(),
            keeps_controllers_on: Cell::default(),
            service: RefCell::default(),
            screen,
            folder,
            _port_lock: port_lock,
        };
        monado.start_service(&Input::default());
        monado
    }

    pub fn kill_service(&self) {
        self.service.take();
        // Monado does not start while a killed service's socket is still there.
        std::fs::remove_file(self.folder.path("monado_comp_ipc")).unwrap();
    }

    pub fn signal_service(&self, name: &str) {
        self.service.borrow().as_ref().unwrap().process.signal(name);
    }

    pub fn start_service(&self, input: &Input) {
        let Self { folder, screen, .. } = self;
        let mut command = Command::new("monado-service");
        let log = std::fs::File::create(folder.path("monado.log")).unwrap();
        set_xdg_dirs(&mut command, folder);
        command.envs([
            ("DISPLAY", screen.name.as_str()),
            ("XRT_NO_STDIN", "1"),
            ("XRT_COMPOSITOR_FORCE_XCB", "1"),
            ("XRT_COMPOSITOR_SCALE_PERCENTAGE", "50"),
        ]);
        let service = ChildGuard(
            command
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        );
        wait_for("Monado", || {
            folder.path("monado_comp_ipc").exists().then_some(())
        });
        let mut socket = wait_for("its remote driver", || {
            TcpStream::connect("127.0.0.1:4242").ok()
        });
        socket.set_nodelay(true).unwrap();
        socket.read_exact(&mut [0; 2 * PACKET_BYTES]).unwrap();
        self.service.replace(Some(Service {
            socket,
            process: service,
        }));
        self.send(input);
    }

    /// Sends the head and both hands to the remote driver, as one packet.
    pub fn send(&self, input: &Input) {
        let mut packet = [0; PACKET_BYTES];
        let mut put = |offset: usize, bytes: &[u8]| {
            packet[offset..offset + bytes.len()].copy_from_slice(bytes)
        };
        let pose = |pose: Pose| [&pose.rotation.to_array()[..], &pose.position.to_array()].concat();
        put(0, b"mndrmt3\0");
        put(104, bytemuck::cast_slice(&pose(input.head.unwrap())));
        let hands = [(136, &input.left), (256, &input.right)];
        for ((offset, hand), curls) in hands.into_iter().zip(self.finger_curls.get()) {
            put(
                offset + 52,
                bytemuck::cast_slice(&[self.other_fingers_curl.get(); 3]),
            );
            put(
                offset + 64,
                bytemuck::cast_slice(&curls.unwrap_or_default()),
            );
            put(
                offset,
                bytemuck::cast_slice(&pose(hand.aim.unwrap_or_default())),
            );
            let touch = hand.grip.max(self.fingers_rest_on_grips.get().into());
            put(
                offset + 72,
                bytemuck::cast_slice(&[hand.trigger, touch, hand.grip, hand.stick.x, hand.stick.y]),
            );
            put(
                offset + 104,
                &[
                    curls.is_some(),
                    hand.aim.is_some() && (curls.is_none() || self.keeps_controllers_on.get()),
                    false,
                    false,
                    hand.undo,
                    hand.undo,
                    hand.menu,
                    hand.menu,
                ]
                .map(u8::from),
            );
        }
        let mut service = self.service.borrow_mut();
        service.as_mut().unwrap().socket.write_all(&packet).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.folder.command(arguments);
        set_xdg_dirs(&mut command, &self.folder);
        command.env("XR_RUNTIME_JSON", env_path("ARCSTEP_MONADO"));
        command.envs([
            ("XR_ENABLE_API_LAYERS", "XR_APILAYER_LUNARG_core_validation"),
            ("XR_CORE_VALIDATION_EXPORT_TYPE", "text"),
        ]);
        command
    }

    pub fn play(&self, command: &mut Command) -> RunningGame<'_> {
        let mut game = RunningGame::start(&self.folder, command);
        assert_near(
            json_point(&game.expect("spawn")["head"]),
            (1.0, 1.7, 8.0),
            1e-3,
        );
        game.settle();
        game
    }

    /// Changes the input, sends it, and waits until the game has processed it.
    pub fn change_input(
        &self,
        game: &RunningGame,
        input: &mut Input,
        change: impl FnOnce(&mut Input),
    ) {
        change(input);
        self.send(input);
        game.settle();
    }

    /// Presses and releases a control.
    pub fn click(&self, game: &RunningGame, input: &mut Input, set: fn(&mut Input, bool)) {
        for is_down in [true, false] {
            self.change_input(game, input, |input| set(input, is_down));
        }
    }

    /// Clicks a label of the open menu. It needs the debug log.
    pub fn click_label(&self, game: &RunningGame, input: &mut Input, label: &str) {
        let hand = pose_pointing_at(vec3(0.2, 1.3, -0.1), game.find_label(label));
        self.change_input(game, input, |input| input.right.aim = Some(hand));
        self.click(game, input, TRIGGER);
    }

    /// Monado's client ids for the games that are connected, the oldest first.
    pub fn clients(&self) -> Vec<String> {
        let list = self.monado_ctl(&[]);
        let ours = list.lines().filter(|line| line.contains("arcstep"));
        ours.map(|line| line.split_whitespace().nth(1).unwrap().to_owned())
            .collect()
    }

    /// Runs `monado-ctl`, and returns its output.
    pub fn monado_ctl(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("monado-ctl");
        set_xdg_dirs(command.args(arguments), &self.folder);
        String::from_utf8(output_of(&mut command)).unwrap()
    }
}
