//! The header and the CRC around a postcard body.

use crc::{CRC_32_ISO_HDLC, Crc};
use serde::Serialize;

use super::fields::{Put, Take};
use super::{Error, FORMAT_VERSION, FRAME_BYTES, Layout, Model, Result, Snapshot};

const MAGIC: [u8; 4] = *b"uBay";
const CRC_BYTES: usize = 4;
const HEADER_BYTES: usize = FRAME_BYTES - CRC_BYTES;
const NOTES: Layout = Layout { model: Model::NOTES, float_bits: 0, size: 0, parts: 0 };

/// A table makes the CRC five times as quick, for a kilobyte that a chip has better uses for.
#[cfg(target_os = "none")]
type Checksum = Crc<u32, crc::NoTable>;
#[cfg(not(target_os = "none"))]
type Checksum = Crc<u32>;

#[inline(never)]
fn checksum(bytes: &[u8]) -> [u8; CRC_BYTES] {
    static CRC: Checksum = Checksum::new(&CRC_32_ISO_HDLC);
    CRC.checksum(bytes).to_le_bytes()
}

/// Every version of the format starts like this, so that any can be checked and skipped.
struct Header {
    version: u8,
    layout: Layout,
    body_bytes: u32,
}

impl Header {
    #[inline(always)]
    fn from_bytes(bytes: &[u8; HEADER_BYTES]) -> Self {
        let &[_, _, _, _, version, model, float_bits, s0, s1, p0, p1, length @ ..] = bytes;
        let (size, parts) = (u16::from_le_bytes([s0, s1]), u16::from_le_bytes([p0, p1]));
        let layout = Layout { model: Model(model), float_bits, size, parts };
        Self { version, layout, body_bytes: u32::from_le_bytes(length) }
    }

    #[inline(always)]
    fn to_bytes(&self) -> [u8; HEADER_BYTES] {
        let (Layout { model, float_bits, size, parts }, [m0, m1, m2, m3]) = (self.layout, MAGIC);
        let ([s0, s1], [p0, p1]) = (size.to_le_bytes(), parts.to_le_bytes());
        let [b0, b1, b2, b3] = self.body_bytes.to_le_bytes();
        [m0, m1, m2, m3, self.version, model.0, float_bits, s0, s1, p0, p1, b0, b1, b2, b3]
    }
}

/// A snapshot of any model, whose header and CRC have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// What the snapshot holds.
    pub layout: Layout,
    /// The bytes after the snapshot, where another may start.
    pub rest: &'a [u8],
    /// The version of the format that it is in.
    pub format: u8,
    body: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Opens the snapshot at the start of `bytes`.
    ///
    /// # Errors
    /// If there is none, or it is damaged or from a later version of the library.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let start = bytes.get(..HEADER_BYTES).unwrap_or(bytes);
        if let [blank @ (0 | 0xff), rest @ ..] = start
            && rest.iter().all(|byte| byte == blank)
        {
            return Err(Error::Erased);
        }
        if start.iter().zip(&MAGIC).any(|(byte, magic)| byte != magic) {
            return Err(Error::NotASnapshot);
        }
        let header = Header::from_bytes(start.try_into().map_err(|_| Error::Truncated)?);
        let length = HEADER_BYTES.saturating_add(header.body_bytes as usize);
        let (covered, rest) = bytes.split_at_checked(length).ok_or(Error::Truncated)?;
        let (crc, rest) = rest.split_first_chunk().ok_or(Error::Truncated)?;
        if *crc != checksum(covered) {
            return Err(Error::Corrupted);
        }
        let Header { version, layout: Layout { model, float_bits, size, parts }, .. } = header;
        let layout = Layout::parse(version, model.0, float_bits, size, parts)?;
        let body = covered.get(HEADER_BYTES..).unwrap_or_default();
        Ok(Self { layout, rest, format: version, body })
    }

    /// [`open`](Self::open), for an estimator of this `model`. The host saves a robust estimator after
    /// the exact one of the rows that it learned, so that firmware in either form can restore the file.
    #[inline(always)]
    pub(crate) fn open_for(bytes: &'a [u8], model: Model) -> Result<Self> {
        let first = Self::open(bytes)?;
        if model != Model::ROBUST || first.layout.model == model {
            return Ok(first);
        }
        Ok(Self::open(first.rest).ok().filter(|next| next.layout.model == model).unwrap_or(first))
    }

    /// The fields, from the first setting on.
    ///
    /// # Errors
    /// [`Error::WrongModel`] unless the layout is the one `expected`.
    pub fn body(self, expected: Layout) -> Result<Decoder<'a>> {
        self.layout.expect(expected)?;
        Ok(Decoder { unread: self.body, storing: true, format: self.format })
    }

    /// What [`save_notes`] saved.
    ///
    /// # Errors
    /// [`Error::WrongModel`] if this is an estimator's snapshot.
    pub fn notes(self) -> Result<&'a [u8]> {
        self.layout.expect(NOTES).map(|()| self.body)
    }
}

/// Frames an application's own bytes, such as column names, to be kept after a snapshot.
///
/// # Errors
/// [`Error::BufferTooSmall`] unless there is room for `notes` and [`FRAME_BYTES`].
pub fn save_notes<'a>(notes: &[u8], buffer: &'a mut [u8]) -> Result<&'a [u8]> {
    seal(NOTES, buffer, |out| notes.iter().for_each(|byte| out.put(byte)))
}

/// Frames the fields that `write` gives.
pub(super) fn seal(
    layout: Layout,
    buffer: &mut [u8],
    write: impl FnOnce(&mut Encoder<'_>),
) -> Result<&[u8]> {
    let room = buffer.get_mut(HEADER_BYTES..).ok_or(Error::BufferTooSmall)?;
    let mut out = Encoder { room, used: Some(0) };
    write(&mut out);
    out.used.and_then(|body_bytes| enclose(layout, buffer, body_bytes)).ok_or(Error::BufferTooSmall)
}

/// Puts the header before a body that is in place, and the CRC after it.
#[inline(never)]
fn enclose(layout: Layout, buffer: &mut [u8], body_bytes: usize) -> Option<&[u8]> {
    let header = Header { version: FORMAT_VERSION, layout, body_bytes: body_bytes as u32 };
    let snapshot = buffer.get_mut(..FRAME_BYTES + body_bytes)?;
    let (covered, crc) = snapshot.split_at_mut_checked(HEADER_BYTES + body_bytes)?;
    *covered.first_chunk_mut()? = header.to_bytes();
    *crc.first_chunk_mut()? = checksum(covered);
    Some(snapshot)
}

/// Writes fields as postcard.
pub(super) struct Encoder<'a> {
    room: &'a mut [u8],
    /// `None` once a field has not fitted.
    used: Option<usize>,
}

impl Put for Encoder<'_> {
    fn put(&mut self, value: &impl Serialize) {
        self.used = self.used.and_then(|used| {
            let written = postcard::to_slice(value, self.room.get_mut(used..)?).ok()?;
            Some(used + written.len())
        });
    }

    /// The same bytes as postcard's own varint, which keeps a panic path at opt-level "s".
    fn put_u64(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.put(&(value as u8 | 0x80));
            value >>= 7;
        }
        self.put(&(value as u8));
    }
}

/// A [`Reader`](super::Reader) of a snapshot's body.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    unread: &'a [u8],
    storing: bool,
    format: u8,
}

impl Decoder<'_> {
    /// The same fields, for a pass that stores nothing.
    pub(super) fn dry_run(&self) -> Self {
        Self { storing: false, ..*self }
    }

    /// Lets `read` take the fields that are left, and refuses any that it leaves.
    #[inline(always)]
    pub(crate) fn finish<V>(mut self, read: impl FnOnce(&mut Self) -> Result<V>) -> Result<V> {
        let value = read(&mut self)?;
        if self.unread.is_empty() { Ok(value) } else { Err(Error::Malformed) }
    }

    /// Reads the state into the estimator that `make` gives, right where that left it.
    #[inline(always)]
    pub(crate) fn lend<E: Snapshot, V>(
        mut self,
        make: impl FnOnce(&mut Self) -> Result<E>,
        keep: impl FnOnce(&E) -> V,
    ) -> Result<V> {
        let mut made = make(&mut self);
        let estimator = made.as_mut().map_err(|error| *error)?;
        self.finish(|input| estimator.read_state(input)).map(|()| keep(estimator))
    }
}

impl Take for Decoder<'_> {
    #[cfg(feature = "format-1")]
    const IS_ZIGZAG: bool = true;

    #[inline(never)]
    fn take<V: serde::de::DeserializeOwned>(&mut self) -> Option<V> {
        let (value, rest) = postcard::take_from_bytes(self.unread).ok()?;
        self.unread = rest;
        Some(value)
    }

    fn stores(&self) -> bool {
        self.storing
    }

    fn version(&self) -> u8 {
        self.format
    }
}
