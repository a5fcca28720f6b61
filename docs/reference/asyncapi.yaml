asyncapi: 3.1.0
info:
  title: Veche
  version: 0.1.0
  description: |
    The Kafka topics that other services use. Each value is one bare Protobuf message of the package `veche.v1`, with no
    framing and no schema registry. `x-protobuf` names the message and its file under `schemas/proto`, where every field
    is documented. Delivery is at least once in both directions, so give every task and command an id.

    The topics `{prefix}.role.*` are internal, and are not described here.
defaultContentType: application/x-protobuf

servers:
  kafka:
    protocol: kafka
    host: "{bootstrap}"
    description: TLS, mutual TLS and SASL are as the cluster requires.
    variables:
      bootstrap:
        default: localhost:9092
        description: The value of `VECHE_KAFKA`.

channels:
  tasks:
    address: "{prefix}.tasks"
    parameters: &public
      prefix:
        default: veche
        description: |
          The value of `VECHE_PREFIX`, for the shared topics, whose producers speak for every tenant. A tenant in
          `VECHE_TENANT_TOPICS` also has these topics under `veche.tenant.NAME`, where every message is that tenant's.
    messages:
      Task: { $ref: "#/components/messages/Task" }
  task_commands:
    address: "{prefix}.task.commands"
    parameters: *public
    messages:
      TaskCommand: { $ref: "#/components/messages/TaskCommand" }
  memory_commands:
    address: "{prefix}.memory.commands"
    parameters: *public
    messages:
      MemoryCommand: { $ref: "#/components/messages/MemoryCommand" }
  results:
    address: "{prefix}.results"
    parameters: *public
    messages:
      Result: { $ref: "#/components/messages/Result" }
  critiques:
    address: "{prefix}.critiques"
    parameters: *public
    messages:
      Critique: { $ref: "#/components/messages/Critique" }
  memory_events:
    address: "{prefix}.memory.events"
    parameters: *public
    messages:
      MemoryEvent: { $ref: "#/components/messages/MemoryEvent" }
  dead:
    address: "{prefix}.dead"
    parameters:
      prefix:
        default: veche
        description: The value of `VECHE_PREFIX`. All tenants share this topic.
    messages:
      DeadLetter: { $ref: "#/components/messages/DeadLetter" }

operations:
  decideTask:
    action: receive
    summary: Every accepted task ends in one result.
    description: The result goes to the task's `reply_topic` instead, if it names one from `VECHE_REPLY_TOPICS`.
    channel: { $ref: "#/channels/tasks" }
    reply:
      channel: { $ref: "#/channels/results" }
  commandTask:
    action: receive
    summary: Acts on a task that was sent earlier. Nothing answers the command itself.
    channel: { $ref: "#/channels/task_commands" }
  commandMemory:
    action: receive
    summary: Changes a tenant's memory. One event answers each command.
    channel: { $ref: "#/channels/memory_commands" }
    reply:
      channel: { $ref: "#/channels/memory_events" }
  publishResult:
    action: send
    summary: How each task ended.
    channel: { $ref: "#/channels/results" }
  publishCritique:
    action: send
    summary: The critic's review of each round.
    channel: { $ref: "#/channels/critiques" }
  publishMemoryEvent:
    action: send
    summary: The answers to commands, and each tenant's log of changes.
    channel: { $ref: "#/channels/memory_events" }
  publishDeadLetter:
    action: send
    summary: Messages that could never be handled.
    channel: { $ref: "#/channels/dead" }

components:
  schemas:
    protobuf:
      type: string
      format: binary
      description: At most `VECHE_KAFKA_MESSAGE_BYTES`, less room for the key and the headers.
    task_key:
      type: string
      description: The tenant, a slash and the task's id. In the tenant, `%` is written `%25` and `/` is written `%2F`.
    tenant_key:
      type: string
      description: The tenant, so that its messages stay in order.

  messages:
    Task:
      summary: A request for a decision. It needs an id, a tenant, and a question, an ask, facts or a task to follow. Any key will do.
      x-protobuf: { message: veche.v1.Task, file: veche/v1/task.proto }
      payload: { $ref: "#/components/schemas/protobuf" }
      headers:
        type: object
        properties:
          traceparent:
            type: string
            description: Optional. A W3C trace context for the task's spans to continue.
    TaskCommand:
      summary: Cancels a task, or says whether its result was right. A repeat takes effect once.
      x-protobuf: { message: veche.v1.TaskCommand, file: veche/v1/task_command.proto }
      payload: { $ref: "#/components/schemas/protobuf" }
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/task_key" }
    MemoryCommand:
      summary: Adds, reviews, corrects or erases memories. The same id again takes effect once.
      x-protobuf: { message: veche.v1.MemoryCommand, file: veche/v1/memory_command.proto }
      payload: { $ref: "#/components/schemas/protobuf" }
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/tenant_key" }
    Result:
      summary: The ending of a task. One that exceeds the broker's limit is cut, and marked `truncated`.
      x-protobuf: { message: veche.v1.Result, file: veche/v1/result.proto }
      payload: { $ref: "#/components/schemas/protobuf" }
      headers:
        type: object
        properties:
          veche-digest:
            type: string
            description: |
              Identifies the content of the task that this answers, which tells the rejection of a reused id from the
              real result. Absent when the result stands for any content, as after an erasure.
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/task_key" }
    Critique:
      summary: The claims that passed in one round, the objections, and the work sent back.
      x-protobuf: { message: veche.v1.Critique, file: veche/v1/critique.proto }
      payload: { $ref: "#/components/schemas/protobuf" }
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/task_key" }
    MemoryEvent:
      summary: Receipts, or a run of changes. It holds no memory's text.
      x-protobuf: { message: veche.v1.MemoryEvent, file: veche/v1/memory_command.proto }
      payload: { $ref: "#/components/schemas/protobuf" }
      headers:
        type: object
        properties:
          veche-command:
            type: string
            description: On the answer to a command, the tenant and the command's id, joined as in a result's key.
      bindings:
        kafka:
          key: { $ref: "#/components/schemas/tenant_key" }
    DeadLetter:
      summary: A message that could never be handled, and why. It has the original's key.
      x-protobuf: { message: veche.v1.DeadLetter, file: veche/v1/dead_letter.proto }
      payload: { $ref: "#/components/schemas/protobuf" }
