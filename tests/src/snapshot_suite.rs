//! What every estimator's snapshots must do.

use std::ops::Range;

use microbayes::Real;
use microbayes::snapshot::{self, Error, Frame, FromSnapshot, Resume, Snapshot, Working, Writer};
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use serde::de::{DeserializeOwned, DeserializeSeed};

const HEADER_BYTES: usize = 15;
const CRC_BYTES: usize = 4;
/// The steps taken before the snapshot that is pinned and damaged.
const PINNED_STEPS: u32 = 20;

/// Runs the whole suite on the estimators that `new` makes.
///
/// `step(estimator, i)` takes step number `i`, the same way each time, and returns some output.
/// `pinned` is the length and the CRC of the snapshot after 20 steps, which fix its bytes.
#[track_caller]
pub fn check<E: Snapshot>(
    new: impl Fn() -> E,
    step: impl Fn(&mut E, u32) -> f64,
    pinned: (usize, u32),
) {
    let after = |steps: u32| {
        let mut estimator = new();
        for index in 0..steps {
            step(&mut estimator, index);
        }
        estimator
    };
    for steps in [0, 1, 2, PINNED_STEPS, 300] {
        let (mut original, mut restored) = (after(steps), after(5));
        let mut page = saved(&original);
        page.extend([0xff; 64]);
        restored.restore(&page).expect("a sound snapshot restores");
        for index in steps..steps + 100 {
            let outputs = [&mut original, &mut restored].map(|one| step(one, index).to_bits());
            assert_eq!(outputs[0], outputs[1], "step {index}, restored at {steps}");
        }
        assert_eq!(saved(&original), saved(&restored), "restored at {steps}");
    }

    let original = after(PINNED_STEPS);
    let bytes = saved(&original);
    for length in 0..bytes.len() {
        assert_eq!(original.save(&mut vec![0; length]), Err(Error::BufferTooSmall));
    }
    let json = snapshot::serialize(&original, serde_json::value::Serializer).unwrap();
    assert_eq!(saved(&Resume(new()).deserialize(json).expect("serde resumes")), bytes);

    let mut target = after(5);
    damage_is_refused(&mut target, &bytes);
    wrong_layouts_are_refused(&mut target, &bytes);
    wrong_fields_are_refused(&mut target, &original);
    any_body_is_refused_or_sound(&mut target, &bytes);
    other_working_parts_are_skipped(&mut target, &after(300));
    for index in 300..400 {
        assert!(step(&mut target, index).is_finite(), "step {index}, with no working part");
    }

    let (length, crc) = (bytes.len(), crc32(&bytes[..bytes.len() - CRC_BYTES]));
    let [now, was] =
        [(length, crc), pinned].map(|(length, crc)| format!("({length}, {crc:#010x})"));
    assert!(now == was, "the format has changed from {was} to {now}");
}

/// [`check`], and that the snapshot or its serde form alone rebuilds the estimator.
#[track_caller]
pub fn check_owned<E: FromSnapshot + serde::Serialize + DeserializeOwned>(
    new: impl Fn() -> E,
    step: impl Fn(&mut E, u32) -> f64,
    pinned: (usize, u32),
) {
    let mut original = new();
    for index in 0..PINNED_STEPS {
        step(&mut original, index);
    }
    let bytes = saved(&original);
    assert_eq!(saved(&E::from_snapshot(&bytes).expect("a sound snapshot opens")), bytes);
    let json = serde_json::to_string(&original).unwrap();
    assert_eq!(saved(&serde_json::from_str::<E>(&json).expect("serde rebuilds it")), bytes);

    let (fields, _) = Fields::of(&original);
    for (index, body) in fields.each_float_as(f64::NAN) {
        let rebuilt = E::from_snapshot(&framed(&bytes, &body));
        assert!(rebuilt.is_err(), "a NaN in field {index} opens");
        // In postcard, the serde form is its length and layout, then the body.
        let mut buffer = vec![0; 2 * bytes.len()];
        let serialized = postcard::to_slice(&original, &mut buffer).unwrap();
        let start = serialized.len() - body.len();
        serialized[start..].copy_from_slice(&body);
        assert!(postcard::from_bytes::<E>(serialized).is_err(), "serde takes a NaN in {index}");
    }
    check(new, step, pinned);
}

/// An estimator's snapshot, saved to a buffer of `MAX_BYTES`.
pub fn saved<E: Snapshot>(estimator: &E) -> Vec<u8> {
    estimator.save(&mut vec![0; E::MAX_BYTES]).expect("MAX_BYTES is enough").to_vec()
}

/// An estimator's snapshot with field number `index`, counted from the first setting, replaced by
/// `value`, and a CRC to match. For tests of what else is impossible for that estimator.
pub fn with_field(estimator: &impl Snapshot, index: usize, value: f64) -> Vec<u8> {
    let (fields, _) = Fields::of(estimator);
    framed(&saved(estimator), &fields.replacing(index, value))
}

/// The error from restoring `bytes`, which must leave `target` as it was.
#[track_caller]
pub fn refusal(target: &mut impl Snapshot, bytes: &[u8]) -> Error {
    let before = saved(target);
    let error = target.restore(bytes).expect_err("a bad snapshot restores");
    assert_eq!(saved(target), before, "a refused restore ({error}) changes the estimator");
    error
}

fn damage_is_refused(target: &mut impl Snapshot, bytes: &[u8]) {
    for length in 0..bytes.len() {
        assert_eq!(refusal(target, &bytes[..length]), Error::Truncated);
    }
    for blank in [0xff, 0] {
        assert_eq!(refusal(target, &[blank; 256]), Error::Erased);
    }
    // Past a kilobyte the CRC is the same code on more bytes, so a sample of them is enough.
    let stride = 1 + 2 * (bytes.len() / 1024).pow(2);
    for bit in (0..8 * bytes.len()).step_by(stride) {
        let mut damaged = bytes.to_vec();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match (bit / 8, refusal(target, &damaged)) {
            (..4, Error::NotASnapshot) | (11..15, Error::Truncated) | (4.., Error::Corrupted) => {}
            (_, error) => panic!("flipping bit {bit} gives {error:?}"),
        }
    }
}

fn wrong_layouts_are_refused(target: &mut impl Snapshot, bytes: &[u8]) {
    let body = &bytes[HEADER_BYTES..bytes.len() - CRC_BYTES];
    let mut with_byte = |at: usize, value: u8| {
        let mut header = bytes.to_vec();
        header[at] = value;
        refusal(target, &framed(&header, body))
    };
    assert_eq!(with_byte(4, 3), Error::UnknownVersion(3));
    assert_eq!(with_byte(5, 100), Error::UnknownModel(100));
    let other_model = if bytes[5] == 1 { 16 } else { 1 };
    for (at, value) in
        [(5, other_model), (5, 200), (6, 96 - bytes[6]), (7, bytes[7] ^ 1), (9, bytes[9] ^ 1)]
    {
        assert!(matches!(with_byte(at, value), Error::WrongModel { .. }), "header byte {at}");
    }
}

fn wrong_fields_are_refused<E: Snapshot>(target: &mut E, original: &E) {
    let bytes = saved(original);
    let (fields, settings) = Fields::of(original);
    let body = fields.encoded();
    assert_eq!(framed(&bytes, &body), bytes, "the body is the fields in postcard");
    for (index, body) in fields.each_float_as(f64::NAN) {
        match refusal(target, &framed(&bytes, &body)) {
            Error::SettingsDiffer if index < settings => {}
            Error::Impossible { .. } if index >= settings => {}
            error => panic!("a NaN in field {index} gives {error:?}"),
        }
    }
    assert_eq!(refusal(target, &framed(&bytes, &[&body[..], &[0]].concat())), Error::Malformed);
    refusal(target, &framed(&bytes, &body[..body.len() - 1]));
}

/// As from a release whose algorithm keeps other fields. All that was learned must still be there.
fn other_working_parts_are_skipped<E: Snapshot>(target: &mut E, original: &E) {
    let (fields, _) = Fields::of(original);
    let mut other = fields.clone();
    for part in fields.working.iter().rev() {
        let head = [200, 0, 2].map(Field::Integer);
        other.list.splice(part.clone(), head.into_iter().chain([Field::Integer(u64::MAX); 2]));
    }
    target.restore(&framed(&saved(original), &other.encoded())).expect("other parts are skipped");
    assert_eq!(Fields::of(target).0.stable(), fields.stable());

    // Its head must also tell a later release how to skip this part.
    let mut later = fields.clone();
    fields.working.iter().for_each(|part| later.list[part.start] = Field::Integer(200));
    target.restore(&framed(&saved(original), &later.encoded())).expect("a head fits its part");
}

fn any_body_is_refused_or_sound(target: &mut impl Snapshot, bytes: &[u8]) {
    let target = std::cell::RefCell::new(target);
    let edits = vec((any::<Index>(), any::<u8>()), 1..6);
    let outcome = TestRunner::new(crate::seeded(400)).run(&edits, |edits| {
        let target = &mut **target.borrow_mut();
        let mut body = bytes[HEADER_BYTES..bytes.len() - CRC_BYTES].to_vec();
        for (index, byte) in edits {
            *index.get_mut(&mut body) = byte;
        }
        let (edited, before) = (framed(bytes, &body), saved(target));
        assert!(Frame::open(&edited).is_ok());
        let restored = target.restore(&edited);
        let after = saved(target);
        assert!(restored.is_ok() || after == before, "{restored:?} changes the estimator");
        assert_eq!(target.restore(&after), Ok(()), "what was restored saves again");
        Ok(())
    });
    outcome.unwrap();
}

/// The header of `snapshot`, another `body`, and a length and CRC to match.
fn framed(snapshot: &[u8], body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u32).to_le_bytes();
    let mut bytes = [&snapshot[..HEADER_BYTES - length.len()], &length, body].concat();
    bytes.extend(crc32(&bytes).to_le_bytes());
    bytes
}

/// zlib's CRC from its definition, as a check on the library's.
fn crc32(bytes: &[u8]) -> u32 {
    !bytes.iter().fold(!0, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
enum Field {
    Integer(u64),
    Single(f32),
    Double(f64),
}

#[derive(Clone, Default)]
struct Fields {
    list: Vec<Field>,
    /// Where each working part is in the list, with its head.
    working: Vec<Range<usize>>,
}

impl Fields {
    /// An estimator's fields, and how many of them are settings.
    fn of(estimator: &impl Snapshot) -> (Self, usize) {
        let mut fields = Self::default();
        estimator.write_settings(&mut fields);
        let settings = fields.list.len();
        estimator.write_state(&mut fields);
        (fields, settings)
    }

    fn stable(&self) -> Vec<Field> {
        let is_stable = |index: &usize| !self.working.iter().any(|part| part.contains(index));
        (0..self.list.len()).filter(is_stable).map(|index| self.list[index]).collect()
    }

    fn encoded(&self) -> Vec<u8> {
        self.list.iter().fold(Vec::new(), |body, field| postcard::to_extend(field, body).unwrap())
    }

    fn replacing(&self, index: usize, value: f64) -> Vec<u8> {
        let mut fields = self.clone();
        fields.list[index] = match self.list[index] {
            Field::Integer(_) => Field::Integer(value as u64),
            Field::Single(_) => Field::Single(value as f32),
            Field::Double(_) => Field::Double(value),
        };
        fields.encoded()
    }

    /// For each float, its index and the body with `value` in its place.
    fn each_float_as(&self, value: f64) -> impl Iterator<Item = (usize, Vec<u8>)> {
        (0..self.list.len())
            .filter(|&index| matches!(self.list[index], Field::Single(_) | Field::Double(_)))
            .map(move |index| (index, self.replacing(index, value)))
    }
}

impl Writer for Fields {
    fn working(&mut self, Working { version, floats, integers }: Working) {
        let start = self.list.len();
        self.list.extend([version.into(), floats, integers].map(|n| Field::Integer(n.into())));
        self.working.push(start..self.list.len() + usize::from(floats + integers));
    }

    fn integer(&mut self, value: u64) {
        self.list.push(Field::Integer(value));
    }

    fn float<T: Real>(&mut self, value: T) {
        let value = value.to_f64();
        self.list.push(if T::BITS == 32 {
            Field::Single(value as f32)
        } else {
            Field::Double(value)
        });
    }
}
