//! A server in this process that counts its connections and misbehaves to order. Its TLS is rustls.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use kemlab_pki::{Certificate, Identity};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, crypto::aws_lc_rs};

/// What becomes of a connection.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    Served,
    /// Served, with the tickets held back until the client has sent data.
    ServedLate,
    /// Closed once the hello is read, after these bytes.
    Sent(&'static [u8]),
    /// Gets these bytes again and again.
    Flooded(&'static [u8]),
    Ignored,
    /// Served, and the last to be accepted.
    Last,
}

/// Takes a connection's number, from 1, and the length of its first record.
type Rule = Box<dyn Fn(usize, usize) -> Fate + Send>;

pub(super) struct Setup {
    pub(super) chain: Vec<Certificate>,
    key: PrivateKeyDer<'static>,
    pub(super) adjust: fn(&mut ServerConfig),
    rule: Rule,
}

#[derive(Default)]
struct Shared {
    accepted: AtomicUsize,
    has_overlap: AtomicBool,
    is_dropped: AtomicBool,
}

pub(super) struct Mock {
    pub(super) port: u16,
    shared: Arc<Shared>,
}

impl Setup {
    pub(super) fn new(dir: &Path) -> Self {
        let identity = Identity::load(dir.join("chain.pem"), dir.join("key.pem")).unwrap();
        Self {
            chain: identity.chain().into(),
            key: PrivateKeyDer::Pkcs8(identity.key().to_pkcs8().unwrap().to_vec().into()),
            adjust: |_| (),
            rule: Box::new(|_, _| Fate::Served),
        }
    }

    pub(super) fn ruled(self, rule: impl Fn(usize, usize) -> Fate + Send + 'static) -> Self {
        let rule = Box::new(rule);
        Self { rule, ..self }
    }

    pub(super) fn start(self) -> Mock {
        let mut provider = aws_lc_rs::default_provider();
        provider.kx_groups = vec![
            aws_lc_rs::kx_group::X25519MLKEM768,
            aws_lc_rs::kx_group::X25519,
        ];
        let chain = self.chain.iter().map(|it| it.der().to_vec().into());
        let mut config = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .and_then(|it| {
                it.with_no_client_auth()
                    .with_single_cert(chain.collect(), self.key)
            })
            .unwrap();
        (self.adjust)(&mut config);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, shared) = (
            listener.local_addr().unwrap().port(),
            Arc::<Shared>::default(),
        );
        let seen = shared.clone();
        thread::spawn(move || listen(listener, &config.into(), &self.rule, &seen));
        Mock { port, shared }
    }
}

impl Mock {
    /// How many connections have come, none of them while another waited for its answer.
    pub(super) fn connections(&self) -> usize {
        assert!(!self.shared.has_overlap.load(SeqCst));
        self.shared.accepted.load(SeqCst)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        // The connection wakes the listener, if that still has the port.
        if !self.shared.is_dropped.swap(true, SeqCst) {
            let _ = TcpStream::connect(("127.0.0.1", self.port));
        }
    }
}

fn listen(listener: TcpListener, config: &Arc<ServerConfig>, rule: &Rule, shared: &Shared) {
    while let Ok((mut stream, _)) = listener.accept() {
        if shared.is_dropped.load(SeqCst) {
            return;
        }
        let (number, mut header) = (shared.accepted.fetch_add(1, SeqCst) + 1, [0; 5]);
        let _ = stream.read_exact(&mut header);
        let mut hello = header.to_vec();
        let len = u16::from_be_bytes([header[3], header[4]]);
        let _ = (&stream).take(len.into()).read_to_end(&mut hello);
        let fate = rule(number, hello.len());
        if let Fate::Last = fate {
            shared.is_dropped.store(true, SeqCst);
            drop(listener);
            return drop(serve(&stream, &hello, config, false));
        }
        // The client still waits for this answer, so another connection would overlap this one.
        listener.set_nonblocking(true).unwrap();
        let early = matches!(fate, Fate::Served).then(|| listener.accept());
        listener.set_nonblocking(false).unwrap();
        shared
            .has_overlap
            .fetch_or(matches!(early, Some(Ok(_))), SeqCst);
        let _ = match fate {
            Fate::Sent(bytes) => stream.write_all(bytes),
            Fate::Flooded(bytes) => (0..1 << 20).try_for_each(|_| stream.write_all(bytes)),
            Fate::Ignored => io::copy(&mut stream, &mut io::sink()).map(drop),
            _ => serve(&stream, &hello, config, matches!(fate, Fate::ServedLate)),
        };
    }
}

fn serve(
    mut stream: &TcpStream,
    hello: &[u8],
    config: &Arc<ServerConfig>,
    is_late: bool,
) -> io::Result<()> {
    let mut tls = ServerConnection::new(config.clone()).unwrap();
    let (mut input, mut has_data) = (hello.chain(stream), false);
    stream.set_nodelay(true)?;
    while tls.read_tls(&mut input)? > 0 {
        let state = tls.process_new_packets();
        if !has_data
            && state
                .as_ref()
                .is_ok_and(|it| it.plaintext_bytes_to_read() > 0)
        {
            has_data = true;
            tls.send_close_notify();
        }
        while tls.wants_write() && (!is_late || tls.is_handshaking() || has_data) {
            tls.write_tls(&mut stream)?;
        }
        state.map_err(io::Error::other)?;
    }
    Ok(())
}
