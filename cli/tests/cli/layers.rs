//! Who imports whom, among the top modules of each library. It is read from the source, without
//! the tests in it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// The lab's layers, lowest first. A module imports from its own and from those before it.
const LAB: [&[&str]; 9] = [
    &[
        "error", "host", "stand_in", "stats", "system", "table", "threads", "words",
    ],
    &["experiment"],
    &["quic"],
    &["results", "handshake", "observer", "security"],
    &["endpoints"],
    &["engines"],
    &["run", "load", "probe", "programs", "speed"],
    &["papers", "advise", "report"],
    &["lab"],
];

type Graph = BTreeMap<String, BTreeSet<String>>;

/// The file's tokens, less each item under `#[cfg(test)]`.
fn tokens(path: &Path) -> Vec<TokenTree> {
    let all: TokenStream = fs::read_to_string(path).unwrap().parse().unwrap();
    let mut is_test = false;
    let keep = |token: &TokenTree| {
        let text = token.to_string().replace(' ', "");
        let was_test = is_test;
        is_test = text == "[cfg(test)]" || (is_test && text != ";" && !text.starts_with('{'));
        !was_test
    };
    all.into_iter().filter(keep).collect()
}

/// The first name of each path in `rest`, which follows `crate::`.
fn heads(rest: &[TokenTree]) -> Vec<String> {
    match rest.first() {
        Some(TokenTree::Group(list)) => {
            let inner = Vec::from_iter(list.stream());
            let items = inner.split(|token| token.to_string() == ",");
            items.flat_map(heads).collect()
        }
        first => Vec::from_iter(first.map(ToString::to_string)),
    }
}

/// The names that a file takes from its crate's root, which is `depth` modules above it.
fn taken_from_root(tokens: &[TokenTree], depth: usize, found: &mut Vec<String>) {
    let words = Vec::from_iter(tokens.iter().map(ToString::to_string));
    for at in 0..tokens.len() {
        if let TokenTree::Group(group) = &tokens[at] {
            let is_module = at >= 2 && words[at - 2] == "mod";
            taken_from_root(
                &Vec::from_iter(group.stream()),
                depth + usize::from(is_module),
                found,
            );
        }
        let steps = |word| {
            let steps = words[at..].chunks(3);
            steps.take_while(|step| *step == [word, ":", ":"]).count()
        };
        if steps("crate") == 1 {
            found.extend(heads(&tokens[at + 3..]));
        } else if steps("super") == depth {
            found.extend(heads(&tokens[at + 3 * depth..]));
        }
    }
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|it| files(it.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// The module behind each name that the root passes on.
fn origins(root: &Path) -> BTreeMap<String, String> {
    let mut origins = BTreeMap::new();
    for item in tokens(root).split(|token| token.to_string() == ";") {
        let code = item.iter().map(|token| format!("{token} "));
        let text = String::from_iter(code.filter(|token| !token.starts_with('[')));
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut path = words
            .filter(|it| !it.is_empty())
            .skip_while(|&it| it != "use")
            .skip(1);
        if let Some(module) = path.next() {
            origins.extend(path.map(|name| (name.into(), module.into())));
        }
    }
    origins
}

fn imports(folder: &str) -> Graph {
    let src = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(folder)
        .join("src");
    let (origins, mut graph) = (origins(&src.join("lib.rs")), Graph::new());
    for file in files(src.clone()) {
        let module = file.strip_prefix(&src).unwrap().with_extension("");
        let mut names = Vec::from_iter(module.iter().map(|name| name.to_str().unwrap()));
        names.pop_if(|last| *last == "mod");
        if file.extension().is_none_or(|it| it != "rs")
            || ["lib", "main", "bin"].contains(&names[0])
            || names.contains(&"tests")
        {
            continue;
        }
        let mut found = Vec::new();
        taken_from_root(&tokens(&file), names.len(), &mut found);
        let modules = found
            .into_iter()
            .map(|name| origins.get(&name).cloned().unwrap_or(name));
        let own = graph.entry(names[0].into()).or_default();
        own.extend(modules.filter(|module| module != names[0]));
    }
    graph
}

/// What is left when modules that import none of the rest are taken away, again and again.
fn tangled(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.retain(|_, used| used.iter().any(|it| before.contains_key(it)));
        if graph.len() == before.len() {
            return graph;
        }
    }
}

#[test]
fn no_module_of_the_lab_imports_from_a_layer_above_it() {
    let layer = |module: &str| {
        let found = LAB.iter().position(|layer| layer.contains(&module));
        found.unwrap_or_else(|| panic!("{module} has no layer"))
    };
    let graph = imports("bench/lab");
    for (module, used) in &graph {
        for other in used {
            assert!(layer(other) <= layer(module), "{module} imports {other}");
        }
    }
    // By a path, by a name that the root passes on, and from a file two modules down.
    assert!(graph["run"].contains("engines") && graph["run"].contains("observer"));
    assert!(graph["engines"].contains("system"));
}

#[test]
fn no_library_has_an_import_cycle() {
    for folder in ["bench/lab", "impl/crypto", "impl/pki", "impl/tls", "proofs"] {
        let mut graph = imports(folder);
        assert_eq!(tangled(graph.clone()), Graph::new(), "in {folder}");

        let is_import = |(user, used): (&String, &BTreeSet<String>)| {
            Some((
                user.clone(),
                used.iter().find(|it| graph.contains_key(*it))?.clone(),
            ))
        };
        let (user, used) = graph.iter().find_map(is_import).unwrap();
        graph.entry(used).or_default().insert(user);
        assert!(
            !tangled(graph).is_empty(),
            "a planted cycle in {folder} is missed"
        );
    }
}
