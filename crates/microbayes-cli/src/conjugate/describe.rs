//! Each model's parameters as a table, and its prior as Rust.

use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, Family, Model, MultivariateMeanPrior,
    MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior, Saved,
};
use microbayes::distribution::{Moments, Quantiles, StudentT};
use microbayes::snapshot::Model as Id;
use microbayes::{Forgetting, Real, Result, Size, Supported};

use super::MAX_CATEGORIES;
use crate::output::Estimate;

/// A model that the command can show.
pub(crate) trait Described: Saved + 'static {
    /// The names of the parameters. `labels` are those of the categories.
    fn names(&self, labels: &[String]) -> Vec<String>;

    /// What is known of each parameter. Their names are left empty.
    fn marginals(&self, state: &Self::State) -> Result<Vec<Estimate>>;

    /// The prior's type, and an expression that gives it. By default its fields are all public.
    fn rust(&self) -> (String, String) {
        let value = format!("{self:#?}");
        let name = value.split(' ').next().unwrap_or_default();
        let is_vector = matches!(Self::MODEL, Id::MULTIVARIATE | Id::MULTIVARIATE_MEAN);
        let size = if is_vector { format!(", {}", self.size()) } else { String::new() };
        (format!("{name}<f{}{size}>", Self::Real::BITS), value)
    }

    /// The noise's sd, if the model takes it as known.
    fn known_noise_sd(&self) -> Option<Self::Real> {
        None
    }

    /// The noise's sd: as given, or the root of the mean square about the mean.
    fn noise_sd(&self, _state: &Self::State) -> Option<Self::Real> {
        self.known_noise_sd()
    }

    /// A model whose category i is category `sources[i]` of this one, or else new, with the prior
    /// `shape`. A model without categories stays as it is.
    fn rearranged(
        model: &Model<Self>,
        _sources: &[Option<usize>],
        _shape: Self::Real,
    ) -> Result<Model<Self>> {
        Ok(*model)
    }

    /// Every parameter by name, and the reason if their values are not known.
    fn parameters(
        &self,
        state: &Self::State,
        labels: &[String],
    ) -> (Vec<Estimate>, Option<microbayes::Error>) {
        let marginals = self.marginals(state);
        (named(self.names(labels), marginals.as_deref().unwrap_or_default()), marginals.err())
    }
}

const UNKNOWN: Estimate =
    Estimate { name: String::new(), mean: None, sd: None, lower95: None, upper95: None };

fn named(names: Vec<String>, marginals: &[Estimate]) -> Vec<Estimate> {
    let marginals = marginals.iter().cloned().chain(std::iter::repeat(UNKNOWN));
    names.into_iter().zip(marginals).map(|(name, known)| Estimate { name, ..known }).collect()
}

/// The constants `PRIOR` and, if it forgets, `FORGETTING`.
pub(crate) fn rust_prior<F: Described>(prior: &F, forgetting: Forgetting<F::Real>) -> String {
    let ((kind, value), bits) = (prior.rust(), F::Real::BITS);
    let forgetting = match forgetting {
        Forgetting::None => String::new(),
        some => format!("const FORGETTING: Forgetting<f{bits}> = Forgetting::{some:?};\n"),
    };
    format!("const PRIOR: {kind} = {value};\n{forgetting}")
}

fn estimate<T: Real>(marginal: &(impl Quantiles<T, Value = T> + Moments<T>)) -> Estimate {
    let interval = marginal.interval(T::of(0.95)).ok();
    Estimate {
        mean: marginal.mean().into().map(T::to_f64),
        sd: marginal.sd().into().map(T::to_f64),
        lower95: interval.map(|interval| interval.lower.to_f64()),
        upper95: interval.map(|interval| interval.upper.to_f64()),
        ..UNKNOWN
    }
}

/// Two readings give a t with no mean, but its centre is still their average.
fn centred<T: Real>(marginal: &StudentT<T>) -> Estimate {
    Estimate { mean: Some(marginal.location().to_f64()), ..estimate(marginal) }
}

/// The parameters of a model of vectors.
pub(super) fn vector_names(model: Id, size: usize) -> Vec<String> {
    let indexed = |name| (0..size).map(move |index| format!("{name}[{index}]"));
    let pairs = pairs(size).map(|(i, j)| format!("covariance[{i}][{j}]"));
    let spreads = indexed("variance").chain(pairs).filter(|_| model == Id::MULTIVARIATE);
    indexed("mean").chain(spreads).collect()
}

fn built_by_new<T: Real>(name: &str, [first, second]: [T; 2]) -> (String, String) {
    (format!("{name}<f{}>", T::BITS), format!("{name}::new({first:?}, {second:?})"))
}

/// The methods of a model whose posterior is of one parameter.
macro_rules! has_one_parameter {
    ($name:literal) => {
        fn names(&self, _: &[String]) -> Vec<String> {
            vec![$name.to_owned()]
        }

        fn marginals(&self, state: &Self::State) -> Result<Vec<Estimate>> {
            Ok(vec![estimate(&self.posterior(state)?)])
        }
    };
}

impl<T: Real> Described for NormalPrior<T> {
    fn names(&self, _: &[String]) -> Vec<String> {
        vec!["mean".to_owned(), "variance".to_owned()]
    }

    fn marginals(&self, state: &Self::State) -> Result<Vec<Estimate>> {
        let posterior = self.posterior(state)?;
        Ok(vec![centred(&posterior.mean()), estimate(&posterior.variance())])
    }

    fn noise_sd(&self, state: &Self::State) -> Option<T> {
        Some(self.next_prior(state).ok()?.sd)
    }
}

impl<T: Real> Described for NormalMeanPrior<T> {
    has_one_parameter!("mean");

    fn known_noise_sd(&self) -> Option<T> {
        Some(self.noise_sd)
    }
}

impl<T: Real> Described for NormalVariancePrior<T> {
    has_one_parameter!("variance");

    fn noise_sd(&self, state: &Self::State) -> Option<T> {
        Some(self.next_prior(state).ok()?.sd)
    }
}

impl<T: Real> Described for BernoulliPrior<T> {
    has_one_parameter!("probability");

    fn rust(&self) -> (String, String) {
        built_by_new("BernoulliPrior", self.shapes())
    }
}

impl<T: Real> Described for PoissonPrior<T> {
    has_one_parameter!("rate");

    fn rust(&self) -> (String, String) {
        built_by_new("PoissonPrior", self.shape_and_rate())
    }
}

impl<T: Real> Described for ExponentialPrior<T> {
    has_one_parameter!("rate");

    fn rust(&self) -> (String, String) {
        built_by_new("ExponentialPrior", self.shape_and_rate())
    }
}

impl<T: Real> Described for CategoricalPrior<T, MAX_CATEGORIES> {
    fn names(&self, labels: &[String]) -> Vec<String> {
        match labels {
            [] => (0..self.size()).map(|index| index.to_string()).collect(),
            _ => labels.to_vec(),
        }
    }

    fn marginals(&self, state: &Self::State) -> Result<Vec<Estimate>> {
        let posterior = self.posterior(state)?;
        (0..self.size()).map(|index| Ok(estimate(&posterior.marginal(index)?))).collect()
    }

    fn rust(&self) -> (String, String) {
        let shapes: Vec<T> = self.shapes().collect();
        let kind = format!("CategoricalPrior<f{}, {}>", T::BITS, shapes.len());
        (kind, format!("CategoricalPrior::new({shapes:?})"))
    }

    fn rearranged(model: &Model<Self>, sources: &[Option<usize>], shape: T) -> Result<Model<Self>> {
        model.rearranged(sources, shape)
    }
}

impl<T: Real, const D: usize> Described for MultivariateMeanPrior<T, D>
where
    Size<D>: Supported,
{
    fn names(&self, _: &[String]) -> Vec<String> {
        vector_names(Self::MODEL, D)
    }

    fn marginals(&self, state: &Self::State) -> Result<Vec<Estimate>> {
        let posterior = self.posterior(state)?;
        (0..D).map(|index| Ok(estimate(&posterior.marginal(index)?))).collect()
    }
}

impl<T: Real, const D: usize> Described for MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    fn names(&self, _: &[String]) -> Vec<String> {
        vector_names(Self::MODEL, D)
    }

    fn marginals(&self, state: &Self::State) -> Result<Vec<Estimate>> {
        let posterior = self.posterior(state)?;
        let (level, spread) = (posterior.mean(), posterior.covariance());
        let mut estimates = Vec::new();
        for index in 0..D {
            estimates.insert(index, centred(&level.marginal(index)?));
            estimates.push(estimate(&spread.marginal(index)?));
        }
        // A covariance has moments, but no distribution with a name to take an interval from.
        let moments = [spread.mean(), spread.sd()];
        for (i, j) in pairs(D) {
            let [mean, sd] = moments.each_ref().map(|m| Some(m.as_ref()?.data.0[i][j].to_f64()));
            estimates.push(Estimate { mean, sd, ..UNKNOWN });
        }
        Ok(estimates)
    }
}

fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |i| (i + 1..size).map(move |j| (i, j)))
}
