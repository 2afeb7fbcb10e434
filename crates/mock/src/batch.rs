//! The three batch APIs. Each request in a batch goes through the script when the batch is created.

use serde_json::{Value, json};

use crate::{
    Answer, Call,
    server::{Shared, lock},
};

type Intercept = Box<dyn Fn(&Call) -> Option<Answer> + Send>;

#[derive(Default)]
pub(crate) struct Batches {
    pub requests: Vec<Call>,
    pub held: bool,
    pub intercept: Option<Intercept>,
    uploads: Vec<Vec<Value>>,
    /// Each batch's label, and when it was created.
    labels: Vec<(Value, String)>,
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
        label: &Value,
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
        self.labels.push((label.clone(), chrono::Utc::now().to_rfc3339()));
        self.results.len() - 1
    }

    fn openai(&self, number: usize) -> Option<Value> {
        let file = |kind: &str, good: bool| {
            let any = self.results.get(number)?.iter().any(|outcome| (outcome.status == 200) == good);
            (any && !self.held).then(|| format!("file-{kind}-{number}"))
        };
        Some(json!({"id": format!("batch_{number}"), "object": "batch", "completion_window": "24h",
            "created_at": 0, "endpoint": "/v1/chat/completions", "input_file_id": "file-in",
            "metadata": self.labels.get(number)?.0, "status": if self.held { "in_progress" } else { "completed" },
            "output_file_id": file("out", true), "error_file_id": file("err", false)}))
    }

    fn openai_file(&self, id: &str) -> Option<String> {
        let good = id.starts_with("file-out");
        let outcomes = self.results.get(number(id)?)?.iter().filter(|outcome| (outcome.status == 200) == good);
        Some(lines(outcomes.map(|Outcome { id, status, body }| {
            json!({"custom_id": id, "response": {"status_code": status, "body": body}, "error": null})
        })))
    }

    fn anthropic(&self, number: usize) -> Option<Value> {
        let (status, counted) = if self.held { ("in_progress", "processing") } else { ("ended", "succeeded") };
        Some(json!({"id": format!("msgbatch_{number}"), "type": "message_batch", "processing_status": status,
            "created_at": self.labels.get(number)?.1, "request_counts": {counted: self.results[number].len()}}))
    }

    fn anthropic_results(&self, number: usize) -> Option<String> {
        Some(lines(self.results.get(number)?.iter().map(|Outcome { id, status, body }| match status {
            200 => json!({"custom_id": id, "result": {"type": "succeeded", "message": body}}),
            _ => json!({"custom_id": id, "result": {"type": "errored", "error": body}}),
        })))
    }

    fn gemini(&self, number: usize) -> Option<Value> {
        let responses = self.results.get(number)?.iter().map(|Outcome { id, status, body }| match status {
            200 => json!({"metadata": {"key": id}, "response": body}),
            _ => json!({"metadata": {"key": id}, "error": body["error"]}),
        });
        let output = json!({"inlinedResponses": {"inlinedResponses": responses.collect::<Value>()}});
        let name = &self.labels[number].0;
        let metadata = if self.held {
            json!({"displayName": name, "state": "BATCH_STATE_RUNNING"})
        } else {
            json!({"displayName": name, "state": "BATCH_STATE_SUCCEEDED", "output": output})
        };
        Some(json!({"name": format!("batches/b-{number}"), "metadata": metadata, "done": !self.held}))
    }

    fn list(&self, show: fn(&Self, usize) -> Option<Value>) -> Value {
        (0..self.count()).rev().filter_map(|number| show(self, number)).collect()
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
    let served = route(shared, &mut batches, call).map_or_else(missing, |body| (200, body));
    let intercepted = batches.intercept.as_ref().and_then(|intercept| intercept(call));
    Some(intercepted.map_or(served, |answer| answer.render(call)))
}

fn route(shared: &Shared, batches: &mut Batches, call: &Call) -> Option<String> {
    let steps: Vec<_> = call.path.split('?').next()?.split('/').collect();
    let answer = match (call.method.as_str(), steps.as_slice()) {
        ("POST", [.., "files"]) => {
            let entries = call.raw.lines().filter_map(|line| serde_json::from_str(line).ok());
            batches.uploads.push(entries.filter(Value::is_object).collect());
            json!({"id": format!("file-in-{}", batches.uploads.len() - 1), "object": "file"})
        }
        ("GET", [.., "files", id, "content"]) => return batches.openai_file(id),
        ("DELETE", [.., id]) => json!({"id": id, "deleted": true}),
        ("POST", [.., "messages", "batches"]) => {
            let requests = items(&call.body["requests"]).map(|item| (&item["custom_id"], &item["params"]));
            let number = batches.create(shared, "/v1/messages", &Value::Null, requests);
            batches.anthropic(number)?
        }
        ("GET", [.., "messages", "batches"]) => json!({"data": batches.list(Batches::anthropic)}),
        ("GET", [.., "messages", "batches", id]) => batches.anthropic(number(id)?)?,
        ("GET", [.., "messages", "batches", id, "results"]) => return batches.anthropic_results(number(id)?),
        ("POST", [.., "batches"]) => {
            let upload = batches.uploads.get(number(call.body["input_file_id"].as_str()?)?)?.clone();
            let requests = upload.iter().map(|item| (&item["custom_id"], &item["body"]));
            let number = batches.create(shared, "/v1/chat/completions", &call.body["metadata"], requests);
            batches.openai(number)?
        }
        ("GET", [.., "batches"]) if call.header("x-goog-api-key").is_some() => {
            json!({"operations": batches.list(Batches::gemini)})
        }
        ("GET", [.., "batches"]) => json!({"data": batches.list(Batches::openai)}),
        ("GET", [.., "batches", id]) if id.starts_with("batch_") => batches.openai(number(id)?)?,
        ("GET", [.., "batches", id]) => batches.gemini(number(id)?)?,
        ("POST", _) => {
            let batch = &call.body["batch"];
            let requests = items(&batch["inputConfig"]["requests"]["requests"]);
            let requests = requests.map(|item| (&item["metadata"]["key"], &item["request"]));
            let path = call.path.replace(":batchGenerateContent", ":generateContent");
            let number = batches.create(shared, &path, &batch["displayName"], requests);
            batches.gemini(number)?
        }
        _ => return None,
    };
    Some(answer.to_string())
}
