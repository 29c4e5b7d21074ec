//! Summaries of a stream, of bounded size.

use microbayes_host::Forecast;

use super::panel::{Ink, Mark, POINTS_ACROSS, Panel};

/// Neighbouring points, taken together.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    count: u64,
    x_sum: f64,
    y_sum: f64,
    lowest: f64,
    highest: f64,
}

impl Bucket {
    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.x_sum += other.x_sum;
        self.y_sum += other.y_sum;
        self.lowest = self.lowest.min(other.lowest);
        self.highest = self.highest.max(other.highest);
    }

    fn x(&self) -> f64 {
        self.x_sum / self.count as f64
    }
}

/// Points in order of x. As more come, neighbours are pooled; their extremes are kept.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    buckets: Vec<Bucket>,
    /// A full bucket has 2 to this power points.
    halvings: u32,
}

impl Series {
    /// Adds a point, unless `y` is not finite.
    pub(crate) fn push(&mut self, x: f64, y: f64) {
        if !y.is_finite() {
            return;
        }
        let point = Bucket { count: 1, x_sum: x, y_sum: y, lowest: y, highest: y };
        if let Some(last) = self.buckets.last_mut().filter(|last| last.count < 1 << self.halvings) {
            return last.absorb(point);
        }
        if self.buckets.len() == POINTS_ACROSS {
            let pool = |&[mut first, second]: &[Bucket; 2]| {
                first.absorb(second);
                first
            };
            self.buckets = self.buckets.as_chunks().0.iter().map(pool).collect();
            self.halvings += 1;
        }
        self.buckets.push(point);
    }

    /// A line through the points, or through the means of those that were pooled.
    pub(crate) fn line(&self) -> Mark {
        let mean = |bucket: &Bucket| (bucket.x(), bucket.y_sum / bucket.count as f64);
        Mark::Line(self.buckets.iter().map(mean).collect())
    }

    /// A dot for each point, or a stroke over the range of those that were pooled.
    pub(crate) fn dots(&self) -> Mark {
        if self.halvings == 0 {
            Mark::Dots(self.buckets.iter().map(|bucket| (bucket.x(), bucket.lowest)).collect())
        } else {
            Mark::Strokes(self.buckets.iter().map(|b| (b.x(), b.lowest, b.highest)).collect())
        }
    }

    /// The area from this series up to `upper`, whose points are at the same x.
    pub(crate) fn band_to(&self, upper: &Self) -> Mark {
        let pairs = self.buckets.iter().zip(&upper.buckets);
        Mark::Band(pairs.map(|(lower, upper)| (lower.x(), lower.lowest, upper.highest)).collect())
    }
}

/// Readings beside their one-step forecasts, or any estimate with its interval over time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forecasts {
    readings: Series,
    means: Series,
    lower: Series,
    upper: Series,
}

impl Forecasts {
    /// Adds a data row. The reading is NaN if there is none to show.
    pub(crate) fn push(&mut self, row: u64, reading: f64, forecast: Option<Forecast>) {
        let x = row as f64;
        self.readings.push(x, reading);
        if let Some(forecast) = forecast.filter(|f| (f.upper95 - f.lower95).is_finite()) {
            self.means.push(x, forecast.mean);
            self.lower.push(x, forecast.lower95);
            self.upper.push(x, forecast.upper95);
        }
    }

    /// The readings, the forecast and its band, against the row.
    pub(crate) fn panel(&self, title: &str, y_label: &str) -> Panel {
        Panel::new(title, "row", y_label)
            .with(self.lower.band_to(&self.upper), Ink::Model(0), "95% interval")
            .with(self.readings.dots(), Ink::Data, "readings")
            .with(self.means.line(), Ink::Model(0), "forecast")
    }

    /// The estimate and its band alone, with no legend.
    pub(crate) fn estimate_panel(&self, title: &str) -> Panel {
        Panel::new(title, "row", "").with(self.lower.band_to(&self.upper), Ink::Model(0), "").with(
            self.means.line(),
            Ink::Model(0),
            "",
        )
    }
}
