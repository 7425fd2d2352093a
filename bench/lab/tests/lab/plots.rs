//! What the report's plots show, and what is said of those that it leaves out.

use kemlab_lab::report::{Plot, Report};

use super::*;

fn report(flags: &str) -> Report {
    let grid = plan(&format!("kex=x25519 leaf=ed25519 {flags}"));
    Report::new(&[run(&grid, &on(Engine::Model)).unwrap()]).unwrap()
}

fn of_kind<'a>(report: &'a Report, kind: &str) -> Vec<&'a Plot> {
    report.plots.iter().filter(|it| it.kind == kind).collect()
}

#[test]
fn every_network_has_its_plot_or_is_named_as_left_out() {
    let report = report("rtt=11,12,13,14,15 loss=0,1 samples=3");
    for (kind, what, loss) in [
        ("time-bytes", "time against bytes", ""),
        ("time-bytes", "time against bytes", ", 1 % loss"),
        ("time-loss", "time against loss", ""),
        ("distribution", "distributions", ""),
        ("distribution", "distributions", ", 1 % loss"),
    ] {
        for rtt in 11..=15 {
            let network = format!("{rtt} ms, 1000 Mbit/s{loss}");
            let names = |text: &String| {
                let mut rests = text.split(&network).skip(1);
                rests.any(|rest| !rest.starts_with(", 1 % loss"))
            };
            let is_drawn = of_kind(&report, kind).iter().any(|it| names(&it.caption));
            let mut omissions = report.omissions.iter().filter(|it| it.contains(what));
            assert_ne!(is_drawn, omissions.any(names), "{kind} at {network}");
        }
    }
    let told = report.html.matches("Not plotted: ").count();
    assert_eq!(told, report.omissions.len());
    assert!(self::report("samples=3").omissions.is_empty());
}

#[test]
fn a_caption_tells_of_points_on_failures_and_of_packets_cut_off() {
    let failing = report("loss=0,60 timeout=0.2 samples=20");
    for plot in of_kind(&failing, "time-loss") {
        assert!(plot.caption.contains("1 point falls on a failure"));
    }
    let cut = |plot: &&Plot| plot.caption.contains("failures cut short");
    let cut: Vec<_> = of_kind(&failing, "distribution").iter().map(cut).collect();
    assert_eq!(cut, [false, true]);

    let long = report("response=1MB samples=1");
    assert!(of_kind(&long, "timeline")[0].caption.contains("first 300"));
}

/// The lengths, in pixels, of the vertical lines in the first series' colour.
fn whiskers(plot: &Plot) -> Vec<i32> {
    let length = |line: &str| {
        let points = line.split("points=\"").nth(1)?.split('"').next()?;
        let numbers = points.split([' ', ',']).filter_map(|it| it.parse().ok());
        let [x0, y0, x1, y1]: [i32; 4] = Vec::from_iter(numbers).try_into().ok()?;
        (x0 == x1).then_some((y1 - y0).abs())
    };
    let lines = plot.svg.lines().filter(|line| line.contains("#332288"));
    lines.filter_map(length).collect()
}

#[test]
fn an_uncertain_95th_percentile_has_a_long_whisker_and_a_certain_median_a_short_one() {
    let report = report("loss=0,3 samples=200");
    let longest = |plot: &&Plot| whiskers(plot).into_iter().max().unwrap();
    let longest: Vec<_> = of_kind(&report, "time-loss").iter().map(longest).collect();
    assert!(longest[0] < 50 && longest[1] > 150, "{longest:?}");
    assert!(report.html.contains("samples would settle"));
}

#[test]
fn bursts_of_loss_have_a_line_of_their_own() {
    let report = report("loss=0,2 loss-burst=1,3 samples=3");
    let svg = &of_kind(&report, "time-loss")[0].svg;
    let count = |words| svg.matches(words).count();
    assert_eq!((count("loss by packet"), count("in bursts of 3")), (2, 1));
}
