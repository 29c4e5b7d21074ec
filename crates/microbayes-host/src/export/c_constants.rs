//! A prior as constants for the C library, which works in `float`.

use microbayes::{Forgetting, Real};

use super::rust::byte_lines;

/// The shortest literal that gives the nearest `float`.
pub(crate) fn float<T: Real>(value: T) -> String {
    match value.to_f64() as f32 {
        f32::INFINITY => "INFINITY".to_owned(),
        value => format!("{value:?}f"),
    }
}

/// An array of floats.
pub(crate) fn array<T: Real>(name: &str, values: &[T]) -> String {
    let literals: Vec<String> = values.iter().map(|&value| float(value)).collect();
    format!("static const float {name}[{}] = {{{}}};\n", values.len(), literals.join(", "))
}

/// The constant `PRIOR`, for the `_init` of the estimator `mbayes_{kind}`.
pub(crate) fn prior(kind: &str, fields: &[(&str, String)]) -> String {
    let fields: Vec<_> = fields.iter().map(|(name, value)| format!(".{name} = {value}")).collect();
    format!("static const mbayes_{kind}_prior PRIOR = {{\n    {}}};\n", fields.join(", "))
}

/// The macro `FORGETTING`, for the same.
pub(crate) fn forgetting<T: Real>(forgetting: Forgetting<T>) -> String {
    let call = match forgetting {
        Forgetting::None => "remember()".to_owned(),
        Forgetting::Factor(lambda) => format!("factor({})", float(lambda)),
        Forgetting::Window(readings) => format!("window({readings})"),
    };
    format!("#define FORGETTING mbayes_{call}\n")
}

/// For a prior that no struct can state: the snapshot of an estimator that has learned nothing.
pub(crate) fn unstarted(kind: &str, snapshot: &[u8]) -> String {
    format!(
        "/* The prior and the forgetting, for mbayes_{kind}_load. */\n\
         static const uint8_t PRIOR_SNAPSHOT[{}] = {{\n{}}};\n",
        snapshot.len(),
        byte_lines(snapshot)
    )
}
