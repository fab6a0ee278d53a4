//! A table from its `CREATE TABLE`, as Hive and Spark print it and as people type it.

mod lexer;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashSet;

use seqfile_core::{Error, Result};

use crate::table::{self, Column, Table, unsupported};
use lexer::Token;
use tokens::Tokens;

const LAZY_BINARY_COLUMNAR: &str = "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe";
const JSON: &str = "org.apache.hadoop.hive.serde2.JsonSerDe";
/// The phrases of `ROW FORMAT DELIMITED`, each with the property that it sets.
const DELIMITED: [(&str, &str); 6] = [
    ("fields terminated by", "field.delim"),
    ("escaped by", "escape.delim"),
    ("collection items terminated by", "collection.delim"),
    ("map keys terminated by", "mapkey.delim"),
    ("lines terminated by", "line.delim"),
    ("null defined as", "serialization.null.format"),
];

/// The one table that a script creates.
pub fn parse(ddl: &str) -> Result<Table> {
    let mut tokens = Tokens::new(lexer::tokens(ddl)?);
    let mut table = None;
    while *tokens.peek(0) != Token::End {
        let line = tokens.line();
        if let Some(created) = statement(&mut tokens).map_err(|error| error.at_line(line))?
            && table.replace(created).is_some()
        {
            return Err(Error::usage("this is a second CREATE TABLE")
                .hint("keep only the one that is meant")
                .at_line(line));
        }
    }
    table.ok_or_else(|| Error::usage("there is no CREATE TABLE in it").hint("SHOW CREATE TABLE prints one"))
}

/// The table, if the next statement creates one.
fn statement(tokens: &mut Tokens) -> Result<Option<Table>> {
    if tokens.eat("create") {
        let mut is_transactional = false;
        while let Some(word) = tokens.eat_any(&[
            "or replace",
            "temporary",
            "external",
            "transactional",
            "managed",
            "materialized",
        ]) {
            is_transactional |= word == "transactional";
        }
        if tokens.eat("view") {
            return Err(table::view());
        }
        if tokens.eat("table") {
            let mut table = create_table(tokens)?;
            if is_transactional {
                // Only ORC has updates and deletes.
                let kind =
                    if table.storage.input_format == table::ORC_INPUT { "default" } else { "insert_only" };
                table.properties.insert("transactional".into(), "true".into());
                table.properties.entry("transactional_properties".into()).or_insert(kind.into());
            }
            return Ok(Some(table));
        }
    }
    let is_alter = tokens.eat("alter table");
    while !tokens.eat(";") && *tokens.peek(0) != Token::End {
        let changes = [
            "set serde",
            "set serdeproperties",
            "set tblproperties",
            "set fileformat",
            "add columns",
            "replace columns",
            "change",
        ];
        if is_alter && tokens.eat_any(&["add constraint", "update statistics"]).is_some() {
            return skip_statement(tokens);
        }
        if is_alter && changes.iter().any(|change| tokens.sees(change)) {
            return Err(Error::usage("this ALTER TABLE changes how the rows read")
                .hint("use what SHOW CREATE TABLE prints now"));
        }
        tokens.advance();
    }
    Ok(None)
}

fn skip_statement(tokens: &mut Tokens) -> Result<Option<Table>> {
    while !matches!(tokens.advance(), Token::Sign(';') | Token::End) {}
    Ok(None)
}

fn create_table(tokens: &mut Tokens) -> Result<Table> {
    tokens.eat("if not exists");
    let mut table = Table { name: tokens.dotted_name()?, ..Table::default() };
    if tokens.sees("(") {
        table.storage.columns = tokens.list("(", ")", Tokens::column)?.into_iter().flatten().collect();
    }
    while !tokens.eat(";") && *tokens.peek(0) != Token::End && !tokens.sees("alter table") {
        clause(tokens, &mut table)?;
    }

    let storage = &mut table.storage;
    if storage.input_format.is_empty() {
        storage.input_format = table::TEXT_INPUT.into();
    }
    if storage.serde.is_empty() {
        storage.serde = table::LAZY_SIMPLE.into();
    }
    let mut names = HashSet::new();
    match storage.columns.iter().chain(&table.partition_columns).find(|column| !names.insert(&column.name)) {
        Some(twin) => Err(Error::usage(format!("two columns are named '{}'", twin.name))),
        None => Ok(table),
    }
}

fn clause(tokens: &mut Tokens, table: &mut Table) -> Result<()> {
    const CLAUSES: [&str; 20] = [
        "comment",
        "location",
        "clustered by",
        "sorted by",
        "skewed by",
        "on",
        "into",
        "stored as directories",
        "partitioned by",
        "row format delimited",
        "row format serde",
        "with serdeproperties",
        "tblproperties",
        "stored as",
        "stored by",
        "using",
        "as",
        "like",
        "default collation",
        "options",
    ];
    let storage = &mut table.storage;
    match tokens
        .eat_any(&CLAUSES)
        .ok_or_else(|| tokens.expected("a clause such as ROW FORMAT or STORED AS"))?
    {
        "comment" => drop(table.properties.insert("comment".into(), tokens.string()?)),
        "location" => drop(tokens.string()?),
        "default collation" => drop(tokens.name()?),
        "into" => tokens.name().and_then(|_| tokens.expect("buckets"))?,
        "partitioned by" if tokens.sees("spec") => return Err(table::storage_handler("of Iceberg")),
        "partitioned by" => {
            table.partition_columns =
                tokens.list("(", ")", |tokens| partition_column(tokens, &mut storage.columns))?
        }
        "row format delimited" => {
            while let Some((_, property)) = DELIMITED.iter().find(|(phrase, _)| tokens.eat(phrase)) {
                storage.serde_properties.insert((*property).into(), tokens.string()?);
            }
        }
        "row format serde" => storage.serde = tokens.string()?,
        "options" if storage.input_format.is_empty() => {
            return Err(unsupported("a table of text with OPTIONS"));
        }
        "with serdeproperties" | "options" => storage.serde_properties.extend(tokens.properties()?),
        "tblproperties" => table.properties.extend(tokens.properties()?),
        "stored as" => stored_as(tokens, storage)?,
        "stored by" => return Err(table::storage_handler(&tokens.string().or_else(|_| tokens.name())?)),
        "using" => match tokens.dotted_name()?.as_str() {
            "text" => log::warn!(
                "Spark leaves the delimiters out of this form of DDL, so the usual ones are taken; SHOW CREATE TABLE … AS SERDE has them"
            ),
            "parquet" => storage.input_format = table::PARQUET_INPUT.into(),
            "orc" => storage.input_format = table::ORC_INPUT.into(),
            other => return Err(unsupported(&format!("a table USING {}", other.to_uppercase()))),
        },
        "as" | "like" => {
            return Err(Error::usage("the statement does not list the columns")
                .hint("use what SHOW CREATE TABLE prints"));
        }
        _ => tokens.skip_parentheses()?,
    }
    Ok(())
}

/// Spark lists a partition column among the others, and only names it here.
fn partition_column(tokens: &mut Tokens, columns: &mut Vec<Column>) -> Result<Column> {
    if !matches!(tokens.peek(1), Token::Sign(',' | ')')) {
        return tokens.column()?.ok_or_else(|| tokens.expected("a column"));
    }
    let name = tokens.name()?;
    let place = columns.iter().position(|column| column.name == name);
    Ok(columns.remove(place.ok_or_else(|| {
        Error::usage(format!("the partition column {name} has no type")).at_line(tokens.line())
    })?))
}

fn stored_as(tokens: &mut Tokens, storage: &mut table::Storage) -> Result<()> {
    let (input_format, usual_serde) = match tokens.name()?.as_str() {
        "textfile" => (table::TEXT_INPUT.into(), ""),
        "jsonfile" => (table::TEXT_INPUT.into(), JSON),
        "sequencefile" => (table::SEQUENCE_INPUT.into(), ""),
        "rcfile" => (table::RC_INPUT.into(), LAZY_BINARY_COLUMNAR),
        "parquet" | "parquetfile" => (table::PARQUET_INPUT.into(), ""),
        "orc" | "orcfile" => (table::ORC_INPUT.into(), ""),
        "avro" | "avrofile" => (table::AVRO_INPUT.into(), ""),
        "inputformat" => {
            let class = tokens.string()?;
            tokens.expect("outputformat")?;
            tokens.string().map(|_| (class, ""))?
        }
        other => return Err(unsupported(&other.to_uppercase())),
    };
    storage.input_format = input_format;
    if storage.serde.is_empty() {
        storage.serde = usual_serde.into();
    }
    Ok(())
}
