//! Statements as values, so that many writes share one transaction and many rows share one statement.

use assize_core::Result;
use sqlx::{Any, AssertSqlSafe, Executor, FromRow, any::AnyRow};

use crate::{Store, failed};

const ROWS_A_STATEMENT: usize = 64;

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
        $crate::Statement { sql: $sql.into(), params: vec![$($value.into()),*] }
    };
}
pub(crate) use statement;

#[derive(Debug, Clone)]
pub struct Statement {
    pub(crate) sql: String,
    pub(crate) params: Vec<Param>,
}

impl Statement {
    /// `{head} VALUES (…), (…) {tail}` for all `rows`. Sizes are powers of two, so few statements are ever prepared.
    pub(crate) fn insert<R: AsRef<[Param]> + IntoIterator<Item = Param>>(
        head: &str,
        rows: Vec<R>,
        tail: &str,
    ) -> Vec<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        let (mut statements, mut rows) = (Vec::new(), rows.into_iter());
        while rows.len() > 0 {
            let count = 1 << rows.len().min(ROWS_A_STATEMENT).ilog2();
            let tuples = format!(",{}", placeholders(0, width)).repeat(count);
            let sql = format!("{head} VALUES {} {tail}", &tuples[1..]);
            statements.push(Self { sql, params: rows.by_ref().take(count).flatten().collect() });
        }
        statements
    }

    /// This statement followed by ` IN (…)`, once for each group of `values`, which must be distinct.
    pub(crate) fn among<T: Into<Param> + Copy>(&self, values: &[T]) -> Vec<Self> {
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

    pub(crate) fn query<'q>(mut self, store: &Store) -> sqlx::query::Query<'q, Any, sqlx::any::AnyArguments> {
        if store.is_shared() && self.sql.contains("(?") {
            let numbered =
                |(number, rest): (usize, &str)| if number == 0 { rest.to_owned() } else { format!("${number}{rest}") };
            self.sql = self.sql.split('?').enumerate().map(numbered).collect();
        }
        self.params.into_iter().fold(sqlx::query(AssertSqlSafe(self.sql)), |query, param| match param {
            Param::Integer(value) => query.bind(value),
            Param::Real(value) => query.bind(value),
            Param::Text(value) => query.bind(value),
            Param::Bytes(value) => query.bind(value),
        })
    }
}

/// A list of `count` parameters. SQLite finds each `$N` by a linear search, so where no others come `before` them
/// they are `?`, and get their numbers only for PostgreSQL.
fn placeholders(before: usize, count: usize) -> String {
    match before {
        0 => format!("(?{})", ",?".repeat(count - 1)),
        _ => format!(
            "({})",
            (before + 1..=before + count).map(|number| format!("${number}")).collect::<Vec<_>>().join(",")
        ),
    }
}

impl Store {
    /// Runs all of `statements` or none, and gives the number of rows that they changed.
    pub async fn write(&self, statements: Vec<Statement>) -> Result<u64> {
        let mut transaction = self.pool.begin().await.map_err(failed)?;
        let mut changed = 0;
        for statement in statements {
            changed += transaction.execute(statement.query(self)).await.map_err(failed)?.rows_affected();
        }
        transaction.commit().await.map_err(failed)?;
        Ok(changed)
    }

    pub(crate) async fn fetch<T: for<'r> FromRow<'r, AnyRow>>(&self, statement: Statement) -> Result<Vec<T>> {
        let rows = self.pool.fetch_all(statement.query(self)).await.map_err(failed)?;
        rows.iter().map(|row| T::from_row(row).map_err(crate::damaged)).collect()
    }

    /// The rows of all `statements`, as [`Statement::among`] makes them.
    pub(crate) async fn fetch_each<T: for<'r> FromRow<'r, AnyRow>>(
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
