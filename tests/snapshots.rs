//! The IR after each stage, for the inputs in `snapshots/` and the manual's example.

use acclower::melior::ir::Module;
use acclower::melior::pass::PassManager;
use acclower::{Config, Stage};
use std::path::Path;

fn check(path: &str, stages: &[Stage]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = root.join(path);
    let context = acclower::context();
    let text = std::fs::read_to_string(&source).unwrap();
    let mut module = Module::parse(&context, &text).expect("valid IR");

    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(root.join("snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for stage in stages {
        let manager = PassManager::new(&context);
        stage.add_to(manager.as_operation_pass_manager(), &Config::default());
        manager.run(&mut module).expect("it lowers");
        let name = format!("{}-{stage:?}", source.file_stem().unwrap().display());
        let printed = module.as_operation().to_string();
        settings.bind(|| insta::assert_snapshot!(name.to_lowercase(), printed));
    }
}

#[test]
fn a_parallel_loop() {
    let stages = [Stage::Prepare, Stage::Outline, Stage::Host, Stage::Kernels];
    check("examples/core-form.mlir", &stages);
}

#[test]
fn directives() {
    check("snapshots/directives.mlir", &[Stage::Host]);
}

#[test]
fn a_sequence_of_kernels() {
    check("snapshots/kernels.mlir", &[Stage::Prepare]);
}
