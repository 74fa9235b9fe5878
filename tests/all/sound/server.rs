//! Play and `doctor` beside a PulseAudio server of the test's own, whose only output is a null sink.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use super::{AUDIBLE, Audio, LEFT};
use crate::desktop::{lawn, open};
use crate::support::live::{ChildGuard, RunningGame, XServer, output_of, wait_for};
use crate::support::program::TestDir;

const QUICK: &str = "--set render.indirect=false --set render.shadows=false";

/// A server on the folder's socket, and a recorder of all that it plays.
struct Server<'a> {
    _recorder: ChildGuard,
    process: ChildGuard,
    folder: &'a TestDir,
}

/// One of PulseAudio's programs, which knows of nothing outside the folder.
fn tool(folder: &TestDir, program: &str) -> Command {
    let no_bus = format!("unix:path={}", folder.path("no-bus").display());
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder.path(""))))
        .envs(["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"].map(|name| (name, &no_bus)))
        .env("PULSE_SERVER", folder.sound_socket());
    command
}

impl<'a> Server<'a> {
    fn start(folder: &'a TestDir) -> Self {
        let socket = folder.sound_socket();
        let process = tool(folder, "pulseaudio")
            .args([
                "-n",
                "--daemonize=no",
                "--use-pid-file=no",
                "--exit-idle-time=-1",
            ])
            .args(["--disable-shm", "--realtime=no", "--high-priority=no"])
            .arg("--load=module-null-sink sink_name=test rate=48000")
            .arg(format!(
                "--load=module-native-protocol-unix socket={}",
                socket.display()
            ))
            .stderr(Stdio::null())
            .spawn();
        let process = ChildGuard(process.unwrap());
        wait_for("the sound server", || {
            let answer = tool(folder, "pactl").arg("info").output().unwrap();
            answer.status.success().then_some(())
        });
        let recorder = tool(folder, "parec")
            .args(["--device=test.monitor", "--latency-msec=20"])
            .args(["--raw", "--format=s16le", "--rate=48000", "--channels=2"])
            .stdout(File::create(folder.path("heard.pcm")).unwrap())
            .stderr(Stdio::null())
            .spawn();
        Self {
            _recorder: ChildGuard(recorder.unwrap()),
            process,
            folder,
        }
    }

    fn heard(&self) -> Audio {
        Audio::from_pcm(&std::fs::read(self.folder.path("heard.pcm")).unwrap())
    }

    /// Waits until arcstep has a stream, and the recorder is running.
    fn wait_for_stream(&self) {
        wait_for("arcstep's stream", || {
            let streams = output_of(tool(self.folder, "pactl").args(["list", "sink-inputs"]));
            let has_stream = String::from_utf8_lossy(&streams).contains("arcstep");
            has_stream.then_some(())
        });
        let start = self.heard().seconds();
        wait_for("the recorder", || {
            (self.heard().seconds() > start + 0.5).then_some(())
        });
    }

    /// Waits for a sound and its end, and returns all that has been heard.
    fn wait_for_sound(&self) -> Audio {
        wait_for("a sound", || {
            let heard = self.heard();
            (heard.seconds() > heard.sounds().last()?.end + 1.0).then_some(heard)
        })
    }
}

fn click(screen: &XServer, game: &mut RunningGame) {
    game.settle();
    screen.xdotool("click 1");
    game.expect("teleport");
}

fn sound_line(folder: &TestDir, options: &str) -> String {
    let run = folder.run(&format!("doctor {options}"));
    run.assert_exit(0, &[]);
    let lines = Vec::from_iter(run.stdout.lines().filter(|line| line.starts_with("sound ")));
    assert_eq!(lines.len(), 1, "{}", run.stdout);
    lines[0].to_owned()
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_teleport_is_heard_through_a_real_server_whose_loss_costs_only_the_sound() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let server = Server::start(&folder);
    let line = sound_line(&folder, "");
    assert!(line.contains(" ok ") && line.contains("Null"), "{line}");
    let (mut game, _) = open(&screen, &folder, QUICK);
    // The hand points down, so that there is lawn for every hop.
    screen.xdotool("mousemove_relative -- 0 150");
    server.wait_for_stream();
    assert!(server.heard().peak() < AUDIBLE);
    click(&screen, &mut game);
    let heard = server.wait_for_sound();

    // It is the sound that a replay of the same play has.
    folder
        .run("replay run.jsonl level.glb --wav run.wav")
        .lines();
    let ratio = heard.energy(LEFT) / Audio::read(&folder, "run.wav").energy(LEFT);
    assert!((0.5..1.5).contains(&ratio), "it has {ratio} of the energy");

    server.process.signal("STOP");
    click(&screen, &mut game);
    drop(server);
    click(&screen, &mut game);

    let server = Server::start(&folder);
    server.wait_for_stream();
    assert!(server.heard().peak() < AUDIBLE, "old sounds were kept");
    click(&screen, &mut game);
    server.wait_for_sound();

    server.process.signal("STOP");
    game.interrupt();
    game.expect_exit(0);
    game.check_replay();
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_volume_of_0_opens_no_device() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let socket = UnixListener::bind(folder.sound_socket()).unwrap();
    socket.set_nonblocking(true).unwrap();
    assert!(sound_line(&folder, "--set audio.volume=0").contains("off"));
    let (mut game, _) = open(&screen, &folder, &format!("{QUICK} --set audio.volume=0"));
    click(&screen, &mut game);
    game.interrupt();
    game.expect_exit(0);
    assert_eq!(socket.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn doctor_has_one_line_for_a_server_that_is_missing_or_never_answers() {
    let folder = TestDir::new();
    let line = sound_line(&folder, "--report report.txt");
    assert!(
        line.contains(" missing ") && line.contains("start PipeWire"),
        "{line}"
    );
    let report = folder.read("report.txt");
    assert!(report.contains("no sound server") && !report.contains("sound-socket"));

    let _socket = UnixListener::bind(folder.sound_socket()).unwrap();
    assert!(sound_line(&folder, "").contains("does not answer"));
}
