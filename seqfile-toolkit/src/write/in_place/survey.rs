//! What a filter would remove from each file, and the signs that it is not what was meant.

use std::collections::HashSet;
use std::sync::Arc;

use seqfile_classes::hive::HiveText;
use seqfile_core::loss::Shown;
use seqfile_core::storage::Location;
use seqfile_core::stream::{Batch, Staged};
use seqfile_core::wording::counted;
use seqfile_core::{Error, ErrorKind, Result};
use seqfile_filters::sql::Condition;
use seqfile_table::scan::Scan;
use seqfile_table::{Sides, Stream, Table};

use crate::query::Request;
use crate::read::ReadPlan;
use crate::{Files, Format, InputFile, Query};

pub struct Finding<'a> {
    pub file: &'a InputFile,
    pub location: &'a Location,
    pub kept: u64,
    pub removed: u64,
}

/// `plan` with the filters of `query`, whose condition must decide each record that it drops.
pub fn deciding(mut plan: ReadPlan, query: &Query) -> Result<ReadPlan> {
    let condition = query.condition.as_deref().map(Condition::parse).transpose()?;
    let condition = condition.map(|condition| Arc::new(condition.invert(query.filters.invert).must_decide()));
    plan.request = Arc::new(Request { condition, ..query.parse()? });
    // A partition that was pruned would go unread, also where the condition is null for it.
    plan.scan = Scan::default();
    Ok(plan)
}

/// Reads each of `files` once, under however many paths it was named.
pub fn survey(files: &Files) -> Result<Vec<Finding<'_>>> {
    let mut findings = Vec::new();
    let mut seen = HashSet::new();
    for file in files.iter() {
        let location = file.location.as_ref().filter(|_| file.size().is_some());
        let location = location.ok_or_else(|| unfit(file, "this is no file"))?;
        if seen.insert(location.canonical_path()) {
            let (kept, removed) = if file.entry.size() == 0 { (0, 0) } else { count(files, file, location)? };
            findings.push(Finding { file, location, kept, removed });
        }
    }

    refuse_unknown_members(files, &findings)?;
    refuse_keeping_nothing(files, &findings)?;
    refuse_other_links(&findings)?;
    Ok(findings)
}

/// How many records of `file` are kept, and how many removed.
fn count(files: &Files, file: &InputFile, location: &Location) -> Result<(u64, u64)> {
    check_rewritable(files, file, location)?;
    let counts = count_well_cut(files, file).and_then(|all| {
        let kept = Stream::from(files.with(vec![file.clone()]).open()?).count()?;
        Ok((kept, all.saturating_sub(kept)))
    });
    counts.map_err(|error| {
        let lacks_way_out = error.kind() == ErrorKind::Value && error.message() == error.bare_message();
        if lacks_way_out {
            error.hint("correct the DDL or the SPEC, since only a record that is read whole can be judged")
        } else {
            error
        }
    })
}

/// Counts the records, and refuses a row that was cut in the wrong places: into too many fields, or not at all.
/// A row with only a few fields missing is older than its table's last columns.
fn count_well_cut(files: &Files, file: &InputFile) -> Result<u64> {
    let Some(source) = files.plan.open(file)? else { return Ok(0) };
    let class = source.schema().value().clone();
    let Some(text) = class.serialization::<HiveText>() else { return source.count() };
    let delimiter = text.dialect().delimiter(0)?;
    let has_several = text.fields().len() > 1;

    let check = move |batch: &mut Batch| {
        batch.try_for_each(|record| match class.content(record.value())? {
            row if row.is_empty() || !has_several || row.contains(&delimiter) => Ok(()),
            row => Err(Error::value(format!(
                "the row {} lacks the delimiter {}",
                Shown(row),
                Shown(&[delimiter])
            ))),
        })
    };
    let table = Table::decode(Staged::new(source.into_records(), check));
    let columns = table.schema().sides(Sides::Values);
    Stream::from(table.then(move |batch| batch.columns(&columns, &[]).map(drop))).count()
}

/// Refuses a file whose records cannot be written back as they are.
fn check_rewritable(files: &Files, file: &InputFile, location: &Location) -> Result<()> {
    let cause = match files.plan.format_of(file, &mut files.plan.input(file)?)? {
        _ if file.entry.name() == "data" && location.sibling("index").stat()?.is_some() => {
            "this is in a MapFile"
        }
        _ if file.valid_length.is_some() => "Flink has noted a length for it",
        _ if file.row_format().is_some_and(|rows| rows.encoding.is_some()) => "its table has an encoding",
        _ if file.table.as_ref().is_some_and(|place| place.has_old_types()) => {
            "its partition has other types than its table"
        }
        Format::Seq => return Ok(()),
        format => &format!("this is {format}, not a SequenceFile"),
    };
    Err(unfit(file, cause))
}

fn unfit(file: &InputFile, cause: &str) -> Error {
    Error::usage(format!("{cause}, so it cannot be filtered in place"))
        .suggest("write a copy with {mirror}")
        .in_file(file)
}

/// JSON and maps have no list of their members, so only the records can show that a name is mistyped.
fn refuse_unknown_members(files: &Files, findings: &[Finding<'_>]) -> Result<()> {
    let is_erasure = files.plan.options.query.filters.invert;
    let is_at_stake = findings.iter().any(|finding| finding.removed > 0 || is_erasure && finding.kept > 0);
    let Some(condition) = files.plan.request.condition.as_ref().filter(|_| is_at_stake) else {
        return Ok(());
    };

    for member in condition.members() {
        let query = Query::new().condition(format!("{member} IS NOT NULL"));
        let plan = deciding(ReadPlan::clone(&files.plan), &query)?;
        let with_records = findings.iter().filter(|finding| finding.kept + finding.removed > 0);
        let having = Files { plan: plan.into(), ..files.with(Vec::new()) };
        if !any_has_record(&having, with_records.map(|finding| finding.file))? {
            return Err(Error::value(format!("no record has {member}, so nothing was changed"))
                .suggest("correct its name in {where}, or leave it out"));
        }
    }
    Ok(())
}

fn any_has_record<'a>(files: &Files, candidates: impl Iterator<Item = &'a InputFile>) -> Result<bool> {
    for file in candidates {
        if Stream::from(files.with(vec![file.clone()]).open()?).limit(1).count()? > 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A wrong delimiter or a mistyped value makes every record fail, just as a right one makes some.
fn refuse_keeping_nothing(files: &Files, findings: &[Finding<'_>]) -> Result<()> {
    let removed: u64 = findings.iter().map(|finding| finding.removed).sum();
    if files.plan.options.query.filters.invert
        || removed == 0
        || findings.iter().any(|finding| finding.kept > 0)
    {
        return Ok(());
    }
    Err(Error::value(format!(
        "the filter keeps none of {}, so nothing was changed",
        counted(removed, "record")
    ))
    .suggest("if that is meant, say which records to remove and add {invert}"))
}

/// Once the file is replaced, nothing leads from it to its other names.
fn refuse_other_links(findings: &[Finding<'_>]) -> Result<()> {
    for Finding { file, .. } in
        findings.iter().filter(|found| found.removed > 0 && found.file.entry.hard_links() > 1)
    {
        let named = findings.iter().filter(|other| other.file.entry.is_same_file(&file.entry)).count();
        if (named as u64) < file.entry.hard_links() {
            return Err(Error::value("it has another hard link, under which the removed records would stay")
                .hint("name each link too, or remove it; `find FOLDER -samefile FILE` shows them")
                .in_file(file));
        }
    }
    Ok(())
}
