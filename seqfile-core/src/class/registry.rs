//! Classes and codecs by their Java names.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use super::collections::{EnumSet, PrimitiveArray};
use super::map::Map;
use super::object::Object;
use super::tuple::StoredTuple;
use super::{Class, HADOOP_PACKAGE, Scalar};
use crate::Result;
use crate::codec::Codec;

/// The classes and codecs that a reader knows: Hadoop's own, and those that you add.
#[derive(Clone, Default)]
#[must_use]
pub struct Registry {
    classes: Arc<HashMap<String, Class>>,
    codecs: Arc<Vec<Codec>>,
}

impl Registry {
    /// Knows what Hadoop ships.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a class, in place of any other of its name.
    pub fn with_class(mut self, class: Class) -> Self {
        Arc::make_mut(&mut self.classes).insert(class.name().to_owned(), class);
        self
    }

    /// Adds a codec, in place of any other of its name.
    pub fn with_codec(mut self, codec: Codec) -> Self {
        Arc::make_mut(&mut self.codecs).insert(0, codec);
        self
    }

    /// The class of this name, known or not. Hadoop's own may go without `org.apache.hadoop.io`.
    pub fn class(&self, name: &str) -> Class {
        static SCALARS: LazyLock<[Class; 14]> =
            LazyLock::new(|| Scalar::ALL.map(|(scalar, name)| Class::of_scalar(&full_name(name), scalar)));

        if let Some(class) = self.classes.get(name) {
            return class.clone();
        }
        let short = name.strip_prefix(HADOOP_PACKAGE).unwrap_or(name);
        if let Some(index) = Scalar::ALL.iter().position(|&(_, name)| name == short) {
            return SCALARS[index].clone();
        }

        let hadoops = || Class::unknown(&full_name(short));
        match short {
            "MapWritable" => hadoops().with_meaning(Map::unsorted(self)),
            "SortedMapWritable" => hadoops().with_meaning(Map::sorted(self)),
            "ObjectWritable" => hadoops().with_meaning(Object(self.clone())),
            "EnumSetWritable" => hadoops().with_meaning(EnumSet(Object(self.clone()))),
            "ArrayPrimitiveWritable" => hadoops().with_meaning(PrimitiveArray),
            "ArrayWritable" | "TwoDArrayWritable" | "GenericWritable" => hadoops(),
            _ if StoredTuple::NAMES.contains(&name) => Class::new(name, StoredTuple(self.clone())),
            _ => Class::unknown(name),
        }
    }

    /// The codec with this class name.
    pub fn codec(&self, class_name: &str) -> Result<Codec> {
        let added = self.codecs.iter().find(|codec| codec.class_name() == class_name);
        added.cloned().map_or_else(|| Codec::built_in(class_name), Ok)
    }
}

pub(super) fn full_name(short: &str) -> String {
    format!("{HADOOP_PACKAGE}{short}")
}

crate::debug_by_name!(Registry);
