//! What each column of a draws file is for.

use std::collections::HashSet;

use super::stan::bracketed;
use crate::{Error, Layout, Result};

/// What a column is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Parameter(String),
    Sampler(Statistic),
    /// Tells the chains apart.
    Chain,
    /// Counts the draws.
    Counter,
    Ignored,
}

/// The sampler's columns that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Statistic {
    Divergent,
    TreeDepth,
    Energy,
}

impl Role {
    pub(super) fn is_stored(&self) -> bool {
        matches!(self, Self::Parameter(_) | Self::Sampler(_))
    }
}

/// The role of each column. In a file that Stan wrote, `chain` or `index` is a parameter's name.
pub(super) fn roles(layout: &Layout, by_stan: bool, file: &str) -> Result<Vec<Role>> {
    let stan_names = by_stan || layout.names.iter().any(|name| name == "lp__");
    let role = |column: usize| {
        let heading = layout.name(column);
        match heading.to_lowercase().as_str() {
            // The pairs are ArviZ's, as `to_dataframe` writes it.
            "divergent__" | "n_divergent__" | "('sample_stats', 'diverging')" => {
                Role::Sampler(Statistic::Divergent)
            }
            "treedepth__" => Role::Sampler(Statistic::TreeDepth),
            "energy__" | "('sample_stats', 'energy')" => Role::Sampler(Statistic::Energy),
            name if name.starts_with("('sample_stats', ") => Role::Ignored,
            "chain" | ".chain" | "chain__" if !by_stan => Role::Chain,
            "draw" | ".draw" | "iteration" | ".iteration" | "iter" if !by_stan => Role::Counter,
            // The row numbers that pandas and R write, and what they call them on reading them back.
            "index" | "unnamed: 0" | "...1" if !by_stan => Role::Ignored,
            "" if column == 0 && layout.header_line.is_some() => Role::Ignored,
            "" => Role::Parameter(format!("column {}", column + 1)),
            name if name.ends_with("__") && name != "lp__" => Role::Ignored,
            _ if stan_names => Role::Parameter(bracketed(heading)),
            _ => Role::Parameter(heading.to_owned()),
        }
    };
    let roles: Vec<Role> = (0..layout.columns).map(role).collect();

    let mut seen = HashSet::new();
    let repeated = roles.iter().position(|role| match role {
        Role::Parameter(name) => !seen.insert(Some(name)),
        Role::Chain => !seen.insert(None),
        _ => false,
    });
    if let Some(column) = repeated {
        let error = Error::new(file, "an earlier column means the same. Rename one of them");
        return Err(error
            .at_line(layout.header_line.unwrap_or(1))
            .in_column(column, layout.name(column)));
    }
    Ok(roles)
}
