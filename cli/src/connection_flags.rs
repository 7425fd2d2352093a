//! The flags that `server` and `client` share.

use std::sync::Arc;

use kemlab_crypto::{KemAlg, KeyAlg, SigAlg};
use kemlab_tls::{CipherSuite, Compression, ConfigBuilder, KeyLogFile};

use crate::failure::{Failure, Outcome};
use crate::flags::real;

#[derive(Debug, clap::Args)]
pub(crate) struct ConnectionFlags {
    /// Key exchanges, best first; superseded ones are used only if named here
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = real::<KemAlg>)]
    kex: Vec<KemAlg>,
    /// Cipher suites, of which the client's order decides: aes128gcm, aes256gcm, chacha20poly1305
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    cipher: Vec<CipherSuite>,
    /// Algorithms to accept for the peer's key, best first [default: all that are not superseded]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = real::<KeyAlg>)]
    accept_leaf: Vec<KeyAlg>,
    /// Algorithms to accept for the peer's issuers [default: all that are not superseded]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = real::<SigAlg>)]
    accept_ca: Vec<SigAlg>,
    /// Certificate compression to offer and to use, best first: brotli, zlib or none [default: none]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = compression)]
    compress: Vec<Option<Compression>>,
}

fn compression(name: &str) -> Result<Option<Compression>, kemlab_tls::Error> {
    let is_one = !name.eq_ignore_ascii_case("none");
    is_one.then(|| name.parse()).transpose()
}

impl ConnectionFlags {
    /// Applies the flags, and `SSLKEYLOGFILE`.
    pub(crate) fn apply<O>(self, builder: ConfigBuilder<O>) -> Outcome<ConfigBuilder<O>> {
        fn given<B, T>(builder: B, list: Vec<T>, set: impl FnOnce(B, Vec<T>) -> B) -> B {
            if list.is_empty() {
                builder
            } else {
                set(builder, list)
            }
        }
        let mut builder = builder.alpn([kemlab_https::ALPN]);
        builder = builder.compression(self.compress.into_iter().flatten());
        builder = given(builder, self.kex, ConfigBuilder::groups);
        builder = given(builder, self.cipher, ConfigBuilder::cipher_suites);
        builder = given(builder, self.accept_leaf, ConfigBuilder::peer_keys);
        builder = given(builder, self.accept_ca, ConfigBuilder::issuers);
        Ok(match KeyLogFile::from_env().map_err(Failure::failed)? {
            Some(log) => builder.key_log(Arc::new(log)),
            None => builder,
        })
    }
}
