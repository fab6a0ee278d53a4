//! Calls that outlive a lost connection.

use std::thread;
use std::time::Duration;

use seqfile_classes::thrift::Item;
use seqfile_core::Result;

use super::Gateway;
use super::connection::Connection;
use super::failure::Failure;

/// A gateway closes a socket after a minute of silence, so one that is older than this is not trusted.
const MAX_IDLE_TIME: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(500);

/// A connection that is made again when needed.
pub struct Client {
    gateway: Gateway,
    connection: Option<Connection>,
}

impl Client {
    pub fn new(gateway: &Gateway) -> Self {
        Self { gateway: gateway.clone(), connection: None }
    }

    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    /// Makes a call that is safe to repeat, and repeats it while it fails in ways that may pass.
    pub fn call(&mut self, method: &str, arguments: &Item) -> Result<Item> {
        self.persist(method, arguments)?.map_err(|failure| self.gateway.error(failure))
    }

    /// Like [`call`](Self::call), but gives `None` if the gateway is too old for it, or its user lacks the right.
    pub fn call_if_allowed(&mut self, method: &str, arguments: &Item) -> Result<Option<Item>> {
        match self.persist(method, arguments)? {
            Err(failure) if failure.is_barred() => Ok(None),
            outcome => outcome.map(Some).map_err(|failure| self.gateway.error(failure)),
        }
    }

    /// The first outcome that another try would not change.
    fn persist(&mut self, method: &str, arguments: &Item) -> Result<Result<Item, Failure>> {
        let mut tries = 1;
        loop {
            let failure = match self.call_once(method, arguments) {
                Err(failure) if failure.is_transient() && !failure.is_barred() => failure,
                outcome => return Ok(outcome),
            };
            if tries > self.gateway.retries {
                return Err(self
                    .gateway
                    .error(failure)
                    .hint(format_args!("gave up on {method} at try {tries}")));
            }
            log::warn!("{}: {failure}; trying again", self.gateway);
            thread::sleep(FIRST_PAUSE * (1 << (tries - 1).min(5)));
            tries += 1;
        }
    }

    /// Sends a call at most once.
    pub fn call_once(&mut self, method: &str, arguments: &Item) -> Result<Item, Failure> {
        let mut connection = match self.connection.take() {
            Some(connection) if connection.idle_time() < MAX_IDLE_TIME => connection,
            _ => self.gateway.connect()?,
        };
        let result = connection.call(method, arguments)?;
        self.connection = Some(connection);
        Ok(result)
    }
}
