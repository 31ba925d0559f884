//! The GPU code that the program holds. Its constructors register it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::process::lock;

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    kernels: BTreeMap::new(),
    globals: BTreeMap::new(),
    images: Vec::new(),
});

struct Registry {
    /// By the address of the CPU's version: the name on a GPU, and the place in the source.
    kernels: BTreeMap<usize, (String, Arc<str>)>,
    globals: BTreeMap<String, Global>,
    images: Vec<Arc<Image>>,
}

/// A variable that GPU code refers to.
#[derive(Clone)]
pub struct Global {
    pub address: usize,
    pub bytes: usize,
    /// One of [`acclower_abi::gpu::role`].
    pub role: i32,
}

pub struct Image {
    kind: i64,
    architecture: i64,
    pub code: &'static [u8],
    pub globals: Vec<String>,
    kernels: BTreeMap<String, Kernel>,
}

/// A line of a manifest.
#[derive(Clone)]
pub struct Kernel {
    pub flags: u32,
    pub partial_bytes: usize,
    /// Indices into the image's globals.
    pub globals: Vec<usize>,
}

pub fn add_kernel(host_key: usize, name: String, place: String) {
    lock(&REGISTRY)
        .kernels
        .insert(host_key, (name, place.into()));
}

pub fn add_global(name: String, global: Global) {
    lock(&REGISTRY).globals.insert(name, global);
}

pub fn add_image(kind: i64, architecture: i64, code: &'static [u8], manifest: &str) -> Result {
    let mut image = Image {
        kind,
        architecture,
        code,
        globals: Vec::new(),
        kernels: BTreeMap::new(),
    };
    for line in manifest.lines() {
        let damaged = || {
            Error(format!(
                "the program's GPU code has a bad description: {line}"
            ))
        };
        read_line(&mut image, line).ok_or_else(damaged)?;
    }
    lock(&REGISTRY).images.push(Arc::new(image));
    Ok(())
}

fn read_line(image: &mut Image, line: &str) -> Option<()> {
    match line.split_once(' ')? {
        ("global", name) => image.globals.push(name.into()),
        ("kernel", rest) => {
            let mut words = rest.split(' ');
            let name = words.next()?;
            let kernel = Kernel {
                flags: words.next()?.parse().ok()?,
                partial_bytes: words.next()?.parse().ok()?,
                globals: words.map(|word| word.parse().ok()).collect::<Option<_>>()?,
            };
            image.kernels.insert(name.into(), kernel);
        }
        _ => return None,
    }
    Some(())
}

pub fn has_code(kind: i64, architecture: i64) -> bool {
    let fits = |image: &Arc<Image>| image.kind == kind && image.architecture <= architecture;
    lock(&REGISTRY).images.iter().any(fits)
}

/// The name and the place of the kernel whose CPU version is at `host_key`.
pub fn name_of(host_key: usize) -> Option<(String, Arc<str>)> {
    lock(&REGISTRY).kernels.get(&host_key).cloned()
}

/// The newest code for a kernel that a device can run.
pub fn code_of(name: &str, kind: i64, architecture: i64) -> Option<(Arc<Image>, Kernel)> {
    let registry = lock(&REGISTRY);
    let fits = |image: &&Arc<Image>| {
        image.kind == kind && image.architecture <= architecture && image.kernels.contains_key(name)
    };
    let image = registry
        .images
        .iter()
        .filter(fits)
        .max_by_key(|image| image.architecture)?;
    Some((Arc::clone(image), image.kernels[name].clone()))
}

pub fn global(name: &str) -> Option<Global> {
    lock(&REGISTRY).globals.get(name).cloned()
}
