//! Requests with a large body. The library's client starts its wait for the answer before it sends the body, so on
//! a slow line it gives up on an upload that is going well.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{self, Either};
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use object_store::client::{HttpError, HttpErrorKind, HttpRequest, HttpResponse};
use object_store::{ClientConfigKey, ClientOptions};
use reqwest::{Body, Certificate, Client, NoProxy, Proxy};
use tokio::sync::{Notify, OnceCell};

use super::transport::STALL;

/// Each piece that the connection takes counts as progress.
const PIECE_SIZE: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Sender {
    options: ClientOptions,
    timeout: Duration,
    /// Loading the system's certificates takes a while, and most runs only read.
    client: OnceCell<Client>,
}

impl Sender {
    pub fn new(options: &ClientOptions, timeout: Duration) -> Self {
        Self { options: options.clone(), timeout, client: OnceCell::new() }
    }

    pub fn suits(request: &HttpRequest) -> bool {
        request.method() == "PUT" && request.body().content_length() > PIECE_SIZE
    }

    pub async fn send(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let client = self.client.get_or_try_init(async || self.client()).await;
        let client = client.map_err(|failure| HttpError::new(HttpErrorKind::Unknown, failure))?;
        let (head, body) = request.into_parts();
        let length = body.content_length();

        let progress = Arc::new(Notify::new());
        let taken = progress.clone();
        let pieces = body.into_data_stream().flat_map(|bytes| {
            let bytes = bytes.unwrap_or_default();
            let starts = (0..bytes.len()).step_by(PIECE_SIZE);
            stream::iter(starts.map(move |start| bytes.slice(start..bytes.len().min(start + PIECE_SIZE))))
        });
        let body = Body::wrap_stream(pieces.inspect(move |_| taken.notify_one()).map(io::Result::Ok));

        let exchange = async {
            let request =
                client.put(head.uri.to_string()).header("content-length", length).headers(head.headers);
            let answer = request.body(body).send().await?;
            let status = answer.status();
            let headers = answer.headers().clone();
            let mut response = HttpResponse::new(answer.bytes().await?.into());
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            Ok::<_, reqwest::Error>(response)
        };
        let limit = self.timeout.saturating_mul(STALL);
        let stall = async { while tokio::time::timeout(limit, progress.notified()).await.is_ok() {} };

        match future::select(Box::pin(exchange), Box::pin(stall)).await {
            Either::Left((outcome, _)) => {
                outcome.map_err(|failure| HttpError::new(HttpErrorKind::Interrupted, failure.without_url()))
            }
            Either::Right(_) => {
                let cause =
                    io::Error::new(io::ErrorKind::TimedOut, format!("an upload stood still for {limit:?}"));
                Err(HttpError::new(HttpErrorKind::Timeout, cause))
            }
        }
    }

    /// A client that goes the same way as the library's, and trusts the same servers.
    fn client(&self) -> reqwest::Result<Client> {
        let setting = |key| self.options.get_config_value(&key);
        let is_on = |key| {
            setting(key).is_some_and(|word| ["1", "true", "on", "yes", "y"].contains(&&*word.to_lowercase()))
        };

        let mut builder = Client::builder()
            .user_agent(setting(ClientConfigKey::UserAgent).unwrap_or_else(|| "seqtool".into()))
            .http1_only()
            .https_only(!is_on(ClientConfigKey::AllowHttp))
            .danger_accept_invalid_certs(is_on(ClientConfigKey::AllowInvalidCertificates))
            .connect_timeout(self.timeout);
        if let Some(url) = setting(ClientConfigKey::ProxyUrl) {
            let excluded =
                setting(ClientConfigKey::ProxyExcludes).and_then(|hosts| NoProxy::from_string(&hosts));
            builder = builder.proxy(Proxy::all(url)?.no_proxy(excluded));
            if let Some(pem) = setting(ClientConfigKey::ProxyCaCertificate) {
                builder = builder.tls_certs_merge([Certificate::from_pem(pem.as_bytes())?]);
            }
        }
        builder.build()
    }
}
