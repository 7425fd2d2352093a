//! PEM (RFC 7468), read as leniently as people save it.

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

pub(crate) const CERTIFICATE: &str = "CERTIFICATE";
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
fn ascii(file: &[u8]) -> Zeroizing<String> {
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

/// Every block of `file`. Text around the blocks, and any kind of line end, is passed over.
pub(crate) fn decode(file: &[u8]) -> Result<Vec<Block>, String> {
    let text = ascii(file);
    let (mut rest, mut blocks) = (text.as_str(), Vec::new());
    while let Some((_, label, after)) = boundary(rest, "BEGIN") {
        let label: String = label
            .chars()
            .take(40)
            .collect::<String>()
            .to_ascii_uppercase();
        let fault = |what: &str| {
            let line = text[..text.len() - after.len()].lines().count();
            format!("the {} block on line {line} {what}", label.escape_debug())
        };
        let (body, _, after_end) = boundary(after, "END")
            .filter(|(body, end, _)| end.eq_ignore_ascii_case(&label) && !body.contains("-----"))
            .ok_or_else(|| fault("has no END line; is the file cut short?"))?;
        let mut base64 = Zeroizing::new(String::with_capacity(body.len()));
        let lines = body.split(['\r', '\n']).filter(|line| !line.contains(':'));
        base64.extend(lines.flat_map(str::split_ascii_whitespace));
        let der = Base64::decode_vec(&base64).map_err(|_| fault("is not valid base64"))?;
        let encrypted = body.contains("Proc-Type:") && body.contains("ENCRYPTED");
        blocks.push(Block {
            label,
            encrypted,
            der: Zeroizing::new(der),
        });
        rest = after_end;
    }
    Ok(blocks)
}
