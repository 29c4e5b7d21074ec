//! Tuning: a first pass over the log finds the prior, the noise and the degree with the highest
//! evidence.

use anyhow::{Context, Result, anyhow};
use microbayes::Forgetting;
use microbayes_em::evidence::{self, Factor, Intercept, Variances};
use serde::{Deserialize, Serialize};

use super::features::Features;
use super::settings::Settings;
use crate::input::Row;
use crate::{Message, Setup};

/// Where the evidence is highest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Optimum {
    pub(super) degree: u8,
    pub(super) noise_sd: f64,
    pub(super) ln_evidence: f64,
}

/// Lowers the degree of `basis` to the best one, and gives the tuned prior.
pub(super) fn tune(
    setup: &mut Setup,
    basis: &mut Features,
    ard: bool,
) -> Result<(Settings, Optimum)> {
    let mut table = setup.open(&basis.columns(), true)?;
    basis.name_after(&table)?;
    let intercept = if basis.intercept { Intercept::First } else { Intercept::None };
    let mut factor = Factor::new(basis.len(), intercept)?;
    let (mut features, file) = (vec![0.0; basis.len()], table.rows.source().to_owned());
    let mut row = Row::default();
    while table.read(&mut row)? {
        if table.is_valid(&row) {
            basis.fill(&row, &mut features)?;
            let observed = factor.observe(&features, row.number(0));
            observed.with_context(|| format!("{file}, line {}", row.line))?;
        }
    }
    if table.rows_read() == 0 {
        table.finish(setup.messages)?;
    }

    let mut powers = vec![0; basis.len()];
    for input in 0..basis.inputs() {
        for power in 1..=basis.degree.into() {
            powers[basis.place_of_power(input, power)] = power;
        }
    }
    let variances = if ard { Variances::EachFeature } else { Variances::Shared };
    let tuned =
        evidence::best_degree(&factor, &powers, variances).map_err(|error| match error {
            microbayes_em::Error::Column { column, fault } => {
                let names = basis.names();
                let name = names.get(column).map_or(basis.reading_name(), String::as_str);
                anyhow!("{file}: {name:?} {fault}")
            }
            other => anyhow!("{file}: {other}"),
        })?;
    if !tuned.converged {
        let doubt = "the search for the highest evidence had not settled when it was stopped";
        setup.messages.push(Message::Warning(doubt.to_owned()));
    }

    basis.degree = basis.degree.min(tuned.degree as u8);
    let settings = Settings::of(tuned.estimator::<f64>(Forgetting::None)?.view().config());
    let optimum =
        Optimum { degree: basis.degree, noise_sd: tuned.noise_sd, ln_evidence: tuned.ln_evidence };
    Ok((settings, optimum))
}
