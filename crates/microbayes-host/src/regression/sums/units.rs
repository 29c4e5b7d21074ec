//! Choosing the kind of value, and the steps, that suit a log.

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::snapshot::Model;
use microbayes_math::packed::MAX_SIZE;

use crate::input::{Row, Table};
use crate::regression::features::Features;

/// A step leaves room for values twice as large as the log's, and for 16 times its squares.
const LARGEST_STEPS: f64 = (1 << 22) as f64;
const LARGEST_SQUARES: f64 = (1_u64 << 58) as f64;

/// What the sums count in.
#[derive(Clone, Debug)]
pub(super) struct Units {
    /// The kind of value, as a snapshot names it.
    pub(super) model: Model,
    /// The base-2 logarithm of each feature's step, and last of the reading's.
    pub(super) powers: Vec<i32>,
}

/// A row's features without the constant, and then its reading.
pub(super) fn values<'a, T: Real>(
    features: &Features,
    row: &Row,
    room: &'a mut [T],
) -> Result<&'a [T]> {
    let values = &mut room[..features.len()];
    features.fill(row, values)?;
    values[0] = row.number(0);
    values.rotate_left(1);
    Ok(values)
}

#[derive(Clone, Copy, Default)]
struct Extent {
    largest: f64,
    squares: f64,
    has_fractions: bool,
}

impl Extent {
    /// The finest step that leaves room, but no finer than 1 for whole numbers.
    fn power(self) -> i32 {
        let step = (self.largest / LARGEST_STEPS).max((self.squares / LARGEST_SQUARES).sqrt());
        (step.log2().ceil() as i32).max(if self.has_fractions { -32 } else { 0 })
    }
}

impl Units {
    /// The narrowest whole numbers that hold every valid row, or else floats with steps.
    pub(super) fn suiting(features: &Features, mut table: Table) -> Result<Self> {
        let (mut row, mut room) = (Row::default(), [0.0_f32; MAX_SIZE]);
        let mut extents = vec![Extent::default(); features.len()];
        let (mut lowest, mut highest) = (0.0_f32, 0.0_f32);
        while table.read(&mut row)? {
            // The run itself reports a row whose features cannot be made.
            let values = values(features, &row, &mut room).unwrap_or_default();
            if !(table.is_valid(&row) && values.iter().all(|value| value.is_finite())) {
                continue;
            }
            for (extent, &value) in extents.iter_mut().zip(values) {
                extent.largest = extent.largest.max(value.abs().into());
                extent.squares += f64::from(value) * f64::from(value);
                extent.has_fractions |= value.fract() != 0.0;
                (lowest, highest) = (lowest.min(value), highest.max(value));
            }
        }
        let are_whole_within = |size: f32| {
            lowest >= -size && highest < size && extents.iter().all(|it| !it.has_fractions)
        };
        let has_room = extents.iter().all(|it| it.squares < 16.0 * LARGEST_SQUARES);
        let whole = |model| Ok(Self { model, powers: vec![0; extents.len()] });
        if are_whole_within(32_768.0) {
            return whole(Model::SUMS_16);
        } else if are_whole_within(8_388_608.0) && has_room {
            return whole(Model::SUMS_24);
        }
        let powers: Vec<i32> = extents.iter().map(|extent| extent.power()).collect();
        ensure!(
            powers.iter().all(|&power| power <= 16),
            "a value of {:e} is too large for integer sums: use larger units",
            highest.max(-lowest)
        );
        Ok(Self { model: Model::SUMS_STEPPED, powers })
    }

    /// The Rust type of a value.
    pub(super) fn kind(&self) -> &'static str {
        match self.model {
            Model::SUMS_16 => "i16",
            Model::SUMS_24 => "i32",
            _ => "f32",
        }
    }

    pub(super) fn steps(&self) -> Vec<f64> {
        self.powers.iter().map(|&power| 2.0_f64.powi(power)).collect()
    }

    /// The Rust type of the sums.
    pub(super) fn rust_type(&self) -> String {
        format!("microbayes::sums::Sums<{}, {}>", self.kind(), self.powers.len())
    }

    /// A constant expression for empty sums.
    pub(super) fn rust_value(&self) -> String {
        match self.model {
            Model::SUMS_STEPPED => format!(
                "microbayes::sums::Sums::unchecked(microbayes::sums::Config::with_steps({:?}))",
                self.steps()
            ),
            _ => "microbayes::sums::Sums::new()".to_owned(),
        }
    }
}
