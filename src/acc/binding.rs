//! Where `bind` sends a call, as `acc-prepare` recorded it on that call.

use super::DeviceType;
use crate::ir::{AttributeExt, Op};

/// Pairs of a device type and a symbol. That for `*` serves the types that are not listed.
const BOUND: &str = "acclower.bound";

/// An `llvm.call`, whose callee may depend on the device.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'e>(pub Op<'e>);

impl<'e> Binding<'e> {
    /// The binding of `op`, if it has one.
    pub fn of(op: Op<'e>) -> Option<Self> {
        op.has(BOUND).then_some(Self(op))
    }

    /// The symbol that the source calls, by its name or through its address.
    pub fn written(self) -> Option<String> {
        let address = || self.0.operand(0).definition()?.text("global_name");
        self.0.text("callee").or_else(address)
    }

    /// Records what `callee` gives for each device type.
    pub fn set(self, callee: impl Fn(DeviceType) -> String) {
        let (editor, usual) = (self.0.editor(), callee(DeviceType::Star));
        let pair = |&ty: &DeviceType| {
            let own = Some(callee(ty)).filter(|own| ty == DeviceType::Star || *own != usual)?;
            Some(editor.list(&[editor.string(ty.spelling()), editor.string(own)]))
        };
        let pairs: Vec<_> = DeviceType::ALL.iter().filter_map(pair).collect();
        self.0.set_attribute(BOUND, editor.list(&pairs));
    }

    /// The symbol that it calls on the device `target`.
    pub fn on(self, target: DeviceType) -> Option<String> {
        let pairs = self
            .0
            .attribute(BOUND)
            .map(|pairs| pairs.items())
            .unwrap_or_default();
        let listed = |ty: DeviceType| {
            pairs.iter().find_map(|pair| match pair.items()[..] {
                [key, symbol] if key.bytes() == Some(ty.spelling().as_bytes()) => symbol.bytes(),
                _ => None,
            })
        };
        let symbol = listed(target).or_else(|| listed(DeviceType::Star));
        (symbol.map(|bytes| String::from_utf8_lossy(bytes).into_owned())).or_else(|| self.written())
    }

    /// Leaves a plain call.
    pub fn forget(self) {
        self.0.remove_attribute(BOUND);
    }
}
