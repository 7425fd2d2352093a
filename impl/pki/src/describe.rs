//! A certificate's fields as text for people.

use std::{fmt, time::SystemTime};

use der::{Reader, asn1::BitStringRef};
use kemlab_crypto::{Error::UnsupportedAlgorithm, KeyAlg, Registry};
use x509_cert::time::Time;

use crate::{Certificate, CertificateInfo, Invalid, asn1::fields};

/// What is shown, whether or not the key is one that this build can use.
struct Fields<'a> {
    subject: &'a str,
    names: &'a [String],
    key: String,
    issuer: &'a str,
    signature: (&'a str, usize),
    validity: [SystemTime; 2],
}

impl Certificate {
    /// The fields as [`CertificateInfo`] prints them, also where [`Self::info`] fails because the
    /// key is unusable or of an algorithm that this build lacks. Those of [`Self::mtc_info`] follow.
    pub fn describe(&self) -> Result<String, Invalid> {
        let mut text = self.x509_fields()?;
        text.extend(
            self.mtc_info()
                .ok()
                .flatten()
                .map(|info| format!("\n{info}")),
        );
        Ok(text)
    }

    fn x509_fields(&self) -> Result<String, Invalid> {
        let parsed = self.parse()?;
        let algorithm = match self.info() {
            Ok(info) => return Ok(info.to_string()),
            Err(Invalid::BadKey { cause, .. }) => cause,
            Err(error) => return Err(error),
        };
        let mut spki = fields(parsed.spki)?;
        let (_, key) = (spki.tlv_bytes()?, spki.decode::<BitStringRef<'_>>()?);
        let len = key.raw_bytes().len();
        let role = match algorithm {
            UnsupportedAlgorithm(_) if parsed.extensions.is_ca() => "; issues certificates",
            _ => "",
        };
        let signature = parsed.signature_title(&Registry::default());
        let fields = Fields {
            subject: &parsed.subject.to_string(),
            names: &parsed.host_names(),
            key: format!("{algorithm}, {len} bytes{role}"),
            issuer: &parsed.issuer.to_string(),
            signature: (&signature, parsed.signature.len()),
            validity: [parsed.not_before, parsed.not_after].map(SystemTime::from),
        };
        Ok(fields.to_string())
    }
}

/// One field a line.
impl fmt::Display for CertificateInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match self.algorithm {
            _ if self.is_ca => "issues certificates",
            KeyAlg::Signature(_) => "signs, for TLS 1.3",
            KeyAlg::Kem(_) => "decapsulates, for KEMTLS",
        };
        let (title, len) = (self.algorithm.title(), self.public_key_len);
        let fields = Fields {
            subject: &self.subject,
            names: &self.names,
            key: format!("{title}, {len} bytes; {role}"),
            issuer: &self.issuer,
            signature: (&self.signature_algorithm, self.signature_len),
            validity: [self.not_before, self.not_after],
        };
        fields.fmt(f)
    }
}

impl fmt::Display for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [start, end] = self
            .validity
            .map(|time| Time::try_from(time).map_err(|_| fmt::Error));
        writeln!(f, "subject    {}", self.subject)?;
        if !self.names.is_empty() {
            writeln!(f, "names      {}", self.names.join(", "))?;
        }
        writeln!(f, "key        {}", self.key)?;
        writeln!(f, "issuer     {}", self.issuer)?;
        writeln!(
            f,
            "signature  {}, {} bytes",
            self.signature.0, self.signature.1
        )?;
        write!(f, "valid      {} to {}", start?, end?)
    }
}
