//! `ACC_TIME`: the times of each region, summed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use super::activity::{Activity, DeviceName, Verb};

/// By what was done, and to which variable.
type Rows = BTreeMap<(Verb, String), Row>;

pub struct Table {
    start: Instant,
    regions: BTreeMap<(String, DeviceName), Rows>,
    /// The bytes that are mapped now, and the most that ever were.
    memory: BTreeMap<DeviceName, (i64, i64)>,
}

#[derive(Clone, Copy)]
struct Row {
    count: u64,
    total: Duration,
    least: Duration,
    most: Duration,
    bytes: u64,
}

impl Row {
    fn add_to(self, rows: &mut Rows, key: (Verb, String)) {
        let merge = |row: &mut Row| {
            row.count += self.count;
            row.total += self.total;
            row.least = row.least.min(self.least);
            row.most = row.most.max(self.most);
            row.bytes += self.bytes;
        };
        rows.entry(key).and_modify(merge).or_insert(self);
    }
}

impl Table {
    pub fn new() -> Self {
        Self {
            start: Instant::now(),
            regions: BTreeMap::new(),
            memory: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, activity: Activity, length: Duration) {
        let row = Row {
            count: 1,
            total: length,
            least: length,
            most: length,
            bytes: activity.bytes(),
        };
        let rows = self.regions.entry((activity.site, activity.device));
        row.add_to(rows.or_default(), (activity.verb, activity.variable));
    }

    pub fn change_memory(&mut self, device: DeviceName, bytes: i64) {
        let (now, most) = self.memory.entry(device).or_default();
        *now += bytes;
        *most = (*most).max(*now);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let whole = self.start.elapsed();
        writeln!(out, "acclower: profile of {}", time(whole))?;
        let titles = ["share", "total", "count", "mean", "least", "most", "bytes"];
        write_line(out, titles.map(String::from), "")?;

        let mut regions: Vec<_> = self.regions.iter().collect();
        regions.sort_by_cached_key(|(_, rows)| {
            Reverse(rows.values().map(|row| row.total).sum::<Duration>())
        });
        let mut all = Rows::new();
        for ((site, device), rows) in regions {
            writeln!(out, "{site} on {device}")?;
            write_rows(out, rows, whole)?;
            for (&(verb, _), row) in rows {
                row.add_to(&mut all, (verb, String::new()));
            }
        }
        writeln!(out, "all regions")?;
        write_rows(out, &all, whole)?;
        self.memory.iter().try_for_each(|(device, (now, most))| {
            writeln!(
                out,
                "mapped on {device}: {most} bytes at most, {now} at exit"
            )
        })
    }
}

fn write_rows(out: &mut fmt::Formatter, rows: &Rows, whole: Duration) -> fmt::Result {
    rows.iter().try_for_each(|((verb, variable), row)| {
        let bytes = (row.bytes > 0).then(|| row.bytes.to_string());
        let cells = [
            format!("{:.1}%", 100.0 * row.total.div_duration_f64(whole)),
            time(row.total),
            row.count.to_string(),
            time(row.total.div_f64(row.count as f64)),
            time(row.least),
            time(row.most),
            bytes.unwrap_or_default(),
        ];
        write_line(out, cells, &format!("{} {variable}", verb.name()))
    })
}

fn write_line(out: &mut fmt::Formatter, cells: [String; 7], what: &str) -> fmt::Result {
    let [share, total, count, mean, least, most, bytes] = cells;
    let line = format!(
        "{share:>8} {total:>9} {count:>9} {mean:>9} {least:>9} {most:>9} {bytes:>13}  {what}"
    );
    writeln!(out, "{}", line.trim_end())
}

/// At least three digits, in the unit that suits.
fn time(length: Duration) -> String {
    let nanoseconds = length.as_nanos() as f64;
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    let Some((size, unit)) = units.into_iter().find(|&(size, _)| nanoseconds >= size) else {
        return format!("{nanoseconds} ns");
    };
    let value = nanoseconds / size;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions_are_summed_and_the_slowest_comes_first() {
        let mut table = Table::new();
        for (site, microseconds) in [("fast", 7), ("slow", 500), ("slow", 24_500)] {
            let activity =
                Activity::new(Verb::Upload, &site, DeviceName("discrete", 0), None, true);
            table.add(
                activity.on_data(None, 8),
                Duration::from_micros(microseconds),
            );
        }
        let text = table.to_string();
        let words = |line: &str| {
            let words = line.split_whitespace().filter(|word| !word.ends_with('%'));
            words.collect::<Vec<_>>().join(" ")
        };
        assert_eq!(
            text.lines().skip(2).map(words).collect::<Vec<_>>(),
            [
                "slow on discrete",
                "25.0 ms 2 12.5 ms 500 us 24.5 ms 16 upload",
                "fast on discrete",
                "7.00 us 1 7.00 us 7.00 us 7.00 us 8 upload",
                "all regions",
                "25.0 ms 3 8.34 ms 7.00 us 24.5 ms 24 upload",
            ]
        );
    }
}
