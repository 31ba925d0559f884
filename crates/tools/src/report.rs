//! `acc-translate -Minfo`.

use std::{fs, io};

use acclower::Config;
use acclower::llvm::{OptLevel, Options};
use tempfile::TempDir;

const LOWERING: &str = "lowering.yaml";
const VECTORISER: &str = "vectoriser.yaml";

/// The folder in which the lowering and LLVM leave their records.
pub struct Report(TempDir);

impl Report {
    /// Asks both for their records.
    pub fn ask(config: &mut Config, options: &mut Options) -> io::Result<Self> {
        let folder = TempDir::with_prefix("acclower-")?;
        let lowering = folder.path().join(LOWERING);
        let set = config.set_option("report-file", &lowering.to_string_lossy());
        set.map_err(io::Error::other)?;
        if matches!(options.opt_level, OptLevel::O2 | OptLevel::O3) {
            options.vectoriser_records = Some(folder.path().join(VECTORISER));
        }
        Ok(Self(folder))
    }

    /// Lists the records on standard error.
    pub fn show(self) {
        let [lowering, vectoriser] = [LOWERING, VECTORISER].map(|name| {
            let bytes = fs::read(self.0.path().join(name)).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        });
        let lowering = lowering.unwrap_or_default();
        eprint!(
            "{}",
            acclower::list_report(&lowering, vectoriser.as_deref())
        );
    }
}
