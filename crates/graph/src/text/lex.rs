//! The tokens of a graph file.

use crate::malformed;
use anywarp_runtime::Result;

/// Longer ones come first.
const SYMBOLS: &[&str] = &[
    "**", "==", "!=", "<=", ">=", "+", "-", "*", "/", "@", "&", "|", "!", "<", ">", "=", "(", ")", "[", "]",
    ",", ":", ".", "?",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'t> {
    Name(&'t str),
    Number(f64),
    /// What stands between double quotes.
    Text(&'t str),
    Symbol(&'static str),
    /// The end of a line outside brackets.
    LineEnd,
    FileEnd,
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Token::Name(text) | Token::Symbol(text) => write!(f, "`{text}`"),
            Token::Number(number) => write!(f, "`{number}`"),
            Token::Text(text) => write!(f, "{text:?}"),
            Token::LineEnd => f.write_str("the end of the line"),
            Token::FileEnd => f.write_str("the end of the file"),
        }
    }
}

#[derive(Clone)]
pub struct Lexer<'t> {
    rest: &'t str,
    /// That of the last token, from 1.
    pub line: usize,
    /// Line breaks that are read and not yet counted.
    breaks: usize,
    open_brackets: usize,
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        Lexer { rest: text.trim_start_matches('\u{feff}'), line: 1, breaks: 0, open_brackets: 0 }
    }

    fn take(&mut self, bytes: usize) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len()))
    }

    pub fn next(&mut self) -> Result<Token<'t>> {
        let is_break = |character| matches!(character, '\n' | '\r');
        let first = loop {
            match self.rest.chars().next() {
                None => return Ok(Token::FileEnd),
                Some('#') => _ = self.take_while(|character| !is_break(character)),
                Some(character) if is_break(character) => {
                    self.take(if self.rest.starts_with("\r\n") { 2 } else { 1 });
                    self.breaks += 1;
                    if self.open_brackets == 0 {
                        return Ok(Token::LineEnd);
                    }
                }
                Some(character) if character.is_whitespace() => _ = self.take(character.len_utf8()),
                Some(character) => break character,
            }
        };
        self.line += std::mem::take(&mut self.breaks);
        if self.rest.strip_prefix('.').unwrap_or(self.rest).starts_with(|digit: char| digit.is_ascii_digit())
        {
            return self.number();
        }
        if is_in_name(first) {
            return Ok(Token::Name(self.take_while(is_in_name)));
        }
        if let Some(rest) = self.rest.strip_prefix('"') {
            let end = rest.find(['"', '\n', '\r']).filter(|&end| rest[end..].starts_with('"'));
            let end = end.ok_or_else(|| malformed("a text has no closing quote"))?;
            return Ok(Token::Text(&self.take(end + 2)[1..=end]));
        }
        let symbol = SYMBOLS.iter().find(|symbol| self.rest.starts_with(**symbol));
        let symbol = *symbol.ok_or_else(|| malformed(format!("{first:?} has no meaning here")))?;
        self.take(symbol.len());
        match symbol {
            "(" | "[" => self.open_brackets += 1,
            ")" | "]" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        Ok(Token::Symbol(symbol))
    }

    fn number(&mut self) -> Result<Token<'t>> {
        let ends = |&(place, character): &(usize, char)| {
            let is_exponent_sign = matches!(character, '+' | '-') && self.rest[..place].ends_with(['e', 'E']);
            !(is_in_name(character) || character == '.' || is_exponent_sign)
        };
        let text = self.take(self.rest.char_indices().find(ends).map_or(self.rest.len(), |(place, _)| place));
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        number.map(Token::Number).ok_or_else(|| malformed(format!("`{text}` is not a number")))
    }
}
