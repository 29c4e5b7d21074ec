//! The robust form, by the coverage of its error bars on sensors that break the model. All is in `f32`.
//!
//! `--nocapture` prints the figures. `MICROBAYES_SEEDS=5000..7000` repeats them on other seeds.

mod coarse;
mod correlated;
mod counts;
mod derived;
mod glitches;
mod merging;
mod sensor;
mod trial;
