//! Other ways to write the same name, identifier or key, and CAs that roll their key over.

use kemlab_crypto::{KemAlg, KeyKind, PrivateKey, PublicKey};
use kemlab_pki::{Certificate, Identity, Output, Template};

use super::{
    HOST, Verifiers, assert_ends, connect,
    draft::{Draft, NULL, PRINTABLE, UTF8, name, name_with, oid, path, sequence, spki, tlv},
    is_root, write,
};
use crate::support::Folder;

const UNKNOWN_ISSUER: super::Verdict = Err("neither trusted nor in the chain");

/// The name in TeletexString, BMPString or UniversalString, by the `width` of a character.
fn wide_name(text: &str, width: usize) -> Vec<u8> {
    name_with(text, |value| {
        let bytes = value
            .chars()
            .flat_map(|c| u32::from(c).to_be_bytes()[4 - width..].to_vec());
        tlv([0x14, 0x1e, 0x1c][width / 2], bytes.collect::<Vec<_>>())
    })
}

fn printable(text: &str) -> Vec<u8> {
    name_with(text, |value| tlv(PRINTABLE, value))
}

/// A path whose leaf spells its issuer's name as `spelled`.
fn issued_by(subject: &str, spelled: Vec<u8>) -> Vec<Certificate> {
    let mut leaf = Draft::leaf("CN=a");
    leaf.issuer = Some(spelled);
    path(&[Draft::ca("CN=Root"), Draft::ca(subject), leaf])
}

#[test]
fn an_issuer_is_found_whatever_the_string_type_case_and_spacing_of_its_name() {
    let verifiers = Verifiers::new();
    for (subject, spelled, verdict) in [
        ("O=Lab/CN=Our CA", printable("O=Lab/CN=Our CA"), Ok(())),
        ("O=Lab/CN=Our CA", printable("O=LAB/CN= our   ca "), Ok(())),
        ("O=Büro", wide_name("O=Büro", 1), Ok(())),
        ("O=Büro", wide_name("O=Büro", 2), Ok(())),
        ("O=Büro", wide_name("O=Büro", 4), Ok(())),
        ("O=a+OU=b", name("O=a    +OU=b"), Ok(())),
        ("O=Lab/CN=Our CA", name("O=Lab/CN=OurCA"), UNKNOWN_ISSUER),
        ("O=Lab/CN=Our CA", name("CN=Our CA/O=Lab"), UNKNOWN_ISSUER),
        ("O=Lab/CN=Our CA", name("O=Lab+CN=Our CA"), UNKNOWN_ISSUER),
        ("O=Lab/CN=Our CA", name("OU=Lab/CN=Our CA"), UNKNOWN_ISSUER),
        ("O=Lab/CN=Our CA", name("O=Lab"), UNKNOWN_ISSUER),
        (
            "O=Büro",
            wide_name("O=Buro", 4),
            Err("issued by O=Buro, which"),
        ),
    ] {
        verifiers.assert_both(subject, &issued_by(subject, spelled), verdict);
    }
    // OpenSSL folds only ASCII, and does not normalize.
    let folded = issued_by("O=Büro Straße", name("O=BU\u{308}RO\u{a0}STRAS\u{ad}SE"));
    Verifiers::assert_ours("RFC 4518", &folded, Ok(()));
    let broken = issued_by("O=a", name_with("O=a", |_| tlv(UTF8, [0xff])));
    Verifiers::assert_ours("not UTF-8", &broken, UNKNOWN_ISSUER);
}

#[test]
fn rsa_identifiers_are_read_with_and_without_null() {
    let verifiers = Verifiers::new();
    let rsa = PrivateKey::generate("rsa2048".parse::<kemlab_crypto::SigAlg>().unwrap()).unwrap();
    let rsa = rsa.to_pkcs8().unwrap();
    let pkcs1 = |arc: u8, parameters: &[u8]| {
        sequence(&[&oid(&format!("1.2.840.113549.1.1.{arc}")), parameters])
    };
    let pss = |parameters: &[u8], salt_len: u8| {
        let hash = sequence(&[&oid("2.16.840.1.101.3.4.2.1"), parameters]);
        let fields = [
            tlv(0xa0, &hash),
            tlv(0xa1, pkcs1(8, &hash)),
            tlv(0xa2, [2, 1, salt_len]),
        ];
        (pkcs1(10, &tlv(0x30, fields.concat())), Some(0x0804))
    };
    let wrong = Err("is not its issuer's");
    for (key_id, signature, verdict) in [
        (pkcs1(1, &[]), (pkcs1(11, NULL), None), Ok(())),
        (pkcs1(1, NULL), (pkcs1(11, &[]), None), Ok(())),
        (pkcs1(1, NULL), (pkcs1(12, &[]), None), wrong),
        (pkcs1(1, &[]), pss(NULL, 32), Ok(())),
        (pkcs1(1, NULL), pss(&[], 32), Ok(())),
        (pkcs1(1, NULL), pss(&[], 31), wrong),
        (pkcs1(10, &[]), pss(NULL, 32), Ok(())),
        (
            pkcs1(10, &[]),
            (pkcs1(11, NULL), None),
            Err("restricted to RSA-PSS"),
        ),
        (pss(&[], 24).0, pss(NULL, 32), Ok(())),
        (pss(NULL, 33).0, pss(NULL, 32), Err("restricted to RSA-PSS")),
    ] {
        let case = format!("{key_id:02x?} {signature:02x?}");
        let key = PrivateKey::from_pkcs8(&rsa, KeyKind::Signature).unwrap();
        let (mut ca, mut leaf) = (Draft::ca("CN=CA").with_key(key), Draft::leaf("CN=a"));
        (ca.spki, leaf.signature) = (spki(&key_id, ca.key.public_key()), Some(signature));
        verifiers.assert_both(&case, &path(&[Draft::ca("CN=Root"), ca, leaf]), verdict);
    }
}

/// `draft` with a key of `algorithm`, compressed. With `flip` it is the point's negative.
fn compressed(draft: Draft, algorithm: &str, flip: bool) -> Draft {
    let key = PrivateKey::generate(algorithm.parse::<kemlab_crypto::KeyAlg>().unwrap()).unwrap();
    let mut draft = draft.with_key(key);
    let point = draft.key.public_key();
    let curve = match point.len() {
        65 => "1.2.840.10045.3.1.7",
        97 => "1.3.132.0.34",
        _ => "1.3.132.0.35",
    };
    let form = 2 + (point[point.len() - 1] & 1 ^ u8::from(flip));
    let id = sequence(&[&oid("1.2.840.10045.2.1"), &oid(curve)]);
    draft.spki = spki(&id, &[&[form], &point[1..=point.len() / 2]].concat());
    draft
}

#[test]
fn compressed_points_serve_issuers_and_both_kinds_of_leaf() {
    let (verifiers, folder) = (Verifiers::new(), Folder::new());
    for curve in ["p256", "p384", "p521"] {
        let ecdsa = format!("ecdsa-{curve}");
        let ca = |subject, flip| compressed(Draft::ca(subject), &ecdsa, flip);
        let negated = [ca("CN=Root", false), ca("CN=CA", true), Draft::leaf("CN=a")];
        verifiers.assert_both(curve, &path(&negated), Err("is not its issuer's"));

        let (signs, agrees) = (vec![3, 2, 7, 0x80], vec![3, 2, 3, 0x08]);
        for (algorithm, usage, mode) in [(&*ecdsa, signs, "TLS 1.3"), (curve, agrees, "KEMTLS")] {
            let leaf = |flip| {
                compressed(
                    Draft::leaf("CN=a").with("2.5.29.15", true, usage.clone()),
                    algorithm,
                    flip,
                )
            };
            let drafts = [ca("CN=Root", false), ca("CN=CA", false), leaf(false)];
            verifiers.assert_both(algorithm, &path(&drafts), Ok(()));
            write(&folder, "all.pem", &path(&drafts));
            write(&folder, "root.pem", &path(&drafts[..1]));
            Output::new(folder.path(""), true)
                .key("key.pem", &drafts[2].key)
                .unwrap();
            let flags = "--cert all.pem --key key.pem --trust root.pem";
            connect(&folder, flags, flags).says(&[&format!("\nmutual {mode},")]);

            let negated = leaf(true);
            let error =
                Identity::new(vec![negated.signed_by(&drafts[1])], negated.key).unwrap_err();
            assert!(error.to_string().contains("is another"), "{error}");
        }
    }
    let off_the_curve = PublicKey::new(KemAlg::P256.into(), &[&[2][..], &[0xff; 32]].concat());
    assert!(
        off_the_curve
            .unwrap_err()
            .to_string()
            .contains("not on the curve")
    );
}

#[test]
fn a_rollover_certificate_is_sent_in_its_place_and_a_root_is_not() {
    let mut drafts = [
        Draft::ca("CN=Root"),
        Draft::ca("CN=Root"),
        Draft::ca("CN=CA"),
        Draft::ca("CN=CA"),
        Draft::ca("CN=CA"),
        Draft::leaf("CN=a"),
    ];
    drafts[0].issuer = Some(printable("CN=ROOT"));
    drafts[2].issuer = Some(printable("CN=root"));
    drafts[3].issuer = Some(printable("CN=CA"));
    let (path, folder) = (path(&drafts), Folder::new());
    let roots: Vec<_> = path.iter().map(is_root).collect();
    assert_eq!(roots, [true, false, false, false, false, false]);
    Verifiers::new().assert_both("rollovers", &path, Ok(()));

    // Also without the leaf, as the file of an issuer.
    for len in [2, 5, 6] {
        let sent: Vec<_> = path[1..len].iter().rev().cloned().collect();
        for turn in 0..len {
            let mut shuffled = path[..len].to_vec();
            shuffled.rotate_left(turn);
            write(&folder, "all.pem", &shuffled);
            assert_eq!(
                Certificate::load_chain(folder.path("all.pem")).unwrap(),
                sent
            );
        }
    }
    write(&folder, "root.pem", &path[..1]);
    Output::new(folder.path(""), false)
        .key("key.pem", &drafts[5].key)
        .unwrap();
    let flags = "--cert all.pem --key key.pem --trust root.pem";
    assert_ends(&connect(&folder, flags, flags), Ok(()));
}

#[test]
fn a_leaf_that_is_issued_under_a_rollover_certificate_carries_it() {
    let key = || Draft::ca("").key;
    let root = Template::ca("Root", Some(0)).self_signed(key()).unwrap();
    let next = Template::ca("Root", Some(0)).issue(key(), &root).unwrap();
    let leaf = Template::server([HOST.parse().unwrap()])
        .issue(key(), &next)
        .unwrap();
    assert_eq!(&leaf.chain()[1..], [next.certificate().clone()]);
    let path = [&root, &next, &leaf].map(|identity| identity.certificate().clone());
    assert_eq!(Verifiers::ours(&path)[0], Ok(()));
}

#[test]
fn an_unsupported_signature_is_named_and_leaves_a_root_a_root() {
    for (id, named) in [
        (
            "1.2.840.10045.4.1",
            "unsupported algorithm ECDSA with SHA-1",
        ),
        (
            "1.2.840.113549.1.1.5",
            "unsupported algorithm RSA with SHA-1",
        ),
        ("1.3.101.113", "unsupported algorithm Ed448"),
        (
            "1.3.6.1.5.5.7.6.51",
            "unsupported algorithm MLDSA87-Ed448-SHAKE256",
        ),
        (
            "2.16.840.1.101.3.4.4.2",
            "signed with the unsupported algorithm",
        ),
        ("1.2.3.4", "signed with the unsupported algorithm 1.2.3.4"),
    ] {
        let labelled = |mut draft: Draft| {
            draft.signature = Some((sequence(&[&oid(id)]), None));
            draft
        };
        let root = || labelled(Draft::ca("CN=Root"));
        Verifiers::assert_ours(id, &path(&[root(), Draft::leaf("CN=a")]), Ok(()));
        let rollover = path(&[root(), root(), Draft::leaf("CN=a")]);
        Verifiers::assert_ours(id, &rollover, Err(named));
        assert!(is_root(&rollover[0]) && !is_root(&rollover[1]));
    }
}
