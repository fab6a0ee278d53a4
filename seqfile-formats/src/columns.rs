//! Records as the columns of a table: what CSV, Parquet, Arrow and SQL sinks write.

use std::sync::Arc;

use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::stream::{Batch, KeyRole};
use seqfile_core::{Error, ErrorKind, Record, Result, Schema};

use crate::print::Sides;

/// A view of records as rows: `key`, then `value` or a row's own fields, then any partition columns.
///
/// A key that carries nothing is left out. A name that is taken gets an underscore in front, as in `_key`.
#[derive(Clone)]
pub struct Columns {
    schema: Arc<Schema>,
    fields: Fields,
    has_key: bool,
    /// Set if the key is left out on the assumption that it is blank.
    checks_key: bool,
    /// How many columns the value fills.
    value_width: usize,
    spreads_value: bool,
}

impl Columns {
    /// The columns of both sides of such records.
    pub fn new(schema: &Arc<Schema>) -> Self {
        Self::of_sides(schema, Sides::Both)
    }

    /// The columns of one side, or of both.
    pub fn of_sides(schema: &Arc<Schema>, sides: Sides) -> Self {
        let role = schema.key_role();
        let has_key =
            sides == Sides::Keys || sides == Sides::Both && matches!(role, KeyRole::Data | KeyRole::Offset);
        let value_type = schema.value().data_type();
        let mut fields = match &value_type {
            _ if sides == Sides::Keys || has_key && schema.value().is_null() => Vec::new(),
            Type::Row(fields) => fields.to_vec(),
            other => vec![Field::new("value", other.clone())],
        };
        let value_width = fields.len();

        if has_key {
            fields.insert(0, Field::new(free_name("key", &fields), schema.key().data_type()));
        }
        for (name, _) in schema.partition() {
            fields.push(Field::new(free_name(name, &fields), Type::String));
        }

        for (class, flag, is_used) in
            [(schema.key(), "--key-as", has_key), (schema.value(), "--value-as", value_width > 0)]
        {
            if is_used && !class.is_known() {
                log::warn!(
                    "{} is not known, so its column holds serialized bytes; describe it with {flag}",
                    class.name()
                );
            }
        }
        let (checks_key, spreads_value) =
            (sides == Sides::Both && role == KeyRole::Blank, matches!(value_type, Type::Row(_)));
        Self {
            schema: schema.clone(),
            fields: fields.into(),
            has_key,
            checks_key,
            value_width,
            spreads_value,
        }
    }

    /// The names and types of the columns.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// Fails, and empties the batch, unless its records have these columns. An encoder calls it first.
    pub fn check(&self, batch: &mut Batch) -> Result<()> {
        batch.expect_schema(&self.schema)?;

        let names =
            |schema: &Schema| schema.partition().iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
        let (ours, theirs) = (names(&self.schema), names(batch.schema()));
        if ours == theirs {
            return Ok(());
        }
        batch.truncate(0);
        let cause = format!("its partition folders are {theirs:?}, but the first input's are {ours:?}");
        Err(Error::new(ErrorKind::Mismatch, cause))
    }

    /// Calls `visit` with the place and the value of each column of `record`, in order.
    #[inline]
    pub fn for_each<'a>(
        &self,
        record: Record<'a>,
        mut visit: impl FnMut(usize, Value<'a>) -> Result<()>,
    ) -> Result<()> {
        let schema = record.schema();
        let mut place = 0;
        let mut put = |value| {
            place += 1;
            visit(place - 1, value)
                .map_err(|error| error.context(format_args!("column {}", self.fields[place - 1].name())))
        };

        if self.has_key {
            put(schema.key().decode(record.key())?)?;
        } else if self.checks_key && record.key().iter().any(|&byte| byte != 0) {
            return Err(Error::value("the key is not blank, as a Hive table's are")
                .hint("keep it with --key-as bytes"));
        }

        if self.value_width > 0 {
            match schema.value().decode(record.value())? {
                Value::Row(_, values) if self.spreads_value && values.len() == self.value_width => {
                    values.into_iter().try_for_each(&mut put)?
                }
                Value::Null => (0..self.value_width).try_for_each(|_| put(Value::Null))?,
                value if self.spreads_value => return Err(value.mismatch("a row of these columns")),
                value => put(value)?,
            }
        }
        let partition = schema.partition().iter().take(self.schema.partition().len());
        partition
            .map(|(_, text)| text.as_ref().map_or(Value::Null, |text| Value::String(text.into())))
            .try_for_each(put)
    }

    /// The values of the columns of `record`.
    pub fn row<'a>(&self, record: Record<'a>) -> Result<Vec<Value<'a>>> {
        let mut row = Vec::with_capacity(self.fields.len());
        self.for_each(record, |_, value| {
            row.push(value);
            Ok(())
        })?;
        Ok(row)
    }
}

/// Databases and Spark ignore letter case in names, so a name must differ in more than that.
fn free_name(wanted: &str, fields: &[Field]) -> String {
    let mut name = wanted.to_owned();
    while fields.iter().any(|field| field.name().eq_ignore_ascii_case(&name)) {
        name.insert(0, '_');
    }
    name
}

seqfile_core::debug_by_name!(Columns);
