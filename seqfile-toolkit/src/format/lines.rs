//! The formats that have a line for each record.

use seqfile_core::model::Type;
use seqfile_core::storage::{Destination, Input};
use seqfile_core::stream::{Sink, Source};
use seqfile_core::wording::worded;
use seqfile_core::{Class, Error, Result, Schema};
use seqfile_formats::lines::JsonSide;
use seqfile_formats::print::{self, Printer, Style};
use seqfile_formats::spec::{Spec, SpecKind, json_text};
use seqfile_table::Stream;

use super::{Create, Descriptor, Holds};
use crate::read::Opening;
use crate::write::Plan;

pub const TEXT: Descriptor = Descriptor {
    is_hadoops: true,
    takes_codec: true,
    read_options: &["encoding", "max_record_size", "delimiter"],
    write_options: &["codec", "level", "max_file_size", "keys", "values"],
    open: Some(|opening, input| opening.described(opening.lines()?.text(input)?)),
    create: Some(Create::Records(|plan, destination, _| printer(plan, destination, Style::Text))),
    ..Descriptor::new("text", &["txt", "log"], Holds::Text)
};

pub const KV: Descriptor = Descriptor {
    name: "kv",
    endings: &["tsv"],
    read_options: &["encoding", "max_record_size", "delimiter", "separator"],
    write_options: &["codec", "level", "max_file_size", "keys", "values", "output_separator"],
    open: Some(|opening, input| {
        opening
            .described(opening.lines()?.kv(input, opening.options().separator.as_deref().unwrap_or(b"\t"))?)
    }),
    create: Some(Create::Records(|plan, destination, schema| {
        if plan.options.format.is_none() && matches!(schema.value().data_type(), Type::Row(_)) {
            log::warn!(
                "{}",
                worded(".tsv means kv, with each row as one value; for a column each, use {to=csv}")
            );
        }
        printer(plan, destination, Style::Kv)
    })),
    ..TEXT
};

pub const HEX: Descriptor = Descriptor {
    takes_codec: true,
    read_options: &["encoding", "max_record_size"],
    write_options: TEXT.write_options,
    open: Some(open_hex),
    create: Some(Create::Records(|plan, destination, _| printer(plan, destination, Style::Hex))),
    torn_end: b"?",
    ..Descriptor::new("hex", &["hex"], Holds::Records)
};

pub const JSONL: Descriptor = Descriptor {
    takes_codec: true,
    needs_bytes: true,
    read_options: HEX.read_options,
    write_options: &["codec", "level", "max_file_size", "keys", "values", "partition_by"],
    open: Some(open_jsonl),
    create: Some(Create::Text(|plan, destination, _| {
        Ok(print::pairs(plan.options.chosen_sides(), plan.outer_codec.clone(), destination.file()?))
    })),
    torn_end: b"{",
    ..Descriptor::new("jsonl", &["jsonl", "ndjson", "json"], Holds::Columns)
};

pub const OBJECTS: Descriptor = Descriptor {
    name: "objects",
    endings: &["jsonl"],
    read_options: &[],
    open: None,
    create: Some(Create::Text(|plan, destination, schema| {
        let columns = plan.columns(schema);
        Ok(print::objects(columns, plan.outer_codec.clone(), destination.file()?))
    })),
    ..JSONL
};

pub const PRINTED: Descriptor = Descriptor {
    is_named: false,
    write_options: &["keys", "values", "output_separator"],
    create: Some(Create::Records(|plan, destination, _| printer(plan, destination, Style::Printed))),
    ..Descriptor::new("printed", &[], Holds::Text)
};

pub const RAW: Descriptor = Descriptor {
    name: "raw",
    holds: Holds::Contents,
    create: Some(Create::Records(|plan, destination, _| printer(plan, destination, Style::Raw))),
    ..PRINTED
};

pub const BARE: Descriptor = Descriptor {
    write_options: &["keys", "values"],
    create: Some(Create::Records(|plan, destination, _| printer(plan, destination, Style::Bare))),
    ..Descriptor::new("bare", &[], Holds::Contents)
};

fn printer(plan: &Plan, destination: Destination, style: Style) -> Result<Box<dyn Sink>> {
    let separator = plan.options.separator.as_deref().unwrap_or(b"\t");
    let printer = Printer::new(style).sides(plan.options.chosen_sides()).separator(separator);
    Ok(printer
        .must_read_back(plan.options.format.is_none())
        .codec(plan.outer_codec.clone())
        .sink(destination.file()?))
}

fn open_hex(opening: &Opening<'_>, input: Input) -> Result<Stream> {
    match (opening.opener.key.class.clone(), opening.opener.value.class.clone()) {
        (Some(key), Some(value)) => opening.described(opening.lines()?.hex(input, key, value)?),
        _ => Err(Error::usage(worded("hex input needs {key_class} and {value_class}"))),
    }
}

fn open_jsonl(opening: &Opening<'_>, input: Input) -> Result<Stream> {
    let (keys, values) = (&opening.opener.key, &opening.opener.value);
    if let Some(spec) =
        values.spec.as_ref().filter(|spec| spec.kind() == SpecKind::Json && spec.fields().is_some())
    {
        let key = json_side(keys.spec.as_ref(), keys.class.as_ref())?;
        let documents = opening.lines()?.jsonl(input, key, JsonSide::Class(json_text()))?;
        let schema = spec.apply_to_values(Schema::clone(documents.schema()))?;
        return Ok(documents.relabelled(schema));
    }

    let has_key_column = opening.options().key.is_some();
    let value = match values.spec.as_ref().and_then(Spec::fields).filter(|_| values.class.is_none()) {
        Some(fields) => JsonSide::Rows(fields),
        None if has_key_column => {
            return Err(Error::usage(worded(
                "for JSONL, {key} needs the columns, as in {value_as=hive(id int, name string)}",
            )));
        }
        None => json_side(values.spec.as_ref(), values.class.as_ref())?,
    };

    opening.lines()?.jsonl(input, json_side(keys.spec.as_ref(), keys.class.as_ref())?, value)
}

fn json_side(spec: Option<&Spec>, class: Option<&Class>) -> Result<JsonSide> {
    match spec {
        Some(spec) => spec.apply(class.unwrap_or(&spec.usual_class())).map(JsonSide::Class),
        None => Ok(class.cloned().map_or(JsonSide::Inferred, JsonSide::Class)),
    }
}
