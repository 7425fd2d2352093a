//! Integers and vectors in the presentation language of TLS (RFC 8446, section 3).

/// What is left of some bytes. Each method gives `None` where they run out.
#[derive(Clone, Copy)]
pub(crate) struct Wire<'a>(pub(crate) &'a [u8]);

impl<'a> Wire<'a> {
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    /// An integer of `width` bytes.
    pub(crate) fn uint(&mut self, width: usize) -> Option<u64> {
        let bytes = self.take(width)?.iter();
        Some(bytes.fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    /// The contents of a vector whose length takes `width` bytes.
    pub(crate) fn vector(&mut self, width: usize) -> Option<&'a [u8]> {
        let len = self.uint(width)?;
        self.take(len.try_into().ok()?)
    }
}

/// `bytes` after their length in `width` bytes, if it fits.
pub(crate) fn vector(width: usize, bytes: &[u8]) -> Option<Vec<u8>> {
    let len = bytes.len() as u64;
    (len >> (8 * width) == 0).then(|| [&len.to_be_bytes()[8 - width..], bytes].concat())
}

/// The entries of a list of 16-bit types with their data, if the types rise strictly.
pub(crate) fn sorted_entries(list: &[u8]) -> Option<Vec<(u64, &[u8])>> {
    let (mut list, mut entries) = (Wire(list), Vec::new());
    while !list.is_empty() {
        entries.push((list.uint(2)?, list.vector(2)?));
    }
    entries.is_sorted_by(|a, b| a.0 < b.0).then_some(entries)
}
