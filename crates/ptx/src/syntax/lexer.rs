//! Splits the text into tokens, one at a time.

use super::Span;
use anywarp_ir::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// With all the dots that follow without a space, such as `ld.global.f32`.
    Word,
    /// One word after a dot.
    Directive,
    Number,
    Text,
    Punctuation,
    End,
}

#[derive(Clone)]
pub struct Lexer<'t> {
    pub text: &'t str,
    /// Of the next token.
    pub class: Class,
    pub span: Span,
    /// Where the token before it ends.
    pub last_end: u32,
}

const LONG_PUNCTUATION: [&str; 8] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// Where the letters from `at` on end. A qualifier such as `L2::128B` is one word.
fn word_end(bytes: &[u8], mut at: usize, takes_dots: bool) -> usize {
    loop {
        at += match bytes[at..] {
            [byte, ..] if is_word_byte(byte) => 1,
            [b':', b':', ..] => 2,
            [b'.', next, ..] if takes_dots && is_word_byte(next) => 1,
            _ => return at,
        };
    }
}

fn number_end(bytes: &[u8], start: usize) -> usize {
    let is_decimal = !matches!(bytes[start..], [b'0', b'x' | b'X' | b'f' | b'F' | b'd' | b'D', ..]);
    let belongs = |at: usize| match bytes[at] {
        b'+' | b'-' => is_decimal && matches!(bytes[at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (start..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len())
}

fn text_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => 2,
            _ => 1,
        };
    }
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Result<Self> {
        let mut lexer = Lexer { text, class: Class::End, span: Span::default(), last_end: 0 };
        lexer.next()?;
        Ok(lexer)
    }

    pub fn peek(&self) -> &'t str {
        self.span.of(self.text)
    }

    fn skip_blanks(&self, mut at: usize) -> Result<usize> {
        loop {
            let rest = self.text[at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            at = self.text.len() - rest.len();
            // What a preprocessor leaves starts with `#`.
            if rest.starts_with("//") || rest.starts_with('#') {
                at += rest.find('\n').unwrap_or(rest.len());
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let unended = || Error::malformed("this comment does not end").at(Some(at as u32));
                at += comment.find("*/").ok_or_else(unended)? + 4;
            } else {
                return Ok(at);
            }
        }
    }

    /// Gives the token that was next.
    pub fn next(&mut self) -> Result<Span> {
        let (taken, bytes) = (self.span, self.text.as_bytes());
        let start = self.skip_blanks(taken.end as usize)?;
        let bad = |problem: &str| Error::malformed(problem).at(Some(start as u32));
        let (class, end) = match bytes[start..] {
            [] => (Class::End, start),
            [b'0'..=b'9', ..] => (Class::Number, number_end(bytes, start)),
            [b'%', next, ..] if is_word_byte(next) && !next.is_ascii_digit() => {
                (Class::Word, word_end(bytes, start + 1, true))
            }
            [byte, ..] if is_word_byte(byte) => (Class::Word, word_end(bytes, start, true)),
            [b'.', next, ..] if is_word_byte(next) => (Class::Directive, word_end(bytes, start + 1, false)),
            [b'"', ..] => {
                (Class::Text, text_end(bytes, start + 1).ok_or_else(|| bad("this string does not end"))?)
            }
            _ if LONG_PUNCTUATION.iter().any(|long| self.text[start..].starts_with(long)) => {
                (Class::Punctuation, start + 2)
            }
            [byte, ..] if byte.is_ascii_punctuation() => (Class::Punctuation, start + 1),
            _ => return Err(bad("PTX has no such character")),
        };
        self.last_end = taken.end;
        self.class = class;
        self.span = Span { start: start as u32, end: end as u32 };
        Ok(taken)
    }

    /// An error at the next token.
    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::malformed(problem).at(Some(self.span.start))
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.class {
            Class::End => self.error(format!("expected {what}, but the text ends")),
            _ => self.error(format!("expected {what}, not `{:.40}`", self.peek())),
        }
    }

    /// Takes the next token if it is this one.
    pub fn accept(&mut self, token: &str) -> Result<bool> {
        let is_next = self.peek() == token;
        if is_next {
            self.next()?;
        }
        Ok(is_next)
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.accept(token)? { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn take(&mut self, class: Class, what: &str) -> Result<Span> {
        if self.class == class { self.next() } else { Err(self.expected(what)) }
    }

    pub fn name(&mut self) -> Result<Span> {
        self.take(Class::Word, "a name")
    }

    /// Skips to just after `token`.
    pub fn skip_past(&mut self, token: &str) -> Result<()> {
        while self.peek() != token && self.class != Class::End {
            self.next()?;
        }
        self.expect(token)
    }

    /// Items with commas between them, up to and with `closer`.
    pub fn list<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(closer)? {
            if !items.is_empty() && !self.accept(",")? {
                return Err(self.expected(&format!("`,` or `{closer}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The contents of a string, with C's escapes undone.
    pub fn string(&mut self) -> Result<String> {
        let quoted = self.take(Class::Text, "a string")?.of(self.text).as_bytes();
        let (mut rest, mut bytes) = (&quoted[1..quoted.len() - 1], Vec::new());
        loop {
            let (byte, length) = match *rest {
                [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                    ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
                }
                [b'\\', byte, ..] => (byte, 2),
                [byte, ..] => (byte, 1),
                [] => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }
}
