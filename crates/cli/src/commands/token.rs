//! `assize token`.

use assize_analysis::gate::Standing;
use assize_core::Result;
use assize_report::{team, terminal::inert};
use assize_service::{Context, Output};
use assize_store::access::{Grant, Role};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::output;

#[derive(Debug, clap::Subcommand)]
pub enum Token {
    /// Make a token and print it, once
    Create {
        /// What it is for, such as nightly-ci. The activity record shows this
        name: String,
        /// A viewer reads; a reviewer also runs, labels and overrides; an admin also deletes
        #[arg(long, default_value = "viewer", value_parser = PossibleValuesParser::new(["viewer", "reviewer", "admin"])
            .try_map(|name| serde_json::from_value::<Role>(name.into())))]
        role: Role,
        /// The days until it expires
        #[arg(long, value_name = "N", default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..=3650))]
        days: u16,
    },
    /// List the tokens, without their secrets
    List {
        #[command(flatten)]
        output: Output,
    },
    /// End a token, or every session of a person, at once
    Revoke {
        /// The name of the token or the person
        name: String,
    },
}

impl Token {
    pub async fn run(self, context: &mut Context) -> Result<Standing> {
        let store = context.project().await?.store;
        match self {
            Self::Create { name, role, days } => {
                let grant = Grant { name, role, expires: chrono::Utc::now() + chrono::Days::new(days.into()) };
                output::print(&format!("{}\n", store.create_token(&grant).await?))?;
                output::aside(&format!(
                    "Copy it now: the store keeps only its hash. Servers on this store that ask for sign-in take it \
                     as a bearer token, with the role {}, until {}.",
                    role.name(),
                    grant.expires.date_naive()
                ));
            }
            Self::List { output } => return output::deliver(&output, &team::tokens(&store.tokens().await?)).await,
            Self::Revoke { name } => {
                store.revoke(&name).await?;
                output::print(&format!("Revoked {}.\n", inert(&name)))?;
            }
        }
        Ok(Standing::Holds)
    }
}
