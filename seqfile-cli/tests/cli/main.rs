//! `seqtool` as a user runs it, in a shell.
#![cfg(unix)]

mod advice;
mod archives;
mod catching_up;
mod damage;
mod diff;
mod exposure;
mod faults;
mod filters;
mod help;
mod hive;
mod in_place;
mod info;
mod inputs;
mod keyed;
mod lake;
mod losses;
mod manual;
mod migration;
mod mistakes;
mod orc;
mod outputs;
mod own_columns;
mod payloads;
mod pipes;
mod questions;
mod resuming;
mod screen;
mod shell;
mod silence;
mod summaries;
mod tables;
mod text;
mod threads;
mod typed;
