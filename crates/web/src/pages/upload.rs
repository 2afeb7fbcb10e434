//! Step 2: taking a file in, showing the pairs found in it, and correcting them.

use askama::Template;
use assize_core::{Case, Error, Leftover, LeftoverKind, Result};
use assize_input::{Choices, Edit, Edits, Layout};
use assize_report::figures::{counted, excerpt};
use assize_service::setup::{Preview, Setup};
use axum::{
    Form,
    extract::{Query, State},
    response::IntoResponse,
};

use super::{
    Page, Pager, Section, go,
    wizard::{Step, Steps, Wizard},
};
use crate::{
    App,
    fault::{Answer, Fault},
    form::{Fields, Upload},
};

const PAIRS_A_PAGE: u64 = 10;

/// The fields that can be mapped, each as a reviewer says it.
const FIELDS: [(&str, &str); 7] = [
    ("input", "Question"),
    ("output", "Answer to judge"),
    ("reference", "Reference answer"),
    ("context", "Source text"),
    ("id", "Identifier"),
    ("system", "Written by"),
    ("group", "Group"),
];

const SAMPLES: [(&str, &str); 4] = [
    ("general", include_str!("../../samples/general.csv")),
    ("legal", include_str!("../../samples/legal.csv")),
    ("medical", include_str!("../../samples/medical.csv")),
    ("finance", include_str!("../../samples/finance.csv")),
];

/// In the mapping form, the choice that no column holds a field. Headers are prefixed, so none can be taken for it.
const NO_COLUMN: &str = "none";
const COLUMN: &str = "column:";

#[derive(Template)]
#[template(path = "upload.html")]
struct Uploading<'a> {
    steps: Steps,
    id: &'a str,
    setup: &'a Setup,
    limit: u32,
    fault: Option<&'a Fault>,
    pasted: &'a str,
    found: Option<Found>,
    mapping: Vec<Mapped>,
    can_skip: bool,
}

struct Found {
    headline: String,
    bare: Option<String>,
    pairs: Vec<Pair>,
    pager: Pager,
    leftovers: Vec<Leftover>,
    left: String,
    /// Whether any leftover may be a lost pair, and not just a title.
    lost: bool,
    notes: Vec<String>,
}

struct Pair {
    position: u64,
    place: String,
    input: String,
    output: String,
    /// What it can be checked against.
    support: &'static str,
    dropped: bool,
    edited: bool,
}

/// One field, with each option's value, its text and whether it is chosen.
struct Mapped {
    field: &'static str,
    label: &'static str,
    options: Vec<(String, String, bool)>,
}

impl Found {
    fn of(preview: Preview, offset: u64, edits: &Edits) -> Self {
        let Preview { reading, cases, kept, bare, .. } = preview;
        let pair = |(position, case): (u64, Case)| {
            let edit = edits.get(&case.id).cloned().unwrap_or_default();
            let case = edit.apply(case);
            let support = match (case.reference.is_empty(), &case.context) {
                (false, Some(_)) => "With a reference and a source",
                (false, None) => "With a reference",
                (true, Some(_)) => "With a source",
                (true, None) => "",
            };
            let (input, output) = (excerpt(&case.input, 240), excerpt(&case.output, 280));
            let place = if reading.ids_given { excerpt(&case.id, 40) } else { case.place.unwrap_or(case.id) };
            Pair { position, place, input, output, support, dropped: edit.drop, edited: edit.changes_text() }
        };
        let dropped = Some(reading.cases - kept).filter(|dropped| *dropped > 0);
        let dropped = dropped.map(|dropped| format!(", {dropped} left out")).unwrap_or_default();
        Self {
            headline: format!("{} found{dropped}", counted(reading.cases, "pair")),
            bare: (bare > 0).then(|| counted(bare, "pair")),
            pairs: (offset..).zip(cases).map(pair).collect(),
            pager: Pager::new(offset, PAIRS_A_PAGE, reading.cases, |offset| format!("?offset={offset}#pairs")),
            left: counted(reading.leftover_count, "passage"),
            lost: reading.leftovers.iter().any(|leftover| leftover.kind != LeftoverKind::Title),
            notes: reading.notes(|_| false).iter().map(|note| note.replace('`', "\"")).collect(),
            leftovers: reading.leftovers,
        }
    }
}

/// The mapping form. `found` are the columns that the file was read by.
fn mapping(setup: &Setup, choices: &Choices, found: &[(String, String)]) -> Vec<Mapped> {
    let headers = &choices.columns;
    let mapped = |(field, label): (&'static str, &'static str)| {
        let of = |columns: &[(String, String)]| -> Vec<String> {
            columns.iter().filter(|(name, _)| name == field).map(|(_, header)| header.clone()).collect()
        };
        let (chosen, found) = (of(&setup.columns).pop(), of(found).join(" and "));
        let automatic =
            if found.is_empty() || chosen.is_some() { "Automatic".to_owned() } else { format!("Automatic ({found})") };
        let mut options = vec![(String::new(), automatic, chosen.is_none())];
        options.push((NO_COLUMN.to_owned(), "No column".to_owned(), chosen.as_deref() == Some("")));
        options.extend(
            headers.iter().map(|name| (format!("{COLUMN}{name}"), excerpt(name, 60), chosen.as_ref() == Some(name))),
        );
        Mapped { field, label, options }
    };
    let fields = FIELDS.into_iter().filter(|_| !headers.is_empty()).map(mapped);
    layout(&setup.layout, choices).chain(fields).collect()
}

/// The choices of where the rows are, each if there is more than one.
fn layout(layout: &Layout, choices: &Choices) -> impl Iterator<Item = Mapped> {
    let named = |names: &[String]| names.iter().map(|name| (name.clone(), excerpt(name, 60))).collect::<Vec<_>>();
    let rows = choices
        .header_rows
        .iter()
        .map(|(number, text)| (number.to_string(), format!("Row {number}: {}", excerpt(text, 50))));
    let all = [
        ("sheet", "Sheet", named(&choices.sheets), layout.sheet.clone()),
        ("header_row", "Row with the headers", rows.collect(), layout.header_row.map(|number| number.to_string())),
        ("list", "List of pairs", named(&choices.lists), layout.list.clone()),
    ];
    all.into_iter().filter(|(.., offered, chosen)| offered.len() > 1 || chosen.is_some()).map(
        |(field, label, offered, chosen)| {
            let options = [(String::new(), "Automatic".to_owned())].into_iter().chain(offered);
            let options =
                options.map(|(value, text)| (value.clone(), text, value == chosen.as_deref().unwrap_or_default()));
            Mapped { field, label, options: options.collect() }
        },
    )
}

async fn page(app: &App, wizard: &Wizard, offset: u64, refused: Option<Fault>, pasted: &str) -> Answer {
    let (setup, store) = (&wizard.setup, &app.project.store);
    let (mut found, mut columns, mut unread) = (None, Vec::new(), None);
    let mut can_skip = setup.layout.skip_bad_rows == Some(true);
    if setup.file.is_some() {
        let mut choices = setup.choices(store.upload(&wizard.id).await?).await?;
        match setup.preview(store.upload(&wizard.id).await?, offset..offset + PAIRS_A_PAGE).await {
            Ok(preview) => {
                // In JSON, a later row may have more keys than the first.
                let later: Vec<_> = preview
                    .reading
                    .headers
                    .iter()
                    .filter(|header| !choices.columns.contains(header))
                    .cloned()
                    .collect();
                choices.columns.extend(later);
                columns = mapping(setup, &choices, &preview.reading.columns);
                found = Some(Found::of(preview, offset, &setup.edits));
            }
            Err(error) => {
                columns = mapping(setup, &choices, &[]);
                can_skip |= error.help.as_ref().is_some_and(|help| help.contains("--skip-bad-rows"));
                // The form offers what such advice would have typed.
                let help = error.help.clone().filter(|help| !help.contains("--"));
                unread = Some(Fault::from(Error { help, ..error }));
            }
        }
    }
    let (steps, fault) = (wizard.steps(Step::Upload), refused.as_ref().or(unread.as_ref()));
    let body = Uploading {
        steps,
        id: &wizard.id,
        setup,
        limit: app.upload_mb,
        fault,
        pasted,
        found,
        mapping: columns,
        can_skip,
    };
    Ok(Page::new(Section::New, "Add the answers", &body)?.after(refused.as_ref()).into_response())
}

pub(crate) async fn show(State(app): State<App>, wizard: Wizard, Query(query): Query<Fields>) -> Answer {
    match wizard.detour(Step::Upload) {
        Some(detour) => detour,
        None => page(&app, &wizard, query.count("offset").unwrap_or_default(), None, "").await,
    }
}

pub(crate) async fn receive(State(app): State<App>, mut wizard: Wizard, upload: Answer<Upload>) -> Answer {
    let Upload { file, fields } = match upload {
        Ok(upload) => upload,
        Err(fault) => return page(&app, &wizard, 0, Some(fault), "").await,
    };
    let pasted = fields.text("text");
    let (name, bytes) = if let Some(file) = file {
        file
    } else if fields.get("sample").is_some() {
        let (domain, text) =
            SAMPLES.into_iter().find(|(domain, _)| *domain == wizard.setup.domain).unwrap_or(SAMPLES[0]);
        (format!("{domain}-sample.csv"), text.into())
    } else if !pasted.is_empty() {
        ("Pasted text".to_owned(), pasted.clone().into_bytes())
    } else {
        return page(&app, &wizard, 0, Some(Error::invalid("Choose a file, or paste some text.").into()), "").await;
    };
    let setup = Setup {
        file: Some(name),
        columns: Vec::new(),
        layout: Layout { skip_bad_rows: Some(false), ..Layout::default() },
        edits: Edits::new(),
        ..wizard.setup.clone()
    };
    // Pasted text that cannot be read goes back into its box, unless choosing columns could mend it.
    if !pasted.is_empty()
        && let Err(error) = setup.preview(bytes.clone(), 0..0).await
        && setup.choices(bytes.clone()).await?.columns.is_empty()
    {
        return page(&app, &wizard, 0, Some(error.into()), &pasted).await;
    }
    wizard.setup = setup;
    app.project.store.save_setup(&wizard.id, &wizard.setup, wizard.setup.run.clone(), Some(bytes)).await?;
    go(wizard.link(Step::Upload))
}

pub(crate) async fn map_columns(State(app): State<App>, mut wizard: Wizard, Form(fields): Form<Fields>) -> Answer {
    let chosen = |(field, _): &(&str, &str)| {
        Some(((*field).to_owned(), fields.get(field)?.strip_prefix(COLUMN).unwrap_or_default().to_owned()))
    };
    let mut columns: Vec<_> = FIELDS.iter().filter_map(chosen).collect();
    let (sheet, list) = (fields.get("sheet").map(str::to_owned), fields.get("list").map(str::to_owned));
    let skip_bad_rows = Some(fields.get("skip_bad_rows").is_some());
    let mut layout = Layout { sheet, header_row: fields.count("header_row"), list, skip_bad_rows };
    // What was chosen for another sheet may not be in this one.
    if layout.sheet != wizard.setup.layout.sheet {
        layout.header_row.take_if(|row| Some(*row) == wizard.setup.layout.header_row);
        columns.retain(|column| !wizard.setup.columns.contains(column));
    }
    // The edits were to cases as they read before.
    if (&columns, &layout) != (&wizard.setup.columns, &wizard.setup.layout) {
        wizard.setup = Setup { columns, layout, edits: Edits::new(), ..wizard.setup };
        wizard.save(&app).await?;
    }
    go(wizard.link(Step::Upload))
}

#[derive(Template)]
#[template(path = "pair.html")]
struct Editing {
    steps: Steps,
    position: u64,
    case: Case,
    back: String,
}

/// The case at the `position` that `fields` name, as it was read, and the address of its place in the list.
async fn case_at(app: &App, wizard: &Wizard, fields: &Fields) -> Result<(u64, Case, String)> {
    let position = fields.count("position").unwrap_or_default();
    let mut preview = wizard.setup.preview(app.project.store.upload(&wizard.id).await?, position..position + 1).await?;
    let case = preview.cases.pop().ok_or_else(|| Error::not_found("the file has no such pair"))?;
    Ok((
        position,
        case,
        format!("{}?offset={}#pair-{position}", wizard.link(Step::Upload), position - position % PAIRS_A_PAGE),
    ))
}

pub(crate) async fn pair(State(app): State<App>, wizard: Wizard, Query(query): Query<Fields>) -> Answer {
    let (position, case, back) = case_at(&app, &wizard, &query).await?;
    let case = wizard.setup.edits.get(&case.id).cloned().unwrap_or_default().apply(case);
    Ok(Page::new(Section::New, "Edit a pair", &Editing { steps: wizard.steps(Step::Upload), position, case, back })?
        .into_response())
}

pub(crate) async fn edit_pair(State(app): State<App>, mut wizard: Wizard, Form(fields): Form<Fields>) -> Answer {
    let (_, case, back) = case_at(&app, &wizard, &fields).await?;
    let earlier = wizard.setup.edits.remove(&case.id).unwrap_or_default();
    let changed = |name, was: &str| Some(fields.text(name)).filter(|now| *now != was.replace("\r\n", "\n"));
    let edit = match fields.get("action") {
        Some("drop") => Edit { drop: true, ..earlier },
        Some("restore") => Edit { drop: false, ..earlier },
        _ => Edit {
            drop: false,
            input: changed("input", &case.input),
            output: changed("output", &case.output),
            context: changed("context", &case.context_text().unwrap_or_default()),
            reference: Some(fields.all("reference").map(|text| text.replace("\r\n", "\n")).collect())
                .filter(|now| *now != case.reference),
        },
    };
    if edit != Edit::default() {
        wizard.setup.edits.insert(case.id, edit);
    }
    wizard.save(&app).await?;
    go(back)
}
