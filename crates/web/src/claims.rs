//! The name and the role that the claims of an ID token give a person.

use std::num::NonZeroU8;

use assize_config::SignIn;
use assize_core::{Error, Result};
use assize_store::access::{Grant, Role};
use chrono::Utc;
use serde_json::Value;

/// The session that the claims of a verified ID token earn.
pub(crate) fn grant(config: &SignIn, claims: &Value) -> Result<Grant> {
    let name = name(config, claims)?;
    let groups: Vec<_> = match claim(claims, config.groups_claim.as_deref().unwrap_or("groups")) {
        Some(Value::Array(groups)) => groups.iter().filter_map(Value::as_str).collect(),
        one => one.and_then(Value::as_str).into_iter().collect(),
    };
    let is_address = name.contains('@');
    let covers = |rule: &String| match (rule.strip_prefix("group:"), rule.strip_prefix("*@")) {
        (Some(group), _) => groups.contains(&group.trim()),
        (_, Some(domain)) => name.rsplit_once('@').is_some_and(|(_, theirs)| theirs.eq_ignore_ascii_case(domain)),
        // Two subjects may differ by letter case alone.
        _ => rule == "*" || *rule == name || (is_address && rule.eq_ignore_ascii_case(&name)),
    };
    let lists = [(Role::Admin, &config.admins), (Role::Reviewer, &config.reviewers), (Role::Viewer, &config.viewers)];
    let Some((role, _)) = lists.into_iter().find(|(_, rules)| rules.as_slice().iter().any(covers)) else {
        return Err(Error::invalid(format!("{name} has no role on this server"))
            .help("whoever runs it can add you under `sign_in` in its config"));
    };
    let hours = config.session_hours.map_or(12, NonZeroU8::get);
    Ok(Grant { name, role, expires: Utc::now() + chrono::TimeDelta::hours(hours.into()) })
}

fn name(config: &SignIn, claims: &Value) -> Result<String> {
    let key = config.name_claim.as_deref().unwrap_or("email");
    let other = "`sign_in.name_claim` in the server's config can name another claim";
    match claim(claims, key).and_then(Value::as_str).filter(|name| !name.trim().is_empty()) {
        None => Err(Error::invalid(format!("the identity provider sent no `{key}` claim")).help(other)),
        // Some providers let people type any address.
        Some(name) if key == "email" && claims["email_verified"] != true => {
            Err(Error::invalid(format!("the identity provider has not verified the address {name}")).help(other))
        }
        // One person must not count as two raters.
        Some(name) if name.contains('@') => Ok(name.to_ascii_lowercase()),
        Some(name) => Ok(name.to_owned()),
    }
}

/// The claim with this name, which may be a URL with dots of its own, or else at this dotted path.
fn claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |within, key| within.get(key)))
}
