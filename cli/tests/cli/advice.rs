//! `kemlab advise` on a mix: the screen, the JSON, and the page that is made of it.

use std::fs;

use super::*;

const MIX: &str = r#"
samples = 8
[[network]]
label = "</td><script>alert(1)</script> with a name much longer than any column has room for"
weight = 1
rtt = 900
rate = "1mbit"
[[network]]
label = "=near"
weight = 3
"#;

fn folder() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("users.toml"), MIX).unwrap();
    dir
}

#[test]
fn the_ten_best_fit_100_columns_with_the_caveats_of_those_rows() {
    let dir = folder();
    let screen = stdout(kemlab("advise users.toml --level 3 --stored").current_dir(&dir));
    assert!(
        screen.lines().all(|line| line.chars().count() <= 100),
        "{screen}"
    );
    let is_ranked = |line: &&str| {
        line.trim_start().starts_with(|c: char| c.is_ascii_digit()) && line.contains('±')
    };
    // The standard chain with no remedy is shown too, though it is not among them.
    assert_eq!(screen.lines().filter(is_ranked).count(), 11, "{screen}");
    assert!(
        screen.lines().count() <= 40 && screen.contains("--all shows 11 more"),
        "{screen}"
    );
    let row = screen
        .lines()
        .find(|line| line.contains("KEMTLS-PDK"))
        .unwrap();
    let letter = row
        .split("kemlab only")
        .nth(1)
        .unwrap()
        .trim()
        .chars()
        .next()
        .unwrap();
    assert!(
        screen.contains(&format!("\n{letter} If the server declines the stored key")),
        "{screen}"
    );
}

#[test]
fn the_chain_is_the_baseline_and_the_page_is_the_same_from_a_folder_a_file_or_the_command() {
    let dir = folder();
    let run = |args: &str| stdout(kemlab(args).current_dir(&dir));
    run("pki --leaf ed25519 --ca ecdsa-p384 --out site");
    let printed = run(
        "advise users.toml --like site/chain.pem --standard --format json --out kept --report own.html",
    );
    let advice: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let (today, best) = (&advice["baseline"], &advice["advice"][0]);
    assert_eq!([&today["leaf"], &today["root"]], ["ed25519", "ecdsa-p384"]);
    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    assert_eq!(
        number(&advice["byte_budget"]) + number(&today["server_flight_bytes"]),
        14480.0
    );
    for statistic in ["median", "p95"] {
        let [ours, theirs] = [best, today].map(|it| number(&it["client_received_ms"][statistic]));
        assert!((ours - theirs - number(&best[format!("{statistic}_delta_ms")])).abs() < 0.002);
    }

    // As Windows' shell saves it.
    let wide = "\u{feff}".encode_utf16().chain(printed.encode_utf16());
    fs::write(
        dir.path().join("saved.json"),
        Vec::from_iter(wide.flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    let own = fs::read_to_string(dir.path().join("own.html")).unwrap();
    assert_eq!(run("report saved.json --out -"), own);
    let with_samples = run("report kept --out - --csv samples.csv");
    let (opening, _) = own.split_once("</section>").unwrap();
    assert!(with_samples.starts_with(opening) && with_samples.matches("<section>").count() == 2);
    assert!(
        opening.contains("Today, with x25519 and ed25519/ecdsa-p384") && opening.contains("<svg")
    );
    assert!(opening.contains("&lt;script&gt;alert") && !with_samples.contains("<script>alert"));
    assert!(
        fs::read_to_string(dir.path().join("samples.csv"))
            .unwrap()
            .contains(",3.0,'=near,")
    );
}

#[test]
fn each_built_in_mix_prints_as_a_file_and_is_said_to_be_an_assumption() {
    let dir = folder();
    for name in ["web", "mobile", "services", "devices"] {
        let text = stdout(&mut kemlab(&format!("advise {name} --print")));
        assert!(text.contains("assumptions") && text.matches("weight").count() >= 3);
        fs::write(dir.path().join("mine.toml"), text).unwrap();
        stdout(kemlab("size mine.toml").current_dir(&dir));
    }
    let output = kemlab("advise services --standard --samples 1")
        .output()
        .unwrap();
    assert!(stderr(&output).contains("the mix services is an assumption"));
}

#[test]
fn a_wrong_call_is_refused_and_loses_nothing() {
    let dir = folder();
    fs::write(dir.path().join("none.toml"), "[[network]]\nweight = 0").unwrap();
    fs::write(
        dir.path().join("old.json"),
        r#"{"version": 1, "advice": []}"#,
    )
    .unwrap();
    fs::write(dir.path().join("secret"), "-----BEGIN PRIVATE KEY-----").unwrap();
    for (args, said) in [
        ("advise users.toml --report secret", "may hold a key"),
        ("advise none.toml", "every weight is 0"),
        ("advise mobil", "the nearest is `mobile`"),
        (
            "advise users.toml --report users.toml",
            "may be an experiment file",
        ),
        ("report users.toml", "no advice in JSON"),
        ("report old.json", "has no baseline"),
    ] {
        let refused = refusal(kemlab(args).current_dir(&dir), 2);
        assert!(refused.contains(said), "{refused}");
    }
    assert_eq!(
        fs::read_to_string(dir.path().join("users.toml")).unwrap(),
        MIX
    );
}

#[test]
fn a_composite_is_ranked_as_a_draft_that_the_proofs_do_not_cover() {
    const NAME: &str = "MLDSA44-Ed25519-SHA512";
    let advice = json(&mut kemlab(&format!("advise --samples 1 --with {NAME}")));
    let options = advice["advice"].as_array().unwrap();
    for option in options {
        let keys = ["leaf", "intermediate", "root"];
        let has_it = keys.iter().any(|&key| option[key] == NAME);
        let caveats = option["caveats"].to_string();
        assert_eq!(caveats.contains("do not cover"), has_it, "{option:#}");
    }
    let is_plain = |it: &&serde_json::Value| it["leaf"] == NAME && it["root"] == NAME;
    assert_eq!(options.iter().find(is_plain).unwrap()["deploy"], "draft");
}
