//! A paper's experiment file, edited to stand alone and to run in this build.

use std::collections::BTreeSet;

use kemlab_crypto::{KeyAlg, needs_research};
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, RawString, TableLike, Value};

use super::figures::{self, push_new};
use super::file::HANDSHAKE;
use super::rows::{Kind, Setting};
use crate::Result;

/// Algorithms that take the place of others where a build lacks those.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Substitute {
    /// A part of their names, and what it becomes.
    of: String,
    by: String,
    note: String,
}

/// A name for `wanted` that this build has, with the substitute that gave it.
pub(super) fn available<'a>(
    wanted: &str,
    substitutes: &'a [Substitute],
) -> Option<(String, Option<&'a Substitute>)> {
    if !needs_research(wanted) {
        return Some((wanted.into(), None));
    }
    let mut names = substitutes
        .iter()
        .map(|it| (wanted.replace(&it.of, &it.by), Some(it)));
    names.find(|(name, _)| name.parse::<KeyAlg>().is_ok())
}

#[derive(Default)]
struct Fitter<'a> {
    substitutes: &'a [Substitute],
    notes: Vec<String>,
    lacking: BTreeSet<String>,
}

fn algorithms(table: &mut dyn TableLike) -> Vec<&mut Value> {
    let is_algorithm =
        |key: &str| Setting::named(key).is_some_and(|it| it.kind == Kind::Algorithms);
    let values = table.iter_mut().filter(|(key, _)| is_algorithm(key));
    let mut found = Vec::new();
    for value in values.filter_map(|(_, item)| item.as_value_mut()) {
        match value {
            Value::Array(list) => found.extend(list.iter_mut()),
            one => found.push(one),
        }
    }
    found
}

impl Fitter<'_> {
    /// Swaps the table's algorithms, unless this build can run it in no way.
    fn fit(&mut self, table: &mut dyn TableLike) -> bool {
        let (mut swaps, mut runs) = (Vec::new(), true);
        for value in algorithms(table) {
            let wanted = value.as_str().unwrap_or_default();
            match available(wanted, self.substitutes) {
                Some((name, Some(substitute))) => swaps.push((value, name, substitute)),
                Some(_) => {}
                None => {
                    // A hybrid lacks its post-quantum half.
                    self.lacking
                        .extend(wanted.rsplit('_').next().map(Into::into));
                    runs = false;
                }
            }
        }
        for (value, name, substitute) in swaps.into_iter().filter(|_| runs) {
            let decor = value.decor().clone();
            *value = name.into();
            *value.decor_mut() = decor;
            push_new(&mut self.notes, substitute.note.clone());
        }
        runs
    }

    /// A handshake that cannot run becomes a comment, so the others keep their lines.
    fn fit_list(&mut self, list: &mut Array) {
        let before = |comments: String, space: Option<&RawString>| {
            let space = space.and_then(RawString::as_str).unwrap_or_default();
            let is_ended = comments.is_empty() || space.contains('\n');
            comments + if is_ended { "" } else { "\n" } + space
        };
        let (mut comments, mut at) = (String::new(), 0);
        while let Some(value) = list.get_mut(at) {
            let prefix = before(std::mem::take(&mut comments), value.decor().prefix());
            if value.as_inline_table_mut().is_none_or(|it| self.fit(it)) {
                value.decor_mut().set_prefix(prefix);
                at += 1;
            } else {
                let left_out = list.remove(at).decorated("", "").to_string();
                comments = format!("{prefix}# {},", left_out.replace('\n', "\n# "));
            }
        }
        list.set_trailing(before(comments, Some(list.trailing())));
    }
}

/// Leaves `file` with algorithms that this build has, and says what that took.
pub(super) fn fit(file: &mut DocumentMut, substitutes: &[Substitute]) -> Vec<String> {
    let mut fitter = Fitter {
        substitutes,
        ..Fitter::default()
    };
    fitter.fit(file.as_table_mut());
    match file.get_mut(HANDSHAKE) {
        Some(Item::Value(Value::Array(list))) => fitter.fit_list(list),
        Some(Item::ArrayOfTables(tables)) => {
            let mut runs = Vec::from_iter(tables.iter_mut().map(|it| fitter.fit(it))).into_iter();
            // With none left, the file would run the default handshake; the reader refuses them.
            if runs.as_slice().contains(&true) {
                tables.retain(|_| runs.next() == Some(true));
            }
        }
        _ => {}
    }
    let lacking = Vec::from_iter(fitter.lacking).join(", ");
    let left_out = format!("left out, since this build lacks them: {lacking}");
    fitter
        .notes
        .extend((!lacking.is_empty()).then_some(left_out));
    fitter.notes
}

/// Puts the text of each file of figures into its table.
pub(super) fn embed_figures(
    file: &mut DocumentMut,
    read: impl Fn(&str) -> Result<String>,
) -> Result<()> {
    let tables = file
        .get_mut(figures::TABLE)
        .and_then(Item::as_array_of_tables_mut);
    for table in tables.into_iter().flat_map(|tables| tables.iter_mut()) {
        if let Some(name) = table.get("file").and_then(Item::as_str) {
            table["csv"] = toml_edit::value(read(name)?);
            table.remove("file");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handshake_that_cannot_run_is_left_out_however_its_list_is_laid_out() {
        let (ours, lacking) = ("{ kex = 'x25519' }", "{ kex = 'saber' }");
        for (list, lines) in [
            (format!("[{lacking}, {ours}, {lacking}]"), 1),
            (format!("[\n{lacking}, {ours},\n{lacking}]"), 1),
            (
                format!("[\n{lacking},\n{lacking}, # why\n{ours},\n{lacking}\n]"),
                6,
            ),
        ] {
            let mut file: DocumentMut = format!("handshake = {list}\n").parse().unwrap();
            let left_out = !fit(&mut file, &[]).is_empty();
            assert_eq!(left_out, needs_research("saber"));
            let again: DocumentMut = file.to_string().parse().unwrap();
            let kept = again[HANDSHAKE].as_array().unwrap().len();
            assert_eq!(kept == 1, left_out, "{file}");
            assert!(file.to_string().lines().count() >= lines, "{file}");
        }
    }
}
