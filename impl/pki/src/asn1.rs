//! Taking DER apart, and putting it together.

use der::{AnyRef, Decode, Encode, Reader, SliceReader, Tag, Tagged};

/// `[0] EXPLICIT INTEGER 2`.
pub(crate) const VERSION_3: &[u8] = &[0xa0, 3, 2, 1, 2];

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

/// The DER of each element of the SEQUENCE `der`.
pub(crate) fn elements(der: &[u8]) -> der::Result<Vec<&[u8]>> {
    let (mut reader, mut all) = (fields(der)?, Vec::new());
    while !reader.is_finished() {
        all.push(reader.tlv_bytes()?);
    }
    Ok(all)
}
