//! Follows Tamarin's preprocessor, so that lemmas can be listed and text hashed without Tamarin.
//!
//! It refuses what Tamarin 1.11.0 refuses or misreads: see `Theory/Text/Parser.hs` in its source.

use super::declared;
use crate::model::{Setup, Source};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;
use std::path::Path;

const DIRECTIVES: [&str; 5] = ["#ifdef", "#else", "#endif", "#define", "#include"];

pub(super) fn source(folder: &Path, setup: &Setup) -> Result<Source> {
    let mut reader = Reader {
        flags: setup.flags.iter().cloned().collect(),
        ..Reader::default()
    };
    reader.file(&folder.join(&setup.file), 0)?;
    let mut source = Source {
        text: reader.active,
        whole_files: Some(reader.whole_files),
        ..Source::default()
    };
    let mut rest = reader.code.as_str();
    while let Some((line, next)) = rest.split_once('\n') {
        if let Some(lemma) = declared(line, "lemma ") {
            // The attributes may run over several lines, up to the colon.
            let head = rest.split(':').next().unwrap_or_default();
            let mut attributes = head.split(['[', ',', ']']).map(str::trim);
            if attributes.any(|attribute| matches!(attribute, "reuse" | "sources" | "typing")) {
                source.assumed.push(lemma.clone());
            }
            source.lemmas.push(lemma);
        }
        rest = next;
    }
    Ok(source)
}

#[derive(Default)]
struct Reader {
    /// A `#define` lasts beyond the file that it stands in.
    flags: BTreeSet<String>,
    whole_files: String,
    /// The lines that the flags leave on, without the directives.
    active: String,
    /// The same, without comments.
    code: String,
}

/// Where in its file a line stands.
#[derive(Default)]
struct Place {
    branch: Option<Branch>,
    open_comments: usize,
}

#[derive(Clone, Copy)]
struct Branch {
    active: bool,
    is_else: bool,
}

impl Reader {
    fn file(&mut self, path: &Path, depth: usize) -> Result<()> {
        let text = crate::text::read(path)?;
        self.whole_files += &text;
        let mut place = Place::default();
        for (index, line) in text.lines().enumerate() {
            let at = || format!("{}:{}", path.display(), index + 1);
            if let Some(name) = self.line(line, &mut place).with_context(at)? {
                ensure!(depth < 16, "{}: the file includes itself", at());
                self.file(&path.with_file_name(name), depth + 1)?;
            }
        }
        let path = path.display();
        ensure!(place.open_comments == 0, "{path}: a comment is not closed");
        ensure!(place.branch.is_none(), "{path}: an #ifdef lacks its #endif");
        Ok(())
    }

    /// Takes in one line, and gives the file that it includes.
    fn line(&mut self, line: &str, place: &mut Place) -> Result<Option<String>> {
        let active = place.branch.is_none_or(|branch| branch.active);
        let code = without_comments(line, &mut place.open_comments);
        let mut words = code.trim().splitn(2, char::is_whitespace);
        let (word, rest) = (
            words.next().unwrap_or(""),
            words.next().unwrap_or("").trim(),
        );
        match (word, place.branch) {
            ("#ifdef", Some(_)) => bail!(
                "Tamarin misreads a nested #ifdef: join the conditions with &, or move the inner \
                 one into an included file"
            ),
            ("#ifdef", None) => {
                place.branch = Some(Branch {
                    active: holds(rest, &self.flags)?,
                    is_else: false,
                });
            }
            ("#else" | "#endif", _) if !rest.is_empty() => bail!("text follows {word}"),
            ("#else" | "#endif", None) => bail!("{word} has no #ifdef"),
            ("#else", Some(branch)) => {
                ensure!(!branch.is_else, "the #ifdef has a second #else");
                place.branch = Some(Branch {
                    active: !active,
                    is_else: true,
                });
            }
            ("#endif", Some(_)) => place.branch = None,
            _ if !active => {
                let mut marks = line.split('#').skip(1).map(str::trim_start);
                ensure!(
                    !marks.any(|mark| mark.starts_with("else") || mark.starts_with("endif")),
                    "Tamarin ends a skipped branch at any #else or #endif, even one in a comment"
                );
            }
            ("#define", _) => _ = self.flags.insert(flag(rest)?.into()),
            ("#include", _) => return Ok(Some(included(rest)?.into())),
            _ => {
                if let Some(directive) = DIRECTIVES.iter().find(|name| code.contains(*name)) {
                    bail!("{directive} must start its line, and a space must follow it");
                }
                self.active.extend([line, "\n"]);
                self.code.extend([&code, "\n"]);
            }
        }
        Ok(None)
    }
}

/// Block comments nest, and `open` counts those that are open between lines.
fn without_comments(line: &str, open: &mut usize) -> String {
    let (mut code, mut characters) = (String::new(), line.chars().peekable());
    while let Some(character) = characters.next() {
        match (character, characters.peek(), *open) {
            ('/', Some('/'), 0) => break,
            ('/', Some('*'), _) => {
                characters.next();
                *open += 1;
            }
            ('*', Some('/'), 1..) => {
                characters.next();
                *open -= 1;
                code.push(' ');
            }
            (_, _, 0) => code.push(character),
            _ => {}
        }
    }
    code
}

fn flag(name: &str) -> Result<&str> {
    let well_formed = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !["in", "let", "rule", "diff"].contains(&name);
    ensure!(well_formed, "{name:?} is not the name of a flag");
    Ok(name)
}

fn included(quoted: &str) -> Result<&str> {
    let path = quoted
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .context("#include takes one path in double quotes")?;
    match path
        .chars()
        .find(|c| !c.is_alphanumeric() && !"./".contains(*c))
    {
        Some(character) => bail!(
            "Tamarin 1.11.0 refuses {character:?} in an #include path: use only letters, digits, \
             '.' and '/'"
        ),
        None => Ok(path),
    }
}

/// Evaluates flags joined by `not`, `&` and `|`, which bind in that order.
fn holds(formula: &str, flags: &BTreeSet<String>) -> Result<bool> {
    ensure!(
        !formula.contains(['(', ')']),
        "Tamarin 1.11.0 refuses parentheses in an #ifdef: write `not A & not B` for `not (A | B)`"
    );
    let mut any = false;
    for conjunction in formula.split(['|', '∨']) {
        let mut all = true;
        for literal in conjunction.split(['&', '∧']).map(str::trim) {
            // As in Tamarin, `not` needs no space after it.
            let negated = literal.strip_prefix("not").or(literal.strip_prefix('¬'));
            all &= match negated {
                Some(name) => !flags.contains(flag(name.trim())?),
                None => flags.contains(flag(literal)?),
            };
        }
        any |= all;
    }
    Ok(any)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `main` with the flag `A`, beside a file `part.spthy`.
    fn read(main: &str, part: &str) -> Result<Source> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("main.spthy"), main)?;
        std::fs::write(folder.path().join("part.spthy"), part)?;
        let setup = toml::from_str("file = 'main.spthy'\nflags = ['A']")?;
        source(folder.path(), &setup)
    }

    #[test]
    fn conditions_follow_tamarins_precedence() {
        let holds = |formula| holds(formula, &["A".into()].into()).unwrap();
        assert!(holds("A & not B") && holds("B & C | A") && holds("¬B ∧ A") && holds("not B | C"));
        assert!(!holds("not A & B") && !holds("A & B") && !holds("not A") && !holds("B ∨ C"));
    }

    #[test]
    fn a_define_holds_from_its_line_on_and_only_in_an_active_branch() {
        let main = "#ifdef B\nlemma early:\n#define C\n#else\n#include \"part.spthy\"\n#endif
            #ifdef B & not C // why\nlemma late:\n#else\nlemma never:\n#endif";
        let source = read(main, "#ifdef A\n#define B\nlemma inner:\n#endif").unwrap();
        assert_eq!(source.lemmas, ["inner", "late"]);
        assert_eq!(source.text, "lemma inner:\nlemma late:\n");
    }

    #[test]
    fn comments_hide_lemmas_and_directives() {
        let main = "/* /* nested */\nlemma a:\n#ifdef (\n*/\n// #define B\nlemma b: // [reuse]
            lemma c [use_induction,\n reuse]:";
        let source = read(main, "").unwrap();
        assert_eq!(source.lemmas, ["b", "c"]);
        assert_eq!(source.assumed, ["c"]);
    }

    #[test]
    fn what_tamarin_would_refuse_or_misread_is_refused_with_its_line() {
        for (main, why) in [
            (
                "\n#ifdef not (A | B)\n#endif",
                "main.spthy:2: Tamarin 1.11.0 refuses parentheses",
            ),
            ("#include \"a_b.spthy\"", "refuses '_'"),
            ("#include \"a-b.spthy\"", "refuses '-'"),
            ("#include part.spthy", "double quotes"),
            ("#include \"main.spthy\"", "includes itself"),
            ("#ifdef A\n#ifdef B\n#endif\n#endif", "nested"),
            ("#ifdef B\n#ifdef A\n#endif\n#endif", "nested"),
            (
                "#ifdef B\n// up to # endif\n#endif",
                "even one in a comment",
            ),
            ("#ifdef A\n#else\n#else\n#endif", "second #else"),
            ("#ifdef A\n#endif lemma a:", "text follows"),
            ("#ifdef A", "lacks its #endif"),
            ("#endif", "has no #ifdef"),
            ("#ifdef A B\n#endif", "not the name of a flag"),
            ("#ifdef A || B\n#endif", "not the name of a flag"),
            ("#ifdef not not A\n#endif", "not the name of a flag"),
            ("#define A 1", "not the name of a flag"),
            ("begin #define B", "must start its line"),
            ("/* open", "not closed"),
        ] {
            let error = format!("{:#}", read(main, "").err().expect(main));
            assert!(error.contains(why), "{main}: {error}");
        }
    }
}
