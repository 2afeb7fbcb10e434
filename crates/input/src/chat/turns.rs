//! The events of a transcript, folded into turns, and those into a case.

use std::collections::{HashSet, VecDeque};

use assize_core::{Case, Message, Step, StepKind, StepStatus, conversation::turns_in};
use serde_json::Value;

use super::{Event, ToolResult};

/// Each message of the user begins a turn. The first turn holds what came before any.
#[derive(Debug)]
pub(crate) struct Transcript {
    turns: Vec<Turn>,
    /// The calls that have no result yet, each with its id, its turn and its place there.
    waiting: VecDeque<(Option<String>, usize, usize)>,
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub question: Option<String>,
    /// Messages in other roles, such as the system prompt.
    others: Vec<Message>,
    /// Those that came after all that the assistant did.
    later: Vec<Message>,
    pub steps: Vec<Step>,
    /// What the assistant said after its last call.
    words: Vec<String>,
    /// Where in `steps` the assistant last began to act, after the user or a tool.
    last_act: Option<usize>,
    has_result: bool,
}

impl Turn {
    pub fn is_answered(&self) -> bool {
        !self.words.is_empty() || self.last_act.is_some()
    }

    pub fn words(&self) -> Option<String> {
        let said: Vec<_> = self.words.iter().map(String::as_str).filter(|text| !text.is_empty()).collect();
        (!self.words.is_empty()).then(|| said.join("\n\n"))
    }

    /// Its words, or where it ends on tool calls, those calls.
    pub fn answer(&self) -> Option<String> {
        let line = |step: &Step| step.reasoning_text.clone().or_else(|| step.is_tool_call().then(|| step.call_text()));
        let calls = || Some(self.steps[self.last_act?..].iter().filter_map(line).collect::<Vec<_>>().join("\n"));
        self.words().or_else(calls)
    }

    fn call(&mut self, step: Step) -> usize {
        if std::mem::take(&mut self.has_result) || self.last_act.is_none() {
            self.last_act = Some(self.steps.len());
        }
        self.steps.extend(self.words.drain(..).filter(|text| !text.trim().is_empty()).map(note));
        self.steps.push(step);
        self.steps.len() - 1
    }
}

fn note(text: String) -> Step {
    Step { kind: StepKind::Reasoning, reasoning_text: Some(text), ..Step::default() }
}

impl Transcript {
    pub fn new(events: impl IntoIterator<Item = Event>) -> Self {
        let mut transcript = Self { turns: vec![Turn::default()], waiting: VecDeque::new() };
        let mut events = events.into_iter().peekable();
        while let Some(event) = events.next() {
            match event {
                // ShareGPT gives the results of parallel calls as one list.
                Event::Result(ToolResult { call: None, name: None, value: Value::Array(values), failed })
                    if transcript.awaits(values.len()) && !matches!(events.peek(), Some(Event::Result(_))) =>
                {
                    for value in values {
                        transcript.add(Event::Result(ToolResult { value, failed, ..ToolResult::default() }));
                    }
                }
                event => transcript.add(event),
            }
        }
        transcript.mark_unfinished();
        transcript
    }

    /// Whether the assistant has just made `count` calls at once.
    fn awaits(&self, count: usize) -> bool {
        let Some(Turn { steps, last_act: Some(act), has_result: false, .. }) = self.turns.last() else { return false };
        count > 1 && steps[*act..].iter().filter(|step| step.is_tool_call()).count() == count
    }

    /// A call with no result did not finish, unless the transcript ends on it or is of a kind that records no results.
    fn mark_unfinished(&mut self) {
        let has_results = self.turns.iter().flat_map(|turn| &turn.steps).any(|step| step.tool_result.is_some());
        let last = self.turns.len() - 1;
        let ending = self.turns[last].last_act.filter(|_| self.turns[last].words.is_empty());
        for &(_, number, step) in &self.waiting {
            let turn = &mut self.turns[number];
            let is_ending = number == last && ending.is_some_and(|act| step >= act);
            let was_interrupted = turn.words.is_empty() && ending.is_none();
            if !is_ending && (has_results || was_interrupted) && turn.steps[step].status == StepStatus::Success {
                turn.steps[step].status = StepStatus::Pending;
            }
        }
    }

    fn add(&mut self, event: Event) {
        let number = self.turns.len() - 1;
        let turn = &mut self.turns[number];
        if matches!(&event, Event::Call(..)) || matches!(&event, Event::Said { role, .. } if role == "assistant") {
            turn.others.append(&mut turn.later);
        }
        match event {
            Event::Said { role, text } if role == "user" => {
                self.turns.push(Turn { question: Some(text), ..Turn::default() })
            }
            Event::Said { role, text } if role == "assistant" => turn.words.push(text),
            Event::Said { role, text } => turn.later.extend((!text.is_empty()).then(|| Message::new(&role, text))),
            Event::Aside(text) => {
                turn.steps.push(Step { kind: StepKind::HumanInput, input: Some(text), ..Step::default() })
            }
            Event::Call(id, step) => self.waiting.push_back((id, number, turn.call(*step))),
            Event::Result(result) => {
                turn.has_result = true;
                self.settle(result);
            }
        }
    }

    /// A result goes to the call with its id, or else to the oldest open call of its tool among those last made.
    fn settle(&mut self, ToolResult { call, name, value, failed }: ToolResult) {
        let number = self.turns.len() - 1;
        let this_turn = self.waiting.partition_point(|(_, turn, _)| *turn < number);
        let has_its_id = |at: &usize| call.is_some() && self.waiting[*at].0 == call;
        let could_be_it = |at: &usize| {
            let (id, turn, step) = &self.waiting[*at];
            (call.is_none() || id.is_none()) && (name.is_none() || self.turns[*turn].steps[*step].tool_name == name)
        };
        let open = this_turn..self.waiting.len();
        let began = (number, self.turns[number].last_act.unwrap_or_default());
        let this_act = self.waiting.partition_point(|(_, turn, step)| (*turn, *step) < began);
        let found = open
            .clone()
            .chain((0..this_turn).rev())
            .find(has_its_id)
            .or_else(|| (this_act..open.end).chain(open.clone()).find(could_be_it));
        let step = match found.and_then(|at| self.waiting.remove(at)) {
            Some((_, turn, step)) => &mut self.turns[turn].steps[step],
            None => {
                let steps = &mut self.turns[number].steps;
                // A tool may report more than once on one call. Any other result is all that shows of its call.
                let is_more = call.is_some() && name.is_none() && steps.last().is_some_and(Step::is_tool_call);
                if !is_more {
                    steps.push(Step { kind: StepKind::ToolCall, tool_name: name, ..Step::default() });
                }
                let last = steps.len() - 1;
                &mut steps[last]
            }
        };
        step.tool_result = Some(match step.tool_result.take() {
            Some(earlier) => Value::Array(vec![earlier, value]),
            None => value,
        });
        if failed {
            step.status = StepStatus::Failure;
        }
    }

    /// The turn that the user's last message begins.
    pub fn last_asked(&self) -> Option<(usize, &Turn)> {
        self.turns.iter().enumerate().next_back().filter(|(_, turn)| turn.question.is_some())
    }

    /// The last turn in which the assistant answered the user.
    pub fn last_answered(&self) -> Option<(usize, &Turn)> {
        self.turns.iter().enumerate().rfind(|(_, turn)| turn.question.is_some() && turn.is_answered())
    }

    /// Whether the user says anything.
    pub fn has_question(&self) -> bool {
        self.turns.len() > 1
    }

    /// The last turn, whether or not the user began it.
    pub fn into_last(mut self) -> Turn {
        self.turns.pop().unwrap_or_default()
    }

    /// Adds the turns before `asked` to the case's history, that turn's steps to its trace, and what follows as its
    /// closing. With no turn `asked`, all are history. Steps that the case's trace already has are not added again.
    pub fn add_to(mut self, case: &mut Case, asked: Option<usize>) {
        let mut rest = self.turns.split_off(asked.unwrap_or(self.turns.len())).into_iter();
        let (mut steps, mut number) = (Vec::new(), turns_in(&case.history));
        for turn in self.turns {
            let answer = turn.words().map(|words| Message::new("assistant", words));
            number += u32::from(turn.question.is_some());
            let question = turn.question.map(|question| Message::new("user", question));
            case.history.extend(question.into_iter().chain(turn.others).chain(answer).chain(turn.later));
            steps.extend(turn.steps.into_iter().map(|step| Step { earlier_turn: Some(number), ..step }));
        }
        let known: HashSet<_> = case.steps().iter().filter(|step| step.is_tool_call()).map(Step::call_text).collect();
        if steps.iter().all(|step| !step.is_tool_call() || known.contains(&step.call_text())) {
            steps.clear();
        }
        let has_last_steps = case.steps().iter().any(|step| step.earlier_turn.is_none());
        if let Some(mut last) = rest.next() {
            if !last.is_answered() {
                last.others.append(&mut last.later);
            }
            case.history.extend(last.others.extract_if(.., |said| said.is_instruction()));
            let others = last.others.iter().map(|said| note(format!("{}: {}", said.role, said.text())));
            steps.extend(others.chain(last.steps).filter(|_| !has_last_steps));
        }
        case.closing = rest.filter_map(|turn| Some(Message::new("user", turn.question?))).collect();
        if !steps.is_empty() {
            let all = &mut case.trace.get_or_insert_default().steps;
            let at = all.partition_point(|step| step.earlier_turn.is_some());
            all.splice(at..at, steps);
        }
    }
}
