//! The part of an object that a FIR address or descriptor stands for, and the steps to a smaller one.
//!
//! A part is a path of subscripts from the object: those of an array, last dimension first, then a
//! component's number, then that component's own, and so on. The data of an allocatable goes on
//! along the same path, since nothing else owns it. A step that cannot be followed leaves a missing
//! subscript and closes the path, so a part may be stated too large but never too small.

use super::subscripts::{Axis, Number, lower_bounds};
use crate::fir::FirType;
use acclower::acc::Object;
use acclower::ir::{Builder, Op, Type, Value};
use std::rc::Rc;

/// One step of a path.
#[derive(Clone, Copy, Default)]
pub(super) struct Subscript<'e> {
    pub value: Option<Number<'e>>,
    pub range: Option<[i64; 2]>,
    pub is_component: bool,
}

impl<'e> Subscript<'e> {
    pub fn of(value: Option<Value<'e>>) -> Self {
        Self {
            value: value.map(Number::Value),
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub(super) struct Part<'e> {
    pub object: Rc<Object>,
    pub path: Vec<Subscript<'e>>,
    /// How many subscripts, from the first, choose among pointers.
    pub selectors: usize,
    /// The type of what is there.
    pub holds: Type<'e>,
    /// It is in a variable, and not in bare storage.
    pub is_declared: bool,
    /// The dimensions that have no subscript yet, first dimension first.
    axes: Vec<Axis<'e>>,
    /// Where the subscripts of the last array start, if the path ends in those.
    array_start: Option<usize>,
    /// It is all of that array.
    is_whole_array: bool,
    is_closed: bool,
}

impl<'e> Part<'e> {
    /// All of `object`, which is chosen by `path`. An array's lower `bounds` may be unknown.
    pub fn whole(
        object: Object,
        path: Vec<Subscript<'e>>,
        holds: Type<'e>,
        bounds: Option<Vec<Number<'e>>>,
    ) -> Self {
        let part = Self {
            object: Rc::new(object),
            path,
            selectors: 0,
            holds,
            is_declared: false,
            axes: Vec::new(),
            array_start: None,
            is_whole_array: false,
            is_closed: false,
        };
        part.entering(holds, bounds)
    }

    /// Goes on into the `data` that is here.
    pub fn entering(mut self, data: Type<'e>, bounds: Option<Vec<Number<'e>>>) -> Self {
        self.holds = data;
        self.array_start = None;
        if self.is_closed || !self.axes.is_empty() {
            return self.piece();
        }
        let (Some(extents), Some(bounds)) = (data.extents(), bounds) else {
            return self.retyped();
        };
        let (start, rank) = (self.path.len(), extents.len());
        let dimensions = extents.into_iter().zip(bounds).enumerate().rev();
        for (dimension, (extent, first)) in dimensions {
            // Old programs give an array of any length the last extent 1.
            let extent = extent.filter(|&extent| extent > 1 || extent == 1 && dimension + 1 < rank);
            let range = match first {
                Number::Constant(first) => {
                    extent.and_then(|n| Some([first, first.checked_add(n - 1)?]))
                }
                _ => None,
            };
            let (slot, step) = (self.path.len(), Number::ONE);
            self.axes.insert(0, Axis { slot, first, step });
            self.path.push(Subscript {
                range,
                ..Subscript::default()
            });
        }
        self.array_start = (rank > 0).then_some(start);
        self.is_whole_array = rank > 0;
        self
    }

    /// The subscripts to state. A whole array needs none of its own.
    pub fn stated_path(&self) -> &[Subscript<'e>] {
        let end = self.array_start.filter(|_| self.is_whole_array);
        &self.path[..end.unwrap_or(self.path.len())]
    }

    /// Whether no step has been taken into its object.
    pub fn is_whole(&self) -> bool {
        !self.is_closed && (self.is_whole_array || self.array_start.is_none())
    }

    /// The same memory, as another type.
    pub fn retyped(mut self) -> Self {
        self.axes.clear();
        self.is_closed = true;
        self
    }

    /// Somewhere within it.
    pub fn piece(mut self) -> Self {
        if self.path.last().is_none_or(|last| last.value.is_some()) {
            self.path.push(Subscript::default());
        }
        self.is_whole_array = false;
        self.retyped()
    }

    /// A `ty` somewhere within it, such as a substring. That may be taken [`onwards`](Self::onwards) too.
    pub fn piece_of_type(mut self, ty: Type<'e>) -> Self {
        self.holds = ty;
        self.piece()
    }

    /// Somewhere in its object.
    pub fn anywhere(mut self) -> Self {
        self.path.iter_mut().for_each(|step| step.value = None);
        self.piece()
    }

    /// If it is an element, that with all that follow it in its array.
    pub fn onwards(mut self) -> Self {
        let Some(start) = self.array_start else {
            return self;
        };
        if self.path[start..].iter().any(|step| step.value.is_none()) && self.holds.rank() > 0 {
            return self;
        }
        self.path[start..]
            .iter_mut()
            .for_each(|step| step.value = None);
        self.retyped()
    }

    pub fn component(mut self, number: i64, ty: Type<'e>) -> Self {
        if !self.is_closed && self.axes.is_empty() {
            self.path.push(Subscript {
                value: Some(Number::Constant(number)),
                range: None,
                is_component: true,
            });
        }
        self.entering(ty, lower_bounds(None, ty.rank()))
    }

    /// The element at `indices`, which count as `shape` says.
    pub fn element(
        mut self,
        b: &Builder<'e>,
        shape: Option<Value<'e>>,
        indices: &[Value<'e>],
        ty: Type<'e>,
    ) -> Self {
        self.holds = ty;
        let bounds = lower_bounds(shape, indices.len());
        let Some(bounds) = bounds.filter(|_| self.axes.len() == indices.len()) else {
            return self.piece();
        };
        for ((axis, &index), lower) in self.axes.drain(..).zip(indices).zip(bounds) {
            self.path[axis.slot].value = Some(axis.at(b, Number::of(index), lower));
        }
        self.is_whole_array = false;
        self
    }

    /// The section that a `fir.slice` gives.
    pub fn section(
        mut self,
        b: &Builder<'e>,
        shape: Option<Value<'e>>,
        slice: Op<'e>,
        ty: Type<'e>,
    ) -> Self {
        self.holds = ty;
        let groups = slice.operand_groups();
        let triplets = groups[0].chunks(3);
        let bounds = lower_bounds(shape, triplets.len());
        let Some(bounds) = bounds.filter(|_| self.axes.len() == triplets.len()) else {
            return self.piece();
        };
        let mut axes = Vec::new();
        for ((axis, triplet), lower) in self.axes.drain(..).zip(triplets).zip(bounds) {
            let first = Number::of(triplet[0]);
            match triplet[1].defined_by("fir.undefined") {
                Some(_) => self.path[axis.slot].value = Some(axis.at(b, first, lower)),
                None => axes.push(axis.from(b, first, lower, Number::of(triplet[2]))),
            }
        }
        self.is_whole_array = false;
        // It takes a component or a substring of each element.
        if groups[1..].iter().any(|group| !group.is_empty()) {
            self.path.push(Subscript::default());
            self.is_closed = true;
        }
        Self { axes, ..self }
    }

    /// The contiguous section of type `ty` that starts at this element.
    pub fn section_from_here(mut self, ty: Type<'e>) -> Self {
        let slots = self.array_start.unwrap_or(self.path.len())..self.path.len();
        if self.is_closed || slots.len() < ty.rank() {
            return self.onwards().piece();
        }
        self.holds = ty;
        for slot in slots.rev().take(ty.rank()) {
            let Some(first) = self.path[slot].value.take() else {
                return self.anywhere();
            };
            self.axes.push(Axis {
                slot,
                first,
                step: Number::ONE,
            });
        }
        self
    }

    /// Without the subscripts that are computed in `op`, and so cannot be used after it.
    pub fn outside(mut self, op: Op<'e>) -> Self {
        let is_inside =
            |number: Number<'e>| number.source().is_some_and(|value| value.is_defined_in(op));
        for step in &mut self.path {
            step.value = step.value.filter(|&value| !is_inside(value));
        }
        match (self.axes.iter()).any(|axis| is_inside(axis.first) || is_inside(axis.step)) {
            true => self.retyped(),
            false => self,
        }
    }
}
