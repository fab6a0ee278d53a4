//! A table for a person to read.

use std::io::IsTerminal;

use seqfile_formats::screen::Screen;
use seqfile_table::TableSchema;

use super::{Create, Descriptor, Holds};

pub const TABLE: Descriptor = Descriptor {
    is_named: false,
    write_options: &["keys", "values"],
    create: Some(Create::Columns(|plan, destination, schema| {
        Ok(standard_output().sink(
            &TableSchema::new(schema),
            plan.options.chosen_sides(),
            destination.file()?,
        ))
    })),
    ..Descriptor::new("table", &[], Holds::Columns)
};

fn standard_output() -> Screen {
    let own_width = terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    let wants_plain = std::env::var_os("NO_COLOR").is_some_and(|wish| !wish.is_empty());
    Screen {
        width: own_width.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()),
        has_styles: std::io::stdout().is_terminal() && !wants_plain,
    }
}
