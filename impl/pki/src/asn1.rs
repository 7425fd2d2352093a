//! Taking DER apart, and putting it together.

use der::{AnyRef, Decode, Encode, SliceReader, Tag, Tagged};

/// A reader over the fields of the SEQUENCE that `der` holds.
pub(crate) fn fields(der: &[u8]) -> der::Result<SliceReader<'_>> {
    contents(AnyRef::from_der(der)?, Tag::Sequence)
}

/// The SEQUENCE of these encoded `fields`.
pub(crate) fn sequence(fields: &[&[u8]]) -> der::Result<Vec<u8>> {
    AnyRef::new(Tag::Sequence, &fields.concat())?.to_der()
}

/// A reader over what is inside `value`, which must have the tag `tag`.
pub(crate) fn contents(value: AnyRef<'_>, tag: Tag) -> der::Result<SliceReader<'_>> {
    value.tag().assert_eq(tag)?;
    SliceReader::new(value.value())
}
