//! The way of each request to a store. It limits the time without progress, and never the total.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use reqwest::StatusCode;
use reqwest::header::HeaderValue;

use super::failure::Verdict;
use super::nameless;
use super::sender::Sender;

/// No request may go this many first-answer timeouts without a byte in either direction.
pub(super) const STALL: u32 = 6;
/// Requests are tried again until none has succeeded for this many.
const OUTAGE: u32 = 18;

/// How a store has been answering, over all requests to it.
#[derive(Debug)]
pub(super) struct Health {
    pub timeout: Duration,
    has_answered: AtomicBool,
    failing_since: Mutex<Option<Instant>>,
}

impl Health {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, has_answered: false.into(), failing_since: None.into() }
    }

    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Relaxed)
    }

    fn failing_since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.failing_since.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a failure, and says whether to try again. Patience is for a job under way, not for a wrong address.
    fn bears_failure(&self, now: Instant) -> bool {
        let limit = if self.has_answered() { self.timeout.saturating_mul(OUTAGE) } else { self.timeout / 4 };
        now.duration_since(*self.failing_since().get_or_insert(now)) <= limit
    }
}

tokio::task_local! {
    /// The ETag that the object must have for this task's request to count. The library has no such option for an upload of parts.
    pub(super) static IF_MATCH: Option<HeaderValue>;
}

#[derive(Debug, Clone)]
pub(super) struct Connector {
    health: Arc<Health>,
    last: Arc<Mutex<Option<HttpClient>>>,
}

impl Connector {
    pub fn new(health: Arc<Health>) -> Self {
        Self { health, last: Arc::default() }
    }

    /// The client that it made last. A store asks for its own after those that fetch keys.
    pub fn last(&self) -> MutexGuard<'_, Option<HttpClient>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let health = self.health.clone();
        let usual = ReqwestConnector::default().connect(options)?;
        let transport = Transport { sender: Sender::new(options, health.timeout), health, usual };
        Ok(self.last().insert(HttpClient::new(transport)).clone())
    }
}

#[derive(Debug)]
struct Transport {
    health: Arc<Health>,
    usual: HttpClient,
    sender: Sender,
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if let Ok(Some(e_tag)) = IF_MATCH.try_get()
            && request.uri().query().is_some_and(|query| query.contains("uploadId="))
        {
            request.headers_mut().insert("if-match", e_tag);
        }
        let is_listing = nameless::is_listing_of_folder(&request);
        let is_head = request.method() == "HEAD";
        let signature = request.headers().get("authorization").cloned();
        let mut outcome = match Sender::suits(&request) {
            true => self.sender.send(request).await,
            false => self.usual.execute(request).await,
        };

        if let Ok(response) = &mut outcome {
            if is_head {
                // The library hands on the extensions, but only some of the headers.
                let headers = response.headers().clone();
                response.extensions_mut().insert(headers);
            }
            self.health.has_answered.store(true, Relaxed);
            if let Some(region) =
                other_region(response, signature.as_ref().and_then(|value| value.to_str().ok()))
            {
                return Err(last(Verdict::WrongRegion(region.into())));
            }
            if !may_pass(response.status()) {
                *self.health.failing_since() = None;
                return if is_listing { nameless::with_stand_ins(outcome?).await } else { outcome };
            }
        }
        match outcome {
            outcome if self.health.bears_failure(Instant::now()) => outcome,
            Ok(response) => Err(last(Verdict::Unavailable(response.status()))),
            Err(failure) => Err(last(failure)),
        }
    }
}

/// An error after which the library does not try again.
fn last(cause: impl std::error::Error + Send + Sync + 'static) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, cause)
}

fn may_pass(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
}

/// The bucket's region, if S3 turned the request down for being meant for another.
fn other_region<'a>(response: &'a HttpResponse, signature: Option<&str>) -> Option<&'a str> {
    let region = response.headers().get("x-amz-bucket-region")?.to_str().ok()?;
    let is_signed_for_other = signature.is_some_and(|signature| !signature.contains(&format!("/{region}/")));
    let status = response.status();
    (status == StatusCode::MOVED_PERMANENTLY || status == StatusCode::BAD_REQUEST && is_signed_for_other)
        .then_some(region)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unbroken_run_of_failures_ends_the_tries() {
        let health = Health::new(Duration::from_secs(10));
        let start = Instant::now();
        let bears = |seconds| health.bears_failure(start + Duration::from_secs(seconds));
        assert!(bears(0) && !bears(3));

        health.has_answered.store(true, Relaxed);
        assert!(bears(180) && !bears(181));
        *health.failing_since() = None;
        assert!(bears(5000) && bears(5180));
    }
}
