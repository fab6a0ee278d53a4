//! The URL of a MySQL or PostgreSQL server. No message quotes what may be a password.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use percent_encoding::percent_decode_str;
use seqfile_core::{Error, Result};
use url::Url;

/// How much TLS is asked for, in libpq's terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tls {
    Disable,
    /// The default, under which a server that may be anyone must not learn the password.
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// libpq's variables, and the parameters for which they stand in.
const POSTGRES_VARIABLES: [(&str, &str); 8] = [
    ("PGHOST", "host"),
    ("PGPORT", "port"),
    ("PGUSER", "user"),
    ("PGDATABASE", "dbname"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLKEY", "sslkey"),
];

/// What sets parameters apart in other clients' URLs. What follows one may be a password.
const SEPARATORS: [char; 3] = [';', '&', '='];

#[derive(Clone)]
pub(super) struct Server {
    scheme: String,
    /// A name, an address, or the path of a Unix socket.
    pub host: String,
    pub port: u16,
    pub user: Option<String>,
    pub password: Option<String>,
    pub database: Option<String>,
    pub tls: Tls,
    pub root_certificates: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Server {
    pub fn mysql(url: &str) -> Result<Self> {
        Self::local(3306).with_url(url)?.settle_trust(None)
    }

    /// What the URL leaves out comes from where libpq looks for it.
    pub fn postgres(url: &str) -> Result<Self> {
        let mut server = Self::local(5432);
        if env::var("PGREQUIRESSL").is_ok_and(|value| value.starts_with('1')) {
            server.tls = Tls::Require;
        }
        for (variable, parameter) in POSTGRES_VARIABLES {
            if let Some(value) = env::var(variable).ok().filter(|value| !value.is_empty()) {
                server.set(parameter, value).map_err(|error| error.context(variable))?;
            }
        }
        let usual_root = env::home_dir().map(|home| home.join(".postgresql/root.crt"));
        server.with_url(url)?.settle_trust(usual_root.filter(|file| file.exists()))
    }

    fn local(port: u16) -> Self {
        Self {
            scheme: String::new(),
            host: "localhost".into(),
            port,
            user: None,
            password: None,
            database: None,
            tls: Tls::Prefer,
            root_certificates: None,
            certificate: None,
            key: None,
        }
    }

    fn with_url(mut self, text: &str) -> Result<Self> {
        let url = Url::parse(text).map_err(|_| malformed())?;
        if !url.has_authority() || url.fragment().is_some() || has_stray_password(text, &url) {
            return Err(malformed());
        }

        self.scheme = url.scheme().into();
        self.port = url.port().unwrap_or(self.port);
        let parts = [
            ("host", url.host_str().unwrap_or_default().trim_matches(['[', ']'])),
            ("user", url.username()),
            ("password", url.password().unwrap_or_default()),
            ("dbname", url.path().trim_start_matches('/')),
        ];
        for (name, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
            self.set(name, decode(value)?)?;
        }
        self.set_parameters(url.query().unwrap_or_default())?;
        Ok(self)
    }

    /// Makes the mode agree with the certificates. Where TLS is required, `usual_root` stands in for a named one.
    fn settle_trust(mut self, usual_root: Option<PathBuf>) -> Result<Self> {
        if self.key.is_some() && self.certificate.is_none() {
            return Err(Error::usage("sslkey needs sslcert"));
        }
        self.root_certificates = self.root_certificates.or(usual_root.filter(|_| self.tls >= Tls::Require));
        if self.root_certificates.take_if(|file| file == "system").is_some() {
            self.tls = Tls::VerifyFull;
        }
        if self.root_certificates.is_some() && matches!(self.tls, Tls::Prefer | Tls::Require) {
            self.tls = Tls::VerifyCa;
        }
        Ok(self)
    }

    fn set_parameters(&mut self, query: &str) -> Result<()> {
        let mut follows_password = false;
        for (number, pair) in (1..).zip(query.split_terminator('&')) {
            let (name, value) = pair.split_once('=').ok_or_else(malformed)?;
            let is_password = simplify(name) == "password";
            if !is_password && value.contains(SEPARATORS) || simplify(name) == "user" && value.contains(':') {
                return Err(malformed());
            }
            if !self.set(name, decode(value)?)? {
                // It may be the rest of a password that holds an `&`, or run into one.
                let is_safe = !follows_password && simplify(name).chars().all(char::is_alphanumeric);
                let name = if is_safe { format!("'{name:.60}'") } else { format!("number {number}") };
                return Err(Error::usage(format!("the URL's parameter {name} is not known")).hint(
                    "those known are user, password, host, port, dbname, socket, sslmode, sslrootcert, sslcert and sslkey",
                ));
            }
            follows_password = is_password;
        }
        Ok(())
    }

    pub fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// The files of the client's certificate and key, which may be one.
    pub fn client_identity(&self) -> Option<(&Path, &Path)> {
        let certificate = self.certificate.as_deref()?;
        Some((certificate, self.key.as_deref().unwrap_or(certificate)))
    }

    /// Takes a parameter as libpq, MySQL's client or JDBC spells it, and says whether it is known.
    fn set(&mut self, name: &str, value: String) -> Result<bool> {
        match simplify(name).as_str() {
            "user" => self.user = Some(value),
            "password" => self.password = Some(value),
            "host" | "socket" => self.host = value,
            "port" => self.port = value.parse().map_err(|_| Error::usage("the port must be a number"))?,
            "dbname" => self.database = Some(value),
            "sslrootcert" | "sslca" => self.root_certificates = Some(value.into()),
            "sslcert" => self.certificate = Some(value.into()),
            "sslkey" => self.key = Some(value.into()),
            "sslmode" => {
                self.tls = match simplify(&value).as_str() {
                    "disable" | "disabled" => Tls::Disable,
                    "allow" | "prefer" | "preferred" => Tls::Prefer,
                    "require" | "required" => Tls::Require,
                    "verifyca" => Tls::VerifyCa,
                    "verifyfull" | "verifyidentity" => Tls::VerifyFull,
                    _ => {
                        return Err(Error::usage(
                            "sslmode is disable, prefer, require, verify-ca or verify-full",
                        ));
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn malformed() -> Error {
    Error::usage("the URL is not of the form SCHEME://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE&NAME=VALUE")
        .suggest("percent-encode any of @ : / ? # & ; = in a name or password, or use {password_file}")
}

/// Whether a name, which messages and servers repeat, has run into something else.
fn has_stray_password(text: &str, url: &Url) -> bool {
    // `Url` escapes the separators in a user's name, so that is taken as it was typed.
    let authority = text.split_once("//").unwrap_or_default().1;
    let user = authority.split([':', '@', '/', '?']).next().unwrap_or_default();
    let host = url.host_str().unwrap_or_default();
    let database = url.path().trim_start_matches('/');

    [user, host, database].iter().any(|name| name.contains(SEPARATORS))
        || user.to_ascii_lowercase().contains("%3a")
        || database.contains(['@', ':', '/'])
        || url.query().is_some_and(|query| query.contains('@'))
}

fn decode(part: &str) -> Result<String> {
    Ok(percent_decode_str(part).decode_utf8().map_err(|_| malformed())?.into_owned())
}

fn simplify(word: &str) -> String {
    word.to_ascii_lowercase().replace(['-', '_'], "")
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = self.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
        let database = self.database.as_deref().unwrap_or_default();
        write!(f, "{}://{user}{}:{}/{database}", self.scheme, self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_clients_spelling() {
        let server =
            Server::mysql("mysql://[::1]/a%20b?user=me&password=x+y%40&sslMode=VERIFY_IDENTITY").unwrap();
        assert_eq!((server.host.as_str(), server.password.as_deref()), ("::1", Some("x+y@")));
        assert_eq!((server.database.as_deref(), server.tls), (Some("a b"), Tls::VerifyFull));
    }

    #[test]
    fn an_unknown_parameter_is_named_unless_it_may_be_part_of_a_password() {
        let refusal = |url| Server::mysql(url).err().unwrap().to_string();
        assert!(refusal("mysql://me:pw@h/d?useSSL=false").contains("'useSSL'"));
        assert!(refusal("mysql://h/d?user=me&password=a&b=c").contains("parameter number 3"));
    }

    #[test]
    fn a_root_certificate_is_never_ignored() {
        assert_eq!(Server::mysql("mysql://h/d?sslrootcert=ca.pem").unwrap().tls, Tls::VerifyCa);
    }
}
