//! From a Certificate message to a CompressedCertificate and back (RFC 8879, section 4).

use std::sync::Arc;

use crate::{
    Alert, Compressor, Error, MessageType, limits,
    messages::{CompressedCertificate, Message},
};

/// The CompressedCertificate for the Certificate `message`.
pub(super) fn deflate(message: &Message, with: &dyn Compressor) -> Result<Message, Error> {
    let plain = message.body().rest();
    let compressed = (with.compress(plain))
        .ok_or_else(|| Error::Config("our chain could not be compressed".into()))?;
    CompressedCertificate {
        algorithm: with.code_point(),
        uncompressed_length: plain.len(),
        compressed: &compressed,
    }
    .encode()
}

/// The Certificate in the CompressedCertificate `message`, and the one of the `offered` algorithms
/// that it took.
pub(crate) fn inflate(
    message: &Message,
    offered: &[Arc<dyn Compressor>],
) -> Result<(Message, u16), Error> {
    let CompressedCertificate {
        algorithm,
        uncompressed_length: len,
        compressed,
    } = CompressedCertificate::parse(message)?;
    let compressor = (offered.iter().find(|it| it.code_point() == algorithm)).ok_or_else(|| {
        Alert::ILLEGAL_PARAMETER
            .because("the peer compressed its chain with an algorithm that was not offered")
    })?;
    if len > limits::MAX_CERTIFICATE_MESSAGE_LEN {
        return Err(Alert::ILLEGAL_PARAMETER.because(format!(
            "the peer's compressed chain claims to hold {len} bytes, but the limit is {}",
            limits::MAX_CERTIFICATE_MESSAGE_LEN
        )));
    }
    let mut plain = vec![0; len];
    Alert::BAD_CERTIFICATE.unless(
        compressor.decompress(compressed, &mut plain),
        "the peer's compressed chain does not inflate to the length that it claims",
    )?;
    let certificate = MessageType::CERTIFICATE.encode(len, |w| w.raw(&plain))?;
    Ok((certificate, algorithm))
}
