//! Finds the files of CUDA and ROCm, which are never part of acclower.

use std::env;
use std::path::{Path, PathBuf};

use super::{Device, Result};
use crate::llvm::Error;
use crate::target::{File, Toolkit};

pub const LIBNVVM: File = File {
    toolkit: Toolkit::Cuda,
    name: "libnvvm.so.4",
    folders: &["nvvm/lib64", "lib", "lib/x86_64-linux-gnu"],
};
/// NVIDIA's wheel for CUDA 12 has only this name for it.
pub const UNVERSIONED_LIBNVVM: File = File {
    name: "libnvvm.so",
    ..LIBNVVM
};

/// Where `file` is. `purpose` completes "which is needed".
pub fn find(file: &File, device: &Device, purpose: &str) -> Result<PathBuf> {
    let (roots, advice) = match file.toolkit {
        Toolkit::Rocm => (
            device
                .rocm_path
                .clone()
                .map_or_else(rocm_roots, |only| vec![only]),
            "Install ROCm or conda-forge's rocm-device-libs, and name its folder with --rocm-path or ROCM_PATH",
        ),
        Toolkit::Cuda => (
            device
                .cuda_path
                .clone()
                .map_or_else(cuda_roots, |only| vec![only]),
            "Install the CUDA toolkit, conda-forge's cuda-nvvm-tools and cuda-nvvm-impl, or pip's \
                 nvidia-cuda-nvcc-cu12, and name its folder with --cuda-path or CUDA_HOME",
        ),
    };
    let mut looked = String::new();
    for (index, root) in roots.iter().enumerate() {
        let mut paths = file
            .folders
            .iter()
            .map(|folder| root.join(folder).join(file.name));
        if let Some(path) = paths.find(|path| path.is_file()) {
            return Ok(path);
        }
        if !roots[..index].contains(root) {
            looked += &format!("\n  {}", root.display());
        }
    }
    let (name, folder) = (file.name, file.folders[0]);
    Err(Error::Library(format!(
        "cannot find {folder}/{name}, which is needed {purpose}. Looked in:{looked}\n{advice}"
    )))
}

/// What the user named, then the active environments, then the system.
fn cuda_roots() -> Vec<PathBuf> {
    let mut roots = variables(&["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]);
    roots.extend(
        variables(&["VIRTUAL_ENV", "CONDA_PREFIX"])
            .iter()
            .flat_map(|prefix| wheels(prefix)),
    );
    let ptxas = on_path("ptxas");
    // It is often a link into a toolkit.
    let real = ptxas.as_ref().and_then(|path| path.canonicalize().ok());
    roots.extend(ptxas.into_iter().chain(real).filter_map(prefix_of));
    roots.extend(
        [
            "/usr/local/cuda",
            "/opt/cuda",
            "/usr/lib/cuda",
            "/usr/lib/nvidia-cuda-toolkit",
            "/usr",
        ]
        .map(PathBuf::from),
    );
    roots.extend(starting_with(Path::new("/usr/local"), "cuda-"));
    let user = variables(&["HOME"])
        .into_iter()
        .map(|home| home.join(".local"));
    let pythons = user
        .chain(on_path("python3").and_then(prefix_of))
        .chain(["/usr/local".into()]);
    roots.extend(pythons.flat_map(|prefix| wheels(&prefix)));
    roots
}

fn rocm_roots() -> Vec<PathBuf> {
    let mut roots = variables(&["ROCM_PATH", "CONDA_PREFIX"]);
    roots.push("/opt/rocm".into());
    roots.extend(starting_with(Path::new("/opt"), "rocm-"));
    roots.push("/usr".into());
    roots
}

fn variables(names: &[&str]) -> Vec<PathBuf> {
    names
        .iter()
        .filter_map(env::var_os)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
        .collect()
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_absolute() && path.is_file())
}

/// The installation whose `bin` holds `program`.
fn prefix_of(program: PathBuf) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.into())
}

/// Where pip puts NVIDIA's compiler for the Pythons in `prefix`.
fn wheels(prefix: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for python in starting_with(&prefix.join("lib"), "python3") {
        for packages in ["site-packages", "dist-packages"].map(|name| python.join(name)) {
            if packages.is_dir() {
                found.extend(["nvidia/cuda_nvcc", "nvidia/cu13"].map(|wheel| packages.join(wheel)));
            }
        }
    }
    found
}

/// The entries of `folder` whose names start with `start`, the highest version first.
fn starting_with(folder: &Path, start: &str) -> Vec<PathBuf> {
    let mut found: Vec<(Vec<u32>, PathBuf)> = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if let Some(version) = entry.file_name().to_string_lossy().strip_prefix(start) {
            found.push((
                version
                    .split('.')
                    .filter_map(|part| part.parse().ok())
                    .collect(),
                entry.path(),
            ));
        }
    }
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}
