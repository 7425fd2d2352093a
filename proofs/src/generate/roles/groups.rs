//! The spec's choice and checks of groups, worked out for one classical group and one hybrid.

use kemlab_spec::groups::{self, Group};

const CLASSICAL: Group = Group {
    code_point: 0x001d,
    post_quantum: false,
};
const HYBRID: Group = Group {
    code_point: 0x11ec,
    post_quantum: true,
};
const GROUPS: [(&str, Group); 2] = [("classical", CLASSICAL), ("hybrid", HYBRID)];

/// A list of one group has that group's name. The server's order is the less favourable one.
const LISTS: [(&str, &[Group]); 3] = [
    ("classical", &[CLASSICAL]),
    ("hybrid", &[HYBRID]),
    ("both", &[CLASSICAL, HYBRID]),
];

type Allows<'a> = &'a dyn Fn(&[&[Group]], Group) -> bool;

/// The groups that `allows` takes after the lists `given`, if the lists that follow change nothing.
fn settled(given: &[&[Group]], arity: usize, allows: Allows) -> Option<Vec<&'static str>> {
    if given.len() == arity {
        let allowed = GROUPS.iter().filter(|(_, group)| allows(given, *group));
        return Some(allowed.map(|(name, _)| *name).collect());
    }
    let all = LISTS.map(|(_, list)| settled(&[given, &[list]].concat(), arity, allows));
    all[0]
        .clone()
        .filter(|_| all.iter().all(|it| *it == all[0]))
}

/// One formula for each choice of the lists that matter.
fn cases(action: &str, lists: &[&str], given: &[(&str, &[Group])], allows: Allows) -> Vec<String> {
    let values = Vec::from_iter(given.iter().map(|(_, list)| *list));
    let Some(allowed) = settled(&values, lists.len(), allows) else {
        let further = |list| cases(action, lists, &[given, &[list]].concat(), allows);
        return LISTS.into_iter().flat_map(further).collect();
    };
    let free = [&lists[given.len()..], &["group"]].concat();
    let fixed = given.iter().map(|(name, _)| format!("'{name}'"));
    let terms = Vec::from_iter(fixed.chain(free.iter().map(|it| it.to_string()))).join(", ");
    let allowed = match allowed[..] {
        [] => "F".into(),
        [only] => format!("group = '{only}'"),
        _ => return Vec::new(),
    };
    vec![format!(
        "(All {} #i. {action}({terms}) @ i ==> {allowed})",
        free.join(" ")
    )]
}

pub(super) fn restrictions() -> String {
    let chooses = |it: &[&[Group]], group| groups::choose(it[0], it[1], it[2]) == Ok(group);
    let retries = |it: &[&[Group]], group| groups::check_retry(it[0], it[1], group).is_ok();
    let takes = |it: &[&[Group]], group| groups::check_choice(it[0], group).is_ok();
    let has = |it: &[&[Group]], group| it[0].contains(&group);
    let lacks = |it: &[&[Group]], group| !it[0].contains(&group);
    let all: [(&str, &str, &[&str], Allows); 5] = [
        (
            "server_chooses",
            "Chooses",
            &["supported", "offered", "shared"],
            &chooses,
        ),
        ("server_has_share", "HasShare", &["shared"], &has),
        ("server_lacks_share", "LacksShare", &["shared"], &lacks),
        (
            "client_takes_retry",
            "TakesRetry",
            &["offered", "shared"],
            &retries,
        ),
        ("client_takes_group", "TakesGroup", &["shared"], &takes),
    ];
    let printed = all.into_iter().filter_map(|(name, action, lists, allows)| {
        let cases = cases(action, lists, &[], allows).join("\n   & ");
        let text = format!("restriction {name}:\n  \"{cases}\"\n");
        // The twin with a server that spares itself a retry has its own.
        let text = match action {
            "Chooses" => format!("#ifdef not TAKES_ANY_SHARE\n{text}#endif\n"),
            _ => text,
        };
        (!cases.is_empty()).then_some(text)
    });
    Vec::from_iter(printed).join("\n")
}
