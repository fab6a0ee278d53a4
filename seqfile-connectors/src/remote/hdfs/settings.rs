//! Hadoop's settings: those that the library passes over, and spellings that Hadoop takes and it does not.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::{env, fs};

use roxmltree::{Document, Node};
use seqfile_core::{Error, Result};

pub(super) const AUTHENTICATION: &str = "hadoop.security.authentication";
const TOKEN_FILE: &str = "HADOOP_TOKEN_FILE_LOCATION";
const DEFAULT_PORT: u16 = 8020;

/// The properties in Hadoop's files. The library reads the files too, and reports any that is bad.
#[derive(Clone, Default)]
pub(super) struct Settings(pub BTreeMap<String, String>);

impl Settings {
    pub fn load() -> Self {
        let home = || env::var_os("HADOOP_HOME").map(|home| PathBuf::from(home).join("etc/hadoop"));
        let Some(folder) = env::var_os("HADOOP_CONF_DIR").map(PathBuf::from).or_else(home) else {
            return Self::default();
        };

        let texts = ["core-site.xml", "hdfs-site.xml"].map(|name| fs::read_to_string(folder.join(name)));
        Self(texts.iter().flatten().flat_map(|text| properties(text)).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn has_kerberos(&self) -> bool {
        self.get(AUTHENTICATION).is_some_and(|method| method != "simple")
    }

    /// The rights that new files do not get.
    pub fn umask(&self) -> Result<u32> {
        const NAME: &str = "fs.permissions.umask-mode";
        let text = self.get(NAME).unwrap_or("022");
        parse_umask(text).ok_or_else(|| {
            Error::usage(format!("{NAME} is '{text:.60}'")).hint("write it as 027 or as u=rwx,g=rx,o=")
        })
    }

    /// The addresses of the NameNodes that a nameservice, or a host with its port, stands for.
    pub fn name_nodes(&self, cluster: &str) -> Vec<String> {
        let Some(ids) = self.get(&format!("dfs.ha.namenodes.{cluster}")) else { return vec![cluster.into()] };
        let address = |id: &str| self.get(&format!("dfs.namenode.rpc-address.{cluster}.{id}"));
        ids.split(',').filter_map(address).map(String::from).collect()
    }

    /// The addresses that the NameNodes of `cluster` have on the network.
    fn sockets(&self, cluster: &str) -> BTreeSet<SocketAddr> {
        self.name_nodes(cluster)
            .iter()
            .flat_map(|address| address.to_socket_addrs().into_iter().flatten())
            .collect()
    }

    /// One name for a cluster, be it named by its nameservice, by a host or by an address.
    pub fn usual_name(&self, cluster: &str) -> String {
        if self.get(&format!("dfs.ha.namenodes.{cluster}")).is_some() {
            return cluster.into();
        }
        let sockets = self.sockets(cluster);
        let mut services = self.0.keys().filter_map(|name| name.strip_prefix("dfs.ha.namenodes."));
        match services.find(|service| !self.sockets(service).is_disjoint(&sockets)) {
            Some(service) => service.into(),
            None => sockets.first().map_or(cluster.into(), SocketAddr::to_string),
        }
    }

    /// An `hdfs://` URL as the library needs it. Any other stays as it is.
    pub fn spell_out(&self, url: &str) -> Result<String> {
        let Some(rest) = url.strip_prefix("hdfs://").filter(|rest| !rest.starts_with('/')) else {
            return Ok(url.into());
        };
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        // Hadoop ignores a port after a nameservice.
        let name = authority.split(':').next().unwrap_or(authority);
        if self.get(&format!("dfs.ha.namenodes.{name}")).is_some() {
            return Ok(format!("hdfs://{name}{path}"));
        }

        // As in Hadoop, a name that is no nameservice is that of a NameNode.
        let has_port = authority.contains(':') && !authority.ends_with(']');
        let name_node = if has_port { authority.into() } else { format!("{authority}:{DEFAULT_PORT}") };
        Ok(format!("hdfs://{}{path}", token_service(&name_node)?.unwrap_or(name_node)))
    }
}

/// The NameNode's address, if a delegation token is filed under that. The library looks only under the URL's name.
fn token_service(name_node: &str) -> Result<Option<String>> {
    let Some(file) = env::var_os(TOKEN_FILE).filter(|file| !file.is_empty()) else { return Ok(None) };
    let Ok(tokens) = fs::read(file) else { return Ok(None) };
    if !matches!(tokens[..], [b'H', b'D', b'T', b'S', 0 | 1, _, ..]) {
        return Err(Error::usage(format!("{TOKEN_FILE} names a file that holds no tokens of Hadoop's")));
    }

    // In both forms of the file, a service is its length in one byte and then its text.
    let is_filed = |address: &String| {
        let service = [&[address.len() as u8], address.as_bytes()].concat();
        tokens.windows(service.len()).any(|bytes| bytes == service)
    };
    let addresses = name_node.to_socket_addrs().into_iter().flatten();
    Ok(addresses.map(|address| address.to_string()).find(is_filed))
}

fn properties(xml: &str) -> Vec<(String, String)> {
    let Ok(document) = Document::parse(xml) else { return Vec::new() };
    let read = |property: Node<'_, '_>| {
        let text = |tag: &str| property.children().find(|child| child.has_tag_name(tag))?.text();
        let name = text("name")?.trim();
        let value = text("value")?.trim();

        let is_address =
            name.starts_with("dfs.ha.namenodes.") || name.starts_with("dfs.namenode.rpc-address.");
        let value = if is_address {
            value.replace(char::is_whitespace, "").replace("hdfs://", "")
        } else {
            value.into()
        };
        Some((name.into(), value))
    };
    document.root_element().children().filter_map(read).collect()
}

/// Octal digits say what is taken away, and letters what is left.
fn parse_umask(text: &str) -> Option<u32> {
    if let Ok(mask) = u32::from_str_radix(text, 8) {
        return Some(mask & 0o777);
    }
    let bits = |letters: &str, meanings: &[(char, u32)]| {
        letters
            .chars()
            .try_fold(0, |bits, letter| Some(bits | meanings.iter().find(|(known, _)| *known == letter)?.1))
    };

    let mut allowed = 0;
    for clause in text.split(',') {
        let (who, what) = clause.trim().split_once(['=', '+'])?;
        let who = bits(
            if who.is_empty() { "a" } else { who },
            &[('u', 0o100), ('g', 0o10), ('o', 1), ('a', 0o111)],
        )?;
        allowed |= who * bits(what, &[('r', 4), ('w', 2), ('x', 1)])?;
    }
    Some(!allowed & 0o777)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_umask_is_octal_or_symbolic() {
        for (text, mask) in [("077", 0o77), ("0027", 0o27), ("u=rwx,g=rx,o=", 0o27), ("ug=rwx,o=r", 0o3)] {
            assert_eq!(parse_umask(text), Some(mask), "{text}");
        }
        assert_eq!([parse_umask("099"), parse_umask("u=all")], [None, None]);
    }
}
