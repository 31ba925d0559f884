//! Whether all that a read gets has been written before it.
//!
//! A write *covers* a read in those iterations where one of its own iterations, the *witness*, holds the
//! read's bytes. The witness is guessed by dividing the distance between the two by the write's strides.
//! Any guess is sound, since the solver then checks that it runs and that it holds them. What each write
//! leaves uncovered is kept as a list of systems, and the read is covered once none has a solution.
//!
//! ```text
//! w[0] = x;                        covers w[k - 1] where k = 1
//! for (k = 1; k < n; k++)
//!   w[k] = f(w[k - 1]);            covers it where k > 1, with the witness k - 1
//! ```

use super::space::{self, Bytes, LevelId, Reference, Space};
use crate::analysis::constraints::{Answer, System};
use crate::analysis::polynomial::Polynomial;

/// A read whose uncovered part falls into more pieces than this is not covered.
const MOST_PIECES: usize = 32;

/// A write that is made before a read.
pub struct Earlier<'a> {
    pub write: &'a Reference,
    /// The innermost level whose iteration the two share. The write is made in every iteration of the
    /// levels inside that.
    pub shared: Option<LevelId>,
    /// The read lies in the next of those levels too, so only its earlier iterations count.
    pub is_in_past: bool,
}

/// Whether `writes` cover the bytes of `read`, whenever it is made. None may have subscripts.
pub fn is_covered<'a>(
    space: &Space,
    read: &Reference,
    writes: impl IntoIterator<Item = Earlier<'a>>,
) -> bool {
    let is_possible = |system: &System| {
        let variable = |unknown: usize| space.variables[unknown].clone();
        space::solve(system.clone(), &variable, &|_| false) != Answer::No
    };
    let natural = space.context(read).cloned().collect();
    let mut pieces = vec![System {
        zero: Vec::new(),
        natural,
    }];
    for earlier in writes {
        let mut guesses = [false, true]
            .map(|rounds_down| conditions(space, read, &earlier, rounds_down))
            .to_vec();
        guesses.dedup();
        for conditions in guesses.into_iter().flatten() {
            let mut left = Vec::new();
            for mut piece in pieces {
                for condition in &conditions {
                    left.push(piece.and(Polynomial::default().above(condition)));
                    piece.natural.push(condition.clone());
                }
            }
            left.retain(is_possible);
            if left.is_empty() || left.len() > MOST_PIECES {
                return left.is_empty();
            }
            pieces = left;
        }
    }
    false
}

/// What is not negative where a witness covers `read`, unless it never does.
fn conditions(
    space: &Space,
    read: &Reference,
    earlier: &Earlier<'_>,
    rounds_down: bool,
) -> Option<Vec<Polynomial>> {
    let (wanted, Bytes { offset, width }) = (read.bytes.as_ref()?, earlier.write.bytes.as_ref()?);
    let own = space
        .outwards(earlier.write.level)
        .take_while(|&level| Some(level) != earlier.shared);
    let own: Vec<LevelId> = own.collect();
    // The write's counters get new numbers, since the read may have the same ones.
    let count = space.variables.len();
    let is_own = |unknown| {
        own.last()
            .is_some_and(|&outermost| space.varies(unknown, outermost))
    };
    let apart = |number: &Polynomial| {
        number.rename(|unknown| {
            if is_own(unknown) {
                unknown + count
            } else {
                unknown
            }
        })
    };

    let mut conditions = Vec::new();
    for &level in &own {
        conditions.extend(space.levels[level].bounds.as_ref()?.iter().map(apart));
    }
    let counter = |level: LevelId| space.levels[level].counter;
    if let Some(&level) = own.last().filter(|_| earlier.is_in_past) {
        let now = Polynomial::unknown(counter(level));
        conditions.push(now.above(&apart(&now))?);
    }
    let start = wanted.offset.sub(&apart(offset))?;
    conditions.extend([apart(width).sub(&wanted.width)?.sub(&start)?, start.clone()]);

    let stride = |level| apart(offset).split(counter(level) + count).0;
    let size = |level: &LevelId| {
        stride(*level)
            .terms()
            .map(|(product, factor)| (product.len(), factor.unsigned_abs()))
            .max()
    };
    let mut order = own.clone();
    order.sort_by_key(size);
    let mut distance = start.filter(|product| product.iter().all(|&unknown| unknown < count));
    for level in order.into_iter().rev() {
        let (mut witness, stride) = (Polynomial::default(), stride(level));
        if !stride.is_zero() {
            (witness, distance) = distance.divide(&stride)?;
        }
        if let Some(stride) = stride.as_constant().filter(|&stride| stride != 0) {
            let constant = distance.coefficient(&[]);
            let steps = if rounds_down {
                constant.checked_div_euclid(stride)
            } else {
                constant.checked_div(stride)
            }?;
            (witness, distance) = (
                witness.add(&steps.into())?,
                distance.sub(&(steps * stride).into())?,
            );
        }
        for condition in &mut conditions {
            *condition = condition.substitute(counter(level) + count, &witness)?;
        }
    }
    let is_settled = conditions
        .iter()
        .flat_map(Polynomial::unknowns)
        .all(|unknown| unknown < count);
    conditions.retain(|condition| condition.as_constant().is_none_or(|constant| constant < 0));
    (is_settled
        && conditions
            .iter()
            .all(|condition| condition.as_constant().is_none()))
    .then_some(conditions)
}
