//! OpenTelemetry spans as rows.

use assize_core::{Error, LeftoverKind, Result};

use crate::{
    row::Place,
    sink::Sink,
    spans::{Run, Span, run, traces},
};

/// Gives the spans that a file held to `sink`, as a row for each trace.
pub(super) fn read(spans: Vec<Span>, sink: &mut Sink) -> Result<()> {
    for (number, spans) in (1..).zip(traces(spans)) {
        let place = format!("trace {}", spans[0].trace);
        match run(&spans) {
            Some(Run { case, recorded: true }) => sink.object(Place::Item(number), case.to_row())?,
            // Judged as an empty answer, it would fail for what only the recording lacks.
            Some(_) => sink.table.leave_case(place, LeftoverKind::Unanswered, "its spans record no output"),
            None => sink.table.leave(place, LeftoverKind::Unread, "it has no OpenInference or GenAI span"),
        }
    }
    if sink.table.rows == 0 {
        return Err(Error::invalid("no trace in this OpenTelemetry export records an output").help(
            "spans need `output.value` or `gen_ai.output.messages`; many instrumentations record them only with \
             OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT set",
        ));
    }
    Ok(())
}
