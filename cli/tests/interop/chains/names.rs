//! Name constraints.

use std::{net::IpAddr, time::SystemTime};

use kemlab_pki::{Check, Invalid, Output, TrustStore};

use super::{
    HOST, Verdict, Verifiers, assert_ends, connect,
    draft::{Draft, PRINTABLE, UTF8, name, name_with, oid, path, sequence, tlv},
    write,
};
use crate::support::{Folder, KEMLAB, identity};

const OUTSIDE: Verdict = Err("is outside the name constraints");
const EXCLUDED: Verdict = Err("is excluded by the name constraints");
const UNCHECKED: Verdict = Err("cannot be checked against the name constraints");

/// A `GeneralName` such as `dns:lab.test` or `ip:10.0.0.0/255.0.0.0`.
fn general_name(text: &str) -> Vec<u8> {
    let octets = |address: &str| match address.parse().unwrap() {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    };
    match text.split_once(':').unwrap() {
        ("other", id) => tlv(0xa0, [oid(id), tlv(0xa0, tlv(UTF8, "a@lab.test"))].concat()),
        ("mail", address) => tlv(0x81, address),
        ("dns", host) => tlv(0x82, host),
        ("dir", text) => tlv(0xa4, name(text)),
        ("printable", text) => tlv(0xa4, name_with(text, |value| tlv(PRINTABLE, value))),
        ("uri", uri) => tlv(0x86, uri),
        ("ip", parts) => tlv(0x87, parts.split('/').flat_map(octets).collect::<Vec<_>>()),
        ("id", id) => tlv(0x88, &oid(id)[2..]),
        _ => panic!("no such name: {text}"),
    }
}

/// `rules` are names, each after `+` if it is permitted and after `-` if it is excluded.
fn constraints(rules: &str) -> Vec<u8> {
    let list = |sign: char, tag: u8| {
        let bases = rules.split(' ').filter_map(|rule| rule.strip_prefix(sign));
        let subtrees: Vec<_> = bases
            .flat_map(|base| tlv(0x30, general_name(base)))
            .collect();
        Some(tlv(tag, &subtrees))
            .filter(|_| !subtrees.is_empty())
            .unwrap_or_default()
    };
    sequence(&[&list('+', 0xa0), &list('-', 0xa1)])
}

fn ca(subject: &str, rules: &str) -> Draft {
    Draft::ca(subject).with("2.5.29.30", true, constraints(rules))
}

/// A leaf for [`HOST`] and for `more`.
fn leaf(subject: &str, more: &str) -> Draft {
    let all = format!("dns:{HOST} {more}");
    let names: Vec<_> = all.split_whitespace().flat_map(general_name).collect();
    Draft::leaf(subject).with("2.5.29.17", subject.is_empty(), tlv(0x30, names))
}

/// The constraints, the leaf's subject, its other names, and the verdict.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, Verdict)] = &[
    ("+dns:lab.test", "CN=a", "dns:lab.test dns:A.B.LAB.test dns:*.lab.test", Ok(())),
    ("+dns:lab.test", "CN=a", "dns:otherlab.test", OUTSIDE),
    ("+dns:lab.test", "CN=a", "dns:lab.test.example", OUTSIDE),
    ("+dns:lab.test", "CN=a", "ip:10.0.0.1 mail:a@b.test uri:urn:a", Ok(())),
    ("+dns:.lab.test", "CN=a", "", Ok(())),
    ("+dns:.lab.test", "CN=a", "dns:lab.test", OUTSIDE),
    ("+dns:www.lab.test", "CN=a", "dns:*.lab.test", OUTSIDE),
    ("+dns:a.test +dns:lab.test", "CN=a", "dns:x.a.test", Ok(())),
    ("+dns:lab.test -dns:hr.lab.test", "CN=a", "dns:chr.lab.test", Ok(())),
    ("+dns:lab.test -dns:hr.lab.test", "CN=a", "dns:pay.HR.lab.test", EXCLUDED),
    ("-dns:hr.lab.test", "CN=a", "dns:*.hr.lab.test", EXCLUDED),
    ("-dns:a.hr.lab.test -dns:.it.lab.test", "CN=a", "dns:*.lab.test", Ok(())),
    ("-dns:", "CN=a", "", EXCLUDED),
    ("+ip:10.8.0.0/255.248.0.0", "CN=a", "ip:10.15.255.255", Ok(())),
    ("+ip:10.8.0.0/255.248.0.0", "CN=a", "ip:10.16.0.0", OUTSIDE),
    ("+ip:0.0.0.0/0.0.0.0", "CN=a", "ip:::1", OUTSIDE),
    ("+ip:fd00::/ff00::", "CN=a", "ip:fd12::1", Ok(())),
    ("-ip:0.0.0.0/0.0.0.0 -ip:::/::", "CN=a", "", Ok(())),
    ("-ip:0.0.0.0/0.0.0.0 -ip:::/::", "CN=a", "ip:::1", EXCLUDED),
    ("+dir:O=Lab", "O=Lab/CN=a", "dir:O=Lab/OU=b", Ok(())),
    ("+dir:O=Lab", "", "", Ok(())),
    ("+dir:O=Lab", "O=Labs/CN=a", "", OUTSIDE),
    ("+dir:O=Lab", "CN=a/O=Lab", "", OUTSIDE),
    ("+dir:O=Lab", "O=Lab+OU=b/CN=a", "", OUTSIDE),
    ("+dir:O=Lab", "O=Lab/CN=a", "dir:O=Other", OUTSIDE),
    ("+printable:O=LAB", "O= lab /CN=a", "", Ok(())),
    ("-printable:O=Lab/OU=HR", "O=lab/OU=hr/CN=a", "", EXCLUDED),
    ("+mail:lab.test", "CN=a", "mail:a@LAB.test", Ok(())),
    ("+mail:lab.test", "CN=a", "mail:a@hr.lab.test", OUTSIDE),
    ("+mail:.lab.test", "CN=a", "mail:a@hr.lab.test", Ok(())),
    ("+mail:.lab.test", "CN=a", "mail:a@lab.test", OUTSIDE),
    ("+mail:a@lab.test", "CN=a", "mail:a@Lab.Test", Ok(())),
    ("+mail:a@lab.test", "CN=a", "mail:A@lab.test", OUTSIDE),
    ("+mail:lab.test", "CN=a/mail=a@other.test", "", OUTSIDE),
    ("-mail:lab.test", "CN=a", "mail:nobody", UNCHECKED),
    ("-mail:lab.test", "CN=a", "other:1.3.6.1.5.5.7.8.9", UNCHECKED),
    ("+uri:lab.test", "CN=a", "uri:spiffe://lab.test/a uri:https://LAB.test:8443/", Ok(())),
    ("+uri:lab.test", "CN=a", "uri:https://a.lab.test/", OUTSIDE),
    ("+uri:.lab.test", "CN=a", "uri:https://a.lab.test", Ok(())),
    ("+uri:.lab.test", "CN=a", "uri:https://other.test/a.lab.test", OUTSIDE),
    ("-uri:.lab.test", "CN=a", "uri:https://a.lab.test/", EXCLUDED),
    ("-uri:.lab.test", "CN=a", "uri:urn:uuid:1", UNCHECKED),
    ("+id:1.2.3 +other:1.2.4", "CN=a", "", Ok(())),
    ("+other:1.2.4", "CN=a", "other:1.2.5", Ok(())),
    ("+id:1.2.3", "CN=a", "id:1.2.9", UNCHECKED),
    ("-other:1.2.4", "CN=a", "other:1.2.4", UNCHECKED),
];

#[test]
fn constraints_bind_each_form_of_name_from_an_intermediate_and_from_a_root() {
    let verifiers = Verifiers::new();
    for &(rules, subject, more, verdict) in CASES {
        let case = format!("{rules} on {subject} {more}");
        let below_ca = [
            Draft::ca("CN=Root"),
            ca("CN=CA", rules),
            leaf(subject, more),
        ];
        verifiers.assert_both(&case, &path(&below_ca), verdict);
        let below_root = [ca("CN=Root", rules), leaf(subject, more)];
        verifiers.assert_both(&case, &path(&below_root), verdict);
    }
}

/// Some or all versions of OpenSSL accept these, comparing the text and not what it stands for.
#[test]
fn another_spelling_does_not_get_around_an_exclusion() {
    for (rules, more, verdict) in [
        ("-dns:hr.lab.test", "dns:*.lab.test", EXCLUDED),
        ("-dns:hr.lab.test", "dns:hr.lab.test.", EXCLUDED),
        (
            "-uri:hr.lab.test",
            "uri:https://me:pw@hr.lab.test/",
            EXCLUDED,
        ),
        ("-uri:hr.lab.test", "uri:https://hr.lab.test?a", EXCLUDED),
        ("-uri:hr.lab.test", "uri:https://%68r.lab.test/", UNCHECKED),
        ("-uri:hr.lab.test", "uri:https://10.0.0.1/", UNCHECKED),
        ("-uri:hr.lab.test", "uri:https://[::1]/", UNCHECKED),
        ("-mail:a@lab.test", "mail:\"a\"@lab.test", UNCHECKED),
        ("-dir:O=Büro", "dir:O=BU\u{308}RO", EXCLUDED),
    ] {
        Verifiers::assert_ours(
            more,
            &path(&[ca("CN=Root", rules), leaf("CN=a", more)]),
            verdict,
        );
    }
}

#[test]
fn constraints_add_up_along_a_path_and_spare_only_a_self_issued_intermediate() {
    let verifiers = Verifiers::new();
    let root = || ca("CN=Root", "+dns:lab.test +dir:O=Lab");
    let wider = || ca("O=Lab/CN=CA", "+dns:test -dns:hr.lab.test");
    let inside = |more| leaf("O=Lab/CN=a", more);
    for (case, drafts, verdict) in [
        ("within both", vec![root(), wider(), inside("")], Ok(())),
        (
            "widened",
            vec![root(), wider(), inside("dns:a.test")],
            OUTSIDE,
        ),
        (
            "narrowed",
            vec![root(), wider(), inside("dns:hr.lab.test")],
            EXCLUDED,
        ),
        (
            "a CA outside",
            vec![root(), Draft::ca("CN=CA"), inside("")],
            OUTSIDE,
        ),
        (
            "a rollover",
            vec![root(), Draft::ca("CN=Root"), inside("")],
            Ok(()),
        ),
        (
            "under a rollover",
            vec![root(), Draft::ca("CN=Root"), inside("dns:a.test")],
            OUTSIDE,
        ),
        (
            "a self-issued leaf",
            vec![root(), leaf("CN=Root", "")],
            OUTSIDE,
        ),
    ] {
        verifiers.assert_both(case, &path(&drafts), verdict);
    }
}

#[test]
fn constraints_that_are_not_critical_bind_and_odd_ones_fail_closed() {
    let verifiers = Verifiers::new();
    let under = |critical, value, more| {
        let root = Draft::ca("CN=Root").with("2.5.29.30", critical, value);
        path(&[root, leaf("CN=a", more)])
    };
    let not_critical = under(false, constraints("+dns:a.test"), "");
    verifiers.assert_both("not critical", &not_critical, OUTSIDE);
    let subtree = sequence(&[&general_name("dns:lab.test"), &[0x81, 1, 1]]);
    let with_maximum = under(true, sequence(&[&tlv(0xa0, subtree)]), "");
    verifiers.assert_both("a maximum", &with_maximum, UNCHECKED);
    // OpenSSL refuses the first, which the RFC leaves open, and accepts the second, which it forbids.
    let unsupported = under(false, constraints("+id:1.2.3"), "id:1.2.9");
    Verifiers::assert_ours("an unsupported form", &unsupported, Ok(()));
    let empty = under(true, sequence(&[]), "");
    Verifiers::assert_ours(
        "empty",
        &empty,
        Err("name constraints of CN=Root cannot be read"),
    );
}

#[test]
fn a_path_that_breaks_a_constraint_leaves_the_cross_signed_one_to_be_found() {
    let (narrow, wide) = (ca("CN=Narrow", "+dns:a.test"), Draft::ca("CN=Wide"));
    let (bridge, issuer) = (Draft::ca("CN=Bridge"), Draft::ca("CN=CA"));
    let trust = TrustStore::new([narrow.signed_by(&narrow), wide.signed_by(&wide)]).unwrap();
    let chain = [
        leaf("CN=a", "").signed_by(&issuer),
        issuer.signed_by(&bridge),
        bridge.signed_by(&narrow),
        bridge.signed_by(&wide),
    ];
    let check = Check::client(SystemTime::now());
    assert_eq!(trust.verify(&chain, &check).map(drop), Ok(()));
    let without = trust.verify(&chain[..3], &check);
    assert!(matches!(without, Err(Invalid::NameConstraint { .. })));
}

#[test]
fn many_names_under_many_constraints_exhaust_the_budget_and_not_the_verifier() {
    for (count, verdict) in [(300, Ok(())), (3000, Err("too many"))] {
        let list = |prefix: &str| {
            (0..count)
                .map(|n| format!("{prefix}{n}.test "))
                .collect::<String>()
        };
        let drafts = [
            ca("CN=Root", &list("-dns:no")),
            leaf("CN=a", &list("dns:yes")),
        ];
        Verifiers::assert_ours("many", &path(&drafts), verdict);
    }
}

#[test]
fn constraints_bind_servers_and_clients_in_tls_and_in_kemtls() {
    let folder = Folder::new();
    let issuer = ca("CN=Root", "+dns:lab.test");
    write(&folder, "root.pem", &[issuer.signed_by(&issuer)]);
    Output::new(folder.path(""), false)
        .key("root.key", &issuer.key)
        .unwrap();
    for key in ["mlkem768", "mldsa44"] {
        let issue = |flags: &str| {
            let issuer = "--issuer-cert root.pem --issuer-key root.key --force";
            folder
                .ok(KEMLAB, &format!("pki --leaf {key} {issuer} {flags}"))
                .stderr
        };
        assert_eq!(issue(&format!("--name {HOST} --out s")), "");
        assert_eq!(issue("--name a.lab.test --client --out c"), "");
        assert!(issue(&format!("--name {HOST},a.test --out bad-s")).contains("peers will refuse"));
        assert!(issue("--name a.test --client --out bad-c").contains("peers will refuse"));
        assert_ends(
            &connect(&folder, &identity("bad-s"), "--trust root.pem"),
            OUTSIDE,
        );

        let (server, address) = folder.serve(&format!("{} --trust root.pem", identity("s")));
        let client = format!("client {address} --name {HOST} --trust root.pem");
        folder.ok(KEMLAB, &format!("{client} {}", identity("c")));
        let refused = folder.run(KEMLAB, &format!("{client} {}", identity("bad-c")));
        assert_ends(&refused, Err("bad_certificate"));
        server.assert_logs("the DNS name a.test, which is outside the name constraints of CN=Root");
    }
}
