//! `assize run` and `assize validate`. Their short options are evaldeck's.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use assize_analysis::suite::Scope;
use assize_core::{Error, Gates, Options, Result, Rubric, test::Test};
use assize_pipeline::JudgeSet;
use assize_report::{Report, figures::counted};
use assize_store::Kind;
use assize_tasks::{
    evaluate::{Answers, Earlier, Evaluation, Suite, plan_suite, validate},
    suite::{Loader, Selection, discover},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Judging, refuse_options};
use crate::{Context, Request};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Select {
    /// Files or folders of test cases [default: the config's suites, or tests/evals]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only this suite. May repeat
    #[arg(short, long, value_name = "NAME")]
    pub suite: Vec<String>,
    /// Only cases with this tag. May repeat
    #[arg(short, long, value_name = "TAG")]
    pub tag: Vec<String>,
    /// Only the case with this id. May repeat
    #[arg(long, value_name = "ID")]
    pub case: Vec<String>,
    /// Only this one of the config's `agents`. May repeat
    #[arg(long, value_name = "NAME")]
    pub agent: Vec<String>,
    /// The same as --config
    #[arg(short = 'c', value_name = "FILE")]
    #[schemars(skip)]
    pub config_file: Option<PathBuf>,
}

impl Select {
    /// The selected tests, checked, and how they were selected.
    async fn load(&self, context: &mut Context) -> Result<(Vec<Test>, Scope)> {
        context.location.config = self.config_file.clone().or(context.location.config.take());
        let config = context.config()?;
        for path in &self.paths {
            context.file(path)?;
        }
        let selection = Selection { paths: self.paths.clone(), suites: self.suite.clone(), tags: self.tag.clone() };
        let load = |saved: &[Rubric]| {
            let mut loader = Loader::new(saved);
            discover(&config, &selection)?.into_iter().map(|found| loader.test(found)).collect::<Result<Vec<_>>>()
        };
        let mut tests = context.with_saved_rubrics(load).await?;
        for file in tests.iter().flat_map(|test| &test.sources).chain(&config.file) {
            context.file(file)?;
        }
        let scope = Scope {
            suites: self.suite.clone(),
            tags: self.tag.clone(),
            agents: self.agent.clone(),
            tests: self.case.iter().cloned().collect(),
            config: context.location.config.as_ref().map(|file| file.display().to_string()),
            ..Scope::of(&self.paths, &tests)
        };
        if let Some(id) = scope.tests.iter().find(|id| !tests.iter().any(|test| test.id == **id)) {
            return Err(Error::invalid(format!("there is no case `{id}`"))
                .suggest(id, tests.iter().map(|test| test.id.as_str())));
        }
        tests.retain(|test| scope.tests.is_empty() || scope.tests.contains(&test.id));
        Ok((tests, scope))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct RunSuite {
    #[command(flatten)]
    pub select: Select,
    /// The most conversations that an agent holds at once [default: the config's, --concurrency, or 16]
    #[arg(short, long, value_name = "N")]
    pub workers: Option<usize>,
    /// Judge the answers of an earlier run, or of its JSON report, and ask no agent
    #[arg(long, value_name = "RUN|FILE")]
    pub rejudge: Option<String>,
    /// Have the judge name what the failures have in common
    #[arg(long)]
    pub themes: bool,
    /// List every case with its reasons, and show what the agent prints
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub gates: Gates,
    /// Judge in a shuffled order, and stop once the pass rate is known to be on one side of the gate
    #[arg(long, help_heading = "Gates")]
    pub stop_early: bool,
}

impl RunSuite {
    async fn answers(&self, tests: &[Test], context: &mut Context) -> Result<Answers> {
        let Some(name) = &self.rejudge else {
            return Ok(context.given.agent.clone().map_or(Answers::Configured, Answers::Given));
        };
        refuse_options(&[("--repeats", self.judging.options.repeats != 1)], "with --rejudge")?;
        let earlier = if Path::new(name).is_file() || name.ends_with(".json") {
            Earlier::of_report(name, tests).map_err(|error| error.at(name))?
        } else {
            let (project, run) = context.stored(&[Kind::Suite], name).await?;
            Earlier::of_run(&project.store, &run).await?
        };
        Ok(Answers::Earlier(Box::new(earlier)))
    }
}

impl Request for RunSuite {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let (tests, scope) = self.select.load(context).await?;
        self.gates.check()?;
        let (thresholds, has_baseline) = (context.config()?.thresholds.clone(), self.gates.baseline.is_some());
        let alone = thresholds.gates(Gates { baseline: None, margin: None, ..self.gates.clone() })?;
        let gates = if has_baseline { thresholds.stated(self.gates.clone())? } else { alone.clone() };
        let planner = self.judging.planner(json!({"run": self}), gates, self.stop_early, context).await?;
        let answers = self.answers(&tests, context).await?;
        let suite = Suite { tests, scope, answers, workers: self.workers, gates: alone, themes: self.themes };
        let plan = plan_suite(planner, suite).await?;

        let (store, id) = (plan.store.clone(), plan.run.id.clone());
        let graders = match plan.task::<Evaluation>().filter(|_| has_baseline) {
            Some(evaluation) => evaluation.fingerprints(&store, &plan.run).await?,
            None => Vec::new(),
        };
        let mut report = self.judging.report(plan, graders, context).await?;
        if self.verbose && !self.judging.dry_run {
            report.summary.extend(assize_report::suite::every_case(&store, &store.run(&id).await?).await?);
        }
        Ok(report)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub struct Validate {
    #[command(flatten)]
    pub select: Select,
    /// The judge that the run will use
    #[arg(long, value_name = "NAME")]
    pub judge: Vec<String>,
}

impl Request for Validate {
    async fn run(self, context: &mut Context) -> Result<Report> {
        let ((tests, scope), config) = (self.select.load(context).await?, context.config()?);
        config.thresholds.gates(Gates::default())?;
        let judges = JudgeSet::open(&config, Options { judges: self.judge, ..Options::default() }, Vec::new())?;
        let asides = validate(&tests, &scope, judges).await?;
        let suites: BTreeSet<_> = tests.iter().map(|test| &test.suite).collect();
        let (cases, suites) = (counted(tests.len() as u64, "case"), counted(suites.len() as u64, "suite"));
        Ok(Report { asides, ..Report::message(format!("Valid: {cases} in {suites}.")) })
    }
}
