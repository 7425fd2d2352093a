//! Certificate policies, their mappings and their constraints.

use kemlab_pki::Certificate;

use super::{
    Verdict, Verifiers,
    draft::{Draft, oid, path, sequence, tlv},
};

const NONE_HOLDS: Verdict = Err("a certificate policy is required");

/// A policy by its number, or `any`.
fn policy(text: &str) -> Vec<u8> {
    match text {
        "any" => oid("2.5.29.32.0"),
        number => oid(&format!("1.2.3.{number}")),
    }
}

/// A root, and below it the certificates that `text` describes, with `/` between them.
///
/// Their words are policies (`1`, `any`), mappings (`1>2`), the three limits (`explicit=0`,
/// `mapping=0`, `any=0`), and `self` for a self-issued one. Every extension is critical.
fn described(text: &str) -> Vec<Certificate> {
    let (mut drafts, mut subject) = (vec![Draft::ca("CN=0")], "CN=0".to_owned());
    let last = text.matches('/').count();
    for (depth, words) in text.split('/').enumerate() {
        let [
            mut policies,
            mut mappings,
            mut explicit,
            mut mapping,
            mut any,
        ] = [const { Vec::new() }; 5];
        for word in words.split_whitespace().filter(|&word| word != "self") {
            let number = |text: &str| [text.parse().unwrap()];
            match (word.split_once('='), word.split_once('>')) {
                (Some(("explicit", limit)), _) => explicit = tlv(0x80, number(limit)),
                (Some(("mapping", limit)), _) => mapping = tlv(0x81, number(limit)),
                (Some((_, limit)), _) => any = tlv(2, number(limit)),
                (_, Some((from, to))) => mappings.extend(sequence(&[&policy(from), &policy(to)])),
                _ => policies.extend(sequence(&[&policy(word)])),
            }
        }
        if !words.contains("self") {
            subject = format!("CN={}", depth + 1);
        }
        let mut draft = if depth == last {
            Draft::leaf(&subject)
        } else {
            Draft::ca(&subject)
        };
        for (id, list) in [
            ("2.5.29.32", policies),
            ("2.5.29.33", mappings),
            ("2.5.29.36", [explicit, mapping].concat()),
        ] {
            if !list.is_empty() {
                draft = draft.with(id, true, tlv(0x30, list));
            }
        }
        drafts.push(if any.is_empty() {
            draft
        } else {
            draft.with("2.5.29.54", true, any)
        });
    }
    path(&drafts)
}

#[test]
fn a_policy_must_hold_along_the_path_once_one_is_required() {
    let verifiers = Verifiers::new();
    for (text, verdict) in [
        ("any / 1", Ok(())),
        ("1 / 2", Ok(())),
        ("any=0 mapping=0 / any", Ok(())),
        ("1 2 explicit=0 / 2 3", Ok(())),
        ("1 explicit=0 / 2", NONE_HOLDS),
        ("1 explicit=0 / ", NONE_HOLDS),
        ("explicit=0 / 1", NONE_HOLDS),
        ("1 / 2 explicit=0", NONE_HOLDS),
        ("1 / 2 explicit=1", Ok(())),
        ("explicit=2 / / ", NONE_HOLDS),
        ("explicit=3 / / ", Ok(())),
        ("explicit=2 / self / ", Ok(())),
        ("explicit=2 / explicit=9 / ", NONE_HOLDS),
        ("any explicit=0 / any / 1", Ok(())),
        ("1 explicit=0 / any / 2", NONE_HOLDS),
        ("any explicit=0 any=0 / any / 1", NONE_HOLDS),
        ("any explicit=0 any=1 / any / 1", Ok(())),
        ("any explicit=0 any=1 / any / any", NONE_HOLDS),
        ("any explicit=0 any=0 / self any / 1", Ok(())),
        ("any explicit=0 any=0 / self any", NONE_HOLDS),
        ("1 1>2 explicit=0 / 2", Ok(())),
        ("1 1>2 explicit=0 / 1", NONE_HOLDS),
        ("1 3>2 explicit=0 / 2", NONE_HOLDS),
        ("1 1>2 2>3 explicit=0 / 3", NONE_HOLDS),
        ("1 1>2 1>3 explicit=0 / 3 3>4 / 4", Ok(())),
        ("any 1>2 explicit=0 / 2", Ok(())),
        ("1 explicit=0 mapping=0 / 1 1>2 / 2", NONE_HOLDS),
        ("1 explicit=0 mapping=0 / 1 1>2 / 1", NONE_HOLDS),
        ("1 explicit=0 mapping=1 / 1 1>2 / 2", Ok(())),
        ("1 any>1 / 1", Err("policy mappings of CN=1 cannot be read")),
        ("1 1>any / 1", Err("policy mappings of CN=1 cannot be read")),
    ] {
        verifiers.assert_both(text, &described(text), verdict);
    }
}

/// OpenSSL lets a mapping revive an `anyPolicy` that is inhibited.
#[test]
fn an_inhibited_any_policy_gives_a_mapping_nothing_to_map() {
    let path = described("1 explicit=1 any=0 / any 1>2 / 2 / 2");
    Verifiers::assert_ours("inhibited", &path, NONE_HOLDS);
}

#[test]
fn openssl_agrees_on_generated_policies() {
    let verifiers = Verifiers::new();
    let mut state = 1u64;
    let mut draw = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) % bound
    };
    let mut counts = [0; 2];
    for _ in 0..100 {
        let mut text = format!("explicit={} ", draw(3));
        for depth in (0..2 + draw(3)).rev() {
            let mut maybe = |word: &str, in_ten| {
                if draw(10) < in_ten {
                    text += &format!("{} ", word.replace('N', &draw(2).to_string()));
                }
            };
            ["1", "2"].iter().for_each(|word| maybe(word, 6));
            // No certificate has both `anyPolicy` and a mapping, for the reason above.
            let words: &[_] = match depth {
                0 => &["any"],
                2 => &["any", "any=N", "mapping=N", "self"],
                _ => &["1>2", "2>1", "2>3", "any=N", "mapping=N", "self"],
            };
            words.iter().for_each(|word| maybe(word, 3));
            text += if depth > 0 { "/ " } else { "" };
        }
        let path = described(&text);
        let [server, client] = Verifiers::ours(&path);
        assert_eq!(server, client);
        counts[usize::from(server.is_ok())] += 1;
        for ended in verifiers.openssl(&path) {
            assert_eq!(
                server.is_ok(),
                ended.status == Some(0),
                "{text}: {ended:#?}"
            );
        }
    }
    assert!(counts.iter().all(|&count| count > 15), "{counts:?}");
}

/// RFC 9618, section 3.2: a tree for this path would have 8^16 nodes.
#[test]
fn mappings_that_multiply_a_policy_tree_cost_little() {
    let all_pairs = (0..64).map(|pair| format!("{}>{} ", pair / 8, pair % 8));
    let ca = format!(
        "0 1 2 3 4 5 6 7 explicit=0 {}/",
        all_pairs.collect::<String>()
    );
    for (leaf, verdict) in [("7", Ok(())), ("8", NONE_HOLDS)] {
        Verifiers::assert_ours(leaf, &described(&(ca.repeat(16) + leaf)), verdict);
    }
}

#[test]
fn qualifiers_and_the_policies_of_a_root_change_no_verdict() {
    let cps = sequence(&[
        &oid("1.3.6.1.5.5.7.2.1"),
        &tlv(0x16, "https://lab.test/cps"),
    ]);
    let qualified = sequence(&[&sequence(&[&policy("1"), &sequence(&[&cps])])]);
    let root = Draft::ca("CN=Root")
        .with("2.5.29.32", true, sequence(&[&sequence(&[&policy("2")])]))
        .with("2.5.29.36", true, sequence(&[&[0x80, 1, 0]]))
        .with("2.5.29.54", true, vec![2, 1, 0]);
    let leaf = Draft::leaf("CN=a").with("2.5.29.32", true, qualified);
    Verifiers::new().assert_both("root", &path(&[root, Draft::ca("CN=CA"), leaf]), Ok(()));
}
