//! Which privacy settings a run is under: its own options, and what the project's config says now.

use assize_config::Config;
use assize_core::{Error, PrivacySettings, Result, prompt::same_name};
use assize_store::{Run, Spec};

const ADDED: &str = "Privacy settings were added while this run was under way. Earlier cases were sent without them.";

/// Adds `more` to the run's settings, and withholds each field that a withheld name stands for: one that was read from
/// that column, in this input or in the file behind it, or that such a column usually holds.
pub fn add_privacy(spec: &mut Spec, more: &PrivacySettings) {
    spec.options.add_privacy(more);
    let is_a_column = |name: &&String| spec.input.headers.iter().any(|header| same_name(header, name));
    let usual = spec.options.withhold.iter().filter(|name| !is_a_column(name));
    let mut withhold: Vec<_> = usual.filter_map(|name| assize_input::field_of(name)).map(str::to_owned).collect();
    withhold.extend(spec.withheld_fields(&spec.setting.columns));
    withhold.extend(spec.withheld_fields(&spec.input.former_columns));
    if withhold.iter().any(|field| field == "messages") {
        withhold.extend(["history", "input", "trace", "output"].map(String::from));
    }
    spec.options.add_privacy(&PrivacySettings { redact: None, withhold });
}

/// A stored run with what the config has gained since, to be carried on.
pub fn under_current_privacy(mut run: Run, config: &Config) -> Result<Run> {
    let (before, spec) = (run.spec.options.privacy(), &mut run.spec);
    add_privacy(spec, &config.current()?.privacy());
    if spec.options.privacy() != before {
        spec.notes.extend(spec.earlier_privacy.is_empty().then(|| ADDED.to_owned()));
        spec.earlier_privacy.push(before);
    }
    Ok(run)
}

fn is_of_images(name: &str) -> bool {
    assize_core::image::INPUT_COLUMNS.iter().any(|column| same_name(column, name))
}

/// A misspelt name would let the real column through.
pub fn check_withheld(spec: &Spec) -> Result<()> {
    let headers = || spec.input.headers.iter().map(String::as_str).chain(assize_core::prompt::USUAL_FIELDS);
    for name in &spec.options.withhold {
        let unknown = !is_of_images(name) && !headers().any(|header| assize_core::prompt::same_name(header, name));
        let distance = |header| strsim::damerau_levenshtein(&name.to_lowercase(), &str::to_lowercase(header));
        if let Some(near) = headers().find(|header| unknown && distance(header) <= name.len() / 5) {
            return Err(Error::invalid(format!("`{name}` is withheld, but there is no such column"))
                .help(format!("did you mean `{near}`?")));
        }
    }
    Ok(())
}
