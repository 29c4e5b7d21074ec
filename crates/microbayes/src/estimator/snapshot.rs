//! Snapshots of any [`Online`] estimator: its settings, its count and its state.

use core::borrow::Borrow;

use super::{Estimator, Online};
use crate::snapshot::{self, FromSnapshot, Layout, Reader, Result, Snapshot, Writer};

/// An estimator that can go in a snapshot. Reading fails for fields that it could not have written.
pub trait Persistent: Estimator {
    /// The most bytes that the settings take.
    const SETTINGS_BYTES: usize;
    /// The most bytes that a state takes.
    const STATE_BYTES: usize;

    /// The model, its sizes and its float.
    fn layout(&self) -> Layout;

    /// Writes the configuration.
    fn write_settings(&self, out: &mut impl Writer);

    /// Writes what the state has learned, and then any [working part](snapshot::Working).
    fn write(&self, state: &Self::State, out: &mut impl Writer);

    /// Reads the state after `count` readings, under the rules of [`Snapshot::read_state`]. In the pass
    /// that stores, the state has just been started.
    fn read(&self, state: &mut Self::State, count: u64, input: &mut impl Reader) -> Result<()>;

    /// Reads the count and the state of format 1, for a model whose fields differed there.
    #[cfg(feature = "format-1")]
    fn read_format_1(&self, state: &mut Self::State, input: &mut impl Reader) -> Result<u64> {
        read_counted(self, state, input)
    }
}

/// An estimator whose configuration a snapshot alone can rebuild.
pub trait Loadable: Persistent + Sized {
    /// The layout at the largest sizes that the type has room for.
    const LAYOUT: Layout;

    /// Reads a configuration, which has yet to be checked. A type whose sizes are chosen at run time
    /// takes them from `layout`.
    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self>;
}

fn read_counted<E: Persistent + ?Sized>(
    config: &E,
    state: &mut E::State,
    input: &mut impl Reader,
) -> Result<u64> {
    let count = input.integer()?;
    config.read(state, count, input).map(|()| count)
}

impl<E: Persistent, C: Borrow<E>> Snapshot for Online<E, C> {
    const MAX_BYTES: usize = snapshot::max_bytes::<f32>(0, 1) + E::SETTINGS_BYTES + E::STATE_BYTES;

    fn layout(&self) -> Layout {
        self.config().layout()
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.config().write_settings(out);
    }

    fn write_state(&self, out: &mut impl Writer) {
        out.integer(self.count);
        // Impossible settings have no state to write, and a restore refuses them before it looks.
        _ = self.ask(|config, state| {
            config.write(state, out);
            Ok(())
        });
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        if input.is_storing() {
            self.restart()?;
        }
        self.checked()?;
        let (config, state) = (self.config.borrow(), &mut self.state);
        let count = match input.format() {
            #[cfg(feature = "format-1")]
            1 => config.read_format_1(state, input)?,
            _ => read_counted(config, state, input)?,
        };
        input.store(&mut self.count, count);
        Ok(())
    }
}

impl<E: Loadable> FromSnapshot for Online<E> {
    const LAYOUT: Layout = E::LAYOUT;

    fn read_settings(input: &mut impl Reader) -> Result<Self> {
        Self::from_settings(E::LAYOUT, input)
    }
}

impl<E: Loadable> Online<E> {
    /// The state is started when it is read. Starting it here would put more copies on the stack.
    #[inline(never)]
    fn from_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        let config = E::read_settings(layout, input)?;
        layout.expect(config.layout())?;
        config.check()?;
        Ok(Self::unchecked(config))
    }

    /// [`from_snapshot`](FromSnapshot::from_snapshot) at whatever sizes were saved, for a type that
    /// chooses its sizes at run time. It also fails for sizes that the type has no room for.
    #[cfg(feature = "snapshot")]
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let (found, input) = Self::body_within_room(bytes)?;
        input.finish(|input| {
            let mut estimator = Self::from_settings(found, input)?;
            estimator.read_state(input).map(|()| estimator)
        })
    }

    /// [`open`](Self::open), in the manner of [`FromSnapshot::lend_from_snapshot`].
    #[cfg(feature = "snapshot")]
    pub fn lend_opened<V>(bytes: &[u8], keep: impl FnOnce(&Self) -> V) -> Result<V> {
        let (found, input) = Self::body_within_room(bytes)?;
        input.lend(|input| Self::from_settings(found, input), keep)
    }

    #[cfg(feature = "snapshot")]
    fn body_within_room(bytes: &[u8]) -> Result<(Layout, snapshot::Decoder<'_>)> {
        let frame = snapshot::Frame::open_for(bytes, E::LAYOUT.model)?;
        let (found, most) = (frame.layout, E::LAYOUT);
        let (size, parts) = (found.size.min(most.size), found.parts.min(most.parts));
        Ok((found, frame.body(Layout { size, parts, ..most })?))
    }
}

snapshot::serde_by_snapshot!([E: Loadable] Online<E>);
