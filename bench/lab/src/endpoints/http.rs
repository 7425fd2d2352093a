//! As much of HTTP/1.1 as it takes to ask for a page and to know when it has come (RFC 9112).

use httparse::Status;

use crate::results::Reply;
use crate::{Error, Result};

/// The longest head, chunk header or trailer.
const MOST_HELD: usize = 64 << 10;
const MOST_HEADERS: usize = 256;
const LONGEST_SERVER_NAME: usize = 80;

pub(crate) fn request(host: &str, path: &str) -> Vec<u8> {
    let host = match host.contains(':') {
        true => format!("[{host}]"),
        false => host.into(),
    };
    format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").into()
}

/// What comes next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Head,
    Body(usize),
    ChunkHeader,
    Chunk(usize),
    ChunkEnd,
    Trailer,
    /// A body that ends with the connection.
    Rest,
    Nothing,
}

/// A response as it comes in.
#[derive(Debug, Default)]
pub(super) struct Response {
    next: Part,
    /// The start of a part that is not yet whole.
    held: Vec<u8>,
    pub(super) reply: Reply,
}

fn not_http() -> Error {
    Error::failed("the response is not HTTP")
}

impl Response {
    pub(super) fn is_complete(&self) -> bool {
        self.next == Part::Nothing
    }

    /// The server has closed the connection.
    pub(super) fn end(&mut self) {
        if self.next == Part::Rest {
            self.next = Part::Nothing;
        }
    }

    pub(super) fn take(&mut self, data: &[u8]) -> Result<()> {
        let mut joined = std::mem::take(&mut self.held);
        let mut rest = match joined.is_empty() {
            true => data,
            false => {
                joined.extend(data);
                &joined
            }
        };
        while !rest.is_empty() && !self.is_complete() {
            match self.step(rest)? {
                Status::Complete(used) => rest = &rest[used..],
                Status::Partial if rest.len() > MOST_HELD => return Err(not_http()),
                Status::Partial => {
                    self.held = rest.into();
                    break;
                }
            }
        }
        Ok(())
    }

    /// Reads what it can of the next part, and says how many bytes that took.
    fn step(&mut self, data: &[u8]) -> Result<Status<usize>> {
        let mut body = |left: usize, more: fn(usize) -> Part, then| {
            let used = left.min(data.len());
            self.reply.bytes += used;
            (used, if used < left { more(left - used) } else { then })
        };
        let line = || data.iter().position(|&byte| byte == b'\n').map(|at| at + 1);
        let used;
        (used, self.next) = match (self.next, line) {
            (Part::Head, _) => return self.head(data),
            (Part::Body(left), _) => body(left, Part::Body, Part::Nothing),
            (Part::Chunk(left), _) => body(left, Part::Chunk, Part::ChunkEnd),
            (Part::Rest | Part::Nothing, _) => body(usize::MAX, |_| Part::Rest, Part::Rest),
            (Part::ChunkHeader, _) => {
                match httparse::parse_chunk_size(data).map_err(|_| not_http())? {
                    Status::Complete((used, 0)) => (used, Part::Trailer),
                    Status::Complete((used, len)) => (used, Part::Chunk(len as usize)),
                    Status::Partial => return Ok(Status::Partial),
                }
            }
            (part @ (Part::ChunkEnd | Part::Trailer), line) => match line() {
                None => return Ok(Status::Partial),
                Some(used) if part == Part::ChunkEnd => (used, Part::ChunkHeader),
                Some(used) if data[..used].trim_ascii().is_empty() => (used, Part::Nothing),
                Some(used) => (used, Part::Trailer),
            },
        };
        Ok(Status::Complete(used))
    }

    fn head(&mut self, data: &[u8]) -> Result<Status<usize>> {
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut head = httparse::Response::new(&mut headers);
        let parsed = head.parse(data).map_err(|_| not_http())?;
        if parsed.is_partial() {
            return Ok(parsed);
        }
        let header = |name: &str| {
            let found = head
                .headers
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(name));
            found.map(|it| String::from_utf8_lossy(it.value.trim_ascii()))
        };
        self.reply.status = head.code.unwrap_or_default();
        self.reply.server =
            header("server").map(|it| it.chars().take(LONGEST_SERVER_NAME).collect());
        self.next = match (header("transfer-encoding"), header("content-length")) {
            _ if self.reply.status < 200 => Part::Head,
            _ if [204, 304].contains(&self.reply.status) => Part::Nothing,
            (Some(coding), _) if coding.to_lowercase().ends_with("chunked") => Part::ChunkHeader,
            (None, Some(length)) => match length.parse().map_err(|_| not_http())? {
                0 => Part::Nothing,
                length => Part::Body(length),
            },
            _ => Part::Rest,
        };
        Ok(parsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_ends_with_its_last_byte_however_it_is_framed_and_cut() {
        for (text, status, bytes) in [
            ("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello", 200, 5),
            ("HTTP/1.1 301 Moved\r\ncontent-length: 0\r\n\r\n", 301, 0),
            (
                "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n",
                204,
                0,
            ),
            (
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3;x=y\r\nl\nl\r\n0\r\nA: b\r\n\r\n",
                200,
                5,
            ),
        ] {
            for size in 1..=text.len() {
                let mut response = Response::default();
                for part in text.as_bytes().chunks(size) {
                    assert!(!response.is_complete(), "{text}");
                    response.take(part).unwrap();
                }
                assert!(response.is_complete(), "{text}");
                assert_eq!(
                    (response.reply.status, response.reply.bytes),
                    (status, bytes)
                );
            }
        }
    }

    #[test]
    fn only_a_body_without_a_length_ends_with_the_connection() {
        let is_complete_at_end = |text: &str| {
            let mut response = Response::default();
            response.take(text.as_bytes()).unwrap();
            assert!(!response.is_complete());
            response.end();
            response.is_complete()
        };
        assert!(is_complete_at_end("HTTP/1.0 200 ok\r\n\r\nhello"));
        assert!(!is_complete_at_end(
            "HTTP/1.0 200 ok\r\nContent-Length: 6\r\n\r\nhello"
        ));
        assert!(Response::default().take(b"SSH-2.0-OpenSSH\r\n").is_err());
    }
}
