//! A snapshot as a header that C99 and C++ both accept.

use super::rust::{byte_lines, lines};
use crate::{Message, SnapshotFile};

pub(super) fn header(
    file: &SnapshotFile,
    names: &[String],
    prefix: &str,
    calibration: &str,
    messages: &mut Vec<Message>,
) -> String {
    let (layout, bytes) = (file.layout(), file.bytes());
    if layout.float_bits == 64 {
        messages.push(Message::Warning(format!(
            "{} is in f64, and the C library restores only f32: save it with --precision f32",
            file.name()
        )));
    }
    let upper = prefix.to_ascii_uppercase();
    let inputs = if names.is_empty() {
        String::new()
    } else {
        let names = lines(names, 1, 4, |name| string_literal(name)).replace('\n', " \\\n");
        format!("\n/* The inputs, in order. */\n#define {upper}_INPUTS {{ \\\n{names}}}\n")
    };
    format!(
        "/* The snapshot of {subject}, written by `microbayes export`. */
#ifndef {upper}_SNAPSHOT_H
#define {upper}_SNAPSHOT_H

#include <stdint.h>

/* The number of features, columns or categories. */
#define {upper}_SIZE {size}
/* The number of components or hypotheses. */
#define {upper}_PARTS {parts}
#define {upper}_SNAPSHOT_BYTES {length}
{inputs}
static const uint8_t {prefix}_snapshot[{upper}_SNAPSHOT_BYTES] = {{
{bytes}}};
{calibration}
#endif
",
        subject = file.subject(),
        size = layout.size,
        parts = layout.parts,
        length = bytes.len(),
        bytes = byte_lines(bytes),
    )
}

/// Octal escapes end after three digits, where hexadecimal ones run on. `?` could start a trigraph.
fn string_literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
