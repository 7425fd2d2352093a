//! Bytes that wait to be taken.

/// Holds no memory while it is empty, which keeps an idle connection small.
#[derive(Default)]
pub(crate) struct Queue {
    bytes: Vec<u8>,
    taken: usize,
}

impl Queue {
    pub(crate) fn pending(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    pub(crate) fn consume(&mut self, len: usize) {
        self.taken += len.min(self.pending().len());
        if self.pending().is_empty() {
            *self = Self::default();
        }
    }

    pub(crate) fn take(&mut self) -> Vec<u8> {
        let Self { mut bytes, taken } = std::mem::take(self);
        bytes.drain(..taken);
        bytes
    }

    /// The vector to append to.
    pub(crate) fn back(&mut self) -> &mut Vec<u8> {
        // Moving no more than was taken keeps the total work linear.
        if self.taken > self.pending().len() {
            self.bytes.drain(..std::mem::take(&mut self.taken));
        }
        &mut self.bytes
    }
}
