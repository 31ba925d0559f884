//! `use, intrinsic :: openacc`. flang seeks an intrinsic module only beside its own executable,
//! whatever its flags say, so such a source is given to a copy of flang that has ours beside it.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Output;

use super::OPENACC_MODULE;
use crate::runner::Runner;
use crate::{Error, Result};

/// Whether flang failed for want of the intrinsic module.
pub fn was_wanted(output: &Output) -> bool {
    !output.status.success()
        && String::from_utf8_lossy(&output.stderr).contains("'openacc.mod' was not found")
}

/// A temporary installation of `flang`, with the module.
pub fn flang_with_module(flang: &Path, runner: &Runner) -> Result<PathBuf> {
    let root = runner.temporary("flang");
    let copy = root.join("bin/flang");
    if !copy.exists() {
        runner.write_temporary("flang/include/flang/openacc.mod", OPENACC_MODULE)?;
        mirror(flang, &root).map_err(Error::io("copy flang to", &root))?;
    }
    Ok(copy)
}

fn mirror(flang: &Path, root: &Path) -> io::Result<()> {
    let stock = flang.with_file_name("..");
    for module in stock.join("include/flang").read_dir()? {
        let module = module?;
        symlink(
            module.path(),
            root.join("include/flang").join(module.file_name()),
        )?;
    }
    symlink(stock.join("lib"), root.join("lib"))?;
    fs::create_dir(root.join("bin"))?;
    fs::copy(flang, root.join("bin/flang")).map(drop)
}
