//! The shape of a method's jumps: where branches meet again, and where loops are.

use std::collections::BTreeSet;

use seqfile_core::{Error, ErrorKind, Result};

use super::bytecode::Op;

/// The work that one class may still take, so that no jar can make it hang.
pub(super) struct Budget(usize);

impl Budget {
    pub fn new() -> Self {
        Self(3_000_000)
    }

    pub fn spend(&mut self, work: usize) -> Result<()> {
        let too_much = || Error::new(ErrorKind::Limit, "it has too many branches, loops or calls to follow");
        self.0 = self.0.checked_sub(work).ok_or_else(too_much)?;
        Ok(())
    }
}

/// Nodes are the indexes of instructions. The one after the last is the method's exit.
pub(super) struct Flow {
    predecessors: Vec<Vec<usize>>,
    /// The first node that every path to the exit passes. A node that can only throw has none.
    joins: Vec<Option<usize>>,
    /// For the header of a loop, the nodes that jump back to it.
    back_edges: Vec<Vec<usize>>,
}

impl Flow {
    pub fn new(code: &[Op], budget: &mut Budget) -> Result<Self> {
        let exit = code.len();
        let successors: Vec<_> = (0..=exit).map(|node| successors(code, node)).collect();
        let mut predecessors = vec![Vec::new(); exit + 1];
        for (node, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&target| predecessors[target].push(node));
        }
        let joins = post_dominators(&successors, &search(&predecessors, exit).postorder, budget)?;
        Ok(Self { predecessors, joins, back_edges: search(&successors, 0).back_edges })
    }

    pub fn join(&self, node: usize) -> Option<usize> {
        self.joins[node]
    }

    pub fn is_header(&self, node: usize) -> bool {
        !self.back_edges[node].is_empty()
    }

    pub fn loop_body(&self, header: usize) -> BTreeSet<usize> {
        let mut body = BTreeSet::from([header]);
        let mut pending = self.back_edges[header].clone();
        while let Some(node) = pending.pop() {
            if body.insert(node) {
                pending.extend(&self.predecessors[node]);
            }
        }
        body
    }
}

fn successors(code: &[Op], node: usize) -> Vec<usize> {
    match code.get(node) {
        None | Some(Op::Throw) => Vec::new(),
        Some(Op::Return(_) | Op::Subroutine) => vec![code.len()],
        Some(Op::Goto(target)) => vec![*target],
        Some(Op::If(_, _, target)) => vec![node + 1, *target],
        Some(Op::Switch(cases, default)) => {
            cases.iter().map(|&(_, target)| target).chain([*default]).collect()
        }
        Some(_) => vec![node + 1],
    }
}

struct Search {
    postorder: Vec<usize>,
    back_edges: Vec<Vec<usize>>,
}

/// Goes depth first.
fn search(edges: &[Vec<usize>], start: usize) -> Search {
    let mut found = Search { postorder: Vec::new(), back_edges: vec![Vec::new(); edges.len()] };
    let (mut is_seen, mut is_done) = (vec![false; edges.len()], vec![false; edges.len()]);
    let mut path = vec![(start, edges[start].iter())];
    is_seen[start] = true;
    while let Some((node, targets)) = path.last_mut() {
        match targets.next() {
            Some(&target) if !is_seen[target] => {
                is_seen[target] = true;
                path.push((target, edges[target].iter()));
            }
            Some(&target) if !is_done[target] => found.back_edges[target].push(*node),
            Some(_) => {}
            None => {
                is_done[*node] = true;
                found.postorder.push(*node);
                path.pop();
            }
        }
    }
    found
}

/// Cooper, Harvey and Kennedy's algorithm. `postorder` is that of the reversed graph, so it ends with the exit.
fn post_dominators(
    successors: &[Vec<usize>],
    postorder: &[usize],
    budget: &mut Budget,
) -> Result<Vec<Option<usize>>> {
    let exit = successors.len() - 1;
    let mut rank = vec![0; successors.len()];
    postorder.iter().enumerate().for_each(|(place, &node)| rank[node] = place);

    let mut joins = vec![None; successors.len()];
    joins[exit] = Some(exit);
    loop {
        let before = joins.clone();
        for &node in postorder.iter().rev().skip(1) {
            let mut join = None;
            for &target in successors[node].iter().filter(|&&target| joins[target].is_some()) {
                let mut a = target;
                let mut b = join.unwrap_or(target);
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = joins[*lower].unwrap_or(exit);
                    budget.spend(1)?;
                }
                join = Some(a);
            }
            joins[node] = join;
        }
        budget.spend(joins.len())?;
        if joins == before {
            return Ok(joins);
        }
    }
}
