//! Trust anchor IDs, and patterns of them (draft-ietf-tls-trust-anchor-ids).

use std::{fmt, ops::RangeInclusive, str::FromStr};

use crate::{Error, wire::Wire};

/// The short name of a trust anchor, or of a group of them: an OID relative to 1.3.6.1.4.1.
///
/// ```
/// let id: kemlab_pki::TrustAnchorId = "32473.1".parse()?;
/// assert_eq!(id.as_bytes(), [0x81, 0xfd, 0x59, 0x01]);
/// # Ok::<(), kemlab_pki::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TrustAnchorId(Box<[u8]>);

impl TrustAnchorId {
    /// The most bytes that an ID has in TLS.
    pub const MAX_LEN: usize = 32;

    /// Reads the form that TLS carries: the contents of a RELATIVE-OID.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let reason = match bytes.len() {
            len @ (0 | 33..) => format!("it has {len} bytes, but must have 1 to {}", Self::MAX_LEN),
            _ if arcs_of(bytes).is_none() => "a number is cut short, padded or over 64 bits".into(),
            _ => return Ok(Self(bytes.into())),
        };
        Err(Error::Input(format!(
            "a trust anchor ID is malformed: {reason}"
        )))
    }

    /// The form that TLS carries.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// `None` if it would be empty or too long.
    pub(crate) fn from_arcs(arcs: &[u64]) -> Option<Self> {
        Self::from_bytes(&Vec::from_iter(arcs.iter().copied().flat_map(base_128))).ok()
    }

    pub(crate) fn arcs(&self) -> Vec<u64> {
        arcs_of(&self.0).unwrap_or_default()
    }

    /// The ID with `arcs` added, unless that is too long.
    pub(crate) fn child(&self, arcs: &[u64]) -> Option<Self> {
        Self::from_arcs(&[&self.arcs(), arcs].concat())
    }
}

impl FromStr for TrustAnchorId {
    type Err = Error;

    fn from_str(dotted: &str) -> Result<Self, Error> {
        let arc = |digits: &str| digits.parse().ok().filter(|_| !digits.starts_with('+'));
        let arcs: Option<Vec<u64>> = dotted.split('.').map(arc).collect();
        let reason = match arcs.as_deref().map(|arcs| (arcs, Self::from_arcs(arcs))) {
            Some(([1, 3, 6, 1, 4, 1, _, ..], _)) => "leave out the 1.3.6.1.4.1 that all begin with",
            Some((_, Some(id))) => return Ok(id),
            Some((_, None)) => "it takes more than 32 bytes",
            None => "write numbers with dots between them, as in 32473.1",
        };
        let shown = String::from_iter(dotted.chars().take(80));
        Err(Error::Input(format!(
            "{shown:?} is not a trust anchor ID: {reason}"
        )))
    }
}

impl fmt::Display for TrustAnchorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut arcs = self.arcs().into_iter().enumerate();
        arcs.try_for_each(|(at, arc)| write!(f, "{}{arc}", if at == 0 { "" } else { "." }))
    }
}

impl fmt::Debug for TrustAnchorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TrustAnchorId({self})")
    }
}

/// The IDs of a family of groups: a range for each of their numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IdPattern(Vec<RangeInclusive<u64>>);

/// Stands for a range's missing upper end. No number begins with it.
const INFINITY: u8 = 0x80;

impl IdPattern {
    /// The IDs that go on from `base` with one number from each of `ranges`.
    pub(crate) fn under(base: &TrustAnchorId, ranges: &[RangeInclusive<u64>]) -> Self {
        let fixed = base.arcs().into_iter().map(|arc| arc..=arc);
        Self(fixed.chain(ranges.iter().cloned()).collect())
    }

    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        let (mut rest, mut ranges) = (Wire(bytes), Vec::new());
        while !rest.is_empty() {
            let least = take_arc(&mut rest)?;
            let most = match rest.0.first() {
                Some(&INFINITY) => rest.uint(1).and(Some(u64::MAX)),
                _ => take_arc(&mut rest),
            };
            ranges.push(least..=most?);
        }
        Some(Self(ranges))
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let ends = |range: &RangeInclusive<u64>| match *range.end() {
            u64::MAX => [base_128(*range.start()), vec![INFINITY]],
            most => [base_128(*range.start()), base_128(most)],
        };
        self.0.iter().flat_map(ends).flatten().collect()
    }

    /// `id` is a peer's, and may be malformed.
    pub(crate) fn contains(&self, id: &[u8]) -> bool {
        let mut rest = Wire(id);
        let fits = |range: &RangeInclusive<u64>| {
            take_arc(&mut rest).is_some_and(|arc| range.contains(&arc))
        };
        !id.is_empty() && self.0.iter().all(fits) && rest.is_empty()
    }
}

/// As the draft writes it, such as `32473.{1-5}.{7-}`.
impl fmt::Display for IdPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |range: &RangeInclusive<u64>| match (range.start(), range.end()) {
            (least, &u64::MAX) => format!("{{{least}-}}"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{{{least}-{most}}}"),
        };
        f.write_str(&Vec::from_iter(self.0.iter().map(text)).join("."))
    }
}

// `der` has no RELATIVE-OID, and the arcs of its OIDs stop at 32 bits. This is X.690, 8.20.2.
fn base_128(arc: u64) -> Vec<u8> {
    let digits = (0..=arc.max(1).ilog2() / 7).rev();
    let digit = |place: u32| (arc >> (7 * place)) as u8 & 0x7f | u8::from(place > 0) << 7;
    digits.map(digit).collect()
}

fn take_arc(bytes: &mut Wire<'_>) -> Option<u64> {
    let mut arc = 0u64;
    loop {
        let byte = bytes.uint(1)?;
        arc = arc.checked_mul(128)? | byte & 0x7f;
        match byte {
            ..0x80 => return Some(arc),
            _ if arc == 0 => return None,
            _ => {}
        }
    }
}

fn arcs_of(bytes: &[u8]) -> Option<Vec<u64>> {
    let (mut rest, mut arcs) = (Wire(bytes), Vec::new());
    while !rest.is_empty() {
        arcs.push(take_arc(&mut rest)?);
    }
    Some(arcs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_drafts_example_of_a_pattern_has_its_bytes_and_its_members() {
        let bytes = b"\x81\xfd\x59\x81\xfd\x59\x7b\x83\x48\x86\x15\x80";
        let pattern = IdPattern::parse(bytes).unwrap();
        assert_eq!(pattern.to_string(), "32473.{123-456}.{789-}");
        assert_eq!(pattern.encode(), bytes);
        let has = |id: &str| pattern.contains(id.parse::<TrustAnchorId>().unwrap().as_bytes());
        assert!(has("32473.123.789") && has("32473.456.18446744073709551615"));
        for other in ["123", "123.789.0", "122.789", "457.789", "123.788"] {
            assert!(!has(&format!("32473.{other}")), "{other}");
        }
        assert!(!pattern.contains(b"\x81\xfd\x59\x80\x7b\x86\x15"));
    }

    #[test]
    fn an_id_has_one_encoding_and_a_bounded_size() {
        for arc in [0, 127, 128, 16383, 16384, 1 << 63, u64::MAX] {
            let id: TrustAnchorId = format!("7.{arc}").parse().unwrap();
            let read = TrustAnchorId::from_bytes(id.as_bytes()).unwrap();
            assert_eq!(read.to_string(), format!("7.{arc}"));
        }
        let over_64_bits = b"\x82\x80\x80\x80\x80\x80\x80\x80\x80\x00";
        for bad in [&[][..], &[0x81], &[0x80, 1], &[1; 33], over_64_bits] {
            assert!(TrustAnchorId::from_bytes(bad).is_err(), "{bad:?}");
        }
        let long = ["1"; 33].join(".");
        for bad in ["", "1.", "1..2", "+1", "a", "1.3.6.1.4.1.32473.1", &long] {
            assert!(bad.parse::<TrustAnchorId>().is_err(), "{bad}");
        }
    }
}
