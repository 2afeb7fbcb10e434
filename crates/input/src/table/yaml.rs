//! YAML, in the same forms as JSON, or with a document a row.

use std::fmt;

use assize_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{json, lists};
use crate::{limits, row::Place, sink::Sink};

pub(super) fn read(text: &str, sink: &mut Sink) -> Result<()> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: limits::ROW_VALUES, max_events: 2 * limits::ROW_VALUES, max_documents: 1_000_000 },
    };
    let documents: Vec<Node> = serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
        Error::invalid(format!("not valid YAML: {}", error.render_with_formatter(&serde_saphyr::UserMessageFormatter)))
    })?;
    let mut documents: Vec<_> = documents.into_iter().map(|document| document.into_value(text)).collect();
    let rows = match documents.as_mut_slice() {
        [Value::Array(rows)] => std::mem::take(rows),
        [object @ Value::Object(_)] => return lists::read(&object.take().to_string(), Place::Item(1), sink),
        _ => documents,
    };
    (1..).zip(rows).try_for_each(|(number, row)| json::row(&row.to_string(), Place::Item(number), sink))
}

/// A value whose parts know where they were written, so that `007` and `1.10` can stay as they are.
enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(String, Spanned<Node>)>),
}

impl Node {
    fn into_value(self, text: &str) -> Value {
        let part = |part: Spanned<Self>| {
            let span = part.defined.span();
            let bytes = span.byte_offset().zip(span.byte_len());
            let written = bytes.and_then(|(start, length)| text.get(start as usize..(start + length) as usize));
            match (part.value.into_value(text), written) {
                (Value::Number(number), Some(written)) if number.to_string() != written => written.into(),
                (value, _) => value,
            }
        };
        match self {
            Self::Scalar(value) => value,
            Self::List(items) => items.into_iter().map(part).collect(),
            Self::Map(entries) => entries.into_iter().map(|(key, value)| (key, part(value))).collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<Node, E> {
            Ok(Node::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text, a number, a list or a map")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}
