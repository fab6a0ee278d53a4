//! Arrow batches as DuckDB's chunks. DuckDB converts them itself, so its types are those that it gives Parquet's.

use std::sync::OnceLock;

use arrow_array::ffi::FFI_ArrowArray;
use arrow_array::{Array, RecordBatch, StructArray};
use arrow_schema::Schema;
use arrow_schema::ffi::FFI_ArrowSchema;
use libduckdb_sys as ffi;
use seqfile_toolkit::{Error, Result};

use crate::handle::{Handle, check, check_error};

pub type Chunk = Handle<ffi::_duckdb_data_chunk>;
type Connection = Handle<ffi::_duckdb_connection>;

/// Converts batches of one schema.
pub struct Importer(Handle<ffi::_duckdb_arrow_converted_schema>);

impl Importer {
    pub fn new(schema: &Schema) -> Result<Self> {
        let mut schema = FFI_ArrowSchema::try_from(schema).map_err(Error::unsupported)?;
        let mut converted = Handle::empty(ffi::duckdb_destroy_arrow_converted_schema);
        // SAFETY: both libraries lay an ArrowSchema out as the C data interface says. DuckDB only reads it.
        unsafe {
            check_error(ffi::duckdb_schema_from_arrow(
                connection()?.raw,
                (&raw mut schema).cast(),
                &mut converted.raw,
            ))?;
        }
        Ok(Self(converted))
    }

    /// `batch` must be of the schema.
    pub unsafe fn import(&self, batch: RecordBatch) -> Result<Chunk> {
        let mut array = FFI_ArrowArray::new(&StructArray::from(batch).into_data());
        let mut chunk = Handle::empty(ffi::duckdb_destroy_data_chunk);
        // SAFETY: DuckDB moves the array out, and releases it when no vector refers to it any more.
        unsafe {
            let array = (&raw mut array).cast();
            check_error(ffi::duckdb_data_chunk_from_arrow(
                connection()?.raw,
                array,
                self.0.raw,
                &mut chunk.raw,
            ))?;
        }
        Ok(chunk)
    }
}

/// Converting needs a connection. One to the user's database would keep it open for ever, so it is to an empty one.
fn connection() -> Result<&'static Connection> {
    static CONNECTION: OnceLock<Connection> = OnceLock::new();
    if let Some(connection) = CONNECTION.get() {
        return Ok(connection);
    }

    let mut config = Handle::empty(ffi::duckdb_destroy_config);
    let mut database = Handle::empty(ffi::duckdb_close);
    // SAFETY: each object is made before it is used, and a connection keeps its database alive.
    let connection = unsafe {
        check(ffi::duckdb_create_config(&mut config.raw), "make its settings")?;
        check(ffi::duckdb_set_config(config.raw, c"threads".as_ptr(), c"1".as_ptr()), "set its threads")?;
        let opened =
            ffi::duckdb_open_ext(std::ptr::null(), &mut database.raw, config.raw, std::ptr::null_mut());
        check(opened, "open an empty database")?;
        Handle::connect(database.raw)?
    };
    Ok(CONNECTION.get_or_init(|| connection))
}
