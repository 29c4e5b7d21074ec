//! An even sample of a stream, for plots whose points are too costly to work out at every row.

/// Every 2ⁿth item of a stream, with n as small as the room allows.
pub(crate) struct Thinned<V> {
    pub(crate) items: Vec<V>,
    room: usize,
    offered: u64,
    stride: u64,
}

impl<V> Thinned<V> {
    pub(crate) fn new(room: usize) -> Self {
        Self { room, items: Vec::new(), offered: 0, stride: 1 }
    }

    /// Calls `item` only if it is to be kept.
    pub(crate) fn offer(&mut self, item: impl FnOnce() -> V) {
        if self.offered.is_multiple_of(self.stride) {
            if self.items.len() == self.room {
                self.items = self.items.drain(..).step_by(2).collect();
                self.stride *= 2;
            }
            self.items.push(item());
        }
        self.offered += 1;
    }
}
