//! Lines that the built-in font can't spell. Each is set on another thread, and gets a strip of the
//! atlas for as long as it is in use.

use std::sync::mpsc::{Receiver, Sender, channel};

use image::imageops::{FilterType, resize};

use super::font::{self, Font};
use super::typesetter::Typesetter;

#[derive(Clone, Default)]
struct Strip {
    text: String,
    /// In pixels, as it was set. `None` until it has been.
    width: Option<u32>,
    last_used: u64,
}

struct SetLine {
    text: String,
    width: u32,
    distances: Vec<u8>,
}

/// What has changed of the atlas.
pub struct FreshStrip {
    /// Its first row of pixels.
    pub top: u32,
    /// As wide as the atlas.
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

#[derive(Default)]
pub struct Lettering {
    strips: Vec<Strip>,
    /// It is started by the first line that needs it, and ends with this.
    typesetter: Option<(Sender<String>, Receiver<SetLine>)>,
    frame: u64,
    /// Of this frame.
    pub fresh: Vec<FreshStrip>,
    /// It waits for each line, as a single picture needs.
    pub is_patient: bool,
}

fn start_typesetter() -> (Sender<String>, Receiver<SetLine>) {
    let (orders, queue) = channel::<String>();
    let (done, lines) = channel();
    std::thread::spawn(move || {
        let mut typesetter = Typesetter::new();
        for text in queue {
            let mut picture = typesetter.line(&text, font::PIXELS_PER_LINE);
            let width = picture.width();
            if width > Font::SIZE[0] {
                picture = resize(
                    &picture,
                    Font::SIZE[0],
                    picture.height(),
                    FilterType::Triangle,
                );
            }
            let distances = font::strip_of(&picture);
            // Nobody listens once the canvas has gone.
            let _ = done.send(SetLine {
                text,
                width,
                distances,
            });
        }
    });
    (orders, lines)
}

impl Lettering {
    pub fn begin_frame(&mut self) {
        self.frame += 1;
        self.fresh.clear();
        while let Some(line) = self
            .typesetter
            .as_ref()
            .and_then(|(_, lines)| lines.try_recv().ok())
        {
            self.take(line);
        }
    }

    fn take(&mut self, line: SetLine) {
        if let Some(number) = self.strips.iter().position(|strip| strip.text == line.text) {
            self.strips[number].width = Some(line.width);
            self.fresh.push(FreshStrip {
                top: Font::top_of_strip(number),
                distances: line.distances,
            });
        }
    }

    /// Gives the text the strip that has been out of use for longest.
    fn order(&mut self, text: &str) -> Option<usize> {
        self.strips.resize(font::STRIPS, Strip::default());
        let number = (0..font::STRIPS).min_by_key(|&number| self.strips[number].last_used)?;
        // One that the last frame used is about to be asked for again.
        if self.strips[number].last_used > self.frame.saturating_sub(2) {
            return None;
        }
        self.strips[number] = Strip {
            text: text.to_owned(),
            ..Strip::default()
        };
        let (orders, lines) = self.typesetter.get_or_insert_with(start_typesetter);
        orders.send(text.to_owned()).ok()?;
        if self.is_patient {
            let line = lines.recv().ok()?;
            self.take(line);
        }
        Some(number)
    }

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
    let mut lettering = Lettering {
        is_patient: true,
        ..Lettering::default()
    };
    let mut frame = |names: std::ops::Range<usize>| {
        lettering.begin_frame();
        let is_ready = |number: &usize| {
            matches!(
                lettering.find(&format!("Зал {number}")),
                Lookup::Ready { .. }
            )
        };
        (names.filter(is_ready).count(), lettering.fresh.len())
    };
    assert_eq!(frame(0..font::STRIPS + 5), (font::STRIPS, font::STRIPS));
    assert_eq!(frame(0..font::STRIPS + 5), (font::STRIPS, 0));
    assert_eq!(frame(100..103), (0, 0));
    assert_eq!(frame(100..103), (3, 3));
}
