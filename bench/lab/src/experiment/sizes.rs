//! Whether the keys, signatures and chain of a handshake fit the fields that TLS has for them.

use kemlab_crypto::{KeyAlg, SigAlg};
use kemlab_tls::limits::MAX_CERTIFICATE_MESSAGE_LEN;

use super::algorithms::Algorithms;
use super::cell::{Chain, Protocol};
use super::draft::{Draft, Keys};
use crate::stand_in::Operation;

/// TLS gives 16 bits to the length of a hello's extensions and to that of a signature. The
/// extensions other than the key share take less than this much of it.
pub(super) const FIELD_LIMIT: usize = 65_535;
const OTHER_EXTENSIONS: usize = 400;
/// A certificate has less than this besides its key and its signature, unless it is a user's.
const OTHER_FIELDS: usize = 1000;
/// What an OCSP response without a responder's certificate holds besides its signature.
pub(crate) const STAPLE_OVERHEAD: usize = 250;

/// Fails unless `key` can authenticate a handshake.
pub(super) fn check_leaf(key: KeyAlg, algorithms: &Algorithms) -> Result<(), String> {
    key.check_leaf().map_err(|error| error.to_string())?;
    let KeyAlg::Signature(alg) = key else {
        return Ok(());
    };
    let stand_in = algorithms.stand_in_in(key);
    if alg.signature_len() > FIELD_LIMIT {
        let why = format!(
            "a {alg} signature has {} bytes, but CertificateVerify holds at most {FIELD_LIMIT}",
            alg.signature_len()
        );
        Err(algorithms.blame(key, |given| &given.output_place, why))
    } else if stand_in.is_some_and(|it| it.time(Operation::Sign).is_none()) {
        let why = format!("{alg} has no time for `sign`, so it serves issuers only");
        Err(algorithms.blame(key, |given| &given.place, why))
    } else {
        Ok(())
    }
}

impl Draft {
    /// Fails if something is too large for its field in TLS.
    pub(super) fn check_sizes(&self, keys: &Keys, algorithms: &Algorithms) -> Result<(), String> {
        let Keys {
            kex, intermediate, ..
        } = *keys;
        let too_large = |key, why| Err(algorithms.blame(key, |given| &given.key_place, why));
        let stored_key = match keys.leaf {
            KeyAlg::Kem(alg) if keys.protocol == Protocol::KemtlsPdk => alg.ciphertext_len(),
            _ => 0,
        };
        let no_room = |hello: &str, bytes: usize| {
            (bytes + OTHER_EXTENSIONS > FIELD_LIMIT).then(|| format!(
                "a {kex} key share needs {bytes} bytes of the {hello}, whose extensions hold at most {FIELD_LIMIT}, and {OTHER_EXTENSIONS} of those are kept for the others"
            ))
        };
        if let Some(why) = no_room("ClientHello", kex.public_key_len() + stored_key) {
            return too_large(kex.into(), why);
        }
        if let Some(why) = no_room("ServerHello", kex.ciphertext_len()) {
            return Err(algorithms.blame(kex.into(), |given| &given.output_place, why));
        }
        let staples = usize::from(self.ocsp) + self.scts() as usize;
        let stapled = staples * (intermediate.signature_len() + STAPLE_OVERHEAD);
        if stapled > FIELD_LIMIT {
            return Err(format!(
                "{staples} staples signed with {intermediate} need about {stapled} bytes, but a certificate's extensions hold at most {FIELD_LIMIT}"
            ));
        }

        let sent = [(keys.leaf, intermediate), (intermediate.into(), keys.root)];
        let sent = &sent[..1 + usize::from(self.chain() == Chain::Full)];
        let bytes =
            |(key, by): &(KeyAlg, SigAlg)| key.public_key_len() + by.signature_len() + OTHER_FIELDS;
        let more_cosigners = self
            .cosigners
            .filter(|_| self.chain().is_mtc())
            .unwrap_or(1)
            - 1;
        let cosigned = more_cosigners as usize * intermediate.signature_len();
        let chain = sent.iter().map(bytes).sum::<usize>() + cosigned + stapled + self.pad as usize;
        if self.chain().is_mtc() && self.pad as usize + OTHER_FIELDS > FIELD_LIMIT {
            return Err(format!(
                "a pad of {} bytes does not fit a Merkle Tree Certificate, as its log's entry holds at most {FIELD_LIMIT}",
                self.pad
            ));
        }
        if chain > MAX_CERTIFICATE_MESSAGE_LEN {
            let largest = sent.iter().max_by_key(|it| bytes(it)).unwrap_or(&sent[0]);
            return too_large(
                largest.0,
                format!(
                    "a chain of {} under {intermediate} needs about {chain} bytes, but a Certificate message holds at most {MAX_CERTIFICATE_MESSAGE_LEN}",
                    keys.leaf
                ),
            );
        }
        if (1..kemlab_pki::Issued::LEAST_PADDING).contains(&(self.pad as usize)) {
            return Err(format!(
                "a pad of {} is too small, since the extension for it takes {} bytes",
                self.pad,
                kemlab_pki::Issued::LEAST_PADDING
            ));
        }
        Ok(())
    }
}
