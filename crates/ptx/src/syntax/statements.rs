//! The body of a routine.

use super::declarations::{Parser, state_space};
use super::lexer::{Class, Lexer};
use super::*;
use anywarp_ir::Result;

impl Parser<'_> {
    pub fn block(&mut self, body: &mut Vec<Instruction>, depth: u32) -> Result<()> {
        let (outer, depth) = (self.scope, self.lexer.deeper(depth)?);
        self.lexer.expect("{")?;
        self.open_scope();
        while !self.lexer.accept("}")? {
            if self.accept_annotation()? || self.lexer.accept(";")? {
                continue;
            }
            let is_extern = self.linkage()?;
            match self.lexer.peek() {
                "{" => self.block(body, depth)?,
                directive if state_space(directive).is_some() => self.variables(is_extern)?,
                _ => self.label_or_instruction(body)?,
            }
        }
        self.scope = outer;
        Ok(())
    }

    fn label(&mut self, name: Span, next_instruction: usize) -> Result<()> {
        let lexer = &mut self.lexer;
        let symbol = if lexer.accept(".branchtargets")? {
            Symbol::BranchTargets(lexer.list(";", Lexer::name)?)
        } else if lexer.accept(".callprototype")? || lexer.accept(".calltargets")? {
            lexer.skip_past(";").map(|()| Symbol::CallTargets)?
        } else {
            Symbol::Label(next_instruction)
        };
        match self.tree.scopes[self.scope].symbols.insert(name.of(lexer.text).into(), symbol) {
            Some(_) => Err(self.already_declared(name)),
            None => Ok(()),
        }
    }

    fn label_or_instruction(&mut self, body: &mut Vec<Instruction>) -> Result<()> {
        let lexer = &mut self.lexer;
        let start = lexer.span.start;
        let mut guard = None;
        if lexer.accept("@")? {
            let is_negated = lexer.accept("!")?;
            guard = Some(Operand::Name { name: lexer.name()?, is_negated });
        }
        let mut mnemonic = lexer.take(Class::Word, "an instruction or `}`")?;
        if guard.is_none() && lexer.accept(":")? {
            return self.label(mnemonic, body.len());
        }
        while lexer.class == Class::Directive {
            mnemonic.end = lexer.next()?.end;
        }
        let is_call = mnemonic.of(lexer.text).starts_with("call");
        let operands = lexer.list(";", |lexer| lexer.operand(0, is_call))?;
        let span = Span { start, end: lexer.last_end };
        body.push(Instruction {
            span,
            guard,
            mnemonic,
            operands,
            scope: self.scope,
            position: self.position,
        });
        Ok(())
    }
}
