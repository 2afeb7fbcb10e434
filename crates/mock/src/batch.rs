//! The three batch APIs. Each request in a batch goes through the script when the batch is created.

use serde_json::{Value, json};

use crate::{
    Call,
    server::{Shared, lock},
};

#[derive(Default)]
pub(crate) struct Batches {
    pub requests: Vec<Call>,
    pub held: bool,
    uploads: Vec<Vec<Value>>,
    results: Vec<Vec<Outcome>>,
}

struct Outcome {
    id: Value,
    status: u16,
    body: Value,
}

impl Batches {
    pub fn count(&self) -> usize {
        self.results.len()
    }

    /// Runs `(id, request)` pairs and gives the batch's number. Results are kept reversed, as providers promise no order.
    fn create<'a>(
        &mut self,
        shared: &Shared,
        path: &str,
        requests: impl Iterator<Item = (&'a Value, &'a Value)>,
    ) -> usize {
        let run = |(id, body): (&Value, &Value)| {
            let call =
                Call { path: path.into(), raw: body.to_string(), body: body.clone(), batched: true, ..Call::default() };
            let (_, status, body) = shared.judge(call);
            Outcome { id: id.clone(), status, body: serde_json::from_str(&body).unwrap_or_default() }
        };
        let mut outcomes: Vec<_> = requests.map(run).collect();
        outcomes.reverse();
        self.results.push(outcomes);
        self.results.len() - 1
    }

    fn openai(&self, number: usize) -> Option<String> {
        let file = |kind: &str, good: bool| {
            let any = self.results.get(number)?.iter().any(|outcome| (outcome.status == 200) == good);
            (any && !self.held).then(|| format!("file-{kind}-{number}"))
        };
        self.results.get(number)?;
        let batch = json!({"id": format!("batch_{number}"), "object": "batch", "completion_window": "24h",
            "created_at": 0, "endpoint": "/v1/chat/completions", "input_file_id": "file-in",
            "status": if self.held { "in_progress" } else { "completed" },
            "output_file_id": file("out", true), "error_file_id": file("err", false)});
        Some(batch.to_string())
    }

    fn openai_file(&self, id: &str) -> Option<String> {
        let good = id.starts_with("file-out");
        let outcomes = self.results.get(number(id)?)?.iter().filter(|outcome| (outcome.status == 200) == good);
        Some(lines(outcomes.map(|Outcome { id, status, body }| {
            json!({"custom_id": id, "response": {"status_code": status, "body": body}, "error": null})
        })))
    }

    fn anthropic(&self, number: usize) -> Option<String> {
        self.results.get(number)?;
        let status = if self.held { "in_progress" } else { "ended" };
        Some(
            json!({"id": format!("msgbatch_{number}"), "type": "message_batch", "processing_status": status})
                .to_string(),
        )
    }

    fn anthropic_results(&self, number: usize) -> Option<String> {
        Some(lines(self.results.get(number)?.iter().map(|Outcome { id, status, body }| match status {
            200 => json!({"custom_id": id, "result": {"type": "succeeded", "message": body}}),
            _ => json!({"custom_id": id, "result": {"type": "errored", "error": body}}),
        })))
    }

    fn gemini(&self, number: usize) -> Option<String> {
        let responses = self.results.get(number)?.iter().map(|Outcome { id, status, body }| match status {
            200 => json!({"metadata": {"key": id}, "response": body}),
            _ => json!({"metadata": {"key": id}, "error": body["error"]}),
        });
        let output = json!({"inlinedResponses": {"inlinedResponses": responses.collect::<Value>()}});
        let metadata = if self.held {
            json!({"state": "BATCH_STATE_RUNNING"})
        } else {
            json!({"state": "BATCH_STATE_SUCCEEDED", "output": output})
        };
        Some(json!({"name": format!("batches/b-{number}"), "metadata": metadata, "done": !self.held}).to_string())
    }
}

fn number(id: &str) -> Option<usize> {
    id.rsplit(['-', '_']).next()?.parse().ok()
}

fn lines(values: impl Iterator<Item = Value>) -> String {
    values.map(|value| format!("{value}\n")).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The status and body for a request to a batch API; `None` for any other request.
pub(crate) fn serve(shared: &Shared, call: &Call) -> Option<(u16, String)> {
    if !["/files", "/batches", ":batchGenerateContent"].iter().any(|mark| call.path.contains(mark)) {
        return None;
    }
    let mut batches = lock(&shared.batches);
    batches.requests.push(call.clone());
    let missing = || (404, json!({"error": {"message": "No such batch or file."}}).to_string());
    Some(route(shared, &mut batches, call).map_or_else(missing, |body| (200, body)))
}

fn route(shared: &Shared, batches: &mut Batches, call: &Call) -> Option<String> {
    let steps: Vec<_> = call.path.split('/').collect();
    match (call.method.as_str(), steps.as_slice()) {
        ("POST", [.., "files"]) => {
            batches.uploads.push(call.raw.lines().filter_map(|line| serde_json::from_str(line).ok()).collect());
            Some(json!({"id": format!("file-in-{}", batches.uploads.len() - 1), "object": "file"}).to_string())
        }
        ("GET", [.., "files", id, "content"]) => batches.openai_file(id),
        ("DELETE", [.., id]) => Some(json!({"id": id, "deleted": true}).to_string()),
        ("POST", [.., "messages", "batches"]) => {
            let requests = items(&call.body["requests"]).map(|item| (&item["custom_id"], &item["params"]));
            let number = batches.create(shared, "/v1/messages", requests);
            batches.anthropic(number)
        }
        ("GET", [.., "messages", "batches", id]) => batches.anthropic(number(id)?),
        ("GET", [.., "messages", "batches", id, "results"]) => batches.anthropic_results(number(id)?),
        ("POST", [.., "batches"]) => {
            let upload = batches.uploads.get(number(call.body["input_file_id"].as_str()?)?)?.clone();
            let requests = upload.iter().map(|item| (&item["custom_id"], &item["body"]));
            let number = batches.create(shared, "/v1/chat/completions", requests);
            batches.openai(number)
        }
        ("GET", [.., "batches", id]) if id.starts_with("batch_") => batches.openai(number(id)?),
        ("GET", [.., "batches", id]) => batches.gemini(number(id)?),
        ("POST", _) => {
            let requests = items(&call.body["batch"]["inputConfig"]["requests"]["requests"]);
            let path = call.path.replace(":batchGenerateContent", ":generateContent");
            let number =
                batches.create(shared, &path, requests.map(|item| (&item["metadata"]["key"], &item["request"])));
            batches.gemini(number)
        }
        _ => None,
    }
}
