//! Whether a sampler's draws can be trusted.

use microbayes_diagnostics::{Concern, ParameterSummary, Summary, Undefined, e_bfmi, short_list};
use microbayes_io::draws::{Draws, Method, Transitions};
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
    method: Method,
}

impl Findings {
    /// Checks `draws`. Each mean is wanted to within this share of its sd.
    pub fn of(draws: &Draws, wanted_mcse: f64) -> Self {
        let mut summary =
            Summary::new(draws.parameters.iter().map(|p| (p.name.as_str(), &p.chains[..])));
        for parameter in &mut summary.parameters {
            keep_what_applies(parameter, &draws.method);
        }
        let mut warnings: Vec<String> =
            draws.warnings.iter().map(|text| format!("{text}.")).collect();
        warnings.extend(identical_chains(draws));
        warnings.extend(sampler_warnings(&draws.transitions));
        warnings.extend(summary.warnings().iter().map(ToString::to_string));
        let (notes, method) = (draws.notes.clone(), draws.method.clone());
        Self { summary, warnings, notes, wanted_mcse, method }
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.summary.left_out.len()
    }

    /// How much there was to judge by.
    pub fn extent(&self) -> String {
        let draws = counted(self.summary.draws_per_chain as u64, "draw");
        let (count, method) = (self.chains() as u64, self.method.name());
        match self.method {
            Method::Optimum => format!("{} of Stan's `{method}`", counted(count, "run")),
            Method::Approximation(_) => {
                format!("{} of Stan's `{method}`, with {draws}", counted(count, "run"))
            }
            _ => format!("{} of {draws}", counted(count, "chain")),
        }
    }

    /// The verdict, in words.
    pub fn verdict(&self) -> String {
        let headline = self.summary.headline();
        match self.method {
            Method::Optimum => "This is a point estimate, with no draws to check. For error bars, \
                                run Stan's `sample` or `laplace`."
                .to_owned(),
            Method::Approximation(_) => "These draws are of an approximation, and cannot show how \
                                         near it is to the posterior. Compare them with a run of \
                                         Stan's `sample`."
                .to_owned(),
            _ if self.warnings.is_empty() => headline,
            _ if self.summary.is_trusted() => {
                "The run has faults that R-hat and the effective sample size do not show: see the \
                 warnings."
                    .to_owned()
            }
            _ => format!("{headline} The warnings say why."),
        }
    }

    /// Whether the means are as precise as was asked for, and if not, what that would take.
    pub fn precision(&self) -> Option<String> {
        let (more, name) = self.summary.more_draws_for(self.wanted_mcse)?;
        let (share, name) = (self.wanted_mcse, printable(name));
        let caveat = match (self.summary.is_trusted(), self.warnings.is_empty()) {
            (false, _) => ", if the chains come to mix",
            (true, false) => ", but for those faults",
            (true, true) => "",
        };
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

/// Clears the statistics and concerns that mean nothing for rows which were made by this `method`.
fn keep_what_applies(parameter: &mut ParameterSummary, method: &Method) {
    let p = parameter;
    if *method == Method::FixedParameters {
        p.concerns.retain(|&concern| concern != Concern::Constant);
    }
    if !method.has_chains() {
        p.concerns
            .retain(|concern| matches!(concern, Concern::Undefined(Undefined::NotFinite { .. })));
        [p.mcse_mean, p.mcse_sd, p.ess_bulk, p.ess_tail, p.rhat] = [None; 5];
    }
    if *method == Method::Optimum {
        [p.sd, p.q5, p.q50, p.q95] = [None; 4];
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
