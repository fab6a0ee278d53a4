//! The statements that declare a folder of Parquet files as a table. Hive and Spark each need their own.

use seqfile_classes::hive::HiveType;
use seqfile_core::model::{Field, Type};

use crate::table::{Column, Table};

/// Who is to run the statements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// Hive 3 or 4.
    Hive,
    /// Spark 3.4 or later.
    Spark,
}

/// A table that was converted to Parquet.
#[derive(Debug)]
pub struct Copy<'a> {
    /// Its comments, and the lengths of its strings, carry over.
    pub original: &'a Table,
    /// What cannot stand in a table's name becomes `_`.
    pub name: &'a str,
    /// The folder's URL.
    pub location: &'a str,
    /// All its columns.
    pub fields: &'a [Field],
    /// The places of those fields that are folders.
    pub partition_places: &'a [usize],
    /// Whether timestamps were written as the instants at which some zone showed them.
    pub has_instants: bool,
}

impl Copy<'_> {
    /// The engines that need statements of their own. Spark runs Hive's too, unless they would mean something else there.
    pub fn engines(&self) -> &'static [Engine] {
        let all = Vec::from_iter(0..self.fields.len());
        let is_alike =
            !self.has_variables() && self.types(&all, Engine::Hive) == self.types(&all, Engine::Spark);
        if is_alike { &[Engine::Hive] } else { &[Engine::Hive, Engine::Spark] }
    }

    fn has_variables(&self) -> bool {
        self.fields.iter().any(|field| format!("{}{}", field.name(), field.data_type()).contains("${"))
    }

    /// A script that creates the table and finds its partitions.
    pub fn statements(&self, engine: Engine) -> String {
        let name = quoted(&self.name.replace(|found: char| !found.is_ascii_alphanumeric(), "_"));
        let stored: Vec<_> =
            (0..self.fields.len()).filter(|place| !self.partition_places.contains(place)).collect();
        let columns = self.columns(&stored, engine);
        let partitions = self.columns(self.partition_places, engine);
        let is_partitioned = !self.partition_places.is_empty();

        let mut sql = String::new();
        if self.has_variables() {
            sql += if engine == Engine::Hive {
                "SET hive.variable.substitute=false;\n"
            } else {
                "SET spark.sql.variable.substitute=false;\n"
            };
        }
        sql += &match engine {
            Engine::Hive => format!("CREATE EXTERNAL TABLE {name} (\n{columns})\n"),
            Engine::Spark => format!("CREATE TABLE {name} (\n{columns})\nUSING parquet\n"),
        };
        if let Some(comment) = self.original.properties.get("comment") {
            sql += &format!("COMMENT {}\n", literal(comment));
        }
        if is_partitioned {
            sql += &format!("PARTITIONED BY (\n{partitions})\n");
        }
        if engine == Engine::Hive {
            sql += "STORED AS PARQUET\n";
        }
        sql += &format!("LOCATION {};\n", literal(self.location));
        if is_partitioned && engine == Engine::Hive {
            // Hive otherwise refuses a folder whose value has an escape.
            sql += "SET hive.msck.path.validation=ignore;\n";
        }
        if is_partitioned {
            sql += &format!("MSCK REPAIR TABLE {name};\n");
        }
        sql
    }

    fn original_of(&self, field: &Field) -> Option<&Column> {
        let is_same =
            |own: &&Column| own.name == field.name() && own.data_type.data_type() == field.data_type();
        self.original.storage.columns.iter().chain(&self.original.partition_columns).find(is_same)
    }

    fn types(&self, places: &[usize], engine: Engine) -> Vec<String> {
        let type_at = |place: &usize| {
            let field = &self.fields[*place];
            let declared = self
                .original_of(field)
                .map_or_else(|| HiveType::of(field.data_type()), |own| own.data_type.clone());
            // A folder's name is a wall clock, whatever is done to the files' timestamps.
            type_name(&declared, engine, self.has_instants && !self.partition_places.contains(place))
        };
        places.iter().map(type_at).collect()
    }

    fn columns(&self, places: &[usize], engine: Engine) -> String {
        let line = |(&place, type_name): (&usize, String)| {
            let field = &self.fields[place];
            let comment = self
                .original_of(field)
                .and_then(|own| own.comment.as_ref())
                .filter(|comment| !comment.is_empty());
            let comment = comment.map(|comment| format!(" COMMENT {}", literal(comment))).unwrap_or_default();
            format!("  {} {type_name}{comment}", quoted(field.name()))
        };
        places.iter().zip(self.types(places, engine)).map(line).collect::<Vec<_>>().join(",\n")
    }
}

fn type_name(declared: &HiveType, engine: Engine, has_instants: bool) -> String {
    let parts: Vec<_> =
        declared.parts().into_iter().map(|part| type_name(part, engine, has_instants)).collect();
    match (declared.data_type(), engine) {
        (Type::List(_), _) => format!("array<{}>", parts.concat()),
        (Type::Map(..), _) => format!("map<{}>", parts.join(",")),
        (Type::Row(fields), _) => {
            let fields: Vec<_> = fields
                .iter()
                .zip(parts)
                .map(|(field, part)| format!("{}:{part}", quoted(field.name())))
                .collect();
            format!("struct<{}>", fields.join(","))
        }
        (Type::Any | Type::Null, _) => "string".into(),
        (Type::Time, _) => "bigint".into(),
        (Type::Timestamp, Engine::Spark) if !has_instants => "timestamp_ntz".into(),
        // Hive cannot read its `timestamp with local time zone` from Parquet.
        (Type::Instant, _) => "timestamp".into(),
        _ => declared.to_string(),
    }
}

pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Clients cut a script at each semicolon, and fill in variables at a dollar.
fn literal(text: &str) -> String {
    let escaped = |character| match character {
        '\\' | '\'' => format!("\\{character}"),
        ';' | '$' | '\0'..' ' => format!("\\{:03o}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("'{}'", text.chars().map(escaped).collect::<String>())
}
