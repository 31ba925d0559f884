//! `ACC_TRACE`: a timeline in Chrome's JSON format, which Perfetto opens.
//!
//! Events are spooled to a file with no name, so a long run takes no memory, and one that is killed
//! leaves nothing behind.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Write as _};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::activity::{Activity, DeviceName, Verb};
use crate::error::{Error, Result};
use crate::process::signals::surviving_size_limit;

pub struct Trace {
    /// As the user gave it.
    name: PathBuf,
    destination: Destination,
    spool: BufWriter<Spool>,
    /// The first failure to write to the spool.
    outcome: io::Result<()>,
    start: Instant,
    process: u32,
    /// The number of each device's queue or host thread.
    tracks: BTreeMap<(DeviceName, Option<i64>, Option<u32>), usize>,
    /// The bytes that are mapped.
    memory: BTreeMap<DeviceName, i64>,
}

enum Destination {
    /// A file that is replaced whole.
    File(PathBuf),
    /// A pipe or a terminal.
    Stream(File),
}

struct Spool {
    file: File,
    /// Its folder, unless that is the destination's.
    elsewhere: Option<PathBuf>,
}

impl Spool {
    fn blame(elsewhere: Option<&Path>, cause: io::Error) -> io::Error {
        match elsewhere {
            Some(folder) => io::Error::other(format!(
                "{cause}, in the temporary folder {}",
                folder.display()
            )),
            None => cause,
        }
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        surviving_size_limit(|| self.file.write_all(bytes))
            .map(|()| bytes.len())
            .map_err(|cause| Self::blame(self.elsewhere.as_deref(), cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Trace {
    /// Fails now if the file cannot be written, rather than after the run.
    pub fn create(pattern: &OsStr) -> Result<Self> {
        let process = std::process::id();
        let name = with_process(pattern, process);
        let (destination, spool) = open(&name).map_err(|cause| unwritable(&name, cause))?;
        let mut spool = BufWriter::with_capacity(1 << 16, spool);
        let program = env::args_os().next().unwrap_or_default();
        let outcome = write!(
            spool,
            "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n\
             {{\"pid\":{process},\"ph\":\"M\",\"name\":\"process_name\",\"args\":{{\"name\":{}}}}}",
            Quoted(&program.to_string_lossy())
        );
        Ok(Self {
            name,
            destination,
            spool,
            outcome,
            start: Instant::now(),
            process,
            tracks: BTreeMap::new(),
            memory: BTreeMap::new(),
        })
    }

    pub fn add(&mut self, activity: &Activity, start: Instant, length: Duration) {
        let (track, verb) = (self.track(activity), activity.verb.name());
        let name = match activity.verb {
            Verb::Launch => activity.site.rsplit('/').next().unwrap_or(verb).into(),
            Verb::Wait => format!("{verb} {}", activity.subject),
            _ => format!("{verb} {}", activity.variable),
        };
        let mut details = format!("\"source\":{}", Quoted(&activity.site));
        if activity.verb != Verb::Wait && !activity.subject.is_empty() {
            _ = write!(details, ",\"data\":{}", Quoted(&activity.subject));
        }
        for (name, count) in &activity.counts {
            _ = write!(details, ",\"{name}\":{count}");
        }
        let start = Microseconds(start.saturating_duration_since(self.start));
        self.write(format_args!(
            r#""tid":{track},"ph":"X","ts":{start},"dur":{},"cat":"{verb}","name":{},"args":{{{details}}}"#,
            Microseconds(length),
            Quoted(name.trim_end()),
        ));
    }

    pub fn change_memory(&mut self, device: DeviceName, bytes: i64) {
        let mapped = self.memory.entry(device).or_default();
        *mapped += bytes;
        let (mapped, now) = (*mapped, Microseconds(self.start.elapsed()));
        self.write(format_args!(
            r#""ph":"C","ts":{now},"name":"{device} mapped","args":{{"bytes":{mapped}}}"#
        ));
    }

    fn track(&mut self, activity: &Activity) -> usize {
        let key @ (device, queue, thread) = (activity.device, activity.queue, activity.thread);
        if let Some(&track) = self.tracks.get(&key) {
            return track;
        }
        // Viewers take the track that has the process's number for its main thread.
        let track = self.process as usize + self.tracks.len() + 1;
        self.tracks.insert(key, track);
        let queue = queue.map(|queue| format!(" queue {queue}"));
        let thread = thread.map(|thread| format!(" thread {thread}"));
        let [queue, thread] = [queue, thread].map(Option::unwrap_or_default);
        self.write(format_args!(
            r#""tid":{track},"ph":"M","name":"thread_name","args":{{"name":"{device}{queue}{thread}"}}"#
        ));
        track
    }

    fn write(&mut self, fields: fmt::Arguments) {
        if self.outcome.is_ok() {
            self.outcome = write!(self.spool, ",\n{{\"pid\":{},{fields}}}", self.process);
        }
    }

    pub fn finish(mut self) -> Result {
        let publish = || {
            self.outcome?;
            self.spool.write_all(b"\n]}\n")?;
            let mut spool = self.spool.into_inner()?.file;
            spool.rewind()?;
            match self.destination {
                Destination::Stream(mut stream) => io::copy(&mut spool, &mut stream).map(drop),
                Destination::File(path) => {
                    let (draft, mut file) = create_beside(&path)?;
                    io::copy(&mut spool, &mut file)
                        .and_then(|_| fs::rename(&draft, path))
                        .inspect_err(|_| _ = fs::remove_file(&draft))
                }
            }
        };
        publish().map_err(|cause| unwritable(&self.name, cause))
    }
}

fn unwritable(name: &Path, cause: io::Error) -> Error {
    Error(format!(
        "ACC_TRACE is '{}', which cannot be written: {cause}",
        name.display()
    ))
}

/// Replaces `%p` by the process's number, and `%%` by `%`.
fn with_process(pattern: &OsStr, process: u32) -> PathBuf {
    let (mut rest, mut name) = (pattern.as_bytes(), Vec::new());
    loop {
        rest = match rest {
            [] => return OsString::from_vec(name).into(),
            [b'%', b'p', rest @ ..] => {
                name.extend(process.to_string().bytes());
                rest
            }
            [byte @ b'%', b'%', rest @ ..] | [byte, rest @ ..] => {
                name.push(*byte);
                rest
            }
        }
    }
}

/// The destination and the spool. The program may change its folder before it ends.
fn open(name: &Path) -> io::Result<(Destination, Spool)> {
    let destination = match File::options().append(true).open(name) {
        Ok(file) if file.metadata()?.is_file() => Destination::File(fs::canonicalize(name)?),
        Ok(stream) => Destination::Stream(stream),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            Destination::File(std::path::absolute(name)?)
        }
        Err(cause) => return Err(cause),
    };
    let (beside, elsewhere) = match &destination {
        Destination::File(path) => (path.clone(), None),
        Destination::Stream(_) => (env::temp_dir().join("acclower"), Some(env::temp_dir())),
    };
    let (path, file) =
        create_beside(&beside).map_err(|cause| Spool::blame(elsewhere.as_deref(), cause))?;
    fs::remove_file(path)?;
    Ok((destination, Spool { file, elsewhere }))
}

fn create_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    let mut draft = path.as_os_str().to_owned();
    draft.push(format!(".{}.part", std::process::id()));
    let file = File::create_new(&draft)?;
    Ok((draft.into(), file))
}

struct Microseconds(Duration);

impl fmt::Display for Microseconds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let nanoseconds = self.0.subsec_nanos() % 1000;
        write!(out, "{}.{nanoseconds:03}", self.0.as_micros() as u64)
    }
}

/// A JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        let mut rest = self.0;
        while let Some(at) = rest.find(|c| matches!(c, '"' | '\\' | ..' ')) {
            write!(out, "{}\\u{:04x}", &rest[..at], rest.as_bytes()[at])?;
            rest = &rest[at + 1..];
        }
        write!(out, "{rest}\"")
    }
}
