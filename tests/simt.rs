//! The device module before and after the SIMT lowering, for each kernel in `snapshots/simt`.

use acclower::melior::ir::Module;
use acclower::melior::pass::PassManager;
use acclower::{Config, Stage};
use std::path::Path;

/// Runs `stages` on `text`, and prints the result.
fn run(text: &str, stages: &[Stage]) -> String {
    let (context, mut config) = (acclower::context(), Config::default());
    config.set_option("offload-arch", "sm_90").unwrap();
    let mut module = Module::parse(&context, text).expect("valid IR");
    let manager = PassManager::new(&context);
    for stage in stages {
        stage.add_to(manager.as_operation_pass_manager(), &config);
    }
    manager.run(&mut module).expect("it lowers");
    module.as_operation().to_string()
}

/// The nested module, without the hash that any change to the host's would alter.
fn device_module(host: &str) -> String {
    let start = host.find("\n  module ").expect("a nested module");
    let (_, identity) = host.split_once("acclower.identity = \"").unwrap();
    let nested = host[start..].trim_end().strip_suffix('}').unwrap();
    let (aliases, _) = host.split_once("module ").unwrap();
    run(
        &format!("{aliases}{nested}").replace(&identity[..16], "0"),
        &[],
    )
}

fn check(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots/simt");
    let source = std::fs::read_to_string(folder.join(format!("{name}.mlir"))).unwrap();
    let stages = [Stage::Prepare, Stage::Outline, Stage::Extract, Stage::Simt];
    let before = device_module(&run(&source, &stages[..3]));
    let after = run(&before, &stages[3..]);
    assert_eq!(
        after,
        device_module(&run(&source, &stages)),
        "the replay differs"
    );

    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| {
        insta::assert_snapshot!(format!("{name}-before"), before);
        insta::assert_snapshot!(format!("{name}-after"), after);
    });
}

#[test]
fn a_flat_loop() {
    check("flat");
}

#[test]
fn a_vector_loop_in_a_gang_loop() {
    check("nest");
}

#[test]
fn a_reduction() {
    check("reduction");
}

#[test]
fn a_vector_routine() {
    check("routine");
}

#[test]
fn variables_that_the_lanes_share() {
    check("shared");
}
