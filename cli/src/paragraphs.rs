//! Sentences, broken into lines that fit a screen.

use crate::terminal::inert;

/// The columns of that screen.
pub(crate) const WIDTH: usize = 100;

/// `text` after `label`, with each later line indented as far.
pub(crate) fn hanging(label: &str, text: &str) -> String {
    let indent = " ".repeat(label.len());
    let options = textwrap::Options::new(WIDTH)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .initial_indent(label)
        .subsequent_indent(&indent);
    textwrap::fill(&inert(text), options) + "\n"
}
