//! The presentation language of RFC 8446, section 3: integers and length-prefixed vectors.

use crate::{Alert, Error};

/// Reads a structure without copying it. Every failure is a `decode_error` that names `what`.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    what: &'static str,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8], what: &'static str) -> Self {
        Self { rest: bytes, what }
    }

    #[cold]
    fn malformed(&self, how: &str) -> Error {
        Alert::DECODE_ERROR.because(format!("the peer's {} {how}", self.what))
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8], Error> {
        self.rest
            .split_off(..len)
            .ok_or_else(|| self.malformed("is cut short"))
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    pub(crate) fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_be_bytes)
    }

    pub(crate) fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_be_bytes)
    }

    pub(crate) fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_be_bytes)
    }

    /// A vector with a length field of `N` bytes.
    pub(crate) fn bytes<const N: usize>(&mut self) -> Result<&'a [u8], Error> {
        let len = self
            .array::<N>()?
            .iter()
            .fold(0, |len, &byte| len << 8 | usize::from(byte));
        self.take(len)
    }

    /// Like [`Self::bytes`], for a vector that may not be empty.
    pub(crate) fn nonempty<const N: usize>(&mut self) -> Result<&'a [u8], Error> {
        match self.bytes::<N>()? {
            [] => Err(self.malformed("has an empty field where one is not allowed")),
            bytes => Ok(bytes),
        }
    }

    /// Reads on within a vector.
    pub(crate) fn nested<const N: usize>(&mut self) -> Result<Self, Error> {
        Ok(Self::new(self.bytes::<N>()?, self.what))
    }

    /// A vector of items, which may be empty.
    pub(crate) fn list<const N: usize, T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let (mut items, mut list) = (self.nested::<N>()?, Vec::new());
        while !items.is_empty() {
            list.push(item(&mut items)?);
        }
        Ok(list)
    }

    /// Like [`Self::list`], for a vector that may not be empty.
    pub(crate) fn nonempty_list<const N: usize, T>(
        &mut self,
        item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.clone().nonempty::<N>()?;
        self.list::<N, T>(item)
    }

    /// A vector of at least one code point.
    pub(crate) fn code_points<const N: usize>(&mut self) -> Result<CodePoints<'a>, Error> {
        match self.nonempty::<N>()?.as_chunks() {
            (pairs, []) => Ok(CodePoints(pairs)),
            _ => Err(self.malformed("has a list of odd length")),
        }
    }

    pub(crate) fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.rest)
    }

    pub(crate) fn len(&self) -> usize {
        self.rest.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Reads everything with `read`, and refuses what it leaves over.
    pub(crate) fn whole<T>(
        mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let value = read(&mut self)?;
        if self.is_empty() {
            Ok(value)
        } else {
            Err(self.malformed("has trailing bytes"))
        }
    }
}

/// A list of versions, cipher suites, groups or the like, as it is on the wire.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct CodePoints<'a>(&'a [[u8; 2]]);

/// What [`CodePoints`] of our own borrow from.
pub(crate) fn pairs(code_points: impl IntoIterator<Item = u16>) -> Vec<[u8; 2]> {
    code_points.into_iter().map(u16::to_be_bytes).collect()
}

impl<'a> CodePoints<'a> {
    pub(crate) const fn new(pairs: &'a [[u8; 2]]) -> Self {
        Self(pairs)
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        self.0.as_flattened()
    }

    pub(crate) fn contains(self, code_point: u16) -> bool {
        self.0.contains(&code_point.to_be_bytes())
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = u16> {
        self.0.iter().map(|pair| u16::from_be_bytes(*pair))
    }
}

/// Writes a structure, and notes any vector that outgrows its length field.
pub(crate) struct Writer {
    bytes: Vec<u8>,
    overflow: Option<(usize, usize)>,
}

impl Writer {
    /// Runs `write`. `what` names the structure if it does not fit.
    pub(crate) fn run(
        what: &str,
        capacity: usize,
        write: impl FnOnce(&mut Self),
    ) -> Result<Vec<u8>, Error> {
        let mut writer = Self {
            bytes: Vec::with_capacity(capacity),
            overflow: None,
        };
        write(&mut writer);
        match writer.overflow {
            None => Ok(writer.bytes),
            Some((len, max)) => Err(Error::Config(format!(
                "the {what} would need {len} bytes in a field that holds {max}"
            ))),
        }
    }

    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub(crate) fn u8(&mut self, value: u8) {
        self.bytes.push(value);
    }

    pub(crate) fn u16(&mut self, value: u16) {
        self.raw(&value.to_be_bytes());
    }

    pub(crate) fn u32(&mut self, value: u32) {
        self.raw(&value.to_be_bytes());
    }

    /// What `write` writes, behind a length field of `N` bytes.
    pub(crate) fn nested<const N: usize>(&mut self, write: impl FnOnce(&mut Self)) {
        self.raw(&[0; N]);
        let start = self.bytes.len();
        write(self);
        let (len, max) = (self.bytes.len() - start, (1 << (8 * N)) - 1);
        if len > max {
            self.overflow.get_or_insert((len, max));
        }
        self.bytes[start - N..start].copy_from_slice(&(len as u32).to_be_bytes()[4 - N..]);
    }

    pub(crate) fn bytes<const N: usize>(&mut self, bytes: &[u8]) {
        self.nested::<N>(|w| w.raw(bytes));
    }
}

/// Moves bytes from `input` until `buffer` has `len`, and says whether it has.
pub(crate) fn fill(buffer: &mut Vec<u8>, input: &mut &[u8], len: usize) -> bool {
    let (head, rest) = input.split_at(len.saturating_sub(buffer.len()).min(input.len()));
    buffer.extend_from_slice(head);
    *input = rest;
    buffer.len() >= len
}
