//! Writes `docs/flags.md` from the declarations of the flags. Its diff shows any change of flags, which are a promise.

use clap::{Arg, Command, CommandFactory};

use crate::Cli;

const INTRODUCTION: &str = "\
# Commands and flags

This page lists every command and every flag. It is generated from the declarations that also make `--help`.
[Commands](commands.md) explains the rules that they share, and [Types](types.md) what a SPEC is.
";

/// The commands under `parent` that do a job, each with the words that name it.
fn commands(parent: &Command, path: &str) -> Vec<(String, Command)> {
    let named = parent.get_subcommands().filter(|command| command.get_name() != "help");
    let below = |command: &Command| {
        let path = format!("{path}{}", command.get_name());
        if command.has_subcommands() {
            commands(command, &format!("{path} "))
        } else {
            vec![(path, command.clone())]
        }
    };
    named.flat_map(below).collect()
}

fn name(flag: &Arg) -> String {
    flag.get_long().map_or_else(|| flag.to_string(), |long| format!("--{long}"))
}

/// The flag's line in a table.
fn row(flag: &Arg) -> String {
    let short = flag.get_short().map(|short| format!("`-{short}`, ")).unwrap_or_default();
    let help = flag.get_long_help().or(flag.get_help()).expect("each flag has help").to_string();
    let mut lines = Vec::from_iter(help.lines().filter(|line| !line.is_empty()).map(|line| {
        match line.trim().split_once("  ") {
            Some((choice, help)) => format!("`{choice}`: {}", help.trim()),
            None => line.trim().replace('<', "&lt;"),
        }
    }));

    if flag.get_action().takes_values() {
        lines.extend(flag.get_possible_values().iter().map(|choice| {
            let help = choice.get_help().map(|help| format!(": {help}")).unwrap_or_default();
            format!("`{}`{help}", choice.get_name())
        }));
        lines.extend(flag.get_default_values().iter().map(|value| format!("Default: {}", value.display())));
    }
    format!("| {short}`{flag}` | {} |\n", lines.join("<br>").replace('|', r"\|"))
}

fn table(flags: &[&Arg]) -> String {
    format!(
        "\n| argument | meaning |\n| --- | --- |\n{}",
        String::from_iter(flags.iter().map(|flag| row(flag)))
    )
}

/// The flags under each heading, in the order in which they first come.
fn by_heading<'a>(flags: &[&'a Arg]) -> Vec<(&'a str, Vec<&'a Arg>)> {
    let mut groups: Vec<(&str, Vec<&Arg>)> = Vec::new();
    for &flag in flags {
        let heading = flag.get_help_heading().expect("a shared flag has a heading");
        match groups.iter_mut().find(|(name, _)| *name == heading) {
            Some((_, group)) if group.iter().any(|other| row(other) == row(flag)) => {}
            Some((_, group)) => group.push(flag),
            None => groups.push((heading, vec![flag])),
        }
    }
    groups
}

fn page() -> String {
    let mut root = Cli::command();
    root.build();
    let commands = commands(&root, "");
    let all = Vec::from_iter(commands.iter().flat_map(|(_, command)| command.get_arguments()));
    let is_shared = |flag: &&Arg| {
        let neighbours = all.iter().filter(|other| other.get_help_heading() == flag.get_help_heading());
        let same = neighbours.filter(|other| other.get_id() == flag.get_id() && row(other) == row(flag));
        flag.get_help_heading().is_some() && same.count() > 2
    };
    let groups = by_heading(&Vec::from_iter(all.iter().copied().filter(is_shared)));

    let mut page = INTRODUCTION.to_owned();
    for (path, command) in &commands {
        let flags = command.get_arguments().filter(|flag| flag.get_id() != "help");
        let (shared, own): (Vec<_>, Vec<_>) = flags.partition(is_shared);
        let about = command.get_about().unwrap();
        let usage = command.clone().render_usage();
        let notes = command.get_after_long_help().or(command.get_after_help()).unwrap();
        page += &format!("\n## {path}\n\n{about}.\n\n```text\n{usage}\n\n{notes}\n```\n{}", table(&own));

        let link = |(heading, taken): (&str, Vec<&Arg>)| {
            let anchor = heading.to_lowercase().replace(',', "").replace(' ', "-");
            let (_, whole) = groups.iter().find(|(name, _)| *name == heading).unwrap();
            let names = Vec::from_iter(taken.iter().map(|flag| format!("`{}`", name(flag))));
            let part =
                if taken.len() < whole.len() { format!(" ({})", names.join(", ")) } else { String::new() };
            format!("[{heading}](#{anchor}){part}")
        };
        let links = Vec::from_iter(by_heading(&shared).into_iter().map(link));
        page += &format!("\nIt takes these shared flags: {}.\n", links.join("; "));
    }

    page += "\n## Shared flags\n";
    for (heading, flags) in groups {
        page += &format!("\n### {heading}\n{}", table(&flags));
    }
    page
}

#[test]
fn the_page_of_flags_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/flags.md");
    if std::env::var_os("UPDATE_SNAPSHOT").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == page();
    assert!(is_current, "the flags changed: run with UPDATE_SNAPSHOT=1 and read the diff");
}
