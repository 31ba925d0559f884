//! A request to run a kernel.

use acclower_abi::{KernelArgs, KernelEntry};

use crate::error::{Result, Site};
use crate::slot::Slot;

pub struct Launch<'a> {
    pub site: Site<'a>,
    pub entry: KernelEntry,
    /// Gives the sizes and the packed arguments.
    pub args: &'a KernelArgs,
    /// The initial values of `firstprivate` variables. The record of each is the pointer in the
    /// packed arguments that leads to it. Left empty for a device that shares the host's memory.
    pub firstprivates: &'a [Slot<'a>],
    pub globals: &'a dyn Globals,
}

/// A variable that device code refers to by name.
#[derive(Clone)]
pub struct Global {
    pub name: String,
    pub address: usize,
    pub bytes: usize,
    /// One of [`acclower_abi::gpu::role`].
    pub role: i32,
}

/// Where the device's copies of global variables are. A device knows nothing of what is mapped, so
/// it asks its launcher.
pub trait Globals {
    /// The host and device addresses of the `link` variables that are present now.
    fn links(&self, site: Site) -> Result<Vec<(usize, usize)>>;

    /// The address that device code is to use for each of `globals`.
    fn addresses(&self, globals: &[Global], site: Site) -> Result<Vec<usize>>;
}
