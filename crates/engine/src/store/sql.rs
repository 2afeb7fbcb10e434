//! Statements as values, so that many writes share one transaction and many rows share one statement.

use sqlx::{Any, AssertSqlSafe, Executor, FromRow, any::AnyRow};

use super::{Store, failed};
use crate::Result;

/// SQLite finds each `$N` by a linear search, so longer statements are slower by the row.
const ROWS_A_STATEMENT: usize = 32;

/// A value of one of the four column types that both databases share.
#[derive(Debug, Clone)]
pub(crate) enum Param {
    Integer(Option<i64>),
    Real(Option<f64>),
    Text(Option<String>),
    Bytes(Vec<u8>),
}

macro_rules! param_from {
    ($($from:ty => |$value:ident| $param:expr;)*) => {
        $(impl From<$from> for Param {
            fn from($value: $from) -> Self {
                $param
            }
        })*
    };
}

param_from! {
    i64 => |value| Self::Integer(Some(value));
    u64 => |value| Self::Integer(Some(i64::try_from(value).unwrap_or(i64::MAX)));
    bool => |value| Self::Integer(Some(value.into()));
    Option<i64> => |value| Self::Integer(value);
    f64 => |value| Self::Real(Some(value));
    Option<f64> => |value| Self::Real(value);
    &str => |value| Some(value.to_owned()).into();
    String => |value| Some(value).into();
    // PostgreSQL's text cannot hold NUL. Text that must come back exactly goes in as JSON or as bytes.
    Option<String> => |value| Self::Text(value.map(|text| if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text }));
    Vec<u8> => |value| Self::Bytes(value);
    assize_core::Key => |value| Self::Bytes(value.0.to_vec());
}

/// `statement!("… WHERE run = $1", number)`. Only our own text is SQL; every value is a parameter.
macro_rules! statement {
    ($sql:expr $(, $value:expr)* $(,)?) => {
        $crate::store::Statement { sql: $sql.into(), params: vec![$($value.into()),*] }
    };
}
pub(super) use statement;

#[derive(Debug)]
pub(crate) struct Statement {
    pub(super) sql: String,
    pub(super) params: Vec<Param>,
}

impl Statement {
    /// `{head} VALUES (…), (…) {tail}` for all `rows`. Sizes are powers of two, so few statements are ever prepared.
    pub(super) fn insert<R: AsRef<[Param]> + IntoIterator<Item = Param>>(
        head: &str,
        rows: Vec<R>,
        tail: &str,
    ) -> Vec<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        let (mut statements, mut rows) = (Vec::new(), rows.into_iter());
        while rows.len() > 0 {
            let count = 1 << rows.len().min(ROWS_A_STATEMENT).ilog2();
            let tuples: Vec<_> = (0..count).map(|row| placeholders(row * width, width)).collect();
            let sql = format!("{head} VALUES {} {tail}", tuples.join(","));
            statements.push(Self { sql, params: rows.by_ref().take(count).flatten().collect() });
        }
        statements
    }

    /// This statement followed by ` IN (…)`, once for each group of `values`, which must be distinct.
    pub(super) fn among<T: Into<Param> + Copy>(&self, values: &[T]) -> Vec<Self> {
        let group = |values: &[T]| {
            let count = values.len().next_power_of_two();
            let padded = values.iter().cycle().take(count).map(|value| (*value).into());
            Self {
                sql: format!("{} IN {}", self.sql, placeholders(self.params.len(), count)),
                params: self.params.iter().cloned().chain(padded).collect(),
            }
        };
        values.chunks(2 * ROWS_A_STATEMENT).map(group).collect()
    }

    pub(super) fn query<'q>(self) -> sqlx::query::Query<'q, Any, sqlx::any::AnyArguments> {
        self.params.into_iter().fold(sqlx::query(AssertSqlSafe(self.sql)), |query, param| match param {
            Param::Integer(value) => query.bind(value),
            Param::Real(value) => query.bind(value),
            Param::Text(value) => query.bind(value),
            Param::Bytes(value) => query.bind(value),
        })
    }
}

fn placeholders(before: usize, count: usize) -> String {
    use std::fmt::Write;
    let mut list = String::new();
    for number in before + 1..=before + count {
        // Writing to a String cannot fail.
        let _ = write!(list, "{}${number}", if list.is_empty() { '(' } else { ',' });
    }
    list + ")"
}

impl Store {
    /// Runs all of `statements` or none, and gives the number of rows that they changed.
    pub(crate) async fn write(&self, statements: Vec<Statement>) -> Result<u64> {
        let mut transaction = self.pool.begin().await.map_err(failed)?;
        let mut changed = 0;
        for statement in statements {
            changed += transaction.execute(statement.query()).await.map_err(failed)?.rows_affected();
        }
        transaction.commit().await.map_err(failed)?;
        Ok(changed)
    }

    pub(super) async fn fetch<T: for<'r> FromRow<'r, AnyRow>>(&self, statement: Statement) -> Result<Vec<T>> {
        let rows = self.pool.fetch_all(statement.query()).await.map_err(failed)?;
        rows.iter().map(|row| T::from_row(row).map_err(super::damaged)).collect()
    }

    /// The rows of all `statements`, as [`Statement::among`] makes them.
    pub(super) async fn fetch_each<T: for<'r> FromRow<'r, AnyRow>>(
        &self,
        statements: Vec<Statement>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        for statement in statements {
            rows.extend(self.fetch(statement).await?);
        }
        Ok(rows)
    }
}
