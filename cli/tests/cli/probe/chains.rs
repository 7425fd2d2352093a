//! Chains with faults, and the file of `--save`.

use std::time::{Duration, SystemTime};

use kemlab_crypto::SigAlg;
use kemlab_pki::{Hierarchy, Output, Template};

use super::*;

#[test]
fn an_untrusted_expired_or_wrongly_named_chain_is_a_problem_and_all_else_is_found() {
    let dir = folder();
    let (dir, day) = (dir.path(), Duration::from_secs(86_400));
    let leaf = Template::server(["localhost".parse().unwrap()]);
    let leaf = leaf.valid(SystemTime::now() - 9 * day, SystemTime::now() - day);
    let curve = SigAlg::ECDSA_P256;
    let leaf = Hierarchy::generate(&leaf, curve, curve, curve)
        .unwrap()
        .leaf;
    let output = Output::new(dir.join("expired"), false);
    output.certificates("chain.pem", leaf.chain()).unwrap();
    output.key("key.pem", leaf.key()).unwrap();

    for (folder, name, problems) in [
        (
            "expired",
            "localhost",
            &["is not trusted", "expired at"][..],
        ),
        (".", "other.test", &["not for other.test"]),
    ] {
        let server = own_server(dir, &[folder], "--kex x25519mlkem768");
        let found = probe(dir, server.1, &format!("--name {name} --save saved.pem"));
        assert_problems(&found, problems);
        assert_has(
            &found,
            json!({
                "chain_valid": false, "groups": ["x25519mlkem768"], "leaves": ["ecdsa-p256"],
                "resumption": true, "takes_large_hello": true, "incomplete": [],
            }),
        );
        let served = certificates(dir, &format!("{folder}/chain.pem"));
        assert_eq!(certificates(dir, "saved.pem"), served);
    }
}

#[test]
fn a_self_signed_leaf_is_probed_whatever_its_key_and_its_subject_stays_text() {
    if !has_openssl() {
        return;
    }
    let dir = folder();
    let dir = dir.path();
    let serve = |flags: &str| {
        let mut request = host::command("openssl");
        let words = format!("req -x509 -nodes -keyout self.key -out self.pem {flags}");
        request
            .args(words.split(' '))
            .args(["-subj", "/CN==1\x1b[2J\n"]);
        stdout(request.current_dir(dir));
        openssl_server(
            dir,
            "openssl",
            "-www -groups X25519 -cert self.pem -key self.key",
        )
    };
    let curve = "-newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let server = serve(&format!(
        "{curve} -addext subjectAltName=DNS:elsewhere.test -addext basicConstraints=CA:true"
    ));
    let found = probe(dir, server.1, "--save saved.pem");
    assert_problems(
        &found,
        &["no post-quantum", "self-signed", "not for 127.0.0.1"],
    );
    assert_has(
        &found,
        json!({ "leaves": ["ecdsa-p256"], "resumption": true }),
    );
    assert!(stdout(kemlab("size --like saved.pem").current_dir(dir)).contains("like saved.pem"));
    for format in ["table", "csv"] {
        let text = stdout(&mut command(dir, server.1, &format!("--format {format}")));
        assert!(text.contains("[2J") && !text.contains('\x1b'), "{text}");
    }

    // Neither has a name. With a key that kemlab lacks, the probe cannot try to resume.
    for (flags, leaf, valid, resumes) in [
        (curve, "ecdsa-p256", json!(false), json!(true)),
        ("-newkey ed448", "ed448", Value::Null, Value::Null),
    ] {
        let found = probe(dir, serve(flags).1, "--trust self.pem --save saved.pem");
        assert_has(
            &found,
            json!({ "groups": ["x25519"], "leaves": [leaf], "chain_valid": valid, "resumption": resumes }),
        );
        assert!(found["server_flight_bytes"].as_u64() > found["chain"][0]["bytes"].as_u64());
        assert_eq!(
            certificates(dir, "saved.pem"),
            certificates(dir, "self.pem")
        );
    }
}

#[test]
fn a_root_that_is_sent_is_a_problem_and_is_saved_for_like_to_note() {
    let dir = folder();
    let (dir, mut setup) = (dir.path(), mock::Setup::new(dir.path()));
    setup.chain.extend(certificates(dir, "root.pem"));
    let (sent, root_bytes) = (setup.chain.clone(), setup.chain[2].der().len());
    let found = probe(dir, setup.start().port, "--save new/saved.pem");
    assert_problems(&found, &[&format!("{root_bytes} bytes of roots")]);
    assert_eq!(certificates(dir, "new/saved.pem"), sent);
    let size = kemlab("size --like new/saved.pem")
        .current_dir(dir)
        .output()
        .unwrap();
    assert!(size.status.success() && stderr(&size).contains(&format!("--pad {root_bytes}")));
}

#[test]
fn save_spares_keys_results_roots_and_other_files() {
    let dir = folder();
    let dir = dir.path();
    let both = ["chain.pem", "key.pem"].map(|it| fs::read(dir.join(it)).unwrap());
    fs::write(dir.join("both.pem"), both.concat()).unwrap();
    fs::write(dir.join("run.json"), r#"{"version": 1}"#).unwrap();
    for (file, why) in [
        ("key.pem", "holds a private key"),
        ("both.pem", "holds a private key"),
        ("run.json", "is a results file"),
        ("root.pem", "has the roots of --trust"),
        ("nginx.sh", "other than certificates"),
        ("..", "not a name for a file"),
    ] {
        let before = fs::read(dir.join(file)).ok();
        // With port 0, a refusal that came after connecting would be status 1.
        let said = refusal(
            &mut command(dir, 0, &format!("--trust root.pem --save {file}")),
            2,
        );
        assert!(said.contains(why), "{said}");
        assert_eq!(fs::read(dir.join(file)).ok(), before);
    }
}
