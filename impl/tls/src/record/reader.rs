//! Records out of a byte stream.

use kemlab_crypto::Aead;

use super::{
    ALERT, APPLICATION_DATA, CHANGE_CIPHER_SPEC, HANDSHAKE, HEADER_LEN, MAX_FRAGMENT_LEN, RecordKey,
};
use crate::{Alert, Error, codec::fill};

const MAX_CIPHERTEXT_LEN: usize = MAX_FRAGMENT_LEN + 256;
/// What a skipped record counts for at least, so that their number is limited too.
const MIN_SKIPPED_LEN: usize = 32;

/// What a record held. Its content is at the end of the caller's buffer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Record {
    ChangeCipherSpec,
    Alert,
    Handshake,
    ApplicationData,
    /// Declined early data, which has no content.
    Skipped,
}

#[derive(Default)]
pub(crate) struct RecordReader {
    /// The start of a record whose rest has not arrived.
    partial: Vec<u8>,
    key: Option<RecordKey>,
    /// How many more bytes of content in records that do not decrypt are passed over.
    skip_budget: Option<usize>,
}

/// The length of the record that starts `bytes`, once its header is there.
fn record_len(bytes: &[u8]) -> Result<Option<usize>, Error> {
    let Some(&[kind, major, _, high, low]) = bytes.first_chunk() else {
        return Ok(None);
    };
    if !(CHANGE_CIPHER_SPEC..=APPLICATION_DATA).contains(&kind) || major != 3 {
        let start = bytes[..HEADER_LEN].escape_ascii();
        let reason =
            format!("the peer does not speak TLS: it sent \"{start}\" in place of a record");
        return Err(Alert::UNEXPECTED_MESSAGE.because(reason));
    }
    let len = usize::from(u16::from_be_bytes([high, low]));
    let max = if kind == APPLICATION_DATA {
        MAX_CIPHERTEXT_LEN
    } else {
        MAX_FRAGMENT_LEN
    };
    Alert::RECORD_OVERFLOW.unless(len <= max, "the peer's record is too long")?;
    Ok(Some(HEADER_LEN + len))
}

impl RecordReader {
    pub(crate) fn set_key(&mut self, key: RecordKey) {
        self.key = Some(key);
    }

    pub(crate) fn update_key(&mut self) -> Result<(), Error> {
        self.key.as_mut().map_or(Ok(()), RecordKey::update)
    }

    /// Passes over up to `len` bytes of content under a key that we do not have (section 4.2.10).
    pub(crate) fn skip_early_records(&mut self, len: usize) {
        self.skip_budget = Some(len);
    }

    /// Takes bytes from `input` up to the end of the next record. If that is whole, its content is
    /// appended to `out`. `plain_alerts` admits an unprotected alert where no record has come under
    /// the present key, as from a client that failed before it had that key.
    pub(crate) fn next(
        &mut self,
        input: &mut &[u8],
        out: &mut Vec<u8>,
        plain_alerts: bool,
    ) -> Result<Option<Record>, Error> {
        if self.partial.is_empty()
            && let Some(len) = record_len(input)?
            && let Some(record) = input.split_off(..len)
        {
            return self.open(record, out, plain_alerts).map(Some);
        }
        fill(&mut self.partial, input, HEADER_LEN);
        match record_len(&self.partial)? {
            Some(len) if fill(&mut self.partial, input, len) => {
                let record = std::mem::take(&mut self.partial);
                self.open(&record, out, plain_alerts).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn open(
        &mut self,
        record: &[u8],
        out: &mut Vec<u8>,
        plain_alerts: bool,
    ) -> Result<Record, Error> {
        let (header, body) = record.split_at(HEADER_LEN);
        let plain = match (header[0], &self.key) {
            (APPLICATION_DATA, _) => return self.decrypt(header, body, out),
            (CHANGE_CIPHER_SPEC, _) => Record::ChangeCipherSpec,
            (HANDSHAKE, None) => {
                self.skip_budget = None;
                Record::Handshake
            }
            (ALERT, None) => Record::Alert,
            (ALERT, Some(key)) if plain_alerts && key.sequence == 0 => Record::Alert,
            _ => {
                return Err(Alert::BAD_RECORD_MAC.because("the peer sent a record unprotected"));
            }
        };
        out.extend_from_slice(body);
        Ok(plain)
    }

    fn decrypt(&mut self, header: &[u8], body: &[u8], out: &mut Vec<u8>) -> Result<Record, Error> {
        let Some(key) = &mut self.key else {
            return self.skip(
                body,
                Alert::UNEXPECTED_MESSAGE,
                "the peer sent a protected record before any key was agreed",
            );
        };
        let start = out.len();
        if key.aead.open(key.nonce(), header, body, out).is_err() {
            return self.skip(
                body,
                Alert::BAD_RECORD_MAC,
                "a record does not decrypt: it was changed, or the peer has other keys",
            );
        }
        key.sequence += 1;
        self.skip_budget = None;

        // The content type is the last byte that is not padding.
        let inner = &out[start..];
        let too_long = inner.len() > MAX_FRAGMENT_LEN + 1;
        let end = inner.iter().rposition(|&byte| byte != 0).unwrap_or(0);
        let record = match inner.get(end) {
            _ if too_long => Err(Alert::RECORD_OVERFLOW.because("the peer's record is too long")),
            _ if header[2] != 3 => {
                Err(Alert::PROTOCOL_VERSION.because("a protected record has the wrong version"))
            }
            Some(&ALERT) => Ok(Record::Alert),
            Some(&HANDSHAKE) => Ok(Record::Handshake),
            Some(&APPLICATION_DATA) => Ok(Record::ApplicationData),
            _ => {
                Err(Alert::UNEXPECTED_MESSAGE
                    .because("a protected record has no valid content type"))
            }
        };
        out.truncate(start + if record.is_ok() { end } else { 0 });
        record
    }

    fn skip(&mut self, body: &[u8], alert: Alert, reason: &str) -> Result<Record, Error> {
        let Some(budget) = &mut self.skip_budget else {
            return Err(alert.because(reason));
        };
        *budget = budget
            .checked_sub(
                body.len()
                    .saturating_sub(1 + Aead::TAG_LEN)
                    .max(MIN_SKIPPED_LEN),
            )
            .ok_or_else(|| {
                Alert::UNEXPECTED_MESSAGE
                    .because("the client sent too much early data, or has other keys")
            })?;
        Ok(Record::Skipped)
    }
}
