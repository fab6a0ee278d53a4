//! What the records of one file mean: by its header, the jars, its table and the user's SPECs.

use std::collections::HashMap;
use std::sync::Mutex;

use seqfile_classes::jar::Jars;
use seqfile_classes::payload;
use seqfile_core::stream::{KeyRole, Source, Staged};
use seqfile_core::{Class, Result, Schema};
use seqfile_formats::Meaning;
use seqfile_formats::format::Gives;
use seqfile_formats::spec::{Spec, SpecOptions, apply_stored, stored};
use seqfile_table::Stream;

use super::{InputFile, ReadPlan};
use crate::Format;
use crate::monitor::lock;

/// Jars, and the SPECs that were derived from them so far.
pub(super) struct Derived {
    jars: Jars,
    specs: Mutex<HashMap<String, String>>,
}

impl Derived {
    pub fn new(jars: Jars) -> Self {
        Self { jars, specs: Mutex::default() }
    }
}

impl ReadPlan {
    /// `stream`, which the reader of `format` gave for `file`, with all that the reader has left to do.
    pub(super) fn with_meaning(&self, file: &InputFile, format: Format, stream: Stream) -> Result<Stream> {
        match format.descriptor().gives {
            Gives::Stored => self.stored(file, stream.into_records()).map(Stream::from),
            Gives::Contents => Ok(self.in_utf8(file, self.described(file, stream)?.into_records()).into()),
            // Its table says which of the file's own columns is which.
            Gives::Decoded if file.table.is_some() && format.has_columns() => Ok(stream),
            Gives::Decoded => self.described(file, stream),
            Gives::Described => Ok(stream),
        }
    }

    /// The records of a SequenceFile, as its header and the options describe them.
    pub fn stored(&self, file: &InputFile, source: Box<dyn Source>) -> Result<Box<dyn Source>> {
        let source = self.unbatched(source);
        let schema = self.describe_stored(file, source.schema())?;
        Ok(self.in_utf8(file, Box::new(Staged::relabelled(source, schema))))
    }

    fn described(&self, file: &InputFile, stream: Stream) -> Result<Stream> {
        let stream = match stream {
            Stream::Records(records) => self.unbatched(records).into(),
            table => table,
        };
        let schema = self.describe(file, Schema::clone(stream.schema()))?;
        Ok(stream.relabelled(schema))
    }

    fn unbatched(&self, source: Box<dyn Source>) -> Box<dyn Source> {
        match &self.value.spec {
            Some(spec) => spec.unbatch(source),
            None => source,
        }
    }

    fn in_utf8(&self, file: &InputFile, source: Box<dyn Source>) -> Box<dyn Source> {
        match self.encoding_of(file) {
            Some(encoding) => Box::new(Staged::new(source, encoding)),
            None => source,
        }
    }

    /// The SPEC that the jars give for `class`, if there are jars and the class needs one.
    pub fn derive(&self, class: &Class) -> Result<Option<String>> {
        let Some(derived) = self.jars.as_ref().filter(|_| !class.is_known()) else { return Ok(None) };
        let mut specs = lock(&derived.specs);
        if !specs.contains_key(class.name()) {
            specs.insert(class.name().into(), derived.jars.spec(class.name(), &self.registry)?);
        }
        Ok(specs.get(class.name()).cloned())
    }

    pub fn derived_spec(&self, class: &Class) -> Result<Option<Spec>> {
        let options = SpecOptions::default().registry(self.registry.clone());
        self.derive(class)?.map(|text| Spec::parse(&text, &options)).transpose()
    }

    /// The schema of a SequenceFile as its header, the jars and the user's SPECs have it.
    pub fn describe_stored(&self, file: &InputFile, schema: &Schema) -> Result<Schema> {
        if file.table.is_some() {
            // A copy of a text table has the offsets of its lines.
            let has_offsets = schema.key().name().ends_with(".LongWritable");
            let is_copy =
                self.options.takes_copies && has_offsets && self.declared_format(file) == Some(Format::Text);
            let role =
                if is_copy || stored::has_made_up_keys(schema) { KeyRole::MadeUp } else { KeyRole::Data };
            return self.describe(file, stored::forget(schema.clone()).with_key_role(role));
        }
        // A SPEC is also the way out of a header whose own is damaged.
        let overruled = |error| if self.value.spec.is_some() { Ok(schema.clone()) } else { Err(error) };
        let mut schema = apply_stored(schema.clone()).and_then(payload::describe).or_else(overruled)?;

        let derived = |side: &Meaning, class: &Class| match side.spec {
            Some(_) => Ok(None),
            None => self.derived_spec(class),
        };
        if let Some(spec) = derived(&self.key, schema.key())? {
            schema = spec.apply_to_keys(schema)?;
        }
        if let Some(spec) = derived(&self.value, schema.value())? {
            schema = spec.apply_to_values(schema)?;
        }
        self.describe(file, schema)
    }

    fn describe(&self, file: &InputFile, mut schema: Schema) -> Result<Schema> {
        if let Some(place) = &file.table {
            schema = place.describe(schema);
        }
        if let Some(spec) = &self.value.spec {
            schema = spec.apply_to_values(schema)?;
        }
        if let Some(spec) = &self.key.spec {
            schema = spec.apply_to_keys(schema)?;
        }
        Ok(schema.with_losses(&self.losses_of(file)))
    }
}
