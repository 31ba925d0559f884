//! A device module, and the attributes through which the three passes speak to each other.

use crate::ir::{Builder, Op};
use crate::llvm::Device;
use crate::{Config, Error, Result};

const ARCHITECTURE: &str = "acclower.architecture";
const IDENTITY: &str = "acclower.identity";
const LOWERED: &str = "acclower.lowered";
/// On a kernel, or on an entry of the table of globals: the host's symbol that it stands for.
pub(super) const HOST_SYMBOL: &str = "acclower.host_symbol";

/// A `builtin.module` that holds the code for one architecture.
#[derive(Clone, Copy)]
pub(crate) struct DeviceModule<'e>(pub Op<'e>);

impl<'e> DeviceModule<'e> {
    pub fn of(op: Op<'e>) -> Option<Self> {
        op.has(ARCHITECTURE).then_some(Self(op))
    }

    pub fn all_in(host: Op<'e>) -> Vec<Self> {
        host.children().into_iter().filter_map(Self::of).collect()
    }

    /// Adds an empty one to the end of `host`.
    pub(super) fn add_to(host: Op<'e>, device: &Device, identity: &str) -> Self {
        let b = Builder::at_end(host.body().entry_or_new());
        let module = b.op("builtin.module").regions(1).build();
        module.body().entry_or_new();
        module.set_attribute("llvm.target_triple", b.string(device.triple()));
        module.set_attribute(ARCHITECTURE, b.string(device.architecture()));
        module.set_attribute(IDENTITY, b.string(identity));
        Self(module)
    }

    pub(super) fn device(self, config: &Config) -> Result<Device> {
        let architecture = self.0.text(ARCHITECTURE).unwrap_or_default();
        let device = config.gpus.device(&architecture);
        device.map_err(|error| Error::invalid(self.0, error.to_string()))
    }

    /// What sets the names of its kernels and private globals apart from those of every other host.
    pub(super) fn identity(self) -> String {
        self.0.text(IDENTITY).unwrap_or_default()
    }

    pub(super) fn is_lowered(self) -> bool {
        self.0.has(LOWERED)
    }

    pub(super) fn set_lowered(self) {
        self.0.set_attribute(LOWERED, self.0.editor().unit());
    }
}
