//! Text as editors and exporters save it.

use std::borrow::Cow;

/// UTF-8, or whatever a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Splits off the first line, which LF, CRLF or CR ends.
pub fn split_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memchr2(b'\n', b'\r', bytes) {
        Some(end) => (&bytes[..end], &bytes[end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 }..]),
        None => (bytes, &[]),
    }
}

/// The lines of a text, trimmed.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (line, rest) = split_line(text.as_bytes());
        let line = (!text.is_empty()).then(|| &text[..line.len()])?;
        text = &text[text.len() - rest.len()..];
        // Old DOS programs end a file with Ctrl-Z, and joined files have byte-order marks inside.
        Some(line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\x1a' | '\u{feff}')))
    })
}

/// A line's first word and the rest of it.
pub fn split_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A number, also as exporters write it in a language with decimal commas, or as Windows prints a NaN.
pub fn number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| {
        let not_a_number = word.contains(".#") || word.contains("nan(");
        if not_a_number { Some(f64::NAN) } else { word.trim_end_matches(',').replace(',', ".").parse().ok() }
    })
}

/// A message that quotes a file, made safe for a terminal: one line of modest length with no control characters.
pub fn printable(message: &str) -> String {
    const LONGEST: usize = 400;
    let words = message.split(|c: char| c.is_control() || c == ' ').filter(|word| !word.is_empty());
    let mut letters = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let line: String = letters.by_ref().take(LONGEST).collect();
    if letters.next().is_some() { line + "…" } else { line }
}
