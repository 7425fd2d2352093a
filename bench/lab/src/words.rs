//! Words as people type them, and as messages repeat them.

use std::fmt::Display;

pub(crate) use kemlab_crypto::fold_name as fold;

/// A user's text, made safe and short enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    let shown = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.into()
        }
    };
    format!("`{}`", text.chars().take(60).map(shown).collect::<String>())
}

/// `count` before the words that agree with it, as in `counted(n, "cell has", "cells have")`.
pub(crate) fn counted<N: Display + From<u8> + PartialEq>(
    count: N,
    one: &str,
    many: &str,
) -> String {
    let words = if count == N::from(1) { one } else { many };
    format!("{count} {words}")
}

/// A list as in `a, b and c`, or `a, b and 3 more` if only two may be named.
pub(crate) fn listed(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = Vec::from_iter(items);
    if items.len() > most {
        let more = items.drain(most..).count();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let word: String = fold(word).chars().take(60).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&fold(name), &word);
    known
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .unwrap_or_default()
}

/// Defines an enum that is read from, printed as and stored as fixed words. After `for`, each word
/// also names a variant of another crate's enum, into which the value converts.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident for $other:ty { $($(#[$variant_doc:meta])* $variant:ident = $word:literal => $theirs:ident,)+ }) => {
        $crate::words::words! { $(#[$doc])* $name { $($(#[$variant_doc])* $variant = $word,)+ } }

        impl From<$name> for $other {
            fn from(value: $name) -> Self {
                match value { $($name::$variant => Self::$theirs,)+ }
            }
        }

        impl $name {
            #[allow(dead_code, reason = "only some values come back from the other crate")]
            pub(crate) fn of(theirs: $other) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|&ours| <$other>::from(ours) == theirs)
            }
        }
    };
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        $(#[$doc])*
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)+ })
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                use $crate::words::{fold, quoted};
                let found = [$(($word, Self::$variant)),+].into_iter().find(|(word, _)| fold(word) == fold(text));
                found.map(|(_, value)| value).ok_or_else(|| format!("{} is not one of {}", quoted(text), [$($word),+].join(", ")))
            }
        }
    };
}
pub(crate) use words;

/// Joins the parts of a description that apply.
pub(crate) fn describe<const N: usize>(parts: [(bool, String); N]) -> Vec<String> {
    parts
        .into_iter()
        .filter_map(|(applies, text)| applies.then_some(text))
        .collect()
}
