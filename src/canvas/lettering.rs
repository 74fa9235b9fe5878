//! An LRU cache of the lines that the built-in font has no glyphs for. Each is typeset on a worker
//! thread, and keeps a strip of the SDF atlas for as long as it is in use.

use std::sync::mpsc::{Receiver, Sender, channel};

use image::imageops::{FilterType, resize};

use super::font::{self, Font};
use super::typesetter::Typesetter;
use crate::jobs::Job;
use crate::terminal::warn;

/// A row of the atlas that holds one line of text.
#[derive(Clone, Default)]
struct Strip {
    text: String,
    /// The line's typeset width in pixels. `None` until the worker has returned it.
    width: Option<u32>,
    last_used: u64,
}

/// The worker's result for one line.
struct SetLine {
    text: String,
    width: u32,
    distances: Vec<u8>,
}

/// A strip of the atlas that has changed, and must be uploaded.
pub struct FreshStrip {
    /// The strip's first row of pixels.
    pub top: u32,
    /// The strip's texels, in rows as wide as the atlas.
    pub distances: Vec<u8>,
}

pub enum Lookup {
    Ready {
        strip: usize,
        width: u32,
    },
    Pending,
    /// Every strip is in use.
    Full,
}

/// Assigns the atlas's strips to lines of text.
#[derive(Default)]
pub struct Lettering {
    strips: Vec<Strip>,
    /// The worker, which starts with the first line that needs it, and
    /// ends when the cache is dropped.
    typesetter: Option<Worker>,
    frame: u64,
    /// The strips that changed in this frame.
    pub fresh: Vec<FreshStrip>,
    /// Whether a lookup waits for its line to be typeset, as a single image needs.
    pub is_patient: bool,
}

/// The job that typesets, and the channels to and from it.
struct Worker {
    requests: Sender<String>,
    lines: Receiver<SetLine>,
    job: Job<()>,
}

fn start_typesetter() -> Worker {
    let (requests, queue) = channel::<String>();
    let (results, lines) = channel();
    let job = Job::service("typesetter", move |_| {
        let mut typesetter = Typesetter::new();
        for text in queue {
            let mut image = typesetter.line(&text, font::PIXELS_PER_LINE);
            let width = image.width();
            if width > Font::SIZE[0] {
                image = resize(&image, Font::SIZE[0], image.height(), FilterType::Triangle);
            }
            let distances = font::strip_of(&image);
            // The receiver is gone once the canvas has been dropped.
            let _ = results.send(SetLine {
                text,
                width,
                distances,
            });
        }
        Ok(())
    });
    Worker {
        requests,
        lines,
        job: job.detached(),
    }
}

impl Lettering {
    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.fresh.clear();
        if let Some(Err(crash)) = self.typesetter.as_ref().map(|worker| worker.job.check()) {
            warn(crash);
        }
        while let Some(line) = self
            .typesetter
            .as_ref()
            .and_then(|worker| worker.lines.try_recv().ok())
        {
            self.take(line);
        }
    }

    fn take(&mut self, line: SetLine) {
        if let Some(index) = self.strips.iter().position(|strip| strip.text == line.text) {
            self.strips[index].width = Some(line.width);
            self.fresh.push(FreshStrip {
                top: Font::top_of_strip(index),
                distances: line.distances,
            });
        }
    }

    /// Evicts the least recently used strip, and sends the text to the worker. Returns the strip's
    /// index, or `None` if all are in use.
    fn order(&mut self, text: &str) -> Option<usize> {
        self.strips.resize(font::STRIPS, Strip::default());
        let index = (0..font::STRIPS).min_by_key(|&index| self.strips[index].last_used)?;
        // A strip that the last frame used is about to be looked up again.
        if self.strips[index].last_used > self.frame.saturating_sub(2) {
            return None;
        }
        self.strips[index] = Strip {
            text: text.to_owned(),
            ..Strip::default()
        };
        let Worker {
            requests, lines, ..
        } = self.typesetter.get_or_insert_with(start_typesetter);
        requests.send(text.to_owned()).ok()?;
        if self.is_patient {
            let line = lines.recv().ok()?;
            self.take(line);
        }
        Some(index)
    }

    /// Finds the text's strip, and requests one on a miss.
    pub fn find(&mut self, text: &str) -> Lookup {
        let known = self.strips.iter().position(|strip| strip.text == text);
        let Some(strip) = known.or_else(|| self.order(text)) else {
            return Lookup::Full;
        };
        self.strips[strip].last_used = self.frame;
        match self.strips[strip].width {
            Some(width) => Lookup::Ready { strip, width },
            None => Lookup::Pending,
        }
    }
}

#[test]
fn a_strip_is_given_to_another_line_only_once_it_is_out_of_use() {
    let mut cache = Lettering {
        is_patient: true,
        ..Lettering::default()
    };
    let mut frame = |names: std::ops::Range<usize>| {
        cache.begin_frame();
        let is_ready =
            |index: &usize| matches!(cache.find(&format!("Зал {index}")), Lookup::Ready { .. });
        (names.filter(is_ready).count(), cache.fresh.len())
    };
    assert_eq!(frame(0..font::STRIPS + 5), (font::STRIPS, font::STRIPS));
    assert_eq!(frame(0..font::STRIPS + 5), (font::STRIPS, 0));
    assert_eq!(frame(100..103), (0, 0));
    assert_eq!(frame(100..103), (3, 3));
}
