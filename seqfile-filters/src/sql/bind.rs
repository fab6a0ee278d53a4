//! An expression with its names resolved and its types checked, ready to be evaluated.

use std::collections::HashSet;
use std::sync::Arc;

use seqfile_classes::key;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::{Error, Result};
use seqfile_table::find_column;

use super::compare::{Comparison, are_comparable};
use super::lexer::Text;
use super::parser::{Expr, Kind};
use super::{cast, functions};

/// From this many constants on, `IN` looks a value up rather than trying each.
const MIN_SET_SIZE: usize = 12;

pub type Function = Arc<dyn Fn(&[Value<'_>]) -> Result<Value<'static>> + Send + Sync>;

pub struct Node {
    pub operation: Operation,
    pub operands: Vec<Node>,
    pub data_type: Type,
    /// The name that the table has for it, if it is a column or a member.
    pub name: Option<String>,
    /// Whether it is text that takes the type of what it meets: a string literal, or a folder's name.
    pub is_untyped: bool,
}

pub enum Operation {
    Constant(Value<'static>),
    /// An index into [`Binder::places`].
    Column(usize),
    /// The field of a struct at this place.
    Field(usize),
    Not,
    And,
    Or,
    IsNull,
    /// The first operand against each of the others.
    Compare {
        comparisons: Vec<Comparison>,
        needs_all: bool,
    },
    /// Its operands are as in [`Kind::Case`].
    Case {
        has_subject: bool,
    },
    /// The path of the file that the rows come from.
    FileName,
    /// A sum, difference or product of exact numbers. `function` works out one row of it.
    Exact {
        sign: char,
        function: Function,
    },
    /// A function of one row's values. Unless it `takes_nulls`, any null makes it null.
    Apply {
        function: Function,
        takes_nulls: bool,
    },
}

impl Node {
    pub fn new(operation: Operation, operands: Vec<Node>, data_type: Type) -> Self {
        Self { operation, operands, data_type, name: None, is_untyped: false }
    }

    pub fn constant(value: Value<'static>) -> Self {
        Self::new(Operation::Constant(value.clone()), Vec::new(), cast::type_of(&value))
    }

    pub fn value(&self) -> Option<&Value<'static>> {
        if let Operation::Constant(value) = &self.operation { Some(value) } else { None }
    }

    /// Whether only its values tell its type.
    pub fn is_dynamic(&self) -> bool {
        self.is_untyped || self.data_type == Type::Any
    }

    /// A function of `operands`. If they are all constants, it is worked out now.
    pub fn apply(
        operands: Vec<Node>,
        data_type: Type,
        takes_nulls: bool,
        function: impl Fn(&[Value<'_>]) -> Result<Value<'static>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let Some(values) =
            operands.iter().map(|operand| operand.value().cloned()).collect::<Option<Vec<_>>>()
        else {
            return Ok(Self::new(
                Operation::Apply { function: Arc::new(function), takes_nulls },
                operands,
                data_type,
            ));
        };
        let value =
            if !takes_nulls && values.contains(&Value::Null) { Value::Null } else { function(&values)? };
        Ok(Self::new(Operation::Constant(value), Vec::new(), data_type))
    }

    pub fn cast(self, to: &Type, is_try: bool) -> Result<Self> {
        if self.data_type == *to {
            return Ok(Self { is_untyped: false, ..self });
        }
        if !cast::is_possible(&self.data_type, to) {
            return Err(Error::usage(format!("{} cannot be cast to {to}", self.data_type)));
        }
        let wanted = to.clone();
        let name = self.name.clone();
        let convert = move |values: &[Value<'_>]| {
            cast::cast(&values[0], &wanted).or_else(|error| if is_try { Ok(Value::Null) } else { Err(error) })
        };
        Ok(Self { name, ..Self::apply(vec![self], to.clone(), false, convert)? })
    }

    /// This node made fit to be compared with `other`, or the reason why it cannot be.
    pub fn against(self, other: &Node) -> Result<Self> {
        let wanted = &other.data_type;
        match self.value() {
            Some(Value::String(text))
                if self.is_untyped && !matches!(wanted, Type::String | Type::Any | Type::Null) =>
            {
                let value = cast::spelled(text, wanted)
                    .ok_or_else(|| Error::usage(format!("'{text:.60}' is not a valid {wanted}")))?;
                Self::constant(value.into_owned()).against(other)
            }
            // A float is equal to the digits that it prints as.
            Some(number @ (Value::Decimal(_) | Value::Float64(_)))
                if *wanted == Type::Float32 && cast::is_spelling_of_float(number) =>
            {
                self.cast(wanted, false)
            }
            Some(Value::Decimal(_)) if matches!(wanted, Type::Float32 | Type::Float64) => {
                self.cast(&Type::Float64, false)
            }
            _ if self.is_dynamic() || other.is_dynamic() || are_comparable(&self.data_type, wanted) => {
                Ok(self)
            }
            _ => Err(Error::usage(format!(
                "{wanted} cannot be compared with {}; CAST converts one of them",
                self.data_type
            ))),
        }
    }
}

pub struct Binder<'a> {
    text: &'a Text,
    fields: &'a [Field],
    /// The places of the columns that have no type of their own.
    untyped: Vec<usize>,
    /// The places of the columns that are used.
    pub places: Vec<usize>,
}

impl<'a> Binder<'a> {
    pub fn new(text: &'a Text, fields: &'a [Field], untyped: Vec<usize>) -> Self {
        Self { text, fields, untyped, places: Vec::new() }
    }

    pub fn column(&mut self, place: usize) -> Node {
        let slot = self.places.iter().position(|&known| known == place).unwrap_or(self.places.len());
        self.places.extend((slot == self.places.len()).then_some(place));
        let node = Node::new(Operation::Column(slot), Vec::new(), self.fields[place].data_type().clone());
        Node {
            name: Some(self.fields[place].name().into()),
            is_untyped: self.untyped.contains(&place),
            ..node
        }
    }

    pub fn condition(&mut self, expr: &Expr) -> Result<Node> {
        match self.bind(expr)? {
            node if node.is_dynamic() || matches!(node.data_type, Type::Bool | Type::Null) => {
                self.cast(node, &Type::Bool, expr)
            }
            node => Err(self.text.mistake(
                expr.span.start,
                format_args!("this is {}, but a condition is needed", node.data_type),
            )),
        }
    }

    pub fn cast(&self, node: Node, to: &Type, expr: &Expr) -> Result<Node> {
        node.cast(to, false).map_err(|error| self.text.mistake(expr.span.start, error.message()))
    }

    pub fn bind(&mut self, expr: &Expr) -> Result<Node> {
        let is_condition = |place: usize| match expr.kind {
            Kind::Case { has_subject: false } => place.is_multiple_of(2) && place + 1 < expr.operands.len(),
            _ => matches!(expr.kind, Kind::Not | Kind::And | Kind::Or),
        };
        let operands = expr.operands.iter().enumerate().map(|(place, operand)| {
            if is_condition(place) { self.condition(operand) } else { self.bind(operand) }
        });
        let mut operands = operands.collect::<Result<Vec<_>>>()?;
        let truth = |operation, operands| Ok(Node::new(operation, operands, Type::Bool));

        let node = match &expr.kind {
            Kind::Literal(value) => {
                Ok(Node { is_untyped: matches!(value, Value::String(_)), ..Node::constant(value.clone()) })
            }
            Kind::Name(name, is_quoted) => match find_column(self.fields, name) {
                Ok(place) => Ok(self.column(place)),
                Err(error) => {
                    Err(if *is_quoted { error.hint("a string goes in single quotes") } else { error })
                }
            },
            Kind::Member(name) => member(operands.remove(0), name),
            Kind::Not => truth(Operation::Not, operands),
            Kind::And => truth(Operation::And, operands),
            Kind::Or => truth(Operation::Or, operands),
            Kind::IsNull => truth(Operation::IsNull, operands),
            Kind::CompareAll(comparisons) => compare(operands, comparisons.clone(), true),
            Kind::In => {
                compare(operands, vec![Comparison::Equal; expr.operands.len() - 1], false).and_then(as_lookup)
            }
            Kind::Cast(to, is_try) => operands.remove(0).cast(to, *is_try),
            Kind::Call(name) => functions::call(name, operands),
            Kind::Case { has_subject } => case(operands, *has_subject),
        };
        // The name after a dot is at the end of its expression.
        let at = if let Kind::Member(_) = expr.kind { expr.operands[0].span.end } else { expr.span.start };
        node.map_err(|error| self.text.mistake(at, error.message()))
    }
}

pub fn member(subject: Node, name: &str) -> Result<Node> {
    match &subject.data_type {
        Type::Row(fields) => {
            let place = find_column(fields, name)?;
            let field = fields[place].clone();
            Ok(Node {
                name: Some(field.name().into()),
                ..Node::new(Operation::Field(place), vec![subject], field.data_type().clone())
            })
        }
        Type::Any | Type::Map(..) => {
            let key = Node { is_untyped: true, ..Node::constant(Value::String(name.to_owned().into())) };
            Ok(Node { name: Some(name.into()), ..functions::call("[]", vec![subject, key])? })
        }
        other => Err(Error::usage(format!("{other} has no members; if it holds JSON, CAST it AS json"))),
    }
}

fn case(mut operands: Vec<Node>, has_subject: bool) -> Result<Node> {
    let subject = has_subject.then(|| operands.remove(0));
    let last = operands.len() - 1;
    let is_result = |place: usize| place % 2 == 1 || place == last;
    let results = operands.iter().enumerate().filter(|(place, _)| is_result(*place));
    let data_type = functions::common_type("CASE", &results.map(|(_, result)| result).collect::<Vec<_>>())?;

    let fitted = operands.into_iter().enumerate().map(|(place, operand)| match &subject {
        _ if is_result(place) => operand.cast(&data_type, false),
        Some(subject) => operand.against(subject),
        None => Ok(operand),
    });
    let branches = fitted.collect::<Result<Vec<_>>>()?;
    Ok(Node::new(Operation::Case { has_subject }, subject.into_iter().chain(branches).collect(), data_type))
}

fn compare(mut operands: Vec<Node>, mut comparisons: Vec<Comparison>, needs_all: bool) -> Result<Node> {
    if let ([constant, _], [comparison]) = (&operands[..], &mut comparisons[..])
        && constant.value().is_some()
    {
        *comparison = comparison.swapped();
        operands.reverse();
    }
    let subject = operands.remove(0);
    let mut operands =
        operands.into_iter().map(|other| other.against(&subject)).collect::<Result<Vec<_>>>()?;
    operands.insert(0, subject);
    Ok(Node::new(Operation::Compare { comparisons, needs_all }, operands, Type::Bool))
}

/// A long `IN` of exact numbers or of strings as a set, in which equal values have equal bytes.
fn as_lookup(mut node: Node) -> Result<Node> {
    let data_type = node.operands[0].data_type.clone();
    let is_exact = data_type.digits().is_some() || data_type == Type::String;
    let bytes_of = move |value: &Value<'_>| {
        let mut bytes = Vec::new();
        key::write(&data_type, value, &mut bytes).ok().map(|()| bytes)
    };
    let constants: Option<HashSet<_>> = node.operands[1..]
        .iter()
        .map(|operand| operand.value().filter(|value| **value != Value::Null).and_then(&bytes_of))
        .collect();
    let Some(set) = constants.filter(|set| is_exact && set.len() >= MIN_SET_SIZE) else { return Ok(node) };
    node.operands.truncate(1);
    Node::apply(node.operands, Type::Bool, false, move |values| {
        Ok(Value::Bool(bytes_of(&values[0]).is_some_and(|bytes| set.contains(&bytes))))
    })
}
