# The files of other tools. The first entry whose `has` paths are all in a row, and none of whose `lacks` are, reads it.
#
#   lists      Where the rows stand in a file that is one object.
#   fields     For each column, the paths that may hold it. The first with a value is moved there.
#   id         Paths that together name a row. `repeat` numbers the tries at one id.
#   verdict    The tool's own verdict, which becomes `tool_verdict`. `passes` and `fails` are its words for them.
#   error      Paths to the text of a failure that leaves nothing to grade.
#   cause      Paths to why there is no output, where there is none.
#   drop       Keys that only repeat the case or log the run.
#   opens      An object with one key stands for that key's value.
#   answers    It holds no questions, so these must come from a second file.

- name: promptfoo
  lists: [results.results, results]
  has: [prompt.raw, success]
  id: [testIdx, promptIdx]
  verdict: [success]
  # `error` is also set by an assertion that fails.
  error: [response.error]
  cause: [error]
  fields:
    input: [prompt.raw]
    output: [response.output]
    system: [provider.label, provider.id]
    group: [testIdx]
    name: [testCase.description]
    tool_score: [score]
    tool_reason: [gradingResult.reason]
    cost_usd: [cost]
    latency_ms: [latencyMs]
  drop: [testCase, gradingResult, provider, promptId, error, failureReason]

- name: Inspect
  lists: [samples]
  has: [epoch, target, messages.0]
  id: [id]
  repeat: epoch
  verdict: [scores.*.value]
  passes: [C]
  fails: [I, P, "N"]
  error: [error.message]
  fields:
    # The messages hold the prompt as the model got it, with any options to choose from.
    messages: [messages]
    reference: [target]
    system: [output.model]
    group: [id]
    trial: [epoch]
    tool_reason: [scores.*.explanation]
    seconds: [total_time]
  drop: [input, output, events, events_data, attachments, store, uuid, choices, timelines]

- name: DeepEval
  lists: [testCases, conversationalTestCases, testRunData.testCases, testRunData.conversationalTestCases]
  has: [success, metricsData]
  verdict: [success]
  fields:
    messages: [turns]
    reference: [expectedOutput, expectedOutcome]
    context: [retrievalContext, context, turns.*.retrievalContext]
    tool_score: [metricsData.0.score]
    tool_reason: [metricsData.0.reason]
    # `evaluationCost` and `runDuration` are the judge's.
    cost_usd: [tokenCost]
    seconds: [completionTime]
  drop: [metricsData]

- name: DeepEval
  has: [input, actual_output, retrieval_context, context]
  fields:
    context: [retrieval_context, context]

- name: lm-eval
  has: [doc_id, doc, filtered_resps, resps.0.0.1]
  refusal: its samples hold log-likelihoods of given choices, and no text that a model wrote

- name: lm-eval
  has: [doc_id, doc, filtered_resps]
  id: [doc_id, filter]
  verdict: [exact_match, acc]
  fields:
    input: [arguments.gen_args_0.arg_0, arguments.0.0]
    output: [resps.0.0]
    reference: [target]
    group: [doc_id]
  drop: [doc, arguments]

- name: Langfuse
  has: [input, output, sessionId, bookmarked]
  opens: true
  fields: {input: [input], output: [output], group: [sessionId]}

- name: Langfuse
  has: [input, output, traceId, startTime]
  opens: true
  cause: [statusMessage]
  fields: {input: [input], output: [output], group: [traceId], cost_usd: [totalCost]}

- name: Langfuse
  has: [input, expectedOutput, datasetId]
  opens: true
  fields: {input: [input], reference: [expectedOutput]}

# In a data set's examples, `outputs` is the reference.
- name: LangSmith
  has: [inputs, outputs, dataset_id]
  opens: true
  fields:
    input: &question [inputs.question, inputs.query, inputs.input, inputs]
    reference: [outputs.answer, outputs]

- name: LangSmith
  has: [inputs, outputs, reference_outputs]
  opens: true
  error: [error]
  fields:
    input: *question
    output: &answer [outputs.answer, outputs.output, outputs.response, outputs]
    reference: [reference_outputs.answer, reference_outputs]

- name: LangSmith
  has: [inputs, run_type]
  opens: true
  error: [error]
  fields: {input: *question, output: *answer, cost_usd: [total_cost]}

- name: LangSmith
  has: [example_id, execution_time]
  error: [error]
  fields: {seconds: [execution_time]}

- name: a batch of requests
  has: [custom_id, body]
  id: [custom_id]
  fields: {input: [body]}

- name: a batch of requests
  has: [custom_id, params]
  id: [custom_id]
  fields: {input: [params]}

- name: OpenAI's Batch API
  has: [custom_id, response, error]
  id: [custom_id]
  answers: true
  error: [error.message, response.body.error.message]
  fields: {system: [response.body.model], output: [response.body]}

- name: Anthropic's Batch API
  has: [custom_id, result.type]
  id: [custom_id]
  answers: true
  cause: [result.error.error.message, result.type]
  fields: {system: [result.message.model], output: [result.message]}

- name: MT-Bench
  has: [question_id, choices.0.turns]
  answers: true
  fields: {system: [model_id], replies: [choices.0.turns]}

- name: preference pairs
  has: [chosen, rejected]
  lacks: [output_a, answer_a, response_a, output, answer, response]
  is_pair: true
