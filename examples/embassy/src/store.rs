//! Keeps the estimators in flash. sequential-storage levels the wear, and after a power cut gives
//! back either the old item or the new one.

use embedded_storage_async::nor_flash::NorFlash;
use microbayes::snapshot;
use sequential_storage::Error::{BufferTooSmall, Corrupted};
use sequential_storage::cache::{Cache, Uncached};
use sequential_storage::map::{MapConfig, MapStorage};

use crate::estimators::Estimators;

const KEY: u8 = 0;

#[derive(defmt::Format)]
pub enum Error {
    Flash,
    Snapshot(snapshot::Error),
}

pub struct Store<F: NorFlash> {
    map: MapStorage<u8, F, Cache<Uncached, Uncached, Uncached, u8>>,
    /// Room for the key and the item, rounded up to any flash's word.
    scratch: [u8; (1 + Estimators::MAX_BYTES).next_multiple_of(32)],
}

impl<F: NorFlash> Store<F> {
    /// The `PAGES` from the address `start` are this store's alone: it erases what it cannot read.
    #[expect(clippy::cast_possible_truncation, reason = "flash has 32-bit addresses")]
    pub fn new<const PAGES: usize>(flash: F, start: u32) -> Self {
        const {
            // A page also holds two words of its own state, and an item has a header and a key.
            let word = if F::WRITE_SIZE > F::READ_SIZE { F::WRITE_SIZE } else { F::READ_SIZE };
            let item =
                8_usize.next_multiple_of(word) + (1 + Estimators::MAX_BYTES).next_multiple_of(word);
            // One page is always kept erased, so of two the other holds the old item and the new.
            let items = if PAGES > 2 { 1 } else { 2 };
            let fits = PAGES >= 2 && 2 * word + items * item <= F::ERASE_SIZE;
            assert!(fits, "the state must fit one of three pages, or twice in one of two");
        }
        let pages = start..start + (PAGES * F::ERASE_SIZE) as u32;
        Self {
            map: MapStorage::new(flash, MapConfig::new(pages), Cache::new_uncached()),
            scratch: [0; _],
        }
    }

    /// `None` on a new device.
    pub async fn load(&mut self) -> Result<Option<Estimators>, Error> {
        let item = self.map.fetch_item(&mut self.scratch, &KEY).await.map_err(|_| Error::Flash)?;
        item.map(Estimators::from_saved).transpose().map_err(Error::Snapshot)
    }

    pub async fn save(&mut self, estimators: &Estimators) -> Result<(), Error> {
        let mut buffer = [0; Estimators::MAX_BYTES];
        let item = estimators.save(&mut buffer).map_err(Error::Snapshot)?;
        let mut stored = self.map.store_item(&mut self.scratch, &KEY, &item).await;
        // Other firmware has left these pages beyond repair, or with an item too large to move.
        if let Err(Corrupted { .. } | BufferTooSmall(_)) = stored {
            self.map.erase_all().await.map_err(|_| Error::Flash)?;
            stored = self.map.store_item(&mut self.scratch, &KEY, &item).await;
        }
        stored.map_err(|_| Error::Flash)
    }
}
