//! Reading keys and certificates in PEM or DER.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use der::{AnyRef, Reader, SliceReader, Tag, Tagged};
use kemlab_crypto::{KeyAlg, KeyKind, PrivateKey, Registry};
use zeroize::Zeroizing;

use super::{Purposes, read_capped};
use crate::{Certificate, Error, Properties, asn1::fields, chain::as_chain, pem};

/// The certificates and private keys that a file holds.
pub struct Contents {
    path: PathBuf,
    certificates: Vec<Certificate>,
    /// What each certificate is trusted for, if the file is a trust store.
    purposes: Vec<Purposes>,
    /// Those of each certificate that has any, by its place.
    properties: BTreeMap<usize, Properties>,
    keys: Vec<(KeyForm, Zeroizing<Vec<u8>>)>,
    others: Vec<pem::Block>,
    /// What is wrong with each block that could not be read.
    faults: Vec<String>,
}

#[derive(Clone, Copy)]
enum KeyForm {
    Pkcs8,
    Pkcs1,
    Sec1,
    Dsa,
    Encrypted,
}

impl Contents {
    /// The largest file that is read: room for a chain with a Classic McEliece key, in UTF-16.
    pub const MAX_FILE_LEN: u64 = 16 << 20;

    /// Reads a file in PEM or DER.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&path, &Self::bytes_of(path.as_ref())?)
    }

    /// Reads a file, and notes its damaged blocks as [`Self::faults`].
    pub fn read_what_is_sound(path: &Path) -> Result<Self, Error> {
        let bytes = Self::bytes_of(path)?;
        let mut contents = Self::parse_what_is_sound(path, &bytes)?;
        if pem::has_headless_block(&bytes) {
            contents.faults.push("a block has no BEGIN line".into());
        }
        Ok(contents)
    }

    fn bytes_of(path: &Path) -> Result<Zeroizing<Vec<u8>>, Error> {
        let bytes =
            read_capped(path, Self::MAX_FILE_LEN).map_err(|error| Error::file(path, error))?;
        let too_large = || {
            Error::file(
                path,
                "it is over 16 MiB, too large for keys or certificates",
            )
        };
        bytes.map(Zeroizing::new).ok_or_else(too_large)
    }

    /// Reads the bytes of a file. `path` names it in errors, and locates a stateful key's index.
    pub fn parse(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, Error> {
        let contents = Self::parse_what_is_sound(path.as_ref(), bytes)?;
        match contents.faults.first() {
            Some(fault) => Err(Error::file(&contents.path, fault)),
            None => Ok(contents),
        }
    }

    fn parse_what_is_sound(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let mut contents = Self {
            path: path.into(),
            certificates: Vec::new(),
            purposes: Vec::new(),
            properties: BTreeMap::new(),
            keys: Vec::new(),
            others: Vec::new(),
            faults: Vec::new(),
        };
        let blocks = match der_blocks(bytes) {
            Some(blocks) => blocks.into_iter().map(Ok).collect(),
            None => pem::decode(bytes),
        };
        if blocks.is_empty() {
            let reason = if bytes.is_empty() {
                "it is empty"
            } else {
                "it is neither PEM nor DER of a key or certificate"
            };
            return Err(Error::file(path, reason));
        }
        let mut blocks = blocks.into_iter();
        while let Some(block) = blocks.next() {
            match block {
                Ok(block) if block.label == pem::PROPERTIES => {
                    contents.add_with_properties(&block.der, blocks.next())?;
                }
                Ok(block) => contents.add(block)?,
                Err(fault) => contents.faults.push(fault),
            }
        }
        Ok(contents)
    }

    /// Adds the block `next`, which must be the certificate that the property list `list` is about.
    fn add_with_properties(
        &mut self,
        list: &[u8],
        next: Option<Result<pem::Block, String>>,
    ) -> Result<(), Error> {
        let place = self.certificates.len();
        match next {
            Some(Ok(block)) => self.add(block)?,
            Some(Err(fault)) => self.faults.push(fault),
            None => {}
        }
        let properties = match self.certificates.len() > place {
            true => Properties::parse(list),
            false => Err("no certificate follows it".into()),
        };
        match properties {
            Ok(properties) => _ = self.properties.insert(place, properties),
            Err(why) => {
                (self.faults).push(format!("a {} block is unusable: {why}", pem::PROPERTIES))
            }
        }
        Ok(())
    }

    fn add(&mut self, block: pem::Block) -> Result<(), Error> {
        let form = match block.label.as_str() {
            pem::CERTIFICATE | "X509 CERTIFICATE" | "TRUSTED CERTIFICATE" => {
                let number = self.certificates.len() + self.faults.len() + 1;
                if let Err(fault) = self.add_certificate(&block.der) {
                    self.faults
                        .push(format!("at certificate {number}, {fault}"));
                }
                return Ok(());
            }
            PKCS12 => {
                let reason =
                    "it is PKCS#12; convert it with `openssl pkcs12 -in FILE -noenc -out all.pem`";
                return Err(Error::file(&self.path, reason));
            }
            ENCRYPTED_KEY => KeyForm::Encrypted,
            _ if block.encrypted => KeyForm::Encrypted,
            pem::PRIVATE_KEY => KeyForm::Pkcs8,
            RSA_KEY => KeyForm::Pkcs1,
            EC_KEY => KeyForm::Sec1,
            "DSA PRIVATE KEY" => KeyForm::Dsa,
            _ => {
                self.others.push(block);
                return Ok(());
            }
        };
        self.keys.push((form, block.der));
        Ok(())
    }

    /// `der` is a certificate, which its trust settings may follow.
    fn add_certificate(&mut self, der: &[u8]) -> Result<(), String> {
        let first = SliceReader::new(der).and_then(|mut reader| reader.tlv_bytes());
        let (own, settings) = der.split_at(first.map_or(der.len(), <[u8]>::len));
        let certificate = Certificate::from_der(own);
        certificate.parse().map_err(|error| error.to_string())?;
        self.purposes.push(match settings {
            [] => Purposes::ALL,
            _ => Purposes::parse(settings).ok_or("its trust settings are malformed")?,
        });
        self.certificates.push(certificate);
        Ok(())
    }

    pub(crate) fn roots(&self) -> impl Iterator<Item = (&Certificate, Purposes)> {
        self.certificates.iter().zip(self.purposes.iter().copied())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The contents of the blocks with this `label`, which is that of no key or certificate.
    pub(crate) fn blocks(&self, label: &str) -> impl Iterator<Item = &[u8]> {
        let blocks = self.others.iter().filter(move |block| block.label == label);
        blocks.map(|block| &block.der[..])
    }

    /// What stands before the certificate at `place` in [`Self::certificates`], if anything does.
    pub fn properties(&self, place: usize) -> Option<&Properties> {
        self.properties.get(&place)
    }

    /// What is wrong with each block that [`Self::read_what_is_sound`] has passed over.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }

    /// The certificates, in the file's order.
    pub fn certificates(&self) -> &[Certificate] {
        &self.certificates
    }

    /// The algorithm and the raw bytes of each public key outside a certificate.
    pub fn public_keys(&self) -> Result<Vec<(KeyAlg, &[u8])>, Error> {
        self.blocks(PUBLIC_KEY)
            .map(|der| KeyAlg::from_spki(der, KeyKind::Signature))
            .collect::<Result<_, _>>()
            .map_err(|error| Error::file(&self.path, error))
    }

    /// Whether there is a private key, usable or not.
    pub fn has_key(&self) -> bool {
        !self.keys.is_empty()
    }

    /// The one private key. A key on a NIST curve can be of either kind; `curve_kind` chooses.
    pub fn key(&self, curve_kind: KeyKind) -> Result<PrivateKey, Error> {
        self.key_with(curve_kind, &Registry::default())
    }

    pub(crate) fn key_with(
        &self,
        curve_kind: KeyKind,
        registry: &Registry,
    ) -> Result<PrivateKey, Error> {
        let (form, der) = match self.keys.as_slice() {
            [key] => key,
            [] => return Err(self.lacks("private key")),
            keys => {
                let reason = format!("it holds {} private keys, but one is needed", keys.len());
                return Err(Error::file(&self.path, reason));
            }
        };
        match form {
            KeyForm::Pkcs8 => PrivateKey::from_pkcs8_with(der, curve_kind, registry),
            KeyForm::Pkcs1 => ("rsa2048".parse()).and_then(|rsa| PrivateKey::from_parts(rsa, der)),
            KeyForm::Sec1 => PrivateKey::from_sec1(der, curve_kind),
            KeyForm::Dsa => Err(kemlab_crypto::Error::UnsupportedAlgorithm("DSA".into())),
            KeyForm::Encrypted => {
                let reason =
                    "the key is encrypted; decrypt it with `openssl pkey -in FILE -out key.pem`";
                return Err(Error::file(&self.path, reason));
            }
        }
        .inspect(|key| key.use_index_file(&super::index_path(&self.path)))
        .map_err(|error| Error::file(&self.path, error))
    }

    pub(crate) fn lacks(&self, wanted: &str) -> Error {
        let held = match self.others.first() {
            _ if !self.certificates.is_empty() => "a certificate".into(),
            _ if self.has_key() => "a private key".into(),
            other => format!(
                "a {} block",
                other.map_or("", |block| &block.label).escape_debug()
            ),
        };
        Error::file(&self.path, format!("it holds {held}, but no {wanted}"))
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Contents({}, {:?}, {} keys)",
            self.path.display(),
            self.certificates,
            self.keys.len()
        )
    }
}

impl Certificate {
    /// Every certificate in a PEM or DER file, in the file's order. There must be one at least.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        let contents = Contents::read(path)?;
        match contents.certificates.is_empty() {
            true => Err(contents.lacks("certificate")),
            false => Ok(contents.certificates),
        }
    }

    /// The chain in a file, as a peer sends it: the leaf, then its issuers in order, and no root.
    pub fn load_chain(path: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        Self::load(path).map(|all| as_chain(&all))
    }
}

const ENCRYPTED_KEY: &str = "ENCRYPTED PRIVATE KEY";
const RSA_KEY: &str = "RSA PRIVATE KEY";
const EC_KEY: &str = "EC PRIVATE KEY";
const PUBLIC_KEY: &str = "PUBLIC KEY";
const PKCS12: &str = "PKCS12";

/// The objects of a DER file, labelled by their first two fields; `None` if it is not DER.
fn der_blocks(file: &[u8]) -> Option<Vec<pem::Block>> {
    let (mut reader, mut blocks) = (SliceReader::new(file).ok()?, Vec::<pem::Block>::new());
    while !reader.is_finished() {
        let der = reader.tlv_bytes().ok()?;
        if let Some(last) = blocks
            .last_mut()
            .filter(|last| last.label == pem::CERTIFICATE)
            && Purposes::parse(der).is_some()
        {
            last.der.extend_from_slice(der);
            continue;
        }
        let mut fields = fields(der).ok()?;
        let mut field = || fields.decode::<AnyRef<'_>>().ok();
        let (first, second) = (field()?, field()?);
        let label = match (first.tag(), second.tag()) {
            (Tag::Sequence, Tag::Sequence) => pem::CERTIFICATE,
            (Tag::Sequence, Tag::OctetString) => ENCRYPTED_KEY,
            (Tag::Sequence, Tag::BitString) => PUBLIC_KEY,
            (Tag::Integer, Tag::Sequence) if first.value() == [3] => PKCS12,
            (Tag::Integer, Tag::Sequence) => pem::PRIVATE_KEY,
            (Tag::Integer, Tag::Integer) => RSA_KEY,
            (Tag::Integer, Tag::OctetString) => EC_KEY,
            _ => return None,
        };
        blocks.push(pem::Block {
            label: label.into(),
            encrypted: false,
            der: der.to_vec().into(),
        });
    }
    Some(blocks)
}
