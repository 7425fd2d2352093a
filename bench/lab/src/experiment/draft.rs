//! Settings as they were given, and the defaults and checks that make a cell of them.

use kemlab_crypto::{KemAlg, KeyAlg, SigAlg};

use super::RunSettings;
use super::cell::{Chain, Cipher, Conditions, Handshake, LossUnit, Protocol, Start};

/// TLS gives 16 bits to the length of a hello's extensions and to that of a signature. The
/// extensions other than the key share take less than this much of it.
const FIELD_LIMIT: usize = 65_535;
const OTHER_EXTENSIONS: usize = 400;

#[derive(Debug, Clone, Default)]
pub(super) struct Draft {
    pub(super) label: Option<String>,
    pub(super) protocol: Option<Protocol>,
    pub(super) kex: Option<KemAlg>,
    /// A name, since `p256` is a KEM or a signature according to the protocol.
    pub(super) leaf: Option<String>,
    pub(super) intermediate: Option<SigAlg>,
    pub(super) root: Option<SigAlg>,
    pub(super) chain: Option<Chain>,
    /// `Some(None)` turns client authentication off.
    pub(super) client_leaf: Option<Option<String>>,
    pub(super) client_issuer: Option<SigAlg>,
    pub(super) client_chain: Option<Chain>,
    pub(super) cipher: Option<Cipher>,
    pub(super) ocsp: bool,
    pub(super) scts: u32,
    pub(super) resume: bool,
    pub(super) response_bytes: Option<u32>,
    pub(super) conditions: Conditions,
    pub(super) samples: Option<u32>,
    pub(super) run: RunSettings,
}

/// The key that `name` stands for in a leaf of `protocol`.
pub(crate) fn leaf_algorithm(protocol: Protocol, name: &str) -> Result<KeyAlg, String> {
    let key = if protocol.uses_kem_leaves() {
        name.parse().map(KeyAlg::Kem)
    } else {
        name.parse().map(KeyAlg::Signature)
    };
    match key.map_err(|error| format!("{protocol} cannot have this leaf: {error}"))? {
        KeyAlg::Signature(alg) if alg.is_stateful() => {
            Err(format!("{alg} is stateful, so it serves issuers only"))
        }
        KeyAlg::Signature(alg) if alg.signature_len() > FIELD_LIMIT => Err(format!(
            "a {alg} signature has {} bytes, but CertificateVerify holds at most {FIELD_LIMIT}",
            alg.signature_len()
        )),
        key => Ok(key),
    }
}

impl Draft {
    /// The handshake, or why it cannot exist.
    pub(super) fn handshake(&self) -> Result<Handshake, String> {
        let kex = self.kex.unwrap_or(KemAlg::MLKEM768);
        let client_name = self.client_leaf.clone().flatten();
        let names_a_kem = |name: &String| matches!(name.parse(), Ok(KeyAlg::Kem(_)));
        let kem_leaf = self
            .leaf
            .as_ref()
            .or(client_name.as_ref())
            .is_some_and(names_a_kem);
        let protocol = self.protocol.unwrap_or(if kem_leaf {
            Protocol::Kemtls
        } else {
            Protocol::Tls13
        });
        let leaf = match &self.leaf {
            Some(name) => leaf_algorithm(protocol, name)?,
            None if protocol.uses_kem_leaves() => kex.into(),
            None => SigAlg::MLDSA44.into(),
        };
        let like_the_leaf = match leaf {
            KeyAlg::Signature(alg) => alg,
            KeyAlg::Kem(_) => SigAlg::MLDSA44,
        };
        let intermediate = self.intermediate.or(self.root).unwrap_or(like_the_leaf);
        let client_leaf = match &client_name {
            Some(name) => Some(leaf_algorithm(protocol, name)?),
            None if self.client_leaf.is_some() => None,
            None => (self.client_issuer.is_some() || self.client_chain == Some(Chain::Full))
                .then_some(leaf),
        };

        let stored_key = match leaf {
            KeyAlg::Kem(alg) if protocol == Protocol::KemtlsPdk => alg.ciphertext_len(),
            _ => 0,
        };
        let hello = kex.public_key_len() + stored_key;
        if hello + OTHER_EXTENSIONS > FIELD_LIMIT {
            return Err(format!(
                "a {kex} key share needs {hello} bytes of the ClientHello, whose extensions hold at most {FIELD_LIMIT}"
            ));
        }
        if self.resume && protocol != Protocol::Tls13 {
            return Err(format!("{protocol} does not resume sessions; tls13 does"));
        }
        let staples = usize::from(self.ocsp) + self.scts as usize;
        let stapled = staples * (intermediate.signature_len() + crate::handshake::STAPLE_OVERHEAD);
        if stapled > FIELD_LIMIT {
            return Err(format!(
                "{staples} staples signed with {intermediate} need about {stapled} bytes, but a certificate's extensions hold at most {FIELD_LIMIT}"
            ));
        }

        Ok(Handshake {
            label: self.label.clone(),
            protocol,
            kex: kex.to_string(),
            leaf: leaf.to_string(),
            intermediate: intermediate.to_string(),
            root: self.root.unwrap_or(intermediate).to_string(),
            chain: self.chain.unwrap_or(Chain::Full),
            client_leaf: client_leaf.map(|alg| alg.to_string()),
            client_issuer: client_leaf
                .map(|_| self.client_issuer.unwrap_or(intermediate).to_string()),
            client_chain: client_leaf.map(|_| self.client_chain.unwrap_or(Chain::Leaf)),
            cipher: self.cipher.unwrap_or(Cipher::Aes128),
            ocsp: self.ocsp,
            scts: self.scts,
            resume: self.resume,
            response_bytes: self.response_bytes.unwrap_or(Handshake::DEFAULT_RESPONSE),
        })
    }

    /// The network, or why it cannot exist.
    pub(super) fn conditions(&self) -> Result<Conditions, String> {
        let mut conditions = self.conditions;
        let Conditions {
            rtt_ms,
            jitter_ms,
            loss_percent,
            loss_burst,
            ..
        } = conditions;
        if jitter_ms > rtt_ms / 2.0 {
            return Err(format!(
                "a jitter of {jitter_ms} ms is more than the one-way delay of {} ms",
                rtt_ms / 2.0
            ));
        }
        if loss_burst > 1.0 && loss_percent / 100.0 > loss_burst / (loss_burst + 1.0) {
            return Err(format!(
                "bursts of {loss_burst} are too short to lose {loss_percent} %"
            ));
        }
        if loss_percent == 0.0 {
            // Without loss these make no difference, so such cells are one cell.
            (conditions.loss_unit, conditions.loss_burst) = (LossUnit::Packet, 1.0);
        }
        if conditions.share == 1 {
            conditions.start = Start::Spread;
        }
        Ok(conditions)
    }
}
