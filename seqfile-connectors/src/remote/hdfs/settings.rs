//! The addresses of NameNodes, in spellings that Hadoop takes and the library does not.

use std::path::PathBuf;
use std::{env, fs};

use roxmltree::{Document, Node};

/// Values to put in place of those in Hadoop's files. The library reads the files too, and reports any that is bad.
pub(super) fn corrections() -> Vec<(String, String)> {
    let home = || env::var_os("HADOOP_HOME").map(|home| PathBuf::from(home).join("etc/hadoop"));
    let Some(folder) = env::var_os("HADOOP_CONF_DIR").map(PathBuf::from).or_else(home) else {
        return Vec::new();
    };

    let texts = ["core-site.xml", "hdfs-site.xml"].map(|name| fs::read_to_string(folder.join(name)));
    texts.iter().flatten().flat_map(|text| addresses(text)).collect()
}

fn addresses(xml: &str) -> Vec<(String, String)> {
    let Ok(document) = Document::parse(xml) else { return Vec::new() };
    let correct = |property: Node<'_, '_>| {
        let text = |tag: &str| property.children().find(|child| child.has_tag_name(tag))?.text();
        let (name, value) = (text("name")?.trim(), text("value")?);

        let is_address =
            name.starts_with("dfs.ha.namenodes.") || name.starts_with("dfs.namenode.rpc-address.");
        is_address.then(|| (name.into(), value.replace(char::is_whitespace, "").replace("hdfs://", "")))
    };
    document.root_element().children().filter_map(correct).collect()
}
