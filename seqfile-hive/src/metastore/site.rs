//! What `hive-site.xml` says of the metastore: its servers, and how to log in.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs, io};

use roxmltree::{Document, Node};
use seqfile_core::{Error, Result};

use super::sasl::Protection;

const USUAL_PORT: u16 = 9083;
pub const WHERE_IT_IS: &str = "set HIVE_CONF_DIR to the folder of the cluster's hive-site.xml";

/// The properties in Hadoop's and Hive's files.
#[derive(Debug, Default)]
pub struct Site(BTreeMap<String, String>);

/// How to log in with Kerberos.
#[derive(Debug, PartialEq)]
pub struct Login {
    /// The server's, in which `_HOST` stands for its host.
    principal: String,
    /// Those that the client accepts.
    pub protections: Vec<Protection>,
}

impl Login {
    /// The principal of the server at `HOST:PORT`.
    pub fn principal_of(&self, server: &str) -> String {
        let host = server.rsplit_once(':').map_or(server, |(host, _)| host);
        self.principal.replace("/_HOST", &format!("/{}", host.to_lowercase()))
    }
}

impl Site {
    pub fn load() -> Result<Self> {
        let folder = |own: &str, home: &str, below: &str| {
            env::var_os(own)
                .map(PathBuf::from)
                .or_else(|| Some(PathBuf::from(env::var_os(home)?).join(below)))
        };
        let hadoop = folder("HADOOP_CONF_DIR", "HADOOP_HOME", "etc/hadoop");
        let hive = folder("HIVE_CONF_DIR", "HIVE_HOME", "conf");

        // A later file overrides an earlier one.
        let mut site = Self::default();
        for folder in hadoop.iter().chain(&hive) {
            for path in ["core-site.xml", "hive-site.xml", "metastore-site.xml"].map(|name| folder.join(name))
            {
                match fs::read_to_string(&path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                    text => text.map_err(Error::from).and_then(|text| site.add(&text)),
                }
                .map_err(|error| error.in_file(path.display()))?;
            }
        }
        Ok(site)
    }

    fn add(&mut self, xml: &str) -> Result<()> {
        // The parser's message could quote the file, which may hold passwords.
        let document = Document::parse(xml)
            .map_err(|error| Error::usage(format!("this is not well-formed XML, at {}", error.pos())))?;
        let read = |property: Node<'_, '_>| {
            let text = |tag: &str| property.children().find(|child| child.has_tag_name(tag))?.text();
            // The standalone metastore has the same names without `hive.`.
            let name = text("name")?.trim().trim_start_matches("hive.");
            let name = if name == "metastore.thrift.uris" { "metastore.uris" } else { name };
            Some((name.into(), text("value").unwrap_or_default().trim().into()))
        };
        self.0.extend(document.root_element().children().filter_map(read));
        Ok(())
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Each server as `HOST:PORT`.
    pub fn servers(&self) -> Result<Vec<String>> {
        if self.get("metastore.service.discovery.mode").is_some() {
            return Err(Error::unsupported("finding the metastore through ZooKeeper is not supported")
                .hint("name one of its servers, as in hive://HOST/DATABASE"));
        }
        let uris = self.get("metastore.uris").ok_or_else(|| {
            Error::usage("the URL names no host, and hive.metastore.uris is not set").hint(WHERE_IT_IS)
        })?;
        let server = |uri: &str| {
            let server = uri.trim().strip_prefix("thrift://").filter(|server| !server.contains(['@', '$']));
            let server = server.map(|server| with_port(server.trim_end_matches('/')));
            server.ok_or_else(|| Error::usage("hive.metastore.uris is not a list of thrift://HOST:PORT"))
        };
        uris.trim_end_matches(',').split(',').map(server).collect()
    }

    /// The login, if the metastore wants one.
    pub fn login(&self) -> Result<Option<Login>> {
        if self.is_on("metastore.use.SSL") {
            return Err(Error::unsupported("hive.metastore.use.SSL is set, but TLS is not supported")
                .suggest("read the table's folder with {ddl}"));
        }
        if !self.is_on("metastore.sasl.enabled") {
            return Ok(None);
        }
        let principal = self.get("metastore.client.kerberos.principal");
        let principal = principal.or(self.get("metastore.kerberos.principal")).ok_or_else(|| {
            Error::usage("hive.metastore.sasl.enabled is set, but hive.metastore.kerberos.principal is not")
        })?;
        let protection = |name: &str| {
            Protection::named(name.trim()).ok_or_else(|| {
                Error::usage(format!("hadoop.rpc.protection has '{name:.40}'"))
                    .hint("use authentication, integrity or privacy")
            })
        };
        let protections = match self.get("hadoop.rpc.protection") {
            Some(names) => names.split(',').map(protection).collect::<Result<_>>()?,
            None => Protection::ALL.into(),
        };
        Ok(Some(Login { principal: principal.into(), protections }))
    }
}

pub fn with_port(server: &str) -> String {
    let has_port = server.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
    if has_port { server.into() } else { format!("{server}:{USUAL_PORT}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn xml(properties: &[(&str, &str)]) -> String {
        let property = |(name, value): &(&str, &str)| {
            format!("<property><name>{name}</name><value>\n {value}</value></property>")
        };
        format!("<configuration>{}</configuration>", properties.iter().map(property).collect::<String>())
    }

    fn site(properties: &[(&str, &str)]) -> Site {
        let mut site = Site::default();
        site.add(&xml(properties)).unwrap();
        site
    }

    #[test]
    fn servers_go_by_either_name() {
        for name in ["hive.metastore.uris", "metastore.thrift.uris"] {
            assert_eq!(site(&[(name, "thrift://a:1, thrift://b/")]).servers().unwrap(), ["a:1", "b:9083"]);
        }
        let error = site(&[("hive.metastore.uris", "thrift://me:hunter2@a")]).servers().unwrap_err();
        assert!(!error.to_string().contains("hunter2") && site(&[]).servers().is_err());
    }

    #[test]
    fn a_login_names_the_server_that_is_asked() {
        let principal = ("hive.metastore.kerberos.principal", "hive/_HOST@A.B");
        assert_eq!(site(&[principal]).login().unwrap(), None);

        let settings = [principal, ("metastore.sasl.enabled", "TRUE"), ("hadoop.rpc.protection", "privacy")];
        let login = site(&settings).login().unwrap().unwrap();
        assert_eq!(login.principal_of("Second:9083"), "hive/second@A.B");
        assert_eq!(login.protections, [Protection::Privacy]);
    }

    #[test]
    fn a_damaged_file_is_never_quoted() {
        let whole = xml(&[("password", "hunter2"), ("hive.metastore.uris", "thrift://a")]);
        let mut chance = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let mut bytes = Vec::from(&*whole);
            let mut site = Site::default();
            bytes[chance.usize(..whole.len())] = chance.u8(..128);
            let outcome = site.add(str::from_utf8(&bytes).unwrap()).and_then(|()| site.servers());
            assert!(!format!("{outcome:?}").contains("unter"));
        }
    }
}
