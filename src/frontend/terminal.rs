//! Results to standard output; messages and progress to standard error; Ctrl-C.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::error::{Error, Result, printable};
use crate::progress::Progress;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Ends the program quietly if the reader has gone, as `head` does.
pub fn print(line: impl Display) -> Result<()> {
    match writeln!(std::io::stdout().lock(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        result => result
            .map_err(|error| Error::machine(format!("standard output can't be written ({error})"), "check the disk")),
    }
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our own types have string keys")
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(json(value))
}

pub fn say(message: impl Display) {
    // There is nowhere left to report a failure to report.
    let _ = writeln!(std::io::stderr(), "arcstep: {}", printable(&message.to_string()));
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    warnings.into_iter().for_each(|warning| say(format_args!("warning: {warning}")));
}

pub fn show_point(point: glam::Vec3) -> String {
    let [x, y, z] = ((point * 100.0).round() / 100.0 + 0.0).to_array();
    format!("({x:.2}, {y:.2}, {z:.2})")
}

/// Runs `work`, and shows its progress if it takes long: as a bar on a terminal, and otherwise as a line now and then.
pub fn with_progress<T>(doing: &'static str, work: impl FnOnce(&Progress) -> T) -> T {
    let (progress, (working, ended)) = (&Progress::default(), channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let style =
                ProgressStyle::with_template("{spinner} {msg} {wide_bar} {percent}%").expect("a valid template");
            let (mut bar, mut next) = (None, Instant::now() + Duration::from_millis(700));
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                let (done, total) = (progress.done(), progress.total());
                if Instant::now() < next {
                } else if std::io::stderr().is_terminal() {
                    let bar =
                        bar.get_or_insert_with(|| ProgressBar::new(1).with_style(style.clone()).with_message(doing));
                    bar.set_length(total.max(1) as u64);
                    bar.set_position(done as u64);
                } else {
                    say(format_args!("{doing}: {}%", 100 * done / total.max(1)));
                    next = Instant::now() + Duration::from_secs(2);
                }
            }
            bar.iter().for_each(ProgressBar::finish_and_clear);
        });
        let _working = working;
        work(progress)
    })
}

/// The first Ctrl-C asks the loop to end in good order, and a second one does not wait.
pub fn catch_interrupts() {
    // Without a handler Ctrl-C still ends the program.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
