//! What is known of one algorithm, and how two make a hybrid.

use std::{fmt, hash::Hash, iter};

use super::{Id, Status};

/// One algorithm, from the table or from a user.
pub(crate) struct Row<A: ?Sized + 'static> {
    /// What the row contributes to private OIDs: from 1 within its table, and 0 for an added row
    /// or a composite.
    pub(crate) arc: u8,
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    /// NIST's category; for a classical algorithm, its strength against classical attackers.
    pub(crate) level: u8,
    pub(crate) status: Status,
    pub(crate) version: &'static str,
    pub(crate) numbers: Numbers,
    pub(crate) id: Id,
    pub(crate) adapter: &'static A,
    /// The form that a KEM takes in a certificate, if that is not its form in a key share.
    pub(crate) certified: Option<&'static A>,
}

/// A row's code points in TLS.
#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    /// The group of a KEM, or the scheme of a signature.
    pub(crate) own: u16,
    /// The entry of `signature_algorithms`.
    pub(crate) scheme: u16,
    /// Those of a post-quantum row's hybrids, by the classical arc. One number serves as the group
    /// and as the scheme. A classical row past the end has no hybrid with this one.
    pub(crate) hybrids: &'static [u16],
}

impl<A: ?Sized> Row<A> {
    pub(crate) fn is_added(&self) -> bool {
        matches!(self.id, Id::Added { .. })
    }

    /// The arc, and the name within that of a hybrid.
    pub(super) fn as_partner(&self) -> (u8, &'static str) {
        (self.arc, self.name.trim_start_matches("ecdsa-"))
    }

    /// Two registries may each have a row of one name, which only their addresses tell apart.
    fn key(&self) -> (Option<usize>, &'static str) {
        let address = self.is_added().then(|| std::ptr::from_ref(self).addr());
        (address, self.name)
    }
}

/// A LAMPS composite: an algorithm in its own right, which knows its halves.
pub(crate) struct Composite<A: ?Sized + 'static> {
    pub(crate) row: Row<A>,
    pub(crate) pq: &'static Row<A>,
    /// RSA-OAEP has no row.
    pub(crate) classical: Option<&'static Row<A>>,
}

/// The rows that make up an algorithm.
pub(crate) enum Parts<A: ?Sized + 'static> {
    Classical(&'static Row<A>),
    PostQuantum(&'static Row<A>),
    Hybrid {
        classical: &'static Row<A>,
        pq: &'static Row<A>,
    },
    Composite(&'static Composite<A>),
}

impl<A: ?Sized> Parts<A> {
    /// Every single algorithm of the two tables.
    pub(crate) fn singles(
        classical: &'static [Row<A>],
        pq: impl Iterator<Item = &'static Row<A>>,
    ) -> impl Iterator<Item = Self> {
        classical
            .iter()
            .map(Self::Classical)
            .chain(pq.map(Self::PostQuantum))
    }

    /// Every pair of the two tables that has a number.
    pub(crate) fn pairs(
        classical: &'static [Row<A>],
        pq: impl Iterator<Item = &'static Row<A>>,
    ) -> impl Iterator<Item = Self> {
        pq.flat_map(move |pq| {
            classical
                .iter()
                .filter(|classical| usize::from(classical.arc) <= pq.numbers.hybrids.len())
                .map(move |classical| Self::Hybrid { classical, pq })
        })
    }

    /// `pq`, then its pairs with `classical`.
    pub(crate) fn alone_and_paired(
        classical: &'static [Row<A>],
        pq: &'static Row<A>,
    ) -> impl Iterator<Item = Self> {
        iter::once(Self::PostQuantum(pq)).chain(Self::pairs(classical, iter::once(pq)))
    }

    pub(crate) fn classical(self) -> Option<&'static Row<A>> {
        match self {
            Self::Classical(classical) | Self::Hybrid { classical, .. } => Some(classical),
            Self::Composite(composite) => composite.classical,
            Self::PostQuantum(_) => None,
        }
    }

    pub(crate) fn pq(self) -> Option<&'static Row<A>> {
        match self {
            Self::PostQuantum(pq) | Self::Hybrid { pq, .. } => Some(pq),
            Self::Composite(composite) => Some(composite.pq),
            Self::Classical(_) => None,
        }
    }

    pub(crate) fn is_composite(self) -> bool {
        matches!(self, Self::Composite(_))
    }

    /// The row that says everything of the algorithm. Only a hybrid has none.
    pub(crate) fn single(self) -> Option<&'static Row<A>> {
        match self {
            Self::Classical(row) | Self::PostQuantum(row) => Some(row),
            Self::Composite(composite) => Some(&composite.row),
            Self::Hybrid { .. } => None,
        }
    }

    /// The row that gives the algorithm its level and version.
    pub(crate) fn main(self) -> &'static Row<A> {
        match self {
            Self::Classical(row) | Self::PostQuantum(row) | Self::Hybrid { pq: row, .. } => row,
            Self::Composite(composite) => &composite.row,
        }
    }

    /// The single row, or both of a hybrid.
    pub(crate) fn rows(self) -> impl Iterator<Item = &'static Row<A>> {
        let partner = self.classical().filter(|_| self.single().is_none());
        partner.into_iter().chain([self.main()])
    }

    /// The post-quantum and the classical arc, with 0 for a part that is absent.
    pub(crate) fn arcs(self) -> (u8, u8) {
        let arc = |row: Option<&Row<A>>| row.map_or(0, |row| row.arc);
        (arc(self.pq()), arc(self.classical()))
    }

    pub(crate) fn name(self) -> String {
        match self {
            Self::Hybrid { classical, pq } => {
                format!("{}_{}", classical.as_partner().1, pq.name)
            }
            _ => self.main().name.into(),
        }
    }

    pub(crate) fn joined(self, text: impl Fn(&Row<A>) -> String) -> String {
        self.rows().map(text).collect::<Vec<_>>().join(" + ")
    }

    pub(crate) fn status(self) -> Status {
        match self {
            Self::Hybrid { pq, .. } => pq.status.max(Status::Draft),
            _ => self.main().status,
        }
    }

    /// The entry of `signature_algorithms`.
    pub(crate) fn scheme(self) -> u16 {
        match self {
            Self::Hybrid { classical, pq } => pq.numbers.hybrids[usize::from(classical.arc) - 1],
            _ => self.main().numbers.scheme,
        }
    }

    fn key(self) -> impl Eq + Hash {
        (self.classical().map(|row| row.name), self.main().key())
    }
}

// Derives would demand these traits of the adapter too.
impl<A: ?Sized> Copy for Parts<A> {}

impl<A: ?Sized> Clone for Parts<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: ?Sized> Eq for Parts<A> {}

impl<A: ?Sized> PartialEq for Parts<A> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<A: ?Sized> Hash for Parts<A> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl<A: ?Sized> fmt::Debug for Parts<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name())
    }
}
