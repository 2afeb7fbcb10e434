//! Tells a link or a citation from the text of a source. Nothing can be checked against the former.

/// Lower-case words that titles and citations have.
const OF_CITATIONS: [&str; 27] = [
    "p", "pp", "v", "vs", "s", "et", "al", "of", "and", "the", "in", "for", "on", "to", "a", "ed", "vol", "no", "ch",
    "para", "page", "pages", "section", "chapter", "article", "table", "see",
];
const MOST_WORDS: usize = 40;
/// In a script with no spaces, about this many letters make a word.
const LETTERS_A_WORD: usize = 4;

pub(super) fn is_link(text: &str) -> bool {
    let is_address = |word: &str| ["http://", "https://", "www."].iter().any(|start| word.starts_with(start));
    text.split([',', ';', ' ', '\n']).filter(|word| !word.is_empty()).all(is_address)
}

/// Whether it only names a source: an address, a file, a title, or a reference to a book, a paper or a case.
pub(super) fn is_citation(text: &str) -> bool {
    let words: Vec<_> = text.split_whitespace().take(MOST_WORDS + 1).collect();
    let prose = |word: &&str| {
        let letters = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_word =
            letters.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase()) && !OF_CITATIONS.contains(&letters);
        match letters.chars().filter(|c| c.len_utf8() > 2).count() {
            0 => usize::from(is_word && letters.chars().all(char::is_alphabetic)),
            unspaced => unspaced.div_ceil(LETTERS_A_WORD),
        }
    };
    let prose: usize = words.iter().map(prose).sum();
    let is_of_a_paper = ["doi.org/", "doi:", "ISBN"].iter().any(|mark| text.contains(mark))
        || text.contains("et al.") && text.contains(").");
    let is_sentence = text.trim_end().ends_with(['.', '!', '?', '。']);
    words.len() <= MOST_WORDS
        && (prose == 0 || prose <= 2 && !is_sentence && !text.contains(": ") || is_of_a_paper && prose <= 12)
}
