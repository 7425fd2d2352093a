//! Certificate, CompressedCertificate and the matching of trust anchors, on values worked out by hand.

use kemlab_spec::certificate::{self, Inflate};
use kemlab_spec::machine::Alert;
use kemlab_spec::trust_anchors::{components, contains, matches};

/// Each byte of a stream stands for two of itself.
struct Doubling;

impl Inflate for Doubling {
    fn inflate(&self, _: u16, compressed: &[u8]) -> Option<Vec<u8>> {
        Some(compressed.iter().flat_map(|&byte| [byte; 2]).collect())
    }
}

#[test]
fn only_the_first_entry_of_a_matched_chain_has_the_extension() {
    let chain = [vec![0xaa], vec![0xbb]];
    assert_eq!(
        certificate::message(&chain, false),
        b"\x0b\0\0\x10\0\0\0\x0c\0\0\x01\xaa\0\0\0\0\x01\xbb\0\0"
    );
    assert_eq!(
        certificate::message(&chain, true),
        b"\x0b\0\0\x14\0\0\0\x10\0\0\x01\xaa\0\x04\xca\x34\0\0\0\0\x01\xbb\0\0"
    );
}

#[test]
fn the_longest_chain_that_fits_fills_a_message() {
    let chain = |length| [vec![0; length]];
    let longest = (1 << 24) - 1 - 13;
    assert_eq!(certificate::message(&chain(longest), true)[1..4], [0xff; 3]);
    assert!(!certificate::fits(&chain(longest + 1)));
}

#[test]
fn a_compressed_certificate_opens_only_as_offered_and_at_its_length() {
    let sent = certificate::compressed(2, 4, &[0, 0]);
    assert_eq!(sent, [25, 0, 0, 10, 0, 2, 0, 0, 4, 0, 0, 2, 0, 0]);
    let open = |offered, limit, sent: &[u8]| certificate::open(&Doubling, &[offered], limit, sent);
    assert_eq!(open(2, 4, &sent), Ok(certificate::message(&[], false)));
    assert_eq!(open(1, 4, &sent), Err(Alert::IllegalParameter));
    assert_eq!(open(2, 3, &sent), Err(Alert::IllegalParameter));
    for length in [3, 5] {
        let sent = certificate::compressed(2, length, &[0, 0]);
        assert_eq!(open(2, 9, &sent), Err(Alert::BadCertificate));
    }
    for kept in 0..sent.len() {
        assert_eq!(open(2, 4, &sent[..kept]), Err(Alert::DecodeError));
    }
}

#[test]
fn an_id_is_numbers_of_64_bits_in_the_fewest_digits() {
    assert_eq!(components(&[0x81, 0xfd, 0x59, 0]), Some(vec![32473, 0]));
    let with_top = |top| [&[top][..], &[0xff; 8], &[0x7f]].concat();
    assert_eq!(components(&with_top(0x81)), Some(vec![u64::MAX]));
    for malformed in [&[][..], &[1, 0x81], &[1, 0x80], &[0x80, 1], &with_top(0x82)] {
        assert_eq!(components(malformed), None, "{malformed:?}");
    }
}

#[test]
fn a_chain_matches_its_anchor_and_the_groups_within_a_pattern() {
    let pattern = vec![(7, 7), (2, 4)];
    for (id, expected) in [
        (&[7, 2][..], true),
        (&[7, 4], true),
        (&[7, 1], false),
        (&[7, 5], false),
        (&[8, 3], false),
        (&[7], false),
        (&[7, 3, 0], false),
    ] {
        assert_eq!(contains(&pattern, id), expected, "{id:?}");
    }
    let groups = [pattern];
    assert!(matches(&[vec![1], vec![9]], &[9], &groups));
    assert!(matches(&[vec![1], vec![7, 3]], &[9], &groups));
    assert!(!matches(&[vec![1], vec![9, 1]], &[9], &groups));
    assert!(!matches(&[], &[9], &groups));
}
