//! What CmdStan's files say of themselves.

/// How the rows of a file were made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// They are the steps of Markov chains, as those of a plain table are taken to be.
    #[default]
    Sampling,
    /// Stan's `fixed_param` holds the parameters still, and draws only what is generated from them.
    FixedParameters,
    /// Stan's `optimize` gives a point, which is the last row.
    Optimum,
    /// They are drawn from an approximation by Stan's method of this name, such as `variational`.
    Approximation(String),
}

impl Method {
    /// Stan's name for it.
    pub fn name(&self) -> &str {
        match self {
            Self::Sampling => "sample",
            Self::FixedParameters => "fixed_param",
            Self::Optimum => "optimize",
            Self::Approximation(name) => name,
        }
    }

    /// Whether R-hat and the effective sample size mean anything.
    pub const fn has_chains(&self) -> bool {
        matches!(self, Self::Sampling | Self::FixedParameters)
    }
}

/// The settings in the comments above the draws, as far as they matter here.
#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    /// Whether Stan wrote the file.
    pub(super) is_stan: bool,
    pub(super) model: Option<String>,
    method: Option<String>,
    fixed_parameters: bool,
    saves_warmup: bool,
    warmup: usize,
    samples: Option<usize>,
    thin: usize,
    max_depth: Option<usize>,
}

impl Settings {
    /// Takes in a comment such as `thin = 2 (Default)`, and passes over any other.
    pub(super) fn read(&mut self, comment: &[u8]) {
        let comment = String::from_utf8_lossy(comment);
        let Some((key, rest)) = comment.split_once('=') else { return };
        let mut words = rest.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_');
        let value = words.next().unwrap_or_default();
        match key.trim() {
            "stan_version_major" => self.is_stan = true,
            "model" => self.model = Some(value.to_owned()),
            "method" => self.method = Some(value.to_owned()),
            "algorithm" => self.fixed_parameters = value.eq_ignore_ascii_case("fixed_param"),
            "save_warmup" => self.saves_warmup = value == "1" || value.eq_ignore_ascii_case("true"),
            // RStan has the shorter name.
            "num_warmup" | "warmup" => self.warmup = value.parse().unwrap_or(0),
            "num_samples" => self.samples = value.parse().ok(),
            "thin" => self.thin = value.parse().unwrap_or(1),
            "max_depth" | "max_treedepth" => self.max_depth = value.parse().ok(),
            _ => {}
        }
    }

    /// The rows of warm-up above the draws. With fixed parameters none is run.
    /// A variational fit has its mean there instead.
    pub(super) fn warmup_rows(&self) -> usize {
        if self.is_variational() {
            return 1;
        }
        if self.saves_warmup && !self.fixed_parameters { self.rows_of(self.warmup) } else { 0 }
    }

    pub(super) fn is_variational(&self) -> bool {
        self.method().name() == "variational"
    }

    /// Whether `lp__` is only filled with zeros.
    pub(super) fn has_no_density(&self) -> bool {
        self.fixed_parameters || self.is_variational()
    }

    /// The draws of a run that came to its end.
    pub(super) fn promised_draws(&self) -> Option<usize> {
        self.samples.map(|samples| self.rows_of(samples))
    }

    /// Thinning keeps the first iteration, and starts anew after warm-up.
    fn rows_of(&self, iterations: usize) -> usize {
        iterations.div_ceil(self.thin.max(1))
    }

    /// The limit on the tree's depth, which is infinite if the file does not say.
    pub(super) fn max_depth(&self) -> f64 {
        self.max_depth.map_or(f64::INFINITY, |depth| depth as f64)
    }

    pub(super) fn method(&self) -> Method {
        match self.method.as_deref().filter(|_| self.is_stan) {
            Some("optimize") => Method::Optimum,
            None | Some("sample" | "generate_quantities") if self.fixed_parameters => {
                Method::FixedParameters
            }
            None | Some("sample" | "generate_quantities") => Method::Sampling,
            Some(other) => Method::Approximation(other.to_owned()),
        }
    }
}

/// A heading with its indices in brackets: `a.2.3` is `a[2,3]`, and `z.1.real` is `z[1].real`.
pub(super) fn bracketed(heading: &str) -> String {
    let is_index = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    // A colon stands before each member of a tuple, which may have indices of its own.
    let member = |member: &str| {
        let parts: Vec<&str> = member.split('.').collect();
        let mut name = parts[0].to_owned();
        for run in parts[1..].chunk_by(|a, b| is_index(a) && is_index(b)) {
            let (open, close) = if is_index(run[0]) { ("[", "]") } else { (".", "") };
            name.extend([open, &run.join(","), close]);
        }
        name
    };
    heading.split(':').map(member).collect::<Vec<_>>().join(":")
}
