//! Examples, and a check of the solver against enumeration of random nests.

use super::space::Level;
use super::*;
use crate::analysis::polynomial::Unknown;
use std::collections::BTreeMap;

/// The unknowns `n` and `m`, and then the counters of up to three levels.
const LETTERS: &str = "nmijk";
const SYMBOLS: usize = 2;

fn read(text: &str) -> Polynomial {
    Polynomial::read(text, LETTERS)
}

/// Perfectly nested levels that count from 0 to each of `lasts`.
fn nest(lasts: &[&str]) -> Space {
    let mut space = Space {
        variables: vec![Variable::default(); SYMBOLS],
        ..Space::default()
    };
    lasts.iter().fold(None, |parent, last| {
        Some(space.add_level(parent, &0.into(), Some(&read(last)), Some(1)))
    });
    space
}

fn element(level: LevelId, subscripts: &[&str]) -> Reference {
    Reference {
        subscripts: subscripts.iter().map(|text| Some(read(text))).collect(),
        ..byte(level, "0")
    }
}

fn byte(level: LevelId, offset: &str) -> Reference {
    let bytes = Some(Bytes {
        offset: read(offset),
        width: 1.into(),
    });
    Reference {
        bytes,
        level: Some(level),
        ..Reference::default()
    }
}

/// Each dependence, as a distance or a least distance for each level, with `?` if it is not certain.
fn vectors(space: &Space, a: &Reference, b: &Reference) -> Vec<String> {
    let gap = |gap: &Gap| {
        let distance = gap.least as i64 * -(gap.direction as i64);
        format!("{distance}{}", if gap.is_constant { "" } else { ".." })
    };
    let vector = |found: Dependence| {
        let gaps: Vec<String> = found.gaps.iter().map(gap).collect();
        gaps.join(" ") + if found.is_certain { "" } else { " ?" }
    };
    dependences(space, a, b, 0)
        .into_iter()
        .map(vector)
        .collect()
}

#[test]
fn each_level_has_a_direction_and_a_distance() {
    let space = nest(&["n", "m"]);
    let own = element(1, &["i", "j"]);
    assert_eq!(
        vectors(&space, &own, &element(1, &["i - 1", "j + 20"])),
        ["1 -20 ?"]
    );
    assert_eq!(
        vectors(&space, &own, &element(1, &["i + 2", "j"])),
        ["-2 0"]
    );
    assert_eq!(vectors(&space, &own, &own), ["0 0"]);
    let row = element(1, &["i"]);
    assert_eq!(vectors(&space, &row, &row), ["0 1..", "0 0", "0 -1.."]);
    assert_eq!(
        vectors(&space, &own, &element(1, &["i + n + 1", "j"])),
        [""; 0]
    );
    assert_eq!(
        vectors(&space, &own, &element(1, &["i - m - 1", "j"])),
        ["1.. 0 ?"]
    );
}

#[test]
fn a_flattened_subscript_has_them_too() {
    let space = nest(&["n", "m - 2"]);
    assert_eq!(
        vectors(&space, &byte(1, "im + j"), &byte(1, "im - m + j + 1")),
        ["1 -1"]
    );
}

#[test]
fn strides_are_by_level() {
    let space = nest(&["n", "m"]);
    let reference = byte(1, "8im + 8j");
    assert_eq!(space.strides(&reference, 0), Some(vec![read("8m")]));
    assert_eq!(space.strides(&reference, 1), Some(vec![read("8")]));
    assert_eq!(space.strides(&byte(1, "jj"), 1), None);
}

#[test]
fn thousands_of_accesses_take_few_questions() {
    let space = nest(&["m - 1"]);
    for (pattern, clash) in [("Nm + i", "7m"), ("3000i + N", "3000i + 3001")] {
        let mut all: Vec<_> = (0..3000)
            .map(|plane| byte(0, &pattern.replace('N', &plane.to_string())))
            .collect();
        let search = |all: &[Reference]| {
            let tagged: Vec<_> = all.iter().zip(0..).collect();
            find_carried(&space, [tagged.clone(), tagged], 0, |_, _| true)
                .map(|found| found.is_some())
        };
        assert_eq!(search(&all), Ok(false));
        all.push(byte(0, clash));
        assert_eq!(search(&all), Ok(true));
        // One that crosses rows must be compared with each of the others, which may be too many.
        all[3000] = byte(0, "2999m + i - 1");
        assert_ne!(search(&all), Ok(false));
    }
}

#[test]
fn a_recurrence_covers_its_own_reads() {
    let space = nest(&["n", "m"]);
    let (first, next) = (byte(0, "0"), byte(1, "j + 1"));
    let earlier = |write, is_in_past| Earlier {
        write,
        shared: Some(0),
        is_in_past,
    };
    assert!(is_covered(
        &space,
        &byte(1, "j"),
        [earlier(&first, false), earlier(&next, true)]
    ));
    assert!(!is_covered(&space, &byte(1, "j"), [earlier(&next, true)]));
    assert!(!is_covered(
        &space,
        &next,
        [earlier(&first, false), earlier(&next, true)]
    ));
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn between(&mut self, least: i64, most: i64) -> i64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        least + ((mixed ^ mixed >> 31) % (most - least + 1) as u64) as i64
    }

    fn one_in(&mut self, count: i64) -> bool {
        self.between(1, count) == 1
    }

    /// A few terms over the unknowns below `count`, some of them with a symbol as a factor.
    fn polynomial(&mut self, count: usize) -> Polynomial {
        let constant = Polynomial::from(self.between(-3, 3));
        (0..count).fold(constant, |sum, unknown| {
            if self.one_in(if unknown < SYMBOLS { 6 } else { 2 }) {
                let row = self.one_in(4).then(|| self.between(0, 1) as usize);
                let factor = [1, 1, 1, -1, 2, -2, 3, 5][self.between(0, 7) as usize];
                return sum
                    .add(&Polynomial::term(
                        row.into_iter().chain([unknown]).collect(),
                        factor,
                    ))
                    .unwrap();
            }
            sum
        })
    }

    fn space(&mut self) -> Space {
        let mut space = nest(&[]);
        for depth in 0..self.between(1, 3) as usize {
            let bound = |random: &mut Self, usual: &str| match random.one_in(4) {
                true => random
                    .polynomial(SYMBOLS + depth)
                    .filter(|product| product.len() < 2),
                false => read(usual),
            };
            let usual = ["n - 1", "m - 1", "3"][self.between(0, 2) as usize];
            let (mut first, mut last) = (bound(self, "0"), bound(self, usual));
            let step = [1, 1, 1, 2, 3, -1, -2][self.between(0, 6) as usize];
            if step < 0 {
                (first, last) = (last, first);
            }
            let parent = depth
                .checked_sub(1)
                .map(|outer| if self.one_in(4) { 0 } else { outer });
            let is_known =
                |unknown| unknown < SYMBOLS || space.is_within(parent, unknown - SYMBOLS);
            let [first, last] = [first, last]
                .map(|end| end.filter(|product| product.iter().all(|&unknown| is_known(unknown))));
            space.add_level(parent, &first, Some(&last), Some(step));
        }
        space
    }

    fn reference(&mut self, space: &Space, rank: usize, like: Option<&Reference>) -> Reference {
        let level = Some(self.between(0, space.levels.len() as i64 - 1) as usize);
        let level = like.map_or(level, |like| like.level);
        let is_known =
            |&unknown: &Unknown| unknown < SYMBOLS || space.is_within(level, unknown - SYMBOLS);
        // Neighbours of one pattern are what real loops have, and what is hardest to tell apart.
        let mut pattern = like.into_iter().flat_map(Reference::position);
        let mut number = |random: &mut Self| match pattern.next() {
            Some(like) => like.add(&random.polynomial(SYMBOLS)).unwrap(),
            None => random
                .polynomial(space.variables.len())
                .filter(|product| product.iter().all(is_known)),
        };
        Reference {
            subscripts: (0..rank).map(|_| Some(number(self))).collect(),
            bytes: Some(Bytes {
                offset: number(self),
                width: [1, 1, 1, 2][self.between(0, 3) as usize].into(),
            }),
            facts: self.one_in(4).then(|| number(self)).into_iter().collect(),
            level,
        }
    }
}

fn evaluate(number: &Polynomial, values: &[i64]) -> i64 {
    let term = |(product, factor): (&Product, i64)| {
        product
            .iter()
            .fold(factor, |all, &unknown| all * values[unknown])
    };
    number.terms().map(term).sum()
}

/// The values of the unknowns in each iteration that makes `reference`, by the cell that it uses.
fn enumerate(
    space: &Space,
    reference: &Reference,
    symbols: [i64; SYMBOLS],
) -> BTreeMap<Vec<i64>, Vec<Vec<i64>>> {
    let mut points = vec![[&symbols[..], &[0; 3]].concat()];
    for level in space
        .outwards(reference.level)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        let Level {
            counter, bounds, ..
        } = &space.levels[level];
        let runs = |point: &Vec<i64>| {
            bounds
                .iter()
                .flatten()
                .all(|bound| evaluate(bound, point) >= 0)
        };
        let iterations = |point: Vec<i64>| {
            let nth = move |count| [&point[..*counter], &[count], &point[counter + 1..]].concat();
            (0..).map(nth).take_while(runs)
        };
        points = points.into_iter().flat_map(iterations).collect();
    }
    points.retain(|point| {
        reference
            .facts
            .iter()
            .all(|fact| evaluate(fact, point) >= 0)
    });
    let mut cells: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for point in points {
        let mut cell: Vec<i64> = reference
            .position()
            .map(|number| evaluate(number, &point))
            .collect();
        for _ in 0..evaluate(&reference.bytes.as_ref().unwrap().width, &point) {
            cells.entry(cell.clone()).or_default().push(point.clone());
            *cell.last_mut().unwrap() += 1;
        }
    }
    cells
}

const SYMBOL_VALUES: [[i64; SYMBOLS]; 8] = [
    [4, 3],
    [3, 4],
    [1, 1],
    [0, 2],
    [2, 0],
    [-2, 3],
    [2, -1],
    [5, 5],
];

/// By how much the index of each common level differs, in each pair of iterations that meet.
fn meetings(space: &Space, a: &Reference, b: &Reference) -> BTreeSet<Vec<i64>> {
    let mut levels: Vec<&Level> = space
        .outwards(space.common(a.level, b.level))
        .map(|at| &space.levels[at])
        .collect();
    levels.reverse();
    let mut found = BTreeSet::new();
    for symbols in SYMBOL_VALUES {
        let [firsts, seconds] = [a, b].map(|reference| enumerate(space, reference, symbols));
        let positions = |points: &Vec<Vec<i64>>| -> Vec<Vec<i64>> {
            let position = |level: &&Level, point: &[i64]| {
                evaluate(&level.index, point) * level.step.unwrap().signum()
            };
            points
                .iter()
                .map(|point| levels.iter().map(|level| position(level, point)).collect())
                .collect()
        };
        for (cell, points) in &firsts {
            let others = seconds.get(cell).map(positions).unwrap_or_default();
            for x in positions(points) {
                found.extend(
                    others
                        .iter()
                        .map(|y| y.iter().zip(&x).map(|(y, x)| y - x).collect::<Vec<_>>()),
                );
            }
        }
    }
    found
}

#[test]
fn no_dependence_of_a_random_nest_is_missed() {
    let (mut independent, mut proved) = (0, 0);
    for seed in 0..1500 {
        let random = &mut Random(seed);
        let (space, rank) = (random.space(), random.between(0, 1) as usize);
        let mut all = vec![random.reference(&space, rank, None)];
        for _ in 0..random.between(1, 2) {
            let like = (!random.one_in(3)).then(|| all[0].clone());
            all.push(random.reference(&space, rank, like.as_ref()));
        }
        let (write, mut is_carried) = (&all[0], false);
        for other in &all {
            let reported = dependences(&space, write, other, 0);
            for distances in meetings(&space, write, other) {
                let allows = |(gap, &distance): (&Gap, &i64)| {
                    let size = distance.unsigned_abs();
                    gap.direction == 0.cmp(&distance)
                        && (size == gap.least || size > gap.least && !gap.is_constant)
                };
                let is_reported = reported
                    .iter()
                    .any(|found| found.gaps.iter().zip(&distances).all(allows));
                assert!(
                    is_reported,
                    "seed {seed}: {distances:?} is not in {reported:?}"
                );
                is_carried |= distances[0] != 0;
            }
        }
        let tagged: Vec<_> = all.iter().map(|reference| (reference, ())).collect();
        let found = find_carried(&space, [tagged[..1].to_vec(), tagged], 0, |(), ()| true);
        assert!(
            !is_carried || found != Ok(None),
            "seed {seed}: a dependent loop is called independent"
        );
        independent += usize::from(!is_carried);
        proved += usize::from(found == Ok(None));
    }
    // A solver that never answered would pass the rest.
    assert!(
        proved * 2 > independent && independent > 200,
        "{proved} of {independent} are proved"
    );
}

#[test]
fn no_random_read_is_covered_by_what_was_not_written() {
    let mut covered = 0;
    for seed in 0..3000 {
        let random = &mut Random(seed);
        let space = random.space();
        let write = Reference {
            facts: Vec::new(),
            ..random.reference(&space, 0, None)
        };
        let like = random.one_in(2).then_some(&write);
        let wanted = random.reference(&space, 0, like);
        // In a level of its own, the write is over before the read starts.
        let is_in_past = space.common(write.level, wanted.level) != Some(0);
        if !is_covered(
            &space,
            &wanted,
            [Earlier {
                write: &write,
                shared: Some(0),
                is_in_past,
            }],
        ) {
            continue;
        }
        let inner = space
            .outwards(write.level)
            .filter(|&level| level > 0)
            .last();
        let comes_first = |earlier: &Vec<i64>, later: &Vec<i64>| {
            let counter = |level: LevelId| space.levels[level].counter;
            earlier[counter(0)] == later[counter(0)]
                && inner
                    .filter(|_| is_in_past)
                    .is_none_or(|level| earlier[counter(level)] < later[counter(level)])
        };
        for symbols in SYMBOL_VALUES {
            let written = enumerate(&space, &write, symbols);
            for (cell, points) in enumerate(&space, &wanted, symbols) {
                let writers = || written.get(&cell).into_iter().flatten();
                assert!(
                    points
                        .iter()
                        .all(|point| writers().any(|writer| comes_first(writer, point))),
                    "seed {seed}"
                );
                covered += 1;
            }
        }
    }
    assert!(covered > 500, "only {covered} cells are covered");
}
