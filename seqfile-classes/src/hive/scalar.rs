//! One value from its text, as Hive reads it: what does not parse is null.

use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use seqfile_core::class::utf8;
use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Date, Decimal, Time, Timestamp, Type, Value};
use seqfile_core::{Error, Result};

use super::HiveType;
use crate::calendar::Zone;
use crate::json;

/// The letters of Java's patterns, the longest runs first, each with its spelling for `strptime`.
const PATTERN_LETTERS: [(&str, &str); 19] = [
    ("yyyy", "%Y"),
    ("YYYY", "%Y"),
    ("uuuu", "%Y"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("M", "%m"),
    ("dd", "%d"),
    ("d", "%d"),
    ("HH", "%H"),
    ("H", "%H"),
    ("hh", "%I"),
    ("h", "%I"),
    ("mm", "%M"),
    ("m", "%M"),
    ("ss", "%S"),
    ("s", "%S"),
    ("a", "%p"),
    ("EEE", "%a"),
];
const MILLIS: &str = "millis";

/// The settings that decide how dates and times read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scalars {
    /// `timestamp.formats`, spelled for `strptime`.
    formats: Vec<String>,
    /// The zone of a `timestamptz` that names none.
    zone: Option<Zone>,
    /// Whether a timestamp must have its time, as in Hive's text. JSON and folders' names may have just a date.
    needs_time: bool,
}

impl Scalars {
    pub fn new(formats: Option<&str>, zone: Option<Zone>) -> Result<Self> {
        // A comma within a pattern has a backslash in front.
        let formats = formats.unwrap_or_default().replace("\\,", "\0");
        let formats = formats
            .split(',')
            // ISO 8601 is read in any case.
            .filter(|format| !format.is_empty() && !format.eq_ignore_ascii_case("iso8601"))
            .map(|format| translate(&format.replace('\0', ",")));
        Ok(Self { formats: formats.collect::<Result<_>>()?, zone, ..Self::default() })
    }

    /// The same settings, for delimited text.
    pub fn for_text(self) -> Self {
        Self { needs_time: true, ..self }
    }

    pub fn has_formats(&self) -> bool {
        !self.formats.is_empty()
    }

    pub fn describe(&self) -> String {
        self.formats.join(",")
    }

    /// Reads a value that is not nested, and reports it if it does not fit.
    pub fn read<'a>(
        &self,
        name: &str,
        wanted: &HiveType,
        bytes: &'a [u8],
        losses: &Losses,
    ) -> Result<Value<'a>> {
        let data_type = &wanted.data_type;
        let text = match (utf8(bytes), data_type) {
            (text, Type::String) => {
                return wanted.string(text.map_err(|error| error.in_column(name))?, name, losses);
            }
            // Hive takes binary that is not base64 as it is.
            (_, Type::Bytes) => {
                let Some(decoded) = base64(bytes) else { return Ok(Value::Bytes(bytes.into())) };
                if has_spare_bits(bytes) {
                    let cause =
                        format_args!("{} is read as base64, which has no room for its end", Shown(bytes));
                    losses.report(LossKind::Cut, name, cause)?;
                }
                return Ok(Value::Bytes(decoded.into()));
            }
            (text, _) => text.unwrap_or("?"),
        };
        if let Some(value) = self.exact(text, data_type) {
            return Ok(value);
        }
        let stored = Shown(bytes);
        let near = self.approximate(text, data_type);
        match &near {
            None if bytes.trim_ascii().is_empty() => {}
            None => losses.report(
                LossKind::Unparsable,
                name,
                format_args!("{stored} is unparsable as {data_type}"),
            )?,
            Some(Value::Int(_)) if text.trim_end_matches('0').ends_with('.') => {}
            Some(Value::Date(_)) => {
                losses.report(LossKind::Cut, name, format_args!("{stored} is cut to its date"))?
            }
            Some(_) => losses.report(
                LossKind::Rounded,
                name,
                format_args!("{stored} has more digits than {data_type} holds"),
            )?,
        }
        Ok(near.unwrap_or(Value::Null))
    }

    fn approximate(&self, text: &str, data_type: &Type) -> Option<Value<'static>> {
        if *data_type == Type::Timestamp && self.formats.iter().any(|format| format == MILLIS) {
            let (whole, _) = text
                .split_once('.')
                .filter(|(_, fraction)| fraction.bytes().all(|byte| byte.is_ascii_digit()))?;
            return formatted(whole, MILLIS).map(Value::Timestamp);
        }
        approximate(text, data_type)
    }

    fn exact<'a>(&self, text: &'a str, data_type: &Type) -> Option<Value<'a>> {
        match data_type {
            _ if (data_type.is_integer() || *data_type == Type::Bool) && text.trim() != text => None,
            Type::Float32 | Type::Float64 => {
                Value::parse(java_float(text)?, data_type).ok().filter(|number| !number.is_rounded_from(text))
            }
            Type::Date => timestamp(text)
                .filter(|moment| moment.time().nanos() == 0)
                .map(|moment| Value::Date(moment.date())),
            Type::Timestamp => self
                .formats
                .iter()
                .find_map(|format| formatted(text, format))
                .or_else(|| timestamp(text).filter(|_| !self.needs_time || has_whole_time(text)))
                .map(Value::Timestamp),
            Type::Instant => {
                Value::parse(text, data_type).ok().or_else(|| self.instant(text).map(Value::Instant))
            }
            _ => json::read_plain(text, data_type).ok(),
        }
    }

    /// A wall clock, perhaps with the name of a zone after it.
    fn instant(&self, text: &str) -> Option<Timestamp> {
        if let Some(wall_clock) = timestamp(text) {
            return self.zone.as_ref().map_or(Some(wall_clock), |zone| zone.instant(wall_clock).ok());
        }
        let (wall_clock, zone) = text.trim().rsplit_once(' ')?;
        Zone::named(zone).ok()?.instant(timestamp(wall_clock)?).ok()
    }
}

/// Hive knows only dashes in a date.
fn timestamp(text: &str) -> Option<Timestamp> {
    let date = text.trim().split([' ', 'T']).next()?;
    text.trim().parse().ok().filter(|_| !date.contains(['/', '.']))
}

/// Whether the date is followed by a time with its seconds, and at most nine digits more. ISO's form needs no seconds.
fn has_whole_time(text: &str) -> bool {
    let (clock, fraction) = text.trim().split_once('.').unwrap_or((text, "0"));
    (clock.contains('T') || clock.matches(':').count() == 2) && (1..=9).contains(&fraction.len())
}

/// Java takes base64 with all of its padding or none, and ignores the bits that are left over.
fn base64(text: &[u8]) -> Option<Vec<u8>> {
    const JAVA: GeneralPurpose = GeneralPurpose::new(
        &alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    (text.len().is_multiple_of(4) || !text.ends_with(b"=")).then(|| JAVA.decode(text).ok())?
}

/// Whether the last digit of base64 has bits that belong to no byte.
fn has_spare_bits(text: &[u8]) -> bool {
    (!text.len().is_multiple_of(4) || text.ends_with(b"=")) && STANDARD_PAD_INDIFFERENT.decode(text).is_err()
}

/// The number in `text`, unless it is a word that only Rust takes for one.
fn java_float(text: &str) -> Option<&str> {
    let text = text.trim();
    let number = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    let is_word = ["NaN", "Infinity"].contains(&text.trim_start_matches(['+', '-']));
    (is_word || number.ends_with(|last: char| last.is_ascii_digit() || last == '.')).then_some(number)
}

/// A number with too many digits is rounded, a decimal half up. An integer loses its fraction, and a date what follows it.
fn approximate(text: &str, data_type: &Type) -> Option<Value<'static>> {
    let is_digits = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    match *data_type {
        Type::Decimal { precision, scale } => {
            // Only the first digit that is dropped decides, and all of them may be too many to parse.
            let text = text.trim();
            let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
            let dropped =
                if is_digits(fraction) { fraction.len().saturating_sub(usize::from(scale) + 1) } else { 0 };
            round(text[..text.len() - dropped].parse().ok()?, precision, scale).map(Value::Decimal)
        }
        Type::Float32 => java_float(text)?.parse().ok().map(Value::Float32),
        Type::Float64 => java_float(text)?.parse().ok().map(Value::Float64),
        Type::Date => {
            let start = text.trim().split(|next: char| !next.is_ascii_digit() && next != '-').next()?;
            let end = start.match_indices('-').nth(2).map_or(start.len(), |(end, _)| end);
            start[..end].parse().ok().map(Value::Date)
        }
        _ if data_type.is_integer() => {
            let (whole, _) = text
                .split_once('.')
                .filter(|(whole, fraction)| is_digits(fraction) && whole.trim() == *whole)?;
            let has_digits = whole.len() > 1 || whole.starts_with(|first: char| first != '-' && first != '+');
            Value::parse(if has_digits || text.len() == whole.len() + 1 { whole } else { "0" }, data_type)
                .ok()
                .map(Value::into_owned)
        }
        _ => None,
    }
}

pub(super) fn round(number: Decimal, precision: u8, scale: u8) -> Option<Decimal> {
    let unit = 10_i128.pow(number.scale().checked_sub(scale)?.into());
    let rounded = (number.unscaled() + number.unscaled().signum() * (unit / 2)) / unit;
    Decimal::new(rounded, scale.into()).ok()?.rescale(precision, scale).ok()
}

/// One of Java's patterns, spelled for `strptime`.
fn translate(pattern: &str) -> Result<String> {
    if pattern.eq_ignore_ascii_case(MILLIS) {
        return Ok(MILLIS.into());
    }
    let mut format = String::new();
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let run = &rest[..rest.find(|next| next != first).unwrap_or(rest.len())];
        let (used, spelling) = match (first, PATTERN_LETTERS.iter().find(|(letters, _)| *letters == run)) {
            (_, Some((_, spelling))) => (run.len(), (*spelling).into()),
            ('S', _) => (run.len(), "%f".into()),
            ('\'', _) if let Some((quoted, _)) = rest[1..].split_once('\'') => {
                (quoted.len() + 2, if quoted.is_empty() { "'".into() } else { quoted.replace('%', "%%") })
            }
            _ if first.is_ascii_alphabetic() || "'[]".contains(first) => {
                return Err(Error::unsupported(format!(
                    "timestamp.formats has {run} in '{pattern:.60}', which is not supported"
                ))
                .hint("declare the column a string"));
            }
            _ => (run.len(), run.replace('%', "%%")),
        };
        format.push_str(&spelling);
        rest = &rest[used..];
    }
    Ok(format)
}

fn formatted(text: &str, format: &str) -> Option<Timestamp> {
    if format == MILLIS {
        let whole = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|byte| byte == b'0'));
        return Timestamp::from_millis(whole.map_or(text, |(whole, _)| whole).parse().ok()?).ok();
    }
    let moment = jiff::fmt::strtime::parse(format, text).ok()?.to_datetime().ok()?;
    Some(Timestamp::new(
        moment.date().to_string().parse::<Date>().ok()?,
        moment.time().to_string().parse::<Time>().ok()?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(scalars: &Scalars, data_type: &str, text: &str) -> String {
        let wanted = HiveType::parse(data_type).unwrap();
        let mut json = Vec::new();
        scalars.read("a", &wanted, text.as_bytes(), Losses::ignored()).unwrap().write_json(&mut json);
        String::from_utf8(json).unwrap()
    }

    #[test]
    fn values_read_as_in_hive() {
        let long_fraction = format!("1.00{}", "5".repeat(50));
        let cases = [
            ("int", "+61", "61"),
            ("int", "12.9", "12"),
            ("int", " 12", "null"),
            ("int", "1e1", "null"),
            ("tinyint", "128", "null"),
            ("boolean", "TRUE", "true"),
            ("boolean", "1", "null"),
            ("double", "inf", "null"),
            ("double", "-Infinity", "\"-Infinity\""),
            ("decimal(5,2)", "1.005", "1.01"),
            ("decimal(5,2)", "1234.5", "null"),
            ("decimal(5,2)", &long_fraction, "1.01"),
            ("date", "2020/02/29", "null"),
            ("date", "2020-2-9 25:00", "\"2020-02-09\""),
            ("binary", "YQ", "\"YQ==\""),
            ("binary", "YQ=", "\"WVE9\""),
            ("char(3)", "é", "\"é  \""),
            ("varchar(2)", "éée", "\"éé\""),
            ("timestamptz", "2020-01-01 20:00:00.0 America/Los_Angeles", "\"2020-01-02T04:00:00Z\""),
            ("timestamptz", "2020-01-01 20:00:00 UTC", "\"2020-01-01T20:00:00Z\""),
            ("timestamptz", "2020-01-01 20:00:00", "\"2020-01-01T20:00:00Z\""),
        ];
        for (data_type, text, json) in cases {
            assert_eq!(read(&Scalars::default(), data_type, text), json, "{text} as {data_type}");
        }
    }

    #[test]
    fn only_in_delimited_text_a_timestamp_needs_its_time() {
        for text in ["2020-02-29", "2020-02-29 12:34", "2020-02-29 12:34:56.1234567891"] {
            assert_eq!(read(&Scalars::default().for_text(), "timestamp", text), "null");
            assert_ne!(read(&Scalars::default(), "timestamp", text), "null");
        }
    }

    #[test]
    fn timestamps_take_the_tables_formats() {
        let scalars =
            Scalars::new(Some(r"dd/MM/yyyy HH:mm,MMM d\, yyyy 'at' h:mm:ss.SSS a,millis"), None).unwrap();
        assert_eq!(read(&scalars, "timestamp", "27/02/2021 07:05"), "\"2021-02-27T07:05:00\"");
        assert_eq!(
            read(&scalars, "timestamp", "Feb 3, 2021 at 7:05:01.250 PM"),
            "\"2021-02-03T19:05:01.250\""
        );
        assert_eq!(read(&scalars, "timestamp", "1500"), "\"1970-01-01T00:00:01.500\"");
        assert!(Scalars::new(Some("yyyy-ww"), None).is_err());
    }
}
