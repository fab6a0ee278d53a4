//! The engine's errors as Python's exceptions.

use std::io;

use pyo3::prelude::*;
use seqfile_toolkit::{Error, ErrorKind};

/// Either side's error, so that `?` works on both. It becomes an exception on its way out.
pub enum Failure {
    Engine(Error),
    Python(PyErr),
}

pub type Outcome<T> = Result<T, Failure>;

impl Failure {
    /// Adds to an error of the engine's. One of Python's stays as it is.
    pub fn map_engine(self, change: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Engine(error) => Self::Engine(change(error)),
            python => python,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Engine(error) => {
                Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other))
            }
            Failure::Python(error) => error,
        }
    }
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let class = match (error.kind(), error.io_kind()) {
        (_, Some(io::ErrorKind::NotFound)) => "NotFoundError",
        (ErrorKind::Exists, _) => "ExistsError",
        (ErrorKind::Io, _) => "StorageError",
        (ErrorKind::Usage, _) => "UsageError",
        _ => "DataError",
    };

    let exception = py.import("seqtool._errors")?.call_method1(class, (error.to_string(),))?;
    exception.setattr("path", error.path())?;
    exception.setattr("offset", error.offset())?;
    exception.setattr("line", error.line())?;
    exception.setattr("record", error.record())?;
    Ok(PyErr::from_value(exception))
}
