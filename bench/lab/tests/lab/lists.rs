//! Lists, numbers with commas in them, and units of time.

use std::time::Duration;

use kemlab_lab::experiment::parse_duration;

use super::*;

fn cells(name: &str, value: &str) -> Result<usize> {
    let plan = Experiment::from_flags(&Settings::of(&[(name, value)])?).plan()?;
    Ok(plan.cells.len())
}

#[test]
fn a_number_with_commas_is_refused_with_a_way_to_write_each_meaning() {
    for (name, value, one, list) in [
        ("response", "1,024", "1024", "1, 24"),
        ("response", "10,240", "10240", "10, 240"),
        ("response", "65,536", "65536", "65, 536"),
        ("response", "1,048,576", "1048576", "1, 48, 576"),
        ("rtt", "1,050ms", "1050ms", "1, 50ms"),
        ("loss", "1,000", "1000", "1, 0"),
    ] {
        let error = cells(name, value).unwrap_err().to_string();
        let advice = format!("write `{one}` for one value, or `\"{list}\"` for a list");
        assert!(error.ends_with(&advice), "{error}");
        assert_eq!(cells(name, list), Ok(list.split(',').count()));
    }
    for name in ["mtu", "samples"] {
        let error = cells(name, "1,500").unwrap_err().to_string();
        assert!(error.ends_with("write `1500` for one"), "{error}");
    }
    let error = Experiment::parse("mine", "response = \"1,024\"").unwrap_err();
    assert!(error.to_string().contains("line 1: response: `1,024`"));
}

#[test]
fn a_list_that_only_looks_like_one_number_stays_a_list() {
    for (name, value) in [
        ("rtt", "20,200"),
        ("rtt", "10,240"),
        ("rtt", "005,010"),
        ("loss", "0,0.5"),
        ("rate", "10,100"),
        ("response", "16,512"),
        ("response", "64,512"),
        ("response", "10B,240B"),
    ] {
        assert_eq!(cells(name, value), Ok(2), "{name} {value}");
    }
}

#[test]
fn every_time_takes_the_same_units_and_a_bare_number_keeps_its_own() {
    for spelling in ["1500000us", "1500ms", "1.5s", "1.5S", "0.025min", "0.025m"] {
        let plan = plan(&format!("rtt={spelling} timeout={spelling}"));
        assert_eq!(plan.cells[0].0.conditions.rtt_ms, 1500.0);
        assert_eq!(plan.settings.timeout_s, 1.5);
        assert_eq!(parse_duration(spelling), Ok(Duration::from_millis(1500)));
    }
    let bare = plan("rtt=2 timeout=2");
    assert_eq!(bare.cells[0].0.conditions.rtt_ms, 2.0);
    assert_eq!(bare.settings.timeout_s, 2.0);
    assert_eq!(parse_duration("2"), Ok(Duration::from_secs(2)));
}

#[test]
fn sizes_that_could_be_one_number_get_a_note_in_a_file_too() {
    let notes = |text| Experiment::parse("e", text).unwrap().plan().unwrap().notes;
    assert!(notes("response = '1,500'")[0].contains("is read as 2 sizes"));
    assert!(notes("response = [1, 500]").is_empty());
}
