//! Which database to talk to.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use seqfile_core::wording::worded;
use seqfile_core::{Error, Result};

use super::Dialect;
use super::server::Server;

/// Where a database is, and how to log in. It prints without its password.
#[derive(Clone)]
pub struct Database {
    pub(super) address: Address,
    pub(super) timeout: Duration,
    password: Option<String>,
    dialect: Option<Dialect>,
}

#[derive(Clone)]
pub(super) enum Address {
    Sqlite(PathBuf),
    Mysql(Server),
    Postgres(Server),
    /// A connection string.
    Odbc(String),
    /// Good for a script only.
    Oracle,
}

impl Database {
    /// Reads `sqlite:FILE`, `mysql://…`, `mariadb://…`, `postgres://…`, `postgresql://…`, `odbc:…` or
    /// `oracle:…`, each with or without `jdbc:` in front. It connects to nothing.
    ///
    /// What a PostgreSQL URL leaves out is taken from libpq's variables, such as `PGSSLMODE`.
    pub fn parse(url: &str) -> Result<Self> {
        let url = url.strip_prefix("jdbc:").unwrap_or(url);
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        let address = match scheme {
            "sqlite" => Address::Sqlite(sqlite_file(rest)?),
            "mysql" | "mariadb" => Address::Mysql(Server::mysql(url)?),
            "postgres" | "postgresql" => Address::Postgres(Server::postgres(url)?),
            "odbc" => Address::Odbc(odbc_connection_string(rest)?),
            "oracle" => Address::Oracle,
            _ => {
                return Err(Error::usage(
                    "a database URL starts with sqlite:, mysql://, postgres:// or odbc:",
                )
                .hint("other databases go through odbc:"));
            }
        };
        Ok(Self { address, timeout: Duration::from_secs(15), password: None, dialect: None })
    }

    /// Whether `text` is meant as a database's URL, be it a faulty one. No message may then repeat it.
    pub fn is_url(text: &str) -> bool {
        let schemes = ["jdbc", "sqlite", "mysql", "mariadb", "postgres", "postgresql", "odbc", "oracle"];
        text.split_once(':').is_some_and(|(scheme, _)| schemes.contains(&&*scheme.to_ascii_lowercase()))
    }

    /// Sets the password. Otherwise it comes from the URL, from `SEQTOOL_DB_PASSWORD`, or from `PGPASSWORD` or
    /// `MYSQL_PWD`, in that order.
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: Some(password.into()), ..self }
    }

    /// Names the dialect behind an `odbc:` URL. Any other URL has its own, and refuses a different one.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect: Some(dialect), ..self }
    }

    /// Sets how long to wait for a connection and a login. The default is 15 seconds.
    pub fn login_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The file of a `sqlite:` URL.
    pub fn file(&self) -> Option<&Path> {
        match &self.address {
            Address::Sqlite(path) => Some(path),
            _ => None,
        }
    }

    /// The dialect, if it is known without connecting.
    pub(super) fn known_dialect(&self) -> Result<Option<Dialect>> {
        let own = match self.address {
            Address::Sqlite(_) => Dialect::Sqlite,
            Address::Mysql(_) => Dialect::Mysql,
            Address::Postgres(_) => Dialect::Postgres,
            Address::Oracle => Dialect::Oracle,
            Address::Odbc(_) => return Ok(self.dialect),
        };
        match self.dialect {
            Some(named) if named != own => {
                Err(Error::usage(format!("the URL is for {own}, but {} says {named}", worded("{dialect}"))))
            }
            _ => Ok(Some(own)),
        }
    }

    /// The password to log in with, unless an ODBC connection string holds it.
    pub(super) fn find_password(&self) -> Option<String> {
        let variable = |name| env::var(name).ok();
        let ours = || variable("SEQTOOL_DB_PASSWORD");
        self.password.clone().or_else(|| match &self.address {
            Address::Mysql(server) => server.password.clone().or_else(ours).or_else(|| variable("MYSQL_PWD")),
            Address::Postgres(server) => {
                server.password.clone().or_else(ours).or_else(|| variable("PGPASSWORD"))
            }
            Address::Odbc(text) if odbc_password(text).is_none() => ours(),
            _ => None,
        })
    }
}

/// Messages name the file, so it must not hold a login that was meant for another driver.
fn sqlite_file(rest: &str) -> Result<PathBuf> {
    let has_parameters = rest.split_once(['?', ';', '&']).is_some_and(|(_, tail)| tail.contains('='));
    let authority = rest.strip_prefix("//").and_then(|rest| rest.split('/').next()).unwrap_or_default();
    if has_parameters || authority.contains('@') {
        return Err(Error::usage("a SQLite URL is sqlite:FILE, with no login and no parameters"));
    }
    Ok(rest.strip_prefix("//").unwrap_or(rest).into())
}

/// Drivers repeat the other attributes in their messages, so a password must not have run into one.
fn odbc_connection_string(rest: &str) -> Result<String> {
    let text = if rest.contains('=') { rest.into() } else { format!("DSN={rest}") };
    let lower = text.to_ascii_lowercase();
    let names_password = |value: &str| value.contains("pwd=") || value.contains("password=");

    let has_stray_password = ["dsn", "driver", "uid", "user", "server", "host", "port", "database"]
        .iter()
        .any(|name| odbc_attribute(&lower, &[name]).is_some_and(names_password));
    let source = odbc_attribute(&text, &["dsn"]).unwrap_or_default();
    if has_stray_password || source.contains(['=', '@', ':', '/']) {
        return Err(Error::usage("an ODBC URL is odbc:DSN, or odbc:NAME=VALUE;NAME=VALUE"));
    }
    Ok(text)
}

pub(super) fn odbc_password(connection_string: &str) -> Option<&str> {
    odbc_attribute(connection_string, &["pwd", "password"])
}

/// The first value under one of these names, without any braces around it.
fn odbc_attribute<'a>(mut rest: &'a str, names: &[&str]) -> Option<&'a str> {
    loop {
        let (name, tail) = rest.split_once('=')?;
        let value;
        (value, rest) = match tail.trim_start().strip_prefix('{') {
            Some(braced) => {
                // Within braces, `}}` stands for `}`.
                let end = braced.replace("}}", "  ").find('}').unwrap_or(braced.len());
                (&braced[..end], braced.get(end + 1..).unwrap_or_default())
            }
            None => tail.split_once(';').unwrap_or((tail, "")),
        };

        let name = name.trim_matches([';', ' ']);
        if names.iter().any(|wanted| name.eq_ignore_ascii_case(wanted)) {
            return Some(value);
        }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.address {
            Address::Sqlite(path) => write!(f, "sqlite:{}", path.display()),
            Address::Mysql(server) | Address::Postgres(server) => server.fmt(f),
            Address::Odbc(text) => {
                write!(f, "odbc:{}", odbc_attribute(text, &["dsn", "driver"]).unwrap_or(""))
            }
            Address::Oracle => f.write_str("oracle"),
        }
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Database({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_or_refusal_holds_the_password() {
        for url in [
            "postgres://me:hunter2@host/db",
            "jdbc:mysql://host/db?user=me&password=hunter2",
            "postgres://me:12/hunter2@host/db",
            "postgres://me:12?hunter2@host/db",
            "postgres://me:12#hunter2@host/db",
            "postgres://me:hunter2/db",
            "postgres:me:hunter2",
            "mysql://host/db?password=a&hunter2=b",
            "odbc:PWD={a}};DSN=hunter2};Driver=x",
            "jdbc:oracle:thin:me/hunter2@host:1521/db",
            "me/hunter2:x",
            "jdbc:mysql://host:1/db;user=me;password=hunter2",
            "mysql://host;password=hunter2/db",
            "mysql://me;password=hunter2@host/db",
            "postgres://host/db&password=hunter2",
            "postgres://host/db password=hunter2",
            "postgres://host/db/me/hunter2",
            "postgres:///me:hunter2",
            "postgres://me%3Ahunter2@host/db",
            "postgres://host/db?user=me;password=hunter2",
            "postgres://host/db?user=me?password=hunter2",
            "postgres://host/db?user=me:hunter2",
            "postgres://host/db?password:hunter2=",
            "sqlite:a.db?password=hunter2",
            "sqlite://me:hunter2@/a.db",
            "odbc:me/hunter2@orcl",
            "odbc:DSN=x PWD=hunter2",
            "odbc:Driver=x,Password=hunter2",
        ] {
            assert!(!format!("{:?}", Database::parse(url)).contains("hunter2"), "{url}");
        }
    }

    #[test]
    fn a_named_dialect_must_agree_with_the_url() {
        let dialect = |url| Database::parse(url).unwrap().dialect(Dialect::Oracle).known_dialect();
        assert_eq!(dialect("odbc:warehouse").unwrap(), Some(Dialect::Oracle));
        assert!(dialect("sqlite:x.db").is_err());
    }
}
