//! What becomes of each read: the field that keeps it, or a refusal if it is changed on its way there.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use seqfile_core::{Error, Result};

use super::class_file::Name;
use super::heap::{Object, Slot};
use super::trace::{self, Step, Trace};
use super::value::{Atom, Id, Site, Value};

/// The slots that lead from the object to the place where a read is kept.
pub(super) type Home = Vec<Slot>;

pub(super) type Homes = BTreeMap<Site, Home>;

pub(super) fn homes(trace: &Trace) -> Result<Homes> {
    let objects = routes(trace);
    let mut homes = Homes::new();
    for (_, route, object) in &objects {
        for (slot, site) in kept(object) {
            let home = homes.entry(site).or_default();
            // What escaped is noted in the root, under no field.
            if !home.iter().any(|slot| field_name(slot).is_some()) {
                *home = route.iter().chain([slot]).cloned().collect();
            }
        }
    }

    let steps = trace::flatten(&trace.steps);
    let counts: BTreeSet<_> =
        steps.iter().filter(|step| step.count().is_some()).filter_map(|step| step.reference()).collect();
    let tags: BTreeSet<_> =
        steps.iter().filter(|step| chooses_reads(step)).filter_map(|step| step.reference()).collect();
    for (_, route, object) in &objects {
        let kept: BTreeSet<_> = kept(object).map(|(_, site)| site).collect();
        for (slot, value) in object.data() {
            // Something worked out is harmless beside the value itself, as a cached hash is, or if it comes from the layout.
            let offence = value.atoms().find_map(|atom| {
                let site = atom.source().filter(|site| !counts.contains(site) && !kept.contains(site))?;
                let is_shown = homes.contains_key(&site) || tags.contains(&site);
                // An object that is kept or not by what it holds is filtered, except by a search for an equal key.
                let filters =
                    || !trace.hashed.contains(&site) && trace.heap.contents(value).has(&Atom::Read(site));
                match atom {
                    Atom::Computed(_, how) => Some(&**how),
                    Atom::Decided(_, how) if !is_shown || filters() => Some(how),
                    Atom::Table(..) if !is_shown => Some("a condition in readFields"),
                    _ => None,
                }
            });
            if let Some(how) = offence {
                let field = route.iter().chain([slot]).filter_map(field_name).next_back();
                let place = field.map_or_else(|| "the object".into(), |name| format!("the field {name}"));
                return Err(Error::unsupported(format!(
                    "a value is computed with {how} on its way into {place}"
                )));
            }
        }
    }
    Ok(homes)
}

/// For each read, the route to the object whose method made it.
pub(super) fn readers(trace: &Trace) -> Homes {
    let routes: Homes = routes(trace).into_iter().rev().map(|(id, route, _)| (id.site, route)).collect();
    trace.readers.iter().filter_map(|(&read, object)| Some((read, routes.get(object)?.clone()))).collect()
}

pub(super) fn field_name(slot: &Slot) -> Option<&Name> {
    if let Slot::Field(_, name) = slot { Some(name) } else { None }
}

/// Each object that the root holds, with the shortest route to it.
pub(super) fn routes(trace: &Trace) -> Vec<(Id, Home, &Object)> {
    let mut found = Vec::new();
    let mut seen = BTreeSet::from([trace.root]);
    let mut pending = VecDeque::from([(Home::new(), trace.root)]);
    while let Some((route, id)) = pending.pop_front() {
        let Some(object) = trace.heap.object(id) else { continue };
        for (slot, value) in object.data() {
            let onward =
                || route.iter().take(seqfile_core::limits::MAX_DEPTH).chain([slot]).cloned().collect();
            pending.extend(value.objects().filter(|&id| seen.insert(id)).map(|id| (onward(), id)));
        }
        found.push((id, route, object));
    }
    found
}

/// The reads that `object` holds in slots where nothing is computed.
fn kept(object: &Object) -> impl Iterator<Item = (&Slot, Site)> {
    let is_plain = |value: &Value| !value.atoms().any(|atom| matches!(atom, Atom::Computed(..)));
    object.data().filter(move |(_, value)| is_plain(value)).flat_map(|(slot, value)| {
        value
            .atoms()
            .filter_map(move |atom| if let Atom::Read(site) = atom { Some((slot, *site)) } else { None })
    })
}

fn chooses_reads(step: &Step) -> bool {
    matches!(step, Step::Case(_, arms) if arms.iter().any(|arm| !trace::reads(&arm.steps).is_empty()))
}
