//! Constant expressions, operands and initial values.

use super::lexer::{Class, Lexer};
use super::{Initial, Number, Operand};
use anywarp_ir::{Error, Result};

/// How deep brackets, blocks and operators may nest.
pub const MAX_DEPTH: u32 = 100;
const WARP_SIZE: &str = "WARP_SZ";

/// From the loosest to the tightest, as in C.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

fn literal(text: &str) -> Option<Number> {
    let lower = text.to_ascii_lowercase();
    let integer = |digits: &str, radix| {
        let bits = u64::from_str_radix(digits.trim_end_matches('u'), radix).ok()?;
        Some(Number::Integer(bits, !digits.ends_with('u') && bits.cast_signed() >= 0))
    };
    match lower.split_at_checked(2) {
        Some(("0f", digits)) if digits.len() == 8 => u32::from_str_radix(digits, 16).ok().map(Number::Single),
        Some(("0d", digits)) if digits.len() == 16 => {
            Some(Number::Float(f64::from_bits(u64::from_str_radix(digits, 16).ok()?)))
        }
        Some(("0x", digits)) => integer(digits, 16),
        Some(("0b", digits)) => integer(digits, 2),
        _ if lower.contains(['.', 'e']) => lower.parse().ok().map(Number::Float),
        _ => integer(&lower, if lower.starts_with('0') { 8 } else { 10 }),
    }
}

fn truth(holds: bool) -> Number {
    Number::Integer(holds.into(), true)
}

fn combine(operator: &str, left: Number, right: Number) -> Option<Number> {
    let order = match (left, right) {
        (Number::Float(x), Number::Float(y)) => x.partial_cmp(&y)?,
        (Number::Integer(x, true), Number::Integer(y, true)) => x.cast_signed().cmp(&y.cast_signed()),
        (Number::Integer(x, _), Number::Integer(y, _)) => x.cmp(&y),
        _ => return None,
    };
    Some(match (operator, left, right) {
        ("==", ..) => truth(order.is_eq()),
        ("!=", ..) => truth(order.is_ne()),
        ("<", ..) => truth(order.is_lt()),
        (">", ..) => truth(order.is_gt()),
        ("<=", ..) => truth(order.is_le()),
        (">=", ..) => truth(order.is_ge()),
        ("+", Number::Float(x), Number::Float(y)) => Number::Float(x + y),
        ("-", Number::Float(x), Number::Float(y)) => Number::Float(x - y),
        ("*", Number::Float(x), Number::Float(y)) => Number::Float(x * y),
        ("/", Number::Float(x), Number::Float(y)) => Number::Float(x / y),
        (_, Number::Integer(x, is_left_signed), Number::Integer(y, is_right_signed)) => {
            let is_signed = is_left_signed && (is_right_signed || matches!(operator, "<<" | ">>"));
            let bits = match operator {
                "||" => return Some(truth(x != 0 || y != 0)),
                "&&" => return Some(truth(x != 0 && y != 0)),
                "|" => x | y,
                "^" => x ^ y,
                "&" => x & y,
                "<<" => x.unbounded_shl(y as u32),
                ">>" if is_signed => x.cast_signed().unbounded_shr(y as u32).cast_unsigned(),
                ">>" => x.unbounded_shr(y as u32),
                "+" => x.wrapping_add(y),
                "-" => x.wrapping_sub(y),
                "*" => x.wrapping_mul(y),
                "/" if is_signed => x.cast_signed().checked_div(y.cast_signed())?.cast_unsigned(),
                "/" => x.checked_div(y)?,
                _ => return Some(Number::Integer(x.checked_rem(y)?, true)),
            };
            Number::Integer(bits, is_signed)
        }
        _ => return None,
    })
}

impl Lexer<'_> {
    pub fn deeper(&self, depth: u32) -> Result<u32> {
        let too_deep =
            || Error::limit(format!("this is nested more than {MAX_DEPTH} deep")).at(Some(self.span.start));
        (depth < MAX_DEPTH).then_some(depth + 1).ok_or_else(too_deep)
    }

    fn is_at_name(&self) -> bool {
        self.class == Class::Word && self.peek() != WARP_SIZE
    }

    fn term(&mut self, depth: u32) -> Result<Number> {
        let (depth, token, undefined) = (self.deeper(depth)?, self.peek(), self.span.start);
        if self.class == Class::Number {
            let number = literal(token).ok_or_else(|| self.expected("a number"))?;
            return self.next().map(|_| number);
        }
        if self.accept(WARP_SIZE)? {
            return Ok(Number::Integer(32, true));
        }
        if !["(", "+", "-", "!", "~"].contains(&token) {
            return Err(self.expected("a number"));
        }
        self.next()?;
        let cast = self.peek();
        if token == "(" && !self.accept(".s64")? && !self.accept(".u64")? {
            let inner = self.expression(depth)?;
            return self.expect(")").map(|()| inner);
        }
        if token == "(" {
            self.expect(")")?;
        }
        Ok(match (token, self.term(depth)?) {
            ("(", Number::Integer(bits, _)) => Number::Integer(bits, cast == ".s64"),
            ("+", number) => number,
            ("-", Number::Integer(bits, is_signed)) => Number::Integer(bits.wrapping_neg(), is_signed),
            ("-", Number::Float(number)) => Number::Float(-number),
            ("-", Number::Single(bits)) => Number::Single(bits ^ 1 << 31),
            ("!", Number::Integer(bits, _)) => truth(bits == 0),
            ("~", Number::Integer(bits, _)) => Number::Integer(!bits, false),
            _ => return Err(Error::malformed("this operator takes an integer").at(Some(undefined))),
        })
    }

    /// With only the operators from `least_level` on.
    fn operation(&mut self, least_level: usize, depth: u32) -> Result<Number> {
        let mut left = self.term(depth)?;
        while let Some(level) =
            (least_level..OPERATORS.len()).find(|&level| OPERATORS[level].contains(&self.peek()))
        {
            let operator = self.next()?;
            let right = self.operation(level + 1, depth + 1)?;
            let undefined = || Error::malformed("this operation has no value").at(Some(operator.start));
            left = combine(operator.of(self.text), left, right).ok_or_else(undefined)?;
        }
        Ok(left)
    }

    fn expression(&mut self, depth: u32) -> Result<Number> {
        let condition = self.operation(0, depth)?;
        if !self.accept("?")? {
            return Ok(condition);
        }
        let then = self.expression(depth + 1)?;
        self.expect(":")?;
        let otherwise = self.expression(depth + 1)?;
        Ok(if matches!(condition, Number::Integer(0, _)) { otherwise } else { then })
    }

    pub fn integer(&mut self) -> Result<u64> {
        let not_whole = self.span.start;
        match self.expression(0)? {
            Number::Integer(bits, _) => Ok(bits),
            _ => Err(Error::malformed("expected an integer").at(Some(not_whole))),
        }
    }

    /// A literal, which no operator follows.
    pub fn count(&mut self) -> Result<u32> {
        let Some(Number::Integer(bits, _)) = literal(self.peek()).filter(|_| self.class == Class::Number)
        else {
            return Err(self.expected("an integer"));
        };
        let count = bits.try_into().map_err(|_| self.error("this number is too large"))?;
        self.next().map(|_| count)
    }

    /// What is added to the name that came last.
    fn offset(&mut self) -> Result<Option<u64>> {
        ["+", "-"].contains(&self.peek()).then(|| self.integer()).transpose()
    }

    fn named_operand(&mut self, is_negated: bool) -> Result<Operand> {
        let name = self.name()?;
        if name.of(self.text) == "_" {
            return Ok(Operand::Sink);
        }
        if !is_negated && self.accept("[")? {
            let offset = self.integer()?;
            return self.expect("]").map(|()| Operand::Offset { name, offset, is_in_elements: true });
        }
        Ok(match self.offset()? {
            Some(offset) if !is_negated => Operand::Offset { name, offset, is_in_elements: false },
            Some(_) => return Err(self.error("a negated operand takes no offset")),
            None => Operand::Name { name, is_negated },
        })
    }

    pub fn operand(&mut self, depth: u32, is_of_call: bool) -> Result<Operand> {
        let depth = self.deeper(depth)?;
        let inner = |lexer: &mut Self| lexer.operand(depth, false);
        let negates_name = self.peek() == "!" && {
            let mut ahead = self.clone();
            ahead.next().is_ok() && ahead.is_at_name()
        };
        let first = if self.accept("{")? {
            Operand::Vector(self.list("}", inner)?)
        } else if self.accept("[")? {
            Operand::Brackets(self.list("]", inner)?)
        } else if is_of_call && self.accept("(")? {
            Operand::List(self.list(")", inner)?)
        } else if negates_name {
            self.next()?;
            self.named_operand(true)?
        } else if self.is_at_name() {
            self.named_operand(false)?
        } else if matches!(self.class, Class::Number | Class::Word)
            || ["(", "+", "-", "!", "~"].contains(&self.peek())
        {
            Operand::Number(self.expression(depth)?)
        } else {
            return Err(self.expected("an operand"));
        };
        if self.accept("|")? { Ok(Operand::Pair(Box::new([first, inner(self)?]))) } else { Ok(first) }
    }

    fn initial_address(&mut self, byte: Option<u32>) -> Result<Initial> {
        let is_generic = self.accept("generic")?;
        if is_generic {
            self.expect("(")?;
        }
        let name = self.name()?;
        if is_generic {
            self.expect(")")?;
        }
        Ok(Initial::Address { name, offset: self.offset()?.unwrap_or(0), is_generic, byte })
    }

    pub fn initial(&mut self) -> Result<Initial> {
        if self.is_at_name() {
            return self.initial_address(None);
        }
        let number = self.expression(0)?;
        let Number::Integer(mask, _) = number else { return Ok(Initial::Number(number)) };
        if self.peek() != "(" {
            return Ok(Initial::Number(number));
        }
        let byte = (0..8)
            .find(|byte| mask == 0xff << (8 * byte))
            .ok_or_else(|| self.error("a mask selects one byte"))?;
        self.next()?;
        let masked = match self.is_at_name() {
            true => self.initial_address(Some(byte))?,
            false => Initial::Number(Number::Integer((self.integer()? & mask) >> (8 * byte), false)),
        };
        self.expect(")").map(|()| masked)
    }
}
