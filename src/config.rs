//! The choices that a user of the lowering can make.

use crate::acc::DeviceType;

/// How to lower.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// The device type whose `device_type` clauses apply. With none, the program chooses them by
    /// the device that it runs on.
    pub device_type: Option<DeviceType>,
}

impl Config {
    /// Reads a pass's options: `name=value`, separated by spaces.
    pub(crate) fn parse(options: &str) -> Result<Self, String> {
        let mut config = Self::default();
        let options = options.trim().trim_start_matches('{').trim_end_matches('}');
        for option in options.split_whitespace() {
            match option.split_once('=') {
                Some(("device-type", name)) => {
                    let expected = "host, multicore, nvidia, radeon or default";
                    let unknown = || format!("unknown device type '{name}'; expected {expected}");
                    config.device_type = Some(DeviceType::named(name).ok_or_else(unknown)?);
                }
                _ => {
                    return Err(format!(
                        "unknown option '{option}'; expected device-type=TYPE"
                    ));
                }
            }
        }
        Ok(config)
    }

    /// The different answers of `choose` on the devices that the program may run on. The last
    /// answer serves every device that no earlier one names.
    pub(crate) fn variants<T: PartialEq>(
        &self,
        mut choose: impl FnMut(DeviceType) -> crate::Result<T>,
    ) -> crate::Result<Vec<(DeviceType, T)>> {
        let rest = self.device_type.unwrap_or(DeviceType::Star);
        let usual = choose(rest)?;
        let mut variants = Vec::new();
        if self.device_type.is_none() {
            for ty in [DeviceType::Host, DeviceType::Multicore] {
                variants.push((ty, choose(ty)?));
            }
            variants.retain(|(_, answer)| *answer != usual);
        }
        variants.push((rest, usual));
        Ok(variants)
    }
}
