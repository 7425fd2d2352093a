//! PEM (RFC 7468), read as leniently as people save it.

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

pub(crate) const CERTIFICATE: &str = "CERTIFICATE";
pub(crate) const PROPERTIES: &str = "CERTIFICATE PROPERTIES";
pub(crate) const PRIVATE_KEY: &str = "PRIVATE KEY";

pub(crate) struct Block {
    /// In upper case.
    pub(crate) label: String,
    /// Whether OpenSSL's old `Proc-Type` header marks it as encrypted.
    pub(crate) encrypted: bool,
    pub(crate) der: Zeroizing<Vec<u8>>,
}

pub(crate) fn encode(label: &str, der: &[u8]) -> Zeroizing<String> {
    let base64 = Zeroizing::new(Base64::encode_string(der));
    // All the room at once, since growing would leave copies of a key behind.
    let mut text = Zeroizing::new(String::with_capacity(
        base64.len() * 65 / 64 + 2 * label.len() + 40,
    ));
    text.extend(["-----BEGIN ", label, "-----\n"]);
    for start in (0..base64.len()).step_by(64) {
        text.extend([&base64[start..base64.len().min(start + 64)], "\n"]);
    }
    text.extend(["-----END ", label, "-----\n"]);
    text
}

/// The ASCII of a text file. Dropping NULs reads UTF-16 too, which Windows shells write.
pub(crate) fn ascii(file: &[u8]) -> Zeroizing<String> {
    let mut text = Zeroizing::new(String::with_capacity(file.len()));
    text.extend(
        file.iter()
            .filter(|&&byte| (1..128).contains(&byte))
            .map(|&byte| char::from(byte)),
    );
    text
}

/// The next `-----WORD LABEL-----` in any case: the text before it, its label, and the text after.
fn boundary<'a>(text: &'a str, word: &str) -> Option<(&'a str, &'a str, &'a str)> {
    let marker = format!("-----{word} ");
    let start = text
        .as_bytes()
        .windows(marker.len())
        .position(|w| w.eq_ignore_ascii_case(marker.as_bytes()))?;
    let (label, after) = text[start + marker.len()..].split_once("-----")?;
    Some((&text[..start], label.trim(), after))
}

/// Every block of `file`, or what is wrong with it. Text around the blocks, and any kind of line
/// end, is passed over.
pub(crate) fn decode(file: &[u8]) -> Vec<Result<Block, String>> {
    let text = ascii(file);
    let (mut blocks, mut line, mut rest) = (Vec::new(), 1, text.as_str());
    while let Some((before, label, after)) = boundary(rest, "BEGIN") {
        line += before.matches('\n').count();
        let label = label
            .chars()
            .take(40)
            .collect::<String>()
            .to_ascii_uppercase();
        // A block ends where the next begins at the latest, so that damage stays within it.
        let own = boundary(after, "BEGIN").map_or(after, |next| next.0);
        blocks.push(
            block(&label, own).map_err(|fault| {
                format!("the {} block on line {line} {fault}", label.escape_debug())
            }),
        );
        let next = &after[own.len()..];
        line += rest[before.len()..rest.len() - next.len()]
            .matches('\n')
            .count();
        rest = next;
    }
    blocks
}

/// Whether more blocks end than begin, so that [`decode`] takes one for the text around the others.
pub(crate) fn has_headless_block(file: &[u8]) -> bool {
    let text = ascii(file);
    text.matches("-----END ").count() > text.matches("-----BEGIN ").count()
}

/// The block whose BEGIN line, with `label`, is followed by `text`.
fn block(label: &str, text: &str) -> Result<Block, &'static str> {
    let (body, ..) = boundary(text, "END")
        .filter(|(body, end, _)| end.eq_ignore_ascii_case(label) && !body.contains("-----"))
        .ok_or("has no END line; is the file cut short?")?;
    let mut base64 = Zeroizing::new(String::with_capacity(body.len()));
    let lines = body.split(['\r', '\n']).filter(|line| !line.contains(':'));
    base64.extend(lines.flat_map(str::split_ascii_whitespace));
    let der = Base64::decode_vec(&base64).map_err(|_| "is not valid base64")?;
    Ok(Block {
        label: label.into(),
        encrypted: body.contains("Proc-Type:") && body.contains("ENCRYPTED"),
        der: Zeroizing::new(der),
    })
}
