//! What the server answers.

use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use http_body_util::{Either, Full};
use hyper::{
    Method, Request, Response, StatusCode,
    body::{Body, Bytes, Frame, SizeHint},
    header::{self, HeaderValue},
};

const MAX_FILLER_LEN: u64 = 1 << 30;

pub(crate) type Page = Response<Either<Full<Bytes>, Filler>>;

/// `summary` describes the connection. Pages are plain text, so a peer's names in it stay text.
pub(crate) fn answer<B>(request: &Request<B>, summary: &str) -> Page {
    let text = |status, text: String| {
        page(
            status,
            "text/plain; charset=utf-8",
            Either::Left(text.into()),
        )
    };
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let mut page = text(
            StatusCode::METHOD_NOT_ALLOWED,
            "Only GET and HEAD are served.\n".into(),
        );
        page.headers_mut()
            .insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
        return page;
    }
    let path = request.uri().path();
    match path.strip_prefix("/bytes/").map(str::parse) {
        None if path == "/" => text(StatusCode::OK, format!("Hello from kemlab.\n{summary}\n")),
        None => text(
            StatusCode::NOT_FOUND,
            "The pages are / and /bytes/N.\n".into(),
        ),
        Some(Ok(len @ 0..=MAX_FILLER_LEN)) => page(
            StatusCode::OK,
            "application/octet-stream",
            Either::Right(Filler(len)),
        ),
        Some(_) => text(
            StatusCode::BAD_REQUEST,
            format!("N is a number up to {MAX_FILLER_LEN}.\n"),
        ),
    }
}

fn page(status: StatusCode, content_type: &'static str, body: Either<Full<Bytes>, Filler>) -> Page {
    let mut page = Response::new(body);
    *page.status_mut() = status;
    page.headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    page.headers_mut().insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    page
}

/// A body of so many bytes, all taken from one shared block.
pub(crate) struct Filler(u64);

impl Body for Filler {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        static BLOCK: [u8; 1 << 14] = [b'.'; 1 << 14];
        let len = self.0.min(BLOCK.len() as u64);
        self.0 -= len;
        Poll::Ready((len > 0).then(|| Ok(Frame::data(Bytes::from_static(&BLOCK[..len as usize])))))
    }

    fn is_end_stream(&self) -> bool {
        self.0 == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0)
    }
}
