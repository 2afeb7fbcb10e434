//! The commands. Each module holds the options of one or a few, and a thin call into the engine.

mod access;
mod audit;
mod compare;
mod diff;
mod judge;
mod judges;
mod labels;
mod read;
mod runs;
mod serve;
mod suite;
mod team;

use assize_engine::{Result, gate::Standing};
use clap::CommandFactory;

use crate::{App, Cli, output};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Grade each case in a file
    Judge(Box<judge::Judge>),
    /// Ask which of two or more systems answers better, in both orders
    Compare(Box<compare::Compare>),
    /// Rank systems from recorded votes
    Rank(compare::Rank),
    /// Test whether a run is worse than a baseline
    Diff(diff::Test),
    /// Probe a judge for bias, on a sample of your own cases
    Audit(Box<audit::Audit>),
    /// Show the cases in a file as they are understood, without judging them
    Read(read::Read),

    /// Run YAML test cases against an agent
    Run(Box<suite::Run>),
    /// Start a project of test cases that runs at once
    Init(suite::Init),
    /// Print a new test case
    Create(suite::Create),
    /// Check the config and the test cases, and load the agent without asking it anything
    Validate(suite::Validate),
    /// Draw a blind random sample of a run as a sheet for people to label, or import the filled sheet
    Label(labels::Label),
    /// Measure how far a judge agrees with people, and correct its pass rate
    Agree(labels::Agree),
    /// Fit a run's rubric to people's labels, and measure the gain on labels held out
    Tune(labels::Tune),

    /// List the stored runs
    Runs(runs::List),
    /// Show a stored run, or one of its cases with the exact prompts and replies
    Show(runs::Show),
    /// Write the report of a stored run
    Report(runs::Write),
    /// Judge the cases of a stored run that are unjudged or in error
    Resume(runs::Resume),
    /// Delete a run, and the replies that only it used
    Delete(runs::Delete),
    /// Write the runs, labels and saved rubrics to one file, as a backup or for another store
    Export(team::Export),
    /// Add what an export holds to this store
    Import(team::Import),
    /// Start the web app and the JSON API
    Serve(serve::Serve),
    /// Judge the runs that are queued in a PostgreSQL store
    Worker(team::Worker),
    /// Create, list and revoke the tokens that programs show a server
    #[command(subcommand)]
    Token(access::Token),
    /// List who ran, labelled, overrode, exported and deleted what
    Activity(access::Activity),

    /// List the judges that are set up here, and try them
    Judges(judges::Judges),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Whether it serves others until it is stopped, and so should use every core.
    pub fn serves(&self) -> bool {
        matches!(self, Self::Serve(_))
    }

    pub async fn run(self, app: &App) -> Result<Standing> {
        match self {
            Self::Judge(command) => command.run(app).await,
            Self::Compare(command) => command.run(app).await,
            Self::Rank(command) => command.run().await,
            Self::Diff(command) => command.run(app).await,
            Self::Audit(command) => command.run(app).await,
            Self::Read(command) => command.run(),

            Self::Run(command) => command.run(app).await,
            Self::Init(command) => command.run(),
            Self::Create(command) => command.run(),
            Self::Validate(command) => command.run(app).await,
            Self::Label(command) => command.run(app).await,
            Self::Agree(command) => command.run(app).await,
            Self::Tune(command) => command.run(app).await,

            Self::Runs(command) => command.run(app).await,
            Self::Show(command) => command.run(app).await,
            Self::Report(command) => command.run(app).await,
            Self::Resume(command) => command.run(app).await,
            Self::Delete(command) => command.run(app).await,
            Self::Export(command) => command.run(app).await,
            Self::Import(command) => command.run(app).await,
            Self::Serve(command) => command.run(app).await,
            Self::Worker(command) => command.run(app).await,
            Self::Token(command) => command.run(app).await,
            Self::Activity(command) => command.run(app).await,

            Self::Judges(command) => command.run(app).await,
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "assize", &mut output::Stdout);
                Ok(Standing::Holds)
            }
        }
    }
}
