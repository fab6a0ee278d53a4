//! Spark's data source tables. What Hive knows of their format, columns and folder may be false, and the truth is in
//! their properties.

use seqfile_classes::hive::{HiveType, Properties};
use seqfile_core::{Error, Result};
use serde_json::Value;

use crate::table::{Column, PARQUET_INPUT, Table};

const PROVIDER: &str = "spark.sql.sources.provider";
const SCHEMA: &str = "spark.sql.sources.schema";
/// The options with which Spark would read other files than we do, or other dates.
const UNSUPPORTED_OPTIONS: [&str; 5] =
    ["pathGlobFilter", "modifiedBefore", "modifiedAfter", "datetimeRebaseMode", "int96RebaseMode"];

impl Table {
    fn provider(&self) -> Option<&str> {
        self.properties.get(PROVIDER).map(String::as_str).filter(|name| !name.eq_ignore_ascii_case("hive"))
    }

    /// Whether it is one of Spark's data source tables. All partitions of one have the table's own storage.
    pub fn is_spark_source(&self) -> bool {
        self.provider().is_some()
    }

    /// The folder of a data source table, where its location may be only a placeholder.
    pub fn spark_path(&self) -> Option<&str> {
        self.provider().and(option(&self.storage.serde_properties, "path"))
    }

    /// Whether its partitions are found from its folders, since the metastore does not list them.
    pub fn has_unlisted_partitions(&self) -> bool {
        self.is_spark_source()
            && !self.partition_columns.is_empty()
            && self.properties.get("spark.sql.partitionProvider").is_none_or(|by| by != "catalog")
    }

    /// Makes a data source table of Parquet or ORC an ordinary one, and refuses that of any other provider.
    pub fn adopt_spark_source(&mut self) -> Result<()> {
        if let Some(provider) = self.provider() {
            self.storage.input_format = input_format(provider)?.into();
            (self.storage.columns, self.partition_columns) = all_columns(&self.properties)?;
        }
        let is_set = |name: &&str| option(&self.storage.serde_properties, name).is_some();
        match UNSUPPORTED_OPTIONS.into_iter().find(is_set).filter(|_| self.storage.has_own_columns()) {
            Some(name) => Err(Error::unsupported(format!("Spark's option {name} is not supported"))
                .hint("have Spark copy the table")),
            None => Ok(()),
        }
    }
}

/// Spark takes the names of options in any letter case.
fn option<'a>(options: &'a Properties, name: &str) -> Option<&'a str> {
    options.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

fn input_format(provider: &str) -> Result<&'static str> {
    match provider.to_lowercase().trim_start_matches("org.apache.spark.sql.") {
        "parquet" | "execution.datasources.parquet" => Ok(PARQUET_INPUT),
        "orc" | "hive.orc" | "execution.datasources.orc" => Ok(crate::table::ORC_INPUT),
        _ => Err(Error::unsupported(format!(
            "this is a Spark data source table of {provider:.60}, whose files and columns Hive does not know"
        ))
        .suggest("read the folder in its property `path` with {from} and {recursive}")),
    }
}

/// The columns that the files hold, and the partition columns.
fn all_columns(properties: &Properties) -> Result<(Vec<Column>, Vec<Column>)> {
    let text = match properties.get(SCHEMA) {
        Some(whole) => whole.clone(),
        None => numbered(properties, "numParts", "part")?.concat(),
    };
    if text.is_empty() {
        return Err(Error::unsupported("Spark has stored no schema for this data source table")
            .suggest("read the folder in its property `path` with {recursive}"));
    }
    let schema: Value = serde_json::from_str(&text).map_err(|_| malformed())?;
    let mut columns = fields(&schema)?;

    let take = |name: &str| {
        let place = columns.iter().position(|column| column.name.eq_ignore_ascii_case(name));
        Ok(columns.remove(place.ok_or_else(malformed)?))
    };
    let partition_columns =
        numbered(properties, "numPartCols", "partCol")?.into_iter().map(take).collect::<Result<_>>()?;
    Ok((columns, partition_columns))
}

/// The properties `ITEM.0`, `ITEM.1` and so on, of which `count` says how many there are.
fn numbered<'a>(properties: &'a Properties, count: &str, item: &str) -> Result<Vec<&'a str>> {
    let get = |name: &str| properties.get(&format!("{SCHEMA}.{name}")).map(String::as_str);
    let count: u32 = get(count).unwrap_or("0").parse().map_err(|_| malformed())?;
    (0..count).map(|number| get(&format!("{item}.{number}")).ok_or_else(malformed)).collect()
}

fn fields(row: &Value) -> Result<Vec<Column>> {
    let column = |field: &Value| {
        let name = field["name"].as_str().ok_or_else(malformed)?;
        let metadata = &field["metadata"];
        let data_type = data_type(&field["type"], metadata["__CHAR_VARCHAR_TYPE_STRING"].as_str());
        Ok(Column {
            name: name.into(),
            data_type: data_type.map_err(|error| error.context(format_args!("column {name:.100}")))?,
            comment: metadata["comment"].as_str().map(String::from),
        })
    };
    row["fields"].as_array().ok_or_else(malformed)?.iter().map(column).collect()
}

/// A `char` or a `varchar` is a string in the JSON, and is `declared` beside it.
fn data_type(json: &Value, declared: Option<&str>) -> Result<HiveType> {
    let spelled = match declared.filter(|_| json == "string") {
        Some(declared) => declared.into(),
        None => spell(json)?,
    };
    HiveType::parse(&spelled)
        .map_err(|_| Error::unsupported(format!("Spark's type {spelled:.100} is not supported")))
}

/// A type as DDL spells it.
fn spell(json: &Value) -> Result<String> {
    Ok(match (json.as_str(), json["type"].as_str()) {
        (Some("byte"), _) => "tinyint".into(),
        (Some("short"), _) => "smallint".into(),
        (Some("long"), _) => "bigint".into(),
        (Some(name), _) => name.into(),
        (_, Some("array")) => format!("array<{}>", spell(&json["elementType"])?),
        (_, Some("map")) => format!("map<{},{}>", spell(&json["keyType"])?, spell(&json["valueType"])?),
        (_, Some("udt")) => spell(&json["sqlType"])?,
        (_, Some("struct")) => {
            let field = |field: &Value| {
                let name = field["name"].as_str().ok_or_else(malformed)?.replace('`', "``");
                Ok(format!("`{name}`:{}", spell(&field["type"])?))
            };
            let fields = json["fields"].as_array().ok_or_else(malformed)?;
            format!("struct<{}>", fields.iter().map(field).collect::<Result<Vec<_>>>()?.join(","))
        }
        _ => return Err(malformed()),
    })
}

fn malformed() -> Error {
    Error::corrupt(format!("the table's property {SCHEMA} is malformed, or lacks a part"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: &str = r#"{"type":"struct","fields":[
        {"name":"Id","type":"long","metadata":{"comment":"the key"}},
        {"name":"Day","type":"date","metadata":{}},
        {"name":"code","type":"string","metadata":{"__CHAR_VARCHAR_TYPE_STRING":"varchar(4)"}},
        {"name":"m","type":{"type":"map","keyType":"byte","valueType":{"type":"array","elementType":
            {"type":"struct","fields":[{"name":"At","type":"timestamp_ntz"}]}}}}]}"#;

    fn adopted(provider: &str, properties: &[(&str, &str)]) -> Result<Table> {
        let own = properties.iter().map(|(name, value)| (format!("{SCHEMA}{name}"), value.to_string()));
        let properties = own.chain([(PROVIDER.into(), provider.into())]).collect();
        let mut table = Table { properties, ..Table::default() };
        table.adopt_spark_source().map(|()| table)
    }

    fn spelled(columns: &[Column]) -> Vec<String> {
        columns.iter().map(|column| format!("{} {}", column.name, column.data_type)).collect()
    }

    #[test]
    fn a_schema_may_be_split_anywhere() {
        for (start, end) in (0..JSON.len()).map(|place| JSON.split_at(place)) {
            let parts = [(".numParts", "2"), (".part.0", start), (".part.1", end)];
            let partitions = [(".numPartCols", "1"), (".partCol.0", "Day")];
            let table = adopted("PARQUET", &[&parts[..], &partitions].concat()).unwrap();
            assert_eq!(
                spelled(&table.storage.columns),
                ["Id bigint", "code varchar(4)", "m map<tinyint,array<struct<At:timestamp>>>"]
            );
            assert_eq!(spelled(&table.partition_columns), ["Day date"]);
            assert!(table.has_unlisted_partitions() && adopted("parquet", &parts[..2]).is_err());
        }
    }

    #[test]
    fn other_providers_and_types_are_refused_by_name() {
        assert!(adopted("csv", &[("", JSON)]).unwrap_err().message().contains("of csv"));
        let error = adopted("orc", &[("", &JSON.replace("long", "variant"))]).unwrap_err();
        assert!(error.message().contains("column Id: Spark's type variant"), "{error}");
    }

    #[test]
    fn a_changed_schema_never_panics() {
        let mut chance = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let mut bytes = Vec::from(JSON);
            bytes[chance.usize(..JSON.len())] = chance.u8(..128);
            drop(adopted("parquet", &[("", str::from_utf8(&bytes).unwrap())]));
        }
    }
}
