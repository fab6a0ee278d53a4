//! The columns that a table gets for those of an input, and how they follow on from the ones that it has.

use std::collections::HashSet;

use seqfile_core::model::Type;
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_table::TableField;

use crate::Snapshot;

/// A deeper type would pass the limits of JSON readers.
const MAX_NESTING: usize = 32;

/// `fields` with the type that `widen` gives for each type in them that holds no others.
pub fn widened(fields: &[TableField], widen: fn(&Type) -> Result<Type>) -> Result<Vec<TableField>> {
    widened_at(fields, widen, 0)
}

fn widened_at(
    fields: &[TableField],
    widen: fn(&Type) -> Result<Type>,
    depth: usize,
) -> Result<Vec<TableField>> {
    if depth > MAX_NESTING {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("it has more than the limit of {MAX_NESTING} levels"),
        ));
    }
    let mut names = HashSet::new();
    if let Some(twin) = fields.iter().find(|field| !names.insert(field.name.to_lowercase())) {
        let cause =
            format!("two columns are named '{}', but for their letter case, which engines ignore", twin.name);
        return Err(Error::value(cause).suggest("rename one with {select}"));
    }

    let widen_field = |field: &TableField| {
        let parts = widened_at(&field.parts, widen, depth + 1)?;
        let data_type = match (&field.data_type, &parts[..]) {
            (Type::List(_), [item]) => Type::list(item.data_type.clone()),
            (Type::Map(..), [key, value]) => Type::map(key.data_type.clone(), value.data_type.clone()),
            (Type::Row(_), []) => {
                return Err(Error::value("a struct has no fields").suggest("leave it out with {select}"));
            }
            (Type::Row(_), _) => Type::Row(TableField::plain(&parts)),
            (scalar, _) => widen(scalar)?,
        };
        Ok(TableField { data_type, parts, ..field.clone() })
    };
    fields.iter().map(|field| widen_field(field).map_err(|error| error.in_column(&field.name))).collect()
}

/// Gives `columns` the ids and comments of those that the table has already.
///
/// The partitions must stay as they are. So must every column, if the table `keeps_rows`.
pub fn follow_on(
    columns: &mut [TableField],
    partition_columns: &[String],
    current: &Snapshot,
    keeps_rows: bool,
) -> Result<()> {
    let partitions = |fields: &[TableField], names: &[String]| {
        let field = |name: &String| fields.iter().find(|field| field.name == *name);
        let spelled: Vec<_> = names
            .iter()
            .filter_map(field)
            .map(|field| format!("{} {}", field.name, field.data_type))
            .collect();
        format!("({})", spelled.join(", "))
    };
    let theirs = partitions(&current.columns, &current.partition_columns);
    let ours = partitions(columns, partition_columns);
    if theirs != ours {
        let cause = format!("the table is partitioned by {theirs}, and the input by {ours}");
        return Err(Error::new(ErrorKind::Mismatch, cause).hint("write to another folder"));
    }

    let mut differences = Vec::new();
    carry_over(columns, &current.columns, "", &mut differences);
    if keeps_rows && !differences.is_empty() {
        let cause = format!("columns can only be added to the table, but {}", differences.join(", and "));
        return Err(Error::new(ErrorKind::Mismatch, cause).suggest("convert all of it again with {force}"));
    }
    Ok(())
}

fn carry_over(fields: &mut [TableField], known: &[TableField], path: &str, differences: &mut Vec<String>) {
    for old in known {
        let path = format!("{path}{}", old.name);
        let Some(new) = fields.iter_mut().find(|field| field.name == old.name) else {
            differences.push(format!("the input lacks {path}"));
            continue;
        };
        let is_same_kind = std::mem::discriminant(&new.data_type) == std::mem::discriminant(&old.data_type);
        if !is_same_kind || new.parts.is_empty() && new.data_type != old.data_type {
            differences.push(format!("{path} was {} and is {}", old.data_type, new.data_type));
            continue;
        }
        new.id = old.id;
        new.stored_names = old.stored_names.clone();
        new.comment = new.comment.take().or_else(|| old.comment.clone());
        carry_over(&mut new.parts, &old.parts, &format!("{path}."), differences);
    }
}

/// The precision and scale in `decimal(P, S)`, as both formats spell it.
pub fn parse_decimal(name: &str) -> Option<Type> {
    let (precision, scale) = name.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
    let precision = precision.trim().parse().ok().filter(|precision| (1..=38).contains(precision))?;
    let scale = scale.trim().parse().ok().filter(|scale| *scale <= precision)?;
    Some(Type::Decimal { precision, scale })
}
