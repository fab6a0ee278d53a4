//! A table's SerDe, from its class and its properties.

use std::collections::BTreeMap;
use std::sync::Arc;

use seqfile_core::model::{Field, Fields, Type};
use seqfile_core::{Class, Error, Result};

use super::open_csv::OpenCsv;
use super::{Dialect, HiveBinary, HiveText, HiveType, Scalars};
use crate::calendar::Clock;
use crate::spec::json_row::{Habits, JsonRow};
use crate::spec::{Content, Framed};

/// The properties of a SerDe and of its table.
pub type Properties = BTreeMap<String, String>;

const JSON_SERDES: [&str; 4] = [
    "org.apache.hive.hcatalog.data.JsonSerDe",
    "org.apache.hadoop.hive.serde2.JsonSerDe",
    "org.openx.data.jsonserde.JsonSerDe",
    "org.apache.hadoop.hive.contrib.serde2.JsonSerde",
];

/// Reads the rows of a Hive table.
#[derive(Clone)]
pub struct SerDe {
    content: Arc<dyn Content>,
    is_columnar: bool,
}

impl SerDe {
    /// The SerDe of this class for rows of the type `row`. One that we cannot follow is refused by name.
    pub fn new(class: &str, row: HiveType, properties: &Properties, clock: Clock) -> Result<Self> {
        let get = |name: &str| properties.get(name).map(String::as_str);
        let is_set = |name: &str| get(name).is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let scalars = Scalars::new(get("timestamp.formats"), clock.zone().cloned())?;
        // Each with the one value that we follow.
        let fixed = [
            ("hive.lazysimple.extended_boolean_literal", "false"),
            ("hive.serialization.decode.binary.as.base64", "true"),
            ("dots.in.keys", "false"),
        ];
        let is_changed =
            |(name, usual): &(&str, &str)| get(name).is_some_and(|own| !own.eq_ignore_ascii_case(usual));
        if let Some((name, _)) = fixed.into_iter().find(is_changed) {
            return Err(Error::unsupported(format!("the property {name} is not supported")));
        }

        let own_name = class.strip_prefix("org.apache.hadoop.hive.").unwrap_or_default();
        let content: Arc<dyn Content> = match own_name {
            "serde2.lazy.LazySimpleSerDe" | "serde2.columnar.ColumnarSerDe" => {
                let mut dialect =
                    dialect(properties, byte(get("field.delim").or(get("serialization.format"))))?;
                dialect.last_takes_rest = is_set("serialization.last.column.takes.rest");
                Arc::new(HiveText::new(row, dialect, scalars))
            }
            "serde2.MultiDelimitSerDe" | "contrib.serde2.MultiDelimitSerDe" => {
                let delimiter = get("field.delim").filter(|delimiter| !delimiter.is_empty());
                let mut dialect = dialect(properties, None)?;
                dialect.long_delimiter = Some(
                    delimiter
                        .ok_or_else(|| Error::value("MultiDelimitSerDe needs the property field.delim"))?
                        .into(),
                );
                Arc::new(HiveText::new(row, dialect, scalars))
            }
            "serde2.lazybinary.LazyBinarySerDe" | "serde2.columnar.LazyBinaryColumnarSerDe" => {
                Arc::new(HiveBinary::new(row, clock)?)
            }
            "serde2.OpenCSVSerde" => {
                let sign = |name, usual| get(name).and_then(|text| text.chars().next()).unwrap_or(usual);
                let fields: Fields =
                    row.fields().iter().map(|field| Field::new(field.name(), Type::String)).collect();
                let separator = sign("separatorChar", ',');
                let quote = sign("quoteChar", '"');
                let escape = Some(sign("escapeChar", '"')).filter(|&escape| escape != '"').unwrap_or('\\');
                let layout = format!("opencsv {separator}{quote}{escape} {}", Type::Row(fields.clone()));
                Arc::new(OpenCsv { fields, separator, quote, escape, layout })
            }
            _ if JSON_SERDES.contains(&class) => {
                let mut json = JsonRow::new(row);
                let mapping = |(name, member): (&String, &String)| {
                    Some((name.strip_prefix("mapping.")?.to_lowercase(), member.clone()))
                };
                json.habits = if class.starts_with("org.openx.") { Habits::OpenX } else { Habits::Hive };
                json.has_raw_binary =
                    get("json.binary.format").is_some_and(|format| format.eq_ignore_ascii_case("rawstring"));
                json.members = properties.iter().filter_map(mapping).collect();
                (json.forgives_malformed, json.scalars) = (is_set("ignore.malformed.json"), scalars);
                Arc::new(json)
            }
            _ => {
                return Err(Error::unsupported(format!("the SerDe {class:.200} is not supported"))
                    .hint("have Hive copy the table into another"));
            }
        };
        Ok(Self { content, is_columnar: own_name.starts_with("serde2.columnar.") })
    }

    /// The columns that it gives.
    pub fn fields(&self) -> Fields {
        HiveType::of(&self.content.data_type()).fields()
    }

    /// Whether it reads the cells of an RCFile, rather than whole rows.
    pub fn is_columnar(&self) -> bool {
        self.is_columnar
    }

    /// The class `stored`, which holds a row in each value, as this SerDe reads it.
    pub fn apply(&self, stored: &Class) -> Class {
        Framed::class(stored, self.content.clone(), false)
    }
}

fn dialect(properties: &Properties, field_delimiter: Option<u8>) -> Result<Dialect> {
    let get = |name: &str| properties.get(name).map(String::as_str);
    // Hive 2 misspells it.
    let collection_delimiter = byte(get("collection.delim").or(get("colelction.delim")));
    let escape = get("escape.delim").map(|escape| byte(Some(escape)).unwrap_or(b'\\'));
    Dialect::new(
        [field_delimiter, collection_delimiter, byte(get("mapkey.delim"))],
        escape,
        get("serialization.null.format").map(Vec::from),
    )
}

/// A number from -128 to 127 is that byte. Of any other text, the low byte of the first character counts.
fn byte(text: Option<&str>) -> Option<u8> {
    text?
        .parse::<i8>()
        .ok()
        .map(|number| number as u8)
        .or_else(|| text?.encode_utf16().next().map(|unit| unit as u8))
}

seqfile_core::debug_by_name!(SerDe);
