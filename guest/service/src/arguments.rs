//! The kernel's command line.

/// Words and `key=value` pairs, separated by white space. Unknown ones are ignored: boot loaders add their own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arguments<'a>(pub &'a str);

impl<'a> Arguments<'a> {
    /// Whether `word` is there, alone or as a key.
    pub fn has(&self, word: &str) -> bool {
        self.0.split_ascii_whitespace().any(|argument| argument.split('=').next() == Some(word))
    }

    /// The value of the last `key=value`.
    pub fn value(&self, key: &str) -> Option<&'a str> {
        self.0.split_ascii_whitespace().rev().find_map(|argument| argument.strip_prefix(key)?.strip_prefix('='))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_match_whole_and_the_last_value_wins() {
        let arguments = Arguments(" checked serve lanes=avx2\tlanes=scalar lanes2=x\n");
        assert!(arguments.has("serve") && arguments.has("lanes") && !arguments.has("check"));
        assert_eq!(arguments.value("lanes"), Some("scalar"));
        assert_eq!(arguments.value("serve"), None);
    }
}
