//! The core's filter with room for any model, and that model in either float.

use microbayes::Real;
use microbayes::distribution::Normal;
use microbayes::state_space::{
    self, AnyPart, Belief, Coefficient, Correlated, Cycle, Level, Parts, Trend,
};
use microbayes_math::packed::MAX_SIZE;

use crate::form::{Form, either};

pub(super) type Model<T> = state_space::Model<T, MAX_SIZE, Parts<T, MAX_SIZE>>;
pub(super) type Filter<T> = Form<Model<T>>;

impl<T: Real> Filter<T> {
    /// Asks something of the exact filter, which in the robust form is the one inside.
    pub(super) fn ask_exact<V>(
        &self,
        question: impl FnOnce(&Model<T>, &Belief<T, MAX_SIZE>) -> microbayes::Result<V>,
    ) -> microbayes::Result<V> {
        match self {
            Self::Exact(filter) => filter.ask(question),
            Self::Robust(filter) => {
                filter.ask(|config, state| question(&config.exact, state.parts(&config.exact).0))
            }
        }
    }

    pub(super) fn combination(&self, weights: &[T; MAX_SIZE]) -> microbayes::Result<Normal<T>> {
        either!(self, filter => filter.combination(weights))
    }

    /// The factors on the exact variances, for noise that is larger than the model's, and correlated.
    pub(super) fn widening(&self) -> (f64, f64) {
        let Self::Robust(filter) = self else { return (1.0, 1.0) };
        filter
            .widening()
            .map_or((1.0, 1.0), |(larger, correlated)| (larger.to_f64(), correlated.to_f64()))
    }

    /// How many of the first readings that were accepted have been taken back since, by a restart.
    pub(super) fn abandoned(&self) -> usize {
        let Self::Robust(filter) = self else { return 0 };
        filter.taken_back().count()
    }
}

pub(super) fn drifts<T: Real>(model: &Model<T>) -> Vec<T> {
    model.parts.as_slice().iter().flat_map(|part| part.drifts()).collect()
}

pub(super) fn converted_part<From: Real, To: Real>(part: AnyPart<From>) -> AnyPart<To> {
    let of = |value: From| To::of(value.to_f64());
    match part {
        AnyPart::Level(part) => AnyPart::Level(Level::new(of(part.drift))),
        AnyPart::Trend(part) => {
            AnyPart::Trend(Trend::new(of(part.level_drift), of(part.rate_drift)))
        }
        AnyPart::Cycle(part) => AnyPart::Cycle(Cycle::new(of(part.period), of(part.drift))),
        AnyPart::Correlated(part) => {
            AnyPart::Correlated(Correlated::new(of(part.sd), of(part.time_constant)))
        }
        AnyPart::Coefficient(part) => {
            AnyPart::Coefficient(Coefficient::about(of(part.centre), of(part.drift)))
        }
        AnyPart::Own { states, features } => AnyPart::Own { states, features },
    }
}

/// A model with a flat start, in another float.
pub(super) fn converted<From: Real, To: Real>(
    model: &Model<From>,
) -> microbayes::Result<Model<To>> {
    let parts: Vec<AnyPart<To>> =
        model.parts.as_slice().iter().copied().map(converted_part).collect();
    Ok(Model::new(Parts::of(&parts[..])?, To::of(model.noise_sd.to_f64())))
}
