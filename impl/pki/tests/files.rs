//! Keys and chains as people save them.

use std::{fs, path::PathBuf};

use kemlab_crypto::{KemAlg, KeyAlg, SigAlg};
use kemlab_pki::{Contents, Error, Hierarchy, Identity, Output, Template};
use tempfile::TempDir;

struct Saved {
    folder: TempDir,
    pki: Hierarchy,
}

impl Saved {
    fn new(leaf: impl Into<KeyAlg>) -> Self {
        let template = Template::server(["host.test".parse().unwrap()]);
        let pki =
            Hierarchy::generate(&template, leaf, SigAlg::ECDSA_P256, SigAlg::ECDSA_P256).unwrap();
        let folder = TempDir::new().unwrap();
        let output = Output::new(folder.path(), false);
        output.certificates("chain.pem", pki.leaf.chain()).unwrap();
        output.key("key.pem", pki.leaf.key()).unwrap();
        Self { folder, pki }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn load(&self, chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Result<Identity, String> {
        fs::write(self.path("c"), chain).unwrap();
        fs::write(self.path("k"), key).unwrap();
        let prefix = format!(
            "{}{}",
            self.folder.path().display(),
            std::path::MAIN_SEPARATOR
        );
        Identity::load(self.path("c"), self.path("k"))
            .map_err(|e| e.to_string().replace(&prefix, ""))
    }

    #[track_caller]
    fn assert_loads(&self, chain: impl AsRef<[u8]>, key: impl AsRef<[u8]>) {
        let identity = self.load(chain, key).unwrap();
        assert_eq!(identity.chain(), self.pki.leaf.chain());
        assert_eq!(identity.algorithm(), self.pki.leaf.algorithm());
    }
}

#[test]
fn pem_reads_alike_however_it_was_saved() {
    let saved = Saved::new(KemAlg::MLKEM768);
    let changes: [fn(String) -> Vec<u8>; 8] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("Bag Attributes\n  name: münchen\n{text}-- \nthe end").into(),
        |text| text.trim_end().replace("-\n-", "--").into(),
        |text| text.replace('\n', " \n\t").into(),
        |text| {
            text.replace("BEGIN", "begin")
                .replace("CERTIFICATE", "Certificate")
                .into()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for change in changes {
        saved.assert_loads(
            change(saved.text("chain.pem")),
            change(saved.text("key.pem")),
        );
    }
}

#[test]
fn a_chain_may_be_out_of_order_with_its_root_and_its_key() {
    let saved = Saved::new(KemAlg::P256);
    let Hierarchy {
        root,
        intermediate,
        leaf,
        ..
    } = &saved.pki;
    let all =
        [root, intermediate, leaf, intermediate].map(|identity| identity.certificate().to_pem());
    let all = all.concat() + &saved.text("key.pem");
    saved.assert_loads(&all, &all);
}

#[test]
fn der_is_read() {
    let saved = Saved::new(SigAlg::MLDSA44);
    let chain: Vec<_> = saved
        .pki
        .leaf
        .chain()
        .iter()
        .map(|certificate| certificate.der())
        .collect();
    saved.assert_loads(chain.concat(), saved.pki.leaf.key().to_pkcs8().unwrap());
}

#[test]
fn a_mistake_names_the_file_and_the_cause() {
    let saved = Saved::new(KemAlg::MLKEM768);
    let (chain, key) = (saved.text("chain.pem"), saved.text("key.pem"));
    let other = |alg: KeyAlg| Saved::new(alg).text("key.pem");
    for (chain, key, expected) in [
        (
            &*chain,
            &*chain,
            "k: it holds a certificate, but no private key",
        ),
        (&key, &key, "c: it holds a private key, but no certificate"),
        (&chain, "", "k: it is empty"),
        (&chain, "hello", "k: it is neither PEM nor DER"),
        (
            &chain[..500],
            &key,
            "c: the CERTIFICATE block on line 1 has no END line",
        ),
        (
            &chain,
            &key.replace("PRIVATE", "ENCRYPTED PRIVATE"),
            "k: the key is encrypted",
        ),
        (&chain, &key.repeat(2), "k: it holds 2 private keys"),
        (
            &chain,
            &other(SigAlg::MLDSA44.into()),
            "c: the leaf holds a key for ML-KEM-768, but k is ML-DSA-44",
        ),
        (
            &chain,
            &other(KemAlg::MLKEM768.into()),
            "c: k is another ML-KEM-768 key than that of CN=host.test",
        ),
    ] {
        let error = saved.load(chain, key).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_key_is_private_and_replaced_only_on_request() {
    let saved = Saved::new(KemAlg::X25519);
    let before = saved.text("key.pem");
    let write = |overwrite| {
        Output::new(saved.folder.path(), overwrite).key("key.pem", saved.pki.root.key())
    };
    assert!(matches!(write(false), Err(Error::Exists(_))));
    assert_eq!(saved.text("key.pem"), before);
    let path = write(true).unwrap();
    assert_ne!(fs::read_to_string(&path).unwrap(), before);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn a_file_is_read_up_to_its_limit() {
    let saved = Saved::new(KemAlg::X25519);
    let path = saved.path("chain.pem");
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_len(Contents::MAX_FILE_LEN).unwrap();
    assert_eq!(Contents::read(&path).unwrap().certificates().len(), 2);

    file.set_len(Contents::MAX_FILE_LEN + 1).unwrap();
    let endless = cfg!(unix).then(|| "/dev/zero".into());
    for path in endless.into_iter().chain([path]) {
        let error = Contents::read(path).unwrap_err().to_string();
        assert!(error.contains("over 16 MiB"), "{error}");
    }
}
