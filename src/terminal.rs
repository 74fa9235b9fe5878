//! Results to standard output; messages and progress to standard error; Ctrl-C.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::error::{Error, Result, printable};
use crate::progress::Progress;

/// Work that is done sooner than this shows no progress, which would only flash.
const PROGRESS_DELAY: Duration = Duration::from_millis(700);
const BAR_INTERVAL: Duration = Duration::from_millis(100);
/// Where there is no terminal, progress is a line this often, so that it doesn't flood a log.
const LINE_INTERVAL: Duration = Duration::from_secs(2);
/// The exit status that a shell reports for a program that Ctrl-C has killed.
const SIGINT_EXIT_STATUS: i32 = 130;

static SHUTDOWN_REQUESTED: AtomicBool = AtomicBool::new(false);
static STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);

/// Prints a line to standard output. A broken pipe, as after `head`, is no error: the command still
/// has its files to write and its exit status to give.
pub fn print(line: impl Display) -> Result<()> {
    if is_stdout_closed() {
        return Ok(());
    }
    match writeln!(std::io::stdout().lock(), "{line}") {
        Ok(()) => Ok(()),
        Err(source) if source.kind() == ErrorKind::BrokenPipe => {
            STDOUT_CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        Err(source) => {
            let what = format!("standard output can't be written ({source})");
            Err(Error::machine(what, "check the disk").caused_by(source))
        }
    }
}

/// Whether the reader of standard output has closed it, so that a command that only prints may as
/// well stop.
pub fn is_stdout_closed() -> bool {
    STDOUT_CLOSED.load(Ordering::Relaxed)
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our own types have string keys")
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(to_json(value))
}

/// Prints a message to standard error, after the program's name.
pub fn print_message(message: impl Display) {
    // There is nowhere left to report a failure to report.
    let _ = writeln!(
        std::io::stderr(),
        "arcstep: {}",
        printable(&message.to_string())
    );
}

pub fn warn(warning: impl Display) {
    print_message(format_args!("warning: {warning}"));
}

pub fn warn_all(warnings: &[String]) {
    for warning in warnings {
        warn(warning);
    }
}

/// Reports the error that ends the program, and returns the exit status for it.
pub fn report_failure(error: &Error) -> u8 {
    print_message(format_args!("error: {error}"));
    match error.kind() {
        crate::error::ErrorKind::BadInput => 2,
        crate::error::ErrorKind::Machine => 3,
    }
}

/// Exits without any cleanup, for when other threads are stuck. All files must have been finished.
pub fn exit_immediately(failure: Option<&Error>) -> ! {
    let status = failure.map_or(0, report_failure).into();
    // SAFETY: it only ends the process. `exit` would first run the driver's destructors, under
    // threads that still use the driver.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::_exit(status)
    }
    #[cfg(not(target_os = "linux"))]
    std::process::exit(status)
}

fn show_progress(label: &'static str, progress: &Progress, ended: &Receiver<()>) {
    let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {percent}%");
    let style = style.expect("a valid template");
    let mut bar = None;
    let mut next_report = Instant::now() + PROGRESS_DELAY;
    while ended.recv_timeout(BAR_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if Instant::now() < next_report {
            continue;
        }
        let total = progress.total().max(1);
        if std::io::stderr().is_terminal() {
            let bar = bar.get_or_insert_with(|| {
                ProgressBar::new(1)
                    .with_style(style.clone())
                    .with_message(label)
            });
            bar.set_length(total as u64);
            bar.set_position(progress.done() as u64);
        } else {
            print_message(format_args!("{label}: {}%", 100 * progress.done() / total));
            next_report = Instant::now() + LINE_INTERVAL;
        }
    }
    if let Some(bar) = bar {
        bar.finish_and_clear();
    }
}

/// Runs `work`, and shows its progress if it takes long: as a bar on a terminal, and otherwise as a
/// line now and then.
pub fn with_progress<T>(label: &'static str, progress: &Progress, work: impl FnOnce() -> T) -> T {
    let (sender, ended) = channel();
    std::thread::scope(|scope| {
        scope.spawn(move || show_progress(label, progress, &ended));
        // The sender is dropped when the work ends, also by a panic, which ends the other thread.
        let _sender = sender;
        work()
    })
}

/// Installs the Ctrl-C handler. The first Ctrl-C asks the main loop for a clean shutdown, and a
/// second one exits at once.
pub fn install_interrupt_handler() {
    let caught = ctrlc::set_handler(|| {
        if SHUTDOWN_REQUESTED.swap(true, Ordering::Relaxed) {
            std::process::exit(SIGINT_EXIT_STATUS);
        }
    });
    if let Err(error) = caught {
        log::warn!("Ctrl-C will end the program at once: {error}");
    }
}

/// A guard for files that are still being written. While one lives, a thread that has to exit the
/// process should wait a little.
pub struct UnfinishedFilesGuard(());

static EXITING: AtomicBool = AtomicBool::new(false);
static UNFINISHED_FILES: AtomicUsize = AtomicUsize::new(0);

impl UnfinishedFilesGuard {
    pub fn new() -> Self {
        UNFINISHED_FILES.fetch_add(1, Ordering::SeqCst);
        Self(())
    }

    /// Marks the process as exiting, and returns whether any guards are left. From now on, a thread
    /// that drops one parks for good, so that it does not go on to tear down what has been lost.
    #[cfg(target_os = "linux")]
    pub fn should_delay_exit() -> bool {
        EXITING.store(true, Ordering::SeqCst);
        UNFINISHED_FILES.load(Ordering::SeqCst) > 0
    }
}

impl Drop for UnfinishedFilesGuard {
    fn drop(&mut self) {
        UNFINISHED_FILES.fetch_sub(1, Ordering::SeqCst);
        while EXITING.load(Ordering::SeqCst) {
            std::thread::park();
        }
    }
}

/// Asks the main loop for a clean shutdown, as Ctrl-C does.
pub fn request_shutdown() {
    SHUTDOWN_REQUESTED.store(true, Ordering::Relaxed);
}

pub fn is_shutdown_requested() -> bool {
    SHUTDOWN_REQUESTED.load(Ordering::Relaxed)
}
