//! A column of one stripe as Arrow arrays. Streams hold nothing for a null, nor for anything inside one.

use std::sync::Arc;

use arrow_array::types::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, ListArray, NullArray, PrimitiveArray, StructArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::DataType;
use seqfile_core::Result;
use seqfile_core::loss::LossKind;
use seqfile_core::model::Type;
use seqfile_table::array::{arrow_type, from_arrow};

use super::budget::Budget;
use super::damaged;
use super::decimals::Decimals;
use super::runs::{Bits, Runs};
use super::stream::Stream;
use super::strings::Strings;
use super::stripe::{Part, Stripe};
use super::times::{self, Timestamps};
use super::types::{Kind, Node};

/// A value that its type cannot hold as it is stored. It is a loss only if its row is wanted.
pub(super) struct Fault {
    pub row: usize,
    pub kind: LossKind,
    pub cause: String,
    /// The value as the file has it, if it is a string or a decimal.
    pub stored: Option<Vec<u8>>,
}

/// The values of a column that are being read.
pub(super) struct Slots<'a> {
    pub count: usize,
    pub nulls: Option<NullBuffer>,
    pub budget: &'a Budget,
    pub faults: &'a mut Vec<Fault>,
}

impl Slots<'_> {
    /// How many are not null.
    pub fn present(&self) -> usize {
        self.count - self.nulls.as_ref().map_or(0, NullBuffer::null_count)
    }

    /// The values that are present, with a default in the place of each null.
    pub fn spread<T: Copy + Default>(&self, present: Vec<T>) -> Vec<T> {
        let Some(nulls) = &self.nulls else { return present };
        let mut all = vec![T::default(); self.count];
        nulls.valid_indices().zip(present).for_each(|(slot, value)| all[slot] = value);
        all
    }

    /// Notes faults, whose rows count only the values that are present. An unparsable one becomes null.
    pub fn blame(&mut self, mut faults: Vec<Fault>) {
        if faults.is_empty() {
            return;
        }
        let mut valid = self.spread(vec![true; self.present()]);
        let places = Vec::from_iter((0..self.count).filter(|&slot| valid[slot]));
        for fault in &mut faults {
            fault.row = places[fault.row];
            valid[fault.row] &= fault.kind != LossKind::Unparsable;
        }
        self.nulls = Some(valid.into());
        self.faults.append(&mut faults);
    }

    /// Where each value ends, given the lengths of those that are present. Each unit of length takes `width` bytes.
    pub fn offsets(&self, lengths: Vec<i64>, width: usize) -> Result<OffsetBuffer<i32>> {
        let total = lengths.iter().fold(0_u64, |total, &length| total.saturating_add(length as u64));
        self.budget.spend(usize::try_from(total).unwrap_or(usize::MAX), width)?;
        Ok(OffsetBuffer::from_lengths(self.spread(lengths).into_iter().map(|length| length as usize)))
    }

    fn array<T: ArrowPrimitiveType>(
        &mut self,
        present: Vec<T::Native>,
        faults: Vec<Fault>,
    ) -> PrimitiveArray<T> {
        let all = self.spread(present);
        self.blame(faults);
        PrimitiveArray::new(all.into(), self.nulls.take())
    }

    fn numbers<T: ArrowPrimitiveType>(&mut self, present: impl IntoIterator<Item = T::Native>) -> ArrayRef {
        Arc::new(self.array::<T>(Vec::from_iter(present), Vec::new()))
    }

    fn wide_numbers(&mut self, data_type: &DataType, (present, faults): (Vec<i128>, Vec<Fault>)) -> ArrayRef {
        Arc::new(self.array::<Decimal128Type>(present, faults).with_data_type(data_type.clone()))
    }
}

pub(super) struct Column {
    presence: Option<Bits>,
    values: Values,
    data_type: DataType,
    children: Vec<Column>,
}

enum Values {
    Nothing,
    Booleans(Bits),
    Bytes(Runs<u8>),
    Integers(Runs<i64>),
    Floats(Stream),
    Doubles(Stream),
    Strings(Box<Strings>),
    Decimals(Box<Decimals>),
    Dates { days: Runs<i64>, is_julian: bool },
    Timestamps(Box<Timestamps>),
    Microseconds(Runs<i64>),
    Struct,
    Union { tags: Runs<u8> },
    ListOrMap { lengths: Runs<i64> },
}

impl Column {
    pub fn new(stripe: &Stripe<'_>, node: &Node) -> Result<Self> {
        let data = || stripe.stream(node, Part::Data);
        let values = match (&node.data_type, node.kind) {
            (_, Kind::Union) => Values::Union { tags: Runs::of_bytes(data()) },
            (_, Kind::Microseconds) => Values::Microseconds(stripe.signed(node, Part::Data)?),
            (Type::Bool, _) => Values::Booleans(Bits::new(data())),
            (Type::Int8, _) => Values::Bytes(Runs::of_bytes(data())),
            (Type::Int16 | Type::Int32 | Type::Int64, _) => {
                Values::Integers(stripe.signed(node, Part::Data)?)
            }
            (Type::Float32, _) => Values::Floats(data()),
            (Type::Float64, _) => Values::Doubles(data()),
            (Type::String | Type::Bytes, _) => Values::Strings(Strings::new(stripe, node)?.into()),
            (&Type::Decimal { precision, scale }, _) => {
                Values::Decimals(Decimals::new(stripe, node, precision, scale)?.into())
            }
            (Type::Date, _) => Values::Dates {
                days: stripe.signed(node, Part::Data)?,
                is_julian: stripe.file.writer.is_julian,
            },
            (Type::Timestamp | Type::Instant, _) => Values::Timestamps(Timestamps::new(stripe, node)?.into()),
            (Type::Row(_), _) => Values::Struct,
            (Type::List(_) | Type::Map(..), _) => {
                Values::ListOrMap { lengths: stripe.unsigned(node, Part::Length)? }
            }
            _ => Values::Nothing,
        };
        let children = node.children.iter().map(|child| Self::new(stripe, child)).collect::<Result<_>>()?;
        Ok(Self { presence: stripe.presence(node), values, data_type: arrow_type(&node.data_type), children })
    }

    /// The next values. Those that `slots` has as null are so because their parent is.
    pub fn read(&mut self, mut slots: Slots<'_>) -> Result<ArrayRef> {
        slots.budget.spend(slots.count, self.data_type.primitive_width().unwrap_or(0).max(8))?;
        if let Some(presence) = &mut self.presence {
            add_nulls(&mut slots, presence)?;
        }
        let count = slots.present();
        let data_type = &self.data_type;
        let budget = slots.budget;
        Ok(match &mut self.values {
            Values::Nothing => Arc::new(NullArray::new(slots.count)),
            Values::Booleans(bits) => Arc::new(BooleanArray::new(spread_bits(&slots, bits)?, slots.nulls)),
            Values::Bytes(bytes) => {
                slots.numbers::<Int8Type>(bytes.read(count)?.into_iter().map(u8::cast_signed))
            }
            Values::Integers(integers) => narrowed(integers.read(count)?, data_type, &mut slots)?,
            Values::Floats(stream) => {
                let bytes = stream.take(count * 4)?;
                slots.numbers::<Float32Type>(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes))
            }
            Values::Doubles(stream) => {
                let bytes = stream.take(count * 8)?;
                slots.numbers::<Float64Type>(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes))
            }
            Values::Strings(strings) => strings.read(slots)?,
            Values::Decimals(decimals) => slots.wide_numbers(data_type, decimals.read(count, budget)?),
            Values::Dates { days, is_julian } => {
                let (days, faults) = times::dates(&days.read(count)?, *is_julian, budget)?;
                Arc::new(slots.array::<Date32Type>(days, faults))
            }
            Values::Timestamps(timestamps) => slots.wide_numbers(data_type, timestamps.read(count, budget)?),
            Values::Microseconds(micros) => {
                slots.wide_numbers(data_type, times::from_micros(&micros.read(count)?, budget)?)
            }
            Values::Struct => {
                let nulls = slots.nulls.clone();
                read_fields(&mut self.children, data_type, slots, |_| nulls.clone())?
            }
            Values::Union { tags } => {
                let tags = tags.read(count)?;
                if tags.iter().any(|&tag| usize::from(tag) >= self.children.len()) {
                    return Err(damaged("a union's tag is out of range"));
                }
                let tags = slots.spread(tags.into_iter().map(|tag| Some(usize::from(tag))).collect());
                let chosen = |choice| Some(tags.iter().map(|&tag| tag == Some(choice)).collect());
                read_fields(&mut self.children, data_type, slots, chosen)?
            }
            Values::ListOrMap { lengths } => {
                read_items(&mut self.children, data_type, lengths.read(count)?, slots)?
            }
        })
    }
}

/// Makes null those of `slots` that `presence` says so for.
pub(super) fn add_nulls(slots: &mut Slots<'_>, presence: &mut Bits) -> Result<()> {
    slots.nulls = Some(NullBuffer::new(spread_bits(slots, presence)?)).filter(|nulls| nulls.null_count() > 0);
    Ok(())
}

/// A bit for each slot, which is false for a null.
fn spread_bits(slots: &Slots<'_>, bits: &mut Bits) -> Result<BooleanBuffer> {
    let present = bits.read(slots.present())?;
    Ok(if slots.nulls.is_none() { present } else { slots.spread(present.iter().collect()).into() })
}

fn narrowed(integers: Vec<i64>, data_type: &DataType, slots: &mut Slots<'_>) -> Result<ArrayRef> {
    let all = || integers.iter().copied();
    match data_type {
        DataType::Int64 => Ok(slots.numbers::<Int64Type>(integers)),
        DataType::Int32 if all().all(|number| i32::try_from(number).is_ok()) => {
            Ok(slots.numbers::<Int32Type>(all().map(|number| number as i32)))
        }
        DataType::Int16 if all().all(|number| i16::try_from(number).is_ok()) => {
            Ok(slots.numbers::<Int16Type>(all().map(|number| number as i16)))
        }
        _ => Err(damaged("an integer is too large for its type")),
    }
}

/// A struct of `children`. `nulls_of` says where the one at a place has nothing stored.
fn read_fields(
    children: &mut [Column],
    data_type: &DataType,
    slots: Slots<'_>,
    nulls_of: impl Fn(usize) -> Option<NullBuffer>,
) -> Result<ArrayRef> {
    let DataType::Struct(fields) = data_type else {
        unreachable!("structs, unions and pairs are Arrow's structs")
    };
    let Slots { count, nulls, budget, faults } = slots;
    let read = |(place, child): (usize, &mut Column)| {
        child.read(Slots { count, nulls: nulls_of(place), budget, faults })
    };
    let arrays = children.iter_mut().enumerate().map(read).collect::<Result<_>>()?;
    Ok(Arc::new(StructArray::try_new(fields.clone(), arrays, nulls).map_err(from_arrow)?))
}

/// Lists of one child's values, or of two children's pairs.
fn read_items(
    children: &mut [Column],
    data_type: &DataType,
    lengths: Vec<i64>,
    slots: Slots<'_>,
) -> Result<ArrayRef> {
    let DataType::List(item) = data_type else { unreachable!("lists and maps are Arrow's lists") };
    let offsets = slots.offsets(lengths, 1)?;
    let mut faults = Vec::new();
    let count = offsets[slots.count] as usize;
    let items = Slots { count, nulls: None, budget: slots.budget, faults: &mut faults };
    let items = match children {
        [only] => only.read(items)?,
        pair => read_fields(pair, item.data_type(), items, |_| None)?,
    };
    let row_of = |item| offsets.partition_point(|&start| start as usize <= item) - 1;
    slots.faults.extend(faults.into_iter().map(|fault| Fault { row: row_of(fault.row), ..fault }));
    Ok(Arc::new(ListArray::try_new(item.clone(), offsets, items, slots.nulls).map_err(from_arrow)?))
}

/// What `convert` makes of each value that is present. One that it refuses is a fault, and will be null.
#[inline]
pub(super) fn convert_all<T, U: Default>(
    stored: impl Iterator<Item = T>,
    convert: impl Fn(T) -> Result<U>,
    budget: &Budget,
) -> Result<(Vec<U>, Vec<Fault>)> {
    let mut values = Vec::with_capacity(stored.size_hint().0);
    let mut faults = Vec::new();
    for (row, value) in stored.enumerate() {
        match convert(value) {
            Ok(value) => values.push(value),
            Err(error) => {
                faults.push(Fault::new(row, LossKind::Unparsable, error.message().into(), budget)?);
                values.push(U::default());
            }
        }
    }
    Ok((values, faults))
}

impl Fault {
    pub fn new(row: usize, kind: LossKind, cause: String, budget: &Budget) -> Result<Self> {
        budget.spend(1, size_of::<Self>() + cause.len()).map(|()| Self { row, kind, cause, stored: None })
    }
}
