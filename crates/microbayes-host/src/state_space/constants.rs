//! A model as Rust or C for firmware.

use std::mem::discriminant;

use microbayes::Real;
use microbayes::state_space::{AnyPart, Part};
use microbayes_math::packed::MAX_SIZE;

use super::filter::Model;
use crate::Precision;
use crate::export::rust::literal;

/// The longest tuple that is a part.
const MOST_IN_A_TUPLE: usize = 5;

/// A ready-made part's name, the function that makes it, and the arguments of that.
fn constructor<T: Real>(part: &AnyPart<T>) -> Option<(&'static str, &'static str, Vec<T>)> {
    Some(match *part {
        AnyPart::Level(part) => ("Level", "new", vec![part.drift]),
        AnyPart::Trend(part) => ("Trend", "new", vec![part.level_drift, part.rate_drift]),
        AnyPart::Cycle(part) => ("Cycle", "new", vec![part.period, part.drift]),
        AnyPart::Correlated(part) => ("Correlated", "new", vec![part.sd, part.time_constant]),
        AnyPart::Coefficient(part) => ("Coefficient", "about", vec![part.centre, part.drift]),
        AnyPart::Own { .. } => return None,
    })
}

/// A part's type, and the call that makes it.
fn source<T: Real>(part: &AnyPart<T>) -> Option<(String, String)> {
    let (name, constructor, arguments) = constructor(part)?;
    Some((format!("{name}<f{}>", T::BITS), format!("{name}::{constructor}({})", list(&arguments))))
}

fn list<T: Real>(values: &[T]) -> String {
    values.iter().map(|&value| literal(value)).collect::<Vec<_>>().join(", ")
}

/// The declarations of the type `Terms` and the constant `MODEL`, without their semicolons. They use
/// the names in `microbayes::state_space`. There are none for parts of firmware's own.
pub(super) fn declarations<T: Real>(model: &Model<T>) -> Option<[String; 2]> {
    let (mut types, mut values) = (Vec::new(), Vec::new());
    for run in model.parts.as_slice().chunk_by(|a, b| discriminant(a) == discriminant(b)) {
        let (kinds, calls): (Vec<_>, Vec<_>) = run.iter().map(source).collect::<Option<_>>()?;
        if let ([kind], [call]) = (&kinds[..], &calls[..]) {
            types.push(kind.clone());
            values.push(call.clone());
        } else {
            types.push(format!("[{}; {}]", kinds[0], kinds.len()));
            values.push(format!("[{}]", calls.join(",\n      ")));
        }
    }
    let together = |entries: &[String], between| match entries {
        [one] => one.clone(),
        _ => format!("({})", entries.join(between)),
    };
    let (float, size) = (Precision::of::<T>(), model.parts.states());
    let start = model.start.as_ref().map(|(mean, sd)| {
        format!("\n.starting_at([{}], [{}])", list(model.in_use(mean)), list(model.in_use(sd)))
    });
    let constant = format!(
        "const MODEL: Model<{float}, {size}, Terms> = Model::new(\n    {},\n    {},\n){}{}",
        together(&values, ",\n     "),
        literal(model.noise_sd),
        start.unwrap_or_default(),
        if model.keeps_evidence { "" } else { "\n.without_evidence()" },
    );
    (types.len() <= MOST_IN_A_TUPLE)
        .then(|| [format!("type Terms = {}", together(&types, ", ")), constant])
}

/// The arguments of the C library's `_init`. There are none for a start that is not flat.
pub(super) fn for_c<T: Real>(model: &Model<T>, is_robust: bool) -> Option<String> {
    /// The library has a struct for each number of states up to this, and one with room for any.
    const MOST_FITTED: usize = 9;
    let float = |value: T| format!("{:?}f", value.to_f64() as f32);
    let call = |part: &AnyPart<T>| {
        let (name, _, arguments) = constructor(part)?;
        let arguments: Vec<String> = arguments.into_iter().map(float).collect();
        Some(format!("    mbayes_part_{}({}),\n", name.to_lowercase(), arguments.join(", ")))
    };
    let calls: String = model.parts.as_slice().iter().map(call).collect::<Option<_>>()?;
    let room =
        Some(model.parts.states()).filter(|&states| states <= MOST_FITTED).unwrap_or(MAX_SIZE);
    let (form, count) = (if is_robust { "_robust" } else { "" }, model.parts.as_slice().len());
    model.start.is_none().then(|| {
        format!(
            "// Put these in the function that calls mbayes_kalman{room}{form}_init.\n\
             const mbayes_part PARTS[{count}] = {{\n{calls}}};\nconst float NOISE_SD = {};\n",
            float(model.noise_sd)
        )
    })
}
