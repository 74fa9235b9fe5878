//! A client of PulseAudio's native protocol, which PipeWire speaks too. It needs no C library.

use std::ffi::OsString;
use std::io::{self, BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{
    self, AuthParams, AuthReply, ChannelMap, Command, CommandReply, CreatePlaybackStreamReply,
    GetSinkInfo, PlaybackStreamParams, Prop, Props, ProtocolError, PulseError, SampleFormat,
    SampleSpec, SetClientNameReply, SinkInfo,
};

use crate::audio::{SAMPLE_RATE, Stereo};
use crate::error::{Error, Result, printable};

/// The latency that is asked for, through the server and the device, and the pieces that it is fed in.
const LATENCY_MS: u32 = 40;
const BLOCK_MS: u32 = 10;
const BYTES_PER_MS: u32 = SAMPLE_RATE / 1000 * size_of::<Stereo>() as u32;
/// A server that is silent for this long is lost. A Bluetooth device takes seconds to wake.
const TIMEOUT: Duration = Duration::from_secs(10);
/// A server wants a cookie of this length even where it goes by the user's identity instead.
const COOKIE_BYTES: usize = 256;

const START_A_SERVER: &str = "start PipeWire or PulseAudio";

/// Finds the server's socket. The crate's own search ignores a `PULSE_SERVER` that it can't use, and
/// would play on another server than the one that the user chose.
fn socket_path(variable: impl Fn(&str) -> Option<OsString>) -> Result<PathBuf> {
    let variable = |name| variable(name).filter(|value| !value.is_empty());
    if let Some(servers) = variable("PULSE_SERVER") {
        let servers = servers.to_string_lossy();
        let addresses = servers.split_whitespace();
        let mut paths = addresses.map(|address| address.strip_prefix("unix:").unwrap_or(address));
        let path = paths.find(|path| path.starts_with('/'));
        return path.map(PathBuf::from).ok_or_else(|| {
            Error::machine(
                "PULSE_SERVER names no local socket, so play is silent",
                "unset it, or set it to unix: and a socket's full path",
            )
        });
    }
    let own_folder = variable("PULSE_RUNTIME_PATH").map(PathBuf::from);
    own_folder
        .or_else(|| Some(PathBuf::from(variable("XDG_RUNTIME_DIR")?).join("pulse")))
        .map(|folder| folder.join("native"))
        .ok_or_else(|| Error::machine("no sound server, so play is silent", START_A_SERVER))
}

fn failure(source: ProtocolError) -> Error {
    match source {
        ProtocolError::ServerError(PulseError::NoEntity) => Error::machine(
            "the sound server has no output, so play is silent",
            "connect speakers or headphones",
        ),
        source => Error::machine(
            format!("the sound server failed ({source}), so play is silent"),
            "restart PipeWire or PulseAudio",
        ),
    }
}

/// Has the kernel attach the user's identity to what is sent, by which a server knows its own user
/// without a cookie. The server asks for that too, but may do so after our first packet has gone.
fn pass_credentials(socket: &UnixStream) -> io::Result<()> {
    let on: libc::c_int = 1;
    // SAFETY: the descriptor is open, and the pointer and the length are those of `on`.
    let status = unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PASSCRED,
            (&raw const on).cast(),
            size_of_val(&on) as libc::socklen_t,
        )
    };
    match status {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

struct Connection {
    socket: BufReader<UnixStream>,
    version: u16,
}

impl Connection {
    fn open() -> Result<Self> {
        let path = socket_path(|name| std::env::var_os(name))?;
        let socket = UnixStream::connect(&path).map_err(|source| {
            let what = match source.kind() {
                std::io::ErrorKind::NotFound => "no sound server, so play is silent".into(),
                kind => format!("no sound server ({kind}), so play is silent"),
            };
            Error::machine(what, START_A_SERVER).at(path.display())
        })?;
        Self::greet(socket).map_err(failure)
    }

    fn greet(socket: UnixStream) -> Result<Self, ProtocolError> {
        pass_credentials(&socket)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        socket.set_write_timeout(Some(TIMEOUT))?;
        let mut connection = Self {
            socket: BufReader::new(socket),
            version: protocol::MAX_VERSION,
        };
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let mut cookie = cookie.unwrap_or_default();
        cookie.resize(COOKIE_BYTES, 0);
        let reply: AuthReply = connection.call(Command::Auth(AuthParams {
            version: connection.version,
            cookie,
            ..AuthParams::default()
        }))?;
        connection.version = connection.version.min(reply.version);
        let mut props = Props::new();
        props.set(Prop::ApplicationName, c"arcstep");
        connection.call::<SetClientNameReply>(Command::SetClientName(props))?;
        Ok(connection)
    }

    /// Reads one whole packet. The crate's readers stop at the last field that they know, which would
    /// leave a newer server's other fields in the socket.
    fn read_packet(&mut self) -> Result<Vec<u8>, ProtocolError> {
        let mut packet = vec![0; protocol::DESCRIPTOR_SIZE];
        self.socket.read_exact(&mut packet)?;
        let length = protocol::read_descriptor(&mut &packet[..])?.length;
        let mut payload = self.socket.by_ref().take(length.into());
        payload.read_to_end(&mut packet)?;
        Ok(packet)
    }

    /// Sends a command and waits for its reply. With one at a time, they need no sequence numbers.
    fn call<T: CommandReply>(&mut self, command: Command) -> Result<T, ProtocolError> {
        protocol::write_command_message(self.socket.get_mut(), 0, &command, self.version)?;
        loop {
            match protocol::read_reply_message(&mut &self.read_packet()?[..], self.version) {
                Err(ProtocolError::UnexpectedCommand(_)) => {}
                reply => return Ok(reply?.1),
            }
        }
    }

    /// Waits until the server asks for samples, and returns how many bytes of them.
    fn next_request(&mut self) -> Result<u32, ProtocolError> {
        loop {
            match protocol::read_command_message(&mut &self.read_packet()?[..], self.version) {
                Ok((_, Command::Request(request))) => return Ok(request.length),
                Ok((_, Command::PlaybackStreamKilled(_))) => {
                    return Err(io::Error::other("it ended the stream").into());
                }
                // The rest are notices, of which the crate can't read every kind.
                _ => {}
            }
        }
    }

    fn stream(&mut self, mut fill: impl FnMut(&mut [Stereo]) -> bool) -> Result<(), ProtocolError> {
        let mut props = Props::new();
        props.set(Prop::MediaName, c"arcstep");
        props.set(Prop::MediaRole, c"game");
        let stream: CreatePlaybackStreamReply =
            self.call(Command::CreatePlaybackStream(PlaybackStreamParams {
                sample_spec: SampleSpec {
                    format: if cfg!(target_endian = "little") {
                        SampleFormat::Float32Le
                    } else {
                        SampleFormat::Float32Be
                    },
                    channels: 2,
                    sample_rate: SAMPLE_RATE,
                },
                channel_map: ChannelMap::stereo(),
                buffer_attr: BufferAttr {
                    target_length: LATENCY_MS * BYTES_PER_MS,
                    minimum_request_length: BLOCK_MS * BYTES_PER_MS,
                    ..BufferAttr::default()
                },
                flags: StreamFlags {
                    adjust_latency: true,
                    ..StreamFlags::default()
                },
                props,
                ..PlaybackStreamParams::default()
            }))?;
        log::debug!("sound is played with {:?}", stream.buffer_attr);
        let mut block = [Stereo::default(); (SAMPLE_RATE / 1000 * BLOCK_MS) as usize];
        let mut wanted_bytes = stream.requested_bytes as usize;
        loop {
            let count = block.len().min(wanted_bytes / size_of::<Stereo>());
            if count == 0 {
                wanted_bytes += self.next_request()? as usize;
                continue;
            }
            if !fill(&mut block[..count]) {
                return Ok(());
            }
            let bytes: &[u8] = bytemuck::cast_slice(&block[..count]);
            protocol::write_memblock(self.socket.get_mut(), stream.channel, bytes, 0)?;
            wanted_bytes -= bytes.len();
        }
    }
}

pub fn name() -> Result<String> {
    let default_sink = Command::GetSinkInfo(GetSinkInfo {
        index: None,
        name: Some(protocol::DEFAULT_SINK.to_owned()),
    });
    let sink: SinkInfo = Connection::open()?.call(default_sink).map_err(failure)?;
    let name = sink.description.unwrap_or(sink.name);
    Ok(printable(&name.to_string_lossy()))
}

pub fn play(fill: impl FnMut(&mut [Stereo]) -> bool) -> Result<()> {
    Connection::open()?.stream(fill).map_err(failure)
}

#[test]
fn a_chosen_server_is_never_replaced_by_the_usual_one() {
    let find = |server: &str| {
        let path = socket_path(|name| match name {
            "PULSE_SERVER" => Some(server.into()),
            "XDG_RUNTIME_DIR" => Some("/usual".into()),
            _ => None,
        });
        path.ok()
    };
    assert_eq!(find(""), Some("/usual/pulse/native".into()));
    for server in ["unix:/mine", "/mine", "tcp:elsewhere unix:/mine"] {
        assert_eq!(find(server), Some("/mine".into()));
    }
    assert_eq!(find("tcp:elsewhere"), None);
}
