//! Whether a unit would get the rows that an earlier run gave it.
//!
//! A column that was added at the end of a table is null in the files from before. Their pieces then stay as they are.

use seqfile_core::Result;
use seqfile_core::loss::{LossCount, LossKind};
use seqfile_core::model::Field;

use super::notes::Piece;
use crate::write::layout::{Job, Unit};
use crate::write::resume::{Recipe, digest, stamp_within};
use crate::{Files, Format};

/// What all units of a job have in common.
pub struct Fingerprinter {
    pub recipe: Recipe,
    recipe_digest: String,
    /// The name and the type of each of the source table's columns, as it declares them.
    source_columns: Vec<String>,
    /// The digest of all that a new column changes.
    all_columns: String,
    /// Whether a new column could change old rows in any unit.
    depends_on_all_columns: bool,
    tolerance: String,
}

impl Fingerprinter {
    pub fn new(job: &Job<'_>, fields: &[Field]) -> Result<Self> {
        let read = &job.files.plan.options;
        let table = job.files.table.as_ref().map(|table| table.definition());
        let mut recipe = Recipe::of(job)?.without_columns();
        // Another table with the same columns would otherwise pass for this one, rewritten.
        table.iter().for_each(|table| recipe.add("table", "name", &table.name));
        let declared = table.iter().flat_map(|table| &table.storage.columns);
        let properties =
            table.iter().flat_map(|table| table.properties.iter().chain(&table.storage.serde_properties));
        let mut all_columns: Vec<_> = fields.iter().map(Field::to_string).collect();
        all_columns.extend(
            properties
                .clone()
                .filter(|(name, _)| name.starts_with("avro.schema."))
                .map(|(_, text)| text.clone()),
        );
        Ok(Self {
            recipe_digest: digest(recipe.to_string()),
            recipe,
            source_columns: declared.map(|column| format!("{} {}", column.name, column.data_type)).collect(),
            all_columns: digest(all_columns.join("\0")),
            // Under a selection, a field without a column is no loss, so nothing tells whether the old files have one.
            depends_on_all_columns: read.query.select.is_some()
                || properties.into_iter().any(|(name, _)| name == "serialization.last.column.takes.rest"),
            tolerance: digest(read.tolerance()),
        })
    }

    /// The piece that `unit` was just written as, without its files. `losses` are those that it added to.
    pub fn piece(&self, unit: &Unit, files: &Files, losses: &[LossCount]) -> Result<Piece> {
        let inputs = unit.inputs(files);
        let may_hold_more = losses.iter().any(|loss| matches!(loss.kind, LossKind::Extra | LossKind::BadRow));
        // Avro gives old files the default of a new column.
        let has_defaults = inputs.iter().any(|file| files.plan.declared_format(file) == Some(Format::Avro));
        let width = (!self.depends_on_all_columns && !may_hold_more && !has_defaults)
            .then_some(self.source_columns.len());
        Ok(Piece {
            folder: unit.folder.clone(),
            inputs: inputs.iter().map(|file| (file.to_string(), file.entry.size())).collect(),
            width,
            fingerprint: self.fingerprint(unit, files, width)?,
            tolerance: (!losses.is_empty()).then(|| self.tolerance.clone()),
            files: Vec::new(),
        })
    }

    /// Whether `piece` is what `unit` would be written as now.
    pub fn is_current(&self, piece: &Piece, unit: &Unit, files: &Files) -> Result<bool> {
        let accepts_losses = piece.tolerance.as_ref().is_none_or(|tolerance| *tolerance == self.tolerance);
        Ok(accepts_losses && piece.fingerprint == self.fingerprint(unit, files, piece.width)?)
    }

    fn fingerprint(&self, unit: &Unit, files: &Files, width: Option<usize>) -> Result<String> {
        let stamp = stamp_within(&unit.inputs(files), width.unwrap_or(usize::MAX))?;
        let columns = self.source_columns.iter().take(width.unwrap_or(usize::MAX));
        let words = [&self.recipe_digest, &stamp]
            .into_iter()
            .chain(columns)
            .chain(width.is_none().then_some(&self.all_columns));
        Ok(digest(words.map(String::as_str).collect::<Vec<_>>().join("\0")))
    }
}
