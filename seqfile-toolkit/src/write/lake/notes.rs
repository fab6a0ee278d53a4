//! What a table's folder knows of the units that were converted into it. It is JSON, under `_resume/FORMAT`.
//!
//! | path | holds |
//! | --- | --- |
//! | `started` | nothing. It says that the folder is a job's, before it is a table |
//! | `waiting/ID` | a unit whose files are whole but not yet committed, with their statistics |
//! | `published/RUN` | the recipe, and all units that the table has once that run's commit counts |
//!
//! The commit itself names its run. So the notes and the table change in one step, and no note is ever rewritten.

use std::path::PathBuf;

use seqfile_core::model::Value;
use seqfile_core::storage::{Access, Destination, Location};
use seqfile_core::{Error, Result};
use seqfile_lake::TableFormat;
use seqfile_table::TableField;
use seqfile_table::written::{ColumnStatistics, WrittenFile};
use serde_json::{Value as Json, json};

use crate::job_output::JOURNAL_FOLDER;
use crate::write::gone::InputSizes;
use crate::write::resume::{self, Recipe};
use crate::write::write_text;

/// One unit that was converted.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Piece {
    pub folder: PathBuf,
    pub inputs: InputSizes,
    /// How many columns its source table had, if more can follow without a change to its rows.
    pub width: Option<usize>,
    /// A digest of all that decides its rows.
    pub fingerprint: String,
    /// The digest of the options by which its losses were accepted, if it had any.
    pub tolerance: Option<String>,
    pub files: Vec<WrittenFile>,
}

impl Piece {
    /// Once its files are among those to commit, only that commit needs their statistics.
    pub fn without_statistics(mut self) -> Self {
        self.files.iter_mut().for_each(|file| file.columns = Vec::new());
        self
    }
}

/// What one run left in a table.
pub struct Published {
    pub recipe: Recipe,
    pub pieces: Vec<Piece>,
}

/// The columns that the files of a waiting piece were written for.
pub struct Declared<'a> {
    pub columns: &'a [TableField],
    pub partition_places: &'a [usize],
}

pub struct Notes {
    folder: Location,
    access: Access,
}

impl Notes {
    pub fn new(root: &Location, format: TableFormat, access: Access) -> Self {
        Self { folder: root.join(JOURNAL_FOLDER).join(format.to_string().to_lowercase()), access }
    }

    pub fn is_started(&self) -> Result<bool> {
        Ok(self.folder.join("started").stat()?.is_some())
    }

    pub fn start(&self) -> Result<()> {
        if self.is_started()? { Ok(()) } else { self.write("started", "") }
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let place = self.folder.join(path);
        place.sibling("").make_folders()?;
        write_text(Destination::from(place).replace(true).limit(self.access.clone()), text)
    }

    /// What `run` published, unless its note is gone.
    pub fn published(&self, run: &str) -> Result<Option<Published>> {
        let place = self.folder.join("published").join(run);
        let text =
            if const_hex::check(run).is_ok() && !run.is_empty() { resume::read(&place)? } else { None };
        let parse = |text: String| {
            let note: Json = serde_json::from_str(&text).ok()?;
            let nothing = Declared { columns: &[], partition_places: &[] };
            let pieces = note["pieces"].as_array()?.iter().map(|piece| parse_piece(piece, &nothing));
            Some(Published {
                recipe: Recipe::parse(note["recipe"].as_str()?)?,
                pieces: pieces.collect::<Option<_>>()?,
            })
        };
        let damaged = || {
            Error::corrupt("this note is damaged")
                .suggest("convert the table again with {force}")
                .in_file(&place)
        };
        text.map(|text| parse(text).ok_or_else(damaged)).transpose()
    }

    /// The table's own metadata has the statistics from here on.
    pub fn publish(&self, run: &str, recipe: &Recipe, pieces: &[Piece]) -> Result<()> {
        let pieces: Json = pieces.iter().map(|piece| piece_to_json(piece, bare_file)).collect();
        self.write(
            &format!("published/{run}"),
            &json!({"recipe": recipe.to_string(), "pieces": pieces}).to_string(),
        )
    }

    /// The pieces that wait, and that were written for these very columns. One that cannot be read is written again.
    pub fn waiting(&self, declared: &Declared<'_>) -> Result<Vec<Piece>> {
        let folder = self.folder.join("waiting");
        let columns = declared.digest();
        let mut pieces = Vec::new();
        for name in resume::names(&folder)?.iter().filter(|name| !name.starts_with('.')) {
            let note: Json = serde_json::from_str(&resume::read(&folder.join(name))?.unwrap_or_default())
                .unwrap_or_default();
            pieces.extend(parse_piece(&note, declared).filter(|_| note["columns"] == *columns));
        }
        Ok(pieces)
    }

    pub fn add_waiting(&self, piece: &Piece, declared: &Declared<'_>) -> Result<()> {
        let mut note = piece_to_json(piece, file_with_statistics);
        note["columns"] = declared.digest().into();
        self.write(&format!("waiting/{}", piece.fingerprint), &note.to_string())
    }

    pub fn clear_waiting(&self) -> Result<()> {
        self.folder.join("waiting").remove_all()
    }
}

impl Declared<'_> {
    fn digest(&self) -> String {
        fn spell(field: &TableField) -> Json {
            json!([
                field.name,
                field.id,
                field.data_type.to_string(),
                Json::from_iter(field.parts.iter().map(spell))
            ])
        }
        resume::digest(
            json!([Json::from_iter(self.columns.iter().map(spell)), self.partition_places]).to_string(),
        )
    }
}

fn piece_to_json(piece: &Piece, file: fn(&WrittenFile) -> Json) -> Json {
    json!({
        "folder": piece.folder.to_string_lossy(),
        "inputs": piece.inputs,
        "width": piece.width,
        "fingerprint": piece.fingerprint,
        "tolerance": piece.tolerance,
        "files": Json::from_iter(piece.files.iter().map(file)),
    })
}

fn bare_file(file: &WrittenFile) -> Json {
    json!({"path": file.path, "rows": file.rows, "size": file.size})
}

fn file_with_statistics(file: &WrittenFile) -> Json {
    let column = |ColumnStatistics { name, nulls, nans, bounds }: &ColumnStatistics| {
        let bounds = bounds.as_ref().map(|(least, greatest)| [least.plain_text(), greatest.plain_text()]);
        json!({"name": name, "nulls": nulls, "nans": nans, "bounds": bounds})
    };
    let mut note = bare_file(file);
    note["partition"] = file.partition.iter().map(Value::plain_text).collect();
    note["columns"] = file.columns.iter().map(column).collect();
    note
}

fn parse_piece(note: &Json, declared: &Declared<'_>) -> Option<Piece> {
    let inputs =
        note["inputs"].as_object()?.iter().map(|(input, size)| Some((input.clone(), size.as_u64()?)));
    Some(Piece {
        folder: note["folder"].as_str()?.into(),
        inputs: inputs.collect::<Option<_>>()?,
        width: note["width"].as_u64().map(|width| width as usize),
        fingerprint: note["fingerprint"].as_str()?.into(),
        tolerance: note["tolerance"].as_str().map(String::from),
        files: note["files"]
            .as_array()?
            .iter()
            .map(|file| parse_file(file, declared))
            .collect::<Option<_>>()?,
    })
}

fn parse_file(note: &Json, declared: &Declared<'_>) -> Option<WrittenFile> {
    let column = |note: &Json| {
        let field = declared.columns.iter().find(|field| note["name"] == *field.name)?;
        let bounds = match &note["bounds"] {
            Json::Null => None,
            bounds => Some((parse_value(&bounds[0], field)?, parse_value(&bounds[1], field)?)),
        };
        Some(ColumnStatistics {
            name: field.name.clone(),
            nulls: note["nulls"].as_u64()?,
            nans: note["nans"].as_u64(),
            bounds,
        })
    };
    let partition = declared.partition_places.iter().zip(0_usize..);
    Some(WrittenFile {
        path: note["path"].as_str()?.into(),
        rows: note["rows"].as_u64()?,
        size: note["size"].as_u64()?,
        partition: partition
            .map(|(&place, own)| parse_value(note["partition"].get(own)?, &declared.columns[place]))
            .collect::<Option<_>>()?,
        columns: note["columns"].as_array().into_iter().flatten().map(column).collect::<Option<_>>()?,
    })
}

fn parse_value(note: &Json, field: &TableField) -> Option<Value<'static>> {
    if note.is_null() {
        Some(Value::Null)
    } else {
        Some(Value::parse(note.as_str()?, &field.data_type).ok()?.into_owned())
    }
}

#[cfg(test)]
mod tests {
    use seqfile_core::model::Type;

    use super::*;

    #[test]
    fn a_waiting_piece_reads_back_with_its_statistics() {
        let columns = [TableField::new("n", &Type::Float64), TableField::new("s", &Type::String)];
        let declared = Declared { columns: &columns, partition_places: &[1] };
        let mut random = fastrand::Rng::with_seed(34);
        for _ in 0..200 {
            let number = Value::Float64(
                Some(f64::from_bits(random.u64(..))).filter(|number| !number.is_nan()).unwrap_or(0.0),
            );
            let text = Value::String(format!(" {}\n", random.char(..)).repeat(random.usize(..2)).into());
            let bounds = random.bool().then(|| (number.clone(), number));
            let file = WrittenFile {
                path: "a/b".into(),
                rows: random.u64(..),
                size: random.u64(..),
                partition: vec![if random.bool() { text } else { Value::Null }],
                columns: vec![ColumnStatistics {
                    name: "n".into(),
                    nulls: random.u64(..),
                    nans: Some(0),
                    bounds,
                }],
            };
            let piece = Piece { width: random.bool().then_some(2), files: vec![file], ..Piece::default() };
            assert_eq!(parse_piece(&piece_to_json(&piece, file_with_statistics), &declared), Some(piece));
        }
    }
}
