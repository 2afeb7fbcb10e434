//! Roles, and the config that gives them to the people whom an identity provider vouches for.

use std::num::NonZeroU8;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result, config::Names};

/// Each role may do all that the ones before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Needs no sign-in.
    Anyone,
    /// Reads runs.
    Viewer,
    /// Starts runs, labels and overrides.
    Reviewer,
    /// Deletes, and reads the activity record.
    Admin,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anyone => "anyone",
            Self::Viewer => "viewer",
            Self::Reviewer => "reviewer",
            Self::Admin => "admin",
        }
    }
}

/// What a program's token or a person's session stands for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Grant {
    pub name: String,
    pub role: Role,
    pub expires: DateTime<Utc>,
}

/// Sign-in through an OpenID Connect provider. Someone who is on none of the three lists is turned away.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// The provider's issuer, exactly as its discovery document gives it.
    pub issuer: String,
    /// The client's secret, if it has one, is read from `ASSIZE_OIDC_SECRET`.
    pub client_id: String,
    /// The address that people reach the server at.
    pub url: String,
    /// The scopes to ask for besides `openid`: `email` and `profile` unless given.
    pub scopes: Option<Vec<String>>,
    /// The claim that names a person: `email` unless given, which the provider must have verified.
    pub name_claim: Option<String>,
    /// The claim that lists a person's groups: `groups` unless given. Dots lead into objects.
    pub groups_claim: Option<String>,
    /// How long a session lasts: 12 hours unless given.
    pub session_hours: Option<NonZeroU8>,
    /// Each is a name, `*@DOMAIN`, `group:NAME`, or `*` for everyone whom the provider signs in.
    #[serde(default)]
    pub admins: Names,
    #[serde(default)]
    pub reviewers: Names,
    #[serde(default)]
    pub viewers: Names,
}

impl SignIn {
    /// The session that the claims of a verified ID token earn.
    pub fn grant(&self, claims: &Value) -> Result<Grant> {
        let name = self.name(claims)?;
        let groups: Vec<_> = match claim(claims, self.groups_claim.as_deref().unwrap_or("groups")) {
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
        let lists = [(Role::Admin, &self.admins), (Role::Reviewer, &self.reviewers), (Role::Viewer, &self.viewers)];
        let Some((role, _)) = lists.into_iter().find(|(_, rules)| rules.as_slice().iter().any(covers)) else {
            return Err(Error::invalid(format!("{name} has no role on this server"))
                .help("whoever runs it can add you under `sign_in` in its config"));
        };
        let hours = self.session_hours.map_or(12, NonZeroU8::get);
        Ok(Grant { name, role, expires: Utc::now() + chrono::TimeDelta::hours(hours.into()) })
    }

    fn name(&self, claims: &Value) -> Result<String> {
        let key = self.name_claim.as_deref().unwrap_or("email");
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
}

/// The claim with this name, which may be a URL with dots of its own, or else at this dotted path.
fn claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |within, key| within.get(key)))
}
