//! Reads `declare` directives from module files. HLFIR shows them only in the file that has them.

use std::collections::HashMap;
use std::path::PathBuf;

/// The module files that one source file can see.
pub struct Modules {
    folders: Vec<PathBuf>,
    suffix: String,
    /// For each file that has been read, the clause that each of its variables is declared with.
    read: HashMap<String, HashMap<String, String>>,
}

impl Modules {
    pub fn new(folders: Vec<PathBuf>, suffix: String) -> Self {
        Self {
            folders,
            suffix,
            read: HashMap::new(),
        }
    }

    /// The `declare` clause, such as `copyin`, of the module variable with this unique name.
    pub fn clause_of(&mut self, unique_name: &str) -> Option<String> {
        // `_QMparentSchildEname`, with any number of submodules.
        let (scopes, name) = unique_name.strip_prefix("_QM")?.split_once('E')?;
        let scopes: Vec<&str> = scopes.split('S').collect();
        let file = match scopes[..] {
            [module] => format!("{module}{}", self.suffix),
            [module, .., submodule] => format!("{module}-{submodule}{}", self.suffix),
            [] => return None,
        };
        let read = |file: &String| {
            let mut found = self
                .folders
                .iter()
                .map(|folder| std::fs::read(folder.join(file)));
            declarations(&String::from_utf8_lossy(
                &found.find_map(Result::ok).unwrap_or_default(),
            ))
        };
        let variables = self.read.entry(file).or_insert_with_key(read);
        variables.get(name).cloned()
    }
}

/// flang writes a line for each variable. Its procedures follow `contains`.
fn declarations(module: &str) -> HashMap<String, String> {
    let entry = |line: &str| {
        let (clause, name) = line.strip_prefix("!$acc declare ")?.split_once('(')?;
        let name = name.strip_suffix(')')?.rsplit([':', ' ']).next()?;
        Some((name.into(), clause.into()))
    };
    let lines = module.lines().take_while(|&line| line != "contains");
    lines.filter_map(entry).collect()
}
