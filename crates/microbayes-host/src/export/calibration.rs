//! A regression's coefficients as plain C, for firmware that only applies them.

use super::rust::lines;
use crate::{Description, Precision};

/// The coefficients, and a function of this many `inputs` that applies them. A coefficient that has
/// no input is the offset. There is nothing unless all are known.
pub(super) fn plain_c(description: &Description, inputs: usize, prefix: &str) -> Option<String> {
    let means: Vec<f64> = description.estimates.iter().map(|it| it.mean).collect::<Option<_>>()?;
    let is_single = description.precision == Precision::F32;
    let (float, size) = (if is_single { "float" } else { "double" }, means.len());
    let literal =
        |&mean: &f64| if is_single { format!("{:?}f", mean as f32) } else { format!("{mean:?}") };
    let first = size.checked_sub(inputs).filter(|_| inputs > 0)?;
    let (start, later) = match first {
        0 => ("0".to_owned(), String::new()),
        _ => (format!("{prefix}_coefficients[0]"), format!(" + {first}")),
    };
    Some(format!(
        "
/* The fixed calibration, which needs no library. */
static const {float} {prefix}_coefficients[{size}] = {{
{coefficients}}};

static inline {float} {prefix}_predict(const {float} inputs[{inputs}]) {{
    {float} reading = {start};
    for (int i = 0; i < {inputs}; i++) reading += {prefix}_coefficients[i{later}] * inputs[i];
    return reading;
}}
",
        coefficients = lines(&means, 3, 4, literal),
    ))
}
