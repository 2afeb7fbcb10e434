//! `assize init` and `assize create`. Their short options are evaldeck's.

use std::path::Path;

use assize_analysis::gate::Standing;
use assize_core::Result;
use assize_report::terminal::inert;
use assize_tasks::suite::scaffold;

use crate::output;

#[derive(Debug, clap::Args)]
pub struct Init {
    /// Replace assize.yaml and the example files
    #[arg(short, long)]
    force: bool,
}

impl Init {
    pub fn run(self) -> Result<Standing> {
        let mut text = String::new();
        for (file, written) in scaffold::init(Path::new("."), self.force)? {
            text += &format!("{} {}\n", if written { "Wrote" } else { "Kept " }, inert(&file.to_string_lossy()));
        }
        output::print(&(text + "\nNext: assize run\n")).map(|()| Standing::Holds)
    }
}

#[derive(Debug, clap::Args)]
pub struct Create {
    name: String,
    /// What the user says
    #[arg(short, long, value_name = "TEXT")]
    input: String,
    /// Text that the output must hold. May repeat
    #[arg(short = 'c', long, value_name = "TEXT")]
    output_contains: Vec<String>,
    /// A tool that the agent must call. May repeat
    #[arg(short, long, value_name = "TOOL")]
    tools: Vec<String>,
}

impl Create {
    pub fn run(self) -> Result<Standing> {
        output::print(&scaffold::create(&self.name, &self.input, self.output_contains, self.tools)?)
            .map(|()| Standing::Holds)
    }
}
