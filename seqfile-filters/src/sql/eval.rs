//! A bound expression on the columns of one batch.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use seqfile_core::Error;
use seqfile_core::loss::{LossKind, Losses};
use seqfile_core::model::{Type, Value};
use seqfile_table::array::{self, RowError, RowResult, View};

use super::arithmetic::Short;
use super::bind::{Function, Node, Operation};
use super::compare::{self, Comparison};

/// The rows that an expression is evaluated on.
pub struct Rowset<'a> {
    columns: &'a [ArrayRef],
    count: usize,
    /// The rows that an earlier operand of `AND` or `OR` has not decided. Only they can fail, so that one test can
    /// guard another.
    open: BooleanBuffer,
    losses: &'a Losses,
    /// The file that they come from.
    file: Option<&'a str>,
}

/// An operand that is ready to be read.
enum Operand<'a> {
    Constant(&'a Value<'static>),
    Column(ArrayRef, &'a Type),
}

enum Reader<'a> {
    Constant(&'a Value<'static>),
    Column(View<'a>),
}

impl Operand<'_> {
    fn reader(&self) -> Reader<'_> {
        match self {
            Self::Constant(value) => Reader::Constant(value),
            Self::Column(array, data_type) => Reader::Column(View::new(array, data_type)),
        }
    }
}

impl<'a> Reader<'a> {
    fn value(&self, row: usize) -> Value<'a> {
        let value = match self {
            Self::Constant(Value::String(text)) => Value::String(text.as_ref().into()),
            Self::Constant(value) => (*value).clone(),
            Self::Column(view) => view.value(row),
        };
        if matches!(&value, Value::Json(text) if text == "null") { Value::Null } else { value }
    }
}

/// Which rows are true, and which are false. The rest are null.
struct Truths {
    yes: BooleanBuffer,
    no: BooleanBuffer,
}

impl Truths {
    fn of(array: &BooleanArray) -> Self {
        Self::where_valid(array.values(), array.nulls())
    }

    fn where_valid(values: &BooleanBuffer, nulls: Option<&NullBuffer>) -> Self {
        match nulls {
            Some(valid) => Self { yes: values & valid.inner(), no: &!values & valid.inner() },
            None => Self { yes: values.clone(), no: !values },
        }
    }

    fn all(count: usize, truth: bool) -> Self {
        let yes = if truth { BooleanBuffer::new_set(count) } else { BooleanBuffer::new_unset(count) };
        Self::where_valid(&yes, None)
    }

    /// `AND` if `needs_all`, and else `OR`.
    fn combine(&self, other: &Self, needs_all: bool) -> Self {
        match needs_all {
            true => Self { yes: &self.yes & &other.yes, no: &self.no | &other.no },
            false => Self { yes: &self.yes | &other.yes, no: &self.no & &other.no },
        }
    }

    fn into_array(self) -> ArrayRef {
        let valid = NullBuffer::new(&self.yes | &self.no);
        Arc::new(BooleanArray::new(self.yes, Some(valid)))
    }
}

pub fn is_true(array: &BooleanArray) -> BooleanBuffer {
    Truths::of(array).yes
}

impl<'a> Rowset<'a> {
    pub fn new(columns: &'a [ArrayRef], count: usize, losses: &'a Losses, file: Option<&'a str>) -> Self {
        Self { columns, count, losses, file, open: BooleanBuffer::new_set(count) }
    }

    pub fn array(&self, node: &Node) -> RowResult<ArrayRef> {
        Ok(match &node.operation {
            Operation::Constant(value) => array::repeat(&node.data_type, value, self.count)?,
            Operation::Column(slot) => self.columns[*slot].clone(),
            // A null struct has null in each of its fields.
            Operation::Field(place) => self.array(&node.operands[0])?.as_struct().column(*place).clone(),
            Operation::Not => {
                let Truths { yes, no } = Truths::of(self.array(&node.operands[0])?.as_boolean());
                Truths { yes: no, no: yes }.into_array()
            }
            Operation::And => self.logic(&node.operands, true)?,
            Operation::Or => self.logic(&node.operands, false)?,
            Operation::IsNull => {
                let operand = self.operand(&node.operands[0])?;
                let is_null = match operand.reader() {
                    Reader::Column(view) if node.operands[0].data_type != Type::Any => {
                        BooleanBuffer::collect_bool(self.count, |row| view.is_null(row))
                    }
                    reader => BooleanBuffer::collect_bool(self.count, |row| reader.value(row) == Value::Null),
                };
                Arc::new(BooleanArray::new(is_null, None))
            }
            Operation::Compare { comparisons, needs_all } => {
                let subject = self.operand(&node.operands[0])?;
                let mut truths = Truths::all(self.count, *needs_all);
                for (comparison, other) in comparisons.iter().zip(&node.operands[1..]) {
                    let name = node.operands[0].name.as_deref().or(other.name.as_deref()).unwrap_or("value");
                    truths = truths.combine(
                        &self.compare(&subject, *comparison, &self.operand(other)?, name)?,
                        *needs_all,
                    );
                }
                truths.into_array()
            }
            Operation::Case { has_subject } => self.case(node, *has_subject)?,
            Operation::FileName => {
                let no_file = || {
                    Error::usage(
                        "input_file_name() has no file for rows that were sorted, joined or imported",
                    )
                };
                let path = self.file.ok_or_else(no_file).map_err(RowError::at(0))?;
                array::repeat(&Type::String, &Value::String(path.into()), self.count)?
            }
            Operation::Exact { sign, function } => {
                let operands = self.operands(node)?;
                self.exact(*sign, &operands[0], &operands[1], &node.data_type)
                    .map_or_else(|| self.apply(&operands, &node.data_type, function, false), Ok)?
            }
            Operation::Apply { function, takes_nulls } => {
                self.apply(&self.operands(node)?, &node.data_type, function, *takes_nulls)?
            }
        })
    }

    fn operand<'n>(&self, node: &'n Node) -> RowResult<Operand<'n>> {
        node.value().map_or_else(
            || Ok(Operand::Column(self.array(node)?, &node.data_type)),
            |value| Ok(Operand::Constant(value)),
        )
    }

    fn operands<'n>(&self, node: &'n Node) -> RowResult<Vec<Operand<'n>>> {
        node.operands.iter().map(|operand| self.operand(operand)).collect()
    }

    /// Each result is worked out only for the rows that take it.
    fn case(&self, node: &Node, has_subject: bool) -> RowResult<ArrayRef> {
        let subject = has_subject.then(|| self.operand(&node.operands[0])).transpose()?;
        let (mut open, mut results, mut choices) = (self.open.clone(), Vec::new(), vec![None; self.count]);
        for branch in node.operands[usize::from(has_subject)..].chunks(2) {
            let undecided = Self { open: open.clone(), ..*self };
            let holds = match (branch, &subject) {
                ([when, _], Some(subject)) => {
                    let name = node.operands[0].name.as_deref().unwrap_or("value");
                    undecided.compare(subject, Comparison::Equal, &undecided.operand(when)?, name)?.yes
                }
                ([when, _], None) => is_true(undecided.array(when)?.as_boolean()),
                _ => open.clone(),
            };
            let taken = &open & &holds;
            open = &open & &!&holds;
            taken.set_indices().for_each(|row| choices[row] = Some(results.len()));
            results.push(Self { open: taken, ..*self }.operand(&branch[branch.len() - 1])?);
        }
        let readers: Vec<_> = results.iter().map(Operand::reader).collect();
        array::build(&node.data_type, self.count, |row| {
            Ok(choices[row].map_or(Value::Null, |choice| readers[choice].value(row)))
        })
    }

    fn exact(&self, sign: char, left: &Operand<'_>, right: &Operand<'_>, result: &Type) -> Option<ArrayRef> {
        let short = |operand: &Operand<'_>| match operand {
            Operand::Constant(value) => Some((Short::repeated(value, self.count)?, None)),
            Operand::Column(array, data_type) => {
                Some((Short::of_column(&View::new(array, data_type))?, array.nulls().cloned()))
            }
        };
        let ((left, left_nulls), (right, right_nulls)) = (short(left)?, short(right)?);
        left.combine(sign, &right, result, NullBuffer::union(left_nulls.as_ref(), right_nulls.as_ref()))
    }

    fn logic(&self, operands: &[Node], needs_all: bool) -> RowResult<ArrayRef> {
        let mut truths = Truths::all(self.count, needs_all);
        for operand in operands {
            let decided = if needs_all { &truths.no } else { &truths.yes };
            let undecided = Self { open: &self.open & &!decided, ..*self };
            truths = truths.combine(&Truths::of(undecided.array(operand)?.as_boolean()), needs_all);
        }
        Ok(truths.into_array())
    }

    fn compare(
        &self,
        left: &Operand<'_>,
        comparison: Comparison,
        right: &Operand<'_>,
        name: &str,
    ) -> RowResult<Truths> {
        if let (Operand::Column(array, data_type), Operand::Constant(constant)) = (left, right)
            && let Some(holds) =
                compare::with_constant(&View::new(array, data_type), self.count, comparison, constant)
        {
            return Ok(Truths::where_valid(&holds, array.nulls()));
        }
        let left = left.reader();
        let right = right.reader();
        let truth = |row| {
            let left = left.value(row);
            let right = right.value(row);
            if left == Value::Null || right == Value::Null || !self.open.value(row) {
                return Ok(None);
            }
            let order = compare::compare(&left, &right);
            let is_empty = |value: &Value<'_>| matches!(value, Value::String(text) if text.trim().is_empty());
            if order.is_none() && !is_empty(&left) && !is_empty(&right) {
                let left = shown(&left);
                let right = shown(&right);
                let cause = format_args!("{left} cannot be compared with {right}");
                self.losses.report(LossKind::Incomparable, name, cause).map_err(RowError::at(row))?;
            }
            Ok(order.map(|order| comparison.holds(order)))
        };
        Ok(Truths::of(&(0..self.count).map(truth).collect::<RowResult<_>>()?))
    }

    fn apply(
        &self,
        operands: &[Operand<'_>],
        result: &Type,
        function: &Function,
        takes_nulls: bool,
    ) -> RowResult<ArrayRef> {
        let (readers, mut values): (Vec<_>, _) = (operands.iter().map(Operand::reader).collect(), Vec::new());
        array::build(result, self.count, |row| {
            if !self.open.value(row) {
                return Ok(Value::Null);
            }
            values.clear();
            values.extend(readers.iter().map(|reader| reader.value(row)));
            if !takes_nulls && values.iter().any(|value| matches!(value, Value::Null)) {
                Ok(Value::Null)
            } else {
                function(&values)
            }
        })
    }
}

fn shown(value: &Value<'_>) -> String {
    let mut json = Vec::new();
    value.write_json(&mut json);
    format!("{:.60}", String::from_utf8_lossy(&json))
}
