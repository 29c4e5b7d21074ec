//! A snapshot as Rust items, for a module's file or for `include!`.

use microbayes::Real;

use crate::SnapshotFile;

/// Firmware uses only some of the items, and their digits are not for reading.
const ALLOW: &str = "#[allow(dead_code, clippy::approx_constant, clippy::unreadable_literal)]";

pub(crate) const POSTERIOR: &str =
    "The posterior, as the prior of an estimator that goes on learning.";

/// The estimator's own `items`, the names of its inputs, and its bytes.
pub(super) fn module(file: &SnapshotFile, mut items: Vec<String>, names: &[String]) -> String {
    items.insert(0, format!("// Written by `microbayes export`, from {}.\n", file.subject()));
    if !names.is_empty() {
        let literals = lines(names, 1, 4, |name| format!("{name:?}"));
        let declaration = format!("const INPUTS: [&str; {}] = [\n{literals}]", names.len());
        items.push(item("The inputs, in order.", &declaration));
    }
    let bytes = file.bytes();
    let declaration = format!("static SNAPSHOT: [u8; {}] = [\n{}]", bytes.len(), byte_lines(bytes));
    items.push(item("The whole state, for `from_snapshot` or `restore`.", &declaration));
    items.join("\n")
}

/// A public item with its documentation.
pub(crate) fn item(doc: &str, declaration: &str) -> String {
    format!("/// {doc}\n{ALLOW}\npub {declaration};\n")
}

/// An array whose closing bracket is at `indent`.
pub(crate) fn array<T: Real>(values: &[T], indent: usize) -> String {
    format!("[\n{}{:indent$}]", lines(values, 3, indent + 4, |&value| literal(value)), "")
}

/// The shortest text that gives the same bits.
pub(crate) fn literal<T: Real>(value: T) -> String {
    match value {
        _ if value.is_finite() => format!("{value:?}"),
        _ if value.is_nan() => format!("f{}::NAN", T::BITS),
        _ if value > T::ZERO => format!("f{}::INFINITY", T::BITS),
        _ => format!("f{}::NEG_INFINITY", T::BITS),
    }
}

/// The elements of an array, `per_line` to a line, each line indented and ending in a comma.
pub(crate) fn lines<V>(
    values: &[V],
    per_line: usize,
    indent: usize,
    literal: impl Fn(&V) -> String,
) -> String {
    let line = |values: &[V]| {
        let literals: Vec<String> = values.iter().map(&literal).collect();
        format!("{:indent$}{},\n", "", literals.join(", "))
    };
    values.chunks(per_line).map(line).collect()
}

pub(super) fn byte_lines(bytes: &[u8]) -> String {
    lines(bytes, 16, 4, |byte| format!("{byte:#04x}"))
}
