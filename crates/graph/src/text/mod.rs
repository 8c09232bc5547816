//! Graph files. `docs/graphs.md` defines them. Each operation is recorded as it is read.

mod dynamic;
mod functions;
mod lex;
mod value;

pub use dynamic::Dynamic;

use crate::files::confined;
use crate::operation::Binary;
use crate::recording::Origin;
use crate::{DataType, Graph, OPEN, Tensor, malformed};
use anywarp_runtime::{Error, ErrorKind, Format, Result, read_file};
use functions::{Argument, Arguments};
use lex::{Lexer, Token};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;
use value::Value;
pub(crate) use value::look_up;

const MAX_FILE_BYTES: u64 = 16 << 20;
/// As many as a file can spell out.
const MAX_LIST: usize = MAX_FILE_BYTES as usize / 2;
const MAX_NESTING: u32 = 64;

/// Each with how tightly it binds.
const INFIX: &[(&str, u32)] = &[
    ("|", 1),
    ("&", 2),
    ("==", COMPARISON),
    ("!=", COMPARISON),
    ("<", COMPARISON),
    ("<=", COMPARISON),
    (">", COMPARISON),
    (">=", COMPARISON),
    ("+", 4),
    ("-", 4),
    ("*", 5),
    ("/", 5),
    ("@", 5),
    ("**", POWER),
];
const COMPARISON: u32 = 3;
/// It binds to the right, and more tightly than a sign.
const POWER: u32 = 6;

const BINARY: &[(&str, Binary)] = &[
    ("|", Binary::Or),
    ("&", Binary::And),
    ("==", Binary::Equal),
    ("!=", Binary::NotEqual),
    ("<", Binary::Less),
    ("<=", Binary::LessOrEqual),
    (">", Binary::Greater),
    (">=", Binary::GreaterOrEqual),
    ("+", Binary::Add),
    ("-", Binary::Subtract),
    ("*", Binary::Multiply),
    ("/", Binary::Divide),
    ("**", Binary::Pow),
    ("pow", Binary::Pow),
    ("remainder", Binary::Remainder),
    ("minimum", Binary::Minimum),
    ("maximum", Binary::Maximum),
];

impl Graph {
    /// Reads the text of a graph file. The weights that it loads lie in the current folder or below.
    pub fn parse(text: &str) -> Result<Graph> {
        read(text, None, Path::new("."))
    }

    /// Reads a graph file.
    pub fn load(path: impl AsRef<Path>) -> Result<Graph> {
        let (path, bytes) = (path.as_ref(), read_file(path.as_ref(), MAX_FILE_BYTES)?);
        let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| malformed("it is not UTF-8 text").within(path.display()))?;
        read(text, Some(path.display().to_string().into()), path.parent().unwrap_or(path))
    }
}

fn read(text: &str, file: Option<Arc<str>>, folder: &Path) -> Result<Graph> {
    let graph = Graph::new();
    let mut reader = Reader {
        graph: &graph,
        lexer: Lexer::new(text),
        file,
        folder,
        names: FxHashMap::default(),
        nesting: 0,
    };
    let outcome = reader.statements().map_err(|error| error.within(reader.origin()));
    drop(reader);
    graph.set_line(None);
    graph.check().and(outcome).map(|()| graph)
}

fn binary<'g>(graph: &'g Graph, name: &str, x: &Value<'g>, y: &Value<'g>) -> Result<Tensor<'g>> {
    match BINARY.iter().find(|(own, _)| *own == name) {
        Some(&(name, binary)) => {
            Ok(graph.binary(name, binary, [x.operand_beside(graph, y)?, y.operand_beside(graph, x)?]))
        }
        None => Ok(x.tensor_beside(graph, y)?.matmul(y.tensor_beside(graph, x)?)),
    }
}

/// Arithmetic on numbers alone gives a number, which has no type yet.
fn infix<'g>(graph: &'g Graph, symbol: &str, x: &Value<'g>, y: &Value<'g>) -> Result<Value<'g>> {
    Ok(match (x, symbol, y) {
        (Value::Number(x), "+", Value::Number(y)) => Value::Number(x + y),
        (Value::Number(x), "-", Value::Number(y)) => Value::Number(x - y),
        (Value::Number(x), "*", Value::Number(y)) => Value::Number(x * y),
        (Value::Number(x), "/", Value::Number(y)) => Value::Number(x / y),
        (Value::Number(x), "**", Value::Number(y)) => Value::Number(x.powf(*y)),
        _ => Value::Tensor(binary(graph, symbol, x, y)?),
    })
}

/// C reads `a < b == c` as a test of the first result, and Python as two tests. Nor is `a != b != c` plain.
fn can_chain(first: &str, second: &str) -> bool {
    let orders = |symbol: &str| symbol.starts_with(['<', '>']);
    orders(first) && orders(second) || [first, second] == ["=="; 2]
}

struct Reader<'t, 'g> {
    graph: &'g Graph,
    lexer: Lexer<'t>,
    file: Option<Arc<str>>,
    /// Where its weights are.
    folder: &'t Path,
    names: FxHashMap<&'t str, Value<'g>>,
    nesting: u32,
}

fn unexpected<T>(wanted: &str, found: Token) -> Result<T> {
    Err(malformed(format!("expected {wanted}, and found {found}")))
}

impl<'t, 'g> Reader<'t, 'g> {
    fn origin(&self) -> Origin {
        Origin::Line(self.file.clone(), self.lexer.line)
    }

    fn next(&mut self) -> Result<Token<'t>> {
        let (line, token) = (self.lexer.line, self.lexer.next());
        if line != self.lexer.line {
            self.graph.set_line(Some(self.origin()));
        }
        token
    }

    /// A token that cannot be read is reported when it is taken.
    fn peek<const N: usize>(&self) -> [Token<'t>; N] {
        let mut lexer = self.lexer.clone();
        [(); N].map(|()| lexer.next().unwrap_or(Token::FileEnd))
    }

    fn accept(&mut self, symbol: &'static str) -> bool {
        self.peek() == [Token::Symbol(symbol)] && self.next().is_ok()
    }

    fn expect(&mut self, symbol: &'static str) -> Result<()> {
        match self.next()? {
            found if found == Token::Symbol(symbol) => Ok(()),
            found => unexpected(&format!("`{symbol}`"), found),
        }
    }

    fn name(&mut self) -> Result<&'t str> {
        match self.next()? {
            Token::Name(name) => Ok(name),
            found => unexpected("a name", found),
        }
    }

    /// Items with commas between them, up to `end`.
    fn sequence(&mut self, end: &'static str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.accept(end) {
            item(self)?;
            match self.next()? {
                Token::Symbol(",") => {}
                found if found == Token::Symbol(end) => break,
                found => return unexpected(&format!("`,` or `{end}`"), found),
            }
        }
        Ok(())
    }

    fn statements(&mut self) -> Result<()> {
        self.graph.set_line(Some(self.origin()));
        loop {
            let (name, value) = match (self.next()?, self.peek()) {
                (Token::FileEnd, _) => return Ok(()),
                (Token::LineEnd, _) => continue,
                (Token::Name("input"), [Token::Name(_)]) => self.input()?,
                (Token::Name("output"), [Token::Name(_)]) => self.output()?,
                (Token::Name(name), _) => self.expect("=").and_then(|()| Ok((name, self.expression(0)?)))?,
                (found, _) => return unexpected("`input`, `output` or a name", found),
            };
            self.names.insert(name, value);
            if let found @ (Token::Name(_) | Token::Number(_) | Token::Text(_) | Token::Symbol(_)) =
                self.next()?
            {
                return unexpected("the end of the line", found);
            }
        }
    }

    fn input(&mut self) -> Result<(&'t str, Value<'g>)> {
        let (name, mut shape) = (self.name()?, Vec::new());
        self.expect(":")?;
        let ty = look_up(self.name()?, DataType::NAMED)?;
        if matches!(self.peek(), [Token::LineEnd | Token::FileEnd]) {
            return Ok((name, Value::Tensor(self.graph.input(name, ty, shape))));
        }
        self.expect("[")?;
        self.sequence("]", |this| {
            shape.push(if this.accept("?") { OPEN } else { this.expression(0)?.integer()? });
            Ok(())
        })?;
        if self.peek() != [Token::Name("nchw")] {
            return Ok((name, Value::Tensor(self.graph.input(name, ty, shape))));
        }
        let shape = self.next().and(shape.try_into().map_err(|_| malformed("`nchw` needs four axes")))?;
        Ok((name, Value::Tensor(self.graph.input_nchw(name, ty, shape))))
    }

    fn output(&mut self) -> Result<(&'t str, Value<'g>)> {
        let name = self.name()?;
        let format = if self.accept(":") { Some(look_up(self.name()?, Format::NAMED)?) } else { None };
        let tensor =
            if self.accept("=") { self.expression(0)? } else { self.named(name) }.tensor(self.graph)?;
        match format {
            Some(format) => self.graph.output_image(name, tensor, format),
            None => self.graph.output(name, tensor),
        }
        Ok((name, Value::Tensor(tensor)))
    }

    fn named(&self, name: &str) -> Value<'g> {
        self.names.get(name).cloned().unwrap_or_else(|| match name {
            "inf" => Value::Number(f64::INFINITY),
            "nan" => Value::Number(f64::NAN),
            _ => Value::Word(name.into()),
        })
    }

    /// With no operator outside brackets that binds less tightly than `least`.
    fn expression(&mut self, least: u32) -> Result<Value<'g>> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Error::new(ErrorKind::Limit, format!("expressions nest at most {MAX_NESTING} deep")));
        }
        let mut value = self.term()?;
        while let [Token::Symbol(symbol)] = self.peek()
            && let Some(&(_, binding)) =
                INFIX.iter().find(|&&(own, binding)| own == symbol && binding >= least)
        {
            self.next()?;
            let other = self.expression(POWER.min(binding + 1))?;
            value = infix(self.graph, symbol, &value, &other)?;
            if binding == COMPARISON {
                value = self.chain(value, symbol, other)?;
            }
        }
        self.nesting -= 1;
        Ok(value)
    }

    /// The comparisons that follow one, whose result is `all`. As in mathematics, `a < b < c` is `a < b & b < c`.
    fn chain(&mut self, mut all: Value<'g>, first: &str, mut last: Value<'g>) -> Result<Value<'g>> {
        while let [Token::Symbol(symbol)] = self.peek()
            && INFIX.contains(&(symbol, COMPARISON))
        {
            self.next()?;
            if !can_chain(first, symbol) {
                return Err(malformed(format!(
                    "`{symbol}` after `{first}` has more than one reading; use brackets, or join two comparisons with `&`"
                )));
            }
            let next = self.expression(COMPARISON + 1)?;
            let link = infix(self.graph, symbol, &last, &next)?;
            all = infix(self.graph, "&", &all, &link)?;
            last = next;
        }
        Ok(all)
    }

    fn term(&mut self) -> Result<Value<'g>> {
        let mut value = match self.next()? {
            Token::Number(number) => Value::Number(number),
            Token::Name("load") if self.accept("(") => self.weights()?,
            Token::Name(name) if self.accept("(") => self.call(name, None)?,
            Token::Name(name) => self.named(name),
            Token::Symbol("-") => match self.expression(POWER)? {
                Value::Number(number) => Value::Number(-number),
                other => Value::Tensor(-other.tensor(self.graph)?),
            },
            Token::Symbol("!") => Value::Tensor(!self.expression(POWER)?.tensor(self.graph)?),
            Token::Symbol("(") => self.expression(0).and_then(|value| self.expect(")").map(|()| value))?,
            Token::Symbol("[") => {
                let mut items = Vec::new();
                self.sequence("]", |this| this.expression(0).map(|item| items.push(item)))?;
                Value::list(self.graph, &items)?
            }
            found => return unexpected("a value", found),
        };
        while self.accept(".") {
            let name = self.name()?;
            self.expect("(")?;
            value = self.call(name, Some(value))?;
        }
        Ok(value)
    }

    /// The rest of `load("weights.npy")`.
    fn weights(&mut self) -> Result<Value<'g>> {
        let name = match self.next()? {
            Token::Text(name) => name,
            found => return unexpected("a file's name in double quotes", found),
        };
        self.expect(")")?;
        self.graph.load_constant(confined(self.folder, name)?).map(Value::Tensor)
    }

    /// After its opening bracket.
    fn call(&mut self, name: &str, first: Option<Value<'g>>) -> Result<Value<'g>> {
        let (origin, mut arguments) = (self.origin(), Arguments::default());
        arguments.unnamed.extend(first.map(|value| Argument { value, name: None }));
        self.sequence(")", |this| {
            let key = match this.peek() {
                [Token::Name(key), Token::Symbol("=")] => {
                    this.next().and_then(|_| this.next()).map(|_| Some(key))?
                }
                _ => None,
            };
            let name = if let [Token::Name(name), Token::Symbol("," | ")")] = this.peek() {
                Some(name)
            } else {
                None
            };
            let argument = Argument { value: this.expression(0)?, name };
            match key {
                Some(key) => arguments.named.push((key, argument)),
                None if arguments.named.is_empty() => arguments.unnamed.push_back(argument),
                None => return Err(malformed("an argument without a name follows one with a name")),
            }
            Ok(())
        })?;
        self.graph.set_line(Some(origin));
        let result = functions::call(self.graph, name, arguments);
        self.graph.set_line(Some(self.origin()));
        result.map(Value::Tensor)
    }
}
