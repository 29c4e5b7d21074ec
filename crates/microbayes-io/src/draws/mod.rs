//! Reads the draws of a sampler: CmdStan's CSV files, and plain tables.
//!
//! A file is one chain, unless a `chain` or `.chain` column tells several apart.
//!
//! ```
//! use microbayes_io::draws::Draws;
//! use microbayes_io::{Options, Source};
//!
//! let text = "chain,draw,\"gain[1,2]\"\n1,1,0.5\n1,2,0.25\n2,1,0.75\n2,2,nan\n";
//! let draws = Draws::read(vec![Source::new("fit.csv", text.as_bytes())], &Options::default())?;
//! assert_eq!(draws.parameters[0].name, "gain[1,2]");
//! assert_eq!(draws.parameters[0].chains[0], [0.5, 0.25]);
//! # Ok::<(), microbayes_io::Error>(())
//! ```

mod file;
mod header;
mod stan;

use std::collections::HashMap;

use rayon::prelude::*;

use self::file::{Chain, DrawsFile};
use self::header::{Role, Statistic};
pub use self::stan::Method;
use crate::{Error, Options, Result, Source, excerpt};

/// The most chains in one file.
pub const MAX_CHAINS: usize = 10_000;

/// The draws of all chains, without warm-up. The chains may differ in length.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Draws {
    /// In the order of the first file's columns.
    pub parameters: Vec<Parameter>,
    /// What the sampler recorded of itself in each chain.
    pub transitions: Vec<Transitions>,
    /// How they were made, which is the same for all files.
    pub method: Method,
    /// What was done for the user, such as dropping warm-up.
    pub notes: Vec<String>,
    /// Reasons to doubt the files, such as a row that was cut off.
    pub warnings: Vec<String>,
}

/// One column of draws.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its heading, with Stan's `a.2.3` as `a[2,3]`.
    pub name: String,
    /// Its draws in each chain. A missing one is NaN.
    pub chains: Vec<Vec<f64>>,
}

/// A Hamiltonian sampler's record of one chain. It is empty for other samplers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Transitions {
    /// Whether each ended in a divergence.
    pub divergent: Vec<bool>,
    /// Whether each reached the limit on the tree's depth.
    pub at_max_depth: Vec<bool>,
    /// The energy after each.
    pub energies: Vec<f64>,
}

impl Draws {
    /// Reads the files side by side. Their columns are matched by name.
    ///
    /// # Errors
    /// If a file is unreadable or broken, the files differ in their model, method or parameters, or
    /// none has a draw.
    pub fn read(sources: Vec<Source>, options: &Options) -> Result<Self> {
        let files: Vec<_> =
            sources.into_par_iter().map(|source| DrawsFile::read(source, options)).collect();
        let mut draws = Self::default();
        let mut first_with_draws = None;
        let mut model = None;
        let mut last_name = "draws".to_owned();
        for file in files {
            let mut file = file?;
            draws.notes.append(&mut file.notes);
            draws.warnings.append(&mut file.warnings);
            last_name.clone_from(&file.name);
            if file.chains.is_empty() {
                draws.warnings.push(format!("{}: it has no draws, and is left out", file.name));
            } else {
                if first_with_draws.is_some() && file.method != draws.method {
                    let (this, other) = (file.method.name(), draws.method.name());
                    let cause =
                        format!("its method is `{this}`, not `{other}`. Give the files of one run");
                    return Err(Error::new(&file.name, cause));
                }
                let first = first_with_draws.get_or_insert_with(|| file.name.clone());
                if let Some(this) = file.model.take()
                    && let other = model.get_or_insert_with(|| this.clone())
                    && *other != this
                {
                    let [this, other] = [&this, &*other].map(|name| excerpt(name.as_bytes()));
                    let cause =
                        format!("its model is {this}, not {other}. Give the chains of one model");
                    return Err(Error::new(&file.name, cause));
                }
                draws.method = file.method.clone();
                draws.append(file, first)?;
            }
        }
        if first_with_draws.is_none() {
            return Err(Error::new(&last_name, "there are no draws, warm-up aside"));
        }
        Ok(draws)
    }

    /// Drops the first `count` draws of each chain, as warm-up that the files do not mark.
    pub fn drop_first(&mut self, count: usize) {
        fn drop_from<T>(values: &mut Vec<T>, count: usize) {
            values.drain(..count.min(values.len()));
        }
        for chain in self.parameters.iter_mut().flat_map(|parameter| &mut parameter.chains) {
            drop_from(chain, count);
        }
        for transitions in &mut self.transitions {
            drop_from(&mut transitions.divergent, count);
            drop_from(&mut transitions.at_max_depth, count);
            drop_from(&mut transitions.energies, count);
        }
    }

    fn append(&mut self, file: DrawsFile, first_file: &str) -> Result<()> {
        let named = file.roles.iter().enumerate().filter_map(|(column, role)| match role {
            Role::Parameter(name) => Some((name.as_str(), column)),
            _ => None,
        });
        if self.parameters.is_empty() {
            let empty =
                |(name, _): (&str, _)| Parameter { name: name.to_owned(), chains: Vec::new() };
            self.parameters = named.clone().map(empty).collect();
        }
        if self.parameters.is_empty() {
            return Err(Error::new(&file.name, "no column holds the draws of a parameter"));
        }
        let mismatch = |name: &str, place: &str| {
            let name = excerpt(name.as_bytes());
            let cause =
                format!("the column {name} is only in {place}. Give the chains of one model");
            Error::new(&file.name, cause)
        };
        let mut unmatched: HashMap<&str, usize> = named.collect();
        let mut columns = Vec::new();
        for Parameter { name, .. } in &self.parameters {
            columns
                .push(unmatched.remove(name.as_str()).ok_or_else(|| mismatch(name, first_file))?);
        }
        if let Some((name, _)) = unmatched.iter().min_by_key(|(_, column)| **column) {
            return Err(mismatch(name, &format!("this file, not in {first_file}")));
        }

        for Chain { label, columns: mut values, .. } in file.chains {
            for (parameter, &column) in self.parameters.iter_mut().zip(&columns) {
                parameter.chains.push(std::mem::take(&mut values[column]));
            }
            let mut take = |statistic| {
                let column = file.roles.iter().position(|role| *role == Role::Sampler(statistic));
                column.map(|column| std::mem::take(&mut values[column])).unwrap_or_default()
            };
            let reach = |values: Vec<f64>, least| values.iter().map(|&x| x >= least).collect();
            self.transitions.push(Transitions {
                divergent: reach(take(Statistic::Divergent), 1.0),
                at_max_depth: reach(take(Statistic::TreeDepth), file.max_depth),
                energies: take(Statistic::Energy),
            });
            self.note_label(&label, &file.name);
        }
        Ok(())
    }

    /// Says, for the first chain whose label is not its number, how the two go together.
    fn note_label(&mut self, label: &str, file: &str) {
        const NUMBERING: &str = "chains are numbered from 1 as they come";
        let number = self.transitions.len().to_string();
        if !label.is_empty()
            && label != number
            && !self.notes.iter().any(|note| note.starts_with(NUMBERING))
        {
            let label = excerpt(label.as_bytes());
            self.notes.push(format!("{NUMBERING}, so {label} of {file} is chain {number}"));
        }
    }
}
