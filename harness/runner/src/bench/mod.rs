//! Runs the benchmarks of `harness/peers`, which measure microbayes beside other libraries.

mod chip;
mod cmsis_dsp;
mod host;
mod page;
mod row;

use std::fs;

use anyhow::{Result, anyhow};

pub use self::page::table;
pub use self::row::{Footprint, Peer, Row};
use crate::{BadInput, root};

/// Every workload, on the boards and on the host.
#[derive(Debug)]
pub struct Bench {
    topics: Vec<host::Topic>,
}

impl Bench {
    /// Finds the host's topics.
    pub fn new() -> Result<Self> {
        Ok(Self { topics: host::topics()? })
    }

    /// Runs the workloads that any of the `filters` picks, or with none all, and builds only what
    /// those need. Gives the rows, and what went wrong: a failure costs no other result.
    pub fn run(&self, filters: &[String]) -> Result<(Vec<Row>, Vec<String>)> {
        let all = self.workloads();
        if let Some(filter) = filters.iter().find(|it| !all.iter().any(|name| picks(it, name))) {
            // The boards' variants are too many to list.
            let short: Vec<_> =
                all.into_iter().filter(|name| name.split('/').count() < 3).collect();
            let error = anyhow!("no workload matches `{filter}`. Some are: {}", short.join(", "));
            return Err(BadInput::mark(error));
        }

        let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|it| picks(it, name));
        let (mut rows, mut failures) = (Vec::new(), Vec::new());
        let on_host = self.topics.iter().flat_map(|topic| topic.run(is_wanted));
        for outcome in chip::run(is_wanted).into_iter().chain(on_host) {
            match outcome {
                Ok(row) => rows.push(row),
                Err(error) => failures.push(format!("{error:#}")),
            }
        }
        Ok((rows, failures))
    }

    /// Puts these rows into the marked tables of `docs/performance.md`, and leaves all else.
    pub fn write(&self, rows: &[Row]) -> Result<()> {
        let path = root().join("docs/performance.md");
        let text = page::renew(&fs::read_to_string(&path)?, &self.workloads(), rows)?;
        Ok(fs::write(path, text)?)
    }

    fn workloads(&self) -> Vec<String> {
        let on_host = self.topics.iter().flat_map(|topic| topic.workloads.clone());
        chip::workloads().chain(on_host).collect()
    }
}

/// A filter is part of a name or, if it has a `*`, a pattern as in the page's tables.
fn picks(filter: &str, name: &str) -> bool {
    name.contains(filter) || page::starred(filter, name).is_some()
}
