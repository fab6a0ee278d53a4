//! The secrets for a catalog. They come from the environment, and go nowhere but into requests.

use std::cell::RefCell;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use seqfile_connectors::remote::http::{self, Request};
use seqfile_core::{Error, ErrorKind, Result};

use crate::json;

const TOKEN: &str = "SEQTOOL_CATALOG_TOKEN";
const CREDENTIAL: &str = "SEQTOOL_CATALOG_CREDENTIAL";
const OAUTH_URL: &str = "SEQTOOL_CATALOG_OAUTH_URL";
const SCOPE: &str = "SEQTOOL_CATALOG_SCOPE";

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// `text` as one name in a URL's path, or as one value of a form.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub struct Login {
    token: RefCell<Option<String>>,
    client: Option<Client>,
}

/// OAuth's client credentials.
struct Client {
    id: String,
    secret: String,
    url: String,
    scope: String,
}

impl Login {
    /// `usual_url` is where the catalog itself gives out tokens.
    pub fn from_environment(usual_url: String) -> Result<Self> {
        let variable = |name| {
            std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let token = variable(TOKEN);
        let Some(credential) = variable(CREDENTIAL) else {
            return Ok(Self { token: token.into(), client: None });
        };
        if token.is_some() {
            return Err(Error::usage(format!("set either {TOKEN} or {CREDENTIAL}")));
        }
        let (id, secret) = credential
            .split_once(':')
            .ok_or_else(|| Error::usage(format!("{CREDENTIAL} must be ID:SECRET")))?;
        let url = variable(OAUTH_URL).unwrap_or(usual_url);
        let scope = variable(SCOPE).unwrap_or_else(|| "catalog".into());
        Ok(Self {
            token: None.into(),
            client: Some(Client { id: id.into(), secret: secret.into(), url, scope }),
        })
    }

    pub fn token(&self) -> Result<Option<String>> {
        if self.token.borrow().is_none() {
            self.renew()?;
        }
        Ok(self.token.borrow().clone())
    }

    /// Gets a new token, and says whether that is possible.
    pub fn renew(&self) -> Result<bool> {
        let Some(client) = &self.client else { return Ok(false) };
        let [id, secret, scope] = [&client.id, &client.secret, &client.scope].map(|text| escaped(text));
        let form =
            format!("grant_type=client_credentials&client_id={id}&client_secret={secret}&scope={scope}");
        let request = Request {
            url: &client.url,
            token: None,
            body: Some(("application/x-www-form-urlencoded", form)),
        };
        let response = http::send(request).map_err(|error| error.context("asking for a token"))?;

        // The answer may quote the request, so only its status is shown.
        let answer = json::parse(&response.body).unwrap_or_default();
        let Some(token) = answer["access_token"].as_str().filter(|_| response.status == 200) else {
            let error = Error::new(
                ErrorKind::Io,
                format!("the server gave no token, and answered {}", response.status),
            );
            return Err(error.hint(format_args!("check {CREDENTIAL}, {OAUTH_URL} and {SCOPE}")));
        };
        self.token.replace(Some(token.into()));
        Ok(true)
    }

    /// Whether a server's `message` holds one of the secrets, or the start or the end of one.
    pub fn is_quoted_in(&self, message: &str) -> bool {
        const TELLING: usize = 8;
        let token = self.token.borrow();
        let mut secrets = token.iter().chain(self.client.iter().map(|client| &client.secret));
        secrets.any(|secret| {
            let start = &secret[..secret.ceil_char_boundary(TELLING)];
            let end = &secret[secret.floor_char_boundary(secret.len().saturating_sub(TELLING))..];
            message.contains(start) || message.contains(end)
        })
    }

    pub fn refusal(status: u16) -> Error {
        Error::new(ErrorKind::Io, format!("the catalog denied access ({status})"))
            .hint(format_args!("check {TOKEN} or {CREDENTIAL}, and what it may do"))
    }
}
