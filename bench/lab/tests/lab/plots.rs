//! What the report's plots show, and what is said of those that it leaves out.

use std::collections::HashSet;

use kemlab_lab::report::{Plot, Report};
use kemlab_lab::results::Timer;
use kemlab_lab::table::figure;

use super::*;

pub(crate) fn report(flags: &str) -> Report {
    let usual = ["kex=x25519", "leaf=ed25519"].into_iter();
    let unset = usual.filter(|it| !flags.contains(&it[..4]));
    let grid = plan(&format!("{} {flags}", Vec::from_iter(unset).join(" ")));
    Report::new(&[run(&grid, &on(Engine::Model)).unwrap()]).unwrap()
}

pub(crate) fn of_kind<'a>(report: &'a Report, kind: &str) -> Vec<&'a Plot> {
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
    let lines = plot
        .svg
        .lines()
        .filter(|line| line.contains("#332288") && !line.contains("dasharray"));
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

fn attribute<'a>(element: &'a str, name: &str) -> Option<&'a str> {
    element
        .split(&format!(" {name}=\""))
        .nth(1)?
        .split('"')
        .next()
}

/// A line of text in a plot.
#[derive(Debug)]
pub(crate) struct Text<'a> {
    pub(crate) words: &'a str,
    /// The pixels that it takes at the least, across and down.
    spans: [std::ops::Range<i32>; 2],
}

/// All but the title of the vertical axis, in the order in which they are drawn.
pub(crate) fn texts(plot: &Plot) -> Vec<Text<'_>> {
    let elements = plot.svg.split("<text").skip(1);
    let upright = elements.filter(|it| !it.lines().next().unwrap().contains("rotate"));
    Vec::from_iter(upright.map(|element| {
        let [x, y] = ["x", "y"].map(|it| attribute(element, it).unwrap().parse::<i32>().unwrap());
        let words = element.lines().nth(1).unwrap();
        let width = 6 * words.chars().count() as i32;
        let left = match attribute(element, "text-anchor").unwrap() {
            "start" => x,
            "middle" => x - width / 2,
            _ => x - width,
        };
        let spans = [left..left + width, y - 6..y + 6];
        Text { words, spans }
    }))
}

pub(crate) fn assert_legible(plot: &Plot) {
    let size = ["width", "height"].map(|it| attribute(&plot.svg, it).unwrap().parse().unwrap());
    let texts = texts(plot);
    for (at, text) in texts.iter().enumerate() {
        let mut spans = text.spans.iter().zip(size);
        let is_inside = spans.all(|(span, size)| span.start >= 0 && span.end <= size);
        assert!(is_inside, "{text:?} is clipped in {}", plot.caption);
        for other in &texts[..at] {
            let mut spans = text.spans.iter().zip(&other.spans);
            let overlaps = spans.all(|(a, b)| a.start < b.end && b.start < a.end);
            assert!(!overlaps, "{text:?} covers {other:?} in {}", plot.caption);
        }
    }
}

#[test]
fn each_of_sixty_handshakes_has_a_label_and_a_line_in_the_legend() {
    let replies = Vec::from_iter((1..=15).map(|it| (100 * it).to_string())).join(",");
    let report = report(&format!("scts=0,1,2,3 response={replies} samples=1"));
    report.plots.iter().for_each(assert_legible);
    let [plot] = of_kind(&report, "time-bytes")[..] else {
        panic!("sixty fit one plot");
    };
    let words = Vec::from_iter(texts(plot).iter().map(|it| it.words));
    let guide = words.iter().position(|&it| it == "initial window").unwrap();
    let legend = words.iter().position(|it| it.starts_with("tls13")).unwrap() - 1;
    let labels = words[guide + 1..legend]
        .iter()
        .flat_map(|it| it.split(", "));
    let mut labels = Vec::from_iter(labels.map(|it| it.parse::<u32>().unwrap()));
    labels.sort();
    assert_eq!(labels, Vec::from_iter(1..=60));

    let legend = words[legend..].join(" ") + " ";
    for (row, number) in report.html.split("<tr>").skip(2).zip(1..) {
        let name = row
            .split("<td")
            .nth(2)
            .unwrap()
            .split(['>', '<'])
            .nth(1)
            .unwrap();
        assert!(
            format!(" {legend}").contains(&format!(" {number} {name} ")),
            "{name}"
        );
    }
    for kind in ["distribution", "messages"] {
        let plots = of_kind(&report, kind);
        let names = plots.iter().map(|it| it.svg.matches("tls13").count());
        assert_eq!(names.sum::<usize>(), 60, "{kind}");
    }
}

#[test]
fn a_long_label_is_broken_into_lines_and_not_clipped() {
    let report = report(&format!("label={} loss=0,1 samples=3", "W".repeat(150)));
    report.plots.iter().for_each(assert_legible);
    assert_eq!(
        of_kind(&report, "time-bytes")[0].svg.matches('W').count(),
        150
    );
}

#[test]
fn lines_and_markers_differ_without_their_colours() {
    let report = report("scts=0,1,2,3,4 ocsp=no,yes samples=1");
    let svg = &of_kind(&report, "distribution")[0].svg;
    let dashes = svg
        .lines()
        .filter_map(|it| attribute(it, "stroke-dasharray"));
    assert_eq!(HashSet::<_>::from_iter(dashes).len(), 10);

    // A marker's fill, and its corners from its first.
    let shape = |element: &str| {
        let fill = attribute(element, "fill").filter(|&it| it != "none")?;
        let numbers = attribute(element, "points")
            .unwrap_or_default()
            .split([' ', ',']);
        let numbers = Vec::from_iter(numbers.filter_map(|it| it.parse::<i32>().ok()));
        let corners = numbers
            .iter()
            .enumerate()
            .map(|(at, it)| it - numbers[at % 2]);
        Some((fill == "#FFFFFF", Vec::from_iter(corners)))
    };
    let elements = of_kind(&report, "time-bytes")[0].svg.lines();
    let markers = elements.filter(|it| it.starts_with("<circle") || it.starts_with("<polygon"));
    assert_eq!(HashSet::<_>::from_iter(markers.filter_map(shape)).len(), 10);
}

#[test]
fn time_against_bytes_has_a_bar_as_long_as_the_median_is_uncertain() {
    let longest = |flags| {
        let report = report(flags);
        whiskers(of_kind(&report, "time-bytes")[0])
            .into_iter()
            .max()
    };
    assert!(longest("rtt=1000 jitter=400 samples=8") > Some(30));
    assert!(longest("rtt=1000 samples=8") < Some(10));
}

#[test]
fn runs_that_share_cells_are_in_one_plot_and_named_by_what_differs() {
    let measure = |flags| {
        let grid = plan(&format!(
            "kex=x25519 leaf=ed25519 jitter=100 rtt=1000 samples=9 {flags}"
        ));
        run(&grid, &on(Engine::Model)).unwrap()
    };
    let runs = ["seed=1 scts=0,1", "seed=2 scts=0,2", "seed=3 scts=3"].map(measure);
    let report = Report::new(&runs).unwrap();
    let [plot] = of_kind(&report, "runs")[..] else {
        panic!("one network has one plot");
    };
    assert_legible(plot);
    for (results, name) in runs.iter().zip(["run 1 (seed 1)", "run 2 (seed 2)"]) {
        let median = figure(results.cells[0].times(Timer::ClientReceived).median());
        assert!(
            plot.svg.contains(name) && plot.svg.contains(&median),
            "{name}"
        );
    }
    assert!(!plot.svg.contains("run 3") && !plot.svg.contains("SCTs"));
    assert!(of_kind(&Report::new(&runs[1..]).unwrap(), "runs").is_empty());
}
