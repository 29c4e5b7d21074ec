//! Bytes to text: gzip is unpacked, an encoding is decoded, and other formats are named.

use std::io::{self, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub(crate) type Bytes = Box<dyn Read + Send>;

const GZIP: &[u8] = b"\x1f\x8b";

const EXPORT: &str = "Export the table as CSV";
const UNPACK: &str = "Unpack it first";

/// Files that are not text: their first bytes, what they are, and the way out.
const FOREIGN: [(&[u8], &str, &str); 15] = [
    (b"PK\x03\x04", "a workbook (xlsx, ods) or a zip archive", "Save it as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (xls)", "Save it as CSV"),
    (b"PAR1\x15", "a Parquet file", EXPORT),
    (b"ARROW1\0", "an Arrow file", EXPORT),
    (b"\x89HDF", "an HDF5 or NetCDF file", EXPORT),
    (b"\x93NUMPY", "a NumPy array", EXPORT),
    (b"MATLAB 5.0 MAT", "a MATLAB file", EXPORT),
    (b"SQLite format 3\0", "an SQLite database", EXPORT),
    (b"TDSm", "a LabVIEW TDMS file", EXPORT),
    (b"%PDF-", "a PDF document", EXPORT),
    (b"\x28\xb5\x2f\xfd", "packed by zstd", UNPACK),
    (b"\xfd7zXZ", "packed by xz", UNPACK),
    (b"BZh91AY", "packed by bzip2", UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (GZIP, "packed by gzip twice", UNPACK),
];

/// The text in `bytes`, as UTF-8 without a byte-order mark. Such a mark overrules `encoding`.
pub(crate) fn text(bytes: Bytes, encoding: Option<&str>) -> io::Result<Bytes> {
    let encoding = encoding.map(|label| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            io::Error::other(format!("{label:?} is not an encoding, as windows-1252 or gbk is"))
        })
    });
    let encoding = encoding.transpose()?;
    let (mut head, mut bytes) = peek(bytes)?;
    if head.starts_with(GZIP) {
        (head, bytes) = peek(Box::new(MultiGzDecoder::new(bytes)))?;
    }
    if let Some((_, what, way_out)) = FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Err(io::Error::other(format!("this is {what}, and not text. {way_out}")));
    }
    let order = match (encoding, &head[..]) {
        (None, [1..0x80, 0, 1..0x80, 0, ..]) => "le",
        (None, [0, 1..0x80, 0, 1..0x80, ..]) => "be",
        _ => {
            let mut builder = DecodeReaderBytesBuilder::new();
            builder.encoding(encoding).bom_override(true).strip_bom(true);
            return Ok(Box::new(builder.build(bytes)));
        }
    };
    Err(io::Error::other(format!("this looks like unmarked UTF-16. Give --encoding utf-16{order}")))
}

/// The first bytes, and all of them.
fn peek(mut bytes: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    const HEAD_BYTES: usize = 16;
    let mut head = Vec::new();
    bytes.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    // A terminal that is read again after the end of its input would wait for more.
    let rest = if head.len() < HEAD_BYTES { Box::new(io::empty()) } else { bytes };
    Ok((head.clone(), Box::new(Cursor::new(head).chain(rest))))
}
