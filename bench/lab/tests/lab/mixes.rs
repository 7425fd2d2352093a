//! Weighted networks in experiment files, and the advice on them.

use kemlab_lab::advise::{Advice, Counsel, Deploy, Needs, Question};
use kemlab_lab::experiment::{Chain, Protocol};
use kemlab_lab::results::Timer;

use super::*;

fn file(text: &str) -> Result<Experiment> {
    Experiment::parse("mix.toml", text)
}

fn counsel_on(text: &str, adjust: impl FnOnce(&mut Question)) -> Counsel {
    let mut question = Question::new(Needs::default(), Settings::default());
    question.mix = Some(file(text).unwrap());
    adjust(&mut question);
    lab().counsel(&question).unwrap()
}

fn standard(level: u8) -> impl FnOnce(&mut Question) {
    move |question| (question.needs.level, question.needs.standard) = (level, true)
}

fn named<'a>(counsel: &'a Counsel, name: &str) -> &'a Advice {
    let found = counsel.advice.iter().find(|it| it.name == name);
    found.unwrap_or_else(|| panic!("no {name} in {:?}", counsel.answer))
}

#[test]
fn a_networks_weight_is_shared_out_among_its_lists_and_its_resumptions() {
    let text = r#"
        response = "1kB"
        [[network]]
        label = "near, fast"
        weight = 30
        resume = "20%"
        [[network]]
        weight = "60%"
        rtt = [100, 200]
        response = ["2kB", "2kB", "9kB"]
    "#;
    let cells = file(text).unwrap().plan().unwrap().cells;
    let seen = cells.iter().map(|(it, _)| {
        let visit = (it.handshake.response_bytes, it.handshake.resume);
        (it.network_label.as_deref(), it.weight.unwrap(), visit)
    });
    let (near, short, long) = (Some("near, fast"), (2000, false), (9000, false));
    assert_eq!(
        Vec::from_iter(seen),
        [
            (near, 24.0, (1000, false)),
            (near, 6.0, (1000, true)),
            (None, 20.0, short),
            (None, 10.0, long),
            (None, 20.0, short),
            (None, 10.0, long),
        ]
    );
    assert_eq!(plan("rtt=10").cells[0].0.weight, None);
}

#[test]
fn a_wrong_weight_or_share_is_refused_with_its_line() {
    for (text, said) in [
        (
            "weight = 1",
            "line 1: `weight` is a key of a [[network]] only",
        ),
        (
            "[[network]]\nweight = -1",
            "line 2: weight: `-1` must be between",
        ),
        (
            "[[network]]\nweight = nan",
            "line 2: weight: `nan` must be between",
        ),
        (
            "[[network]]\nweight = [1, 2]",
            "line 2: weight: it takes one value",
        ),
        ("[[network]]\nwieght = 1", "the nearest is `weight`"),
        (
            "[[network]]\nweight = 1\n[[network]]\nrtt = 5",
            "line 3: this network has no `weight`",
        ),
        ("[[network]]\nresume = 0.4", "nor a share as in 40%"),
    ] {
        let error = file(text).unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
fn the_median_and_the_tail_are_those_of_the_whole_mix_and_the_far_users_pay_most() {
    let mix = |near: u32| {
        format!(
            r#"
            samples = 80
            network = [{{ label = "near", weight = {near}, rtt = 100 }}, {{ label = "far", weight = 10, rtt = 1000 }}]
            "#
        )
    };
    let round = |ms: f64| (ms / 100.0).round() * 100.0;
    let counsel = counsel_on(&mix(90), standard(3));
    let today = &counsel.baseline;
    assert_eq!(
        [&*today.cell.handshake.kex, &today.cell.handshake.leaf],
        ["x25519", "ecdsa-p256"]
    );
    let times = today.client_received_ms;
    assert_eq!(
        [times.median, times.mean, times.p95].map(round),
        [300.0, 600.0, 3000.0]
    );

    // ML-DSA-65's flight is over the window, and each of two remedies takes that round trip away.
    let plain = counsel.plain().unwrap();
    let added = |it: &Advice| [it.deltas.median_delta_ms, it.deltas.p95_delta_ms].map(round);
    assert_eq!((&*plain.name, added(plain)), ("mldsa65", [100.0, 1000.0]));
    assert!(
        plain
            .deltas
            .median_delta_ci
            .contains(plain.deltas.median_delta_ms)
    );
    assert!(!plain.deltas.median_delta_ci.contains(0.0) && plain.tied_with.is_none());
    assert_eq!(plain.pays_most.as_ref().unwrap().group, "far");
    for name in ["mldsa65, 3x window", "mldsa65, cached"] {
        assert_eq!(added(named(&counsel, name)), [0.0; 2], "{name}");
    }
    assert_eq!((counsel.advice.len(), plain.round_trip_share), (3, 1.0));
    assert!(
        counsel.answer[2].contains("The group \"far\" pays most"),
        "{:?}",
        counsel.answer
    );

    let few_far = counsel_on(&mix(990), standard(3));
    assert_eq!(added(few_far.plain().unwrap()), [100.0, 100.0]);
}

#[test]
fn users_who_resume_do_not_pay_for_the_chain_but_kemtls_cannot_resume() {
    let text = "samples = 9\nrtt = 1000\nresume = \"70%\"\ninitial-window = 4";
    let counsel = counsel_on(text, |question| question.needs.level = 1);
    let round_trips = |name| {
        let groups = named(&counsel, name).groups.iter();
        Vec::from_iter(groups.map(|it| (it.median_delta_ms / 1e3).round()))
    };
    assert!(
        counsel
            .groups
            .iter()
            .map(|it| (it.resume, it.share))
            .eq([(false, 0.3), (true, 0.7)])
    );
    assert_eq!(round_trips("mldsa44"), [1.0, 0.0]);
    assert_eq!(round_trips("mlkem512/mldsa44, KEMTLS"), [1.0, 1.0]);

    let remedy = |name| {
        let it = named(&counsel, name);
        let handshake = &it.cell.handshake;
        (
            handshake.protocol,
            handshake.chain,
            it.cell.conditions.initial_window,
            it.deploy,
        )
    };
    use {Chain::*, Deploy::*, Protocol::*};
    assert_eq!(remedy("mldsa44, 3x window"), (Tls13, Full, 12, Standard));
    assert_eq!(remedy("mldsa44, leaf only"), (Tls13, Leaf, 4, Draft));
    assert_eq!(remedy("mldsa44, cached"), (Tls13Cached, Full, 4, Standard));
    assert_eq!(remedy("falcon512"), (Tls13, Full, 4, Draft));
    assert_eq!(
        remedy("mlkem512/mldsa44, KEMTLS"),
        (Kemtls, Full, 4, KemlabOnly)
    );
}

#[test]
fn a_remedy_that_changes_nothing_is_tied_and_the_users_own_handshakes_are_ranked() {
    let text = r#"
        samples = 80
        rate = "1mbit"
        handshake = [{ kex = "x25519mlkem768", leaf = "ed25519" }, { label = "mine", leaf = "mldsa87" }]
    "#;
    let counsel = counsel_on(text, standard(1));
    assert!(counsel.first_step.is_none() && counsel.baseline.cell.handshake.leaf == "ed25519");
    let tie = |name| (named(&counsel, name).rank, named(&counsel, name).tied_with);
    assert_eq!(
        [tie("mldsa44, cached"), tie("mine")],
        [(1, None), (4, None)]
    );
    assert_eq!(
        [tie("mldsa44").1, tie("mldsa44, 3x window").1],
        [Some(2); 2]
    );
}

#[test]
fn the_byte_budget_is_where_padding_starts_to_cost_a_round_trip() {
    // The second flight is past the first window already, so its budget is to the next step.
    for setup in ["leaf=ed25519 mtu=1280", "leaf=mldsa44 initial-window=4"] {
        let flags = format!("kex=x25519 rtt=1000 samples=1 {setup}");
        let mut question = Question::new(Needs::default(), settings(&flags).unwrap());
        question.needs.standard = true;
        let budget = lab().counsel(&question).unwrap().byte_budget;
        // A flight that grows past 16 kB gains the 22 bytes of another record.
        let pads = format!("{flags} pad=0,{},{}", budget - 30, budget + 10);
        let results = run(&plan(&pads), &on(Engine::Model)).unwrap();
        let sent = |at: usize| (results.cells[at].times(Timer::ClientSent).median() / 1e3).round();
        assert_eq!(
            [sent(1) - sent(0), sent(2) - sent(0)],
            [0.0, 1.0],
            "{setup}: {budget}"
        );
    }
}

#[test]
fn each_option_has_the_caveats_that_the_table_of_security_gives_its_mode() {
    let counsel = counsel_on("samples = 1", |it| {
        (it.needs.mutual, it.needs.stored) = (true, true)
    });
    let says = |mode: &str, property| {
        let modes = kemlab_lab::security::modes(&[mode.into()]).unwrap();
        modes[0].property(property).unwrap().sentence()
    };
    let caveats = |name| &named(&counsel, name).caveats;
    assert!(
        caveats("mlkem512/mldsa44, KEMTLS-PDK")
            .contains(&says("kemtls-pdk-mutual", "first_flight_replay"))
    );
    assert!(
        caveats("mlkem512/mldsa44, KEMTLS")
            .contains(&says("kemtls-mutual", "client_identity_after_leak"))
    );
    assert!(caveats("mldsa44").is_empty() && caveats("mldsa44, cached")[0].starts_with("Unproved"));
    let today = &counsel.baseline;
    assert!(today.caveats.contains(&says("tls13", "recorded_classical")));
    assert_eq!(
        today.cell.handshake.client_leaf.as_deref(),
        Some("ecdsa-p256")
    );
}

#[test]
fn the_link_confirms_the_round_trip_that_the_model_predicts() {
    if !engines().contains(&Engine::Link) {
        return;
    }
    let counsel = counsel_on("samples = 7\nrtt = 200", |question| {
        standard(3)(question);
        question.on_link = true;
    });
    let added = |it: &Advice| (it.on_link.as_ref().unwrap().deltas.median_delta_ms / 200.0).round();
    assert_eq!(
        Vec::from_iter(counsel.advice.iter().map(added)),
        [0.0, 0.0, 1.0]
    );
    assert!(
        counsel
            .advice
            .iter()
            .all(|it| it.on_link.as_ref().unwrap().agrees)
    );
}

#[test]
fn what_a_larger_window_gains_for_the_reply_is_not_put_down_to_the_option() {
    let counsel = counsel_on("samples = 9\nrtt = 1000\nresponse = \"30kB\"", standard(1));
    let (option, control) = (named(&counsel, "mldsa44, 3x window"), &counsel.controls[0]);
    let all = [option.deltas, control.deltas, option.net.unwrap()];
    assert_eq!(
        all.map(|it| (it.median_delta_ms / 1e3).round()),
        [-1.0, -1.0, 0.0]
    );
    assert!(
        counsel.answer[3].contains("with the same remedy"),
        "{:?}",
        counsel.answer
    );

    // A server cannot widen the client's receive window.
    let counsel = counsel_on(
        "samples = 9\nrtt = 1000\ninitial-window = 32\npad = \"70kB\"",
        standard(1),
    );
    assert_eq!(
        (counsel.controls[0].deltas.median_delta_ms / 1e3).round(),
        0.0
    );
}

#[test]
fn one_network_keeps_its_window_and_its_chain_unless_remedies_are_asked_for() {
    let remedies = |wanted| {
        let mut question = Question::new(Needs::default(), settings("samples=1").unwrap());
        (question.needs.standard, question.remedies) = (true, wanted);
        let advice = lab().counsel(&question).unwrap().advice;
        advice.iter().filter(|it| it.remedy.is_some()).count()
    };
    assert_eq!([false, true].map(remedies), [0, 2]);
}
