//! Building the client for a bucket.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::multipart::MultipartStore;
use object_store::{BackoffConfig, ClientOptions, ObjectStore, RetryConfig};
use seqfile_core::Result;

use super::Bucket;
use super::failure::explain;
use super::settings::{AMAZON, AZURE, GOOGLE, Settings};
use crate::remote::Remote;
use crate::remote::address::{Root, Service};

/// No request is limited as a whole, but none may go this many first-answer timeouts without a byte in return.
/// The answer to a part of an upload comes only when all of it is sent.
const PATIENCE: u32 = 6;

impl Bucket {
    pub(in crate::remote) fn connect(root: Root, options: &Remote) -> Result<Self> {
        crate::tls::provider();
        let url = root.to_string();
        let client = ClientOptions::new()
            .with_connect_timeout(options.timeout)
            .with_read_timeout(options.timeout.saturating_mul(PATIENCE))
            .with_timeout_disabled();
        let backoff = BackoffConfig { max_backoff: Duration::from_secs(1), base: 3.0, ..Default::default() };
        let retry = RetryConfig { backoff, max_retries: 8, retry_timeout: options.timeout };

        // The three builders have the same methods, but no trait in common.
        macro_rules! build {
            ($builder:ty, $vendor:expr, $url:expr) => {{
                let mut builder =
                    <$builder>::new().with_url($url).with_client_options(client).with_retry(retry);
                for (name, value) in $vendor.resolve(options, environment())? {
                    if let Ok(key) = name.to_lowercase().parse() {
                        builder = builder.with_config(key, value);
                    }
                }
                let store = Arc::new(builder.build().map_err(explain)?);
                (store.clone() as Arc<dyn ObjectStore>, Some(store as Arc<dyn MultipartStore>))
            }};
        }

        let (objects, uploads) = match root.service {
            Service::S3 => build!(AmazonS3Builder, AMAZON, format!("s3://{}", root.authority)),
            Service::Google => build!(GoogleCloudStorageBuilder, GOOGLE, url),
            Service::Azure => build!(MicrosoftAzureBuilder, AZURE, url),
            _ => {
                let client = client.with_allow_http(root.scheme.eq_ignore_ascii_case("http"));
                let builder = HttpBuilder::new().with_url(url).with_client_options(client).with_retry(retry);
                (Arc::new(builder.build().map_err(explain)?) as _, None)
            }
        };
        Ok(Self { root, objects, uploads, timeout: options.timeout, has_answered: Arc::default() })
    }
}

fn environment() -> Settings {
    env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}
