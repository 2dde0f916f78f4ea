//! The `sandbox` option of a process, and the namespaces that its `isolated` stands for.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use mlua::Table;

use super::Host;
use crate::os::sandbox::{Namespaces, Sandbox};

/// Made on first use, and then shared by all that a runtime isolates.
#[derive(Default)]
pub struct SharedNamespaces(OnceCell<Result<Arc<Namespaces>, String>>);

impl SharedNamespaces {
    pub fn if_asked(&self, is_isolated: bool) -> Result<Option<Arc<Namespaces>>, String> {
        let make =
            || Namespaces::new().map(Arc::new).map_err(|error| format!("can't make namespaces: {error}"));
        is_isolated.then(|| self.0.get_or_init(make).clone()).transpose()
    }
}

pub fn read(host: &Host, options: &Table) -> mlua::Result<Result<Sandbox, String>> {
    let paths = |name| options.get::<Option<Vec<PathBuf>>>(name);
    let overlays = options.get::<Option<Table>>("overlays")?;
    let sandbox = Sandbox {
        writable: paths("writable")?.unwrap_or_default(),
        readable: paths("readable")?,
        hidden: paths("hidden")?.unwrap_or_default(),
        network: options.get("network")?,
        keeps_metadata: options.get("keeps_metadata")?,
        namespaces: None,
        read_only: paths("read_only")?.unwrap_or_default(),
        overlays: overlays.iter().flat_map(Table::pairs).collect::<mlua::Result<_>>()?,
    };
    Ok(host.namespaces.if_asked(options.get("isolated")?).map(|namespaces| Sandbox { namespaces, ..sandbox }))
}
