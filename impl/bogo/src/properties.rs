//! A credential's `-cert-properties`, as the `CERTIFICATE PROPERTIES` block that kemlab reads.
//!
//! The runner follows an earlier draft of trust anchor IDs. That gives a family of groups as a base ID
//! and a range for one more component, where kemlab's has a pattern with a range for each.

use std::io::Write;

use anyhow::{Context, Result};
use base64ct::{Base64, Encoding};
use kemlab_tls::pki::Identity;

const GROUPS: [u8; 2] = [0, 1];
/// `trust_anchor_negotiation`, for which BoringSSL has the flag `-must-match-issuer`.
const ONLY_ON_REQUEST: [u8; 4] = [0, 2, 0, 0];

fn vector(width: usize, contents: &[u8]) -> Vec<u8> {
    [
        &(contents.len() as u16).to_be_bytes()[2 - width..],
        contents,
    ]
    .concat()
}

fn take_number(bytes: &mut &[u8], width: usize) -> Option<u64> {
    let digits = bytes.split_off(..width)?.iter();
    Some(digits.fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn take_vector<'a>(bytes: &mut &'a [u8], width: usize) -> Option<&'a [u8]> {
    let len = take_number(bytes, width)?;
    bytes.split_off(..len as usize)
}

fn base_128(number: u64) -> impl Iterator<Item = u8> {
    let places = (0..=number.max(1).ilog2() / 7).rev();
    places.map(move |place| (number >> (7 * place)) as u8 & 0x7f | u8::from(place > 0) << 7)
}

fn patterns(mut property: &[u8]) -> Option<Vec<u8>> {
    let (mut ranges, mut patterns) = (take_vector(&mut property, 2)?, Vec::new());
    while !ranges.is_empty() {
        let base = take_vector(&mut ranges, 1)?.split_inclusive(|&byte| byte < 0x80);
        let mut pattern = Vec::from_iter(base.flat_map(|component| component.repeat(2)));
        pattern.extend(base_128(take_number(&mut ranges, 8)?));
        pattern.extend(base_128(take_number(&mut ranges, 8)?));
        patterns.extend(vector(1, &pattern));
    }
    Some(vector(2, &patterns))
}

fn translate(mut list: &[u8]) -> Option<Vec<u8>> {
    let (mut given, mut translated) = (take_vector(&mut list, 2)?, Vec::new());
    while let Some(kind) = given.split_off(..2) {
        let data = take_vector(&mut given, 2)?;
        translated.extend(kind);
        translated.extend(match kind == GROUPS {
            true => vector(2, &patterns(data)?),
            false => vector(2, data),
        });
    }
    Some(translated)
}

/// `identity` with the runner's `list` of properties. Only a file can give kemlab a chain's groups.
pub(crate) fn apply(
    identity: &Identity,
    key_file: &str,
    list: &[u8],
    must_match: bool,
) -> Result<Identity> {
    let mut list = translate(list).context("the properties are malformed")?;
    list.extend(ONLY_ON_REQUEST.iter().filter(|_| must_match));
    let mut file = tempfile::NamedTempFile::new()?;
    writeln!(
        file,
        "-----BEGIN CERTIFICATE PROPERTIES-----\n{}\n-----END CERTIFICATE PROPERTIES-----\n{}",
        Base64::encode_string(&vector(2, &list)),
        identity.chain_to_pem(),
    )?;
    Ok(Identity::load(file.path(), key_file)?)
}
