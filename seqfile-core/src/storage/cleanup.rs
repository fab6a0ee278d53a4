//! Undoing unfinished output, both on an error and on a signal, which skips destructors.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use crate::{PerProcess, Result};

type Actions = BTreeMap<u64, Box<dyn FnOnce() + Send>>;

fn actions() -> MutexGuard<'static, Actions> {
    static ACTIONS: PerProcess<Mutex<Actions>> = PerProcess::empty();
    ACTIONS.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
}

fn gate() -> &'static RwLock<()> {
    static GATE: PerProcess<RwLock<()>> = PerProcess::empty();
    GATE.get_or_init(RwLock::default)
}

/// Runs `steps` with no [`abort_all`] during them or before them. Other threads may run theirs at the same time.
pub(super) fn without_abort<T>(steps: impl FnOnce() -> T) -> T {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });

    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            DEPTH.set(DEPTH.get() - 1);
        }
    }

    // A thread that passed the gate twice could wait for `abort_all`, which waits for it.
    let _gate = (DEPTH.replace(DEPTH.get() + 1) == 0).then(|| gate().read());
    let _leave = Leave;
    steps()
}

/// An action that undoes unfinished output. It runs when this is dropped, or at [`abort_all`].
pub struct Cleanup(u64);

impl Cleanup {
    /// Runs `start`, and keeps the action that it gives. [`abort_all`] cannot come between the two.
    ///
    /// The action may not make, finish or drop another `Cleanup`.
    pub fn after<T, F: FnOnce() + Send + 'static>(
        start: impl FnOnce() -> Result<(T, F)>,
    ) -> Result<(T, Self)> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        without_abort(|| {
            let (started, undo) = start()?;
            let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
            actions().insert(id, Box::new(undo));
            Ok((started, Self(id)))
        })
    }

    /// Runs a step that changes the output, with no [`abort_all`] during it or before it.
    pub fn guard<T>(&self, step: impl FnOnce() -> T) -> T {
        without_abort(step)
    }

    /// Like [`guard`](Self::guard) for the last step: if that succeeds, the action never runs.
    pub fn finish(&self, publish: impl FnOnce() -> Result<()>) -> Result<()> {
        without_abort(|| {
            publish()?;
            let unneeded = actions().remove(&self.0);
            drop(unneeded);
            Ok(())
        })
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        without_abort(|| {
            let undo = actions().remove(&self.0);
            if let Some(undo) = undo {
                undo();
            }
        });
    }
}

/// Undoes all unfinished output of the process and exits with `status`. Call it on Ctrl-C, from any thread.
pub fn abort_all(status: i32) -> ! {
    // The locks are held to the end, so no other thread publishes anything meanwhile.
    let _gate = gate().write();
    let mut actions = actions();
    std::mem::take(&mut *actions).into_values().for_each(|undo| undo());
    std::process::exit(status)
}

crate::debug_by_name!(Cleanup);
