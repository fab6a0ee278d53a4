//! One table in a REST catalog.

use percent_encoding::percent_decode_str;
use seqfile_connectors::remote::http::{self, Request, Response};
use seqfile_core::{Error, ErrorKind, Result};

use super::login::{Login, escaped};
use crate::folder::conflict;
use crate::json::{self, Json, json};

const OK: u16 = 200;
const NOT_FOUND: u16 = 404;
const CONFLICT: u16 = 409;
/// What a catalog answers to a token that is wrong or has run out.
const NOT_LOGGED_IN: [u16; 2] = [401, 419];

/// The place of one table in an Iceberg REST catalog.
pub struct Catalog {
    /// The URL that the user gave, without its query.
    name: String,
    /// What the paths of all requests start with.
    base: String,
    namespace: String,
    table: String,
    login: Login,
}

impl Catalog {
    /// Logs in to the catalog at `url`, which may end in `?warehouse=NAME`, with the secrets in the environment.
    pub fn connect(url: &str, namespace: &str, table: &str) -> Result<Self> {
        let (name, warehouse) = parse_url(url)?;
        let mut catalog = Self {
            name: name.into(),
            base: format!("{name}/v1"),
            namespace: namespace.into(),
            table: table.into(),
            login: Login::from_environment(format!("{name}/v1/oauth/tokens"))?,
        };
        let query =
            warehouse.map(|warehouse| format!("?warehouse={}", escaped(&warehouse))).unwrap_or_default();
        let config = catalog.answer(catalog.send(&format!("config{query}"), None)?)?;
        if let Some(prefix) = config["overrides"]["prefix"].as_str().or(config["defaults"]["prefix"].as_str())
        {
            catalog.base = format!("{}/{prefix}", catalog.base).trim_end_matches('/').into();
        }
        Ok(catalog)
    }

    fn namespace_path(&self) -> String {
        format!("namespaces/{}", escaped(&self.namespace))
    }

    fn table_path(&self) -> String {
        format!("{}/tables/{}", self.namespace_path(), escaped(&self.table))
    }

    /// The table's metadata, if the catalog has the table.
    pub(super) fn load(&self) -> Result<Option<Json>> {
        let response = self.send(&self.table_path(), None)?;
        if response.status == NOT_FOUND { Ok(None) } else { self.metadata(response).map(Some) }
    }

    /// Makes the table known, and its namespace if need be.
    pub(super) fn register(&self, metadata_url: &str) -> Result<()> {
        if self.send(&self.namespace_path(), None)?.status == NOT_FOUND {
            let response =
                self.send("namespaces", Some(&json!({"namespace": [self.namespace], "properties": {}})))?;
            if response.status != CONFLICT {
                self.answer(response)?;
            }
        }
        let request = json!({"name": self.table, "metadata-location": metadata_url});
        let response = self.send(&format!("{}/register", self.namespace_path()), Some(&request))?;
        self.answer(response)
            .map(drop)
            .map_err(|error| error.context("the table is written, but not registered"))
    }

    /// Has the catalog change the table, and gives its new metadata.
    pub(super) fn commit(&self, request: &Json) -> Result<Json> {
        let response = self.send(&self.table_path(), Some(request))?;
        if response.status == CONFLICT { Err(conflict()) } else { self.metadata(response) }
    }

    fn send(&self, path: &str, body: Option<&Json>) -> Result<Response> {
        let url = format!("{}/{path}", self.base);
        let send = || {
            let body = body.map(|body| ("application/json", body.to_string()));
            http::send(Request { url: &url, token: self.login.token()?.as_deref(), body })
        };
        let response = send().and_then(|response| {
            if NOT_LOGGED_IN.contains(&response.status) && self.login.renew()? {
                send()
            } else {
                Ok(response)
            }
        });
        response.map_err(|error| error.in_file(&self.name))
    }

    /// The rest of the answer may hold keys for the store, and is dropped.
    fn metadata(&self, response: Response) -> Result<Json> {
        let metadata =
            self.answer(response)?.get("metadata").filter(|metadata| metadata.is_object()).cloned();
        metadata.ok_or_else(|| json::lacks("metadata").in_file(&self.name))
    }

    fn answer(&self, Response { status, body }: Response) -> Result<Json> {
        let error = match (status, json::parse(&body)) {
            (OK, Ok(answer)) => return Ok(answer),
            (401 | 403 | 419, _) => Login::refusal(status),
            (_, Ok(ref answer)) if let Some(message) = answer["error"]["message"].as_str() => {
                let message = if self.login.is_quoted_in(message) {
                    "a message that quotes the login"
                } else {
                    message
                };
                Error::new(ErrorKind::Io, format!("the catalog answered {status}: {message:.500}"))
            }
            _ => Error::new(
                ErrorKind::Io,
                format!("the server answered {status}, and not as an Iceberg REST catalog does"),
            )
            .hint("give the URL that comes before /v1"),
        };
        Err(error.in_file(&self.name))
    }
}

/// The URL without its query, and the warehouse that the query names. No message quotes it, as it may hold a secret.
fn parse_url(url: &str) -> Result<(&str, Option<String>)> {
    let (name, query) = url.split_once('?').map_or((url, None), |(name, query)| (name, Some(query)));
    if !name.starts_with("http://") && !name.starts_with("https://") {
        return Err(Error::usage("the URL of a catalog starts with https:// or http://"));
    }
    let warehouse =
        query.and_then(|query| query.strip_prefix("warehouse=")).filter(|value| !value.contains('&'));
    if name.contains(['@', '#']) || query.is_some() && warehouse.is_none() {
        let error = Error::usage("the URL of a catalog can have no login, and no query but ?warehouse=NAME");
        return Err(error.hint("secrets belong in SEQTOOL_CATALOG_TOKEN or SEQTOOL_CATALOG_CREDENTIAL"));
    }
    Ok((
        name.trim_end_matches('/'),
        warehouse.map(|value| percent_decode_str(value).decode_utf8_lossy().into()),
    ))
}

seqfile_core::debug_by_name!(Catalog);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_with_a_secret_is_refused_without_being_quoted() {
        for url in [
            "https://me:hunter2@host/api",
            "https://host?token=hunter2",
            "https://host?warehouse=a&key=hunter2",
            "hunter2",
        ] {
            assert!(!parse_url(url).unwrap_err().to_string().contains("hunter2"));
        }
        assert_eq!(
            parse_url("https://host/api/?warehouse=a%20b").unwrap(),
            ("https://host/api", Some("a b".into()))
        );
    }
}
