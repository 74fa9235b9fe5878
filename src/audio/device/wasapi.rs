//! Windows's default output, through cpal. In shared mode WASAPI converts our format to the device's.

use std::sync::mpsc::sync_channel;
use std::time::Duration;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, OutputCallbackInfo, StreamConfig};

use crate::audio::{SAMPLE_RATE, Stereo};
use crate::error::{Error, Result, printable};

/// How long a device may take to open.
const TIMEOUT: Duration = Duration::from_secs(10);

fn failure(source: cpal::Error) -> Error {
    Error::machine(
        format!("the sound device failed ({source}), so play is silent"),
        "choose another output in Windows's sound settings",
    )
}

fn default_device() -> Result<cpal::Device> {
    cpal::default_host().default_output_device().ok_or_else(|| {
        Error::machine(
            "no sound device, so play is silent",
            "connect speakers or headphones",
        )
    })
}

pub fn name() -> Result<String> {
    let description = default_device()?.description().map_err(failure)?;
    Ok(printable(description.name()))
}

pub fn play(mut fill: impl FnMut(&mut [Stereo]) -> bool + Send + 'static) -> Result<()> {
    let config = StreamConfig {
        channels: 2,
        sample_rate: SAMPLE_RATE,
        buffer_size: BufferSize::Default,
    };
    // Only the first outcome counts, and a callback must not wait to give another.
    let (finish, outcome) = sync_channel::<Result<(), cpal::Error>>(1);
    let fail = finish.clone();
    let on_data = move |samples: &mut [f32], _: &OutputCallbackInfo| {
        if !fill(samples.as_chunks_mut::<2>().0) {
            let _ = finish.try_send(Ok(()));
        }
    };
    // A new default device, as when a headset is plugged in, is an error too. It is then opened anew.
    let on_error = move |error: cpal::Error| {
        if error.kind() != ErrorKind::Xrun {
            let _ = fail.try_send(Err(error));
        }
    };
    let stream = default_device()?
        .build_output_stream(config, on_data, on_error, Some(TIMEOUT))
        .map_err(failure)?;
    stream.play().map_err(failure)?;
    let lost = || Err(ErrorKind::StreamInvalidated.into());
    outcome.recv().unwrap_or_else(|_| lost()).map_err(failure)
}
