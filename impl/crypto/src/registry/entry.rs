//! What a user states about an algorithm of their own.

use crate::{
    Error, Status,
    algorithm::{Id, Numbers, Row},
};

const MAX_NAME_LEN: usize = 40;
const MAX_OID_LEN: usize = 64;

/// The name, the numbers and the standing of an algorithm that is to be added to a
/// [`Registry`](crate::Registry).
#[derive(Clone, Debug)]
#[must_use]
pub struct Entry {
    pub(super) name: String,
    title: String,
    version: String,
    level: u8,
    status: Status,
    pub(super) code_point: u16,
    hybrid_code_points: Option<Vec<u16>>,
    /// The contents of the OID, and of the one under which the hybrids are.
    pub(super) oid: Vec<u8>,
    pub(super) hybrids_oid: Vec<u8>,
}

impl Entry {
    /// An algorithm called `name`, in NIST's security category `level`, or 0 if it reaches none.
    ///
    /// `code_point` is its entry in `signature_algorithms`, and a KEM's group too. The dotted `oid`
    /// labels its keys and its signatures. Its hybrids have the code points that follow, and OIDs
    /// with one more arc, both in the order of [`Self::hybrid_code_points`].
    pub fn new(name: &str, level: u8, code_point: u16, oid: &str) -> Result<Self, Error> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if name.len() > MAX_NAME_LEN
            || !name.starts_with(|c: char| c.is_ascii_alphanumeric())
            || !name.chars().all(is_allowed)
        {
            return Err(Error::InvalidEntry(format!(
                "{} is no name for an algorithm: a name starts with a letter or a digit, goes on \
                 with those, `-`, `_` and `.`, and has {MAX_NAME_LEN} characters at most",
                quoted(name)
            )));
        }
        if level > 5 {
            return Err(Error::InvalidEntry(format!(
                "`{name}` has the level {level}, but levels run from 0 to 5"
            )));
        }
        let Some(oid) = encode_oid(oid) else {
            return Err(Error::InvalidEntry(format!(
                "`{name}` has {} as its OID, but one such as 2.999.1 is needed, of {MAX_OID_LEN} \
                 bytes at most",
                quoted(oid)
            )));
        };
        Ok(Self {
            name: name.into(),
            title: name.into(),
            version: "unspecified".into(),
            level,
            status: Status::Draft,
            code_point,
            hybrid_code_points: None,
            hybrids_oid: oid.clone(),
            oid,
        })
    }

    /// The name as its specification spells it. The default is the name.
    pub fn title(mut self, title: &str) -> Self {
        self.title = title.into();
        self
    }

    /// Which specification of the scheme this is.
    pub fn version(mut self, version: &str) -> Self {
        self.version = version.into();
        self
    }

    /// How settled that is. The default is a draft; default lists leave out a superseded algorithm.
    pub fn status(mut self, status: Status) -> Self {
        self.status = status;
        self
    }

    /// The code points of the hybrids: a KEM's with X25519, P-256, P-384 and P-521; a signature's
    /// with RSA, P-256, P-384, P-521 and Ed25519. A shorter list leaves out the later hybrids.
    pub fn hybrid_code_points(mut self, code_points: impl IntoIterator<Item = u16>) -> Self {
        self.hybrid_code_points = Some(code_points.into_iter().collect());
        self
    }

    /// The numbers of the hybrids, where there are `count` classical algorithms to pair with.
    pub(super) fn hybrids(&self, count: u8) -> Result<Vec<u16>, Error> {
        let (name, first) = (&self.name, self.code_point);
        let fault = match (&self.hybrid_code_points, first.checked_add(count.into())) {
            (Some(stated), _) if stated.len() <= count.into() => return Ok(stated.clone()),
            (Some(stated), _) => format!("{} are stated", stated.len()),
            (None, Some(last)) => return Ok((first + 1..=last).collect()),
            (None, None) => format!("there are fewer after {first:#06X}: state them"),
        };
        Err(Error::InvalidEntry(format!(
            "the hybrids of `{name}` take {count} code points, but {fault}"
        )))
    }

    /// A row that lives as long as the process, so that an algorithm can be a `Copy` value.
    pub(super) fn leak<A: ?Sized>(self, hybrids: Vec<u16>, adapter: Box<A>) -> &'static Row<A> {
        Box::leak(Box::new(Row {
            arc: 0,
            name: self.name.leak(),
            title: self.title.leak(),
            level: self.level,
            status: self.status,
            version: self.version.leak(),
            numbers: Numbers {
                own: self.code_point,
                scheme: self.code_point,
                hybrids: hybrids.leak(),
            },
            id: Id::Added {
                own: self.oid.leak(),
                hybrids: self.hybrids_oid.leak(),
            },
            adapter: Box::leak(adapter),
            certified: None,
        }))
    }
}

fn quoted(text: &str) -> String {
    format!(
        "`{}`",
        text.chars().take(60).collect::<String>().escape_debug()
    )
}

/// The contents of the `dotted` OID (X.690, section 8.19). `der` has no room for 2.999 or a UUID.
fn encode_oid(dotted: &str) -> Option<Vec<u8>> {
    let number = |arc: &str| arc.parse().ok().filter(|_| !arc.starts_with('+'));
    let arcs: Vec<u128> = dotted.split('.').map(number).collect::<Option<_>>()?;
    let (first, rest) = match arcs[..] {
        [root @ (0 | 1), second @ ..40, ref rest @ ..] | [root @ 2, second, ref rest @ ..] => {
            (second.checked_add(40 * root)?, rest)
        }
        _ => return None,
    };
    let mut contents = Vec::new();
    for &arc in [first].iter().chain(rest) {
        for place in (0..=arc.checked_ilog2().unwrap_or(0) / 7).rev() {
            let more = if place > 0 { 0x80 } else { 0 };
            contents.push((arc >> (7 * place)) as u8 & 0x7F | more);
        }
    }
    (contents.len() <= MAX_OID_LEN).then_some(contents)
}
