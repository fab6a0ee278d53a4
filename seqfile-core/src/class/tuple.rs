//! TupleWritable, the value of a composite join.
//!
//! Hadoop's layout repeats every slot's class name in every record and stores no lengths. A join's own tuples
//! travel in a shorter layout with lengths, which also works for slots of unknown classes.

use std::sync::Arc;

use super::{Class, DataInput, DataOutput, Registry, Serialization, write_hex};
use crate::Result;
use crate::model::{Field, Fields, Type, Value};

/// A TupleWritable as Hadoop stores it.
pub(super) struct StoredTuple(pub Registry);

impl StoredTuple {
    pub const NAMES: [&str; 2] =
        ["org.apache.hadoop.mapreduce.lib.join.TupleWritable", "org.apache.hadoop.mapred.join.TupleWritable"];

    /// Reads up to the values, and gives the class of each slot that is present.
    fn read_slots(&self, input: &mut DataInput<'_>) -> Result<Vec<Option<Class>>> {
        let count = input.vint()?;
        let count = input.count(count)?;
        let mut mask = input.vlong()?.to_le_bytes().to_vec();
        mask.extend(input.take(count.saturating_sub(64).div_ceil(8))?);

        let is_present = |slot: usize| mask[slot / 8] >> (slot % 8) & 1 == 1;
        (0..count).map(|slot| input.text().map(|name| is_present(slot).then(|| self.0.class(name)))).collect()
    }
}

impl Serialization for StoredTuple {
    fn data_type(&self) -> Type {
        Type::Any
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        let slots = self.read_slots(input)?;
        let read = |slot: &Option<Class>| match slot {
            Some(class) => input.nested(|input| class.read(input)),
            None => Ok(Value::Null),
        };
        slots.iter().map(read).collect::<Result<_>>().map(Value::List)
    }

    fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        let slots = self.read_slots(input)?;
        write_slots(&slots, out, |slot, out| match slot {
            Some(class) => input.nested(|input| class.read_text(input, out)),
            None => Ok(()),
        })
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        self.read_slots(input)?.iter().flatten().try_for_each(|class| input.nested(|input| class.skip(input)))
    }
}

/// `TupleWritable.toString`.
fn write_slots<T>(
    slots: &[T],
    out: &mut Vec<u8>,
    mut write: impl FnMut(&T, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    out.push(b'[');
    for (index, slot) in slots.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(slot, out)?;
    }
    out.push(b']');
    Ok(())
}

/// The class of tuples whose slots are known beforehand. Its values are rows with the fields `_1`, `_2` and
/// so on, and a SequenceFile holds them as Hadoop's TupleWritable.
#[derive(Clone)]
pub struct TupleClass {
    slots: Arc<[Class]>,
    stored_names: Arc<[String]>,
    fields: Fields,
}

impl TupleClass {
    /// The class of tuples with one slot for each of `slots`.
    pub fn of(slots: Vec<Class>) -> Class {
        let fields =
            (1..).zip(&slots).map(|(n, class)| Field::new(format!("_{n}"), class.data_type())).collect();
        let stored_names = slots.iter().map(|class| class.as_stored().name().to_owned()).collect();
        Class::new(StoredTuple::NAMES[0], Self { slots: slots.into(), stored_names, fields })
    }

    /// Appends the next slot of a tuple: its serialized value, or `None` if it is absent.
    #[inline]
    pub fn put_slot(out: &mut Vec<u8>, value: Option<&[u8]>) {
        match value {
            Some(bytes) => out.put_text(bytes),
            None => out.put_vlong(-1),
        }
    }

    #[inline]
    fn read_slot<'a>(input: &mut DataInput<'a>) -> Result<Option<&'a [u8]>> {
        usize::try_from(input.vlong()?).ok().map(|length| input.take(length)).transpose()
    }
}

impl Serialization for TupleClass {
    fn data_type(&self) -> Type {
        Type::Row(self.fields.clone())
    }

    fn read<'a>(&self, input: &mut DataInput<'a>) -> Result<Value<'a>> {
        let read =
            |class: &Class| Self::read_slot(input)?.map_or(Ok(Value::Null), |bytes| class.decode(bytes));
        Ok(Value::Row(self.fields.clone(), self.slots.iter().map(read).collect::<Result<_>>()?))
    }

    fn read_text(&self, input: &mut DataInput<'_>, out: &mut Vec<u8>) -> Result<()> {
        write_slots(&self.slots, out, |class, out| {
            match Self::read_slot(input)? {
                Some(bytes) if class.is_known() && bytes.is_ascii() => {
                    class.write_unchecked_text(bytes, out)?
                }
                Some(bytes) if class.is_known() => class.write_text(bytes, out)?,
                Some(bytes) => write_hex(out, bytes),
                None => {}
            }
            Ok(())
        })
    }

    fn skip(&self, input: &mut DataInput<'_>) -> Result<()> {
        self.slots
            .iter()
            .try_for_each(|class| Self::read_slot(input)?.map_or(Ok(()), |bytes| class.check(bytes)))
    }

    fn stored_class(&self) -> Option<Class> {
        Some(Class::named(StoredTuple::NAMES[0]))
    }

    fn store(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let input = DataInput::new(bytes);
        let mut presence = input.clone();
        let mut mask_of = |slots: usize| {
            (0..slots).try_fold(0, |mask: i64, bit| {
                Ok::<_, crate::Error>(mask | i64::from(Self::read_slot(&mut presence)?.is_some()) << bit)
            })
        };

        let count = self.slots.len();
        out.put_vlong(count as i64);
        out.put_vlong(mask_of(count.min(64))?);
        for first in (64..count).step_by(8) {
            out.push(mask_of((count - first).min(8))? as u8);
        }

        self.stored_names.iter().for_each(|name| out.put_text(name.as_bytes()));
        let mut input = input;
        self.slots
            .iter()
            .try_for_each(|class| Self::read_slot(&mut input)?.map_or(Ok(()), |slot| class.store(slot, out)))
    }
}

crate::debug_by_name!(TupleClass);
