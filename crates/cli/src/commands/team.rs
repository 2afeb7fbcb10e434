//! The commands for a shared store: `worker`, `export` and `import`.

use std::path::PathBuf;

use assize_engine::{Result, gate::Standing, store::Copied};
use assize_report::{figures::counted, terminal::inert};

use crate::{App, output, service};

#[derive(Debug, clap::Args)]
pub struct Worker {
    /// Answer /api/health, /ready and /metrics on this port [default: listen on none]
    #[arg(long, value_name = "N", env = "PORT")]
    port: Option<u16>,
    /// The address to answer them on
    #[arg(long, value_name = "H", env = "ASSIZE_HOST", default_value = "127.0.0.1")]
    host: String,
}

impl Worker {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let stop = service::begin(false);
        let listen = self.port.map(|port| (self.host.as_str(), port));
        assize_web::work(app.engine().await?, listen, stop).await.map(|()| Standing::Holds)
    }
}

#[derive(Debug, clap::Args)]
pub struct Export {
    /// The file to write, such as backup.assize
    file: PathBuf,
    /// Export only this run, with the labels and rubrics. May repeat [default: every run]
    #[arg(long, value_name = "RUN")]
    run: Vec<String>,
}

impl Export {
    pub async fn run(self, app: &App) -> Result<Standing> {
        let store = &app.engine().await?.store;
        let runs = futures::future::try_join_all(self.run.iter().map(|id| store.run(id))).await?;
        let copied = store.export(&self.file, &runs).await?;
        say(&format!("Wrote {}", self.file.display()), &copied)
    }
}

#[derive(Debug, clap::Args)]
pub struct Import {
    /// A file that `assize export` wrote
    file: PathBuf,
}

impl Import {
    pub async fn run(self, app: &App) -> Result<Standing> {
        say("Imported", &app.engine().await?.store.import(&self.file).await?)
    }
}

fn say(done: &str, Copied { runs, labels, rubrics, kept, .. }: &Copied) -> Result<Standing> {
    let counts =
        [(runs, "run"), (labels, "label"), (rubrics, "rubric")].map(|(count, noun)| counted(*count, noun)).join(", ");
    let kept =
        if *kept == 0 { String::new() } else { format!(" The store already had {kept} more, and kept its own.") };
    output::print(&format!("{}: {counts}.{kept}\n", inert(done))).map(|()| Standing::Holds)
}
