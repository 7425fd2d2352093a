//! The hellos that a probe starts with.

use kemlab_crypto::{KemAlg, Status};
use kemlab_tls::default_algorithms;
use kemlab_tls::scout::Hello;

/// Chrome's `signature_algorithms`: ECDSA on P-256 and P-384, and RSA. Firefox offers these too.
const BROWSER_SCHEMES: [u16; 8] = [
    0x0403, 0x0804, 0x0401, 0x0503, 0x0805, 0x0501, 0x0806, 0x0601,
];
/// RSA with PKCS #1 v1.5, which in TLS 1.3 only issuers may use.
const ISSUER_SCHEMES: [u16; 3] = [0x0401, 0x0501, 0x0601];
/// The schemes of leaves that kemlab lacks (RFC 8446 and RFC 8734).
pub(super) const FOREIGN_LEAVES: [(u16, &str); 4] = [
    (0x0808, "ed448"),
    (0x081A, "ecdsa-brainpoolp256r1"),
    (0x081B, "ecdsa-brainpoolp384r1"),
    (0x081C, "ecdsa-brainpoolp512r1"),
];
const BROWSER_SHARES: [KemAlg; 2] = [KemAlg::X25519MLKEM768, KemAlg::X25519];

pub(super) fn is_post_quantum(group: &KemAlg) -> bool {
    group.post_quantum_part().is_some()
}

/// The key exchanges of this `status` that `kemlab algorithms` lists, the curves first.
pub(super) fn groups(status: Status) -> Vec<KemAlg> {
    KemAlg::all().filter(|it| it.status() == status).collect()
}

/// What today's Chrome and Firefox both offer, but for compression, which would hide the chain.
pub(super) fn browser() -> Hello {
    let mut hello = Hello::default();
    hello.key_shares = BROWSER_SHARES.into();
    hello.groups = BROWSER_SHARES.into();
    hello.groups.push(KemAlg::P256);
    hello.groups.extend("p384".parse::<KemAlg>());
    hello.other_schemes = BROWSER_SCHEMES.into();
    hello.alpn = vec!["h2".into(), "http/1.1".into()];
    hello
}

/// A browser's from before post-quantum key exchange, which fits one packet.
pub(super) fn small() -> Hello {
    let mut hello = browser();
    hello.groups.retain(|group| !is_post_quantum(group));
    hello.key_shares = vec![KemAlg::X25519];
    hello
}

/// Every key exchange and kind of leaf, and no application protocol that a server could refuse.
pub(super) fn broad() -> Hello {
    let mut hello = browser();
    let hybrids = KemAlg::hybrids().filter(|it| it.status() == Status::Draft);
    let others = [groups(Status::Standard), groups(Status::Draft)];
    hello
        .groups
        .extend(others.into_iter().flatten().chain(hybrids));
    hello.leaves = default_algorithms();
    hello.leaves.retain(|leaf| leaf.check_leaf().is_ok());
    hello.other_schemes = FOREIGN_LEAVES.map(|(scheme, _)| scheme).into();
    hello.other_schemes.extend(ISSUER_SCHEMES);
    hello.alpn.clear();
    hello
}

/// `hello` with other key exchanges.
pub(super) fn with_groups(hello: &Hello, groups: &[KemAlg], key_shares: &[KemAlg]) -> Hello {
    let mut hello = hello.clone();
    (hello.groups, hello.key_shares) = (groups.into(), key_shares.into());
    hello
}
