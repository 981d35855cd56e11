//! The text of `plimsoll size`.

use plimsoll_core::fleet::{cpu_text, memory_text};
use plimsoll_core::one_line;
use plimsoll_core::sizing::{Advice, Recommendation, Sizing, Window};

use super::count;
use super::fleet::words::{self, UNKNOWN};
use super::table::{Cell, Table, Tone};

const VERDICTS: [(Recommendation, &str); 5] = [
    (Recommendation::Change, "to change"),
    (Recommendation::Keep, "to keep"),
    (Recommendation::NoneFits, "too large for any size"),
    (Recommendation::TooLittleData, "with too little data"),
    (Recommendation::Unknown, "with no advice"),
];

pub fn text(sizing: &Sizing, window: Window) -> String {
    let columns = [
        "agent",
        "env",
        "size",
        "advice",
        "hours",
        "CPU p95/peak",
        "memory p95/peak",
        "throttled",
        "OOM kills",
        "headroom CPU/memory",
    ];
    let mut text = Table::new("Sizes", columns, sizing.agents.iter().map(row)).for_terminal();
    text.extend(sizing.agents.iter().map(remarks));

    let with = |verdict| sizing.agents.iter().filter(|advice| advice.verdict == verdict).count();
    let present = VERDICTS.into_iter().filter(|(verdict, _)| with(*verdict) > 0);
    let totals: Vec<_> = present.map(|(verdict, words)| format!("{} {words}", with(verdict))).collect();
    text + &format!("\n{} over the last {window}: {}.\n", count(sizing.agents.len(), "agent"), totals.join(", "))
}

fn row(advice: &Advice) -> [Cell; 10] {
    let verdict = match (advice.verdict, &advice.fit) {
        (Recommendation::Keep, _) => Cell::words("keep", Tone::Good),
        (Recommendation::Change, Some(fit)) => Cell::words(format!("use {}", one_line(&fit.size)), Tone::Warning),
        (Recommendation::NoneFits, _) => Cell::words("none fits", Tone::Error),
        (Recommendation::TooLittleData, _) => Cell::words("too little data", Tone::Plain),
        _ => Cell::words("no advice", Tone::Plain),
    };
    let figures = advice.usage.as_ref().map(|usage| {
        [
            usage.hours.to_string(),
            format!("{}/{}", cpu_text(usage.p95.cpu), cpu_text(usage.peak.cpu)),
            format!("{}/{}", memory_text(usage.p95.memory), memory_text(usage.peak.memory)),
            usage.throttled_percent.map_or(UNKNOWN.into(), |percent| format!("{percent}%")),
            usage.oom_kills.map_or(UNKNOWN.into(), |kills| kills.to_string()),
        ]
    });
    let [hours, cpu, memory, throttled, kills] =
        figures.map_or_else(|| std::array::from_fn(|_| Cell::none()), |figures| figures.map(Cell::number));
    let headroom = advice.fit.as_ref().map_or_else(Cell::none, |fit| {
        let cpu = fit.cpu_headroom_percent.map_or("-".into(), |percent| format!("{percent}%"));
        Cell::number(format!("{cpu}/{}%", fit.memory_headroom_percent))
    });
    let name = Cell::text(format!("{}/{}", advice.namespace, advice.name));
    [
        name,
        words::text(&advice.environment),
        words::text(&advice.size),
        verdict,
        hours,
        cpu,
        memory,
        throttled,
        kills,
        headroom,
    ]
}

fn remarks(advice: &Advice) -> String {
    let change = advice.change.iter().map(|change| format!(" --> {}:{}: {}", change.file, change.line, change.help));
    let lines: Vec<_> = change.chain(advice.notes.iter().map(|note| format!("  = note: {note}"))).collect();
    if lines.is_empty() {
        return String::new();
    }
    let place =
        advice.target.as_ref().or(advice.environment.known()).map_or(String::new(), |place| format!(" in {place}"));
    let heading = format!("{}/{}{place}", advice.namespace, advice.name);
    [String::new(), heading].iter().chain(&lines).map(|line| one_line(line) + "\n").collect()
}
