//! Whether a sampler's draws can be trusted.

use microbayes_diagnostics::{ParameterSummary, Summary, e_bfmi, short_list};
use microbayes_io::draws::{Draws, Transitions};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::text::{counted, printable};

/// Stan's threshold.
const MIN_E_BFMI: f64 = 0.3;

/// What the checks found.
pub struct Findings {
    /// Each parameter's statistics.
    pub summary: Summary,
    /// The reasons not to trust the draws.
    pub warnings: Vec<String>,
    /// What was done in reading them.
    pub notes: Vec<String>,
    /// The MCSE that is wanted for each mean, as a share of the sd.
    wanted_mcse: f64,
}

impl Findings {
    /// Checks `draws`. Each mean is wanted to within this share of its sd.
    pub fn of(draws: &Draws, wanted_mcse: f64) -> Self {
        let summary =
            Summary::new(draws.parameters.iter().map(|p| (p.name.as_str(), &p.chains[..])));
        let mut warnings: Vec<String> =
            draws.warnings.iter().map(|text| format!("{text}.")).collect();
        warnings.extend(identical_chains(draws));
        warnings.extend(sampler_warnings(&draws.transitions));
        // The reader has warned of that, and advice on chains would mislead.
        if !draws.lacks_chains {
            warnings.extend(summary.warnings().iter().map(ToString::to_string));
        }
        Self { summary, warnings, notes: draws.notes.clone(), wanted_mcse }
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.summary.left_out.len()
    }

    /// How much there was to judge by.
    pub fn extent(&self) -> String {
        let draws = counted(self.summary.draws_per_chain as u64, "draw");
        format!("{} of {draws}", counted(self.chains() as u64, "chain"))
    }

    /// The verdict, in words.
    pub fn verdict(&self) -> String {
        let headline = self.summary.headline();
        match self.warnings.len() {
            0 => headline,
            _ if self.summary.is_trusted() => {
                format!("{headline} But the run has other faults: see the warnings.")
            }
            _ => format!("{headline} The warnings say why."),
        }
    }

    /// Whether the means are as precise as was asked for, and if not, what that would take.
    pub fn precision(&self) -> Option<String> {
        let (more, name) = self.summary.more_draws_for(self.wanted_mcse)?;
        let (share, name) = (self.wanted_mcse, printable(name));
        let caveat = if self.summary.is_trusted() { "" } else { ", if the chains come to mix" };
        Some(match more {
            0 => format!("The Monte Carlo error of every mean is within {share} sd{caveat}."),
            _ => format!(
                "To know every mean to {share} sd takes about {more} more draws a chain{caveat}; \
                 {name} needs the most."
            ),
        })
    }
}

impl Serialize for Findings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parameter = |p: &ParameterSummary| {
            json!({
                "name": p.name,
                "mean": p.mean,
                "sd": p.sd,
                "q5": p.q5,
                "q50": p.q50,
                "q95": p.q95,
                "mcse_mean": p.mcse_mean,
                "mcse_sd": p.mcse_sd,
                "ess_bulk": p.ess_bulk,
                "ess_tail": p.ess_tail,
                "rhat": p.rhat,
                "concerns": p.concerns.iter().map(ToString::to_string).collect::<Vec<_>>(),
            })
        };
        let value = json!({
            "chains": self.chains(),
            "draws_per_chain": self.summary.draws_per_chain,
            "parameters": self.summary.parameters.iter().map(parameter).collect::<Vec<_>>(),
            "more_draws": self.summary.more_draws_for(self.wanted_mcse).map(|(more, _)| more),
            "warnings": self.warnings,
        });
        value.serialize(serializer)
    }
}

/// Copies agree perfectly, so they would pass every other check.
fn identical_chains(draws: &Draws) -> Option<String> {
    let moves = |chain: &[f64]| chain.iter().any(|&draw| draw != chain[0]);
    let are_identical = |&(a, b): &(usize, usize)| {
        draws.parameters.iter().all(|parameter| parameter.chains[a] == parameter.chains[b])
            && draws.parameters.iter().any(|parameter| moves(&parameter.chains[a]))
    };
    let mut pairs = (0..draws.transitions.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let (a, b) = pairs.find(are_identical)?;
    Some(format!(
        "Chains {} and {} are the same, which flatters R-hat and the effective sample size. Give \
         each file once, and each chain its own seed.",
        a + 1,
        b + 1
    ))
}

fn sampler_warnings(chains: &[Transitions]) -> impl Iterator<Item = String> {
    let tally = |flags: fn(&Transitions) -> &[bool], what: &str| {
        let all = chains.iter().flat_map(flags);
        let (total, count) = (all.clone().count(), all.filter(|&&flag| flag).count());
        let percent = 100.0 * count as f64 / total as f64;
        (count > 0).then(|| format!("{count} of {total} transitions ({percent:.2}%) {what}"))
    };
    let divergences = tally(
        |chain| &chain.divergent,
        "were divergent, so the sampler may be missing part of the posterior. Raise the target \
         acceptance rate (adapt delta), or reparameterise.",
    );
    let deep_trees = tally(
        |chain| &chain.at_max_depth,
        "reached the limit on the tree's depth, which slows exploration. Rescale the parameters, \
         or raise the limit.",
    );
    let low = chains.iter().zip(1..).filter_map(|(chain, number)| {
        let fraction = e_bfmi(&chain.energies).ok().filter(|&fraction| fraction < MIN_E_BFMI)?;
        Some(format!("{fraction:.2} in chain {number}"))
    });
    let low: Vec<String> = low.collect();
    let energy = (!low.is_empty()).then(|| {
        format!(
            "E-BFMI is {}, under {MIN_E_BFMI}, so the sampler may not reach the tails. Reparameterise.",
            short_list(&low)
        )
    });
    [divergences, energy, deep_trees].into_iter().flatten()
}
