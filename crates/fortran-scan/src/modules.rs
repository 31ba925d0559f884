//! Reads `declare` directives from module files. HLFIR shows them only in the file that has them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The module files that one source file can see.
pub struct Modules {
    folders: Vec<PathBuf>,
    suffix: String,
    /// For each file that has been read, the clause that each of its variables is declared with.
    read: HashMap<String, HashMap<String, String>>,
    /// The clause of each declared `bind(C)` variable in any of the files, by its label.
    labelled: Option<HashMap<String, String>>,
}

impl Modules {
    /// Those of the `flang -fc1` job with these arguments, in the order in which flang looks for them.
    pub fn of_job(arguments: &[OsString]) -> Self {
        let given = ["-I", "-J", "-module-dir"].map(|flag| values(arguments, flag));
        let folders = [OsStr::new(".")]
            .into_iter()
            .chain(given.into_iter().flatten());
        let suffix = values(arguments, "-module-suffix").last();
        Self {
            folders: folders.map(Into::into).collect(),
            suffix: suffix.map_or(".mod".into(), |suffix| suffix.to_string_lossy().into()),
            read: HashMap::new(),
            labelled: None,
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

    /// The same for a `bind(C)` variable. HLFIR does not say which module that is from, but a label
    /// means one variable in the whole program.
    pub fn clause_of_label(&mut self, label: &str) -> Option<String> {
        let read_all = || {
            let mut labelled = HashMap::new();
            for folder in self.folders.iter().rev() {
                let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
                let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
                files.retain(|file| {
                    file.as_os_str()
                        .as_bytes()
                        .ends_with(self.suffix.as_bytes())
                        && file.is_file()
                });
                files.sort();
                for text in files.iter().filter_map(|file| std::fs::read(file).ok()) {
                    labelled.extend(labelled_declarations(&String::from_utf8_lossy(&text)));
                }
            }
            labelled
        };
        self.labelled
            .get_or_insert_with(read_all)
            .get(label)
            .cloned()
    }
}

/// The value of each `flag`, joined to it or not.
fn values<'a>(arguments: &'a [OsString], flag: &'a str) -> impl Iterator<Item = &'a OsStr> {
    arguments.windows(2).filter_map(move |pair| {
        match pair[0].as_bytes().strip_prefix(flag.as_bytes())? {
            b"" => Some(pair[1].as_os_str()),
            joined => Some(OsStr::from_bytes(joined)),
        }
    })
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

/// The labels and clauses of those variables that are `bind(C)`, as in `real(8),bind(c,name="X")::x`.
fn labelled_declarations(module: &str) -> Vec<(String, String)> {
    let clauses = declarations(module);
    let entry = |line: &str| {
        let (binding, entity) = line.split_once(",bind(c")?.1.split_once("::")?;
        let name = entity.split(['(', '[', '=']).next()?;
        let label = binding.split('"').nth(1).unwrap_or(name);
        Some((label.trim().into(), clauses.get(name)?.clone()))
    };
    let lines = module.lines().take_while(|&line| line != "contains");
    lines.filter_map(entry).collect()
}
