//! An LRU cache of the lines that the atlas has no glyphs for. Each is typeset on a worker
//! thread, and keeps a strip of the SDF atlas for as long as it is in use.

use std::sync::mpsc::{Receiver, Sender, channel};

use image::imageops::{FilterType, resize};

use super::font::{self, FontAtlas, Sprite};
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
struct TypesetLine {
    text: String,
    width: u32,
    texels: Vec<u8>,
}

/// A strip of the atlas that has changed, and must be uploaded.
pub struct DirtyStrip {
    /// The strip's first row of pixels.
    pub top: u32,
    /// The strip's texels, in rows as wide as the atlas.
    pub texels: Vec<u8>,
}

pub enum Lookup {
    Ready(Sprite),
    Pending,
    /// Every strip is in use.
    Full,
}

/// Assigns the atlas's strips to lines of text.
#[derive(Default)]
pub struct LineCache {
    strips: Vec<Strip>,
    /// The worker, which starts with the first line that needs it, and
    /// ends when the cache is dropped.
    worker: Option<Worker>,
    frame: u64,
    /// The strips that changed in this frame.
    pub dirty_strips: Vec<DirtyStrip>,
    /// Whether a lookup waits for its line to be typeset, as a single image needs.
    pub is_blocking: bool,
}

/// The job that typesets, and the channels to and from it.
struct Worker {
    requests: Sender<String>,
    lines: Receiver<TypesetLine>,
    job: Job<()>,
}

fn spawn_worker() -> Worker {
    let (requests, queue) = channel::<String>();
    let (results, lines) = channel();
    let job = Job::service("typesetter", move |_| {
        let mut typesetter = Typesetter::new();
        for text in queue {
            let mut image = typesetter.rasterise_line(&text, font::PIXELS_PER_LINE, font::MARGIN);
            let width = image.width();
            if width > FontAtlas::SIZE[0] {
                image = resize(
                    &image,
                    FontAtlas::SIZE[0],
                    image.height(),
                    FilterType::Triangle,
                );
            }
            let distances = font::strip_sdf(&image);
            // The receiver is gone once the canvas has been dropped.
            let _ = results.send(TypesetLine {
                text,
                width,
                texels: distances,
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

impl LineCache {
    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.dirty_strips.clear();
        if let Some(Err(crash)) = self.worker.as_ref().map(|worker| worker.job.check()) {
            warn(crash);
        }
        while let Some(line) = self
            .worker
            .as_ref()
            .and_then(|worker| worker.lines.try_recv().ok())
        {
            self.store(line);
        }
    }

    fn store(&mut self, line: TypesetLine) {
        if let Some(index) = self.strips.iter().position(|strip| strip.text == line.text) {
            self.strips[index].width = Some(line.width);
            self.dirty_strips.push(DirtyStrip {
                top: FontAtlas::strip_top(index),
                texels: line.texels,
            });
        }
    }

    /// Evicts the least recently used strip, and sends the text to the worker. Returns the strip's
    /// index, or `None` if all are in use.
    fn request(&mut self, text: &str) -> Option<usize> {
        self.strips.resize(font::STRIP_COUNT, Strip::default());
        let index = (0..font::STRIP_COUNT).min_by_key(|&index| self.strips[index].last_used)?;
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
        } = self.worker.get_or_insert_with(spawn_worker);
        requests.send(text.to_owned()).ok()?;
        if self.is_blocking {
            let line = lines.recv().ok()?;
            self.store(line);
        }
        Some(index)
    }

    /// Finds the text's strip, and requests one on a miss.
    pub fn lookup(&mut self, text: &str) -> Lookup {
        let known = self.strips.iter().position(|strip| strip.text == text);
        let Some(strip) = known.or_else(|| self.request(text)) else {
            return Lookup::Full;
        };
        self.strips[strip].last_used = self.frame;
        match self.strips[strip].width {
            Some(width) => Lookup::Ready(FontAtlas::strip(strip, width)),
            None => Lookup::Pending,
        }
    }
}

#[test]
fn a_strip_is_given_to_another_line_only_once_it_is_out_of_use() {
    let mut cache = LineCache {
        is_blocking: true,
        ..LineCache::default()
    };
    let mut frame = |names: std::ops::Range<usize>| {
        cache.begin_frame();
        let is_ready =
            |index: &usize| matches!(cache.lookup(&format!("Зал {index}")), Lookup::Ready(_));
        (names.filter(is_ready).count(), cache.dirty_strips.len())
    };
    assert_eq!(
        frame(0..font::STRIP_COUNT + 5),
        (font::STRIP_COUNT, font::STRIP_COUNT)
    );
    assert_eq!(frame(0..font::STRIP_COUNT + 5), (font::STRIP_COUNT, 0));
    assert_eq!(frame(100..103), (0, 0));
    assert_eq!(frame(100..103), (3, 3));
}
