//! Parses the text form. A value is defined on a line above its uses; `;` starts a comment.

use crate::attribute::Attribute;
use crate::*;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;

type Step<T> = std::result::Result<T, String>;

/// A line's number, and its [`tokens`].
type Line<'a> = (usize, Vec<&'a str>);

/// Parses and verifies a kernel, and the functions after it. Those are numbered from 0.
pub fn parse(text: &str) -> Result<Module> {
    let lines: Vec<Line> =
        (1..).zip(text.lines().map(tokens)).filter(|(_, tokens)| !tokens.is_empty()).collect();
    let mut bodies = lines.chunk_by(|_, (_, next)| next.last() != Some(&"function"));
    let first = bodies.next().ok_or_else(|| Error::malformed("the IR text is empty"))?;
    let mut module = Module::from(parse_function(first, Function::new("", 32))?);
    for body in bodies {
        let empty = module.kernel.new_callee("", Signature::default());
        module.functions.push(parse_function(body, empty)?);
    }
    verify_module(&module)?;
    Ok(module)
}

/// Fills `function` from a header and the lines after it.
fn parse_function(lines: &[Line], function: Function) -> Result<Function> {
    let mut parser = Parser {
        function,
        blocks: FxHashMap::default(),
        values: FxHashMap::default(),
        locations: FxHashMap::default(),
        open: None,
        tokens: Vec::new(),
    };
    for (index, (number, tokens)) in lines.iter().enumerate() {
        parser.tokens.clone_from(tokens);
        let outcome = if index == 0 { parser.header() } else { parser.line() };
        outcome.map_err(|problem| Error::malformed(format!("line {number}: {problem}")))?;
    }
    if parser.open.is_some() || parser.blocks.is_empty() {
        return Err(Error::malformed("the IR text ends without `exit`, `return`, `jump` or `branch`"));
    }
    if let Some(name) = parser.blocks.iter().filter(|(_, label)| !label.defined).map(|(name, _)| name).min() {
        return Err(Error::malformed(format!("the block `{name}` is never defined")));
    }
    Ok(parser.function)
}

/// A line's tokens, last first.
fn tokens(line: &str) -> Vec<&str> {
    const PUNCTUATION: [char; 5] = [',', ':', '(', ')', '='];
    let code = line.split(';').next().unwrap_or_default();
    let pieces = code.split_whitespace().flat_map(|word| word.split_inclusive(PUNCTUATION));
    let split =
        pieces.flat_map(|piece| <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(PUNCTUATION).len())));
    split.filter(|token| !token.is_empty()).rev().collect()
}

fn integer(token: &str) -> Option<u64> {
    match token.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => token.parse().ok().or_else(|| token.parse::<i64>().ok().map(|number| number as u64)),
    }
}

struct Label {
    block: Block,
    defined: bool,
}

struct Parser<'a> {
    function: Function,
    blocks: FxHashMap<&'a str, Label>,
    values: FxHashMap<&'a str, Value>,
    locations: FxHashMap<&'a str, Location>,
    /// The block that has no terminator yet.
    open: Option<Block>,
    tokens: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Step<&'a str> {
        self.tokens.pop().ok_or_else(|| "the line ends early".to_owned())
    }

    fn peek(&self) -> &'a str {
        self.tokens.last().copied().unwrap_or_default()
    }

    fn accept(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Step<()> {
        if self.accept(token) { Ok(()) } else { Err(format!("expected `{token}`, found `{}`", self.peek())) }
    }

    fn word<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Step<T> {
        let token = self.next()?;
        read(token).ok_or_else(|| format!("`{token}` is not {what}"))
    }

    fn number(&mut self) -> Step<u32> {
        self.word("a 32-bit number", |token| integer(token)?.try_into().ok())
    }

    fn ty(&mut self) -> Step<Type> {
        self.word("a type", Type::from_name)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Step<T>) -> Step<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesised<T>(&mut self, item: impl FnMut(&mut Self) -> Step<T>) -> Step<Vec<T>> {
        if !self.accept("(") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")")?;
        Ok(items)
    }

    fn header(&mut self) -> Step<()> {
        if self.function.is_kernel() { self.kernel_header() } else { self.function_header() }
    }

    fn function_header(&mut self) -> Step<()> {
        self.expect("function")?;
        self.function.name = self.next()?.to_owned();
        for (name, ty) in self.parenthesised(Self::declaration)? {
            let argument = self.function.add_argument(ty);
            self.define(name, argument)?;
        }
        if self.accept("->") {
            self.function.signature.get_or_insert_default().results = self.list(Self::ty)?;
        }
        while let Some(key) = self.tokens.pop() {
            match key {
                "address" => self.function.address = Some(self.number()?),
                "frame" => self.function.frame_bytes = self.number()?,
                "variables" => self.variables()?,
                _ => return Err(format!("`{key}` is not a property of a function")),
            }
        }
        Ok(())
    }

    /// Their types take the rest of the line.
    fn variables(&mut self) -> Step<()> {
        while !self.tokens.is_empty() {
            let ty = self.ty()?;
            self.function.variables.push(ty);
        }
        Ok(())
    }

    fn kernel_header(&mut self) -> Step<()> {
        self.expect("kernel")?;
        self.function.name = self.next()?.to_owned();
        while let Some(key) = self.tokens.pop() {
            match key {
                "warp" => self.function.warp_width = self.number()?,
                "workgroup" => {
                    self.function.workgroup = Some([self.number()?, self.number()?, self.number()?])
                }
                "shared" => self.function.shared_bytes = self.number()?,
                "local" => self.function.local_bytes = self.number()?,
                "nans" => self.function.nans = self.word("a kind of NaN", Nans::from_name)?,
                "unmapped" => {
                    let space = self.word("a space", Space::from_name)?;
                    self.function.convention.unmapped_spaces.push(space);
                }
                "arguments" => self.function.convention.argument_bytes = self.number()?,
                "hidden" => {
                    let (bank, offset, bytes) = (self.number()?, self.number()?, self.number()?);
                    let value = self.word("a supplied value", |word| {
                        HiddenValue::parse(&mut word.split('.').peekable())
                    })?;
                    self.function.convention.hidden_arguments.push(HiddenArgument {
                        bank,
                        offset,
                        bytes,
                        value,
                    });
                }
                "variables" => self.variables()?,
                _ => {
                    let flag = self.function.convention.flags().into_iter().find(|&(word, _)| word == key);
                    *flag.ok_or_else(|| format!("`{key}` is not a property of a kernel"))?.1 = true;
                }
            }
        }
        Ok(())
    }

    fn line(&mut self) -> Step<()> {
        match self.open {
            None if self.peek() == "location" => self.location_line()?,
            None => self.label()?,
            Some(block) => match self.terminator()? {
                Some(terminator) => {
                    self.function.blocks[block].terminator = terminator;
                    self.open = None;
                }
                None => self.instruction(block)?,
            },
        }
        self.tokens.pop().map_or(Ok(()), |token| Err(format!("unexpected `{token}`")))
    }

    /// `location !1 file a.cl line 3 column 7 inlined @0x40 !0`, where either part may be missing.
    fn location_line(&mut self) -> Step<()> {
        self.expect("location")?;
        let name = self.next()?;
        let mut data = LocationData::default();
        if self.accept("file") {
            let file = percent_decode_str(self.next()?).decode_utf8_lossy().into();
            self.expect("line")?;
            let line = self.number()?;
            self.expect("column")?;
            data.source = Some(SourceLine { file, line, column: self.number()? });
        }
        if self.accept("inlined") {
            data.inlined_at = Some(CallSite { origin: self.origin()?, location: self.location()? });
        }
        self.locations.insert(name, self.function.locations.intern(data));
        Ok(())
    }

    fn origin(&mut self) -> Step<Option<u32>> {
        if !self.peek().starts_with('@') {
            return Ok(None);
        }
        self.word("an offset", |token| integer(&token[1..])?.try_into().ok()).map(Some)
    }

    fn location(&mut self) -> Step<Option<Location>> {
        let Some(name) = self.tokens.pop_if(|token| token.starts_with('!')) else { return Ok(None) };
        let location =
            self.locations.get(name).ok_or_else(|| format!("`{name}` is not defined above this line"))?;
        Ok(Some(*location))
    }

    fn block_named(&mut self, name: &'a str) -> &mut Label {
        let is_first = self.blocks.is_empty();
        let function = &mut self.function;
        let new =
            || Label { block: if is_first { function.entry } else { function.new_block() }, defined: false };
        self.blocks.entry(name).or_insert_with(new)
    }

    fn label(&mut self) -> Step<()> {
        let name = self.next()?;
        let label = self.block_named(name);
        if std::mem::replace(&mut label.defined, true) {
            return Err(format!("the block `{name}` is defined twice"));
        }
        let block = label.block;
        for (name, ty) in self.parenthesised(Self::declaration)? {
            let param = self.function.add_param(block, ty);
            self.define(name, param)?;
        }
        self.open = Some(block);
        self.expect(":")
    }

    fn declaration(&mut self) -> Step<(&'a str, Type)> {
        let name = self.next()?;
        self.expect(":")?;
        Ok((name, self.ty()?))
    }

    fn define(&mut self, name: &'a str, value: Value) -> Step<()> {
        self.values.insert(name, value).map_or(Ok(()), |_| Err(format!("`{name}` is defined twice")))
    }

    fn value(&mut self) -> Step<Value> {
        let token = self.next()?;
        if token.starts_with('%') {
            return self
                .values
                .get(token)
                .copied()
                .ok_or_else(|| format!("`{token}` is not defined above this line"));
        }
        if let Ok(truth) = token.parse::<bool>() {
            return Ok(self.function.constant(Type::Bool, truth.into()));
        }
        self.expect(":")?;
        let ty = self.ty()?;
        let bits = match token {
            "any" => return Ok(self.function.unspecified(ty)),
            _ if ty.is_float() && !token.starts_with("0x") => {
                token.parse().ok().map(|number| ty.float_bits(number))
            }
            _ => integer(token).filter(|&bits| bits <= ty.mask() || ty.signed(bits) == bits as i64),
        };
        Ok(self.function.constant(ty, bits.ok_or_else(|| format!("`{token}` is not a value of type {ty}"))?))
    }

    fn edge(&mut self) -> Step<Edge> {
        let name = self.next()?;
        Ok(Edge::new(self.block_named(name).block, self.parenthesised(Self::value)?))
    }

    fn terminator(&mut self) -> Step<Option<Terminator>> {
        Ok(if self.accept("exit") {
            Some(Terminator::Exit)
        } else if self.accept("return") {
            let results = if self.tokens.is_empty() { Vec::new() } else { self.list(Self::value)? };
            Some(Terminator::Return(results))
        } else if self.accept("jump") {
            Some(Terminator::Jump(self.edge()?))
        } else if self.accept("branch") {
            let condition = self.value()?;
            self.expect(",")?;
            let edges = self.list(Self::edge)?.try_into().map_err(|_| "a branch has two targets")?;
            Some(Terminator::Branch(condition, edges))
        } else {
            None
        })
    }

    fn instruction(&mut self, block: Block) -> Step<()> {
        let mut declared = Vec::new();
        if self.peek().starts_with('%') {
            declared = self.list(Self::declaration)?;
            self.expect("=")?;
        }
        let op = self.word("an operation", Op::parse)?;
        let has_operands = !matches!(self.peek(), "" | "if") && !self.peek().starts_with(['@', '!']);
        let operands = if has_operands { self.list(Self::value)?.into() } else { Values::new() };
        let guard = if self.accept("if") { Some(self.value()?) } else { None };
        let origin = self.origin()?;
        let location = self.location()?;

        let inst = self.function.insts.next_key();
        let mut results = Values::new();
        for (name, ty) in declared {
            let result = self.function.new_value(ty, Definition::Result(inst));
            self.define(name, result)?;
            results.push(result);
        }
        self.function.insts.push(Instruction { op, operands, results, guard, origin, location });
        self.function.blocks[block].insts.push(inst);
        Ok(())
    }
}
