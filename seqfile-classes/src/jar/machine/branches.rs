//! Branches: each way is followed to where they meet, and their states are joined.

use std::collections::{BTreeMap, BTreeSet};

use seqfile_core::Result;

use super::{Frame, Machine, Outcome, Path};
use crate::jar::bytecode::{Op, Operands};
use crate::jar::class_file::Name;
use crate::jar::heap::{Heap, Slot};
use crate::jar::ranges::{Ranges, Relation};
use crate::jar::state::State;
use crate::jar::trace::{self, Arm, Step, Test};
use crate::jar::value::{Atom, Site, Value};

/// Where each set of values leads.
type Targets<T> = Vec<(Ranges, T)>;

/// One way on from a branch, once it has been followed.
struct Way {
    /// The values of the deciding read that lead here.
    values: Ranges,
    steps: Vec<Step>,
    /// `None` if it throws, or jumps back in a loop.
    end: Option<State>,
}

impl Machine<'_> {
    pub(super) fn branch(&mut self, frame: &mut Frame, path: &mut Path, at: usize, join: usize) -> Outcome {
        let (test, subject, targets) = self.question(&mut path.state, &frame.method.code[at], at)?;
        if let Some(round) = frame.rounds.last_mut() {
            round.deciders.merge(&subject.decision(&self.here("a condition")));
        }
        let follow = |machine: &mut Self, path: &mut Path, target| machine.walk(frame, path, target, join);
        self.decide(path, test, &subject, targets, follow)
    }

    /// The number by which a branch goes, and the target for each set of its values.
    fn question(&self, state: &mut State, op: &Op, at: usize) -> Result<(Test, Value, Targets<usize>)> {
        let (test, target) = match *op {
            Op::If(relation, Operands::With(ref atom), target) => {
                (Test(state.pop(1)?, relation, atom.clone().into()), target)
            }
            Op::If(relation, Operands::Two(width), target) => {
                let right = state.pop(width)?;
                let left = state.pop(width)?;
                (Test(left, relation, right), target)
            }
            Op::Switch(ref cases, default) => {
                let top = state.pop(1)?;
                let test = Test(top.clone(), Relation::Equal, Value::default());
                return Ok((test, top, switch_targets(cases, default)));
            }
            _ => return Err(self.refuse("its jumps are tangled")),
        };
        let verdict = self.compare(state, &test);
        Ok((test, verdict, vec![(Ranges::only(1), target), (Ranges::only(0), at + 1)]))
    }

    /// Goes on only where `condition` is true.
    pub(super) fn require(&mut self, path: &mut Path, condition: &Value) -> Outcome {
        let test = Test(condition.clone(), Relation::Unequal, Atom::Int(0).into());
        self.decide(path, test, condition, vec![(Relation::Unequal.to(0), ())], |_, _, ()| Ok(Some(())))
    }

    /// Goes on only where the read at `site` has one of these values.
    pub(super) fn restrict(&mut self, path: &mut Path, site: Site, values: Ranges) -> Outcome {
        self.choose(path, site, vec![(values, ())], |_, _, ()| Ok(Some(())))
    }

    fn decide<T>(
        &mut self,
        path: &mut Path,
        test: Test,
        subject: &Value,
        targets: Targets<T>,
        mut follow: impl FnMut(&mut Self, &mut Path, T) -> Outcome,
    ) -> Outcome {
        if let Some(number) = subject.int() {
            let taken = targets.into_iter().find(|(values, _)| values.contains(number));
            return taken
                .map_or(Ok(None), |(_, target)| self.nested(|machine| follow(machine, path, target)));
        }
        let Some((site, _)) = self.select(&path.state, subject, &Ranges::all()) else {
            let ways = self.follow_all(path, None, targets, follow)?;
            return self.join_unsure(path, test, subject, ways);
        };
        let select = |values| self.select(&path.state, subject, &values).unwrap_or_default().1;
        let targets = targets.into_iter().map(|(values, target)| (select(values), target)).collect();
        self.choose(path, site, targets, follow)
    }

    /// Follows a way for each set of values of the read at `site`.
    pub(super) fn choose<T>(
        &mut self,
        path: &mut Path,
        site: Site,
        mut targets: Targets<T>,
        follow: impl FnMut(&mut Self, &mut Path, T) -> Outcome,
    ) -> Outcome {
        let possible = self.possible(&path.state, site);
        targets.iter_mut().for_each(|(values, _)| *values = values.and(&possible));
        targets.retain(|(values, _)| !values.is_empty());
        let mut ways = self.follow_all(path, Some(site), targets, follow)?;
        ways.retain(|way| way.end.is_some() || trace::goes_round(&way.steps));

        self.settle_null(site, &mut ways)?;
        let end = self.join(&ways, Some(site), &Atom::Read(site).into());
        let is_check = Ranges::union(ways.iter().map(|way| &way.values)) != possible;
        if let [way] = &mut ways[..] {
            let arm = Arm { values: way.values.clone(), steps: Vec::new(), leaves_null: false };
            path.steps.extend(is_check.then(|| Step::Case(site, vec![arm])));
            path.steps.append(&mut way.steps);
        } else if is_check || ways.iter().any(|way| !way.steps.is_empty()) {
            let arm = |way: &Way| Arm {
                values: way.values.clone(),
                steps: way.steps.clone(),
                leaves_null: way.end.iter().zip(&end).any(|(own, joined)| leaves_null(own, joined)),
            };
            path.steps.push(Step::Case(site, ways.iter().map(arm).collect()));
        }
        Ok(end.map(|end| path.state = end))
    }

    /// Where one way keeps the read and the other has null instead, the read is null if it is -1.
    fn settle_null(&mut self, site: Site, ways: &mut [Way]) -> Result<()> {
        let [first, second] = ways else { return Ok(()) };
        let (absent, present) = if second.values.contains(-1) { (second, first) } else { (first, second) };
        let (Some(without), Some(with)) = (&mut absent.end, &present.end) else { return Ok(()) };
        if !absent.steps.is_empty() || !trace::reads(&present.steps).is_empty() {
            return Ok(());
        }
        let is_replaced = |null: &Value, kept: &Value, heap: &Heap| {
            null.sole() == Some(&Atom::Null) && heap.contents(kept).has(&Atom::Read(site))
        };
        let mut found = [false; 2];
        let filled = State::join(&[without, with], &mut |values| {
            found[1] |= is_replaced(values[1], values[0], &without.heap);
            found[0] |= is_replaced(values[0], values[1], &with.heap);
            values[usize::from(values[0].has(&Atom::Null) && values[1].has(&Atom::Read(site)))].clone()
        });
        if found == [false; 2] {
            return Ok(());
        }
        let is_minus_one = absent.values.contains(-1) && absent.values.is_within(&Relation::Less.to(0));
        match self.wires.get_mut(&site).filter(|_| is_minus_one && !found[1]) {
            Some(wire) => wire.has_null = true,
            None => return Err(self.refuse("a number other than -1 stands for null")),
        }
        (*without, absent.values) = (filled, Ranges::only(-1));
        Ok(())
    }

    fn follow_all<T>(
        &mut self,
        path: &Path,
        site: Option<Site>,
        targets: Targets<T>,
        mut follow: impl FnMut(&mut Self, &mut Path, T) -> Outcome,
    ) -> Result<Vec<Way>> {
        let mut ways = Vec::new();
        for (values, target) in targets {
            let mut fork = self.fork(path);
            fork.state.numbers.extend(site.map(|site| (site, values.clone())));
            let outcome = self.nested(|machine| follow(machine, &mut fork, target))?;
            self.budget
                .spend(fork.state.size() + values.parts().len() + trace::flatten(&fork.steps).len())?;
            ways.push(Way { values, steps: fork.steps, end: outcome.map(|()| fork.state) });
        }
        self.newest = None;
        Ok(ways)
    }

    fn join_unsure(&mut self, path: &mut Path, test: Test, subject: &Value, mut ways: Vec<Way>) -> Outcome {
        ways.retain(|way| way.end.is_some() || trace::goes_round(&way.steps));
        let end = self.join(&ways, None, subject);
        if let [way] = &mut ways[..] {
            path.steps.append(&mut way.steps);
        } else if ways.iter().any(|way| trace::goes_round(&way.steps)) {
            path.steps.push(Step::Unsure(test, ways.into_iter().map(|way| way.steps).collect()));
        } else if ways.iter().any(|way| !trace::reads(&way.steps).is_empty()) {
            return Err(self.refuse(format_args!("a branch that reads depends on {}", subject.origin())));
        }
        Ok(end.map(|end| path.state = end))
    }

    fn join(&self, ways: &[Way], site: Option<Site>, subject: &Value) -> Option<State> {
        let (values, ends): (Vec<_>, Vec<_>) =
            ways.iter().filter_map(|way| Some((&way.values, way.end.as_ref()?))).unzip();
        let read_within: BTreeSet<_> = ways.iter().flat_map(|way| trace::reads(&way.steps)).collect();
        let place = self.here("a condition");

        let mut differ = |options: &[&Value]| {
            if let Some(table) = site.and_then(|site| table(site, &values, options)) {
                return table.into();
            }
            let mut joined = with_dropped_reads(options, &read_within, &place);
            if read_within.is_empty() {
                joined.merge(&subject.decision(&place));
            }
            joined
        };
        (!ends.is_empty()).then(|| State::join(&ends, &mut differ))
    }
}

fn switch_targets(cases: &[(i64, usize)], default: usize) -> Targets<usize> {
    let mut by_target = BTreeMap::<usize, Vec<Ranges>>::new();
    for &(value, target) in cases.iter().filter(|&&(_, target)| target != default) {
        by_target.entry(target).or_default().push(Ranges::only(value));
    }
    let others = Ranges::union(by_target.values().flatten()).not();
    by_target
        .iter()
        .map(|(&target, values)| (Ranges::union(values), target))
        .chain([(others, default)])
        .collect()
}

/// Which of `options` a value is for which values of the read at `site`, if each is definite.
fn table(site: Site, values: &[&Ranges], options: &[&Value]) -> Option<Atom> {
    let mut entries = Vec::new();
    for (&values, option) in values.iter().zip(options) {
        match option.sole()? {
            Atom::Table(by, inner) if *by == site => {
                entries.extend(inner.iter().map(|(inner, entry)| (inner.and(values), entry.clone())));
            }
            atom if atom.is_definite() => entries.push((values.clone(), atom.clone())),
            _ => return None,
        }
    }
    entries.retain(|(values, _)| !values.is_empty());
    Some(Atom::Table(site, entries.into()))
}

/// All the options. An earlier read that only some of them have is replaced at times, as in `if (x < 0) x = 0`.
fn with_dropped_reads(options: &[&Value], read_within: &BTreeSet<Site>, place: &Name) -> Value {
    let mut joined: Value = options.iter().copied().collect();
    for atom in joined.clone().atoms() {
        if let Atom::Read(site) = atom
            && !read_within.contains(site)
            && !options.iter().all(|option| option.has(atom))
        {
            joined.add(Atom::Computed(*site, place.clone()));
        }
    }
    joined
}

/// Whether `own` has null in a place where `joined` may have something else.
fn leaves_null(own: &State, joined: &State) -> bool {
    let is_lost =
        |own: &Value, joined: Option<&Value>| own.sole() == Some(&Atom::Null) && joined != Some(own);
    let mut objects = own.heap.0.iter().filter_map(|(id, object)| Some((object, joined.heap.object(*id)?)));
    own.stack.iter().enumerate().any(|(place, value)| is_lost(value, joined.stack.get(place)))
        || own.locals.iter().any(|(local, value)| is_lost(value, joined.locals.get(local)))
        || objects.any(|(own, joined)| {
            own.data().any(|(slot, value)| *slot != Slot::Items && is_lost(value, joined.slots.get(slot)))
        })
}
