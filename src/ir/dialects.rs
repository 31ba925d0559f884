//! MLIR's own dialects.

use melior::Context;
use melior::dialect::DialectRegistry;

/// A context that knows all of MLIR's dialects, and loads each when it is first used.
pub fn context() -> Context {
    Context::new_with_registry(&all_dialects(), false)
}

pub fn all_dialects() -> DialectRegistry {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    registry
}
