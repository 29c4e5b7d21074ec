//! The posterior of a curve's parameters.

use nalgebra::SMatrix;

use super::linear::Linear;
use crate::distribution::{Joint, StudentT};
use crate::entries::at;
use crate::map::Laplace;
use crate::map::whitening::Whitening;
use crate::mcmc::{Adaptive, AdaptiveChain};
use crate::robust::long_run::{long_run_dof, variance_factor};
use crate::triangle::triangle;
use crate::{Real, Result, Size, Supported};

/// The Laplace posterior of a curve's parameters, with the Gauss-Newton curvature JᵀJ/σ².
///
/// It is wider where the residuals are clearly correlated, as a [robust](crate::robust) regression's
/// is. [`Joint`] gives the intervals of the parameters, and of any function of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    laplace: Laplace<T, D>,
    noise_sd: T,
    dof: T,
    effective_readings: T,
}

impl<T: Real, const D: usize> Fit<T, D>
where
    Size<D>: Supported,
{
    #[inline(never)]
    pub(super) fn new(
        linear: &Linear<T, D>,
        centre: [T; D],
        (mut variance, mut dof): (T, T),
        is_independent: bool,
    ) -> Self {
        let (own, readings) = (&linear.short_run, T::from_u32(linear.readings));
        if !is_independent && !dof.is_finite() && own.exceeds(variance, T::INFINITY) {
            (variance, dof) = (own.variance, own.readings);
        }
        let (mut factors, mut effective_readings) = ([T::ONE; D], readings);
        let belief = own.belief_in_correlation(&linear.scores);
        if !is_independent && belief > T::ZERO {
            let ratios = linear.scores.map(|score| own.ratio(&score, belief));
            let greatest = ratios.into_iter().fold(T::ONE, T::greater);
            let doubt;
            (dof, doubt) = long_run_dof(dof, greatest, belief);
            factors =
                ratios.map(|ratio| doubt * variance_factor(ratio, belief, readings, readings));
            factors.reverse();
            effective_readings = (readings / greatest).greater(T::ONE);
        }
        let (noise_sd, spreads, widths) = (variance.sqrt(), linear.spreads(), factors.map(T::sqrt));
        let factor = triangle::<T, D>(|row, column| {
            noise_sd * at(&widths, column) * spreads.get(column).map_or(T::ZERO, |it| at(it, row))
        });
        let laplace = Laplace { whitening: Whitening { centre, factor }, ln_peak: T::ZERO };
        Self { laplace, noise_sd, dof, effective_readings }
    }

    /// The most probable parameters. Under a flat prior they are those of least squares.
    pub const fn map(&self) -> [T; D] {
        self.laplace.map()
    }

    /// Each parameter's standard error: the scale of a Student's t with [`dof`](Self::dof).
    pub fn sd(&self) -> [T; D] {
        self.laplace.sd()
    }

    /// The covariance that goes with [`sd`](Self::sd).
    pub fn covariance(&self) -> SMatrix<T, D, D> {
        self.laplace.covariance()
    }

    /// The noise's standard deviation. A known one gives way if the residuals are clearly larger.
    pub const fn noise_sd(&self) -> T {
        self.noise_sd
    }

    /// The degrees of freedom of the error bars: infinite for known, independent noise.
    pub const fn dof(&self) -> T {
        self.dof
    }

    /// The independent readings that the residuals are worth. Far fewer than were read means filtered
    /// noise, or a curve that does not fit. Under about 20, the error bars are themselves unsure.
    pub const fn effective_readings(&self) -> T {
        self.effective_readings
    }

    /// The default sampler, with this as its first guess.
    pub fn kernel(&self) -> Adaptive<T, D> {
        self.laplace.kernel()
    }

    /// A chain of [`kernel`](Self::kernel) that starts at the peak.
    ///
    /// # Errors
    /// If this density is zero, NaN or infinite there.
    pub fn chain(&self, ln_density: impl FnOnce(&[T; D]) -> T) -> Result<AdaptiveChain<T, D>> {
        self.laplace.chain(ln_density)
    }
}

impl<T: Real, const D: usize> Joint<T, D> for Fit<T, D>
where
    Size<D>: Supported,
{
    fn centre(&self) -> Result<[T; D]> {
        Ok(self.map())
    }

    fn combination(&self, weights: &[T; D]) -> Result<StudentT<T>> {
        let normal = Joint::combination(&self.laplace, weights)?;
        StudentT::new(normal.location(), normal.scale(), self.dof)
    }
}

#[cfg(feature = "defmt")]
impl<T: Real + defmt::Format, const D: usize> defmt::Format for Fit<T, D>
where
    Size<D>: Supported,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        self.laplace.format(f);
    }
}
