//! The structure that docs/architecture.md promises, checked on the sources.

mod source;

use source::{File, Names};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

/// For each module, those that it uses, with one path that says so.
type Graph = BTreeMap<Names, BTreeMap<Names, String>>;

fn read_crate(folder: &str) -> Vec<File> {
    source::read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &[])
}

/// The uses among `files`, where all modules that share their first `depth` names count as one.
fn graph(files: &[File], depth: usize) -> Graph {
    let modules: BTreeSet<&[String]> = files.iter().map(|file| &file.module[..]).collect();
    let root = files.iter().find(|file| file.module.is_empty()).unwrap();
    let home = |path: &Names| {
        // `crate::Name` belongs to the module that the root has it from.
        let is_export = |used: &&Names| {
            !modules.contains(&path[..path.len().min(1)]) && used.last() == path.first()
        };
        let path = root.relative_uses.iter().find(is_export).unwrap_or(path);
        let starts = (0..=path.len().min(depth)).map(|length| &path[..length]);
        starts
            .rev()
            .find(|start| modules.contains(start))
            .unwrap()
            .to_vec()
    };
    let mut graph = Graph::new();
    for file in files {
        let from = home(&file.module);
        for path in file.paths.iter().chain(&file.relative_uses) {
            let to = home(path);
            if to != from {
                let why = format!("{} uses {}", file.module.join("::"), path.join("::"));
                graph
                    .entry(from.clone())
                    .or_default()
                    .entry(to)
                    .or_insert(why);
            }
        }
    }
    graph
}

/// The shortest cycle through each module that is in one.
fn cycles(graph: &Graph) -> BTreeSet<String> {
    let through = |start: &Names| {
        let (mut seen, mut pending) = (BTreeSet::new(), VecDeque::from([(start, Vec::new())]));
        while let Some((module, steps)) = pending.pop_front() {
            for (next, why) in graph.get(module).into_iter().flatten() {
                let mut steps = [&steps[..], &[why.as_str()]].concat();
                if next == start {
                    steps.sort();
                    return Some(steps.join("; "));
                }
                pending.extend(seen.insert(next).then_some((next, steps)));
            }
        }
        None
    };
    graph.keys().filter_map(through).collect()
}

#[track_caller]
fn assert_no_cycle(folder: &str, depth: usize) {
    let graph = graph(&read_crate(folder), depth);
    assert!(graph.len() > 5, "the sources in {folder} were not found");
    let cycles = cycles(&graph);
    assert!(cycles.is_empty(), "import cycles in {folder}: {cycles:#?}");
}

#[test]
fn the_runtime_has_no_cycle_of_modules_or_files_at_any_depth() {
    for depth in [1, 2, 3, usize::MAX] {
        assert_no_cycle("crates/runtime/src", depth);
    }
}

#[test]
fn the_core_has_no_cycle_between_its_layers_and_stages() {
    assert_no_cycle("src", 1);
}

#[test]
fn no_stage_uses_another_but_offload_its_generator() {
    let stages = ["memrefs", "prepare", "outline", "offload", "host", "kernel"];
    for (from, uses) in graph(&read_crate("src"), 1) {
        for (to, why) in uses {
            let [from, to] = [&from, &to].map(|module| module.concat());
            let is_driver = ["", "passes"].contains(&from.as_str());
            let is_allowed = is_driver || [&from, &to] == ["offload", "kernel"];
            assert!(is_allowed || !stages.contains(&to.as_str()), "{why}");
        }
    }
}

#[test]
fn only_the_typed_views_spell_the_names_of_acc_operations() {
    let spelled = |folder: &str| {
        let mut found = Vec::new();
        for file in read_crate(folder) {
            let names = file
                .strings
                .iter()
                .filter(|(_, text)| text.starts_with("acc."));
            let module = file.module.join("::");
            found.extend(names.map(|(line, name)| format!("{module}, line {line}: {name}")));
        }
        found
    };
    let (own, mut others): (Vec<_>, Vec<_>) = spelled("src")
        .into_iter()
        .partition(|place| place.starts_with("acc::") || place.starts_with("acc,"));
    assert!(!own.is_empty(), "the typed views were not found");
    for adapter in ["adapter", "c", "capi", "fortran", "tools"] {
        others.extend(spelled(&format!("crates/{adapter}/src")));
    }
    assert!(
        others.is_empty(),
        "use a kind or a constant of `acc`: {others:#?}"
    );
}

#[test]
fn a_cycle_is_found_even_through_the_root() {
    let file = |text, module: &str| {
        source::read(text, module.split_whitespace().map(String::from).collect())
    };
    let files = [
        file("pub use a::A;", ""),
        file("use crate::b::x::X;", "a"),
        file("", "b"),
        file("", "b x"),
        file("fn f() { crate::A::new() }", "b y"),
    ];
    let expected = "a uses b::x::X; b::y uses A::new".to_owned();
    assert_eq!(cycles(&graph(&files, 1)), [expected].into());
    assert!(cycles(&graph(&files, 2)).is_empty());
}
