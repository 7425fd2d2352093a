//! Which sides of a state-machine test have compression, and which of the puppet's Certificate
//! messages go as a CompressedCertificate.

use kemlab_spec::{
    certificate,
    machine::{Certificate, compression::Compressed},
};
use kemlab_tls::{Compressor, ConfigBuilder};
use proptest::{prelude::*, sample::select};

use crate::support::compressors::Reversing;

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Wrap {
    #[default]
    Plain,
    Sound,
    OtherAlgorithm,
    Corrupt,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wrapping {
    pub(super) real_offers: bool,
    pub(super) puppet_offers: bool,
    /// For the Certificate messages of a script, in turn.
    pub(super) wraps: [Wrap; 2],
}

pub(super) fn wrapping() -> impl Strategy<Value = Wrapping> {
    let wrap = || {
        prop_oneof![
            5 => Just(Wrap::Plain),
            2 => Just(Wrap::Sound),
            1 => select(&[Wrap::OtherAlgorithm, Wrap::Corrupt][..]),
        ]
    };
    (prop::bool::weighted(0.75), any::<bool>(), [wrap(), wrap()]).prop_map(
        |(real_offers, puppet_offers, wraps)| Wrapping {
            real_offers,
            puppet_offers,
            wraps,
        },
    )
}

impl Wrapping {
    pub(super) fn configure<O>(self, real: ConfigBuilder<O>) -> ConfigBuilder<O> {
        real.compression(self.real_offers.then(Reversing::default))
    }
}

impl Wrap {
    /// The CompressedCertificate for the Certificate `message`: as the spec sees it, and its bytes.
    pub(super) fn apply(self, held: Certificate, message: &[u8]) -> Option<(Compressed, Vec<u8>)> {
        let (ours, body) = (Reversing::CODE_POINT, &message[4..]);
        let (found, algorithm, length) = match self {
            Self::Plain => return None,
            Self::Sound => (Compressed::Holding(held), ours, body.len()),
            Self::OtherAlgorithm => (Compressed::OtherAlgorithm, ours + 1, body.len()),
            Self::Corrupt => (Compressed::Corrupt, ours, body.len() + 1),
        };
        let stream = Reversing::default().compress(body).unwrap();
        Some((found, certificate::compressed(algorithm, length, &stream)))
    }
}
