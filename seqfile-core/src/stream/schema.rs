//! What the records of a stream are.

use std::sync::Arc;

use crate::class::{Class, Writable};
use crate::loss::Losses;
use crate::model::Type;
use crate::seq::{Compression, Metadata};
use crate::{Error, ErrorKind, Result};

/// Whether the keys of a stream are worth keeping in an output that can do without them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyRole {
    /// They are the user's data.
    Data,
    /// They are the offsets of lines in a text file.
    Offset,
    /// They carry nothing: a row number that we made up, or a copy of a column.
    MadeUp,
    /// They should all be blank, as Hive leaves them.
    Blank,
}

/// The classes of a stream's keys and values, and what else carries over from an input to an output.
#[derive(Debug, Clone)]
pub struct Schema {
    key: Class,
    value: Class,
    key_role: KeyRole,
    metadata: Metadata,
    compression: Option<Compression>,
    partition: Vec<(String, Option<String>)>,
    partition_types: Arc<[Type]>,
    losses: Losses,
}

impl Schema {
    /// Records of these classes.
    pub fn new(key: Class, value: Class) -> Self {
        Self {
            key,
            value,
            key_role: KeyRole::Data,
            metadata: Metadata::new(),
            compression: None,
            partition: Vec::new(),
            partition_types: Arc::default(),
            losses: Losses::default(),
        }
    }

    /// Records of the classes that two Rust types stand for.
    pub fn of<'a, K: Writable<'a>, V: Writable<'a>>() -> Self {
        Self::new(Class::named(K::CLASS), Class::named(V::CLASS))
    }

    /// The class of the keys.
    #[inline]
    pub fn key(&self) -> &Class {
        &self.key
    }

    /// The class of the values.
    #[inline]
    pub fn value(&self) -> &Class {
        &self.value
    }

    /// Whether the keys are worth keeping. NullWritable keys never are.
    pub fn key_role(&self) -> KeyRole {
        if self.key.is_null() { KeyRole::MadeUp } else { self.key_role }
    }

    /// The metadata of a SequenceFile's header.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// How the input was compressed, if it is a SequenceFile.
    pub fn compression(&self) -> Option<&Compression> {
        self.compression.as_ref()
    }

    /// The names and values of the partition folders, such as `dt=2020-01-01`, that the input is in.
    pub fn partition(&self) -> &[(String, Option<String>)] {
        &self.partition
    }

    /// The type that the table declares for the partition column at `place`, if it declares one.
    pub fn partition_type(&self, place: usize) -> Option<&Type> {
        self.partition_types.get(place)
    }

    /// Declares the types of the partition columns, whose values are then in their plain text form.
    pub fn with_partition_types(self, partition_types: Arc<[Type]>) -> Self {
        Self { partition_types, ..self }
    }

    /// Takes over the partition of `other`, with its types.
    pub fn with_partition_of(self, other: &Self) -> Self {
        Self { partition: other.partition.clone(), partition_types: other.partition_types.clone(), ..self }
    }

    /// Where the losses of these records go.
    pub fn losses(&self) -> &Losses {
        &self.losses
    }

    /// Sets where the losses go, those of decoding the keys and values too.
    pub fn with_losses(self, losses: &Losses) -> Self {
        let key = self.key.with_losses(losses);
        let value = self.value.with_losses(losses);
        Self { key, value, losses: losses.clone(), ..self }
    }

    /// Sets the class of the keys.
    pub fn with_key(self, key: Class) -> Self {
        Self { key, ..self }
    }

    /// Sets the class of the values.
    pub fn with_value(self, value: Class) -> Self {
        Self { value, ..self }
    }

    /// Sets whether the keys are worth keeping.
    pub fn with_key_role(self, key_role: KeyRole) -> Self {
        Self { key_role, ..self }
    }

    /// Sets the metadata.
    pub fn with_metadata(self, metadata: Metadata) -> Self {
        Self { metadata, ..self }
    }

    /// Sets the compression that a SequenceFile written from these records has by default.
    pub fn with_compression(self, compression: Compression) -> Self {
        Self { compression: Some(compression), ..self }
    }

    /// Sets the partition's names and values.
    pub fn with_partition(self, partition: Vec<(String, Option<String>)>) -> Self {
        Self { partition, ..self }
    }

    /// Whether the rows of `other` are laid out in another way, and ours have a place for all that they hold.
    pub(super) fn holds_rewritten_rows_of(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (self.value.layout(), other.value.layout()) else { return false };
        if ours == theirs {
            return false;
        }
        let wanted = self.value.data_type();
        matches!(wanted, Type::Row(_))
            && !other.value.is_null()
            && wanted.widen(&other.value.data_type()) == Some(wanted)
    }

    /// Like [`check_matches`](Self::check_matches), but rows may have their columns in another order, type or layout.
    pub fn check_holds(&self, other: &Self) -> Result<()> {
        match self.holds_rewritten_rows_of(other) {
            true => self.check_matches(&other.clone().with_value(self.value.clone())),
            false => self.check_matches(other),
        }
    }

    /// Fails unless records of `other` can join records of this schema in one stream.
    pub fn check_matches(&self, other: &Self) -> Result<()> {
        check_same_class("key", &self.key, &other.key)?;
        check_same_class("value", &self.value, &other.value)?;

        let carries_keys = |schema: &Self| matches!(schema.key_role(), KeyRole::Data | KeyRole::Offset);
        if carries_keys(other) && !carries_keys(self) {
            let error =
                Error::new(ErrorKind::Mismatch, "it has keys, but the first input has none of its own");
            return Err(error.hint("name it first, so that the keys are kept"));
        }
        Ok(())
    }
}

fn check_same_class(side: &str, wanted: &Class, found: &Class) -> Result<()> {
    let describe = |class: &Class| match (class.stored_class(), class.data_type()) {
        (Some(_), row @ Type::Row(_)) => row.to_string(),
        _ if wanted.name() != found.name() => class.name().to_owned(),
        (Some(_), data_type) => data_type.to_string(),
        (None, data_type) => format!("{class} holding {data_type}"),
    };
    let layout = |class: &Class| (class.data_type(), class.stored_class().is_some());
    let shares_layout = wanted.layout().is_some() && wanted.layout() == found.layout();
    if wanted.name() == found.name() && (shares_layout || layout(wanted) == layout(found)) {
        return Ok(());
    }

    let message = format!("its {side} class is {}, but {} is expected", describe(found), describe(wanted));
    let hint = match (wanted.data_type(), found.data_type()) {
        (Type::Row(ours), Type::Row(theirs)) if ours != theirs => {
            "columns of one name must agree in type; JSONL takes rows of any columns".into()
        }
        _ => format!("convert it first, or use {{{side}_class}}"),
    };
    Err(Error::new(ErrorKind::Mismatch, message).suggest(&hint))
}
