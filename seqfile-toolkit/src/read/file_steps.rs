//! One schema for all files of a job, and the steps that each file's records then take: the key, the classes, the
//! filters and the condition.

use std::sync::Arc;

use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::wording::worded;
use seqfile_core::{Result, Schema};
use seqfile_filters::sql::BoundCondition;
use seqfile_formats::cast;
use seqfile_formats::spec::{has_row_numbers, stored};
use seqfile_table::key::Rekey;
use seqfile_table::scan::{Bounds, Scan};
use seqfile_table::{Rows, Stream, TableSchema, is_table_row};

use super::ahead::ReadAhead;
use super::{InputFile, ReadPlan};
use crate::Monitor;

pub struct FileSteps {
    plan: Arc<ReadPlan>,
    rekey: Option<Arc<Rekey>>,
    /// What gives the filters their keys, where the records keep their own.
    keys_for_filter: Option<Arc<Rekey>>,
    condition: Option<Arc<BoundCondition>>,
    /// What the records of all files fit at the start.
    pub united: Arc<Schema>,
    /// What the records are at the end.
    pub schema: Arc<Schema>,
}

impl FileSteps {
    /// For files whose records all fit `schema`.
    pub fn new(plan: &Arc<ReadPlan>, schema: Arc<Schema>) -> Result<Self> {
        let options = &plan.options;
        let request = &plan.request;
        let mut steps = Self {
            plan: plan.clone(),
            rekey: None,
            keys_for_filter: None,
            condition: None,
            united: schema.clone(),
            schema,
        };
        let is_stored = !is_table_row(steps.schema.value());
        match &options.key {
            Some(names) if options.query.keeps_records && is_stored => {
                steps.keys_for_filter = Some(Arc::new(Rekey::keys_alone(&steps.schema, names)?));
            }
            Some(names) if options.query.mixes_files => {
                steps.rekey = Some(Arc::new(Rekey::with_partition(&steps.schema, names)?.within(&plan.scan)))
            }
            Some(names) => steps.rekey = Some(Arc::new(Rekey::new(&steps.schema, names)?.within(&plan.scan))),
            None if request.filter.goes_by_keys() && has_row_numbers(&steps.schema) => {
                log::warn!("{}", worded("the keys are row numbers; to go by a column, name it with {key}"));
            }
            None => {}
        }

        steps.schema = steps.convert(Stream::empty(&steps.schema))?.schema().clone();
        steps.condition = request
            .condition
            .as_ref()
            .map(|condition| condition.bind(&TableSchema::new(&steps.schema)))
            .transpose()?
            .map(Arc::new);
        Ok(steps)
    }

    /// `source` with the key and the classes that were asked for.
    pub fn convert(&self, source: Stream) -> Result<Stream> {
        let source =
            self.rekey.iter().fold(source, |source, rekey| rekey.clone().apply(source.into_table()).into());
        match (self.plan.key.class.clone(), self.plan.value.class.clone()) {
            (None, None) => Ok(source),
            (key, value) => cast(source, key, value),
        }
    }

    /// The records of `source`, which is [converted](Self::convert), that are kept.
    pub fn choose(&self, source: Stream) -> Stream {
        let filter = &self.plan.request.filter;
        let source = match &self.keys_for_filter {
            _ if filter.is_empty() => source,
            Some(rekey) => filter.apply_to_table(source.into_table(), Some(rekey.clone())).into(),
            None => filter.apply_to_stream(source),
        };
        let Some(condition) = self.condition.clone() else { return source };
        source.into_table().then(move |batch| condition.keep(batch)).into()
    }

    /// Whether [`choose`](Self::choose) gives tables, even of files that hold records.
    pub fn makes_tables(&self) -> bool {
        self.condition.is_some() || is_table_row(self.schema.value())
    }
}

/// Whether any row of `file` could be wanted, by its partition. With `schema`, columns that hide a folder's name count.
pub fn may_want(plan: &ReadPlan, file: &InputFile, schema: Option<&Arc<Schema>>) -> bool {
    // A partition whose value is lost is read, so that this is reported.
    if plan.scan.condition.is_none()
        || file.table.as_ref().is_some_and(|place| place.unfit_values(&plan.scan).next().is_some())
    {
        return true;
    }
    let values = plan.partition_of(file);
    let types = file.table.as_ref().map(|place| &place.table.partition_types);
    let fields: Vec<_> = match schema {
        Some(schema)
            if !schema.partition().iter().map(|(name, _)| name).eq(values.iter().map(|(name, _)| name)) =>
        {
            return true;
        }
        Some(schema) => TableSchema::new(schema).fields().to_vec(),
        None => {
            let type_at = |place: usize| types.map_or(Type::String, |types| types[place].clone());
            values.iter().enumerate().map(|(place, (name, _))| Field::new(name, type_at(place))).collect()
        }
    };
    may_want_partition(&plan.scan, &fields, &values, types.is_some())
}

/// Whether any row could be wanted whose last `fields` have these `values`.
pub fn may_want_partition(
    scan: &Scan,
    fields: &[Field],
    values: &[(String, Option<String>)],
    is_typed: bool,
) -> bool {
    let first = fields.len() - values.len();
    scan.may_want(fields, &|place| {
        let value = match &values.get(place.checked_sub(first)?)?.1 {
            Some(text) => Value::parse(text, fields[place].data_type()).ok()?.into_owned(),
            None => Value::Null,
        };
        Some(Bounds::Constant { value, is_untyped: !is_typed })
    })
}

/// `first`, the schema of one of `files`, with a place for the columns of all the others.
pub fn united<'a>(
    plan: &ReadPlan,
    first: &Arc<Schema>,
    files: impl Iterator<Item = &'a InputFile>,
) -> Result<Arc<Schema>> {
    let has_own_columns = is_table_row(first.value()) || stored::has_own_rows(first);
    let look = Arc::new(ReadPlan {
        monitor: Monitor::new(),
        losses: Losses::ignored().clone(),
        scan: Scan { columns: Some(Vec::new()), ..Scan::default() },
        ..plan.clone()
    });
    let needs_look = |file: &InputFile| {
        has_own_columns
            && plan.value.spec.is_none()
            && file.table.is_none()
            && file.size().is_some_and(|size| size > 0)
    };
    let files: Vec<_> = files.enumerate().collect();
    let mut ahead = ReadAhead::new(&look, files.iter().copied().filter(|(_, file)| needs_look(file)));
    // What is amiss with a file is reported when it is read.
    let mut type_of = |index, file: &InputFile| match &file.table {
        Some(place) => Some(place.table.schema().value().data_type()),
        None if needs_look(file) => {
            Some(look.open_fetched(file, ahead.take(index)).ok()??.schema().value().data_type())
        }
        None => None,
    };

    let own = first.value().data_type();
    let mut wide = own.clone();
    let mut last = None;
    let mut widths = vec![(width(&own), None)];
    for (index, file) in files {
        let table = file.table.as_ref().map(|place| Arc::as_ptr(&place.table));
        if table.is_some() && std::mem::replace(&mut last, table) == table {
            continue;
        }
        let Some(found @ Type::Row(_)) = type_of(index, file) else { continue };
        widths.push((width(&found), Some(file)));
        wide = wide.widen(&found).unwrap_or(wide);
    }

    if let Some((_, Some(file))) = widths.iter().find(|(count, file)| *count < width(&wide) && file.is_some())
    {
        log::warn!("{file}: it lacks columns that other inputs have, so they are null in its rows");
    }
    match wide {
        Type::Row(ref fields) if wide != own => {
            Ok(Rows::in_place_of_values(fields.clone(), first)?.schema().clone())
        }
        _ => Ok(first.clone()),
    }
}

fn width(row: &Type) -> usize {
    if let Type::Row(fields) = row { fields.len() } else { 1 }
}
