//! What a figure is made of.

/// About one for each pixel across a panel.
pub(crate) const POINTS_ACROSS: usize = 800;

/// A point, as x and y.
pub(crate) type Point = (f64, f64);

/// A colour, from a palette that the colour-blind can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ink {
    /// For the user's data.
    Data,
    /// For guides, such as the line of perfect calibration.
    Guide,
    /// For what needs attention.
    Alert,
    /// For a model, or its nth part.
    Model(usize),
}

/// Something to draw. Points that are not finite are left out.
#[derive(Clone, Debug)]
pub(crate) enum Mark {
    /// A line through the points.
    Line(Vec<Point>),
    /// A dot at each point.
    Dots(Vec<Point>),
    /// A pale area: at each x, from a lower to an upper y.
    Band(Vec<(f64, f64, f64)>),
    /// An upright stroke at each x, from a lower to an upper y.
    Strokes(Vec<(f64, f64, f64)>),
    /// The bars of a histogram: left x, right x and height.
    Bars(Vec<(f64, f64, f64)>),
    /// A line of the panel's full height at each x.
    Rules(Vec<f64>),
}

/// One pair of axes, and what is drawn on them. Its texts may be a user's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Panel {
    pub(super) title: String,
    pub(super) x_label: String,
    pub(super) y_label: String,
    pub(super) layers: Vec<Layer>,
    pub(super) y_range: Option<(f64, f64)>,
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub(super) mark: Mark,
    pub(super) ink: Ink,
    pub(super) legend: String,
}

impl Panel {
    /// An empty panel.
    pub(crate) fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        let [title, x_label, y_label] = [title, x_label, y_label].map(str::to_owned);
        Self { title, x_label, y_label, ..Self::default() }
    }

    /// Draws `mark` over what is there. It has an entry in the legend unless `legend` is empty.
    #[must_use]
    pub(crate) fn with(mut self, mark: Mark, ink: Ink, legend: &str) -> Self {
        self.layers.push(Layer { mark, ink, legend: legend.to_owned() });
        self
    }

    /// Fixes the y axis. Otherwise it spans everything but the wide start of a band or a line.
    #[must_use]
    pub(crate) fn y_range(self, lower: f64, upper: f64) -> Self {
        Self { y_range: Some((lower, upper)), ..self }
    }
}
