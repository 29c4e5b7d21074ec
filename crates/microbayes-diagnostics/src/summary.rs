//! Every statistic of every parameter, and a verdict on them.

use std::cmp::Ordering;
use std::fmt;

use rayon::prelude::*;

use crate::chains::SharedScores;
use crate::memory_budget::MemoryBudget;
use crate::{Chains, Concern, Undefined};

/// The statistics of one parameter, as [`Chains`] defines them. `None` stands for undefined.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ParameterSummary {
    /// As given.
    pub name: String,
    /// The mean of all draws.
    pub mean: Option<f64>,
    /// Their standard deviation.
    pub sd: Option<f64>,
    /// The 5% quantile.
    pub q5: Option<f64>,
    /// The median.
    pub q50: Option<f64>,
    /// The 95% quantile.
    pub q95: Option<f64>,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: Option<f64>,
    /// The Monte Carlo standard error of the standard deviation.
    pub mcse_sd: Option<f64>,
    /// The effective sample size for the centre.
    pub ess_bulk: Option<f64>,
    /// The effective sample size for the tails.
    pub ess_tail: Option<f64>,
    /// Rank-normalised, folded, split R-hat.
    pub rhat: Option<f64>,
    /// The reasons not to trust it, gravest first.
    pub concerns: Vec<Concern>,
}

/// The statistics of many parameters, and which of them to trust. It prints as a verdict.
///
/// ```
/// use microbayes_diagnostics::Summary;
///
/// let drifting: Vec<f64> = (0..100).map(f64::from).collect();
/// let chains = [drifting];
/// let summary = Summary::new([("offset", &chains[..])]);
/// assert!(!summary.is_trusted());
/// assert!(summary.to_string().contains("offset: R-hat is 2.1"), "{summary}");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// In the order given.
    pub parameters: Vec<ParameterSummary>,
    /// The draws used from each chain: as many as the shortest has.
    pub draws_per_chain: usize,
    /// The draws left out at the end of each chain, because another is shorter.
    pub left_out: Vec<usize>,
}

/// One thing that is wrong with a run. It prints as a sentence or two, with what to try.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning<'a> {
    /// The chains differ in length; see [`Summary::left_out`].
    Trimmed(&'a Summary),
    /// Some parameters share a kind of concern.
    Parameters {
        /// Their names, the worst first.
        names: Vec<&'a str>,
        /// The concern of the worst.
        worst: Concern,
    },
}

impl Summary {
    /// Summarises parameters, each given as a name and its chains.
    ///
    /// The work is spread over the current rayon pool, which by default has all cores, and the
    /// result does not depend on their number. At most half the parameters are in progress at once,
    /// so that the draws and the work on them together take at most 3 times the draws' size.
    pub fn new<'a, C: AsRef<[f64]> + 'a>(
        parameters: impl IntoIterator<Item = (&'a str, &'a [C])>,
    ) -> Self {
        let borrow = |(name, chains): (_, &'a [C])| (name, chains.iter().map(C::as_ref).collect());
        Self::of_borrowed(&parameters.into_iter().map(borrow).collect::<Vec<_>>())
    }

    fn of_borrowed(parameters: &[(&str, Vec<&[f64]>)]) -> Self {
        let all_chains = parameters.iter().flat_map(|(_, chains)| chains.iter().enumerate());
        let draws_per_chain = all_chains.clone().map(|(_, chain)| chain.len()).min().unwrap_or(0);
        let chain_count = parameters.iter().map(|(_, chains)| chains.len()).max().unwrap_or(0);
        let mut left_out = vec![0; chain_count];
        for (index, chain) in all_chains {
            left_out[index] = left_out[index].max(chain.len() - draws_per_chain);
        }

        let budget = if parameters.len() > 1 { MemoryBudget::Ample } else { MemoryBudget::Tight };
        let shared = SharedScores::default();
        let summarise = |(name, chains): &(&str, Vec<&[f64]>)| {
            let scores =
                if chains.len() == chain_count { shared.clone() } else { SharedScores::default() };
            let trimmed: Vec<_> = chains.iter().map(|chain| &chain[..draws_per_chain]).collect();
            ParameterSummary {
                name: (*name).to_owned(),
                ..ParameterSummary::of(&trimmed, scores, budget)
            }
        };
        // Two or more to a task, so that at most half of them hold working memory at once.
        let parameters = parameters.par_iter().with_min_len(2).map(summarise).collect();
        Self { parameters, draws_per_chain, left_out }
    }

    /// Whether no parameter has a concern.
    pub fn is_trusted(&self) -> bool {
        self.parameters.iter().all(|parameter| parameter.concerns.is_empty())
    }

    /// The indices of the parameters: by their gravest concern, and then by falling R-hat.
    pub fn worst_first(&self) -> Vec<usize> {
        let gravity = |&index: &usize| {
            let parameter = &self.parameters[index];
            let trusted = (u8::MAX, -parameter.rhat.unwrap_or(1.0));
            parameter.concerns.first().map_or(trusted, Concern::gravity)
        };
        let mut indices: Vec<_> = (0..self.parameters.len()).collect();
        indices.sort_by(|a, b| gravest_first(gravity(a), gravity(b)));
        indices
    }

    /// What was left out, and then one warning for each kind of concern, the gravest first.
    pub fn warnings(&self) -> Vec<Warning<'_>> {
        let mut concerns = Vec::new();
        for parameter in &self.parameters {
            concerns
                .extend(parameter.concerns.iter().map(|&concern| (&parameter.name[..], concern)));
        }
        concerns.sort_by(|a, b| gravest_first(a.1.gravity(), b.1.gravity()));
        let kinds = concerns.chunk_by(|a, b| a.1.gravity().0 == b.1.gravity().0).map(|alike| {
            Warning::Parameters {
                names: alike.iter().map(|case| case.0).collect(),
                worst: alike[0].1,
            }
        });
        let trimmed =
            self.left_out.iter().any(|&draws| draws > 0).then_some(Warning::Trimmed(self));
        trimmed.into_iter().chain(kinds).collect()
    }

    /// About how many more draws each chain needs to bring the MCSE of every mean down to
    /// `share_of_sd` times that parameter's sd, and the parameter that needs the most.
    ///
    /// It is `None` if no parameter has an MCSE, and hopeful while the chains still disagree.
    pub fn more_draws_for(&self, share_of_sd: f64) -> Option<(u64, &str)> {
        let shares =
            self.parameters.iter().filter_map(|p| Some((p.mcse_mean? / p.sd?, &p.name[..])));
        let (share, name) = shares.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((more_draws(self.draws_per_chain, (share / share_of_sd).powi(2)), name))
    }
}

impl ParameterSummary {
    fn of(draws: &[&[f64]], scores: SharedScores, budget: MemoryBudget) -> Self {
        let chains = match Chains::sharing(draws.to_vec(), scores, budget) {
            Ok(chains) => chains,
            Err(reason) => {
                return Self { concerns: vec![Concern::Undefined(reason)], ..Self::default() };
            }
        };
        let (rhat, bulk) = chains.rhat_and_bulk();
        let mut summary = Self {
            mean: Some(chains.mean()),
            sd: chains.sd().ok(),
            q5: chains.quantile(0.05).ok(),
            q50: chains.quantile(0.5).ok(),
            q95: chains.quantile(0.95).ok(),
            mcse_mean: chains.mcse_mean().ok(),
            mcse_sd: chains.mcse_sd().ok(),
            ess_bulk: bulk.ok().map(|ess| ess.size),
            ess_tail: chains.ess_tail().ok(),
            rhat: rhat.ok(),
            ..Self::default()
        };
        summary.concerns = match bulk {
            Ok(ess) => summary.concerns_about(draws, ess.capped),
            Err(Undefined::Constant) => vec![Concern::Constant],
            Err(reason) => vec![Concern::Undefined(reason)],
        };
        summary
    }

    fn concerns_about(&self, draws: &[&[f64]], capped: bool) -> Vec<Concern> {
        let is_constant = |chain: &[f64]| chain.iter().all(|&draw| draw == chain[0]);
        let stuck =
            draws.iter().position(|chain| is_constant(chain) && !rarely_left(chain[0], draws));
        let needed = Concern::MIN_ESS_PER_CHAIN * draws.len() as f64;
        let low_ess = |ess: f64| Concern::LowEss {
            ess,
            needed,
            more_draws: more_draws(draws[0].len(), needed / ess),
        };
        let least_ess = self.ess_bulk.into_iter().chain(self.ess_tail).reduce(f64::min);
        let concerns = [
            stuck.map(|chain| Concern::Stuck { chain }),
            self.rhat
                .filter(|&rhat| rhat > Concern::MAX_RHAT)
                .map(|rhat| Concern::NotMixed { rhat }),
            least_ess.filter(|&ess| ess < needed).map(low_ess),
            self.ess_bulk.filter(|_| capped).map(|ess| Concern::CappedEss { ess }),
        ];
        concerns.into_iter().flatten().collect()
    }
}

fn gravest_first(a: (u8, f64), b: (u8, f64)) -> Ordering {
    a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
}

/// The draws to add to make a chain `factor` times as long, rounded up to two digits.
fn more_draws(length: usize, factor: f64) -> u64 {
    let more = (length as f64 * (factor - 1.0)).ceil() as u64;
    let step = 10_u64.pow(more.checked_ilog10().unwrap_or(0).saturating_sub(1));
    more.checked_next_multiple_of(step).unwrap_or(u64::MAX)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        self.warnings().iter().try_for_each(|warning| writeln!(f, "- {warning}"))
    }
}

impl Summary {
    /// The verdict in one sentence.
    pub fn headline(&self) -> String {
        let total = self.parameters.len();
        match self.parameters.iter().filter(|parameter| !parameter.concerns.is_empty()).count() {
            0 => "R-hat and the effective sample size are fine for every parameter.".to_owned(),
            _ if total == 1 => "The parameter cannot be trusted as it stands.".to_owned(),
            doubted => format!("{doubted} of {total} parameters cannot be trusted as they stand."),
        }
    }
}

impl fmt::Display for Warning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trimmed(summary) => {
                let cuts = summary.left_out.iter().zip(1..).filter(|(draws, _)| **draws > 0);
                let cuts: Vec<_> =
                    cuts.map(|(draws, chain)| format!("{draws} of chain {chain}")).collect();
                write!(
                    f,
                    "The chains differ in length, so only the first {} draws of each are used. \
                     Draws left out: {}.",
                    summary.draws_per_chain,
                    short_list(&cuts)
                )
            }
            Self::Parameters { names, worst } => match names.as_slice() {
                [first, others @ ..] if !others.is_empty() => {
                    write!(
                        f,
                        "{first}: {worst}. Likewise {}. {}",
                        short_list(others),
                        worst.advice()
                    )
                }
                _ => write!(f, "{}: {worst}. {}", short_list(names), worst.advice()),
            },
        }
    }
}

/// The first few items, and how many more there are, as the warnings list them.
pub fn short_list(items: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown = items.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        others => format!("{shown} and {others} more"),
    }
}

/// Whether the chains leave `value` so seldom that a sound one might never do so, as with the
/// indicator of a rare event.
fn rarely_left(value: f64, chains: &[&[f64]]) -> bool {
    /// With this many departures a chain, one in a thousand has none.
    const MOST_DEPARTURES: usize = 7;
    let departures =
        |chain: &&[f64]| chain.windows(2).filter(|w| w[0] == value && w[1] != value).count();
    let mostly_stays =
        |chain: &&[f64]| chain.iter().filter(|&&draw| draw != value).count() * 10 < chain.len();
    chains.iter().all(mostly_stays)
        && chains.iter().map(departures).sum::<usize>() < MOST_DEPARTURES * (chains.len() - 1)
}
