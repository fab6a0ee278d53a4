//! `seqtool completions` and `seqtool man`.

use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use seqfile_toolkit::{Error, Result};

use crate::{Cli, terminal};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  source <(seqtool completions bash)\n  seqtool completions fish | source"
)]
pub struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

impl CompletionsArgs {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "seqtool", &mut script);
        terminal::answer(String::from_utf8_lossy(&script))
    }
}

#[derive(Args)]
#[command(after_help = "Examples:\n  seqtool man | man -l -\n  seqtool man convert > seqtool-convert.1")]
pub struct ManArgs {
    /// The command whose page to print [default: the overview]
    command: Vec<String>,
}

impl ManArgs {
    pub fn run(self) -> Result<()> {
        let mut root = Cli::command();
        root.build();
        let find = |parent: Command, name: &String| {
            parent
                .find_subcommand(name)
                .cloned()
                .ok_or_else(|| Error::usage(format!("there is no command '{name}'")))
        };

        let mut page = Vec::new();
        let man = Man::new(self.command.iter().try_fold(root, find)?);
        man.source(concat!("seqtool ", env!("CARGO_PKG_VERSION"))).render(&mut page)?;
        terminal::answer(String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH NOTES"))
    }
}
