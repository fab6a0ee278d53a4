//! What the user sees besides records: warnings, errors, progress and plain answers.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};
use seqfile_toolkit::wording::{Setting, counted};
use seqfile_toolkit::{Error, Monitor, Result, STANDARD_OUTPUT};

static PROGRESS: OnceLock<ProgressBar> = OnceLock::new();
static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Sends the news, warnings and errors of our own crates to standard error.
pub fn start_logging() {
    log::set_max_level(LevelFilter::Info);
    log::set_logger(&Logger).ok();
}

/// Says each warning and error once, on standard error.
#[derive(Debug)]
pub struct Logger;

impl Log for Logger {
    /// Other crates' messages are not checked for secrets.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("seqfile")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let level = match record.level() {
                Level::Error => "error: ",
                Level::Warn => "warning: ",
                _ => "",
            };
            let message = format!("{level}{}", record.args());
            // A job of many files or partitions would repeat itself.
            if SAID.lock().is_ok_and(|mut said| said.insert(message.clone())) {
                note(message);
            }
        }
    }

    fn flush(&self) {}
}

/// Writes a line to standard error.
pub fn note(message: impl fmt::Display) {
    let line = format!("seqtool: {}\n", printable(&message.to_string()));
    let write = || drop(io::stderr().write_all(line.as_bytes()));
    PROGRESS.get().map_or_else(write, |bar| bar.suspend(write));
}

/// What `--report` says: how many records were read, and that `count` were written.
pub fn report(monitor: &Monitor, count: u64) {
    note(format_args!("{} in, {} out", counted(monitor.records_read(), "record"), counted(count, "record")));
}

/// Writes a line to standard output.
pub fn answer(line: impl fmt::Display) -> Result<()> {
    let write =
        || writeln!(io::stdout(), "{line}").map_err(|error| Error::from(error).in_file(STANDARD_OUTPUT));
    PROGRESS.get().map_or_else(write, |bar| bar.suspend(write))
}

/// `text` with escapes for the characters by which a file could steer the terminal.
pub fn printable(text: &str) -> String {
    let show = |character: char| match character {
        '\n' => character.to_string(),
        _ if character.is_control() => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(show).collect()
}

/// Shows how much of the input is read, if standard error is a terminal and the job takes a while.
pub fn start_progress(monitor: &Monitor) {
    if !io::stderr().is_terminal() {
        return;
    }

    let monitor = monitor.clone();
    let bar = PROGRESS.get_or_init(ProgressBar::hidden);
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(500));
        let template = match monitor.bytes_listed() {
            0 if monitor.task().is_empty() => "{spinner} {binary_bytes} read, {binary_bytes_per_sec}",
            _ => "{msg}{wide_bar} {binary_bytes} of {binary_total_bytes}, {binary_bytes_per_sec}, {eta} left",
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        bar.set_length(monitor.bytes_listed());
        bar.set_draw_target(ProgressDrawTarget::stderr());
        while !bar.is_finished() {
            let task = printable(&monitor.task());
            bar.set_message(if task.is_empty() { task } else { task + " " });
            bar.set_length(monitor.bytes_listed());
            bar.set_position(monitor.bytes_read());
            std::thread::sleep(Duration::from_millis(100));
        }
    });
}

/// Takes the progress bar off the screen.
pub fn end_progress() {
    if let Some(bar) = PROGRESS.get() {
        bar.finish_and_clear();
    }
}

/// A setting as it is typed in a shell.
pub fn flag(setting: &Setting) -> String {
    let flag = format!("--{}", setting.option().replace('_', "-"));
    setting.value().map_or_else(|| flag.clone(), |value| format!("{flag} {}", quoted(value)))
}

/// `word` as one argument of a shell command.
pub fn quoted(word: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "-_./,:=@+".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
