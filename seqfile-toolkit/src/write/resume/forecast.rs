//! What a run would make of the notes in a folder.

use seqfile_core::Result;
use seqfile_core::storage::{Access, Location};

use super::earlier::{Earlier, notes_of};
use super::ledger::Ledger;
use super::note::Note;
use super::{Recipe, digest, recipe, unit_id, with_losses};
use crate::write::dry_run::Forecast;
use crate::write::layout::Job;

/// How the output at `root` stands to `job`. It refuses what the job would, and changes nothing.
pub fn forecast(root: &Location, job: &Job<'_>) -> Result<Forecast> {
    let recipe = Recipe::of(job)?;
    recipe::stamp(&Vec::from_iter(job.files.iter()))?;
    let mut forecast = Forecast::default();
    if root.stat()?.is_none() {
        return Ok(forecast);
    }
    let mut earlier = Earlier::survey(&Ledger::new(root.clone(), Access::default())?, job, &recipe)?;
    if !earlier.is_for_other(&recipe) {
        forecast.kept = earlier
            .take_kept(job)
            .iter()
            .flat_map(|notes| notes.values())
            .map(|note| note.folder().into())
            .collect();
    }

    let recipe_digest = digest(recipe.to_string());
    for (place, unit) in job.units.iter().enumerate() {
        let exact = recipe::fingerprint(&recipe_digest, &unit.inputs(job.files))?;
        let lossy = with_losses(&exact, &job.files.plan.options.tolerance());
        let is_kept = |note: &Note| {
            note.count.is_some()
                && [&exact, &lossy].contains(&&note.fingerprint)
                && earlier.contents.has_all(&note.files)
        };
        let name = notes_of(&earlier.done, &unit_id(&unit.name))
            .find(|(_, note)| is_kept(note))
            .map(|(name, _)| name.clone());
        if let Some(name) = name {
            earlier.done.remove(&name);
            forecast.up_to_date.insert(place);
        }
    }
    let outgoing = earlier.done.values().flat_map(|note| note.files.keys());
    forecast.outgoing = outgoing.filter_map(|file| file.parent()).map(Into::into).collect();
    Ok(forecast)
}
