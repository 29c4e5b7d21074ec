//! The span of an axis, and the labels of its ticks.

use std::ops::Range;

use super::panel::{Mark, Panel};

/// The values along one axis.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    lower: f64,
    upper: f64,
    /// A power of ten near the span. plotters works in these, since it takes a tiny span for none.
    unit: f64,
}

impl Axis {
    pub(super) fn x(panel: &Panel) -> Self {
        let values = panel.layers.iter().flat_map(|layer| match &layer.mark {
            Mark::Line(points) | Mark::Dots(points) => points.iter().map(|p| p.0).collect(),
            Mark::Band(spans) | Mark::Strokes(spans) => spans.iter().map(|s| s.0).collect(),
            Mark::Bars(bars) => bars.iter().flat_map(|bar| [bar.0, bar.1]).collect(),
            Mark::Rules(places) => places.clone(),
        });
        Self::over(values, 0.01)
    }

    pub(super) fn y(panel: &Panel) -> Self {
        if let Some((lower, upper)) = panel.y_range {
            return Self::over([lower, upper], 0.02);
        }
        // An estimate swings widely at first, which would flatten all that follows.
        let has_band = panel.layers.iter().any(|layer| matches!(layer.mark, Mark::Band(_)));
        let start = |length: usize| if has_band { length / 8 } else { 0 };
        let ends = |spans: &[(f64, f64, f64)]| spans.iter().flat_map(|s| [s.1, s.2]).collect();
        let values = panel.layers.iter().flat_map(|layer| match &layer.mark {
            Mark::Dots(points) => points.iter().map(|p| p.1).collect(),
            Mark::Line(points) => points[start(points.len())..].iter().map(|p| p.1).collect(),
            Mark::Band(spans) => ends(&spans[start(spans.len())..]),
            Mark::Strokes(spans) => ends(spans),
            Mark::Bars(bars) => bars.iter().flat_map(|bar| [0.0, bar.2]).collect(),
            Mark::Rules(_) => Vec::new(),
        });
        Self::over(values, 0.05)
    }

    fn over(values: impl IntoIterator<Item = f64>, margin: f64) -> Self {
        // plotters cannot place ticks on a span that overflows, underflows or is lost in rounding.
        const LARGEST: f64 = 1e300;
        const NARROWEST: f64 = 1e-12;
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite.map(|value| value.clamp(-LARGEST, LARGEST)).map(|value| (value, value));
        let (lower, upper) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let size = lower.abs().max(upper.abs());
        let padding = match upper - lower {
            _ if size < 1.0 / LARGEST => 1.0,
            0.0 => margin * size,
            span => (margin * span).max(NARROWEST * size),
        };
        let (lower, upper) = (lower - padding, upper + padding);
        Self { lower, upper, unit: 10.0_f64.powf((upper - lower).log10().floor()) }
    }

    /// The span, as plotters is to see it.
    pub(super) fn range(self) -> Range<f64> {
        self.place(self.lower)..self.place(self.upper)
    }

    /// Where in the [`range`](Self::range) a value is drawn.
    pub(super) fn place(self, value: f64) -> f64 {
        value.clamp(self.lower, self.upper) / self.unit
    }

    /// The value at a tick, with just the digits that tell it from its neighbours.
    pub(super) fn label(self, place: f64) -> String {
        let (value, last_place) = (place * self.unit, self.unit.log10().round() - 2.0);
        let digits = value.abs().log10().floor() - last_place;
        if digits < 0.0 {
            return "0".to_owned();
        }
        let rounded: f64 = format!("{value:.*e}", digits as usize).parse().unwrap_or(value);
        let (plain, exponent) = (rounded.to_string(), format!("{rounded:e}"));
        if plain.len() <= exponent.len() + 3 { plain } else { exponent }
    }
}
