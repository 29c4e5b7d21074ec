//! The fields of a line that names them: `name=value` and `name:value` pairs, or a JSON object.

use serde_json::Value;

/// A value, and the words before it. Only the last of them need be its name.
pub(crate) struct Field {
    pub(crate) label: String,
    pub(crate) value: String,
}

/// The fields of a line, in order. What is not a field, such as a logger's prefix, is passed over.
pub(crate) fn fields(line: &[u8]) -> Vec<Field> {
    let line = without_colours(&String::from_utf8_lossy(line));
    let mut fields = Vec::new();
    match line.find('{').and_then(|start| serde_json::from_str(&line[start..]).ok()) {
        Some(object) => flatten(String::new(), object, &mut fields),
        // An object that was cut short may end inside a number.
        None if line.contains("{\"") && !line.contains('}') => {}
        None => pairs(&line, &mut fields),
    }
    fields
}

/// A nested value is named by its path, as in `imu.accel.0`.
fn flatten(label: String, value: Value, fields: &mut Vec<Field>) {
    /// Each value repeats its path, so long ones would take quadratic memory.
    const MAX_PATH_BYTES: usize = 100;
    let mut nest = |key: &str, value| match label.len() {
        0 => flatten(key.to_owned(), value, fields),
        1..MAX_PATH_BYTES => flatten(format!("{label}.{key}"), value, fields),
        _ => {}
    };
    match value {
        Value::Object(entries) => entries.into_iter().for_each(|(key, value)| nest(&key, value)),
        Value::Array(items) => {
            items.into_iter().enumerate().for_each(|(index, item)| nest(&index.to_string(), item));
        }
        Value::Null => {}
        Value::String(value) => fields.push(Field { label, value }),
        other => fields.push(Field { label, value: other.to_string() }),
    }
}

fn pairs(mut rest: &str, fields: &mut Vec<Field>) {
    while let Some((before, after)) = rest.split_once(['=', ':']) {
        rest = after;
        let Some(label) = label_ending(before) else { continue };
        if let Some((value, after)) = value_starting(after.trim_start_matches([' ', '\t'])) {
            fields.push(Field { label: label.to_owned(), value: value.to_owned() });
            rest = after;
        }
    }
}

/// The words at the end of `text`, with any unit in brackets.
fn label_ending(text: &str) -> Option<&str> {
    let text = text.trim_end().trim_end_matches(['"', '\'']);
    let is_in_name = |c: char| c.is_alphanumeric() || "_-./% ".contains(c);
    let start = crate::columns::without_unit(text).trim_end_matches(is_in_name).len();
    let label = text[start..].trim_start_matches(|c: char| !c.is_alphabetic() && c != '_');
    (!label.is_empty()).then_some(label)
}

/// The value at the start of `text` and what follows it, unless the next pair starts there.
fn value_starting(text: &str) -> Option<(&str, &str)> {
    if let Some(quote) = text.chars().next().filter(|c| ['"', '\''].contains(c)) {
        return text[1..].split_once(quote);
    }
    let bytes = text.as_bytes();
    let is_word = text.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let ends_at = |at: usize| match bytes[at..] {
        // A decimal comma, and the time of day after a date, belong to a value that is no word.
        [b',', b'0'..=b'9', ..] | [b' ', b'0'..=b'9', b'0'..=b'9', b':', ..] | [b':', ..] => {
            is_word
        }
        _ => b" \t,;|&=)]}".contains(&bytes[at]),
    };
    let (value, rest) =
        text.split_at((0..bytes.len()).find(|&at| ends_at(at)).unwrap_or(text.len()));
    let is_a_name = is_word && rest.trim_start().starts_with(['=', ':']);
    (!is_a_name).then_some((value, rest))
}

/// A line without a terminal's control sequences, which run from `ESC [` to a letter.
fn without_colours(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next();
    let rest = parts.filter_map(|part| Some(part.split_once(|c| ('@'..='~').contains(&c))?.1));
    first.into_iter().chain(rest).collect()
}
