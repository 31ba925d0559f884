//! An `acc.loop` as plain counted loops over one gang's share of its iterations.

use super::gang::{Gang, Place};
use super::private::PrivateVariables;
use crate::Result;
use crate::acc::{self, DeviceType, Loop};
use crate::emit::Emitter;
use crate::ir::{Attribute, Builder, Compare, Value};

/// Lowers `found`. Its innermost shared dimension gets the loop annotation `hint`.
pub(in crate::kernel) fn lower<'e>(
    found: Loop<'e>,
    gang: Option<Gang<'e>>,
    hint: Option<Attribute<'e>>,
    emitter: &mut Emitter<'e>,
) -> Result {
    let schedule = found.schedule()?;
    let b = Builder::before(found.0);
    let first_only = found.0.has(acc::FIRST_GANG_ONLY);
    let gang = match gang {
        None if schedule.gang.is_some() || first_only => Some(Gang::of_caller(&b, emitter)?),
        known => known,
    };
    let makes_calls = found.0.descendants().iter().any(|op| op.is("llvm.call"));
    let private = PrivateVariables::create(&b, found.directive(), emitter)?;
    let trips =
        (0..found.rank()).map(|dimension| found.trip_count(&b, dimension, found.limits(dimension)));
    let nest = Nest {
        found,
        trips: trips.collect(),
        collapsed: schedule.collapsed,
        hint,
    };

    let dimension = schedule.gang.filter(|_| nest.collapsed > 0);
    match gang.zip(dimension.or(first_only.then_some(0))) {
        None => nest.run_from(&b, &[])?,
        Some((gang, dimension)) => {
            let place = gang.place(&b, dimension);
            let run = |b: &Builder<'e>| match first_only {
                true => b.guard(Some(b.not(b.is_nonzero(place.index))), |b| {
                    nest.run_from(b, &[])
                }),
                false => nest.run_part(b, place),
            };
            match makes_calls {
                true => gang.using_up(&b, dimension, run)?,
                false => run(&b)?,
            }
        }
    }
    private.finish(&b, gang, emitter)
}

struct Nest<'e> {
    found: Loop<'e>,
    trips: Vec<Value<'e>>,
    collapsed: usize,
    hint: Option<Attribute<'e>>,
}

impl<'e> Nest<'e> {
    /// Runs the iterations that fall to the gang at `place`.
    fn run_part(&self, b: &Builder<'e>, place: Place<'e>) -> Result {
        let shared = self.trips[..self.collapsed].iter();
        let total = shared.fold(b.i64(1), |total, &trips| b.mul(total, trips));
        match self.found.chunk(DeviceType::Unqualified) {
            Some(size) => place.for_each_chunk(b, total, size, |b, part| self.run_share(b, part)),
            None => self.run_share(b, place.share(b, total)),
        }
    }

    /// Runs all of every dimension after those whose `indices` are given.
    fn run_from(&self, b: &Builder<'e>, indices: &[Value<'e>]) -> Result {
        match self.trips.get(indices.len()) {
            Some(&trips) => self.run_range(b, indices, (b.i64(0), trips)),
            None => b.splice(self.found.0.body(), indices).map(drop),
        }
    }

    /// Runs a range of iterations of the dimension after those whose `indices` are given.
    fn run_range(
        &self,
        b: &Builder<'e>,
        indices: &[Value<'e>],
        range: (Value<'e>, Value<'e>),
    ) -> Result {
        let dimension = indices.len();
        let (first, step) = self.index_at(b, dimension, range.0);
        // The index has a counter of its own that cannot wrap, so that LLVM can widen it.
        let back_edge = b.repeat(range, &[first], |b, _, carried| {
            self.run_from(
                b,
                &[indices, &[self.as_declared(b, dimension, carried[0])]].concat(),
            )?;
            Ok(vec![b.add_no_wrap(carried[0], step)])
        })?;
        if let Some(hint) = self.hint.filter(|_| dimension + 1 == self.collapsed) {
            back_edge.set_attribute("loop_annotation", hint);
        }
        Ok(())
    }

    /// Runs a range of the collapsed space, a row of its last dimension at a time. Only the first
    /// row's position takes divisions.
    fn run_share(&self, b: &Builder<'e>, (begin, end): (Value<'e>, Value<'e>)) -> Result {
        let (&width, outer) = self.trips[..self.collapsed]
            .split_last()
            .expect("a collapsed dimension");
        if outer.is_empty() {
            return self.run_range(b, &[], (begin, end));
        }
        b.guard(Some(b.compare(begin, Compare::Less, end)), |b| {
            let first_row = b.udiv(begin, width);
            let rows = (
                first_row,
                b.add(b.udiv(b.sub(end, b.i64(1)), width), b.i64(1)),
            );
            let mut position = Vec::new();
            outer.iter().rev().fold(first_row, |rest, &trips| {
                position.insert(0, b.binary("llvm.urem", rest, trips));
                b.udiv(rest, trips)
            });
            b.repeat(rows, &position, |b, row, position| {
                let row_start = b.mul(row, width);
                let from = b.binary("llvm.intr.smax", b.sub(begin, row_start), b.i64(0));
                let to = b.binary("llvm.intr.smin", b.sub(end, row_start), width);
                let index = |(dimension, &iteration)| {
                    self.as_declared(b, dimension, self.index_at(b, dimension, iteration).0)
                };
                let indices: Vec<Value<'e>> = position.iter().enumerate().map(index).collect();
                self.run_range(b, &indices, (from, to))?;
                Ok(advance(b, position, outer))
            })
            .map(drop)
        })
    }

    /// The index of a dimension in the given iteration, and its step.
    fn index_at(
        &self,
        b: &Builder<'e>,
        dimension: usize,
        iteration: Value<'e>,
    ) -> (Value<'e>, Value<'e>) {
        let [first, _, step] = self.found.limits(dimension);
        let declared = self.found.0.body().entry_or_new().arguments()[dimension].ty();
        let ty = b.storage(declared).unwrap_or(declared);
        let [first, step, iteration] = [first, step, iteration].map(|value| b.resize(value, ty));
        (b.add(first, b.mul(iteration, step)), step)
    }

    fn as_declared(&self, b: &Builder<'e>, dimension: usize, index: Value<'e>) -> Value<'e> {
        b.reinterpret(
            index,
            self.found.0.body().entry_or_new().arguments()[dimension].ty(),
        )
    }
}

/// The position after `position` in a space of `trips`, whose last dimension varies fastest.
fn advance<'e>(b: &Builder<'e>, position: &[Value<'e>], trips: &[Value<'e>]) -> Vec<Value<'e>> {
    let mut carry = b.i64(1);
    let mut next = Vec::new();
    for (&iteration, &trips) in position.iter().zip(trips).rev() {
        let raised = b.add(iteration, carry);
        let wraps = b.compare(raised, Compare::Equal, trips);
        next.insert(0, b.select(wraps, b.i64(0), raised));
        carry = b.to_i64(wraps);
    }
    next
}
