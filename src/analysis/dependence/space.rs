//! The iterations of a nest, and the memory that they refer to, as polynomials.

use crate::analysis::constraints::{Answer, System};
use crate::analysis::polynomial::{Polynomial, Unknown};
use std::collections::BTreeSet;

/// At most this many unknowns of one system are taken apart into their choices.
const MOST_CHOICES: usize = 5;

/// One dimension of a loop, by its place in [`Space::levels`].
pub type LevelId = usize;

/// One dimension of a loop.
#[derive(Clone, Debug)]
pub struct Level {
    /// The level around it.
    pub parent: Option<LevelId>,
    /// Differs from each iteration to the next. It counts them from 0 if the level has a `step`.
    pub counter: Unknown,
    /// The loop's index.
    pub index: Polynomial,
    /// What each iteration adds to the index, if that is a constant.
    pub step: Option<i64>,
    /// What is not negative exactly in the iterations that run, if that is known.
    pub bounds: Option<Vec<Polynomial>>,
}

/// What is known of an unknown.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// The innermost level whose iterations may each give it another value.
    pub scope: Option<LevelId>,
    /// What is never negative.
    pub facts: Vec<Polynomial>,
    /// If there are any, it is one of these values, and then the conditions beside it are not negative.
    pub choices: Vec<(Polynomial, Vec<Polynomial>)>,
}

/// Some bytes, counted from the start of an element or an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes {
    pub offset: Polynomial,
    pub width: Polynomial,
}

/// The part of an object that one access uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// Outermost first. One that is missing may be anything.
    pub subscripts: Vec<Option<Polynomial>>,
    /// Where it lies in what the subscripts choose.
    pub bytes: Option<Bytes>,
    /// The innermost level around it.
    pub level: Option<LevelId>,
    /// What is not negative whenever it is made, beside the bounds of its levels.
    pub facts: Vec<Polynomial>,
}

impl Reference {
    /// The polynomials that say where it is.
    pub fn position(&self) -> impl Iterator<Item = &Polynomial> {
        let offset = self.bytes.as_ref().map(|bytes| &bytes.offset);
        self.subscripts.iter().flatten().chain(offset)
    }
}

/// The levels and unknowns of one nest.
#[derive(Clone, Debug, Default)]
pub struct Space {
    pub levels: Vec<Level>,
    /// By the number of each unknown.
    pub variables: Vec<Variable>,
}

impl Space {
    pub fn add_variable(&mut self, variable: Variable) -> Unknown {
        self.variables.push(variable);
        self.variables.len() - 1
    }

    /// Adds a level whose index starts at `first` and goes by `step` as far as `last`.
    pub fn add_level(
        &mut self,
        parent: Option<LevelId>,
        first: &Polynomial,
        last: Option<&Polynomial>,
        step: Option<i64>,
    ) -> LevelId {
        let id = self.levels.len();
        let counter = self.add_variable(Variable {
            scope: Some(id),
            ..Variable::default()
        });
        let count = Polynomial::unknown(counter);
        let index = step
            .filter(|&step| step != 0)
            .and_then(|step| first.plus(&step.into(), &count));
        let step = step.filter(|_| index.is_some());
        self.variables[counter]
            .facts
            .extend(step.map(|_| count.clone()));
        let room = || last?.sub(index.as_ref()?)?.times(step?.signum());
        self.levels.push(Level {
            parent,
            counter,
            bounds: room().map(|room| vec![count.clone(), room]),
            index: index.unwrap_or(count),
            step,
        });
        id
    }

    /// `level` and those around it, innermost first.
    pub fn outwards(&self, level: Option<LevelId>) -> impl Iterator<Item = LevelId> {
        std::iter::successors(level, |&at| self.levels[at].parent)
    }

    /// Whether `inner` is `outer`, or lies in it.
    pub fn is_within(&self, inner: Option<LevelId>, outer: LevelId) -> bool {
        self.outwards(inner).any(|level| level == outer)
    }

    /// The innermost level that holds both.
    pub fn common(&self, a: Option<LevelId>, b: Option<LevelId>) -> Option<LevelId> {
        self.outwards(a).find(|&level| self.is_within(b, level))
    }

    /// Whether `unknown` may change while `level` runs.
    pub fn varies(&self, unknown: Unknown, level: LevelId) -> bool {
        self.is_within(self.variables[unknown].scope, level)
    }

    /// Whether `number` stays the same while `level` runs.
    pub fn is_fixed(&self, number: &Polynomial, level: LevelId) -> bool {
        !number.unknowns().any(|unknown| self.varies(unknown, level))
    }

    /// The innermost of `at` and the levels around it in which `number` may change.
    pub fn scope_of(&self, number: &Polynomial, at: Option<LevelId>) -> Option<LevelId> {
        self.outwards(at)
            .find(|&level| !self.is_fixed(number, level))
    }

    /// Whether `unknown` counts the iterations of a level.
    pub fn is_counter(&self, unknown: Unknown) -> bool {
        (self.variables[unknown].scope).is_some_and(|level| self.levels[level].counter == unknown)
    }

    /// All that is not negative where `reference` is made.
    pub fn context<'a>(&'a self, reference: &'a Reference) -> impl Iterator<Item = &'a Polynomial> {
        let bounds = self
            .outwards(reference.level)
            .flat_map(|level| self.levels[level].bounds.iter().flatten());
        bounds.chain(&reference.facts)
    }

    /// Whether `fact` is never negative where `reference` is made.
    pub fn implies(&self, reference: &Reference, fact: &Polynomial) -> bool {
        let natural = self.context(reference).cloned().collect();
        let breach = System {
            zero: Vec::new(),
            natural,
        }
        .and(Polynomial::default().above(fact));
        solve(breach, &|unknown| self.variables[unknown].clone(), &|_| {
            false
        }) == Answer::No
    }

    /// What each iteration of `level` adds to each of the polynomials in [`Reference::position`].
    /// Nothing if that is not the same in all.
    pub fn strides(&self, reference: &Reference, level: LevelId) -> Option<Vec<Polynomial>> {
        let Level { counter, step, .. } = self.levels[level];
        let stride = |number: &Polynomial| {
            let (factor, rest) = number.split(counter);
            let is_steady = |unknown| !self.varies(unknown, level) || self.is_counter(unknown);
            let is_known = factor.is_zero() || step.is_some() && self.is_fixed(&factor, level);
            (is_known && rest.unknowns().all(is_steady)).then_some(factor)
        };
        reference.position().map(stride).collect()
    }
}

/// Solves `system` with what is known of its unknowns. `variable` describes each, and `counts` is for
/// [`System::unflatten`].
pub fn solve(
    mut system: System,
    variable: &impl Fn(Unknown) -> Variable,
    counts: &impl Fn(Unknown) -> bool,
) -> Answer {
    let mut pending: Vec<Unknown> = system.all().flat_map(Polynomial::unknowns).collect();
    pending.reverse();
    let (mut seen, mut open) = (BTreeSet::new(), Vec::new());
    while let Some(unknown) = pending.pop() {
        if seen.insert(unknown) {
            let Variable { facts, choices, .. } = variable(unknown);
            let chosen = choices
                .iter()
                .flat_map(|(value, conditions)| conditions.iter().chain([value]));
            pending.extend(facts.iter().chain(chosen).flat_map(Polynomial::unknowns));
            system.natural.extend(facts);
            open.extend((!choices.is_empty()).then_some((unknown, choices)));
        }
    }
    let is_complete = open.len() <= MOST_CHOICES;
    open.truncate(MOST_CHOICES);
    // A choice is made of older unknowns, so none comes back once it is replaced.
    open.sort_by_key(|&(unknown, _)| unknown);
    let answer = solve_each(system, &open, counts);
    if is_complete {
        answer
    } else {
        answer.min(Answer::Maybe)
    }
}

type Open = (Unknown, Vec<(Polynomial, Vec<Polynomial>)>);

fn solve_each(mut system: System, open: &[Open], counts: &impl Fn(Unknown) -> bool) -> Answer {
    if system.solve() == Answer::No {
        return Answer::No;
    }
    system.unflatten(counts);
    let answer = system.solve();
    let Some(((unknown, choices), rest)) = open.split_last().filter(|_| answer != Answer::No)
    else {
        return answer;
    };
    let chosen = |(value, conditions): &(Polynomial, Vec<Polynomial>)| {
        system
            .substitute(*unknown, value)
            .map_or(Answer::Maybe, |mut system| {
                system.natural.extend(conditions.iter().cloned());
                solve_each(system, rest, counts)
            })
    };
    let mut answers = choices.iter().map(chosen);
    answers
        .find(|&answer| answer != Answer::No)
        .unwrap_or(Answer::No)
}
