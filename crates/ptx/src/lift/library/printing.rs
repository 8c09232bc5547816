//! `vprintf` and a failed `assert`. Each logs a message that the host formats: the format, and then its arguments in 8 bytes
//! each. A string is logged whole, since it may lie in memory that is gone by then.

use super::super::link::read_hidden;
use anywarp_devicelib::host_calls::{TO_STANDARD_ERROR, log_word};
use anywarp_ir::*;

const ASSERTION: &str = "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n";
/// No string is followed further.
const MAX_STRING_BYTES: u32 = 1 << 16;

struct Message<'a, 'f> {
    b: &'a Builder<'f>,
    buffer: Value,
    number: Value,
}

fn load(b: &Builder, size: Size, address: Value) -> Values {
    b.load(Access::new(Space::Generic, size, Order::Plain), address)
}

fn is_among(b: &Builder, byte: Value, letters: &str) -> Value {
    letters.bytes().fold(b.boolean(false), |any, letter| b.or(any, b.eq(byte, u32::from(letter))))
}

fn only_if(b: &Builder, condition: Value, build: impl FnOnce()) {
    let then = || {
        build();
        Values::new()
    };
    b.choose(condition, then, Values::new);
}

impl<'a, 'f> Message<'a, 'f> {
    fn start(b: &'a Builder<'f>, flags: u64) -> Self {
        let buffer = read_hidden(b, HiddenValue::HostCalls);
        Message { b, buffer, number: log_word(b, buffer, None, Some(b.constant(Type::I64, flags))) }
    }

    /// No word ends the message.
    fn log(&self, word: Option<Value>) {
        log_word(self.b, self.buffer, Some(self.number), word);
    }

    fn literal(&self, text: &str) {
        for piece in [text.as_bytes(), &[0]].concat().chunks(8) {
            let word = piece.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            self.log(Some(self.b.constant(Type::I64, word)));
        }
    }

    fn string(&self, start: Value) {
        let (b, zero) = (self.b, self.b.constant(Type::I64, 0));
        let add_byte = |[length, word, _]: [Value; 3]| {
            let is_readable = b.and(b.ne(start, 0), b.ult(length, MAX_STRING_BYTES));
            let byte = b.guarded(is_readable, || load(b, Size::B1, b.add(start, b.zero_extend(length))))[0];
            let byte = b.select(is_readable, byte, 0);
            let word = b.or(word, b.shl(b.zero_extend(byte), b.shl(length, 3)));
            let is_full = b.or(b.eq(byte, 0), b.eq(b.and(length, 7), 7));
            only_if(b, is_full, || self.log(Some(word)));
            [b.add(length, 1), b.select(is_full, zero, word), b.ne(byte, 0)]
        };
        b.repeat_while([b.word(0), zero, b.boolean(true)], |[.., goes_on]| goes_on, add_byte);
    }
}

/// The arguments lie as the members of a structure would, and only the format says what they are. Gives their number.
pub fn printf(b: &Builder, format: Value, arguments: Value) -> Value {
    let message = Message::start(b, 0);
    message.string(format);
    let byte_at = |index: Value| {
        b.guarded(b.ne(format, 0), || load(b, Size::B1, b.add(format, b.zero_extend(index))))[0]
    };
    let step = |[index, offset, count, is_in_conversion, is_long]: [Value; 5]| {
        let byte = byte_at(index);
        let is_long = b.and(is_in_conversion, b.or(is_long, is_among(b, byte, "lzjt")));
        let is_integer = is_among(b, byte, "diouxX");
        let is_wide = b.or(is_among(b, byte, "aAeEfFgGps"), b.and(is_integer, is_long));
        let is_last = b.or(b.or(is_wide, is_integer), is_among(b, byte, "c"));
        let takes = b.and(is_in_conversion, b.or(is_last, is_among(b, byte, "*")));
        let size = b.select(is_wide, 8, 4);
        let start = b.and(b.add(offset, b.sub(size, 1)), b.sub(0, size));
        only_if(b, takes, || {
            let word =
                |skipped: u32| load(b, Size::B4, b.add(arguments, b.zero_extend(b.add(start, skipped))))[0];
            let value = b.pack(word(0), b.select(is_wide, b.guarded(is_wide, || word(4)), 0));
            only_if(b, is_among(b, byte, "s"), || message.string(value));
            only_if(b, b.not(is_among(b, byte, "s")), || message.log(Some(value)));
        });
        let stays = b.select(
            is_among(b, byte, "%"),
            b.not(is_in_conversion),
            b.and(is_in_conversion, b.not(is_last)),
        );
        [
            b.add(index, 1),
            b.select(takes, b.add(start, size), offset),
            b.add(count, b.bit(takes)),
            stays,
            b.and(is_long, stays),
        ]
    };
    let goes_on = |[index, ..]: [Value; 5]| {
        b.and(b.and(b.ne(format, 0), b.ult(index, MAX_STRING_BYTES)), b.ne(byte_at(index), 0))
    };
    let (zero, no) = (b.word(0), b.boolean(false));
    let [_, _, count, ..] = b.repeat_while([zero, zero, zero, no, no], goes_on, step);
    message.log(None);
    b.select(b.eq(format, 0), -1, count)
}

/// The arguments are the condition's text, the file, the line and the function. Its caller traps.
pub fn assertion(b: &Builder, arguments: &[Value]) {
    let message = Message::start(b, TO_STANDARD_ERROR);
    let number = |word| message.log(Some(b.zero_extend(word)));
    message.literal(ASSERTION);
    message.string(arguments[1]);
    number(arguments[2]);
    message.string(arguments[3]);
    Axis::ALL.iter().for_each(|&axis| number(b.group_id(axis)));
    Axis::ALL.iter().for_each(|&axis| number(b.local_id(axis)));
    message.string(arguments[0]);
    message.log(None);
}
