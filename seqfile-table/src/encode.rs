//! Records from a table.

use std::sync::Arc;

use arrow_array::ArrayRef;
use seqfile_core::class::DataOutput;
use seqfile_core::cpu::with_best_instructions;
use seqfile_core::model::Type;
use seqfile_core::stream::{Batch, Need, Source};
use seqfile_core::{Result, Schema};

use crate::array::{RowError, RowResult, View};
use crate::decode::Undecoded;
use crate::key::Key;
use crate::packed::{Packed, Packer};
use crate::rows::Keys;
use crate::spares::{Lent, Spares};
use crate::{Results, Sides, Table, TableBatch};

impl Table {
    /// The rows as records, with as much of each as `need` says. Rows that were [decoded](Self::decode) and not
    /// replaced are their records again, byte for byte. Any other is packed in a layout that exists only in memory.
    pub fn encode(self, need: Need) -> Box<dyn Source> {
        let schema = self.schema().records().clone();
        let spares = Spares::default();
        let encode = move |batch: &mut TableBatch| match batch.take_records() {
            Some(records) => Ok(records),
            None => {
                let mut records = spares.lend();
                batch.write_records(need, &mut records).map(|()| records)
            }
        };
        Encoded::boxed(schema, self.run(encode))
    }

    /// Like [`encode`](Self::encode), with each row as a SequenceFile holds it: in Hive's text.
    pub fn encode_for_storing(self) -> Box<dyn Source> {
        let schema = self.schema().records().clone();
        let Some(text) = schema.value().serialization::<Packed>().map(|packed| packed.stored.clone()) else {
            return self.encode(Need::Records);
        };
        let key = schema.key().as_stored();
        let stored = Arc::new(Schema::clone(&schema).with_key(key).with_value(text.clone().into_class()));
        let values = self.schema().sides(Sides::Values);

        self.encode_with(stored, move |batch, records| {
            batch.expect(&schema)?;
            let fields = text.fields();
            let delimiter = text.dialect().delimiter(0).map_err(RowError::at(0))?;
            let arrays = batch.columns(&values, &Vec::from_iter(0..fields.len()))?;
            let views = View::all(&arrays, &fields);
            let is_as_it_prints = |view: &View<'_>| {
                view.is_digits() || view.text().is_some_and(|all| !text.dialect().has_special(all))
            };
            let columns: Vec<_> = views.iter().map(|view| (view, is_as_it_prints(view))).collect();

            let key_columns = batch.key_columns()?;
            let keys = batch.key_writer(&key_columns);
            let mut key = Vec::new();
            batch.push_each(
                records,
                #[inline(always)]
                |row, out| {
                    View::fetch_ahead(&views, row);
                    let start = out.len();
                    key.clear();
                    keys.write(row, &mut key)?;
                    batch.schema().key().store(&key, out)?;
                    let key_length = out.len() - start;
                    as_text(
                        out,
                        #[inline(always)]
                        |out| {
                            for (place, &(view, is_as_it_prints)) in columns.iter().enumerate() {
                                match is_as_it_prints && !view.is_null(row) {
                                    true => view.write_plain(row, out),
                                    false => text.write_column(place, &view.value(row), out)?,
                                }
                                out.push(delimiter);
                            }
                            out.pop();
                            Ok(())
                        },
                    )?;
                    Ok(key_length)
                },
            )
        })
    }

    /// Records of `schema`, which `write` adds for each batch to one that is empty.
    pub fn encode_with(
        self,
        schema: Arc<Schema>,
        write: impl Fn(&mut TableBatch, &mut Batch) -> RowResult<()> + Send + Sync + 'static,
    ) -> Box<dyn Source> {
        let spares = Spares::default();
        let of_records = schema.clone();
        let encode = move |batch: &mut TableBatch| {
            let mut records = spares.lend();
            records.begin(&of_records, batch.origin().clone());
            write(batch, &mut records).map(|()| records)
        };
        Encoded::boxed(schema, self.run(encode))
    }
}

struct Encoded {
    schema: Arc<Schema>,
    batches: Results<Lent>,
}

impl Encoded {
    fn boxed(schema: Arc<Schema>, batches: Results<Lent>) -> Box<dyn Source> {
        Box::new(Self { schema, batches })
    }
}

impl Source for Encoded {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let Some(mut next) = self.batches.next().transpose()? else { return Ok(false) };
        std::mem::swap(batch, &mut next);
        if batch.origin().name().is_some() {
            batch.screen(self.schema.losses());
        }
        Ok(true)
    }
}

impl TableBatch {
    /// A copy of the rows as records, with as much of each as `need` says.
    pub fn to_records(&mut self, need: Need) -> RowResult<Batch> {
        let mut records = Batch::new();
        self.write_records(need, &mut records).map(|()| records)
    }

    fn write_records(&mut self, need: Need, records: &mut Batch) -> RowResult<()> {
        records.begin(self.schema(), self.origin().clone());
        if need == Need::Count {
            return self.push_each(records, |_, _| Ok(0));
        }
        let fields = match self.schema().value().data_type() {
            Type::Row(fields) if need == Need::Records && self.undecoded().is_none() => fields,
            _ => Default::default(),
        };
        let arrays = if fields.is_empty() {
            Vec::new()
        } else {
            self.value_columns(&Vec::from_iter(0..fields.len()), true)?
        };
        let packer = Packer::new(&arrays, &fields);
        let key_columns = self.key_columns()?;
        let keys = self.key_writer(&key_columns);
        let undecoded = self.undecoded().filter(|_| need == Need::Records);

        self.push_each(
            records,
            #[inline(always)]
            |row, out| {
                let key_length = keys.write(row, out)?;
                if let Some(undecoded) = &undecoded {
                    out.extend_from_slice(undecoded.get(row).value());
                }
                packer.write(row, out)?;
                Ok(key_length)
            },
        )
    }

    /// Adds to `records` what `write` appends for each row: a key and then a value. It returns the key's length.
    #[inline]
    pub fn push_each(
        &self,
        records: &mut Batch,
        mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<usize>,
    ) -> RowResult<()> {
        records.settle();
        with_best_instructions(
            #[inline(always)]
            || {
                for row in 0..self.len() {
                    records
                        .push_with(
                            #[inline(always)]
                            |out| write(row, out),
                        )
                        .map_err(RowError::at(row))?;
                    records.set_last_place(self.place(row));
                }
                Ok(())
            },
        )
    }

    /// The columns that the keys are made of, for [`key_writer`](Self::key_writer).
    pub fn key_columns(&mut self) -> RowResult<Vec<ArrayRef>> {
        match self.keys.clone() {
            Keys::Columns(key) => self.value_columns(key.places(), false),
            _ => Ok(Vec::new()),
        }
    }

    /// What gives the key that each row has as a record.
    pub fn key_writer<'a>(&'a self, key_columns: &'a [ArrayRef]) -> KeyWriter<'a> {
        KeyWriter(match (&self.keys, self.records()) {
            (Keys::Columns(key), _) => KeyKind::Columns(key, View::all(key_columns, key.fields())),
            (Keys::OfRecords, Some(records)) => KeyKind::OfRecords(records),
            _ => KeyKind::Numbers(self),
        })
    }

    /// Fails unless `schema` has a place for all that these rows hold.
    pub(crate) fn expect(&self, schema: &Schema) -> RowResult<()> {
        if std::ptr::eq(schema, &**self.schema()) {
            return Ok(());
        }
        schema.check_holds(self.schema()).map_err(|error| self.refusal(error))
    }

    /// An error about the batch's file, and not about one of its rows.
    pub fn refusal(&self, error: seqfile_core::Error) -> RowError {
        RowError { row: 0, error: self.origin().locate_input(error) }
    }
}

/// Serializes the keys of a batch's rows.
pub struct KeyWriter<'a>(KeyKind<'a>);

enum KeyKind<'a> {
    Numbers(&'a TableBatch),
    Columns(&'a Key, Vec<View<'a>>),
    OfRecords(Undecoded<'a>),
}

impl KeyWriter<'_> {
    /// Appends the key of the row at `index`, and gives its length.
    #[inline]
    pub fn write(&self, index: usize, out: &mut Vec<u8>) -> Result<usize> {
        let start = out.len();
        match &self.0 {
            KeyKind::Numbers(batch) => out.extend(batch.number(index).to_be_bytes()),
            KeyKind::Columns(key, views) => key.write(views.iter().map(|view| view.value(index)), out)?,
            KeyKind::OfRecords(records) => out.extend_from_slice(records.get(index).key()),
        }
        Ok(out.len() - start)
    }
}

seqfile_core::debug_by_name!(KeyWriter<'a>);

/// Appends what `write` appends as a serialized Text.
#[inline(always)]
pub(crate) fn as_text(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    // Most rows have a length of one byte, so they need not be moved.
    let start = out.len();
    out.push(0);
    write(out)?;
    match out.len() - start - 1 {
        length @ ..128 => out[start] = length as u8,
        length @ ..256 => {
            out.insert(start + 1, length as u8);
            out[start] = 0x8f;
        }
        length => {
            let mut prefix = Vec::with_capacity(5);
            prefix.put_vlong(length as i64);
            out.splice(start..=start, prefix);
        }
    }
    Ok(())
}
