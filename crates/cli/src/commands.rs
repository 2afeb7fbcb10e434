//! The commands. Most are a request of the service, with the options that say where its report goes.

mod read;
mod scaffold;
mod serve;
mod token;

use assize_analysis::gate::Standing;
use assize_core::Result;
use assize_report::Format;
use assize_service::{Context, Output, Request, requests};
use clap::CommandFactory;

use crate::{
    Cli,
    output::{self, answer},
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Grade each case in a file
    Judge(Reported<requests::Judge>),
    /// Ask which of two or more systems answers better, in both orders
    Compare(Reported<requests::Compare>),
    /// Rank systems from recorded votes
    Rank(Reported<requests::Rank>),
    /// Test whether a run is worse than a baseline
    Diff(Reported<requests::Diff>),
    /// Probe a judge for bias, on a sample of your own cases
    Audit(Reported<requests::Audit>),
    /// Show the cases in a file as they are understood, without judging them
    Read(read::Read),

    /// Run YAML test cases against an agent
    Run(Box<RunOrWatch>),
    /// Start a project of test cases that runs at once
    Init(scaffold::Init),
    /// Print a new test case
    Create(scaffold::Create),
    /// Check the config and the test cases, and load the agent without asking it anything
    Validate(requests::Validate),
    /// Draw a blind random sample of a run as a sheet for people to label, or import the filled sheet
    Label(Printed<requests::Label>),
    /// Measure how far a judge agrees with people, and correct its pass rate
    Agree(Reported<requests::Agree>),
    /// Fit a run's rubric to people's labels, and measure the gain on labels held out
    Tune(Printed<requests::Tune>),

    /// List the stored runs
    Runs(Reported<requests::Runs>),
    /// Show a stored run, or one of its cases with the exact prompts and replies
    Show(Reported<requests::ShowCase>),
    /// Write the report of a stored run
    Report(Reported<requests::Show>),
    /// Judge the cases of a stored run that are unjudged or in error
    Resume(Reported<requests::Resume>),
    /// Delete a run, and the replies that only it used
    Delete(requests::Delete),
    /// Write the runs, labels and saved rubrics to one file, as a backup or for another store
    Export(requests::Export),
    /// Add what an export holds to this store
    Import(requests::Import),
    /// Start the web app and the JSON API
    Serve(serve::Serve),
    /// Judge the runs that are queued in a PostgreSQL store
    Worker(serve::Worker),
    /// Create, list and revoke the tokens that programs show a server
    #[command(subcommand)]
    Token(token::Token),
    /// List who ran, labelled, overrode, exported and deleted what
    Activity(Reported<requests::Activity>),

    /// List the judges that are set up here, and try them
    Judges(Reported<requests::Judges>),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// A request whose report can be printed and saved in any format.
#[derive(Debug, clap::Args)]
pub struct Reported<R: Request> {
    #[command(flatten)]
    request: Box<R>,
    #[command(flatten)]
    output: Output,
}

/// A request that writes a file of its own, so its report is only printed.
#[derive(Debug, clap::Args)]
pub struct Printed<R: Request> {
    #[command(flatten)]
    request: Box<R>,
    /// What to print: text or json [default: text]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
}

#[derive(Debug, clap::Args)]
pub struct RunOrWatch {
    #[command(flatten)]
    run: Reported<requests::RunSuite>,
    /// The format of --output-file, whatever its name. With no file, the same as --format
    #[arg(short = 'o', long = "output", value_name = "FORMAT")]
    file_format: Option<Format>,
}

impl<R: Request> Reported<R> {
    async fn run(self, context: &mut Context) -> Result<Standing> {
        answer(*self.request, self.output, context).await
    }
}

impl<R: Request> Printed<R> {
    async fn run(self, context: &mut Context) -> Result<Standing> {
        answer(*self.request, Output { format: self.format, ..Output::default() }, context).await
    }
}

impl RunOrWatch {
    async fn run(mut self, context: &mut Context) -> Result<Standing> {
        let output = &mut self.run.output;
        output.files_as = self.file_format;
        output.format = output.format.or(self.file_format.filter(|_| output.output_file.is_empty()));
        if self.run.request.verbose {
            crate::show_what_agents_print();
        }
        self.run.run(context).await
    }
}

impl Command {
    /// Whether it serves others until it is stopped, and so should use every core.
    pub fn serves(&self) -> bool {
        matches!(self, Self::Serve(_))
    }

    pub async fn run(self, context: &mut Context) -> Result<Standing> {
        match self {
            Self::Judge(command) => command.run(context).await,
            Self::Compare(command) => command.run(context).await,
            Self::Rank(command) => command.run(context).await,
            Self::Diff(command) => command.run(context).await,
            Self::Audit(command) => command.run(context).await,
            Self::Run(command) => command.run(context).await,
            Self::Label(command) => command.run(context).await,
            Self::Agree(command) => command.run(context).await,
            Self::Tune(command) => command.run(context).await,
            Self::Runs(command) => command.run(context).await,
            Self::Show(command) => command.run(context).await,
            Self::Report(command) => command.run(context).await,
            Self::Resume(command) => command.run(context).await,
            Self::Serve(command) => command.run(context).await,
            Self::Worker(command) => command.run(context).await,
            Self::Token(command) => command.run(context).await,
            Self::Activity(command) => command.run(context).await,
            Self::Judges(command) => command.run(context).await,
            Self::Validate(request) => answer(request, Output::default(), context).await,
            Self::Delete(request) => answer(request, Output::default(), context).await,
            Self::Export(request) => answer(request, Output::default(), context).await,
            Self::Import(request) => answer(request, Output::default(), context).await,
            Self::Read(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Create(command) => command.run(),
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "assize", &mut output::Stdout);
                Ok(Standing::Holds)
            }
        }
    }
}
