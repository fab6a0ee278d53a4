//! `seqtool`: flags, progress and exit status over `seqfile-toolkit`.
//!
//! It is a library only so that the Python wheel can run it too. It offers no API.

mod allocator;
mod commands;
mod flags;
#[cfg(test)]
mod reference;
mod signals;
mod terminal;

use std::any::Any;
use std::ffi::OsString;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};
use seqfile_toolkit::{Error, ErrorKind, Monitor, Remote, Result, STANDARD_OUTPUT, stream, wording};

use commands::Command;
use flags::{Flags, ForUrls};
pub use terminal::Logger;

/// Read, write, convert, sort, join and repair Hadoop's SequenceFiles, without a JVM.
#[derive(Parser)]
#[command(name = "seqtool", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// How many threads to use; it never changes the records or their order [default: all cores]
    #[arg(
        long,
        global = true,
        value_name = "N",
        help_heading = "Running",
        display_order = 900,
        hide_short_help = true
    )]
    threads: Option<NonZero<usize>>,

    #[command(flatten)]
    remote: Flags<ForUrls>,
}

const AFTER_HELP: &str = "\
A PATH is a file, a folder, a glob, a URL (s3://, hdfs://, hive://), or - for standard input.
Exit status: 0 success, 1 bad data or failed I/O, 2 bad usage.

Examples:
  seqtool info part-00000
  seqtool cat part-00000 --limit 10
  seqtool convert orders/ --ddl orders.sql -o orders.parquet";

/// What the reading and the writing side of a command share.
struct Job {
    monitor: Monitor,
    remote: Remote,
}

/// Where the latest panic happened.
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// Takes the process over, runs the command that `arguments` spell after the program's name, and gives its exit status.
pub fn main(arguments: &[OsString]) -> u8 {
    let cli = Cli::try_parse_from(arguments).unwrap_or_else(|error| without_secrets(error).exit());
    terminal::start_logging();
    wording::set_spelling(terminal::flag);
    stream::set_threads(cli.threads.map_or(0, NonZero::get));
    // For the benchmarks.
    if std::env::var_os("SEQTOOL_SERIAL_SHARE").is_some() {
        stream::start_clock();
    }
    // Both are comforts: a killed run leaves only hidden files, and too many open files are a clear error.
    signals::clean_up_when_stopped().ok();
    rlimit::increase_nofile_limit(1 << 17).ok();

    // The Parquet reader turns its library's panics on damaged files into errors, so a panic says nothing until here.
    panic::set_hook(Box::new(|panic| {
        if let (Some(place), Ok(mut last)) = (panic.location(), LAST_PANIC.lock()) {
            *last = format!(" at {place}");
        }
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(|| run(cli, arguments)))
        .unwrap_or_else(|panic| Err(bug(&*panic)));
    terminal::end_progress();
    if let Some((serial, writing)) = stream::serial_share() {
        eprintln!("serial share: {serial:.4} and {writing:.4} in writes");
    }
    match result {
        Ok(()) => 0,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            log::error!("{error}");
            if error.kind() == ErrorKind::Usage { 2 } else { 1 }
        }
    }
}

fn run(cli: Cli, arguments: &[OsString]) -> Result<()> {
    // Any argument of any command may hold a URL, even within a join's expression.
    let job = Job { monitor: Monitor::new(), remote: cli.remote.options.connect(arguments)? };
    cli.command.run(&job)?;

    match &job.monitor.damaged_files()[..] {
        [] => Ok(()),
        files => Err(Error::corrupt(format!(
            "records are missing from these damaged files:\n  {}",
            files.join("\n  ")
        ))),
    }
}

/// clap repeats a misplaced argument, and a database's URL may hold a password.
fn without_secrets(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(word)) = error.get(kind)
            && let Some(end) = word.find([':', '='])
        {
            error.insert(kind, ContextValue::String(format!("{}…", &word[..=end])));
        }
    }
    error
}

fn bug(panic: &dyn Any) -> Error {
    let message =
        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let place = LAST_PANIC.lock().map(|place| place.clone()).unwrap_or_default();
    Error::unsupported(format!("seqtool panicked{place}: {}", message.unwrap_or_default()))
        .hint("please report this bug")
}

/// A server that hangs up gives the same kind of error, and that is no success.
fn is_closed_pipe(error: &Error) -> bool {
    error.io_kind() == Some(std::io::ErrorKind::BrokenPipe) && error.path() == Some(STANDARD_OUTPUT)
}
