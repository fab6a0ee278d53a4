//! `seqtool info` on a database: a line for each table.

use indicatif::HumanBytes;
use seqfile_toolkit::Result;
use seqfile_toolkit::database::{Database, TableName, TablePlan};
use seqfile_toolkit::wording::counted;
use serde_json::json;

use crate::terminal;

const VIEW: &str = "view";
const UNKNOWN: &str = "-";
/// Room for the longest name of a format, and for `--timezone`. What is longer only shifts its own line.
const FORMAT_WIDTH: usize = 7;
const NEEDS_WIDTH: usize = 10;

/// Prints each line as soon as it is known, since listing a large table takes a while.
pub fn print(database: &Database, as_json: bool) -> Result<()> {
    let names = database.tables().iter().chain(database.views());
    let longest_name = names.map(|name| name.to_string().chars().count()).max().unwrap_or(0);
    let page = Page { as_json, name_width: longest_name.max("table".len()) };
    if !as_json {
        page.print_cells(["table", "format", "partitions", "files", "bytes", "needs", "obstacle"])?;
    }

    let mut plans = Vec::new();
    for table in database.tables() {
        let plan = database.plan(table);
        let formats: Vec<_> = plan.formats.iter().map(ToString::to_string).collect();
        page.print_line(table, (!formats.is_empty()).then(|| formats.join(",")).as_deref(), &plan)?;
        plans.push(plan);
    }
    for view in database.views() {
        page.print_line(view, Some(VIEW), &TablePlan::default())?;
    }
    if as_json { Ok(()) } else { terminal::answer(total(&plans, database.views().len())) }
}

struct Page {
    as_json: bool,
    name_width: usize,
}

impl Page {
    fn print_line(&self, table: &TableName, format: Option<&str>, plan: &TablePlan) -> Result<()> {
        let needs: Vec<_> = plan.needs.iter().map(terminal::flag).collect();
        let obstacle = plan.obstacle.as_ref().map(ToString::to_string);
        if self.as_json {
            return terminal::answer(json!({
                "table": table.to_string(),
                "format": format,
                "partitions": plan.partitions,
                "files": plan.files,
                "bytes": plan.bytes,
                "needs": needs,
                "obstacle": obstacle,
            }));
        }
        self.print_cells([
            &table.to_string(),
            format.unwrap_or(UNKNOWN),
            &plan.partitions.to_string(),
            &plan.files.map_or(UNKNOWN.into(), |files| files.to_string()),
            &plan.bytes.map_or(UNKNOWN.into(), |bytes| HumanBytes(bytes).to_string()),
            &needs.join(" "),
            &obstacle.unwrap_or_default(),
        ])
    }

    fn print_cells(
        &self,
        [table, format, partitions, files, bytes, needs, obstacle]: [&str; 7],
    ) -> Result<()> {
        let width = self.name_width;
        let figures = format!("{partitions:>10}  {files:>7}  {bytes:>11}");
        let line =
            format!("{table:width$}  {format:FORMAT_WIDTH$}  {figures}  {needs:NEEDS_WIDTH$}  {obstacle}");
        terminal::answer(terminal::printable(&line.trim_end().replace('\n', " ")))
    }
}

fn total(plans: &[TablePlan], views: usize) -> String {
    let blocked = plans.iter().filter(|plan| plan.obstacle.is_some()).count();
    format!(
        "{}, {}, {}, {}; {blocked} with an obstacle",
        counted(plans.len() as u64, "table"),
        counted(views as u64, "view"),
        counted(plans.iter().filter_map(|plan| plan.files).sum(), "file"),
        HumanBytes(plans.iter().filter_map(|plan| plan.bytes).sum()),
    )
}
