//! What a run tested and how it was judged: whether two runs can be compared, and what differs between them.

use std::{collections::BTreeSet, path::Path};

use assize_core::{Error, Result, builtin, grading::Style};
use assize_store::{Kind, Run, RunJudge, Spec};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::{Snapshot, pairing::Pairing};
use crate::suite::SuitePlan;

/// The part of a run's record that `diff` needs. A saved report has it too.
#[derive(Debug, Clone)]
pub(super) struct Provenance {
    pub run: Option<String>,
    pub kind: Kind,
    pub spec: Spec,
    /// The model versions that answered.
    pub models: BTreeSet<String>,
}

/// One thing that the two runs record differently.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Changed {
    pub what: String,
    pub base: Option<String>,
    pub new: Option<String>,
}

impl Provenance {
    pub(super) fn of(run: &Run) -> Self {
        Self { run: Some(run.id.clone()), kind: run.kind, spec: run.spec.clone(), models: run.totals.models.clone() }
    }

    /// The agents and the selection of a suite's run. Any other run has neither.
    pub(super) fn suite(&self) -> SuitePlan {
        self.spec.task().unwrap_or_default()
    }

    /// The panel, in an order that does not depend on how it was named.
    fn judges(&self) -> Vec<&RunJudge> {
        let mut judges: Vec<_> = self.spec.panel.iter().filter_map(|judge| self.spec.judges.get(*judge)).collect();
        judges.sort_by_key(|judge| &judge.name);
        judges
    }

    /// The options that name its judges.
    fn judge_options(&self) -> String {
        let judges = self.judges();
        let named = judges.iter().map(|judge| option("judge", &judge.name));
        let escalate = self.spec.escalate.and_then(|judge| self.spec.judges.get(judge));
        let escalate = escalate.map(|judge| option("escalate", &judge.name));
        let single = judges.iter().any(|judge| judge.style == Style::SingleCall).then(|| "--single-call".into());
        named.chain(escalate).chain(single).collect::<Vec<_>>().join(" ")
    }

    fn same_endpoints(&self, new: &Self) -> bool {
        self.judges().iter().zip(new.judges()).all(|(base, new)| base.fingerprint == new.fingerprint)
    }

    fn other_models(&self, new: &Self) -> bool {
        !self.models.is_empty() && !new.models.is_empty() && self.models != new.models
    }

    /// Refuses a `new` run that was judged otherwise than this one, which `base` records.
    /// A judge may move to another address, as from a laptop to CI, so long as the same models answer.
    pub(super) fn admit(&self, new: &Self, base: &Snapshot) -> Result<()> {
        if self.are_suites(new) {
            return Ok(());
        }
        let other_questions = self.spec.questions != new.spec.questions;
        let difference = match (&self.spec.rubric, &new.spec.rubric) {
            (Some(before), Some(after)) if other_questions && before.name != after.name => {
                format!("by different rubrics, `{}` and `{}`", before.name, after.name)
            }
            (Some(rubric), Some(_)) if other_questions => {
                format!("by different versions of the rubric `{}`", rubric.name)
            }
            _ if other_questions => "by different graders or rubrics".to_owned(),
            _ if self.judge_options() != new.judge_options() => {
                format!("by different judges, `{}` and `{}`", self.judge_options(), new.judge_options())
            }
            _ if !self.same_endpoints(new) && self.other_models(new) => {
                format!("by different models, {} and {}", list(&self.models), list(&new.models))
            }
            _ => return Ok(()),
        };
        Err(new.refusal(&format!("the two runs were judged {difference}"), base))
    }

    /// In a suite each case has its own graders, which [`admit_graders`] compares.
    fn are_suites(&self, new: &Self) -> bool {
        self.kind == Kind::Suite && new.kind == Kind::Suite
    }

    /// Says how to get a baseline that was judged as this run is. It goes to a new file, so that the old one is kept.
    fn refusal(&self, difference: &str, base: &Snapshot) -> Error {
        let stem = Path::new(&base.name).file_stem().filter(|_| !base.is_stored());
        let file = quoted(&format!("{}-rejudged.json", stem.map_or("baseline".into(), |stem| stem.to_string_lossy())));
        let options = &self.spec.options;
        let mut words = vec![self.rejudge(base)];
        words.extend(options.redact.iter().map(|_| "--redact".to_owned()));
        words.extend(options.redact.iter().flatten().map(|pattern| format!("--redact-pattern={}", quoted(pattern))));
        words.extend(options.withhold.iter().map(|column| option("withhold", column)));
        Error::invalid(format!("{difference}, so a change could come from the grading")).help(format!(
            "judge the old outputs again, then use {file} as the baseline: {} --output-file {file}",
            words.join(" ")
        ))
    }

    /// The command that judges the outputs of `base` as this run's were.
    fn rejudge(&self, base: &Snapshot) -> String {
        let (old, judges) = (quoted(&base.name), self.judge_options());
        let Some(rubric) = self.spec.rubric.as_ref().filter(|_| self.kind == Kind::Judge) else {
            return self.rejudge_suite(base);
        };
        let built_in = builtin::rubric(&rubric.name).is_ok_and(|known| known.fingerprint() == self.spec.questions);
        let rubric = if built_in { rubric.name.clone() } else { quoted(&format!("{}.yaml", rubric.name)) };
        match base.is_stored() {
            true => format!("assize report {old} --format json | assize judge - --rubric {rubric} {judges}"),
            false => format!("assize judge {old} --rubric {rubric} {judges}"),
        }
    }

    /// Only judges that were asked for by name are named, since they take the place of the graders' own.
    fn rejudge_suite(&self, base: &Snapshot) -> String {
        let (options, scope) = (&self.spec.options, self.suite().scope);
        // A report keeps only one of a case's repeated answers.
        let repeated = base.provenance.as_ref().filter(|old| old.spec.options.repeats > 1);
        let mut words = vec!["assize run".to_owned()];
        words.extend(scope.paths.iter().map(|path| quoted(path)));
        words.push(option("rejudge", repeated.and_then(|old| old.run.as_ref()).unwrap_or(&base.name)));
        words.extend(scope.config.iter().map(|file| option("config", file)));
        words.extend(options.judges.iter().map(|judge| option("judge", judge)));
        words.extend(options.escalate.iter().map(|judge| option("escalate", judge)));
        words.extend(options.single_call.then(|| "--single-call".to_owned()));
        words.join(" ")
    }

    /// What the reader should know about runs that were admitted.
    pub(super) fn doubts(&self, new: &Self) -> Option<String> {
        if let Some(RunJudge { name, .. }) = self.spec.judges.iter().chain(&new.spec.judges).find(|judge| judge.unnamed)
        {
            return Some(format!(
                "The judge `{name}` was given no `name`, so it is not known whether one model judged both runs."
            ));
        } else if self.are_suites(new) {
            return None;
        } else if !self.same_endpoints(new) {
            return Some("The judge has the same name in both runs, but another address or other settings.".into());
        }
        self.other_models(new)
            .then(|| "Other model versions answered in the new run, which may explain a change.".into())
    }

    pub(super) fn changes(&self, new: &Self) -> Vec<Changed> {
        let facts = |Self { spec, models, .. }: &Self| {
            [
                ("commit", spec.history.commit.clone()),
                ("agent", spec.history.agent.map(|hash| hash.to_string())),
                ("input", Some(spec.input.name.clone())),
                ("repeats", Some(spec.options.repeats.to_string())),
                ("models", Some(list(models))),
                ("withheld", Some(spec.options.withhold.join(", "))),
                ("redacted", spec.options.redact.as_ref().map(|_| "yes".to_owned())),
                ("assize", Some(spec.version.clone())),
            ]
            .map(|(what, value)| (what, value.filter(|value| !value.is_empty())))
        };
        let facts = facts(self).into_iter().zip(facts(new));
        let facts = facts.map(|((what, base), (_, new))| Changed { what: what.into(), base, new });
        let [before, after] = [self, new].map(|run| IndexMap::<_, _>::from_iter(run.spec.options.meta.clone()));
        let meta = before.keys().chain(after.keys()).collect::<IndexSet<_>>().into_iter().map(|key| Changed {
            what: format!("meta {key}"),
            base: before.get(key).cloned(),
            new: after.get(key).cloned(),
        });
        facts.chain(meta).filter(|changed| changed.base != changed.new).collect()
    }
}

/// Refuses runs of a suite in which some case was graded otherwise.
pub(super) fn admit_graders(pairing: &Pairing<'_>, base: &Snapshot, new: &Snapshot) -> Result<()> {
    let keys = pairing.all().filter_map(|(before, after)| Some((&before.id, before.graders?, after?.graders?)));
    let mut regraded = keys.filter(|(_, before, after)| before != after);
    let Some((id, ..)) = regraded.next() else { return Ok(()) };
    let cases = match regraded.count() {
        0 => format!("the case `{id}` has"),
        more => format!("the case `{id}` and {more} more have"),
    };
    let difference = format!("{cases} other checks, rubrics or judges than in the baseline");
    Err(new.provenance.as_ref().map_or_else(|| Error::invalid(&difference), |new| new.refusal(&difference, base)))
}

fn option(name: &str, value: &str) -> String {
    format!("--{name} {}", quoted(value))
}

fn list(names: &BTreeSet<String>) -> String {
    names.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

/// A word as it is typed in a shell.
fn quoted(word: &str) -> String {
    match word.chars().all(|c| c.is_alphanumeric() || "_-.:/@".contains(c)) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
