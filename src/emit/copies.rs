//! The private copies of a construct's or loop's variables, for one thread.

use crate::Result;
use crate::acc::{Acc, Clause, Directive, Recipe};
use crate::ir::{Builder, Symbols, Value};

/// The copies that one directive has made.
pub(crate) struct Copies<'e> {
    pub directive: Directive<'e>,
    clauses: Vec<Clause<'e>>,
    copies: Vec<(Clause<'e>, Recipe<'e>, Value<'e>)>,
}

impl<'e> Copies<'e> {
    /// Makes the copies, and has the directive's region use them. One thread runs a loop's share, so
    /// its iterations can take turns with one copy.
    pub fn create(
        b: &Builder<'e>,
        directive: Directive<'e>,
        symbols: &Symbols<'e>,
    ) -> Result<Self> {
        let clauses = directive.privatising_clauses()?;
        let mut copies = Vec::new();
        for &clause in &clauses {
            let mut private = clause.variable();
            if clause.copying().is_none() {
                let recipe = Recipe::of(clause, symbols)?;
                private = recipe.create(b, clause)?;
                copies.push((clause, recipe, private));
            }
            clause
                .result()
                .replace_uses_where(private, |user| user.is_inside(directive.0));
        }
        Ok(Self {
            directive,
            clauses,
            copies,
        })
    }

    /// Each reduction that has a copy. The caller combines them.
    pub fn reductions(&self) -> Vec<(Clause<'e>, Recipe<'e>, Value<'e>)> {
        let copies = self.copies.iter().copied();
        copies
            .filter(|(clause, ..)| clause.0.is(Acc::Reduction))
            .collect()
    }

    /// Frees the copies, and erases the directive.
    pub fn finish(self, b: &Builder<'e>) -> Result {
        for &(clause, recipe, private) in self.copies.iter().rev() {
            recipe.destroy(b, clause, private)?;
        }
        self.directive.0.erase();
        self.clauses.into_iter().for_each(Clause::erase_if_unused);
        Ok(())
    }
}
