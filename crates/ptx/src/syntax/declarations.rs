//! A module's directives, its variables and the heads of its routines.

use super::lexer::{Class, Lexer};
use super::*;
use crate::types::{Kind, U64};
use anywarp_ir::{MAX_MODULE_BYTES, Result};

const LINKAGES: [&str; 4] = [".visible", ".extern", ".weak", ".common"];

pub struct Parser<'t> {
    pub lexer: Lexer<'t>,
    pub tree: Tree,
    pub scope: ScopeId,
    /// The latest `.loc`.
    pub position: Option<u32>,
    /// The latest `.loc` with each file, line and column.
    pub latest_positions: FxHashMap<[u32; 3], u32>,
}

pub fn parse(text: &str) -> Result<Tree> {
    let read = || {
        let tree = Tree { scopes: vec![Scope::default()], ..Tree::default() };
        let latest_positions = FxHashMap::default();
        Parser { lexer: Lexer::new(text)?, tree, scope: MODULE_SCOPE, position: None, latest_positions }
            .module()
    };
    let tree = read().map_err(|error| locate(text, error))?;
    Ok(Tree { text: text.to_owned(), ..tree })
}

pub fn state_space(directive: &str) -> Option<StateSpace> {
    Some(match directive {
        ".reg" => StateSpace::Register,
        ".global" => StateSpace::Global,
        ".const" => StateSpace::Const,
        ".shared" => StateSpace::Shared,
        ".local" => StateSpace::Local,
        ".param" => StateSpace::Param,
        _ => return None,
    })
}

impl Parser<'_> {
    fn module(mut self) -> Result<Tree> {
        self.header()?;
        while self.lexer.class != Class::End {
            if self.accept_annotation()? {
                continue;
            }
            let is_extern = self.linkage()?;
            match self.lexer.peek() {
                ".entry" | ".func" => self.routine()?,
                ".alias" => self.alias()?,
                ".section" => self.lexer.skip_past("}")?,
                ".reg" | ".local" | ".param" => {
                    return Err(self.lexer.error("only a function can have such a variable"));
                }
                directive if state_space(directive).is_some() => self.variables(is_extern)?,
                _ => return Err(self.lexer.expected("a kernel, a function or a variable")),
            }
        }
        Ok(self.tree)
    }

    fn header(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        lexer.expect(".version")?;
        lexer.take(Class::Number, "a version")?;
        lexer.expect(".target")?;
        self.tree.target = lexer.name()?;
        while lexer.accept(",")? {
            if !["debug", "texmode_unified"].contains(&lexer.peek()) {
                return Err(Error::unsupported("this option of the target is not supported")
                    .at(Some(lexer.span.start)));
            }
            lexer.next()?;
        }
        let start = lexer.span.start;
        if !lexer.accept(".address_size")? || lexer.count()? != 64 {
            return Err(Error::unsupported("only `.address_size 64` is supported").at(Some(start)));
        }
        Ok(())
    }

    /// Says whether it is `.extern`.
    pub fn linkage(&mut self) -> Result<bool> {
        let linkage = self.lexer.peek();
        if LINKAGES.contains(&linkage) {
            self.lexer.next()?;
        }
        Ok(linkage == ".extern")
    }

    /// Takes a directive that may stand anywhere, and changes no result.
    pub fn accept_annotation(&mut self) -> Result<bool> {
        match self.lexer.peek() {
            ".pragma" => self.lexer.skip_past(";")?,
            ".file" => self.file()?,
            ".loc" => self.location()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn file(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        lexer.next()?;
        let (number, mut path) = (lexer.count()?, lexer.string()?);
        // LLVM can write the folder apart.
        if lexer.class == Class::Text {
            path = std::path::Path::new(&path).join(lexer.string()?).display().to_string();
        }
        while lexer.accept(",")? {
            lexer.integer()?;
        }
        self.tree.files.insert(number, path);
        Ok(())
    }

    fn location(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        let place = |lexer: &mut Lexer| Ok([lexer.count()?, lexer.count()?, lexer.count()?]);
        lexer.next()?;
        let own @ [file, line, column]: [u32; 3] = place(lexer)?;
        let mut inlined_at = None;
        while lexer.accept(",")? {
            if lexer.accept("inlined_at")? {
                inlined_at = self.latest_positions.get(&place(lexer)?).copied();
            } else {
                lexer.expect("function_name")?;
                lexer.operand(0, false)?;
            }
        }
        let index = self.tree.positions.len() as u32;
        self.tree.positions.push(Position { file, line, column, inlined_at });
        self.latest_positions.insert(own, index);
        self.position = Some(index);
        Ok(())
    }

    fn alias(&mut self) -> Result<()> {
        self.lexer.next()?;
        let alias = self.lexer.name()?;
        self.lexer.expect(",")?;
        let symbols = &mut self.tree.scopes[MODULE_SCOPE].symbols;
        let original =
            symbols.get(self.lexer.peek()).cloned().ok_or_else(|| self.lexer.expected("a function"))?;
        symbols.insert(alias.of(self.lexer.text).into(), original);
        self.lexer.next()?;
        self.lexer.expect(";")
    }

    pub fn already_declared(&self, name: Span) -> Error {
        Error::malformed(format!("`{}` is declared twice", name.of(self.lexer.text))).at(Some(name.start))
    }

    /// All that comes before a variable's name.
    fn variable_type(&mut self, is_extern: bool) -> Result<Variable> {
        let lexer = &mut self.lexer;
        let mut space = state_space(lexer.peek()).ok_or_else(|| lexer.expected("a state space"))?;
        let (mut ty, mut vector, mut alignment, mut is_pointer) = (None, 1, None, false);
        lexer.next()?;
        while lexer.class == Class::Directive {
            let unknown = lexer.expected("a type");
            match lexer.next()?.of(lexer.text) {
                // What follows describes where the pointer leads.
                ".ptr" => is_pointer = true,
                ".align" if is_pointer => _ = lexer.count()?,
                pointee if is_pointer && state_space(pointee).is_some() => {}
                ".align" => {
                    let bad = lexer.error("an alignment is a power of two");
                    alignment =
                        Some(Some(lexer.count()?).filter(|bytes| bytes.is_power_of_two()).ok_or(bad)?);
                }
                ".attribute" => lexer.skip_past(")")?,
                ".v2" => vector = 2,
                ".v4" => vector = 4,
                ".v8" => vector = 8,
                ".texref" | ".samplerref" | ".surfref" => (space, ty) = (StateSpace::Opaque, Some(U64)),
                name => {
                    ty = Some(
                        Ty::from_name(&name[1..])
                            .filter(|ty| ty.width() >= 8 || ty.kind == Kind::Predicate)
                            .ok_or(unknown)?,
                    )
                }
            }
        }
        let mut ty = ty.ok_or_else(|| lexer.expected("a type"))?;
        if ty.bits == 128 {
            (ty.bits, vector) = (64, 2 * vector);
        }
        let (name, scope, initial) = (Span::default(), self.scope, Vec::new());
        let alignment = alignment.unwrap_or(ty.bytes() * vector);
        Ok(Variable {
            name,
            scope,
            space,
            ty,
            vector,
            length: 1,
            is_array: false,
            alignment,
            is_extern,
            initial,
        })
    }

    /// Reads the values of `variable` from scalar `first` on. `sizes` has the scalars in an item at each depth of braces.
    fn initial_values(&mut self, variable: &mut Variable, first: u64, sizes: &[u64]) -> Result<u64> {
        let Some((&item_size, inner_sizes)) = sizes[1..].split_first() else {
            variable.initial.push((first, self.lexer.initial()?));
            return Ok(1);
        };
        self.lexer.expect("{")?;
        let mut count = 0;
        while !self.lexer.accept("}")? {
            if count > 0 {
                self.lexer.expect(",")?;
            }
            if sizes[0] != 0 && count * item_size >= sizes[0] {
                return Err(self.lexer.error("the variable has no room for this value"));
            }
            self.initial_values(variable, first + count * item_size, &[&[item_size], inner_sizes].concat())?;
            count += 1;
        }
        Ok(count * item_size)
    }

    /// A variable's name, with its dimensions and its initial value.
    fn variable(&mut self, like: &Variable) -> Result<VariableId> {
        const MAX_DIMENSIONS: usize = 16;
        let (name, id) = (self.lexer.name()?, self.tree.variables.len());
        let mut variable = Variable { name, initial: Vec::new(), ..*like };
        let too_large =
            || Error::limit(format!("a variable has at most {MAX_MODULE_BYTES} bytes")).at(Some(name.start));
        let family = self.lexer.accept("<")?.then(|| self.lexer.count()).transpose()?;
        if family.is_some() {
            self.lexer.expect(">")?;
        }
        let mut dimensions = Vec::new();
        while dimensions.len() < MAX_DIMENSIONS && self.lexer.accept("[")? {
            dimensions.push(if self.lexer.peek() == "]" { 0 } else { self.lexer.integer()? });
            self.lexer.expect("]")?;
        }
        variable.is_array = !dimensions.is_empty();
        if variable.is_array && variable.space == StateSpace::Register
            || family.is_some() && variable.space != StateSpace::Register
        {
            return Err(Error::unsupported("registers come in families, and other variables in arrays")
                .at(Some(name.start)));
        }
        dimensions.extend((variable.vector > 1).then_some(u64::from(variable.vector)));
        let mut sizes = vec![1u64];
        for dimension in dimensions.into_iter().rev() {
            sizes.insert(
                0,
                sizes[0]
                    .checked_mul(dimension)
                    .filter(|&size| size <= MAX_MODULE_BYTES)
                    .ok_or_else(too_large)?,
            );
        }
        let mut scalars = sizes[0];
        if self.lexer.accept("=")? {
            match variable.space {
                StateSpace::Opaque => self.lexer.skip_past("}")?,
                StateSpace::Global | StateSpace::Const => {
                    scalars = scalars.max(self.initial_values(&mut variable, 0, &sizes)?)
                }
                _ => {
                    return Err(self
                        .lexer
                        .error("only a `.global` or `.const` variable has an initial value"));
                }
            }
        }
        variable.length = scalars.div_ceil(variable.vector.into());
        if variable.bytes() > MAX_MODULE_BYTES {
            return Err(too_large());
        }
        self.declare(variable, family).map(|()| id)
    }

    fn declare(&mut self, variable: Variable, family: Option<u32>) -> Result<()> {
        let (id, name) = (self.tree.variables.len(), variable.name.of(self.lexer.text));
        let scope = &mut self.tree.scopes[self.scope];
        let is_new = match (family, scope.symbols.get(name)) {
            (Some(count), _) => scope.families.insert(name.into(), (id, count)).is_none(),
            (_, Some(Symbol::Variable(_))) if variable.is_extern => true,
            (_, Some(&Symbol::Variable(earlier))) if self.tree.variables[earlier].is_extern => {
                scope.symbols.insert(name.into(), Symbol::Variable(id)).is_some()
            }
            // A prototype may leave its parameters without names.
            _ => scope.symbols.insert(name.into(), Symbol::Variable(id)).is_none() || name == "_",
        };
        if !is_new {
            return Err(self.already_declared(variable.name));
        }
        self.tree.variables.push(variable);
        Ok(())
    }

    pub fn variables(&mut self, is_extern: bool) -> Result<()> {
        let like = self.variable_type(is_extern)?;
        self.variable(&like)?;
        while self.lexer.accept(",")? {
            self.variable(&like)?;
        }
        self.lexer.expect(";")
    }

    fn parameters(&mut self) -> Result<Vec<VariableId>> {
        let mut all = Vec::new();
        let has_list = self.lexer.accept("(")?;
        while has_list && !self.lexer.accept(")")? {
            if !all.is_empty() && !self.lexer.accept(",")? {
                return Err(self.lexer.expected("`,` or `)`"));
            }
            if ![".param", ".reg"].contains(&self.lexer.peek()) {
                return Err(self.lexer.expected("`.param` or `.reg`"));
            }
            let like = self.variable_type(false)?;
            all.push(self.variable(&like)?);
        }
        Ok(all)
    }

    /// The directives between a routine's parameters and its body.
    fn tuning(&mut self, routine: &mut Routine) -> Result<()> {
        loop {
            if self.accept_annotation()? {
                continue;
            }
            let lexer = &mut self.lexer;
            if lexer.class != Class::Directive {
                return Ok(());
            }
            let (directive, mut numbers) = (lexer.next()?, Vec::new());
            while lexer.class == Class::Number || !numbers.is_empty() && lexer.accept(",")? {
                numbers.push(lexer.count()?);
            }
            let size = std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1));
            match directive.of(lexer.text) {
                ".reqntid" => routine.required_threads = Some(size),
                ".maxntid" => routine.max_threads = Some(size.into_iter().fold(1, u32::saturating_mul)),
                ".maxnreg" | ".minnctapersm" | ".maxnctapersm" | ".noreturn" | ".maxclusterrank" => {}
                name => {
                    let refusal =
                        crate::opcode::refuse_newer(if name.contains("cluster") { "cluster" } else { "" })
                            .err();
                    let unknown = || Error::malformed(format!("`{name}` is no directive of a function"));
                    return Err(refusal.unwrap_or_else(unknown).at(Some(directive.start)));
                }
            }
        }
    }

    fn routine(&mut self) -> Result<()> {
        let is_kernel = self.lexer.next()?.of(self.lexer.text) == ".entry";
        let first_variable = self.tree.variables.len();
        self.open_scope();
        let results = if is_kernel { Vec::new() } else { self.parameters()? };
        let name = self.lexer.name()?;
        let mut routine =
            Routine { name, is_kernel, results, parameters: self.parameters()?, ..Routine::default() };
        self.position = None;
        self.tuning(&mut routine)?;
        if !self.lexer.accept(";")? {
            self.block(&mut routine.body, 0)?;
            routine.extent = Some(Span { start: name.start, end: self.lexer.last_end });
        }
        routine.variables = first_variable..self.tree.variables.len();
        self.scope = MODULE_SCOPE;

        let Tree { scopes, routines, .. } = &mut self.tree;
        let entry = scopes[MODULE_SCOPE].symbols.entry(name.of(self.lexer.text).into());
        match *entry.or_insert(Symbol::Routine(routines.len())) {
            Symbol::Routine(id) if id == routines.len() => routines.push(routine),
            Symbol::Routine(id) if routines[id].extent.is_none() => routines[id] = routine,
            Symbol::Routine(_) if routine.extent.is_none() => {}
            _ => return Err(self.already_declared(name)),
        }
        Ok(())
    }

    pub fn open_scope(&mut self) {
        self.tree.scopes.push(Scope { parent: Some(self.scope), ..Scope::default() });
        self.scope = self.tree.scopes.len() - 1;
    }
}
