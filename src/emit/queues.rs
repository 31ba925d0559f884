//! Queue numbers and waits, for whichever device is current.

use super::Emitter;
use crate::Result;
use crate::acc::{DeviceType, Directive, Queue, Wait};
use crate::ir::{Builder, Compare, Llvm, Op, Value};
use acclower_abi::{EntryPoint, device, queue};

/// One of several alternatives, with the condition under which it applies. The only one has none.
pub(crate) type Alternative<'e, T> = (Option<Value<'e>>, T);

impl<'e> Emitter<'e> {
    /// The different answers of `choose` on the devices that the program may run on.
    pub(crate) fn by_device<T: PartialEq>(
        &mut self,
        b: &Builder<'e>,
        choose: impl FnMut(DeviceType) -> Result<T>,
    ) -> Result<Vec<Alternative<'e, T>>> {
        let mut variants = self.config.variants(choose)?;
        let (_, usual) = variants.pop().expect("every device has an answer");
        if variants.is_empty() {
            return Ok(vec![(None, usual)]);
        }
        let current = self.call(b, EntryPoint::GetDeviceType, &[])?.result();
        let mut is_named = b.bool(false);
        let mut alternatives = Vec::new();
        for (ty, answer) in variants {
            let is_current = b.compare(
                current,
                Compare::Equal,
                b.i32(self.config.device_number(ty)),
            );
            is_named = b.binary(Llvm::Or, is_named, is_current);
            alternatives.push((Some(is_current), answer));
        }
        alternatives.push((Some(b.not(is_named)), usual));
        Ok(alternatives)
    }

    /// The `i64` that names `queue` to the runtime.
    pub fn queue_number(&self, b: &Builder<'e>, queue: Queue<'e>) -> Value<'e> {
        match queue {
            Queue::Sync => b.i64(self.config.queue(queue::SYNC)),
            Queue::Default => b.i64(self.config.queue(queue::NO_VALUE)),
            Queue::Numbered(number) => b.to_i64(number),
        }
    }

    /// The `i64` that names the queue of `directive` to the runtime.
    pub fn queue(&mut self, b: &Builder<'e>, directive: Directive<'e>) -> Result<Value<'e>> {
        let mut chosen = None;
        for (applies, queue) in self
            .by_device(b, |ty| Ok(directive.queue(ty)))?
            .into_iter()
            .rev()
        {
            let number = self.queue_number(b, queue);
            chosen = Some(
                applies
                    .zip(chosen)
                    .map_or(number, |(applies, rest)| b.select(applies, number, rest)),
            );
        }
        Ok(chosen.expect("every device has a queue"))
    }

    /// Makes `queue` wait for all that `directive` waits for.
    pub fn waits(&mut self, b: &Builder<'e>, directive: Directive<'e>, queue: Value<'e>) -> Result {
        for (applies, waits) in self.by_device(b, |ty| Ok(directive.waits(ty)))? {
            for wait in waits {
                b.guard(applies, |b| self.wait(b, directive.0, &wait, queue))?;
            }
        }
        Ok(())
    }

    /// Makes `queue` wait, on behalf of the directive `op`.
    pub fn wait(
        &mut self,
        b: &Builder<'e>,
        op: Op<'e>,
        wait: &Wait<'e>,
        queue: Value<'e>,
    ) -> Result {
        let queues: Vec<Value<'e>> = wait.queues.iter().map(|&queue| b.to_i64(queue)).collect();
        let device = match wait.device {
            Some(number) => b.resize(number, b.int(32)),
            None => b.i32(device::CURRENT_NUMBER),
        };
        let arguments = [
            self.ident(b, op),
            b.i64(0),
            self.device_type(b, DeviceType::Unqualified),
            device,
            b.i32(queues.len() as i64),
            Self::array(b, &queues),
            queue,
        ];
        self.call(b, EntryPoint::Wait, &arguments).map(drop)
    }
}
