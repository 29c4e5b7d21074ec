//! A snapshot as Rust items, for a module's file or for `include!`.

use anyhow::Result;
use microbayes::Real;
use microbayes::regression::DynamicRegression;
use microbayes::snapshot::Model;
use microbayes_math::packed::MAX_SIZE;

use super::{byte_lines, lines};
use crate::commands::inspect::is_conjugate;
use crate::commands::{estimate, mixture, regress};
use crate::flags::Precision;
use crate::output;
use crate::saved::Saved;

/// Firmware uses only some of the items, and their digits are not for reading.
const ALLOW: &str = "#[allow(dead_code, clippy::approx_constant, clippy::unreadable_literal)]";

const POSTERIOR: &str = "The posterior, as the prior of an estimator that goes on learning.";

pub(super) fn module(saved: &Saved, names: &[String]) -> Result<String> {
    let mut items = vec![format!("// Written by `microbayes export`, from {}.\n", saved.layout())];
    items.extend(match saved.precision() {
        Precision::F32 => model::<f32>(saved)?,
        Precision::F64 => model::<f64>(saved)?,
    });
    if !names.is_empty() {
        let literals = lines(names, 1, 4, |name| format!("{name:?}"));
        let declaration = format!("const INPUTS: [&str; {}] = [\n{literals}]", names.len());
        items.push(item("The inputs, in order.", &declaration));
    }
    let bytes = saved.bytes();
    let declaration = format!("static SNAPSHOT: [u8; {}] = [\n{}]", bytes.len(), byte_lines(bytes));
    items.push(item("The whole state, for `from_snapshot` or `restore`.", &declaration));
    Ok(items.join("\n"))
}

fn model<T: Real>(saved: &Saved) -> Result<Vec<String>> {
    match saved.layout().model {
        Model::MIXTURE => mixture::<T>(saved),
        Model::REGRESSION => regression::<T>(saved),
        model if is_conjugate(model) => conjugate::<T>(saved),
        _ => Ok(Vec::new()),
    }
}

fn mixture<T: Real>(saved: &Saved) -> Result<Vec<String>> {
    let scorer = mixture::load::<T>(saved)?;
    let (size, count) = (scorer.size(), scorer.component_count());
    anyhow::ensure!(
        size <= MAX_SIZE,
        "{}: firmware scores at most {MAX_SIZE} columns",
        saved.name()
    );
    let component = |(ln_peak, mean, whitening): (T, &[T], &[T])| {
        let (ln_peak, mean, whitening) = (literal(ln_peak), array(mean, 12), array(whitening, 12));
        format!(
            "        Component {{
            ln_peak: {ln_peak},
            mean: {mean},
            whitening: {whitening},
        }},
"
        )
    };
    let components: String = scorer.components().map(component).collect();
    let declaration = format!(
        "static MIXTURE: Mixture<f{}, {size}, {count}> = Mixture::new(\n    [\n{components}    ],\n    {},\n)",
        T::BITS,
        literal(scorer.threshold()),
    );
    Ok(vec![
        "use microbayes::mixture::{Component, Mixture};\n".to_owned(),
        item("The components, and the threshold for an anomaly.", &declaration),
    ])
}

fn regression<T: Real>(saved: &Saved) -> Result<Vec<String>> {
    let model = regress::load::<T>(saved)?;
    let config = model.view().config();
    let (float, size) = (format!("f{}", T::BITS), config.features());
    let estimator = format!("type Estimator = microbayes::regression::Regression<{float}, {size}>");
    let mut items = vec![item("What the snapshot holds.", &estimator)];

    let next = match DynamicRegression::after(model.view(), config.forgetting) {
        Ok(next) => next,
        Err(cause) => {
            output::warn(format_args!("there is no posterior to write: {cause}"));
            return Ok(items);
        }
    };
    let posterior = next.view().config();
    let coefficients =
        format!("const COEFFICIENTS: [{float}; {size}] = {}", array(posterior.mean, 0));
    items.push(item("The coefficients' posterior means.", &coefficients));
    items.insert(0, "use microbayes::regression::{Noise, Prior};\n".to_owned());
    for declaration in regress::rust_constants(posterior).split_terminator(";\n") {
        items.push(if declaration.starts_with("const PRIOR") {
            item(POSTERIOR, declaration)
        } else {
            let qualified = declaration.replace(" Forgetting", " microbayes::Forgetting");
            item("How fast old readings faded.", &qualified)
        });
    }
    Ok(items)
}

fn conjugate<T: Real>(saved: &Saved) -> Result<Vec<String>> {
    let estimates = estimate::estimates(saved)?;
    let optional = |value: Option<f64>| match value {
        Some(value) => format!("Some({})", literal(T::of(value))),
        None => "None".to_owned(),
    };
    let rows = lines(&estimates, 1, 4, |each| {
        format!("({:?}, {}, {})", each.name, optional(each.mean), optional(each.sd))
    });
    let (float, count) = (format!("Option<f{}>", T::BITS), estimates.len());
    let declaration = format!("const PARAMETERS: [(&str, {float}, {float}); {count}] = [\n{rows}]");
    let mut items = vec![item("Each parameter's name, posterior mean and sd.", &declaration)];
    match estimate::posterior_as_rust(saved) {
        Ok(prior) => {
            let import = "#[allow(clippy::wildcard_imports)]\nuse microbayes::conjugate::*;\n";
            items.insert(0, import.to_owned());
            items.push(item(POSTERIOR, prior.trim_end().trim_end_matches(';')));
        }
        Err(cause) => output::warn(format_args!("there is no posterior to write: {cause}")),
    }
    Ok(items)
}

fn item(doc: &str, declaration: &str) -> String {
    format!("/// {doc}\n{ALLOW}\npub {declaration};\n")
}

/// An array whose closing bracket is at `indent`.
fn array<T: Real>(values: &[T], indent: usize) -> String {
    format!("[\n{}{:indent$}]", lines(values, 3, indent + 4, |&value| literal(value)), "")
}

/// The shortest text that gives the same bits.
fn literal<T: Real>(value: T) -> String {
    match value {
        _ if value.is_finite() => format!("{value:?}"),
        _ if value.is_nan() => format!("f{}::NAN", T::BITS),
        _ if value > T::ZERO => format!("f{}::INFINITY", T::BITS),
        _ => format!("f{}::NEG_INFINITY", T::BITS),
    }
}
