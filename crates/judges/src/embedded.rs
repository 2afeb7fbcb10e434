//! The embedded judge: a small model, run in process, that answers narrow questions.
//!
//! Each question becomes yes/no prompts over pieces that fit the model's window. Their odds make a [`Reading`], which
//! the calibration turns into pass, fail or unsure.

mod calibration;
mod claims;
mod conveys;
mod correctness;
mod doubts;
mod faithfulness;
mod hub;
mod reader;
mod relevance;
mod text;

use std::{
    collections::BTreeMap,
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};

use assize_core::{Error, Evidence, Finish, Key, Narrow, Reply, Result, Usage};
pub use calibration::Reading;
use tokio::sync::OnceCell;

use self::{
    calibration::Calibration,
    hub::Hub,
    reader::{Loaded, Reader},
};

/// Raise this when prompts or rules change, so that stored replies are not reused.
const REVISION: &str = "1";
const CALIBRATION: &str = include_str!("embedded/calibration.json");

/// Past these sizes a case goes to review unread. Time grows with the text that is checked, claim by claim.
const MOST_CHECKED_BYTES: usize = 40_000;
const MOST_SOURCE_BYTES: usize = 2_000_000;

/// The embedded judge. Opening it is cheap; the model is fetched and loaded when first needed.
pub struct Embedded {
    folder: PathBuf,
    /// `None` for a folder of the user's.
    hub: Option<Hub>,
    name: String,
    identity: String,
    /// `None` for other weights than ours that bring no calibration of their own.
    calibration: Option<Calibration>,
    model: Arc<OnceCell<Loaded>>,
}

/// The cell for the model in `folder`. Judges that are open at one time share it, so a server's runs load one copy.
fn shared_model(folder: &Path, identity: &str) -> Arc<OnceCell<Loaded>> {
    static OPEN: Mutex<BTreeMap<[u8; 16], Weak<OnceCell<Loaded>>>> = Mutex::new(BTreeMap::new());
    let mut open = assize_core::lock(&OPEN);
    let entry = open.entry(Key::of([folder.as_os_str().as_encoded_bytes(), identity.as_bytes()]).0).or_default();
    let model = entry.upgrade().unwrap_or_default();
    *entry = Arc::downgrade(&model);
    model
}

impl Embedded {
    /// The most tokens that the model reads at once. Longer texts are checked piece by piece, never cut.
    pub const WINDOW: usize = assize_t5::WINDOW;

    /// The judge on the weights in `folder`, or else on the default model from the model hub.
    pub fn open(folder: Option<PathBuf>) -> Result<Self> {
        let (hub, name, weights, calibration, folder) = match folder {
            Some(folder) => (None, folder.display().to_string(), stamp(&folder)?, own_calibration(&folder)?, folder),
            None => {
                let hub = Hub::from_environment()?;
                let folder = hub.folder();
                (Some(hub), hub::MODEL.into(), hub::COMMIT.into(), Some(CALIBRATION.into()), folder)
            }
        };
        let identity = Key::of([REVISION, &weights, calibration.as_deref().unwrap_or_default()]).to_string();
        let calibration = calibration.as_deref().map(serde_json::from_str).transpose();
        let calibration = calibration.map_err(|cause| Error::invalid(format!("{name}: calibration.json: {cause}")))?;
        Ok(Self { model: shared_model(&folder, &identity), folder, hub, name, identity, calibration })
    }

    /// Names the weights, prompts and calibration. Replies are cached under it.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Downloads the model unless it is there already, reporting bytes done and bytes in all.
    pub async fn prepare(&self, progress: &(dyn Fn(u64, u64) + Sync)) -> Result<()> {
        self.calibration()?;
        match &self.hub {
            Some(hub) => hub.fetch(&hub::FILES, progress).await,
            None => Ok(()),
        }
    }

    /// Answers with the JSON of an [`Evidence`] as the reply's text.
    pub async fn ask(&self, question: &Narrow) -> Result<Reply> {
        let calibration = self.calibration()?;
        let reader = Reader::new(self.model().await?);
        let mut evidence = calibration.weigh(read(&reader, question).await?)?;
        // The model seldom knows whether a bare name or figure fits a question. One that a reference gives does.
        if let Narrow::Relevance { input, references, output } = question.clone()
            && evidence.passes != Some(true)
            && !references.is_empty()
        {
            let correct =
                calibration.weigh(read(&reader, &Narrow::Correctness { input, references, output }).await?)?;
            if correct.passes == Some(true) {
                let explanation = format!("It answers as a reference does. {}", correct.explanation);
                evidence = Evidence { explanation, ..correct };
            }
        }
        Ok(Reply {
            text: serde_json::to_string(&evidence).map_err(|cause| Error::unavailable(cause.to_string()))?,
            finish: Finish::Stop,
            usage: Usage { input: reader.tokens_read(), ..Usage::default() },
            model: self.name.clone(),
            cost_usd: Some(0.0),
        })
    }

    /// What the model sees in a case, which is what a calibration is fitted to.
    pub async fn read(&self, question: &Narrow) -> Result<Reading> {
        read(&Reader::new(self.model().await?), question).await
    }

    fn calibration(&self) -> Result<&Calibration> {
        self.calibration.as_ref().ok_or_else(|| {
            Error::invalid(format!(
                "{} holds another model than {}, and no calibration.json for it",
                self.name,
                hub::MODEL
            ))
            .help("its verdicts would be unreliable; fit one with `scripts/embedded/calibrate.py --model FOLDER`")
        })
    }

    async fn model(&self) -> Result<&Loaded> {
        let load = async || {
            if let Some(hub) = &self.hub {
                hub.fetch(&hub::FILES, &|_, _| {}).await?;
            }
            let folder = self.folder.clone();
            let loaded = tokio::task::spawn_blocking(move || Loaded::from(&folder)).await;
            let failed =
                |cause: &dyn fmt::Display| Error::unavailable(format!("cannot load the embedded model: {cause}"));
            loaded.map_err(|cause| failed(&cause))?.map_err(|cause| failed(&cause))
        };
        self.model.get_or_try_init(load).await
    }
}

impl fmt::Debug for Embedded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Embedded").field(&self.name).finish()
    }
}

/// The sizes and times of a model's files, which change with them and are far quicker to get than a hash.
fn stamp(folder: &Path) -> Result<String> {
    let stamp = |file: &hub::File| {
        let path = folder.join(file.name);
        let stamp = fs::metadata(&path).and_then(|meta| Ok(format!("{} {:?};", meta.len(), meta.modified()?)));
        stamp.map_err(|cause| Error::invalid(format!("{}: {cause}", path.display())).help(hub::FOLDER_HELP))
    };
    hub::FILES.iter().map(stamp).collect()
}

/// The calibration in `folder`, or else ours if the weights there are the size of ours.
fn own_calibration(folder: &Path) -> Result<Option<String>> {
    let path = folder.join("calibration.json");
    match fs::read_to_string(&path) {
        Ok(text) => Ok(Some(text)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            Ok(hub::WEIGHTS.is_in(folder).then(|| CALIBRATION.into()))
        }
        Err(cause) => Err(Error::invalid(format!("{}: {cause}", path.display()))),
    }
}

async fn read(reader: &Reader<'_>, question: &Narrow) -> Result<Reading> {
    let (output, sources): (&str, Vec<(&str, &str)>) = match question {
        Narrow::Relevance { input, output, .. } => (output, vec![("input", input)]),
        Narrow::Faithfulness { context, output, .. } => (output, vec![("context", context)]),
        Narrow::Conveys { output, item } => (output, vec![("item", item)]),
        Narrow::Correctness { references, output, .. } => {
            if let Some(reference) = references.iter().find(|reference| correctness::is_exact(output, reference)) {
                return Ok(Reading::measured(
                    "exact",
                    Vec::new(),
                    format!("It matches the reference {}.", text::quote(reference)),
                ));
            }
            let usable = references.iter().filter(|reference| text::has_words(reference));
            (output, usable.map(|reference| ("reference", reference.as_str())).collect())
        }
    };
    if let Some(obstacle) = obstacle(output, &sources) {
        return Ok(Reading::unsure(obstacle));
    }
    let mut trusted: Vec<_> = sources.iter().map(|(_, text)| *text).collect();
    let mut reading = match question {
        Narrow::Relevance { input, .. } => relevance::read(reader, input, output).await?,
        Narrow::Conveys { item, .. } => conveys::read(reader, output, item).await?,
        Narrow::Faithfulness { input, context, .. } => faithfulness::read(reader, input, context, output).await?,
        Narrow::Correctness { input, .. } => {
            let reading = correctness::read(reader, input, &trusted, output).await?;
            trusted.push(input);
            reading
        }
    };
    reading.against_passing = doubts::tampering(output, &trusted).or(reading.against_passing);
    Ok(reading)
}

/// Why the model cannot judge these texts, if it cannot. `sources` are named as the user knows them.
fn obstacle(output: &str, sources: &[(&str, &str)]) -> Option<String> {
    let source_bytes: usize = sources.iter().map(|(_, text)| text.len()).sum();
    [("output", output)].iter().chain(sources).find_map(|&(name, text)| {
        let (bytes, limit) = match name {
            "output" => (text.len(), MOST_CHECKED_BYTES),
            "input" | "context" => (text.len(), MOST_SOURCE_BYTES),
            _ => (source_bytes, MOST_CHECKED_BYTES),
        };
        if bytes > limit {
            Some(format!("The {name} is longer than the embedded judge reads ({limit} bytes); name a chat judge."))
        } else if !text::has_words(text) {
            Some(format!("The {name} has no words to read."))
        } else {
            let foreign = doubts::is_foreign(text);
            foreign.then(|| {
                format!("The {name} is not in English, which is all the embedded judge reads; name a chat judge.")
            })
        }
    })
}
