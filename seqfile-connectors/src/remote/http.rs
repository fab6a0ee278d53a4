//! One request to a web service, such as a catalog of tables.

use seqfile_core::Result;

/// A `GET`, or a `POST` if it has a body. It has no `Debug`, as it may hold secrets.
#[allow(missing_debug_implementations)]
pub struct Request<'a> {
    /// Where it goes. No redirect is followed, since that could lead the secrets elsewhere.
    pub url: &'a str,
    /// The bearer token.
    pub token: Option<&'a str>,
    /// The content type and the content.
    pub body: Option<(&'static str, String)>,
}

/// What the server answered.
#[derive(Debug)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// The content.
    pub body: Vec<u8>,
}

/// Sends `request` once, and waits for the whole answer. No error quotes the request.
#[cfg(feature = "cloud")]
pub fn send(request: Request<'_>) -> Result<Response> {
    use std::error::Error as StdError;
    use std::time::Duration;

    use seqfile_core::limits::{DEFAULT_MAX_SIZE, too_large};
    use seqfile_core::{Error, ErrorKind};

    const TIMEOUT: Duration = Duration::from_secs(120);
    let failed = |failure: reqwest::Error| {
        let failure = failure.without_url();
        let causes = std::iter::successors(Some(&failure as &dyn StdError), |&cause| cause.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        Error::new(ErrorKind::Io, format!("the connection to the server failed: {cause}"))
            .hint("check the URL and the network")
    };

    crate::tls::provider();
    super::runtime::wait(async {
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(super::DEFAULT_TIMEOUT)
            .timeout(TIMEOUT)
            .build()
            .map_err(failed)?;
        let mut builder = match request.body {
            Some((content_type, content)) => {
                client.post(request.url).header("content-type", content_type).body(content)
            }
            None => client.get(request.url),
        };
        if let Some(token) = request.token {
            builder = builder.bearer_auth(token);
        }

        let mut response = builder.send().await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(piece) = response.chunk().await.map_err(failed)? {
            body.extend_from_slice(&piece);
            if body.len() > DEFAULT_MAX_SIZE {
                return Err(too_large("the answer", DEFAULT_MAX_SIZE));
            }
        }
        Ok(Response { status: response.status().as_u16(), body })
    })
}

/// Refuses, since this build has no client.
#[cfg(not(feature = "cloud"))]
pub fn send(_request: Request<'_>) -> Result<Response> {
    Err(crate::lacks_feature("cloud"))
}
