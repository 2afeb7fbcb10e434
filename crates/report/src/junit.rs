//! A report as JUnit XML. A failed case is a failure, one that was not judged is an error, and one for review is skipped.

use std::{
    fmt,
    io::{self, Read, Write},
};

use assize_analysis::gate::Standing;
use assize_core::Result;
use futures::TryStreamExt;

use crate::{
    Block, Entry, JunitName, Report, Tone,
    figures::excerpt,
    html::escaped,
    reviews,
    spool::{Spool, unwritten},
    terminal::Screen,
};

/// The most characters of a `message`, which CI pages show on one line.
const MESSAGE: usize = 1000;
/// The most characters of an element's text. Some parsers refuse very long ones.
const BODY: usize = 50_000;

#[derive(Default, Clone, Copy)]
struct Counts {
    tests: u64,
    failures: u64,
    errors: u64,
    skipped: u64,
}

impl Counts {
    fn add(&mut self, tone: Tone) {
        self.tests += 1;
        self.failures += u64::from(tone == Tone::Bad);
        self.errors += u64::from(tone == Tone::Error);
        self.skipped += u64::from(tone == Tone::Unsure);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tests, failures, errors, skipped } = self;
        write!(f, r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#)
    }
}

/// Neighbouring tests of one suite, and how many bytes of the spool they take.
#[derive(Default)]
struct Suite {
    name: String,
    counts: Counts,
    seconds: f64,
    bytes: u64,
}

/// How a test went. The message and the body are shown only if it did not pass.
struct Ending<'a> {
    tone: Tone,
    kind: &'a str,
    message: String,
    body: String,
    /// A person's decision, shown however it went.
    decision: String,
}

struct Tests {
    spool: Spool,
    suites: Vec<Suite>,
    counts: Counts,
}

impl Tests {
    fn add(&mut self, test: &JunitName, ending: &Ending<'_>) -> Result<()> {
        let xml = test_case(test, ending);
        if self.suites.last().is_none_or(|suite| suite.name != test.suite) {
            self.suites.push(Suite { name: test.suite.clone(), ..Suite::default() });
        }
        if let Some(suite) = self.suites.last_mut() {
            suite.counts.add(ending.tone);
            suite.seconds += test.seconds.unwrap_or_default();
            suite.bytes += xml.len() as u64;
        }
        self.counts.add(ending.tone);
        self.spool.write_all(xml.as_bytes()).map_err(unwritten)
    }

    fn add_case(&mut self, entry: &dyn Entry, suite: &str) -> Result<()> {
        let brief = entry.brief();
        let test = entry.test().unwrap_or_else(|| JunitName { suite: suite.to_owned(), name: brief.id, seconds: None });
        let passed = matches!(brief.tone, Tone::Plain | Tone::Good);
        let body = if passed { String::new() } else { plain(&entry.detail()) };
        let (message, decision) = match &brief.review {
            None => (brief.because, String::new()),
            Some(review) => {
                (format!("{}. {}", reviews::words(review), brief.because), plain(&reviews::detail(Some(review))))
            }
        };
        self.add(&test, &Ending { tone: brief.tone, kind: brief.verdict, message, body, decision })
    }

    /// Adds the report's own result where no case shows it, so that the file is never greener than the exit code.
    fn add_result(&mut self, report: &Report) -> Result<()> {
        let tone = match report.standing() {
            Standing::Holds if self.counts.tests == 0 => Tone::Good,
            Standing::Lost if self.counts.failures == 0 => Tone::Bad,
            Standing::Unclear if self.counts.errors == 0 => Tone::Error,
            _ => return Ok(()),
        };
        let gate = report.gates.iter().find(|gate| gate.standing == report.standing());
        let (name, message) =
            gate.map_or(("result", "Some cases were not judged."), |gate| (&gate.name, &gate.because));
        let test = JunitName { suite: "assize".to_owned(), name: name.to_owned(), seconds: None };
        let (message, body) = (message.to_owned(), plain(&report.gated_summary()));
        self.add(&test, &Ending { tone, kind: "gate", message, body, decision: String::new() })
    }
}

pub(crate) async fn write(report: &Report, out: &mut (impl Write + Send)) -> Result<()> {
    let mut tests = Tests { spool: Spool::new(), suites: Vec::new(), counts: Counts::default() };
    let input = report.json.get("spec").and_then(|spec| spec["input"]["name"].as_str());
    let mut entries = report.entries();
    // Cases that fell by chance must not fail a regression test that holds.
    let lists_cases = report.lists_every_case() || report.standing() == Standing::Lost;
    while lists_cases && let Some(entry) = entries.try_next().await? {
        tests.add_case(&*entry, input.unwrap_or(&report.title))?;
    }
    tests.add_result(report)?;
    document(report, tests.counts, &tests.suites, tests.spool.reader()?, out).map_err(unwritten)
}

fn document(
    report: &Report,
    counts: Counts,
    suites: &[Suite],
    mut cases: impl Read,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="{}" {counts}>"#, escaped(&report.title))?;
    for (index, Suite { name, counts, seconds, bytes }) in suites.iter().enumerate() {
        writeln!(out, r#"  <testsuite name="{}" {counts} time="{seconds:.3}">"#, escaped(name))?;
        io::copy(&mut cases.by_ref().take(*bytes), out)?;
        if index == 0 {
            writeln!(out, "    <system-out>{}</system-out>", escaped(&plain(&report.gated_summary())))?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn test_case(test: &JunitName, ending: &Ending<'_>) -> String {
    let (name, suite, seconds) = (escaped(&test.name), escaped(&test.suite), test.seconds.unwrap_or_default());
    let start = format!(r#"    <testcase name="{name}" classname="{suite}" time="{seconds:.3}""#);
    let decision = match ending.decision.as_str() {
        "" => String::new(),
        decision => format!("      <system-out>{}</system-out>\n", escaped(decision)),
    };
    let (element, message, kind) = match ending.tone {
        Tone::Plain | Tone::Good if decision.is_empty() => return start + "/>\n",
        Tone::Plain | Tone::Good => return format!("{start}>\n{decision}    </testcase>\n"),
        Tone::Bad => ("failure", ending.message.clone(), format!(r#" type="{}""#, ending.kind)),
        Tone::Error => ("error", ending.message.clone(), format!(r#" type="{}""#, ending.kind)),
        Tone::Unsure => ("skipped", format!("{}: {}", ending.kind, ending.message), String::new()),
    };
    let (message, body) = (excerpt(&message, MESSAGE), escaped(&ending.body));
    format!(
        "{start}>\n      <{element} message=\"{}\"{kind}>{body}</{element}>\n{decision}    </testcase>\n",
        escaped(&message)
    )
}

fn plain(blocks: &[Block]) -> String {
    crate::figures::cut(&Screen::PLAIN.blocks(blocks), BODY).into_owned()
}
