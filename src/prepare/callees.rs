//! Decides which procedure each call reaches on each device. The host never follows `bind`.

use crate::acc::{self, Binding, DeviceType, Routines};
use crate::emit::Emitter;
use crate::ir::{Llvm, Op};
use crate::{Error, Result};

/// Gives a [`Binding`] to each call in `module` of a routine that has a `bind` clause.
pub(super) fn bind<'e>(module: Op<'e>, routines: &Routines<'e>, emitter: &Emitter<'e>) -> Result {
    if !routines.symbols().any(|symbol| routines.binds(symbol)) {
        return Ok(());
    }
    let signature = |name: &str| Some(emitter.symbols.get(name)?.attribute("function_type"));
    for call in acc::own_ops(module)
        .into_iter()
        .filter(|op| op.is(Llvm::Call))
    {
        let Some(written) = Binding(call).written().filter(|name| routines.binds(name)) else {
            continue;
        };
        let callee = |ty| {
            let bound = routines
                .bound(&written, ty)
                .filter(|_| ty != DeviceType::Host);
            bound.unwrap_or_else(|| written.clone())
        };
        for (_, name) in emitter.config.variants(|ty| Ok(callee(ty)))? {
            if signature(&name).is_some() && signature(&name) != signature(&written) {
                let message =
                    format!("'{written}' is bound to '{name}', which has other arguments");
                return Err(Error::invalid(call, message));
            }
        }
        Binding(call).set(callee);
    }
    Ok(())
}
