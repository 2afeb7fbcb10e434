//! Graders' prompts: evaldeck's `{output}` form turned into a template.

use assize_core::{Error, Result, nearest};

/// Rewrites a prompt so that `{output}` and `{{ output }}` both stand for the variable.
///
/// A prompt with a known variable in single braces is written for Python's `str.format`, where doubled braces around
/// anything else are literal. In any other, `{{ word }}` is a variable, so that a misspelt one is refused.
pub(super) fn to_template(prompt: &str, known: &[&str]) -> Result<String> {
    let is_known = |name: &str| known.contains(&name);
    let formats = prompt.match_indices('{').any(|(at, _)| {
        let doubled = prompt[..at].bytes().rev().take_while(|byte| *byte == b'{').count() % 2 == 1;
        !doubled && single(&prompt[at..]).is_some_and(|(name, _)| is_known(name))
    });
    let mut template = Builder::default();
    // For each literal brace still open, whether it was written doubled.
    let mut open = Vec::new();
    let mut rest = prompt;
    while let Some(next) = rest.chars().next() {
        let variable = double(rest).filter(|(name, _)| !formats || nearest(name, known.iter().copied()).is_some());
        let length = if let Some(length) = variable.map(|(_, length)| length).or(block(rest).filter(|_| !formats)) {
            template.code(&rest[..length]);
            length
        } else if let Some((name, length)) = single(rest).filter(|_| formats) {
            if !is_known(name) {
                let error = Error::invalid(format!("the prompt has no variable `{{{name}}}`; double a literal brace"));
                return Err(error.suggest(name, known.iter().copied()));
            }
            template.code(&format!("{{{{ {name} }}}}"));
            length
        } else {
            let doubled = match next {
                '{' => *open.push_mut(rest.starts_with("{{")),
                '}' => open.pop().unwrap_or(formats) && rest.starts_with("}}"),
                _ => false,
            };
            template.literal(next);
            next.len_utf8() + usize::from(doubled)
        };
        rest = &rest[length..];
    }
    Ok(template.text)
}

#[derive(Default)]
struct Builder {
    text: String,
    ends_in_brace: bool,
}

impl Builder {
    fn literal(&mut self, next: char) {
        if matches!(next, '{' | '%' | '#') {
            self.protect_brace();
        }
        self.text.push(next);
        self.ends_in_brace = next == '{';
    }

    fn code(&mut self, code: &str) {
        self.protect_brace();
        self.text.push_str(code);
    }

    /// Keeps a literal `{` from joining what follows into a tag.
    fn protect_brace(&mut self) {
        if std::mem::take(&mut self.ends_in_brace) {
            self.text.push_str("{ '{' }}");
        }
    }
}

/// A leading name, and what follows it.
fn name(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches(' ');
    let split = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    text.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some(split)
}

/// The name and length of a leading `{name}`. Python's `!r` and `:.200` are passed over: judged text is never cut.
fn single(text: &str) -> Option<(&str, usize)> {
    let (name, after) = name(text.strip_prefix('{')?)?;
    let after = after.strip_prefix("!r").or(after.strip_prefix("!s")).unwrap_or(after);
    let after = after.strip_prefix(":.").map_or(after, |cut| cut.trim_start_matches(|c: char| c.is_ascii_digit()));
    Some((name, text.len() - after.trim_start_matches(' ').strip_prefix('}')?.len()))
}

/// The first name and the length of a leading `{{ expression }}`. `{{score: 4}}` and `{{"a": 1}}` are not ones.
fn double(text: &str) -> Option<(&str, usize)> {
    let (name, after) = name(text.strip_prefix("{{")?.trim_start_matches('-').trim_start())?;
    let after = after.trim_start();
    let goes_on = ["}}", "-}}", "|", ".", "[", "or ", "if "].iter().any(|next| after.starts_with(next));
    goes_on.then(|| Some((name, text.len() - after.split_once("}}")?.1.len())))?
}

/// The length of a leading `{% tag %}`, or of a whole raw block.
fn block(text: &str) -> Option<usize> {
    let (tag, after) = name(text.strip_prefix("{%")?.trim_start_matches('-'))?;
    let after = if tag == "raw" { after.split_once("endraw")?.1 } else { after };
    Some(text.len() - after.split_once("%}")?.1.len())
}

#[cfg(test)]
mod tests {
    use assize_core::{
        Case,
        prompt::{Setting, Template},
    };

    use super::*;

    fn rendered(prompt: &str) -> String {
        let case = Case { input: "Q {output}".into(), output: "A".into(), ..Case::default() };
        let template = Template::new(&to_template(prompt, &["input", "output", "reference"]).unwrap()).unwrap();
        template.render(&case, &Setting::new(String::new()).unwrap()).unwrap().unwrap()
    }

    #[test]
    fn both_spellings_of_a_variable_work_and_other_braces_stay_literal() {
        for (prompt, sent) in [
            ("{input} {{ output }} {{output}} { output } {output!r}", "Q {output} A A A A"),
            (r#"{output} as {{"pass": true}}"#, r#"A as {"pass": true}"#),
            (r#"{output} as {{"a": {{"b": 1}}}}"#, r#"A as {"a": {"b": 1}}"#),
            (r#"{{ output }} as {"a": {"b": 1}}"#, r#"A as {"a": {"b": 1}}"#),
            (r#"{{ output }} as {{"pass": true}}"#, r#"A as {"pass": true}"#),
            ("{{{output}}} SCORE: {{score}} {{score: 4}}", "{A} SCORE: {score} {score: 4}"),
            ("{{ output }} SCORE: {score}", "A SCORE: {score}"),
            ("{output} {# 100{% é", "A {# 100{% é"),
            ("{% if reference %}{{ reference }}{% endif %}{{ output | lower }}", "a"),
            ("{% raw %}{{ x }}{% endraw %} {{ output }}", "{{ x }} A"),
        ] {
            assert_eq!(rendered(prompt), sent, "{prompt}");
        }
    }

    #[test]
    fn a_misspelt_variable_is_never_taken_for_text() {
        let error = to_template("{input} {ouput}", &["input", "output"]).unwrap_err();
        assert_eq!(error.help.as_deref(), Some("did you mean `output`?"));
        assert_eq!(to_template("{{ answr }}", &["input", "output"]).unwrap(), "{{ answr }}");
        assert_eq!(to_template("{input} {{ ouput }}", &["input", "output"]).unwrap(), "{{ input }} {{ ouput }}");
    }
}
