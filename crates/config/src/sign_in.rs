//! The config that gives roles to the people whom an identity provider vouches for.

use std::num::NonZeroU8;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Names;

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
