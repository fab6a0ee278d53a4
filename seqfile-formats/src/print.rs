//! Records as lines: what `hadoop fs -text` prints, hex, JSONL, and TextOutputFormat.

use std::sync::Once;

use seqfile_core::class::{UsualClass, write_hex};
use seqfile_core::cpu::with_best_instructions;
use seqfile_core::loss::{LossKind, Shown};
use seqfile_core::storage::Output;
use seqfile_core::stream::{Batch, KeyRole, Need, Sink, Stage};
use seqfile_core::wording::Setting;
use seqfile_core::{Class, Codec, ErrorKind, Result};
use seqfile_table::sink::TextSink;
use seqfile_table::{Sides, TableSchema, json};

use crate::encoded::ByteOutput;
use crate::{WriteRequest, warn_once};

/// How a record becomes a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Java's `toString` of the key and the value, as `hadoop fs -text` prints them.
    Printed,
    /// Like `Printed`, but Text and BytesWritable give their bytes untouched.
    Raw,
    /// The serialized key and value in hex.
    Hex,
    /// TextOutputFormat: like `Printed`, but a Text's bytes are untouched and a NullWritable is left out.
    Kv,
    /// TextOutputFormat with the values alone.
    Text,
    /// Like `Raw` with the values alone, and nothing after each.
    Bare,
}

/// The key or the value.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Key,
    Value,
}

/// Starts writing records to `output`, a line for each.
pub fn lines(style: Style, request: &WriteRequest, output: Output) -> Box<dyn Sink> {
    ByteOutput::new(output, request.outer_codec.clone()).for_records(Printer {
        style,
        sides: request.sides,
        separator: request.separator.clone().unwrap_or_else(|| b"\t".into()),
        must_read_back: !request.is_named,
        unknown: UnknownClasses::new(),
        ambiguous: Once::new(),
        dropped_keys: Once::new(),
    })
}

struct Printer {
    style: Style,
    sides: Sides,
    separator: Vec<u8>,
    /// Whether it is a loss, and not just how TextOutputFormat works, if a record does not read back as one.
    must_read_back: bool,
    unknown: UnknownClasses,
    ambiguous: Once,
    dropped_keys: Once,
}

impl Printer {
    /// Encodes each record as a line of the wanted sides, each written by `write`.
    #[inline(always)]
    fn lines(
        &self,
        batch: &mut Batch,
        write: impl Fn(Side, &Class, &[u8], &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let schema = batch.schema().clone();
        let keys = schema.key();
        let values = schema.value();
        let skips_null = matches!(self.style, Style::Kv | Style::Text);
        let wants_key = self.sides == Sides::Keys
            || self.sides == Sides::Both && !matches!(self.style, Style::Text | Style::Bare);
        let has_key = wants_key && !(skips_null && keys.is_null());
        let has_value = self.sides != Sides::Keys && !(skips_null && values.is_null());

        let ends_lines = (has_key || has_value) && self.style != Style::Bare;
        batch.try_encode(|record, out| {
            if has_key {
                write(Side::Key, keys, record.key(), out)?;
            }
            match self.separator[..] {
                _ if !(has_key && has_value) => {}
                [byte] => out.push(byte),
                _ => out.extend_from_slice(&self.separator),
            }
            if has_value {
                write(Side::Value, values, record.value(), out)?;
            }
            if ends_lines {
                out.push(b'\n');
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn unchecked_text(&self, side: Side, class: &Class, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        class
            .write_unchecked_text(bytes, out)
            .or_else(|error| self.hex_if_unknown(error, side, bytes, out, start))
    }

    #[cold]
    fn hex_if_unknown(
        &self,
        error: seqfile_core::Error,
        side: Side,
        bytes: &[u8],
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<()> {
        if error.kind() != ErrorKind::Unsupported {
            return Err(error);
        }
        self.unknown.warn(side, format_args!("{}, so it is printed as hex", error.message()));
        out.truncate(start);
        write_hex(out, bytes);
        Ok(())
    }

    /// The quick way to print both sides, if they are of the commonest classes. `None` decides nothing.
    fn usual_pairs(&self, batch: &mut Batch) -> Option<()> {
        use UsualClass::{Long, Text};

        let (Sides::Both, &[separator]) = (self.sides, &self.separator[..]) else { return None };
        let classes = (batch.schema().key().usual()?, batch.schema().value().usual()?);
        let mut out = std::mem::take(batch.encoded());
        out.clear();
        // Each pair of constants gets a loop of its own.
        let written = match classes {
            (Text, Text) => with_best_instructions(
                #[inline(always)]
                || write_pairs(batch, [Text, Text], separator, &mut out),
            ),
            (Text, Long) => with_best_instructions(
                #[inline(always)]
                || write_pairs(batch, [Text, Long], separator, &mut out),
            ),
            (keys, values) => write_pairs(batch, [keys, values], separator, &mut out),
        };
        *batch.encoded() = out;
        written
    }

    fn text(&self, batch: &mut Batch) -> Result<()> {
        // One check of the whole output is far cheaper than one for each Text, and nearly always passes.
        let quick = match self.usual_pairs(batch) {
            Some(()) => Ok(()),
            None => self.lines(
                batch,
                #[inline(always)]
                |side, class, bytes, out| self.unchecked_text(side, class, bytes, out),
            ),
        };
        if simdutf8::basic::from_utf8(batch.encoded()).is_err() {
            self.lines(batch, |side, class, bytes, out| {
                let start = out.len();
                class
                    .write_text(bytes, out)
                    .or_else(|error| self.hex_if_unknown(error, side, bytes, out, start))
            })?;
        }
        quick
    }

    fn raw(&self, batch: &mut Batch) -> Result<()> {
        self.lines(batch, |side, class, bytes, out| {
            if class.is_text() || class.is_bytes() {
                return class.content(bytes).map(|content| out.extend_from_slice(content));
            }
            self.unchecked_text(side, class, bytes, out)
        })
    }

    fn text_output_format(&self, batch: &mut Batch) -> Result<()> {
        let drops_keys = self.style == Style::Text && self.sides == Sides::Both;
        if drops_keys && batch.schema().key_role() == KeyRole::Data {
            warn_once!(
                self.dropped_keys,
                "text output has only the values; to keep the keys, write kv (.tsv) or jsonl"
            );
        }

        let separator = memchr::memmem::Finder::new(&self.separator);
        let schema = batch.schema().clone();
        self.lines(batch, |side, class, bytes, out| {
            let start = out.len();
            self.unchecked_text(side, class, bytes, out)?;

            let splits_early =
                side == Side::Key && self.sides == Sides::Both && separator.find(&out[start..]).is_some();
            if splits_early || memchr::memchr2(b'\n', b'\r', &out[start..]).is_some() {
                let cause =
                    if splits_early { "a key holds the separator" } else { "the data holds line ends" };
                if self.must_read_back {
                    let column = if side == Side::Key { "key" } else { "value" };
                    let text = Shown(&out[start..]);
                    let cause =
                        format_args!("{cause}, so {text} would not read back; jsonl and CSV can hold it");
                    return schema.losses().report(LossKind::Changed, column, cause);
                }
                warn_once!(
                    self.ambiguous,
                    "{cause}, so the output will not read back as the same records; jsonl would"
                );
            }
            Ok(())
        })
    }
}

#[inline(always)]
fn write_pairs(
    batch: &Batch,
    [keys, values]: [UsualClass; 2],
    separator: u8,
    out: &mut Vec<u8>,
) -> Option<()> {
    for [key, value] in batch.excerpts() {
        keys.write_text(key, out)?;
        out.push(separator);
        values.write_text(value, out)?;
        out.push(b'\n');
    }
    Some(())
}

/// Starts writing JSON lines to `output`: `{"key":…,"value":…}` and then any partition columns, or one side alone.
pub fn pairs(sides: Sides, codec: Option<Codec>, output: Output) -> TextSink {
    let unknown = UnknownClasses::new();
    ByteOutput::new(output, codec).for_rows(move |batch, out| {
        let schema = batch.schema();
        for (side, class, left_out) in
            [(Side::Key, schema.key(), Sides::Values), (Side::Value, schema.value(), Sides::Keys)]
        {
            if !class.is_known() && sides != left_out {
                unknown.warn(side, format_args!("{} is not known, so it is base64", class.name()));
            }
        }
        json::write_pairs(batch, sides, out)
    })
}

/// Starts writing JSON lines to `output`: for each row an object of these columns.
pub fn objects(schema: TableSchema, codec: Option<Codec>, output: Output) -> TextSink {
    ByteOutput::new(output, codec).for_rows(move |batch, out| json::write_objects(batch, &schema, out))
}

/// Warns once for each side.
struct UnknownClasses {
    key: Once,
    value: Once,
}

impl UnknownClasses {
    fn new() -> Self {
        Self { key: Once::new(), value: Once::new() }
    }

    fn warn(&self, side: Side, cause: std::fmt::Arguments<'_>) {
        let (once, option) =
            if side == Side::Key { (&self.key, "key_as") } else { (&self.value, "value_as") };
        warn_once!(
            once,
            "{cause}; describe it with {}, or name its jar with {}",
            Setting::new(option),
            Setting::new("jar")
        );
    }
}

impl Stage for Printer {
    fn run(&self, batch: &mut Batch) -> Result<()> {
        match self.style {
            Style::Printed => self.text(batch),
            Style::Raw | Style::Bare => self.raw(batch),
            Style::Kv | Style::Text => self.text_output_format(batch),
            Style::Hex => {
                let stored = if self.sides == Sides::Keys { Ok(()) } else { batch.store_classes() };
                self.lines(batch, |_, _, bytes, out| {
                    write_hex(out, bytes);
                    Ok(())
                })?;
                stored
            }
        }
    }

    fn need(&self) -> Need {
        if self.sides == Sides::Keys { Need::Keys } else { Need::Records }
    }
}
