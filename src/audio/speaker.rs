//! Sound during play. The frame thread only posts to a queue; all that can block or fail is on the
//! sound thread.

use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::cues::{CueFinder, listener};
use super::mixer::{Cue, Listener, Mixer};
use super::{Stereo, device};
use crate::error::{Error, Result};
use crate::game::Game;
use crate::jobs::Job;

/// What does not fit in the queue is lost. It fills only while the device is stalled.
const QUEUE_LENGTH: usize = 256;
/// A cue that has waited longer, for a device that was stalled or slow to open, is left out.
const MAX_CUE_AGE: Duration = Duration::from_millis(300);
/// A device that is missing or was lost is tried again this often.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// [`find_device`] waits no longer than this for the system.
const MAX_SEARCH_TIME: Duration = Duration::from_secs(3);

enum Message {
    Listener(Listener),
    Cue(Cue, Instant),
}

/// The sound thread's end of the queue, with the mixer that it feeds.
struct Feed {
    queue: Receiver<Message>,
    mixer: Mixer,
}

impl Feed {
    /// Renders the next samples, and returns whether more are wanted.
    fn fill(&mut self, output: &mut [Stereo]) -> bool {
        let is_open = loop {
            match self.queue.try_recv() {
                Ok(Message::Listener(listener)) => self.mixer.set_listener(listener),
                Ok(Message::Cue(cue, at)) if at.elapsed() <= MAX_CUE_AGE => self.mixer.start(cue),
                Ok(Message::Cue(..)) => {}
                Err(error) => break error == TryRecvError::Empty,
            }
        };
        self.mixer.render(output);
        is_open && !(self.mixer.is_muted() && self.mixer.is_silent())
    }

    /// Discards the queue until `earliest`, and then until the volume is up. Returns false once play
    /// has ended.
    fn wait_until_wanted(&mut self, earliest: Instant) -> bool {
        for message in &self.queue {
            if let Message::Listener(listener) = message
                && listener.volume > 0.0
                && Instant::now() >= earliest
            {
                self.mixer = Mixer::new();
                self.mixer.set_listener(listener);
                return true;
            }
        }
        false
    }
}

fn lock(feed: &Mutex<Feed>) -> MutexGuard<'_, Feed> {
    feed.lock().unwrap_or_else(PoisonError::into_inner)
}

fn run_sound_thread(queue: Receiver<Message>) {
    // A device may call back from a thread of its own. This one then waits without the lock.
    let feed = Arc::new(Mutex::new(Feed {
        queue,
        mixer: Mixer::new(),
    }));
    let (mut earliest, mut last_failure) = (Instant::now(), String::new());
    while lock(&feed).wait_until_wanted(earliest) {
        let feed = feed.clone();
        if let Err(error) = device::play(move |output| lock(&feed).fill(output)) {
            earliest = Instant::now() + RETRY_INTERVAL;
            let failure = error.to_string();
            if failure != last_failure {
                log::debug!("there is no sound: {failure}");
            }
            last_failure = failure;
        }
    }
}

/// Plays a game's sounds on the system's default device, whenever there is one and the volume is up.
pub struct Speaker {
    cues: CueFinder,
    queue: SyncSender<Message>,
}

impl Speaker {
    pub fn start() -> Self {
        let (queue, messages) = sync_channel(QUEUE_LENGTH);
        // This is no `Job`, since at a job's priority a bake would starve the device. Nobody joins
        // the thread, which may be stuck on a server: it ends when it finds the queue closed.
        let thread = std::thread::Builder::new().name("sound".into());
        if let Err(error) = thread.spawn(|| run_sound_thread(messages)) {
            log::debug!("there is no sound: {error}");
        }
        Self {
            cues: CueFinder::default(),
            queue,
        }
    }

    /// Plays the step of `dt` seconds that the game has just made. It never waits.
    pub fn advance(&mut self, game: &Game, dt: f32) {
        let cues = self.cues.advance(game, dt).iter();
        let cues = cues.map(|&cue| Message::Cue(cue, Instant::now()));
        for message in [Message::Listener(listener(game))].into_iter().chain(cues) {
            // A queue that is full or closed costs only the sound.
            let _ = self.queue.try_send(message);
        }
    }
}

/// The name of the device that sound would be played on.
pub fn find_device() -> Result<String> {
    let search = Job::service("sound device", |_| device::name()).detached();
    search.wait(MAX_SEARCH_TIME).unwrap_or_else(|| {
        Err(Error::machine(
            "the system's sound does not answer, so play is silent",
            "restart its sound service",
        ))
    })
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::audio::mixer::Emitter;
    use crate::audio::patches::Sound;
    use crate::game::tests::Tester;

    fn feed() -> (SyncSender<Message>, Feed) {
        let (sender, queue) = sync_channel(QUEUE_LENGTH);
        let mixer = Mixer::new();
        (sender, Feed { queue, mixer })
    }

    fn volume(volume: f32) -> Message {
        Message::Listener(Listener {
            volume,
            ..Listener::default()
        })
    }

    #[test]
    fn frames_go_on_while_nobody_reads_the_queue() {
        let (queue, feed) = feed();
        let cues = CueFinder::default();
        let (mut speaker, tester) = (Speaker { cues, queue }, Tester::with_defaults());
        for _ in 0..2 * QUEUE_LENGTH {
            speaker.advance(&tester.game, 0.01);
        }
        assert_eq!(feed.queue.try_iter().count(), QUEUE_LENGTH);
    }

    #[test]
    fn the_device_is_wanted_only_while_the_volume_is_up_and_play_goes_on() {
        let (queue, mut feed) = feed();
        let mut block = [Stereo::default(); 16];
        for _ in 0..2 {
            queue.send(volume(0.5)).unwrap();
            assert!(feed.wait_until_wanted(Instant::now()) && feed.fill(&mut block));
            queue.send(volume(0.0)).unwrap();
            assert!(!feed.fill(&mut block));
        }
        queue.send(volume(0.0)).unwrap();
        drop(queue);
        assert!(!feed.wait_until_wanted(Instant::now()));
    }

    #[test]
    fn a_cue_that_has_waited_for_a_stalled_device_is_left_out() {
        let (queue, mut feed) = feed();
        let cue = Cue {
            sound: Sound::Refusal,
            emitter: Emitter::Head(Vec3::ZERO),
        };
        // The fresh cue is dated ahead, so that a slow machine can't make it stale.
        let stale = Instant::now() - 2 * MAX_CUE_AGE;
        for (at, is_played) in [(stale, false), (stale + Duration::from_secs(3600), true)] {
            queue.send(volume(1.0)).unwrap();
            queue.send(Message::Cue(cue, at)).unwrap();
            feed.fill(&mut [Stereo::default(); 16]);
            assert_eq!(feed.mixer.is_silent(), !is_played);
        }
    }
}
