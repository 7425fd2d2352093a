use std::collections::HashSet;

use kemlab_crypto::{Entry, KemAlg, KeyAlg, Registry, SigAlg, Status};

use crate::registry::Claims;

#[test]
fn names_match_whatever_their_case_and_punctuation() {
    assert_eq!("ML-KEM-768".parse(), Ok(KemAlg::MLKEM768));
    assert_eq!("x25519_mlkem768".parse(), Ok(KemAlg::X25519MLKEM768));
    assert_eq!("ECDSA_P256".parse(), Ok(SigAlg::ECDSA_P256));
    assert_eq!("p256".parse(), Ok(KeyAlg::Kem(KemAlg::P256)));
    assert_eq!(
        "ecdsa-p256".parse(),
        Ok(KeyAlg::Signature(SigAlg::ECDSA_P256))
    );
    assert_eq!(
        "ecdsa-p256_ML-DSA-44"
            .parse::<SigAlg>()
            .unwrap()
            .to_string(),
        "p256_mldsa44"
    );
    assert_eq!(
        "p256_mlkem768".parse::<KemAlg>().unwrap().to_string(),
        "secp256r1mlkem768"
    );
}

#[test]
fn every_algorithm_is_found_by_the_name_that_it_prints() {
    for alg in KeyAlg::all() {
        assert_eq!(alg.to_string().parse(), Ok(alg));
    }
}

#[test]
fn an_unknown_name_gets_the_nearest_ones() {
    let error = "mlkem786".parse::<KemAlg>().unwrap_err().to_string();
    assert!(
        error.starts_with("unknown algorithm `mlkem786`: the nearest are mlkem768"),
        "{error}"
    );
    let error = "mldsa44".parse::<KemAlg>().unwrap_err().to_string();
    assert!(error.contains("is a signature"), "{error}");
    for (typed, nearest) in [
        ("rsa", "rsa2048, rsa3072, rsa4096"),
        ("Dilithium3", "mldsa65"),
        ("p256_dilithium2", "p256_mldsa44"),
        ("FN-DSA-512", "falcon512"),
        ("prime256v1", "p256"),
        ("mlkem768x25519", "x25519_mlkem768"),
    ] {
        let error = typed.parse::<KeyAlg>().unwrap_err().to_string();
        assert!(error.contains(&format!("nearest are {nearest}")), "{error}");
    }
}

#[test]
fn code_points_are_pinned() {
    for (name, group, scheme) in [
        ("x25519", 0x001D, 0xFE06),
        ("p521", 0x0019, 0xFE09),
        ("mlkem512", 0x0200, 0xFE0A),
        ("mlkem768", 0x0201, 0xFE0F),
        ("mlkem1024", 0x0202, 0xFE14),
        ("hqc128", 0xFE19, 0xFE19),
        ("p521_hqc256", 0xFE27, 0xFE27),
        ("p256_mlkem512", 0xFE0C, 0xFE0C),
        ("secp256r1mlkem768", 0x11EB, 0xFE11),
        ("x25519mlkem768", 0x11EC, 0xFE10),
        ("secp384r1mlkem1024", 0x11ED, 0xFE17),
    ] {
        let alg: KemAlg = name.parse().unwrap();
        assert_eq!(alg.code_point(), group, "{name}");
        assert_eq!(
            KeyAlg::Kem(alg).schemes().collect::<Vec<_>>(),
            [scheme],
            "{name}"
        );
    }
    for (name, scheme) in [
        ("mldsa44", 0x0904),
        ("mldsa65", 0x0905),
        ("mldsa87", 0x0906),
        ("falcon512", 0xFF18),
        ("slhdsa-sha2-128s", 0x0911),
        ("slhdsa-shake-256f", 0x091C),
        ("xmssmt-5", 0xFF78),
        ("rsa3072_mldsa44", 0xFF07),
        ("p256_mldsa44", 0xFF08),
        ("p384_mldsa65", 0xFF0F),
        ("p521_mldsa87", 0xFF16),
        ("ed25519_mldsa87", 0xFF17),
    ] {
        assert_eq!(
            name.parse::<SigAlg>().unwrap().code_point(),
            scheme,
            "{name}"
        );
    }
}

#[test]
fn code_points_are_distinct_and_avoid_that_of_the_authkem_draft() {
    let (mut groups, mut schemes) = (HashSet::new(), HashSet::from([0xFE01]));
    let is_larger_rsa = |alg: &KeyAlg| {
        ["rsa3072", "rsa4096"]
            .iter()
            .any(|rsa| alg.to_string().starts_with(rsa))
    };
    for alg in KeyAlg::all().filter(|alg| !is_larger_rsa(alg)) {
        assert!(alg.schemes().all(|scheme| schemes.insert(scheme)), "{alg}");
        if let KeyAlg::Kem(kem) = alg {
            assert!(
                groups.insert(kem.code_point()) && kem.code_point() < 0xFF00,
                "{alg}"
            );
        }
    }
}

/// Who has the code point or the OID. This reaches the algorithms that the build lacks, too.
fn holder(code_point: u16, oid: &str) -> String {
    let entry = Entry::new("new", 1, code_point, oid).unwrap();
    let refused = Registry::default().add_kem(entry.hybrid_code_points([]), Claims(8));
    refused.unwrap_err().to_string()
}

#[test]
fn assigned_oids_are_pinned() {
    let sets = ["128s", "128f", "192s", "192f", "256s", "256f"];
    let slh_dsa = ["sha2", "shake"].map(|hash| sets.map(|set| format!("slhdsa-{hash}-{set}")));
    let signatures = [44, 65, 87]
        .map(|set| format!("mldsa{set}"))
        .into_iter()
        .chain(slh_dsa.concat());
    let signatures = signatures.zip((17..).map(|arc| format!("2.16.840.1.101.3.4.3.{arc}")));
    let kems = [512, 768, 1024]
        .map(|set| format!("mlkem{set}"))
        .into_iter();
    let kems = kems.zip((1..).map(|arc| format!("2.16.840.1.101.3.4.4.{arc}")));
    for (name, oid) in kems.chain(signatures) {
        assert!(
            holder(0xF000, &oid).ends_with(&format!("`{name}`")),
            "{name}"
        );
    }
}

/// The numbers and OIDs of the released rows follow a rule, which pins them all.
#[test]
fn every_private_code_point_and_oid_is_pinned() {
    let kems = "mlkem512 mlkem768 mlkem1024 hqc128 hqc192 hqc256 kyber512 kyber768 kyber1024 kyber90s512 \
        kyber90s768 kyber90s1024 lightsaber saber firesaber ntru-hps2048509 ntru-hps2048677 ntru-hps4096821 \
        ntru-hrss701 mceliece348864 mceliece348864f mceliece460896 mceliece460896f mceliece6688128 \
        mceliece6688128f mceliece6960119 mceliece6960119f mceliece8192128 mceliece8192128f";
    let signatures = "mldsa44 mldsa65 mldsa87 falcon512 falcon1024 slhdsa-sha2-128s slhdsa-sha2-128f \
        slhdsa-sha2-192s slhdsa-sha2-192f slhdsa-sha2-256s slhdsa-sha2-256f slhdsa-shake-128s \
        slhdsa-shake-128f slhdsa-shake-192s slhdsa-shake-192f slhdsa-shake-256s slhdsa-shake-256f xmssmt-1 \
        xmssmt-3 xmssmt-5 sphincs-haraka-128s sphincs-haraka-128f sphincs-haraka-192s sphincs-haraka-192f \
        sphincs-haraka-256s sphincs-haraka-256f";
    let curves = ["", "x25519_", "p256_", "p384_", "p521_"];
    let classical = ["", "rsa2048_", "p256_", "p384_", "p521_", "ed25519_"];
    for (names, partners, branch, first) in [
        (kems, &curves[..], 1, 0xFE05),
        (signatures, &classical, 2, 0xFF00),
    ] {
        for (pq, name) in (1..).zip(names.split(' ')) {
            for (arc, partner) in (0..).zip(partners) {
                let is_assigned =
                    arc == 0 && ["ml", "slh"].iter().any(|start| name.starts_with(start));
                let (name, number) = (
                    format!("{partner}{name}"),
                    first + partners.len() as u16 * pq + arc,
                );
                if !is_assigned {
                    let oid =
                        format!("2.25.192385893630527410820006197837831546834.{branch}.{pq}.{arc}");
                    assert!(
                        holder(0xF000, &oid).contains(&format!("`{name}`")),
                        "{name}"
                    );
                }
                if !is_assigned || branch == 1 {
                    assert!(
                        holder(number, "2.999").contains(&format!("`{name}`")),
                        "{name}"
                    );
                }
                match name.parse::<KeyAlg>() {
                    Ok(KeyAlg::Kem(alg)) if alg.status() != Status::Standard => {
                        assert_eq!(alg.code_point(), number, "{name}")
                    }
                    Ok(KeyAlg::Signature(alg)) if is_assigned => assert_eq!(
                        alg.code_point(),
                        if pq < 4 { 0x0903 } else { 0x090B } + pq,
                        "{name}"
                    ),
                    Ok(alg) => assert_eq!(alg.schemes().next(), Some(number), "{name}"),
                    Err(error) => assert!(
                        error.to_string().contains("needs the `research` feature"),
                        "{error}"
                    ),
                }
            }
        }
    }
    assert_eq!(
        "Kyber-512".parse::<KemAlg>().is_ok(),
        cfg!(feature = "research")
    );
}

#[test]
fn private_oids_are_pinned() {
    let id = "p256_falcon512"
        .parse::<SigAlg>()
        .unwrap()
        .certificate_signature_id();
    assert_eq!(
        hex::encode(id),
        "301906176982a1bc96b8e6fdaaa7f7bc8b87cfdecf8ccf52020402"
    );
}

#[test]
fn xmss_mt_has_the_sizes_of_wiggers_sets() {
    let sizes = ["xmssmt-1", "xmssmt-3", "xmssmt-5"].map(|name| name.parse::<SigAlg>().unwrap());
    assert_eq!(
        sizes.map(|alg| (alg.public_key_len(), alg.signature_len())),
        [(32, 979), (48, 1851), (64, 2979)]
    );
}
