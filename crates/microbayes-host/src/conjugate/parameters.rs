//! Each model's parameters as a table, and its prior as Rust.

use microbayes::conjugate::{
    BernoulliPrior, Conjugate, ExponentialPrior, Family, MultivariateMeanPrior, MultivariatePrior,
    NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior, Saved, Watched,
};
use microbayes::{Forgetting, Real, Result, Size, Supported};

use super::{Categories, Vector, VectorMean};
use crate::export::c_constants as c;
use crate::form::{Form, either};
use crate::{Estimate, Noise};

/// What is believed under a prior of the family `F`, by a model or in a detector's segment.
pub(crate) trait Belief<F: Family> {
    fn posterior(&self) -> Result<F::Posterior>;

    fn predictive(&self) -> Result<F::Predictive>;

    /// The posterior as a prior. A robust model's is as wide as it says.
    fn next_prior(&self) -> Result<F>;

    /// The posterior that [`predictive`](Self::predictive) follows from, for another exposure.
    fn posterior_to_predict_by(&self) -> Result<F::Posterior> {
        self.posterior()
    }
}

impl<F: Watched> Belief<F> for Form<Conjugate<F>> {
    fn posterior(&self) -> Result<F::Posterior> {
        either!(self, model => model.posterior())
    }

    fn predictive(&self) -> Result<F::Predictive> {
        either!(self, model => model.predictive())
    }

    fn next_prior(&self) -> Result<F> {
        either!(self, model => model.next_prior())
    }

    fn posterior_to_predict_by(&self) -> Result<F::Posterior> {
        match self {
            Self::Exact(model) => model.posterior(),
            Self::Robust(model) => model.forecaster()?.posterior(),
        }
    }
}

/// A prior, and the sufficient statistics of some readings.
pub(crate) struct Segment<'a, F: Family>(pub(crate) &'a F, pub(crate) F::State);

impl<F: Family> Belief<F> for Segment<'_, F> {
    fn posterior(&self) -> Result<F::Posterior> {
        self.0.posterior(&self.1)
    }

    fn predictive(&self) -> Result<F::Predictive> {
        self.0.predictive(&self.1)
    }

    fn next_prior(&self) -> Result<F> {
        self.0.next_prior(&self.1)
    }
}

/// A family whose parameters can be shown.
pub(crate) trait Parameters: Saved + Watched {
    /// The names of the parameters. `labels` are those of the categories.
    fn names(&self, labels: &[String]) -> Vec<String>;

    /// What is known of each parameter. Their names are left empty.
    fn marginals(&self, posterior: &Self::Posterior) -> Result<Vec<Estimate>>;

    /// The prior's type, and an expression that gives it. By default its fields are all public.
    fn rust(&self) -> (String, String) {
        let value = format!("{self:#?}");
        let name = value.split(' ').next().unwrap_or_default();
        (format!("{name}<f{}>", Self::Real::BITS), value)
    }

    /// The prior as a constant for the C library, if that has this model.
    fn c(&self) -> Option<String> {
        None
    }

    /// The noise's sd, if the model takes it as known.
    fn known_noise_sd(&self) -> Option<Self::Real> {
        None
    }

    /// The prior's guess at the noise's sd, if the model learns it.
    fn guessed_noise_sd(&self) -> Option<Self::Real> {
        None
    }

    fn noise_source(&self) -> Noise {
        let learned = self.guessed_noise_sd().map(|_| Noise::Learned);
        self.known_noise_sd().map(|_| Noise::Known).or(learned).unwrap_or(Noise::Implied)
    }

    /// The sightings of the first category that the prior is worth, if it has categories.
    fn first_shape(&self) -> Option<Self::Real> {
        None
    }

    /// Makes the model's category i what was category `sources[i]`, or else new, with the prior
    /// `shape`. A model without categories stays as it is.
    fn rearrange(
        _model: &mut Form<Conjugate<Self>>,
        _sources: &[Option<usize>],
        _shape: Self::Real,
    ) -> Result<()> {
        Ok(())
    }
}

/// Every parameter by name, whether or not its value is known yet.
pub(crate) fn estimates<F: Parameters>(
    prior: &F,
    belief: &dyn Belief<F>,
    labels: &[String],
) -> Vec<Estimate> {
    let marginals = belief.posterior().and_then(|posterior| prior.marginals(&posterior));
    let marginals = marginals.into_iter().flatten().chain(std::iter::repeat(Estimate::default()));
    let named = prior.names(labels).into_iter().zip(marginals);
    named.map(|(name, known)| Estimate { name, ..known }).collect()
}

/// The constants `PRIOR` and, if it forgets, `FORGETTING`.
pub(crate) fn rust_prior<F: Parameters>(prior: &F, forgetting: Forgetting<F::Real>) -> String {
    let ((kind, value), bits) = (prior.rust(), F::Real::BITS);
    let forgetting = match forgetting {
        Forgetting::None => String::new(),
        some => format!("const FORGETTING: Forgetting<f{bits}> = Forgetting::{some:?};\n"),
    };
    format!("const PRIOR: {kind} = {value};\n{forgetting}")
}

fn built_by_new<T: Real>(name: &str, [first, second]: [T; 2]) -> (String, String) {
    (format!("{name}<f{}>", T::BITS), format!("{name}::new({first:?}, {second:?})"))
}

fn c_struct<T: Real, const N: usize>(kind: &str, names: [&str; N], values: [T; N]) -> String {
    c::prior(kind, &names.into_iter().zip(values.map(c::float)).collect::<Vec<_>>())
}

/// The methods of a model whose posterior is of one parameter.
macro_rules! has_one_parameter {
    ($name:literal) => {
        fn names(&self, _: &[String]) -> Vec<String> {
            vec![$name.to_owned()]
        }

        fn marginals(&self, posterior: &Self::Posterior) -> Result<Vec<Estimate>> {
            Ok(vec![Estimate::of(posterior)])
        }
    };
}

impl<T: Real> Parameters for NormalPrior<T> {
    fn names(&self, _: &[String]) -> Vec<String> {
        vec!["mean".to_owned(), "variance".to_owned()]
    }

    fn marginals(&self, posterior: &Self::Posterior) -> Result<Vec<Estimate>> {
        Ok(vec![Estimate::of_student(&posterior.mean()), Estimate::of(&posterior.variance())])
    }

    fn guessed_noise_sd(&self) -> Option<T> {
        Some(self.sd)
    }

    fn c(&self) -> Option<String> {
        let values = [self.mean, self.mean_readings, self.sd, self.sd_readings];
        Some(c_struct("normal", ["mean", "mean_readings", "sd", "sd_readings"], values))
    }
}

impl<T: Real> Parameters for NormalMeanPrior<T> {
    has_one_parameter!("mean");

    fn known_noise_sd(&self) -> Option<T> {
        Some(self.noise_sd)
    }

    fn c(&self) -> Option<String> {
        let readings = self.readings * (self.noise_sd / self.sd).squared();
        let values = [self.mean, self.noise_sd, readings];
        Some(c_struct("normal_mean", ["mean", "noise_sd", "readings"], values))
    }
}

impl<T: Real> Parameters for NormalVariancePrior<T> {
    has_one_parameter!("variance");

    fn guessed_noise_sd(&self) -> Option<T> {
        Some(self.sd)
    }

    fn c(&self) -> Option<String> {
        Some(c_struct(
            "normal_variance",
            ["mean", "sd", "readings"],
            [self.mean, self.sd, self.readings],
        ))
    }
}

impl<T: Real> Parameters for BernoulliPrior<T> {
    has_one_parameter!("probability");

    fn rust(&self) -> (String, String) {
        built_by_new("BernoulliPrior", self.shapes())
    }

    fn c(&self) -> Option<String> {
        Some(c_struct("bernoulli", ["successes", "failures"], self.shapes()))
    }
}

impl<T: Real> Parameters for PoissonPrior<T> {
    has_one_parameter!("rate");

    fn rust(&self) -> (String, String) {
        built_by_new("PoissonPrior", self.shape_and_rate())
    }

    fn c(&self) -> Option<String> {
        Some(c_struct("poisson", ["events", "exposure"], self.shape_and_rate()))
    }
}

impl<T: Real> Parameters for ExponentialPrior<T> {
    has_one_parameter!("rate");

    fn rust(&self) -> (String, String) {
        built_by_new("ExponentialPrior", self.shape_and_rate())
    }

    fn c(&self) -> Option<String> {
        Some(c_struct("exponential", ["failures", "time"], self.shape_and_rate()))
    }
}

impl<T: Real> Parameters for Categories<T> {
    fn names(&self, labels: &[String]) -> Vec<String> {
        match labels {
            [] => (0..self.size()).map(|index| index.to_string()).collect(),
            _ => labels.to_vec(),
        }
    }

    fn marginals(&self, posterior: &Self::Posterior) -> Result<Vec<Estimate>> {
        (0..self.size()).map(|index| Ok(Estimate::of(&posterior.marginal(index)?))).collect()
    }

    fn rust(&self) -> (String, String) {
        let shapes: Vec<T> = self.shapes().collect();
        let kind = format!("CategoricalPrior<f{}, {}>", T::BITS, shapes.len());
        (kind, format!("CategoricalPrior::new({shapes:?})"))
    }

    fn first_shape(&self) -> Option<T> {
        self.shapes().next()
    }

    fn rearrange(
        model: &mut Form<Conjugate<Self>>,
        sources: &[Option<usize>],
        shape: T,
    ) -> Result<()> {
        either!(model, model => model.rearranged(sources, shape).map(|next| **model = next))
    }

    fn c(&self) -> Option<String> {
        Some(c::array("PRIOR", &self.shapes().collect::<Vec<_>>()))
    }
}

impl<T: Real, const D: usize> Parameters for VectorMean<T, D>
where
    Size<D>: Supported,
{
    fn names(&self, _: &[String]) -> Vec<String> {
        indexed("mean", self.size()).collect()
    }

    fn marginals(&self, posterior: &Self::Posterior) -> Result<Vec<Estimate>> {
        (0..self.size()).map(|index| Ok(Estimate::of(&posterior.marginal(index)?))).collect()
    }

    fn rust(&self) -> (String, String) {
        let MultivariateMeanPrior { mean, covariance, readings, noise_covariance } = self.inner();
        let size = self.size();
        let fields = [
            format!("mean: {:?}", &mean[..size]),
            format!("covariance: {}", matrix(&covariance[..size])),
            format!("readings: {readings:?}"),
            format!("noise_covariance: {}", matrix(&noise_covariance[..size])),
        ];
        built_of_fields::<T>("MultivariateMeanPrior", size, &fields)
    }
}

impl<T: Real, const D: usize> Parameters for Vector<T, D>
where
    Size<D>: Supported,
{
    fn names(&self, _: &[String]) -> Vec<String> {
        let covariances = pairs(self.size()).map(|(i, j)| format!("covariance[{i}][{j}]"));
        indexed("mean", self.size())
            .chain(indexed("variance", self.size()))
            .chain(covariances)
            .collect()
    }

    fn marginals(&self, posterior: &Self::Posterior) -> Result<Vec<Estimate>> {
        let (level, spread) = (posterior.mean(), posterior.covariance());
        let mut estimates = Vec::new();
        for index in 0..self.size() {
            estimates.insert(index, Estimate::of_student(&level.marginal(index)?));
            estimates.push(Estimate::of(&spread.marginal(index)?));
        }
        // A covariance has moments, but no distribution with a name to take an interval from.
        let moments = [spread.mean(), spread.sd()];
        for (i, j) in pairs(self.size()) {
            let [mean, sd] = moments.each_ref().map(|m| Some(m.as_ref()?.data.0[i][j].to_f64()));
            estimates.push(Estimate { mean, sd, ..Estimate::default() });
        }
        Ok(estimates)
    }

    fn rust(&self) -> (String, String) {
        let MultivariatePrior { mean, mean_readings, covariance, covariance_readings } =
            self.inner();
        let size = self.size();
        let fields = [
            format!("mean: {:?}", &mean[..size]),
            format!("mean_readings: {mean_readings:?}"),
            format!("covariance: {}", matrix(&covariance[..size])),
            format!("covariance_readings: {covariance_readings:?}"),
        ];
        built_of_fields::<T>("MultivariatePrior", size, &fields)
    }
}

fn indexed(name: &str, size: usize) -> impl Iterator<Item = String> {
    (0..size).map(move |index| format!("{name}[{index}]"))
}

fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |i| (i + 1..size).map(move |j| (i, j)))
}

/// As many entries of each row as there are rows.
fn matrix<T: Real, const D: usize>(rows: &[[T; D]]) -> String {
    let rows: Vec<_> = rows.iter().map(|row| format!("{:?}", &row[..rows.len()])).collect();
    format!("[\n        {},\n    ]", rows.join(",\n        "))
}

fn built_of_fields<T: Real>(name: &str, size: usize, fields: &[String]) -> (String, String) {
    let fields = fields.join(",\n    ");
    (format!("{name}<f{}, {size}>", T::BITS), format!("{name} {{\n    {fields},\n}}"))
}
