//! The types of RFC 8446's presentation language in which [extensions](super::extensions) are declared.

use std::ops::Deref;

use crate::{
    Error,
    codec::{CodePoints, Reader, Writer},
};

/// A value that is read and written by one definition.
pub(crate) trait Wire<'a>: Sized {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error>;
    fn write(&self, w: &mut Writer);
}

/// `struct {}`.
impl Wire<'_> for () {
    fn read(_: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(())
    }

    fn write(&self, _: &mut Writer) {}
}

macro_rules! integers {
    ($($type:ident),*) => {$(
        impl Wire<'_> for $type {
            fn read(r: &mut Reader<'_>) -> Result<Self, Error> {
                r.$type()
            }

            fn write(&self, w: &mut Writer) {
                w.$type(*self);
            }
        }
    )*};
}

integers!(u8, u16, u32);

/// A structure of two fields.
impl<'a, A: Wire<'a>, B: Wire<'a>> Wire<'a> for (A, B) {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        Ok((A::read(r)?, B::read(r)?))
    }

    fn write(&self, w: &mut Writer) {
        self.0.write(w);
        self.1.write(w);
    }
}

/// All that is left, which is not looked into.
#[derive(Clone, Copy)]
pub(crate) struct Rest<'a>(pub(crate) &'a [u8]);

impl<'a> Wire<'a> for Rest<'a> {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        Ok(Self(r.rest()))
    }

    fn write(&self, w: &mut Writer) {
        w.raw(self.0);
    }
}

/// At least one byte, behind a length field of `N` bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Opaque<'a, const N: usize>(pub(crate) &'a [u8]);

impl<'a, const N: usize> Wire<'a> for Opaque<'a, N> {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        r.nonempty::<N>().map(Self)
    }

    fn write(&self, w: &mut Writer) {
        w.bytes::<N>(self.0);
    }
}

/// At least one code point, behind a length field of `N` bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Points<'a, const N: usize>(pub(crate) CodePoints<'a>);

impl<'a, const N: usize> Wire<'a> for Points<'a, N> {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        r.code_points::<N>().map(Self)
    }

    fn write(&self, w: &mut Writer) {
        w.bytes::<N>(self.0.bytes());
    }
}

/// Exactly one item, behind the length field of a list.
#[derive(Clone, Copy)]
pub(crate) struct One<T>(pub(crate) T);

impl<'a, T: Wire<'a>> Wire<'a> for One<T> {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        r.nested::<2>()?.whole(T::read).map(Self)
    }

    fn write(&self, w: &mut Writer) {
        w.nested::<2>(|w| self.0.write(w));
    }
}

/// Items behind a length field of two bytes: at least one, unless it `MAY_BE_EMPTY`.
#[derive(Clone, PartialEq)]
pub(crate) struct List<T, const MAY_BE_EMPTY: bool = false>(pub(crate) Vec<T>);

/// A list that may be empty.
pub(crate) type AnyList<T> = List<T, true>;

impl<T> List<T> {
    /// `None` if there is no item.
    pub(crate) fn of(items: impl IntoIterator<Item = T>) -> Option<Self> {
        Some(Self(Vec::from_iter(items))).filter(|list| !list.is_empty())
    }
}

impl<T, const MAY_BE_EMPTY: bool> Deref for List<T, MAY_BE_EMPTY> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, T: Wire<'a>, const MAY_BE_EMPTY: bool> Wire<'a> for List<T, MAY_BE_EMPTY> {
    fn read(r: &mut Reader<'a>) -> Result<Self, Error> {
        match MAY_BE_EMPTY {
            true => r.list::<2, _>(T::read).map(Self),
            false => r.nonempty_list::<2, _>(T::read).map(Self),
        }
    }

    fn write(&self, w: &mut Writer) {
        w.nested::<2>(|w| self.0.iter().for_each(|item| item.write(w)));
    }
}
