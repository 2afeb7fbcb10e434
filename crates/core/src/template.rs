//! Users' own prompts. Templates may come from a browser, so they run with limits and cannot reach a file.

use std::io;

use minijinja::{
    Environment, ErrorKind, UndefinedBehavior, Value, filters,
    machinery::{Token, tokenize},
    syntax::SyntaxConfig,
    tests,
    value::ValueKind,
};

use crate::{Error, Result};

const MAX_SOURCE: usize = 1 << 20;
const MAX_RENDERED: usize = 64 << 20;
const MAX_STEPS: u64 = 10_000;
const NAME: &str = "prompt";

/// A checked prompt in Jinja syntax.
#[derive(Debug)]
pub struct Template {
    environment: Environment<'static>,
    variables: Vec<String>,
}

impl Template {
    pub fn new(source: &str) -> Result<Self> {
        if source.len() > MAX_SOURCE {
            return Err(Error::invalid("the prompt is longer than the limit of 1 MB"));
        }
        let mut environment = sandbox();
        environment.add_template_owned(NAME, source.to_owned()).map_err(|error| explain(&error))?;
        refuse_growth(source)?;
        let template = environment.get_template(NAME).map_err(|error| explain(&error))?;
        let mut variables: Vec<_> = template.undeclared_variables(false).into_iter().collect();
        variables.sort();
        if variables.iter().any(|name| name.eq_ignore_ascii_case("label")) {
            return Err(label_is_never_sent());
        }
        Ok(Self { environment, variables })
    }

    /// The variables that the prompt names.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// The prompt with each variable's `value`, or `None` when it prints one that has none.
    pub(crate) fn fill(&self, value: impl Fn(&str) -> Option<Value>) -> Result<Option<String>> {
        let values = self.variables.iter().filter_map(|name| Some((name.as_str(), value(name)?)));
        let template = self.environment.get_template(NAME).map_err(|error| explain(&error))?;
        let mut rendered = Bounded(Vec::new());
        match template.render_captured_to(Value::from_pairs(values), &mut rendered) {
            Ok(_) => Ok(Some(String::from_utf8_lossy(&rendered.0).into_owned())),
            Err(error) if error.kind() == ErrorKind::UndefinedError => Ok(None),
            Err(error) => Err(explain(&error)),
        }
    }
}

fn sandbox() -> Environment<'static> {
    let mut environment = Environment::empty();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_fuel(Some(MAX_STEPS));
    environment.add_filter("default", filters::default);
    environment.add_filter("first", filters::first);
    environment.add_filter("last", filters::last);
    environment.add_filter("length", filters::length);
    environment.add_filter("lower", filters::lower);
    environment.add_filter("trim", filters::trim);
    environment.add_filter("upper", filters::upper);
    environment.add_filter("join", join);
    environment.add_test("defined", tests::is_defined);
    // minijinja would print lists and maps as Python does; a judge should see the JSON that the file held.
    environment.set_formatter(|out, _, value| {
        match value.kind() {
            ValueKind::Seq | ValueKind::Map => write!(out, "{}", serde_json::json!(value)),
            _ => write!(out, "{value}"),
        }
        .map_err(minijinja::Error::from)
    });
    environment
}

fn join(list: &Value, separator: Option<&str>) -> Result<String, minijinja::Error> {
    let separator = separator.unwrap_or_default();
    if list.len().unwrap_or_default().saturating_mul(separator.len() + 1) > MAX_RENDERED / 16 {
        return Err(minijinja::Error::new(ErrorKind::InvalidOperation, "the joined text would be too long"));
    }
    Ok(list.try_iter()?.map(|item| item.to_string()).collect::<Vec<_>>().join(separator))
}

/// The step limit bounds time but not memory: a few steps can double a string many times. These are the ways to.
fn refuse_growth(source: &str) -> Result<()> {
    let mut opens_block = false;
    for (token, span) in tokenize(source, false, SyntaxConfig::default()).flatten() {
        let refused = match token {
            Token::Plus | Token::Mul | Token::Pow | Token::Tilde => Some(token.to_string()),
            Token::Ident(tag @ ("set" | "with" | "filter")) if opens_block => Some(format!("`{tag}`")),
            _ => None,
        };
        if let Some(what) = refused {
            return Err(Error::invalid(format!(
                "line {} of the prompt uses {what}, which prompts cannot",
                span.start_line
            ))
            .help("a prompt can print variables, and use `if` and `for`"));
        }
        opens_block = matches!(token, Token::BlockStart);
    }
    Ok(())
}

fn explain(error: &minijinja::Error) -> Error {
    let cause = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => format!("it takes more than the limit of {MAX_STEPS} steps"),
        (ErrorKind::WriteFailure, _) => "it grows past the limit of 64 MB".to_owned(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    };
    let error = Error::invalid(format!("line {} of the prompt: {cause}", error.line().unwrap_or(1)));
    error.help("variables are written {{ output }}; put other double braces between {% raw %} and {% endraw %}")
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_RENDERED {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn label_is_never_sent() -> Error {
    Error::invalid("`label` is never sent to a judge")
        .help("a judge that saw people's grades could not be measured against them")
}
