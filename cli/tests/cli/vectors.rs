use serde_json::Value;

use crate::{kemlab, stderr, stdout};

fn vectors(args: &str) -> Value {
    serde_json::from_str(&stdout(&mut kemlab(args))).unwrap()
}

#[test]
fn vectors_traces_every_mode_or_the_ones_named() {
    assert_eq!(vectors("vectors")["traces"].as_array().unwrap().len(), 11);
    let one = vectors("vectors KEMTLS-PDK --hash sha384 --seed 7");
    assert_eq!(one["seed"], 7);
    assert_eq!(one["traces"][0]["name"], "kemtls-pdk");
    assert_eq!(one["traces"][1], Value::Null);
    let main = one["traces"][0]["secrets"]["main"].as_str().unwrap();
    assert_eq!(main.len(), 2 * 48);
}

#[test]
fn vectors_lists_the_known_names_for_an_unknown_one() {
    let output = kemlab("vectors tls12").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(stderr(&output).contains("kemtls-mutual"));
}
